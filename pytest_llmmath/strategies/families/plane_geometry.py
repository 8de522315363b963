"""Triangles, trapezoids and circles, built on Pythagorean triples so that lengths are whole."""

from fractions import Fraction
from math import gcd, lcm

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import Draft, Kinds, check_edition, check_whole, of_kind, unguessable
from ._notation import linear

_ISQRT = "from math import isqrt\n"


@family(knob="level", levels=range(1, 11))
def plane_geometry(
    pick: Pick, level: int = 2, kind: str | None = None, edition: int = 2
) -> Problem:
    """Lengths and areas of plane figures.

    Args:
        level: Sets the size of the lengths, 1 to 30.
        kind: `right triangle`, `chord`, `trapezoid`, `heron`, `similar` or `sector`; any if unset.
        edition: Always 2. The first edition could be guessed.
    """
    check_whole("level", level, 1, 30)
    check_edition(edition)
    return unguessable(pick, of_kind(pick, _KINDS, kind, level=level))


def _primitive(pick: Pick, level: int) -> tuple[int, int, int]:
    """Two legs, in either order, and their hypotenuse."""
    m = pick.integer(1 + level, 2 + 2 * level)
    n = pick.integer(1, m - 1)
    a, b = pick.shuffled((m * m - n * n, 2 * m * n))
    common = gcd(a, b)
    return a // common, b // common, (m * m + n * n) // common


def _triple(pick: Pick, level: int) -> tuple[int, int, int]:
    (a, b, c), scale = _primitive(pick, level), pick.integer(level, 4 * level + 2)
    return a * scale, b * scale, c * scale


class Heronian:
    """Two right triangles joined along a leg: a triangle with whole sides and a whole area."""

    def __init__(self, pick: Pick, level: int) -> None:
        (h, x, a), (k, y, b) = _primitive(pick, level), _primitive(pick, level)
        height = lcm(h, k) * pick.integer(1, 3)
        left, right = height // h, height // k
        self.sides = sorted((a * left, b * right, x * left + y * right))
        self.area = (x * left + y * right) * height // 2
        half = sum(self.sides) // 2
        factors = " × ".join(map(str, (half, *(half - side for side in self.sides))))
        self.steps = [
            f"Half the perimeter is {half}.",
            f"By Heron's formula, the area squared is {factors} = {self.area**2}.",
        ]
        self.code = (
            f"{_ISQRT}a, b, c = {self.sides}\ns = (a + b + c) // 2\n"
            "area = isqrt(s * (s - a) * (s - b) * (s - c))"
        )


def _right_triangle(pick: Pick, level: int) -> Draft:
    a, b, c = _triple(pick, level + 2)  # small triangles have too few perimeters
    return Draft(
        (
            f"A right triangle has a hypotenuse of {c} and a leg of {a}. What is its perimeter?",
            f"Find the perimeter of a right triangle whose longest side is {c} long and which has "
            f"another side of length {a}.",
        ),
        a + b + c,
        [f"The other leg is sqrt({c}^2 - {a}^2) = {b}.", f"{a} + {b} + {c} = {a + b + c}"],
        f"The perimeter is {a + b + c}.",
        f"{_ISQRT}print({c} + {a} + isqrt({c}**2 - {a}**2))",
    )


def _chord(pick: Pick, level: int) -> Draft:
    distance, half, radius = _triple(pick, level)
    return Draft(
        (
            f"In a circle of radius {radius}, a chord lies at a distance of {distance} from the "
            "centre. How long is the chord?",
            f"A circle has radius {radius}. Find the length of a chord whose midpoint is "
            f"{distance} away from the centre.",
        ),
        2 * half,
        [f"Half the chord is sqrt({radius}^2 - {distance}^2) = {half}."],
        f"The length of the chord is {2 * half}.",
        f"{_ISQRT}print(2 * isqrt({radius}**2 - {distance}**2))",
    )


def _trapezoid(pick: Pick, level: int) -> Draft:
    overhang, height, leg = _triple(pick, level)
    top = pick.integer(2, 20 * level)
    base, area = top + 2 * overhang, (top + overhang) * height
    return Draft(
        (
            f"An isosceles trapezoid has parallel sides of {top} and {base}, and its other two "
            f"sides are each {leg} long. What is its area?",
            f"Find the area of an isosceles trapezoid with bases {top} and {base} and legs of "
            f"length {leg}.",
        ),
        area,
        [
            f"The longer base sticks out by ({base} - {top})/2 = {overhang} at each end.",
            f"The height is sqrt({leg}^2 - {overhang}^2) = {height}.",
            f"({top} + {base})/2 × {height} = {area}",
        ],
        f"The area is {area}.",
        f"{_ISQRT}height = isqrt({leg}**2 - (({base} - {top}) // 2) ** 2)\n"
        f"print(({top} + {base}) * height // 2)",
    )


def _heron(pick: Pick, level: int) -> Draft:
    triangle = Heronian(pick, level)

    def asked(a: int, b: int, c: int) -> tuple[str, str]:
        return (
            f"A triangle has sides of {a}, {b} and {c}. What is its area?",
            f"Find the area of the triangle whose sides have lengths {a}, {b} and {c}.",
        )

    return Draft(
        asked(*triangle.sides),
        triangle.area,
        triangle.steps,
        f"The area is {triangle.area}.",
        f"{triangle.code}\nprint(area)",
        reordered=asked(*reversed(triangle.sides)),
    )


def _similar(pick: Pick, level: int) -> Draft:
    near, far, unit = (pick.integer(1, 4 + 4 * level**2) for _ in range(3))
    common = gcd(near, far)
    short, long = near // common * unit, (near + far) // common * unit
    figure = "In triangle ABC, D lies on side AB and E on side AC, and DE is parallel to BC."
    return Draft(
        (
            f"{figure} If AD = {near}, DB = {far} and DE = {short}, how long is BC?",
            f"{figure} Given AD = {near}, DB = {far} and DE = {short}, find BC.",
        ),
        long,
        [
            f"Triangles ADE and ABC are similar, with AB/AD = {near + far}/{near}.",
            f"{short} × {near + far}/{near} = {long}",
        ],
        f"The length of BC is {long}.",
        f"print({short} * ({near} + {far}) // {near})",
    )


def _sector(pick: Pick, level: int) -> Draft:
    radius, angle = pick.integer(2, 5 + 10 * level**2), 5 * pick.integer(2, 70)
    share = Fraction(angle * radius**2, 360)
    top = linear([(share.numerator, r"\pi")])
    answer = top if share.denominator == 1 else rf"\frac{{{top}}}{{{share.denominator}}}"
    return Draft(
        (
            f"A sector of a circle has radius {radius} and an angle of {angle} degrees. "
            "What is its exact area, in terms of π?",
            f"From a disc of radius {radius}, a sector of {angle} degrees is cut. "
            "Find the exact area of the sector, in terms of π.",
        ),
        answer,
        [f"The whole disc has area {radius**2}π, and the sector is {Fraction(angle, 360)} of it."],
        f"The area is ${answer}$.",
        f"from sympy import pi\nprint(pi * {radius}**2 * {angle} / 360)",
    )


_KINDS: Kinds = {
    "right triangle": _right_triangle,
    "chord": _chord,
    "trapezoid": _trapezoid,
    "heron": _heron,
    "similar": _similar,
    "sector": _sector,
}
