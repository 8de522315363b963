"""Where providers differ from one another, and where litellm would hide it."""

import json
import socket
import time

import pytest

from pytest_llmmath import methods
from pytest_llmmath.errors import InputError, ProviderError, RunStopped
from pytest_llmmath.methods.base import Ask
from pytest_llmmath.models.routes import resolve
from tests.support.gateway import ask_all, ask_one, drive, in_turn, question, questions, spec_for
from tests.support.server import DROPPED, Fault, SimulatedModel

pytestmark = pytest.mark.usefixtures("quick_retries")

GEMINI = "gemini/gemini-3.5-flash"
CLAUDE = "anthropic/claude-sonnet-4-5"


@pytest.fixture(autouse=True)
def _gemini_key(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "simulated")


@pytest.mark.parametrize("stream", ["on", "off"])
@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ("gpt-4", "content_filter"),
        ("gpt-4", "repetition"),
        ("hosted_vllm/x", "repetition"),
        (CLAUDE, "refusal"),
        (CLAUDE, "schema_enforcement_failed"),
        (GEMINI, "other"),
        (GEMINI, "malformed_response"),
        (GEMINI, "safety"),
        ("ollama/qwen3", "length"),
        ("ollama_chat/qwen3", "length"),
    ],
)
def test_a_reply_that_the_provider_ended_is_not_whole(tmp_path, model, reason, stream):
    with SimulatedModel(lambda body: {"content": "41", "finish_reason": reason}) as server:
        reply = ask_one(tmp_path, spec_for(server.url, model=model), stream=stream)
    assert (reply.finish_reason, reply.truncated) == (reason, True)


@pytest.mark.parametrize("candidates", [{}, {"candidates": []}])
def test_a_prompt_that_gemini_blocked_is_filtered(tmp_path, candidates):
    usage = {"promptTokenCount": 3, "totalTokenCount": 3}
    blocked = {"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": usage, **candidates}
    with SimulatedModel(lambda body: Fault(200, body=blocked)) as server:
        reply = ask_one(tmp_path, spec_for(server.url, model=GEMINI), stream="off")
    assert reply.finish_reason == "content_filter"


def test_a_reply_that_the_server_interrupted_is_asked_again(tmp_path, openai_lane):
    interrupted = {"content": "41", "finish_reason": "server_interrupted"}
    with SimulatedModel(in_turn(interrupted, "42")) as server:
        assert ask_one(tmp_path, spec_for(server.url, openai_lane), stream="off").text == "42"


def test_a_limit_that_reasoning_used_up_is_a_cut_off_and_no_error(tmp_path, openai_lane):
    said = "Could not finish the message because max_tokens or model output limit was reached."
    with SimulatedModel(lambda body: Fault(400, said, "invalid_request_error")) as server:
        reply = ask_one(tmp_path, spec_for(server.url, openai_lane), question(max_tokens=16))
    assert (reply.text, reply.finish_reason) == ("", "length")


@pytest.mark.parametrize(
    "text",
    [
        "Perhaps 41.</think>42",
        "<seed:think>Perhaps 41.</seed:think>42",
        "analysisPerhaps 41.assistantfinal42",
        "<|channel|>analysis<|message|>Perhaps 41.<|end|><|start|>assistant"
        "<|channel|>final<|message|>42<|return|>",
    ],
)
def test_reasoning_in_the_text_is_kept_apart(tmp_path, protocol, text):
    with SimulatedModel(lambda body: text) as server:
        reply = ask_one(tmp_path, protocol(server.url))
    assert (reply.text, reply.reasoning) == ("42", "Perhaps 41.")


CALL = {"id": "call_1", "type": "function", "function": {"name": "abacus", "arguments": "{}"}}


def second_request_of_an_agent(tmp_path, model, first, stream):
    async def scenario(gateway):
        spec = spec_for(server.url, model=model)
        return await methods.AGENT(Ask(lambda request: gateway.ask(spec, request)), "6 × 7?")

    with SimulatedModel(in_turn(first, "42")) as server:
        assert drive(tmp_path, scenario, stream=stream).text == "42"
    assert drive(tmp_path, scenario, cache="only").reused
    return server.requests[1]


@pytest.mark.parametrize("stream", ["on", "off"])
@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("openai/deepseek-reasoner", {"reasoning_content": "Hmm."}),
        ("deepseek/deepseek-reasoner", {"reasoning_content": "Hmm."}),
        (CLAUDE, {"type": "thinking", "thinking": "Hmm.", "signature": "simulated"}),
        (GEMINI, {"thoughtSignature": "c2ltdWxhdGVk"}),
        ("gpt-5.6", {"type": "reasoning", "encrypted_content": "simulated"}),
        ("gpt-5.6", {"type": "function_call_output", "call_id": "call_1"}),
    ],
)
def test_an_agent_sends_reasoning_back(tmp_path, model, expected, stream):
    first = {"reasoning_content": "Hmm.", "tool_calls": [CALL]}
    objects = []
    sent = second_request_of_an_agent(tmp_path, model, first, stream)
    json.loads(json.dumps(sent), object_hook=lambda each: objects.append(each) or each)
    assert any(expected.items() <= each.items() for each in objects), sent


@pytest.mark.parametrize("stream", ["on", "off"])
def test_an_agent_sends_gemini_s_signature_back_in_openai_s_protocol(tmp_path, stream):
    signed = CALL | {"extra_content": {"google": {"thought_signature": "simulated"}}}
    sent = second_request_of_an_agent(tmp_path, "openai/gemini", {"tool_calls": [signed]}, stream)
    assert sent["messages"][1]["tool_calls"] == [signed]


@pytest.mark.parametrize(
    ("fault", "delay", "retries", "attempts"),
    [
        (Fault(504), 0, None, 3),
        (Fault(524), 0, None, 3),
        (DROPPED, 0.45, None, 3),
        (DROPPED, 0, None, 11),
        (Fault(504), 0, 5, 6),
    ],
)
def test_a_failure_that_was_probably_billed_is_repeated_little(
    tmp_path, fault, delay, retries, attempts
):
    with SimulatedModel(lambda body: fault, delay=delay) as server:
        session = ask_all(tmp_path, spec_for(server.url), [question()], retries=retries)
    assert len(server.requests) == session.usage.unconfirmed == attempts


def test_connections_are_kept_alive(tmp_path, lane):
    def kept_alive(body):
        for descriptor in range(3, 1024):
            try:
                with socket.fromfd(descriptor, socket.AF_INET, socket.SOCK_STREAM) as copy:
                    if copy.getpeername() == ("127.0.0.1", server.port):
                        return str(bool(copy.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)))
            except OSError:
                continue
        return "no connection"

    with SimulatedModel(kept_alive) as server:
        assert ask_one(tmp_path, spec_for(server.url, lane)).text == "True"


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        (GEMINI, "thinking_budget", 100),
        (GEMINI, "frequency_penalty", 0.5),
        (GEMINI, "temprature", 0.5),
        ("ollama_chat/qwen3", "frequency_penalty", 0.5),
    ],
)
def test_a_parameter_that_litellm_would_lose_stops_the_run(tmp_path, model, name, value):
    with SimulatedModel() as server:
        error = ask_one(tmp_path, spec_for(server.url, model=model), question(**{name: value}))
    assert isinstance(error, RunStopped)
    assert f"the parameter {name} was rejected" in str(error)
    assert not server.requests


@pytest.mark.parametrize("model", [GEMINI, CLAUDE, "ollama_chat/qwen3", "mistral/mistral-large"])
def test_a_parameter_that_litellm_respells_is_not_called_lost(tmp_path, model):
    request = question(temperature=1, top_p=0.2, max_tokens=77, stop=["###"])
    with SimulatedModel(lambda body: "42") as server:
        assert ask_one(tmp_path, spec_for(server.url, model=model), request).text == "42"
    assert all(value in json.dumps(server.requests) for value in ("0.2", "77", "###"))


def test_a_402_with_a_time_is_waited_out(tmp_path, openai_lane):
    held = Fault(402, "Credits are held by requests in flight", headers={"Retry-After": "0.01"})
    with SimulatedModel(in_turn(held, "42")) as server:
        assert ask_one(tmp_path, spec_for(server.url, openai_lane)).text == "42"


def test_gemini_s_delay_is_waited_out(tmp_path):
    times = []
    delay = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.4s"}
    error = {"code": 429, "message": "Quota exceeded", "details": [delay]}

    def reply(body):
        times.append(time.monotonic())
        return "42" if times[1:] else Fault(429, body={"error": error})

    with SimulatedModel(reply) as server:
        assert ask_one(tmp_path, spec_for(server.url, model=GEMINI)).text == "42"
    assert times[1] - times[0] >= 0.39


def test_a_request_that_must_not_be_retried_is_not(tmp_path, lane):
    with SimulatedModel(lambda body: Fault(500, headers={"x-should-retry": "false"})) as server:
        assert isinstance(ask_one(tmp_path, spec_for(server.url, lane)), ProviderError)
    assert len(server.requests) == 1


SPENT = {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}
TOO_LARGE = (
    "max_completion_tokens is too large: 9000.This model supports at most 4096 completion tokens."
)


@pytest.mark.parametrize(
    ("model", "fault", "words"),
    [
        (CLAUDE, Fault(429, body={"type": "error", "error": SPENT}), "no quota left"),
        ("x", Fault(400, "Input should be an integer", param="body.top_k"), "parameter top_k"),
        ("x", Fault(400, body={"object": "error", "message": TOO_LARGE}), "max_tokens=9000 is too"),
    ],
)
def test_a_refusal_that_holds_for_every_request_stops_the_run(tmp_path, model, fault, words):
    with SimulatedModel(lambda body: fault) as server:
        requests = questions(5, top_k=3, max_tokens=9000)
        session = ask_all(tmp_path, spec_for(server.url, model=model), requests, concurrency=1)
    assert words in session.stopped
    assert len(server.requests) == 1


@pytest.mark.parametrize("model", ["text-completion-openai/base", "openai/responses/gpt-5.6"])
def test_a_missing_key_is_found_before_anything_is_sent(tmp_path, model):
    async def scenario(gateway):
        with pytest.raises(InputError, match="Set OPENAI_API_KEY"):
            gateway.check(spec_for(None, model=model), {})

    drive(tmp_path, scenario)


def test_this_machine_is_never_reached_through_a_proxy(tmp_path, monkeypatch, lane):
    with SimulatedModel() as proxy, SimulatedModel() as server:
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, "")
        ask_one(tmp_path, spec_for(server.url, lane))
    assert (len(proxy.requests), len(server.requests)) == (0, 1)


@pytest.mark.parametrize(
    ("environment", "provider"),
    [
        ({"GEMINI_API_KEY": "simulated"}, "gemini"),
        ({"GEMINI_API_KEY": "simulated", "VERTEXAI_PROJECT": "ours"}, "vertex_ai"),
        ({}, "vertex_ai"),
    ],
)
def test_a_bare_gemini_name_goes_where_there_is_a_key(environment, provider):
    spec = spec_for(None, model="gemini-2.5-flash", environment=environment)
    assert resolve(spec).provider == provider


def test_the_key_and_the_account_are_those_of_the_model_s_environment(
    tmp_path, monkeypatch, openai_lane
):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "later")
    environment = {"OPENAI_API_KEY": "earlier", "OPENAI_ORG_ID": "earlier"}
    with SimulatedModel() as server:
        ask_one(tmp_path, spec_for(server.url, openai_lane, environment=environment))
    [headers] = server.headers
    assert (headers["authorization"], headers["openai-organization"]) == (
        "Bearer earlier",
        "earlier",
    )
    assert "openai-project" not in headers
