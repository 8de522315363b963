"""The value of an expression: exact while it is rational, and otherwise to many digits.

The precision follows the expression. It is several times the size of the largest number met on
the way, so that neither ``sqrt(10^200 + 1) - 10^100`` nor ``e^-500`` is taken for zero.
"""

import hashlib
import math
import os
import threading
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from . import tree
from .limits import MAX_BITS, MAX_PRECISION, Effort, TooLarge
from .numerals import to_fraction
from .tree import Node

_SPARE_BITS = 320
_BITS_PER_BIT = 6
_FIRST_PRECISION = 512
# Far from zero, e^x alone could take all the steps, and other points will do as well.
_FAR = 20
_FAR_PRECISION = 3_072
COUNTING_FUNCTIONS = ("factorial", "double factorial", "binomial", "gcd", "lcm")
_RECIPROCALS = {"sec": "cos", "csc": "sin"}
_RATIOS = {"tan": ("sin", "cos"), "cot": ("cos", "sin"), "tanh": ("sinh", "cosh")}

# mpmath keeps its precision in a context, and its constants in caches that have no lock.
_LOCK = threading.Lock()
if hasattr(os, "register_at_fork"):  # a child would otherwise inherit it held, and wait for ever
    os.register_at_fork(
        before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release
    )


class Evaluated(NamedTuple):
    real: Fraction
    imaginary: Fraction
    exact: bool

    @property
    def is_zero(self) -> bool:
        return not self.real and not self.imaginary


class Undefined(Exception):
    """The expression has no value, as with a division by zero."""


class _NotRational(Exception):
    """Exact arithmetic is not enough."""


def evaluate(node: Node, effort: Effort, point: Mapping[str, Fraction] | None = None) -> Evaluated:
    """The value of `node`, with its variables at `point`.

    Raises:
        Undefined: It has none.
        TooLarge: It cannot be had within the limits.
    """
    try:
        return Evaluated(_Evaluator(effort, point or {}, None).value(node), Fraction(0), exact=True)
    except _NotRational:
        pass
    precision = _FIRST_PRECISION
    with _LOCK:
        context = _context()
        while True:
            context.prec = precision
            evaluator = _Evaluator(effort, point or {}, context)
            try:
                result = evaluator.inexact(evaluator.value(node))
            except Undefined:
                # A divisor may only have looked like zero for want of digits.
                if evaluator.precision_needed <= precision:
                    raise
            else:
                if evaluator.precision_needed <= precision:
                    return Evaluated(_fraction(result.real), _fraction(result.imag), exact=False)
            precision = min(max(evaluator.precision_needed, 2 * precision), MAX_PRECISION)


@cache
def _context() -> Any:
    from mpmath import MPContext

    return MPContext()


def _fraction(real: Any) -> Fraction:
    sign, mantissa, exponent, _ = real._mpf_
    return int(-mantissa if sign else mantissa) * Fraction(2) ** int(exponent)


class _Evaluator:
    """One pass over a tree. A value is a Fraction, or a number of the mpmath context."""

    def __init__(self, effort: Effort, point: Mapping[str, Fraction], context: Any) -> None:
        self.effort = effort
        self.point = dict(point)
        self._mp = context
        self._span = 0
        self._weight = 0 if context is None else (context.prec // 1024) ** 2
        far = any(abs(value) > _FAR for value in point.values())
        self._max_span = ((_FAR_PRECISION if far else MAX_PRECISION) - _SPARE_BITS) // _BITS_PER_BIT

    @property
    def mp(self) -> Any:
        if self._mp is None:
            raise _NotRational
        return self._mp

    @property
    def precision_needed(self) -> int:
        return _SPARE_BITS + _BITS_PER_BIT * self._span

    def _note(self, size: int) -> None:
        if size > self._max_span:
            raise TooLarge("a value that is not rational has too many digits")
        self._span = max(self._span, size)

    def inexact(self, value: Any) -> Any:
        if not isinstance(value, Fraction):
            return value
        mp = self.mp
        self._note(bits(value))
        return mp.mpf(value.numerator) / value.denominator

    def _settled(self, value: Any, *sources: Any) -> Any:
        """`value` without the parts that are only the rounding error of `sources`."""
        mp = self.mp
        if not mp.isfinite(value):
            raise Undefined
        noise = max(mp.mag(source) for source in (value, *sources)) - 3 * mp.prec // 4
        real, imaginary = (
            part if mp.mag(part) > noise else mp.zero for part in (value.real, value.imag)
        )
        for part in filter(None, (real, imaginary)):
            self._note(abs(mp.mag(part)))
        if imaginary:
            return mp.mpc(real, imaginary)
        return real if real else Fraction(0)

    def value(self, node: Node) -> Any:
        self.effort.spend()
        if node.kind == "series":
            return self._series(node)
        values = [self.value(part) for part in node.args]
        match node.kind:
            case "number":
                written = Decimal(node.text)
                afford(
                    3 * (len(node.text) + abs(written.adjusted())),
                    self.effort,
                    reduced="." in node.text,
                )
                return to_fraction(written)
            case "symbol" if node.text in self.point:
                return self.point[node.text]
            case "constant" if node != tree.INFINITY:
                return self._constant(node)
            case "negative":
                return -values[0]
            case "inverse":
                return self._divide(Fraction(1), values[0])
            case "sum" | "product":
                return self._fold(node.kind, values)
            case "degrees":
                return self._fold("product", [values[0], Fraction(1, 180), +self.mp.pi])
            case "power":
                return self._power(*values)
            case "function":
                return self._function(node.text, values)
            case "call":
                return self._unknown_function(node.text, values)
        raise Undefined

    def _constant(self, node: Node) -> Any:
        if node == tree.LOG_BASE:
            return Fraction(10)
        return +{tree.PI: self.mp.pi, tree.E: self.mp.e, tree.IMAGINARY: self.mp.j}[node]

    def _fold(self, kind: str, values: list[Any]) -> Any:
        total = values[0]
        for value in values[1:]:
            if isinstance(total, Fraction) and isinstance(value, Fraction):
                whole = total.denominator == value.denominator == 1
                sizes = bits(total), bits(value)
                size = max(sizes) if whole and kind == "sum" else sum(sizes)
                afford(size, self.effort, reduced=not whole)
                total = total + value if kind == "sum" else total * value
            else:
                self.effort.spend(12 + self._weight)
                a, b = self.inexact(total), self.inexact(value)
                total = self._settled(a + b, a, b) if kind == "sum" else self._settled(a * b)
        return total

    def _divide(self, top: Any, bottom: Any) -> Any:
        if not bottom:
            raise Undefined
        return self._fold("product", [top, 1 / bottom])

    def _power(self, base: Any, exponent: Any) -> Any:
        if isinstance(exponent, Fraction):
            result = (
                _exact_power(base, exponent, self.effort) if isinstance(base, Fraction) else None
            )
            if result is not None:
                return result
            if exponent.denominator % 2 and not base.imag and base < 0:
                # The cube root of -8 is -2 to anyone who writes one.
                size = self._power(-base, exponent)
                return -size if exponent.numerator % 2 else size
        if not base:
            if exponent.real <= 0:
                raise Undefined
            return base
        return self._elementary(
            "exp", self._fold("product", [exponent, self._elementary("ln", base)])
        )

    def _function(self, name: str, values: list[Any]) -> Any:
        if name in COUNTING_FUNCTIONS:
            return self._counting(name, values)
        if name in ("min", "max"):
            return (min if name == "min" else max)(values, key=self._real)
        if name == "log" and len(values) == 2:
            return self._divide(*(self._elementary("ln", value) for value in values))
        if len(values) != 1:
            raise Undefined
        value = values[0]
        if name in ("floor", "ceil"):
            whole = self._whole(value)
            rounder = math.floor if name == "floor" else math.ceil
            return Fraction(rounder(self._real(value)) if whole is None else whole)
        if name in ("abs", "Re", "Im"):
            part = abs(value) if name == "abs" else value.real if name == "Re" else value.imag
            return part or Fraction(0)
        if name == "lg":
            return self._function("log", [value, Fraction(10)])
        if name == "cbrt":
            return self._power(value, Fraction(1, 3))
        if name in _RECIPROCALS:
            return self._divide(Fraction(1), self._elementary(_RECIPROCALS[name], value))
        if name in _RATIOS:
            return self._divide(*(self._elementary(part, value) for part in _RATIOS[name]))
        return self._elementary(name.replace("arc", "a"), value)

    def _elementary(self, name: str, value: Any) -> Any:
        mp = self.mp
        self.effort.spend(60 + 40 * self._weight)
        x = self.inexact(value)
        growth = (
            x.real if name in ("exp", "sinh", "cosh") else x.imag if name in ("sin", "cos") else 0
        )
        if abs(growth) > self._max_span:
            raise TooLarge("a value that is not rational has too many digits")
        try:
            result = getattr(mp, name)(x)
        except ZeroDivisionError:
            raise Undefined from None
        # These have roots, such as sin(pi) and ln(1), where only rounding error is left.
        return self._settled(result, *([] if name == "exp" else [x if name != "ln" else mp.one]))

    def _real(self, value: Any) -> Fraction:
        if value.imag:
            raise Undefined
        return value if isinstance(value, Fraction) else _fraction(value.real)

    def _whole(self, value: Any) -> int | None:
        nearest = round(self._real(value))
        return None if self._fold("sum", [value, Fraction(-nearest)]) else nearest

    def _counting(self, name: str, values: list[Any]) -> Fraction:
        wholes = [whole for value in values if (whole := self._whole(value)) is not None]
        if len(wholes) != len(values) or not values:
            raise Undefined
        return Fraction(_count(name, wholes, self.effort))

    def _series(self, node: Node) -> Any:
        index, first, last, term = node.args
        start, stop = self._whole(self.value(first)), self._whole(self.value(last))
        if start is None or stop is None:
            raise Undefined
        if stop - start > 2_000:
            raise TooLarge("a series has too many terms")
        kind = "sum" if node.text == "sum" else "product"
        total = Fraction(kind == "product")
        for count in range(start, stop + 1):
            self.point[index.text] = Fraction(count)
            total = self._fold(kind, [total, self.value(term)])
        return total

    def _unknown_function(self, name: str, values: list[Any]) -> Any:
        """A stand-in for f: a function with no symmetry, and another for each name."""
        digest = hashlib.sha256(name.encode(errors="replace")).digest()
        total: Any = Fraction(int.from_bytes(digest[:3]) + 1, 65_537)
        for value in values:
            shifted = self._fold("sum", [value, total])
            cube = self._fold("product", [shifted, shifted, shifted])
            total = self._divide(self._fold("sum", [cube, Fraction(digest[3] + 2)]), shifted)
        return total


def bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def afford(size: int, effort: Effort, *, reduced: bool = False) -> None:
    """Pay for a result of `size` bits. Reducing a fraction is quadratic, and the dearest."""
    if size > MAX_BITS:
        raise TooLarge("a value has too many digits")
    effort.spend(1 + size * size // (2_000_000 if reduced else 20_000_000))


def _exact_power(base: Fraction, exponent: Fraction, effort: Effort) -> Fraction | None:
    """``base ** exponent``, or None if that is not rational."""
    if base == 0:
        if exponent <= 0:
            raise Undefined
        return base
    if exponent.denominator > 1:
        root = _root(base, exponent.denominator, effort)
        if root is None:
            return None
        base = root
    times = exponent.numerator
    if abs(base) == 1:
        return base if times % 2 else Fraction(1)
    if abs(times) > MAX_BITS:
        raise TooLarge("a value has too many digits")
    afford(int(math.log2(max(abs(base.numerator), base.denominator)) * abs(times)), effort)
    return base**times


def _root(value: Fraction, degree: int, effort: Effort) -> Fraction | None:
    if degree > 64 or (value < 0 and degree % 2 == 0):
        return None
    afford(bits(value), effort, reduced=True)
    top, bottom = (_whole_root(part, degree) for part in abs(value).as_integer_ratio())
    if top is None or bottom is None:
        return None
    return Fraction(-top if value < 0 else top, bottom)


def _whole_root(value: int, degree: int) -> int | None:
    if degree == 2:
        root = math.isqrt(value)
    elif value.bit_length() < 40 * degree:
        root = round(2 ** (math.log2(value) / degree))
    else:
        return None
    return root if root**degree == value else None


def _count(name: str, arguments: list[int], effort: Effort) -> int:
    """A factorial, a binomial coefficient, a gcd or an lcm."""
    if name in ("gcd", "lcm"):
        afford(sum(value.bit_length() for value in arguments), effort, reduced=True)
        return math.gcd(*arguments) if name == "gcd" else math.lcm(*arguments)
    n = arguments[0]
    if n < 0 or len(arguments) != 1 + (name == "binomial"):
        raise Undefined
    if name == "binomial":
        k = min(arguments[1], n - arguments[1])
        if k < 0:
            return 0
        afford(k * n.bit_length(), effort, reduced=True)
        return math.comb(n, k)
    afford(n * max(n.bit_length() - 1, 1), effort, reduced=name != "factorial")
    return math.factorial(n) if name == "factorial" else math.prod(range(n, 0, -2))
