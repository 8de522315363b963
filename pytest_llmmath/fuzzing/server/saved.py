"""A server's faults and a model's accepted limits, in a file that is fit to commit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from ...errors import InputError
from ...records.codec import from_json, to_json
from ...replies.symptoms import SYMPTOMS
from ..saved import SavedFile
from .findings import ServerFault
from .oracle import SIGNS
from .traffic import Traffic


@dataclass(frozen=True)
class SavedFault:
    """Traffic to replay first, or if it is `accepted`, to keep away from."""

    KIND: ClassVar[str] = "server faults"

    model: str
    sign: str
    traffic: Traffic
    accepted: bool = False
    statement: str = ""

    @property
    def key(self) -> tuple[Any, ...]:
        """Lengths and counts are no part of it, so a fault that is found again has one line."""
        named = self.traffic.conditions().items()
        conditions = [(name, value if isinstance(value, str) else "") for name, value in named]
        return self.model, self.accepted, self.sign, *conditions

    @classmethod
    def from_line(cls, line: Mapping[str, Any]) -> Self:
        saved = from_json(cls, line, "the line")
        # A limit that lost a condition would excuse far more than was accepted.
        if unknown := line["traffic"].keys() - vars(saved.traffic).keys():
            raise InputError(f"{min(unknown)!r:.40} is no condition that this release knows")
        if saved.sign not in SIGNS:
            raise InputError(f"its sign must be one of {', '.join(SIGNS)}")
        if saved.accepted and saved.traffic == Traffic() and saved.sign not in SYMPTOMS:
            raise InputError("only a symptom can be accepted in all traffic")
        return saved

    def to_line(self) -> dict[str, Any]:
        return {**to_json(self), "traffic": self.traffic.conditions()}


class FaultFile:
    """One model's lines of the file. Processes that write at once take turns through `lock`."""

    def __init__(self, path: Path, model: str, lock: Path) -> None:
        self._file, self._model, self._lock = SavedFile(path, SavedFault), model, lock

    def read(self) -> list[SavedFault]:
        return [each for each in self._file.read() if each.model == self._model]

    def add(self, fault: ServerFault) -> None:
        new = SavedFault(self._model, fault.sign, fault.traffic, fault.accepted, fault.statement)
        self._file.add(new, self._lock, instead_of=replace(new, accepted=False))
