"""Send waiting requests in order of priority, within every limit, and retry those that fail."""

import asyncio
import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count

from ..errors import GaveUp, ProviderError, RunStopped, ServerCrashed
from ..notes import Note, Option
from ..text import counted
from . import limits, prices
from .account import Account
from .budget import Budget, Reservation, capped
from .chat import CRASH, Reply, Request
from .client import ModelClient
from .faults import Fault, Kind, probe_reply
from .limits import Endpoint, RateLimit
from .routes import Route
from .secrets import redact

_NOTABLE_PAUSE = 5.0


@dataclass(eq=False)
class ModelQueue:
    """One model's waiting requests, and all that is needed to send them.

    Attributes:
        is_pooled: Its requests count against the run's concurrency. A model that takes them in
            batches has only its endpoint's limit, which is the size of a batch.
        is_optional: The run can do without this model, so a fault that would stop the run stops
            only the queue, and `stopped` says why.
    """

    route: Route
    client: ModelClient
    endpoint: Endpoint
    account: Account
    requests: RateLimit
    tokens: RateLimit
    waiting: list[tuple[int, int, "_PendingRequest"]] = field(default_factory=list)
    in_flight: int = 0
    is_pooled: bool = True
    is_optional: bool = False
    stopped: str | None = None

    def has_room(self) -> bool:
        """A request that would only queue in the backend leaves its slot to other models."""
        capacity = self.client.capacity
        return self.endpoint.has_room() and (capacity is None or self.in_flight < capacity)

    @property
    def ready_at(self) -> float:
        return max(self.endpoint.paused_until, self.requests.ready_at, self.tokens.ready_at)


@dataclass(eq=False, slots=True)
class _PendingRequest:
    """One request, through all its attempts.

    Attributes:
        place: Its priority and its number of arrival, which it keeps through its retries.
        keep: Stores a reply under the request that it answers.
        costly: The failures that were probably billed, of which fewer are allowed.
        while_loading: The failures that came from a server still loading. They use up no retry.
        replies_before: The endpoint's count of replies at the first failure. If that has grown
            since, the server works, and the fault lies with this request.
        crash: The first 500 that the user's own server gave for it.
    """

    queue: ModelQueue
    request: Request
    place: tuple[int, int]
    keep: Callable[[Request, Reply], None]
    outcome: asyncio.Future[Reply]
    failures: int = 0
    while_loading: int = 0
    timeouts: int = 0
    costly: int = 0
    first_failure: float = 0.0
    replies_before: int = 0
    crash: str = ""


class Dispatcher:
    """Starts the attempts of all models, and decides what follows each failure.

    A waiting request is an entry in a heap, and not a task, so a long queue slows nothing down.
    """

    def __init__(
        self,
        concurrency: int,
        retries: int | None,
        budget: Budget | None,
        notify: Callable[[str], None],
    ) -> None:
        self.concurrency, self.budget, self.notify = concurrency, budget, notify
        self.retries = limits.RETRIES if retries is None else retries
        self._most_costly = limits.MOST_COSTLY_FAILURES if retries is None else math.inf
        self.stopped: str | None = None
        self._queues: dict[ModelQueue, None] = {}
        self._arrivals = count()
        self._in_flight: set[asyncio.Task[None]] = set()
        self._resting: dict[_PendingRequest, asyncio.TimerHandle] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._alarm: asyncio.TimerHandle | None = None
        self._due = False

    @property
    def in_flight(self) -> int:
        return len(self._in_flight)

    def submit(
        self,
        queue: ModelQueue,
        request: Request,
        priority: int,
        keep: Callable[[Request, Reply], None],
    ) -> asyncio.Future[Reply]:
        """Queue a request. Cancelling the future withdraws it, unless it is in flight."""
        self._loop = asyncio.get_running_loop()
        self._queues[queue] = None
        job = _PendingRequest(
            queue, request, (priority, next(self._arrivals)), keep, self._loop.create_future()
        )
        self._enqueue(job)
        return job.outcome

    def stop(self, reason: str) -> None:
        """Start no further attempt. The first reason is the one that is kept."""
        if self.stopped is None:
            self.stopped = redact(reason)
            if self._loop and not self._loop.is_closed():
                self._loop.call_soon_threadsafe(self._dispatch)

    def give_up_on(self, queue: ModelQueue, reason: str) -> None:
        """Stop the run, since no request to this model can succeed, or only an optional model."""
        if not queue.is_optional:
            self.stop(reason)
            return
        queue.stopped = queue.stopped or redact(reason)
        for *_, job in queue.waiting:
            _fail(job, RunStopped(queue.stopped))

    async def drain(self, grace: float) -> None:
        """Turn away what waits, give attempts in flight `grace` seconds, and cancel the rest."""
        if self._resting or any(map(self._has_work, self._queues)):
            self.stop("the run was closed.")
        self._dispatch()
        try:
            if self._in_flight:
                await asyncio.wait(self._in_flight, timeout=grace)
        finally:
            for attempt in self._in_flight:
                attempt.cancel()
            await asyncio.gather(*self._in_flight, return_exceptions=True)
            if self._resting:
                self.stop("the run was closed.")
            self._dispatch()

    def _enqueue(self, job: _PendingRequest) -> None:
        if job.queue.stopped:
            _fail(job, RunStopped(job.queue.stopped))
        heapq.heappush(job.queue.waiting, (*job.place, job))
        self.dispatch_soon()

    def dispatch_soon(self) -> None:
        # It waits for the loop's next turn, so that all that arrives now competes by priority.
        if not self._due:
            self._due = True
            asyncio.get_running_loop().call_soon(self._dispatch)

    def _dispatch(self) -> None:
        self._due = False
        if self._alarm:
            self._alarm.cancel()
        while self.stopped is None:
            queue = self._next_queue()
            if queue is None or not self._start(queue):
                break
        if self.stopped is not None:
            self._turn_away(self.stopped)

    def _has_work(self, queue: ModelQueue) -> bool:
        while queue.waiting and queue.waiting[0][-1].outcome.done():
            heapq.heappop(queue.waiting)
        return bool(queue.waiting)

    def _next_queue(self) -> ModelQueue | None:
        """The queue whose request goes next. If all must wait for the clock, set the alarm."""
        loop = asyncio.get_running_loop()
        pooled = sum(queue.in_flight for queue in self._queues if queue.is_pooled)
        queues = [
            queue
            for queue in self._queues
            if not (queue.is_pooled and pooled >= self.concurrency)
            and self._has_work(queue)
            and queue.has_room()
            and not (self.budget and self.budget.awaits_bills(queue.route))
        ]
        now = loop.time()
        if ready := [queue for queue in queues if queue.ready_at <= now]:
            return min(ready, key=lambda queue: queue.waiting[0][:2])
        if queues:
            self._alarm = loop.call_at(min(queue.ready_at for queue in queues), self._dispatch)
        return None

    def _start(self, queue: ModelQueue) -> bool:
        """Start the queue's first request, unless the budget cannot reserve for it."""
        job, hold = queue.waiting[0][-1], None
        if self.budget and not (hold := self.budget.reserve(queue.route, job.request)):
            if self.budget.settled:
                self.stop(self.budget.refusal())
            return False
        heapq.heappop(queue.waiting)
        now = asyncio.get_running_loop().time()
        tokens = (
            sum(prices.likely_tokens(queue.route, job.request)) if queue.tokens.per_minute else 0
        )
        queue.requests.take(1, now)
        queue.tokens.take(tokens, now)
        queue.in_flight += 1
        queue.endpoint.in_flight += 1
        queue.account.retries += job.failures > 0
        self._in_flight.add(asyncio.create_task(self._attempt(job, hold, tokens)))
        return True

    def _turn_away(self, reason: str) -> None:
        for job, timer in list(self._resting.items()):
            timer.cancel()
            self._wake(job)
        for queue in self._queues:
            for *_, job in queue.waiting:
                _fail(job, RunStopped(reason))
            queue.waiting.clear()

    async def _attempt(self, job: _PendingRequest, hold: Reservation | None, tokens: int) -> None:
        queue = job.queue
        try:
            try:
                reply = await self._call(job, hold)
                # A judge is not under test, so its exception is no result.
                if queue.is_optional and reply.finish_reason == CRASH:
                    raise Fault(Kind.REFUSED, reply.crash, billed=True)
            except Fault as fault:
                self._failed(job, hold, fault)
            else:
                if reply.input_tokens is not None and reply.output_tokens is not None:
                    queue.tokens.correct(reply.input_tokens + reply.output_tokens - tokens)
                self._answered(job, hold, reply)
        except asyncio.CancelledError:
            queue.account.unconfirmed += not queue.route.can.is_free
            _fail(job, RunStopped(self.stopped or "the run was closed."))
            raise
        except Exception as bug:  # it goes to the asker, who would otherwise wait for ever
            self.stop(f"pytest-llmmath failed with {bug!r}.")
            _fail(job, bug)
        finally:
            # Only now, with the reply in the store, does another request get the slot.
            queue.in_flight -= 1
            queue.endpoint.in_flight -= 1
            self._in_flight.discard(asyncio.current_task())
            self.dispatch_soon()

    async def _call(self, job: _PendingRequest, hold: Reservation | None) -> Reply:
        request, call = job.request, job.queue.client.call
        if self.budget and hold and hold.amount:
            request = replace(request, affords=partial(self.budget.affords, hold))
        if not (hold and hold.cap):
            return await call(request)
        try:
            return await call(capped(request, hold.cap))
        except Fault as fault:
            if fault.rejected_limit and not fault.over_limit:
                problem = Note(
                    f"the limit of {hold.cap:,} tokens that ",
                    Option("budget"),
                    f" added was rejected ({fault.rejected_limit}). Set max_tokens to one that "
                    "the model takes.",
                )
                raise Fault(Kind.FATAL, problem) from None
            if not fault.over_limit:
                raise
        # The model's own limit is below the cap, so the hold covers whatever it can write.
        hold.cap = None
        return await call(request)

    def _answered(self, job: _PendingRequest, hold: Reservation | None, reply: Reply) -> None:
        queue = job.queue
        if job.crash:
            reply = replace(reply, crash=job.crash)
        cap = hold.cap if hold else None
        cut_off = self.budget and self.budget.is_cut_off(queue.route, reply, cap)
        job.keep(capped(job.request, cap) if cut_off else job.request, reply)
        queue.account.paid(reply)
        queue.endpoint.answered(asyncio.get_running_loop().time())
        if self.budget and hold:
            self.budget.charge(queue.route, hold, reply)
        if cut_off:
            self._enqueue(job)
        elif not job.outcome.done():
            job.outcome.set_result(reply)

    def _failed(self, job: _PendingRequest, hold: Reservation | None, fault: Fault) -> None:
        """Retry the request, fail it, or stop the run."""
        queue, loop = job.queue, asyncio.get_running_loop()
        if self.budget and hold:
            self.budget.release(queue.route, hold, billed=fault.billed, written=fault.written)
        queue.account.unconfirmed += fault.billed or fault.written > 0
        has_answered = queue.endpoint.replies > 0
        if job.request.probe and (
            reply := probe_reply(queue.route, fault, has_answered=has_answered)
        ):
            if fault.kind is not Kind.CROWDED:  # fewer in flight would hide what is being tested
                queue.endpoint.failed(fault, loop.time())
            if not job.outcome.done():
                job.outcome.set_result(reply)
            return
        if fault.kind is Kind.OUTGROWN:  # it goes again if the budget can reserve more for it
            self._enqueue(job)
            return
        if not job.failures:
            job.first_failure, job.replies_before = loop.time(), queue.endpoint.replies
        job.failures += 1
        if fault.is_crash and queue.route.is_self_hosted:
            job.crash = job.crash or str(fault)
        job.timeouts += fault.kind is Kind.TIMEOUT
        # Crowding is cured by the lower concurrency that follows it.
        job.costly += fault.costly and fault.kind not in (Kind.TIMEOUT, Kind.CROWDED)
        job.while_loading += fault.kind is Kind.LOADING
        name, pause = queue.route.spec.name, fault.retry_after or 0.0
        if pause > _NOTABLE_PAUSE and queue.endpoint.paused_until <= loop.time():
            self.notify(f"{name}: the provider asks for a pause of {math.ceil(pause):,} s")
        if fault.kind is Kind.LOADING:  # each time, since a notice is shown only for a moment
            self.notify(f"{name}: waiting for the server to load the model")
        queue.endpoint.failed(fault, loop.time())
        last = self._is_last(job, fault, loop.time())
        if reason := _reason_to_stop(job, fault, last, loop.time()):
            self.give_up_on(queue, Note(f"{name}: ", reason))
            _fail(job, RunStopped(queue.stopped or self.stopped, rejection=fault.rejection))
        elif not last:
            queue.endpoint.resting += 1
            delay = limits.backoff(fault.kind, job.failures)
            self._resting[job] = loop.call_later(delay, self._wake, job)
        elif fault.kind in limits.LONGEST_BACKOFF:
            error = ServerCrashed if job.crash else GaveUp
            _fail(job, error(f"{name}: ", fault, f", after {counted(job.failures, 'attempt')}."))
        else:
            _fail(job, ProviderError(fault.sentence(name)))

    def _is_last(self, job: _PendingRequest, fault: Fault, now: float) -> bool:
        since = job.queue.endpoint.loading_since
        if fault.kind is Kind.LOADING and since is not None:
            return not self.retries or now - since > limits.LONGEST_LOADING
        return (
            fault.kind not in limits.LONGEST_BACKOFF
            or job.failures - job.while_loading > self.retries
            or job.timeouts >= limits.MOST_TIMEOUTS
            or job.costly >= self._most_costly
        )

    def _wake(self, job: _PendingRequest) -> None:
        del self._resting[job]
        job.queue.endpoint.resting -= 1
        self._enqueue(job)


def _reason_to_stop(job: _PendingRequest, fault: Fault, last: bool, now: float) -> str | None:
    """Why this failure shows that other requests would fail too, if it does."""
    endpoint = job.queue.endpoint
    if fault.kind is Kind.FATAL:
        return str(fault)
    if (wait := fault.retry_after or 0) > limits.LONGEST_RETRY_AFTER:
        return (
            f"the provider asks for a pause of {wait / 60:,.0f} minutes ({fault}). Try again then."
        )
    if fault.kind is Kind.LOADING and last:
        return f"{job.queue.route.place} has not loaded the model yet ({fault}). Check its log."
    if fault.kind is Kind.UNFIT or endpoint.replies > job.replies_before:
        return None
    if fault.kind is Kind.UNREACHABLE:
        never_up = not endpoint.replies and now - job.first_failure > limits.FIRST_CONTACT_SECONDS
        if last or never_up:
            return Note(
                fault, ". Check that the server is up, and the URL in ", Option("api_base"), "."
            )
    endpoint.hopeless += last
    if endpoint.hopeless >= limits.HOPELESS_REQUESTS:
        return Note(
            f"{endpoint.hopeless} requests in a row failed for good, the last with: ",
            fault,
            f". Check {job.queue.route.place}.",
        )
    return None


def _fail(job: _PendingRequest, error: Exception) -> None:
    if not job.outcome.done():
        job.outcome.set_exception(error)
