"""Record baselines: anew, by updating the cells that ran, or by pooling runs as repeats.

`Recording` checks a run's plan before it is paid for, and `record_baseline` writes its results.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, combinations
from pathlib import Path
from typing import Any, NamedTuple

from filelock import SoftFileLock, Timeout

from ..errors import InputError
from ..grading import Grader
from ..grading.results import under_one_grader
from ..notes import Option
from ..records import (
    Cell,
    Header,
    Result,
    RunFile,
    Selected,
    cell_of,
    common_seed,
    first_unlike,
    has_a_run_of,
    named_as_in,
    other_names,
    problems_of,
    read_run_file,
    require_one_identity,
    row_of,
    without_copies,
    without_folder,
)
from ..stats.paired import difference
from ..stats.score import Z95, Score
from ..text import counted, listed
from .baseline import files_in, header_for, home_of, load_baseline, write_baseline
from .grounds import never_asked, require_sound
from .health import rise_between
from .policy import ALPHA_WITH_DROP, Policy, Target
from .rule import CellPlan, Forecast, Rule
from .sizing import SizingRule, TrackRecord, check_enough, terms_for

_LOCK_SECONDS = 120
_MOST_SHOWN = 10
# A run is an outlier beyond this many standard errors, plus what a provider's days may differ by.
_OUTLIER_ERRORS, _OUTLIER_POINTS = 3, 0.02

_Cells = dict[Cell, list[Result]]


class Refused(InputError):
    """A baseline that looks like an accident, and that the user can insist on."""


def _refused(what: str) -> Refused:
    return Refused(what, ". If that is intended, add ", Option("baseline_force"), ".")


class Recording:
    """Stands where a `Gate` would, in a run that is to update the baseline or `add` to it."""

    def __init__(
        self,
        path: Path,
        policy: Policy,
        header: Header,
        *,
        folder: bool,
        add: bool,
        force: bool,
        root: Path,
    ) -> None:
        self._path, self._policy, self._header = path, policy, header
        self._folder, self._add, self._force, self._root = folder, add, force, root
        self._stored: _Cells = {}
        self._problems: dict[Cell, set[str]] = {}
        self._planned: list[str] = []

    def begin(self, plan: Sequence[CellPlan], others: Sequence[Selected]) -> list[Selected]:
        """Raise what `record_baseline` would, as far as that is known before any call."""
        self._planned = [each.selected.cell for each in plan]
        models = {each.selected.model for each in plan}
        # A fixture's models are not yet known, and may be any of those that are there.
        files = _stored_files(self._path, self._folder, None if "" in models else models)
        common_seed([*files.values(), RunFile(self._header)])
        self._stored = _by_cell(result for part in files.values() for result in part.results)
        self._problems = problems_of(chain(*self._stored.values()))
        self._policy.check([self._policy.target(each.selected) for each in plan])
        for cell in plan:
            self.admit(cell)
        return []

    def admit(self, cell: CellPlan) -> None:
        test = cell.selected
        if not cell.clusters:
            return
        old = [] if cell.is_open else self._stored_for(cell, test.model)
        if self._add:
            _check_same_problems((test.model, test.cell), old, set(cell.clusters))
        elif not self._force:
            _check_size((test.model, test.cell), old, len(cell.clusters))
        if target := self._sized_for(cell):
            terms = terms_for([TrackRecord(1, 1)], target, ALPHA_WITH_DROP, self._policy.beta)
            check_enough(test.cell, len(set(cell.clusters.values())), terms)

    def _stored_for(self, plan: CellPlan, model: str) -> list[Result]:
        """What the baseline has in a cell, under the name that it has in this run."""
        cell = model, plan.selected.cell
        if cell in self._stored:
            return self._stored[cell]
        asked = {(model, name): set[str]() for name in self._planned} | {cell: set(plan.clusters)}
        old = [self._stored[was] for was in other_names(self._problems, asked, self._root)]
        return [replace(result, cell=cell[1]) for result in chain(*old)]

    def _sized_for(self, cell: CellPlan) -> Target | None:
        """The cell's target, if the recording is to go on until it can decide that."""
        target = self._policy.target(cell.selected)
        return target if target.rule_out and not (self._add or self._policy.overall) else None

    def rule(
        self, cell: CellPlan, foreseen: Result, grading: Mapping[str, Any], grader: Grader | None
    ) -> Rule:
        if self._add:
            _check_repeat(self._stored_for(cell, foreseen.model), [foreseen], "this run")
        if target := self._sized_for(cell):
            return SizingRule(list(cell.clusters), cell.repeats, target.gap)
        return Rule(cell.clusters, cell.repeats)

    def forecast(self, cell: CellPlan) -> Forecast | None:
        target = self._sized_for(cell)
        return target and SizingRule.forecast(len(cell.clusters), cell.repeats, target.gap)

    def judge(self, run: RunFile, graders: Mapping[str, Grader]) -> None:
        """A run that records gets no verdict."""


class Recorded(NamedTuple):
    """The files that were written, and what the baseline had and has in the cells that ran."""

    files: list[Path]
    before: _Cells
    after: _Cells
    idle: Sequence[str] = ()

    def sentences(self) -> Iterator[str]:
        for model in dict.fromkeys(model for model, _ in self.after):
            cells = [own for (name, _), own in self.after.items() if name == model]
            results = list(chain.from_iterable(cells))
            runs = 1 + max(result.run for result in results)
            yield (
                f"{counted(len(results), 'result')} in {counted(len(cells), 'cell')} "
                f"from {listed([model])}, {Score(results).accuracy:.1%} correct"
                + (f", pooled from {runs} runs." if runs > 1 else ".")
            )
        scores = [
            (Score(old).accuracy, Score(self.after[cell]).accuracy, _name(cell))
            for cell, old in self.before.items()
        ]
        scores.sort(key=lambda each: each[1] - each[0])
        for before, after, name in scores[:_MOST_SHOWN]:
            yield f"{name}: {before:.1%} before, {after:.1%} now."
        if rest := scores[_MOST_SHOWN:]:
            yield f"And {counted(len(rest), 'cell')} that fell less, or rose."
        for cell, old in self.before.items():
            if rise := rise_between(old, self.after[cell]):
                yield f"In {_name(cell)}, {rise.sentence}."
        if _runs(self.before) > _runs(self.after):
            yield f"This replaced a baseline that pooled {_runs(self.before)} runs."
        if self.idle:
            yield f"Not recorded, having asked nothing: {listed(self.idle)}."


def record_baseline(
    runs: Sequence[RunFile],
    path: Path,
    *,
    folder: bool = False,
    whole: bool = False,
    add: bool = False,
    latency: bool = False,
    force: bool = False,
    from_files: bool = False,
    root: Path = Path(),
) -> Recorded:
    """Pool `runs`, and put them in place of the cells that they have. A refusal writes nothing.

    Args:
        folder: `path` is a folder, with a file for each model and test.
        whole: Replace the file, with whatever other cells it has.
        add: Pool them with what the baseline has in those cells.
        latency: Keep the time of each call.
        force: Record a finished run even if it looks like an accident.
        from_files: The runs were made earlier, and so may be in the baseline already.
        root: The folder to which the tests' ids are relative.
    """
    for run in runs:
        require_sound(run, force=force)
    _require_distinct(runs)
    require_one_identity(runs)
    with _alone_in(path, folder):
        models = {result.model for run in runs for result in run.measured}
        stored = {} if whole else _stored_files(path, folder, models)
        named: list[RunFile] = []
        for run in runs:
            named += named_as_in(named, [run], root)
        stored = dict(zip(stored, named_as_in(named, stored.values(), root), strict=True))
        every, _ = under_one_grader([*named, *stored.values()])
        runs = every[: len(runs)]
        common_seed(every)  # raises unless they have one
        ran = _by_cell(result for run in runs for result in run.results)
        known = _by_cell(result for part in stored.values() for result in part.results)
        before = _replaced(path, ran, force) if whole else {c: known[c] for c in ran if c in known}
        after = _pool(before if add else {}, runs, force)
        if from_files and not force:
            pooled = RunFile(results=list(chain(*known.values())) if add else [], path=str(path))
            for earlier, run in combinations([pooled, *runs], 2):
                if not (earlier.origins and run.origins):  # or else their ids tell
                    _require_new(run, earlier)
        for cell in [] if force else after:
            _protect(cell, [] if add else before.get(cell, []), after[cell])

        homes = {cell_of(r): file for file, part in stored.items() for r in part.results}
        files: dict[Path, list[Result]] = defaultdict(list)
        for cell, results in after.items():
            files[homes.get(cell) or (home_of(results[0], path) if folder else path)] += results
        for file, results in files.items():
            old = [r for cell in known if homes[cell] == file for r in known[cell]]
            timed = latency or any(result.seconds is not None for result in old)
            kept = [result for result in old if cell_of(result) not in ran]
            header = header_for([*runs, stored[file]] if file in stored and (kept or add) else runs)
            write_baseline(file, kept + results, header, timed)
    idle = [each.test for run in runs for each in never_asked(run)]
    return Recorded(sorted(files), before, after, idle)


def _stored_files(path: Path, folder: bool, models: set[str] | None) -> dict[Path, RunFile]:
    if folder and path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Name a folder, or leave out the last slash.")
    files = files_in(path, models) if folder else [path] * path.exists()
    return {file: load_baseline(file) for file in files}


def _by_cell(results: Iterable[Result]) -> _Cells:
    """As a baseline has them, to which the gate's own attempts are like any other."""
    cells = defaultdict(list)
    for result in results:
        if not result.searched:
            plain = replace(result, adaptive=False, by_gate=False) if result.by_gate else result
            cells[cell_of(result)].append(plain)
    return dict(cells)


@contextmanager
def _alone_in(path: Path, folder: bool) -> Iterator[None]:
    """Two jobs that read, change and write one file at once would lose one's update."""
    place = path if folder else path.resolve().parent
    lock = place / ".llmmath.lock"
    if path.exists() and not (path.is_dir() if folder else path.is_file()):  # a pipe, or a mistake
        yield
        return
    try:
        place.mkdir(parents=True, exist_ok=True)
        held = SoftFileLock(lock).acquire(_LOCK_SECONDS)
    except Timeout:
        raise InputError(f"another job is writing {path}. If none is, delete {lock}.") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Choose another path.") from None
    with held:
        yield


def _require_distinct(runs: Sequence[RunFile]) -> None:
    """A reply that counted twice would make the model look steadier than it is."""
    for one, other in combinations((run for run in runs if run.origins), 2):
        if len(without_copies([one, other])) < len(one.measured + other.measured):
            raise InputError(
                f"{one.path} and {other.path} hold replies of the same run. Give only one of them."
            )


def _require_new(run: RunFile, earlier: RunFile) -> None:
    if has_a_run_of(run, earlier):
        raise Refused(
            f"{run.path} has the very replies of a run in {earlier.path}, and would count twice. "
            "If it is a new run of a model that never varies, add ",
            Option("baseline_force"),
            ".",
        )


def _replaced(path: Path, ran: _Cells, force: bool) -> _Cells:
    """What a file that is to be replaced whole has in these cells, under any model's name."""
    try:
        old = _by_cell(read_run_file(path).results if path.is_file() else [])
    except InputError:
        return {}
    names = {without_folder(cell): results for (_, cell), results in old.items()}
    had, new = ({(model, without_folder(cell)) for model, cell in side} for side in (old, ran))
    if len(new) < len(had) and not force:
        lost = listed(map(_name, sorted(had - new)), 3)
        raise _refused(f"the run lacks cells that {path} has ({lost})")
    found = {cell: old.get(cell) or names.get(without_folder(cell[1])) for cell in ran}
    return {cell: results for cell, results in found.items() if results}


def _pool(start: _Cells, runs: Sequence[RunFile], force: bool) -> _Cells:
    """Each run's results are numbered as further runs and repeats of those before."""
    cells = dict(start)
    for run in runs:
        for cell, later in _by_cell(run.results).items():
            earlier, source = cells.get(cell, []), run.path or "the run"
            _check_repeat(earlier, later, source)
            _check_same_problems(cell, earlier, {result.problem_id for result in later})
            if not force and (how := _how_it_stands_out(_name(cell), earlier, later)):
                raise _refused(f"{source} is no repeat of the runs before it: {how}")
            runs_before = max((1 + result.run for result in earlier), default=0)
            repeats = max((1 + result.repeat for result in earlier), default=0)
            cells[cell] = earlier + [
                replace(each, run=runs_before + each.run, repeat=repeats + each.repeat)
                for each in later
            ]
    return cells


def _check_repeat(earlier: Sequence[Result], later: Sequence[Result], source: str) -> None:
    """Raise unless the `later` results of a cell are the same experiment as the `earlier`."""
    if unlike := first_unlike(earlier, later):
        _, what = unlike
    elif earlier and set(map(row_of, later)) - set(map(row_of, earlier)):
        what = "problems, context or method"
    else:
        return
    raise InputError(
        f"{source} differs from the runs before it in the {what} of "
        f"{without_folder(later[0].cell)}, so it is no repeat of them. "
        "Record the baseline anew instead of adding to it."
    )


def _check_same_problems(cell: Cell, old: Sequence[Result], problems: set[str]) -> None:
    had = {result.problem_id for result in old}
    if not (had <= problems or problems <= had):
        raise InputError(
            f"{_name(cell)} has other problems than the runs before it, so it is no repeat of "
            "them. Record the baseline anew instead of adding to it."
        )


def _how_it_stands_out(name: str, earlier: Sequence[Result], later: Sequence[Result]) -> str | None:
    change = difference(Score(earlier), Score(later))
    if change is None:
        return None
    error = (change.interval.high - change.interval.low) / (2 * Z95)
    if abs(change.value) > _OUTLIER_ERRORS * error + _OUTLIER_POINTS:
        now, before = Score(later).accuracy, Score(earlier).accuracy
        return f"{name} has {now:.1%} correct, and they have {before:.1%}"
    rise = rise_between(earlier, later)
    return f"in {name}, {rise.sentence}" if rise else None


def _protect(cell: Cell, old: Sequence[Result], new: Sequence[Result]) -> None:
    """Refuse a run that finished, yet would leave a baseline that holds a model to little."""
    _check_size(cell, old, len({result.problem_id for result in new}))
    cut_off = [sum(result.outcome == "truncated" for result in side) for side in (old, new)]
    if 2 * cut_off[1] > len(new) and 2 * cut_off[0] <= len(old):
        said = f"{cut_off[1]:,} of {counted(len(new), 'reply', 'replies')}"
        raise _refused(f"in {_name(cell)}, {said} were cut off before an answer")
    if any(result.correct for result in old):
        before, after = Score(old).accuracy, Score(new).accuracy
        if after <= before / 2:
            figures = f"{before:.1%} before, {after:.1%} now"
            raise _refused(f"{_name(cell)} has lost half of its right answers or more: {figures}")


def _check_size(cell: Cell, old: Sequence[Result], problems: int) -> None:
    if problems < (had := len({result.problem_id for result in old})):
        raise _refused(f"{_name(cell)} would shrink from {had:,} problems to {problems:,}")


def _name(cell: Cell) -> str:
    return f"{listed([without_folder(cell[1])])} of {listed([cell[0]])}"


def _runs(cells: _Cells) -> int:
    return max((1 + result.run for own in cells.values() for result in own), default=0)
