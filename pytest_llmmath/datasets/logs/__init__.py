"""Recognise another harness's log, and turn its records into responses that can be graded.

A new harness is a subclass of `Harness`, mostly of data, and an entry in `_HARNESSES`.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...problems import Problem, Tag, answer_text
from ...records import Result
from ...text import counted, one_line
from .. import names
from ..answers import AnswerColumn, ReadOptions
from ..responses import SavedResponse, finish_reason, verdict_in
from ..table import DataRow, DataTable, as_list, key, report_faults
from .evaluation import (
    Evalchemy,
    Evalscope,
    EvalscopeBefore1,
    Inspect,
    Lighteval,
    LmEval,
    OpenCompass,
)
from .harness import Harness, LoggedProblem, NoText, Record
from .streaming import Keys, Records, fits
from .training import NemoGym, NemoSkills, VerlDump, VerlGeneration

# The first that knows a record reads the log.
_HARNESSES = (
    *(LmEval, Evalchemy, Evalscope, EvalscopeBefore1, NemoGym, NemoSkills),
    *(VerlDump, VerlGeneration, Inspect, Lighteval, OpenCompass),
)

_ENDINGS = (".jsonl", ".json", ".eval", ".parquet", ".gz")
_LETTERS = {"C": "correct", "I": "wrong", "N": "wrong"}  # inspect's
_NOT_TAGS = frozenset(map(key, (*names.QUESTION, *names.BODY, *names.ANSWER, *names.SOLUTION)))
_TAG_CHARACTERS = 100


def open_log(path: str, label: str | None = None) -> "Log | None":
    """None for a file that no harness wrote. `label` chooses among the harness's verdicts."""
    if not os.path.isfile(path):  # a pipe can be read only once
        return None
    records = Records(path, {holder for harness in _HARNESSES for holder in harness.holders})
    # A document that holds its records may name the model after them, so it is read to its end.
    firsts: dict[Keys, Any] = {}
    try:
        with closing(iter(records)) as placed:
            for keys, _, record in placed:
                firsts.setdefault(keys, record)
                if not keys:
                    break
    except InputError:
        if "eval" in records.header or path.endswith(".eval"):
            raise
    firsts.setdefault((), records.header)
    for harness in _HARNESSES:
        for holder in harness.holders:
            held = {keys: first for keys, first in firsts.items() if fits(keys, holder)}
            if any(_wrote(harness, first, records.header) for first in held.values()):
                with _as_written_by(harness.name, f"the log {path}"):
                    reader = harness(Path(path).resolve(), records.header, label)
                return Log(reader, Records(path, [holder]), held)
    return None


@contextmanager
def _as_written_by(harness: str, what: str = "the record") -> Iterator[None]:
    """A reader takes the shape of its harness's log for granted, so its errors are the log's."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{what} has no {error}, which {harness} writes") from None
    except (TypeError, ValueError, AttributeError, IndexError) as error:
        cause = one_line(str(error), 80)
        raise InputError(f"{what} is not as {harness} writes one ({cause})") from None


def _wrote(harness: type[Harness], record: Any, header: Record) -> bool:
    if not isinstance(record, dict) or {"outcome", "earlier"} <= record.keys():  # as regrade writes
        return False
    return harness.wrote(record, header)


def logs_in(folder: str, label: str | None, notes: list[str]) -> list["Log"]:
    """The logs at any depth. Those that hold nothing to grade are named in `notes`."""
    logs = []
    for path in sorted(Path(folder).rglob("*")):
        log = open_log(str(path), label) if path.suffix in _ENDINGS else None
        if log is None or log.harness.repeats_another:
            continue
        if log.refusal:
            notes.append(f"left out {path}: {log.refusal}.")
        else:
            logs.append(log)
    return logs


class Log:
    """One file of a harness.

    Attributes:
        notes, unfinished: What the user should know, once the responses have been read.
    """

    def __init__(self, harness: Harness, records: Records, firsts: dict[Keys, Any]) -> None:
        """`firsts` has the first record of each list that holds some."""
        self.path, self.harness, self.records = records.path, harness, records
        self.notes: list[str] = []
        self.unfinished = ""
        self._firsts = firsts
        self._verdicts: dict[str, _Verdicts] = defaultdict(partial(_Verdicts, harness.label))

    @property
    def refusal(self) -> str:
        """Why the log cannot be graded, as far as the first record of each task shows."""
        # A reader of its own, since lm-eval's remembers the responses that it has seen.
        trial = type(self.harness)(self.harness.path, self.harness.header, None)
        reason = ""
        for keys, first in self._firsts.items():
            try:
                self._entry(trial, keys, first)
            except NoText as error:
                reason = str(error)
            except InputError:
                return ""
            else:
                return ""
        return reason

    def responses(self, reading: ReadOptions) -> Iterator[SavedResponse]:
        """Every response once, ungraded. Broken records are refused after the last."""
        faults: list[str] = []
        count = found = sharing_a_score = 0
        left_out: dict[str, str] = {}
        for keys, place, record in self.records:
            count += 1
            try:
                entry = self._entry(self.harness, keys, record)
                verdicts = self._verdicts[self.harness.task].on(entry, record)
                if not entry.is_copy:
                    yield from self._responses(entry, verdicts, _row(place, record), reading)
                    found += 1
                    if entry.scores and entry.mean is None and not any(verdicts):
                        sharing_a_score += len(entry.responses) > 1
            except NoText as error:
                if len(self._firsts) == 1 or self.refusal:
                    raise InputError(f"cannot grade {self.path}: {error}.") from None
                left_out[self.harness.task] = str(error)
            except InputError as error:
                task = f"{self.harness.task}, " * (len(self._firsts) > 1)
                faults.append(f"{self.path}, {task}{place}: {str(error).rstrip('.')}.")
        self.notes += [f"left out {task} of {self.path}: {why}." for task, why in left_out.items()]
        report_faults(faults, bool(found), reading.skip_bad, "--skip-bad", self.notes)
        if self.harness.label and not any(each.compared for each in self._verdicts.values()):
            offered = {name: None for each in self._verdicts.values() for name in each.totals}
            raise InputError(
                f"{self.path} has no verdict called {self.harness.label!r}. "
                f"It has: {one_line(', '.join(offered)) or 'none'}."
            )
        if not found:
            raise InputError(f"{self.path} has no responses. Give a log that has.")
        if sharing_a_score:
            self.notes.append(
                f"{self.path}: {counted(sharing_a_score, 'problem')} had several responses under "
                "one score, so those have no verdict to compare with."
            )
        with _as_written_by(self.harness.name, f"the log {self.path}"):
            self.unfinished = self.harness.unfinished(count)
        if self.unfinished:
            self.notes.append(f"{self.path} is unfinished: {self.unfinished}.")

    @property
    def choice_of_verdicts(self) -> str:
        """The verdicts that the harness offers, once it is known that they differ."""
        for task, verdicts in self._verdicts.items():
            if len(set(verdicts.shares.values())) > 1:
                listed = "; ".join(f"{name} {share:.1%}" for name, share in verdicts.shares.items())
                return (
                    f"{self.path} has several verdicts{f' on {task}' * (len(self._verdicts) > 1)} "
                    f"({listed}). Compared with {verdicts.compared}; --label NAME chooses another."
                )
        return ""

    def _entry(self, harness: Harness, keys: Keys, record: Any) -> LoggedProblem:
        for holder in self.records.holders:
            if "*" in holder and keys:
                harness.task = keys[holder.index("*")]
        with _as_written_by(harness.name):
            return harness.entry(record)

    def _responses(
        self, entry: LoggedProblem, verdicts: list[str | None], row: DataRow, reading: ReadOptions
    ) -> list[SavedResponse]:
        question = entry.question.replace("\r\n", "\n").strip()
        if not question:
            raise InputError("the question is empty, so the problem cannot be told from others")
        answer = _answer(entry.reference, question, reading)
        task, alone = entry.task or self.harness.task, len(entry.responses) == 1
        result = Result(
            test=task,
            family=task,
            model=entry.model or self.harness.model,
            context="default",
            method="direct",
            problem_id=Problem(question, answer).id,
            question=question,
            answer=answer,
            prompt=entry.prompt,
            params=entry.params,
            tags=_tags(entry.details),
            response="",
            predicted=str(entry.extracted) if alone and entry.extracted is not None else None,
            outcome="error" if entry.error else "no_answer",
            error=entry.error,
            input_tokens=_count(entry.input_tokens) if alone else None,
            output_tokens=_count(entry.output_tokens) if alone else None,
        )
        aligned = len(entry.finish_reasons) == len(verdicts)
        endings = entry.finish_reasons if aligned else [None] * len(verdicts)
        samples = (
            replace(result, response=text, repeat=k, finish_reason=finish_reason(endings[k]))
            for k, text in enumerate(entry.responses)
        )
        return [
            SavedResponse(
                sample.examined(imported=True),
                "error" if entry.error else verdicts[k],
                row.place if alone else f"{row.place}, sample {k + 1}",
                row,
                float(entry.mean) if _is_number(entry.mean) and not any(verdicts) else None,
            )
            for k, sample in enumerate(samples)
        ]


class _Verdicts:
    """The harness's verdicts on one task. One name holds for all, or its score would be a mix."""

    def __init__(self, label: str | None) -> None:
        self._label = label
        self.compared = ""
        self.totals: dict[str, Counter[str | None]] = defaultdict(Counter)

    def on(self, entry: LoggedProblem, record: Record) -> list[str | None]:
        """The verdict on each response, under the chosen name or else the first."""
        label, count = self._label, len(entry.responses)
        scores = entry.scores | ({label: record[label]} if label in record and label else {})
        chosen: list[str | None] = [None] * count
        for name, score in scores.items():
            values = score if isinstance(score, list) else [score]
            verdicts = [_verdict(value) for value in values] if len(values) == count else []
            self.totals[name].update(verdicts)
            is_wanted = label in (name, *name.split(",")) if label else any(verdicts)
            if name == self.compared or (is_wanted and not self.compared):
                self.compared = name
                chosen = verdicts or chosen
        return chosen

    @property
    def shares(self) -> dict[str, float]:
        return {
            name: seen["correct"] / (seen["correct"] + seen["wrong"])
            for name, seen in self.totals.items()
            if seen["correct"] + seen["wrong"]
        }


def _row(place: str, record: Record) -> DataRow:
    """The record's short values, such as its id."""
    return DataRow(place, {name: cell for name, cell in record.items() if _is_short(cell)})


def _is_short(value: Any) -> bool:
    return _is_number(value) or (type(value) is str and len(value) <= _TAG_CHARACTERS)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal)


def _count(tokens: Any) -> int | None:
    return tokens if type(tokens) is int else None


def _tags(details: Record) -> dict[str, Tag]:
    return {
        name.lower(): value
        for name, value in details.items()
        if _is_short(value) and isinstance(value, str | int) and key(name) not in _NOT_TAGS
    }


def _verdict(score: Any) -> str | None:
    """None for partial credit, and for a score that is no verdict at all."""
    if _is_number(score) and score < 0:  # a penalty, in reinforcement learning
        return "wrong"
    return _LETTERS.get(str(score)) or verdict_in(score)


def _answer(reference: Any, question: str, reading: ReadOptions) -> str:
    """The reference, read as a data set's would be, so that the problem gets the same id."""
    answers = []
    for cell in as_list(reference) or [None]:
        row = DataRow("", {"answer": cell})
        # Programs write a decimal point, whatever a single value might suggest.
        column = AnswerColumn(
            DataTable("", ["answer"], [row]), "answer", None, replace(reading, decimal="point")
        )
        answers.append(answer_text(column.read(row, question)[0]))
    if len(set(answers)) > 1:
        from ...grading import equivalent

        if not all(equivalent(other, answers[0]) for other in answers[1:]):
            raise InputError(f"it accepts several answers ({one_line(' or '.join(answers), 80)})")
    return answers[0]
