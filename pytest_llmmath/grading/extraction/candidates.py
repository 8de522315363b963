"""The answers that a response might be committing to. `rules` chooses among them."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..parsing.reading import same_value
from ..patterns import last_match, regex, vocabulary
from ..question import numbers_in
from . import cues
from .declining import goes_on_after, is_unfinished
from .fields import BOX, box_content
from .markers import marked_answers
from .page import Extraction, Page
from .parts import changes_mind, marked_parts, solved_unknowns, stated_parts
from .prose import prose_answer
from .sentences import sentence_start, sentences_backwards
from .statements import statement
from .values import PLAIN_NUMBER

_CONDITION = regex(r"\b(?:if|whether|unless|in case) (?:\w+ )?\w$")
# "The only option that is not true" disowns nothing.
_RELATIVE = regex(r"\b(?:option|choice|one|statement|number|value|case|equation) that")
_BOLD = regex(r"\*\*([^*\n]{1,60}+)\*\*(?!:)")
_BARE_LINE = regex(r"(?m)^[ \t*•-]*+(?:or )?(-?\d[\d,./]*+) *+$")
_ITEM = regex(r"\s*+[*•-] +\d++ [a-z]")
_BARE_LINES = regex(r"(?m)^(-?[\d.,/]++) *+\n\s*+-?[\d.,/]++\Z")
# A box or "the answer is" may also mark a step on the way.
_MARKS_THE_END = ("marker", "tag", "hashes", "label")
_OFFERING = regex(
    r"\b(?:maybe|perhaps|possibly|might|could be|alternatively|guess|candidate|option \d)\b"
)
_CASE = regex(
    r"\b(?:if|otherwise|(?:case|option|scenario|possibility|attempt|try|method|approach"
    r"|interpretation) (?:\d|[a-e]\b|one|two|three))"
)
_LEADS_UP = regex(r"^[A-Za-z ]{4,}$|^[A-Z]{2,4}$")
_MARKER_WORDS = vocabulary("the final answer is boxed text quad so or and also my it n")
_ITEM_LABEL = regex(
    r"\b(?!step|part)(?:[a-z]++ #?(?:\d++|[a-e]|i++)|(?:second|third|another) [a-z]++) *+[:)]"
)
_MOST_RIVALS = 8
_MOST_MARKS = 64


class Turn(NamedTuple):
    """Where the text after an answer changes its mind, and what it then says."""

    disowning: re.Match[str] | None
    cue: re.Match[str] | None
    revised: Extraction | None


class Candidates:
    """What the text up to `end` offers. Only the marked answer is looked for at once."""

    def __init__(self, page: Page, end: int, truncated: bool, strict: bool) -> None:
        self.page, self.end, self.truncated, self.strict = page, end, truncated, strict
        self.marked = next(self.all_marked(), None)
        if self.marked and truncated and _is_cut(page, self.marked):
            self.marked = None
        # One look shows that there is only one marker, as is usual.
        marks = sum(map(page.lower.count, ("answer", "box", "####")))
        self.has_one_mark = marks < 2 and page.lower.isascii()
        self._cut_off = False if strict else truncated or None
        self._turns: dict[int, Turn] = {}

    def all_marked(self) -> Iterator[Extraction]:
        """Every marked answer, last first."""
        return marked_answers(self.page, self.end, self.strict)

    @property
    def cut_off(self) -> bool:
        """The provider says so, or the text plainly stops in the middle."""
        if self._cut_off is None:
            self._cut_off = is_unfinished(self.page, self.end)
        return self._cut_off

    def firm_after(self, start: int) -> Extraction | None:
        """The last value from `start` on that is given as a result."""
        return prose_answer(self.page, start, self.end, firm=True, cut_off=self.cut_off)

    def turn_after(self, found: Extraction) -> Turn:
        if found.end not in self._turns:
            lower = self.page.lower
            disowning = last_match(cues.DISOWNING, lower, max(0, found.end - 1), self.end)
            if disowning and not _is_about(self.page, found, disowning):
                disowning = None
            cue = disowning or cues.RECONSIDERING.search(lower, found.end, self.end)
            self._turns[found.end] = Turn(disowning, cue, cue and self.firm_after(cue.end()))
        return self._turns[found.end]

    def marked_rivals(self, found: Extraction) -> list[str]:
        """The marked answers that `found` was preferred to."""
        others = islice(self.all_marked(), _MOST_RIVALS)
        return [o.text for o in others if o.text and not found.start <= o.start < found.end]

    def is_one_of_several(self, found: Extraction) -> bool:
        """Another answer was offered before `found`, and neither taken back nor worked on."""
        page = self.page
        if found.rule == "last_value":
            lines = _BARE_LINES.search(page.text, max(0, found.start - 60), found.end)
            return lines is not None and not same_value(lines[1], found.text or "")
        if found is not self.marked or self.has_one_mark:
            return False
        following = found
        for other in islice(self.all_marked(), _MOST_MARKS):
            if not other.text or other.end > following.start:
                continue
            # A label may only lead up to the next marker, as in "Answer: The final answer is 9".
            if other.rule not in (found.rule, "boxed") and _LEADS_UP.search(other.text):
                continue
            gap = page.lower[other.end : following.start]
            if not same_value(other.text, found.text or ""):
                lead = page.lower[sentence_start(page, other.start) : other.start]
                is_final = other.rule == found.rule and other.rule in _MARKS_THE_END
                last_lead = page.lower[sentence_start(page, found.start) : found.start]
                is_offered = is_final or _is_bare(gap) or _OFFERING.search(lead + gap[-60:])
                is_offered = is_offered or (_CASE.search(lead) and _CASE.search(last_lead))
                return bool(is_offered) and not changes_mind(page.lower[other.end : found.start])
            following = other
        return False

    def displayed_rivals(self, found: Extraction) -> list[str]:
        """The values in bold, or on lines of their own, that `found` was preferred to."""
        page, rivals = self.page, []
        shown = [*_BOLD.finditer(page.response, 0, self.end)][-_MOST_RIVALS:]
        shown += [*_BARE_LINE.finditer(page.text, 0, self.end)][-_MOST_RIVALS:]
        for start, end in (match.span(1) for match in shown):
            is_other = end < found.start or start > found.end
            stated = is_other and statement(page, start, end, announced=True)
            if stated and stated.text:
                rivals.append(stated.text)
        return rivals

    def other_extents(self, found: Extraction) -> Iterator[Extraction]:
        """More or less of the same answer: with the parts beside it, or without them."""
        page = self.page
        if found is not self.marked:
            # Data sets list both unknowns of a story, even where the question names one.
            both = not page.question.several and stated_parts(page, found, self.end, 2)
            both = both or (not page.question.several and solved_unknowns(page, found, self.end))
            yield from [both] if both else []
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

    def closing_rivals(self, sentences: int) -> list[str]:
        """What each of the last few sentences states."""
        spans = sentences_backwards(self.page, max(0, self.end - 2000), self.end)
        # A list that follows the answer may be of any length.
        spans = (span for span in spans if not _ITEM.match(self.page.response, *span))
        statements = (statement(self.page, *span) for span in islice(spans, sentences))
        values = [stated for stated in statements if stated and stated.text]
        if self.page.question.wants_number:
            values = [stated for stated in values if stated.value.kind != "relation"]
        return [stated.text or "" for stated in values]


def _is_bare(gap: str) -> bool:
    """Only a marker, a list's number or a label such as "Guess 2:" stands between two answers."""
    words = re.findall(r"[^\W\d_]++|=", _ITEM_LABEL.sub("", gap[:200]))
    return len(gap) < 200 and _MARKER_WORDS.issuperset(words)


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
