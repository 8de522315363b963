"""What a team accepts, and how the chance of a false alarm is shared out."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from statistics import fmean, median
from typing import Any, NamedTuple

from ..errors import InputError
from ..notes import Note, Option
from ..records import Header, Result, Selected

ALPHA_WITH_DROP, ALPHA_WITHOUT = 0.01, 0.05
# Set aside whether or not a run may stop early, so that no verdict depends on that option.
EARLY_SHARE = 0.05
_HEALTH_SHARE, _MOST_FOR_HEALTH = 1 / 3, 0.01 / 3


class Target(NamedTuple):
    """What one cell is held to. Without a drop to rule out, a pass means "not proved worse"."""

    rule_out: float | None = None
    tolerance: float = 0.0

    @property
    def gap(self) -> float:
        """The width of the drops for which either verdict is right."""
        return (self.rule_out or 0.0) - self.tolerance


class Alpha(NamedTuple):
    """A chance of a false alarm, in its parts for accuracy and for symptoms."""

    accuracy: float
    health: float

    @classmethod
    def of(cls, total: float) -> "Alpha":
        health = min(total * _HEALTH_SHARE, _MOST_FOR_HEALTH)
        return cls(total - health, health)

    def among(self, verdicts: int) -> "Alpha":
        return Alpha(self.accuracy / verdicts, self.health / verdicts)


@dataclass(frozen=True)
class Limit:
    """The accepted rise of one of a result's fields, averaged over the shared problems.

    It is a plain budget, and no statistical test.
    """

    name: str
    field: str
    average: Callable[[Iterable[float]], float]
    unit: str
    most_rise: float
    baseline_fix: str
    run_fix: str

    def unknown(self, side: str, results: Iterable[Result]) -> str | None:
        """What to say if the "baseline" or the "run" lacks the figure."""
        values = (getattr(result, self.field) for result in results)
        if all(value is not None and 0 <= value < math.inf for value in values):
            return None
        fix = self.baseline_fix if side == "baseline" else self.run_fix
        return Note(f"the {self.name} has a limit, but is unknown in the {side}. ", fix)

    def judge(
        self, before: Sequence[Sequence[Result]], after: Sequence[Sequence[Result]]
    ) -> tuple[bool, str]:
        """Whether the limit held on each problem's attempts, and a sentence that says so."""
        for side, problems in (("baseline", before), ("run", after)):
            if unknown := self.unknown(side, chain.from_iterable(problems)):
                return False, unknown
        old, new = (self.average(map(self._mean, problems)) for problems in (before, after))
        held = new <= old * (1 + self.most_rise) * (1 + 1e-5)  # baselines round their values
        rise = f" ({new / old - 1:+.1%})" if old else ""
        return held, (
            f"the {self.name} went from {self.unit.format(old)} to {self.unit.format(new)}"
            f"{rise}, {'within' if held else 'beyond'} the limit of {self.most_rise:+.1%}."
        )

    def _mean(self, attempts: Iterable[Result]) -> float:
        return fmean(getattr(attempt, self.field) for attempt in attempts)


@dataclass(frozen=True)
class Policy:
    """The gate's settings for a whole run.

    Attributes:
        alpha: The highest chance of a false alarm, over all cells and all checks.
        rule_out, tolerance: The drop that a pass must rule out, and the drop that is accepted;
            0.02 is two points. Each takes the place of that in a test's mark.
        max_cost_rise, max_latency_rise: The accepted rise, if there is a limit; 0.2 is 20%.
        beta: The highest chance that a drop of `rule_out` passes.
        overall: One verdict on the mean of each model's cells, in place of one on each.
        against: The baseline's model with which every model is compared, whatever its name.
    """

    alpha: float | None = None
    tolerance: float | None = None
    max_cost_rise: float | None = None
    max_latency_rise: float | None = None
    rule_out: float | None = None
    beta: float = 0.1
    overall: bool = False
    against: str | None = None

    def __post_init__(self) -> None:
        for name, rate in (("alpha", self.alpha), ("beta", self.beta)):
            if rate is not None and not 1e-12 <= rate <= 0.5:
                raise InputError(
                    f"{name} cannot be {rate:g}. Give a chance from 1e-12 to 0.5, such as 0.05."
                )
        for name, rise in (("cost", self.max_cost_rise), ("latency", self.max_latency_rise)):
            if rise is not None and not 0 <= rise < math.inf:
                raise InputError(
                    f"the accepted rise in {name} cannot be {rise:g}. "
                    "Give a ratio of 0 or more: 0.2 accepts 20%."
                )
        self.target(None)  # which checks the two drops

    @classmethod
    def recorded(cls, header: Header, **given: Any) -> "Policy":
        """The policy that a run was held to, if any, with the `given` settings in its place."""
        known = {field.name for field in fields(cls)}
        try:
            return cls(**{name: header.gate[name] for name in known & header.gate.keys()} | given)
        except TypeError:
            raise InputError("the run file's gate settings are damaged. Restore it.") from None

    def target(self, test: Selected | None) -> Target:
        """What a test is held to: the run's settings, or else those of its mark."""
        drop = test.rule_out if test and self.rule_out is None else self.rule_out
        tolerance = (test.tolerance if test and self.tolerance is None else self.tolerance) or 0.0
        place = f"{test.test}: " if test else ""
        if not 0 <= tolerance < 1:
            raise InputError(
                f"{place}the tolerance cannot be {tolerance:g}. "
                "Give a fraction from 0 to below 1: 0.02 accepts a drop of two points."
            )
        if drop is not None and not 0 < drop < 1:
            raise InputError(
                f"{place}the drop to rule out cannot be {drop:g}. Write 3 points as 3% or 0.03."
            )
        if drop is not None and drop <= tolerance:
            raise InputError(
                f"{place}the drop to rule out must be larger than the tolerance: "
                "a drop cannot be both accepted and ruled out."
            )
        return Target(drop, tolerance)

    def total_alpha(self, targets: Collection[Target]) -> float:
        """For a run whose cells have these `targets`."""
        return self.alpha or (ALPHA_WITH_DROP if self._has_drop(targets) else ALPHA_WITHOUT)

    def _has_drop(self, targets: Collection[Target]) -> bool:
        return self.rule_out is not None or any(each.rule_out for each in targets)

    def check(self, targets: Collection[Target]) -> None:
        """Raise if the settings make no sense for cells that have these `targets`."""
        drop = Option("rule_out")
        if not self._has_drop(targets) and (self.overall or self.beta != Policy.beta):
            name = Option("overall" if self.overall else "beta")
            raise InputError(name, " needs ", drop, ", such as 3%.")
        if self.overall and len(set(targets)) > 1:
            said = "the marks differ in rule_out or tolerance, and a mean has one of each. Give "
            raise InputError(said, drop, " and ", Option("tolerance"), ".")

    def limits(self) -> Iterator[Limit]:
        if self.max_cost_rise is not None:
            price = Option("price", "IN,OUT")
            yield Limit(
                "cost per 1,000 problems",
                "cost",
                lambda costs: 1000 * fmean(costs),
                "${:.4g}",
                self.max_cost_rise,
                baseline_fix=Note("Make it from a run with ", price, "."),
                run_fix=Note("Give the model's price with ", price, "."),
            )
        if self.max_latency_rise is not None:
            yield Limit(
                "median latency",
                "seconds",
                median,
                "{:.3g} s",
                self.max_latency_rise,
                baseline_fix="Make it with: llmmath baseline RUN --latency",
                run_fix=Note("Give the run file as ", Option("out"), " wrote it."),
            )
