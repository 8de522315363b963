"""Points with whole coordinates in regions too large to draw."""

from math import gcd

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import LEVELS, Draft, Kinds, asked, at_level, size


@family(knob="level", levels=LEVELS)
def lattice_points(pick: Pick, level: int = 3, kind: str | None = None) -> Problem:
    """The number of points with whole coordinates in a region.

    Args:
        level: About the number of digits of the coordinates, 1 to 10.
        kind: `triangle` or `inequality`; any if unset.
    """
    return at_level(pick, _KINDS, kind, level)


def _triangle(pick: Pick, level: int) -> Draft:
    x, y = pick.integer(1, 20), pick.integer(1, 20)
    # One side is flat and the other steep, and each has lattice points on it.
    sides = []
    for _ in range(2):
        common = pick.integer(2, 6)
        sides.append((common * size(pick, level, 4, 9), common * size(pick, level, 1, 3)))
    (a, b), (d, c) = sides
    twice_area = a * d - b * c
    edges = [gcd(a, b), gcd(c, d), gcd(a - c, b - d)]
    inside = (twice_area - sum(edges)) // 2 + 1
    return asked(
        f"A triangle has its corners at ({x}, {y}), ({x + a}, {y + b}) and ({x + c}, {y + d}).",
        "the number of points with integer coordinates that lie strictly inside it",
        inside,
        [
            f"Twice its area is {a} × {d} - {b} × {c} = {twice_area}.",
            "A side holds as many points as the gcd of its run and its rise, counting one end: "
            f"{' + '.join(map(str, edges))} = {sum(edges)}.",
            f"By Pick's theorem there are ({twice_area} - {sum(edges)})/2 + 1 = {inside}.",
        ],
        f"from math import gcd\na, b, c, d = {a}, {b}, {c}, {d}\n"
        "print((a * d - b * c - gcd(a, b) - gcd(c, d) - gcd(a - c, b - d)) // 2 + 1)",
    )


def _inequality(pick: Pick, level: int) -> Draft:
    a, b, c = pick.integer(2, 7), pick.integer(8, 19), size(pick, level, 120, 400)
    steps, total = [], 0
    for y in range(a):
        first = (c - b * y) // a + 1
        rows = (first - 1) // b + 1
        points = rows * first - b * rows * (rows - 1) // 2
        total += points
        steps.append(f"From y = {y}: {rows} rows, the first of {first} points, hold {points}.")
    return asked(
        f"Consider the inequality {a}x + {b}y ≤ {c}.",
        "the number of ordered pairs (x, y) of non-negative integers that satisfy it",
        total,
        [
            f"When y grows by {a}, a row loses exactly {b} points. So the rows form {a} arithmetic "
            "progressions.",
            *steps,
            f"That makes {total}.",
        ],
        f"total = 0\nfor y in range({a}):\n    rows = range(({c} - {b} * y) // {a} + 1, 0, -{b})\n"
        "    total += len(rows) * (rows[0] + rows[-1]) // 2\nprint(total)",
    )


_KINDS: Kinds = {"triangle": _triangle, "inequality": _inequality}
