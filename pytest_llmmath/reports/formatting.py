"""How figures and names are written, so that each reads alike wherever it is shown."""

import math
from collections.abc import Iterable

from ..records import Result
from ..stats.paired import Difference
from ..stats.score import Interval, Score, per_reply

NONE = "-"


def percent(share: float | None) -> str:
    if share is None or math.isnan(share):
        return NONE
    # Rounding must not turn one miss in thousands into a perfect score, or one hit into none.
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def bounds(interval: Interval) -> str:
    """Whole percentages, rounded outwards."""
    return f"[{math.floor(interval.low * 100)}, {math.ceil(interval.high * 100)}]"


def tally(score: Score) -> str:
    """What stands for the accuracy where the gate stopped early."""
    return f"{score.correct:,} of {score.n:,}"


def signed(change: float) -> str:
    """A change of a share, in points."""
    return f"{100 * change:+z.1f}"


def span(interval: Interval) -> str:
    """The interval of a change, in points."""
    return f"{signed(interval.low)} to {signed(interval.high)}"


def starred(change: Difference | None) -> str:
    """A paired difference in points, with a star where its interval excludes zero."""
    return NONE if change is None else signed(change.value) + "*" * change.is_clear


def count(value: float | None) -> str:
    return NONE if value is None else f"{value:,.0f}"


def tokens(results: Iterable[Result]) -> str:
    """The output tokens of an average reply, thinking included."""
    return count(per_reply(results, "output_tokens"))


def figure(value: float) -> str:
    """At most five characters, however large the value."""
    if value >= 99_999.5:
        return f"{value:.0e}".replace("e+0", "e").replace("e+", "e")
    return f"{value:.0f}" if value >= 99.95 else f"{value:.1f}"


def dollars(cost: float | None) -> str:
    if (cost := as_float(cost)) is None:
        return "unknown"
    if 0 < cost < 0.00005:
        return "<$0.0001"
    return f"${cost:,.4f}" if 0 < cost < 1 else f"${cost:,.2f}"


def short(value: float) -> str:
    """Four significant digits, for an axis or a time."""
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.4g}"
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def as_float(value: object) -> float | None:
    """A value from a run file, which another program may have written, if it can be plotted."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if abs(value) < 1e100 else None


def unusual(*names: object) -> list[str]:
    """The names that are worth saying: not the default context, the direct method or a blank."""
    return [str(name) for name in names if name not in (None, "", "default", "direct")]
