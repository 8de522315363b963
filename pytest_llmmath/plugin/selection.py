"""Collection: the model and data-set axes, readable ids, and the tests that are left out."""

import re
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

import pytest

from ..engine.config import RunConfig
from ..errors import InputError, LLMMathError, guarded
from ..settings import COMPARED, axis_id
from ..text import for_terminal
from ._pytest_compat import definitions, substitute
from .items import (
    AXES,
    MODEL,
    SETTING_AXES,
    asks,
    axis_names,
    mark_settings,
    owns,
    parametrized_names,
    params_of,
    takes_named_model,
    uses_llm,
    uses_score,
)
from .options import CONFIG

_DATASETS = pytest.StashKey[list[Any]]()


def _model_ids(names: Sequence[str]) -> dict[str, str]:
    """Each model's name as it ends a test id: distinct, and with nothing for pytest to escape."""
    ids: dict[str, str] = {}
    for name in dict.fromkeys(names):
        plain = re.sub(r"[^\w./:@+-]", "_", name, flags=re.ASCII)
        while plain in ids.values():
            plain += "_"
        ids[name] = plain
    return ids


@pytest.hookimpl(wrapper=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> Generator[None, object, object]:
    if not asks(metafunc):
        return (yield)
    if uses_score(metafunc):
        _accept_axes(metafunc)
    outcome = yield
    options = metafunc.config.stash[CONFIG]
    if (
        uses_score(metafunc)
        and (options.dataset or options.benchmark)
        and mark_settings(metafunc.definition).get("datasets")
    ):
        metafunc.fixturenames.append("problems")
        metafunc.parametrize("problems", _sources(metafunc))
    _compare_settings(metafunc, options)
    # Last, so that the model ends the id and can be taken off it to name the cell.
    models = options.named_models
    if len(models) > 1 and takes_named_model(metafunc):
        ids = list(_model_ids([model.name for model in models]).values())
        scope = definitions(metafunc, MODEL)[0].scope
        metafunc.parametrize(MODEL, models, indirect=True, ids=ids, scope=scope)
    if uses_llm(metafunc):
        _fit_llm_to_model(metafunc)
    return outcome


def _accept_axes(metafunc: pytest.Metafunc) -> None:
    """Let a test parametrize an axis without taking it as an argument."""
    for names in parametrized_names(metafunc.definition):
        axes = [name for name in names if name in AXES + SETTING_AXES]
        metafunc.fixturenames += [name for name in axes if name not in metafunc.fixturenames]


def _compare_settings(metafunc: pytest.Metafunc, options: RunConfig) -> None:
    """Make an axis of each setting to which the run, or else the mark, gives several values."""
    marked = mark_settings(metafunc.definition)
    for name in COMPARED:
        values: Any = getattr(options, name, None) or marked.get(name)
        is_several = isinstance(values, list | tuple) and len(values) > 1
        if is_several and name in axis_names(metafunc) and name not in metafunc.fixturenames:
            metafunc.fixturenames.append(name)
            metafunc.parametrize(name, values, ids=[axis_id(name, value) for value in values])


def _fit_llm_to_model(metafunc: pytest.Metafunc) -> None:
    """A fixture cannot outlast one that it uses."""
    scope, names = definitions(metafunc, MODEL)[0].scope, metafunc.fixturenames
    if scope == "session":
        return
    substitute(metafunc, "llm", f"_llmmath_llm_{scope}")
    names.remove("llm")  # from among the session's, which are set up first
    names.insert(names.index(MODEL) + 1, "llm")
    if scope == "function" and getattr(metafunc.function, "is_hypothesis_test", False):
        from hypothesis import HealthCheck

        from .._hypothesis_compat import GivenTest

        # Hypothesis warns of fixtures that are not made anew for each example, as no model is.
        GivenTest(metafunc.function).suppress(HealthCheck.function_scoped_fixture)


def _sources(metafunc: pytest.Metafunc) -> list[Any]:
    """The run's data sets, or the sources that the mark's function makes of each."""
    datasets, derive = _datasets(metafunc.config), mark_settings(metafunc.definition)["datasets"]
    if not callable(derive) or is_idle(metafunc.definition):
        return datasets
    made = [guarded("the mark's datasets", derive, dataset) for dataset in datasets]
    if not all(type(sources) in (list, tuple) for sources in made):
        raise InputError("the mark's datasets must return a list, such as [varied(dataset)].")
    return [source for sources in made for source in sources]


def _datasets(config: pytest.Config) -> list[Any]:
    if _DATASETS not in config.stash:
        from ..datasets import load
        from ..engine.sources import benchmark, check_copies

        options = config.stash[CONFIG]
        check_copies(options.benchmark, options.source)
        named = [benchmark(name, options.source) for name in options.benchmark]
        config.stash[_DATASETS] = [*map(load, options.dataset), *named]
    return config.stash[_DATASETS]


def pytest_make_parametrize_id(val: object, argname: str) -> str | None:
    if argname not in AXES:
        return None
    home = type(val).__module__
    if home.startswith("pytest_llmmath."):
        return getattr(val, "name", None)
    if home.startswith("hypothesis.") and argname == "problems":
        from ..problems.sampling import label

        return label(val).replace(" ", "") or None
    return None


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """Show a bad knob or data file, met while a suite is imported, without its traceback."""
    report = yield
    error = getattr(getattr(getattr(report, "call", None), "excinfo", None), "value", None)
    if isinstance(error, LLMMathError):
        report.longrepr = for_terminal(str(error))
    return report


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Deselect costly tests that nobody asked for, and data-set tests that have no data."""
    options = config.stash[CONFIG]

    def lacks_data(item: pytest.Item) -> bool:
        settings = mark_settings(item) if uses_score(item) else {}
        has_data = (
            options.dataset or options.benchmark or settings.keys() & {"problems", "benchmark"}
        )
        return bool(settings.get("datasets")) and not has_data

    for item in items:
        if any(mark.name == "llmmath" for mark in item.own_markers) and not asks(item):
            item.warn(pytest.PytestWarning(f"{item.name} measures nothing: give it `score`."))

    left_out = {item for item in items if is_idle(item) or lacks_data(item)}
    if options.problem:
        left_out = {item for item in items if not owns(item.nodeid, options.problem[1])}
    if left_out:
        config.hook.pytest_deselected(items=[item for item in items if item in left_out])
        items[:] = [item for item in items if item not in left_out]


def is_idle(item: pytest.Item) -> bool:
    costly = item.get_closest_marker("llmmath_costly")
    if costly and not item.config.stash[CONFIG].costly:
        return not _is_selected(item, named=costly.kwargs.get("named", False))
    return False


def _is_selected(item: pytest.Item, *, named: bool) -> bool:
    """Whether the command line asks for this very test, and does not just happen to match it.

    ``-k code`` matches the method ``dup_code`` too, and ``-k "not slow"`` matches nearly all.
    """
    config = item.config
    if "llmmath_costly" in _wanted_words(config.option.markexpr):
        return True
    for argument in config.args:
        path, _, test = argument.partition("::")
        if (test or not named) and _same_file(config.invocation_params.dir / path, item.path):
            return True
    names = [getattr(item, "originalname", item.name), *([] if named else [item.path.stem])]
    names = [name.removeprefix("test_") for name in names]
    if method := params_of(item).get("method"):
        names.append(getattr(method, "name", None) or getattr(method, "__name__", ""))
    words = [word.removeprefix("test_") for word in _wanted_words(config.option.keyword)]
    return any(word and name.lower().startswith(word) for word in words for name in names)


def _same_file(one: Path, other: Path) -> bool:
    return one.name == other.name and one.resolve() == other.resolve()


def _wanted_words(expression: str) -> Sequence[str]:
    """The words of a -k or -m expression that are not under a ``not``."""
    words = []
    negated = [False]  # for each open bracket
    flip = False
    for token in re.findall(r"[()]|[^\s()]+", expression.lower()):
        if token == "not":
            flip = not flip
            continue
        if token == "(":
            negated.append(negated[-1] != flip)
        elif token == ")":
            negated = negated[:-1] or [False]
        elif token not in ("and", "or") and negated[-1] == flip:
            words.append(token)
        flip = False
    return words
