"""What a run of the server fuzzer found, what it tried, and what it keeps for the next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from ...errors import InputError
from ...records.codec import from_json, to_json
from ...replies.symptoms import SYMPTOMS
from ...text import one_line
from .probing import SIGNS
from .traffic import Traffic

SERVER, EITHER = "the server", "the model or the server"

_RECORDED = (
    *("requests", "tried", "not_tried", "undecided", "doubt"),
    *("slips", "judged", "file", "script"),
)


@dataclass(frozen=True)
class FailedRequest:
    """One failed request. For a leak, `source` is the question whose answer came back."""

    question: str
    answer: str
    response: str
    source: str = ""


@dataclass(frozen=True, repr=False)
class ServerFault:
    """Traffic under which the server fails.

    Attributes:
        statement: What fails, under which conditions, and how often, in one sentence.
        blame: ``the server`` or ``the model or the server``.
        sign: How it fails: ``wrong``, ``leak``, ``no_call``, ``no_json``, or a symptom's name.
        traffic: The least traffic that was seen to fail.
        failed, asked: The requests that confirmed it, and `control_failed` and `control_asked`
            those of its control.
        begins: The length in tokens at which it begins, if it depends on one.
        shrunk: False if less traffic may fail too.
        replayed: An earlier run had saved it.
        accepted: It was recorded as a known limit of the model.
        reproduction: Its entry in the script's ``FINDINGS``, in JSON types.
    """

    statement: str
    blame: str
    sign: str
    traffic: Traffic
    example: FailedRequest
    failed: int
    asked: int
    control_failed: int = 0
    control_asked: int = 0
    begins: int | None = None
    shrunk: bool = True
    replayed: bool = False
    accepted: bool = False
    reproduction: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def finding(self) -> dict[str, Any]:
        return {name: value for name, value in to_json(self).items() if name != "reproduction"}

    def __repr__(self) -> str:
        return f"ServerFault({one_line(self.statement, 400)}; blame: {self.blame})"


@dataclass(frozen=True, repr=False)
class ServerFaults:
    """The faults of one run, of which there may be none, and how far the run looked.

    Attributes:
        tried: Each condition, with the rounds in which the server took it.
        not_tried: The conditions that nothing is known of, each with the reason.
        undecided: Failures that came again, but that the requests did not suffice to confirm.
        accepted: What this run recorded as known limits. They are not among the `faults`.
        slips: The wrong answers that led to no fault, among so many that were `judged`.
        filler: The text of which the scripts' long prompts are slices.
        file, script: Where the faults were saved and their script was written, if they were.
    """

    faults: Sequence[ServerFault]
    requests: int
    tried: Mapping[str, int]
    not_tried: Mapping[str, str]
    undecided: Sequence[str] = ()
    accepted: Sequence[ServerFault] = ()
    slips: int = 0
    judged: int = 0
    filler: str = ""
    file: str = ""
    script: str = ""

    @property
    def doubt(self) -> str:
        """Why a run without faults is still no pass, if it is none."""
        if self.faults or (self.tried and not self.undecided):
            return ""
        return "; ".join(self.undecided) or "the server took none of the traffic"

    def finding(self) -> dict[str, Any]:
        """Its part of a line in the run file."""
        faults = [each.finding() for each in (*self.faults, *self.accepted)]
        recorded = {name: getattr(self, name) for name in _RECORDED}
        return {"type": "server", "faults": faults, **recorded}

    def __iter__(self) -> Iterator[ServerFault]:
        return iter(self.faults)

    def __len__(self) -> int:
        return len(self.faults)

    def __getitem__(self, place: int) -> ServerFault:
        return self.faults[place]

    def __repr__(self) -> str:
        return repr(list(self.faults))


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
