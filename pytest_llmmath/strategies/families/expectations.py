"""Expected values over very many arrangements, by linearity and symmetry."""

from fractions import Fraction

from ...problems import Problem
from ...problems.sampling import Pick, family
from .._words import ordinal
from . import IMPORT_FRACTION, LEVELS, Draft, Kinds, asked, at_level, size


@family(knob="level", levels=LEVELS)
def expectations(pick: Pick, level: int = 4, kind: str | None = None) -> Problem:
    """The expected value of a statistic of a random arrangement.

    Args:
        level: Sets the number of objects, 1 to 10.
        kind: `runs`, `ranks` or `jumps`; any if unset.
    """
    return at_level(pick, _KINDS, kind, level)


def _runs(pick: Pick, level: int) -> Draft:
    a, b, c = (size(pick, level, 2, 8, growth=2) for _ in range(3))
    n, mixed = a + b + c, a * b + b * c + c * a
    mean = 1 + Fraction(2 * mixed, n)
    return asked(
        f"A row is made of {a} red, {b} blue and {c} green balls, in a uniformly random order. A "
        "run is a block of neighbouring balls of one colour that cannot be extended.",
        "the expected number of runs",
        mean,
        [
            f"A run starts at the first ball, and at each of the {n - 1} other places if the "
            "colour changes there.",
            f"It changes with probability 2 × {mixed}/({n} × {n - 1}).",
            f"By linearity, the mean is 1 + 2 × {mixed}/{n} = {mean}.",
        ],
        f"{IMPORT_FRACTION}a, b, c = {a}, {b}, {c}\n"
        "print(1 + Fraction(2 * (a * b + b * c + c * a), a + b + c))",
    )


def _cards(pick: Pick, level: int) -> tuple[int, int, str]:
    n = size(pick, level, 7, 30, growth=2)
    k = pick.integer(3, min(n - 1, 4 + 2 * level))
    return n, k, f"From cards numbered 1 to {n}, {k} are dealt at random, without replacement."


def _ranks(pick: Pick, level: int) -> Draft:
    n, k, setup = _cards(pick, level)
    j = pick.integer(2, k - 1)
    first = Fraction(j * (n + 1), k + 1)
    rising = first * Fraction((j + 1) * (n + 2), k + 2)
    return asked(
        f"{setup} Let X be the {ordinal(j)} smallest number dealt.",
        "the expected value of X^2",
        rising - first,
        [
            f"The cards that are dealt cut the others into {k + 1} gaps, all alike in "
            f"distribution. So E[X] = {j} × {n + 1}/{k + 1} = {first}.",
            "A hand, with one more card put in at or below X, is a hand from a larger pack. "
            f"So E[X(X + 1)] = E[X] × {j + 1} × {n + 2}/{k + 2} = {rising}.",
            f"E[X^2] = {rising} - {first} = {rising - first}",
        ],
        f"{IMPORT_FRACTION}from math import comb\nn, k, j = {n}, {k}, {j}\n"
        "hands = (x * x * comb(x - 1, j - 1) * comb(n - x, k - j) for x in range(1, n + 1))\n"
        "print(Fraction(sum(hands), comb(n, k)))",
    )


def _jumps(pick: Pick, level: int) -> Draft:
    n, k, setup = _cards(pick, level)
    mean = Fraction((k - 1) * n * (n + 1), 6)
    return asked(
        f"{setup} They lie in a row in the order dealt. Each pair of neighbours scores the square "
        "of their difference.",
        "the expected total score",
        mean,
        [
            f"One card has variance ({n}^2 - 1)/12, and two have correlation -1/{n - 1}. "
            f"So a pair scores {n} × {n + 1}/6 on average.",
            f"By linearity, the {k - 1} pairs score {mean}.",
        ],
        f"{IMPORT_FRACTION}print(Fraction({k - 1} * {n} * {n + 1}, 6))",
    )


_KINDS: Kinds = {"runs": _runs, "ranks": _ranks, "jumps": _jumps}
