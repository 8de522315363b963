"""Excel workbooks: choose the sheet, and read each cell as it was typed."""

import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from fractions import Fraction
from itertools import islice
from typing import Any

from ..errors import InputError, LLMMathError, require
from ..text import from_spreadsheet, one_line
from . import limits
from .spreadsheets import HEADER_WITHIN, Line, known_headings, to_table
from .table import DataTable, from_float, is_blank

_SHEET_ROWS = 1_048_576
_EXACT_BELOW = 10**15  # Excel keeps 15 digits
_ESCAPE = re.compile("_x(00[01][0-9A-F])_")  # a control character, such as a carriage return
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>'
)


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
    top = list(islice(_sheet_lines(sheet, source), HEADER_WITHIN))
    wide = [line for line in top if len(line.filled) > 1]
    if not wide:
        return min(len(top), 1)
    return 2 + min(max(known_headings(line, headings) for line in wide), 2)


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
