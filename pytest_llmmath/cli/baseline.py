"""``llmmath baseline``: turn run files into a baseline that is fit to commit."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..files import is_run_file
from ..gate.recording import record_baseline
from ..records import RunFile, read_run_file
from ..text import counted, for_terminal, listed
from .options import RUN_ENDINGS, check_out, option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", metavar="RUN", help="complete runs; several are pooled as repeats")
    text = "the file to write, or a folder (end it in /) in which to update the cells that ran"
    option(parser, "-o --out", "PATH", text, default="baseline.jsonl")
    option(parser, "--model", "MODEL", "keep only this model's results")
    add("--add", action="store_true", help="pool the runs with what the baseline already has")
    add("--latency", action="store_true", help="keep each call's time, for the latency limit")
    add(
        "--force",
        "--baseline-force",
        action="store_true",
        help="record a baseline that would otherwise be refused",
    )


def run(args: argparse.Namespace) -> int:
    folder = args.out.endswith(("/", os.sep))
    if not folder:
        if os.path.isdir(args.out):
            raise InputError(f"{args.out} is a folder. To keep baselines in it, end its name in /.")
        check_out(args.out, args.runs, *RUN_ENDINGS, is_run=True)
    if args.runs[1:] and is_run_file(args.out) and read_run_file(args.out).header.started:
        raise InputError(f"{args.out} holds a run, which would be lost. Write to another file.")
    runs = [read_run_file(path) for path in args.runs]
    if args.model:
        runs = [_only(each, args.model) for each in runs]
    recorded = record_baseline(
        runs,
        Path(args.out),
        folder=folder,
        whole=not (folder or args.add),
        add=args.add,
        latency=args.latency,
        force=args.force,
        from_files=True,
    )
    where = f"{counted(len(recorded.files), 'file')} in {args.out}" if folder else args.out
    print(for_terminal(f"Wrote {where}: " + "\n".join(recorded.sentences())))
    return 0


def _only(run: RunFile, model: str) -> RunFile:
    results = [result for result in run.results if result.model == model]
    if not results:
        known = listed(result.model for result in run.results) or "none"
        raise InputError(f"{run.path} has no results of {model}. Its models: {known}.")
    selected = [test for test in run.header.selected if test.model in (model, "")]
    return replace(run, header=replace(run.header, selected=selected), results=results)
