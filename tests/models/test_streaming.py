"""Streams: they give the same reply as a whole response, and half of one is never a reply."""

import asyncio
import json
from dataclasses import replace
from itertools import repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_llmmath.errors import ProviderError, RunStopped
from pytest_llmmath.models import client, limits
from pytest_llmmath.models.protocols import chat_api
from pytest_llmmath.models.protocols.streams import Bounds, receive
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
from tests.support.proxy import IdleGateway
from tests.support.server import DROPPED, Fault, SimulatedModel, prompt_of

pytestmark = pytest.mark.usefixtures("quick_retries")

CALLS = [
    {"id": name, "type": "function", "function": {"name": name, "arguments": '{"a": "x y"}'}}
    for name in ("add", "subtract")
]
LONG = " ".join(["step"] * 40) + " [FINAL ANSWER] 42"


def chunk(ending=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": ending}]}


def sending(*events):
    return lambda body: {"content": "", "events": lambda usual: events}


@pytest.mark.parametrize(
    "answer",
    [
        {"content": "π ≈ 3 so\u2028 42 \n", "reasoning_content": "is it 7?", "usage": (11, 22)},
        {"content": "so far 4", "finish_reason": "length"},
        {"content": "I will add.", "tool_calls": CALLS},
    ],
    ids=["reasoning", "cut off", "tools"],
)
def test_a_reply_is_the_same_streamed_or_not(tmp_path, protocol, answer):
    with SimulatedModel(lambda body: answer) as server:
        spec = protocol(server.url)
        whole = ask_one(tmp_path, spec, stream="off")
        streamed = ask_one(tmp_path, spec)
    assert [bool(each) for each in server.streaming] == [False, True]
    server.requests[0].pop("stream", None)  # Ollama streams unless it is told not to
    assert server.requests[0] == server.requests[1]
    assert streamed.text == answer["content"]
    assert streamed.truncated == ("finish_reason" in answer)
    assert streamed.output_tokens == answer.get("usage", (0, 3))[1]
    # litellm gives Gemini's and Ollama's calls random ids.
    calls = [[call["function"] for call in reply.tool_calls] for reply in (whole, streamed)]
    assert calls[0] == calls[1]
    same = {"seconds": 0, "tool_calls": ()}
    assert replace(streamed, **same) == replace(whole, **same)


def test_streamed_and_unstreamed_requests_share_a_stored_reply(tmp_path):
    with SimulatedModel() as server:
        paid = ask_one(tmp_path, spec_for(server.url), stream="on")
        reused = ask_one(tmp_path, spec_for(server.url), stream="off", cache="reuse")
    assert (reused, len(server.requests)) == (replace(paid, reused=True), 1)


BREAKS = {
    "dropped": lambda events: [*events[:5], DROPPED],
    "no finish reason": lambda events: events[:5],
    "only [DONE]": lambda events: [*events[:5], "[DONE]"],
    "half an event": lambda events: [*events[:5], b'data: {"choices": [{"del'],
    "an error": lambda events: [*events[:5], {"error": {"message": "died", "code": 500}}, "[DONE]"],
    "a damaged event": lambda events: [*events[:5], '{"choi', *events[5:]],
}


@pytest.mark.parametrize("fault", BREAKS)
def test_a_broken_stream_is_never_a_reply(tmp_path, protocol, fault):
    broken = {"content": "[FINAL ANSWER] 41 or rather no, wait", "events": BREAKS[fault]}
    with SimulatedModel(in_turn(broken, "42")) as server:
        session = ask_all(tmp_path, protocol(server.url), [question()])
    assert session.texts == ["42"]
    assert (session.usage.retries, session.usage.unconfirmed) == (1, 1)


@pytest.mark.parametrize(
    "events",
    [
        [chunk(content="4"), chunk("stop"), {"error": {"message": "died"}}],
        [chunk(content="4"), chunk("abort")],
        [chunk(content="4"), chunk("server_interrupted")],
        [chunk(content="4"), chunk(""), "[DONE]"],
        [chunk(content="4"), b'error: {"message": "died"}\n\n', chunk("stop")],
        [chunk(content="4"), {"choices": [{"error": {"message": "died"}}]}, chunk("stop")],
        [chunk(content="4"), "null", chunk("stop")],
    ],
)
def test_a_failure_anywhere_in_a_stream_spoils_it(tmp_path, events):
    with SimulatedModel(sending(*events)) as server:
        assert isinstance(ask_one(tmp_path, spec_for(server.url), retries=0), ProviderError)


async def forever():
    await asyncio.sleep(600)


@pytest.mark.parametrize("end", [[DROPPED], [], ["[DONE]", forever], [b'data: {"usa']])
def test_a_finished_reply_is_kept_though_its_usage_never_comes(tmp_path, openai_lane, end):
    with SimulatedModel(sending(chunk(content="42"), chunk("stop"), *end)) as server:
        reply = ask_one(tmp_path, spec_for(server.url, openai_lane), retries=0)
    assert (reply.text, reply.output_tokens, reply.cost) == ("42", None, None)


def test_running_totals_are_not_added_up(tmp_path, openai_lane):
    totals = [{"usage": {"prompt_tokens": 9, "completion_tokens": n}} for n in (1, 2, 3)]
    events = [chunk(content="4") | totals[0], chunk("stop", content="2") | totals[1], totals[2]]
    with SimulatedModel(sending({"choices": [], "service_tier": "flex"}, *events)) as server:
        reply = ask_one(tmp_path, spec_for(server.url, openai_lane))
    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("42", 9, 3)
    assert reply.billing == {"service_tier": "flex"}


def test_a_model_that_repeats_itself_is_not_an_error(tmp_path, lane):
    with SimulatedModel(lambda body: "again" + " again" * 300) as server:
        assert ask_one(tmp_path, spec_for(server.url, lane)).text.count("again") == 301


def test_calls_that_share_an_index_stay_apart(tmp_path):
    events = [chunk(tool_calls=[call | {"index": 0}]) for call in CALLS]
    with SimulatedModel(sending(*events, chunk("stop"))) as server:
        assert ask_one(tmp_path, spec_for(server.url)).tool_calls == tuple(CALLS)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    pieces=st.lists(st.text(), max_size=6),
    newline=st.sampled_from(["\n", "\r\n"]),
    field=st.sampled_from(["data: ", "data:", ": ping\n\nevent: x\nid: 1\ndata: "]),
    indent=st.sampled_from([None, 1]),
    size=st.integers(1, 60),
)
def test_any_framing_and_any_cut_of_the_bytes_gives_the_same_text(
    pieces, newline, field, indent, size
):
    events = [*(chunk(content=piece) for piece in pieces), chunk("stop")]
    texts = (json.dumps(event, ensure_ascii=False, indent=indent) for event in events)
    framed = "".join(field + text.replace("\n", "\ndata: ") + "\n\n" for text in texts)
    data = framed.replace("\n", newline).encode("utf-8-sig")

    async def blocks():
        for start in range(0, len(data), size):
            yield data[start : start + size]

    response = asyncio.run(receive(blocks(), chat_api.new_stream(), Bounds(question()), set()))
    assert chat_api.read(response, {}).text == "".join(pieces)


def test_a_character_that_is_cut_in_two_is_joined(tmp_path):
    events = chunk(content="\ud835"), chunk("stop", content="\udc65")
    with SimulatedModel(sending(*events)) as server:
        assert ask_one(tmp_path, spec_for(server.url)).text == "𝑥"


@pytest.mark.parametrize("mode", ["auto", "on"])
def test_a_server_that_answers_in_plain_json_is_asked_once(tmp_path, protocol, mode):
    with SimulatedModel(lambda body: "42", streams=False) as server:
        assert ask_one(tmp_path, protocol(server.url), stream=mode).text == "42"
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "refusal",
    [
        Fault(400, "Your organization must be verified", "unsupported_value", "stream"),
        Fault(422, body={"detail": [{"loc": ["body", "stream"], "msg": "Extra inputs"}]}),
        Fault(500, "Streaming is not supported"),
        Fault(400, "Bad request"),
    ],
)
def test_a_server_that_refuses_to_stream_is_asked_plainly(tmp_path, lane, refusal):
    with SimulatedModel(lambda body: refusal if body.get("stream") else "42") as server:
        spec = spec_for(server.url, lane)
        session = ask_all(tmp_path, spec, questions(3), concurrency=1, retries=0)
    assert session.texts == ["42"] * 3
    assert [bool(each) for each in server.streaming] == [True, False, False, False]


def test_a_server_whose_streams_never_work_is_asked_plainly(tmp_path):
    with SimulatedModel(lambda body: Fault(500) if body.get("stream") else "42") as server:
        assert ask_all(tmp_path, spec_for(server.url), questions(3)).texts == ["42"] * 3


def test_a_server_that_refuses_only_the_options_still_streams(tmp_path, openai_lane):
    refusal = Fault(400, "Unknown parameter", "unknown_parameter", "stream_options")
    with SimulatedModel(lambda body: refusal if "stream_options" in body else "42") as server:
        assert ask_one(tmp_path, spec_for(server.url, openai_lane), stream="on").text == "42"
    assert server.streaming[1:] == [{"stream": True}]


def test_streaming_that_was_demanded_is_not_given_up(tmp_path):
    with SimulatedModel(lambda body: Fault(400, "stream is not supported")) as server:
        error = ask_one(tmp_path, spec_for(server.url), stream="on")
    assert isinstance(error, RunStopped)
    assert "Use --llmmath-stream auto" in str(error)


def test_the_parameter_that_turned_streaming_off_still_does(tmp_path, lane):
    with SimulatedModel(lambda body: "42") as server:
        assert ask_one(tmp_path, spec_for(server.url, lane), question(stream=False)).text == "42"
    assert server.streaming == [{}]


@pytest.mark.parametrize("setback", [DROPPED, Fault(400, "This model only supports stream mode")])
def test_quick_replies_are_streamed_no_longer_until_that_fails(tmp_path, monkeypatch, setback):
    monkeypatch.setattr(client, "_QUICK_SECONDS", 600)

    def reply(body):
        return setback if prompt_of(body) == "question 18" and not body.get("stream") else "42"

    with SimulatedModel(reply) as server:
        session = ask_all(tmp_path, spec_for(server.url), questions(19), concurrency=1)
    assert session.texts == ["42"] * 19
    assert [bool(each) for each in server.streaming] == [True] * 16 + [False] * 3 + [True]


def test_long_replies_pass_a_gateway_that_cuts_after_half_a_second_of_silence(tmp_path):
    kinds = ["direct", "litellm", "anthropic"]

    async def scenario(gateway):
        specs = [spec_for(proxy.url, kind, name=kind) for kind in kinds]
        asks = [gateway.ask(spec, request) for spec in specs for request in questions(4)]
        return await asyncio.gather(*asks), gateway.usage()

    slow = SimulatedModel(lambda body: {"content": LONG, "writing": 5})
    with slow as server, IdleGateway(server, seconds=0.5) as proxy:
        replies, usage = drive(tmp_path, scenario)
        assert [reply.text for reply in replies] == [LONG] * 12
        assert min(reply.seconds for reply in replies) > 4.5
        assert [usage[kind].retries for kind in kinds] == [0, 0, 0]
        error = ask_one(tmp_path, spec_for(proxy.url), stream="off")
    assert "after 3 attempts" in str(error)


def test_the_time_limit_is_on_silence(tmp_path, lane):
    stalls = {"content": LONG, "events": lambda events: [*events[:5], forever]}
    with SimulatedModel(in_turn("warm", stalls, {"content": LONG, "writing": 1.5})) as server:
        ask_one(tmp_path, spec_for(server.url, lane))
        session = ask_all(tmp_path, spec_for(server.url, lane), [question()], timeout=1)
    assert session.texts == [LONG]
    assert session.replies[0].seconds > 1
    assert session.usage.unconfirmed >= 1


def test_a_reply_without_end_is_ended_and_not_asked_again(tmp_path):
    endless = {"content": LONG, "writing": 600}
    with SimulatedModel(lambda body: endless) as server:
        session = ask_all(tmp_path, spec_for(server.url), [question()], reply_timeout=0.3)
    assert "had not ended after 0.3 s" in str(session.outcomes[0])
    assert (session.usage.retries, session.usage.unconfirmed) == (0, 1)


def test_tokens_are_counted_while_they_arrive(tmp_path, protocol):
    seen = []

    async def until_seen():
        await until(lambda: seen)

    async def scenario(gateway):
        asking = asyncio.create_task(gateway.ask(protocol(server.url), question()))
        await until(lambda: gateway.tokens_arriving >= 20)
        seen.append(True)
        return (await asking).text, gateway.tokens_arriving

    answer = {"content": LONG, "events": lambda events: [*events[:30], until_seen, *events[30:]]}
    with SimulatedModel(lambda body: answer) as server:
        assert drive(tmp_path, scenario) == (LONG, 0)


WORDS = "and so on " * 100
ENDLESS = {
    "text": [chunk(content=WORDS)],
    "reasoning": [chunk(reasoning_content=WORDS)],
    "arguments": [chunk(tool_calls=[{"index": 0, "function": {"arguments": WORDS}}])],
    "one line": [b"data: " + WORDS.encode() * 10],
    "events that hold nothing": [{"padding": WORDS * 50}],
    "a body that is no stream": [b'{"content": "' + WORDS.encode() * 10],
    "blanks": [b" " * 10_000],
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_a_response_without_end_is_refused_at_a_stated_size(tmp_path, openai_lane, kind):
    endless = {"content": "", "events": lambda usual: repeat(*ENDLESS[kind])}
    with SimulatedModel(lambda body: endless) as server:
        error = ask_one(tmp_path, spec_for(server.url, openai_lane), question(max_tokens=100))
    assert "Check that the server heeds max_tokens" in str(error)
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [200, 500])
def test_a_whole_response_is_read_only_up_to_a_stated_size(tmp_path, lane, status):
    with SimulatedModel(lambda body: Fault(status, body="x" * 6_000_000)) as server:
        error = ask_one(tmp_path, spec_for(server.url, lane), question(max_tokens=9), stream="off")
    assert "had not ended after 4,612 KB" in str(error)


def test_reasoning_on_top_of_the_limit_is_no_endless_reply(tmp_path):
    events = [*[chunk(reasoning_content=WORDS)] * 500, chunk("stop", content="42")]
    with SimulatedModel(sending(*events)) as server:
        assert ask_one(tmp_path, spec_for(server.url), question(max_tokens=9)).text == "42"


def test_no_request_is_sent_on_a_connection_that_has_carried_a_stream(tmp_path):
    """As llama.cpp does, the server ends such a connection a moment later, and without a word."""

    async def a_moment():
        await asyncio.sleep(0.02)

    def then_hang_up(events):
        return [*events, b"", a_moment, DROPPED]

    with SimulatedModel(lambda body: {"content": "42", "events": then_hang_up}) as server:
        session = ask_all(tmp_path, spec_for(server.url), questions(9), concurrency=1, retries=0)
    assert session.texts == ["42"] * 9


@pytest.mark.parametrize(
    "error",
    [
        {"type": "error", "error": {"type": "rate_limit_error", "message": "Slow"}},
        {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
        {"error": {"type": "too_many_requests", "code": "too_many_requests", "message": "No"}},
        {"error": {"message": "Rate limit reached for tokens per min"}},
        {"error": {"code": "server_is_overloaded", "message": "Later"}},
        {"error": {"code": 429, "message": "Later"}},
    ],
)
def test_a_throttle_inside_a_stream_is_waited_out_and_costs_nothing(
    tmp_path, monkeypatch, lane, error
):
    monkeypatch.setattr(limits, "LATE_SECONDS", 0.0)
    with SimulatedModel(in_turn(*[sending(error)(None)] * 6, "42")) as server:
        spec = spec_for(server.url, lane, price=(1000, 1000))
        session = ask_all(tmp_path, spec, [question(max_tokens=100)], budget=0.3)
    assert session.texts == ["42"]
    assert not session.usage.unconfirmed
