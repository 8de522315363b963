"""Write problems as CSV or JSON Lines that `datasets.load` reads back."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..files import write_csv, write_whole
from ..problems import Problem, Tag
from ..text import csv_text

FORMATS = ("csv", "jsonl")
_FIELDS = ("id", "question", "answer", "solution", "sentence", "code")


def format_of(path: str | os.PathLike[str]) -> str:
    """The format that a file's name asks for."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise InputError(f"cannot tell the format of {path}. End its name in .csv or .jsonl.")
    return suffix


def write_problems(
    path: str | os.PathLike[str], problems: Sequence[Problem], format: str | None = None
) -> None:
    """Replace `path` with a row for each problem, in the format that its name implies."""
    format = format or format_of(path)
    write = write_csv if format == "csv" else write_whole
    write(path, as_text(problems, format))


def as_text(problems: Sequence[Problem], format: str) -> str:
    """The file's content. Tags have a column each."""
    rows = [_row(problem) for problem in problems]
    if format == "jsonl":
        return "".join(json.dumps(row, default=str) + "\n" for row in rows)
    first = [name for name in _FIELDS if name in _FIELDS[:3] or any(name in row for row in rows)]
    return csv_text(rows, first)


def _row(problem: Problem) -> dict[str, Tag]:
    values = (
        problem.id,
        problem.question,
        problem.answer_text,
        problem.solution,
        problem.sentence,
        problem.solutions.get("code"),
    )
    row: dict[str, Tag] = {name: v for name, v in zip(_FIELDS, values, strict=True) if v}
    for name, value in problem.tags.items():
        # A data set's own id is the one that its owner knows the problem by.
        row[f"tags.{name}" if name in _FIELDS[1:] else str(name)] = value
    return row
