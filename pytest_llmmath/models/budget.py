"""The budget that caps what a run spends on all its models.

Under a budget, each attempt first reserves the most that it can cost, and is settled by its bill.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import InputError
from ..notes import Note, Option
from ..text import counted
from . import prices
from .chat import Reply, Request
from .params import flattened, token_limit, with_token_limit
from .prices import Price, Rates
from .routes import Route

# Limits on output tokens that a tight budget adds: the one that it tries first, one that few
# replies reach, the least that it aims for, and the least that providers accept.
_FIRST_CAP = 2048
_GENEROUS_CAP = 16384
_USEFUL_CAP = 256
_SMALLEST_CAP = 16
# The tokens for which a request in flight is at risk, whatever its limit. The second figure holds
# once the server has billed past a limit, after which only the model's own maximum bounds a reply.
_LONG_REPLY = 4096
_UNLIMITED_REPLY = 128_000
_ROUNDING = 1e-12
# The thinking budgets into which litellm turns an effort, for a Claude that takes no effort.
_THINKING_OF_EFFORT = {
    "minimal": 1024,
    "low": 1024,
    "medium": 2048,
    "high": 4096,
    "xhigh": 8192,
    "max": 16384,
}


@dataclass(slots=True)
class Reservation:
    """The money set aside for one attempt.

    Attributes:
        price: The dearest at which the provider may serve the request.
        cap: A limit on output tokens that the budget adds to a request which has none.
        markup: What `price` is, as a multiple of the list's.
        added: The money that was added while its stream outgrew `output_tokens`.
    """

    params: Mapping[str, Any] = field(repr=False)
    price: Price
    input_tokens: int
    output_tokens: int
    cap: int | None = None
    markup: float = 1.0
    added: float = 0.0

    @property
    def amount(self) -> float:
        return self.price.most(self.input_tokens, self.output_tokens) + self.added


def capped(request: Request, cap: int | None) -> Request:
    if cap is None:
        return request
    return replace(request, params=with_token_limit(request.params, "max_tokens", cap))


def reached_a_limit(reply: Reply, cap: int | None) -> bool:
    """Whether the budget's cap may have ended the reply, which is then not the model's answer.

    Its count of tokens cannot clear it: providers report fewer than the cap that they stopped at.
    Nor can its finish reason, since some gateways say ``stop`` of every reply.
    """
    return cap is not None and (reply.finish_reason == "length" or reply.output_tokens == cap)


@dataclass
class _Experience:
    """What one model's replies and bills have shown, from which its next reservation is planned.

    Attributes:
        confirmed: How many bills in a row have stayed within their reservations.
        at_risk: What a request in flight costs if its reply turns out long, whatever its limit.
        price: The price that its bills show, if it is listed as free, as a router is.
        short_of: The first cap under which a reply was cut off though it was far shorter.
        holds: The reservations that are not yet settled.
        extra_input, extra_output: Tokens to reserve on top, since the server has billed for more
            than a request allowed, as for a hidden prompt or for reasoning.
        longest: The tokens of the longest reply so far.
        long: The least tokens that count as a long reply.
        cap: The limit to add next. It grows with each reply that it cuts off.
        markup: The highest cost that the provider has reported, as a multiple of the list's.
    """

    answered: bool = False
    confirmed: int = 0
    at_risk: float = 0.0
    price: Price | None = None
    short_of: int | None = None
    holds: int = 0
    extra_input: int = 0
    extra_output: int = 0
    longest: int = 0
    long: int = _LONG_REPLY
    cap: int = _FIRST_CAP
    markup: float = 1.0


def _is_far_short(reply: Reply, cap: int) -> bool:
    return 0 < (reply.output_tokens or 0) < cap / 2


def required_price(route: Route, params: Mapping[str, Any], *, batch: bool = False) -> Price:
    price = prices.dearest_price(route, params, batch=batch)
    if price is None:
        where = " at this service tier or speed" if prices.price_of(route, {}) else ""
        raise InputError(
            f"the price of {route.spec.name}{where} is unknown, so a budget cannot be kept. Give "
            "it with ",
            Option("price", "IN,OUT"),
            ", in USD per million input and output tokens.",
        )
    return price


def _thinking_budget(route: Route, params: Mapping[str, Any]) -> int:
    """The tokens that the request sets aside for thinking. Its limit must lie above them."""
    fields = flattened(params)
    for name, key in (("thinking", "budget_tokens"), ("reasoning", "max_tokens")):
        if isinstance(fields.get(name), Mapping) and type(fields[name].get(key)) is int:
            return max(0, int(fields[name][key]))
    if "claude" not in route.model:
        return 0
    # Under a lower limit litellm would shrink or drop adaptive thinking, and so change the score.
    effort = "medium" if fields.get("thinking") else fields.get("reasoning_effort")
    effort = effort.get("effort") if isinstance(effort, Mapping) else effort
    return _THINKING_OF_EFFORT.get(str(effort), 0)


class Budget:
    """Keeps what is spent, plus what is reserved for the attempts in flight, within `total` USD."""

    def __init__(self, total: float, concurrency: int) -> None:
        self.total, self._concurrency = total, concurrency
        self.spent = self._held = self._needed = 0.0
        self._cut_off = self._ended = 0
        self._seen: dict[Route, _Experience] = defaultdict(_Experience)

    @property
    def settled(self) -> bool:
        """Whether no attempt is in flight, so that no reserved money can come back."""
        return not any(seen.holds for seen in self._seen.values())

    def awaits_bills(self, route: Route) -> bool:
        """Whether the model's next request must wait for those that it has in flight.

        A server may bill for more than a request allows, and short replies do not show that. So
        no more go at once than bills have confirmed, or than could be paid if all were long.
        """
        seen = self._seen[route]
        if not seen.holds:
            return False
        at_risk = seen.at_risk + sum(each.holds * each.at_risk for each in self._seen.values())
        is_tight = seen.at_risk > 0 and self.spent + at_risk > self.total
        return is_tight or seen.holds >= seen.confirmed

    def is_cut_off(self, route: Route, reply: Reply, cap: int | None) -> bool:
        """Whether the cap cut the reply off, so that it must be asked again with a higher one.

        If replies still end far short of the cap once that has doubled, the server's own limit
        ends them, and asking again would not help.
        """
        if cap is None or not reached_a_limit(reply, cap):
            return False
        short_of = self._seen[route].short_of
        return not (short_of and cap >= 2 * short_of and _is_far_short(reply, cap))

    def affords(self, hold: Reservation, tokens: int) -> bool:
        """Let a stream outgrow its reservation for as long as there is free money to add to it."""
        if tokens <= hold.output_tokens:
            return True
        more = max(0.0, hold.price.most(hold.input_tokens, tokens) - hold.amount)
        if self.spent + self._held + more > self.total:
            return False
        hold.added += more
        self._held += more
        return True

    def reserve(self, route: Route, request: Request, *, batch_of: int = 0) -> Reservation | None:
        """Set aside the most that an attempt can cost, if that much is free.

        `batch_of` is the number of requests that go into a batch together, this one included.
        """
        hold, seen = self._plan(route, request, batch_of), self._seen[route]
        self._needed = hold.amount
        if not batch_of:
            seen.at_risk = hold.price.most(hold.input_tokens, max(seen.long, 4 * seen.longest))
        if not hold.amount:
            seen.answered = True
            # The user's word that it is free is trusted. The list's word may be wrong.
            if route.can.is_free or route.spec.price:
                seen.confirmed = sys.maxsize
        elif self._held + hold.amount > self._room(route, hold, batch_of):
            return None
        return self._take(route, hold)

    def _room(self, route: Route, hold: Reservation, batch_of: int) -> float:
        """The money that reservations may take.

        A first batch under a tight cap gets only a quarter, since the cap may cut off every reply.
        """
        seen, left = self._seen[route], self.total - self.spent
        is_tight = hold.cap is not None and hold.cap < _GENEROUS_CAP
        return left / 4 if batch_of and is_tight and seen.holds and not seen.answered else left

    def adopt(self, route: Route, request: Request, cap: int | None) -> Reservation:
        """Set aside the cost of a request in an earlier run's batch, even if it does not fit."""
        price = required_price(route, request.params, batch=True)
        limit = cap or prices.most_output_tokens(route, request) or 0
        hold = Reservation(request.params, price, prices.most_input_tokens(request), limit, cap)
        return self._take(route, hold)

    def _take(self, route: Route, hold: Reservation) -> Reservation:
        self._held += hold.amount
        self._seen[route].holds += 1
        return hold

    def _plan(self, route: Route, request: Request, batch_of: int) -> Reservation:
        """What to reserve. A request with no limit gets a cap, unless the money is ample."""
        seen, params = self._seen[route], request.params
        price = seen.price or required_price(route, params, batch=bool(batch_of))
        price = price.times(seen.markup)
        read = prices.most_input_tokens(request) + seen.extra_input
        limit = prices.most_output_tokens(route, request)
        uncapped = Reservation(
            params, price, read, (limit or 0) + seen.extra_output, None, seen.markup
        )
        rate = price.rates(read).dearest_output
        left = self.total - self.spent
        ample = limit is not None and uncapped.amount * (batch_of or self._concurrency) <= left
        if ample or not rate or token_limit(params):
            return uncapped

        def tokens_for(money: float) -> int:
            return int((money - price.most(read, 0)) / rate) - seen.extra_output - 1

        thinking, affordable = _thinking_budget(route, params), tokens_for(left)
        # It gets a share of what is left, so that others can run and no lost attempt takes it all.
        share = max(affordable // 4, 4 * seen.longest, thinking + _USEFUL_CAP)
        cap = min(thinking + seen.cap, share, affordable)
        if batch_of:  # asking again would take another day, so each gets its whole part at once
            cap = max(cap, tokens_for(left / batch_of))
        # A cap that an earlier reply has reached would probably only buy half a reply.
        cap = max(cap, seen.longest + 1, thinking + _SMALLEST_CAP)
        if limit is not None and cap >= limit:
            return uncapped
        return replace(uncapped, output_tokens=cap + seen.extra_output, cap=cap)

    def release(self, route: Route, hold: Reservation, *, billed: bool, written: int = 0) -> None:
        """Settle an attempt that brought no reply, though it may have `written` some tokens."""
        used = hold.price.most(hold.input_tokens, written) if written else 0.0
        self._settle(route, hold, max(used, hold.amount if billed else 0.0))
        if written > hold.output_tokens:  # its end was not seen, so the next needs room to spare
            seen = self._seen[route]
            seen.confirmed, seen.extra_output = 0, max(seen.extra_output, 2 * written)
            self._ended += billed

    def charge(self, route: Route, hold: Reservation, reply: Reply) -> None:
        """Settle an attempt by its usage, or by upper bounds where the server reports none."""
        read = hold.input_tokens if reply.input_tokens is None else reply.input_tokens
        written = reply.output_tokens
        if written is None:
            shown = len(json.dumps([reply.text, reply.reasoning, reply.tool_calls]))
            written = max(hold.output_tokens, len(reply.text + reply.reasoning) // 4)
            if route.listed and not route.listed.get("supports_reasoning"):  # nothing is hidden
                written = min(written, shown)
        billing = reply.billing
        if reply.cost is not None and billing.keys() & {"cost", "cache_write_tokens"}:
            cost = reply.cost
        else:
            served = prices.price_of(route, hold.params, billing) or hold.price
            cost = max(served.most(read, written, prices.reasoned(reply)), reply.cost or 0.0)
        if reply.output_tokens is None and hold.added:
            cost = max(cost, hold.amount)
        self._settle(route, hold, cost)
        self._learn(route, hold, reply, read, written, cost)

    def _learn(
        self, route: Route, hold: Reservation, reply: Reply, read: int, written: int, cost: float
    ) -> None:
        """Make the model's later reservations cover a bill like this one."""
        seen = self._seen[route]
        is_within = cost - (hold.amount - hold.added) < _ROUNDING
        seen.confirmed = seen.confirmed + 1 if is_within else 0
        expected = hold.price.most(read, written)
        if cost > expected > 0:
            seen.markup = max(seen.markup, hold.markup * cost / expected)
        elif cost > expected and not seen.price:
            rate = cost / (read + written) if reply.output_tokens else 0.0
            seen.price = Price((Rates(rate, rate, rate, rate, rate, 0.0 if rate else cost),))
        seen.answered = True
        if read > hold.input_tokens:
            seen.extra_input = max(seen.extra_input, read)
        if written > hold.output_tokens:
            seen.extra_output = max(seen.extra_output, written)
        seen.longest = max(seen.longest, reply.output_tokens or 0)
        limit = hold.cap or token_limit(hold.params)
        # Servers count a few tokens differently, so a small excess shows nothing.
        if limit and (reply.output_tokens or 0) > 1.1 * limit + 8:
            seen.long = _UNLIMITED_REPLY
        if hold.cap and self.is_cut_off(route, reply, hold.cap):
            self._cut_off += 1
            if _is_far_short(reply, hold.cap):
                seen.short_of = seen.short_of or hold.cap
            seen.longest = max(seen.longest, hold.cap)
            seen.cap = max(seen.cap, 4 * hold.cap)

    def _settle(self, route: Route, hold: Reservation, cost: float) -> None:
        self.spent += cost
        self._seen[route].holds -= 1
        self._held = 0.0 if self.settled else self._held - hold.amount

    def refusal(self) -> str:
        """Why the run stops, after `reserve` has refused a request with nothing in flight."""
        reason = Note(
            f"the budget of ${self.total:g} is spent: up to ${self.spent:.4f} is used, and the "
            f"next request could cost ${self._needed:.4f}. Raise ",
            Option("budget"),
            " to go on.",
        )
        if self._cut_off:
            reason += (
                f" It cut off {counted(self._cut_off, 'reply', 'replies')}, paid for but not "
                "scored; set max_tokens to avoid that."
            )
        if self._ended:
            reason += (
                f" It ended {counted(self._ended, 'reply', 'replies')} that ran past max_tokens, "
                "as where a server bills reasoning on top of it."
            )
        return reason
