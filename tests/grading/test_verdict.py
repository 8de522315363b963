"""grade(), graded() and the distances."""

import json
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from pytest_llmmath import Grade, Result, grade
from pytest_llmmath.errors import InputError
from pytest_llmmath.grading import graded
from pytest_llmmath.grading.results import Regrader
from pytest_llmmath.problems import UNANSWERABLE

# Model-labelled, and written for this project.
TRAPS = [
    json.loads(line)
    for name in ("traps.jsonl", "current_models.jsonl")
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
]


@pytest.mark.parametrize("trap", TRAPS, ids=lambda trap: ascii(trap["response"][:60]))
def test_traps(trap):
    assert grade(trap["response"], trap["answer"], trap["question"]).correct == trap["correct"]


@pytest.mark.parametrize(
    ("response", "answer", "truncated", "outcome"),
    [
        ("[FINAL ANSWER] 12", 12, False, "correct"),
        ("[FINAL ANSWER] 0.75", Fraction(3, 4), False, "correct"),
        ("[FINAL ANSWER] 13", 12, False, "wrong"),
        ("No idea.", 12, False, "no_answer"),
        ("So far we have 12 and", 12, True, "truncated"),
        ("[FINAL ANSWER] 12\nBecause", 12, True, "correct"),
        ("[FINAL ANSWER] 12", 12, True, "correct"),
        ("[FINAL ANSWER] 12", 1234, True, "truncated"),
        ("[FINAL ANSWER] 13", 1234, True, "wrong"),
        ("NO UNIQUE ANSWER", UNANSWERABLE, False, "correct"),
        ("NO UNIQUE ANSWER", 12, False, "no_answer"),
        ("[FINAL ANSWER] 12", UNANSWERABLE, False, "wrong"),
        ("[FINAL ANSWER] 12 or NO UNIQUE ANSWER", UNANSWERABLE, False, "no_answer"),
        ("I don't know.", UNANSWERABLE, False, "no_answer"),
        ('If it is open, reply "NO UNIQUE ANSWER".', UNANSWERABLE, False, "no_answer"),
        ("There is no solution.", "no solution", False, "correct"),
        ("There are infinitely many solutions.", "no solution", False, "no_answer"),
    ],
)
def test_outcomes(response, answer, truncated, outcome):
    verdict = grade(response, answer, truncated=truncated)
    assert verdict.outcome == outcome
    assert verdict.correct == bool(verdict) == (outcome == "correct")


@pytest.mark.parametrize(
    ("predicted", "answer", "expected"),
    [
        ("1,234", 1234, (0, 0, 0, 0)),
        ("1,244", "1234", (1, 0.25, 10, 10 / 1234)),
        ("1244", "1,234.0", (1, 0.25, 10, 10 / 1234)),
        ("-20", -10, (1, 1 / 3, 10, 1)),
        ("1/4", "0.75", (1, 0.25, 0.5, 2 / 3)),
        ("1/3", "2/3", (1, 1 / 3, 1 / 3, 0.5)),
        ("0", 0, (0, 0, 0, 0)),
        ("5", 0, (1, 1, 5, None)),
        ("1" + "0" * 400, 1, (400, 400, None, None)),
        ("x + 2", "x+1", (1, 1 / 3, None, None)),
        ("1 + x", "x+1", (0, 0, None, None)),
        ("", 7, (None, None, None, None)),
    ],
)
def test_distances(predicted, answer, expected):
    found = grade(rf"\boxed{{{predicted}}}", answer)
    edits = found.edit_distance, found.relative_edit_distance
    assert (*edits, found.absolute_distance, found.relative_distance) == pytest.approx(expected)


def test_a_tolerated_answer_keeps_its_distance():
    verdict = grade("Answer: 1001", 1000, tolerance=0.01)
    assert (verdict.correct, verdict.relative_distance) == (True, 0.001)
    assert not grade("Answer: 1001", 1000)


def test_an_absolute_tolerance_is_the_same_for_any_amount():
    amounts = ["$1,498.89", r"1498\frac{7}{8}", "1498.87 dollars", "$1,498.90", "1499"]
    verdicts = [grade(f"Answer: {amount}", "1498.88", abs_tolerance=0.01) for amount in amounts]
    assert [verdict.correct for verdict in verdicts] == [True, True, True, False, False]
    assert grade("Answer: 0.01", 0, abs_tolerance=0.01)
    assert grade("Answer: 1499", "1498.88", abs_tolerance=0.01, tolerance=0.001)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"response": None}, "response must be text"),
        ({"question": 5}, "question must be text"),
        ({"answer": None}, "cannot be an answer"),
        ({"answer": r"\frac{1}{"}, "cannot be read"),
        ({"tolerance": -1}, "tolerance"),
        ({"tolerance": float("nan")}, "tolerance"),
        ({"tolerance": "1%"}, "tolerance"),
        ({"abs_tolerance": -1}, "tolerance"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        grade(**{"response": "no answer here", "answer": 1, **arguments})


RESULT = Result(
    test="t",
    model="m",
    context="default",
    method="direct",
    problem_id="p",
    question="Add 40 and 2.",
    answer="42",
    response="It is 43.",
    predicted=None,
    outcome="no_answer",
)


def test_graded_fills_in_the_verdict():
    assert graded(RESULT) == replace(
        RESULT,
        outcome="wrong",
        predicted="43",
        rule="last_value",
        span=(6, 8),
        edit_distance=1,
        relative_edit_distance=0.5,
        relative_distance=1 / 42,
    )


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({"grading": {"strict": True}}, "no_answer"),
        ({"grading": {"tolerance": 0.05}}, "correct"),
        ({"grading": {"abs_tolerance": 50}}, "correct"),
        ({"finish_reason": "length"}, "truncated"),
    ],
)
def test_graded_follows_the_results_settings(changes, outcome):
    again = graded(replace(graded(RESULT), **changes))
    assert again.outcome == outcome
    assert (again.edit_distance is None) == (outcome != "correct")


@pytest.mark.parametrize("changes", [{"outcome": "error"}, {"grading": {"grader": "mine"}}])
def test_graded_leaves_alone_what_it_cannot_judge(changes):
    result = replace(RESULT, **changes)
    assert graded(result) is result


def test_a_users_grader():
    seen = []

    def lenient(*arguments):
        seen.append(arguments)
        return True

    result = graded(replace(RESULT, grading={"grader": "lenient"}), lenient)
    assert (result.outcome, result.predicted, result.rule) == ("correct", "43", "grader")
    assert seen == [("It is 43.", "42", "Add 40 and 2.")]
    assert graded(RESULT, lambda *_: False).outcome == "wrong"
    assert graded(RESULT, lambda *_: Grade("no_answer", rule="mine")).rule == "mine"


def test_a_users_grader_may_have_references_that_we_cannot_read():
    assert graded(replace(RESULT, answer=r"\frac{1}{"), lambda *_: True).correct


@pytest.mark.parametrize("returned", [None, 0.5, "yes", Grade("right")])
def test_a_users_grader_must_return_a_verdict(returned):
    with pytest.raises(InputError, match="Return True, False or a Grade"):
        graded(RESULT, lambda *_: returned)


def test_plain_numbers_import_neither_sympy_nor_pytest():
    program = (
        "import sys; from pytest_llmmath import grade\n"
        "for text in ['It is 1/4, or 0.25.', 'So 1,235 cm.', 'forty-two', '3 or 4']:\n"
        "    grade(text, 1234, 'How many?')\n"
        "print({'sympy', 'pytest'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("finish_reason", "outcome", "rule"),
    [
        ("stop", "correct", "last_value"),
        ("length", "truncated", "unfinished"),
        ("repetition", "truncated", "unfinished"),
        ("malformed_response", "truncated", "unfinished"),
        ("content_filter", "no_answer", "filtered"),
        ("refusal", "no_answer", "filtered"),
    ],
)
def test_a_reply_that_was_ended_early_is_not_read_as_whole(finish_reason, outcome, rule):
    names = dict.fromkeys(("test", "model", "context", "method", "problem_id", "question"), "")
    asked = Result(
        **names,
        answer="84",
        response="7 trays hold 7 * 12 = 84.",
        predicted=None,
        outcome="no_answer",
        finish_reason=finish_reason,
    )
    assert (graded(asked).outcome, graded(asked).rule) == (outcome, rule)


def test_a_tolerance_of_zero_is_kept_when_a_result_is_graded_again():
    names = dict.fromkeys(("test", "model", "context", "method", "problem_id", "question"), "")
    rounded = Result(**names, answer="2/3", response="0.667", predicted=None, outcome="no_answer")
    assert Regrader()(rounded).outcome == "correct"
    exact = Regrader({"tolerance": 0.0})(rounded)
    assert (exact.outcome, Regrader()(exact).outcome) == ("wrong", "wrong")
