"""Gather one model's requests into batches, wait for those, and hand out the replies."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ...errors import GaveUp, LLMMathError, RunStopped
from ...text import counted
from .. import prices
from ..budget import Reservation, reached_a_limit
from ..chat import Reply, Request
from ..database import StoreError
from ..dispatch import Dispatcher, ModelQueue
from ..faults import Fault, Kind
from ..routes import Route
from ..store import Slot, Store, Stored, iso_time, slot_of
from . import BatchAPI, QueueFull, Undecided, check_batch_api
from .ledger import Batch, Ledger, Member

# A round is taken to be whole once no request has come for this long.
QUIET_SECONDS = 1.0
# The pause after a failed call. The provider may still be making a batch that it did not confirm.
FIRST_PAUSE = 5.0
_LONGEST_PAUSE = 60.0
_FINAL = (Kind.FATAL, Kind.REFUSED, Kind.UNFIT)


@dataclass(eq=False, slots=True)
class _BatchedRequest:
    slot: Slot
    request: Request
    priority: int
    outcome: asyncio.Future[Reply]
    hold: Reservation | None = None


@dataclass
class _OpenBatch:
    """A batch that is waited for. `jobs` are those of its requests that this run has asked."""

    jobs: dict[int, _BatchedRequest] = field(default_factory=dict)
    since: float = field(default_factory=time.monotonic)
    due: float = 0.0


def _batch_api(route: Route, params: Mapping[str, Any]) -> BatchAPI:
    """The SDKs take seconds to import, so call this off the event loop."""
    check_batch_api(route)
    if route.speaks_openai:
        from .openai_api import OpenAIBatches

        return OpenAIBatches(route, params)
    from .anthropic_api import AnthropicBatches

    return AnthropicBatches(route, params)


class Batcher:
    """Takes the dispatcher's place for one model. A method's later calls go into later batches.

    Args:
        params: The first request's. Those that belong to the client hold for all its batches.
        dispatcher: Knows whether the run is stopped, and shares its budget and retries.
    """

    def __init__(
        self, queue: ModelQueue, params: Mapping[str, Any], store: Store, dispatcher: Dispatcher
    ) -> None:
        self._queue, self._route, self._params = queue, queue.route, params
        self._store, self._ledger = store, Ledger(store, queue.route)
        self._dispatcher, self._budget = dispatcher, dispatcher.budget
        self._status = ""
        # Where each request stands that earlier runs submitted and this one has not yet asked.
        self._earlier = {
            member.slot: (batch, number)
            for batch in self._ledger.load()
            if store.only_runs is None or batch.run in store.only_runs
            for number, member in batch.members.items()
        }
        self._waiting: list[_BatchedRequest] = []
        self._watched: dict[Batch, _OpenBatch] = {}
        self._asked: dict[Batch, set[int]] = {}  # what `finish` takes off the record
        self._api: BatchAPI | None = None
        self._task: asyncio.Task[None] | None = None
        self._sending = asyncio.Lock()
        self._arrivals = self._failures = self._refusals = 0
        self._paused_until = 0.0
        self._queue_limit: int | None = None  # a batch's size, once the provider's queue was full

    @property
    def _stopped(self) -> str | None:
        return self._dispatcher.stopped or self._queue.stopped

    def _notify(self, text: str) -> None:
        self._status = f"{self._route.spec.name}: {text}"
        self._dispatcher.notify(self._status)

    def is_pending(self, slot: Slot) -> bool:
        """Whether an earlier run put the request into a batch that is not yet collected."""
        return slot in self._earlier and not self._earlier[slot][0].collected

    def collected(self, slot: Slot) -> Stored | None:
        """The reply from a batch of a run that was cut short, unless a later run replaced it."""
        if slot not in self._earlier or self.is_pending(slot):
            return None
        batch, _ = self._take_over(slot)
        newest = self._store.read(slot)
        if newest is None or newest.run != batch.run:
            return None
        self._store.begin(self._route, batch.submitted)
        return newest

    def _take_over(self, slot: Slot) -> tuple[Batch, int]:
        batch, number = self._earlier.pop(slot)
        self._asked.setdefault(batch, set()).add(number)
        return batch, number

    def submit(self, slot: Slot, request: Request, priority: int) -> asyncio.Future[Reply]:
        """Queue a request. Cancelling the future withdraws it, unless its batch has gone."""
        job = _BatchedRequest(slot, request, priority, asyncio.get_running_loop().create_future())
        self._arrivals += 1
        if self.is_pending(slot):
            batch, number = self._take_over(slot)
            self._store.begin(self._route, batch.submitted)
            if batch not in self._watched:
                self._notify(f"picking up the batch submitted at {iso_time(batch.submitted)}")
            self._watched.setdefault(batch, _OpenBatch()).jobs[number] = job
            self._queue.account.picked_up += 1
            if self._budget:
                job.hold = self._budget.adopt(self._route, request, batch.members[number].cap)
        else:
            self._waiting.append(job)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._serve())
        return job.outcome

    async def close(self, grace: float) -> None:
        """Leave the open batches to a later run. One that is being sent gets `grace` seconds."""
        if self._task:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._sending.acquire(), grace)
            self._task.cancel()
            await asyncio.wait([self._task])
            self._turn_away()
        if self._api:
            await self._api.close()

    def finish(self) -> None:
        """The run has had all that it asked, so the next fresh one starts anew."""
        with suppress(StoreError):
            for batch, numbers in self._asked.items():
                self._ledger.strike(batch, numbers)

    async def _serve(self) -> None:
        try:
            self._api = self._api or await asyncio.to_thread(_batch_api, self._route, self._params)
            while (self._waiting or self._watched) and not self._stopped:
                arrivals = self._arrivals
                if self._watched:  # a notice is shown only for a moment, and polls are far apart
                    self._dispatcher.notify(self._status)
                await asyncio.sleep(QUIET_SECONDS)
                if self._arrivals == arrivals and time.monotonic() >= self._paused_until:
                    await self._step(self._api)
        except LLMMathError as error:
            self._dispatcher.give_up_on(self._queue, str(error))
        except Exception as bug:  # the askers would otherwise wait for ever
            self._dispatcher.stop(f"pytest-llmmath failed with {bug!r}.")
        self._turn_away()

    async def _step(self, api: BatchAPI) -> None:
        try:
            while not self._stopped and await self._send(api):
                pass
            for batch, watch in list(self._watched.items()):
                if not self._stopped and watch.due <= time.monotonic():
                    await self._poll(api, batch, watch)
        except Fault as fault:
            self._failures += 1
            if fault.kind in _FINAL or self._failures > self._dispatcher.retries:
                problem = fault.sentence(self._route.spec.name)
                if fault.kind not in _FINAL and self._watched:
                    problem += " The same command picks up what was submitted."
                raise RunStopped(problem) from None
            pause = fault.retry_after or min(FIRST_PAUSE * self._failures, _LONGEST_PAUSE)
            self._paused_until = time.monotonic() + pause
            self._notify(f"{fault}; trying again in {pause:,.0f} s")

    async def _send(self, api: BatchAPI) -> bool:
        """Submit one batch, if any request can go."""
        if self._queue_limit and self._watched:  # one at a time, once the queue has been full
            return False
        jobs = self._affordable(self._queue_limit or api.most_requests)
        if not jobs:
            return False
        members = [Member(j.slot, j.request, j.hold.cap if j.hold else None) for j in jobs]
        batch = Batch(self._store.run)
        watch = self._watched[batch] = _OpenBatch(dict(enumerate(jobs)))
        sent = [(batch.custom_id(n), m.sent) for n, m in enumerate(members)]
        async with self._sending:
            lines = await asyncio.to_thread(api.lines, sent)
            self._requeue(watch.jobs.pop(number) for number in range(len(lines), len(jobs)))
            if self._stopped:
                return False
            batch.members, batch.size = dict(enumerate(members[: len(lines)])), len(lines)
            self._store.begin(self._route, batch.submitted)
            self._ledger.save(batch)
            self._asked[batch] = set(batch.members)
            try:
                batch.id = await api.create(batch.token, lines)
            except QueueFull:
                self._make_room(batch)
                return False
            except Fault as fault:
                if not fault.billed:  # the provider certainly does not have it
                    self._forget(batch)
                raise
            self._ledger.save(batch)
        self._queue.account.batches += 1
        held_back = f"; {len(self._waiting):,} wait for a later one" if self._waiting else ""
        self._notify(f"submitted batch {batch.id} of {counted(batch.size, 'request')}{held_back}")
        return True

    def _affordable(self, most: int) -> list[_BatchedRequest]:
        """Take the first waiting requests, as many as the budget can reserve for."""
        waiting = sorted(
            (j for j in self._waiting if not j.outcome.done()), key=lambda j: j.priority
        )
        count = min(most, len(waiting))
        if self._budget:
            for place, job in enumerate(waiting[:count]):
                job.hold = self._budget.reserve(self._route, job.request, batch_of=len(waiting))
                if job.hold is None:
                    count = place
                    break
            if waiting and self._budget.settled:
                self._dispatcher.stop(self._budget.refusal())
        self._waiting = waiting[count:]
        return waiting[:count]

    async def _poll(self, api: BatchAPI, batch: Batch, watch: _OpenBatch) -> None:
        results = None
        try:
            if batch.id is None:
                batch.id = await api.find(batch)
                if batch.id is None:
                    return self._forget(batch)
                self._ledger.save(batch)
            results = await api.results(batch, self._notify)
        except Undecided:
            self._notify("waiting to learn whether a batch reached the provider")
        except QueueFull:
            return self._make_room(batch)
        self._failures = 0
        if results is not None:
            self._refusals, self._queue_limit = 0, self._queue_limit and 2 * self._queue_limit
            return self._collect(batch, results)
        now = time.monotonic()
        watch.due = now + min((now - watch.since) / 10, _LONGEST_PAUSE)
        return None

    def _make_room(self, batch: Batch) -> None:
        """The queue is the whole account's, so waiting may be enough. If not, send less."""
        self._forget(batch)
        self._refusals += 1
        problem = "the provider's queue has no room for so many tokens"
        if batch.size == 1 and self._refusals > self._dispatcher.retries:
            raise Fault(Kind.FATAL, f"{problem}. Wait for your other batches to end")
        has_waited = self._queue_limit is not None and not self._watched
        self._queue_limit = max(1, batch.size // 2) if has_waited else batch.size
        pause = min(FIRST_PAUSE * self._refusals, _LONGEST_PAUSE)
        self._paused_until = time.monotonic() + pause
        self._notify(f"{problem}; trying {self._queue_limit:,} at a time in {pause:,.0f} s")

    def _collect(self, batch: Batch, results: Mapping[int, Reply | Fault]) -> None:
        replies, faults = {}, {}
        for number, result in results.items():
            if isinstance(result, Fault):
                faults[number] = result
            else:
                reply = replace(result, billing={**result.billing, **prices.IN_BATCH})
                cost = prices.cost_of(self._route, batch.members[number].request, reply)
                replies[number] = replace(reply, cost=cost)
        is_cut = partial(self._budget.is_cut_off, self._route) if self._budget else reached_a_limit
        cut_off = {n for n, reply in replies.items() if is_cut(reply, batch.members[n].cap)}
        try:
            self._keep(batch, replies, cut_off)
        except StoreError as error:  # the batch stays on record, and its askers get their replies
            self._dispatcher.stop(str(error))
        batch.collected = True
        for number in [*faults, *cut_off]:
            self._earlier.pop(batch.members[number].slot, None)
        for number, job in self._watched.pop(batch).jobs.items():
            if number in faults:
                self._failed(job, faults[number])
            else:
                self._answered(job, replies[number], number in cut_off)
        self._dispatcher.dispatch_soon()

    def _keep(self, batch: Batch, replies: Mapping[int, Reply], cut_off: set[int]) -> None:
        unanswered = (batch.members.keys() - replies.keys()) | cut_off
        with self._ledger.collecting(batch, unanswered) as is_first:
            for number, reply in replies.items() if is_first else ():
                member = batch.members[number]
                request, slot = member.request, member.slot
                if number in cut_off:  # it answers only the request with that limit
                    request = member.sent
                    slot = slot_of(self._route, request, slot.occurrence)
                self._store.add(self._route, request, reply, slot, batch.run)

    def _answered(self, job: _BatchedRequest, reply: Reply, cut_off: bool) -> None:
        self._queue.account.paid(reply, timed=False)
        if self._budget and job.hold:
            self._budget.charge(self._route, job.hold, reply)
        if cut_off:
            self._waiting.append(job)
        elif not job.outcome.done():
            job.outcome.set_result(reply)

    def _failed(self, job: _BatchedRequest, fault: Fault) -> None:
        self._release(job, billed=fault.billed)
        self._queue.account.unconfirmed += fault.billed
        message = fault.sentence(self._route.spec.name)
        if fault.kind is Kind.FATAL:
            self._dispatcher.give_up_on(self._queue, message)
        if not job.outcome.done():
            job.outcome.set_exception((RunStopped if fault.kind is Kind.FATAL else GaveUp)(message))

    def _forget(self, batch: Batch) -> None:
        """The provider will run none of it, so its requests go into another."""
        self._ledger.strike(batch, batch.members)
        for member in batch.members.values():
            self._earlier.pop(member.slot, None)
        self._requeue(self._watched.pop(batch).jobs.values())

    def _requeue(self, jobs: Iterable[_BatchedRequest]) -> None:
        for job in jobs:
            self._release(job, billed=False)
            self._waiting.append(job)

    def _release(self, job: _BatchedRequest, *, billed: bool) -> None:
        if self._budget and job.hold:
            self._budget.release(self._route, job.hold, billed=billed)
        job.hold = None

    def _turn_away(self) -> None:
        left = [job for watch in self._watched.values() for job in watch.jobs.values()]
        for job in left:
            self._release(job, billed=True)
        for job in [*self._waiting, *left]:
            if not job.outcome.done():
                job.outcome.set_exception(RunStopped(self._stopped or "the run was closed."))
        self._queue.account.left_open += [
            batch.id or "(unconfirmed)" for batch in self._watched if batch.size
        ]
        self._waiting.clear()
        self._watched.clear()
        self._dispatcher.dispatch_soon()
