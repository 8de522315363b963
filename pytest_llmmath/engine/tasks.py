"""A task is one cell: its problems, and how they are put to one model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

from ..contexts import (
    DEFAULT,
    IN_PIECES,
    NO_EXAMPLE,
    Context,
    Example,
    Turns,
    as_context,
    as_example,
)
from ..errors import InputError, check_count
from ..gate.rule import CellPlan
from ..grading import Grader
from ..methods.base import DIRECT, Method, Workplace, as_method
from ..models.backends import backend_of, batch_size_of
from ..models.embeddings import DEFAULT_ENCODER, shared_encoder
from ..models.model import Model
from ..models.secrets import redact_values
from ..notes import Note, Option
from ..problems import Problem
from ..problems.prompts import PLAIN, Framing
from ..problems.sampling import (
    HashPick,
    Problems,
    TooFewProblems,
    as_problems,
    draws,
    guarded,
    is_strategy,
    label,
    recipe_of,
    sample,
)
from ..records import Selected, cluster_of
from ..settings import merged_params, ratio
from ..text import counted, one_line
from .axes import labels, request_params
from .config import RunConfig
from .protocol import Protocols, is_base_model
from .user_code import grader_settings

DEFAULT_N = 20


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
        return dict(redact_values(self.params))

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
        population, rule_out, tolerance: See `Task` and `Setup`.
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
        return CellPlan(self.selected(), self.problems, repeats, self.is_open)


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
        )


class TaskBuilder:
    """Makes a run's tasks, and finds what is wrong with them before any call.

    Attributes:
        graders: The tests' own, by cell, with which the gate grades a baseline again.
        note: Takes what the summary should say about the problems.
    """

    def __init__(self, config: RunConfig, note: Callable[[str], None]) -> None:
        self.config, self.note = config, note
        self.graders: dict[str, Grader] = {}
        self.protocols = Protocols(config, note)
        # By the source's identity, and holding on to it: cells of one family share one sample.
        self._samples: dict[tuple[int, int | None], tuple[Problems, list[Problem]]] = {}
        self._prepared: dict[tuple[int, int, str | None], Setup] = {}
        self._namesakes: dict[tuple[str, str], list[object]] = {}
        self._readable: set[int] = set()

    def task(self, order: int, setup: Setup, source: Problems, mark: Mapping[str, Any]) -> Task:
        for name in ("n", "repeats"):
            if mark.get(name) is not None:
                check_count(f"the mark's {name}", mark[name])
        n = self.protocols.setting("n", None, mark)
        repeats = self.protocols.repeats(source, mark, setup.params)
        size = (n or len(self._sample(source, n))) * repeats
        check_count("a cell's problems times its repeats", size, least=0)
        problems = self._sample(source, n)
        if self.config.problem:
            problems = [each for each in problems if each.id == self.config.problem[0]]
            if not problems:
                raise InputError(
                    f"{setup.test} has no problem {one_line(self.config.problem[0], 40)}. Ask with "
                    "the problems, the seed and the n of the run that named it."
                )
        setup.prompt(problems[0])
        if setup.context is IN_PIECES:
            self._note_whole(source, problems)
        for problem in problems if setup.framing.shots else ():
            setup.framing.examples(problem)
        if not setup.grader and id(problems) not in self._readable:
            for problem in problems:
                check_answer(problem)
            self._readable.add(id(problems))
        benchmark = self.protocols.record(source, mark, len(problems))
        population = None
        if isinstance(source, Sequence):
            population = len({problem.id for problem in source})
        return Task(order, setup, problems, repeats, benchmark, population)

    def setup(
        self,
        test: str,
        cell: str,
        model: Model,
        mark: Mapping[str, Any],
        source: Problems | None = None,
        *,
        context: Any = None,
        example: Any = None,
        method: Any = None,
    ) -> Setup:
        """`mark` has the keywords of the `llmmath` mark. Worked examples come from `source`."""
        config, example, axes = self.config, as_example(example), mark.get("axes", {})
        grader = axes.get("grader", mark.get("grader"))
        if not all(isinstance(each.get("params") or {}, Mapping) for each in (mark, axes)):
            raise InputError("the mark's params must be a dict, such as {'top_p': 0.2}.")
        if grader is not None and not callable(grader):
            raise InputError("the grader must be a function of (response, answer, question).")
        grading = {
            "strict": config.strict or None,
            "tolerance": config.answer_tolerance,
            "abs_tolerance": config.answer_abs_tolerance,
            "field": self.protocols.setting("answer_field", None, mark),
            **(grader_settings(grader) if grader else {}),
        }
        method = as_method(method)
        has_example = example and source is not None
        setup = Setup(
            test=test,
            cell=cell,
            model=model,
            family=label(source),
            context=self._context(test, context),
            axes=labels(axes),
            example=example,
            example_for=examples_from(source, config.seed) if has_example else None,  # type: ignore[arg-type]
            method=method,
            framing_for=partial(self.protocols.prompt, source, mark, method),
            defaults=mark.get("params") or {},
            compared=request_params(axes),
            grading={key: value for key, value in grading.items() if value is not None},
            grader=grader,
            encoder=config.encoder or (DEFAULT_ENCODER if config.similarity else None),
            show_distances=bool(mark.get("show_distances")),
            seed=config.seed,
            rule_out=_drop(mark, "rule_out"),
            tolerance=_drop(mark, "tolerance"),
            workplace=Workplace(config.directory, config.allow_unsandboxed, source),
        )
        if grader:
            self.graders[cell] = grader
        key = id(setup.method), id(source), setup.encoder
        if key not in self._prepared:
            setup.prepare()
            self._prepared[key] = setup
        return setup

    def _note_whole(self, source: Problems, problems: Sequence[Problem]) -> None:
        if whole := sum(IN_PIECES.variant(problem) == "whole" for problem in problems):
            self.note(
                f"in_pieces asked {whole:,} of {counted(len(problems), 'problem')} of "
                f"{label(source) or 'a list'} whole, since they state no fact before they ask."
            )

    def _sample(self, source: Problems, n: int | None) -> list[Problem]:
        if (id(source), n) not in self._samples:
            self._samples[id(source), n] = source, chosen(source, n, self.config.seed)
            listed = source if isinstance(source, Sequence) else ()
            if copies := len(listed) - len({problem.id for problem in listed}):
                name = label(source) or "a list of problems"
                self.note(f"{name} has {counted(copies, 'duplicate')}, asked only once.")
            if remark := getattr(source, "remark", ""):
                self.note(remark)
        return self._samples[id(source), n][1]

    def _context(self, test: str, given: Any) -> Context:
        """Number a test's templates and lambdas of one name, which would otherwise share a row."""
        context = as_context(given)
        if context is given or given is None:
            return context
        frame = getattr(given, "__code__", None) if callable(given) else given
        seen = self._namesakes.setdefault((test, context.name), [])
        if frame not in seen:
            seen.append(frame)
        place = seen.index(frame)
        return replace(context, name=f"{context.name}_{place + 1}") if place else context


def _drop(mark: Mapping[str, Any], name: str) -> float | None:
    try:
        return None if mark.get(name) is None else ratio(str(mark[name]))
    except InputError:
        raise InputError(
            f"the mark's {name} cannot be {mark[name]!r:.40}. Write 3 points as 0.03 or '3%'."
        ) from None


def as_it_stands(model: str | Model, config: RunConfig) -> Model:
    """The model that a request sent now would reach, whatever the environment says later."""
    model = config.complete(model)
    return backend_of(model).bind(model, config.root)


def chosen(source: Problems, n: int | None, seed: int) -> list[Problem]:
    """The problems of a cell. A data set gives all of its own, or at most `n` of them."""
    if is_strategy(source):
        problems = sample(source, DEFAULT_N if n is None else n, seed)
    else:
        problems = list({problem.id: problem for problem in as_problems(source)}.values())
        if n is not None and n < len(problems):
            problems = sample(problems, n, seed)
    if not problems:
        raise InputError("there are no problems to measure. Give at least one.")
    return problems


def check_answer(problem: Problem) -> None:
    if type(problem.answer) is int or problem.answer_text.isdecimal() or problem.scorer:
        return
    from ..grading import check_reference

    try:
        check_reference(problem.answer_text)
    except InputError as error:
        raise InputError(f"{one_line(problem.question, 80)!r}: {error}") from None


def examples_from(source: Problems, seed: int) -> Callable[[Problem], Problem]:
    """A function that gives each problem its example, whatever the cell's size or context."""
    pool: Sequence[Problem] = ()
    if not is_strategy(source):
        worked = [problem for problem in source if problem.solution]
        pool = worked if len(worked) > 1 else source
    elif not recipe_of(source):
        try:
            pool = sample(source, DEFAULT_N, seed + 1)
        except TooFewProblems as few:
            pool = few.found

    def example_for(problem: Problem) -> Problem:
        if pool:
            first = HashPick(seed, "example", problem.id).integer(0, len(pool) - 1)
            candidates = (pool[(first + step) % len(pool)] for step in range(len(pool)))
        else:
            candidates = (each for each in islice(draws(source, (seed, problem.id)), 200) if each)
        fallback = None
        for candidate in candidates:
            if candidate.question != problem.question:
                # With the same answer, a model that only copies the example would score.
                if candidate.answer_text != problem.answer_text:
                    return candidate
                fallback = fallback or candidate
        if fallback is None:
            raise InputError("a worked example needs a second, different problem. Add one.")
        return fallback

    return example_for
