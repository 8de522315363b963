"""Decide whether two answers are the same.

`texts` chooses how to read each, `matching` compares their trees, and `scalars` the expressions at
the leaves. `forms` says when an equal value is not yet the answer.
"""

from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction

from ..languages import has_decimal_comma, local_readings, spelled_number
from ..parsing.limits import Exhausted, TooLarge
from ..parsing.numerals import is_whole, plain_decimal
from ..parsing.reading import read
from ..parsing.tree import split
from ..patterns import regex
from ..question import Question
from .scalars import Scalars, Tolerance, as_node, checked_tolerance
from .statements import statement
from .texts import Match, matches

_SAME, _DIFFERENT = Match(True), Match(False)
_ZERO = Decimal(0)
_SEPARATOR = regex(r"\d(?:[.,]|\{[.,]\})\d")
_GROUPS_OF_THOUSANDS = regex(r"\d{1,3}(?:,\d{3}){2,}")
_MAY_BE_LOCAL = regex(r"\.|,\d\d?(?!\d)")
_DECIMAL_COMMA = regex(r"-?(?:0,\d++|\d++,(?:\d\d?|\d{4,}))(?![\d,.])")


def equivalent(
    predicted: str,
    reference: str,
    *,
    question: str = "",
    tolerance: float | None = None,
    abs_tolerance: float | None = None,
) -> bool:
    """Whether `predicted` is the answer `reference`.

    Args:
        question: Settles what the two answers leave open, such as the unit that was asked for.
        tolerance: The relative error allowed in each number, in place of the rounding rule.
            With 0, only equal values match.
        abs_tolerance: The absolute error allowed. Given both, a number may be within either.
    """
    allowed = checked_tolerance(tolerance, abs_tolerance)
    return compare(predicted, reference, Question(question), allowed, graded=bool(question)).equal


def compare(
    predicted: str,
    reference: str,
    question: Question,
    tolerance: Tolerance | None,
    around: str = "",
    *,
    graded: bool = True,
) -> Match:
    """`equivalent`, with any doubt. The text `around` the answer tells its language.

    An answer that is `graded` has to be worked out. Otherwise 3 + 4 is as good as 7.
    """
    predicted, reference = predicted.strip(), reference.strip()
    if predicted == reference:
        return _SAME if predicted else _DIFFERENT
    if not tolerance and predicted.isdecimal() and reference.isdecimal():
        return Match(Decimal(predicted) == Decimal(reference))
    found = (
        _as_decimals(reading, reference, question.text, tolerance)
        or matches(reading, reference, question, tolerance, graded)
        for reading in _readings(predicted, reference, question.text, around)
    )
    return max(found, key=lambda match: match.equal)


def _readings(predicted: str, reference: str, question: str, around: str) -> list[str]:
    if _GROUPS_OF_THOUSANDS.fullmatch(predicted):
        return [predicted]
    if not _SEPARATOR.search(predicted):
        # The Spanish for 11 is also an English word.
        is_worded = predicted[:3].isalpha() and (predicted != "once" or has_decimal_comma(around))
        figures = spelled_number(predicted) if is_worded else None
        return [predicted, figures] if figures else [predicted]
    is_local = _MAY_BE_LOCAL.search(predicted) and has_decimal_comma(around)
    if is_local or has_decimal_comma(question):
        return local_readings(predicted)
    # In any language, 3,7 for 3.7 is a decimal and no list.
    is_decimal = _DECIMAL_COMMA.match(predicted) and not is_whole(plain_decimal(reference) or _ZERO)
    return [predicted, predicted.replace(",", ".", 1)] if is_decimal else [predicted]


def _as_decimals(
    predicted: str, reference: str, question: str, tolerance: Tolerance | None
) -> Match | None:
    """The verdict on two plain numbers, of any length, where it needs no parser."""
    ours, theirs = plain_decimal(predicted), plain_decimal(reference)
    if ours is None or theirs is None or ("=" in predicted and "=" in reference):
        return None
    if ours == theirs:
        return _SAME
    if tolerance:
        # A context of our own, since the thread's may have been set to few digits, or to trap.
        context = Context(prec=200, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
        allowed = max(context.multiply(tolerance.relative, theirs.copy_abs()), tolerance.absolute)
        return Match(context.subtract(ours, theirs).copy_abs() <= allowed)
    may_be_cents = "$" in predicted and "cent" in question
    return _DIFFERENT if is_whole(theirs) and not may_be_cents else None


def same_answer(a: str, b: str) -> bool:
    """Whether two answers count as one vote. Symmetric, with no allowance for rounding."""
    return equivalent(a, b, tolerance=0) and equivalent(b, a, tolerance=0)


def whole_number(text: str) -> int | None:
    """The integer that an answer such as ``2^{10}`` or ``x = \\sqrt{16}`` comes to, or None."""
    scalars = Scalars(tolerance=None)
    try:
        amount, _ = split(statement(read(text).node, scalars).values[0])
        value = scalars.value(amount)
        if value is None or value.imaginary:
            return None
        nearest = round(value.real)
        if value.exact:
            return nearest if nearest == value.real else None
        return nearest if scalars.equal(amount, as_node(Fraction(nearest))) else None
    except (TooLarge, Exhausted):
        return None
