"""Turn a table's rows into problems."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ..errors import InputError
from ..problems import Problem, Tag
from ..text import counted
from . import limits, names
from .answers import LOST_BACKSLASH, AnswerColumn, ReadOptions, first_text
from .choices import is_letter
from .columns import Columns, Parts, find_parts
from .rows import DataRow, DataTable, as_list, is_blank, is_chat, key, message_text

_TAG_CHARACTERS = 100
_NOT_TAGS = frozenset(map(key, (*names.QUESTION, *names.ANSWER, "url", "equation", "sentence")))
_COMBINING = re.compile("[\u0300-\u036f\u3099\u309a]")


def question_of(row: DataRow, columns: list[str]) -> str:
    parts = [_asked(row.cells.get(column)) for column in columns]
    if not parts[-1]:
        raise InputError("the question is empty. Fill it in")
    text = joined(zip(columns, parts, strict=True))
    if len(text) > limits.CELL_CHARACTERS:
        raise InputError(f"the question is over the limit of {limits.CELL_CHARACTERS:,} characters")
    text = text.rstrip().replace("\r\n", "\n")
    return unicodedata.normalize("NFC", text) if _COMBINING.search(text) else text


def joined(parts: Iterable[tuple[str, str]]) -> str:
    """A question from each column's name and text, with a separator after the last as well."""
    return "".join(
        part + ("\n\n" if key(column) in names.PASSAGE else " ") for column, part in parts if part
    )


def _asked(cell: Any) -> str:
    if is_chat(as_list(cell)):
        # Some of OpenAI's evals put the whole question in the system message.
        cell = message_text(cell, "user") or message_text(cell, "system")
    if not (isinstance(cell, str) or is_blank(cell)):
        raise InputError(f"the question must be text, not {cell!r:.60}")
    return (cell or "").strip()


def read_problems(table: DataTable, columns: Columns, reading: ReadOptions) -> list[Problem]:
    """A problem for every row. Rows that are broken are refused together, or noted and skipped."""
    parts = find_parts(table, columns)
    reader = _ProblemReader(table, parts, reading)
    problems, faults = [], list(table.faults)
    for row in table.rows:
        try:
            problems.append((row, reader.problem(row)))
        except InputError as error:
            faults.append(f"{table.where(row)}: {str(error).rstrip('.')}.")
    _note_losses(table, parts, problems)
    report_faults(faults, bool(problems), reading.skip_bad, "skip_bad=true", table.notes)
    if reading.check and not parts.choices and columns.options is None:
        _refuse_missing_options(table, [problem for _, problem in problems])
    return [problem for _, problem in problems]


class _ProblemReader:
    def __init__(self, table: DataTable, parts: Parts, reading: ReadOptions) -> None:
        self._parts = parts
        if parts.choices and parts.answer:
            parts.choices.settle(parts.answer, reading.answer_is)
        elif reading.answer_is:
            raise InputError(f"{table.source} has no options. Leave out answer_is=.")
        self._answers = AnswerColumn(table, parts.answer, parts.solution, reading)
        self._equation = table.find(["equation", "solutions.equation"])
        options = parts.choices.columns if parts.choices else []
        used = {*parts.question, *options, parts.answer, parts.solution, parts.code}
        self._tags = _tag_columns(table, used)

    def problem(self, row: DataRow) -> Problem:
        parts = self._parts
        question, letter = question_of(row, parts.question), None
        if parts.choices and parts.answer:
            question = parts.choices.ask(row, question)
            letter = parts.choices.letter(row, parts.answer)
        if letter:
            answer, worked = letter, first_text(row.cells.get(parts.solution or ""))
        else:
            answer, worked = self._answers.read(row, question)
        solutions = {}
        program = first_text(row.cells.get(parts.code or ""))
        if program and re.search(r"[(=]", program):
            solutions["code"] = program
        calculation = first_text(row.cells.get(self._equation or ""))
        if calculation and re.search(r".[-+*/]", calculation):
            solutions["equation"] = calculation  # for strategies.varied
        return Problem(question, answer, worked, _tags(row, self._tags), solutions=solutions)


def _note_losses(table: DataTable, parts: Parts, problems: list[tuple[DataRow, Problem]]) -> None:
    damaged = [
        row
        for row, problem in problems
        if LOST_BACKSLASH.search(problem.question) or "\ufffd" in problem.question
    ]
    if damaged:
        table.notes.append(
            f"{table.where(damaged[0])}: a lost backslash or character has damaged "
            f"{counted(len(damaged), 'question')}, kept as written."
        )
    body = table.find(names.BODY)
    bare = [
        row for row, _ in problems if body in parts.question and is_blank(row.cells.get(body or ""))
    ]
    if bare:
        table.notes.append(
            f"{table.where(bare[0])}: {counted(len(bare), 'question')} came without the {body} "
            "that the others have."
        )
    cells = ((row, as_list(row.cells.get(parts.question[-1]))) for row, _ in problems)
    longer = [
        row for row, chat in cells if is_chat(chat) and [m["role"] for m in chat].count("user") > 1
    ]
    if longer:
        table.notes.append(
            f"{table.where(longer[0])}: took the last user message as the question, without the "
            f"turns before it, in {counted(len(longer), 'conversation')}."
        )


def _refuse_missing_options(table: DataTable, problems: list[Problem]) -> None:
    """Letters for answers, to questions that never mention those letters, cannot be got right."""
    if not all(is_letter(problem.answer) for problem in problems):
        return
    unmentioned = sum(
        not re.search(
            rf"\b{p.answer.strip('()')}\b|\b{p.answer.strip('()').lower()} ?\)", p.question
        )
        for p in problems
    )
    if 2 * unmentioned > len(problems):
        raise InputError(
            f"{table.source}: the answers are letters, but the questions have no options. "
            f"{table.listing()} Name the options, as in options=NAME or options=A+B+C+D, "
            "or give options=none."
        )


def report_faults(
    faults: list[str], some_good: bool, skip: bool, option: str, notes: list[str]
) -> None:
    """Refuse a file for its broken rows or, with `skip`, add them to the `notes`."""
    if not faults:
        return
    shown = "\n".join(faults[:5]) + (f"\n... and {len(faults) - 5:,} more." * (len(faults) > 5))
    rows = counted(len(faults), "broken row")
    if not some_good:
        raise InputError(" ".join([shown, *notes]))
    if not skip:
        raise InputError(" ".join([shown, *notes, f"To leave out the {rows}, give {option}."]))
    notes.append(f"left out {rows}:\n{shown}")


def _tag_columns(table: DataTable, used: set[str | None]) -> dict[str, str]:
    """Tag names by column, for the columns of short values that nothing else has used."""
    tags = {}
    for column in table.columns:
        name = tag_name(column)
        if column in used or key(column) in _NOT_TAGS or not name or name.isdecimal():
            continue
        if name.startswith(("unnamed_", "index_level_", "solutions_", "rewordings_")):
            continue
        cells = (row.cells.get(column) for row in table.rows)
        if all(not isinstance(cell, str) or len(cell) <= _TAG_CHARACTERS for cell in cells):
            tags[column] = name
    return tags


def tag_name(column: str) -> str:
    """``Answer Type`` becomes answer_type."""
    name = re.sub(r"^(tags?|meta|metadata)\.", "", column.strip().casefold())
    return re.sub(r"\W+", "_", name).strip("_")


def _tags(row: DataRow, columns: dict[str, str]) -> dict[str, Tag]:
    tags = ((name, tag_value(row.cells.get(column))) for column, name in columns.items())
    return {name: value for name, value in tags if value is not None}


def tag_value(cell: Any) -> Tag:
    """A cell as a tag, typed alike whether its file had types or only text."""
    if cell is None or isinstance(cell, int):
        return cell
    items = as_list(cell)
    if len(items) != 1 or not isinstance(items[0], str | int | float | Decimal):
        return None
    return _typed(str(items[0]).strip())


@functools.lru_cache(maxsize=4096)  # most tags have few values
def _typed(text: str) -> Tag:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    # Ids such as 007 and 1e5 stay text, unlike a spreadsheet's 1E+05.
    if not re.fullmatch(r"-?(0|(?!0)\d{1,18})(\.\d{1,20})?(E[-+]\d\d)?", text):
        return text
    number = Decimal(text)
    return int(number) if number == int(number) else float(number)
