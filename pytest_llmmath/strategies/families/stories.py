"""Stories of any depth, in which each step needs the one before it."""

from collections.abc import Callable

from hypothesis.strategies import SearchStrategy

from ...errors import KnobError
from ...problems import Problem
from ...problems.sampling import Pick, Recipe, family
from .._words import PEOPLE, SHARES, THINGS, Person, Thing, listed, times
from . import Draft, check_edition, check_whole, of_kind
from .word_problems import Event, happenings, program, running_total, told


@family(knob="steps", levels=range(1, 41))
def stories(pick: Pick, steps: int = 5, kind: str | None = None, edition: int = 2) -> Problem:
    """A story in many steps: forwards, backwards, among three people, or as shuffled comparisons.

    Args:
        steps: The number of events, up to 10,000.
        kind: `forwards`, `backwards`, `exchanges` or `comparisons`; any if unset.
        edition: Always 2. The first edition could be guessed.
    """
    check_whole("steps", steps, 1, 10_000)
    check_edition(edition)
    return _story(pick, steps, kind, _events)


def short_stories() -> SearchStrategy[Problem]:
    """Stories of three steps, which are the parts of a chain unless it is given others."""
    return Recipe("stories", lambda pick: _story(pick, 3, None, _scaling_in_turns), {}).strategy()


def _story(
    pick: Pick, steps: int, kind: str | None, events: Callable[[Pick, int], list[Event]]
) -> Problem:
    kinds: dict[str, Callable[[Pick, int], Draft]] = {
        "forwards": lambda pick, steps: running_total(pick, events(pick, steps)),
        "backwards": lambda pick, steps: _backwards(pick, events(pick, steps)),
        "exchanges": _exchanges,
        "comparisons": lambda pick, steps: _comparisons(pick, events(pick, steps)),
    }
    if steps >= len(PEOPLE):
        if kind == "comparisons":
            raise KnobError(f"each comparison needs a new name. Keep steps below {len(PEOPLE)}.")
        del kinds["comparisons"]
    return of_kind(pick, kinds, kind, steps=steps)


def _scaling_in_turns(pick: Pick, steps: int) -> list[Event]:
    """Multiplication and division take turns, which keeps the numbers of a short story small."""
    operations, scaling = [], ["multiplication", "division"]
    for _ in range(steps):
        operations.append(pick.choice(("addition", "subtraction", scaling[0])))
        if operations[-1] == scaling[0]:
            scaling.reverse()
    return happenings(pick, operations, high=60, factor=4)


def _events(pick: Pick, steps: int) -> list[Event]:
    """Each event is chosen among those that keep the amount from 2 to 999."""
    amount, events = pick.integer(2, 99), []
    for _ in range(steps):
        term, factor = pick.integer(1, 60), pick.integer(2, 4)
        options = [
            Event(amount, "addition", term, amount + term),
            Event(amount, "subtraction", term, amount - term),
            Event(amount, "multiplication", factor, amount * factor),
            *(Event(amount, "division", k, amount // k) for k in (2, 3, 4) if amount % k == 0),
        ]
        events.append(pick.choice([event for event in options if 2 <= event.after <= 999]))
        amount = events[-1].after
    return events


def _backwards(pick: Pick, events: list[Event]) -> Draft:
    person, thing = pick.choice(PEOPLE), pick.choice(THINGS)
    name, many, end = person.name, thing.many, thing.counted(events[-1].after)
    first, second = told(pick, events, person, thing)
    undone = [event.undone() for event in reversed(events)]
    return Draft(
        (
            f"{name} has a number of {many}. {first} In the end {name} has {end}. "
            f"How many {many} did {name} have at first?",
            f"{name} starts with an unknown number of {many}. {second} {name} ends up with {end}. "
            f"How many {many} did {name} start with?",
        ),
        events[0].before,
        [f"Start from the final {end} and undo each step, last first.", *map(str, undone)],
        f"{name} had {thing.counted(events[0].before)} at first.",
        program(undone),
        people=[person],
        numbers=program(events),
    )


def _exchanges(pick: Pick, steps: int) -> Draft:
    people, thing = pick.several(PEOPLE, 3), pick.choice(THINGS)
    held = {person: pick.integer(10, 60) for person in people}
    start = listed([f"{person.name} has {thing.counted(n)}" for person, n in held.items()])
    code = [f"{person.name.lower()} = {amount}" for person, amount in held.items()]
    giving, handing, lines = [], [], []
    for _ in range(steps):
        giver = pick.choice([person for person in people if held[person] > 1])
        taker = pick.choice([person for person in people if person != giver])
        gift, words, formula = _gift(pick, held, giver, taker, thing)
        giving.append(f"{giver.name} gives {taker.name} {words}.")
        handing.append(f"{giver.name} hands {taker.name} {words}.")
        lines.append(
            f"{giver.name}: {held[giver]} - {gift} = {held[giver] - gift}. "
            f"{taker.name}: {held[taker]} + {gift} = {held[taker] + gift}."
        )
        code.append(f"gift = {formula}; {giver.name.lower()} -= gift; {taker.name.lower()} += gift")
        held[giver] -= gift
        held[taker] += gift
    asked = pick.choice((taker, giver))
    return Draft(
        (
            f"{start}. {' Then '.join(giving)} How many {thing.many} does {asked.name} have now?",
            f"To begin with, {start}. {' Next, '.join(handing)} "
            f"How many {thing.many} does {asked.name} end up with?",
        ),
        held[asked],
        lines,
        f"{asked.name} has {thing.counted(held[asked])} now.",
        "\n".join([*code, f"print({asked.name.lower()})"]),
        people=people,
    )


def _gift(
    pick: Pick, held: dict[Person, int], giver: Person, taker: Person, thing: Thing
) -> tuple[int, str, str]:
    """A gift that leaves the giver something: its size, in words and in Python."""
    size = pick.integer(1, held[giver] - 1)
    gifts = [(size, thing.counted(size), str(size))]
    for parts in (2, 3, 4):
        if held[giver] % parts == 0:
            words = f"{SHARES[parts]} of the {thing.many} that {giver.name} has"
            gifts.append((held[giver] // parts, words, f"{giver.name.lower()} // {parts}"))
    if held[taker] < held[giver]:
        words = f"as many {thing.many} as {taker.name} already has"
        gifts.append((held[taker], words, taker.name.lower()))
    return pick.choice(gifts)


def _comparisons(pick: Pick, events: list[Event]) -> Draft:
    thing, people = pick.choice(THINGS), pick.several(PEOPLE, len(events) + 1)
    names = [person.name for person in people]
    known = f"{names[0]} has {thing.counted(events[0].before)}."
    facts = [(known, known)]
    for event, old, new in zip(events, names, names[1:], strict=False):
        facts.append(
            (_compared(new, event, old, thing), _compared(old, event.undone(), new, thing))
        )
    wordings = list(zip(*pick.shuffled(facts), strict=True))
    asking = f"How many {thing.many} does {names[-1]} have?"
    return Draft(
        [" ".join([*sentences, asking]) for sentences in wordings],
        events[-1].after,
        [known, *(f"{name}: {event}" for name, event in zip(names[1:], events, strict=True))],
        f"{names[-1]} has {thing.counted(events[-1].after)}.",
        program(events),
        people=people,
        reordered=[" ".join([*reversed(sentences), asking]) for sentences in wordings],
    )


def _compared(name: str, event: Event, other: str, thing: Thing) -> str:
    """`name` has what `other` would have after the event."""
    n = event.operand
    match event.operation:
        case "addition":
            return f"{name} has {thing.counted(n, 'more')} than {other}."
        case "subtraction":
            return f"{name} has {thing.counted(n, 'fewer')} than {other}."
        case "multiplication":
            share = times(n)
        case _:
            share = SHARES[n]
    return f"{name} has {share} as many {thing.many} as {other}."
