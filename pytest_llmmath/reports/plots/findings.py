"""What a search or a check found: frontiers, drift, and the gate's evidence as it grew."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ...stats.score import wilson
from ..document import Table
from ..formatting import as_float, bounds, percent, short
from ..rows import grouped
from ..searches import Record
from .canvas import (
    INK,
    MUTED,
    SERIES,
    Plot,
    label,
    look,
    number_axis,
    share_axis,
    whiskers,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ...gate.verdict import Decision

_LEAST = 1e-4  # the axis of a drift is linear below this, so that it can show 0


class _LevelShare(NamedTuple):
    level: float
    n: float
    share: float


def _listed(finding: Record, key: str) -> Sequence[Any]:
    items = finding.get(key)
    return items if isinstance(items, list | tuple) else ()


def _points(finding: Record) -> list[_LevelShare]:
    """Those that can be drawn, by level."""
    points = []
    for point in _listed(finding, "points"):
        if isinstance(point, dict):
            level, n, correct = (as_float(point.get(key)) for key in ("level", "n", "correct"))
            if level is not None and n and n >= 1 and correct is not None and 0 <= correct <= n:
                points.append(_LevelShare(level, n, correct / n))
    return sorted(points)


def frontier_curves(findings: Sequence[Record]) -> Iterator[Plot]:
    """Accuracy as one knob of a family rises, with one plot for each family and knob."""
    drawable = [finding for finding in findings if _points(finding)]
    return map(_curves, grouped(drawable, knob_of))


def knob_of(frontier: Record) -> tuple[str, str]:
    return str(frontier.get("family")), str(frontier.get("knob"))


def _curves(findings: Sequence[Record]) -> Plot:
    keys = [k for k in ("model", "context", "method") if len({str(f.get(k)) for f in findings}) > 1]
    names = [", ".join(str(finding.get(key)) for key in keys or ["model"]) for finding in findings]
    knob = str(findings[0].get("knob"))

    def draw(axes: "Axes") -> None:
        for place, (name, finding) in enumerate(zip(names, findings, strict=True)):
            points, style = _points(finding), look(place)
            levels, shares = [point.level for point in points], [point.share for point in points]
            bars = whiskers(shares, [wilson(point.share, point.n) for point in points])
            faint = (style["color"], 0.4)  # levels with few attempts have long bars
            axes.errorbar(levels, shares, bars, ecolor=faint, label=label(name, 44), **style)
            low, high = as_float(finding.get("low")), as_float(finding.get("high"))
            if high is not None:  # None stands for "below the easiest level"
                start = min(levels[0], high) if low is None else low
                axes.axvspan(
                    start,
                    high,
                    color=style["color"],
                    alpha=0.14 / len(findings) ** 0.7,
                    linewidth=0,
                )
        for target in {as_float(finding.get("target")) for finding in findings}:
            if target is not None:
                axes.axhline(target, color=MUTED.light, linestyle="--", linewidth=0.9)
        levels = [point.level for finding in findings for point in _points(finding)]
        number_axis(axes, "x", label(knob), levels, linear_to=50)
        share_axis(axes, "y", "accuracy")

    rows = [
        (name, short(level), short(n), percent(share), bounds(wilson(share, n)))
        for name, finding in zip(names, findings, strict=True)
        for level, n, share in _points(finding)
    ]
    return Plot(
        "Frontier",
        f"{findings[0].get('family')}, by {knob}",
        "The dashed line is the target, and the band is the frontier's interval. "
        "Bars are each level's own 95% interval.",
        draw,
        Table(("", knob, "n", "accuracy", "95% interval"), rows),
        statements=[
            f"{name}: {finding['statement']}"
            for name, finding in zip(names, findings, strict=True)
            if "statement" in finding
        ],
    )


def prompts_of(finding: Record) -> list[Record]:
    """The prompt that drifted most comes first."""
    prompts = _listed(finding, "prompts")
    usable = [p for p in prompts if isinstance(p, Mapping) and as_float(p.get("drift")) is not None]
    return sorted(usable, key=lambda prompt: -prompt["drift"])


def drift_plot(finding: Record) -> Plot:
    """A drift check's result, beside the harmless noise."""
    prompts = prompts_of(finding)

    def sizes(*values: object) -> Sequence[float]:
        return [size for size in map(as_float, values) if size is not None]

    def draw(axes: "Axes") -> None:
        colour = SERIES[2 if finding.get("passed") else 1].light
        rows: dict[str, tuple[Sequence[float], dict[str, Any]]] = {
            "harmless noise": (sizes(finding.get("noise")), {"color": MUTED.light, "ms": 8}),
            "drift": (sizes(finding.get("drift")), {"color": colour, "ms": 10}),
            "each prompt": (sizes(*(p["drift"] for p in prompts)), {"color": colour, "alpha": 0.4}),
        }
        for place, (values, style) in enumerate(rows.values()):
            axes.plot(values, [place] * len(values), "o", clip_on=False, **style)
        limits = sizes(finding.get("limit"))
        for limit in limits:
            axes.axvline(limit, color=INK.light, linestyle="--", linewidth=0.9)
            axes.text(limit, -0.65, "limit", ha="center", va="bottom")
        most = max([0.05, *limits, *(value for values, _ in rows.values() for value in values)])
        axes.set_xscale("symlog", linthresh=_LEAST, linscale=0.6)
        axes.set(xlim=(-_LEAST / 4, 2 * most), ylim=(2.6, -0.6), xlabel="nats a token")
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
        axes.xaxis.grid(True)
        axes.set_yticks(range(len(rows)), list(rows))

    return Plot(
        "Drift",
        str(finding.get("model", "")),
        "The drift is the mean KL divergence from the reference's log probabilities. The noise is "
        "the largest drift between known-good recordings.",
        draw,
        statements=[str(finding.get("statement", "")), *map(str, _listed(finding, "notes"))],
        height=2.1,
    )


def evidence_plot(decision: "Decision", verdict: str, subject: str) -> Plot:
    def draw(axes: "Axes") -> None:
        problems, worse, ruled_out = zip(*decision.evidence, strict=True)
        axes.plot(problems, ruled_out, color=SERIES[2].light, label="the drop is ruled out")
        axes.plot(problems, worse, color=SERIES[1].light, linestyle="--", label="it got worse")
        axes.axhline(1, color=MUTED.light, linewidth=0.9)
        # The side that loses can sink far, and would flatten the one that decides.
        axes.set_ylim(-1.1, max(1.25, 1.05 * max(worse + ruled_out)))
        axes.set_yticks([0, 1], ["no evidence", "enough"])
        axes.yaxis.grid(True)
        number_axis(axes, "x", "problems", [0, *problems])

    rows = [(f"{n:,}", f"{out:z.2f}", f"{worse:z.2f}") for n, worse, out in decision.evidence]
    reason = decision.reason[0].upper() + decision.reason[1:]
    return Plot(
        verdict,
        subject,
        "Each line is the evidence for one verdict, which needs enough of it.",
        draw,
        Table(("problems", "the drop is ruled out", "it got worse"), rows),
        statements=[f"{reason}. " + decision.advice if decision.advice else f"{reason}."],
        height=2.3,
    )
