"""Turn pytest's items into the engine's tasks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pytest

from ..contexts import Example
from ..engine.builder import TaskBuilder
from ..engine.config import MARK_KEYWORDS, SETTINGS, RunConfig
from ..engine.tasks import Planned, Setup, Task
from ..errors import InputError, LLMMathError
from ..models.model import Model
from ..problems.sampling import Problems
from ._pytest_compat import fixture_value
from .items import (
    AXES,
    MODEL,
    asks,
    cell_name,
    fixture_axes,
    free_params,
    has_own_model,
    ids_without,
    mark_settings,
    model_inputs,
    params_of,
    setting_axes,
    takes_named_model,
    uses_llm,
    uses_score,
)
from .lookahead import asker_of

_UNKNOWN = Model("a model that a fixture has yet to make")


class Planner:
    def __init__(self, config: RunConfig, note: Callable[[str], None]) -> None:
        self._config = config
        self.builder = TaskBuilder(config, note)
        self._orders: dict[pytest.Item, int] = {}
        self._tasks: dict[pytest.Item, Task] = {}
        self._askers: dict[pytest.Item, tuple[str, str]] = {}

    def order(self, item: pytest.Item) -> int:
        if not self._orders:
            self._orders = {each: place for place, each in enumerate(item.session.items)}
        return self._orders.setdefault(item, len(self._orders))

    def plan(self, items: Sequence[pytest.Item]) -> list[Planned]:
        """Sample and check the problems of every one of `items` that asks a model."""
        items = [item for item in items if asks(item)]
        plan = []
        for item in items:
            try:
                plan += self._foreseen(item)
            except LLMMathError as error:
                raise InputError(f"{item.name}: {error}") from None
        note = self.builder.note
        if self._config.dataset and not any(mark_settings(i).get("datasets") for i in items):
            note("--llmmath-dataset was not used: no selected test has datasets=True in its mark.")
        if self._config.model and items and not any(map(takes_named_model, items)):
            note("--model was not used: the project's llmmath_model gives every model.")
        return plan

    def _foreseen(self, item: pytest.Item) -> list[Planned]:
        if has_own_model(item):
            model = _UNKNOWN
        elif self._config.model:
            model = self._config.bind(self.named_model(item))
        else:
            return []  # it will be skipped
        if uses_score(item) and not fixture_axes(item):
            return [self.planned(item, self.task(item, model))]
        setup = self._setup(item, model, self._mark(item, is_running=False))
        return [self.planned(item, Task(self.order(item), setup))]

    def named_model(self, item: pytest.Item) -> Model:
        model: Model = params_of(item).get(MODEL, self._config.named_models[0])
        return model

    def planned(self, item: pytest.Item, task: Task) -> Planned:
        model = None if task.setup.model is _UNKNOWN else task.setup.model
        own = has_own_model(item)
        return replace(
            task.planned(),
            model=model,
            is_scored=uses_score(item),
            is_open=uses_llm(item),
            from_fixture=own,
        )

    def task(self, item: pytest.Item, model: Model) -> Task:
        """What the test's `score` measures."""
        if item not in self._tasks:
            self._tasks[item] = self._new_task(item, model)
        task = self._tasks[item]
        return replace(task, setup=replace(task.setup, model=model, state=self._state(item, model)))

    def _new_task(self, item: pytest.Item, model: Model) -> Task:
        mark = self._mark(item)
        axes = {name: value for name, value in params_of(item).items() if name in AXES}
        for name in set(fixture_axes(item)) & set(AXES):
            value = fixture_value(item, name)
            # Other plugins have fixtures of these names too, such as a browser's `context`.
            usable = callable(value) or isinstance(value, str | bool | Example)
            if usable or name in axes or name == "problems":
                axes[name] = value
        if "problems" in axes:  # a data set of the run's takes the place of the mark's benchmark
            mark = {name: mark[name] for name in mark if name != "benchmark"}
        source = self.builder.protocols.problems(axes.pop("problems", mark.get("problems")), mark)
        if source is None:
            raise InputError("`score` needs problems. Add @pytest.mark.llmmath(problems).")
        setup = self._setup(item, model, mark, source, **axes)
        return self.builder.task(self.order(item), setup, source, mark)

    def setup(
        self, item: pytest.Item, model: Model, source: Problems | None = None, **axes: Any
    ) -> Setup:
        return self._setup(item, model, self._mark(item), source, **axes)

    def _setup(
        self,
        item: pytest.Item,
        model: Model,
        mark: dict[str, Any],
        source: Problems | None = None,
        **axes: Any,
    ) -> Setup:
        setup = self.builder.setup(item.nodeid, cell_name(item), model, mark, source, **axes)
        if item not in self._askers:
            self._askers[item] = asker_of(item)
        return replace(setup, state=self._state(item, model), asker=self._askers[item])

    def _mark(self, item: pytest.Item, *, is_running: bool = True) -> dict[str, Any]:
        """The keywords of the test's marks, and under ``axes`` the settings that it compares."""
        names = setting_axes(item)
        for name in set(free_params(item)) - {*names, *AXES} if uses_score(item) else ():
            if name in SETTINGS or name in MARK_KEYWORDS:
                raise InputError(_not_an_axis(name))
        # A fixture's value is known only once the test runs.
        late = set(fixture_axes(item))
        axes = {
            name: fixture_value(item, name) if name in late else params_of(item)[name]
            for name in names
            if is_running or name not in late
        }
        return _checked(mark_settings(item)) | {"axes": axes}

    def _state(self, item: pytest.Item, model: Model) -> str:
        """The parameters that may set this test's weights apart from others at one address."""
        is_known = self._config.is_identified(model) or not has_own_model(item)
        return "-".join(
            ids_without(
                item, {*AXES, *setting_axes(item), *(model_inputs(item) if is_known else ())}
            )
        )


def _not_an_axis(name: str) -> str:
    if name == "model":
        fix = "Repeat --model, or parametrize by llmmath_model"
    elif name in MARK_KEYWORDS:
        fix = f"Give pytest.param(..., marks=pytest.mark.llmmath({name}=...))"
    else:
        fix = "Make a run for each value"
    return (
        f"{name} is a setting that cannot be an axis, so these rows would all measure the same. "
        f"{fix}, or rename the parameter if it is your own."
    )


def _checked(mark: dict[str, Any]) -> dict[str, Any]:
    unknown = next((name for name in mark if name not in MARK_KEYWORDS), None)
    if unknown in AXES:
        hint = f"Give it as an axis: @pytest.mark.parametrize({unknown!r}, [...])."
    else:
        hint = f"It takes: {', '.join(MARK_KEYWORDS)}."
    if unknown:
        raise InputError(f"the llmmath mark has no argument {unknown}. {hint}")
    return mark
