"""The litellm backend: every provider that litellm knows.

litellm translates requests and responses. Whatever it might have changed on the way, such as a
status or a finish reason, is read from the provider's own response, which `Exchange` keeps.
"""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from ....errors import InputError
from ....notes import Option
from ....records import CUT_OFF, FILTERED
from ...chat import Reply, Request
from ...faults import Fault, Kind, classify, excerpt, rejected_parameter
from ...params import TOKEN_LIMITS
from ...protocols import (
    base_url,
    body_fields,
    prepared,
    read_response,
    request_body,
    request_headers,
    sdk_account_headers,
)
from ...protocols.replies import billing_of, finish_reason
from ...protocols.streams import Bounds
from ...routes import OPENAI_URL, Route, check_key, missing_key
from .. import Backend, BackendOptions
from . import _compat

_SIGN_IN_WITHOUT_KEY = ("azure", "bedrock", "sagemaker", "vertex")
_NO_KEY = "none"  # the clients insist on one, though a user's own server may not
_STREAMING = ("stream", "stream_options")


class LiteLLMBackend(Backend):
    @classmethod
    def check(cls, route: Route, params: Mapping[str, Any]) -> None:
        check_key(route, params)
        if route.provider == "openai" and (
            "?" in (route.api_base or "") or "extra_query" in params
        ):
            raise InputError(
                f"litellm cannot send a URL's query to {route.spec.name}. Remove the query, or "
                "leave out ",
                Option("litellm"),
                ".",
            )
        has_key = route.key or params.get("api_key")
        if route.provider == "vertex_ai" and not (has_key or route.api_base or _has_google_auth()):
            raise InputError(
                f"{route.spec.name} goes to Vertex AI, which needs `pip install google-auth`. For "
                "the Gemini API instead, set GEMINI_API_KEY and name the model "
                f"gemini/{route.model}."
            )
        # Only litellm knows what the others need, and asking it takes seconds.
        if route.provider is None or not (has_key or route.api_base):
            _ask_litellm(route, bool(has_key))

    def __init__(self, route: Route, options: BackendOptions) -> None:
        from ...connections import Connections

        self.time_limit = options.reply_timeout
        self._connections = Connections(route, options.timeout)
        self._route, self._options = route, options
        _compat.litellm()  # Its import takes seconds, and here it runs off the event loop.

    async def complete(self, request: Request) -> Reply:
        from .exchange import Exchange

        route, sent = self._route, body_fields(request.params)
        streaming = {name: sent[name] for name in _STREAMING if sent.get("stream") and name in sent}
        params = {name: value for name, value in request.params.items() if name not in streaming}
        exchange = Exchange(
            route, self._options, self._connections, body_fields(params), streaming, Bounds(request)
        )
        outside = _compat.relay.set(exchange)
        try:
            response = await _compat.litellm().acompletion(
                model=route.full_name,
                timeout=self._options.timeout,  # for the calls that no exchange sees
                max_retries=0,
                drop_params=False,
                **_arguments(route, replace(request, params=params)),
            )
        except Exception as error:
            if exchange.fault or not exchange.status:
                raise exchange.fault or self._unexplained(error, sent) from None
            response = None  # and litellm may have failed on a reply that we can read
        finally:
            _compat.relay.reset(outside)
        if response is None or exchange.failed or (route.speaks_openai and exchange.status):
            return read_response(route, exchange.status, exchange.body, exchange.headers, sent)
        return read_translated(route, response.model_dump(), exchange.body, exchange.headers, sent)

    def _unexplained(self, error: Exception, sent: Mapping[str, Any]) -> Fault:
        """The fault for an error that has no response behind it, by litellm's own reading."""
        # It appends a traceback, and advice to have the parameter dropped, which does not apply.
        said = excerpt(str(error).partition("Traceback")[0].partition("To drop")[0])
        litellm = _compat.litellm()
        if isinstance(error, litellm.UnsupportedParamsError):
            names = [name for name in sent if name in said and name not in TOKEN_LIMITS]
            return rejected_parameter(", ".join(names), said)
        if any(isinstance(cause, ImportError) for cause in _causes(error)):
            return Fault(Kind.FATAL, f"litellm lacks a package ({said}). Install it with pip.")
        if isinstance(
            error, litellm.ContextWindowExceededError | litellm.ContentPolicyViolationError
        ):
            return Fault(Kind.UNFIT, f"the prompt was refused ({said})")
        status = getattr(error, "status_code", None)
        if isinstance(status, int) and 400 <= status < 500:
            return classify(self._route, status, said, {}, sent)
        if _compat.sees_requests() and not any(map(_is_from_http, _causes(error))):
            return Fault(Kind.FATAL, f"litellm failed before it sent anything ({said}).")
        return Fault(Kind.FLAKY, f"the response could not be read ({said})", billed=True)

    async def close(self) -> None:
        await self._connections.close()
        await _compat.shut_down()


def _has_google_auth() -> bool:
    return bool(find_spec("google") and find_spec("google.auth"))


def _ask_litellm(route: Route, has_key: bool) -> None:
    """Refuse a model whose provider litellm cannot tell, or whose key it cannot find."""
    litellm = _compat.litellm()
    try:
        provider = route.provider or litellm.get_llm_provider(route.model)[1]
    except litellm.BadRequestError:
        raise InputError(
            f"no provider is known for the model {route.model}. Put one in front, as in "
            "openai/gpt-5.6 or ollama_chat/llama3, or give your server's URL as ",
            Option("api_base"),
            ".",
        ) from None
    if has_key or provider.startswith(_SIGN_IN_WITHOUT_KEY):
        return
    for variable in litellm.validate_environment(route.full_name)["missing_keys"]:
        if variable.endswith("_KEY"):
            raise missing_key(route, variable)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _is_from_http(error: BaseException) -> bool:
    """A few providers are reached by clients of their own, past the exchange."""
    package = type(error).__module__.partition(".")[0]
    clients = ("aiohttp", "botocore", "httpcore", "httpx", "requests", "urllib3")
    return package in clients or isinstance(error, ConnectionError | TimeoutError)


def _arguments(route: Route, request: Request) -> dict[str, Any]:
    """litellm's keyword arguments. They are copies, since it changes some in place."""
    request = prepared(request)
    params, messages = request.params, [dict(message) for message in request.messages]
    if route.speaks_openai:
        # litellm neither checks nor changes `extra_body`, so the body is the direct backend's.
        chosen = {
            "extra_body": request_body(route, replace(request, messages=messages), "chat"),
            "extra_headers": sdk_account_headers(route) | request_headers(route, params),
            "api_base": base_url(route),
            "api_key": params.get("api_key"),
        }
    else:
        chosen = {**params, "api_base": _api_base(route)}
    chosen["api_key"] = chosen.get("api_key") or _key(route)
    given = {name: deepcopy(value) for name, value in chosen.items() if value is not None}
    return {"messages": deepcopy(messages), **given}


def _key(route: Route) -> str | None:
    signs_in = route.provider == "anthropic" and route.spec.getenv("ANTHROPIC_AUTH_TOKEN")
    needs_one = route.api_base and route.provider in ("openai", "anthropic") and not signs_in
    return route.key or (_NO_KEY if needs_one else None)


def _api_base(route: Route) -> str | None:
    if route.provider == "anthropic" and route.api_base:  # litellm adds /v1/messages
        return route.api_base.rstrip("/").removesuffix("/v1")
    # Left to itself, litellm would send OpenAI's key to the address in OPENAI_BASE_URL.
    return route.api_base or (OPENAI_URL if route.provider == "openai" else None)


def read_translated(
    route: Route,
    response: dict[str, Any],
    body: Any,
    headers: Mapping[str, str],
    sent: Mapping[str, Any],
) -> Reply:
    """The reply in litellm's `response`, corrected by the provider's own `body`."""
    raw = body if isinstance(body, dict) else {}
    for choice in response.get("choices") or ():
        choice["finish_reason"] = _early_ending(raw, choice) or choice.get("finish_reason")
    reply = read_response(route, 200, response, {}, sent)
    # A cost counts only if it is the provider's: litellm may add an estimate.
    billing = {name: value for name, value in reply.billing.items() if name != "cost"}
    usage = raw["usage"] if isinstance(raw.get("usage"), dict) else {}
    tier = raw.get("service_tier") or headers.get("x-gemini-service-tier")
    return replace(reply, billing=billing | billing_of(tier, usage))


def _early_ending(raw: Mapping[str, Any], choice: Mapping[str, Any]) -> str | None:
    """The provider's word for a reply that it ended early. litellm turns many into ``stop``."""
    listed = raw.get("choices") or raw.get("candidates") or None
    first = listed[0] if isinstance(listed, list) and isinstance(listed[0], dict) else {}
    names = ("finish_reason", "native_finish_reason", "finishReason", "stopReason", "done_reason")
    places = (first, raw, choice.get("provider_specific_fields") or {})
    words = [raw.get("stop_reason"), *(place.get(name) for place in places for name in names)]
    early = CUT_OFF | FILTERED | {"error"}
    return next((reason for reason in map(finish_reason, words) if reason in early), None)
