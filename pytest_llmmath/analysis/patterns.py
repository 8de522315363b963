"""Patterns in what goes wrong: a threshold, a trend with size, and the digits that slip."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal, NamedTuple, TypeAlias

from ..grading import as_number
from ..records import Result
from ..stats.contrasts import bounded_mean
from ..stats.trends import Cut, Points, best_step, slope
from ..text import digits
from .factors import FIELDS, Metric, by_family, is_number
from .pairs import Tested, compare, conditions_in, in_blocks, mean_tags, sample_of

Shape: TypeAlias = Literal["step", "slope", "uneven"]

_CLEAR = 3  # standard errors
_TAG = "number_size"


@dataclass(kw_only=True)
class Threshold(Tested):
    """A metric where a tag is below `at`, against where it is `at` or more.

    `p` allows for every cut that was tried.

    Attributes:
        before: The tag's largest value below `at`.
        lowest, highest: The range of the values of `at` that fit about as well.
        shape: A `step` has no clear change on either side of it, and a `slope` has more in the
            same direction. `uneven` has some in the other, so it is no threshold, and `p` is 1.
    """

    model: str
    family: str
    metric: Metric
    by: str
    at: float
    before: float
    lowest: float
    highest: float
    shape: Shape
    n_below: int
    n_above: int
    mean_below: float
    mean_above: float


def threshold(
    results: Sequence[Result], by: str, metric: Metric, model: str = "", family: str = ""
) -> Threshold | None:
    """None unless `by` is a tag with three or more numbers, among problems that are alike."""
    if by in FIELDS:
        return None
    tag = by.removeprefix("tags.")
    results = [result for result in results if is_number(result.tags.get(tag))]
    values: set[Any] = {result.tags[tag] for result in results}
    if len(values) < 3:
        return None
    sample, places = sample_of(results, metric, [by]), mean_tags(results, tag)
    blocks = [
        [(places[key], mean) for key, mean in block.items()]
        for block in in_blocks(sample, conditions_in(sample))
    ]
    step = best_step(blocks)
    if step is None:
        return None
    below = {key: tries for key, tries in sample.items() if places[key] < step.at}
    above = {key: tries for key, tries in sample.items() if key not in below}
    pair = compare(("below", "above"), below, above, metric)
    if pair is None:
        return None
    shape = _shape(blocks, step)
    return Threshold(
        p=1.0 if shape == "uneven" else min(1.0, pair.p * step.tried),
        model=model,
        family=family,
        metric=metric,
        by=by,
        at=step.at,
        before=max(places[key] for key in below),
        lowest=step.lowest,
        highest=step.highest,
        shape=shape,
        n_below=pair.n_a,
        n_above=pair.n_b,
        mean_below=pair.mean_a,
        mean_above=pair.mean_b,
    )


def _shape(blocks: Sequence[Points], step: Cut) -> Shape:
    sides = (
        best_step([[(x, y) for x, y in block if (x < step.at) == is_below] for block in blocks])
        for is_below in (True, False)
    )
    further = [side.z * step.z > 0 for side in sides if side and abs(side.z) > _CLEAR]
    if not further:
        return "step"
    return "slope" if all(further) else "uneven"


@dataclass(kw_only=True)
class Trend(Tested):
    """The change in a metric when the numbers are ten times as large, within one family.

    Attributes:
        smallest, largest: The range of the problems' average number size.
        r: The correlation with the logarithm of that size.
    """

    model: str
    family: str
    metric: Metric
    problems: int
    smallest: float
    largest: float
    slope: float
    r: float


def trends(results: Sequence[Result], metric: Metric, model: str = "") -> list[Trend]:
    """One for each family whose number size varies among problems of the same kind."""
    families = by_family(result for result in results if is_number(result.tags.get(_TAG)))
    found = (_trend(own, metric, model, name) for name, own in families.items())
    return list(filter(None, found))


def _trend(results: Sequence[Result], metric: Metric, model: str, family: str) -> Trend | None:
    sizes = mean_tags(results, _TAG)
    sample = sample_of(results, metric, [_TAG])
    blocks = [block for block in in_blocks(sample, conditions_in(sample)) if len(block) > 1]
    line = slope(
        [[(math.log10(max(abs(sizes[key]), 1)), y) for key, y in b.items()] for b in blocks]
    )
    if line is None:
        return None
    used = [sizes[key] for block in blocks for key in block]
    return Trend(
        # One rare failure at an extreme size misleads the classical test, and not the robust one.
        p=max(line.p_classical, line.p_robust),
        model=model,
        family=family,
        metric=metric,
        problems=len(used),
        smallest=min(used),
        largest=max(used),
        slope=line.value,
        r=line.r,
    )


class DigitProfile(NamedTuple):
    """The share of wrong digits at each position, from the left, in answers of one length."""

    digits: int
    problems: int
    wrong: list[float]


@dataclass(kw_only=True)
class Positions(Tested):
    """Wrong whole-number answers of three digits or more, with each problem counted once.

    `p` tests one claim only: that a middle digit is wrong more often than the first and also
    more often than the last.

    Attributes:
        answers: Those with the sign and the length of the reference, whose digits line up.
        misaligned: The others, which are left out.
        first, middle, last: How often such a digit is wrong.
    """

    model: str
    answers: int
    misaligned: int
    problems: int
    first: float
    middle: float
    last: float
    lengths: list[DigitProfile]


def digit_positions(results: Iterable[Result], model: str = "") -> Positions | None:
    """None if no wrong answer lines up with its reference."""
    slips: dict[tuple[str, int], list[list[bool]]] = defaultdict(list)
    misaligned = 0
    for result in results:
        if result.outcome != "wrong" or result.adaptive or not result.predicted:
            continue
        truth, said = _whole(result.answer), _whole(result.predicted)
        if truth is None or said is None or abs(truth) < 100 or truth == said:
            continue
        right, given = digits(abs(truth)), digits(abs(said))
        if len(right) == len(given) and (truth < 0) == (said < 0):
            wrong = [a != b for a, b in zip(right, given, strict=True)]
            slips[result.problem_id, len(right)].append(wrong)
        else:
            misaligned += 1
    if not slips:
        return None
    problems = [_means(tries) for tries in slips.values()]
    parts = [(shares[0], fmean(shares[1:-1]), shares[-1]) for shares in problems]
    first, middle, last = _means(parts)
    lengths = defaultdict(list)
    for shares in problems:
        lengths[len(shares)].append(shares)
    return Positions(
        # The claim needs both ends, so the larger p-value stands for it with no correction.
        p=max(bounded_mean([part[end] - part[1] for part in parts], 1) for end in (0, 2)),
        model=model,
        answers=sum(map(len, slips.values())),
        misaligned=misaligned,
        problems=len(problems),
        first=first,
        middle=middle,
        last=last,
        lengths=[DigitProfile(n, len(rows), _means(rows)) for n, rows in sorted(lengths.items())],
    )


def _whole(text: str) -> int | None:
    value = as_number(text)
    return value.numerator if value is not None and value.denominator == 1 else None


def _means(rows: Sequence[Sequence[float]]) -> list[float]:
    return [fmean(column) for column in zip(*rows, strict=True)]
