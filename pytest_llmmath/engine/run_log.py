"""The folder of run files: this run's, kept up to date, and the earlier ones that it resumes."""

import json
import mmap
import os
import platform
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from .. import grading
from .._version import __version__
from ..errors import InputError
from ..notes import Option
from ..records import End, Header, Options, Result, Selected, to_line
from ..records.codec import from_json
from ..runs import Run
from .config import RunConfig
from .session import Session

_RECORDED_SETTINGS = ("n", "cache", "concurrency", "budget", "batch", "strict")


def new_header(session: Session) -> Header:
    config = session.config
    recorded = {name: getattr(config, name) for name in _RECORDED_SETTINGS}
    judge = session.judging.judge.name if session.judging else None
    problem = config.problem[0] if config.problem else None
    loaded = [name for name in ("pytest", "hypothesis") if name in sys.modules]
    return Header(
        id=session.id,
        started=session.started.isoformat(timespec="seconds"),
        clock=session.started.timestamp(),
        seed=config.seed,
        settings=Options(repeats=config.repeats or 1, judge=judge, problem=problem, **recorded),
        versions={
            "llmmath": __version__,
            "grader": grading.VERSION,
            "python": platform.python_version(),
            **{name: sys.modules[name].__version__ for name in loaded},
        },
        commit=_commit(config.root),
        command=list(config.command),
    )


def _commit(project: Path) -> str | None:
    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "rev-parse", "HEAD"]
        return subprocess.run(
            command, cwd=project, capture_output=True, text=True, check=True, timeout=10
        ).stdout.strip()
    return None


def keep_out_of_git(directory: Path) -> None:
    """Only in a folder of our own, since --llmmath-dir may name one that holds other files."""
    if directory.name == ".llmmath" and not os.path.exists(directory / ".gitignore"):
        (directory / ".gitignore").write_text("*\n", encoding="utf-8")


class RunLog:
    """Appends each result as it arrives, so that even a killed run leaves a readable file."""

    def __init__(self, header: Header, directory: Path) -> None:
        self.header = header
        self.path = directory / "runs" / f"{header.id}.jsonl"
        self.results: dict[tuple[int, int], Result] = {}
        self.errors: set[tuple[int, int]] = set()
        self.started: dict[int, int] = {}
        self._findings: list[tuple[int, dict[str, Any]]] = []
        self._file: TextIO | None = None
        self._opened = False

    def open(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            keep_out_of_git(self.path.parents[1])
            self._file = self.path.open("w", encoding="utf-8", newline="", buffering=1)
            self._file.write(to_line(self.header.to_record()))
            self._opened = True
        except OSError as error:
            self.close()
            raise InputError(
                f"cannot write in {self.path.parent}: {error.strerror}. Free some space, or "
                "choose another folder with ",
                Option("dir"),
                ".",
            ) from None

    def add(self, order: int, index: int, result: Result) -> None:
        """A test's second try puts a reply in the place of an error."""
        self.results[order, index] = result
        self.errors.discard((order, index))
        if result.outcome == "error":
            self.errors.add((order, index))
        self._append(result.to_record())

    def add_finding(self, order: int, finding: dict[str, Any]) -> None:
        if finding["type"] == "decision":  # a test has one, and a second try retraces it
            earlier = self._findings
            self._findings = [
                (at, f) for at, f in earlier if (at, f["type"]) != (order, "decision")
            ]
        self._findings.append((order, finding))
        self._append(finding)

    def _append(self, record: Mapping[str, Any]) -> None:
        try:
            if self._file:
                self._file.write(to_line(record))
        except OSError:
            # The results are still in memory, and writing them at the end reports the cause.
            self.close()

    def close(self) -> None:
        file, self._file = self._file, None
        with suppress(OSError):
            if file:
                file.close()

    @property
    def whole(self) -> bool:
        """Every test that started has all its results."""
        counts = Counter(order for order, _ in list(self.results))
        return all(counts[order] >= expected for order, expected in list(self.started.items()))

    def run(self, *, with_unstarted: bool) -> Run:
        """The run so far, in the order of the tests, whichever replies came first."""
        results = [
            self.results[place]
            for place in sorted(self.results)
            if with_unstarted or place[0] in self.started
        ]
        findings = [
            finding
            for order, finding in sorted(self._findings, key=lambda pair: pair[0])
            if with_unstarted or order in self.started or finding["type"] != "decision"
        ]
        return Run(self.header, results, findings, path=str(self.path) if self._opened else "")


class Reusable(NamedTuple):
    """The stored replies that a run may take: those of some `runs` or of any, `since` a time."""

    runs: list[str] | None = None
    since: float = 0.0


class _Earlier(NamedTuple):
    header: Header
    end: End

    @property
    def chain(self) -> set[str]:
        return {str(self.header.id), *self.header.resumes}


def reusable(config: RunConfig, header: Header) -> Reusable:
    """Also notes in the planned run's `header` what it is for, and which runs it resumes.

    A verdict or a baseline takes replies only from an unfinished run that had the same purpose.
    Any other run may take all, but none from before a gate that replaced only some of them.
    """
    header.purpose = f"gate {header.order}" if config.is_gated else "measure"
    if config.records_baseline:
        header.purpose = "add" if config.baseline_add else "record"
    if config.cache not in ("reuse", "only") and not config.batch:  # which collects an open one
        return Reusable()
    ours = defaultdict(list)
    for test in header.selected:
        ours[test.test].append(test)
    latest: dict[Selected, _Earlier] = {}
    gates = []
    for run in sorted(_runs(config.directory / "runs"), key=lambda each: each.header.clock):
        other = run.header
        shared = [own for each in other.selected for own in ours[each.test] if own.may_be(each)]
        if (other.purpose, other.commit, other.seed) == (
            header.purpose,
            header.commit,
            header.seed,
        ):
            latest |= dict.fromkeys(shared, run)
        if shared and other.gate:
            gates.append(run)
    # A run counts only if none of these tests has been brought to an end since.
    chains = [run.chain if run.end.resumable else set() for run in latest.values()]
    header.resumes = sorted(set.intersection(*chains)) if chains else []
    if config.baseline:
        return Reusable(header.resumes)
    stopped = [run for run in gates if run.end.sampled or run.end.resumable or not run.end.complete]
    starts = (run.header.clock for run in gates if stopped and run.header.id in stopped[-1].chain)
    return Reusable(since=min(starts, default=0.0))


def _runs(folder: Path) -> Iterator[_Earlier]:
    """A file that cannot be read is resumed by nobody, which can cost calls but no verdict."""
    for path in folder.glob("*.jsonl"):
        with suppress(OSError, ValueError, AttributeError), path.open("rb") as file:
            header = Header.from_record(json.loads(file.readline()))
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                last = data[data.rfind(b"\n", 0, len(data) - 1) + 1 :]
            yield _Earlier(header, _end(last))


def _end(line: bytes) -> End:
    with suppress(ValueError):
        if (record := json.loads(line)).get("type") == "end":
            return from_json(End, record, "the last line")
    return End(resumable=True)  # the run was killed
