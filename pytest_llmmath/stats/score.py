"""The score of a set of results, and the sums of what they took."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from math import comb
from statistics import fmean
from typing import Any, NamedTuple

from ..errors import check_count
from ..notes import Note, Option
from ..records import OUTCOMES, Outcome, Result

Z95 = 1.959963984540054

METRICS = (
    "edit_distance",
    "relative_edit_distance",
    "relative_distance",
    "cosine_similarity",
    "euclidean_distance",
)


class Interval(NamedTuple):
    low: float
    high: float


class Asked(NamedTuple):
    """One problem as one cell asks it. Its attempts share one weight in an accuracy."""

    model: str
    cell: str
    context: str
    method: str
    has_example: bool
    problem_id: str

    @classmethod
    def of(cls, r: Result) -> "Asked":
        return cls(r.model, r.cell, r.context, r.method, bool(r.example), r.problem_id)

    def without(self, free: Collection[str]) -> "Asked":
        blanks: dict[str, Any] = dict.fromkeys(free, "")
        return self._replace(**blanks)


class Spread(NamedTuple):
    """The mean and the population standard deviation of `n` values."""

    mean: float
    sd: float
    n: int


def accuracy_of(problems: Collection[Sequence[float]]) -> float:
    """Every accuracy that is shown comes from here. More attempts give a problem no more weight."""
    right: dict[int, float] = defaultdict(int)
    for tries in problems:
        right[len(tries)] += sum(tries)
    # Exactly, or three problems at 7 of 10 would fall below a minimum of 70%.
    shares = sum(Fraction(total) / tries for tries, total in right.items())
    return float(shares / len(problems)) if problems else math.nan


def wilson(share: float, n: float) -> Interval:
    """Wilson's score interval, which holds up near 0 and 1 and for small `n`."""
    if not n:
        return Interval(0.0, 1.0)
    z = Z95
    centre = share + z * z / (2 * n)
    half = z * math.sqrt(share * (1 - share) / n + z * z / (4 * n * n))
    low, high = ((centre + side * half) / (1 + z * z / n) for side in (-1, 1))
    return Interval(0.0 if share == 0 else low, 1.0 if share == 1 else high)


def clustered(problems: Sequence[tuple[float, int]]) -> Interval:
    """The 95% interval of an accuracy, from each problem's right attempts and all its attempts.

    It is Wilson's, for the number of independent attempts that would be as informative.
    """
    attempts = sum(tries for _, tries in problems)
    if not attempts:
        return wilson(0, 0)
    share = math.fsum(right for right, _ in problems) / attempts
    if attempts == len(problems):
        return wilson(share, attempts)
    # A small sample often holds no problem that is always wrong, and its attempts then look
    # independent. One such problem and one that is always right stand in for those not seen.
    typical = attempts / len(problems)
    padded = [*problems, (0, typical), (typical, typical)]
    total = attempts + 2 * typical
    centre = (share * attempts + typical) / total
    squares = math.fsum((right - centre * tries) ** 2 for right, tries in padded)
    design_effect = squares / (total * centre * (1 - centre))
    return wilson(share, round(attempts / max(1.0, design_effect), 9))


def spread(values: Sequence[float]) -> Spread | None:
    if not values:
        return None
    # A wild answer can be 1e300 times too large, and its square would overflow.
    scale = max(map(abs, values)) or 1.0
    mean = fmean(value / scale for value in values)
    variance = fmean((value / scale - mean) ** 2 for value in values)
    return Spread(mean * scale, math.sqrt(variance) * scale, len(values))


class Score:
    """Accuracy, outcomes and distances over some results. Errors count in none of the ratios."""

    def __init__(self, results: Iterable[Result] | Callable[[], Iterable[Result]]) -> None:
        """Given a function, the score calls it when the first figure is read."""
        self._source = results

    @cached_property
    def results(self) -> tuple[Result, ...]:
        return tuple(self._source() if callable(self._source) else self._source)

    @cached_property
    def counts(self) -> dict[Outcome, int]:
        seen = Counter(result.outcome for result in self.results)
        return {outcome: seen[outcome] for outcome in OUTCOMES}

    @property
    def correct(self) -> int:
        return self.counts["correct"]

    @property
    def wrong(self) -> int:
        return self.counts["wrong"]

    @property
    def no_answer(self) -> int:
        return self.counts["no_answer"]

    @property
    def truncated(self) -> int:
        return self.counts["truncated"]

    @property
    def error(self) -> int:
        return self.counts["error"]

    @property
    def n(self) -> int:
        """The number of graded replies: everything but errors."""
        return len(self.results) - self.error

    @cached_property
    def attempts(self) -> dict[Asked, list[bool]]:
        """Whether each graded attempt was right, by the problem and the cell that asked it."""
        attempts = defaultdict(list)
        for result in self.results:
            if result.outcome != "error":
                attempts[Asked.of(result)].append(result.correct)
        return dict(attempts)

    @cached_property
    def accuracy(self) -> float:
        """From 0 to 1. With nothing graded it is NaN, which passes no threshold."""
        return accuracy_of(self.attempts.values())

    @property
    def cut_off_rate(self) -> float:
        """The share of replies that were ended early, with or without an answer by then."""
        return sum(result.cut_off for result in self.results) / self.n if self.n else 0.0

    @property
    def flip_rate(self) -> float | None:
        """The share of right first answers that a conversation made the model give up."""
        kept = [
            result.correct
            for result in self.results
            if result.outcome not in ("truncated", "error")
            and result.finish_reason != "crash"
            and (
                result.first_answer == "right" or (result.first_answer == "kept" and result.correct)
            )
        ]
        return kept.count(False) / len(kept) if kept else None

    @cached_property
    def by_problem(self) -> dict[str, list[bool]]:
        """Whether each graded attempt was right, by problem id."""
        graded = self._graded_by_problem().items()
        return {problem: [result.correct for result in own] for problem, own in graded}

    @cached_property
    def interval(self) -> Interval:
        """The 95% interval of the accuracy. Attempts at one problem count as one cluster."""
        # Repeats do narrow the interval, so each problem counts as the fewest that any had.
        weight = min(map(len, self.attempts.values()), default=1)
        cluster_of = {result.problem_id: result.cluster for result in self.results}
        clusters = defaultdict(list)
        for asked, tries in self.attempts.items():
            clusters[cluster_of[asked.problem_id]].append(weight * sum(tries) / len(tries))
        return clustered([(sum(own), weight * len(own)) for own in clusters.values()])

    def spread(self, metric: str) -> Spread | None:
        """Mean and SD of one of `METRICS`, over the results that have it."""
        values = (getattr(result, metric) for result in self.results)
        return spread([value for value in values if value is not None and abs(value) < 1e308])

    def _mean(self, metric: str) -> float | None:
        found = self.spread(metric)
        return found.mean if found else None

    @property
    def edit_distance(self) -> float | None:
        return self._mean("edit_distance")

    @property
    def relative_edit_distance(self) -> float | None:
        return self._mean("relative_edit_distance")

    @property
    def relative_distance(self) -> float | None:
        return self._mean("relative_distance")

    @property
    def cosine_similarity(self) -> float | None:
        return self._mean("cosine_similarity")

    @property
    def euclidean_distance(self) -> float | None:
        return self._mean("euclidean_distance")

    @property
    def repeat_accuracies(self) -> list[float]:
        """The accuracy of each repeat on its own."""
        repeats = sorted({result.repeat for result in self.results if result.outcome != "error"})
        return [Score([r for r in self.results if r.repeat == k]).accuracy for k in repeats]

    def pass_at(self, k: int) -> float:
        """The chance that `k` attempts include a right one, over problems with that many."""
        chances = [
            1 - math.comb(len(tries) - sum(tries), k) / math.comb(len(tries), k)
            for tries in self.by_problem.values()
            if len(tries) >= k
        ]
        return fmean(chances) if chances else math.nan

    def maj_at(self, k: int) -> float:
        """The chance that the commonest answer of `k` attempts is right, as for `pass_at`.

        Equivalent answers vote together, a reply with none abstains, and a tie is drawn by lot.
        """
        check_count("maj_at's k", k)
        chances = [votes.win(k) for votes in self._votes if votes.total >= k]
        return fmean(chances) if chances else math.nan

    @cached_property
    def _votes(self) -> "list[_Votes]":
        return [_Votes.of(results) for results in self._graded_by_problem().values()]

    def _graded_by_problem(self) -> dict[str, list[Result]]:
        attempts = defaultdict(list)
        for result in self.results:
            if result.outcome != "error":
                attempts[result.problem_id].append(result)
        return attempts

    @property
    def always_right(self) -> float:
        """The share of problems that were right in every attempt."""
        return fmean(map(all, self.by_problem.values())) if self.n else math.nan

    def __repr__(self) -> str:
        if callable(self._source) and "results" not in vars(self):
            return "Score(not measured)"
        return f"Score({self.correct} of {self.n} correct)"


class _Votes(NamedTuple):
    """How many of a problem's attempts are right, give each wrong answer, and were graded."""

    right: int
    wrong: list[int]
    total: int

    @classmethod
    def of(cls, results: Sequence[Result]) -> "_Votes":
        from ..grading import same_answer

        right = sum(result.correct for result in results)
        wrong = [result.predicted for result in results if result.outcome == "wrong"]
        groups: Counter[str] = Counter()
        # With no right answer, no vote can be won, and comparing answers is slow.
        for answer, count in Counter(filter(None, wrong) if right else ()).items():
            groups[next((known for known in groups if same_answer(known, answer)), answer)] += count
        # A user's grader may call a reply wrong without saying what it answered.
        return cls(right, [*groups.values(), *[1] * wrong.count(None)], len(results))

    def win(self, k: int) -> float:
        """The chance that the right answer wins among `k` attempts drawn without replacement."""
        least = max(1, k - (self.total - self.right))
        ways = sum(
            comb(self.right, lead) * self._held_below(lead, k - lead)
            for lead in range(least, min(self.right, k) + 1)
        )
        return float(ways / comb(self.total, k))

    def _held_below(self, lead: int, others: int) -> Fraction:
        """The ways to draw the `others` so that no answer passes `lead`. A tie counts in part."""
        rivals = [size for size in self.wrong if size >= lead and others >= lead]
        harmless = self.total - self.right - sum(rivals)
        ways = {(0, 0): 1}  # by votes drawn from the rivals, and rivals that draw level
        for size in rivals:
            grown: dict[tuple[int, int], int] = defaultdict(int)
            for (drawn, level), count in ways.items():
                for more in range(min(lead, others - drawn) + 1):
                    grown[drawn + more, level + (more == lead)] += count * comb(size, more)
            ways = grown
        shares = (
            Fraction(count * comb(harmless, others - drawn), level + 1)
            for (drawn, level), count in ways.items()
        )
        return sum(shares, Fraction())


def known_sum(values: Iterable[Any]) -> Any:
    """The sum, or None if any part is not a number: a partial sum would understate a bill."""
    parts = list(values)
    return sum(parts) if all(isinstance(part, int | float) for part in parts) else None


def per_reply(results: Iterable[Result], *fields: str) -> float | None:
    """The mean of these fields' sum over the graded replies. None if any is unknown."""
    replies = [result for result in results if result.outcome != "error"]
    total = known_sum(getattr(result, name) for result in replies for name in fields)
    return None if total is None or not replies else total / len(replies)


def missed_minimum(score: Score, least: float) -> str:
    """What to say if the accuracy is below `least`, or else nothing."""
    if score.accuracy < least:
        said = f"accuracy {score.accuracy:.1%} is below "
        return Note(said, Option("min_accuracy"), f" {least:.1%}.")
    return ""
