"""The gate's health test and its diagnosis.

python measurements/health.py alarms [TRIALS]      false alarms of the health test alone
python measurements/health.py causes [SEEDS]       planted faults, through the real gate
python measurements/health.py three-bit DATA [SEEDS]   real replies, replayed through it

`alarms` gives an unchanged model a symptom on 2% or 30% of its replies, spread evenly or on a few
prone problems, over one round or three. `causes` asks 200 problems, with a drop to rule out and
without one. `three-bit` has one request in flight, and rules out 6 points, the least that its 50
problems can. It also counts each problem four times, which overstates what the baseline knows.
"""

import argparse
import json
import random
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[1]))

from pytest_llmmath import Model, Problem, Reply, Result, evaluate
from pytest_llmmath.engine import run_log
from pytest_llmmath.gate import health, policy
from tests.support import faulty

QUIET = {"progress": False, "cache": "off", "concurrency": 1}


def false_alarms(trials, problems=200, attempts=1, rounds=1, share=0.1, alike=False, seed=0):
    """Every symptom has its `share` of the replies: on `alike` problems, or on a few prone ones."""
    pick, alarms = random.Random(seed), 0
    blank = Result(
        **dict.fromkeys(["test", "model", "context", "method", "question", "answer"], ""),
        problem_id="",
        response="",
        predicted=None,
        outcome="correct",
    )
    kinds = {
        (problem, name): replace(blank, problem_id=str(problem), symptoms=name)
        for problem in range(problems)
        for name in [(), ("loop",)]
    }
    for _ in range(trials):
        rates = [share if alike else 0.8 * (pick.random() < share / 0.8) for _ in range(problems)]

        def ask(problem, rates=rates):
            return kinds[problem, ("loop",) * (pick.random() < rates[problem])]

        before = {str(p): [ask(p) for _ in range(attempts)] for p in range(problems)}
        watch = health.Watch(before, policy.Alpha.of(0.01).health)
        for _ in range(rounds):
            for problem in pick.sample(range(problems), problems):
                watch.add(ask(problem))
        alarms += bool(health.rises({"cell": watch}))
    return alarms


def alarms(trials="1000"):
    for share in (0.02, 0.3):
        for alike in (True, False):
            for attempts, rounds in ((1, 1), (4, 3)):
                found = false_alarms(int(trials), 100, attempts, rounds, share, alike)
                print(f"{share=} {alike=} {attempts=} {rounds=}: {found} of {trials}", flush=True)


def planted(name, folder, seed=0, **gate):
    """The gate's run against one planted fault, on 200 problems."""
    fault, family = faulty.FAULTS[name], faulty.problems(200, seed)
    baseline = Path(folder) / f"{seed}-{bool(fault.contexts)}-{gate.get('rule_out')}.jsonl"
    options = QUIET | gate | {"baseline": baseline, "dir": folder, "context": fault.contexts}
    if not baseline.exists():
        evaluate(
            family, faulty.model(family, seed=f"{seed} before"), baseline_update=True, **options
        )
    return evaluate(family, faulty.model(family, fault, f"{seed} {name}"), **options)


def named(name, run):
    """Whether the first sentence names the planted fault, and another; and the whole cause."""
    (diagnosis,) = run.comparison.diagnoses
    first, own = re.split(r"(?<=\.) (?=[A-Z])", diagnosis.cause)[0], faulty.FAULTS[name].named
    # A fault that hits every problem alike is spread evenly, whatever else it is.
    rest = re.sub(own if own.startswith("where") else f"{own}|spread evenly", "", first)
    return bool(re.search(own, first)), bool(faulty.CAUSES.search(rest)), diagnosis.cause


def causes(seeds="10"):
    for gate in ({}, {"rule_out": 0.05}):
        totals = Counter()
        with tempfile.TemporaryDirectory() as folder:
            for name in faulty.FAULTS:
                for seed in range(int(seeds)):
                    run = planted(name, folder, seed, **gate)
                    totals[run.verdict] += 1
                    if run.verdict != "fail":
                        print(f"  {name}, seed {seed}: {run.verdict}")
                        continue
                    true, false, cause = named(name, run)
                    totals.update(true=true, false=false, calls=len(run.results))
                    if false or not true or not seed:
                        print(f"  {name}, seed {seed}{' FALSE' * bool(false)}: {cause}", flush=True)
        print(gate, dict(totals), flush=True)


def replayed(data, name, copies=1):
    """A model that gives the recorded reply to each of the 50 problems, and copies of those."""
    lines = (Path(data) / "gate" / "quantised" / f"{name}.jsonl").read_text("utf-8").splitlines()
    rows = {f"Problem {row['unique_id']}": row for row in map(json.loads, lines)}

    async def answer(prompt):
        row = rows[re.search(r"Problem \S+json", prompt)[0]]
        ending = "length" if row["truncated"] else "stop"
        return Reply(row["text"], ending, output_tokens=row["gen_tokens"])

    problems = [
        Problem(f"{name} ({k})", rows[name]["gold"]) for name in rows for k in range(copies)
    ]
    return Model("dsr", function=answer), problems


def three_bit(data, orders="20"):
    """The 50 problems can rule out 6 points. For 3 points, each reply has to serve four."""
    for copies, drop in ((1, 0.06), (4, 0.03)):
        (good, problems), (bad, _) = (replayed(data, n, copies) for n in ("dsr-bf16", "dsr-3bit"))
        calls, alone, said = [], [], Counter()
        with tempfile.TemporaryDirectory() as folder:
            options = QUIET | {"baseline": f"{folder}/b.jsonl", "dir": folder, "rule_out": drop}
            evaluate(problems, good, baseline_update=True, **options)
            for order in range(int(orders)):
                with mock.patch.object(run_log, "_commit", return_value=str(order)):
                    run = evaluate(problems, bad, **options)
                    with mock.patch.object(policy, "alpha_for", return_value=0):
                        alone.append(len(evaluate(problems, bad, **options).results))
                calls.append(len(run.results))
                said.update([run.verdict, "loop" in run.comparison.diagnoses[0].cause and "loop"])
        print(
            f"{drop=}: {fmean(calls):.1f} calls, {fmean(alone):.1f} by accuracy alone", dict(said)
        )


if __name__ == "__main__":
    parts = {"alarms": alarms, "causes": causes, "three-bit": three_bit}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("arguments", nargs="*")
    args = parser.parse_args()
    parts[args.part](*args.arguments)
