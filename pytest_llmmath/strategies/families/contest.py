"""Contest-style problems. Each defines an integer N and asks for it modulo 1000."""

from fractions import Fraction
from math import comb, isqrt, lcm, prod

from ...problems import Problem
from ...problems.sampling import Pick, family
from .._words import times
from . import IMPORT_FRACTION, Draft, Kinds, check_edition, check_whole, of_kind, unguessable
from ._notation import linear, shown
from .divisors import composite, divisor_sums, factorised, multiplied_out
from .modular_arithmetic import power_steps
from .plane_geometry import Heronian
from .probability import Urn

_AS_FRACTION = "can be written as m/n, where m and n are coprime positive integers. Let N = m + n."


@family(knob="level", levels=range(1, 11))
def contest(pick: Pick, level: int = 3, kind: str | None = None, edition: int = 2) -> Problem:
    """A mix of algebra, number theory, counting and geometry, with answers from 0 to 999.

    Args:
        level: Sets the size of the numbers, 1 to 20.
        kind: `multiples`, `floor sum`, `tower`, `unit fractions`, `power sum`, `paths`,
            `strings`, `urn` or `circumradius`; any if unset.
        edition: Always 2. The first edition could be guessed.
    """
    check_whole("level", level, 1, 20)
    check_edition(edition)
    return unguessable(pick, of_kind(pick, _KINDS, kind, level=level))


def _modulo(statement: str, value: int, steps: list[str], code: str) -> Draft:
    """`value` is N or congruent to it, and `code` sets `n` likewise."""
    return Draft(
        (
            f"{statement} Find the remainder when N is divided by 1000.",
            f"{statement} What is N modulo 1000? Give an integer from 0 to 999.",
        ),
        value % 1000,
        steps,
        f"The remainder is {value % 1000}.",
        f"{code}\nprint(n % 1000)",
    )


def _multiples(pick: Pick, level: int) -> Draft:
    a, b, c = pick.several((2, 3, 5, 7, 11, 13), 3)
    top = pick.integer(50 * 3**level, 150 * 3**level)
    signs = {a: 1, b: 1, lcm(a, b): -1, lcm(a, c): -1, lcm(b, c): -1, lcm(a, b, c): 1}
    sums = {d: d * (top // d) * (top // d + 1) // 2 for d in signs}
    total = sum(signs[d] * sums[d] for d in signs)
    return _modulo(
        f"Let N be the sum of all positive integers up to and including {top} that are divisible "
        f"by {a} or by {b}, but not by {c}.",
        total,
        [
            *(f"The multiples of {d} add up to {part}." for d, part in sums.items()),
            "By inclusion and exclusion, "
            f"N = {linear((signs[d] * sums[d], '') for d in signs)} = {total}.",
        ],
        f"def total(d):\n    return d * ({top} // d) * ({top} // d + 1) // 2\n"
        f"a, b, c = {a}, {b}, {c}\nn = total(a) + total(b) - total(a * b)\n"
        "n -= total(a * c) + total(b * c) - total(a * b * c)",
    )


def _floor_sum(pick: Pick, level: int) -> Draft:
    top = pick.integer(20 * 3**level, 60 * 3**level)
    m = isqrt(top)
    full, rest = (m - 1) * m * (4 * m + 1) // 6, m * (top - m * m + 1)
    return _modulo(
        f"Let N be the sum of floor(sqrt(k)) over all integers k from 1 to {top}.",
        full + rest,
        [
            f"Each value j below {m} occurs 2j + 1 times, and the sum of j(2j + 1) is {full}.",
            f"The value {m} occurs from k = {m * m} on, which adds {rest}.",
            f"N = {full + rest}",
        ],
        f"from math import isqrt\n# Each j counts once for every k from j*j to {top}.\n"
        f"n = sum({top} - j * j + 1 for j in range(1, isqrt({top}) + 1))",
    )


def _tower(pick: Pick, level: int) -> Draft:
    # Ending in 3 or 7, the base has a long cycle, and the middle number is coprime to that.
    a = 10 * pick.integer(0, 10 * level) + pick.choice((3, 7))
    b = 10 * pick.integer(0, 2 * level) + pick.choice((3, 7, 9))
    c = pick.integer(2, 10 * level)
    exponent = pow(b, c, 100)
    return _modulo(
        f"Let N = {a}^({b}^{c}).",
        pow(a, exponent, 1000),
        [
            f"{a} is coprime to 1000, so {a}^100 ≡ 1 (mod 1000). Reduce the exponent modulo 100.",
            *power_steps(b, c, 100),
            *power_steps(a, exponent, 1000),
        ],
        f"n = pow({a}, {b}**{c}, 1000)",
    )


def _unit_fractions(pick: Pick, level: int) -> Draft:
    k, exponents = composite(pick, 1 + level)
    squared = {p: 2 * e for p, e in exponents.items()}
    counts, sums = [e + 1 for e in squared.values()], divisor_sums(squared)
    total = k * prod(counts) + prod(sums)
    return _modulo(
        "Let N be the sum of x over all ordered pairs (x, y) of positive integers with "
        f"1/x + 1/y = 1/{k}.",
        total,
        [
            f"The equation says (x - {k})(y - {k}) = {k}^2, so x is {k} plus a divisor of {k}^2.",
            f"{k}^2 = {factorised(squared)}",
            f"The number of its divisors is {multiplied_out(counts)}.",
            f"Their sum is {multiplied_out(sums)}.",
            f"N = {k} × {prod(counts)} + {prod(sums)} = {total}",
        ],
        "from sympy import divisor_count, divisor_sigma\n"
        f"n = {k} * divisor_count({k}**2) + divisor_sigma({k}**2)",
    )


def _recurring(
    name: str, start: list[int], weights: list[int], last: int
) -> tuple[int, list[str], str]:
    """Term `last` of a recurrence, modulo 1000, with its steps and code. Terms count from 0."""
    terms = [term % 1000 for term in start]
    while len(terms) <= last:
        terms.append(sum(w * terms[-i] for i, w in enumerate(weights, 1)) % 1000)
    rule = linear((w, f"{name}(k - {i})") for i, w in enumerate(weights, 1))
    known = ", ".join(f"{name}({i}) = {term}" for i, term in enumerate(start))
    steps = [
        f"{name}(k) = {rule}, with {known}.",
        f"Modulo 1000, {name}(0) to {name}({last}) are {', '.join(map(str, terms))}.",
    ]
    update = linear(((w, f"terms[-{i}]") for i, w in enumerate(weights, 1)), " * ")
    code = (
        f"terms = {start}\nwhile len(terms) <= {last}:\n    terms.append({update})\nn = terms[-1]"
    )
    return terms[-1], steps, code


def _power_sum(pick: Pick, level: int) -> Draft:
    a, b, c = (pick.integer(1, 9) for _ in range(3))
    n = pick.integer(2 + 2 * level, 3 + 3 * level)
    value, steps, code = _recurring("p", [3, a, a * a + 2 * b], [a, b, c], n)
    return _modulo(
        f"Let r, s and t be the complex roots of {shown([-c, -b, -a, 1])}, "
        f"and let N = r^{n} + s^{n} + t^{n}.",
        value,
        ["Let p(k) = r^k + s^k + t^k, and use Newton's identities.", *steps],
        code,
    )


def _paths(pick: Pick, level: int) -> Draft:
    width, height = (pick.integer(3 + level, 6 + 2 * level) for _ in range(2))
    x, y = pick.integer(1, width - 1), pick.integer(1, height - 1)
    right, up = width - x, height - y
    every, through = comb(width + height, width), comb(x + y, x) * comb(right + up, right)
    return _modulo(
        f"A path runs from (0, 0) to ({width}, {height}) in unit steps, each to the right or "
        f"upward. Let N be the number of such paths that avoid the point ({x}, {y}).",
        every - through,
        [
            f"All paths: C({width + height}, {width}) = {every}",
            f"Through the point: C({x + y}, {x}) × C({right + up}, {right}) = {through}",
            f"N = {every - through}",
        ],
        f"from math import comb\nn = comb({width + height}, {width})"
        f" - comb({x + y}, {x}) * comb({right + up}, {right})",
    )


def _strings(pick: Pick, level: int) -> Draft:
    # Six letters or more would put factors of five into the recurrence, and zeros into the answer.
    symbols, run = pick.integer(2, 5), pick.integer(2, 4)
    length = pick.integer(4 + 2 * level, 8 + 4 * level)
    start = [symbols**k for k in range(run)]
    value, steps, code = _recurring("a", start, [symbols - 1] * run, length)
    return _modulo(
        f"Let N be the number of strings of length {length} over an alphabet of {symbols} letters, "
        f"one of which is A, in which A never occurs {times(run)} in a row.",
        value,
        ["Let a(k) count those of length k, and split by where the first other letter is.", *steps],
        code,
    )


def _top_plus_bottom(statement: str, fraction: Fraction, steps: list[str], code: str) -> Draft:
    """`code` sets `p` to the fraction."""
    total = fraction.numerator + fraction.denominator
    last = f"In lowest terms that is {fraction.numerator}/{fraction.denominator}, so N = {total}."
    code = f"{code}\nn = p.numerator + p.denominator"
    return _modulo(f"{statement} {_AS_FRACTION}", total, [*steps, last], code)


def _urn(pick: Pick, level: int) -> Draft:
    urn = Urn(pick, 2 + level)
    statement = f"{urn.setup} The probability that {urn.event}"
    return _top_plus_bottom(statement, urn.chance, urn.steps, urn.code)


def _circumradius(pick: Pick, level: int) -> Draft:
    triangle = Heronian(pick, level)
    (a, b, c), area = triangle.sides, triangle.area
    return _top_plus_bottom(
        f"A triangle has sides of {a}, {b} and {c}. The radius of its circumscribed circle",
        Fraction(a * b * c, 4 * area),
        [*triangle.steps, f"The radius is abc/(4 × area) = {a * b * c}/{4 * area}."],
        f"{IMPORT_FRACTION}{triangle.code}\np = Fraction(a * b * c, 4 * area)",
    )


_KINDS: Kinds = {
    "multiples": _multiples,
    "floor sum": _floor_sum,
    "tower": _tower,
    "unit fractions": _unit_fractions,
    "power sum": _power_sum,
    "paths": _paths,
    "strings": _strings,
    "urn": _urn,
    "circumradius": _circumradius,
}
