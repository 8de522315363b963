"""The bookkeeping of a measured run: check the plan, record the results, and reach a verdict."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Any, TypeVar

from ..errors import InputError, LLMMathError, RunStopped
from ..gate.rule import Forecast, Rule
from ..grading import Grader
from ..models.backends import is_stored
from ..models.model import Model
from ..models.secrets import redact_values
from ..notes import Note, Option, front_end_of, spelled
from ..records import End, Header, Result, Selected
from ..runs import Run
from ..stats.score import known_sum
from .config import RunConfig
from .outputs import check_outputs, withdraw_verdict
from .run_log import RunLog, new_header, reusable
from .session import Session
from .tasks import Planned

if TYPE_CHECKING:
    from ..gate.live import Gate
    from ..gate.recording import Recording

T = TypeVar("T")

_SLOW = Note(
    "A test that calls `llm` waits for a batch at each call. Run it without ", Option("batch"), "."
)


class Recorder:
    """There is one in a run, however many xdist workers there are. Its methods run on the loop.

    Attributes:
        plan: What each test will ask, by its order. Empty until `begin`.
        refused: The run was stopped before its first call, and leaves no file.
        graders: The tests' own, by cell, where the tests run in this process.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        config = self.config = session.config
        self._log = RunLog(new_header(session), config.directory)
        self._gate: Gate | Recording | None = None
        try:
            check_outputs(config)
            if config.baseline:
                self._gate = _open_gate(config, self._log.header)
        except LLMMathError as error:
            withdraw_verdict(config, str(error))
            raise
        self.graders: Mapping[str, Grader] = {}
        self.plan: dict[int, Planned] = {}
        self.has_begun = self.refused = False
        self._decided: set[int] = set()
        self._expected: dict[int, int] = {}  # the attempts of the cells whose rule chooses them
        self._stopped_early = False
        self._others: list[Selected] = []
        self._missed: set[int | None] = set()
        self._checked: list[tuple[Model, dict[str, Any]]] = []
        self._tests: dict[tuple[str, str], str] = {}
        self._began = time.monotonic()

    def counts(self) -> tuple[int, int, int]:
        """The answers so far, the errors, and the number planned."""
        planned = sum(self._expected.get(at, p.attempts) for at, p in list(self.plan.items()))
        errors = len(self._log.errors)
        return len(self._log.results) - errors, errors, planned

    async def begin(self, plan: list[Planned], others: Sequence[Selected] = ()) -> None:
        """Raise `RunStopped` for what is knowably wrong with the run, before any call.

        `others` are the tests and files that have no plan, and yet may have cells in the baseline.
        """
        if not self.has_begun:  # every worker sends its own copy
            self._began, self._others = time.monotonic(), list(others)
            self._accept(plan)
        if self.refused:
            raise RunStopped(self.session.stopped)

    async def admit(self, planned: Planned) -> None:
        """The same for one test, whose model or problems were not known at the beginning."""
        self._accept([planned])

    def _accept(self, plan: list[Planned]) -> None:
        first, self.has_begun = not self.has_begun, True
        self.plan |= {each.order: each for each in plan}
        try:
            if first:
                self._begin(plan)
            elif self._gate:
                self._gate.admit(plan[0].for_gate())
            for each in plan:
                if each.model:
                    self._check(each, each.model)
            if first and self.session.judging:
                self.session.judging.check()
            if first and not self.session.dry_run:
                self._open()
        except LLMMathError as error:
            self.refused = first
            self.session.stop(str(error))
            withdraw_verdict(self.config, str(error))
            raise RunStopped(self.session.stopped) from None

    def _begin(self, plan: list[Planned]) -> None:
        withdraw_verdict(self.config)
        cells = [each.for_gate() for each in plan] if self._gate else []
        self._others = self._gate.begin(cells, self._others) if self._gate else []
        self._log.header.selected = self._selected()
        self.session.gateway.reuse_only(*reusable(self.config, self._log.header))

    def _selected(self) -> list[Selected]:
        return [*(each.selected() for each in self.plan.values()), *self._others]

    def _check(self, planned: Planned, model: Model) -> None:
        other = self._tests.setdefault((model.name, planned.cell), planned.test)
        if other != planned.test:
            raise InputError(
                f"llmmath_model names its model {model.name} in both {other} and {planned.test}, "
                "so their scores would be mixed. Put the fixture's parameter in the Model's name."
            )
        if (
            self.session.gateway.is_batched(model)
            and planned.is_open
            and _SLOW not in self.session.notes
        ):
            self.session.note(_SLOW)
            self.session.progress.say(_SLOW)
        if (model, planned.params) in self._checked:
            return
        self.session.check(model, planned.params)
        self._checked.append((model, planned.params))
        settings = self._log.header.settings
        if model.name not in settings.models:  # its keys are known by now, and can be hidden
            settings.models.append(model.name)
            settings.params[model.name] = redact_values(model.params)
            if model.api_base:
                settings.endpoints[model.name] = redact_values(model.api_base)

    def _open(self) -> None:
        try:
            self._log.open()
        except InputError:
            if self.config.cache != "only":  # a replay has nothing to lose
                raise
            self.session.note(Note("No run file was kept: ", Option("dir"), " is not writable."))

    async def rule(
        self, order: int, foreseen: Result, grading: Mapping[str, Any], in_flight: int
    ) -> Rule:
        """What a test's score is to ask, in a run with a baseline."""
        assert self._gate
        planned, grader = self.plan[order], self.graders.get(foreseen.cell)
        cell = replace(planned.for_gate(), in_flight=in_flight)
        rule = await self._from_baseline(self._gate.rule, cell, foreseen, grading, grader)
        self._expected[order] = max(planned.attempts, rule.expected)
        return rule

    async def forecast(self, order: int) -> Forecast | None:
        """For a dry run, where the test's rule would ask other than the test's own attempts."""
        planned = self.plan[order]
        forecast = self._gate.forecast(planned.for_gate()) if self._gate else None
        if forecast:
            self.session.note(forecast.why)
            calls = planned.most_calls and planned.most_calls * forecast.most // planned.attempts
            self.plan[order] = replace(planned, most_calls=calls)
        return forecast

    async def _from_baseline(self, work: Callable[..., T], *args: object) -> T:
        try:  # it may have to be graded again
            return await asyncio.to_thread(work, *args)
        except LLMMathError as error:
            self.session.stop(str(error))
            raise RunStopped(self.session.stopped) from None

    def decide(self, order: int, finding: dict[str, Any] | None, asked: int | None) -> None:
        """A rule has ended its cell after `asked` attempts, which is None if it was cut off."""
        self._decided.add(order)
        if asked is not None:
            self._log.started[order] = self._expected[order] = asked
        if finding:
            self._log.add_finding(order, finding)

    def stop_for(self, order: int) -> None:
        """A cell is certain to fail, which ends the run unless no other is left."""
        # A test that calls `evaluate` has no plan until it runs.
        begun = [each.test for each in self.plan.values()]
        unplanned = (not any(t.startswith(f"{o.test}[") for t in begun) for o in self._others)
        if self.plan.keys() - self._decided - {order} or any(unplanned):
            self._stopped_early = True
            self.session.stop(f"a regression is certain in {self.plan[order].test}")

    def start(self, order: int, expected: int) -> None:
        """The test is running, and is complete once it has `expected` results."""
        if expected:  # a second try makes up for a first that broke
            self._missed.discard(order)
        self._log.started[order] = max(expected, self._log.started.get(order, 0))

    def miss(self, order: int | None) -> None:
        """A test, or else a whole file or worker, broke before it could ask."""
        self._missed.add(order)

    def record(self, order: int, index: int, result: Result) -> None:
        if result.error:
            result = replace(result, error=self._as_text(result.error))
        self._log.add(order, index, result)

    def _as_text(self, note: str) -> str:
        """A run file keeps no `Option`, so its notes are spelled for the run's own front end."""
        return spelled(note, front_end_of(self.config.command))

    def report(self, order: int, finding: dict[str, Any]) -> None:
        self._log.add_finding(order, finding)

    @property
    def can_resume(self) -> bool:
        """Whether ``--llmmath-cache reuse`` would pay for no reply again."""
        stored = all(is_stored(model) for model, _ in self._checked)
        return stored and not self._movable() and self.config.cache in ("fresh", "reuse")

    @property
    def has_replies(self) -> bool:
        """Some may be in no result, as when a signal has ended the xdist workers."""
        return any(used.calls or used.reused for used in self.session.usage().values())

    def _movable(self) -> list[str]:
        """The models whose replies are stored under an address that a fixture chose."""
        models = [each.model for each in self.plan.values() if each.from_fixture and each.model]
        chosen = [each for each in models if each.api_base not in (None, self.config.api_base)]
        return sorted({each.name for each in chosen if not each.identity})

    def finish(self, *, cut_short: bool = False) -> Run:
        """The run with its last line, once closed. `cut_short` says that some tests did not run."""
        stopped = self.session.stopped
        self._log.close()
        self._log.header.selected = self._selected()
        run = self._log.run(with_unstarted=stopped is not None)
        whole = (
            not (stopped or cut_short or self._missed or self.session.dry_run) and self._log.whole
        )
        end = run.end = End(
            complete=whole,
            stopped=stopped and self._as_text(stopped),
            stopped_early=self._stopped_early,
            resumable=not whole or any(map(_lacks_a_reply, run.results)),
            sampled=bool(run.found("decision")),
            planned=0 if whole else self.counts()[2],
            seconds=round(time.monotonic() - self._began, 2),
            usage=self.session.usage(),
        )
        for text in self.session.judging.notes() if self.session.judging else ():
            self.session.note(text)
        left = [name for used in end.usage.values() for name in used.left_open]
        if left:
            self.session.note(
                f"Still running at the provider, and billed: {', '.join(left)}. Run the same "
                "command again to collect the replies."
            )
        if stopped and self._movable():
            self.session.note(
                Note(
                    Option("cache", "reuse"),
                    f" finds the replies of {', '.join(self._movable())} only at the same "
                    "address. Give the Model an identity, and it resumes on any port.",
                )
            )
        end.notes = list(map(self._as_text, self.session.notes))
        if self.session.dry_run:
            end.dry_run = {
                "tallies": {
                    name: asdict(tally) for name, tally in self.session.dry_run.tallies.items()
                },
                "most_calls": known_sum(each.most_calls for each in self.plan.values()),
                "open_tests": sum(each.is_open for each in self.plan.values()),
            }
        return run

    def judge(self, run: Run) -> None:
        """Give a finished run its comparison and verdict, if there is a baseline."""
        if self._gate and run.end is not None and not self.session.dry_run:
            run.comparison = self._gate.judge(run, self.graders)
        if run.end and run.comparison:
            run.end.verdict = run.comparison.verdict
            run.end.resumable &= not (run.comparison.is_worse or run.comparison.passed)


def _lacks_a_reply(result: Result) -> bool:
    return not result.searched and (result.outcome == "error" or "error" in result.judge)


def _open_gate(config: RunConfig, header: Header) -> "Gate | Recording":
    from ..gate.live import Gate
    from ..gate.policy import Policy
    from ..gate.recording import Recording

    assert config.baseline is not None
    config.check_gate()
    policy = Policy(**{each.name: getattr(config, each.name) for each in fields(Policy)})
    if config.records_baseline:
        return Recording(
            *(config.baseline, policy, header),
            folder=config.baseline_is_folder,
            add=config.baseline_add,
            force=config.baseline_force,
            root=config.root,
        )
    return Gate(config.baseline, policy, header, stop_early=config.stop_early)
