"""Read and write run files."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..files import numbered_lines, write_whole
from ..notes import Note, Option
from .codec import from_json
from .result import BY_ATTEMPT, Result
from .run_file import FORMAT, End, Header, RunFile

_FIX = Note("Give a run file as ", Option("out"), " writes it.")
_IMPORT = " `llmmath import` makes a run file of another harness's log."

# ASCII only: JSON escapes keep control characters and lone surrogates out of the file.
_encode = json.JSONEncoder(default=str).encode


def to_line(record: Mapping[str, Any]) -> str:
    return _encode(record) + "\n"


def write_run(run: RunFile, path: str | os.PathLike[str]) -> None:
    write_whole(path, map(to_line, run.records()))


def read_run_file(path: str | os.PathLike[str]) -> RunFile:
    """Read a run file, or raise `InputError` with the line and the cause."""
    run: RunFile | None = None
    for number, line in numbered_lines(path, _FIX + _IMPORT):
        try:
            record = json.loads(line)
            if not isinstance(record, dict):
                raise InputError("the line is not a JSON object")
            if run is None:
                run, first = RunFile(_header(record), path=str(path)), record
            else:
                _add(run, record, first)
        except (ValueError, RecursionError) as error:
            if run and not run.complete and not run.end and not line.endswith("\n"):
                break  # the line that a killed run was writing
            cause = error if isinstance(error, InputError) else "the line is not valid JSON"
            fix = _FIX if run else _FIX + _IMPORT
            raise InputError(f"{path}, line {number}: {cause}. ", fix) from None
    if run is None:
        raise InputError(f"{path} is empty. ", _FIX)
    return run


def _header(record: dict[str, Any]) -> Header:
    version = record.get("format")
    if record.get("type") != "run" or not isinstance(version, int):
        raise InputError('a run file starts with {"type": "run", "format": ...}')
    if version > FORMAT:
        raise InputError(f"format {version} needs a newer pytest-llmmath, so upgrade it")
    return Header.from_record(record)


def _unfolded(first: Result, lists: Mapping[str, list[Any]]) -> list[Result]:
    """A baseline has one line for all the attempts at a problem that gave the same answer."""
    sizes = set(map(len, lists.values()))
    if len(sizes) > 1 or 0 in sizes or not all(map(_are_counts, lists, lists.values())):
        raise InputError(f"the result's {' and '.join(lists)} must list as many whole numbers each")
    attempts = zip(*lists.values(), strict=True)
    return [replace(first, **dict(zip(lists, each, strict=True))) for each in attempts]


def _are_counts(name: str, values: list[Any]) -> bool:
    may_be_unknown = name not in ("repeat", "run", "calls")
    return all(type(value) is int or (value is None and may_be_unknown) for value in values)


def _with_identity(result: Result, first: Mapping[str, Any]) -> Result:
    """Earlier releases gave each model's identity in the `first` line."""
    declared = (first.get("settings") or {}).get("identities")
    if isinstance(declared, dict):
        result = replace(result, identity=str(declared.get(result.model) or ""))
    return result


def _add(run: RunFile, record: dict[str, Any], first: Mapping[str, Any]) -> None:
    match record.get("type"):
        case "result":
            lists = {
                name: record.pop(name) for name in BY_ATTEMPT if type(record.get(name)) is list
            }
            result = _with_identity(Result.from_record(record), first)
            if first["format"] < 2:
                result = result.examined(imported=run.header.imported is not None)
            run.results += _unfolded(result, lists) if lists else [result]
        case "end":
            run.end = from_json(End, record, "the last line")
        case "run":
            raise InputError("a second run starts here, and only `llmmath merge` can join runs")
        case str(kind) if record.keys() >= {"problem_id", "outcome"} and kind != "counterexample":
            # Taken for a finding, it would leave the score without a word.
            raise InputError(f'the type must be written "result", not {kind!r:.40}')
        case str():
            run.findings.append(record)
        case _:
            raise InputError("the line has no type")
