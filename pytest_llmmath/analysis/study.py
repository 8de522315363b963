"""The whole analysis of some results, under one correction for all its tests."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import InputError
from ..notes import Option
from ..records import Result, RunFile
from ..strategies import FAMILIES
from ..text import counted
from .breakdowns import Breakdown, breakdown, correct
from .factors import (
    FIELDS,
    SIZE_TAGS,
    Metric,
    axes_in,
    by_family,
    factors_named,
    family_parts,
    levels,
    metric_named,
)
from .pairs import Tested
from .patterns import Positions, Threshold, Trend, digit_positions, threshold, trends
from .pooling import Pooled
from .versus import Versus, versus

_USUAL_FIELDS = ("family", "context", "example", "method")
_LABELS = frozenset({"same_numbers", "original", "id", "idx"})
_MOST_USUAL_NAMES = 60
_MOST_USUAL_VALUES = 12  # a tag with more values is more likely a label than a property


@dataclass
class Analysis:
    """Everything that ``llmmath analyze`` prints. `results` holds the graded ones."""

    results: list[Result]
    alpha: float
    breakdowns: list[Breakdown] = field(default_factory=list)
    trends: list[Trend] = field(default_factory=list)
    positions: list[Positions] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    thresholds: list[Threshold] = field(default_factory=list)
    versus: Versus | None = None
    by_benchmark: bool = False

    @property
    def sections(self) -> list[Sequence[Tested]]:
        pairs = (part for each in self.breakdowns for part in (each.pairs, each.against_rest))
        return [*pairs, self.thresholds, self.trends, self.positions]

    @property
    def tests(self) -> list[Tested]:
        return [test for section in self.sections for test in section]


def analyze(
    results: Iterable[Result],
    by: str | Sequence[str] = (),
    metrics: str | Sequence[str] = "accuracy",
    *,
    alpha: float = 0.05,
    pool_models: bool = False,
    notes: Iterable[str] = (),
    by_benchmark: bool = False,
) -> Analysis:
    """Break results down, test the differences, and correct for all the tests together.

    Args:
        by: One entry per breakdown, such as ``"context"`` or ``"operation,steps"``. With none,
            those that the results support.
        pool_models: Average over the models, in place of a breakdown for each.
        notes: Earlier remarks on the results, as from `pool`.
        by_benchmark: Give each family its own tables, since a mean over them means nothing.
    """
    measured = [result for result in results if not result.adaptive]
    graded = [result for result in measured if result.outcome != "error"]
    analysis = Analysis(graded, alpha, notes=list(notes), by_benchmark=by_benchmark)
    if not graded:
        raise InputError(
            "there is nothing to analyse: the runs hold no results other than provider errors "
            "and those that a search chose. Give a run of tests that use the `score` fixture."
        )
    if errors := len(measured) - len(graded):
        analysis.notes.append(f"Left out {counted(errors, 'provider error')}.")
    asked = list(dict.fromkeys(factors_named(each, measured) for each in _several(by)))
    models = _by_model(measured, pool_models)
    for metric in _metrics(metrics, measured):
        for factors in asked:
            analysis.breakdowns += _asked(measured, models, factors, metric, by_benchmark)
        if not asked:
            analysis.breakdowns += _usual(measured, models, metric, by_benchmark)
        analysis.thresholds += filter(None, _thresholds(models, asked, metric))
        analysis.trends += [t for name, own in models.items() for t in trends(own, metric, name)]
    analysis.positions += filter(None, (digit_positions(own, n) for n, own in models.items()))
    correct(analysis.sections, alpha)
    if not pool_models:
        analysis.versus = versus(measured, alpha, by_benchmark=by_benchmark)
    return analysis


def analyze_runs(
    runs: Sequence[RunFile], by: str | Sequence[str], metrics: str | Sequence[str], **options: Any
) -> Analysis:
    """Pool the runs and `analyze` them, as the command and the notebook do."""
    pooled = Pooled.of(runs)
    apart = pooled.whole.mixes_benchmarks
    results = pooled.for_analysis()
    return analyze(results, by, metrics, notes=pooled.notes, by_benchmark=apart, **options)


def _several(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _metrics(names: str | Sequence[str], results: Sequence[Result]) -> list[Metric]:
    metrics = [metric_named(name) for each in _several(names) for name in each.split(",")]
    for metric in metrics:
        if all(metric.of(result) is None for result in results):
            similarity = metric.name in ("cosine_similarity", "euclidean_distance")
            fix = (
                ["Make the run with ", Option("similarity")]
                if similarity
                else ["Choose another metric"]
            )
            raise InputError(f"no result has a value for {metric.name}. ", *fix, ".")
    return list(dict.fromkeys(metrics))


def _by_model(results: list[Result], pooled: bool) -> dict[str, list[Result]]:
    """The results by model, or under an empty name if they are to be taken together."""
    names = sorted({result.model for result in results})
    if pooled or len(names) == 1:
        return {"": results}
    return {name: [result for result in results if result.model == name] for name in names}


def _by_benchmark(results: list[Result], apart: bool) -> dict[str, list[Result]]:
    return by_family(results) if apart else {"": results}


def _asked(
    results: list[Result],
    models: dict[str, list[Result]],
    by: tuple[str, ...],
    metric: Metric,
    by_benchmark: bool,
) -> list[Breakdown]:
    apart = by_benchmark and not {"family", "test"}.intersection(by)
    found = [
        replace(breakdown(part, by, metric, model, insist=True), family=family)
        for model, own in ({"": results} if "model" in by else models).items()
        for family, part in _by_benchmark(own, apart).items()
    ]
    if not any(each.groups for each in found):
        raise InputError(
            f"no result has both {' and '.join(by)} and a value for {metric.name}. "
            "Group by something else."
        )
    return [each for each in found if each.groups]


def _usual(
    results: list[Result], models: dict[str, list[Result]], metric: Metric, by_benchmark: bool
) -> Iterator[Breakdown]:
    # One model's mean over several prompts or versions is a score that none of them has.
    settings = [
        axis
        for axis in (axes_in(results) if len({result.model for result in results}) == 1 else ())
        if None not in (values := set(levels(axis, results))) and len(values) > 1
    ]
    first = tuple(settings) or ("model",)
    groups = set(zip(*(levels(axis, results) for axis in settings), strict=True))
    fits = len(groups) <= _MOST_USUAL_NAMES
    for family, part in _by_benchmark(results, by_benchmark).items() if fits else ():
        yield replace(breakdown(part, first, metric), family=family)
    for model, own in models.items():
        fields = [name for name in _USUAL_FIELDS if name != "family" or not _told_by_tags(own)]
        for family, part in _by_benchmark(own, by_benchmark).items():
            factors = [name for name in (*axes_in(part), *fields) if (name,) != first]
            for found in _comparable(part, factors, _MOST_USUAL_NAMES, metric, model):
                yield replace(found, family=family)
        # A tag means something else in each family.
        families = by_family(own)
        for family, part in families.items():
            most = min(_MOST_USUAL_VALUES, len({result.problem_id for result in part}) // 2)
            for found in _comparable(part, _usual_tags(part, family), most, metric, model):
                yield replace(found, family=family if len(families) > 1 else "")


def _thresholds(
    models: dict[str, list[Result]], asked: Sequence[tuple[str, ...]], metric: Metric
) -> Iterator[Threshold | None]:
    for model, own in models.items():
        if asked:
            yield from (threshold(own, by[0], metric, model) for by in asked if len(by) == 1)
            continue
        families = by_family(own)
        for family, part in families.items():
            # A trend is the better summary of size, but a limit in digits is a step.
            for tag in dict.fromkeys([*_usual_tags(part, family), "digits"]):
                yield threshold(part, tag, metric, model, family if len(families) > 1 else "")


def _comparable(
    results: Sequence[Result], factors: Iterable[str], most: int, metric: Metric, model: str
) -> Iterator[Breakdown]:
    for factor in factors:
        if 1 < len(set(levels(factor, results)) - {None}) <= most:
            found = breakdown(results, (factor,), metric, model)
            if any(not pair.confounded for pair in found.pairs):
                yield found


def _usual_tags(results: Sequence[Result], family: str) -> list[str]:
    tags = {tag for result in results for tag in result.tags} - _LABELS
    if "number_size" in tags:
        tags -= SIZE_TAGS  # the trend covers them
    if family in FAMILIES and family != "word_problems":
        tags.discard("steps")  # there it only counts the lines of the worked solution
    return [f"tags.{tag}" if tag in FIELDS else tag for tag in sorted(tags)]


def _told_by_tags(results: Sequence[Result]) -> bool:
    """Whether the families differ only in what the tables by operation and by steps show."""
    rest = {
        (name, *(item for item in knobs.items() if item[0] not in ("operation", "kind", "steps")))
        for name, knobs in map(family_parts, {result.family for result in results})
    }
    return len(rest) == 1
