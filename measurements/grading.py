"""Our grader beside math-verify: agreement with labels, CPU time, and growth with length.

python measurements/grading.py DATA [--sets traps gsm8k] [--ours-only] [--disagreements]

DATA holds grading/, responses/ and red-teaming/. Install math-verify for its rows.
--disagreements never prints a held-out case.

In `reasoning-models` the labels are GPT-4o's, or for s1.1 those of its last box. `frontier` is
labelled only where Qwen's rule credits a reply. `processbench` has open models on four benchmarks,
`student-prose` solutions with no marker, `mathvista` Bard and GPT-4, `two-unknowns` ChatGPT on
DRAW-1K, and `reported` faults from bug reports. `traps`, `recorded-hard` and `hardverify` were
chosen to be hard. No other grader is compared on the sets from which disputed rows were left out,
since that flatters us.

We dispute some labels. In `frontier`, lines 38 and 721 box other values than their references. In
`reasoning-models`, lines 164 and 745 end in the reference, line 876 ends in another number, and
line 35 gives no answer. `two-unknowns` rejects three replies that state both values, `hardverify`
the right roots in another order, and `qwen-math` a time or a number that differs only in its LaTeX.
In six GSM8K cases the "A:" line has only the thousands of the right result.
"""

import argparse
import hashlib
import json
import logging
import re
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

sys.path.insert(0, str(Path(__file__).parents[1]))

from measurements.red_teaming import responses as red_teaming_responses
from pytest_llmmath import Grade, grade
from pytest_llmmath.errors import InputError
from pytest_llmmath.text import one_line


class Case(NamedTuple):
    question: str
    response: str
    answer: str
    correct: bool | None  # None where the set has no labels
    kind: str = ""  # the fault that a written case shows

    @property
    def held_out(self):
        """A fixed third of the questions, which the rules were not written from."""
        # Written cases share a few questions, so they are told apart by their responses.
        key = self.question + self.response if self.kind else self.question
        return hashlib.sha256(key.encode()).digest()[0] % 3 == 0


def json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def labelled(name):
    def load(data):
        rows = json_lines(data / "grading" / f"{name}.jsonl")
        return [Case(*(row.get(field, "") for field in Case._fields)) for row in rows]

    return load


def gsm8k(data):
    return [
        Case(
            row["question"], by["solution"], row["ground_truth"].split("A: ")[-1], by["is_correct"]
        )
        for row in json_lines(data / "responses/gsm8k/example_model_solutions.jsonl")
        for by in row.values()
        if isinstance(by, dict)
    ]


def gsm8k_unmarked(data):
    """The same solutions without their last line, "A: 18", so that only prose is left."""
    return [case._replace(response=re.sub(r"\nA: .*$", "", case.response)) for case in gsm8k(data)]


def qwen_math(data):
    return [
        Case(row["question"], response, row["answer"], score)
        for row in json_lines(data / "responses/qwen-math/math_cot_100.jsonl")
        for response, score in zip(row["code"], row["score"], strict=True)
    ]


def tora(data):
    """Labelled by whether ToRA's own prediction is the reference."""
    (path,) = (data / "responses/tora").glob("*.jsonl")
    return [
        Case(row["question"], row["code"][0], row["gt"], same_float(row["pred"][0], row["gt"]))
        for row in json_lines(path)
    ]


def same_float(a, b):
    try:
        return float(a.replace(",", "")) == float(b.replace(",", ""))
    except ValueError:
        return False


def zeroeval(data):
    paths = sorted((data / "responses/zeroeval").glob("*.json"))
    return [
        Case(row["problem"], row["output"][0], row["answer"], None)
        for path in paths
        if "summary" not in path.name
        for row in json.loads(path.read_text(encoding="utf-8"))
    ]


def red_teaming(data):
    """The few puzzles whose answer the files do not record are graded against 0."""
    return [
        Case(row.prompt, row.response, row.answer or "0", None)
        for row in red_teaming_responses(data)
    ]


SETS = {
    "frontier": labelled("frontier"),
    "reasoning-models": labelled("reasoning-models"),
    "reported-2": labelled("reported-2"),
    "processbench": labelled("processbench"),
    "student-prose": labelled("student-prose"),
    "mathvista": labelled("mathvista"),
    "two-unknowns": labelled("two-unknowns"),
    "reported": labelled("reported"),
    "traps": labelled("traps"),
    "recorded-hard": labelled("recorded-hard"),
    "hardverify": labelled("hardverify"),
    "gsm8k": gsm8k,
    "gsm8k-unmarked": gsm8k_unmarked,
    "qwen-math": qwen_math,
    "tora": tora,
    "zeroeval": zeroeval,
    "red-teaming": red_teaming,
}


WRITTEN = ("reported", "reported-2", "traps", "hardverify")
CURRENT = ("frontier", "reasoning-models", "reported-2")
SPLIT = (*CURRENT, "processbench", "student-prose", "mathvista", "two-unknowns", "reported")
"""The sets whose held-out third is reported apart."""


def ours(case):
    try:
        return grade(case.response, case.answer, case.question)
    except InputError:  # an unreadable reference gives no credit
        return Grade("no_answer")


def math_verify(case):
    from math_verify import parse, verify

    reference = case.answer if "$" in case.answer else f"${case.answer}$"
    return verify(parse(reference), parse(case.response))


def run(graders, cases):
    """Each grader's verdicts and CPU time. They take turns, so that both meet the same load."""
    verdicts, seconds = {label: [] for label in graders}, dict.fromkeys(graders, 0.0)
    for grader in graders.values():  # imports are not part of the time
        grader(Case("", r"\boxed{\sqrt{4}}", "2", True))
    for first in range(0, len(cases), 100):
        for label, grader in graders.items():
            start = time.process_time()
            verdicts[label] += map(grader, cases[first : first + 100])
            seconds[label] += time.process_time() - start
    return {label: (verdicts[label], seconds[label]) for label in graders}


class Tally(NamedTuple):
    cases: int
    errors: int
    false_credit: int
    unsure: int
    sure_errors: int


def tally(pairs):
    """Count pairs of a case and its verdict, where it has a label. Others' verdicts are sure."""
    pairs = [(case, verdict) for case, verdict in pairs if case.correct is not None]
    errors = [verdict for case, verdict in pairs if bool(verdict) != case.correct]
    unsure = sum(not getattr(verdict, "sure", True) for _, verdict in pairs)
    sure_errors = sum(getattr(verdict, "sure", True) for verdict in errors)
    return Tally(len(pairs), len(errors), sum(map(bool, errors)), unsure, sure_errors)


def share(part, whole):
    return f"{part}/{whole} ({part / whole:.1%})" if whole else ""


def table_rows(name, grader, cases, runs):
    verdicts, seconds = runs[grader]
    others = next((run[0] for label, run in runs.items() if label != grader), verdicts)
    rows = list(zip(cases, verdicts, others, strict=True))
    parts = {name: rows}
    if name in SPLIT:
        parts["... held-out third"] = [row for row in rows if row[0].held_out]
    for part, chosen in parts.items():
        count, errors, false_credit, _, sure_errors = tally(row[:2] for row in chosen)
        labels = [share(count - errors, count), false_credit, sure_errors] if count else [""] * 3
        unsure = sum(not getattr(verdict, "sure", True) for _, verdict, _ in chosen)
        credited = sum(bool(verdict) for _, verdict, _ in chosen)
        alone = sum(bool(verdict) and not other for _, verdict, other in chosen)
        time_each = f"{1000 * seconds / len(rows):.3f}" if part == name else ""
        yield [part, grader, *labels, share(unsure, len(chosen)), credited, alone, time_each]


def rule_rows(pairs):
    """How far each way of finding an answer has earned a sure verdict, on real replies."""
    by_rule = defaultdict(list)
    for case, verdict in pairs:
        by_rule[verdict.rule].append((case, verdict))
    for rule, own in sorted(by_rule.items(), key=lambda item: -len(item[1])):
        count, _, _, unsure, sure_errors = tally(own)
        yield [rule, count, count - unsure, sure_errors]


def show_disagreements(name, cases, verdicts, others):
    for case, verdict, other in zip(cases, verdicts, others, strict=True):
        if name in SPLIT and case.held_out:
            continue
        if bool(verdict) != bool(other if case.correct is None else case.correct):
            print(f"{name}: we say {verdict.outcome} for {one_line(case.answer, 60)}")
            print(f"    {one_line(case.response[-200:])}")


SHAPES = {
    "working": "We add 12 and 30, so the total is 12 + 30 = 42.\n",
    "one sentence": "1, 2 and 3 or ",
    "markers": "[FINAL ANSWER] the answer is ",
    "open boxes": r"\boxed{",
    "open brackets": "([{$",
    "one formula": "1 + x^2 = ",
    "digits": "1",
    "corrections": "It is 5. No, wait, that is wrong. ",
}


def growth():
    sizes = (10**4, 10**5, 10**6)
    rows = []
    for name, piece in SHAPES.items():
        cases = [Case("Add 3 and 4.", piece * (size // len(piece)), "7", None) for size in sizes]
        seconds = [run({"ours": ours}, [case])["ours"][1] for case in cases]
        rows.append([name, *(f"{1000 * taken:.0f}" for taken in seconds)])
    return tabulate(rows, ["CPU ms", "10 kB", "100 kB", "1 MB"], "github")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=[*SETS, "growth"], default=[*SETS, "growth"])
    parser.add_argument("--ours-only", action="store_true")
    parser.add_argument("--disagreements", action="store_true")
    args = parser.parse_args()
    logging.getLogger("math_verify").setLevel(logging.CRITICAL)
    graders = {"ours": ours} if args.ours_only else {"ours": ours, "math-verify": math_verify}
    rows, real = [], []
    for name in filter(SETS.__contains__, args.sets):
        cases = SETS[name](args.data)
        runs = run(graders, cases)
        for label in runs:
            rows += table_rows(name, label, cases, runs)
        if name not in WRITTEN:
            real += zip(cases, runs["ours"][0], strict=True)
        if args.disagreements:
            show_disagreements(name, cases, runs["ours"][0], [*runs.values()][-1][0])
    headers = ["set", "grader", "agrees", "false credit", "sure errors", "unsure", "correct"]
    if rows:
        print(tabulate(rows, [*headers, "only by it", "CPU ms"], "github", disable_numparse=True))
        headers = ["rule", "labelled replies", "sure", "sure errors"]
        print(f"\n{tabulate(rule_rows(real), headers, 'github')}")
    if "growth" in args.sets:
        print(f"\n{growth()}")


if __name__ == "__main__":
    main()
