"""Find the answer that a response commits to. Nothing here sees the reference.

This module cuts the response where the model starts a question of its own, and `page` blanks out
what cannot hold the answer. `markers` and `fields` read a marked answer, and `prose` an unmarked
one. Both go through `statements`, which picks among the `values` of a sentence by the weights in
`readings`. The ordered `rules` then decide, and leave a trace.
"""

import re
from itertools import islice
from typing import Literal, NamedTuple

from ...errors import InputError
from ...replies.reasoning import reads_as_thinking, thoughts
from ..languages import QUESTION_WORDS
from ..patterns import regex
from ..question import Question, numbers_in
from .declining import only_restates
from .markers import MARKER_SIGNS, plainly_stated
from .page import Extraction, Page, lowered, read_page, sentence_start
from .rules import UP_OR_DOWN, Candidates, Ruling, decide, in_full

MAY_MOVE_ON = "a new question may follow"

# A marker at the end of a reply, and the number in a box there
_MARK = regex(
    r"(?P<marker>\[final answer\]:?\s*+)|(?P<hashes>#### ?)"
    r"|(?:(?:final )?answer(?: is)?:?|\bis:?|=|^|\n)[\s$]*+(?:\\[(\[]\s*+)?(?P<boxed>\\boxed\{)"
)
_BOXED = regex(r"(?P<number>-?[0-9]++)\}(?:[\s$.]|\\[)\]])*+")
_LEAD = 40  # the words before a box

# Signs of a question that the model goes on to ask itself
_MOST_TRIED = 4
_SHORT = 40  # a question this short and with no number in it is no problem of its own
_HEADING = regex(
    # The lookahead only lets the search pass quickly over lines that are no heading.
    r"\n[ \t#>\[]{0,8}+(?=[^\n:：.\]]{1,28}+[\n:：.\]])"
    r"(?:(?:(?:next|new|another|practice|bonus|follow-up) )?"
    r"(?:question|problem|exercise|puzzle|q)(?: ?#?\d{1,3})? {0,3}[:.\]\n]"
    rf"|(?:user|human|instruction|input|{QUESTION_WORDS})(?: ?\d{{1,3}})? {{0,3}}[:：\n])"
)
_TEMPLATE_TOKEN = regex(
    r"<(?:[|｜](?:im_start|im_end|endoftext|end_of_text|eot_id|[Uu]ser|end▁of▁sentence)[|｜]"
    r"|/s|eos|(?:end|start)_of_turn)>"
)
_ANNOUNCEMENT = regex(
    r"[\n.!。।](?: {1,3}(?=[hltnaq])(?:now,? )?"
    r"(?:(?:here(?:['’]s| is)|let['’]s (?:try|do)|try) "
    r"(?:another|a (?:similar|new|harder)) (?:one|problem|question|example|puzzle)"
    r"|(?:(?:next|new|another) (?:question|problem)|q|question):)"
    rf"|(?<=[。।]) ?(?:{QUESTION_WORDS}) ?[:：])"
)
_ASKING = regex(r"\?|\n\n(?:calculate|compute|find|solve|evaluate) [^\n]{1,200}+")
# A question that a model puts to itself, and would not set as a problem.
_MUSING = regex(
    r"^\W*+(?:is|are|does|do|did|can|could|should|would|will|why|what (?:if|about)|but|so|or"
    r"|and|wait|hmm+|now|how (?:about|do|can))\b|\b(?:i|we|me|us|our|my|this|instead|really)\b"
)


class _NewQuestion(NamedTuple):
    start: int
    numbers: frozenset[str]
    kind: Literal["turn", "heading", "unheaded"]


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


def plain_ending(response: str, question: Question) -> Extraction | None:
    """The short way, for a reply that ends in its only marked answer, which is a plain number.

    It finds what `ruling` would find, and gives None wherever one of the rules could have a say.
    """
    lower = lowered(response)
    last = max(lower.rfind("[final answer]"), lower.rfind("####"), lower.rfind("\\boxed{") - _LEAD)
    mark = _MARK.search(lower, max(0, last), max(0, last) + 2 * _LEAD)
    if not mark:
        return None
    page = Page(response, response, lower, question)
    if mark["boxed"]:
        boxed = _BOXED.fullmatch(lower, mark.end())
        found = boxed and Extraction(boxed["number"], "boxed", boxed.span("number"))
    else:
        found = plainly_stated(page, mark.end(), len(lower), str(mark.lastgroup))
    if not found or UP_OR_DOWN.search(lower, max(0, found.start - 30)):  # it may be a loss
        return None
    start = max((thought.end for thought in thoughts(response)), default=0)
    before = lower[start : mark.start()]
    is_hidden = start > mark.start() or before.count("```") % 2  # in reasoning or in a program
    if is_hidden or any(map(before.__contains__, MARKER_SIGNS)):
        return None
    # No question of the model's own leads to a number that it had already worked out.
    was_derived = any(f" {found.text}{after}" in before for after in (" ", "\n", ".\n", ". "))
    return found if (was_derived and "<" not in before) or not _new_questions(page) else None


def ruling(
    response: str, asked: Question, strict: bool, truncated: bool, *, after_reasoning: bool = False
) -> Ruling:
    """What `extract` finds, with how it came about.

    With `after_reasoning`, the reasoning came in a field of its own, so `response` is not thinking.
    """
    page = read_page(response, asked)
    made = _first_answer(page, truncated, strict)
    if made.found.span is None and page.has_code:  # a comment may show what the program prints
        made = _first_answer(read_page(response, asked, comments=True), truncated, strict)
    found, marked = made.found, made.candidates.marked
    is_thinking = not after_reasoning and reads_as_thinking(response, plainly=not truncated)
    if is_thinking and found.span and (truncated or made.candidates.cut_off):
        made.candidates.truncated = truncated  # it was False if a new question cut the text
        return made.revised("still thinking", Extraction(None, "unfinished"))
    if strict and found.text and marked:
        # Nothing outside the marker can give an answer, but it can still take one back.
        if found.text != marked.text:
            return made.revised("strict", Extraction(None, "disowned", found.span))
        made = made._replace(found=marked)
    if found.text and only_restates(found.text, asked):
        return made.revised("restated", Extraction(None, "restated", found.span))
    if found.text and (whole := in_full(page, made.found)):
        return made.revised("sign or scale", whole)
    return made


def _first_answer(page: Page, truncated: bool, strict: bool) -> Ruling:
    """The answer to our question, and not to one that the model went on to ask itself."""
    whole = Candidates(page, len(page.text), truncated, strict)
    for new in _new_questions(page):
        made = decide(Candidates(page, new.start, False, strict))
        if made.found.span and _moves_on(made, new, whole.marked):
            rule = MAY_MOVE_ON if new.kind == "unheaded" else "a new question follows"
            return made.revised(rule, made.found)
    return decide(whole)


def _moves_on(made: Ruling, new: _NewQuestion, last: Extraction | None) -> bool:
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


def _new_questions(page: Page) -> list[_NewQuestion]:
    """The first few questions that have other numbers than ours, after any echo of ours."""
    start = page.response.find(page.question.text) + 1 if page.question.text else 0
    return sorted(_headed(page, start) + _unheaded(page, start), key=lambda new: new.start)


def _headed(page: Page, start: int) -> list[_NewQuestion]:
    """New turns of the chat, and questions under a heading or an announcement."""
    lower, found = page.lower, []
    # The page has blanked these tokens out.
    for token in islice(_TEMPLATE_TOKEN.finditer(page.response, start), _MOST_TRIED):
        found.append(_NewQuestion(token.start(), frozenset(), "turn"))
    for pattern in (_HEADING, _ANNOUNCEMENT):
        for heading in islice(pattern.finditer(lower, start), _MOST_TRIED):
            line = page.response[heading.end() : heading.end() + 400].lstrip().partition("\n")[0]
            numbers = numbers_in(line.partition("?")[0])
            is_ours = numbers and numbers == numbers_in(page.question.text)
            is_remark = _MUSING.search(line.lower().strip("* ")) or not (numbers or line[_SHORT:])
            if not is_ours and (not is_remark or re.search("user|human", heading[0])):
                found.append(_NewQuestion(heading.start() + 1, numbers, "heading"))
    return found


def _unheaded(page: Page, start: int) -> list[_NewQuestion]:
    """Our question with other numbers, or a story of its own that shares none with it."""
    lower, found, question = page.lower, [], page.question
    for asking in islice(_ASKING.finditer(lower, start), _MOST_TRIED):
        begins = sentence_start(page, asking.end() - 1)
        sentence = lower[begins : asking.end()]
        is_twin = _shape(sentence) == _shape(question.asking) and numbers_in(sentence)
        if not (is_twin or (question.operands and Question(sentence).operands)):
            opens = lower.rfind("\n", max(0, begins - 600), begins + 1)
            is_story = numbers_in(lower[max(0, opens) : begins])
            begins = opens if is_story else 0
        numbers = numbers_in(lower[begins : asking.end()]) if begins > 0 else frozenset()
        is_new = numbers - question.given and (is_twin or numbers.isdisjoint(question.given))
        if is_new and not _MUSING.search(lower[begins : asking.end()]):
            found.append(_NewQuestion(begins, numbers, "unheaded"))
    return found


def _shape(question: str) -> str:
    return re.sub(r"[\d\s]++", "", question)
