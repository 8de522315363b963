"""Hold both sides to the same grading, so that a change in it is not taken for the model's."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from ..grading import Grader
from ..grading.results import by_rules, graded_as, settings_of
from ..notes import Note, Option
from ..problems import OWN_SCORER
from ..records import Header, Result
from ..text import counted, listed
from .differences import changed_prompt
from .pairing import Attempts, Pair
from .verdict import Comparison

NOT_AT_HAND = (
    "was graded differently, and cannot be graded again: the run's own grader is not at hand, as "
    "under xdist, or the baseline has only the ends of long replies. Record it again"
)


def graded_alike(
    pair: Pair, header: Header, graders: Mapping[str, Grader], comparison: Comparison
) -> Pair:
    """The pair under the run's grading. The `comparison` gets what there is to say of that."""
    named = (str(result.judge.get("model")) for result in pair.results[1] if result.judge)
    pair, why = _judged_alike(pair, header.settings.judge or next(named, None))
    if why:
        comparison.notes.append(
            f"Both sides are compared by the rules' verdicts and not the judge's, since {why}."
        )
    before = regraded(pair.before, _grading_of(pair.after), graders.get(pair.row.cell))
    if before is None:
        comparison.obstacles.append(f"The baseline of {pair.label} {NOT_AT_HAND}.")
        return pair
    alike = replace(pair, before=before)
    grades = [[(r.outcome, r.grading) for r in each.results[0]] for each in (pair, alike)]
    if grades[0] != grades[1]:
        comparison.notes.append("The grading changed, so the baseline was graded again.")
        right = [sum(r.correct for own in p.before.values() for r in own) for p in (pair, alike)]
        if right[1] < right[0] and changed_prompt(pair.firsts) is not None:
            said = f"The baseline of {pair.label} has replies to another prompt, which the new "
            said += "grading marks down. Record it again with "
            comparison.obstacles.append(Note(said, Option("baseline_update"), "."))
        elif right[1] < right[0] / 2:  # a grader that accepts nothing would pass any model
            said = f"The new grading accepts only {right[1]:,} replies in the baseline of "
            said += f"{pair.label}, where the old accepted {right[0]:,}. Mend it, or record with "
            accept = Option("baseline_update"), " and ", Option("baseline_force")
            comparison.obstacles.append(Note(said, *accept, "."))
    return alike


def regraded(
    before: Attempts, grading: Mapping[str, Any], grader: Grader | None
) -> Attempts | None:
    """A cell's baseline under the run's `grading`. None if that cannot be had."""
    # No setting reaches a problem's own scorer, but a user's grader takes its place.
    settled = [grading] if grading.get("grader") else [grading, {"grader": OWN_SCORER}]
    alike: Attempts = {problem: [] for problem in before}
    for attempt in chain.from_iterable(before.values()):
        # A grader that is at hand reads all that it can, since an edit to it may have gone unseen.
        stands = attempt.grading in settled and (attempt.clipped or not grader)
        if (again := attempt if stands else graded_as(attempt, grading, grader)) is None:
            return None
        alike[attempt.problem_id].append(again)
    return alike


def _grading_of(attempts: Attempts) -> Mapping[str, Any]:
    """A cell's settings, which reach no problem that has a scorer of its own."""
    each = [own[0].grading for own in attempts.values()]
    return next((one for one in each if one.get("grader") != OWN_SCORER), each[0])


def _unseen_by(judge: str | None, results: Iterable[Result]) -> int:
    """How many verdicts might be others if `judge` had been asked about every unsure one."""

    def is_unseen(result: Result) -> bool:
        if "error" in result.judge or not result.judge:
            return judge is not None and not result.sure and result.outcome != "error"
        return bool(result.judge.get("model") != judge)

    return sum(map(is_unseen, results))


def outcome_of(result: Result, judge: str | None) -> bool | None:
    """Whether it is right by the rules or by the `judge`. None if either call gave no reply."""
    if result.outcome == "error" or (judge and _unseen_by(judge, [result])):
        return None
    return (result if judge else by_rules(result)).correct


def by_rules_alone(attempts: Attempts) -> Attempts:
    return {problem: list(map(by_rules, own)) for problem, own in attempts.items()}


def against_judge(
    judge: str | None, before: Attempts, grading: Mapping[str, Any], after: Collection[Result] = ()
) -> str | None:
    """Why the run's `judge` cannot count: what it repairs on one side would pass for a change.

    A cell that stops at its verdict must know beforehand, and gives no results `after`.
    """
    old = list(chain.from_iterable(before.values()))
    named = {str(result.judge.get("model")) for result in old if result.judged}
    judges = sorted(named | {judge} if judge else named)
    settings = {name: value for name, value in grading.items() if value}
    if len(judges) > 1:
        return f"the judges differ ({listed(judges)})"
    if any(settings_of(result) != settings for result in old):
        return "the grading settings differ"
    name = judges[0] if judges else None
    if count := _unseen_by(name, old):
        return (
            f"the baseline has {counted(count, 'unsure verdict')} that the judge has not seen "
            "(record it again with the judge, or use llmmath regrade --judge)"
        )
    if count := _unseen_by(name, after):
        return f"the run has {counted(count, 'unsure verdict')} that {name} has not seen"
    return None if judge or after else "the run has no judge"


def _judged_alike(pair: Pair, judge: str | None) -> tuple[Pair, str | None]:
    """The pair with the judge's verdicts on both sides or on neither, and why if any were lost."""
    after = () if pair.stop or pair.target.rule_out else pair.results[1]
    why = against_judge(judge, pair.before, _grading_of(pair.after), after)
    if why is None:
        return replace(pair, judge=judge), None
    if not any(result.judged for side in pair.results for result in side):
        return pair, None
    return replace(pair, before=by_rules_alone(pair.before), asked=by_rules_alone(pair.asked)), why
