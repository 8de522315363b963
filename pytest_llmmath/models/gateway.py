"""The one way from a request to a reply: the store, the budget, the limits and the retries."""

import asyncio
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import GaveUp, InputError, LLMMathError, ProviderError, RunStopped
from ..notes import Option
from ..records import Usage
from . import limits
from .account import Account
from .backends import BackendOptions, backend_of, batch_size_of, route_of
from .budget import Budget, required_price
from .chat import CRASH, Reply, Request
from .client import ModelClient
from .database import StoreError
from .dispatch import Dispatcher, ModelQueue
from .limits import Endpoint, RateLimit
from .model import Model
from .params import check_params, reseeded
from .prices import price_of
from .protocols import CLIENT_OPTIONS
from .protocols.streams import tokens_in
from .routes import Route, check_can_be_probed, remember_params
from .store import Slot, Store, Stored, slot_of

if TYPE_CHECKING:
    from .batches.batcher import Batcher


@dataclass(frozen=True)
class GatewaySettings:
    """Settings for a whole run, each of which `RunConfig` has checked.

    Attributes:
        directory: The folder of the reply store.
        concurrency: The most requests in flight, over all models.
        timeout: The seconds for which a model may be silent. None leaves it to `limits`.
        retries: Further attempts after a transient failure. None leaves it to `limits`.
        budget: The most that the run may spend, in USD.
        notify: Receives status lines, from any thread.
        stream: Whether to ask for replies as streams: ``auto``, ``on`` or ``off``.
        reply_timeout: The seconds that a whole reply may take. None makes it follow `timeout`.
        batch: Send requests through the providers' batch APIs.
    """

    directory: Path
    cache: str = "fresh"
    concurrency: int = 16
    timeout: float | None = None
    retries: int | None = None
    budget: float | None = None
    run_id: str = field(default_factory=lambda: os.urandom(6).hex())
    notify: Callable[[str], None] = lambda line: None
    stream: str = "auto"
    reply_timeout: float | None = None
    batch: bool = False

    def __post_init__(self) -> None:
        if self.batch and self.cache == "off":
            raise InputError(
                Option("batch"),
                " keeps each batch's id in the reply store, so that it is never lost or paid for "
                "twice. Leave out ",
                Option("cache", "off"),
                ".",
            )


class Gateway:
    """Serves all models of one run. `ask` and `close` belong to one event loop."""

    def __init__(self, settings: GatewaySettings) -> None:
        self.settings = settings
        notify = settings.notify
        budget = None if settings.budget is None else Budget(settings.budget, settings.concurrency)
        self._store = Store(settings.directory, settings.cache, settings.run_id, notify)
        self._dispatcher = Dispatcher(settings.concurrency, settings.retries, budget, notify)
        timeout = settings.timeout or limits.LONGEST_SILENCE
        self._options = BackendOptions(
            timeout,
            settings.reply_timeout or limits.LONGEST_REPLY * timeout,
            notify,
            min(filter(None, (settings.timeout, settings.reply_timeout)), default=None),
        )
        self._queues: dict[Model, ModelQueue] = {}
        self._endpoints: dict[tuple[str | None, str], Endpoint] = {}
        self._accounts: dict[str, Account] = {}
        self._paces: dict[str, tuple[RateLimit, RateLimit]] = {}
        self._checked: set[Route] = set()
        self._unfinished: set[Route] = set()  # the models for which a resumed run has work left
        self._batchers: dict[tuple[ModelQueue, str], Batcher] = {}
        self._closed = False
        self._cut_short = False  # a request got no reply because the run ended
        self._files_at_start = limits.open_files()
        self.has_sent = False  # a request has gone to a model

    @property
    def stopped(self) -> str | None:
        """Why no further request will be sent, if that is so."""
        return self._dispatcher.stopped

    @property
    def tokens_arriving(self) -> int:
        """About how many tokens the replies that are now streaming hold. Any thread may ask."""
        return tokens_in(self._options.arriving)

    def stop(self, reason: str) -> None:
        """Make waiting and later asks raise `RunStopped`. Requests in flight finish."""
        # With requests still in flight, the caller may well have had more to ask.
        if self._dispatcher.in_flight:
            self._unfinished.update(self._checked)
        self._dispatcher.stop(reason)

    def reuse_only(self, runs: Sequence[str] | None, since: float) -> None:
        """Reuse only the replies that are no older than `since` and, if given, of these `runs`."""
        self._store.only_runs, self._store.not_before = runs, since

    def make_optional(self, spec: Model) -> None:
        """The run can do without this model: it neither stops for it nor waits for its batch."""
        self._queue(spec).is_optional = True

    def check(self, spec: Model, params: Mapping[str, Any]) -> None:
        """Raise an `LLMMathError` for whatever is known to be wrong without a call."""
        route = self._queue(spec).route
        _check_params(spec, params)
        if self.settings.cache != "only":
            is_batched = self.is_batched(spec)
            price_of(route, params)  # which refuses a negative price
            if self.settings.budget is not None:
                required_price(route, params, batch=is_batched)
            backend_of(route).check(route, params)
            if route not in self._checked:
                self._fit_open_files({route, *self._checked})
        elif not route.is_stored:
            raise InputError(
                f"{spec.name} is a function with no identity, so none of its replies is stored. "
                "Give the Model an identity, or leave out ",
                Option("cache", "only"),
                ".",
            )
        self._store.check()
        self._checked.add(route)

    def _fit_open_files(self, routes: set[Route]) -> None:
        # Each model's client keeps its own connections open between requests.
        models = sum(not route.can.is_free for route in routes)
        if not models:
            return
        wanted = self._dispatcher.concurrency
        fitting = limits.most_connections(wanted * models, self._files_at_start) // models
        if not fitting:
            raise InputError(
                "this process may open too few files to call a model and store its replies. "
                "Raise the limit, as with `ulimit -n 1024`."
            )
        self._dispatcher.concurrency = fitting

    def is_batched(self, spec: Model) -> bool:
        """Whether its requests go into batches. One that should and cannot raises `InputError`."""
        queue = self._queue(spec)
        if not self.settings.batch or queue.is_optional:
            return False
        from .batches import check_batch_api

        check_batch_api(queue.route)
        return queue.route.has_batch_api

    def route(self, spec: Model) -> Route:
        return self._queue(spec).route

    def stored(self, spec: Model, request: Request) -> Reply | None:
        """The reply that `ask` would reuse."""
        route = self._queue(spec).route
        sent = with_own_seed(route, request)
        found, _ = self._find(route, request, sent, slot_of(route, sent))
        return found.reply if found and not self._store.is_outdated(route, found) else None

    async def ask(self, spec: Model, request: Request, priority: int = 0) -> Reply:
        """Get a reply. Lower priority numbers go first.

        Cancelling costs nothing while the request waits; once in flight, its reply is stored.

        Raises:
            ProviderError: This request failed for good.
            RunStopped: No request can succeed, or the run was stopped.
        """
        with self._stopping_on_error():
            queue = self._queue(spec)
        try:
            if queue.route.api == "completions":
                from .protocols.completions_api import past_reasoning

                return await past_reasoning(partial(self._ask, queue, priority=priority), request)
            return await self._ask(queue, request, priority)
        except (RunStopped, GaveUp, asyncio.CancelledError) as error:
            self._unfinished.add(queue.route)
            self._cut_short |= not (isinstance(error, GaveUp) or queue.stopped)
            raise

    async def _ask(self, queue: ModelQueue, asked: Request, priority: int) -> Reply:
        route = queue.route
        self._raise_if_stopped()
        if asked.probe:
            return await self._probe(queue, asked, priority)
        with self._stopping_on_error():
            _check_params(route.spec, asked.params)
            request = with_own_seed(route, asked)
            slot = self._store.counted(slot_of(route, request))
            batcher = self._batcher(queue, request.params)
            # An interrupted run may have the request in a batch, whose reply will be the newest.
            is_pending = batcher is not None and batcher.is_pending(slot)
            found = batcher.collected(slot) if batcher else None
            if not (found or is_pending):
                found = self._reusable(queue, asked, request, slot)
            if found:
                queue.account.reused(found)
                return found.reply
            if route not in self._checked:
                self.check(route.spec, request.params)
        if self.settings.cache == "only":
            raise ProviderError(
                f"{route.spec.name}: no stored reply matches this model, endpoint, prompt and "
                "parameters. ",
                Option("cache", "reuse"),
                " calls for what is missing.",
            )
        if batcher and (is_pending or self.is_batched(route.spec)):
            with self._stopping_on_error():
                outcome = batcher.submit(slot, request, priority)
            return await outcome
        return await self._send(queue, request, priority, partial(self._keep, route, request, slot))

    def _reusable(
        self, queue: ModelQueue, asked: Request, sent: Request, slot: Slot
    ) -> Stored | None:
        found, has_shared_seed = self._find(queue.route, asked, sent, slot)
        if found and self._store.is_outdated(queue.route, found):
            queue.account.passed_over += self.settings.cache != "only"
            return None
        queue.account.shared_seed += found is not None and has_shared_seed
        return found

    def _find(
        self, route: Route, asked: Request, sent: Request, slot: Slot
    ) -> tuple[Stored | None, bool]:
        """The stored reply, and whether an early release made it with one seed for all samples."""
        found = self._store.find(route, slot, asked.asker)
        if found or sent is asked:
            return found, False
        return self._store.find(route, slot_of(route, asked, slot.occurrence), asked.asker), True

    async def _probe(self, queue: ModelQueue, request: Request, priority: int) -> Reply:
        check_can_be_probed(queue.route)
        if self.settings.cache == "only":
            raise InputError("stored replies say nothing of the server as it is now. Allow calls.")
        if queue.route not in self._checked:
            with self._stopping_on_error():
                self.check(queue.route.spec, {**request.params, "stream": False})
        return await self._send(queue, request, priority, lambda request, reply: None)

    async def _send(
        self,
        queue: ModelQueue,
        request: Request,
        priority: int,
        keep: Callable[[Request, Reply], None],
    ) -> Reply:
        try:
            await queue.client.open()
        except LLMMathError as error:
            self._dispatcher.give_up_on(queue, str(error))
            raise RunStopped(queue.stopped or self.stopped) from None
        self._raise_if_stopped()
        self.has_sent = True
        return await self._dispatcher.submit(queue, request, priority, keep)

    def _batcher(self, queue: ModelQueue, params: Mapping[str, Any]) -> "Batcher | None":
        """The model's batcher. A run that resumes has one too, to pick up the open batches."""
        settings, route = self.settings, queue.route
        wanted = settings.cache == "reuse" or (settings.batch and settings.cache == "fresh")
        if not (wanted and route.has_batch_api):
            return None
        from .batches.batcher import Batcher

        # A batch goes to one API with one key, so requests that differ in those cannot share it.
        shared = ascii([route.api_for(params), *map(params.get, CLIENT_OPTIONS)])
        if (queue, shared) not in self._batchers:
            self._batchers[queue, shared] = Batcher(queue, params, self._store, self._dispatcher)
        return self._batchers[queue, shared]

    def usage(self) -> dict[str, Usage]:
        """Each model's calls, tokens, cost and latency so far. Any thread may ask."""
        concurrency = self._dispatcher.concurrency
        narrowed_to = concurrency if concurrency < self.settings.concurrency else 0
        return {name: account.usage(narrowed_to) for name, account in list(self._accounts.items())}

    async def close(self, grace: float = 0.0) -> None:
        """Wait up to `grace` seconds for requests in flight, then release everything."""
        self._closed = True
        try:
            await self._dispatcher.drain(grace)
            for batcher in self._batchers.values():
                await batcher.close(grace)
            for queue in self._queues.values():
                await queue.client.close()
            if not (self._cut_short or any(each.left_open for each in self._accounts.values())):
                for batcher in self._batchers.values():
                    batcher.finish()
        finally:
            self._store.close(self._unfinished)

    def _raise_if_stopped(self) -> None:
        if self.stopped is not None or self._closed:
            raise RunStopped(self.stopped or "the run was closed.")

    @contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except LLMMathError as error:
            self.stop(str(error))
            raise RunStopped(self.stopped) from None

    def _keep(self, route: Route, asked: Request, slot: Slot, sent: Request, reply: Reply) -> None:
        """Store a reply. One that the budget's cap cut off answers only the request as `sent`."""
        if reply.finish_reason == CRASH and route.can.fails_together:
            self._unfinished.add(route)  # a run that resumes asks it again
            return
        if sent is not asked:
            slot = slot_of(route, sent, slot.occurrence)
        try:
            self._store.add(route, sent, reply, slot)
        except StoreError as error:  # the reply is paid for, so its asker still gets it
            self._unfinished.add(route)
            self.stop(str(error))

    def _queue(self, spec: Model) -> ModelQueue:
        if queue := self._queues.get(spec):
            return queue
        route, batch_size, settings = route_of(spec), batch_size_of(spec), self.settings
        # A model keeps its pace when a fixture moves it, or when each xdist worker makes its own.
        paces = self._paces.setdefault(spec.name, (RateLimit(spec.rpm), RateLimit(spec.tpm)))
        # Models at one address share its health. A batch function has only its batch to fill.
        endpoint = Endpoint(batch_size or settings.concurrency)
        if not batch_size:
            endpoint = self._endpoints.setdefault((route.provider, route.address), endpoint)
        queue = ModelQueue(
            route,
            ModelClient(route, self._options, settings.stream),
            endpoint,
            self._accounts.setdefault(spec.name, Account()),
            requests=paces[0],
            tokens=paces[1],
            is_pooled=not batch_size,
        )
        return self._queues.setdefault(spec, queue)


def _check_params(spec: Model, params: Mapping[str, Any]) -> None:
    # Credentials are learned first, so that no message about the parameters can show one.
    remember_params(spec, params)
    check_params(params)


def with_own_seed(route: Route, request: Request) -> Request:
    """`request` with a seed of its sample's own. The first sample keeps the user's seed."""
    is_first = set(request.sample.split("/")) == {"0"}
    if is_first or route.can.seeds_samples:
        return request
    params = reseeded(request.params, request.sample)
    return request if params == request.params else replace(request, params=params)
