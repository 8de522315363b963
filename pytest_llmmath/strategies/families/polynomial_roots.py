"""Polynomials built from their roots, which are rational and distinct."""

from fractions import Fraction
from itertools import accumulate

from ...problems import Problem, answer_text
from ...problems.sampling import Pick, family
from .._words import listed
from . import Draft, Kinds, check_edition, check_whole, of_kind, unguessable
from ._notation import in_python, linear, multiplied, operand, power, shown, value_at

_IMPORT = 'from sympy import solve, symbols\nx = symbols("x")\n'


@family(knob="degree", levels=range(2, 11))
def polynomial_roots(
    pick: Pick, degree: int = 3, kind: str | None = None, edition: int = 2
) -> Problem:
    """The roots of a polynomial with integer coefficients. One root may be a fraction.

    Args:
        degree: The degree, 2 to 20.
        kind: `largest root`, `all roots`, `absolute sum` or `missing coefficient`; any if unset.
        edition: Always 2. The first edition could be guessed.
    """
    check_whole("degree", degree, 2, 20)
    check_edition(edition)
    return unguessable(pick, of_kind(pick, _KINDS, kind, degree=degree))


class _Factored:
    """A polynomial, its roots, and the steps that find them."""

    def __init__(self, pick: Pick, degree: int, spread: int = 2) -> None:
        # The range grows with the degree, or the largest root would be easy to guess.
        sizes = range(1, 9 + spread * degree)
        tops = pick.several([sign * size for size in sizes for sign in (1, -1)], degree)
        bottom = pick.choice((1, 1, 2, 3))
        last = Fraction(tops[0], bottom if tops[0] % bottom else 1)
        self.roots = [last, *(Fraction(top) for top in sorted(tops[1:], key=abs, reverse=True))]
        factors = [[-root.numerator, root.denominator] for root in self.roots]
        products = list(accumulate(factors, multiplied))
        self.polynomial, self.text = products[-1], shown(products[-1])
        self.steps = ["An integer root divides the constant term, so try its divisors."]
        for i in range(degree - 1, 0, -1):
            self.steps.append(
                f"x = {self.roots[i]} is a root. "
                f"Dividing by {shown(factors[i])} leaves {shown(products[i - 1])}."
            )
        self.roots.sort()
        self.steps.append(f"That gives x = {last}, so the roots are {self.listed()}.")

    def listed(self) -> str:
        return listed([str(root) for root in self.roots])

    def program(self, result: str) -> str:
        return f"{_IMPORT}roots = solve({in_python(self.polynomial)})\nprint({result})"


def _largest(pick: Pick, degree: int) -> Draft:
    p = _Factored(pick, degree, spread=7)
    return Draft(
        (
            f"What is the largest root of {p.text}?",
            f"Find the largest real number x for which {p.text} = 0.",
        ),
        p.roots[-1],
        p.steps,
        f"The largest root is {p.roots[-1]}.",
        p.program("max(roots)"),
    )


def _all(pick: Pick, degree: int) -> Draft:
    p = _Factored(pick, degree)
    answer = rf"\{{{', '.join(map(answer_text, p.roots))}\}}"
    return Draft(
        (f"Find all roots of {p.text}.", f"Find all real numbers x for which {p.text} = 0."),
        answer,
        p.steps,
        f"The set of roots is ${answer}$.",
        p.program("set(roots)"),
    )


def _absolute_sum(pick: Pick, degree: int) -> Draft:
    p = _Factored(pick, degree)
    total = sum(map(abs, p.roots))
    return Draft(
        (
            f"What is the sum of the absolute values of the roots of {p.text}?",
            f"Add up the absolute values of all real numbers x for which {p.text} = 0.",
        ),
        total,
        [*p.steps, f"{' + '.join(str(abs(root)) for root in p.roots)} = {total}"],
        f"The sum of the absolute values is {total}.",
        p.program("sum(map(abs, roots))"),
    )


def _missing(pick: Pick, degree: int) -> Draft:
    p = _Factored(pick, degree)
    root = int(pick.choice([root for root in p.roots if root.denominator == 1]))
    hidden = pick.integer(0, degree - 1)
    k, known = p.polynomial[hidden], list(p.polynomial)
    known[hidden] = 0
    terms = [(1, f"k{power(i)}") if i == hidden else (c, power(i)) for i, c in enumerate(known)]
    text = linear(reversed(terms))
    return Draft(
        (
            f"For which k is {root} a root of {text}?",
            f"Given that x = {root} satisfies {text} = 0, find k.",
        ),
        k,
        [
            f"Put x = {root} into the polynomial.",
            f"{linear([(root**hidden, 'k'), (value_at(known, root), '')])} = 0",
        ],
        f"The value of k is {k}.",
        f"x = {root}\nprint(-({in_python(known)}) // {operand(root)}**{hidden})",
    )


_KINDS: Kinds = {
    "largest root": _largest,
    "all roots": _all,
    "absolute sum": _absolute_sum,
    "missing coefficient": _missing,
}
