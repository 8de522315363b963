"""The problems that a search may choose from, whatever their source."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import count

from hypothesis.errors import UnsatisfiedAssumption
from hypothesis.strategies import SearchStrategy

from ..errors import InputError, KnobError
from ..problems import Problem
from ..problems.sampling import (
    HashPick,
    Pick,
    Problems,
    Recipe,
    as_problems,
    guarded,
    label,
    recipe_of,
)
from .any_strategy import builder
from .choices import Case, Overrun, Probing, RecordingPick, Replay


class Space:
    """Builds the problems of a family, another strategy or a list from choices.

    With `levels`, a family's knob is the first choice, and so it shrinks too. `has_variants` says
    that the problems are asked in a context whose variant depends on the problem.
    """

    def __init__(
        self, source: Problems, levels: Sequence[int] | None = None, *, has_variants: bool = False
    ) -> None:
        self._has_variants, self._anchor = has_variants, ""
        recipe = recipe_of(source)
        self._name = recipe.name if recipe else ""
        self._shown = label(source) or "the strategy"
        self._build: Callable[[Pick], Problem]
        if levels is not None:
            recipes = list(at_levels(source, levels).values())
            self._build = lambda pick: pick.choice(recipes).build(pick)
        elif recipe:
            self._build = recipe.build
        elif isinstance(source, SearchStrategy):
            self._build = builder(source)
        else:
            problems = sorted(as_problems(source), key=lambda p: (len(p.question), p.question))
            if not problems:
                raise InputError("there are no problems to search. Give at least one.")
            self._build = lambda pick: pick.choice(problems)

    def cases(self, seed: int, *, probing: bool = False) -> Iterator[Case]:
        """Distinct cases, until no new one turns up. With `probing`, every other is not uniform."""
        seen: set[str] = set()
        misses = 0
        for index in count():
            kind = Probing if probing and index % 2 else HashPick
            case = self._case(kind(seed, self._name, index))
            if case and case.problem.id not in seen:
                seen.add(case.problem.id)
                misses = 0
                yield case
            elif (misses := misses + 1) > 10 * len(seen) + 200:
                break
        if not seen:
            raise InputError(f"{self._shown} rejects every problem. Loosen its filter.")

    def anchored(self, anchor: str) -> "Space":
        """This space with one problem's variant for all, since a failure may need that variant."""
        space = copy(self)
        space._anchor = anchor if self._has_variants else ""
        return space

    def replay(self, values: Sequence[int]) -> Case | None:
        """None where the values give no problem, as when they make a family divide by zero."""
        with suppress(InputError):
            return self._case(Replay(values))
        return None

    def _case(self, pick: Pick) -> Case | None:
        def build() -> Case | None:
            recording = RecordingPick(pick)
            with suppress(UnsatisfiedAssumption, Overrun):
                problem = as_problems([self._build(recording)])[0]
                if self._anchor:
                    problem = replace(problem, derived_from=self._anchor)
                return Case(problem, recording.choices)
            return None

        return guarded(self._shown, build)


def at_levels(source: Problems, levels: Sequence[int] | None) -> dict[int, Recipe]:
    """A family at each level, easiest first.

    Without `levels`, those of the family's own that suit its other knobs.
    """
    if not isinstance(source, SearchStrategy):
        as_problems(source)  # a family that was not called has its own message
    recipe = recipe_of(source)
    if recipe is None or recipe.knob is None:
        raise InputError(
            f"{label(source) or 'this source'} has no levels. "
            "Give a family that is declared with @family(knob=..., levels=...)."
        )
    wanted = recipe.levels if levels is None else levels
    if not (isinstance(wanted, Sequence) and wanted and all(type(n) is int for n in wanted)):
        raise InputError(f"levels must be whole numbers, such as range(1, 9), not {wanted!r:.60}.")
    recipes, refusals = {}, []
    for level in wanted:
        try:
            next(Space(recipe.at_level(level).strategy()).cases(0))
            recipes[level] = recipe.at_level(level)
        except KnobError as error:
            refusals.append(f"{recipe.label} cannot take {recipe.knob}={level}: {error}")
    if refusals and (levels is not None or not recipes):
        raise KnobError(refusals[0])
    return recipes
