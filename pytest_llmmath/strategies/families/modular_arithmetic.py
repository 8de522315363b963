"""Remainders, powers, inverses and simultaneous congruences."""

from math import gcd

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import Draft, Kinds, check_edition, check_whole, of_kind, unguessable


@family(knob="digits", levels=range(2, 13))
def modular_arithmetic(
    pick: Pick, digits: int = 2, kind: str | None = None, edition: int = 2
) -> Problem:
    """Arithmetic modulo a number.

    Args:
        digits: The length of the modulus, 2 to 50.
        kind: `product`, `power`, `inverse` or `congruences`; any if unset.
        edition: Always 2. The first edition could be guessed.
    """
    check_whole("digits", digits, 2, 50)
    check_edition(edition)
    return unguessable(pick, of_kind(pick, _KINDS, kind, digits=digits))


def _modulus(pick: Pick, digits: int) -> int:
    return pick.integer(10 ** (digits - 1), 10**digits - 1)


def _coprime(pick: Pick, low: int, high: int, other: int) -> int:
    """A number that shares no factor with `other`: a drawn one, or the next such."""
    number = pick.integer(low, high)
    while gcd(number, other) > 1:
        number += 1
    return number


def power_steps(base: int, exponent: int, modulus: int) -> list[str]:
    """Repeated squaring, by the exponent's leading bits."""
    reached = [exponent >> shift for shift in range(max(exponent.bit_length() - 2, 0), -1, -1)]
    return [f"{base}^{e} ≡ {pow(base, e, modulus)} (mod {modulus})" for e in reached]


def _inverse_steps(number: int, modulus: int) -> list[str]:
    """The extended Euclidean algorithm, with each remainder as a multiple of `number`."""
    steps = [f"Run Euclid's algorithm on {modulus} and {number}, tracking multiples of {number}."]
    (a, s), (b, t) = (modulus, 0), (number % modulus, 1)
    while b > 1:
        (a, s), (b, t) = (b, t), (a % b, s - a // b * t)
        steps.append(f"{b} ≡ {t} × {number} (mod {modulus})")
    return steps


def _product(pick: Pick, digits: int) -> Draft:
    m = _modulus(pick, digits)
    a, b = (pick.integer(m + 1, 100 * m) for _ in range(2))
    product, answer = (a % m) * (b % m), a * b % m

    def asked(a: int, b: int) -> tuple[str, str]:
        return (
            f"What is the remainder when {a} × {b} is divided by {m}?",
            f"Find the least non-negative residue of {a} × {b} modulo {m}.",
        )

    return Draft(
        asked(a, b),
        answer,
        [
            f"{a} ≡ {a % m} and {b} ≡ {b % m} (mod {m})",
            f"{a % m} × {b % m} = {product} = {product // m} × {m} + {answer}",
        ],
        f"The remainder is {answer}.",
        f"print({a} * {b} % {m})",
        reordered=asked(b, a),
    )


def _power(pick: Pick, digits: int) -> Draft:
    m = _modulus(pick, digits)
    base, exponent = _coprime(pick, 2, max(m, 20), m), pick.integer(3, 10 * 2**digits)
    answer = pow(base, exponent, m)
    return Draft(
        (
            f"What is the remainder when {base}^{exponent} is divided by {m}?",
            f"Find the least non-negative residue of {base}^{exponent} modulo {m}.",
        ),
        answer,
        ["Square repeatedly, reducing each time.", *power_steps(base, exponent, m)],
        f"The remainder is {answer}.",
        f"print(pow({base}, {exponent}, {m}))",
    )


def _inverse(pick: Pick, digits: int) -> Draft:
    m = _modulus(pick, digits)
    a = _coprime(pick, 2, m - 2, m)
    answer = pow(a, -1, m)
    return Draft(
        (
            f"What is the smallest positive integer x such that {a}x ≡ 1 (mod {m})?",
            f"Find the multiplicative inverse of {a} modulo {m}, as a least positive residue.",
        ),
        answer,
        _inverse_steps(a, m),
        f"The inverse is {answer}.",
        f"print(pow({a}, -1, {m}))",
    )


def _congruences(pick: Pick, digits: int) -> Draft:
    m = _modulus(pick, digits)
    n = _coprime(pick, 10 ** (digits - 1), 10**digits - 1, m)
    a, b = pick.integer(1, m - 1), pick.integer(1, n - 1)
    inverse = pow(m, -1, n)
    t = (b - a) * inverse % n

    def asked(a: int, m: int, b: int, n: int) -> tuple[str, str]:
        return (
            f"What is the smallest positive integer that leaves remainder {a} when divided by {m} "
            f"and remainder {b} when divided by {n}?",
            f"Find the least positive integer x with x ≡ {a} (mod {m}) and x ≡ {b} (mod {n}).",
        )

    return Draft(
        asked(a, m, b, n),
        a + m * t,
        [
            f"Write x = {a} + {m}t. Then {m}t ≡ {(b - a) % n} (mod {n}).",
            *_inverse_steps(m, n),
            f"So t ≡ {(b - a) % n} × {inverse} ≡ {t} (mod {n}).",
            f"x = {a} + {m} × {t} = {a + m * t}",
        ],
        f"The smallest such integer is {a + m * t}.",
        f"print({a} + {m} * (({b} - {a}) * pow({m}, -1, {n}) % {n}))",
        reordered=asked(b, n, a, m),
    )


_KINDS: Kinds = {
    "product": _product,
    "power": _power,
    "inverse": _inverse,
    "congruences": _congruences,
}
