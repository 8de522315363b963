"""What methods need in order to be built from other methods."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from .. import grading
from ..errors import InputError
from ..models.chat import Reply
from ..problems import UNANSWERABLE
from ..problems.sampling import HashPick
from ..replies.answer_field import marked_field
from .base import Ask, Method, Solver, Workplace, as_method


def one_of(*methods: Method | Solver, name: str | None = None) -> Method:
    """One of `methods`, chosen by the seed and the problem. Every model gets the same choice."""
    options = some_methods(methods, "one_of")
    joined = "/".join(option.name for option in options)

    async def solve(ask: Ask, prompt: str) -> Reply:
        # With the names in the hash, a choice within a choice is independent of it.
        return await HashPick(joined, ask.key).choice(options)(ask, prompt)

    bounds = [option.most_calls for option in options]
    most = None if None in bounds else max(filter(None, bounds), default=0)
    return Method(name or joined, solve, most, preparing(options))


def some_methods(given: Sequence[Method | Solver], owner: str) -> list[Method]:
    if not given:
        raise InputError(f"{owner}() needs at least one method.")
    return [as_method(method) for method in given]


def preparing(methods: Iterable[Method]) -> Callable[[Workplace], None] | None:
    """One `prepare` for all of `methods`."""
    steps = list(dict.fromkeys(method.prepare for method in methods if method.prepare))

    def prepare(workplace: Workplace) -> None:
        for step in steps:
            step(workplace)

    return prepare if steps else None


def total_calls(bounds: Iterable[int | None]) -> int | None:
    parts = list(bounds)
    return None if None in parts else sum(filter(None, parts))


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
