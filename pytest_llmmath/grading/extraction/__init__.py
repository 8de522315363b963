"""Find the answer that a response commits to. Nothing here sees the reference.

`page` blanks out what cannot hold the answer. `candidates` gathers what might be it: `markers`
and `fields` read a marked answer and `prose` an unmarked one, both through `statements`, which
picks among the `values` of a sentence. The ordered `rules` then decide, and leave a trace.
"""

import re

from ...errors import InputError
from ...replies.reasoning import reads_as_thinking
from ..question import Question, numbers_in
from .candidates import Candidates
from .declining import only_restates
from .page import Extraction, Page, Step, read_page
from .rules import Ruling, decide
from .run_on import NewQuestion, new_questions
from .signs import in_full

__all__ = ["Extraction", "Ruling", "Step", "extract", "ruling"]

MAY_MOVE_ON = "a new question may follow"


def extract(
    response: str, question: str = "", *, strict: bool = False, truncated: bool = False
) -> Extraction:
    """Find what a careful reader would call the final answer.

    Args:
        question: Tells the answer from the numbers that were given, and whose amount is wanted.
        strict: Accept only an answer after ``[FINAL ANSWER]`` or in ``\\boxed{}``.
        truncated: The response was cut off at the token limit.
    """
    return ruling(response, checked_question(response, question), strict, truncated).found


def checked_question(response: str, question: str) -> Question:
    for name, text in (("response", response), ("question", question)):
        if not isinstance(text, str):
            raise InputError(f"the {name} must be text, not {text!r:.40}. Pass a str.")
    return Question(question)


def ruling(
    response: str, asked: Question, strict: bool, truncated: bool, *, after_reasoning: bool = False
) -> Ruling:
    """`extract`, with how it came about. `after_reasoning`: that came apart, and has ended."""
    page = read_page(response, asked)
    made = _first_answer(page, truncated, strict)
    if made.found.span is None and page.has_code:
        made = _first_answer(read_page(response, asked, comments=True), truncated, strict)
    found, marked = made.found, made.candidates.marked
    is_thinking = not after_reasoning and reads_as_thinking(response, plainly=not truncated)
    if is_thinking and found.span and (truncated or made.candidates.cut_off):
        made.candidates.truncated = truncated
        return _with(made, "still thinking", Extraction(None, "unfinished"))
    if strict and found.text and marked:
        # Nothing outside the marker can give an answer, but it can still take one back.
        if found.text != marked.text:
            return _with(made, "strict", Extraction(None, "disowned", found.span))
        made = made._replace(found=marked)
    if found.text and only_restates(found.text, asked):
        return _with(made, "restated", Extraction(None, "restated", found.span))
    if found.text and (whole := in_full(page, made.found)):
        return _with(made, "sign or scale", whole)
    return made


def _with(made: Ruling, rule: str, found: Extraction) -> Ruling:
    return Ruling(found, [*made.steps, Step(rule, found)], made.candidates)


def _first_answer(page: Page, truncated: bool, strict: bool) -> Ruling:
    """The answer to our question, and not to one that the model went on to ask itself."""
    whole = Candidates(page, len(page.text), truncated, strict)
    for new in new_questions(page):
        made = decide(Candidates(page, new.start, False, strict))
        if made.found.span and _moves_on(made, new, whole.marked):
            rule = MAY_MOVE_ON if new.kind == "unheaded" else "a new question follows"
            return _with(made, rule, made.found)
    return decide(whole)


def _moves_on(made: Ruling, new: NewQuestion, last: Extraction | None) -> bool:
    """Whether `new` is another problem, and not a step on the way to the `last` marked answer."""
    found, page = made.found, made.candidates.page
    if new.kind == "turn":
        return True
    if last and last.start > new.start:
        known = numbers_in(page.text[: new.start])
        is_answered = made.candidates.marked and "\\text" not in (found.text or "")
        was_derived = frozenset() < numbers_in(last.text or "") <= known
        if not is_answered and (was_derived or new.numbers <= known | page.question.given):
            return False
    if new.kind == "heading":
        return True
    # A problem with no heading is a new one only right after an answer that it does not use.
    before, after = page.text[: found.start], page.text[new.start : new.start + 300]
    is_step = "?" in before or (found.rule == "last_value" and "=" in before)
    if found.text is None or is_step or numbers_in(after) & numbers_in(found.text):
        return False
    return not re.search(r"[.!?]\s++\w|\n\s*+\w", page.text[found.end : new.start])
