"""The typed records of a run, and the file that holds them. See docs/reference/formats.md."""

from .experiment import (
    Row,
    common_seed,
    difference,
    first_unlike,
    prompt_digest,
    row_of,
    unseeded,
    without_copies,
)
from .io import read_run_file, to_line, write_run
from .result import BY_ATTEMPT, CUT_OFF, FILTERED, OUTCOMES, Outcome, Result, cluster_of
from .run_file import (
    INTERRUPTED,
    End,
    Folder,
    Header,
    Options,
    Regraded,
    RunFile,
    Selected,
    Share,
    Usage,
)

__all__ = [
    "BY_ATTEMPT",
    "CUT_OFF",
    "FILTERED",
    "INTERRUPTED",
    "OUTCOMES",
    "End",
    "Folder",
    "Header",
    "Options",
    "Outcome",
    "Regraded",
    "Result",
    "Row",
    "RunFile",
    "Selected",
    "Share",
    "Usage",
    "cluster_of",
    "common_seed",
    "difference",
    "first_unlike",
    "prompt_digest",
    "read_run_file",
    "row_of",
    "to_line",
    "unseeded",
    "without_copies",
    "write_run",
]
