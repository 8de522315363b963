"""``llmmath merge``: join the run files of separate jobs."""

import argparse

from ..errors import InputError, LLMMathError
from ..files import is_run_file
from ..records import read_run_file, write_run
from ..runs.merging import merge
from ..text import counted, for_terminal, listed
from .options import RUN_ENDINGS, check_out, option

_REPLACED = "this is an earlier merge, and the one that was to replace it was refused"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", metavar="RUN", help="run files with one seed; on overlap the first wins")
    option(parser, "-o --out", "FILE", "write the joined run here", default="merged.jsonl")


def run(args: argparse.Namespace) -> int:
    check_out(args.out, args.runs, *RUN_ENDINGS, is_run=True)
    earlier = read_run_file(args.out) if is_run_file(args.out) else None
    if earlier and not (earlier.end and earlier.end.jobs):  # as in `-o *.jsonl`
        raise InputError(
            f"{args.out} holds a run that is not a merge, and would be lost. "
            "Write to another file, or delete it first."
        )
    try:
        merged, notes = merge([read_run_file(path) for path in args.runs])
    except LLMMathError:
        if earlier and earlier.end:  # CI would judge it in place of this one
            earlier.end.complete, earlier.end.stopped = False, _REPLACED
            write_run(earlier, args.out)
        raise
    write_run(merged, args.out)
    results = merged.results
    summary = (
        f"Merged {counted(len(args.runs), 'file')} into {args.out}: "
        f"{counted(len(results), 'result')} in {counted(len({r.cell for r in results}), 'cell')} "
        f"from {listed(result.model for result in results) or 'no model'}."
    )
    print(for_terminal("\n".join([summary, *notes])))
    return 0
