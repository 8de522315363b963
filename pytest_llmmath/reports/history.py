"""Each cell's score over checkpoints or commits: tables, sentences and spreadsheet records."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..analysis.history import Checkpoint, Curve, Fall, History
from ..stats.paired import difference
from ..stats.trends import Change
from ..text import counted, listed, p_value, points
from .document import Bar, Document, Section, Styled, Table, Text, Tone
from .formatting import NONE, bounds, count, percent, signed

_BANNER_ROWS = 4
_ORDERED = {
    "model": "by the numbers in the models' names",
    "file": "by the numbers in the files' names",
    "time": "by the time at which they started",
    "given": "as given",
}


def history_document(found: History) -> Document:
    orders = dict.fromkeys(_ORDERED[c.order] for c in found.curves if len(c.points) > 1)
    footer = (
        f"The runs are ordered {', or else '.join(orders)}. The chance of any false alarm is at "
        f"most {found.alpha * 100:g}%."
        if orders
        else "No cell is in two runs, so there is nothing to compare."
    )
    return [*map(_curve, found.curves), Section(parts=[*found.notes, footer])]


def _curve(curve: Curve) -> Section:
    scores = [point.score for point in curve.points]
    scale = min(s.interval.low for s in scores), max(s.interval.high for s in scores)
    marks = {each.at: "rose" if each.after > each.before else "fell" for each in curve.changes}
    rows: list[list[str | Bar]] = []
    for number, (point, score) in enumerate(zip(curve.points, scores, strict=True)):
        since = difference(scores[0], score) if number else None
        rows.append(
            [
                point.label,
                count(score.n),
                percent(score.accuracy),
                bounds(score.interval),
                NONE if since is None else signed(since.value),
                Bar(score.accuracy, *score.interval, *scale),
                marks.get(number, ""),
            ]
        )
    table = Table(["", "n", "accuracy", "95%", "vs first", "", ""], rows)
    return Section(
        curve.label, [table, *statements(curve), *(_outcome(curve) if curve.has_best else ())]
    )


def statements(curve: Curve) -> list[str]:
    """A sentence for each change, or one that says that there is none."""
    if len(curve.points) == 1:
        return ["Only one run has this cell."]
    steady = f"No clear change in {counted(len(curve.points), 'run')}."
    return [_change(curve, change) for change in curve.changes] or [steady]


def _change(curve: Curve, change: Change) -> str:
    at, clear_by = curve.points[change.at].label, curve.points[change.clear_by].label
    verb = "rose" if change.after > change.before else "fell"
    opening = "First changed" if change is curve.changes[0] else "Changed again"
    where = f"at {at}" if change.at == change.clear_by else f"near {at}, clear by {clear_by}"
    return (
        f"{opening} {where}: {verb} {points(abs(change.after - change.before))}, from "
        f"{percent(change.before)} to {percent(change.after)}"
        f"{'' if change.paired else ' on other problems'} ({p_value(change.p)})."
    )


def _outcome(curve: Curve) -> list[str]:
    """The best checkpoint, with those that may be as good, and the largest fall."""
    best = curve.best

    def is_close(point: Checkpoint) -> bool:
        change = difference(point.score, best.score)
        return change is not None and not change.is_clear

    close = listed(p.label for p in curve.points if p is not best and is_close(p))
    text = f"The best is {best.label}, at {percent(best.score.accuracy)}"
    text += f", though not clearly ahead of {close}." if close else "."
    return [text, _fall(curve.fall)] if curve.fall else [text]


def _fall(fall: Fall) -> str:
    start, end = (f"{percent(p.score.accuracy)} at {p.label}" for p in (fall.start, fall.end))
    text = f"The largest fall is {points(fall.size)}, from {start} to {end}"
    if change := difference(fall.start.score, fall.end.score):
        text += f": {counted(change.newly_wrong, 'problem')} lost and {change.newly_right:,} gained"
    return f"{text}." if fall.is_clear else f"{text}, which chance may explain."


def history_banner(curves: Sequence[Curve]) -> Section:
    """The best checkpoint and the fall, for the top of the page."""
    falls = [curve.fall for curve in curves if curve.fall and curve.fall.is_clear]
    best, wins = Counter(curve.best.label for curve in curves).most_common(1)[0]
    tone: Tone = "bad" if falls else "good"
    if len(curves) > 1:
        title = f"The best is {best}, in {wins:,} of {len(curves):,} cells."
        title += f" The score fell in {len(falls):,}." * bool(falls)
        return Section(title, [falls_table(curves, _BANNER_ROWS)], tone, key="best")
    (curve,) = curves
    title = f"The best is {best}."
    title += "".join(f" The score fell {points(f.size)} by {f.end.label}." for f in falls)
    lost = [after for _, after in curve.fall.lost] if curve.fall else []
    link = Styled(f"Read the {counted(len(lost), 'lost problem')}.", replies=lost) if lost else ""
    return Section(title, [" ".join(_outcome(curve)), link], tone, key="best")


def falls_table(curves: Sequence[Curve], most: int | None = None) -> Table:
    """Each cell's best checkpoint and largest fall, the worst first."""

    def row(curve: Curve) -> list[Text]:
        best, fall = curve.best, curve.fall
        start = [curve.label, f"{best.label}, {percent(best.score.accuracy)}"]
        if fall is None:
            return [*start, NONE, NONE, NONE]
        size = signed(-fall.size)
        return [
            *start,
            f"{fall.start.label} to {fall.end.label}",
            Styled(size, tone="bad") if fall.is_clear else f"{size}, may be chance",
            Styled(count(len(fall.lost)), replies=[after for _, after in fall.lost]),
        ]

    def badness(curve: Curve) -> tuple[bool, float]:
        return (curve.fall.is_clear, curve.fall.size) if curve.fall else (False, 0)

    rows = list(map(row, sorted(curves, key=badness, reverse=True)[:most]))
    return Table(["cell", "best", "largest fall", "points", "problems lost"], rows, (), (0, 1, 2))


def history_records(found: History) -> Iterator[dict[str, object]]:
    for curve in found.curves:
        changes = {change.at: change for change in curve.changes}
        for number, point in enumerate(curve.points):
            change = changes.get(number)
            yield {
                "cell": curve.label,
                "run": point.label,
                "model": point.model,
                "file": point.run.path,
                "commit": point.run.header.commit,
                "n": point.score.n,
                "accuracy": point.score.accuracy,
                "low": point.score.interval.low,
                "high": point.score.interval.high,
                "change": change.after - change.before if change else None,
                "p": change.p if change else None,
            }
