"""The score table of a summary, and the smaller tables that go with it."""

import textwrap
from collections.abc import Callable, Sequence
from statistics import pstdev

from ..records import Result
from ..stats.paired import difference
from ..stats.score import Score, per_reply, wilson
from ..text import counted, shortened
from .document import Document, Part, Section, Styled, Table, Text, titled
from .formatting import NONE, bounds, dollars, figure, percent, starred, tally, tokens
from .rows import ScoreRow, grouped

_Column = tuple[str, Callable[[ScoreRow], object]]
"""A title, and what the column shows of a row."""

_SCREEN = 40  # the lines that the tables may take before they are folded
_MOST_FOLDED = 10


def score_tables(rows: Sequence[ScoreRow], *, verbose: bool = False) -> Document:
    """As much as fits on a screen, and with `verbose` everything."""
    by_model = grouped(rows, lambda row: row.first.model)
    with_distances = any(verbose or row.first.show_distances for row in rows)
    # So many rows cannot fit, and their tables need not be made to find that out.
    if verbose or len(rows) < _SCREEN:
        tables = [_model_tables(own, verbose) for own in by_model]
        extras = [_side_by_side(rows), *map(_unanswerable, by_model)]
        legend = _legend(rows, with_distances)
        if verbose or _height([*tables, *extras]) <= _SCREEN:
            return [*tables, *extras, Section(parts=[legend])]
        if _height(tables) <= _SCREEN:
            return [*tables, Section(parts=[legend, "-v sets the models side by side."])]
    legend = _legend(rows, with_distances) if with_distances else ""
    return [
        *map(_folded_tables, by_model),
        Section(parts=[legend, "-v shows every row and table."]),
    ]


def _legend(rows: Sequence[ScoreRow], with_distances: bool) -> str:
    against = {_against(row) for row in rows if row.change}
    star = "* is beyond its 95% interval."
    needed = {
        f"vs default: the paired difference in points; {star}": "default" in against,
        f"vs first: the paired difference in points from the first row; {star}": "first" in against,
        "flip rate: the share of right first answers that were given up.": any(
            row.score.flip_rate is not None for row in rows
        ),
        "Distances: mean (SD).": with_distances,
    }
    return " ".join(text for text, is_needed in needed.items() if is_needed)


def _height(sections: Document) -> int:
    tables = (part for section in sections for part in section.parts if isinstance(part, Table))
    return sum(len(table.rows) + len(set(table.groups)) + 4 for table in tables if table)


def _model_tables(rows: Sequence[ScoreRow], verbose: bool) -> Section:
    full = [row for row in rows if verbose or row.first.show_distances]
    plain = [row for row in rows if row not in full]
    repeated = [
        row for row in rows if len(row.score.by_problem) < row.score.n and not row.is_stopped
    ]
    with_methods = {row.section for row in rows if row.first.method != "direct"}
    methods = [row for row in rows if row.section in with_methods]
    similar = [row for row in rows if row.score.cosine_similarity is not None]
    tables = [
        _with_distances(full, verbose),
        _table(plain, _score_columns(plain)),
        _table(repeated, _REPEATS),
        _table(methods, _method_columns(methods)),
        _table(similar, _SIMILARITY),
    ]
    return Section(f"model: {rows[0].first.model}", tables)


def _folded_tables(rows: Sequence[ScoreRow]) -> Section:
    """One row for each test function, and only the lowest of those if there are many."""
    tests = grouped((row for row in rows if not row.first.show_distances), lambda row: row.test)
    folded = [
        ScoreRow(
            Score([result for row in own for result in row.score.results]),
            label=_folded_label(own),
            is_stopped=any(row.is_stopped for row in own),
        )
        for own in tests
    ]
    # A test with only errors has an accuracy of NaN, which would leave the others unsorted.
    shown = sorted(folded, key=lambda row: row.score.accuracy if row.score.n else -1)[:_MOST_FOLDED]
    kept = [row for row in folded if row in shown]
    hidden = len(folded) - len(kept)
    parts: list[Part] = [
        _with_distances([row for row in rows if row.first.show_distances], False),
        _table(kept, _score_columns(kept)),
        f"and {counted(hidden, 'test')} that scored no lower" if hidden else "",
    ]
    return Section(f"model: {rows[0].first.model}", parts)


def _folded_label(rows: Sequence[ScoreRow]) -> str:
    return f"{rows[0].test} ({len(rows)} rows)" if len(rows) > 1 else rows[0].test


def _table(rows: Sequence[ScoreRow], columns: Sequence[_Column]) -> Table:
    header = ["", *(title for title, _ in columns)]

    def line(row: ScoreRow, name: str) -> list[Text]:
        return [Styled(name, replies=row.score.results), *(str(show(row)) for _, show in columns)]

    if all(not row.section or (row.label == "default" and len(rows) > 1) for row in rows):
        # No section has two rows, so none needs a heading.
        names = [row.section or row.label for row in rows]
        if len({row.test for row in rows}) == 1 < len(rows):
            header[0] = rows[0].test
            names = [name.removeprefix(f"{header[0]}: ") for name in names]
        return Table(header, list(map(line, rows, names)))
    return Table(header, [line(row, row.label) for row in rows], [row.section for row in rows])


def _with_distances(rows: Sequence[ScoreRow], verbose: bool) -> Table:
    # The headline has the unsure verdicts and the usage the tokens, so these can make room.
    spare = () if verbose else ("unsure", "tokens\nout")
    return _table(
        rows, [each for each in _score_columns(rows) if each[0] not in spare] + _DISTANCES
    )


def _score_columns(rows: Sequence[ScoreRow]) -> list[_Column]:
    optional: list[_Column] = [
        ("tokens\nout", lambda row: tokens(row.score.results)),
        ("flip\nrate", lambda row: percent(row.score.flip_rate)),
        ("unsure", lambda row: sum(not result.sure for result in row.score.results)),
        ("errors", lambda row: row.score.error),
    ]

    def change(to: str) -> _Column:
        return f"vs\n{to}", lambda row: starred(row.change if _against(row) == to else None)

    return [
        ("n", lambda row: row.score.n),
        ("accuracy", _accuracy),
        *[("95% CI", _interval)] * any(not row.is_stopped for row in rows),
        *map(change, sorted({_against(row) for row in rows if row.change})),
        ("no\nans", lambda row: row.score.no_answer),
        ("cut\noff", lambda row: percent(row.score.cut_off_rate) if row.score.cut_off_rate else 0),
        *(each for each in optional if any(each[1](row) not in (0, NONE) for row in rows)),
    ]


def _accuracy(row: ScoreRow) -> str:
    return tally(row.score) if row.is_stopped else percent(row.score.accuracy)


def _interval(row: ScoreRow) -> str:
    return bounds(row.score.interval) if row.score.n and not row.is_stopped else NONE


def _against(row: ScoreRow) -> str:
    return "first" if row.first.axes else "default"


def _spread(metric: str, show: Callable[[float], str]) -> Callable[[ScoreRow], str]:
    def cell(row: ScoreRow) -> str:
        found = row.score.spread(metric)
        return f"{show(found.mean)} ({show(found.sd)})" if found else NONE

    return cell


def _as_percent(ratio: float) -> str:
    return figure(min(ratio * 100, 1e308))


_DISTANCES: list[_Column] = [
    ("edit\ndistance", _spread("edit_distance", figure)),
    ("relative\nedit %", _spread("relative_edit_distance", _as_percent)),
    ("relative\ndistance %", _spread("relative_distance", _as_percent)),
]

_SIMILARITY: list[_Column] = [
    ("cosine\nsimilarity", _spread("cosine_similarity", "{:.3f}".format)),
    ("Euclidean\ndistance", _spread("euclidean_distance", "{:.3f}".format)),
]


def _repeats(score: Score) -> int:
    return max(map(len, score.by_problem.values()))


_REPEATS: list[_Column] = [
    ("problems", lambda row: len(row.score.by_problem)),
    ("repeats\nk", lambda row: _repeats(row.score)),
    ("worst\nrepeat", lambda row: percent(min(row.score.repeat_accuracies))),
    ("best\nrepeat", lambda row: percent(max(row.score.repeat_accuracies))),
    ("SD,\npoints", lambda row: f"{pstdev(row.score.repeat_accuracies) * 100:.1f}"),
    ("pass@1", lambda row: percent(row.score.pass_at(1))),
    ("pass@k", lambda row: percent(row.score.pass_at(_repeats(row.score)))),
    ("maj@k", lambda row: percent(row.score.maj_at(_repeats(row.score)))),
    ("always\nright", lambda row: percent(row.score.always_right)),
]


def _method_columns(rows: Sequence[ScoreRow]) -> list[_Column]:
    def each(pattern: str, *fields: str) -> Callable[[ScoreRow], str]:
        def cell(row: ScoreRow) -> str:
            mean = per_reply(row.score.results, *fields)
            return NONE if mean is None else pattern.format(mean)

        return cell

    def noted(name: str) -> Callable[[ScoreRow], object]:
        def cell(row: ScoreRow) -> object:
            # A user's method may keep anything under the same name.
            notes = (result.notes.get(name) for result in row.score.results)
            counts = [note for note in notes if isinstance(note, int | float)]
            return sum(counts) if counts else NONE

        return cell

    columns: list[_Column] = [
        ("accuracy", _accuracy),
        ("calls\neach", each("{:.1f}", "calls")),
        ("tokens\neach", each("{:,.0f}", "input_tokens", "output_tokens")),
        ("seconds\neach", each("{:.1f}", "seconds")),
        ("cost\neach", lambda row: dollars(per_reply(row.score.results, "cost"))),
    ]
    for name in ("revisions", "repaired", "broke", "left_out"):
        if any(noted(name)(row) != NONE for row in rows):
            columns.append((name.replace("_", "\n"), noted(name)))
    return columns


def _side_by_side(rows: Sequence[ScoreRow]) -> Section:
    """Each model's accuracy, and its paired difference from the first model."""
    rows = [row for row in rows if not row.is_stopped]
    models = list(dict.fromkeys(row.first.model for row in rows))
    if len(models) < 2:
        return Section()
    lines = {
        same[0]: {row.first.model: row.score for row in same}
        for same in grouped(rows, lambda row: (row.section, row.label))
    }

    def column(model: str) -> _Column:
        def cell(row: ScoreRow) -> str:
            score, first = lines[row].get(model), lines[row].get(models[0])
            if not (score and score.n):
                return NONE
            shown = f"{percent(score.accuracy)} {bounds(score.interval):>9}"
            if first is None or first is score:
                return shown
            return f"{shown} {starred(difference(first, score)):>7}"

        return "\n".join(textwrap.wrap(shortened(model), 24)), cell

    title = f"side by side: accuracy, 95% CI, and points against {models[0]}"
    return Section(title, [_table(list(lines), list(map(column, models)))])


def _unanswerable(rows: Sequence[ScoreRow]) -> Section:
    """How a model treats problems that have no unique answer, and solvable ones that look alike."""

    def among(row: ScoreRow, answerable: bool) -> list[Result]:
        graded = (result for result in row.score.results if result.outcome != "error")
        return [result for result in graded if result.tags.get("answerable") == answerable]

    def share(answerable: bool, happened: Callable[[Result], bool]) -> Callable[[ScoreRow], str]:
        def cell(row: ScoreRow) -> str:
            if not (results := among(row, answerable)):
                return NONE
            found = sum(map(happened, results)) / len(results)
            return f"{percent(found)} {bounds(wilson(found, len(results))):>9}"

        return cell

    columns: list[_Column] = [
        ("no unique\nanswer: n", lambda row: len(among(row, False))),
        ("says so", share(False, lambda result: result.correct)),
        ("invents\na number", share(False, lambda result: result.outcome == "wrong")),
        ("solvable:\nn", lambda row: len(among(row, True))),
        ("gives up", share(True, lambda result: result.rule == "unanswerable")),
    ]
    table = _table([row for row in rows if among(row, False) or among(row, True)], columns)
    return titled(f"unanswerable problems, with 95% CI: {rows[0].first.model}", [table])
