"""Accuracy by cell as a heat map, against what it costs, and from run to run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from ...analysis.history import Curve
from ...records import Result
from ...stats.paired import by_rival, setting_of
from ...stats.score import Score, per_reply
from ..formatting import as_float, bounds, percent, short, unusual
from ..history import statements
from ..rows import ScoreRow, function_of, grouped, rows_of
from .canvas import (
    HIGH,
    INK,
    LOW,
    QUIET,
    SERIES,
    Plot,
    label,
    look,
    number_axis,
    score_table,
    share_axis,
    whiskers,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 24
_MOST_TICKS = 12
# The title, the axis, its unit, the fields of a result that add up to it, and their factor.
# The embedded model costs nothing and some prices are unknown, so tokens stand in.
_MEASURES = (
    ("Accuracy against cost", "cost per 1,000 problems", "${}", ["cost"], 1000),
    ("Accuracy against tokens", "tokens per problem", "{}", ["input_tokens", "output_tokens"], 1),
)


@dataclass(frozen=True)
class ScoreMatrix:
    """Scores by row and column. A pair that was not asked has no entry."""

    model: str
    corner: str
    rows: list[str]
    columns: list[str]
    cells: dict[tuple[str, str], Score]


def family_of(result: Result) -> str:
    family = result.family or function_of(result)[1]
    return f"{family}, after an example" if result.example else family


def _setup_of(result: Result) -> str:
    return " + ".join(unusual(setting_of(result), result.context, result.method)) or "default"


def grids_of(results: Sequence[Result]) -> list[ScoreMatrix]:
    """One model's maps. Families that were asked in other ways get a map of their own."""
    blocks: list[tuple[set[str], dict[tuple[str, str], Score]]] = []
    for name, rows in sorted(_columns(rows_of(results)), key=lambda column: -len(column[1])):
        scores = {(_setup_of(row.first), name): row.score for row in rows}
        setups = {setup for setup, _ in scores}
        for known, block in blocks:
            if setups <= known and 2 * len(setups) >= len(known):
                block |= scores
                break
        else:
            blocks.append((setups, scores))
    return [_grid(scores) for _, scores in blocks]


def _columns(rows: Sequence[ScoreRow]) -> Iterator[tuple[str, list[ScoreRow]]]:
    """One for each family, unless cells would then share a place, and hide each other's score."""
    for same in grouped(rows, lambda row: family_of(row.first)):
        if len({_setup_of(row.first) for row in same}) == len(same):
            yield family_of(same[0].first), same
        else:
            yield from ((own[0].section, own) for own in grouped(same, lambda row: row.section))


def _grid(scores: dict[tuple[str, str], Score]) -> ScoreMatrix:
    setups, families = (list(dict.fromkeys(names)) for names in zip(*scores, strict=True))
    firsts = [score.results[0] for score in scores.values()]
    model = firsts[0].model
    if len(families) > max(len(setups), 4):  # a page has more room downwards
        return ScoreMatrix(
            model, "family", families, setups, {k[::-1]: s for k, s in scores.items()}
        )
    corner = "context" if all(first.method == "direct" for first in firsts) else "method"
    return ScoreMatrix(model, "setting" if firsts[0].axes else corner, setups, families, scores)


def heat_map(grid: ScoreMatrix) -> Plot:
    """The page shows a grid as a table. This is the same for a file."""

    def draw(axes: "Axes") -> None:
        from matplotlib.colors import LinearSegmentedColormap

        colours = LinearSegmentedColormap.from_list(
            "accuracy", [LOW.light, QUIET.light, HIGH.light]
        )
        shares = [[float("nan")] * len(grid.columns) for _ in grid.rows]
        for (row, column), score in grid.cells.items():
            y, x = grid.rows.index(row), grid.columns.index(column)
            shares[y][x] = score.accuracy
            text = f"{percent(score.accuracy)} {bounds(score.interval)}" if score.n else "errors"
            axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", fontsize=9)
        axes.pcolormesh(shares, cmap=colours, vmin=0, vmax=1, edgecolors="white", linewidth=2)
        columns = [
            label(name, 48).replace(", ", ",\n").replace("(", "\n(") for name in grid.columns
        ]
        axes.set_xticks([x + 0.5 for x in range(len(columns))], columns)
        axes.set_yticks([y + 0.5 for y in range(len(grid.rows))], [label(r, 44) for r in grid.rows])
        axes.invert_yaxis()
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)

    height, width = 1 + 0.36 * len(grid.rows), 3.6 + 1.5 * len(grid.columns)
    caption = "Accuracy with its 95% interval."
    return Plot("Heat map", grid.model, caption, draw, height=min(height, 60), width=min(width, 60))


def against_cost(results: Sequence[Result]) -> Iterator[Plot]:
    """A plot, if enough is known of what the results cost."""
    subject, groups = _competitors(results)
    if not 1 <= len(groups) <= _MOST_POINTS:
        return
    if shared := set.intersection(*({r.problem_id for r in own} for own in groups.values())):
        basis = f"Measured on the problems that all points share ({len(shared):,})."
        groups = {name: [r for r in own if r.problem_id in shared] for name, own in groups.items()}
    else:
        basis = "The points share no problem, so their accuracies cannot be compared."
    for title, axis, unit, fields, times in _MEASURES:
        means = {name: as_float(per_reply(own, *fields)) for name, own in groups.items()}
        points = [
            (n, times * mean, Score(groups[n])) for n, mean in means.items() if mean is not None
        ]
        if any(means.values()) and len(points) >= min(2, len(groups)):
            unknown = ", ".join(name for name, mean in means.items() if mean is None)
            caption = f"{basis} Bars are 95% intervals." + (
                unknown and f" Not known for {unknown}."
            )
            rows = ((name, unit.format(short(cost)), score) for name, cost, score in points)
            draw = partial(_draw_costs, points, axis, unit)
            yield Plot(title, subject, caption, draw, score_table(("", axis), rows))
            return


def _competitors(results: Sequence[Result]) -> tuple[str, dict[str, list[Result]]]:
    """Each rival with each method or, if that makes only one, each context. Also what they are."""
    rivals, methods = by_rival(results), {result.method for result in results}
    if len(rivals) > 1 or len(methods) > 1:
        return "by model and method", {
            ", ".join([name] * (len(rivals) > 1) + [same[0].method] * (len(methods) > 1)): same
            for name, own in rivals.items()
            for same in grouped(own, lambda result: result.method)
        }
    contexts = {same[0].context: same for same in grouped(results, lambda result: result.context)}
    return ("by context", contexts) if len(contexts) > 1 else ("".join(rivals), rivals)


def _draw_costs(
    points: Sequence[tuple[str, float, Score]], axis: str, unit: str, axes: "Axes"
) -> None:
    for place, (name, cost, score) in enumerate(points):
        bars = whiskers([score.accuracy], [score.interval])
        style = {"markersize": 7, "linestyle": "none", "elinewidth": 1, **look(place)}
        axes.errorbar([cost], [score.accuracy], bars, label=label(name, 44), **style)
    costs = [cost for _, cost, _ in points]
    number_axis(axes, "x", axis, costs, unit)
    if axes.get_xscale() == "linear":
        axes.set_xlim(-0.03 * max(costs), 1.1 * max(costs))
    share_axis(axes, "y", "accuracy")


def history_plots(curves: Sequence[Curve]) -> Iterator[Plot]:
    """As many curves in each as there are colours."""
    for start in range(0, len(curves), len(SERIES)):
        yield history_plot(curves[start : start + len(SERIES)])


def history_plot(curves: Sequence[Curve]) -> Plot:
    """All curves on one axis of runs, with a ring at each change."""
    runs = _runs(curves)

    def draw(axes: "Axes") -> None:
        for series, curve in enumerate(curves):
            style = look(series)
            places = [runs.index(point.label) for point in curve.points]
            shares = [point.score.accuracy for point in curve.points]
            bars = whiskers(shares, [point.score.interval for point in curve.points])
            name = label(curve.label.rpartition("::")[2], 44)
            axes.errorbar(places, shares, bars, ecolor=(style["color"], 0.4), label=name, **style)
            for change in curve.changes:
                at = change.at
                axes.plot(places[at], shares[at], "o", ms=13, fillstyle="none", color=INK.light)
        ticks = range(0, len(runs), math.ceil(len(runs) / _MOST_TICKS))
        names = [label(runs[tick], 20) for tick in ticks]
        axes.set_xticks(ticks, names)
        if sum(map(len, names)) > 44:
            axes.set_xticklabels(names, rotation=35, ha="right", rotation_mode="anchor")
        # Not from 0 to 100%: a few points matter here, and the bars show how much is noise.
        low, high = axes.get_ylim()
        axes.set(ylim=(max(low - 0.02, -0.02), min(high + 0.02, 1.02)), ylabel="accuracy")
        axes.yaxis.set_major_formatter(lambda share, _: f"{share * 100:.4g}%")
        axes.yaxis.grid(True)

    return Plot(
        "History",
        curves[0].label if len(curves) == 1 else f"{len(curves)} cells",
        "Bars are each run's own 95% interval. A ring marks a run at which the score changed.",
        draw,
        score_table(("", "run"), ((c.label, p.label, p.score) for c in curves for p in c.points)),
        statements=[
            f"{c.label}: " * (len(curves) > 1) + text for c in curves for text in statements(c)
        ],
    )


def _runs(curves: Sequence[Curve]) -> list[str]:
    """Every curve's labels in one order. A label that is new goes after its own predecessor."""
    runs: list[str] = []
    for curve in sorted(curves, key=lambda curve: -len(curve.points)):
        known = any(point.label in runs for point in curve.points)
        place = 0 if known else len(runs)
        for point in curve.points:
            if point.label not in runs:
                runs.insert(place, point.label)
            place = runs.index(point.label) + 1
    return runs
