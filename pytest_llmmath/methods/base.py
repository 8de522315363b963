"""What a method is, the `Ask` through which it reaches a model, and how it reads a reply."""

import asyncio
import inspect
import sys
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from .. import grading
from ..errors import InputError, check_count
from ..models.chat import Message, Reply, Request
from ..models.params import nested
from ..problems import UNANSWERABLE
from ..replies.answer_field import marked_field

T = TypeVar("T")

MARKER_INSTRUCTION = "End your reply with [FINAL ANSWER] followed by the answer."


@dataclass(frozen=True, slots=True)
class Call:
    """One request of an attempt, and its reply. `branch` is empty on the main line of work."""

    request: Request
    reply: Reply
    branch: str


@dataclass(frozen=True)
class Workplace:
    """What a run allows its methods: a folder for indexes, and code outside a sandbox.

    Attributes:
        problems: The test's whole data set or strategy, for retrieval to find examples in.
    """

    directory: Path = Path(".llmmath")
    allow_unsandboxed: bool = False
    problems: Any = field(default=None, repr=False, compare=False)


@dataclass
class Ask:
    """Calls the model for one attempt at one problem, and records each call.

    A method sees the question and never the answer.

    Attributes:
        question: The bare question, without its context or example.
        key: Fixed by the seed, the problem and the repeat, for a method's own seeded choices.
        sample: Tells this attempt's stored replies from those of other repeats and branches.
        notes: JSON values that go into the result. ``notes["drafts"]`` lists ``[before, after]``
            pairs of responses, which are graded to count the answers repaired and broken.
        opening: The run's system message and few-shot turns, which go first in every request.
        verbatim: The prompt says how to answer, so `DIRECT` adds nothing to it.
        answer_field: The field of a JSON reply that holds its answer, if one was named.
    """

    send: Callable[[Request], Awaitable[Reply]]
    question: str = ""
    key: str = ""
    params: Mapping[str, Any] = field(default_factory=dict)
    workplace: Workplace = Workplace()
    sample: str = "0"
    calls: list[Call] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)
    opening: Sequence[Message] = ()
    verbatim: bool = False
    answer_field: str | None = None
    _sent: Counter[str] = field(default_factory=Counter, repr=False)

    async def __call__(self, prompt: str | Sequence[Message], **params: Any) -> Reply:
        """Send a prompt or a conversation. `params` are defaults, and the user's own win.

        Asking the same thing twice makes two requests, each with its own stored reply.
        """
        messages = [user(prompt)] if isinstance(prompt, str) else list(prompt)
        if not all(isinstance(message, Mapping) for message in messages):
            raise InputError(
                f"ask takes a text or a list of messages, not {prompt!r:.60}. "
                "methods.user(text) and methods.assistant(text) make messages."
            )
        if self.opening:
            messages = _opened(self.opening, messages)
        identity = repr((self.sample, messages))
        earlier = self._sent[identity]
        self._sent[identity] += 1
        sample = f"{self.sample}#{earlier}" if earlier else self.sample
        request = Request(messages, nested(params, self.params), sample)
        reply = await self.send(request)
        self.calls.append(Call(request, reply, self.sample.partition("/")[2]))
        return reply

    def branch(self, name: object) -> "Ask":
        """An `Ask` for one of several concurrent lines of work, so that each can be resumed."""
        other = copy(self)
        other.sample, other.key = f"{self.sample}/{name}", f"{self.key}/{name}"
        return other


def _opened(opening: Sequence[Message], messages: list[Message]) -> list[Message]:
    """Many chat templates take only one system message, and only at the start."""
    if not messages or messages[0].get("role") != "system":
        return [*opening, *messages]
    systems = [each["content"] for each in (opening[0], messages[0]) if each["role"] == "system"]
    turns = [each for each in opening if each["role"] != "system"]
    return [{"role": "system", "content": "\n\n".join(systems)}, *turns, *messages[1:]]


Solver: TypeAlias = Callable[[Ask, str], Awaitable[Reply | str]]
Prepare: TypeAlias = Callable[[Workplace], object]


@dataclass(frozen=True)
class Method:
    """A way to get an answer: ``async (ask, prompt)``, returning the reply or text to grade.

    Attributes:
        most_calls: An upper bound for the dry run, if known. With 0, the dry run does not run it.
        prepare: Runs before any call, to check or build what the method needs.
        parts: The methods that it runs. A dry run that must not run one of them runs none.
    """

    name: str
    solve: Solver = field(repr=False)
    most_calls: int | None = None
    prepare: Prepare | None = field(default=None, repr=False)
    parts: tuple["Method", ...] = field(default=(), repr=False, kw_only=True)

    def __post_init__(self) -> None:
        if self.most_calls is not None:
            check_count("a method's most_calls", self.most_calls, least=0, most=sys.maxsize)

    async def __call__(self, ask: Ask, prompt: str) -> Reply:
        answer = await self.solve(ask, prompt)
        if isinstance(answer, Reply):
            return answer
        if not isinstance(answer, str):
            raise InputError(
                f"the method {self.name} must return a reply or text, not {answer!r:.60}."
            )
        # A reply's text that is handed back alone is still cut off if the reply was.
        same = (call.reply for call in reversed(ask.calls) if call.reply.text == answer)
        return next(same, Reply(answer))


async def _direct(ask: Ask, prompt: str) -> Reply:
    return await ask(prompt if ask.verbatim else f"{prompt}\n\n{MARKER_INSTRUCTION}")


DIRECT = Method("direct", _direct, most_calls=1)


def as_method(method: Method | Solver | None) -> Method:
    if method is None:
        return DIRECT
    if isinstance(method, Method):
        return method
    if inspect.iscoroutinefunction(method):
        return Method(getattr(method, "__name__", "custom"), method)
    raise InputError(
        f"{method!r:.60} is not a method. Use one from pytest_llmmath.methods, "
        "or write `async def name(ask, prompt)`."
    )


def composed(
    name: str,
    solve: Solver,
    parts: Sequence[Method],
    most_calls: int | None,
    prepare: Prepare | None = None,
) -> Method:
    """A method that runs others. It prepares each of them once, and then itself."""
    steps = dict.fromkeys(filter(None, [*(part.prepare for part in parts), prepare]))

    def prepare_all(workplace: Workplace) -> None:
        for step in steps:
            step(workplace)

    return Method(name, solve, most_calls, prepare_all if steps else None, parts=tuple(parts))


def user(content: str) -> Message:
    return {"role": "user", "content": content}


def assistant(reply: Reply | str) -> Message:
    if isinstance(reply, str):
        return {"role": "assistant", "content": reply}
    calls = {"tool_calls": list(reply.tool_calls)} if reply.tool_calls else {}
    return {"role": "assistant", "content": reply.text, **calls, **reply.continuation}


async def together(jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Run jobs at once. A failure is raised only after all have ended, so no reply is lost."""
    outcomes = await asyncio.gather(*jobs, return_exceptions=True)
    results = []
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results


async def answer_in(
    reply: Reply, ask: Ask, *, stated: bool = False, marked: bool = False
) -> str | None:
    """The answer that the grader will read in `reply`.

    "There is no unique answer" is an answer here: it can win a vote or replace a draft.

    Args:
        stated: Only an answer that is announced as one, as the grader asks of a cut-off reply.
        marked: Only one that is boxed or follows the marker.
    """
    # The line's end tells the grader that an answer which ends the reply is whole.
    text = f"{reply.text}\n" if stated and not reply.truncated else reply.text
    if ask.answer_field:
        text = marked_field(text, ask.answer_field, reply.tool_calls)
    found = await asyncio.to_thread(
        grading.extract, text, ask.question, strict=marked, truncated=stated or reply.truncated
    )
    return UNANSWERABLE if found.rule == "unanswerable" else found.text


def spoken(reply: Reply) -> str:
    """A reply as later calls quote it: without its thinking, and never empty, which APIs refuse."""
    return reply.text.rpartition("</think>")[2].strip() or "(no reply)"
