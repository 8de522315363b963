"""What a server on one's own machine does, such as llama.cpp or vLLM, that a service does not."""

import asyncio
import json

import pytest

from pytest_llmmath.models import limits
from pytest_llmmath.models.chat import Request
from tests.support.gateway import ask_all, ask_one, in_turn, question, questions, spec_for
from tests.support.server import BAD_KEY, Fault, SimulatedModel

pytestmark = pytest.mark.usefixtures("quick_retries")

LOADING = Fault(503, "Loading model", "unavailable_error")
CONTEXT_FULL = Fault(500, "Context size has been exceeded.", "server_error")


def test_a_model_that_is_loading_is_waited_for_without_using_up_retries(tmp_path, lane):
    notes = []
    with SimulatedModel(in_turn(*[LOADING] * 12, Fault(500), "42")) as server:
        spec = spec_for(server.url, lane)
        session = ask_all(tmp_path, spec, questions(2), retries=1, notify=notes.append)
    assert session.texts == ["42", "42"]
    assert set(notes) == {"m: waiting for the server to load the model"}


@pytest.mark.parametrize(("retries", "seconds"), [(0, 600), (10, 0.05)])
def test_a_model_that_never_loads_stops_the_run(tmp_path, monkeypatch, retries, seconds):
    monkeypatch.setattr(limits, "LONGEST_LOADING", seconds)
    with SimulatedModel(lambda body: LOADING) as server:
        session = ask_all(tmp_path, spec_for(server.url), questions(3), retries=retries)
    assert "has not loaded the model yet" in session.stopped


class SharedContext:
    """Requests that run together share the context. If it overflows, they all fail."""

    def __init__(self, room):
        self.room, self.running, self.overflows = room, 0, 0

    async def __call__(self, body):
        before = self.overflows
        self.running += 1
        self.overflows += self.running > self.room
        await asyncio.sleep(0.02)
        self.running -= 1
        return "42" if self.overflows == before else CONTEXT_FULL


@pytest.mark.parametrize("room", [1, 3])
def test_requests_that_crowd_each_other_out_are_sent_fewer_at_a_time(tmp_path, lane, room):
    with SimulatedModel(SharedContext(room)) as server:
        session = ask_all(tmp_path, spec_for(server.url, lane), questions(30))
    assert session.texts == ["42"] * 30
    assert session.usage.unconfirmed == session.usage.retries < 30


def test_a_context_that_is_always_full_names_the_fix(tmp_path):
    with SimulatedModel(lambda body: CONTEXT_FULL) as server:
        assert "--llmmath-concurrency" in str(ask_one(tmp_path, spec_for(server.url)))


def test_what_a_server_does_not_implement_is_not_retried(tmp_path, lane):
    with SimulatedModel(lambda body: Fault(501, "No chat here", "not_supported_error")) as server:
        assert "No chat here" in str(ask_one(tmp_path, spec_for(server.url, lane)))
    assert len(server.requests) == 1


def test_a_key_that_is_not_set_is_not_called_wrong(tmp_path, monkeypatch):
    with SimulatedModel(lambda body: BAD_KEY) as server:
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        assert "OPENAI_API_KEY is not set" in str(ask_one(tmp_path, spec_for(server.url)))
        monkeypatch.setenv("OPENAI_API_KEY", "wrong")
        assert "refused the API key" in str(ask_one(tmp_path, spec_for(server.url)))


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ('{"code": "1', {"invalid_arguments": '{"code": "1'}),
        ("[1]", {"invalid_arguments": "[1]"}),
        ("", {}),
        ('{"code": "1"}', {"code": "1"}),
    ],
)
def test_a_malformed_tool_call_goes_back_in_a_form_that_servers_accept(
    tmp_path, openai_lane, written, sent
):
    call = {"id": "a", "type": "function", "function": {"name": "python", "arguments": written}}
    messages = [
        *question().messages,
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "Try again."},
    ]
    with SimulatedModel() as server:
        ask_one(tmp_path, spec_for(server.url, openai_lane), Request(messages))
    [echo] = server.requests[0]["messages"][1]["tool_calls"]
    assert json.loads(echo["function"]["arguments"]) == sent
    assert call["function"]["arguments"] == written


@pytest.mark.parametrize("name", ["tencent/Hunyuan-7B-Instruct", "cerebras/GLM-4.5-Air-REAP-82B"])
def test_a_checkpoint_keeps_its_name_though_litellm_has_that_prefix(tmp_path, name):
    with SimulatedModel() as server:
        ask_one(tmp_path, spec_for(server.url, model=name))
    assert server.requests[0]["model"] == name


def test_a_name_that_lost_its_prefix_is_told_how_to_keep_it(tmp_path):
    with SimulatedModel(lambda body: Fault(404, "No such model")) as server:
        stop = ask_one(tmp_path, spec_for(server.url, model="openai/gpt-oss-20b"))
    assert "write openai/openai/gpt-oss-20b" in str(stop)


@pytest.mark.parametrize("name", ["top_k", "min_p", "max_completion_tokens"])
def test_a_parameter_that_ollama_ignores_stops_the_run(tmp_path, name):
    with SimulatedModel(lambda body: {"content": "42", "fingerprint": "fp_ollama"}) as server:
        spec = spec_for(server.url, model="qwen3:8b")
        assert ask_one(tmp_path, spec, question(top_p=0.2, max_tokens=9)).text == "42"
        assert f"Ollama ignores {name}" in str(ask_one(tmp_path, spec, question(**{name: 1})))


@pytest.mark.parametrize("opened_by", ["model", "prompt"])
@pytest.mark.parametrize("params", [{}, {"stop": ["\nQuestion:"]}])
def test_a_stop_string_does_not_end_the_reasoning(tmp_path, opened_by, params):
    def thinker(body):
        text = "So.\nQuestion: is it 41?\nNo.</think>It is 42.\nQuestion: 1 + 1?\nIt is 2."
        text = f"<think>{text}" if opened_by == "model" else text
        return text.partition("\nQuestion:")[0] if body.get("stop") else text

    request = question("6 times 7?" + "<think>\n" * (opened_by == "prompt"), **params)
    with SimulatedModel(thinker) as server:
        spec = spec_for(server.url, api="completions")
        assert ask_one(tmp_path, spec, request).text == "It is 42."
    assert ask_one(tmp_path, spec, request, cache="only").text == "It is 42."
