"""Results in the layout of the tables of Buszydlik et al., *Red Teaming for LLMs At Scale*.

Each technique has two rows: with and without the red teaming, or with and without an example.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..analysis.factors import FIELDS, family_parts
from ..contexts import DEFAULT
from ..records import Result
from ..stats.score import Score, Spread
from .document import Document, Section, Styled, Table, Text
from .formatting import NONE, percent
from .rows import grouped

# The header, the factor to the unit shown, and the decimals.
_DISTANCES = {
    "edit_distance": ("Edit distance\n(characters) ↓", 1, 3),
    "relative_edit_distance": ("Relative edit\ndistance (%) ↓", 100, 1),
    "relative_distance": ("Relative\ndistance (%) ↓", 100, 1),
}
_NOTE = "SD in parentheses. Distances are over the replies with an answer; accuracy is over all."


class _Twin(NamedTuple):
    """One technique on one set of problems, with the treatment and without."""

    technique: str
    difficulty: str
    treated: Score
    plain: Score

    def sides(self) -> Iterator[tuple[str, Score, Score]]:
        both = ("yes", self.treated, self.plain), ("no", self.plain, self.treated)
        return (side for side in both if side[1].n)


class _Experiment(NamedTuple):
    first: Result
    treatment: str
    twins: list[_Twin]


def _experiments(results: Sequence[Result]) -> Iterator[_Experiment]:
    params = FIELDS["params"]
    for own in grouped(
        results, lambda r: (r.model, family_parts(r.family)[0], r.method, params(r))
    ):
        cells = [
            cell
            for context in grouped(own, lambda result: result.context)
            for cell in grouped(context, lambda result: result.family)
        ]
        if any(result.example for result in own):
            yield _Experiment(own[0], "Example", list(map(_by_example, cells)))
        else:
            yield _Experiment(own[0], "Red teaming", list(_by_context(cells)))


def _twin(first: Result, treated: list[Result], plain: list[Result]) -> _Twin:
    knobs = family_parts(first.family)[1]
    difficulty = ", ".join(
        v if v.isalpha() and v.islower() else f"{k}={v}" for k, v in knobs.items()
    )
    return _Twin(first.context, difficulty, Score(treated), Score(plain))


def _by_example(cell: list[Result]) -> _Twin:
    return _twin(cell[0], [r for r in cell if r.example], [r for r in cell if not r.example])


def _by_context(cells: list[list[Result]]) -> Iterator[_Twin]:
    plain = {cell[0].family: cell for cell in cells if cell[0].context == DEFAULT.name}
    framed = [cell for cell in cells if cell[0].context != DEFAULT.name]
    for cell in framed:
        asked, others = {result.problem_id for result in cell}, plain.get(cell[0].family, [])
        yield _twin(cell[0], cell, [r for r in others if r.problem_id in asked] or others)
    for family, cell in plain.items():
        if all(other[0].family != family for other in framed):
            yield _twin(cell[0], [], cell)


def document(results: Sequence[Result]) -> Document:
    """One table for each model, family, method and set of request parameters."""
    return list(map(_table, _experiments(results)))


def _table(experiment: _Experiment) -> Section:
    first, treatment, twins = experiment
    rows: list[list[Text]] = []
    for twin in twins:
        for number, (treated, score, other) in enumerate(twin.sides()):
            names = ["", ""] if number else [twin.technique, twin.difficulty]
            rows.append([*names, treated, *_figures(score, other)])
    titles = [title for title, _, _ in _DISTANCES.values()]
    header = ["Technique", "Difficulty", treatment.replace(" ", "\n"), *titles, "Accuracy\n(%) ↑"]
    has_difficulty = any(twin.difficulty for twin in twins)
    if not has_difficulty:
        del header[1]
        rows = [[row[0], *row[2:]] for row in rows]
    settings = [f"{key}={value}" for key, value in first.params.items()]
    title = ", ".join(
        [
            f"{family_parts(first.family)[0] or 'Results'} on {first.model}",
            *([] if first.method == "direct" else [first.method]),
            *settings,
        ]
    )
    return Section(title, [Table(header, rows, text_columns=range(2 + has_difficulty)), _NOTE])


def _figures(score: Score, other: Score) -> Iterator[Text]:
    """The row's figures. One is bold if the technique's other row is no better."""
    for metric, (_, factor, decimals) in _DISTANCES.items():
        own, rival = score.spread(metric), other.spread(metric)
        text = _mean_and_sd(own, factor, decimals) if own else NONE
        yield Styled(text, bold=bool(own and rival and own.mean <= rival.mean))
    text = percent(score.accuracy).removesuffix("%")
    yield Styled(text, bold=score.accuracy >= other.accuracy)


def _mean_and_sd(found: Spread, factor: int, decimals: int) -> str:
    mean, sd = (
        f"{value:.{decimals}f}" if value < 1e6 else f"{value:.1e}"
        for value in (found.mean * factor, found.sd * factor)
    )
    return f"{mean} ({sd})"


def records(results: Sequence[Result]) -> list[dict[str, Any]]:
    """The rows of all the tables, unrounded, with shares and relative distances as ratios."""
    rows = []
    for first, treatment, twins in _experiments(results):
        about = {name: FIELDS[name](first) for name in ("model", "method", "params")}
        about["family"] = family_parts(first.family)[0]
        for twin in twins:
            for treated, score, _ in twin.sides():
                row: dict[str, Any] = {
                    **about,
                    "technique": twin.technique,
                    "difficulty": twin.difficulty,
                    "red_teaming": None,
                    "example": None,
                    treatment.lower().replace(" ", "_"): treated,
                }
                for metric in _DISTANCES:
                    mean, sd, _ = score.spread(metric) or (None, None, 0)
                    row |= {metric: mean, f"{metric}_sd": sd}
                rows.append(row | {"accuracy": score.accuracy, "n": score.n})
    return rows
