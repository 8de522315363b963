"""Join extraction, comparison and the distances into one verdict."""

from dataclasses import dataclass, field
from typing import Any

from ..problems import UNANSWERABLE, answer_text
from ..records import Outcome
from ..text import one_line
from .comparison import compare, equivalent
from .comparison.scalars import Tolerance, checked_tolerance
from .doubts import SEVERAL_ANSWERS, doubt_of_reading
from .extraction import Step, checked_question, ruling
from .extraction.plain import plain_ending
from .extraction.signs import other_currency
from .metrics import Distances, distances
from .parsing.reading import as_number
from .references import reference_answer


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
    reference, asked = reference_answer(answer_text(answer)), checked_question(response, question)
    plain = None if truncated or not reference.isdecimal() else plain_ending(response, asked)
    if plain and plain.text and not (strict and plain.rule == "hashes"):
        correct, doubt = compare(plain.text, reference, asked, tolerance, response[-100:])
        apart = distances(plain.text, reference, equal=correct and not tolerance)
        rest = plain.text, plain.rule, plain.span, *apart, not doubt, doubt
        return Grade("correct" if correct else "wrong", *rest, (Step("last marker", plain),))
    made = ruling(response, asked, strict, truncated, after_reasoning=after_reasoning)
    found, page, truncated = made.found, made.candidates.page, made.candidates.truncated
    predicted, rule, doubt = found.text, found.rule, ""
    outcome: Outcome = "truncated" if truncated else "no_answer"
    apart = Distances()

    def is_right(rival: str) -> bool:
        return compare(rival, reference, page.question, tolerance).equal

    if rule == "unanswerable":
        predicted = _declined(page.response[found.start : found.end], reference, question)
        outcome, apart = ("correct", Distances(0, 0.0)) if predicted else ("no_answer", apart)
    elif predicted is not None and reference == UNANSWERABLE:
        outcome = "wrong"
    elif predicted is not None:
        around = page.text[max(0, found.start - 100) : found.end + 20]
        correct, doubt = compare(predicted, reference, page.question, tolerance, around)
        if correct and (currency := other_currency(page, found, reference)):
            correct, doubt = False, f"the answer is in {currency}"
        elif not correct and doubt:
            # The reference's shape shows how much of the response is meant.
            for other in made.candidates.other_extents(found):
                if correct := is_right(other.text or ""):
                    made.steps.append(Step("the reference's shape", other))
                    break
        runs_into_cut = truncated and found.end == len(page.response)
        if runs_into_cut and not correct and reference.startswith(predicted.replace(",", "")):
            predicted, rule = None, "unfinished"  # the limit took its last digits
        else:
            outcome = "correct" if correct else "wrong"
            apart = distances(predicted, reference, equal=correct and not tolerance)
    if outcome == "correct" and made.candidates.is_one_of_several(found):
        doubt = SEVERAL_ANSWERS
    doubt = doubt or doubt_of_reading(made, reference, outcome == "correct", is_right)
    return Grade(outcome, predicted, rule, found.span, *apart, not doubt, doubt, tuple(made.steps))


def _declined(words: str, reference: str, question: str) -> str | None:
    """ "There is no solution" is the answer if the reference says so too."""
    if reference == UNANSWERABLE:
        return UNANSWERABLE
    is_said = as_number(reference) is None and equivalent(words, reference, question=question)
    return words if is_said else None
