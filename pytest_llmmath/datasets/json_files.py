"""The one reader of JSON, and the shapes that libraries and people give a table in it.

It goes value by value, since a log may be larger than the memory. Streaming libraries will not
do: they refuse NaN, which Python's programs write.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from ..errors import InputError
from . import limits
from .table import DataRow, DataTable, from_float, is_blank, is_chat, key

_BLOCK = 2**20
_LOOKAHEAD = 32  # longer than any number, literal or escape that a block's end could cut
# Files that were joined end to end keep a byte-order mark each.
_GAP = re.compile(r"[\s\x1e\ufeff]*")
# Between values stand the commas of a list that they were copied out of, or a Markdown code fence.
_PASTED = re.compile(r",|`+[A-Za-z]*")

_HOLDERS = ("instances", "data", "rows", "records", "examples", "items", "problems", "questions")
_SPLITS = frozenset(["train", "test", "dev", "validation", "valid", "val", "eval"])

_PlacedValue = tuple[str, Any]


def _integer(digits: str) -> int | Decimal:
    return int(digits) if len(digits) < 600 else Decimal(digits)  # int() has a length limit


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for name, value in pairs:
            if found[name] != value:
                raise InputError(f"the key {name!r:.40} comes twice, with two values. Delete one.")
    return found


_DECODER = json.JSONDecoder(
    parse_float=lambda text: from_float(text) if "e" in text.lower() else Decimal(text),
    parse_int=_integer,
    parse_constant=lambda name: None if name == "NaN" else Decimal(name),  # pandas' empty cell
    object_pairs_hook=_object,
    strict=False,
)


class JsonStream:
    """JSON or JSON Lines, given as `text` or fetched by `read`. Numbers keep their digits."""

    def __init__(
        self, source: str, text: str = "", read: Callable[[int], str] | None = None
    ) -> None:
        self._source, self._text, self._read = source, text, read
        self._at, self._line, self._counted = 0, 1, 0

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def documents(self) -> Iterator[str]:
        """Stop at each top-level value, for the caller to read it, and give its place."""
        while self.next_sign():
            if pasted := _PASTED.match(self._text, self._at):
                self._at = pasted.end()
            else:
                yield f"line {self.line}"

    def items(self) -> Iterator[None]:
        """Stop at each item of a list."""
        return self._between("[", "]")

    def members(self) -> Iterator[str]:
        """Stop at each value of an object, and give its name."""
        for _ in self._between("{", "}"):
            name = str(self.value())
            self._take(":")
            yield name

    def next_sign(self) -> str:
        """The next character that is no white space, or nothing at the end."""
        while True:
            gap = _GAP.match(self._text, self._at)
            self._at = gap.end() if gap else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        self.next_sign()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                at_end = error.pos + _LOOKAHEAD > len(self._text) or "Unterminated" in error.msg
                if at_end and self._read_more():
                    continue
                raise self._invalid(error.msg, error.pos, at_end) from None
            except RecursionError:
                raise limits.exceeded(self._where, limits.DEPTH, "levels of nesting") from None
            except ArithmeticError:
                raise limits.exceeded(self._where, limits.DIGITS, "digits in a number") from None
            except InputError as error:
                raise InputError(f"{self._where}: {error}") from None
            if end + _LOOKAHEAD <= len(self._text) or not self._read_more():
                if sum(self._text.count(sign, self._at, end) for sign in "[{") > limits.DEPTH:
                    _check_depth(value, self._where)
                self._at = end
                return value

    @property
    def _where(self) -> str:
        return f"{self._source}, line {self.line}"

    def _between(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self.next_sign() != closing:
            yield
            if self.next_sign() != closing:
                self._take(",")
        self._take(closing)

    def _take(self, sign: str) -> None:
        found = self.next_sign()
        if found != sign:
            raise self._invalid(f"Expecting {sign!r}", self._at, not found)
        self._at += 1

    def _read_more(self) -> bool:
        block = self._read(max(_BLOCK, len(self._text) - self._at)) if self._read else ""
        if not block:
            self._read = None
            return False
        self._line = self.line
        self._text, self._at, self._counted = self._text[self._at :] + block, 0, 0
        return True

    def _invalid(self, cause: str, position: int, at_end: bool) -> InputError:
        start = self.line
        line = start + self._text.count("\n", self._at, position)
        column = position - self._text.rfind("\n", 0, position)
        # A broken line of JSON Lines is often noticed only on the next one.
        blamed = start if start > 1 else line
        spot = f"column {column}" if blamed == line else f"line {line}"
        if "escape" in cause:
            fix = "Write each backslash as two."
        else:
            fix = "Correct it there" + ", or copy the file again if it is cut short" * at_end + "."
        cause = cause.removesuffix(" at").removesuffix(" starting")
        return InputError(
            f"{self._source}, line {blamed}: this is not valid JSON ({cause} at {spot}). {fix}"
        )


def plain_numbers(value: Any) -> Any:
    """What `JsonStream` read, with floats for its decimals, so that `json` can write it again."""
    if isinstance(value, dict):
        return {name: plain_numbers(item) for name, item in value.items()}
    if isinstance(value, list):
        return [plain_numbers(item) for item in value]
    return float(value) if isinstance(value, Decimal) else value


def _check_depth(value: Any, where: str) -> None:
    level = [value]
    for _ in range(limits.DEPTH):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
        if not level:
            return
    raise limits.exceeded(where, limits.DEPTH, "levels of nesting")


def read_json(text: str, source: str, headings: Collection[str]) -> DataTable:
    """The table in the text of a JSON or JSON Lines file."""
    # Counting is much quicker than parsing, and prose has far too few commas to matter.
    limits.check(source, text.count(","), limits.CELLS, "cells")
    limits.check(source, text.count("}\n{"), limits.ROWS, "rows")
    stream = JsonStream(source, text)
    values = [(place, stream.value()) for place in islice(stream.documents(), limits.ROWS + 1)]
    limits.check(source, len(values), limits.ROWS, "rows")
    if len(values) == 1:
        values = list(_unwrapped(values[0][1], source, headings))
    if values and all(isinstance(value, list) for _, value in values):
        from .spreadsheets import Line, to_table

        lines = (Line(place, value) for place, value in values)
        return to_table(source, [line for line in lines if line.filled], headings)
    return from_records(source, values)


def from_records(source: str, records: Iterable[_PlacedValue]) -> DataTable:
    table = DataTable(source, [], [])
    columns: dict[str, Any] = {}
    for place, record in records:
        if not isinstance(record, dict):
            raise InputError(
                f"{source}, {place}: {record!r:.40} is not a JSON object. "
                'Write each row like {"question": "...", "answer": 4}.'
            )
        cells = dict(_flat(record))
        if not all(map(is_blank, cells.values())):
            table.rows.append(DataRow(place, cells))
            columns.update(cells)
            limits.check(source, len(columns), limits.COLUMNS, "columns")
            limits.check(source, len(table.rows), limits.ROWS, "rows")
    table.columns = list(columns)
    return table


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _unwrapped(value: Any, source: str, headings: Collection[str]) -> Iterable[_PlacedValue]:
    """The records of a file that is one JSON value."""
    if isinstance(value, list):
        return _numbered(value)
    if not isinstance(value, dict):
        return [("line 1", value)]
    # An object with a question of its own is one record, unless a list in it is named as rows are.
    own = [item for name, item in value.items() if key(name) in headings]
    lists = {name: item for name, item in value.items() if _is_records(item)}
    is_record = any(isinstance(item, str) or is_chat(item) for item in own)
    if is_record and not set(map(key, lists)) & set(_HOLDERS):
        return [("line 1", value)]
    if lists:
        return _held(lists, source)
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):  # pandas
        return [("its columns", value["columns"]), *_numbered(value["data"])]
    if own and all(isinstance(item, list | dict) for item in value.values()):
        return _transposed(value, source)
    if value and all(isinstance(item, dict) for item in value.values()):  # a wrapper, or rows by id
        if len(value) == 1 and any(map(_is_records, next(iter(value.values())).values())):
            return _unwrapped(next(iter(value.values())), source, headings)
        return [(f"record {name!r:.40}", {"id": name} | item) for name, item in value.items()]
    return [("line 1", value)]


def _numbered(records: Iterable[Any], label: str = "record") -> list[_PlacedValue]:
    return [(f"{label} {number}", record) for number, record in enumerate(records, 1)]


def _is_records(value: Any) -> bool:
    first = value[:3] if isinstance(value, list) else []
    return any(isinstance(item, dict) for item in first) and not is_chat(first)


def _held(lists: dict[str, list[Any]], source: str) -> list[_PlacedValue]:
    """The records in an object's lists: its splits, or the one list that holds its rows."""
    if all(key(name) in _SPLITS for name in lists):
        return [
            (place, {"split": name} | record if isinstance(record, dict) else record)
            for name, records in lists.items()
            for place, record in _numbered(records, f"{name} record")
        ]
    holders = [name for name in lists if key(name) in _HOLDERS or len(lists) == 1]
    if "Instances" in holders:  # LILA, which has prompt examples beside them
        holders = ["Instances"]
    if len(holders) != 1 or (len(lists) > 1 and _SPLITS & set(map(key, lists))):
        raise InputError(
            f"{source} holds several lists of records ({', '.join(lists):.200}). "
            "Save the one to read as a file of its own."
        )
    return _numbered(lists[holders[0]])


def _transposed(columns: dict[str, Any], source: str) -> list[_PlacedValue]:
    """Records from a list or an object for each column, as pandas and `datasets` write them."""
    if len({len(cells) for cells in columns.values() if isinstance(cells, list)}) > 1:
        raise InputError(f"{source}: its columns differ in length. Give each a value per row.")
    records: dict[str, dict[str, Any]] = {}
    for name, cells in columns.items():
        for index, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            records.setdefault(str(index), {})[name] = cell
    return _numbered(records.values())
