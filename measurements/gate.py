"""Error rates and calls of the gate at 3 points, on real models' chances at each problem.

    LLMMATH_DATA=... python measurements/gate.py [--trials 150] [--data math500|gsm8k] [--by-model]

The chances are in gate/ under LLMMATH_DATA, and the replies are simulated from them. Every trial
records a new baseline and gates it with the gate's own rules, at the default error rates and with
16 requests in flight, where wrong replies are slower. Exits 1 on a missed target. gate_plain.py
measures the gate that has no drop to rule out.

Only the models that score above 60% are used: seven on MATH-500, and 14 on GSM8K, whose chances
rest on only 2 to 13 attempts. All calls count, also those in flight at the verdict. With --wobble,
the recording and each gate shift as a whole, with that standard deviation.
"""

import argparse
import heapq
import json
import os
import random
import time
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.optimize import brentq
from scipy.stats import binom

from pytest_llmmath.gate.policy import ALPHA_WITH_DROP, Alpha, Policy, Target
from pytest_llmmath.gate.rule import CellPlan
from pytest_llmmath.gate.sequential import SequentialRule
from pytest_llmmath.gate.sizing import SizingRule
from pytest_llmmath.records import Result, Selected

DROP, WOBBLE, IN_FLIGHT, MOST_CALLS = 0.03, 0.005, 16, 450
WORSE = ("a little on each", "the easiest break", "the unsteady sink")


def models(data):
    """The models above 60%, with each problem's chance of a right reply."""
    path = Path(os.environ["LLMMATH_DATA"], "gate", f"{data}-pass-counts.jsonl")
    for model in map(json.loads, path.read_text().splitlines()):
        chances = np.divide(model["right"], model["attempts"])
        if chances.mean() > 0.6:
            yield model["model"], chances


def shifted(p, drop):
    """Every problem a little harder, by one step in its log odds."""
    p = np.clip(p, 1e-4, 1 - 1e-4) if drop else p

    def at(step):
        return p / (p + (1 - p) * np.exp(step))

    return at(brentq(lambda step: p.mean() - at(step).mean() - drop, -30, 30)) if drop else p


def broken(p, first):
    """The problems that come `first` break outright, until the drop is reached."""
    order, q = np.argsort(first), p.copy()
    q[order] -= np.diff(np.minimum(np.cumsum(p[order]), DROP * len(p)), prepend=0)
    return q


def worse(p):
    shapes = shifted(p, DROP), broken(p, -p), broken(p, abs(p - 0.5))
    return dict(zip(WORSE, shapes, strict=True))


@cache
def result(problem, repeat, right, run=0):
    return Result(
        test="simulated", model="simulated", context="default", method="direct",
        problem_id=problem, question=problem, answer="1", response="", predicted=None,
        outcome="correct" if right else "wrong", repeat=repeat, run=run,
    )  # fmt: skip


def ask(rng, rule, chances, in_flight):
    """All that the rule asks. Latency is long-tailed, and twice as long for a wrong reply."""
    chances, flying, now, results = chances.tolist(), [], 0.0, []
    while not rule.exhausted or flying:
        while len(flying) < in_flight and (attempt := rule.next()):
            right = rng.random() < chances[int(attempt.problem)]
            latency = rng.lognormvariate(0, 1) * (2 - right) if in_flight > 1 else 0
            heapq.heappush(flying, (now + latency, *attempt, right))
        now, *reply = heapq.heappop(flying)
        results.append(result(*reply))
        rule.add(results[-1])
    return results


def pool(rng, days):
    """A baseline that asks each problem once on each of the `days`."""
    return {
        str(problem): [result(str(problem), k, rng.random() < p, k) for k, p in enumerate(own)]
        for problem, own in enumerate(np.transpose(days).tolist())
    }


def record(rng, chances):
    problems, baseline = list(map(str, range(len(chances)))), defaultdict(list)
    for each in ask(rng, SizingRule(problems, 1, DROP), chances, 1):
        baseline[each.problem_id].append(each)
    return baseline


def gate(rng, baseline, chances, cells=1):
    """One cell's verdict and its calls, in a run of this many `cells`."""
    test = Selected(test="simulated", cell="simulated")
    plan = CellPlan(test, {problem: problem for problem in baseline}, in_flight=IN_FLIGHT)
    rule = SequentialRule(
        *(plan, baseline, Target(DROP, 0.0), Alpha.of(ALPHA_WITH_DROP).among(cells), Policy.beta),
        order=str(rng.random()),
    )
    calls = len(ask(rng, rule, chances, IN_FLIGHT))
    return rule.finding()["verdict"], calls


def threshold(p):
    """The calls that a threshold needs for these error rates, if it knows the old accuracy."""
    for n in range(200, 20000, 10):
        highest_failing = binom.ppf(ALPHA_WITH_DROP, n, p.mean()) - 1
        if binom.cdf(highest_failing, n, p.mean() - DROP) >= 1 - Policy.beta:
            return n
    raise ValueError("no threshold will do")


def trials_of(name, p, trials, wobble, runs):
    """Each scenario's verdicts and calls. With `wobble`, each recording and gate has its day."""
    rng, ends, cells = random.Random(f"{name} {wobble}"), defaultdict(list), []

    def today(chances):
        return shifted(chances, rng.gauss(0, wobble))

    shapes = worse(p)
    for trial in range(trials):
        baseline = pool(rng, [today(p) for _ in range(runs)]) if runs else record(rng, today(p))
        ends["recording"].append(("", sum(map(len, baseline.values()))))
        ends["unchanged"].append(gate(rng, baseline, today(p)))
        cells.append(gate(rng, baseline, today(p), cells=5))
        if len(cells) == 5:
            verdicts, calls = zip(*cells, strict=True)
            verdict = next(each for each in ("fail", "undecided", "pass") if each in verdicts)
            ends["unchanged, five cells"].append((verdict, sum(calls)))
            cells.clear()
        for shape, chances in shapes.items():
            ends[shape].append(gate(rng, baseline, today(chances)))
        if trial % 5 == 0:
            ends["half the drop"].append(gate(rng, baseline, today(shifted(p, DROP / 2))))
    ends["a threshold"].append(("", threshold(p)))
    return ends


def holds(errors, trials, bound):
    """A rate at its bound exceeds it in half of all samples, so this asks for more than luck."""
    return binom.sf(errors - 1, trials, bound) > 0.01


def show(title, ends, has_targets):
    """Print a row for each scenario, and return whether all met their targets."""
    print(f"\n{title:28}  trials    PASS    FAIL UNDECIDED   calls     95%")
    all_met = True
    for scenario, own in ends.items():
        answers, calls = zip(*own, strict=True)
        verdicts, n, met = Counter(answers), len(own), True
        if scenario.startswith("unchanged"):
            met = holds(verdicts["fail"], n, ALPHA_WITH_DROP) and not verdicts["undecided"]
            met &= scenario != "unchanged" or fmean(calls) <= MOST_CALLS
        elif scenario in WORSE:
            met = holds(verdicts["pass"], n, Policy.beta)
        shares = "{:8.1%}{:8.1%}{:10.1%}".format(
            *(verdicts[v] / n for v in ("pass", "fail", "undecided"))
        )
        print(
            f"{scenario:28}{n:8}{'' if '' in verdicts else shares:26}{fmean(calls):8.0f}"
            f"{np.quantile(calls, 0.95):8.0f}{'  MISSED' * (has_targets and not met)}",
            flush=True,
        )
        all_met &= met or not has_targets
    return all_met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=150, help="for each model")
    parser.add_argument("--data", choices=["math500", "gsm8k"])
    parser.add_argument("--wobble", type=float, help="only with whole runs that differ by this")
    parser.add_argument("--runs", type=int, help="pool this many, in place of a sized baseline")
    parser.add_argument("--by-model", action="store_true")
    args = parser.parse_args()
    met = []
    for data in [args.data] if args.data else ["math500", "gsm8k"]:
        for wobble in (0.0, WOBBLE) if args.wobble is None else (args.wobble,):
            pooled = defaultdict(list)
            for name, chances in models(data):
                ends = trials_of(name, chances, args.trials, wobble, args.runs)
                for scenario, own in ends.items():
                    pooled[scenario] += own
                if args.by_model:
                    show(name[:28], ends, has_targets=False)
            title = data + f", wobble {100 * wobble:g}" * bool(wobble)
            met.append(
                show(title, pooled, has_targets=data == "math500" and not (wobble or args.runs))
            )
    print(f"\n{time.process_time():.0f} s of CPU")
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
