"""Sets of real numbers, in any notation, and functions that are defined by cases on such sets."""

import itertools
import math
from collections.abc import Callable, Iterator
from fractions import Fraction

from ..parsing import tree
from ..parsing.tree import Node, split
from ..patterns import regex
from ..question import Question
from .scalars import Point, Scalars, as_node, points

_DOMAIN = regex(r"\b(?:all|which|what|the) (?:(non-?negative)|positive) (?:real|value|number)")
MIRRORED = {"<": ">", ">": "<", "le": "ge", "ge": "le", "ne": "ne", "=": "="}
# |x| > 1 is what lies outside -1 <= x <= 1.
_OUTSIDE = {"<": "", "le": "", ">": "le", "ge": "<"}
_BELOW = tree.negative(tree.INFINITY)
# The signs of left minus right for which each relation holds.
_HOLDS = {"<": {-1}, "le": {-1, 0}, "=": {0}, "ge": {0, 1}, ">": {1}, "ne": {-1, 1}}
_SHARES = [Fraction(part, 10_007) for part in (1, 613, 2_203, 4_001, 5_903, 7_717, 9_431, 10_006)]
_FIRST_TERMS = 36


class _NotARegion(Exception):
    pass


def is_region(node: Node) -> bool:
    """Whether `node` can only be a set of numbers. ``(1, 2)`` could also be a point."""
    if node.kind == "relation":
        return not set(node.text.split()) <= {"=", "approx"}
    if node.kind == "brackets":
        return node.text in ("[)", "(]") or _BELOW in node.args or tree.INFINITY in node.args
    if node.kind == "list":
        return any(map(is_region, node.args))
    if node.kind in ("sum", "negative"):
        return any(is_region(part) or part.kind == "set" for part in node.args)
    return node.kind in ("union", "intersection", "difference", "such_that")


def same_region(answer: Node, reference: Node, scalars: Scalars, question: Question) -> bool:
    """Whether both are sets of real numbers, with the same members among those asked about."""
    try:
        names: set[str] = set()
        ours, theirs = _region(answer, names), _region(reference, names)
        if len(names) > 1:
            return False
        if sign := _DOMAIN.search(question.asking):
            domain = _satisfying("ge" if sign[1] else ">", tree.number(0), names)
            # The answer may spell out the question's own bound, but it may not go beyond it.
            if _members_differ(ours, theirs, scalars):
                theirs = Node("intersection", (theirs, domain))
        return not _members_differ(ours, theirs, scalars)
    except _NotARegion:
        return False


def _members_differ(ours: Node, theirs: Node, scalars: Scalars) -> bool:
    ends = _ends(ours), _ends(theirs)
    everything = [*ends[0], *ends[1]]
    samples = itertools.islice(points(*everything), 6) if tree.variables(*everything) else [{}]
    for point in samples:
        position = _positions(*ends, point, scalars)
        first, second = (_members(side, position.__getitem__) for side in (ours, theirs))
        if first != second:
            return True
    return False


def _region(node: Node, names: set[str]) -> Node:
    """`node` as intervals under union, intersection and difference. Notes its variable."""
    if node.kind == "brackets" and len(node.args) == 2 and node.text != "<>":
        return node._replace(args=tuple(split(end)[0] for end in node.args))
    if node.kind == "set":
        return Node("union", tuple(_point(item) for item in node.args))
    if node.kind in ("union", "intersection", "difference"):
        return node._replace(args=tuple(_region(part, names) for part in node.args))
    if node.kind == "such_that":
        return _region(node.args[1], set())
    if node.kind == "sum" and all(part.kind == "negative" for part in node.args[1:]):
        parts = (node.args[0], *(part.args[0] for part in node.args[1:]))
        return _region(Node("difference", parts), names)
    if node.kind == "relation":
        return _solutions(node, names)
    if node.kind == "list":
        return Node("union" if node.text else "joined", tuple(_region(i, names) for i in node.args))
    raise _NotARegion


def _point(node: Node) -> Node:
    return Node("brackets", (split(node)[0],) * 2, "[]")


def _solutions(relation: Node, names: set[str]) -> Node:
    signs, sides = relation.text.split(), relation.args
    if len(sides) == 2 and sides[0].text == "abs" and signs[0] in _OUTSIDE:
        inner = (tree.negative(sides[1]), sides[0].args[0], sides[1])
        if inner[1].kind == "sum" and inner[1].args[0].kind == "symbol":
            centred, *rest = inner[1].args
            low, high = (tree.difference(end, Node("sum", tuple(rest))) for end in inner[::2])
            inner = (low, centred, high)
        sign = _OUTSIDE[signs[0]] or signs[0]
        between = _solutions(Node("relation", inner, f"{sign} {sign}"), names)
        return Node("difference", (tree.REALS, between)) if _OUTSIDE[signs[0]] else between
    candidates = sides[1:2] if len(sides) == 3 else sides
    variable = next((side for side in candidates if side.kind == "symbol"), None)
    if variable is None or len(sides) > 3:
        raise _NotARegion
    names.add(variable.text)
    parts = []
    for left, sign, right in zip(sides, signs, sides[1:], strict=False):
        if left != variable:
            sign, right = MIRRORED.get(sign, ""), left
        if variable.text in tree.variables(right):
            raise _NotARegion
        parts.append(_satisfying(sign, split(right)[0], names))
    return Node("intersection", tuple(parts))


def _satisfying(sign: str, bound: Node, names: set[str]) -> Node:
    if sign in ("<", "le"):
        return Node("brackets", (_BELOW, bound), "()" if sign == "<" else "(]")
    if sign in (">", "ge"):
        return Node("brackets", (bound, tree.INFINITY), "()" if sign == ">" else "[)")
    if sign not in ("=", "ne", "in", "notin"):
        raise _NotARegion
    inside = _point(bound) if sign in ("=", "ne") else _region(bound, names)
    return inside if sign in ("=", "in") else Node("difference", (tree.REALS, inside))


def _ends(region: Node) -> list[Node]:
    if region.kind == "brackets":
        return [end for end in region.args if end not in (_BELOW, tree.INFINITY)]
    return list(dict.fromkeys(end for part in region.args for end in _ends(part)))


def _positions(
    ours: list[Node], theirs: list[Node], point: Point, scalars: Scalars
) -> dict[Node, int]:
    """Number the endpoints 2, 4, 6 and so on from the left. Odd numbers are the gaps."""
    scalars.effort.spend(len(ours) * len(theirs))
    values: dict[Node, Fraction] = {}
    for end in dict.fromkeys((*theirs, *ours)):
        same = scalars.equal if end in theirs else scalars.match
        twin = next((other for other in theirs if other in values and same(end, other)), None)
        values[end] = _real(end, scalars, point) if twin is None else values[twin]
    rank = {value: 2 * place for place, value in enumerate(sorted(set(values.values())), 1)}
    limits = {_BELOW: 0, tree.INFINITY: 2 * len(rank) + 2}
    return {end: rank[value] for end, value in values.items()} | limits


def _members(region: Node, position: Callable[[Node], int]) -> int:
    """The endpoints and gaps in `region`, one bit for each."""
    if region.kind == "brackets":
        low, high = map(position, region.args)
        low += region.text[0] == "(" or low == 0
        high -= region.text[1] == ")" or high == position(tree.INFINITY)
        if low > high:
            raise _NotARegion
        return (2 << high) - (1 << low)
    parts = [_members(part, position) for part in region.args]
    union, common, rest = 0, -1, 0
    for place, part in enumerate(parts):
        union, common, rest = union | part, common & part, rest | (part if place else 0)
    if region.kind == "difference":
        return parts[0] & ~rest
    # "x > 1 and x < 3" narrows, but "x < 1 and x > 3" lists two stretches.
    narrows = region.kind == "joined" and all(part.kind != "brackets" for part in region.args)
    return common if region.kind == "intersection" or (narrows and common) else union


def same_function(ours: Node, theirs: Node, scalars: Scalars) -> bool:
    """Whether both agree at every boundary and between them. One may be a single formula."""
    sides = [_branches(ours), _branches(theirs)]
    if not all(tree.is_scalar(branch.args[0]) for side in sides for branch in side):
        return False
    conditions = [branch.args[1] for side in sides for branch in side]
    names = tree.variables(*conditions)
    if len(names) != 1:
        return False
    variable = tree.symbol(*names)
    compared = False
    try:
        for place in _places(variable, conditions, scalars):
            first, second = (_values(side, {variable: place}, scalars) for side in sides)
            if bool(first) != bool(second):
                return False
            if not all(scalars.equal(a, b) for a in first for b in second):
                return False
            compared = compared or bool(first)
    except _NotARegion:
        return False
    return compared


def _branches(node: Node) -> tuple[Node, ...]:
    return node.args if node.kind == "cases" else (Node("branch", (node, tree.OTHERWISE)),)


def _places(variable: Node, conditions: list[Node], scalars: Scalars) -> Iterator[Node]:
    """Each boundary and points on both sides of it. A sequence starts at 1."""
    parts = list(tree.walk(*conditions))
    sides = (side for part in parts if part.kind == "relation" for side in part.args)
    bounds = {_real(side, scalars): side for side in sides if side != variable}
    if variable.text == "n" or any(part.kind == "parity" for part in parts):
        near = {math.floor(bound) + step for bound in bounds for step in range(-3, 4)}
        lowest = min(1, math.floor(min(bounds, default=1)))
        wholes = sorted(n for n in {*near, *range(1, _FIRST_TERMS)} if n >= lowest)
        yield from (as_node(Fraction(n)) for n in wholes)
        return
    yield from bounds.values()
    ends = sorted([*bounds, min(bounds) - 20, max(bounds) + 20]) if bounds else []
    for low, high in itertools.pairwise(ends):
        yield from (as_node(low + (high - low) * share) for share in _SHARES)


def _values(branches: tuple[Node, ...], at: dict[Node, Node], scalars: Scalars) -> list[Node]:
    """The value of every branch that applies there."""
    chosen = [b for b in branches if _holds(tree.replace(b.args[1], at), scalars)]
    chosen = chosen or [b for b in branches if b.args[1] == tree.OTHERWISE]
    return [tree.replace(branch.args[0], at) for branch in chosen]


def _holds(condition: Node, scalars: Scalars) -> bool:
    if condition == tree.OTHERWISE:
        return False
    if condition.kind == "list":
        return (any if condition.text else all)(_holds(part, scalars) for part in condition.args)
    if condition.kind == "parity":
        return _real(condition.args[0], scalars) % 2 == (condition.text == "odd")
    signs = condition.text.split()
    if condition.kind != "relation" or not _HOLDS.keys() >= set(signs):
        raise _NotARegion
    gaps = (_real(tree.difference(*pair), scalars) for pair in itertools.pairwise(condition.args))
    return all((gap > 0) - (gap < 0) in _HOLDS[sign] for sign, gap in zip(signs, gaps, strict=True))


def _real(node: Node, scalars: Scalars, point: Point | None = None) -> Fraction:
    if (value := scalars.real(node, point)) is None:
        raise _NotARegion
    return value
