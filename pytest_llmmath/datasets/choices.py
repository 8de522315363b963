"""Multiple choice: a row's options, and which of them its answer names."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ..errors import InputError
from ..problems import LETTERS, with_options
from . import names
from .table import DataRow, DataTable, as_list, is_blank, key

_PREFIXES = "|".join(map(key, (*names.OPTIONS, "answer", "opt", "op")))
_OPTION_COLUMN = re.compile(rf"({_PREFIXES}|)([a-z]|\d\d?)")
_LETTER = re.compile(r"(?i:(?:option|choice) )?[(\[]?([A-Za-z])[)\]]?[.:]?")
_NUMBERINGS = [[str(number) for number in range(first, 27)] for first in (0, 1)]
_FIRST_LABEL = re.compile(r"(\(?)([Aa])( ?[).:])")

# "ACD", "A C D" or "A, C and D", where several options are right.
_SEVERAL = re.compile(r"\(?[A-Z]\)?(?:(?: and |[ ,;、，&/+])*+\(?[A-Z]\)?)+")

_Naming = Callable[[str, Sequence[str]], int | None]
"""One way in which an answer names an option. It gives the option's place, if it fits."""


def _by_letter(answer: str, options: Sequence[str]) -> int | None:
    if found := _LETTER.fullmatch(answer):
        return LETTERS.index(found[1].upper())
    labelled = (n for n, option in enumerate(options) if _unlabelled(answer, n) == option)
    return next(labelled, None)  # "B) 29"


def _by_text(answer: str, options: Sequence[str]) -> int | None:
    places = [n for n, option in enumerate(options) if _plain(option) == _plain(answer)]
    return places[0] if len(places) == 1 else None


def _counting_from(first: int) -> _Naming:
    def naming(answer: str, options: Sequence[str]) -> int | None:
        number = _plain(answer)
        return int(number) - first if re.fullmatch(r"\d\d?", number) else None

    return naming


_NAMINGS: dict[str, _Naming] = {
    "letter": _by_letter,
    "index0": _counting_from(0),
    "index1": _counting_from(1),
    "text": _by_text,
}


class Choices:
    """A table's options. How its answers name one is decided for the whole column.

    Attributes:
        columns: One column that holds all of a row's options, or a column for each.
    """

    def __init__(self, table: DataTable, columns: list[str]) -> None:
        self._table = table
        self.columns = columns
        self._naming: _Naming = _by_letter

    def options(self, row: DataRow) -> list[str]:
        """The texts, without their letters. A row with a free answer has none."""
        cells = [row.cell(column) for column in self.columns]
        items = _items(cells[0]) if len(cells) == 1 else cells
        while items and is_blank(items[-1]):
            items = items[:-1]
        if len(items) == 1 or len(items) > len(LETTERS) or any(map(_is_no_option, items)):
            raise InputError(
                f"cannot read {items!r:.60} as 2 to 26 options. Write them like A) 1 B) 2, "
                "or give options=none if the questions have no options"
            )
        texts = [str(item).replace("\r\n", "\n").strip() for item in items]
        while texts and all(bare := [_unlabelled(text, n) for n, text in enumerate(texts)]):
            texts = bare  # AQuA labels some twice
        return texts

    def ask(self, row: DataRow, question: str) -> str:
        """The question with its lettered options."""
        options = self.options(row)
        labelled = (
            rf"\b{letter}\s?[).:]\s*{re.escape(text)}"
            for letter, text in zip(LETTERS, options, strict=False)
        )
        # Compiling a pattern for each option is slow, and this test spares most rows that.
        occur = all(text in question for text in options)
        if occur and all(re.search(pattern, question) for pattern in labelled):
            return question  # it lists them itself
        return with_options(question, options)

    def readings(self, answer: str) -> dict[str, list[list[int] | None]]:
        """For each way to name an option, the places that it gives each row that has options."""
        rows = []
        for row in self._table.rows:
            with suppress(InputError):  # reported when the row is read
                options = self.options(row)
                rows += [(text, options) for text in _answers(row, answer) if options]
        return {name: [_places(naming, *row) for row in rows] for name, naming in _NAMINGS.items()}

    def settle(self, answer: str, answer_is: str | None) -> None:
        """Take the reading that fits the most rows, and refuse a tie that matters."""
        if answer_is is not None:
            if answer_is not in _NAMINGS:
                raise InputError(
                    f"answer_is must be one of {', '.join(_NAMINGS)}, not {answer_is!r}."
                )
            self._naming = _NAMINGS[answer_is]
            return
        readings = self.readings(answer)
        fewest = min(places.count(None) for places in readings.values())
        best = [name for name, places in readings.items() if places.count(None) == fewest]
        self._naming = _NAMINGS[best[0]]
        if all(readings[name] == readings[best[0]] for name in best):
            return
        doubt = (
            f"{self._table.source}: the answers fit the options in more than one way. "
            f"Say which, with {' or '.join(f'answer_is={name}' for name in best)}."
        )
        # Programs count from 0, and people who fill in a spreadsheet mostly do not.
        if self._table.spreadsheet or best != ["index0", "index1"]:
            raise InputError(doubt)
        self._table.notes.append(f"{doubt} They were counted from 0.")

    def letter(self, row: DataRow, answer: str) -> str | None:
        """The right option's letter, or None for a row with a free answer."""
        options, texts = self.options(row), _answers(row, answer)
        if not texts:
            raise InputError("the answer is empty. Fill it in")
        if not options:
            if self._naming is not _by_text and self._naming(texts[0], ()) is not None:
                raise InputError(f"the answer {texts[0]!r} names an option, and there are none")
            return None
        letters = []
        for text in texts:
            places = _places(self._naming, text, options)
            if places is None:
                raise InputError(
                    f"the answer {text!r:.40} does not name one of the {len(options)} options. "
                    "Name each row's option in one way: by letter, index or text"
                )
            letters += [LETTERS[place] for place in places]
        return ", ".join(letters)


def find_choices(table: DataTable, named: str | int | None, answer: str | None) -> Choices | None:
    """The options that the user named, or else those that the columns show."""
    if named == "none":
        return None
    if named is not None:
        return Choices(table, table.all_named(named))
    for prefix, columns in _runs(table).items():
        choices = Choices(table, columns)
        # Columns that are called only A, B and so on could hold anything.
        if prefix or (_are_named_by(choices, answer) if answer else len(columns) > 3):
            return choices
    column = table.find(names.OPTIONS)
    return Choices(table, [column]) if column else None


def _runs(table: DataTable) -> dict[str, list[str]]:
    """Columns such as option_a, option_b and option_c, by what they start with."""
    found: dict[str, dict[str, str]] = {}
    for column in table.columns:
        if parts := _OPTION_COLUMN.fullmatch(key(column)):
            found.setdefault(parts[1], {})[parts[2]] = column
    runs: dict[str, list[str]] = {}
    for prefix, columns in sorted(found.items(), reverse=True):
        # Bare numbers are columns with no header, and answer_1 may be one of several answers.
        orders = [LETTERS.lower(), *([] if prefix in ("", "answer") else _NUMBERINGS)]
        for order in orders:
            length = next((n for n, label in enumerate(order) if label not in columns), len(order))
            if length > 1:
                runs.setdefault(prefix, [columns[label] for label in order[:length]])
    return runs


def _are_named_by(choices: Choices, answer: str) -> bool:
    """Whether the columns A, B and so on are options, unlike the operands of a + b."""
    readings = choices.readings(answer)
    # A number that fits could be chance, with few options or few rows.
    telling = len(choices.columns) > 3 and (choices.columns[0] == "A" or len(readings["text"]) > 2)
    ways = list(readings) if telling else ["letter"]
    return any(2 * readings[way].count(None) < len(readings[way]) for way in ways)


def names_options_by_number(table: DataTable, answer: str) -> bool:
    """Whether the answers are the numbers of the rows' options, and not their texts."""
    choices = find_choices(table, None, answer)
    readings = choices.readings(answer) if choices else {}
    fitting = {name for name, places in readings.items() if places and None not in places}
    return bool(fitting) and fitting <= {"index0", "index1"}


def is_letter(cell: Any) -> bool:
    return isinstance(cell, str) and re.fullmatch(r"\(?[A-J]\)?", cell.strip()) is not None


def _answers(row: DataRow, column: str) -> list[str]:
    cell = row.cell(column)
    return [str(item).strip() for item in _number_list(cell) or as_list(cell)]


def _places(naming: _Naming, answer: str, options: Sequence[str]) -> list[int] | None:
    """The options that an answer names, or None unless it names only options, and each once."""
    several = naming is _by_letter and _SEVERAL.fullmatch(answer)
    parts = re.findall("[A-Z]", answer) if several else [answer]
    found = {naming(part, options) for part in parts}
    places = [place for place in range(len(options)) if place in found]
    return places if len(places) == len(parts) else None


def _plain(text: str) -> str:
    """Text in which 29, 29.0, 2.9E+01 and $29$ are the same."""
    text = " ".join(text.strip("$ ").split())
    if re.fullmatch(r"-?\d{1,20}(\.\d{1,6})?(E[-+]\d\d)?", text):
        return f"{Decimal(text).normalize():f}"
    return text


def _is_no_option(item: Any) -> bool:
    return is_blank(item) or isinstance(item, list | dict)


def _unlabelled(text: str, place: int) -> str:
    """What follows the option's own letter, or nothing if it does not start with that."""
    label = re.match(rf"(?i)\(?{LETTERS[place]} ?(\)|[.:](?=\s))", text)
    return text[label.end() :].strip() if label else ""


def _number_list(cell: Any) -> list[Any]:
    """A list of numbers that was saved in a table as text."""
    if isinstance(cell, str) and re.fullmatch(r"\[[-\d., ]+\]", cell.strip()):
        with suppress(ValueError):
            return list(json.loads(cell, parse_float=Decimal))
    return []


def _items(cell: Any) -> list[Any]:
    """The options in one cell: a list, an object by letter, or text."""
    items = _number_list(cell) or as_list(cell)
    if len(items) == 1 and isinstance(items[0], dict):
        return [text for _, text in sorted(items[0].items())]
    if len(items) == 1 and isinstance(items[0], str):
        return _split(items[0].strip())
    return [item.get("text", item) if isinstance(item, dict) else item for item in items]


def _split(text: str) -> list[str]:
    """``A) 1 B) 2`` at its labels, or ``1 | 2`` at what separates the options."""
    first = _FIRST_LABEL.match(text)
    if not first:
        # Within brackets and formulas these signs separate nothing.
        signs = ["\n"] if re.search(r"[(\[{$]", text) else ["\n", "|", ";", ", "]
        return text.split(next((sign for sign in signs if sign in text), "\n"))
    before, a, after = first.groups()
    options, rest = [], text[first.end() :]
    for letter in (LETTERS if a == "A" else LETTERS.lower())[1:]:
        # An option such as P(A and B) has the label's look, but an open bracket before it.
        labels = re.finditer(rf"(?<=[\s,;]){re.escape(before + letter + after)}", rest)
        found = sorted(labels, key=lambda label: _is_open(label.string[: label.start()]))
        if not found:
            break
        options.append(rest[: found[0].start()].rstrip().rstrip(",;|"))
        rest = rest[found[0].end() :]
    return [*options, rest]


def _is_open(text: str) -> bool:
    """Whether the text ends inside brackets."""
    return text.count("(") > text.count(")")
