"""Measure our share of a run whose model is a batch function: SmolLM2-135M on transformers.

torch gets one thread, so that all CPU time outside the function's own thread is ours.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))


def main():
    import torch

    from pytest_llmmath import Model, evaluate
    from pytest_llmmath.models import hub
    from pytest_llmmath.models.hub import model_files
    from tests.support.embedded import SMALL
    from tests.support.transformers_engine import TransformersEngine

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=200)
    parser.add_argument("--max-tokens", type=int, default=24)
    args = parser.parse_args()
    torch.set_num_threads(1)
    engine, inside = TransformersEngine(hub.fetch(SMALL, model_files)), {"wall": 0.0, "CPU": 0.0}

    def generate(prompts):
        wall, cpu = time.perf_counter(), time.thread_time()
        replies = list(engine(prompts))
        inside["wall"] += time.perf_counter() - wall
        inside["CPU"] += time.thread_time() - cpu
        return replies

    params = {"max_tokens": args.max_tokens}
    model = Model("smol", batch_function=generate, params=params, identity=SMALL)
    with tempfile.TemporaryDirectory() as folder:
        wall, cpu = time.perf_counter(), time.process_time()
        run = evaluate("arithmetic", model, n=args.n, dir=folder, progress=False)
        whole = {"wall": time.perf_counter() - wall, "CPU": time.process_time() - cpu}
    print(f"{run.score.n} problems in batches of {engine.sizes}")
    for clock, seconds in whole.items():
        ours = seconds - inside[clock]
        print(
            f"{clock}: {ours:.2f} s of {seconds:.1f} s outside the function, {ours / seconds:.1%}"
        )


if __name__ == "__main__":
    main()
