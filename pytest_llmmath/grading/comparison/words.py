"""Answers that are words, times of day or the letter of a choice."""

import re

from ..parsing.normalize import normalize, without_text_commands
from ..parsing.structures import NEGATION
from ..patterns import regex
from ..question import Question

_IGNORED = {"a", "an", "the", ".", "-", "!", "'", '"', "(", ")"}
_SYNONYMS = {"true": "yes", "correct": "yes", "false": "no", "incorrect": "no"}
_SYNONYMS |= dict.fromkeys(("dne", "doesn t exist"), "does not exist")
_SYNONYMS |= dict.fromkeys(("anticlockwise", "counter clockwise"), "counterclockwise")
_SYNONYMS |= {"player 1": "first player", "player 2": "second player"}
_SYNONYMS |= {"converges": "convergent", "diverges": "divergent"}
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_NUMERALS |= {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_QUADRANT = regex(rf"(?:in)?(?:the)?(?:quadrant|q)?({'|'.join(_NUMERALS)}|[1-4])(?:quadrant)?")
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH_ENDING = "uary|ruary|ch|il|e|y|ust|t|tember|ober|ember"
_DAY_FIRST = regex(rf"(?:the )?(\d\d?) (?:of )?({_MONTH})(?:{_MONTH_ENDING})?(?: ,)?( \d{{4}})?")
_MONTH_FIRST = regex(rf"({_MONTH})(?:{_MONTH_ENDING})?(?: \.)? (\d\d?)(?: ,)?( \d{{4}})?")
_KIND_ASKED = regex(r"(?:(?:kind|type|shape) of (?:the )?|^What (?=[a-z]+ is ))([a-z]+)")
_COMPASS = {word[0].upper(): word for word in ("north", "south", "east", "west")}
_POSSIBLE = {"possible": "yes", "impossible": "no", "not possible": "no"}
_PARITY = regex(
    r"(?:(?:for )?(?:all|any|every) |(?:when |if |iff )?[a-z] (?:is |must be )?)?"
    r"(?:a )?(even|odd|prime)s?"
    r"(?: (?:integer|number|value)s?(?: of [a-z]+)?)?(?: [a-z])?"
)
_GISTS = (
    regex(r".{1,200} (?:is|are) (.+)"),
    regex(
        r"(\w+(?: player)?) (?:wins|won|will (?:win|get|receive)|has (?:a |the )?winning)(?: .*)?"
    ),
    regex(r"(yes) , .*"),
    regex(r"on (\w+day)"),
    regex(r"(?:it|series|sequence|integral) (converges|diverges)"),
    regex(r"(?:it|limit) (does not exist)"),
)
_CHOICE = regex(
    r"(?i:(?:the )?(?:correct )?(?:option|choice|answer)(?: is)?:? )?"
    r"(?:\( ?(?P<enclosed>[A-Ja-h]) ?\)[.:]?|(?P<marked>[A-J])(?:\)|[.:](?= ))|(?P<bare>[A-Ja-h])$)"
    r"(?: (?P<rest>[^-+*/^=].*|-\d.*))?"
)


def same_text(answer: str, reference: str) -> bool:
    """Whether the words are the same, or one is a sentence whose point is the other."""
    ours, theirs = _essence(answer), _essence(reference)
    if not ours or not theirs:
        return bool(answer) and answer == reference
    return ours == theirs or ours in _gists(theirs) or theirs in _gists(ours)


def _essence(text: str) -> str:
    words = text.split()
    kept = [word for word in words if word not in _IGNORED]
    # Hyphens and brackets are punctuation only where there is no mathematics.
    if (
        kept
        and words[0] != "-"
        and all(word in ",ts" or (word.isalpha() and len(word) > 1) for word in kept)
    ):
        words = kept
    if len(words) == 3 and words[1] in (",", "and"):
        pair = [words[0], words[2]]
        words = sorted(pair) if words[1] == "and" else pair
    phrase = " ".join(words).replace(" , and ", " , ").replace(" and ", " , ")
    if parity := _PARITY.fullmatch(phrase):
        return parity[1]
    return _SYNONYMS.get(phrase, phrase)


def _gists(sentence: str) -> list[str]:
    """The "odd" of "the function is odd", and the "Petya" of "Petya wins"."""
    words = sentence.split()
    if words[:2] in (["no", ","], ["no", "such"]) and not {"but", "except"} & set(words):
        return ["no"]
    claim = sentence.removesuffix(" does not exist").split()
    if any(NEGATION.fullmatch(word) or word in ("or", "t", "but") for word in claim):
        return []
    found = (pattern.fullmatch(sentence) for pattern in _GISTS)
    return [_SYNONYMS.get(gist[1], gist[1]) for gist in found if gist]


def same_name(answer: str, reference: str, question: Question) -> bool:
    """Whether both name one quadrant, date or kind of thing, or give the same verdict."""
    name = _name(answer, question)
    return bool(name) and name == _name(reference, question)


def _name(text: str, question: Question) -> str:
    if "quadrant" in text or question.mentions("quadrant"):
        found = _QUADRANT.fullmatch(text.replace(" ", "").lower())
        return f"quadrant {_NUMERALS.get(found[1], found[1])}" if found else ""
    if found := _DAY_FIRST.fullmatch(text):
        return f"{found[2]} {found[1]}{found[3] or ''}"
    if found := _MONTH_FIRST.fullmatch(text):
        return f"{found[1]} {found[2]}{found[3] or ''}"
    if text in _COMPASS and question.mentions("direction"):
        return _COMPASS[text]
    if text in ("none", "0") and question.mentions("how many"):
        return "0"
    if not text.replace(" ", "").isalpha():
        return ""
    if question.mentions(r"\bis it possible\b|(?:^|[.,] )can\b"):
        text = text.removeprefix("it is ")
        return _POSSIBLE.get(text, text)
    kind = _KIND_ASKED.search(question.text)
    is_compass = text in _COMPASS.values()
    return _essence(text).removesuffix(f" {kind[1]}") if kind else text * is_compass


def read_choice(text: str) -> tuple[str, str] | None:
    """The letter in ``(C)``, ``option C`` or ``C) 42``, and the text after it."""
    if len(text) > 300 or not re.search(r"(?<![A-Za-z\\])[A-Ja-h](?![A-Za-z])", text):
        return None
    bare = without_text_commands(normalize(text))
    if bare.startswith("{"):
        bare = bare.replace("{", " ", 1).replace("}", " ", 1)
    found = _CHOICE.fullmatch(" ".join(bare.split()))
    if not found:
        return None
    rest = found["rest"] or ""
    if re.search(r"\([A-J]\)|^(?:or|and)\b|\b(?:or|and) [A-J]\b|\b(?:not|wrong|incorrect)\b", rest):
        return None
    return found["enclosed"] or found["marked"] or found["bare"], rest


def same_time(answer: str, reference: str) -> bool:
    """Whether two clock times agree. One without am or pm may be either, up to 12:59."""
    (ours, our_half), (theirs, their_half) = _seconds(answer), _seconds(reference)
    if our_half and their_half:
        return ours == theirs
    return ours % 43_200 == theirs % 43_200 if our_half or their_half else ours == theirs


def _seconds(clock: str) -> tuple[int, bool]:
    """Seconds since midnight, and whether the half of the day is certain."""
    time, _, half = clock.partition(" ")
    hours, minutes, seconds = map(int, f"{time}:0".split(":")[:3])
    if half and hours <= 12:
        hours = hours % 12 + 12 * (half == "pm")
    certain = bool(half) or hours > 12 or time.startswith("0")
    return 3600 * hours + 60 * minutes + seconds, certain
