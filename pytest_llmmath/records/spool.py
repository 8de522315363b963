"""Long replies wait in a temporary file, so that a run's memory does not grow with them."""

import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

_LONG = 2_000  # characters
# A file is deleted with the last result that is in it, so a long-lived process starts new ones.
_FILE_BYTES = 256 * 2**20


class _File:
    """It has no name, and is only appended to."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._lock, self._process, self._size = threading.Lock(), os.getpid(), 0
        weakref.finalize(self, self._file.close).atexit = False

    @property
    def has_room(self) -> bool:
        """A forked child may read its parent's file, but would write over the parent's next."""
        return self._size < _FILE_BYTES and self._process == os.getpid()

    def append(self, data: bytes) -> "_Extent":
        with self._lock:
            start = self._file.seek(self._size)
            if self._file.write(data) != len(data):
                raise OSError("the disk is full")
            self._size += len(data)
        return _Extent(self, start, len(data))

    def read(self, start: int, size: int) -> bytes:
        if hasattr(os, "pread"):  # forked processes share the position, and must not move it
            return os.pread(self._file.fileno(), size, start)
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


class _Extent(NamedTuple):
    file: _File
    start: int
    size: int


class Spooled:
    """Stands over a slot that holds text or messages, and reads and writes as the slot would."""

    _file: _File | None = None

    def __init__(self, slot: Any) -> None:
        self._slot = slot
        # `dataclasses.replace` reads a value and writes it back, which should make no second copy.
        self._last: tuple[_Extent | None, object] = None, None

    def __get__(self, record: object, kind: type | None = None) -> Any:
        held = self._slot.__get__(record, kind)
        if type(held) is not _Extent:
            return held
        place, value = self._last
        if place is not held:
            value = pickle.loads(held.file.read(held.start, held.size))
            self._last = held, value
        return value

    def __set__(self, record: object, value: object) -> None:
        self._slot.__set__(record, self._put(value) if _length(value) > _LONG else value)

    def _put(self, value: object) -> object:
        place, last = self._last
        if value is last:
            return place
        # What cannot be written, as on a full disk, stays in memory.
        with suppress(OSError, pickle.PicklingError, TypeError, AttributeError):
            file = Spooled._file
            if not (file and file.has_room):
                file = Spooled._file = _File()
            place = file.append(pickle.dumps(value))
            self._last = place, value
            return place
        return value


def _length(value: object) -> int:
    if isinstance(value, str):
        return len(value)
    if isinstance(value, tuple | list):
        return sum(map(_length, value))
    return sum(map(_length, value.values())) if isinstance(value, Mapping) else 0
