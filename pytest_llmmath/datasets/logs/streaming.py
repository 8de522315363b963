"""Find the records in a log, one at a time, since it may be larger than the memory."""

import io
import os
import re
import sys
import zipfile
from collections.abc import Collection, Generator, Iterator
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias

from ...errors import InputError, LLMMathError, require
from ...files import as_text
from ...text import one_line
from ..formats import unpacked
from ..json_files import JsonStream
from ..parquet import ParquetRows

Keys: TypeAlias = tuple[str, ...]
"""The keys that lead into a JSON document. In a pattern, ``*`` is any key."""


class Placed(NamedTuple):
    """A record, and the keys of the list that holds it. A whole line or row has no keys."""

    keys: Keys
    place: str
    record: Any


class Records:
    """The records of JSON, JSON Lines, Parquet or an inspect archive.

    Attributes:
        holders: The lists inside a document whose items are records.
        header: What the document holds beside its records. It fills up as they are read.
        progress: The share of the file that has been read.
    """

    def __init__(self, path: str, holders: Collection[Keys]) -> None:
        self.path, self.holders = path, holders
        self.header: dict[str, Any] = {}
        self.progress = 0.0

    def __iter__(self) -> Generator[Placed, None, None]:
        try:
            with open(self.path, "rb") as file:
                start = file.peek(4)[:4]
                read = {b"PK\x03\x04": self._archive, b"PAR1": self._parquet}.get(start, self._json)
                yield from read(file)
        except LLMMathError:
            raise
        except Exception as error:  # those of gzip, zip and zstd share no other class
            cause = one_line(getattr(error, "strerror", None) or str(error), 100)
            raise InputError(f"cannot read {self.path} ({cause}). Copy it again.") from None

    def _json(self, raw: io.BufferedReader) -> Iterator[Placed]:
        size = os.path.getsize(self.path)
        with as_text(unpacked(raw)) as text:
            stream = JsonStream(self.path, read=text.read)
            for place in stream.documents():
                for placed in self._document(stream, place):
                    self.progress = raw.tell() / size
                    yield placed

    def _document(self, stream: JsonStream, place: str) -> Iterator[Placed]:
        """A document is one record, unless it holds some."""
        self.header, is_record = {}, stream.next_sign() != "["
        for placed in self._held(stream, (), self.header):
            is_record = False
            yield placed
        if is_record:
            yield Placed((), place, self.header)

    def _held(self, stream: JsonStream, keys: Keys, rest: dict[str, Any]) -> Iterator[Placed]:
        """The items of a list, or the numbered members of an object. The others go to `rest`."""
        if stream.next_sign() == "[":
            for number, _ in enumerate(stream.items(), 1):
                yield Placed(keys, f"record {number}", stream.value())
            return
        for name in stream.members():
            inner, sign = (*keys, name), stream.next_sign()
            ahead = [holder for holder in self.holders if fits(inner, holder[: len(inner)])]
            if sign == "{" and name.isdecimal() and keys in self.holders:
                yield Placed(keys, f"record {name}", {"idx": int(name), **stream.value()})
            elif (ahead and sign == "{") or (sign == "[" and len(inner) in map(len, ahead)):
                yield from self._held(stream, inner, rest.setdefault(name, {}))
            else:
                rest[name] = stream.value()

    def _parquet(self, file: io.BufferedReader) -> Iterator[Placed]:
        rows = ParquetRows(file, self.path)
        for number, (place, row) in enumerate(rows, 1):
            self.progress = number / rows.count
            yield Placed((), place, row)

    def _archive(self, file: io.BufferedReader) -> Iterator[Placed]:
        with zipfile.ZipFile(file) as archive:
            # A sample that was tried again is stored twice, and its name finds the later one.
            names = dict.fromkeys(archive.namelist())
        headers = [name for name in ("header.json", "_journal/start.json") if name in names]
        if not headers:
            return
        self.header = {"eval": {}}  # whatever goes wrong from here on, it is inspect's log
        samples = [name for name in names if re.fullmatch(r"(?s)samples/.*\.json", name)]
        with _with_zstd().ZipFile(file) as archive:

            def read(name: str) -> Any:
                return JsonStream(f"{self.path}, {name}", archive.read(name).decode()).value()

            self.header = read(headers[0])
            for number, name in enumerate(sorted(samples, key=_in_numeric_order), 1):
                self.progress = number / len(samples)
                yield Placed((), name, read(name))


def fits(keys: Keys, pattern: Keys) -> bool:
    return len(keys) == len(pattern) and all(
        wanted in (key, "*") for key, wanted in zip(keys, pattern, strict=True)
    )


def _with_zstd() -> Any:
    """The module zipfile, in a version that can unpack what inspect writes."""
    if sys.version_info >= (3, 14):
        return import_module("zipfile")
    for module in ("backports", "backports.zstd"):  # the second cannot be sought without the first
        require("data", "reading inspect's .eval logs", module)
    return import_module("backports.zstd.zipfile")


def _in_numeric_order(name: str) -> str:
    """inspect stores samples as they finish."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
