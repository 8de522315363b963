"""Whether two expressions have one value."""

import hashlib
import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import NamedTuple, cast

from ...errors import InputError
from ..parsing import tree
from ..parsing.evaluation import COUNTING_FUNCTIONS, Evaluated, Undefined, afford, bits, evaluate
from ..parsing.limits import Effort, TooLarge
from ..parsing.numerals import is_whole, to_fraction
from ..parsing.tree import Node

Point = dict[str, Fraction]

_POINTS = 16
_WHOLE_POINTS = 36
_SIZES = (1, 4, 40, 10**6, 1, 4, 40, 10**6)
# Which of each four variables are negative, at each point.
_SIGNS = (0,) * 8 + (0b1111, 0b0101, 0b1010, 0b0011, 0b1100, 0b0110, 0b1111, 0b1111)
_DENOMINATOR = 1009
_COUNTERS = frozenset("dijklmnpqrKLMN")

# A rounded decimal needs this many significant digits, and this many places.
_MIN_DIGITS = 3
_MIN_PLACES = 2
# A value that fits in this many decimal places has to be given in full.
_SHORT_PLACES = 5
# A decimal of this length is a printed float, which may be off by so much in its last place.
_FLOAT_DIGITS = range(16, 18)
_FLOAT_NOISE = 50


class Tolerance(NamedTuple):
    """The error that is still correct: a share of the reference or an amount, whichever is more."""

    relative: Decimal
    absolute: Decimal


def checked_tolerance(relative: object, absolute: object) -> Tolerance | None:
    """A user's two tolerances as one, or None where the rounding rule applies."""
    if relative is None and absolute is None:
        return None
    hints = "a relative error, such as 1e-3", "an amount, such as 0.01"
    for given, hint in zip((relative, absolute), hints, strict=True):
        if given is not None and not (isinstance(given, Real) and 0 <= float(given) < math.inf):
            raise InputError(f"the tolerance cannot be {given!r:.40}. Give {hint}.")
    return Tolerance(*(Decimal(str(float(cast(Real, n or 0)))) for n in (relative, absolute)))


class Scalars:
    """Compares expressions, within the limit on the steps of one comparison.

    Args:
        tolerance: It replaces the rounding rule.
        rounded_answer: Whether the answer may be a rounding of the reference.
    """

    def __init__(self, tolerance: Tolerance | None, rounded_answer: bool = True) -> None:
        self.effort = Effort()
        self.tolerance = tolerance
        self.rounded_answer = rounded_answer

    def match(self, answer: Node, reference: Node) -> bool:
        """Whether they are equal, or as near as the tolerance or the rounding rule allows."""
        return self.equal(answer, reference) or self._near(answer, reference)

    def equal(self, a: Node, b: Node) -> bool:
        parts = list(tree.walk(a, b))
        self.effort.spend(len(parts))
        if _sorted(a) == _sorted(b):
            return True
        if tree.LOG_BASE in parts:
            changes = [{tree.LOG_BASE: base} for base in (tree.number(10), tree.E)]
            return any(self.equal(tree.replace(a, to), tree.replace(b, to)) for to in changes)
        if tree.variables(a, b):
            return self._equal_everywhere(a, b)
        try:
            return evaluate(tree.difference(a, b), self.effort).is_zero
        except Undefined:
            return False
        except TooLarge:
            # 2^(2^100) cannot be computed, but it is 2^(4^50).
            same_shape = (a.kind, a.text, len(a.args)) == (b.kind, b.text, len(b.args))
            return same_shape and all(map(self.equal, a.args, b.args))

    def value(self, node: Node, point: Point | None = None) -> Evaluated | None:
        try:
            return evaluate(node, self.effort, point)
        except (Undefined, TooLarge):
            return None

    def real(self, node: Node, point: Point | None = None) -> Fraction | None:
        value = self.value(node, point)
        return None if value is None or value.imaginary else value.real

    def _equal_everywhere(self, a: Node, b: Node) -> bool:
        parts = list(tree.walk(a, b))
        # ln(ab) is ln(a) + ln(b) wherever both are real, but ln|x| is meant to differ from ln(x).
        real_only = tree.IMAGINARY not in parts and all(part.text != "abs" for part in parts)
        agreed = 0
        for point in points(a, b):
            gap = self.value(tree.difference(a, b), point)
            if gap is None:
                continue
            if gap.is_zero:
                agreed += 1
            elif gap.exact or not real_only or self._all_real(a, b, point):
                return False
        return agreed >= _POINTS // 4

    def _all_real(self, a: Node, b: Node, point: Point) -> bool:
        risky = (part for part in tree.walk(a, b) if part.kind in ("power", "function"))
        return all(self.real(part, point) is not None for part in risky)

    def factor(self, a: Node, b: Node) -> Fraction | None:
        """The real constant, not zero, that `b` is multiplied by to give `a`, if there is one."""
        ratio = tree.quotient(a, b)
        for point in points(a, b):
            if constant := self.real(ratio, point):
                left, right = tree.product(a, fixed(b, point)), tree.product(b, fixed(a, point))
                return constant if self.equal(left, right) else None
        return None

    def _near(self, answer: Node, reference: Node) -> bool:
        written = tree.written_decimal(answer), tree.written_decimal(reference)
        if written == (None, None) if self.tolerance is None else not any(self.tolerance):
            return False
        ours, theirs = self.value(answer), self.value(reference)
        if ours is None or theirs is None:
            return False
        afford(max(bits(ours.real), bits(theirs.real)), self.effort, reduced=True)
        if self.tolerance is not None:
            real, imaginary = ours.real - theirs.real, ours.imaginary - theirs.imaginary
            relative, absolute = map(Fraction, self.tolerance)
            if not ours.imaginary and not theirs.imaginary:
                return abs(real) <= max(relative * abs(theirs.real), absolute)
            size = theirs.real**2 + theirs.imaginary**2
            return real**2 + imaginary**2 <= max(relative**2 * size, absolute**2)
        if ours.imaginary or theirs.imaginary:
            return False
        return self._rounds(*written, self._snapped(answer, ours), self._snapped(reference, theirs))

    def _snapped(self, node: Node, value: Evaluated) -> Fraction:
        """The real `value`, made exact if it is a short decimal in disguise, as log_2(8) is."""
        short = round(value.real, _SHORT_PLACES)
        return short if not value.exact and self.equal(node, as_node(short)) else value.real

    def _rounds(
        self, answer: Decimal | None, reference: Decimal | None, ours: Fraction, theirs: Fraction
    ) -> bool:
        if theirs.denominator == 1:
            return False
        if reference is not None and not is_whole(reference):
            if answer is not None and _places(answer) == _places(reference):
                return False
            # The zero of 18.90 does not show that it was rounded, but it has to be right.
            forms = (reference, _without_trailing_zeros(reference))
            if all(_stands_for(form, ours) for form in forms):
                return True
        return self.rounded_answer and answer is not None and _stands_for(answer, theirs)


def as_node(value: Fraction) -> Node:
    top, bottom = (tree.number(str(Decimal(part))) for part in abs(value).as_integer_ratio())
    size = top if value.denominator == 1 else tree.quotient(top, bottom)
    return tree.negative(size) if value < 0 else size


def fixed(node: Node, point: Point) -> Node:
    """`node` with the numbers of `point` in the place of its variables."""
    return tree.replace(node, {tree.symbol(name): as_node(value) for name, value in point.items()})


def _sorted(node: Node) -> Node:
    """`node` with the terms of sums and the factors of products in one order."""
    parts = map(_sorted, node.args)
    commutes = node.kind in ("sum", "product")
    return node._replace(args=tuple(sorted(parts) if commutes else parts))


def points(*nodes: Node) -> Iterator[Point]:
    """Values for the variables: small and large, of each sign, and whole where they count.

    They come from a hash of the expressions, so they are the same on every run, yet no answer
    can be written to vanish on them.
    """
    names = sorted(tree.variables(*nodes))
    whole = _whole_variables(nodes, names)
    seed = hashlib.sha256(repr(sorted(nodes)).encode()).digest()
    for index in range(_WHOLE_POINTS if whole else _POINTS):
        # Points come in mirrored pairs, so that x > y and x < y are both tried.
        stream = hashlib.shake_256(seed + bytes([index // 2])).digest(4 * len(names))
        draws = [int.from_bytes(stream[at : at + 4]) for at in range(0, len(stream), 4)]
        yield {
            name: _whole(draw, index, place) if name in whole else _real(draw, index, place)
            for place, (name, draw) in enumerate(zip(names, draws, strict=True))
        }


def _whole(draw: int, index: int, place: int) -> Fraction:
    if index >= _WHOLE_POINTS - 6:
        return Fraction(31 + (draw >> index % 2) % 200)
    return Fraction(index + 1 if place == 0 else 1 + (draw >> 8 * (index % 2)) % 14)


def _real(draw: int, index: int, place: int) -> Fraction:
    size = _SIZES[index // 2 % len(_SIZES)] * _DENOMINATOR
    top = draw % (size - 1) + 1
    if index % 2:
        top = size - top
    negative = _SIGNS[index % _POINTS] >> place % 4 & 1
    return Fraction(-top if negative else top, _DENOMINATOR)


def _whole_variables(nodes: tuple[Node, ...], names: list[str]) -> frozenset[str]:
    whole: frozenset[str] = frozenset()
    for part in tree.walk(*nodes):
        if part.kind == "series":
            whole |= tree.variables(*part.args[1:3])
        elif part.kind == "function" and part.text in COUNTING_FUNCTIONS:
            whole |= tree.variables(part)
        elif part.kind == "function" and part.text in ("floor", "ceil"):
            whole |= _COUNTERS
        elif part.kind == "power" and part.args[0].kind == "negative":
            whole |= tree.variables(part.args[1])
    return whole.intersection(names)


def _places(written: Decimal) -> int:
    return -int(written.as_tuple().exponent)


def is_short(value: Fraction) -> bool:
    return not 10**_SHORT_PLACES % value.denominator


def last_place(written: Decimal) -> Fraction:
    return Fraction(10) ** -_places(written)


def _without_trailing_zeros(written: Decimal) -> Decimal:
    sign, digits, _ = written.as_tuple()
    kept = len(bytes(digits).rstrip(b"\0")) or 1
    return Decimal((sign, digits[:kept], len(digits) - kept - _places(written)))


def _stands_for(written: Decimal, value: Fraction) -> bool:
    """Whether the decimal `written` is an acceptable rounding of `value`."""
    digits = len(written.as_tuple().digits)
    if is_whole(written) or digits < _MIN_DIGITS or _places(written) < _MIN_PLACES:
        return False
    error = abs(to_fraction(written) - value) / last_place(written)
    if digits in _FLOAT_DIGITS and _places(written) > _SHORT_PLACES:
        # A binary float printed in full, such as 3244047.0999999996, ends in noise.
        return error <= _FLOAT_NOISE
    return error <= Fraction(1, 2) and not is_short(value)
