"""Order, concurrency, rates, pauses, cancelling and stopping."""

import asyncio
import random
import threading
import time
from email.utils import formatdate

import pytest

from pytest_llmmath.errors import RunStopped
from pytest_llmmath.models import limits
from pytest_llmmath.models.faults import Fault as Failure
from pytest_llmmath.models.faults import Kind, classify
from pytest_llmmath.models.routes import resolve
from tests.support.gateway import ask_all, drive, question, questions, spec_for, until
from tests.support.server import RATE_LIMITED, Fault, SimulatedModel, prompt_of


class Gate:
    """A reply function that holds every request until the test opens it."""

    def __init__(self):
        self.open = threading.Event()

    async def __call__(self, body):
        await until(self.open.is_set)
        return prompt_of(body)


def start(gateway, spec, requests):
    return [asyncio.create_task(gateway.ask(spec, request)) for request in requests]


def test_concurrency_is_filled_and_holds_over_all_models(tmp_path):
    async def scenario(gateway):
        specs = [spec_for(server.url, name=name, model=name) for name in "ab"]
        asks = [ask for spec in specs for ask in start(gateway, spec, questions(150))]
        await until(lambda: server.in_flight == 120)
        gate.open.set()
        await asyncio.gather(*asks)

    with SimulatedModel(gate := Gate()) as server:
        drive(tmp_path, scenario, concurrency=120)
    assert (server.peak, len(server.requests)) == (120, 300)


def test_lower_priority_numbers_go_first_and_ties_in_order(tmp_path):
    async def scenario(gateway):
        asks = [("c", 2), ("a", 0), ("d", 2), ("b", 1)]
        spec = spec_for(server.url)
        await asyncio.gather(*(gateway.ask(spec, question(text), rank) for text, rank in asks))

    with SimulatedModel() as server:
        drive(tmp_path, scenario, concurrency=1)
    assert [prompt_of(body) for body in server.requests] == list("abcd")


def test_cancelling_is_free_while_waiting_and_keeps_the_reply_in_flight(tmp_path):
    async def scenario(gateway):
        asks = start(gateway, spec, questions(5))
        await until(lambda: server.in_flight == 2)
        for ask in asks:
            ask.cancel()
        await asyncio.wait(asks)
        gate.open.set()

    with SimulatedModel(gate := Gate()) as server:
        spec = spec_for(server.url)
        drive(tmp_path, scenario, concurrency=2)
    assert len(server.requests) == 2
    assert len(ask_all(tmp_path, spec, questions(5), cache="only").replies) == 2


def test_a_stop_turns_away_the_waiting_and_lets_those_in_flight_finish(tmp_path):
    async def scenario(gateway):
        spec = spec_for(server.url)
        flying, waiting = start(gateway, spec, questions(2))
        await until(lambda: server.in_flight)
        gateway.stop("enough")
        gateway.stop("a later reason")
        for ask in (waiting, gateway.ask(spec, question())):
            with pytest.raises(RunStopped, match=r"^enough$"):
                await ask
        gate.open.set()
        return await flying

    with SimulatedModel(gate := Gate()) as server:
        assert drive(tmp_path, scenario, concurrency=1).text == "question 0"


def test_closing_gives_up_after_the_grace_and_leaves_no_task(tmp_path, lane):
    async def scenario(gateway):
        asks = start(gateway, spec_for(server.url, lane), questions(3))
        await until(lambda: server.in_flight == 2)
        await gateway.close(0.01)
        outcomes = await asyncio.gather(*asks, return_exceptions=True)
        assert [type(outcome) for outcome in outcomes] == [RunStopped] * 3
        assert asyncio.all_tasks() == {asyncio.current_task()}
        assert gateway.usage()["m"].unconfirmed == 2

    with SimulatedModel(delay=600) as server:
        drive(tmp_path, scenario, concurrency=2)


def test_retry_after_pauses_every_model_of_the_endpoint(tmp_path, lane):
    arrivals = []

    def reply(body):
        arrivals.append(time.monotonic())
        return Fault(429, headers={"Retry-After": "0.3"}) if len(arrivals) == 1 else "42"

    async def scenario(gateway):
        specs = [spec_for(server.url, lane, name=name) for name in "ab"]
        await asyncio.gather(*(gateway.ask(spec, question()) for spec in specs))

    with SimulatedModel(reply) as server:
        drive(tmp_path, scenario, concurrency=1)
    assert len(arrivals) == 3
    assert arrivals[1] - arrivals[0] >= 0.3


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        ({"retry-after": formatdate(1e9 + 9, usegmt=True), "date": formatdate(1e9)}, 9),
        ({"retry-after": formatdate(1e9, usegmt=True)}, 0),
        *(({"retry-after": value}, None) for value in ("soon", "-1", "nan", "inf", "")),
    ],
)
def test_every_form_of_retry_after(headers, seconds):
    route = resolve(spec_for("http://127.0.0.1:1/v1"))
    assert classify(route, 429, {}, headers, ()).retry_after == seconds


def test_concurrency_falls_to_what_a_server_takes_and_recovers(tmp_path):
    allowed = 4

    async def scenario(gateway):
        nonlocal allowed
        spec = spec_for(server.url)
        await asyncio.gather(*start(gateway, spec, questions(200)))
        refused = len(server.requests) - 200
        allowed = 32
        await asyncio.gather(*start(gateway, spec, questions(100)))
        server.reply = gate = Gate()
        asks = start(gateway, spec, questions(32))
        await until(lambda: server.in_flight == 32)
        gate.open.set()
        await asyncio.gather(*asks)
        return refused

    def reply(body):
        return RATE_LIMITED if server.in_flight > allowed else {"content": "42", "delay": 0.005}

    with SimulatedModel(reply) as server:
        # One 429 for each slot too many, and one for each slot that three replies give back.
        assert drive(tmp_path, scenario, concurrency=32, retries=50) <= 32 + 200 / 3


def test_random_refusals_do_not_throttle_an_endpoint_but_a_pause_does():
    endpoint, dice, widths = limits.Endpoint(64), random.Random(0), []
    for _ in range(5000):
        if dice.random() < 0.2:
            endpoint.failed(Failure(Kind.THROTTLED, ""), now=0)
        else:
            endpoint.answered(now=0)
        widths.append(endpoint.limit)
    assert sum(widths) / len(widths) > 56
    endpoint.failed(Failure(Kind.THROTTLED, "", retry_after=1), now=0)
    assert endpoint.limit == 32


def test_default_retries_end_soon_for_a_broken_server_and_outlast_a_rate_window():
    def patience(kind):
        return sum(limits.backoff(kind, n + 1) for n in range(limits.RETRIES))

    assert patience(Kind.FLAKY) < 14
    assert sum(patience(Kind.THROTTLED) for _ in range(1000)) / 1000 > 60
    assert len({limits.backoff(Kind.FLAKY, 1) for _ in range(5)}) > 1


@pytest.mark.parametrize("limit", [{"rpm": 1200}, {"tpm": 1200 * 1000}])
def test_requests_and_tokens_are_spread_over_the_minute(tmp_path, limit):
    started = time.monotonic()
    with SimulatedModel(lambda body: {"content": "42", "usage": (900, 100)}) as server:
        session = ask_all(tmp_path, spec_for(server.url, **limit), questions(9), concurrency=1)
    assert len(session.replies) == 9
    assert time.monotonic() - started >= 8 * 0.05
