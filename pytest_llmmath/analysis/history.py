"""Each cell's score over checkpoints or commits, and the runs at which it really changed."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import chain, combinations
from pathlib import PurePath
from statistics import fmean
from typing import Any, Literal, TypeAlias, get_args

from ..errors import InputError
from ..grading.results import under_one_grader
from ..records import Result, RunFile, first_with_its_prompts, without_folder
from ..stats.score import Score
from ..stats.trends import Change, find_changes
from ..text import counted, listed
from .factors import FIELDS

Order: TypeAlias = Literal["model", "file", "time", "given"]
ORDERS: tuple[Order, ...] = get_args(Order)

_NUMBER = re.compile(r"(?i)(\d+(?:\.\d+)?[kmb](?![a-z])|(?<=epoch)\d+\.\d+|\d+)")
_SCALES = {"k": 1e3, "m": 1e6, "b": 1e9}
_COMMIT = re.compile(r"(?<![a-z\d])(?=\d*[a-f])(?=[a-f]*\d)[a-f\d]{7,}(?![a-z\d])")
_LAST = re.compile(r"(?i)final|last|latest")


@dataclass(frozen=True)
class Checkpoint:
    """One model's score in one run. `label` is the checkpoint, the file or the commit."""

    label: str
    model: str
    run: RunFile
    score: Score


@dataclass(frozen=True)
class Fall:
    """From a checkpoint to a later, lower one. It `is_clear` if a change lies between them."""

    start: Checkpoint
    end: Checkpoint
    is_clear: bool

    @property
    def size(self) -> float:
        return self.start.score.accuracy - self.end.score.accuracy

    @cached_property
    def lost(self) -> list[tuple[Result, Result]]:
        """For each problem that got worse, a right attempt from before and a later miss."""
        before, after = (point.score.by_problem for point in (self.start, self.end))
        rights = {r.problem_id: r for r in self.start.score.results if r.correct}
        graded = (r for r in self.end.score.results if r.outcome != "error")
        misses = {r.problem_id: r for r in graded if not r.correct and r.problem_id in rights}
        return [
            (rights[p], miss) for p, miss in misses.items() if fmean(after[p]) < fmean(before[p])
        ]


@dataclass(frozen=True)
class Curve:
    """One cell over the runs. The `changes` count `points` from 0."""

    label: str
    order: Order
    points: list[Checkpoint]
    changes: list[Change]

    @property
    def is_one_model(self) -> bool:
        return len({point.model for point in self.points}) == 1

    @property
    def is_sequence(self) -> bool:
        """Its points follow each other, as checkpoints and commits do and rival models do not."""
        return self.is_one_model or _is_series([point.label for point in self.points])

    @property
    def has_best(self) -> bool:
        """Runs of one model that do not differ are repeats, of which none is the best."""
        return bool(self.changes) or not self.is_one_model

    @property
    def _whole(self) -> list[int]:
        """The places of the runs that finished. One that stopped may have had the easy problems."""
        places = range(len(self.points))
        return [at for at in places if self.points[at].run.complete] or list(places)

    @cached_property
    def best(self) -> Checkpoint:
        return max((self.points[at] for at in self._whole), key=lambda point: point.score.accuracy)

    @cached_property
    def fall(self) -> Fall | None:
        """The largest, and of equal ones the shortest. None if the score never fell."""
        drops = [change.at for change in self.changes if change.after < change.before]
        spans = sorted(combinations(self._whole, 2), key=lambda span: span[1] - span[0])
        falls = (
            Fall(self.points[start], self.points[end], any(start < at <= end for at in drops))
            for start, end in spans
        )
        return max((fall for fall in falls if fall.size > 0), key=lambda f: f.size, default=None)


@dataclass(frozen=True)
class History:
    """The curves, and what a reader should know about them. Its texts are plain."""

    curves: list[Curve]
    notes: list[str]
    alpha: float


def history(runs: Sequence[RunFile], *, alpha: float = 0.05, order: Order | None = None) -> History:
    """Follow each cell through `runs`.

    Args:
        alpha: The highest chance of reporting any change where there is none, over all cells.
        order: By the numbers in the names of the models or of the files, by the time at which
            each run started, or as given. By default, the first of these that fits.
    """
    if not 0 < alpha <= 0.5:
        raise InputError(f"alpha cannot be {alpha:g}. Give a chance above 0 and up to 0.5.")
    runs, notes = _comparable(runs)
    series = [
        (f"{label}, {model}" if model else label, each)
        for label, cell in _cells(runs).items()
        for model, each in _by_model(cell).items()
    ]
    tested = sum(len(each) > 1 for _, each in series) or 1
    curves = []
    for label, unordered in series:
        chosen, ordered = _in_order(unordered, order)
        shares = [
            {problem: fmean(tries) for problem, tries in point.score.by_problem.items()}
            for point in ordered
        ]
        results = (result for point in ordered for result in point.score.results)
        clusters = {r.problem_id: r.cluster for r in results if r.cluster != r.problem_id}
        found = find_changes(shares, alpha / tested, clusters)
        changes = [change._replace(p=change.p * tested) for change in found]
        curves.append(Curve(label, chosen, ordered, changes))
    return History(curves, [*notes, *_notes_on(curves)], alpha)


def _comparable(runs: Sequence[RunFile]) -> tuple[list[RunFile], list[str]]:
    """Each run once, and all under one grader."""
    notes, kept = [], []
    seen: dict[str, RunFile] = {}
    for run in runs:
        first = seen.setdefault(str(run.header.id), run) if run.origins else run
        is_copy = first is not run and first.header == run.header and first.results == run.results
        if is_copy:
            notes.append(f"Left out {run.path or 'a run'}, which is a copy of another.")
        else:
            kept.append(run)
    kept, regraded = under_one_grader(kept)
    notes += regraded
    if unfinished := [run.path or "a run" for run in kept if not run.complete]:
        notes.append(f"Stopped before the end: {listed(unfinished)}.")
    notes += stopped_note(kept)
    if empty := [run.path or "a run" for run in kept if not Score(run.measured).n]:
        notes.append(f"Scored nothing: {listed(empty)}.")
    return [run.without_stopped() for run in kept], notes


def stopped_note(runs: Sequence[RunFile]) -> Iterator[str]:
    if gated := [run.path or "a run" for run in runs if run.stopped_cells]:
        cells = counted(sum(len(run.stopped_cells) for run in runs), "cell")
        yield (
            f"No accuracy is estimated from {cells} of "
            f"{listed(gated) if len(runs) > 1 else 'this run'}: the gate chose when to stop, "
            "which biases it. A run without a baseline asks every problem."
        )


def require_unstopped(runs: Sequence[RunFile]) -> None:
    """Raise if the cells that the gate stopped are all that there is."""
    if not any(run.without_stopped().measured for run in runs):
        for note in stopped_note(runs):
            raise InputError("nothing is left to show. ", note)


def _setup(result: Result) -> tuple[str, ...]:
    return result.family, result.context, "after an example" * bool(result.example), result.method


def _cells(runs: Sequence[RunFile]) -> dict[str, list[Checkpoint]]:
    """A cell goes by its test, so that it keeps its curve when a commit changes its prompt."""
    tables: list[dict[tuple[str, str, tuple[str, ...]], list[Result]]] = []
    for run in runs:
        tables.append(defaultdict(list))
        # Two folders may hold test files of one name, and then the folder is part of the name.
        names = Counter(map(without_folder, {result.cell for result in run.measured}))
        for result in run.measured:
            short = without_folder(result.cell)
            cell = short if names[short] == 1 else result.cell
            tables[-1][cell, result.model, _setup(result)].append(result)
    rows = (Counter(key[:2] for key in table) for table in tables)
    divided = {cell for row in rows for (cell, _), count in row.items() if count > 1}
    cells = defaultdict(list)
    for run, table in zip(runs, tables, strict=True):
        for (cell, model, setup), results in table.items():
            label = f"{cell} ({', '.join(filter(None, setup))})" if cell in divided else cell
            score = Score(results)
            if score.n:
                cells[label].append(Checkpoint("", model, run, score))
    return cells


def _by_model(cell: list[Checkpoint]) -> dict[str, list[Checkpoint]]:
    """Models that come once are checkpoints of one curve. Rivals, which recur, get one each."""
    seen = Counter(point.model for point in cell)
    side_by_side = len({id(point.run) for point in cell}) < len(cell)
    recurring = max(seen.values()) if side_by_side else min(seen.values())
    if len(seen) == 1 or recurring == 1:
        return {"": cell}
    return {model: [point for point in cell if point.model == model] for model in seen}


def _in_order(curve: list[Checkpoint], order: Order | None) -> tuple[Order, list[Checkpoint]]:
    models = [point.model for point in curve]
    files = short_paths([point.run.path for point in curve])
    started = [_start(point.run) for point in curve]
    # A file in .llmmath/runs is named after its start, and so says nothing of its own.
    named = any(PurePath(p.run.path).stem != p.run.header.id for p in curve)
    if order is None:
        if _is_series(models):
            order = "model"
        elif named and _is_numbered(files):
            order = "file"
        else:
            order = "time" if all(started) and len(set(started)) > 1 else "given"
    elif order == "time" and not all(started):
        undated = curve[started.index(0)].run.path or "a run"
        raise InputError(f"{undated} does not say when it started. Choose another order.")
    commits = [(point.run.header.commit or "")[:7] for point in curve]
    usual = [files, models] if named else [models, commits, files]
    choices = [
        *([models] if order == "model" else []),
        *usual,
        [f"{file} {model}".strip() for file, model in zip(files, models, strict=True)],
    ]
    numbers = [f"run {number}" for number in range(1, len(curve) + 1)]
    labels = next((names for names in choices if _are_distinct(names)), numbers)
    keys: dict[Order, Callable[[int], Any]] = {
        "model": lambda index: _natural(models[index]),
        "file": lambda index: _natural(files[index]),
        "time": lambda index: started[index],
        "given": lambda index: index,
    }
    places = sorted(range(len(curve)), key=keys[order])
    return order, [replace(curve[index], label=labels[index]) for index in places]


def _start(run: RunFile) -> float:
    """0 if it is unknown. Other harnesses write local time, which does not sort as text."""
    try:
        return datetime.fromisoformat(str(run.header.started)).timestamp()
    except ValueError:
        return 0


def short_paths(paths: Sequence[str]) -> list[str]:
    """The part of each path that tells it from the others: ``step100`` of ``out/step100/run``."""
    parts = [PurePath(os.path.splitext(os.path.abspath(p))[0]).parts if p else () for p in paths]
    for _ in range(2):  # from the front, then from the back
        while all(len(each) > 1 for each in parts) and len({each[0] for each in parts}) == 1:
            parts = [each[1:] for each in parts]
        parts = [each[::-1] for each in parts]
    return ["/".join(each) for each in parts]


def _are_distinct(names: Sequence[str]) -> bool:
    return all(names) and len(set(names)) == len(names)


def _is_numbered(names: Sequence[str]) -> bool:
    """The digits of a commit's hash are no numbers."""
    numbered = [name for name in names if _NUMBER.search(name)]
    has_hash = any(_COMMIT.search(name) for name in names)
    return _are_distinct(names) and 2 * len(numbered) >= len(names) and not has_hash


def _is_series(names: Sequence[str]) -> bool:
    """Most of the names differ only in their numbers, unlike those of rival models."""
    shapes = Counter(_NUMBER.sub("0", name) for name in names)
    return _is_numbered(names) and max(shapes.values()) >= max(2, len(names) / 2)


def _natural(name: str) -> tuple[int, list[str | float]]:
    """``base``, ``step500``, ``step1k``, ``final``."""
    parts = _NUMBER.split(name.casefold())
    rank = 1 if len(parts) > 1 else 2 * bool(_LAST.search(name))
    return rank, [_value(part) if index % 2 else part for index, part in enumerate(parts)]


def _value(number: str) -> float:
    return float(number.rstrip("kmb")) * _SCALES.get(number[-1], 1)


def _has_several_prompts(curve: Curve) -> bool:
    runs = {place: point.score.results for place, point in enumerate(curve.points)}
    return len(set(first_with_its_prompts(runs).values())) > 1


def _notes_on(curves: Sequence[Curve]) -> Iterator[str]:
    """What else, apart from the model, can move a curve."""
    causes: dict[str, Callable[[Score], object]] = {
        "The problems differ between runs": lambda score: score.by_problem.keys(),
        "The grading settings differ between runs": lambda score: score.results[0].grading,
        "The request parameters differ between runs": lambda s: FIELDS["params"](s.results[0]),
    }
    for cause, read in causes.items():
        moved = [
            curve.label
            for curve in curves
            if any(read(point.score) != read(curve.points[0].score) for point in curve.points)
        ]
        if moved:
            yield f"{cause} in {listed(moved)}."
    if reworded := [curve.label for curve in curves if _has_several_prompts(curve)]:
        yield f"The prompt differs between runs in {listed(reworded)}."
    every = chain.from_iterable(curve.points for curve in curves)
    if errors := sum(point.score.error for point in every):
        yield f"Left out {counted(errors, 'provider error')}."
