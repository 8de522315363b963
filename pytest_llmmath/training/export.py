"""Turn problems into clean training records."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from hypothesis.strategies import SearchStrategy

from ..datasets.answers import marked_answer
from ..grading import equivalent
from ..methods.base import MARKER_INSTRUCTION, assistant, user
from ..problems import UNANSWERABLE, Problem
from ..problems.sampling import Problems, at_most
from ..records import RunFile
from .held_out import HeldOut, Outline, outline

IN_EVALUATION = "in the evaluation"
NO_SOLUTION = "without a solution"
NO_PROGRAM = "without a program"
TOO_LONG = "too long"
UNSOLVABLE = "unanswerable"

_MARKER = "[FINAL ANSWER]"
_CALCULATOR = re.compile(r"<<[^<>\n]*=[^<>\n]*>>")  # GSM8K's notes for a calculator
_ANSWER_LINE = re.compile(r"(?:####|\nA:|\[FINAL ANSWER\])[^\n]*\Z")
# Added to the user's seed, so that no seed that a test is likely to have gives its problems.
_TRAINING_SEEDS = 2**63
_GIVE_UP_AFTER = 3000  # problems of a family dropped in a row


@dataclass(frozen=True)
class ExportRules:
    """What goes into training data.

    Attributes:
        format: ``chat`` or ``triples``.
        max_length: The most characters of a record's texts together.
        answer_only: A problem without a solution gets a reply of just the answer.
    """

    format: str = "chat"
    max_length: int = 4000
    answer_only: bool = False
    keep_unanswerable: bool = False


@dataclass
class Export:
    """The records that were kept, and how many problems were dropped for each reason."""

    records: list[dict[str, Any]] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)  # a question for each reason


def export(
    source: Problems,
    rules: ExportRules,
    evaluation: HeldOut,
    n: int | None = None,
    seed: int = 0,
) -> Export:
    """`n` clean records, or as many as there are. A strategy needs `n`."""
    outlined: Iterable[tuple[Problem, Outline]]
    disputed: set[str] = set()
    if isinstance(source, SearchStrategy):
        outlined = map(_outlined, _drawn(source, n or 0, _TRAINING_SEEDS + seed))
    else:
        in_order = source if n is None else at_most(source, len(source), seed)  # shuffled
        outlined = list(map(_outlined, in_order))
        disputed = _disputed(each for _, each in outlined)
    done, seen, misses = Export(), set(), 0
    for problem, shape in outlined:
        record = FORMATS[rules.format](problem, rules)
        if evaluation.holds(shape) or _reworded_in(evaluation, problem):
            reason = IN_EVALUATION
        elif shape.text in seen:
            reason = "duplicate"
        elif shape.text in disputed:
            reason = "asked twice, with different answers"
        else:
            reason = _flaw(problem, record, rules)
        if record and not reason:
            done.records.append(record)
            seen.add(shape.text)
            misses = 0
        else:
            done.dropped[reason] += 1
            done.examples.setdefault(reason, problem.question)
            misses += isinstance(source, SearchStrategy)
        if len(done.records) == n or misses >= _GIVE_UP_AFTER:
            break
    return done


def _outlined(problem: Problem) -> tuple[Problem, Outline]:
    return problem, outline(problem.question, problem.answer_text)


def _reworded_in(evaluation: HeldOut, problem: Problem) -> bool:
    """A family knows its other wordings, also those that share too little to be recognised."""
    wordings = problem.rewordings.values() if evaluation else ()
    return any(evaluation.holds(outline(text, problem.answer_text)) for text in wordings)


def _drawn(strategy: Problems, first: int, seed: int) -> Iterator[Problem]:
    """A strategy's problems until it has no more. Each sample is a prefix of the next."""
    given, wanted = 0, first + first // 8 + 16
    while True:
        problems = at_most(strategy, wanted, seed)
        yield from problems[given:]
        if len(problems) < wanted:
            return
        given, wanted = wanted, 2 * wanted


def _disputed(problems: Iterable[Outline]) -> set[str]:
    """The questions that come again with another answer."""
    answers: dict[str, object] = {}
    return {
        each.text for each in problems if answers.setdefault(each.text, each.answer) != each.answer
    }


def _flaw(problem: Problem, record: Mapping[str, Any] | None, rules: ExportRules) -> str:
    """Why the problem is no good to train on, or nothing if it is."""
    if problem.answer_text.lower() == UNANSWERABLE and not rules.keep_unanswerable:
        return UNSOLVABLE
    if record is None:
        return NO_PROGRAM if rules.format == "triples" else NO_SOLUTION
    messages = record.get("messages")
    texts = [each["content"] for each in messages] if messages else record.values()
    if sum(map(len, texts)) > rules.max_length:
        return TOO_LONG
    if rules.format == "chat" and _ends_elsewhere(problem):
        return "with a solution that ends in another answer"
    return ""


def _ends_elsewhere(problem: Problem) -> bool:
    solution, answer = problem.solution or "", problem.answer_text
    if solution.count("\\boxed") > 1:  # each may hold a part of the answer
        return False
    stated = marked_answer(solution)
    return bool(stated) and stated != answer and not equivalent(stated or "", answer)


def _chat(problem: Problem, rules: ExportRules) -> dict[str, Any] | None:
    steps = _ANSWER_LINE.sub("", _CALCULATOR.sub("", problem.solution or "").strip()).strip()
    if not steps and (code := problem.solutions.get("code", "").strip()):
        steps = code if "```" in code else f"```python\n{code}\n```"
    if not (steps or rules.answer_only):
        return None
    reply = f"{steps}\n\n{_MARKER} {problem.answer_text}".lstrip()
    return {"messages": [user(f"{problem.question}\n\n{MARKER_INSTRUCTION}"), assistant(reply)]}


def _triple(problem: Problem, rules: ExportRules) -> dict[str, Any] | None:
    code = problem.solutions.get("code", "").strip()
    if not code:
        return None
    return {"question": problem.question, "code": code, "answer": problem.answer_text}


FORMATS: Mapping[str, Callable[[Problem, ExportRules], dict[str, Any] | None]] = {
    "chat": _chat,
    "triples": _triple,
}


def failures(run: RunFile) -> list[Problem]:
    """The problems that a model failed, each once. A provider's error is not a failure."""
    found: dict[str, Problem] = {}
    for result in run.results:
        failed = result.outcome not in ("correct", "error")
        if failed and (result.solution or result.problem_id not in found):
            found[result.problem_id] = Problem(result.question, result.answer, result.solution)
    return list(found.values())
