"""Pool runs, with each reply of a model counted once, and unlike runs kept apart."""

import json
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

from ..grading.results import under_one_grader
from ..records import (
    Result,
    RunFile,
    differ_in_identity,
    difference,
    first_with_its_prompts,
    portable_row,
    to_line,
    unseeded,
    without_copies,
)
from ..stats.paired import setting_of
from ..text import counted, listed
from .history import Curve, history, require_unstopped, short_paths, stopped_note


@dataclass(frozen=True)
class Pooled:
    """All that is shown of some runs.

    Runs of one model that are not the same experiment, or whose scores differ beyond chance, get
    axes that say so. So they are compared as two prompts of one run are, and never averaged.

    Attributes:
        measured: What counts towards accuracy, errors included. Fresh replies to one problem all
            stay, since `Score` counts them as one cluster.
        results: Also those that a search chose.
        curves: The cells' histories, those that changed first.
    """

    runs: list[RunFile]
    measured: list[Result]
    results: list[Result]
    findings: list[dict[str, Any]]
    curves: list[Curve]
    notes: list[str]

    @classmethod
    def of(cls, runs: Sequence[RunFile]) -> Self:
        runs, notes = under_one_grader(runs)
        runs = _kept_apart(runs, notes)
        measured = without_copies(runs)
        notes += _left_out(runs, len(measured))
        runs = [run for place, run in enumerate(runs) if not _repeats(run, runs[:place])]
        searched = [result for run in runs for result in run.results if result.adaptive]
        findings = {to_line(finding): finding for run in runs for finding in run.findings}
        curves = sorted(_curves(runs), key=lambda curve: not curve.changes)
        return cls(runs, measured, measured + searched, list(findings.values()), curves, notes)

    @property
    def unbiased(self) -> list[Result]:
        """The measured results, but for those of the cells that the gate stopped."""
        biased = {
            id(result)
            for run in self.runs
            if (cells := run.stopped_cells)
            for result in run.results
            if (result.model, result.cell) in cells
        }
        return [result for result in self.measured if id(result) not in biased]

    def for_analysis(self) -> list[Result]:
        require_unstopped(self.runs)
        return self.unbiased

    @property
    def graded(self) -> list[Result]:
        """What the plots are drawn from."""
        return [result for result in self.unbiased if result.outcome != "error"]

    @property
    def whole(self) -> RunFile:
        """As one run, which counts as imported if any of them is."""
        logs = (run.header.imported for run in self.runs if run.header.imported is not None)
        header = replace(self.runs[0].header, imported=next(logs, None))
        return RunFile(header, self.measured, self.findings)

    def found(self, kind: str) -> list[dict[str, Any]]:
        return self.whole.found(kind)

    def in_checkpoint_order(self) -> Self:
        """With the runs and the results in the order of the longest history, if there is one."""
        sequences = (curve.points for curve in self.curves if curve.is_sequence)
        points = max(sequences, key=len, default=[])
        places: dict[Hashable, int] = {}
        for place, point in enumerate(points):
            places.setdefault(id(point.run), place)
            places.setdefault((point.model, point.score.results[0].axes.get("run")), place)

        def ordered(results: list[Result]) -> list[Result]:
            return sorted(
                results, key=lambda r: places.get((r.model, r.axes.get("run")), len(points))
            )

        runs = sorted(self.runs, key=lambda run: places.get(id(run), len(points)))
        return replace(
            self, runs=runs, measured=ordered(self.measured), results=ordered(self.results)
        )


def pool(runs: Sequence[RunFile]) -> tuple[list[Result], list[str]]:
    """The measured results, errors included, and what a reader should know about them."""
    pooled = Pooled.of(runs)
    return pooled.unbiased, pooled.notes


def _curves(runs: Sequence[RunFile]) -> list[Curve]:
    """The models of one run are a history only if they are numbered."""
    if len({(id(run), result.model) for run in runs for result in run.measured}) < 2:
        return []
    curves = history(runs).curves
    return [c for c in curves if len(c.points) > 1 and (len(runs) > 1 or c.order == "model")]


def _repeats(run: RunFile, earlier: Sequence[RunFile]) -> bool:
    return any(replace(other, path=run.path) == run for other in earlier)


def _kept_apart(runs: list[RunFile], notes: list[str]) -> list[RunFile]:
    """The runs, with an axis for whatever differs between those of one model."""
    runs, paths = list(runs), short_paths([run.path for run in runs])
    names = [path or f"run {number}" for number, path in enumerate(paths, 1)]
    for model in dict.fromkeys(result.model for run in runs for result in run.measured):
        every = ([result for result in run.measured if result.model == model] for run in runs)
        own = {place: results for place, results in enumerate(every) if results}
        if len(own) < 2:
            continue
        keys, firsts = _unlike_settings(own.values()), first_with_its_prompts(own)
        reworded = len(set(firsts.values())) > 1
        for place in own if keys or reworded else ():
            prompt = {"prompt": f"as in {names[firsts[place]]}"} if reworded else {}
            runs[place] = _with_axes(runs[place], model, prompt, keys)
        causes = [*keys, *["the prompt"] * reworded]
        if cause := _other_weights([runs[place] for place in own], model):
            causes.append(cause)
            for place in own:
                runs[place] = _with_axes(runs[place], model, {"run": names[place]})
        if causes:
            notes.append(f"The runs of {model} are not pooled: they differ in {listed(causes)}.")
    return runs


def _with_axes(
    run: RunFile, model: str, axes: Mapping[str, str], settings: Sequence[str] = ()
) -> RunFile:
    """The model's results get `axes`, and one for their own value of each of the `settings`."""
    results = [
        replace(r, axes={**r.axes, **_labels(r, settings), **axes}) if r.model == model else r
        for r in run.results
    ]
    return replace(run, results=results)


def _settings(result: Result) -> dict[str, Any]:
    return {**unseeded(result), **result.grading}


def _labels(result: Result, keys: Sequence[str]) -> dict[str, str]:
    values = {key: _settings(result).get(key, "default") for key in keys}
    return {
        key: value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
        for key, value in values.items()
    }


def _unlike_settings(runs: Iterable[Sequence[Result]]) -> list[str]:
    """The request parameters and grading settings that differ between two runs of one row."""
    firsts = [{portable_row(result): result for result in reversed(run)} for run in runs]
    pairs = ((a[row], b[row]) for a, b in combinations(firsts, 2) for row in a.keys() & b.keys())
    keys: set[str] = set()
    for one, other in pairs:
        if difference(one, other) in ("parameters", "grading"):
            every = [*_settings(one), *_settings(other)]
            keys.update(
                key for key, _ in _labels(one, every).items() ^ _labels(other, every).items()
            )
    return sorted(keys)


def _other_weights(runs: Sequence[RunFile], model: str) -> str:
    """What shows that the model's name did not always stand for the same model, if anything."""
    if differ_in_identity(runs, model):
        return "their identity"
    return "their scores, beyond chance" if _scores_differ(runs, model) else ""


def _scores_differ(runs: Sequence[RunFile], model: str) -> bool:
    """Under the same settings, as when a server's name for a model outlasts a new checkpoint."""
    own = [[result for result in run.measured if result.model == model] for run in runs]
    settings = {setting_of(result) for results in own for result in results}
    for setting in settings:
        alike = [
            replace(run, results=[result for result in results if setting_of(result) == setting])
            for run, results in zip(runs, own, strict=True)
        ]
        if any(curve.changes for curve in history(alike, alpha=0.05 / len(settings)).curves):
            return True
    return False


def _left_out(runs: Sequence[RunFile], kept: int) -> Iterator[str]:
    if copies := sum(len(run.measured) for run in runs) - kept:
        yield (
            f"Left out {counted(copies, 'result')} that another file already has: "
            "the same run again, or replies reused from the store."
        )
    if adaptive := sum(result.searched for run in runs for result in run.results):
        yield f"Left out {counted(adaptive, 'result')} that a search chose."
    if unfinished := [run.path or "a run" for run in runs if not run.complete]:
        yield f"Stopped before the end: {listed(unfinished)}."
    yield from stopped_note(runs)
