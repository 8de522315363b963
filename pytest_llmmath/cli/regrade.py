"""``llmmath regrade``: grade a run file, a harness's log or a table of responses again."""

import argparse
import asyncio
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from decimal import Decimal
from typing import Any

from ..engine.config import SETTINGS, RunConfig, errors_for
from ..engine.judging import MOST_CALLS, is_unsettled
from ..engine.run_log import keep_out_of_git
from ..engine.session import Session
from ..errors import InputError
from ..files import is_run_file, write_csv, write_whole
from ..grading import graded
from ..grading.results import by_rules, with_grades
from ..notes import Note, Option
from ..problems import OWN_SCORER
from ..records import Result, RunFile, to_line, write_run
from ..reports.document import Document, Section, unwrapped
from ..reports.regrading import VerdictChanges
from ..reports.remarks import judge_note
from ..reports.usage import estimate, usage_section
from ..text import counted, csv_text
from .options import RUN_ENDINGS, add_settings, check_out, config_from, show
from .responses import NewGrade, add_response_options, open_sources, regraded, summary

_RUN_COLUMNS = ("test", "model", "family", "context", "method", "problem_id", "repeat", "adaptive")
# Those of a run that also serve a judge.
_SETTINGS = (
    *("judge", "models", "api_base", "api", "param", "litellm", "dry_run", "budget", "price"),
    *("cache", "dir", "concurrency", "rpm", "tpm", "timeout", "retries"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a run file, a harness's log, or a table of responses")
    target = parser.add_mutually_exclusive_group().add_argument
    target("-o", "--out", metavar="FILE", help="write the new grades here, as .jsonl or .csv")
    target("--in-place", action="store_true", help="write them to the run file itself")
    add_response_options(parser)
    add_settings(parser.add_argument_group("a judge"), *_SETTINGS)


def run(args: argparse.Namespace) -> int:
    is_run, is_csv = is_run_file(args.file), (args.out or "").lower().endswith(".csv")
    if args.in_place and not is_run:
        raise InputError("--in-place is only for run files. Write the grades with --out FILE.")
    judge = _judge_from(args)
    notes: list[str] = []
    sources = open_sources([args.file], args, notes)
    if args.out:
        endings = [*(RUN_ENDINGS if is_run else [".jsonl"]), ".csv"]
        inputs = [source.path for source in sources]
        check_out(args.out, inputs, *endings, is_run=is_run and not is_csv)
    changes: Iterable[NewGrade] = regraded(sources, args)
    if judge:  # all is read first, so that a bad row stops the command before any call
        changes = list(changes)
        settled = judge.settled([change.new for change in changes])
        if judge.is_dry_run:
            show(judge.document)
            return judge.status
        changes = [c._replace(new=new) for c, new in zip(changes, settled, strict=True)]
    tally = VerdictChanges(args.show)
    changes = _tallied(changes, tally, len(sources) > 1)
    if old := sources[0].run:
        changes = list(changes)
        notes += _left_alone(old, changes)
    out = args.file if args.in_place else args.out
    if not out:
        deque(changes, maxlen=0)
    elif is_csv:
        write_csv(out, csv_text(list(map(_record, changes))))
    elif old:
        write_run(with_grades(old, [change.new for change in changes]), out)
    else:
        write_whole(out, map(to_line, map(_record, changes)))
    wrote = unwrapped([f"Wrote {out}."] if out else [])
    show([*summary(sources, tally, notes), *(judge.document if judge else ()), wrote])
    return judge.status if judge else 0


def _tallied(
    changes: Iterable[NewGrade], tally: VerdictChanges, name_files: bool
) -> Iterator[NewGrade]:
    for change in changes:
        tally.add(change.old, change.new, change.source.path * name_files)
        yield change


def _left_alone(run: RunFile, changes: Sequence[NewGrade]) -> Iterator[str]:
    kept = Counter(
        new.grading["grader"]
        for _, old, new in changes
        if new is old.result and new.outcome != "error"
    )
    if scored := kept.pop(OWN_SCORER, 0):
        yield f"Kept the outcome of {counted(scored, 'result')} that {OWN_SCORER} gave."
    for grader, count in kept.items():
        yield (
            f"Kept the outcome of {counted(count, 'result')} that your grader {grader} gave. "
            f"To run it again, add --grader MODULE:{grader}."
        )
    if not run.complete:
        yield "The run is incomplete, so these are not its full scores."
    others = "benchmark", "decision", "skipped"
    if searched := [each for each in run.findings if each["type"] not in others]:
        yield f"Left {counted(len(searched), 'finding')} of searches as recorded."


def _record(change: NewGrade) -> dict[str, Any]:
    """A graded response, then what says which it is: its cell, or its row's other values."""
    source, old, new = change
    record: dict[str, Any] = {
        "question": new.question,
        "response": new.response,
        "answer": new.answer,
        "predicted": new.predicted,
        "outcome": new.outcome,
        "correct": new.correct,
        "rule": new.rule,
        "earlier": old.earlier,
        "finish_reason": new.finish_reason,
        "sure": new.sure,
        "rules_outcome": by_rules(new).outcome,
    }
    if source.run:
        return record | {name: getattr(new, name) for name in _RUN_COLUMNS}
    record |= {"place": old.place, "column": new.test} | ({"model": new.model} if new.model else {})
    for name, cell in old.row.cells.items() if old.row else ():
        if name not in source.columns and name.lower() not in record and not isinstance(cell, list):
            record[name] = float(cell) if isinstance(cell, Decimal) and cell.is_finite() else cell
    return record


@errors_for("command")
def _judge_from(args: argparse.Namespace) -> "_CommandJudge | None":
    config = config_from(args, _SETTINGS)
    if config.judge:
        return _CommandJudge(config)
    for name in _SETTINGS:
        if getattr(config, name) != SETTINGS[name].default and getattr(config, name) != []:
            raise InputError(Option(name), " is for the judge. Add --judge MODEL.")
    return None


class _CommandJudge:
    """Making one checks its key, its price and the store.

    Attributes:
        document: What to print, once `settled` has run.
        status: The command's exit status.
    """

    def __init__(self, config: RunConfig) -> None:
        assert config.judge is not None
        self.is_dry_run = config.dry_run
        self.document: Document = []
        self.status = self._done = 0
        # There is no other model here, so every setting is the judge's.
        config = replace(config, judge=config.complete(config.judge))
        self._session = Session(config)
        assert self._session.judging is not None
        self._judging = self._session.judging
        self._judging.check()
        with suppress(OSError):  # there is no folder if nothing is stored
            keep_out_of_git(config.directory)

    def settled(self, results: Sequence[Result]) -> list[Result]:
        """The results, with the judge's verdicts as far as it gave them."""
        name = self._judging.judge.name
        results = [
            graded(replace(each, judge={})) if each.judge.get("model", name) != name else each
            for each in results
        ]
        places = [
            place
            for place, each in enumerate(results)
            if is_unsettled(each) and "undecided" not in each.judge
        ]
        stopped = self._ask(results, places)
        failed = any("error" in results[place].judge for place in places)
        if dry_run := self._judging.dry_run:
            tallies = {model: asdict(tally) for model, tally in dry_run.tallies.items()}
            more = f"A verdict can take {MOST_CALLS} calls, of which only the first is counted."
            self.document = [*estimate(tallies, 0, 0), Section(parts=[more])]
            return results
        remarks = [
            judge_note(results) if places else "No unsure verdict was left for the judge.",
            Note("The judge stopped: ", stopped) if stopped else "",
            "Add --cache reuse to ask only about the rest." if failed else "",
        ]
        self.document = [
            Section(parts=remarks),
            usage_section(self._session.usage() if places else {}),
        ]
        asked = [results[place] for place in places] or [each for each in results if each.judge]
        is_useless = bool(asked) and not any(result.judged for result in asked)
        self.status = self.status or int(failed or is_useless)
        return results

    def _ask(self, results: list[Result], places: list[int]) -> str | None:
        """Settle these `places` of `results`. Returns why the calls stopped, if they did."""

        async def settle(place: int) -> None:
            results[place] = await self._judging.settle(results[place], place)
            self._done += 1

        async def settle_all() -> None:
            await asyncio.gather(*map(settle, places))

        if not self.is_dry_run:
            self._session.progress.start(lambda: (self._done, 0, len(places)))
        try:
            self._session.run(settle_all())
        except KeyboardInterrupt:
            self.status = 130
        return self._session.stopped
