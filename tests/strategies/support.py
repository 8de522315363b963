"""Samples that several test files share."""

from functools import cache

from pytest_llmmath import sample
from pytest_llmmath.problems.sampling import recipe_of
from pytest_llmmath.strategies import FAMILIES


def at_levels(name):
    """The family's strategy at each of its levels."""
    recipe = recipe_of(FAMILIES[name]())
    return [recipe.at_level(level).strategy() for level in recipe.levels]


@cache
def across_levels(name, n):
    """At least `n` problems, spread evenly over the family's levels."""
    strategies = at_levels(name)
    each = -(-n // len(strategies))
    # With one seed, every level would get the same kinds of question in the same order.
    return [p for seed, strategy in enumerate(strategies) for p in sample(strategy, each, seed)]
