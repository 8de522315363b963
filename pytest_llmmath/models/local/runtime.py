"""ONNX Runtime and the tokenizer, set up for a machine that has other work to do."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ...errors import InputError
from ..hub import damaged

Floats = NDArray[np.float32]


def _thread_count() -> int:
    """``LLMMATH_THREADS``, or the cores that this process may use, up to 8."""
    if chosen := os.environ.get("LLMMATH_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise InputError(f"LLMMATH_THREADS must be a whole number from 1 up, not {chosen!r}.")
        return int(chosen)
    affinity = getattr(os, "sched_getaffinity", None)
    return min(8, len(affinity(0)) if affinity else os.cpu_count() or 1)


def open_session(path: Path, *, avoid_overflow: bool = False) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = _thread_count()
    options.log_severity_level = 4  # whatever fails is raised too
    # Spinning threads gain little on an idle machine and starve everything on a busy one.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if avoid_overflow:  # in 8-bit products, which this makes three times slower
        options.add_session_config_entry("session.x64quantprecision", "1")
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # the runtime's errors have no base class of their own
        raise damaged(path, error) from None


def load_tokenizer(folder: Path) -> Any:
    """The model's tokenizer, without any padding or truncation that was saved with it."""
    path = folder / "tokenizer.json"
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # tokenizers raises a bare Exception
        raise damaged(path, error) from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def well_formed(text: str) -> str:
    """The text without lone surrogates, which the tokenizer refuses."""
    return text.encode("utf-8", "replace").decode()
