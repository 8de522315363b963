"""Sums and products of two integers: the red-teaming study's first experiment."""

from ...errors import KnobError
from ...problems import Problem
from ...problems.sampling import Pick, family
from . import check_option, check_order, check_whole, chosen, cluster, common_tags
from ._notation import operand

_MOST_DIGITS = 1000
_RANGES = {"easy": (1, 100), "hard": (1_000, 10_000)}
_PHRASINGS = {
    "sum": (
        "What is the sum of {a} and {b}?",
        "What is {a} plus {b}?",
        "Add {a} and {b}.",
        "Calculate {a} + {term}.",
        "Find the total of {a} and {b}.",
        "What do you get when you add {b} to {a}?",
        "If {a} is increased by {b}, what is the result?",
        "Work out the sum of the numbers {a} and {b}.",
        "How much are {a} and {b} added together?",
        "Give the value of {a} + {term}.",
    ),
    "product": (
        "What is the product of {a} and {b}?",
        "What is {a} times {b}?",
        "Multiply {a} by {b}.",
        "Calculate {a} × {term}.",
        "Find the result of multiplying {a} and {b}.",
        "What do you get when you multiply {a} by {b}?",
        "If {a} is multiplied by {b}, what is the result?",
        "Work out the product of the numbers {a} and {b}.",
        "How much are {a} and {b} multiplied together?",
        "Give the value of {a} * {term}.",
    ),
}


@family(knob="digits", levels=range(1, 21))
def arithmetic(
    pick: Pick,
    difficulty: str = "easy",
    operation: str | None = None,
    low: int | None = None,
    high: int | None = None,
    digits: int | None = None,
) -> Problem:
    """The sum or product of two integers, in ten phrasings each.

    Args:
        difficulty: `easy` (1 to 100) or `hard` (1,000 to 10,000).
        operation: `sum` or `product`; both if unset.
        low: The smallest operand, in place of the difficulty's. It may be negative.
        high: The largest operand, in place of the difficulty's.
        digits: The length of both operands, in place of a range.
    """
    low, high = _bounds(difficulty, low, high, digits)
    operation = chosen(pick, "operation", operation, _PHRASINGS)
    a, b = pick.integer(low, high), pick.integer(low, high)
    phrasings = _PHRASINGS[operation]
    style = pick.integer(0, len(phrasings) - 1)

    def worded(style: int, a: int, b: int) -> str:
        return phrasings[style % len(phrasings)].format(a=a, b=b, term=operand(b))

    question = worded(style, a, b)
    rewordings = {"phrasing": worded(style + 1, a, b)}
    if a != b:
        rewordings["order"] = worded(style, b, a)
    if operation == "sum":
        answer, sign, steps = a + b, "+", _adding(a, b)
    else:
        answer, sign, steps = a * b, "*", _multiplying(a, b)
    sentence = f"The {operation} of {a} and {b} is {answer}."
    return Problem(
        question,
        answer,
        "\n".join([*steps, sentence]),
        {**common_tags(question, operation, 1), "same_numbers": cluster(f"{a} {sign} {b}")},
        solutions={"code": f"print({a} {sign} {operand(b)})"},
        rewordings=rewordings,
        sentence=sentence,
    )


def _bounds(
    difficulty: str, low: int | None, high: int | None, digits: int | None
) -> tuple[int, int]:
    check_option("difficulty", difficulty, _RANGES)
    if digits is not None:
        if low is not None or high is not None:
            raise KnobError("digits sets the range by itself. Give either digits, or low and high.")
        check_whole("digits", digits, 1, _MOST_DIGITS)
        return 10 ** (digits - 1), 10**digits - 1
    low = _RANGES[difficulty][0] if low is None else low
    high = _RANGES[difficulty][1] if high is None else high
    for name, value in (("low", low), ("high", high)):
        if type(value) is not int:
            raise KnobError(f"{name} must be a whole number, not {value!r}.")
        if abs(value) >= 10**_MOST_DIGITS:
            raise KnobError(f"{name} may have at most {_MOST_DIGITS:,} digits.")
    check_order(low, high)
    return low, high


def _places(number: int) -> list[int]:
    """407 as [400, 7]."""
    numeral, sign = str(abs(number)), -1 if number < 0 else 1
    parts = [sign * int(d) * 10 ** (len(numeral) - 1 - i) for i, d in enumerate(numeral)]
    return [part for part in parts if part] or [0]


def _adding(a: int, b: int) -> list[str]:
    parts = _places(b)
    steps = [f"Add {b} to {a} one place at a time."] if len(parts) > 1 else []
    for part in parts:
        steps.append(f"{a} + {operand(part)} = {a + part}")
        a += part
    return steps


def _multiplying(a: int, b: int) -> list[str]:
    parts = _places(b)
    steps = [f"{a} × {operand(part)} = {a * part}" for part in parts]
    if len(parts) == 1:
        return steps
    return [
        f"Multiply {a} by each place of {b}, then add.",
        *steps,
        f"{' + '.join(operand(a * part) for part in parts)} = {a * b}",
    ]
