"""Read a baseline: one file, or a folder that has one for each model and test."""

import os
import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from ..errors import InputError
from ..grading.results import with_current_grader
from ..notes import FrontEnd, Note, Option
from ..records import Folder, Header, Regraded, Result, RunFile, read_run_file
from ..text import listed
from .grounds import require_sound
from .pairing import cell_of, owners, without_folder
from .policy import Policy


def load_baseline(path: str | os.PathLike[str], models: Collection[str] | None = None) -> RunFile:
    """Read a sound run file or folder, graded by today's grader, or raise `InputError`.

    Of a folder, only what can hold these `models` is read.
    """
    if not os.path.exists(path):
        raise InputError(
            f"the baseline {path} does not exist. Check the path, or record it with ",
            Option("baseline_update"),
            f", or from a run file: llmmath baseline run.jsonl -o {path}",
        )
    if os.path.isdir(path):
        return _joined([_read(file) for file in files_in(Path(path), models)], Path(path))
    return _read(path)


def _read(path: str | os.PathLike[str]) -> RunFile:
    run = read_run_file(path)
    # An earlier release did not say which runs it resumed.
    require_sound(run, force=run.header.purpose is None)
    return with_current_grader(run)


def check_seed(baseline: RunFile, seed: int | None) -> None:
    old = baseline.header.seed
    if old is not None and seed is not None and old != seed:
        raise InputError(
            f"the baseline was made with seed {old} and this run has seed {seed}, so their "
            "problems differ. Pass ",
            Option("seed", old),
            ", or make a new baseline.",
        )


def recording_command(header: Header, path: str, policy: Policy, tests: Collection[str]) -> str:
    """What records the baseline of a run's `tests` anew, for the drop that they were held to."""
    drops = {"rule_out": policy.rule_out, "tolerance": policy.tolerance}
    options = [Option(name, f"{100 * drop:g}%") for name, drop in drops.items() if drop]
    place = path.removeprefix(os.getcwd() + os.sep)
    words = list(header.command)
    if policy.against or words[:1] not in (["pytest"], ["llmmath"]):
        return Note(" ").join(map(Note, [Option("baseline_update"), *options]))
    # pytest cannot select the cells that a test gives `evaluate`, but only the test.
    hosts = {each.test for each in header.selected if not each.is_scored}
    tests = [min(owners(test) & hosts, key=len, default=test) for test in tests]
    names = sorted({test.partition("::")[2].partition("::")[0] for test in tests})
    if words[0] == "pytest" and all(re.fullmatch(r"[\w.\[\]-]+", name) for name in names):
        words += ["-k", " or ".join(names)]
    options[:0] = [Option("baseline", shlex.quote(place)), Option("baseline_update")]
    front_end: FrontEnd = "pytest" if words[0] == "pytest" else "command"
    return " ".join([shlex.join(words), *(option.spelled(front_end) for option in options)])


def files_in(folder: Path, models: Collection[str] | None = None) -> list[Path]:
    """What a file holds decides whose baseline it is. Its name only saves reading it."""
    places = ["*"] if models is None else map(_file_name, models)
    patterns = ["*.jsonl", *(f"{place}/*.jsonl" for place in places)]
    found = {file for pattern in patterns for file in folder.glob(pattern)}
    return sorted(file for file in found if not file.name.startswith("."))


def home_of(result: Result, folder: Path) -> Path:
    """``folder/llama-int4/test_engine.test_gsm8k.jsonl``, for all of a test's parameters."""
    return folder / _file_name(result.model) / f"{_stem(result.cell)}.jsonl"


def seems_to_have(folder: Path, tests: Iterable[str]) -> bool:
    """Whether a file is named after one of these tests, or after a part of one."""
    stems = (file.stem.split(".") for file in files_in(folder))
    starts = {".".join(parts[: k + 1]) for parts in stems for k in range(len(parts))}
    return any(_stem(test) in starts for test in tests)


def _stem(cell: str) -> str:
    test = without_folder(cell.partition("[")[0]).removesuffix(".py")
    return _file_name(test.replace(".py::", ".").replace("::", "."))


def _file_name(name: str) -> str:
    """In lower case, so that a folder means the same on file systems that ignore case."""
    return re.sub(r"[^a-z0-9_.+-]+", "-", name.lower())[:100].strip(".-") or "unnamed"


def _joined(parts: Sequence[RunFile], folder: Path) -> RunFile:
    homes: dict[tuple[str, str], str] = {}
    for part in parts:
        for model, cell in set(map(cell_of, part.measured)):
            if homes.setdefault((model, cell), part.path) != part.path:
                raise InputError(
                    f"{homes[model, cell]} and {part.path} both have {cell} for {model}. "
                    "Delete one of them."
                )
    seeds = {part.header.seed: part.path for part in parts}
    seeds.pop(None, None)
    if len(seeds) > 1:
        found = listed(f"{seed} in {path}" for seed, path in seeds.items())
        raise InputError(f"the baselines have different seeds ({found}). Record them with one.")
    versions = {part.header.grader for part in parts} - {None}
    places = {file.parent.name for file in files_in(folder) if file.parent != folder}
    header = Header(
        seed=next(iter(seeds), None), versions={"grader": versions.pop()} if versions else {}
    )
    if regraded := [part.header.regraded for part in parts if part.header.regraded]:
        header.regraded = Regraded(regraded[0].version, sum(each.changed for each in regraded))
    unread = places - {Path(part.path).parent.name for part in parts}
    results = [result for part in parts for result in part.results]
    listing = Folder(tuple(sorted(places)), tuple(sorted(unread)))
    return RunFile(header, results, path=str(folder), folder=listing)
