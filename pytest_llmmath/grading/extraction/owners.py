"""Whose amount a value is."""

import re
from functools import lru_cache

from ..patterns import regex
from .page import Page, Span
from .values import SPELLED_NUMBER, Value

_SEVERAL = "several people"
_ANOTHER_TIME = "the same person at another time"
_AT_THE_END = regex(r" (?:end(?:s|ed)|now|left|finish)")
_AT_THE_START = regex(r" (?:start|beg[ia]n|initially|originally|at first)")
_LOOKS_BACK = regex(r"\b(?:start(?:ed)? with|beg[ia]n with|at first|originally|initially)")
_NAME = r"[A-ZÀ-Þ][a-zß-ÿ]*+"
_ADVERBS = (
    r"(?:(?:now|still|must|will|then|also|actually|indeed|currently|initially|originally|should"
    r"|only|therefore|thus|really|does|did) )*+"
)
_VERB = (
    r"(?:ha(?:ve|d)|own|got|(?:end(?:s|ed) up|is left|start(?:s|ed)|beg[ia]ns?) with"
    r"|is in possession of|[a-z]{1,12}(?:s|ed))"
)
_FILLERS = r"(?:(?:a total of|exactly|about|approximately|only|just|now|indeed|is)\s++)*+"
_HOLDS = (
    r"(?: \(\w\))?(?:['’]s(?: [a-z]++){0,3}?)?"  # Anne's number of apples
    rf"(?:,? {_ADVERBS}{_VERB}|[\"']? *+[:=|→]|,? with| )\s*+{_FILLERS}[\s\"]*+"
)
_HOLDER = regex(
    rf"(?P<joint>(?:{_NAME},? and|\b(?:with|plus|minus|times)|[+*]|\w -) )?"
    rf"\b(?<!than )(?<!\bas )(?P<name>{_NAME}|they){_HOLDS}$"
)
# A name with the start of a value after it, found without reading the sentence's values.
_MAY_HOLD = regex(
    rf"({_NAME}){_HOLDS}(?=[-−–$€£(\\\d.]|[a-z]\b|negative|minus|{SPELLED_NUMBER.pattern})"
)
_MAY_BE_LISTED = regex(r"\d,? (?:and )?-?\d|\) ?= ?\(|\d(?: [a-z]++)? (?:for|belong to|\()")
_ASSIGNED = regex(r"(?<!\w)(?<![-+*/] )([A-Za-z]) ?=(?![\d ()+*/.-]*+[A-Za-z]\b[^=]*+$)")
_RECIPIENT = regex(rf"(?: [a-z]++)? (?:for |belong to |\((?={_NAME}\)))({_NAME})")
_SPEAKER = regex(r"\n {0,3}([A-Z][A-Za-z]++)(?: {0,3}:|\n)")
_DEFINITIONS = 1000  # how far into a response they are looked for
_DEFINITION = regex(
    r"[Ll]et \W{0,3}([a-zA-Z])\W{0,3} (?:be|represent|denote|=) (?:[a-z]++ ){0,6}" + f"({_NAME})"
)
_VALUE_OF = regex(r"value of \$?([a-zA-Z])\$? is $")
_KEY = regex(r"\b([a-z]{3,20}+)[\"']? ?[:=] ?$")  # as a program prints a name
_AMOUNT = regex(r"-?[\d./]++")
_SHARE = regex(
    r"(?<![-+*/] )(?<![-+*/])\b([A-Za-z]++)[ }]*+[=:][\s}\\]*+(-?\d++)(?= *+(?:[,;$]|\\[]q\\]|$))"
)
_TUPLES = regex(r"\(([A-Za-z]++(?:, ?[A-Za-z]++)++)\) ?= ?\(([-\d./, ]++)\)")
_WORD = regex(r"\w++")


def owner(page: Page, value: Value, start: int) -> str:
    """The person or variable that `value` is said to belong to, in a sentence from `start` on."""
    names = page.question.names
    if len(page.question.subject) == 1:
        named = _VALUE_OF.search(page.text, max(start, value.outer[0] - 20), value.outer[0])
        return named[1] if named else value.name if len(value.name) == 1 else ""
    holder = _HOLDER.search(page.text, max(start, value.outer[0] - 60), value.outer[0])
    name = holder["name"] if holder else ""
    is_shared = name == "they" and page.question.static
    if holder and (is_shared or (name in names and holder["joint"])):
        return _SEVERAL
    if name == "I":
        speakers = _SPEAKER.findall("\n" + page.text[max(0, start - 300) : value.start])
        name = speakers[-1].title() if speakers else ""
    if holder and name in names:
        other_time = _AT_THE_END if _LOOKS_BACK.search(page.question.asking) else _AT_THE_START
        lead = " " + page.lower[max(start, holder.start() - 12) : holder.end()]
        return _ANOTHER_TIME if not page.question.static and other_time.search(lead) else name
    if value.name:
        return _person(page, value.name)
    key = _KEY.search(page.text, max(start, value.outer[0] - 30), value.outer[0])
    if key and (person := _person(page, key[1].title())):
        return person
    recipient = _RECIPIENT.match(page.text, value.outer[1])
    return recipient[1] if recipient and recipient[1] in names else ""


def _person(page: Page, word: str) -> str:
    """The person whom a name or a variable stands for, if anyone."""
    names = page.question.names
    return word if word in names else _initials(names, page.text[:_DEFINITIONS]).get(word, "")


def own_share(page: Page, start: int, end: int) -> Span | None:
    """The subject's amount in a formula with everyone's: "A = 1, B = 2" or "(A, B) = (1, 2)"."""
    subject, end = page.question.subject, min(end, start + 400)
    if len(subject) < 2:
        return None
    shares = [(share[1], share.span(2)) for share in _SHARE.finditer(page.text, start, end)]
    if tuples := _TUPLES.search(page.text, start, end):
        amounts = [amount.span() for amount in _AMOUNT.finditer(page.text, *tuples.span(2))]
        shares = list(zip(_WORD.findall(tuples[1]), amounts, strict=False))
    own = [span for name, span in shares if _person(page, name) == subject]
    return own[0] if len(own) == 1 < len(shares) else None


def may_give_amount(page: Page, start: int, end: int) -> bool:
    """A quick look that rules out most sentences which do not give the subject's amount."""
    subject, sentence = page.question.subject, page.text[start:end]
    if len(subject) == 1:
        return subject in sentence
    if subject in sentence and _MAY_BE_LISTED.search(sentence):
        return True
    if subject in sentence or "I " in sentence:
        for holder in _MAY_HOLD.finditer(sentence):
            is_joint = sentence.endswith((" with ", "+ "), 0, holder.start())
            if holder[1] in (subject, "I") and not is_joint:
                return True
    return any(_person(page, letter) == subject for letter in _ASSIGNED.findall(sentence))


def respective(page: Page, values: list[Value], start: int) -> Value | None:
    """The subject's value in "Anne, Bob and Carl have 1, 2 and 3"."""
    question = page.question
    words = _WORD.findall(page.text, start, values[0].outer[0])
    listed = [w for w in words if w in question.names or len(w) == len(question.subject) == 1]
    if question.subject in listed and len(listed) == len(values) > 1:
        return values[listed.index(question.subject)]
    return None


@lru_cache(maxsize=16)
def _initials(names: frozenset[str], opening: str) -> dict[str, str]:
    """Whose variable each letter is, by "let o be Omar's stamps" or else by an initial.

    Small a, b and c, or x, y and z, are as often the first, second and third person,
    so they count only if everyone's initial is in use.
    """
    initials = [name[0] for name in names]
    letters = {name[0]: name for name in names if initials.count(name[0]) == 1}
    small = {big.lower(): name for big, name in letters.items()}
    in_use = (re.search(rf"{key}\b(?<![a-zA-Z'’].)", opening) for key in small)
    by_initials = len(small) == len(names) and all(in_use)
    letters |= {key: name for key, name in small.items() if by_initials or key not in "abcxyz"}
    return letters | {
        letter: name for letter, name in _DEFINITION.findall(opening) if name in names
    }
