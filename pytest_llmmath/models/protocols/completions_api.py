"""OpenAI's plain completions, for base models: text goes in, and the model continues it."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...replies.reasoning import split_reasoning
from ..chat import Message, Reply, Request
from ..faults import rejected_parameter
from ..params import COMPLETION_TOKENS, TOKEN_LIMITS, flattened, token_limit
from ..routes import Route
from .chat_api import ChoiceStream
from .replies import reply_of, text_of
from .streams import TextBuffer

PATH = "/completions"
NAME = "completion"

# A base model goes on to invent the next problem, whose answer would then be the last in the reply.
# OpenAI takes four stop strings at most.
STOP = ("\nQuestion:", "\nProblem:", "\nQ:", "\nUser:")


def body(route: Route, messages: Sequence[Message], fields: dict[str, Any]) -> dict[str, Any]:
    if "tools" in fields:
        raise rejected_parameter("tools", "api=completions has no tool calls")
    samples = "top_p" in fields or "top_k" in fields
    defaults = {"temperature": 1 if samples else 0, "stop": STOP}
    sent = defaults | {name: value for name, value in fields.items() if name not in TOKEN_LIMITS}
    sent["max_tokens"] = token_limit(fields) or COMPLETION_TOKENS
    if sent.get("logprobs") is True:  # as chat spells it
        sent["logprobs"] = sent.pop("top_logprobs", 0) or 1
    if sent.get("logprobs") is False:
        del sent["logprobs"]
    if not sent["stop"]:
        del sent["stop"]
    prompt = "\n\n".join(text_of(message.get("content")) for message in messages)
    return {"prompt": prompt, **sent}


def read(response: Mapping[str, Any], sent: Mapping[str, Any]) -> Reply:
    choice = response["choices"][0]
    text, ending = text_of(choice["text"]), choice.get("finish_reason")
    # Not every server heeds stop strings, and some leave them in the text.
    if not sent.get("echo") and (kept := _before_stop(text, _stops(sent))) != text:
        text, ending = kept, "stop"
    return reply_of(response, text, ending, logprobs=_logprobs(choice.get("logprobs") or {}))


def _stops(fields: Mapping[str, Any]) -> Sequence[str]:
    stops = fields.get("stop") or ()
    return [stops] if isinstance(stops, str) else stops


def _before_stop(text: str, stops: Sequence[str]) -> str:
    return text[: min((text.index(stop) for stop in stops if stop and stop in text), default=None)]


async def past_reasoning(ask: Callable[[Request], Awaitable[Reply]], request: Request) -> Reply:
    """The reply to `request`, asked again if a stop string has ended it inside its reasoning.

    The strings that start a line mark the next problem, but a model that thinks also writes them
    as it restates this one. A server cannot skip the reasoning, so they are then applied here.
    """
    reply, stops = await ask(request), _stops({"stop": STOP, **flattened(request.params)})
    if reply.finish_reason != "stop" or not stops or any(stop[:1] != "\n" for stop in stops):
        return reply
    if reply.reasoning:
        is_unfinished = not reply.text.strip()
    else:  # the prompt may have opened the reasoning
        prompt = text_of(request.messages[-1].get("content"))
        is_unfinished = not split_reasoning(f"{prompt}\0")[1].endswith("\0")
    if not is_unfinished:
        return reply
    reply = await ask(replace(request, params={**request.params, "stop": []}))
    kept = _before_stop(reply.text, stops)
    return reply if kept == reply.text else replace(reply, text=kept, finish_reason="stop")


def _logprobs(given: Mapping[str, Any]) -> Iterable[Mapping[str, Any]]:
    """In the form of chat, which llama.cpp uses here too. The others send parallel lists."""
    yield from given.get("content") or ()
    tokens = given.get("tokens") or ()
    others = given.get("top_logprobs") or [None] * len(tokens)
    for token, logprob, top in zip(tokens, given.get("token_logprobs") or (), others, strict=False):
        ranked = sorted((top or {}).items(), key=lambda pair: -pair[1])
        entries = [{"token": other, "logprob": value} for other, value in ranked]
        yield {"token": token, "logprob": logprob, "top_logprobs": entries}


class CompletionStream(ChoiceStream):
    reasoning_size = 0

    def __init__(self) -> None:
        super().__init__()
        self._text = TextBuffer()

    @property
    def size(self) -> int:
        return len(self._text)

    def _add(self, choice: dict[str, Any]) -> None:
        self._text.add(choice.get("text") or "")

    def _content(self) -> dict[str, Any]:
        return {"text": str(self._text)}


new_stream = CompletionStream
