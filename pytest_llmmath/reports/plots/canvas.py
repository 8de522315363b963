"""What all plots share: colours, style, safe labels, and the way to SVG and PNG."""

import io
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...errors import InputError
from ...stats.score import Interval, Score
from ...text import one_line
from ..document import Table
from ..formatting import bounds, percent, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Colour(NamedTuple):
    """Plots are drawn in `light`. The page swaps in `dark` with its own theme."""

    light: str
    dark: str


PAPER = Colour("#ffffff", "#171b22")
INK = Colour("#1b2230", "#e7eaf0")
MUTED = Colour("#5a6475", "#a0a9b8")
GRID = Colour("#e4e7ed", "#2b323e")
QUIET = Colour("#f1f3f7", "#222833")
LOW = Colour("#f5b48a", "#8a4520")
HIGH = Colour("#84cdc6", "#16655f")
SERIES = (
    Colour("#3558d4", "#8ba6ff"),
    Colour("#c8570f", "#f6a05e"),
    Colour("#0b8577", "#4fd0bf"),
    Colour("#a23ba5", "#e193e4"),
    Colour("#8a7100", "#dcc550"),
    Colour("#c22d4d", "#ff8fa3"),
)
COLOURS = (PAPER, INK, MUTED, GRID, QUIET, LOW, HIGH, *SERIES)
_MARKERS = "osD^vPX"  # seven shapes against six colours: 42 series before a pair repeats

_STYLE = {
    "font.size": 10,
    "text.color": INK.light,
    "text.parse_math": False,
    "axes.edgecolor": GRID.light,
    "axes.labelcolor": MUTED.light,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "grid.color": GRID.light,
    "legend.frameon": False,
    "lines.markersize": 5.5,
    "xtick.color": GRID.light,
    "ytick.color": GRID.light,
    "xtick.labelcolor": MUTED.light,
    "ytick.labelcolor": MUTED.light,
    "svg.fonttype": "none",
    "svg.hashsalt": "llmmath",
}


@dataclass(frozen=True)
class Plot:
    """A figure, with its numbers as a table for those who cannot see it."""

    title: str
    subject: str
    caption: str
    draw: Callable[["Axes"], None]
    numbers: Table | None = None
    statements: Sequence[str] = ()
    height: float = 3.3
    width: float = 5.2  # inches; small enough that the labels can be read on a phone

    def save(self, path: Path) -> None:
        """With its title, as the ending of `path` asks: ``.svg`` or ``.png``."""
        image = self.image(path.suffix.lower()[1:], titled=True)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(image)
        except OSError as error:
            raise InputError(
                f"cannot write {path}: {error.strerror}. Choose another path."
            ) from None

    def image(self, kind: str, titled: bool = False) -> bytes:
        """The plot as ``svg`` or ``png``."""
        with _styled():
            from matplotlib.figure import Figure

            size = self.width, self.height + 0.5 * titled
            figure = Figure(figsize=size, layout="constrained")
            self.draw(axes := figure.add_subplot())
            series = axes.get_legend_handles_labels()
            if len(series[0]) > 1:
                columns = 2 if max(map(len, series[1])) <= 24 else 1
                figure.legend(*series, loc="outside lower center", ncols=columns)
                figure.set_figheight(size[1] + 0.22 * math.ceil(len(series[0]) / columns))
            if titled:
                figure.suptitle(f"{self.title}\n{label(self.subject, 56)}", fontsize=11)
            file = io.BytesIO()
            undated = {"Date": None} if kind == "svg" else None
            figure.savefig(file, format=kind, dpi=200, metadata=undated)
            return file.getvalue()


@contextmanager
def _styled() -> Iterator[None]:
    from matplotlib import style

    # Starting from the defaults keeps out a user's matplotlibrc, which might run LaTeX on labels.
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as glyphs that the font lacks
        yield


def label(text: str, limit: int = 28) -> str:
    """Text that XML can hold, and that a legend does not skip for its leading underscore."""
    text = one_line(text, limit).replace("\ufffe", "?").replace("\uffff", "?")
    return f" {text}" if text.startswith("_") else text


def look(series: int) -> dict[str, Any]:
    """Series differ by shape as well as by colour."""
    return {"color": SERIES[series % len(SERIES)].light, "marker": _MARKERS[series % len(_MARKERS)]}


def whiskers(values: Sequence[float], intervals: Sequence[Interval]) -> list[list[float]]:
    pairs = list(zip(values, intervals, strict=True))
    return [
        [max(0.0, value - interval.low) for value, interval in pairs],
        [max(0.0, interval.high - value) for value, interval in pairs],
    ]


def share_axis(axes: "Axes", which: str, title: str) -> None:
    """Always from 0 to 100%, so that a small difference looks small."""
    axis = getattr(axes, f"{which}axis")
    axis.set_ticks([0, 0.25, 0.5, 0.75, 1], ["0", "25%", "50%", "75%", "100%"])
    axis.grid(True)
    axes.set(**{f"{which}lim": (-0.04, 1.04), f"{which}label": title})


def number_axis(
    axes: "Axes",
    which: str,
    title: str,
    values: Sequence[float],
    unit: str = "{}",
    linear_to: float = 10,
) -> None:
    """Logarithmic where the values span more than the factor `linear_to`."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    axis = getattr(axes, f"{which}axis")
    if 0 < linear_to * min(values) < max(values):
        axes.set(**{f"{which}scale": "log"})
        narrow = max(values) < 100 * min(values)
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if narrow else (1,), numticks=7))
        axis.set_minor_locator(NullLocator())
    else:
        whole = all(value % 1 == 0 for value in values)
        axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=whole))
    axis.set_major_formatter(lambda value, _: unit.format(short(value)))
    axis.set_label_text(title)


def score_table(titles: Sequence[str], rows: Iterable[tuple[str, str, Score]]) -> Table:
    """The numbers of a plot of accuracies. Each row has a series, a place in it and its score."""
    cells = [
        (series, place, f"{score.n:,}", percent(score.accuracy), bounds(score.interval))
        for series, place, score in rows
    ]
    return Table([*titles, "n", "accuracy", "95% interval"], cells, text_columns=(0, 1))
