"""Decide whether two answers are the same.

This module chooses how to read each text. `matching` compares the trees, with `variables`,
`amounts`, `regions` and `words` for those kinds of answer, and `scalars` compares the expressions
at the leaves. `forms` says when an equal value is not yet the answer.
"""

import re
from collections.abc import Iterator
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import NamedTuple

from ..languages import has_decimal_comma, local_readings, spelled_number
from ..parsing import Parsed, read, spelled, tree
from ..parsing.limits import Exhausted, TooLarge
from ..parsing.numerals import is_whole, plain_decimal
from ..parsing.tree import Node, is_equation, split
from ..patterns import regex
from ..question import Question
from .amounts import in_asked_scale, with_unit_apart
from .forms import is_longer, is_undone, missed_form
from .matching import SOLUTIONS, Matcher
from .regions import is_region
from .scalars import Scalars, Tolerance, as_node, checked_tolerance
from .variables import assignment, components, named_value, renamings, same_integral, unchained
from .words import read_choice, same_name, same_text

OTHER_SHAPE = "the answer has another shape than the reference"
UNSIMPLIFIED = "the answer may be the formula that was to be simplified"

_SEPARATOR = regex(r"\d(?:[.,]|\{[.,]\})\d")
_GROUPS_OF_THOUSANDS = regex(r"\d{1,3}(?:,\d{3}){2,}")
_MAY_BE_LOCAL = regex(r"\.|,\d\d?(?!\d)")
_DECIMAL_COMMA = regex(r"-?(?:0,\d++|\d++,(?:\d\d?|\d{4,}))(?![\d,.])")
_GROUPS = regex(r"\$?-?\d{1,3}(?:,[1-9]\d\d){1,20}\$?")
_CONGRUENCE = regex(
    r"(?:^|^[^,]*(?:\\equiv|≡)) ?(\d++)[\s\\,;]*+"
    r"\(?(?:text\{ ?\(?|\\?[pb]?)mod[ {}\\]*+(\d++)[)}]*+$"
)
_MIXED = regex(r"-?\d++ and \d++/\d++(?: [a-z]++)?")
# It adds nothing to "n ≥ 3" where the question is about integers.
_ALL_INTEGERS = regex(
    r"(?i)^(?:\\text\{ ?)?(?:for )?(?:all|any|every) (?:positive )?integers? ?\}? ?"
    r"(?=\$?[a-z] ?(?:[>≥]|\\ge))"
)
# What is counted may be a number itself, as in "7 hundreds" and "6 thirds".
_COUNTED = regex(r"(\d{1,20}) ?(?:\\text\{ ?)?([a-z]{3,12}s)\}?")
_EXACT = (
    r"\bexact (?:value|form|answer|number|fraction|area|length)|\bexactly[.?]|\bin terms of \W*pi"
    r"|\bas an? (?:\w+ ){0,2}fraction|\b(?:simplest|simplified) (?:radical )?form|lowest terms"
)
_LETTER_AFTER = regex(r"[^()A-J]{1,80}?[ {]\(([A-J])\)\}?")
_SYMPY_CONSTANTS = {"I": tree.IMAGINARY, "E": tree.E}
_NEAR = Fraction(1, 100)
_PREFIXES = {Fraction(10) ** power for power in (2, 3, 6, 9, 12, -2, -3, -6, -9, -12)}
_SHAPES = {"set": "list", "matrix": "brackets", "clock": "ratio", "based": "scalar"}


class Match(NamedTuple):
    """Whether two answers are the same, and what a reader might object to that, if anything."""

    equal: bool
    doubt: str = ""


def equivalent(
    predicted: str,
    reference: str,
    *,
    question: str = "",
    tolerance: float | None = None,
    abs_tolerance: float | None = None,
) -> bool:
    """Whether `predicted` is the answer `reference`.

    Args:
        question: Settles what the two answers leave open, such as the unit that was asked for.
        tolerance: The relative error allowed in each number, in place of the rounding rule.
            With 0, only equal values match.
        abs_tolerance: The absolute error allowed. Given both, a number may be within either.
    """
    allowed = checked_tolerance(tolerance, abs_tolerance)
    return compare(predicted, reference, Question(question), allowed, graded=bool(question)).equal


def same_answer(a: str, b: str) -> bool:
    """Whether two answers count as one vote. Symmetric, with no allowance for rounding."""
    return equivalent(a, b, tolerance=0) and equivalent(b, a, tolerance=0)


def whole_number(text: str) -> int | None:
    """The integer that an answer such as ``2^{10}`` or ``x = \\sqrt{16}`` comes to, or None."""
    scalars = Scalars(tolerance=None)
    try:
        amount, _ = split(assignment(read(text).node, scalars).values[0])
        value = scalars.value(amount)
        if value is None or value.imaginary:
            return None
        nearest = round(value.real)
        if value.exact:
            return nearest if nearest == value.real else None
        return nearest if scalars.equal(amount, as_node(Fraction(nearest))) else None
    except (TooLarge, Exhausted):
        return None


def compare(
    predicted: str,
    reference: str,
    question: Question,
    tolerance: Tolerance | None,
    around: str = "",
    *,
    graded: bool = True,
) -> Match:
    """`equivalent`, with any doubt. The text `around` the answer tells its language.

    An answer that is `graded` has to be worked out. Otherwise 3 + 4 is as good as 7.
    """
    predicted, reference = predicted.strip(), reference.strip()
    if predicted == reference:
        return Match(bool(predicted))
    if not tolerance and predicted.isdecimal() and reference.isdecimal():
        return Match(Decimal(predicted) == Decimal(reference))
    found = (
        _as_decimals(reading, reference, question.text, tolerance)
        or _as_texts(reading, reference, question, tolerance, graded)
        for reading in _readings(predicted, reference, question.text, around)
    )
    return max(found, key=lambda match: match.equal)


def _readings(predicted: str, reference: str, question: str, around: str) -> list[str]:
    """What `predicted` may mean, given that languages differ in how they write numbers."""
    if _GROUPS_OF_THOUSANDS.fullmatch(predicted):
        return [predicted]
    if not _SEPARATOR.search(predicted):
        # The Spanish for 11 is also an English word.
        is_worded = predicted[:3].isalpha() and (predicted != "once" or has_decimal_comma(around))
        figures = spelled_number(predicted) if is_worded else None
        return [predicted, figures] if figures else [predicted]
    is_local = _MAY_BE_LOCAL.search(predicted) and has_decimal_comma(around)
    if is_local or has_decimal_comma(question):
        return local_readings(predicted)
    # In any language, 3,7 for 3.7 is a decimal and no list.
    is_decimal = _DECIMAL_COMMA.match(predicted) and not is_whole(
        plain_decimal(reference) or Decimal(0)
    )
    return [predicted, predicted.replace(",", ".", 1)] if is_decimal else [predicted]


def _as_decimals(
    predicted: str, reference: str, question: str, tolerance: Tolerance | None
) -> Match | None:
    """The verdict on two plain numbers, of any length, where it needs no parser."""
    ours, theirs = plain_decimal(predicted), plain_decimal(reference)
    if ours is None or theirs is None or ("=" in predicted and "=" in reference):
        return None
    if ours == theirs:
        return Match(True)
    if tolerance:
        # A context of our own, since the thread's may have been set to few digits, or to trap.
        context = Context(prec=200, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
        allowed = max(context.multiply(tolerance.relative, theirs.copy_abs()), tolerance.absolute)
        return Match(context.subtract(ours, theirs).copy_abs() <= allowed)
    may_be_cents = "$" in predicted and "cent" in question
    return Match(False) if is_whole(theirs) and not may_be_cents else None


def _as_texts(
    answer: str, reference: str, question: Question, tolerance: Tolerance | None, graded: bool
) -> Match:
    """Whether `answer` is `reference`. What cannot be settled within the limits is not."""
    matcher = Matcher(Scalars(tolerance, rounded_answer=not question.mentions(_EXACT)), question)
    if "mod" in answer and "mod" not in reference:
        answer = _residue(answer, question)
    counted = _COUNTED.fullmatch(answer) if answer.endswith(("s", "}")) else None
    if counted and question.mentions(f"how many {counted[2]}"):
        answer = counted[1]
    if "integer" in answer + reference and question.mentions("integer"):
        answer, reference = _ALL_INTEGERS.sub("", answer), _ALL_INTEGERS.sub("", reference)
    try:
        same = _same_choice(answer, reference, matcher)
        if not same and _same_texts(answer, reference, matcher):
            same = answer, reference
        if not same and "=" not in reference and (value := named_value(answer, question)):
            same = (value, reference) if _same_texts(value, reference, matcher) else None
        if not same:
            return Match(False, _doubt_of_difference(answer, reference, matcher))
        if not graded:
            return Match(True)
        ours, theirs = (read(same[at], question.letters, tight=not at).node for at in (0, 1))
        if not _is_spelling(read(same[0])) and is_undone(ours, theirs, matcher.scalars, question):
            return Match(False, "" if question.is_calculation else "it is not worked out")
        form = missed_form(ours, theirs, question)
    except (TooLarge, Exhausted):
        return Match(False, "the answer is too large to compare")
    if form:
        return Match(not form.binding, f"the question asks for {form.name}")
    return Match(True, UNSIMPLIFIED if not question.text and is_longer(ours, theirs) else "")


def _residue(answer: str, question: Question) -> str:
    """The 17 of "x ≡ 17 (mod 39)", where the question works modulo that number."""
    found = _CONGRUENCE.search(answer[-200:])
    return found[1] if found and question.mentions(rf"(?:mod\D{{1,8}}|by ){found[2]}\b") else answer


def _same_choice(answer: str, reference: str, matcher: Matcher) -> tuple[str, str] | None:
    """What shows that they pick the same choice: its letter, or what each says that it is."""
    ours = read_choice(answer) or _letter_after(answer, matcher.question)
    theirs = read_choice(reference)
    options = matcher.question.options
    if ours and theirs:
        # A bare c may be a variable, which C is not.
        is_variable = len(reference.strip("$ ")) == 1 and reference.islower() and not options
        same = ours[0] == theirs[0] or (not is_variable and ours[0].upper() == theirs[0].upper())
        return (ours[0], ours[0]) if same else None
    choice = ours or theirs
    said = choice and choice[0].isupper() and (choice[1] or options.get(choice[0]))
    if not said:
        return None
    pair = (said, reference) if ours else (answer, said)
    return pair if _same_texts(*pair, matcher) else None


def _letter_after(answer: str, question: Question) -> tuple[str, str] | None:
    """Where there are options, "42 (B)" names one and is no product."""
    found = _LETTER_AFTER.fullmatch(answer)
    return (found[1], "") if found and question.options else None


def _same_texts(answer: str, reference: str, matcher: Matcher) -> bool:
    """Whether any way of reading the answer matches any way of reading the reference."""
    question = matcher.question
    in_formula = frozenset(re.findall("[A-Za-z]", reference) if reference.count("$") > 1 else ())
    theirs = read(reference, question.letters | in_formula, tight=False)
    ours = read(answer, question.letters | tree.variables(theirs.node))
    if not ours.tokens:
        return False
    if ours.tokens == theirs.tokens:
        return True
    if same_name(spelled(ours.tokens), spelled(theirs.tokens), question):
        return True
    if _is_spelling(ours) and _is_spelling(theirs):
        return _same_spelling(ours, theirs, question)
    if "text" in (ours.node.kind, theirs.node.kind):
        return same_text(spelled(ours.tokens), spelled(theirs.tokens))
    wanted = [theirs.node, unchained(theirs.node)]
    if is_equation(theirs.node) and theirs.node.args[0] in question.expressions:
        wanted.append(theirs.node.args[-1])
    if ours.node.kind == "quantity" or ours.node.text == "scaled":
        wanted.append(read(reference, question.letters).node)
    if (measured := with_unit_apart(reference, question)) != reference:
        wanted.append(read(measured).node)
    if ours.node.kind in ("list", "set") and _GROUPS.fullmatch(reference):
        wanted.append(read(reference.replace(",", ", ")).node)
    if theirs.node.kind in ("list", "set") and _GROUPS.fullmatch(answer):
        ours = read(answer.replace(",", ", "))
    if theirs.node.kind not in ("list", "set") and not question.mentions(SOLUTIONS):
        ours = read(answer.replace(" and ", " ")) if _MIXED.fullmatch(answer) else ours
    return same_integral(ours.node, theirs.node, matcher.scalars, question) or any(
        matcher.match(form, node)
        for node in dict.fromkeys(wanted)
        for form in _other_forms(ours, node, matcher)
    )


def _is_spelling(reading: Parsed) -> bool:
    """Whether it is only capitals or one word: an ordering or a code, not a product."""
    tokens = [token for token in reading.tokens if token.text not in (",", "and")]
    capitals = all(kind == "letter" and text.isupper() for kind, text in tokens)
    return (len(tokens) > 1 and capitals) or (len(tokens) == 1 and tokens[0].kind == "word")


def _same_spelling(ours: Parsed, theirs: Parsed, question: Question) -> bool:
    first, second = (
        "".join(text for _, text in side.tokens if text not in (",", "and")).casefold()
        for side in (ours, theirs)
    )
    listed = "list" in (ours.node.kind, theirs.node.kind) or question.options
    if listed and not question.wants_order and not ours.fault and not theirs.fault:
        return sorted(first) == sorted(second)
    return same_text(first, second)


def _other_forms(ours: Parsed, reference: Node, matcher: Matcher) -> Iterator[Node]:
    """The answer, and what else it can be taken to say."""
    node, question = ours.node, matcher.question
    yield from dict.fromkeys((node, unchained(node)))
    is_identity = is_equation(node) and not is_equation(reference) and len(set(node.args)) > 1
    if is_identity and matcher.scalars.equal(node.args[0], node.args[-1]):
        yield node.args[-1]
    unexplained = tree.variables(node) - tree.variables(reference) - question.letters
    if constants := unexplained & _SYMPY_CONSTANTS.keys():
        yield tree.replace(node, {tree.symbol(name): _SYMPY_CONSTANTS[name] for name in constants})
    yield from in_asked_scale(node, reference, question)
    yield from renamings(node, reference, matcher.scalars, question)
    is_chain = node.kind == "relation" and set(node.text.split()) in ({"<"}, {">"})
    if is_chain and reference.kind == "list" and question.wants_order:
        yield Node("list", node.args)  # 1 < 2 < 3
    if node.text == "[]" and reference.kind == "list" and question.mentions(r"\(a\) .*\(b\) "):
        yield Node("list", node.args)  # the parts in JSON, and no interval
    if reference.kind in ("matrix", "brackets") and (vector := components(node, matcher.scalars)):
        yield vector


def _doubt_of_difference(answer: str, reference: str, matcher: Matcher) -> str:
    """The reason in words, or "" if the two plainly differ."""
    options = matcher.question.options
    ours_chosen, theirs_chosen = read_choice(answer), read_choice(reference)
    if ours_chosen and theirs_chosen:
        return ""
    if options and theirs_chosen:
        reference = theirs_chosen[1] or options.get(theirs_chosen[0], reference)
    if options and ours_chosen:
        answer = ours_chosen[1] or options.get(ours_chosen[0], answer)
    if answer.casefold() in map(str.casefold, options.values()):
        return ""
    readings = read(answer, matcher.question.letters), read(reference, tight=False)
    if any(reading.node.kind == "text" for reading in readings):
        are_words = all([token.kind for token in side.tokens] == ["word"] for side in readings)
        return "" if are_words else "words are compared only as they stand"
    ours, theirs = (assignment(reading.node, matcher.scalars).values[0] for reading in readings)
    if _shape(ours) != _shape(theirs):
        return OTHER_SHAPE
    if ours.kind == theirs.kind == "list" and sorted(ours.args) == sorted(theirs.args):
        return "the question seems to ask for another order"
    if same_integral(ours, theirs, matcher.scalars, matcher.question, any_one=True):
        return "the answer lacks its constant of integration"
    return _doubt_of_amounts(ours, theirs, matcher)


def _shape(node: Node) -> str:
    if tree.is_scalar(split(node)[0]):
        return "scalar"
    return "brackets" if is_region(node) else _SHAPES.get(node.kind, node.kind)


def _doubt_of_amounts(ours: Node, theirs: Node, matcher: Matcher) -> str:
    (our_amount, our_unit), (their_amount, their_unit) = split(ours), split(theirs)
    if not (tree.is_constant(our_amount) and tree.is_constant(their_amount)):
        return ""
    value, wanted = matcher.scalars.real(our_amount), matcher.scalars.real(their_amount)
    if not value or not wanted:
        return ""
    has_unit = our_unit or their_unit or "scaled" in (our_amount.text, their_amount.text)
    if value == -wanted and matcher.question.mentions(r"change|profit|gain|net\b"):
        return "the two differ only in their sign"
    if value == wanted or (has_unit and value / wanted in _PREFIXES):
        return "the two differ only in their units or their form"
    written = [tree.written_decimal(amount) for amount in (our_amount, their_amount)]
    is_rounded = any(figure is not None and not figure.is_zero() for figure in written)
    is_near = abs(value / wanted - 1) <= _NEAR and wanted.denominator > 1
    return "the two differ only by rounding" if is_rounded and is_near else ""
