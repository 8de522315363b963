"""`evaluate` and `aevaluate`: a whole run without pytest."""

import asyncio
import traceback
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .engine.builder import TaskBuilder
from .engine.config import VERDICT_SETTINGS, RunConfig, errors_for, from_keywords, read_keywords
from .engine.grid import Grid, each
from .engine.joining import host
from .engine.outputs import Outputs, withdraw_verdict
from .engine.recorder import Recorder
from .engine.scheduler import Scheduler, below, unanswered
from .engine.session import Session
from .errors import InputError, RunStopped
from .models.secrets import hide_known
from .notes import Note, Option, spelled
from .records import INTERRUPTED
from .reports.summary import shortfall
from .runs import Run


def evaluate(problems: Any = None, model: Any = None, **options: Any) -> Run:
    """Score a model, and return the `Run`. It also works inside a running event loop.

    A failed gate does not raise: see `Run.verdict`. A run that stops midway, as at its budget, is
    returned with a warning, and ``cache="reuse"`` finishes it. In a test that pytest runs, the
    cells may join pytest's run, whose gate gives the verdict at its end.

    Args:
        problems: A strategy, a data set, a list of `Problem`s or the name of a source. Or a list
            of those, or a dict of them by the names of their cells.
        model: A name or a `Model`, or a list of them.
        **options: ``context``, ``method``, ``example``, ``grader`` and ``params``, each alone or as
            a list; ``progress=False``; and every ``--llmmath-some-option`` as ``some_option``.
    """
    with errors_for("python"):
        evaluation = _begun(problems, model, options)
        if isinstance(evaluation, Run):
            return evaluation
        run = evaluation.run()
    return _reported(evaluation, run)


async def aevaluate(problems: Any = None, model: Any = None, **options: Any) -> Run:
    """`evaluate` on the caller's event loop, where an async function's clients belong."""
    with errors_for("python"):
        loop = asyncio.get_running_loop()
        evaluation = await asyncio.to_thread(_begun, problems, model, options, loop)
        if isinstance(evaluation, Run):
            return evaluation
        run = await evaluation.arun()
    return _reported(evaluation, run)


class Evaluation:
    """The run of a grid. Making one sends nothing.

    Attributes:
        failures: What kept the finished run from being a success, the gate apart.
    """

    outputs: Outputs

    def __init__(self, grid: Grid, config: RunConfig, *, progress: bool = True) -> None:
        self.session = Session(config)
        self.recorder = Recorder(self.session)
        self.failures: list[str] = []
        self._progress, builder = progress, TaskBuilder(config, self.session.note)
        self.recorder.graders = builder.graders
        self._tasks = grid.tasks(builder)

    def run(self) -> Run:
        """On a loop of its own, so that the caller may have one running."""
        with suppress(KeyboardInterrupt):  # the run says so
            self.session.run(self._measure())
        return self._conclude()

    async def arun(self) -> Run:
        try:
            await self._measure()
        except asyncio.CancelledError:
            self._conclude()
            raise
        return self._conclude()

    async def _measure(self) -> None:
        session, config = self.session, self.session.config
        scheduler = Scheduler(config, session, self.recorder)
        try:
            await self.recorder.begin([task.planned() for task in self._tasks])
            if self._progress and not config.dry_run:
                session.progress.start(self.recorder.counts)
            with suppress(RunStopped):  # the session knows why
                for place, task in enumerate(self._tasks, 1):
                    await scheduler.measure(
                        task, [] if config.ahead == "off" else self._tasks[place:]
                    )
        except asyncio.CancelledError:
            session.stop(INTERRUPTED)
            raise
        finally:
            await session.close()
            await scheduler.drain()
            session.progress.stop()

    def _conclude(self) -> Run:
        config, stopped = self.session.config, self.session.stopped
        run = self.recorder.finish()
        missed = below(run.measured, config.min_accuracy)
        run.findings += [held.to_record() for held in missed if run.complete]
        self.outputs = Outputs(run, config, config.root)
        try:
            if stopped != INTERRUPTED:
                self.recorder.judge(run)
        finally:  # what the gate refuses to judge is still paid for
            self.outputs.write()
        if stopped and stopped != INTERRUPTED and not run.results:
            raise RunStopped(stopped)
        self.failures = [
            *filter(None, [unanswered(run.results, can_resume=self.recorder.can_resume)]),
            *missed.values(),
            *self.outputs.failures,
        ]
        return run


def _begun(
    problems: Any,
    model: Any,
    options: dict[str, Any],
    loop: asyncio.AbstractEventLoop | None = None,
) -> Evaluation | Run:
    """A run of its own that has yet to be made, or else the call's finished part of pytest's."""
    withdraw_verdict(from_keywords({name: options.get(name) for name in VERDICT_SETTINGS}))
    progress = options.pop("progress", True)
    ways = {name: options.pop(name, None) for name in ("context", "method", "example", "grader")}
    params = each(options.pop("params", None))
    compared = [one or {} for one in params if not isinstance(one, str)]
    if compared[1:] and len(compared) < len(params):
        raise InputError("params takes a dict, or a list of dicts to compare.")
    if not compared[1:] and params != [None]:
        options["param"] = params if isinstance(params[0], str) else params[0]
    if any(callable(one) for one in each(model)):
        raise InputError("a model is a name or a Model. Write Model(NAME, function=...).")
    grid = Grid(problems, **ways, params=compared)
    options["model"], join = model, host()
    joined: Run | None = join and join(grid, read_keywords(options), loop)
    if joined is not None:
        return joined
    if options.get("baseline") is None and _is_in_test_case():
        # As in a mark, these wait for the baseline that pytest's options may give.
        options |= dict.fromkeys(["rule_out", "tolerance"])
    config = replace(from_keywords(options), command=["evaluate"])
    return Evaluation(grid, config, progress=progress)


def _is_in_test_case() -> bool:
    callers = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(None))
    return "unittest.case" in callers


def _reported(evaluation: Evaluation, run: Run) -> Run:
    """Say what a caller who only reads the score would miss."""
    written, line = evaluation.outputs.write_report()
    lack = shortfall(run)
    if lack and evaluation.recorder.can_resume:
        lack += Note(
            " ", Option("cache", "reuse"), " finishes it, without paying for any reply again."
        )
    for text in filter(None, [lack, *evaluation.failures, "" if written else line]):
        warnings.warn(hide_known(spelled(text, "python")), stacklevel=3)
    if run.stopped == INTERRUPTED:
        raise KeyboardInterrupt
    return run
