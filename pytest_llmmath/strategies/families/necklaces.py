"""Counting up to symmetry, by Burnside's lemma."""

from collections.abc import Callable
from functools import lru_cache
from math import gcd

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import LEVELS, MODULUS, Draft, Kinds, at_level, remainder, size


@family(knob="level", levels=LEVELS)
def necklaces(pick: Pick, level: int = 4, kind: str | None = None) -> Problem:
    """Colourings of a ring of beads, where turning or flipping it makes no difference.

    Args:
        level: Sets the number of beads, 1 to 10.
        kind: `neighbours` or `flips`; any if unset.
    """
    return at_level(pick, _KINDS, kind, level)


@lru_cache(maxsize=64)
def _rotations(beads: int) -> dict[int, int]:
    """How many rotations have each period."""
    periods = [gcd(turn, beads) for turn in range(beads)]
    return {period: periods.count(period) for period in sorted(set(periods))}


def _fixed(beads: int, rings: Callable[[int], int]) -> tuple[int, list[str]]:
    """The colourings that each rotation keeps, added up. `rings` counts those of one period."""
    terms = {
        period: (turns, rings(period) % MODULUS) for period, turns in _rotations(beads).items()
    }
    total = sum(turns * kept for turns, kept in terms.values()) % MODULUS
    steps = [
        f"Period {period}: φ({beads // period}) = {turns} of the rotations, each keeping {kept}."
        for period, (turns, kept) in terms.items()
    ]
    return total, [f"Work modulo {MODULUS}.", *steps, f"The rotations keep {total} in all."]


def _ring(pick: Pick, level: int) -> tuple[int, int, str]:
    # Fewer beads than the modulus, so that their number can be divided by.
    beads, colours = size(pick, level, 4, 12, growth=2), pick.integer(3, 16)
    setup = (
        f"Each of {beads} beads, evenly spaced on a ring, is painted in one of {colours} colours"
    )
    return beads, colours, setup


def _neighbours(pick: Pick, level: int) -> Draft:
    n, k, setup = _ring(pick, level)
    total, steps = _fixed(n, lambda d: pow(k - 1, d, MODULUS) + (-1) ** d * (k - 1))
    count = total * pow(n, -1, MODULUS) % MODULUS
    return remainder(
        f"{setup}, so that neighbouring beads differ. Two paintings are the same if a rotation "
        "turns one into the other. The ring may not be flipped over.",
        "different paintings",
        count,
        [
            "By Burnside's lemma, N is the mean number of paintings that a rotation keeps. One of "
            f"period d keeps those of a ring of d beads: {k - 1}^d + (-1)^d × {k - 1}.",
            *steps,
            f"Dividing by {n} gives {count}.",
        ],
        f"from math import gcd\nperiods = [gcd(turn, {n}) for turn in range({n})]\n"
        f"count = sum({k - 1}**d + (-1) ** d * {k - 1} for d in periods) // {n}",
    )


def _flips(pick: Pick, level: int) -> Draft:
    n, k, setup = _ring(pick, level)
    total, steps = _fixed(n, lambda d: pow(k, d, MODULUS))
    # With an even number of beads, half of the axes pass through two beads and half through none.
    low, high = (n + 1) // 2, n // 2 + 1
    half = pow(2, -1, MODULUS)
    mirrored = n * (pow(k, low, MODULUS) + pow(k, high, MODULUS)) * half % MODULUS
    count = (total + mirrored) * pow(2 * n, -1, MODULUS) % MODULUS
    return remainder(
        f"{setup}. Two paintings are the same if a rotation or a reflection turns one into the "
        "other.",
        "different paintings",
        count,
        [
            f"By Burnside's lemma, N is the mean number of paintings that the {2 * n} symmetries "
            f"keep. A rotation of period d keeps {k}^d.",
            *steps,
            f"The reflections keep {n} × ({k}^{low} + {k}^{high})/2 ≡ {mirrored}.",
            f"Dividing {total} + {mirrored} by {2 * n} gives {count}.",
        ],
        f"from math import gcd\nturned = sum({k} ** gcd(turn, {n}) for turn in range({n}))\n"
        f"count = (turned + {n} * ({k}**{low} + {k}**{high}) // 2) // {2 * n}",
    )


_KINDS: Kinds = {"neighbours": _neighbours, "flips": _flips}
