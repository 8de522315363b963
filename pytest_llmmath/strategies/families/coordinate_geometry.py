"""Points and lines in the plane."""

from fractions import Fraction
from math import isqrt

from ...problems import Problem
from ...problems.sampling import Pick, family
from .._words import listed
from . import IMPORT_FRACTION, Draft, Kinds, check_edition, check_whole, of_kind, unguessable
from ._notation import linear, operand, signed

Point = tuple[int, int]


@family(knob="level", levels=range(1, 11))
def coordinate_geometry(
    pick: Pick, level: int = 2, kind: str | None = None, edition: int = 2
) -> Problem:
    """Distances, areas, intercepts, intersections and reflections, with integer coordinates.

    Args:
        level: Each level triples the range of the coordinates, 1 to 30.
        kind: `distance`, `intercept`, `area`, `intersection` or `reflection`; any if unset.
        edition: Always 2. The first edition could be guessed.
    """
    check_whole("level", level, 1, 30)
    check_edition(edition)
    return unguessable(pick, of_kind(pick, _KINDS, kind, level=level))


def _reach(level: int) -> int:
    return int(2 * 3**level)


def _point(pick: Pick, level: int) -> Point:
    return signed(pick, _reach(level), least=0), signed(pick, _reach(level), least=0)


def _direction(pick: Pick, level: int) -> Point:
    return pick.integer(1, 3 + level), signed(pick, 3 + level)


def _moved(point: Point, times: int, direction: Point) -> Point:
    return point[0] + times * direction[0], point[1] + times * direction[1]


def _distance(pick: Pick, level: int) -> Draft:
    level += 1  # short segments have too few lengths
    p, (u, v) = _point(pick, level), _direction(pick, level)
    scale = pick.integer(1, _reach(level) // 3)
    q, small = _moved(p, scale, (u, v)), u * u + v * v
    root = max(k for k in range(1, isqrt(small) + 1) if small % (k * k) == 0)
    whole, rest = scale * root, small // root**2
    answer = whole if rest == 1 else linear([(whole, rf"\sqrt{{{rest}}}")])

    def asked(p: Point, q: Point) -> tuple[str, str]:
        return (
            f"What is the exact distance between the points {p} and {q}?",
            f"Find the exact length of the segment from {p} to {q}.",
        )

    return Draft(
        asked(p, q),
        answer,
        [
            f"The coordinates differ by {scale * u} and {abs(scale * v)}.",
            f"The distance squared is {scale * u}^2 + {abs(scale * v)}^2 = {scale**2 * small}.",
        ],
        f"The distance is ${answer}$.",
        f"from sympy import Point\nprint(Point{p}.distance(Point{q}))",
        reordered=asked(q, p),
    )


def _intercept(pick: Pick, level: int) -> Draft:
    p = signed(pick, _reach(level)), signed(pick, _reach(level), least=0)
    q = _moved(p, 1, (pick.integer(1, _reach(level)), signed(pick, _reach(level))))
    slope = Fraction(q[1] - p[1], q[0] - p[0])
    answer = p[1] - slope * p[0]

    def asked(p: Point, q: Point) -> tuple[str, str]:
        return (
            f"The line through {p} and {q} has the equation y = mx + b. What is b, exactly?",
            f"Find the exact value of y at which the line through {p} and {q} meets the y-axis.",
        )

    return Draft(
        asked(p, q),
        answer,
        [
            f"The slope is ({q[1]} - {operand(p[1])})/({q[0]} - {operand(p[0])}) = {slope}.",
            f"{p[1]} - ({slope}) × {operand(p[0])} = {answer}",
        ],
        f"The intercept is {answer}.",
        f"{IMPORT_FRACTION}(x1, y1), (x2, y2) = {p}, {q}\n"
        "print(y1 - Fraction(y2 - y1, x2 - x1) * x1)",
        reordered=asked(q, p),
    )


def _area(pick: Pick, level: int) -> Draft:
    # One corner in each quadrant about a centre: the sides cannot cross.
    centre, reach = _point(pick, level), _reach(level)
    corners = [
        _moved(centre, 1, (x * pick.integer(1, reach), y * pick.integer(1, reach)))
        for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))
    ]
    # Any three corners that turn left make a triangle, and a simple polygon has such a triple.
    triples = [corners[:i] + corners[i + 1 :] for i in range(4)]
    convex = [triple for triple in triples if sum(_crosses(triple)) > 0]
    if len(convex) < 4 or pick.choice((True, False)):
        corners = convex[0]
    crosses = _crosses(corners)
    shape = "triangle" if len(corners) == 3 else "quadrilateral"
    answer = Fraction(sum(crosses), 2)

    def asked(corners: list[Point]) -> tuple[str, str]:
        points = listed([str(corner) for corner in corners])
        return (
            f"What is the exact area of the {shape} whose vertices, in order, are {points}?",
            f"Joining {points} in turn makes a {shape}. Find its exact area.",
        )

    return Draft(
        asked(corners),
        answer,
        [
            "By the shoelace formula, add x1·y2 - x2·y1 over the sides and halve.",
            f"({' + '.join(map(operand, crosses))})/2 = {answer}",
        ],
        f"The area is {answer}.",
        f"{IMPORT_FRACTION}points = {corners}\n"
        "sides = zip(points, points[1:] + points[:1])\n"
        "print(Fraction(abs(sum(a * d - c * b for (a, b), (c, d) in sides)), 2))",
        reordered=asked(corners[::-1]),
    )


def _crosses(corners: list[Point]) -> list[int]:
    sides = zip(corners, corners[1:] + corners[:1], strict=True)
    return [x1 * y2 - x2 * y1 for (x1, y1), (x2, y2) in sides]


def _line(point: Point, normal: Point) -> tuple[int, str]:
    """The right side and the equation of the line through `point`."""
    side = normal[0] * point[0] + normal[1] * point[1]
    return side, f"{linear(zip(normal, 'xy', strict=True))} = {side}"


def _intersection(pick: Pick, level: int) -> Draft:
    point, (a, b), (c, d) = _point(pick, level), _direction(pick, level), _direction(pick, level)
    if a * d == b * c:  # parallel
        d = -d
    (e, first), (f, second) = _line(point, (a, b)), _line(point, (c, d))
    determinant = a * d - b * c

    def asked(first: str, second: str) -> tuple[str, str]:
        return (
            f"At which point (x, y) do the lines {first} and {second} intersect?",
            f"Find the point (x, y) that lies on both of the lines {first} and {second}.",
        )

    return Draft(
        asked(first, second),
        point,
        [
            f"Eliminating y gives {linear([(determinant, 'x')])} = {e * d - b * f}.",
            f"Eliminating x gives {linear([(determinant, 'y')])} = {a * f - e * c}.",
        ],
        f"The point of intersection is {point}.",
        f"a, b, e = {a}, {b}, {e}\nc, d, f = {c}, {d}, {f}\ndeterminant = a * d - b * c\n"
        "print(((e * d - b * f) // determinant, (a * f - e * c) // determinant))",
        reordered=asked(second, first),
    )


def _reflection(pick: Pick, level: int) -> Draft:
    foot, (a, b), k = _point(pick, level), _direction(pick, level), signed(pick, 2 * level)
    point, image = _moved(foot, k, (a, b)), _moved(foot, -k, (a, b))
    c, line = _line(foot, (a, b))
    norm = a * a + b * b
    return Draft(
        (
            f"What is the reflection of the point {point} in the line {line}?",
            f"Find the mirror image of the point {point} across the line {line}.",
        ),
        image,
        [
            f"At the point, the left side minus the right side is {k * norm}.",
            f"The normal {(a, b)} has squared length {norm}, and {k * norm}/{norm} = {k}.",
            f"So add {-2 * k} times the normal to the point.",
        ],
        f"The reflection is {image}.",
        f"x, y = {point}\na, b, c = {a}, {b}, {c}\n"
        "k = (a * x + b * y - c) // (a * a + b * b)\nprint((x - 2 * k * a, y - 2 * k * b))",
    )


_KINDS: Kinds = {
    "distance": _distance,
    "intercept": _intercept,
    "area": _area,
    "intersection": _intersection,
    "reflection": _reflection,
}
