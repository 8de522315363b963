"""The test of a fixed size: each cell and each model's whole run, with one false-alarm rate."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ..stats.noise import BlindSpot, allowance, blind_spot
from ..stats.paired import summarise
from ..stats.score import Z95
from ..stats.significance import holm
from .pairing import Pair, figures, of_each_model
from .sizing import TrackRecord, wobble_of
from .verdict import Judged, Verdict

_WHOLE_RUN_SHARE = 0.25  # of alpha, at least; the cells share the rest
_FINEST_SCALE = 1024  # beyond it, the exact distribution of the sum has too many values


class _Sample:
    """One change per cluster, summed over its problems and cells, with their number as weight."""

    def __init__(self, label: str, pairs: Sequence[Pair]) -> None:
        self.label, self.model = label, pairs[0].model
        weights: Counter[str] = Counter()
        sums: dict[str, float] = defaultdict(float)
        for pair in pairs:
            for problem, (before, after) in pair.shares.items():
                weights[pair.clusters[problem]] += 1
                sums[pair.clusters[problem]] += after - before
        # Rounding lets thirds that cancel come to exactly zero.
        self.sums = [total and round(total, 12) for total in sums.values()]
        self.weights = list(weights.values())
        self.total = sum(self.weights)
        self.tolerance = sum(p.target.tolerance * len(p.problems) for p in pairs) / self.total
        self.before, self.after, self.change = figures(pairs)
        self.repeats = {counts for pair in pairs for counts in pair.repeats}
        self.wobble = 0.0
        if any(attempt.run for pair in pairs for attempt in pair.results[0]):
            self.wobble = wobble_of(
                [TrackRecord.of(own) for pair in pairs for own in pair.attempts[0]]
            )

    def allowance(self, level: float) -> float:
        """How much further a drop may go, where the baseline's pooled runs differ as wholes."""
        if not self.wobble:
            return 0.0
        low, high = summarise(self.changes, self.weights).interval
        return allowance(self.wobble, ((high - low) / (2 * Z95)) ** 2, level)

    @cached_property
    def changes(self) -> list[float]:
        return [total / weight for total, weight in zip(self.sums, self.weights, strict=True)]

    def p_value(self, sign: int, tolerance: float) -> float:
        """For a drop beyond `tolerance`, or with `sign` -1 for a rise."""
        from ..stats.contrasts import bounded_mean, sign_flip  # which load scipy

        if sign * (self.after - self.before) > -tolerance - 1e-12:
            return 1.0
        scale = math.lcm(*(after for _, after in self.repeats))
        symmetric = scale <= _FINEST_SCALE and all(old == new for old, new in self.repeats)
        p = sign_flip(round(sign * scale * s) for s in self.sums if s) if symmetric else 0.0
        if tolerance or not symmetric:
            excess = [
                sign * total + tolerance * weight
                for total, weight in zip(self.sums, self.weights, strict=True)
            ]
            p = max(p, bounded_mean(excess, (1 + tolerance) * max(self.weights)))
        return p

    def blind_spot(self, level: float, tolerance: float) -> BlindSpot:
        alike = Counter(zip(self.sums, self.weights, strict=True)).items()
        squared_weights = sum(weight * weight * count for (_, weight), count in alike)
        mean = self.after - self.before
        noise = sum((total - mean * weight) ** 2 * count for (total, weight), count in alike)
        n = self.total**2 / squared_weights
        spot = blind_spot(n, noise / squared_weights, level, tolerance)
        return spot._replace(n=math.ceil(round(spot.n * self.change.n / n, 6)))


def judge(pairs: Sequence[Pair], alpha: float, complete: bool) -> tuple[list[Judged], list[Judged]]:
    """The verdict on each pair, and on each model's whole run.

    A run that is not `complete` gets none, since the replies that it lacks are the slow ones.
    """
    models = of_each_model(pairs)
    samples = [_Sample(pair.label, [pair]) for pair in pairs]
    weights = [1.0] * len(samples)
    wholes = {}
    for model, own in models.items():
        label = f"{model}: whole run" if len(models) > 1 else "whole run"
        # With one cell, the whole run is that cell, and one test serves for both.
        wholes[label] = len(samples) if len(own) > 1 else pairs.index(own[0])
        if len(own) > 1:
            samples.append(_Sample(label, own))
            weights.append(max(1.0, len(own) * _WHOLE_RUN_SHARE / (1 - _WHOLE_RUN_SHARE)))
    judged = _decide(samples, weights, alpha, complete)
    return judged[: len(pairs)], [replace(judged[at], label=label) for label, at in wholes.items()]


def _decide(
    samples: Sequence[_Sample], weights: Sequence[float], alpha: float, complete: bool
) -> list[Judged]:
    levels = [alpha * weight / sum(weights) for weight in weights]
    slack = [sample.allowance(level) for sample, level in zip(samples, levels, strict=True)]
    tests = list(zip(samples, slack, strict=True))
    drops = rises = [1.0] * len(samples)
    if complete:
        drops = holm([each.p_value(1, each.tolerance + more) for each, more in tests], weights)
        rises = holm([each.p_value(-1, more) for each, more in tests], weights)
    judged = []
    for (sample, more), level, drop, rise in zip(tests, levels, drops, rises, strict=True):
        verdict: Verdict = "undecided"
        spot = None
        if drop <= alpha:
            verdict = "regressed"
        elif rise <= alpha:
            verdict = "improved"
        elif complete:
            verdict = "no change detected"
            spot = sample.blind_spot(level, sample.tolerance + more)
        change = sample.change
        judged.append(
            Judged(
                sample.label, sample.model, sample.before, sample.after, change, drop, verdict, spot
            )
        )
    return judged
