"""OpenAI's three protocols behind two plain functions: write a request, and read its response."""

import json
import re
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any, Protocol, cast
from urllib.parse import unquote, urlsplit

from ..chat import Message, Reply, Request
from ..faults import Fault, Kind, classify, decode, excerpt
from ..params import flattened, with_token_limit
from ..routes import OPENAI_URL, Route, without_api_path
from ..secrets import remember
from .streams import Stream

CONNECT_SECONDS = 5.0
_ACCOUNT_HEADERS = {"OPENAI_ORG_ID": "OpenAI-Organization", "OPENAI_PROJECT_ID": "OpenAI-Project"}
# These parameters go into the headers or the URL, and not into the body.
CLIENT_OPTIONS = ("api_key", "extra_headers", "extra_query")
_CONVERSATION = ("model", "messages", "prompt", "input")
# Under OpenAI's protocol Ollama has no such fields, and reads past them without an error.
_IGNORED_BY_OLLAMA = {
    *("top_k", "min_p", "typical_p", "max_completion_tokens", "num_predict", "num_ctx", "options"),
    *("repeat_penalty", "repetition_penalty", "logit_bias", "chat_template_kwargs", "think"),
}
# OpenAI's 400 for a model that spent its whole limit on reasoning.
_OUT_OF_TOKENS = re.compile(r"could not finish the message because max_\w*tokens", re.IGNORECASE)


class Api(Protocol):
    """What the module of a protocol holds."""

    PATH: str
    NAME: str

    @property
    def new_stream(self) -> Callable[[], Stream]: ...

    def body(
        self, route: Route, messages: Sequence[Message], fields: dict[str, Any]
    ) -> dict[str, Any]: ...

    def read(self, response: Mapping[str, Any], sent: Mapping[str, Any]) -> Reply: ...


@cache
def api_named(name: str) -> Api:
    """The protocol ``chat``, ``completions`` or ``responses``. Most runs load only the first."""
    return cast(Api, import_module(f".{name}_api", __name__))


def request_body(route: Route, request: Request, api: str) -> dict[str, Any]:
    """The JSON to send to the `api`. `Route.api_for` says which `api` a request needs."""
    request = prepared(request, completion_tokens=route.says_completion_tokens)
    fields = body_fields(request.params)
    return {"model": route.model, **api_named(api).body(route, request.messages, fields)}


def body_fields(params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that belong in a request's body. None leaves a parameter out."""
    fields = flattened(params).items()
    return {
        name: value for name, value in fields if name not in CLIENT_OPTIONS and value is not None
    }


def prepared(request: Request, *, completion_tokens: bool = False) -> Request:
    """`request` as servers accept it, with ``max_tokens`` under its newer name if that is asked.

    Servers parse the tool calls in a conversation, and refuse it for a model's own malformed one.
    """
    if any(message.get("tool_calls") for message in request.messages):
        request = replace(request, messages=list(map(_with_valid_calls, request.messages)))
    if completion_tokens and (limit := request.params.get("max_tokens")):
        limit = flattened(request.params).get("max_completion_tokens") or limit
        params = with_token_limit(request.params, "max_completion_tokens", limit)
        request = replace(request, params=params)
    return request


def _with_valid_calls(message: Message) -> Message:
    if not message.get("tool_calls"):
        return message
    return {**message, "tool_calls": list(map(_valid_call, message["tool_calls"]))}


def _valid_call(call: Mapping[str, Any]) -> Mapping[str, Any]:
    written = call.get("function", {}).get("arguments")
    if not isinstance(written, str) or isinstance(decode(written), dict):
        return call
    arguments = json.dumps({"invalid_arguments": written} if written.strip() else {})
    return {**call, "function": {**call["function"], "arguments": arguments}}


def base_url(route: Route) -> str:
    """The URL to which a protocol's path is added, with its query."""
    parts = urlsplit(route.api_base or OPENAI_URL)
    host = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=host, path=without_api_path(parts.path)).geturl()


def request_headers(route: Route, params: Mapping[str, Any]) -> dict[str, str]:
    """The headers that the parameters, or a password in the endpoint's URL, ask for."""
    headers = {}
    if key := params.get("api_key"):
        headers["Authorization"] = f"Bearer {key}"
    elif (parts := urlsplit(route.api_base or "")).username is not None:
        token = b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()
        remember(token)
        headers["Authorization"] = f"Basic {token}"
    extra = params.get("extra_headers", {})
    return headers | {name.title(): str(value) for name, value in extra.items()}


def account_headers(route: Route) -> dict[str, str]:
    """The organisation and the project that OPENAI_API_KEY is to be billed to."""
    values = {header: route.spec.getenv(name) for name, header in _ACCOUNT_HEADERS.items()}
    return {header: value for header, value in values.items() if value}


def sdk_account_headers(route: Route) -> dict[str, Any]:
    """The SDK would name the account in this process's variables, even beside another key."""
    omitted = dict.fromkeys(_ACCOUNT_HEADERS.values(), import_module("openai").Omit())
    return omitted if route.spec.key_env else omitted | account_headers(route)


def read_response(
    route: Route,
    status: int,
    body: Any,
    headers: Mapping[str, str],
    sent: Mapping[str, Any],
    api: str = "chat",
) -> Reply:
    """The reply in the decoded response to the body `sent`. Anything else raises a `Fault`."""
    if status == 400 and _OUT_OF_TOKENS.search(str(body)):
        return Reply("", "length")
    if status >= 300 or is_error(body):
        raise classify(route, status, body, headers, _parameters(sent))
    try:
        if api != "responses" and body["choices"][0].get("error"):
            raise classify(route, status, body["choices"][0], headers, _parameters(sent))
        reply = api_named(api).read(body, sent)
    except (LookupError, TypeError, AttributeError):
        problem = f"the response is not a {api_named(api).NAME} ({excerpt(body)})"
        raise Fault(Kind.FLAKY, problem, billed=True) from None
    if reply.finish_reason == "error":
        raise Fault(Kind.FLAKY, "the provider ended the reply with an error", billed=True)
    if reply.fingerprint == "fp_ollama" and (lost := sorted(_IGNORED_BY_OLLAMA & sent.keys())):
        problem = (
            f"Ollama ignores {', '.join(lost)} under OpenAI's protocol. Name the model "
            f"ollama_chat/{route.model}, with the endpoint less its /v1, or leave that out."
        )
        raise Fault(Kind.FATAL, problem, billed=True)
    return reply


def is_error(body: object) -> bool:
    """Whether a response is an error, whatever its status."""
    return isinstance(body, dict) and bool(body.get("error") or body.get("object") == "error")


def _parameters(sent: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in sent.items() if name not in _CONVERSATION}
