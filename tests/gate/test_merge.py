"""Joining the run files of separate jobs."""

from dataclasses import replace
from pathlib import Path

import pytest

from pytest_llmmath import Model, evaluate
from pytest_llmmath.analysis.pooling import Pooled
from pytest_llmmath.cli import main
from pytest_llmmath.errors import InputError
from pytest_llmmath.gate.baseline import load_baseline
from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.gate.policy import Policy
from pytest_llmmath.records import Options, Usage
from pytest_llmmath.runs import read_run
from pytest_llmmath.runs.merging import merge

from .runs import cell, run, saved
from .simulated import GATE, PROBLEMS, Simulated, record

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def job(name, outcomes, cost=1.0):
    made = run(cell(outcomes, name, seconds=2.0), id=name, settings={"n": 3, "models": ["m"]})
    made.end.seconds, made.end.usage = 10, {"m": Usage(calls=len(outcomes), cost=cost)}
    made.findings.append({"type": "frontier", "test": name, "level": 4})
    return made


def test_the_command_joins_jobs_into_one_run(tmp_path, capsys):
    paths = [saved(job(name, "101"), tmp_path / name) for name in "aba"]
    assert main(["merge", *paths, "-o", str(tmp_path / "all")]) == 0
    out = capsys.readouterr().out
    assert "6 results in 2 cells from m." in out
    assert "Left out 3 results that an earlier file already has." in out
    merged = read_run(tmp_path / "all")
    assert compare(run(cell("101", "a"), cell("101", "b")), merged).passed
    assert merged.header.settings == Options(n=3, models=["m"])
    assert [finding["test"] for finding in merged.findings] == ["a", "b"]
    usage = merged.end.usage["m"]
    assert (usage.calls, usage.cost, usage.latency_median) == (6, 2, 2)


def test_merging_merged_runs_counts_each_job_once():
    a, b, c = (job(name, "10") for name in "abc")
    twice, once = merge([merge([a, b]).run, merge([b, c]).run]).run, merge([a, b, c]).run
    assert twice == once
    assert once.end.usage["m"].cost == 3


def test_settings_that_go_by_model_are_joined_and_conflicting_ones_dropped():
    jobs = [run(cell("1", model=m), settings={"n": ord(m), "params": {m: {"k": 1}}}) for m in "xy"]
    expected = {"models": ["x", "y"], "params": {"x": {"k": 1}, "y": {"k": 1}}}
    assert merge(jobs).run.header.settings == Options(**expected)


def test_an_unknown_cost_stays_unknown():
    assert merge([job("a", "1"), job("b", "1", cost=None)]).run.end.usage["m"].cost is None


def test_the_first_attempt_wins_whatever_its_grade_but_an_error_gives_way():
    merged, notes = merge([run(cell("0e1")), run(cell("11e1"), id="r2")])
    assert [r.outcome for r in merged.results] == ["wrong", "correct", "correct", "correct"]
    assert notes == [
        "Left out 2 results that an earlier file already has; 1 had another outcome.",
        "Replaced 1 provider error with a later file's result.",
    ]


def test_other_models_repeats_and_a_problem_solved_twice_are_all_kept():
    first = run(cell("1"), cell("0"), cell("1", repeat=1))
    assert len(merge([first, run(cell("1", model="x")), first]).run.results) == 4


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (run(cell("1", "b"), seed=5), "different seeds"),
        (run(cell("1", params={"top_p": 0.1})), "differ in its parameters"),
        (run(cell("1", prompt="Other")), "differ in its prompt"),
    ],
)
def test_different_experiments_are_refused(other, cause):
    with pytest.raises(InputError, match=cause):
        merge([run(cell("1")), other])


@pytest.mark.parametrize(
    ("change", "is_same"),
    [
        ({"params": {"seed": 7}}, True),
        ({"params": {"top_p": 0.1}}, False),
        ({"grading": {"strict": True}}, False),
        ({"prompt": "Other"}, False),
    ],
)
def test_merge_a_baseline_and_an_analysis_agree_on_the_same_experiment(tmp_path, change, is_same):
    runs = [run(cell("1101", prompt="Q")), run(cell("1011", **{"prompt": "Q"} | change), id="r2")]
    files = [saved(each, tmp_path / f"{k}.jsonl") for k, each in enumerate(runs)]
    for command in ("merge", "baseline"):
        status = main([command, *files, "-o", str(tmp_path / f"{command}.jsonl")])
        assert status == (0 if is_same else 2)
    assert any("not pooled" in note for note in Pooled.of(runs).notes) != is_same


@pytest.mark.parametrize(("second", "is_same"), [("v1", True), ("", True), ("v2", False)])
@pytest.mark.parametrize("name", ["a", "b"])
def test_two_identities_under_one_name_are_not_one_model(name, second, is_same):
    runs = [run(cell("1101", identity="v1")), run(cell("1101", name, identity=second), id="r2")]
    files = [saved(each, f"{k}.jsonl") for k, each in enumerate(runs)]
    for command in ("merge", "baseline"):
        assert main([command, *files, "-o", f"{command}.jsonl"]) == (0 if is_same else 2)
    assert any("differ in their identity" in note for note in Pooled.of(runs).notes) != is_same


@pytest.mark.parametrize(("again", "is_same"), [("b1", True), ("a1", False), ("b2", False)])
def test_each_test_of_a_run_may_have_its_own_identity(again, is_same):
    whole = run(cell("1101", identity="a1"), cell("1101", "b", identity="b1"))
    runs = [whole, run(cell("1101", "b", identity=again), id="r2")]
    files = [saved(each, f"{k}.jsonl") for k, each in enumerate(runs)]
    for command in ("merge", "baseline"):
        assert main([command, *files, "-o", f"{command}.jsonl"]) == (0 if is_same else 2)
    assert any("differ in their identity" in note for note in Pooled.of(runs).notes) != is_same


@pytest.mark.parametrize(
    ("system", "is_same"), [("Be brief", True), ("Think hard", False), (None, False)]
)
def test_shards_that_share_no_problem_must_share_their_prompt(system, is_same, capsys):
    shards = [(PROBLEMS[:4], "Be brief"), (PROBLEMS[4:8], system)]
    model = Simulated(lambda k, turn: k != 5)
    files = [model.run(problems, system=text).path for problems, text in shards]
    assert main(["merge", *files, "-o", "merged.jsonl"]) == (0 if is_same else 2)
    capsys.readouterr()
    assert main(["analyze", *files]) == 0
    assert ("87.5%" in capsys.readouterr().out.partition("Differences")[0]) == is_same


def test_the_examples_of_another_seed_are_no_other_prompt():
    model = Model("m", function=lambda prompt: "[FINAL ANSWER] 1")
    runs = [evaluate("arithmetic", model, n=5, shots=2, seed=seed) for seed in (1, 2)]
    assert not Pooled.of(runs).notes


@pytest.mark.parametrize("results", [cell("1000"), cell("1111", seconds=9.0)])
def test_a_jobs_fail_is_not_lost_to_an_earlier_file(results):
    passed, failed = run(cell("1111")), run(results, id="r2")
    passed.end.verdict, failed.end.verdict = "pass", "fail"
    with pytest.raises(InputError, match="failed its gate"):
        merge([passed, failed])
    assert merge([failed, passed, failed]).run.results == failed.results


ROOTED, INNER = "tests/test_e.py::test_a", "test_e.py::test_a"


@pytest.mark.parametrize(("first", "second"), [(ROOTED, INNER), (INNER, ROOTED)])
def test_a_test_from_another_rootdir_is_the_same_cell(first, second):
    def ran(outcomes, name, id, **fields):
        return saved(run(cell(outcomes, name, context="c", **fields), id=id), f"{id}.jsonl")

    def recorded(folder):
        return [(result.cell, result.correct) for result in load_baseline(folder).results]

    old, new = ran("1100", first, "r1"), ran("1111", second, "r2")
    assert [main(["baseline", file, "-o", "b/"]) for file in (old, new)] == [0, 2]
    Path("test_e.py").touch()
    assert main(["baseline", new, "-o", "b/"]) == 0
    assert recorded("b") == [(second, True)] * 4
    assert main(["baseline", old, "-o", "b/", "--add"]) == 0
    assert main(["baseline", old, new, "-o", "c/"]) == 0
    assert sorted(recorded("b")) == sorted(recorded("c"))
    assert {name for name, _ in recorded("b")} == {first}
    assert main(["merge", old, new, "-o", "merged.jsonl"]) == 2
    hotter = ran("1111", second, "r3", params={"temperature": 1})
    assert "not pooled" in Pooled.of([read_run(old), read_run(hotter)]).notes[0]


@pytest.mark.parametrize(
    ("name", "first", "files"),
    [
        ("unit/test_e.py::test_a", 0, []),
        (INNER, 4, []),
        (INNER, 0, ["test_e.py", "tests/test_e.py"]),
    ],
)
def test_a_namesake_in_another_file_or_with_other_problems_is_another_cell(name, first, files):
    Path("tests").mkdir()
    for file in files:
        Path(file).touch()
    runs = [run(cell("1100", ROOTED)), run(cell("1111", name, first), id="r2")]
    for k, each in enumerate(runs):
        assert main(["baseline", saved(each, f"{k}.jsonl"), "-o", "b/"]) == 0
    assert len(load_baseline("b").results) == len(merge(runs).run.results) == 8


def test_jobs_that_share_a_cell_but_no_problem_must_share_its_parameters():
    results = cell("1111")
    others = [replace(result, params={"top_p": 0.1}) for result in results[2:]]
    with pytest.raises(InputError, match="differ in its parameters"):
        merge([run(results[:2]), run(others)])
    varied = run(results, others)
    assert len(merge([varied, varied]).run.results) == 6


def test_one_unfinished_job_leaves_the_whole_unfinished():
    merged, notes = merge([run(cell("1")), run(cell("1", "b"), stopped="budget spent")])
    assert "incomplete" in notes[0]
    assert "budget spent" in compare(run(cell("1")), merged).failures[0]


def test_jobs_with_different_graders_are_graded_alike():
    old = run(cell("1", "b", outcome="wrong"), versions={"grader": 0})
    assert all(result.correct for result in merge([run(cell("1")), old]).run.results)


def test_an_input_is_not_overwritten(tmp_path):
    paths = [saved(job(name, "1"), tmp_path / name) for name in "ab"]
    assert main(["merge", *paths, "-o", paths[0]]) == 2
    assert len(read_run(paths[0]).results) == 1


def test_merged_imports_are_still_imports():
    logs = [run(cell("1", name), id=name, imported=[{"file": name}]) for name in "ab"]
    assert merge(logs).run.header.imported == [{"file": "a"}, {"file": "b"}]
    assert merge([job("a", "1"), job("b", "1")]).run.header.imported is None


def test_a_refused_merge_leaves_no_file_that_passes():
    record()
    Simulated().run(out="run.jsonl")
    for files, merged, compared in ((["lost.jsonl"], 2, 1), ([], 0, 0)):
        main(["merge", "run.jsonl"])
        assert main(["merge", "run.jsonl", *files]) == merged
        assert main(["compare", "b/", "merged.jsonl"]) == compared


def test_a_job_of_an_earlier_commit_does_not_stand_in_for_a_lost_one(monkeypatch, capsys):
    cells = {"old": PROBLEMS[:9], "new": PROBLEMS[9:18]}
    record(problems=cells)
    for name in cells:
        monkeypatch.setattr("pytest_llmmath.engine.run_log._commit", lambda _, at=name: at)
        Simulated().run({name: cells[name]}, out=f"{name}.jsonl")
    assert main(["merge", "old.jsonl", "new.jsonl"]) == 0
    assert main(["compare", "b/", "merged.jsonl"]) == 1
    assert "ran on different commits (new, old)" in capsys.readouterr().out


@pytest.mark.parametrize(("alpha", "total"), [("0.5%", 0.01), (None, 0.02)])
def test_merged_jobs_keep_their_verdicts_and_bounds(alpha, total):
    cells = {"a": PROBLEMS[:50], "b": PROBLEMS[50:100], "c": PROBLEMS[100:]}
    record(problems=cells)
    model, options = Simulated(lambda k, turn: k < 100 or k % 4), {**GATE, "alpha": alpha}
    jobs = [model.run({n: cells[n] for n in names}, **options) for names in ("ab", "c")]
    assert [job.verdict for job in jobs] == ["pass", "fail"]
    merged = merge([merge(jobs).run]).run
    found = compare(load_baseline("b"), merged)
    assert (found.verdict, found.alpha) == ("fail", total)
    assert found.cells == [cell for job in jobs for cell in job.comparison.cells]
    assert compare(load_baseline("b"), merged, Policy(1e-9, rule_out=0.1)).verdict != "fail"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("lenient", "strict"),
    [
        ({"tolerance": 0.4}, {}),
        ({"rule_out": 0.6, "tolerance": 0.4}, {"rule_out": 0.1}),
        ({"alpha": 1e-9}, {}),
    ],
)
def test_one_jobs_settings_do_not_excuse_what_another_failed(lenient, strict, order):
    cells = {"a": PROBLEMS[:50], "b": PROBLEMS[50:100]}
    record(problems=cells)
    model = Simulated(lambda k, turn: k < 50 or k % 3)
    jobs = [
        model.run({name: cells[name]}, baseline="b/", **options)
        for name, options in (("a", lenient), ("b", strict))
    ]
    assert [job.verdict for job in jobs] == ["pass", "fail"]
    found = compare(load_baseline("b"), merge(jobs[::order]).run)
    assert found.verdict == "fail"
    own = [job.comparison.cells[0].verdict for job in jobs]
    assert [each.verdict for each in found.cells] == own


@pytest.mark.parametrize("order", [1, -1])
def test_jobs_that_list_no_tests_are_all_held_to_the_strictest_drop(order):
    """Release 0.1.0 wrote such files."""
    gates = {"a": {"rule_out": 0.1, "tolerance": 0.05}, "b": {"rule_out": 0.2, "tolerance": 0.02}}
    baseline = run(cell("110", "a"), cell("110", "b"))
    jobs = [run(cell("110", name), id=name, gate=gate) for name, gate in gates.items()]
    merged = merge(jobs[::order]).run
    assert not compare(baseline, merged).passed
    assert Policy.recorded(merged.header).target(None) == (0.1, 0.02)


def test_jobs_judged_by_their_mean_do_not_merge_with_jobs_judged_by_cell():
    jobs = [run(cell("1", name), id=name, gate={"overall": name == "a"}) for name in "ab"]
    with pytest.raises(InputError, match="only some of the jobs ran with --llmmath-overall"):
        merge(jobs)


def test_a_merged_run_has_the_lowest_limit_and_one_model_to_compare_with():
    jobs = [run(cell("1", n), id=n, gate={"max_cost_rise": k}) for n, k in (("a", 9), ("b", 0.1))]
    assert Policy.recorded(merge(jobs).run.header).max_cost_rise == 0.1
    int4 = run(cell("1", model="int4"), id="int4", gate={"against": "m"})
    assert Policy.recorded(merge([*jobs, int4]).run.header).against == "m"
    with pytest.raises(InputError, match="baseline of m"):
        merge([int4, run(cell("1", model="fp8"), gate={"beta": 0.1})])
