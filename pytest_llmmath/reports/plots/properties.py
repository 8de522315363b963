"""Which properties of a problem make a model fail: its operation, and the size of its numbers."""

from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import TYPE_CHECKING

from ...analysis.breakdowns import pairwise
from ...analysis.pairs import GroupPair
from ...records import Result
from ...stats.score import Interval, Score
from ...text import p_value
from ..document import Table
from ..formatting import as_float, short
from ..rows import grouped
from .canvas import (
    INK,
    MUTED,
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

_MOST_GROUPS = 24
_MOST_BARS = 10
_MOST_BINS = 7
_FEWEST_IN_BIN = 4
_MOST_DOTS = 600


def family_plots(results: Sequence[Result]) -> Iterator[tuple[str, list[Plot]]]:
    """Each family's plots, whatever its knobs. Word problems come first, then the largest."""

    def name_of(result: Result) -> str:
        return result.family.partition("(")[0] or "problems"

    # Each plot is told of every model, so that a model has one colour throughout.
    models = list(dict.fromkeys(result.model for result in results))
    families = grouped(results, name_of)
    for same in sorted(families, key=lambda own: (name_of(own[0]) != "word_problems", -len(own))):
        name = name_of(same[0])
        plots = list(_by_operation(same, name, models))
        for own in grouped(same, lambda result: result.model):
            plots += _pairwise_tests(own, name)
        plots += _by_size(same, name, models)
        if plots:
            yield name, plots


def _by_operation(results: Sequence[Result], subject: str, models: Sequence[str]) -> Iterator[Plot]:
    tagged = [result for result in results if result.tags.get("operation") is not None]
    kind = _kind(tagged)
    kinds = sorted({kind(result) for result in tagged})
    if not 2 <= len(kinds) <= _MOST_GROUPS:
        return
    series = {
        same[0].model: {kind(group[0]): Score(group) for group in grouped(same, kind)}
        for same in grouped(tagged, lambda result: result.model)
    }

    def draw(axes: "Axes") -> None:
        for place, (model, scores) in enumerate(series.items()):
            shift = (place - (len(series) - 1) / 2) * 0.6 / len(series)
            shares = [score.accuracy for score in scores.values()]
            axes.errorbar(
                shares,
                [kinds.index(name) + shift for name in scores],
                xerr=whiskers(shares, [score.interval for score in scores.values()]),
                linestyle="none",
                label=label(model),
                **look(models.index(model)),
            )
        axes.set_yticks(range(len(kinds)), [label(name) for name in kinds])
        axes.set_ylim(len(kinds) - 0.5, -0.5)
        share_axis(axes, "x", "accuracy")

    yield Plot(
        "Results by operation",
        subject,
        "Accuracy with its 95% interval, over all contexts and methods.",
        draw,
        score_table(
            ("model", "operation"), ((m, k, of[k]) for m, of in series.items() for k in sorted(of))
        ),
        height=max(1.8, 0.9 + len(kinds) * min(0.16 + 0.1 * len(series), 0.8)),
    )


def _kind(results: Sequence[Result]) -> Callable[[Result], str]:
    """The operation, and the steps too where they split operations into a few types."""
    types = {(str(result.tags["operation"]), str(result.tags.get("steps"))) for result in results}
    with_steps = len({operation for operation, _ in types}) < len(types) <= 12

    def kind(result: Result) -> str:
        operation, steps = result.tags["operation"], result.tags.get("steps")
        if with_steps and steps is not None:
            return f"{operation}, {steps} step{'' if steps == 1 else 's'}"
        return str(operation)

    return kind


def _size(result: Result) -> float:
    return as_float(result.tags.get("number_size")) or 0.0


def _bins(results: Sequence[Result]) -> list[list[Result]]:
    """Runs of neighbouring sizes with about as many problems each. Equal sizes stay together."""
    problems = len({result.problem_id for result in results})
    wanted = len(results) / max(1, min(_MOST_BINS, problems // _FEWEST_IN_BIN))
    bins: list[list[Result]] = []
    placed = 0
    for same in grouped(sorted(results, key=_size), _size):
        if placed >= wanted * len(bins):
            bins.append([])
        bins[-1] += same
        placed += len(same)
    return bins


def _by_size(results: Sequence[Result], subject: str, models: Sequence[str]) -> Iterator[Plot]:
    sized = [result for result in results if _size(result) > 0]
    bins = _bins(sized)
    if len(bins) < 2:
        return
    series: dict[str, list[tuple[float, Score]]] = {}
    for results_in_bin in bins:
        size = median(map(_size, results_in_bin))
        for same in grouped(results_in_bin, lambda result: result.model):
            series.setdefault(same[0].model, []).append((size, Score(same)))

    def draw(axes: "Axes") -> None:
        for model, line in series.items():
            rates = [1 - score.accuracy for _, score in line]
            spans = [Interval(1 - s.interval.high, 1 - s.interval.low) for _, s in line]
            sizes, style = [size for size, _ in line], look(models.index(model))
            axes.errorbar(
                sizes, rates, whiskers(rates, spans), elinewidth=0.8, label=label(model), **style
            )
        sizes = [size for line in series.values() for size, _ in line]
        number_axis(axes, "x", "average size of the problem's numbers", sizes)
        share_axis(axes, "y", "not correct")

    yield Plot(
        "Error rate against number size",
        subject,
        "Problems of similar size are grouped, and bars are 95% intervals. "
        "Operations differ in number size, and may be what causes a slope.",
        draw,
        score_table(
            ("model", "median size"),
            ((m, short(size), s) for m, line in series.items() for size, s in line),
        ),
    )
    wrong = [result for result in sized if result.outcome == "wrong"]
    yield from _scatter(wrong, "relative_distance", subject, models)
    yield from _scatter(sized, "euclidean_distance", subject, models)


_SCATTERS = {
    "relative_distance": (
        "Size of the error against number size",
        "distance from the answer",
        "Each mark is a wrong answer: how far off it is, relative to the right one.",
        100,
        "{}%",
    ),
    "euclidean_distance": (
        "Embedding distance against number size",
        "Euclidean distance",
        "Each mark is a reply. The distance measures wording, and not correctness.",
        1,
        "{}",
    ),
}


def _scatter(
    results: Sequence[Result], metric: str, subject: str, models: Sequence[str]
) -> Iterator[Plot]:
    title, axis, caption, scale, unit = _SCATTERS[metric]
    known = [result for result in results if (as_float(getattr(result, metric)) or 0) > 0]
    if len(known) < 5:
        return
    # Problem ids are digests, so the first few are a fair sample, and the same one every time.
    shown = sorted(known, key=lambda result: result.problem_id)[:_MOST_DOTS]
    if len(shown) < len(known):
        caption += f" {len(shown)} of {len(known):,} are shown."

    def height(result: Result) -> float:
        return float(scale * getattr(result, metric))

    def draw(axes: "Axes") -> None:
        for place, model in enumerate(models):
            if own := [result for result in shown if result.model == model]:
                x, y = list(map(_size, own)), list(map(height, own))
                name, style = label(model), look(place)
                axes.plot(x, y, ls="none", ms=4.5, mew=0, alpha=0.6, label=name, **style)
        number_axis(axes, "x", "average size of the problem's numbers", list(map(_size, shown)))
        number_axis(axes, "y", axis, list(map(height, shown)), unit)
        axes.yaxis.grid(True)

    rows = [
        (own[0].model, f"{len(own):,}", unit.format(short(median(map(height, own)))))
        for own in grouped(known, lambda result: result.model)
    ]
    yield Plot(title, subject, caption, draw, Table(("model", "n", f"median {axis}"), rows))


def _pairwise_tests(results: Sequence[Result], family: str) -> Iterator[Plot]:
    """`results` are one model's."""
    if len({str(result.tags.get("operation")) for result in results}) > _MOST_GROUPS:
        return
    pairs = sorted(pairwise(results), key=lambda pair: (pair.p_adjusted, pair.p))
    if not pairs:
        return
    shown = pairs[:_MOST_BARS]

    def draw(axes: "Axes") -> None:
        places, gaps = range(len(shown)), [100 * abs(pair.difference) for pair in shown]
        colours = [SERIES[0].light if pair.significant else MUTED.light for pair in shown]
        for bar, pair in zip(axes.barh(places, gaps, 0.55, color=colours), shown, strict=True):
            bar.set_alpha(1 if pair.significant else 0.35)
        names = [" − ".join(label(name, 15) for name in _better_first(pair)) for pair in shown]
        axes.set_yticks(places, names)
        for place, pair in enumerate(shown):
            colour, beside = INK if pair.significant else MUTED, axes.get_yaxis_transform()
            axes.text(1.03, place, _p(pair), color=colour.light, transform=beside, va="center")
        axes.set(ylim=(len(shown) - 0.4, -0.6), xlim=(0, max(10, 1.05 * max(gaps))))
        axes.set_xlabel("difference, in points")
        axes.xaxis.grid(True)

    caption = "Solid and *: significant at 5%, corrected for the number of pairs."
    if len(shown) < len(pairs):
        caption += f" The {len(shown)} clearest of {len(pairs)} pairs are shown."
    if confounded := sorted({name for pair in pairs for name in pair.confounded}):
        caption += f" Some pairs also differ in {' and '.join(confounded)}."
    rows = [
        (" − ".join(_better_first(p)), p.test, f"{100 * abs(p.difference):.1f}", _p(p))
        for p in pairs
    ]
    yield Plot(
        "Pairwise tests",
        f"{family}, {results[0].model}",
        caption,
        draw,
        Table(("pair", "test", "points", "corrected"), rows, text_columns=(0, 1)),
        height=1.0 + 0.26 * len(shown),
    )


def _better_first(pair: GroupPair) -> tuple[str, str]:
    return (pair.a, pair.b) if pair.difference >= 0 else (pair.b, pair.a)


def _p(pair: GroupPair) -> str:
    return p_value(pair.p_adjusted) + " *" * pair.significant
