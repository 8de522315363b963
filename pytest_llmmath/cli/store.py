"""``llmmath store``: show or prune the reply store, and the run files beside it."""

import argparse
import json
import re
import time
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import is_run_file
from ..models.batches.ledger import forget_batch, uncollected_batches
from ..models.database import Database
from ..models.store import NEWEST_RUN, iso_time
from ..reports.document import Document, Section, Table, unwrapped
from ..reports.formatting import dollars
from ..reports.render.terminal import terminal
from ..settings import amount, whole_number
from ..text import counted, one_line
from .options import option

_DAY = 24 * 3600
_RUN_FILE = re.compile(r"\d{8}-\d{6}-[0-9a-f]+\.jsonl")


@dataclass(frozen=True)
class _Selection:
    """The replies that meet every condition given.

    Attributes:
        model: As passed to ``--model``, or as ``provider/name``.
        before: A Unix time.
        superseded: Only replies to requests that a later run has stored again.
    """

    model: str | None = None
    run: str | None = None
    before: float | None = None
    superseded: bool = False

    def condition(self) -> str:
        """SQL on ``replies AS chosen``, with this selection's fields as its parameters."""
        own = "json_extract(chosen.request, '$.{}')".format
        newest = NEWEST_RUN.format(
            key="chosen.key", state=own("state"), test=own("asker[0]"), code=own("asker[1]")
        )
        clauses = {
            ":model IN (name, model)": self.model is not None,
            "run = :run": self.run is not None,
            "stored < :before": self.before is not None,
            f"run != ({newest})": self.superseded,
        }
        return " AND ".join(clause for clause, wanted in clauses.items() if wanted) or "1"


@dataclass(frozen=True)
class _ReplyGroup:
    """The replies that one run stored for one model. `cost` is None unless all have a price."""

    run: str
    name: str
    endpoint: str
    started: float
    replies: int
    input_tokens: int
    output_tokens: int
    cost: float | None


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


def _selection(args: argparse.Namespace) -> _Selection:
    before = None if args.older_than is None else time.time() - args.older_than * _DAY
    selection = _Selection(args.model, args.run, before, args.superseded)
    if args.runs and (args.model is not None or args.superseded):
        raise InputError("--model and --superseded choose replies. Leave them out with --runs.")
    if args.keep is not None and not args.runs:
        raise InputError("--keep counts run files. Add --runs.")
    if args.action == "prune" and selection == _Selection() and args.keep is None and not args.all:
        what, own = ("run files", "--keep N") if args.runs else ("replies", "--superseded, --model")
        raise InputError(f"say which {what} to delete: {own}, --older-than DAYS, --run or --all.")
    return selection


def _opened(args: argparse.Namespace, deleting: bool) -> closing[Database]:
    store = Database(args.dir, read_only=not deleting)
    if not store.exists():
        raise InputError(f"there is no reply store at {store.path}. Give its folder as --dir.")
    return closing(store)


def _give_up(args: argparse.Namespace, deleting: bool) -> str:
    name = one_line(args.batch, 80)
    with _opened(args, deleting) as store:
        if all(batch.id != args.batch for batch in uncollected_batches(store)):
            raise InputError(f"there is no open batch {name}. `llmmath store` lists them.")
        if not deleting:
            return f"The batch {name} is open. `llmmath store prune --batch` would give it up."
        forget_batch(store, args.batch)
    return f"Gave up the batch {name}. If it still runs, cancel it at the provider."


def _replies(
    args: argparse.Namespace, selection: _Selection, deleting: bool, verb: str
) -> tuple[list[dict[str, Any]], Document]:
    with _opened(args, deleting) as store:
        unfinished = uncollected_batches(store)
        found = _groups(store, selection)
        count = _prune(store, selection) if deleting else sum(group.replies for group in found)
    totals = [
        f"{verb}{counted(count, 'reply', 'replies')} in {one_line(str(store.path))} "
        f"({_size([store.path])})."
    ]
    totals += [
        f"Open batch {one_line(batch.id, 80)}: {counted(batch.requests, 'request')} to "
        f"{one_line(batch.name, 40)}, submitted at {iso_time(batch.submitted)}."
        for batch in unfinished
    ]
    if files := _run_files(args.dir, _Selection()):
        totals.append(
            f"Beside it: {counted(len(files), 'run file')} ({_size(files)}). "
            f"Add --runs to {args.action} them."
        )
    return list(map(asdict, found)), _document(_table(found), totals)


def _groups(store: Database, selection: _Selection) -> list[_ReplyGroup]:
    query = f"""
        SELECT run, name, endpoint, min(stored), count(*),
            coalesce(sum(json_extract(reply, '$.input_tokens')), 0),
            coalesce(sum(json_extract(reply, '$.output_tokens')), 0),
            CASE count(json_extract(reply, '$.cost'))
                WHEN count(*) THEN sum(json_extract(reply, '$.cost')) END
        FROM replies AS chosen WHERE {selection.condition()}
        GROUP BY run, name, endpoint ORDER BY min(id)"""
    with store.connection() as database:
        rows: list[Any] = database.execute(query, vars(selection)).fetchall()
    return [_ReplyGroup(*row) for row in rows]


def _prune(store: Database, selection: _Selection) -> int:
    """Delete the selected replies, shrink the file, and return their number."""
    chosen = f"SELECT id FROM replies AS chosen WHERE {selection.condition()}"
    with store.connection() as database:
        store.verify(database)  # writing to a damaged file could destroy what is left of it
        deleted = database.execute(f"DELETE FROM replies WHERE id IN ({chosen})", vars(selection))
        if count := deleted.rowcount:
            database.execute("VACUUM")
    return count


def _table(found: list[_ReplyGroup]) -> Table:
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


def _runs(
    args: argparse.Namespace, selection: _Selection, deleting: bool, verb: str
) -> tuple[list[dict[str, Any]], Document]:
    folder = args.dir / "runs"
    if not folder.is_dir():
        raise InputError(f"there are no run files in {folder}. Give the folder above as --dir.")
    files = _run_files(args.dir, selection, args.keep or 0)
    records = [
        {"run": path.stem, "path": str(path), "bytes": path.stat().st_size} for path in files
    ]
    table = Table(("run", "size"), [(path.stem, _size([path])) for path in files])
    total = f"{verb}{counted(len(files), 'run file')} in {one_line(str(folder))} ({_size(files)})."
    for path in files if deleting else ():
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"cannot delete {path}: {error.strerror}. Check its folder.") from None
    return records, _document(table, [total])


def _run_files(directory: Path, selection: _Selection, keep: int = 0) -> list[Path]:
    """The selected files that runs left in `directory`, oldest first, less the newest `keep`."""
    # Only under a run's own name, since --llmmath-dir may name a folder that holds other files.
    named = (path for path in directory.glob("runs/*") if _RUN_FILE.fullmatch(path.name))
    files = sorted(filter(is_run_file, named), key=lambda path: (path.stat().st_mtime, path))
    return [
        path
        for path in files[: max(0, len(files) - keep)]
        if selection.run in (None, path.stem)
        and (selection.before is None or path.stat().st_mtime < selection.before)
    ]


def _document(table: Table, totals: list[str]) -> Document:
    return [Section(parts=[table]), unwrapped(totals)]


def _size(files: list[Path]) -> str:
    return f"{sum(path.stat().st_size for path in files) / 1e6:,.1f} MB"
