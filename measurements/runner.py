"""Time whole processes on one job against a simulated model on loopback, beside the peers.

The peers need an environment of their own:

    python -m venv .venv-peers && .venv-peers/bin/pip install 'lm-eval[api]' inspect-ai openai
    python measurements/runner.py --peers .venv-peers/bin/python

With --fresh, the rows marked "first run" use a Python in which the wheel was just installed, and
pytest may cache nothing there. That is every run in CI.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.oracle import PRODUCTS, multiplier
from tests.support.server import SimulatedModel

CLIENTS = Path(__file__).with_name("runner_clients")
PROBLEMS, IN_FLIGHT, LATENCY = 2000, 64, 0.2
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}

FIRST_RUN = OFFLINE | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": ""}

SUITE = """
@pytest.mark.parametrize("problems", [products(high=99999 + k) for k in range({cells})])
@pytest.mark.llmmath(n={n})
def test_products(score):
    assert score.accuracy == 1
"""


def measure(server, folder, command, calls, environment=OFFLINE):
    """Seconds and peak megabytes of one process, which must score every problem as right."""
    for record in (server.requests, server.headers, server.paths):
        record.clear()
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | environment,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        # The child's own high-water mark: ru_maxrss would include this process's at the fork.
        peak = 0
        while process.poll() is None:
            peak = max(peak, peak_megabytes(process.pid))
            time.sleep(0.01)
        seconds = time.perf_counter() - started
        output.seek(0)
        text = output.read()
    if process.returncode or "100.0%" not in text or len(server.requests) != calls:
        sys.exit(f"{command} made {len(server.requests)} calls and printed:\n{text[-3000:]}")
    return seconds, peak


def peak_megabytes(pid):
    try:
        found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return 0
    return int(found[1]) / 1024 if found else 0


def ours(server, folder, *options, cells=1, problems=PROBLEMS):
    suite = folder / f"test_{cells}_{problems}.py"
    suite.write_text(PRODUCTS + SUITE.format(cells=cells, n=problems // cells))
    settings = [f"--llmmath-api-base={server.url}", f"--llmmath-concurrency={IN_FLIGHT}"]
    return [sys.executable, "-m", "pytest", suite.name, "--model", "gpt-4", *settings, *options]


def race(server, folder, peers, fresh, rounds):
    problems = folder / "problems.jsonl"
    rows = ({"question": f"What is {a} times 7?", "answer": str(a * 7)} for a in range(PROBLEMS))
    problems.write_text("".join(json.dumps(row) + "\n" for row in rows))
    job = [server.url, problems, IN_FLIGHT]
    commands = {
        "bare aiohttp": [sys.executable, CLIENTS / "bare.py", *job],
        "evaluate": [sys.executable, CLIENTS / "with_evaluate.py", *job],
        "pytest, 1 cell": ours(server, folder),
        "pytest, 40 cells": ours(server, folder, cells=40),
        "pytest, through litellm": ours(server, folder, "--llmmath-litellm"),
    }
    if fresh:
        commands["evaluate, first run"] = [fresh, *commands["evaluate"][1:]]
        commands["pytest, first run"] = [fresh, *commands["pytest, 1 cell"][1:]]
    if peers:
        commands["lm-eval"] = [peers, CLIENTS / "with_lm_eval.py", *job]
        commands["inspect-ai"] = [peers, CLIENTS / "with_inspect.py", *job]
    server.delay = LATENCY
    times = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            shutil.rmtree(folder / ".llmmath", ignore_errors=True)  # no run meets another's store
            environment = FIRST_RUN if "first run" in name else OFFLINE
            times[name].append(measure(server, folder, command, PROBLEMS, environment)[0])
    floor = statistics.median(times["bare aiohttp"])
    for name, seconds in times.items():
        median = statistics.median(seconds)
        spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
        print(f"{name:24}{median:7.2f} s {median / floor:6.2f}x   ({spread})", flush=True)
    measure(server, folder, commands["pytest, 1 cell"], PROBLEMS)
    replay = ours(server, folder, "--llmmath-cache=only")
    seconds = statistics.median(measure(server, folder, replay, 0)[0] for _ in range(rounds))
    print(f"{'replay of the store':24}{seconds:7.2f} s", flush=True)


def scale(server, folder):
    server.delay = 0
    for problems in (20_000, 200_000):
        command = ours(server, folder, f"--llmmath-dir={problems}", cells=10, problems=problems)
        seconds, peak = measure(server, folder, command, problems)
        each = 1000 * seconds / problems
        print(f"{problems:7,} problems: {seconds:6.1f} s, {each:.2f} ms each, {peak:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peers", type=os.path.abspath, help="the Python that has the peers")
    parser.add_argument("--fresh", type=os.path.abspath, help="the Python that has the wheel")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["race", "scale"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, SimulatedModel(multiplier()) as simulated:
        if args.only != "scale":
            race(simulated, Path(scratch), args.peers, args.fresh, args.rounds)
        if args.only != "race":
            scale(simulated, Path(scratch))
