"""Files of what searches found: JSON Lines in a fixed order, fit to commit and to merge."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

from ..errors import InputError
from ..files import numbered_lines, write_whole
from ..problems import Problem, answer_text
from ..records import to_line
from ..records.codec import from_json

_FORMAT = 1
FILE_NAME = "llmmath-counterexamples.jsonl"
FAULTS_FILE_NAME = "llmmath-server-faults.jsonl"
LOCK_NAME = "counterexamples.lock"

_TEXTS = ("suite", "family", "context", "method", "question", "answer")


class _SavedLine(Protocol):
    """One line of such a file. `KIND` is the type in the file's header."""

    KIND: ClassVar[str]

    @property
    def key(self) -> tuple[Any, ...]: ...

    @classmethod
    def from_line(cls, line: Mapping[str, Any]) -> Self: ...

    def to_line(self) -> dict[str, Any]: ...


E = TypeVar("E", bound=_SavedLine)


@dataclass(frozen=True, order=True)
class Saved:
    """One counterexample. The first four fields say which searches replay it.

    Attributes:
        suite: The test file, or the test where the strategy has no name.
        choices: What the family makes the problem from.
        anchor: What fixes the context's variant, where the problem itself does not.
    """

    KIND: ClassVar[str] = "counterexamples"

    suite: str
    family: str
    context: str
    method: str
    question: str
    answer: str
    shrunk: bool = True
    choices: tuple[int, ...] = ()
    anchor: str = ""

    @property
    def search(self) -> tuple[str, str, str, str]:
        return self.suite, self.family, self.context, self.method

    @property
    def key(self) -> tuple[Any, ...]:
        return *self.search, self.question

    @classmethod
    def from_line(cls, line: Mapping[str, Any]) -> Self:
        texts = {name: line.get(name) for name in _TEXTS} | {"anchor": line.get("anchor", "")}
        if type(texts["answer"]) in (int, float):
            texts["answer"] = answer_text(texts["answer"])
        for name, value in texts.items():
            if not isinstance(value, str):
                raise InputError(f"its {name} must be text, not {value!r:.40}")
        saved = from_json(cls, {**line, **texts}, "the line")
        Problem(saved.question, saved.answer)  # which refuses an empty question or answer
        return saved

    def to_line(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value != ""}


class SavedFile(Generic[E]):
    """A header, and then one `entry` a line. A damaged file is refused, and never rewritten."""

    def __init__(self, path: Path, entry: type[E]) -> None:
        self.path, self._entry = path, entry
        self._header = {"type": entry.KIND, "format": _FORMAT}

    def read(self) -> list[E]:
        return [saved for saved, _ in self._entries()]

    def add(self, new: E, lock: Path, instead_of: E | None = None) -> None:
        """Add one, or update it. Processes that write at once take turns through `lock`."""
        from filelock import FileLock

        try:
            with FileLock(lock):
                entries = {old.key: (old, line) for old, line in self._entries()}
                old, line = entries.get(new.key, (None, {}))
                if old != new:
                    entries.pop((instead_of or new).key, None)
                    # Keys that a person or a later release added stay.
                    entries[new.key] = new, line | new.to_line()
                    lines = [entries[key][1] for key in sorted(entries)]
                    write_whole(self.path, map(to_line, [self._header, *lines]))
        except OSError as error:
            raise InputError(f"cannot lock {lock}: {error.strerror}. Check the folder.") from None

    def _entries(self) -> Iterable[tuple[E, dict[str, Any]]]:
        if not self.path.exists():
            return
        for place, (number, line) in enumerate(numbered_lines(self.path)):
            try:
                record = json.loads(line)
                if not isinstance(record, dict):
                    raise InputError("the line is not a JSON object")
                if place == 0 or record.get("type") == self._entry.KIND:
                    self._check_header(record)
                else:
                    yield self._entry.from_line(record), record
            except (ValueError, RecursionError) as error:
                cause = (
                    str(error) if isinstance(error, InputError) else "the line is not valid JSON"
                )
                if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
                    cause = "a merge left a conflict marker here"
                raise InputError(
                    f"{self.path}, line {number}: {cause.rstrip('.')}. "
                    "Mend the line, or restore the file. It was not changed."
                ) from None

    def _check_header(self, record: dict[str, Any]) -> None:
        version = record.get("format")
        if record.get("type") != self._entry.KIND or type(version) is not int:
            raise InputError(f"the file must start with {json.dumps(self._header)}")
        if version > _FORMAT:
            raise InputError(f"format {version} needs a newer pytest-llmmath, so upgrade it")
