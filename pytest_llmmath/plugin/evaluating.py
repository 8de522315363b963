"""Measure the cells of an `evaluate` call as part of the run, for tests that take no fixture."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pytest

from ..engine.builder import TaskBuilder
from ..engine.config import RunConfig
from ..engine.grid import Grid
from ..engine.joining import differing, joined
from ..engine.scheduler import below
from ..engine.tasks import Task
from ..errors import InputError
from ..models.secrets import hide_known
from ..notes import Note, Option
from ..records import End, Header, Result
from ..runs import Run
from ..text import for_terminal
from .lookahead import asker_of
from .runner import Abort, Runner
from .state import state_of

# Each xdist worker numbers its tests' cells by itself, in a range that no other test has.
_STRIDE = 1 << 32
_LATER_CALLS = (
    "Not counted: a test's further calls of evaluate, since a dry run ends it at the first."
)


def measure(runner: Runner, item: pytest.Item, grid: Grid, keywords: Mapping[str, Any]) -> Run:
    """The call's part of the run. Its verdict comes at the end, with that of the other tests."""
    if runner.loop.is_current:
        raise InputError("evaluate cannot be called inside a context or a method. Use `ask`.")
    config = joined(runner.config, keywords)
    results: list[Result] = []
    try:
        tasks = _admitted(runner, item, grid, keywords, config)
        for place, task in enumerate(tasks, 1):
            ahead = [] if config.ahead == "off" else tasks[place:]
            own = runner.wait(runner.scheduler.measure(task, ahead))
            runner.check_answered(task, own)
            results += own
    except Abort as abort:  # unittest would show it with a traceback, before our hooks saw it
        state_of(item).aborted = True
        pytest.fail(for_terminal(hide_known(str(abort))), pytrace=False)
    if config.dry_run:
        runner.loop.call(runner.scheduler.session.note, _LATER_CALLS)
        pytest.skip("dry run")
    state_of(item).missed = below(results, config.min_accuracy)
    for failure in state_of(item).missed.values():
        pytest.fail(failure, pytrace=False)
    return Run(Header(seed=config.seed), results, end=End(complete=True))


def _admitted(
    runner: Runner, item: pytest.Item, grid: Grid, keywords: Mapping[str, Any], config: RunConfig
) -> list[Task]:
    item_state, note = state_of(item), partial(runner.loop.call, runner.scheduler.session.note)
    for name in differing(runner.config, keywords):
        note(Note(f"evaluate's {name}= gave way to the run's ", Option(name), "."))

    def cell_of(name: str, model: str) -> str:
        turn = item_state.turn((name, model))
        name = name.replace("[", "-").replace("]", "") + f"_{turn + 1}" * bool(turn)
        return f"{item.nodeid}[{name}]"

    builder = TaskBuilder(config, note)
    builder.graders = runner.planner.builder.graders
    mark = {name: keywords.get(name) for name in ("rule_out", "tolerance")}
    tasks = []
    for task in grid.tasks(builder, mark, cell_of):
        setup, first = task.setup, (runner.planner.order(item) + 1) * _STRIDE
        # The test may have loaded other weights since its last call, or for other parameters.
        state = setup.cell.partition("[")[2]
        setup = replace(setup, model=runner.bind(setup.model), state=state, asker=asker_of(item))
        place = item_state.place((setup.cell, setup.model.name))
        tasks.append(replace(task, order=first + place, setup=setup))
    runner.begin(item.session)
    for task in tasks:
        runner.wait(runner.recorder.admit(replace(task.planned(), from_fixture=True)))
    return tasks
