"""Put problems to a model, several at once, within a hard budget of calls."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TypeAlias

from ..errors import InputError, OutOfCalls, ProviderError, check_count
from ..methods.base import together
from ..notes import Option
from ..problems import Problem
from ..records import Result
from ..text import counted

Solve: TypeAlias = Callable[[Problem, int, Callable[[], None]], Awaitable[Result]]
"""``solve(problem, repeat, spend)`` makes one attempt, and calls `spend` for each call."""


class Asker:
    """Counts the calls of one search. Stored replies count too, so a resumed search is the same.

    Attributes:
        each: The calls to allow for one attempt: the method's bound, or the most seen so far.
    """

    def __init__(self, solve: Solve, most_calls: int | None = 1) -> None:
        self.calls = 0
        self.each = most_calls or 1
        self._solve = solve
        self._limit: int | None = None
        self._untried = most_calls is None
        self._repeats: Counter[str] = Counter()

    @property
    def room(self) -> int:
        """How many more attempts the budget covers."""
        assert self._limit is not None
        return max(0, self._limit - self.calls) // self.each

    @contextmanager
    def within(self, calls: int) -> Iterator[None]:
        """Allow at most `calls` more calls, and no more than an outer limit allows."""
        outer = self._limit
        self._limit = self.calls + calls if outer is None else min(outer, self.calls + calls)
        try:
            yield
        finally:
            self._limit = outer

    def sparing(self, attempts: int) -> AbstractContextManager[None]:
        """Keep the calls for `attempts` attempts for later."""
        assert self._limit is not None
        return self.within(self._limit - self.calls - attempts * self.each)

    def check_budget(self, budget: int, attempts: int) -> None:
        check_count("budget", budget)
        if budget < attempts * self.each:
            raise InputError(
                f"a budget of {counted(budget, 'call')} is too small for this search and method. "
                f"Give at least {attempts * self.each:,}."
            )

    async def ask(self, problems: Sequence[Problem]) -> list[Result]:
        """One new attempt at each problem. Raises `OutOfCalls` unless all of them fit."""
        if self._untried and self._limit is not None and len(problems) > 1:
            # One attempt shows what a method without a bound takes, before many are started.
            return await self.ask(problems[:1]) + await self.ask(problems[1:])
        self._untried = False
        share = None
        if self._limit is not None and problems:
            if len(problems) > self.room:
                raise OutOfCalls
            # Equal shares, so that who runs out does not depend on which reply comes first.
            share = (self._limit - self.calls) // len(problems)
        results = await together([self._attempt(problem, share) for problem in problems])
        if failed := [result for result in results if result.outcome == "error"]:
            raise ProviderError(
                "the search stopped, as a problem got no reply: ",
                failed[0].error,
                "\nRun again with ",
                Option("cache", "reuse"),
                " to go on from there.",
            )
        return results

    async def _attempt(self, problem: Problem, share: int | None) -> Result:
        spent, refused = 0, False

        def spend() -> None:
            nonlocal spent, refused
            if refused := spent == share:
                raise OutOfCalls
            spent += 1
            self.calls += 1
            self.each = max(self.each, spent)

        self._repeats[problem.question] += 1
        result = await self._solve(problem, self._repeats[problem.question] - 1, spend)
        if refused:  # the method caught the refusal, and its answer lacks a call that it wanted
            raise OutOfCalls
        return result
