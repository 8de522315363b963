"""A question with its one right answer, and the lettered options that a question may end in."""

import hashlib
import math
import numbers
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from string import ascii_uppercase
from typing import Any, NoReturn, TypeAlias

from ..errors import InputError
from ..text import digits

Tag: TypeAlias = str | int | float | bool | None

UNANSWERABLE = "no unique answer"
"""The answer of a problem whose clues contradict each other or leave the value open."""

OWN_SCORER = "the problem's scorer"
"""The grader's name in a result that `Problem.scorer` judged. A run file cannot judge it again."""

_INTEGERS = int, numbers.Integral  # `int` is listed because an abstract class is slow to test for


def answer_text(answer: Any) -> str:
    """An answer as it is stored and graded: a number, or LaTeX or plain text."""
    if isinstance(answer, str):
        return answer.strip()
    if isinstance(answer, bool):
        return str(answer).lower()
    if isinstance(answer, _INTEGERS):
        return digits(int(answer))
    if type(answer).__module__.startswith("sympy."):
        from sympy import latex

        return str(latex(answer))
    if isinstance(answer, Fraction):
        whole = digits(answer.numerator)
        return whole if answer.denominator == 1 else f"{whole}/{digits(answer.denominator)}"
    if isinstance(answer, Decimal) and answer.is_finite():
        return format(answer, "f")
    if isinstance(answer, numbers.Real) and math.isfinite(answer):
        # NumPy's 32-bit 0.1 would become 0.10000000149011612 as a Python float.
        shortest = str(answer if hasattr(answer, "dtype") else float(answer))
        return format(Decimal(shortest), "f").removesuffix(".0")
    if isinstance(answer, tuple | list):
        return f"({', '.join(map(answer_text, answer))})"
    if isinstance(answer, set | frozenset):
        return rf"\{{{', '.join(sorted(map(answer_text, answer)))}\}}"
    raise InputError(
        f"{answer!r} cannot be an answer. Give a finite number, text (LaTeX is fine), "
        "a SymPy expression, or a tuple or set of those."
    )


class _Frozen(dict[str, Any]):
    """A dict that refuses changes, yet still pickles and goes into JSON."""

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("a Problem is immutable: use dataclasses.replace")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return _Frozen, (dict(self),)


_EMPTY = _Frozen()


@dataclass(frozen=True, slots=True, repr=False)
class Problem:
    """A question and its answer.

    Attributes:
        solution: Worked steps that end in the answer.
        tags: Properties to break scores down by, such as ``operation`` or ``digits``.
        solutions: Other worked solutions by approach: ``substitution``, ``elimination``,
            ``guess`` or ``code``.
        rewordings: The same question in other words, by kind of change: ``names``, ``order`` or
            ``phrasing``.
        sentence: The answer as a sentence, the reference for the similarity metrics.
        scorer: Judges a reply's text in place of the grader. It returns whether the reply is
            right, and the answer that it read there, or None.
        diagnose: Says in a sentence where a wrong reply's text went wrong, or returns None.
        derived_from: The `anchor` of the problem that this one is a changed form of.
        id: A hash of the question and the answer, which pairs results across runs.
    """

    question: str
    answer: Any = field(hash=False)
    solution: str | None = None
    tags: Mapping[str, Tag] = field(default_factory=dict, hash=False)
    solutions: Mapping[str, str] = field(default_factory=dict, hash=False, kw_only=True)
    rewordings: Mapping[str, str] = field(default_factory=dict, hash=False, kw_only=True)
    sentence: str | None = field(default=None, kw_only=True)
    scorer: Callable[[str], tuple[bool, str | None]] | None = field(
        default=None, kw_only=True, compare=False
    )
    diagnose: Callable[[str], str | None] | None = field(default=None, kw_only=True, compare=False)
    derived_from: str = field(default="", kw_only=True, compare=False)
    id: str = field(init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.question, str) or not self.question.strip():
            raise InputError(f"a Problem needs its question as text, not {self.question!r}.")
        answer = self.answer_text
        if not answer:
            raise InputError(f"the answer to {self.question[:60]!r} is empty. Give one.")
        if not (self.solution is None or isinstance(self.solution, str)):
            raise InputError(f"a Problem's solution must be text, not {self.solution!r:.60}.")
        for name in ("tags", "solutions", "rewordings"):
            given = getattr(self, name)
            if given and not isinstance(given, Mapping):
                raise InputError(f"a Problem's {name} must be a dict, not {given!r}.")
            object.__setattr__(self, name, _Frozen(given) if given else _EMPTY)
        content = f"{self.question}\0{answer}".encode(errors="surrogatepass")
        object.__setattr__(self, "id", hashlib.sha256(content).hexdigest()[:16])

    @property
    def answer_text(self) -> str:
        return answer_text(self.answer)

    @property
    def anchor(self) -> str:
        """What seeds the choices that a problem must share with its changed forms.

        Those are its place in a sample, the variant of its context, and its worked example.
        """
        return self.derived_from or self.id

    def __repr__(self) -> str:
        answer = digits(self.answer) if type(self.answer) is int else repr(self.answer)
        return f"Problem({self.question!r}, answer={answer})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        # Hypothesis would otherwise print every field of a falsifying example.
        printer.text(repr(self))


LETTERS = ascii_uppercase


def with_options(question: str, options: Sequence[str]) -> str:
    """The question with each option on a lettered line of its own."""
    lines = (f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=False))
    return "\n".join([question, *lines])


def split_options(text: str) -> tuple[str, list[str]]:
    """The question and the options of `with_options`. There are none in any other text."""
    question, found, rest = text.rpartition("\nA. ")
    parts = re.split(r"\n([A-Z])\. ", rest)
    letters = "A" + "".join(parts[1::2])
    if not found or len(letters) < 2 or not LETTERS.startswith(letters):
        return text, []
    return question, parts[::2]


def option_named(question: str, answer: str) -> str:
    """The text of the option whose letter `answer` is or starts with, or else `answer` itself."""
    options = dict(zip(LETTERS, split_options(question)[1], strict=False))
    letter = re.match(r"\W*(?:text(?:bf)?\W+)?([A-Z])(?:[).:]|\W*$)", answer)
    return options.get(letter[1], answer) if letter else answer
