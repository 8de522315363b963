"""The table to set beside a model card: avg@k, pass@k, maj@k and the published score."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..records import Result, RunFile
from ..stats.paired import setting_of
from ..stats.published import Published, margin, most_noise, verdict
from ..stats.score import Score
from ..text import counted
from .document import Section, Styled, Table, Text, Tone
from .formatting import NONE, bounds, percent, tally, tokens
from .rows import grouped, is_stopped

_TONES: dict[str, Tone] = {"agrees": "good", "lower": "bad"}


@dataclass(frozen=True)
class BenchmarkRow:
    """One cell that measured a named benchmark, or that has a published score.

    Attributes:
        size: How many problems the benchmark has.
        k: The attempts that most problems got.
        margin: How far the accuracy and `published` may differ by chance.
        verdict: As `stats.published.verdict` gives it. Empty if no published score was weighed.
        notes: Whole sentences: the likely cause of a difference, and what is missing.
    """

    name: str
    model: str
    score: Score
    size: int
    k: int
    published: float | None
    margin: float | None
    verdict: str
    notes: tuple[str, ...]


def benchmark_rows(run: RunFile) -> list[BenchmarkRow]:
    records = {(each.get("test"), each.get("model")): each for each in run.found("benchmark")}
    cells: dict[tuple[Any, Any], list[Result]] = defaultdict(list)
    for result in run.measured if records else ():
        cells[result.test, result.model].append(result)
    names = Counter((record.get("name"), model) for (_, model), record in records.items())
    rows = []
    for (test, model), record in records.items():
        # One benchmark under several prompts or methods is told apart by its tests, and one test
        # in unlike runs by its axes.
        name = record.get("name") if names[record.get("name"), model] == 1 else record.get("cell")
        settings = grouped(cells[test, model], setting_of)
        for own in settings:
            if (score := Score(own)).n:
                setting = f", {setting_of(own[0])}" * (len(settings) > 1)
                rows.append(_row(f"{name or test}{setting}", record, score))
    return rows


def _row(name: str, record: Mapping[str, Any], score: Score) -> BenchmarkRow:
    problems = len(score.by_problem)
    size = record["size"] if isinstance(record.get("size"), int) else problems
    k = Counter(map(len, score.by_problem.values())).most_common(1)[0][0]
    published = Published.read(record["published"]) if record.get("published") else None
    notes, noise, said = [], None, ""
    if score.error:
        notes.append(f"{counted(score.error, 'request')} failed, and count in no figure.")
    if isinstance(record.get("skipped"), int) and record["skipped"]:
        notes.append(f"Left out {counted(record['skipped'], 'row')} that could not be read.")
    # Those that a run reaches before it stops are no fair sample: contests start easy.
    unfinished = isinstance(record.get("planned"), int) and problems < 0.98 * record["planned"]
    if published and unfinished:
        notes.append("Not every problem was graded, so the published score is not weighed.")
    elif published:
        noise = margin(score, published, size)
        said = verdict(score.accuracy, published, noise)
        if said == "cannot tell":
            more = "all the problems" if problems < size else "each problem more often"
            notes.append(
                f"The noise of {noise * 100:.1f} points could hide a real difference from the "
                f"published score. Ask {more}: agreeing takes a noise of at most "
                f"{most_noise(published) * 100:.1f}."
            )
        elif said != "agrees":
            others = {f"maj@{k}": score.maj_at(k), f"pass@{k}": score.pass_at(k)} if k > 1 else {}
            gap = score.accuracy - published.accuracy
            notes.append(" ".join(_causes(score, record, gap, noise, others)))
    accuracy = published.accuracy if published else None
    model = str(record.get("model"))
    return BenchmarkRow(name, model, score, size, k, accuracy, noise, said, tuple(notes))


def _causes(
    score: Score,
    record: Mapping[str, Any],
    gap: float,
    noise: float,
    others: Mapping[str, float],
) -> Iterator[str]:
    """The causes that are large enough to close the gap, or else what is left to suspect."""
    yield f"{abs(gap) * 100:.1f} points {'below' if gap < 0 else 'above'} the published score."
    cut_off, unanswered = score.truncated / score.n, score.no_answer / score.n
    if gap < 0 and cut_off + unanswered >= -gap - noise:
        if 3 * cut_off >= unanswered:
            yield f"Likely cause: {percent(cut_off)} of replies were cut off. Raise max_tokens."
        if 3 * unanswered >= cut_off:
            yield (
                f"Likely cause: {percent(unanswered)} of replies have no answer. "
                "Read some, and check that the prompt asks for one."
            )
        return
    published = score.accuracy - gap
    for label, value in others.items():
        if abs(value - published) <= noise:
            yield f"The published score is near our {label}, so check what it measures."
            break
    if gap > 0:
        yield "Likely cause: the prompt, or a grader there that misses right answers."
    elif any(map(record.get, ("system", "template", "shots"))):
        yield "Likely cause: the prompt or the sampling. Compare the dry run's with the card's."
    else:
        yield "Likely cause: the prompt. Give the card's template, system prompt and shots."


def benchmark_section(run: RunFile) -> Section:
    rows = benchmark_rows(run)
    if not rows:
        return Section()
    models = list(dict.fromkeys(result.model for result in run.results))
    rows.sort(key=lambda row: models.index(row.model))
    notes = [
        f"{row.name}{f', {row.model}' * (len(models) > 1)}: {note}"
        for row in rows
        for note in row.notes
    ]
    cells = [_cells(row, is_stopped(row.score, run.stopped_cells)) for row in rows]
    groups = [row.model for row in rows] if len(models) > 1 else ()
    table = Table(list(cells[0]), [list(each.values()) for each in cells], groups)
    return Section(parts=[table.without_blanks(NONE), *notes])


def _cells(row: BenchmarkRow, stopped: bool) -> dict[str, Text]:
    score, problems = row.score, len(row.score.by_problem)
    return {
        "benchmark": Styled(row.name, replies=score.results),
        "problems": f"{problems:,}" + f" of {row.size:,}" * (problems < row.size),
        "k": str(row.k),
        "avg@k": tally(score) if stopped else percent(score.accuracy),
        "95% CI": NONE if stopped else bounds(score.interval),
        "pass@k": percent(score.pass_at(row.k)) if row.k > 1 and not stopped else NONE,
        "maj@k": percent(score.maj_at(row.k)) if row.k > 1 and not stopped else NONE,
        "tokens": tokens(score.results),
        "cut\noff": percent(score.cut_off_rate or None),
        "no\nanswer": percent(score.no_answer / score.n or None),
        "published": percent(row.published),
        "noise": NONE if row.margin is None else f"±{row.margin * 100:.1f}",
        "verdict": Styled(row.verdict, tone=_TONES.get(row.verdict, "warn"))
        if row.verdict
        else NONE,
    }
