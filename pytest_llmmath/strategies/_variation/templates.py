"""A problem whose numbers can be changed: what they may be, and the answer that follows.

A calculation says "2", and never which 2 it means: the question's, an earlier step's, or the one
in "twice". Nothing here guesses. Every reading is kept, with the rule that all must go on agreeing,
so a number that is in doubt cannot change.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from ...problems import Problem
from .calculations import OPERATORS, Calculation, Number, Refusal, plain
from .mentions import Mention, capacities, implied, mentions


class TemplateStep(NamedTuple):
    """One operation on earlier values. Only a `real` one is part of the story's calculation."""

    place: int
    sign: str
    left: int
    right: int
    real: bool


class Template:
    """Keeps every value in one list: the question's numbers, constants, then what is calculated.

    Attributes:
        original: The values in the original problem.
        variables: The places of the numbers that may change. Equal numbers change together.
    """

    def __init__(self, problem: Problem, calculation: Calculation) -> None:
        self.problem = problem
        self.mentions = mentions(problem.question)
        self._given = {value: at for at, value in enumerate({m.value: 0 for m in self.mentions})}
        self.original: list[Number] = list(self._given)
        self._operations: list[TemplateStep] = []
        self._constants: dict[Number, int] = {}
        self._ordered: set[tuple[int, int]] = set()
        self._uses: Counter[int] = Counter()
        places = self._link(calculation)
        self.answer = places[calculation.answer]
        needed = self._sources(self.answer)
        self.steps = [each for each in self._operations if each.place in needed]
        self.variables = [
            place for value, place in self._given.items() if place in needed and self._free(value)
        ]
        self._keep_the_story(needed, [places[node] for node in calculation.stated])
        self._ordered.update((places[a], places[b]) for a, b in calculation.compared)
        for node in calculation.fixed:
            self._keep(places[node])
        changing = set(self.variables)
        for each in self._operations:
            if each.left in changing or each.right in changing:
                changing.add(each.place)
        self._changing = [each for each in self._operations if each.place in changing]
        self._orders = [
            (a, b, _order(self.original[a], self.original[b]))
            for a, b in sorted(self._ordered)
            if a != b and (a in changing or b in changing)
        ]

    def values(self, numbers: Sequence[Number]) -> list[Number] | None:
        """All values, given one for each variable. None if the story would make no sense."""
        values = self.original.copy()
        for place, number in zip(self.variables, numbers, strict=True):
            values[place] = number
        for place, sign, left, right, real in self._changing:
            try:
                value = plain(OPERATORS[sign](values[left], values[right]))
            except ArithmeticError:
                return None
            if real and not _alike(value, self.original[place]):
                return None
            values[place] = value
        if any(_order(values[a], values[b]) != order for a, b, order in self._orders):
            return None
        return values

    def question(self, values: Sequence[Number]) -> str:
        text = self.problem.question
        for mention in reversed(self.mentions):
            value = values[self._given[mention.value]]
            if value != mention.value:
                written = mention.written(value)
                text = _with_article(text[: mention.start], written) + text[mention.end :]
        return text

    def mentions_of(self, value: Number) -> list[Mention]:
        return [mention for mention in self.mentions if mention.value == value]

    def _constant(self, value: Number) -> int:
        if value not in self._constants:
            self._constants[value] = len(self.original)
            self.original.append(value)
        return self._constants[value]

    def _operation(self, sign: str, left: int, right: int, *, real: bool = True) -> int:
        self._operations.append(TemplateStep(len(self.original), sign, left, right, real))
        self.original.append(plain(OPERATORS[sign](self.original[left], self.original[right])))
        return len(self.original) - 1

    def _keep(self, place: int) -> None:
        self._ordered.add((place, self._constant(self.original[place])))

    def _link(self, calculation: Calculation) -> list[int]:
        """The place of each node's value, with each literal traced to where it came from."""
        nodes = calculation.nodes
        constants = implied(self.problem.question)
        constants.update(form for mention in self.mentions for form in mention.forms)
        places: list[int] = []
        for index, node in enumerate(nodes):
            if node.operator == "constant":
                places.append(self._constant(node.value))
            elif node.operator != "literal":
                places.append(self._operation(node.operator, places[node.left], places[node.right]))
                if node.operator == "**":
                    self._keep(places[node.right])
            else:
                stated = [each for each in reversed(calculation.stated) if each < index]
                readings = [places[each] for each in stated if nodes[each].value == node.value]
                if node.value in self._given:
                    readings.append(self._given[node.value])
                if node.value in constants:
                    readings.append(self._constant(node.value))
                if not readings:
                    raise Refusal("use a number that the question does not state")
                self._ordered.update((readings[0], other) for other in readings[1:])
                self._uses.update(readings)
                places.append(readings[0])
        return places

    def _sources(self, place: int) -> set[int]:
        """The places that a value is calculated from, under any reading, and its own."""
        found = {place}
        size = 0
        while size < len(found):
            size = len(found)
            for each in reversed(self._operations):
                if each.place in found:
                    found.update((each.left, each.right))
            found.update([b for a, b in self._ordered if a in found])
        return found

    def _free(self, value: Number) -> bool:
        said, uses = self.mentions_of(value), self._uses[self._given[value]]
        if not all(mention.free for mention in said):
            return False
        if len(said) > uses and len({mention.unit for mention in said}) > 1:
            return False  # one of them is not in the calculation, and may not bear changing
        # A small number that is used again may by then be a count of people, days or sides.
        is_reused = value in (2, 3, 4) and uses > len(said)
        return not is_reused and value not in set(self._list_lengths())

    def _list_lengths(self) -> Iterator[int]:
        """Divisors that are the number of terms in what they divide, as in an average."""
        terms: Counter[int] = Counter()
        for place, sign, left, right, _ in self._operations:
            if sign == "+":
                terms[place] = (terms[left] or 1) + (terms[right] or 1)
            elif sign == "/" and terms[left] == self.original[right]:
                yield terms[left]

    def _keep_the_story(self, needed: set[int], stated: list[int]) -> None:
        """Add the relations that the calculation does not state, and that the story may rest on."""
        given = list(self._given.values())
        calculated = [each.place for each in self._operations]
        amounts = [p for p in given if not any(m.forms for m in self.mentions_of(self.original[p]))]
        # A part stays below its whole, and a sale's price below the old one.
        for a, b in combinations(amounts, 2):
            if self._kinds(a) & self._kinds(b):
                self._ordered.add((a, b))
        # What the answer does not use may be a limit, a rival, or a step that was left out.
        idle = [p for p in (*amounts, *stated) if p not in needed and self.original[p] > 1]
        limits = [self._constant(size) for size in capacities(self.problem.question)]
        self._ordered.update(product([*idle, *limits], [*amounts, *calculated]))
        known = [*amounts, *stated]
        for (a, b), c in product(combinations(known, 2), known):
            if c not in (a, b) and {a, b, c}.intersection(idle):
                for sign in "+*":
                    if OPERATORS[sign](self.original[a], self.original[b]) == self.original[c]:
                        self._ordered.add((self._operation(sign, a, b, real=False), c))

    def _kinds(self, place: int) -> set[bool]:
        return {mention.unit == "$" for mention in self.mentions_of(self.original[place])}


def _order(a: Number, b: Number) -> int:
    return (a > b) - (a < b)


def _alike(value: Number, original: Number) -> bool:
    """It has the original's sign, and is whole, or a number of cents, if the original is."""
    if _order(value, 0) != _order(original, 0):
        return False
    if isinstance(original, int):
        return isinstance(value, int)
    unit = next((unit for unit in (100, 10**4, 10**8) if unit % original.denominator == 0), 0)
    return unit % value.denominator == 0 and _order(value, 1) == _order(original, 1)


def _with_article(before: str, number: str) -> str:
    """``a 6``, but ``an 8``."""
    starts_with_vowel = re.match(r"8|1[18](?:\d{3})*(?!\d)|[Ee]", number.replace(",", ""))
    ending = "n" if starts_with_vowel else ""
    return re.sub(r"\b(a|(?<![\w,] )A)n?( \$?)$", rf"\1{ending}\2", before) + number
