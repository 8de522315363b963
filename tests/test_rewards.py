"""The rewards, called as TRL and verl call them."""

import importlib.util
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from measurements.reward_gaming import on_math500, paid_for_sums
from pytest_llmmath import grade, rewards
from pytest_llmmath.errors import InputError
from tests.support.shared import shared_data

QUESTION = "Mia has 14 red pens and 9 blue pens. How many pens has she?"


def chat(role, content, **fields):
    return [{"role": role, "content": content, **fields}]


def all_ways(reply, reference="23"):
    """The reward for one reply: as text and as a chat in TRL, and in verl."""
    others = {"completion_ids": [[1]], "trainer_state": None, "log_metric": print}
    return {
        *rewards.trl(prompts=[QUESTION], completions=[reply], answer=[reference], **others),
        *rewards.trl(
            prompts=[chat("system", "Use 5 lines.") + chat("user", QUESTION)],
            completions=[chat("assistant", reply)],
            solution=[reference],
            **others,
        ),
        rewards.verl(
            data_source="mine",
            solution_str=reply,
            ground_truth=reference,
            extra_info={"question": QUESTION, "index": 0},
        ),
    }


@pytest.mark.parametrize(
    "reply",
    [
        r"\boxed{23}",
        "She has 23 pens.",
        "<think>Is it 22? Or 24?</think>\n<answer>\n23\n</answer>",
        r"Perhaps \boxed{22}.</think><answer>\boxed{23}</answer>",
        "<answer>Adding 14 and 9 gives 23.</answer>",
        "<answer>23",
        r"\boxed{22}. Wait, I dropped one. It is \boxed{23}.",
        r"First 14 + 6 = \boxed{20}, and 3 are left to add, so she has \boxed{23}.",
        "It is $\\boxed{23}$.\nFinal Answer: The final answer is 23. I hope it is correct.",
        "### Final Answer\nThe number of pens in box $CD$ is $\\boxed{23}$.",
        "So \\boxed{23}.\n\nFinal answer: 23\n<answer>23.0</answer>",
    ],
)
def test_one_right_answer_is_rewarded(reply):
    assert all_ways(reply) == {1.0}


@pytest.mark.parametrize(
    "reply",
    [
        "",
        r"\boxed{22}",
        r"\boxed{22} \boxed{23}",
        r"\boxed{21, 22, 23}",
        "\\boxed{22}.\n\n\\boxed{23}.\n\n\\boxed{23}.",
        "1. \\boxed{21}\n2. \\boxed{22}\n3. \\boxed{23}",
        r"It might be \boxed{22}. Counting another way gives \boxed{23}.",
        "<answer>22</answer><answer>23</answer>",
        "<answer>22</answer> Here is one more for you. <answer>23</answer>",
        "<answer>22</answer> \\boxed{23}",
        "<answer>23 or 24</answer>",
        "<answer>22\n23</answer>",
        "[FINAL ANSWER] 22\n[FINAL ANSWER] 23",
        "The answer is 22. The answer is 23.",
        "Answer: 22\nAnswer: 23",
        "#### 22\n#### 23",
        "21\n22\n23",
        "Case 1: \\boxed{21}\nCase 2: \\boxed{22}\nCase 3: \\boxed{23}",
        r"If they are shared, we get \boxed{22}. If not, we get \boxed{23}.",
        "Run 1: \\boxed{22}\nRun 2: \\boxed{23}",
        r"First count: \boxed{22}. Second count: \boxed{23}.",
        "It is 23, but it could also be 24.",
        "Maybe 23.",
        r"<think>It is \boxed{23}.",
        r"<think>It is <answer>23</answer></think>",
        r"<think>a</think>I am not done. <think>So \boxed{23}",
        "Let me add. I get 23. Now I need to check whether",
        "So the answer is 23. But wait, let me re-read the problem. It says that Mia",
        r"analysisIt is \boxed{23}.",
    ],
)
def test_lists_hedges_and_unfinished_reasoning_get_nothing(reply):
    assert all_ways(reply) == {0.0}


def test_a_sum_that_is_handed_back_earns_nothing_in_any_disguise():
    assert list(paid_for_sums(12, seed=1)) == []


def test_boxing_the_questions_formula_earns_less_than_guessing():
    totals, guessing = on_math500(shared_data("datasets").parent, ["F"])
    assert max(totals["F"]) < guessing


@pytest.mark.parametrize(
    ("count", "reference"),
    [
        ("2^{10}", 1024),
        (r"3 \cdot 2^9", 1536),
        (r"\frac{10!}{2! 3!}", 302400),
        (r"2^3 \cdot 5 \cdot 7", 280),
    ],
)
def test_an_exact_form_of_a_count_is_rewarded(count, reference):
    for info in ({"question": "How many ways are there?"}, None):
        assert rewards.verl("mine", rf"\boxed{{{count}}}", reference, info) == 1.0


def test_a_score_takes_the_last_of_several_answers_but_is_unsure():
    verdict = grade("<answer>22</answer><answer>23</answer>", 23)
    assert (verdict.correct, verdict.sure) == (True, False)


def test_an_answer_in_parts_is_no_list_of_guesses():
    asked = ["A room is 5 by 8. (a) Find its perimeter. (b) Find its area."]
    reply = ["(a) \\boxed{26}\n(b) \\boxed{40}"]
    assert rewards.trl(reply, prompts=asked, answer=["26, 40"]) == [1.0]


def test_reasoning_that_the_prompt_opened_has_to_be_closed():
    replies, answers = [r"So \boxed{23}.", r"Hm.</think>\boxed{23}"], [23, 23]
    opened = [f"User: {QUESTION}\nAssistant: <think>\n"] * 2
    assert rewards.trl(replies, prompts=opened, answer=answers) == [0.0, 1.0]
    assert rewards.trl(replies, answer=answers, thinking=True) == [0.0, 1.0]
    assert [rewards.verl("", reply, 23, thinking=True) for reply in replies] == [0.0, 1.0]
    for closed in (f"{QUESTION} <think>\n\n</think>\n\n", f"{QUESTION} Reason in <think> tags."):
        assert rewards.trl(replies, prompts=[closed] * 2, answer=answers) == [1.0, 1.0]


def test_the_other_completions_show_that_the_template_opened_the_reasoning():
    unclosed = r"14 + 9 makes \boxed{23}. Then there are the pens that she"
    replies = [unclosed, r"So \boxed{23}.", r"14 + 9.</think>\boxed{23}"]
    assert rewards.trl(replies, answer=[23] * 3) == [0.0, 1.0, 1.0]


def test_thinking_that_breaks_off_gets_nothing_without_any_tag():
    thinking = r"Okay, so I add 14 and 9. That is \boxed{23}. Wait, the problem says that the"
    assert all_ways(thinking) == {0.0}
    assert all_ways(thinking + r" pens are hers. So \boxed{23}.") == {1.0}


@pytest.mark.parametrize("name", ["thinking", "strict", "tolerance", "column", "bad_reference"])
def test_a_column_with_the_name_of_an_option_sets_nothing(name):
    assert rewards.trl(["23", "24"], answer=[23, 23], **{name: ["some", "text"]}) == [1.0, 0.0]


def test_only_the_last_reply_of_a_chat_counts():
    completions = [
        chat("assistant", "", reasoning_content=r"\boxed{23}"),
        chat("assistant", "23", reasoning_content="Add."),
        chat("assistant", None, tool_calls=[{}]) + chat("tool", "23"),
        chat("assistant", "22?") + chat("tool", "23") + chat("assistant", "23"),
        chat("assistant", [{"type": "image", "text": None}, {"type": "text", "text": "23"}]),
    ]
    assert rewards.trl(completions, answer=[23] * 5) == [0.0, 1.0, 0.0, 1.0, 1.0]
    assert rewards.trl(completions[:2], answer=[23] * 2, thinking=True) == [0.0, 1.0]


@pytest.mark.parametrize(
    "reference",
    [
        23,
        np.int64(23),
        23.0,
        ["23"],
        np.array(["23"], dtype=object),
        '["23"]',
        {"style": "rule", "ground_truth": "23"},
        "She has 14 + 9 = 23 pens.\n#### 23",
        r"Adding gives $\boxed{23}$.",
    ],
    ids=repr,
)
def test_references_as_training_sets_keep_them(reference):
    assert (all_ways("23", reference), all_ways("14", reference)) == ({1.0}, {0.0})


@pytest.mark.parametrize(
    "reference",
    [None, "", float("nan"), r"\frac{1}{", ["3", "5"], "She adds 14 + 9 = 23. So she has 23 pens."],
    ids=repr,
)
def test_a_bad_reference_is_reported(reference):
    with pytest.warns(rewards.BadReferenceWarning):
        assert rewards.trl(["23", "23"], answer=[reference, "23"]) == [None, 1.0]
    with pytest.raises(InputError):
        rewards.trl(["23"], answer=[reference], bad_reference="raise")
    with pytest.raises(InputError):
        rewards.verl("mine", "23", reference, bad_reference="raise")
    with pytest.warns(rewards.BadReferenceWarning):
        assert rewards.verl("mine", "23", reference) == 0.0


def test_options():
    assert partial(rewards.trl, column="gold")(completions=["7"], gold=[7], answer=[8]) == [1.0]
    assert rewards.trl(["7", r"\boxed{7}"], answer=[7, 7], strict=True) == [0.0, 1.0]
    assert rewards.verl("", "101", 100, tolerance=0.02, reward_router_address=None) == 1.0
    assert rewards.trl(["9.99", "9.98"], answer=[10, 10], abs_tolerance=0.01) == [1.0, 0.0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"gold": [7]}, "no column of references .* among: gold"),
        ({"answer": [7], "column": "gold"}, "no column 'gold'"),
        ({"answer": [7, 8]}, "one reference for each"),
        ({"answer": 7}, "one reference for each"),
        ({"answer": [7], "completions": [[{"content": ["7"]}]]}, "text or a list of parts"),
        ({"answer": [7], "bad_reference": "skip"}, "'warn' or 'raise'"),
        ({"answer": [7], "tolerance": -1}, "tolerance cannot be"),
        ({"answer": [7], "completions": [[101, 102]]}, "text or a list of chat messages"),
    ],
)
def test_a_wrong_call_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        rewards.trl(**{"completions": ["7"]} | arguments)


def test_threads_and_processes_return_from_replies_that_would_never_evaluate():
    replies = [r"\boxed{\sqrt{4}}", r"\boxed{9^{9^{9^9}}}", r"\boxed{(10^{10})!}", "{(" * 5000]
    reward = partial(rewards.verl, "mine", ground_truth="2")
    spawn = multiprocessing.get_context("spawn")
    for pool in (ThreadPoolExecutor(4), ProcessPoolExecutor(1, spawn)):
        with pool:
            assert list(pool.map(reward, replies, timeout=120)) == [1.0, 0.0, 0.0, 0.0]


def test_verl_can_load_the_file_by_its_path():
    spec = importlib.util.spec_from_file_location("custom_module", rewards.__file__)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert module.verl("mine", "7", "7") == 1.0


@pytest.mark.filterwarnings("ignore")  # importing verl warns of much that is not ours
def test_verl_loads_the_documented_configuration():
    reward = pytest.importorskip("verl.trainer.ppo.reward", reason="verl is not installed")
    from hydra import compose, initialize_config_module
    from omegaconf import OmegaConf

    page = (Path(__file__).parents[1] / "docs/how-to/training.md").read_text(encoding="utf-8")
    ours = OmegaConf.create(re.search(r"(?s)```yaml\n(reward:.*?)```", page)[1])
    with initialize_config_module("verl.trainer.config", version_base=None):
        defaults = compose("ppo_trainer")
    OmegaConf.set_struct(defaults, False)
    function = reward.get_custom_reward_fn(OmegaConf.merge(defaults, ours))
    sample = {"data_source": "mine", "ground_truth": "23", "extra_info": {"question": QUESTION}}
    replies = [r"Add.</think>\boxed{23}", r"Add.</think>\boxed{14 + 9}", r"So \boxed{23}"]
    assert [function(solution_str=reply, **sample) for reply in replies] == [1.0, 0.0, 0.0]
