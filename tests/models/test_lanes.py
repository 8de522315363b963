"""What each lane sends, and how it reads what comes back."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from pytest_llmmath.errors import RunStopped
from pytest_llmmath.models.chat import Request
from tests.support.gateway import ask_all, ask_one, question, spec_for
from tests.support.server import Fault, SimulatedModel

TOOLS = [{"type": "function", "function": {"name": "add", "parameters": {"type": "object"}}}]
CALL = {"id": "call_1", "type": "function", "function": {"name": "add", "arguments": '{"a": 1}'}}


def test_a_reply_has_text_tokens_cost_and_time(tmp_path, lane):
    with SimulatedModel(lambda body: {"content": "42", "usage": (1000, 500)}) as server:
        reply = ask_one(tmp_path, spec_for(server.url, lane, price=(2, 10)))
    assert (reply.text, reply.finish_reason, reply.reused) == ("42", "stop", False)
    assert (reply.input_tokens, reply.output_tokens) == (1000, 500)
    assert reply.cost == pytest.approx(0.007)
    assert reply.seconds > 0


@pytest.mark.parametrize("model", ["gpt-4", "gpt-5", "o3", "Qwen/Qwen2.5-7B", "my-model"])
@pytest.mark.parametrize(
    "params",
    [{}, {"top_p": 0.2, "max_tokens": 500, "top_k": 5, "tools": TOOLS, "extra_body": {"a": [1]}}],
    ids=["bare", "parameters"],
)
def test_both_lanes_send_the_same_body(tmp_path, model, params):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "2 × 3?"}]
    with SimulatedModel() as server:
        for lane in ("direct", "litellm"):
            ask_one(tmp_path, spec_for(server.url, lane, model=model), Request(messages, params))
    expected = {"model": model, "messages": messages, **params}
    expected |= expected.pop("extra_body", {})
    if params and model in ("gpt-5", "o3"):
        expected["max_completion_tokens"] = expected.pop("max_tokens")
    assert server.requests == [expected, expected]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"content": None, "finish_reason": "length"}, {"text": "", "truncated": True}),
        ({"content": ""}, {"text": "", "truncated": False}),
        ({"content": "so 4", "finish_reason": "length"}, {"text": "so 4", "truncated": True}),
        ({"content": "4", "finish_reason": "model_length"}, {"truncated": True}),
        (
            {"content": None, "reasoning_content": "maybe 7", "finish_reason": "length"},
            {"text": "", "reasoning": "maybe 7", "truncated": True},
        ),
        ({"content": "<think>7?</think>42"}, {"text": "42", "reasoning": "7?"}),
        ({"content": "<think>7?", "finish_reason": "length"}, {"text": "", "reasoning": "7?"}),
        ({"tool_calls": [CALL]}, {"tool_calls": (CALL,), "finish_reason": "tool_calls"}),
        ({"content": "4", "usage": None}, {"input_tokens": None, "cost": None}),
        ({"content": " π ≈ 3\x00\n"}, {"text": " π ≈ 3\x00\n"}),
    ],
)
def test_every_lane_reads_the_same_reply_without_a_retry(tmp_path, lane, answer, expected):
    with SimulatedModel(lambda body: answer) as server:
        reply = ask_one(tmp_path, spec_for(server.url, lane))
    assert {name: getattr(reply, name) for name in expected} == expected
    assert len(server.requests) == 1


def test_content_in_parts_and_reasoning_billed_apart(tmp_path, openai_lane):
    parts = [{"type": "thinking", "thinking": "7"}, {"type": "text", "text": "42"}]
    body = {
        "choices": [{"message": {"content": parts}}],
        "usage": {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 106},
    }
    with SimulatedModel(lambda _: Fault(200, body=body)) as server:
        reply = ask_one(tmp_path, spec_for(server.url, openai_lane))
    assert (reply.text, reply.output_tokens) == ("42", 101)


def test_the_token_limit_is_renamed_when_a_server_asks(tmp_path, openai_lane):
    refusal = Fault(400, "Use 'max_completion_tokens'.", "unsupported_parameter", "max_tokens")
    with SimulatedModel(lambda body: refusal if "max_tokens" in body else "42") as server:
        spec = spec_for(server.url, openai_lane, model="deployment")
        requests = [question(sample=sample, max_tokens=9) for sample in "ab"]
        session = ask_all(tmp_path, spec, requests, concurrency=1, retries=0)
    assert session.texts == ["42", "42"]
    assert [body.get("max_completion_tokens") for body in server.requests] == [None, 9, 9]


def test_a_parameter_that_a_provider_lacks_is_not_dropped(tmp_path):
    with SimulatedModel() as server:
        error = ask_one(tmp_path, spec_for(server.url, "anthropic"), question(seed=1))
    assert isinstance(error, RunStopped)
    assert "the parameter seed was rejected" in str(error)
    assert "drop_params" not in str(error)
    assert not server.requests


def test_each_sample_is_one_request(tmp_path, lane):
    with SimulatedModel() as server:
        spec = spec_for(server.url, lane)
        ask_all(tmp_path, spec, [question(sample=sample) for sample in "012"])
        error = ask_one(tmp_path, spec, question(n=3))
    assert [body.get("n") for body in server.requests] == [None] * 3
    assert "--llmmath-repeats" in str(error)


@pytest.mark.parametrize("variable", ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"])
@pytest.mark.parametrize("ending", ["", "/v1", "/v1/messages"])
def test_anthropic_is_reached_through_its_variables(tmp_path, monkeypatch, variable, ending):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-simulated")
    with SimulatedModel() as server:
        monkeypatch.setenv(variable, server.url.removesuffix("/v1") + ending)
        ask_one(tmp_path, spec_for(None, "anthropic"), question(top_p=0.2, max_tokens=500))
    assert server.paths == ["/v1/messages"]
    assert server.headers[0]["x-api-key"] == "sk-ant-simulated"
    assert (server.requests[0]["top_p"], server.requests[0]["max_tokens"]) == (0.2, 500)


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_openai_base_url_needs_no_key(tmp_path, monkeypatch, openai_lane, ending):
    with SimulatedModel() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url + ending)
        ask_one(tmp_path, spec_for(None, openai_lane, model="my-model"))
    assert server.paths == ["/v1/chat/completions"]
    assert set(server.requests[0]) == {"model", "messages"}


def test_a_query_is_sent_or_refused_but_never_dropped(tmp_path):
    with SimulatedModel() as server:
        url, request = f"{server.url}?api-version=2", question(extra_query={"a": 1})
        ask_one(tmp_path, spec_for(url), request)
        assert "--llmmath-litellm" in str(ask_one(tmp_path, spec_for(url, "litellm"), request))
    assert server.paths == ["/v1/chat/completions?api-version=2&a=1"]


def test_the_lanes_share_stored_replies(tmp_path):
    with SimulatedModel() as server:
        paid = ask_one(tmp_path, spec_for(server.url, "litellm"))
    reused = ask_one(tmp_path, spec_for(server.url, model="openai/gpt-4"), cache="only")
    assert reused == replace(paid, reused=True)


WATCHED_RUN = """
import json, os, sys
from pathlib import Path
from tests.support.gateway import *

def allow_only_loopback(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        if host != "127.0.0.1":
            print("contacted", host, file=sys.stderr)
            raise OSError("only loopback may be contacted")

sys.addaudithook(allow_only_loopback)
url, cache, *lanes = sys.argv[1:]
replies = 0
for lane in lanes:
    model = {"model": "meta-llama/Llama-3-8B"} if lane == "litellm" else {}
    spec = spec_for(url, lane, **model)
    replies += len(ask_all(Path("."), spec, questions(8), cache=cache).replies)
clients = [name for name in ("aiohttp", "litellm", "openai") if name in sys.modules]
if (cache, lanes) == ("fresh", ["direct"]):
    rare = ("batches", "local.decoder", "backends.litellm.exchange", "protocols.responses_api")
    clients += [name for name in rare if f"pytest_llmmath.models.{name}" in sys.modules]
print(json.dumps([replies, clients, os.environ.get("FROM_DOTENV")]))
"""


def test_a_process_imports_contacts_and_leaves_behind_nothing_needless(tmp_path, pytestconfig):
    (tmp_path / ".env").write_text("FROM_DOTENV=loaded\n")
    environment = {name: value for name, value in os.environ.items() if "LITELLM" not in name}
    environment["PYTHONPATH"] = str(pytestconfig.rootpath)

    def run(*arguments):
        command = [sys.executable, "-W", "error", "-c", WATCHED_RUN, server.url, *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    with SimulatedModel(lambda body: {"content": "42", "usage": None}) as server:
        assert run("fresh", "direct") == [8, ["aiohttp"], None]
        assert run("fresh", "litellm", "anthropic") == [16, ["aiohttp", "litellm", "openai"], None]
        assert run("reuse", "direct", "litellm", "anthropic") == [24, [], None]


def test_the_direct_lane_uses_a_proxy_except_for_localhost(tmp_path, monkeypatch):
    with SimulatedModel() as proxy, SimulatedModel() as server:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        ask_one(tmp_path, spec_for("http://127.0.0.2:1/v1"))
        ask_one(tmp_path, spec_for(server.url))
    assert proxy.paths == ["http://127.0.0.2:1/v1/chat/completions"]
    assert server.paths == ["/v1/chat/completions"]
