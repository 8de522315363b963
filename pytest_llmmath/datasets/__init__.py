"""Problems from files and from the Hugging Face hub. docs/how-to/problems.md has the rules.

`formats` reads a file of any format into a `table`, and `layouts` makes problems of its rows.
"""

import glob
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import unquote

from ..errors import InputError
from ..problems import Problem
from .answers import ReadOptions
from .dataset import Dataset
from .formats import SUFFIXES, DataFiles, read_table
from .layouts import Columns, read_problems, read_questions
from .table import DataTable, DataWarning, warn

__all__ = ["DataWarning", "Dataset", "load", "questions"]


Location: TypeAlias = str | os.PathLike[str]

# Examples are shown and never graded, so a row that is no good as one is passed over.
AS_EXAMPLES: Mapping[str, Any] = {"skip_bad": True, "check": False}

_YES, _NO = ("", "true", "yes", "1"), ("false", "no", "0")
_CHOOSING_ROWS = ("split", "min_length", "max_length", "integer", "n")
_PLAIN_STEMS = ("test", "train", "dev", "validation", "val", "data")


def load(
    path: Location | Sequence[Location],
    *,
    question: str | int | None = None,
    answer: str | int | None = None,
    solution: str | int | None = None,
    code: str | int | None = None,
    options: str | int | None = None,
    answer_is: str | None = None,
    tags: Mapping[str, Any] | None = None,
    split: str | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    integer: bool = False,
    n: int | None = None,
    seed: int = 0,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    skip_bad: bool = False,
    check: bool = True,
    config: str | None = None,
    revision: str | None = None,
    name: str | None = None,
) -> Dataset:
    """The problems of a file, of several (a list or a glob), or of a data set on the hub.

    Every option can also follow the path, as in ``"set.csv?question=Frage&level=5"``, where a
    key that is not an option filters by that tag.

    Args:
        question, answer, solution, code: Columns by name, or by number from 1, where they are
            not recognised. ``question="Story+Ask"`` joins two.
        options: The column of multiple-choice options, several as ``"A+B+C"``, or ``"none"``.
        answer_is: How answers name an option: ``letter``, ``index0``, ``index1`` or ``text``.
        tags, min_length, max_length, integer: As in `Dataset.filter`.
        split: A split on the hub, or a value of the file's ``split`` column.
        n, seed: A seeded sample of what the filters leave.
        decimal: ``"point"`` or ``"comma"``, where the file leaves it open.
        skip_bad: Leave out broken rows with a `DataWarning`, instead of refusing the file.
        check: Refuse answers that the built-in grader cannot read. Turn it off for your own.
        config, revision: For the hub.
    """
    given = dict(locals())
    del given["path"]
    _check_types(given)
    if not isinstance(path, list | tuple):
        path, inline = split_options(path)  # type: ignore[arg-type]
        if inline:
            inline["tags"] = {**(tags or {}), **inline["tags"]}
            return load(path, **(given | inline))
    locations = [_location(each) for each in (path if isinstance(path, list | tuple) else [path])]
    if not locations:
        raise InputError("the list of files is empty. Name at least one.")
    found = [_find(location, config, split, revision, sheet) for location in locations]
    files = {source: file for each in found for source, file in each.files.items()}
    columns = Columns(question, answer, solution, code, options)
    reading = ReadOptions(decimal, skip_bad, check, answer_is)
    problems, skipped = [], 0
    for source, file in files.items():
        table = partial(read_table, file, columns.headings, sheet, encoding, source)
        read, left_out = _read(file, table, columns, reading)
        problems += read
        skipped += left_out
    whole = Dataset(problems, _joint_label([each.label for each in found]))
    whole.skipped = skipped
    by_column = split and all(each.by_column for each in found)
    dataset = whole.filter(
        tags={**({"split": split} if by_column else {}), **(tags or {})},
        min_length=min_length,
        max_length=max_length,
        integer=integer,
    )
    dataset.name = name or dataset.name
    if len(locations) == 1:
        dataset.training = _training(locations[0], whole, given)
    return dataset if n is None else dataset.sample(n, seed)


def questions(path: Location) -> list[tuple[str, str]]:
    """The (id, question) of every row, for a file that need not have answers.

    Rows are numbered from 1 where there is no id column.
    """
    location, options = split_options(path)
    tags = options.get("tags", {})
    id_column = tags.pop("id", [None])[0]
    # Passed over, a filter would have every question of the file paid for.
    if filters := [*tags, *(name for name in _CHOOSING_ROWS if name in options)]:
        raise InputError(
            f"every question of {location} is taken, so {filters[0]}= does not apply. "
            "Leave it out, or give a file of only the rows to answer."
        )
    columns = Columns(options.get("question"), options=options.get("options"))
    headings = [*columns.headings, id_column]
    table = read_table(location, headings, options.get("sheet"), options.get("encoding"))
    found = read_questions(table, columns, id_column, options.get("skip_bad", False))
    warn(table.notes)
    return list(found.items())


def split_options(path: Location) -> tuple[str, dict[str, Any]]:
    """Part ``file.csv?key=value&...`` into the file and the keyword arguments of `load`."""
    text = _location(path)
    if "?" not in text or os.path.exists(text):
        return text, {}
    location, _, query = text.partition("?")
    options: dict[str, Any] = {"tags": {}}
    for pair in filter(None, query.split("&")):
        name, _, value = map(unquote, pair.partition("="))
        option = name.replace("-", "_")
        kind = _OPTION_TYPES.get(option)
        if kind is bool:
            if value.lower() not in _YES + _NO:
                raise InputError(f"{name} must be true or false, not {value!r}, in {text}.")
            options[option] = value.lower() in _YES
        elif kind and isinstance(value, kind):
            options[option] = value
        elif kind:
            if not (value.isdecimal() and len(value) < 20):
                raise InputError(f"{name} must be a whole number, not {value!r}, in {text}.")
            options[option] = int(value)
        elif (option, value) != ("download", "true"):  # as the hub's download links end
            options["tags"].setdefault(name.removeprefix("tag."), []).append(value)
    return location, options


# The signature of `load` is the one list of its options.
_OPTION_TYPES = {
    name: kind
    for name, kind in load.__annotations__.items()
    if name not in ("path", "tags", "return")
}


def _check_types(given: Mapping[str, Any]) -> None:
    for name, kind in _OPTION_TYPES.items():
        if not isinstance(given[name], kind):
            wanted = getattr(kind, "__name__", kind)
            raise InputError(f"{name} must be {wanted}, not {given[name]!r:.40}.")
    if not isinstance(given["tags"], Mapping | None):
        raise InputError(f'tags must be a dict, such as {{"level": 5}}, not {given["tags"]!r:.40}.')


def _location(path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a data set is named by its path, not by {path!r:.60}.")
    return os.path.expanduser(os.fspath(path))


def _find(
    location: str, config: str | None, split: str | None, revision: str | None, sheet: str | None
) -> DataFiles:
    if on_hub := _on_hub(location):
        from .hub import download

        return download(on_hub, config, split, revision)
    if config or revision:
        raise InputError(f"{location} is not on the hub. Leave out config= and revision=.")
    paths = [location]
    if re.search(r"[*[]", location) and not os.path.exists(location):
        paths = sorted(filter(os.path.isfile, glob.glob(location, recursive=True)))
        if not paths:
            raise InputError(f"no file matches {location}. Check the pattern.")
    label = _joint_label([_label(Path(path), sheet) for path in paths])
    return DataFiles(label, {path: Path(path) for path in paths}, by_column=True)


def _on_hub(location: str) -> str | None:
    if os.path.exists(location):
        return None
    from .hub import hub_name

    return hub_name(location)


def _read(
    file: Path, as_table: Callable[[], DataTable], columns: Columns, reading: ReadOptions
) -> tuple[list[Problem], int]:
    """A file's problems, and how many of its rows were left out. It may be a harness's log."""
    try:
        table = as_table()
        problems = read_problems(table, columns, reading)
    except InputError:
        logged = _logged(file, reading) if columns == Columns() else []
        if not logged:
            raise
        return logged, 0
    # verl's dump reads as a table too, but with the chat template around each question.
    if columns == Columns() and "gts" in table.columns and (logged := _logged(file, reading)):
        return logged, 0
    warn(table.notes)
    return problems, len(table.faults)


def _logged(file: Path, reading: ReadOptions) -> list[Problem]:
    """The problems that another harness asked, if the file is its log."""
    from .logs import open_log

    log = open_log(str(file))
    if log is None:
        return []
    results = (response.result for response in log.responses(reading))
    problems = {each.problem_id: Problem(each.question, each.answer) for each in results}
    warn(log.notes)
    return list(problems.values())


def _training(location: str, whole: Dataset, given: dict[str, Any]) -> Callable[[], Dataset] | None:
    """A loader of the training split: a split by that name, or train.jsonl beside test.jsonl."""
    options = {**given, **AS_EXAMPLES, "tags": None, "n": None, "split": "train"}
    if any(problem.tags.get("split") == "train" for problem in whole):
        return partial(load, location, **options) if given["split"] else None
    if _on_hub(location):
        return partial(load, location, **options) if whole.name.endswith("/test") else None
    folder, file = os.path.split(location)
    beside = os.path.join(folder, re.sub(r"(?<![a-z])test(?![a-z])", "train", file))
    options["split"] = None
    if beside != location and (os.path.isfile(beside) or glob.glob(beside)):
        return partial(load, beside, **options)
    return None


def _label(path: Path, sheet: str | None) -> str:
    """The file's name without its format; with its folder, if it is only called test or train."""
    stem = path.name.removesuffix(".gz")
    if stem.lower().endswith(SUFFIXES):
        stem = stem.rpartition(".")[0]
    # Only a folder that the path itself names: the checkout's name differs between machines.
    if stem.lower() in _PLAIN_STEMS and path.parent.name not in ("", ".."):
        stem = f"{path.parent.name}/{stem}"
    return f"{stem}/{sheet}" if sheet else stem


def _joint_label(labels: Sequence[str]) -> str:
    """What the labels start with, up to a whole word: test2025 for test2025-I and test2025-II."""
    if len(set(labels)) == 1:
        return labels[0]
    places = zip(*(re.split(r"([-_./ ])", label) for label in labels), strict=False)
    words = [same[0] for same in takewhile(lambda same: len(set(same)) == 1, places)]
    listed = "+".join(labels[:3]) + f"+{len(labels) - 3} more" * (len(labels) > 3)
    return "".join(words).rstrip("-_./ ") or listed
