"""How exactly a baseline knows its accuracy, what it can decide, and how much that takes."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import NamedTuple

from ..errors import InputError
from ..notes import Note, Option
from ..records import Result
from ..stats.betting import Terms, fewest_to_pass
from ..stats.noise import wobble
from ..text import counted, round_points
from .policy import EARLY_SHARE, Target
from .rule import Attempt, Forecast, Rule, shuffled

# The gap between the accepted drop and the one to rule out, in the baseline's standard errors.
# Recording aims at the first. The gate needs less, so that a recording never just misses.
_RECORDED_TO, _ENOUGH = 9, 6
_MOST_VARIANCE = 0.25
_USUAL_VARIANCE = 0.065  # of a reply at a temperature of 0.7 or 1, in real models on MATH-500
# The gate asks twice where more than this share of the baseline's attempts are in the minority.
_UNSTABLE = 1 / 7
_FIRST_LOOK = 100  # second attempts, which show whether a model varies at all
# One attempt a problem shows no noise. Two runs are then expected to disagree on this share of the
# problems that they would if every problem were a toss of the same coin.
_USUAL_DISAGREEMENT = 0.25
# Guessing more saves a noisy model little, and costs a deterministic one half as many calls again.
_MOST_GUESSED_NOISE = 0.05
_TRUST_IN_A_GUESS = 30  # draws
# One recording cannot show how much whole runs differ, so a FAIL allows for this share of the gap.
_UNSEEN_WOBBLE = 1 / 6
# The share of the gap that the margins may take. With less left, a verdict need never come.
_MOST_MARGIN = 0.7
_EARLY_DROP = 0.2  # what the early stop of a cell with no drop to rule out is tuned to


class TrackRecord(NamedTuple):
    """How the baseline did on one problem, in all and in each of its pooled runs."""

    right: int
    attempts: int
    by_run: Sequence[float] = ()

    @classmethod
    def of(cls, attempts: Sequence[Result]) -> "TrackRecord":
        runs: dict[int, list[bool]] = {}
        for attempt in attempts:
            runs.setdefault(attempt.run, []).append(attempt.correct)
        shares = [sum(own) / len(own) for _, own in sorted(runs.items())]
        return cls(sum(map(sum, runs.values())), len(attempts), shares)

    @property
    def share(self) -> float:
        return self.right / self.attempts

    @property
    def variance(self) -> float:
        """The variance of one reply, which it takes two attempts to estimate."""
        return self.share * (1 - self.share) * self.attempts / (self.attempts - 1)

    def to_ask(self, repeats: int) -> int:
        """How often the gate asks it. Most noise comes from the few problems that go either way."""
        return max(repeats, 1 + (min(self.share, 1 - self.share) > _UNSTABLE))


def _reply_variance(records: Collection[TrackRecord]) -> float:
    """The mean variance of a reply, as if one more had disagreed: few attempts prove little."""
    repeated = [record for record in records if record.attempts > 1]
    if not repeated:
        return _MOST_VARIANCE
    unseen = 1 / fmean(record.attempts for record in repeated)
    return min(_MOST_VARIANCE, (sum(each.variance for each in repeated) + unseen) / len(repeated))


def _own_error(records: Collection[TrackRecord], problems: int) -> float:
    """The variance of the baseline's accuracy on this many of its problems."""
    return _reply_variance(records) * fmean(1 / record.attempts for record in records) / problems


def wobble_of(records: Collection[TrackRecord], *, at_least: bool = False) -> float:
    """How much the pooled runs differ as wholes, on the problems that all of them have."""
    runs = max(len(record.by_run) for record in records)
    table = [record.by_run for record in records if len(record.by_run) == runs]
    return wobble(table, at_least=at_least)


def terms_for(records: Collection[TrackRecord], target: Target, alpha: float, beta: float) -> Terms:
    """The terms for one round, in which the baseline's own luck is part of the noise.

    Verdicts share alpha but not beta: a run passes only if each does, the one that dropped too.
    """
    drop, tolerance = target
    if drop is None:
        drop, alpha, beta = tolerance + _EARLY_DROP, alpha * EARLY_SHARE, 0.0
    terms = Terms(drop, tolerance, alpha, beta, 0.0, wobble_of(records))
    if repeated := [each for each in records if each.attempts > 1]:
        # A reply's variance counts in the baseline's share, and in the attempts to come.
        noise = fmean(r.variance * (1 / r.attempts + 1 / r.to_ask(1)) for r in repeated)
        return terms._replace(noise=noise)
    accuracy = fmean(record.share for record in records)
    noise = min(_MOST_GUESSED_NOISE, _USUAL_DISAGREEMENT * 2 * accuracy * (1 - accuracy))
    return terms._replace(noise=noise, trust=_TRUST_IN_A_GUESS)


def for_rounds(terms: Terms, records: Collection[TrackRecord], problems: int) -> Terms | None:
    """The terms for going round again, where the baseline's own error comes back with each round.

    None if the baseline is too thin for that, or its runs differ too much.
    """
    error = _own_error(records, problems)
    if not terms.beta or error > (terms.gap / _ENOUGH) ** 2:
        return None
    room = _MOST_MARGIN * terms.gap**2 / -math.log(terms.alpha * terms.beta)
    # A few runs often seem to differ by chance, which must not take the rounds away.
    if error + wobble_of(records, at_least=True) > room:
        return None
    shift = min(room, error + terms.shift)
    unseen = max(0.0, (_UNSEEN_WOBBLE * terms.gap) ** 2 - terms.shift)
    return terms._replace(shift=shift, leeway=min(unseen, room - shift))


def check_enough(name: str, problems: int, terms: Terms, *, several: bool = False) -> None:
    """Refuse where not even replies like the baseline's own could rule the drop out in one round.

    More rounds would settle it for these few problems, but that would say little of any others.
    """
    terms = terms._replace(noise=0.0)
    fewest = fewest_to_pass(terms)
    if fewest and fewest <= problems:
        return
    drop = f"a drop of {round_points(terms.drop)}"
    if not fewest or terms.shift > (terms.drop / 3) ** 2:
        raise InputError(
            f"the baseline's own runs differ by {round_points(terms.shift**0.5, 1)} in {name}, "
            f"too much to rule out {drop} on {counted(problems, 'problem')}. "
            "Pool runs of one unchanged model, or rule out a larger drop."
        )
    sizes = (terms._replace(drop=k / 100) for k in range(int(100 * terms.drop) + 1, 100))
    least = next((each.drop for each in sizes if fewest_to_pass(each, problems)), None)
    ways = [
        Note("Use more problems with ", Option("n"), ", in the baseline too"),
        *([f"rule out {100 * least:.0f}% or more"] if least else []),
        *([Note("judge the mean of all cells with ", Option("overall"))] if several else []),
    ]
    raise InputError(
        f"{name} has {counted(problems, 'independent problem')} to compare, too few ever to "
        f"rule out {drop}. That takes {fewest:,}. ",
        Note(", or ").join(ways),
        ".",
    )


def _attempts_needed(variance: float, problems: int, gap: float) -> int:
    """How many a baseline needs that asks its problems in turn, if a reply has this `variance`."""
    # The most that the mean of 1 / attempts may be. A round that is begun lowers it linearly.
    most = problems * (gap / _RECORDED_TO) ** 2 / variance
    rounds = max(1, math.floor(1 / most))
    begun = max(0.0, (1 / rounds - most) * rounds * (rounds + 1))
    return math.ceil(problems * (rounds + begun))


def _first_stage(problems: int, repeats: int) -> int:
    return problems * repeats + (min(problems, _FIRST_LOOK) if repeats == 1 else 0)


class SizingRule(Rule):
    """Goes round the problems until the baseline can decide a drop that is `gap` wide.

    Every problem is asked equally often, since asking those more that were seen to vary would bias
    the others' shares. It works in stages, so that timing cannot change what is asked.
    """

    def __init__(self, problems: Sequence[str], repeats: int, gap: float) -> None:
        super().__init__(problems, repeats)
        self._problems, self._gap = shuffled(problems, "baseline"), gap
        self._right: Counter[str] = Counter()
        self._attempts: Counter[str] = Counter()
        self._planned, self._done, self._has_errors = len(self._waiting), 0, False
        self._extend(_first_stage(len(problems), repeats))
        self.expected = _attempts_needed(_USUAL_VARIANCE, len(problems), gap)

    @staticmethod
    def forecast(problems: int, repeats: int, gap: float) -> Forecast:
        likely, most = (
            max(_first_stage(problems, repeats), _attempts_needed(variance, problems, gap))
            for variance in (_USUAL_VARIANCE, _MOST_VARIANCE)
        )
        why = (
            "Recording asks until the baseline can decide its drop. The table is for a model that "
            "varies as sampled ones usually do. One that never varies is asked about twice."
        )
        return Forecast(likely, round(1.05 * most), why)

    @property
    def exhausted(self) -> bool:
        return self._done == self._planned

    def add(self, result: Result) -> None:
        self._done += 1
        self._attempts[result.problem_id] += 1
        self._right[result.problem_id] += result.correct
        self._has_errors |= result.outcome == "error"
        # A run with errors cannot be a baseline, so it goes on only once they are mended.
        if self._done < self._planned or self._has_errors:
            return
        records = [TrackRecord(self._right[each], self._attempts[each]) for each in self._problems]
        needed = _attempts_needed(_reply_variance(records), len(records), self._gap)
        if needed > self._done:
            self._extend(min(2 * self._done, max(needed, math.ceil(1.02 * self._done))))

    def _extend(self, total: int) -> None:
        places = (divmod(k, len(self._problems)) for k in reversed(range(self._planned, total)))
        self._waiting[:0] = [Attempt(self._problems[place], repeat) for repeat, place in places]
        self._planned = total
