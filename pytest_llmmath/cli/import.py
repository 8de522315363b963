"""``llmmath import``: turn another harness's logs into a run file."""

import argparse
import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from .._version import __version__
from ..datasets.responses import HARNESSES, SavedResponse
from ..errors import InputError
from ..files import is_run_file, numbered_lines, write_whole
from ..grading import VERSION
from ..records import End, Header, to_line
from ..reports.document import unwrapped
from ..reports.regrading import VerdictChanges
from .options import RUN_ENDINGS, check_out, option, show
from .responses import Source, add_response_options, open_sources, regraded, summary

# Not the file's name, or two logs of one task would have no cell in common to compare.
_UNNAMED_TASK = "imported"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("logs", nargs="+", metavar="LOG", help=f"logs of {HARNESSES}; folders of them; or tables")
    option(parser, "-o --out", "RUN", "write the run file here", default="imported.jsonl")
    add("--model", metavar="NAME", help="the model's name, in place of the log's")
    add("--task", metavar="NAME", help="the task's name, in place of the log's")
    add_response_options(parser)


def run(args: argparse.Namespace) -> int:
    check_out(args.out, args.logs, *RUN_ENDINGS, is_run=True)
    _protect(args.out)
    for path in filter(is_run_file, args.logs):
        raise InputError(f"{path} is a run file already. `llmmath regrade` grades it again.")
    notes: list[str] = []
    sources = open_sources(args.logs, args, notes)
    check_out(args.out, [source.path for source in sources], is_run=True)
    tally = VerdictChanges(args.show, ("theirs", "ours"))
    write_whole(args.out, map(to_line, _records(sources, args, tally, notes)))
    show([*summary(sources, tally, notes), unwrapped([f"Wrote {args.out}."])])
    return 0


def _protect(out: str) -> None:
    """An import can be made again, unlike a run that was paid for or a log."""
    if not os.path.isfile(out) or not os.path.getsize(out):
        return
    if not is_run_file(out) or '"imported":' not in next(numbered_lines(out))[1]:
        held = "a run that is no import" if is_run_file(out) else "something else"
        raise InputError(
            f"{out} holds {held}, which would be lost. Write to another file, or delete it first."
        )


def _records(
    sources: Sequence[Source], args: argparse.Namespace, tally: VerdictChanges, notes: list[str]
) -> Iterator[Mapping[str, Any]]:
    """The run file's lines. Nothing is kept of a response but a count of its problem."""
    yield _header(sources, args).to_record()
    attempts: Counter[int] = Counter()
    files: dict[tuple[str, str], set[str]] = defaultdict(set)
    labels = _labels([source.path for source in sources])
    for each in sources:
        name = partial(_named, source=each, label=labels[each.path], args=args)
        each.responses = map(name, each.responses)
    for source, old, graded in regraded(sources, args):
        cell = old.result.model, old.result.test
        problem = hash((cell, old.result.problem_id))
        theirs = {"harness_outcome": old.earlier, "harness_predicted": old.result.predicted}
        new = replace(
            graded,
            repeat=attempts[problem],
            notes={name: value for name, value in theirs.items() if value},
        )
        attempts[problem] += 1
        files[cell].add(source.path)
        tally.add(old, new, source.path if len(sources) > 1 else "")
        yield new.to_record()
    if any(model in labels.values() for model, _ in files) and not args.model:
        notes.append(
            "the log names no model, so the file's name stands in. --model NAME gives one."
        )
    notes += [
        f"{task} of {model} joins {len(paths)} files. A problem's further responses are repeats."
        for (model, task), paths in files.items()
        if len(paths) > 1
    ]
    stopped = [f"{s.path}: {s.log.unfinished}" for s in sources if s.log and s.log.unfinished]
    yield End(complete=not stopped, stopped="; ".join(stopped) or None).to_record()


def _named(
    response: SavedResponse, source: Source, label: str, args: argparse.Namespace
) -> SavedResponse:
    result = response.result
    if not result.question.strip():
        raise InputError(
            f"{source.path}, {response.place}: there is no question, so the problem cannot be "
            "told from others. Name its column with --question."
        )
    # In a table `test` is the column, and each of `gpt.response` and `llama.response` is a model's.
    task, owner = (result.test, "") if source.log else ("", result.test.rpartition(".")[0])
    task = args.task or task
    named = replace(
        result,
        test=task or _UNNAMED_TASK,
        cell="",
        family=task,
        model=args.model or owner or result.model or label,
        context="default",
        method="direct",
    )
    return replace(response, result=named)


def _labels(paths: Sequence[str]) -> dict[str, str]:
    """What stands for the model of a file that names none. Two files never share one."""
    stems = Counter(Path(path).stem for path in paths)
    return {path: Path(path).stem if stems[Path(path).stem] == 1 else path for path in paths}


def _header(sources: Sequence[Source], args: argparse.Namespace) -> Header:
    """The id comes from the content, so that two imports of one log pool as one run."""
    chosen = args.model, args.task, *filter(None, [args.response, args.sheet])
    digest = hashlib.sha256(repr(chosen).encode())
    for source in sources:
        if os.path.isfile(source.path):
            with open(source.path, "rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        else:
            digest.update(os.urandom(8))  # a pipe has been read to its end
    started = [source.log.harness.started for source in sources if source.log]
    return Header(
        id=f"imported-{digest.hexdigest()[:12]}",
        started=min(filter(None, started), default=None),
        versions={"llmmath": __version__, "grader": VERSION},
        imported=[
            {"file": Path(each.path).name, "harness": each.log.harness.name if each.log else None}
            for each in sources
        ],
    )
