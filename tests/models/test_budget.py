"""A budget, checked against the bill that the server would send."""

import asyncio
import random
from functools import partial
from itertools import cycle
from operator import mul

import pytest

from pytest_llmmath.errors import InputError, RunStopped
from pytest_llmmath.models import routes
from pytest_llmmath.models.backends import route_of
from pytest_llmmath.models.gateway import Gateway, GatewaySettings
from pytest_llmmath.models.prices import estimate
from tests.support.gateway import ask_all, ask_one, question, questions, spec_for
from tests.support.server import DROPPED, TOO_LONG, Fault, SimulatedModel, prompt_of

pytestmark = pytest.mark.usefixtures("quick_retries")
PRICE = (30, 60)


class Meter:
    """A simulated model that bills each request, with one token for every byte of the prompt."""

    def __init__(self, lengths=(5, 200), lose=0.0, report=True, hidden_prompt=0):
        self.lengths, self.lose, self.report, self.hidden = lengths, lose, report, hidden_prompt
        self.bill, self.dice = 0.0, random.Random(0)

    def __call__(self, body):
        wanted = random.Random(prompt_of(body)).randint(*self.lengths)
        read = len(prompt_of(body).encode()) + self.hidden
        written = min(wanted, body.get("max_tokens", wanted))
        self.bill += (read * PRICE[0] + written * PRICE[1]) / 1e6
        if self.dice.random() < self.lose:
            return DROPPED
        return {
            "content": "x" * written,
            "finish_reason": "stop" if written == wanted else "length",
            "usage": (read, written) if self.report else None,
        }


@pytest.mark.parametrize("model", ["gpt-4", "unlisted"])
@pytest.mark.parametrize("params", [{"max_tokens": 200}, {}], ids=["limit", "no limit"])
@pytest.mark.parametrize(
    "meter", [{}, {"lose": 0.2}, {"report": False}, {"hidden_prompt": 500}], ids=str
)
@pytest.mark.parametrize("budget", [0.06, 0.5])
def test_the_bill_never_exceeds_the_budget(tmp_path, model, params, meter, budget):
    with SimulatedModel(meter := Meter(**meter)) as server:
        spec = spec_for(server.url, model=model, price=PRICE)
        session = ask_all(tmp_path, spec, questions(150, **params), budget=budget, concurrency=64)
    assert 0 < meter.bill <= budget
    assert "--llmmath-budget" in session.stopped
    assert session.replies
    assert not any(reply.truncated for reply in session.replies)


@pytest.mark.parametrize("params", [{"max_tokens": 200}, {}], ids=["limit", "no limit"])
def test_a_small_budget_is_used_up_and_the_run_resumes(tmp_path, lane, params):
    requests = questions(30, **params)
    with SimulatedModel(meter := Meter()) as server:
        spec = spec_for(server.url, lane, price=PRICE)
        first = ask_all(tmp_path, spec, requests, budget=0.1)
        assert 0.08 < meter.bill <= 0.1
        assert first.usage.cost == pytest.approx(meter.bill)
        second = ask_all(tmp_path, spec, requests, cache="reuse")
    assert (len(second.replies), second.usage.reused) == (30, len(first.replies))


def test_an_ample_budget_changes_no_request(tmp_path):
    with SimulatedModel() as server:
        session = ask_all(tmp_path, spec_for(server.url), questions(40), budget=100)
    assert len(session.replies) == 40
    assert not any("max_tokens" in body for body in server.requests)


def test_a_reply_that_the_budget_s_cap_cut_off_is_kept_but_asked_again(tmp_path):
    with SimulatedModel(Meter(lengths=(3000, 3000))) as server:
        spec = spec_for(server.url, model="unlisted", price=PRICE)
        session = ask_all(tmp_path, spec, [question()], budget=5)
    assert [body["max_tokens"] for body in server.requests] == [2048, 8192]
    assert (session.replies[0].output_tokens, session.usage.calls) == (3000, 2)
    assert ask_one(tmp_path, spec, question(max_tokens=2048), cache="only").truncated
    assert not ask_one(tmp_path, spec, cache="only").truncated


@pytest.mark.parametrize(
    "refusal",
    [
        TOO_LONG,
        Fault(400, "'max_tokens' is too large: 8192. The maximum context length is 4096 tokens"),
        Fault(400, "max_tokens is too large: this model supports at most 4096", param="max_tokens"),
        Fault(422, "`inputs` tokens + `max_new_tokens` must be <= 4096"),
    ],
)
def test_a_cap_above_the_server_s_own_limit_fails_no_request(tmp_path, openai_lane, refusal):
    meter = Meter(lengths=(3000, 3000))
    with SimulatedModel(lambda b: refusal if b.get("max_tokens", 0) > 4096 else meter(b)) as server:
        spec = spec_for(server.url, openai_lane, model="unlisted", price=PRICE)
        session = ask_all(tmp_path, spec, questions(3), budget=5)
    assert [reply.output_tokens for reply in session.replies] == [3000] * 3


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        (Fault(400, "No", "unsupported_parameter", "max_tokens"), "--llmmath-budget added"),
        (Fault(400, "Blocked", "content_filter"), "the prompt was refused"),
    ],
)
def test_a_cap_is_kept_when_a_refusal_shows_no_lower_limit(tmp_path, refusal, words):
    with SimulatedModel(lambda body: refusal) as server:
        spec = spec_for(server.url, model="unlisted", price=PRICE)
        assert words in str(ask_one(tmp_path, spec, budget=5))
    assert len(server.requests) == 1


def test_the_stop_explains_replies_that_were_paid_for_but_not_scored(tmp_path):
    with SimulatedModel(Meter(lengths=(3000, 3000))) as server:
        spec = spec_for(server.url, model="unlisted", price=PRICE)
        stop = ask_one(tmp_path, spec, budget=0.02)
    assert "cut off 1 reply" in str(stop)


@pytest.mark.parametrize("model", ["gpt-4", "o3"])
@pytest.mark.parametrize(
    "params",
    [
        {"max_completion_tokens": None},
        {"max_completion_tokens": None, "max_tokens": 50},
        {"extra_body": {"max_tokens": None}},
    ],
    ids=str,
)
def test_a_limit_of_null_does_not_undo_the_one_that_was_reserved(tmp_path, model, params):
    with SimulatedModel() as server:
        ask_one(tmp_path, spec_for(server.url, model=model), question(**params), budget=0.1)
    assert server.requests[0].keys() & {"max_tokens", "max_completion_tokens"}


@pytest.mark.parametrize("usage", [(0, 100), (11, 0)])
def test_a_count_of_zero_for_something_that_exists_is_no_count(tmp_path, usage):
    meter = Meter(lengths=(100, 100))
    with SimulatedModel(lambda body: meter(body) | {"usage": usage}) as server:
        session = ask_all(tmp_path, spec_for(server.url), questions(99, max_tokens=100), budget=0.1)
    assert meter.bill <= 0.1
    assert session.usage.cost is None


def test_a_budget_of_nothing_sends_nothing_but_still_reuses(tmp_path):
    with SimulatedModel() as server:
        spec = spec_for(server.url)
        ask_one(tmp_path, spec)
        assert ask_one(tmp_path, spec, cache="reuse", budget=0).reused
        assert isinstance(ask_one(tmp_path, spec, budget=0), RunStopped)
    assert len(server.requests) == 1


def test_an_unknown_price_is_unknown_and_refuses_a_budget(tmp_path):
    with SimulatedModel() as server:
        spec = spec_for(server.url, model="unlisted")
        with pytest.raises(InputError, match="--llmmath-price"):
            Gateway(GatewaySettings(tmp_path, budget=1)).check(spec, {})
        assert isinstance(ask_one(tmp_path, spec, budget=1), RunStopped)
        assert not server.requests
        assert ask_all(tmp_path, spec, [question()]).usage.cost is None
    assert estimate(route_of(spec), question()).cost is None


def test_usage_adds_up_and_does_not_pass_a_part_off_as_the_cost(tmp_path):
    with SimulatedModel(lambda body: {"content": "42", "usage": (10, 20)}) as server:
        usage = ask_all(tmp_path, spec_for(server.url), questions(3)).usage
        server.reply = lambda body: {"usage": None if "0" in prompt_of(body) else (1, 1)}
        partly = ask_all(tmp_path, spec_for(server.url), questions(3)).usage
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (3, 30, 60)
    assert usage.cost == pytest.approx(3 * 0.0015)
    assert 0 < usage.latency_median <= usage.latency_p95
    assert (partly.cost, partly.unmetered) == (None, 1)


def billed(meter, **fields):
    """The meter's replies, with `fields` added to the response and ``usage`` to its usage."""

    def reply(body):
        answer = meter(body)
        read, written = answer["usage"]
        extra = {name: value(body, answer) for name, value in fields.items()}
        usage = {"prompt_tokens": read, "completion_tokens": written, **extra.pop("usage", {})}
        message = {"role": "assistant", "content": answer["content"]}
        choice = {"index": 0, "message": message, "finish_reason": answer["finish_reason"]}
        return Fault(200, body={"choices": [choice], "usage": usage, **extra})

    return reply


@pytest.mark.parametrize("params", [{"max_tokens": 200}, {}], ids=["limit", "no limit"])
@pytest.mark.parametrize(
    ("asked", "served"),
    [
        ("fast", ["priority"]),
        ("priority", ["priority", "default"]),
        ("flex", ["flex"]),
        ("flex", ["flex", "default"]),
        ("default", ["default"]),
        (None, ["priority"]),
        ("auto", ["default"] + ["priority"] * 200),
    ],
)
def test_a_budget_holds_at_every_service_tier(tmp_path, params, asked, served):
    listed, tiers, bill = routes.list_entry("openai", "gpt-5.4"), cycle(served), []

    def tier(body, answer):
        name = next(tiers)
        ending = "" if name == "default" else f"_{name}"
        rates = (listed[f"{side}_cost_per_token{ending}"] for side in ("input", "output"))
        bill.append(sum(map(mul, rates, answer["usage"])))
        return name

    requests = questions(150, **params, **({"service_tier": asked} if asked else {}))
    with SimulatedModel(billed(Meter(lengths=(190, 200)), service_tier=tier)) as server:
        spec = spec_for(server.url, model="gpt-5.4")
        session = ask_all(tmp_path, spec, requests, budget=0.2, concurrency=64)
    assert 0.18 < sum(bill) <= 0.2
    assert session.usage.cost == pytest.approx(sum(bill))


def test_a_budget_holds_at_the_cost_that_the_provider_reports(tmp_path):
    def usage(body, answer):
        return {"cost": 3 * sum(map(mul, PRICE, answer["usage"])) / 1e6}

    meter = Meter(lengths=(190, 200))
    with SimulatedModel(billed(meter, usage=usage)) as server:
        spec = spec_for(server.url, price=PRICE)
        session = ask_all(tmp_path, spec, questions(99, max_tokens=200), budget=0.5)
    assert 0.4 < 3 * meter.bill <= 0.5
    assert session.usage.cost == pytest.approx(3 * meter.bill)


@pytest.mark.parametrize("params", [{"max_tokens": 200}, {}], ids=["limit", "no limit"])
def test_a_router_that_is_listed_as_free_is_held_to_its_bills(tmp_path, monkeypatch, params):
    def usage(body, answer):
        return {"cost": sum(map(mul, PRICE, answer["usage"])) / 1e6}

    free = {"input_cost_per_token": 0, "output_cost_per_token": 0}
    monkeypatch.setattr(routes, "list_entry", lambda provider, name: free)
    meter = Meter(lengths=(150, 200))
    with SimulatedModel(billed(meter, usage=usage)) as server:
        session = ask_all(tmp_path, spec_for(server.url), questions(99, **params), budget=0.1)
    assert 0.07 < meter.bill <= 0.1
    assert "--llmmath-budget" in session.stopped


@pytest.mark.parametrize("params", [{"service_tier": "priority"}, {"speed": "fast"}], ids=str)
def test_a_dearer_service_with_no_listed_price_refuses_a_budget(tmp_path, params):
    with SimulatedModel() as server:
        stop = ask_one(tmp_path, spec_for(server.url), question(**params), budget=1)
    assert "at this service tier or speed is unknown" in str(stop)
    assert not server.requests


@pytest.mark.parametrize(
    ("params", "thinking"),
    [
        ({"thinking": {"type": "enabled", "budget_tokens": 8000}}, 8000),
        ({"reasoning_effort": "high"}, 4096),
        ({"thinking": {"type": "adaptive"}}, 2048),
    ],
    ids=str,
)
def test_the_budget_s_cap_lies_above_claude_s_thinking(tmp_path, params, thinking):
    with SimulatedModel() as server:
        spec = spec_for(server.url, "anthropic")
        assert len(ask_all(tmp_path, spec, questions(3, **params), budget=1).replies) == 3
        too_little = ask_one(tmp_path, spec, question(**params), budget=0.02)
    assert "--llmmath-budget" in str(too_little)
    assert len(server.requests) == 3
    for body in server.requests:
        # Older releases of litellm pass adaptive thinking on, without a budget.
        assert body["max_tokens"] > body["thinking"].get("budget_tokens", thinking) == thinking


@pytest.mark.parametrize("reported", [2048, 2047, 1472, 300, 0])
def test_the_budget_s_cap_changes_no_reply_whatever_count_is_reported(tmp_path, reported):
    ending = "stop" if reported == 2048 else "length"

    def needs_3000_tokens(body):
        if body.get("max_tokens", 3000) < 3000:
            return {"content": "so far", "finish_reason": ending, "usage": (9, reported)}
        return {"content": "42", "usage": (9, 3000)}

    with SimulatedModel(needs_3000_tokens) as server:
        spec = spec_for(server.url, model="unlisted", price=PRICE)
        assert ask_all(tmp_path, spec, questions(10), budget=50).texts == ["42"] * 10
    assert ask_all(tmp_path, spec, questions(10), cache="only").texts == ["42"] * 10


def test_a_reply_that_the_server_s_own_context_cuts_off_is_asked_again_only_once(tmp_path):
    full = {"content": "so far", "finish_reason": "length", "usage": (9, 500)}
    with SimulatedModel(lambda body: full) as server:
        spec = spec_for(server.url, model="unlisted", price=PRICE)
        session = ask_all(tmp_path, spec, questions(10), budget=5)
    assert (session.texts, len(server.requests)) == (["so far"] * 10, 11)


def test_requests_in_flight_grow_only_as_bills_confirm_the_reservations(tmp_path):
    """The server hides its reasoning, and bills it on top of the limit."""
    bill = []

    def reply(body):
        bill.append(5 if not bill else 700)
        return {"content": "42", "usage": (0, bill[-1]), "delay": 0.01}

    with SimulatedModel(reply) as server:
        spec = spec_for(server.url, price=(0, 60))
        session = ask_all(tmp_path, spec, questions(40, max_tokens=10), budget=0.05)
    assert bill == [5, 700]
    assert "--llmmath-budget" in session.stopped


@pytest.mark.parametrize("stream", ["on", "off"])
@pytest.mark.parametrize("short", [1, 3, 20])
@pytest.mark.parametrize(("budget", "length"), [(0.05, 1350), (0.05, 300), (1, 4000)])
def test_hidden_reasoning_overspends_by_one_reply_at_most(tmp_path, stream, short, budget, length):
    bill = []

    def reply(body):
        bill.append(5 if len(bill) < short else length)
        return {"content": "42", "usage": (0, bill[-1]), "delay": 0.01}

    with SimulatedModel(reply) as server:
        spec = spec_for(server.url, price=(0, 60))
        ask_all(tmp_path, spec, questions(60, max_tokens=10), budget=budget, stream=stream)
    assert length in bill
    # Only a first long reply that costs more than the whole budget cannot be foreseen.
    assert sum(bill) * 60e-6 <= budget or bill.count(length) == 1


def test_a_server_that_has_billed_past_the_limit_may_do_so_by_far(tmp_path):
    bill = []

    def reply(body):
        bill.append(100 if len(bill) < 34 else 30_000)
        return {"content": "42", "usage": (0, bill[-1]), "delay": bill[-1] / 300_000}

    with SimulatedModel(reply) as server:
        spec = spec_for(server.url, price=(0, 10))
        ask_all(tmp_path, spec, questions(60, max_tokens=10), budget=2)
    assert 1.5 < sum(bill) * 10e-6 <= 2


@pytest.mark.parametrize(
    "usage",
    [
        None,
        {
            "prompt_tokens": 9,
            "completion_tokens": 2,
            "completion_tokens_details": {"reasoning_tokens": 500},
        },
    ],
    ids=["no counts", "counted apart"],
)
def test_reasoning_past_the_limit_is_charged_where_no_total_shows_it(tmp_path, usage):
    message = {"role": "assistant", "content": "42", "reasoning_content": "hmm " * 500}
    body = {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}
    with SimulatedModel(lambda _: Fault(200, body=body)) as server:
        spec = spec_for(server.url, model="unlisted", price=(0, 60))
        ask_all(tmp_path, spec, questions(40, max_tokens=10), budget=0.1)
    assert len(server.requests) == 3


def test_an_honest_server_soon_gets_the_whole_concurrency(tmp_path):
    with SimulatedModel(delay=0.1) as server:
        ask_all(tmp_path, spec_for(server.url), questions(64, max_tokens=10), budget=9)
    assert server.peak == 16


class Thinker:
    """Streams reasoning past the limit after some short replies, and counts what it sends."""

    def __init__(self, short, length):
        self.short, self.length, self.written = short, length, 0

    def __call__(self, body):
        self.short -= 1
        length = 0 if self.short >= 0 else self.length
        events = partial(self.events, length)
        return {"content": "42", "usage": (1, length + 1), "events": events}

    def events(self, length, usual):
        for _ in range(length):
            self.written += 1
            yield {"choices": [{"index": 0, "delta": {"reasoning_content": "7"}}]}
            yield partial(asyncio.sleep, 0.002)
        yield from usual


def test_a_stream_that_outgrows_the_budget_is_ended(tmp_path, openai_lane):
    with SimulatedModel(thinker := Thinker(short=20, length=5000)) as server:
        spec = spec_for(server.url, openai_lane, price=(0, 100))
        session = ask_all(tmp_path, spec, questions(60, max_tokens=10), budget=0.1, concurrency=4)
    assert thinker.written < 2000  # of 20,000: it goes on until it sees the connection close
    assert "that ran past max_tokens" in session.stopped
    assert session.texts[:20] == ["42"] * 20
    assert len(session.replies) == 20


def test_a_stream_may_outgrow_its_reservation_while_there_is_money(tmp_path):
    with SimulatedModel(Thinker(short=1, length=50)) as server:
        session = ask_all(tmp_path, spec_for(server.url), questions(4, max_tokens=10), budget=9)
    assert (session.texts, len(server.requests)) == (["42"] * 4, 4)
