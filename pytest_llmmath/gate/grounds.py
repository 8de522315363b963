"""What a verdict rests on: every selected cell, the baseline's problems, and today's replies."""

from collections import Counter
from collections.abc import Iterator, Sequence
from inspect import signature
from typing import NamedTuple

from ..errors import InputError
from ..notes import Note, Option
from ..records import RunFile, Selected, without_folder
from ..text import counted, listed, one_line
from .pairing import Attempts, Pair, Pairing, Unpaired, first_of, owners

_UPDATE = Option("baseline_update")
NOTHING_SHARED = (
    "the run has no problems in common with the baseline. "
    "Select the tests and problems that the baseline has, or make a new baseline."
)


class Gap(NamedTuple):
    """A reason why no pass is founded, and the tests that would mend it."""

    text: str
    tests: Sequence[str] = ()


def faults(run: RunFile) -> list[str]:
    """Why the run is not whole. Each reason continues "the run ..."."""
    found = []
    if not run.complete:
        found.append(
            f"stopped early ({one_line(run.stopped, 400).rstrip('.')})"
            if run.stopped
            else "is incomplete: some of its tests broke or did not run"
            if run.end
            else "is incomplete: it was interrupted, or its file was cut short"
        )
    if errors := [r for r in run.results if r.outcome == "error" and not r.searched]:
        cause = f", such as: {one_line(errors[0].error).rstrip('.')}" if errors[0].error else ""
        where = listed((result.cell for result in errors), 3)
        found.append(f"has {counted(len(errors), 'provider error')} in {where}{cause}")
    if not run.measured and run.complete:
        found.append("has no scored results")
    return found


def staleness(run: RunFile) -> Note | None:
    """What to say if the run reused replies, other than from unfinished runs that it resumed."""
    reused = Counter[str]()
    for result in run.results:
        reused[result.model] += 0 if result.searched else result.reused
    usage, own = run.end.usage if run.end else {}, {*run.origins, *run.header.resumes}
    sources = {model: usage[model].reused_runs if model in usage else [] for model in +reused}
    if all(ids and own.issuperset(ids) for ids in sources.values()):
        return None
    return Note(
        f"took {counted(reused.total(), 'reply', 'replies')} from the store, and some may be an "
        "earlier model's. Run it again with ",
        Option("cache", "fresh"),
    )


def require_sound(run: RunFile, *, force: bool = False) -> None:
    start = f"{run.path or 'the run'} cannot be a baseline, because it "
    if found := faults(run):
        advice = "Use a complete run without errors; ", Option("cache", "reuse"), " finishes one."
        raise InputError(start, f"{' and '.join(found)}. ", *advice)
    if not force and (stale := staleness(run)):
        raise InputError(start, stale, ".")
    if not force and (cells := sorted(cell for _, cell in run.stopped_cells)):
        said = f"stopped at the gate's verdict, with only some problems of {listed(cells, 3)}. "
        raise InputError(start, said, "Record one with ", _UPDATE, ".")


def other_problems(
    label: str, baseline: Attempts, shared: int, asked: int, is_sampled: bool
) -> Note | None:
    """Why a cell that has `asked` problems does not stand for those of its baseline.

    It may have more, or fewer that were drawn blindly. Any others may lack just the hard ones.
    """
    before = len(baseline)
    if shared == before or (is_sampled and shared == asked):
        return None
    others = f", and has {asked - shared:,} others" if asked > shared else ""
    return Note(
        f"{label} lacks {before - shared:,} of its baseline's {counted(before, 'problem')}{others}",
        ", and the rest may be the easy ones. Ask the baseline's problems, or record these with ",
        _UPDATE,
        ".",
        _first_edition(first_of(baseline).family) if others else "",
    )


def _first_edition(family: str) -> str:
    """A baseline does not say which release wrote it, so this can only name the likely cause."""
    from ..strategies import FAMILIES

    name = family.partition("(")[0]
    knobs = signature(FAMILIES[name]).parameters if name in FAMILIES else ()
    if "edition" not in knobs or "edition=2" in family:
        return ""
    return (
        f" A baseline from 0.1.0 must be recorded again: it has edition 1 of {name}, which is "
        "gone because its answers could be guessed."
    )


def is_sample(test: Selected, baseline_size: int) -> bool:
    """Whether the test's source can still hold all of the baseline's problems, beyond its `n`."""
    return test.population is None or test.population >= baseline_size


def no_baseline(labels: Sequence[str]) -> Note:
    return Note(f"There is no baseline of {listed(labels)}. Record one with ", _UPDATE, ".")


def never_asked(run: RunFile, known: Sequence[str] = ()) -> list[Selected]:
    """The selected tests without a result, apart from those that a mark skipped.

    A test that only calls `llm` need not have any, unless its cell is among the `known` ones.
    """
    results = {(result.test, result.model) for result in run.results if not result.searched}
    asked = {
        (name, each) for test, model in results for name in owners(test) for each in (model, "")
    }
    skipped = {finding.get("test") for finding in run.found("skipped")}
    names = {name for cell in set(known) for name in owners(without_folder(cell))}
    return [
        each
        for each in run.header.selected
        if (each.test, each.model) not in asked and each.test not in skipped
        if each.is_scored or without_folder(each.cell) in names
    ]


def gaps(baseline: RunFile, run: RunFile, pairing: Pairing) -> Iterator[Gap]:
    """Whatever the run or the baseline has that the other lacks, where that could hide a drop."""
    if new := pairing.only_run:
        yield Gap(no_baseline([row.label for row in new]), [row.test for row in new])
    if not run.complete:  # which is said already, and explains whatever is missing
        return
    if idle := [each.test for each in never_asked(run, [r.cell for r in baseline.measured])]:
        yield Gap(
            f"{listed(idle)} was selected, but asked nothing: it skipped itself, or broke under "
            "xfail. To leave a test out, deselect it or mark it with skip or skipif.",
            idle,
        )
    for pair in pairing.pairs:
        if text := _coverage(pair, run):
            yield Gap(text, [pair.test])
    tests = {(pair.model, pair.baseline_row.cell): pair.test for pair in pairing.pairs}
    ran = {name for test in {result.test for result in run.measured} for name in owners(test)}
    for each in run.header.selected:  # a test that chooses what to ask may have several cells
        if not (each.is_scored or each.model) and each.test in ran:
            tests |= {(model, each.cell): each.test for model in pairing.models}
    broke_off = {
        row.label: tests[row.model, name]
        for row in pairing.only_baseline
        for name in owners(row.cell)
        if (row.model, name) in tests
    }
    if broke_off:
        said = f"Its test ran, but did not ask {listed(broke_off)}. If that is intended, use "
        yield Gap(Note(said, _UPDATE, "."), list(broke_off.values()))
    jobs = run.end.jobs.values() if run.end else ()
    if len(commits := {job.commit for job in jobs if job.commit}) > 1:
        yield Gap(
            f"The jobs ran on different commits ({listed(sorted(commits))}), so some replies are "
            "an earlier version's. Merge the files of one commit."
        )
    if jobs and (lost := _lost(run, pairing.only_baseline)):
        yield Gap(
            f"No job has {listed(row.label for row in lost)}, which the baseline has. Merge every "
            "job's file, or delete the baselines that no job runs."
        )


def _coverage(pair: Pair, run: RunFile) -> Note | None:
    """`other_problems`, from what the run file says of how the cell chose its problems."""
    before, test = len(pair.before), pair.selected
    shared, asked = len(pair.asked.keys() & pair.before.keys()), len(pair.asked)
    if pair.stop:  # it chose among the problems that its own baseline had
        unreached = max(0, pair.stop.available - asked) if shared == asked else 0
        shared = min(before, shared + unreached)
        asked += unreached + pair.stop.unpaired
    is_sampled = (
        test.problems == asked and is_sample(test, before) if test else bool(run.header.settings.n)
    )
    is_blind = is_sampled and not run.header.settings.problem
    return other_problems(pair.label, pair.before, shared, asked, is_blind)


def _lost(run: RunFile, absent: Sequence[Unpaired]) -> list[Unpaired]:
    """Those of the baseline's rows that are `absent` from a merged run, and that no skip excuses.

    A skipped test's model is unknown if a fixture makes it, so each excuses one model's cell.
    One that has no cell of its own excuses all that it would have given `evaluate`.
    """
    skipped = {str(found.get("test")): found.get("cell") for found in run.found("skipped")}
    hosts = {without_folder(test) for test, cell in skipped.items() if not cell}
    absent = [row for row in absent if hosts.isdisjoint(owners(without_folder(row.cell)))]
    excused = Counter(without_folder(str(cell)) for cell in skipped.values())
    missing = Counter(cell for _, cell in {(row.model, without_folder(row.cell)) for row in absent})
    return [row for row in absent if without_folder(row.cell) in missing - excused]
