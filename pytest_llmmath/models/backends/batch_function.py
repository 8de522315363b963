"""An engine in this process as the model: a function that answers a list of prompts."""

import asyncio
import inspect
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeAlias

from ...notes import Note, Option
from ...text import counted
from ..chat import Reply, Request
from ..faults import Fault, Kind
from ..model import Model
from ..routes import Capabilities, Route
from . import BackendOptions
from .function import FunctionBackend, as_reply, crashed, imported, prompt_of

_DEFAULT_SIZE = 1024
# A batch that is not full waits until no request has come for a hundredth of the last one's time,
# within these bounds in seconds. Requests come one by one as earlier replies are graded.
_QUIET = (0.02, 1.0)

Outcomes: TypeAlias = Sequence[Reply | Fault]


class Forwarder(ABC):
    """Stands in for a batch function that runs elsewhere than on this process's engine thread."""

    @abstractmethod
    async def __call__(self, requests: Sequence[Request]) -> Outcomes: ...


class BatchFunctionBackend(FunctionBackend):
    """Gathers the requests that wait, and gives them to the function together."""

    can = Capabilities(is_user_code=True, fails_together=True)

    @classmethod
    def serves(cls, spec: Model) -> bool:
        return spec.batch_function is not None or spec.batch_size is not None

    @classmethod
    def bind(cls, spec: Model, folder: Path) -> Model:
        function = spec.batch_function
        if function is None:
            function = imported(spec.model, folder)
        if (thread := _inner_thread.get(None)) and not isinstance(function, Forwarder):
            function = _Nested(function, thread)
        return replace(spec, batch_function=function)

    @classmethod
    def batch_size(cls, spec: Model) -> int:
        return spec.batch_size or _DEFAULT_SIZE

    def __init__(self, route: Route, options: BackendOptions) -> None:
        assert route.spec.batch_function is not None
        self._function, self._size = route.spec.batch_function, self.batch_size(route.spec)
        self._limit = options.given_limit
        # The dispatcher keeps no more than a batch in flight, so this never holds more.
        self._waiting: list[tuple[Request, asyncio.Future[Reply | Fault]]] = []
        self._serving: asyncio.Task[None] | None = None
        self._quiet = _QUIET[0]
        self._stuck: Fault | None = None

    async def complete(self, request: Request) -> Reply:
        future: asyncio.Future[Reply | Fault] = asyncio.get_running_loop().create_future()
        self._waiting.append((request, future))
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        outcome = await future
        if isinstance(outcome, Fault):
            raise outcome.with_traceback(None)  # a whole batch shares it
        return outcome

    async def _serve(self) -> None:
        while self._waiting:
            known = 0
            while known < len(self._waiting) < self._size:
                known = len(self._waiting)
                await asyncio.sleep(self._quiet)
            batch = [(request, future) for request, future in self._waiting if not future.done()]
            self._waiting = []
            if not batch:
                return
            started = time.perf_counter()
            self.capacity = 0  # later requests stay with the dispatcher, where a stop reaches them
            outcomes = await self._answer([request for request, _ in batch])
            self.capacity = None
            self._quiet = min(max(_QUIET[0], (time.perf_counter() - started) / 100), _QUIET[1])
            for (_, future), outcome in zip(batch, outcomes, strict=True):
                if not future.done():
                    future.set_result(outcome)

    async def _answer(self, requests: Sequence[Request]) -> Outcomes:
        if self._stuck is None:
            try:
                async with asyncio.timeout(self._limit):
                    return await answered(self._function, requests)
            except TimeoutError:  # Python cannot end the call, and no other may begin beside it
                problem = Note(
                    f"a batch of {len(requests):,} had not ended after {self._limit:g} s. "
                    "Lower the model's batch_size, or raise ",
                    Option("timeout"),
                    ".",
                )
                self._stuck = Fault(Kind.FATAL, problem, billed=True)
            except Exception as error:  # the process that has the function is gone
                return [Fault(Kind.REFUSED, str(error), billed=True)] * len(requests)
        return [self._stuck] * len(requests)

    async def close(self) -> None:
        if self._serving:
            self._serving.cancel()
            await asyncio.wait([self._serving])


class _EngineThread:
    """The one thread of this process on which batch functions run, one call at a time.

    Engines are not thread-safe, and two models or two runs may well share one. It is a daemon,
    unlike the thread of a pool, so that a second Ctrl-C need not wait for a batch.
    """

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Outcomes], Future[Outcomes]]] = SimpleQueue()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    async def answer(self, function: Callable[..., Any], requests: Sequence[Request]) -> Outcomes:
        future: Future[Outcomes] = Future()
        with self._lock:
            if not (self._thread and self._thread.is_alive()):  # a fork takes no thread along
                self._thread = threading.Thread(
                    target=self._work, name="llmmath-engine", daemon=True
                )
                self._thread.start()
            self._calls.put((lambda: _call(function, requests), future))
        return await asyncio.wrap_future(future)

    def _work(self) -> None:
        # For async functions, and for engines that run their thread's loop from a sync call.
        asyncio.set_event_loop(asyncio.new_event_loop())
        _inner_thread.set(_EngineThread())
        while True:
            self._run(*self._calls.get())  # no variable here may keep an engine's memory alive

    def _run(self, call: Callable[[], Outcomes], future: Future[Outcomes]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except Exception as error:
                future.set_exception(error)


_engine_thread = _EngineThread()
# This is set inside a batch function. One that evaluates another keeps its own thread waiting, so
# the inner one would never get a turn there.
_inner_thread: ContextVar[_EngineThread] = ContextVar("inner_thread")


@dataclass(frozen=True)
class _Nested(Forwarder):
    function: Callable[..., Any]
    thread: _EngineThread

    async def __call__(self, requests: Sequence[Request]) -> Outcomes:
        return await self.thread.answer(self.function, requests)


async def answered(function: Callable[..., Any], requests: Sequence[Request]) -> Outcomes:
    """What the function makes of each request."""
    if isinstance(function, Forwarder):
        return await function(requests)
    return await _engine_thread.answer(function, requests)


def _call(function: Callable[..., Any], requests: Sequence[Request]) -> Outcomes:
    prompts, started = list(map(prompt_of, requests)), time.perf_counter()
    try:
        answers = function(prompts)
        if inspect.isawaitable(answers):
            answers = asyncio.get_event_loop().run_until_complete(answers)
        if isinstance(answers, Iterable) and not isinstance(answers, str | bytes | Mapping | set):
            answers = list(answers)
    except BaseException as error:  # pytest.fail and sys.exit too, which would end the thread
        return [crashed(error)] * len(requests)
    if not (isinstance(answers, list) and len(answers) == len(requests)):
        # Nothing tells which reply is whose, and the next batch would fare no better.
        got = counted(len(answers), "reply", "replies") if isinstance(answers, list) else None
        problem = (
            f"the batch function returned {got or format(repr(answers), '.60')} for "
            f"{counted(len(requests), 'prompt')}. Return a list with one reply for each, in order."
        )
        return [Fault(Kind.FATAL, problem, billed=True)] * len(requests)
    seconds = time.perf_counter() - started
    return [as_reply(_from_vllm(answer), seconds) for answer in answers]


def _from_vllm(answer: Any) -> Any:
    """vLLM's ``RequestOutput`` as a `Reply`, and anything else as it is."""
    if not hasattr(answer, "prompt_token_ids") or len(getattr(answer, "outputs", ())) != 1:
        return answer
    [output] = answer.outputs
    read = len(answer.prompt_token_ids or ()) or None
    return Reply(
        output.text, output.finish_reason, input_tokens=read, output_tokens=len(output.token_ids)
    )
