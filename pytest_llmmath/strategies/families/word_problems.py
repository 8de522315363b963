"""Short stories about one person's things: the problems of the word-problem study."""

from collections.abc import Sequence
from math import gcd
from typing import NamedTuple

from ...errors import KnobError
from ...problems import Problem
from ...problems.sampling import Pick, family
from .._words import PEOPLE, THINGS, Person, Thing, times
from . import Draft, check_whole, chosen, finished

_SIGNS = {"addition": "+", "subtraction": "-", "multiplication": "×", "division": "÷"}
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
    """One thing that happens to an amount."""

    before: int
    operation: str
    operand: int
    after: int

    def undone(self) -> "Event":
        return Event(self.after, _INVERSE[self.operation], self.operand, self.before)

    def __str__(self) -> str:
        return f"{self.before} {_SIGNS[self.operation]} {self.operand} = {self.after}"


@family(knob="steps", levels=range(1, 9))
def word_problems(
    pick: Pick,
    operation: str | None = None,
    steps: int | None = None,
    high: int = 100,
    factor: int = 12,
) -> Problem:
    """A word problem in which every amount along the way is a natural number.

    Args:
        operation: `addition`, `subtraction`, `multiplication`, `division` or `mixed`; any if unset.
        steps: The number of operations, 1 to 8. If unset: 1 or 2, and 2 for `mixed`.
        high: About the largest amount that is added or subtracted. The starting amount is up to
            this too, plus whatever later subtractions and divisions need.
        factor: The largest multiplier or divisor.
    """
    check_whole("high", high, 2, 10**15)
    check_whole("factor", factor, 2, 10**15)
    if steps is not None:
        check_whole("steps", steps, 1, 8)
    if operation == "mixed" and steps == 1:
        raise KnobError("a mixed problem needs two operations. Set steps to 2 or more.")
    operation = chosen(pick, "operation", operation, _SIGNS if steps == 1 else [*_SIGNS, "mixed"])
    if operation == "mixed":
        operations = pick.several(list(_SIGNS), 2)
        operations += [pick.choice(list(_SIGNS)) for _ in range((steps or 2) - 2)]
    else:
        operations = [operation] * (steps or pick.integer(1, 2))
    draft = running_total(pick, happenings(pick, operations, high, factor))
    return finished(pick, draft, operation, steps=len(operations))


def running_total(pick: Pick, events: Sequence[Event]) -> Draft:
    """A story that tells the events in order, and asks for the last amount."""
    person, thing = pick.choice(PEOPLE), pick.choice(THINGS)
    name, start, end = person.name, thing.counted(events[0].before), events[-1].after
    first, second = told(pick, events, person, thing)
    return Draft(
        (
            f"{name} has {start}. {first} How many {thing.many} does {name} have now?",
            f"{name} starts with {start}. {second} How many {thing.many} does {name} end up with?",
        ),
        end,
        [f"{name} starts with {start}.", *map(str, events)],
        f"{name} has {thing.counted(end)} now.",
        program(events),
        people=[person],
    )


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
    """Python that goes through the events and prints the last amount."""
    changes = (f"amount {_PYTHON[event.operation]} {event.operand}" for event in events)
    return "\n".join([f"amount = {events[0].before}", *changes, "print(amount)"])
