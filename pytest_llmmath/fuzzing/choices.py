"""A problem as the list of choices that made it, which can be edited and replayed."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..problems import Problem
from ..problems.sampling import HashPick, Pick
from ..text import digits

# A family that draws until two values differ would never end on the simplest values.
_MOST_UNRECORDED = 2000
_NARROW = 20


class Overrun(BaseException):
    """A replay asked for far more choices than were recorded."""


class Choice(NamedTuple):
    value: int
    low: int
    high: int

    @property
    def simplest(self) -> int:
        return _clamped(0, self.low, self.high)

    @property
    def is_wide(self) -> bool:
        """It is a number, and not one of a few options."""
        return self.high - self.low > _NARROW

    @property
    def rank(self) -> int:
        """0 for the simplest value. A positive number comes just before its negative."""
        return 2 * abs(self.value - self.simplest) + (self.value < self.simplest)


class Drawn:
    """Something that choices made. `id` is the same wherever other choices make the same."""

    choices: Sequence[Choice]

    @property
    def id(self) -> Hashable:
        raise NotImplementedError

    @property
    def values(self) -> list[int]:
        """What replays the case. 0 stands for the simplest, which it then is in any range."""
        return [choice.value if choice.rank else 0 for choice in self.choices]

    @property
    def size(self) -> tuple[int, int, list[int]]:
        """Simpler is: fewer choices off their simplest value, then fewer in all, then smaller."""
        ranks = [choice.rank for choice in self.choices]
        return sum(map(bool, ranks)), len(ranks), ranks


@dataclass(frozen=True)
class Case(Drawn):
    problem: Problem
    choices: Sequence[Choice] = ()

    @property
    def id(self) -> str:
        return f"{self.problem.id}/{self.problem.anchor}"  # the anchor fixes its context's variant


class RecordingPick(Pick):
    """Keeps the choices of another `Pick`."""

    def __init__(self, pick: Pick) -> None:
        self._pick = pick
        self.choices: list[Choice] = []

    def _integer(self, low: int, high: int) -> int:
        self.choices.append(Choice(self._pick.integer(low, high), low, high))
        return self.choices[-1].value

    def shrinkable(self, least: int, low: int, high: int) -> int:
        self.choices.append(Choice(self._pick.shrinkable(least, low, high), least, high))
        return self.choices[-1].value


class Replay(Pick):
    """Gives `values` in turn, each moved into its range, and after them the simplest values."""

    def __init__(self, values: Sequence[int]) -> None:
        self._values = iter([*values, *[0] * _MOST_UNRECORDED])

    def _integer(self, low: int, high: int) -> int:
        value = next(self._values, None)
        if value is None:
            raise Overrun
        return _clamped(value, low, high)


class Probing(HashPick):
    """Favours what a uniform draw hardly ever gives: short numbers, the ends, and repeats."""

    def __init__(self, *key: object) -> None:
        super().__init__(*key)
        self._earlier: dict[tuple[int, int], int] = {}

    def _integer(self, low: int, high: int) -> int:
        uniform = super()._integer
        if high - low <= _NARROW:
            return uniform(low, high)
        kind, simplest = uniform(0, 11), _clamped(0, low, high)
        if kind < 3:
            value = (simplest, high, self._earlier.get((low, high), low))[kind]
        else:
            lengths = len(digits(abs(simplest))), len(digits(max(-low, high)))
            most = 10 ** uniform(*lengths) - 1
            value = uniform(max(low, -most), min(high, most))
        self._earlier[low, high] = value
        return value


def _clamped(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))
