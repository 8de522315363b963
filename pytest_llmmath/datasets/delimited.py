"""CSV and TSV: find the delimiter, and split the text into lines of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import islice

from ..errors import InputError
from ..text import from_spreadsheet, one_line
from . import limits
from .spreadsheets import HEADER_WITHIN, Line, known_headings, to_table
from .table import DataTable

_DELIMITERS = "\t;,|"  # on a tie, the one least likely to occur in prose
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*(?=\n)', re.IGNORECASE)
_AS_TEXT = re.compile(r'="([^"]*)"')  # how exports stop Excel from converting a value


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
    lines = list(islice(filled, HEADER_WITHIN))
    split = [line for line in lines if len(line.cells) > 1]
    if not split:
        return 0, 0.01 * (delimiter == ",")
    evenness = max(Counter(len(line.cells) for line in split).values()) / len(lines)
    named = max(known_headings(line, headings) for line in split)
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
