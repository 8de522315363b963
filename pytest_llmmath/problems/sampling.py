"""Families: problems written once against `Pick`, then either sampled or fuzzed.

Hypothesis favours small and repeated values, and its choices change with its version and with
the constants in imported files. That suits fuzzing and would bias a score, so `sample` drives a
family with a hash instead.
"""

import functools
import hashlib
import inspect
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Union, overload
from weakref import WeakKeyDictionary

from ..errors import MOST_RESULTS, InputError, KnobError, guarded
from ..text import counted
from . import Problem

if TYPE_CHECKING:  # a data set is scored without Hypothesis, which is slow to import
    from hypothesis.strategies import DrawFn, SearchStrategy
    from typing_extensions import TypeIs

T = TypeVar("T")
Problems: TypeAlias = Union["SearchStrategy[Problem]", Sequence[Problem]]

_SETS = set, frozenset


def is_strategy(source: object) -> "TypeIs[SearchStrategy[Problem]]":
    """Nothing can be a strategy until Hypothesis is imported, so this does not import it."""
    strategies = sys.modules.get("hypothesis.strategies")
    return strategies is not None and isinstance(source, strategies.SearchStrategy)


class Pick(ABC):
    """A family's only source of chance. Earlier choices and smaller numbers count as simpler."""

    @abstractmethod
    def _integer(self, low: int, high: int) -> int: ...

    def integer(self, low: int, high: int) -> int:
        """An integer from `low` to `high`, both included."""
        if not (isinstance(low, int) and isinstance(high, int) and low <= high):
            raise InputError(f"pick.integer({low!r}, {high!r}) needs two integers, low first.")
        return self._integer(low, high)

    def shrinkable(self, least: int, low: int, high: int) -> int:
        """An integer from `low` to `high` in a sample, which a search may lower to `least`."""
        return self.integer(least, high)

    def require(self, condition: object) -> None:
        """Discard this draw unless `condition` holds: Hypothesis's ``assume``, for any driver."""
        if not condition:
            from hypothesis.errors import UnsatisfiedAssumption

            raise UnsatisfiedAssumption

    def choice(self, options: Sequence[T]) -> T:
        _refuse_sets(options)
        if not options:
            raise InputError("pick.choice needs at least one option.")
        return options[self._integer(0, len(options) - 1)]

    def shuffled(self, options: Iterable[T]) -> list[T]:
        _refuse_sets(options)
        pool = list(options)
        return self.several(pool, len(pool))

    def several(self, options: Sequence[T], k: int) -> list[T]:
        """`k` of the options, each at most once."""
        _refuse_sets(options)
        pool = list(options)
        if not 0 <= k <= len(pool):
            raise InputError(f"pick.several cannot take {k!r} of {counted(len(pool), 'option')}.")
        return [pool.pop(self.integer(0, len(pool) - 1)) for _ in range(k)]


def _refuse_sets(options: object) -> None:
    if isinstance(options, _SETS):
        raise InputError("a set's order changes from run to run. Give pick a sorted list.")


class HashPick(Pick):
    """Uniform choices, fixed by `key` and the number of the draw."""

    def __init__(self, *key: object) -> None:
        self._key = "\0".join(map(str, key)).encode(errors="surrogatepass")
        self._draws = 0

    def shrinkable(self, least: int, low: int, high: int) -> int:
        return self.integer(low, high)

    def _integer(self, low: int, high: int) -> int:
        size = high - low + 1
        # Sixteen spare bytes make the bias of the remainder less than 2**-128.
        digest = hashlib.shake_256(b"%b\0%d" % (self._key, self._draws))
        self._draws += 1
        return low + int.from_bytes(digest.digest(size.bit_length() // 8 + 17)) % size


class _HypothesisPick(Pick):
    def __init__(self, draw: Callable[[int, int], int]) -> None:
        self._draw = draw

    def _integer(self, low: int, high: int) -> int:
        return self._draw(low, high)


@dataclass(frozen=True)
class Recipe:
    """A family with its knobs set: what stands behind a strategy.

    Attributes:
        name: It seeds the problems, so a released family's never changes.
        knob: The knob that makes problems harder, if the family has one.
        levels: That knob's values, easiest first.
    """

    name: str
    function: Callable[..., Problem]
    knobs: Mapping[str, Any]
    knob: str | None = None
    levels: Sequence[int] = ()

    @property
    def label(self) -> str:
        """The call that makes this strategy, such as ``products(high=999)``."""
        knobs = ", ".join(f"{name}={_shown(value)}" for name, value in self.knobs.items())
        return f"{self.name}({knobs})" if knobs else self.name

    def at_level(self, level: int) -> "Recipe":
        assert self.knob is not None
        return replace(self, knobs={**self.knobs, self.knob: level})

    def build(self, pick: Pick) -> Problem:
        problem = self.function(pick, **self.knobs)
        if not isinstance(problem, Problem):
            raise InputError(f"the family {self.name} must return a Problem, not {problem!r:.60}.")
        return problem

    def strategy(self) -> "SearchStrategy[Problem]":
        from hypothesis import strategies as st

        def problems(draw: "DrawFn") -> Problem:
            return self.build(_HypothesisPick(lambda low, high: draw(st.integers(low, high))))

        problems.__name__ = problems.__qualname__ = self.name
        strategy: SearchStrategy[Problem] = st.composite(problems)()
        _RECIPES[strategy] = self
        return strategy


def _shown(value: object) -> str:
    """A knob's value in a label, which must be the same in every process."""
    if is_strategy(value):
        return label(value)
    if isinstance(value, _SETS):
        return f"{{{', '.join(sorted(map(repr, value)))}}}"
    return re.sub(r" at 0x[0-9a-fA-F]+>", ">", str(getattr(value, "__name__", value)))


# A recipe is not an attribute of its strategy, since a filtered copy could inherit that.
_RECIPES: WeakKeyDictionary["SearchStrategy[Problem]", Recipe] = WeakKeyDictionary()

Family: TypeAlias = Callable[..., "SearchStrategy[Problem]"]


@overload
def family(function: Callable[..., Problem], /) -> Family: ...
@overload
def family(*, knob: str, levels: Sequence[int]) -> Callable[[Callable[..., Problem]], Family]: ...
def family(
    function: Callable[..., Problem] | None = None,
    /,
    *,
    knob: str | None = None,
    levels: Sequence[int] = (),
) -> Any:
    """Turn ``f(pick, **knobs) -> Problem`` into a function that returns a Hypothesis strategy.

    The function's name seeds its problems, so renaming it changes them. `knob` names the knob
    that sets the difficulty and `levels` gives its values, for the frontier search.
    """
    if function is None:
        return functools.partial(family, knob=knob, levels=levels)
    parameters = list(inspect.signature(function).parameters.values())[1:]
    signature = inspect.Signature(parameters)

    @functools.wraps(function)
    def make(*args: Any, **kwargs: Any) -> "SearchStrategy[Problem]":
        # `@mark.llmmath(products)` marks `products` itself, which then gets the test as a knob.
        if vars(make).pop("pytestmark", None):
            raise InputError(_not_called(function.__name__))
        try:
            given_knobs = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            known = ", ".join(signature.parameters) or "none"
            raise KnobError(f"{function.__name__}(): {error}. Its knobs: {known}.") from None
        for parameter in parameters:
            if parameter.kind is parameter.VAR_KEYWORD:
                given_knobs.update(given_knobs.pop(parameter.name, {}))
        recipe = Recipe(function.__name__, function, given_knobs, knob, levels)
        if given_knobs:
            _check_knobs(recipe)
        return recipe.strategy()

    make.__signature__ = signature  # type: ignore[attr-defined]
    return make


def _check_knobs(recipe: Recipe) -> None:
    """Raise a family's `KnobError` where it is called. Other faults wait until it is used."""
    try:
        recipe.build(HashPick())
    except KnobError:
        raise
    except Exception:
        return


def recipe_of(problems: object) -> Recipe | None:
    """The family behind a strategy, or None for any other source of problems."""
    return _RECIPES.get(problems) if is_strategy(problems) else None


def label(problems: object) -> str:
    """A short name for a source of problems: a family's call, or a data set's name."""
    recipe = recipe_of(problems)
    return recipe.label if recipe else str(getattr(problems, "name", ""))


def sample(strategy: Problems, n: int, seed: int = 0) -> list[Problem]:
    """`n` distinct problems: uniform, reproducible, and a prefix of any larger sample.

    A sequence of problems is put in a seeded order. A strategy that is not a family works too,
    but its sample is not uniform and can change with the version of Hypothesis.
    """
    found = at_most(strategy, n, seed)
    if len(found) < n:
        raise InputError(
            f"{label(strategy) or 'this source'} has only "
            f"{counted(len(found), 'distinct problem')}, and {n:,} were asked for. "
            "Lower n, or widen its range."
        )
    return found


def at_most(source: Problems, n: int, seed: int) -> list[Problem]:
    """The `sample` of `n`, or every problem of a source that has fewer."""
    if not isinstance(n, int) or not 0 <= n <= MOST_RESULTS:
        raise InputError(f"n must be a whole number of problems up to {MOST_RESULTS:,}, not {n!r}.")
    found: dict[str, Problem] = {}
    misses, is_endless = 0, is_strategy(source)
    candidates = draws(source, seed)
    for problem in candidates if n else ():
        if problem and problem.id not in found:
            found[problem.id], misses = problem, 0
        else:
            misses += 1
        # If one problem of a uniform family were still unseen, this many misses in a row would
        # have a chance below e**-20.
        if len(found) == n or (is_endless and misses >= 20 * len(found) + 1000):
            break
    return list(found.values())


def draws(source: Problems, seed: object) -> Iterator[Problem | None]:
    """Problems in seeded order, repeats included. None stands for a rejected draw."""
    if recipe := recipe_of(source):
        return _hashed(recipe, seed)
    if is_strategy(source):
        return _fuzzed(source, seed)

    def place(problem: Problem) -> bytes:
        return hashlib.sha256(f"{seed}\0{problem.anchor}".encode()).digest()

    return iter(sorted(as_problems(source), key=place))


def as_problems(source: object) -> Sequence[Problem]:
    """Check that `source` is a sequence of problems."""
    if callable(source) and (name := getattr(source, "__name__", None)):
        raise InputError(_not_called(name))
    if not isinstance(source, Sequence) or not all(isinstance(p, Problem) for p in source):
        raise InputError(f"expected a strategy or a list of Problems, not {source!r:.60}.")
    return source


def _not_called(name: str) -> str:
    return f"{name} is a function. Call it to get its problems: {name}()."


def _hashed(recipe: Recipe, seed: object) -> Iterator[Problem | None]:
    from hypothesis.errors import UnsatisfiedAssumption

    def draw(index: int) -> Problem | None:
        try:
            return recipe.build(HashPick(seed, recipe.name, index))
        except UnsatisfiedAssumption:
            return None

    return map(functools.partial(guarded, recipe.label, draw), count())


def _fuzzed(strategy: "SearchStrategy[Problem]", seed: object) -> Iterator[Problem | None]:
    """The problems of a strategy that is no family, which Hypothesis makes from hashed bytes."""
    from hypothesis import HealthCheck, given, settings

    drawn: list[Problem] = []

    @settings(database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(strategy)
    def collect(problem: Problem) -> None:
        drawn.append(problem)

    fuzz_one_input = collect.hypothesis.fuzz_one_input  # type: ignore[attr-defined]
    for index in count():
        data = hashlib.shake_256(f"{seed}\0{index}".encode()).digest(8192)
        guarded("the strategy", fuzz_one_input, data)
        yield as_problems([drawn.pop()])[0] if drawn else None
