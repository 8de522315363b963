"""When two results are attempts at the same experiment, and when they are the very same reply.

Whatever joins runs asks here, after `under_one_grader`, and each has its own policy:

- `merge` joins the parts of one run. It refuses another seed, identity or experiment, and keeps
  the first result of each attempt.
- A baseline pools runs as repeats. It refuses the same, and also copies of a reply.
- An analysis refuses nothing. It keeps other identities and experiments apart, and counts a copy
  once.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..errors import InputError
from ..notes import Option
from ..text import listed
from .result import Result
from .run_file import RunFile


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


def prompt_digest(result: Result) -> str | None:
    """What stands for the prompt in a baseline. None if the prompt was not recorded."""
    if not (prompt := result.prompt):
        return result.prompt_digest or None
    return hashlib.sha256(prompt.encode(errors="surrogatepass")).hexdigest()[:8]


def unseeded(result: Result) -> dict[str, Any]:
    """Its request parameters, but for the sampling seed. Another seed just makes another run."""
    return {**result.params, "seed": None}


def _as_text(settings: Mapping[str, Any]) -> str:
    """As a run file holds them, so that they compare equal after being read back."""
    return json.dumps(settings, sort_keys=True, default=str)


def difference(one: Result, other: Result) -> str | None:
    """What makes two results of one model and row different experiments, if anything does."""
    if one.params != other.params and _as_text(unseeded(one)) != _as_text(unseeded(other)):
        return "parameters"
    if one.grading != other.grading:
        return "grading"
    return "prompt" if _is_reworded(one, other) else None


def _is_reworded(one: Result, other: Result) -> bool:
    # A request that failed may not have got as far as its whole prompt.
    if one.problem_id != other.problem_id or "error" in (one.outcome, other.outcome):
        return False
    return len({prompt_digest(one), prompt_digest(other)} - {None}) > 1


def first_with_its_prompts(runs: Mapping[int, Sequence[Result]]) -> dict[int, int]:
    """For each run, the place of the first among those that word the same problems alike."""
    groups: dict[int, dict[Hashable, Result]] = {}
    firsts = {}
    for place, run in runs.items():
        # Another seed draws other variants and examples, which is still the same experiment.
        asked: dict[Hashable, Result] = {
            (row_of(r), r.problem_id, r.variant, r.example): r for r in run
        }
        fitting = (
            first
            for first, known in groups.items()
            if not any(_is_reworded(asked[key], known[key]) for key in asked.keys() & known.keys())
        )
        firsts[place] = next(fitting, place)
        groups.setdefault(firsts[place], {}).update(asked)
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


@dataclass
class _Kept:
    result: Result
    sources: set[Hashable]
    is_traced: bool  # the run that paid for it is among those
    last_met_in: int  # a run may hold one attempt twice, and each copy needs its own original

    def is_copy_of(self, other: "_Kept") -> bool:
        """The same text from a fresh call is no copy: right answers often read alike."""
        is_reused = self.result.reused or other.result.reused
        may_be = is_reused and not (self.is_traced and other.is_traced)
        return self.last_met_in != other.last_met_in and bool(
            self.sources & other.sources or may_be
        )


def without_copies(runs: Sequence[RunFile]) -> list[Result]:
    """The measured results of all the runs, with each reply once."""
    kept: list[_Kept] = []
    alike: dict[Hashable, list[_Kept]] = defaultdict(list)
    for number, (run, sources) in enumerate(zip(runs, _sources(runs), strict=True)):
        usages = run.end.usage.values() if run.end else ()
        stored_by = {name for used in usages for name in used.reused_runs}
        for result in run.measured:
            is_traced = bool(run.origins and (stored_by or not result.reused))
            new = _Kept(
                result, sources | stored_by if result.reused else sources, is_traced, number
            )
            earlier = alike[_reply(result)]
            if first := next(filter(new.is_copy_of, earlier), None):
                first.last_met_in, first.sources = number, first.sources | new.sources
                first.result = max(first.result, result, key=_fullness)
            else:
                kept.append(new)
                earlier.append(new)
    return [each.result for each in kept]


def _reply(r: Result) -> Hashable:
    """What a copy shares with its original. A baseline keeps only the end of a long response."""
    settings = _as_text({**unseeded(r), **r.grading})
    how = r.context, r.method, bool(r.example), prompt_digest(r), settings
    return r.model, how, r.problem_id, r.repeat, r.response[-100:], r.outcome == "error"


def _fullness(result: Result) -> tuple[int, ...]:
    """Prefer the original to a baseline's summary of it, and to a replay."""
    return not result.clipped, bool(result.prompt), result.edit_distance is not None, -result.reused


def _sources(runs: Sequence[RunFile]) -> list[set[Hashable]]:
    """For each run, the runs that its replies were first recorded in."""
    sources: list[set[Hashable]] = [{*run.origins} or {place} for place, run in enumerate(runs)]
    unnamed = [place for place, run in enumerate(runs) if not run.origins]
    # A baseline, or another program's file, comes from any run that has every reply in it.
    replies = [set(map(_reply, run.measured)) for run in runs] if unnamed else []
    for place in unnamed:
        for other, found in enumerate(replies):
            if replies[place] <= found:
                sources[place] |= sources[other]
    return sources
