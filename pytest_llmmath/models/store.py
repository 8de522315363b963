"""The reply store: every reply is appended as it arrives, and found again by its request."""

import json
import time
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..notes import Option
from . import secrets
from .chat import Reply, Request
from .database import Database, StoreError
from .routes import Route

_REPLY_FIELDS = [field.name for field in fields(Reply) if field.name != "reused"]
# These fields are stored only if they hold something.
_IF_ANY = ("logprobs", "billing", "continuation", "crash", "fingerprint")
# A reply is reused in the same state of a test, and by the same test or the same code (see
# `Request`). A state or an asker that is unknown, as in an old row, matches every other.
_SAME_STATE = """coalesce(json_extract(request, '$.state') = {state}, 1) AND coalesce(
    json_extract(request, '$.asker[0]') = {test} OR json_extract(request, '$.asker[1]') = {code}, 1
)"""
NEWEST_RUN = (
    f"SELECT run FROM replies WHERE key = {{key}} AND {_SAME_STATE} ORDER BY id DESC LIMIT 1"
)
_NEWEST_OF_RUNS = NEWEST_RUN.replace(
    "ORDER BY", "AND (:runs IS NULL OR run IN (SELECT value FROM json_each(:runs))) ORDER BY"
)
# Of the newest run's replies, the one with the same occurrence is preferred, and else the last.
_FIND = f"""
    SELECT CAST(reply AS BLOB), checksum, run, stored FROM replies
    WHERE key = :key AND {_SAME_STATE} AND run = ({_NEWEST_OF_RUNS})
    ORDER BY occurrence = :occurrence DESC, id DESC LIMIT 1""".format(
    key=":key", state=":state", test=":test", code=":code"
)
# These two run for every reply, so the encoder and the redacted endpoints are made only once.
_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=dict).encode
_redacted = lru_cache(secrets.redact)


@dataclass(frozen=True, slots=True)
class Stored:
    """A reply from the store, with the run that stored it and when."""

    reply: Reply
    run: str
    time: float


class Slot(NamedTuple):
    """A request's place in the store. `occurrence` counts the run's earlier, identical ones."""

    key: bytes
    state: str
    occurrence: int = 0


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _canonical(request: Request, params: Mapping[str, Any], **more: object) -> str:
    value = {"messages": request.messages, "params": params, "sample": request.sample, **more}
    try:
        return _encode(value)
    except (TypeError, ValueError):
        raise InputError("a message is not JSON. Use text, numbers, lists and objects.") from None


def _state(request: Request) -> str:
    # SQLite compares text only up to a null, and takes no lone surrogate.
    state = secrets.hide_known(request.state)
    return state if state.isprintable() else ascii(state)


def slot_of(route: Route, request: Request, occurrence: int = 0) -> Slot:
    """The key is a hash of the model, the endpoint and the request, without any credential."""
    asked = _canonical(request, secrets.without_credentials(request.params))
    key = sha256((json.dumps([route.full_name, route.stored_at]) + asked).encode()).digest()
    return Slot(key, _state(request), occurrence)


def request_text(request: Request) -> str:
    """The column ``request``, which shows no credential and no header's value."""
    asker = {"asker": request.asker} if request.asker else {}
    params = secrets.without_header_values(secrets.without_credentials(request.params))
    return secrets.hide_known(_canonical(request, params, state=_state(request), **asker))


def names_of(route: Route) -> tuple[str, str]:
    """The columns ``model`` and ``endpoint``."""
    return secrets.hide_known(route.full_name), _redacted(secrets.hide_known(route.stored_at))


class Store:
    """What one run takes from the store and puts into it, by its cache mode.

    A fresh run marks each model as unfinished until it ends well. A run that resumes it passes
    over that model's older replies: they may come from other weights behind the same name.
    """

    def __init__(self, directory: Path, mode: str, run: str, notify: Callable[[str], None]) -> None:
        self.database = Database(directory, read_only=mode == "only")
        self.run, self._mode, self._notify = run, mode, notify
        self.not_before = 0.0
        self.only_runs: Sequence[str] | None = None
        self._asked: Counter[int] = Counter()
        self._marks: dict[tuple[str, str], float | None] = {}  # when a fresh run began
        self._told: set[tuple[str, str]] = set()
        self._unsaved: list[tuple[Any, ...]] = []

    def check(self) -> None:
        """Find out now, before money is spent, whether the store can be used."""
        if self._mode == "only" and not self.database.exists():
            raise InputError(
                Option("cache", "only"),
                f" needs stored replies, and there is no {self.database.path}. Run once without "
                "it, or check ",
                Option("dir"),
                ".",
            )
        if self._mode != "off":
            with self.database.connection():
                pass

    def counted(self, slot: Slot) -> Slot:
        """Count a request. Identical ones in one run each get their own reply back on reuse."""
        short = hash(slot)
        self._asked[short] += 1
        return Slot(slot.key, slot.state, self._asked[short] - 1)

    def find(self, route: Route, slot: Slot, asker: Sequence[str] = ()) -> Stored | None:
        """The reply from the last run that stored one, if the cache mode reuses replies."""
        reuses = self._mode in ("reuse", "only") and route.is_stored
        return self.read(slot, asker) if reuses and self.database.exists() else None

    def read(self, slot: Slot, asker: Sequence[str] = ()) -> Stored | None:
        test, code = map(secrets.hide_known, asker) if asker else (None, None)
        runs = None if self.only_runs is None else json.dumps([*self.only_runs, self.run])
        given = slot._asdict() | {"test": test, "code": code, "runs": runs}
        with self.database.connection() as database:
            rows = database.execute(_FIND, given).fetchall()
        if not rows:
            return None
        text, checksum, by_run, stored = rows[0]
        if zlib.crc32(text or b"") != checksum:
            raise self.database.damaged("a reply does not match its checksum")
        values = {name: value for name, value in json.loads(text).items() if name in _REPLY_FIELDS}
        for name in ("tool_calls", "logprobs"):
            values[name] = tuple(values.get(name, ()))
        return Stored(Reply(**values, reused=True), by_run, stored)

    def is_outdated(self, route: Route, stored: Stored) -> bool:
        """Whether the run that this one resumes would have replaced the reply."""
        if stored.time < self.not_before:
            return True
        if self._mode != "reuse" or self.only_runs is not None:
            return False
        names = names_of(route)
        if names not in self._marks:
            self._marks[names] = self._unfinished_since(names)
        since = self._marks[names]
        if since is None or stored.time >= since:
            return False
        if names not in self._told:
            self._told.add(names)
            self._notify(
                f"{route.spec.name}: finishing the fresh run of {iso_time(since)}, "
                "so replies stored before it are not reused"
            )
        return True

    def add(self, route: Route, request: Request, reply: Reply, slot: Slot, run: str = "") -> None:
        """Commit a reply. One that raises `StoreError` is tried once more by `close`."""
        if self._mode == "off" or not route.is_stored:
            return
        values = {name: getattr(reply, name) for name in _REPLY_FIELDS}
        values = {name: value for name, value in values.items() if value or name not in _IF_ANY}
        text = json.dumps(values, default=dict)
        row = (
            *(slot.key, slot.occurrence, run or self.run),
            *(secrets.hide_known(route.spec.name), *names_of(route)),
            *(request_text(request), text, zlib.crc32(text.encode())),
        )
        try:
            self.begin(route)
            self._insert(row)
        except StoreError:
            self._unsaved.append(row)
            raise

    def _insert(self, row: tuple[Any, ...]) -> None:
        with self.database.connection() as database:
            database.execute(
                "INSERT INTO replies (stored, key, occurrence, run, name, model, endpoint, "
                "request, reply, checksum) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (time.time(), *row),
            )

    def begin(self, route: Route, since: float | None = None) -> None:
        """Note, once, that a fresh run begins to replace this model's replies."""
        if self._mode == "fresh" and (names := names_of(route)) not in self._marks:
            since = since or time.time()
            with self.database.connection() as database:
                database.execute("REPLACE INTO unfinished VALUES (?, ?, ?)", (*names, since))
            self._marks[names] = since

    def _unfinished_since(self, names: tuple[str, str]) -> float | None:
        """The start of a fresh run that was cut short while it replaced this model's replies."""
        query = """
            SELECT since FROM unfinished AS cut WHERE model = ? AND endpoint = ? AND EXISTS (
                SELECT 1 FROM replies AS new JOIN replies AS old USING (key)
                WHERE new.model = cut.model AND new.endpoint = cut.endpoint
                AND new.stored >= cut.since AND old.stored < cut.since)"""
        with self.database.connection() as database:
            rows = database.execute(query, names).fetchall()
        return float(rows[0][0]) if rows else None

    def close(self, unfinished: Collection[Route]) -> None:
        """Save what could not be saved before, and unmark every model but the `unfinished`."""
        cut_short = set(map(names_of, unfinished))
        # The run has already been stopped with the cause. A mark that stays behind can cost calls
        # later, but never a reply or a wrong score.
        with suppress(StoreError):
            while self._unsaved:  # a lock may be gone by now, or the disk have room
                self._insert(self._unsaved.pop(0))
            for names, since in self._marks.items():
                if since is not None and names not in cut_short:
                    with self.database.connection() as database:
                        database.execute(
                            "DELETE FROM unfinished WHERE model = ? AND endpoint = ? AND since = ?",
                            (*names, since),
                        )
        self._marks.clear()
        self.database.close()
