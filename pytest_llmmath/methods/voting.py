"""Let several methods or samples answer: by a vote (self-consistency), or by a seeded choice."""

import asyncio
from collections.abc import Iterable, Sequence
from itertools import count, cycle, islice

from .. import grading
from ..errors import MOST_SAMPLES, InputError, check_count
from ..models.chat import Reply
from ..problems import UNANSWERABLE
from ..problems.sampling import HashPick
from ..stats.score import known_sum
from .base import Ask, Method, Solver, answer_in, as_method, composed, together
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
    voters = _some_methods(methods if isinstance(methods, Sequence) else [methods], "vote")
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
    return composed(name, solve, voters, known_sum(turn.most_calls for turn in turns))


async def _clearest(winners: list[Reply], ask: Ask) -> Reply:
    """The first of the winners whose answer even strict grading would read."""
    for reply in winners:
        if await answer_in(reply, ask, marked=True) is not None:
            return reply
    return winners[0]


def one_of(*methods: Method | Solver, name: str | None = None) -> Method:
    """One of `methods`, chosen by the seed and the problem. Every model gets the same choice."""
    options = _some_methods(methods, "one_of")
    joined = "/".join(option.name for option in options)

    async def solve(ask: Ask, prompt: str) -> Reply:
        # With the names in the hash, a choice within a choice is independent of it.
        return await HashPick(joined, ask.key).choice(options)(ask, prompt)

    bounds = [option.most_calls for option in options]
    most = None if None in bounds else max(filter(None, bounds), default=0)
    return composed(name or joined, solve, options, most)


def _some_methods(given: Sequence[Method | Solver], owner: str) -> list[Method]:
    if not given:
        raise InputError(f"{owner}() needs at least one method.")
    return [as_method(method) for method in given]
