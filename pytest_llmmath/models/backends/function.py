"""A Python function as the model."""

import asyncio
import contextvars
import inspect
import math
import numbers
import pkgutil
import re
import sys
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...errors import InputError, described, guarded
from ...text import one_line
from ..chat import CRASH, Message, Reply, Request
from ..faults import Fault, Kind
from ..model import FUNCTION_PREFIX, Model
from ..protocols.replies import finish_reason
from ..routes import Capabilities, Route
from ..secrets import hide_known, redact
from . import Backend, BackendOptions

_STATUS = ("status_code", "status", "code")
_UNREACHED = re.compile(r"Timeout|Connect(ion)?Error|NetworkError|RemoteProtocolError|Disconnect")


class Prompt(str):
    """The last user message. `messages` is the whole conversation, and `params` the request's."""

    messages: Sequence[Message]
    params: Mapping[str, Any]


def prompt_of(request: Request) -> Prompt:
    asked = (each for each in reversed(request.messages) if each.get("role") == "user")
    prompt = Prompt(next(asked, {}).get("content") or "")
    # Copies: an application appends to a conversation, and the request is the store's key.
    prompt.messages = deepcopy([dict(message) for message in request.messages])
    prompt.params = deepcopy(dict(request.params))
    return prompt


def imported(name: str, folder: Path) -> Callable[..., Any]:
    """The function that ``py:package.module:function`` names. `folder` is searched too."""
    target = name.removeprefix(FUNCTION_PREFIX)
    if target.count(":") != 1 or "/" in target or ".py:" in target:
        raise InputError(f"{name} names no function. Write py:package.module:function.")
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    function = guarded(f"importing {name}", pkgutil.resolve_name, target)
    if not callable(function):
        raise InputError(f"{name} is {function!r:.40}, which cannot be called. Name a function.")
    return function  # type: ignore[no-any-return]


@dataclass(frozen=True)
class OnLoop:
    """Runs an async function on its user's event loop, to which its clients may be bound."""

    function: Callable[..., Any]
    loop: asyncio.AbstractEventLoop

    async def __call__(self, prompt: Prompt) -> Reply:
        call = asyncio.run_coroutine_threadsafe(called(self.function, prompt), self.loop)
        return await asyncio.wrap_future(call)


class FunctionBackend(Backend):
    can = Capabilities(is_user_code=True)

    @classmethod
    def serves(cls, spec: Model) -> bool:
        return spec.function is not None or spec.model.startswith(FUNCTION_PREFIX)

    @classmethod
    def bind(cls, spec: Model, folder: Path) -> Model:
        if spec.function is not None:
            return spec
        return replace(spec, function=imported(spec.model, folder))

    @classmethod
    def route(cls, spec: Model) -> Route:
        return Route(spec, "function", spec.model, address=f"the function of {spec.name}")

    def __init__(self, route: Route, options: BackendOptions) -> None:
        assert route.spec.function is not None
        self._function = route.spec.function
        self.time_limit = min(options.timeout, options.reply_timeout)

    async def complete(self, request: Request) -> Reply:
        return await called(self._function, prompt_of(request))


def is_async(function: Callable[..., Any]) -> bool:
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


async def called(function: Callable[..., Any], prompt: Prompt) -> Reply:
    try:
        answer = function(prompt) if is_async(function) else await in_thread(function, prompt)
        if inspect.isawaitable(answer):
            answer = await answer
    except (Fault, GeneratorExit):
        raise
    except BaseException as error:  # pytest.fail and sys.exit too, which would end the loop
        task = asyncio.current_task()
        if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
            raise
        outcome = crashed(error)
    else:
        outcome = as_reply(answer)
    if isinstance(outcome, Fault):
        raise outcome
    return outcome


def as_reply(answer: object, seconds: float = 0.0) -> Reply | Fault:
    """What a function returned, in the form that a server's reply has."""
    if isinstance(answer, numbers.Number) and not isinstance(answer, bool):
        answer = str(answer)
    reply = Reply(str(answer)) if isinstance(answer, str) else answer
    if not (isinstance(reply, Reply) and isinstance(reply.text, str)):
        return Fault(Kind.REFUSED, f"the function returned {answer!r:.60}, not text or a Reply")
    counts, amounts = (reply.input_tokens, reply.output_tokens), (reply.cost, reply.seconds)
    try:  # NumPy's and torch's numbers are no JSON
        read, written = (None if count is None else int(count) for count in counts)
        cost, took = (None if amount is None else float(amount) for amount in amounts)
        if not all(0 <= (each or 0) < math.inf for each in (read, written, cost, took)):
            raise ValueError
    except (TypeError, ValueError, OverflowError):
        problem = f"the function's counts of tokens, cost and time are {counts + amounts!r:.80}"
        return Fault(Kind.REFUSED, problem)
    ending = finish_reason(reply.finish_reason)
    if ending == "error":
        return Fault(Kind.REFUSED, f"the function's reply ended with {reply.finish_reason!r:.40}")
    return replace(
        reply,
        text=hide_known(reply.text),
        reasoning=hide_known(str(reply.reasoning or "")),
        finish_reason=ending,
        input_tokens=read,
        output_tokens=written,
        cost=cost,
        seconds=took or seconds,
        reused=False,
    )


def crashed(error: BaseException) -> Reply | Fault:
    """A function's exception is its reply, unless it only failed to reach something.

    To try again after any other would score the application by its best run of several.
    """
    problem = f"the function {described(error)}"
    for cause in (error, *filter(None, [error.__cause__])):
        # By name, since every client has classes of its own, and none is imported here.
        names = " ".join(kind.__name__ for kind in type(cause).__mro__)
        response = getattr(cause, "response", None)
        statuses = [getattr(each, name, None) for each in (cause, response) for name in _STATUS]
        if "RateLimit" in names or any(type(each) is int and each == 429 for each in statuses):
            return Fault(Kind.THROTTLED, problem)
        if _UNREACHED.search(names):
            return Fault(Kind.FLAKY, problem, billed=True, costly=True)
    return Reply("", CRASH, crash=one_line(redact(problem), 600))


def in_thread(function: Callable[..., Any], *args: object) -> Awaitable[Any]:
    """A daemon thread for each call. A pool would cap the concurrency, and hang at exit."""
    outcome: Future[Any] = Future()

    def call() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(function(*args))
            except StopIteration as error:  # which asyncio cannot carry
                outcome.set_exception(RuntimeError(repr(error)))
            except BaseException as error:
                outcome.set_exception(error)

    run = contextvars.copy_context().run
    threading.Thread(target=run, args=[call], name="llmmath-function", daemon=True).start()
    return asyncio.wrap_future(outcome)
