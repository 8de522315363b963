"""Text for the user that names settings, which each front end spells in its own way."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

FrontEnd: TypeAlias = Literal["pytest", "command", "python"]


@dataclass(frozen=True)
class Option:
    """A setting as a note names it, with a value to give it or a placeholder such as ``NAME``."""

    name: str
    value: object = None

    def spelled(self, front_end: FrontEnd = "pytest") -> str:
        name, value = self.name, self.value
        if front_end == "python":
            name = "params" if name == "param" else name
            return name if value is None else f"{name}={_literal(value)}"
        prefix = "--llmmath-" if front_end == "pytest" and name != "model" else "--"
        flag = prefix + name.replace("_", "-")
        if isinstance(value, Mapping):
            return " ".join(f"{flag} {key}={item}" for key, item in value.items())
        return flag if value is None else f"{flag} {value}"


def _literal(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f'"{key}": {_literal(item)}' for key, item in value.items()) + "}"
    is_text = isinstance(value, str) and not value.isupper()
    return json.dumps(value, ensure_ascii=False) if is_text else str(value)


class Note(str):
    """Text and `Option`s, joined. As a string it reads as pytest spells them.

    Only the options are ever spelled again, so a quoted reply stays as it was. A part may also be
    a note or an error. An f-string keeps only pytest's spelling: give the note as a part instead.
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *given: object) -> Self:
        parts: list[str | Option] = []
        for part in (part for each in given for part in _parts(each)):
            follows_text = parts and isinstance(part, str) and isinstance(parts[-1], str)
            parts.append(f"{parts.pop()}{part}" if follows_text else part)
        note = super().__new__(cls, _joined(parts, "pytest"))
        note.parts = tuple(parts)
        return note

    def __getnewargs__(self) -> tuple[str | Option, ...]:  # type: ignore[override]
        return self.parts

    def __str__(self) -> Self:
        """It stays a note as the message of any exception."""
        return self

    def __add__(self, other: str) -> "Note":
        return Note(self, other)

    def __radd__(self, other: str) -> "Note":
        return Note(other, self)

    def join(self, notes: Iterable[str]) -> "Note":
        return Note(*[part for note in notes for part in (self, note)][1:])

    def map(self, change: Callable[[str], str]) -> "Note":
        """The note with `change` made to each stretch of its text."""
        return Note(*(change(part) if isinstance(part, str) else part for part in self.parts))

    def naming(self, old: str, new: str) -> "Note":
        """The note for a place where the setting `old` goes by the name `new`."""
        return Note(
            *(
                replace(part, name=new) if isinstance(part, Option) and part.name == old else part
                for part in self.parts
            )
        )


def front_end_of(command: Sequence[str]) -> FrontEnd:
    """The front end of a run, by the first word of the command that its header records."""
    named: dict[str, FrontEnd] = {"llmmath": "command", "evaluate": "python"}
    return named.get(command[0], "pytest") if command else "pytest"


def spelled(text: object, front_end: FrontEnd) -> str:
    """A note or an error for this front end. Any other string is returned as it is."""
    return _joined(_parts(text), front_end)


def _parts(given: object) -> tuple[str | Option, ...]:
    if isinstance(given, Option):
        return (given,)
    text = given if isinstance(given, str) else str(given)  # an error gives its note
    return text.parts if isinstance(text, Note) else (text,)


def _joined(parts: Iterable[str | Option], front_end: FrontEnd) -> str:
    return "".join(part if isinstance(part, str) else part.spelled(front_end) for part in parts)
