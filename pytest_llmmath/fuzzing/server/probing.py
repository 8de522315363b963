"""Send rounds of traffic within a count of requests, and judge each reply.

A changed text is never a failure: only the answer and the symptoms count. A *sign* is a way in
which a reply fails, and the prober keeps count of how often each shows by chance.
"""

import asyncio
import operator
import random
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from itertools import count
from typing import Any, TypeAlias

from ... import grading
from ...errors import OutOfCalls, RunStopped
from ...methods.base import together
from ...models import chat
from ...models.chat import Reply, Request
from ...models.params import with_token_limit
from ...problems import Problem
from ...problems.sampling import HashPick
from ...replies.symptoms import SYMPTOMS, symptoms_of
from .prompts import Probe, Round, RoundBuilder, judged
from .questions import OWN, ProbeQuestion, Questions
from .repro import answer_in, holds, is_number, numbers, spelled, tag
from .traffic import Traffic

Ask: TypeAlias = Callable[[Request], Awaitable[Reply]]

WRONG, LEAK, CRASH, REFUSED = "wrong", "leak", "crash", "refused"
NO_CALL, NO_JSON = "no_call", "no_json"

SIGNS = {
    REFUSED: "requests are refused",
    LEAK: "a request gets another request's answer",
    **{name: f"replies {words}" for name, words in SYMPTOMS.items()},
    CRASH: "requests fail with a server error",
    NO_CALL: "the tool call is lost or cannot be read",
    NO_JSON: "replies are not the JSON that was asked for",
    WRONG: "right answers turn wrong",
}
"""Each way to fail, in words. One that says more about the cause comes first."""

# A leak's source is sought among so many of the last requests.
_REMEMBERED = 100
# With fewer digits, a mere slip would too often be some other request's answer.
_LEAST_DIGITS = 5
# A state that outlasts its traffic is there for good if so many of so many plain requests fail.
_LASTING, _LONGEST_WAIT = 10, 14
_MOST_BUSY = 8


@dataclass(frozen=True)
class Observation:
    """A reply, and how it fails.

    Attributes:
        said: The text, or the tool's arguments.
        source: For a leak, the question whose answer came back.
        has_answer: The reply has the form that was asked for.
    """

    probe: Probe
    reply: Reply
    signs: frozenset[str]
    said: str = ""
    source: str = ""
    has_answer: bool = False
    is_right: bool = False


class ServerBroke(Exception):
    """The server has stopped answering, or no longer gets plain questions right.

    Attributes:
        seen: The plain requests that show it, or the one that found nobody there.
    """

    def __init__(self, seen: Sequence[Observation]) -> None:
        self.seen = seen


@dataclass(frozen=True)
class RoundOutcome:
    """A round as it went. Questions that the model also misses alone are left out.

    Attributes:
        overlapped: Requests of its last step were really in flight together.
    """

    traffic: Traffic
    steps: Round
    observations: Sequence[Observation]
    overlapped: bool = False

    def shows(self, sign: str) -> bool:
        return bool(failures(self.observations, sign))

    @property
    def signs(self) -> set[str]:
        return {sign for each in self.observations for sign in each.signs}


def observed(trials: Iterable[RoundOutcome]) -> list[Observation]:
    return [each for trial in trials for each in trial.observations]


def failures(seen: Iterable[Observation], sign: str) -> list[Observation]:
    return [each for each in seen if sign in each.signs]


def tally(seen: Sequence[Observation], sign: str) -> tuple[int, int]:
    """How many requests showed `sign`, and how many were judged."""
    return len(failures(seen, sign)), len(seen)


class Prober:
    """One run's way to the server.

    Attributes:
        params: What every request carries.
        limit_name: What the server calls the limit on a reply's tokens.
        ignored: Symptoms that this model is known to have anyway.
        obeyed: The outputs in which an answer has come at least once. Tools count as one.
        counted: The server's count of a plain prompt's tokens, by the length of its filler.
    """

    def __init__(
        self,
        ask: Ask,
        params: Mapping[str, Any],
        questions: Questions,
        builder: RoundBuilder,
        budget: int,
        seed: int,
    ) -> None:
        self._ask, self.params, self.questions, self.builder = ask, params, questions, builder
        self._budget, self._oracle = budget, _Oracle()
        self._tags = (tag(HashPick(seed, "tag", index).choice) for index in count())
        self.sent = self._busy = 0
        self._overlapped = False
        self.limit_name = "max_tokens"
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

    def put_down_to_chance(self, seen: Sequence[Observation]) -> None:
        self._judged += len(seen)
        self._by_chance.update(sign for each in seen for sign in each.signs)

    def round(self, traffic: Traffic, *, new_around: bool = False) -> Round:
        """With `new_around`, the other requests have new questions, and so find known ones."""
        kind, taken = traffic.kind or self.questions.kinds[0], set[ProbeQuestion]()

        def question(*, new: bool = new_around) -> ProbeQuestion:
            key = kind, traffic.form
            found = self.questions.new(*key) if new else self.questions.known(*key, taken)
            taken.add(found)
            return found

        return self.builder.round(traffic, question(new=False), question)

    async def play(self, traffic: Traffic, steps: Round | None = None) -> RoundOutcome:
        """Send a new round of `traffic`, or the one given."""
        steps = steps or self.round(traffic)
        observations = await self._send(steps)
        overlapped = self._overlapped
        if traffic != traffic.alone() and any(map(self._is_surprise, observations)):
            await self.wait_until_well()
        kept = [each for each in observations if await self._counts(each)]
        return RoundOutcome(traffic, steps, kept, overlapped)

    async def control(self, steps: Round, traffic: Traffic) -> list[Observation]:
        """Ask the judged questions of a round one at a time, and cold."""
        probes = self.controls(steps, traffic)
        return observed([await self.play(traffic.plain(), [[probe]]) for probe in probes])

    def controls(self, steps: Round, traffic: Traffic) -> list[Probe]:
        """The same prompts, or plain ones where the prompt is all there is to the traffic."""
        if traffic == traffic.alone():
            return [self.builder.probe(traffic.plain(), probe.question) for probe in judged(steps)]
        return [replace(probe, other_params={}) for probe in judged(steps)]

    async def ask_plainly(self, question: ProbeQuestion) -> Observation:
        return await self.ask_alone(Traffic(form=question.form), question)

    async def ask_alone(self, shape: Traffic, question: ProbeQuestion) -> Observation:
        while not (seen := await self._send([[self.builder.probe(shape, question)]])):
            pass  # the server was busy
        return seen[0]

    async def _send(self, steps: Round) -> list[Observation]:
        """The judged replies, and any other request that failed outright. Empty if it was busy."""
        if sum(map(len, steps)) > self.room:
            raise OutOfCalls
        tags = cache(lambda number: next(self._tags))
        observations = []
        for step in steps:
            requests = [self.request(probe, tags) for probe in step]
            self.sent += len(step)
            for probe in step:
                self._oracle.sending(probe)
            replies, starts, ends = zip(*await together(map(self._timed, requests)), strict=True)
            if any(reply.finish_reason == chat.BUSY for reply in replies):
                await self._back_off(replies)
                return []
            self._busy = 0
            # Rate limits may spread a step out so far that its requests never meet.
            self._overlapped = any(map(operator.lt, sorted(starts)[1:], sorted(ends)))
            observations += [self._seen(*pair) for pair in zip(step, replies, strict=True)]
            if step[0].pause:
                await asyncio.sleep(step[0].pause)
        return [each for each in observations if each.probe.judged or each.signs]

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

    def body(self, probe: Probe) -> dict[str, Any]:
        body = {**self.params, "stream": False, **probe.params, **probe.other_params}
        return with_token_limit(body, self.limit_name, body["max_tokens"])

    def request(self, probe: Probe, tags: Callable[[int], str]) -> Request:
        messages = spelled(probe.messages, tags, self.builder.text)
        return Request(messages, self.body(probe), probe=True, hang_up=probe.hang_up)

    def _seen(self, probe: Probe, reply: Reply) -> Observation:
        if reply.finish_reason in (chat.REFUSED, chat.CRASH, chat.UNREACHABLE):
            sign = REFUSED if reply.finish_reason == chat.REFUSED else CRASH
            failure = Observation(probe, reply, frozenset([sign]), reply.crash)
            if reply.finish_reason == chat.UNREACHABLE:
                raise ServerBroke([failure])
            return failure
        if probe.hang_up:
            return Observation(probe, reply, frozenset())
        shape = probe.shape
        if reply.input_tokens and (shape.output, shape.turns, shape.words) == ("text", 0, 0):
            self.counted[shape.length] = reply.input_tokens
        seen = self._oracle.judge(probe, reply)
        if seen.is_right:
            self.questions.answered(probe.question)
        if seen.has_answer:
            self.obeyed.add(shape.output.removeprefix("forced "))
        return replace(seen, signs=seen.signs - self.ignored if probe.judged else frozenset())

    def _is_surprise(self, seen: Observation) -> bool:
        is_known = self.questions.is_known(seen.probe.question)
        return bool(seen.signs - {REFUSED}) and (is_known or CRASH in seen.signs)

    async def wait_until_well(self) -> None:
        """Let what the traffic left behind pass, so that the next round is not blamed for it."""
        failed: list[Observation] = []
        in_a_row = 0
        for _ in range(_LONGEST_WAIT):
            seen = await self.ask_plainly(self.questions.surest())
            in_a_row = in_a_row + 1 if seen.is_right else 0
            if in_a_row > min(len(failed), 2):
                return
            if seen.signs & {WRONG, CRASH}:
                failed.append(seen)
            if len(failed) == _LASTING:
                raise ServerBroke(failed)

    async def _counts(self, seen: Observation) -> bool:
        """A wrong answer tells nothing unless the model gets that question right alone."""
        question = seen.probe.question
        if seen.signs - {"never_stops", LEAK} != {WRONG} or self.questions.is_known(question):
            return True
        if not (is_right := (await self.ask_plainly(question)).is_right):
            self.questions.missed_alone(question)
        return is_right


class _Oracle:
    """Judges replies. It remembers the latest answers, to tell a leak from a slip."""

    def __init__(self) -> None:
        self._lately: deque[tuple[Decimal, Problem]] = deque(maxlen=_REMEMBERED)

    def sending(self, probe: Probe) -> None:
        answer = probe.question.problem.answer_text
        if is_number(answer) and sum(map(str.isdigit, answer.rstrip("0"))) >= _LEAST_DIGITS:
            self._lately.append((numbers(answer)[0], probe.question.problem))

    def judge(self, probe: Probe, reply: Reply) -> Observation:
        problem, output = probe.question.problem, probe.shape.output
        ending = "tool_calls" if reply.tool_calls else reply.finish_reason
        signs = set(
            symptoms_of(
                reply.text, problem.question, reasoning=reply.reasoning, finish_reason=ending
            )
        )
        said = reply.text
        if reply.tool_calls:
            said = reply.tool_calls[0]["function"]["arguments"]
        answer = said if output == "text" else answer_in(said)
        if answer is None or ("tool" in output and not reply.tool_calls):
            signs.add(NO_JSON if output == "schema" else NO_CALL)
            return Observation(probe, reply, frozenset(signs), said)
        source, is_right = "", _is_right(probe, answer, reply.truncated)
        if not is_right:
            source = self._source(problem, answer)
            signs |= {WRONG, LEAK} if source else {WRONG}
        return Observation(probe, reply, frozenset(signs), said, source, True, is_right)

    def _source(self, problem: Problem, text: str) -> str:
        strange = set(numbers(text)) - set(numbers(f"{problem.question} {problem.answer_text}"))
        return next((other.question for n, other in reversed(self._lately) if n in strange), "")


def _is_right(probe: Probe, text: str, truncated: bool) -> bool:
    problem = probe.question.problem
    if problem.scorer:
        return problem.scorer(text)[0]
    answer = problem.answer_text
    if is_number(answer) and holds(text, answer, at_the_end=True):
        return True
    # The grader passes over numbers that the question gave, and a recalled number is one.
    question = problem.question if probe.question.kind == OWN else ""
    verdict = grading.grade(text, answer, question, truncated=truncated)
    return verdict.correct or (not verdict.sure and holds(text, answer, at_the_end=False))
