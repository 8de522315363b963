"""The losing positions of games with piles of stones."""

from math import isqrt

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import LEVELS, Draft, Kinds, asked, at_level, size

_RULES = "A player who cannot move loses, and both play perfectly."


@family(knob="level", levels=LEVELS)
def games(pick: Pick, level: int = 3, kind: str | None = None) -> Problem:
    """From which starting positions the first player loses a game of taking stones.

    Args:
        level: About the number of digits of the piles, 1 to 10.
        kind: `subtraction`, `nim` or `wythoff`; any if unset.
    """
    return at_level(pick, _KINDS, kind, level)


def _cycle(moves: list[int]) -> tuple[list[bool], int]:
    """Whether each pile loses, up to the end of the first period, and where that period starts."""
    loses: list[bool] = []
    seen: dict[tuple[bool, ...], int] = {}
    recent = (False,) * moves[-1]  # no move leads to a negative pile, as none leads to a win
    while recent not in seen:
        seen[recent] = len(loses)
        loses.append(not any(recent[-move] for move in moves))
        recent = (*recent[1:], loses[-1])
    return loses, seen[recent]


def _subtraction(pick: Pick, level: int) -> Draft:
    moves, top = sorted(pick.several(range(1, 10), 3)), size(pick, level, 30, 90)
    loses, start = _cycle(moves)
    period = len(loses) - start
    early = [n for n in range(1, start) if loses[n]]
    firsts = [n for n in range(start, len(loses)) if loses[n]]
    counts = [max(0, (top - n) // period + 1) for n in firsts]
    sums = [k * n + period * k * (k - 1) // 2 for n, k in zip(firsts, counts, strict=True)]
    total = sum(n for n in early if n <= top) + sum(sums)
    before = f"{', '.join(map(str, early))}, and then " if early else ""
    return asked(
        f"Two players take turns to remove exactly {moves[0]}, {moves[1]} or {moves[2]} stones "
        f"from one pile, which starts with n stones. {_RULES}",
        f"the sum of all n from 1 to {top} for which the first player loses",
        total,
        [
            f"A pile loses if no move leads to one that loses. That depends only on the last "
            f"{moves[-1]} piles, so the pattern repeats.",
            f"The losing piles are {before}{', '.join(map(str, firsts))} plus any multiple of "
            f"{period}.",
            f"Summing each arithmetic progression up to {top} gives {total} in all.",
        ],
        f"total = sum(n for n in {early} if n <= {top})\nfor first in {firsts}:\n"
        f"    piles = range(first, {top + 1}, {period})\n"
        "    total += len(piles) * (piles[0] + piles[-1]) // 2 if piles else 0\nprint(total)",
    )


def _nim(pick: Pick, level: int) -> Draft:
    top = size(pick, level, 12, 90)
    third = pick.integer(top // 3, top)
    # 0 to `top` is one aligned block for each bit of `top + 1`, and XOR moves a block as a whole.
    end, steps, total = top + 1, [], 0
    for bit in reversed(range(end.bit_length())):
        if end >> bit & 1:
            low, length = end >> bit + 1 << bit + 1, 1 << bit
            image = (low ^ third) >> bit << bit
            inside = max(0, min(length, end - image))
            part = inside * image + inside * (inside - 1) // 2
            total += part
            steps.append(
                f"The {length} from {low} go to those from {image}: {inside} in range, with the "
                f"sum {part}."
            )
    # The number of pairs would too often be two less than a power of two.
    return asked(
        f"Three piles hold x, y and {third} stones. Two players take turns to remove any positive "
        f"number of stones from one pile. {_RULES}",
        f"the sum of y over all ordered pairs (x, y), with both from 1 to {top}, for which the "
        "first player loses",
        total - third,
        [
            f"This is Nim, so the first player loses just when y = x XOR {third}. Split the x from "
            f"0 to {top} into blocks whose lengths are powers of two.",
            *steps,
            f"Leave out x = 0: {total} - {third} = {total - third}",
        ],
        f"end, total = {end}, -{third}\nfor bit in range(end.bit_length()):\n"
        f"    if end >> bit & 1:\n        image = ((end >> bit) - 1 ^ {third} >> bit) << bit\n"
        "        inside = max(0, min(1 << bit, end - image))\n"
        "        total += inside * image + inside * (inside - 1) // 2\nprint(total)",
    )


def _golden(n: int) -> int:
    """n times the golden ratio, rounded down."""
    return (n + isqrt(5 * n * n)) // 2


def _wythoff(pick: Pick, level: int) -> Draft:
    k = size(pick, level, 5, 60)
    pair = _golden(k), _golden(k) + k
    given, other = pick.choice((pair, pair[::-1]))
    return asked(
        f"Two piles hold {given} and n stones. Two players take turns to remove any positive "
        f"number of stones from one pile, or the same positive number from both. {_RULES}",
        "the only n for which the first player loses",
        other,
        [
            "This is Wythoff's game. With φ the golden ratio, its losing positions are floor(kφ) "
            "and floor(kφ) + k, and each positive integer is in exactly one.",
            f"Dividing {given} by φ and by φ^2 leads to k = {k}, which gives {pair[0]} and "
            f"{pair[1]}.",
        ],
        "from math import isqrt\ndef golden(k):\n    return (k + isqrt(5 * k * k)) // 2\n"
        f"a = {given}\nk = golden(a) - a + 1\nprint(a + k if golden(k) == a else k - 1)",
    )


_KINDS: Kinds = {"subtraction": _subtraction, "nim": _nim, "wythoff": _wythoff}
