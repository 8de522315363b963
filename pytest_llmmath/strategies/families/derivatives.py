"""Derivatives by the power, product, quotient and chain rules."""

from fractions import Fraction

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import Draft, Kinds, check_edition, check_whole, of_kind, unguessable
from ._notation import (
    added,
    derivative,
    drawn_polynomial,
    in_python,
    linear,
    operand,
    shown,
    signed,
    value_at,
)

_IMPORT = 'from sympy import diff, exp, symbols\nx = symbols("x")\n'


@family(knob="degree", levels=range(1, 11))
def derivatives(pick: Pick, degree: int = 3, kind: str | None = None, edition: int = 2) -> Problem:
    """A derivative at a point, or as a function.

    Args:
        degree: The degree of the polynomials involved, 1 to 20.
        kind: `polynomial`, `product`, `quotient`, `chain` or `exponential`; any if unset.
        edition: Always 2. The first edition could be guessed.
    """
    check_whole("degree", degree, 1, 20)
    check_edition(edition)
    return unguessable(pick, of_kind(pick, _KINDS, kind, degree=degree))


def _at_point(text: str, code: str, x: int, answer: int | Fraction, steps: list[str]) -> Draft:
    return Draft(
        (
            f"Let f(x) = {text}. What is the exact value of f'({x})?",
            f"Find the exact slope of the tangent to y = {text} at x = {x}.",
        ),
        answer,
        steps,
        f"The derivative there is {answer}.",
        f"{_IMPORT}print(diff({code}, x).subs(x, {x}))",
    )


def _part(name: str, polynomial: list[int], x: int) -> tuple[int, int, str]:
    """A polynomial's value and slope at `x`, and the step that finds them."""
    slope = derivative(polynomial)
    value, rate = value_at(polynomial, x), value_at(slope, x)
    step = (
        f"Let {name} = {shown(polynomial)}, so {name}' = {shown(slope)}. "
        f"At x = {x}, {name} = {value} and {name}' = {rate}."
    )
    return value, rate, step


def _polynomial(pick: Pick, degree: int) -> Draft:
    # A line's slope could be read off the question.
    p, x = drawn_polynomial(pick, max(degree, 2)), signed(pick, 4)
    steps = [f"By the power rule, the derivative is {shown(derivative(p))}. Put x = {x} into it."]
    return _at_point(shown(p), in_python(p), x, value_at(derivative(p), x), steps)


def _product(pick: Pick, degree: int) -> Draft:
    p, q, x = drawn_polynomial(pick, degree), drawn_polynomial(pick, degree), signed(pick, 3)
    (u, du, first), (v, dv, second) = _part("u", p, x), _part("v", q, x)
    answer = du * v + u * dv
    rule = f"u'v + uv' = {du} × {operand(v)} + {operand(u)} × {operand(dv)} = {answer}"
    text, code = f"({shown(p)})({shown(q)})", f"({in_python(p)}) * ({in_python(q)})"
    return _at_point(text, code, x, answer, [first, second, rule])


def _quotient(pick: Pick, degree: int) -> Draft:
    p, q, x = drawn_polynomial(pick, degree), drawn_polynomial(pick, degree), signed(pick, 3)
    if value_at(q, x) == 0:  # a pole
        q[0] = -q[0]
    (u, du, first), (v, dv, second) = _part("u", p, x), _part("v", q, x)
    answer = Fraction(du * v - u * dv, v * v)
    rule = f"(u'v - uv')/v^2 = {du * v - u * dv}/{v * v}"
    text, code = f"({shown(p)})/({shown(q)})", f"({in_python(p)}) / ({in_python(q)})"
    return _at_point(text, code, x, answer, [first, second, rule])


def _chain(pick: Pick, degree: int) -> Draft:
    p, n, x = drawn_polynomial(pick, degree), pick.integer(2, 4), signed(pick, 2)
    u, du, first = _part("u", p, x)
    answer = n * u ** (n - 1) * du
    rule = f"By the chain rule, {n} × {operand(u)}^{n - 1} × {operand(du)} = {answer}"
    return _at_point(f"({shown(p)})^{n}", f"({in_python(p)}) ** {n}", x, answer, [first, rule])


def _exponential(pick: Pick, degree: int) -> Draft:
    p, k = drawn_polynomial(pick, degree), signed(pick, 4)
    exponent, result = linear([(k, "x")]), added(derivative(p), p, k)
    factor = linear([(1, "u'"), (k, "u")])
    text = f"({shown(p)})e^({exponent})"
    answer = f"({shown(result, 'x^{{{}}}')})e^{{{exponent}}}"
    return Draft(
        (f"Let f(x) = {text}. What is f'(x)?", f"Differentiate {text} with respect to x."),
        answer,
        [
            f"Let u = {shown(p)}, so u' = {shown(derivative(p))}.",
            f"By the product rule, the derivative is ({factor})e^({exponent}).",
        ],
        f"The derivative is ${answer}$.",
        f"{_IMPORT}print(diff(({in_python(p)}) * exp({k} * x), x))",
    )


_KINDS: Kinds = {
    "polynomial": _polynomial,
    "product": _product,
    "quotient": _quotient,
    "chain": _chain,
    "exponential": _exponential,
}
