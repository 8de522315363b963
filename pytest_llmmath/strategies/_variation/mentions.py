"""The numbers that a question states, and those that its words imply."""

import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from .._words import in_words
from .calculations import Number, plain

_WORDS = {in_words(number): number for number in range(100)}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_PARTS = {"half": 2, "halves": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6}
_PARTS |= {"seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10}
_WORD = "|".join(sorted(_WORDS, key=len, reverse=True)).replace("-", "[- ]")
_MENTION = re.compile(
    rf"\d{{1,3}}(?:,\d{{3}})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+|\b(?:{_WORD})\b",
    re.IGNORECASE | re.ASCII,
)
_PERCENT = re.compile(r"\s*(?:%|per ?cent)", re.IGNORECASE)
_PART = re.compile(rf"[- ]({'|'.join(_PARTS)})s?\b(?![- ]grade)", re.IGNORECASE)
_SCALE = re.compile(rf"[- ]({'|'.join(_SCALES)})\b", re.IGNORECASE)
_DENOMINATOR = re.compile(r"\s*/\s*(\d{1,9})")
_MONTH = r"(?:Jan|Febr)uary|March|April|May|June|July|August|October|(?:Sept|Nov|Dec)ember"
_UNIT = (
    r"(?:second|minute|hour|day|week|month|year|inch|foot|feet|yard|mile|ounce|pound|ton|cup|pint"
    r"|quart|gallon|\w*spoon|\w*(?:gram|met(?:er|re)|lit(?:er|re)))(?:e?s)?"
)
# A label, a time of day, a part of a longer number, a number with a list to match, a banknote,
# or a fact about units.
_FIXED_BEFORE = re.compile(
    rf"(?:\d\s*[:/,-]|\d ?[x×] ?|\w|[#^]|(?:^|\s)-|\b(?:{_MONTH}|[Gg]rade|[Ll]evel|No\.|first|last"
    rf"|other|these|those|both|=|equals|equal to|ratio of|(?:{'|'.join(_SCALES)})(?: and)?) )$"
)
_FIXED_AFTER = re.compile(
    r"[:/,-]\d|\s*[/:]\s*\d|\s+\d|(?:st|nd|rd|th|s|D)\b|\s*(?:[ap]\.?m\b|o.clock)|\s*[¼½¾⅓⅔²³^]"
    rf"|\s+(?:of )?(?:{_MONTH})|\s+and (?:a|one)[- ](?:half|third|quarter)"
    r"|(?:\s+[\w-]+){1,3}\s*[:(—–]|(?:[- ](?:dollar|cent|euro))?[- ](?:bill|note)s?\b"
    rf"|\s+{_UNIT} (?:in|to) (?:an?|one|1|each|every) {_UNIT}\b",
    re.IGNORECASE,
)
_MONEY_AFTER = re.compile(r"\s*(?:[$€£]|dollar|cent\b|cents|euro)")

_IMPLIED: dict[str, tuple[Number, ...]] = {
    r"twice|doubl|half|halv|pairs?\b|both|couple|twins?\b|every other|every second|back\b"
    r"|round.?trip|perimeter|parents|bi-?(?:weekly|cycle|ke)": (2,),
    r"half|halv": (Fraction(1, 2), Fraction(3, 2)),
    r"thrice|tripl|tricycle|triangle": (3,),
    r"quadrupl|square": (4,),
    r"quarter": (25, Fraction(1, 4)),
    r"dozen": (12, 6),
    r"second|minute|hour": (60,),
    r"second": (3600,),
    r"(?s)hour.*(?:day|daily)|(?:day|daily).*hour": (24,),
    r"week|monday": (7, 5, 2),
    r"fortnight|two weeks|2 weeks": (14,),
    rf"month|{_MONTH.lower()}": (4, 30, 31),
    r"year|annual": (12, 52, 365),
    r"decade": (10,),
    r"%|percent|cents?\b|penn|dime|nickel|quarter|centi|\bcm\b": (100, Fraction(1, 100)),
    r"dime": (10, Fraction(1, 10)),
    r"nickel": (5, Fraction(1, 20)),
    r"kilo|milli|\b(?:kg|km|ml|mg)\b|gram|liter|litre": (1000,),
    r"(?s)(?=.*inch).*(?:feet|foot)": (12,),
    r"(?s)(?=.*yard).*(?:feet|foot)": (3,),
    r"ounce": (16, 8),
    r"\btons?\b": (2000,),
    r"gallon|quart\b|quarts|pint": (2, 4, 8),
    r"\b(?:legs?|wheels?|tires?|paws?|eyes|hands|shoes|socks)\b": (2, 4),
}
_CAPACITIES = {
    r"(?s)hour.*(?:day|daily|night)|(?:day|daily|night).*hour": (12, 24),
    r"(?s)(?=.*(?:day|night|times)).*week": (7,),
    r"(?s)(?=.*day).*month": (28,),
    r"(?s)(?=.*month).*year": (12,),
    r"(?s)(?=.*week).*year": (52,),
    r"(?s)(?=.*minute).*hour": (60,),
    r"(?s)(?=.*inch).*(?:feet|foot)": (12,),
    r"%|percent|\bscor|\bgrade|\bmarks?\b": (100,),
    r"\bold|\bage[sd]?\b": (18, 100),
}


class Mention(NamedTuple):
    """One number in a question.

    Attributes:
        free: It is an amount that the story could as well have had another of.
        forms: Other values by which a calculation may use it, such as 0.25 and 0.75 for 25%.
        unit: "$" for money, and otherwise the word that follows.
    """

    start: int
    end: int
    text: str
    value: Number
    free: bool
    forms: tuple[Number, ...]
    unit: str

    def written(self, value: Number) -> str:
        """`value` in this mention's own style."""
        if self.text[0].isalpha():
            words = in_words(int(value))
            return words.capitalize() if self.text[0].isupper() else words
        places = len(self.text.partition(".")[2])
        number = Decimal(value.numerator) / value.denominator
        return f"{number:{',' * (',' in self.text)}.{places}f}"


def mentions(question: str) -> list[Mention]:
    return [_mention(question, found) for found in _MENTION.finditer(question)]


def _mention(question: str, found: re.Match[str]) -> Mention:
    text, before, end = found[0], question[max(0, found.start() - 20) : found.start()], found.end()
    in_figures = not text[0].isalpha()
    if in_figures:
        value = plain(Fraction(Decimal(text.replace(",", ""))))
    else:
        value = _WORDS[text.lower().replace(" ", "-")]
    forms = tuple(_forms(value, question, end))
    is_year = bool(re.fullmatch(r"(19|20)\d\d", text) and re.search(r"\b(in|year|of) $", before))
    is_singular_or_label = value in (0, 1) or bool(re.match(r"0\d", text))
    # "Two" nearly always counts people or things that the story goes on to name.
    is_pair = text.lower() == "two"
    is_fixed = _FIXED_BEFORE.search(before) or _FIXED_AFTER.match(question, end)
    free = not (forms or is_year or is_singular_or_label or is_pair or is_fixed)
    if re.search(r"[$€£]\s*$", before) or _MONEY_AFTER.match(question, end):
        unit = "$"
    else:
        unit = "".join(re.findall(r"^[- ]?([a-z]+)", question[end : end + 30]))
    return Mention(found.start(), end, text, value, free, forms, unit)


def _forms(value: Number, question: str, end: int) -> Iterator[Number]:
    share = None
    if _PERCENT.match(question, end):
        share = Fraction(value, 100)
        yield from (100 - value, 100 + value)
    elif value <= 10 and (part := _PART.match(question, end)):  # not "500 third-graders"
        share = Fraction(value, _PARTS[part[1].lower()])
    elif (below := _DENOMINATOR.match(question, end)) and int(below[1]):
        share = Fraction(value, int(below[1]))
    elif scale := _SCALE.match(question, end):
        yield value * _SCALES[scale[1].lower()]
    if share:
        yield from (share, 1 - share, 1 + share, 1 / share)


def implied(question: str) -> set[Number]:
    """The constants that a reader brings to these words, such as 60 to "hour"."""
    text = question.lower()
    found: set[Number] = {0, 1}
    for pattern, values in _IMPLIED.items():
        if re.search(pattern, text):
            found.update(values)
    for name, size in _PARTS.items():
        if re.search(rf"\b{name}", text):
            found.update((size, Fraction(1, size)))
    found.update(size for name, size in _SCALES.items() if name in text)
    return found


def capacities(question: str) -> set[int]:
    """Limits that the story's amounts may be under without saying so, such as 7 days a week."""
    text = question.lower()
    return {
        size for pattern, sizes in _CAPACITIES.items() if re.search(pattern, text) for size in sizes
    }
