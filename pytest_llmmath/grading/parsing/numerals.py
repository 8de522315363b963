"""Numbers written in English words, and plain decimals of any length."""

import re
from decimal import Decimal
from fractions import Fraction

from ..patterns import regex
from .limits import MAX_LENGTH, TooLarge

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
VALUES = {word: value for value, word in enumerate(_SMALL.split())}
VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_ORDINALS = {word: value for value, word in enumerate(_SMALL_ORDINALS.split(), 1)}

SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
SCALES |= {"trillion": 10**12, "quadrillion": 10**15, "quintillion": 10**18, "lakh": 10**5}
SCALES |= {
    "crore": 10**7,
    "bn": 10**9,
    "百": 100,
    "千": 10**3,
    "万": 10**4,
    "亿": 10**8,
    "兆": 10**12,
}
SCALE_LETTERS = {"k": "thousand", "m": "million", "b": "billion"}

PARTS = {word: value for word, value in _ORDINALS.items() if value > 2}
PARTS |= {"half": 2, "halve": 2, "quarter": 4, "hundredth": 100, "thousandth": 1000}
PARTS |= {f"{word}th": value for word, value in SCALES.items() if word.endswith("illion")}

_DIGIT = "|".join(_SMALL.split()[:10])
_VALUE = "|".join(VALUES)
_SCALE = "hundred|thousand|million|billion|trillion"
_CARDINAL = regex(
    rf"\b(?:{_VALUE}|an?(?= (?:{_SCALE})\b))\b"
    rf"(?:(?:[ -](?:{_VALUE}|{_SCALE})"
    rf"|(?:(?<=dred)|(?<=sand)|(?<=lion))(?:,? and|,) (?:{_VALUE}))\b)*"
    rf"(?P<decimals> point(?: (?:{_DIGIT})\b)+)?",
    re.IGNORECASE | re.ASCII,
)
# "3 quarters" are coins, so a quarter is a part only after a word.
_FRACTION = regex(
    rf"(?P<mixed> and )?\b(?P<top>an?|{_VALUE})[ -](?P<part>{'|'.join(PARTS)})s?\b(?![ -]grade)",
    re.IGNORECASE | re.ASCII,
)
_ORDINAL = regex(
    rf"(?:the )?(?:({_TENS.replace(' ', '|')})[ -])?({'|'.join(_ORDINALS)})"
    r"( (?:place|day|term|floor|row))?",
    re.IGNORECASE | re.ASCII,
)
_PHRASES = {"half": "1/2", "a dozen": "12", "half a dozen": "6", "twice": "2", "once": "1"}
_PLAIN = regex(
    r"(?:[a-z] ?= ?)?\$?"
    r"([+-]?(?:[1-9][0-9]{0,2}(?:,[0-9]{3})++|[0-9]++)(?:\.[0-9]++)?(?:[eE][+-]?[0-9]{1,4})?)"
    r"\$?\.?"
)


def with_digits(text: str) -> str:
    """`text` with "forty-two" as 42 and "two and a half" as 2 1/2."""
    if phrase := _PHRASES.get(text.lower()):
        return phrase
    if found := _ORDINAL.fullmatch(text):
        value = VALUES[(found[1] or "zero").lower()] + _ORDINALS[found[2].lower()]
        return f"{value}{found[3] or ''}"
    return _CARDINAL.sub(_cardinal, _FRACTION.sub(_fraction, text))


def _fraction(found: re.Match[str]) -> str:
    top = VALUES.get(found["top"].lower(), 1)
    return f"{' ' if found['mixed'] else ''}{top}/{PARTS[found['part'].lower()]}"


def _cardinal(found: re.Match[str]) -> str:
    whole, _, decimals = found[0].lower().partition(" point ")
    value = _whole_number([word for word in re.findall("[a-z]+", whole) if word != "and"])
    if value is None:
        return found[0]
    after_point = "".join(str(VALUES[word]) for word in decimals.split())
    return f"{value}.{after_point}" if after_point else str(value)


def _whole_number(words: list[str]) -> int | None:
    """The number that `words` spell, or None for a run such as "two three"."""
    total = group = 0
    room, last_scale = 100, 10**15
    for word in words:
        if word == "hundred" and 0 < group < 100:
            group, room = group * 100, 100
        elif word in SCALES:
            if not group or not 100 < SCALES[word] < last_scale:
                return None
            last_scale = SCALES[word]
            total, group, room = total + group * last_scale, 0, 100
        else:
            value = VALUES.get(word, 1)
            if value >= room:
                return None
            group, room = group + value, 10 if value >= 20 else 0
    return total + group


def plain_decimal(text: str) -> Decimal | None:
    """The value of text such as ``-1,250.5``, in time linear in its length."""
    found = _PLAIN.fullmatch(text)
    return Decimal(found[1].replace(",", "")) if found else None


def is_whole(value: Decimal) -> bool:
    return value == value.to_integral_value()


def to_fraction(value: Decimal) -> Fraction:
    """``Fraction(value)``, which is quadratic in the digits and unbounded in the exponent."""
    sign, digits, exponent = value.as_tuple()
    assert isinstance(exponent, int)
    if len(digits) + abs(exponent) > MAX_LENGTH:
        raise TooLarge(f"it has more than {MAX_LENGTH:,} digits")
    if len(digits) < 600:
        return Fraction(value)
    whole = _integer("".join(map(str, digits)))
    return (-whole if sign else whole) * Fraction(10) ** exponent


def _integer(digits: str) -> int:
    # Python can be set to refuse strings of more than 640 digits.
    if len(digits) < 600:
        return int(digits)
    half = len(digits) // 2
    return int(_integer(digits[:-half]) * 10**half + _integer(digits[-half:]))
