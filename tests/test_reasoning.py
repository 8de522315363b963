"""Reasoning is told from the reply in every wrapper, and the grader reads only the reply."""

import json
import re

import pytest

from pytest_llmmath import Model, Problem, evaluate, grade
from pytest_llmmath.replies.reasoning import split_reasoning
from tests.support.server import SimulatedModel, prompt_of
from tests.support.shared import shared_data

THOUGHT, REPLY = r"Perhaps \boxed{25}.", "She has 23 pens."
WRAPPERS = [
    ("<think>\n", "\n</think>\n\n", ""),
    ("", "</think>", ""),
    ("<THINKING>", "</THINKING>", ""),
    ("<seed:think>", "</seed:think>", ""),
    ("<mm:think>", "</mm:think>", ""),
    ("<longcat_think>", "</longcat_think>", ""),
    ("[THINK]", "[/THINK]", ""),
    ("◁think▷", "◁/think▷", ""),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>", ""),
    ("<|channel>thought\n", "<channel|>", ""),
    ("", "[BEGIN FINAL RESPONSE]", "[END FINAL RESPONSE]"),
    ("Here is my thought process:\n", "\nHere is my response:\n", ""),
    ("Thinking...\n", "\n...done thinking.\n\n", ""),
    ("[Start thinking]\n", "\n[End thinking]\n", ""),
    ("<analysis>", "</analysis>", ""),
    ("<start_working_out>", "<end_working_out>", ""),
    ("analysis", "assistantfinal", ""),
    (
        "<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final<|message|>",
        "<|return|>",
    ),
]


@pytest.mark.parametrize(("opens", "closes", "ends"), WRAPPERS)
def test_parts_the_reasoning_from_the_reply(opens, closes, ends):
    text = opens + THOUGHT + closes + REPLY + ends
    assert split_reasoning(text) == (THOUGHT, REPLY)
    verdict = grade(text, 23)
    assert verdict.correct
    assert text[slice(*verdict.span)] == "23"


@pytest.mark.parametrize("opens", ["<think>", "<seed:think>", "[THINK]", "analysis", "analysis\n"])
def test_reasoning_that_never_closes_leaves_no_reply(opens):
    assert split_reasoning(opens + THOUGHT) == (THOUGHT, "")
    assert grade(opens + THOUGHT, 25).outcome == "no_answer"


@pytest.mark.parametrize(
    "text",
    [
        " 3 < 5, I think> ",
        "analysis shows 5",
        "finally, 5",
        "[think] about it: 5",
        "Here is my thought process: 2 + 3 = 5",
        "<answer>5</answer>\n",
    ],
)
def test_other_text_is_left_as_it_is(text):
    assert split_reasoning(text) == ("", text)


def test_joins_several_thoughts():
    assert split_reasoning("<think>a</think>b<think>c</think>d") == ("a\n\nc", "b\n\nd")


def real_replies():
    """R1-style replies as a server gives them when the template has opened the reasoning."""
    lines = shared_data("gate", "quantised", "dsr-bf16.jsonl").read_text(encoding="utf-8")
    rows = [json.loads(line) for line in lines.splitlines()]
    return [(row["text"].removeprefix("<think>\n"), row["gold"]) for row in rows]


@pytest.mark.parametrize("limit", [1500, 4000])
def test_cut_off_thinking_scores_the_same_with_and_without_a_parser(limit, in_tmp_path):
    replies = real_replies()
    problems = [Problem(f"Problem {at}.", gold) for at, (_, gold) in enumerate(replies)]

    def outcomes(parser):
        def reply(body):
            text = replies[int(re.search(r"Problem (\d+)", prompt_of(body))[1])][0]
            thought, _, rest = text[:limit].partition("</think>")
            parts = {"reasoning_content": thought, "content": rest.strip()}
            ending = {"finish_reason": "length" if len(text) > limit else "stop"}
            return ending | (parts if parser else {"content": text[:limit]})

        with SimulatedModel(reply) as server:
            run = evaluate(problems, Model("m", api_base=server.url), n=len(problems))
        return {result.question: result.outcome for result in run.results}

    with_parser = outcomes(parser=True)
    assert "truncated" in with_parser.values()
    assert outcomes(parser=False) == with_parser


def test_a_stored_reply_that_is_cut_off_thinking_earns_nothing():
    thinking = r"Okay, so I add 14 and 9. That is \boxed{23}. But the problem says that"
    assert grade(thinking, 23, truncated=True).outcome == "truncated"
    assert grade(f"a</think>{thinking}", 23, truncated=True).correct
    assert grade(r"The sum is \boxed{23}. To see why, note that", 23, truncated=True).correct
