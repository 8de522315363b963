"""``llmmath report``: write run files as one HTML page."""

import argparse
import os

from ..analysis.pooling import Pooled
from ..errors import InputError, LLMMathError
from ..gate.comparison import compare_with
from ..gate.policy import Policy
from ..gate.verdict import Comparison
from ..notes import spelled
from ..records import RunFile, read_run_file
from ..reports.html import write_html, write_refusal
from ..reports.plots import save_plots
from ..runs.merging import merge
from ..text import counted, for_terminal
from .compare import add_gate_options, gate_settings
from .options import check_out, option

_VERDICTS = {"pass": "passed", "fail": "FAILED", "undecided": "is UNDECIDED"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", metavar="RUN", help="run files, which are pooled")
    option(parser, "-o --out", "FILE", "write the report here", default="report.html")
    add("--plots", metavar="DIR", help="also save every plot there, as SVG and PNG")
    add("--typeset-all", action="store_true", help="typeset every formula, however many")
    add("--baseline", metavar="PATH", help="show the gate's verdict against this file or folder")
    add_gate_options(parser)


def run(args: argparse.Namespace) -> int:
    given = gate_settings(args)
    if given and not args.baseline:
        raise InputError(f"--{next(iter(given)).replace('_', '-')} needs --baseline FILE.")
    check_out(args.out, [*args.runs, args.baseline], ".html")
    if args.baseline:
        runs, comparison = _judged(args)
    else:
        runs, comparison = [read_run_file(path) for path in args.runs], None
    write_html(runs, args.out, comparison, typeset_all=args.typeset_all)
    verdict = f" The gate {_VERDICTS[comparison.verdict]}." if comparison else ""
    print(for_terminal(f"Wrote {args.out}.{verdict}"))
    if args.plots:
        plots = save_plots(Pooled.of(runs).in_checkpoint_order(), args.plots)
        print(for_terminal(f"Wrote {counted(plots, 'plot')} to {args.plots}, as SVG and PNG."))
    return 0


def _judged(args: argparse.Namespace) -> tuple[list[RunFile], Comparison]:
    try:
        runs = [read_run_file(path) for path in args.runs]
        if len(runs) > 1:  # the gate judges one run, and the page must show that same one
            merged = merge(runs)
            runs = [merged.run]
            for note in merged.notes:
                print(for_terminal(note))
        policy = Policy.recorded(runs[0].header, **gate_settings(args))
        return runs, compare_with(args.baseline, runs[0], policy)
    except LLMMathError as error:
        if os.path.isfile(args.out):
            write_refusal(args.out, spelled(error, "command"))
        raise
