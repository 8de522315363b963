"""Selections, arrangements and distributions."""

from collections import Counter
from math import comb, factorial, prod

from ...problems import Problem
from ...problems.sampling import Pick, family
from .._words import THINGS
from . import Draft, Kinds, check_edition, check_whole, of_kind, unguessable

_COMB = "from math import comb\n"
_GROUPS = (
    ("teachers", "students"),
    ("doctors", "nurses"),
    ("singers", "dancers"),
    ("engineers", "designers"),
    ("writers", "editors"),
)


@family(knob="level", levels=range(1, 13))
def counting(pick: Pick, level: int = 2, kind: str | None = None, edition: int = 2) -> Problem:
    """The number of ways to choose, arrange or share out.

    Args:
        level: Sets the number of objects, 1 to 30.
        kind: `committee`, `at least`, `anagrams`, `sharing` or `apart`; any if unset.
        edition: Always 2. The first edition could be guessed.
    """
    check_whole("level", level, 1, 30)
    check_edition(edition)
    return unguessable(pick, of_kind(pick, _KINDS, kind, level=level))


def _size(pick: Pick, level: int) -> int:
    return pick.integer(2 + 2 * level, 6 + 2 * level)


def _ways(phrasings: tuple[str, str], answer: int, steps: list[str], code: str) -> Draft:
    return Draft(phrasings, answer, steps, f"The number of ways is {answer}.", code)


def _committee(pick: Pick, level: int) -> Draft:
    m, n = _size(pick, level), _size(pick, level)
    a, b = pick.integer(2, m - 1), pick.integer(2, n - 1)
    first, second = pick.choice(_GROUPS)
    answer = comb(m, a) * comb(n, b)
    return _ways(
        (
            f"A club has {m} {first} and {n} {second}. In how many ways can it form a committee "
            f"of {a} {first} and {b} {second}?",
            f"From {m} {first} and {n} {second}, a committee of {a} {first} and {b} {second} is "
            "to be chosen. How many different committees are possible?",
        ),
        answer,
        [
            f"Choose the {first} and the {second} independently.",
            f"C({m}, {a}) × C({n}, {b}) = {comb(m, a)} × {comb(n, b)} = {answer}",
        ],
        f"{_COMB}print(comb({m}, {a}) * comb({n}, {b}))",
    )


def _at_least(pick: Pick, level: int) -> Draft:
    m, n = _size(pick, level), _size(pick, level)
    size = pick.integer(3, min(m, n))
    least = pick.integer(2, size - 1)
    first, second = pick.choice(_GROUPS)
    cases = {k: comb(m, k) * comb(n, size - k) for k in range(least, size + 1)}
    answer = sum(cases.values())
    return _ways(
        (
            f"A club has {m} {first} and {n} {second}. In how many ways can it pick a team of "
            f"{size} with at least {least} {first}?",
            f"From {m} {first} and {n} {second}, a team of {size} is to be chosen. How many "
            f"different teams hold at least {least} {first}?",
        ),
        answer,
        [
            *(
                f"With {k} {first}: C({m}, {k}) × C({n}, {size - k}) = {c}"
                for k, c in cases.items()
            ),
            f"{' + '.join(map(str, cases.values()))} = {answer}",
        ],
        f"{_COMB}print(sum(comb({m}, k) * comb({n}, {size} - k) "
        f"for k in range({least}, {size + 1})))",
    )


def _anagrams(pick: Pick, level: int) -> Draft:
    size = _size(pick, level + 2)
    letters = "ABCDEFGH"[: min(4 + level // 2, 8)]
    word = "AB" + "".join(pick.choice(letters) for _ in range(size - 2))
    counts = Counter(word)
    answer = factorial(size) // prod(map(factorial, counts.values()))
    draft = _ways(
        (
            f"How many distinct strings can be made by arranging all the letters of {word}?",
            f"In how many distinguishable ways can the letters of {word} be put in a row?",
        ),
        answer,
        [
            f"There are {size} letters: {', '.join(f'{n} × {c}' for c, n in counts.items())}.",
            f"{size}!/({' × '.join(f'{n}!' for n in counts.values())}) = {answer}",
        ],
        f'from math import factorial, prod\nword = "{word}"\n'
        "print(factorial(len(word)) // prod(factorial(word.count(c)) for c in set(word)))",
    )
    return draft._replace(numbers=f"anagrams {sorted(counts.values())}")


def _sharing(pick: Pick, level: int) -> Draft:
    children, least = pick.integer(3, 7 + level), pick.integer(1, 7)
    spare = pick.integer(2 + 2 * level, 22 + 2 * level)
    total, thing = children * least + spare, pick.choice(THINGS)
    slots = spare + children - 1
    answer = comb(slots, children - 1)
    return _ways(
        (
            f"In how many ways can {total} identical {thing.many} be shared among {children} "
            f"children so that each child gets at least {least}?",
            f"All of {total} identical {thing.many} are handed out to {children} children, and "
            f"no child may get fewer than {least}. How many different distributions are there?",
        ),
        answer,
        [
            f"Give each child {least} first, which leaves {spare}.",
            f"Place {children - 1} dividers among these: C({slots}, {children - 1}) = {answer}",
        ],
        f"{_COMB}spare = {total} - {children} * {least}\n"
        f"print(comb(spare + {children - 1}, {children - 1}))",
    )


def _apart(pick: Pick, level: int) -> Draft:
    m = _size(pick, level) - 1
    n = pick.integer(2, m)
    first, second = pick.choice(_GROUPS)
    places = prod(range(m + 2 - n, m + 2))
    answer = factorial(m) * places
    return _ways(
        (
            f"In how many orders can {m} {first} and {n} {second} stand in a row so that no two "
            f"{second} are next to each other? The people are all different.",
            f"There are {m} {first} and {n} {second}, all different people. How many ways are "
            f"there to line them all up with no two {second} next to each other?",
        ),
        answer,
        [
            f"Order the {first}: {m}! = {factorial(m)}",
            f"Put the {second} into different ones of the {m + 1} gaps: "
            f"{m + 1}!/{m + 1 - n}! = {places}",
            f"{factorial(m)} × {places} = {answer}",
        ],
        f"from math import factorial, perm\nprint(factorial({m}) * perm({m + 1}, {n}))",
    )


_KINDS: Kinds = {
    "committee": _committee,
    "at least": _at_least,
    "anagrams": _anagrams,
    "sharing": _sharing,
    "apart": _apart,
}
