"""Find the level of a family's knob, or the length, at which accuracy falls through a target.

Accuracy is taken to fall along a logistic curve from a ceiling to a floor. Every curve of a grid
is weighed by the replies so far, as in adaptive tests of perception, and the next problem is asked
at the level that best tells the likely curves apart.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import cycle, islice, pairwise, product
from typing import Any, NamedTuple

import numpy as np

from ..contexts import Context, pad, padded
from ..errors import InputError, OutOfCalls
from ..problems import Problem
from ..problems.sampling import Problems, recipe_of
from ..records import Result
from ..text import counted
from . import FRONTIER_BUDGET, FRONTIER_TARGET
from .asking import Asker
from .spaces import Space, at_levels, checked_levels

BY_LENGTH = Context("padded", lambda question: pad(question, question.tags["tokens"]))
"""The context of a search of length, in which each problem says how long its prompt is."""

_LENGTHS = (64, 128, 256, 512, 1024, 2048, 4096)
_WIDEST_WAVE = 8
_MOST_LEVELS = 100
_VERBS = {"sum": "adds", "product": "multiplies"}

# The curves' shapes, each with its weight before any reply.
_CEILINGS = {0.998: 4, 0.97: 3, 0.93: 2, 0.86: 1, 0.75: 0.5, 0.55: 0.5}
_FLOORS = {0.005: 4, 0.08: 2, 0.25: 1, 0.5: 0.5}
# In levels: accuracy falls from 88% to 12% of its range over four widths.
_WIDTHS = {0.05: 2, 0.3: 1, 0.6: 1, 1.0: 1, 1.6: 1, 2.5: 1, 4.0: 0.5}
_NEAR = 0.05
_SURE = 0.975
# The least replies at the last level that meets the target, and at the first that does not.
_SEEN_WITHIN, _SEEN_BEYOND = 4, 2


class LevelCount(NamedTuple):
    level: int
    n: int
    correct: int


@dataclass(frozen=True, repr=False)
class Frontier:
    """The hardest level at which accuracy still meets the target.

    Attributes:
        level: That level, or None if the model misses the target even at the easiest.
        low, high: Its 95% interval. None stands for "below the easiest level".
        beyond: The interval reaches the hardest level, so the limit may lie past it.
        settled: The level is known to within one. If not, the budget ended the search.
        points: The attempts at each level that was tried.
        levels: All the levels, easiest first. With some knobs the lower values are harder.
    """

    knob: str
    target: float
    level: int | None
    low: int | None
    high: int | None
    beyond: bool
    settled: bool
    calls: int
    points: Sequence[LevelCount]
    statement: str
    levels: Sequence[int]

    def reaches(self, level: int) -> bool:
        """Whether the frontier is at `level`, or at a harder one."""
        if self.level is None:
            return False
        return self.level >= level if self.levels[0] <= self.levels[-1] else self.level <= level

    def finding(self) -> dict[str, Any]:
        points = [point._asdict() for point in self.points]
        fields = {name: value for name, value in vars(self).items() if name != "levels"}
        return {"type": "frontier", **fields, "points": points}

    def __str__(self) -> str:
        return self.statement

    def __repr__(self) -> str:
        return f"Frontier({self.statement})"


async def frontier(
    asker: Asker,
    source: Problems,
    *,
    target: float = FRONTIER_TARGET,
    levels: Sequence[int] | None = None,
    budget: int = FRONTIER_BUDGET,
    seed: int = 0,
    by_length: bool = False,
) -> Frontier:
    """Ask uniform problems at whichever level tells the most, until the frontier is settled."""
    if not (isinstance(target, int | float) and 0.01 <= target <= 0.99):
        raise InputError(f"target must be from 0.01 to 0.99, such as 0.8, not {target!r:.40}.")
    asker.check_budget(budget, attempts=1)
    recipe = recipe_of(source)
    wanted = recipe.levels if levels is None and recipe and not by_length else levels
    if isinstance(wanted, Sequence) and len(wanted) > _MOST_LEVELS:
        raise InputError(f"give at most {_MOST_LEVELS} levels, such as levels=range(10, 1001, 10).")
    problems = _at_lengths(source, levels, seed) if by_length else _at_levels(source, levels, seed)
    # A level with few problems asks them again.
    supplies = list(map(cycle, problems.values()))
    belief = Belief(len(problems), target)
    results: dict[int, list[Result]] = defaultdict(list)
    asked = 0
    with asker.within(budget), suppress(OutOfCalls):
        while asker.room and (place := belief.next_level()) is not None:
            wave = islice(supplies[place], min(wave_size(asked), asker.room))
            for result in await asker.ask(list(wave)):
                belief.add(place, result.correct)
                results[place].append(result)
                asked += 1
    if not results:
        raise InputError(f"{counted(budget, 'call')} did not finish one attempt. Raise the budget.")
    knob = str(recipe.knob) if recipe and not by_length else "tokens"
    verb = _verb(source, results)
    return _frontier(belief, knob, verb, list(problems), results, target, asker.calls)


def _at_levels(
    source: Problems, levels: Sequence[int] | None, seed: int
) -> dict[int, Iterator[Problem]]:
    return {
        level: (case.problem for case in Space(recipe.strategy()).cases(seed))
        for level, recipe in at_levels(source, levels).items()
    }


def _at_lengths(
    source: Problems, lengths: Sequence[int] | None, seed: int
) -> dict[int, Iterator[Problem]]:
    def tagged(tokens: int) -> Iterator[Problem]:
        padded(tokens)  # which refuses a bad length before any call
        problems = (case.problem for case in Space(source).cases(seed))
        return (replace(each, tags={**each.tags, "tokens": tokens}) for each in problems)

    return {tokens: tagged(tokens) for tokens in checked_levels(lengths or _LENGTHS)}


def _verb(source: Problems, results: Mapping[int, Sequence[Result]]) -> str:
    if not (recipe := recipe_of(source)):
        return "answers"
    operations = {result.tags.get("operation") for some in results.values() for result in some}
    operation = recipe.knobs.get("operation") if len(operations) == 1 else None
    return _VERBS.get(str(operation), f"solves {recipe.name}")


def wave_size(asked: int) -> int:
    """The first replies change the belief the most, so they are taken one at a time."""
    return min(1 + asked // 8, _WIDEST_WAVE)


def _frontier(
    belief: "Belief",
    knob: str,
    verb: str,
    levels: Sequence[int],
    results: dict[int, list[Result]],
    target: float,
    calls: int,
) -> Frontier:
    low, level, high = (
        [None, *levels][reach] for reach in sorted([*belief.interval, belief.reach(0.5)])
    )
    points = [
        LevelCount(levels[place], len(some), sum(result.correct for result in some))
        for place, some in sorted(results.items())
    ]
    settled = belief.next_level() is None
    statement = _claim(verb, knob, levels, level)
    notes = [f"target {target * 100:g}%", _range(levels, low, high)]
    if not settled:
        statement = f"perhaps {statement}"
        notes.append("the budget ran out")
    statement += f" ({'; '.join(filter(None, notes))})"
    beyond = high == levels[-1]
    return Frontier(
        knob, target, level, low, high, beyond, settled, calls, points, statement, levels
    )


def _claim(verb: str, knob: str, levels: Sequence[int], level: int | None) -> str:
    if level is None:
        return f"{verb} unreliably even at {_amount(knob, levels[0])}, the easiest level"
    claim = f"{verb} reliably up to {_amount(knob, level)}"
    return f"{claim}, the hardest level: no limit was found" if level == levels[-1] else claim


def _range(levels: Sequence[int], low: int | None, high: int | None) -> str:
    if low == high:
        return "" if low in (None, levels[-1]) else f"95% interval: {low} to {high}"
    top = f"{high} or more" if high == levels[-1] else high
    return f"95% interval: {'none' if low is None else low} to {top}"


def _amount(knob: str, level: int) -> str:
    """``6 digits``, but ``degree 6``."""
    if knob.endswith("s"):
        return counted(level, knob.removesuffix("s"))
    return f"{knob} {level}"


class Belief:
    """The weight of each curve, given the replies so far.

    Levels are numbered from 0 here, and a curve's *reach* is the number of levels at which it
    meets the target.
    """

    def __init__(self, levels: int, target: float) -> None:
        self._levels = levels
        self._asked = [0] * levels
        self._accuracy, self._weights, self._starts = _curves(levels, target)

    def _by_reach(self) -> np.ndarray:
        return np.add.reduceat(self._weights, self._starts[:-1])

    def add(self, level: int, correct: bool) -> None:
        self._asked[level] += 1
        accuracy = self._accuracy[level]
        self._weights = self._weights * (accuracy if correct else 1 - accuracy)
        self._weights /= self._weights.sum()

    def reach(self, share: float) -> int:
        """A quantile of the reach: 0.5 gives the estimate."""
        return min(int(np.searchsorted(np.cumsum(self._by_reach()), share)), self._levels)

    @property
    def interval(self) -> tuple[int, int]:
        return self.reach(0.025), self.reach(0.975)

    @property
    def is_narrow(self) -> bool:
        """The reach is all but surely within one level of the estimate.

        Whether it is at an end changes the kind of claim, so that must be beyond doubt.
        """
        (low, high), middle = self.interval, self.reach(0.5)
        if low == 0 or high == self._levels:
            return low == high
        return low == high or bool(self._by_reach()[middle - 1 : middle + 2].sum() >= _SURE)

    def next_level(self) -> int | None:
        """None once the reach is settled, and was also seen on both of its sides."""
        if not self.is_narrow:
            return self.most_telling()
        reach = self.reach(0.5)
        wanted = {reach - 1: _SEEN_WITHIN, reach: _SEEN_BEYOND}
        unseen = (n for n in wanted if 0 <= n < self._levels and self._asked[n] < wanted[n])
        return next(unseen, None)

    def most_telling(self) -> int:
        """The level whose next reply best tells the likely reaches apart.

        It has the least overlap (Bhattacharyya's) between reaches. Those within two levels of each
        other count for little, as one estimate is within a level of both.
        """
        spans = pairwise(self._starts)
        right = np.stack([self._accuracy[:, a:b] @ self._weights[a:b] for a, b in spans])
        wrong = np.maximum(self._by_reach()[:, None] - right, 0)
        reaches = np.arange(self._levels + 1)
        apart = np.abs(reaches[:, None] - reaches)
        matters = np.where(apart > 2, 1.0, _NEAR * (apart > 0))
        overlap = sum((root * (matters @ root)).sum(axis=0) for root in np.sqrt([right, wrong]))
        # Rounded, so that the last bits of another machine's arithmetic choose no other level.
        return int(np.argmin(np.round(overlap, 9)))


@lru_cache(maxsize=1)
def _curves(levels: int, target: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Accuracy by level and curve, the curves' first weights, and where each reach starts."""
    stretch = max(1.0, levels / 30)
    widths = {width * (stretch if width > 0.5 else 1): w for width, w in _WIDTHS.items()}
    # Whatever the target, some curves must cross it.
    ceilings, floors = _CEILINGS | {(3 + target) / 4: 1}, _FLOORS | {target / 4: 1}
    shapes = [
        (ceiling, floor, width, ceilings[ceiling] * floors[floor] * widths[width])
        for ceiling, floor, width in product(ceilings, floors, widths)
    ]
    middles = np.arange(0.25 - round(4 * stretch), levels + 8 * stretch, 0.5 if stretch < 2 else 1)
    ceiling, floor, width, weight = np.tile(shapes, (len(middles), 1)).T
    distance = np.arange(levels)[:, None] - np.repeat(middles, len(shapes))
    accuracy = floor + (ceiling - floor) * (1 - np.tanh(distance / width / 2)) / 2
    reach = (accuracy >= target).sum(axis=0)
    # Before any reply, every reach is as likely as any other.
    weight = weight / np.bincount(reach, weight)[reach] / (levels + 1)
    order = np.argsort(reach, kind="stable")
    starts = np.searchsorted(reach[order], np.arange(levels + 2))
    return np.ascontiguousarray(accuracy[:, order]), weight[order], starts
