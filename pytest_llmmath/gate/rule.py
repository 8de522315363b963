"""A rule picks a cell's next attempt, and says when the cell is done."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..records import Result, Selected


@dataclass(frozen=True)
class CellPlan:
    """What a test's score will ask, as far as that is known before its first call.

    Attributes:
        clusters: The `Result.cluster` of each problem, by its id, in the test's own order.
        is_open: The test also asks problems of its own choice.
        in_full: Its accuracy is held to a minimum, so every problem is asked whatever the verdict.
        in_flight: How many attempts keep the model busy.
    """

    selected: Selected
    clusters: Mapping[str, str]
    repeats: int = 1
    is_open: bool = False
    in_full: bool = False
    in_flight: int = 1


class Attempt(NamedTuple):
    """A `repeat` beyond the test's own is the gate's, and is no part of the score."""

    problem: str
    repeat: int


class Forecast(NamedTuple):
    """How many attempts a cell's rule is likely to take, and may take, with a word on why."""

    likely: int
    most: int
    why: str


class Rule:
    """Asks every problem as often as its test says. The other rules choose, and extend this.

    A rule is made where the baseline is, and is pickled to reach an xdist worker.

    Attributes:
        expected: About how many attempts it will take, where that is more than the test's own.
    """

    expected = 0

    def __init__(self, problems: Iterable[str], repeats: int) -> None:
        self._waiting = [Attempt(each, repeat) for each in problems for repeat in range(repeats)]
        self._waiting.reverse()

    @property
    def exhausted(self) -> bool:
        """No attempt will be handed out any more."""
        return not self._waiting

    @property
    def has_failed(self) -> bool:
        """The cell is worse than its baseline, whatever the attempts under way bring."""
        return False

    def next(self) -> Attempt | None:
        """None while that depends on the attempts under way."""
        return self._waiting.pop() if self._waiting else None

    def add(self, result: Result) -> None:
        """Results may come in any order."""

    def finding(self) -> dict[str, Any] | None:
        """What the run file should say of how the cell ended."""
        return None


def shuffled(names: Iterable[str], order: str) -> list[str]:
    """A data set may be sorted by topic or difficulty, and a regression may hit only its end."""

    def place(name: str) -> bytes:
        return hashlib.sha256(f"{order}/{name}".encode(errors="surrogatepass")).digest()

    return sorted(names, key=place)
