"""``llmmath analyze``: pool runs, break them down, and say what is significant."""

import argparse
import sys
from pathlib import Path

from ..analysis.factors import FIELDS, METRICS
from ..analysis.study import Analysis, analyze_runs
from ..errors import InputError
from ..files import write_csv, write_whole
from ..records import read_run_file
from ..reports import analysis as tables
from ..reports import paper_tables
from ..reports.document import Bullets, titled
from ..reports.render.latex import latex
from ..reports.render.markdown import markdown
from ..reports.render.terminal import terminal
from ..settings import ratio
from ..text import csv_text
from .options import check_out, option, say, terminal_width

_FORMATS = {".txt": "text", ".csv": "csv", ".md": "markdown", ".tex": "latex"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", metavar="RUN", help="run files, which are pooled")
    add(
        "--by",
        action="append",
        default=[],
        metavar="FACTOR",
        help=f"any tag, or one of {', '.join(FIELDS)}. Repeat it for more tables, or cross "
        "factors as in operation,steps (default: those that the runs support)",
    )
    metrics = f"{', '.join(METRICS)}; repeatable (default: accuracy)"
    option(parser, "--metric", "NAME", metrics, action="append")
    option(parser, "--alpha", "RATE", "the false-alarm rate, over all tests", ratio, default=0.05)
    add("-v", "--verbose", action="store_true", help="also the tables behind a comparison")
    add("--pool-models", action="store_true", help="average over models, not one table for each")
    add("--all-pairs", action="store_true", help="show every pair, not only the ten clearest")
    add(
        "--layout",
        choices=("analysis", "red-teaming"),
        default="analysis",
        help="red-teaming gives the tables of Buszydlik et al. in place of the tests",
    )
    add("--format", choices=_FORMATS.values(), default="text", help="how to print (default: text)")
    add(
        "-o",
        "--out",
        action="append",
        default=[],
        metavar="FILE",
        help=f"also write a file, by its ending: {', '.join(_FORMATS)}; repeatable",
    )


def run(args: argparse.Namespace) -> int:
    for out in args.out:
        check_out(out, args.runs)
    files = {out: _format_of(out) for out in args.out}
    if args.layout == "red-teaming" and (args.by or args.metric or args.pool_models):
        raise InputError(
            "the red-teaming layout has fixed rows and columns. "
            "Leave out --by, --metric and --pool-models."
        )
    runs, metrics = list(map(read_run_file, args.runs)), args.metric or "accuracy"
    analysis = analyze_runs(runs, args.by, metrics, alpha=args.alpha, pool_models=args.pool_models)
    for out, format in files.items():
        write = write_csv if format == "csv" else write_whole
        write(out, _rendered(analysis, args, format, 100))
        say(f"Wrote {out}.")
    sys.stdout.write(_rendered(analysis, args, args.format, terminal_width()))
    return 0


def _format_of(path: str) -> str:
    if format := _FORMATS.get(Path(path).suffix.lower()):
        return format
    raise InputError(f"cannot tell the format of {path}. End its name in {', '.join(_FORMATS)}.")


def _rendered(analysis: Analysis, args: argparse.Namespace, format: str, width: int) -> str:
    paper = args.layout == "red-teaming"
    if format == "csv":
        return csv_text(
            paper_tables.records(analysis.results) if paper else tables.records(analysis)
        )
    if paper:
        notes = titled("Notes", [Bullets(analysis.notes)])
        document = [*paper_tables.document(analysis.results), notes]
    else:
        was_asked = bool(args.by or args.metric or args.all_pairs)
        document = [*tables.document(analysis, all_pairs=args.all_pairs, was_asked=was_asked)]
    if format == "text":
        return terminal(document, width, verbose=args.verbose) + "\n"
    return markdown(document) if format == "markdown" else latex(document)
