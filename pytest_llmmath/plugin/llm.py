"""The object behind the `llm` fixture. Each search is imported when a test first uses it."""

import os
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import pytest
from filelock import FileLock

from .. import fuzzing
from ..contexts import padded
from ..drift import Drift, ReferenceSummary, asking
from ..engine.builder import check_answer
from ..engine.tasks import Setup, Task
from ..errors import InputError
from ..fuzzing.asking import Asker
from ..fuzzing.saved import FAULTS_FILE_NAME, FILE_NAME, LOCK_NAME, Saved, SavedFile
from ..methods.base import user
from ..models.chat import Message, Reply, Request
from ..models.model import Model
from ..problems import Problem
from ..problems.sampling import Problems, recipe_of
from ..records import Result
from ..settings import merged_params
from ._pytest_compat import live_value
from .items import MODEL, uses_score
from .runner import Runner, awaited
from .state import state_of

if TYPE_CHECKING:
    from ..fuzzing.evidence import Counterexample
    from ..fuzzing.frontier import Frontier
    from ..fuzzing.metamorphic import Metamorphic
    from ..fuzzing.server.findings import ServerFaults
    from ..fuzzing.spaces import Space
    from ..strategies.changes import Change

T = TypeVar("T")


class Text(str):
    """A reply's text. `reply` has its finish reason, tokens and cost."""

    reply: Reply


class LLM:
    """One model, for plain, async and ``@given`` tests alike."""

    def __init__(self, runner: Runner, model: Model | str) -> None:
        self._runner, self._first_model = runner, model

    @property
    def _model(self) -> Model:
        # pytest keeps this object when another folder's tests have another llmmath_model.
        item = self._runner.item
        return self._runner.bind(live_value(item, MODEL, self._first_model))

    @property
    def model(self) -> str:
        return self._model.name

    def __repr__(self) -> str:
        return f"llm({self.model!r})"

    def __call__(self, prompt: str | Sequence[Message], **params: Any) -> Text:
        """Send a prompt or a conversation as it is. `params` win over the run's parameters."""
        messages = _messages(prompt)
        test = self._test()
        runner, state, setup = self._runner, test.state, test.setup()
        params = merged_params(setup.params, params)

        async def send(turn: int) -> Reply:
            state.spend()
            return await runner.scheduler.sender(setup)(Request(messages, params, str(turn)))

        what = setup.model.name, messages, params
        reply = state.answer(what, lambda turn: runner.wait(send(turn)))
        state.example.append((str(messages[-1].get("content", "")), reply.text))
        text = Text(reply.text)
        text.reply = reply
        return text

    def solve(self, problem: Problem, context: Any = None, method: Any = None) -> Result:
        """Put one problem to the model and grade the reply. The result lands in the table."""
        if not isinstance(problem, Problem):
            raise InputError(f"llm.solve needs a Problem, not {problem!r:.60}.")
        test = self._test()
        state, setup = test.state, test.setup(context=context, method=method)
        setup = replace(setup, family=state.family, adaptive=state.is_fuzzing)
        what = setup.model.name, problem.id, setup.prompt(problem), setup.method.name

        def ask(turn: int) -> Result:
            # What a second try asks anew is not scored, or the best of several tries would count.
            is_late = state.settled and (what, turn) not in state.places
            own = replace(setup, adaptive=True) if is_late else setup
            result = self._runner.wait(test.solve(own, problem, turn, state.spend, (what, turn)))
            if result.outcome == "error":
                self._runner.fail(result.error)
            return result

        result = state.answer(what, ask)
        state.example.append(result)
        return result

    async def acall(self, prompt: str | Sequence[Message], **params: Any) -> Text:
        """``llm(prompt)`` for an async test."""
        return await awaited(partial(self, prompt, **params))

    async def asolve(self, problem: Problem, context: Any = None, method: Any = None) -> Result:
        """`solve` for an async test."""
        return await awaited(partial(self.solve, problem, context, method))

    def falsify(
        self,
        strategy: Problems,
        *,
        context: Any = None,
        method: Any = None,
        budget: int = fuzzing.FALSIFY_BUDGET,
        confirm: int = fuzzing.FALSIFY_CONFIRM,
        levels: Sequence[int] | None = None,
        seed: int | None = None,
        file: str | os.PathLike[str] | None = FILE_NAME,
    ) -> "Counterexample | None":
        """The smallest problem that the model is confirmed to fail, or None if none was found.

        Args:
            budget: The most calls, those of confirming included.
            confirm: How often the smallest failure is asked again.
            levels: Values of a family's knob, which is then searched and shrunk too.
            file: Where counterexamples are saved and replayed from, under the rootdir. None
                does neither.
        """
        from ..fuzzing.falsify import falsify, to_save

        test, config = self._test(), self._runner.config
        setup = test.search_setup(strategy, context, method)
        space = _space(setup, strategy, levels)
        name = test.search_name(setup, strategy, levels)
        path = None if file is None else config.root / file
        saved = self._runner.saved_before(path) if path else []
        done = test.search(
            falsify,
            setup,
            space,
            seed,
            budget=budget,
            confirm=confirm,
            saved=[each for each in saved if each.search == name],
        )
        found, finding = done.counterexample, done.finding()
        if found and path:
            finding["file"] = os.path.relpath(path, config.root)
        test.report(setup, finding)  # first, or a file that cannot be written would lose it
        if found and path:
            SavedFile(path, Saved).add(to_save(name, found), lock=config.directory / LOCK_NAME)
        return found

    def metamorphic(
        self,
        strategy: Problems,
        changes: "Sequence[str | Change] | str | Change | None" = None,
        *,
        n: int = 20,
        context: Any = None,
        method: Any = None,
        control: bool = True,
        budget: int = fuzzing.METAMORPHIC_BUDGET,
        confirm: int = fuzzing.METAMORPHIC_CONFIRM,
        seed: int | None = None,
    ) -> "Metamorphic":
        """How often the model's answer holds under changes that keep the right one.

        Args:
            changes: Names from `strategies.changes`, or functions. The default is all built-in.
            n: The number of problems. ``--llmmath-n`` overrides it.
            control: Also ask each original twice, to show how far answers vary by chance.
            budget: The most calls for shrinking the pairs that differ, on top of the pairs' own.
        """
        from ..fuzzing.metamorphic import metamorphic

        test = self._test()
        setup = test.search_setup(strategy, context, method)
        checked = test.search(
            metamorphic,
            setup,
            _space(setup, strategy),
            seed,
            changes=changes,
            n=self._runner.config.n or n,
            control=control,
            budget=budget,
            confirm=confirm,
        )
        for each in [*checked.values(), checked.control, *checked.counterexamples]:
            if each is not None:
                test.report(setup, each.finding())
        return checked

    def frontier(
        self,
        strategy: Problems,
        *,
        target: float = fuzzing.FRONTIER_TARGET,
        context: Any = None,
        method: Any = None,
        levels: Sequence[int] | None = None,
        budget: int = fuzzing.FRONTIER_BUDGET,
        seed: int | None = None,
    ) -> "Frontier":
        """The hardest level of a family's knob at which accuracy still meets `target`.

        Args:
            context: `contexts.padded`, without a length, makes the prompt's tokens the level.
            levels: The knob's values, easiest first, in place of the family's own.
            budget: The most calls. The search usually ends well before.
        """
        from ..fuzzing.frontier import BY_LENGTH, frontier

        test, by_length = self._test(), context is padded
        setup = test.search_setup(strategy, BY_LENGTH if by_length else context, method)
        options = {"target": target, "levels": levels, "budget": budget, "by_length": by_length}
        found = test.search(frontier, setup, strategy, seed, **options)
        test.report(setup, found.finding())
        return found

    def fuzz_server(
        self,
        problems: Problems | None = None,
        *,
        budget: int = fuzzing.SERVER_BUDGET,
        length: int = fuzzing.SERVER_LENGTH,
        seed: int | None = None,
        accept: bool = False,
        file: str | os.PathLike[str] | None = FAULTS_FILE_NAME,
        out: str | os.PathLike[str] | None = None,
    ) -> "ServerFaults | None":
        """The least traffic under which right answers turn wrong, or None if none was found.

        A search that could not tell fails the test, and so never passes for None.

        Args:
            problems: What to ask, in place of sums and numbers to recall.
            budget: The most requests, those of shrinking included.
            length: The longest prompt, in tokens.
            accept: Record what may be the model's own doing as its known limits.
            file: Where faults and accepted limits are kept, under the rootdir. None keeps none.
            out: Where to write a script that shows the faults, under the rootdir.
        """
        from ..fuzzing.server import fuzz_server
        from ..fuzzing.server.search import Plan

        test, runner = self._test(), self._runner
        setup, config = test.setup(), runner.config
        seed = setup.seed if seed is None else seed
        plan = Plan(problems, budget, length, seed, config.concurrency, setup.params, accept)
        work = partial(
            fuzz_server,
            runner.scheduler.sender(setup),
            setup.model,
            plan,
            file=None if file is None else config.root / file,
            out=None if out is None else config.root / out,
            lock=config.directory / LOCK_NAME,
        )
        found = test.state.answer(("fuzz_server", setup.model.name), lambda _: runner.wait(work()))
        test.report(setup, found.finding())
        if found.doubt:
            runner.fail(f"the server fuzzer could not tell: {found.doubt}.")
        return found or None

    def check_drift(self, file: str | os.PathLike[str], *, limit: float | None = None) -> Drift:
        """Compare the model with the drift reference in `file`, under the rootdir.

        The result is true if the check passed. `limit` replaces the reference's own.
        """
        test, path = self._test(), self._runner.config.root / file
        setup = test.setup()
        found = self._runner.wait(asking.check(test.subject(setup), path, limit))
        test.report(setup, found.finding())
        return found

    def record_drift(
        self,
        file: str | os.PathLike[str],
        *,
        replace: bool = False,
        prompts: Sequence[str] | None = None,
    ) -> ReferenceSummary:
        """`drift.record` for this model, in `file` under the rootdir."""
        test, runner = self._test(), self._runner
        subject, path = test.subject(test.setup()), runner.config.root / file
        with FileLock(runner.config.directory / "drift.lock"):  # against other xdist workers
            done = runner.wait(asking.record(subject, path, replace=replace, prompts=prompts))
        runner.loop.call(runner.scheduler.session.note, " ".join([done.statement, *done.notes]))
        return done

    def _test(self) -> "_RunningTest":
        if self._runner.item is None:
            raise InputError("llm can only be used while a test runs.")
        return _RunningTest(self._runner, self._runner.item, self._model)


class _RunningTest:
    """The running test, with its model checked and its place in the run known."""

    def __init__(self, runner: Runner, item: pytest.Item, model: Model) -> None:
        self._runner, self.item, self._model, self.state = runner, item, model, state_of(item)
        planner = runner.planner
        runner.begin(item.session)
        self._order = planner.order(item)
        task = planner.task(item, model) if uses_score(item) else Task(self._order, self.setup())
        self._first_place = task.size  # the results of `score` come first
        runner.admit(item, task)
        runner.loop.call(runner.recorder.start, self._order, 0)

    def setup(self, source: Problems | None = None, **axes: Any) -> Setup:
        return self._runner.planner.setup(self.item, self._model, source, **axes)

    async def solve(
        self,
        setup: Setup,
        problem: Problem,
        repeat: int,
        spend: Callable[[], None],
        what: object = None,
    ) -> Result:
        """One attempt, recorded in the run. Another at the same `what` takes its place."""
        place = self._first_place + self.state.place(what or object())
        if not setup.grader:
            check_answer(problem)
        result = await self._runner.scheduler.solve(setup, problem, repeat, spend)
        self._runner.recorder.record(self._order, place, result)
        return result

    def subject(self, setup: Setup) -> asking.Subject:
        return asking.Subject(setup.model.name, setup.params, self._runner.scheduler.sender(setup))

    def search_setup(self, source: Problems, context: Any, method: Any) -> Setup:
        if self.state.is_fuzzing:
            raise InputError("a search draws its own problems. Use it in a test without @given.")
        return replace(self.setup(source, context=context, method=method), adaptive=True)

    def search(
        self,
        search: Callable[..., Coroutine[Any, Any, T]],
        setup: Setup,
        space: object,
        seed: int | None,
        **options: Any,
    ) -> T:
        """Run a search once. A second try of the test gets the same result."""
        # How many turns a context adds is known only from each problem.
        most_calls = None if setup.context.may_converse else setup.method.most_calls
        asker = Asker(partial(self.solve, setup), most_calls)
        options["seed"] = setup.seed if seed is None else seed
        what = search.__name__, setup.model.name, setup.family, setup.context.name
        return self.state.answer(what, lambda _: self._runner.wait(search(asker, space, **options)))

    def search_name(
        self, setup: Setup, source: Problems, levels: Sequence[int] | None
    ) -> tuple[str, str, str, str]:
        """What tells a search from others in the saved file. The model is no part of it."""
        suite, family, recipe = setup.cell.partition("::")[0], setup.family, recipe_of(source)
        if not family:
            suite, family = setup.cell, f"strategy {self.state.turn('unnamed search') + 1}"
        elif levels and recipe:
            family += f", {recipe.knob} {levels[0]} to {levels[-1]}"
        return suite, family, setup.context.name, setup.method.name

    def report(self, setup: Setup, finding: dict[str, Any]) -> None:
        self._runner.report(self.item, setup, finding)


def _space(setup: Setup, source: Problems, levels: Sequence[int] | None = None) -> "Space":
    from ..fuzzing.spaces import Space

    return Space(source, levels, has_variants=len(setup.context.variants) > 1)


def _messages(prompt: str | Sequence[Message]) -> list[Message]:
    if isinstance(prompt, str):
        return [user(prompt)]
    messages = list(prompt) if isinstance(prompt, Iterable) else []
    if messages and all(isinstance(each, Mapping) and "role" in each for each in messages):
        return messages
    hint = " For a Problem, use llm.solve." if isinstance(prompt, Problem) else ""
    raise InputError(
        f"llm(...) needs text, or a list of messages that have a role, not {prompt!r:.60}.{hint}"
    )
