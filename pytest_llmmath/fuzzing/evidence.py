"""From one wrong reply to a counterexample: repeat it, shrink it and confirm it.

A model's replies vary, so each step asks as often as the variation seen so far demands.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from ..errors import OutOfCalls
from ..problems import Problem
from ..records import Result
from ..text import one_line
from .asking import Asker
from .shrinking import Shrinker
from .spaces import Case, Space

Trial: TypeAlias = Sequence[Result]

# A failure is confirmed if at least this share of new trials repeat it.
_CONFIRMING_SHARE = 0.3
_RECHECKS = 3
# A case is tried until one that fails would pass every time with no more than this chance.
_MISSED, _MOST_TRIES = 0.03, 5
_RECORDED = (
    *("question", "answer", "response", "predicted"),
    *("wrong", "asked", "calls", "replayed", "shrunk"),
)


@dataclass(frozen=True, repr=False)
class Counterexample:
    """A failure, with the evidence for it.

    Attributes:
        result: One attempt that failed.
        wrong, asked: How many of the attempts that confirmed it failed, and how many there were.
            The attempt that singled it out is not among them.
        calls: All the calls of the search.
        replayed: It comes from the file of saved counterexamples.
        shrunk: False if the calls ran out while simpler problems were still to be tried.
        change, original: For a metamorphic check, the change and the attempt before it. `wrong`
            then counts the pairs whose answers differed.
        case: What the search replays it from.
    """

    problem: Problem
    result: Result
    wrong: int
    asked: int
    case: Case = field(compare=False)
    calls: int = 0
    replayed: bool = False
    shrunk: bool = True
    change: str = ""
    original: Result | None = None

    @classmethod
    def of(cls, result: Result, *, calls: int, shrunk: bool) -> "Counterexample":
        """A failure that was seen once, and not asked again."""
        problem = Problem(result.question, result.answer)
        return cls(problem, result, 1, 1, Case(problem), calls, shrunk=shrunk)

    @property
    def question(self) -> str:
        return self.result.question

    @property
    def answer(self) -> str:
        return self.result.answer

    @property
    def predicted(self) -> str | None:
        return self.result.predicted

    @property
    def response(self) -> str:
        return self.result.response

    def finding(self) -> dict[str, Any]:
        """Its part of a line in the run file."""
        finding = {"type": "counterexample", **{name: getattr(self, name) for name in _RECORDED}}
        finding["outcome"] = self.result.outcome
        if "first_mistake" in self.result.notes:
            finding["first_mistake"] = self.result.notes["first_mistake"]
        if self.original:
            finding |= {
                "change": self.change,
                "original_question": self.original.question,
                "original_predicted": self.original.predicted,
            }
        return finding

    def __repr__(self) -> str:
        got = _said(self.result)
        verdict = f"got {got}, wrong"
        if self.original:
            verdict = f"got {_said(self.original)} before {self.change} and {got} after, differs"
        return (
            f'Counterexample("{one_line(self.question, 110)}", expected '
            f"{one_line(self.answer, 30)}, {verdict} in {self.wrong} of {self.asked})"
        )


def _said(result: Result) -> str:
    return one_line(result.predicted or "no answer", 30)


@dataclass(frozen=True)
class Check:
    """What a model is tried on.

    Attributes:
        problems: What one trial of a problem asks, which is nothing where the check does not apply.
        size: How many problems a trial asks.
    """

    problems: Callable[[Problem], Sequence[Problem]]
    failed: Callable[[Trial], bool]
    size: int = 1


class Evidence:
    """The trials of one check. It trusts single replies until the model is seen to vary."""

    def __init__(self, asker: Asker, check: Check, confirm: int) -> None:
        self._asker, self._check = asker, check
        # Confirming may take a third of the budget at most.
        self._confirm = max(1, min(confirm, self.room // 3))
        self._verdicts: dict[str, list[bool]] = defaultdict(list)
        self._shown: dict[str, Trial] = {}
        self._flukes: set[str] = set()
        self._passes_needed = self._failures_needed = 1

    @property
    def room(self) -> int:
        """How many more trials the budget covers."""
        return self._asker.room // self._check.size

    @property
    def problems(self) -> int:
        """How many distinct cases have had a trial."""
        return sum(map(bool, self._verdicts.values()))

    @property
    def ever_failed(self) -> int:
        return len(self._shown)

    async def try_once(self, cases: Sequence[Case]) -> list[bool]:
        """Whether each case fails in a new trial. All are asked at once."""
        size = self._check.size
        asked = [each for case in cases for each in self._check.problems(case.problem)]
        results = await self._asker.ask(asked)
        return [self.add(case, results[n * size : (n + 1) * size]) for n, case in enumerate(cases)]

    def add(self, case: Case, trial: Trial) -> bool:
        failed = self._check.failed(trial)
        self._verdicts[case.id].append(failed)
        if failed:
            self._shown.setdefault(case.id, trial)
        return failed

    async def confirmed(self, case: Case) -> Counterexample | None:
        """Ask again, as often as was agreed or as the budget allows."""
        if not (times := min(self._confirm, self.room)):
            raise OutOfCalls
        wrong = sum(await self.try_once([case] * times))
        if wrong < _CONFIRMING_SHARE * times:
            self._was_fluke(case)
            return None
        self._allow_for(times - wrong, times)
        return self._counterexample(case, wrong, times)

    async def minimal(self, space: Space, start: Case) -> Counterexample | None:
        """The simplest confirmed failure that a case which failed once leads to, if any."""
        found = None
        with suppress(OutOfCalls):
            if not await self._repeats(start):
                return None
            if not self._varies:
                # Twice in two tries: enough to shrink on, and to report if the calls end here.
                found = self._counterexample(start, wrong=1, asked=1)
                simplest, _ = await self._shrunk(space, start, thorough=False)
                found = await self.confirmed(simplest)
            if found is None and start.id not in self._flukes:
                found = await self.confirmed(start)
            while found and not found.shrunk:
                patience = self._passes_needed
                simplest, ended = await self._shrunk(space, found.case, thorough=True)
                if simplest.id == found.case.id:
                    return self._counterexample(simplest, found.wrong, found.asked, shrunk=ended)
                if confirmed := await self.confirmed(simplest):
                    found = replace(confirmed, shrunk=ended and patience == self._passes_needed)
        return found

    def _counterexample(
        self, case: Case, wrong: int, asked: int, *, shrunk: bool = False
    ) -> Counterexample:
        """A trial's last attempt is the one that fails. A pair's first is its original."""
        trial, problem = self._shown[case.id], self._check.problems(case.problem)[-1]
        original = trial[0] if len(trial) > 1 else None
        return Counterexample(
            problem, trial[-1], wrong, asked, case, shrunk=shrunk, original=original
        )

    @property
    def _varies(self) -> bool:
        return self._passes_needed > 1

    async def _fails(self, case: Case) -> bool:
        if case.id in self._flukes or not self._check.problems(case.problem):
            return False
        verdicts = self._verdicts[case.id]
        while verdicts.count(True) < self._failures_needed:
            if verdicts.count(False) >= self._passes_needed:
                return False
            await self.try_once([case])
        return True

    async def _repeats(self, case: Case) -> bool:
        """A short check that the failure is no one-off, before more calls go into it."""
        for escapes in range(_RECHECKS):
            if any(await self.try_once([case])):
                self._allow_for(escapes, escapes + 1)
                return True
        self._was_fluke(case)
        return False

    def _was_fluke(self, case: Case) -> None:
        """From now on, one wrong answer no longer condemns a case."""
        self._flukes.add(case.id)
        self._failures_needed, self._passes_needed = 2, max(self._passes_needed, 2)

    async def _shrunk(self, space: Space, case: Case, *, thorough: bool) -> tuple[Case, bool]:
        shrinker = Shrinker(space.anchored(case.problem.anchor).replay, case, self._fails)
        with self._asker.sparing(self._confirm * self._check.size), suppress(OutOfCalls):
            await shrinker.shrink(thorough=thorough)
            return shrinker.best, True
        return shrinker.best, False

    def _allow_for(self, escapes: int, trials: int) -> None:
        """Where a failing case sometimes passes, one pass no longer clears a simpler one."""
        if escapes:
            tries = math.ceil(math.log(_MISSED) / math.log((escapes + 0.5) / (trials + 2)))
            self._passes_needed = max(self._passes_needed, min(tries, _MOST_TRIES))
