"""`llmmath finetune` on tiny models, which train in milliseconds."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_llmmath import errors
from pytest_llmmath.cli import main
from pytest_llmmath.models.local.chat_format import ChatFormat
from pytest_llmmath.training.finetune import IGNORED, Conversation, tokenize
from pytest_llmmath.training.workspace import Workspace
from tests.support.embedded import random_weights, replies, request, tiny_model, write_tokenizer

from .test_against_torch import random_model

COMMAND = ["finetune", "data.jsonl", "--model=local/base", "--device=cpu", "--precision=fp32"]
COMMAND += ["--out=tuned", "--steps=7", "--batch-size=4", "--checkpoint-every=2"]

DIE_IN_THE_SECOND_CHECKPOINT = """
import os, signal, sys, torch
from pytest_llmmath.cli import main
save = torch.save
def dying(value, path, **options):
    save(value, path, **options)
    if "checkpoint-4" in str(path):
        os.truncate(path, 100)
        os.kill(os.getpid(), signal.SIGKILL)
torch.save = dying
main(sys.argv[1:])
"""


def chat(*texts):
    return [
        {"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)
    ]


def write_data(conversations):
    lines = (json.dumps({"messages": messages}) for messages in conversations)
    Path("data.jsonl").write_text("\n".join(lines))


def weights(folder):
    return Path(folder, "model.safetensors").read_bytes()


@pytest.fixture(autouse=True)
def _base_and_data(tmp_path):
    tiny_model(tmp_path / "base")
    write_data(chat(f"{number} + 0?", f"It is {number}.") for number in range(10))


@pytest.fixture
def finetune(capsys):
    def run(*options):
        latest = {word.partition("=")[0]: word for word in [*COMMAND, *options]}
        return main(list(latest.values())), "".join(capsys.readouterr())

    return run


def test_the_merged_model_has_learnt_its_data(finetune, tmp_path):
    random_model(tmp_path / "fresh")
    write_data([chat("ping", "pong"), chat("x" * 2000, "too long")])
    code, printed = finetune(
        "--model=fresh", "--steps=30", "--learning-rate=0.01", "--checkpoint-every=30"
    )
    assert code == 0
    assert "left out 1 example of more than 1,024 tokens" in printed
    (reply,) = replies(Path("tuned").resolve(), request("ping", max_tokens=9))
    assert (reply.text, reply.finish_reason) == ("pong", "stop")
    assert Path("tuned/training/adapter/adapter_model.safetensors").exists()
    assert not list(Path("tuned/training").glob("checkpoint-*"))


def test_a_run_that_is_killed_and_paused_ends_with_the_same_weights(finetune):
    assert finetune("--out=straight")[0] == 0
    killed = subprocess.run([sys.executable, "-c", DIE_IN_THE_SECOND_CHECKPOINT, *COMMAND])
    assert killed.returncode == -signal.SIGKILL
    assert Path("tuned/training/checkpoint-4").exists()
    (unfinished,) = replies(Path("tuned").resolve(), request("hi"))
    assert "llmmath finetune command again" in str(unfinished)

    code, printed = finetune("--time-limit=0.001")
    assert code == 1
    assert "resuming after step 2" in printed
    assert "stopped after step 3 of 7" in printed
    assert finetune()[0] == 0
    assert weights("tuned") == weights("straight") != weights("base")
    assert "already finished" in finetune()[1]


def test_a_run_that_dies_while_saving_the_model_trains_no_further(finetune, monkeypatch):
    def die(self):
        (self.staging / "model.safetensors").replace(self.folder / "model.safetensors")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "publish", die)
        assert finetune()[0] == 130
    before = weights("tuned")
    code, printed = finetune()
    assert (code, "loss" in printed, weights("tuned") == before) == (0, False, True)


def test_resuming_needs_the_same_data_base_and_settings(finetune, tmp_path):
    assert finetune("--time-limit=0.001")[0] == 1
    code, printed = finetune("--rank=8")
    assert (code, "--rank was 16 and is now 8" in printed) == (2, True)
    tiny_model(tmp_path / "other", random_weights(seed=1))
    assert "the base model has changed" in finetune("--model=other")[1]
    write_data([chat("other", "data")])
    assert "the data has changed" in finetune()[1]
    assert Workspace(Path("tuned")).last_checkpoint().name == "checkpoint-1"


def test_a_folder_that_is_in_use_is_left_alone(finetune):
    before = weights("base")
    assert "already holds other files" in finetune("--out=base")[1]
    assert weights("base") == before
    assert "cannot use" in finetune("--out=data.jsonl")[1]
    with Workspace(Path("tuned")).locked():
        assert "another process is training" in finetune()[1]


def test_a_base_model_of_another_architecture_with_pickled_weights(finetune, tmp_path):
    import torch

    model = random_model(tmp_path / "old", model_type="gpt2")
    write_tokenizer(tmp_path / "old", template=None)
    for path in Path("old").glob("*safetensors*"):
        path.unlink()
    torch.save(model.state_dict(), "old/pytorch_model.bin")
    assert finetune("--model=old", "--precision=bf16", "--steps=2")[0] == 0
    assert replies(Path("tuned").resolve(), request("hi", max_tokens=1))[0].output_tokens == 1


@pytest.mark.parametrize("most_bytes", [50_000, 150_000, 300_000])
def test_a_file_that_cannot_be_written_loses_nothing(finetune, most_bytes):
    # The limits stop the adapter, the optimiser's state and the merged model in turn.
    resource = pytest.importorskip("resource")
    options = ["--steps=2", "--rank=12"]
    assert finetune(*options, "--time-limit=0.001")[0] == 1
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, limits[1]))
    try:
        code, printed = finetune(*options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (code, "Free some space" in printed) == (2, True)
    code, printed = finetune(*options)
    assert (code, "resuming after step" in printed) == (0, True)


def test_divergence_leaves_no_model(finetune):
    code, printed = finetune("--learning-rate=1e30")
    assert (code, "lower --learning-rate" in printed) == (2, True)
    assert not Path("tuned/config.json").exists()


def test_tools_may_hold_decimals_and_be_stored_as_text(finetune):
    tools = [{"type": "function", "function": {"name": "half", "parameters": {"minimum": 0.5}}}]
    call = {"type": "function", "function": {"name": "half", "arguments": {"x": 2.5}}}
    messages = [*chat("Half of 2.5?"), {"role": "assistant", "content": "", "tool_calls": [call]}]
    for name, stored in {"list": tools, "text": json.dumps(tools)}.items():
        Path("data.jsonl").write_text(json.dumps({"messages": messages, "tools": stored}))
        code, printed = finetune(f"--out={name}", "--steps=1")
        assert code == 0, printed
    assert weights("list") == weights("text")


def test_only_replies_and_their_end_token_are_learnt():
    messages = chat("a", "one", "b", "two", "c", "three")
    messages[3]["weight"] = 0
    form = ChatFormat(Path("base"))
    learnt = [
        [label for label in example["labels"] if label != IGNORED]
        for example in tokenize(Conversation("line 1", messages), form)
    ]
    assert learnt == [form.encode("one</s>"), form.encode("three</s>")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ('{"question": "1+1?", "code": "", "answer": "2"}', 'no "messages"'),
        ('{"messages": [{"role": "user", "content": "hi"}]}', "line 1 has no assistant's reply"),
        ('{"messages": [{"role": "bot", "content": "hi"}]}', "message 1 has the role 'bot'"),
        ('{"messages": [{"role": " User", "content": null}]}', "message 1 has no text"),
        (json.dumps({"messages": chat("a", "b")}) + '\n{"messages": [', "line 2"),
        (json.dumps({"messages": chat("a", "b"), "tools": "add"}), '"tools" must be a list'),
        (json.dumps({"messages": chat("a" * 1100, "b")}), "Raise --max-length"),
    ],
    ids=["empty", "triples", "no-reply", "role", "null", "cut", "tools", "long"],
)
def test_bad_data_is_refused(finetune, content, cause):
    Path("data.jsonl").write_text(content)
    code, printed = finetune()
    assert (code, cause in printed) == (2, True), printed


@pytest.mark.parametrize("option", ["--steps=0", "--learning-rate=nan", "--seed=-1"])
def test_bad_settings_are_refused(finetune, option):
    code, printed = finetune(option)
    assert (code, f"{option.partition('=')[0]}: " in printed) == (2, True)


def test_without_the_extra_the_install_command_is_named(finetune, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    assert "pip install 'pytest-llmmath[finetune]'" in finetune()[1]
