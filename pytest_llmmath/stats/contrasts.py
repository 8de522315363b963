"""Tests between two groups, given one value per problem.

Unpaired data come in blocks of problems that were asked under the same conditions, and only
problems of one block are set against each other. With a single block, each test is the textbook's.

All tests are two-sided but `sign_flip` and `bounded_mean`, which look for a drop in paired changes.
Those two are computed and not sampled, so the same data always give the same p-value. Where every
change is -1, 0 or 1 and there is no tolerance, both equal McNemar's exact test.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, gammaln, stdtr, stdtrit

Block: TypeAlias = tuple[Sequence[float], Sequence[float]]

# On values scaled to at most 1, a smaller spread or difference is rounding error.
NOISE = 1e-12
_NEGLIGIBLE = 1e-30


class TTest(NamedTuple):
    t: float
    df: float
    p: float


class Contrast(NamedTuple):
    """How two groups differ. A t-test or an effect size is None where nothing varies.

    Attributes:
        mean_a, mean_b: The means, with each block weighted alike on both sides.
        cohens_d: The difference over the pooled standard deviation.
    """

    mean_a: float
    mean_b: float
    cohens_d: float | None
    pooled: TTest | None
    welch: TTest | None


def t_test(estimate: float, variance: float, df: float) -> TTest | None:
    if df <= 0 or variance <= NOISE**2:
        return None
    t = estimate / math.sqrt(variance)
    return TTest(t, df, float(2 * stdtr(df, -abs(t))))


def _squares(values: Sequence[float]) -> float:
    mean = fmean(values)
    return math.fsum((value - mean) ** 2 for value in values)


def _scaled(blocks: Sequence[Block]) -> tuple[float, list[Block]]:
    """A wild answer can be 1e150 times too large, and a sum of such squares would overflow."""
    scale = max(abs(value) for block in blocks for side in block for value in side) or 1.0
    return scale, [([x / scale for x in a], [x / scale for x in b]) for a, b in blocks]


def contrast(blocks: Sequence[Block]) -> Contrast:
    """Student's pooled t-test and Welch's. No side of a block may be empty."""
    scale, blocks = _scaled(blocks)
    weights = [len(a) * len(b) / (len(a) + len(b)) for a, b in blocks]
    total = sum(weights)
    sides = list(zip(*blocks, strict=True))
    mean_a, mean_b = (fmean([fmean(values) for values in side], weights) for side in sides)
    gap = mean_a - mean_b
    # What is left after fitting one level per block and one difference for all of them.
    residual = math.fsum(
        _squares(a) + _squares(b) + weight * (fmean(a) - fmean(b) - gap) ** 2
        for (a, b), weight in zip(blocks, weights, strict=True)
    )
    df = sum(len(a) + len(b) - 1 for a, b in blocks) - 1
    pooled = t_test(gap, residual / df / total, df) if df else None
    return Contrast(
        mean_a * scale,
        mean_b * scale,
        pooled.t / math.sqrt(total) if pooled else None,
        pooled,
        _welch(gap, sides, [weight / total for weight in weights]),
    )


def _welch(
    gap: float, sides: Sequence[Sequence[Sequence[float]]], shares: Sequence[float]
) -> TTest | None:
    parts = []
    for side in sides:
        if not (df := sum(len(values) - 1 for values in side)):
            return None
        reach = sum(share**2 / len(values) for share, values in zip(shares, side, strict=True))
        parts.append((math.fsum(map(_squares, side)) / df * reach, df))
    if (variance := sum(part for part, _ in parts)) <= NOISE**2:
        return None
    return t_test(gap, variance, 1 / sum((part / variance) ** 2 / df for part, df in parts))


def exact(blocks: Sequence[Block]) -> float:
    """Fisher's exact test of values that are 0 or 1; over several blocks, Birch's form of it."""
    chances, seen = np.ones(1), 0
    for a, b in blocks:
        ones = round(sum(a) + sum(b))
        fewest = max(0, ones - len(b))
        in_a = np.arange(fewest, min(ones, len(a)) + 1)
        ways = _log_choices(len(a), in_a) + _log_choices(len(b), ones - in_a)
        weights = np.exp(ways - ways.max())
        chances = np.convolve(chances, weights / weights.sum())
        seen += round(sum(a)) - fewest
    return min(1.0, float(chances[chances <= chances[seen] * (1 + 1e-7)].sum()))


def _log_choices(n: int, k: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def paired_t(a: Sequence[float], b: Sequence[float]) -> TTest | None:
    _, ((a, b),) = _scaled([(a, b)])
    changes = [x - y for x, y in zip(a, b, strict=True)]
    n = len(changes)
    return t_test(fmean(changes), _squares(changes) / (n - 1) / n, n - 1) if n > 1 else None


def paired_exact(changes: Sequence[int]) -> float:
    """The exact sign-flip test, which is McNemar's where every change is -1, 0 or 1."""
    return min(1.0, 2 * min(sign_flip(changes), sign_flip(-change for change in changes)))


def paired_bounded(changes: Sequence[float]) -> float:
    """For changes from -1 to 1 that need not be symmetric, as with unequal repeats."""
    rises = [-change for change in changes]
    return min(1.0, 2 * min(bounded_mean(changes, 1), bounded_mean(rises, 1)))


def cohens_h(share_a: float, share_b: float) -> float:
    a, b = (math.asin(math.sqrt(min(1.0, max(0.0, share)))) for share in (share_a, share_b))
    return 2 * (a - b)


def mean_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """The 95% t interval of the mean. None for a single value."""
    if (n := len(values)) < 2:
        return None
    scale = max(map(abs, values)) or 1.0
    scaled = [value / scale for value in values]
    half = float(stdtrit(n - 1, 0.975)) * math.sqrt(_squares(scaled) / (n - 1) / n)
    return (fmean(scaled) - half) * scale, (fmean(scaled) + half) * scale


def sign_flip(changes: Iterable[int]) -> float:
    """The chance of so low a sum if each change were as likely to have had the other sign.

    That holds for an unchanged model with equally many attempts on both sides, however the
    attempts and cells that make up one problem's change depend on each other.
    """
    moved = [change for change in changes if change]
    sizes = Counter(map(abs, moved))
    if len(sizes) <= 1:
        return float(bdtr(sum(change > 0 for change in moved), len(moved), 0.5)) if moved else 1.0
    # The distribution of the sum of the rises: chances[i] belongs to the sum `first + i`.
    first, chances = 0, np.ones(1)
    for size, count in sorted(sizes.items()):
        fewest, coins = _trimmed(_fair_coins(count))
        wider = np.zeros(len(chances) + size * (len(coins) - 1))
        for heads, chance in enumerate(coins):
            wider[heads * size : heads * size + len(chances)] += chance * chances
        skipped, chances = _trimmed(wider)
        first += fewest * size + skipped
    rises = sum(change for change in moved if change > 0)
    return min(1.0, float(chances[: max(0, rises - first + 1)].sum()) + _NEGLIGIBLE)


def _fair_coins(count: int) -> NDArray[np.float64]:
    return np.exp(_log_choices(count, np.arange(count + 1)) - count * math.log(2))


def _trimmed(chances: NDArray[np.float64]) -> tuple[int, NDArray[np.float64]]:
    kept = np.flatnonzero(chances > _NEGLIGIBLE)
    return int(kept[0]), chances[kept[0] : kept[-1] + 1]


def bounded_mean(values: Sequence[float], most: float) -> float:
    """Gaffke's p-value against a mean of zero or more, for values that cannot exceed `most`.

    It needs no symmetry, so it serves for a tolerance and for unequal repeats. It is the chance
    that the values and one more at `most`, each times its own standard exponential variable,
    sum to zero or more.
    """
    if math.fsum(values) >= 0:
        return 1.0
    counted = Counter([*values, most])
    points = np.array(list(counted)) / most
    counts = np.array(list(counted.values()))
    # Invert the sum's Laplace transform along the vertical line through its saddle point, where
    # the integrand hardly oscillates and a tiny chance keeps its relative precision.
    centre = _saddle_point(points, counts)
    width = 1 / math.sqrt(counts @ (points / (1 - centre * points)) ** 2 + centre**-2)
    step = 0.02
    grid = np.arange(step / 2, 12, step)
    line = centre + 1j * width * np.sinh(grid)
    transform = np.exp(-(np.log(1 - np.outer(line, points)) * counts).sum(axis=1))
    chance = ((transform / line).real * np.cosh(grid)).sum() * width * step / math.pi
    return min(1.0, max(float(chance), _NEGLIGIBLE))


def _saddle_point(points: NDArray[np.float64], counts: NDArray[np.int64]) -> float:
    low, high = 0.0, 1.0
    for _ in range(20):  # any point between 0 and 1 gives the same integral
        middle = (low + high) / 2
        if counts @ (points / (1 - middle * points)) > 1 / middle:
            high = middle
        else:
            low = middle
    return (low + high) / 2
