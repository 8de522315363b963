"""Compare two groups like for like, with one value per problem and the test that suits them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple, TypeAlias

from ..records import Result
from ..stats import contrasts
from ..stats.contrasts import Block, Contrast, TTest
from .factors import Held, Metric, held

Sample: TypeAlias = Mapping[str, Mapping[Held, list[float]]]
"""The values of the attempts, by problem and conditions. A list is empty after an error.

Rewordings of one calculation, and twins of one original, are one problem here.
"""


def sample_of(results: Iterable[Result], metric: Metric, by: Collection[str]) -> Sample:
    sample: dict[str, dict[Held, list[float]]] = defaultdict(dict)
    for result in results:
        values = sample[result.cluster].setdefault(held(result, by), [])
        if (value := metric.of(result)) is not None:
            values.append(value)
    return dict(sample)


def mean_tags(results: Iterable[Result], tag: str) -> dict[str, float]:
    """A numeric tag's value for each problem of a sample."""
    values: dict[str, set[Any]] = defaultdict(set)
    for result in results:
        values[result.cluster].add(result.tags[tag])
    return {key: fmean(own) for key, own in values.items()}


def conditions_in(sample: Sample) -> set[Held]:
    return {key for tries in sample.values() for key, values in tries.items() if values}


def loosened(sample: Sample, free: Collection[str]) -> Sample:
    """The sample with the `free` parts of each problem's kind no longer held equal."""
    return _rekeyed(
        sample, lambda key: Held(key.setting, tuple(x for x in key.kind if x[0] not in free))
    )


def across_families(sample: Sample) -> Sample:
    """The sample with each problem's family as part of its kind, which need not be equal."""

    def moved(key: Held) -> Held:
        family = tuple(item for item in key.setting if item[0] == "family")
        return Held(tuple(item for item in key.setting if item not in family), family + key.kind)

    return _rekeyed(sample, moved)


def _rekeyed(sample: Sample, change: Callable[[Held], Held]) -> Sample:
    moved: dict[str, dict[Held, list[float]]] = defaultdict(lambda: defaultdict(list))
    for problem, tries in sample.items():
        for key, values in tries.items():
            moved[problem][change(key)] += values
    return {problem: dict(tries) for problem, tries in moved.items()}


def in_blocks(sample: Sample, kept: Collection[Held]) -> list[dict[str, float]]:
    """Each problem's mean under the `kept` conditions, in blocks that had the same ones."""
    blocks: dict[frozenset[Held], dict[str, dict[Held, float]]] = defaultdict(dict)
    for problem, tries in sample.items():
        asked = [key for key in tries if key in kept]
        if means := {key: fmean(tries[key]) for key in asked if tries[key]}:
            blocks[frozenset(asked)][problem] = means
    return [_problem_means(block) for block in blocks.values()]


def _problem_means(block: Mapping[str, Mapping[Held, float]]) -> dict[str, float]:
    columns = defaultdict(list)
    for means in block.values():
        for key, mean in means.items():
            columns[key].append(mean)
    usual = {key: fmean(column) for key, column in columns.items()}
    overall = fmean(usual.values())
    # A problem whose request to the weakest model failed must not look easier for it.
    return {
        problem: fmean(means.values()) + (overall - fmean(usual[key] for key in means))
        for problem, means in block.items()
    }


@dataclass(kw_only=True)
class Tested:
    """A p-value, and what is left of it after the correction for many comparisons."""

    p: float
    p_adjusted: float = 1.0
    significant: bool = False


@dataclass(kw_only=True)
class GroupPair(Tested):
    """Two groups under the conditions that they have in common.

    Attributes:
        n_a, n_b: The problems compared.
        test: The test that gave `p`.
        effect: Cohen's h for a share, and otherwise Cohen's d. None where nothing varies.
        pooled, welch: The two t-tests, which ignore any pairing.
        confounded: What else differs between the groups, and could not be held equal.
    """

    a: str
    b: str
    n_a: int
    n_b: int
    mean_a: float
    mean_b: float
    test: str
    effect: float | None
    pooled: TTest | None
    welch: TTest | None
    confounded: tuple[str, ...] = ()

    @property
    def difference(self) -> float:
        """`a` minus `b`."""
        return self.mean_a - self.mean_b


class _Tested(NamedTuple):
    blocks: Sequence[Block]
    contrast: Contrast
    test: str
    p: float


def compare(names: tuple[str, str], a: Sample, b: Sample, metric: Metric) -> GroupPair | None:
    """None if the groups never meet under one model, context, method and family."""
    in_a, in_b = conditions_in(a), conditions_in(b)
    confounded = _nearest_difference(in_a, in_b)
    if confounded is None:
        return None
    if confounded:
        a, b = loosened(a, confounded), loosened(b, confounded)
        in_a, in_b = conditions_in(a), conditions_in(b)
    evidence = _paired(a, b, in_a & in_b, metric) or _unpaired(a, b, in_a & in_b)
    if evidence is None:
        return None
    blocks, found, test, p = evidence
    return GroupPair(
        a=names[0],
        b=names[1],
        n_a=sum(len(block[0]) for block in blocks),
        n_b=sum(len(block[1]) for block in blocks),
        mean_a=found.mean_a,
        mean_b=found.mean_b,
        test=test,
        p=p,
        effect=contrasts.cohens_h(found.mean_a, found.mean_b) if metric.outcome else found.cohens_d,
        pooled=found.pooled,
        welch=found.welch,
        confounded=confounded,
    )


def _nearest_difference(a: set[Held], b: set[Held]) -> tuple[str, ...] | None:
    """The fewest conditions to let go of for the groups to meet."""
    if a & b:
        return ()
    differences = {
        tuple(sorted({name for name, _ in set(one.kind) ^ set(other.kind)}))
        for one in a
        for other in b
        if one.setting == other.setting
    }
    return min(differences, key=lambda names: (len(names), names), default=None)


def _paired(a: Sample, b: Sample, common: Collection[Held], metric: Metric) -> _Tested | None:
    """The test on shared problems, if they are at least half of the smaller group."""
    shared = [
        cells
        for problem, tries in a.items()
        if problem in b
        and (cells := [(x, y) for key, x in tries.items() if x and (y := b[problem].get(key))])
    ]
    sizes = (
        sum(any(values and key in common for key, values in tries.items()) for tries in s.values())
        for s in (a, b)
    )
    if not shared or 2 * len(shared) < min(sizes):
        return None
    first, second = ([fmean(fmean(c[side]) for c in cells) for cells in shared] for side in (0, 1))
    changes = [x - y for x, y in zip(first, second, strict=True)]
    if metric.outcome and all(len(x) == len(y) for cells in shared for x, y in cells):
        counts = [round(sum(sum(x) - sum(y) for x, y in cells)) for cells in shared]
        test, p = "paired exact", contrasts.paired_exact(counts)
        # The test counts attempts, and the means count problems. Neither may vouch for the other.
        p = p if sum(counts) * sum(changes) > 0 else 1.0
    elif metric.outcome:
        test, p = "paired bounded", contrasts.paired_bounded(changes)
    elif t := contrasts.paired_t(first, second):
        test, p = "paired t", t.p
    else:
        signs = [_sign(x, y) for x, y in zip(first, second, strict=True)]
        test, p = "paired exact", contrasts.paired_exact(signs)
    return _Tested([(first, second)], contrasts.contrast([(first, second)]), test, p)


def _sign(x: float, y: float) -> int:
    return (x > y) - (x < y) if abs(x - y) > contrasts.NOISE * max(abs(x), abs(y)) else 0


def _unpaired(a: Sample, b: Sample, common: Collection[Held]) -> _Tested | None:
    """The test on the problems that only one group has."""
    apart = {key: tries for s in (a, b) for key, tries in s.items() if (key in a) != (key in b)}
    sides = (
        ([x for key, x in block.items() if key in a], [x for key, x in block.items() if key in b])
        for block in in_blocks(apart, common)
    )
    blocks: list[Block] = [block for block in sides if all(block)]
    if not blocks:
        return None
    found = contrasts.contrast(blocks)
    values = {value for block in blocks for side in block for value in side}
    if values <= {0, 1}:
        return _Tested(blocks, found, "exact", contrasts.exact(blocks))
    if found.pooled and found.welch:
        # On skewed values in groups of unequal size, each t-test is too eager where the other
        # is not: the pooled one after an outlier in the small group, and Welch's without one.
        p, test = max((found.welch.p, "Welch t"), (found.pooled.p, "pooled t"))
        return _Tested(blocks, found, test, p)
    return _Tested(blocks, found, "exact", contrasts.exact(list(map(_above_middle, blocks))))


def _above_middle(block: Block) -> Block:
    """Values as 0 or 1, for groups that are too small or too uniform to have a variance."""
    middle = fmean([*block[0], *block[1]])
    a, b = ([float(_sign(value, middle) > 0) for value in side] for side in block)
    return a, b
