"""Word problems on a random graph of quantities, each defined by up to two others.

The ideas are those of iGSM and GSM-Infinite: difficulty is the number of operations, and the
numbers stay small however many there are.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import isqrt
from typing import TypeAlias

from ...problems import Problem
from ...problems.sampling import Pick, family
from .._words import PEOPLE, SHARES, THINGS, Person, times
from . import Draft, check_whole, chosen, finished
from ._mistakes import first_mistake

_LEVELS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 200, 300)
_LARGE = 500  # an amount above this is not multiplied or added to, if anything else can be done
_MOST_BRANCHES = 4
_PYTHON = {"+": "+", "-": "-", "×": "*", "÷": "//"}
_UNDONE = {"+": "-", "-": "+", "×": "÷", "÷": "×"}


@dataclass(eq=False, repr=False, slots=True)
class _Quantity:
    """An amount that someone has: `left sign right`, or given outright if there is no `left`."""

    number: int
    owner: str
    things: str
    value: int
    left: "_Quantity | None" = None
    sign: str = ""
    right: "_Quantity | int" = 0

    @property
    def name(self) -> str:
        return f"{self.owner}'s {self.things}"


_Rule: TypeAlias = tuple[_Quantity, str, _Quantity | int, int]


@family(knob="operations", levels=_LEVELS)
def dependency_graphs(
    pick: Pick, operations: int = 8, kind: str | None = None, distractors: int | None = None
) -> Problem:
    """Shuffled facts that define amounts by other amounts, among facts that are not needed.

    Args:
        operations: How many the answer needs, 2 to 2,000.
        kind: `forwards` asks for the last amount, and `hidden` states it and asks for the first;
            either if unset.
        distractors: Facts about the same people and things that the answer does not need, 0 to
            2,000. If unset, half as many as there are operations, up to 40.
    """
    check_whole("operations", operations, 2, 2000)
    # Unless it is set, it follows from the operations, and would take the blame for them.
    own_tags = {} if distractors is None else {"distractors": distractors}
    distractors = min(operations // 2, 40) if distractors is None else distractors
    check_whole("distractors", distractors, 0, 2000)
    kind = chosen(pick, "kind", kind, ("forwards", "hidden"))
    graph = _Dependencies(pick, 2 * operations + distractors + 2)
    path = graph.grow(operations)
    needed = list(graph.quantities)
    for _ in range(distractors):
        graph.distract()
    draft = _draft(pick, graph, needed, path if kind == "hidden" else [])
    problem = finished(pick, draft, kind, steps=operations, operations=operations, **own_tags)
    values = {quantity.name: quantity.value for quantity in needed}
    return replace(problem, diagnose=partial(first_mistake, values))


class _Dependencies:
    def __init__(self, pick: Pick, most: int) -> None:
        self._pick = pick
        self.quantities: list[_Quantity] = []
        # Few people and few things, so that every fact looks as if it could matter.
        side = isqrt(most) + 1
        self.people: list[Person] = pick.several(PEOPLE, side)
        things = pick.several(THINGS, side)
        self._names = [(person.name, thing.many) for person in self.people for thing in things]

    def grow(self, operations: int) -> list[_Quantity]:
        """Add quantities that all lead to the last. Returns those that depend on the first.

        Each of those is used once, so that a hidden first one can be found by undoing each step.
        """
        pick = self._pick
        path = [self._given()]
        ends = [path[0]]  # the quantities that nothing uses yet
        reusable: list[_Quantity] = []
        for remaining in range(operations, 0, -1):
            must_join = len(ends) > remaining
            moves = ["join"] * (len(ends) > 1)
            if not must_join:
                moves += ["constant", "given", *["reuse"] * (2 * bool(reusable))]
            if len(ends) < min(remaining - 1, _MOST_BRANCHES):
                moves += ["branch"]
            move = pick.choice(moves)
            first = self._given() if move == "branch" else ends.pop(pick.integer(0, len(ends) - 1))
            second = None
            if move == "join":
                second = ends.pop(pick.integer(0, len(ends) - 1))
            elif move == "given":
                second = self._given()
            elif move == "reuse":
                second = pick.choice(reusable)
                # (a + b) - b would make b needless.
                if second is first.left or second is first.right:
                    second = None
            ends.append(self._derived(first, second))
            if first is path[-1] or second is path[-1]:
                used = [each for each in (first, second) if each is not path[-1]]
                path.append(ends[-1])
            else:
                used = [first, second]
            reusable += [each for each in used if each and (each is first or move != "reuse")]
        return path

    def distract(self) -> None:
        move = self._pick.integer(0, 3)
        if move == 3:
            self._given()
            return
        first, second = (self._pick.choice(self.quantities) for _ in range(2))
        self._derived(first, second if move and second is not first else None)

    def _add(
        self, value: int, left: _Quantity | None = None, sign: str = "", right: _Quantity | int = 0
    ) -> _Quantity:
        owner, things = self._names.pop(self._pick.integer(0, len(self._names) - 1))
        quantity = _Quantity(len(self.quantities), owner, things, value, left, sign, right)
        self.quantities.append(quantity)
        return quantity

    def _given(self) -> _Quantity:
        return self._add(self._pick.integer(2, 60))

    def _derived(self, first: _Quantity, second: _Quantity | None) -> _Quantity:
        rules = self._alone(first) if second is None else _together(first, second)
        whole = [rule for rule in rules if rule[3] >= 2]
        small = [rule for rule in whole if rule[3] <= _LARGE]
        left, sign, right, value = self._pick.choice(
            small or [min(whole, key=lambda rule: rule[3])]
        )
        return self._add(value, left, sign, right)

    def _alone(self, first: _Quantity) -> Iterator[_Rule]:
        term, factor = self._pick.integer(2, 40), self._pick.integer(2, 5)
        yield first, "+", term, first.value + term
        yield first, "-", term, first.value - term
        yield first, "×", factor, first.value * factor
        for divisor in (factor, 2, 3, 5):
            if first.value % divisor == 0:
                yield first, "÷", divisor, first.value // divisor
                return


def _together(first: _Quantity, second: _Quantity) -> Iterator[_Rule]:
    yield first, "+", second, first.value + second.value
    yield first, "-", second, first.value - second.value
    yield second, "-", first, second.value - first.value
    yield first, "×", second, first.value * second.value


def _fact(quantity: _Quantity) -> tuple[str, str]:
    """The quantity's definition, in two wordings."""
    owner, things, value = quantity.owner, quantity.things, quantity.value
    left, sign, right = quantity.left, quantity.sign, quantity.right
    if left is None:
        return f"{owner} has {value} {things}.", f"{owner} owns {value} {things}."
    subject, first = f"The number of {quantity.name} is", f"the number of {left.name}"
    if isinstance(right, _Quantity):
        second = f"the number of {right.name}"
        noun, word = {"+": ("sum", "plus"), "-": ("", "minus"), "×": ("product", "times")}[sign]
        plain = f"{owner} has as many {things} as {first} {word} {second}."
        if sign == "-":
            return plain, f"{subject} what is left when {second} is taken from {first}."
        return plain, f"{subject} the {noun} of {first} and {second}."
    other = f"{left.owner} has {left.things}"
    if sign in "+-":
        more, than = ("more", "more than") if sign == "+" else ("fewer", "less than")
        plain = f"{owner} has {right} {more} {things} than {other}."
        return plain, f"{subject} {right} {than} {first}."
    share, of = (times(right), "") if sign == "×" else (SHARES[right], " of")
    return f"{owner} has {share} as many {things} as {other}.", f"{subject} {share}{of} {first}."


def _draft(
    pick: Pick, graph: _Dependencies, needed: list[_Quantity], hidden: list[_Quantity]
) -> Draft:
    """`hidden` runs from the quantity that is asked for to the one that is stated, or is empty."""
    asked, facts = needed[-1], list(graph.quantities)
    unknown = {quantity.number for quantity in hidden}
    known = [quantity for quantity in needed if quantity.number not in unknown]
    if hidden:
        asked = hidden[0]
        facts[0] = replace(hidden[-1], left=None)
        known += [facts[0], *map(_undone, hidden[:0:-1], hidden[-2::-1])]
    wordings = list(zip(*map(_fact, pick.shuffled(facts)), strict=True))
    endings = (
        f"How many {asked.things} does {asked.owner} have?",
        f"Find the number of {asked.name}.",
    )
    owners = {quantity.owner for quantity in facts}
    return Draft(
        [" ".join([*facts, end]) for facts, end in zip(wordings, endings, strict=True)],
        asked.value,
        list(map(_worked, known)),
        f"{asked.owner} has {asked.value} {asked.things}.",
        "\n".join([*map(_in_python, known), f"print(q{asked.number})"]),
        people=[person for person in graph.people if person.name in owners],
        reordered=[
            " ".join([*facts[::-1], end]) for facts, end in zip(wordings, endings, strict=True)
        ],
    )


def _undone(later: _Quantity, earlier: _Quantity) -> _Quantity:
    """`earlier`, defined by the quantity that it helped to define."""
    assert later.left is not None
    if later.left is earlier:
        return replace(earlier, left=later, sign=_UNDONE[later.sign], right=later.right)
    if later.sign == "-":
        return replace(earlier, left=later.left, sign="-", right=later)
    return replace(earlier, left=later, sign=_UNDONE[later.sign], right=later.left)


def _worked(quantity: _Quantity) -> str:
    if quantity.left is None:
        return f"{quantity.name} = {quantity.value}"
    right = quantity.right.value if isinstance(quantity.right, _Quantity) else quantity.right
    return f"{quantity.name} = {quantity.left.value} {quantity.sign} {right} = {quantity.value}"


def _in_python(quantity: _Quantity) -> str:
    if quantity.left is None:
        return f"q{quantity.number} = {quantity.value}"
    right = f"q{quantity.right.number}" if isinstance(quantity.right, _Quantity) else quantity.right
    return f"q{quantity.number} = q{quantity.left.number} {_PYTHON[quantity.sign]} {right}"
