from dataclasses import replace

from pytest_llmmath.analysis import pool
from pytest_llmmath.analysis.pooling import Pooled
from pytest_llmmath.records import Usage
from pytest_llmmath.runs import Run, read_run
from pytest_llmmath.runs.merging import merge
from tests.gate.runs import cell, run, save_baseline

FIRST = run(cell("1101"), id="first")


def test_a_run_given_twice_counts_once():
    results, notes = pool([FIRST, FIRST])
    assert results == FIRST.results
    assert notes[0].startswith("Left out 4 results that another file already has")


def test_a_file_without_an_id_goes_by_its_content():
    one, other = Run({}, cell("1101")), Run({}, cell("1100"))
    assert len(pool([one, one])[0]) == 4
    assert len(pool([one, other])[0]) == 8


def test_reused_replies_count_once_in_either_order():
    resumed = run(cell("1101", reused=1), cell("10", first=4), id="resumed")
    for runs in ([FIRST, resumed], [resumed, FIRST], [resumed, FIRST, resumed]):
        assert pool(runs)[0] == FIRST.results + cell("10", first=4)
    assert pool([resumed])[0] == resumed.results


def test_fresh_calls_count_even_where_they_read_alike():
    assert pool([FIRST, run(cell("1101"), id="second")]) == (FIRST.results * 2, [])


def test_a_reused_reply_is_a_copy_only_of_the_run_that_stored_it():
    for stored_by, kept in (("first", 4), ("killed", 8)):
        resumed = run(cell("1101", reused=1), id="resumed")
        resumed.end.usage["m"] = Usage(reused=4, reused_runs=[stored_by])
        assert len(pool([FIRST, resumed])[0]) == len(pool([resumed, FIRST])[0]) == kept


def test_a_merged_run_adds_nothing_to_its_parts():
    second = run(cell("01", "b"), id="second")
    runs = [FIRST, merge([FIRST, second]).run, second]
    assert pool(runs)[0] == FIRST.results + second.results


def test_a_baseline_adds_nothing_to_its_run_but_does_to_another(tmp_path):
    made = cell("1101", tags={"steps": 1}, example="guess", axes={"system": "Be brief"})
    long = [replace(r, response="Let me see.\n" * 500 + r.response) for r in made]
    own = run(long, id="own")
    save_baseline(own, tmp_path / "baseline.jsonl")
    baseline = read_run(tmp_path / "baseline.jsonl")
    assert pool([baseline, baseline, own])[0] == own.results
    assert len(pool([baseline, run(cell("1100", example="guess"), id="later")])[0]) == 8


def test_an_attempt_that_one_run_made_twice_is_kept_twice():
    twice = run(cell("1"), cell("1"))
    assert len(pool([twice, twice])[0]) == 2


def test_runs_of_different_graders_are_graded_alike():
    old = run(cell("0", response="The answer is 1000."), id="old", versions={"grader": -1})
    results, notes = pool([old, FIRST])
    assert results[0].correct
    assert "different graders" in notes[0]


def test_searches_and_early_stops_are_noted():
    stopped = run(cell("11"), cell("0", adaptive=True), stopped="budget")
    assert pool([stopped]) == (
        cell("11"),
        ["Left out 1 result that a search chose.", "Stopped before the end: a run."],
    )


def test_benchmarks_are_not_averaged_wherever_the_imported_log_stands():
    runs = [run(cell("1")), run(cell("1", "b", family="gsm8k"), id="log", imported=[])]
    assert all(Pooled.of(runs[::order]).whole.mixes_benchmarks for order in (1, -1))
