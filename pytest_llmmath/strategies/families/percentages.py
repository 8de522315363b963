"""Percentages, built so that every amount along the way is whole."""

from fractions import Fraction
from itertools import accumulate, pairwise
from math import lcm
from operator import mul

from ...problems import Problem
from ...problems.sampling import Pick, family
from .._words import listed
from . import Draft, Kinds, check_whole, of_kind

_RATES = (10, 20, 50, 25, 40, 30, 60, 75, 5, 15, 35, 12)
_QUANTITIES = (
    "the number of visitors to a website",
    "the population of a colony of ants",
    "the number of copies that a newspaper sells",
    "the number of fish in a lake",
    "the number of players of a game",
)


@family(knob="steps", levels=range(1, 9))
def percentages(pick: Pick, steps: int = 2, kind: str | None = None) -> Problem:
    """Successive percentage changes, forwards and backwards, and percentages of amounts.

    Args:
        steps: The number of percentages, 1 to 20.
        kind: `changes`, `original`, `share` or `groups`; any if unset.
    """
    check_whole("steps", steps, 1, 20)
    return of_kind(pick, _KINDS, kind, steps=steps)


def _amounts(pick: Pick, percents: list[int]) -> list[int]:
    """A starting amount, and what it becomes as each percentage is taken of it in turn."""
    ratios = list(accumulate((Fraction(p, 100) for p in percents), mul, initial=Fraction(1)))
    start = lcm(*(ratio.denominator for ratio in ratios)) * pick.integer(2, 60)
    return [int(start * ratio) for ratio in ratios]


def _history(pick: Pick, steps: int) -> tuple[list[int], list[int], str, str]:
    changes = [pick.choice(_RATES) * pick.choice((1, -1)) for _ in range(steps)]
    percents = [100 + change for change in changes]
    first, second = (
        ", then ".join(f"{up if change > 0 else down} by {abs(change)}%" for change in changes)
        for up, down in (("rises", "falls"), ("increases", "decreases"))
    )
    return percents, _amounts(pick, percents), first, second


def _forward_steps(percents: list[int], amounts: list[int]) -> list[str]:
    pairs = zip(percents, pairwise(amounts), strict=True)
    return [f"{before} × {percent}/100 = {after}" for percent, (before, after) in pairs]


def _program(start: int, percents: list[int], update: str = "amount * percent // 100") -> str:
    return f"amount = {start}\nfor percent in {percents}:\n    amount = {update}\nprint(amount)"


def _changes(pick: Pick, steps: int) -> Draft:
    percents, amounts, first, second = _history(pick, steps)
    quantity = pick.choice(_QUANTITIES)
    return Draft(
        (
            f"At first, {quantity} is {amounts[0]}. It {first}. What is it in the end?",
            f"Starting from {amounts[0]}, {quantity} {second}. Find its final value.",
        ),
        amounts[-1],
        _forward_steps(percents, amounts),
        f"The final value is {amounts[-1]}.",
        _program(amounts[0], percents),
    )


def _original(pick: Pick, steps: int) -> Draft:
    percents, amounts, first, second = _history(pick, steps)
    quantity = pick.choice(_QUANTITIES)
    undone = zip(reversed(percents), pairwise(reversed(amounts)), strict=True)
    return Draft(
        (
            f"{quantity.capitalize()} {first}. It is now {amounts[-1]}. What was it originally?",
            f"After {quantity} {second}, it stands at {amounts[-1]}. Find its original value.",
        ),
        amounts[0],
        [f"{after} × 100/{percent} = {before}" for percent, (after, before) in undone],
        f"The original value was {amounts[0]}.",
        _program(amounts[-1], percents[::-1], "amount * 100 // percent"),
    )


def _share(pick: Pick, steps: int) -> Draft:
    percents = [pick.choice((*_RATES, 80, 90, 120, 150, 250)) for _ in range(steps)]
    amounts = _amounts(pick, percents)
    text = "".join(f"{percent}% of " for percent in reversed(percents)) + str(amounts[0])
    return Draft(
        (f"What is {text}?", f"Calculate {text}."),
        amounts[-1],
        _forward_steps(percents, amounts),
        f"The result is {amounts[-1]}.",
        _program(amounts[0], percents),
    )


def _groups(pick: Pick, steps: int) -> Draft:
    percents = [pick.integer(2, 95) for _ in range(steps)]
    groups = [(percent, *_amounts(pick, [percent])) for percent in percents]
    failed = [size - passed for _, size, passed in groups]
    lines = [f"{size} × (100 - {p})/100 = {size - passed}" for p, size, passed in groups]
    if steps > 1:
        lines.append(f"{' + '.join(map(str, failed))} = {sum(failed)}")
    facts = [f"{percent}% of a batch of {size} parts" for percent, size, _ in groups]

    def asked(facts: list[str]) -> tuple[str, str]:
        return (
            f"An inspector passes {listed(facts)}. How many parts do not pass?",
            f"A test accepts {listed(facts)}. It rejects the rest. How many parts does it reject?",
        )

    pairs = [(percent, size) for percent, size, _ in groups]
    return Draft(
        asked(facts),
        sum(failed),
        lines,
        f"The number of parts that fail is {sum(failed)}.",
        f"print(sum(size * (100 - percent) // 100 for percent, size in {pairs}))",
        reordered=asked(facts[::-1]) if steps > 1 else (),
    )


_KINDS: Kinds = {"changes": _changes, "original": _original, "share": _share, "groups": _groups}
