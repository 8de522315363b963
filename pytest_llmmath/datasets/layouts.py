"""Find which of a table's columns holds each part of a problem, and turn its rows into problems."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

from ..errors import InputError
from ..problems import Problem, Tag
from ..text import counted
from . import limits, names
from .answers import LOST_BACKSLASH, AnswerColumn, ReadOptions, first_text
from .choices import Choices, find_choices, is_letter
from .dataset import tag_name, tag_value
from .table import DataRow, DataTable, as_list, is_blank, is_chat, key, message_text, report_faults

_TAG_CHARACTERS = 100
_NOT_TAGS = frozenset(map(key, (*names.QUESTION, *names.ANSWER, "url", "equation", "sentence")))
_COMBINING = re.compile("[\u0300-\u036f\u3099\u309a]")


class Columns(NamedTuple):
    """The columns that a user named, or numbered from 1. The others are recognised."""

    question: str | int | None = None
    answer: str | int | None = None
    solution: str | int | None = None
    code: str | int | None = None
    options: str | int | None = None

    @property
    def headings(self) -> list[str]:
        """Every name that was given. ``Story+Ask`` may be two columns or one."""
        return [part for name in self if isinstance(name, str) for part in (name, *name.split("+"))]


class _Parts(NamedTuple):
    """The columns that were found. The texts of those in `question` are joined."""

    question: list[str]
    answer: str | None
    solution: str | None
    code: str | None
    choices: Choices | None


def read_problems(table: DataTable, columns: Columns, reading: ReadOptions) -> list[Problem]:
    """A problem for every row. Rows that are broken are refused together, or noted and skipped."""
    parts = _find_parts(table, columns)
    choices = parts.choices
    if choices and parts.answer:
        choices.settle(parts.answer, reading.answer_is)
    elif reading.answer_is:
        raise InputError(f"{table.source} has no options. Leave out answer_is=.")
    answers = AnswerColumn(table, parts.answer, parts.solution, reading)
    equation = table.find(["equation", "solutions.equation"])
    tag_names = _tag_names(table, parts)

    def problem_in(row: DataRow) -> Problem:
        question, letter = _question_of(row, parts.question), None
        if choices and parts.answer:
            question, letter = choices.ask(row, question), choices.letter(row, parts.answer)
        if letter:
            answer, worked = letter, first_text(row.cell(parts.solution))
        else:
            answer, worked = answers.read(row, question)
        solutions = {}
        program = first_text(row.cell(parts.code))
        if program and re.search(r"[(=]", program):  # under "code" there may be only an id
            solutions["code"] = program
        calculation = first_text(row.cell(equation))
        if calculation and re.search(r".[-+*/]", calculation):
            solutions["equation"] = calculation  # for strategies.varied
        return Problem(question, answer, worked, _tags(row, tag_names), solutions=solutions)

    read = table.read_rows(problem_in)
    _note_losses(table, parts, read)
    report_faults(table.faults, bool(read), reading.skip_bad, "skip_bad=true", table.notes)
    problems = [problem for _, problem in read]
    if reading.check and not choices and columns.options is None:
        _refuse_missing_options(table, problems)
    return problems


def read_questions(
    table: DataTable, columns: Columns, id_column: str | None, skip_bad: bool
) -> dict[str, str]:
    """Each row's question by its id, or by its number from 1 where the table has no ids."""
    asked = _question_columns(table, columns.question)
    choices = find_choices(table, columns.options, None)
    ids = table.find(names.ID) if id_column is None else table.named(id_column)
    found: dict[str, str] = {}
    numbers = count(1)

    def add(row: DataRow) -> None:
        cell = next(numbers) if ids is None else row.cell(ids)
        if is_blank(cell) or str(cell).strip() in found:
            raise InputError(f"the id {cell!r:.40} is empty or taken. Give each row its own")
        question = _question_of(row, asked)
        found[str(cell).strip()] = choices.ask(row, question) if choices else question

    table.read_rows(add)
    report_faults(table.faults, bool(found), skip_bad, "skip_bad=true", table.notes)
    return found


def _find_parts(table: DataTable, named: Columns) -> _Parts:
    def column(given: str | int | None, usual: tuple[str, ...]) -> str | None:
        return table.find(usual) if given is None else table.named(given)

    if named == Columns() and _is_bare_multiple_choice(table):
        first, *options, last = _filled_columns(table)
        return _Parts([first], last, None, None, Choices(table, options))
    question = _question_columns(table, named.question)
    solution = column(named.solution, names.SOLUTION)
    answer = column(named.answer, names.ANSWER)
    if solution is None and key(answer or "") == "answernumber":
        solution = table.find(["answer"])  # as in MGSM
    chosen = answer or table.find(names.CHOSEN)
    choices = find_choices(table, named.options, chosen)
    if choices:
        answer = chosen
        if named.question is None:
            question = list(dict.fromkeys([*table.find_all(["context"]), *question]))
    if answer is None and (solution is None or choices):
        answer = table.find(names.PERHAPS_ANSWER) or table.find_nested(names.ANSWER)
    if answer is None and solution is None:  # training data, or two columns without a header
        if message_text(table.rows[0].cell(question[-1]), "assistant"):
            solution = question[-1]
        else:
            answer = _only_other_column(table, question)
    if choices and answer is None:
        answer, solution = solution, None
    code = column(named.code, names.CODE)
    return _Parts(question, None if answer == solution else answer, solution, code, choices)


def _question_columns(table: DataTable, named: str | int | None) -> list[str]:
    """The columns whose text, joined, is the question."""
    if named is not None:
        return table.all_named(named)
    if table.headerless and len(filled := _filled_columns(table)) <= 2:
        return [max(filled, key=lambda column: _characters(table, column))]
    # Under "Problem" or "Question" there may be only the problem's number.
    found = table.find_all(names.QUESTION)
    worded = [column for column in found if not _is_numbering(table, column)]
    if not worded and found and not any(_is_prose(table, column) for column in table.columns):
        worded = found
    asked = worded[0] if worded else table.find(names.CHAT) or table.find_nested(names.QUESTION)
    if asked is None:
        raise _no_questions(table)
    before = table.find_all([*names.PASSAGE, *names.BODY])
    if table.find(["is_multiple_answer"]):  # OlympiadBench keeps shared definitions apart
        before += table.find_all(["context"])
    return [*before, asked]


def _is_bare_multiple_choice(table: DataTable) -> bool:
    """MMLU's own files have no header: a question, its options, then a letter."""
    if not table.headerless or len(filled := _filled_columns(table)) < 4:
        return False
    lettered = all(is_letter(row.cell(filled[-1])) for row in table.rows)
    return lettered and _is_prose(table, filled[0])


def _no_questions(table: DataTable) -> InputError:
    for column in table.columns:
        if key(column) in map(key, names.QUESTION) and column not in _filled_columns(table):
            return InputError(f"{table.source}: the column {column!r} is empty. Fill it in.")
    return InputError(
        f"{table.source}: cannot tell which column holds the question. {table.listing()} "
        "Name the columns, as in question=NAME and answer=NAME."
    )


def _only_other_column(table: DataTable, asked: list[str]) -> str:
    others = [column for column in _filled_columns(table) if column not in asked]
    if table.headerless and len(others) == 1:
        return others[0]
    message = (
        f"{table.source} has no answers, so it cannot be scored. {table.listing()} "
        "If one holds them, name it with answer=NAME. "
        "To answer its questions instead, use `llmmath solve`."
    )
    raise InputError(" ".join([message, *table.notes]))


def _is_prose(table: DataTable, column: str) -> bool:
    return any(len(str(row.cell(column)).split()) > 2 for row in table.rows[:100])


def _is_numbering(table: DataTable, column: str) -> bool:
    """Whether a column holds only labels such as 7, Q7 or 7a."""
    cells = (str(row.cell(column) or 0).strip() for row in table.rows[:100])
    return all(re.fullmatch(r"[A-Za-z#]{0,2}\d+[a-z.)]?", cell) for cell in cells)


def _filled_columns(table: DataTable) -> list[str]:
    return [
        column
        for column in table.columns
        if any(not is_blank(row.cell(column)) for row in table.rows)
    ]


def _characters(table: DataTable, column: str) -> int:
    return sum(len(str(row.cell(column) or "")) for row in table.rows[:100])


def _question_of(row: DataRow, columns: list[str]) -> str:
    parts = [_asked(row.cell(column)) for column in columns]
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


def _note_losses(table: DataTable, parts: _Parts, read: list[tuple[DataRow, Problem]]) -> None:
    """Name the questions that may be asked with a part missing."""
    damaged = [
        row
        for row, problem in read
        if LOST_BACKSLASH.search(problem.question) or "\ufffd" in problem.question
    ]
    if damaged:
        table.notes.append(
            f"{table.where(damaged[0])}: a lost backslash or character has damaged "
            f"{counted(len(damaged), 'question')}, kept as written."
        )
    body = table.find(names.BODY)
    if body in parts.question and (bare := [row for row, _ in read if is_blank(row.cell(body))]):
        table.notes.append(
            f"{table.where(bare[0])}: {counted(len(bare), 'question')} came without the {body} "
            "that the others have."
        )
    cells = ((row, as_list(row.cell(parts.question[-1]))) for row, _ in read)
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


def _tag_names(table: DataTable, parts: _Parts) -> dict[str, str]:
    """Tag names by column, for the columns of short values that nothing else has used."""
    options = parts.choices.columns if parts.choices else []
    used = {*parts.question, *options, parts.answer, parts.solution, parts.code}
    tags = {}
    for column in table.columns:
        name = tag_name(column)
        if column in used or key(column) in _NOT_TAGS or not name or name.isdecimal():
            continue
        if name.startswith(("unnamed_", "index_level_", "solutions_", "rewordings_")):
            continue
        cells = (row.cell(column) for row in table.rows)
        if all(not isinstance(cell, str) or len(cell) <= _TAG_CHARACTERS for cell in cells):
            tags[column] = name
    return tags


def _tags(row: DataRow, columns: dict[str, str]) -> dict[str, Tag]:
    tags = ((name, tag_value(row.cell(column))) for column, name in columns.items())
    return {name: value for name, value in tags if value is not None}
