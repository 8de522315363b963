"""Whether one parsed answer is another, structure by structure."""

import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase

from ..parsing import tree
from ..parsing.tree import Node, is_equation
from ..question import Question
from .amounts import same_amount
from .regions import MIRRORED, is_region, same_function, same_region
from .scalars import Scalars
from .variables import assignment, renamed, same_subject, stem
from .words import same_text, same_time

_COLLECTIONS = ("list", "set")
_SPAN = r"\b(?:interval|range|domain|inequality|solution set)"
SOLUTIONS = r"\b(?:roots|zeros|solutions|separated by commas|all (?:\w+ ){0,2}values)\b"


class Matcher:
    """In every method, `ours` is from the answer and `theirs` from the reference."""

    def __init__(self, scalars: Scalars, question: Question) -> None:
        self.scalars = scalars
        self.question = question

    def match(self, ours: Node, theirs: Node) -> bool:
        self.scalars.effort.spend(tree.size(ours, theirs))
        if ours == theirs:
            return True
        if is_equation(ours) and is_equation(theirs) and self._equations(ours, theirs):
            return True
        our, their = assignment(ours, self.scalars), assignment(theirs, self.scalars)
        if not same_subject(our.subject, their.subject):
            return False
        return any(
            self._values(renamed(value, our.subject, their.subject), wanted)
            for value in our.values
            for wanted in their.values
        )

    def _values(self, ours: Node, theirs: Node) -> bool:
        ours, theirs = _as_matrix(ours), _as_matrix(theirs)
        kinds = {ours.kind, theirs.kind}
        if ours == theirs:
            return True
        if "text" in kinds:
            return len(kinds) == 1 and same_text(ours.text, theirs.text)
        if "cases" in kinds:
            return same_function(ours, theirs, self.scalars)
        is_set = is_region(ours) or is_region(theirs)
        if is_set and same_region(ours, theirs, self.scalars, self.question):
            return True
        if kinds.intersection(_COLLECTIONS):
            return self._collections(ours, theirs)
        if "relation" in kinds:
            return self._relations(ours, theirs)
        if "matrix" in kinds:
            return self._matrices(ours, theirs)
        if kinds == {"brackets"}:
            # [1, 2] and (1, 2) are different intervals, but with three items both are vectors.
            alike = (
                ours.text == theirs.text or len(ours.args) > 2 or "<>" in (ours.text, theirs.text)
            )
            return alike and self._in_order(ours.args, theirs.args)
        if "based" in kinds:
            return self._numerals(ours, theirs)
        if "clock" in kinds and not self.question.mentions(r"\b(?:ratio|odds|scale)"):
            return len(kinds) == 1 and same_time(ours.text, theirs.text)
        if kinds & {"ratio", "clock"}:
            return self._ratios(ours, theirs)
        return same_amount(ours, theirs, self.scalars, self.question)

    def _in_order(self, a: Sequence[Node], b: Sequence[Node], a_is_ours: bool = True) -> bool:
        ours, theirs = (a, b) if a_is_ours else (b, a)
        return len(ours) == len(theirs) and all(map(self.match, ours, theirs))

    def _in_any_order(self, ours: Sequence[Node], theirs: Sequence[Node]) -> bool:
        if len(ours) != len(theirs):
            return False
        left = list((Counter(theirs) - Counter(ours)).elements())
        for item in (Counter(ours) - Counter(theirs)).elements():
            partner = next((other for other in left if self.match(item, other)), None)
            if partner is None:
                return False
            left.remove(partner)
        return True

    def _collections(self, ours: Node, theirs: Node) -> bool:
        ours, theirs = self._gathered(ours), self._gathered(theirs)
        if "set" in (ours.kind, theirs.kind):
            items = (n.args if n.kind in _COLLECTIONS else (n,) for n in (ours, theirs))
            return self._in_any_order(*(list(dict.fromkeys(side)) for side in items))
        if ours.text == "or" and theirs.kind != "list":
            # "1/4 or 0.25" is one answer. "54 or 56" is a hedge.
            return all(self.match(item, theirs) for item in ours.args)
        if theirs.text == "or" and ours.kind != "list":
            return all(self.match(ours, item) for item in theirs.args)
        if ours.kind != theirs.kind:
            return self._list_and_tuple(ours, theirs)
        our_names, their_names = self._names(ours), self._names(theirs)
        if our_names and their_names and our_names.keys() == their_names.keys():
            return all(self.match(our_names[name], their_names[name]) for name in our_names)
        if bool(our_names) != bool(their_names):
            named, bare = (our_names, theirs) if our_names else (their_names, ours)
            are_parts = all(name.startswith("part ") for name in named)
            if are_parts or all(item.kind != "label" for item in named.values()):
                order = sorted(named) if are_parts else self._in_asked_order(list(named))
                return self._in_order([named[n] for n in order], bare.args, named is our_names)
        if self.question.wants_order:
            return self._in_order(ours.args, theirs.args)
        return self._in_any_order(ours.args, theirs.args)

    def _gathered(self, node: Node) -> Node:
        """``x ∈ {1, 2}`` as its set, and ``x=1, y=2 or x=3, y=4`` as two pairs."""
        if node.kind == "relation" and node.text == "in" and node.args[1].kind == "set":
            return node.args[1]
        if node.kind != "list":
            return node
        subjects = [assignment(item, self.scalars).subject for item in node.args]
        names = [subject.text for subject in subjects if subject and subject.kind == "symbol"]
        size = len(set(names))
        if len(names) < len(subjects) or not 1 < size < len(names) or len(names) % size:
            return node
        groups = [Node("list", node.args[at : at + size]) for at in range(0, len(names), size)]
        return Node("list", tuple(groups)) if all(map(self._names, groups)) else node

    def _names(self, listing: Node) -> dict[str, Node]:
        """Its items by name, if each gives a value for something different."""
        subjects = [assignment(item, self.scalars).subject for item in listing.args]
        named = [subject for subject in subjects if subject and subject.text]
        names = [subject.text for subject in named]
        roots = {stem(subject) for subject in named} in ({"x"}, {"z"}, {"r"}, {r"\lambda"})
        if roots and not self.question.mentions(r"system|_\{?2"):
            return {}
        if len(set(names)) < len(subjects) or listing.text == "or":
            return {}
        return dict(zip(names, listing.args, strict=True))

    def _in_asked_order(self, names: list[str]) -> list[str]:
        """`names` as in a tuple of the question, or as x, y, z run, or else as they are."""
        for inside in re.findall(r"\(([^()]{3,60})\)", self.question.text):
            listed = re.sub(r"[\s{}]|\\right", "", inside).split(",")
            if sorted(listed) == sorted(names):
                return listed
        initials = "".join(sorted({name[0].lower() for name in names}))
        return sorted(names) if initials in ascii_lowercase else names

    def _list_and_tuple(self, ours: Node, theirs: Node) -> bool:
        listing, other = (ours, theirs) if ours.kind == "list" else (theirs, ours)
        subject, (other, *_) = assignment(other, self.scalars)
        items = list(listing.args)
        if other.kind == "relation" and set(other.text.split()) in ({"<"}, {">"}):
            # "b, a, c" for b < a < c.
            return all(item.kind == "symbol" for item in items) and listing.args == other.args
        if other.kind != "brackets" or other.text in ("[)", "(]"):
            return False
        if named := self._names(listing):
            if all(item.kind != "label" for item in items):
                given = [part.text for part in subject.args] if subject else []
                order = given if set(given) == set(named) else self._in_asked_order(list(named))
                items = [named[name] for name in order]
        elif listing.text == "or" or any(map(is_equation, items)) or self.question.mentions(_SPAN):
            return False
        elif other.text == "[]" and len(items) > 2 and not self.question.wants_order:
            sides = (items, other.args) if listing is ours else (other.args, items)
            return self._in_any_order(*sides)
        elif self.question.mentions(SOLUTIONS) or other.text == "[]":
            return False
        return self._in_order(items, other.args, listing is ours)

    def _equations(self, ours: Node, theirs: Node) -> bool:
        """Whether one is the other rearranged. Only for a line is 2x = 4 as good as x = 2."""
        if len(ours.args) != 2 or len(theirs.args) != 2:
            return False
        if not all(map(tree.is_scalar, ours.args + theirs.args)):
            return False
        is_line = self.question.mentions(r"\b(?:line|axis|asymptote|directrix)\b")
        if _is_solved(theirs) and not is_line:
            return False
        if not tree.variables(ours) or not tree.variables(theirs):
            return False
        gaps = tree.difference(*ours.args), tree.difference(*theirs.args)
        return self.scalars.factor(*gaps) is not None

    def _relations(self, ours: Node, theirs: Node) -> bool:
        if theirs.kind != "relation":
            return False
        if ours.kind != "relation":
            # A curve may be given by the right-hand side of "y =" alone.
            free = tree.variables(theirs) - tree.variables(ours)
            solved = Node("relation", (tree.symbol("y"), ours), "=")
            return (
                free == {"y"}
                and bool(tree.variables(ours))
                and is_equation(theirs)
                and self._equations(solved, theirs)
            )
        mirrored = " ".join(MIRRORED.get(sign, "?") for sign in reversed(ours.text.split()))
        for signs, sides in ((ours.text, ours.args), (mirrored, ours.args[::-1])):
            if signs != theirs.text:
                continue
            if self._in_order(sides, theirs.args):
                return True
            # 2x < 10 is a step short of x < 5, but -x > -5 is only turned round.
            turned = (tree.negative(sides[-1]), tree.negative(sides[0]))
            if len(sides) == 2 and self._in_order(turned, theirs.args):
                return True
            if signs in ("<", ">", "le", "ge", "ne") and not _is_solved(theirs):
                gaps = tree.difference(*sides), tree.difference(*theirs.args)
                if all(map(tree.is_scalar, gaps)) and (self.scalars.factor(*gaps) or 0) > 0:
                    return True
        return False

    def _matrices(self, ours: Node, theirs: Node) -> bool:
        if ours.kind == theirs.kind:
            return self._in_order(list(map(_row, ours.args)), list(map(_row, theirs.args)))
        matrix, other = (ours, theirs) if ours.kind == "matrix" else (theirs, ours)
        if other.kind != "brackets" or other.text in ("[)", "(]"):
            return False
        rows = matrix.args
        if len(rows) == 1 or len(rows[0].args) == 1:
            items = [cell for row in rows for cell in row.args]
        else:
            items = [_row(row) for row in rows]
        return self._in_order(items, other.args, matrix is ours)

    def _numerals(self, ours: Node, theirs: Node) -> bool:
        """A numeral may leave out its base, but it may not be in another."""
        based, other = (ours, theirs) if ours.kind == "based" else (theirs, ours)
        if other.kind == "based":
            return False
        leaves = [part.text for part in tree.walk(other) if part.kind != "product"]
        digits = "".join(leaves).upper().lstrip("0") or "0"
        if other.kind == "negative":
            digits, other = f"-{digits}", other.args[0]
        if digits != based.text:
            return False
        if other.kind not in ("number", "product", "symbol"):
            return False
        about_bases = self.question.mentions(r"base|binary|octal|hex|ternary|_\{?\d")
        return based is theirs or based.args[0].text == "10" or about_bases

    def _ratios(self, ours: Node, theirs: Node) -> bool:
        a, b = _terms(ours), _terms(theirs)
        if not all(map(tree.is_scalar, a + b)):
            return False
        if {len(a), len(b)} == {1, 2}:
            values = (terms[0] if len(terms) == 1 else tree.quotient(*terms) for terms in (a, b))
            return self.scalars.match(*values)
        if len(a) != len(b) or not (self.scalars.real(a[0]) or tree.variables(a[0])):
            return self._in_order(a, b)
        return self.scalars.real(b[0]) != 0 and all(
            self.scalars.equal(tree.product(x, b[0]), tree.product(y, a[0]))
            for x, y in zip(a, b, strict=True)
        )


def _row(row: Node) -> Node:
    return row._replace(text="<>")


def _is_solved(relation: Node) -> bool:
    """Whether it reads ``x = 5`` or ``5 < x``."""
    kinds = sorted("constant" if tree.is_constant(side) else side.kind for side in relation.args)
    return kinds == ["constant", "symbol"]


def _terms(node: Node) -> tuple[Node, ...]:
    if node.kind == "clock" and re.fullmatch(r"[\d:]+", node.text):
        return tuple(map(tree.number, node.text.split(":")))
    return node.args if node.kind == "ratio" else (node,)


def _as_matrix(node: Node) -> Node:
    """A multiple or a transpose of a matrix, worked into its cells."""
    if node.kind == "power" and node.args[1] == tree.symbol("T"):
        inner = node.args[0]
        if inner.kind in ("matrix", "brackets"):
            rows = inner.args if inner.kind == "matrix" else (inner,)
            columns = zip(*(row.args for row in rows), strict=True)
            return Node("matrix", tuple(Node("brackets", column, "[]") for column in columns))
    if node.kind == "negative":
        factors, matrix = (tree.negative(tree.number(1)),), _as_matrix(node.args[0])
        if matrix.kind == "matrix":
            return _times(factors, matrix)
    if node.kind == "product" and node.args[-1].kind == "matrix" and len(node.args) < 8:
        return _times(node.args[:-1], node.args[-1])
    return node


def _times(factors: tuple[Node, ...], matrix: Node) -> Node:
    rows = (
        row._replace(args=tuple(tree.product(*factors, cell) for cell in row.args))
        for row in matrix.args
    )
    return Node("matrix", tuple(rows))
