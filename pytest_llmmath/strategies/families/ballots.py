"""Random orders that keep to one side of a line, by reflection and by the cycle lemma."""

from fractions import Fraction
from math import perm

from ...problems import Problem
from ...problems.sampling import Pick, family
from ...text import counted
from .._words import times
from . import IMPORT_FRACTION, LEVELS, Draft, Kinds, asked, at_level


@family(knob="level", levels=LEVELS)
def ballots(pick: Pick, level: int = 4, kind: str | None = None) -> Problem:
    """The chance that a candidate keeps a lead all through a count in random order.

    Args:
        level: Sets the number of votes, 1 to 10.
        kind: `deficit` or `multiple`; any if unset.
    """
    return at_level(pick, _KINDS, kind, level)


def _votes(pick: Pick, level: int) -> int:
    return pick.integer(2 * level**2, 4 * level**2 + 6)


def _count(a: int, b: int) -> str:
    return (
        f"In an election A gets {a} votes and B gets {b}. The votes are counted one at a time, in "
        "a uniformly random order."
    )


def _deficit(pick: Pick, level: int) -> Draft:
    k = pick.integer(1, 3)
    b = _votes(pick, level) + k
    a = b + _votes(pick, level) - 2
    bad = Fraction(perm(b, k + 1), perm(a + k + 1, k + 1))
    return asked(
        _count(a, b),
        f"the probability that B is never ahead by more than {counted(k, 'vote')}",
        1 - bad,
        [
            f"Swap all votes after the first moment at which B is {k + 1} ahead. That matches the "
            f"bad orders with all orders in which B gets {a + k + 1} votes.",
            f"Their share is C({a + b}, {a + k + 1})/C({a + b}, {a}) = {bad}.",
            f"1 - {bad} = {1 - bad}",
        ],
        f"{IMPORT_FRACTION}from math import comb\n"
        f"print(1 - Fraction(comb({a + b}, {a + k + 1}), comb({a + b}, {a})))",
    )


def _multiple(pick: Pick, level: int) -> Draft:
    m, b = pick.integer(2, 4), _votes(pick, level)
    a = m * b + _votes(pick, level) - 1
    chance = Fraction(a - m * b, a + b)
    return asked(
        _count(a, b),
        f"the probability that, from the first vote to the last, A always has more than "
        f"{times(m)} as many votes as B",
        chance,
        [
            f"Score 1 for each vote for A and -{m} for each vote for B. The total is {a - m * b}.",
            f"By the cycle lemma, exactly {a - m * b} of the {a + b} rotations of any order keep "
            "every partial sum positive.",
        ],
        f"{IMPORT_FRACTION}print(Fraction({a} - {m} * {b}, {a} + {b}))",
    )


_KINDS: Kinds = {"deficit": _deficit, "multiple": _multiple}
