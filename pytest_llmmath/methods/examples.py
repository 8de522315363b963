"""Retrieval: show the model the nearest solved problems first."""

import asyncio
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, TypeAlias

from ..errors import InputError, check_count, require
from ..models.chat import Reply
from ..models.embeddings import shared_encoder
from ..problems import Problem
from ..problems.sampling import Problems, TooFewProblems, as_problems, is_strategy, label, sample
from .base import Ask, Method, Solver, Workplace, as_method
from .index import Index
from .prompting import CHAIN_OF_THOUGHT


class _Source(Enum):
    OWN_PROBLEMS = "the data set or strategy that the test's own problems come from"


OWN_PROBLEMS = _Source.OWN_PROBLEMS

Solved: TypeAlias = Problems | str | os.PathLike[str] | _Source

_FROM_A_STRATEGY = 1000
_SEED = 20_240_627  # far from the seeds that people give their tests


def retrieval(
    solved: Solved = OWN_PROBLEMS,
    method: Method | Solver = CHAIN_OF_THOUGHT,
    *,
    k: int = 1,
    form: Literal["prose", "code"] = "prose",
    keep_copies: bool = False,
    encoder: str | None = None,
    name: str | None = None,
) -> Method:
    """Put the `k` nearest problems of `solved`, with their solutions, ahead of the prompt.

    Args:
        solved: Problems, a data set's file or hub name, or a strategy to draw 1,000 from.
            The default is the source of the test's own problems.
        form: Show each problem's worked steps, or its program.
        keep_copies: Also retrieve the problem itself and its near copies. That leaks the answer.
        encoder: A sentence encoder's hub name or folder. The default is all-MiniLM-L6-v2.
    """
    check_count("k", k)
    if form not in ("prose", "code"):
        raise InputError(f"form must be 'prose' or 'code', not {form!r}.")
    if not (isinstance(solved, str | os.PathLike | _Source) or is_strategy(solved)):
        as_problems(solved)
    inner, shelf = as_method(method), _Shelf(solved, form, encoder)

    def prepare(workplace: Workplace) -> None:
        if inner.prepare:
            inner.prepare(workplace)
        shelf.open(workplace)

    def look_up(ask: Ask, prompt: str) -> tuple[list[Problem], int]:
        problems, index = shelf.open(ask.workplace)
        found, left_out = index.nearest(ask.question or prompt, k, keep_copies=keep_copies)
        return [problems[position] for position in found], left_out

    async def solve(ask: Ask, prompt: str) -> Reply:
        examples, left_out = await asyncio.to_thread(look_up, ask, prompt)
        # Each sample of a vote leaves out the same copies, so they are not added up.
        ask.notes["left_out"] = max(left_out, ask.notes.get("left_out", 0))
        ask.notes["retrieved"] = [example.id for example in examples]
        # The nearest example stands next to the problem.
        shown = [_shown(example, form) for example in reversed(examples)]
        parts = [*shown, "Now the problem to solve.", prompt] if shown else [prompt]
        return await inner(ask, "\n\n".join(parts))

    suffix = f"rag{k if k > 1 else ''}{'-code' * (form == 'code')}{'-copies' * keep_copies}"
    return Method(name or f"{inner.name}+{suffix}", solve, inner.most_calls, prepare)


def _shown(example: Problem, form: str) -> str:
    parts = [
        "Here is a solved problem that may be similar.",
        example.question,
        _solution(example, form),
        f"Its answer is {example.answer_text}.",
    ]
    return "\n\n".join(filter(None, parts))


def _solution(problem: Problem, form: str) -> str | None:
    if form == "prose":
        return problem.solution
    code = problem.solutions.get("code")
    return code if not code or "```" in code else f"```python\n{code.strip()}\n```"


@dataclass
class _Shelf:
    """Solved problems and their index. Nothing is read until a selected test needs them."""

    solved: Solved
    form: str
    encoder: str | None
    # By the source's identity, and holding on to it.
    _opened: dict[int, tuple[object, list[Problem], Index]] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def open(self, workplace: Workplace) -> tuple[list[Problem], Index]:
        source = workplace.problems if self.solved is OWN_PROBLEMS else self.solved
        if source is None:
            raise InputError("retrieval has no problems to search. Give it some: retrieval(FILE).")
        with self._lock:
            if id(source) not in self._opened:
                require("retrieval", "retrieval", "faiss", "filelock", "onnxruntime")
                problems = self._usable(source)
                questions = [problem.question for problem in problems]
                index = Index(
                    questions, shared_encoder(self.encoder), workplace.directory / "indexes"
                )
                self._opened[id(source)] = source, problems, index
            return self._opened[id(source)][1:]

    def _usable(self, source: Any) -> list[Problem]:
        """The problems with a solution. Where none has steps, their answers must do."""
        problems = _problems_of(source)
        usable = [problem for problem in problems if _solution(problem, self.form)]
        if usable or (problems and self.form == "prose"):
            return usable or list(problems)
        name = label(problems) or label(source) or "the list"
        raise InputError(
            f"retrieval: no problem in {name} has a program. Use form='prose', or another data set."
            if problems
            else f"retrieval: {name} is empty. Give it some solved problems."
        )


def _problems_of(source: Problems | str | os.PathLike[str]) -> Sequence[Problem]:
    if isinstance(source, str | os.PathLike):
        from ..datasets import load

        return load(source)
    if not is_strategy(source):
        return source
    try:
        return sample(source, _FROM_A_STRATEGY, _SEED)
    except TooFewProblems as few:
        return few.found
