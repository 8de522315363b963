"""The options and the fixtures, which are all that a run without a model meets."""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from ..engine.config import MARK_KEYWORDS, VERDICT_SETTINGS
from ..errors import LLMMathError
from ..text import for_terminal
from . import options, session

if TYPE_CHECKING:
    from ..models.model import Model
    from ..stats.score import Score
    from .llm import LLM

_MODEL_FLAG_TAKEN = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    options.register(parser)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, object, object]:
    """Add ``--model`` last and only where it is used, so that a project's own one always wins."""
    named = ("--model", "--llmmath-model")
    if early_config.getini("llmmath_model") or any(arg.partition("=")[0] in named for arg in args):
        session.fit_hypothesis(early_config)
    outcome = yield
    if any(arg.partition("=")[0] in ("--model", "--help", "-h") for arg in args):
        early_config.stash[_MODEL_FLAG_TAKEN] = not options.register_model_flag(parser)
    return outcome


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | pytest.ExitCode | None:
    """Start again, before anything has run, if pytest took an option's value for a test path."""
    args = None if _only_informs(config) else options.unambiguous_args(config)
    return pytest.main(args, list(config.invocation_params.plugins or ())) if args else None


def _only_informs(config: pytest.Config) -> bool:
    """For some of these pytest has not parsed the command line, and none needs our settings."""
    return any(config.getoption(name, False) for name in ("help", "version", "markers"))


def pytest_configure(config: pytest.Config) -> None:
    keywords = ", ".join(f"{name}=" for name in MARK_KEYWORDS[1:])
    for line in (
        f"llmmath(problems, {keywords}): the problems that `score` measures.",
        "llmmath_costly(named=False): run only when selected by name, or with --llmmath-costly.",
    ):
        config.addinivalue_line("markers", line)
    if _only_informs(config):
        return
    try:
        idle = config.option.collectonly or hasattr(config, "workerinput")
        if (config.getoption("llmmath_baseline") or config.getoption("llmmath_out")) and not idle:
            from ..engine.outputs import withdraw_verdict

            withdraw_verdict(options.read(config, VERDICT_SETTINGS))
        settings = config.stash[options.CONFIG] = options.read(config)
    except LLMMathError as error:
        raise pytest.UsageError(for_terminal(str(error))) from None
    config.pluginmanager.register(session, "llmmath-session")
    if settings.benchmark:
        from .benchmarks import BenchmarkTests

        config.pluginmanager.register(BenchmarkTests(), "llmmath-benchmarks")
    if settings.model:
        session.activate(config)


def pytest_report_header(config: pytest.Config) -> list[str]:
    if config.stash.get(_MODEL_FLAG_TAKEN, False):
        return ["llmmath: this project defines --model itself, so use --llmmath-model"]
    return []


@pytest.fixture
def _llmmath_score() -> None:
    pass


@pytest.fixture(scope="session")
def _llmmath_llm() -> None:
    pass


@pytest.fixture(scope="session")
def llmmath_model(request: pytest.FixtureRequest) -> "Model":
    """The model under test. Override it, at any scope, to give a `Model` of your own."""
    config = request.config.stash[options.CONFIG]
    if hasattr(request, "param"):
        return config.complete(request.param)
    if not config.model and config.baseline:  # a skip would pass for a gate that held
        request.session.shouldfail = "llmmath stopped the run"
        pytest.fail(
            "llmmath_baseline in the ini file needs a model to compare. Add --model NAME, "
            "or skip these tests with -o llmmath_baseline=",
            pytrace=False,
        )
    if not config.model:
        pytest.skip("no model to ask: pass --model NAME, or --model local for the embedded one")
    return config.named_models[0]


@pytest.fixture
def score(request: pytest.FixtureRequest, llmmath_model: "Model", _llmmath_score: None) -> "Score":
    """The model's score on the problems of the test's `llmmath` mark."""
    return session.runner_of(request.config).score(request.node, llmmath_model)


def _llm(scope: Any, name: str) -> Any:
    def llm(request: pytest.FixtureRequest, llmmath_model: "Model", _llmmath_llm: None) -> "LLM":
        """The model: ``llm("prompt")``, `solve`, `falsify`, `metamorphic` and `frontier`."""
        from .llm import LLM

        return LLM(session.runner_of(request.config), llmmath_model)

    return pytest.fixture(llm, scope=scope, name=name)


# As wide as possible, so that a fixture of any scope can use it. Where the project's model lasts
# less long, collection puts the one of that scope in its place.
llm = _llm("session", "llm")
_llmmath_llm_package = _llm("package", "_llmmath_llm_package")
_llmmath_llm_module = _llm("module", "_llmmath_llm_module")
_llmmath_llm_class = _llm("class", "_llmmath_llm_class")
_llmmath_llm_function = _llm("function", "_llmmath_llm_function")


@pytest.fixture(scope="session")
def min_accuracy(pytestconfig: pytest.Config) -> float:
    """The value of ``--llmmath-min-accuracy``: 0 unless it is given."""
    return pytestconfig.stash[options.CONFIG].min_accuracy
