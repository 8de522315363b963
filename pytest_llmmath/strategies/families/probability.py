"""Exact probabilities of draws, dice and coins."""

from fractions import Fraction
from math import comb

from ...problems import Problem
from ...problems.sampling import Pick, family
from ...text import counted
from .._words import times
from . import IMPORT_FRACTION, Draft, Kinds, check_edition, check_whole, of_kind, unguessable

_IMPORTS = f"{IMPORT_FRACTION}from math import comb\n"


@family(knob="trials", levels=range(2, 13))
def probability(pick: Pick, trials: int = 3, kind: str | None = None, edition: int = 2) -> Problem:
    """A probability, as an exact fraction.

    Args:
        trials: The number of draws, dice or flips: 2 to 30.
        kind: `urn`, `dice`, `coin` or `bayes`; any if unset.
        edition: Always 2. The first edition could be guessed.
    """
    check_whole("trials", trials, 2, 30)
    check_edition(edition)
    return unguessable(pick, of_kind(pick, _KINDS, kind, trials=trials))


def _chance(setup: str, event: str, answer: Fraction, steps: list[str], code: str) -> Draft:
    return Draft(
        (
            f"{setup} What is the probability that {event}? Give an exact fraction.",
            f"{setup} Find, as a fraction in lowest terms, the chance that {event}.",
        ),
        answer,
        steps,
        f"The probability is {answer}.",
        code,
    )


class Urn:
    """Draws without replacement, and the chance of an exact number of red balls."""

    def __init__(self, pick: Pick, draws: int) -> None:
        red, blue = pick.integer(draws, draws + 9), pick.integer(draws, draws + 9)
        k = pick.integer(1, draws)
        good, total = comb(red, k) * comb(blue, draws - k), comb(red + blue, draws)
        self.chance = Fraction(good, total)
        self.setup = (
            f"A bag holds {red} red balls and {blue} blue balls. "
            f"You draw {draws} of them at random, without replacement."
        )
        self.event = f"you get exactly {counted(k, 'red ball')}"
        self.steps = [
            f"All draws: C({red + blue}, {draws}) = {total}",
            f"Favourable draws: C({red}, {k}) × C({blue}, {draws - k}) = {good}",
        ]
        self.code = (
            f"{_IMPORTS}p = Fraction(comb({red}, {k}) * comb({blue}, {draws - k}), "
            f"comb({red + blue}, {draws}))"
        )


def _urn(pick: Pick, draws: int) -> Draft:
    urn = Urn(pick, draws)
    return _chance(urn.setup, urn.event, urn.chance, urn.steps, f"{urn.code}\nprint(p)")


def _dice(pick: Pick, dice: int) -> Draft:
    sides = pick.choice((6, 4, 8, 10, 12, 20))
    total = pick.integer(dice + 1, dice * sides - 1)
    terms = [(k, total - k * sides - 1) for k in range((total - dice) // sides + 1)]
    good = sum((-1) ** k * comb(dice, k) * comb(top, dice - 1) for k, top in terms)
    formula = "".join(
        f" {'-' if k % 2 else '+'} C({dice}, {k}) × C({top}, {dice - 1})" for k, top in terms[1:]
    )
    return _chance(
        f"You roll {dice} fair dice, each with faces numbered 1 to {sides}.",
        f"the numbers add up to {total}",
        Fraction(good, sides**dice),
        [
            f"All outcomes: {sides}^{dice} = {sides**dice}",
            f"Count the ways to write {total} as {dice} positive parts, "
            f"and exclude those with a part above {sides}.",
            f"C({total - 1}, {dice - 1}){formula} = {good}",
        ],
        "from collections import Counter\nfrom fractions import Fraction\nways = {0: 1}\n"
        f"for _ in range({dice}):\n    before, ways = ways, Counter()\n"
        f"    for total, count in before.items():\n        for face in range(1, {sides + 1}):\n"
        f"            ways[total + face] += count\nprint(Fraction(ways[{total}], {sides}**{dice}))",
    )


def _coin(pick: Pick, flips: int) -> Draft:
    bottom = pick.integer(2, 20)
    p, least = Fraction(pick.integer(1, bottom - 1), bottom), pick.integer(1, flips)
    cases = {k: comb(flips, k) * p**k * (1 - p) ** (flips - k) for k in range(least, flips + 1)}
    return _chance(
        f"A coin lands on heads with probability {p}. You flip it {times(flips)}.",
        f"it lands on heads at least {times(least)}",
        sum(cases.values(), Fraction()),
        [
            "Add the chances of each possible number of heads.",
            *(
                f"C({flips}, {k}) × ({p})^{k} × ({1 - p})^{flips - k} = {chance}"
                for k, chance in cases.items()
            ),
        ],
        f"{_IMPORTS}p = Fraction({p.numerator}, {p.denominator})\n"
        f"print(sum(comb({flips}, k) * p**k * (1 - p) ** ({flips} - k) "
        f"for k in range({least}, {flips + 1})))",
    )


def _bayes(pick: Pick, draws: int) -> Draft:
    a, b, c, d = (pick.integer(2, 7) for _ in range(4))
    d += a * d == b * c  # equal bags would make the answer one half, whatever is drawn
    first, second = Fraction(a, a + b), Fraction(c, c + d)
    x, y = first**draws, second**draws
    return _chance(
        f"One bag holds {a} red and {b} blue balls, and a second holds {c} red and {d} blue balls. "
        f"You pick either bag with equal chance and draw from it {times(draws)}, putting the ball "
        "back each time. Every ball drawn is red.",
        "you picked the first bag",
        x / (x + y),
        [
            f"All red from the first bag: ({first})^{draws} = {x}",
            f"All red from the second bag: ({second})^{draws} = {y}",
            f"By Bayes' rule: ({x})/({x} + {y}) = {x / (x + y)}",
        ],
        f"{IMPORT_FRACTION}first = Fraction({a}, {a + b}) ** {draws}\n"
        f"second = Fraction({c}, {c + d}) ** {draws}\nprint(first / (first + second))",
    )


_KINDS: Kinds = {"urn": _urn, "dice": _dice, "coin": _coin, "bayes": _bayes}
