"""The `Run` that users get: a run file's contents, with its scores and its table."""

import os
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING

from ..errors import InputError
from ..records import Header, RunFile, read_run_file, write_run
from ..stats.score import Score

if TYPE_CHECKING:
    from ..gate.verdict import Comparison

__all__ = ["Run", "read_run", "write_run"]


@dataclass(repr=False)
class Run(RunFile):
    """A run. It shows its table when it is printed or displayed.

    Attributes:
        header: The run file's first line, which may be given as a dict.
        comparison: The gate's findings, in the process that reached them.
    """

    comparison: "Comparison | None" = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.header, Header):
            self.header = Header.from_record(self.header)

    @property
    def scores(self) -> dict[str, Score]:
        """Each model's score over all its cells."""
        measured = self.measured
        models = dict.fromkeys(result.model for result in measured)
        return {each: Score([r for r in measured if r.model == each]) for each in models}

    @property
    def score(self) -> Score:
        """The score of the run's only model."""
        if len(self.scores) > 1:
            names = ", ".join(self.scores)
            raise InputError(f"the run has several models ({names}). Use run.scores[NAME].")
        return Score(self.measured)

    def __repr__(self) -> str:
        from ..reports.render.terminal import terminal
        from ..reports.summary import printed

        return terminal(printed(self, self.comparison)) or "The run has no results."

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def read_run(path: str | os.PathLike[str]) -> Run:
    """Read a run file, or raise `InputError` with the line and the cause."""
    return Run(**vars(read_run_file(path)))
