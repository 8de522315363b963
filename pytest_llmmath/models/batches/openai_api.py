"""OpenAI's batches: a file of requests goes up, and files of replies and errors come back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import openai

from ..chat import Reply, Request
from ..faults import Fault, decode
from ..protocols import (
    api_named,
    base_url,
    read_response,
    request_body,
    sdk_account_headers,
)
from ..routes import Route
from . import BatchAPI, QueueFull, outcome, unanswered
from .ledger import Batch

_ENDED = ("completed", "expired", "cancelled", "failed")
_LABEL = "llmmath"
_CLOCK_SLACK = 24 * 3600


class OpenAIBatches(BatchAPI):
    sdk = openai
    most_requests = 50_000
    most_bytes = 195_000_000

    def __init__(self, route: Route, params: Mapping[str, Any]) -> None:
        super().__init__(route, params)
        self._api = route.api_for(params)
        self._path = f"/v1{api_named(self._api).PATH}"
        options = self.client_options()
        options["default_headers"] = sdk_account_headers(route) | options["default_headers"]
        self.client = openai.AsyncOpenAI(
            api_key=params.get("api_key") or route.key or "none",
            base_url=base_url(route).partition("?")[0],
            **options,
        )

    def entry(self, request: Request) -> dict[str, Any]:
        body = request_body(self.route, request, self._api)
        return {"method": "POST", "url": self._path, "body": body}

    async def create(self, token: str, lines: Sequence[str]) -> str:
        content = "".join(f"{line}\n" for line in lines).encode()
        with self.calling():
            name = f"{_LABEL}-{token}.jsonl"
            file = await self.client.files.create(file=(name, content), purpose="batch")
        try:
            with self.calling(submits=True):
                created = await self.client.batches.create(
                    input_file_id=file.id,
                    endpoint=self._path,
                    completion_window="24h",
                    metadata={_LABEL: token},
                )
        except (Fault, QueueFull) as error:
            if not (isinstance(error, Fault) and error.billed):
                await self._delete(file.id)
            raise
        return str(created.id)

    async def _delete(self, upload: str | None) -> None:
        """An account may hold only so many files. One that stays behind stops nothing."""
        if upload:
            with suppress(Fault), self.calling():
                await self.client.files.delete(upload)

    async def find(self, batch: Batch) -> str | None:
        with self.calling(batch):
            async for other in self.client.batches.list(limit=100):  # the newest first
                if (other.metadata or {}).get(_LABEL) == batch.token:
                    return str(other.id)
                if other.created_at < batch.submitted - _CLOCK_SLACK:
                    break
        return None

    async def results(
        self, batch: Batch, notify: Callable[[str], None]
    ) -> dict[int, Reply | Fault] | None:
        with self.calling(batch):
            state = await self.client.batches.retrieve(batch.id)
            if state.status not in _ENDED:
                done = state.request_counts.completed if state.request_counts else 0
                notify(f"waiting for batch {batch.id}: {done:,} of {batch.size:,} done")
                return None
            ids = filter(None, (state.output_file_id, state.error_file_id))
            files = [(await self.client.files.content(file)).content for file in ids]
        await self._delete(state.input_file_id)
        errors = (state.errors and state.errors.data) or []
        if not files and any(error.code == QueueFull.CODE for error in errors):
            raise QueueFull
        lines = (decode(line) for content in files for line in content.splitlines())
        by_id = {line.get("custom_id"): line for line in lines if isinstance(line, dict)}
        missing = unanswered(errors[0].message if errors else f"its status is {state.status}")
        return {
            number: self._read(line, member.sent)
            if (line := by_id.get(batch.custom_id(number)))
            else missing
            for number, member in batch.members.items()
        }

    def _read(self, line: Mapping[str, Any], request: Request) -> Reply | Fault:
        response, error = line.get("response"), line.get("error")
        if not isinstance(response, dict) or response.get("body") is None:
            return unanswered(error.get("message", error) if isinstance(error, dict) else error)
        api = self._api
        sent, status = request_body(self.route, request, api), response.get("status_code") or 200
        return outcome(read_response, self.route, status, response["body"], {}, sent, api)
