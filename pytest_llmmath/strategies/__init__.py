"""The built-in families. Each is a function that returns a Hypothesis strategy of problems.

A new family is a new module here, with a function of the module's name whose knobs all have
defaults. ``python docs/generate.py`` then adds it to the gallery, and to the stub beside this file
that type checkers and editors read.
"""

import inspect
import pkgutil
from collections.abc import Iterator
from importlib import import_module

from ..problems.sampling import Family
from . import changes
from .gym import reasoning_gym
from .varied import lifted, varied


def _families() -> Iterator[tuple[str, Family]]:
    for _, name, _ in pkgutil.iter_modules(__path__):
        if name.startswith("_"):
            continue
        if function := getattr(import_module(f".{name}", __name__), name, None):
            knobs = inspect.signature(function).parameters.values()
            if all(knob.default is not knob.empty for knob in knobs):
                yield name, function


FAMILIES = dict(_families())
globals().update(FAMILIES)

__all__ = ["FAMILIES", "changes", "lifted", "reasoning_gym", "varied"]
__all__ += FAMILIES
