"""One value of a function that is known only by an equation."""

from fractions import Fraction

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import IMPORT_FRACTION, LEVELS, Draft, Kinds, asked, at_level, size
from ._notation import linear, signed


@family(knob="level", levels=LEVELS)
def functional_equations(pick: Pick, level: int = 3, kind: str | None = None) -> Problem:
    """A value of the only function that satisfies an equation.

    Args:
        level: About the number of digits of the argument, 1 to 10.
        kind: `additive`, `cycle` or `iterated`; any if unset.
    """
    return at_level(pick, _KINDS, kind, level)


def _additive(pick: Pick, level: int) -> Draft:
    a, b, slope = pick.integer(1, 9), signed(pick, 9), pick.integer(1, 20)
    known, n = pick.integer(2, 9), size(pick, level, 10, 60)

    def f(x: int) -> int:
        return a * x * (x - 1) // 2 + slope * x - b

    curve = linear([(a, "x(x - 1)/2")])
    return asked(
        "A function f on the integers satisfies f(x + y) = "
        f"{linear([(1, 'f(x)'), (1, 'f(y)'), (a, 'xy'), (b, '')])} for all x and y, and "
        f"f({known}) = {f(known)}.",
        f"f({n})",
        f(n),
        [
            f"The function g(x) = f(x) - {linear([(1, curve), (b, '')])} is additive, so it is a "
            "multiple of x.",
            f"g({known}) = {slope * known}, so g(x) = {linear([(slope, 'x')])}.",
            f"f({n}) = {linear([(f(n) + b - slope * n, ''), (slope * n, ''), (-b, '')])} = {f(n)}",
        ],
        f"def curve(x):\n    return {a} * x * (x - 1) // 2 - ({b})\n"
        f"print(curve({n}) + ({f(known)} - curve({known})) // {known} * {n})",
    )


def _cycle(pick: Pick, level: int) -> Draft:
    k, a, b, n = pick.integer(2, 5), pick.integer(1, 9), signed(pick, 9), size(pick, level, 2, 9)
    points = [Fraction(n), Fraction(1, 1 - n), Fraction(n - 1, n)]
    sides = [a * point + b for point in points]
    value = (sides[0] - k * sides[1] + k * k * sides[2]) / (1 + k**3)
    return asked(
        f"For every real x other than 0 and 1, a function f satisfies f(x) + {k}f(1/(1 - x)) = "
        f"{linear([(a, 'x'), (b, '')])}.",
        f"f({n})",
        value,
        [
            f"The map from x to 1/(1 - x) goes round a cycle: {', '.join(map(str, points))}.",
            f"At those points the right sides are {', '.join(map(str, sides))}.",
            f"The first equation, minus {k} times the second, plus {k * k} times the third, gives "
            f"{1 + k**3}f({n}) = {value * (1 + k**3)}.",
        ],
        f"{IMPORT_FRACTION}x, total = Fraction({n}), 0\nfor turn in range(3):\n"
        f"    total += (-{k}) ** turn * ({a} * x + ({b}))\n    x = 1 / (1 - x)\n"
        f"print(total / {1 + k**3})",
    )


def _iterated(pick: Pick, level: int) -> Draft:
    n, power = size(pick, level, 10, 99), 1
    while 3 * power <= n:
        power *= 3
    value = n + power if n <= 2 * power else 3 * (n - power)
    return asked(
        "A strictly increasing function f from the positive integers to themselves satisfies "
        "f(f(n)) = 3n for all n.",
        f"f({n})",
        value,
        [
            "f(1) must be 2. So for each power p of 3, f(p) = 2p and f(2p) = 3p.",
            "Since f increases, f(n) = n + p from p to 2p. Applying f again gives f(n) = 3(n - p) "
            "from 2p to 3p.",
            f"Here p = {power}.",
        ],
        f"n, p = {n}, 1\nwhile 3 * p <= n:\n    p *= 3\nprint(max(n + p, 3 * (n - p)))",
    )


_KINDS: Kinds = {"additive": _additive, "cycle": _cycle, "iterated": _iterated}
