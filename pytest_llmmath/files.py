"""Read a user's text, write a file whole or not at all, and tell a run file from others."""

import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from .errors import InputError
from .notes import Option

_RUN_HEADER = (r'^ *{.*"type"\s*:\s*"run"', r'"format"\s*:')


def as_text(
    file: io.BufferedReader, encoding: str | None = None, errors: str = "strict"
) -> io.TextIOWrapper:
    """The one place where a user's bytes become text, with ``\\n`` for every kind of line end.

    UTF-8, UTF-16 and UTF-32 show themselves. No other encoding is guessed, since the byte for ³
    in one is a letter in the next, and a garbled question would be paid for and scored.
    """
    return io.TextIOWrapper(file, encoding or json.detect_encoding(file.peek(4)), errors)


def numbered_lines(
    path: str | os.PathLike[str], fix: str = "Restore it, or save it as UTF-8."
) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. `fix` is the advice for a file that is not text."""
    try:
        with open(path, "rb") as file, as_text(file) as text:
            yield from ((number, line) for number, line in enumerate(text, 1) if line.strip())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. ", fix) from None


def is_run_file(path: str | os.PathLike[str]) -> bool:
    """Whether `path` starts as a run file does. Even a damaged one must not be replaced unasked."""
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    with suppress(OSError), open(path, "rb") as file, as_text(file, errors="replace") as text:
        lines = iter(lambda: text.readline(2**20), "")  # a whole log may be one line
        first_line = next((line for line in lines if not line.isspace()), "")
        return all(re.search(mark, first_line) for mark in _RUN_HEADER)
    return False


def check_writable(what: str | Option, path: Path) -> None:
    """Refuse, before any call is paid for, a file that could not be written afterwards."""
    nearest = next(place for place in (path, *path.parents) if os.path.exists(place))
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise InputError(what, f": cannot write a file at {path}. Give another path.")


def write_whole(path: str | os.PathLike[str], parts: str | Iterable[str]) -> None:
    """Replace `path` with UTF-8 text in one step, so that a failure leaves the old file intact."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            _write(target, parts)
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = target.with_name(f".{target.name}.{os.getpid()}.part")
        try:
            _write(scratch, parts)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}. Choose another path or free some space."
        ) from None


def write_csv(path: str | os.PathLike[str], text: str) -> None:
    # Without the byte-order mark, Excel garbles every sign outside ASCII.
    write_whole(path, text if text.isascii() else f"\ufeff{text}")


def _write(path: Path, parts: str | Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines([parts] if isinstance(parts, str) else parts)
