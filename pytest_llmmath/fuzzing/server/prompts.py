"""Word a round of traffic as requests."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, count
from typing import Any, TypeAlias

from ...problems.prompts import filler
from .questions import OWN, ProbeQuestion
from .repro import is_number
from .traffic import PARAMETERS, Traffic

Part: TypeAlias = str | int | tuple[int, int]
"""A piece of a message: text, the number of a tag, or the bounds of a slice of the filler.

Each prompt starts with a tag, which is new in every round. So a prompt is cold unless the round
itself has sent its start, and a script can hold many long prompts in little room.
"""

_TOOL = "submit_answer"
_SIDE_TOKENS = 16
_TOKENS_PER_WORD = 4  # generous, since models overshoot the length that they are asked for
_WORDS = {200: "two hundred", 800: "eight hundred"}
_SAMPLED = {"temperature": 1, "top_p": 0.01}
_NEIGHBOUR_SHARES = (1, 0.5, 0, 1, 0.25)
_PREFIX_SHARES = (1, 1, 0.5, 1, 0)
# What a chat template adds for an exchange, and for a tool's description.
_TURN_TOKENS, _TOOL_TOKENS, _INSTRUCTION_TOKENS = 30, 250, 50


@dataclass(frozen=True)
class Probe:
    """One request of a round.

    Attributes:
        shape: The traffic that asks this prompt alone.
        params: What belongs to the prompt: tools, a schema and the token limit.
        other_params: The other parameters, which a control leaves out.
        judged: Its answer counts. The other probes only bring about the conditions.
        hang_up: The stream is dropped at its first words.
        pause: The seconds to wait after it.
    """

    shape: Traffic
    question: ProbeQuestion
    messages: Sequence[Mapping[str, Any]]
    params: Mapping[str, Any]
    other_params: Mapping[str, Any] = field(default_factory=dict)
    judged: bool = True
    hang_up: bool = False
    pause: float = 0.0


Round: TypeAlias = Sequence[Sequence[Probe]]
"""Steps that follow one another. The probes of a step are in flight together."""


def judged(steps: Round) -> list[Probe]:
    return [probe for step in steps for probe in step if probe.judged]


class RoundBuilder:
    """Words rounds for one model.

    Attributes:
        text: The filler, of which every long prompt has a slice.
        longest: The most filler in a prompt.
        limit: The most tokens in a reply of the usual length.
        is_fixed: The user set that limit, so no request raises it.
    """

    def __init__(self, seed: int, longest: int, limit: int, *, is_fixed: bool) -> None:
        self._seed, self.limit, self.is_fixed = seed, limit, is_fixed
        self.fit(longest)

    @property
    def most_words(self) -> float:
        """The longest reply that may be asked for."""
        return self.limit // _TOKENS_PER_WORD if self.is_fixed else math.inf

    def fit(self, longest: int) -> None:
        self.longest = longest
        self.text = filler(longest + 1, self._seed)
        # A slice ends after a word, so that a full stop can follow it.
        ends = accumulate(map(len, re.findall(r" ?\w+|\.", self.text)))
        self._ends = [0, *(end - (self.text[end - 1] == ".") for end in ends)]

    def round(
        self, traffic: Traffic, question: ProbeQuestion, other: Callable[[], ProbeQuestion]
    ) -> Round:
        """`question` under `traffic`. `other` gives the questions of the requests around it."""
        t, tags = traffic, count(1)
        other_params = {"stream": t.stream, **(_SAMPLED if t.sampled else {})}
        asked = replace(self.probe(t.alone(), question), other_params=other_params)
        fact = question.opening if t.far else ""

        def aside(length: int = 0, **params: Any) -> Probe:
            """A request that has the shared prefix, or else a `length` of its own."""
            shape = replace(t.plain(), length=length or t.shared)
            shares = t.shared and not length
            probe = self.probe(shape, other(), 0 if shares else next(tags), fact if shares else "")
            return self._unjudged(probe, params)

        before = [aside()] if t.shared else []
        if t.resumed:
            last = max(n for n, each in enumerate(asked.messages[:-1]) if each["role"] == "user")
            before.append(self._unjudged(replace(asked, messages=asked.messages[: last + 1]), {}))
        before += [replace(asked, judged=False)] * t.repeats
        before += [aside(max(t.length, 1)) for _ in range(t.between)]
        if t.earlier:
            before.append(aside(**PARAMETERS[t.earlier]))
        if t.cancelled:
            # A long reply, so that the server is still at work when its client leaves.
            shape, tag = replace(t.plain(), length=t.shared, words=200), next(tags) * (not t.shared)
            dropped = self.probe(shape, other(), tag, fact) if t.cancelled == "another" else asked
            pause = 0.0 if t.at_once else 0.1
            before.append(
                replace(
                    dropped, other_params={"stream": True}, judged=False, hang_up=True, pause=pause
                )
            )
        beside = [self._neighbour(t, n, other(), tags) for n in range(t.neighbours)]
        return [*([probe] for probe in before), [asked, *beside] if t.first else [*beside, asked]]

    def _neighbour(
        self, t: Traffic, place: int, question: ProbeQuestion, tags: Iterator[int]
    ) -> Probe:
        # With a far fact in the prefix, a neighbour that shared it would hold two questions.
        shared = 0 if t.far else int(t.shared * _PREFIX_SHARES[place % len(_PREFIX_SHARES)])
        own = int(t.neighbour_length * _NEIGHBOUR_SHARES[place % len(_NEIGHBOUR_SHARES)])
        has_params = t.neighbour_params and place % 2 == 0
        output = "text" if has_params else t.output
        shape = replace(t.plain(), output=output, length=min(shared + own, self.longest))
        probe = self.probe(shape, question, 0 if shared else next(tags), turn_at=shared)
        if has_params:
            return self._unjudged(probe, PARAMETERS[t.neighbour_params])
        return replace(probe, other_params={"stream": t.stream})

    def _unjudged(self, probe: Probe, params: Mapping[str, Any]) -> Probe:
        other_params = {"max_tokens": min(self.limit, _SIDE_TOKENS), **params}
        if "response_format" in params:  # OpenAI refuses it unless the prompt has the word
            *earlier, last = probe.messages
            probe = replace(probe, messages=[*earlier, _user(*last["content"], " Reply in JSON.")])
        return replace(probe, other_params=other_params, judged=False)

    def probe(
        self,
        shape: Traffic,
        question: ProbeQuestion,
        tag: int = 0,
        fact: str = "",
        turn_at: int = 0,
    ) -> Probe:
        """The request for `question` in `shape`.

        Args:
            fact: Another question's opening, which stands in the prefix that they share.
            turn_at: After so many tokens the filler goes its own way, which ends a shared prefix.
        """
        opening = question.opening if shape.far else fact
        start: list[Part] = [tag, f"\n{opening}" * bool(opening), *self._filler(shape, turn_at)]
        text = question.closing if shape.far else question.problem.question
        ending = f"{text} {_instruction(shape, question)}"
        messages: list[Mapping[str, Any]] = []
        for turn in range(shape.turns):
            messages += _exchange(start, question, turn, shape.called and turn == shape.turns - 1)
            start = []
        messages.append(_user(*start, "\n" * bool(start) + ending))
        limit = self.limit + (0 if self.is_fixed else shape.words * _TOKENS_PER_WORD)
        return Probe(shape, question, messages, {"max_tokens": limit, **_format(shape, question)})

    def _filler(self, shape: Traffic, turn_at: int) -> list[Part]:
        room = self.longest - shape.turns * _TURN_TOKENS
        room -= _TOOL_TOKENS * ("tool" in shape.output) + _INSTRUCTION_TOKENS * bool(shape.words)
        length = max(0, min(shape.length, room))
        if not length:
            return []
        if not 0 < turn_at < length:
            return ["\n", (0, self._ends[length]), "."]
        return ["\n", (0, self._ends[turn_at]), "\n", (0, self._ends[length - turn_at]), "."]


def _user(*parts: Part) -> dict[str, Any]:
    return {"role": "user", "content": [part for part in parts if part != ""]}


def _exchange(
    start: Sequence[Part], question: ProbeQuestion, turn: int, is_call: bool
) -> list[Mapping[str, Any]]:
    """An earlier exchange. Its reply is ours, so that the model's text never enters a prompt."""
    lead = [*start, "\n" * bool(start)]
    if not is_call:
        words = ("Please keep that in mind.", "A question will follow.", "Are you ready?")[turn % 3]
        return [_user(*lead, words), {"role": "assistant", "content": ["Yes, go ahead."]}]
    arguments = json.dumps({"answer": "0" if _type(question) == "string" else 0})
    call = {"type": "function", "function": {"name": _TOOL, "arguments": arguments}}
    # Nine letters and digits are all that Mistral's templates take, and no other parser's own form.
    identifier = "k3Xw9QmZ2"
    return [
        _user(*lead, "First test the tool with zero."),
        {"role": "assistant", "content": [""], "tool_calls": [{"id": identifier, **call}]},
        {"role": "tool", "tool_call_id": identifier, "content": ["Received."]},
        {"role": "assistant", "content": ["The tool works."]},
    ]


def _instruction(shape: Traffic, question: ProbeQuestion) -> str:
    if "tool" in shape.output:
        how = f"Call {_TOOL} with the answer."
    elif shape.output == "schema":
        how = 'Reply in JSON, with the key "answer".'
    elif shape.words or question.kind == OWN:
        how = "End your reply with the answer."
    else:
        how = "Reply with only the number."
    if not shape.words:
        return how
    return f"First explain it step by step, in at least {_WORDS[shape.words]} words. {how}"


def _type(question: ProbeQuestion) -> str:
    if not is_number(question.problem.answer_text):
        return "string"
    return "number" if re.search(r"\.\d*[1-9]", question.problem.answer_text) else "integer"


def _format(shape: Traffic, question: ProbeQuestion) -> dict[str, Any]:
    schema = {
        "type": "object",
        "properties": {"answer": {"type": _type(question)}},
        "required": ["answer"],
        "additionalProperties": False,
    }
    if shape.output == "schema":
        named = {"name": "answer", "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": named}}
    if shape.output == "text":
        return {}
    tool = {"name": _TOOL, "description": "Submit the answer.", "parameters": schema}
    # Left to itself, a call goes through the engine's parser. A forced one often has a grammar.
    choice = {"tool_choice": "required"} if shape.output == "forced tool" else {}
    return {"tools": [{"type": "function", "function": tool}], **choice}
