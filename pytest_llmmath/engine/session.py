"""What every front end calls models through: one loop, one client and one way to shut down."""

import asyncio
import os
import secrets
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from ..models.chat import Reply, Request
from ..models.gateway import Gateway, GatewaySettings
from ..models.model import Model
from ..records import INTERRUPTED, Result, Usage
from .config import RunConfig
from .progress import Progress

if TYPE_CHECKING:
    from .dry_run import DryRun
    from .judging import Judging

T = TypeVar("T")

# How long a stopped run waits for the replies that are already paid for.
GRACE_SECONDS = 120.0
_GATEWAY_SETTINGS = (
    *("directory", "cache", "stream", "batch", "concurrency"),
    *("timeout", "reply_timeout", "retries", "budget"),
)


class Session:
    """The calls of one run, held together to its concurrency and its budget.

    It calls nothing that is built on it. Give `run` the work, or await `close` on your own loop.

    Args:
        notify: Takes status lines, such as of a download, in place of the progress line.

    Attributes:
        notes: What the run's summary should say, each once.
    """

    def __init__(self, config: RunConfig, notify: Callable[[str], None] | None = None) -> None:
        self.config, self.started = config, datetime.now(UTC)
        self.id = f"{self.started:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        self.progress = Progress(lambda: self.gateway.tokens_arriving)
        given = {name: getattr(config, name) for name in _GATEWAY_SETTINGS}
        given = {name: value for name, value in given.items() if value is not None}
        notify = notify or self.progress.notify
        self.gateway: Gateway = Gateway(GatewaySettings(run_id=self.id, notify=notify, **given))
        self.dry_run: DryRun | None = None
        if config.dry_run:
            from . import dry_run

            self.dry_run = dry_run.DryRun(self.gateway)
        self.judging: Judging | None = None
        if config.judge:
            from . import judging

            self.judging = judging.Judging(config, self.gateway)
        self.notes: dict[str, None] = {}
        self._signals = ExitStack()
        self._closing: asyncio.Task[None] | None = None
        self._stopped: str | None = None

    @cached_property
    def loop(self) -> "BackgroundLoop":
        return BackgroundLoop()

    @property
    def stopped(self) -> str | None:
        """Why the calls ended before the work did."""
        return self._stopped if self._closing else self.gateway.stopped

    def check(self, model: Model, params: Mapping[str, Any]) -> None:
        """Raise what can be known without a call. A dry run needs no key."""
        if not self.dry_run:
            self.gateway.check(model, params)

    async def ask(self, model: Model, request: Request, priority: int = 0) -> Reply:
        return await (self.dry_run or self.gateway).ask(model, request, priority)

    async def settle(self, result: Result, priority: int = 0) -> Result:
        """The result with the judge's verdict, or with the reason that it gave none."""
        return await self.judging.settle(result, priority) if self.judging else result

    def stop(self, reason: str) -> None:
        """Send nothing more. The requests in flight finish."""
        self.gateway.stop(reason)

    def note(self, text: str) -> None:
        self.notes[text] = None

    def usage(self) -> dict[str, Usage]:
        return self.gateway.usage()

    def run(self, work: Coroutine[Any, Any, T], grace: float = GRACE_SECONDS) -> T:
        """Do `work` on a loop of its own, since the caller may have one running, and shut down.

        After Ctrl-C, the work gets the replies that arrive within `grace` seconds, and its other
        calls raise `RunStopped`. Then the `KeyboardInterrupt` passes on.
        """
        self.catch_signals()
        working, interrupted = self.loop.submit(work), False

        async def ended() -> None:
            await asyncio.gather(asyncio.wrap_future(working), return_exceptions=True)

        try:
            return self.loop.wait(working)
        except KeyboardInterrupt:
            interrupted = True
            raise
        finally:
            try:
                self.shut_down(ended, interrupted, grace)
            finally:
                self.loop.close()

    def catch_signals(self) -> None:
        """Treat SIGTERM and SIGHUP as Ctrl-C until `shut_down`, so that no reply is lost."""
        self._signals.enter_context(interrupted_by_signals())

    def shut_down(
        self,
        drain: Callable[[], Coroutine[Any, Any, object]],
        interrupted: bool,
        grace: float = GRACE_SECONDS,
    ) -> None:
        """`close` from the main thread, and wait in `drain` for the last replies to be used.

        A second Ctrl-C ends the wait.
        """

        async def close() -> None:
            if interrupted:
                self.stop(INTERRUPTED)
            await self.close(grace)
            await drain()

        with self._signals:
            try:
                if interrupted and self.gateway.has_sent:
                    self.progress.say("storing the replies in flight; Ctrl-C again drops them")
                self.loop.run(close())
            except KeyboardInterrupt:
                self.loop.run(self.gateway.close(0))
            finally:
                self.progress.stop()

    async def close(self, grace: float = GRACE_SECONDS) -> None:
        """Send nothing more, and store what is in flight. A second call waits for the first."""
        if self._closing is None:
            self._stopped = self.gateway.stopped
            self.stop("the run has ended.")
            self._closing = asyncio.create_task(self.gateway.close(grace))
        await self._closing


class BackgroundLoop:
    """An event loop in its own thread, so that requests go on while tests run."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="llmmath", daemon=True)
        self._thread.start()

    @property
    def is_current(self) -> bool:
        """The caller runs on this loop, and so would wait for ever for anything else on it."""
        return threading.current_thread() is self._thread

    def call(self, function: Callable[..., object], *args: object) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(function, *args)

    def submit(self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return self.wait(self.submit(coroutine))

    def wait(self, future: Future[T]) -> T:
        # On Windows only a wait that times out lets Ctrl-C through.
        try:
            while not wait([future], timeout=0.2).done:
                pass
        except KeyboardInterrupt:  # the whole run stops, and keeps what is in flight
            raise
        except BaseException:  # as from pytest-timeout: nobody wants the rest
            future.cancel()
            raise
        return future.result()

    def close(self) -> None:
        if self._loop.is_closed():
            return
        self.run(self._wind_down())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _wind_down(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._loop.shutdown_asyncgens()


@contextmanager
def interrupted_by_signals() -> Iterator[None]:
    """Treat SIGTERM and SIGHUP as Ctrl-C, so that a cancelled job or a logout loses no reply."""
    process = os.getpid()
    on_main = threading.current_thread() is threading.main_thread()
    known = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    unhandled = [each for each in known if on_main and signal.getsignal(each) == signal.SIG_DFL]

    def interrupt(number: int, frame: object) -> None:
        if os.getpid() != process:  # a test's forked child ends as it always did
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        if number != signal.SIGTERM:
            # The terminal and the shell each send one, and a second would drop what is in flight.
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt(signal.Signals(number).name)

    for number in unhandled:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
