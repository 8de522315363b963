"""A baseline on disk: one file, or a folder that has one for each model and test.

It is a run file that is fit to commit: sorted, without dates, and with alike attempts written once.
"""

import json
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

from ..errors import InputError
from ..files import write_whole
from ..grading import graded
from ..grading.results import with_current_grader
from ..notes import Option
from ..records import (
    BY_ATTEMPT,
    End,
    Folder,
    Header,
    Options,
    Regraded,
    Result,
    RunFile,
    cell_of,
    common_seed,
    prompt_digest,
    read_run_file,
    row_of,
    to_line,
    without_folder,
)
from .grounds import require_sound
from .pairing import share_right

_KEPT = (
    *("model", "identity", "cell", "family", "context", "example", "method", "variant"),
    *("problem_id", "question", "answer", "outcome", "predicted", "sure"),
    *("finish_reason", "symptoms", "unknown_symptoms", "fingerprint"),
)
# Of a response, as JSON. A user's grader may read any part, so only a very long one is cut for it.
_MOST_BYTES, _MOST_FOR_OWN_GRADER = 1200, 16_000
_GAP = "\n\n[...]\n\n"
_REASONED = {"role": "assistant", "reasoning": _GAP.strip()}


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
    # Release 0.1.0 did not say which runs it resumed, so its stored replies cannot be checked.
    require_sound(run, force=run.header.purpose is None)
    return with_current_grader(run)


def _joined(parts: Sequence[RunFile], folder: Path) -> RunFile:
    homes: dict[tuple[str, str], str] = {}
    for part in parts:
        for model, cell in set(map(cell_of, part.measured)):
            if homes.setdefault((model, cell), part.path) != part.path:
                raise InputError(
                    f"{homes[model, cell]} and {part.path} both have {cell} for {model}. "
                    "Delete one of them."
                )
    header = header_for(parts)
    if regraded := [part.header.regraded for part in parts if part.header.regraded]:
        header.regraded = Regraded(regraded[0].version, sum(each.changed for each in regraded))
    places = {file.parent.name for file in files_in(folder) if file.parent != folder}
    unread = places - {Path(part.path).parent.name for part in parts}
    results = [result for part in parts for result in part.results]
    listing = Folder(tuple(sorted(places)), tuple(sorted(unread)))
    return RunFile(header, results, path=str(folder), folder=listing)


def header_for(runs: Sequence[RunFile]) -> Header:
    """That of a baseline of these `runs`, which one grader has graded. Raises if seeds differ."""
    graders = [run.header.grader for run in runs if run.header.grader is not None]
    return Header(
        seed=common_seed(runs),
        versions={"grader": graders[0]} if graders else {},
        # Imported results pair under other names.
        imported=[] if any(run.header.imported is not None for run in runs) else None,
    )


def check_seed(baseline: RunFile, seed: int | None) -> None:
    old = baseline.header.seed
    if old is not None and seed is not None and old != seed:
        raise InputError(
            f"the baseline was made with seed {old} and this run has seed {seed}, so their "
            "problems differ. Pass ",
            Option("seed", old),
            ", or make a new baseline.",
        )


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


def write_baseline(path: Path, results: Sequence[Result], header: Header, latency: bool) -> None:
    """The same results give the same bytes, unless `latency` keeps the time of each call."""
    models = sorted({result.model for result in results})
    # With an id, a file that lacks its last line counts as cut short.
    header = replace(header, id="baseline", settings=Options(models=models))
    lines = [header.to_record(), *_lines(results, latency), End(complete=True).to_record()]
    write_whole(path, map(to_line, lines))


def _lines(results: Iterable[Result], latency: bool) -> list[dict[str, Any]]:
    """Each cell's score, for whoever reviews a change, and then the results."""
    scores, lines = [], []
    for (model, row), own in groupby(sorted(results, key=_place), lambda r: (r.model, row_of(r))):
        problems = [list(each) for _, each in groupby(own, lambda result: result.problem_id)]
        groups = [group for attempts in problems for group in _alike(attempts)]
        replies = sum(map(len, problems))
        accuracy = f"{fmean(map(share_right, problems)):.1%}"
        counts = {"accuracy": accuracy, "problems": len(problems), "replies": replies}
        scores.append({"type": "score", "model": model, "cell": row.cell, **counts})
        # One prompt in full shows what a later change did; a digest of the others detects it.
        prompt = next(filter(None, (result.prompt for result in problems[0])), "")
        for place, group in enumerate(groups):
            lines.append(_line(group, "" if place else prompt, latency, replies > len(problems)))
    return scores + lines


def _place(result: Result) -> tuple[object, ...]:
    return result.model, row_of(result), result.problem_id, result.repeat, _digest(result)


def _digest(result: Result) -> int:
    """Stands for a response, which may be too long to hold."""
    return zlib.crc32(result.response.encode(errors="surrogatepass"))


def _alike(attempts: list[Result]) -> Iterable[list[Result]]:
    """One problem's attempts, in groups that a later grader is likely to grade alike."""
    if len(attempts) == 1:
        return [attempts]
    groups: dict[Hashable, list[Result]] = defaultdict(list)
    for attempt in attempts:
        if attempt.predicted is None:
            attempt = replace(attempt, rule="")
        elif not attempt.rule:  # from a baseline of one run
            attempt = replace(attempt, rule=graded(attempt).rule)
        # A user's grader may read anything, and a later one may find an answer that ours missed.
        by_text = bool(attempt.grading.get("grader")) or attempt.outcome == "no_answer"
        by_text |= bool(attempt.judge)  # a judge's verdict is on one text
        reading = attempt.outcome, attempt.predicted, attempt.rule, attempt.finish_reason
        health = attempt.symptoms, attempt.unknown_symptoms
        version = attempt.identity, attempt.fingerprint
        groups[reading, health, version, attempt.sure, by_text and _digest(attempt)].append(attempt)
    return groups.values()


def _line(group: Sequence[Result], prompt: str, latency: bool, ruled: bool) -> dict[str, Any]:
    # The earliest response stands for all, so that adding a run changes little in the file.
    first = group[0]
    response = _excerpt(first)
    cost = _mean([result.cost for result in group])
    seconds = _mean([result.seconds for result in group]) if latency else None
    shared = Result(
        **{name: getattr(first, name) for name in _KEPT},
        test=first.cell,
        response=response,
        clipped=first.clipped or response != first.response,
        rule=first.rule if ruled and first.predicted is not None else "",
        judge=_plain(dict(first.judge)),
        prompt=prompt,
        prompt_digest=prompt_digest(first) or "",
        params=_plain(dict(first.params)),
        tags=dict(sorted(first.tags.items())),
        grading=dict(sorted(first.grading.items())),
        # Where the reasoning came apart, the grader takes none of the response for reasoning.
        transcript=(_REASONED,) if any(m.get("reasoning") for m in first.transcript[-1:]) else (),
        cost=None if cost is None else float(f"{cost:.6g}"),
        seconds=None if seconds is None else round(seconds, 4),
    )
    line = shared.to_record()
    own = [replace(r, characters=None if r.length == len(response) else r.length) for r in group]
    for name in BY_ATTEMPT:
        values = [getattr(result, name) for result in own]
        if len(set(values)) > 1 or (name == "repeat" and len(values) > 1):
            line[name] = values
        elif values[0] != getattr(shared, name):
            line[name] = values[0]
    return line


def _excerpt(result: Result) -> str:
    """The ends of a long response, and what stands around its answer, if they grade as it does."""
    text = result.response
    most = _MOST_FOR_OWN_GRADER if result.grading.get("grader") else _MOST_BYTES
    if result.clipped or (size := len(json.dumps(text))) <= most:
        return text
    tail = len(text) * _MOST_BYTES // size * 3 // 4
    head, end = text[: tail // 4], text[-tail:]
    tries = [[head, end]]
    if result.span and result.span[0] < len(text) - tail // 2:
        start, stop = result.span
        tries.append([head, text[max(0, start - tail // 2) : stop + tail // 4], end])
    if len(text) > 8 * tail:  # it can take more than a few lines to show that it is all thinking
        tries.append([text[: 2 * tail], text[-2 * tail :]])
    if result.predicted is None:
        tries.append([text[:tail], ""])
    for excerpt in map(_GAP.join, tries):
        again = graded(replace(result, response=excerpt))
        if (again.outcome, again.predicted) == (result.outcome, result.predicted):
            return excerpt
    return text


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if len(known) == len(values) else None


def _plain(value: Any) -> Any:
    return json.loads(json.dumps(value, sort_keys=True, default=str))
