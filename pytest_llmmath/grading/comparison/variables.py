"""The letters in an answer: those that name its value, and those that its writer chose freely.

The first are taken off, as in ``x = 5`` and ``Ann: 18``. The second, such as a constant of
integration, are put in the reference's terms.
"""

import itertools
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from ..parsing import tree
from ..parsing.numerals import is_whole
from ..parsing.tree import Node, is_equation, split
from ..parsing.units import contradict
from ..patterns import regex
from ..question import Question
from .scalars import Scalars, as_node, fixed, is_short, last_place, points

_TEXT = regex(r"\\(?:text\w*|mathrm|mbox|operatorname) ?\{[^{}]*+\}")
_GROUP = regex(r"\{[^{}]*+\}|[(\[][^()\[\]]*+[)\]]")
_NOT_ONE_CHAIN = regex(r"[,;<>≤≥≠]|\\(?:[lgn]eq?|in|text\{\W*(?:or|and))\b|\b(?:or|and)\b")
# What is left of a name without these is the variables that it is a formula in.
_NAMING = regex(
    r"(?:\b[A-Z]|\\(?:Pr|mathbb\{[PE]\}))(?:\\left|\\!)*+[(\[].*[)\]]|\\(?:m(?:in|ax)|sum|lim).*"
    r"|_(?:\{.*?\}|\w)|\\[a-zA-Z]++|[a-zA-Z]{3,}+"
)
_FREE_CONSTANTS = frozenset("CcK")
_FREE_INTEGERS = frozenset("kmn")
_COEFFICIENT = regex(r"[a-dkA-DK](?:_\d)?")
_MOST_COEFFICIENTS = 3
_ASKS_FOR_A_FAMILY = r"all (?:\w+ )?(?:functions|polynomials)|general solution|differential eq|y'"
_ASKS_FOR_AN_INTEGRAL = r"integra[lt]|anti-?derivative|primitive of|\\int|∫|不定积分|原函数"
_ASKS_FOR_ANY_ONE = r"\b(?:an|any|one) anti-?derivative|\ba primitive of|一个原函数"
_FIXES_THE_CONSTANT = r"\\int ?(?:\\limits ?)?[_^]|(?<!in)definite|\b[fgy]\(-?\d+\) ?=|through"
_AXES = (tree.IMAGINARY, tree.symbol("j"), tree.symbol("k"))


class Assignment(NamedTuple):
    subject: Node | None
    """What the value is given for: a variable, a call, a tuple of those, or a label."""
    values: tuple[Node, ...]
    """The value, in each form that counts."""


def assignment(node: Node, scalars: Scalars) -> Assignment:
    """What `node` gives a value for, and that value. Anything else is its own value."""
    if node.kind == "label":
        inner = assignment(node.args[0], scalars)
        return Assignment(inner.subject or Node("label", text=node.text), inner.values)
    if not is_equation(node):
        return Assignment(None, (node,))
    sides = node.args
    if len(sides) == 2 and sides[1].kind == "symbol" and tree.is_constant(sides[0]):
        sides = sides[::-1]
    subject, last = sides[0], sides[-1]
    if not _is_name(subject, last):
        if not all(tree.is_constant(split(side)[0]) for side in sides[-2:]):
            return Assignment(None, (node,))
        return Assignment(None, _final_forms(sides, node.text, scalars))
    return Assignment(subject, _final_forms(sides[1:], node.text, scalars))


def _is_name(subject: Node, value: Node) -> bool:
    if subject.kind == "brackets":
        return all(part.kind in ("symbol", "call") for part in subject.args)
    if subject.kind == "symbol":
        return subject.text not in tree.variables(value)
    if subject.kind == "function" and subject.text == "abs":
        subject = subject.args[0]
    if subject.kind == "product":
        # A segment AB, or the measure of an angle.
        names = [part.text for part in subject.args if part.kind == "symbol"]
        return len(names) == len(subject.args) and (
            all(name.isupper() for name in names) or names[-1].startswith(r"\angle")
        )
    return subject.kind == "call" or subject in (tree.E, tree.IMAGINARY)


def _final_forms(sides: tuple[Node, ...], signs: str, scalars: Scalars) -> tuple[Node, ...]:
    """The last side of a chain, and the one before it if the last only rounds that."""
    last = sides[-1]
    if len(sides) == 1:
        return (last,)
    (amount, words), (before, words_before) = split(last), split(sides[-2])
    written, exact = tree.written_decimal(amount), scalars.real(before)
    shown = scalars.real(amount)
    if shown is None or exact is None:
        return (last,)
    if words_before and words != words_before and shown != exact:
        # "2 hours = 120 minutes" says one thing twice only if the conversion is right.
        return (last,)
    if written is None or abs(shown - exact) >= last_place(written):
        return (last,)
    if not signs.endswith("approx") and (is_whole(written) or is_short(exact)):
        return (last,)
    return (last, Node("quantity", (before,), words) if words else sides[-2])


def unchained(node: Node) -> Node:
    """``a = b = 2`` as ``a = 2, b = 2``."""
    if not is_equation(node) or len(node.args) < 3:
        return node
    *names, value = node.args
    if not tree.is_constant(value) or any(name.kind != "symbol" for name in names):
        return node
    return Node("list", tuple(Node("relation", (name, value), "=") for name in names))


def same_subject(ours: Node | None, theirs: Node | None) -> bool:
    """False only if they plainly name different things, as x and y do."""
    if ours is None or theirs is None or ours.kind != theirs.kind:
        return True
    if ours.kind == "call" and ours.args != theirs.args and not tree.variables(ours, theirs):
        return False
    if ours.kind in ("symbol", "call"):
        return stem(ours).lower() == stem(theirs).lower()
    return ours.kind != "label" or not contradict(ours.text, theirs.text)


def stem(subject: Node) -> str:
    """The name without its subscript, since x_1 and x_2 are both values of x."""
    is_variable = subject.kind == "symbol" and not subject.text.startswith(r"\angle")
    return subject.text.partition("_")[0] if is_variable else subject.text


def renamed(value: Node, ours: Node | None, theirs: Node | None) -> Node:
    """`value` in the other side's terms: f(m) = 2m as 2n, and (y, x) = (1, 2) as (2, 1)."""
    if not ours or not theirs or (ours.kind, len(ours.args)) != (theirs.kind, len(theirs.args)):
        return value
    if ours.kind == "call" and all(part.kind == "symbol" for part in ours.args + theirs.args):
        clash = (tree.variables(value) - tree.variables(ours)) & tree.variables(theirs)
        changes = dict(zip(ours.args, theirs.args, strict=True))
        return value if clash else tree.replace(value, changes)
    is_tuple = ours.kind == value.kind == "brackets" and len(value.args) == len(ours.args)
    if is_tuple and sorted(ours.args) == sorted(theirs.args):
        by_name = dict(zip(ours.args, value.args, strict=True))
        return value._replace(args=tuple(by_name[name] for name in theirs.args))
    return value


def named_value(answer: str, question: Question) -> str:
    """The right side of "P(win) = 1/3" or "AG/GD = 2". An equation still to be solved has none."""
    if "=" not in answer or len(answer) > 1000:
        return ""
    outline = _TEXT.sub(lambda text: "#" * len(text[0]), answer).replace("\\,", "  ")
    for _ in range(6):
        outline = _GROUP.sub(lambda group: "~" * len(group[0]), outline.replace("\\;", "  "))
    first, last = outline.find("="), outline.rfind("=")
    has_options = re.search(r"\\text\w* ?\{\W*(?:or|and)\W*\}", answer)
    if first < 0 or has_options or _NOT_ONE_CHAIN.search(re.sub(r"\d,\d{3}", "", outline)):
        return ""
    name = answer[outline.rfind("#", 0, first) + 1 : first].strip("$&\\,; \n")
    letters = set(re.findall("[a-z]", _NAMING.sub("", _TEXT.sub("", answer[:first]))))
    is_open = bool(question.text) and not (question.subject or question.mentions(r"\bsolve\b"))
    squeezed = re.sub(r"\s", "", question.text)
    is_given = bool(name) and re.sub(r"\s", "", answer.strip("$")) in squeezed
    is_name = is_open or first < last or not (letters or name[:1].isdigit())
    value = answer[last + 1 :].strip("$ \n")
    is_solved = letters.isdisjoint(re.findall("[a-z]", _NAMING.sub("", _TEXT.sub("", value))))
    return value if is_name and is_solved and not is_given else ""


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
    stated = [assignment(item, scalars) for item in items]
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


def same_integral(
    node: Node, reference: Node, scalars: Scalars, question: Question, *, any_one: bool = False
) -> bool:
    """Whether they differ by no more than a constant of integration takes up.

    With `any_one`, the answer may lack that constant whatever the question asks.
    """
    if not question.mentions(_ASKS_FOR_AN_INTEGRAL):
        return False
    node, reference = (assignment(side, scalars).values[0] for side in (node, reference))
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
            return scalars.equal(ours, Node("sum", (theirs, fixed(gap, point))))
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
