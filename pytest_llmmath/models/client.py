"""One attempt at one model: word the request for its backend, time the call, price the reply."""

import asyncio
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from ..errors import LLMMathError, ProviderError
from ..notes import Note, Option
from . import limits, prices
from .backends import Backend, BackendOptions, backend_of
from .chat import Reply, Request
from .faults import Fault, Kind, excerpt
from .params import flattened
from .protocols import prepared
from .protocols.replies import with_reasoning_apart
from .routes import Route

# A stream costs both sides CPU for every token, and gains nothing on a reply that comes at once.
_QUICK_SECONDS = 1.0
_QUICK_REPLIES = 16
_BROKEN_STREAMS = 3
_BAD_REQUEST = (400, 406, 415, 422)


@dataclass(frozen=True)
class _Dialect:
    """How to word one model's requests. None leaves a choice to the route or to `_Streaming`."""

    api: str | None = None
    stream: bool | None = None
    stream_options: bool = True
    completion_tokens: bool = False

    def worded(self, request: Request, *, streamed: bool) -> Request:
        """The request to send. The reply store knows only the original."""
        if self.completion_tokens:
            request = prepared(request, completion_tokens=True)
        if not streamed:
            return request
        usage = {"stream_options": {"include_usage": True}} if self.stream_options else {}
        return replace(request, params={"stream": True, **usage, **request.params})

    def after(self, fault: Fault, route: Route, streamed: bool, proven: bool) -> "_Dialect":
        """The wording to try at once after a refusal, or the same if no other would help.

        `route` is the one that was taken. `proven` says that a stream has worked before.
        """
        if fault.billed:
            return self
        if fault.wants == "max_completion_tokens":
            return replace(self, completion_tokens=True)
        if self.api is None and route.speaks_openai and not route.has_named_api:
            if fault.wants == "responses" and route.api == "chat":
                return replace(self, api="responses")
            # A gateway may serve a model under chat that OpenAI serves only under Responses.
            if fault.status in (404, 405, 501) and route.api == "responses" and route.api_base:
                return replace(self, api="chat")
        if fault.about == "stream_options" and streamed and self.stream_options:
            return replace(self, stream_options=False)
        is_refused = fault.kind is Kind.REFUSED and fault.status in _BAD_REQUEST
        unexplained = is_refused and not (proven or fault.over_limit)
        if self.stream is None and (fault.about or (streamed and unexplained)):
            return replace(self, stream=not streamed)
        return self


class _Streaming:
    """Whether to stream, where neither the user nor the server has said.

    The first requests are streamed, so that none is lost, and paid for, behind an idle timeout.
    """

    def __init__(self) -> None:
        self.proven = False  # a stream has worked
        self._needed = False  # a whole reply was lost after the model had worked on it
        self._quick = self._broken = 0

    def is_worthwhile(self, request: Request) -> bool:
        """Under a budget it always is, since only a stream can be ended when it grows too dear."""
        seems_unable = self._broken >= _BROKEN_STREAMS and not self.proven
        is_quick = self._quick >= _QUICK_REPLIES and not request.affords
        return self._needed or not (seems_unable or is_quick)

    def answered(self, seconds: float, *, streamed: bool) -> None:
        self.proven |= streamed
        self._quick = self._quick + 1 if seconds < _QUICK_SECONDS else 0

    def failed(self, fault: Fault, *, streamed: bool) -> None:
        if streamed:
            self._broken += fault.kind is Kind.FLAKY
        elif fault.billed:
            self._quick = 0
            self._needed |= fault.costly


class ModelClient:
    """Makes one model's attempts, and remembers which wording its server takes."""

    def __init__(self, route: Route, options: BackendOptions, stream: str) -> None:
        self._route, self._options, self._must_stream = route, options, stream == "on"
        self._dialect = _Dialect(stream={"on": True, "off": False}.get(stream))
        self._streaming = _Streaming()
        # There is one of each for every API, since a model's tool calls may need another API.
        self._routes = {route.api: route}
        self._opening: dict[str, asyncio.Task[Backend]] = {}
        self._opened: Backend | None = None

    @property
    def capacity(self) -> int | None:
        return self._opened.capacity if self._opened else None

    async def open(self, api: str | None = None) -> Backend:
        """The backend for this API. It is made in a thread, so that other models' calls go on."""
        api = api or self._route.api
        if api not in self._opening:
            route = self._routes.setdefault(api, replace(self._route, api=api))
            work = asyncio.to_thread(backend_of(route), route, self._options)
            self._opening[api] = asyncio.create_task(work)
        opening = self._opening[api]
        self._opened = opening.result() if opening.done() else await asyncio.shield(opening)
        return self._opened

    async def call(self, request: Request) -> Reply:
        """Make one attempt. Every failure is a `Fault`."""
        try:
            if request.probe:
                worded = _Dialect().worded(request, streamed=request.params.get("stream", False))
                return await self._timed(await self.open(), worded)
            return await self._negotiated(request)
        except Fault:
            raise
        except ProviderError as error:
            raise Fault(Kind.UNFIT, str(error)) from None
        except LLMMathError as error:
            raise Fault(Kind.FATAL, str(error)) from None
        except Exception as error:
            problem = f"the client failed with {type(error).__name__}: {excerpt(str(error))}."
            raise Fault(Kind.FATAL, problem, billed=True) from None

    async def _negotiated(self, request: Request) -> Reply:
        """Reword a request that is refused for its wording. That is free, and is no retry."""
        first = dialect = self._dialect
        while True:
            api = dialect.api or self._route.api_for(request.params)
            backend = await self.open(api)
            wanted = dialect.stream
            if wanted is None:
                wanted = self._streaming.is_worthwhile(request)
            streamed = (
                wanted and backend.can.is_remote and "stream" not in flattened(request.params)
            )
            try:
                reply = await self._timed(backend, dialect.worded(request, streamed=streamed))
            except Fault as fault:
                self._streaming.failed(fault, streamed=streamed)
                other = dialect.after(fault, self._routes[api], streamed, self._streaming.proven)
                if other != dialect:
                    dialect = other
                    continue
                if self._must_stream and fault.about == "stream":
                    problem = Note(
                        f"it does not stream ({fault.said}). Use ", Option("stream", "auto"), "."
                    )
                    raise Fault(Kind.FATAL, problem) from None
                raise
            if dialect is not first:  # only a reply shows that the wording was to blame
                self._dialect = dialect
            self._streaming.answered(reply.seconds, streamed=streamed)
            return reply

    async def _timed(self, backend: Backend, request: Request) -> Reply:
        started = time.perf_counter()
        try:
            async with asyncio.timeout(backend.time_limit):
                reply = await backend.complete(request)
        except Fault as fault:
            if time.perf_counter() - started > limits.LATE_SECONDS:  # the model had time to write
                fault.billed |= fault.is_crash
                fault.costly |= fault.billed
            raise
        except TimeoutError:
            raise _too_long(backend, self._options) from None
        seconds = reply.seconds or time.perf_counter() - started
        if not backend.can.is_remote:  # a server's protocol has done it, as it does for a batch
            reply = with_reasoning_apart(reply)
        if prices.is_off_peak(self._route, datetime.now(UTC)):
            reply = replace(reply, billing={**reply.billing, "off_peak": True})
        return replace(reply, seconds=seconds, cost=prices.cost_of(self._route, request, reply))

    async def close(self) -> None:
        for backend in await asyncio.gather(*self._opening.values(), return_exceptions=True):
            if not isinstance(backend, BaseException):
                await backend.close()


def _too_long(backend: Backend, options: BackendOptions) -> Fault:
    if backend.time_limit != options.reply_timeout:  # a function, which is silent until it ends
        problem = Note(f"no reply within {options.timeout:g} s (raise ", Option("timeout"), ")")
        return Fault(Kind.TIMEOUT, problem, billed=True)
    # It is not tried again as a timeout is, since a model that writes without end would again.
    problem = Note(
        f"the reply had not ended after {options.reply_timeout:g} s (raise ",
        Option("reply_timeout"),
        ", or set max_tokens)",
    )
    return Fault(Kind.UNFIT, problem, billed=True)
