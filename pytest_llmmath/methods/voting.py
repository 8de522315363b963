"""Self-consistency: several samples, and a vote on their answers."""

import asyncio
from collections.abc import Iterable, Sequence
from itertools import count, cycle, islice

from .. import grading
from ..errors import MOST_SAMPLES, check_count
from ..models.chat import Reply
from ..problems import UNANSWERABLE
from .base import Ask, Method, Solver, together
from .compose import answer_in, preparing, some_methods, total_calls
from .prompting import CHAIN_OF_THOUGHT


class Ballots:
    """Votes on equivalent answers. A tie goes to the answer that was given first.

    Attributes:
        groups: For each distinct answer, in the order first given, the samples that gave it.
    """

    def __init__(self, answers: Iterable[str | None] = ()) -> None:
        self.groups: dict[str, list[int]] = {}
        self.samples = 0
        self.add(answers)

    def add(self, answers: Iterable[str | None]) -> None:
        """Count the next samples, in order. None abstains."""
        for answer in answers:
            if answer is not None:
                group = next((known for known in self.groups if _same(known, answer)), answer)
                self.groups.setdefault(group, []).append(self.samples)
            self.samples += 1

    @property
    def winner(self) -> str | None:
        return max(self.groups, key=lambda answer: len(self.groups[answer]), default=None)

    def needed(self, n: int) -> int:
        """How many more of `n` samples are needed whatever they say: 0 once the winner is sure.

        The vote ends soonest if they all back the leader, so that many can be sent at once.
        """
        votes = [len(group) for group in self.groups.values()] or [0]
        lead = max(votes)
        place = votes.index(lead)
        # An earlier answer needs only to draw level, so it counts one vote more.
        rival = max([0, *(earlier + 1 for earlier in votes[:place]), *votes[place + 1 :]])
        left = n - self.samples
        return next(more for more in count() if more >= left or lead + more >= rival + left - more)


def _same(a: str, b: str) -> bool:
    return a == b or (UNANSWERABLE not in (a, b) and grading.same_answer(a, b))


def vote(
    methods: Method | Solver | Sequence[Method | Solver] = CHAIN_OF_THOUGHT,
    n: int = 17,
    *,
    stop_early: bool = True,
    name: str | None = None,
) -> Method:
    """The most common answer among `n` samples. Several `methods` take turns.

    With `stop_early`, sampling ends once the winner cannot change.
    """
    check_count("a vote's n", n, most=MOST_SAMPLES)
    voters = some_methods(methods if isinstance(methods, Sequence) else [methods], "vote")
    turns = list(islice(cycle(voters), n))

    async def solve(ask: Ask, prompt: str) -> Reply:
        tally = Ballots()
        replies: list[Reply] = []
        # Whole waves are counted in sample order, so the speed of a reply changes nothing.
        while more := (tally.needed(n) if stop_early else n - tally.samples):
            numbers = range(tally.samples, tally.samples + more)
            wave = await together(turns[turn](ask.branch(turn), prompt) for turn in numbers)
            answers = [await answer_in(reply, ask) for reply in wave]
            await asyncio.to_thread(tally.add, answers)
            replies += wave
        ask.notes["votes"] = {answer: len(group) for answer, group in tally.groups.items()}
        ask.notes["samples"] = tally.samples
        if tally.winner is None:
            return next((reply for reply in replies if reply.truncated), replies[0])
        return await _clearest([replies[turn] for turn in tally.groups[tally.winner]], ask)

    name = name or f"{'/'.join(voter.name for voter in voters)}+vote{n}"
    return Method(name, solve, total_calls(turn.most_calls for turn in turns), preparing(voters))


async def _clearest(winners: list[Reply], ask: Ask) -> Reply:
    """The first of the winners whose answer even strict grading would read."""
    for reply in winners:
        if await answer_in(reply, ask, marked=True) is not None:
            return reply
    return winners[0]
