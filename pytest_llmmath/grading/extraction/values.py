"""Find the values in a sentence: mathematics as it is written inside prose.

In the patterns, every repetition is possessive or bounded, and every bracket stops at the next
opener that it cannot hold, so that searching takes linear time.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ..languages import HAN_NUMBER, SCALE_AFTER, SCALE_BEFORE
from ..parsing.numerals import PARTS, SCALES, VALUES
from ..patterns import regex
from ..question import Question, singular
from .page import Page


def _nested(opener: str, inner: str, closer: str, depth: int) -> str:
    deeper = f"|{_nested(opener, inner, closer, depth - 1)}" if depth else ""
    return f"{opener}(?:{inner}{deeper})*+{closer}"


_LETTER = "A-Za-zÀ-ÖØ-öø-ÿ"
_WORD_END = f"(?![{_LETTER}])"
_SPACE = r"[ \t\u00a0\u2009\u202f]"
_GROUPED = r"\d{1,3}(?:(?:[ \u00a0\u2009\u202f'’]|\\[, ]|\{,\}|,\\! ?)\d{3}(?!\d))++"
_NUMBER = rf"(?:{_GROUPED}|\d++|(?<![.\w])(?=\.\d))(?:[.,]\d++)*+(?:[eE][-+−]?\d++)?+"
FUNCTION = (
    "(?:sqrt|cbrt|pi|(?:arc)?(?:sin|cos|tan)|sec|csc|cot|log|ln|exp|abs|inf|Fraction(?=\\())"
    f"{_WORD_END}"
)
SHORT_WORD = f"(?:or|is|in|of|to|so|by|as|at|if|it|we|on|no|be|he|an|do|my|up|us){_WORD_END}"
_VARIABLES = (
    rf"(?![aAI] [a-z]{{2}}|{SHORT_WORD})"  # "a" and "I" are words where another word follows
    rf"(?:[a-zA-Z](?![{_LETTER}]|['’][a-z])|[a-z]{{2,3}}(?=[\^/*_²³]|\s[-+=]\s[\da-z]{{1,2}}\b))"
)
_COMMAND = r"\\(?:[a-zA-Z]++|[%$,;!| ])"
_SYMBOL = r"[√∛∜π∞θαβλμ°%‰¢½⅓⅔¼¾⅕-⅞⁰¹²³⁴-⁹⁺⁻ˣⁿ₀-₉∅ℝℤ]|(?<=[fgy])(?:′|'{1,2}(?=\(| =))"
_BARS = r"\|(?=\S)[^|\n]{1,30}+(?<=\S)\|"
_BRACES = _nested(r"\\?\{(?!')", r'[^{}\n"]', r"\}", 5)
_BRACKETS = _nested(
    r"[(\[⟨]",
    rf"{_COMMAND}|{FUNCTION}|(?!{SHORT_WORD})[a-zA-Z]{{1,2}}{_WORD_END}|[^a-zA-Z()\[\]⟨⟩\n]",
    r"[)\]⟩]",
    3,
)
_ENVIRONMENT = r"\\begin\{\w++\*?\}(?:[^\\]|\\(?!begin|end))*+\\end\{\w++\*?\}"
_DELIMITED = (
    r"\$\$[^$]++\$\$|\\\((?:[^\\]|\\[^()])*+\\\)|\\\[(?:[^\\]|\\[^\[\]])*+\\\]"
    # A dollar sign opens mathematics only if no prose follows it and no price closes it.
    rf"|\$(?:\\(?:text|mathrm|mbox|begin|end|operatorname) ?\{{[^{{}}$]*+\}}|\\[a-zA-Z]++|\\."
    rf"|{FUNCTION}|[a-zA-Z]{{1,3}}{_WORD_END}|[^$\\\na-zA-Z])++\$(?!\d)"
)
_ATOM = (
    rf"{_DELIMITED}|0x[0-9A-Fa-f]++|0b[01]++"
    rf"|[$€£¥₹]?{_NUMBER}(?:(?!{SHORT_WORD})[a-z]{{1,2}}{_WORD_END})?+|{_ENVIRONMENT}"
    r"|(?<=\d)!(?= ?(?:[×*·/=]|\\times|\\cdot))|(?<=[!×*] \d)!|(?<=[!×*] \d\d)!"
    rf"|{_BRACES}|{_COMMAND}|{FUNCTION}|{_VARIABLES}|{_SYMBOL}|{_BRACKETS}|{_BARS}"
    r"|<[-−\d./ ]{1,40}+(?:,[-−\d./ ]{1,40}+){1,9}>"
)
_OPERATOR = (
    r"\*\*|[<>!]=|\+/-|(?!->|=>|--)[-+*/^=<>×÷·⋅±≈≡≤≥≠−⁄∪∈]|(?<=\d )x(?= \d)"
    r"|(?<=\d):(?=\d)|(?<=\d ):(?= \d)|–(?= ?\$?\d)"
    r"|(?<=\S)_|U(?= ?[(\[])|!(?= ?[=/*])"
)
_JOIN = (
    rf"(?:{_SPACE}*+(?:{_OPERATOR})){{1,2}}+{_SPACE}*+"
    rf"|{_SPACE}(?=\\[a-zA-Z]|[√π½⅓⅔¼¾%°]|\d++/\d|{FUNCTION})"  # 2 \pi, 3 1/4
    r"|(?<=\b[b-z]) (?=\d++\^)"  # n 2^n
    rf"|(?<=[a-z]) (?=[\d(\\-]|[b-z]{_WORD_END})(?<!\b[a-z] )"  # ln 2, cos x
)
_TERM = rf"(?:{_ATOM})++"

PLAIN_NUMBER = regex(rf"[-+−–]?\$?{_NUMBER}")
_FORMULA = regex(
    # The first line only lets the search pass quickly over words.
    rf"(?=[^\s,;:a-zA-Z]|[a-zA-Z]{{1,8}}+(?: ?[^\sa-zA-Z,.:]))(?<![{_LETTER}\d_])(?<![a-z]['’])"
    rf"(?:[-+−–±](?<![)-].))?+{_TERM}(?:(?:{_JOIN}){_TERM})*+"
)

_SMALL = "|".join(sorted(VALUES, key=len, reverse=True))
_SCALE = "|".join(word for word in SCALES if len(word) > 2)
_PART = f"(?:{'|'.join(PARTS)})s?"
SPELLED_NUMBER = regex(
    rf"\b(?:{_SMALL}|(?:half )?a (?:{_SCALE})|a (?:{_PART})|half)\b"
    rf"(?:(?:[ -]|(?:(?<=dred)|(?<=sand|lion)),? and |(?<=sand|lion), | point )"
    rf"(?:{_SMALL}|{_SCALE}|{_PART})\b)*+(?: and (?:a|{_SMALL})[ -](?:{_PART})\b)?+"
    rf"|{HAN_NUMBER}"
)

# Words that change the value that they precede or follow.
_PREFIX = regex(
    rf"(?:negative|{SCALE_BEFORE}|(?:square|cube) root of|half past|quarter (?:past|to)"
    r"|(?:(?<=\bis )|(?<=get )|(?<=\bbe )|(?<=['’]s |ow )"
    r"|(?<=[\]:] )|(?<=equals )|^)minus|(?<=\bis )[-−]) $"
)
# How a prefix ends, which is quicker to look for
_PREFIX_ENDINGS = ("ive ", "nus ", "- ", "− ", "of ", "past ", "to ", "fu ", "ki ", "ni ")
_SUFFIX = regex(
    rf"(?: ?[ap](?:m\b|\.m\b\.?)| {{1,3}}(?:{_SCALE}|{_PART}|squared|cubed|factorial)\b"
    rf"| (?:ten|hundred|[a-z]{{3,5}}ty)[ -]{_PART}\b| (?:degrees? )?below zero|{SCALE_AFTER}"
    r"|(?:(?<=\.\d)|(?<=\.\d\d)|(?<=\.\d{3})|(?<=\.\d{4})|(?<=\d{6}))"
    r"(?:\.\.\.|…| repeating| recurring)"
    r"|(?<=\d)(?:\.\(\d++\)|\u0305(?:\d\u0305)*+)"
    r"| times the (?:square|cube) root of \d++"
    r"| and (?:\d++/\d++|a half)| (?:over|root|to the power of|r|remainder) \d++"
    r"| \(?(?:in )?base[ -]\d++\)?)*+"
)
_UNIT = (
    r"(?:(?:square|sq\.?|cubic) )?(?:(?:kilo|centi|milli)?(?:met(?:er|re)|gram|lit(?:er|re))s?"
    r"|[kcm]?m|[km]?g|ml|l|inch(?:es)?|f[oe][oe]t|ft|yards?|miles?|lbs?|ounces?|oz|gallons?"
    r"|ton(?:ne)?s?|quarts?|pints?|acres?|hectares?"
    r"|(?:second|minute|hour|day|week|month|year|sec|min|hr)s?|mph|kph|degrees?|radians?|rad"
    r"|cents?|per ?cent)(?:\^?[23²³]|/(?:h|hr|s|min)(?:\^?[2²])?| per (?:hour|second))?"
    r"(?![a-zß-ÿ'’])"
)
_MEASURE = regex(
    rf"{_SPACE}{{1,3}}(?P<unit>{_UNIT})"
    r"(?P<finer>(?:,? (?:and )?\d++ (?:min|sec|inch|oz|cent)[a-z]*+)*+)"
)


Kind = Literal["number", "words", "arithmetic", "expression", "relation"]


@dataclass(slots=True)
class Value:
    """A value in the text.

    Attributes:
        kind: ``arithmetic`` is a calculation that was not carried out, such as ``3 + 4``.
            A ``relation`` is an equation or an inequality that was kept whole.
        outer: Its bounds with the left side of its equation, its delimiters and its unit.
        name: The variable that it is assigned to.
        computed: It is the right side of an equation.
    """

    start: int
    end: int
    kind: Kind
    outer: tuple[int, int]
    name: str = ""
    computed: bool = False


_EDGE = regex(r"\$\$?|\\[()\[\]$]|\\(?:displaystyle|quad|,|;|!| )|[\s€£¥₹&]")
_TRAILING = regex(r"(?:\$\$?|\\[)\]]|\\\\|\\[,;! ]|\\quad|[\s,;]|(?<!\.)\.)$")
_STRUCTURE = regex(
    r"[(\[{]|[)\]}]|[<>!]=|=|≡|\\equiv|≈|\\approx|,(?:\s|\\[ q;]|[a-z](?:\(\w\)|_\w)? ?=)"
    r"|\\text\{ ?(?:or|and)|\\(?:Right|impl)"
)
_VARIABLE = regex(
    rf"{FUNCTION}|\\(?:text|mathrm)\{{[^{{}}]*+\}}|(?<=\d) ?x ?(?=\d)|\de[-+]?\d"
    r"|([a-zA-Zα-ορ-ω]|\\(?:alpha|beta|gamma|theta|lambda|mu|omega|phi|rho|sigma|tau))|\\[a-zA-Z]++"
)
_NAME = regex(
    r"(?:[a-zA-Z]{1,3}|\\[a-z]++|\\text\{[^{}]*+\}|\|[A-Z]{1,2}\|)"
    r"(?:_\{?\w++\}?|\d|[₀-₉]++)?['′]{0,2}(?:\([^()]*+\))?"
)
_TUPLE_OF_NAMES = regex(r"\([a-z](?:, ?[a-z]){1,5}\)")
# A left side that names a calculation, whose result is the right side.
EVALUATED = regex(
    r"\\(?:int|sum|prod|lim|det|gcd)(?![a-z])|\\d?frac\{d\}\{d[a-z]\}|d/d[a-z]|[fg]['′]\(x\)$"
)
_CALCULATION = regex(r"[\d)] *+(?:[-+*×x÷·−–]|\\times|\\cdot|\\div| / ) *+[\d($]")
_SCIENTIFIC = regex(r"10(?:\^|\*\*|[⁰¹²³⁴-⁹⁻])|sqrt|√|pi|π|[,!]")
_INEQUALITY = regex(r"[<>≤≥≠=]|\\[lg]eq?\b|\\neq?\b")
_NO_VALUE = regex(
    r"boxed|^\\(?:[a-z]++|(?:text|section|item|end)\w*+\*?\{[^{}\d]*+\})$(?<!pi)(?<!infty)(?<!set)"
)
_BRACKETED_NUMBER = regex(r"\([-−]?[\d.]++\)|\[[-−]?[\d.]++\]")
_AMOUNT_IS = regex(r"\b(?:number|amount|total) of [a-z ]+ (?:is|was) $")
_MODULUS = regex(r"\\pmod ?\{?\d++\}?$")
_ASKS_A_SHARE = regex("chance|probab|odds|fraction|proportion")
_OUT_OF = regex(r" (?:out of|in(?= \d++(?:[.,]|$| chance))) \d++")
_MATHEMATICAL = regex(r"[\d\\√π∞½⅓⅔¼¾⅕-⅞¹²³⁄∅ℝ$^=+*/]|pi|\|.\|")


def values_in(page: Page, start: int, end: int) -> list[Value]:
    """The values between two places, in order."""
    values: list[Value] = []
    while formula := _FORMULA.search(page.text, start, end):
        start = max(formula.end(), start + 1)
        if _MATHEMATICAL.search(formula[0]) and not _NO_VALUE.search(formula[0]):
            value = read_value(page, *formula.span())
            if value.start < value.end:
                values.append(_with_unit(page, _with_prefix(page, value), end))
                start = values[-1].outer[1]
    return values


def spelled_values(page: Page, start: int, end: int) -> Iterator[Value]:
    """The numbers that are written in words."""
    for found in SPELLED_NUMBER.finditer(page.lower, start, end):
        yield _with_unit(page, _with_prefix(page, Value(*found.span(), "words", found.span())), end)


def read_value(page: Page, start: int, end: int) -> Value:
    """The value of one formula: its right side, if the left is a name or a calculation."""
    text, question = page.text, page.question
    outer = start, end
    if PLAIN_NUMBER.fullmatch(text, start, end):
        computed = text[max(0, start - 40) : start].rstrip().endswith("=")  # 3 cats + 4 cats = 7
        return Value(start + (text[start] == "$"), end, "number", outer, computed=computed)
    start, end = trimmed(text, start, end)
    sides = _sides(text, start, end)
    if len(sides) == 1:
        if _BRACKETED_NUMBER.fullmatch(text, start, end):
            start, end = start + 1, end - 1
        return Value(start, end, _kind(text[start:end]), outer)
    left, right = text[slice(*sides[0])], text[slice(*sides[-1])]
    name = left if _NAME.fullmatch(left) else ""
    if _TUPLE_OF_NAMES.fullmatch(left) and len(sides) == 2 and not question.subject:
        return Value(start, end, "expression", outer, computed=True)
    asked = len(left) > 1 and _is_asked_for(left, question)
    asked = asked or bool(_AMOUNT_IS.search(text, max(0, outer[0] - 60), outer[0]))
    is_unsolved = has_variable(left) and (has_variable(right) or not (name or asked))
    if len(sides) == 2 and is_unsolved and not EVALUATED.match(left):
        return Value(start, end, "relation", outer, name)
    if name in ("x", "y", "z") and len(sides) == 2 and question.wants_equation:
        return Value(start, end, "expression", outer, name)
    if _kind(left) == "number" and (right.isalpha() or _kind(right) == "arithmetic"):
        return Value(*sides[0], "number", outer, right if right.isalpha() else "", computed=True)
    exact = text[slice(*sides[-2])]
    rounded = text[sides[-2][1] : sides[-1][0]].strip() in ("≈", r"\approx")
    if rounded and not has_variable(exact) and _kind(exact) == "expression":
        return Value(sides[-2][0], end, "expression", outer, name, computed=True)
    if modulus := _MODULUS.search(text, *sides[-1]):
        sides[-1] = trimmed(text, sides[-1][0], modulus.start())
    return Value(*sides[-1], _kind(text[slice(*sides[-1])]), outer, name, computed=True)


def _is_asked_for(formula: str, question: Question) -> bool:
    """As "x + y" is in "Find x + y", and "5x" is not in "Solve 5x = 45"."""
    formula, asking = formula.lower().replace(" ", ""), question.asking.replace(" ", "")
    return formula in asking and f"{formula}=" not in asking


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """The bounds without spaces, delimiters, a currency sign and closing punctuation."""
    while edge := _EDGE.match(text, start, end):
        start = edge.end()
    while edge := _TRAILING.search(text, max(start, end - 5), end):
        end = edge.start()
    return start, end


def _sides(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The sides of an equation. A list of equations is left whole."""
    sides, depth, side = [], 0, start
    for mark in _STRUCTURE.finditer(text, start, end):
        if mark[0] in "([{":
            depth += 1
        elif mark[0] in ")]}":
            depth -= 1
        elif depth or mark[0] in ("<=", ">=", "!="):
            continue
        elif mark[0] in ("=", "≈", "≡", r"\approx", r"\equiv"):
            sides.append(trimmed(text, side, mark.start()))
            side = mark.end()
        elif mark[0] in (r"\Right", r"\impl"):
            sides, side = [], mark.end() + (5 if mark[0] == r"\Right" else 3)
        else:
            return [(start, end)]
    return [*sides, trimmed(text, min(side, end), end)]


def has_variable(formula: str) -> bool:
    return any(_VARIABLE.findall(formula))


def _kind(formula: str) -> Kind:
    if PLAIN_NUMBER.fullmatch(formula):
        return "number"
    if _INEQUALITY.search(formula):
        return "relation"
    if _CALCULATION.search(formula) and not (_SCIENTIFIC.search(formula) or has_variable(formula)):
        return "arithmetic"
    return "expression"


def _with_prefix(page: Page, value: Value) -> Value:
    if value.computed or not page.lower.endswith(_PREFIX_ENDINGS, 0, value.start):
        return value
    prefix = _PREFIX.search(page.lower, max(0, value.start - 16), value.start)
    if not prefix:
        return value
    return replace(value, start=prefix.start(), outer=(prefix.start(), value.outer[1]))


def _with_unit(page: Page, value: Value, limit: int) -> Value:
    """Take in a unit of measure, unless it is the very one that the question counts in."""
    lower, question = page.lower, page.question
    end = outer_end = value.outer[1]
    if suffix := _SUFFIX.match(lower, end, limit):
        end = outer_end = suffix.end()
    if question.operands or _ASKS_A_SHARE.search(question.asking):
        share = _OUT_OF.match(lower, end, limit)
        end = outer_end = share.end() if share else end
    if measure := _MEASURE.match(lower, end, limit):
        outer_end = measure.end()
        if measure["finer"] or singular(measure["unit"]) not in question.nouns:
            end = outer_end
    if outer_end == value.outer[1]:
        return value
    end = value.end if end == value.outer[1] else end
    return replace(value, end=end, outer=(value.outer[0], outer_end))
