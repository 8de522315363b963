"""All that is said about one run, for the terminal, a notebook and a pull request.

Every run ends with this, so what only some runs need is imported when one has it.
"""

import math
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from ..models.secrets import redact
from ..notes import Note, Option
from ..records import End, Result, RunFile
from ..stats.paired import Paired, by_rival, overall_change, unsure
from ..stats.score import Score
from ..text import counted
from .document import Bullets, Document, Part, Section, Verbatim, spelled_for
from .formatting import bounds, percent, signed, tally
from .remarks import memorisation_notes, reply_notes, run_notes, symptom_notes
from .rows import ScoreRow, grouped, rows_of
from .searches import search_sections
from .table import score_tables
from .usage import estimate, prompts, usage_section

if TYPE_CHECKING:
    from ..gate.verdict import Comparison

STOPPED = "The gate chose when to stop, so that is no estimate of the accuracy."
_ROWS_TO_SCAN = 4  # a reader finds the lowest of fewer at a glance


def summary(run: RunFile, *, verbose: bool = False) -> Document:
    """With `verbose`, every row of every table."""
    end = run.end or End()
    notes = Section(parts=end.notes)
    if end.dry_run:
        return [*prompts(run, verbose=verbose), *estimate(**end.dry_run), notes]
    if not (run.results or run.findings):
        return [notes]
    measured = run.measured
    rows = rows_of(measured, run.stopped_cells)
    return [
        _headline_section(run, headlines(measured, rows)),
        *_tables(run, rows, verbose),
        Section(parts=[*run_notes(run.results), *memorisation_notes(measured)]),
        *search_sections(run),
        *_checks(run),
        usage_section(end.usage, verbose=verbose),
        notes,
    ]


def _tables(run: RunFile, rows: Sequence[ScoreRow], verbose: bool) -> Document:
    tests = {each.get("test") for each in run.found("benchmark")}
    if not tests:
        return score_tables(rows, verbose=verbose)
    from .benchmarks import benchmark_section

    if not verbose:  # the table of benchmarks says it all, but for paired differences and flips
        others = (r for r in run.measured if r.test not in tests or r.axes or r.first_answer)
        rows = rows_of(others, run.stopped_cells)
    return [benchmark_section(run), *score_tables(rows, verbose=verbose)]


def _checks(run: RunFile) -> Document:
    if not run.findings:
        return []
    from .checks import drift_section, server_section

    return [*map(drift_section, run.found("drift")), *map(server_section, run.found("server"))]


def printed(run: RunFile, comparison: "Comparison | None") -> Document:
    """What a `Run` shows of itself."""
    lack = Section(parts=[shortfall(run)])
    return spelled_for("python", [*summary(run), lack, *verdict(comparison)])


def verdict(comparison: "Comparison | None") -> Document:
    """What the gate found, if there was one."""
    if comparison is None:
        return []
    from .comparison import gate_document  # it imports scipy

    return gate_document(comparison)


def shortfall(run: RunFile, *, with_reason: bool = True) -> str:
    """What an incomplete run lacks, or nothing."""
    end = run.end or End()
    if run.complete or end.stopped_early or end.dry_run:
        return ""
    errors = sum(result.outcome == "error" for result in run.results)
    answers, planned = len(run.results) - errors, end.planned
    lack = f"{answers:,} of {planned:,} answers" if answers < planned else "not every test ran"
    if errors:
        lack += f", and {counted(errors, 'error')}"
    reason = [" It stopped: ", end.stopped] if with_reason and end.stopped else []
    return Note(f"The run is incomplete: {lack}.", *reason)


def how_to_resume(command: Sequence[str], flag: str) -> tuple[str, Verbatim]:
    """`command` again, with its `flag` for the cache set to reuse."""
    kept = [
        word
        for before, word in pairwise(["", *command])
        if flag not in (before, word.partition("=")[0])
    ]
    end = kept.index("--") if "--" in kept else len(kept)
    kept[end:end] = [flag, "reuse"]
    return "Finish it, without paying for any reply again:", Verbatim(redact(shlex.join(kept)))


class Headline(NamedTuple):
    """One rival's scored results. `paired` sets them against those of the first rival."""

    name: str
    score: Score
    rows: Sequence[ScoreRow]
    paired: Paired | None = None

    @property
    def is_stopped(self) -> bool:
        return any(row.is_stopped for row in self.rows)


def headlines(measured: Sequence[Result], rows: Sequence[ScoreRow]) -> list[Headline]:
    """One for each model, or for each setting that is compared. `rows` are those of `measured`."""
    lines: list[Headline] = []
    for name, own in by_rival(measured).items():
        ids = set(map(id, own))
        own_rows = [row for row in rows if id(row.first) in ids]
        # A score keeps what it has worked out, so that of a lone row is shared with the table.
        line = Headline(name, Score(own) if own_rows[1:] else own_rows[0].score, own_rows)
        if lines and not (line.is_stopped or lines[0].is_stopped):
            line = line._replace(paired=overall_change(lines[0].score, line.score))
        lines.append(line)
    return lines


def _headline_section(run: RunFile, lines: Sequence[Headline]) -> Section:
    is_mixed = run.mixes_benchmarks
    parts: list[Part] = []
    for line in lines:
        own = line.score.results
        has_figure = not (is_mixed or line.is_stopped)
        notes = [
            *reply_notes(own, run.verdict),
            *_doubts(own, has_figure),
            *_rows_to_look_at(line.rows if has_figure else []),
        ]
        result = _result(line, lines[0], is_mixed) + _stored_note(own, run)
        parts += [f"{line.name}: {result}", Bullets(notes)]
    for found in grouped((r for r in run.results if r.searched), lambda result: result.model):
        parts += [f"{found[0].model}, in searches: {note}" for note in symptom_notes(found)]
    return Section(parts=parts)


def _result(line: Headline, first: Headline, is_mixed: bool) -> str:
    score = line.score
    replies = counted(score.n, "reply", "replies")
    if not score.n:
        return "no reply to grade"
    if line.is_stopped and not is_mixed:
        return f"{tally(score)} replies correct. {STOPPED}"
    if is_mixed:
        return f"{replies}, scored for each benchmark on its own"
    text = f"{percent(score.accuracy)} correct, 95% CI {bounds(score.interval)}, from {replies}"
    if line.paired:
        change = line.paired.change
        other = first.name.removeprefix(f"{score.results[0].model}, ")
        text += f"; {signed(change.value)} points against {other}"
        if abs(score.accuracy - first.score.accuracy - change.value) >= 0.0005:
            text += f" on the {counted(change.n, 'problem')} that both answered"
        text += "" if change.is_clear else ", within the noise"
    return text


def _stored_note(results: Sequence[Result], run: RunFile) -> str:
    """Ends a headline, since a score of stored replies is that of the model as it was then."""
    if not (count := sum(bool(result.reused) for result in results)):
        return ""
    used, age = run.end.usage.get(results[0].model) if run.end else None, ""
    with suppress(TypeError, ValueError):  # another program's file may have no such dates
        times = run.header.started, used and used.oldest_reused
        started, oldest = (datetime.fromisoformat(each or "") for each in times)
        age = f", up to {_age((started - oldest).total_seconds())} old"
    return f" ({counted(count, 'stored reply', 'stored replies')} reused{age})"


def _age(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(max(1, math.ceil(seconds / 60)), "minute")


def _doubts(results: Sequence[Result], has_figure: bool) -> Iterator[str]:
    if errors := sum(result.outcome == "error" for result in results):
        yield f"No score includes the {counted(errors, 'request')} that got no reply."
    if doubt := unsure(results):
        between = f"the score could be {percent(doubt.low)} to {percent(doubt.high)}"
        effect = between if has_figure else "the scores could be a little off"
        verdicts = counted(doubt.n, "unsure verdict")
        yield Note(f"With {verdicts}, {effect}. ", Option("judge"), " settles them.")


def _rows_to_look_at(rows: Sequence[ScoreRow]) -> Iterator[str]:
    scored = [row for row in rows if row.score.n]
    if len(scored) >= _ROWS_TO_SCAN and len({row.score.accuracy for row in scored}) > 1:
        lowest = min(scored, key=lambda row: row.score.accuracy)
        yield f"Lowest: {lowest.title}, at {percent(lowest.score.accuracy)}."
    # A reference among another rival's rows is the headline's own comparison.
    changes = [(row.change, row) for row in scored if row.reference in rows]
    drops = [(change.value, row) for change, row in changes if change and change.interval.high < 0]
    if drops:
        drop, row = min(drops, key=lambda pair: pair[0])
        yield f"Largest drop from the default: {row.title}, by {-drop * 100:.1f} points."
