"""``llmmath drift``: record a known-good model's log probabilities, and check a set-up on them."""

import argparse
from functools import partial
from pathlib import Path

from ..drift import SETTINGS, asking, on_model
from ..engine.config import errors_for
from ..reports.checks import drift_section
from ..reports.document import Section
from ..settings import amount
from .options import add_settings, config_from, option, say, show

_SETTINGS = ("model", *SETTINGS)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    text = "record a known-good set-up; recording another into the same file teaches it the noise"
    record = actions.add_parser("record", help=text, description=text)
    option(record, "-o --out", "FILE", "the reference", Path, required=True, dest="file")
    record.add_argument("--replace", action="store_true", help="start the reference anew")
    text = "compare a set-up with the reference, and exit 1 if it has drifted"
    check = actions.add_parser("check", help=text, description=text)
    check.add_argument("file", metavar="FILE", type=Path, help="the reference")
    option(check, "--limit", "NATS", "most drift that passes, in place of the reference's", amount)
    for action in (record, check):
        add_settings(action, *_SETTINGS)


@errors_for("command")
def run(args: argparse.Namespace) -> int:
    config = config_from(args, _SETTINGS)
    if args.action == "check":
        found = on_model(config, partial(asking.check, file=args.file, limit=args.limit), say)
        show([drift_section(found.finding())])
        return int(not found.passed)
    done = on_model(config, partial(asking.record, file=args.file, replace=args.replace), say)
    show([Section(parts=[done.statement, *done.notes])])
    return 0
