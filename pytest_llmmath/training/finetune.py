"""A fine-tuning run, from a data file to a model folder. Running it again resumes it."""

import hashlib
import json
import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..datasets.formats import read_table
from ..datasets.json_files import plain_numbers
from ..errors import InputError, ProviderError
from ..models import hub
from ..models.chat import Message
from ..models.hub import model_files, weight_files
from ..models.local import source_of
from ..text import counted, literal
from .settings import Hyperparameters, Placement, Sitting, detect, place
from .workspace import Workspace, step_of

if TYPE_CHECKING:
    from ..models.local.chat_format import ChatFormat

Say = Callable[[str], None]

_VOCABULARIES = ("tokenizer.json", "tokenizer.model", "vocab.json", "spiece.model")
_SETTINGS = (".json", ".txt", ".model", ".jinja")

IGNORED = -100
"""The label of a token that is read and not learnt."""

_ROLES = ("system", "user", "assistant", "tool")


@dataclass(frozen=True)
class Conversation:
    place: str
    messages: Sequence[Message]
    tools: Sequence[Any] = ()

    def replies(self) -> list[int]:
        """The turns to learn. As with OpenAI, a weight of 0 leaves one out."""
        return [
            index
            for index, message in enumerate(self.messages)
            if index and message["role"] == "assistant" and message.get("weight") != 0
        ]


@dataclass(frozen=True)
class Pause:
    """Where an unfinished run stands, and the signal that stopped it, if not the time limit."""

    step: int
    steps: int
    signal: int | None


def finetune(
    data: Path, model: str, out: Path, recipe: Hyperparameters, sitting: Sitting, say: Say
) -> Pause | None:
    """Train `model` on `data`. Returns None once `out` holds the trained model."""
    deadline = time.monotonic() + (sitting.time_limit or math.inf)
    conversations = _read_conversations(data)
    base = _fetch_base(model)
    workspace = Workspace(out)
    with workspace.locked():
        placement = place(sitting, detect(), _size_of(base))
        workspace.agree(_identity(conversations, base, recipe, placement))
        if workspace.finished:
            say("this training has already finished")
            return None

        from . import lora

        tokenizer = lora.stage_tokenizer(base, workspace)
        examples = _examples(conversations, workspace.staging, recipe.max_length, say)
        batches = math.ceil(len(examples) / recipe.batch_size)
        steps = recipe.steps or math.ceil(recipe.epochs * math.ceil(batches / recipe.accumulate))
        say(
            f"training {model} on {counted(len(examples), 'example')} "
            f"for {counted(steps, 'step')}, on {placement}"
        )
        checkpoint = workspace.last_checkpoint()
        workspace.drop_checkpoints(keep=checkpoint)
        if checkpoint:
            say(f"resuming after step {step_of(checkpoint)}")
        supervisor = lora.Supervisor(workspace, sitting.checkpoint_every, deadline, say)
        if checkpoint is None or step_of(checkpoint) < steps:
            lora.train(base, tokenizer, examples, recipe, steps, placement, supervisor)
        checkpoint = workspace.last_checkpoint()
        if checkpoint is None or step_of(checkpoint) < steps:
            return Pause(step_of(checkpoint) if checkpoint else 0, steps, supervisor.signal)
        lora.stage_merged(base, checkpoint, placement, workspace)
        workspace.publish()
        return None


def _identity(
    conversations: Sequence[Conversation],
    base: Path,
    recipe: Hyperparameters,
    placement: Placement,
) -> dict[str, Any]:
    """All that must stay the same for a checkpoint to be worth continuing."""
    digest = hashlib.sha256()
    for conversation in conversations:
        content = [conversation.messages, conversation.tools]
        digest.update(json.dumps(content, sort_keys=True, default=str).encode())
    return {
        "data": digest.hexdigest(),
        "base_model": _digest_of(base),
        **asdict(recipe),
        "precision": placement.precision,
        "quantize": "4bit" if placement.quantized else "off",
    }


def _read_conversations(path: Path) -> list[Conversation]:
    table = read_table(path, ["messages"])
    for fault in table.faults:
        raise InputError(fault)
    column = table.find(["messages"])
    if column is None and {"role", "content"} <= set(table.columns):
        # A file of one conversation is read as a table of its messages.
        return [_checked(f"{path}, line 1", [row.cells for row in table.rows], ())]
    if column is None:
        raise InputError(
            f'{path} has no "messages". {table.listing()} '
            "Write chat-format data, as llmmath export does by default."
        )
    return [_checked(table.where(row), row.cell(column), row.cell("tools")) for row in table.rows]


def _checked(place: str, messages: Any, tools: Any) -> Conversation:
    if not isinstance(messages, list) or not all(isinstance(one, dict) for one in messages):
        raise InputError(
            f'{place}: "messages" must be a list like [{{"role": "user", "content": "..."}}, ...].'
        )
    if isinstance(tools, str):  # Parquet has no type for schemas that differ between rows
        tools = literal(tools)
    if tools and not (isinstance(tools, list) and all(isinstance(one, dict) for one in tools)):
        raise InputError(f'{place}: "tools" must be a list like [{{"type": "function", ...}}].')
    turns = [_turn(f"{place}, message {at}", one) for at, one in enumerate(messages, 1)]
    # A chat template writes a tool's schema and a call's arguments with `json`.
    conversation = Conversation(place, plain_numbers(turns), plain_numbers(tools or ()))
    if not conversation.replies():
        raise InputError(f"{place} has no assistant's reply to learn. Add one after the question.")
    return conversation


def _turn(place: str, message: Message) -> Message:
    role = str(message.get("role")).strip().lower()
    if role not in _ROLES:
        raise InputError(
            f"{place} has the role {message.get('role')!r:.40}. Use one of: {', '.join(_ROLES)}."
        )
    if not isinstance(message.get("content"), str | list) and not message.get("tool_calls"):
        raise InputError(f'{place} has no text. Give it a "content" in quotes.')
    return {**message, "role": role}


def _examples(
    conversations: Sequence[Conversation], folder: Path, max_length: int, say: Say
) -> list[dict[str, list[int]]]:
    from ..models.local.chat_format import ChatFormat

    chat = ChatFormat(folder)
    config = hub.read_json(folder / "config.json")
    context = config.get("max_position_embeddings") or config.get("n_positions") or max_length
    limit = min(max_length, context)
    every = [example for conversation in conversations for example in tokenize(conversation, chat)]
    kept = [example for example in every if len(example["input_ids"]) <= limit]
    fix = "Raise --max-length" if limit < context else "Use a model with a longer context"
    if not kept:
        raise InputError(f"every example is longer than {limit:,} tokens. {fix}.")
    if len(kept) < len(every):
        dropped = counted(len(every) - len(kept), "example")
        say(f"left out {dropped} of more than {limit:,} tokens. {fix} to keep them.")
    return kept


def tokenize(conversation: Conversation, chat: "ChatFormat") -> Iterator[dict[str, list[int]]]:
    """One example for each reply, after exactly the prompt that evaluation would send."""
    for index in conversation.replies():
        try:
            prompt, reply = _split(conversation, index, chat)
        except ProviderError as error:
            raise InputError(f"{conversation.place}: {error}") from None
        read, learnt = chat.encode(prompt), chat.encode(reply)
        # The end token is learnt, so that the model stops. What a template adds after it is not.
        ends = [at for at, token in enumerate(learnt) if token in chat.end_tokens]
        learnt = learnt[: ends[-1] + 1] if ends else [*learnt, *sorted(chat.end_tokens)[:1]]
        yield {"input_ids": read + learnt, "labels": [IGNORED] * len(read) + learnt}


def _split(conversation: Conversation, index: int, chat: "ChatFormat") -> tuple[str, str]:
    messages, tools = conversation.messages, conversation.tools
    prompt = chat.render(messages[:index], tools)
    whole = chat.render(messages[: index + 1], tools, open_reply=False)
    if whole.startswith(prompt):
        return prompt, whole.removeprefix(prompt)
    # A reasoning model's template may open a reply in a way that it drops from a finished one.
    content = messages[index].get("content")
    if not isinstance(content, str) or messages[index].get("tool_calls"):
        raise ProviderError("this model's chat template can only learn replies of plain text.")
    return prompt, content


def _fetch_base(name: str) -> Path:
    """The folder of a model named as for ``--model``, or by its bare hub id or path."""
    return hub.fetch(source_of(name), _base_files)


def _base_files(names: Collection[str]) -> list[str]:
    try:
        return model_files(names)
    except hub.Lacks:
        if "config.json" not in names or not any(name in names for name in _VOCABULARIES):
            raise
    # An older layout. transformers reads it, and the trained model is saved in the current one.
    pickled = any(name.startswith("pytorch_model") for name in names)
    safe = not pickled or any(name.endswith(".safetensors") for name in names)
    weights = weight_files(names) if safe else weight_files(names, "pytorch_model.bin")
    return sorted(name for name in names if name.endswith(_SETTINGS) and "/" not in name) + weights


def _paths(folder: Path) -> list[Path]:
    return [folder / name for name in _base_files([path.name for path in folder.iterdir()])]


def _size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in _paths(folder))


def _digest_of(folder: Path) -> str:
    """Of the content, so that a run can resume on a machine that downloaded the model anew."""
    digest = hashlib.sha256()
    for path in _paths(folder):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
