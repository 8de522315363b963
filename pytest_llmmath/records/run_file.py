"""What a run file holds: its first line, its results and findings, and its last line."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from .codec import from_json, to_json
from .result import Result

FORMAT = 2  # format 1 has no symptoms
INTERRUPTED = "interrupted"
"""What `End.stopped` says after Ctrl-C or a signal."""


@dataclass(kw_only=True)
class Options:
    """The main options of a run. Those that are dicts go by model, and have their keys hidden."""

    n: int | None = None
    repeats: int | None = None
    cache: str | None = None
    concurrency: int | None = None
    budget: float | None = None
    batch: bool = False
    strict: bool = False
    judge: str | None = None
    problem: str | None = None  # the id of the one problem that was asked again
    models: list[str] = field(default_factory=list)
    params: dict[str, Any] = field(default_factory=dict)
    endpoints: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Regraded:
    """A run was graded again as it was read, because another version had graded it."""

    version: Any = None
    changed: int = 0


@dataclass(frozen=True, kw_only=True)
class Selected:
    """A test that the run set out to ask, so that one which never did is missed."""

    test: str
    cell: str
    model: str = ""  # empty until a fixture has made it
    is_scored: bool = True  # or else it chooses its own problems, if any
    problems: int = 0
    population: int | None = None  # what they were chosen from, unless a family made them
    rule_out: float | None = None
    tolerance: float | None = None

    def may_be(self, other: "Selected") -> bool:
        return self.test == other.test and len({self.model, other.model} - {""}) < 2


@dataclass(frozen=True)
class Minimum:
    """The finding that a test failed for a score below this `accuracy`."""

    test: str
    model: str
    accuracy: float

    def to_record(self) -> dict[str, Any]:
        return {"type": "minimum", **to_json(self)}


@dataclass(kw_only=True)
class Header:
    """A run file's first line. Another program may leave out all of it."""

    id: str | None = None
    started: str | None = None
    seed: int | None = None
    settings: Options = field(default_factory=Options)
    versions: dict[str, Any] = field(default_factory=dict)
    commit: str | None = None
    gate: dict[str, Any] = field(default_factory=dict)  # the policy that the run was held to
    order: str | None = None  # what fixed the gate's order of problems
    selected: list[Selected] = field(default_factory=list)
    purpose: str | None = None  # only a run with the same one can resume this
    resumes: list[str] = field(default_factory=list)  # the ids of the unfinished runs before it
    clock: float = 0.0  # `started` in seconds, as the reply store counts them
    imported: list[Mapping[str, Any]] | None = None  # the other harnesses' logs that it came from
    regraded: Regraded | None = None
    command: list[str] = field(default_factory=list)  # the words that say what was asked of whom

    @property
    def grader(self) -> Any:
        """None for a file that another program wrote, whose outcomes are taken as they are."""
        return self.versions.get("grader")

    def to_record(self) -> dict[str, Any]:
        return {"type": "run", "format": FORMAT, **to_json(self)}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Header":
        if record.get("imported") == {}:  # as earlier releases marked a baseline of imports
            record = {**record, "imported": []}
        return from_json(cls, record, "the run")


@dataclass(kw_only=True)
class Usage:
    """What one model's calls came to in a run. A cost of None is unknown."""

    ALWAYS: ClassVar = ("calls", "reused", "retries", "input_tokens", "output_tokens", "cost")

    calls: int | None = 0
    reused: int | None = 0
    retries: int | None = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost: float | None = None
    latency_median: float | None = None
    latency_p95: float | None = None
    unmetered: int = 0  # replies without token counts
    unconfirmed: int = 0  # failed attempts that may have been billed
    passed_over: int = 0  # stored replies that were too old to finish this run with
    shared_seed: int = 0  # reused replies from a release that gave all samples one seed
    batches: int = 0
    picked_up: int = 0  # requests that an earlier run's batch answered
    left_open: list[str] = field(default_factory=list)  # batches that are still running
    oldest_reused: str | None = None
    reused_runs: list[str] = field(default_factory=list)
    narrowed_to: int = 0  # the concurrency that the limit on open files allowed


@dataclass(kw_only=True)
class Share:
    """One job's time and usage in a merged run, kept apart so that it can be merged again."""

    commit: str | None = None
    seconds: float | None = None
    usage: dict[str, Usage] = field(default_factory=dict)


@dataclass(kw_only=True)
class End:
    """A run file's last line."""

    ALWAYS: ClassVar = ("complete", "stopped")

    complete: bool = False
    stopped: str | None = None  # why the run ended before its tests did
    stopped_early: bool = False  # by the gate, because a regression was certain
    resumable: bool = False  # replies are missing, and the model was not found worse
    sampled: bool = False  # a cell stopped at its verdict
    planned: int = 0  # how many results an incomplete run would have had
    verdict: str | None = None
    seconds: float | None = None
    usage: dict[str, Usage] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    jobs: dict[str, Share] = field(default_factory=dict)  # of a merged run, by their ids
    dry_run: dict[str, Any] | None = None  # never written, since a dry run leaves no file

    def to_record(self) -> dict[str, Any]:
        return {"type": "end", **to_json(self)}


@dataclass(frozen=True)
class Folder:
    """The models that a folder of baselines has, and those of them whose files were not read."""

    models: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()


@dataclass(repr=False)
class RunFile:
    """The contents of a run file.

    Attributes:
        findings: Every other line, such as a ``counterexample`` or a ``frontier``.
        end: None if the run was killed or the file was cut short.
        folder: Set if this was joined from a folder of baselines.
    """

    header: Header = field(default_factory=Header)
    results: list[Result] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)
    end: End | None = None
    path: str = ""
    folder: Folder | None = None

    @property
    def measured(self) -> list[Result]:
        """The results that count towards accuracy and the gate."""
        return [result for result in self.results if not result.adaptive]

    @property
    def mixes_benchmarks(self) -> bool:
        """A mean over a benchmark and other problems would only reflect their sizes."""
        is_named = any(record.get("name") for record in self.found("benchmark"))
        has_benchmark = is_named or self.header.imported is not None
        return has_benchmark and len({result.family for result in self.measured}) > 1

    @property
    def complete(self) -> bool:
        """False for a run that stopped early. Other programs' files need no last line."""
        return self.end.complete if self.end else self.header.id is None

    @property
    def origins(self) -> set[str]:
        """Its id, and those of the jobs that it was merged from. A baseline keeps none."""
        ids = {self.header.id, *(self.end.jobs if self.end else ())}
        return {each for each in ids if each and each != "baseline"}

    @property
    def stopped(self) -> str | None:
        """Why the run ended before its tests did, if it said."""
        return self.end.stopped if self.end else None

    @property
    def verdict(self) -> str | None:
        """``pass``, ``fail`` or ``undecided``, or None if there was no baseline."""
        return self.end.verdict if self.end else None

    @property
    def stopped_cells(self) -> set[tuple[str, str]]:
        """By model and cell, those that the gate ended before they had asked every problem.

        Their own replies chose that moment, so their share of right ones is a biased estimate.
        """
        return {
            (str(stop.get("model")), str(stop.get("cell")))
            for stop in self.found("decision")
            if isinstance(asked := stop.get("problems"), list)
            and len(set(map(str, asked))) != stop.get("available")
        }

    def without_stopped(self) -> "RunFile":
        """What an accuracy can be estimated from."""
        cells = self.stopped_cells
        kept = [result for result in self.results if (result.model, result.cell) not in cells]
        return replace(self, results=kept) if cells else self

    def found(self, kind: str) -> list[dict[str, Any]]:
        return [finding for finding in self.findings if finding["type"] == kind]

    def records(self) -> Iterator[Mapping[str, Any]]:
        yield self.header.to_record()
        yield from (result.to_record() for result in self.results)
        yield from self.findings
        if self.end:
            yield self.end.to_record()
