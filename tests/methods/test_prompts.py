"""Prompting, revision and composition."""

import subprocess
import sys

import pytest

from pytest_llmmath import Model, Problem, evaluate, grade, methods
from pytest_llmmath.errors import InputError
from pytest_llmmath.models.chat import Reply

from .conftest import Attempt, boxed

PROMPT_ONLY = {
    methods.CHAIN_OF_THOUGHT: 1,
    methods.STAGED: 1,
    methods.PLAN_AND_SOLVE: 1,
    methods.LEAST_TO_MOST: 2,
    methods.DUP: 3,
    methods.reflect(): 2,
    methods.duel(): 2,
    methods.duel(methods.reflect(methods.DUP), rude=True): 5,
}


@pytest.mark.parametrize(
    ("method", "calls"), PROMPT_ONLY.items(), ids=[m.name for m in PROMPT_ONLY]
)
def test_every_call_holds_the_problem_and_no_parameter(method, calls):
    attempt = Attempt(method, lambda request: boxed(42))
    assert len(attempt.requests) == calls == method.most_calls
    assert all("6 times 7" in request.messages[0]["content"] for request in attempt.requests)
    assert all(request.params == {} for request in attempt.requests)
    assert r"\boxed{}" in attempt.last_message()


def test_dup_passes_each_stage_on():
    attempt = Attempt(methods.DUP, ["<think>secret</think>THE CORE", "THE FACTS", boxed(42)])
    assert "THE CORE" in attempt.last_message(1)
    assert "THE CORE" in attempt.last_message(2)
    assert "THE FACTS" in attempt.last_message(2)
    assert "secret" not in attempt.last_message(2)


def test_an_empty_reply_is_never_quoted_as_an_empty_message():
    attempt = Attempt(methods.LEAST_TO_MOST, [Reply("", "length"), boxed(42)])
    assert all(message["content"] for message in attempt.requests[1].messages)


def test_reflection_shows_the_work_as_the_models_own():
    attempt = Attempt(methods.reflect(), [boxed(41), boxed(42)])
    assert attempt.requests[1].messages[1] == {"role": "assistant", "content": boxed(41)}
    assert attempt.reply.text == boxed(42)
    assert attempt.notes["drafts"] == [[boxed(41), boxed(42)]]


@pytest.mark.parametrize("rude", [False, True])
def test_the_duel_shows_the_work_as_anothers(rude):
    attempt = Attempt(methods.duel(rude=rude), [boxed(41), boxed(42)])
    (message,) = attempt.requests[1].messages
    assert message["role"] == "user"
    assert boxed(41) in message["content"]
    assert ("idiot" in message["content"]) == rude


@pytest.mark.parametrize(
    ("review", "answer"),
    [
        ("I checked all 3 steps, and they hold.", 42),
        (Reply("First, 6 times 8 is 48 and", "length"), 42),
        ("", 42),
        ("That was wrong. The answer is 48", 48),
        ("[FINAL ANSWER] 48", 48),
    ],
)
def test_only_a_review_that_states_an_answer_replaces_the_draft(review, answer):
    assert grade(Attempt(methods.reflect(), [boxed(42), review]).reply.text, answer)


def test_a_cut_off_draft_is_not_credited_with_its_last_number():
    attempt = Attempt(methods.reflect(), [Reply("Perhaps 42 or", "length"), boxed(41)])
    assert attempt.notes["drafts"] == [["", boxed(41)]]


async def mine(ask, prompt):
    return await ask(prompt)


def test_a_plain_function_composes():
    method = methods.vote(methods.reflect(mine), 3)
    assert (method.name, method.most_calls) == ("mine+reflect+vote3", None)
    assert grade(Attempt(method, lambda request: boxed(42)).reply.text, 42)


@pytest.mark.parametrize(
    "around",
    [
        methods.reflect,
        lambda own: methods.vote([methods.DUP, own], 3),
        lambda own: methods.duel(methods.one_of(methods.DIRECT, own)),
    ],
)
@pytest.mark.parametrize("declared", [True, False])
def test_a_dry_run_runs_no_part_that_has_its_own_client(around, declared, in_tmp_path):
    paid = []

    async def own(ask, prompt):
        paid.append(prompt)
        return boxed(1)

    method = around(methods.Method("own", own, most_calls=0) if declared else own)
    problems = [Problem(f"What is {n}?", n) for n in range(9)]
    evaluate(problems, Model("m", function=paid.append), method=method, dry_run=True)
    assert not paid


def test_a_list_of_texts_is_no_conversation():
    async def careless(ask, prompt):
        return await ask([prompt, "Be brief."])

    with pytest.raises(InputError, match="list of messages"):
        Attempt(careless, [])


def test_every_ready_made_method_has_its_name_on_the_command_line():
    exported = [getattr(methods, name) for name in methods.__all__]
    for method in (each for each in exported if isinstance(each, methods.Method)):
        assert methods.named_method(method.name) is method


def test_a_prompt_needs_neither_the_sandbox_nor_retrieval():
    program = (
        "import sys\nfrom pytest_llmmath import evaluate, methods\nmethods.vote(methods.DUP)\n"
        "print([name for name in sys.modules if name.endswith(('sandbox', 'methods.examples'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_a_choice_within_a_choice_reaches_every_method():
    a, b, c = (methods.prompted(name, name) for name in "abc")
    nested = methods.one_of(methods.one_of(a, b), c)
    chosen = {Attempt(nested, ["1"], key=str(key)).last_message()[-1] for key in range(30)}
    assert chosen == set("abc")


def test_prepare_is_passed_on_once():
    prepared = []
    inner = methods.Method("inner", mine, 2, prepared.append)
    outer = methods.vote([methods.duel(methods.one_of(inner, methods.DIRECT)), methods.DUP], 3)
    outer.prepare("the workplace")
    assert prepared == ["the workplace"]
    assert outer.most_calls == 3 + 3 + 3


@pytest.mark.parametrize(
    "build",
    [
        lambda: methods.Method("mine", mine, "3"),
        lambda: methods.Method("mine", mine, -1),
        lambda: methods.vote(n=0),
        lambda: methods.vote(17),
        lambda: methods.vote("cot"),
        lambda: methods.vote([]),
        lambda: methods.reflect(methods.vote),
        lambda: methods.tool_use(2.5),
        lambda: methods.agent(0),
        lambda: methods.final_system(among=[]),
        lambda: methods.retrieval([1, 2]),
        lambda: methods.retrieval("a.csv", form="poem"),
    ],
)
def test_bad_arguments_are_refused_when_the_method_is_built(build):
    with pytest.raises(InputError):
        build()
