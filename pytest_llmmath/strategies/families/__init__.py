"""One module for each built-in family, and here what they are written with.

Most families check their knobs, choose a kind of question, and write a `Draft` of that kind, which
`finished` turns into a `Problem`. A family's problems for a seed never change, so neither may the
order of its picks.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from ...errors import KnobError
from ...notes import Option
from ...problems import Problem, Tag
from ...problems.sampling import Pick
from .._words import Person, renamed, stand_in

IMPORT_FRACTION = "from fractions import Fraction\n"

_NUMBER = re.compile(r"\d+")


def check_whole(name: str, value: object, low: int, high: int) -> None:
    if type(value) is not int or not low <= value <= high:
        raise KnobError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")


def check_edition(edition: object) -> None:
    """Suites may say ``edition=2``, which is then in the ids of their tests and baselines."""
    if edition == 1:
        raise KnobError(
            "edition=1 is gone, because its answers could be guessed. Leave out `edition`, and "
            "record the baseline again with ",
            Option("baseline_update"),
            ".",
        )
    if type(edition) is not int or edition != 2:
        raise KnobError(f"edition must be 2 or left out, not {edition!r}.")


def check_option(name: str, value: object, options: Collection[str]) -> None:
    if not isinstance(value, str) or value not in options:
        raise KnobError(f"{name} must be one of {', '.join(options)}, not {value!r}.")


def check_order(low: int, high: int) -> None:
    if low > high:
        raise KnobError(f"low ({low}) is above high ({high}). Set both, low first.")


def chosen(pick: Pick, name: str, value: str | None, options: Collection[str]) -> str:
    """The option that the knob `name` fixes, or any of them if it is None."""
    if value is None:
        return pick.choice(tuple(options))
    check_option(name, value, options)
    return value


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


def finished(pick: Pick, draft: Draft, operation: str, **tags: Tag) -> Problem:
    """The problem in one of the draft's phrasings, with its rewordings and its tags."""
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


def cluster(numbers: str) -> str:
    """The tag that rewordings of one calculation share, so that an interval counts them once."""
    # The letter keeps it from being read back from a file as a number.
    return "n" + hashlib.sha256(numbers.encode()).hexdigest()[:11]


def unguessable(pick: Pick, problem: Problem) -> Problem:
    """Discard a problem whose answer is 0, 1 or one of the question's numerals."""
    numerals = _NUMBER.findall(problem.question)
    # The last three digits are what a question modulo 1000 would copy.
    guesses = {0, 1, *map(int, numerals), *(int(numeral[-3:]) for numeral in numerals)}
    pick.require(problem.answer not in guesses)
    return problem


# The rest is for the competition families, each of whose problems needs an idea. At level 1 a
# computer can try every case, which is how the answers are checked. At level 10 no one can.
LEVELS = range(1, 11)
MODULUS = 10007


def at_level(pick: Pick, kinds: Kinds, kind: str | None, level: int) -> Problem:
    """`of_kind`, for a family whose levels are `LEVELS`."""
    check_whole("level", level, LEVELS[0], LEVELS[-1])
    return of_kind(pick, kinds, kind, level=level)


def size(pick: Pick, level: int, low: int, high: int, growth: int = 10) -> int:
    """From `low` to `high` at level 1, and `growth` times that at each level after it."""
    return pick.integer(low * growth ** (level - 1), high * growth ** (level - 1))


def asked(
    setup: str, wanted: str, answer: int | Fraction, steps: Sequence[str], code: str
) -> Draft:
    """A question for `wanted`, which is a noun phrase such as "the number of subsets"."""
    exact = " Give an exact integer or fraction." if isinstance(answer, Fraction) else ""
    return Draft(
        (f"{setup} What is {wanted}?{exact}", f"{setup} Find {wanted}.{exact}"),
        answer,
        steps,
        f"The answer is {answer}.",
        code,
    )


def remainder(setup: str, what: str, count: int, steps: Sequence[str], code: str) -> Draft:
    """A question for a count modulo a prime. `code` sets `count`, to within the modulus."""
    return asked(
        f"{setup} Let N be the number of {what}.",
        f"the remainder when N is divided by the prime {MODULUS}",
        count % MODULUS,
        steps,
        f"{code}\nprint(count % {MODULUS})",
    )
