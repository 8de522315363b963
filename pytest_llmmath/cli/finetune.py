"""``llmmath finetune``: train a LoRA on exported data."""

import argparse
import os
import shlex
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..errors import require
from ..settings import positive, whole_number
from ..text import for_terminal
from ..training.settings import DEVICES, PRECISIONS, QUANTIZATIONS, Hyperparameters, Sitting, flag
from .options import duration, option

_MODULES = ("torch", "transformers", "peft", "trl", "datasets", "onnxruntime")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Run the same command again to resume from the last checkpoint."
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="chat-format JSON Lines, as llmmath export writes")
    option(parser, "--model", "MODEL", "the base: local, a hub id or a folder", default="local")
    option(parser, "-o --out", "DIR", "write the trained model here", Path, required=True)

    def setting(
        name: str, metavar: str, text: str, parse: Callable[[str], Any], group: Any = parser
    ) -> None:
        default = getattr(Hyperparameters if hasattr(Hyperparameters, name) else Sitting, name)
        option(group, flag(name), metavar, text, parse, default=default)

    count, length = whole_number(1), parser.add_mutually_exclusive_group()
    setting("epochs", "N", "passes over the data", positive, length)
    setting("steps", "N", "train for this many steps instead", count, length)
    setting("batch_size", "N", "examples per batch", count)
    setting("accumulate", "N", "batches per step", count)
    setting("learning_rate", "RATE", "the peak learning rate", positive)
    setting("rank", "N", "the LoRA's rank", count)
    setting("max_length", "N", "drop examples of more than N tokens", count)
    seed = whole_number(0, 2**32 - 1)  # NumPy takes no larger one
    setting("seed", "S", "fixes the first weights and the order of examples", seed)
    setting("checkpoint_every", "N", "steps between checkpoints", count)
    setting("time_limit", "TIME", "save a checkpoint and stop after this: 90s, 30m or 9h", duration)
    for name, text, choices in (
        ("--device", "where to train", DEVICES),
        ("--precision", "the precision to compute in", PRECISIONS),
        ("--quantize", "hold the base in 4 bits, on CUDA", QUANTIZATIONS),
    ):
        add(name, choices=choices, default="auto", help=f"{text} (default: auto)")


def run(args: argparse.Namespace) -> int:
    """Return 0 once the model is trained, 1 at the time limit, and 128 + N on signal N."""
    recipe = Hyperparameters(
        **{field.name: getattr(args, field.name) for field in fields(Hyperparameters)}
    )
    sitting = Sitting(**{field.name: getattr(args, field.name) for field in fields(Sitting)})
    require("finetune", "fine-tuning", *_MODULES)
    # Both are read on import. TRL would report each run to Hugging Face, and refuses several GPUs.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]

    from ..training.finetune import finetune

    pause = finetune(args.data, args.model, args.out, recipe, sitting, _say)
    if pause:
        _say(f"stopped after step {pause.step} of {pause.steps}. Run the same command to resume.")
        return 128 + pause.signal if pause.signal else 1
    name = shlex.quote(f"local/{args.out}")
    _say(f"the model is in {args.out}. Evaluate it with: pytest suites/ --model {name}")
    return 0


def _say(line: str) -> None:
    print(for_terminal(line), flush=True)
