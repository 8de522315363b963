"""What can be told of a test without running it: its marks, its axes and its model's origin."""

import re
from collections.abc import Collection, Iterator
from typing import Any
from unittest import TestCase

import pytest

from ..engine.user_code import is_ours
from ..settings import COMPARED, SAMPLING
from ._pytest_compat import definitions, id_parts, is_parameter, selects

AXES = ("problems", "context", "example", "method")
SETTING_AXES = (*COMPARED, *SAMPLING, "n", "repeats")
MODEL = "llmmath_model"
BENCHMARKS = "llmmath"  # the id of the module in which --llmmath-benchmark's own tests are
SKIPPED_FILES = pytest.StashKey[list[pytest.Collector]]()  # those that skipped themselves on import


# A project may well have its own `score` or `llm`. Ours each ask for a fixture that marks the test.
def uses_score(node: object) -> bool:
    return "_llmmath_score" in getattr(node, "fixturenames", ())


def uses_llm(node: object) -> bool:
    return "_llmmath_llm" in getattr(node, "fixturenames", ())


def asks(node: object) -> bool:
    return uses_score(node) or uses_llm(node)


def mark_settings(node: Any) -> dict[str, Any]:
    """The arguments of a test's `llmmath` marks. The closest mark wins, one argument at a time."""
    merged: dict[str, Any] = {}
    # pytest lists a parameter's marks after those of its test, though they are closer.
    own = [
        mark
        for mark in getattr(getattr(node, "callspec", None), "marks", ())
        if mark.name == "llmmath"
    ]
    for mark in reversed([*own, *node.iter_markers("llmmath")]):
        merged |= dict(zip(("problems", "n"), mark.args, strict=False)) | dict(mark.kwargs)
    return merged


def params_of(item: pytest.Item) -> dict[str, Any]:
    return getattr(getattr(item, "callspec", None), "params", {})


def parametrized_names(node: Any) -> Iterator[list[str]]:
    """The names of each of a test's ``parametrize`` marks."""
    for mark in node.iter_markers("parametrize"):
        names = mark.args[0] if mark.args else mark.kwargs.get("argnames", ())
        yield re.findall(r"\w+", names) if isinstance(names, str) else list(names)


def has_own_model(item: pytest.Item) -> bool:
    """The project gives the test its model, by a fixture or a parameter."""
    return _is_parametrized(item) or not all(is_ours(f.func) for f in definitions(item, MODEL))


def takes_named_model(test: Any) -> bool:
    """``--model`` reaches an item or a `Metafunc`, if only for another fixture to build on."""
    return not _is_parametrized(test) and any(is_ours(f.func) for f in definitions(test, MODEL))


def _is_parametrized(test: Any) -> bool:
    return any(MODEL in names for names in parametrized_names(getattr(test, "definition", test)))


def model_inputs(item: pytest.Item) -> set[str]:
    """The fixtures and parameters from which the test's model is made."""
    names, waiting = set(), [MODEL]
    while waiting:
        name = waiting.pop()
        if name not in names:
            names.add(name)
            waiting += [each for fixture in definitions(item, name) for each in fixture.argnames]
    return names - set(AXES)


def ids_without(item: pytest.Item, names: Collection[str]) -> list[str]:
    """The parts of the test's id, less those that stand only for `names`."""
    together = {name: group for group in parametrized_names(item) for name in group}
    groups = dict.fromkeys(tuple(together.get(name, [name])) for name in params_of(item))
    parts = id_parts(item)
    if len(groups) != len(parts):
        # A hook gave several names at once, or hid an id. Only the last part is known, if ours.
        ends_in_model = list(params_of(item))[-1] == MODEL and MODEL in names
        return list(parts[:-1] if ends_in_model and not has_own_model(item) else parts)
    return [part for group, part in zip(groups, parts, strict=True) if set(group) - set(names)]


def cell_name(item: pytest.Item) -> str:
    """The test's id without its model, so that runs of different models pair up."""
    name, kept = item.name, ids_without(item, model_inputs(item))
    if item.parent and item.parent.nodeid == BENCHMARKS:  # named as `llmmath run` names it
        return "-".join(kept)
    if len(kept) < len(id_parts(item)):
        name = name.partition("[")[0] + (f"[{'-'.join(kept)}]" if kept else "")
    return f"{item.parent.nodeid if item.parent else ''}::{name}"


def free_params(item: pytest.Item) -> list[str]:
    """The test's parameters that no fixture takes, so that they change nothing unless we do."""
    names = getattr(item, "fixturenames", ())
    taken = {arg for name in names for each in definitions(item, name) for arg in each.argnames}
    return [name for name in params_of(item) if name not in taken]


def axis_names(test: object) -> Collection[str]:
    """The settings that can be its axes. A test of `llm` may have its own use for the others."""
    return SETTING_AXES if uses_score(test) else ("system", "template", "shots")


def setting_axes(item: pytest.Item) -> list[str]:
    return [name for name in free_params(item) if name in axis_names(item)]


def fixture_axes(item: pytest.Item) -> list[str]:
    """The axes that a fixture gives, so that the test's cell is unknown until it runs."""

    def is_from_fixture(name: str) -> bool:
        if name not in params_of(item):
            marked = name == "problems" and name in mark_settings(item)
            return name in getattr(item, "fixturenames", ()) and not marked
        return not any(map(is_parameter, definitions(item, name)))

    return list(filter(is_from_fixture, [*AXES, *setting_axes(item)]))


def is_test_case(item: pytest.Item) -> bool:
    return issubclass(getattr(item, "cls", None) or object, TestCase)


def owns(nodeid: str, test: str) -> bool:
    """The test of a result is a test of pytest's, or one of the cells that it gave `evaluate`."""
    return test == nodeid or test.startswith(f"{nodeid}[")


def skip_conditions(item: pytest.Item) -> Iterator[object]:
    if is_test_case(item):
        parts = getattr(item, "cls", None), getattr(item, "function", None)
        yield any(getattr(part, "__unittest_skip__", False) for part in parts)
    for mark in item.iter_markers():
        if mark.name == "skip":
            yield True
        elif mark.name == "skipif" or (mark.name == "xfail" and not mark.kwargs.get("run", True)):
            yield from mark.args or [mark.kwargs.get("condition", True)]


def is_wanted(skipped: pytest.Collector) -> bool:
    """A file that skips itself has no tests to select, so its text stands for their names."""
    option = skipped.config.option
    lines = skipped.path.read_bytes().splitlines() if skipped.path.is_file() else []
    code = b"\n".join(line for line in lines if b"import" not in line).decode(errors="replace")
    names, marks = f"{skipped.nodeid}\n{code}".lower(), re.findall(r"\bmark\.(\w+)", code)
    return (
        not skipped.nodeid.startswith(tuple(option.deselect or ()))
        and selects(option.keyword, lambda word: word.lower() in names)
        and selects(option.markexpr, marks.__contains__)
    )


def is_marked_off(item: pytest.Item) -> bool:
    """The test's marks say, without running anything, that it will not run."""
    return any(not isinstance(each, str) and each for each in skip_conditions(item))
