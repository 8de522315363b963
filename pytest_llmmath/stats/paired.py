"""Accuracies that are compared problem by problem, for the terminal, the page and the gate."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from ..records import Result
from ..text import counted
from .score import Z95, Asked, Interval, Score


class Difference(NamedTuple):
    """How accuracy changed on `n` shared problems.

    Attributes:
        value: After minus before, from -1 to 1.
        interval: The 95% interval of `value`.
        newly_wrong, newly_right: The problems whose share of right attempts fell, and rose.
    """

    value: float
    interval: Interval
    n: int
    newly_wrong: int
    newly_right: int

    @property
    def is_clear(self) -> bool:
        return self.interval.low > 0 or self.interval.high < 0

    @property
    def p(self) -> float:
        """Two-sided, and under 0.05 exactly where the change `is_clear`."""
        low, high = self.interval
        return math.erfc(Z95 * abs(high + low) / (high - low) / math.sqrt(2))


class Paired(NamedTuple):
    """Two accuracies on the same problems. `change.value` is always `after` minus `before`."""

    before: float
    after: float
    change: Difference


class Unsure(NamedTuple):
    """The accuracy if all `n` verdicts that the grader cannot vouch for were wrong, and right."""

    n: int
    low: float
    high: float


def paired(shares: Iterable[tuple[str, float, float]], results: Iterable[Result]) -> Paired | None:
    """Every accuracy that is shown beside its change comes from here. None with no problem.

    `shares` has a problem's id and its share of right attempts before and after, once for each
    cell that asks it. So repeats give a problem no more weight, and cells do. The `results` tell
    which problems are one cluster, and so one draw for the interval.
    """
    changes: dict[str, list[float]] = defaultdict(list)
    befores, afters = [], []
    for problem, before, after in shares:
        changes[problem].append(after - before)
        befores.append(before)
        afters.append(after)
    if not changes:
        return None
    change = _of_groups(changes.values())
    # A baseline has no tags, so a result without a cluster must not overwrite one with.
    cluster_of = {r.problem_id: name for r in results if (name := r.cluster) != r.problem_id}
    clusters: dict[str, list[float]] = defaultdict(list)
    for problem, own in changes.items():
        clusters[cluster_of.get(problem, problem)] += own
    if len(clusters) < len(changes):
        change = change._replace(interval=_of_groups(clusters.values()).interval)
    return Paired(fmean(befores), fmean(afters), change)


def _of_groups(groups: Collection[Sequence[float]]) -> Difference:
    # Rounding lets thirds that cancel come to exactly zero.
    means = [round(sum(own), 12) / len(own) for own in groups]
    return summarise(means, list(map(len, groups)))


def unsure(results: Iterable[Result]) -> Unsure | None:
    """The range that the accuracy could have. None if the grader is sure of every verdict."""
    graded = [result for result in results if result.outcome != "error"]
    doubted = sum(not result.sure for result in graded)
    if not doubted:
        return None
    low = Score(r if r.sure else replace(r, outcome="wrong") for r in graded)
    high = Score(r if r.sure else replace(r, outcome="correct") for r in graded)
    return Unsure(doubted, low.accuracy, high.accuracy)


def setting_of(result: Result) -> str:
    """Its values of the settings that were compared, as in ``system=Be brief``."""
    return ", ".join(f"{name}={label}" for name, label in result.axes.items())


def by_rival(results: Iterable[Result]) -> dict[str, list[Result]]:
    """Each model's results, and each setting's if all of that model's tests compare settings."""
    models = defaultdict(list)
    for result in results:
        models[result.model].append(result)
    rivals = defaultdict(list)
    for model, own in models.items():
        compares = all(result.axes for result in own) and len(set(map(setting_of, own))) > 1
        for result in own:
            rivals[f"{model}, {setting_of(result)}" if compares else model].append(result)
    return dict(rivals)


def common_ground(sides: Sequence[Score], most: int = 4) -> tuple[set[str], set[Asked]]:
    """The fields of `Asked` to let go of, in `most` steps, and what all sides were then asked."""
    free: set[str] = set()
    for more in [{"model"}, {"cell"}, {"context"}, {"method", "has_example"}][:most]:
        free |= more
        if shared := set.intersection(*({a.without(free) for a in s.attempts} for s in sides)):
            break
    return free, shared


def overall_change(before: Score, after: Score) -> Paired | None:
    """Two rivals over any number of cells, on what both were asked in the same way."""
    return change_in(before, after, common_ground([before, after], 2)[0])


def difference(before: Score, after: Score) -> Difference | None:
    """One cell against another, on the problems that they share. None if there are none."""
    found = change_in(before, after, set(Asked._fields) - {"problem_id"})
    return found.change if found else None


def change_in(before: Score, after: Score, free: Collection[str]) -> Paired | None:
    """On what both sides were asked alike, apart from the `free` fields of `Asked`."""
    old, new = _shares(before, free), _shares(after, free)
    shares = ((asked.problem_id, old[asked], share) for asked, share in new.items() if asked in old)
    return paired(shares, before.results + after.results)


def _shares(score: Score, free: Collection[str]) -> dict[Asked, float]:
    """The share of right attempts at each problem, with the `free` fields left blank."""
    merged = defaultdict(list)
    for asked, tries in score.attempts.items():
        merged[asked.without(free)].append(sum(tries) / len(tries))
    return {asked: sum(own) / len(own) for asked, own in merged.items()}


def summarise(changes: Sequence[float], weights: Sequence[int] | None = None) -> Difference:
    """The mean of one change per problem, each from -1 to 1, with its interval.

    A problem that counts in several cells has their mean as its change and their number as its
    weight. The interval is Bonett and Price's: the normal one, after adding one problem that
    became wrong and one that became right. That keeps it wide when few or none changed.
    """
    alike = Counter(zip(changes, weights or [1] * len(changes), strict=True))
    counts = [(change, weight, count) for (change, weight), count in alike.items()]
    total = sum(weight * count for _, weight, count in counts)
    net = math.fsum(change * weight * count for change, weight, count in counts)
    typical = total / len(changes)
    padded = total + 2 * typical
    centre = net / padded
    squares = math.fsum(
        ((change - centre) * weight) ** 2 * count
        for change, weight, count in [*counts, (-1, typical, 1), (1, typical, 1)]
    )
    value, half = net / total, Z95 * math.sqrt(squares) / padded
    return Difference(
        value,
        Interval(max(-1.0, min(value, centre - half)), min(1.0, max(value, centre + half))),
        len(changes),
        sum(count for change, _, count in counts if change < 0),
        sum(count for change, _, count in counts if change > 0),
    )


class TwinGap(NamedTuple):
    """One model on `n` problems, as they were published and with other numbers.

    Attributes:
        family: Where the originals came from.
        originals, twins: The two accuracies, from 0 to 1.
        value: `originals` minus `twins`.
        interval: The 95% interval of `value`.
    """

    model: str
    family: str
    context: str
    method: str
    n: int
    originals: float
    twins: float
    value: float
    interval: Interval

    @property
    def shown(self) -> bool:
        """The model does better on the originals, by more than chance explains."""
        return self.interval.low > 0

    @property
    def sentence(self) -> str:
        """The finding in words, without the model's name or that of the problems."""
        low, high = (f"{100 * end:+.1f}" for end in self.interval)
        verdict = "No gap is shown."
        if self.shown:
            verdict = "The model does better with the published numbers."
        elif self.interval.high < 0:
            verdict = "The model does better with other numbers."
        return (
            f"{self.originals:.1%} on {counted(self.n, 'original')} and {self.twins:.1%} on their "
            f"twins: a gap of {100 * self.value:+.1f} points (95% interval {low} to {high}). "
            f"{verdict}"
        )


def gaps(results: Iterable[Result]) -> list[TwinGap]:
    """The memorisation gap of each model and setting that was asked twins and their originals."""
    settings: dict[tuple[str, ...], list[Result]] = defaultdict(list)
    for result in results:
        # A search picks the twins that fail.
        if not result.adaptive and result.outcome != "error":
            params = json.dumps(result.params, sort_keys=True, default=str) if result.params else ""
            example = "example" if result.example else ""
            settings[result.model, result.context, result.method, example, params].append(result)
    return [gap for alike in settings.values() for gap in _gaps(alike)]


def _gaps(results: list[Result]) -> Iterable[TwinGap]:
    twins = defaultdict(list)
    for result in results:
        if "original" in result.tags:
            twins[str(result.tags["original"])].append(result.correct)
    sources: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        if result.problem_id in twins:
            sources[result.family][result.problem_id].append(result.correct)
    for family, originals in sources.items():
        pairs = [(fmean(tries), fmean(twins[problem])) for problem, tries in originals.items()]
        change = summarise([original - twin for original, twin in pairs])
        yield TwinGap(
            results[0].model,
            family,
            results[0].context,
            results[0].method,
            len(pairs),
            fmean(original for original, _ in pairs),
            fmean(twin for _, twin in pairs),
            change.value,
            change.interval,
        )
