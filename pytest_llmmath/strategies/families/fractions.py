"""Exact work with fractions."""

import operator
from fractions import Fraction

from ...problems import Problem
from ...problems.sampling import Pick, family
from .._words import PEOPLE
from . import IMPORT_FRACTION, Draft, Kinds, check_whole, of_kind

_OPERATIONS = {"+": operator.add, "-": operator.sub, "×": operator.mul, "÷": operator.truediv}
_EXACTLY = "Give the exact value, in lowest terms."


@family(knob="terms", levels=range(2, 13))
def fractions(pick: Pick, terms: int = 3, kind: str | None = None) -> Problem:
    """A calculation with fractions, whose answer is an exact fraction.

    Args:
        terms: The number of fractions, 2 to 50.
        kind: `sum`, `four operations`, `continued` or `what is left`; any if unset.
    """
    check_whole("terms", terms, 2, 50)
    return of_kind(pick, _KINDS, kind, terms=terms)


def _proper(pick: Pick) -> Fraction:
    denominator = pick.integer(2, 15)
    return Fraction(pick.integer(1, denominator - 1), denominator)


def _python(number: Fraction) -> str:
    return f"Fraction({number.numerator}, {number.denominator})"


def _evaluation(text: str, value: Fraction, steps: list[str], code: str) -> Draft:
    return Draft(
        (f"Calculate {text}. {_EXACTLY}", f"What is {text}? {_EXACTLY}"),
        value,
        steps,
        f"The value is {value}.",
        f"{IMPORT_FRACTION}{code}\nprint(value)",
    )


def _chain(pick: Pick, terms: int, signs: str) -> Draft:
    value = _proper(pick)
    text, steps, code, last = str(value), [], [f"value = {_python(value)}"], ""
    for _ in range(terms - 1):
        sign, term = pick.choice(signs), _proper(pick)
        result = _OPERATIONS[sign](value, term)
        if sign in "×÷":
            text = text if last in ("×", "÷") else f"({text})"
            text += f" {sign} ({term})"
            steps.append(f"({value}) {sign} ({term}) = {result}")
        else:
            text += f" {sign} {term}"
            steps.append(f"{value} {sign} {term} = {result}")
        code.append(f"value {sign.replace('×', '*').replace('÷', '/')}= {_python(term)}")
        value, last = result, sign
    return _evaluation(text, value, steps, "\n".join(code))


def _continued(pick: Pick, terms: int) -> Draft:
    innermost = pick.integer(2, 9)
    value, text = Fraction(innermost), ""
    steps, code = [], [f"value = Fraction({innermost})"]
    for _ in range(terms):
        whole, top = pick.integer(1, 9), pick.integer(1, 5)
        text = f"{whole} + {top}/({text})" if text else f"{whole} + {top}/{innermost}"
        below = value if value.denominator == 1 else f"({value})"
        value = whole + top / value
        steps.append(f"{whole} + {top}/{below} = {value}")
        code.append(f"value = {whole} + {top} / value")
    return _evaluation(text, value, steps, "\n".join(code))


def _what_is_left(pick: Pick, terms: int) -> Draft:
    shares, person = [_proper(pick) for _ in range(terms)], pick.choice(PEOPLE)
    left, steps = Fraction(1), []
    for share in shares:
        steps.append(f"{left} × (1 - {share}) = {left * (1 - share)}")
        left *= 1 - share
    later = "".join(f", then {share} of what remains" for share in shares[1:])
    name, his = person.name, person.possessive
    return Draft(
        (
            f"{name} spends {shares[0]} of {his} savings{later}. "
            f"What fraction of the savings is left? {_EXACTLY}",
            f"{name} pours out {shares[0]} of a full tank{later}. "
            f"What fraction of a full tank is left? {_EXACTLY}",
        ),
        left,
        steps,
        f"The fraction left is {left}.",
        f"{IMPORT_FRACTION}print({' * '.join(f'(1 - {_python(share)})' for share in shares)})",
        people=[person],
    )


_KINDS: Kinds = {
    "sum": lambda pick, terms: _chain(pick, terms, "+-"),
    "four operations": lambda pick, terms: _chain(pick, terms, "+-×÷"),
    "continued": _continued,
    "what is left": _what_is_left,
}
