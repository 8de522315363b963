"""Find where a response stops answering and starts a question of its own."""

import re
from itertools import islice
from typing import Literal, NamedTuple

from ..languages import QUESTION_WORDS
from ..patterns import regex
from ..question import Question, numbers_in
from .page import Page
from .sentences import sentence_start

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


class NewQuestion(NamedTuple):
    start: int
    numbers: frozenset[str]
    kind: Literal["turn", "heading", "unheaded"]


def new_questions(page: Page) -> list[NewQuestion]:
    """The first few questions that have other numbers than ours, after any echo of ours."""
    start = page.response.find(page.question.text) + 1 if page.question.text else 0
    return sorted(_headed(page, start) + _unheaded(page, start), key=lambda new: new.start)


def _headed(page: Page, start: int) -> list[NewQuestion]:
    lower, found = page.lower, []
    # The page has blanked these tokens out.
    for token in islice(_TEMPLATE_TOKEN.finditer(page.response, start), _MOST_TRIED):
        found.append(NewQuestion(token.start(), frozenset(), "turn"))
    for pattern in (_HEADING, _ANNOUNCEMENT):
        for heading in islice(pattern.finditer(lower, start), _MOST_TRIED):
            line = page.response[heading.end() : heading.end() + 400].lstrip().partition("\n")[0]
            numbers = numbers_in(line.partition("?")[0])
            is_ours = numbers and numbers == numbers_in(page.question.text)
            is_remark = _MUSING.search(line.lower().strip("* ")) or not (numbers or line[_SHORT:])
            if not is_ours and (not is_remark or re.search("user|human", heading[0])):
                found.append(NewQuestion(heading.start() + 1, numbers, "heading"))
    return found


def _unheaded(page: Page, start: int) -> list[NewQuestion]:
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
            found.append(NewQuestion(begins, numbers, "unheaded"))
    return found


def _shape(question: str) -> str:
    return re.sub(r"[\d\s]++", "", question)
