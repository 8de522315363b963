"""``llmmath fuzz-server``: find the traffic under which a server's right answers turn wrong."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..engine import sources
from ..engine.config import errors_for
from ..engine.session import Session
from ..errors import InputError
from ..fuzzing import SERVER_BUDGET, SERVER_LENGTH
from ..fuzzing.saved import FAULTS_FILE_NAME, LOCK_NAME
from ..fuzzing.server import fuzz_server
from ..fuzzing.server.findings import EITHER
from ..fuzzing.server.search import Plan
from ..models.backends import route_of
from ..models.prices import estimate
from ..models.routes import Route, check_can_be_probed
from ..notes import Note, Option
from ..reports.checks import server_section
from ..reports.document import Document, Section
from ..reports.formatting import dollars
from ..reports.usage import usage_section
from ..settings import whole_number
from ..stats.score import known_sum
from ..text import counted
from .options import add_settings, check_out, config_from, option, say, show

_SETTINGS = (
    *("model", "models", "api_base", "param", "seed", "dry_run", "budget", "price"),
    *("concurrency", "rpm", "tpm", "timeout", "dir"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, count = partial(option, parser), whole_number(1)
    parser.add_argument(
        "source",
        metavar="SOURCE",
        nargs="?",
        help="your own problems, as for `llmmath run` (default: sums and numbers to recall)",
    )
    add("--calls", "N", "most requests, shrinking included", count, default=SERVER_BUDGET)
    add("--length", "TOKENS", "the longest prompt", count, default=SERVER_LENGTH)
    add("-o --out", "FILE", "write a script that shows the faults, such as repro.py", Path)
    text = "where faults and accepted limits are kept"
    add("--file", "FILE", text, Path, default=FAULTS_FILE_NAME)
    text = "record what may be the model's own doing as its known limits, and do not fail on it"
    parser.add_argument("--accept", action="store_true", help=text)
    add_settings(parser, *_SETTINGS)


@errors_for("command")
def run(args: argparse.Namespace) -> int:
    """Return 1 on a fault, and 2 if the requests did not suffice to tell."""
    config = config_from(args, _SETTINGS)
    if len(config.named_models) != 1:
        raise InputError("name one model of the server, with ", Option("model", "NAME"), ".")
    model = config.bind(config.named_models[0])
    if args.out:
        inputs = [str(args.file), args.source and sources.file_of(args.source)]
        check_out(str(args.out), inputs, ".py")
    problems = sources.resolve(args.source) if args.source else None
    limits = args.calls, args.length, config.seed, config.concurrency
    plan = Plan(problems, *limits, model.params, args.accept)
    if config.dry_run:
        show(_estimate(plan, route_of(model)))
        return 0
    session = Session(replace(config, cache="off"), say)
    work = fuzz_server(
        partial(session.ask, model),
        model,
        plan,
        file=args.file,
        out=args.out,
        lock=config.directory / LOCK_NAME,
        notify=say,
    )
    found = session.run(work, grace=0)
    advice = []
    if found and not args.out:
        advice.append("-o repro.py writes a script that shows it, for a bug report.")
    if any(fault.blame == EITHER for fault in found):
        advice.append("On a build that you trust, --accept records the model's own limits.")
    findings = server_section(found.finding() | {"model": model.name})
    show([findings, usage_section(session.usage(), verbose=False), Section(parts=advice)])
    return 1 if found else 2 * bool(found.doubt)


def _estimate(plan: Plan, route: Route) -> Document:
    check_can_be_probed(route)
    guesses = [estimate(route, request) for request in plan.rehearsal()]
    read = sum(each.input_tokens for each in guesses)
    written = sum(each.output_tokens for each in guesses)
    cost = known_sum(each.cost for each in guesses)
    note = Note(
        f"Dry run: nothing was sent. The run would make at most {counted(plan.budget, 'request')}, "
        f"of up to {plan.length:,} tokens each: about {read:,} tokens in and {written:,} out, "
        f"{'cost unknown' if cost is None else dollars(cost)}. Shrinking a fault of length can "
        "take more tokens, and ",
        Option("budget", "USD"),
        " sets a hard limit.",
    )
    return [Section(parts=[note])]
