"""What one model's calls in a run came to."""

import math
from array import array

from ..records import Usage
from .chat import Reply
from .store import Stored, iso_time


class Account:
    """One model's calls in one run. `Usage` says what the public counts mean."""

    def __init__(self) -> None:
        self.retries = self.unconfirmed = self.passed_over = self.shared_seed = 0
        self.batches = self.picked_up = 0
        self.left_open: list[str] = []
        self._calls = self._reused = self._input_tokens = self._output_tokens = self._unmetered = 0
        self._cost: float | None = 0.0
        self._latencies = array("d")
        self._oldest_reused = math.inf
        self._reused_runs: set[str] = set()

    def paid(self, reply: Reply, *, timed: bool = True) -> None:
        self._calls += 1
        if timed:
            self._latencies.append(reply.seconds)
        self._input_tokens += reply.input_tokens or 0
        self._output_tokens += reply.output_tokens or 0
        self._unmetered += reply.input_tokens is None or reply.output_tokens is None
        # A sum that leaves replies out would pass for the bill.
        self._cost = None if self._cost is None or reply.cost is None else self._cost + reply.cost

    def reused(self, stored: Stored) -> None:
        self._reused += 1
        self._oldest_reused = min(self._oldest_reused, stored.time)
        self._reused_runs.add(stored.run)

    def usage(self, narrowed_to: int) -> Usage:
        latencies = sorted(self._latencies)
        return Usage(
            calls=self._calls,
            reused=self._reused,
            retries=self.retries,
            input_tokens=self._input_tokens,
            output_tokens=self._output_tokens,
            cost=self._cost,
            latency_median=_quantile(latencies, 0.5),
            latency_p95=_quantile(latencies, 0.95),
            unmetered=self._unmetered,
            unconfirmed=self.unconfirmed,
            passed_over=self.passed_over,
            shared_seed=self.shared_seed,
            batches=self.batches,
            picked_up=self.picked_up,
            left_open=list(self.left_open),
            oldest_reused=iso_time(self._oldest_reused) if self._reused else None,
            reused_runs=sorted(self._reused_runs),
            narrowed_to=narrowed_to,
        )


def _quantile(ordered: list[float], share: float) -> float | None:
    return ordered[math.ceil(share * len(ordered)) - 1] if ordered else None
