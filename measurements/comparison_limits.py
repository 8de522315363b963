"""The time and memory that comparing answers can take, and a fuzzer for the parser.

python measurements/comparison_limits.py limits
python measurements/comparison_limits.py fuzz --cases 50000
python measurements/comparison_limits.py parsers DATA    # needs math-verify
"""

import argparse
import contextlib
import random
import resource
import sys
import time
import traceback
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[1]))

from pytest_llmmath import datasets
from pytest_llmmath.grading import equivalent
from pytest_llmmath.grading.parsing import read
from tests.grading.comparison.hostile import FRAGMENTS, HOSTILE, exercise, mutated_pair

TYPICAL = {
    "integers": ("1,234,568", "1234567"),
    "decimals": ("18.50", "18.5"),
    "with a unit": ("{n} apples", "7"),
    "fractions": (r"\frac{{{n}}}{{8}}", "3/8"),
    "radicals": (r"{n}\sqrt{{5}}", r"\sqrt{45}"),
    "polynomials": ("x^2+2x+1+{n}-{n}", "(x+1)^2"),
}


def cpu_seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def limits(_):
    for name, (answer, reference) in TYPICAL.items():
        # Each answer is new, so that no cache answers for the parser.
        answers = [answer.format(n=n) for n in range(1000)]
        seconds = sum(cpu_seconds(equivalent, text, reference) for text in answers)
        print(f"{name:<14}{seconds * 1000:8.0f} microseconds")
    before = peak_megabytes()
    cases = dict(HOSTILE)
    for fragment in FRAGMENTS:
        for size in (2_400, 9_900, 99_000):
            text = fragment * (size // len(fragment))
            cases[f"{fragment!r} to {size:,} characters"] = (f"{text}1", f"2{text}")
    times = {name: cpu_seconds(equivalent, *pair) for name, pair in cases.items()}
    print(f"\nThe slowest of {len(times)} hostile pairs:")
    for name in sorted(times, key=times.get, reverse=True)[:8]:
        print(f"{times[name]:6.2f} s  {name}")
    print(f"Peak memory grew by {peak_megabytes() - before:.0f} MB, inputs included.")


def fuzz(options):
    faults, slowest = {}, (0.0, None)
    for case in range(options.cases):
        pair = mutated_pair(random.Random(f"{options.seed} {case}"))
        try:
            slowest = max(slowest, (cpu_seconds(exercise, *pair), pair))
        except Exception:
            faults.setdefault("".join(traceback.format_exc().splitlines(True)[-4:]), pair)
    for trace, pair in faults.items():
        print(f"{pair!r}\n{trace}")
    print(f"{options.cases:,} cases, {len(faults)} kinds of crash")
    print(f"slowest, for six calls: {slowest[0]:.2f} s, {slowest[1]!r:.200}")
    return bool(faults)


def parsers(options):
    """Our parser beside the one in math-verify, on the distinct references of three datasets."""
    from latex2sympy2_extended import latex2sympy
    from sympy.parsing import sympy_parser

    references = {
        problem.answer_text
        for name in ("math500", "minerva_math", "olympiadbench")
        for problem in datasets.load(options.data / "datasets" / name / "test.jsonl")
    }
    start = time.process_time()
    parsed = sum(not read(text).fault for text in references)
    each = (time.process_time() - start) / len(references) * 1000
    print(f"{len(references)} references\nours: {parsed} parsed, {each:.2f} ms each")
    parsed = evaluated = 0
    start = time.process_time()
    for text in references:
        spy = mock.patch.object(sympy_parser, "eval_expr", wraps=sympy_parser.eval_expr)
        with spy as calls, contextlib.suppress(Exception):
            latex2sympy(text if r"\$" in text else text.replace("$", ""))
            parsed += 1
        evaluated += calls.called
    each = (time.process_time() - start) / len(references) * 1000
    print(f"latex2sympy2_extended: {parsed} parsed, {each:.2f} ms each, {evaluated} reach eval")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    commands.add_parser("limits").set_defaults(run=limits)
    fuzzing = commands.add_parser("fuzz")
    fuzzing.add_argument("--cases", type=int, default=50_000)
    fuzzing.add_argument("--seed", type=int, default=0)
    fuzzing.set_defaults(run=fuzz)
    comparing = commands.add_parser("parsers")
    comparing.add_argument("data", type=Path)
    comparing.set_defaults(run=parsers)
    options = parser.parse_args()
    return options.run(options)


if __name__ == "__main__":
    sys.exit(main())
