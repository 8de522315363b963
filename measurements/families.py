"""How fast each family makes problems, and how far a reply that ignores the question would get.

    python measurements/families.py [FAMILY ...]

Guessing is measured for each kind at each level, and the table has the worst of those. The best
guess is chosen on one half of the problems and scored on the other, so chance does not flatter it.
"""

import argparse
import inspect
import re
import time
from collections import Counter
from itertools import islice

from tabulate import tabulate

from pytest_llmmath import sample
from pytest_llmmath.errors import KnobError
from pytest_llmmath.problems.sampling import draws, recipe_of
from pytest_llmmath.strategies import FAMILIES

N = 1000


def fixed(problem):
    return [problem.answer_text]


def copied(problem):
    """The places among the question's numerals at which the answer stands."""
    numerals = re.findall(r"\d+", problem.question)
    return [place for place, numeral in enumerate(numerals) if numeral == problem.answer_text]


def guessed(problems, winning):
    """The share of one half that the other half's best guess gets right."""
    counts = Counter(guess for problem in problems[::2] for guess in winning(problem))
    best = max(counts, key=counts.get, default=None)
    return sum(best in winning(problem) for problem in problems[1::2]) / len(problems[1::2])


def worst(family, n=N, levels=slice(None)):
    """For a fixed reply and for copying, the highest share, with its kind and level."""
    recipe, parameters = recipe_of(family()), inspect.signature(family).parameters
    knob = next((name for name in ("kind", "operation") if name in parameters), None)
    kinds = sorted({p.tags["operation"] for p in sample(family(), 150)}) if knob else [""]
    found = {fixed: [], copied: []}
    for kind in kinds:
        for level in recipe.levels[levels]:
            try:
                strategy = family(**{recipe.knob: level}, **({knob: kind} if knob else {}))
            except KnobError:
                continue
            problems = list(islice(filter(None, draws(strategy, 0)), n))
            for guess, shares in found.items():
                shares.append((guessed(problems, guess), kind, level))
    return [max(shares) for shares in found.values()]


def milliseconds(family):
    recipe = recipe_of(family())
    start = time.process_time()
    sample(recipe.at_level(recipe.levels[-1]).strategy(), 100)
    return (time.process_time() - start) * 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", metavar="FAMILY")
    rows = []
    for name in parser.parse_args().families or FAMILIES:
        family = FAMILIES[name]
        shares = (f"{s:.1%} ({f'{kind} at {at}'.strip()})" for s, kind, at in worst(family))
        rows.append([name, f"{milliseconds(family):.2f}", *shares])
    headers = ["Family", "ms at the top level", "Best fixed reply", "Best numeral to copy"]
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
