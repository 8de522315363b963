import json
import random
from collections import Counter
from pathlib import Path

import pytest

from measurements.symptoms import samples
from pytest_llmmath import Model, Problem, Reply, evaluate
from pytest_llmmath.cli import main
from pytest_llmmath.replies.symptoms import symptoms_of
from pytest_llmmath.runs import read_run
from tests.support.shared import shared_data

QUESTION = "What is 6 * 7?"
WORDS = random.Random(0).choices(["so", "the", "term", "is", "just", "a", "constant"], k=5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is 42.<|im_end|>", "special_tokens"),
        ("It is 42.</s>", "special_tokens"),
        ("42<｜end▁of▁sentence｜>", "special_tokens"),
        ("It<unused12> is 42.", "special_tokens"),
        ("<think>6 * 7<|endoftext|></think>42", "special_tokens"),
        ("TheĠanswerĠisĠ42", "special_tokens"),
        ("6 \ufffd 7 = 42", "broken_characters"),
        ("The product สวัสดี is 42.", "foreign_script"),
        ("The 答 is 42.", "foreign_script"),
        ("<think>Сначала multiply.</think>42", "foreign_script"),
        ("<think>6 * 7 = 42</think>", "only_reasoning"),
        ("", "empty"),
        (" \n", "empty"),
        ("It is " + "!" * 200, "loop"),
        ("It is 42. " + "Wait, let me check that again. " * 5 + "Wait, let", "loop"),
        ("".join(f"Case {k}: {' '.join(WORDS)}, which fails.\n" for k in range(80)), "loop"),
        (" ".join(map(str, random.Random(0).sample(range(9999), 150))) * 12, "loop"),
        (f"<think>{'So it is 6 * 7. ' * 200}</think>42", "loop"),
    ],
)
def test_each_symptom_is_named(text, expected):
    assert symptoms_of(text, QUESTION) == (expected,)


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("<think>6 * 7</think>It is 42.", QUESTION),
        (
            "<|channel|>analysis<|message|>6*7<|end|><|start|>assistant<|channel|>final<|message|>42",
            "",
        ),
        ("It is <|begin_of_box|>42<|end_of_box|>.", QUESTION),
        ("The mean <|x|> in the group <s> is π·θ, and ℵ₀ or א, for 𝑥 ∈ ℝ, déjà vu.", QUESTION),
        ("答えは42です。", "六かける七は？"),
        ("Ответ: \\boxed{42}, the product.", "Сколько будет 6 * 7?"),
        ("The token <|im_end|> has 10 characters.", "How long is <|im_end|>?"),
        ("1/3 = 0." + "3" * 40, QUESTION),
        ("\n".join(f"{k} * {k} = {k * k}" for k in range(300)), QUESTION),
        ("\ud83d", QUESTION),
    ],
)
def test_healthy_replies_have_none(text, question):
    assert symptoms_of(text, question) == ()


def test_how_the_reply_ended_counts():
    assert symptoms_of("6 * 7 is", finish_reason="length") == ("never_stops",)
    assert symptoms_of("", reasoning="6 * 7", finish_reason="length") == ("never_stops",)
    assert symptoms_of("", reasoning="6 * 7") == ("only_reasoning",)
    assert symptoms_of("", finish_reason="tool_calls") == ()
    assert symptoms_of("", finish_reason="content_filter") == ()
    assert symptoms_of("", crashed=True) == symptoms_of("42", crashed=True) == ("crash",)


def test_real_three_bit_replies_loop_and_few_others_are_flagged():
    flagged, count = Counter(), Counter()
    for reply in samples(shared_data("gate").parent):
        count[reply.source] += 1
        flagged.update((reply.source, name) for name in symptoms_of(reply.text, reply.question))
    assert flagged["dsr-3bit", "loop"] >= 10
    assert flagged["dsr-bf16", "loop"] == 0
    assert count["red-teaming"] == 6000
    assert not [key for key in flagged if key[0] in ("red-teaming", "processbench", "tora")]


def crash(prompt):
    raise KeyError("choices")


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (crash, "crashed on 2 of 2 replies (100.0%), first with:"),
        (lambda prompt: "42<|im_end|>", "2 of 2 replies (100.0%) leak special tokens"),
        (lambda prompt: Reply("Wait, " * 60, "length"), "loop. A higher token limit will not"),
        (lambda prompt: Reply("[FINAL ANSWER] 42\nAnd", "length"), "ignores end-of-text"),
    ],
)
def test_the_summary_of_any_run_names_symptoms_and_does_not_blame_the_limit(tmp_path, reply, said):
    problems = [Problem(QUESTION, 42), Problem("What is 7 * 6?", 42)]
    run = evaluate(problems, Model("m", function=reply), dir=tmp_path, progress=False)
    printed = " ".join(repr(run).split())
    assert said in printed
    assert "max_tokens" not in printed


def test_an_imported_log_has_symptoms(in_tmp_path):
    row = {"input": QUESTION, "gts": "42", "output": "42</s>", "score": 1}  # as verl dumps it
    Path("log.jsonl").write_text(json.dumps(row))
    assert main(["import", "log.jsonl", "-o", "run.jsonl"]) == 0
    (result,) = read_run("run.jsonl").results
    assert (result.symptoms, "crash" in result.unknown_symptoms) == (("special_tokens",), True)
