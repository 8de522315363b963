"""What happens to someone's things, step by step, so that the amount stays a natural number."""

from collections.abc import Sequence
from math import gcd
from typing import NamedTuple

from ..problems.sampling import Pick
from ._words import Person, Thing, times

SIGNS = {"addition": "+", "subtraction": "-", "multiplication": "×", "division": "÷"}
_PYTHON = {"addition": "+=", "subtraction": "-=", "multiplication": "*=", "division": "//="}
_INVERSE = {
    "addition": "subtraction",
    "subtraction": "addition",
    "multiplication": "division",
    "division": "multiplication",
}
_TELLINGS = {
    "addition": (
        "{she} buys {more}",
        "a friend gives {her} {more}",
        "{she} finds {more}",
        "{she} receives {more} as a gift",
    ),
    "subtraction": (
        "{she} sells {amount}",
        "{she} gives {amount} to a friend",
        "{she} loses {amount}",
        "{she} donates {amount} to a school",
    ),
    "multiplication": (
        "{she} collects {many} until {she} has {times} as many as before",
        "{she} trades in every {one} {she} has, getting {n} new {many} for each",
        "{she} multiplies the number of {his} {many} by {n}",
    ),
    "division": (
        "{she} splits {his} {many} into {n} equal groups and keeps only one group",
        "{she} sorts {his} {many} into {n} equal lots and gives away all but one lot",
        "{she} divides the number of {his} {many} by {n}",
    ),
}
_LINKS = ("Then", "After that,", "Next,", "Later,")


class Event(NamedTuple):
    before: int
    operation: str
    operand: int
    after: int

    def undone(self) -> "Event":
        return Event(self.after, _INVERSE[self.operation], self.operand, self.before)

    def __str__(self) -> str:
        return f"{self.before} {SIGNS[self.operation]} {self.operand} = {self.after}"


def happenings(pick: Pick, operations: Sequence[str], high: int, factor: int) -> list[Event]:
    """One event per operation, with amounts up to about `high` and factors up to `factor`."""
    # Room is set aside for each subtraction, or a run of them would nearly always end at 1.
    ranges = {"addition": (0, 0), "subtraction": (1, high)}
    sizes = [pick.integer(*ranges.get(name, (2, factor))) for name in operations]
    (stride, least), *needs = _needs(operations, sizes)
    amount = stride * pick.integer(least, least + high - 1)
    events = []
    for operation, size, (stride, least) in zip(operations, sizes, needs, strict=True):
        if operation == "addition":
            first = max(least, amount // stride + 1)
            after = stride * pick.integer(first, max(first, (amount + high) // stride))
        elif operation == "subtraction":
            last = (amount - 1) // stride
            furthest = min(last, max(least, -((high - amount) // stride)))
            after = stride * (last - pick.integer(0, last - furthest))
        else:
            after = amount * size if operation == "multiplication" else amount // size
        operand = abs(after - amount) if operation in ranges else size
        events.append(Event(amount, operation, operand, after))
        amount = after
    return events


def _needs(operations: Sequence[str], sizes: Sequence[int]) -> list[tuple[int, int]]:
    """For the start and after each event: the amount is `stride` times at least `least`."""
    needs = [(1, 1)]
    for operation, size in zip(reversed(operations), reversed(sizes), strict=True):
        stride, least = needs[-1]
        if operation == "addition":
            needs.append((1, 1))
        elif operation == "subtraction":
            needs.append((1, stride * least + size))
        elif operation == "division":
            needs.append((stride * size, least))
        else:
            common = gcd(stride, size)
            needs.append((stride // common, -(-least * common // size)))
    return needs[::-1]


def told(pick: Pick, events: Sequence[Event], person: Person, thing: Thing) -> tuple[str, str]:
    """The events as sentences, in two wordings."""
    wordings: tuple[list[str], list[str]] = [], []
    for place, event in enumerate(events):
        tellings = _TELLINGS[event.operation]
        style = pick.integer(0, len(tellings) - 1)
        for offset, sentences in enumerate(wordings):
            clause = tellings[style - offset].format(
                she=person.subject,
                her=person.object,
                his=person.possessive,
                n=event.operand,
                times=times(event.operand),
                amount=thing.counted(event.operand),
                more=thing.counted(event.operand, "more"),
                one=thing.one,
                many=thing.many,
            )
            link = _LINKS[(place - 1 + offset) % len(_LINKS)]
            sentences.append(f"{link} {clause}." if place else f"{clause[0].upper()}{clause[1:]}.")
    return " ".join(wordings[0]), " ".join(wordings[1])


def program(events: Sequence[Event]) -> str:
    changes = (f"amount {_PYTHON[event.operation]} {event.operand}" for event in events)
    return "\n".join([f"amount = {events[0].before}", *changes, "print(amount)"])
