"""``llmmath sample``: list the families, or show or export problems, without a model."""

import argparse
import sys
import textwrap
from collections.abc import Iterator, Sequence

from ..engine.sources import file_of, resolve
from ..errors import InputError
from ..problems import Problem
from ..problems.sampling import is_strategy, sample
from ..reports import problem_files
from ..reports.gallery import describe, gallery
from ..strategies import FAMILIES
from ..strategies.changes import ALL_CHANGES
from ..text import counted, for_terminal
from .options import add_source_arguments, check_out, say

_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser, default_n=_SHOWN, optional=True)
    parser.add_argument("-o", "--out", metavar="FILE", help="write them here, as .csv or .jsonl")
    parser.add_argument(
        "--format",
        choices=problem_files.FORMATS,
        help="print in this format, or write it whatever the name of the file",
    )
    parser.add_argument(
        "--solutions", action="store_true", help="also show worked solutions and tags"
    )
    parser.add_argument(
        "--change", choices=ALL_CHANGES, help="reword each problem in a way that keeps its answer"
    )
    parser.add_argument(
        "--gallery", action="store_true", help="print every family's knobs and examples as Markdown"
    )


def run(args: argparse.Namespace) -> int:
    if args.source is None:
        if args.out or args.format or args.knob or args.change:
            raise InputError("name a family or a file first. `llmmath sample` lists the families.")
        sys.stdout.write(gallery() if args.gallery else "\n".join(_listing()) + "\n")
        return 0
    if args.gallery:
        raise InputError("--gallery covers every family. Leave out the source.")
    format = args.format or (args.out and problem_files.format_of(args.out))
    if args.out:
        check_out(args.out, [file_of(args.source)])
    problems = _changed(_problems(args), args.change)
    if format and any(problem.scorer for problem in problems):
        say("A file cannot hold these problems' scorer. To score a model, give it this source.")
    if args.out:
        problem_files.write_problems(args.out, problems, format)
        say(f"Wrote {counted(len(problems), 'problem')} to {args.out}.")
    elif format:
        sys.stdout.write(problem_files.as_text(problems, format))
    else:
        shown = problems[: args.n or _SHOWN]
        print(for_terminal("\n\n".join(_shown(shown, args.solutions))))
        if len(shown) < len(problems):
            say(f"These are the first {len(shown)} of {len(problems):,}. Give -n for a sample.")
    return 0


def _problems(args: argparse.Namespace) -> list[Problem]:
    """Those that a test with the same source, n and seed would score."""
    source = resolve(args.source, args.knob)
    if args.n is None and not is_strategy(source):
        return list(source)
    return sample(source, args.n or args.default_n, args.seed)


def _changed(problems: list[Problem], change: str | None) -> list[Problem]:
    if change is None:
        return problems
    changed = list(filter(None, map(ALL_CHANGES[change], problems)))
    if not changed:
        raise InputError(f"the change {change!r} applies to none of these problems. Try another.")
    if left_out := len(problems) - len(changed):
        say(f"Left out {counted(left_out, 'problem')} to which {change!r} does not apply.")
    return changed


def _listing() -> Iterator[str]:
    width = max(map(len, FAMILIES)) + 2
    for name, family in FAMILIES.items():
        about = describe(family)
        first, rest = name.ljust(width), " " * width
        yield textwrap.fill(about.summary, 100, initial_indent=first, subsequent_indent=rest)
        yield f"{rest}knobs: {', '.join(about.knobs)}"
    yield "\nvaried:FILE is a data set with other numbers, and gym:NAME one of reasoning-gym's."
    yield "Try: llmmath sample arithmetic --knob digits=4 -n 3"
    yield "`llmmath sample --gallery` explains every knob."


def _shown(problems: Sequence[Problem], in_full: bool) -> Iterator[str]:
    for number, problem in enumerate(problems, 1):
        details = [f"Answer: {problem.answer_text}"]
        if in_full and problem.solution:
            details += ["Solution:", textwrap.indent(problem.solution, "  ")]
        if in_full and problem.tags:
            details.append("Tags: " + ", ".join(f"{k}={v}" for k, v in problem.tags.items()))
        yield f"{number}. {problem.question}\n" + textwrap.indent("\n".join(details), "   ")
