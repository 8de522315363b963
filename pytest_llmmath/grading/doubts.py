"""When the rules cannot vouch for a verdict.

This runs after the answer has been found, and changes neither it nor the verdict. So it may look
at the reference: a rejected reply that states the reference may have been misread.
"""

import re
from collections.abc import Callable
from itertools import islice

from ..problems import UNANSWERABLE
from .comparison import Match, same_answer
from .extraction import MAY_MOVE_ON
from .extraction.page import Extraction, sentence_start, sentences_backwards
from .extraction.parts import changes_mind
from .extraction.rules import Candidates, Ruling
from .extraction.statements import statement
from .languages import is_foreign
from .parsing import as_number, same_value
from .patterns import regex, vocabulary
from .question import numbers_in

SEVERAL_ANSWERS = "the response offers several answers"
_MARKED = ("marker", "boxed", "hashes", "label", "phrase", "json", "tag")
# The rules for prose that many real responses have borne out: see measurements/grading.py.
_EARNED = ("subject", "conclusion", "last_value", "words")
_CHANGES_OF_MIND = ("correction", "later conclusion", "later choice")
_CLOSING_SENTENCES = 4
_NEAR_THE_END = 300
_MOST_FIGURES = 400
_FIGURE = regex(r"(?<![\d.])\d++(?:,\d{3})*+(?:\.\d++)?")
_RESULT = regex(rf"=[ $]*+({_FIGURE.pattern})[^=]*+$")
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


def doubt_of(made: Ruling, reference: str, match: Match, is_right: Callable[[str], bool]) -> str:
    """Why a reader might come to another verdict than `match`, or "" if none would."""
    found, steps, candidates = made
    if match.equal and _is_one_of_several(candidates, found):
        return SEVERAL_ANSWERS
    if match.doubt:
        return match.doubt
    if len(steps) > 1 and any(step.rule in _CHANGES_OF_MIND for step in steps):
        earlier = steps[0].found.text
        if match.equal or (earlier and is_right(earlier)):
            return "the response changes its answer"
    if match.equal:
        return _doubt_of_credit(made)
    if not found.text and (candidates.truncated or (candidates.strict and not found.span)):
        return ""
    doubt = ""
    if not reference.isdecimal() or reference in candidates.page.text.replace(",", ""):
        doubt = _doubt_of_rejection(made, reference, is_right)
    return doubt or ("" if found.span else _doubt_of_silence(made, reference))


def _doubt_of_credit(made: Ruling) -> str:
    """Why the answer that earned credit may not be the one that the response commits to."""
    found, steps, candidates = made
    page = candidates.page
    if any(step.rule == MAY_MOVE_ON for step in steps):
        return "the question that follows may be a step"
    if found.rule in _MARKED or not found.text:
        return ""
    known = numbers_in(found.text) | page.question.given
    later = _RESULT.search(page.text, found.end, candidates.end)
    if later and not numbers_in(later[1]) <= known:
        return "the working goes on to another value"
    if found.rule not in _EARNED and not numbers_in(page.text[: candidates.end]) <= known:
        return "the answer is not marked, and there are other numbers"
    rivals = _displayed_rivals(candidates, found) if "**" in page.response else []
    if rivals and not any(same_answer(rival, found.text) for rival in rivals):
        is_bold = page.response.endswith(("**", "**$"), 0, found.start)
        return "" if is_bold else "another value stands out"
    return ""


def _doubt_of_silence(made: Ruling, reference: str) -> str:
    """Nothing was found, though the response may give its answer in words that we do not know."""
    text = made.candidates.page.text
    if is_foreign(text):
        return "the response is in another language"
    # As in "It arrives at noon" and "There are no apples left".
    needs_no_figure = reference != UNANSWERABLE and not as_number(reference)
    is_worded = made.found.rule == "none" and needs_no_figure and text.strip()
    return "the answer may be in words that the rules do not read" if is_worded else ""


def _doubt_of_rejection(made: Ruling, reference: str, is_right: Callable[[str], bool]) -> str:
    """Why a rejected response may have given the reference after all."""
    found, _, candidates = made
    if candidates.marked and any(map(is_right, _marked_rivals(candidates, found))):
        return "another marked answer is the reference"
    page = candidates.page
    if reference.replace(" ", "") == f"-{found.text}" and page.text.endswith("- ", 0, found.start):
        return "a dash before the answer may be its sign"
    if any(step.rule == "parts" for step in made.steps):
        return "the parts of the answer were gathered from several places"
    opening = sentence_start(page, found.start)
    if found.rule in _MARKED:
        start = {"json": len(page.text), "boxed": found.end}.get(found.rule, opening)
    elif any(map(is_right, _displayed_rivals(candidates, found))):
        return "the reference stands out in the response"
    elif page.question.options and not re.match(r"\(?[A-J]\b", found.text or ""):
        return "the response names no option"
    elif not page.question.gives(reference):
        start = 0  # prose may have its result anywhere
    elif found.text is None and found.rule != "restated":
        start = max(0, min(found.start or candidates.end, candidates.end - _NEAR_THE_END))
    else:
        start = opening
    # What looked like a hedge may be one answer among other numbers.
    resumes = max(start, found.start if found.rule == "hedge" else found.end)
    rest = f"{page.text[start : found.start]} {page.text[resumes:]}"
    if (value := as_number(reference)) is not None:
        figures = set(_FIGURE.findall(rest)[-_MOST_FIGURES:])
        is_stated = any(as_number(figure) == abs(value) for figure in figures)
    else:
        rest = page.text[found.start :] if reference.endswith("!") else rest
        is_stated = len(reference) > 1 and _squeezed(reference) in _squeezed(rest)
    if not is_stated and found.rule not in _MARKED:
        is_stated = any(map(is_right, _closing_rivals(candidates)))
    return "the reference stands elsewhere in the response" if is_stated else ""


def _squeezed(text: str) -> str:
    return re.sub(r"[\s$]", "", text).replace("dfrac", "frac").lower()


def _is_one_of_several(candidates: Candidates, found: Extraction) -> bool:
    """Another answer was offered before `found`, and neither taken back nor worked on."""
    page = candidates.page
    if found.rule == "last_value":
        lines = _BARE_LINES.search(page.text, max(0, found.start - 60), found.end)
        return lines is not None and not same_value(lines[1], found.text or "")
    if found is not candidates.marked or candidates.has_one_mark:
        return False
    following = found
    for other in candidates.all_marked():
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


def _is_bare(gap: str) -> bool:
    """Only a marker, a list's number or a label such as "Guess 2:" stands between two answers."""
    words = re.findall(r"[^\W\d_]++|=", _ITEM_LABEL.sub("", gap[:200]))
    return len(gap) < 200 and _MARKER_WORDS.issuperset(words)


def _marked_rivals(candidates: Candidates, found: Extraction) -> list[str]:
    """The marked answers that `found` was preferred to."""
    others = islice(candidates.all_marked(), _MOST_RIVALS)
    return [o.text for o in others if o.text and not found.start <= o.start < found.end]


def _displayed_rivals(candidates: Candidates, found: Extraction) -> list[str]:
    """The values in bold, or on lines of their own, that `found` was preferred to."""
    page, rivals = candidates.page, []
    shown = [*_BOLD.finditer(page.response, 0, candidates.end)][-_MOST_RIVALS:]
    shown += [*_BARE_LINE.finditer(page.text, 0, candidates.end)][-_MOST_RIVALS:]
    for start, end in (match.span(1) for match in shown):
        is_other = end < found.start or start > found.end
        stated = is_other and statement(page, start, end, announced=True)
        if stated and stated.text:
            rivals.append(stated.text)
    return rivals


def _closing_rivals(candidates: Candidates) -> list[str]:
    """What each of the last few sentences states."""
    spans = sentences_backwards(candidates.page, max(0, candidates.end - 2000), candidates.end)
    # A list that follows the answer may be of any length.
    spans = (span for span in spans if not _ITEM.match(candidates.page.response, *span))
    statements = (statement(candidates.page, *span) for span in islice(spans, _CLOSING_SENTENCES))
    values = [stated for stated in statements if stated and stated.text]
    if candidates.page.question.wants_number:
        values = [stated for stated in values if stated.value.kind != "relation"]
    return [stated.text or "" for stated in values]
