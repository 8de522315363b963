"""Start the engine once a run turns out to have a model, and not before.

A model that is named is known at start-up, and a project's own only after collection. Under xdist
the workers collect, so each tells the controller over the channel that will carry its requests.
"""

import os
import sys
from collections.abc import Generator, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

from ..engine.joining import check_no_escape, has_options, hosting, stays_apart
from ..errors import InputError, LLMMathError
from ..text import for_terminal
from ._pytest_compat import stop_rewriting
from .items import MODEL, SKIPPED_FILES, asks, has_own_model, is_test_case, uses_llm
from .options import CONFIG

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from ..engine.grid import Grid
    from ..engine.remote import WorkerEnd
    from ..runs import Run
    from .controller import Controller
    from .runner import Runner

_RUNNER: "pytest.StashKey[Runner]" = pytest.StashKey()
_CONTROLLER: "pytest.StashKey[Controller]" = pytest.StashKey()
_WORKER: "pytest.StashKey[WorkerEnd]" = pytest.StashKey()
_HAS_OPTIONS = pytest.StashKey[bool]()
_CHANNEL = "llmmath_channel"


def runner_of(config: pytest.Config) -> "Runner":
    if _RUNNER not in config.stash:
        raise InputError("with your own llmmath_model, take `score` or `llm` as an argument.")
    return config.stash[_RUNNER]


def activate(config: pytest.Config) -> None:
    if _RUNNER in config.stash:
        return
    try:
        _assemble(config)
    except LLMMathError as error:
        raise pytest.UsageError(for_terminal(str(error))) from None


def _assemble(config: pytest.Config) -> None:
    fit_hypothesis(config)
    from ..engine.session import BackgroundLoop
    from .given import Given
    from .runner import Runner

    settings = config.stash[CONFIG]
    if hasattr(config, "workerinput"):
        from ..engine.remote import WorkerEnd

        loop, channel = BackgroundLoop(), config.workerinput[_CHANNEL]
        worker = config.stash[_WORKER] = WorkerEnd(channel, loop, settings)
        config.add_cleanup(channel.close)  # or the controller waits for a loop that has stopped
        runner = Runner(settings, loop, worker.scheduler)
    else:
        from .controller import Controller

        controller = config.stash[_CONTROLLER] = Controller(config, settings)
        runner = Runner(settings, controller.session.loop, controller.scheduler)
        controller.recorder.graders = runner.planner.builder.graders
        config.pluginmanager.register(controller, "llmmath-controller")
    config.add_cleanup(runner.loop.close)
    config.pluginmanager.register(runner, "llmmath-runner")
    config.pluginmanager.register(Given(runner), "llmmath-given")
    config.stash[_RUNNER] = runner


def pytest_collectstart(collector: pytest.Collector) -> None:
    """A project's own model is known only once the tests are imported, so any sign has to do."""
    manager = collector.config.pluginmanager
    plugins = manager.get_plugins() - {manager.get_plugin("llmmath-main")}
    with suppress(OSError):  # pytest reports a file that it cannot read
        if type(collector) is pytest.Module and (
            MODEL.encode() in collector.path.read_bytes()
            or any(isinstance(each, ModuleType) and MODEL in vars(each) for each in plugins)
        ):
            fit_hypothesis(collector.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    if report.skipped:
        collector.config.stash.setdefault(SKIPPED_FILES, []).append(collector)
    return report


def fit_hypothesis(config: pytest.Config) -> None:
    """Before the project makes its settings, or ``settings(deadline=None)`` buys 100 examples."""
    stop_rewriting(config.pluginmanager, "hypothesis")
    from .._hypothesis_compat import mark_defaults

    mark_defaults()


def _may_join(item: pytest.Item) -> bool:
    """A plain test in a run that knows nothing of us keeps `evaluate` to itself."""
    stash = item.config.stash
    if _HAS_OPTIONS not in stash:
        stash[_HAS_OPTIONS] = has_options(stash[CONFIG])
    return stash[_HAS_OPTIONS] or is_test_case(item)


def _may_evaluate(config: pytest.Config, items: list[pytest.Item]) -> bool:
    """Only running a test would tell, and by then xdist's controller has been told."""
    # Another file's import must not bring the ini file's gate down on a run of unit tests.
    is_ini_gate = config.stash[CONFIG].baseline and not config.getoption("llmmath_baseline")
    if items and "pytest_llmmath.api" in sys.modules and not is_ini_gate:
        return True
    sources = (path.read_bytes() for path in {item.path for item in items} if path.is_file())
    return any(b"pytest_llmmath" in source and b"evaluate" in source for source in sources)


@pytest.hookimpl(wrapper=True)
def pytest_collection(session: pytest.Session) -> Generator[None, object, object]:
    def outside_a_test(grid: "Grid", keywords: Mapping[str, Any], loop: object) -> None:
        if not keywords.get("dry_run"):
            check_no_escape(session.config.stash[CONFIG], "Call it in a test, and not on import.")

    with hosting(outside_a_test):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    with hosting(partial(_join, item, os.getpid())):
        return (yield)


def _join(
    item: pytest.Item,
    process: int,
    grid: "Grid",
    keywords: Mapping[str, Any],
    loop: "AbstractEventLoop | None",
) -> "Run | None":
    """None leaves the call of `evaluate` to make a run of its own."""
    settings = item.config.stash[CONFIG]
    if not _may_join(item) or (keywords.get("dry_run") and not settings.dry_run):
        return None
    if process != os.getpid():  # the run's event loop has stayed with the parent
        check_no_escape(settings, "Call it in the test's own process, and not in a forked one.")
        return None
    if name := stays_apart(settings, keywords):
        check_no_escape(settings, f"Leave out its {name}=, or give pytest the same value.")
        return None
    if _RUNNER not in item.config.stash:
        check_no_escape(settings, "Import evaluate at the top of the test's file.")
        return None
    from .evaluating import measure
    from .runner import awaiting

    with awaiting(loop):
        return measure(runner_of(item.config), item, grid, keywords)


def _activate_if(needed: bool, config: pytest.Config) -> None:
    if needed:
        activate(config)
    elif config.getoption("llmmath_baseline") and not hasattr(config, "workerinput"):
        raise pytest.UsageError(
            "--llmmath-baseline needs a model to compare. Add --model NAME, or select a test "
            "that has an llmmath_model fixture."
        )


@pytest.hookimpl(tryfirst=True)  # before a worker reports its collection
def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    needed = _RUNNER in config.stash or any(asks(i) and has_own_model(i) for i in session.items)
    needed = needed or _may_evaluate(config, [item for item in session.items if _may_join(item)])
    if hasattr(config, "workerinput") and _CHANNEL in config.workerinput:
        config.workerinput[_CHANNEL].send(needed)
    _activate_if(needed, config)
    if needed and any(map(uses_llm, session.items)):
        runner_of(config).read_saved()
    if needed and session.testsfailed:  # a file could not be collected, and the others still run
        runner = runner_of(config)
        runner.loop.call(runner.recorder.miss, None)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput[_CHANNEL] = node.gateway.newchannel()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_node_collection_finished(node: Any) -> None:
    channel = node.workerinput[_CHANNEL]
    needed = channel.receive()
    _activate_if(needed, node.config)
    if needed:
        node.config.stash[_CONTROLLER].connect(channel, is_child=bool(node.gateway.spec.popen))


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, object, object]:
    stash = session.config.stash
    with ExitStack() as signals:
        if _CONTROLLER in stash:
            stash[_CONTROLLER].start()
        elif _WORKER in stash:
            from ..engine.session import interrupted_by_signals

            signals.enter_context(interrupted_by_signals())
        ending = None
        try:
            return (yield)
        except BaseException as error:
            ending = error
            raise
        finally:
            if _CONTROLLER in stash:
                stash[_CONTROLLER].finish(session, ending)
            elif _WORKER in stash:
                closing = stash[_WORKER].close(interrupted=type(ending) is KeyboardInterrupt)
                stash[_RUNNER].loop.run(closing)
