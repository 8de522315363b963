"""Sentence embeddings from a local BERT-family encoder on ONNX Runtime."""

import functools
import threading
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from ..errors import InputError, require
from ..text import one_line

if TYPE_CHECKING:
    from .local.runtime import Floats

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"

_GRAPHS = ("onnx/model.onnx", "model.onnx")
_OPTIONAL = ("tokenizer_config.json", "sentence_bert_config.json", "1_Pooling/config.json")
_BATCH_TOKENS = 2048


def _encoder_files(names: Collection[str]) -> list[str]:
    from .hub import Lacks

    graph = next((name for name in _GRAPHS if name in names), None)
    if graph is None:
        raise Lacks("ONNX export (onnx/model.onnx or model.onnx)")
    for name in ("config.json", "tokenizer.json"):
        if name not in names:
            raise Lacks(name)
    optional = [name for name in (*_OPTIONAL, f"{graph}_data") if name in names]
    return ["config.json", "tokenizer.json", *optional, graph]


class Encoder:
    """Turns texts into unit vectors. It loads on first use, and any thread may call it.

    Args:
        name: A Hugging Face id or a folder, with an ONNX export of the model.
    """

    def __init__(self, name: str = DEFAULT_ENCODER) -> None:
        from . import hub

        require("local", "the encoder", "huggingface_hub", "onnxruntime", "tokenizers")
        self.name = name
        self._lock = threading.Lock()
        self._session: Any = None
        hub.find(name, _encoder_files)

    def load(self) -> None:
        """Download and load the model now, so that a failure comes before any paid call."""
        from . import hub
        from .local.runtime import load_tokenizer, open_session

        with self._lock:
            if self._session is not None:
                return
            folder = hub.fetch(self.name, _encoder_files)
            config, tokenizer, sentence, pooling = (
                hub.read_json(folder / name) for name in ("config.json", *_OPTIONAL)
            )
            limits = (
                config.get("max_position_embeddings"),
                tokenizer.get("model_max_length"),
                sentence.get("max_seq_length"),
            )
            self._tokenizer = load_tokenizer(folder)
            self._tokenizer.enable_truncation(int(min(512, *(limit or 512 for limit in limits))))
            self._first_token = bool(pooling.get("pooling_mode_cls_token"))
            graph = next(folder / name for name in _GRAPHS if (folder / name).exists())
            self._session = open_session(graph)

    def encode(self, texts: Iterable[str]) -> "Floats":
        """One row of length 1 for each text. Only a text's first 512 tokens count."""
        import numpy as np

        from .local.runtime import well_formed

        if isinstance(texts, str):
            raise InputError("encode takes a list of texts. Write encode([text]).")
        self.load()
        tokens = [self._tokenizer.encode(well_formed(text)).ids for text in texts]
        if not tokens:
            return self.encode([""])[:0]
        # Only texts of one length share a batch, so that there is no padding to compute.
        order = sorted(range(len(tokens)), key=lambda index: len(tokens[index]))
        parts = []
        for length, same in groupby((tokens[index] for index in order), key=len):
            rows, size = list(same), _BATCH_TOKENS // max(1, length)
            parts += [self._embed(rows[at : at + size]) for at in range(0, len(rows), size)]
        vectors = np.concatenate(parts)[np.argsort(order)]
        norms = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return np.asarray(vectors / norms, np.float32)

    def similarity(self, a: str, b: str) -> tuple[float, float]:
        """The cosine similarity and the Euclidean distance of two texts' unit vectors."""
        first, second = self.encode([a, b]).astype(float)
        return min(1.0, max(-1.0, float(first @ second))), float(sum((first - second) ** 2) ** 0.5)

    def _embed(self, rows: Sequence[Sequence[int]]) -> Any:
        import numpy as np

        ids = np.array(rows, np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        outputs = [output.name for output in self._session.get_outputs()]
        wanted = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        try:
            inputs = {given.name: known[given.name] for given in self._session.get_inputs()}
            (states,) = self._session.run([wanted], inputs)
        except Exception as error:  # the runtime's errors have no base class of their own
            raise InputError(
                f"{self.name} does not run as an encoder: {one_line(repr(error), 120)}. "
                f"Name a BERT-family model, such as {DEFAULT_ENCODER}."
            ) from None
        if states.ndim == 2:
            return states
        return states[:, 0] if self._first_token else states.mean(axis=1)


def shared_encoder(name: str | None = None) -> Encoder:
    """The process's one encoder of this name, so that its model is loaded once."""
    return _shared(name or DEFAULT_ENCODER)


_shared = functools.cache(Encoder)
