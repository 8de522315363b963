"""Retrieval: show the model the nearest solved problems first, which a FAISS index finds."""

import asyncio
import hashlib
import json
import os
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, Literal, TypeAlias

from ..errors import InputError, check_count, require
from ..models.chat import Reply
from ..models.embeddings import Encoder, shared_encoder
from ..notes import Option
from ..problems import Problem
from ..problems.sampling import Problems, as_problems, at_most, is_strategy, label
from .base import Ask, Method, Solver, Workplace, as_method, composed
from .prompting import CHAIN_OF_THOUGHT


class _OwnProblems(Enum):
    OWN_PROBLEMS = "the data set or strategy that the test's own problems come from"


OWN_PROBLEMS = _OwnProblems.OWN_PROBLEMS

Solved: TypeAlias = Problems | str | os.PathLike[str] | _OwnProblems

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
    if not (isinstance(solved, str | os.PathLike | _OwnProblems) or is_strategy(solved)):
        as_problems(solved)
    inner, shelf = as_method(method), _Shelf(solved, form, encoder)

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
    return composed(name or f"{inner.name}+{suffix}", solve, [inner], inner.most_calls, shelf.open)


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
    _opened: dict[int, tuple[object, list[Problem], "Index"]] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def open(self, workplace: Workplace) -> tuple[list[Problem], "Index"]:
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
    return at_most(source, _FROM_A_STRATEGY, _SEED) if is_strategy(source) else source


_NEAR = 0.95  # from this cosine up, two questions are near copies
_NEAR_WITH_SAME_NUMBERS = 0.8  # and from this one up, if they hold the same numbers
_QUOTED = 30  # a question this long is a copy of any that holds it whole
_LARGE = 20_000
_FORMAT = 1
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


class Index:
    """Cosine search over `questions`. It is built once, then read from `folder`."""

    def __init__(self, questions: Sequence[str], encoder: Encoder, folder: Path) -> None:
        self._questions, self._encoder = questions, encoder
        content = json.dumps([_FORMAT, encoder.name, list(questions)]).encode()
        self.path = folder / f"{hashlib.sha256(content).hexdigest()[:24]}.faiss"
        encoder.load()  # also for a saved index: a failed download must come before any call
        self._index = _screened(_read(self.path) or self._build_once())

    def _build_once(self) -> Any:
        from filelock import FileLock

        folder = self.path.parent
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock")):  # xdist workers all arrive at once
                return _read(self.path) or self._build()
        except OSError as error:
            raise InputError(
                f"cannot save the retrieval index in {folder}: {error.strerror or error}. Choose "
                "another ",
                Option("dir"),
                ", or free some space.",
            ) from None

    def _build(self) -> Any:
        import faiss

        vectors = self._encoder.encode(list(self._questions))
        index = faiss.IndexFlatIP(vectors.shape[1])
        index.add(vectors)
        data = faiss.serialize_index(index).data
        scratch = self.path.with_suffix(".part")
        with scratch.open("wb") as file:
            file.write(hashlib.sha256(data).digest())
            file.write(data)
        os.replace(scratch, self.path)
        return index

    def nearest(self, question: str, k: int, *, keep_copies: bool = False) -> tuple[list[int], int]:
        """The positions of the `k` nearest questions, and how many near copies were passed over."""
        query = self._encoder.encode([question])
        total = len(self._questions)
        width = k + 256
        while True:
            found, left_out = [], 0
            for cosine, position in self._search(query, min(width, total)):
                if not keep_copies and _is_near_copy(question, self._questions[position], cosine):
                    left_out += 1
                    continue
                found.append(position)
                if len(found) == k:
                    return found, left_out
            if width >= total:
                return found, left_out
            width *= 16

    def _search(self, query: Any, width: int) -> list[tuple[float, int]]:
        import faiss

        # One query is several times slower on FAISS's threads, which spin on a busy machine.
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)
        try:
            cosines, positions = self._index.search(query, width)
        finally:
            faiss.omp_set_num_threads(threads)
        hits = zip(cosines[0].tolist(), positions[0].tolist(), strict=True)
        # Equal cosines come back in any order, and a prompt must not depend on it.
        return sorted(hits, key=lambda hit: (-hit[0], hit[1]))


def _screened(index: Any) -> Any:
    """In a large index, an 8-bit copy finds the candidates, and the exact vectors rank them."""
    import faiss

    if index.ntotal < _LARGE:
        return index
    vectors = index.reconstruct_n(0, index.ntotal)
    screen = faiss.index_factory(index.d, "SQ8", faiss.METRIC_INNER_PRODUCT)
    screen.train(vectors)
    screen.add(vectors)
    return faiss.IndexRefine(screen, index)


def _is_near_copy(a: str, b: str, cosine: float) -> bool:
    """Whether `b` is `a` set differently, quoted, reworded, or with some of its numbers changed."""
    shorter, longer = sorted((_letters(a), _letters(b)), key=len)
    if cosine >= _NEAR or shorter == longer or (len(shorter) >= _QUOTED and shorter in longer):
        return True
    ours, theirs = _numbers(a), _numbers(b)
    if _NUMBER.sub("0", shorter) == _NUMBER.sub("0", longer):
        return 2 * (ours & theirs).total() >= ours.total()
    return cosine >= _NEAR_WITH_SAME_NUMBERS and bool(ours) and ours == theirs


def _letters(text: str) -> str:
    """What is left of a question without its case, spacing and LaTeX delimiters."""
    return re.sub(r"\\[()\[\],;! ]|\\left|\\right|[\s${}\\]", "", _plain(text).casefold())


def _numbers(text: str) -> Counter[str]:
    return Counter(number.replace(",", "") for number in _NUMBER.findall(_plain(text)))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _read(path: Path) -> Any:
    """The saved index, or None if it is missing or damaged. FAISS itself checks little."""
    import faiss
    import numpy

    try:
        saved = memoryview(path.read_bytes())
    except OSError:
        return None
    if hashlib.sha256(saved[32:]).digest() != saved[:32]:
        return None
    return faiss.deserialize_index(numpy.frombuffer(saved[32:], dtype=numpy.uint8))
