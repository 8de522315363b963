"""The dry run: methods go through their steps against placeholder replies."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from ..models.chat import Reply, Request
from ..models.gateway import Gateway
from ..models.lengths import ReplyLengths
from ..models.model import Model
from ..models.prices import estimate
from ..models.routes import Route
from ..models.secrets import redact_values
from ..problems.prompts import PLAIN
from ..stats.score import known_sum
from .protocol import is_base_model
from .tasks import Task

_LONGEST_QUOTED = 2000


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
        self._lengths: dict[Route, ReplyLengths] = {}

    async def ask(self, model: Model, request: Request, priority: int = 0) -> Reply:
        tally = self.tallies[model.name]
        if stored := self._gateway.stored(model, request):
            tally.reused += 1
            return stored
        route = self._gateway.route(model)
        if route not in self._lengths:
            self._lengths[route] = ReplyLengths(self._gateway.settings.directory, route)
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
