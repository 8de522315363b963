"""Stopping early, without a drop to rule out."""

import pytest

from pytest_llmmath.cli import main
from pytest_llmmath.gate.comparison import compare

from .runs import cell, run
from .simulated import PROBLEMS, Simulated, record

pytestmark = pytest.mark.usefixtures("in_tmp_path")
EARLY = {"baseline": "b/", "stop_early": True}


def test_a_collapse_ends_the_run_and_its_file_says_so():
    cells = {name: PROBLEMS[at : at + 100] for name, at in (("a", 0), ("b", 100), ("c", 200))}
    record(problems=cells)
    model = Simulated(lambda k, turn: k < 100)
    stopped = model.run(cells, **EARLY, ahead="off", out="run.jsonl")
    assert (stopped.verdict, stopped.stopped) == ("fail", "a regression is certain in b")
    assert 100 < model.asked.total() < 125
    assert stopped.comparison.cells[1].verdict == "regressed"
    assert main(["compare", "b/", "run.jsonl"]) == 1


def test_a_drop_within_the_tolerance_does_not_stop():
    record()
    for tolerance, verdict in ((0.25, "pass"), (0.05, "fail")):
        gated = Simulated(lambda k, turn: k % 4).run(**EARLY, tolerance=tolerance)
        assert (gated.verdict, gated.score.n == 300) == (verdict, verdict == "pass")


def test_a_partial_run_is_not_judged_as_if_its_length_were_fixed():
    found = compare(run(cell("1" * 50)), run(cell("00000"), stopped="Ctrl-C"))
    assert (found.passed, found.overall.verdict) == (False, "undecided")
