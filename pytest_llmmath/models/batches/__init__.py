"""OpenAI's and Anthropic's batch APIs: half the price, for replies within a day.

This module holds what the two have in common. The `Batcher` fills the batches and waits for them.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from ...errors import InputError, require
from ...notes import Note, Option
from ..chat import Reply, Request
from ..faults import Fault, Kind, classify, decode, excerpt
from ..protocols import CONNECT_SECONDS, request_headers
from ..routes import Route, is_loopback
from ..store import iso_time
from .ledger import Batch

# For one upload or download, which can be of hundreds of megabytes.
_TIMEOUT_SECONDS = 600.0


def check_batch_api(route: Route) -> None:
    """Refuse a model that would be called at the full price. One in this process has none."""
    if route.can.is_remote and not route.has_batch_api:
        raise InputError(
            Option("batch"),
            f" needs OpenAI's or Anthropic's batch API, and {route.spec.name} is reached by "
            "neither. Run that model without it.",
        )
    if route.provider == "anthropic" and not route.speaks_openai:
        require("anthropic", "Anthropic's batch API", "anthropic")


class Undecided(Exception):
    """It cannot be told yet whether the provider has a batch."""


class QueueFull(Exception):
    """The provider turned a batch away for want of room in the account's queue, and ran none."""

    CODE = "token_limit_exceeded"


class BatchAPI(ABC):
    """One model's batches. Every call is made once, and fails with a `Fault`.

    Attributes:
        sdk: The provider's official package.
    """

    sdk: Any
    client: Any
    most_requests: int
    most_bytes: int

    def __init__(self, route: Route, params: Mapping[str, Any]) -> None:
        self.route, self.params = route, params

    def lines(self, requests: Sequence[tuple[str, Request]]) -> list[str]:
        """The JSON for the first of these ids and requests, as many as fit into one batch."""
        lines: list[str] = []
        size = 0
        for custom_id, request in requests:
            line = json.dumps({"custom_id": custom_id, **self.entry(request)}, default=dict)
            size += len(line) + 1
            if lines and size > self.most_bytes:
                break
            lines.append(line)
        return lines

    @abstractmethod
    def entry(self, request: Request) -> dict[str, Any]: ...

    @abstractmethod
    async def create(self, token: str, lines: Sequence[str]) -> str:
        """Submit a batch, and return its id. A fault is `billed` if the provider may have it."""

    @abstractmethod
    async def find(self, batch: Batch) -> str | None:
        """The id of a batch whose confirmation was lost, or None if it never arrived."""

    @abstractmethod
    async def results(
        self, batch: Batch, notify: Callable[[str], None]
    ) -> dict[int, Reply | Fault] | None:
        """What came of each request, by its number. None while the batch has not ended."""

    async def close(self) -> None:
        await self.client.close()

    def client_options(self) -> dict[str, Any]:
        url = urlsplit(self.route.api_base or "")
        without_key = {name: value for name, value in self.params.items() if name != "api_key"}
        return {
            # Neither provider makes a submission idempotent, so a retry could be a second bill.
            "max_retries": 0,
            "timeout": self.sdk.Timeout(_TIMEOUT_SECONDS, connect=CONNECT_SECONDS),
            "default_headers": request_headers(self.route, without_key),
            "default_query": dict(parse_qsl(url.query)) | dict(self.params.get("extra_query", {})),
            "http_client": self.sdk.DefaultAsyncHttpxClient(
                follow_redirects=False,  # the key and the prompts go only where the user said
                **({"mounts": {f"all://{url.hostname}": None}} if _is_local(url.hostname) else {}),
            ),
        }

    @contextmanager
    def calling(self, batch: Batch | None = None, *, submits: bool = False) -> Iterator[None]:
        """Turn the SDK's errors into faults. `batch` is the one that is asked about."""
        try:
            yield
        except self.sdk.APIStatusError as error:
            response = error.response
            if response.status_code in (404, 405, 501):
                raise Fault(Kind.FATAL, self._not_found(batch, response.status_code)) from None
            body = decode(response.content)
            if submits and response.status_code == 400 and QueueFull.CODE in str(body):
                raise QueueFull from None  # Azure says so at once, and OpenAI by failing the batch
            fault = classify(self.route, response.status_code, body, response.headers, {})
            fault.billed = submits and (response.status_code >= 500 or response.status_code == 408)
            raise fault from None
        except Exception as error:
            # A download that breaks off raises the errors of the SDK's own HTTP library.
            packages = (self.sdk.__name__, "httpx", "json")
            if not type(error).__module__.startswith(packages):
                raise
            cause = error.__cause__ or error
            never_sent = type(cause).__name__ in ("ConnectError", "ConnectTimeout")
            problem = f"no answer from {self.route.place} ({excerpt(str(cause) or repr(cause))})"
            raise Fault(Kind.FLAKY, problem, billed=submits and not never_sent) from None

    def _not_found(self, batch: Batch | None, status: int) -> str:
        place = self.route.place
        if batch is None:
            return Note(
                f"{place} has no batch API (HTTP {status}). Leave out ", Option("batch"), "."
            )
        return (
            f"{place} does not know of the batch {batch.id or 'that may have been'} submitted at "
            f"{iso_time(batch.submitted)}. Use the key that submitted it, or give it up with: "
            f"llmmath store prune --batch {batch.id or batch.token}"
        )


def _is_local(host: str | None) -> bool:
    """Such a host is never reached through a proxy."""
    return host is not None and is_loopback(host) and ":" not in host


def outcome(read: Callable[..., Reply], *arguments: Any) -> Reply | Fault:
    try:
        return read(*arguments)
    except Fault as fault:
        return fault


def unanswered(why: object) -> Fault:
    return Fault(Kind.FLAKY, f"the batch gave no reply ({excerpt(why)})")
