"""The verdict on one response: whether its answer is the reference, and how far from it."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from ..problems import UNANSWERABLE, answer_text
from ..records import Outcome
from ..text import digits, one_line
from .comparison import Match, compare, equivalent
from .comparison.scalars import Tolerance, checked_tolerance
from .doubts import doubt_of
from .extraction import checked_question, plain_ending, ruling
from .extraction.page import Extraction, Page, Step
from .extraction.rules import Ruling
from .parsing import as_number
from .patterns import regex
from .references import reference_answer

_CURRENCY = regex(
    r"(?P<dollars>\$(?= ?\d)|dollar|usd)|(?P<euros>€|\beuro?s?\b)|(?P<pounds>£|gbp)"
    r"|(?P<yen>¥|\byen\b|yuan)|(?P<rupees>₹|rupee)"
)
_ASKED_CURRENCY = regex(rf"\b(?:in|how many) (?:{_CURRENCY.pattern})")
# Edit distance takes time in proportion to the product of the two lengths.
_MOST_CELLS = 25_000_000
# Beyond this a distance has no square as a float, so no standard deviation could be taken.
_FARTHEST = 10**150


@dataclass(frozen=True, slots=True)
class Grade:
    """The verdict on one response. It is true if the response is correct.

    Attributes:
        outcome: ``correct``, ``wrong``, ``no_answer`` or ``truncated``.
        predicted: The answer that the response commits to, or None.
        rule: The extraction rule that found the answer, or the reason why there is none.
        span: Where the answer stands in the response, as the bounds of a slice.
        edit_distance: Levenshtein distance between the normal forms of the two answers.
        relative_edit_distance: That, over the length of the reference.
        absolute_distance: ``|predicted - reference|``, if both are numbers.
        relative_distance: That, over ``|reference|``, unless the reference is 0.
        sure: False where the rules cannot vouch for the outcome, and a reader should look.
        doubt: Why not, in words.
        steps: The rules that had a say, in order. `explain` puts them in words.
    """

    outcome: Outcome
    predicted: str | None = None
    rule: str = ""
    span: tuple[int, int] | None = None
    edit_distance: int | None = None
    relative_edit_distance: float | None = None
    absolute_distance: float | None = None
    relative_distance: float | None = None
    sure: bool = True
    doubt: str = ""
    steps: tuple[Step, ...] = field(default=(), compare=False, repr=False)

    @property
    def correct(self) -> bool:
        return self.outcome == "correct"

    def __bool__(self) -> bool:
        # Otherwise `assert grade(...)` could never fail.
        return self.correct

    def explain(self) -> str:
        """How the verdict came about, with a line for each rule that had a say."""
        lines = []
        for rule, found in self.steps:
            place = f" at {found.start}:{found.end}" if found.span else ""
            lines.append(f"{rule}: {one_line(found.text or 'no answer', 80)} ({found.rule}){place}")
        doubt = "" if self.sure else f", but unsure: {self.doubt or 'the grader says so'}"
        return "\n".join([*lines, f"verdict: {self.outcome}{doubt}"])


def grade(
    response: str,
    answer: Any,
    question: str = "",
    *,
    strict: bool = False,
    tolerance: float | None = None,
    abs_tolerance: float | None = None,
    truncated: bool = False,
) -> Grade:
    """Grade a response against the reference `answer`.

    Args:
        question: Tells the answer from the numbers that were given, and whose amount is wanted.
        strict: Accept only an answer after ``[FINAL ANSWER]`` or in ``\\boxed{}``.
        tolerance: The relative error that is still correct, such as ``1e-3``.
        abs_tolerance: The absolute error that is still correct, such as ``0.01`` for money.
        truncated: The response was cut off at the token limit.

    Raises:
        InputError: If the reference cannot be read.
    """
    allowed = checked_tolerance(tolerance, abs_tolerance)
    return verdict_on(response, answer, question, allowed, strict, truncated)


def verdict_on(
    response: str,
    answer: Any,
    question: str,
    tolerance: Tolerance | None,
    strict: bool,
    truncated: bool,
    after_reasoning: bool = False,
) -> Grade:
    """`grade` with a checked tolerance, and with `after_reasoning` as for `ruling`."""
    reference, asked = reference_answer(answer_text(answer)), checked_question(response, question)
    plain = plain_ending(response, asked) if reference.isdecimal() and not truncated else None
    if plain and plain.text and (not strict or plain.rule in ("marker", "boxed")):
        correct, doubt = compare(plain.text, reference, asked, tolerance, response[-100:])
        apart = distances(plain.text, reference, equal=correct and not tolerance)
        rest = plain.text, plain.rule, plain.span, *apart, not doubt, doubt
        return Grade("correct" if correct else "wrong", *rest, (Step("last marker", plain),))
    made = ruling(response, asked, strict, truncated, after_reasoning=after_reasoning)
    return _by_ruling(made, reference, question, tolerance)


def _by_ruling(made: Ruling, reference: str, question: str, tolerance: Tolerance | None) -> Grade:
    found, page, truncated = made.found, made.candidates.page, made.candidates.truncated
    predicted, rule = found.text, found.rule
    outcome: Outcome = "truncated" if truncated else "no_answer"
    match, apart = Match(False), Distances()

    def is_right(rival: str) -> bool:
        return compare(rival, reference, page.question, tolerance).equal

    if rule == "unanswerable":
        predicted = _declined(page.response[found.start : found.end], reference, question)
        outcome = "correct" if predicted else "no_answer"
        match, apart = (Match(True), Distances(0, 0.0)) if predicted else (match, apart)
    elif predicted is not None and reference == UNANSWERABLE:
        outcome = "wrong"
    elif predicted is not None:
        around = page.text[max(0, found.start - 100) : found.end + 20]
        match = compare(predicted, reference, page.question, tolerance, around)
        if match.equal and (currency := _other_currency(page, found, reference)):
            match = Match(False, f"the answer is in {currency}")
        elif not match.equal and match.doubt:
            # The reference's shape shows how much of the response is meant.
            extents = made.candidates.other_extents(found)
            if other := next((each for each in extents if is_right(each.text or "")), None):
                match = Match(True, match.doubt)
                made.steps.append(Step("the reference's shape", other))
        runs_into_cut = truncated and found.end == len(page.response)
        if runs_into_cut and not match.equal and reference.startswith(predicted.replace(",", "")):
            predicted, rule = None, "unfinished"  # the limit took its last digits
        else:
            outcome = "correct" if match.equal else "wrong"
            apart = distances(predicted, reference, equal=match.equal and not tolerance)
    doubt = doubt_of(made, reference, match, is_right)
    return Grade(outcome, predicted, rule, found.span, *apart, not doubt, doubt, tuple(made.steps))


def _other_currency(page: Page, found: Extraction, reference: str) -> str:
    """The currency at `found`, if the reference or the question is in another one."""
    said = _CURRENCY.search(page.lower, max(0, found.start - 2), found.end + 9)
    if not said or page.opens_formula(said.start()):
        return ""
    wanted = _CURRENCY.search(re.sub(r"^\$(.*)\$$", r"\1", reference.lower()))
    wanted = wanted or _ASKED_CURRENCY.search(page.question.asking)
    given = [wanted] if wanted else _CURRENCY.finditer(page.question.text.lower())
    names = {currency.lastgroup for currency in given}
    return str(said.lastgroup) if names and said.lastgroup not in names else ""


def _declined(words: str, reference: str, question: str) -> str | None:
    """ "There is no solution" is the answer if the reference says so too."""
    if reference == UNANSWERABLE:
        return UNANSWERABLE
    is_said = as_number(reference) is None and equivalent(words, reference, question=question)
    return words if is_said else None


class Distances(NamedTuple):
    """How far an answer lies from the reference, in the fields that `Grade` describes."""

    edit_distance: int | None = None
    relative_edit_distance: float | None = None
    absolute_distance: float | None = None
    relative_distance: float | None = None


def distances(predicted: str, reference: str, *, equal: bool = False) -> Distances:
    """The distances between normal forms. `equal` says that both spell the same answer."""
    if equal:
        is_number = reference.isdecimal() or as_number(reference) is not None
        return Distances(0, 0.0, 0.0, 0.0) if is_number else Distances(0, 0.0)
    value, truth = as_number(predicted), as_number(reference)
    edits = _edit_distances(_normal_form(predicted, value), _normal_form(reference, truth))
    if value is None or truth is None:
        return Distances(*edits)
    gap = abs(value - truth)
    if truth == 0:
        return Distances(*edits, _bounded(gap), None if gap else 0.0)
    return Distances(*edits, _bounded(gap), _bounded(gap / abs(truth)))


def _edit_distances(predicted: str, reference: str) -> tuple[int | None, float | None]:
    from jellyfish import levenshtein_distance

    if not reference or len(predicted) * len(reference) > _MOST_CELLS:
        return None, None
    edits = levenshtein_distance(predicted, reference)
    return edits, edits / len(reference)


def _bounded(distance: Fraction) -> float | None:
    return float(distance) if distance < _FARTHEST else None


def _normal_form(text: str, value: Fraction | None) -> str:
    """A number in its shortest decimal form if it has one; other text without its spacing."""
    if value is None:
        # jellyfish refuses lone surrogates.
        return "".join(text.replace("$", "").split()).encode(errors="replace").decode()
    if value.denominator == 1:
        return digits(value.numerator)
    places = value.denominator.bit_length()  # enough for any power of 2 or 5 in the denominator
    scaled, rest = divmod(abs(value.numerator) * 10**places, value.denominator)
    if rest:
        return f"{digits(value.numerator)}/{digits(value.denominator)}"
    figures = digits(scaled).zfill(places + 1)
    return f"{'-' if value < 0 else ''}{figures[:-places]}.{figures[-places:].rstrip('0')}"
