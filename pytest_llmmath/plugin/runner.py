"""The side of the plugin that runs tests: it measures cells and fails tests that met errors."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import pytest

from ..engine.config import RunConfig
from ..engine.scheduler import Scheduler, below, unanswered
from ..engine.session import BackgroundLoop
from ..engine.tasks import Planned, Setup, Task
from ..errors import InputError, LLMMathError, RunStopped
from ..models.backends import is_stored
from ..models.backends.function import OnLoop, in_thread, is_async
from ..models.model import Model
from ..models.secrets import hide_known
from ..records import Result, Selected
from ..reports.render.terminal import terminal
from ..reports.searches import mistakes
from ..stats.score import Score, missed_minimum
from ..text import for_terminal
from ._pytest_compat import OutcomeException
from .items import (
    SKIPPED_FILES,
    asks,
    cell_name,
    has_own_model,
    is_marked_off,
    is_wanted,
    skip_conditions,
    uses_llm,
    uses_score,
)
from .lookahead import safe_to_ask
from .options import reproducing_options
from .planning import Planner
from .state import STATE, state_of

if TYPE_CHECKING:
    from ..fuzzing.saved import Saved

T = TypeVar("T")

_SUBJECT = ("test", "cell", "model", "context", "method", "family")
_AWAITING: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("awaiting", default=None)


class Abort(OutcomeException):
    """Fails the test with a short message.

    It is no `Exception`, so that Hypothesis cannot take a provider's failure for a
    counterexample, nor a test's own ``except`` for a wrong answer. pytest's fixtures survive
    no other kind of `BaseException`.
    """


@contextmanager
def awaiting(loop: asyncio.AbstractEventLoop | None) -> Iterator[None]:
    """An async test waits on `loop`, where its async functions then run."""
    token = _AWAITING.set(loop)
    try:
        yield
    finally:
        _AWAITING.reset(token)


async def awaited(call: Callable[[], T]) -> T:
    """Make a blocking call from an async test, whose event loop goes on meanwhile."""
    with awaiting(asyncio.get_running_loop()):
        outcome: T = await in_thread(call)
    return outcome


class PendingScore(Score):
    """Measured when it is first read, so that a test which skips itself costs nothing."""

    def __await__(self) -> Generator[Any, None, Score]:
        yield from awaited(lambda: self.results).__await__()
        return self


class Runner:
    """Registered in each process that runs tests.

    Attributes:
        item: The running test.
    """

    def __init__(self, config: RunConfig, loop: BackgroundLoop, scheduler: Scheduler) -> None:
        self.config, self.loop = config, loop
        self.scheduler, self.recorder = scheduler, scheduler.recorder
        self.planner = Planner(config, partial(loop.call, scheduler.session.note))
        self.item: pytest.Item | None = None
        self._next_item: pytest.Item | None = None
        self._plan: dict[int, Planned] | None = None
        self._lock = threading.RLock()  # a test may call `llm` from several threads
        self._saved: dict[Path, list[Saved]] = {}

    def read_saved(self) -> None:
        """Before another xdist worker can write. A damaged file fails only its own tests."""
        from ..fuzzing.saved import FILE_NAME

        with suppress(InputError):
            self.saved_before(self.config.root / FILE_NAME)

    def saved_before(self, path: Path) -> "list[Saved]":
        """What earlier runs saved. This run's finds wait, so that no test depends on another."""
        from ..fuzzing.saved import Saved, SavedFile

        if path not in self._saved:
            self._saved[path] = SavedFile(path, Saved).read()
        return self._saved[path]

    def score(self, item: pytest.Item, model: Model | str) -> Score:
        if self.config.dry_run:
            self._measure(item, model)
            pytest.skip("dry run")
        score = state_of(item).score = PendingScore(lambda: self._measure(item, model))
        return score

    def bind(self, model: Model | str) -> Model:
        """The model as a request would reach it now, after all that the test has done so far."""
        if not isinstance(model, Model | str):
            raise InputError(
                f"llmmath_model gave {model!r:.60}. Return a name or a Model, such as "
                "Model(NAME, api_base=URL) or Model(NAME, function=...)."
            )
        bound, loop = self.config.bind(model), _AWAITING.get()
        if loop and bound.function is not None and is_async(bound.function):
            return replace(bound, function=OnLoop(bound.function, loop))
        return bound

    def begin(self, session: pytest.Session) -> dict[int, Planned]:
        """Check every selected test and every known model, once, before the first call."""
        with self._lock:
            if self._plan is None:
                try:
                    plan = self.planner.plan([i for i in session.items if not is_marked_off(i)])
                except LLMMathError as error:
                    self.fail(RunStopped(f"{error}\nNo model was called."))
                self.wait(self.recorder.begin(plan, self._others(session)))
                self._plan = {each.order: each for each in plan}
                if session.config.option.maxfail:  # after a failure, what is ahead is wasted
                    self.scheduler.most_ahead = self.config.concurrency
            return self._plan

    def _others(self, session: pytest.Session) -> list[Selected]:
        """What may have cells in the baseline, though it has no place in the plan."""
        if not self.config.is_gated:
            return []
        ids = [i.nodeid for i in session.items if not (asks(i) or any(skip_conditions(i)))]
        ids += [f.nodeid for f in session.config.stash.get(SKIPPED_FILES, []) if is_wanted(f)]
        return [Selected(test=each, cell=each, is_scored=False) for each in ids]

    def admit(self, item: pytest.Item, task: Task) -> None:
        """Check what has become known of a test since the run began."""
        with self._lock:
            plan, planned = self.begin(item.session), self.planner.planned(item, task)
            if plan.get(task.order) != planned:
                self.wait(self.recorder.admit(planned))
                plan[task.order] = planned

    def report(self, item: pytest.Item, origin: Setup | Result, finding: dict[str, Any]) -> None:
        """Add a finding to the run, with what it is about and the command that reproduces it."""
        about = {name: getattr(origin, name) for name in _SUBJECT}
        names = {name: getattr(value, "name", value) for name, value in about.items()}
        command = ["pytest", item.nodeid, *reproducing_options(item.config)]
        finding = {"type": finding["type"], **names, **finding, "command": command}
        found = state_of(item).findings
        if finding not in found:  # as in a second try
            found.append(finding)
            self.loop.call(self.recorder.report, self.planner.order(item), finding)

    def wait(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine on the event loop. A user's error there fails the test."""
        if self.loop.is_current:
            coroutine.close()
            raise InputError(
                "llm cannot be called inside a context or a method. Write a method that uses `ask`."
            )
        try:
            return self.loop.run(coroutine)
        except LLMMathError as error:
            self.fail(error)

    def fail(self, error: LLMMathError | str) -> NoReturn:
        if isinstance(error, RunStopped) and self.item:
            self.item.session.shouldfail = "llmmath stopped the run"
        raise Abort(str(error)) from None

    def _measure(self, item: pytest.Item, model: Model | str) -> Sequence[Result]:
        self.begin(item.session)
        try:
            task = self.planner.task(item, self.bind(model))
            ahead = self._ahead(item, task.setup.model)
        except InputError as error:
            self.fail(error)
        self.admit(item, task)
        for other, later in ahead.items():
            self.admit(other, later)
        state = state_of(item)
        state.results = self.wait(self.scheduler.measure(task, list(ahead.values())))
        self.check_answered(task, state.results)
        return state.results

    def check_answered(self, task: Task, results: Sequence[Result]) -> None:
        can_resume = is_stored(task.setup.model) and self.config.cache != "off"
        if errors := unanswered(results, can_resume=can_resume):
            self.fail(errors)

    def _ahead(self, item: pytest.Item, model: Model) -> dict[pytest.Item, Task]:
        if self.config.dry_run or item.config.getoption("stepwise", False):
            return {}
        if isinstance(model.function, OnLoop):  # that loop stops with this test
            return {}
        # Every worker sees every test, but only the next one is known to be this worker's.
        coming: Iterable[pytest.Item] = [self._next_item] if self._next_item else []
        if not hasattr(item.config, "workerinput"):
            coming = islice(item.session.items, self.planner.order(item) + 1, None)
        tasks = {}
        for each in safe_to_ask(item, coming, self.config.ahead):
            if has_own_model(each) != has_own_model(item):
                break
            own = model if has_own_model(each) else self.bind(self.planner.named_model(each))
            tasks[each] = self.planner.task(each, own)
        return tasks

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, object, object]:
        self.item, self._next_item = item, nextitem
        try:
            return (yield)
        finally:
            self.item = None
            if STATE in item.stash:
                del item.stash[STATE]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, object, object]:
        state_of(item).begin_try()
        return (yield from _shortly(item))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, object, object]:
        return (yield from _shortly(item))

    @pytest.hookimpl(specname="pytest_runtest_setup")
    def pytest_rehearse(self, item: pytest.Item) -> None:
        """A dry run cannot follow a test's own calls, but must count the test as left out."""
        state_of(item).is_past_marks = True  # pytest's own hook for them comes first
        if self.config.dry_run and uses_llm(item):
            self.begin(item.session)
            if not uses_score(item):  # or else `score` counts its cell, and then skips
                pytest.skip("dry run")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        return (yield from _shortly(item, self._check_score))

    def _check_score(self, item: pytest.Item) -> None:
        """Measure a cell whose test never read its score, and hold it to the minimum."""
        score, least = state_of(item).score, self.config.min_accuracy
        if score is not None and (missed := missed_minimum(score, least)):
            pytest.fail(missed, pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        state = state_of(item)
        if state.aborted and hasattr(report, "wasxfail"):
            # The mark expects a weak model, not a provider's error or a fault in the suite.
            report.outcome = "failed"
            del report.wasxfail
        # unittest reads its decorators only when the test is called.
        is_declared = is_marked_off(item) or (
            any(skip_conditions(item)) and not state.is_past_marks
        )
        if report.skipped and is_declared and (asks(item) or self.config.out):
            skipped = {"type": "skipped", "test": item.nodeid}
            skipped |= {"cell": cell_name(item)} if asks(item) else {}
            self.loop.call(self.recorder.report, self.planner.order(item), skipped)
        unmeasured = uses_score(item) and state.results is None
        if report.failed and unmeasured:
            self.loop.call(self.recorder.miss, self.planner.order(item))
        # Only here is it known that no kind of xfail excuses the miss.
        if report.failed and report.when == "call" and not state.aborted:
            for held in [*state.missed, *below(state.results or (), self.config.min_accuracy)]:
                self.loop.call(self.recorder.report, self.planner.order(item), held.to_record())
        shown = terminal([mistakes(state.results or ())]) if report.failed else ""
        if shown and report.when == "call":
            add_section = getattr(report.longrepr, "addsection", None)
            if add_section:
                add_section("answers that were not right", shown)
            else:
                report.sections.append(("answers that were not right", shown))
        return report


def _shortly(item: pytest.Item, then: Any = None) -> Generator[None, object, object]:
    """Wrap a phase of a test, so that an error that the user can fix shows no traceback."""
    try:
        outcome = yield
        if then:
            then(item)
    except Abort as abort:
        message = str(abort)
    except LLMMathError as error:
        if not asks(item):
            raise
        message = str(error)
    else:
        return outcome
    state_of(item).aborted = True
    pytest.fail(for_terminal(hide_known(message)), pytrace=False)
