"""``llmmath compare``: gate one run file against another."""

import argparse
from dataclasses import fields
from typing import Any

from ..engine.config import read_keywords
from ..errors import LLMMathError
from ..files import write_whole
from ..gate.comparison import compare_with
from ..gate.policy import Policy
from ..notes import spelled
from ..reports.comparison import gate_document, refusal
from ..reports.document import spelled_for
from ..reports.render.markdown import append_step_summary, comment
from ..runs import read_run
from ..settings import whole_number
from .options import add_settings, check_out, option, show

_SETTINGS = [each.name for each in fields(Policy)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "baseline", metavar="BASELINE", help="the earlier run file, a baseline, or a folder of them"
    )
    add("run", metavar="RUN", help="the run file to judge")
    option(
        parser,
        "--flips",
        "N",
        "newly wrong problems to show (default: 1, or 5 with -v)",
        whole_number(0),
    )
    add("-v", "--verbose", action="store_true", help="show every row and every note")
    option(parser, "--markdown", "FILE", "write a summary for a pull request here")
    add_gate_options(parser)


def add_gate_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the gate", "A share or ratio is written 0.2 or 20%.")
    add_settings(group, *_SETTINGS)


def gate_settings(args: argparse.Namespace) -> dict[str, Any]:
    """Those that the command line gives, which win over the ones that the run recorded."""
    return read_keywords({name: getattr(args, name) for name in _SETTINGS})


def run(args: argparse.Namespace) -> int:
    if args.markdown:
        check_out(args.markdown, [args.baseline, args.run], ".md")
    try:
        given, judged = gate_settings(args), read_run(args.run)
        comparison = compare_with(args.baseline, judged, Policy.recorded(judged.header, **given))
    except LLMMathError as error:
        if args.markdown:  # CI would post the last run's verdict
            write_whole(args.markdown, comment(refusal(spelled(error, "command"))))
        raise
    document = gate_document(comparison, args.flips)
    show(document, verbose=args.verbose)
    summary = comment(spelled_for("command", document))
    if args.markdown:
        write_whole(args.markdown, summary)
    append_step_summary(summary)
    return 0 if comparison.passed else 1
