"""Compare two amounts, either of which may have a unit or be a percentage."""

from decimal import Decimal
from fractions import Fraction

from ..parsing import tree
from ..parsing.tree import Node, split
from ..parsing.units import (
    DEGREE,
    PERCENT,
    RADIAN,
    SECOND,
    Unit,
    contradict,
    conversion,
    is_money,
    read_unit,
)
from ..patterns import regex
from ..question import Question
from .scalars import Scalars, as_node

_PER = regex(r" (?:per|/) .*")


def same_amount(answer: Node, reference: Node, scalars: Scalars, question: Question) -> bool:
    (ours, our_words), (theirs, their_words) = split(answer), split(reference)
    if not tree.is_scalar(ours) or not tree.is_scalar(theirs):
        return False
    if contradict(our_words, their_words):
        return False
    our_unit, their_unit = read_unit(our_words), read_unit(their_words)
    if is_money(our_unit) != is_money(their_unit):
        # "$18 per hour" answers "$18".
        our_unit, their_unit = (read_unit(_PER.sub("", text)) for text in (our_words, their_words))
    if not our_unit and not their_unit and not _may_be_same_thing(our_words, their_words):
        return False
    if our_unit == their_unit:
        return scalars.match(ours, theirs)
    if our_unit == DEGREE and _in_radians(theirs, their_unit):
        return scalars.match(Node("degrees", (ours,)), theirs)
    if their_unit == DEGREE and _in_radians(ours, our_unit):
        return scalars.match(ours, Node("degrees", (theirs,)))
    if our_unit and their_unit:
        factor = conversion(our_unit, their_unit)
        factors = [factor] if factor else []
    elif their_unit:
        factors = [Fraction(100)] if their_unit == PERCENT else []
        if their_unit != PERCENT or question.wants_percent or not _is_share(ours, scalars):
            factors.append(Fraction(1))
    else:
        assert our_unit
        factors = _factors_to_bare(our_unit, theirs, scalars, question)
    return any(_match_scaled(ours, factor, theirs, scalars) for factor in factors)


def _in_radians(amount: Node, unit: Unit | None) -> bool:
    return unit == RADIAN or (unit is None and tree.PI in tree.walk(amount))


def _factors_to_bare(
    unit: Unit, reference: Node, scalars: Scalars, question: Question
) -> list[Fraction]:
    """What an amount in `unit` may be multiplied by, to meet a reference that has no unit."""
    if unit.dimension != PERCENT.dimension:
        if asked := question.unit and conversion(unit, question.unit):
            return [asked]
        given = {factor for other in question.units if (factor := conversion(unit, other))}
        if len(given) != 1:
            return [Fraction(1)]
        # "How long?" is often put in minutes and answered in hours, without saying so.
        return [*given, Fraction(1)] if unit.dimension == SECOND.dimension else [*given]
    if question.wants_percent:
        return [unit.size]
    if question.rules_out_percent or _is_share(reference, scalars):
        return [unit.size / 100]
    return [unit.size, unit.size / 100]


def _is_share(amount: Node, scalars: Scalars) -> bool:
    """A bare 35 may be 35%, but a bare 0.5 is a half, and not 0.5%."""
    return -1 < (scalars.real(amount) or 0) < 1


def _may_be_same_thing(ours: str, theirs: str) -> bool:
    """Whether "red apples" and "apple" share a word, if both say what is counted."""
    first, second = ({word[:4].lower().rstrip("s") for word in s.split()} for s in (ours, theirs))
    return not first or not second or bool(first & second)


def _match_scaled(ours: Node, factor: Fraction, theirs: Node, scalars: Scalars) -> bool:
    if factor == 1:
        return scalars.match(ours, theirs)
    # Only a side that is left as written can count as rounded, so each has its turn.
    return scalars.match(_scaled(ours, factor), theirs) or (
        scalars.real(theirs) is not None
        and tree.written_decimal(theirs) is None
        and scalars.match(ours, _scaled(theirs, 1 / factor))
    )


def _scaled(amount: Node, factor: Fraction) -> Node:
    """`amount` times `factor`. A power of ten only moves the point: 33.3% keeps three digits."""
    shift = len(str(factor.numerator)) - len(str(factor.denominator))
    if amount.kind == "negative":
        return tree.negative(_scaled(amount.args[0], factor))
    if amount.kind == "number" and factor == Fraction(10) ** shift:
        sign, digits, exponent = Decimal(amount.text).as_tuple()
        return tree.number(str(Decimal((sign, digits, int(exponent) + shift))))
    return tree.product(amount, as_node(factor))
