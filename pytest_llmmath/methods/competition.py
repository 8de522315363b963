"""AIMO-style competitions: the paper's final system, and a run over a file within a time limit.

A run keeps a complete submission on disk throughout. All problems start at once, and the gateway
serves every problem's first sample before any problem's second. So time is spread evenly without
guessing how long a reply takes, and what a settled vote leaves over goes to the open ones.
"""

import asyncio
import csv
import io
import re
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import ProviderError, RunStopped
from ..files import write_whole
from ..grading.comparison import whole_number
from ..models.chat import Reply, Request
from ..problems import UNANSWERABLE
from ..text import digits
from .base import Ask, Method, Solver, Workplace, answer_in
from .examples import Solved, retrieval
from .prompting import STAGED, duel, reflect
from .tools import DUP_ONE_CALL, TOOL_USE
from .voting import Ballots, one_of, vote

TURNS = 17
_PARADIGMS = (STAGED, duel(STAGED), DUP_ONE_CALL, TOOL_USE)


def final_turn(
    solved: Solved | None = None, *, among: Sequence[Method | Solver] = _PARADIGMS
) -> Method:
    """A seeded choice from `among`, and from retrieval if `solved` is given, then reflection."""
    options = [*among] if solved is None else [*among, retrieval(solved)]
    return reflect(one_of(*options), name="final-turn")


def final_system(
    solved: Solved | None = None,
    *,
    turns: int = TURNS,
    among: Sequence[Method | Solver] = _PARADIGMS,
    stop_early: bool = True,
    name: str | None = None,
) -> Method:
    """A vote over `turns` turns of `final_turn`."""
    default = f"final{turns if turns != TURNS else ''}{'' if solved is None else '+rag'}"
    return vote(final_turn(solved, among=among), turns, stop_early=stop_early, name=name or default)


FALLBACK = 0

_CONGRUENCE = re.compile(r"^.*\\equiv|\\pmod ?\{?\d+\}?\$?$")

Send = Callable[[Request, int], Awaitable[Reply]]
"""Takes a request and its priority; lower numbers go first."""


@dataclass
class Entry:
    """One problem.

    Attributes:
        ballots: Each finished sample's answer, or None where it gave no integer.
        finished: No further sample is needed.
        cut_off: How many samples reached the token limit before an answer.
        error: The provider's last failure, if any.
    """

    id: str
    question: str
    ballots: dict[int, str | None] = field(default_factory=dict)
    finished: bool = False
    cut_off: int = 0
    error: str = ""
    answer: str | None = None

    def count(self, sample: int, ballot: str | None) -> None:
        self.ballots[sample] = ballot
        self.answer = Ballots(self.ballots[number] for number in sorted(self.ballots)).winner


@dataclass
class Competition:
    """A run over `entries` that keeps `out` up to date.

    Attributes:
        method: One sample. The answer is a vote over up to `samples` of them.
        modulus: Answers are reduced by it before the vote; 0 leaves them as they are.
    """

    entries: Sequence[Entry]
    out: Path
    method: Method
    samples: int = 1
    modulus: int = 1000
    seed: int = 0
    params: Mapping[str, Any] = field(default_factory=dict)
    workplace: Workplace = field(default_factory=Workplace)
    _saved: str = ""

    def save(self) -> None:
        """Write the best answers so far. The file is replaced whole, so a kill cannot tear it."""
        text = io.StringIO()
        rows = ((entry.id, entry.answer or FALLBACK) for entry in self.entries)
        csv.writer(text, lineterminator="\n").writerows([("id", "answer"), *rows])
        if text.getvalue() != self._saved:
            write_whole(self.out, text.getvalue())
            self._saved = text.getvalue()

    async def run(self, send: Send, until: Callable[[], bool]) -> None:
        """Solve until all is done or `until()` is true, saving as answers arrive."""
        tasks = [asyncio.create_task(job) for job in self.jobs(send)]
        pending = set(tasks)
        try:
            while pending and not until():
                done, pending = await asyncio.wait(pending, timeout=0.1)
                self.save()
                for task in done:
                    task.result()
        finally:
            for task in pending:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self.save()

    def jobs(self, send: Send) -> list[Coroutine[None, None, None]]:
        return [self._solve(entry, place, send) for place, entry in enumerate(self.entries)]

    async def _solve(self, entry: Entry, place: int, send: Send) -> None:
        async def in_turn(request: Request) -> Reply:
            return await send(request, _sample_number(request.sample) * len(self.entries) + place)

        ask = Ask(
            in_turn,
            question=entry.question,
            key=f"{self.seed}/{entry.question}",
            params=self.params,
            workplace=self.workplace,
            sample=str(self.seed),
        )
        prompt = f"{entry.question}\n\nThe answer is an integer."
        sample = Method(self.method.name, partial(self._sample, entry))
        with suppress(RunStopped):  # the gateway knows why
            await vote(sample, self.samples)(ask, prompt)
            entry.finished = True

    async def _sample(self, entry: Entry, ask: Ask, prompt: str) -> str:
        """One sample's ballot. A failed request costs one vote here, not the whole problem."""
        ballot = None
        try:
            reply = await self.method(ask, prompt)
        except ProviderError as error:
            entry.error = str(error) or "the provider failed"
        else:
            answer = await answer_in(reply, ask)
            entry.cut_off += reply.truncated and answer is None
            value = await asyncio.to_thread(as_integer, answer)
            if value is not None:
                ballot = digits(value % self.modulus if self.modulus else value)
        entry.count(_sample_number(ask.sample), ballot)
        return "" if ballot is None else rf"\boxed{{{ballot}}}"


def _sample_number(sample: str) -> int:
    """The branch that `vote` gave a request: 3 in ``0/3#1``."""
    return int(sample.split("/")[1].partition("#")[0])


def as_integer(answer: str | None) -> int | None:
    """The integer that an answer stands for, such as 1024 for ``2^{10}``, or None."""
    if answer is None or answer == UNANSWERABLE:
        return None
    return whole_number(_CONGRUENCE.sub("", answer))
