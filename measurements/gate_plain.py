"""False alarms, detection and early stops of the gate without a drop to rule out.

    python measurements/gate_plain.py [--runs 1000] [--all | --only NAME]

Each simulated model knows 55% of the problems, and every attempt, the baseline's too, flips with
a chance of 5%. Every run draws new problems, a new baseline and new flips. Exits 1 on a missed
target.
"""

import argparse
import gc
import heapq
import time
import zlib
from dataclasses import dataclass
from functools import cache

import numpy as np

from pytest_llmmath import Result, Run
from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.gate.pairing import by_model
from pytest_llmmath.gate.policy import ALPHA_WITHOUT, Alpha, Policy
from pytest_llmmath.gate.rule import CellPlan
from pytest_llmmath.gate.sequential import SequentialRule
from pytest_llmmath.records import Selected

CELLS, PROBLEMS, ACCURACY, FLIP, IN_FLIGHT = 20, 200, 0.55, 0.05, 64


@dataclass(frozen=True)
class Scenario:
    """`drop` is in expected accuracy, in the first `dropped` cells.

    With `shared`, all cells have the same problems and know the same ones. `together` is the
    share of attempts at which a problem's flip is common to all cells.
    """

    name: str
    drop: float = 0.0
    dropped: int = CELLS
    shared: bool = False
    together: float = 0.0
    repeats: tuple[int, int] = (1, 1)
    tolerance: float = 0.0
    other_model: bool = False
    latency_spread: float = 1.0  # the standard deviation of the latency's logarithm
    at_most: float = 1.0
    at_least: float = 0.0
    calls_at_most: float = 1.0


QUIET = {"at_most": 0.05}
CORRELATED = {"shared": True, "together": 0.9}
STOPPED = {"at_least": 0.95, "calls_at_most": 0.25}
SCENARIOS = [
    Scenario("unchanged", **QUIET),
    Scenario("unchanged, correlated", **CORRELATED, **QUIET),
    Scenario("-3 everywhere", drop=0.03, at_least=0.95),
    Scenario("-3 everywhere, shared", drop=0.03, shared=True, at_least=0.95),
    Scenario("-15 in one cell", drop=0.15, dropped=1, at_least=0.9),
    Scenario("-20 everywhere", drop=0.2, **STOPPED),
    Scenario("-20 everywhere, shared", drop=0.2, shared=True, **STOPPED),
]
MORE = [
    Scenario("unchanged, correlated, 3 repeats", repeats=(3, 3), **CORRELATED, **QUIET),
    Scenario("unchanged, correlated, 1 then 3", repeats=(1, 3), **CORRELATED, **QUIET),
    Scenario("another model as good, shared", shared=True, other_model=True, **QUIET),
    Scenario("-2 everywhere, tolerance 2", drop=0.02, tolerance=0.02, **QUIET),
    Scenario("-5 everywhere, tolerance 2", drop=0.05, tolerance=0.02),
    Scenario("-5 everywhere, tolerance 2, shared", drop=0.05, tolerance=0.02, shared=True),
    Scenario("-3 everywhere, correlated", drop=0.03, **CORRELATED),
    Scenario("-10 in one cell", drop=0.10, dropped=1),
    Scenario("-20 everywhere, shared, even", drop=0.2, shared=True, latency_spread=0.2, **STOPPED),
]


def chance(rng, scenario, share, repeats=1):
    """True with the chance `share`, by cell, problem and repeat."""
    own = rng.random((CELLS, PROBLEMS, repeats))
    common, is_common = rng.random((2, 1, PROBLEMS, repeats))
    return np.where(is_common < scenario.together, common, own) < share


def outcomes(rng, scenario):
    """Which attempts are right in the baseline and in the run."""
    share_known = (ACCURACY - FLIP) / (1 - 2 * FLIP)
    shape = (1 if scenario.shared else CELLS, PROBLEMS, 1)
    known = rng.random(shape) < share_known
    still = rng.random(shape) < share_known if scenario.other_model else known
    lost = chance(rng, scenario, scenario.drop / (ACCURACY - FLIP))
    lost[scenario.dropped :] = False
    before, after = (chance(rng, scenario, FLIP, repeats) for repeats in scenario.repeats)
    return known ^ before, (still & ~lost) ^ after


@cache
def possible_results(shared, repeats):
    """Every result that can occur, built once: a wrong and a right one for each attempt."""
    return [
        [
            Result(
                test=f"test_simulated.py::test_cell[{cell:02}]",
                model="simulated",
                context="default",
                method="direct",
                problem_id=f"{0 if shared else cell}-{problem}",
                question=f"Problem {problem}",
                answer="1",
                response=response,
                predicted=response,
                outcome=outcome,
                repeat=repeat,
            )
            for response, outcome in (("0", "wrong"), ("1", "correct"))
        ]
        for cell, problem, repeat in np.ndindex(CELLS, PROBLEMS, repeats)
    ]


def run_of(right, scenario):
    options = possible_results(scenario.shared, right.shape[2])
    chosen = [
        both[is_right] for both, is_right in zip(options, right.ravel().tolist(), strict=True)
    ]
    return Run({"seed": 0}, chosen)


def calls_until_stop(rng, scenario, baseline, run, policy):
    """The calls paid for when the early stop fires, or None if it never does.

    Cells go out one after another with `IN_FLIGHT` requests open. Latency is long-tailed, and
    wrong replies come back sooner.
    """
    before, after = (by_model(side.results)["simulated"] for side in (baseline, run))
    alpha, order = Alpha.of(ALPHA_WITHOUT).among(CELLS), str(rng.random())
    rules = {}
    for row, own in after.items():
        test = Selected(test=row.cell, cell=row.cell)
        plan = CellPlan(test, {p: p for p in own}, scenario.repeats[1], in_flight=IN_FLIGHT)
        rules[row] = SequentialRule(plan, before[row], policy.target(test), alpha, 0, order=order)
    flying, now, sent, coming = [], 0.0, 0, list(rules)
    while coming:
        for row in coming:
            while len(flying) < IN_FLIGHT and (attempt := rules[row].next()):
                result = after[row][attempt.problem][attempt.repeat]
                latency = rng.lognormal(sigma=scenario.latency_spread) * (1 + result.correct)
                heapq.heappush(flying, (now + latency, sent, row, result))
                sent += 1
        now, _, row, result = heapq.heappop(flying)
        rules[row].add(result)
        while coming and (rules[coming[0]].exhausted or rules[coming[0]].has_failed):
            if rules[coming.pop(0)].has_failed:
                return sent
    return None


def simulate(scenario, runs):
    """The share of runs that failed, and the share of the calls that each early stop took."""
    rng = np.random.default_rng(zlib.crc32(scenario.name.encode()))
    policy = Policy(tolerance=scenario.tolerance)
    failed, stops = 0, []
    for _ in range(runs):
        baseline, run = (run_of(right, scenario) for right in outcomes(rng, scenario))
        # False alarms include early stops. Detection is credited to the final comparison alone.
        watched = scenario.at_most < 1 or scenario.calls_at_most < 1
        if watched and (calls := calls_until_stop(rng, scenario, baseline, run, policy)):
            stops.append(calls / len(run.results))
            failed += 1
        else:
            failed += not compare(baseline, run, policy).passed
    return failed / runs, stops


def report(scenario, runs):
    """Print the scenario's line, and return whether it met its target."""
    failed, stops = simulate(scenario, runs)
    met = scenario.at_least <= failed <= scenario.at_most
    target = f"<= {scenario.at_most:.0%}" if scenario.at_most < 1 else f">= {scenario.at_least:.0%}"
    early = f"{len(stops)} stopped early" if scenario.at_most < 1 else ""
    if scenario.calls_at_most < 1:
        calls = np.array(stops + [1.0] * (runs - len(stops)))
        in_time = np.mean(calls <= scenario.calls_at_most)
        met &= np.median(calls) <= scenario.calls_at_most
        early = (
            f"{in_time:.1%} within a quarter of the calls; "
            f"median {np.median(calls):.1%}, most {calls.max():.1%}"
        )
    target = "" if target == ">= 0%" else target
    print(
        f"{scenario.name:34}{failed:7.1%}  {target:8}{early}{'' if met else '  MISSED'}", flush=True
    )
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000, help="runs a scenario")
    parser.add_argument("--all", action="store_true", help="add repeats, tolerances and more")
    parser.add_argument("--only", choices=[s.name for s in SCENARIOS + MORE], metavar="NAME")
    args = parser.parse_args()
    gc.set_threshold(100_000)  # the collector would otherwise take a third of the time
    print(f"{'scenario':34}{'failed':>7}  target")
    chosen = SCENARIOS + MORE if args.all or args.only else SCENARIOS
    met = [report(scenario, args.runs) for scenario in chosen if args.only in (None, scenario.name)]
    print(f"{args.runs:,} runs a scenario, {time.process_time():.0f} s of CPU")
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
