"""The parts of a reply that all protocols share, read from their several spellings."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...records import CUT_OFF
from ...replies.reasoning import split_reasoning
from ...text import one_line
from ..chat import Reply
from ..secrets import hide_known

_FINISH_REASONS = {
    **dict.fromkeys(("", "end_turn", "eos", "eos_token", "stop_sequence", "complete"), "stop"),
    **dict.fromkeys(
        ("max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"),
        "length",
    ),
    **dict.fromkeys(("tool_use", "function_call"), "tool_calls"),
    # The server's doing, not the model's, so the request is sent again.
    **dict.fromkeys(
        ("abort", "server_interrupted", "insufficient_system_resource", "network_error"), "error"
    ),
}
_LOWEST_LOGPROB = -9999.0


def finish_reason(word: object) -> str:
    name = str(word or "").lower()
    return _FINISH_REASONS.get(name, hide_known(str(word)).lower())


def reply_of(
    response: Mapping[str, Any],
    text: str,
    ending: object,
    *,
    reasoning: str = "",
    calls: Sequence[Mapping[str, Any]] = (),
    logprobs: Iterable[Mapping[str, Any]] = (),
    continuation: Mapping[str, Any] | None = None,
) -> Reply:
    """A reply of these parts, with no key in it, and with the tokens that `response` counts."""
    reason = finish_reason(ending)
    usage = response.get("usage")
    usage = usage if isinstance(usage, dict) else {}
    reply = Reply(
        hide_known(text),
        "tool_calls" if calls and reason == "stop" else reason,
        hide_known(reasoning),
        tuple(map(_without_keys, calls)),
        *_tokens(usage, wrote=bool(text.strip())),
        logprobs=tuple(map(_logprob, logprobs)),
        billing=billing_of(response.get("service_tier"), usage),
        continuation=_without_keys(continuation) if calls and continuation else {},
        fingerprint=one_line(hide_known(str(response.get("system_fingerprint") or ""))),
    )
    return with_reasoning_apart(reply)


def with_reasoning_apart(reply: Reply) -> Reply:
    """`reply`, with the thinking that was left in its text moved to `reasoning`."""
    is_cut_off = reply.finish_reason in CUT_OFF and not reply.reasoning
    reasoning, text = split_reasoning(reply.text, cut_off=is_cut_off)
    if text == reply.text:
        return reply
    reasoning = "\n\n".join(filter(None, (reply.reasoning, reasoning)))
    return replace(reply, text=text, reasoning=reasoning)


def text_of(content: object) -> str:
    """The text of a message's content, which may come in parts."""
    if isinstance(content, list | tuple):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    if content is None or isinstance(content, str):
        return content or ""
    raise TypeError("content")


def tool_call(identifier: object, name: object, arguments: object) -> dict[str, Any]:
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    function = {"name": str(name), "arguments": written if arguments else ""}
    return {"id": str(identifier or ""), "type": "function", "function": function}


def _without_keys(value: Mapping[str, Any]) -> dict[str, Any]:
    return dict(json.loads(hide_known(json.dumps(value))))


def _logprob(entry: Mapping[str, Any]) -> dict[str, Any]:
    return _token(entry) | {"top_logprobs": list(map(_token, entry.get("top_logprobs") or ()))}


def _token(entry: Mapping[str, Any]) -> dict[str, Any]:
    token, logprob = str(entry["token"]), entry["logprob"]
    # JSON has no minus infinity, so servers write null for it, or a floor of their own.
    is_number = logprob is not None and logprob > _LOWEST_LOGPROB
    kept = {"token": token, "logprob": float(logprob) if is_number else _LOWEST_LOGPROB}
    if entry.get("bytes") and entry["bytes"] != list(token.encode(errors="replace")):
        kept["bytes"] = entry["bytes"]
    return kept


def _count(*candidates: object) -> int | None:
    for each in candidates:
        if type(each) is int and 0 <= each < 2**40:
            return each
    return None


def _tokens(usage: Mapping[str, Any], *, wrote: bool) -> tuple[int | None, int | None]:
    read = _count(usage.get("prompt_tokens"), usage.get("input_tokens"))
    written = _count(usage.get("completion_tokens"), usage.get("output_tokens"))
    total = _count(usage.get("total_tokens"))
    # No prompt is empty, nor is a text: there, a zero stands for a server that does not count.
    if not read and not written:
        return None, None
    if written is not None:  # some bill reasoning outside the completion
        reasoning = _reasoning_tokens(usage)
        written += reasoning if reasoning > written else 0
        written = max(written, total - read if read and total else 0)
    return read or None, None if wrote and not written else written


def _reasoning_tokens(usage: Mapping[str, Any]) -> int:
    details = usage.get("completion_tokens_details") or usage.get("output_tokens_details")
    return (_count(details.get("reasoning_tokens")) if isinstance(details, dict) else 0) or 0


def billing_of(service_tier: object, usage: Mapping[str, Any]) -> dict[str, Any]:
    """What a response says of its own price. See `Reply.billing`."""
    billing: dict[str, Any] = {}
    for name in ("service_tier", "speed", "inference_geo"):
        if isinstance(usage.get(name), str):
            billing[name] = usage[name]
    if service_tier and isinstance(service_tier, str):
        billing["service_tier"] = service_tier
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
    details = details if isinstance(details, dict) else {}
    cached = _count(details.get("cached_tokens"), usage.get("cache_read_input_tokens"))
    written = _count(details.get("cache_write_tokens"), usage.get("cache_creation_input_tokens"))
    if cached:
        billing["cached_tokens"] = cached
    if written is not None:
        billing["cache_write_tokens"] = written
    if reasoning := _reasoning_tokens(usage):
        billing["reasoning_tokens"] = reasoning
    if _is_amount(usage.get("cost")):
        # With the user's own provider key, OpenRouter's figure is only its fee.
        upstream = usage.get("cost_details") if usage.get("is_byok") else None
        upstream = upstream.get("upstream_inference_cost") if isinstance(upstream, dict) else None
        billing["cost"] = usage["cost"] + (upstream if _is_amount(upstream) else 0)
    return billing


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < math.inf
