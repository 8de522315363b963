"""What the competition families share. Each needs an idea, and has levels 1 to 10.

At level 1 a computer can try every case, which is how the keys are checked. At level 10 no one can.
"""

from collections.abc import Sequence
from fractions import Fraction

from ..problems import Problem
from ..problems.sampling import Pick
from ._knobs import check_whole
from ._writing import Draft, Kinds, of_kind

LEVELS = range(1, 11)
MODULUS = 10007
FRACTIONS = "from fractions import Fraction\n"


def at_level(pick: Pick, kinds: Kinds, kind: str | None, level: int) -> Problem:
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
