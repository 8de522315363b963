"""Decide whether a model fails a case, although its replies vary, and shrink on that evidence."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

from ..errors import OutOfCalls
from ..problems import Problem
from ..records import Result
from .asking import Asker
from .choices import Case
from .shrinking import Shrinker
from .spaces import Space

Trial: TypeAlias = Sequence[Result]

CONFIRMING_SHARE = 0.3
"""A failure is confirmed if at least this share of new trials repeat it."""

_RECHECKS = 3
_MOST_TRIES = 5
_MISSED = 0.03


@dataclass(frozen=True)
class Check:
    """What a model is tried on.

    Attributes:
        problems: The problems of one trial of a problem; none where the check does not apply.
        size: How many those are.
    """

    problems: Callable[[Problem], Sequence[Problem]]
    failed: Callable[[Trial], bool]
    size: int = 1


@dataclass(frozen=True)
class Failure:
    """A case that failed in `wrong` of `asked` trials, not counting the one that singled it out.

    Attributes:
        shrunk: Shrinking ended because nothing simpler failed, and not for lack of calls.
    """

    case: Case
    trial: Trial
    wrong: int
    asked: int
    shrunk: bool = False


class Evidence:
    """The trials of one check. It trusts single replies until the model is seen to vary."""

    def __init__(self, asker: Asker, check: Check, confirm: int) -> None:
        self._asker, self._check, self._confirm = asker, check, confirm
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

    async def fails(self, case: Case) -> bool:
        if case.id in self._flukes or not self._check.problems(case.problem):
            return False
        verdicts = self._verdicts[case.id]
        while verdicts.count(True) < self._failures_needed:
            if verdicts.count(False) >= self._passes_needed:
                return False
            await self.try_once([case])
        return True

    async def confirmed(self, case: Case) -> Failure | None:
        """Ask again, as often as was agreed or as the budget allows."""
        if not (times := min(self._confirm, self.room)):
            raise OutOfCalls
        wrong = sum(await self.try_once([case] * times))
        if wrong < CONFIRMING_SHARE * times:
            self._was_fluke(case)
            return None
        self._allow_for(times - wrong, times)
        return Failure(case, self._shown[case.id], wrong, times)

    async def minimal(self, space: Space, start: Case) -> Failure | None:
        """The simplest confirmed failure that a case which failed once leads to, if any."""
        found = None
        with suppress(OutOfCalls):
            if not await self._repeats(start):
                return None
            if not self._varies:
                # Twice in two tries: enough to shrink on, and to report if the calls end here.
                found = Failure(start, self._shown[start.id], wrong=1, asked=1)
                simplest, _ = await self._shrunk(space, start, thorough=False)
                found = await self.confirmed(simplest)
            if found is None and start.id not in self._flukes:
                found = await self.confirmed(start)
            while found and not found.shrunk:
                patience = self._passes_needed
                simplest, ended = await self._shrunk(space, found.case, thorough=True)
                if simplest.id == found.case.id:
                    return replace(found, case=simplest, shrunk=ended)
                if confirmed := await self.confirmed(simplest):
                    found = replace(confirmed, shrunk=ended and patience == self._passes_needed)
        return found

    @property
    def _varies(self) -> bool:
        return self._passes_needed > 1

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
        shrinker = Shrinker(space.anchored(case.problem.anchor).replay, case, self.fails)
        with self._asker.sparing(self._confirm * self._check.size), suppress(OutOfCalls):
            await shrinker.shrink(thorough=thorough)
            return shrinker.best, True
        return shrinker.best, False

    def _allow_for(self, escapes: int, trials: int) -> None:
        """Where a failing case sometimes passes, one pass no longer clears a simpler one."""
        if escapes:
            tries = math.ceil(math.log(_MISSED) / math.log((escapes + 0.5) / (trials + 2)))
            self._passes_needed = max(self._passes_needed, min(tries, _MOST_TRIES))
