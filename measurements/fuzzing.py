"""Measure the searches against simulated models with planted faults and limits.

    python measurements/fuzzing.py shrinking|frontier [--seeds N]

No real model is called, and the figures say nothing about one.
"""

import argparse
import math
import random
import sys
from collections import Counter
from itertools import accumulate, count
from pathlib import Path
from statistics import mean, median

from hypothesis import strategies as st
from tabulate import tabulate

sys.path.insert(0, str(Path(__file__).parents[1]))

from pytest_llmmath import strategies
from pytest_llmmath.fuzzing import FRONTIER_TARGET as TARGET
from pytest_llmmath.fuzzing.frontier import Belief, frontier, wave_size
from tests.fuzzing.simulated import PRODUCTS, SUMS, Model, carries, long_factors, numbers

LEVELS = 20


def is_pair(a, b):
    return lambda problem: numbers(problem) == [a, b]


def three_digits(problem):
    return all(100 <= number <= 999 for number in numbers(problem))


def least_puzzle(problem):
    return problem.tags["unknowns"] == 4 and problem.answer == 1


FAULTS = [
    ("both factors have 3+ digits", PRODUCTS, long_factors, "100 × 100", is_pair(100, 100)),
    (
        "the same, escaped 30% of the time",
        PRODUCTS,
        lambda p: 0.7 * long_factors(p),
        "3-digit factors",
        three_digits,
    ),
    (
        "that, and 5% wrong elsewhere",
        PRODUCTS,
        lambda p: 0.7 if long_factors(p) else 0.05,
        "3-digit factors",
        three_digits,
    ),
    ("a sum has a carry", SUMS, carries, "1 + 9", is_pair(1, 9)),
    (
        "a factor is 347 or more",
        PRODUCTS,
        lambda p: numbers(p)[1] >= 347,
        "1 × 347",
        is_pair(1, 347),
    ),
    ("7 divides the product", PRODUCTS, lambda p: p.answer % 7 == 0, "1 × 7", is_pair(1, 7)),
    (
        "4+ unknowns, of 2 to 8",
        st.integers(2, 8).flatmap(strategies.linear_systems),
        lambda p: p.tags["unknowns"] >= 4,
        "4 unknowns, answer 1",
        least_puzzle,
    ),
    ("no fault, 5% wrong anywhere", PRODUCTS, lambda p: 0.05, "nothing", None),
]


def shrinking(seeds):
    rows = []
    for name, source, fault, goal, reached in FAULTS:
        models = [Model(fault, seed) for seed in range(seeds)]
        found = [model.falsify(source) for model in models]
        hits = sum(bool(each and reached(each.problem)) if reached else not each for each in found)
        calls = [len(model.asked) for model in models]
        rows.append([name, goal, f"{hits} of {seeds}", median(calls), max(calls)])
    print(tabulate(rows, ["wrong when", "goal", "reached", "median calls", "most"], "github"))


def curve(limit, width, top=1.0, bottom=0.0):
    """Accuracy by level. It falls through the target halfway between `limit` and the next."""
    if not width:
        return lambda level: top if level <= limit else bottom
    middle = limit + 0.5 - width * math.log((top - TARGET) / (TARGET - bottom))
    return lambda level: bottom + (top - bottom) / (1 + math.exp((level - middle) / width))


def straight(limit):
    """No logistic curve: 12 points less at each level."""
    return lambda level: min(0.99, max(0.0, TARGET + 0.12 * (limit + 0.5 - level)))


SHAPES = {
    "sharp, 100% to 0%": lambda limit: curve(limit, 0),
    "sharp, 95% to 10%": lambda limit: curve(limit, 0, 0.95, 0.1),
    "gradual, width 0.7": lambda limit: curve(limit, 0.7, 0.98),
    "gradual, width 1.5": lambda limit: curve(limit, 1.5, 0.98),
    "straight, 12 points a level": straight,
}


def planted(seed):
    return 2 + seed % 16


def adaptive(shape, seed):
    accuracy = shape(planted(seed))
    model = Model(lambda problem: 1 - accuracy(len(str(numbers(problem)[0]))), seed)
    return model.run(frontier, strategies.arithmetic(operation="product"))


def simulate(shape, seed, waves):
    """After each wave of levels: the calls, whether the estimate is within one, and the belief."""
    accuracy, luck, belief = shape(planted(seed)), random.Random(seed), Belief(LEVELS, TARGET)
    calls = 0
    while True:
        for place in waves(belief, calls):
            belief.add(place, luck.random() < accuracy(place + 1))
            calls += 1
        yield calls, abs(belief.reach(0.5) - planted(seed)) <= 1, belief


def grid(belief, calls):
    return range(LEVELS)


def telling(belief, calls):
    return [belief.most_telling()] * wave_size(calls)


def fixed_budget(shape, seeds, waves):
    """The fewest calls, the same for every seed, after which 95% of seeds are within one level."""
    runs = [simulate(shape, seed, waves) for seed in range(seeds)]
    while True:
        steps = [next(run) for run in runs]
        if mean(near for _, near, _ in steps) >= 0.95:
            return steps[0][0]


def plain_grid(shape, seeds):
    """The same for a grid that is read without a curve, by the best cut between good and bad."""
    for each in count(1):
        near = []
        for seed in range(seeds):
            accuracy, luck = shape(planted(seed)), random.Random(seed)
            margins = (
                sum(luck.random() < accuracy(level) for _ in range(each)) - TARGET * each
                for level in range(1, LEVELS + 1)
            )
            sums = list(accumulate(margins, initial=0))
            near.append(abs(sums.index(max(sums)) - planted(seed)) <= 1)
        if mean(near) >= 0.95:
            break
    return each * LEVELS


def settling(shape, seed):
    return next(calls for calls, _, belief in simulate(shape, seed, grid) if belief.is_narrow)


def frontiers(seeds):
    rows, fewest = [], []
    for name, shape in SHAPES.items():
        tally, calls = Counter(), []
        for seed in range(seeds):
            found, limit = adaptive(shape, seed), planted(seed)
            tally["near"] += abs((found.level or 0) - limit) <= 1
            tally["covered"] += (found.low or 0) <= limit <= (found.high or 0)
            calls.append(found.calls)
        full = mean(settling(shape, seed) for seed in range(seeds))
        shares = [f"{tally[key] / seeds:.1%}" for key in ("near", "covered")]
        rows.append([name, *shares, round(mean(calls)), round(full)])
        needed = [fixed_budget(shape, seeds, waves) for waves in (telling, grid)]
        fewest.append([name, *needed, plain_grid(shape, seeds)])
    print(tabulate(rows, ["limit", "within one", "in interval", "calls", "grid's calls"], "github"))
    print("\nThe fewest calls that put 95% of seeds within one level:\n")
    print(tabulate(fewest, ["limit", "search", "grid with curves", "plain grid"], "github"))


def main():
    parts = {"shrinking": (shrinking, 20), "frontier": (frontiers, 200)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int)
    args = parser.parse_args()
    measure, seeds = parts[args.part]
    measure(args.seeds or seeds)


if __name__ == "__main__":
    main()
