"""Read the text of one answer as mathematics, without ever running it.

`normalize` gives the text one spelling, and `tokens` splits it. The parsers in `expressions` and
`structures` build a `tree`, and `evaluation` gives its value, all within the `limits`. What is not
mathematics is kept as text.
"""

import itertools
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from ..patterns import regex
from . import tree
from .evaluation import Undefined, evaluate
from .limits import MAX_LENGTH, MAX_NOTATION, Effort, Exhausted, TooLarge, Unreadable
from .normalize import normalize, without_text_commands
from .numerals import plain_decimal, to_fraction
from .structures import parse
from .tokens import Token, tokenize
from .tree import Node, is_equation, split
from .units import PERCENT, Unit, read_unit

# "k ∈ Z" and "for all x" only say what the reader already assumes.
_QUALIFIER = regex(
    r"(?:(?<=[,;(])|(?<= )(?=where |for |with |\\forall ))"
    r" ?(?:where |with |for |\\forall )?(?:all |any |some |every |an |a )?"
    r"(?:(?:[a-zA-Z] ?, ?){0,3}[a-zA-Z] ?\\in (?:\\mathbb ?\{[ZR]\}|[ZR])"
    r"|(?:(?<=all )|(?<=every )|(?<=forall ))(?:[a-z] ?\\in [^,=]{1,24}|[a-z ]{1,30} [a-z])"
    r"|n ?\\in (?:\\mathbb ?\{N\}|N) ?(?:[_^] ?\{?[*+]\}?)?"
    r"|(?:(?<=\()|(?<=for )|(?<=all ))(?:(?:positive )?integers? )?n ?(?:\\ge|>) ?[0-3]"
    r"|(?:arbitrary )?(?:integers?|reals?(?: numbers?)?|constants?) [a-zA-Z]"
    r"|(?:[a-zA-Z](?:, | and )){1,3}[a-zA-Z] are "
    r"(?:arbitrary )?(?:real numbers|(?:real )?constants)"
    r"|[a-zA-Z] is (?:an?|any) (?:arbitrary )?(?:integer|real number|(?:real )?constant)"
    r"|(?:(?<=all )|(?<=forall ))[a-z]) ?\)?$"
)
_DATE = regex(r"\d{4}-\d\d-\d\d|\d\d?([/-])\d\d?\1\d{4}")
_EMPTY = regex(
    r"(?:there (?:is|are) )?no (?:real )?(?:solution|root|value)s?(?: exists?)?|(?:the )?empty set"
)
_ALL_REALS = regex(r"(?:all|any|every) reals?(?: (?:number|value)s?)?(?: x)?")
_MOST_SIGNS = 4


class Parsed(NamedTuple):
    node: Node
    tokens: tuple[Token, ...]
    fault: str = ""
    """Why the text is not mathematics, where `node` is of kind ``text``."""


def read(text: str, letters: frozenset[str] = frozenset(), tight: bool = True) -> Parsed:
    """Read an answer. `letters` and `tight` are as for `tokenize`.

    Raises:
        TooLarge: It is too long or too deeply nested.
    """
    if len(text) <= 200:
        return _read_short(text, letters, tight)
    if len(text) > MAX_LENGTH or len(re.sub("[0-9,]+", "", text)) > MAX_NOTATION:
        raise TooLarge("it is too long")
    return _read(text, letters, tight)


def _read(text: str, letters: frozenset[str], tight: bool) -> Parsed:
    text = _written_out(_without_qualifier(normalize(text)))
    tokens = tuple(tokenize(text, letters, tight))
    if _DATE.fullmatch(text):
        return Parsed(Node("text", text=text), tokens)
    try:
        return Parsed(_expand_signs(parse(list(tokens))), tokens)
    except Unreadable as error:
        return Parsed(_as_text(tokens), tokens, str(error))


_read_short = lru_cache(maxsize=2048)(_read)


def _without_qualifier(text: str) -> str:
    head, tail = text[:-120], text[-120:]
    bare = without_text_commands(tail)
    found = _QUALIFIER.search(bare)
    if not found or found.start() < 2:
        return text
    kept = head + bare[: found.start()].rstrip(",;( ")
    # In "x > 0, x ∈ Z" it narrows the answer.
    narrows = re.search("Z|N|integer", found[0]) and re.search(r"[<>]|\\[lg]e\b", kept)
    return text if narrows and r"\pi" not in kept else kept


def spelled(tokens: tuple[Token, ...]) -> str:
    """The tokens between spaces, words in lower case, and x^{2} as x^2."""
    text = " ".join(text.casefold() if kind == "word" else text for kind, text in tokens)
    return re.sub(r"(?<!\S)\{ (\S+) \}|\\mathbb\{([A-Z])\}", r"\1\2", text)


def _as_text(tokens: tuple[Token, ...]) -> Node:
    words = spelled(tokens)
    if words in ("infinite", "infinitely many", "infinitely many solutions"):
        return tree.INFINITY
    if _EMPTY.fullmatch(words):
        return Node("set")
    return tree.REALS if _ALL_REALS.fullmatch(words) else Node("text", text=words)


def _expand_signs(node: Node) -> Node:
    """``1 ± 2`` as the list of its two values."""
    if not any(part.kind == "signs" for part in tree.walk(node)):
        return node
    items = node.args if node.kind in ("list", "set") else (node,)
    values = tuple(value for item in items for value in _both_ways(item))
    return node._replace(args=values) if node.kind in ("list", "set") else Node("list", values)


def _both_ways(item: Node) -> list[Node]:
    signs = [part.text for part in tree.walk(item) if part.kind == "signs"]
    if "mp" in signs:
        # Beside a ∓, all the signs turn together.
        choices = [tuple((sign == "pm") == up for sign in signs) for up in (True, False)]
    elif len(signs) <= _MOST_SIGNS:
        choices = list(itertools.product((True, False), repeat=len(signs)))
    else:
        raise Unreadable(f"it has more than {_MOST_SIGNS} ± signs")
    return [_with_signs(item, list(reversed(choice))) for choice in choices]


def _with_signs(node: Node, plus: list[bool]) -> Node:
    if node.kind != "signs":
        return node._replace(args=tuple(_with_signs(part, plus) for part in node.args))
    if plus.pop():
        return _with_signs(node.args[0], plus)
    return tree.negative(_with_signs(node.args[0], plus))


def as_number(text: str) -> Fraction | None:
    """The value of an integer, a decimal, a fraction or a number in words, or else None.

    Currency, units and a leading ``x =`` are set aside, and ``35%`` gives 35.
    """
    if len(text) < 100 and text.isdecimal():  # as most answers are
        return Fraction(int(text))
    try:
        if (plain := plain_decimal(text.strip())) is not None:
            return to_fraction(plain)
        amount, _ = _amount(text)
        return evaluate(amount, Effort()).real if is_figure(amount) else None
    except (Undefined, TooLarge, Exhausted):
        return None


def same_value(a: str, b: str) -> bool:
    """Whether one response has said the same thing twice, as "1/4" and "25%" do."""
    if a == b or (a.isdecimal() and b.isdecimal()):
        return a == b
    try:
        (first, unit), (second, other) = _amount(a), _amount(b)
        if first == second or not (tree.is_constant(first) and tree.is_constant(second)):
            return first == second
        ratio = evaluate(tree.quotient(first, second), Effort()).real
    except (Undefined, TooLarge, Exhausted):
        return False
    sizes = (Fraction(1, 100) if u == PERCENT else u.size if u else 1 for u in (unit, other))
    return ratio == 1 or ratio * next(sizes) == next(sizes)


def _amount(text: str) -> tuple[Node, Unit | None]:
    node = read(text).node
    if node.kind == "label" or (is_equation(node) and node.args[0].kind in ("symbol", "call")):
        node = node.args[-1]
    amount, words = split(node)
    return amount, read_unit(words)


def is_readable(text: str) -> bool:
    """Whether `text` is mathematics, to be compared by value or symbol for symbol."""
    try:
        return not read(text).fault or ("\\" in text and text.count("{") == text.count("}"))
    except TooLarge:
        return False


def is_figure(node: Node) -> bool:
    """Whether `node` is a number, a fraction or a mixed number, with no other operation."""
    if node.kind in ("negative", "inverse"):
        return is_figure(node.args[0])
    is_fraction = node.kind == "product" and [part.kind for part in node.args[1:]] == ["inverse"]
    if node.text == "compound":
        return True
    if is_fraction or (node.kind in ("sum", "product") and node.text):
        return all(map(is_figure, node.args))
    return tree.written_decimal(node) is not None


# Sets that are described and not listed are written out in the notation that the parser knows.
_MOST_ITEMS = 200
_INTEGER = r"-?\d{1,9}"
_REALS = r"(?:reals?(?: (?:number|value)s?)?|\\mathbb ?\{R\})(?: [a-z](?= |$))?"
_ALL = r"(?:(?:[Aa]ll|[Aa]ny|[Ee]very|[Tt]he) )?"
_HALF_LINES = {
    "positive": r"(0, \infty)",
    "negative": r"(-\infty, 0)",
    "nonnegative": r"[0, \infty)",
    "nonpositive": r"(-\infty, 0]",
    "nonzero": r"\mathbb{R} \setminus \{0\}",
}
_COMPARISONS = {
    "greater than": ">",
    "less than": "<",
    "greater than or equal to": r"\ge",
    "less than or equal to": r"\le",
    "at least": r"\ge",
    "at most": r"\le",
}


def _written_out(text: str) -> str:
    """Normalized `text` in plain notation if the whole of it is such a description."""
    if len(text) > 300:
        return text
    bare = without_text_commands(text)
    for pattern, write in _RULES:
        if found := pattern.fullmatch(bare):
            return write(found) or text
    return text


def _progression(found: re.Match[str]) -> str:
    """``1, 3, ..., 9``, if the steps that it shows are equal and arrive at its end."""
    shown, ending = ([int(n) for n in re.findall(_INTEGER, found[part])] for part in (2, 3))
    step = shown[1] - shown[0]
    if not step or not 0 < (ending[-1] - shown[0]) // step < _MOST_ITEMS:
        return ""
    terms = list(range(shown[0], ending[-1] + step, step))
    if terms[: len(shown)] != shown or terms[-len(ending) :] != ending:
        return ""
    return found[1] + ", ".join(map(str, terms)) + found[4]


def _integers_between(found: re.Match[str]) -> str:
    low, high = (
        int(found["low"]) + (found["from"] == "<"),
        int(found["high"]) - (found["to"] == "<"),
    )
    if not 0 <= high - low < _MOST_ITEMS:
        return ""
    return rf"\{{{', '.join(map(str, range(low, high + 1)))}\}}"


def _permutations(found: re.Match[str]) -> str:
    tuples = [inside.replace(" ", "").split(",") for inside in re.findall(r"\((.*?)\)", found[2])]
    if any(len(items) > 4 for items in tuples):
        return ""
    orders = dict.fromkeys(order for items in tuples for order in itertools.permutations(items))
    return ", ".join(f"({', '.join(order)})" for order in orders)


def _congruence(modulus: str, residue: str = "0") -> str:
    return rf"n \equiv {int(residue) % int(modulus)} \pmod {modulus}"


_BETWEEN = (
    rf"(?P<low>{_INTEGER}) ?(?P<from><|\\le) ?(?P<name>[a-z]) ?"
    rf"(?P<to><|\\le) ?(?P<high>{_INTEGER})"
)
_IN_INTEGERS = r" ?\\in (?:\\mathbb ?\{Z\}|Z) ?"
_TUPLES = r"(\([^()]+\)(?:(?:, ?| and )\([^()]+\)){0,7})"
_NAMED = r"(\([a-z, ]+\) ?= ?)?"
_MODULUS = r"([1-9]\d{0,8})"
_DESCRIPTIONS: list[tuple[str, Callable[[re.Match[str]], str]]] = [
    (
        rf"{_ALL}(positive|negative|non-?(?:negative|positive|zero)) {_REALS}",
        lambda found: _HALF_LINES[found[1].replace("-", "")],
    ),
    (r"\\mathbb ?\{R\} ?[_^] ?(?:\+|\{ ?(?:\+|> ?0) ?\})", lambda _: _HALF_LINES["positive"]),
    (
        rf"{_ALL}{_REALS},? (?:except(?: for)?|other than|excluding) (?:[a-z] ?= ?)?(.+)",
        lambda found: rf"\mathbb{{R}} \setminus \{{{found[1]}\}}",
    ),
    (
        rf"(?:{_ALL}{_REALS}|([a-z]) is) ({'|'.join(_COMPARISONS)}) (\S+)",
        lambda found: f"{found[1] or 'x'} {_COMPARISONS[found[2]]} {found[3]}",
    ),
    (
        rf"((?:[a-z] ?(?:=|\\in) ?)?(?:\\\{{ ?)?)((?:{_INTEGER} ?, ?){{2,}})\.\.\. ?"
        rf"((?:, ?{_INTEGER} ?)+)((?:\\\}})?)",
        _progression,
    ),
    (rf"\\\{{ ?[a-z]{_IN_INTEGERS}[|:] ?{_BETWEEN} ?\\\}}", _integers_between),
    (rf"\\\{{ ?[a-z] ?[|:] ?{_BETWEEN} ?, ?(?P=name){_IN_INTEGERS}\\\}}", _integers_between),
    (
        rf"{_NAMED}{_TUPLES},? (?:and|up to|with) (?:all )?(?:of )?(?:its |their )?permutations?",
        _permutations,
    ),
    (rf"([Aa]ll )?[Pp]ermutations of {_TUPLES}", _permutations),
    (
        rf"(?:{_ALL}|[a-z] (?:is |must be )?(?:a )?)(?:[Mm]ultiples? of|divisible by) {_MODULUS}",
        lambda found: _congruence(found[1]),
    ),
    (
        r"(?:[Bb]etween|[Ff]rom) (\S+) (?:and|to) ([^\s,]+),? \(?inclusive\)?",
        lambda found: f"[{found[1]}, {found[2]}]",
    ),
    (rf"{_MODULUS} ?\| ?[a-z]", lambda found: _congruence(found[1])),
    (
        rf"n ?\\equiv ({_INTEGER}) ?\(? ?(?:\\p?)?mod ?\{{?{_MODULUS}\}}? ?\)?",
        lambda found: _congruence(found[2], found[1]),
    ),
]
_RULES = [(regex(pattern), write) for pattern, write in _DESCRIPTIONS]
