"""Writing and reading baselines: of one run or pooled, in a file or a folder."""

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

from .runs import cell, overall, run, save_baseline, saved

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "baseline.jsonl"
    save_baseline(run(cell("110", "a"), cell("101", "b")), path)
    return path


def test_the_same_results_give_the_same_bytes(tmp_path):
    one = run(cell("10t", params={"a": 1, "b": 2}, seconds=1.5), started="Monday", commit="abc")
    again = cell("10t", params={"b": 2, "a": 1}, seconds=2.5)
    other = run(again[::-1], cell("0", adaptive=True), id="r2", started="Friday")
    paths = [tmp_path / name for name in "abc"]
    save_baseline(one, paths[0])
    save_baseline(other, paths[1])
    save_baseline(load_baseline(paths[0]), paths[2])
    assert len({path.read_bytes() for path in paths}) == 1


def test_long_prompts_are_left_out_yet_a_change_in_any_is_seen(tmp_path):
    results, path = cell("1" * 20, prompt="A worked example. " * 200), tmp_path / "b"
    save_baseline(run(results), path)
    assert path.read_text().count("A worked example") == 200
    assert compare(load_baseline(path), run(results)).notes == []
    results[9] = replace(results[9], prompt="Another")
    assert "The prompt changed" in compare(load_baseline(path), run(results)).notes[0]


def test_an_older_graders_baseline_is_graded_again(tmp_path):
    save_baseline(run(cell("10", outcome="wrong"), versions={"grader": 0}), tmp_path / "b")
    assert [r.outcome for r in load_baseline(tmp_path / "b").results] == ["correct", "wrong"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda lines: [], "is empty"),
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: [*lines[:3], lines[3][:40]], "cut short"),
        (lambda lines: [*lines[:2], "<<<<<<< HEAD\n", *lines[2:]], "line 3"),
        (lambda lines: [lines[0], lines[-1]], "no scored results"),
    ],
)
def test_a_damaged_baseline_is_refused(path, damage, cause):
    path.write_text("".join(damage(path.read_text().splitlines(keepends=True))))
    with pytest.raises(InputError, match=cause):
        load_baseline(path)


def test_a_missing_baseline_says_how_to_make_one(tmp_path):
    with pytest.raises(InputError, match=r"llmmath baseline run\.jsonl"):
        load_baseline(tmp_path / "nothing")


@pytest.mark.parametrize(
    ("broken", "cause", "forcible"),
    [
        (run(cell("11e", "a"), cell("111", "b")), "1 provider error", False),
        (run(cell("111", "a"), cell("111", "b"), stopped="Ctrl-C"), "Ctrl-C", False),
        (run(), "no scored results", False),
        (run(cell("111", "a")), "lacks cells", True),
        (run(cell("ttt", "a"), cell("ttt", "b")), "were cut off", True),
    ],
)
def test_a_broken_run_never_replaces_a_good_baseline(path, capsys, broken, cause, forcible):
    good = path.read_bytes()
    command = ["baseline", saved(broken, path.with_name("run")), "-o", str(path)]
    assert main(command) == 2
    assert cause in capsys.readouterr().err
    assert path.read_bytes() == good
    assert main([*command, "--force"]) == (0 if forcible else 2)
    assert (path.read_bytes() != good) is forcible


def test_the_command_picks_a_model_and_keeps_latency_on_request(tmp_path, capsys):
    source = saved(run(cell("10", model="x", seconds=2), cell("11", model="y")), tmp_path / "run")
    out = str(tmp_path / "new" / "baseline.jsonl")
    assert main(["baseline", source, "-o", out, "--model", "x", "--latency"]) == 0
    assert "2 results in 1 cell from x, 50.0% correct" in capsys.readouterr().out
    assert [(r.model, r.seconds) for r in read_run(out).results] == [("x", 2)] * 2
    assert main(["baseline", source, "-o", out, "--model", "z"]) == 2
    assert "Its models: x, y." in capsys.readouterr().err


def test_the_run_file_is_not_overwritten(tmp_path):
    source = saved(run(cell("10", seconds=2)), tmp_path / "run")
    assert main(["baseline", source, "-o", source]) == 2
    assert read_run(source).results[0].seconds == 2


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
    assert overall(compare(load_baseline("b"), read_run(one))).before == 0.5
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


def test_an_imported_baseline_pairs_under_its_own_names_in_a_folder_too():
    theirs = run(cell("1" * 12, "gsm8k::", family="gsm8k", context="a"), imported=[], seed=None)
    assert baseline(saved(theirs, "log.jsonl"), "-o", "b/") == 0
    assert compare_with("b", run(cell("0" * 12)), Policy()).cells[0].verdict == "regressed"
