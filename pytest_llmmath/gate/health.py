"""Fail a cell in which a symptom has become commoner than in the baseline, whatever its score."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ..records import Result
from ..replies.symptoms import SYMPTOMS, in_order, symptoms_of
from ..stats.significance import fisher
from .policy import ALPHA_WITH_DROP, Alpha
from .rule import shuffled

# A watch's alpha goes to its looks while the replies come in, to one more test of all its replies
# at the end, and to the test of all cells together.
_WHILE_RUNNING, _AT_THE_END, _TOGETHER = 0.6, 0.2, 0.2
# Only a reply that has the symptom adds evidence, so the looks come at these counts of them.
_LOOKS = (2, 3, 4, 6, 8, 12, 16, 24, 40, 64, 128, 256)
# One test is for any symptom at all, since a broken engine spreads its harm over several.
_TESTS = {frozenset(SYMPTOMS): 0.5} | {frozenset([name]): 0.5 / len(SYMPTOMS) for name in SYMPTOMS}
_WORTH_NAMING = _SUSPECT = 0.05

Traits: TypeAlias = frozenset[str]
"""The names of what a reply shows: its symptoms, or in a diagnosis its kind of mistake."""


@dataclass(frozen=True, eq=False)
class Before:
    """The traits of the baseline's attempts at a problem, and how many texts stand for them."""

    attempts: Sequence[Traits]
    texts: int

    def share(self, names: Traits) -> float:
        return sum(bool(names & each) for each in self.attempts) / len(self.attempts)


class Seen(NamedTuple):
    """A reply's traits, and the baseline's at its problem."""

    traits: Traits
    before: Before


class Tally(NamedTuple):
    """Replies beside the baseline's attempts at the same problems, for counting their traits.

    Each method counts a reply that has any of `names`. A rise of `tolerance` is accepted.
    Replies to problems that were drawn at random can also be set against the `whole` baseline,
    which tells much sooner.
    """

    replies: Sequence[Seen]
    tolerance: float = 0.0
    whole: Collection[Before] = ()

    def having(self, names: Traits) -> int:
        return sum(bool(names & reply.traits) for reply in self.replies)

    def before(self, names: Traits) -> float:
        """The baseline's share. An unlucky draw of problems that always had a trait is no rise."""
        groups: Iterable[Collection[Before]] = [r.before for r in self.replies], self.whole
        return max(sum(each.share(names) for each in own) / len(own) for own in groups if own)

    def p(self, names: Traits) -> float:
        """The p-value for a rise."""
        if not (count := self.having(names)):
            return 1.0
        problems = self.whole or [reply.before for reply in self.replies]
        # The baseline's share is a weighted mean, and this many replies would give it as exactly.
        variance = sum(times**2 / each.texts for each, times in Counter(problems).items())
        size = max(1, round(len(problems) ** 2 / variance))
        before = min(size, math.ceil(round((self.before(names) + self.tolerance) * size, 6)))
        return fisher(count, len(self.replies), before, size)


def replies_now(what: str, count: int, of: int, before: float) -> str:
    """``replies now loop: 11 of 24, against 1% before``."""
    share = f"{before:.{0 if before >= 0.01 else 1}%}" if before else "none"
    said = f"are now {what[4:]}" if what.startswith("are ") else f"now {what}"
    return f"replies {said}: {count:,} of {of:,}, against {share} before"


@dataclass(frozen=True)
class Rise:
    """`count` in `of` replies have one of the `symptoms`. The baseline's share was `before`."""

    symptoms: tuple[str, ...]
    count: int
    of: int
    before: float

    @property
    def sentence(self) -> str:
        """A phrase for a verdict's line, with no capital and no full stop."""
        what = " or ".join(SYMPTOMS[name] for name in self.symptoms)
        return replies_now(what, self.count, self.of, self.before)


class Watch:
    """Tests one cell's replies against its baseline, at a false-alarm rate of `alpha` in all.

    Add the replies in the order in which their problems were drawn, since a symptom changes how
    soon a reply arrives. A rise of up to `tolerance` is accepted.

    Attributes:
        has_risen: A rise is certain already, and no later reply takes that back.
    """

    def __init__(
        self, before: Mapping[str, Sequence[Result]], alpha: float, tolerance: float = 0.0
    ) -> None:
        self.alpha, self.tolerance = alpha, tolerance
        self.has_risen = False
        self.replies: list[Seen] = []
        self.before = {problem: before_of(own) for problem, own in before.items() if own}
        self._unknown = unknown_in(before)
        self._drawn: list[Seen] = []
        self._counts: Counter[Traits] = Counter()
        self._last_problem = ""

    def add(self, result: Result) -> None:
        before = self.before.get(result.problem_id)
        if before is None or (result.outcome == "error" and not result.symptoms):
            return
        reply = Seen(comparable(result, self._unknown), before)
        self.replies.append(reply)
        # Repeats of one problem tend to share their symptoms, so they are one draw.
        if result.problem_id == self._last_problem:
            return
        self._last_problem = result.problem_id
        self._drawn.append(reply)
        for names, share in _TESTS.items():
            if not self.has_risen and names & reply.traits:
                self._counts[names] += 1
                level = self.alpha * _WHILE_RUNNING * share / len(_LOOKS)
                self.has_risen = self._counts[names] in _LOOKS and self._p(names) <= level

    def add_all(self, attempts: Mapping[str, Sequence[Result]], order: str) -> None:
        """For a cell that asked all its problems, in an order of its own."""
        for problem in shuffled(attempts, order):
            for attempt in attempts[problem]:
                self.add(attempt)

    @property
    def is_suspect(self) -> bool:
        """A symptom may have risen, and more replies could well prove it."""
        return any(self._p(names) <= _SUSPECT for names in self._counts)

    def _p(self, names: Traits) -> float:
        return Tally(self._drawn, self.tolerance, self.before.values()).p(names)


def rises(watches: Mapping[str, Watch]) -> dict[str | None, Rise]:
    """The rise in each cell that has one, once all replies are in.

    Where no cell has, the cells are tested together, and their rise stands under None.
    """
    found: dict[str | None, Rise] = {}
    for label, watch in watches.items():
        if rise := _at_the_end([watch], _AT_THE_END):
            found[label] = rise
    if len(watches) > 1 and not found and (rise := _at_the_end(watches.values(), _TOGETHER)):
        found[None] = rise
    return found


def rise_between(before: Sequence[Result], after: Sequence[Result]) -> Rise | None:
    """From one whole run of a cell to another."""
    watch = Watch(_by_problem(before), Alpha.of(ALPHA_WITH_DROP).health)
    watch.add_all(_by_problem(after), "")
    return _at_the_end([watch], _AT_THE_END)


def _by_problem(results: Sequence[Result]) -> dict[str, list[Result]]:
    attempts = defaultdict(list)
    for result in results:
        attempts[result.problem_id].append(result)
    return attempts


def _at_the_end(watches: Collection[Watch], part: float) -> Rise | None:
    replies = [reply for watch in watches for reply in watch.replies]
    tally = Tally(replies, max(watch.tolerance for watch in watches))
    alpha = part * sum(watch.alpha for watch in watches)
    if not (any(watch.has_risen for watch in watches) or has_risen(tally, alpha)):
        return None
    return rise_in(Tally(replies, whole=[p for watch in watches for p in watch.before.values()]))


def has_risen(tally: Tally, alpha: float) -> bool:
    return any(tally.p(names) <= alpha * share for names, share in _TESTS.items())


def rise_in(tally: Tally) -> Rise:
    """Which symptoms make up a rise that has been shown."""
    # A reply that loops also runs on to the limit, and goes by the first of the two.
    firsts = [Seen(frozenset(in_order(r.traits)[:1]), r.before) for r in tally.replies]
    present = in_order(*(reply.traits for reply in firsts))
    p_values = {name: tally._replace(replies=firsts).p(frozenset([name])) for name in present}
    most = max(_WORTH_NAMING, min(p_values.values()))
    shown = frozenset(name for name in present if p_values[name] <= most)
    if "never_stops" in shown and p_values.get("loop", 1) < 1:  # the two are then one fault
        shown |= {"loop"}
    return Rise(in_order(shown), tally.having(shown), len(tally.replies), tally.before(shown))


def before_of(attempts: Sequence[Result]) -> Before:
    # An old baseline kept one text for all the attempts that gave the same answer.
    folded = any(attempt.unknown_symptoms for attempt in attempts)
    texts = len({attempt.response for attempt in attempts}) if folded else len(attempts)
    return Before([frozenset(attempt.symptoms) for attempt in attempts], texts)


def unknown_in(baseline: Mapping[str, Sequence[Result]]) -> Traits:
    return frozenset(name for own in baseline.values() for r in own for name in r.unknown_symptoms)


def comparable(result: Result, unknown: Traits) -> Traits:
    """A reply's symptoms as far as a baseline could show them, to which some are `unknown`.

    Such a baseline is an old or an imported one, and has only the text of its replies.
    """
    if not (unknown and result.symptoms):
        return frozenset(result.symptoms)
    asked = f"{result.question}\n{result.prompt}"
    found = symptoms_of(result.response, asked, finish_reason=result.finish_reason)
    return frozenset(found) - unknown
