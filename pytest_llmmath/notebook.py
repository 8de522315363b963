"""A form for Jupyter that makes problems and analyses runs. End a cell with ``Form()``."""

import glob
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .analysis.factors import METRICS
from .analysis.study import analyze_runs
from .errors import InputError, LLMMathError, require
from .problems import Problem
from .problems.sampling import sample
from .records import read_run_file
from .reports import analysis as tables
from .reports.document import Document, Section, Table
from .reports.gallery import describe
from .reports.problem_files import write_problems
from .reports.render.html import for_html, notebook_html
from .strategies import FAMILIES
from .text import counted, literal

_PREVIEWED = 10
_MOST_PROBLEMS = 1_000_000


class Form:
    """Pick a family, its knobs and a count; preview and save the problems; analyse runs.

    The widgets are attributes, so that code can fill the form in as well.

    Args:
        family: The family that is selected at first.
        runs: The run files to offer for analysis: a path, or a pattern with ``*``.
    """

    def __init__(self, family: str = "word_problems", runs: str = ".llmmath/runs/*.jsonl") -> None:
        require("notebook", "the notebook form", "ipywidgets")
        import ipywidgets as w

        if family not in FAMILIES:
            raise InputError(f"{family!r} is not a family. Choose from: {', '.join(FAMILIES)}.")
        self.family = w.Dropdown(options=list(FAMILIES), value=family, description="Family")
        self.knobs: dict[str, Any] = {}
        self.count = w.BoundedIntText(100, min=1, max=_MOST_PROBLEMS, description="Count")
        self.seed = w.IntText(0, description="Seed")
        self.path = w.Text("problems.csv", description="File")
        self.replace = w.Checkbox(False, description="Replace an existing file", indent=False)
        self.problems_view = w.HTML()
        self.preview = _button("Preview", self._previewed, self.problems_view)
        self.save = _button("Save", self._saved, self.problems_view)

        self.runs = w.Text(str(runs), description="Runs")
        self.by = w.Text(placeholder="such as operation,steps", description="By")
        self.metric = w.Dropdown(options=list(METRICS), description="Metric")
        self.analysis_view = w.HTML()
        self.analyze = _button("Analyze", self._analysed, self.analysis_view)

        self._knob_box = w.VBox()
        self._show_knobs()
        self.family.observe(self._show_knobs, "value")
        saving = w.HBox([self.path, self.replace])
        actions = w.HBox([self.preview, self.save])
        making = [self.family, self._knob_box, self.count, self.seed, saving, actions]
        studying = [self.runs, self.by, self.metric, self.analyze]
        self.widget = w.Tab(
            [w.VBox([*making, self.problems_view]), w.VBox([*studying, self.analysis_view])],
            titles=["Problems", "Analysis"],
        )

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.widget._repr_mimebundle_(**options)

    def problems(self, most: int = _MOST_PROBLEMS) -> list[Problem]:
        """The problems that the form describes, as ``llmmath sample`` would draw them."""
        knobs = {name: literal(box.value) for name, box in self.knobs.items() if box.value.strip()}
        strategy = FAMILIES[self.family.value](**knobs)
        return sample(strategy, min(self.count.value, most), self.seed.value)

    def _show_knobs(self, change: object = None) -> None:
        import ipywidgets as w

        family = FAMILIES[self.family.value]
        meanings = describe(family).knobs
        fixed = w.Layout(flex="none")  # a long explanation wraps, and leaves its box alone
        self.knobs = {
            name: w.Text(description=name, placeholder=_default(parameter.default), layout=fixed)
            for name, parameter in inspect.signature(family).parameters.items()
        }
        self._knob_box.children = [
            w.HBox([box, w.HTML(for_html(meanings.get(name, "").replace("`", "")))])
            for name, box in self.knobs.items()
        ]
        self.problems_view.value = ""

    def _previewed(self) -> Document:
        shown = self.problems(_PREVIEWED)
        rows = [[problem.question, problem.answer_text] for problem in shown]
        title = f"The first {len(shown)} of {counted(self.count.value, 'problem')}"
        return [Section(title, [Table(["question", "answer"], rows)])]

    def _saved(self) -> Document:
        path = Path(os.path.expanduser(self.path.value.strip()))
        if path.is_file() and not self.replace.value:
            raise InputError(f"{path} exists. Choose another name, or tick the box to replace it.")
        problems = self.problems()
        write_problems(path, problems)
        return [Section(f"Wrote {counted(len(problems), 'problem')} to {path}.")]

    def _analysed(self) -> Document:
        runs = list(map(read_run_file, _matches(self.runs.value.strip())))
        by = self.by.value.strip() or ()
        found = analyze_runs(runs, by, self.metric.value)
        return tables.document(found, all_pairs=True, was_asked=bool(by))


def _default(value: object) -> str:
    return "unset" if value is None else str(value)


def _matches(pattern: str) -> list[str]:
    path = os.path.expanduser(pattern)
    found = [path] if os.path.exists(path) else sorted(glob.glob(path))
    if not found:
        raise InputError(f"no file matches {pattern!r}. Give a run file, or a pattern with *.")
    return found


def _button(title: str, action: Callable[[], Document], view: Any) -> Any:
    """A button that shows its outcome in `view`. Jupyter would hide an exception in its log."""
    import ipywidgets as w

    def clicked(button: object) -> None:
        view.value = "Working..."
        try:
            view.value = notebook_html(action())
        except (LLMMathError, OSError) as error:
            view.value = notebook_html([Section("That did not work", [str(error)])])

    button = w.Button(description=title)
    button.on_click(clicked)
    return button
