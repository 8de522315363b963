"""What one test has asked and found, over all its tries."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pytest
from hypothesis import currently_in_test_context

from .._hypothesis_compat import current_build_context
from ..records import Minimum, Result
from ..stats.score import Score

T = TypeVar("T")

# A test may call `llm` from several threads.
_LOCK = threading.RLock()


class Unaffordable(BaseException):
    """Hypothesis wants a new reply for shrinking, and the calls for that are spent."""


@dataclass
class ItemState:
    """Lives until its test is over. If a plugin runs the test again, it gets the same answers.

    Keeping the best of several tries would raise a score, so only what got no reply is asked again.

    Attributes:
        results: Those of the test's `score`, once measured.
        missed: The minimums that its last call of `evaluate` fell below.
        aborted: This try ended in an error of ours, and not in the test's own verdict.
        is_past_marks: No ``skip`` or ``skipif`` mark kept the test from starting.
        settled: An earlier try reached that verdict. Whatever is new after it is not scored.
        places: Where in the run each result of `llm` and each cell of `evaluate` goes.
        given: The test is a ``@given`` test.
        family: The name of the problems that ``@given`` draws.
        calls: The calls made by ``llm(...)`` and ``llm.solve``.
        most_calls: Once `calls` has reached this, an example that needs a new reply is dropped.
        example: The results and ``(prompt, reply)`` pairs of Hypothesis's current example.
        findings: What its searches found, for the report of a failed test.
    """

    score: Score | None = None
    results: Sequence[Result] | None = None
    missed: Mapping[Minimum, str] = field(default_factory=dict)
    aborted: bool = False
    is_past_marks: bool = False
    settled: bool = False
    places: dict[object, int] = field(default_factory=dict)
    given: bool = False
    family: str = ""
    calls: int = 0
    most_calls: int | None = None
    example: list[Result | tuple[str, str]] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)
    _tries: int = 0
    _turns: Counter[str] = field(default_factory=Counter)
    _example_turns: Counter[str] = field(default_factory=Counter)
    _last_example: object = None
    _answers: dict[tuple[str, int], Any] = field(default_factory=dict)

    @property
    def is_fuzzing(self) -> bool:
        """Hypothesis chose the problem. It can only say so in the test's own thread."""
        return self.given or currently_in_test_context()

    def begin_try(self) -> None:
        self.settled |= self._tries > 0 and not self.aborted and bool(self.places)
        self._tries += 1
        self.score, self.aborted = None, False
        self._turns.clear()

    def spend(self) -> None:
        with _LOCK:
            self.calls += 1

    def place(self, what: object) -> int:
        with _LOCK:
            return self.places.setdefault(what, len(self.places))

    def turn(self, what: object, example: object = None) -> int:
        """How often this try, or else this example of Hypothesis, has come to `what` before."""
        with _LOCK:
            if example is not None and example is not self._last_example:
                self._last_example, self._example_turns = example, Counter()
            turns = self._turns if example is None else self._example_turns
            turns[repr(what)] += 1
            return turns[repr(what)] - 1

    def answer(self, what: object, ask: Callable[[int], T]) -> T:
        """Call ``ask(turn)`` once for each `turn` of `what`, and remember what it gave.

        The turns start again with each example, which must get the same verdict whenever
        Hypothesis runs it.
        """
        example: object = self.example
        if not self.given:  # the test may still call a function that has its own ``@given``
            example = current_build_context() if currently_in_test_context() else None
        key, turn = repr(what), self.turn(what, example)
        if (key, turn) not in self._answers:
            is_spent = self.most_calls is not None and self.calls >= self.most_calls
            if is_spent and example is not None:
                raise Unaffordable
            self._answers[key, turn] = ask(turn)
        remembered: T = self._answers[key, turn]
        return remembered


STATE = pytest.StashKey[ItemState]()


def state_of(item: pytest.Item) -> ItemState:
    with _LOCK:
        return item.stash.setdefault(STATE, ItemState())
