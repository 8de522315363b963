"""``llmmath store``: show or prune the reply store, and the run files beside it."""

import argparse
import json
import time
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..models.database import Database
from ..models.housekeeping import (
    ReplyGroup,
    Selection,
    delete,
    forget_batch,
    groups,
    open_batches,
    prune,
    run_files,
)
from ..models.store import iso_time
from ..reports.document import Document, Section, Table, unwrapped
from ..reports.formatting import dollars
from ..reports.render.terminal import terminal
from ..settings import amount, whole_number
from ..text import counted, one_line
from .options import option

_DAY = 24 * 3600


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("show", "prune"),
        default="show",
        help="list the replies, or delete them (default: show)",
    )
    option(parser, "--dir --llmmath-dir", "DIR", "the reply store", Path, default=".llmmath")
    parser.add_argument("--json", action="store_true", help="show: print JSON")
    parser.add_argument("--dry-run", action="store_true", help="prune: list, and delete nothing")
    parser.add_argument("--runs", action="store_true", help="the run files, and not the replies")
    option(parser, "--batch", "ID", "prune: give up this open batch, and delete nothing else")
    choice = parser.add_argument_group("which ones (those that meet every condition)")
    option(choice, "--model", "MODEL", "of this model")
    option(choice, "--run", "ID", "stored by this run")
    option(choice, "--older-than", "DAYS", "older than this", amount)
    choice.add_argument("--superseded", action="store_true", help="that a later run has replaced")
    option(choice, "--keep", "N", "run files other than the newest N", whole_number(0))
    choice.add_argument("--all", action="store_true", help="every one")


def run(args: argparse.Namespace) -> int:
    deleting = args.action == "prune" and not args.dry_run
    if args.batch is not None:
        print(_give_up(args, deleting))
        return 0
    selection = _selection(args)
    verb = {"show": "", "prune": "Deleted " if deleting else "Would delete "}[args.action]
    records, document = (_runs if args.runs else _replies)(args, selection, deleting, verb)
    print(json.dumps(records, indent=2) if args.json else terminal(document, 200))
    return 0


def _opened(args: argparse.Namespace, deleting: bool) -> closing[Database]:
    store = Database(args.dir, read_only=not deleting)
    if not store.exists():
        raise InputError(f"there is no reply store at {store.path}. Give its folder as --dir.")
    return closing(store)


def _give_up(args: argparse.Namespace, deleting: bool) -> str:
    name = one_line(args.batch, 80)
    with _opened(args, deleting) as store:
        if all(batch.id != args.batch for batch in open_batches(store)):
            raise InputError(f"there is no open batch {name}. `llmmath store` lists them.")
        if not deleting:
            return f"The batch {name} is open. `llmmath store prune --batch` would give it up."
        forget_batch(store, args.batch)
    return f"Gave up the batch {name}. If it still runs, cancel it at the provider."


def _replies(
    args: argparse.Namespace, selection: Selection, deleting: bool, verb: str
) -> tuple[list[dict[str, Any]], Document]:
    with _opened(args, deleting) as store:
        unfinished = open_batches(store)
        found = groups(store, selection)
        count = prune(store, selection) if deleting else sum(group.replies for group in found)
    totals = [
        f"{verb}{counted(count, 'reply', 'replies')} in {one_line(str(store.path))} "
        f"({_size([store.path])})."
    ]
    totals += [
        f"Open batch {one_line(batch.id, 80)}: {counted(batch.requests, 'request')} to "
        f"{one_line(batch.name, 40)}, submitted at {iso_time(batch.submitted)}."
        for batch in unfinished
    ]
    if files := run_files(args.dir, Selection()):
        totals.append(
            f"Beside it: {counted(len(files), 'run file')} ({_size(files)}). "
            f"Add --runs to {args.action} them."
        )
    return list(map(asdict, found)), _document(_table(found), totals)


def _runs(
    args: argparse.Namespace, selection: Selection, deleting: bool, verb: str
) -> tuple[list[dict[str, Any]], Document]:
    folder = args.dir / "runs"
    if not folder.is_dir():
        raise InputError(f"there are no run files in {folder}. Give the folder above as --dir.")
    files = run_files(args.dir, selection, args.keep or 0)
    records = [
        {"run": path.stem, "path": str(path), "bytes": path.stat().st_size} for path in files
    ]
    table = Table(("run", "size"), [(path.stem, _size([path])) for path in files])
    total = f"{verb}{counted(len(files), 'run file')} in {one_line(str(folder))} ({_size(files)})."
    if deleting:
        delete(files)
    return records, _document(table, [total])


def _document(table: Table, totals: list[str]) -> Document:
    return [Section(parts=[table]), unwrapped(totals)]


def _size(files: list[Path]) -> str:
    return f"{sum(path.stat().st_size for path in files) / 1e6:,.1f} MB"


def _selection(args: argparse.Namespace) -> Selection:
    before = None if args.older_than is None else time.time() - args.older_than * _DAY
    selection = Selection(args.model, args.run, before, args.superseded)
    if args.runs and (args.model is not None or args.superseded):
        raise InputError("--model and --superseded choose replies. Leave them out with --runs.")
    if args.keep is not None and not args.runs:
        raise InputError("--keep counts run files. Add --runs.")
    if args.action == "prune" and selection == Selection() and args.keep is None and not args.all:
        what, own = ("run files", "--keep N") if args.runs else ("replies", "--superseded, --model")
        raise InputError(f"say which {what} to delete: {own}, --older-than DAYS, --run or --all.")
    return selection


def _table(found: list[ReplyGroup]) -> Table:
    rows = [
        (
            one_line(group.run),
            iso_time(group.started)[:16].replace("T", " "),
            one_line(group.name, 40),
            f"{group.replies:,}",
            f"{group.input_tokens + group.output_tokens:,}",
            dollars(group.cost),
            one_line(group.endpoint, 60),
        )
        for group in found
    ]
    header = ("run", "stored (UTC)", "model", "replies", "tokens", "cost", "endpoint")
    return Table(header, rows)
