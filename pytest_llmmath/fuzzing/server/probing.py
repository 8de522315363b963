"""Send rounds of traffic within a count of requests, and keep count of what chance does."""

import asyncio
import operator
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from typing import Any, TypeAlias

from ...errors import OutOfCalls, RunStopped
from ...methods.base import together
from ...models import chat
from ...models.chat import Reply, Request
from ...models.params import with_token_limit
from ...problems.sampling import HashPick
from .oracle import CRASH, LEAK, REFUSED, WRONG, Observation, Oracle
from .questions import ProbeQuestion, Questions
from .repro import spelled, tag
from .rounds import Round, RoundRequest, Writer, judged
from .traffic import Traffic

Ask: TypeAlias = Callable[[Request], Awaitable[Reply]]

# A state that outlasts its traffic is there for good if so many of so many plain requests fail.
_LASTING, _LONGEST_WAIT = 10, 14
_MOST_BUSY = 8


class ServerBroke(Exception):
    """The server has stopped answering, or no longer gets plain questions right.

    Attributes:
        seen: The plain requests that show it, or the one that found nobody there.
    """

    def __init__(self, seen: Sequence[Observation]) -> None:
        self.seen = seen


@dataclass(frozen=True)
class RoundOutcome:
    """A round as it went. Questions that the model also misses alone are left out."""

    traffic: Traffic
    steps: Round
    observations: Sequence[Observation]
    overlapped: bool = False

    def failures(self, sign: str) -> list[Observation]:
        return [each for each in self.observations if sign in each.signs]

    @property
    def signs(self) -> set[str]:
        return {sign for each in self.observations for sign in each.signs}


def tally(trials: Sequence[RoundOutcome], sign: str) -> tuple[int, int]:
    """How many requests showed `sign`, and how many were judged."""
    failed = sum(len(each.failures(sign)) for each in trials)
    return failed, sum(len(each.observations) for each in trials)


def cost(traffic: Traffic) -> int:
    """The requests of one round."""
    t = traffic
    singles = sum(map(bool, (t.shared, t.resumed, t.earlier, t.cancelled)))
    return 1 + singles + t.repeats + t.between + t.neighbours


class Prober:
    """One run's way to the server.

    Attributes:
        params: What every request carries.
        limit_name: What the server calls the limit on a reply's tokens.
        ignored: Symptoms that this model is known to have anyway.
        obeyed: The outputs in which an answer has come at least once. Tools count as one.
        counted: The server's count of a plain prompt's tokens, by the length of its filler.
        overlapped: Requests of the last step were really in flight together.
    """

    def __init__(
        self,
        ask: Ask,
        params: Mapping[str, Any],
        questions: Questions,
        writer: Writer,
        budget: int,
        seed: int,
    ) -> None:
        self._ask, self.params, self.questions, self.writer = ask, params, questions, writer
        self._budget, self._oracle = budget, Oracle()
        self._tags = (tag(HashPick(seed, "tag", index).choice) for index in count())
        self.sent = self._busy = 0
        self.overlapped, self.limit_name = False, "max_tokens"
        self.ignored: set[str] = set()
        self.obeyed: set[str] = set()
        self.counted: dict[int, int] = {}
        self._by_chance: Counter[str] = Counter()
        self._judged = 0

    @property
    def room(self) -> int:
        return self._budget - self.sent

    def go_cold(self) -> None:
        """Draw tags that no earlier run with this seed can have left in the server's cache."""
        self._tags = (tag(random.SystemRandom().choice) for _ in count())

    def chance(self, sign: str) -> float:
        """How often a request shows `sign` for no reason. Any model slips now and then."""
        seen, expected = self._by_chance[sign], 1 if sign == WRONG else 0.3
        # The rate that we expect of a good model must not hide that this one slips far more.
        return max((seen + expected) / (self._judged + 100), seen / (self._judged + 20))

    @property
    def slips(self) -> tuple[int, int]:
        """The wrong answers that were put down to chance, and among how many."""
        return self._by_chance[WRONG], self._judged

    def put_down_to_chance(self, trial: RoundOutcome) -> None:
        self._judged += len(trial.observations)
        self._by_chance.update(sign for each in trial.observations for sign in each.signs)

    def round(self, traffic: Traffic, *, new_around: bool = False) -> Round:
        """With `new_around`, the other requests have new questions, and so find known ones."""
        kind, taken = traffic.kind or self.questions.kinds[0], set[ProbeQuestion]()

        def question(*, new: bool = new_around) -> ProbeQuestion:
            key = kind, traffic.form
            found = self.questions.new(*key) if new else self.questions.known(*key, taken)
            taken.add(found)
            return found

        return self.writer.round(traffic, question(new=False), question)

    async def play(self, traffic: Traffic, steps: Round | None = None) -> RoundOutcome:
        steps = steps or self.round(traffic)
        observations = await self.send(steps)
        overlapped = self.overlapped
        if traffic != traffic.alone() and any(map(self._is_surprise, observations)):
            await self.wait_until_well()
        kept = [each for each in observations if await self._counts(each)]
        return RoundOutcome(traffic, steps, kept, overlapped)

    async def control(self, trial_steps: Round, traffic: Traffic) -> RoundOutcome:
        """The judged questions of a round, one at a time and cold."""
        calls = self.controls(trial_steps, traffic)
        parts = [await self.play(traffic.plain(), [[call]]) for call in calls]
        return RoundOutcome(
            traffic.control(), [calls], [o for each in parts for o in each.observations]
        )

    def controls(self, steps: Round, traffic: Traffic) -> list[RoundRequest]:
        if traffic == traffic.alone():
            return [self.writer.call(traffic.plain(), call.question) for call in judged(steps)]
        return [replace(call, manner={}) for call in judged(steps)]

    async def ask_plainly(self, question: ProbeQuestion) -> Observation:
        return await self.ask_alone(Traffic(form=question.form), question)

    async def ask_alone(self, shape: Traffic, question: ProbeQuestion) -> Observation:
        while not (seen := await self.send([[self.writer.call(shape, question)]])):
            pass
        return seen[0]

    async def send(self, steps: Round) -> list[Observation]:
        """The judged replies, and any other request that failed outright. None, if it was busy."""
        if sum(map(len, steps)) > self.room:
            raise OutOfCalls
        tags = cache(lambda number: next(self._tags))
        observations = []
        for step in steps:
            requests = [self.request(call, tags) for call in step]
            self.sent += len(step)
            for call in step:
                self._oracle.sending(call)
            replies, starts, ends = zip(*await together(map(self._timed, requests)), strict=True)
            if any(reply.finish_reason == chat.BUSY for reply in replies):
                await self._back_off(replies)
                return []
            self._busy = 0
            # Rate limits may spread a step out so far that its requests never meet.
            self.overlapped = any(map(operator.lt, sorted(starts)[1:], sorted(ends)))
            observations += [self._seen(*pair) for pair in zip(step, replies, strict=True)]
            if step[0].pause:
                await asyncio.sleep(step[0].pause)
        return [each for each in observations if each.call.judged or each.signs]

    async def _timed(self, request: Request) -> tuple[Reply, float, float]:
        reply = await self._ask(request)
        end = time.perf_counter()
        return reply, end - reply.seconds, end

    async def _back_off(self, replies: Sequence[Reply]) -> None:
        self._busy += 1
        if self._busy > _MOST_BUSY:
            said = next(each.crash for each in replies if each.finish_reason == chat.BUSY)
            raise RunStopped(f"the server stays busy ({said}). Lower the rate, or try later.")
        await asyncio.sleep(0.1 * 2**self._busy)

    def body(self, call: RoundRequest) -> dict[str, Any]:
        body = {**self.params, "stream": False, **call.params, **call.manner}
        return with_token_limit(body, self.limit_name, body["max_tokens"])

    def request(self, call: RoundRequest, tags: Callable[[int], str]) -> Request:
        messages = spelled(call.messages, tags, self.writer.text)
        return Request(messages, self.body(call), probe=True, hang_up=call.hang_up)

    def _seen(self, call: RoundRequest, reply: Reply) -> Observation:
        if reply.finish_reason in (chat.REFUSED, chat.CRASH, chat.UNREACHABLE):
            sign = REFUSED if reply.finish_reason == chat.REFUSED else CRASH
            failure = Observation(call, reply, frozenset([sign]), reply.crash)
            if reply.finish_reason == chat.UNREACHABLE:
                raise ServerBroke([failure])
            return failure
        if call.hang_up:
            return Observation(call, reply, frozenset())
        shape = call.shape
        if reply.input_tokens and (shape.output, shape.turns, shape.words) == ("text", 0, 0):
            self.counted[shape.length] = reply.input_tokens
        seen = self._oracle.judge(call, reply)
        if seen.is_right:
            self.questions.answered(call.question)
        if seen.has_answer:
            self.obeyed.add(shape.output.removeprefix("forced "))
        return replace(seen, signs=seen.signs - self.ignored if call.judged else frozenset())

    def _is_surprise(self, seen: Observation) -> bool:
        is_known = self.questions.is_known(seen.call.question)
        return bool(seen.signs - {REFUSED}) and (is_known or CRASH in seen.signs)

    async def wait_until_well(self) -> None:
        """Let what the traffic left behind pass, so that the next round is not blamed for it."""
        failures: list[Observation] = []
        in_a_row = 0
        for _ in range(_LONGEST_WAIT):
            seen = await self.ask_plainly(self.questions.surest())
            in_a_row = in_a_row + 1 if seen.is_right else 0
            if in_a_row > min(len(failures), 2):
                return
            failures += [seen] * bool(seen.signs & {WRONG, CRASH})
            if len(failures) == _LASTING:
                raise ServerBroke(failures)

    async def _counts(self, seen: Observation) -> bool:
        """A wrong answer tells nothing unless the model gets that question right alone."""
        question = seen.call.question
        if seen.signs - {"never_stops", LEAK} != {WRONG} or self.questions.is_known(question):
            return True
        if not (is_right := (await self.ask_plainly(question)).is_right):
            self.questions.missed_alone(question)
        return is_right
