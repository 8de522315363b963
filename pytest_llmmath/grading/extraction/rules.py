"""The rules that choose among the candidates, in the order in which they are tried."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from ..parsing import same_value
from ..patterns import last_match, regex
from ..question import numbers_in
from . import cues
from .declining import goes_on_after, is_unfinished, reason_for_none
from .fields import BOX, box_content
from .markers import marked_answers
from .page import Extraction, Page, Step
from .parts import marked_parts, solved_unknowns, stated_parts
from .prose import later_conclusion, opening_answer, prose_answer
from .statements import statement
from .values import PLAIN_NUMBER
from .worded import bare_words, chosen, is_choice

_CONDITION = regex(r"\b(?:if|whether|unless|in case) (?:\w+ )?\w$")
# "The only option that is not true" disowns nothing.
_RELATIVE = regex(r"\b(?:option|choice|one|statement|number|value|case|equation) that")
_SCALED = regex(r"[$€£][\d.,]++ ?(?:\\text\{ ?)?(?:k|m|bn?)\}?")
_UP = "profit|gain|increase|rise|rose|surplus"
_DOWN = "los[set]|decrease|drop|deficit|decline|f[ae]ll|debt|down"
UP_OR_DOWN = regex(rf"\b(?:(?P<up>{_UP})|(?P<down>{_DOWN}))")
_AMOUNT = r"\d[\d,]*+(?:\.\d++)? *+%?"
_DIRECTED = regex(
    rf"\b(?:{_UP}|{_DOWN})(?:s|p?e?d)?(?: of| by)? ++(?P<after>{_AMOUNT})"
    rf"|(?P<before>{_AMOUNT}) *+(?:dollars? |percent )?\(?(?:net )?(?:{_UP}|{_DOWN})\b"
)
_WORD = regex(r"[^\W\d_]{2}")
_NOUN = regex(" [a-z]++")
# A marker this near to the start, with no equation before it, comes before the working.
_OPENING = 300


class _Turn(NamedTuple):
    """Where the text after an answer changes its mind, and what it then says."""

    disowning: re.Match[str] | None
    cue: re.Match[str] | None
    revised: Extraction | None


class Candidates:
    """The answers that the text up to `end` might be committing to.

    Only the marked answer is looked for at once. The others are found when a rule asks for them.
    """

    def __init__(self, page: Page, end: int, truncated: bool, strict: bool) -> None:
        self.page, self.end, self.truncated, self.strict = page, end, truncated, strict
        self.marked = next(self.all_marked(), None)
        if self.marked and truncated and _is_cut(page, self.marked):
            self.marked = None
        # One look shows that there is only one marker, as is usual.
        marks = sum(map(page.lower.count, ("answer", "box", "####")))
        self.has_one_mark = marks < 2 and page.lower.isascii()
        self._turns: dict[int, _Turn] = {}

    def all_marked(self) -> Iterator[Extraction]:
        """Every marked answer, last first."""
        return marked_answers(self.page, self.end, self.strict)

    @cached_property
    def cut_off(self) -> bool:
        """Whether the provider says so, or the text plainly stops in the middle."""
        return not self.strict and (self.truncated or is_unfinished(self.page, self.end))

    def turn_after(self, found: Extraction) -> _Turn:
        if found.end not in self._turns:
            lower = self.page.lower
            disowning = last_match(cues.DISOWNING, lower, max(0, found.end - 1), self.end)
            if disowning and not _is_about(self.page, found, disowning):
                disowning = None
            cue = disowning or cues.RECONSIDERING.search(lower, found.end, self.end)
            revised = cue and prose_answer(
                self.page, cue.end(), self.end, firm=True, cut_off=self.cut_off
            )
            self._turns[found.end] = _Turn(disowning, cue, revised)
        return self._turns[found.end]

    def other_extents(self, found: Extraction) -> Iterator[Extraction]:
        """More or less of the same answer: with the parts beside it, or without them."""
        page = self.page
        if found is not self.marked:
            # Data sets list both unknowns of a story, even where the question names one.
            if not page.question.several:
                both = stated_parts(page, found, self.end, 2)
                yield from filter(None, [both or solved_unknowns(page, found, self.end)])
            return
        last = next(self.all_marked())
        if last != found:
            yield last
        for count in range(2, 5):
            yield from filter(None, [marked_parts(page, last, self.all_marked(), count)])
        box = last_match(BOX, page.text, 0, found.start)
        span = box and box_content(page, box, self.end)
        if span and span[0] <= found.start < span[1]:
            yield Extraction(page.response[slice(*span)], "boxed", span)


def _is_cut(page: Page, marked: Extraction) -> bool:
    """A value that touches the cut stands only if it is a number right after a true marker."""
    if marked.rule == "tag":
        return "</" not in page.text[marked.end :]
    if marked.rule not in ("phrase", "marker", "label") or goes_on_after(page, marked.end):
        return False
    if marked.rule == "phrase" or not page.text[: marked.start].rstrip(" \n$").endswith(("]", ":")):
        return True
    return marked.text is not None and not PLAIN_NUMBER.fullmatch(page.text[marked.start :].strip())


def _is_about(page: Page, found: Extraction, disowning: re.Match[str]) -> bool:
    """ "That is wrong" speaks of the value nearest before it, which may be another one."""
    at = disowning.start()
    between = page.lower[found.end : at + 1]
    if _CONDITION.search(between[-20:]) or _RELATIVE.search(page.lower, max(0, at - 10), at + 4):
        return False
    if disowning[0][0].isdigit() and disowning[0][0] not in (found.text or ""):
        return False  # it names another value
    if numbers_in(between[-200:]) <= numbers_in(found.text or ""):
        return True
    return bool(cues.CHECK.search(between) or cues.RECONSIDERING.search(between))


class _Revision(NamedTuple):
    """One reason to change what has been found so far.

    Attributes:
        apply: Gives the new finding, or None to leave it to the next rule.
        final: No later rule may change what this one gives.
    """

    name: str
    apply: Callable[[Candidates, Extraction], Extraction | None]
    final: bool = True


class Ruling(NamedTuple):
    """What was found, the rules that had a say, and what else there was to choose from."""

    found: Extraction
    steps: list[Step]
    candidates: Candidates

    def revised(self, rule: str, found: Extraction) -> "Ruling":
        return Ruling(found, [*self.steps, Step(rule, found)], self.candidates)


def decide(candidates: Candidates) -> Ruling:
    """Take the first finding, and let each rule in turn revise it."""
    name, found = next((each for each in _findings(candidates) if each[1]), ("", None))
    if found is None:
        reason = "unfinished" if candidates.cut_off else "none"
        return Ruling(Extraction(None, reason), [], candidates)
    made = Ruling(found, [Step(name, found)], candidates)
    if name in ("declined", "bare words"):  # both have read the whole text
        return made
    for rule in _REVISIONS if found.text else _REVISIONS_OF_NONE:
        revised = rule.apply(candidates, made.found)
        if revised and revised is not made.found:
            made = made.revised(rule.name, revised)
        if revised and (rule.final or revised.text is None):
            break
    return made


def _findings(candidates: Candidates) -> Iterator[tuple[str, Extraction | None]]:
    """The places to look, in order. The first that has something counts."""
    page, end = candidates.page, candidates.end
    yield "last marker", candidates.marked
    if candidates.strict:
        return
    candidates.marked = opening_answer(page, end)  # it counts as marked
    yield "opening number", candidates.marked
    yield "chosen option", None if candidates.truncated else chosen(page, 0, end)
    yield "last statement", prose_answer(page, 0, end, cut_off=candidates.cut_off)
    yield "declined", reason_for_none(page, 0, end, cut_off=candidates.cut_off)
    yield "bare words", None if candidates.truncated else bare_words(page, end)


def _parts(candidates: Candidates, found: Extraction) -> Extraction | None:
    """The question asks for several things, and each has its own box, clause or conclusion."""
    page, question = candidates.page, candidates.page.question
    if found is not candidates.marked:
        is_open = found.rule != "words" and question.may_have_parts
        return stated_parts(page, found, candidates.end, question.parts) if is_open else None
    if candidates.has_one_mark or not question.parts:
        return None
    candidates.marked = marked_parts(page, found, candidates.all_marked(), question.parts) or found
    return candidates.marked


def _nothing_follows(candidates: Candidates, found: Extraction) -> Extraction | None:
    """No word comes after the marked answer, except one of the question's, such as "apples"."""
    if found is not candidates.marked:
        return None
    page, end = candidates.page, candidates.end
    noun = _NOUN.match(page.text, found.end, end)
    rest = noun.end() if noun and f"many{noun[0]} " in page.question.text else found.end
    return found if found.rule == "json" or not _WORD.search(page.text, rest, end) else None


def _later_choice(candidates: Candidates, found: Extraction) -> Extraction | None:
    """Only another choice replaces a choice. The numbers after it are its reasons."""
    page, end = candidates.page, candidates.end
    if not is_choice(page, found):
        return None
    if cues.ALTERNATIVE.search(page.lower, found.end, min(end, found.end + 40)):
        other = re.search(r"(?i:or|be|maybe|perhaps) \(?[A-J]\b", page.text[found.end :][:60])
        if other:
            return Extraction(None, "hedge", (found.start, found.end + other.end()))
    turn = candidates.turn_after(found)
    later = turn.cue and chosen(page, turn.cue.end(), end)
    if later and later.text and not same_value(later.text, found.text or ""):
        return Extraction(later.text, "correction", later.span)
    return None if turn.disowning and not later else found


def _later_conclusion(candidates: Candidates, found: Extraction) -> Extraction | None:
    """The working after a marked answer comes to another one."""
    page, end = candidates.page, candidates.end
    if found is not candidates.marked:
        return None
    derived = found.rule != "phrase" and (found.end >= _OPENING or "=" in page.text[: found.start])
    later = later_conclusion(page, found.end, end, derived=derived)
    is_another = later and later.text and not same_value(later.text, found.text or "")
    return later if is_another else None


def _correction(candidates: Candidates, found: Extraction) -> Extraction | None:
    """After "wait" or "that is wrong", the same value confirms and another one corrects."""
    page, (disowning, cue, revised) = candidates.page, candidates.turn_after(found)
    if not cue or not revised:
        return None
    if revised.text == found.text:
        return found
    if not disowning and _only_checks(page, found, cue.end(), revised):
        return None
    corrected = Extraction(revised.text, "correction", revised.span) if revised.text else revised
    return reason_for_none(page, revised.end, candidates.end, whole=True) or corrected


def _withdrawn(candidates: Candidates, found: Extraction) -> Extraction | None:
    """The response goes on to refuse, or to call the problem unanswerable."""
    whole = bool(candidates.marked) and not candidates.turn_after(found).disowning
    reason = reason_for_none(candidates.page, found.end, candidates.end, whole=whole)
    return found if reason and reason.text else reason


def _disowned(candidates: Candidates, found: Extraction) -> Extraction | None:
    disowning, cue, _ = candidates.turn_after(found)
    if disowning:
        return Extraction(None, "disowned", disowning.span())
    is_rethinking = cue and found.rule == "phrase" and candidates.cut_off
    return Extraction(None, "unfinished") if is_rethinking else None


def _alternative(candidates: Candidates, found: Extraction) -> Extraction | None:
    """A second value is offered beside the first."""
    page, end = candidates.page, candidates.end
    offer = cues.ALTERNATIVE.search(page.lower, found.end, min(end, found.end + 160))
    if not offer or page.question.several:
        return None
    other = statement(page, offer.end(), min(end, offer.end() + 30), announced=True)
    if other and not same_value(page.text[other.value.start : other.value.end], found.text or ""):
        return Extraction(None, "hedge", (found.start, other.end))
    return None


def _hedge_settled(candidates: Candidates, found: Extraction) -> Extraction | None:
    """ "It could be 5 or 6, so the clues leave it open" calls the problem unanswerable."""
    is_open = found.rule == "hedge" and not _nothing_follows(candidates, found)
    return reason_for_none(candidates.page, 0, candidates.end, whole=True) if is_open else None


def _only_checks(page: Page, found: Extraction, start: int, revised: Extraction) -> bool:
    """After "wait", a value that uses the answer, describes it or is a given is only a check."""
    if revised.rule != "last_value" or revised.text is None:
        return False
    is_share = revised.text.endswith("%") and "%" not in (found.text or "")
    if is_share or page.lower.startswith((" of ", " more ", " less ", " times "), revised.end):
        return True
    lead = page.lower[start : revised.start]
    is_sum = re.search(r"[=×*+/]|times|plus", lead)
    uses_it = is_sum and numbers_in(found.text or "") & numbers_in(lead)
    is_given = revised.text.replace(",", "") in page.question.given
    return bool(uses_it or is_given or cues.CHECK.search(lead))


_REVISIONS = [
    _Revision("parts", _parts, final=False),
    _Revision("nothing follows", _nothing_follows),
    _Revision("later choice", _later_choice),
    _Revision("later conclusion", _later_conclusion, final=False),
    _Revision("correction", _correction),
    _Revision("withdrawn", _withdrawn),
    _Revision("disowned", _disowned),
    _Revision("alternative", _alternative),
]
"""What the rest of the response can do to an answer."""

_REVISIONS_OF_NONE = [_Revision("parts", _parts), _Revision("hedge settled", _hedge_settled)]


def in_full(page: Page, found: Extraction) -> Extraction | None:
    """ "$15K" keeps its dollar, and "a loss of 300" is -300 where a profit is asked for."""
    text, before = found.text or "", max(0, found.start - 1)
    if _SCALED.fullmatch(page.lower, before, found.end) and not page.opens_formula(before):
        return Extraction(page.text[before : found.end], found.rule, found.span)
    near = page.lower[max(0, found.start - 30) : found.end + 30]
    said = UP_OR_DOWN.search(near) and _DIRECTED.search(
        re.sub(r"\\(?:text|boxed)|[\\$€£{}]", " ", near)
    )
    amount = (said["before"] or said["after"]).replace(" ", "") if said else ""
    if not said or amount.rstrip("%") not in re.findall(r"(?<![-−\d.,])\d[\d,.]*+", text):
        return None
    goal = page.question.goal
    asked = {way.lastgroup for way in UP_OR_DOWN.finditer(goal)}
    asked = asked or ({"up"} if re.search(r"\b(?:change|net|balance)\b", goal) else asked)
    ways = {way.lastgroup for way in UP_OR_DOWN.finditer(said[0])}
    is_opposite = len(asked) == 1 and asked != ways
    return Extraction(f"-{amount}", found.rule, found.span) if is_opposite else None
