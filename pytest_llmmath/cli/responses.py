"""What ``regrade`` and ``import`` share: their options, their files and the grading."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

from tqdm import tqdm

from ..datasets.answers import ReadOptions
from ..datasets.formats import read_table
from ..datasets.logs import Log, logs_in, open_log
from ..datasets.responses import (
    HARNESSES,
    ResponseColumns,
    SavedResponse,
    find_response_columns,
    read_responses,
)
from ..engine.sources import names_in
from ..engine.user_code import grader_settings
from ..errors import InputError, guarded
from ..files import is_run_file
from ..grading import Grader
from ..grading.results import Regrader
from ..notes import Note
from ..records import Result, RunFile, read_run_file
from ..reports.document import Document, unwrapped
from ..reports.regrading import VerdictChanges
from ..settings import amount, ratio, whole_number
from ..text import counted, listed
from .options import option

_TABLE_OPTIONS = ("response", "answer", "question", "decimal", "encoding", "sheet")


def add_response_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--strict",
        action=argparse.BooleanOptionalAction,
        help="accept only an answer that follows the requested marker",
    )
    option(parser, "--answer-tolerance", "RATIO", "relative error that is still right", ratio)
    option(parser, "--answer-abs-tolerance", "AMOUNT", "absolute error that is still right", amount)
    add("--answer-field", metavar="NAME", help="grade only this field of a JSON reply")
    add("--grader", metavar="MODULE:FUNCTION", help="your own grader; MODULE may be a .py file")
    option(parser, "--show", "N", "changed verdicts to list", whole_number(0), default=10)
    add("--label", metavar="NAME", help="the earlier verdict: a column, filter, metric or scorer")
    add("--skip-bad", action="store_true", help="leave out broken rows, and list them")
    add = parser.add_argument_group("for a table").add_argument
    add("--response", metavar="COLUMN", help="the model's text, or a list of samples")
    add("--answer", metavar="COLUMN", help="the reference answer")
    add("--question", metavar="COLUMN", help="the question, which helps to find the answer")
    add("--decimal", choices=["point", "comma"], help="the decimal mark of the answers")
    add("--encoding", metavar="NAME", help="where it is not Unicode, such as cp1252")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")


@dataclass
class Source:
    """A run file, a log or a table. A log is read only as its `responses` are taken.

    Attributes:
        heading, columns: The columns of a table that were used, in words and as a set.
    """

    path: str
    heading: list[str]
    responses: Iterator[SavedResponse]
    notes: list[str]
    log: Log | None = None
    columns: set[str | None] = field(default_factory=set)
    run: RunFile | None = None


def open_sources(paths: Sequence[str], args: argparse.Namespace, notes: list[str]) -> list[Source]:
    """Each file once. A folder stands for the logs in it."""
    reading = ReadOptions(args.decimal, args.skip_bad, check=args.grader is None)
    as_table = any(getattr(args, name) for name in _TABLE_OPTIONS)
    found: dict[str, Source] = {}
    for path in paths:
        if os.path.isdir(path):
            logs = logs_in(path, args.label, notes)
            if not logs:
                raise InputError(" ".join([f"{path} holds no log of {HARNESSES}.", *notes]))
            sources = [_logged(log, reading) for log in logs]
        elif is_run_file(path):
            sources = [_recorded(path, args)]
        else:
            log = open_log(path, args.label)
            sources = [
                _logged(log, reading) if log and not as_table else _table(path, args, reading)
            ]
            if log and as_table:
                notes.append(
                    f"{path} is a log of {log.harness.name}, but its rows were read as they stand. "
                    "Without the options for a table, each response counts once."
                )
        for source in sources:
            found.setdefault(os.path.realpath(source.path), source)
    return list(found.values())


def _recorded(path: str, args: argparse.Namespace) -> Source:
    if given := [name for name in (*_TABLE_OPTIONS, "label") if getattr(args, name)]:
        raise InputError(f"{path} is a run file, which needs no --{given[0]}. Leave it out.")
    run = read_run_file(path)
    if not run.results:
        raise InputError(f"{path} has no results. Give a run that scored something.")
    responses = (
        SavedResponse(r, r.outcome, f"{r.test}, problem {r.problem_id}") for r in run.results
    )
    return Source(path, [], responses, [], run=run)


def _logged(log: Log, reading: ReadOptions) -> Source:
    return Source(log.path, [], log.responses(reading), log.notes, log)


def _table(path: str, args: argparse.Namespace, reading: ReadOptions) -> Source:
    named = ResponseColumns(args.response, args.answer, args.question, args.label)
    table = read_table(path, named, args.sheet, args.encoding)
    layouts = find_response_columns(table, named)
    heading = [
        "Columns: " + ", ".join(f"{part}={name}" for part, name in each._asdict().items() if name)
        for each in layouts
    ]
    responses = iter(read_responses(table, layouts, reading))
    columns = {name for each in layouts for name in each}
    return Source(path, heading, responses, table.notes, columns=columns)


def summary(sources: Sequence[Source], tally: VerdictChanges, notes: Sequence[str]) -> Document:
    """What was read, how the verdicts changed, and what else the user should know."""
    logs = [source.log for source in sources if source.log]
    heading = [line for source in sources for line in source.heading]
    for name in dict.fromkeys(log.harness.name for log in logs):
        paths = [log.path for log in logs if log.harness.name == name]
        heading.append(f"Read {counted(len(paths), 'log')} of {name}: {listed(paths, 2)}")
    # Logs of one task offer the same verdicts, so the first can speak for all.
    choices = {
        log.harness.task: log.choice_of_verdicts for log in reversed(logs) if log.choice_of_verdicts
    }
    every = [*notes, *(note for source in sources for note in source.notes), *choices.values()]
    return [unwrapped(heading), *tally.document(), unwrapped(f"Note: {note}" for note in every)]


def _with_progress(sources: Sequence[Source]) -> Iterator[tuple[Source, SavedResponse]]:
    """Every response, with a bar on standard error once the work has taken a while."""
    sizes = [os.path.getsize(source.path) if source.log else 0 for source in sources]
    pace = 0.5 if sys.stderr.isatty() else 20  # a terminal redraws one line, and a log gains one
    with tqdm(
        total=sum(sizes) or 1,
        bar_format="{percentage:3.0f}% |{bar:30}| {desc}, {remaining} left",
        delay=pace,
        mininterval=pace,
        maxinterval=pace,
        miniters=0,
        leave=False,
        disable=not any(sizes),
    ) as bar:
        count = 0
        for number, source in enumerate(sources):
            before = sum(sizes[:number])
            for response in source.responses:
                yield source, response
                count += 1
                if source.log:
                    bar.set_description_str(f"{count:,} responses", refresh=False)
                    bar.update(before + int(sizes[number] * source.log.records.progress) - bar.n)


class NewGrade(NamedTuple):
    source: Source
    old: SavedResponse
    new: Result


def regraded(sources: Sequence[Source], args: argparse.Namespace) -> Iterator[NewGrade]:
    """Every response under its own grading settings, but for those that the options change."""
    given = {"strict": args.strict, "tolerance": args.answer_tolerance}
    given |= {"abs_tolerance": args.answer_abs_tolerance, "field": args.answer_field}
    built_in = users = Regrader({name: value for name, value in given.items() if value is not None})
    if args.grader is not None:
        grader = _users_grader(args.grader)
        users = Regrader({**built_in.changes, **grader_settings(grader)}, grader)
    # A grader that some of a run's tests used is meant for those tests only.
    name = users.changes.get("grader")
    recorded = (result for source in sources if source.run for result in source.run.results)
    is_for_some = name is not None and any(r.grading.get("grader") == name for r in recorded)
    for source, old in _with_progress(sources):
        regrade = built_in if is_for_some and old.result.grading.get("grader") != name else users
        try:
            yield NewGrade(source, old, guarded("the grader", regrade, old.result))
        except InputError as error:
            raise InputError(Note(f"{old.place}: ", error)) from None


def _users_grader(spec: str) -> Grader:
    home, _, name = spec.replace("::", ":").rpartition(":")
    if not (home and name):
        raise InputError(f"write --grader as MODULE:FUNCTION or FILE.py:FUNCTION, not {spec!r}.")
    names = names_in(home) if home.endswith(".py") else guarded(home, _imported, home)
    grader: Grader | None = names.get(name)
    if not callable(grader):
        raise InputError(f"{home} has no function {name}. Check the name in --grader.")
    return grader


def _imported(home: str) -> dict[str, Any]:
    sys.path.insert(0, os.getcwd())
    try:
        return vars(import_module(home))
    except ModuleNotFoundError as error:
        raise InputError(f"cannot import {home}: {error}. Check --grader.") from None
