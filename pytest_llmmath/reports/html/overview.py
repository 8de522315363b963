"""The top of the page: what is wrong with the runs, the headline scores, and their source."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import PurePath
from statistics import median
from typing import TYPE_CHECKING

from ...analysis.pooling import Pooled
from ...gate.grounds import faults
from ...records import OUTCOMES, RunFile
from ...stats.paired import by_rival
from ...stats.score import Asked, Score
from ...text import counted, one_line, shortened
from ..checks import server_banner, server_tone
from ..document import Bullets, Fields, Section, Styled
from ..formatting import as_float, dollars, percent
from ..usage import usage_section

if TYPE_CHECKING:
    from ...gate.verdict import Comparison

OUTCOME_NAMES = dict(
    zip(OUTCOMES, ("correct", "wrong", "no answer", "cut off", "provider error"), strict=True)
)


def outcomes(score: Score) -> Iterator[tuple[str, int, float, float]]:
    """Each outcome that occurred, with its count and its stretch of a bar of length 100."""
    start = 0.0
    for outcome in OUTCOMES:
        if count := score.counts[outcome]:
            length = 100 * count / len(score.results)
            yield outcome, count, round(start, 3), round(length, 3)
            start += length


def totals(score: Score) -> Iterator[tuple[str, str]]:
    def known(field: str) -> list[float]:
        """Empty if any value is unknown, since a partial sum would pass for the whole."""
        values = [as_float(getattr(r, field)) for r in score.results if r.outcome != "error"]
        return [] if None in values else [value or 0.0 for value in values]

    yield "problems", f"{len(score.by_problem):,}"
    yield "replies", f"{score.n:,}"
    if score.flip_rate is not None:
        yield "flip rate", percent(score.flip_rate)
    if costs := known("cost"):
        yield "their cost", dollars(sum(costs))
    if any(seconds := known("seconds")):
        yield "median time", f"{median(seconds):.2f} s"


def heading(pool: Pooled, is_history: bool) -> str:
    """The models that the page is about."""
    named = [*(r.model for r in pool.results), *(each.get("model") for each in pool.findings)]
    models = list(dict.fromkeys(str(model) for model in named if model))
    if len(models) <= 3:
        return ", ".join(models) or "No results"
    return f"{models[0]} to {models[-1]}" if is_history else counted(len(models), "model")


def verdict(pool: Pooled, comparison: "Comparison | None") -> str:
    """The word that starts the title of the browser's tab. No pass may hide a failure."""
    if not all(each.get("passed") for each in pool.found("drift")):
        return "Drifted"
    if comparison and not comparison.passed:
        return "Failed" if comparison.verdict == "fail" else "Undecided"
    if "bad" in map(server_tone, pool.found("server")):
        return "Server fault"
    if pool.found("counterexample"):
        return "Counterexample"
    return "Passed" if comparison else ""


def byline(pool: Pooled, has_verdict: bool) -> Iterator[str]:
    """`has_verdict` says that the page opens on a gate or on a history."""
    has_checks = pool.found("drift") or pool.found("server")
    if pool.results or not has_checks:
        yield counted(len(pool.results), "result")
    if len(pool.runs) > 1:
        yield f"from {counted(len(pool.runs), 'run')}"
    else:
        facts = dict(_particulars(pool.runs[0]))
        yield from filter(None, [facts.get("started")])
        yield from (f"{name} {facts[name][:12]}" for name in ("seed", "commit") if name in facts)
    if not (has_verdict or has_checks):
        was_gated = pool.found("decision")
        yield (
            "give --baseline to show the gate's verdict"
            if was_gated
            else "no baseline, so no verdict"
        )


def banners(pool: Pooled) -> list[Section]:
    """What the page says first, after the gate's verdict."""
    drifts = pool.found("drift")
    drifted = [each for each in drifts if not each.get("passed")]
    statements = [f"{each.get('model')}: {each.get('statement')}" for each in drifted or drifts]
    advice = dict.fromkeys(str(each.get("advice") or "") for each in drifted)
    failures = list(map(_failure, pool.found("counterexample")))
    cautions = list(_cautions(pool))
    sections = [
        *map(server_banner, pool.found("server")),
        Section(
            f"Drift check {'FAILED' if drifted else 'passed'}.",
            [Bullets(statements), *advice],
            "bad" if drifted else "good",
            key="drift-verdict",
        ),
        Section(
            f"The searches found {counted(len(failures), 'counterexample')}.",
            [Bullets(failures, 3), Styled("See how to find them again.", place="findings")],
            "bad",
            key="found",
        ),
        Section("Read these scores with care.", [Bullets(cautions)], "warn", key="cautions"),
    ]
    return [section for section in sections if section.parts[0]]


def _failure(found: Mapping[str, object]) -> str:
    question = shortened(str(found.get("question")), 160)
    answer, got = (shortened(str(found.get(k) or "no answer"), 40) for k in ("answer", "predicted"))
    return f"{question} Expected {answer}, but {found.get('model')} gave {got}."


def _cautions(pool: Pooled) -> Iterator[str]:
    """Whatever makes the scores less than they seem."""
    for run in pool.runs:
        name = "The run" if len(pool.runs) == 1 else f"The run {name_of(run)}"
        if not run.complete:
            yield f"{name} {faults(run)[0]}. Its scores cover only the problems that were answered."
    if errors := [result for result in pool.results if result.outcome == "error"]:
        cause = f" The first: {one_line(errors[0].error, 300)}" if errors[0].error else ""
        yield f"{counted(len(errors), 'provider error')}, left out of every accuracy.{cause}"
    asked = [
        {Asked.of(r).without({"model", "cell"}) for r in own}
        for own in by_rival(pool.measured).values()
    ]
    if any(each != asked[0] for each in asked):
        yield "Not all were asked the same problems, so the overall scores cannot be compared."


def name_of(run: RunFile) -> str:
    return PurePath(run.path).name or run.header.id or "unnamed"


def _started(run: RunFile) -> str:
    """``2026-03-01 14:05 UTC``, or whatever else the header holds."""
    text = run.header.started or ""
    return f"{text[:10]} {text[11:16]} UTC" if text.endswith(("+00:00", "Z")) else text


def _particulars(run: RunFile) -> list[tuple[str, str]]:
    seconds = as_float(run.end.seconds) if run.end else None
    facts = {
        "id": run.header.id,
        "started": _started(run) or None,
        "took": None if seconds is None else f"{seconds:,.1f} s",
        "seed": run.header.seed,
        "commit": run.header.commit,
        "settings": _given(asdict(run.header.settings)),
        "versions": run.header.versions or None,
    }
    return [(name, readable(value)) for name, value in facts.items() if value is not None]


def _given(settings: object, depth: int = 3) -> object:
    """Without those that are unset or empty."""
    if not (isinstance(settings, Mapping) and depth):
        return settings
    inner = {name: _given(value, depth - 1) for name, value in settings.items()}
    return {name: value for name, value in inner.items() if value not in (None, [])} or None


def readable(value: object, depth: int = 4) -> str:
    """A JSON value for a reader."""
    if isinstance(value, Mapping) and depth:
        inner = ", ".join(f"{key} = {readable(item, depth - 1)}" for key, item in value.items())
        return inner if depth == 4 else f"({inner})"
    if isinstance(value, list | tuple) and depth:
        return f"[{', '.join(readable(item, depth - 1) for item in value)}]"
    return one_line(str(value), 400)


def run_section(run: RunFile) -> Section:
    title = name_of(run) + " (incomplete)" * (not run.complete)
    usage = usage_section(run.end.usage if run.end else {})
    return Section(title, [Fields(_particulars(run)), *usage.parts])
