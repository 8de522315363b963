"""Count the replies that have some trait, beside the baseline's attempts at the same problems."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ..stats.significance import fisher

Traits: TypeAlias = frozenset[str]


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
    """Each method counts a reply that has any of `names`. A rise of `tolerance` is accepted.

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
        """For a rise."""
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
