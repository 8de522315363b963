"""``llmmath export``: write training data that holds no problem of the evaluation."""

import argparse
import sys
from collections.abc import Iterator

from hypothesis.strategies import SearchStrategy

from .. import datasets
from ..engine.sources import file_of, resolve
from ..errors import MOST_RESULTS, InputError
from ..files import is_run_file, write_whole
from ..problems.sampling import Problems, at_most
from ..records import read_run_file, to_line
from ..settings import whole_number
from ..text import counted, for_terminal, one_line
from ..training import export as training
from ..training.held_out import HeldOut
from .options import add_source_arguments, check_out, option

_NOTHING = "none"
_ADVICE = {
    training.IN_EVALUATION: "Export other problems than those that are excluded.",
    training.NO_SOLUTION: "Add --answer-only to train on bare answers.",
    training.NO_PROGRAM: "Use --format chat, or a source that has programs.",
    training.TOO_LONG: "Raise --max-length.",
    training.UNSOLVABLE: "Add --keep-unanswerable to train on these too.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "SOURCE can also be a run file, whose failures are exported."
    add_source_arguments(parser, default_n=1000)
    add = parser.add_argument
    option(parser, "-o --out", "FILE", "write JSON Lines here (default: standard output)")
    add(
        "--format",
        choices=list(training.FORMATS),
        default="chat",
        help="chat messages (the default), or question, code and answer",
    )
    add(
        "--exclude",
        action="append",
        default=[],
        metavar="SOURCE",
        help="the evaluation to keep out: a run file, a data set or a family; repeatable",
    )
    held = "of each family, keep out the first N problems that a test gets"
    option(parser, "--hold-out", "N", held, whole_number(0, MOST_RESULTS), default=1000)
    longest, usual = "drop records of more than N characters", training.ExportRules.max_length
    option(parser, "--max-length", "N", longest, whole_number(1), default=usual)
    add("--answer-only", action="store_true", help="keep problems that have no worked solution")
    add("--keep-unanswerable", action="store_true", help="keep problems with no unique answer")


def run(args: argparse.Namespace) -> int:
    if args.out:
        check_out(args.out, map(file_of, [args.source, *args.exclude]), ".jsonl", ".json")
    from_run = is_run_file(args.source)
    source = _failures(args) if from_run else resolve(args.source, args.knob)
    evaluation = HeldOut()
    notes = [_exclude(spec, evaluation, args) for spec in args.exclude if spec != _NOTHING]
    n = args.n
    if isinstance(source, SearchStrategy):
        n = n or args.default_n
        if args.hold_out:
            notes.append(_hold_out(args.source, source, evaluation, args))
    rules = training.ExportRules(
        args.format, args.max_length, args.answer_only, args.keep_unanswerable
    )
    done = training.export(source, rules, evaluation, n, args.seed)
    if not done.records:
        lines = ["nothing is left to export.", *_dropped(done), *notes, _advice(done, source)]
        raise InputError("\n".join(lines).strip())
    if args.out:
        write_whole(args.out, map(to_line, done.records))
    else:
        sys.stdout.writelines(map(to_line, done.records))
    wrote = counted(len(done.records), f"{args.format.removesuffix('s')} record")
    lines = [f"Wrote {wrote} to {args.out or 'standard output'}.", *_dropped(done), *notes]
    if n and len(done.records) < n:
        lines.append(f"That is fewer than {n:,}: the source has no more to give.")
    if from_run:
        lines.append(
            f"These are problems of {args.source}. A model that is trained on them must not be "
            "scored against that run, or with its seed."
        )
    elif not notes:
        lines.append("Nothing was kept out. Name the evaluation with --exclude.")
    print(for_terminal("\n".join(lines)), file=sys.stdout if args.out else sys.stderr)
    return 0


def _failures(args: argparse.Namespace) -> Problems:
    if args.knob:
        raise InputError(f"{args.source} is a run file, which has no knobs. Leave out --knob.")
    problems = training.failures(read_run_file(args.source))
    if not problems:
        raise InputError(f"{args.source} has no failures to learn from. Give a harder run.")
    if not args.exclude:
        raise InputError(
            f"the failures of {args.source} are problems of that evaluation, so training on them "
            "spoils it. Name the evaluation that will judge the trained model, such as a run with "
            f"another --llmmath-seed: --exclude RUN. If there is none, say --exclude {_NOTHING}."
        )
    return problems


def _exclude(spec: str, evaluation: HeldOut, args: argparse.Namespace) -> str:
    """Add a source's problems to the evaluation, and say what that covers."""
    warning = ""
    held: set[tuple[str, str | None]]
    if is_run_file(spec):
        earlier = read_run_file(spec)
        held = {(result.question, result.answer) for result in earlier.results}
        if not held:
            raise InputError(f"{spec} has no results, so it excludes nothing. Give a full run.")
        if not earlier.complete:
            warning = " That run is incomplete: the problems that it never reached may be here."
    else:
        try:
            source = resolve(spec)
        except InputError as refusal:
            held = {(question, None) for question in _bare_questions(spec, refusal)}
        else:
            if isinstance(source, SearchStrategy):
                return _hold_out(spec, source, evaluation, args)
            held = {(problem.question, problem.answer_text) for problem in source}
    evaluation.add(held)
    return f"Kept out {counted(len(held), 'problem')} of {spec}, with near copies.{warning}"


def _bare_questions(spec: str, refusal: InputError) -> list[str]:
    """An evaluation without usable answers, such as a competition's test file, still counts."""
    try:
        return [question for _, question in datasets.questions(spec)]
    except InputError:
        raise refusal from None


def _hold_out(spec: str, family: Problems, evaluation: HeldOut, args: argparse.Namespace) -> str:
    seeds = sorted({0, args.seed})
    for seed in seeds:
        first = at_most(family, args.hold_out, seed)
        evaluation.add([(problem.question, problem.answer_text) for problem in first])
    return (
        f"Kept out the first {counted(args.hold_out, 'problem')} of {spec} under seed "
        f"{' and '.join(map(str, seeds))}. For a test with other knobs or another seed, "
        "--exclude its run file."
    )


def _dropped(done: training.Export) -> Iterator[str]:
    yield f"Dropped {counted(done.dropped.total(), 'problem')}{':' if done.dropped else '.'}"
    for reason, count in done.dropped.most_common():
        yield f"  {count:,} {reason}, such as: {one_line(done.examples[reason], 60)}"


def _advice(done: training.Export, source: Problems) -> str:
    # What is in the evaluation is dropped first, so any other reason is the one to act on.
    reasons = sorted(done.dropped, key=lambda r: (r == training.IN_EVALUATION, -done.dropped[r]))
    if reasons == [training.IN_EVALUATION] and isinstance(source, SearchStrategy):
        return "The family is small. Widen its range, or lower --hold-out to your test's n."
    return _ADVICE.get(reasons[0], "") if reasons else ""
