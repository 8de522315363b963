"""The short way, for a reply that ends in its only marked answer, which is a plain number."""

from ...replies.reasoning import thoughts
from ..languages import ANSWER_WORDS
from ..patterns import regex
from ..question import Question
from .page import Extraction, Page
from .run_on import new_questions

# A number, which may follow one operation in words, or be what somebody has.
_STATED = regex(
    r"(?:(?:the (?:sum|product|result) of (?:numbers |adding |multiplying )?\d++ and \d++ is"
    r"|when you (?:add|multiply) \d++ and \d++, you get|the result is|we get):? "
    r"|(?:(?:so|therefore), )?(?P<who>[a-z]++) has )?"
    r"(?P<number>-?[0-9]++(?:[.,][0-9]++)*+)(?(who) (?P<what>[a-z]{4,}+))\.?\s*+"
)
_MARK = regex(
    r"(?P<marker>\[final answer\]:?\s*+)|(?P<hashes>#### ?)"
    r"|(?:(?:final )?answer(?: is)?:?|\bis:?|=|^|\n)[\s$]*+(?:\\[(\[]\s*+)?(?P<boxed>\\boxed\{)"
)
_BOXED = regex(r"(?P<number>-?[0-9]++)\}(?:[\s$.]|\\[)\]])*+")
_RIVALS = ("answer", "box", "####", "a: ", "ans:", "tl;dr", *ANSWER_WORDS)
_LEAD = 40  # the words before a box


def plainly_stated(page: Page, start: int, end: int, rule: str) -> Extraction | None:
    """The number, if the text after a marker says nothing else, or only the question's words."""
    found = (_BOXED if rule == "boxed" else _STATED).fullmatch(page.lower, start, end)
    if found and rule != "boxed" and found["who"]:
        asking = page.question.text.rpartition("?")[0].lower()
        if not asking.endswith(f". how many {found['what']} does {found['who']} have"):
            return None
    return found and Extraction(found["number"], rule, found.span("number"))


def plain_ending(response: str, question: Question) -> Extraction | None:
    """What the rules would find, where none of them could have a say."""
    lower = response.replace("İ", "I").lower()
    last = max(lower.rfind("[final answer]"), lower.rfind("####"), lower.rfind("\\boxed{") - _LEAD)
    mark = _MARK.search(lower, max(0, last), max(0, last) + 2 * _LEAD)
    page = Page(response, response, lower, question)
    found = mark and plainly_stated(page, mark.end(), len(lower), str(mark.lastgroup))
    if not mark or not found:
        return None
    start = max((thought.end for thought in thoughts(response)), default=0)
    before = lower[start : mark.start()]
    if start > mark.start() or before.count("```") % 2 or any(map(before.__contains__, _RIVALS)):
        return None
    # No question of the model's own leads to a number that it had already worked out.
    was_derived = any(f" {found.text}{after}" in before for after in (" ", "\n", ".\n", ". "))
    return found if (was_derived and "<" not in before) or not new_questions(page) else None
