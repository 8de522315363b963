"""How a harness is described, and what each of its records comes down to."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeAlias

from ...errors import InputError
from .. import names
from ..json_files import plain_numbers
from ..layouts import joined
from ..table import key
from .streaming import Keys

Record: TypeAlias = Mapping[str, Any]
Field: TypeAlias = str | Callable[[Record], Any]
"""Where a record keeps something: a path for `at`, or a function where no path will do."""

DATE = r"(?P<started>\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d[.\d]*?)"


class NoText(InputError):
    """A log of a kind that cannot be graded, unlike one that is broken."""


@dataclass(kw_only=True)
class LoggedProblem:
    """One problem, and the responses that one record has to it.

    Attributes:
        reference: A value, a worked solution, or a list of answers that are all accepted.
        scores: The harness's own, by name, with its usual one first. Each is one value, or a
            list of one for each response.
        mean: The harness's score for the responses together, where it has none for each.
        extracted: The answer that the harness found.
        details: What else is known of the problem. The short values become tags.
        is_copy: An earlier entry had these responses, so only the scores are new.
    """

    question: str
    reference: Any
    responses: Sequence[str]
    scores: dict[str, Any] = field(default_factory=dict)
    mean: Any = None
    extracted: Any = None
    prompt: str = ""
    model: str = ""
    task: str = ""
    details: Record = field(default_factory=dict)
    params: Record = field(default_factory=dict)
    finish_reasons: Sequence[Any] = ()
    error: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    is_copy: bool = False


class FieldPaths(NamedTuple):
    """Where a harness's record keeps each part of a `LoggedProblem`.

    Attributes:
        row: The data set's own row, which gives the question. Without it the prompt does.
        scores: Its verdicts, the usual one first. A path may lead to an object of several.
        rewards: As `scores`, for a trainer's rewards, of which the format may earn a part.
    """

    reference: Field
    responses: Field
    prompt: Field = ""
    row: Field = ""
    details: Field = ""
    scores: str = ""
    rewards: str = ""
    extracted: Field = ""
    model: Field = ""
    task: Field = ""
    params: Field = ""
    finish_reasons: Field = ""
    input_tokens: Field = ""
    output_tokens: Field = ""


class Harness:
    """Reads the records of one file. Most subclasses only set the class's attributes.

    Attributes:
        marks: Sets of keys. A record that has all of one set is this harness's.
        holders: Where the records lie in a JSON document. A ``*`` there is the task's name.
        named: A pattern for the end of the file's path, with the groups ``model``, ``task`` and
            ``started``, as far as the path has them.
        repeats_another: A folder that has this file also has its responses elsewhere.
    """

    name: ClassVar[str]
    marks: ClassVar[tuple[str, ...]]
    fields: ClassVar[FieldPaths]
    holders: ClassVar[tuple[Keys, ...]] = ((),)
    named: ClassVar[str] = ""

    def __init__(self, path: Path, header: Record, label: str | None) -> None:
        self.path, self.header, self.label = path, header, label
        found = re.search(rf"(?:{self.named})(?:\.gz)?$", path.as_posix())
        in_path = {k: text for k, text in found.groupdict().items() if text} if found else {}
        self.model = in_path.get("model", "")
        self.task = in_path.get("task", "")
        day, _, time = in_path.get("started", "").partition("T")
        self.started = day and f"{day}T{time[:8].replace('-', ':')}"
        self.repeats_another = False
        self.prepare()

    @classmethod
    def wrote(cls, record: Record, header: Record) -> bool:
        return any(set(mark.split()) <= record.keys() for mark in cls.marks)

    def prepare(self) -> None:
        """Find what the header and the files nearby say."""

    def entry(self, record: Record) -> LoggedProblem:
        fields = self.fields
        responses, prompt = at(record, fields.responses), at(record, fields.prompt)
        if isinstance(fields.responses, str) and not any(
            path.partition(".")[0] in record for path in fields.responses.split()
        ):
            raise KeyError(fields.responses.split()[0])
        rewards = _by_name(record, fields.rewards)
        return LoggedProblem(
            question=_question_in(at(record, fields.row) or {}, last_asked(prompt)),
            reference=at(record, fields.reference),
            responses=texts(responses),
            scores=_by_name(record, fields.scores) | {k: _earned(v) for k, v in rewards.items()},
            extracted=at(record, fields.extracted),
            prompt=whole_prompt(prompt),
            model=str(at(record, fields.model) or ""),
            task=str(at(record, fields.task) or ""),
            details=dict(at(record, fields.details) or {}),
            params=plain_numbers(dict(at(record, fields.params) or {})),
            finish_reasons=texts(at(record, fields.finish_reasons)),
            input_tokens=at(record, fields.input_tokens),
            output_tokens=at(record, fields.output_tokens),
        )

    def unfinished(self, records: int) -> str:
        """Why the run did not end, once all its records have been read."""
        return ""


def at(record: Record, where: Field) -> Any:
    """The value at the first of some paths that has one, as in ``"gts choices.*.message.text"``.

    A number picks one item of a list, and ``*`` takes them all. A lone dot is the record itself.
    """
    if callable(where):
        return where(record)
    found = (_follow(record, [step for step in path.split(".") if step]) for path in where.split())
    return next((value for value in found if value is not None), None)


def _follow(value: Any, steps: list[str]) -> Any:
    if not steps:
        return value
    step, *rest = steps
    if isinstance(value, list) and step == "*":
        return [_follow(item, rest) for item in value]
    if isinstance(value, list) and step.isdecimal():
        value = dict(zip(map(str, range(int(step) + 1)), value, strict=False))
    return _follow(value.get(step), rest) if isinstance(value, Mapping) else None


def _by_name(record: Record, paths: str) -> dict[str, Any]:
    scores: dict[str, Any] = {}
    for path in paths.split():
        if (value := at(record, path)) is not None:
            scores |= value if isinstance(value, dict) else {path.rpartition(".")[2]: value}
    return scores


def _earned(reward: Any) -> Any:
    """Trainers give about a tenth for the format, so a wrong answer may get 0.1 and a right 0.9."""
    if isinstance(reward, bool) or not isinstance(reward, int | Decimal):
        return reward
    return True if 0.8 < reward <= 1 else False if reward <= 0.2 else None


def no_text(what: str) -> NoText:
    return NoText(f"it holds {what}, not text to grade. Run a task that generates text")


def texts(value: Any) -> list[str]:
    """One response or several."""
    found = list(_leaves(value))
    for item in found:
        if isinstance(item, dict):
            raise InputError(f"the response {item!r:.60} is not text")
    return ["" if item is None else str(item) for item in found] or [""]


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def content_text(content: Any) -> str:
    """A message's text, without its reasoning and its images."""
    if isinstance(content, list):
        kinds = "text", "input_text", "output_text"
        return "\n".join(part["text"] for part in content if part.get("type") in kinds)
    return "" if content is None else str(content)


def last_asked(prompt: Any) -> str:
    """A text as it is, and of a conversation the last turn that the user had."""
    return "".join(_until_asked(prompt)[-1:])


def whole_prompt(prompt: Any) -> str:
    """With its system message and examples, as our own results have it, so that the two compare."""
    return "\n\n".join(_until_asked(prompt))


def _until_asked(prompt: Any) -> list[str]:
    given = prompt if isinstance(prompt, list) else [prompt]
    turns = [
        turn if isinstance(turn, dict) else {"role": "user", "content": turn} for turn in given
    ]
    while turns and str(turns[-1].get("role")).lower() not in ("user", "human"):
        turns.pop()
    return [content_text(turn.get("content", turn.get("prompt"))) for turn in turns]


def _question_in(row: Record, prompt: str = "") -> str:
    """The question of a data set's row, as our own loader joins it, so that runs pair up."""
    cells = {
        key(name): cell for name, cell in row.items() if isinstance(cell, str) and cell.strip()
    }
    found = [name for name in names.QUESTION if key(name) in cells]
    if not found or (prompt and options_in(row)):  # only the prompt shows the options' letters
        return prompt
    before = [name for name in (*names.PASSAGE, *names.BODY) if key(name) in cells]
    return joined((name, cells[key(name)].strip()) for name in [*before, found[0]]).rstrip()


def options_in(row: Record) -> Any:
    return row.get("choices") or row.get("options")
