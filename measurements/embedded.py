"""Measure the embedded model's speed, and how far its 8-bit logits are from those of torch.

Usage: python measurements/embedded.py [--model ID] [--against-torch]
"""

import argparse
import os
import time

import numpy as np
from scipy.special import log_softmax

from pytest_llmmath import sample, strategies
from pytest_llmmath.methods.base import MARKER_INSTRUCTION, user
from pytest_llmmath.models import hub
from pytest_llmmath.models.hub import model_files
from pytest_llmmath.models.local import DEFAULT_MODEL
from pytest_llmmath.models.local.chat_format import ChatFormat
from pytest_llmmath.models.local.decoder import load_decoder

STEPS = 40


def timed(label, tokens, work):
    start = time.process_time()
    value = work()
    print(f"{label}: {tokens / (time.process_time() - start):.0f} tokens per CPU second")
    return value


def write(decoder, first):
    """Each row's logits over a greedy reply."""
    logits = [np.array(first)]
    for _ in range(STEPS):
        logits.append(decoder.step(logits[-1].argmax(-1).tolist()))
    return np.stack(logits, axis=1)


def against_torch(folder, prompts, logits):
    import torch

    from pytest_llmmath.models.local.torch_decoder import load_causal_model

    model = load_causal_model(folder, dtype=torch.float32)
    divergences, same = [], []
    for prompt, ours in zip(prompts, logits, strict=True):
        tokens = torch.tensor([prompt + ours[:-1].argmax(-1).tolist()])
        with torch.inference_mode():
            theirs = model(tokens, logits_to_keep=len(ours)).logits[0].numpy()
        exact, rounded = (log_softmax(values.astype(float), -1) for values in (theirs, ours))
        divergences += list((np.exp(exact) * (exact - rounded)).sum(-1))
        same += list(theirs.argmax(-1) == ours.argmax(-1))
    print(f"same best token as torch in fp32: {sum(same)} of {len(same)}")
    print(f"mean KL divergence: {np.mean(divergences):.2g} nats")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--against-torch", action="store_true")
    args = parser.parse_args()
    os.environ["LLMMATH_THREADS"] = "1"
    folder = hub.fetch(args.model, model_files)
    chat, decoder = ChatFormat(folder), load_decoder(folder, print)
    problems = sample(strategies.arithmetic(), 8) + sample(strategies.linear_systems(), 8)
    texts = [f"{problem.question}\n\n{MARKER_INSTRUCTION}" for problem in problems]
    prompts = [chat.encode(chat.render([user(text)])) for text in texts]
    total = sum(map(len, prompts))

    def read():
        return [decoder.add(prompt, len(prompt) + STEPS) for prompt in prompts]

    read()  # so that no figure includes the first touch of memory
    for _ in prompts:
        decoder.drop(0)
    first = timed(f"reading 16 prompts of {total / 16:.0f} tokens", total, read)
    logits = timed("writing 16 replies", 16 * STEPS, lambda: write(decoder, first))
    for row in range(15, 0, -1):
        decoder.drop(row)
    timed("writing 1 reply", STEPS, lambda: write(decoder, logits[:1, -1]))
    if args.against_torch:
        against_torch(folder, prompts, logits)


if __name__ == "__main__":
    main()
