"""The answer in a reference, which may be a whole worked solution."""

import re
from contextlib import suppress
from functools import lru_cache

from ..errors import InputError
from ..problems import UNANSWERABLE
from ..text import one_line
from .comparison.words import read_choice
from .extraction import extract
from .parsing import Parsed, read, tree
from .parsing.evaluation import Undefined, evaluate
from .parsing.limits import Effort, Exhausted, TooLarge
from .parsing.numerals import plain_decimal
from .patterns import regex
from .question import numbers_in

_MARK = regex(r"(?i)\\boxed|\\fbox|####|\nA: |answer(?: is|:|\]|>)|答案")
_SENTENCE = regex(r"[a-zA-Z]{2,} [a-z]{2,} .*?(?:[.!:]\s|\n)", re.DOTALL)
_WORKING = regex(r"=\s?[-$\\\d<]|\b(?:[Tt]herefore|[Tt]hus|[Hh]ence|So)\b")
_CONCLUDED = regex(r", (?:and )?(?:so|therefore|thus|hence)\b|which (?:makes|gives)|所以|因此")
# Notation that is not interpreted, but is compared symbol for symbol.
_VERBATIM = regex(
    r"\\(?:i*int|oint|lim|sum|prod|forall|exists|neg|to|mapsto|implies|iff|[lL]eftrightarrow|equiv"
    r"|p?mod|perp|parallel|sim|cong|propto|triangle|square|su[bp]set(?:n?eq)?|nmid|o(?:plus|times|dot)"
    r"|circ|nabla|det|arg|deg|dim|ker|sup|inf|math(?:bb|frak|scr).*|begin\{(?:cases|[vV]matrix|align.*)\}|star|dagger|top|\|)"
    r"|\.\.\.|[^\x00-\x7f]"
)


def check_reference(reference: str) -> None:
    """Raise `InputError` if no answer could be fairly compared with `reference`."""
    reference_answer(reference)


@lru_cache(maxsize=256)
def reference_answer(reference: str) -> str:
    """`reference`, or the answer that it marks if it is a solution.

    Raises:
        InputError: It cannot be read, or it is a solution that marks no answer.
    """
    if reference.isdecimal():
        return reference
    if reference.lower() == UNANSWERABLE:
        return UNANSWERABLE
    marked = extract(reference) if _MARK.search(reference) else None
    if marked and marked.text and marked.rule not in ("last_value", "conclusion", "words"):
        reference = marked.text
    elif _is_worked(reference):
        raise InputError(
            f"the reference answer '{one_line(reference, 80)}' is a worked solution that marks no "
            "answer. Give the answer alone, or put it in \\boxed{} or after ####."
        )
    if fault := _fault(reference):
        raise InputError(
            f"the reference answer '{one_line(reference, 80)}' cannot be read: "
            f"{one_line(fault, 80)}. Correct it, put it in \\text{{...}} to compare it as text, "
            "or pass your own grader."
        )
    return reference


def _is_worked(reference: str) -> bool:
    text = reference[:2000]
    if text.startswith("\\text{"):
        return False
    words = len(re.findall(r"(?<![\\a-z])[a-z]{3,}|[^\x00-\u2fff]{2}", text))
    if _CONCLUDED.search(text) and len(numbers_in(text)) > 1 and words > 3:
        return True
    if words < 4:
        return False
    breaks = len(_SENTENCE.findall(text))
    return breaks > 1 or (breaks == 1 and bool(_WORKING.search(text)))


def _fault(reference: str) -> str:
    """Why `reference` is neither readable mathematics nor text, or "" if it is one of them."""
    if plain_decimal(reference.strip()) is not None:
        return ""
    try:
        reading = read(reference, tight=False)
    except TooLarge as error:
        return str(error)
    signs = [text for kind, text in reading.tokens if kind == "sign"]
    if not reading.tokens:
        return "it is empty"
    if reference.strip().lower() in ("nan", "null", "n/a", "#n/a"):
        return "it marks a missing value"
    if signs.count("{") != signs.count("}"):
        return "its braces do not match"
    if re.fullmatch(r"\\text\{.*\}", reference.strip("$ "), re.DOTALL) or read_choice(reference):
        return ""
    if reading.fault:
        worded = any(kind == "word" for kind, _ in reading.tokens)
        return "" if worded or any(map(_VERBATIM.fullmatch, signs)) else reading.fault
    return "it divides by zero" if _divides_by_zero(reading) else ""


def _divides_by_zero(reading: Parsed) -> bool:
    effort = Effort()
    for part in tree.walk(reading.node):
        with suppress(Undefined, TooLarge, Exhausted):
            if part.kind == "inverse" and evaluate(part.args[0], effort).is_zero:
                return True
    return False
