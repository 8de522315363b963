"""The data sets of reasoning-gym as families, each judged by its own scorer."""

import difflib
import io
import warnings
from contextlib import redirect_stdout
from dataclasses import fields
from typing import Any

from hypothesis.strategies import SearchStrategy

from ..errors import KnobError, require
from ..problems import Problem
from ..problems.sampling import HashPick, Pick, Recipe, guarded

NO_REFERENCE = "any answer that the scorer accepts"

# Far from the small seeds that training runs use, and within the 32 bits that NumPy takes.
_SEEDS = 2**31, 2**32 - 1


def reasoning_gym(name: str, level: int | None = None, **settings: Any) -> SearchStrategy[Problem]:
    """A data set of reasoning-gym. A reply is right if that set's scorer gives it full marks.

    Args:
        name: The data set, such as ``countdown``.
        level: A level of its curriculum, from 0. If unset, the data set's defaults hold.
        settings: Its own settings, such as ``min_numbers=4``. They override the level's.
    """
    require("gym", "strategies.reasoning_gym", "reasoning_gym")
    from reasoning_gym import factory

    from ._gym_scorer import Scorer  # it imports the sandbox

    known = sorted(set(factory.DATASETS) - {"composite"})  # a mixture has no scorer of its own
    if name not in known:
        near = difflib.get_close_matches(str(name), known, n=1)
        advice = f"Did you mean {near[0]}?" if near else f"Choose from: {', '.join(known)}."
        raise KnobError(f"{name!r} is not one of reasoning-gym's data sets. {advice}")
    own = [each.name for each in fields(factory.DATASETS[name][1])]
    own = [each for each in own if each not in ("seed", "size")]
    if unknown := sorted(set(settings) - set(own)):
        raise KnobError(
            f"{name} has no setting {unknown[0]}. The run sets the seed and the size, and these "
            f"are yours: {', '.join(own) or 'none'}."
        )
    curriculum = []
    if factory.has_curriculum(name):
        curriculum = guarded(name, _levels, factory.create_curriculum(name))

    literal = False

    def problem(pick: Pick, level: int | None = None, **given: Any) -> Problem:
        if level is not None and (type(level) is not int or not 0 <= level < len(curriculum)):
            allowed = f"from 0 to {len(curriculum) - 1}" if curriculum else "unset"
            raise KnobError(f"level must be {allowed} for {name}, not {level!r}.")
        chosen = {**({} if level is None else curriculum[level]), **given}
        try:
            dataset = factory.create_dataset(name, **chosen, seed=pick.integer(*_SEEDS), size=1)
        except (AssertionError, TypeError, ValueError) as error:
            raise KnobError(f"{name} refuses these settings: {error}") from None
        with redirect_stdout(io.StringIO()):  # some print their progress
            entry = dataset[0]
        return Problem(
            entry["question"],
            str(entry["answer"]).strip() if entry["answer"] not in (None, "") else NO_REFERENCE,
            tags={"operation": name, **({} if level is None else {"level": level})},
            scorer=Scorer(dataset, entry, literal),
        )

    problem.__name__ = f"gym_{name}"
    knobs = settings if level is None else {"level": level, **settings}
    recipe = Recipe(problem, knobs, "level" if curriculum else None, range(len(curriculum)))
    # Bad settings, and a scorer that cannot run here, are refused before any call is paid for.
    first = guarded(recipe.label, recipe.build, HashPick())
    assert isinstance(first.scorer, Scorer)
    literal = first.scorer.accepts_nonsense()
    if literal:
        warnings.warn(
            f"the scorer of {name} gives full marks to nonsense, so an answer must also be the "
            "reference, letter for letter apart from case.",
            stacklevel=2,
        )
    return recipe.strategy()


def _levels(curriculum: Any) -> list[dict[str, Any]]:
    """The settings of each level, with every range narrowed to that level's end of it."""
    from reasoning_gym.coaching.base_curriculum import (
        DefaultCurriculumContext,
        RangeAttributeMode,
    )

    context, levels = DefaultCurriculumContext(mode=RangeAttributeMode.UPPER_BOUND), []
    for level in range(max(len(each.levels) for each in curriculum.attributes.values())):
        curriculum.set_global_level(level)
        config = curriculum.generate_configuration(context=context)
        names = {each.name for each in fields(config)} - {"seed", "size"}
        levels.append({name: getattr(config, name) for name in names})
    return levels
