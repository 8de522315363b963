"""What a program may use, and what came of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ..errors import InputError, LLMMathError

Status: TypeAlias = Literal["ok", "error", "time", "memory", "output", "crash"]

MOST_BYTES = 1_000_000
"""A program that prints more than this is stopped."""

_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]{6,}")


class SandboxError(LLMMathError):
    """Code cannot be run safely here. It is never the fault of the model's program."""


@dataclass(frozen=True)
class Limits:
    """What one program may use.

    Attributes:
        seconds: Processor time, so that a busy machine does not change a score.
        megabytes: Memory, beyond what Python, SymPy and NumPy take at the start.
        characters: How much of the output is kept: its start and its end.
    """

    seconds: float = 10.0
    megabytes: int = 1024
    characters: int = 2000

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int | float) or not 0 < value <= MOST_BYTES:
                raise InputError(
                    f"the limit {name} must be above 0 and at most {MOST_BYTES:,}, not {value!r}."
                )


@dataclass(frozen=True)
class Execution:
    """How a program ended, and its output with any error, as a model should see it."""

    status: Status
    output: str

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def stopped(self) -> bool:
        """The program hit a limit or crashed, so running it again would gain nothing."""
        return self.status not in ("ok", "error")


def job(code: str, earlier: Sequence[str], limits: Limits) -> dict[str, Any]:
    """The order that `inside` carries out."""
    return {
        "blocks": [*earlier, code],
        "seconds": limits.seconds,
        "megabytes": limits.megabytes,
        "most_bytes": MOST_BYTES,
    }


def as_shown(status: Status, printed: str, limits: Limits, folders: Sequence[str]) -> Execution:
    """Leave out all that differs between runs or machines: it would change the next request."""
    for folder in sorted(folders, key=len, reverse=True):
        printed = printed.replace(folder, "<python>")
    printed = _ADDRESS.sub("0x0", printed).replace("\r\n", "\n").replace("\0", "").rstrip()
    if len(printed) > limits.characters:
        half = max(1, int(limits.characters) // 2)
        printed = f"{printed[:half]}\n[output left out]\n{printed[-half:]}"
    stopped = {
        # How far a program got in its time depends on the machine, so its output is dropped.
        "time": f"The program was stopped at its time limit of {limits.seconds:g} s.",
        "memory": f"The program was stopped at its memory limit of {limits.megabytes} MB.",
        "output": f"{printed}\nThe program was stopped for printing too much.",
        "crash": f"{printed}\nThe program crashed.".lstrip(),
    }
    return Execution(status, stopped.get(status, printed))
