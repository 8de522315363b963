"""CSV, TSV and Excel workbooks: lines of cells, among which the header has to be found.

People put titles above it, totals below the rows, and sometimes no header at all.
"""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from ..errors import InputError, LLMMathError, require
from ..text import counted, from_spreadsheet, one_line
from . import limits
from .table import DataRow, DataTable, from_float, is_blank, key

_DELIMITERS = "\t;,|"  # on a tie, the one least likely to occur in prose
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*(?=\n)', re.IGNORECASE)
_AS_TEXT = re.compile(r'="([^"]*)"')  # how exports stop Excel from converting a value


_SHEET_ROWS = 1_048_576
_EXACT_BELOW = 10**15  # Excel keeps 15 digits
_ESCAPE = re.compile("_x(00[01][0-9A-F])_")  # a control character, such as a carriage return
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>'
)


_HEADER_WITHIN = 50  # rows from the top that are not blank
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
    top = lines[:_HEADER_WITHIN]
    usual = Counter(len(line.filled) for line in top).most_common(1)[0][0]
    scores = [_header_score(line, headings) * (len(line.filled) >= min(usual, 2)) for line in top]
    if max(scores):
        return scores.index(max(scores)), True
    start = next(index for index, line in enumerate(top) if len(line.filled) >= usual)
    start = next((index for index in range(start) if _is_data(top[index])), start)
    return start, not any(map(_is_value, top[start].filled))


def _header_score(line: Line, headings: Collection[str]) -> int:
    """The known headings in a line. A single one among values is a value too."""
    known = _known_headings(line, headings)
    among_values = _is_data(line) or any(map(_is_number, line.filled))
    return 0 if known == 1 and among_values else known


def _known_headings(line: Line, headings: Collection[str]) -> int:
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


def read_delimited(text: str, source: str, headings: Collection[str]) -> DataTable:
    """CSV or TSV, with whichever delimiter fits."""
    # Each of several files that were joined begins with a byte-order mark.
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n")
    # The limit is one for the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    if declared := _DECLARATION.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        top = text[: 2 * limits.MEGABYTE]
        delimiter = max(_DELIMITERS, key=lambda candidate: _fit(top, candidate, headings))
    _check_size(text, source, delimiter)
    quoted = delimiter != "\t" or not _quotes_are_text(text)
    lines, faults = _split_rows(text, source, delimiter, quoted)
    if faults:  # their only cause may be spaces that were typed after a closing quote
        tidied = re.sub(rf'(?<=[^"\n]") +(?={re.escape(delimiter)}|\n|\Z)', "", text)
        lines, faults = _split_rows(tidied, source, delimiter, quoted)
    table = to_table(source, lines, headings, delimiter)
    table.faults[:0] = faults
    return table


def _check_size(text: str, source: str, delimiter: str) -> None:
    """Count before reading, which is far quicker."""
    limits.check(source, text.count(delimiter), limits.CELLS, "cells")
    if text.count("\n") > limits.ROWS:
        with suppress(csv.Error):
            rows = filter(any, csv.reader(io.StringIO(text), delimiter=delimiter))
            if next(islice(rows, limits.ROWS, None), None):
                raise limits.exceeded(source, limits.ROWS, "rows")


def _fit(text: str, delimiter: str, headings: Collection[str]) -> tuple[int, float]:
    """How well a delimiter splits the top of a file: by headings found, then by even rows."""
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    filled = (Line("", cells) for cells in rows if any(map(str.strip, cells)))
    lines = list(islice(filled, _HEADER_WITHIN))
    split = [line for line in lines if len(line.cells) > 1]
    if not split:
        return 0, 0.01 * (delimiter == ",")
    evenness = max(Counter(len(line.cells) for line in split).values()) / len(lines)
    named = max(_known_headings(line, headings) for line in split)
    return (named if named > 1 or evenness > 0.5 else 0), evenness


def _quotes_are_text(text: str) -> bool:
    """Whether a TSV file is of the kind that has one row a line and never quotes a cell."""
    if '"' not in text or len({line.count("\t") for line in text.split("\n") if line.strip()}) > 1:
        return False
    opened = re.findall(r'(?:^|(?<=\t))"[^\t\n]*', text, re.MULTILINE)
    closed = re.compile(r'"(?:[^"]|"")*+" *')
    return not all(map(closed.fullmatch, opened))


def _split_rows(
    text: str, source: str, delimiter: str, quoted: bool
) -> tuple[list[Line], list[str]]:
    """The rows that are not blank, and a fault for each whose quotes do not close."""
    physical = io.StringIO(text).readlines()
    quote = '"' if quoted else None
    lines: list[Line] = []
    faults: list[str] = []
    start = 0  # the index of the line on which the next row begins
    while start < len(physical):
        first, rest = start, map(physical.__getitem__, range(start, len(physical)))
        reader = csv.reader(
            rest, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True
        )
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    place = f"line {start + 1}"
                    limits.check(f"{source}, {place}", len(cells), limits.COLUMNS, "columns")
                    lines.append(Line(place, [_unguarded(cell) for cell in cells]))
                start = first + reader.line_num
        except csv.Error as error:
            where = f"{source}, line {start + 1}"
            if "field limit" in str(error):
                unit = "characters in a cell"
                raise limits.exceeded(where, limits.CELL_CHARACTERS, unit) from None
            faults.append(
                f"{where}: a cell opens with a double quote and does not close with one, in "
                f"{one_line(physical[start], 40)!r}. "
                'Close it, and write a quote inside it as two: "".'
            )
            if not lines:  # nothing shows how wide a row is
                raise InputError(faults[0]) from None
            swallowed = physical[start : first + reader.line_num]
            start += _broken_length(swallowed, delimiter, len(lines[-1].cells))
    return lines, faults


def _broken_length(swallowed: list[str], delimiter: str, width: int) -> int:
    """How many of the lines that an open quote has swallowed belong to its own row.

    The row goes on until it has all its delimiters, and then until a line looks like a row.
    """
    seen = 0
    for length, line in enumerate(swallowed):
        if length and seen >= width - 1:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if len(cells) == width:
                return length
        seen += line.count(delimiter)
    return len(swallowed)


def _unguarded(cell: str) -> str:
    """The cell without what keeps a spreadsheet from converting or running it."""
    if cell.startswith("=") and (guarded := _AS_TEXT.fullmatch(cell)):
        return guarded[1]
    return from_spreadsheet(cell)


def read_workbook(
    data: bytes, source: str, headings: Collection[str], sheet: str | None
) -> DataTable:
    """The sheet of that name, or else the one that looks most like a table of problems."""
    require("data", "reading xlsx", "openpyxl")
    import openpyxl

    try:
        notes = _check_workbook(data, source)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            if sheet is None:
                chosen = _likeliest_sheet(book.worksheets, source, headings, notes)
            else:
                chosen = _named_sheet(book.worksheets, source, sheet)
            if len(book.worksheets) > 1:
                source = f"{source}, sheet {chosen.title!r}"
            table = to_table(source, list(_sheet_lines(chosen, source)), headings)
        table.notes += notes
        return table
    except LLMMathError:
        raise
    except Exception as error:  # openpyxl lets the errors of zipfile and its XML parser through
        raise InputError(
            f"{source} is not a readable xlsx workbook ({one_line(str(error), 100)}). "
            "Save it again as xlsx or CSV."
        ) from None


def _check_workbook(data: bytes, source: str) -> list[str]:
    """Refuse a workbook that would grow too large, and note formulas that have no value."""
    notes = []
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile never yields more than the size that an entry states.
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        size = sum(part.file_size for part in parts)
        limits.check(source, size, limits.WORKBOOK_BYTES, "bytes of a workbook once unpacked")
        for part in parts:
            content = archive.read(part)
            if b"<!DOCTYPE" in content[:4096].replace(b"\0", b""):
                raise ValueError("it declares XML entities, which can expand without limit")
            if b"</f>" in content and (formula := _UNCALCULATED.search(content)):
                notes.append(
                    f"{source}: the formula in {formula[1].decode()} was never calculated, so it "
                    "reads as empty. Open the workbook in a spreadsheet and save it."
                )
    return notes


def _titles(sheets: list[Any]) -> str:
    return one_line(", ".join(repr(sheet.title) for sheet in sheets))


def _named_sheet(sheets: list[Any], source: str, name: str) -> Any:
    for sheet in sheets:
        if sheet.title.casefold() == name.casefold():
            return sheet
    raise InputError(f"{source} has no sheet {name!r}. Its sheets: {_titles(sheets)}.")


def _likeliest_sheet(
    sheets: list[Any], source: str, headings: Collection[str], notes: list[str]
) -> Any:
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    scores = [_promise(sheet, source, headings) for sheet in visible]
    if max(scores) and scores.count(max(scores)) > 1:
        raise InputError(f"{source} has the sheets {_titles(visible)}. Choose one with sheet=NAME.")
    chosen = visible[scores.index(max(scores))]
    if others := [s for s, score in zip(visible, scores, strict=True) if 2 <= score < max(scores)]:
        notes.append(f"{source}: read the sheet {chosen.title!r}, and not {_titles(others)}.")
    return chosen


def _promise(sheet: Any, source: str, headings: Collection[str]) -> int:
    """0 for an empty sheet, 1 for notes, 2 for a table, and more for one with known headings."""
    top = list(islice(_sheet_lines(sheet, source), _HEADER_WITHIN))
    wide = [line for line in top if len(line.filled) > 1]
    if not wide:
        return min(len(top), 1)
    return 2 + min(max(_known_headings(line, headings) for line in wide), 2)


def _sheet_lines(sheet: Any, source: str) -> Iterator[Line]:
    sheet.reset_dimensions()  # some writers state a size that leaves rows out
    cells_read = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells_read += len(row)
        limits.check(source, number, _SHEET_ROWS, "rows in a sheet")
        limits.check(source, cells_read, limits.CELLS, "cells")
        cells = [_cell_value(cell) for cell in row]
        while cells and is_blank(cells[-1]):
            cells.pop()
        if cells:
            limits.check(f"{source}, row {number}", len(cells), limits.COLUMNS, "columns")
            yield Line(f"row {number}", cells)


def _cell_value(cell: Any) -> Any:
    """What was typed into the cell, as far as its number format tells."""
    value = cell.value
    if isinstance(value, str):
        return from_spreadsheet(_ESCAPE.sub(lambda code: chr(int(code[1], 16)), value))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    # Only another program can have written a 16th digit, and it did so exactly.
    number = from_float(repr(value), 2**53 if value % 10 else _EXACT_BELOW)
    shown = re.sub(r'"[^"]*"|\\.', "", cell.number_format or "")
    if "%" in shown:
        return f"{(number * 100).normalize():f}%"
    if "?/" in shown:
        fraction = Fraction(value).limit_denominator(99_999)
        if abs(fraction - value) <= abs(value) * 1e-14:
            return str(fraction)
    return number
