"""Puzzles about what people own: their clues, in two wordings, and their worked solutions.

Each clue is a linear equation: a list of integer coefficients followed by its right side.
"""

from collections.abc import Sequence
from math import gcd
from operator import mul
from typing import NamedTuple

from ...problems.sampling import Pick
from .._words import Person, Thing, listed, stand_in, times
from ._notation import linear

LETTERS = "abcdefgh"

# How many people each kind of clue names. Simpler kinds come first.
_KINDS = {
    "pair": 2,
    "difference": 2,
    "total": 0,
    "multiple": 2,
    "scaled pair": 2,
    "scaled total": 1,
    "two against one": 3,
}
_SCALED = {2: "doubled", 3: "tripled", 4: "quadrupled"}
_COUNTS = dict(enumerate(("two", "three", "four", "five", "six", "seven", "eight"), start=2))


class Clue(NamedTuple):
    """The left side of an equation. `who` holds the places of up to three people."""

    kind: str
    who: tuple[int, ...]
    factor: int = 2

    def row(self, unknowns: int) -> list[int]:
        weights = {
            "pair": (1, 1),
            "difference": (1, -1),
            "total": (),
            "multiple": (1, -self.factor),
            "scaled pair": (self.factor, 1),
            "scaled total": (self.factor,),
            "two against one": (1, 1, -1),
        }[self.kind]
        row = [int(self.kind.endswith("total"))] * unknowns
        for person, weight in zip(self.who, weights, strict=False):
            row[person] = weight
        return row


def dot(row: Sequence[int], values: Sequence[int]) -> int:
    return sum(map(mul, row, values))


def combined(a: int, first: Sequence[int], b: int, second: Sequence[int]) -> list[int]:
    return [a * x + b * y for x, y in zip(first, second, strict=True)]


def _reduced(row: list[int]) -> list[int]:
    divisor = gcd(*row)
    return [entry // divisor for entry in row] if divisor > 1 else row


class System:
    """Clues that are linearly independent, proved in integer arithmetic as each is added.

    Attributes:
        free: A basis of the changes to the unknowns that no clue notices.
        bound: For each clue, a change that only this clue notices.
    """

    def __init__(self, unknowns: int) -> None:
        self.unknowns = unknowns
        self.clues: list[Clue] = []
        self.free = [[int(i == j) for j in range(unknowns)] for i in range(unknowns)]
        self.bound: list[list[int]] = []

    def add(self, clue: Clue) -> bool:
        """Take `clue` if it says something new."""
        row = clue.row(self.unknowns)
        noticed = next((change for change in self.free if dot(row, change)), None)
        if noticed is None:
            return False
        self.free.remove(noticed)
        effect = dot(row, noticed)
        for change in (*self.free, *self.bound):
            if own_effect := dot(row, change):
                change[:] = _reduced(combined(effect, change, -own_effect, noticed))
        self.bound.append(noticed)
        self.clues.append(clue)
        return True

    def add_any(self, pick: Pick) -> None:
        kind = pick.choice(self._kinds())
        who = pick.several(range(self.unknowns), min(self.unknowns, 3))
        self.add_like(Clue(kind, tuple(who), pick.integer(2, 4)))

    def add_like(self, clue: Clue) -> None:
        """Add `clue`, or else the next one along that says something new.

        There always is one, because the scaled totals of all people are independent.
        """
        size, kinds = self.unknowns, self._kinds()
        start = kinds.index(clue.kind)
        spare = [place for place in range(size) if place not in clue.who]
        who = [*clue.who, *spare][:3]
        for kind in kinds[start:] + kinds[:start]:
            for shift in range(size):
                if self.add(Clue(kind, tuple((i + shift) % size for i in who), clue.factor)):
                    return

    def _kinds(self) -> list[str]:
        return [kind for kind, people in _KINDS.items() if people <= self.unknowns]


class Puzzle(NamedTuple):
    """Clues with their right sides, and whose amount is asked for."""

    people: Sequence[Person]
    thing: Thing
    clues: Sequence[Clue]
    sides: Sequence[int]
    asked: int

    def equations(self) -> list[list[int]]:
        """Each clue's coefficients, followed by its right side."""
        size = len(self.people)
        return [[*c.row(size), side] for c, side in zip(self.clues, self.sides, strict=True)]

    def worded(self, style: int, ending: str = "") -> tuple[str, dict[str, str]]:
        """The question in one of two styles, and its rewordings."""
        names = [person.name for person in self.people]
        others = [stand_in(person).name for person in self.people]
        text = self._sentences(style)
        backwards = [text[0], *text[-2:0:-1], text[-1]]

        def filled(sentences: list[str], names: list[str]) -> str:
            return " ".join(sentences).format(*names, everyone=listed(names)) + ending

        return filled(text, names), {
            "names": filled(text, others),
            "order": filled(backwards, names),
            "phrasing": filled(self._sentences(1 - style), names),
        }

    def _sentences(self, style: int) -> list[str]:
        """The question, with a format field for each name."""
        count, many, asked = _COUNTS[len(self.people)], self.thing.many, f"{{{self.asked}}}"
        opening, closing = (
            (
                f"There are {count} friends: {{everyone}}. Each has some {many}.",
                f"How many {many} does {asked} have?",
            ),
            (
                f"{{everyone}} each own some {many}.",
                f"What is the number of {many} that {asked} owns?",
            ),
        )[style]
        clues = zip(self.clues, self.sides, strict=True)
        return [opening, *(_said(clue, side, self.thing)[style] for clue, side in clues), closing]


def _said(clue: Clue, side: int, thing: Thing) -> tuple[str, str]:
    a, b, c, *_ = (*(f"{{{place}}}" for place in clue.who), "", "", "")
    amount, many = thing.counted(side), thing.many
    k_times, scaled = times(clue.factor), _SCALED[clue.factor]
    match clue.kind:
        case "pair":
            return (
                f"{a} and {b} together have {amount}.",
                f"Between them, {a} and {b} own {amount}.",
            )
        case "total":
            return f"Altogether the friends have {amount}.", f"The whole group owns {amount}."
        case "difference":
            return (
                f"{a} has {_compared(side, thing)} {b}.",
                f"{b} owns {_compared(-side, thing)} {a}.",
            )
        case "two against one":
            return (
                f"{a} and {b} together have {_compared(side, thing)} {c}.",
                f"{c} owns {_compared(-side, thing)} {a} and {b} combined.",
            )
        case "multiple" if side == 0:
            return (
                f"{a} has {k_times} as many {many} as {b}.",
                f"For every {thing.one} that {b} owns, {a} owns {clue.factor}.",
            )
        case "multiple":
            return (
                f"{a} has {_compared(side, thing)} {k_times} the number that {b} has.",
                f"With {k_times} as many as now, {b} would own {_compared(-side, thing)} {a}.",
            )
        case "scaled pair":
            return (
                f"If {a}'s {many} were {scaled}, {a} and {b} together would have {amount}.",
                f"{a} and {b} would own {amount} between them "
                f"if {a} owned {k_times} as many as now.",
            )
        case _:
            return (
                f"If {a}'s {many} were {scaled}, the friends would have {amount} altogether.",
                f"The whole group would own {amount} if {a} owned {k_times} as many as now.",
            )


def _compared(excess: int, thing: Thing) -> str:
    if excess == 0:
        return f"exactly as many {thing.many} as"
    return f"{thing.counted(abs(excess), 'more' if excess > 0 else 'fewer')} than"


class _Elimination(NamedTuple):
    """Equation `result` is `scale` times `target` plus `weight` times `pivot`, reduced."""

    unknown: int
    pivot: int
    target: int
    scale: int
    weight: int
    result: int


def _written(equation: Sequence[int], times: str = "", equals: str = " = ") -> str:
    return f"{linear(zip(equation[:-1], LETTERS, strict=False), times)}{equals}{equation[-1]}"


def setting_up(puzzle: Puzzle) -> str:
    """The start of every solution: a letter for each person, and an equation for each clue."""
    letters = listed(list(LETTERS[: len(puzzle.people)]))
    names = listed([person.name for person in puzzle.people])
    equations = (f"({i}) {_written(equation)}" for i, equation in enumerate(puzzle.equations(), 1))
    opening = f"Let {letters} be the numbers of {puzzle.thing.many} of {names}. The clues say:"
    return "\n".join([opening, *equations])


def worked(puzzle: Puzzle, values: Sequence[int], bound: Sequence[list[int]]) -> dict[str, str]:
    """The four solutions of a puzzle with one answer. `bound` is as in `System`."""
    needed = [i for i, change in enumerate(bound) if change[puzzle.asked]]
    equations = puzzle.equations()
    checked = min(needed, key=lambda i: abs(bound[i][puzzle.asked]))
    guessing = _guessing(equations, values, puzzle.asked, checked, bound[checked])
    steps = _eliminate(equations, needed, puzzle.asked)
    results = [f"({step.result + 1}) {_written(equations[step.result])}" for step in steps]
    bodies = {
        "substitution": _substituting(equations, steps, results),
        "elimination": _eliminating(steps, results),
        "guess": guessing,
    }
    start, end = setting_up(puzzle), f"So {conclusion(puzzle, values)}"
    solutions = {name: "\n".join([start, *body, end]) for name, body in bodies.items()}
    return {**solutions, "code": _program(puzzle)}


def conclusion(puzzle: Puzzle, values: Sequence[int]) -> str:
    return f"{puzzle.people[puzzle.asked].name} has {puzzle.thing.counted(values[puzzle.asked])}."


def _eliminate(equations: list[list[int]], needed: list[int], asked: int) -> list[_Elimination]:
    """Remove every unknown but `asked` from the `needed` equations, appending each new one."""
    steps = []
    active = list(needed)
    while len(active) > 1:
        # A coefficient of 1 in a short equation keeps the numbers small.
        *_, pivot, unknown = min(
            (abs(coefficient), -equations[i].count(0), i, j)
            for i in active
            for j, coefficient in enumerate(equations[i][:-1])
            if coefficient and j != asked
        )
        active.remove(pivot)
        lead = equations[pivot][unknown]
        for place, target in enumerate(active):
            if entry := equations[target][unknown]:
                divisor = gcd(lead, entry) * (1 if lead > 0 else -1)
                scale, weight = lead // divisor, -entry // divisor
                result = _reduced(combined(scale, equations[target], weight, equations[pivot]))
                if next(filter(None, result)) < 0:
                    result = [-number for number in result]
                active[place] = len(equations)
                steps.append(_Elimination(unknown, pivot, target, scale, weight, len(equations)))
                equations.append(result)
    return steps


def _substituting(
    equations: list[list[int]], steps: list[_Elimination], results: list[str]
) -> list[str]:
    lines, pivot = [], None
    for step, result in zip(steps, results, strict=True):
        if step.pivot != pivot:
            pivot = step.pivot
            lines.append(f"From ({pivot + 1}), {_isolated(equations[pivot], step.unknown)}.")
        lines.append(f"Put this into ({step.target + 1}) and simplify: {result}")
    return lines


def _isolated(equation: list[int], unknown: int) -> str:
    lead = equation[unknown]
    sign = 1 if lead > 0 else -1
    others = [(-sign * c, LETTERS[j]) for j, c in enumerate(equation[:-1]) if j != unknown]
    right = linear(sorted([(sign * equation[-1], ""), *others], key=lambda term: term[0] < 0))
    return f"{LETTERS[unknown]} = {right if abs(lead) == 1 else f'({right})/{abs(lead)}'}"


def _eliminating(steps: list[_Elimination], results: list[str]) -> list[str]:
    lines = []
    for step, result in zip(steps, results, strict=True):
        terms = (step.scale, f"({step.target + 1})"), (step.weight, f"({step.pivot + 1})")
        lines.append(
            f"Eliminate {LETTERS[step.unknown]} with {linear(terms, ' × ')} and simplify: {result}"
        )
    return lines


def _guessing(
    equations: list[list[int]], values: Sequence[int], asked: int, checked: int, change: list[int]
) -> list[str]:
    """Two guesses that fit every clue but `checked`, then the correction that their misses imply.

    Guesses differ from the answer by multiples of `change`, which keeps every value whole.
    """
    if change[asked] < 0:
        change = [-entry for entry in change]
    equation, letter, stride = equations[checked], LETTERS[asked], change[asked]
    nearest_ten = round(values[asked], -1)
    offsets = [(nearest_ten + ten - values[asked]) // stride for ten in (0, 10, -10)]
    offsets = [offset for offset in (*offsets, 2, -2) if abs(offset) > 1]
    # Prefer a first guess under which everyone has something.
    first = next((k for k in offsets if min(combined(1, values, k, change)) > 0), 2)
    second = first - 1 if first > 0 else first + 1
    lines = [f"Guess {letter}, fit the rest to the other clues, and test ({checked + 1})."]
    for offset in (first, second, 0):
        trial = combined(1, values, offset, change)
        rest = listed([f"{LETTERS[j]} = {v}" for j, v in enumerate(trial) if j != asked])
        left = dot(equation, trial)
        miss = left - equation[-1]
        verdict = f"{abs(miss)} too {'high' if miss > 0 else 'low'}" if miss else "as required"
        if offset == 0:
            lines.append(
                f"Moving {letter} by {stride} shrank the miss by {abs(dot(equation, change))}, "
                f"so move it by another {abs(second) * stride}."
            )
        lines.append(
            f"Try {letter} = {trial[asked]}: then {rest}, and the left side is {left}, {verdict}."
        )
    return lines


def _program(puzzle: Puzzle) -> str:
    letters = LETTERS[: len(puzzle.people)]
    clues = "".join(f"    Eq({_written(row, '*', ', ')}),\n" for row in puzzle.equations())
    return (
        "from sympy import Eq, solve, symbols\n"
        f'{", ".join(letters)} = symbols("{" ".join(letters)}")\n'
        f"clues = [\n{clues}]\n"
        f"print(solve(clues)[{letters[puzzle.asked]}])"
    )
