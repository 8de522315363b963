"""Say in plain sentences what an analysis found."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..analysis.breakdowns import Breakdown
from ..analysis.factors import Metric
from ..analysis.pairs import GroupPair, Tested
from ..analysis.patterns import Positions, Threshold, Trend
from ..analysis.study import Analysis
from ..text import counted, listed
from .formatting import percent


def amount(value: float, metric: Metric) -> str:
    return percent(value) if metric.outcome else number(value)


def number(value: float, sign: str = "") -> str:
    """Three significant digits, or all those before the point up to a million."""
    return f"{value:{sign},.0f}" if 999.5 <= abs(value) < 1e6 else f"{value + 0.0:{sign}.3g}"


def p_value(p: float) -> str:
    if p < 1e-9:
        return "<1e-9"
    return f"{p:.0e}".replace("e-0", "e-") if p < 0.00095 else f"{p:.3f}"


def findings(analysis: Analysis) -> list[str]:
    """One sentence for each thing that is significant after the correction."""
    thresholds = [each for each in analysis.thresholds if each.significant]
    left = (_unexplained(each, thresholds) for each in analysis.breakdowns)
    return [
        *map(_threshold, thresholds),
        *(sentence for each in left for sentence in _differences(each)),
        *(_trend(trend) for trend in analysis.trends if trend.significant),
        *(_middle(positions) for positions in analysis.positions if positions.significant),
    ]


def conclusion(analysis: Analysis) -> list[str]:
    """The findings, and a last sentence on everything else that was tested."""
    if not analysis.tests:
        return ["Nothing could be tested: no two groups were asked under like conditions."]
    found = findings(analysis)
    level = (
        f"at the {100 * analysis.alpha:g}% level, "
        f"corrected for {counted(len(analysis.tests), 'test')}"
    )
    if all(test.significant for test in analysis.tests):
        return [*found, f"This holds {level}."]
    return [
        *found,
        f"Nothing {'else ' if found else ''}is significant {level}. "
        "A smaller difference may need more problems to show.",
    ]


def _sentence(scope: str, text: str, tests: Sequence[Tested]) -> str:
    p = p_value(max(test.p_adjusted for test in tests))
    relation = "< " if p.startswith("<") else "up to " if len(tests) > 1 else "= "
    opening = f"For {scope}, {text}" if scope else text[0].upper() + text[1:]
    return f"{opening} (adjusted p {relation}{p.removeprefix('<')})."


def tag_value(value: float) -> str:
    return f"{value:.8g}"


def _threshold(found: Threshold) -> str:
    metric, by = found.metric, listed([found.by])
    below, above = (amount(mean, metric) for mean in (found.mean_below, found.mean_above))
    rises = found.mean_above > found.mean_below
    # The sentence names the side on which the model does worse.
    if rises == metric.higher_is_better:
        where, figures = f"{by} ≤ {tag_value(found.before)}", f"{below}, against {above} above that"
    else:
        where, figures = f"{by} ≥ {tag_value(found.at)}", f"{above}, against {below} below that"
    worse = "lower" if metric.higher_is_better else "higher"
    scope = " on ".join(filter(None, [found.model, found.family]))
    text = _sentence(scope, f"{metric.title} is {worse} where {where}: {figures}", [found])
    if found.shape == "slope":
        return f"{text} It {'rises' if rises else 'falls'} by degrees, and not in one step."
    if found.lowest < found.highest:
        ends = f"{tag_value(found.lowest)} to {tag_value(found.highest)}"
        return f"{text} The change could come anywhere from {ends}."
    return text


def _unexplained(breakdown: Breakdown, thresholds: Sequence[Threshold]) -> Breakdown:
    """The breakdown without the differences that a threshold already states."""
    about = breakdown.model, breakdown.family, breakdown.metric, breakdown.by
    found = next((t for t in thresholds if (t.model, t.family, t.metric, (t.by,)) == about), None)
    if found is None:
        return breakdown
    ranks = {group.name: rank for rank, group in enumerate(breakdown.groups)}
    rise = found.mean_above - found.mean_below
    contrary = [p for p in breakdown.pairs if p.difference * (ranks[p.a] - ranks[p.b]) * rise < 0]
    return replace(breakdown, pairs=contrary, against_rest=[])


def _differences(breakdown: Breakdown) -> Iterator[str]:
    """One sentence for each group that does worse than some others, or than the rest."""
    metric = breakdown.metric
    worse: dict[tuple[str, tuple[str, ...]], dict[str, GroupPair]] = defaultdict(dict)
    for pair in breakdown.pairs:
        if pair.significant:
            weak, strong = (pair.a, pair.b) if _a_is_worse(pair, metric) else (pair.b, pair.a)
            worse[weak, pair.confounded][strong] = pair
    for (weak, _), others in sorted(worse.items(), key=lambda item: -len(item[1])):
        yield _difference(breakdown, weak, f"where it is {_any_of([*others])}", [*others.values()])
    standing_out = [pair for pair in breakdown.against_rest if pair.significant]
    named = {weak for weak, _ in worse}
    weaker = [pair for pair in standing_out if _a_is_worse(pair, metric)]
    # One weak group makes the others look good, which is no news.
    for pair in weaker if weaker or named else standing_out:
        if pair.a not in named:
            yield _difference(breakdown, pair.a, "for the rest", [pair])


def _a_is_worse(pair: GroupPair, metric: Metric) -> bool:
    return (pair.difference < 0) == metric.higher_is_better


def _difference(breakdown: Breakdown, group: str, others: str, pairs: Sequence[GroupPair]) -> str:
    metric, first = breakdown.metric, pairs[0]
    is_lower = (first.difference < 0) == (first.a == group)
    gaps = [abs(pair.difference) for pair in pairs]
    text = (
        f"{metric.title} is {'lower' if is_lower else 'higher'} where {' / '.join(breakdown.by)} "
        f"is {listed([group])} than {others}, by {_gap(min(gaps), max(gaps), metric)}"
    )
    caveat = f" These groups also differ in {listed(first.confounded)}, which may be the cause."
    return _sentence(breakdown.scope, text, pairs) + (caveat if first.confounded else "")


def _any_of(names: Sequence[str]) -> str:
    if 1 < len(names) <= 8:
        return f"{listed(names[:-1], 8)} or {listed(names[-1:])}"
    return listed(names, 8)


def _gap(least: float, most: float, metric: Metric) -> str:
    ends = (f"{100 * gap:.1f}" if metric.outcome else number(gap) for gap in (least, most))
    return " to ".join(dict.fromkeys(ends)) + (" points" if metric.outcome else "")


def _trend(trend: Trend) -> str:
    size = abs(trend.slope)
    text = (
        f"{trend.metric.title}{f' on {trend.family}' if trend.family else ''} "
        f"{'rises' if trend.slope > 0 else 'falls'} by {_gap(size, size, trend.metric)} "
        "when the numbers are ten times as large"
    )
    return _sentence(trend.model, text, [trend])


def _middle(found: Positions) -> str:
    text = (
        f"wrong answers go wrong in the middle: {percent(found.middle)} of their middle digits, "
        f"against {percent(found.first)} of first and {percent(found.last)} of last digits"
    )
    return _sentence(found.model, text, [found])
