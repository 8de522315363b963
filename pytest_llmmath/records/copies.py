"""When two results are the very same reply, which must not count twice."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from .experiment import Cell, cell_of, first_unlike, prompt_digest, settings_text, unseeded
from .result import Result
from .run_file import RunFile

# With this many right and wrong replies, two runs of a model that varies are hardly ever alike.
_BEYOND_CHANCE = 5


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


def _replies_by_run(results: Iterable[Result]) -> dict[Cell, dict[int, int]]:
    """A hash of what a baseline keeps of each cell's replies, for each of the runs that it pools.

    A baseline names none of its runs, so that only this can show a copy of one.
    """
    replies: dict[Cell, dict[int, list[tuple[str, bool, int]]]] = defaultdict(dict)
    for r in results:
        if not r.searched:
            replies[cell_of(r)].setdefault(r.run, []).append((r.problem_id, r.correct, r.length))
    return {
        cell: {number: hash(tuple(sorted(own))) for number, own in runs.items()}
        for cell, runs in replies.items()
    }


def has_a_run_of(run: RunFile, earlier: RunFile) -> bool:
    """Whether pooling the two would count replies twice, as far as the replies can tell."""
    known, own = _replies_by_run(earlier.results), _replies_by_run(run.results)
    shared = own.keys() & known.keys()
    alike = {cell for cell in shared if set(own[cell].values()) & set(known[cell].values())}
    # Where several runs have shown that the model never varies, one more like them misleads nobody.
    unproved = {c for c in alike if len(known[c]) == 1 or len(set(known[c].values())) > 1}
    counts = Counter((cell_of(result), result.correct) for result in run.measured)
    # The other cells may have been updated since. An easy one, though, is alike in any two runs.
    return any(
        alike == shared or min(counts[cell, True], counts[cell, False]) >= _BEYOND_CHANCE
        for cell in unproved
    )


def _without_recorded(runs: Sequence[RunFile]) -> list[RunFile]:
    """The baselines lose what was recorded from another of the runs."""
    left = list(runs)
    for (place, baseline), (at, other) in permutations(enumerate(runs), 2):
        is_source = other.origins or (other.header.id == "baseline" and at < place)
        if baseline.header.id != "baseline" or not is_source:
            continue
        own, theirs = _replies_by_run(baseline.results), _replies_by_run(other.results)
        copied = {
            (cell, number)
            for cell in own.keys() & theirs.keys()
            for number, replies in own[cell].items()
            if replies in theirs[cell].values()
        }
        if copied and not first_unlike(other.measured, baseline.measured):
            kept = [r for r in left[place].results if (cell_of(r), r.run) not in copied]
            left[place] = replace(baseline, results=kept)
    return left


def without_copies(runs: Sequence[RunFile]) -> list[Result]:
    """The measured results of all the runs, with each reply once."""
    runs = _without_recorded(runs)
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
    settings = settings_text({**unseeded(r), **r.grading})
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
