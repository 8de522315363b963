"""The size of a baseline of 300 replies of 60 KB, made of a real model's long replies.

    LLMMATH_DATA=... python measurements/baseline_size.py

Each reply of gate/quantised/ has its reasoning repeated until it is that long, and is given once
with its <think> tags and once without, so that all of it is the response. Exits 1 above 1 MB.
"""

import argparse
import json
import os
import re
import tempfile
from pathlib import Path

from pytest_llmmath import Model, Problem, Reply, evaluate
from pytest_llmmath.runs import read_run

REPLIES, LENGTH, MOST_BYTES = 300, 60_000, 1_000_000


def measure(rows, keeps_tags, folder):
    def answer(prompt):
        row = rows[int(re.search(r"Problem (\d+)", prompt)[1]) % len(rows)]
        text = row["text"].removeprefix("<think>")
        thinking = text.partition("</think>")[0]
        text = (thinking * (LENGTH // len(thinking)))[: max(0, LENGTH - len(text))] + text
        text = f"<think>{text}" if keeps_tags else text.replace("</think>", "")
        return Reply(text, finish_reason="length" if row["truncated"] else "stop")

    problems = [Problem(f"Problem {k}", rows[k % len(rows)]["gold"]) for k in range(REPLIES)]
    path = Path(folder, f"{keeps_tags}.jsonl")
    model = Model("replayed", function=answer)
    run = evaluate(problems, model, baseline=path, baseline_update=True, dir=folder, progress=False)
    assert read_run(path).score.accuracy == run.score.accuracy
    return path.stat().st_size


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    files = sorted(Path(os.environ["LLMMATH_DATA"], "gate", "quantised").glob("*.jsonl"))
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        sizes = [measure(rows, keeps_tags, folder) for keeps_tags in (True, False)]
    print("{:,} bytes with <think> tags, and {:,} without".format(*sizes))
    return int(max(sizes) > MOST_BYTES)


if __name__ == "__main__":
    raise SystemExit(main())
