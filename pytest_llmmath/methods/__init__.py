"""Ways to get an answer that take several calls or tools.

Every run imports this package, and most need only `DIRECT`. The other methods, with the sandbox and
the sentence encoder that they use, are therefore imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from .base import DIRECT, Ask, Method, Workplace, assistant, together, user

if TYPE_CHECKING:
    from ..sandbox import Limits
    from .competition import final_system, final_turn
    from .examples import OWN_PROBLEMS, retrieval
    from .prompting import (
        CHAIN_OF_THOUGHT,
        DUP,
        LEAST_TO_MOST,
        PLAN_AND_SOLVE,
        STAGED,
        duel,
        prompted,
        reflect,
    )
    from .tools import AGENT, DUP_CODE, DUP_ONE_CALL, TOOL_USE, agent, tool_use
    from .voting import one_of, vote

__all__ = [
    "AGENT",
    "CHAIN_OF_THOUGHT",
    "DIRECT",
    "DUP",
    "DUP_CODE",
    "DUP_ONE_CALL",
    "LEAST_TO_MOST",
    "OWN_PROBLEMS",
    "PLAN_AND_SOLVE",
    "STAGED",
    "TOOL_USE",
    "Ask",
    "Limits",
    "Method",
    "Workplace",
    "agent",
    "assistant",
    "duel",
    "final_system",
    "final_turn",
    "one_of",
    "prompted",
    "reflect",
    "retrieval",
    "together",
    "tool_use",
    "user",
    "vote",
]

_LIGHTEST_FIRST = ("base", "prompting", "voting", "tools", "examples", "competition")


def __getattr__(name: str) -> Any:
    for home in _LIGHTEST_FIRST if name in __all__ else ():
        if hasattr(module := import_module(f".{home}", __name__), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


_BY_NAME = {
    "agent": "AGENT",
    "cot": "CHAIN_OF_THOUGHT",
    "direct": "DIRECT",
    "dup": "DUP",
    "dup-code": "DUP_CODE",
    "dup-one-call": "DUP_ONE_CALL",
    "least-to-most": "LEAST_TO_MOST",
    "plan-solve": "PLAN_AND_SOLVE",
    "staged": "STAGED",
    "tools": "TOOL_USE",
}
_SUFFIXES = ("reflect", "duel", "rude-duel")
METHOD_NAMES = f"one of {', '.join(_BY_NAME)}, with any of +{', +'.join(_SUFFIXES)}"


def named_method(name: str, solved: str | None = None) -> Method:
    """A built-in method as a command line names it, such as ``cot+reflect``.

    `solved` is a file of solved problems to retrieve examples from.
    """
    from .prompting import duel, reflect

    base, *suffixes = name.split("+")
    if base not in _BY_NAME or not set(suffixes) <= set(_SUFFIXES):
        raise InputError(f"{name!r} is not a method. Choose {METHOD_NAMES}.")
    method: Method = __getattr__(_BY_NAME[base])
    if solved is not None:
        from .examples import retrieval

        method = retrieval(solved, method)
    for suffix in suffixes:
        method = reflect(method) if suffix == "reflect" else duel(method, rude=suffix != "duel")
    return method
