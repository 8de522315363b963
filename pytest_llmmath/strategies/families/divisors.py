"""Common divisors, common multiples and the divisors of one number."""

from collections import Counter
from collections.abc import Mapping
from math import gcd, prod

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import Draft, Kinds, check_edition, check_whole, of_kind, unguessable

# Small primes are listed more than once, so that powers are common.
_PRIMES = (2, 2, 2, 3, 3, 3, 5, 5, 7, 7, 11, 13, 17, 19, 23, 29, 31, 37)


@family(knob="factors", levels=range(2, 17))
def divisors(pick: Pick, factors: int = 4, kind: str | None = None, edition: int = 2) -> Problem:
    """Greatest common divisors, least common multiples, and counts and sums of divisors.

    Args:
        factors: The number of prime factors, repeats included: 2 to 50.
        kind: `gcd`, `lcm`, `count`, `sum` or `totient`; any if unset.
        edition: Always 2. The first edition could be guessed.
    """
    check_whole("factors", factors, 2, 50)
    check_edition(edition)
    return unguessable(pick, of_kind(pick, _KINDS, kind, factors=factors))


def composite(pick: Pick, factors: int) -> tuple[int, dict[int, int]]:
    """A number, and the exponent of each of its primes."""
    primes = sorted(pick.choice(_PRIMES) for _ in range(factors))
    return prod(primes), Counter(primes)


def factorised(exponents: Mapping[int, int]) -> str:
    return " × ".join(f"{p}^{e}" if e > 1 else str(p) for p, e in exponents.items())


def divisor_sums(exponents: Mapping[int, int]) -> list[int]:
    """The sum of the divisors of each prime power."""
    return [(p ** (e + 1) - 1) // (p - 1) for p, e in exponents.items()]


def multiplied_out(parts: list[int]) -> str:
    return f"{' × '.join(map(str, parts))} = {prod(parts)}" if len(parts) > 1 else str(parts[0])


def _pair(pick: Pick, factors: int, extra: int = 1) -> tuple[int, int, list[str]]:
    """Two different numbers with a common factor, and Euclid's algorithm on them."""
    common = extra * composite(pick, factors // 2)[0]
    cofactor, _ = composite(pick, factors - factors // 2)
    a, b = common * cofactor, common * (cofactor + pick.integer(1, 2 * cofactor))
    steps, larger, smaller = [], b, a
    while smaller:
        steps.append(f"{larger} = {larger // smaller} × {smaller} + {larger % smaller}")
        larger, smaller = smaller, larger % smaller
    return a, b, steps


def _both(name: str, other_name: str, a: int, b: int) -> tuple[str, str]:
    return f"What is the {name} of {a} and {b}?", f"Find the {other_name} of {a} and {b}."


def _gcd(pick: Pick, factors: int) -> Draft:
    a, b, steps = _pair(pick, factors, extra=pick.integer(1, 20))
    names = "greatest common divisor", "highest common factor"
    return Draft(
        _both(*names, a, b),
        gcd(a, b),
        ["Use Euclid's algorithm.", *steps],
        f"The greatest common divisor is {gcd(a, b)}.",
        f"from math import gcd\nprint(gcd({a}, {b}))",
        reordered=_both(*names, b, a),
    )


def _lcm(pick: Pick, factors: int) -> Draft:
    a, b, steps = _pair(pick, factors)
    names = "least common multiple", "smallest positive common multiple"
    answer = a * b // gcd(a, b)
    return Draft(
        _both(*names, a, b),
        answer,
        ["Find the gcd by Euclid's algorithm.", *steps, f"{a} × {b} ÷ {gcd(a, b)} = {answer}"],
        f"The least common multiple is {answer}.",
        f"from math import lcm\nprint(lcm({a}, {b}))",
        reordered=_both(*names, b, a),
    )


def _count(pick: Pick, factors: int) -> Draft:
    base, exponents = composite(pick, factors)
    # The number is a power, because nearly all plain products of a few primes have the same count.
    power = pick.integer(2, 30)
    n = f"{base}^{power}"
    exponents = {prime: power * exponent for prime, exponent in exponents.items()}
    parts = [e + 1 for e in exponents.values()]
    return Draft(
        (
            f"How many positive divisors does {n} have?",
            f"Count the positive integers that divide {n} exactly.",
        ),
        prod(parts),
        [
            f"{n} = {factorised(exponents)}",
            f"Add one to each exponent and multiply: {multiplied_out(parts)}",
        ],
        f"The number of divisors is {prod(parts)}.",
        f"from sympy import divisor_count\nprint(divisor_count({n.replace('^', '**')}))",
    )


def _sum(pick: Pick, factors: int) -> Draft:
    n, exponents = composite(pick, factors)
    parts = divisor_sums(exponents)
    return Draft(
        (
            f"What is the sum of all positive divisors of {n}, itself included?",
            f"Add up all positive integers that divide {n} exactly.",
        ),
        prod(parts),
        [
            f"{n} = {factorised(exponents)}",
            f"Sum the divisors of each prime power and multiply: {multiplied_out(parts)}",
        ],
        f"The sum of the divisors is {prod(parts)}.",
        f"from sympy import divisor_sigma\nprint(divisor_sigma({n}))",
    )


def _totient(pick: Pick, factors: int) -> Draft:
    n, exponents = composite(pick, factors)
    parts = [(p - 1) * p ** (e - 1) for p, e in exponents.items()]
    return Draft(
        (
            f"How many positive integers less than {n} are coprime to it?",
            f"Find the value of Euler's totient function at {n}.",
        ),
        prod(parts),
        [
            f"{n} = {factorised(exponents)}",
            f"Each prime power p^e contributes (p - 1)p^(e - 1): {multiplied_out(parts)}",
        ],
        f"The number of coprime integers is {prod(parts)}.",
        f"from sympy import totient\nprint(totient({n}))",
    )


_KINDS: Kinds = {"gcd": _gcd, "lcm": _lcm, "count": _count, "sum": _sum, "totient": _totient}
