"""Which properties of a problem, or of the way it is asked, make a model fail."""

from .breakdowns import pairwise
from .pooling import pool
from .study import analyze

__all__ = ["analyze", "pairwise", "pool"]
