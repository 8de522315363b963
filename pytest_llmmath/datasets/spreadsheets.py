"""Lines of cells, as in a CSV file or a sheet, among which the header has to be found.

People put titles above it, totals below the rows, and sometimes no header at all.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from ..errors import InputError
from ..text import counted, one_line
from . import limits
from .table import DataRow, DataTable, is_blank, key

HEADER_WITHIN = 50  # rows from the top that are not blank
_TOTAL = frozenset(["total", "totals", "grandtotal", "sum", "subtotal", "summe", "gesamt"])


class Line(NamedTuple):
    """A row of cells before it is known what they are."""

    place: str
    cells: list[Any]

    @property
    def filled(self) -> list[Any]:
        return [cell for cell in self.cells if not is_blank(cell)]


def to_table(
    source: str, lines: Sequence[Line], headings: Collection[str], delimiter: str = ""
) -> DataTable:
    """Put the lines under their header. Blank lines must have been left out."""
    table = DataTable(source, [], [], delimiter, spreadsheet=True)
    if not lines:
        return table
    widest = max(len(line.cells) for line in lines)
    limits.check(source, widest, limits.COLUMNS, "columns")
    start, has_header = _find_header(lines, headings)
    _pass_titles(table, lines[:start], has_header)
    body = lines[start + has_header :]
    usual = Counter(len(line.cells) for line in body or lines).most_common(1)[0][0]
    header = lines[start].cells if has_header else [None] * usual
    table.headerless = not has_header
    table.columns = _column_names([*header, *[None] * (0 if delimiter else widest - len(header))])
    if delimiter:
        body = _of_right_width(table, body, usual)
    for line in body:
        if line.cells != header:  # the header comes again where files were joined
            table.rows.append(
                DataRow(line.place, dict(zip(table.columns, line.cells, strict=False)))
            )
    if table.rows and _is_total(body[-1]) and body[-1].cells != header:
        table.notes.append(f"{table.where(table.rows.pop())}: left out a row of totals.")
    return table


def _find_header(lines: Sequence[Line], headings: Collection[str]) -> tuple[int, bool]:
    """The index of the first line after any title, and whether that line is a header."""
    top = lines[:HEADER_WITHIN]
    usual = Counter(len(line.filled) for line in top).most_common(1)[0][0]
    scores = [_header_score(line, headings) * (len(line.filled) >= min(usual, 2)) for line in top]
    if max(scores):
        return scores.index(max(scores)), True
    start = next(index for index, line in enumerate(top) if len(line.filled) >= usual)
    start = next((index for index in range(start) if _is_data(top[index])), start)
    return start, not any(map(_is_value, top[start].filled))


def _header_score(line: Line, headings: Collection[str]) -> int:
    """The known headings in a line. A single one among values is a value too."""
    known = known_headings(line, headings)
    among_values = _is_data(line) or any(map(_is_number, line.filled))
    return 0 if known == 1 and among_values else known


def known_headings(line: Line, headings: Collection[str]) -> int:
    names = {key(cell) for cell in line.cells if isinstance(cell, str) and len(cell) < 100}
    return sum(name in headings for name in names)


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | Decimal) or bool(re.fullmatch(r"-?\d+", str(cell).strip()))


def _is_value(cell: Any) -> bool:
    """Whether a cell is unlike any heading: a number, a formula or a sentence."""
    if not isinstance(cell, str):
        return True
    return len(cell.split()) > 5 or bool(re.search(r"^\W*\d[\W\d]*$|[\\?？=+]", cell))


def _is_data(line: Line) -> bool:
    """Whether a line seems to hold a question and something more."""
    asks = (
        isinstance(cell, str) and (len(cell) > 100 or bool(re.search(r"\d.*[?？]", cell)))
        for cell in line.cells
    )
    return len(line.filled) > 1 and any(asks)


def _is_total(line: Line) -> bool:
    first = line.filled[0]
    return isinstance(first, str) and key(first) in _TOTAL and not _is_data(line)


def _pass_titles(table: DataTable, titles: Sequence[Line], has_header: bool) -> None:
    """Refuse a problem among the lines before the table, and note what may have been one."""
    for line in titles:
        shown = one_line(" ".join(map(str, line.filled)), 60)
        numbered = any(map(_is_number, line.filled))
        if (_is_data(line) and numbered) or (not has_header and shown.endswith(("?", "？"))):
            fault = "stands above the header" if has_header else "has too few cells"
            raise InputError(
                f"{table.source}, {line.place}: {shown!r} looks like a problem, but {fault}. "
                "Correct the row, or delete it."
            )
        if not has_header or (numbered and len(line.filled) > 1) or _is_data(line):
            table.notes.append(f"{table.source}, {line.place}: took {shown!r} for a title.")


def _column_names(header: Sequence[Any]) -> list[str]:
    """A nameless column goes by its number. A repeated name gains a space, to stay distinct."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = str(number) if is_blank(cell) else " ".join(str(cell).split())
        while name in names:
            name += " "
        names[name] = None
    return list(names)


def _of_right_width(table: DataTable, body: Sequence[Line], usual: int) -> list[Line]:
    """A row whose cells may have slid sideways, as after an unquoted delimiter, is a fault."""
    width, kept = len(table.columns), []
    # A spare empty cell is harmless, unless it could be the last column's, pushed along.
    may_end_empty = any(len(line.cells) == width and is_blank(line.cells[-1]) for line in body)
    for line in body:
        spare = line.cells[width:]
        if not all(map(is_blank, spare)) or (spare and may_end_empty and len(line.cells) > usual):
            table.faults.append(
                f"{table.source}, {line.place}: the row has {len(line.cells)} cells, and the "
                f"table has {counted(width, 'column')}. "
                f"Put double quotes around any cell that contains {table.delimiter!r}."
            )
        else:
            kept.append(line)
    if short := [line for line in body if len(line.cells) < min(width, usual)]:
        table.notes.append(
            f"{table.source}, {short[0].place}: took the cells that are missing from "
            f"{counted(len(short), 'short row')} to be the last ones."
        )
    return kept
