"""Decide what a failed attempt means: try again, give up on the request, or stop the run."""

import contextlib
import json
import math
import re
import time
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

from ..notes import Note, Option
from ..text import one_line
from .chat import BUSY, CRASH, REFUSED, UNREACHABLE, Reply
from .params import TOKEN_LIMITS, token_limit
from .routes import Route
from .secrets import redact


class Kind(Enum):
    """What a failure means. Those with an entry in `limits.LONGEST_BACKOFF` are retried."""

    FLAKY = auto()  # a 500, a dropped connection, a broken body
    UNAVAILABLE = auto()  # a server that is overloaded or restarting
    LOADING = auto()  # a server that is up, and still reads its model
    CROWDED = auto()  # requests that ran together used up the server's memory
    UNREACHABLE = auto()  # no connection was made
    THROTTLED = auto()
    TIMEOUT = auto()
    UNFIT = auto()  # this prompt is too long, or was filtered
    REFUSED = auto()  # for a reason that may or may not hold for other requests
    OUTGROWN = auto()  # a stream was ended, since the budget could not pay for more of it
    FATAL = auto()  # no request to this model can succeed


WRITTEN = "tokens_written"
"""The key under which an error from inside a stream says how many tokens came before it."""


class Fault(Exception):
    """One attempt failed. The message is redacted and safe for a terminal.

    Attributes:
        billed: The model may have run, so the provider may charge for the attempt.
        costly: It probably did run, so the attempt is repeated only a few times.
        written: About how many tokens had come. Those are paid for, even if nothing is `billed`.
        retry_after: The seconds for which the provider asked to be left alone.
        status, said: The HTTP status, and the provider's words, if there was a response.
        is_crash: The server says that it failed, with a 500 or with its like inside a stream.
        wants: ``max_completion_tokens`` or ``responses``, if the provider asked for one of them.
        about: ``stream`` or ``stream_options``, if the refusal is about that.
        over_limit: The request asked for more tokens than the model's context or output allows.
        rejected_limit: The provider's words, if it rejected the limit on output tokens.
        rejection: As for `LLMMathError`.
    """

    def __init__(
        self,
        kind: Kind,
        message: str,
        *,
        billed: bool = False,
        costly: bool = False,
        written: int = 0,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(one_line(redact(message), 600))
        self.kind, self.billed, self.costly, self.retry_after = kind, billed, costly, retry_after
        self.written = written
        self.status, self.over_limit, self.is_crash = 0, False, False
        self.said = self.wants = self.about = self.rejected_limit = self.rejection = ""

    def sentence(self, model: str) -> Note:
        return Note(f"{model}: ", self, "" if str(self).endswith(".") else ".")


_NO_QUOTA = {
    "insufficient_quota",
    "billing_error",
    "billing_hard_limit_reached",
    "billing_not_active",
    "budget_exceeded",
    "credit_balance_exhausted",
    "contract_spend_limit_reached",
    "enforced_spend_limit_reached",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
}
_UNFIT = {
    "content_filter",
    "content_policy_violation",
    "context_length_exceeded",
    "exceed_context_size_error",
    "invalid_prompt",
    "request_too_large",
    "string_above_max_length",
}
_BAD_PARAMETER = {"unknown_parameter", "unsupported_parameter", "unsupported_value"}
# The status that an error in the body of a 200 response stands for. Specific codes come first.
_STATUS_OF_CODE = {
    "invalid_api_key": 401,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "too_many_requests": 429,
    "slow_down": 429,
    "RESOURCE_EXHAUSTED": 429,
    "overloaded_error": 529,
    "server_is_overloaded": 503,
    "service_unavailable_error": 503,
    "UNAVAILABLE": 503,
    "invalid_request_error": 400,
}
# Anthropic, Gemini and vLLM give every 400 the same code, so the message's words must decide.
_UNFIT_WORDS = re.compile(
    r"context (length|window|size|limit)|too long|maximum model length|input token count"
    r"|content (filter|policy|management)|moderation|flagged",
    re.IGNORECASE,
)
_OVER_LIMIT_WORDS = re.compile(
    r"context (length|window|size|limit)|maximum model length"
    r"|max_(\w+_)?tokens\b.{0,100}(too large|at most|less than|<=|maximum)",
    re.IGNORECASE,
)
_CONTEXT_SIZE = re.compile(
    r"(?:context (?:length|window|size)|model length|supports at most)(?: of| is)? \(?(\d+)",
    re.IGNORECASE,
)
_THROTTLED_WORDS = re.compile(r"rate.?limit|too many requests", re.IGNORECASE)
_OVERLOADED_WORDS = re.compile(r"overloaded|at capacity|queue is full", re.IGNORECASE)
_LOADING_WORDS = re.compile(r"loading (the )?model|model\b.{0,100}\bloading", re.IGNORECASE)
_CROWDED_WORDS = re.compile(r"context size has been exceeded|kv cache|out of memory", re.IGNORECASE)
_STREAM_WORDS = re.compile(r"(?<![a-z])(stream|sse\b|server.sent)", re.IGNORECASE)
_UNSUPPORTED_WORDS = re.compile(r"not (supported|implemented|support)|unsupported", re.IGNORECASE)
# llama.cpp answers with a 500 for a feature that it lacks, or was started without.
_NOT_OFFERED_WORDS = re.compile(
    r"unsupported|not (supported|implemented)|requires --", re.IGNORECASE
)
_STATUS_OF_WORDS = {
    re.compile(r"api key not valid|(invalid|incorrect) api key", re.IGNORECASE): 401,
    re.compile(r"credit balance|your specified (workspace )?API usage limits", re.IGNORECASE): 402,
    re.compile(r"invalid model|model\b.{0,100}(not found|not exist)", re.IGNORECASE): 404,
}


def decode(content: bytes | str) -> Any:
    """A response's JSON, or else its text."""
    text = content.decode("utf-8-sig", "replace") if isinstance(content, bytes) else content
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def excerpt(body: object) -> str:
    """A short quotation from a response. It is redacted first, since a cut could split a key."""
    text = redact(body if isinstance(body, str) else json.dumps(body, default=str))[:20_000]
    if text.lstrip().startswith("<"):
        text = re.sub(r"<[^<>]*>", " ", text)
    return one_line(text, 240).rstrip(".") or "no message"


def classify(
    route: Route, status: int, body: Any, headers: Mapping[str, str], sent: Mapping[str, Any]
) -> Fault:
    """The fault that an error response stands for. `sent` holds the request's parameters."""
    error = _error_in(body)
    message = str(error.get("message") or error.get("detail") or body)
    fault = _fault(route, status, error, message, headers, sent)
    fault.status, fault.said = status, excerpt(message)
    fault.written = body.get(WRITTEN, 0) if status < 300 and isinstance(body, dict) else 0
    fault.over_limit = status in (400, 422) and bool(_OVER_LIMIT_WORDS.search(message))
    if 400 <= status < 500 and "v1/responses" in message:
        fault.wants = "responses"
    elif "max_tokens" in sent and "max_completion_tokens" in message and not fault.over_limit:
        fault.wants = "max_completion_tokens"
    fault.about = _about_streaming(status, f"{error.get('param') or ''} {message}")
    return fault


def _about_streaming(status: int, words: str) -> str:
    refused = status in (400, 403, 404, 405, 406, 415, 422, 501) or _UNSUPPORTED_WORDS.search(words)
    if not (refused and _STREAM_WORDS.search(words)):
        return ""
    return "stream_options" if "stream_options" in words else "stream"


def _fault(
    route: Route,
    status: int,
    error: Mapping[str, Any],
    message: str,
    headers: Mapping[str, str],
    sent: Mapping[str, Any],
) -> Fault:
    details = _details(error)
    codes = {str(error.get(name)) for name in ("code", "type", "status")}
    codes.add(str(details.get("error_code")))
    said = f"HTTP {status}: {excerpt(message)}"
    answered = status < 300
    if answered:
        status = _implied_status(error, codes, message)
    if status in (400, 422) and (fault := _limit_too_high(message, said, token_limit(sent))):
        return fault
    if (
        codes & _UNFIT
        or status == 413
        or (status in (400, 403, 422) and _UNFIT_WORDS.search(message))
    ):
        return Fault(Kind.UNFIT, f"the prompt was refused ({said})", billed=answered)
    if status == 400:
        status = next(
            (new for words, new in _STATUS_OF_WORDS.items() if words.search(message)), 400
        )
    wait = _wait(headers, details)
    if status == 402 and wait is not None:  # OpenRouter, while requests in flight hold the credit
        return Fault(Kind.THROTTLED, said, retry_after=wait)
    if reason := _fatal_reason(route, status, codes, said, headers):
        return Fault(Kind.FATAL, reason)
    if (status >= 500 and status != 501) or status in (408, 409, 425, 429):
        kind = _transient_kind(status, message)
        # A proxy that gives up on the model does not stop it from running. A rate limit or an
        # overload turns a request away, also where it comes inside a stream.
        ran = answered and status not in (429, 503, 529)
        billed = ran or status in (408, 502, 504, 524) or kind is Kind.CROWDED
        if kind is Kind.CROWDED:
            said += Note(" (give the server more room, or lower ", Option("concurrency"), ")")
        if headers.get("x-should-retry") == "false":
            problem = f"the request failed, and the provider says not to retry it ({said})"
            return Fault(Kind.REFUSED, problem, billed=billed)
        fault = Fault(kind, said, billed=billed, costly=status in (504, 524), retry_after=wait)
        fault.is_crash = status == 500
        return fault
    blamed = [name for name in sent if _blames(error, message, name)]
    if blamed or codes & _BAD_PARAMETER:
        fault = rejected_parameter(", ".join(blamed) or str(error.get("param") or ""), said)
        fault.rejected_limit = said if set(blamed) & set(TOKEN_LIMITS) else ""
        return fault
    return Fault(Kind.REFUSED, f"the request was refused ({said})")


def _limit_too_high(message: str, said: str, limit: int | None) -> Fault | None:
    """SGLang and vLLM refuse a request unless its prompt and its whole limit fit the context."""
    context = _CONTEXT_SIZE.search(message)
    if not (limit and context):
        return None
    fix = Note(
        "Lower it with ",
        Option("param", {"max_tokens": "N"}),
        ", or give the server a longer context",
    )
    if limit >= (size := int(context[1])):
        problem = f"max_tokens={limit} is too high for a model of {size:,} tokens ({said})"
        return Fault(Kind.FATAL, Note(f"{problem}. ", fix, "."))
    if 2 * limit > size:  # the limit takes more room than any prompt that could fit beside it
        problem = f"max_tokens={limit} and the prompt do not fit ({said}). "
        return Fault(Kind.REFUSED, problem + fix)
    return None


def _transient_kind(status: int, message: str) -> Kind:
    if status == 429:
        return Kind.THROTTLED
    if status == 503 and _LOADING_WORDS.search(message):
        return Kind.LOADING
    if _CROWDED_WORDS.search(message):
        return Kind.CROWDED
    return Kind.UNAVAILABLE if status in (502, 503, 504, 529) else Kind.FLAKY


def rejected_parameter(name: str, said: str) -> Fault:
    cause = f"{f'the parameter {name}' if name else 'a parameter'} was rejected ({said})."
    places = Option("param"), ", a mark's params, or ", Option("models"), "."
    fault = Fault(Kind.FATAL, Note(cause, " Remove or change it where it is set: ", *places))
    fault.rejection = one_line(redact(cause), 600)
    return fault


def _error_in(body: Any) -> Mapping[str, Any]:
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, Mapping):
        return {}
    error = body.get("error")
    if isinstance(error, Mapping):
        return error
    return {**body, "message": error} if isinstance(error, str) else body


def _details(error: Mapping[str, Any]) -> Mapping[str, Any]:
    """Anthropic's details are one object, and Google's a list of them."""
    given = error.get("details")
    parts = given if isinstance(given, list) else [given]
    return {name: v for part in parts if isinstance(part, Mapping) for name, v in part.items()}


def _implied_status(error: Mapping[str, Any], codes: set[str], message: str) -> int:
    if re.fullmatch(r"[45]\d\d", code := str(error.get("code"))):
        return int(code)
    by_words = 429 if _THROTTLED_WORDS.search(message) else 500
    by_words = 503 if _OVERLOADED_WORDS.search(message) else by_words
    return next((status for name, status in _STATUS_OF_CODE.items() if name in codes), by_words)


def _blames(error: Mapping[str, Any], message: str, name: str) -> bool:
    if error.get("param"):
        # vLLM writes `body.seed`, and OpenAI `reasoning.effort`.
        blamed = str(error["param"]).removeprefix("body.").partition(".")[0]
        return blamed == name or {blamed, name} <= set(TOKEN_LIMITS)
    if name in TOKEN_LIMITS:  # SGLang blames the newer name for either
        return any(limit in message for limit in TOKEN_LIMITS)
    # Names such as `stop` and `user` are also words, so those count only in quotes.
    plain = "_" in name or name == "temperature"
    return bool(
        re.search(
            rf"\b{re.escape(name)}\b" if plain else rf"['\"`]{re.escape(name)}['\"`]", message
        )
    )


def _fatal_reason(
    route: Route, status: int, codes: set[str], said: str, headers: Mapping[str, str]
) -> str | None:
    if status == 402 or codes & _NO_QUOTA:
        return f"the account has no quota left ({said}). Add credit, or use another key."
    if status == 401 and not route.key:
        return (
            f"{route.place} wants a valid API key ({said}), and {route.key_variable} is not set. "
            "Set it in the environment."
        )
    if status == 401:
        return (
            f"{route.place} refused the API key ({said}). Set {route.key_variable} to a valid key."
        )
    if status in (404, 405, 410) or codes & {"model_not_found", "model_decommissioned"}:
        fix = Note("Check the name after ", Option("model"))
        if route.api_base:
            fix += ", and the endpoint's path, which usually ends in /v1"
            if route.spec.model != route.model:
                fix += f". To send the whole name, write openai/{route.spec.model}"
        elif successor := route.listed.get("successor_model"):
            fix += f"; if it has been retired, its successor is {successor}"
        return Note(f"{route.place} has no model {route.model} ({said}). ", fix, ".")
    if status in (403, 407):
        return (
            f"{route.place} denied access ({said}). "
            f"Check that the key in {route.key_variable} may use this model."
        )
    if 300 <= status < 400:
        target = excerpt(headers.get("location", "another address"))
        return Note(
            f"{route.place} redirects to {target}. Give the final URL as ", Option("api_base"), "."
        )
    return None


def _wait(headers: Mapping[str, str], details: Mapping[str, Any]) -> float | None:
    """Read ``retry-after-ms``, ``Retry-After`` as seconds or a date, or Gemini's ``retryDelay``."""
    from email.utils import mktime_tz, parsedate_tz

    for number, unit in (
        (headers.get("retry-after-ms", ""), 1e-3),
        (headers.get("retry-after", ""), 1.0),
        (str(details.get("retryDelay")).removesuffix("s"), 1.0),
    ):
        with contextlib.suppress(ValueError):
            if 0 <= (seconds := float(number) * unit) < math.inf:
                return seconds
    with contextlib.suppress(ValueError, OverflowError):
        if until := parsedate_tz(headers.get("retry-after", "")):
            # The server's own clock is the one that its date refers to.
            now = parsedate_tz(headers.get("date", ""))
            return max(0.0, mktime_tz(until) - (mktime_tz(now) if now else time.time()))
    return None


def probe_reply(route: Route, fault: Fault, *, has_answered: bool) -> Reply | None:
    """A probe's failure as its reply. None means that no request can succeed."""
    is_about_the_request = fault.status in (200, 400, 415, 422) and has_answered
    can_be_reworded = "temperature" in fault.said or fault.wants == "max_completion_tokens"
    if fault.kind is Kind.FATAL and not (is_about_the_request or can_be_reworded):
        return None
    if fault.kind in (Kind.UNREACHABLE, Kind.LOADING) and not has_answered:
        return None
    if fault.kind is Kind.UNREACHABLE:
        ending = UNREACHABLE
    elif fault.kind in (Kind.FLAKY, Kind.TIMEOUT) and not _NOT_OFFERED_WORDS.search(fault.said):
        # A provider's routine errors say nothing of the traffic.
        ending = CRASH if route.is_self_hosted else BUSY
    elif fault.kind in (Kind.THROTTLED, Kind.UNAVAILABLE, Kind.LOADING):
        ending = BUSY
    else:
        ending = REFUSED
    said = f"HTTP {fault.status}: {fault.said}" if fault.status else str(fault)
    return Reply("", ending, crash=said)
