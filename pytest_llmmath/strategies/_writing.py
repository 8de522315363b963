"""What every family does alike: write mathematics as plain text, and tag the result."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from ..problems import Problem, Tag
from ..problems.sampling import Pick
from ._knobs import chosen
from ._words import Person, stand_in

_NUMBER = re.compile(r"\d+")
CAPITALISED = re.compile(r"\b[A-Z][a-z]+\b")


class Draft(NamedTuple):
    """One question of some kind, before its phrasing is chosen.

    Attributes:
        phrasings: Ways to ask it. The first is the plainest.
        steps: The worked solution, one line a step. `sentence` is added as its last line.
        code: A Python program that prints the answer.
        people: Those whom it names.
        reordered: For each phrasing, the same facts in another order.
        numbers: What its rewordings have in common, if that is not `code`.
    """

    phrasings: Sequence[str]
    answer: Any
    steps: Sequence[str]
    sentence: str
    code: str
    people: Sequence[Person] = ()
    reordered: Sequence[str] = ()
    numbers: str = ""


Kinds: TypeAlias = Mapping[str, Callable[[Pick, int], Draft]]


def of_kind(pick: Pick, kinds: Kinds, kind: str | None, **knob: int) -> Problem:
    """A problem of the given kind, or of any. `knob` is the one that sets the difficulty."""
    kind = chosen(pick, "kind", kind, kinds)
    (level,) = knob.values()
    return finished(pick, kinds[kind](pick, level), kind, **knob)


def unguessable(pick: Pick, problem: Problem) -> Problem:
    """Discard a problem whose answer is 0, 1 or one of the question's numerals."""
    numerals = _NUMBER.findall(problem.question)
    # The last three digits are what a question modulo 1000 would copy.
    guesses = {0, 1, *map(int, numerals), *(int(numeral[-3:]) for numeral in numerals)}
    pick.require(problem.answer not in guesses)
    return problem


def cluster(numbers: str) -> str:
    """The tag that rewordings of one calculation share, so that an interval counts them once."""
    # The letter keeps it from being read back from a file as a number.
    return "n" + hashlib.sha256(numbers.encode()).hexdigest()[:11]


def finished(pick: Pick, draft: Draft, operation: str, **tags: Tag) -> Problem:
    style = pick.integer(0, len(draft.phrasings) - 1)
    question = draft.phrasings[style]
    rewordings = {"phrasing": draft.phrasings[style - 1]}
    if draft.people:
        swaps = {person.name: stand_in(person).name for person in draft.people}
        rewordings["names"] = renamed(question, swaps)
    if draft.reordered:
        rewordings["order"] = draft.reordered[style]
    tags["same_numbers"] = cluster(draft.numbers or draft.code or draft.phrasings[0])
    return Problem(
        question,
        draft.answer,
        "\n".join([*draft.steps, draft.sentence]),
        {**common_tags(question, operation, len(draft.steps)), **tags},
        solutions={"code": draft.code} if draft.code else {},
        rewordings=rewordings,
        sentence=draft.sentence,
    )


def renamed(text: str, swaps: Mapping[str, str]) -> str:
    return CAPITALISED.sub(lambda found: swaps.get(found[0], found[0]), text)


def common_tags(question: str, operation: str, steps: int) -> dict[str, Tag]:
    """The tags of every built-in problem. Sizes are those of the numerals in the question."""
    numerals = _NUMBER.findall(question) or ["0"]
    digits = max(map(len, numerals))
    too_large_for_a_float = digits > 300
    total = sum(map(int, numerals))
    return {
        "operation": operation,
        "steps": steps,
        "digits": digits,
        "number_size": None if too_large_for_a_float else round(total / len(numerals), 2),
        "length": len(question),
    }


def operand(number: int | Fraction) -> str:
    """A number that can follow an operator: in brackets if it is negative."""
    return f"({number})" if number < 0 else str(number)


def linear(terms: Iterable[tuple[int, str]], times: str = "") -> str:
    """``2a - b + 3`` from coefficients and their symbols. `times` goes between the two."""
    text = ""
    for coefficient, symbol in terms:
        if not coefficient:
            continue
        size = abs(coefficient)
        term = str(size) if not symbol else symbol if size == 1 else f"{size}{times}{symbol}"
        if text:
            text += f" - {term}" if coefficient < 0 else f" + {term}"
        else:
            text = f"-{term}" if coefficient < 0 else term
    return text or "0"


def signed(pick: Pick, most: int, least: int = 1) -> int:
    """An integer whose size is from `least` to `most`."""
    return pick.integer(least, most) * pick.choice((1, -1))


def ordinal(number: int) -> str:
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
