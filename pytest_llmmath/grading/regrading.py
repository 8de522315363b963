"""Grade recorded replies again: for ``regrade`` and ``import``, and before runs are compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import InputError
from ..problems import OWN_SCORER
from ..records import Regraded, Result, RunFile
from . import VERSION, Grader, graded


@dataclass(frozen=True)
class Regrader:
    """Grades a result under its own settings, but for the `changes`. A false one is dropped.

    An error stays as it is. So does the verdict of a user's grader, unless there is a `grader`.
    """

    changes: Mapping[str, Any] = field(default_factory=dict)
    grader: Grader | None = None

    def __call__(self, result: Result) -> Result:
        if result.outcome == "error" or (result.grading.get("grader") and not self.grader):
            return result
        settings = {name: v for name, v in {**result.grading, **self.changes}.items() if v}
        if result.clipped and (self.grader or not needs_only_ends(result.grading, settings)):
            raise InputError(
                "a baseline has only the ends of long replies, and this grading may need all of "
                "them. Grade the run file that it was made from, or record it again."
            )
        if settings != result.grading:
            result = replace(result, grading=settings)
        return graded(result, self.grader)


def needs_only_ends(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """Whether the parts of a long reply that did for the `old` grading will do for the `new`."""
    graders = {old.get("grader"), new.get("grader")} - {None, OWN_SCORER}
    return not graders and (old.get("grader") == OWN_SCORER or old.get("field") == new.get("field"))


def with_grades(run: RunFile, results: list[Result]) -> RunFile:
    """The run with `results` that the current grader gave, which its header then says."""
    header = replace(run.header, versions=run.header.versions | {"grader": VERSION})
    return replace(run, header=header, results=results)


def with_current_grader(run: RunFile) -> RunFile:
    """The run, graded again if another version graded it. ``regraded`` in the header says so."""
    if (version := run.header.grader) in (None, VERSION):
        return run
    new = with_grades(run, list(map(Regrader(), run.results)))
    changed = sum(a.outcome != b.outcome for a, b in zip(run.results, new.results, strict=True))
    new.header.regraded = Regraded(version, changed)
    return new


def under_one_grader(runs: Sequence[RunFile]) -> tuple[list[RunFile], list[str]]:
    """The runs, graded again if their graders differ, and a note if so."""
    if len({str(run.header.grader) for run in runs if run.header.grader is not None}) <= 1:
        return list(runs), []
    note = "The runs had different graders, so the current one graded them all."
    return list(map(with_current_grader, runs)), [note]


def graded_as(
    attempts: list[Result], grading: Mapping[str, Any], grader: Grader | None = None
) -> list[Result] | None:
    """The attempts under exactly these settings. None if that takes a user's absent `grader`."""
    settled = grading, {"grader": OWN_SCORER}  # no setting reaches a problem's own scorer
    if grader is None and all(attempt.grading in settled for attempt in attempts):
        return attempts
    if grader is None and grading.get("grader"):
        return None
    return [graded(replace(attempt, grading=grading), grader) for attempt in attempts]
