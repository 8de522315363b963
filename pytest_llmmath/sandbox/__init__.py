"""Run a model's Python away from the network, the user's files and the environment.

A `Sandbox` chooses an isolation that works here, and shares a few `runners` between its callers.
"""

import asyncio
import atexit
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ..errors import InputError
from ..notes import Option
from .execution import Execution, Limits, SandboxError, as_shown, job
from .runners import ForkServer, Unsandboxed, library

__all__ = ["Execution", "Limits", "Sandbox", "SandboxError", "close_shared", "shared"]


ISOLATIONS = ("landlock", "bubblewrap")

_Runner = ForkServer | Unsandboxed


class Sandbox:
    """Runs programs from any thread or event loop. Processes start when first needed.

    Args:
        allow_unsandboxed: Run programs without isolation if none of `isolations` works.
        isolations: What to try, in order.
        workers: The most programs at once. The default is one for each core, up to eight.
    """

    def __init__(
        self,
        *,
        allow_unsandboxed: bool = False,
        isolations: Sequence[str] = ISOLATIONS,
        workers: int | None = None,
    ) -> None:
        if not set(isolations) <= set(ISOLATIONS):
            raise InputError(f"isolations must be among {ISOLATIONS}, not {isolations!r}.")
        self._allow_unsandboxed, self._candidates = allow_unsandboxed, isolations
        workers = workers or min(8, os.cpu_count() or 1)
        self._threads = ThreadPoolExecutor(workers, "llmmath-sandbox")
        self._isolation: str | None = None
        self._idle: list[_Runner] = []
        self._busy: set[_Runner] = set()
        self._closed = False
        self._lock = threading.Lock()

    def check(self) -> str:
        """``landlock``, ``bubblewrap`` or ``none``. Raises `SandboxError` if code may not run."""
        with self._lock:
            if self._closed:
                raise SandboxError("the sandbox is closed.")
            self._isolation = self._isolation or self._choose()
            return self._isolation

    def _choose(self) -> str:
        reasons = []
        for isolation in self._candidates:
            try:
                self._idle.append(ForkServer(isolation))
            except SandboxError as error:
                reasons.append(f"{isolation}: {error}")
            else:
                return isolation
        if self._allow_unsandboxed:
            return "none"
        raise SandboxError(
            "this method runs code that the model writes, and no sandbox works here "
            f"({'; '.join(reasons) or 'none was tried'}). Use Linux 5.13 or later with "
            "Landlock, or install bubblewrap. To run that code with full access to your files "
            "and network, pass ",
            Option("allow_unsandboxed"),
            ".",
        )

    def run(
        self, code: str, *, earlier: Sequence[str] = (), limits: Limits | None = None
    ) -> Execution:
        """Run `code` in a new process. `earlier` blocks run first, silently, to define names."""
        return self._threads.submit(self._run, code, earlier, limits or Limits()).result()

    async def run_async(
        self, code: str, *, earlier: Sequence[str] = (), limits: Limits | None = None
    ) -> Execution:
        """`run`, without blocking the event loop."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(
            self._threads, self._run, code, tuple(earlier), limits or Limits()
        )

    def _run(self, code: str, earlier: Sequence[str], limits: Limits) -> Execution:
        isolation = self.check()
        order = job(code, earlier, limits)
        failure = None
        # Every idle server may have been killed since its last program, so end with a new one.
        for fresh in (False, True):
            runner = None
            try:
                runner = self._take(isolation, fresh)
                status, printed = runner.run(order)
            except SandboxError as error:
                failure = error
                self._release(runner, keep=False)
            else:
                self._release(runner, keep=True)
                return as_shown(status, printed, limits, library().folders)
        raise SandboxError(f"the sandbox failed: {failure}. Check the machine's free memory.")

    def _take(self, isolation: str, fresh: bool) -> _Runner:
        self.check()
        with self._lock:
            runner = self._idle.pop() if self._idle and not fresh else None
        runner = runner or (Unsandboxed() if isolation == "none" else ForkServer(isolation))
        with self._lock:
            self._busy.add(runner)
            if self._closed:
                runner.kill()
        return runner

    def _release(self, runner: _Runner | None, *, keep: bool) -> None:
        if runner is None:
            return
        with self._lock:
            self._busy.discard(runner)
            if keep and not self._closed:
                self._idle.append(runner)
                return
        runner.close()

    def close(self) -> None:
        """Stop every program and process."""
        with self._lock:
            self._closed = True
            for runner in self._busy:
                runner.kill()
            while self._idle:
                self._idle.pop().close()
        self._threads.shutdown(cancel_futures=True)

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


_SHARED: dict[bool, Sandbox] = {}


def shared(allow_unsandboxed: bool) -> Sandbox:
    """The sandbox that all methods in this process use."""
    return _SHARED.get(allow_unsandboxed) or _SHARED.setdefault(
        allow_unsandboxed, Sandbox(allow_unsandboxed=allow_unsandboxed)
    )


@atexit.register
def close_shared() -> None:
    """Stop its programs now. It starts again if it is needed again."""
    while _SHARED:
        _SHARED.popitem()[1].close()
