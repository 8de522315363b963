"""Where each evaluation harness keeps the question, the reference, the replies and its verdict."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from ...errors import InputError
from ...text import counted, literal
from ..json_files import plain_numbers
from .harness import (
    DATE,
    FieldPaths,
    Harness,
    LoggedProblem,
    NoText,
    Record,
    at,
    content_text,
    last_asked,
    no_text,
    options_in,
    texts,
    whole_prompt,
)
from .streaming import Records


def _neighbour(path: Path) -> Record:
    """A file of totals beside the log. It adds names and verdicts, and the log can do without."""
    with suppress(InputError), closing(iter(Records(str(path), ()))) as documents:
        for _, _, found in documents:
            return found if isinstance(found, dict) else {}
    return {}


def _model_of(totals: Record) -> str:
    """The model that lm-eval ran. Its arguments may be text such as ``pretrained=m,seed=1``."""
    paths = "model_name config.model_args.pretrained config.model_args.model"
    written = re.search(
        r"(?:^|,)(?:pretrained|model)=([^,]+)", str(at(totals, "config.model_args"))
    )
    return str(at(totals, paths) or (written[1] if written else ""))


def _lm_eval_prompt(record: Record) -> Any:
    prompt = at(record, "arguments.gen_args_0.arg_0 arguments.0.0")
    is_conversation = isinstance(prompt, list) and isinstance(prompt[0], str)  # written as JSON
    return literal(prompt[0]) if is_conversation else prompt


class LmEval(Harness):
    """Each response stands once for each filter. `simple_evaluate` puts all tasks in one file."""

    name = "lm-eval"
    marks = ("resps doc target",)
    holders = ((), ("samples", "*"))
    named = rf"samples_(?P<task>[^/]+)_{DATE}\.jsonl"
    fields = FieldPaths(
        reference="target",
        responses="resps",
        prompt=_lm_eval_prompt,
        row="doc",
        details="doc",
        extracted=lambda record: texts(record.get("filtered_resps"))[0],
        params="arguments.gen_args_0.arg_1 arguments.0.1",
    )

    def prepare(self) -> None:
        self._seen: set[int] = set()
        self.model = _model_of(self.header)
        if self.task:
            date = self.path.name.rpartition("_")[2].partition(".jsonl")[0]
            totals = _neighbour(self.path.with_name(f"results_{date}.json"))
            folder = self.path.parent.name
            self.model = _model_of(totals) or folder.replace("__", "/") * ("__" in folder)

    def entry(self, record: Record) -> LoggedProblem:
        target, requests = record["target"], record["resps"]
        if len(requests) != 1 or any(isinstance(each, list) for each in requests[0]):
            raise no_text("log likelihoods")
        if options_in(record["doc"]) and str(target).isdecimal():
            raise NoText("its targets may be the options' numbers. Run a task that gives letters")
        entry, which = super().entry(record), record.get("filter", "none")
        metrics = record.get("metrics") or [
            m for m in ("exact_match", "math_verify") if m in record
        ]
        entry.scores = {
            metric if which == "none" else f"{metric},{which}": record.get(metric)
            for metric in metrics
        }
        identity = hash((self.task, record.get("doc_id"), str(target), *entry.responses))
        # The line that has the chosen verdict is the one to keep.
        chosen = self.label is None or self.label in (which, *metrics, *entry.scores)
        entry.is_copy = identity in self._seen or not chosen
        if chosen:
            self._seen.add(identity)
        return entry


class Evalchemy(Harness):
    """One file has every task's examples. It has an accuracy for a task, and no verdicts."""

    name = "evalchemy"
    marks = ("model_output", "model_outputs")
    holders = (("results", "*", "examples"),)
    named = rf"results_{DATE}\.json"
    fields = FieldPaths(
        reference="expected_answer answer",
        responses="model_outputs model_output",
        row=".",
        details=lambda record: {k: v for k, v in record.items() if not k.startswith("model_")},
        extracted="model_answer",
    )

    def prepare(self) -> None:
        self.model = _model_of(self.header)

    def entry(self, record: Record) -> LoggedProblem:
        if at(record, self.fields.reference) is None and "model_answer" not in record:
            raise NoText("it has no reference answers, as in a task of writing programs")
        accuracy = at(self.header["results"][self.task], "accuracy accuracy_avg")
        return replace(super().entry(record), mean=accuracy)


def _evalscope_prompt(record: Record) -> Any:
    """Version 1.0 kept the conversation as Markdown, with each turn after ``**User**: ``."""
    turns = re.split(r"(?:^|\n\n)\*\*(System|User|Assistant)\*\*: ", record.get("input") or "")
    spoken = zip(turns[1::2], turns[2::2], strict=True)
    conversation = [{"role": role, "content": text.strip()} for role, text in spoken]
    return record.get("messages") or (conversation if conversation and not turns[0] else turns[0])


class Evalscope(Harness):
    name = "evalscope"
    marks = ("sample_score target",)
    named = r"/reviews/(?P<model>[^/]+)/(?P<task>[^/]+)\.jsonl"
    fields = FieldPaths(
        reference="target",
        responses="sample_score.score.prediction",
        prompt=_evalscope_prompt,
        details="sample_score.sample_metadata",
        scores="sample_score.score.value",
        extracted="sample_score.score.extracted_prediction",
    )


def _reviewed_against(record: Record) -> Any:
    gold = at(record, "choices.0.review.gold")
    return at(record, "raw_input.answer raw_input.solution") if gold == "*Same as Input*" else gold


class EvalscopeBefore1(Evalscope):
    """A chat completion, with a review inside each of its choices."""

    marks = ("choices raw_input reviewed",)
    fields = FieldPaths(
        reference=_reviewed_against,
        responses=lambda record: [content_text(c["message"]["content"]) for c in record["choices"]],
        prompt="origin_prompt.messages origin_prompt.data",
        row="raw_input",
        details="raw_input",
        scores="choices.*.review.result",
        extracted="choices.0.review.pred",
        finish_reasons="choices.*.finish_reason",
        input_tokens="usage.prompt_tokens",
        output_tokens="usage.completion_tokens",
    )


class Inspect(Harness):
    name = "inspect"
    holders = (("samples",), ())

    @classmethod
    def wrote(cls, record: Record, header: Record) -> bool:
        return {"eval", "plan"} <= header.keys()

    def prepare(self) -> None:
        spec = self.header.get("eval", {})
        self.model, self.started = str(spec.get("model", "")), str(spec.get("created", ""))
        self.task = str(spec.get("task", "")).rpartition("/")[2]
        plan = self.header.get("plan", {})
        self._params = plain_numbers(plan.get("config", {}) | spec.get("model_generate_config", {}))

    def entry(self, record: Record) -> LoggedProblem:
        if "eval" in record:
            raise NoText("it has no samples. Run inspect without --no-log-samples")

        def whole(text: str) -> str:
            stored = record.get("attachments") or {}
            found = text.startswith("attachment://")
            return str(stored[text.removeprefix("attachment://")]) if found else text

        output, error = record.get("output") or {}, record.get("error")
        choices = output.get("choices") or []
        responses = [whole(content_text(each["message"]["content"])) for each in choices]
        if len(choices) <= 1 and output.get("completion"):  # an agent may have set its own
            responses = [whole(output["completion"])]
        options = zip(ascii_uppercase, record.get("choices") or (), strict=False)
        lines = [whole(last_asked(record["input"])), *(f"{k}) {text}" for k, text in options)]
        scores = record.get("scores") or {}
        usage = (record.get("model_usage") or {}).get(self.model) or output.get("usage") or {}
        reasons = [each.get("stop_reason") for each in choices]
        return LoggedProblem(
            question="\n".join(lines),
            reference=record["target"],
            responses=responses or [""],
            scores={name: score.get("value") for name, score in scores.items()},
            extracted=next((score.get("answer") for score in scores.values()), None),
            prompt=whole(last_asked(record.get("messages"))),
            details=dict(record.get("metadata") or {}),
            params=self._params,
            finish_reasons=["length"] * len(reasons or [0]) if record.get("limit") else reasons,
            error=str(error.get("message") or "the sample failed") if error else "",
            input_tokens=usage.get("input_tokens"),
            output_tokens=usage.get("output_tokens"),
        )

    def unfinished(self, records: int) -> str:
        status = self.header.get("status", "started")
        if status != "success":
            return f"its status is {status!r}"
        planned = int(at(self.header, "results.total_samples") or 0)
        return f"it has {records:,} of {counted(planned, 'sample')}" if records < planned else ""


class Lighteval(Harness):
    """Its details have nested columns, or the older flat ones."""

    name = "lighteval"
    marks = ("doc model_response", "example full_prompt predictions")
    named = rf"(?:.*/details/(?P<model>.+)/\d{{4}}-[^/]+)?/details_(?P<task>[^/]+)_{DATE}\.parquet"

    def prepare(self) -> None:
        self.task = self._task(self.task)

    @staticmethod
    def _task(name: str) -> str:
        """Of ``suite|task|shots`` or ``task|shots``."""
        return re.sub(r"\|\d+", "", name).rpartition("|")[2]

    def entry(self, record: Record) -> LoggedProblem:
        def nested(name: str) -> Any:  # where Arrow refused a column, every cell became its repr
            value = record.get(name)
            return literal(value) if isinstance(value, str) else value

        if "doc" in record:
            doc, reply = nested("doc"), nested("model_response")
            question, prompt, responses = doc["query"], reply.get("input"), reply.get("text")
            places = doc["gold_index"]
            golds = [doc["choices"][k] for k in (places if isinstance(places, list) else [places])]
            scores, task = nested("metric"), self._task(doc.get("task_name") or "")
        else:
            question, prompt = record["example"], record["full_prompt"]
            responses, golds, scores, task = *map(nested, ("predictions", "gold", "metrics")), ""
        if not responses or not golds:
            raise no_text("log likelihoods")
        responses, scores = texts(responses), dict(scores or {})
        # Of its scores over several samples, only pass@1 and the average over all are their mean.
        n = len(responses)
        of_all = rf"pass@1:{n}_samples$|pass@k:(k=1&n={n}|n={n}&k=1)$|avg@[nk]:[nk]={n}$"
        return LoggedProblem(
            mean=next((score for name, score in scores.items() if re.search(of_all, name)), None),
            question=question,
            reference=[gold.strip().removeprefix("ANSWER:") for gold in texts(golds)],
            responses=responses,
            scores=scores,
            prompt=whole_prompt(prompt),
            task=task,
        )


class OpenCompass(Harness):
    """``predictions/MODEL/TASK.json``, or in parts. The verdicts are in ``results/MODEL/``."""

    name = "OpenCompass"
    holders = ((), ("details",))
    named = r"/(?:predictions|results)/(?P<model>[^/]+)/(?P<task>[^/]+)\.json"
    fields = FieldPaths(
        reference="gold references",
        responses="prediction origin_prediction",
        prompt="origin_prompt prompt",
        scores="correct",
        extracted="predictions",
    )

    @classmethod
    def wrote(cls, record: Record, header: Record) -> bool:
        is_perplexity = any(name.startswith("label: ") for name in record)
        return is_perplexity or not record.keys().isdisjoint(("origin_prompt", "origin_prediction"))

    def prepare(self) -> None:
        self._parts = [self.path]
        if not self.task:
            return
        folder = self.path.parent
        predictions = folder.parents[1] / "predictions" / folder.name
        self.repeats_another = folder != predictions and predictions.is_dir()
        whole = re.sub(r"_\d+$", "", self.task)
        numbered = (self.path.with_stem(f"{whole}_{number}") for number in count())
        if whole != self.task and (parts := list(takewhile(Path.exists, numbered))):
            self.task, self._parts = whole, parts
            self.repeats_another |= self.path.with_stem(whole).exists()

    def _predictions(self, parts: list[Path]) -> Iterator[Record]:
        return (record for part in parts for _, _, record in Records(str(part), [()]))

    @cached_property
    def _verdicts(self) -> list[Any]:
        """Those of this file's predictions, in their order."""
        if not self.task or self.path not in self._parts:  # a part before this one is missing
            return []
        file = self.path.parents[2] / "results" / self.model / f"{self.task}.json"
        details = _neighbour(file).get("details") or []
        rows = details.values() if isinstance(details, dict) else details
        found = [at(row, "correct is_correct cascade_correct") for row in rows if type(row) is dict]
        if found and all(isinstance(each, list) for each in found):
            # A row has all of a problem's replicas, and the predictions go replica by replica.
            found = [verdict for replica in zip(*found, strict=False) for verdict in replica]
        earlier = self._parts[: self._parts.index(self.path)]
        return found and found[sum(1 for _ in self._predictions(earlier)) :]

    @cached_property
    def _has_numeric_references(self) -> bool:
        golds = (record.get("gold") for record in self._predictions(self._parts))
        return any(type(gold) is int or isinstance(gold, Decimal) for gold in golds)

    def entry(self, record: Record) -> LoggedProblem:
        if isinstance(record.get("origin_prediction"), dict) or "label: " in "".join(record):
            raise no_text("perplexities")
        entry = super().entry(record)
        if "origin_prompt" not in record:
            return entry
        if "gold" not in record and self._has_numeric_references:
            entry.reference = 0  # OpenCompass writes a reference only if Python holds it true
        if (number := record.get("idx", len(self._verdicts))) < len(self._verdicts):
            entry.scores = {"correct": self._verdicts[number]}
        return entry
