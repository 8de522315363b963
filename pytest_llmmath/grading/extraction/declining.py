"""Responses that give no answer: they refuse, call it unanswerable, repeat it or break off."""

import re

from ..patterns import last_match, regex
from ..question import Question, numbers_in
from . import cues
from .page import Extraction, Page, Span, sentence_start, sentences_backwards
from .statements import statement

_UNASSERTED = regex(
    r"\b(?:if|whether|otherwise|unless|other|at first|initially|no need|would have|rather than)\b"
    r"|(?:\bnot|n['’]t|\bno) (?:(?:need to |have to )?(?:reply|say|answer|a case of) )?[\"“ ]*+$"
)
_DENIED = regex(r"\bother\b|(?:\bnot|n['’]t) (?:contradict|inconsistent)")
_WAIVED = regex(r"[\"” ]++(?:\w++ )?(?:does|is|would)(?: not|n['’]t) (?:appl|need|the case|print)")
_COUNTS_SOLUTIONS = regex(r"(?:how many|number of) (?:\w+ ){0,3}(?:solutions|roots)")
_INTEGER = r"\{?\d++(?:,\d{3})*+\}?"
_OPERATION = regex(rf"\(?{_INTEGER}(?:\s*+(?:[-+*×x÷·/^]|\\times|\\cdot|\\div)\s*+{_INTEGER})++\)?")
_WANTS_A_FORM = regex(r"which|express|write|factor|fraction|ratio|probab")
_DANGLING = regex(
    r"(?:[-+*/×÷=,:(\[{^\\]|\b(?:the|an?|of|to|and|or|is|are|we|by|in|with|for|ha(?:s|ve)|so|gets?"
    r"|gives|from|then|next|be|us|which|plus|minus|equals|she|he|they|i))$"
)
_CLOSED = regex(r"(?:[^\w\s]|\b(?:helps?|thanks|you|done|qed|end|questions))$")
_PLAN = regex(
    r"\W*+(?:(?:next|now|then|finally|first),? (?:we|i|let)(?:['’]s|['’]ll| (?:need|must|will|have"
    r"|can|should|us|me))|(?:we|i) (?:still|now|then) (?:need|have) to|it remains)"
)
_STILL_THINKING = regex(r"\b(?:wait|hmm+|let me(?! know)|i need to|whether)\b")
_OPEN_ENDED = regex(r"(?:\\boxed\{|<<|\\\(|\\frac\{)[^}>)]*+$")
# A reply this long that stops in mid-sentence has met a limit.
_LONG = 1200
_OPENS_JSON = regex(r'\s*+(?:```json\s*+)?\{\s*+"\w++":')
_BROKEN_OFF = regex(r" ?[-+*/×=^].{0,9}| (?:more|less|fewer|times|and|plus|minus)\b[ a-z]*+")
_MORE = regex(r"[.,]?\s*+[^\s.,]|\.\s|\.$|\n")


def reason_for_none(
    page: Page, start: int, end: int, *, cut_off: bool = False, whole: bool = False
) -> Extraction | None:
    """The response's own reason for giving no answer.

    With `whole`, words that may speak of just one case or one equation do not count.
    """
    said = last_match(cues.UNANSWERABLE, page.lower, start, end)
    if not (said or whole):
        said = last_match(cues.NO_SOLUTION, page.lower, start, end)
    # In working that goes on, a dead end is not yet a verdict.
    goes_on = said and cut_off and re.search(r"\d|\blet", page.lower[said.end() : end])
    if said and page.lower.endswith(" or ", 0, said.start()) and start:
        return Extraction(None, "hedge", said.span())
    if said and not goes_on and _is_asserted(page, said):
        return unanswerable(page, said.span())
    # After an answer, only "I don't know" takes it back; "I can't show a graph" does not.
    refusal = last_match(cues.REFUSAL, page.lower, max(start, end - 400), end)
    if refusal and not cut_off and ("know" in refusal[0] or not (start or whole)):
        return Extraction(None, "refusal", refusal.span())
    return None


def unanswerable(page: Page, span: Span) -> Extraction:
    """ "No solution" is itself the answer where the question is how many there are."""
    if _COUNTS_SOLUTIONS.search(page.question.asking):
        if page.lower.startswith("infinitely many", span[0]):
            return Extraction("infinitely many", "words", span)
        if re.match(r"no (?!unique|single)", page.lower[slice(*span)]):
            return Extraction("0", "words", span)
    return Extraction(None, "unanswerable", span)


def _is_asserted(page: Page, said: re.Match[str]) -> bool:
    lead = page.lower[sentence_start(page, said.start()) : said.start()]
    lead = re.split(r"\b(?:so|therefore|thus|hence|but)\b", lead)[-1]
    is_waived = _WAIVED.match(page.lower, said.end())
    return not (_UNASSERTED.search(lead) or _DENIED.search(said[0]) or is_waived)


def only_restates(text: str, question: Question) -> bool:
    """ "89 × 45" is equal to the product of 89 and 45, but is only the question again."""
    if re.fullmatch(r"\d++!", text):
        return bool(re.fullmatch(rf"\D*+{text[:-1][:99]}(?:!| factorial)\W*+", question.text))
    if not _OPERATION.fullmatch(text) or _WANTS_A_FORM.search(question.asking):
        return False
    if numbers_in(text) != (question.operands or question.given):
        return False
    if "^" in text:
        return re.sub(r"[{}\s]", "", text) in re.sub(r"[{}\s]", "", question.text)
    fraction = re.fullmatch(r"(\d{1,99}) ?/ ?([1-9]\d{0,99})", text)
    return not (fraction and int(fraction[1]) % int(fraction[2]))


def is_unfinished(page: Page, end: int) -> bool:
    """Whether the text alone shows that the response breaks off, for callers who do not know."""
    last = next(sentences_backwards(page, max(0, end - 400), end), None)
    if last is None or page.response[:end].rstrip().endswith("```"):
        return False
    if _OPENS_JSON.match(page.response) and not page.text[:end].rstrip().endswith("}"):
        return True
    sentence = page.lower[slice(*last)].strip()
    if not last[0]:  # a reply of one sentence may trail off in a comma
        sentence = re.sub(r"(?<=\d)[,:]$", ".", sentence)
    if _OPEN_ENDED.search(sentence) or _DANGLING.search(sentence, max(0, len(sentence) - 8)):
        return not sentence.endswith(("---", "***", "+ i", "- i", "+ a", "- a"))
    if _CLOSED.search(sentence, max(0, len(sentence) - 10)) and not _PLAN.match(sentence):
        return False
    stated = statement(page, *last)
    if stated is None:
        # A short reply often does without its full stop.
        goes_on = cues.WORK_TO_DO.search(sentence) or _STILL_THINKING.search(page.lower, 0, end)
        return last[0] > 0 and (end > 200 or bool(goes_on))
    if stated.counts or stated.focused or not last[0] or cues.CONCLUSION.search(sentence):
        return False
    is_prose = len(re.findall("[a-z]{3,}", sentence)) > 2
    return (is_prose or not stated.firm) if end > _LONG else (is_prose and not stated.firm)


def goes_on_after(page: Page, at: int) -> bool:
    """Something follows the value that ends at `at`, so nothing that changes it was cut off."""
    rest = page.text[at : at + 40]
    return bool(_MORE.match(rest)) and not _BROKEN_OFF.fullmatch(rest)
