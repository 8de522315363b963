"""Keep credentials out of messages, replies and files."""

import json
import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote

from ..notes import Note

MASK = "[redacted]"

# How the names of credentials end. `max_tokens`, `eos_token` and `prompt_cache_key` must not match.
_SUFFIX = (
    "api[-_]?key|(?:access|secret|subscription)[-_]key(?:_id)?|secret|password|credentials?"
    "|authorization|cookie|(?:access|ad|api|auth|bearer|hf|session)[-_]token"
)
_NAME = rf"(?:[\w-]{{0,40}}[-_])?(?:{_SUFFIX})|key|sig|token"
_CREDENTIAL = re.compile(_NAME, re.IGNORECASE)
_VARIABLE = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_USER_INFO = re.compile(r"(?<=://)[^/\s]{1,2000}(?=@)")
_ASSIGNMENT = re.compile(rf"(?<![\w-])({_NAME})=[^\s&#'\"]+", re.IGNORECASE)
# What goes beside a request's body. Gateways name their keys as they like, so no value is shown.
_ENVELOPES = ("extra_headers", "headers", "extra_query")
_SEPARATORS = re.compile(r"[\s;,\"']+")
# One of those as a user types it: a JSON object, or a dotted name and the words up to the next.
_TYPED_ENVELOPE = re.compile(
    rf"\b((?:{'|'.join(_ENVELOPES)})(?:\.[\w.-]+)?\s*=\s*)"
    r"""(?:\{(?:"(?:\\.|[^"\\])*"|[^"{}'\\])*\}|.+?(?='?(?: +-| +'?[\w.]+=|$)))""",
    re.MULTILINE,
)
_QUERY = re.compile(r"(://[^\s?'\"]{1,2000}\?)([^\s#'\")]+)")
_QUERY_VALUE = re.compile(r"(^|&)(?!api-version=)([^=&]*=)[^&]*")

# The known keys stand longest first, so that one which contains another is hidden whole. The tuple
# is replaced and never changed, because any thread may be reading it.
_known: tuple[str, ...] = ()


def is_credential(name: str) -> bool:
    """Whether a parameter, header or query field of this name holds a credential."""
    return bool(_CREDENTIAL.fullmatch(name))


def remember(secret: str | None) -> None:
    """Hide `secret` from now on, also in the escaped forms of URLs and JSON."""
    global _known
    secret = (secret or "").strip()
    if secret in (MASK, *_known) or _is_placeholder(secret):
        return
    forms = {secret, quote(secret, safe=""), json.dumps(secret)[1:-1], secret.replace("/", "\\/")}
    _known = tuple(sorted({*_known, *forms}, key=len, reverse=True))


def _is_placeholder(secret: str) -> bool:
    """Local servers take keys such as ``EMPTY`` or ``1234``. Hiding those would change answers."""
    letters = sum(map(str.isalpha, secret))
    return len(secret) < (20 if not letters else 10 if letters == len(secret) else 6)


def remember_environment() -> None:
    """Learn the keys in the environment. A short value, as of ``SORT_KEY``, is no key."""
    for name, value in list(os.environ.items()):
        if _VARIABLE.search(name) and (len(value) >= 16 or name.endswith("API_KEY")):
            remember(value)


_remember_environment_once = cache(remember_environment)


def remember_params(params: Mapping[str, Any], public: str = "") -> None:
    """Learn the credentials among request parameters, at any depth.

    Any header or query field may hold one. What also stands in `public`, such as the model's name
    in a header for routing, is none, nor is a plain word.
    """
    for name, value in params.items():
        if name in _ENVELOPES and isinstance(value, Mapping):
            for text in (str(each) for field, each in value.items() if field != "api-version"):
                for part in (text, *_SEPARATORS.split(text)):
                    if part not in public and (len(part) >= 20 or re.search(r"\d", part)):
                        remember(part)
        if isinstance(value, Mapping):
            remember_params(value, public)
        elif is_credential(str(name)):
            remember(str(value).removeprefix("Bearer "))


def without_credentials(params: Mapping[str, Any]) -> dict[str, Any]:
    """`params` less what is named as a credential, so that a new key finds the same replies.

    The other headers stay, since one may choose the model. This is only for hashing.
    """
    kept = {}
    for name, value in params.items():
        if name in ("extra_headers", "extra_query", "extra_body") and isinstance(value, Mapping):
            if rest := without_credentials(value):
                kept[name] = rest
        elif not is_credential(str(name)):
            kept[name] = value
    return kept


def hide_known(text: str) -> str:
    """Hide the keys that this process knows. Nothing else changes, so it suits a reply."""
    _remember_environment_once()
    for secret in _known:
        if secret in text:
            text = text.replace(secret, MASK)
    return text


def redact(text: str) -> str:
    """Hide known keys, and whatever stands where a URL, a header or ``api_key=`` may have one."""
    return text.map(_redacted) if isinstance(text, Note) else _redacted(text)


def _redacted(text: str) -> str:
    text = _USER_INFO.sub(MASK, hide_known(text))
    text = _TYPED_ENVELOPE.sub(rf"\1{MASK}", text)
    text = _QUERY.sub(lambda url: url[1] + _QUERY_VALUE.sub(rf"\1\2{MASK}", url[2]), text)
    return _ASSIGNMENT.sub(rf"\1={MASK}", text)


def without_header_values(params: Mapping[str, Any]) -> Mapping[str, Any]:
    """`params` with the names of its headers and query fields, and none of their values."""
    given = (name for name in _ENVELOPES if isinstance(params.get(name), Mapping))
    masked = {name: dict.fromkeys(params[name], MASK) for name in given}
    return {**params, **masked} if masked else params


def _is_secret(name: str) -> bool:
    """The name may be dotted, as in ``extra_headers.X-Key``."""
    *outer, last = name.split(".")
    return is_credential(last) or any(part in _ENVELOPES for part in outer)


def redact_values(value: Any) -> Any:
    """A copy of JSON data, such as settings, that is fit to write to a file."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, Mapping):
        masked = without_header_values(value).items()
        return {k: MASK if _is_secret(str(k)) else redact_values(v) for k, v in masked}
    if isinstance(value, list | tuple):
        return [redact_values(item) for item in value]
    return value
