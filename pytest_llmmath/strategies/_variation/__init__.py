"""A data set as a family: its own stories, with other numbers.

A problem's arithmetic is read from its solution (`calculations`) and its numbers from its question
(`mentions`). A `Template` links the two, and `Twins` chooses other numbers for it.
"""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING

from ...errors import InputError, KnobError
from ...problems import Problem
from ...problems.sampling import HashPick, Pick, Recipe, as_problems, is_strategy, label
from ...text import counted, for_terminal
from .calculations import NOTE, Calculation, Refusal, from_equation, from_program, from_solution
from .templates import Template
from .twins import Twins

if TYPE_CHECKING:  # a list of twins needs no Hypothesis, which is slow to import
    from hypothesis.strategies import SearchStrategy

_MOST_CHARACTERS = 5000
_NUMBER = re.compile(r"-?(\d{1,60}|\d{1,3}(,\d{3}){1,20})(\.\d{1,60}|/[1-9]\d{0,60})?")


class _Named(list[Problem]):
    """A list with a name for the score table, and a remark for the run's summary."""

    def __init__(self, name: str, problems: Iterable[Problem], remark: str) -> None:
        super().__init__(problems)
        self.name, self.remark = name, remark


@dataclass(frozen=True, repr=False)
class Lifted:
    """The problems of a data set whose numbers can be changed, and why the rest cannot.

    Attributes:
        refused: The reason for each problem that was left out, by its id.
    """

    name: str
    refused: Mapping[str, str]
    _twins: Mapping[str, Twins] = field(hash=False)

    @property
    def originals(self) -> list[Problem]:
        problems = (twins.template.problem for twins in self._twins.values())
        return _Named(f"{self.name}(originals)", problems, str(self) if self.refused else "")

    def twins(self, seed: int = 0) -> list[Problem]:
        """A twin of each of `originals`. Samples of the two, of one size and seed, are pairs."""
        problems = (twins.draw(HashPick(seed, "twin", id)) for id, twins in self._twins.items())
        return _Named(f"{self.name}(twins)", problems, str(self) if self.refused else "")

    def __repr__(self) -> str:
        total = counted(len(self._twins) + len(self.refused), "problem")
        text = f"{self.name}: the numbers can be changed in {len(self._twins):,} of {total}."
        reasons = Counter(self.refused.values()).most_common()
        left_out = "; ".join(f"{count:,} that {reason}" for reason, count in reasons)
        return f"{text} Left out: {left_out}." if reasons else text


def lifted(problems: Sequence[Problem]) -> Lifted:
    """Sort a data set into the problems that `varied` can use and those that it cannot."""
    if is_strategy(problems):
        raise InputError("varied takes a data set or a list. A family's numbers already vary.")
    twins, refused = {}, {}
    # The order must not depend on the file's, and the shortest come first for shrinking.
    for problem in sorted(as_problems(problems), key=lambda p: (len(p.question), p.id)):
        try:
            twins[problem.id] = Twins(Template(problem, _calculation(problem)))
        except Refusal as refusal:
            refused[problem.id] = str(refusal)
    refused = {id: reason for id, reason in refused.items() if id not in twins}
    found = Lifted(label(problems) or "problems", refused, twins)
    if not twins:
        raise InputError(
            f"{found} Give problems with a calculation: notes such as <<2*3=6>> in the solution, "
            "a column named equation, or a program."
        )
    return found


def _calculation(problem: Problem) -> Calculation:
    solution = problem.solution or ""
    if len(problem.question) + len(solution) > _MOST_CHARACTERS:
        raise Refusal("are too long")
    answer = problem.answer_text.replace(",", "")
    if not _NUMBER.fullmatch(problem.answer_text):
        raise Refusal("have an answer that is not a number")
    if "equation" in problem.solutions:
        calculation = from_equation(problem.solutions["equation"])
    elif "code" in problem.solutions and not NOTE.search(solution):
        calculation = from_program(problem.solutions["code"])
    elif NOTE.search(solution):
        calculation = from_solution(solution)
    else:
        raise Refusal("come with no calculation")
    if calculation.nodes[calculation.answer].value != Fraction(answer):
        raise Refusal("have a calculation that does not end in the answer")
    return calculation


def varied(
    problems: Sequence[Problem] | Lifted, steps: int | None = None
) -> "SearchStrategy[Problem]":
    """A family of a data set's problems, each with other numbers and its exact new answer.

    A problem that cannot be changed safely is left out, and a warning says how many and why.
    The tag ``original`` has the id of the problem that a twin was made from.

    Args:
        problems: A data set or a list, or what `lifted` made of one, which gives no warning.
        steps: Only the problems of this many operations; any if unset.
    """
    source = problems if isinstance(problems, Lifted) else lifted(problems)
    if source.refused and source is not problems:
        warnings.warn(for_terminal(str(source)), stacklevel=2)
    by_steps: dict[int | None, list[Twins]] = {None: list(source._twins.values())}
    for twins in by_steps[None]:
        by_steps.setdefault(len(twins.template.steps), []).append(twins)
    levels = sorted(level for level in by_steps if level is not None)

    def twin(pick: Pick, problems: str, steps: int | None = None) -> Problem:
        if not isinstance(steps, int | None) or steps not in by_steps:
            known = ", ".join(map(str, levels))
            raise KnobError(f"steps must be one of {known} for {problems}, not {steps!r}.")
        return pick.choice(by_steps[steps]).draw(pick)

    knobs = {"problems": source.name} | ({} if steps is None else {"steps": steps})
    recipe = Recipe("varied", twin, knobs, "steps", levels)
    recipe.build(HashPick())  # so that a bad knob is refused here
    return recipe.strategy()
