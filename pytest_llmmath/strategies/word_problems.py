"""Short stories about one person's things: the problems of the word-problem study."""

from collections.abc import Sequence

from ..errors import KnobError
from ..problems import Problem
from ..problems.sampling import Pick, family
from ._events import SIGNS, Event, happenings, program, told
from ._knobs import check_whole, chosen
from ._words import PEOPLE, THINGS
from ._writing import Draft, finished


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
    operation = chosen(pick, "operation", operation, SIGNS if steps == 1 else [*SIGNS, "mixed"])
    if operation == "mixed":
        operations = pick.several(list(SIGNS), 2)
        operations += [pick.choice(list(SIGNS)) for _ in range((steps or 2) - 2)]
    else:
        operations = [operation] * (steps or pick.integer(1, 2))
    draft = running_total(pick, happenings(pick, operations, high, factor))
    return finished(pick, draft, operation, steps=len(operations))


def running_total(pick: Pick, events: Sequence[Event]) -> Draft:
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
