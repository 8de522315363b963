"""Methods that need nothing but prompts, some of which show the model its work a second time."""

from collections.abc import Callable

from ..models.chat import Message, Reply
from .base import Ask, Method, Solver, answer_in, as_method, assistant, composed, spoken, user

BOX = r"Put the final answer in \boxed{}."


def prompted(name: str, instruction: str) -> Method:
    """One call: the problem, then `instruction`."""

    async def solve(ask: Ask, prompt: str) -> Reply:
        return await ask(f"{prompt}\n\n{instruction}")

    return Method(name, solve, most_calls=1)


CHAIN_OF_THOUGHT = prompted("cot", f"Work through this one step at a time. {BOX}")

STAGED = prompted(
    "staged",
    "Solve this in stages, each under its own heading.\n"
    "Parts: split the problem into smaller ones.\n"
    "Facts: note what is given and what each part needs.\n"
    "Solution: solve the parts in order.\n"
    f"Check: test the result against the problem.\n{BOX}",
)

PLAN_AND_SOLVE = prompted(
    "plan-solve",
    "Name the quantities in this problem and their values, and write a short plan. "
    f"Then follow the plan, and show each intermediate result. {BOX}",
)


async def _least_to_most(ask: Ask, prompt: str) -> Reply:
    opening = user(
        f"{prompt}\n\nDo not solve this yet. List the smaller questions that lead to its answer, "
        "from the simplest to the problem itself."
    )
    questions = await ask([opening])
    follow_up = f"Answer those questions in order, each with the help of the earlier ones. {BOX}"
    return await ask([opening, assistant(spoken(questions)), user(follow_up)])


LEAST_TO_MOST = Method("least-to-most", _least_to_most, most_calls=2)


async def _deeply_understand(ask: Ask, prompt: str) -> Reply:
    core = await ask(
        f"{prompt}\n\nDo not solve this yet. Say in one complete sentence what it asks for."
    )
    understood = f"{prompt}\n\nWhat is asked: {spoken(core)}"
    facts = await ask(
        f"{understood}\n\nDo not solve this yet. List the facts in the problem that bear on "
        "what is asked, and leave out the rest."
    )
    return await ask(
        f"{understood}\n\nFacts that matter:\n{spoken(facts)}\n\n"
        f"Use these facts to answer what is asked, one step at a time. {BOX}"
    )


DUP = Method("dup", _deeply_understand, most_calls=3)
"""Deeply Understanding the Problem: the core question, the facts, then the solution."""


def reflect(method: Method | Solver = CHAIN_OF_THOUGHT, *, name: str | None = None) -> Method:
    """Show the model its own solution, and ask it to check it."""
    check = f"Check your solution against the problem, and mend any step that is wrong. {BOX}"

    def review(prompt: str, work: str) -> list[Message]:
        return [user(prompt), assistant(work), user(check)]

    return _revising(as_method(method), review, "reflect", name)


def duel(
    method: Method | Solver = STAGED, *, rude: bool = False, name: str | None = None
) -> Method:
    """Show the model its solution as someone else's, to correct. `rude` insults that someone."""
    author = "An idiot" if rude else "Someone else"

    def review(prompt: str, work: str) -> list[Message]:
        return [
            user(
                f"{prompt}\n\n{author} wrote the solution below.\n\n{work}\n\n"
                f"Find any mistakes in that work, and correct it. {BOX}"
            )
        ]

    return _revising(as_method(method), review, "rude-duel" if rude else "duel", name)


def _revising(
    method: Method, review: Callable[[str, str], list[Message]], suffix: str, name: str | None
) -> Method:
    async def solve(ask: Ask, prompt: str) -> Reply:
        draft = await method(ask, prompt)
        revision = await ask(review(prompt, spoken(draft)))
        final = await _standing(draft, revision, ask)
        pair = [await _to_grade(reply, ask) for reply in (draft, final)]
        ask.notes.setdefault("drafts", []).append(pair)
        return final

    calls = None if method.most_calls is None else method.most_calls + 1
    return composed(name or f"{method.name}+{suffix}", solve, [method], calls)


async def _standing(draft: Reply, revision: Reply, ask: Ask) -> Reply:
    """A review that gives no answer, such as "all 3 steps are right", leaves the draft standing."""
    if await answer_in(draft, ask) is None:
        return revision
    return revision if await answer_in(revision, ask, stated=True) is not None else draft


async def _to_grade(reply: Reply, ask: Ask) -> str:
    """Drafts are graded as whole text, so a cut-off one must not show its last number."""
    unfinished = reply.truncated and await answer_in(reply, ask) is None
    return "" if unfinished else reply.text
