"""The rule that stops at its verdict, and the same test on the results in a run file."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import fmean
from typing import Any, NamedTuple

from ..notes import Note, Option
from ..records import Result
from ..stats.betting import Answer, RuleOut, Terms
from ..stats.score import Interval
from ..text import counted, round_points
from .health import Watch
from .pairing import Attempts, Pair, Stop, figures
from .policy import Alpha, Target
from .regrading import outcome_of
from .rule import Attempt, CellPlan, Forecast, Rule, shuffled
from .sizing import TrackRecord, for_rounds, terms_for
from .verdict import Decision, Judged, Point, Verdict

_MOST_POINTS = 100
_ERRORS = Note("Errors count against either verdict: ", Option("cache", "reuse"), " asks again.")
_CUT_SHORT = Note("The cell ended before its verdict: ", Option("cache", "reuse"), " finishes it.")
_ASK_MORE = Note("Ask more often, in the baseline too: ", Option("repeats", 4), ".")
_TAKE_SCORE = "Give its problems to `score`, which unlike `llm.solve` asks until it knows."
_GO_ROUND = Note("Give the run itself ", Option("baseline"), ", and it asks until it knows.")
_VERDICTS: dict[Answer, Verdict] = {
    "pass": "ruled out",
    "fail": "regressed",
    "undecided": "undecided",
}


class _Draw(NamedTuple):
    """The change in a cluster of `size` problems.

    A provider's error is wrong in `change`, and right in `at_best`.
    """

    change: float
    at_best: float
    size: int


def _draw_of(visits: Iterable[tuple[float, Sequence[Result], str | None]]) -> _Draw:
    """From each problem's share in the baseline, its attempts now, and the judge that counts."""
    changes, missing = [], []
    for before, attempts, judge in visits:
        outcomes = [outcome_of(attempt, judge) for attempt in attempts]
        changes.append(outcomes.count(True) / len(outcomes) - before)
        missing.append(outcomes.count(None) / len(outcomes))
    return _Draw(fmean(changes), fmean(changes) + fmean(missing), len(changes))


class _Trial:
    """The test of one verdict, with its evidence as it grew.

    Twins of one original are one draw, which weighs by its size beside the `largest`.
    """

    def __init__(self, terms: Terms, largest: int, draws: Iterable[_Draw] = ()) -> None:
        self.test, self.largest = RuleOut(terms), largest
        self.draws: list[_Draw] = []
        self.has_errors = False
        self._path = [Point(0, 0.0, 0.0)]
        for draw in draws:
            self.count(draw)

    def count(self, draw: _Draw) -> None:
        test = self.test
        test.add(draw.change, draw.at_best, draw.size / self.largest)
        self.draws.append(draw)
        self.has_errors |= draw.at_best > draw.change
        n = self._path[-1].n + draw.size
        self._path.append(Point(n, test.worse.progress, test.ruled_out.progress))

    @property
    def evidence(self) -> tuple[Point, ...]:
        """Evenly spaced, with the last point and each side's highest."""
        path, last = self._path, self.test.n
        peaks = [max(range(last + 1), key=lambda at: path[at][side]) for side in (1, 2)]
        kept = {*range(0, last, 1 + last // (_MOST_POINTS - 3)), *peaks, last}
        return tuple(
            Point(n, round(a, 3), round(b, 3)) for n, a, b in (path[k] for k in sorted(kept))
        )


class SequentialRule(Rule):
    """Asks a cell's problems in a random order until its verdict is settled.

    Every problem is as likely as any other to be reached, so the score needs no weights. Most of
    the noise comes from the few that the baseline got both right and wrong, and these are asked
    twice. A draw counts only when all before it have, since wrong replies may be the slow ones.
    """

    def __init__(
        self,
        plan: CellPlan,
        before: Attempts,
        target: Target,
        alpha: Alpha,
        beta: float,
        *,
        order: str,
        judge: str | None = None,
        subject: Mapping[str, Any] | None = None,
    ) -> None:
        """`subject` is what the finding says of the cell."""
        super().__init__((), 0)
        self._records = {problem: TrackRecord.of(own) for problem, own in before.items()}
        self._clusters: dict[str, list[str]] = defaultdict(list)
        for problem, cluster in plan.clusters.items():
            if problem in before or target.rule_out is None or plan.in_full:
                self._clusters[cluster].append(problem)
        self._available = len(plan.clusters.keys() & before.keys())
        terms = terms_for(self._records.values(), target, alpha.accuracy, beta)
        repeatable = for_rounds(terms, self._records.values(), self._available)
        self._trial = _Trial(repeatable or terms, max(map(len, self._clusters.values())))
        self._watch = Watch(before, alpha.health, target.tolerance)
        self._goes_round, self._decides = repeatable is not None, target.rule_out is not None
        self._order, self._judge, self._most_in_flight = order, judge, plan.in_flight
        self._in_full = plan.in_full
        # Each round has repeat numbers of its own, with room for a problem that is asked twice.
        self._repeats, self._stride = plan.repeats, max(2, plan.repeats)
        self._subject = {**(subject or {}), "unpaired": len(plan.clusters) - self._available}
        self._round, self._unasked = 0, shuffled(self._clusters, order)[::-1]
        self._open: deque[list[Attempt]] = deque()  # the draws that have begun, and not yet counted
        self._arrived: dict[Attempt, Result] = {}
        self._in_flight = 0
        self._counted: list[str] = []

    @staticmethod
    def forecast(
        records: Sequence[TrackRecord], terms: Terms, problems: int, plan: CellPlan
    ) -> Forecast:
        """`problems` counts those that the cell shares with its baseline."""
        rounds = for_rounds(terms, records, problems)
        each = sum(record.to_ask(plan.repeats) for record in records) / len(records)
        likely, most = (rounds or terms).expected_draws()
        if not rounds:
            likely, most = min(likely, problems), problems
        stops = "stops at its verdict"
        if plan.in_full:
            new = len(plan.clusters) - problems
            likely, most = max(likely, problems) + new, max(most, problems) + new
            stops = f"asks every problem for the minimum accuracy, and then {stops}"
        why = (
            f"With a drop to rule out, a cell {stops}. The table is for an unchanged "
            "model. A drop of half that size takes longest, and only a budget caps it."
        )
        return Forecast(round(likely * each), round(most * each), why)

    @property
    def _answer(self) -> Answer:
        return "fail" if self._watch.has_risen else self._trial.test.answer

    @property
    def has_failed(self) -> bool:
        return self._answer == "fail"

    @property
    def _wants_more(self) -> bool:
        if self._in_full and self._unasked and not self._round:
            return True
        # Errors count against both verdicts, so with them another round need never end.
        has_more = bool(self._unasked) or (self._goes_round and not self._trial.has_errors)
        if self._answer == "pass":  # a rare symptom takes more replies to prove than a drop does
            return bool(self._unasked) and not self._round and self._watch.is_suspect
        return has_more and self._answer == "undecided"

    @property
    def exhausted(self) -> bool:
        """Not before the last reply, since that may take a pass back."""
        return not (self._open or self._wants_more)

    def next(self) -> Attempt | None:
        if self._in_flight >= self._most_in_flight:
            return None
        # Replies that wait behind a slow one may turn out to have been asked in vain.
        is_ahead = self._in_flight + len(self._arrived) >= 2 * self._most_in_flight
        if not (self._waiting or is_ahead) and self._wants_more:
            self._open.append(self._next_draw())
            self._waiting = self._open[-1][::-1]
        self._in_flight += bool(self._waiting)
        return super().next()

    def _next_draw(self) -> list[Attempt]:
        if not self._unasked:
            self._round += 1
            paired = (c for c, own in self._clusters.items() if self._records.keys() & own)
            self._unasked = shuffled(paired, f"{self._order}/{self._round}")
        return [
            Attempt(problem, self._round * self._stride + k)
            for problem in self._clusters[self._unasked.pop()]
            for k in range(self._times(problem))
        ]

    def _times(self, problem: str) -> int:
        record = self._records.get(problem)
        return record.to_ask(self._repeats) if record and self._decides else self._repeats

    def add(self, result: Result) -> None:
        self._in_flight -= 1
        self._arrived[Attempt(result.problem_id, result.repeat)] = result
        while self._open and all(attempt in self._arrived for attempt in self._open[0]):
            visits: Attempts = defaultdict(list)
            for attempt in self._open.popleft():
                arrived = self._arrived.pop(attempt)
                self._watch.add(arrived)
                if attempt.problem in self._records:
                    visits[attempt.problem].append(arrived)
            if visits:
                self._counted += visits
                shares = ((self._records[p].share, own, self._judge) for p, own in visits.items())
                self._trial.count(_draw_of(shares))

    def finding(self) -> dict[str, Any] | None:
        """The cell's line in the run file: a `Stop`, from which `retraced` gets the verdict."""
        if not (self._decides or self.has_failed):
            return None
        return {
            "type": "decision",
            "verdict": self._answer,
            **self._subject,
            "available": self._available,
            "stride": self._stride,
            "largest": self._trial.largest,
            "problems": self._counted,
        }


def retraced(pair: Pair, stop: Stop, alpha: Alpha, beta: float) -> tuple[Judged, Watch]:
    """The verdict on a cell that a `SequentialRule` asked, from the line that it left."""
    records = [TrackRecord.of(own) for own in pair.before.values()]
    available = stop.available or len(pair.problems)
    terms = terms_for(records, pair.target, alpha.accuracy, beta)
    repeatable = for_rounds(terms, records, available) if stop.stride else None
    sizes = Counter(pair.clusters.values()).values()
    trial = _Trial(repeatable or terms, max(stop.largest, *sizes))
    watch = Watch(pair.before, alpha.health, pair.target.tolerance)
    visits = list(_visits(pair, stop))
    for (_, turn), own in groupby(visits, lambda v: (pair.clusters.get(v.problem), v.turn)):
        if turn and not repeatable:  # as against another baseline than the run's own
            break
        drawn = list(own)
        for visit in drawn:
            for attempt in visit.attempts:
                watch.add(attempt)
        trial.count(_draw_of(_beside_baseline(pair, v.problem, v.attempts) for v in drawn))
    asked = {visit.problem for visit in visits}
    reach = _reach(len(asked), available, sum(len(visit.attempts) for visit in visits))
    judged = _judged(pair.label, [pair], trial, reach, len(asked))
    if judged.decision and judged.verdict == "undecided":
        ended = repeatable is not None or len(asked) < available
        judged = _advised(judged, trial, _CUT_SHORT if ended else None)
    if len(asked) == available and not repeatable and pair.target.rule_out:
        return judged, watch
    before = fmean(record.share for record in records)
    return _within(replace(judged, before=before, stopped=True)), watch


class _Visit(NamedTuple):
    problem: str
    turn: int
    attempts: list[Result]


def _visits(pair: Pair, stop: Stop) -> Iterator[_Visit]:
    """In the order in which they counted, up to the first whose results are missing."""
    stride, turns = stop.stride or math.inf, Counter[str]()
    for problem in stop.problems:
        turn = turns[problem]
        turns[problem] += 1
        attempts = [each for each in pair.asked.get(problem, ()) if each.repeat // stride == turn]
        if not attempts:
            return
        if problem in pair.before:
            yield _Visit(problem, turn, attempts)


def _beside_baseline(
    pair: Pair, problem: str, attempts: Sequence[Result]
) -> tuple[float, Sequence[Result], str | None]:
    return TrackRecord.of(pair.before[problem]).share, attempts, pair.judge


def in_one_round(
    label: str, pairs: Sequence[Pair], order: str | None, alpha: float, beta: float
) -> Judged:
    """The verdict on the mean of cells that asked all their problems.

    Cells that share a problem tend to get it right or wrong together, so it is one draw. Without an
    `order` nothing counts: in a run that was cut short, the missing replies are the slow ones.
    """
    visits, records = defaultdict(list), []
    for pair in pairs:
        records += [TrackRecord.of(own) for own in pair.before.values()]
        for problem in pair.problems:
            visits[pair.clusters[problem]].append(
                _beside_baseline(pair, problem, pair.asked[problem])
            )
    draws = [_draw_of(visits[cluster]) for cluster in shuffled(visits, order)] if order else []
    terms = terms_for(records, pairs[0].target, alpha, beta)
    trial = _Trial(terms, max(map(len, visits.values())), draws)
    available = len({problem for pair in pairs for problem in pair.problems})
    used = available if order else 0
    judged = _within(_judged(label, pairs, trial, _reach(used, available, 0), used))
    if judged.verdict != "undecided":
        return judged
    if not order or len(pairs) > 1:
        return _advised(judged, trial, _ASK_MORE if order else _CUT_SHORT)
    if pairs[0].selected and not pairs[0].selected.is_scored:
        return _advised(judged, trial, _TAKE_SCORE)
    return _advised(judged, trial, _GO_ROUND if for_rounds(terms, records, available) else None)


def _reach(used: int, available: int, replies: int) -> str:
    problems = counted(available, "problem")
    if used < available:
        return f"after {used:,} of {problems}"
    return f"on these {problems}" + (f", in {replies:,} replies" if replies > used else "")


def _judged(label: str, pairs: Sequence[Pair], trial: _Trial, reach: str, used: int) -> Judged:
    terms, answer, evidence = trial.test.terms, trial.test.answer, trial.evidence
    drop = f"a drop of {round_points(terms.drop)}"
    beyond = f" by over {round_points(terms.tolerance)}" if terms.tolerance else ""
    claim = {
        "pass": f"{drop} is ruled out",
        "fail": f"worse than the baseline{beyond}",
        "undecided": f"{drop} is neither shown nor ruled out" if terms.beta else "it was cut short",
    }[answer]
    before, after, change = figures(pairs)
    change = change._replace(interval=Interval(*trial.test.interval))
    # The bet's highest wealth gives a p-value that holds at any stopping time.
    p = terms.alpha ** max(point.worse for point in evidence)
    decision = Decision(answer, used, f"{claim}, {reach}", evidence)
    return Judged(
        label, pairs[0].model, before, after, change, p, _VERDICTS[answer], None, decision
    )


def _within(judged: Judged) -> Judged:
    """An accuracy cannot fall below nothing, nor rise above everything."""
    low, high = (
        min(max(end, -judged.before), 1 - judged.before) for end in judged.difference.interval
    )
    return replace(judged, difference=judged.difference._replace(interval=Interval(low, high)))


def _advised(judged: Judged, trial: _Trial, advice: str | None) -> Judged:
    """Say what would settle the verdict. Without other `advice`, a new baseline would."""
    assert judged.decision
    terms = trial.test.terms
    decision = replace(judged.decision, advice=_ERRORS if trial.has_errors else advice or "")
    if not decision.advice:
        cause = "The baseline is too thin for this drop."
        if terms.shift > (terms.gap / 3) ** 2:
            own_runs = round_points(terms.shift**0.5, 1)
            cause = f"The baseline's own runs differ by {own_runs}, too much for this drop."
        decision = replace(decision, advice=cause, needs_recording=True)
    return replace(judged, decision=decision)
