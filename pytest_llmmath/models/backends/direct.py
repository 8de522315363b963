"""The direct backend: OpenAI and compatible servers, over aiohttp alone."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from yarl import URL

from ..._version import __version__
from ..chat import Reply, Request
from ..faults import Fault, Kind, decode
from ..protocols import (
    account_headers,
    api_named,
    base_url,
    read_response,
    request_body,
    request_headers,
)
from ..protocols.streams import Bounds, first_words, read_whole, receive
from ..routes import Route, check_key
from . import Backend, BackendOptions


class DirectBackend(Backend):
    @classmethod
    def check(cls, route: Route, params: Mapping[str, Any]) -> None:
        check_key(route, params)

    def __init__(self, route: Route, options: BackendOptions) -> None:
        from ..connections import Connections

        self.time_limit = options.reply_timeout
        self._route, self._options, self._api = route, options, api_named(route.api)
        self._connections = Connections(route, options.timeout)
        base = URL(base_url(route))
        self._url = base.with_path(base.path.rstrip("/") + self._api.PATH, keep_query=True)
        self._headers = _headers(route)
        self._context = 0

    async def complete(self, request: Request) -> Reply:
        route, params = self._route, request.params
        sent = request_body(route, request, route.api)
        streamed, bounds = bool(sent.get("stream")), Bounds(request)
        headers = self._headers | request_headers(route, params)
        async with self._connections.request(
            "POST",
            self._url,
            streamed=streamed,
            data=json.dumps(sent, default=dict).encode(),
            headers=headers,
            params={k: str(v) for k, v in params.get("extra_query", {}).items()},
        ) as response:
            is_stream = streamed or response.content_type == "text/event-stream"
            blocks, arriving = aiter(response.content.iter_any()), self._options.arriving
            if request.hang_up and response.status < 300:
                return await first_words(blocks, self._api.new_stream(), bounds)
            if is_stream and response.status < 300:
                body = await receive(blocks, self._api.new_stream(), bounds, arriving)
            else:
                body = decode(await read_whole(blocks, bounds))
        reply = read_response(route, response.status, body, response.headers, sent, route.api)
        if route.api == "responses" and response.headers.get("Server") == "llama.cpp":
            # It calls a reply complete even when a full context has cut it off.
            self._context = self._context or await self._context_size(headers)
            if (reply.input_tokens or 0) + (reply.output_tokens or 0) >= self._context:
                return replace(reply, finish_reason="length")
        return reply

    async def _context_size(self, headers: Mapping[str, str]) -> int:
        """The tokens that one of llama.cpp's slots holds."""
        url = (self._url.parent.parent / "props").with_query(model=self._route.model)
        try:
            async with self._connections.request("GET", url, headers=headers) as response:
                return int(decode(await response.read())["default_generation_settings"]["n_ctx"])
        except (Fault, LookupError, TypeError):
            problem = (
                "llama.cpp's Responses API does not say when the context cuts a reply off, and "
                "/props does not give the context's size. Use its chat API."
            )
            raise Fault(Kind.FATAL, problem, billed=True) from None

    async def close(self) -> None:
        await self._connections.close()


def _headers(route: Route) -> dict[str, str]:
    headers = {"Content-Type": "application/json", "User-Agent": f"pytest-llmmath/{__version__}"}
    if route.key:
        headers["Authorization"] = f"Bearer {route.key}"
    if route.key_variable == "OPENAI_API_KEY" and not route.spec.key_env:  # that key's account
        headers |= account_headers(route)
    return headers
