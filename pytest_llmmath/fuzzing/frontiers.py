"""Find the level of a family's knob, or the length, at which accuracy falls through a target."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from ..contexts import Context, pad, padded
from ..errors import InputError, OutOfCalls
from ..problems import Problem
from ..problems.sampling import Problems, recipe_of
from ..records import Result
from ..text import counted
from .asking import Asker
from .spaces import Space, at_levels

if TYPE_CHECKING:
    from .curves import Belief

BUDGET = 300
TARGET = 0.8

LENGTHS = (64, 128, 256, 512, 1024, 2048, 4096)
BY_LENGTH = Context("padded", lambda question: pad(question, question.tags["tokens"]))
"""The context of a search of length, in which each problem says how long its prompt is."""

_WIDEST_WAVE = 8
_MOST_LEVELS = 100
_VERBS = {"sum": "adds", "product": "multiplies"}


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

    def reaches(self, level: int) -> bool:
        return self.level is not None and self.level >= level

    def finding(self) -> dict[str, Any]:
        points = [point._asdict() for point in self.points]
        return {"type": "frontier", **asdict(self), "points": points}

    def __str__(self) -> str:
        return self.statement

    def __repr__(self) -> str:
        return f"Frontier({self.statement})"


async def frontier(
    asker: Asker,
    source: Problems,
    *,
    target: float = TARGET,
    levels: Sequence[int] | None = None,
    budget: int = BUDGET,
    seed: int = 0,
    by_length: bool = False,
) -> Frontier:
    """Ask uniform problems at whichever level tells the most, until the frontier is settled."""
    from .curves import Belief

    if (
        isinstance(target, bool)
        or not isinstance(target, int | float)
        or not 0.01 <= target <= 0.99
    ):
        raise InputError(f"target must be from 0.01 to 0.99, such as 0.8, not {target!r:.40}.")
    asker.check_budget(budget, attempts=1)
    problems = _at_lengths(source, levels, seed) if by_length else _at_levels(source, levels, seed)
    if len(problems) > _MOST_LEVELS:
        raise InputError(f"give at most {_MOST_LEVELS} levels, such as levels=range(10, 1001, 10).")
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
    recipe = recipe_of(source)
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

    return {tokens: tagged(tokens) for tokens in lengths or LENGTHS}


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
    return Frontier(knob, target, level, low, high, beyond, settled, calls, points, statement)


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
