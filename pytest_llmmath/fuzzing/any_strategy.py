"""Drive any Hypothesis strategy with a `Pick`, through Hypothesis's interface for backends."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis.errors import UnsatisfiedAssumption
from hypothesis.strategies import SearchStrategy

from .._hypothesis_compat import AVAILABLE_PROVIDERS, PrimitiveProvider
from ..problems.sampling import Pick

_BACKEND = "llmmath"
_UNBOUNDED = 10**9
_HUNDREDTHS = 100


class _Done(BaseException):
    """Ends Hypothesis's run after one example: `args` holds it, or nothing if it was rejected."""


@dataclass
class _Run:
    pick: Pick
    drew: bool = False


_RUN: ContextVar[_Run] = ContextVar("run")


class _Provider(PrimitiveProvider):
    """Turns each kind of draw into integers, of which the nearest to zero is the simplest."""

    lifetime = "test_function"

    @contextmanager
    def per_test_case_context_manager(self) -> Iterator[None]:
        if _RUN.get().drew:
            raise _Done
        yield

    def draw_integer(
        self, min_value: int | None = None, max_value: int | None = None, **_: Any
    ) -> int:
        run = _RUN.get()
        run.drew = True
        low = min(max_value or 0, 0) - _UNBOUNDED if min_value is None else min_value
        high = max(low, 0) + _UNBOUNDED if max_value is None else max_value
        return run.pick.integer(low, high)

    def draw_boolean(self, p: float = 0.5) -> bool:
        if not 0 < p < 1:
            return p >= 1
        # Of twenty values the lowest are False, so lists keep roughly their intended lengths.
        return self.draw_integer(0, 19) >= min(max(round(20 * (1 - p)), 1), 19)

    def draw_float(
        self, *, min_value: float = -math.inf, max_value: float = math.inf, **_: Any
    ) -> float:
        low, high = max(min_value, -_UNBOUNDED), min(max_value, _UNBOUNDED)
        if low > high:
            return min_value if min_value > 0 else max_value
        if high - low < 1:
            return min(low + (high - low) * self.draw_integer(0, _HUNDREDTHS) / _HUNDREDTHS, high)
        whole = self.draw_integer(math.floor(low), math.floor(high))
        hundredths = whole * _HUNDREDTHS + self.draw_integer(0, _HUNDREDTHS - 1)
        return float(max(low, min(hundredths / _HUNDREDTHS, high)))

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = 2**63) -> str:
        places = self._several(len(intervals), min_size, max_size)
        return "".join(map(intervals.char_in_shrink_order, places))

    def draw_bytes(self, min_size: int = 0, max_size: int = 2**63) -> bytes:
        return bytes(self._several(256, min_size, max_size))

    def _several(self, options: int, least: int, most: int) -> list[int]:
        size = self.draw_integer(least, min(most, least + 10)) if options else 0
        return [self.draw_integer(0, options - 1) for _ in range(size)]


def builder(strategy: SearchStrategy[Any]) -> Callable[[Pick], Any]:
    """The strategy as a function of a `Pick`. Like a family, it may reject its choices."""
    AVAILABLE_PROVIDERS[_BACKEND] = f"{__name__}.{_Provider.__name__}"
    constant: list[Any] = []

    @settings(
        settings.get_profile("default"),
        backend=_BACKEND,
        database=None,
        deadline=None,
        max_examples=10,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(strategy)
    def run(value: Any) -> None:
        if _RUN.get().drew:
            raise _Done(value)
        constant[:] = [value]  # Hypothesis's own first example, or a strategy without choices

    def build(pick: Pick) -> Any:
        token = _RUN.set(_Run(pick))
        try:
            run()
        except _Done as done:
            if not done.args:
                raise UnsatisfiedAssumption from None
            return done.args[0]
        finally:
            _RUN.reset(token)
        return constant[0]

    return build
