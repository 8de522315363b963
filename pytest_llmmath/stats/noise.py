"""What chance can hide from a comparison: a small drop, and a shift of a whole run."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

POWER = 0.8
_Z_POWER = NormalDist().inv_cdf(POWER)
_FEWEST_RUNS = 3  # the spread of two runs is mostly luck


class BlindSpot(NamedTuple):
    """A drop below `unseen` is missed more than one time in five; `n` problems see `smaller`."""

    unseen: float
    smaller: float
    n: int


def blind_spot(n: float, noise: float, level: float, tolerance: float = 0.0) -> BlindSpot:
    """For `n` problems whose changes have the variance `noise`, tested at `level`.

    It takes the drop that is hardest to see: a few problems lost in every attempt and cell.
    """
    z_level = -NormalDist().inv_cdf(level)

    def seen(drop: float, problems: float) -> bool:
        excess, squares = drop - tolerance, noise + drop
        # The test divides by the observed spread, which grows with the drop and steadies it.
        steadiness = math.sqrt(1 - 0.75 * (excess / squares) ** 2)
        statistic = (problems * excess - 1) / math.sqrt(problems * squares)
        return statistic >= z_level + _Z_POWER * steadiness

    low, unseen = tolerance, 1.0
    for _ in range(16):
        middle = (low + unseen) / 2
        low, unseen = (low, middle) if seen(middle, n) else (middle, unseen)
    smaller = (unseen + tolerance) / 2
    needed = math.ceil(n)
    while not seen(smaller, needed):  # the next number with two significant digits
        step = 10 ** max(0, len(str(needed)) - 2)
        needed += step - needed % step
    return BlindSpot(unseen, smaller, needed)


def wobble(table: Sequence[Sequence[float]], *, at_least: bool = False) -> float:
    """How much whole runs of an unchanged model differ, beyond what single replies explain.

    It is the variance that a new run's shift and the pooled runs' mean shift add to a change.
    `table` has a row for each problem, with its share of right attempts in each run. The runs'
    own variance is the estimate of a two-way analysis of variance, or zero if that is negative.
    From a few runs it is rough, and `at_least` gives its lower bound at 99%.
    """
    if len(table) < 2 or len(table[0]) < _FEWEST_RUNS:
        return 0.0
    problems, runs = len(table), len(table[0])
    by_run = [fmean(column) for column in zip(*table, strict=True)]
    mean = fmean(by_run)
    between = math.fsum((accuracy - mean) ** 2 for accuracy in by_run)
    within = math.fsum(sum(x * x for x in row) - sum(row) ** 2 / runs for row in table)
    residual = (within - problems * between) / (problems - 1) / (runs - 1)
    divisor = _chi_squared_99(runs - 1) if at_least else runs - 1
    return max(0.0, between / divisor - residual / problems) * (1 + 1 / runs)


def _chi_squared_99(freedom: int) -> float:
    """By Wilson and Hilferty's approximation."""
    variance = 2 / (9 * freedom)
    return freedom * NormalDist(1 - variance, math.sqrt(variance)).inv_cdf(0.99) ** 3


def allowance(wobble: float, variance: float, level: float) -> float:
    """What a one-sided test of a mean with this `variance` must add to its tolerance."""
    return -NormalDist().inv_cdf(level) * (math.sqrt(variance + wobble) - math.sqrt(variance))
