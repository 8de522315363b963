"""The side of the plugin that owns the session: it ends the run and prints its summary."""

import asyncio
from collections.abc import Generator
from typing import Any

import pytest

from ..engine.config import RunConfig
from ..engine.outputs import Outputs
from ..engine.recorder import Recorder
from ..engine.scheduler import Scheduler
from ..engine.session import Session
from ..errors import InputError, LLMMathError
from ..models.secrets import redact, redact_values
from ..records import INTERRUPTED
from ..reports.document import Part, Section, unwrapped
from ..reports.render.terminal import terminal
from ..reports.summary import how_to_resume, shortfall, summary, verdict
from ..runs import Run
from ..text import for_terminal
from .items import owns

_WIDTH = 100
_GATE = "llmmath::gate"


class Controller:
    """Registered once per run: in the only process, or in xdist's controller."""

    def __init__(self, config: pytest.Config, settings: RunConfig) -> None:
        if config.getoption("dist", None) == "each":
            raise InputError(
                "--dist each would pay for every problem once per worker. Use --dist load, "
                "and --llmmath-repeats to ask more than once."
            )
        self._config, self._settings = config, settings
        self._models = settings.named_models
        self.session = Session(settings)
        self.recorder = Recorder(self.session)
        self.scheduler = Scheduler(settings, self.session, self.recorder)
        self._drains = [self.scheduler.drain]
        self._running = False
        self._run: Run | None = None
        self._outputs: Outputs | None = None
        self._shown = ""  # a reason for stopping that a failed test has already given
        self._tests_run: set[str] = set()

    def pytest_report_header(self) -> list[str]:
        models = [
            " ".join([model.name, *(f"{k}={v}" for k, v in redact_values(model.params).items())])
            for model in self._models
        ]
        line = f"llmmath: {'; '.join(models)}; seed {self._settings.seed}"
        return [for_terminal(redact(f"{line}; cache {self._settings.cache}"))]

    def start(self) -> None:
        idle = self._config.option.collectonly or self._config.getoption("setuponly", False)
        if not (idle or self._running):
            self._running = True
            self.session.catch_signals()
            self.session.progress.start(self.recorder.counts, in_pytest=True)

    def connect(self, channel: Any, *, is_child: bool) -> None:
        from ..engine.remote import ControllerEnd

        self.start()
        self._drains.append(ControllerEnd(channel, self.recorder, is_child).drain)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        if error:
            self.recorder.miss(None)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self) -> None:
        self.session.progress.erase()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.session.progress.erase()
        stopped = self.session.stopped
        if report.failed and stopped and stopped in report.longreprtext:
            self._shown = stopped

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self._tests_run.add(nodeid)

    def pytest_enter_pdb(self) -> None:
        self.session.progress.stop()

    def finish(self, session: pytest.Session, ending: BaseException | None) -> None:
        """`ending` is what ended the loop over the tests, if it did not run to its end."""
        if not self._running:
            return
        recorder = self.recorder
        # xdist ends a run that a worker stopped with a subclass of KeyboardInterrupt.
        self.session.shut_down(self._drain, type(ending) is KeyboardInterrupt)
        if recorder.refused:
            return
        if recorder.plan or self._settings.dry_run:
            # -x ends the loop in the same way when it is the last test that fails.
            left_out = ending is not None and len(self._tests_run) < session.testscollected
            self._run = recorder.finish(cut_short=left_out)
        interrupted = self.session.stopped == INTERRUPTED
        if self._settings.is_gated and not (interrupted or (ending and self._run is None)):
            self._judge(session)
        if self._run is not None:
            self._outputs = Outputs(self._run, self._settings, self._config.invocation_params.dir)
            self._outputs.write()

    async def _drain(self) -> None:
        await asyncio.gather(*(drain() for drain in self._drains))

    def _judge(self, session: pytest.Session) -> None:
        try:
            if self._run is None:
                raise InputError("no test asked a model, so nothing was compared. Check -k and -m.")
            self.recorder.judge(self._run)
        except LLMMathError as error:
            _fail_gate(session, str(error))
            return
        comparison = self._run.comparison
        if comparison and not comparison.passed:
            from ..reports.comparison import failure_message

            _fail_gate(session, failure_message(comparison))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, object, object]:
        stopped = self._run.stopped if self._run else self.recorder.refused
        unwritten = self._outputs and self._outputs.failures and not session.exitstatus
        if stopped != INTERRUPTED and (stopped or unwritten):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        try:
            return (yield)
        finally:
            self._mark_for_last_failed()
            if self._outputs:  # where no summary was printed
                self._outputs.write_report()

    def _mark_for_last_failed(self) -> None:
        """Let --lf select what the gate did not pass, since it cannot select the gate itself."""
        cache = getattr(self._config, "cache", None)
        if not (cache and self._run and self._run.comparison):
            return
        comparison, failed = self._run.comparison, cache.get("cache/lastfailed", {})
        failed.pop(_GATE, None)
        if not comparison.passed:
            tests = comparison.unpassed_tests or {result.test for result in self._run.measured}
            failed |= {each: True for each in self._tests_run if any(owns(each, t) for t in tests)}
        cache.set("cache/lastfailed", failed)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        run, outputs = self._run, self._outputs
        if run is None or outputs is None:
            return
        verbose = self._config.get_verbosity() > 0
        remarks = [*outputs.failures, *self._incomplete(run)]
        files = unwrapped(outputs.lines)
        scores = [*summary(run, verbose=verbose), Section(parts=remarks), files]
        for title, document in (("llmmath", scores), ("llmmath gate", verdict(run.comparison))):
            if text := terminal(document, _WIDTH, verbose=verbose):
                terminalreporter.write_sep("=", title)
                terminalreporter.write_line(text)
        terminalreporter.flush()
        written, line = outputs.write_report()
        if line:
            terminalreporter.write_line(line, yellow=not written)

    def _incomplete(self, run: Run) -> list[Part]:
        lack = shortfall(run, with_reason=run.stopped != self._shown)
        if not (lack and self.recorder.has_replies and self.recorder.can_resume):
            return [lack]
        command = ["pytest", *map(str, self._config.invocation_params.args)]
        return [lack, *how_to_resume(command, "--llmmath-cache")]


def _fail_gate(session: pytest.Session, message: str) -> None:
    """Report one more failed test, which sets the exit code and reaches JUnit XML."""
    nodeid, location = _GATE, ("llmmath", None, "gate")
    hook = session.config.hook
    session.testscollected += 1
    hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
    for report in (
        pytest.TestReport(nodeid, location, {}, "failed", for_terminal(message), "call"),
        pytest.TestReport(nodeid, location, {}, "passed", None, "teardown"),
    ):
        hook.pytest_runtest_logreport(report=report)
    hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)
