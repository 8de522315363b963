"""Letters that the writer of an answer was free to choose, put in the reference's terms."""

import itertools
import re
from collections.abc import Iterator
from fractions import Fraction

from ..parsing import tree
from ..parsing.tree import Node, is_equation
from ..patterns import regex
from ..question import Question
from .scalars import Scalars, as_node, points
from .statements import statement, stem

_FREE_CONSTANTS = frozenset("CcK")
_FREE_INTEGERS = frozenset("kmn")
_COEFFICIENT = regex(r"[a-dkA-DK](?:_\d)?")
_MOST_COEFFICIENTS = 3
_ASKS_FOR_A_FAMILY = r"all (?:\w+ )?(?:functions|polynomials)|general solution|differential eq|y'"
_ASKS_FOR_AN_INTEGRAL = r"integra[lt]|anti-?derivative|primitive of|\\int|∫|不定积分|原函数"
_ASKS_FOR_ANY_ONE = r"\b(?:an|any|one) anti-?derivative|\ba primitive of|一个原函数"
_FIXES_THE_CONSTANT = r"\\int ?(?:\\limits ?)?[_^]|(?<!in)definite|\b[fgy]\(-?\d+\) ?=|through"
_AXES = (tree.IMAGINARY, tree.symbol("j"), tree.symbol("k"))


def renamings(node: Node, reference: Node, scalars: Scalars, question: Question) -> Iterator[Node]:
    """`node` with the reference's letters, as for a constant of integration or the k in 2kπ."""
    are_bound = all(is_equation(side) and side.args[0].kind == "call" for side in (node, reference))
    mine, theirs = (_in_values(side, scalars, are_bound) for side in (node, reference))
    old, new = sorted(mine - theirs), sorted(theirs - mine)
    if len(old) != len(new) or len(old) > _MOST_COEFFICIENTS or question.letters & {*old, *new}:
        return
    is_family = new and is_equation(reference) and _are_coefficients([*old, *new], question)
    if is_family or (len(old) == 1 and _is_free(old[0], new[0], reference, theirs, question)):
        for order in itertools.permutations(new):
            pairs = zip(old, order, strict=True)
            yield tree.replace(node, {tree.symbol(a): tree.symbol(b) for a, b in pairs})
    if len(mine) == len(theirs) == 1 and _counts_turns(mine | theirs, reference, question):
        # 3π/4 + kπ and -π/4 + kπ are the same angles, counted from another start.
        for shift in (1, -1):
            shifted = Node("sum", (tree.symbol(*theirs), as_node(Fraction(shift))))
            yield tree.replace(node, {tree.symbol(*mine): shifted})


def _in_values(node: Node, scalars: Scalars, are_bound: bool) -> frozenset[str]:
    """The variables of `node`, without its subjects and, if they `are_bound`, their arguments."""
    items = node.args if node.kind == "list" else (node,)
    stated = [statement(item, scalars) for item in items]
    calls = [subject for subject, _ in stated if subject and subject.kind == "call"]
    values = tree.variables(*(value for _, forms in stated for value in forms))
    return values - tree.variables(*calls) if are_bound else values


def _is_periodic(reference: Node) -> bool:
    return any(part == tree.PI or part.text == "degree" for part in tree.walk(reference))


def _counts_turns(names: frozenset[str], reference: Node, question: Question) -> bool:
    is_free = names <= _FREE_INTEGERS and not question.mentions(rf"\b[{''.join(names)}]\b")
    return (
        is_free and _is_periodic(reference) and question.mentions(r"(?<![a-z])(?:sin|cos|tan|cot)")
    )


def _are_coefficients(names: list[str], question: Question) -> bool:
    """Whether they are the arbitrary constants in a family of functions."""
    given = re.findall(r"(?<![A-Za-z])(?![Aa] [a-z]{3})[A-Za-z](?![A-Za-z]{2})", question.text)
    are_new = all(_COEFFICIENT.fullmatch(name) and name[0] not in given for name in names)
    return are_new and question.mentions(_ASKS_FOR_A_FAMILY)


def _is_free(
    old: str, new: str, reference: Node, variables: frozenset[str], question: Question
) -> bool:
    constants = _FREE_CONSTANTS if len(variables) > 1 else frozenset()
    free = _FREE_INTEGERS if _is_periodic(reference) else constants
    new_letters = bool(question.letters) and (old + new).isalpha() and len(old + new) == 2
    unasked = new_letters and not question.mentions(rf"\b(?:{old}|{new})\b".lower())
    return unasked or {old, new} <= free


def same_antiderivative(
    node: Node, reference: Node, scalars: Scalars, question: Question, *, any_one: bool = False
) -> bool:
    """Whether they differ by no more than a constant of integration takes up.

    With `any_one`, the answer may lack that constant whatever the question asks.
    """
    if not question.mentions(_ASKS_FOR_AN_INTEGRAL):
        return False
    node, reference = (statement(side, scalars).values[0] for side in (node, reference))
    ours, theirs = _before_constant(node, question), _before_constant(reference, question)
    # Any one will do for "an antiderivative", but "the integral" has to have its "+ C".
    if not (ours or any_one or question.mentions(_ASKS_FOR_ANY_ONE)):
        return False
    ours, theirs = ours or node, theirs or reference
    if not all(tree.is_scalar(side) and tree.variables(side) for side in (ours, theirs)):
        return False
    if question.mentions(_FIXES_THE_CONSTANT):
        return False
    gap = tree.difference(ours, theirs)
    for point in points(gap):
        if scalars.real(gap, point) is not None:
            fixed = {tree.symbol(name): as_node(value) for name, value in point.items()}
            return scalars.equal(ours, Node("sum", (theirs, tree.replace(gap, fixed))))
    return False


def _before_constant(node: Node, question: Question) -> Node | None:
    if node.kind != "sum" or not tree.is_scalar(node):
        return None
    *terms, last = node.args
    is_free = last.kind == "symbol" and stem(last) in _FREE_CONSTANTS - question.letters
    return Node("sum", tuple(terms)) if is_free and tree.variables(*terms) else None


def components(node: Node, scalars: Scalars) -> Node | None:
    """``2i - j + k`` as the vector (2, -1, 1)."""
    if not tree.is_scalar(node) or not frozenset() < tree.variables(node) <= {"j", "k"}:
        return None
    parts = tuple(
        tree.replace(node, {axis: tree.number(int(axis == along)) for axis in _AXES})
        for along in _AXES
    )
    linear = Node("sum", tuple(map(tree.product, parts, _AXES)))
    free = {tree.IMAGINARY: tree.symbol("i")}
    is_linear = scalars.equal(tree.replace(node, free), tree.replace(linear, free))
    return Node("brackets", parts, "<>") if is_linear else None
