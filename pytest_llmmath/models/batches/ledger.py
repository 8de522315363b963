"""The store's record of batches, from which a run picks up what a killed one submitted.

A batch is written down before it is sent, and its id as soon as the provider gives one. Its
requests stay on record after their replies are stored, until a run that asked for them ends
well: a run that is killed in its second round must not pay for the first again.
"""

import json
import secrets
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from ..budget import capped
from ..chat import Request
from ..database import Database
from ..routes import Route
from ..secrets import hide_known
from ..store import Slot, Store, names_of, request_text

# Made on first use. A release that does not know them leaves them alone.
_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS batches (
        token TEXT PRIMARY KEY,
        id TEXT,
        run TEXT NOT NULL,
        stored REAL NOT NULL,
        name TEXT NOT NULL,
        model TEXT NOT NULL,
        endpoint TEXT NOT NULL,
        size INTEGER NOT NULL,
        collected INTEGER NOT NULL
    )""",
    """CREATE TABLE IF NOT EXISTS batched (
        token TEXT NOT NULL,
        number INTEGER NOT NULL,
        key BLOB NOT NULL,
        state TEXT NOT NULL,
        occurrence INTEGER NOT NULL,
        cap INTEGER,
        request TEXT NOT NULL,
        PRIMARY KEY (token, number)
    )""",
)


@dataclass(frozen=True, slots=True)
class Member:
    """One request of a batch. `cap` is the limit on its tokens that a budget added."""

    slot: Slot
    request: Request
    cap: int | None = None

    @property
    def sent(self) -> Request:
        return capped(self.request, self.cap)


@dataclass(eq=False)
class Batch:
    """Requests that were sent together.

    Attributes:
        token: Our own name for it, which its requests' ids begin with.
        id: The provider's. None while it is not known whether the provider has the batch.
        collected: Its replies are in the store.
    """

    run: str
    members: dict[int, Member] = field(default_factory=dict)
    size: int = 0
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    submitted: float = field(default_factory=time.time)
    id: str | None = None
    collected: bool = False

    def custom_id(self, number: int) -> str:
        return f"{self.token}-{number}"


def _has_batches(database: sqlite3.Connection) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = 'batched'").fetchall())


class Ledger:
    """One model's batches."""

    def __init__(self, store: Store, route: Route) -> None:
        self._database, self._route = store.database, route

    def load(self) -> list[Batch]:
        """Those that are on record, oldest first."""
        with self._database.connection() as database:
            if not _has_batches(database):
                return []
            rows = database.execute(
                "SELECT run, size, token, stored, id, collected FROM batches "
                "WHERE model = ? AND endpoint = ? ORDER BY stored",
                names_of(self._route),
            ).fetchall()
            return [Batch(run, _members(database, rest[1]), *rest) for run, *rest in rows]

    def save(self, batch: Batch) -> None:
        """Write all of it, since another process may have found it unsent and forgotten it."""
        names = hide_known(self._route.spec.name), *names_of(self._route)
        members = (
            (batch.token, number, *member.slot, member.cap, request_text(member.request))
            for number, member in batch.members.items()
        )
        with self._database.transaction() as database:
            for statement in _SCHEMA:
                database.execute(statement)
            database.execute(
                "INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0) "
                "ON CONFLICT (token) DO UPDATE SET id = excluded.id",
                (batch.token, batch.id, batch.run, batch.submitted, *names, batch.size),
            )
            database.executemany(
                "INSERT OR IGNORE INTO batched VALUES (?, ?, ?, ?, ?, ?, ?)", members
            )

    @contextmanager
    def collecting(self, batch: Batch, unanswered: Iterable[int]) -> Iterator[bool]:
        """A transaction in which to store the replies. False if another run has stored them."""
        with self._database.transaction() as database:
            query = "SELECT collected FROM batches WHERE token = ?"
            yield database.execute(query, [batch.token]).fetchall() != [(1,)]
            database.execute("UPDATE batches SET collected = 1 WHERE token = ?", [batch.token])
            _strike(database, batch, unanswered)

    def strike(self, batch: Batch, numbers: Iterable[int]) -> None:
        """Take requests off the record, and the batch with the last of them."""
        with self._database.transaction() as database:
            _strike(database, batch, numbers)


def _strike(database: sqlite3.Connection, batch: Batch, numbers: Iterable[int]) -> None:
    database.executemany(
        "DELETE FROM batched WHERE token = ? AND number = ?",
        ((batch.token, number) for number in numbers),
    )
    database.execute(
        "DELETE FROM batches WHERE token = :token "
        "AND NOT EXISTS (SELECT 1 FROM batched WHERE token = :token)",
        {"token": batch.token},
    )


def _members(database: sqlite3.Connection, token: str) -> dict[int, Member]:
    rows = database.execute(
        "SELECT number, cap, request, key, state, occurrence FROM batched WHERE token = ?", [token]
    )
    return {
        number: Member(Slot(*slot), Request(**json.loads(request)), cap)
        for number, cap, request, *slot in rows
    }


class UncollectedBatch(NamedTuple):
    """A batch whose replies no run has stored. `id` is our token if the provider's was lost."""

    id: str
    name: str
    submitted: float
    requests: int


def uncollected_batches(store: Database) -> list[UncollectedBatch]:
    query = """
        SELECT coalesce(id, token), name, stored, size FROM batches
        WHERE NOT collected ORDER BY stored"""
    with store.connection() as database:
        rows = database.execute(query).fetchall() if _has_batches(database) else []
    return [UncollectedBatch(*row) for row in rows]


def forget_batch(store: Database, identifier: str) -> None:
    """Let later runs ask its requests anew. The provider is not told."""
    with store.transaction() as database:
        database.execute("DELETE FROM batches WHERE coalesce(id, token) = ?", [identifier])
        database.execute("DELETE FROM batched WHERE token NOT IN (SELECT token FROM batches)")
