"""Puzzles about people and what they own: the red-teaming study's second experiment."""

from ...problems import Problem
from ...problems.sampling import Pick, family
from .._words import PEOPLE, THINGS
from . import check_order, check_whole, common_tags
from ._puzzles import Puzzle, System, conclusion, dot, worked


@family(knob="unknowns", levels=range(2, 9))
def linear_systems(pick: Pick, unknowns: int = 3, low: int = 1, high: int = 100) -> Problem:
    """A puzzle whose clues form a linear system with one solution, in positive integers.

    Args:
        unknowns: The number of people, and of clues: 2 to 8.
        low: The least that a person has.
        high: The most that a person has.
    """
    check_whole("unknowns", unknowns, 2, 8)
    check_whole("low", low, 1, 10**15)
    check_whole("high", high, 1, 10**15)
    check_order(low, high)
    values = [pick.integer(low, high) for _ in range(unknowns)]
    system = System(unknowns)
    while system.free:
        system.add_any(pick)
    # By chance alone, hardly anyone would have an exact multiple of what another has.
    if clue := next((clue for clue in system.clues if clue.kind == "multiple"), None):
        larger, smaller = clue.who[:2]
        if (share := values[larger] // clue.factor) >= low:
            values[larger], values[smaller] = share * clue.factor, share
    # Ask for an amount that takes the most clues, or more unknowns would not make a puzzle harder.
    needs = [sum(map(bool, effects)) for effects in zip(*system.bound, strict=True)]
    asked = pick.choice([place for place, count in enumerate(needs) if count == max(needs)])
    sides = [dot(clue.row(unknowns), values) for clue in system.clues]
    puzzle = Puzzle(pick.several(PEOPLE, unknowns), pick.choice(THINGS), system.clues, sides, asked)
    question, rewordings = puzzle.worded(pick.integer(0, 1))
    solutions = worked(puzzle, values, system.bound)
    return Problem(
        question,
        values[asked],
        solutions["substitution"],
        {**common_tags(question, "linear system", needs[asked]), "unknowns": unknowns},
        solutions=solutions,
        rewordings=rewordings,
        sentence=conclusion(puzzle, values),
    )
