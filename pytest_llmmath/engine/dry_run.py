"""The dry run: methods go through their steps against placeholder replies.

A placeholder is as long as the model's stored replies suggest, and each request is priced unsent.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..models.chat import Reply, Request
from ..models.database import Database, StoreError
from ..models.gateway import Gateway
from ..models.model import Model
from ..models.params import SEEDS, TOKEN_LIMITS, flattened, token_limit
from ..models.prices import estimate
from ..models.routes import Route
from ..models.secrets import redact_values
from ..models.store import names_of, request_text
from ..problems.prompts import PLAIN
from ..stats.score import known_sum
from .protocol import is_base_model
from .tasks import Task

_LONGEST_QUOTED = 2000
_NEWEST = """
    SELECT name, endpoint, request, json_extract(reply, '$.finish_reason') = 'length', coalesce(
        json_extract(reply, '$.output_tokens'),
        (length(json_extract(reply, '$.text')) + length(json_extract(reply, '$.reasoning'))) / 4
    ) FROM replies WHERE model = ? AND json_valid(request) AND json_valid(reply)
    AND json_extract(reply, '$.finish_reason') != 'crash' ORDER BY id DESC LIMIT 2000"""


@dataclass
class Rehearsed:
    """What one model would be asked. A cost of None is unknown.

    Attributes:
        guessed: The calls for whose replies' length nothing stored vouches.
        based_on, cut_off: The stored replies that the lengths come from, and those of them that
            ended at a lower limit than this run has.
    """

    calls: int = 0
    reused: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    most_cost: float | None = 0.0
    guessed: int = 0
    based_on: int = 0
    cut_off: int = 0


def first_request(task: Task, request: Request) -> dict[str, Any]:
    """What the dry run shows of a task."""
    messages = [[str(each.get("role")), str(each.get("content"))] for each in request.messages]
    if is_base_model(task.setup.model):
        messages = [["prompt", "\n\n".join(text for _, text in messages)]]
    return {
        "problems": len(task.problems),
        "repeats": task.repeats,
        "messages": messages,
        "params": redact_values(dict(request.params)),
        "has_protocol": bool(task.benchmark) or task.setup.framing is not PLAIN,
    }


class DryRun:
    """Stands in for the gateway, and counts what it would have sent."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self.tallies: dict[str, Rehearsed] = defaultdict(Rehearsed)
        self._lengths: dict[Route, _ReplyLengths] = {}

    async def ask(self, model: Model, request: Request, priority: int = 0) -> Reply:
        tally = self.tallies[model.name]
        if stored := self._gateway.stored(model, request):
            tally.reused += 1
            return stored
        route = self._gateway.route(model)
        if route not in self._lengths:
            self._lengths[route] = _ReplyLengths(self._gateway.settings.directory, route)
        known, is_batched = self._lengths[route].expected(request), self._gateway.is_batched(model)
        guess = estimate(route, request, batch=is_batched, written=known.tokens if known else None)
        tally.guessed += not (known and known.is_alike)
        if known:
            tally.based_on = max(tally.based_on, known.replies)
            tally.cut_off = max(tally.cut_off, known.cut_off)
        tally.calls += 1
        tally.input_tokens += guess.input_tokens
        tally.output_tokens += guess.output_tokens
        tally.cost = known_sum([tally.cost, guess.cost])
        tally.most_cost = known_sum([tally.most_cost, guess.most_cost])
        # About as long as a real reply less its thinking, since later calls quote that. It holds
        # no answer, so no vote ends early.
        return Reply("and " * min(guess.output_tokens, _LONGEST_QUOTED))


class _Length(NamedTuple):
    """The tokens that a reply is expected to have, and what that rests on.

    Attributes:
        replies: How many stored replies are like it.
        cut_off: Those of them that ended at a lower limit than the request has.
        is_alike: They were asked with the request's parameters, which may turn thinking on.
    """

    tokens: int
    replies: int
    cut_off: int
    is_alike: bool


class _Past(NamedTuple):
    """One stored reply. `cut_at` is the limit that ended it, if one did."""

    name: str
    endpoint: str
    params: str
    prompt: int
    tokens: int
    cut_at: int | None


def _compared(params: Mapping[str, Any]) -> str:
    unimportant = (*TOKEN_LIMITS, *SEEDS, "stream")
    kept = {name: value for name, value in flattened(params).items() if name not in unimportant}
    return json.dumps(kept, sort_keys=True)


def _prompt(request: Mapping[str, Any]) -> int:
    return hash(json.dumps(request["messages"]))


class _ReplyLengths:
    """One model's newest replies, whatever the cache mode. The store is only read."""

    def __init__(self, directory: Path, route: Route) -> None:
        model, self._endpoint = names_of(route)
        self._name = route.spec.name
        self._past: list[_Past] = []
        self._expected: dict[tuple[str, int | None], dict[int | None, _Length]] = {}
        # The run itself reports a store that cannot be used.
        with closing(Database(directory, read_only=True)) as store, suppress(StoreError):
            if store.exists():
                with store.connection() as database:
                    self._past = [_past(*row) for row in database.execute(_NEWEST, [model])]

    def expected(self, request: Request) -> _Length | None:
        """The mean of the replies to this prompt, or else of all that were asked most like it."""
        if not self._past:
            return None
        asked = json.loads(request_text(request))
        kind = _compared(asked["params"]), token_limit(request.params)
        if kind not in self._expected:
            self._expected[kind] = self._by_prompt(*kind)
        return self._expected[kind].get(_prompt(asked), self._expected[kind][None])

    def _by_prompt(self, params: str, limit: int | None) -> dict[int | None, _Length]:
        def likeness(past: _Past) -> tuple[bool, ...]:
            return past.params == params, past.endpoint == self._endpoint, past.name == self._name

        def mean(replies: Sequence[_Past]) -> int:
            return round(
                sum(min(past.tokens, limit or past.tokens) for past in replies) / len(replies)
            )

        best = max(map(likeness, self._past))
        alike = [past for past in self._past if likeness(past) == best]
        cut_off = sum(bool(each.cut_at and (not limit or each.cut_at < limit)) for each in alike)
        groups: dict[int | None, list[_Past]] = defaultdict(list, {None: alike})
        for past in alike:
            groups[past.prompt].append(past)
        return {
            prompt: _Length(mean(replies), len(alike), cut_off, best[0])
            for prompt, replies in groups.items()
        }


def _past(name: str, endpoint: str, text: str, is_cut_off: bool, tokens: int) -> _Past:
    request = json.loads(text)
    cut_at = token_limit(request["params"]) if is_cut_off else None
    return _Past(name, endpoint, _compared(request["params"]), _prompt(request), tokens, cut_at)
