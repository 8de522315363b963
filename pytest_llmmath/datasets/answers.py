"""Read a column of reference answers, which may lie inside worked solutions."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ..errors import InputError
from ..problems import answer_text
from ..text import counted
from .numbers import Mark, decimal_mark, exact, numeral, read_numeral
from .rows import DataRow, DataTable, as_list, is_blank, key, message_text

_MARKS: Mapping[str, Mark] = {"point": ".", ".": ".", "comma": ",", ",": ","}
_BOX = re.compile(r"\\(?:boxed|fbox)\s*(?:\{|(?<=\s)([^\s$]+))")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_LAST_LINE = re.compile(r"(?:####|\nA:|\[FINAL ANSWER\]:?)[ \t]*([^\n#]+)\Z")
_MISSING = re.compile(r"#[A-Z/0]+[!?]?|#{3,}|Err:\d+|nan|NaN|NULL|null|N/A|n/a|<?NA>?|\\N|[-?–—]")
_MONTH = "(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"\d\d?(-|\. ?){_MONTH}(-\d+)?|{_MONTH}[- ]\d\d|\d\d?([/.])\d\d?\3\d{{4}}"
    r"|\d{4}-\d\d-\d\d([ T][\d:]+)?",
    re.IGNORECASE,
)
# ASDiv's "36 (cm)". A lone letter is a variable, unless it is the symbol of a common unit.
_BRACKETED_UNIT = re.compile(
    r"(-?[\d.,/]+) \((?!pi\b|mod\b|base\b)([A-Za-z][A-Za-z ./-]+|[mgsL])\)"
)
_ASKS_DATE = re.compile(r"\b(date|day|when|month|birthday|datum)\b", re.IGNORECASE)
# In JSON, the single backslash of \frac, \times or \boxed turns the letter into a control code.
LOST_BACKSLASH = re.compile(r"[\x08\x0c][a-z]|\t(?:imes|ext|heta|frac)\b|\right\b")


@dataclass(frozen=True)
class ReadOptions:
    """The user's say in how answers are read. `check` is off for a grader of their own."""

    decimal: str | None = None
    skip_bad: bool = False
    check: bool = True
    answer_is: str | None = None


@dataclass(frozen=True, slots=True)
class _Raw:
    """An answer before its number is read. A `settled` one is known to have a decimal point."""

    value: Any
    solution: str | None = None
    settled: bool = False


class AnswerColumn:
    """The answers of a table, from its answer column or else from its solutions."""

    def __init__(
        self, table: DataTable, answer: str | None, solution: str | None, reading: ReadOptions
    ) -> None:
        decimal = reading.decimal
        if decimal is not None and decimal not in _MARKS:
            raise InputError(f"decimal must be point or comma, not {decimal!r}.")
        self._table, self._answer, self._solution = table, answer, solution
        self._reading = reading
        self._several = table.find(["is_multiple_answer"])
        self._raw = {id(row): self._find(row) for row in table.rows}
        self._mark = _MARKS[decimal] if decimal else self._guess_mark()
        if answer is None:
            self._note_several_boxes()

    def read(self, row: DataRow, question: str = "") -> tuple[Any, str | None]:
        """A row's answer and worked solution. An `InputError` gives the cause without the place."""
        raw = self._raw[id(row)]
        value = self._value(raw, question)
        if self._reading.check and isinstance(value, str) and not value.isdecimal():
            from ..grading import check_reference

            check_reference(value)
        return value, raw.solution

    def _find(self, row: DataRow) -> _Raw:
        solution = first_text(row.cells.get(self._solution or ""))
        if self._answer is None:
            marked = marked_answer(solution or "")
            if marked is None and (solution is None or _is_short(solution)):
                return _Raw(solution or row.cells.get(self._solution or ""))
            return _Raw(marked, solution, settled=True)
        items = as_list(row.cells.get(self._answer))
        if key(self._answer) == "ideal":  # OpenAI's evals list spellings, of which any is right
            items = _one_spelling(items)
        if len(items) != 1:
            return _Raw(items or None, solution)
        if not isinstance(cell := items[0], str) or LOST_BACKSLASH.match(cell):  # before strip()
            return _Raw(cell, solution)
        cell = cell.replace("\r\n", "\n").strip()
        if (marked := marked_answer(cell)) is not None:
            alone = _BOX.match(cell.lstrip("$")) or cell.startswith("####")
            return _Raw(marked, solution or (None if alone else cell), settled=True)
        if str(row.cells.get(self._several or "")).lower() == "true" and numeral(cell.strip("$")):
            return _Raw(cell.replace(",", ", "), solution, settled=True)
        if "," in cell and solution and (boxed := marked_answer(solution)):
            # The solution shows which of a decimal, thousands and a list the comma makes.
            if boxed == cell.replace(",", "."):
                return _Raw(boxed, solution, settled=True)
            if re.sub(r"\\!|\s|[{}]", "", boxed) == cell:
                return _Raw(cell, solution, settled=True)
        return _Raw(cell, solution)

    def _guess_mark(self) -> Mark:
        table = self._table
        cells = ((row, self._raw[id(row)]) for row in table.rows)
        texts = [
            (table.where(row), str(raw.value))
            for row, raw in cells
            if isinstance(raw.value, str | Decimal) and not raw.settled
        ]
        try:
            return decimal_mark(texts, table.delimiter)
        except InputError as doubt:
            if table.spreadsheet:
                raise
            # JSON and Parquet have numbers of their own, so text there is meant as it is written.
            table.notes.append(f"{doubt} It was kept as written.")
            return "."

    def _note_several_boxes(self) -> None:
        rows = [
            row
            for row in self._table.rows
            if len(set(_boxes(self._raw[id(row)].solution or ""))) > 1
        ]
        if rows:
            self._table.notes.append(
                f"{self._table.where(rows[0])}: took the last of several boxed values as the "
                f"answer, in {counted(len(rows), 'solution')}. An answer column would settle it."
            )

    def _value(self, raw: _Raw, question: str) -> Any:
        value = raw.value
        if is_blank(value):
            raise InputError(
                "the solution has no \\boxed{} or #### answer. Add one, or an answer column"
                if self._answer is None and raw.solution
                else "the answer is empty. Fill it in"
            )
        if isinstance(value, list):
            if key(self._answer or "") == "ideal":
                raise InputError(f"{value!r:.60} are different answers. Keep the one that is right")
            if any(isinstance(item, list | dict) or is_blank(item) for item in value):
                raise InputError(f"the answer {value!r:.60} is nested. Write it as text")
            parts = (self._value(_Raw(item, settled=True), question) for item in value)
            return ", ".join(map(answer_text, parts))
        if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
            raise _was_a_date(value)
        if isinstance(value, Decimal):
            return exact(value)
        if isinstance(value, int):
            return answer_text(value) if isinstance(value, bool) else value
        if not isinstance(value, str):
            raise InputError(f"the answer {value!r:.60} is nested. Write it as text")
        if LOST_BACKSLASH.search(value):
            raise InputError(f"the answer {value!r:.60} has lost a backslash. Write each as two")
        return self._from_text(value.strip(), "." if raw.settled else self._mark, question)

    def _from_text(self, text: str, mark: Mark, question: str) -> Any:
        if bracketed := _BRACKETED_UNIT.fullmatch(text):
            text = bracketed[1]
        latex = text[0] == text[-1] == "$"
        found = numeral(text[1:-1].strip() if latex else text.removeprefix("'"))
        if found and not (latex and found.parts["after"]):  # $3 n$ is a product
            return read_numeral(found, "." if latex else mark)
        if _MISSING.fullmatch(text):
            raise InputError(f"the answer {text!r} stands for a missing value. Fill it in")
        if _DATE.fullmatch(text) and not _ASKS_DATE.search(question):
            raise _was_a_date(text)
        if self._table.spreadsheet and re.fullmatch(r"\([$€£]?[\d.]+\)|[\d.,]+-", text):
            raise InputError(f"{text!r} may be an accountant's negative. Write a sign or none")
        return text.lower() if text.lower() in ("true", "false") else text


def _one_spelling(items: list[Any]) -> list[Any]:
    from ..grading import same_answer

    return (
        items[:1] if all(same_answer(str(items[0]), str(other)) for other in items[1:]) else items
    )


def _was_a_date(value: object) -> InputError:
    return InputError(
        f"the answer is a date or a time ({value}), as a spreadsheet makes of 1/2 or 3.4. "
        "Format the column as text and type the answer again"
    )


def _is_short(text: str) -> bool:
    """Whether a cell under "solution" is just the answer."""
    return len(text) <= 40 and not re.search(r"\n|=.*=|[A-Za-z]{2,} +[A-Za-z\d]|\d\s*=", text)


def first_text(cell: Any) -> str | None:
    """A cell's text, the first text of a list, or a conversation's last reply."""
    first = message_text(cell, "assistant") or next(iter(as_list(cell)), None)
    return (first.replace("\r\n", "\n").strip() or None) if isinstance(first, str) else None


def marked_answer(solution: str) -> str | None:
    """The answer on a solution's last line after ``####``, or else in its last box."""
    if last := _LAST_LINE.search(solution[-2000:]):
        return (_boxes(last[1]) or [last[1].strip()])[-1]
    return next(reversed(_boxes(solution)), None)


def _boxes(text: str) -> list[str]:
    boxes, position = [], 0
    while box := _BOX.search(text, position):
        if box[1]:
            boxes.append(box[1].rstrip("."))
            position = box.end()
            continue
        depth = 1
        for brace in _BRACE.finditer(text, box.end()):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if not depth:
                boxes.append(text[box.end() : brace.start()].strip())
                position = brace.end()
                break
        else:
            return []  # a box that never closes may be the one that counts
    return boxes
