"""Subsets whose sum has a given remainder, by roots of unity."""

from math import comb

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import LEVELS, MODULUS, Draft, Kinds, at_level, remainder, size


@family(knob="level", levels=LEVELS)
def subset_sums(pick: Pick, level: int = 3, kind: str | None = None) -> Problem:
    """The subsets of 1 to n whose sum leaves a given remainder.

    Args:
        level: About the number of digits of n, 1 to 10.
        kind: `any size` or `fixed size`; any if unset.
    """
    return at_level(pick, _KINDS, kind, level)


def _any_size(pick: Pick, level: int) -> Draft:
    p = pick.choice((3, 5, 7, 11))
    n, r = size(pick, level, 12, 40), pick.integer(0, p - 1)
    blocks, rest = divmod(n, p)
    ways = [1] + [0] * (p - 1)
    for number in range(1, rest + 1):
        ways = [ways[total] + ways[total - number] for total in range(p)]
    share = (pow(2, n, MODULUS) - pow(2, blocks + rest, MODULUS)) * pow(p, -1, MODULUS) % MODULUS
    count = (share + ways[r] * pow(2, blocks, MODULUS)) % MODULUS
    return remainder(
        f"Consider the subsets of the integers from 1 to {n}. The empty set is one, with sum 0.",
        f"those whose sum leaves remainder {r} when divided by {p}",
        count,
        [
            f"Filter the product of all 1 + x^k with the roots of x^{p} = 1. At a root other than "
            f"1, any {p} factors in a row multiply to 2.",
            f"There are {blocks} such blocks and {rest} numbers over. Of the subsets of those "
            f"numbers, {ways[r]} leave remainder {r}.",
            f"N = (2^{n} - 2^{blocks + rest})/{p} + {ways[r]} × 2^{blocks} ≡ {count} "
            f"(mod {MODULUS})",
        ],
        f"m = {MODULUS}\nshare = (pow(2, {n}, m) - pow(2, {blocks + rest}, m)) * pow({p}, -1, m)\n"
        f"count = share + {ways[r]} * pow(2, {blocks}, m)",
    )


def _fixed_size(pick: Pick, level: int) -> Draft:
    p = pick.choice((3, 5, 7))
    blocks, chosen = size(pick, level, 3, 20), pick.integer(1, 2)
    n, k, r = p * blocks, p * chosen, pick.integer(0, p - 1)
    weight = p - 1 if r == 0 else -1
    count = (comb(n, k) + weight * comb(blocks, chosen)) // p
    second = f"+ {p - 1} × " if r == 0 else "- "
    return remainder(
        f"Consider the sets of exactly {k} different integers from 1 to {n}.",
        f"those whose sum leaves remainder {r} when divided by {p}",
        count,
        [
            f"Take the coefficient of y^{k} in the product of all 1 + y x^j, and filter it with "
            f"the roots of x^{p} = 1.",
            f"At a root other than 1 the product is (1 + y^{p})^{blocks}, whose coefficient is "
            f"C({blocks}, {chosen}).",
            f"N = (C({n}, {k}) {second}C({blocks}, {chosen}))/{p} ≡ {count % MODULUS} "
            f"(mod {MODULUS})",
        ],
        f"from math import comb\n"
        f"count = (comb({n}, {k}) + ({weight}) * comb({blocks}, {chosen})) // {p}",
    )


_KINDS: Kinds = {"any size": _any_size, "fixed size": _fixed_size}
