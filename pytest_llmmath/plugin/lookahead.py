"""Decide which of the coming tests may be asked for before they run.

A call made early must be one that the test would have made anyway, to a model in the same state.
Any code of the project's could skip the test or load other weights. So by default nothing is asked
ahead unless all the code that runs in between is known to do no more than read a score.
"""

import ast
import inspect
import textwrap
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from types import ModuleType

import pytest

from ..engine.user_code import is_library, is_ours
from ._pytest_compat import definitions, is_parameter
from .items import (
    AXES,
    MODEL,
    fixture_axes,
    has_own_model,
    is_marked_off,
    mark_settings,
    params_of,
    skip_conditions,
    uses_llm,
    uses_score,
)

_MOST_TESTS = 256
_HOOKS = ("runtest_protocol", "runtest_setup", "runtest_call", "runtest_teardown", "pyfunc_call")
_INERT_MARKS = ("llmmath", "llmmath_costly", "parametrize", "skipif", "xfail", "filterwarnings")
_INERT_STATEMENTS = (ast.Assert, ast.Assign, ast.Expr, ast.For, ast.If, ast.Pass)
_INERT_CALLS = frozenset(
    {"abs", "all", "any", "float", "int", "len", "list", "max", "min", "print", "repr", "round"}
    | {"set", "sorted", "str", "sum"}
)


def safe_to_ask(
    current: pytest.Item, coming: Iterable[pytest.Item], mode: str
) -> Iterator[pytest.Item]:
    """The first of the `coming` tests that are sure to run, and to meet the same model."""
    fixtures = _lasting_fixtures(current)
    if mode == "off" or not _is_quiet(current, mode):
        return
    for item in islice(coming, _MOST_TESTS):
        if is_marked_off(item):
            continue
        known = uses_score(item) and not (fixture_axes(item) or _has_new_model(item))
        if not (known and _is_quiet(item, mode) and _lasting_fixtures(item) == fixtures):
            return
        if not _is_vouched_for(item, mode) and _other_marks(item) != _other_marks(current):
            return  # another plugin may skip it for one
        yield item


def asker_of(item: pytest.Item) -> tuple[str, str]:
    """`Request.asker`. Unless it is known to be quiet, a test may load weights of its own."""
    test = ascii(f"{item.parent.nodeid if item.parent else ''}::{item.name.partition('[')[0]}")
    fixtures = [f"{f.baseid}::{f.argname}" for f in _fixtures(item) if not is_library(f.func)]
    return test, ascii(fixtures) if _is_quiet(item, "auto") else test


def _is_vouched_for(item: pytest.Item, mode: str) -> bool:
    return bool(mark_settings(item).get("ahead", mode == "on"))


def _is_quiet(item: pytest.Item, mode: str) -> bool:
    """The test neither skips itself nor changes a model."""
    if "ahead" in mark_settings(item) or mode == "on":
        return _is_vouched_for(item, mode)
    hooks = [getattr(item.ihook, f"pytest_{name}") for name in _HOOKS]
    return (
        all(is_library(each.function) for hook in hooks for each in hook.get_hookimpls())
        and not uses_llm(item)
        and not any(isinstance(each, str) for each in skip_conditions(item))
        and not any(_is_per_test(fixture, item) for fixture in _fixtures(item))
        and _only_reads(getattr(item, "function", None))
    )


def _has_new_model(item: pytest.Item) -> bool:
    return has_own_model(item) and _is_per_test(definitions(item, MODEL)[0], item)


def _is_per_test(fixture: pytest.FixtureDef[object], item: pytest.Item) -> bool:
    is_classless = item.getparent(pytest.Class) is None
    return fixture.scope == "function" or (fixture.scope == "class" and is_classless)


def _other_marks(item: pytest.Item) -> list[str]:
    return [repr(mark) for mark in item.iter_markers() if mark.name not in _INERT_MARKS]


def _fixtures(item: pytest.Item) -> list[pytest.FixtureDef[object]]:
    """Those that run somebody's code for the test."""
    return [
        fixture
        for name in sorted(getattr(item, "fixturenames", ()))
        for fixture in definitions(item, name)
        if not (is_ours(fixture.func) or is_parameter(fixture))
    ]


def _lasting_fixtures(item: pytest.Item) -> list[object]:
    """Equal for two tests only if no such fixture is set up or torn down between them."""
    params, fixtures = params_of(item), _fixtures(item)
    holders = {"class": item.parent, "module": item.path, "package": item.path.parent}
    lasting = [fixture for fixture in fixtures if not _is_per_test(fixture, item)]
    inputs = {name for each in lasting for name in (each.argname, *each.argnames)}
    if has_own_model(item):
        inputs.add(MODEL)
    return [
        *((fixture, holders.get(fixture.scope)) for fixture in lasting),
        *((name, id(params[name])) for name in sorted(inputs & params.keys())),
    ]


@cache
def _only_reads(function: object) -> bool:
    """Its body is made of assertions and sums over its score and its axes."""
    if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        return False
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError):
        return False
    if not isinstance(definition, ast.FunctionDef):
        return False
    code = function.__code__
    nodes = [node for statement in definition.body for node in ast.walk(statement)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)} | {"score", *AXES}

    def is_inert(node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            if isinstance(node.func, ast.Name):
                return node.func.id in _INERT_CALLS - function.__globals__.keys() - own
            callee = ast.unparse(node.func)
            return callee == "pytest.approx" or callee.rpartition(".")[0] == "score"
        if isinstance(node, ast.Attribute | ast.Subscript):
            return isinstance(node.ctx, ast.Load)
        if isinstance(node, ast.Name) and node.id not in own:
            # Plain values only: reading another object's property could do anything.
            value = function.__globals__.get(node.id)
            if isinstance(value, ModuleType):
                return value is pytest or value.__name__.startswith("pytest_llmmath")
            is_argument = node.id in code.co_varnames
            return is_argument or isinstance(value, int | float | str | dict | tuple | None)
        return isinstance(node, _INERT_STATEMENTS) or not isinstance(node, ast.stmt)

    reaches_out = any(
        isinstance(node, ast.Attribute)
        and isinstance(node.value, ast.Name)
        and node.value.id in set(code.co_varnames) - own
        for node in nodes
    )
    return not (reaches_out or code.co_freevars) and all(map(is_inert, nodes))
