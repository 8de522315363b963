"""Against a real llama.cpp server, with a real model."""

import asyncio
import math
from dataclasses import replace

import pytest

from pytest_llmmath.errors import ProviderError, RunStopped
from tests.support.gateway import ask_all, ask_one, drive, question, spec_for, until
from tests.support.llama import LlamaServer

pytestmark = pytest.mark.embedded

CAPITAL = "What is the capital of France?"
APIS = {
    "chat": {},
    "chat by litellm": {"litellm": True},
    "completions": {"api": "completions"},
    "responses": {"api": "responses"},
    "anthropic": {"model": "anthropic/smol"},
}


@pytest.fixture(scope="module")
def llama():
    # With a prompt's start cached, the same request is rounded differently the second time.
    with LlamaServer("--no-cache-prompt") as server:
        yield server


def prompt_for(api):
    return "The capital of France is" if api == "completions" else CAPITAL


def smol(server, api="chat"):
    return spec_for(server.url, **{"model": "smol", **APIS[api]})


@pytest.mark.parametrize("api", APIS)
def test_a_stream_gives_the_reply_that_a_whole_response_does(tmp_path, llama, api):
    request = question(prompt_for(api), max_tokens=6, temperature=0)
    streamed, whole = (
        ask_one(tmp_path, smol(llama, api), request, stream=mode) for mode in ("on", "off")
    )
    assert "Paris" in streamed.text
    assert (streamed.finish_reason, streamed.output_tokens) == ("length", 6)
    assert replace(streamed, seconds=0) == replace(whole, seconds=0)


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
def test_a_reply_that_the_model_ends_is_whole(tmp_path, llama, api):
    request = question(f"{CAPITAL} Answer in one sentence.", max_tokens=60, temperature=0)
    reply = ask_one(tmp_path, smol(llama, api), request)
    assert (reply.finish_reason, "Paris" in reply.text) == ("stop", True)


def test_a_completion_ends_where_the_next_question_would_begin(tmp_path, llama):
    shots = "Question: 1 + 1?\nAnswer: 2\nQuestion: 2 + 1?\nAnswer: 3\nQuestion: 2 + 2?\nAnswer:"
    spec = smol(llama, "completions")
    reply = ask_one(tmp_path, spec, question(shots))
    assert (reply.text.strip(), reply.finish_reason) == ("4", "stop")
    assert "Question:" in ask_one(tmp_path, spec, question(shots, stop=[], max_tokens=8)).text


@pytest.mark.parametrize("stream", ["on", "off"])
@pytest.mark.parametrize("api", ["chat", "chat by litellm", "completions"])
def test_log_probabilities_reach_the_reply_and_the_store(tmp_path, llama, api, stream):
    spec = smol(llama, api)
    request = question(prompt_for(api), max_tokens=4, temperature=0, logprobs=True, top_logprobs=3)
    reply = ask_one(tmp_path, spec, request, stream=stream)
    assert len(reply.logprobs) == 4
    assert "".join(entry["token"] for entry in reply.logprobs) == reply.text
    for entry in reply.logprobs:
        assert entry["top_logprobs"][0] == {"token": entry["token"], "logprob": entry["logprob"]}
        assert len(entry["top_logprobs"]) == 3
        assert 0.1 < sum(math.exp(other["logprob"]) for other in entry["top_logprobs"]) < 1.001
    assert ask_one(tmp_path, spec, request, cache="only") == replace(reply, reused=True)


@pytest.mark.parametrize("api", ["chat", "chat by litellm"])
def test_a_server_killed_in_mid_stream_leaves_no_reply_to_grade(tmp_path, api):
    request = question("Tell a long story.", max_tokens=1500, ignore_eos=True)

    async def scenario(gateway):
        asking = asyncio.create_task(gateway.ask(smol(server, api), request))
        await until(lambda: gateway.tokens_arriving >= 3)
        server.kill()
        with pytest.raises((ProviderError, RunStopped), match="the connection broke"):
            await asking
        return gateway.usage()["m"]

    with LlamaServer() as server:
        assert drive(tmp_path, scenario, retries=0).unconfirmed == 1
    assert "no stored reply" in str(ask_one(tmp_path, smol(server, api), request, cache="only"))


@pytest.mark.parametrize(("api", "count"), [("chat", 300), ("chat by litellm", 40)])
def test_a_healthy_server_needs_no_retry(tmp_path, api, count):
    requests = [question("Hi", str(sample), max_tokens=1) for sample in range(count)]
    with LlamaServer() as server:
        settings = {"stream": "on", "concurrency": 1, "retries": 0}
        session = ask_all(tmp_path, smol(server, api), requests, **settings)
    assert (len(session.replies), session.usage.retries) == (count, 0)


def test_a_response_that_fills_the_context_is_cut_off(tmp_path):
    request = question("word " * 200 + "Tell a long story.", ignore_eos=True)
    with LlamaServer("--ctx-size", "256") as server:
        assert ask_one(tmp_path, smol(server, "responses"), request).finish_reason == "length"
