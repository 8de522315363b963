"""How often the analysis finds something in simulated models, and the digits that GPT gets wrong.

python measurements/analysis.py false-alarms
python measurements/analysis.py power
python measurements/analysis.py digits DATA

DATA holds red-teaming/, the responses of RedTeamingforLLMs/RedTeamingforLLMs.
"""

import argparse
import random
import sys
from dataclasses import replace
from pathlib import Path

from tabulate import tabulate

sys.path.insert(0, str(Path(__file__).parents[1]))

from red_teaming import responses

from pytest_llmmath import Problem
from pytest_llmmath.analysis import analyze
from pytest_llmmath.analysis.patterns import digit_positions
from pytest_llmmath.grading import graded
from pytest_llmmath.reports.findings import findings, p_value
from tests.analysis.simulated import answered, study


def lopsided(seed):
    """A fifth as many subtractions, 5% provider errors, and distances with a heavy tail."""
    dice = random.Random(f"lopsided {seed}")
    results = study(seed, n=30, accuracy=0.85, contexts="ab")
    subtractions = [r.problem_id for r in results if r.tags["operation"] == "subtraction"]
    dropped = {key for place, key in enumerate(subtractions[::2]) if place % 5}
    return [
        replace(result, outcome="error")
        if dice.random() < 0.05
        else replace(result, relative_distance=0 if result.correct else dice.paretovariate(0.5))
        for result in results
        if result.problem_id not in dropped
    ]


def planted(n, subtraction):
    return lambda seed: analyze(study(seed, n, accuracy=0.9, weak={"subtraction": subtraction}))


NOTHING_PLANTED = {
    "20 problems a type, 80% right": lambda seed: analyze(study(seed)),
    "100 problems a type, 50% right": lambda seed: analyze(study(seed, 100, accuracy=0.5)),
    "50 problems a type, 98% right": lambda seed: analyze(study(seed, 50, accuracy=0.98)),
    "Shared by 2 models, 3 contexts and 2 repeats": lambda seed: analyze(
        study(seed, models="mn", contexts="abc", repeats=2)
    ),
    "Unequal groups, errors, and a heavy-tailed second metric": lambda seed: analyze(
        lopsided(seed), metrics="accuracy,relative_distance"
    ),
}
PLANTED = {
    f"{n} problems a type, {right:.0%} right on subtraction": planted(n, right)
    for n, right in [(20, 0.5), (20, 0.6), (50, 0.7), (100, 0.7), (100, 0.8)]
}


def false_alarms(seeds):
    for name, scenario in NOTHING_PLANTED.items():
        alarms = sum(any(test.significant for test in scenario(s).tests) for s in range(seeds))
        print(f"{name}: anything significant in {alarms / seeds:.1%}", flush=True)


def power(seeds):
    for name, scenario in PLANTED.items():
        said = (" ".join(findings(scenario(seed))) for seed in range(seeds))
        named = sum("lower where operation is subtraction" in text for text in said)
        print(f"{name}: named in {named / seeds:.1%}", flush=True)


def recorded_digits(data):
    results = {}
    for row in responses(data):
        if row.experiment.startswith("arithmetic_high") and row.answer is not None:
            # Each pair of responses has its own question, which its answer stands for here.
            problem = Problem(f"{row.context} {row.answer}", row.answer)
            result = answered(problem, None, question=row.prompt, response=row.response)
            model = row.experiment.split("_")[3]
            results.setdefault(f"gpt-{model}", []).append(graded(result))
    summary, by_position = [], []
    for model, own in results.items():
        found = digit_positions(own)
        shares = (f"{share:.1%}" for share in (found.first, found.middle, found.last))
        counts = len(own), found.answers, found.problems, found.misaligned
        summary.append([model, *counts, *shares, p_value(found.p)])
        by_position += [
            [model, length.digits, length.problems, *(f"{share:.0%}" for share in length.wrong)]
            for length in found.lengths
        ]
    counted = ["responses", "wrong, same length", "problems", "other length"]
    print(tabulate(summary, ["model", *counted, "first", "middle", "last", "p"], "github"), "\n")
    places = range(1, max(map(len, by_position)) - 2)
    padded = [row + [""] * (len(places) + 3 - len(row)) for row in by_position]
    print(tabulate(padded, ["model", "digits", "problems", *map(str, places)], "github"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    simulations = {"false-alarms": false_alarms, "power": power}
    for name in simulations:
        parts.add_parser(name).add_argument("--seeds", type=int, default=400)
    parts.add_parser("digits").add_argument("data", type=Path)
    args = parser.parse_args()
    if args.part == "digits":
        recorded_digits(args.data)
    else:
        simulations[args.part](args.seeds)


if __name__ == "__main__":
    main()
