"""How often the symptoms' rules flag real replies, and what they cost.

    python measurements/symptoms.py DATA [--show]

`--show` prints the end of each flagged reply, to be read.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pytest_llmmath.replies.symptoms import symptoms_of


class Sample(NamedTuple):
    source: str
    question: str
    text: str
    finish_reason: str = "stop"


def rows(path: Path) -> list[Any]:
    with path.open(encoding="utf-8") as file:
        return json.load(file) if path.suffix == ".json" else list(map(json.loads, file))


def samples(data: Path) -> Iterator[Sample]:
    for path in sorted(data.glob("gate/quantised/*.jsonl")):
        for row in rows(path):
            yield Sample(path.stem, "", row["text"], "length" if row["truncated"] else "stop")
    for path in sorted(data.glob("grading/*.jsonl")):
        yield from (Sample(path.stem, row["question"], row["response"]) for row in rows(path))
    for path in sorted(data.glob("red-teaming/*/*context*.json")):
        for side in (side for row in rows(path) for side in row.values()):
            yield Sample("red-teaming", side["prompt"], side["response"])
    for row in rows(data / "responses/gsm8k/example_model_solutions.jsonl"):
        for side in row.values():
            if isinstance(side, dict):
                yield Sample("gsm8k", row["question"], side["solution"])
    for name in ("qwen-math", "tora"):
        for row in rows(next(data.glob(f"responses/{name}/*.jsonl"))):
            yield from (Sample(name, row["question"], text) for text in row["code"])
    for path in sorted(data.glob("responses/zeroeval/*[0-9].json")):
        yield from (Sample("zeroeval", row["problem"], row["output"][0]) for row in rows(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    replies = list(samples(arguments.data))
    started = time.process_time()
    found = [symptoms_of(r.text, r.question, finish_reason=r.finish_reason) for r in replies]
    seconds = time.process_time() - started
    for source, count in Counter(reply.source for reply in replies).items():
        own = [names for reply, names in zip(replies, found, strict=True) if reply.source == source]
        print(f"{source:18} {count:6,}", dict(Counter(name for names in own for name in names)))
    print(f"{sum(map(bool, found))} of {len(replies):,} replies are flagged")
    print(f"{1e6 * seconds / len(replies):.0f} microseconds of CPU a reply")
    for reply, names in zip(replies, found, strict=True):
        if names and arguments.show:
            print(f"\n{reply.source} {names} {len(reply.text):,}: {reply.text[-300:]!r}")


if __name__ == "__main__":
    main()
