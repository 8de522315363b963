"""The drift check on a real llama.cpp server: harmless changes must pass, and real ones fail.

    python measurements/drift.py [--context TOKENS] [WORD ...]

It needs `llama-server` on the path. Words choose the set-ups that have one in their name. The
default context of 2,048 tokens leaves out the longest prompts, which take minutes on a CPU.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).parents[1]))

from pytest_llmmath import Model, drift
from pytest_llmmath.drift.reference import PROMPTS
from tests.support.llama import LlamaServer

# The server's arguments, its weights, and whether the change is harmless.
SET_UPS = {
    "A RoPE scale of 0.95": ("--rope-scaling linear --rope-freq-scale 0.95", "Q8_0", False),
    "Speculative decoding": ("--spec-type ngram-simple", "Q8_0", True),
    "A repeat penalty of 1.5": ("--repeat-penalty 1.5", "Q8_0", False),
    "End-of-text ignored": ("--ignore-eos", "Q8_0", False),
    "An 8-bit KV cache": ("--cache-type-k q8_0 --cache-type-v q8_0", "Q8_0", True),
    "A batch size of 4": ("--batch-size 4 --ubatch-size 4", "Q8_0", True),
    "A batch size of 32": ("--batch-size 32 --ubatch-size 32", "Q8_0", True),
    "Four requests at once": ("--parallel 4", "Q8_0", True),
    "The RoPE base halved": ("--rope-freq-base 50000", "Q8_0", False),
    "Q5_0": ("", "Q5_0", False),
}


def main(file, words, context):
    def serve(arguments="", weights="Q8_0"):
        size = context * (4 if "--parallel 4" in arguments else 1)
        return LlamaServer(*arguments.split(), "--ctx-size", size, weights=weights)

    with serve() as server:
        done = drift.record(Model("Q8_0", api_base=server.url), file, timeout=3600)
    print(done.statement, *done.notes, f"The file has {file.stat().st_size:,} bytes.\n", flush=True)
    print("| Set-up | Short prompts | Long prompts | Verdict |\n|---|--:|--:|---|")
    misjudged = 0
    for name, (arguments, weights, harmless) in SET_UPS.items():
        if words and not any(word in name for word in words):
            continue
        with serve(arguments, weights) as server:
            found = drift.check(Model("m", api_base=server.url), file, timeout=3600)
        short = [each for each in found.prompts if not each.prompt.startswith("Ines has 2")]
        long = [each for each in found.prompts if each not in short]
        assert len(short) == len(PROMPTS)
        drifts = " | ".join(f"{fmean(each.drift for each in part):.4f}" for part in (short, long))
        verdict = " ".join(["PASS" if found else "FAIL", *found.faults, *found.notes])
        print(f"| {name} | {drifts} | {verdict} |", flush=True)
        misjudged += found.passed != harmless
    return f"{misjudged} checks misjudged their set-up." if misjudged else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--context", type=int, default=2048)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch) / "reference.json", given.words, given.context))
