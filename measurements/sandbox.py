"""Run ToRA's recorded programs in the sandbox, and compare their output with the recorded one.

Usage: python measurements/sandbox.py DATA/responses/tora
"""

import argparse
import json
import re
import statistics
import time
from pathlib import Path

from pytest_llmmath.sandbox import ISOLATIONS, Sandbox


def programs(folder):
    for file in sorted(folder.glob("*.jsonl")):
        for line in file.read_text(encoding="utf-8").splitlines():
            row = json.loads(line)
            code = re.search(r"(?s)```python\n(.*?)(```|\Z)", row["code"][0])
            output = re.search(r"(?s)```output\n(.*?)```", row["code"][0])
            yield row["idx"], code[1], output[1].strip() if output else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--isolation", choices=ISOLATIONS, default=ISOLATIONS[0])
    args = parser.parse_args()
    times, with_sympy, same, errors = [], [], 0, 0
    with Sandbox(isolations=[args.isolation], workers=1) as sandbox:
        start = time.perf_counter()
        print(f"{sandbox.check()}: started in {time.perf_counter() - start:.2f} s")
        for index, code, recorded in programs(args.folder):
            start = time.perf_counter()
            result = sandbox.run(code)
            times.append(1000 * (time.perf_counter() - start))
            if "sympy" in code:
                with_sympy.append(times[-1])
            if result.output == recorded:
                same += 1
            elif not result.ok and result.output.splitlines()[-1] == recorded:
                errors += 1  # ToRA keeps only an error's last line
            else:
                print(f"program {index}: recorded {recorded!r}, got {result.output[-200:]!r}")
    print(f"{len(times):,} programs: {same:,} with the same output, {errors} with the same error")
    slow = statistics.quantiles(times, n=100)[94]
    print(f"median {statistics.median(times):.1f} ms, 95th percentile {slow:.1f} ms")
    print(f"the {len(with_sympy)} that use SymPy: median {statistics.median(with_sympy):.1f} ms")


if __name__ == "__main__":
    main()
