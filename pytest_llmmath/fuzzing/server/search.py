"""Send traffic until the requests are spent, and look into whatever fails."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from ...errors import InputError, OutOfCalls, RunStopped, check_count
from ...models.chat import Reply, Request
from ...models.params import TOKEN_LIMITS, flattened, token_limit
from ...problems.sampling import Problems
from ...replies.symptoms import SYMPTOMS
from ...text import one_line
from .. import SERVER_BUDGET, SERVER_LENGTH
from .calibrating import Calibration, calibrate
from .findings import EITHER, SavedFault, ServerFault, ServerFaults
from .investigating import LEAST_ROUNDS, Confirmed, Investigation, differs, lengthened
from .probing import (
    LEAK,
    REFUSED,
    SIGNS,
    WRONG,
    Ask,
    Observation,
    Prober,
    RoundOutcome,
    ServerBroke,
    failures,
    observed,
)
from .prompts import Round, RoundBuilder
from .questions import Questions
from .reporting import FaultReporter
from .repro import tag
from .traffic import FORMS, TOPICS, Traffic, TrafficSpace, topics

# The token limit of the first replies, from which that of the others is learnt.
_FIRST_LIMIT = 2048
_LEAST_BUDGET, _LEAST_LENGTH = 60, 256
# The share of the requests that is kept for looking into the last failure.
_KEPT_BACK = 0.22
# A model fails by degrees, so the search keeps well short of a length that is known to fail.
_SHORT_OF_A_LIMIT, _SHORT_OF_A_REFUSAL = 0.6, 0.95
_MOST_DRAWS = 5000
_SHORT_LIMIT, _LONG_REPLY = 256, 100
_MOST_SLIPS = 0.3
# Strict, since the past is no fair control: questions were kept for having been right.
_WORSE_THAN_BEFORE = 0.0005
# Our own token limit makes "never_stops", so a few replies that reach it prove nothing.
_RARE = {*SYMPTOMS, LEAK} - {"never_stops"}


@dataclass(frozen=True)
class Plan:
    """What a run may do.

    Attributes:
        params: The model's own request parameters.
        accept: Whatever may be the model's own doing is accepted as a known limit.
        saved: This model's faults from earlier runs, and its accepted limits.
    """

    problems: Problems | None = None
    budget: int = SERVER_BUDGET
    length: int = SERVER_LENGTH
    seed: int = 0
    concurrency: int = 16
    params: Mapping[str, Any] = field(default_factory=dict)
    accept: bool = False
    saved: Sequence[SavedFault] = ()

    def __post_init__(self) -> None:
        check_count("the number of requests", self.budget, _LEAST_BUDGET)
        check_count("the length", self.length, _LEAST_LENGTH)

    def prober(self, ask: Ask) -> Prober:
        limit = token_limit(self.params)
        params = {"temperature": 0, **flattened(self.params)}
        params = {name: value for name, value in params.items() if name not in TOKEN_LIMITS}
        builder = RoundBuilder(self.seed, self.length, limit or _FIRST_LIMIT, is_fixed=bool(limit))
        questions = Questions(self.problems, self.seed)
        prober = Prober(ask, params, questions, builder, self.budget, self.seed)
        if builder.limit < _SHORT_LIMIT:
            prober.ignored.add("never_stops")
        return prober

    def space(self, prober: Prober, calibration: Calibration) -> TrafficSpace:
        builder = prober.builder
        builder.fit(calibration.filler(self.length))
        kinds = prober.questions.kinds
        return TrafficSpace(kinds, builder.longest, self.concurrency, builder.most_words)

    def rehearsal(self) -> Iterator[Request]:
        """As many requests as a run may make, like those of a search that finds nothing."""
        prober = self.prober(_nobody)
        traffics = self.space(prober, Calibration()).drawn(self.seed)
        rounds = map(prober.round, filter(prober.questions.can_ask, traffics))
        probes = (probe for steps in rounds for step in steps for probe in step)
        return (
            prober.request(probe, lambda number: tag(min)) for probe in islice(probes, self.budget)
        )


async def _nobody(request: Request) -> Reply:
    raise AssertionError("a rehearsal sends nothing")


async def fuzz(
    ask: Ask, plan: Plan, found: Callable[[ServerFault], None] = lambda fault: None
) -> ServerFaults:
    """Replay what was saved, and then search. `found` hears of each fault as it is confirmed.

    Raises:
        InputError: The model is too weak to test, or the server answers nothing.
    """
    prober = plan.prober(ask)
    prober.ignored |= {
        each.sign for each in plan.saved if each.accepted and each.traffic == Traffic()
    }
    if any(not each.accepted for each in plan.saved):
        prober.go_cold()
    try:
        calibration = await calibrate(prober)
    except OutOfCalls:
        raise InputError(f"{plan.budget} requests were too few to calibrate. Allow more.") from None
    except ServerBroke as broke:
        raise InputError(f"the server stopped answering: {broke.seen[0].said}") from None
    return await _ServerSearch(prober, plan, calibration, found).run()


class _ServerSearch:
    """One run after its calibration: what it has tried, found, and must keep away from."""

    def __init__(
        self,
        prober: Prober,
        plan: Plan,
        calibration: Calibration,
        found: Callable[[ServerFault], None],
    ) -> None:
        self._prober, self._plan, self._found = prober, plan, found
        self._space = plan.space(prober, calibration)
        self._reporter = FaultReporter(prober, calibration.tokens)
        self._faults: list[ServerFault] = []
        self._undecided: dict[str, str] = {}  # by sign, or under "" for the whole search
        self._tried: Counter[str] = Counter()
        self._not_tried: dict[str, str] = {}
        self._explained: set[str] = set()  # the topics that an entry of `_not_tried` covers
        self._closed: list[Callable[[Traffic], bool]] = []
        self._lately: deque[tuple[Traffic, Round]] = deque(maxlen=4)
        self._dismissed: Counter[str] = Counter()  # how often each sign turned out to be chance
        # Every round that led to no finding. Rare symptoms are counted over these.
        self._ordinary = [
            RoundOutcome(Traffic(), [[each.probe]], [each]) for each in calibration.plain
        ]

    async def run(self) -> ServerFaults:
        if self._prober.questions.kinds:
            try:
                await self._search()
            except ServerBroke as broke:
                self._add(self._reporter.lasting(broke.seen, self._lately))
            except RunStopped as stop:
                if not self._faults:
                    raise
                self._undecided[""] = f"the search was cut short: {stop}"
        self._report_rare_symptoms()
        faults = [each for each in self._faults if not each.accepted]
        if not faults:
            self._refuse_if_too_weak()
        self._list_what_was_not_tried()
        tried = {topic: self._tried[topic] for topic in TOPICS.values() if self._tried[topic]}
        slips, judged = self._prober.slips
        return ServerFaults(
            *(faults, self._prober.sent, tried, self._not_tried),
            undecided=list(self._undecided.values()),
            accepted=[each for each in self._faults if each.accepted],
            slips=slips,
            judged=judged,
            filler=self._prober.builder.text,
        )

    async def _search(self) -> None:
        prober, plan = self._prober, self._plan
        for each in plan.saved:
            if each.accepted and each.traffic != Traffic():
                self._keep_off(each.traffic)
                self._leave_out(each.traffic, "it is an accepted limit")
        kept_back = min(int(plan.budget * _KEPT_BACK), 400)
        with suppress(OutOfCalls):
            for each in plan.saved:
                # However many have been mended, they leave the search half of the requests.
                if not each.accepted and prober.room > plan.budget / 2:
                    await self._replay(each)
            for traffic in islice(self._space.drawn(plan.seed), _MOST_DRAWS + 10 * plan.budget):
                if prober.room <= kept_back:
                    break
                # A failure must be repeated and confirmed, which takes about ten more rounds.
                if self._is_open(traffic) and traffic.requests * 10 <= max(prober.room, 30):
                    await self._try(traffic)

    async def _replay(self, saved: SavedFault) -> None:
        for each in dict.fromkeys([lengthened(saved.traffic, self._space.longest), saved.traffic]):
            traffic = self._space.case(each).traffic
            if self._is_open(traffic):
                self._lately.append((traffic, self._prober.round(traffic)))
                await self._investigate(traffic, [saved.sign, WRONG], [], replayed=True)

    async def _try(self, traffic: Traffic) -> None:
        steps = self._prober.round(traffic, new_around=True)
        self._lately.append((traffic, steps))
        trial = await self._prober.play(traffic, steps)
        self._count(trial)
        # A symptom that keeps coming and going is judged by its count, at the end.
        signs = [sign for sign in trial.signs if sign not in _RARE or self._dismissed[sign] < 4]
        if signs:
            await self._investigate(traffic, signs, [trial])
        else:
            self._was_ordinary([trial])

    def _count(self, trial: RoundOutcome) -> None:
        """Count a condition as tried only where it really came about."""
        answered = [each for each in trial.observations if each.has_answer]
        if answered and REFUSED not in trial.signs:
            tried = topics(trial.traffic)
            if all(len(each.reply.text.split()) < _LONG_REPLY for each in answered):
                tried.discard(TOPICS["words"])
            if not trial.overlapped:
                tried.discard(TOPICS["neighbours"])
            self._tried.update(tried)

    async def _investigate(
        self,
        traffic: Traffic,
        signs: Sequence[str],
        first: list[RoundOutcome],
        *,
        replayed: bool = False,
    ) -> None:
        inquiry = Investigation(self._prober, self._space, self._is_open)
        try:
            found = await inquiry.of(traffic, signs)
        except OutOfCalls:
            if inquiry.sign in _RARE:  # its count may still tell
                self._ordinary += [*first, *inquiry.trials]
            if inquiry.repeated:
                self._undecided[inquiry.sign] = (
                    f"{SIGNS[inquiry.sign]} {self._reporter.conditions(inquiry.least)}, but the "
                    "requests ran out before that was confirmed. Allow more"
                )
            raise
        if found and found.sign == WRONG and found.least == found.least.plain():
            # Wrong answers to plain questions are the model's slips, unless the server has worn.
            await self._prober.wait_until_well()
            self._check_for_wear(observed(found.trials))
            found = None
        elif found and found.least == found.least.alone():
            self._check_for_wear(found.controls)
        if found is None:
            self._dismissed.update(signs)
            self._was_ordinary([*first, *inquiry.trials])
        elif inquiry.is_not_offered:
            self._not_offered(found)
        else:
            self._tried.update(topics(found.least))
            self._add(replace(self._reporter.confirmed(found), replayed=replayed))

    def _check_for_wear(self, plain: Sequence[Observation]) -> None:
        """Plain questions have no control but the past. Either they got worse, or they slip."""

        def sort(seen: Observation) -> tuple[str, str]:
            return seen.probe.question.kind, seen.probe.question.form

        sorts = set(map(sort, plain))
        past = [each for each in observed(self._ordinary) if sort(each) in sorts]
        if differs(plain, past, WRONG, _WORSE_THAN_BEFORE):
            raise ServerBroke(plain)

    def _not_offered(self, found: Confirmed) -> None:
        least, reason = found.least, "no reply came in that form"
        if found.sign == REFUSED:
            said = failures(observed(found.trials), REFUSED)[0].said
            if least == Traffic():
                raise RunStopped(f"the server now refuses plain questions: {said}")
            reason = one_line(said, 200)
        self._closed.append(lambda t: t.includes(least, _SHORT_OF_A_REFUSAL, exactly=True))
        self._leave_out(least, reason)

    def _was_ordinary(self, trials: Sequence[RoundOutcome]) -> None:
        self._ordinary += trials
        self._prober.put_down_to_chance(observed(trials))

    def _add(self, fault: ServerFault) -> None:
        fault = replace(fault, accepted=self._plan.accept and fault.blame == EITHER)
        self._faults.append(fault)
        self._found(fault)
        if fault.traffic == Traffic():
            self._prober.ignored.add(fault.sign)
        elif parts := fault.traffic.exercises():
            # The same fault would turn up again in any traffic that uses the same parts.
            self._closed.append(lambda traffic: traffic.exercises() >= parts)
        else:
            self._keep_off(fault.traffic)

    def _keep_off(self, limit: Traffic) -> None:
        self._closed.append(lambda traffic: traffic.includes(limit, _SHORT_OF_A_LIMIT))

    def _leave_out(self, traffic: Traffic, reason: str) -> None:
        self._explained |= topics(traffic)
        self._not_tried[f"requests {self._reporter.conditions(traffic)}"] = reason

    def _is_open(self, traffic: Traffic) -> bool:
        """Whether it can be asked, and is not known to fail or to be refused."""
        is_closed = any(closes(traffic) for closes in self._closed)
        return self._prober.questions.can_ask(traffic) and not is_closed

    def _report_rare_symptoms(self) -> None:
        said = {fault.sign for fault in self._faults}
        for sign in SIGNS:
            rounds = sum(each.shows(sign) for each in self._ordinary)
            if sign in _RARE - said and rounds >= LEAST_ROUNDS:
                self._add(self._reporter.rare(sign, self._ordinary))
                self._undecided.pop(sign, None)
                return  # one cause often has several symptoms

    def _refuse_if_too_weak(self) -> None:
        if self._prober.questions.kinds and self._prober.chance(WRONG) < _MOST_SLIPS:
            return
        seen, shown = observed(self._ordinary), ""
        if wrong := failures(seen, WRONG):
            question = one_line(wrong[0].probe.question.problem.question, 80)
            shown = f' To "{question}" it replied "{one_line(wrong[0].said, 80)}".'
        raise InputError(
            f"the model is too weak to test: it got {len(wrong)} of {len(seen)} questions wrong, "
            f"for no reason that repeats.{shown} Give problems that it can solve, or a higher "
            "max_tokens."
        )

    def _list_what_was_not_tried(self) -> None:
        questions = self._prober.questions
        for traffic in [*(Traffic(form=form) for form in FORMS[1:]), Traffic(far=True)]:
            of_each_kind = [replace(traffic, kind=kind) for kind in questions.kinds]
            if of_each_kind and not any(map(questions.can_ask, of_each_kind)):
                self._leave_out(traffic, "no such question was answered rightly alone")
        for topic in TOPICS.values():
            if not (self._tried[topic] or topic in self._explained):
                self._not_tried[topic] = self._why_not(topic)

    def _why_not(self, topic: str) -> str:
        if topic == TOPICS["words"]:
            return "no reply was long, or max_tokens is too low for one"
        if topic == TOPICS["neighbours"]:
            return "no requests were in flight together; see the concurrency and the rate limits"
        return "no round of it was answered before the run ended"
