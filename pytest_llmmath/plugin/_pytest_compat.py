"""All that is used of pytest's private API. tests/test_compat.py fails when any of it moves."""

from collections.abc import Callable, Sequence
from typing import Any

import pytest
from _pytest.mark.expression import Expression
from _pytest.outcomes import OutcomeException

__all__ = ["OutcomeException"]


def stop_rewriting(plugins: pytest.PytestPluginManager, package: str) -> None:
    """Load the rest of a package from the bytecode that pip compiled.

    pytest rewrites the asserts of every package that has a plugin, and so parses all of it again
    in each fresh CI job. That takes a second for this one and Hypothesis.
    """
    hook: Any = plugins.rewrite_hook
    if hasattr(hook, "_must_rewrite"):  # not with --assert=plain
        hook._must_rewrite.discard(package)
        hook._marked_for_rewrite_cache.clear()


def selects(expression: str, has: Callable[[str], bool]) -> bool:
    """Whether -k or -m with this expression selects a test that `has` certain words."""
    matcher: Any = lambda word, **_: has(word)  # noqa: E731
    return not expression.strip() or Expression.compile(expression).evaluate(matcher)


def definitions(test: Any, name: str) -> Sequence[pytest.FixtureDef[Any]]:
    """The fixtures of that name that an item or a `Metafunc` uses, the closest first."""
    info = getattr(getattr(test, "definition", test), "_fixtureinfo", None)
    used = []
    for each in reversed(info.name2fixturedefs.get(name, ()) if info else ()):
        used.append(each)
        if name not in each.argnames:  # it does not build on the one that it overrides
            break
    return used


def is_parameter(fixture: pytest.FixtureDef[Any]) -> bool:
    """pytest hands a plain parameter over through a fixture of its own making."""
    return getattr(fixture.func, "__name__", "") == "get_direct_param_fixture_func"


def fixture_value(item: Any, name: str) -> Any:
    """Sets the fixture up, if it is not yet."""
    return item._request.getfixturevalue(name)


def live_value(item: Any, name: str, default: object) -> Any:
    """The value of a fixture that is set up for this item, and not yet torn down."""
    fixture = getattr(getattr(item, "_request", None), "_fixture_defs", {}).get(name)
    return fixture.cached_result[0] if fixture and fixture.cached_result else default


def id_parts(item: Any) -> Sequence[str]:
    """The parts of a test's id: one for each time that it was parametrized."""
    return item.callspec._idlist if hasattr(item, "callspec") else ()


def substitute(metafunc: Any, name: str, other: str) -> None:
    """Let the fixture `other` stand in for the outermost one called `name`, in this test only."""
    manager = metafunc.definition.session._fixturemanager
    stand_in = manager.getfixturedefs(other, metafunc.definition)[0]
    metafunc._arg2fixturedefs[name] = [stand_in, *metafunc._arg2fixturedefs[name][1:]]
