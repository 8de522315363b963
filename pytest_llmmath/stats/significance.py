"""Fisher's exact test and Holm's correction, which need no numpy."""

import math
from collections.abc import Sequence
from itertools import accumulate


def fisher(count: int, of: int, other: int, other_of: int) -> float:
    """The one-sided p-value for `count` in `of` being a larger share than `other` in `other_of`."""
    if count * other_of <= other * of:
        return 1.0
    total = count + other
    ways = _log_choices(of + other_of, total)
    tail = (
        math.exp(_log_choices(of, k) + _log_choices(other_of, total - k) - ways)
        for k in range(count, min(of, total) + 1)
    )
    return min(1.0, math.fsum(tail))


def _log_choices(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def holm(p_values: Sequence[float], weights: Sequence[float] | None = None) -> list[float]:
    """Holm's adjusted p-values, in the order given.

    Rejecting those of at most alpha keeps the chance of any false alarm within alpha, however
    the tests depend on each other. A test's share of alpha goes by its weight.
    """
    shares = [1.0] * len(p_values) if weights is None else weights
    order = sorted(range(len(p_values)), key=lambda index: p_values[index] / shares[index])
    remaining = reversed(list(accumulate(shares[index] for index in reversed(order))))
    adjusted, highest = [1.0] * len(p_values), 0.0
    for index, total in zip(order, remaining, strict=True):
        highest = max(highest, p_values[index] * total / shares[index])
        adjusted[index] = min(1.0, highest)
    return adjusted
