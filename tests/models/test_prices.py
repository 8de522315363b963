"""What a reply costs, and what a request may cost."""

from datetime import datetime

import pytest

from pytest_llmmath.models import routes
from pytest_llmmath.models.backends import route_of
from pytest_llmmath.models.chat import Reply
from pytest_llmmath.models.model import Model
from pytest_llmmath.models.prices import cost_of, estimate, is_off_peak, price_of
from pytest_llmmath.models.routes import Route, resolve
from tests.support.gateway import ask_one, question, spec_for
from tests.support.server import SimulatedModel


@pytest.mark.parametrize(
    "model",
    [
        "gpt-4",
        "openai/gpt-4o",
        "ft:gpt-4o-mini-2024-07-18:team::abc",
        "claude-sonnet-4-5",
        "anthropic/claude-sonnet-4-5",
        "gemini/gemini-2.5-pro",
    ],
)
def test_listed_models_are_priced_under_their_usual_names(model):
    guess = estimate(route_of(Model(model)), question(max_tokens=100))
    assert guess.output_tokens == 100
    assert 0 < guess.cost < guess.most_cost < 0.02


def test_the_embedded_model_is_free():
    guess = estimate(route_of(Model("local", "local")), question())
    assert (guess.cost, guess.most_cost) == (0, 0)


def test_long_prompts_and_priority_service_have_their_own_rates():
    listed = {
        "input_cost_per_token": 1,
        "output_cost_per_token": 2,
        "input_cost_per_token_above_1k_tokens": 10,
        "output_cost_per_token_priority": 5,
    }
    route = Route(Model("m"), "openai", "m", listed=listed)
    assert price_of(route, {}).cost(1000, 1) == 1002
    assert price_of(route, {}).cost(1001, 1) == 10012
    assert price_of(route, {"service_tier": "priority"}).cost(1, 1) == 6
    assert price_of(route, {"extra_body": {"service_tier": "priority"}}).cost(1, 1) == 6


LISTED = {
    "input_cost_per_token": 10,
    "output_cost_per_token": 100,
    "output_cost_per_reasoning_token": 100,
    "input_cost_per_token_priority": 20,
    "output_cost_per_token_priority": 200,
    "input_cost_per_token_flex": 5,
    "output_cost_per_token_flex": 50,
    "input_cost_per_token_above_1k_tokens": 30,
    "cache_read_input_token_cost": 1,
    "cache_creation_input_token_cost": 12,
    "cache_creation_input_token_cost_above_1hr": 20,
    "provider_specific_entry": {"fast": 6, "us": 1.1},
    "regional_processing_uplift_multiplier_eu": 1.5,
}


def cost(params, billing, provider="openai", address="", read=10):
    route = Route(Model("m"), provider, "m", address=address, listed=LISTED)
    reply = Reply("42", input_tokens=read, output_tokens=1, billing=billing)
    return cost_of(route, question(**params), reply)


@pytest.mark.parametrize(
    ("params", "billing", "expected"),
    [
        ({}, {}, 200),
        ({"service_tier": "fast"}, {}, 400),
        ({"service_tier": "FLEX"}, {}, 100),  # reasoning is at the tier's rate too
        ({}, {"service_tier": "priority"}, 400),
        ({"service_tier": "priority"}, {"service_tier": "default"}, 200),
        ({}, {"service_tier": "batch"}, 100),
        ({"service_tier": "ultrafast"}, {}, None),
        ({"speed": "fast"}, {}, 1200),
        ({"speed": "fast"}, {"speed": "standard"}, 200),
        ({}, {"inference_geo": "us"}, 220),
        ({}, {"cached_tokens": 5}, 155),
        ({}, {"cache_write_tokens": 5}, 210),
        ({"service_tier": "priority"}, {"cache_write_tokens": 5}, 420),
        ({"cache_control": {"type": "ephemeral", "ttl": "1h"}}, {"cache_write_tokens": 5}, 250),
        ({}, {"cost": 7.5}, 7.5),
        ({}, {"cost": 0}, 200),
    ],
    ids=str,
)
def test_a_reply_is_priced_as_it_was_served(params, billing, expected):
    assert cost(params, billing) == pytest.approx(expected)


def test_each_provider_s_own_words_for_a_service():
    assert cost({"service_tier": "auto"}, {}, "gemini") == 400
    assert cost({}, {"service_tier": "priority"}, "anthropic") == 200
    assert cost({}, {}, address="https://eu.api.openai.com/v1") == 300
    assert cost({"service_tier": "priority"}, {}, read=2000) == 2000 * 60 + 200


@pytest.mark.parametrize(
    ("model", "params", "factor"),
    [
        ("gpt-5.6", {"service_tier": "fast"}, 2),
        ("gemini/gemini-2.5-flash", {"service_tier": "flex"}, 0.5),
        ("claude-opus-5", {"speed": "fast"}, 2),
    ],
)
@pytest.mark.skipif(not routes.list_entry("openai", "gpt-5.6"), reason="an older list lacks them")
def test_the_bundled_list_has_the_services_under_the_names_that_are_read(model, params, factor):
    route = resolve(Model(model))
    standard = price_of(route, {}).cost(100, 100)
    assert price_of(route, params).cost(100, 100) == pytest.approx(factor * standard)


@pytest.mark.parametrize(
    "spec",
    [Model("m", model="gpt-5.4"), Model("m", model="gpt-4"), Model("m", model="x/y", price=(1, 2))],
)
def test_a_batch_costs_half(spec):
    half = estimate(route_of(spec), question()).cost / 2
    assert estimate(route_of(spec), question(), batch=True).cost == pytest.approx(half)


@pytest.mark.parametrize(
    ("reasoning", "billing", "cost"),
    [("", {}, 10 + 100), ("hm", {"reasoning_tokens": 30}, 10 + 70 + 120), ("hm", {}, 10 + 400)],
)
def test_only_reasoning_is_priced_at_the_rate_for_reasoning(reasoning, billing, cost):
    rates = {"input_cost_per_token": 1, "output_cost_per_token": 1}
    route = Route(Model("m"), "openai", "m", listed=rates | {"output_cost_per_reasoning_token": 4})
    reply = Reply("42", reasoning=reasoning, input_tokens=10, output_tokens=100, billing=billing)
    assert cost_of(route, question(), reply) == cost
    assert price_of(route, {}).most(10, 100) == 410


@pytest.mark.parametrize(
    ("moment", "is_cheap"),
    [
        ("2026-12-30T00:30", True),
        ("2026-12-30T01:00", False),
        ("2026-12-30T23:59", True),
        ("2027-01-01T08:00", False),
        ("2027-01-01T17:00", True),
        ("2027-01-02T02:00", True),
    ],
)
def test_off_peak_hours_follow_the_list(moment, is_cheap):
    windows = [
        {"hours_utc": ["00:00-01:00", "20:00-00:00"], "weekdays": [1, 2, 3, 4, 5]},
        {"hours_utc": "00:00-00:00", "weekdays": [6, 7]},
    ]
    offer = {"windows": windows, "weekday_timezone": "Asia/Shanghai"}
    route = Route(Model("m"), "openai", "m", listed={"off_peak_pricing": offer})
    assert is_off_peak(route, datetime.fromisoformat(f"{moment}Z")) == is_cheap


def test_a_reply_in_the_cheap_hours_costs_less_and_reserves_the_full_price(tmp_path, monkeypatch):
    offer = {"hours_utc": "00:00-00:00", "output_cost_per_token": 0.25}
    listed = {"input_cost_per_token": 0, "output_cost_per_token": 1, "off_peak_pricing": offer}
    monkeypatch.setattr(routes, "list_entry", lambda provider, name: listed)
    with SimulatedModel(lambda body: {"content": "42", "usage": (1, 8)}) as server:
        spec, request = spec_for(server.url), question(max_tokens=8)
        assert ask_one(tmp_path, spec, request).cost == 2
        assert "could cost $8" in str(ask_one(tmp_path, spec, request, budget=7))
