"""What really passes between litellm and a provider during one call.

litellm drops parameters, rewrites statuses and finish reasons, and makes up the finish reason and
the usage of a stream that lacks them. So it is only ever asked for a whole response, and its HTTP
request is relayed from here: checked, sent as a stream, and folded back into what litellm expects.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import httpx
from aiohttp import ClientResponse
from yarl import URL

from ...connections import Connections
from ...faults import Fault, decode, rejected_parameter
from ...model import APIS
from ...params import TOKEN_LIMITS
from ...protocols import api_named, chat_api, is_error
from ...protocols.streams import Bounds, Stream, TextBuffer, read_whole, receive
from ...routes import Route
from .. import BackendOptions
from . import _compat

# litellm turns these into other structures, or into headers, so their names prove nothing.
_TRANSLATED = {
    *TOKEN_LIMITS,
    *("tools", "tool_choice", "parallel_tool_calls", "functions", "function_call", "n", "best_of"),
    *("response_format", "reasoning_effort", "thinking", "verbosity", "web_search_options"),
    *("user", "service_tier", "modalities", "cache_control", "organization", "stream_options"),
}
_OTHER_NAMES = {
    "stop": ("stop_sequences",),
    "seed": ("random_seed",),
    "logprobs": ("response_logprobs", "top_logprobs"),
    "top_logprobs": ("logprobs",),
}
_CONVERSATION = ("messages", "contents", "input", "tools")
# These describe one hop, and each side of the relay writes its own.
_FRAMING = (
    *("content-length", "content-encoding", "transfer-encoding"),
    *("accept-encoding", "connection"),
)


class Exchange:
    """A relay for `_compat.relay`, and the record of the last response that came through it.

    Attributes:
        status: 0 while no response has come.
        fault: What went wrong here. litellm wraps whatever a relay raises in errors of its own.
    """

    def __init__(
        self,
        route: Route,
        options: BackendOptions,
        connections: Connections,
        fields: Mapping[str, Any],
        streaming: Mapping[str, Any],
        bounds: Bounds,
    ) -> None:
        self._route, self._options, self._connections = route, options, connections
        self._fields, self._streaming, self._bounds = fields, streaming, bounds
        self.status = 0
        self.headers: Mapping[str, str] = {}
        self.body: Any = None
        self.fault: Fault | None = None

    async def __call__(self, request: httpx.Request) -> httpx.Response:
        if not self.fault:  # or else it is litellm's own second try, unknown to the budget
            try:
                return await self._relay(request)
            except Fault as fault:
                self.fault = fault
        raise self.fault

    async def _relay(self, request: httpx.Request) -> httpx.Response:
        url, content = request.url, await request.aread()
        kind = next((kind for end, kind in _STREAMS.items() if url.path.endswith(end)), None)
        body, stream = decode(content) if kind else None, None
        # We cannot read the rest: signing in, another protocol, or a provider that only streams.
        if kind and isinstance(body, dict) and not body.get("stream"):
            self._refuse_lost_parameters(body)
            is_signed = request.headers.get("authorization", "").startswith("AWS4")
            if self._streaming and not is_signed:
                stream = kind()
                url, content = self._streamed(url, body, stream)
        async with self._connections.request(
            request.method,
            URL(str(url), encoded=True),
            streamed=stream is not None,
            data=content or None,
            headers=[pair for pair in request.headers.multi_items() if pair[0] not in _FRAMING],
        ) as response:
            blocks = aiter(response.content.iter_any())
            if stream is None or response.status >= 300:
                content = await read_whole(blocks, self._bounds)
                return self._answer(response, decode(content), content)
            lines = isinstance(stream, _OllamaStream)
            whole = await receive(blocks, stream, self._bounds, self._options.arriving, lines=lines)
        return self._answer(response, whole, json.dumps(whole).encode())

    def _streamed(
        self, url: httpx.URL, body: dict[str, Any], stream: Stream
    ) -> tuple[httpx.URL, bytes]:
        if isinstance(stream, _GeminiStream):
            path = url.path.replace(":generateContent", ":streamGenerateContent")
            url = url.copy_with(path=path).copy_add_param("alt", "sse")
        elif isinstance(stream, chat_api.ChoiceStream):
            body = {**body, **self._streaming}
        else:
            body = {**body, "stream": True}
        return url, json.dumps(body).encode()

    def _answer(self, response: ClientResponse, body: Any, content: bytes) -> httpx.Response:
        self.status, self.headers, self.body = response.status, response.headers, body
        headers = httpx.Headers(response.raw_headers)
        for name in _FRAMING:
            headers.pop(name, None)
        if isinstance(body, dict):
            headers["content-type"] = "application/json"
        return httpx.Response(self.status, headers=headers, content=content)

    @property
    def failed(self) -> bool:
        return self.status >= 300 or is_error(self.body)

    def _refuse_lost_parameters(self, body: Mapping[str, Any]) -> None:
        sent = set(_names_in(body))
        lost = [
            name
            for name, value in self._fields.items()
            if value is not False
            and name not in _TRANSLATED
            and name not in _compat.own_options()
            and sent.isdisjoint(map(_plain, (name, *_OTHER_NAMES.get(name, ()))))
        ]
        if lost:
            said = f"litellm would not send it to {self._route.full_name} as it is"
            raise rejected_parameter(", ".join(lost), said)


def _names_in(body: Mapping[str, Any]) -> Iterator[str]:
    for name, value in body.items():
        yield _plain(name)
        if isinstance(value, dict) and name not in _CONVERSATION:
            yield from _names_in(value)


def _plain(name: str) -> str:
    """The same for ``top_p`` and ``topP``."""
    return name.replace("_", "").lower()


# The streams of the providers that have a protocol of their own.


class _AnthropicStream:
    def __init__(self) -> None:
        self.size = self.reasoning_size = 0
        self._message: dict[str, Any] = {}
        self._blocks: dict[int, dict[str, Any]] = {}
        self._texts: dict[tuple[int, str], TextBuffer] = defaultdict(TextBuffer)

    def take(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        if kind == "content_block_delta":
            for name in ("text", "thinking", "signature", "partial_json"):
                if piece := event["delta"].get(name):
                    self._texts[event["index"], name].add(piece)
                    self.size += len(piece)
                    self.reasoning_size += len(piece) if name in ("thinking", "signature") else 0
        elif kind == "content_block_start":
            self._blocks[event["index"]] = dict(event["content_block"])
        elif kind == "message_start":
            self._message = dict(event["message"])
        elif kind == "message_delta":
            totals = {name: n for name, n in (event.get("usage") or {}).items() if n is not None}
            self._message |= {**event["delta"], "usage": self._message.get("usage", {}) | totals}

    def whole(self) -> dict[str, Any] | None:
        if not self._message.get("stop_reason"):
            return None
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, name), text in self._texts.items():
            block = blocks.setdefault(index, {"type": "text"})
            if name == "partial_json":
                block["input"] = _arguments(str(text))
            else:
                block[name] = (block.get(name) or "") + str(text)
        return self._message | {"content": list(blocks.values())}


def _arguments(written: str) -> Any:
    try:
        return json.loads(written)
    except (ValueError, RecursionError):  # the limit cut them off
        return {}


class _GeminiStream:
    def __init__(self) -> None:
        self.size = self.reasoning_size = 0
        self._response: dict[str, Any] = {}
        self._candidate: dict[str, Any] = {}
        self._parts: list[dict[str, Any]] = []
        self._logprobs: dict[str, list[Any]] = defaultdict(list)

    def take(self, event: dict[str, Any]) -> None:
        self._response |= event
        for candidate in (event.get("candidates") or ())[:1]:
            self._candidate |= candidate
            for part in (candidate.get("content") or {}).get("parts") or ():
                self._add(part)
            for name in ("chosenCandidates", "topCandidates"):
                if entries := (candidate.get("logprobsResult") or {}).get(name):
                    self._logprobs[name] += entries

    def _add(self, part: dict[str, Any]) -> None:
        if "text" not in part:
            self._parts.append(part)
            return
        last = self._parts[-1] if self._parts else {}
        goes_on = "text" in last and last.get("thought") == part.get("thought")
        if not goes_on or "thoughtSignature" in last:
            last = {"text": TextBuffer()}
            self._parts.append(last)
        last["text"].add(part["text"])
        last |= {name: value for name, value in part.items() if name != "text"}
        self.size += len(part["text"])
        self.reasoning_size += len(part["text"]) if part.get("thought") else 0

    def whole(self) -> dict[str, Any] | None:
        if (self._response.get("promptFeedback") or {}).get("blockReason"):
            return self._response
        if not self._candidate.get("finishReason"):
            return None
        parts = [p | {"text": str(p["text"])} if "text" in p else p for p in self._parts]
        candidate = self._candidate | {"content": {"role": "model", "parts": parts}}
        if self._logprobs:
            candidate["logprobsResult"] = self._logprobs
        return self._response | {"candidates": [candidate]}


class _OllamaStream:
    """``/api/chat`` has its text in a message, and ``/api/generate`` at the top."""

    def __init__(self) -> None:
        self.size = self.reasoning_size = 0
        self._last: dict[str, Any] = {}
        self._texts: dict[str, TextBuffer] = defaultdict(TextBuffer)
        self._calls: list[Any] = []

    def take(self, event: dict[str, Any]) -> None:
        self._last = event
        piece = event.get("message", event)
        self._calls += piece.get("tool_calls") or ()
        for name in ("content", "response", "thinking"):
            if piece.get(name):
                self._texts[name].add(piece[name])
                self.size += len(piece[name])
        self.reasoning_size += len(piece.get("thinking") or "")

    def whole(self) -> dict[str, Any] | None:
        if not self._last.get("done"):
            return None
        texts: dict[str, Any] = {name: str(text) for name, text in self._texts.items()}
        if "response" in self._last or "response" in texts:
            return self._last | texts
        calls = {"tool_calls": self._calls} if self._calls else {}
        return self._last | {"message": {"role": "assistant", "content": "", **texts, **calls}}


# By the end of the request's path. The first that fits decides.
_STREAMS: dict[str, Callable[[], Stream]] = {
    **{api.PATH: api.new_stream for api in map(api_named, APIS)},
    "/v1/messages": _AnthropicStream,
    ":generateContent": _GeminiStream,
    "/api/chat": _OllamaStream,
    "/api/generate": _OllamaStream,
}
