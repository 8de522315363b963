"""A fine-tuning run's folder: its settings, its checkpoints and, in the end, the model.

The process may be killed at any moment. So a checkpoint counts only once it is marked, and the
folder is a model only once ``config.json``, which is moved in last, is there.
"""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import InputError
from ..files import write_whole
from ..models.hub import TRAINING_RECORD, read_json
from .settings import flag

_MARK = "complete"


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._record = folder / TRAINING_RECORD
        self.work = self._record.parent
        self.staging = self.work / "staging"
        self.adapter = self.work / "adapter"

    @property
    def finished(self) -> bool:
        return (self.folder / "config.json").exists()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for this process. One that holds anything else is refused."""
        lock = self.work / "finetune.lock"
        try:
            if not self._record.exists() and self._holds_other_files(lock):
                raise InputError(f"{self.folder} already holds other files. Choose another --out.")
            self.work.mkdir(parents=True, exist_ok=True)
            with FileLock(lock, timeout=0):
                yield
        except Timeout:
            raise InputError(
                f"another process is training in {self.folder}. Wait, or choose another --out."
            ) from None
        except OSError as error:
            raise InputError(
                f"cannot use {error.filename or self.folder}: {error.strerror or error}. "
                "Free some space or choose another --out, and run the command again."
            ) from None

    def _holds_other_files(self, lock: Path) -> bool:
        scratch = f".{self._record.name}."
        return any(
            path not in (self.work, lock) and not path.name.startswith(scratch)
            for path in self.folder.rglob("*")
        )

    def agree(self, settings: Mapping[str, Any]) -> None:
        """Record the settings, or check them against those of the work that is already here."""
        if not self.finished and self.last_checkpoint() is None:
            write_whole(self._record, json.dumps(settings, indent=2) + "\n")
            return
        before = read_json(self._record)
        changes = [
            _change(name, before.get(name), value)
            for name, value in settings.items()
            if before.get(name) != value
        ]
        if changes:
            raise InputError(
                f"{self.folder} was trained with other settings: {'; '.join(changes)}. "
                "Repeat the first command to resume, or choose another --out."
            )

    def last_checkpoint(self) -> Path | None:
        whole = [mark.parent for mark in self.work.glob(f"checkpoint-*/{_MARK}")]
        return max(whole, key=step_of, default=None)

    def seal(self, step: int) -> None:
        """Mark the checkpoint that was just written as whole, and only then drop the others."""
        checkpoint = self.work / f"checkpoint-{step}"
        _flush(checkpoint)
        (checkpoint / _MARK).touch()
        self.drop_checkpoints(keep=checkpoint)

    def drop_checkpoints(self, keep: Path | None = None) -> None:
        for checkpoint in self.work.glob("checkpoint-*"):
            if checkpoint != keep:
                (checkpoint / _MARK).unlink(missing_ok=True)
                shutil.rmtree(checkpoint)

    def clear_staging(self) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)

    def publish(self) -> None:
        """Move the staged model into the folder."""
        _flush(self.staging)
        for path in sorted(self.staging.iterdir(), key=lambda path: path.name == "config.json"):
            if path.suffix == ".safetensors":  # which are saved for their owner's eyes only
                shutil.copymode(self._record, path)
            shutil.rmtree(self.folder / path.name, ignore_errors=True)
            path.replace(self.folder / path.name)
        self.clear_staging()
        self.drop_checkpoints()


def step_of(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix("checkpoint-"))


def _change(name: str, before: Any, now: Any) -> str:
    if name in ("data", "base_model"):
        return f"the {name.replace('_', ' ')} has changed"
    before, now = ("not set" if value is None else value for value in (before, now))
    return f"{flag(name)} was {before} and is now {now}"


def _flush(folder: Path) -> None:
    """Get the files onto the disk, in case the whole machine is what dies."""
    for path in folder.iterdir():
        if path.is_file():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
