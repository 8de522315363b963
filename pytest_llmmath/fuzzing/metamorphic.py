"""Metamorphic checks: does the model's answer hold when the question changes and its answer not?"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from .. import grading
from ..errors import InputError, check_count, guarded
from ..problems import Problem, option_named, split_options
from ..records import Result
from ..stats.score import Interval, wilson
from ..strategies.changes import ALL_CHANGES, CHANGES, Change
from . import METAMORPHIC_BUDGET, METAMORPHIC_CONFIRM
from .asking import Asker
from .evidence import Check, Counterexample, Evidence, Trial
from .spaces import Case, Space

_CONTROL = "asked again"


@dataclass(frozen=True)
class Holds:
    """One change's pairs of an original and a changed question.

    Attributes:
        n: The pairs: the problems that the change applies to.
        held: The pairs with the same answer on both sides, right or wrong.
        broke, fixed: The pairs that were right only before, and only after.
    """

    change: str
    n: int
    held: int
    right_before: int
    right_after: int
    broke: int
    fixed: int
    counterexample: Counterexample | None = field(default=None, repr=False)

    @property
    def rate(self) -> float:
        """From 0 to 1. With no pairs it is NaN, which passes no threshold."""
        return self.held / self.n if self.n else float("nan")

    @property
    def interval(self) -> Interval:
        return wilson(self.rate, self.n)

    def finding(self) -> dict[str, Any]:
        counts = {name: value for name, value in vars(self).items() if name != "counterexample"}
        return {"type": "metamorphic", **counts}


@dataclass(frozen=True, repr=False)
class Metamorphic(Mapping[str, Holds]):
    """The `Holds` of each change, by name.

    Attributes:
        control: The same question asked twice, which shows how far the answers vary by chance.
    """

    changes: Mapping[str, Holds]
    control: Holds | None
    calls: int

    @property
    def rate(self) -> float:
        """The share of all changed questions on which the answer held."""
        return sum(each.held for each in self.values()) / sum(each.n for each in self.values())

    @property
    def counterexamples(self) -> list[Counterexample]:
        return [each.counterexample for each in self.values() if each.counterexample]

    def __getitem__(self, change: str) -> Holds:
        return self.changes[change]

    def __iter__(self) -> Iterator[str]:
        return iter(self.changes)

    def __len__(self) -> int:
        return len(self.changes)

    def __repr__(self) -> str:
        parts = (f"{name} {each.held} of {each.n}" for name, each in self.items() if each.n)
        return f"Metamorphic(held: {', '.join(parts)})"


async def metamorphic(
    asker: Asker,
    space: Space,
    *,
    changes: Sequence[str | Change] | str | Change | None = None,
    n: int = 20,
    control: bool = True,
    budget: int = METAMORPHIC_BUDGET,
    confirm: int = METAMORPHIC_CONFIRM,
    seed: int = 0,
) -> Metamorphic:
    """Ask `n` uniform problems as they are and under each change, then shrink within `budget`."""
    check_count("n", n)
    check_count("budget", budget, 0)
    check_count("confirm", confirm)
    cases = list(islice(space.cases(seed), n))
    if changes is None:
        has_options = any(split_options(case.problem.question)[1] for case in cases)
        changes = list(ALL_CHANGES if has_options else CHANGES)
    checks = {name: _check(name, change) for name, change in _named(changes).items()}
    changed = {
        name: [(case, pair[1]) for case in cases if (pair := check.problems(case.problem))]
        for name, check in checks.items()
    }
    used = {case.problem.id for pairs in changed.values() for case, _ in pairs}
    if not used:
        raise InputError(
            f"no change ({', '.join(checks)}) applies to these problems. "
            "Choose others, or give the problems their own rewordings."
        )
    cases = [case for case in cases if case.problem.id in used]
    if control:
        changed[_CONTROL] = [(case, case.problem) for case in cases]
    asked = [case.problem for case in cases] + [p for pairs in changed.values() for _, p in pairs]
    results = iter(await asker.ask(asked))
    before = {case.problem.id: next(results) for case in cases}
    trials = {
        name: [(case, (before[case.problem.id], next(results))) for case, _ in pairs]
        for name, pairs in changed.items()
    }
    holds = {name: _counted(name, [pair for _, pair in each]) for name, each in trials.items()}
    broken = [name for name in checks if any(_differs(pair) for _, pair in trials[name])]
    limit = asker.calls + budget
    for place, name in enumerate(broken):
        # What one change leaves over goes to the next.
        with asker.within((limit - asker.calls) // (len(broken) - place)):
            found = await _smallest(asker, space, checks[name], trials[name], confirm)
        holds[name] = replace(holds[name], counterexample=found and replace(found, change=name))
    return Metamorphic({name: holds[name] for name in checks}, holds.get(_CONTROL), asker.calls)


def _named(changes: Any) -> dict[str, Change]:
    named: dict[str, Change] = {}
    is_several = isinstance(changes, Iterable) and not isinstance(changes, str)
    for change in changes if is_several else [changes]:
        if callable(change):
            name = getattr(change, "__name__", "custom")
            named[f"{name} {len(named) + 1}" if name in named else name] = change
        elif isinstance(change, str) and change in ALL_CHANGES:
            named[change] = ALL_CHANGES[change]
        else:
            raise InputError(
                f"{change!r:.40} is not a change. Choose from {', '.join(ALL_CHANGES)}, "
                "or give a function from a Problem to a Problem."
            )
    return named


def _check(name: str, change: Change) -> Check:
    def new_pair(problem: Problem) -> list[Problem]:
        changed = guarded(f"the change {name}", change, problem)
        if changed is None:
            return []
        if not isinstance(changed, Problem) or not _keeps_answer(problem, changed):
            raise InputError(
                f"the change {name} must return None, or a Problem with the same answer, "
                f"not {changed!r:.80}."
            )
        if changed.question == problem.question:
            return []
        # Only the change may differ: not the context's variant, nor the worked example.
        return [problem, replace(changed, derived_from=problem.anchor)]

    # A change of the user's may draw by chance, and what is confirmed must be the same pair.
    pairs: dict[str, list[Problem]] = {}

    def pair(problem: Problem) -> list[Problem]:
        if (key := Case(problem).id) not in pairs:
            pairs[key] = new_pair(problem)
        return pairs[key]

    return Check(pair, _differs, size=2)


def _keeps_answer(problem: Problem, changed: Problem) -> bool:
    before, after = (option_named(each.question, each.answer_text) for each in (problem, changed))
    return problem.answer_text == changed.answer_text or before == after


def _held(before: Result, after: Result) -> bool:
    if before.correct or after.correct:
        return before.correct and after.correct
    if before.predicted is None or after.predicted is None:
        return before.rule == after.rule == "unanswerable"
    first, second = before.predicted, after.predicted
    if before.answer != after.answer:  # the options have moved, so one letter is two answers
        first, second = option_named(before.question, first), option_named(after.question, second)
    return first == second or grading.same_answer(first, second)


def _differs(pair: Trial) -> bool:
    """Two replies without an answer did not hold, yet the change is not to blame."""
    answered = any(result.predicted is not None or result.correct for result in pair)
    return answered and not _held(*pair)


def _counted(name: str, pairs: Sequence[Trial]) -> Holds:
    rights = [(before.correct, after.correct) for before, after in pairs]
    return Holds(
        name,
        n=len(pairs),
        held=sum(_held(*pair) for pair in pairs),
        right_before=sum(before for before, _ in rights),
        right_after=sum(after for _, after in rights),
        broke=rights.count((True, False)),
        fixed=rights.count((False, True)),
    )


async def _smallest(
    asker: Asker, space: Space, check: Check, trials: Sequence[tuple[Case, Trial]], confirm: int
) -> Counterexample | None:
    evidence = Evidence(asker, check, confirm)
    start = asker.calls
    differing = [(case, pair) for case, pair in trials if evidence.add(case, pair)]
    # A right answer that the change spoils says more than two different wrong ones.
    for case, _ in sorted(differing, key=lambda each: (not each[1][0].correct, each[0].size)):
        if found := await evidence.minimal(space, case):
            return replace(found, calls=asker.calls - start)
    return None
