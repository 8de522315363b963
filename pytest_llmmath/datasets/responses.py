"""Read other programs' files of responses and reference answers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ..errors import InputError
from ..problems import Problem, answer_text
from ..records import CUT_OFF, FILTERED, OUTCOMES, Result
from ..text import counted
from . import names
from .answers import AnswerColumn, ReadOptions
from .choices import names_options_by_number
from .table import DataRow, DataTable, as_list, is_blank, key, report_faults

HARNESSES = "lm-eval, inspect or another harness"

# Beside one of the others, a column called "answer" is more likely the model's own,
# unless that has a column of its own.
_EXTRACTED = ("pred", "predicted", "extracted answer")
_MAYBE_THE_MODELS = ("answer", "answers", "final answer")
_ANSWER = (*(name for name in names.ANSWER if name not in _MAYBE_THE_MODELS), *_MAYBE_THE_MODELS)
_LABEL = ("outcome", "correct", "is_correct", "score", "label", "exact_match", "passed")
_MODEL = ("model", "model name", "generator")
_VERDICTS: dict[str, str] = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0", "right", "pass", "wahr", "vrai"), "correct"),
    **dict.fromkeys(("false", "no", "n", "0", "0.0", "incorrect", "fail", "falsch"), "wrong"),
    **{str(outcome): outcome for outcome in OUTCOMES},
    "faux": "wrong",
}
_CUT_OFF = ("max_tokens", "max_output_tokens", "model_length")


class ResponseColumns(NamedTuple):
    """The columns of one set of responses. As an argument, those that the user named."""

    response: str | None = None
    answer: str | None = None
    question: str | None = None
    label: str | None = None


@dataclass(frozen=True)
class SavedResponse:
    """A response as a result, and the outcome that the file gave it, if any.

    Attributes:
        share: Where the file scores several responses only together, the share that it credits.
    """

    result: Result
    earlier: str | None
    place: str
    row: DataRow | None = None
    share: float | None = None


def find_response_columns(table: DataTable, named: ResponseColumns) -> list[ResponseColumns]:
    """One set, or one for each nested object that holds a response, as ``gpt4.response``."""
    if named.response is not None:
        columns = [table.named(named.response)]
    elif column := table.find(names.RESPONSE):
        columns = [column]
    else:
        wanted = {*map(key, names.RESPONSE), "solution"}
        columns = [c for c in table.columns if "." in c and key(c.rpartition(".")[2]) in wanted]
        # ToRA keeps its transcripts in `code`, where a data set has its solution's program.
        is_data_set = table.find(["solution"]) and not table.find((*_EXTRACTED, *_LABEL))
        if not (columns or is_data_set):
            columns = table.find_all(["code"])
    if not columns:
        raise _cannot_tell(table, "the responses", "--response", named)
    return [_columns_beside(table, column, named) for column in columns]


def _columns_beside(table: DataTable, response: str, named: ResponseColumns) -> ResponseColumns:
    owner = response.rpartition(".")[0]

    def candidates(given: str | None, usual: tuple[str, ...]) -> list[str]:
        if given is not None:
            return [table.named(given)]
        inside = [c for c in table.columns if owner and c.startswith(f"{owner}.")]
        own = [c for name in usual for c in inside if key(c.rpartition(".")[2]) == key(name)]
        return [column for column in own + table.find_all(usual) if column != response]

    usual = names.ANSWER if table.find(_EXTRACTED) else _ANSWER
    answers = candidates(named.answer, (*usual, "solution", "label"))
    if not answers:
        raise _cannot_tell(table, "the reference answers", "--answer", named)
    if named.answer is None and names_options_by_number(table, answers[0]):
        raise InputError(
            f"{table.source}: {answers[0]!r} seems to number the options, so a response that "
            "gives a letter would count as wrong. Write the answers as letters or, if the "
            "responses give numbers too, name the column with --answer."
        )
    labels = [
        column
        for column in candidates(named.label, _LABEL)
        if column != answers[0] and (named.label or _holds_verdicts(table, column))
    ]
    questions = candidates(named.question, names.QUESTION)
    return ResponseColumns(
        response, answers[0], next(iter(questions), None), next(iter(labels), None)
    )


def _cannot_tell(table: DataTable, what: str, option: str, named: ResponseColumns) -> InputError:
    # Whoever has named no column may have given a harness's file of totals.
    other = "" if any(named) else f" Or give the samples of {HARNESSES}, not its totals."
    return InputError(
        f"{table.source}: cannot tell which column holds {what}. {table.listing()} "
        f"Name it with {option} COLUMN.{other}"
    )


def _holds_verdicts(table: DataTable, column: str) -> bool:
    """Whether most of a column reads as right or wrong, unlike a score from 1 to 10."""
    cells = [cell for row in table.rows for cell in _labels(row.cell(column))]
    return 5 * sum(bool(verdict_in(cell)) for cell in cells) >= 4 * len(cells)


def _labels(cell: Any) -> list[Any]:
    if isinstance(cell, str) and cell.startswith("["):  # a list, saved in a table as text
        return [part.strip(" '\"") for part in cell.strip("[]").split(",")]
    return as_list(cell)


def read_responses(
    table: DataTable, layouts: list[ResponseColumns], reading: ReadOptions
) -> list[SavedResponse]:
    """Every response of every row. The results have yet to be graded."""
    found = [
        response
        for layout in layouts
        for response in _responses(table, layout, reading, name_column=len(layouts) > 1)
    ]
    report_faults(table.faults, bool(found), reading.skip_bad, "--skip-bad", table.notes)
    graded = [each for each in found if each.result.outcome != "error"]
    if empty := [each for each in graded if not each.result.response.strip()]:
        table.notes.append(
            f"{table.source}, {empty[0].place}: counted {counted(len(empty), 'empty response')} "
            "as no answer."
        )
    return found


def _responses(
    table: DataTable, columns: ResponseColumns, reading: ReadOptions, name_column: bool
) -> list[SavedResponse]:
    if key(columns.answer or "") == "solution":
        answers = AnswerColumn(table, None, columns.answer, reading)
    else:
        answers = AnswerColumn(table, columns.answer, None, reading)
    owner, ends = (columns.response or "").rpartition(".")[0], ["finish_reason", "stop_reason"]
    model, finish = table.find(_MODEL), table.find([*(f"{owner}.{end}" for end in ends), *ends])

    def samples_in(row: DataRow) -> list[SavedResponse]:
        question = "\n".join(_texts(row.cell(columns.question), "user"))
        answer = answer_text(answers.read(row, question)[0])
        texts = _texts(row.cell(columns.response), "assistant")
        labels = _aligned(_labels(row.cell(columns.label)), texts, "label")
        endings = _aligned(as_list(row.cell(finish)), texts, "finish reason")
        samples = []
        for index, (text, label, ending) in enumerate(zip(texts, labels, endings, strict=True)):
            earlier = _verdict(label)
            result = Result(
                test=columns.response or "",
                model=str(row.cell(model) or ""),
                context="",
                method="",
                problem_id=Problem(question.strip() or "?", answer).id,
                question=question,
                answer=answer,
                repeat=index,
                response=text,
                finish_reason=finish_reason(ending),
                predicted=None,
                outcome="error" if earlier == "error" else "no_answer",
            )
            place = f"{row.place}, sample {index + 1}" if len(texts) > 1 else row.place
            samples.append(SavedResponse(result, earlier, place, row))
        return samples

    read = table.read_rows(samples_in, f" ({columns.response})" if name_column else "")
    return [sample for _, samples in read for sample in samples]


def _texts(cell: Any, role: str) -> list[str]:
    """A cell's samples. Of a conversation, only the last message in `role` is wanted."""
    items = as_list(cell)
    if items and all(isinstance(item, dict) and "role" in item for item in items):
        items = [item.get("content") for item in items if item["role"] == role][-1:]
    for item in items:
        if isinstance(item, list | dict):
            raise InputError(f"{item!r:.60} is not text. Name a column that holds the text itself")
    return ["" if is_blank(item) else str(item) for item in items] or [""]


def _aligned(values: list[Any], texts: list[str], noun: str) -> list[Any]:
    if values and len(values) != len(texts):
        raise InputError(
            f"the row has {counted(len(texts), 'response')} and {counted(len(values), noun)}. "
            "Give one for each"
        )
    return values or [None] * len(texts)


def finish_reason(ending: Any) -> str:
    """Another program's reason for the end of a reply, as a result has it."""
    name = str(ending).lower()
    if name in _CUT_OFF:
        return "length"
    return name if name in CUT_OFF or name in FILTERED else "stop"


def verdict_in(label: Any) -> str | None:
    """The outcome that a label such as true, 0 or pass stands for."""
    return _VERDICTS.get(str(label).strip().lower())


def _verdict(label: Any) -> str | None:
    if is_blank(label):
        return None
    verdict = verdict_in(label)
    if verdict:
        return verdict
    raise InputError(f"the label {label!r:.40} is neither right nor wrong. Write true or false")
