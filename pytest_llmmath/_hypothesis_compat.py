"""All that is used of Hypothesis's private API. tests/test_compat.py fails when any of it moves."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import product
from typing import Any

from hypothesis import HealthCheck, settings
from hypothesis.control import current_build_context
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider

__all__ = ["AVAILABLE_PROVIDERS", "GivenTest", "PrimitiveProvider", "current_build_context"]

_UNRECORDED = {"max_examples": 100, "report_multiple_bugs": True}


class _Default(int):
    """A built-in profile's value. Settings inherit the very object, and nobody can write one."""


@cache
def mark_defaults() -> None:
    """Let settings made from now on tell an inherited 100 examples from a chosen 100.

    This cannot wait until a ``@given`` test runs, since Hypothesis keeps no record of what was
    chosen. Where a conftest has made settings already, their 100 is taken to be inherited, which
    costs fewer calls.
    """
    loaded = [each for each in gc.get_referrers(settings) if type(each) is settings]
    for made, (name, default) in product(loaded, _UNRECORDED.items()):
        if getattr(made, name) == default:
            setattr(made, f"_{name}", _Default(default))


class GivenTest:
    """A function that ``@given`` has made."""

    def __init__(self, function: Any) -> None:
        self._function = getattr(function, "__func__", function)

    @property
    def inner(self) -> Callable[..., Any]:
        return self._function.hypothesis.inner_test  # type: ignore[no-any-return]

    @property
    def strategies(self) -> list[Any]:
        return list(self._function.hypothesis._given_kwargs.values())

    @property
    def seed(self) -> object:
        return self._function._hypothesis_internal_use_seed

    @property
    def settings(self) -> settings:
        return self._function._hypothesis_internal_use_settings  # type: ignore[no-any-return]

    def is_default(self, name: str) -> bool:
        """Nobody chose this setting: not the test, and not a profile of the project's."""
        value = getattr(self.settings, name)
        if name in _UNRECORDED:
            return isinstance(value, _Default)
        # A chosen value is checked, and so copied.
        return value is getattr(settings.get_profile("default"), name)

    def suppress(self, check: HealthCheck) -> None:
        checks = [*self.settings.suppress_health_check, check]
        chosen = settings(self.settings, suppress_health_check=checks)
        self._function._hypothesis_internal_use_settings = chosen

    @contextmanager
    def running(self, inner: Any, chosen: object, seed: object, key: str) -> Iterator[None]:
        """Replace its body, settings and seed. `key` keeps its failures apart in the database."""
        inner._hypothesis_internal_add_digest = key.encode()
        before = self.inner, self.settings, self.seed
        try:
            self._set(inner, chosen, seed)
            yield
        finally:
            self._set(*before)

    def _set(self, inner: object, chosen: object, seed: object) -> None:
        self._function.hypothesis.inner_test = inner
        self._function._hypothesis_internal_use_settings = chosen
        self._function._hypothesis_internal_use_seed = seed
