"""Turn text into problems: a family with its knobs, a benchmark, or a data-set file."""

import difflib
import os
import runpy
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import quote, urlencode

from .. import strategies
from ..errors import InputError, guarded
from ..notes import Option
from ..problems.sampling import Problems, as_problems, is_strategy
from ..strategies import FAMILIES
from ..text import literal

Copies: TypeAlias = Sequence[tuple[str | None, str]]
"""Files on disk by the name of their benchmark, or by None where a run has only one."""

_OF_A_DATA_SET = ("varied", "originals", "twins")


def resolve(spec: str, knobs: Iterable[str] = (), copies: Copies = ()) -> Problems:
    """The strategy or data set that `spec` names. `knobs` holds ``KEY=VALUE`` texts."""
    name, _, inline = spec.partition(":")
    if name in FAMILIES:
        values = _parsed([*filter(None, inline.split(",")), *knobs])
        if isinstance(values.get("problems"), str):  # the parts of a chain
            values["problems"] = resolve(values["problems"], copies=copies)
        return FAMILIES[name](**values)
    if name == "gym" and inline:
        dataset, *settings = inline.split(",")
        return strategies.reasoning_gym(dataset, **_parsed([*filter(None, settings), *knobs]))
    if name in _OF_A_DATA_SET and inline:
        source = resolve(inline, knobs, copies)
        if name == "varied":
            return strategies.varied(source)  # type: ignore[arg-type]
        found = strategies.lifted(source)  # type: ignore[arg-type]
        return found.originals if name == "originals" else found.twins()
    file, marker, attribute = spec.rpartition("::")
    if marker and file.endswith(".py"):
        return _users_own(file, attribute, _parsed(knobs))
    if spec.endswith(".py"):
        raise InputError(f"say which family of the file to use, as in {spec}::NAME.")
    from .. import benchmarks, datasets

    if _benchmark_in(spec):
        return benchmark(_with_options(spec, _split(knobs)), copies)
    bare, path = name.partition("?")[0], file_of(spec)
    if bare.replace("-", "_").isidentifier() and "/" not in path and not os.path.exists(path):
        near = difflib.get_close_matches(bare, [*FAMILIES, *benchmarks.BENCHMARKS], n=1)
        lists = "`llmmath sample` lists the families, and `llmmath benchmarks` the benchmarks."
        advice = f"Did you mean {near[0]}?" if near else lists
        raise InputError(f"{bare} is neither a family nor a file. {advice}")
    return datasets.load(_with_options(spec, _split(knobs)))


def benchmark(spec: str, copies: Copies, otherwise: Any = None) -> Problems:
    """A benchmark from its `copies` if it has any, or else from `otherwise` or the hub."""
    from .. import benchmarks

    owners = None, benchmarks.named(spec).name
    return benchmarks.load(spec, [path for owner, path in copies if owner in owners] or otherwise)


def check_copies(specs: Iterable[str], copies: Copies) -> None:
    """AIME 2024 and 2025 have one size, so the count would not show one taken for the other."""
    unnamed = [path for owner, path in copies if owner is None]
    if unnamed and len(set(filter(None, map(_benchmark_in, specs)))) != 1:
        raise InputError(
            Option("source", unnamed[0]),
            " needs one benchmark to belong to. Name it, as in aime24=FILE.",
        )


def _benchmark_in(spec: str) -> str | None:
    """A file wins over a benchmark of its name. A folder, where its copy often lies, does not."""
    from .. import benchmarks

    spec = _inner(spec)
    found = None if os.path.isfile(file_of(spec)) else benchmarks.find(spec)
    return found.name if found else None


def file_of(spec: str) -> str:
    """The file that `spec` reads, if it names one."""
    if os.path.exists(spec):
        return spec
    return os.path.expanduser(_inner(spec).partition("?")[0].partition("::")[0])


def _inner(spec: str) -> str:
    """The data set in ``twins:gsm8k``."""
    name, _, inline = spec.partition(":")
    return inline if name in _OF_A_DATA_SET and inline else spec


def names_in(file: str) -> dict[str, Any]:
    """Run a user's Python file, and return what it defines."""
    if not os.path.isfile(file):
        raise InputError(f"there is no file {file}. Check the path.")
    sys.path.insert(0, str(Path(file).resolve().parent))  # as pytest does, for its own imports
    return guarded(file, runpy.run_path, file)


def _parsed(knobs: Iterable[str]) -> dict[str, Any]:
    return {key: literal(text) for key, text in _split(knobs).items()}


def _split(knobs: Iterable[str]) -> dict[str, str]:
    texts = {}
    for knob in knobs:
        key, equals, text = (part.strip() for part in knob.partition("="))
        if not (key and equals):
            raise InputError(f"write a knob as KEY=VALUE, such as digits=3, not {knob!r}.")
        texts[key] = text
    return texts


def _with_options(spec: str, options: dict[str, str]) -> str:
    # The loader checks and converts options that follow the path, so give them to it as text.
    query = urlencode(options, quote_via=quote)
    return f"{spec}{'&' if '?' in spec else '?'}{query}" if query else spec


def _users_own(file: str, name: str, knobs: dict[str, Any]) -> Problems:
    names = names_in(file)
    if name not in names:
        raise InputError(f"{file} defines no {name}. Name a family or a list of Problems.")
    source = names[name]
    if callable(source):
        source = guarded(file, partial(source, **knobs))
    elif knobs:
        raise InputError(f"{name} is not a family, so it has no knobs.")
    return source if is_strategy(source) else as_problems(source)
