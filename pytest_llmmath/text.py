"""Keep text from a model or a user inert, and word the counts and lists that messages share."""

import ast
import csv
import io
import json
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

# Control characters other than tab and newline, line separators, the marks that reorder
# bidirectional text, and lone surrogates, which cannot be encoded.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
# CI runners obey `::name::` at the start of a log line and `##[name]` anywhere in it.
_CI_COMMAND = re.compile(r"(?m)^([ \t]*:)(?=:)|(##(?:vso|teamcity)?)(?=\[)")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def visible(text: str) -> str:
    """Spell out control characters, as in ``\\x1b``."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def for_terminal(text: str) -> str:
    """Text that cannot drive a terminal or a CI runner."""
    return _CI_COMMAND.sub(lambda found: found[0] + " ", visible(text))


def shortened(text: str, limit: int = 200) -> str:
    """The text on one line of at most `limit` characters, cut in the middle."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    head = (limit - 3) // 2
    return f"{text[:head]}...{text[len(text) - (limit - 3 - head) :]}"


def one_line(text: str, limit: int = 200) -> str:
    """`shortened`, and safe in a terminal."""
    line = shortened(for_terminal(" ".join(text.split())), limit)
    return text if line == text else line  # a `Note` stays one


def wrapped(text: str, width: int, first: str = "", later: str = "") -> list[str]:
    """Terminal-safe lines, which start with `first` and then with `later`."""
    lines = textwrap.wrap(
        for_terminal(" ".join(text.split())),
        width - 1,  # room for the space that breaks up a CI runner's command
        initial_indent=first,
        subsequent_indent=later,
        break_on_hyphens=False,
    )
    return [for_terminal(line) for line in lines]  # wrapping can bring one to the start of a line


def for_spreadsheet(text: str) -> str:
    """A CSV field that no spreadsheet takes for a formula. Numbers are left alone."""
    text = for_terminal(text)
    return f"'{text}" if _looks_like_formula(text) else text


def csv_text(records: Sequence[Mapping[str, object]], first: Sequence[str] = ()) -> str:
    """One row per record, under `first` and all their keys. Numbers keep their full precision."""

    def line(cells: Iterable[object]) -> list[str]:
        return ["" if cell is None else for_spreadsheet(str(cell)) for cell in cells]

    columns = list(dict.fromkeys([*first, *(key for record in records for key in record)]))
    text = io.StringIO()
    csv.writer(text).writerows([line(columns), *(line(map(r.get, columns)) for r in records)])
    return text.getvalue()


def from_spreadsheet(text: str) -> str:
    """Undo the quote that `for_spreadsheet` puts before a formula."""
    return text[1:] if text.startswith("'") and _looks_like_formula(text[1:]) else text


def _looks_like_formula(text: str) -> bool:
    return text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text.strip())


def literal(text: str) -> object:
    """The value that a user typed, as JSON or as Python spells it, and otherwise the text."""
    for read in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return read(text.strip())
    return text.strip()


def digits(number: int) -> str:
    """``str(number)``, without Python's limit of 4,300 digits."""
    return str(number) if number.bit_length() < 2000 else format(Decimal(number), "f")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """``"1 call"``, ``"2,000 calls"``."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 5) -> str:
    """``a, b, c and 4 more``, each name once."""
    distinct = [one_line(name, 160) for name in dict.fromkeys(names)]
    rest = f" and {len(distinct) - most:,} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest


def round_points(share: float, digits: int = 3) -> str:
    """``3 points``, ``1 point``, ``0.5 points``: a size that someone chose."""
    number = f"{round(100 * share, digits):g}"
    return f"{number} point{'s' * (number != '1')}"


def points(share: float) -> str:
    """``2.7 points``: a size that was measured."""
    return f"{100 * share:.1f} points"


def p_value(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"
