"""Puzzles that may have no unique answer, among solvable ones that look the same."""

from collections.abc import Sequence

from ...problems import UNANSWERABLE, Problem
from ...problems.sampling import Pick, family
from .._words import PEOPLE, THINGS, listed
from . import check_edition, check_option, check_whole, common_tags
from ._notation import linear, signed
from ._puzzles import LETTERS, Clue, Puzzle, System, combined, conclusion, dot, setting_up, worked

PERMISSION = ' If the clues contradict each other or leave it open, reply "NO UNIQUE ANSWER".'
# Half of the problems are solvable, so that neither always giving up nor never doing so pays.
# Most solvable ones have a clue that adds nothing, so that such a clue gives nothing away.
_FLAWS = ("none", *["underdetermined", "contradictory"] * 3, "none", *["redundant"] * 4)


@family(knob="unknowns", levels=range(3, 9))
def unanswerable(
    pick: Pick, unknowns: int = 3, flaw: str | None = None, edition: int = 2
) -> Problem:
    """A puzzle that is solvable, under-determined or contradictory. All three look alike.

    Args:
        unknowns: The number of people, and of clues: 3 to 8.
        flaw: `none`, `underdetermined`, `contradictory` or `redundant`, which leaves some amounts
            open and fixes the one that is asked for. If unset, half can be answered.
        edition: Always 2. The first edition could be guessed.
    """
    check_whole("unknowns", unknowns, 3, 8)
    check_edition(edition)
    flaw = pick.choice(_FLAWS) if flaw is None else flaw
    check_option("flaw", flaw, dict.fromkeys(_FLAWS))
    answerable = flaw in ("none", "redundant")
    first, second, implied, weights = _implication(pick, unknowns)
    system = System(unknowns)
    system.add(first)
    system.add(second)
    while len(system.free) > 1:
        system.add_any(pick)
    # No clue so far notices `drift`, and the values leave room for it: with it added, everyone
    # still has a positive number. Solvable puzzles get the same values, so these give nothing away.
    drift = list(system.free[0])
    values = [pick.integer(1, 100) + max(0, -change) for change in drift]
    # The clues always fix someone's amount, whether or not it is the one asked for.
    pick.require(0 in drift)
    asked = pick.choice(
        [i for i, change in enumerate(drift) if (not change) == (flaw == "redundant")]
    )
    if flaw == "none":
        system.add_like(implied)
    clues = system.clues if flaw == "none" else [*system.clues, implied]
    sides = [dot(clue.row(unknowns), values) for clue in clues]
    if flaw == "contradictory":
        # The wrong side is true of other positive amounts, so the clue by itself stays plausible.
        moved = list(values)
        shift = signed(pick, 9)
        moved[implied.who[0]] += shift if moved[implied.who[0]] + shift > 0 else -shift
        sides[-1] = dot(implied.row(unknowns), moved)
    order = pick.shuffled(range(unknowns))
    people, thing = pick.several(PEOPLE, unknowns), pick.choice(THINGS)
    puzzle = Puzzle(people, thing, [clues[i] for i in order], [sides[i] for i in order], asked)
    question, rewordings = puzzle.worded(pick.integer(0, 1), PERMISSION)
    if answerable:
        bound = [*system.bound, [0] * unknowns]  # no change is noticed by a redundant clue alone
        solutions = worked(puzzle, values, [bound[i] for i in order])
        if flaw == "redundant":
            del solutions["guess"]  # its guesses would not fit the redundant clue
        solution, sentence = solutions["substitution"], conclusion(puzzle, values)
    else:
        solutions, sentence = {}, "There is no unique answer."
        labels = [order.index(i) + 1 for i in (0, 1, unknowns - 1)]
        solution = _refutation(puzzle, labels, weights, [values, combined(1, values, 1, drift)])
    tags = common_tags(question, "linear system", unknowns)
    tags.update(unknowns=unknowns, answerable=answerable, flaw=flaw)
    return Problem(
        question,
        values[asked] if answerable else UNANSWERABLE,
        solution,
        tags,
        solutions=solutions,
        rewordings=rewordings,
        sentence=sentence,
    )


def _implication(pick: Pick, unknowns: int) -> tuple[Clue, Clue, Clue, tuple[int, int]]:
    """Three different clues, and the weights that make the third out of the other two."""
    a, b, c = pick.several(range(unknowns), 3)
    k = pick.integer(2, 4)
    pair_ab, pair_bc, pair_ac = (Clue("pair", who) for who in ((a, b), (b, c), (a, c)))
    scaled_ab, scaled_ac = Clue("scaled pair", (a, b), k), Clue("scaled pair", (a, c), k)
    gap_ab, gap_bc, gap_ac = (Clue("difference", who) for who in ((a, b), (b, c), (a, c)))
    multiple_ac, multiple_bc = Clue("multiple", (a, c), k), Clue("multiple", (b, c), k)
    total, doubled = Clue("total", ()), Clue("scaled total", (c,), 2)
    against = Clue("two against one", (a, b, c))
    # These fix someone's amount. Those below fix no one's, unless other clues help.
    fixing = [(total, doubled, Clue("scaled total", (c,), 3), (-1, 2))]
    if unknowns == 3:
        fixing += [
            (total, pair_ab, Clue("scaled total", (c,), k), (k, 1 - k)),
            (pair_ab, total, against, (2, -1)),
        ]
    else:
        fixing += [(pair_ab, gap_ab, Clue("scaled pair", (a, b), 3), (2, 1))]
    return pick.choice(
        (
            *fixing,
            (pair_ab, gap_ac, pair_bc, (1, -1)),
            (scaled_ab, gap_bc, scaled_ac, (1, -1)),
            (multiple_ac, gap_ab, multiple_bc, (1, -1)),
            (pair_bc, scaled_ab, Clue("multiple", (c, a), k), (1, -1)),
            (Clue("multiple", (c, a), k), pair_bc, scaled_ab, (-1, 1)),
            (pair_ac, Clue("two against one", (a, b, c)), Clue("scaled pair", (a, b), 2), (1, 1)),
            (Clue("scaled pair", (a, b), 2), pair_ac, Clue("two against one", (a, b, c)), (1, -1)),
        )
    )


def _refutation(
    puzzle: Puzzle, labels: list[int], weights: tuple[int, int], fits: Sequence[list[int]]
) -> str:
    """Why there is no unique answer. The last of `labels` follows from the others."""
    first, second, third = (puzzle.sides[label - 1] for label in labels)
    terms = zip(weights, (f"({label})" for label in labels), strict=False)
    mix = linear(sorted(terms, reverse=True))
    implied = dot(weights, (first, second))
    lines = [setting_up(puzzle), f"{mix} has the same left side as ({labels[2]})."]
    if implied != third:
        lines.append(
            f"Its right side is {implied}, not {third}, so the clues contradict each other."
        )
    else:
        lines.append(f"Its right side is the same too, so ({labels[2]}) adds nothing.")
        for values in fits:
            amounts = listed([f"{LETTERS[i]} = {value}" for i, value in enumerate(values)])
            lines.append(f"Every clue holds for {amounts}.")
        lines.append(f"These differ in {LETTERS[puzzle.asked]}.")
    return "\n".join([*lines, "NO UNIQUE ANSWER"])
