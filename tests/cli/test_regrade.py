import csv
import json
import sys
from pathlib import Path

import pytest

from pytest_llmmath.cli import main
from pytest_llmmath.grading import VERSION
from pytest_llmmath.records import End, Header, Result
from pytest_llmmath.runs import Run, read_run, write_run

from ..support.shared import shared_data


@pytest.fixture
def regrade(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def regrade(*arguments, status=0):
        assert main(["regrade", *map(str, arguments)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return regrade


def save_run(*attempts):
    results = [
        Result(
            test="test_sums",
            model="m",
            context="default",
            method="direct",
            problem_id=str(number),
            question="What is 600 + 400?",
            answer="1000",
            **{"response": response, "predicted": None, "outcome": outcome, **dict(*more)},
        )
        for number, (response, outcome, *more) in enumerate(attempts)
    ]
    header = {"id": "one", "seed": 4, "versions": {"grader": 0, "python": "3.11"}}
    write_run(Run(header, results, [{"type": "frontier"}], End(complete=True)), "run.jsonl")
    return "run.jsonl"


def save_rows(*rows):
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return "rows.jsonl"


def outcomes(path="new.jsonl"):
    records = map(json.loads, Path(path).read_text().splitlines())
    return [record["outcome"] for record in records if "outcome" in record]


def test_a_run_is_graded_again_and_left_as_it_was(regrade):
    path = save_run(
        ("[FINAL ANSWER] 1,000", "wrong"),
        ("[FINAL ANSWER] 1000", "correct"),
        ("[FINAL ANSWER] 999", "wrong"),
        ("", "error", {"error": "timed out"}),
    )
    original = Path(path).read_bytes()
    printed = regrade(path, "--out", "new.jsonl")
    assert "3 33.3% 66.7%" in " ".join(printed.split())
    assert "Changed: 1 of 3 verdicts\n  1 wrong -> correct" in printed
    assert "test_sums, problem 0: wrong -> correct" in printed
    assert outcomes() == ["correct", "correct", "wrong", "error"]
    new = read_run("new.jsonl")
    assert new.header == Header(id="one", seed=4, versions={"grader": VERSION, "python": "3.11"})
    assert (new.findings, new.complete) == ([{"type": "frontier"}], True)
    assert Path(path).read_bytes() == original


def test_the_input_is_replaced_only_on_request(regrade):
    path = save_run(("[FINAL ANSWER] 1000", "wrong"))
    assert "also an input" in regrade(path, "--out", f"./{path}", status=2)
    regrade(path, "--in-place")
    assert outcomes(path) == ["correct"]


def test_options_override_a_runs_own_settings(regrade):
    path = save_run(
        ("It is 1000.", "wrong", {"grading": {"strict": True}}), (r"\boxed{999}", "wrong")
    )
    regrade(path, "-o", "new.jsonl")
    assert outcomes() == ["no_answer", "wrong"]
    regrade(path, "-o", "new.jsonl", "--no-strict", "--answer-tolerance", "1%")
    assert outcomes() == ["correct", "correct"]
    assert read_run("new.jsonl").results[0].grading == {"tolerance": 0.01}


def test_a_users_grader_is_kept_until_it_is_passed(regrade):
    Path("graders.py").write_text("def polite(response, *_):\n    return 'please' in response\n")
    path = save_run(
        ("please", "wrong", {"grading": {"grader": "polite"}}), (r"\boxed{1000}", "wrong")
    )
    assert "add --grader MODULE:polite" in regrade(path, "-o", "new.jsonl")
    assert outcomes() == ["wrong", "correct"]
    regrade(path, "-o", "new.jsonl", "--grader", "graders.py:polite")
    assert outcomes() == ["correct", "correct"]


def test_a_grader_that_crashes_gets_a_short_message(regrade):
    Path("crashing_grader.py").write_text("def judge(*_):\n    return 1 / 0\n")
    path = save_rows({"response": "4", "answer": 4})
    printed = regrade(path, "--grader", "crashing_grader:judge", status=2)
    assert "line 1: the grader raised ZeroDivisionError" in printed


def test_a_users_grader_may_have_references_of_its_own_kind(regrade):
    Path("same.py").write_text("def same(response, answer, _):\n    return response == answer\n")
    path = save_rows({"response": "\\frac{", "answer": "\\frac{"})
    regrade(path, "--grader", "same.py:same", "-o", "new.jsonl")
    assert outcomes() == ["correct"]


def test_each_models_finish_reason_is_found_beside_its_response(regrade):
    replies = {"a": {"response": "First we", "finish_reason": "length"}, "b": {"response": "So"}}
    regrade(save_rows({"answer": 4, **replies}), "-o", "new.jsonl")
    assert outcomes() == ["truncated", "no_answer"]


def test_a_label_of_wrong_covers_every_miss(regrade):
    path = save_rows(
        {"response": r"\boxed{4}", "answer": 4, "correct": False},
        {"response": "", "answer": 4, "correct": False},
        {"response": "First we", "answer": 4, "correct": False, "finish_reason": "length"},
    )
    printed = regrade(path, "-o", "new.jsonl")
    assert "Changed: 1 of 3 verdicts" in printed
    assert "line 2: counted 1 empty response" in printed
    assert outcomes() == ["correct", "no_answer", "truncated"]
    assert "Changed: 0 of 3 verdicts" in regrade("new.jsonl")


@pytest.mark.parametrize(
    "row",
    [
        {"output": [r"\boxed{4}", r"\boxed{5}"], "gt": "4", "answer": "5", "score": [1, 0]},
        {
            "code": [r"\boxed{4}", r"\boxed{5}"],
            "solution": r"So \boxed{4}.",
            "score": [True, False],
        },
        {
            "ground_truth": "2 + 2\n#### 4",
            "a": {"solution": r"\boxed{4}", "is_correct": True},
            "b": {"solution": r"\boxed{5}", "is_correct": False},
        },
    ],
)
def test_samples_and_nested_models(regrade, row):
    assert "Changed: 0 of 2 verdicts" in regrade(save_rows(row), "-o", "new.jsonl")
    assert outcomes() == ["correct", "wrong"]


def test_a_spreadsheet_with_named_columns_and_hostile_text(regrade):
    text = "Nr;Text;Soll;Gut\r\n7;=1+1 \x1b[2J \\boxed{2.5};2,5;FALSCH\r\n"
    Path("in.csv").write_text(text, encoding="utf-16")
    options = ["--response", "Text", "--answer", "Soll", "--label", "Gut", "--out", "new.csv"]
    printed = regrade("in.csv", *options)
    assert "1 wrong -> correct" in printed
    assert "\x1b" not in printed
    (row,) = csv.DictReader(Path("new.csv").read_text().splitlines())
    assert (row["Nr"], row["answer"], row["response"][:5]) == ("7", "2.5", "'=1+1")


def test_broken_rows_stop_it_unless_they_are_skipped(regrade):
    path = save_rows({"response": r"\boxed{4}", "answer": 4}, {"response": "5"})
    assert "rows.jsonl, line 2: the answer is empty" in regrade(path, status=2)
    assert "left out 1 broken row" in regrade(path, "--skip-bad")


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ({"text": "4", "answer": 4}, "", "Its columns: text, answer. Name it with --response"),
        ({"response": "4"}, "", "Name it with --answer"),
        ({"response": "C", "choices": ["7", "8", "9"], "answer": 2}, "", "number the options"),
        ({"response": ["4", "5"], "answer": 4, "score": [1]}, "", "2 responses and 1 label"),
        ({"response": "4", "answer": 4, "x": "hm"}, "--label x", "neither right nor wrong"),
        ({"response": "4", "answer": 4}, "--in-place", "only for run files"),
        ({"response": "4", "answer": 4}, "--answer-tolerance some", "--answer-tolerance"),
        ({"response": "4", "answer": 4}, "--grader judge", "MODULE:FUNCTION"),
        ({"response": "4", "answer": 4}, "--grader no_such:judge", "cannot import no_such"),
        ({"type": "run", "format": 1}, "", "has no results"),
    ],
)
def test_bad_input(regrade, row, options, message):
    assert message in regrade(save_rows(row), *options.split(), status=2)


def test_an_answer_may_be_an_options_text_or_if_named_its_number(regrade):
    row = {"response": "9", "choices": ["7", "8", "9"], "answer": 9}
    assert "100.0%" in regrade(save_rows(row))
    assert "100.0%" in regrade(save_rows(row | {"response": "2", "answer": 2}), "--answer=answer")


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        (
            "grading/traps.jsonl",
            "response=response, answer=answer, question=question, label=correct",
        ),
        ("responses/qwen-math/math_cot_100.jsonl", "response=response, answer=answer"),
        ("responses/gsm8k/example_model_solutions.jsonl", "label=175b_verification.is_correct"),
        ("responses/tora/test_tora_-1_seed0_t0.0_s0_e1319.jsonl", "response=code, answer=gt"),
    ],
)
def test_published_files_are_recognised(regrade, name, columns):
    lines = shared_data(name).read_text(encoding="utf-8").split("\n")
    assert columns in regrade(save_rows(*map(json.loads, lines[:3])))
