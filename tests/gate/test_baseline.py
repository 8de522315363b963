"""Writing and reading baselines."""

from dataclasses import replace

import pytest

from pytest_llmmath.cli import main
from pytest_llmmath.errors import InputError
from pytest_llmmath.gate.baseline import load_baseline
from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.runs import read_run

from .runs import cell, run, save_baseline, saved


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
