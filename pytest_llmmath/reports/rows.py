"""Arrange results as the rows of the score table."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TypeAlias, TypeVar

from ..records import Result
from ..stats.paired import Difference, difference, setting_of
from ..stats.score import Score

T = TypeVar("T")
Stopped: TypeAlias = Collection[tuple[str, str]]
"""The models and cells that the gate ended early."""


@dataclass(eq=False)
class ScoreRow:
    """One model's results in one cell.

    Attributes:
        section: The test and the problems, which neighbouring rows share.
        label: What sets the row apart within its section: the values of its axes, or else the
            context or the method.
        reference: The row with the first values, the default context or the direct method.
        is_stopped: The gate ended it early, so it has counts to show, and no accuracy.
    """

    score: Score
    section: str = ""
    label: str = ""
    reference: "ScoreRow | None" = None
    is_stopped: bool = False

    @property
    def first(self) -> Result:
        return self.score.results[0]

    @property
    def test(self) -> str:
        """The test function, with its file where another has its name."""
        return self.section.partition(": ")[0].partition("[")[0]

    @property
    def title(self) -> str:
        """Its name outside a table."""
        return self.section if self.label == "default" else f"{self.section}, {self.label}"

    @cached_property
    def change(self) -> Difference | None:
        """The paired difference from `reference`."""
        if self.reference is None or self.is_stopped or self.reference.is_stopped:
            return None
        return difference(self.reference.score, self.score)


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """The items that share a key, in the order in which the keys first occur."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def is_stopped(score: Score, stopped: Stopped) -> bool:
    """The gate ended a cell of it early, so it has counts to show, and no accuracy or interval."""
    return bool(stopped) and any((r.model, r.cell) in stopped for r in score.results)


def rows_of(results: Iterable[Result], stopped: Stopped = ()) -> list[ScoreRow]:
    """The rows of all models, with each section's rows together."""
    cells = grouped(
        results,
        lambda r: (r.cell, r.family, not r.example, r.model, r.context, r.method, *r.axes.items()),
    )
    rows = [ScoreRow(s, is_stopped=is_stopped(s, stopped)) for s in map(Score, _gathered(cells))]
    namesakes = Counter(name for _, name in {function_of(row.first) for row in rows})
    for same in grouped(rows, lambda row: (function_of(row.first), *_problems(row.first))):
        file, name = function_of(same[0].first)
        _name(same, name if namesakes[name] == 1 else f"{file}::{name}")
    _link(rows)
    return [row for section in grouped(rows, lambda row: row.section) for row in section]


def _gathered(cells: list[list[Result]]) -> Iterator[list[Result]]:
    """Join the cells of a test that is parametrized with one problem at a time."""

    def key(cell: list[Result]) -> Hashable:
        first = cell[0]
        setup = repr((first.params, first.grading))
        return function_of(first), *_problems(first), *_place(first), setup

    def have_one_each(same: list[list[Result]]) -> bool:
        problems = [{result.problem_id for result in cell} for cell in same]
        return sum(map(len, problems)) == len(set().union(*problems)) == len(same)

    for same in grouped(cells, key):
        yield from [list(chain(*same))] if not same[0][0].family and have_one_each(same) else same


def function_of(result: Result) -> tuple[str, str]:
    """The file and the name of its test function."""
    file, _, name = result.cell.partition("[")[0].rpartition("::")
    return file, name


def _problems(result: Result) -> tuple[str, bool]:
    return result.family, bool(result.example)


def _place(result: Result) -> tuple[str, ...]:
    return result.model, result.context, result.method, setting_of(result)


def _name(rows: Sequence[ScoreRow], test: str) -> None:
    """Give sections and labels to the rows of one test function on one set of problems."""
    contexts = {row.first.context for row in rows}
    by_method = len(contexts) == 1 and {row.first.method for row in rows} != {"direct"}
    places = {_place(row.first) for row in rows}
    for row in rows:
        first = row.first
        other_axes = _other_axes(row, rows) if len(places) < len(rows) else ""
        setting = setting_of(first)
        details = [
            first.family if first.family != test else "",
            "after an example" if first.example else "",
            first.context if (by_method or setting) and first.context != "default" else "",
            first.method if (setting or not by_method) and first.method != "direct" else "",
        ]
        heading = f"{test}[{other_axes}]" if other_axes else test
        row.section = ": ".join(filter(None, [heading, ", ".join(filter(None, details))]))
        row.label = setting or (first.method if by_method else first.context)


def _other_axes(row: ScoreRow, rows: Sequence[ScoreRow]) -> str:
    """The part of a test's id that the context, the method and the axes do not explain."""
    result = row.first
    if result.cell != row.score.results[-1].cell:  # gathered, so each id names only a problem
        own = {**result.params, **result.grading}
        others = [
            {**r.first.params, **r.first.grading} for r in rows if r.first.model == result.model
        ]
        varying = [name for name in own if any(each.get(name) != own[name] for each in others)]
        return ", ".join(f"{name}={own[name]}" for name in varying)
    ids = result.cell.partition("[")[2].removesuffix("]")
    known = [*map(re.escape, (result.context, result.method))]
    for name in [*known, *(rf"{re.escape(axis)}_[\w.]*" for axis in result.axes)]:
        ids = re.sub(rf"(^|-){name}(?=-|$)", "", ids, count=1)
    return ids.strip("-")


def _link(rows: Sequence[ScoreRow]) -> None:
    """Give each row its reference, if it has one."""

    def key(row: ScoreRow, context: str, method: str) -> Hashable:
        return row.first.model, *_problems(row.first), context, method

    for first, *others in grouped(rows, lambda row: (row.first.model, row.section)):
        for row in others if first.first.axes else ():
            row.reference = first
    rows = [row for row in rows if not row.first.axes]
    known = defaultdict(list)
    for row in rows:
        known[key(row, row.first.context, row.first.method)].append(row)
    for row in rows:
        own = row.first.context, row.first.method
        places = [place for place in (("default", own[1]), (own[0], "direct")) if place != own]
        found = [known[key(row, *place)] for place in places]
        near = [[other for other in each if other.section == row.section] for each in found]
        # A reference in another test will do, but only where there is no doubt which.
        far = ([other for other in each if _is_comparable(row, other)] for each in found)
        row.reference = next((each[0] for each in chain(near, far) if len(each) == 1), None)


def _is_comparable(row: ScoreRow, other: ScoreRow) -> bool:
    """Two tests' rows differ in nothing that the table leaves unsaid."""
    one, two = row.first, other.first
    alike = one.family or row.score.by_problem.keys() == other.score.by_problem.keys()
    return bool(alike) and (one.params, one.grading) == (two.params, two.grading)
