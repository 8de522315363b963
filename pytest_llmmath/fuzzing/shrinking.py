"""Make a failing case simpler, in few calls, by editing and replaying the choices that made it.

Hypothesis's shrinker assumes that a test is cheap and always gives the same verdict. Here each
try is paid for, so the likeliest steps come first, and they are decimal, as models' limits are.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from ..text import digits

FEW_OPTIONS = 20
"""A choice from a range no wider than this picks one of a few options, and not a number."""

# Bounds on the edits that are tried, for cases of many choices or digits.
_MOST_PLACES = 100
_MOST_EDITS = 12


class Choice(NamedTuple):
    """One integer that was drawn, and the range that it was drawn from."""

    value: int
    low: int
    high: int

    @property
    def simplest(self) -> int:
        return max(self.low, min(0, self.high))

    @property
    def is_wide(self) -> bool:
        return self.high - self.low > FEW_OPTIONS

    @property
    def rank(self) -> int:
        """0 for the simplest value. A positive number comes just before its negative."""
        return 2 * abs(self.value - self.simplest) + (self.value < self.simplest)


class Drawn:
    """Something that choices made. Two lists of choices that make the same have the same `id`."""

    choices: Sequence[Choice]

    @property
    def id(self) -> Hashable:
        raise NotImplementedError

    @property
    def values(self) -> list[int]:
        """What replays the case. A simplest value is given as 0, which is the simplest anywhere."""
        return [choice.value if choice.rank else 0 for choice in self.choices]

    @property
    def size(self) -> tuple[int, int, list[int]]:
        """Simpler is: fewer choices off their simplest value, then fewer in all, then smaller."""
        ranks = [choice.rank for choice in self.choices]
        return sum(map(bool, ranks)), len(ranks), ranks


D = TypeVar("D", bound=Drawn)


class Shrinker(Generic[D]):
    """Holds the simplest failing case so far in `best`, also after `fails` has raised."""

    def __init__(
        self,
        replay: Callable[[Sequence[int]], D | None],
        case: D,
        fails: Callable[[D], Awaitable[bool]],
    ) -> None:
        self.best = case
        self._replay, self._fails = replay, fails

    async def trim(self) -> None:
        """For choices that each set one thing, in rising order: drop them, then lower the rest."""
        await self._flatten()
        for place, choice in self._open():
            if not await self._set({place: choice.simplest}):
                await _bisect(choice.simplest, choice.value, partial(self._set_one, place))

    async def shrink(self, *, thorough: bool = False) -> None:
        """Repeat until nothing helps. `thorough` adds steps that seldom do."""
        steps = [self._shorten, self._flatten, self._lower_each, self._lower_together, self._shift]
        if thorough:
            steps += [self._delete, self._scan]
        before = None
        while self.best is not before:
            before = self.best
            for step in steps:
                await step()

    async def _try(self, values: Sequence[int]) -> bool:
        case = self._replay(values)
        if case is None or case.size >= self.best.size:
            return False
        if case.id != self.best.id and not await self._fails(case):
            return False
        self.best = case
        return True

    async def _set(self, changes: Mapping[int, int]) -> bool:
        return await self._try(self._with(changes))

    async def _set_one(self, place: int, value: int) -> bool:
        return await self._set({place: value})

    def _with(self, changes: Mapping[int, int]) -> list[int]:
        return [changes.get(place, value) for place, value in enumerate(self.best.values)]

    def _open(self) -> Iterator[tuple[int, Choice]]:
        """The choices that could be simpler. It follows `best` as that changes."""
        place = 0
        while place < len(self.best.choices):
            if self.best.choices[place].rank:
                yield place, self.best.choices[place]
            place += 1

    def _saving(self, place: int, value: int) -> int:
        """How many fewer choices there are with another value at `place`. It costs no call."""
        case = self._replay(self._with({place: value}))
        return len(self.best.choices) - len(case.choices) if case else 0

    async def _shorten(self) -> None:
        """Lower the choices that set the problem's length first, since that removes others."""
        for place, choice in islice(self._open(), _MOST_PLACES):
            if self._saving(place, choice.simplest) > 0:
                await self._lower([place])

    async def _flatten(self, places: Sequence[int] | None = None) -> None:
        """Give many choices their simplest value at once: all, then each half, and so on."""
        wanted = range(len(self.best.choices)) if places is None else places
        simplest = {place: choice.simplest for place, choice in self._open() if place in wanted}
        if simplest and not await self._set(simplest) and len(simplest) > 1:
            left = list(simplest)
            await self._flatten(left[len(left) // 2 :])
            await self._flatten(left[: len(left) // 2])

    async def _lower_each(self) -> None:
        for place, choice in self._open():
            if choice.value < 0 < choice.high:
                await self._set({place: -choice.value})
            await self._lower([place])

    async def _lower(self, places: Sequence[int]) -> None:
        """Bring the equal values at `places` as near to zero as the failure allows."""
        if places[-1] >= len(self.best.choices):
            return
        choice = self.best.choices[places[0]]
        floor, size, sign = abs(choice.simplest), abs(choice.value), -1 if choice.value < 0 else 1

        async def fails_at(other: int) -> bool:
            nonlocal size
            if not floor <= other < size:
                return False
            other = abs(self._accepted(places, sign * other))
            found = await self._set(dict.fromkeys(places, sign * other))
            size = other if found else size
            return found

        async def fails_by(other: int) -> bool:
            return other >= size or await fails_at(other)

        if size == floor or await fails_at(floor):
            return
        # First the number of digits, then the digits at either end, and only then the exact value.
        powers = (10**exponent for exponent in range(1, len(digits(size))))
        rungs = [floor, *(power for power in powers if floor < power < size)]
        below = rungs[await _bisect(0, len(rungs), lambda rung: fails_at(rungs[rung]))]
        while not _is_round(size) and (
            await fails_at(_without_first_digit(size)) or await fails_at(size // 10)
        ):
            below = floor
        if await fails_at(size - 1):
            await _bisect(below, size, fails_by)

    def _accepted(self, places: Sequence[int], value: int) -> int:
        """`value`, or the next one nearer to zero where a filter refuses it and draws again."""
        choices = self.best.choices
        if places[0] < len(choices) and (choice := choices[places[0]]).is_wide:
            for other in islice(range(value, choice.simplest, 1 if value < 0 else -1), _MOST_EDITS):
                case = self._replay(self._with(dict.fromkeys(places, other)))
                if case and len(case.choices) <= len(choices):
                    return other
        return value

    async def _lower_together(self) -> None:
        """For faults that lie between numbers: in their being equal, or in aligned digits."""
        equal = defaultdict(list)
        for place, choice in self._open():
            equal[choice].append(place)
        for places in equal.values():
            if len(places) > 1:
                await self._lower(places)
        for cut in (lambda size: size // 10, _without_first_digit):
            while await self._set(
                {
                    place: cut(abs(choice.value)) * (-1 if choice.value < 0 else 1)
                    for place, choice in self._open()
                    if abs(choice.value) >= 10
                }
            ):
                pass

    async def _shift(self) -> None:
        """Move value from a choice to the next of its kind, for faults that depend on both."""
        for place, choice in islice(self._open(), _MOST_EDITS):
            later = enumerate(self.best.choices[place + 1 :], place + 1)
            kin = (each for each in later if (each[1].low, each[1].high) == choice[1:])
            if (found := next(kin, None)) is None:
                continue
            there, other = found
            if not await self._set({place: other.value, there: choice.value}):
                await self._transfer(place, there)

    async def _transfer(self, here: int, there: int) -> None:
        giver, taker = self.best.choices[here], self.best.choices[there]
        most = min(giver.value - giver.simplest, taker.high - taker.value)

        def keeping(rest: int) -> Awaitable[bool]:
            return self._set({here: giver.value - most + rest, there: taker.value + most - rest})

        if most > 0 and not await keeping(0) and await keeping(most - 1):
            await _bisect(0, most - 1, keeping)

    async def _delete(self) -> None:
        """Remove one item of a list, and keep the items after it as they are."""
        for place, choice in islice(self._open(), _MOST_PLACES):
            if self._saving(place, choice.simplest) > 0:
                for values in islice(filter(self._fits, self._deletions(place)), _MOST_EDITS):
                    if await self._try(values):
                        break

    def _deletions(self, place: int) -> Iterator[list[int]]:
        choices, values = self.best.choices, self.best.values
        # The choice may say "one more item", and the next of its kind then ends that item.
        ends = (n for n in range(place + 1, len(values)) if choices[n][1:] == choices[place][1:])
        for end in islice(ends, 3):
            yield values[:place] + values[end:]
        # Or it may be the number of items.
        if (size := self._saving(place, values[place] - 1)) > 0:
            fewer = self._with({place: values[place] - 1})
            for start in range(place + 1, min(len(values) - size, place + _MOST_PLACES)):
                yield fewer[:start] + fewer[start + size :]

    def _fits(self, values: list[int]) -> bool:
        """The values are used up exactly, and each lands in a range that has it."""
        case = self._replay(values)
        if case is None or len(case.choices) != len(values):
            return False
        return all(value in (0, got.value) for value, got in zip(values, case.choices, strict=True))

    async def _scan(self) -> None:
        """For faults that come and go as a number grows, such as one on multiples of 7."""
        for place, choice in self._open():
            size, sign = abs(choice.value), -1 if choice.value < 0 else 1
            if _is_round(size) and size > 10:  # a limit in digits explains it
                continue
            floor, numeral = abs(choice.simplest), digits(size)[:_MOST_EDITS]
            others = {*range(floor, floor + _MOST_EDITS), size // 2, size - 2}
            others |= {int(numeral[:n] + numeral[n + 1 :] or 0) for n in range(len(numeral))}
            for other in sorted(each for each in others if floor <= each < size):
                if await self._set({place: sign * other}):
                    break


async def _bisect(passing: int, failing: int, fails: Callable[[int], Awaitable[bool]]) -> int:
    """Close in on where failures start, and return the number just below."""
    while failing - passing > 1:
        middle = (passing + failing) // 2
        if await fails(middle):
            failing = middle
        else:
            passing = middle
    return passing


def _is_round(size: int) -> bool:
    return digits(size).rstrip("0") == "1"


def _without_first_digit(size: int) -> int:
    return int(size % 10 ** (len(digits(size)) - 1))
