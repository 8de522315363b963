"""The private parts of litellm that `_compat` uses. A failure here means that one has moved."""

import asyncio
import json
import re
from pathlib import Path

import httpx

import pytest_llmmath
from pytest_llmmath.models import routes
from pytest_llmmath.models.backends.litellm import _compat
from tests.support.server import SimulatedModel


def test_no_other_module_imports_litellm():
    imports = re.compile(r"^\s*(import|from) litellm|import_module\(\"litellm", re.MULTILINE)
    files = Path(pytest_llmmath.__file__).parent.rglob("*.py")
    assert [f.name for f in files if imports.search(f.read_text("utf-8"))] == ["_compat.py"]


def test_requests_pass_the_relay_only_while_it_is_set_and_leave_no_task_behind():
    seen = []

    async def relay(request):
        seen.append(request.url.path)
        async with httpx.AsyncHTTPTransport() as transport:
            response = await transport.handle_async_request(request)
            await response.aread()
        return response

    async def call(model, url):
        messages = [{"role": "user", "content": "6 × 7?"}]
        await _compat.litellm().acompletion(model, messages, api_base=url, api_key="none")

    async def scenario():
        await call("openai/gpt-4", server.url)
        _compat.relay.set(relay)
        await call("openai/gpt-4", server.url)
        await call("anthropic/claude-sonnet-4-5", server.url.removesuffix("/v1"))
        await _compat.shut_down()
        return asyncio.all_tasks() - {asyncio.current_task()}

    with SimulatedModel() as server:
        assert asyncio.run(scenario()) == set()
    assert (seen, len(server.requests)) == (["/v1/chat/completions", "/v1/messages"], 3)


def test_another_transport_is_noticed(monkeypatch):
    module = _compat.litellm()
    assert _compat.sees_requests()
    monkeypatch.setattr(module, "disable_aiohttp_transport", True)
    assert not _compat.sees_requests()


def test_its_own_options_are_told_from_a_model_s_parameters():
    _compat.litellm()
    assert {"api_version", "metadata"} <= _compat.own_options()
    assert _compat.own_options().isdisjoint({"seed", "top_k", "temperature"})


def test_its_lists_of_models_and_providers_are_found():
    assert routes.list_entry("openai", "gpt-5.4")["input_cost_per_token"] > 0
    assert routes.list_entry("openai", "gpt-5-pro")["mode"] == "responses"
    for name in ("provider_endpoints_support_backup.json", "llms/openai_like/providers.json"):
        assert json.loads(routes._bundled(name))
    assert {"hosted_vllm", "ollama_chat"} <= routes._providers()


def test_an_entry_that_is_parsed_alone_is_that_of_the_whole_list():
    whole = json.loads(routes._bundled(routes._MODELS))
    models = [name for name, entry in whole.items() if "litellm_provider" in entry]
    assert len(models) > 2000
    for name in models[::25]:
        assert routes._entry(name) == whole[name]
    for name in ("mode", "search_context_cost_per_query", "token_count_model", "", "unlisted", '"'):
        assert not routes._entry(name)
