"""Read a column of reference answers, which may lie inside worked solutions.

A number is read as tables spell it. Whether a comma is a decimal mark is decided for the whole
column, since one cell seldom shows it.
"""

import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from ..errors import InputError
from ..problems import answer_text
from ..text import counted
from . import limits
from .table import DataRow, DataTable, Lossy, as_list, from_float, is_blank, key, message_text

_Mark = Literal[".", ","]

_MARKS: Mapping[str, _Mark] = {"point": ".", ".": ".", "comma": ",", ",": ","}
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

_NUMERAL = re.compile(
    r"(?P<sign>[-+−–]?) ?(?P<before>(?:[$€£¥]\s?)?)(?P<inner_sign>[-−]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’ \xa0\u202f\u2009]*[0-9])?)"
    r"(?P<exponent>(?:[eE][-+]?[0-9]+)?)"
    r"(?P<after>(?:\s?[%€$£°]|\s[^\W\d_]{1,12})?)"
)
_GROUPERS = "'’ \xa0\u202f\u2009"
_SPELLINGS: dict[_Mark, re.Pattern[str]] = {
    ".": re.compile(rf"([0-9]*|[1-9][0-9]{{0,2}}([,{_GROUPERS}][0-9]{{3}})+)(\.[0-9]+)?"),
    ",": re.compile(rf"([0-9]*|[1-9][0-9]{{0,2}}([.{_GROUPERS}][0-9]{{3}})+)(,[0-9]+)?"),
}
_NARROW = str.maketrans("－＋．％", "-+.%", "\u200b\u200e\u200f\u2060\ufeff")
_CUT_SHORT = re.compile(r"[0-9](\.[0-9]{1,5})?E\+(1[1-9]|[2-9][0-9])")


@dataclass(frozen=True)
class ReadOptions:
    """The user's say in how answers are read. `check` is off for a grader of their own."""

    decimal: str | None = None
    skip_bad: bool = False
    check: bool = True
    answer_is: str | None = None


@dataclass(frozen=True, slots=True)
class _Raw:
    """An answer before its number is read. A `settled` one ignores the column's decimal mark."""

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
        """Part a row's answer from its worked solution."""
        solution = first_text(row.cell(self._solution))
        if self._answer is None:
            marked = marked_answer(solution or "")
            if marked is None and (solution is None or _is_short(solution)):
                return _Raw(solution or row.cell(self._solution))
            return _Raw(marked, solution, settled=True)
        items = as_list(row.cell(self._answer))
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
        if str(row.cell(self._several)).lower() == "true" and _numeral(cell.strip("$")):
            return _Raw(cell.replace(",", ", "), solution, settled=True)
        if "," in cell and solution and (boxed := marked_answer(solution)):
            # The solution shows which of a decimal, thousands and a list the comma makes.
            if boxed == cell.replace(",", "."):
                return _Raw(boxed, solution, settled=True)
            if re.sub(r"\\!|\s|[{}]", "", boxed) == cell:
                return _Raw(cell, solution, settled=True)
        return _Raw(cell, solution)

    def _guess_mark(self) -> _Mark:
        table = self._table
        cells = ((row, self._raw[id(row)]) for row in table.rows)
        texts = [
            (table.where(row), str(raw.value))
            for row, raw in cells
            if isinstance(raw.value, str | Decimal) and not raw.settled
        ]
        try:
            return _decimal_mark(texts, table.delimiter)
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
            return _exact(value)
        if isinstance(value, int):
            return answer_text(value) if isinstance(value, bool) else value
        if not isinstance(value, str):
            raise InputError(f"the answer {value!r:.60} is nested. Write it as text")
        if LOST_BACKSLASH.search(value):
            raise InputError(f"the answer {value!r:.60} has lost a backslash. Write each as two")
        return self._from_text(value.strip(), "." if raw.settled else self._mark, question)

    def _from_text(self, text: str, mark: _Mark, question: str) -> Any:
        if bracketed := _BRACKETED_UNIT.fullmatch(text):
            text = bracketed[1]
        latex = text[0] == text[-1] == "$"
        found = _numeral(text[1:-1].strip() if latex else text.removeprefix("'"))
        if found and not (latex and found.parts["after"]):  # $3 n$ is a product
            return _read_numeral(found, "." if latex else mark)
        if _MISSING.fullmatch(text):
            raise InputError(f"the answer {text!r} stands for a missing value. Fill it in")
        if _DATE.fullmatch(text) and not _ASKS_DATE.search(question):
            raise _was_a_date(text)
        if self._table.spreadsheet and re.fullmatch(r"\([$€£]?[\d.]+\)|[\d.,]+-", text):
            raise InputError(f"{text!r} may be an accountant's negative. Write a sign or none")
        return text.lower() if text.lower() in ("true", "false") else text


def _one_spelling(items: list[Any]) -> list[Any]:
    """The first item alone, if all are the same answer."""
    from ..grading import same_answer

    are_one = all(same_answer(str(items[0]), str(other)) for other in items[1:])
    return items[:1] if are_one else items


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
    if cell is None:
        return None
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


class _Numeral(NamedTuple):
    """A number with its sign, and perhaps a currency sign or a unit."""

    text: str
    parts: re.Match[str]
    marks: frozenset[_Mark]  # the decimal marks with which it can be read

    @property
    def plain(self) -> bool:
        """Whether it reads the same with either mark."""
        return "." not in self.parts["digits"] and "," not in self.parts["digits"]


def _numeral(text: str) -> _Numeral | None:
    parts = _NUMERAL.fullmatch(text if text.isascii() else _narrowed(text))
    if not parts or (parts["sign"] and parts["inner_sign"]):
        return None
    marks = frozenset(mark for mark, form in _SPELLINGS.items() if form.fullmatch(parts["digits"]))
    return _Numeral(text, parts, marks) if marks else None


def _narrowed(text: str) -> str:
    """Other scripts' digits and full-width signs as ASCII. NFKC would also make 2² into 22."""
    return re.sub(r"\d", lambda digit: str(int(digit[0])), text.translate(_NARROW))


def _decimal_mark(texts: Sequence[tuple[str, str]], delimiter: str) -> _Mark:
    """The decimal mark of a column of (place, text) cells in a file with this delimiter.

    ``2,125`` can be thousands or a decimal, and ``1,3`` a decimal or a list. The other cells
    and the delimiter decide; where they cannot, this raises `InputError`.
    """
    # Each holds a cell that shows that reading, or that fits either mark.
    point = comma = either = lists = None
    formulas = False
    for place, text in texts:
        if text.isdecimal():  # the commonest cell, which fits either mark and shows neither
            continue
        found = _numeral(text)
        if found is None:
            formulas = formulas or "\\" in text
            lists = lists or ((place, text) if re.search(r"\d,-?\d", text) else None)
        elif found.marks == {"."}:
            point = point or (place, text)
        elif found.marks == {","}:
            comma = comma or (place, text)
        elif not found.plain and (not either or text.endswith("0")):
            either = (place, text)
    if comma:
        # Among decimal points and lists or formulas, 1,3 is a list.
        if point and (lists or (formulas and delimiter != ";")):
            return "."
        if point or lists or delimiter not in (";", "\t"):
            raise _ambiguous(*comma, "a decimal or a list", point or lists)
        return ","
    if either and not point and delimiter == ";":
        # A spreadsheet drops a decimal's trailing zeros, so 5,600 shows thousands.
        if not either[1].endswith("0") or _all_padded(texts):
            raise _ambiguous(*either, "a decimal or thousands", None)
        return "." if "," in either[1] else ","
    # Any locale writes tabs, and 70.000 beside 18 is how some of them write thousands.
    doubtful = delimiter == "\t" and not point and not _all_padded(texts)
    if either and doubtful and re.search(r"\.\d\d0$", either[1]):
        raise _ambiguous(*either, "a decimal or thousands", None)
    return "."


def _all_padded(texts: Iterable[tuple[str, str]]) -> bool:
    """Whether every number has three digits after a mark, as a fixed number format gives."""
    return all(re.search(r"[.,]\d{3}$", text) for _, text in texts)


def _ambiguous(place: str, text: str, readings: str, other: tuple[str, str] | None) -> InputError:
    beside = f", since the column also has {other[1]!r:.40}" if other else ""
    return InputError(
        f"{place}: {text!r:.40} may be {readings}{beside}. "
        "Say which mark the file's decimals have: decimal=comma or decimal=point."
    )


def _read_numeral(found: _Numeral, mark: _Mark) -> int | float | Decimal | str:
    """The number, or its text with a decimal point where it has a unit or cannot be read."""
    parts = found.parts
    if mark not in found.marks:
        if mark == ",":
            raise InputError(f"{found.text!r:.40} has a point, but decimals have commas here")
        return found.text
    digits = re.sub(f"[^0-9{mark}]", "", parts["digits"]).replace(",", ".")
    sign = "-" if (parts["sign"] + parts["inner_sign"]).strip("+") else ""
    exponent = parts["exponent"]
    if parts["before"] or parts["after"]:
        return f"{sign}{parts['before']}{digits}{exponent}{parts['after']}"
    if _CUT_SHORT.fullmatch(digits + exponent):
        raise InputError(
            f"{found.text!r} is how a spreadsheet cuts a long number short. Restore its digits in "
            f"a text cell or, if it is exact, write {sign}{digits}e{exponent[2:]}"
        )
    if len(exponent) > 8:
        raise InputError(f"{found.text!r:.40} has more than {limits.DIGITS:,} digits")
    number = Decimal(sign + digits + exponent)
    if exponent[1:2].isdigit() and int(number.as_tuple().exponent) > 0:
        return found.text.replace(",", ".")  # typed by a person, to show the significant digits
    return _exact(from_float(sign + digits + exponent) if "+" in exponent else number)


def _exact(number: Decimal) -> int | float | Decimal | str:
    """An int, or a float where that keeps every digit, so that all formats give one answer."""
    if not number.is_finite():
        raise InputError(f"{number} is not a finite number. Write infinity as \\infty")
    if abs(number.adjusted()) >= limits.DIGITS or len(number.as_tuple().digits) > limits.DIGITS:
        raise InputError(f"the number has more than {limits.DIGITS:,} digits")
    if isinstance(number, Lossy):
        raise InputError(
            f"{number} was stored as a floating-point number, which loses the last digits of a "
            "long integer. Store the answer as text"
        )
    if int(number.as_tuple().exponent) > 0 and number.adjusted() >= 15:
        return f"{number:e}".replace("e+", "e")
    if number == number.to_integral_value():
        return int(number)
    # Some writers spell the float 0.1 out as 0.10000000000000001.
    length = len(number.as_tuple().digits)
    if number in (Decimal(repr(float(number))), Decimal(f"{float(number):.{length}g}")):
        return float(number)
    return Decimal(f"{number:f}".rstrip("0"))
