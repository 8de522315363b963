"""When two results are attempts at the same experiment.

Whatever joins runs asks here, after `under_one_grader`, and `copies` for replies that it already
has. Each has its own policy:

- `merge` joins the parts of one run. It refuses another seed, identity or experiment, and keeps
  the first result of each attempt.
- A baseline pools runs as repeats. It refuses the same, and also copies of a reply.
- An analysis refuses nothing. It keeps other identities and experiments apart, and counts a copy
  once.
"""

import hashlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ..errors import InputError
from ..notes import Option
from ..text import listed
from .result import Result
from .run_file import RunFile

Cell: TypeAlias = tuple[str, str]
"""A model's name and a test's."""


class Row(NamedTuple):
    """What a model was asked, and how. A test has several rows only through ``llm.solve``."""

    cell: str
    family: str
    context: str
    example: str
    method: str

    @property
    def setup(self) -> tuple[str, ...]:
        return self[1:]


def row_of(result: Result) -> Row:
    # How the example is worked varies with the problem, within one cell.
    example = "example" if result.example else ""
    return Row(result.cell, result.family, result.context, example, result.method)


def cell_of(result: Result) -> Cell:
    return result.model, result.cell


def without_folder(cell: str) -> str:
    """A test's id without the part that depends on the rootdir."""
    path, separator, name = cell.partition("::")
    if not (separator or path.endswith(".py")):
        return cell
    return path.replace("\\", "/").rpartition("/")[2] + separator + name


def portable_row(result: Result) -> Row:
    return row_of(result)._replace(cell=without_folder(result.cell))


def problems_of(results: Iterable[Result]) -> dict[Cell, set[str]]:
    cells = defaultdict(set)
    for result in results:
        cells[cell_of(result)].add(result.problem_id)
    return dict(cells)


def _is_under(root: Path, cell: str) -> bool:
    return os.path.exists(root / cell.partition("::")[0])


def other_names(
    old: Mapping[Cell, set[str]], new: Mapping[Cell, set[str]], root: Path
) -> dict[Cell, Cell]:
    """The `old` cells that pytest named anew from another rootdir. Each comes with its problems.

    Where `root` has both files, they are two tests.
    """
    namesakes = defaultdict(list)
    for model, name in old.keys() - new.keys():
        namesakes[model, without_folder(name)].append(name)
    links = [
        ((model, was), (model, now))
        for model, now in sorted(new.keys() - old.keys())
        for was in namesakes[model, without_folder(now)]
        if was.endswith(f"/{now}") or now.endswith(f"/{was}")
        if old[model, was] & new[model, now] and not (_is_under(root, was) and _is_under(root, now))
    ]
    ends = Counter(chain.from_iterable(links))
    return {was: now for was, now in links if ends[was] == ends[now] == 1}


def named_as_in(others: Iterable[RunFile], runs: Collection[RunFile], root: Path) -> list[RunFile]:
    """The `runs`, in which a test that the `others` ran from another rootdir has its name there."""
    old, new = (problems_of(r for run in side for r in run.results) for side in (runs, others))
    names = other_names(old, new, root)
    for (_, was), (_, now) in names.items():
        if not (_is_under(root, was) or _is_under(root, now)):
            raise InputError(
                f"{was} and {now} may be one test under two rootdirs. Run this command in pytest's "
                "rootdir, whose files tell."
            )

    def named(result: Result) -> Result:
        return replace(result, cell=names.get(cell_of(result), cell_of(result))[1])

    return [replace(run, results=list(map(named, run.results))) if names else run for run in runs]


def prompt_digest(result: Result) -> str | None:
    """What stands for the prompt in a baseline. None if the prompt was not recorded."""
    if not (prompt := result.prompt):
        return result.prompt_digest or None
    return hashlib.sha256(prompt.encode(errors="surrogatepass")).hexdigest()[:8]


def unseeded(result: Result) -> dict[str, Any]:
    """Its request parameters, but for the sampling seed. Another seed just makes another run."""
    return {**result.params, "seed": None}


def settings_text(settings: Mapping[str, Any]) -> str:
    """As a run file holds them, so that they compare equal after being read back."""
    return json.dumps(settings, sort_keys=True, default=str)


def difference(one: Result, other: Result) -> str | None:
    """What makes two results of one model and row different experiments, if anything does."""
    sides = (settings_text(unseeded(result)) for result in (one, other))
    if one.params != other.params and len(set(sides)) > 1:
        return "parameters"
    if one.grading != other.grading:
        return "grading"
    return "prompt" if _is_reworded(one, other) else None


def _is_reworded(one: Result, other: Result) -> bool:
    # A request that failed may not have got as far as its whole prompt.
    if one.problem_id != other.problem_id or "error" in (one.outcome, other.outcome):
        return False
    return len({prompt_digest(one), prompt_digest(other)} - {None}) > 1


def _framings(results: Iterable[Result]) -> dict[Hashable, str]:
    """These show another prompt where two runs have no problem in common."""
    return {portable_row(result): result.framing for result in results if result.framing}


def _differ(one: Mapping[Hashable, str], other: Mapping[Hashable, str]) -> bool:
    return any(one[key] != other[key] for key in one.keys() & other.keys())


def first_with_its_prompts(runs: Mapping[int, Sequence[Result]]) -> dict[int, int]:
    """For each run, the place of the first among those that word their problems alike."""
    groups: dict[int, tuple[dict[Hashable, Result], dict[Hashable, str]]] = {}
    firsts = {}
    for place, run in runs.items():
        # Another seed draws other variants and examples, which is still the same experiment.
        asked: dict[Hashable, Result] = {
            (portable_row(r), r.problem_id, r.variant, r.example): r for r in run
        }
        framings = _framings(run)
        fitting = (
            first
            for first, (known, framed) in groups.items()
            if not _differ(framings, framed)
            and not any(_is_reworded(asked[key], known[key]) for key in asked.keys() & known.keys())
        )
        firsts[place] = next(fitting, place)
        known, framed = groups.setdefault(firsts[place], ({}, {}))
        known |= asked
        framed |= framings
    return firsts


def first_unlike(earlier: Iterable[Result], later: Iterable[Result]) -> tuple[Result, str] | None:
    """A later result that is not its row's earlier experiment, with what differs.

    A test that calls ``llm.solve`` may vary its settings within a row. There each result is held
    only to the earlier attempts at its own problem, and has to be like one of them.
    """
    known = _by_row(earlier)
    for row, new in _by_row(later).items():
        old = known.get(row, [])
        attempts = defaultdict(list)
        for result in old:
            attempts[result.problem_id].append(result)
        usual = old[:1] if _is_uniform(old) and _is_uniform(new) else []
        versions = _identities(old)
        for result in new:
            if versions and result.identity and result.identity not in versions:
                return result, f"identity ({result.identity}, after {listed(sorted(versions))})"
            others = attempts.get(result.problem_id, usual)
            if others and all(difference(other, result) for other in others):
                return result, str(difference(others[0], result))
        if _differ(_framings(old[:1]), _framings(new[:1])):
            return new[0], "prompt"
    return None


def _by_row(results: Iterable[Result]) -> dict[tuple[str, Row], list[Result]]:
    rows = defaultdict(list)
    for result in results:
        rows[result.model, row_of(result)].append(result)
    return rows


def _is_uniform(results: list[Result]) -> bool:
    return all(difference(results[0], other) in (None, "prompt") for other in results)


def common_seed(runs: Iterable[RunFile]) -> int | None:
    """The seed chooses the problems, so runs that are to be paired problem by problem share one."""
    seeds = {run.header.seed: run for run in runs if run.header.seed is not None}
    if len(seeds) > 1:
        found = ", ".join(f"{seed} in {run.path or 'this run'}" for seed, run in seeds.items())
        said = f"the runs have different seeds ({found}). Give all the same "
        raise InputError(said, Option("seed"), ".")
    return next(iter(seeds), None)


def _identities(results: Iterable[Result]) -> set[str]:
    """The versions that were declared. A result without one may be of any."""
    return {result.identity for result in results} - {""}


def differ_in_identity(runs: Iterable[RunFile], model: str) -> bool:
    """One run's tests may each have their own version, so a part of that run differs in nothing."""
    own = [[result for result in run.results if result.model == model] for run in runs]
    declared = {(r.cell, r.identity) for results in own for r in results if r.identity}
    in_one_cell = len(declared) > len(dict(declared))
    return in_one_cell or {version for _, version in declared} not in map(_identities, own)


def require_one_identity(runs: Sequence[RunFile]) -> None:
    """One name for two versions of the weights would give a score that neither has."""
    for model in dict.fromkeys(result.model for run in runs for result in run.results):
        if differ_in_identity(runs, model):
            found = {r.identity: run.path for run in runs for r in run.results if r.model == model}
            each = ", ".join(f"{name} in {path}" for name, path in found.items() if name)
            raise InputError(
                f"the runs have different identities for {model} ({each}), so they are not of one "
                "model. `llmmath compare` is for two versions."
            )
