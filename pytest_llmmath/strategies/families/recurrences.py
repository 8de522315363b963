"""Recurrences that are not linear, until the right substitution or a period is found."""

from fractions import Fraction
from math import comb

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import IMPORT_FRACTION, LEVELS, Draft, Kinds, asked, at_level, size
from ._notation import linear


@family(knob="level", levels=LEVELS)
def recurrences(pick: Pick, level: int = 3, kind: str | None = None) -> Problem:
    """A far term of a sequence whose rule hides a simple one.

    Args:
        level: About the number of digits of the term's index, 1 to 10.
        kind: `reciprocal`, `square root`, `partial sums` or `periodic`; any if unset.
    """
    return at_level(pick, _KINDS, kind, level)


def _index(pick: Pick, level: int) -> int:
    return size(pick, level, 8, 40)


def _reciprocal(pick: Pick, level: int) -> Draft:
    first, p, q = pick.integer(2, 20), pick.integer(2, 9), pick.integer(1, 9)
    n = _index(pick, level)
    value = first + p * n * (n - 1) // 2 + q * (n - 1)
    return asked(
        f"A sequence has a(1) = 1/{first} and a(n + 1) = a(n)/(1 + ({p}n + {q})a(n)) for n ≥ 1.",
        f"1/a({n})",
        value,
        [
            f"Let b(n) = 1/a(n). Then b(n + 1) = b(n) + {p}n + {q}.",
            f"b({n}) = {first} + {p} × {n} × {n - 1}/2 + {q} × {n - 1} = {value}",
        ],
        f"n = {n}\nprint({first} + {p} * n * (n - 1) // 2 + {q} * (n - 1))",
    )


def _square_root(pick: Pick, level: int) -> Draft:
    root, step, n = pick.integer(3, 15), pick.integer(1, 6), _index(pick, level)
    shift = pick.integer(1, root * root - 1)
    last = root + (n - 1) * step
    return asked(
        f"A sequence has a(1) = {root * root - shift} and a(n + 1) = a(n) + {step * step} + "
        f"{2 * step} sqrt(a(n) + {shift}) for n ≥ 1.",
        f"a({n})",
        last * last - shift,
        [
            f"Let b(n) = sqrt(a(n) + {shift}). Then b(n + 1)^2 = (b(n) + {step})^2, and "
            f"b(1) = {root}.",
            f"b({n}) = {root} + {n - 1} × {step} = {last}",
            f"a({n}) = {last}^2 - {shift} = {last * last - shift}",
        ],
        f"print(({root} + {n - 1} * {step}) ** 2 - {shift})",
    )


def _partial_sums(pick: Pick, level: int) -> Draft:
    first, m, n = pick.integer(2, 20), pick.integer(2, 3), _index(pick, level)
    value = first * comb(n - 1 + m, m)
    return asked(
        f"A sequence has a(1) = {first}. For every n, {m + 1} times the sum of its first n terms "
        f"equals (n + {m})a(n).",
        f"a({n})",
        value,
        [
            f"Subtract the rule for n - 1 from that for n: (n - 1)a(n) = (n + {m - 1})a(n - 1).",
            f"The product telescopes: a({n}) = {first} × C({n - 1 + m}, {m}) = {value}",
        ],
        f"from math import comb\nprint({first} * comb({n - 1 + m}, {m}))",
    )


def _periodic(pick: Pick, level: int) -> Draft:
    k, n = pick.integer(2, 9), _index(pick, level)
    terms = [Fraction(pick.integer(1, 12)), Fraction(pick.integer(1, 12))]
    while len(terms) < 5:
        terms.append((k * terms[-1] + k * k) / terms[-2])
    cycle, rest = sum(terms, Fraction()), sum(terms[: n % 5])
    total = n // 5 * cycle + rest
    return asked(
        f"A sequence has a(1) = {terms[0]}, a(2) = {terms[1]} and a(n + 2) = "
        f"({linear([(k, 'a(n + 1)'), (k * k, '')])})/a(n) for n ≥ 1.",
        f"the sum of its first {n} terms",
        total,
        [
            f"The terms are {', '.join(map(str, terms))}, and then {terms[0]} and {terms[1]} "
            "again, so the period is 5.",
            f"{n // 5} × {cycle} + {rest} = {total}",
        ],
        f"{IMPORT_FRACTION}a = [Fraction({terms[0]}), Fraction({terms[1]})]\nwhile len(a) < 5:\n"
        f"    a.append(({k} * a[-1] + {k * k}) / a[-2])\n"
        f"print({n} // 5 * sum(a) + sum(a[: {n} % 5]))",
    )


_KINDS: Kinds = {
    "reciprocal": _reciprocal,
    "square root": _square_root,
    "partial sums": _partial_sums,
    "periodic": _periodic,
}
