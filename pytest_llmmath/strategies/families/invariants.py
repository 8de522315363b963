"""Processes with many choices and one outcome."""

from fractions import Fraction
from math import prod

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import IMPORT_FRACTION, LEVELS, Draft, Kinds, asked, at_level, size
from ._notation import linear


@family(knob="level", levels=LEVELS)
def invariants(pick: Pick, level: int = 5, kind: str | None = None) -> Problem:
    """The end of a long process, which is the same whatever choices are made.

    Args:
        level: Sets the number of moves, 1 to 10.
        kind: `products`, `reciprocals` or `splitting`; any if unset.
    """
    return at_level(pick, _KINDS, kind, level)


def _span(pick: Pick, level: int) -> tuple[int, int]:
    first = pick.integer(2, 15)
    return first, first + size(pick, level, 4, 12, growth=2)


def _board(numbers: str, first: int, last: int, merged: str) -> str:
    return (
        f"A board shows the numbers {numbers} for every integer k from {first} to {last}. A move "
        f"erases any two numbers x and y and writes {merged}. Moves are made until one number is "
        "left."
    )


def _products(pick: Pick, level: int) -> Draft:
    c, (first, last) = pick.integer(1, 3), _span(pick, level)
    above, below = range(last + 1, last + c + 1), range(first, first + c)
    product = Fraction(prod(above), prod(below))
    factor = linear([(1, ""), (c, "x")])
    return asked(
        _board("1/k", first, last, linear([(1, "x"), (1, "y"), (c, "xy")])),
        "that number",
        (product - 1) / c,
        [
            f"No move changes the product of {factor} over all numbers x on the board.",
            f"At first it is the product of (k + {c})/k, which telescopes to {product}.",
            f"So the last number x has {factor} = {product}.",
        ],
        f"{IMPORT_FRACTION}from math import prod\n"
        f"print((prod(1 + Fraction({c}, k) for k in range({first}, {last + 1})) - 1) / {c})",
    )


def _reciprocals(pick: Pick, level: int) -> Draft:
    gap, (first, last) = pick.integer(1, 2), _span(pick, level)
    ends = (Fraction(1, first + i) - Fraction(1, last + 1 + i) for i in range(gap))
    total = sum(ends, Fraction()) / gap
    return asked(
        _board(f"k(k + {gap})", first, last, "xy/(x + y)"),
        "that number",
        1 / total,
        [
            "The new number's reciprocal is 1/x + 1/y, so no move changes the sum of reciprocals.",
            f"By partial fractions, the sum of 1/(k(k + {gap})) telescopes to {total}.",
        ],
        f"{IMPORT_FRACTION}print(1 / sum(Fraction(1, k * (k + {gap})) "
        f"for k in range({first}, {last + 1})))",
    )


def _splitting(pick: Pick, level: int) -> Draft:
    c, n = pick.integer(1, 20), size(pick, level, 6, 20, growth=2)
    cubes, squares = (n**3 - n) // 3, (n * n - n) // 2
    return asked(
        f"A pile holds {n} stones. A move splits any pile into two, of x and y stones, and scores "
        f"xy(x + y + {c}). Moves are made until every pile has one stone.",
        "the total score",
        cubes + c * squares,
        [
            "A move lowers the sum of the cubes of the piles by 3xy(x + y), and the sum of their "
            "squares by 2xy.",
            f"So the score is ({n}^3 - {n})/3 + {c} × ({n}^2 - {n})/2 = {cubes + c * squares}.",
        ],
        f"# Take one stone off at a time.\nprint(sum(x * (x + 1 + {c}) for x in range(1, {n})))",
    )


_KINDS: Kinds = {"products": _products, "reciprocals": _reciprocals, "splitting": _splitting}
