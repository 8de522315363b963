"""Sets that are described and not listed, written out in the notation that the parser knows."""

import itertools
import re
from collections.abc import Callable

from ..patterns import regex
from .normalize import without_text_commands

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


def written_out(text: str) -> str:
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
