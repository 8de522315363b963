"""The embedded model: a real language model that runs in this process, with no key.

This module says which parameters and architectures it takes. It imports no runtime, so that a
model can be checked quickly before a run.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import InputError, require
from ..hub import damaged, read_json

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
_DEFAULT_MAX_TOKENS = 512
MOST_ROWS = 16
"""The most requests that share a batch."""
_FAMILY = ("llama", "mistral", "qwen2")
_MOST_TOKENS = 32_768


def source_of(model: str) -> str:
    """The hub id or folder that ``local`` or ``local/...`` stands for."""
    return DEFAULT_MODEL if model == "local" else model.removeprefix("local/")


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _is_count(value: Any) -> bool:
    return type(value) is int and value > 0


def _is_stop(value: Any) -> bool:
    texts = value if isinstance(value, list | tuple) else [value]
    return all(isinstance(text, str) and text for text in texts)


def _is_tools(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(
        isinstance(tool, Mapping)
        and isinstance(tool.get("function"), Mapping)
        and "name" in tool["function"]
        for tool in value
    )


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "max_tokens": (_is_count, "a whole number from 1 up"),
    "max_completion_tokens": (_is_count, "a whole number from 1 up"),
    "temperature": (lambda value: _is_number(value) and value >= 0, "a number from 0 up"),
    "top_p": (lambda value: _is_number(value) and 0 <= value <= 1, "a number from 0 to 1"),
    "top_k": (_is_count, "a whole number from 1 up"),
    "seed": (lambda value: type(value) is int, "a whole number"),
    "stop": (_is_stop, "a text or a list of texts, none of them empty"),
    "tools": (_is_tools, "a list of functions in OpenAI's form"),
    "tool_choice": (lambda value: value in ("auto", "none"), "auto or none"),
}


@dataclass(frozen=True)
class SamplingParams:
    """Checked parameters. A temperature of 0 is greedy."""

    max_tokens: int
    temperature: float
    top_p: float
    top_k: int | None
    seed: int | None
    stop: tuple[str, ...]
    tools: Sequence[Mapping[str, Any]]


def read_params(params: Mapping[str, Any]) -> SamplingParams:
    """Raise `InputError` for a parameter that would otherwise have to be ignored."""
    given = {key: value for key, value in params.items() if value is not None}
    for key, value in given.items():
        if key not in _RULES:
            cause = f"the embedded model does not take the parameter {key}."
            fix = f" Remove it, or use one of: {', '.join(_RULES)}."
            raise InputError(cause, fix, rejection=cause)
        valid, expected = _RULES[key]
        if not valid(value):
            raise InputError(f"the parameter {key} must be {expected}, not {value!r:.60}.")
    limits = [given[key] for key in ("max_tokens", "max_completion_tokens") if key in given]
    stop = given.get("stop", ())
    return SamplingParams(
        max_tokens=min(limits, default=_DEFAULT_MAX_TOKENS),
        temperature=given.get("temperature", 1.0 if "top_p" in given or "top_k" in given else 0.0),
        top_p=given.get("top_p", 1.0),
        top_k=given.get("top_k"),
        seed=given.get("seed"),
        stop=(stop,) if isinstance(stop, str) else tuple(stop),
        tools=() if given.get("tool_choice") == "none" else given.get("tools", ()),
    )


class _Unsupported(Exception):
    """The model needs transformers. The argument names the feature."""


@dataclass(frozen=True)
class Architecture:
    """What the graph and the decoder need to know.

    Attributes:
        context: The most tokens of prompt and reply together.
        frequencies: The rotary embedding's angle per position, for each pair of a head's values.
    """

    layers: int
    heads: int
    kv_heads: int
    head_size: int
    epsilon: float
    tied: bool
    context: int
    frequencies: tuple[float, ...]


def architecture_of(folder: Path) -> Architecture | None:
    """None for a model that needs transformers, provided that it is installed."""
    path = folder / "config.json"
    config = read_json(path)
    try:
        return _read_architecture(config)
    except _Unsupported as feature:
        require("finetune", f"a local model with {feature}", "torch", "transformers")
        return None
    except (KeyError, TypeError, ValueError, ZeroDivisionError) as error:
        raise damaged(path, f"a setting is missing or wrong: {error}") from None


def _read_architecture(config: Mapping[str, Any]) -> Architecture:
    """Raises `_Unsupported` rather than run a model whose mathematics differs from the graph's."""
    if config.get("model_type") not in _FAMILY:
        raise _Unsupported(f"the architecture {config.get('model_type')}")
    if config.get("quantization_config"):
        raise _Unsupported("quantised weights")
    if config.get("hidden_act", "silu") != "silu":
        raise _Unsupported(f"the activation {config['hidden_act']}")
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    if head_size % 16:
        raise _Unsupported(f"attention heads of size {head_size}")
    context = min(config.get("max_position_embeddings", 2048), _MOST_TOKENS)
    if config.get("use_sliding_window", config["model_type"] == "mistral"):
        # Within the window, sliding attention is the same as full attention.
        context = min(context, config.get("sliding_window", 4096) or context)
    return Architecture(
        layers=config["num_hidden_layers"],
        heads=heads,
        kv_heads=config.get("num_key_value_heads") or heads,
        head_size=head_size,
        epsilon=float(config.get("rms_norm_eps", 1e-6)),
        tied=config.get("tie_word_embeddings", False),
        context=context,
        frequencies=_frequencies(config, head_size),
    )


def _frequencies(config: Mapping[str, Any], head_size: int) -> tuple[float, ...]:
    # transformers 5 moved rope_theta and rope_scaling into rope_parameters.
    rope = {**config, **(config.get("rope_parameters") or {}), **(config.get("rope_scaling") or {})}
    if rope.get("partial_rotary_factor") not in (None, 1):
        raise _Unsupported("a partial rotary embedding")
    theta = rope.get("rope_theta") or 10_000
    plain = [theta ** (-index / head_size) for index in range(0, head_size, 2)]
    match rope.get("rope_type") or rope.get("type") or "default":
        case "default":
            return tuple(plain)
        case "linear":
            return tuple(frequency / rope["factor"] for frequency in plain)
        case "llama3":
            return tuple(_llama3(frequency, rope) for frequency in plain)
        case other:
            raise _Unsupported(f"{other} rotary scaling")


def _llama3(frequency: float, rope: Mapping[str, Any]) -> float:
    """Slow rotations are slowed further, fast ones are kept, and those between are blended."""
    turns = rope["original_max_position_embeddings"] * frequency / math.tau
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    kept = min(1.0, max(0.0, (turns - low) / (high - low)))
    return float(frequency * (kept + (1 - kept) / rope["factor"]))
