"""Every use of litellm's private parts. `tests/models/test_litellm_internals.py` watches them."""

import asyncio
import os
import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import httpx

Relay: TypeAlias = Callable[["httpx.Request"], Awaitable["httpx.Response"]]

relay: ContextVar[Relay | None] = ContextVar("relay", default=None)
"""While this is set, the task's HTTP requests from litellm go to it. Others are untouched."""

_ENVIRONMENT = {
    # Without these, litellm fetches files from the internet and loads `.env`.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}
# What pydantic says about litellm's own types.
_NOISE = (
    r".*(?:`ReadOnly` qualifier|Pydantic serializer warnings|conflict with protected namespace"
    r"|attribute on the instance is deprecated)"
)


def litellm() -> Any:
    """The module, ready for a call. The first time takes seconds."""
    # litellm hides these warnings as it is imported, but pytest puts the filters back after each
    # test. Under `filterwarnings = error` they would then fail the call.
    if not any(message and message.pattern == _NOISE for _, message, *_ in warnings.filters[:1]):
        warnings.filterwarnings("ignore", _NOISE)
    return _imported()


@cache
def _imported() -> Any:
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    module: Any = import_module("litellm")
    module.suppress_debug_info = True
    module.disable_hf_tokenizer_download = True
    _install_relay()
    return module


def _install_relay() -> None:
    """Patch litellm's transport, since none of its public hooks sees every provider's requests.

    In 1.83 and in 1.114:

    - `aclient_session` is one client for the whole process, so it would also catch the user's own
      calls. Only the handlers that are built on OpenAI's SDK read it.
    - `shared_session` never reaches the handlers of Anthropic, Gemini, Azure and Bedrock.
    - `client` must be an `AsyncHTTPHandler` for those of Anthropic, Gemini and Bedrock, which drop
      any other in silence, and an SDK client for OpenAI's, which fails on any other. No call says
      which handler a model gets, and that class is as private as this transport.
    - A `CustomLLM` replaces the translation that we use litellm for, and callbacks can neither
      stream a request nor end one.
    """
    transport = import_module("litellm.llms.custom_httpx.aiohttp_transport").LiteLLMAiohttpTransport
    send = transport.handle_async_request

    async def handle_async_request(self: Any, request: "httpx.Request") -> Any:
        through = relay.get()
        return await (through(request) if through else send(self, request))

    transport.handle_async_request = handle_async_request


def sees_requests() -> bool:
    """False if the user has set litellm to another transport, such as for HTTP/2."""
    handler = import_module("litellm.llms.custom_httpx.http_handler").AsyncHTTPHandler
    name = "should_use_aiohttp_transport"  # older releases have an underscore in front
    return bool((getattr(handler, name, None) or getattr(handler, f"_{name}"))())


@cache
def own_options() -> frozenset[str]:
    """The keyword arguments that are for litellm itself, and never reach a provider."""
    return frozenset(import_module("litellm.types.utils").all_litellm_params)


def to_anthropic(model: str, messages: list[Any], params: dict[str, Any]) -> dict[str, Any]:
    """The body that litellm would send. Its public way to see one takes 30 times as long."""
    module = litellm()
    fields = module.get_optional_params(
        model=model, custom_llm_provider="anthropic", messages=messages, drop_params=False, **params
    )
    return dict(module.AnthropicConfig().transform_request(model, messages, fields, {}, {}))


def from_anthropic(message: dict[str, Any]) -> dict[str, Any]:
    """The chat completion that litellm would make of Anthropic's message."""
    import httpx

    module = litellm()
    translate = module.AnthropicConfig().transform_parsed_response
    return dict(translate(message, httpx.Response(200), module.ModelResponse()).model_dump())


async def shut_down() -> None:
    """End litellm's background tasks and connections, which would warn at exit."""
    worker = import_module("litellm.litellm_core_utils.logging_worker").GLOBAL_LOGGING_WORKER
    await asyncio.sleep(0.01)  # for the tasks that fill the worker's queue
    with suppress(TimeoutError):
        await asyncio.wait_for(worker.flush(), 5)
    await worker.stop()
    await litellm().close_litellm_async_clients()
    running = asyncio.all_tasks()
    litellm().in_memory_llm_clients_cache.flush_cache()
    # A client that is dropped from the cache closes itself in a new task.
    await asyncio.gather(*(asyncio.all_tasks() - running), return_exceptions=True)
