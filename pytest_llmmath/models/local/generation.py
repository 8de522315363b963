"""Write replies token by token, in a batch that requests join and leave between any two tokens."""

import hashlib
import json
import time
from collections import deque
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from ...errors import LLMMathError, ProviderError
from ..chat import Reply, Request
from . import SamplingParams, read_params
from .chat_format import RESULT, ChatFormat, split_calls
from .decoder import Decoder
from .runtime import Floats


def choose_token(logits: Floats, params: SamplingParams, chance: float) -> int:
    """The token at `chance`, from 0 to 1, in the distribution that `params` leave."""
    best = int(logits.argmax())
    if not np.isfinite(logits[best]):
        raise ProviderError("the model's output is not a number. Check its weights.")
    if params.temperature == 0:
        return best
    with np.errstate(over="ignore"):
        weights = np.exp((logits.astype(np.float64) - logits[best]) / params.temperature)
    # Sorting the whole vocabulary would cost more than the model's own step.
    tokens = np.flatnonzero(weights > 1e-9)
    if params.top_k or params.top_p < 1:
        tokens = tokens[np.argsort(-weights[tokens], kind="stable")][: params.top_k]
    totals = np.cumsum(weights[tokens])
    kept = totals[np.searchsorted(totals, params.top_p * totals[-1])]
    return int(tokens[np.searchsorted(totals, chance * kept)])


class Generation:
    """A request and the tokens written for it so far.

    Attributes:
        length: The most tokens that prompt and reply can come to.
        reply: None until the last token is taken.
    """

    def __init__(self, request: Request, chat: ChatFormat, context: int) -> None:
        self._chat = chat
        self._params = params = read_params(request.params)
        # A model that is left to go on after a call makes up its result.
        self._stop = params.stop + chat.stop + ((RESULT,) if params.tools else ())
        self.prompt = chat.encode(chat.render(request.messages, params.tools))
        if not request.messages or not self.prompt:
            raise ProviderError("the prompt is empty. Send at least one message.")
        if len(self.prompt) >= context:
            raise ProviderError(
                f"the prompt has {len(self.prompt):,} tokens, and the model holds {context:,} "
                "with its reply. Shorten the prompt, or use a model with a longer context."
            )
        self.length = min(len(self.prompt) + params.max_tokens, context)
        self._key = json.dumps([self.prompt, params.seed, request.sample])
        seed = int.from_bytes(hashlib.sha256(self._key.encode()).digest())
        self._random = np.random.default_rng(seed)
        self._started = time.monotonic()
        self.tokens: list[int] = []
        self.reply: Reply | None = None

    def take(self, logits: Floats) -> None:
        self.tokens.append(choose_token(logits, self._params, self._random.random()))
        if self.tokens[-1] in self._chat.end_tokens:
            self._finish(self._chat.decode(self.tokens[:-1]), "stop")
        elif (text := self._before_stop()) is not None:
            self._finish(text, "stop")
        elif len(self.prompt) + len(self.tokens) == self.length:
            self._finish(self._chat.decode(self.tokens), "length")

    def _before_stop(self) -> str | None:
        text = self._chat.decode(self.tokens) if self._stop else ""
        places = [text.index(stop) for stop in self._stop if stop in text]
        return text[: min(places)] if places else None

    def _finish(self, text: str, reason: str) -> None:
        text, calls = split_calls(text, self._key) if self._params.tools else (text, [])
        self.reply = Reply(
            text,
            finish_reason="tool_calls" if calls and reason == "stop" else reason,
            tool_calls=tuple(calls),
            input_tokens=len(self.prompt),
            output_tokens=len(self.tokens),
            cost=0.0,
            seconds=time.monotonic() - self._started,
        )


_Job: TypeAlias = tuple[Generation, Future[Reply]]


class DecodingBatch:
    """Serves requests in the order of arrival. Cancelling a future frees its row."""

    def __init__(self, decoder: Decoder, chat: ChatFormat) -> None:
        self._decoder = decoder
        self._chat = chat
        self._waiting: deque[_Job] = deque()
        self._rows: list[_Job] = []

    @property
    def busy(self) -> bool:
        return bool(self._waiting or self._rows)

    def submit(self, request: Request, future: Future[Reply]) -> None:
        try:
            self._waiting.append((Generation(request, self._chat, self._decoder.context), future))
        except LLMMathError as error:
            with suppress(InvalidStateError):
                future.set_exception(error)

    def advance(self) -> None:
        """Do one piece of work: read a waiting prompt, or give every row its next token."""
        if self._waiting and self._decoder.has_room(self._waiting[0][0].length):
            generation, future = job = self._waiting.popleft()
            if not future.cancelled():
                self._rows.append(job)
                _take(job, self._decoder.add(generation.prompt, generation.length))
        elif self._rows:
            logits = self._decoder.step([generation.tokens[-1] for generation, _ in self._rows])
            for job, row_logits in zip(self._rows, logits, strict=True):
                _take(job, row_logits)
        for row in reversed(range(len(self._rows))):
            if self._rows[row][1].done():
                self._decoder.drop(row)
                self._rows[row] = self._rows[-1]
                self._rows.pop()


def _take(job: _Job, logits: Floats) -> None:
    generation, future = job
    with suppress(InvalidStateError):  # the caller may cancel at any moment
        try:
            generation.take(logits)
        except LLMMathError as error:
            future.set_exception(error)
        if generation.reply:
            future.set_result(generation.reply)
