"""Grade a recorded `Result`: by the rules, a user's grader or a judge, and again later."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from ..errors import InputError
from ..problems import OWN_SCORER
from ..records import OUTCOMES, Outcome, Regraded, Result, RunFile
from ..replies.answer_field import marked_field
from .comparison.scalars import checked_tolerance
from .extraction import extract
from .verdict import Distances, Grade, distances, verdict_on

Grader: TypeAlias = Callable[[str, str, str], bool | Grade]
"""A user's own grader: ``(response, answer, question)``."""

VERSION = 5
"""Goes up whenever a response can get another verdict, so that older runs are graded again."""

_TOLERANCES = {"tolerance", "abs_tolerance"}


def graded(result: Result, grader: Grader | None = None) -> Result:
    """The result with its verdict filled in, under the settings in ``result.grading``.

    A provider's error stays as it is. So does a result that names a user's grader, unless that
    grader is passed: ours would silently give another score.
    """
    if result.outcome == "error" or (grader is None and result.grading.get("grader")):
        return result
    response, name = result.response, result.grading.get("field")
    if name:
        response = marked_field(response, name, result.tool_calls)
    verdict = _by_user(response, result, grader) if grader else _built_in(response, result)
    # A span in the field alone would point at the wrong place in the whole reply.
    return with_judgement(_with_verdict(result, replace(verdict, span=None) if name else verdict))


def _with_verdict(result: Result, verdict: Grade) -> Result:
    return replace(
        result,
        outcome=verdict.outcome,
        predicted=verdict.predicted,
        rule=verdict.rule,
        sure=verdict.sure,
        span=verdict.span,
        edit_distance=verdict.edit_distance,
        relative_edit_distance=verdict.relative_edit_distance,
        relative_distance=verdict.relative_distance,
    )


def _built_in(response: str, result: Result) -> Grade:
    settings = result.grading
    allowed = checked_tolerance(settings.get("tolerance"), settings.get("abs_tolerance"))
    strict, cut_off = bool(settings.get("strict")), result.cut_off or result.filtered
    reasoned = any(entry.get("reasoning") for entry in result.transcript[-1:])
    verdict = verdict_on(
        response, result.answer, result.question, allowed, strict, cut_off, reasoned
    )
    if result.filtered and verdict.outcome == "truncated":
        return Grade("no_answer", rule="filtered")  # more tokens would not have helped
    return verdict


class _ReplyText(str):
    """A reply's text as a user's grader gets it, with its tool calls in OpenAI's form."""

    tool_calls: Sequence[Mapping[str, Any]] = ()


def _by_user(text: str, result: Result, grader: Grader) -> Grade:
    """The user's verdict. A bare bool gets the predicted answer from our extraction."""
    response = _ReplyText(text)
    response.tool_calls = result.tool_calls
    verdict = grader(response, result.answer, result.question)
    if isinstance(verdict, Grade) and verdict.outcome in OUTCOMES:
        return verdict
    if not _is_bool(verdict):
        raise InputError(
            f"the grader {getattr(grader, '__name__', grader)} returned {verdict!r:.60}. "
            "Return True, False or a Grade."
        )
    cut_off = result.cut_off or result.filtered
    strict = bool(result.grading.get("strict"))
    found = extract(text, result.question, strict=strict, truncated=cut_off)
    if found.text is None:
        missed: Outcome = "truncated" if result.cut_off else "wrong"
        return Grade("correct" if verdict else missed, rule="grader")
    apart = distances(found.text, result.answer)
    return Grade("correct" if verdict else "wrong", found.text, "grader", found.span, *apart)


def _is_bool(value: object) -> bool:
    """Comparisons in NumPy and SymPy give their own kinds of bool."""
    return type(value).__name__ in ("bool", "bool_", "BooleanTrue", "BooleanFalse")


def settings_of(result: Result) -> dict[str, Any]:
    """Its grading settings, in the form in which they are recorded with a judge's verdict."""
    return {name: value for name, value in result.grading.items() if value}


def with_judgement(result: Result) -> Result:
    """A result that the rules have just graded, with the verdict in ``result.judge`` if it stands.

    It stands while the rules are unsure, under the settings at which the judge was asked.
    """
    judge = result.judge
    if not judge:
        return result
    if result.sure or judge.get("settings", {}) != settings_of(result):
        return replace(result, judge={})
    if "outcome" not in judge:
        return result
    outcome, predicted = judge["outcome"], judge.get("predicted")
    apart = Distances()
    if predicted is not None:
        is_exact = _TOLERANCES.isdisjoint(settings_of(result))
        apart = distances(predicted, result.answer, equal=outcome == "correct" and is_exact)
    span = result.span if predicted == result.predicted else None
    judge = {**judge, "rules_outcome": result.outcome, "rules_predicted": result.predicted}
    verdict = Grade(outcome, predicted, "judge", span, *apart)
    return _with_verdict(replace(result, judge=judge), verdict)


def by_rules(result: Result) -> Result:
    """The result with the outcome that it had before a judge settled it."""
    if not result.judged:
        return result
    outcome, predicted = result.judge["rules_outcome"], result.judge.get("rules_predicted")
    return replace(result, outcome=outcome, predicted=predicted, rule="", sure=False, judge={})


@dataclass(frozen=True)
class Regrader:
    """Grades a result under its own settings, but for `changes`. False or "" removes one.

    An error stays as it is. So does the verdict of a user's grader, unless there is a `grader`.
    """

    changes: Mapping[str, Any] = field(default_factory=dict)
    grader: Grader | None = None

    def __call__(self, result: Result) -> Result:
        if result.outcome == "error" or (result.grading.get("grader") and not self.grader):
            return result
        merged = {**result.grading, **self.changes}
        # A tolerance of 0 stays, since it allows no rounding.
        settings = {n: v for n, v in merged.items() if v or (n in _TOLERANCES and v is not None)}
        if (again := graded_as(result, settings, self.grader)) is None:
            raise InputError(
                "a baseline has only the ends of long replies, and this grading may need all of "
                "them. Grade the run file that it was made from, or record it again."
            )
        return again


def graded_as(result: Result, settings: Mapping[str, Any], grader: Grader | None) -> Result | None:
    """The result under exactly these `settings`.

    None if that takes a user's `grader` that is absent, or more of a reply than a baseline kept.
    """
    if settings.get("grader") and not grader:
        return None
    if result.clipped and (grader or not _needs_only_ends(result.grading, settings)):
        return None
    if settings != result.grading:
        result = replace(result, grading=settings)
    return graded(result, grader)


def _needs_only_ends(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """Whether the parts of a long reply that did for the `old` grading will do for the `new`."""
    graders = {old.get("grader"), new.get("grader")} - {None, OWN_SCORER}
    return not graders and (old.get("grader") == OWN_SCORER or old.get("field") == new.get("field"))


def with_grades(run: RunFile, results: list[Result]) -> RunFile:
    """The run with `results` that the current grader gave, which its header then says."""
    header = replace(run.header, versions=run.header.versions | {"grader": VERSION})
    return replace(run, header=header, results=results)


def with_current_grader(run: RunFile) -> RunFile:
    """The run, graded again if another version graded it. ``regraded`` in the header says so."""
    if (version := run.header.grader) in (None, VERSION):
        return run
    new = with_grades(run, list(map(Regrader(), run.results)))
    changed = sum(a.outcome != b.outcome for a, b in zip(run.results, new.results, strict=True))
    new.header.regraded = Regraded(version, changed)
    return new


def under_one_grader(runs: Sequence[RunFile]) -> tuple[list[RunFile], list[str]]:
    """The runs, graded again if their graders differ, and a note if so."""
    if len({str(run.header.grader) for run in runs if run.header.grader is not None}) <= 1:
        return list(runs), []
    note = "The runs had different graders, so the current one graded them all."
    return list(map(with_current_grader, runs)), [note]
