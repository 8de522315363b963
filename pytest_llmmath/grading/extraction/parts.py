"""Answers in several parts, where the question asks for more than one thing."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from ..parsing import same_value
from ..patterns import regex
from ..question import PART_LABEL, numbers_in
from . import cues
from .page import Extraction, Page, is_aside, sentence_end, sentence_start, sentences_backwards
from .readings import Reading, readings_in
from .statements import statement, text_of, whole_formula
from .values import has_variable

_LONGEST = 600  # characters of an answer in parts
_SENTENCES_BACK = 12
_BETWEEN_PARTS = regex(r"\band\b|\bwhile\b|\bwhereas\b|[;\n]")
_FOLLOWS_FROM = regex(r"\b(?:so|thus|hence|therefore|which|because|since|total|together|or)\b")
_OF_ALL = regex(r"\b(?:each|every|per|total|together|combined|sum|both)\b")
_SOLVED = regex(r"(?m)^[ $]*+([A-Za-z]) = (?:[^\n]{1,80} = )?\$?(-?\d[\d,]*+(?:[./]\d++)?)[ $.]*+$")
_ONE_AMOUNT = regex(r"[^\d=]{1,60}+\d[\d,./]*+[^\d=]{0,40}+")
_CONCLUDING = regex(r"\W*+(?:so|therefore|thus|hence|and|finally)\b")


def parts_after_marker(page: Page, start: int, limit: int, rule: str) -> Extraction | None:
    """ "(a) 26 (b) 40", or a clause or a line for each thing that is asked."""
    limit = min(limit, start + _LONGEST)
    if page.question.options:
        return None
    if PART_LABEL.match(page.lower, start):
        return _labelled(page, start, limit, rule)
    if not page.question.may_have_parts:
        return None
    end = sentence_end(page, start, limit)
    if page.question.parts and len(_clauses(page, start, end)) < 2:
        gap = page.text.find("\n\n", start, limit)
        end = limit if gap < 0 else gap
    return _joined(page, _clauses(page, start, end), rule, page.question.parts)


def _labelled(page: Page, start: int, limit: int, rule: str) -> Extraction | None:
    labels = list(islice(PART_LABEL.finditer(page.lower, start, limit), 12))
    if len(labels) < 2:
        return None
    parts = {}
    for label, stop in zip(labels, [*(label.start() for label in labels[1:]), limit], strict=True):
        first = stop - len(page.text[label.end() : stop].lstrip(" :"))
        last = sentence_end(page, first, stop)
        last = first + len(re.sub(r"(?:[\s,;*•-]|\band\b)*$", "", page.text[first:last]))
        stated = statement(page, first, last, announced=True)
        stated = whole_formula(page, first, last, stated) or stated
        if not stated or not stated.text:
            return None
        parts[label[0]] = stated
    texts = (parts[label].text or "" for label in sorted(parts))
    return Extraction(", ".join(texts), rule, (start, parts[labels[-1][0]].end))


def marked_parts(
    page: Page, last: Extraction, marked: Iterator[Extraction], count: int
) -> Extraction | None:
    """The last `count` marked answers that neither repeat nor correct one another."""
    if not last.text or _is_list(last.text):
        return None
    if _OF_ALL.search(page.lower, sentence_start(page, last.start), last.start):
        return None
    parts, following = [last], last.start
    for earlier in islice(marked, _SENTENCES_BACK):
        between, following = page.lower[earlier.end : following], earlier.start
        if not earlier.text or _is_list(earlier.text) or not between or changes_mind(between):
            continue
        repeats = any(same_value(earlier.text, part.text or "") for part in parts)
        if not repeats or PART_LABEL.search(between):
            parts.insert(0, earlier)
        if len(parts) == count:
            text = ", ".join(part.text or "" for part in parts)
            return Extraction(text, last.rule, (parts[0].start, last.end))
    return None


def stated_parts(page: Page, found: Extraction, end: int, count: int) -> Extraction | None:
    """The values of the sentence that `found` is in, or else of the last `count` conclusions."""
    if not found.span or _is_list(found.text or ""):
        return None
    start = sentence_start(page, found.start)
    # After a check of the parts, a last conclusion often gives them together.
    closing = next(sentences_backwards(page, found.end, end), None)
    if count and closing and _CONCLUDING.match(page.lower, *closing):
        together = _clauses(page, *closing)
        if len(together) == count and found.text in [text_of(page, r.value) for r in together]:
            return _joined(page, together, "conclusion", count)
    parts = _clauses(page, start, sentence_end(page, found.end, end))
    rule = found.rule if found.text else "last_value"
    if len(parts) != 1 or not count or not found.text or _speaks_of_all(page, start, parts[0]):
        return _joined(page, parts, rule, count)
    for left, right in islice(sentences_backwards(page, 0, start), _SENTENCES_BACK):
        if changes_mind(page.lower[right:start]):
            break
        spans = (left, right), (start, sentence_end(page, start + 1, end))
        is_twin = right == start and all(_ONE_AMOUNT.fullmatch(page.lower, *s) for s in spans)
        is_result = is_twin or _CONCLUDING.match(page.lower, left, right)  # "Ivo is 14. Una is 56."
        stated = is_result and _clauses(page, left, right)
        if not stated or is_aside(page, left, right, left) or _speaks_of_all(page, left, stated[0]):
            continue
        if _figure(page, stated[0]) not in {_figure(page, part) for part in parts}:
            parts.insert(0, stated[0])
        if len(parts) == count:
            return _joined(page, parts, rule, count)
    return None


def solved_unknowns(page: Page, found: Extraction, end: int) -> Extraction | None:
    """The last values of the working's two variables, if `found` is one of them."""
    solved = {line[1]: line for line in _SOLVED.finditer(page.text, max(0, end - 4000), end)}
    values = [line[2] for line in solved.values()]
    if len(values) != 2 or numbers_in(found.text or "").isdisjoint(numbers_in(" ".join(values))):
        return None
    spans = sorted(line.span(2) for line in solved.values())
    return Extraction(", ".join(values), found.rule, (spans[0][0], spans[1][1]))


def _is_list(text: str) -> bool:
    return bool(re.search(r"[,;]|\band\b", re.sub(r"^\(.*\)$|\d,\d{3}", "", text)))


def changes_mind(between: str) -> bool:
    return bool(cues.DISOWNING.search(between) or cues.RECONSIDERING.search(between[:200]))


def _figure(page: Page, part: Reading) -> str:
    return page.text[part.value.start : part.value.end].partition(" ")[0]


def _speaks_of_all(page: Page, start: int, part: Reading) -> bool:
    """ "Each costs $5" is the whole answer, and "the total is 20" is no part of one."""
    return bool(_OF_ALL.search(page.lower, start, part.value.start))


def _clauses(page: Page, start: int, end: int) -> list[Reading]:
    """The value of each clause that stands beside the others, and does not follow from them."""
    clauses: list[Reading] = []
    done = start
    for reading in readings_in(page, start, end, announced=False):
        if reading.rejected or reading.value.kind in ("relation", "arithmetic"):
            continue
        is_mentioned = not reading.firm and reading.value.kind != "number"  # a unit is no variable
        if is_mentioned and has_variable(page.text[reading.value.start : reading.value.end]):
            continue
        gap = page.lower[done : reading.value.outer[0]]
        is_listed = page.question.parts and "," in gap and clauses and clauses[-1].firm
        is_listed = is_listed and (reading.firm or page.question.parts > 2)
        done = reading.value.outer[1]
        if not clauses or is_listed or _BETWEEN_PARTS.search(gap):
            clauses.append(reading)
        elif reading.score >= clauses[-1].score:
            clauses[-1] = reading
    for count, (left, right) in enumerate(pairwise(clauses), 1):
        if _FOLLOWS_FROM.search(page.lower, left.value.end, right.value.start):
            return clauses[:count] if count > 1 else []
    return clauses


def _joined(page: Page, parts: list[Reading], rule: str, count: int) -> Extraction | None:
    """`count` is 0 where the question leaves it open whether there are several parts."""
    if len(parts) < 2 or any(part.doubted for part in parts):
        return None
    values = [part.value for part in parts]
    figures = numbers_in(" ".join(page.text[value.start : value.end] for value in values))
    if not count and figures & page.question.given:
        return None  # "6 erasers and 8 pencils cost $36"
    if len({value.name for value in values} - {""}) == len(values):
        texts = [f"{value.name} = {text_of(page, value)}" for value in values]
    else:
        texts = [text_of(page, value) for value in values]
    return Extraction(", ".join(texts), rule, (values[0].start, values[-1].end))
