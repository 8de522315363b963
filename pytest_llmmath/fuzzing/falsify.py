"""Find the smallest problem that a model gets wrong."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from ..errors import InputError, OutOfCalls, check_count
from ..problems import Problem
from ..text import counted
from . import FALSIFY_BUDGET, FALSIFY_CONFIRM
from .asking import Asker
from .evidence import Check, Counterexample, Evidence
from .saved import Saved
from .spaces import Case, Space

# Waves do not depend on the run's concurrency, or a search could not be resumed with another.
_FIRST_WAVE, _WIDEST_WAVE = 4, 32
_REPLAYS = 3
_WRONG = Check(lambda problem: [problem], lambda trial: not trial[0].correct)


@dataclass(frozen=True)
class Search:
    """What a search did.

    Attributes:
        problems: How many distinct problems it asked.
        failed: How many of them got a wrong answer at least once.
        saved: How many of them were saved counterexamples.
    """

    counterexample: Counterexample | None
    problems: int
    failed: int
    saved: int
    calls: int

    def finding(self) -> dict[str, Any]:
        """Its part of a line in the run file."""
        if self.counterexample:
            return self.counterexample.finding()
        names = ("problems", "failed", "saved", "calls")
        return {"type": "search", **{name: getattr(self, name) for name in names}}


async def falsify(
    asker: Asker,
    space: Space,
    *,
    budget: int = FALSIFY_BUDGET,
    confirm: int = FALSIFY_CONFIRM,
    seed: int = 0,
    saved: Sequence[Saved] = (),
) -> Search:
    """Replay `saved`, search with half of the budget, then shrink and confirm with the rest."""
    asker.check_budget(budget, attempts=2)
    check_count("confirm", confirm)
    known = [(_restored(each, space), each.shrunk) for each in saved][: budget // asker.each // 2]
    found = None
    with asker.within(budget), suppress(OutOfCalls):
        evidence = Evidence(asker, _WRONG, confirm)
        found = await _replay(evidence, space, known) or await _search(asker, evidence, space, seed)
    if not evidence.problems:  # "no counterexample" would pass for a search that had looked
        raise InputError(
            f"{counted(budget, 'call')} did not finish the first attempts. Raise the budget."
        )
    if found:
        replayed = any(case.problem.id == found.problem.id for case, _ in known)
        found = replace(found, calls=asker.calls, replayed=replayed)
    return Search(found, evidence.problems, evidence.ever_failed, len(known), asker.calls)


def to_save(search: tuple[str, str, str, str], found: Counterexample) -> Saved:
    """The line from which a later search of the same name replays the counterexample."""
    choices, anchor = tuple(found.case.values), found.problem.derived_from or ""
    return Saved(*search, found.question, found.answer, found.shrunk, choices, anchor)


def _restored(saved: Saved, space: Space) -> Case:
    """The family's own problem where it still asks the same, since its answer may be mended."""
    case = space.anchored(saved.anchor).replay(saved.choices) if saved.choices else None
    # The file cannot hold a scorer, and the grader is no stand-in for one.
    if case and (case.problem.question == saved.question or case.problem.scorer):
        return case
    return Case(Problem(saved.question, saved.answer, derived_from=saved.anchor))


async def _replay(
    evidence: Evidence, space: Space, saved: Sequence[tuple[Case, bool]]
) -> Counterexample | None:
    """Confirm the simplest saved case that fails, or go on shrinking it if that was cut short."""
    cases = [case for case, _ in saved]
    unfinished = {case.problem.id for case, shrunk in saved if case.choices and not shrunk}
    # A saved case may fail only now and then, so a few get more than one try.
    for _ in range(_REPLAYS if len(cases) * _REPLAYS <= evidence.room // 2 else 1):
        for case in _simplest_first(cases, await evidence.try_once(cases)):
            cases.remove(case)
            if case.problem.id in unfinished:
                if found := await evidence.minimal(space, case):
                    return found
            elif found := await evidence.confirmed(case):
                return replace(found, shrunk=True)
    return None


async def _search(
    asker: Asker, evidence: Evidence, space: Space, seed: int
) -> Counterexample | None:
    """Ask ever wider waves of new problems, with half of the calls, until a failure holds up."""
    cases = space.cases(seed, with_edges=True)
    left, width = evidence.room * asker.each // 2, _FIRST_WAVE
    while wave := list(islice(cases, max(0, min(width, left // asker.each, evidence.room - 1)))):
        before = asker.calls
        verdicts = await evidence.try_once(wave)
        left, width = left - (asker.calls - before), min(2 * width, _WIDEST_WAVE)
        for case in _simplest_first(wave, verdicts):
            if found := await evidence.minimal(space, case):
                return found
    return None


def _simplest_first(cases: Sequence[Case], verdicts: Sequence[bool]) -> list[Case]:
    failing = [case for case, failed in zip(cases, verdicts, strict=True) if failed]
    return sorted(failing, key=lambda case: (case.size, len(case.problem.question)))
