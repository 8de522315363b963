"""The problems that a search may choose from, whatever their source.

Each problem is built from choices, which are recorded so that the shrinker can replay them.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis.errors import UnsatisfiedAssumption
from hypothesis.strategies import SearchStrategy

from .._hypothesis_compat import AVAILABLE_PROVIDERS, PrimitiveProvider
from ..errors import InputError, KnobError, guarded
from ..problems import Problem
from ..problems.sampling import (
    HashPick,
    Pick,
    Problems,
    Recipe,
    as_problems,
    label,
    recipe_of,
)
from ..text import digits
from .shrinking import FEW_OPTIONS, Choice, Drawn

# A family that draws until two values differ would never end on the simplest values.
_MOST_UNRECORDED = 2000
_BACKEND = "llmmath"
_UNBOUNDED = 10**9
_HUNDREDTHS = 100


@dataclass(frozen=True)
class Case(Drawn):
    problem: Problem
    choices: Sequence[Choice] = ()

    @property
    def id(self) -> str:
        return f"{self.problem.id}/{self.problem.anchor}"  # the anchor fixes its context's variant


class Space:
    """Builds the problems of a family, another strategy or a list from choices.

    With `levels`, a family's knob is the first choice, and so it shrinks too. `has_variants` says
    that the problems are asked in a context whose variant depends on the problem.
    """

    def __init__(
        self, source: Problems, levels: Sequence[int] | None = None, *, has_variants: bool = False
    ) -> None:
        self._has_variants, self._anchor = has_variants, ""
        recipe = recipe_of(source)
        self._name = recipe.name if recipe else ""
        self._shown = label(source) or "the strategy"
        self._build: Callable[[Pick], Problem]
        if levels is not None:
            recipes = list(at_levels(source, levels).values())
            self._build = lambda pick: pick.choice(recipes).build(pick)
        elif recipe:
            self._build = recipe.build
        elif isinstance(source, SearchStrategy):
            self._build = _strategy_builder(source)
        else:
            problems = sorted(as_problems(source), key=lambda p: (len(p.question), p.question))
            if not problems:
                raise InputError("there are no problems to search. Give at least one.")
            self._build = lambda pick: pick.choice(problems)

    def cases(self, seed: int, *, with_edges: bool = False) -> Iterator[Case]:
        """Distinct cases, until no new one turns up. `with_edges` favours edges in every other."""
        seen: set[str] = set()
        misses = 0
        for index in count():
            kind = _EdgePick if with_edges and index % 2 else HashPick
            case = self._case(kind(seed, self._name, index))
            if case and case.problem.id not in seen:
                seen.add(case.problem.id)
                misses = 0
                yield case
            elif (misses := misses + 1) > 10 * len(seen) + 200:
                break
        if not seen:
            raise InputError(f"{self._shown} rejects every problem. Loosen its filter.")

    def anchored(self, anchor: str) -> "Space":
        """This space with one problem's variant for all, since a failure may need that variant."""
        space = copy(self)
        space._anchor = anchor if self._has_variants else ""
        return space

    def replay(self, values: Sequence[int]) -> Case | None:
        """None where the values give no problem, as when they make a family divide by zero."""
        with suppress(InputError):
            return self._case(_ReplayPick(values))
        return None

    def _case(self, pick: Pick) -> Case | None:
        def build() -> Case | None:
            recording = _RecordingPick(pick)
            with suppress(UnsatisfiedAssumption, _Overrun):
                problem = as_problems([self._build(recording)])[0]
                if self._anchor:
                    problem = replace(problem, derived_from=self._anchor)
                return Case(problem, recording.choices)
            return None

        return guarded(self._shown, build)


def at_levels(source: Problems, levels: Sequence[int] | None) -> dict[int, Recipe]:
    """A family at each level, easiest first.

    Without `levels`, those of the family's own that suit its other knobs.
    """
    if not isinstance(source, SearchStrategy):
        as_problems(source)  # a family that was not called has its own message
    recipe = recipe_of(source)
    if recipe is None or recipe.knob is None:
        raise InputError(
            f"{label(source) or 'this source'} has no levels. "
            "Give a family that is declared with @family(knob=..., levels=...)."
        )
    recipes, refusals = {}, []
    for level in checked_levels(recipe.levels if levels is None else levels):
        try:
            next(Space(recipe.at_level(level).strategy()).cases(0))
            recipes[level] = recipe.at_level(level)
        except KnobError as error:
            refusals.append(f"{recipe.label} cannot take {recipe.knob}={level}: {error}")
    if refusals and (levels is not None or not recipes):
        raise KnobError(refusals[0])
    return recipes


def checked_levels(levels: object) -> Sequence[int]:
    if not (isinstance(levels, Sequence) and levels and all(type(n) is int for n in levels)):
        raise InputError(f"levels must be whole numbers, such as range(1, 9), not {levels!r:.60}.")
    return levels


class _RecordingPick(Pick):
    """Keeps the choices of another `Pick`."""

    def __init__(self, pick: Pick) -> None:
        self._pick = pick
        self.choices: list[Choice] = []

    def _integer(self, low: int, high: int) -> int:
        self.choices.append(Choice(self._pick.integer(low, high), low, high))
        return self.choices[-1].value

    def shrinkable(self, least: int, low: int, high: int) -> int:
        self.choices.append(Choice(self._pick.shrinkable(least, low, high), least, high))
        return self.choices[-1].value


class _Overrun(BaseException):
    """A replay asked for far more choices than were recorded."""


class _ReplayPick(Pick):
    """Gives `values` in turn, each moved into its range, and after them the simplest values."""

    def __init__(self, values: Sequence[int]) -> None:
        self._values = iter([*values, *[0] * _MOST_UNRECORDED])

    def _integer(self, low: int, high: int) -> int:
        value = next(self._values, None)
        if value is None:
            raise _Overrun
        return _clamped(value, low, high)


class _EdgePick(HashPick):
    """Favours what a uniform draw hardly ever gives: short numbers, the ends, and repeats."""

    def __init__(self, *key: object) -> None:
        super().__init__(*key)
        self._earlier: dict[tuple[int, int], int] = {}

    def _integer(self, low: int, high: int) -> int:
        uniform = super()._integer
        if high - low <= FEW_OPTIONS:
            return uniform(low, high)
        kind, simplest = uniform(0, 11), _clamped(0, low, high)
        if kind < 3:
            value = (simplest, high, self._earlier.get((low, high), low))[kind]
        else:
            lengths = len(digits(abs(simplest))), len(digits(max(-low, high)))
            most = 10 ** uniform(*lengths) - 1
            value = uniform(max(low, -most), min(high, most))
        self._earlier[low, high] = value
        return value


def _clamped(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))


def _strategy_builder(strategy: SearchStrategy[Any]) -> Callable[[Pick], Any]:
    """Any strategy as a function of a `Pick`, through Hypothesis's interface for backends.

    Like a family, the function may reject its choices.
    """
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
        if _DRAW.get().drew:
            raise _Done(value)
        constant[:] = [value]  # Hypothesis's own first example, or a strategy without choices

    def build(pick: Pick) -> Any:
        token = _DRAW.set(_StrategyDraw(pick))
        try:
            run()
        except _Done as done:
            if not done.args:
                raise UnsatisfiedAssumption from None
            return done.args[0]
        finally:
            _DRAW.reset(token)
        return constant[0]

    return build


class _Done(BaseException):
    """Ends Hypothesis's run after one example: `args` holds it, or nothing if it was rejected."""


@dataclass
class _StrategyDraw:
    pick: Pick
    drew: bool = False


_DRAW: ContextVar[_StrategyDraw] = ContextVar("draw")


class _Provider(PrimitiveProvider):
    """Turns each kind of draw into integers, of which the nearest to zero is the simplest."""

    lifetime = "test_function"

    @contextmanager
    def per_test_case_context_manager(self) -> Iterator[None]:
        if _DRAW.get().drew:
            raise _Done
        yield

    def draw_integer(
        self, min_value: int | None = None, max_value: int | None = None, **_: Any
    ) -> int:
        draw = _DRAW.get()
        draw.drew = True
        low = min(max_value or 0, 0) - _UNBOUNDED if min_value is None else min_value
        high = max(low, 0) + _UNBOUNDED if max_value is None else max_value
        return draw.pick.integer(low, high)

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
