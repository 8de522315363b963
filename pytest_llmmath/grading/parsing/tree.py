"""The parsed form of an answer. Building one computes nothing."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple


class Node(NamedTuple):
    """One piece of an answer.

    ========== ==================== ===========================================
    kind       text                 args
    ========== ==================== ===========================================
    number     digits, as written
    symbol     its name
    constant   pi, e, i or infty
    sum                             terms
    product                         factors
    negative                        the operand; also ``inverse``, ``degrees``
    signs      pm or mp             the operand
    power                           base, exponent
    function   a known function     arguments
    call       an unknown function  arguments
    series     sum or prod          index, first, last, term
    quantity   the words after it   the amount
    based      digits               the base
    clock      such as ``3:15 pm``
    ratio                           terms
    brackets   such as ``[)``       items: a tuple, a vector or an interval
    matrix                          rows, each of kind ``brackets``
    list       ``or``, or empty     items
    set                             items
    cases                           branches
    branch                          value, condition
    parity     even or odd          the variable
    such_that                       variable, condition
    union                           sets; also ``intersection``, ``difference``
    relation   signs, with spaces   sides
    label      the words before it  the value
    text       its tokens
    ========== ==================== ===========================================
    """

    kind: str
    args: tuple["Node", ...] = ()
    text: str = ""


_SCALARS = frozenset(
    {"number", "symbol", "constant", "sum", "product", "negative", "inverse", "degrees", "power"}
    | {"function", "call", "series"}
)


def number(value: int | str) -> Node:
    return Node("number", text=str(value))


def symbol(name: str) -> Node:
    return Node("symbol", text=name)


def negative(node: Node) -> Node:
    return node.args[0] if node.kind == "negative" else Node("negative", (node,))


def product(*factors: Node) -> Node:
    return factors[0] if len(factors) == 1 else Node("product", factors)


def quotient(top: Node, bottom: Node) -> Node:
    return product(top, Node("inverse", (bottom,)))


def difference(left: Node, right: Node) -> Node:
    return Node("sum", (left, negative(right)))


def function(name: str, *arguments: Node) -> Node:
    return Node("function", arguments, name)


PI = Node("constant", text="pi")
E = Node("constant", text="e")
IMAGINARY = Node("constant", text="i")
INFINITY = Node("constant", text="infty")
REALS = Node("brackets", (negative(INFINITY), INFINITY), "()")
OTHERWISE = Node("otherwise")
"""The condition of the branch that applies where no other does."""
LOG_BASE = Node("constant", text="log base")
"""The base of a bare ``log``, which is 10 to some writers and e to others."""


def walk(*nodes: Node) -> Iterator[Node]:
    """The nodes and all that is in them, in reading order."""
    waiting = list(reversed(nodes))
    while waiting:
        node = waiting.pop()
        yield node
        waiting.extend(reversed(node.args))


def size(*nodes: Node) -> int:
    return sum(1 for _ in walk(*nodes))


def variables(*nodes: Node) -> frozenset[str]:
    parts = list(walk(*nodes))
    indices = {part.args[0].text for part in parts if part.kind == "series"}
    return frozenset(part.text for part in parts if part.kind == "symbol") - indices


def is_scalar(node: Node) -> bool:
    return all(part.kind in _SCALARS for part in walk(node))


def is_constant(node: Node) -> bool:
    return is_scalar(node) and not variables(node)


def replace(node: Node, changes: Mapping[Node, Node]) -> Node:
    """`node` with some of its leaves replaced."""
    if not node.args:
        return changes.get(node, node)
    return node._replace(args=tuple(replace(part, changes) for part in node.args))


def written_decimal(node: Node) -> Decimal | None:
    """The value of a signed number, with the digits that were written."""
    if node.kind == "negative" and node.args[0].kind == "number":
        return Decimal(node.args[0].text).copy_negate()
    return Decimal(node.text) if node.kind == "number" else None


def split(node: Node) -> tuple[Node, str]:
    """An amount, and the words that follow it."""
    return (node.args[0], node.text) if node.kind == "quantity" else (node, "")


def is_equation(node: Node) -> bool:
    return node.kind == "relation" and set(node.text.split()) <= {"=", "approx"}
