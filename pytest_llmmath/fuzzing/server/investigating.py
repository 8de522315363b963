"""From one failed round to a confirmed fault: repeat it, shrink it, and try it on a control."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ...errors import OutOfCalls
from ..shrinking import Shrinker
from .probing import (
    NO_CALL,
    NO_JSON,
    REFUSED,
    SIGNS,
    Observation,
    Prober,
    RoundOutcome,
    failures,
    observed,
    tally,
)
from .traffic import LENGTHS, Traffic, TrafficCase, TrafficSpace

LEAST_ROUNDS = 3
"""A fault must show in so many separate rounds, since one mishap can spoil a whole round."""

# How unlikely by chance a failure must be: to look into it, to shrink on it, and to report it.
_WORTH_A_LOOK, _WORTH_A_STEP, _CONFIRMED = 0.004, 0.04, 0.003
_TRIAGE_REQUESTS = 16
_LEAST_IGNORED = 8
_MOST_PATIENCE = 8
_MOST_CONFIRMING = 120
# At the very length where a fault begins, it may show only now and then.
_BEYOND_THE_START = 1.3
# What these leave behind can spoil the next rounds too, which then seem to fail without them.
_LINGERING = ("cancelled", "earlier", "neighbour_params")


@dataclass(frozen=True)
class Confirmed:
    """A failure that new rounds repeated, and their controls did not.

    Attributes:
        least: The least traffic that failed. That of `trials` may be a little longer.
        shrunk: False if the requests ran out while less traffic was still to be tried.
    """

    sign: str
    least: Traffic
    shrunk: bool
    trials: Sequence[RoundOutcome]
    controls: Sequence[Observation] = ()


def lengthened(traffic: Traffic, most: int) -> Traffic:
    """The same traffic with its lengths well beyond where its fault begins, but within `most`."""
    lengths = {name: getattr(traffic, name) for name in LENGTHS}
    longer: dict[str, Any] = {
        name: max(each, min(int(each * _BEYOND_THE_START), most)) for name, each in lengths.items()
    }
    return replace(traffic, **longer)


def _tail(failed: int, asked: int, chance: float) -> float:
    """The chance of so many failures or more."""
    from scipy.special import bdtrc

    return float(bdtrc(failed - 1, asked, chance)) if failed else 1.0


class Investigation:
    """The inquiry into one failure. `is_open` says whether traffic may still be tried.

    Attributes:
        sign: The sign that came again, once one has.
        repeated: The failure came again, more often than chance explains.
    """

    def __init__(
        self, prober: Prober, space: TrafficSpace, is_open: Callable[[Traffic], bool]
    ) -> None:
        self._prober, self._space, self._is_open = prober, space, is_open
        self._trials: dict[Traffic, list[RoundOutcome]] = defaultdict(list)
        self._failing: list[Traffic] = []
        self._controls: list[Observation] = []
        self._pinned: list[str] = []
        self._level = _WORTH_A_STEP
        self.sign, self.repeated = "", False

    @property
    def least(self) -> Traffic:
        return self._failing[-1]

    @property
    def is_not_offered(self) -> bool:
        """The failure only shows that the server refuses something, or takes no notice of it."""
        return self.sign == REFUSED or self._is_ignored

    @property
    def _is_ignored(self) -> bool:
        output = self.least.output.removeprefix("forced ")
        return self.sign in (NO_CALL, NO_JSON) and output not in self._prober.obeyed

    @property
    def trials(self) -> list[RoundOutcome]:
        return [trial for each in self._trials.values() for trial in each]

    async def of(self, traffic: Traffic, signs: Sequence[str]) -> Confirmed | None:
        """What a failure comes to, or None if it was chance. Raises `OutOfCalls` if undecided."""
        tries = max(2, min(_TRIAGE_REQUESTS // traffic.requests, 6))
        if not (sign := await self._repeats(traffic, signs, _WORTH_A_LOOK, tries)):
            return None
        self.sign, self.repeated, self._failing = sign, True, [traffic]
        if traffic == Traffic(output=traffic.output):
            # A server that loses most tool calls is not one that takes no notice of tools.
            while self._is_ignored and len(self._trials[traffic]) < _LEAST_IGNORED:
                self._trials[traffic].append(await self._prober.play(traffic))
            if self.is_not_offered:
                return Confirmed(sign, traffic, True, self._trials[traffic])
        self._prober.go_cold()
        await self._prober.wait_until_well()
        # A slip can lead the shrinking astray, so a second attempt asks for more evidence.
        for self._level in (_WORTH_A_STEP, _WORTH_A_LOOK):
            self._failing = [traffic]
            if found := await self._least_confirmed(traffic):
                return found
            if self.least == traffic:
                break
            self._pinned = [n for n in _LINGERING if getattr(traffic, n) != getattr(self.least, n)]
        else:
            self._failing = [traffic]
            if found := await self._confirmed(traffic, traffic, shrunk=False):
                return found
        self.repeated = False
        return None

    async def _least_confirmed(self, start: Traffic) -> Confirmed | None:
        least, shrunk = await self._shrunk(start)
        if self.is_not_offered:
            return Confirmed(self.sign, least, shrunk, self._trials[least])
        patience = self._patience
        found = await self._confirmed(least, start, shrunk=shrunk)
        if not found and (prompt := self._failing_control(least)):
            self._failing.append(prompt)
            return await self._least_confirmed(prompt)
        if not (found and shrunk and self._patience > patience):
            return found
        # The fault hides more often than it seemed to, so less traffic was cleared too soon.
        smaller, shrunk = await self._shrunk(least)
        if smaller == least:
            return replace(found, shrunk=shrunk)
        with suppress(OutOfCalls):
            if better := await self._confirmed(smaller, start, shrunk=shrunk):
                return better
        return replace(found, shrunk=False)

    def _failing_control(self, traffic: Traffic) -> Traffic | None:
        """The prompt that failed too when it was asked alone. That is a fault of less traffic."""
        failed, asked = tally(self._controls, self.sign)
        is_chance = _tail(failed, asked, self._prober.chance(self.sign)) >= _WORTH_A_LOOK
        if is_chance or traffic == traffic.alone():
            return None
        seen = failures(self._controls, self.sign)[0]
        prompt = self._space.case(seen.probe.shape).traffic
        self._trials[prompt].append(RoundOutcome(prompt, [[seen.probe]], [seen]))
        return prompt if self._is_open(prompt) else None

    async def _repeats(
        self, traffic: Traffic, signs: Sequence[str], level: float, patience: int
    ) -> str:
        """The first of `signs` that `traffic` shows too often for chance, or "" if none does."""
        trials = self._trials[traffic]
        while True:
            counts = {sign: tally(observed(trials), sign) for sign in SIGNS if sign in signs}
            for sign, (failed, asked) in counts.items():
                if _tail(failed, asked, self._prober.chance(sign)) < level:
                    return sign
            told = sum(bool(each.observations) for each in trials)
            # Traffic that has failed at all gets more rounds in which to fail again.
            hope = max(failed for failed, _ in counts.values())
            if told >= patience * (1 + min(hope, 2)) + bool(hope) or len(trials) > 3 * told + 2:
                return ""
            trials.append(await self._prober.play(traffic))

    @property
    def _patience(self) -> int:
        """How many rounds must pass to clear some traffic, seeing how often the fault hides."""
        rounds = [
            t for each in set(self._failing[-3:]) for t in self._trials[each] if t.observations
        ]
        escapes = sum(not trial.shows(self.sign) for trial in rounds)
        if not escapes:
            return 1
        return min(math.ceil(math.log(0.08) / math.log(escapes / len(rounds))), _MOST_PATIENCE)

    async def _fails(self, traffic: Traffic) -> bool:
        if not (self._is_open(traffic) and all(getattr(traffic, name) for name in self._pinned)):
            return False
        patience = self._patience
        # A prompt alone is cheap to try, and if it fails it is cheap to confirm too.
        is_shortcut = traffic == traffic.alone() and self.least != self.least.alone()
        kept_back = self._to_confirm(traffic if is_shortcut else self.least)
        if self._prober.room - traffic.requests * patience < kept_back:
            raise OutOfCalls
        if fails := bool(await self._repeats(traffic, [self.sign], self._level, patience)):
            self._failing.append(traffic)
        return fails

    def _to_confirm(self, traffic: Traffic) -> int:
        """The requests to keep back for confirming `traffic`."""
        if self.sign == REFUSED:
            return 0
        return _batch(traffic) * _with_controls(traffic) * min(self._patience, 3)

    async def _shrunk(self, traffic: Traffic) -> tuple[Traffic, bool]:
        async def fails(case: TrafficCase) -> bool:
            return await self._fails(case.traffic)

        shrinker = Shrinker(self._space.replay, self._space.case(traffic), fails)
        with suppress(OutOfCalls):
            for guess in self._guesses(traffic):
                case = self._space.case(guess)
                if case.traffic != traffic and await fails(case):
                    shrinker.best = case
                    break
            before = None
            while before != (shrinker.best.traffic, self._patience):
                before = shrinker.best.traffic, self._patience
                await shrinker.trim()
            return shrinker.best.traffic, True
        return shrinker.best.traffic, False

    def _guesses(self, traffic: Traffic) -> list[Traffic]:
        """Steps that make every later one cheap: a failed prompt alone, or fewer neighbours."""
        failed = failures(observed(self._trials[traffic]), self.sign)
        prompt = failed[0].probe.shape if failed else traffic
        crowds = [size for size in (0, 1, 3, 7) if size < traffic.neighbours]
        return [prompt, *(replace(traffic, neighbours=size) for size in crowds)]

    async def _lengthened(self, least: Traffic, start: Traffic) -> Traffic:
        most = max(getattr(start, name) for name in LENGTHS)
        traffic = self._space.case(lengthened(least, most)).traffic
        with suppress(OutOfCalls):
            if traffic != least and await self._fails(traffic):
                return traffic
        return least

    async def _confirmed(self, least: Traffic, start: Traffic, *, shrunk: bool) -> Confirmed | None:
        """Only new rounds count, since the earlier ones were picked for having failed."""
        prober, sign = self._prober, self.sign
        traffic = await self._lengthened(least, start) if shrunk else least
        trials: list[RoundOutcome] = []
        controls = self._controls = []
        is_plain = traffic == traffic.plain()
        while True:
            size = min(_batch(traffic), prober.room // _with_controls(traffic))
            if not size:
                raise OutOfCalls
            rounds = [prober.round(traffic) for _ in range(size)]
            if not is_plain:
                for steps in rounds:
                    controls += await prober.control(steps, traffic)
            with suppress(OutOfCalls):
                for steps in rounds:
                    trials.append(await prober.play(traffic, steps))
            self._trials[traffic] += trials[-size:]
            seen = observed(trials)
            (failed, asked), (alone, _) = tally(seen, sign), tally(controls, sign)
            often = sum(each.shows(sign) for each in trials) >= LEAST_ROUNDS
            if often and (is_plain or differs(seen, controls, sign)):
                return Confirmed(sign, least, shrunk, trials, controls)
            if failed <= max(2 * alone, asked / 20) or asked >= _MOST_CONFIRMING:
                if traffic != least:
                    self._trials[least] += trials
                return None


def _batch(traffic: Traffic) -> int:
    """How many rounds are confirmed at a time. With neighbours, each round judges more replies."""
    return max(LEAST_ROUNDS, math.ceil(20 / (traffic.neighbours + 2)))


def _with_controls(traffic: Traffic) -> int:
    """The requests to allow for a round and its controls."""
    return traffic.requests + traffic.neighbours + 2


def differs(
    seen: Sequence[Observation],
    controls: Sequence[Observation],
    sign: str,
    level: float = _CONFIRMED,
) -> bool:
    """Whether `seen` shows `sign` more often than `controls` do, beyond chance."""
    from ...stats.contrasts import exact

    ours, theirs = ([float(sign in each.signs) for each in side] for side in (seen, controls))
    is_higher = sum(ours) * len(theirs) > sum(theirs) * len(ours)
    return is_higher and exact([(ours, theirs)]) < level
