"""Baselines that pool runs, and folders of baselines."""

from dataclasses import replace

import pytest

from pytest_llmmath import Score
from pytest_llmmath.cli import main
from pytest_llmmath.errors import InputError
from pytest_llmmath.gate.baseline import load_baseline
from pytest_llmmath.gate.comparison import compare, compare_with
from pytest_llmmath.gate.policy import Policy
from pytest_llmmath.grading import graded
from pytest_llmmath.runs import read_run

from .runs import cell, run, save_baseline, saved

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def day(name, *cells, **header):
    cells = [list(map(graded, results)) for results in cells]
    return saved(run(*cells, id=name, started=name, **header), f"{name}.jsonl")


def baseline(*args):
    return main(["baseline", *args])


def files(path):
    return {file.relative_to(path).as_posix(): file.read_bytes() for file in path.rglob("*.jsonl")}


def test_runs_pool_as_repeats_at_once_or_one_by_one(tmp_path, capsys):
    days = [day(f"d{k}", cell(each, cost=k)) for k, each in enumerate(["110?", "100t", "1110"])]
    assert baseline(*days, "-o", "once") == 0
    assert "12 results in 1 cell from m, 50.0% correct, pooled from 3" in capsys.readouterr().out
    for each in days:
        assert baseline(each, "--add", "-o", "stepwise") == 0
    assert (tmp_path / "once").read_bytes() == (tmp_path / "stepwise").read_bytes()
    results = sorted(read_run("once").results, key=lambda r: (r.run, r.problem_id))
    assert "".join(r.outcome[0] for r in results) == "ccwn" + "cwwt" + "cccw"
    assert [r.repeat for r in results] == [r.run for r in results]
    assert sum(r.cost for r in results) == pytest.approx(12)
    save_baseline(load_baseline("once"), "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "once").read_bytes()


def test_eight_runs_take_little_more_room_than_one(tmp_path):
    def worded(k):
        results = cell("1" * 45 + "10"[k % 2] * 5)
        return [replace(r, response=f"Step {k}. " * 80 + r.response) for r in results]

    days = [day(f"d{k}", worded(k)) for k in range(8)]
    assert baseline(*days, "-o", "eight") == baseline(days[0], "-o", "one") == 0
    assert (tmp_path / "eight").stat().st_size < 1.25 * (tmp_path / "one").stat().st_size
    assert Score(read_run("eight").results).accuracy == 0.95


def test_a_pooled_baseline_is_still_graded_again():
    old = [run(cell("10", outcome="wrong"), id=k, versions={"grader": 0}) for k in "ab"]
    assert baseline(*(saved(each, each.header.id) for each in old), "-o", "both") == 0
    assert Score(load_baseline("both").results).by_problem == {
        "p0000": [True, True],
        "p0001": [False, False],
    }


@pytest.mark.parametrize(
    ("fields", "header", "cause"),
    [
        ({"params": {"temperature": 1}}, {}, "parameters"),
        ({"prompt": "Be brief."}, {}, "prompt"),
        ({"method": "vote"}, {}, "method"),
        ({"grading": {"strict": True}}, {}, "grading"),
        ({"reused": 1}, {}, "from the store"),
        ({}, {"seed": 1}, "different seeds"),
    ],
)
def test_another_experiment_is_not_pooled(tmp_path, capsys, fields, header, cause):
    assert baseline(day("a", cell("11")), "-o", "b/") == 0
    other, before = day("other", cell("11", **fields), **header), files(tmp_path)
    assert baseline(other, "--add", "-o", "b/") == 2
    assert cause in capsys.readouterr().err
    assert files(tmp_path) == before


def test_a_run_is_neither_pooled_with_itself_nor_overwritten_by_a_glob(capsys):
    one, two, three = (day(name, cell("11")) for name in "abc")
    assert baseline(one, one) == 2
    assert "the same run" in capsys.readouterr().err
    assert baseline("-o", one, two, three) == 2


@pytest.mark.parametrize("damage", ['"repeat": []', '"repeat": [0, "1"]', '"repeat": [0]'])
def test_a_damaged_list_of_attempts_is_refused(tmp_path, damage):
    baseline(day("a", cell("1")), day("b", cell("1")))
    path = tmp_path / "baseline.jsonl"
    path.write_text(path.read_text().replace('"repeat": [0, 1]', damage))
    with pytest.raises(InputError, match="line 3"):
        load_baseline(path)


def test_a_folder_has_a_file_for_each_model_and_test_and_updates_only_what_ran(tmp_path):
    cells = [cell("11", "a"), cell("11", "b"), cell("11", "t.py::T::other")]
    assert baseline(day("all", *cells, cell("10", model="org/../Big:v2")), "-o", "b/") == 0
    before = files(tmp_path / "b")
    assert sorted(before) == [
        "m/t.t.other.jsonl",
        "m/test_sums.test_sums.jsonl",
        "org-..-big-v2/test_sums.test_sums.jsonl",
    ]
    assert baseline(day("part", cell("10", "b")), "-o", "b/", "--force") == 0
    changed = [name for name, data in files(tmp_path / "b").items() if data != before[name]]
    assert changed == ["m/test_sums.test_sums.jsonl"]
    assert [r.correct for r in read_run(f"b/{changed[0]}").results] == [True, True, True, False]


def test_in_a_folder_a_model_meets_only_its_own_baseline():
    baseline(day("a", cell("1" * 12, model="bf16"), cell("0" * 12, model="BF16")), "-o", "b/")
    assert compare_with("b", run(cell("0" * 12, model="BF16")), Policy()).passed
    assert not compare_with("b", run(cell("0" * 12, model="bf16")), Policy()).passed
    new = run(cell("1" * 12, model="int4"))
    assert "no baseline of int4; it has bf16." in compare_with("b", new, Policy()).failures[0]
    assert compare_with("b", new, Policy(against="bf16")).passed


def test_files_that_a_user_named_count_by_what_they_hold(tmp_path):
    one = day("one", cell("11"))
    baseline(one, "-o", "b/mine.jsonl")
    assert baseline(day("two", cell("10")), "-o", "b/", "--force") == 0
    assert list(files(tmp_path / "b")) == ["mine.jsonl"]
    assert compare(load_baseline("b"), read_run(one)).overall.before == 0.5
    baseline(one, "-o", "b/copy.jsonl")
    with pytest.raises(InputError, match="both have"):
        load_baseline("b")


def test_a_reply_is_no_repeat_of_itself_in_a_merge_or_a_replay(capsys):
    one, other = day("one", cell("10", "a")), day("other", cell("10", "b"))
    assert main(["merge", one, other]) == 0
    assert baseline(one, "merged.jsonl") == 2
    assert baseline(one, day("replay", cell("10", "a", reused=1)), "--force") == 2
    assert capsys.readouterr().err.count("replies of the same run") == 2
    assert baseline("merged.jsonl", day("later", cell("10", "a"))) == 0
