"""``llmmath benchmarks``: list the named benchmarks, or describe some."""

import argparse
import json
from dataclasses import asdict

from ..benchmarks import BENCHMARKS, Benchmark, named
from ..reports.document import Section, Table
from ..reports.render.terminal import terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", metavar="NAME", nargs="*", help="show all about these")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    chosen = [named(name) for name in args.names]
    if args.json:
        print(json.dumps([asdict(each) for each in chosen or BENCHMARKS.values()], indent=2))
    elif chosen:
        print("\n\n".join(map(_described, chosen)))
    else:
        print(_listing())
    return 0


def _listing() -> str:
    rows = [
        (each.name, f"{each.size:,}", str(each.repeats), each.repository, each.licence)
        for each in BENCHMARKS.values()
    ]
    header = "name", "problems", "repeats", "on the hub", "licence"
    table = Table(header, rows, text_columns=(0, 3, 4))
    more = "`llmmath benchmarks NAME` shows one's citation and prompt."
    return terminal([Section(parts=[table]), Section(parts=[more])], width=200)


def _described(benchmark: Benchmark) -> str:
    facts = {
        "problems": [f"{benchmark.size:,}"],
        "from": benchmark.hub,
        "examples": benchmark.train or ["none"],
        "licence": [benchmark.licence],
        "cite": [benchmark.citation],
        "repeats": [str(benchmark.repeats)],
        "template": [benchmark.template.replace("\n", "\\n")],
    }
    lines = (
        f"  {'' if number else label:10}{value}"
        for label, values in facts.items()
        for number, value in enumerate(values)
    )
    return "\n".join([f"{benchmark.name}: {benchmark.title}", *lines])
