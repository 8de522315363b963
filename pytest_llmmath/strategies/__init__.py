"""The built-in families. Each is a function that returns a Hypothesis strategy of problems.

A new family is a new module in `families`, with a function of the module's name whose knobs all
have defaults. ``python docs/generate.py`` then adds it to the gallery, and to the stub beside this
file that type checkers and editors read.

A run needs only one or two families, so each is imported on first use.
"""

import pkgutil
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

from ..problems.sampling import Family
from . import families

_NAMES = [name for _, name, _ in pkgutil.iter_modules(families.__path__) if name[0] != "_"]
_HOMES = {name: f".families.{name}" for name in _NAMES}
_HOMES |= {"lifted": "._variation", "reasoning_gym": "._gym", "varied": "._variation"}


class _Families(Mapping[str, Family]):
    def __getitem__(self, name: str) -> Family:
        if name not in self:
            raise KeyError(name)
        return __getattr__(name)

    def __contains__(self, name: object) -> bool:
        return name in _NAMES

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)

    def __repr__(self) -> str:
        return repr(dict(self))


FAMILIES = _Families()

__all__ = ["FAMILIES", "changes"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        # Python can deadlock if one thread imports a package while another imports a module of it.
        import_module("hypothesis")
        return getattr(import_module(_HOMES[name], __name__), name)
    if name == "changes":
        return import_module(".changes", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
