"""The rules that choose among the candidates, in the order in which they are tried."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..parsing.reading import same_value
from ..patterns import regex
from ..question import numbers_in
from . import cues
from .candidates import Candidates
from .declining import reason_for_none
from .page import Extraction, Page, Step
from .parts import marked_parts, stated_parts
from .prose import later_conclusion, opening_answer, prose_answer
from .statements import statement
from .worded import bare_words, chosen, is_choice

_WORD = regex(r"[^\W\d_]{2}")
_NOUN = regex(" [a-z]++")
# A marker this near to the start, with no equation before it, comes before the working.
_OPENING = 300


class Revision(NamedTuple):
    """One reason to change what has been found so far.

    Attributes:
        apply: Gives the new finding, or None to leave it to the next rule.
        final: No later rule may change what this one gives.
    """

    name: str
    apply: Callable[[Candidates, Extraction], Extraction | None]
    final: bool = True


class Ruling(NamedTuple):
    """What was found, the rules that had a say, and what else there was to choose from."""

    found: Extraction
    steps: list[Step]
    candidates: Candidates


def decide(candidates: Candidates) -> Ruling:
    name, found = next((each for each in _findings(candidates) if each[1]), ("", None))
    if found is None:
        reason = "unfinished" if candidates.cut_off else "none"
        return Ruling(Extraction(None, reason), [], candidates)
    steps = [Step(name, found)]
    if name in ("declined", "bare words"):  # both have read the whole text
        return Ruling(found, steps, candidates)
    for rule in REVISIONS if found.text else REVISIONS_OF_NONE:
        revised = rule.apply(candidates, found)
        if revised is None:
            continue
        if revised is not found:
            steps.append(Step(rule.name, revised))
        found = revised
        if rule.final or found.text is None:
            break
    return Ruling(found, steps, candidates)


def _findings(candidates: Candidates) -> Iterator[tuple[str, Extraction | None]]:
    """The places to look, in order. The first that has something counts."""
    page, end = candidates.page, candidates.end
    yield "last marker", candidates.marked
    if candidates.strict:
        return
    candidates.marked = opening_answer(page, end)  # it counts as marked
    yield "opening number", candidates.marked
    yield "chosen option", None if candidates.truncated else chosen(page, 0, end)
    yield "last statement", prose_answer(page, 0, end, cut_off=candidates.cut_off)
    yield "declined", reason_for_none(page, 0, end, cut_off=candidates.cut_off)
    yield "bare words", None if candidates.truncated else bare_words(page, end)


def _parts(candidates: Candidates, found: Extraction) -> Extraction | None:
    """The question asks for several things, and each has its own box, clause or conclusion."""
    page, question = candidates.page, candidates.page.question
    if found is not candidates.marked:
        is_open = found.rule != "words" and question.may_have_parts
        return stated_parts(page, found, candidates.end, question.parts) if is_open else None
    if candidates.has_one_mark or not question.parts:
        return None
    candidates.marked = marked_parts(page, found, candidates.all_marked(), question.parts) or found
    return candidates.marked


def _nothing_follows(candidates: Candidates, found: Extraction) -> Extraction | None:
    """No word comes after the marked answer, except one of the question's, such as "apples"."""
    if found is not candidates.marked:
        return None
    page, end = candidates.page, candidates.end
    noun = _NOUN.match(page.text, found.end, end)
    rest = noun.end() if noun and f"many{noun[0]} " in page.question.text else found.end
    return found if found.rule == "json" or not _WORD.search(page.text, rest, end) else None


def _later_choice(candidates: Candidates, found: Extraction) -> Extraction | None:
    """Only another choice replaces a choice. The numbers after it are its reasons."""
    page, end = candidates.page, candidates.end
    if not is_choice(page, found):
        return None
    if cues.ALTERNATIVE.search(page.lower, found.end, min(end, found.end + 40)):
        other = re.search(r"(?i:or|be|maybe|perhaps) \(?[A-J]\b", page.text[found.end :][:60])
        if other:
            return Extraction(None, "hedge", (found.start, found.end + other.end()))
    turn = candidates.turn_after(found)
    later = turn.cue and chosen(page, turn.cue.end(), end)
    if later and later.text and not same_value(later.text, found.text or ""):
        return Extraction(later.text, "correction", later.span)
    return None if turn.disowning and not later else found


def _later_conclusion(candidates: Candidates, found: Extraction) -> Extraction | None:
    """The working after a marked answer comes to another one."""
    page, end = candidates.page, candidates.end
    if found is not candidates.marked:
        return None
    derived = found.rule != "phrase" and (found.end >= _OPENING or "=" in page.text[: found.start])
    later = later_conclusion(page, found.end, end, derived=derived)
    is_another = later and later.text and not same_value(later.text, found.text or "")
    return later if is_another else None


def _correction(candidates: Candidates, found: Extraction) -> Extraction | None:
    """After "wait" or "that is wrong", the same value confirms and another one corrects."""
    page, (disowning, cue, revised) = candidates.page, candidates.turn_after(found)
    if not cue or not revised:
        return None
    if revised.text == found.text:
        return found
    if not disowning and _only_checks(page, found, cue.end(), revised):
        return None
    corrected = Extraction(revised.text, "correction", revised.span) if revised.text else revised
    return reason_for_none(page, revised.end, candidates.end, whole=True) or corrected


def _withdrawn(candidates: Candidates, found: Extraction) -> Extraction | None:
    """The response goes on to refuse, or to call the problem unanswerable."""
    whole = bool(candidates.marked) and not candidates.turn_after(found).disowning
    reason = reason_for_none(candidates.page, found.end, candidates.end, whole=whole)
    return found if reason and reason.text else reason


def _disowned(candidates: Candidates, found: Extraction) -> Extraction | None:
    disowning, cue, _ = candidates.turn_after(found)
    if disowning:
        return Extraction(None, "disowned", disowning.span())
    is_rethinking = cue and found.rule == "phrase" and candidates.cut_off
    return Extraction(None, "unfinished") if is_rethinking else None


def _alternative(candidates: Candidates, found: Extraction) -> Extraction | None:
    """A second value is offered beside the first."""
    page, end = candidates.page, candidates.end
    offer = cues.ALTERNATIVE.search(page.lower, found.end, min(end, found.end + 160))
    if not offer or page.question.several:
        return None
    other = statement(page, offer.end(), min(end, offer.end() + 30), announced=True)
    if other and not same_value(page.text[other.value.start : other.value.end], found.text or ""):
        return Extraction(None, "hedge", (found.start, other.end))
    return None


def _hedge_settled(candidates: Candidates, found: Extraction) -> Extraction | None:
    """ "It could be 5 or 6, so the clues leave it open" calls the problem unanswerable."""
    is_open = found.rule == "hedge" and not _nothing_follows(candidates, found)
    return reason_for_none(candidates.page, 0, candidates.end, whole=True) if is_open else None


def _only_checks(page: Page, found: Extraction, start: int, revised: Extraction) -> bool:
    """After "wait", a value that uses the answer, describes it or is a given is only a check."""
    if revised.rule != "last_value" or revised.text is None:
        return False
    is_share = revised.text.endswith("%") and "%" not in (found.text or "")
    if is_share or page.lower.startswith((" of ", " more ", " less ", " times "), revised.end):
        return True
    lead = page.lower[start : revised.start]
    is_sum = re.search(r"[=×*+/]|times|plus", lead)
    uses_it = is_sum and numbers_in(found.text or "") & numbers_in(lead)
    is_given = revised.text.replace(",", "") in page.question.given
    return bool(uses_it or is_given or cues.CHECK.search(lead))


REVISIONS = [
    Revision("parts", _parts, final=False),
    Revision("nothing follows", _nothing_follows),
    Revision("later choice", _later_choice),
    Revision("later conclusion", _later_conclusion, final=False),
    Revision("correction", _correction),
    Revision("withdrawn", _withdrawn),
    Revision("disowned", _disowned),
    Revision("alternative", _alternative),
]
"""What the rest of the response can do to an answer."""

REVISIONS_OF_NONE = [Revision("parts", _parts), Revision("hedge settled", _hedge_settled)]
