"""The cells that `evaluate` and ``llmmath run`` measure, where no test parametrizes them."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence, ValuesView
from dataclasses import dataclass
from itertools import product
from typing import Any

from ..contexts import as_context
from ..errors import InputError
from ..methods import named_method
from ..methods.base import as_method
from ..notes import Option
from ..problems import Problem
from ..problems.sampling import Problems, label
from ..settings import COMPARED, axis_id
from .builder import TaskBuilder
from .config import RunConfig
from .outputs import check_not_overwritten
from .sources import benchmark, check_copies, resolve
from .tasks import Task


@dataclass(frozen=True)
class Grid:
    """Every source, in every context, method and compared setting, for every model.

    Each attribute is one value or a list of them.

    Attributes:
        params: Request parameters to compare. Those that all cells share are the run's.
        knobs: ``KEY=VALUE`` texts for each source that is given by its name.
    """

    problems: Any
    context: Any = None
    method: Any = None
    example: Any = None
    grader: Any = None
    params: Sequence[Mapping[str, Any]] = ()
    knobs: Sequence[str] = ()

    def tasks(
        self,
        builder: TaskBuilder,
        marked: Mapping[str, Any] | None = None,
        cell_of: Callable[[str, str], str] = lambda name, model: name,
    ) -> list[Task]:
        """Inside a test, `marked` stands for its mark and `cell_of` names each model's cells."""
        config = builder.config
        if not config.model:
            raise InputError("there is no model to ask. Add ", Option("model", "NAME"), ".")
        models = [config.bind(model) for model in config.named_models]
        sources = self._sources(config)
        methods = [named_method(m) if isinstance(m, str) else m for m in each(self.method)]
        ways = each(self.context), methods, each(self.example), self._compared(config)
        cells = list(product(sources, *ways))
        names = _distinct([_cell_name(*cell) for cell in cells])
        tasks: list[Task] = []
        for model, (cell, name) in product(models, zip(cells, names, strict=True)):
            source, (context, method, example, axes) = sources[cell[0]], cell[1:]
            name = cell_of(name, model.name)
            test = f"{name}[{model.name}]" if len(models) > 1 else name
            if config.problem and config.problem[1] != test:
                continue
            mark = {"grader": each(self.grader)[0], "axes": axes, **(marked or {})}
            setup = builder.setup(
                test, name, model, mark, source, context=context, method=method, example=example
            )
            tasks.append(builder.task(len(tasks), setup, source, mark))
        if config.problem and not tasks and marked is None:  # or else another call may have it
            raise InputError(f"there is no cell {config.problem[1]}, only {', '.join(names)}.")
        return tasks

    def _compared(self, config: RunConfig) -> list[dict[str, Any]]:
        """Each combination of the settings that were given several values."""
        given = {name: getattr(config, name) for name in ("system", "template", "shots")}
        given = {name: list(dict.fromkeys(values)) for name, values in given.items()}
        given |= {"params": self.params, "grader": each(self.grader)}
        axes = {name: given[name] for name in COMPARED if len(given.get(name, ())) > 1}
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

    def _sources(self, config: RunConfig) -> dict[str, Problems]:
        """By the names of their cells."""

        def resolved(source: Any) -> Any:
            if isinstance(source, str | os.PathLike):
                check_not_overwritten([os.fspath(source)], config)
                return resolve(os.fspath(source), self.knobs, config.source)
            if isinstance(source, Iterator | ValuesView):
                return list(source)
            return [source] if isinstance(source, Problem) else source

        problems, names = self.problems, []
        if isinstance(problems, Mapping):
            names, given = list(map(str, problems)), list(problems.values())
        elif type(problems) in (list, tuple) and not any(isinstance(p, Problem) for p in problems):
            given = list(problems)
        else:
            given = [] if problems is None else [problems]
        given += config.dataset
        specs = [source for source in given if isinstance(source, str)]
        check_copies([*specs, *config.benchmark], config.source)
        sources = [*map(resolved, given), *(benchmark(b, config.source) for b in config.benchmark)]
        if not sources:
            raise InputError("there are no problems to measure. Give at least one.")
        names += [label(source) or "problems" for source in sources[len(names) :]]
        return dict(zip(_distinct(names), sources, strict=True))


def each(given: Any) -> list[Any]:
    """An empty list would measure nothing, and so stands for the default."""
    return list(given or [None]) if isinstance(given, list | tuple) else [given]


def _cell_name(
    source: str, context: Any, method: Any, example: Any, axes: Mapping[str, Any]
) -> str:
    """As pytest would write it. A default adds nothing, so that naming it changes no baseline."""
    parts = [as_context(context).name, as_method(method).name]
    ids = [part for part in parts if part not in ("default", "direct")]
    if example:
        ids.append(getattr(example, "name", "example"))
    ids += [axis_id(name, value) for name, value in axes.items()]
    source = source.replace("[", "(").replace("]", ")").replace("::", ":")
    return f"{source}[{'-'.join(ids)}]" if ids else source


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        head, bracket = (name[:-1], "]") if name.endswith("]") else (name, "")
        distinct.append(name if seen[name] == 1 else f"{head}_{seen[name]}{bracket}")
    return distinct
