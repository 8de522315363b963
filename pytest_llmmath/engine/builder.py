"""Make a run's tasks from its settings and marks, and check them before any call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from ..contexts import (
    IN_PIECES,
    Context,
    as_context,
    as_example,
)
from ..errors import InputError, check_count
from ..grading import Grader
from ..methods.base import Workplace, as_method
from ..models.embeddings import DEFAULT_ENCODER
from ..models.model import Model
from ..problems import Problem
from ..problems.sampling import (
    HashPick,
    Problems,
    as_problems,
    at_most,
    draws,
    is_strategy,
    label,
    recipe_of,
    sample,
)
from ..settings import labels, ratio, request_params
from ..text import counted, one_line
from .config import RunConfig
from .protocol import Protocols
from .tasks import Setup, Task
from .user_code import grader_settings

DEFAULT_N = 20


class TaskBuilder:
    """Samples and prepares only once what several cells share.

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
            in_full=config.min_accuracy > 0,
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
            self._samples[id(source), n] = source, _chosen(source, n, self.config.seed)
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


def _chosen(source: Problems, n: int | None, seed: int) -> list[Problem]:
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
        pool = at_most(source, DEFAULT_N, seed + 1)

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
