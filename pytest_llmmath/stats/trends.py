"""How a value moves: its slope and its clearest step along a number, and the changes in a series.

Points come in blocks that were asked under the same conditions, each with a level of its own.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from .contrasts import NOISE, exact, paired_bounded, t_test

Points: TypeAlias = Sequence[tuple[float, float]]
_FEWEST = 5  # on each side of a cut
# The 95% point of the likelihood ratio for a cut's place, whose law is (1 - exp(-x/2))^2.
_PLAUSIBLE = 7.35
# A change too small to show in one run can show in several together. Each longer stretch costs
# a share of alpha, and past this length it gains little.
_LONGEST_STRETCH = 8


class Slope(NamedTuple):
    """A least-squares slope.

    Attributes:
        r: The correlation within blocks.
        p_classical: The usual t-test of the slope, which assumes equal variance everywhere.
        p_robust: The score test, which does not. Both are two-sided.
    """

    value: float
    r: float
    p_classical: float
    p_robust: float


def slope(blocks: Sequence[Points]) -> Slope | None:
    """Fit y against x. None if x varies in no block, or the points are too few."""
    if (df := sum(len(block) - 1 for block in blocks) - 1) < 1:
        return None
    scale = max(abs(y) for block in blocks for _, y in block) or 1.0
    points = []
    for block in blocks:
        mean_x, mean_y = fmean(x for x, _ in block), fmean(y / scale for _, y in block)
        points += [(x - mean_x, y / scale - mean_y) for x, y in block]
    xx, yy = (math.fsum(point[axis] ** 2 for point in points) for axis in (0, 1))
    if xx <= NOISE:
        return None
    xy, robust = (math.fsum((x * y) ** power for x, y in points) for power in (1, 2))
    if robust <= NOISE**2:
        return Slope(0.0, 0.0, 1.0, 1.0)
    classical = t_test(xy / xx, (yy - xy * xy / xx) / df / xx, df)
    return Slope(
        xy / xx * scale,
        xy / math.sqrt(xx * yy),
        classical.p if classical else 0.0,
        float(2 * ndtr(-abs(xy) / math.sqrt(robust))),
    )


class Cut(NamedTuple):
    """The mean differs between x below `at` and x from `at` on.

    Attributes:
        z: The rise at the cut, in standard errors.
        lowest, highest: The range of the cuts that fit about as well.
        tried: How many cuts there were to choose from.
    """

    at: float
    z: float
    lowest: float
    highest: float
    tried: int


def best_step(blocks: Sequence[Points]) -> Cut | None:
    """The one cut that explains the most. None if none has enough points on both sides."""
    blocks = [block for block in blocks if len({x for x, _ in block}) > 1]
    # A wild distance can be 1e300, and its square would overflow.
    scale = max((abs(y) for block in blocks for _, y in block), default=0) or 1.0
    by_x = defaultdict(list)
    for place, block in enumerate(blocks):
        mean = fmean(y / scale for _, y in block)
        for x, y in block:
            by_x[x].append((place, y / scale - mean))
    size = sum(map(len, blocks))
    below: Counter[int] = Counter()
    rise, fits = 0.0, {}
    for x in sorted(by_x):
        weight = sum(n * (1 - n / len(blocks[place])) for place, n in below.items())
        if weight and _FEWEST <= below.total() <= size - _FEWEST:
            fits[x] = rise / weight**0.5
        for place, residual in by_x[x]:
            below[place] += 1
            rise -= residual
    if not fits:
        return None
    at = max(fits, key=lambda x: abs(fits[x]))
    squares = sum(residual**2 for points in by_x.values() for _, residual in points)
    variance = max(1e-12, (squares - fits[at] ** 2) / max(1, size - len(blocks) - 1))
    near = [x for x, fit in fits.items() if fits[at] ** 2 - fit**2 <= _PLAUSIBLE * variance]
    return Cut(at, fits[at] / variance**0.5, min(near), max(near), len(fits))


class Change(NamedTuple):
    """A step in a series of runs, which are counted from 0.

    Attributes:
        at: The run that most likely has the change first.
        clear_by: The run that proves it. This is `at`, unless it took several runs to show.
        before: The accuracy since the last change.
        after: The accuracy from `at` to `clear_by`.
        p: Corrected for all the tests along the series.
        paired: False if the two sides share too few problems to be compared on those.
    """

    at: int
    clear_by: int
    before: float
    after: float
    p: float
    paired: bool


def find_changes(
    runs: Sequence[Mapping[str, float]], alpha: float, clusters: Mapping[str, str] | None = None
) -> list[Change]:
    """Where a series of runs changes, given each problem's share of right attempts in each.

    Each run, and each short stretch that ends in it, is tested against the runs before.
    The chance that a change is clear before any has happened is at most `alpha`. `clusters`
    names the group of each problem that moves together with others. A group is one observation.
    """
    problems = {problem: None for run in runs for problem in run}
    shares = np.array([[run.get(problem, math.nan) for problem in problems] for run in runs])
    names = [(clusters or {}).get(problem, problem) for problem in problems]
    groups = np.unique(names, return_inverse=True)[1]
    # Running totals make the mean of any stretch one subtraction.
    nothing = np.zeros((1, len(problems)))
    totals = np.vstack([nothing, np.nancumsum(shares, axis=0)])
    counts = np.vstack([nothing, np.cumsum(~np.isnan(shares), axis=0)])

    def mean(first: int, stop: int) -> NDArray[np.float64]:
        with np.errstate(invalid="ignore"):  # NaN for a problem that none of the runs asked
            return np.asarray((totals[stop] - totals[first]) / (counts[stop] - counts[first]))

    changes: list[Change] = []
    for last in range(1, len(runs)):
        start = changes[-1].at if changes else 0
        splits = range(max(start + 1, last + 1 - _LONGEST_STRETCH), last + 1)
        tests = [
            Change(at, last, *_test(mean(start, at), mean(at, last + 1), groups)) for at in splits
        ]
        best = min(reversed(tests), key=lambda change: change.p)
        corrected = best.p * len(splits) * (len(runs) - 1)
        if corrected <= alpha:
            changes.append(best._replace(p=corrected))
    return changes


def _test(
    old: NDArray[np.float64], new: NDArray[np.float64], groups: NDArray[np.intp]
) -> tuple[float, float, float, bool]:
    def by_group(shares: NDArray[np.float64], asked: NDArray[np.bool_]) -> NDArray[np.float64]:
        sizes = np.bincount(groups[asked])
        return np.bincount(groups[asked], shares[asked])[sizes > 0] / sizes[sizes > 0]

    in_old, in_new = ~np.isnan(old), ~np.isnan(new)
    shared = in_old & in_new
    paired = bool(2 * shared.sum() >= min(in_old.sum(), in_new.sum()))
    if paired:
        in_old = in_new = shared
        moves = by_group(new - old, shared).round(9)
        # Within two standard errors nothing is significant, and the exact test is slow.
        is_small = abs(moves.sum()) <= 2 * math.sqrt(moves @ moves)
        p = 1.0 if is_small else paired_bounded(moves.tolist())
    else:
        p = exact([(by_group(old, in_old).tolist(), by_group(new, in_new).tolist())])
    return float(old[in_old].mean()), float(new[in_new].mean()), p, paired
