"""Measure, gate and fuzz the mathematics of language models with pytest.

pytest imports this package in every run of every project that has it installed, so each public
name is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._version import __version__ as __version__

if TYPE_CHECKING:
    from . import benchmarks, contexts, datasets, drift, methods, rewards, strategies
    from .api import aevaluate, evaluate
    from .errors import LLMMathError
    from .grading import Grade, grade
    from .models.chat import Reply
    from .models.model import Model
    from .problems import Problem
    from .problems.sampling import Pick, family, sample
    from .records import Result
    from .runs import Run
    from .stats.score import Score

__all__ = [
    "Grade",
    "LLMMathError",
    "Model",
    "Pick",
    "Problem",
    "Reply",
    "Result",
    "Run",
    "Score",
    "aevaluate",
    "benchmarks",
    "contexts",
    "datasets",
    "drift",
    "evaluate",
    "family",
    "grade",
    "methods",
    "rewards",
    "sample",
    "strategies",
]

_HOMES = {
    "Grade": "grading",
    "LLMMathError": "errors",
    "Model": "models.model",
    "Pick": "problems.sampling",
    "Problem": "problems",
    "Reply": "models.chat",
    "Result": "records",
    "Run": "runs",
    "Score": "stats.score",
    "aevaluate": "api",
    "evaluate": "api",
    "family": "problems.sampling",
    "grade": "grading",
    "sample": "problems.sampling",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
