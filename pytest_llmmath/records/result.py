"""One graded attempt."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias, get_args

from ..errors import InputError
from ..problems import Tag, answer_text
from ..replies.symptoms import symptoms_of
from .codec import from_json, to_json
from .spool import Spooled

Outcome: TypeAlias = Literal["correct", "wrong", "no_answer", "truncated", "error"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

CUT_OFF = frozenset(
    {"length", "repetition", "server_interrupted", "other", "pause_turn", "steered"}
    | {"malformed_response", "malformed_function_call", "schema_enforcement_failed"}
    | {"reasoning_deadline_exceeded", "max_messages"}
)
"""The finish reasons of a reply that a limit or a fault ended before the model had done."""
FILTERED = frozenset(
    {"content_filter", "content_filtered", "guardrail_intervened", "refusal", "sensitive"}
    | {"safety", "recitation", "blocklist", "prohibited_content", "spii", "language"}
)
"""The finish reasons of a reply that the provider's filter ended."""
BY_ATTEMPT = ("repeat", "run", "characters", "calls", "input_tokens", "output_tokens")
"""The fields that a baseline lists for each of the attempts that share a line."""


def cluster_of(problem_id: str, tags: Mapping[str, Tag]) -> str:
    """Shared by the problems that a model tends to get right or wrong together.

    Those are the twins of one original, and the rewordings of one calculation.
    """
    shared = tags.get("original") or tags.get("same_numbers")
    return shared if isinstance(shared, str) else problem_id


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Result:
    """One model's graded attempt at one problem."""

    test: str
    model: str
    context: str
    method: str
    problem_id: str
    question: str
    answer: str
    response: str
    predicted: str | None
    outcome: Outcome

    cell: str = ""  # `test` without the model, by which runs are paired
    identity: str = ""  # the version that the user declared for the model
    family: str = ""  # where the problem came from, such as "arithmetic(hard)"
    example: str = ""  # how the worked example was explained; empty without one
    variant: str = ""
    axes: Mapping[str, str] = field(default_factory=dict)  # short labels of the settings compared
    repeat: int = 0
    run: int = 0  # in a baseline that pools several runs, the one that it came from
    adaptive: bool = False  # chosen by a search or by the gate, so kept out of accuracy
    by_gate: bool = False  # an adaptive attempt that the gate asked for
    prompt: str = ""  # what was sent, less the replies
    framing: str = ""  # a hash of the system message, template and shots that were set
    prompt_digest: str = ""  # what stands for the prompt in a baseline
    clipped: bool = False  # a baseline has kept only parts of the response
    characters: int | None = None  # its length, where `response` is a part or another attempt's
    params: Mapping[str, Any] = field(default_factory=dict)
    tags: Mapping[str, Tag] = field(default_factory=dict)
    solution: str | None = None  # kept for failures only, which can become training data

    grading: Mapping[str, Any] = field(default_factory=dict)  # strict, tolerance, grader
    rule: str = ""  # the extraction rule that found `predicted`
    sure: bool = True  # False where the grader cannot vouch for the outcome
    # Where a judge was asked: its `model`, and its `outcome` and `predicted` beside `rules_outcome`
    # and `rules_predicted`. That verdict is then the result's, and is `sure`. Or else why there is
    # none: `undecided` if its reply was of no use, `error` if there was no reply.
    judge: Mapping[str, Any] = field(default_factory=dict)
    # Where later turns followed the answer: it was kept, or else was right or wrong until replaced.
    first_answer: Literal["", "kept", "right", "wrong"] = ""
    span: tuple[int, int] | None = None  # where in `response`
    show_distances: bool = False  # its test asks for the next three in the summary
    edit_distance: int | None = None
    relative_edit_distance: float | None = None
    relative_distance: float | None = None
    cosine_similarity: float | None = None
    euclidean_distance: float | None = None

    finish_reason: str = "stop"
    symptoms: tuple[str, ...] = ()  # what is wrong with the reply, apart from its answer
    unknown_symptoms: tuple[str, ...] = ()  # those that an old file or another's log cannot show
    crash: str = ""  # the function's exception or the server's 500, even if a retry worked
    fingerprint: str = ""  # the server's own name for its build
    error: str = ""
    calls: int = 1
    reused: int = 0  # how many of the calls the reply store answered
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None  # in USD when first paid; None where the price is unknown
    seconds: float | None = None  # the provider's time, summed over the calls
    transcript: tuple[Mapping[str, Any], ...] = ()  # empty if prompt and response say it all
    notes: Mapping[str, Any] = field(default_factory=dict)  # what the method recorded

    def __post_init__(self) -> None:
        if not self.cell:
            object.__setattr__(self, "cell", self.test)

    @property
    def correct(self) -> bool:
        return self.outcome == "correct"

    @property
    def searched(self) -> bool:
        """A search chose the problem."""
        return self.adaptive and not self.by_gate

    @property
    def cluster(self) -> str:
        return cluster_of(self.problem_id, self.tags)

    @property
    def length(self) -> int:
        """In characters, of the response as it was given."""
        return len(self.response) if self.characters is None else self.characters

    @property
    def judged(self) -> bool:
        """A judge gave the outcome, because the rules were unsure."""
        return "outcome" in self.judge

    @property
    def tool_calls(self) -> list[Mapping[str, Any]]:
        """Every call of a tool that the model made, in OpenAI's form."""
        return [call for message in self.transcript for call in message.get("tool_calls", ())]

    @property
    def cut_off(self) -> bool:
        """The reply was ended early, whether or not it had given an answer by then."""
        return self.finish_reason in CUT_OFF

    @property
    def filtered(self) -> bool:
        return self.finish_reason in FILTERED

    def __repr__(self) -> str:
        return (
            f"Result({self.outcome}: question={self.question!r}, answer={self.answer!r}, "
            f"predicted={self.predicted!r})"
        )

    def examined(self, *, imported: bool = False) -> "Result":
        """With the symptoms that can still be told, where none were recorded with the reply."""
        # Many harnesses do not log why a reply ended.
        unknown = ("crash", "never_stops") if imported else ("crash",)
        if self.outcome == "error":
            return replace(self, unknown_symptoms=unknown)
        last = self.transcript[-1] if self.transcript else {}
        found = symptoms_of(
            self.response,
            f"{self.question}\n{self.prompt}",
            reasoning=str(last.get("reasoning") or ""),
            finish_reason=self.finish_reason,
        )
        return replace(self, symptoms=found, unknown_symptoms=unknown)

    def to_record(self) -> dict[str, Any]:
        """The result's line in a run file. Fields at their default are left out."""
        record = {"type": "result", **to_json(self)}
        if self.cell == self.test:
            del record["cell"]
        return record

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Result":
        """Read a line of a run file, which another program may have written."""
        values = _migrated(record)
        judge = values.get("judge")
        if isinstance(judge, dict) and "outcome" in judge:
            sound = judge["outcome"] in OUTCOMES and judge.get("rules_outcome") in OUTCOMES
            if not (sound and isinstance(judge.get("predicted"), str | None)):
                raise InputError(f"the result's judge cannot be {judge!r:.40}")
        for name in ("answer", "predicted"):
            if values.get(name) is not None:
                values[name] = answer_text(values[name])
        if "response" in values:
            values["response"] = values["response"] or ""
        return from_json(cls, values, "the result")


for _name in ("prompt", "response", "transcript"):
    setattr(Result, _name, Spooled(getattr(Result, _name)))


def _migrated(record: Mapping[str, Any]) -> dict[str, Any]:
    """Earlier releases kept two of the fields among the notes."""
    values = dict(record)
    if isinstance(values.get("notes"), dict):
        notes = values["notes"] = dict(values["notes"])
        if values.get("adaptive") and notes.pop("gate", None):
            values["by_gate"] = True
        if "prompt_digest" in notes:
            values["prompt_digest"] = notes.pop("prompt_digest")
    return values
