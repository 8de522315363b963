"""How many planted faults the server fuzzer finds, and how often it cries wolf.

    python -m measurements.server_fuzzer faults [MODULE] [--seeds 1] [--only NAME ...]
    python -m measurements.server_fuzzer healthy [--seeds 200]
    python -m measurements.server_fuzzer llama [--seeds 10] [--server ARGUMENTS] -- OPTIONS

The engine is simulated (tests/support/engine.py), and the search runs in this process. Each script
runs as a user would run it, over HTTP, on a new faulty engine and on a healthy one. MODULE has a
dict ``FAULTS``; the default is tests.support.engine_faults.

``llama`` runs ``llmmath fuzz-server OPTIONS`` on the llama-server that is on the path, with
SmolLM2-135M-Instruct in four slots, and a limit of 24 tokens on replies.

The simulated engine varies its wording, always gets one problem in ten wrong, and slips on 1% of
the rest.
"""

import argparse
import asyncio
import shlex
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from pytest_llmmath.cli import main
from pytest_llmmath.errors import LLMMathError
from pytest_llmmath.fuzzing.server.reporting import script
from pytest_llmmath.fuzzing.server.search import Plan, fuzz
from tests.support.engine import Engine
from tests.support.llama import LlamaServer


async def search(fault, seed):
    engine = Engine(fault, seed)
    try:
        found = await fuzz(engine.ask, Plan(seed=seed))
    except LLMMathError as error:
        return error
    assert engine.requests == found.requests <= Plan.budget
    return found


def status(found, fault):
    """The exit status of the findings' script against an engine with `fault`."""
    with tempfile.TemporaryDirectory() as folder, Engine(fault, seed=99).served() as server:
        path = Path(folder, "repro.py")
        path.write_text(script(found, "m"), encoding="utf-8")
        command = [sys.executable, "-I", "-S", path, server.url]
        return subprocess.run(command, capture_output=True).returncode


def faults(args):
    planted = import_module(args.module).FAULTS
    runs = seen = shown = 0
    for name in args.only or planted:
        for seed in range(args.first_seed, args.first_seed + args.seeds):
            found = asyncio.run(search(planted[name], seed))
            runs += 1
            if isinstance(found, LLMMathError) or not found:
                print(f"MISSED  {name}, seed {seed}: {getattr(found, 'undecided', found) or ''}")
                continue
            seen += 1
            statuses = (
                () if args.no_scripts else (status(found, planted[name]), status(found, None))
            )
            shown += statuses == (1, 0)
            print(f"found   {name}, seed {seed}, script exits {statuses}")
            for each in found:
                print(f"          {each.statement} [{each.blame}]", flush=True)
    print(f"{len(args.only or planted)} faults, {runs} runs: {seen} found, {shown} with a script")


def healthy(args):
    async def together(seeds):
        return await asyncio.gather(*(search(None, seed) for seed in seeds))

    alarms = 0
    for first in range(args.first_seed, args.first_seed + args.seeds, 20):
        seeds = range(first, min(first + 20, args.first_seed + args.seeds))
        runs = asyncio.run(together(seeds))
        for seed, found in zip(seeds, runs, strict=True):
            if isinstance(found, LLMMathError) or found or found.undecided:
                alarms += 1
                print(f"seed {seed}: {found!r} {getattr(found, 'undecided', '')}", flush=True)
    print(f"{alarms} of {args.seeds} healthy runs did not pass")


def llama(args):
    with LlamaServer("--parallel", "4", "--ctx-size", "8192", *shlex.split(args.server)) as server:
        model = ["--model", "smol", "--api-base", server.url, "--param", "max_tokens=24"]
        for seed in range(args.first_seed, args.first_seed + args.seeds):
            options = ["--concurrency", "4", "--seed", str(seed), *args.options]
            code = main(["fuzz-server", *model, *options])
            print(f"seed {seed} exits {code}\n", flush=True)
            if code > 2:  # Ctrl-C
                return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["faults", "healthy", "llama"])
    parser.add_argument("module", nargs="?", default="tests.support.engine_faults")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--no-scripts", action="store_true")
    parser.add_argument("--server", default="")
    own, _, rest = shlex.join(sys.argv[1:]).partition(" -- ")
    arguments = parser.parse_args(shlex.split(own), argparse.Namespace(options=shlex.split(rest)))
    arguments.seeds = arguments.seeds or {"faults": 1, "healthy": 200, "llama": 10}[arguments.what]
    {"faults": faults, "healthy": healthy, "llama": llama}[arguments.what](arguments)
