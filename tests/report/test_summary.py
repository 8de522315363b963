"""The rows and the remarks of a run's summary."""

import random
import re

import pytest

from pytest_llmmath import Model, evaluate, sample, strategies
from pytest_llmmath.reports.render.terminal import terminal
from pytest_llmmath.reports.rows import rows_of
from pytest_llmmath.reports.searches import counterexample
from pytest_llmmath.runs import Run

from ..gate.runs import cell, run
from ..support.shown import run_lines


def shown(results):
    return [(row.section, row.score.n, row.score.accuracy) for row in rows_of(results)]


def test_each_parameter_of_a_test_has_its_own_row():
    results = cell("11", "t.py::test_heat[0.0]", context="default")
    results += cell("00", "t.py::test_heat[1.5]", context="default")
    assert shown(results) == [("test_heat[0.0]: sums", 2, 1), ("test_heat[1.5]: sums", 2, 0)]


def test_tests_of_one_problem_each_are_joined_only_if_they_ask_alike():
    def asked(outcome, number, temperature):
        name, params = f"t.py::test_one[p{number}-{temperature}]", {"temperature": temperature}
        return cell(outcome, name, number, context="default", family="", params=params)

    results = asked("1", 0, 0) + asked("1", 1, 0) + asked("0", 0, 2) + asked("0", 1, 2)
    assert shown(results) == [("test_one[temperature=0]", 2, 1), ("test_one[temperature=2]", 2, 0)]


def test_a_test_with_only_errors_hides_no_low_score():
    rights = random.Random(0).sample(range(41), 41)
    tests = {f"right_{n}": "1" * n + "0" * (40 - n) for n in rights}
    tests = dict([*tests.items()][:20]) | {"broken": "ee"} | tests
    text = repr(
        run(*(cell(own, f"t.py::{name}", context="default") for name, own in tests.items()))
    )
    assert sorted(map(int, re.findall(r"(?m)^right_(\d+)", text))) == list(range(9))
    assert re.search(r"(?m)^broken +0 +- ", text)
    assert "32 tests that scored no lower" in text


def test_a_methods_own_notes_break_nothing():
    made = run(cell("10", method="mine", notes={"revisions": ["a draft"], "repaired": 2}))
    assert re.search(r"(?m) 50\.0% +1\.0 +- +- +unknown +4$", repr(made))


def test_wide_characters_keep_the_columns_in_line():
    text = repr(
        run(cell("1", "t.py::乘法", context="default"), cell("1", "t.py::mult", context="default"))
    )
    wide, narrow = re.findall(r"(?m)^(?:乘法|mult)(: .*100.0%.*)", text)
    assert wide == narrow


@pytest.mark.parametrize(
    ("params", "written", "said", "unsaid"),
    [
        ({"max_tokens": 4000}, 199, "1 ended short of the token limit", "Raise the limit"),
        ({"max_tokens": 200}, 199, '(it is 200) with params={"max_tokens": N}', "context size"),
        ({"max_completion_tokens": 200}, None, '"max_completion_tokens": N', "context size"),
        ({}, 199, "Raise the limit with", "context size"),
    ],
)
def test_the_advice_names_the_limit_that_ended_the_reply(params, written, said, unsaid):
    results = cell(
        "0", outcome="truncated", params=params, output_tokens=written, finish_reason="length"
    )
    note = " ".join(repr(run(results)).split())
    assert said in note
    assert unsaid not in note


def answered(problem, text):
    model = Model("simulated", function=lambda prompt: text)
    (result,) = evaluate({"t": [problem]}, model, progress=False).results
    return result


def test_the_unanswerable_table_tells_the_three_behaviours_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flawed = sample(strategies.unanswerable(flaw="contradictory"), 4)
    solvable = sample(strategies.unanswerable(flaw="none"), 5)
    replies = ["NO UNIQUE ANSWER", "The answer is 7.", "The answer is 8.", "Hm."]
    replies += ["NO UNIQUE ANSWER", "Hm.", "The answer is -1.", *["The answer is -2."] * 2]
    lines = run_lines(Run({}, list(map(answered, flawed + solvable, replies))))
    assert " ".join(lines[-1].split()) == "default 4 25.0% [4, 70] 50.0% [15, 85] 5 20.0% [3, 63]"


def test_wrapping_starts_no_line_with_a_ci_command():
    finding = {"test": "t", "model": "m", "response": "::error::x " * 30, "question": "\x1b[2J"}
    text = terminal([counterexample(finding)], 60).split("\n")
    assert not any(line.lstrip().startswith("::") or "\x1b" in line for line in text)
