"""When an equal value is not yet the answer: it lacks a demanded form, or is not worked out."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..parsing import is_figure, tree
from ..parsing.numerals import is_whole
from ..parsing.tree import Node, is_equation, split
from ..question import Question
from .scalars import Scalars
from .variables import assignment

_LARGEST_TRIED = 1000  # in the search for a square or a prime factor
_ARITHMETIC = ("number", "sum", "product", "negative", "inverse")
_PICKS_ONE = r"\bwhich (?:of|is|one)\b.*(?:e(?:r|st)\b| or )"


class Demand(NamedTuple):
    name: str
    asked: str
    holds: Callable[[Node], bool]
    binding: bool = True
    """Whether another form is wrong. Graders differ on the others, such as 0.5 for 1/2."""


def _integer(node: Node) -> int | None:
    node = node.args[0] if node.kind == "negative" else node
    is_short = node.kind == "number" and node.text.isdecimal() and len(node.text) < 100
    return int(node.text) if is_short else None


def _in_lowest_terms(node: Node) -> bool:
    for part in tree.walk(node):
        terms: tuple[Node, ...] = part.args if part.kind == "ratio" else ()
        if part.kind == "clock":
            terms = tuple(map(tree.number, part.text.split(":")))
        elif part.kind == "product" and len(part.args) == 2 and part.args[1].kind == "inverse":
            terms = (part.args[0], part.args[1].args[0])
        numbers = [number for number in map(_integer, terms) if number is not None]
        if len(numbers) == len(terms) > 1 and math.gcd(*numbers) > 1:
            return False
    return True


def _is_root(node: Node) -> bool:
    return node.kind == "power" and node.args[1] == Node("inverse", (tree.number(2),))


def _has_simplest_roots(node: Node) -> bool:
    radicands = [_integer(part.args[0]) for part in tree.walk(node) if _is_root(part)]
    return not any(
        number % factor**2 == 0
        for number in filter(None, radicands[:20])
        for factor in range(2, min(math.isqrt(number) + 1, _LARGEST_TRIED))
    )


def _has_rational_denominators(node: Node) -> bool:
    denominators = [part.args[0] for part in tree.walk(node) if part.kind == "inverse"]
    return not any(map(_is_root, tree.walk(*denominators)))


def _factors(node: Node) -> int:
    """How many factors with a variable `node` is written with."""
    if node.kind in ("product", "negative"):
        return sum(map(_factors, node.args))
    if node.kind == "power":
        return _factors(node.args[0]) * (_integer(node.args[1]) or 1)
    return bool(tree.variables(node))


def _has_no_common_factor(node: Node) -> bool:
    sums = (part for part in tree.walk(node) if part.kind == "sum")
    return all(math.gcd(*map(_coefficient, part.args)) < 2 for part in sums)


def _coefficient(term: Node) -> int:
    if term.kind in ("product", "negative"):
        return math.prod(map(_coefficient, term.args))
    return _integer(term) or 1


def _is_expanded(node: Node) -> bool:
    return not any(
        part.kind == "sum" and tree.variables(part)
        for outer in tree.walk(node)
        if outer.kind in ("product", "power")
        for part in outer.args
    )


def _is_in_primes(node: Node) -> bool:
    factors = node.args if node.kind == "product" else (node,)
    bases = [_integer(part.args[0] if part.kind == "power" else part) or 0 for part in factors]
    return node.kind != "number" and all(
        base > 1 and all(base % by for by in range(2, min(math.isqrt(base) + 1, _LARGEST_TRIED)))
        for base in bases
    )


def _is_scientific(node: Node) -> bool:
    node = node.args[0] if node.kind == "negative" else node
    return node.kind == "number" and re.fullmatch(r"[1-9](?:\.\d+)?[eE].+", node.text) is not None


def _is_fraction(node: Node) -> bool:
    has_decimal = any(part.kind == "number" and "." in part.text for part in tree.walk(node))
    return not has_decimal and not _is_mixed(node)


def _is_mixed(node: Node) -> bool:
    return any(part.text == "mixed" for part in tree.walk(node))


def _is_decimal(node: Node) -> bool:
    return tree.written_decimal(node) is not None


def _is_percentage(node: Node) -> bool:
    """A bare 25 may be 25%, but 0.25 is the share that was to be converted."""
    written = tree.written_decimal(node)
    return written is not None and written.copy_abs() >= 1


def _is_solved_for_y(node: Node) -> bool:
    return node.kind == "relation" and node.args[0] == tree.symbol("y")


def _has_one_variable_term(node: Node) -> bool:
    return sum(part.kind == "symbol" for part in tree.walk(node)) == 1


def _is_cancelled(node: Node) -> bool:
    parts = node.args if node.kind == "product" else ()
    factors = [part for side in parts for part in (side.args if side.kind == "product" else [side])]
    return not any(part.kind == "inverse" and part.args[0] in factors for part in factors)


_ORDER = r"(?:^\s*|[.:,] |\n|completely |fully )"  # what stands before a verb in the imperative
_SIMPLEST = (
    rf"(?:simplest|simplified|reduced) (?:\w+ )?(?:form|fraction|ratio)|{_ORDER}(?:simplify|reduce)"
)
# The value is given, so the form is all that there is to the task.
_CONVERT = r"(?:write|express|convert|what is) (?:[^a-z]|\\[a-z]+|expressed){1,60} (?:as|to|in)\w*"
_FACTOR = rf"{_ORDER}factor(?:i[sz]e)?\b|factored form"
_FACTORED = Demand("factored form", _FACTOR, lambda node: node.kind != "sum")
_SLOPE_INTERCEPT = Demand(
    "slope-intercept form", r"slope.intercept form|form \$?y ?= ?[am]x ?\+ ?[bc]", _is_solved_for_y
)
_FORMS = [
    _FACTORED,
    Demand("factored form", _FACTOR, _has_no_common_factor),
    Demand("lowest terms", rf"(?:lowest|simplest) terms|irreducible|{_SIMPLEST}", _in_lowest_terms),
    Demand("simplest form", _SIMPLEST, _is_cancelled),
    Demand("vertex form", r"vertex form|complet\w+ the square", _has_one_variable_term),
    Demand("a power", rf"{_CONVERT} a (?:single )?power of", lambda node: node.kind == "power"),
    Demand("a percentage", rf"{_CONVERT} a percent", _is_percentage),
    Demand("simplest radical form", _SIMPLEST, _has_simplest_roots),
    Demand("a rational denominator", r"rationali[sz]|rational denomin", _has_rational_denominators),
    Demand("prime factors", r"prime factori[sz]ation of|product of (?:its )?prime", _is_in_primes),
    Demand("expanded form", rf"{_ORDER}expand\b|multiply out|expanded form", _is_expanded),
    Demand("a mixed number", r"as a mixed (?:number|fraction)", _is_mixed),
    Demand("scientific notation", rf"{_CONVERT} scientific notation", _is_scientific),
    Demand("a fraction", rf"{_CONVERT} an? (?:\w+ ){{0,2}}fraction", _is_fraction),
    Demand("a decimal", rf"{_CONVERT} an? (?:\w+ )?decimal", _is_decimal),
    Demand("scientific notation", r"(?:in|using) scientific notation", _is_scientific, False),
    Demand("a fraction", r"as an? (?:\w+ ){0,2}fraction", _is_fraction, False),
    Demand("lowest terms", r"common fraction", _in_lowest_terms, False),
    Demand("a decimal", r"(?:as|to) a decimal", _is_decimal, False),
]


def missed_form(answer: Node, reference: Node, question: Question) -> Demand | None:
    """The form that the question demands and the reference has, if the answer lacks it."""
    if _is_solved_for_y(reference) and not _is_solved_for_y(answer) and answer.kind == "relation":
        return _SLOPE_INTERCEPT if question.mentions(_SLOPE_INTERCEPT.asked) else None
    ours, theirs = _value(answer), _value(reference)
    if ours == theirs:
        return None
    for form in _FORMS:
        if not question.mentions(form.asked) or not form.holds(theirs):
            continue
        if not form.holds(ours) or (form is _FACTORED and _factors(ours) < _factors(theirs)):
            return form
    return None


def _value(node: Node) -> Node:
    """The last side of "x = 2/4 = 1/2", without its unit."""
    while node.kind in ("label", "relation"):
        node = node.args[-1]
    return split(node)[0]


def is_undone(answer: Node, reference: Node, scalars: Scalars, question: Question) -> bool:
    """Whether `answer`, which equals `reference`, still has to be worked out to give it."""
    theirs = list(_values(reference, scalars))
    ours = [value for value in _values(answer, scalars) if value not in theirs]
    is_converted = answer.kind == "quantity" and ours and not any(map(scalars.match, ours, theirs))
    amounts = {part.text for part in tree.walk(answer) if part.kind == "number"}
    if is_converted and question.given and question.given <= amounts:
        return True  # "2 hours", where the question is how many minutes that is
    if question.mentions(_PICKS_ONE):
        ours = [value for value in ours if value not in question.expressions]
    if theirs and all(map(is_figure, theirs)):
        return not all(_is_finished(value, scalars, question) for value in ours)
    # The reference is a formula too. Then only the question's own is undone, padded or not.
    return question.is_calculation and any(
        not _leaves(given) - _leaves(*ours)
        and _leaves(given) != _leaves(*theirs)
        and (given in ours or tree.size(*ours) > max(tree.size(given), tree.size(*theirs)))
        and scalars.equal(given, theirs[-1])
        for given in question.expressions
        if theirs and tree.is_scalar(given) and given.args
    )


def _values(node: Node, scalars: Scalars) -> Iterator[Node]:
    """The expressions that `node` gives as results."""
    if is_equation(node):
        last, *exact = assignment(node, scalars).values
        # In "a × b ≈ 1e9", the credit goes to the product and not to the estimate.
        is_estimate = exact and not scalars.match(split(last)[0], split(exact[0])[0])
        side = exact[0] if is_estimate else node.args[0 if node.args[-1].kind == "symbol" else -1]
        yield from _values(side, scalars)
    elif node.kind == "ratio" and len(node.args) == 2 and node.args[1].text != "1":
        yield tree.quotient(*node.args)
    elif not tree.is_scalar(node):
        for part in node.args:
            yield from _values(part, scalars)
    elif (node.args[0] if node.kind == "negative" else node).kind not in ("symbol", "constant"):
        yield node.args[0] if node.kind == "degrees" else node


def _is_finished(value: Node, scalars: Scalars, question: Question) -> bool:
    value = value.args[0] if value.kind == "negative" else value
    parts = list(tree.walk(value))
    if all(part.kind in _ARITHMETIC for part in parts):
        return is_figure(value) and not any(_is_operation(part, scalars) for part in parts)
    if tree.variables(value):
        return False
    formulas = (given for given in question.expressions if tree.is_constant(given))
    if any(not is_figure(given) and scalars.equal(given, value) for given in formulas):
        return False
    # With two long numbers in it, a formula may be a cover for their product or their sum.
    if len({part.text for part in parts if part.kind == "number" and part.text[2:]}) > 1:
        return False
    exact = scalars.value(value)
    if exact and not exact.exact and abs(exact.real - exact.real.limit_denominator(10**9)) > 1e-25:
        return True  # irrational, so the reference is only its rounding
    if value.kind == "power" and value.args[0].kind == "number" and value.args[1].kind == "inverse":
        return value.args[0].text not in question.given  # a root that was not asked for
    return not question.is_calculation and (_is_count(value) or _is_in_primes(value))


def _is_operation(part: Node, scalars: Scalars) -> bool:
    """Whether it only looks like a number: 6/8 is one, but 144/12 and 2 × 3 million are not."""
    if part.text == "scaled":
        return len(part.args) > 2
    if part.kind != "product" or part.args[-1].kind != "inverse":
        return False
    top, bottom = (tree.written_decimal(side) for side in (part.args[0], part.args[-1].args[0]))
    if top is None or bottom is None or not (is_whole(top) and is_whole(bottom)):
        return True
    return bottom != 1 and (scalars.real(part) or 0).denominator == 1


def _is_count(value: Node) -> bool:
    """Powers, factorials and binomials with little else, as in 3·2^10 - 1."""
    loose, powers, waiting = [], [], [value]
    while waiting:
        node = waiting.pop()
        if node.kind == "number":
            loose.append(node.text)
        elif node.kind in _ARITHMETIC:
            waiting += node.args
        elif not all(map(is_figure, node.args)) or {"0", "1"} & {part.text for part in node.args}:
            return False
        elif node.kind == "power" and str(tree.written_decimal(node.args[1])).lstrip("-").isdigit():
            powers.append((node.args[0], node.args[1]))
        elif node.text not in ("factorial", "double factorial", "binomial"):
            return False
    others = [number for number in loose if number not in ("1", "2")]
    # Beside another number, a square or a negative power is only a product or a quotient.
    most = 0 if any(exponent.text in ("2", "") for _, exponent in powers) else 1
    return len(others) <= most and len(loose) < 3 and len(dict(powers)) == len(powers)


def is_longer(answer: Node, reference: Node) -> bool:
    """Whether `answer` has so much more to it that it may be what was to be simplified."""
    ours, theirs = _value(answer), _value(reference)
    return not is_figure(theirs) and _leaves(ours).total() > _leaves(theirs).total() + 2


def _leaves(*nodes: Node) -> Counter[Node]:
    return Counter(part for part in tree.walk(*nodes) if not part.args)
