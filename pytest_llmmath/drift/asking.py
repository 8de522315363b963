"""Record and check, given a way to ask the model."""

import asyncio
import math
import os
import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import replace as replaced
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..errors import GaveUp, InputError, LLMMathError, ProviderError
from ..models.chat import Reply, Request
from ..models.params import TOKEN_LIMITS, flattened
from ..models.secrets import redact_values
from ..replies.reasoning import split_reasoning
from ..stats.score import known_sum
from ..text import counted
from . import signs
from .divergence import steps_of
from .reference import (
    ENDING,
    ENDING_TOKENS,
    MOST_NOISE,
    PROMPTS,
    Reference,
    Take,
    long_prompts,
    read_reference,
)
from .verdict import Drift, ReferenceSummary, differences, judge, measure, nats

# Five is the most that OpenAI's completions and several hosts give.
_PARAMS = {"temperature": 0, "max_tokens": 24, "logprobs": True, "top_logprobs": 5}
_NEEDED = "The drift check needs log probabilities; the gate compares scores without them."


@dataclass(frozen=True)
class Subject:
    """The model under test: its name, its own request parameters, and how to ask it."""

    name: str
    params: Mapping[str, Any]
    ask: Callable[[Request], Awaitable[Reply]]


async def check(subject: Subject, file: Path, limit: float | None = None) -> Drift:
    if limit is not None and not (type(limit) in (int, float) and 0 <= limit < math.inf):
        raise InputError(f"the limit cannot be {limit!r:.40}. Give a number such as 0.005.")
    reference = read_reference(file)
    asker = _ReferenceAsker(subject, reference)
    return judge(reference, await asker.recording(await asker.replies()), file.name, limit)


async def record(
    subject: Subject, file: Path, *, replace: bool = False, prompts: Sequence[str] | None = None
) -> ReferenceSummary:
    """Ask each prompt twice, since a cache or a batch of requests is the first source of noise."""
    reference = _to_extend(subject, file, replace, prompts)
    asker = _ReferenceAsker(subject, reference)
    replies = await asker.replies()
    notes = []
    if not reference.recordings and prompts is None:
        notes += await asker.add_long_prompts(replies)
    first = _usable(await asker.recording(replies))
    second = _usable(await asker.recording(await asker.replies(in_turn=True)))
    if (noise := max(first.distance(second, part) for part in reference.parts)) > MOST_NOISE:
        raise InputError(
            f"{subject.name} drifts by {nats(noise)} nats a token from itself, "
            "so no check could tell a fault from its noise. Is more than one model behind the "
            "endpoint? Nothing was written."
        )
    short, *long = reference.parts
    before = measure(reference, first)[0] if reference.recordings else None
    faults = signs.faults(reference, first) if before else []
    for new in (first, second):
        undated = (replaced(k, model=new.model, date=new.date) for k in reference.recordings)
        if new not in undated:
            reference.recordings.append(new)
    # The noise is checked and not only the step, or small steps could raise the limit without end.
    if (noise := max(map(reference.noise, reference.parts))) > MOST_NOISE:
        faults.append(f"It drifts by up to {nats(noise)} nats a token.")
    if faults:
        raise InputError(
            f"{subject.name} differs from {file} by more than noise. {' '.join(faults)} Nothing "
            "was written. To start the reference anew, give --replace, or replace=True in Python."
        )
    reference.write(file)
    notes += [
        f"On the long prompts the noise is {nats(reference.noise(part))}, and the limit is "
        f"{nats(reference.limit(part))}."
        for part in long
    ]
    count, tokens = signs.passed_over(first)
    if count:
        notes.append(
            f"At {count:,} of {counted(tokens, 'token')} the server did not write the likeliest "
            "one, so it applies a penalty or ignores temperature=0. Checks will expect the same."
        )
    return ReferenceSummary(
        subject.name,
        file.name,
        drift=before.drift if before else None,
        noise=reference.noise(short),
        limit=reference.limit(short),
        earlier_limit=before.limit if before else None,
        notes=[*notes, *differences(before.nearest if before else first, first)],
    )


def _to_extend(
    subject: Subject, file: Path, replace: bool, prompts: Sequence[str] | None
) -> Reference:
    """The reference in `file`, or a new one. Whatever is wrong shows here, before any call."""
    if prompts is not None:
        prompts = [prompts] if isinstance(prompts, str) else list(prompts)
        if not prompts or not all(isinstance(each, str) and each.strip() for each in prompts):
            raise InputError("the prompts must be a list of texts, none of them empty.")
    folder = next(each for each in file.absolute().parents if each.exists())
    if file.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {file}. Name a file in a folder that can be written to.")
    if file.exists() and file.stat().st_size:
        earlier = read_reference(file)  # also before it is replaced, or any file could be lost
        if not replace:
            if prompts not in (None, earlier.prompts):
                raise InputError(f"{file} has other prompts. Give replace=True to start anew.")
            return earlier
    top = flattened(subject.params).get("top_logprobs", _PARAMS["top_logprobs"])
    return Reference(prompts or PROMPTS, _PARAMS | {"top_logprobs": top})


class _ReferenceAsker:
    """Asks a reference's prompts under its parameters."""

    def __init__(self, subject: Subject, reference: Reference) -> None:
        self._subject, self._reference = subject, reference
        self._own = _without(subject.params, {*reference.params, *TOKEN_LIMITS, "stream"})

    async def _ask(self, prompt: str, **params: Any) -> Reply:
        # In a stream, some servers leave out the log probabilities of tokens that they hold back.
        params = {**self._own, **self._reference.params, "stream": False, **params}
        # A stored reply says nothing of the server as it is now, so no request may match one.
        request = Request(
            [{"role": "user", "content": prompt}], params, f"drift-{uuid.uuid4().hex}"
        )
        try:
            reply = await self._subject.ask(request)
        except LLMMathError as error:
            raise _explained(error, self._subject.name) from None
        if reply.crash:
            raise InputError(f"{self._subject.name} crashed ({reply.crash}). Mend that first.")
        if (reply.text or reply.reasoning).strip() and not reply.logprobs:
            raise InputError(f"{self._subject.name} answered without log probabilities. {_NEEDED}")
        return reply

    async def replies(self, *, in_turn: bool = False) -> list[Reply]:
        """The long prompts always go in turn, so that each finds the one before in the cache."""
        prompts, short = self._reference.prompts, len(self._reference.parts[0])
        # The first goes alone, so that an endpoint that cannot be checked costs one call.
        alone = short if in_turn else 1
        replies = [await self._ask(prompt) for prompt in prompts[:alone]]
        replies += await asyncio.gather(*map(self._ask, prompts[alone:short]))
        return replies + [await self._ask(prompt) for prompt in prompts[short:]]

    async def add_long_prompts(self, replies: list[Reply]) -> list[str]:
        """Extend a new reference, and its `replies`, as far as the server's context allows."""
        for prompts in long_prompts():
            try:
                replies += [await self._ask(prompt) for prompt in prompts]
            except GaveUp:
                raise
            except ProviderError as error:
                words = len(prompts[0].split())
                return [f"Prompts of {words:,} words and more are left out: {error}"]
            self._reference.prompts = [*self._reference.prompts, *prompts]
            self._reference.long += len(prompts)
        return []

    async def recording(self, replies: Sequence[Reply]) -> Take:
        ending = await self._ask(ENDING, max_tokens=ENDING_TOKENS)
        return Take(
            self._subject.name,
            datetime.now(UTC).date().isoformat(),
            redact_values(self._own),
            known_sum(reply.input_tokens for reply in replies),
            [steps_of(reply.logprobs) for reply in replies],
            [_text(reply) for reply in replies],
            steps_of(ending.logprobs),
            stops=not ending.truncated,
        )


def _text(reply: Reply) -> str:
    """The same whether or not the server has a reasoning parser."""
    parts = (reply.reasoning, *split_reasoning(reply.text))
    return "\n".join(part.strip() for part in parts if part.strip())


def _without(params: Mapping[str, Any], names: set[str]) -> dict[str, Any]:
    kept = {name: value for name, value in params.items() if name not in names}
    if isinstance(kept.get("extra_body"), Mapping):
        kept["extra_body"] = _without(kept["extra_body"], names)
    return kept


def _explained(error: LLMMathError, model: str) -> LLMMathError:
    """The usual advice is to remove a rejected parameter, but these are not the user's."""
    cause = f"{model}: {error.rejection}" if error.rejection else str(error)
    if "logprobs" in cause.lower().replace(" ", ""):  # as the provider may spell it
        return InputError(f"{cause} {_NEEDED}")
    if "temperature" in error.rejection:
        return InputError(f"{cause} The drift check needs greedy replies, at temperature 0.")
    return error


def _usable(recording: Take) -> Take:
    """Refuse a reference that a broken model could match."""
    if why := signs.unusable(recording):
        raise InputError(f"{recording.model} {why} {_NEEDED}")
    if not signs.has_alternatives(recording):
        raise InputError(
            f"{recording.model} gives only the written token's log probability, which cannot tell "
            "a harmless tie from a fault. The drift check needs top_logprobs of 2 or more."
        )
    return recording
