"""Fit ``@given`` tests to a model, which is slow, varies and is paid by the call."""

import functools
import inspect
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any

import pytest
from hypothesis import HealthCheck, Phase, reject, settings
from hypothesis.errors import UnsatisfiedAssumption

from .._hypothesis_compat import GivenTest
from ..errors import LLMMathError
from ..problems.sampling import label
from ..records import Result
from ..reports.render.terminal import terminal
from ..reports.searches import counterexample, exchange
from .items import uses_llm
from .runner import Runner
from .state import ItemState, Unaffordable, state_of

EXAMPLES = 25
SHRINKING_CALLS = 100

# A test method meets a new instance for each model, and a family may take a while to build.
_NOISE = (HealthCheck.too_slow, HealthCheck.differing_executors, HealthCheck.large_base_example)


class Given:
    """Registered in each process that runs tests."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    # Innermost, since Hypothesis's own plugin sets the test's settings too.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        if not uses_llm(item):
            return (yield)
        test, state = getattr(item, "obj", None), state_of(item)
        try:
            if not getattr(test, "is_hypothesis_test", False):
                return (yield)
            with self._fitted(item, GivenTest(test), state):
                return (yield)
        except (Exception, pytest.fail.Exception) as error:
            for finding in state.findings:
                if finding["type"] == "counterexample":
                    error.add_note("\n" + terminal([counterexample(finding, whole=True)]))
            raise

    @contextmanager
    def _fitted(self, item: pytest.Item, test: GivenTest, state: ItemState) -> Iterator[None]:
        watch = _ExampleWatcher(self._runner, state)
        state.given = True
        state.family = ", ".join(filter(None, map(label, test.strategies)))
        chosen, seed = fitted_settings(test), test.seed
        if seed is None and not (
            chosen.derandomize or item.config.getoption("hypothesis_seed", None)
        ):
            seed = self._runner.config.seed  # the same examples again, for the stored replies
        # Each model and each parameter has its own failures in Hypothesis's database.
        with test.running(watch.around(test.inner), chosen, seed, item.nodeid):
            try:
                yield
            except (Exception, pytest.fail.Exception) as error:
                self._explain(item, state, watch, error)
                raise

    def _explain(
        self, item: pytest.Item, state: ItemState, watch: "_ExampleWatcher", error: BaseException
    ) -> None:
        """Report the wrong answers of the minimal example, or else show what it asked."""
        from ..fuzzing.evidence import Counterexample

        wrong = [each for each in watch.failing if isinstance(each, Result) and not each.correct]
        for result in wrong:
            found = Counterexample.of(result, calls=state.calls, shrunk=not watch.cut_short)
            self._runner.report(item, result, found.finding())
        if not wrong:
            for each in watch.failing[-3:]:
                pair = (each.prompt, each.response) if isinstance(each, Result) else each
                error.add_note("\n" + terminal([exchange(*pair)]))


class _ExampleWatcher:
    """Follows the examples of one test.

    Attributes:
        failing: What the last failing example asked. Hypothesis runs the minimal one last.
        cut_short: Shrinking wanted more calls than it may have.
    """

    def __init__(self, runner: Runner, state: ItemState) -> None:
        self._runner, self._state = runner, state
        self.failing: list[Result | tuple[str, str]] = []
        self.cut_short = False

    def around(self, inner: Callable[..., Any]) -> Any:
        @functools.wraps(inner)
        def example(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            with self._watching():
                return inner(*args, **kwargs)

        @functools.wraps(inner)
        async def async_example(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            with self._watching():
                return await inner(*args, **kwargs)

        return async_example if inspect.iscoroutinefunction(inner) else example

    @contextmanager
    def _watching(self) -> Iterator[None]:
        __tracebackhide__ = True
        state = self._state
        state.example = []
        try:
            yield
        except Unaffordable:
            self.cut_short = True
            reject()
        except LLMMathError as error:  # a mistake in the test is no counterexample
            self._runner.fail(error)
        except UnsatisfiedAssumption:
            raise
        except (Exception, pytest.fail.Exception):
            self.failing = state.example
            if state.most_calls is None:
                state.most_calls = state.calls + SHRINKING_CALLS
            raise


def fitted_settings(test: GivenTest) -> settings:
    """Change only what the user left at Hypothesis's defaults."""
    fitted: dict[str, Any] = {
        "max_examples": EXAMPLES,
        "deadline": None,
        "phases": [phase for phase in Phase if phase is not Phase.explain],
        "report_multiple_bugs": False,
    }
    changes = {name: value for name, value in fitted.items() if test.is_default(name)}
    checks = [*test.settings.suppress_health_check, *_NOISE]
    return settings(test.settings, suppress_health_check=checks, **changes)
