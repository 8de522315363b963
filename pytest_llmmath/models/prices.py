"""What a request costs: from its usage, at a guess, and at most."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from ..errors import InputError
from . import params as parameters
from .chat import Reply, Request
from .routes import Route

_TYPICAL_REPLY_TOKENS = 300
_TYPICAL_REASONING_TOKENS = 2000
# A limit this high is set for a model that thinks, whatever its name.
_LIMIT_FOR_THINKING = 8192
_THINKING_NAME = re.compile(r"think|reason|qwq|magistral|gpt-oss|\br1\b", re.IGNORECASE)
_BYTES_PER_TOKEN = 4
# What a provider wraps around a prompt: a chat template, and instructions on the use of tools.
_TEMPLATE_TOKENS = 40
_TOOL_TOKENS = 600
# Providers cache no prompt that is shorter, so none shorter pays their rate for cache writes.
_SHORTEST_CACHED_PROMPT = 512
_LONG_PROMPT_RATE = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")
_REGIONAL_HOST = re.compile(r"https://(\w+)\.api\.openai\.com\b")
# These two translate the providers' words into those of litellm's list.
_TIER_NAMES = {"fast": "priority", "batch": "batches"}
_CACHE_LIFETIMES = {"1h": "_above_1hr", "12h": "_above_12hr"}
_PREMIUM_TIERS = ("priority", "ultrafast")

IN_BATCH: Mapping[str, Any] = {"service_tier": "batch"}
"""How a request in a batch is served, in the terms of `Reply.billing`."""


@dataclass(frozen=True)
class Rates:
    """USD per token, and per request, for prompts longer than `above` tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    reasoning: float
    request: float = 0.0
    above: float = -1

    @property
    def dearest_output(self) -> float:
        return max(self.output, self.reasoning)

    def times(self, factor: float) -> "Rates":
        rates = {name: rate * factor for name, rate in vars(self).items() if name != "above"}
        return replace(self, **rates)


@dataclass(frozen=True)
class Price:
    """A model's rates. Some providers charge more for a long prompt, so they come in steps."""

    steps: tuple[Rates, ...]

    def rates(self, input_tokens: int) -> Rates:
        reached = (step for step in reversed(self.steps) if input_tokens > step.above)
        return next(reached, self.steps[0])

    def times(self, factor: float) -> "Price":
        return self if factor == 1 else Price(tuple(step.times(factor) for step in self.steps))

    def cost(
        self,
        input_tokens: int,
        output_tokens: int,
        cached: int = 0,
        cache_writes: int = 0,
        reasoning: int | None = 0,
    ) -> float:
        """The counts after the first two are parts of those. Unknown `reasoning` costs the most."""
        rates = self.rates(input_tokens)
        plain = max(0, input_tokens - cached - cache_writes)
        prompt = rates.input * plain + rates.cache_read * cached + rates.cache_write * cache_writes
        if reasoning is None:
            return rates.request + prompt + rates.dearest_output * output_tokens
        extra = (rates.reasoning - rates.output) * min(reasoning, output_tokens)
        return rates.request + prompt + rates.output * output_tokens + extra

    def most(self, input_tokens: int, output_tokens: int, reasoning: int | None = None) -> float:
        """The cost if the whole prompt is also written to the provider's cache."""
        written = input_tokens if input_tokens >= _SHORTEST_CACHED_PROMPT else 0
        return self.cost(input_tokens, output_tokens, 0, written, reasoning)


class _Service(NamedTuple):
    """All that changes a model's rates, apart from the prompt's length."""

    tier: str
    fast: bool
    region: str
    cache_lifetime: str
    off_peak: bool


def _service(route: Route, params: Mapping[str, Any], served: Mapping[str, Any]) -> _Service:
    fields = {**parameters.flattened(params), **served}
    tier = str(fields.get("service_tier") or "auto").lower().removeprefix("service_tier_")
    if route.provider == "gemini" and fields.get("service_tier") == "auto":
        tier = "priority"  # as litellm sends it
    if route.provider == "anthropic" and tier == "priority":
        tier = "default"  # capacity that was bought beforehand, with no rate of its own
    caching = fields.get("cache_control") or fields.get("prompt_cache_options")
    lifetime = str(caching.get("ttl")) if isinstance(caching, Mapping) else ""
    host = _REGIONAL_HOST.match(route.address)
    return _Service(
        _TIER_NAMES.get(tier, tier),
        fields.get("speed") == "fast",
        host[1] if host else str(fields.get("inference_geo") or ""),
        _CACHE_LIFETIMES.get(lifetime, ""),
        bool(served.get("off_peak")),
    )


def is_off_peak(route: Route, moment: datetime) -> bool:
    """Whether the provider's lower rates apply at this time, which is in UTC."""
    offer = route.listed.get("off_peak_pricing")
    if not offer:
        return False
    from zoneinfo import ZoneInfo

    zone = offer.get("weekday_timezone")
    day = (moment.astimezone(ZoneInfo(zone)) if zone else moment).isoweekday()
    now = moment.strftime("%H:%M")
    for window in (offer, *offer.get("windows", ())):
        hours = window.get("hours_utc", ())
        for span in [hours] if isinstance(hours, str) else hours:
            start, end = span.split("-")
            is_inside = start <= now < end if start < end else not end <= now < start
            if is_inside and day in window.get("weekdays", [day]):
                return True
    return False


def price_of(
    route: Route, params: Mapping[str, Any], served: Mapping[str, Any] | None = None
) -> Price | None:
    """The user's price, or else litellm's; None if there is neither.

    `served` is the provider's word on how it served the request, and wins over what was asked.
    """
    return _price(route, _service(route, params, served or {}))


def dearest_price(route: Route, params: Mapping[str, Any], *, batch: bool = False) -> Price | None:
    """The price at the dearest service that the provider may choose for these parameters."""
    asked = _service(route, params, IN_BATCH if batch else {})
    if _price(route, asked) is None:
        return None
    # An account's settings decide what a request leaves open, and flex can fall back.
    tier = {"auto": "priority", "flex": "default"}.get(asked.tier, asked.tier)
    region = asked.region or ("us" if route.provider == "anthropic" else "")
    in_region = asked._replace(region=region)
    return _price(route, in_region._replace(tier=tier)) or _price(route, in_region)


def cost_of(route: Route, request: Request, reply: Reply) -> float | None:
    """What a reply cost: the provider's own figure, or else its tokens at the price."""
    if reply.cost is not None:  # a function may know what it spent
        return reply.cost
    billing = reply.billing
    if billing.get("cost"):
        return float(billing["cost"])
    price = price_of(route, request.params, billing)
    if price is None:
        return 0.0 if "cost" in billing else None
    if reply.input_tokens is None or reply.output_tokens is None:
        return None if price.cost(1, 1) else 0.0
    cached, written = billing.get("cached_tokens", 0), billing.get("cache_write_tokens", 0)
    return price.cost(reply.input_tokens, reply.output_tokens, cached, written, reasoned(reply))


def reasoned(reply: Reply) -> int | None:
    """How many of a reply's tokens were reasoning, or None where it had some and does not say."""
    return reply.billing.get("reasoning_tokens") or (None if reply.reasoning else 0)


@lru_cache(maxsize=256)
def _price(route: Route, service: _Service) -> Price | None:
    """The list gives steps either as ``tiered_pricing`` or as ``*_above_200k_tokens`` fields."""
    if route.can.is_free:
        return Price((Rates(0.0, 0.0, 0.0, 0.0, 0.0),))
    if given := route.spec.price:
        if not all(0 <= rate < math.inf for rate in given):
            raise InputError(f"the price of {route.spec.name} must be two numbers, 0 or more.")
        read, written = given[0] / 1e6, given[1] / 1e6
        share = 0.5 if service.tier == "batches" else 1
        return Price((Rates(read, written, read, read, written),)).times(share)
    listed = {**route.listed, **(route.listed["off_peak_pricing"] if service.off_peak else {})}
    ranges = [
        (each["range"][0], each, "") for each in listed.get("tiered_pricing", ()) if "range" in each
    ]
    if not ranges:
        longer = filter(None, map(_LONG_PROMPT_RATE.fullmatch, listed))
        ranges = [(-1, listed, ""), *((int(rate[2]) * 1000, listed, rate[1]) for rate in longer)]
    steps = [
        replace(rates, above=above)
        for above, fields, ending in sorted(ranges, key=lambda step: step[0])
        if (rates := _rates(fields, ending, service))
    ]
    surcharge = _surcharge(listed, service)
    return Price(tuple(steps)).times(surcharge) if steps and surcharge else None


def _surcharge(listed: Mapping[str, Any], service: _Service) -> float | None:
    """The factor for Claude's fast mode and for a fixed region. None if it is not listed."""
    factors = listed.get("provider_specific_entry", {})
    if service.fast and "fast" not in factors:
        return None
    regional = listed.get(f"regional_processing_uplift_multiplier_{service.region}")
    factor = float(regional or factors.get(service.region, 1))
    return factor * factors["fast"] if service.fast else factor


def _rates(fields: Mapping[str, Any], ending: str, service: _Service) -> Rates | None:
    """The rates for one range of prompt lengths, whose names in the list have this `ending`."""

    def tier_factor(name: str) -> float:
        if fields.get(name) and f"{name}_{service.tier}" in fields:
            return float(fields[f"{name}_{service.tier}"] / fields[name])
        return 0.5 if service.tier == "batches" else 1.0

    def rate(name: str, like: str) -> float:
        """Where the list lacks a rate at this tier, it moves as the rate called `like` does."""
        if f"{name}{ending}_{service.tier}" in fields:
            return float(fields[f"{name}{ending}_{service.tier}"])
        return float(fields.get(name + ending, fields.get(name)) or 0.0) * tier_factor(like)

    read, written = "input_cost_per_token", "output_cost_per_token"
    if fields.get(read) is None or fields.get(written) is None:
        return None
    # The standard rate would pass for the bill at a tier that is known to cost more.
    if service.tier in _PREMIUM_TIERS and f"{written}_{service.tier}" not in fields:
        return None
    prompt, cache_write = rate(read, read), "cache_creation_input_token_cost"
    return Rates(
        prompt,
        rate(written, written),
        rate("cache_read_input_token_cost", read) or prompt,
        max(prompt, rate(cache_write, read), rate(cache_write + service.cache_lifetime, read)),
        rate("output_cost_per_reasoning_token", written) or rate(written, written),
        fields.get("input_cost_per_request") or 0.0,
    )


def _prompt_bytes(request: Request) -> int:
    fields = parameters.flattened(request.params)
    parts = [fields[name] for name in ("tools", "response_format") if name in fields]
    text = json.dumps([*request.messages, *parts], ensure_ascii=False, default=dict)
    return len(text.encode(errors="backslashreplace"))


def _may_think(route: Route, params: Mapping[str, Any]) -> bool:
    fields = parameters.flattened(params)
    template = fields.get("chat_template_kwargs")
    fields |= template if isinstance(template, Mapping) else {}
    for name in ("enable_thinking", "thinking", "reasoning_effort", "reasoning"):
        if name in fields:
            return fields[name] not in (False, "none", {"type": "disabled"})
    if route.listed:
        return bool(route.listed.get("supports_reasoning"))
    has_room = (parameters.token_limit(params) or 0) >= _LIMIT_FOR_THINKING
    return has_room or bool(_THINKING_NAME.search(route.model))


def likely_tokens(route: Route, request: Request) -> tuple[int, int]:
    """A guess at the input and output tokens."""
    typical = (
        _TYPICAL_REASONING_TOKENS if _may_think(route, request.params) else _TYPICAL_REPLY_TOKENS
    )
    written = min(typical, parameters.token_limit(request.params) or typical)
    return math.ceil(_prompt_bytes(request) / _BYTES_PER_TOKEN), written


def most_input_tokens(request: Request) -> int:
    """An upper bound for any tokenizer, since no token is shorter than a byte."""
    tools = _TOOL_TOKENS if "tools" in parameters.flattened(request.params) else 0
    return _prompt_bytes(request) + _TEMPLATE_TOKENS + tools


def most_output_tokens(route: Route, request: Request) -> int | None:
    """The request's own limit, or else the model's, if that is known."""
    usual = parameters.COMPLETION_TOKENS if route.api == "completions" else None
    return parameters.token_limit(request.params) or usual or route.listed.get("max_output_tokens")


@dataclass(frozen=True)
class Estimate:
    """The likely tokens and cost of a request, and the most it can cost. None means unknown."""

    input_tokens: int
    output_tokens: int
    cost: float | None
    most_cost: float | None


def estimate(
    route: Route, request: Request, *, batch: bool = False, written: int | None = None
) -> Estimate:
    """Price a request without sending it. `written` is its reply's tokens, if that is no guess."""
    read, guessed = likely_tokens(route, request)
    written = guessed if written is None else written
    price = price_of(route, request.params, IN_BATCH if batch else None)
    if price is None:
        return Estimate(read, written, None, None)
    most_read, most_written = most_input_tokens(request), most_output_tokens(route, request)
    bounded = most_written is not None or not price.rates(most_read).output
    most = price.most(most_read, most_written or 0) if bounded else None
    return Estimate(read, written, price.cost(read, written), most)
