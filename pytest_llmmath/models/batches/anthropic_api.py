"""Anthropic's message batches. litellm translates each request and reply, as it does outside."""

import json
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any

import anthropic

from ..backends.litellm import _compat, read_translated
from ..chat import Reply, Request
from ..faults import Fault, Kind, excerpt, rejected_parameter
from ..protocols import CLIENT_OPTIONS, body_fields, prepared, read_response
from ..routes import Route
from . import BatchAPI, Undecided, outcome, unanswered
from .ledger import Batch

_URL = "https://api.anthropic.com"
_CLOCK_SLACK = 3600


class AnthropicBatches(BatchAPI):
    sdk = anthropic
    most_requests = 100_000
    most_bytes = 250_000_000

    def __init__(self, route: Route, params: Mapping[str, Any]) -> None:
        super().__init__(route, params)
        _compat.litellm()  # here, off the event loop
        key, token = params.get("api_key") or route.key, route.spec.getenv("ANTHROPIC_AUTH_TOKEN")
        signs_in = {"auth_token": token} if token and not key else {"api_key": key or "none"}
        url = (route.address or _URL).partition("?")[0].removesuffix("/messages")
        options = {**signs_in, **self.client_options()}
        self.client = anthropic.AsyncAnthropic(base_url=url.removesuffix("/v1"), **options)
        self._batches = self.client.messages.batches

    def entry(self, request: Request) -> dict[str, Any]:
        return {"params": _body(self.route, request)}

    async def create(self, token: str, lines: Sequence[str]) -> str:
        with self.calling(submits=True):
            # As `extra_body`, which the SDK does not walk through: that takes minutes here.
            body = {"requests": list(map(json.loads, lines))}
            created = await self._batches.create(requests=[], extra_body=body)
        return str(created.id)

    async def find(self, batch: Batch) -> str | None:
        """A batch takes no label, so only its results show whose it is."""
        undecided = False
        with self.calling(batch):
            async for other in self._batches.list(limit=100):  # the newest first
                later_by = other.created_at.timestamp() - batch.submitted
                if later_by < -_CLOCK_SLACK:
                    break
                size = sum(other.request_counts.to_dict().values())
                if later_by > _CLOCK_SLACK or size != batch.size:
                    continue
                if other.processing_status != "ended":
                    undecided = True
                elif any(name.startswith(batch.token) for name in await self._lines(other.id)):
                    return str(other.id)
        if undecided:
            raise Undecided
        return None

    async def _lines(self, identifier: str | None) -> dict[str, dict[str, Any]]:
        lines = await self._batches.results(identifier)
        return {
            line.custom_id: line.result.to_dict(mode="json", warnings=False) async for line in lines
        }

    async def results(
        self, batch: Batch, notify: Callable[[str], None]
    ) -> dict[int, Reply | Fault] | None:
        with self.calling(batch):
            state = await self._batches.retrieve(batch.id)
            if state.processing_status != "ended":
                notify(f"waiting for batch {batch.id} of {batch.size:,}")  # its counts stay at 0
                return None
            lines = await self._lines(batch.id)
        return {
            number: self._read(lines.get(batch.custom_id(number), {"type": "missing"}), member.sent)
            for number, member in batch.members.items()
        }

    def _read(self, line: Mapping[str, Any], request: Request) -> Reply | Fault:
        sent = body_fields(request.params)
        if line.get("type") == "succeeded":
            return outcome(_reply, self.route, line.get("message"), sent)
        if line.get("type") == "errored" and line.get("error"):
            fault = outcome(read_response, self.route, 200, line["error"], {}, sent)
            if isinstance(fault, Fault):
                fault.billed = False  # as Anthropic bills only the requests that succeed
                return fault
        return unanswered(f"the request is {line.get('type')}")


def _body(route: Route, request: Request) -> dict[str, Any]:
    """What litellm would send to Anthropic outside a batch."""
    request = prepared(request)
    params = {
        name: value
        for name, value in request.params.items()
        if name not in CLIENT_OPTIONS and value is not None
    }
    messages = [dict(message) for message in request.messages]
    try:
        return _compat.to_anthropic(route.model, deepcopy(messages), deepcopy(params))
    except Exception as error:
        said = excerpt(str(error).partition("To drop")[0])
        raise rejected_parameter(", ".join(n for n in params if n in said), said) from None


def _reply(route: Route, message: Any, sent: Mapping[str, Any]) -> Reply:
    """What litellm would make of Anthropic's message outside a batch."""
    try:
        response = _compat.from_anthropic(deepcopy(message))
    except Exception:
        raise Fault(Kind.FLAKY, f"that is no message ({excerpt(message)})", billed=True) from None
    return read_translated(route, response, message, {}, sent)
