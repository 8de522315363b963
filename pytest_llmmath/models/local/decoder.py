"""Run a model one token at a time, over rows that come and go.

On ONNX Runtime that needs the model as a graph, which is built once for all projects and processes.
It is built again when the weights or the configuration change, and dropped once they are gone.
"""

import hashlib
import math
import mmap
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from filelock import FileLock

from ...errors import InputError
from ..hub import Notify, cache_directory, weight_paths
from . import MOST_ROWS, Architecture, architecture_of
from .runtime import Floats, open_session

_CACHE_BYTES = 2 * 2**30
_CHUNK = 256
_GRAPH_VERSION = 1
"""Raise this with any change to what `graph` writes."""

_PROBE = "probe.onnx"
_SOURCE = "source"


class Decoder(Protocol):
    """A batch of sequences with their attention caches. Used from one thread."""

    context: int

    def has_room(self, length: int) -> bool:
        """Whether a row that grows to `length` tokens can join now. It can join an empty batch."""

    def add(self, prompt: Sequence[int], length: int) -> Floats:
        """Read `prompt` into a new last row, and return the logits of its next token."""

    def step(self, tokens: Sequence[int]) -> Floats:
        """Extend each row by its token, and return each row's next logits."""

    def drop(self, row: int) -> None:
        """Remove a row. The last row takes its place."""


class OnnxDecoder:
    """All rows share one cache, which the graph extends in place.

    Each row keeps its own length, so no work goes into padding.
    """

    def __init__(self, session: Any, shape: Architecture) -> None:
        self.context = shape.context
        self._session = session
        self._shape = shape
        self._lengths: list[int] = []
        self._cache = self._new_cache(1, 1)
        self._bindings: dict[range, Any] = {}

    def has_room(self, length: int) -> bool:
        return len(self._lengths) < self._size_for(length)[0]

    def add(self, prompt: Sequence[int], length: int) -> Floats:
        self._resize(*self._size_for(length))
        row = len(self._lengths)
        # Chunks bound the memory for attention, and skip most of its masked half.
        for start in range(0, len(prompt), _CHUNK):
            chunk = prompt[start : start + _CHUNK]
            logits = self._run(range(row, row + 1), [chunk], [start + len(chunk)])
        self._lengths.append(len(prompt))
        first: Floats = logits[0]
        return first

    def step(self, tokens: Sequence[int]) -> Floats:
        self._lengths = [length + 1 for length in self._lengths]
        return self._run(range(len(tokens)), [[token] for token in tokens], self._lengths)

    def drop(self, row: int) -> None:
        length = self._lengths.pop()
        last = len(self._lengths)
        if row != last:
            self._lengths[row] = length
            for part in self._cache:
                part[row, :, :length] = part[last, :, :length]

    def _size_for(self, length: int) -> tuple[int, int]:
        """The rows and the tokens per row of a cache that also holds a row of `length`."""
        capacity = self._cache.shape[3]
        # An idle cache shrinks if one long request has cost it rows.
        if length > capacity or (not self._lengths and self._cache.shape[1] < MOST_ROWS):
            capacity = max(1024, length + -length % 512)
        shape = self._shape
        row_bytes = 2 * shape.layers * shape.kv_heads * capacity * shape.head_size * 4
        return max(1, min(MOST_ROWS, _CACHE_BYTES // row_bytes)), capacity

    def _new_cache(self, rows: int, capacity: int) -> Floats:
        shape = self._shape
        size = (2 * shape.layers, rows, shape.kv_heads, capacity, shape.head_size)
        # numpy's own memory comes in huge pages, so that one token would commit a whole row.
        memory = mmap.mmap(-1, 4 * math.prod(size), access=mmap.ACCESS_COPY)
        return np.frombuffer(memory, np.float32).reshape(size)

    def _resize(self, rows: int, capacity: int) -> None:
        if capacity == self._cache.shape[3]:
            return
        cache = self._new_cache(rows, capacity)
        for row, length in enumerate(self._lengths):
            cache[:, row, :, :length] = self._cache[:, row, :, :length]
        self._bindings.clear()
        self._cache = cache

    def _run(self, rows: range, tokens: Sequence[Sequence[int]], lengths: Sequence[int]) -> Floats:
        binding = self._bindings.get(rows) or self._bindings.setdefault(rows, self._bind(rows))
        inputs = {
            "tokens": np.array(tokens, np.int64),
            "last": np.array(lengths, np.int32) - 1,
            "longest": np.array(max(lengths), np.int32),
        }
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        binding.bind_output("logits")
        self._session.run_with_iobinding(binding)
        logits: Floats = binding.get_outputs()[0].numpy()[:, 0].copy()
        return logits

    def _bind(self, rows: range) -> Any:
        binding = self._session.io_binding()
        binding.bind_output("logits")  # first, so that it is output 0
        for index, part in enumerate(self._cache[:, rows.start : rows.stop]):
            place = ("cpu", 0, np.float32, part.shape, part.ctypes.data)
            binding.bind_input(f"past.{index}", *place)
            binding.bind_output(f"present.{index}", *place)
        return binding


def load_decoder(folder: Path, notify: Notify) -> Decoder:
    """On ONNX Runtime where the graph covers the model, else on transformers."""
    shape = architecture_of(folder)
    if shape is None:
        from .torch_decoder import TorchDecoder

        return TorchDecoder(folder)
    return OnnxDecoder(load_graph(folder, shape, exact=_exact(), notify=notify), shape)


def _exact() -> bool:
    precision = os.environ.get("LLMMATH_PRECISION") or "int8"
    if precision not in ("int8", "fp32"):
        raise InputError(f"LLMMATH_PRECISION must be int8 or fp32, not {precision!r}.")
    return precision == "fp32"


def load_graph(folder: Path, shape: Architecture, *, exact: bool, notify: Notify) -> Any:
    """A session for the model in `folder`. Its graph replaces any of the folder's older ones."""
    source = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    home = cache_directory() / "graphs" / f"{source}-{'fp32' if exact else 'int8'}-{_GRAPH_VERSION}"
    path = home / _fingerprint(folder) / "model.onnx"
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            _drop_orphans(home.parent)
        with FileLock(home.with_suffix(".lock")):
            if path.exists():
                try:
                    return _open(path)
                except InputError:
                    pass  # damaged, so build it again
            notify("converting the model for ONNX Runtime (first use only)")
            _build(folder, shape, path, exact)
            return _open(path)
    except OSError as error:
        raise InputError(
            f"cannot keep the converted model in {home.parent}: {error.strerror}. "
            "Free some space, or set LLMMATH_MODEL_CACHE to another folder."
        ) from None


def _fingerprint(folder: Path) -> str:
    """Changes whenever the configuration or a weight file is written or replaced.

    Hashing the weights would cost seconds on every run. The change time is among the facts
    because a copy can keep the size and the modification time, but not that.
    """
    digest = hashlib.sha256((folder / "config.json").read_bytes())
    for path in weight_paths(folder):
        stat = path.stat()
        digest.update(repr((path.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)).encode())
    return digest.hexdigest()[:16]


def _open(path: Path) -> Any:
    # Sums of 8-bit products saturate on x86 processors that lack VNNI. Trying one tells.
    probe = open_session(path.with_name(_PROBE))
    (error,) = probe.run(None, {"rows": np.full(probe.get_inputs()[0].shape, 255, np.uint8)})
    return open_session(path, avoid_overflow=bool(error.any()))


def _build(folder: Path, shape: Architecture, path: Path, exact: bool) -> None:
    from .graph import write_graph, write_probe

    home = path.parents[1]
    shutil.rmtree(home, ignore_errors=True)
    scratch = home / "unfinished"
    scratch.mkdir(parents=True, exist_ok=True)
    (home / _SOURCE).write_bytes(os.fsencode(folder))
    try:
        write_graph(folder, shape, scratch / path.name, exact=exact)
        write_probe(scratch / _PROBE)
        scratch.rename(path.parent)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _drop_orphans(graphs: Path) -> None:
    """Free the space of graphs whose model is gone, as fine-tuning trials leave them."""
    for source in graphs.glob(f"*/{_SOURCE}"):
        # A graph that another process holds is passed over: Timeout is an OSError.
        with suppress(OSError), FileLock(source.parent.with_suffix(".lock"), timeout=0):
            if not os.path.exists(source.read_bytes()):
                shutil.rmtree(source.parent)
