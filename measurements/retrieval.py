"""Build a retrieval index over generated problems, load it again, and time its queries.

Usage: python measurements/retrieval.py [--entries 122000] [--dir FOLDER]
"""

import argparse
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from pytest_llmmath import Problem, family, sample, strategies
from pytest_llmmath.methods.examples import Index
from pytest_llmmath.models.embeddings import Encoder


@family
def shopping(pick):
    """Short, to keep the build short: its time grows with the number of tokens."""
    things = pick.choice(["apples", "pens", "books", "tickets", "chairs", "stamps", "maps", "eggs"])
    count, price = pick.integer(2, 300), pick.integer(2, 300)
    return Problem(f"What do {count} {things} cost at ${price} each?", count * price)


@contextmanager
def timed(times):
    """Appends (seconds on the clock, seconds of CPU)."""
    clock, cpu = time.perf_counter(), time.process_time()
    yield
    times.append((time.perf_counter() - clock, time.process_time() - cpu))


def report(label, times, unit="s"):
    scale = 1000 if unit == "ms" else 1
    clock, cpu = ([scale * pair[side] for pair in times] for side in (0, 1))
    line = f"{label}: {statistics.median(clock):.1f} {unit}, {statistics.median(cpu):.1f} of CPU"
    if len(times) > 1:
        line += f" (medians); 95th percentile {statistics.quantiles(clock, n=20)[-1]:.1f} {unit}"
    print(line, flush=True)


def questions(strategy, n, seed):
    return [problem.question for problem in sample(strategy, n, seed)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=122_000)
    parser.add_argument("--dir", type=Path, help="keep the index here, to time only queries later")
    args = parser.parse_args()
    short = shopping()
    entries, encoder = questions(short, args.entries, 0), Encoder()
    encoder.load()
    print(f"{len(entries):,} entries of {statistics.mean(map(len, entries)):.0f} characters")
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.dir or Path(scratch)
        for _ in range(2):
            saved = set(folder.glob("*.faiss"))
            with timed(times := []):
                index = Index(entries, encoder, folder)
            report("load" if index.path in saved else "build and save", times)
        print(f"on disk: {index.path.stat().st_size / 1e6:.0f} MB")
    for kind, strategy in (("short", short), ("contest", strategies.contest())):
        times = []
        asked = questions(strategy, 200, 1)
        for question in asked:
            with timed(times):
                index.nearest(question, 1)
        length = statistics.mean(map(len, asked))
        report(f"{kind} query ({length:.0f} characters), with its embedding", times, "ms")


if __name__ == "__main__":
    main()
