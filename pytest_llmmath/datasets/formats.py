"""The one reader of users' tables. A file's content decides its format, not its name.

The readers of spreadsheets and Parquet are imported only for a file that needs them.
"""

import gzip
import io
import os
import re
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..files import as_text, is_run_file
from . import limits
from .json_files import from_records, read_json
from .names import HEADINGS
from .table import DataTable, key

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")

_JSON = re.compile(r'[\s\x1e\ufeff]*(\{\s*["}]|\[\s*[\[{\]])')
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "is an old .xls workbook, or has a password. Save it as xlsx or CSV.",
    b"version https://git-lfs": "is a Git LFS pointer. Fetch the data with `git lfs pull`.",
    b"<!doctype html": "is a web page. Download the raw file instead.",
    b"<html": "is a web page. Download the raw file instead.",
}


class DataFiles(NamedTuple):
    """The files that a path, a glob or an address on the hub stands for.

    Attributes:
        files: Their paths, by what messages call them.
        by_column: A split is yet to be chosen among their rows, by a ``split`` column.
    """

    label: str
    files: dict[str, Path]
    by_column: bool


def read_table(
    path: str | os.PathLike[str],
    headings: Iterable[str | None] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    source: str | None = None,
) -> DataTable:
    """Read CSV, TSV, JSON, JSON Lines, Parquet or xlsx, gzipped or not.

    Args:
        headings: Column names that the user gave, which help to find the header.
        source: What messages call the file, if not its path.
    """
    source = source or os.fspath(path)
    given = map(key, filter(None, headings))
    known = HEADINGS | {name for name in given if name and not name.isdecimal()}
    if is_run_file(path):
        raise InputError(
            f"{source} is a run file, not a table of problems. Give a data set; "
            "`llmmath export` takes a run's failures."
        )
    data = _content(Path(path), source)
    if data.startswith(b"PK\x03\x04"):
        from .workbooks import read_workbook

        table = read_workbook(data, source, known, sheet)
    elif sheet is not None:
        raise InputError(f"{source} is not a workbook, so it has no sheet. Leave out sheet=.")
    elif data.startswith(b"PAR1"):
        from .parquet import ParquetRows

        rows = ParquetRows(io.BytesIO(data), source)
        rows.check_size()
        table = from_records(source, rows)
    else:
        table = _text_table(_text(data, source, encoding), source, known)
    if not table.rows:
        causes = table.faults[:5] or [f"{source} has no rows of data. Check the file."]
        raise InputError(" ".join([*causes, *table.notes]))
    return table


def unpacked(file: io.BufferedReader) -> Any:
    """A binary file of the content, whether it was gzipped or not."""
    return gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file


def _content(path: Path, source: str) -> bytes:
    content = io.BytesIO()
    try:
        limits.check(source, path.stat().st_size, limits.BYTES, "bytes")
        with path.open("rb") as raw, unpacked(raw) as file:
            # Nothing states how much a pipe or a gzip file holds.
            while block := file.read(limits.MEGABYTE):
                content.write(block)
                limits.check(source, content.tell(), limits.BYTES, "bytes once unpacked")
    except IsADirectoryError:
        inside = sorted(file.name for file in path.iterdir() if file.suffix in SUFFIXES)
        hint = f", such as {path / inside[0]}" if inside else ""
        raise InputError(f"{source} is a folder. Name a file{hint}.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{source} is a damaged gzip file. Download it again.") from None
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}. Check the path.") from None
    data = content.getvalue()
    for start, verdict in _OTHER_FORMATS.items():
        if data[:200].lstrip().lower().startswith(start):
            raise InputError(f"{source} {verdict}")
    return data


def _text(data: bytes, source: str, encoding: str | None) -> str:
    try:
        file = as_text(io.BufferedReader(io.BytesIO(data)), encoding)
        # Python's csv writes \r\r\n on Windows. As two line ends, it would change a problem's id.
        file.reconfigure(newline="")
        return re.sub(r"\r(?:\r?\n)?", "\n", file.read())
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source}, line {line}: this is not {(encoding or error.encoding).upper()} text. Save "
            "the file as UTF-8 (in Excel, as CSV UTF-8), or name its encoding, as in "
            "encoding=cp1252 for Western Windows."
        ) from None
    except (LookupError, UnicodeError):
        raise InputError(
            f"{encoding!r:.40} is not an encoding that {source} can have. Try cp1252 or gb18030."
        ) from None


def _text_table(text: str, source: str, headings: Collection[str]) -> DataTable:
    limits.check(source, text.count("\n"), limits.LINES, "lines")
    if (nul := text.find("\0")) >= 0:  # as a crash leaves them, in place of the rows that it lost
        line = text.count("\n", 0, nul) + 1
        raise InputError(
            f"{source}, line {line}: a NUL character shows that the file is damaged, or is no "
            "table. Give CSV, TSV, JSON, JSON Lines, Parquet or xlsx."
        )
    text = text.rstrip("\x1a")  # Windows' `copy` ends the files that it joins with it
    # A table that was pasted from a chat may be one Markdown code block.
    if (opening := re.match(r"```\w*(?=\n)", text)) and text.rstrip().endswith("\n```"):
        text = text[opening.end() :].rstrip().removesuffix("```")
    is_named_json = ".json" in Path(source).name.lower() and text.lstrip()[:1] in "[{/"
    if is_named_json or _JSON.match(text):
        return read_json(text, source, headings)
    from .delimited import read_delimited

    return read_delimited(text, source, headings)
