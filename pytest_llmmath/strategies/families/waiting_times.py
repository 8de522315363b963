"""Patterns in random letters, by Conway's overlaps."""

from fractions import Fraction

from ...problems import Problem
from ...problems.sampling import Pick, family
from .._words import listed
from . import IMPORT_FRACTION, LEVELS, Draft, Kinds, asked, at_level

_OVERLAP = (
    "def overlap(x, y):\n    return sum({}**k for k in range(1, len(x) + 1) if x[-k:] == y[:k])\n"
)


@family(knob="level", levels=LEVELS)
def waiting_times(pick: Pick, level: int = 3, kind: str | None = None) -> Problem:
    """How long random letters take to spell a word, and which of two words comes first.

    Args:
        level: Sets the length of the words, 1 to 10.
        kind: `wait` or `race`; any if unset.
    """
    return at_level(pick, _KINDS, kind, level)


def _word(pick: Pick, level: int) -> tuple[str, str, str]:
    """An alphabet, a word that repeats itself in part, and the sentence that sets the scene."""
    letters = "ABCDEFG"[: pick.integer(2, 7)]
    length = pick.integer(3 * level + 1, 3 * level + 4)
    # Words that overlap themselves at several scales, as ABAABA does, are the ones worth asking.
    word = "A"
    while len(word) < length:
        word += "".join(pick.choice(letters[:3]) for _ in range(pick.integer(0, 2))) + word
    setup = (
        f"A machine prints letters one at a time, each chosen uniformly and independently from "
        f"{listed(list(letters))}."
    )
    return letters, word[:length], setup


def _overlap(first: str, second: str, base: int) -> tuple[int, str]:
    """The sum of base^k over the lengths k at which `first` ends as `second` starts."""
    lengths = [k for k in range(len(first), 0, -1) if first[-k:] == second[:k]]
    total = sum(base**k for k in lengths)
    return total, f"{' + '.join(f'{base}^{k}' for k in lengths)} = {total}" if lengths else "0"


def _wait(pick: Pick, level: int) -> Draft:
    letters, word, setup = _word(pick, level)
    mean, shown = _overlap(word, word, len(letters))
    return asked(
        f"{setup} It stops as soon as its last letters spell {word}.",
        "the expected number of letters that it prints",
        mean,
        [
            "Before each letter a new gambler stakes 1 on the word, at fair odds, and lets it "
            "ride. The expected stakes equal the expected winnings.",
            f"At the end, one gambler holds {len(letters)}^k for each length k at which the word "
            f"ends as it starts: {shown}",
        ],
        f'{_OVERLAP.format(len(letters))}print(overlap("{word}", "{word}"))',
    )


def _race(pick: Pick, level: int) -> Draft:
    letters, x, setup = _word(pick, level)
    # The rival runs into the word, or most races would be even.
    lead = "".join(pick.choice(letters) for _ in range(pick.integer(0, 2)))
    y = f"{pick.choice(letters[1:])}{lead}{x}"[: len(x)]
    pairs = {"XX": (x, x), "XY": (x, y), "YY": (y, y), "YX": (y, x)}
    overlaps = {name: _overlap(*pair, len(letters)) for name, pair in pairs.items()}
    xx, xy, yy, yx = (total for total, _ in overlaps.values())
    chance = Fraction(yy - yx, yy - yx + xx - xy)
    return asked(
        f"{setup} It stops as soon as its last letters spell either {x} or {y}.",
        f"the probability that it stops with {x}",
        chance,
        [
            f"Call the words X and Y. Let PQ be the sum of {len(letters)}^k over the lengths k at "
            "which P ends as Q starts.",
            *(f"{name}: {shown}" for name, (_, shown) in overlaps.items()),
            f"By Conway's rule, the odds on X are YY - YX to XX - XY: {yy - yx} to {xx - xy}.",
        ],
        f'{IMPORT_FRACTION}{_OVERLAP.format(len(letters))}x, y = "{x}", "{y}"\n'
        "wins, losses = overlap(y, y) - overlap(y, x), overlap(x, x) - overlap(x, y)\n"
        "print(Fraction(wins, wins + losses))",
    )


_KINDS: Kinds = {"wait": _wait, "race": _race}
