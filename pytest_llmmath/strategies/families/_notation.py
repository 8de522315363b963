"""Draw signed numbers and polynomials, and write them as plain text.

A polynomial in x is a list of integer coefficients, with the constant first.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import zip_longest
from typing import TypeVar

from ...problems.sampling import Pick

_Number = TypeVar("_Number", int, Fraction)


def signed(pick: Pick, most: int, least: int = 1) -> int:
    """An integer whose size is from `least` to `most`."""
    return pick.integer(least, most) * pick.choice((1, -1))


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


def drawn_polynomial(pick: Pick, degree: int) -> list[int]:
    """A polynomial with a constant term and small coefficients."""
    middle = [signed(pick, 9, least=0) for _ in range(degree - 1)]
    return [signed(pick, 9), *middle, signed(pick, 5)]


def power(exponent: int, form: str = "x^{}") -> str:
    return "" if exponent == 0 else "x" if exponent == 1 else form.format(exponent)


def shown(polynomial: Sequence[int], form: str = "x^{}", times: str = "") -> str:
    terms = [(c, power(exponent, form)) for exponent, c in enumerate(polynomial)]
    return linear(reversed(terms), times)


def in_python(polynomial: Sequence[int]) -> str:
    return shown(polynomial, "x**{}", "*")


def value_at(polynomial: Sequence[int], x: _Number) -> _Number:
    value = x * 0
    for coefficient in reversed(polynomial):
        value = value * x + coefficient
    return value


def derivative(polynomial: Sequence[int]) -> list[int]:
    return [exponent * c for exponent, c in enumerate(polynomial)][1:]


def added(first: Sequence[int], second: Sequence[int], weight: int = 1) -> list[int]:
    return [a + weight * b for a, b in zip_longest(first, second, fillvalue=0)]


def multiplied(first: Sequence[int], second: Sequence[int]) -> list[int]:
    product = [0] * (len(first) + len(second) - 1)
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            product[i + j] += a * b
    return product
