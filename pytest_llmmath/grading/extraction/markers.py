"""Find the last answer that a response marks as one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..languages import ANSWER_WORDS
from ..patterns import regex
from ..question import numbers_in
from . import cues
from .declining import unanswerable
from .fields import BOX, JSON_KEY, box_content, boxed_answer, field_answer, json_answer
from .page import Extraction, Page, is_aside, sentence_end, sentence_start
from .parts import parts_after_marker
from .statements import Statement, statement, whole_formula
from .worded import is_choice, marked_choice, marked_phrase, worded_answer

# A response that loops can repeat a marker thousands of times.
_MOST_MARKERS = 64

_ANSWER = regex("answer")
_BRACKETED = regex(r"\[ ?final[ _]answer(?: ?\]|(?=:))")
_LABEL = regex(r"answer(?: \([^()\n]{1,30}\))? {0,4}(?:[:：=|]|[-–—] |\]|(?=\n))")
_LABEL_LEAD = regex(
    r"(?:(?:^|[\n.!,;(\[|])[\s#>•\-]{0,12}(?:(?:so|the|my|our|correct|corrected|revised|updated|new"
    r"|right|exact|short|numerical) ){0,3}"
    r"|final[ _])$"
)
_PHRASE = regex(
    r"answers?(?: (?:to|for|of|in|here|i get|we get)\b(?:[^.\n?]|\.\d){0,90}?|,? \w+,| \w+ly)?"
    r" {1,4}(?:is|are|was|equals|(?:must|should|will|would|has to) be|comes (?:out )?to|remains"
    r"|becomes|turns out to be|of(?= +[-$\d]))\b"
)
_NOT_OURS = regex(
    r"\b(?:wrong|incorrect|previous|earlier|first|initial|original|tempting|naive|common|their"
    r"|intuitive|instinctive"
    r"|example['’]s|possible"
    r"|(?:if|whether|think|thought|sa(?:y|ys|id)|claims?) (?<!i think )(?<!d say )the) $"
)
# Each pattern is tried only if the text has its sign, which is much quicker to look for.
_OTHER_MARKERS = [
    (rule, sign, regex(pattern))
    for rule, sign, pattern in [
        ("hashes", "####", r"(?m)^[ \t]{0,8}####(?!#)|####(?= ?[-$]?\d)"),
        ("tag", "answer>", r"<(?:final_)?answer>"),
        ("label", "a: ", r"(?m)^a:(?= (?![^\n]{0,80}+\nb:))"),
        ("label", "no unique answer", r"(?m)^[^\w\n\"“]{0,9}(?=no unique answer(?! *\?| +[a-z]))"),
        ("label", "tl;dr", r"tl;dr ?:"),
        ("label", "ans:", r"\bans:"),
        ("label", "final answer ", r"final answer(?= +[-$]?\d)"),
        *(("label", word, f"{word}(?:{verb}| ?[:：])") for word, verb in ANSWER_WORDS.items()),
    ]
]
MARKER_SIGNS = ("answer", "box", *(sign for _, sign, _ in _OTHER_MARKERS if "answer" not in sign))
"""A text that has none of these has no marker."""
_RESULT_KEY = regex(r'"(?:final_)?result"\s{0,5}:\s{0,20}')
_HEADING = regex(r"\d{1,2}\. +[A-Z][^\n.]{0,60}+(?:\n|$)|[A-Za-z]{2,}+[ :\n]++\w")
_DENIAL = regex(r"(?:\bnot|n['’]t|instead of|rather than)(?: be)? (?:\$|\\\( ?)?$")
_BOX_MENTION = regex(r"\b(?:in|within|inside|into|using|use|with|the|a)\W*+$")
_ROUGHLY = regex(r"about|approx|roughly|≈")
_LEAD_IN = regex(r"(?:=>|\n>|[\s:：=|\]—]|[-–](?=\s)|\.\.\.|is\b|that\b)*+")
# "x = 7" and "y = 5", each on a line of its own
_ASSIGNMENTS = regex(
    r"(?:[\s*•-]*+(?:\$|\\\( ?)?[a-z](?:_?\{?\d\}?|[₁-₉])? ?=[^=\n]{1,40}+(?:\n|$)){2,9}"
)
_MENTION = regex(
    r"\s*+(?:[\"”'’]?[.,;)](?![\d.])|[\"”] [a-z]|followed by|and then|tag|marker|before)"
)
# A number, which may follow one operation in words, or be what somebody has.
_STATED = regex(
    r"(?:(?:the (?:sum|product|result) of (?:numbers |adding |multiplying )?\d++ and \d++ is"
    r"|when you (?:add|multiply) \d++ and \d++, you get|the result is|we get):? "
    r"|(?:(?:so|therefore), )?(?P<who>[a-z]++) has )?"
    r"(?P<number>-?[0-9]++(?:[.,][0-9]++)*+)(?(who) (?P<what>[a-z]{4,}+))\.?\s*+"
)


class _Marker(NamedTuple):
    start: int
    end: int
    rule: str


def marked_answers(page: Page, end: int, strict: bool) -> Iterator[Extraction]:
    """The answer of each marker that has one, last first. With `strict`, only the requested."""
    boxes = list(BOX.finditer(page.text, 0, end))[-_MOST_MARKERS:] if "ox" in page.text else []
    if not strict and (field := _json_field(page, end)):
        yield field
        return
    markers = [_Marker(*box.span(), "boxed") for box in boxes] + _worded_markers(page, end)
    limit = end
    for marker in sorted(markers, key=lambda marker: -marker.start)[:_MOST_MARKERS]:
        if marker.rule == "boxed":
            found = boxed_answer(page, boxes, limit)
            box = boxes.pop()
            if not found and limit == end and _breaks_off(page, box, boxes, end):
                found = Extraction(None, "unfinished", (marker.start, marker.end))
        else:
            found = None if strict and marker.rule != "marker" else _read(page, marker, limit)
        if found and marker.rule == "boxed" and _is_set_aside(page, marker, bool(boxes)):
            found = None
        if found and boxes and _is_gloss(page, marker, found):
            continue
        if found and not _is_supposed(page, marker, found, end):
            yield found
        if marker.rule in ("marker", "boxed") or found:
            limit = marker.start


def _breaks_off(page: Page, box: re.Match[str], earlier: list[re.Match[str]], end: int) -> bool:
    """The last box was to hold the answer and does not, so nothing before it is the last word."""
    span = box_content(page, box, end)
    if span and _BOX_MENTION.search(page.lower, max(0, box.start() - 30), box.start()):
        return False
    is_empty = not (span and page.text[slice(*span)].strip())
    is_last = numbers_in(page.text[: box.start()]) and not numbers_in(page.text[box.end() : end])
    return bool(earlier or (is_empty and (is_last or not span)))


def _json_field(page: Page, end: int) -> Extraction | None:
    """A JSON answer outranks whatever the object's other fields say."""
    if "{" not in page.text and '"answer"' not in page.lower:
        return None
    keys = [key for key in JSON_KEY.finditer(page.lower, 0, end) if key[1] or key[0][0] == "{"]
    if not keys and page.text.startswith("{") and page.text.rstrip().endswith("}"):
        keys = list(_RESULT_KEY.finditer(page.lower, 0, end))
    for key in keys[:-4:-1]:
        if found := json_answer(page, key, end):
            after = page.lower[found.end : end].rpartition("}")[2]
            return None if _BRACKETED.search(after) else found
    # An empty field says that there is no answer, whatever numbers the other fields hold.
    is_whole = keys and page.text.strip().removeprefix("json").lstrip().startswith("{")
    return Extraction(None, "none") if is_whole and page.text.rstrip().endswith("}") else None


def _worded_markers(page: Page, end: int) -> list[_Marker]:
    lower = page.lower
    words = list(_ANSWER.finditer(lower, 0, end))[-4 * _MOST_MARKERS :]
    markers = [marker for word in words if (marker := _answer_marker(lower, word.start(), end))]
    for rule, sign, pattern in _OTHER_MARKERS:
        if sign in lower:
            markers += [_Marker(*found.span(), rule) for found in pattern.finditer(lower, 0, end)]
    return markers


def _answer_marker(lower: str, at: int, end: int) -> _Marker | None:
    """The marker that the word "answer" at this place is part of."""
    if bracketed := _BRACKETED.search(lower, max(0, at - 8), min(end, at + 9)):
        return _Marker(*bracketed.span(), "marker")
    lead = lower[max(0, at - 30) : at]
    label = _LABEL.match(lower, at, end)
    if label and _LABEL_LEAD.search(lead if at > 30 else "\n" + lead):
        return _Marker(at, label.end(), "label")
    if (phrase := _PHRASE.match(lower, at, end)) and not _NOT_OURS.search(lead):
        return _Marker(at, phrase.end(), "phrase")
    return None


def _read(page: Page, marker: _Marker, limit: int) -> Extraction | None:
    """The answer in the sentence that follows a marker. A derivation that it opens has none."""
    rule = marker.rule
    if rule == "tag":
        close = page.lower.find("</", marker.end, limit)
        # A server leaves out the closing tag where that is its stop string.
        is_last = "\n" not in page.text[marker.end : limit].strip() and limit == len(page.text)
        if close < 0 and is_last:
            close = limit
        return field_answer(page, marker.end, close, rule) if close >= 0 else None
    if marker.end >= limit or _MENTION.match(page.lower, marker.end, limit):
        return None
    start, end = _sentence_after(page, marker.end, limit)
    if rule == "hashes" and _HEADING.match(page.text, start, limit):
        return None
    if plain := plainly_stated(page, start, end, rule):
        return plain
    if parts := parts_after_marker(page, start, limit, rule):
        return parts
    if choice := marked_choice(page, start, end, rule):
        return choice
    stated = statement(page, start, end, announced=True)
    whole = whole_formula(page, start, end, stated)
    stated = whole or stated
    is_direct = whole or (stated and stated.firm and stated.value.outer[0] == start)
    if not is_direct and (worded := _in_words(page, start, end, rule, stated)):
        return worded
    if stated is None:
        return marked_phrase(page, start, end, rule)
    is_unsolved = stated.value.kind == "relation" and page.question.wants_number
    if stated.elsewhere or (is_unsolved and (not is_direct or page.text[end:limit].strip())):
        return None
    return None if _opens_working(page, stated, start, end, limit) else stated.found(rule)


def plainly_stated(page: Page, start: int, end: int, rule: str) -> Extraction | None:
    """The number, if the text after a marker says nothing else, or only the question's words."""
    found = _STATED.fullmatch(page.lower, start, end)
    if found and found["who"]:
        asking = page.question.text.rpartition("?")[0].lower()
        if not asking.endswith(f". how many {found['what']} does {found['who']} have"):
            return None
    return found and Extraction(found["number"], rule, found.span("number"))


def _in_words(
    page: Page, start: int, end: int, rule: str, stated: Statement | None
) -> Extraction | None:
    if stated and stated.focused:
        return None
    said = cues.UNANSWERABLE.search(page.lower, start, end)
    if not said and not (stated and stated.firm):
        said = cues.NO_SOLUTION.search(page.lower, start, end)
    return unanswerable(page, said.span()) if said else worded_answer(page, start, end, rule)


def _sentence_after(page: Page, start: int, limit: int) -> tuple[int, int]:
    lead_in = _LEAD_IN.match(page.lower, start, limit)
    start = lead_in.end() if lead_in else start
    if page.lower.endswith("is - ", 0, start):  # a minus sign, and no dash
        start -= 2
    end = sentence_end(page, start, limit)
    if page.text[start:end].rstrip().endswith(":"):  # the value stands on the next line
        gap = _LEAD_IN.match(page.lower, end, limit)
        end = sentence_end(page, gap.end() if gap else end, limit)
    if (lines := _ASSIGNMENTS.match(page.text, start, limit)) and page.question.several:
        end = max(end, lines.end())
    return start, end


def _opens_working(page: Page, stated: Statement, start: int, end: int, limit: int) -> bool:
    """A sentence with more numbers after it is the answer only if it reads like one."""
    is_step = stated.value.computed and not stated.value.name
    is_direct = not page.text[start : min(stated.start, stated.value.outer[0])].strip("$\\([ ")
    if stated.focused or (is_direct and not is_step):
        return False
    goes_on = re.search(r"\d", page.text[end : min(limit, end + 400)])
    return bool(goes_on) or (not stated.firm and limit - end > 20)


def _is_supposed(page: Page, marker: _Marker, found: Extraction, end: int) -> bool:
    """ "If it were 5, the answer would be 7" and "Is the answer 7?" commit to nothing."""
    if marker.rule != "phrase":
        return False
    sentence = sentence_start(page, marker.start), sentence_end(page, found.end, end)
    return is_aside(page, *sentence, marker.start)


def _is_set_aside(page: Page, box: _Marker, follows_another: bool) -> bool:
    """A box that is denied, or one in a remark on an earlier box."""
    lead = page.lower[sentence_start(page, box.start) : box.start]
    return bool(_DENIAL.search(lead[-20:]) or (follows_another and cues.REMARK.match(lead)))


def _is_gloss(page: Page, marker: _Marker, found: Extraction) -> bool:
    """After a box, "the answer is unique" or "the answer is about 0.3" only describes it."""
    if marker.rule != "phrase" or not found.text or is_choice(page, found):
        return False
    return found.text.isalpha() or bool(_ROUGHLY.search(page.lower, marker.end, found.start))
