"""When the rules cannot vouch for a verdict.

This runs after the answer has been found, and changes neither it nor the verdict. So it may look
at the reference: a rejected reply that states the reference may have been misread.
"""

import re
from collections.abc import Callable

from ..problems import UNANSWERABLE
from .comparison import same_answer
from .extraction import MAY_MOVE_ON, Ruling
from .extraction.sentences import sentence_start
from .languages import is_foreign
from .parsing.reading import as_number
from .patterns import regex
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


def doubt_of_reading(
    made: Ruling, reference: str, correct: bool, is_right: Callable[[str], bool]
) -> str:
    """Why another reading of the response might turn the verdict, or "" if none would."""
    found, steps, candidates = made
    if len(steps) > 1 and any(step.rule in _CHANGES_OF_MIND for step in steps):
        earlier = steps[0].found.text
        if correct or (earlier and is_right(earlier)):
            return "the response changes its answer"
    if correct:
        return _doubt_of_credit(made)
    if not found.text and (candidates.truncated or (candidates.strict and not found.span)):
        return ""
    doubt = ""
    if not reference.isdecimal() or reference in candidates.page.text.replace(",", ""):
        doubt = _doubt_of_rejection(made, reference, is_right)
    return doubt or ("" if found.span else _doubt_of_silence(made, reference))


def _doubt_of_credit(made: Ruling) -> str:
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
    rivals = candidates.displayed_rivals(found) if "**" in page.response else []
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
    found, _, candidates = made
    if candidates.marked and any(map(is_right, candidates.marked_rivals(found))):
        return "another marked answer is the reference"
    page = candidates.page
    if reference.replace(" ", "") == f"-{found.text}" and page.text.endswith("- ", 0, found.start):
        return "a dash before the answer may be its sign"
    if any(step.rule == "parts" for step in made.steps):
        return "the parts of the answer were gathered from several places"
    opening = sentence_start(page, found.start)
    if found.rule in _MARKED:
        start = {"json": len(page.text), "boxed": found.end}.get(found.rule, opening)
    elif any(map(is_right, candidates.displayed_rivals(found))):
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
        is_stated = any(map(is_right, candidates.closing_rivals(_CLOSING_SENTENCES)))
    return "the reference stands elsewhere in the response" if is_stated else ""


def _squeezed(text: str) -> str:
    return re.sub(r"[\s$]", "", text).replace("dfrac", "frac").lower()
