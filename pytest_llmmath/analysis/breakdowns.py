"""A metric by group, and the tests between every two groups."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from ..errors import InputError
from ..records import Result
from ..stats.contrasts import mean_interval
from ..stats.score import Score, spread, wilson
from ..stats.significance import holm
from .factors import Level, Metric, factors_named, levels, metric_named
from .pairs import GroupPair, Sample, Tested, across_families, compare, sample_of

_MOST_GROUPS = 120
_REST = "the rest"


class GroupMean(NamedTuple):
    """A metric over `n` results on `problems` problems. The 95% interval counts problems."""

    name: str
    n: int
    problems: int
    mean: float
    sd: float
    interval: tuple[float, float] | None


@dataclass
class Breakdown:
    """One metric by one or more factors.

    Attributes:
        model: Empty where there is only one, or where models are pooled or compared.
        against_rest: Each group against all others together, which finds a lone weak group with
            fewer problems than pairs do. Only for three or more groups that share no problem.
        family: Set if the breakdown covers only one of several families.
    """

    by: tuple[str, ...]
    metric: Metric
    model: str
    groups: list[GroupMean]
    pairs: list[GroupPair]
    against_rest: list[GroupPair]
    family: str = ""

    @property
    def scope(self) -> str:
        return " on ".join(filter(None, [self.model, self.family]))


def breakdown(
    results: Sequence[Result],
    by: tuple[str, ...],
    metric: Metric,
    model: str = "",
    *,
    insist: bool = False,
) -> Breakdown:
    """The groups and their pairs, with p-values that are yet to be corrected.

    With `insist`, groups from different families are compared if no others can be.
    """
    members = {
        name: group
        for name, group in _members(results, by).items()
        if any(metric.of(result) is not None for result in group)
    }
    if len(members) > _MOST_GROUPS:
        raise InputError(
            f"{', '.join(by)} makes {len(members):,} groups, and at most {_MOST_GROUPS} can be "
            "compared. Group by something coarser."
        )
    samples = {name: sample_of(group, metric, by) for name, group in members.items()}
    pairs = _pairs(samples, metric)
    if insist and not pairs:
        pairs = _pairs({name: across_families(own) for name, own in samples.items()}, metric)
    groups = [_group(name, group, metric) for name, group in members.items()]
    return Breakdown(by, metric, model, groups, pairs, list(_against_rest(samples, pairs, metric)))


def _pairs(samples: Mapping[str, Sample], metric: Metric) -> list[GroupPair]:
    tried = (compare((a, b), samples[a], samples[b], metric) for a, b in combinations(samples, 2))
    return list(filter(None, tried))


def _against_rest(
    samples: Mapping[str, Sample], pairs: Sequence[GroupPair], metric: Metric
) -> Iterator[GroupPair]:
    everything = {key: tries for sample in samples.values() for key, tries in sample.items()}
    if len(everything) < sum(map(len, samples.values())):
        return
    partners = Counter(name for pair in pairs if not pair.confounded for name in (pair.a, pair.b))
    for name, sample in samples.items():
        if partners[name] < 2:  # the rest would be that one partner again
            continue
        rest = {key: tries for key, tries in everything.items() if key not in sample}
        if (pair := compare((name, _REST), sample, rest, metric)) and not pair.confounded:
            yield pair


def _members(results: Sequence[Result], by: Sequence[str]) -> dict[str, list[Result]]:
    found: dict[tuple[Level, ...], list[Result]] = defaultdict(list)
    for result, *key in zip(results, *(levels(factor, results) for factor in by), strict=True):
        if None not in key:
            found[tuple(key)].append(result)
    named: dict[str, list[Result]] = defaultdict(list)
    for place in sorted(found):  # the number 2 and the text "2" are one group
        named[" / ".join(level.name for level in place)] += found[place]
    return named


def _group(name: str, results: Sequence[Result], metric: Metric) -> GroupMean:
    by_problem, problems = defaultdict(list), set()
    for result in results:
        if (value := metric.of(result)) is not None:
            by_problem[result.cluster].append(value)
            problems.add(result.problem_id)
    found = spread([value for values in by_problem.values() for value in values])
    assert found is not None
    interval: tuple[float, float] | None
    if metric.name == "accuracy":
        score = Score(results)
        found, interval = found._replace(mean=score.accuracy), score.interval
    elif metric.outcome:
        interval = wilson(found.mean, len(by_problem))
    else:
        # Each problem's pull on the mean, which is its own mean if all have equally many results.
        usual = found.n / len(by_problem)
        interval = mean_interval(
            [found.mean + (fmean(x) - found.mean) * len(x) / usual for x in by_problem.values()]
        )
        if interval and metric.name != "cosine_similarity":  # the only one that can be negative
            interval = max(0.0, interval[0]), interval[1]
    return GroupMean(name, found.n, len(problems), found.mean, found.sd, interval)


def correct(sections: Iterable[Sequence[Tested]], alpha: float) -> None:
    """Holm's correction over all the tests, with an equal share of `alpha` for each section."""
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, such as 0.05, not {alpha}.")
    weighted = [(test, 1 / len(section)) for section in sections for test in section]
    adjusted = holm([test.p for test, _ in weighted], [weight for _, weight in weighted])
    for (test, _), p in zip(weighted, adjusted, strict=True):
        test.p_adjusted, test.significant = p, p <= alpha


def pairwise(
    results: Iterable[Result],
    by: str | Sequence[str] = "operation",
    metric: str = "accuracy",
    alpha: float = 0.05,
) -> list[GroupPair]:
    """Every two groups that can be compared, corrected among themselves.

    Errors and adaptive results stay out. The list is empty if the results lack the factor.
    """
    measured = [result for result in results if not result.adaptive]
    measure = metric_named(metric)
    try:
        factors = factors_named(by, measured)
    except InputError:
        return []
    pairs = breakdown(measured, factors, measure).pairs
    correct([pairs], alpha)
    return pairs
