"""Lay an analysis out as tables and sentences, or as records for a spreadsheet."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..analysis.breakdowns import Breakdown, GroupMean
from ..analysis.factors import Metric, by_family
from ..analysis.pairs import GroupPair, Tested
from ..analysis.patterns import Positions, Threshold, Trend
from ..analysis.study import Analysis
from ..stats.score import Interval, Score
from ..text import counted, listed
from .document import Bullets, Document, Section, Styled, Table, Text
from .findings import amount, conclusion, number, p_value, tag_value
from .formatting import NONE, bounds, percent, signed
from .versus import length_sections, versus_document, versus_records

_PAIRS_SHOWN = 10
_POSITIONS_SHOWN = 14


def document(analysis: Analysis, *, all_pairs: bool = False, was_asked: bool = False) -> Document:
    """A comparison of rivals takes the screen, unless a table `was_asked` for."""
    results = analysis.results
    problems = counted(len({result.problem_id for result in results}), "problem")
    models = listed(result.model for result in results)
    title = f"{counted(len(results), 'graded result')} on {problems}, from {models}"
    tables, rivals = _tables(analysis, all_pairs), analysis.versus
    if rivals is None:
        families = by_family(results) if analysis.by_benchmark else {"": results}
        sides = {family: [Score(own)] for family, own in families.items()}
        lengths = [] if was_asked else length_sections(sides, [""])
        return [Section(title, [Bullets(analysis.notes)]), *tables[:-1], *lengths, tables[-1]]
    lead, *details = versus_document(rivals, analysis.notes)
    if was_asked:
        return [lead, *tables]
    tables = [replace(section, folded=True) for section in tables]
    tables[0] = replace(tables[0], hint="-v adds each one's own tables and findings.")
    return [lead, *details, *tables]


def _tables(analysis: Analysis, all_pairs: bool) -> list[Section]:
    parts = []
    for breakdown in analysis.breakdowns:
        parts.append(_groups(breakdown))
        if breakdown.pairs:
            parts.append(_pairs(breakdown, all_pairs))
    if significant := [each for each in analysis.thresholds if each.significant]:
        parts.append(_thresholds(significant))  # the best cut of mere noise would mislead
    if analysis.trends:
        parts.append(_trends(analysis.trends))
    parts += map(_positions, analysis.positions)
    return [*parts, Section("Findings", [Bullets(conclusion(analysis))])]


def _titled(text: str, scope: str) -> str:
    return text[0].upper() + text[1:] + (f", for {scope}" if scope else "")


def _change(value: float, metric: Metric) -> str:
    return signed(value) if metric.outcome else number(value, "+")


def _p_values(test: Tested) -> list[Text]:
    adjusted = p_value(test.p_adjusted)
    return [p_value(test.p), Styled(f"{adjusted}*", bold=True) if test.significant else adjusted]


def _groups(breakdown: Breakdown) -> Section:
    metric, by = breakdown.metric, " / ".join(breakdown.by)
    header = [by, "problems", "results", "share" if metric.outcome else "mean", "95% interval"]
    rows = [
        [g.name, f"{g.problems:,}", f"{g.n:,}", amount(g.mean, metric), _interval(g, metric)]
        + ([] if metric.outcome else [number(g.sd)])
        for g in breakdown.groups
    ]
    apart = len(rows) * (len(rows) - 1) // 2 - len(breakdown.pairs)
    note = (
        f"Not compared: {counted(apart, 'pair')} of groups that never meet under one model, "
        "context, method and family."
    )
    table = Table(header if metric.outcome else [*header, "SD"], rows)
    return Section(_titled(f"{metric.title} by {by}", breakdown.scope), [table, note * bool(apart)])


def _interval(group: GroupMean, metric: Metric) -> str:
    if group.interval is None:
        return NONE
    if metric.outcome:
        return bounds(Interval(*group.interval))
    return f"[{number(group.interval[0])}, {number(group.interval[1])}]"


def _pairs(breakdown: Breakdown, all_pairs: bool) -> Section:
    metric = breakdown.metric
    pairs = sorted(
        [*breakdown.pairs, *breakdown.against_rest], key=lambda pair: (pair.p_adjusted, pair.p)
    )
    shown = pairs if all_pairs else pairs[:_PAIRS_SHOWN]
    notes = []
    if len(shown) < len(pairs):
        notes.append(f"The {len(shown)} clearest of {len(pairs):,} pairs; --all-pairs shows all.")
    means = {group.name: group.mean for group in breakdown.groups}
    if any(
        _change(pair.difference, metric) != _change(means[pair.a] - means[pair.b], metric)
        for pair in shown
        if pair.b in means
    ):
        notes.append("Pairs compare like with like, so they can depart from the table above.")
    if others := [name for pair in shown for name in pair.confounded]:
        notes.append(f"(!) The two groups also differ in: {listed(others)}.")
    header = [
        "pair",
        "points" if metric.outcome else "change",
        "Cohen\nh" if metric.outcome else "Cohen\nd",
        "test",
        "p",
        "adjusted\np",
        "pooled\nt",
        "pooled\np",
        "Welch\np",
    ]
    title = _titled(f"differences in {metric.title} by {' / '.join(breakdown.by)}", breakdown.scope)
    return Section(title, [Table(header, [_pair(pair, metric) for pair in shown]), " ".join(notes)])


def _pair(pair: GroupPair, metric: Metric) -> list[Text]:
    return [
        f"{pair.a} vs {pair.b}{' (!)' if pair.confounded else ''}",
        _change(pair.difference, metric),
        _statistic(pair.effect),
        pair.test,
        *_p_values(pair),
        _statistic(pair.pooled.t if pair.pooled else None),
        *(p_value(test.p) if test else NONE for test in (pair.pooled, pair.welch)),
    ]


def _statistic(value: float | None) -> str:
    if value is None:
        return NONE
    return f"{round(value, 2) + 0.0:.2f}" if abs(value) < 100 else number(value)


def _thresholds(thresholds: Sequence[Threshold]) -> Section:
    rows = [
        [
            ", ".join(filter(None, [each.model, each.family, each.metric.title])),
            f"{each.by} ≥ {tag_value(each.at)}",
            f"{amount(each.mean_below, each.metric)} of {each.n_below:,}",
            f"{amount(each.mean_above, each.metric)} of {each.n_above:,}",
            each.shape,
            *_p_values(each),
        ]
        for each in thresholds
    ]
    header = ["", "cut", "below", "from there", "shape", "p", "adjusted\np"]
    return Section("Thresholds", [Table(header, rows)])


def _trends(trends: Sequence[Trend]) -> Section:
    rows = [
        [
            ", ".join(filter(None, [trend.model, trend.family, trend.metric.title])),
            f"{trend.problems:,}",
            f"{number(trend.smallest)} to {number(trend.largest)}",
            _change(trend.slope, trend.metric) + (" points" if trend.metric.outcome else ""),
            _statistic(trend.r),
            *_p_values(trend),
        ]
        for trend in trends
    ]
    header = ["", "problems", "number size", "change per\ntenfold size", "r", "p", "adjusted\np"]
    return Section("Trend against number size", [Table(header, rows)])


def _positions(found: Positions) -> Section:
    lengths = [length for length in found.lengths if length.digits <= _POSITIONS_SHOWN]
    places = range(max((length.digits for length in lengths), default=0))
    rows = [
        [f"{length.digits} digits", f"{length.problems:,}"]
        + [f"{length.wrong[at]:.0%}" if at < length.digits else "" for at in places]
        for length in lengths
    ]
    p, adjusted = p_value(found.p), p_value(found.p_adjusted) + "*" * found.significant
    note = (
        f"In {counted(found.answers, 'wrong answer')} of the right length, the share of wrong "
        f"digits is {percent(found.first)} for the first, {percent(found.middle)} in the middle "
        f"and {percent(found.last)} for the last. Middle above both ends: p {p}, adjusted "
        f"{adjusted}. Left out: {found.misaligned:,} of another length or sign."
    )
    title = _titled("wrong digits in wrong answers, by position from the left", found.model)
    return Section(
        title, [Table(["answer", "problems", *(str(at + 1) for at in places)], rows), note]
    )


def records(analysis: Analysis) -> list[dict[str, Any]]:
    """Every figure, unrounded. The key ``table`` says what kind of record each is."""
    return [
        *(record for each in analysis.breakdowns for record in _breakdown_records(each)),
        *({"table": "threshold", **vars(t), "metric": t.metric.name} for t in analysis.thresholds),
        *({"table": "trend", **vars(t), "metric": t.metric.name} for t in analysis.trends),
        *(record for each in analysis.positions for record in _position_records(each)),
        *(versus_records(analysis.versus) if analysis.versus else ()),
        *({"table": "note", "text": text} for text in analysis.notes),
        *({"table": "finding", "text": text} for text in conclusion(analysis)),
    ]


def _breakdown_records(breakdown: Breakdown) -> Iterator[dict[str, Any]]:
    about = {
        "model": breakdown.model,
        "family": breakdown.family,
        "metric": breakdown.metric.name,
        "by": ",".join(breakdown.by),
    }
    for group in breakdown.groups:
        low, high = group.interval or (None, None)
        figures = {key: getattr(group, key) for key in ("problems", "n", "mean", "sd")}
        yield {"table": "group", **about, "group": group.name, **figures, "low": low, "high": high}
    for pair in (*breakdown.pairs, *breakdown.against_rest):
        record = {"table": "pair", **about, "a": pair.a, "b": pair.b, **vars(pair)}
        for name in ("pooled", "welch"):
            test = record.pop(name)
            record |= {f"{name}_{key}": getattr(test, key, None) for key in ("t", "df", "p")}
        yield record | {"difference": pair.difference, "confounded": ",".join(pair.confounded)}


def _position_records(found: Positions) -> Iterator[dict[str, Any]]:
    yield {"table": "digits", **{k: v for k, v in vars(found).items() if k != "lengths"}}
    for length in found.lengths:
        about = {"model": found.model, "problems": length.problems, "digits": length.digits}
        for position, share in enumerate(length.wrong, 1):
            yield {"table": "position", **about, "position": position, "mean": share}
