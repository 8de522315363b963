"""Hold both sides to the same grading, so that a change in it is not taken for the model's."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from ..grading import Grader
from ..grading.results import by_rules, graded_as, needs_only_ends, settings_of
from ..problems import OWN_SCORER
from ..records import Result
from ..text import counted, listed
from .pairing import Attempts, Pair

NOT_AT_HAND = (
    "was graded differently, and cannot be graded again: the run's own grader is not at hand, as "
    "under xdist, or the baseline has only the ends of long replies. Record it again"
)


def regraded(
    before: Attempts, grading: Mapping[str, Any], grader: Grader | None
) -> Attempts | None:
    """A cell's baseline under the run's `grading`. None if that cannot be had."""
    alike: Attempts = {}
    for problem, attempts in before.items():
        differing = [each for each in attempts if each.grading != grading]
        if any(each.clipped and not needs_only_ends(each.grading, grading) for each in differing):
            return None
        is_settled = not differing and any(each.clipped for each in attempts)
        own = attempts if is_settled else graded_as(attempts, grading, grader)
        if own is None:
            return None
        alike[problem] = own
    return alike


def grading_of(attempts: Attempts) -> Mapping[str, Any]:
    """A cell's settings, which reach no problem that has a scorer of its own."""
    each = [own[0].grading for own in attempts.values()]
    return next((one for one in each if one.get("grader") != OWN_SCORER), each[0])


def unseen_by(judge: str | None, results: Iterable[Result]) -> int:
    """How many verdicts might be others if `judge` had been asked about every unsure one."""

    def is_unseen(result: Result) -> bool:
        if "error" in result.judge or not result.judge:
            return judge is not None and not result.sure and result.outcome != "error"
        return bool(result.judge.get("model") != judge)

    return sum(map(is_unseen, results))


def outcome_of(result: Result, judge: str | None) -> bool | None:
    """By the rules alone, or by a `judge`. None is a provider's error, or that judge's."""
    if result.outcome == "error" or (judge and unseen_by(judge, [result])):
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
    judges = sorted({str(r.judge.get("model")) for r in old if r.judged} | {judge} - {None})  # type: ignore[type-var]
    settings = {name: value for name, value in grading.items() if value}
    if len(judges) > 1:
        return f"the judges differ ({listed(map(str, judges))})"
    if any(settings_of(result) != settings for result in old):
        return "the grading settings differ"
    name = judges[0] if judges else None
    if count := unseen_by(name, old):
        return (
            f"the baseline has {counted(count, 'unsure verdict')} that the judge has not seen "
            "(record it again with the judge, or use llmmath regrade --judge)"
        )
    if count := unseen_by(name, after):
        return f"the run has {counted(count, 'unsure verdict')} that {name} has not seen"
    return None if judge or after else "the run has no judge"


def judged_alike(pair: Pair, judge: str | None) -> tuple[Pair, str | None]:
    """The pair with the judge's verdicts on both sides or on neither, and why if any were lost."""
    after = () if pair.stop or pair.target.rule_out else pair.results[1]
    why = against_judge(judge, pair.before, grading_of(pair.after), after)
    if why is None:
        return replace(pair, judge=judge), None
    if not any(result.judged for side in pair.results for result in side):
        return pair, None
    return replace(pair, before=by_rules_alone(pair.before), asked=by_rules_alone(pair.asked)), why
