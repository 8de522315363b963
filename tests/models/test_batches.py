"""Batches through the official SDKs: nothing is lost, and nothing is submitted twice."""

import asyncio
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from pytest_llmmath import errors
from pytest_llmmath.cli import main
from pytest_llmmath.errors import InputError, ProviderError, RunStopped
from pytest_llmmath.models.batches import batcher
from pytest_llmmath.models.batches.anthropic_api import AnthropicBatches
from pytest_llmmath.models.batches.openai_api import OpenAIBatches
from pytest_llmmath.models.chat import Request
from pytest_llmmath.models.gateway import GatewaySettings
from pytest_llmmath.models.model import Model
from tests.support.batch_server import EXPIRED, BatchServer
from tests.support.gateway import ask_all, ask_one, drive, question, questions, until
from tests.support.server import (
    BAD_KEY,
    CUT_SHORT,
    DROPPED,
    RATE_LIMITED,
    SERVER_ERROR,
    Fault,
    SimulatedModel,
    prompt_of,
)

MODELS = {"openai": "gpt-5.4", "anthropic": "anthropic/claude-sonnet-4-6"}
ECHOES = [f"question {number}" for number in range(6)]


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(batcher, "QUIET_SECONDS", 0.01)
    monkeypatch.setattr(batcher, "FIRST_PAUSE", 0.01)


@pytest.fixture
def server():
    with BatchServer(prompt_of) as server:
        yield server


@pytest.fixture(params=MODELS)
def spec(request, server):
    return Model("m", MODELS[request.param], server.url)


@pytest.fixture
def openai(server):
    return Model("m", MODELS["openai"], server.url)


def batched(directory, spec, requests=None, **settings):
    return ask_all(directory, spec, requests or questions(6), batch=True, **settings)


def interrupted(directory, spec, server, scenario=None, **settings):
    """Stop a run once the server holds a batch more. Returns its usage."""

    async def stopping(gateway):
        asks = scenario(gateway) if scenario else None
        asks = asks or asyncio.gather(*(gateway.ask(spec, request) for request in questions(6)))
        waiting = asyncio.ensure_future(asks)
        await until(lambda: any(batch.lines is None and server.holding for batch in server.batches))
        gateway.stop("interrupted")
        with pytest.raises(RunStopped):
            await waiting
        return gateway.usage()["m"]

    server.holding = scenario is None
    usage = drive(directory, stopping, batch=True, **settings)
    server.holding = False
    return usage


def test_one_batch_at_half_the_price_fills_the_same_store(tmp_path, server, spec):
    session = batched(tmp_path, spec)
    assert (session.texts, server.sizes) == (ECHOES, [6])
    assert (session.usage.calls, session.usage.latency_median) == (6, None)
    assert ask_all(tmp_path, spec, questions(6), cache="only").texts == ECHOES
    with SimulatedModel(lambda body: {"content": "42", "usage": (10, 20)}) as live:
        full = ask_all(tmp_path, replace(spec, api_base=live.url), questions(6)).usage.cost
    assert session.usage.cost == pytest.approx(full / 2)


TOOLS = [{"type": "function", "function": {"name": "add", "parameters": {"type": "object"}}}]


@pytest.mark.parametrize(
    ("model", "params"),
    [
        ("gpt-5.6", {"max_tokens": 50, "extra_body": {"top_k": 3}}),
        ("gpt-5.6", {"tools": TOOLS}),
        ("text-completion-openai/base", {"max_tokens": 50}),
        ("anthropic/claude-sonnet-4-6", {"reasoning_effort": "high", "tools": TOOLS}),
        ("anthropic/claude-sonnet-4-5", {"stop": ["x"], "top_k": 3, "max_tokens": 50}),
    ],
    ids=str,
)
def test_a_request_is_worded_as_it_is_outside_a_batch(tmp_path, server, model, params):
    request = Request([{"role": "system", "content": "Be brief."}, *question().messages], params)
    server.reply = lambda body: "42"
    with SimulatedModel(server.reply) as live:
        ask_one(tmp_path, Model("m", model, live.url), request, stream="off")
    assert batched(tmp_path, Model("m", model, server.url), [request]).texts == ["42"]
    assert (server.requests, server.batches[0].endpoint) == (live.requests, live.paths[0])


def test_claude_s_thinking_and_refusals_are_read_as_outside_a_batch(tmp_path, server):
    server.reply = lambda body: {"content": "No.", "finish_reason": "refusal"}
    spec = Model("m", MODELS["anthropic"], server.url)
    [reply] = batched(tmp_path, spec, [question(reasoning_effort="high")]).replies
    assert (reply.text, reply.reasoning, reply.finish_reason) == ("No.", "Hmm.", "refusal")


def test_identical_requests_each_get_their_own_reply(tmp_path, server, spec):
    numbers = iter(range(9))
    server.reply = lambda body: f"reply {next(numbers)}"
    paid = batched(tmp_path, spec, [question()] * 3).texts
    assert len(set(paid)) == 3
    assert ask_all(tmp_path, spec, [question()] * 3, cache="only").texts == paid


CHILD = """
import sys
from pathlib import Path
from pytest_llmmath.models.model import Model
from tests.support.gateway import *
directory, model, url = sys.argv[1:]
ask_all(Path(directory), Model("m", model, url), questions(6), batch=True)
"""


def test_a_run_that_is_killed_after_submission_submits_once(tmp_path, pytestconfig, server, spec):
    server.holding = True
    command = [sys.executable, "-c", CHILD, tmp_path, spec.model, server.url]
    with subprocess.Popen(command, cwd=pytestconfig.rootpath) as process:
        while not server.batches and process.poll() is None:
            time.sleep(0.001)
        process.kill()
    server.holding = False
    session = batched(tmp_path, spec)
    assert (session.texts, session.usage.picked_up, server.sizes) == (ECHOES, 6, [6])
    batched(tmp_path, spec)
    assert server.sizes == [6, 6]  # that run ended well, so a fresh one is fresh


@pytest.mark.parametrize("settings", [{"batch": True}, {}], ids=str)
def test_an_open_batch_wins_over_an_older_reply(tmp_path, server, spec, settings):
    server.reply = lambda body: "old"
    batched(tmp_path, spec)
    server.reply = prompt_of
    assert interrupted(tmp_path, spec, server).left_open == ["batch_1"]
    assert ask_all(tmp_path, spec, questions(6), cache="reuse", **settings).texts == ECHOES
    assert server.sizes == [6, 6]


def test_a_collected_batch_gives_way_to_a_later_run(tmp_path, server, openai):
    openai = replace(openai, identity="v1")
    interrupted(tmp_path, openai, server)
    batched(tmp_path, openai, questions(1))
    with SimulatedModel(lambda body: "new") as live:
        ask_all(tmp_path, replace(openai, api_base=live.url), questions(6))
    assert ask_all(tmp_path, openai, questions(6), cache="reuse").texts == ["new"] * 6


def test_a_part_of_a_batch_can_be_asked_for_first(tmp_path, server, spec):
    interrupted(tmp_path, spec, server)
    assert batched(tmp_path, spec, questions(2)).texts == ECHOES[:2]
    assert batched(tmp_path, spec, questions(6)[2:]).texts == ECHOES[2:]
    assert server.sizes == [6]


def test_rounds_are_batches_and_none_is_paid_for_again(tmp_path, server, spec):
    async def two_rounds(gateway, request, hold):
        first = await gateway.ask(spec, request)
        server.holding = hold
        return (await gateway.ask(spec, question(f"check {first.text}"))).text

    async def scenario(gateway, hold=True):
        return await asyncio.gather(*(two_rounds(gateway, each, hold) for each in questions(6)))

    interrupted(tmp_path, spec, server, scenario)
    texts = drive(tmp_path, lambda gateway: scenario(gateway, False), batch=True)
    assert (texts, server.sizes) == ([f"check {text}" for text in ECHOES], [6, 6])


def test_expired_and_failed_requests_are_errors_that_a_resumed_run_asks_again(
    tmp_path, server, spec
):
    bad = {"question 1": EXPIRED, "question 4": SERVER_ERROR}
    server.reply = lambda body: bad.get(prompt_of(body), prompt_of(body))
    first = batched(tmp_path, spec)
    assert [n for n, each in enumerate(first.outcomes) if isinstance(each, ProviderError)] == [1, 4]
    assert "expired" in str(first.outcomes[1])
    assert not first.stopped
    bad.clear()
    assert batched(tmp_path, spec, cache="reuse").texts == ECHOES
    assert server.sizes == [6, 2]


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        ("create", CUT_SHORT),  # the provider has the batch, and we have no id
        ("create", DROPPED),
        ("create", SERVER_ERROR),
        ("create", RATE_LIMITED),
        ("retrieve", SERVER_ERROR),
        ("content", CUT_SHORT),
    ],
)
def test_a_passing_fault_costs_nothing(tmp_path, server, spec, call, fault):
    batched(tmp_path, spec, questions(6, temperature=1))  # as large, and just before
    server.faults[call] = [fault]
    assert batched(tmp_path, spec).texts == ECHOES
    assert (server.sizes, server.faults[call]) == ([6, 6], [])


def test_a_batch_whose_id_never_came_is_found_by_the_next_run(tmp_path, server, spec):
    server.holding, server.faults["create"] = True, [CUT_SHORT]
    assert batched(tmp_path, spec, retries=0).stopped
    told = []

    def notify(line):
        told.append(line)
        server.holding = len(told) < 4

    assert batched(tmp_path, spec, notify=notify).texts == ECHOES
    assert server.sizes == [6]


@pytest.mark.parametrize(
    ("fault", "words"), [(BAD_KEY, "API key"), (Fault(404), "Leave out --llmmath-batch")]
)
def test_a_refusal_stops_the_run_and_leaves_nothing_open(tmp_path, server, spec, fault, words):
    server.faults["create"] = [fault]
    session = batched(tmp_path, spec)
    assert words in session.stopped
    assert not session.usage.left_open
    assert batched(tmp_path, spec).texts == ECHOES


def test_a_batch_that_the_provider_does_not_know_can_be_given_up(tmp_path, server, spec, capsys):
    interrupted(tmp_path, spec, server)
    server.batches.clear()
    assert "llmmath store prune --batch batch_0" in batched(tmp_path, spec).stopped
    assert main(["store", "--dir", str(tmp_path)]) == 0
    assert "Open batch batch_0: 6 requests to m" in capsys.readouterr().out
    assert main(["store", "prune", "--batch", "batch_9", "--dir", str(tmp_path)]) == 2
    assert main(["store", "prune", "--batch", "batch_0", "--dir", str(tmp_path)]) == 0
    assert batched(tmp_path, spec).texts == ECHOES


@pytest.mark.parametrize(("limit", "value"), [("most_requests", 4), ("most_bytes", 900)])
def test_too_much_for_one_batch_goes_in_several(tmp_path, monkeypatch, server, spec, limit, value):
    for api in (OpenAIBatches, AnthropicBatches):
        monkeypatch.setattr(api, limit, value)
    assert batched(tmp_path, spec, budget=100).texts == ECHOES
    assert (len(server.sizes), sum(server.sizes)) == (2, 6)


def test_a_full_queue_gets_smaller_batches(tmp_path, server, openai):
    server.queue_limit = 2
    assert batched(tmp_path, openai).texts == ECHOES
    assert sum(len(batch.lines or ()) for batch in server.batches) == 6
    server.queue_limit = 0
    assert "queue has no room" in batched(tmp_path, openai).stopped


@pytest.mark.parametrize(
    ("busy_for", "at_once", "sizes"), [(1, 0, [64]), (0, 1, [64]), (5, 0, [4, 8, 16, 32, 4])]
)
def test_a_queue_that_others_fill_is_waited_for(tmp_path, server, openai, busy_for, at_once, sizes):
    server.busy_for = busy_for
    server.faults["create"] = [Fault(400, "Enqueued tokens", "token_limit_exceeded")] * at_once
    assert len(batched(tmp_path, openai, questions(64)).replies) == 64
    assert [len(batch.lines) for batch in server.batches if batch.lines] == sizes
    assert not any('"method"' in text for text in server.files.values())


@pytest.mark.parametrize("params", [{"max_tokens": 3000}, {}], ids=["limit", "no limit"])
def test_the_budget_reserves_at_submission(tmp_path, server, spec, params):
    bill = []

    def reply(body):
        written = min(3000, body.get("max_completion_tokens") or body["max_tokens"])
        bill.append((10 * 10 + written * 20) / 1e6 / 2)
        ending = "stop" if written == 3000 else "length"
        return {"content": "x", "finish_reason": ending, "usage": (10, written)}

    server.reply = reply
    session = batched(tmp_path, replace(spec, price=(10, 20)), questions(40, **params), budget=0.9)
    assert "--llmmath-budget" in session.stopped
    assert 0.8 < sum(bill) <= 0.9
    assert session.usage.cost == pytest.approx(sum(bill))
    assert session.replies
    assert not any(reply.truncated for reply in session.replies)


def test_a_batch_that_is_picked_up_counts_against_the_budget(tmp_path, server, spec):
    spec = replace(spec, price=(0, 1000))
    server.reply = lambda body: {"content": "x", "usage": (10, 100)}
    interrupted(tmp_path, spec, server, budget=0.33)
    session = batched(tmp_path, spec, questions(12), budget=0.33)
    assert (len(session.replies), sum(server.sizes)) == (6, 6)


def test_keys_go_to_the_provider_and_not_into_the_store(tmp_path, server, spec):
    key = "sk-a-secret-of-some-length"
    server.holding = True

    async def scenario(gateway):
        ask = asyncio.ensure_future(gateway.ask(spec, question(api_key=key)))
        await until(lambda: server.batches)
        ask.cancel()

    drive(tmp_path, scenario, batch=True)
    assert all(key in str(headers) for headers in server.headers)
    assert key not in str(server.requests)
    assert not any(key.encode() in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize(("key_env", "project"), [(None, "ours"), ("OTHER_KEY", None)])
def test_a_batch_is_billed_to_the_project_of_its_key(
    tmp_path, monkeypatch, server, openai, key_env, project
):
    monkeypatch.setenv("OPENAI_PROJECT_ID", "ours")
    monkeypatch.setenv("OTHER_KEY", "sk-another")
    batched(tmp_path, replace(openai, key_env=key_env))
    assert {headers.get("openai-project") for headers in server.headers} == {project}


def test_what_cannot_go_in_a_batch_is_refused_before_any_call(tmp_path, server, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "unused")
    gemini = Model("m", "gemini/gemini-2.5-pro", server.url)
    assert "Run that model without it" in batched(tmp_path, gemini).stopped
    claude = Model("m", MODELS["anthropic"], server.url)
    assert "seed was rejected" in batched(tmp_path, claude, [question(seed=1)]).stopped
    with pytest.raises(InputError, match="--llmmath-cache off"):
        GatewaySettings(tmp_path, cache="off", batch=True)
    assert not server.headers


def test_a_function_is_called_as_ever(tmp_path):
    assert batched(tmp_path, Model("m", function=str)).texts == ECHOES


def test_only_claude_s_batches_need_its_sdk(tmp_path, monkeypatch, server):
    monkeypatch.setattr(errors, "find_spec", lambda name: None if name == "anthropic" else name)
    refused = batched(tmp_path, Model("m", MODELS["anthropic"], server.url))
    assert "pip install 'pytest-llmmath[anthropic]'" in refused.stopped
    assert batched(tmp_path, Model("m", MODELS["openai"], server.url)).texts == ECHOES
    with SimulatedModel() as live:
        assert ask_one(tmp_path, Model("m", MODELS["anthropic"], live.url), cache="reuse").text
