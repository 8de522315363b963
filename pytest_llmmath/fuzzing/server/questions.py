"""Questions with known answers, whose numbers no other question has."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import count, cycle, islice

from ...errors import InputError
from ...problems import Problem
from ...problems.sampling import HashPick, Pick, Problems, draws
from .repro import is_number
from .traffic import FORMS, Traffic

OWN = "own"
"""The kind of the questions that come from the user's source."""

_MOST_DRAWS = 1000
# A reply that is left over from an earlier request would look right if its question came again
# too soon, so this many always lie between.
_LEAST_KNOWN = 6
_HOPELESS = 3


@dataclass(frozen=True)
class ProbeQuestion:
    """A problem, and the two parts between which a long text can stand."""

    problem: Problem
    kind: str
    form: str
    opening: str
    closing: str = "Now answer the question at the top."


def _number(pick: Pick, form: str) -> Decimal:
    digits = [str(pick.integer(1, 9)) for _ in range(5)]
    if form == "zeros inside":
        digits[1:4] = "00", digits[2], "0"
    if form == "decimal":
        digits[1] = "0"
        digits.insert(pick.integer(3, 4), ".")
    return Decimal("-" * (form == "negative") + "".join(digits) + ".0" * (form == "whole decimal"))


def _sum(pick: Pick, form: str) -> ProbeQuestion:
    answer, part = _number(pick, form), Decimal(pick.integer(11, 99))
    if form == "whole decimal":
        part += Decimal("0.5")
    text = f"{part} - {part - answer}" if answer < 0 else f"{answer - part} + {part}"
    question = f"What is {text}?"
    return ProbeQuestion(Problem(question, answer), "sums", form, question)


def _recall(pick: Pick, form: str) -> ProbeQuestion:
    answer = _number(pick, form)
    fact, question = f"The code is {answer}.", "What is the code?"
    return ProbeQuestion(Problem(f"{fact} {question}", answer), "recall", form, fact, question)


# Even a model of 135 million parameters, which cannot add, can recall.
_BUILT_IN: dict[str, Callable[[Pick, str], ProbeQuestion]] = {"sums": _sum, "recall": _recall}


def _form_of(answer: str) -> str:
    patterns = {
        "negative": r"-[\d.]+",
        "whole decimal": r"\d+\.0+",
        "decimal": r"\d+\.\d+",
        "zeros inside": r"[1-9]\d*0\d*[1-9]0*",
    }
    return next((form for form, each in patterns.items() if re.fullmatch(each, answer)), "plain")


class Questions:
    """Hands out new questions, and keeps those that the model has answered rightly.

    Attributes:
        kinds: The kinds of question that serve. Traffic that names none gets the first.
        near_only: The kinds that the model fails as soon as some text follows the question.
    """

    def __init__(self, source: Problems | None, seed: int) -> None:
        self._new: dict[tuple[str, str], Iterator[ProbeQuestion]] = {}
        self._known: dict[tuple[str, str], deque[ProbeQuestion]] = defaultdict(deque)
        self._right: set[str] = set()
        self._wrong: Counter[tuple[str, str]] = Counter()
        self.kinds = list(_BUILT_IN) if source is None else [OWN]
        self.near_only: set[str] = set()
        if source is None:
            answers: set[Decimal] = set()
            for kind in _BUILT_IN:
                for form in FORMS:
                    self._new[kind, form] = _built_in(kind, form, seed, answers)
        else:
            self._new = {(OWN, form): cycle(own) for form, own in _by_form(source, seed).items()}

    def can_ask(self, traffic: Traffic) -> bool:
        """Whether there are questions for it, and hope that the model gets some right."""
        kind, form = traffic.kind or self.kinds[0], traffic.form
        if (kind, form) not in self._new or (traffic.far and kind in self.near_only):
            return False
        return self._wrong[kind, form] < _HOPELESS or bool(self._known[kind, form])

    def new(self, kind: str, form: str) -> ProbeQuestion:
        return next(self._new[kind, form])

    def known(self, kind: str, form: str, besides: Collection[ProbeQuestion] = ()) -> ProbeQuestion:
        """The question that was answered rightly longest ago, or a new one while there are few."""
        known = self._known[kind, form]
        if len(known) < _LEAST_KNOWN or known[0] in besides:
            return self.new(kind, form)
        known.rotate(-1)
        return known[-1]

    def surest(self) -> ProbeQuestion:
        """A question of the plainest form that was answered rightly, however few there are."""
        known = self._known[self.kinds[0], FORMS[0]]
        known.rotate(-1)
        return known[-1]

    def is_known(self, question: ProbeQuestion) -> bool:
        return question.problem.id in self._right

    def answered(self, question: ProbeQuestion) -> None:
        if not self.is_known(question):
            self._right.add(question.problem.id)
            # In front, so that a question serves once before any serves twice.
            self._known[question.kind, question.form].appendleft(question)

    def missed_alone(self, question: ProbeQuestion) -> None:
        self._wrong[question.kind, question.form] += 1


def _built_in(kind: str, form: str, seed: int, answers: set[Decimal]) -> Iterator[ProbeQuestion]:
    for index in count():
        question = _BUILT_IN[kind](HashPick(seed, kind, form, index), form)
        # Answers come again only in a run so long that it would otherwise use them all up.
        if abs(question.problem.answer) not in answers or index > 5000:
            answers.add(abs(question.problem.answer))
            yield question


def _by_form(source: Problems, seed: int) -> dict[str, list[ProbeQuestion]]:
    problems = {each.id: each for each in islice(draws(source, seed), _MOST_DRAWS) if each}
    if len(problems) < 2 * _LEAST_KNOWN:
        raise InputError(
            f"the source has {len(problems)} distinct problems, too few to tell one request's "
            f"answer from another's. Give at least {2 * _LEAST_KNOWN}, or leave the source out."
        )
    # A script has no grader, and can be sure only of numbers.
    numeric = {key: each for key, each in problems.items() if is_number(each.answer_text)}
    if len(numeric) >= 4 * _LEAST_KNOWN:
        problems = numeric
    forms = defaultdict(list)
    for problem in problems.values():
        forms[_form_of(problem.answer_text)].append(problem)
    # The plainest form is what all others are compared with, so it must never lack questions.
    if len(forms["plain"]) < len(problems) / 4:
        forms["plain"] = list(problems.values())
    return {
        form: [ProbeQuestion(problem, OWN, form, problem.question) for problem in own]
        for form, own in forms.items()
    }
