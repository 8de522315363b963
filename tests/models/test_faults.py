"""Which failures are retried, which fail one request, and which stop the run."""

import asyncio
import random
from collections import Counter

import pytest

from pytest_llmmath.errors import ProviderError, RunStopped, ServerCrashed
from pytest_llmmath.models import limits
from pytest_llmmath.models.model import Model
from pytest_llmmath.models.routes import resolve
from tests.support import server as faults
from tests.support.gateway import (
    ask_all,
    ask_one,
    drive,
    in_turn,
    question,
    questions,
    spec_for,
    until,
)
from tests.support.server import Fault, SimulatedModel, prompt_of, unused_url

pytestmark = pytest.mark.usefixtures("quick_retries")

TRANSIENT = {
    "429": faults.RATE_LIMITED,
    "429 that speaks of quota": Fault(429, "insufficient_quota this minute", "rate_limit_exceeded"),
    "500": faults.SERVER_ERROR,
    "529": Fault(529, "Overloaded", "overloaded_error"),
    "dropped": faults.DROPPED,
    "cut short": faults.CUT_SHORT,
    "broken JSON": faults.BROKEN_JSON,
    "empty": Fault(200, body=""),
    "null": Fault(200, body="null"),
    "proxy page": Fault(502, body="<html><h1>Bad Gateway</h1></html>"),
    "page with 200": Fault(200, body="<html>42</html>"),
    "error with 200": Fault(200, "Upstream gave 42", "server_error"),
    "no choices": Fault(200, body={"choices": []}),
    "no message": Fault(200, body={"choices": [{"message": None}]}),
    "finish reason": {"content": "so far 4", "finish_reason": "error"},
}


@pytest.mark.parametrize("fault", TRANSIENT)
def test_a_transient_fault_is_retried_by_one_loop_and_is_never_an_answer(tmp_path, lane, fault):
    with SimulatedModel(in_turn(*[TRANSIENT[fault]] * 4, "42")) as server:
        error = ask_one(tmp_path, spec_for(server.url, lane), retries=2)
        assert isinstance(error, ProviderError)
        assert "after 3 attempts" in str(error)
        assert len(server.requests) == 3
        session = ask_all(tmp_path, spec_for(server.url, lane), [question()], cache="reuse")
    assert session.texts == ["42"]
    assert (session.usage.calls, session.usage.retries) == (1, 1)


def test_a_finish_reason_of_error_is_read_behind_litellm_s_own_providers(tmp_path):
    with SimulatedModel(in_turn(TRANSIENT["finish reason"], "42")) as server:
        assert ask_one(tmp_path, spec_for(server.url, model="hosted_vllm/x")).text == "42"


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (faults.BAD_KEY, "_API_KEY to a valid key"),
        (Fault(200, "No", "invalid_api_key"), "refused the API key"),
        (Fault(400, "API key not valid."), "refused the API key"),
        (Fault(403, "Forbidden"), "denied access"),
        (faults.UNKNOWN_MODEL, "Check the name after --model"),
        (Fault(429, "Please slow down", "insufficient_quota"), "Add credit"),
        (Fault(400, "Your credit balance is too low", "invalid_request_error"), "Add credit"),
        (Fault(400, "No", "unsupported_parameter", "top_p"), "the parameter top_p was rejected"),
        (Fault(400, "top_p: Extra inputs are not permitted"), "the parameter top_p was rejected"),
        (Fault(429, headers={"Retry-After": "7200"}), "a pause of 120 minutes"),
    ],
)
def test_a_fatal_fault_stops_at_once_with_one_message(tmp_path, monkeypatch, lane, fault, words):
    monkeypatch.setenv("OPENAI_API_KEY", "wrong")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "wrong")
    with SimulatedModel(lambda body: fault) as server:
        spec = spec_for(server.url, lane)
        session = ask_all(tmp_path, spec, questions(50, top_p=0.2), concurrency=2)
    assert len(server.requests) == 2
    assert {(type(error), str(error)) for error in session.outcomes} == {
        (RunStopped, session.stopped)
    }
    assert words in session.stopped
    assert len(session.stopped) < 300


@pytest.mark.parametrize(
    "fault",
    [
        faults.TOO_LONG,
        Fault(400, "prompt is too long: 9 tokens > 8 maximum", "invalid_request_error"),
        Fault(400, "max_tokens is too large for this prompt and the maximum context length"),
        Fault(400, "Blocked", "content_filter"),
        Fault(413, body="<html>Too large</html>"),
        Fault(400, "Something odd"),
    ],
)
def test_a_refused_prompt_fails_alone_and_is_not_retried(tmp_path, lane, fault):
    with SimulatedModel(lambda body: fault if prompt_of(body) == "question 1" else "42") as server:
        spec = spec_for(server.url, lane)
        session = ask_all(tmp_path, spec, questions(3, max_tokens=5), concurrency=1)
    assert isinstance(session.outcomes[1], ProviderError)
    assert (session.texts[::2], len(server.requests)) == (["42", "42"], 3)


def test_many_long_prompts_do_not_stop_the_run(tmp_path):
    with SimulatedModel(lambda body: faults.TOO_LONG) as server:
        session = ask_all(tmp_path, spec_for(server.url), questions(100))
    assert (session.stopped, len(server.requests)) == (None, 100)


@pytest.mark.parametrize("fault", [faults.SERVER_ERROR, faults.RATE_LIMITED, Fault(400, "Odd")])
def test_an_endpoint_that_always_fails_is_given_up(tmp_path, fault):
    with SimulatedModel(lambda body: fault) as server:
        session = ask_all(tmp_path, spec_for(server.url), questions(2000))
    assert "requests in a row failed for good" in session.stopped
    assert len(server.requests) < 2000


def test_a_dead_endpoint_stops_the_run_long_before_the_retries_end(tmp_path, lane, monkeypatch):
    monkeypatch.setattr(limits, "FIRST_CONTACT_SECONDS", 0.02)
    url = unused_url()
    session = ask_all(tmp_path, spec_for(url, lane), questions(3), retries=10**6)
    assert f"cannot connect to {url} (connection refused). Check that" in session.stopped


def test_a_restart_in_the_middle_of_a_run_is_ridden_out(tmp_path, lane, monkeypatch):
    monkeypatch.setattr(limits, "FIRST_CONTACT_SECONDS", 0.0)

    async def scenario(gateway):
        with SimulatedModel() as server:
            spec = spec_for(server.url, lane)
            await gateway.ask(spec, question())
        waiting = asyncio.create_task(gateway.ask(spec, question()))
        await until(lambda: gateway.usage()["m"].retries > 3)
        with SimulatedModel(lambda body: "back", port=server.port):
            return await waiting

    assert drive(tmp_path, scenario, retries=10**6).text == "back"


def test_a_wrong_path_and_a_redirect_name_their_fix(tmp_path):
    with SimulatedModel(lambda body: Fault(308, headers={"Location": "/v2"})) as server:
        assert "usually ends in /v1" in str(ask_one(tmp_path, spec_for(f"{server.url}/v1")))
        assert "redirects to /v2" in str(ask_one(tmp_path, spec_for(server.url)))


def test_timeouts_are_retried_fewer_times(tmp_path):
    with SimulatedModel(delay=600) as server:
        session = ask_all(tmp_path, spec_for(server.url), [question()], timeout=0.05)
    assert "--llmmath-timeout" in str(session.outcomes[0])
    assert "after 4 attempts" in str(session.outcomes[0])
    assert session.usage.unconfirmed == 4


@pytest.mark.parametrize(("lane", "count"), [("direct", 2000), ("litellm", 60), ("anthropic", 60)])
def test_one_failure_in_five_changes_no_reply(tmp_path, lane, count):
    attempts = Counter()
    kinds = [faults.RATE_LIMITED, faults.SERVER_ERROR, faults.DROPPED, faults.BROKEN_JSON]

    def unreliable(body):
        prompt = prompt_of(body)
        attempts[prompt] += 1
        dice = random.Random(f"{prompt}/{attempts[prompt]}")
        return dice.choice(kinds) if dice.random() < 0.2 else prompt

    with SimulatedModel(unreliable) as server:
        session = ask_all(tmp_path, spec_for(server.url, lane), questions(count), concurrency=32)
    assert session.texts == [f"question {number}" for number in range(count)]
    assert session.usage.retries == len(server.requests) - count > count / 10


def test_a_failed_handshake_stops_the_run_and_names_the_fix(tmp_path, lane):
    async def answer_without_tls(reader, writer):
        await reader.read(1)
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        writer.close()

    async def scenario(gateway):
        async with await asyncio.start_server(answer_without_tls, "127.0.0.1", 0) as server:
            url = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
            with pytest.raises(RunStopped, match="Use http:// for a server without TLS"):
                await gateway.ask(spec_for(url, lane), question())

    drive(tmp_path, scenario)


IN_STREAM = {"content": "4", "events": lambda events: [events[0], {"error": {"message": "Died"}}]}


@pytest.mark.parametrize(
    ("model", "fault", "crash"),
    [
        ("mine", faults.SERVER_ERROR, "HTTP 500: The server had an error"),
        ("hosted_vllm/mine", faults.SERVER_ERROR, "HTTP 500: The server had an error"),
        ("mine", IN_STREAM, "HTTP 200: Died"),
        ("mine", faults.RATE_LIMITED, ""),
        ("mine", Fault(503, "Busy"), ""),
        ("gpt-4", faults.SERVER_ERROR, ""),
    ],
)
def test_a_500_from_one_s_own_server_stays_on_the_reply(tmp_path, model, fault, crash):
    with SimulatedModel(in_turn(fault, "42", fault)) as server:
        spec = spec_for(server.url, model=model)
        reply = ask_one(tmp_path, spec)
        error = ask_one(tmp_path, spec, retries=1)
    assert (reply.text, reply.crash) == ("42", crash)
    assert ask_one(tmp_path, spec, cache="only").crash == crash
    assert isinstance(error, ServerCrashed) == bool(crash)


@pytest.mark.parametrize(
    ("url", "is_own"),
    [
        ("http://gpu1:8000/v1", True),
        ("https://llm.example.com/v1", True),
        ("https://openrouter.ai/api/v1", False),
        ("https://api.together.xyz/v1", False),
        ("https://api.openai.com/v1", False),
    ],
)
def test_a_provider_s_address_is_not_one_s_own_server(url, is_own):
    assert resolve(Model("unlisted", api_base=url)).is_self_hosted == is_own


@pytest.mark.parametrize("stream", ["on", "off"])
def test_the_server_s_fingerprint_reaches_the_reply_and_the_store(tmp_path, openai_lane, stream):
    with SimulatedModel(lambda body: {"content": "42", "fingerprint": "b7-abc"}) as server:
        spec = spec_for(server.url, openai_lane)
        assert ask_one(tmp_path, spec, stream=stream).fingerprint == "b7-abc"
    assert ask_one(tmp_path, spec, cache="only").fingerprint == "b7-abc"


def test_a_500_after_some_work_is_charged_and_retried_twice(tmp_path, lane):
    with SimulatedModel(lambda body: faults.SERVER_ERROR, delay=0.45) as server:
        session = ask_all(tmp_path, spec_for(server.url, lane), [question()], stream="off")
    assert (len(server.requests), session.usage.unconfirmed) == (3, 3)


def over_the_context(body):
    """As SGLang words it."""
    return Fault(
        400,
        "Requested token count exceeds the model's maximum context length of 32768 tokens. "
        f"You requested a total of {body['max_tokens'] + 900} tokens: 900 tokens from the input "
        f"messages and {body['max_tokens']} tokens for the completion.",
    )


@pytest.mark.parametrize(("limit", "most_calls"), [(32768, 2), (32000, 33)])
def test_a_limit_that_leaves_no_room_for_the_prompt_stops_the_run(tmp_path, limit, most_calls):
    with SimulatedModel(over_the_context) as server:
        requests = questions(200, max_tokens=limit)
        session = ask_all(tmp_path, spec_for(server.url), requests, concurrency=2)
    assert f"max_tokens={limit}" in session.stopped
    assert "Lower it" in session.stopped
    assert len(server.requests) <= most_calls
