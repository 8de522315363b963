"""Find the answer in text that has no marker."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..parsing import same_value
from ..patterns import regex
from ..question import numbers_in, singular
from . import cues
from .declining import goes_on_after
from .owners import may_give_amount
from .page import Extraction, Page, is_aside, sentences_backwards
from .readings import is_bold
from .statements import Statement, listed, statement
from .values import SPELLED_NUMBER
from .worded import worded_answer

_MAY_HOLD_VALUE = regex(
    r"[\d\\$√π∞½⅓⅔¼¾⁄^=+|]|\b(?:zero|one|tw[oe]|th[ri][er]|fo[ur]|fi[vf]|six|seven|eigh|nine|ten\b"
    r"|eleven|hundred|thousand|dozen|half|third|quarter|million|pi\b)|[十百千万]"
)
# "So when we add 3 and 4, we get..." with no other number after it
_CALL = regex(r"\b(\d++)\D{1,20}+(\d++)[^\d.]{0,40}(?:\.\.\.|[?:])\D*+$")
_ITEM_LEAD = regex(
    r"[\s*•-]*+(?:(?:or|and) )?"
    r"(?:(?:one|another|the (?:other|first|second|third)) (?:root |solution |one |value )?is )?"
)
_BULLETED_NUMBER = regex(r"\s*+[-*•] [\d.,]++\s*+")
_OPENING = regex(
    r"\s*+(?:It(?:['’]s| is) )?[-−$]?\d[\d,]*+(?:[./]\d++)?(?: [a-z]++)?"
    r" *+(?:[.!]\s|\n\n)(?=\s*+(?:[^\W\d]|[(#*-]))"
)
_BRACKETED_SUM = regex(r"\([^a-zA-Z=]++=[^a-zA-Z=]++")
_CALL_REACH = 250
_COMMENTS = 12  # sentences
_SHORTEST_ECHO = 20
_NUMERAL = regex(rf"\d[\d,]*+|{SPELLED_NUMBER.pattern}")
_WHOLE = regex("(?:final|overall) (?:result|sum|product|total)")
# A sentence in brackets, a signature, a reason or a rough figure
_IN_PASSING = regex(
    r"\s*+(?:\((?:[a-z]{2}|(?=\d))[^()]*+$|— |numerically"
    r"|(?:since|because) (?:(?! then | so )[^,])*+$"
    r"|(?:it|this) (?:occurs|is (?:attained|achieved))"
    r"|(?:that|this|which)(?:['’]s| is) (?:about|roughly|approx))"
)
_ABOUT_THE_LIST = regex(r"\s*+(?:their (?:sum|product)|(?:they|these) (?:sum|add|mul))")
_ASKS_A_RATE = regex(
    r"%|percent|rate|probab|chance|likel|odds|share|fraction|proportion|ratio|concentration|interest"
)
_LIST = regex(r"[-−\d./]++(?:, [-−\d./]++){2,}+")
# "The inverse is 5" gives a result, even if the question has a 5 in it.
_DEFINING = regex(r"\s*+the (?:[a-z]++ ){1,3}is \S++\s*+")
_WORKED_OUT = regex(r"(?:gives(?: us| me)?|which equals) \$?$")
_SHORT = 300
_CHECK_REACH = 1500


class _Sentence(NamedTuple):
    start: int
    end: int
    stated: Statement
    concludes: bool


def prose_answer(
    page: Page, start: int, end: int, *, firm: bool = False, cut_off: bool = False
) -> Extraction | None:
    """The last statement that is no aside, no check and no other person's amount.

    With `firm`, values that are only mentioned are passed over.
    """
    if cut_off:
        return _before_the_cut(page, start, end)
    if worded := worded_answer(page, start, end):
        return worded
    checked: _Sentence | None = None  # the answer after all, if nothing stands before the check
    for sentence in _sentences(page, start, end, firm=firm):
        stated = sentence.stated
        if _is_focused(page, sentence):
            return _as_list(page, sentence, start) or _found(sentence)
        if _BRACKETED_SUM.fullmatch(stated.text or ""):
            continue
        if stated.elsewhere or _is_working(page, stated):
            # Other people's amounts are no answer to a puzzle, but in a story a name misleads.
            in_story = len(page.question.subject) > 1 and not page.question.static
            last = sentence if in_story and stated.elsewhere else checked
            return _last_focused(page, start, sentence.start) or (_found(last) if last else None)
        if _is_check(page, sentence, start) or _is_chatter(page, sentence):
            checked = checked or sentence
        elif checked and not (stated.firm or stated.counts):
            continue
        else:
            earlier = _may_be_a_step(page, sentence) and _last_focused(page, start, sentence.start)
            earlier = earlier or _headline(page, sentence, start)
            return earlier or _as_list(page, sentence, start) or _found(sentence)
    return _found(checked) if checked else None


def opening_answer(page: Page, end: int) -> Extraction | None:
    """A value that opens the response as a sentence of its own, before any explanation."""
    opening = _OPENING.match(page.text, 0, end)
    stated = opening and statement(page, 0, opening.end())
    if not stated or not stated.text or stated.is_given or stated.text == "1":
        return None
    return stated.found("opening")


def later_conclusion(page: Page, start: int, end: int, *, derived: bool) -> Extraction | None:
    """The last conclusion about the very thing asked for, after a marked answer.

    Unless the marked answer was `derived`, it is a guess that a final conclusion overrules.
    """
    if not _MAY_HOLD_VALUE.search(page.lower, start, end):
        return None
    question = page.question
    has_focus = bool(question.subject or question.operands)
    if derived and not has_focus:
        return None
    for sentence in _sentences(page, start, end, firm=True, focus=has_focus):
        stated = sentence.stated
        if _is_cut(page, sentence, end):
            continue
        if has_focus:
            settles = stated.focused and (sentence.concludes or (question.static and not derived))
            if settles and not (derived and _follows_check(page, stated, start)):
                return stated.found("conclusion")
        elif not _is_check(page, sentence, start):
            is_final = sentence.concludes and stated.counts and not stated.is_given
            return stated.found("conclusion") if is_final else None
    return None


def _sentences(
    page: Page, start: int, end: int, *, firm: bool = False, focus: bool = False
) -> Iterator[_Sentence]:
    """The sentences that state a value, last first.

    `focus` saves time, by passing over those that cannot be about the very thing asked for.
    """
    for left, right in sentences_backwards(page, start, end):
        if focus and not _may_be_focused(page, left, right):
            continue
        stated = _MAY_HOLD_VALUE.search(page.lower, left, right) and statement(page, left, right)
        if stated and (stated.firm or not firm) and _is_own_claim(page, stated, left, right):
            yield _Sentence(left, right, stated, _concludes(page, left, stated.start))


def _concludes(page: Page, start: int, at: int) -> bool:
    lead = page.lower[max(0, start - 120) : start].rstrip()
    if lead.endswith(":") and cues.CONCLUSION.search(lead.rpartition("\n")[2]):
        return True  # "Therefore, the total is:" and the value on a line of its own
    return bool(cues.CONCLUSION.search(page.lower, start, at))


def _headline(page: Page, last: _Sentence, start: int) -> Extraction | None:
    """The one result in bold, where `last` only comments on it."""
    has_bold = ("**" in page.response or "bf{" in page.response) and not page.question.several
    is_final = last.concludes and _names_the_goal(page, last)
    if not has_bold or is_final or is_bold(page, last.stated.value):
        return None
    earlier = islice(_sentences(page, start, last.start, firm=True), _COMMENTS)
    picks = page.question.asking.startswith("which")
    results = [s for s in earlier if not s.stated.elsewhere and (picks or not s.stated.is_given)]
    bold = [s for s in results if s.stated.text and is_bold(page, s.stated.value)]
    if len({sentence.stated.text for sentence in bold}) != 1:
        return None
    later = (last, *results[: results.index(bold[0])])
    return None if any(_uses(page, s, bold[0].stated) for s in later) else _found(bold[0])


def _uses(page: Page, sentence: _Sentence, earlier: Statement) -> bool:
    """The sentence works on with the earlier value, and does not just check it."""
    if sentence.stated.is_given:
        return False
    lead = page.lower[sentence.start : sentence.stated.start]
    if numbers_in(earlier.text or "") <= numbers_in(lead):
        return sentence.stated.firm and bool(numbers_in(lead))
    return not sentence.stated.value.computed and bool(cues.DERIVING.search(lead))


def _may_be_focused(page: Page, start: int, end: int) -> bool:
    if page.question.subject:
        return may_give_amount(page, start, end)
    sentence = page.text[start:end]
    if _WHOLE.search(sentence):
        return True
    if sentence.rstrip().endswith("!") or sentence.lstrip().startswith("..."):
        sentence = page.text[max(0, start - _CALL_REACH) : end]
    has_both = all(map(sentence.replace(",", "").__contains__, page.question.operands))
    return has_both and len(_NUMERAL.findall(sentence.lower())) > 2  # the third may be the result


def _is_own_claim(page: Page, stated: Statement, start: int, end: int) -> bool:
    """No aside, no echo of the question, and no description of a program."""
    if not stated.focused:
        sentence = page.text[start:end].strip()
        if len(sentence) > _SHORTEST_ECHO and sentence in page.question.text:
            return False
        is_result = stated.firm and not stated.is_given
        if page.has_code and not is_result and cues.ABOUT_CODE.search(page.lower, start, end):
            return False
    return not is_aside(page, start, end, stated.start)


def _found(last: _Sentence) -> Extraction:
    if last.stated.focused:
        return last.stated.found("subject")
    return last.stated.found("conclusion" if last.concludes else "last_value")


def _as_list(page: Page, last: _Sentence, start: int) -> Extraction | None:
    """The lines of a list that has one value to a line, if `last` ends such a list."""
    if not (page.question.several or _BULLETED_NUMBER.fullmatch(page.text, last.start, last.end)):
        return None
    items: list[_Sentence] = []
    for line in _sentences(page, start, last.end):
        value = line.stated.value
        is_bare = _ITEM_LEAD.fullmatch(page.lower, line.start, value.outer[0])
        if not is_bare or (value.computed and not value.name) or value.kind == "relation":
            break
        is_worked = re.search(r"[*(]|\d [-+/]", page.text[slice(*value.outer)])
        if items and (is_worked or page.text[line.end : items[0].start].strip()):
            break
        if items and same_value(line.stated.text or "", items[0].stated.text or ""):
            break  # a step towards the next line
        items.insert(0, line)
    if len(values := [item.stated.value for item in items]) < 2:
        return None
    text = None if page.question.wants_number else listed(page, values)
    return Extraction(text, "last_value" if text else "hedge", (values[0].start, values[-1].end))


def _last_focused(page: Page, start: int, end: int) -> Extraction | None:
    for sentence in _sentences(page, start, end, focus=True):
        if _is_focused(page, sentence) and not _is_cut(page, sentence, len(page.text)):
            return _found(sentence)
    return None


def _before_the_cut(page: Page, start: int, end: int) -> Extraction | None:
    """In text that breaks off, a value counts only if nothing can have been left to do."""
    closes = cues.WRAP_UP.search(page.lower, max(start, end - _SHORT), end)
    last = next(_sentences(page, start, end), None) if closes else None
    if last and last.stated.firm and not last.stated.elsewhere:
        rest = page.lower[last.end : end]
        if cues.WRAP_UP.search(rest) and not cues.WORK_TO_DO.search(rest):
            return _found(last)  # only closing words were cut off
    is_settled = page.question.operands or page.question.static
    return _last_focused(page, start, end) if is_settled else None


def _is_cut(page: Page, sentence: _Sentence, end: int) -> bool:
    return sentence.end == end and not goes_on_after(page, sentence.stated.end)


def _is_focused(page: Page, sentence: _Sentence) -> bool:
    stated, operands = sentence.stated, page.question.operands
    if stated.focused or not operands or not stated.firm or stated.value.computed:
        return stated.focused
    # In a dialogue one speaker sets the operation and the next calls out the result.
    call = _CALL.search(page.lower, max(0, sentence.start - _CALL_REACH), stated.start)
    return bool(call and operands == {call[1], call[2]})


def _is_working(page: Page, stated: Statement) -> bool:
    """An equation that is still to be solved does not say how many there are."""
    question = page.question
    if (question.static or question.operands) and re.search(r"\d[a-zA-Z]\b", stated.text or ""):
        return stated.value.kind != "number"
    wants_value = question.wants_number or (question.subject and not question.several)
    return stated.value.kind == "relation" and bool(wants_value)


def _may_be_a_step(page: Page, sentence: _Sentence) -> bool:
    """Whether an earlier statement of the very thing asked for would outrank this one."""
    question, stated = page.question, sentence.stated
    if question.subject and stated.value.name:
        return True
    is_one_number = stated.value.kind == "number" and ", " not in (stated.text or "")
    is_about_another = len(question.subject) == 1 and not is_one_number
    return bool(question.operands or question.static or is_about_another) and not sentence.concludes


def _is_chatter(page: Page, sentence: _Sentence) -> bool:
    """A value that is hardly the answer, though it comes last."""
    stated, question = sentence.stated, page.question
    if _IN_PASSING.match(page.lower, sentence.start, stated.start):
        return True
    if " | " in page.text[sentence.start : sentence.end]:  # a row of a table
        return True
    if question.several and _ABOUT_THE_LIST.match(page.lower, sentence.start):
        return True
    if question.operands:  # one bare operation has its result stated outright
        return not stated.firm or stated.is_given
    if question.static and stated.is_given:
        return True
    if stated.value.kind == "relation" and f" {stated.text}" in question.text:
        return True
    if question.text and _is_another_kind(page, stated):
        return True
    is_result = sentence.concludes or stated.value.computed or _names_the_goal(page, sentence)
    is_result = is_result or bool(_WORKED_OUT.search(page.lower, sentence.start, stated.start))
    is_defined = _DEFINING.fullmatch(page.lower, sentence.start, sentence.end)
    return stated.is_given and not (is_result or is_defined)


def _is_another_kind(page: Page, stated: Statement) -> bool:
    """A percentage or a list, where the question asks for neither."""
    text, question = stated.text or "", page.question
    if text.endswith("%"):
        return "how many" in question.asking or not _ASKS_A_RATE.search(question.asking)
    return bool(_LIST.fullmatch(text)) and not question.several


def _names_the_goal(page: Page, sentence: _Sentence) -> bool:
    """As in "54 rolls" or "the number of rolls is 54"."""
    at = sentence.stated.value.outer[0]
    lead = page.lower[max(sentence.start, at - 100) : at].split()
    is_subject = not page.question.nouns.isdisjoint(map(singular, lead))
    return sentence.stated.counts or (is_subject and lead[-1] in ("is", "are"))


def _is_check(page: Page, sentence: _Sentence, start: int) -> bool:
    stated = sentence.stated
    if sentence.concludes and _names_the_goal(page, sentence) and not stated.is_given:
        return False
    if stated.is_given and cues.UNDOING.search(page.lower, sentence.start, stated.start):
        return True
    confirms = cues.CONFIRMATION.search(page.lower, stated.end, sentence.end)
    return bool(confirms) or _follows_check(page, stated, start)


def _follows_check(page: Page, stated: Statement, start: int) -> bool:
    start = max(start, stated.start - _CHECK_REACH)
    return bool(cues.CHECK.search(page.lower, start, stated.start))
