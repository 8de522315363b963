"""What the gate found. Its texts are plain, for a report to escape."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from ..records import Result
from ..stats.betting import Answer
from ..stats.noise import BlindSpot
from ..stats.paired import Difference
from .health import Rise
from .policy import ALPHA_WITHOUT, Policy, Target

Verdict: TypeAlias = Literal[
    "regressed", "improved", "no change detected", "undecided", "ruled out", "part of the mean"
]


class Point(NamedTuple):
    """The evidence after `n` problems. Each side starts at 0, and settles the verdict at 1."""

    n: int
    worse: float
    ruled_out: float


@dataclass(frozen=True)
class Decision:
    """How a sequential test came to its verdict.

    Attributes:
        used: The problems that were asked.
        reason: A phrase, such as "a drop of 3 points is ruled out, after 171 of 1,319 problems".
        evidence: The evidence as it grew, in at most 100 points.
        advice: What would settle a verdict that is undecided.
        needs_recording: Only a new baseline would.
    """

    verdict: Answer
    used: int
    reason: str
    evidence: tuple[Point, ...]
    advice: str = ""
    needs_recording: bool = False


@dataclass(frozen=True)
class Judged:
    """The verdict on one cell, or on a model's whole run.

    Attributes:
        before, after: The accuracy on the shared problems.
        difference: With a `decision`, its interval holds at any stop and agrees with the verdict.
        p: For a drop beyond the tolerance. Without a `decision`, it allows for the other tests.
        verdict: With a drop to rule out, ``ruled out``, ``regressed`` or ``undecided``, unless the
            cell is only ``part of the mean``. Without, ``undecided`` only in an incomplete run.
        blind_spot: What could have been missed, where no change was detected.
        stopped: The cell's own replies ended it. That biases `after` and the difference's value,
            so neither is to be shown, and `before` is over all of the baseline's problems.
        rise: The symptom that has become commoner, for which the cell fails whatever its score.
    """

    label: str
    model: str
    before: float
    after: float
    difference: Difference
    p: float
    verdict: Verdict
    blind_spot: BlindSpot | None = None
    decision: Decision | None = None
    stopped: bool = False
    rise: Rise | None = None


class Flip(NamedTuple):
    """A problem that got worse or better, with an attempt from each side that shows it."""

    label: str
    before: Result
    after: Result


@dataclass(frozen=True)
class Diagnosis:
    """Why one model failed the gate. The texts are plain, for a report to escape.

    Attributes:
        cause: One or two sentences.
        example: The reply to the smallest problem that shows it.
        command: Asks that problem again. It is empty where the run was not one of ours.
    """

    model: str
    cause: str
    example: Result | None = None
    command: str = ""


@dataclass
class Comparison:
    """A run beside its baseline.

    Attributes:
        alpha: The chance of a false alarm that the run was held to.
        targets: What its cells were held to, each once.
        failures: Every reason why the gate did not pass, in a sentence or a few each.
        wholes: The verdict on each model's whole run. With a drop to rule out, only if
            `policy.overall` asks for it.
        diagnoses: The cause for each model that got worse, the clearest failure first.
        flips: The newly wrong problems behind the regressions: a diagnosis's example, and then
            the cells in turn.
        newly_wrong, newly_right: Every problem that changed, also where there is no regression.
        obstacles: Those of the failures that are no row's verdict, such as provider errors.
        left_out: How many of the baseline's cells were not compared.
        models: The baseline's model for each of the run's.
        is_worse: In accuracy, in symptoms, or in a figure that has a limit.
        unpassed_tests: The ids of the tests that kept the gate from passing.
        remedy: The command that records the baselines that are too thin, or else its settings.
    """

    policy: Policy
    baseline: str = ""
    alpha: float = ALPHA_WITHOUT
    targets: list[Target] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    cells: list[Judged] = field(default_factory=list)
    wholes: list[Judged] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    diagnoses: list[Diagnosis] = field(default_factory=list)
    flips: list[Flip] = field(default_factory=list)
    newly_wrong: list[Flip] = field(default_factory=list)
    newly_right: list[Flip] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    left_out: int = 0
    models: dict[str, str] = field(default_factory=dict)
    is_worse: bool = False
    unpassed_tests: list[str] = field(default_factory=list)
    remedy: str = ""

    @property
    def passed(self) -> bool:
        return bool(self.cells) and not self.failures

    @property
    def verdict(self) -> Answer:
        """With a drop to rule out, only a run that is known to be worse fails."""
        if self.passed:
            return "pass"
        has_drop = any(target.rule_out for target in self.targets)
        return "undecided" if has_drop and not self.is_worse else "fail"
