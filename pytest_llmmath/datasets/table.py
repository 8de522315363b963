"""A file's rows under its column names, whatever its format was."""

import ast
import functools
import json
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from ..errors import InputError
from ..text import counted, for_terminal, literal, one_line

T = TypeVar("T")


_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_LIST_OF_TEXT = re.compile(rf"\[\s*+(?:(?:{_QUOTED})\s*+,?\s*+)++\]")
_OBJECT = re.compile(r"""\s*(\[\s*)?\{\s*["'](role|content|from|label|text|A)["']\s*:""")


class DataWarning(UserWarning):
    """A file was read, but something in it was left out or deserves a look."""


class DataRow(NamedTuple):
    """One record, and its `place` in the file, such as ``line 7``.

    A cell is text, None, a bool, an int, a Decimal, a date or time, or a list. Nested objects
    become columns with dotted names.
    """

    place: str
    cells: dict[str, Any]

    def cell(self, column: str | None) -> Any:
        """None stands for a column that the table lacks, and for a cell that the row lacks."""
        return None if column is None else self.cells.get(column)


@dataclass
class DataTable:
    """Rows, and what is known of how they were written.

    Attributes:
        source: The file, as messages name it.
        delimiter: What separated the cells of a text table; empty for other formats.
        spreadsheet: The file is CSV, TSV or xlsx, so its values may follow a locale.
        headerless: The file had no header, so the columns are named "1", "2" and so on.
        notes: What was passed over or repaired, for the user to see.
        faults: A message for each row that could not be split into cells, or read.
    """

    source: str
    columns: list[str]
    rows: list[DataRow]
    delimiter: str = ""
    spreadsheet: bool = False
    headerless: bool = False
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def where(self, row: DataRow) -> str:
        return f"{self.source}, {row.place}"

    def read_rows(self, read: Callable[[DataRow], T], label: str = "") -> list[tuple[DataRow, T]]:
        """What `read` makes of each row. Its `InputError` becomes a fault at the row's place."""
        found = []
        for row in self.rows:
            try:
                found.append((row, read(row)))
            except InputError as error:
                self.faults.append(f"{self.where(row)}{label}: {str(error).rstrip('.')}.")
        return found

    def find(self, names: Iterable[str]) -> str | None:
        """The first of these columns that holds anything, whatever its case and punctuation."""
        return next(iter(self.find_all(names)), None)

    def find_all(self, names: Iterable[str]) -> list[str]:
        found = (self._spelled_like(name) for name in names)
        return [column for column in found if column is not None]

    def named(self, name: str | int) -> str:
        """The column that a user named, or numbered from 1."""
        text = str(name)
        if text in self.columns:
            return self._spelled_like(text, exactly=True) or text
        if column := self._spelled_like(text):
            return column
        if text.isdecimal() and len(text) < 9 and 1 <= int(text) <= len(self.columns):
            column = self.columns[int(text) - 1]
            if not self.headerless and self.spreadsheet:
                self.notes.append(f"{self.source}: took {column!r:.60} for column {text}'s header.")
            return column
        raise InputError(f"{self.source} has no values in a column {text!r}. {self.listing()}")

    def all_named(self, names: str | int) -> list[str]:
        """The columns of ``Story+Ask``."""
        parts = [names] if names in self.columns else str(names).split("+")
        return [self.named(part) for part in parts]

    def find_nested(self, names: Iterable[str]) -> str | None:
        """The one column, such as ``doc.question``, that ends in the first name that any does."""
        for name in names:
            found = [c for c in self.columns if "." in c and key(c.split(".")[-1]) == key(name)]
            if found:
                return self.find(found) if len(found) == 1 else None
        return None

    def listing(self) -> str:
        return f"Its columns: {one_line(', '.join(self.columns), 400)}."

    def _spelled_like(self, name: str, *, exactly: bool = False) -> str | None:
        """Merge the columns that spell one name, as where a key's case changes between rows."""
        wanted = key(name)
        alike = [
            column
            for column in self.columns
            if (column.rstrip() == name if exactly else key(column) == wanted)
            and any(not is_blank(row.cells.get(column)) for row in self.rows)
        ]
        for other in alike[1:]:
            for row in self.rows:
                first, second = row.cells.get(alike[0]), row.cells.get(other)
                if is_blank(first):
                    row.cells[alike[0]] = second
                elif not is_blank(second) and first != second:
                    raise InputError(
                        f"{self.where(row)}: two columns are called {name!r}, and they differ. "
                        "Rename one, or name the right one by its number."
                    )
            self.columns.remove(other)
        return alike[0] if alike else None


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


def warn(notes: Sequence[str]) -> None:
    for note in dict.fromkeys(notes):
        warnings.warn(for_terminal(note), DataWarning, stacklevel=3)


@functools.lru_cache(maxsize=4096)  # each name that is sought is compared with every column
def key(name: str) -> str:
    """A column's name without case, spaces and punctuation: ``Final Answer:`` is finalanswer."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or cell == []


def as_list(cell: Any) -> list[Any]:
    """A cell's items. Strings, messages or options that were saved as text are a list again."""
    if isinstance(cell, list):
        return cell
    if isinstance(cell, str) and _LIST_OF_TEXT.fullmatch(cell.strip()):
        try:
            return list(json.loads(cell))
        except ValueError:
            return [_unquoted(item) for item in re.findall(_QUOTED, cell)]
    if isinstance(cell, str) and _OBJECT.match(cell):
        value = literal(cell)
        if isinstance(value, list | dict):
            return value if isinstance(value, list) else [value]
    return [] if is_blank(cell) else [cell]


def _unquoted(literal: str) -> str:
    """The text of one Python string literal, as pandas writes them."""
    if re.search(r"\\[^\\'\"nrtxuU]", literal.replace("\\\\", "")):
        return literal[1:-1]  # typed by hand, with LaTeX's single backslashes
    try:
        return str(ast.literal_eval(literal))
    except (SyntaxError, ValueError):
        return literal[1:-1]


def is_chat(items: Any) -> bool:
    """Whether `items` is a list of chat messages."""
    return (
        isinstance(items, list)
        and bool(items)
        and all(isinstance(item, dict) and {"role", "content"} <= item.keys() for item in items)
    )


def message_text(cell: Any, role: str) -> str | None:
    """The last message in `role`, if the cell is a conversation and has one."""
    messages = as_list(cell)
    contents = [m["content"] for m in messages if m["role"] == role] if is_chat(messages) else []
    if not contents or contents[-1] is None or isinstance(contents[-1], str):
        return contents[-1] if contents else None
    parts = contents[-1] if isinstance(contents[-1], list) else [contents[-1]]
    if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in parts):
        raise InputError(f"the message {contents[-1]!r:.60} holds more than text, such as an image")
    return "\n".join(part["text"] for part in parts)


class Lossy(Decimal):
    """A long integer that went through floating point, so that its last digits are unknown."""


def from_float(text: str, exact_below: int = 2**53) -> Decimal:
    """The number that a float's shortest text spells. `exact_below` suits its precision."""
    number = Decimal(text)
    if not number.is_finite() or number.copy_abs() < exact_below:
        return number
    significant = len("".join(map(str, number.as_tuple().digits)).rstrip("0"))
    # A short one, such as 6.022e23, was typed that way.
    return Lossy(text) if significant > len(str(exact_below)) * 0.7 else number
