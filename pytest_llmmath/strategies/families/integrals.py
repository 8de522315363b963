"""Definite integrals with exact values."""

from fractions import Fraction

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import Draft, Kinds, check_whole, of_kind
from ._notation import (
    added,
    derivative,
    drawn_polynomial,
    in_python,
    linear,
    multiplied,
    operand,
    power,
    shown,
    signed,
    value_at,
)

_IMPORT = 'from sympy import exp, integrate, symbols\nx = symbols("x")\n'


@family(knob="degree", levels=range(1, 11))
def integrals(pick: Pick, degree: int = 2, kind: str | None = None) -> Problem:
    """A definite integral: of a polynomial, of a product, by substitution or by parts.

    Args:
        degree: The degree of the polynomial involved, 1 to 20.
        kind: `polynomial`, `product`, `substitution` or `by parts`; any if unset.
    """
    check_whole("degree", degree, 1, 20)
    return of_kind(pick, _KINDS, kind, degree=degree)


def _limits(pick: Pick, reach: int) -> tuple[int, int]:
    low = signed(pick, reach, least=0)
    return low, low + pick.integer(1, reach + 1)


def _integral(
    text: str, code: str, limits: tuple[int, int], answer: Fraction | str, steps: list[str]
) -> Draft:
    a, b = limits
    return Draft(
        (
            f"What is the exact value of the integral of {text} from x = {a} to x = {b}?",
            f"Integrate {text} over the interval [{a}, {b}]. Give the exact value.",
        ),
        answer,
        steps,
        f"The integral is ${answer}$.",
        f"{_IMPORT}print(integrate({code}, (x, {a}, {b})))",
    )


def _term_by_term(p: list[int], limits: tuple[int, int]) -> tuple[Fraction, list[str]]:
    terms = [(Fraction(c, n), n) for n, c in enumerate(p, 1)]
    low, high = (sum((c * x**n for c, n in terms), Fraction()) for x in limits)
    primitive = linear(
        (c.numerator, power(n) if c.denominator == 1 else f"{power(n)}/{c.denominator}")
        for c, n in reversed(terms)
    )
    return high - low, [
        f"An antiderivative is F(x) = {primitive}.",
        f"F({limits[1]}) - F({limits[0]}) = {high} - {operand(low)} = {high - low}",
    ]


def _polynomial(pick: Pick, degree: int) -> Draft:
    p, limits = drawn_polynomial(pick, degree), _limits(pick, 3)
    return _integral(shown(p), in_python(p), limits, *_term_by_term(p, limits))


def _product(pick: Pick, degree: int) -> Draft:
    p, q, limits = drawn_polynomial(pick, degree), drawn_polynomial(pick, 1), _limits(pick, 2)
    expanded = multiplied(p, q)
    answer, steps = _term_by_term(expanded, limits)
    text, code = f"({shown(q)})({shown(p)})", f"({in_python(q)}) * ({in_python(p)})"
    return _integral(text, code, limits, answer, [f"Expand: {shown(expanded)}", *steps])


def _substitution(pick: Pick, degree: int) -> Draft:
    p, n, limits = drawn_polynomial(pick, degree), pick.integer(2, 3), _limits(pick, 1)
    k = pick.integer(2, 3)
    outer = [k * coefficient for coefficient in derivative(p)]
    low, high = (value_at(p, x) for x in limits)
    answer = Fraction(k * (high ** (n + 1) - low ** (n + 1)), n + 1)
    steps = [
        f"Let u = {shown(p)}. The integrand is {k}u^{n} times u', and u runs from {low} to {high}.",
        f"{k} × ({operand(high)}^{n + 1} - {operand(low)}^{n + 1})/{n + 1} = {answer}",
    ]
    factor = shown(outer) if degree == 1 else f"({shown(outer)})"
    text, code = f"{factor}({shown(p)})^{n}", f"({in_python(outer)}) * ({in_python(p)}) ** {n}"
    return _integral(text, code, limits, answer, steps)


def _by_parts(pick: Pick, degree: int) -> Draft:
    # Drawing the antiderivative q(x)e^x keeps the coefficients of the answer small.
    q, top = drawn_polynomial(pick, degree), pick.integer(1, 3)
    p = added(q, derivative(q))
    answer = linear([(value_at(q, top), "e" if top == 1 else f"e^{{{top}}}"), (-q[0], "")])
    steps = [
        f"Integrate by parts until the polynomial is gone: F(x) = ({shown(q)})e^x.",
        f"F({top}) = {value_at(q, top)} × e^{top} and F(0) = {q[0]}.",
    ]
    return _integral(f"({shown(p)})e^x", f"({in_python(p)}) * exp(x)", (0, top), answer, steps)


_KINDS: Kinds = {
    "polynomial": _polynomial,
    "product": _product,
    "substitution": _substitution,
    "by parts": _by_parts,
}
