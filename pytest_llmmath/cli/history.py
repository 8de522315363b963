"""``llmmath history``: each cell's score over checkpoints or commits."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..analysis.history import ORDERS, history, require_unstopped
from ..errors import InputError, require
from ..files import is_run_file, write_csv
from ..records import read_run_file
from ..reports.history import history_document, history_records
from ..settings import ratio
from ..text import csv_text, for_terminal
from .options import check_out, option, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", metavar="RUN", help="run files, or folders of them")
    add("-k", "--only", metavar="TEXT", default="", help="only the cells whose name has this text")
    add("--order", choices=ORDERS, help="what orders the runs (default: the first that fits)")
    option(parser, "--alpha", "RATE", "the false-alarm rate, over all cells", ratio, default=0.05)
    add("--plot", metavar="FILE", help="draw the curves here, as .png or .svg")
    add("-o", "--out", metavar="FILE", help="write every point here, as .csv")


def run(args: argparse.Namespace) -> int:
    paths = list(dict.fromkeys(_run_files(args.runs)))
    if args.out:
        check_out(args.out, paths, ".csv")
    if args.plot:
        check_out(args.plot, paths)
        if Path(args.plot).suffix.lower() not in (".png", ".svg"):
            raise InputError(f"cannot draw {args.plot}. End its name in .png or .svg.")
        require("report", "--plot", "matplotlib")
    runs = [read_run_file(path) for path in paths]
    for each in runs:
        each.results = [result for result in each.results if args.only in result.cell]
    require_unstopped(runs)
    found = history(runs, alpha=args.alpha, order=args.order)
    if not found.curves:
        cell = f"a cell with {args.only!r} in its name" if args.only else "anything"
        raise InputError(f"none of the runs scored {cell}. Give others.")
    show(history_document(found))
    if args.out:
        write_csv(args.out, csv_text(list(history_records(found))))
    if args.plot:
        from ..reports.plots.scores import history_plot

        history_plot(found.curves).save(Path(args.plot))
    for written in filter(None, (args.out, args.plot)):
        print(for_terminal(f"Wrote {written}."))
    return 0


def _run_files(given: Sequence[str]) -> Iterator[str]:
    for path in given:
        if not Path(path).is_dir():
            yield path
            continue
        inside = [str(file) for file in sorted(Path(path).rglob("*.json*")) if is_run_file(file)]
        if not inside:
            raise InputError(
                f"{path} holds no run files. Give the folder that does, or first turn another "
                "harness's logs into one with `llmmath import`."
            )
        yield from inside
