"""Answers that are no figures: the option that a response chooses, a name, a day, yes or no."""

import re
from itertools import takewhile

from ..languages import AND_WORDS, CHOICE_WORDS, NOT_WORDS, OR_WORDS
from ..patterns import last_match, regex, vocabulary
from ..question import NOT_NAMES
from .cues import ASIDE
from .page import Extraction, Page, sentences_backwards

_OPENING = regex(
    r"\s*+\$?(?i:clearly |definitely |la |a (?=alt)|die )?"
    rf"(?:(?i:option|choice|letter|{CHOICE_WORDS})\s*+)?"
    r"(?:[(（\[]([A-Ja-h])[)）\]]|([A-HJ]|I(?=[.)]|\s*+$))"
    r"(?=[.):,]|['’$]*+\s*+$|\s+[-–(]|\s*+[^\x00-\x7f]|\s(?:because|since|as|or|and)\b))"
)
_ANOTHER = regex(
    rf"\)?,? ?(?:(?P<or>or|{OR_WORDS}|/)|and|&|{AND_WORDS}) ?(?:maybe |possibly )?"
    r"\(?[A-J](?![A-Za-z\d])"
)
_MORE_LETTERS = regex(
    r"(?:(?:\)?[,，、] ?(?:and |or )?\(?|\) ?\()[A-J](?![A-Za-z\d])(?! [a-z]{2}(?<!or)(?<!an)))++"
)
_LETTERS = regex(r"\s*+([A-J](?: ?[A-J]){1,9})[\s.。]*+")
# The Russian В is the third letter but looks like the second, so it is left unread.
_OTHER_NAMES = {"а": "A", "б": "B", "г": "D", "д": "E"}
_OTHER_NAMES |= {"first": "A", "second": "B", "third": "C", "fourth": "D", "fifth": "E"}
_OTHER_NAME = regex(
    r"(?:(?:the )?(first|second|third|fourth|fifth) (?:option|choice)|\(?([абгд]))(?=[.)]|\s*+$)"
)
_VALUE = regex(r"[-$\\\d]\S*+")
_LETTER = r"[(（$\"“]?(?<![A-Za-z])([A-J])(?![A-Za-z\d'’_^]| ?[-+=/<>] ?\w)"
_PICKED = regex(
    r"(?i:\b(?:choose|pick|select|go with|say|(?:is|matches|to) (?:option|choice)"
    r"|(?:option|choice|letter) (?:is|would be):?)(?: option| choice)?"
    rf"|(?:{CHOICE_WORDS})(?: correcta| es| la| ist| est|[ 是为為はคือ:：—])*+) *+{_LETTER}"
    r"(?! is (?:not|inc|wr))(?<!say I)"
    rf"|{_LETTER}\)? is (?:the )?(?:correct|right|[a-z]+e(?:r|st)\b)"
    r"|\b(?:is|be):? +\(([A-J])\)"
    rf"|{_LETTER}(?:选项)?(?:正确|が正解)"
)
_NAMED = regex(rf"(?<!not )(?i:\b(?:option|choice):?) +{_LETTER}(?!\)? is (?:not|inc|wr|false))")
_ALONE = regex(r"(?m)^[^\w\n]{0,20}+([A-J])[.)](?: [^\n]{1,80})? *+$")
_CLOSING = regex(rf"(?:^|[.。!?]\s|\n)([^\d.。!?\n]{{0,80}}?){_LETTER}[\s.。!)）\]]*+\Z")
_CLOSING_LETTERS = regex(rf"(?:{CHOICE_WORDS})[ :：]*+([A-J]{{2,9}})[\s.。]*+\Z")
_NOT_PICKED = regex(rf"n['’]t|\b(?:not|no|nor|or|but|than|except|out)\b|{NOT_WORDS}|排除")
_NONE_OF_THEM = regex(r"none of (?:these|them|the)(?: (?:above|options|choices|answers))*+")
_ENDS_OPTION = regex(r"(?: (?:is|are) (?:right|correct))? *+(?:[.,;:!(\n]|$)")
_TYPESET = regex(r"\\(?:text(?:bf|rm)?|mathrm)\s?\{([^{}]*+)\}|\$")
_CHOICE = regex(r"\(?[A-J]\b\)?(?: .*)?")
_PHRASE = regex(
    r"[\s\"“']*+(?:(?:it is|it['’]s|that|on|an?|the) )?([^\W\d_]++(?:[ '’-][^\W\d_]++){0,3}?)"
    r"(?!['’]s)(?=[\"”']?\s*+(?:[,;!(\]]|\.(?!\w)|$)| (?:because|since)\b)",
    re.IGNORECASE,
)
_NOT_ANSWERS = vocabulary(
    "is as follows below above here there this that it correct right wrong incorrect unknown clear"
    " unclear obvious simple easy not i we you let me so therefore thus well now first then answer"
    " followed by your the to of in for and or maybe perhaps step solution explanation hmm okay ok"
    " sure sorry however finally next indeed given shown also if when hello great thanks end"
)
_POLAR_QUESTION = regex(r"(?:is|are|does|do|did|can|will|was|has)\b|.*true or false")
_POLAR_WORD = r"\s{0,9}(yes|no|true|false)(?:pe)?\b(?=\s{0,9}(?:[,.!:;—–-]|$))"
_OPENING_POLAR = regex(_POLAR_WORD)
_POLAR = regex(rf"(?:[.,:\n]|\b(?:is|so)){_POLAR_WORD}")
_OFFERED = regex(r"\b([a-z]{3,20}),? or (?:an? )?([a-z]{3,20})[?.:]")
_WORD = regex(r"\w++")
_CALENDAR = vocabulary(
    "Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February March April May"
    " June July August September October November December"
)
_NON_NUMBERS = regex("none|infinit(?:y|e|ely many)|undefined|not defined|does not exist")
_DESCRIPTIONS = vocabulary(
    "unique positive negative reasonable exact consistent valid plausible verified confirmed even"
    " odd rounded approximate integer large small surprising straightforward complete final"
)
_DIRECTIONS = vocabulary("north south east west northeast northwest southeast southwest")
_KINDS = {
    "day": _CALENDAR,
    "weekday": _CALENDAR,
    "month": _CALENDAR,
    "direction": _DIRECTIONS | {"left", "right", "up", "down", "clockwise", "counterclockwise"},
    "quadrant": vocabulary("first second third fourth I II III IV"),
    "triangle": vocabulary("acute obtuse right equilateral isosceles scalene"),
}
_KIND_ASKED = regex(
    r"\b(?:which|what) (?:is the |\w+ |(?:kind|type) of )??"
    r"(day|weekday|month|direction|colou?r|shape|quadrant|(?<=of )triangle)\b"
)
_LISTED = regex(r"\b[a-z]{3,}+(?:, (?:and |or )?[a-z]{3,}+){2,}+(?: (?:and|or) [a-z]{3,}+)?")


def marked_choice(page: Page, start: int, end: int, rule: str) -> Extraction | None:
    """A letter, or the words of an option, at the start of the text after a marker."""
    letters = _LETTERS.fullmatch(page.text, start, end)
    if letters and set(letters[1]) <= {" ", *page.question.options}:
        return Extraction(letters[1], rule, letters.span(1))
    other = _OTHER_NAME.match(page.lower, start, end)
    if other and page.question.options:
        return Extraction(_OTHER_NAMES[other[1] or other[2]], rule, other.span())
    choice = _OPENING.match(page.text, start, end)
    if not choice:
        return option_in_words(page, start, end, rule)
    span = choice.span(choice.lastindex or 0)
    if several := _several(page, span, end, rule):
        return several
    # "(B) 12" may be compared with a letter or with a value.
    rest = page.text[choice.end() : end].strip(" \n.):")
    if _VALUE.fullmatch(rest):
        span = span[0], page.text.index(rest, choice.end()) + len(rest)
        return Extraction(f"({page.text[span[0]]}) {rest}", rule, span)
    return Extraction(page.text[slice(*span)], rule, span)


def _several(page: Page, first: tuple[int, int], end: int, rule: str) -> Extraction | None:
    """ "A, C and D" is a list, and "A or C" a hedge."""
    listed = _MORE_LETTERS.match(page.text, first[1], end)
    stop = listed.end() if listed else first[1]
    another = _ANOTHER.match(page.text, stop, end)
    stop = another.end() if another else stop
    if stop == first[1]:
        return None
    text = page.text[first[0] : stop]
    if (another and another["or"]) or " or " in text:
        return Extraction(None, "hedge", (first[0], stop))
    return Extraction(", ".join([text[0], *re.findall("[A-J]", text[1:])]), rule, (first[0], stop))


def option_in_words(page: Page, start: int, end: int, rule: str) -> Extraction | None:
    """An option such as "None of these", which would otherwise read as no answer at all."""
    if not page.question.options:
        return None
    for option in sorted(page.question.options.values(), key=len, reverse=True):
        words = _TYPESET.sub(r"\1", option).strip(" .").lower()
        stop = start + len(words)
        is_worded = re.search(r"[^\W\d_]{2}", words) and page.lower.startswith(words, start, end)
        if is_worded and _ENDS_OPTION.match(page.text, stop, end):
            return Extraction(page.text[start:stop], rule, (start, stop))
        none = _NONE_OF_THEM.fullmatch(words) and _NONE_OF_THEM.match(page.lower, start, end)
        if none and _ENDS_OPTION.match(page.text, none.end(), end):
            return Extraction(option, rule, none.span())
    return None


def chosen(page: Page, start: int, end: int) -> Extraction | None:
    """The last letter that prose picks, or the only one that it names, or its opening words."""
    options = page.question.options
    if not options:
        return None
    for pattern in (_PICKED, _NAMED, _ALONE):
        spans = [
            found.span(found.lastindex or 0) for found in pattern.finditer(page.text, start, end)
        ]
        spans = [span for span in spans if page.text[span[0]] in options]
        if spans and (pattern is _PICKED or len({page.text[at] for at, _ in spans}) == 1):
            letter = Extraction(page.text[spans[-1][0]], "words", spans[-1])
            return _several(page, spans[-1], end, "words") or letter
    if closing := _closing_letter(page, start, end):
        return closing
    first = end - len(page.text[:end].lstrip())
    return None if start else option_in_words(page, first, end, "words")


def _closing_letter(page: Page, start: int, end: int) -> Extraction | None:
    """In any language, a last sentence that has no number and ends in a letter picks that one."""
    start = max(start, end - 200)
    if letters := _CLOSING_LETTERS.search(page.text, start, end):
        return Extraction(letters[1], "words", letters.span(1))
    found = _CLOSING.search(page.text, start, end)
    if not found or found[2] not in page.question.options or _NOT_PICKED.search(found[1].lower()):
        return None
    # It may be a point or a person of the question, or the last of several letters.
    named = re.findall(rf"(?<![A-Za-z]){found[2]}(?![a-z])", page.question.text)
    if len(named) > 1 or re.search("(?<![A-Za-z])[A-HJ](?![a-z])", found[1]):
        return None
    return Extraction(found[2], "words", found.span(2))


def is_choice(page: Page, found: Extraction) -> bool:
    if not page.question.options or not found.text:
        return False
    return bool(_CHOICE.fullmatch(found.text) or option_in_words(page, found.start, found.end, ""))


def marked_phrase(page: Page, start: int, end: int, rule: str) -> Extraction | None:
    """A few words after a marker that are an answer and no start of an explanation."""
    phrase = _PHRASE.match(page.text, start, end)
    if not phrase:
        return None
    lower = phrase[1].lower()
    if _NON_NUMBERS.fullmatch(lower):
        return Extraction(phrase[1], rule, phrase.span(1))
    if page.question.wants_number:
        return None
    if " or " in lower:
        return Extraction(None, "hedge", phrase.span(1))
    # "The answer is unique" describes an answer that stands elsewhere.
    describes = rule == "phrase" and lower in _DESCRIPTIONS and lower not in page.question.asking
    if describes or not _NOT_ANSWERS.isdisjoint(lower.split()):
        return None
    return Extraction(phrase[1], rule, phrase.span(1))


def bare_words(page: Page, end: int) -> Extraction | None:
    """A reply that is hardly more than a word or a letter."""
    if len(page.text[:end].strip()) > 40:
        return None
    bare = marked_choice(page, 0, end, "words") or marked_phrase(page, 0, end, "words")
    if bare and not page.text[bare.end : end].strip(" \n.!)") and (bare.text or "").count(" ") < 2:
        return bare
    return None


def worded_answer(page: Page, start: int, end: int, rule: str = "words") -> Extraction | None:
    """The answer to a question that asks for yes or no, a day or a person."""
    if page.question.wants_number:
        return None
    for find in (_alternative, _yes_or_no, _person, _of_kind):
        if found := find(page, start, end):
            span = found.span(found.lastindex or 0)
            return Extraction(page.text[slice(*span)], rule, span)
    return None


def _alternative(page: Page, start: int, end: int) -> re.Match[str] | None:
    """One of the two words that the question offers, as in "odd or even"."""
    offered = _OFFERED.search(page.question.asking)
    if not offered or re.search(r"\bwhat(?: i|['’])s the\b(?!.*:)", page.question.asking):
        return None
    pattern = rf"(?<!not )(?<!n't )(?<!than )(?<!or )\b({offered[1]}|{offered[2]})\b(?! or)"
    return last_match(re.compile(pattern), page.lower, start, end)


def _yes_or_no(page: Page, start: int, end: int) -> re.Match[str] | None:
    asking = page.question.asking
    if not _POLAR_QUESTION.match(asking) or " or " in asking.replace("true or", ""):
        return None
    opening = _OPENING_POLAR.match(page.lower, start, end)
    return last_match(_POLAR, page.lower, start, end) or opening


def _person(page: Page, start: int, end: int) -> re.Match[str] | None:
    if "who" not in page.question.asking.split() or "how " in page.question.asking:
        return None
    words = _closing_words(page, start, end)
    inferred = max((i for i, word in enumerate(words) if word[0] == "so"), default=0)
    return next((word for word in words[inferred:] if word[0] in page.question.names), None)


def _of_kind(page: Page, start: int, end: int) -> re.Match[str] | None:
    """A day, a direction, or one of the things that the question lists, such as its colours."""
    if not (asked := _KIND_ASKED.search(page.question.asking)):
        return None
    listed = vocabulary(" ".join(_LISTED.findall(page.question.text)).replace(",", ""))
    kind = _KINDS.get(asked[1], listed - NOT_NAMES)
    named = [word for word in _closing_words(page, start, end) if word[0] in kind]
    # The one that it starts from is in the question, and the one that it comes to is said last.
    is_day = kind is _CALENDAR
    return max(
        reversed(named), key=lambda n: is_day and n[0] not in page.question.text, default=None
    )


def _closing_words(page: Page, start: int, end: int) -> list[re.Match[str]]:
    """The words of the last sentence, up to any ", not". There are none if it hedges or denies."""
    spans = sentences_backwards(page, max(start, end - 400), end)
    sentence = next((span for span in spans if not ASIDE.search(page.lower, *span)), (0, 0))
    words = list(takewhile(lambda word: word[0] != "not", _WORD.finditer(page.text, *sentence)))
    denies = page.text.startswith(" not", words[-1].end()) if words else False
    return [] if denies or any(word[0] == "or" for word in words) else words
