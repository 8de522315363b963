"""Split a page into sentences, and tell those that assert nothing."""

import re
from collections.abc import Iterator

from ..patterns import regex
from . import cues
from .page import Page, Span

# An answer does not stand further from the end than this many sentences.
_MOST_SENTENCES = 400
_REACH = 200
_END = regex(
    r"[\n。！？।.!?](?:(?<=[\n。！？।])|(?<!\bapprox\.)(?<!\b[ei]\.[ge]\.)(?<!\b[MD][rs]\.)(?<!\bsq\.)(?<!\\!)"
    r"(?<!\bMrs\.)[\"”')\]]{0,2}(?=\s|$)(?! [=/*×])(?!(?<=\d!) (?:times|multiplied|divided))"
    r"(?!(?<=\d!),)(?!(?:(?<=[\d)]!)|(?<=\b[a-z]!)) (?:[-+] |\\[a-z]|\([a-z\d][ +-]|[a-z\d]!))"
    r"|(?<=\.)(?:\$\$?(?!\d)|\\\])|(?<=\d\.)(?=[A-Z][a-z]))"
)


def sentences_backwards(page: Page, start: int, end: int) -> Iterator[Span]:
    text, left_to_give = page.text, _MOST_SENTENCES
    for begins in reversed([start, *map(re.Match.end, _END.finditer(text, start, end))]):
        if text[begins:end].strip():
            yield begins, end
            left_to_give -= 1
            if not left_to_give:
                return
        end = begins


def sentence_end(page: Page, at: int, limit: int) -> int:
    boundary = _END.search(page.text, at, limit)
    return boundary.end() if boundary else limit


def sentence_start(page: Page, at: int) -> int:
    """Where the sentence around `at` begins, or a place within reach if it is very long."""
    earliest = max(0, at - _REACH)
    return max((found.end() for found in _END.finditer(page.text, earliest, at)), default=earliest)


def is_aside(page: Page, start: int, end: int, at: int) -> bool:
    """Whether the value at `at` stands in a question, a remark or a supposition."""
    sentence = page.lower[max(start, at - _REACH) : min(end, at + _REACH)].strip()
    if sentence.rstrip('"”').endswith("?") and not sentence.endswith("right?"):
        return True
    lead = page.lower[max(start, at - _REACH) : at]
    if cues.REMARK.match(sentence) or cues.ASIDE.search(sentence):
        return True
    has_rival = start or "if you mean " in page.lower[end : end + _REACH]
    if sentence.startswith("if you mean ") and has_rival:
        return True  # one reading of the question among others
    if page.question.operands and sentence.startswith(("similarly", "likewise")):
        return True
    clause = lead.rpartition(" but ")[2]
    if cues.REFUSAL.search(clause) or cues.DISBELIEF.search(clause):
        return True
    return "would" not in page.question.asking and cues.is_hypothetical(sentence)
