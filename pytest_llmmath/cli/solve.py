"""``llmmath solve``: answer a competition file within a time limit."""

import argparse
import asyncio
import signal
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import datasets, methods, sandbox
from ..engine.config import RunConfig
from ..engine.session import Session
from ..engine.sources import file_of
from ..errors import MOST_SAMPLES, InputError, LLMMathError
from ..methods import METHOD_NAMES, Method, Workplace, named_method
from ..methods.competition import FALLBACK, TURNS, Competition, Entry
from ..models.limits import LONGEST_SILENCE
from ..models.model import Model
from ..notes import Note, spelled
from ..reports.formatting import dollars
from ..reports.usage import basis
from ..settings import merged_params, whole_number
from ..text import counted, for_terminal, one_line
from .options import add_settings, check_out, config_from, duration, option, say

_SETTINGS = (
    *("model", "api_base", "api", "identity", "param", "litellm", "seed", "allow_unsandboxed"),
    *("dry_run", "budget", "price", "cache", "dir", "concurrency", "rpm", "tpm", "timeout"),
    *("reply_timeout", "stream", "retries"),
)
_TIME_IS_UP = "the time limit was reached."
_GRACE_AFTER_SIGNAL = 5.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = partial(option, parser)
    one, zero = whole_number(1, MOST_SAMPLES), whole_number(0)
    parser.add_argument("file", metavar="FILE", help="problems with ids; answers are not needed")
    add("-o --out", "FILE", "write the id,answer file here", Path, default="submission.csv")
    add("--time-limit", "TIME", "for the whole run: 90s, 30m or 9h", duration, default="9h")
    add("--method", "NAME", f"final, or {METHOD_NAMES}", default="cot")
    add("--samples", "N", f"most samples in each vote: 1, or {TURNS} for final", one)
    add("--solved", "FILE", "solved problems to retrieve examples from")
    add("--modulus", "M", "reduce answers by this; 0 does not", zero, default=1000)
    add_settings(parser, *_SETTINGS)


def _method(name: str, solved: str | None) -> Method:
    """The method of one sample."""
    if name == "final":
        return methods.final_turn(solved)
    try:
        named_method(name)
    except InputError as error:
        advice = "Or choose final. --samples adds a vote, and --solved adds retrieval."
        raise InputError(f"{error} {advice}") from None
    return named_method(name, solved)


def run(args: argparse.Namespace) -> int:
    """Return 1 if the provider failed or the budget ran out. Running out of time is no failure."""
    try:
        return _run(args, time.monotonic())
    except LLMMathError as error:
        raise InputError(_for_command(error)) from None
    finally:
        sandbox.close_shared()


def _run(args: argparse.Namespace, began: float) -> int:
    config = config_from(args, _SETTINGS)
    if len(config.model) != 1:
        raise InputError("name the one model that is to answer, with --model NAME.")
    spec = config.bind(config.named_models[0])
    competition = _competition(args, config)
    # A request that hangs, or never ends, must not hold its slot for the time of many problems.
    share = args.time_limit * min(1, config.concurrency / max(1, len(competition.entries)))
    timeout = config.timeout or min(LONGEST_SILENCE, 2 * share)
    reply_timeout = config.reply_timeout or timeout + 2 * share
    session = Session(replace(config, timeout=timeout, reply_timeout=reply_timeout), _say)
    session.check(spec, competition.params)
    if competition.method.prepare:
        if not (args.dry_run or competition.out.exists()):
            competition.save()  # an index can take minutes, and a kill may come first
        competition.method.prepare(competition.workplace)
    most = len(competition.entries) * competition.samples * (competition.method.most_calls or 1)
    _say(
        f"{counted(len(competition.entries), 'problem')}, method {args.method}, "
        f"{counted(competition.samples, 'sample')} each: at most {counted(most, 'call')}"
    )
    if args.dry_run:
        session.run(_rehearse(competition, session, spec))
        return 0
    competition.save()
    clock, signalled = _Clock(began, args.time_limit, session, competition), 0
    try:
        session.run(_compete(competition, session, spec, clock), _GRACE_AFTER_SIGNAL)
    except KeyboardInterrupt as interrupt:
        signalled = 128 + signal.Signals[str(interrupt) or "SIGINT"]
    status = _report(competition, session, spec, time.monotonic() - began)
    return signalled or status


def _competition(args: argparse.Namespace, config: RunConfig) -> Competition:
    method = _method(args.method, args.solved)
    check_out(str(args.out), map(file_of, filter(None, [args.file, args.solved])), ".csv")
    entries = [Entry(*row) for row in datasets.questions(args.file)]
    return Competition(
        entries,
        args.out,
        method,
        samples=args.samples or (TURNS if args.method == "final" else 1),
        modulus=args.modulus,
        seed=config.seed,
        params=merged_params(dict(config.param)),
        workplace=Workplace(config.directory, config.allow_unsandboxed),
    )


class _Clock:
    """Stops sending ahead of the limit, so that replies in flight can still arrive and count."""

    def __init__(self, began: float, limit: float, session: Session, run: Competition) -> None:
        self._session, self._run, self._began = session, run, began
        self._last_request = began + limit - min(60, 0.1 * limit)
        self._end = began + limit - min(5, 0.05 * limit)
        self._next_report = began + 30

    def is_up(self) -> bool:
        now = time.monotonic()
        if now >= self._last_request:
            self._session.stop(_TIME_IS_UP)
        if now >= self._next_report:
            self._next_report = now + 30
            entries = self._run.entries
            answered = sum(entry.answer is not None for entry in entries)
            settled = sum(entry.finished for entry in entries)
            _say(f"{now - self._began:,.0f} s: {answered:,} answered, {settled:,} finished")
        return now >= self._end


async def _compete(run: Competition, session: Session, spec: Model, clock: _Clock) -> None:
    try:
        await run.run(partial(session.ask, spec), clock.is_up)
    finally:
        await session.close(0)


async def _rehearse(run: Competition, session: Session, spec: Model) -> None:
    assert session.dry_run
    await asyncio.gather(*run.jobs(partial(session.ask, spec)))
    tally = session.dry_run.tallies[spec.name]
    print(
        f"dry run: {counted(tally.calls, 'call')} ({tally.reused:,} more are stored), about "
        f"{tally.input_tokens:,} tokens in and {tally.output_tokens:,} out, {_usd(tally.cost)}.\n"
        "That assumes no vote ends early and no tool is used. Nothing was sent or written."
    )
    if tally.calls:
        print(basis(spec.name, vars(tally)))


def _report(run: Competition, session: Session, spec: Model, seconds: float) -> int:
    usage = session.usage()[spec.name]
    fallbacks = [entry.id for entry in run.entries if entry.answer is None]
    failed = [entry for entry in run.entries if entry.error]
    unfinished = sum(not entry.finished for entry in run.entries)
    lines = [
        f"{run.out}: {counted(len(run.entries), 'row')}, "
        f"{len(run.entries) - len(fallbacks):,} answered, {counted(len(fallbacks), 'fallback')}",
        f"{counted(usage.calls or 0, 'call')} and {usage.reused:,} reused, "
        f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out, "
        f"{_usd(usage.cost)}, {seconds:,.0f} s",
    ]
    if fallbacks:
        lines.append(f"no integer answer, so {FALLBACK}: {one_line(', '.join(fallbacks))}")
    if cut_off := sum(entry.cut_off for entry in run.entries):
        lines.append(f"cut off with no answer: {counted(cut_off, 'sample')}. Raise max_tokens.")
    print(for_terminal("\n".join(lines)))
    reason = session.stopped if unfinished else None
    if failed:
        _say(f"requests failed for {counted(len(failed), 'problem')}: " + failed[0].error)
    if reason:
        resume = "" if session.config.cache == "off" else " Resume with --cache reuse."
        stop = "" if reason.endswith(".") else "."
        _say(f"{counted(unfinished, 'problem')} unfinished: " + reason + stop + resume)
    if silent := reason == _TIME_IS_UP and not (usage.calls or usage.reused):
        _say("no reply arrived in time. Check the endpoint, or raise --time-limit.")
    return int(bool(failed) or silent or reason not in (None, _TIME_IS_UP))


def _usd(cost: float | None) -> str:
    return "cost unknown" if cost is None else dollars(cost)


def _for_command(message: object) -> str:
    return spelled(Note(message).naming("repeats", "samples"), "command")


def _say(line: str) -> None:
    say(_for_command(line))
