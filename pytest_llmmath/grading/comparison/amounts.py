"""Compare two amounts, either of which may have a unit or a scale, or be a percentage."""

import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from ..languages import scale_words
from ..parsing import tree, units
from ..parsing.numerals import SCALES
from ..parsing.tree import Node, split
from ..parsing.units import DEGREE, PERCENT, RADIAN, SECOND, Unit, read_unit
from ..patterns import regex
from ..question import Question
from .scalars import Scalars, as_node

_PER = regex(r" (?:per|/) .*")
_ASKS_FOR_PERCENT = r"percent|per cent|\bin \\?%|\bwhat \\?%"
_SHARE = (
    r"%|per ?cent|\b(?:rat(?:e|io)|probab|chance|likel|odds|share|fraction|proportion|portion"
    r"|part\b|concentrat|interest|efficien|yield|margin|discount|mark|return|scor|grade|accura"
    r"|error|increase\b|decrease\b|change|growth|purity|humidity|profit|loss|tax|tip)"
)
_ENGLISH = (
    r"\b(?:what|how|find|give|provide|compute|calculate|evaluate|determine|solve|add|subtract"
    r"|multiply|divide|work out|plus|minus|times)\b|^[\W\dx]+$"
)
_ASKED_UNIT = regex(r"(?i:\bhow (?:many|much) (?:more |total )?|\bin )((?:[A-Za-z/]+ ?){1,3})")
_UNIT_WORD = regex(r"[A-Za-z]{2,}|(?:(?<=\d)|(?<=\d ))[A-Za-z]\b")
_COMPOUND_UNIT = regex(r"\b(?:square|sq|cubic) [a-z]+|\b[a-z]+ +(?:per|/) +[a-z]+")
_PRICE = regex(r"\\\$|\$(?=\d[\d,.]*(?: [a-z]{2}|[.,?] |$))")
_SCALE_NAMES = {
    SCALES[name]: scale_words(name)
    for name in ("dozen", "hundred", "thousand", "万", "lakh", "crore", "billion")
}
_SCALE_NAMES |= {10**6: f"{scale_words('million')}|百万", 10**8: "亿|億"}
_SCALE_NAMES |= {10**12: f"{scale_words('trillion')}|兆|조"}
_HOW_MANY = r"how many |number of |\bin |wie viele |cuánt[oa]s |combien de |сколько |กี่|多少|几|何"
_STUCK_UNIT = regex(r"\$?(-?[\d.,]++) ?([A-Za-z]{1,9})\$?")


def same_amount(answer: Node, reference: Node, scalars: Scalars, question: Question) -> bool:
    (ours, our_words), (theirs, their_words) = split(answer), split(reference)
    if not tree.is_scalar(ours) or not tree.is_scalar(theirs):
        return False
    if units.contradict(our_words, their_words):
        return False
    our_unit, their_unit = read_unit(our_words), read_unit(their_words)
    if units.is_money(our_unit) != units.is_money(their_unit):
        # "$18 per hour" answers "$18".
        our_unit, their_unit = (read_unit(_PER.sub("", text)) for text in (our_words, their_words))
    if not our_unit and not their_unit and not _may_be_same_thing(our_words, their_words):
        return False
    if our_unit == their_unit:
        return scalars.match(ours, theirs)
    if our_unit == DEGREE and _in_radians(theirs, their_unit):
        return scalars.match(Node("degrees", (ours,)), theirs)
    if their_unit == DEGREE and _in_radians(ours, our_unit):
        return scalars.match(ours, Node("degrees", (theirs,)))
    if our_unit and their_unit:
        factor = units.conversion(our_unit, their_unit)
        factors = [factor] if factor else []
    elif their_unit:
        factors = [Fraction(100)] if their_unit == PERCENT else []
        if (
            their_unit != PERCENT
            or question.mentions(_ASKS_FOR_PERCENT)
            or not _is_share(ours, scalars)
        ):
            factors.append(Fraction(1))
    else:
        assert our_unit
        factors = _factors_to_bare(our_unit, theirs, scalars, question)
    return any(_match_scaled(ours, factor, theirs, scalars) for factor in factors)


def _in_radians(amount: Node, unit: Unit | None) -> bool:
    return unit == RADIAN or (unit is None and tree.PI in tree.walk(amount))


def _factors_to_bare(
    unit: Unit, reference: Node, scalars: Scalars, question: Question
) -> list[Fraction]:
    """What an amount in `unit` may be multiplied by, to meet a reference that has no unit."""
    if unit.dimension != PERCENT.dimension:
        asked, named = _units_in(question.text)
        if to_asked := asked and units.conversion(unit, asked):
            return [to_asked]
        given = {factor for other in named if (factor := units.conversion(unit, other))}
        if len(given) != 1:
            return [Fraction(1)]
        # "How long?" is often put in minutes and answered in hours, without saying so.
        return [*given, Fraction(1)] if unit.dimension == SECOND.dimension else [*given]
    if question.mentions(_ASKS_FOR_PERCENT):
        return [unit.size]
    if _rules_out_percent(question) or _is_share(reference, scalars):
        return [unit.size / 100]
    return [unit.size, unit.size / 100]


@lru_cache(maxsize=16)  # A list asks this once for each pair of its items.
def _units_in(question: str) -> tuple[Unit | None, set[Unit]]:
    """The unit that the last sentence asks for, if it names just one, and every unit named."""
    last = re.split(r"[.?!]\s+(?=[A-Z])", question)[-1]
    asked = {read_unit(words.replace("/", " / ")) for words in _ASKED_UNIT.findall(last)} - {None}
    words = _UNIT_WORD.findall(_PRICE.sub(" dollars ", question))
    named = [units.unit_named(word) for word in words if word != "in"]
    named += map(read_unit, _COMPOUND_UNIT.findall(question.replace("/", " / ")))
    return asked.pop() if len(asked) == 1 else None, set(filter(None, named))


def _rules_out_percent(question: Question) -> bool:
    """Whether it asks for a count, or for a number that has nothing to do with shares."""
    # A question with no figures is about a chart or a table, which may be in percent.
    if not question.mentions(r"\d|how many"):
        return False
    is_count = question.mentions(r"how many [a-z]{3}[^.?]*+[.?]?\s*+$")
    return is_count or (question.mentions(_ENGLISH) and not question.mentions(_SHARE))


def _is_share(amount: Node, scalars: Scalars) -> bool:
    """A bare 35 may be 35%, but a bare 0.5 is a half, and not 0.5%."""
    return -1 < (scalars.real(amount) or 0) < 1


def _may_be_same_thing(ours: str, theirs: str) -> bool:
    """Whether "red apples" and "apple" share a word, if both say what is counted."""
    first, second = ({word[:4].lower().rstrip("s") for word in s.split()} for s in (ours, theirs))
    return not first or not second or bool(first & second)


def _match_scaled(ours: Node, factor: Fraction, theirs: Node, scalars: Scalars) -> bool:
    if factor == 1:
        return scalars.match(ours, theirs)
    # Only a side that is left as written can count as rounded, so each has its turn.
    return scalars.match(_scaled(ours, factor), theirs) or (
        scalars.real(theirs) is not None
        and tree.written_decimal(theirs) is None
        and scalars.match(ours, _scaled(theirs, 1 / factor))
    )


def _scaled(amount: Node, factor: Fraction) -> Node:
    """`amount` times `factor`. A power of ten only moves the point: 33.3% keeps three digits."""
    shift = len(str(factor.numerator)) - len(str(factor.denominator))
    if amount.kind == "negative":
        return tree.negative(_scaled(amount.args[0], factor))
    if amount.kind == "number" and factor == Fraction(10) ** shift:
        sign, digits, exponent = Decimal(amount.text).as_tuple()
        return tree.number(str(Decimal((sign, digits, int(exponent) + shift))))
    return tree.product(amount, as_node(factor))


def in_asked_scale(node: Node, reference: Node, question: Question) -> Iterator[Node]:
    """The 5 of "5 dozen" where dozens are asked for, and the other way round."""
    if node.kind == "list":
        amounts = [split(item)[0] for item in node.args]
        counts = [next(in_asked_scale(item, reference, question), None) for item in amounts]
        if all(counts):
            yield node._replace(args=tuple(filter(None, counts)))
        return
    amount, wanted = split(node)[0], split(reference)[0]
    if amount.text == "scaled" and _speaks_in(question, int(amount.args[-1].text)):
        yield tree.product(*amount.args[:-1])
    elif wanted.text == "scaled" and _counts_in(question, int(wanted.args[-1].text)):
        yield tree.product(amount, wanted.args[-1])


def _counts_in(question: Question, scale: int) -> bool:
    """Whether it asks for so many dozens or millions, and not for the whole number."""
    return scale in _SCALE_NAMES and question.mentions(f"(?:{_HOW_MANY})(?:{_SCALE_NAMES[scale]})")


def _speaks_in(question: Question, scale: int) -> bool:
    """Whether it asks for them, or gives its own figures in them."""
    is_large = scale > 1000 and scale in _SCALE_NAMES
    is_given = is_large and question.mentions(rf"\d ?(?:{_SCALE_NAMES[scale]})")
    return is_given or _counts_in(question, scale)


def with_unit_apart(reference: str, question: Question) -> str:
    """The "48m" of a data set as "48 m", unless the question uses that letter as a variable."""
    stuck = _STUCK_UNIT.fullmatch(reference) if question.text else None
    if not stuck or not units.unit_named(stuck[2]) or stuck[2] in question.letters:
        return reference
    is_variable = re.search(rf"(?<![A-Za-z'’]){stuck[2]}(?:\b| ?[-+=^])", question.text)
    is_measure = re.search(rf"\d {stuck[2]}\b|\bin {stuck[2]}\b|\({stuck[2]}\)", question.text)
    return reference if is_variable and not is_measure else rf"{stuck[1]} \text{{{stuck[2]}}}"
