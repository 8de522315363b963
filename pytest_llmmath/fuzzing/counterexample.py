"""A problem that a model was shown to fail."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..problems import Problem
from ..records import Result
from ..text import one_line

_SHOWN = ("question", "answer", "response", "predicted")
_RECORDED = (*_SHOWN, "wrong", "asked", "calls", "replayed", "shrunk")


@dataclass(frozen=True, repr=False)
class Counterexample:
    """A failure, with the evidence for it.

    Attributes:
        result: One attempt that failed.
        wrong, asked: How many of the attempts that confirmed it failed, and how many there were.
        calls: All the calls of the search.
        replayed: It comes from the file of saved counterexamples.
        shrunk: False if the calls ran out while simpler problems were still to be tried.
        change, original: For a metamorphic check, the change and the attempt before it. `wrong`
            then counts the pairs whose answers differed.
    """

    problem: Problem
    result: Result
    wrong: int
    asked: int
    calls: int
    replayed: bool = False
    shrunk: bool = True
    change: str = ""
    original: Result | None = None
    choices: Sequence[int] = field(default=(), compare=False)

    @classmethod
    def of(cls, result: Result, *, calls: int, shrunk: bool) -> "Counterexample":
        """A failure that was seen once, and not asked again."""
        return cls(Problem(result.question, result.answer), result, 1, 1, calls, shrunk=shrunk)

    @property
    def question(self) -> str:
        return self.result.question

    @property
    def answer(self) -> str:
        return self.result.answer

    @property
    def predicted(self) -> str | None:
        return self.result.predicted

    @property
    def response(self) -> str:
        return self.result.response

    def finding(self) -> dict[str, Any]:
        """Its part of a line in the run file."""
        finding = {"type": "counterexample", **{name: getattr(self, name) for name in _RECORDED}}
        finding["outcome"] = self.result.outcome
        if "first_mistake" in self.result.notes:
            finding["first_mistake"] = self.result.notes["first_mistake"]
        if self.original:
            finding |= {
                "change": self.change,
                "original_question": self.original.question,
                "original_predicted": self.original.predicted,
            }
        return finding

    def __repr__(self) -> str:
        got = _said(self.result)
        verdict = f"got {got}, wrong"
        if self.original:
            verdict = f"got {_said(self.original)} before {self.change} and {got} after, differs"
        return (
            f'Counterexample("{one_line(self.question, 110)}", expected '
            f"{one_line(self.answer, 30)}, {verdict} in {self.wrong} of {self.asked})"
        )


def _said(result: Result) -> str:
    return one_line(result.predicted or "no answer", 30)
