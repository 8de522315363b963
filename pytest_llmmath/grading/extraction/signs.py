"""What the words and signs around an amount do to it: its sign, its currency and its scale."""

import re

from ..patterns import regex
from .page import Extraction, Page

_CURRENCY = regex(
    r"(?P<dollars>\$(?= ?\d)|dollar|usd)|(?P<euros>€|\beuro?s?\b)|(?P<pounds>£|gbp)"
    r"|(?P<yen>¥|\byen\b|yuan)|(?P<rupees>₹|rupee)"
)
_ASKED_CURRENCY = regex(rf"\b(?:in|how many) (?:{_CURRENCY.pattern})")
_SCALED = regex(r"[$€£][\d.,]++ ?(?:\\text\{ ?)?(?:k|m|bn?)\}?")
_UP = "profit|gain|increase|rise|rose|surplus"
_DOWN = "los[set]|decrease|drop|deficit|decline|f[ae]ll|debt|down"
_WAY = regex(rf"\b(?:(?P<up>{_UP})|(?P<down>{_DOWN}))")
_AMOUNT = r"\d[\d,]*+(?:\.\d++)? *+%?"
_DIRECTED = regex(
    rf"\b(?:{_UP}|{_DOWN})(?:s|p?e?d)?(?: of| by)? ++(?P<after>{_AMOUNT})"
    rf"|(?P<before>{_AMOUNT}) *+(?:dollars? |percent )?\(?(?:net )?(?:{_UP}|{_DOWN})\b"
)


def other_currency(page: Page, found: Extraction, reference: str) -> str:
    """The currency at `found`, if the reference or the question is in another one."""
    said = _CURRENCY.search(page.lower, max(0, found.start - 2), found.end + 9)
    if not said or _is_delimiter(page, said.start()):
        return ""
    wanted = _CURRENCY.search(re.sub(r"^\$(.*)\$$", r"\1", reference.lower()))
    wanted = wanted or _ASKED_CURRENCY.search(page.question.asking)
    given = [wanted] if wanted else _CURRENCY.finditer(page.question.text.lower())
    names = {currency.lastgroup for currency in given}
    return str(said.lastgroup) if names and said.lastgroup not in names else ""


def _is_delimiter(page: Page, at: int) -> bool:
    """Whether a dollar sign stands there that opens a formula, and is no money."""
    is_bare = page.text.startswith("$", at) and not page.text.endswith("\\", 0, at)
    return is_bare and bool(re.match(r"[^$\n]*+\$(?!\d)", page.text[at + 1 : at + 80]))


def in_full(page: Page, found: Extraction) -> Extraction | None:
    """ "$15K" keeps its dollar, and "a loss of 300" is -300 where a profit is asked for."""
    text, before = found.text or "", max(0, found.start - 1)
    if _SCALED.fullmatch(page.lower, before, found.end) and not _is_delimiter(page, before):
        return Extraction(page.text[before : found.end], found.rule, found.span)
    near = page.lower[max(0, found.start - 30) : found.end + 30]
    said = _WAY.search(near) and _DIRECTED.search(re.sub(r"\\(?:text|boxed)|[\\$€£{}]", " ", near))
    amount = (said["before"] or said["after"]).replace(" ", "") if said else ""
    if not said or amount.rstrip("%") not in re.findall(r"(?<![-−\d.,])\d[\d,.]*+", text):
        return None
    goal = page.question.goal
    asked = {way.lastgroup for way in _WAY.finditer(goal)}
    asked = asked or ({"up"} if re.search(r"\b(?:change|net|balance)\b", goal) else asked)
    ways = {way.lastgroup for way in _WAY.finditer(said[0])}
    is_opposite = len(asked) == 1 and asked != ways
    return Extraction(f"-{amount}", found.rule, found.span) if is_opposite else None
