"""For a diagnosis: on which problems, or in which cells, the replies got worse."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple, TypeAlias

from ..problems import Tag
from ..records import Result
from ..stats.significance import fisher
from ..text import one_line
from .pairing import Pair

_CHANCE = 0.01
_SUGGESTIVE = 0.1  # below this, the drop is not called even either
_MOST_OF_THE_DROP = 0.7
_FEWEST_LOST, _FEWEST_TO_CALL_EVEN = 3, 8
_MOST_THRESHOLDS, _MOST_VALUES, _MOST_WORDS = 16, 200, 30
# Neighbouring thresholds make nearly the same split, so all of one tag's count as this many.
_INDEPENDENT_THRESHOLDS = 6
# A family's own tags are likelier causes than what can be read off any question.
_TAG_WEIGHT = 5
_IDS = ("original", "same_numbers")
_WORD = re.compile(r"[^\W\d]+|[-+*/^%!×÷√]")
_OF_A_CELL = ("context", "family", "method", "test")
_OF_ANY_PROBLEM: dict[str, Callable[[Result], Tag]] = {
    "the number of digits": lambda result: max(map(len, _numerals(result))),
    "the largest number": lambda result: max(int(each[:99]) for each in _numerals(result)),
    "the question's length": lambda result: len(result.question),
    "the answer's length": lambda result: len(result.answer),
    "the answer's sign": lambda result: "negative" if result.answer[:1] == "-" else "positive",
}


class Place(NamedTuple):
    """A clause, which may also say that the drop is even, and the problems where it gathers."""

    words: str = ""
    problems: frozenset[str] = frozenset()


class _ProblemLoss(NamedTuple):
    """A problem's share of fine replies before, what it has lost, and that loss's own variance."""

    reply: Result
    before: float
    loss: float
    noise: float


_Sides: TypeAlias = Mapping[str, Sequence[bool]]
"""For each way to split some units in two, its words, and which of the units are inside."""


class _Trait(NamedTuple):
    """`tries` is the number of independent splits, and `detail` that of the trait's values."""

    sides: _Sides
    tries: int
    detail: int
    weight: int = 1


class _Split(NamedTuple):
    words: str
    inside: Sequence[_ProblemLoss]
    outside: Sequence[_ProblemLoss]
    p: float


def locate(
    what: str, pairs: Sequence[Pair], failed: Sequence[Pair], is_fine: Callable[[Result], bool]
) -> Place | None:
    """Where `what` gathers: among the cells, and then among the problems of those that have it.

    The place is empty if hardly anything was lost, and None if the losses show no pattern yet.
    """
    units = [unit for pair in pairs for unit in _units(pair, is_fine)]
    among_cells = _best(units, list(_cell_traits(units)))
    if among_cells and among_cells.p <= _CHANCE:
        units = list(among_cells.inside)
    elif len(failed) < len(pairs):
        units = [unit for pair in failed for unit in _units(pair, is_fine)]
    if round(sum(unit.loss for unit in units)) < _FEWEST_LOST:
        return Place()
    problems = _by_problem(units)
    among_problems = _best(problems, list(_problem_traits(problems)))
    splits = [split for split in (among_cells, among_problems) if split]
    if found := [split for split in splits if split.p <= _CHANCE]:
        inside, outside = found[-1].inside, found[-1].outside
        words = (
            f"{what} gathers {' and '.join(split.words for split in found)}: it hits "
            f"{_lost(inside)} there, and {_lost(outside)} elsewhere"
        )
        return Place(words, frozenset(unit.reply.problem_id for unit in inside))
    lost = max(1, round(sum(unit.loss for unit in problems)))
    if lost >= _FEWEST_TO_CALL_EVEN and all(split.p > _SUGGESTIVE for split in splits):
        return Place(f"{what} is spread evenly over the problems, as far as {lost:,} cases show")
    return None


def _lost(units: Sequence[_ProblemLoss]) -> str:
    loss, before = _totals(units)
    return f"{max(0, round(loss)):,} of {round(before):,}"


def _totals(units: Sequence[_ProblemLoss]) -> tuple[float, float]:
    return sum(unit.loss for unit in units), sum(unit.before for unit in units)


def _units(pair: Pair, is_fine: Callable[[Result], bool]) -> Iterator[_ProblemLoss]:
    for old, new in zip(*pair.attempts, strict=True):
        before, after = fmean(map(is_fine, old)), fmean(map(is_fine, new))
        if (k := len(old)) > 1:
            noise = before * (1 - before) * k / (k - 1) * (1 / k + 1 / len(new))
        else:  # by chance alone, as many problems are lost as are gained
            noise = 2 * max(0, after - before) ** 2
        yield _ProblemLoss(new[0], before, before - after, noise)


def _by_problem(units: Sequence[_ProblemLoss]) -> list[_ProblemLoss]:
    """A problem that is lost in five contexts is one loss, and not five."""
    alike = defaultdict(list)
    for unit in units:
        alike[unit.reply.problem_id].append(unit)
    return [
        own[0]._replace(
            before=fmean(unit.before for unit in own),
            loss=fmean(unit.loss for unit in own),
            noise=fmean(unit.noise for unit in own) / len(own),
        )
        for own in alike.values()
    ]


def _cell_traits(units: Sequence[_ProblemLoss]) -> Iterator[_Trait]:
    for name in _OF_A_CELL:
        field = "cell" if name == "test" else name
        yield _trait(name, [getattr(unit.reply, field) for unit in units], units)


def _numerals(result: Result) -> list[str]:
    return re.findall(r"\d+", result.question) or ["0"]


def _problem_traits(units: Sequence[_ProblemLoss]) -> Iterator[_Trait]:
    replies = [unit.reply for unit in units]
    for name in sorted({name for reply in replies for name in reply.tags} - {*_IDS}):
        values = [reply.tags.get(name) for reply in replies]
        yield _trait(one_line(name, 40), values, units)._replace(weight=_TAG_WEIGHT)
    for name, of in _OF_ANY_PROBLEM.items():
        yield _trait(name, list(map(of, replies)), units)
    # Each trait that is tried weakens the others, so this one only stands in for the largest.
    numbers = [[int(each[:99]) for each in _numerals(reply)] for reply in replies]
    if len(set(map(max, numbers))) == 1:
        yield _trait("the smallest number", list(map(min, numbers)), units)
    # Where questions follow a few patterns, a word or a sign in them stands for the operation.
    texts = [set(_WORD.findall(reply.question)) for reply in replies]
    counts = Counter(word for text in texts for word in text)
    words = sorted(word for word, count in counts.items() if 0.05 < count / len(texts) < 0.7)
    if len(words) <= _MOST_WORDS:
        sides = {f"where the question has {w!r:.40}": [w in text for text in texts] for w in words}
        yield _Trait(sides, len(words), len(words))


def _trait(title: str, values: Sequence[Tag], units: Sequence[_ProblemLoss]) -> _Trait:
    """A unit whose value is None is outside every split."""
    distinct = len(set(map(str, values)))
    at_losses = {v for v, unit in zip(values, units, strict=True) if unit.loss > 0} - {None}
    sides: dict[str, list[bool]] = {}
    if any(isinstance(value, str | bool) for value in values):
        for text in sorted(map(str, at_losses))[:_MOST_VALUES]:
            sides[f"where {title} is {one_line(text, 80)}"] = [str(v) == text for v in values]
        return _Trait(sides, distinct, distinct)
    numbers = [value if isinstance(value, int | float) else math.nan for value in values]
    # The best threshold lies at a problem that was lost.
    edges = sorted({number for number in numbers if number in at_losses})
    step = math.ceil(len(edges) / _MOST_THRESHOLDS) or 1
    for edge in edges[::step]:
        sides[f"where {title} is {edge:,} or more"] = [number >= edge for number in numbers]
    for edge in edges[::-step]:
        sides[f"where {title} is {edge:,} or less"] = [number <= edge for number in numbers]
    return _Trait(sides, min(2 * (distinct - 1), _INDEPENDENT_THRESHOLDS), distinct)


def _best(units: Sequence[_ProblemLoss], traits: Sequence[_Trait]) -> _Split | None:
    """The clearest split, with its p-value corrected for all that were tried.

    Traits often go together, as digits and length do. Then the family's own and the coarser one is
    named, unless the other is far clearer.
    """
    tried = [trait for trait in traits if trait.sides and trait.detail > 1]
    total, ranked = sum(trait.weight for trait in tried), []
    for trait in tried:
        best = min((_split(units, *each) for each in trait.sides.items()), key=lambda s: s.p)
        p = min(1.0, best.p * trait.tries * total / trait.weight)
        ranked.append((best.p * trait.detail / trait.weight**3, best._replace(p=p)))
    certain = [each for each in ranked if each[1].p <= _CHANCE]
    if certain:
        return min(certain, key=lambda both: both[0])[1]
    return min((split for _, split in ranked), key=lambda split: split.p, default=None)


def _split(units: Sequence[_ProblemLoss], words: str, is_inside: Sequence[bool]) -> _Split:
    inside = [unit for unit, has in zip(units, is_inside, strict=True) if has]
    outside = [unit for unit, has in zip(units, is_inside, strict=True) if not has]
    return _Split(words, inside, outside, _p(inside, outside))


def _p(inside: Sequence[_ProblemLoss], outside: Sequence[_ProblemLoss]) -> float:
    """For `inside` losing a larger share of its right answers, and most of all that were lost."""
    (lost, had), (other_lost, other_had) = _totals(inside), _totals(outside)
    total = lost + other_lost
    if min(had, other_had, total) <= 0 or lost < _MOST_OF_THE_DROP * total:
        return 1.0
    exact = fisher(round(lost), round(had), max(0, round(other_lost)), round(other_had))
    # Hard problems are lost and gained by chance, which a test of the counts alone cannot know.
    rate, weight = total / (had + other_had), had / (had + other_had)
    variances = [
        rate * (1 - rate) * size + sum(unit.noise for unit in side)
        for size, side in ((had, inside), (other_had, outside))
    ]
    spread = math.sqrt((1 - weight) ** 2 * variances[0] + weight**2 * variances[1])
    return max(exact, NormalDist().cdf((rate * had - lost) / spread)) if spread > 0 else exact
