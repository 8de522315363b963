"""A task is one cell: its problems, and how they are put to one model."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..contexts import (
    DEFAULT,
    NO_EXAMPLE,
    Context,
    Example,
    Turns,
)
from ..errors import InputError, guarded
from ..gate.rule import CellPlan
from ..grading import Grader
from ..methods.base import DIRECT, Method, Workplace
from ..models.backends import batch_size_of
from ..models.embeddings import shared_encoder
from ..models.model import Model
from ..models.secrets import redact_values
from ..notes import Note, Option
from ..problems import Problem
from ..problems.prompts import PLAIN, Framing
from ..records import Selected, cluster_of
from ..settings import merged_params
from .protocol import is_base_model


@dataclass(frozen=True, kw_only=True)
class Setup:
    """How one test puts its problems to one model.

    Attributes:
        axes: A label for each setting that the test compares, such as ``system``.
        example_for: Gives the problem that is worked ahead of a problem, where `example` is on.
        framing_for: Gives the system message, template and shots, once the model is known.
        defaults: The test's own request parameters, over which the model's win.
        compared: Those that an axis gives, which win over the model's.
        state, asker: See `Request`.
        grading: The settings that `grading.graded` reads from a result.
        encoder: The encoder for the similarity metrics, if they are wanted.
        rule_out, tolerance: What the test's mark tells the gate.
        in_full: See `CellPlan`.
    """

    test: str
    cell: str
    model: Model
    family: str = ""
    context: Context = DEFAULT
    axes: Mapping[str, str] = field(default_factory=dict)
    example: Example = NO_EXAMPLE
    example_for: Callable[[Problem], Problem] | None = None
    method: Method = DIRECT
    framing_for: Callable[[Model], Framing] = lambda model: PLAIN
    defaults: Mapping[str, Any] = field(default_factory=dict, repr=False)  # may hold a key
    compared: Mapping[str, Any] = field(default_factory=dict, repr=False)
    state: str = ""
    asker: Sequence[str] = ()
    grading: Mapping[str, Any] = field(default_factory=dict)
    grader: Grader | None = None
    encoder: str | None = None
    show_distances: bool = False
    seed: int = 0
    adaptive: bool = False
    rule_out: float | None = None
    tolerance: float | None = None
    in_full: bool = False
    workplace: Workplace = field(default_factory=Workplace)

    @cached_property
    def framing(self) -> Framing:
        return self.framing_for(self.model)

    @cached_property
    def params(self) -> dict[str, Any]:
        stop = self.framing.stop
        stops = {"stop": [stop]} if stop and is_base_model(self.model) else {}
        params = merged_params(stops, self.defaults, self.model.params, self.compared)
        if misplaced := sorted(params.keys() & {"system", "template"}):
            raise InputError(
                Note(
                    f"{misplaced[0]} is no request parameter. Give it as ",
                    Option(misplaced[0]),
                    ".",
                )
            )
        return params

    @cached_property
    def batch_size(self) -> int:
        return batch_size_of(self.model)

    @cached_property
    def recorded_params(self) -> Mapping[str, Any]:
        """As a run file gives them back, in which every key is text."""
        return dict(json.loads(json.dumps(redact_values(self.params), default=str)))

    def turns(self, problem: Problem) -> Turns:
        return guarded(f"the context {self.context.name}", self.context.turns, problem)

    def prompt(self, problem: Problem) -> tuple[str, Turns]:
        """The approach of the worked example, if any, and all that the user says."""
        before, asking, after = self.turns(problem)
        approach = worked = ""
        if self.example and self.example_for:
            approach, worked = self.example.worked(self.example_for(problem), problem)
        if before:
            before, worked = (worked + before[0], *before[1:]), ""
        return approach, Turns(before, self.framing.message(problem, worked + asking), after)

    def most_calls(self, problems: Sequence[Problem]) -> int | None:
        """For one attempt at each, or None if the method sets no bound."""
        if self.method.most_calls is None:
            return None
        turns = map(self.turns, problems if self.context.may_converse else ())
        scripted = sum(len(each.before) + len(each.after) for each in turns)
        return len(problems) * self.method.most_calls + scripted

    def prepare(self) -> None:
        """Check or build what the attempts need, so that it cannot fail after money is spent."""
        if self.method.prepare:
            guarded(f"the method {self.method.name}", self.method.prepare, self.workplace)
        if self.encoder:
            shared_encoder(self.encoder).load()


@dataclass(frozen=True)
class Planned:
    """What one test will ask, as far as that is known before its first call.

    Attributes:
        order: The test's place in the run, by which the recorder knows it.
        model: None until the project's fixture has made it.
        problems: The cluster of each, by its id. There are none where the test chooses its own.
        attempts: How many results its score will have.
        most_calls: The most calls that those can take, or None if the method sets no bound.
        is_scored, is_open: The test takes ``score``, and calls ``llm`` itself.
        from_fixture: The project's `llmmath_model` fixture gives the model.
        population, rule_out, tolerance, in_full: See `Task` and `Setup`.
    """

    order: int
    test: str
    cell: str
    model: Model | None
    params: dict[str, Any] = field(default_factory=dict, repr=False)
    problems: dict[str, str] = field(default_factory=dict)
    attempts: int = 0
    most_calls: int | None = 0
    is_scored: bool = True
    is_open: bool = False
    from_fixture: bool = False
    population: int | None = None
    rule_out: float | None = None
    tolerance: float | None = None
    in_full: bool = False

    def selected(self) -> Selected:
        return Selected(
            test=self.test,
            cell=self.cell,
            model=self.model.name if self.model else "",
            is_scored=self.is_scored,
            problems=len(self.problems),
            population=self.population,
            rule_out=self.rule_out,
            tolerance=self.tolerance,
        )

    def for_gate(self) -> CellPlan:
        repeats = self.attempts // len(self.problems) if self.problems else 1
        return CellPlan(self.selected(), self.problems, repeats, self.is_open, self.in_full)


@dataclass(frozen=True)
class Task:
    """A task without problems stands for a test that chooses its own.

    Attributes:
        benchmark: What the run file says of a cell that goes into the benchmark table.
        population: How many problems there were to choose from, unless a family makes them.
    """

    order: int
    setup: Setup
    problems: Sequence[Problem] = ()
    repeats: int = 1
    benchmark: Mapping[str, Any] | None = None
    population: int | None = None

    @property
    def size(self) -> int:
        return len(self.problems) * self.repeats

    def planned(self) -> Planned:
        setup, calls = self.setup, self.setup.most_calls(self.problems)
        return Planned(
            self.order,
            setup.test,
            setup.cell,
            setup.model,
            setup.params,
            {problem.id: cluster_of(problem.id, problem.tags) for problem in self.problems},
            self.size,
            None if calls is None else self.repeats * calls,
            population=self.population,
            rule_out=setup.rule_out,
            tolerance=setup.tolerance,
            in_full=setup.in_full,
        )
