"""The rollouts of the frameworks for post-training: NeMo Gym, NeMo-Skills and verl."""

import re

from .harness import FieldPaths, Harness, LoggedProblem, NoText, Record, content_text


def _last_message(record: Record) -> str:
    """The Responses API lists reasoning and tool calls beside the messages."""
    said = [item for item in record["response"]["output"] if item.get("role") == "assistant"]
    return content_text(said[-1]["content"]) if said else ""


class NemoGym(Harness):
    name = "NeMo Gym"
    marks = ("responses_create_params response",)
    fields = FieldPaths(
        reference="expected_answer",
        responses=_last_message,
        prompt="responses_create_params.input",
        row=lambda record: {"question": record.get("question")},
        rewards="reward library_reward",
        extracted="extracted_answer",
        model="response.model",
        finish_reasons="response.incomplete_details.reason",
        input_tokens="response.usage.input_tokens",
        output_tokens="response.usage.output_tokens",
    )


class NemoSkills(Harness):
    """The data set's rows, with more keys."""

    name = "NeMo-Skills"
    named = (
        r"/(?P<model>[^/]+?)(?:/eval-results/(?P<task>[^/]+))?"
        r"/output(?:-rs\d+|-greedy)?(?:_chunk_\d+)?\.jsonl"
    )
    fields = FieldPaths(
        reference="expected_answer",
        responses="generation",
        row=".",
        scores="symbolic_correct is_correct correct",
        extracted="predicted_answer",
        finish_reasons="finish_reason",
        input_tokens="num_input_tokens",
        output_tokens="num_generated_tokens",
    )
    _OWN = ("generation", "predicted_answer", "judgement", "finish_reason", "num_", "reasoning")

    @classmethod
    def wrote(cls, record: Record, header: Record) -> bool:
        return {"generation", "expected_answer"} <= record.keys() and "model" not in record

    def entry(self, record: Record) -> LoggedProblem:
        entry, options = super().entry(record), record.get("options")
        if judged := re.findall(r"(?i)judgement\W*(yes|no)\b", str(record.get("judgement"))):
            entry.scores = {"judgement": judged[-1].lower() == "yes", **entry.scores}
        if isinstance(options, str) and options.strip() not in entry.question:
            entry.question += f"\n{options}"
        own = (*self._OWN, *entry.scores)
        entry.details = {name: cell for name, cell in record.items() if not name.startswith(own)}
        return entry


class VerlDump(Harness):
    """``STEP.jsonl``, from a trainer's rollouts or validation."""

    name = "verl"
    marks = ("input output gts", "input output score step")
    fields = FieldPaths(
        reference="gts ground_truth answer",
        responses="output",
        prompt="input",
        scores="acc",
        rewards="score",
        extracted="pred",
        model=lambda record: "" if record.get("step") is None else f"step{record['step']}",
        task="data_source",
    )

    def entry(self, record: Record) -> LoggedProblem:
        if record.keys().isdisjoint(("gts", "ground_truth", "answer")):
            raise NoText("it has no references, which verl writes as gts. Use a newer verl")
        entry = super().entry(record)
        # The last user turn, in a chat template that has lost its special tokens.
        *turns, rest = re.split(r"assistant\n|assistant$", entry.question)
        if turns and rest.strip() in ("", "<think>", "<think>\n\n</think>"):
            entry.question = turns[-1].split("user\n", 1)[-1]
        return entry


class VerlGeneration(Harness):
    """The Parquet file of a data set, to which generation has added ``responses``."""

    name = "verl"
    marks = ("prompt responses reward_model",)
    fields = FieldPaths("reward_model.ground_truth", "responses", "prompt", task="data_source")
