"""The report's plots, drawn by matplotlib, which is imported when the first one is drawn."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ...analysis.pooling import Pooled
from ...errors import require
from ..rows import grouped
from .canvas import Plot
from .findings import drift_plot, frontier_curves
from .properties import family_plots
from .scores import against_cost, grids_of, heat_map, history_plots


def save_plots(pool: Pooled, directory: str | Path) -> int:
    """Write every plot as SVG and as PNG, and return how many plots there are."""
    require("report", "saving plots", "matplotlib")
    taken: Counter[str] = Counter()
    for plot in _all_plots(pool):
        words = re.sub(r"[^a-z0-9]+", "-", f"{plot.title} {plot.subject}".lower())
        stem = words[:90].strip("-")
        taken[stem] += 1
        stem += f"_{taken[stem]}" if taken[stem] > 1 else ""
        for kind in ("svg", "png"):
            plot.save(Path(directory, f"{stem}.{kind}"))
    return taken.total()


def _all_plots(pool: Pooled) -> Iterator[Plot]:
    for own in grouped(pool.unbiased, lambda result: result.model):
        yield from map(heat_map, grids_of(own))
    for _, plots in family_plots(pool.graded):
        yield from plots
    yield from frontier_curves(pool.found("frontier"))
    yield from against_cost(pool.graded)
    yield from history_plots(pool.curves)
    yield from map(drift_plot, pool.found("drift"))
