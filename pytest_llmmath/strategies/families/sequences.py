"""Terms and sums of sequences. Each question states its rule, so no answer is a guess."""

from ...problems import Problem
from ...problems.sampling import Pick, family
from .._words import ordinal
from . import Draft, Kinds, check_whole, of_kind
from ._notation import linear, operand, signed


@family(knob="level", levels=range(1, 13))
def sequences(pick: Pick, level: int = 2, kind: str | None = None) -> Problem:
    """A term or a sum of an arithmetic, geometric, quadratic or recursive sequence.

    Args:
        level: Sets how far along the sequence the question looks, 1 to 30.
        kind: `arithmetic term`, `arithmetic sum`, `geometric sum`, `quadratic` or `recurrence`;
            any if unset.
    """
    check_whole("level", level, 1, 30)
    return of_kind(pick, _KINDS, kind, level=level)


def _far(pick: Pick, level: int) -> int:
    """A place for a sequence that has a formula."""
    return pick.integer(3 * 2**level, 6 * 2**level)


def _near(pick: Pick, level: int) -> int:
    """A place for a sequence that grows fast."""
    return pick.integer(2 + 2 * level, 3 + 2 * level)


def _arithmetic_term(pick: Pick, level: int) -> Draft:
    first, step = signed(pick, 50), signed(pick, 10 * level, least=2)
    i = pick.integer(2, 3)
    j = i + pick.integer(1, 2)
    n = _far(pick, level)
    a, b, answer = (first + (place - 1) * step for place in (i, j, n))
    return Draft(
        (
            f"The {ordinal(i)} term of an arithmetic sequence is {a} and the {ordinal(j)} term is "
            f"{b}. What is the {ordinal(n)} term?",
            f"An arithmetic sequence has a({i}) = {a} and a({j}) = {b}. Find a({n}).",
        ),
        answer,
        [
            f"The common difference is ({b} - {operand(a)})/({j} - {i}) = {step}.",
            f"{a} + ({n} - {i}) × {operand(step)} = {answer}",
        ],
        f"The term is {answer}.",
        f"step = ({b} - {operand(a)}) // ({j} - {i})\nprint({a} + ({n} - {i}) * step)",
    )


def _series(name: str, terms: list[int], n: int, answer: int, steps: list[str], code: str) -> Draft:
    start = ", ".join(map(str, terms))
    return Draft(
        (
            f"{name.capitalize()} sequence begins {start}. What is the sum of its first {n} terms?",
            f"The first terms of {name} sequence are {start}. Add up its first {n} terms.",
        ),
        answer,
        steps,
        f"The sum is {answer}.",
        code,
    )


def _arithmetic_sum(pick: Pick, level: int) -> Draft:
    first, step, n = signed(pick, 50), signed(pick, 10 * level, least=2), _far(pick, level)
    last = first + (n - 1) * step
    answer = n * (first + last) // 2
    steps = [
        f"The last term is {first} + {n - 1} × {operand(step)} = {last}.",
        f"{n} × ({first} + {operand(last)})/2 = {answer}",
    ]
    code = f"print({n} * (2 * {operand(first)} + {n - 1} * {operand(step)}) // 2)"
    return _series("an arithmetic", [first + k * step for k in range(3)], n, answer, steps, code)


def _geometric_sum(pick: Pick, level: int) -> Draft:
    first, ratio, n = signed(pick, 20), signed(pick, 5, least=2), _near(pick, level)
    answer = first * (ratio**n - 1) // (ratio - 1)
    steps = [
        f"The common ratio is {ratio}, and {operand(ratio)}^{n} = {ratio**n}.",
        f"{first} × ({ratio**n} - 1)/({ratio} - 1) = {answer}",
    ]
    code = f"print(sum({first} * {operand(ratio)} ** k for k in range({n})))"
    return _series("a geometric", [first * ratio**k for k in range(3)], n, answer, steps, code)


def _quadratic(pick: Pick, level: int) -> Draft:
    a, b, c = signed(pick, 2 + level), signed(pick, 9, least=0), signed(pick, 20, least=0)
    n = _far(pick, level)
    *terms, answer = (a * k * k + b * k + c for k in (1, 2, 3, 4, n))
    start, rule = ", ".join(map(str, terms)), linear([(a, "n^2"), (b, "n"), (c, "")])
    return Draft(
        (
            f"A sequence with constant second differences begins {start}. "
            f"What is its {ordinal(n)} term?",
            f"The nth term of a sequence is a quadratic in n, and its first terms are {start}. "
            f"Find the {ordinal(n)} term.",
        ),
        answer,
        [
            f"The second differences are all {2 * a}, so the coefficient of n^2 is {a}.",
            f"Fitting the first two terms gives {rule}.",
            f"At n = {n} this is {answer}.",
        ],
        f"The term is {answer}.",
        f"a, b, c = {terms[:3]}\nk = {n} - 1\n"
        "print(a + k * (b - a) + k * (k - 1) // 2 * (c - 2 * b + a))",
    )


def _recurrence(pick: Pick, level: int) -> Draft:
    p, q, r = pick.integer(1, 3), signed(pick, 3), signed(pick, 9, least=0)
    terms, n = [signed(pick, 9), signed(pick, 9)], _near(pick, level)
    while len(terms) < n:
        terms.append(p * terms[-1] + q * terms[-2] + r)
    rule = f"a(n) = {linear([(p, 'a(n - 1)'), (q, 'a(n - 2)'), (r, '')])}"
    start = f"a(1) = {terms[0]} and a(2) = {terms[1]}"
    return Draft(
        (
            f"A sequence has {start}, and {rule} from then on. What is a({n})?",
            f"Let {start}. Each later term follows the recurrence {rule}. Find a({n}).",
        ),
        terms[-1],
        [f"a({place}) = {term}" for place, term in enumerate(terms[2:], 3)],
        f"The term is {terms[-1]}.",
        f"a, b = {terms[0]}, {terms[1]}\nfor _ in range({n - 2}):\n"
        f"    a, b = b, {linear([(p, 'b'), (q, 'a'), (r, '')], '*')}\nprint(b)",
    )


_KINDS: Kinds = {
    "arithmetic term": _arithmetic_term,
    "arithmetic sum": _arithmetic_sum,
    "geometric sum": _geometric_sum,
    "quadratic": _quadratic,
    "recurrence": _recurrence,
}
