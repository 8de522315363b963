"""Files that release 0.1.0 wrote, with a simulated model, open whole and replay with no call.

The folder of that name is never to be written again.
"""

import json
import shutil
from pathlib import Path

import pytest

from pytest_llmmath.gate.baseline import load_baseline
from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.runs import read_run

from ..support.project import QUIET

RELEASED = Path(__file__).with_name("0.1.0")


def test_the_run_file_and_the_baseline_open_whole():
    lines = (RELEASED / "run.jsonl").read_text().splitlines()
    written = [json.loads(line) for line in lines]
    for record in (written[0], written[0]["settings"]):  # what is unset is now left out
        for key in [key for key, value in record.items() if value is None or value is False]:
            del record[key]
    written[0]["format"] = 2  # which says what the first could not show
    for record in written:
        record |= {"unknown_symptoms": ["crash"]} if record["type"] == "result" else {}
    assert json.loads(json.dumps(list(read_run(RELEASED / "run.jsonl").records()))) == written
    baseline = load_baseline(RELEASED / "baseline.jsonl")
    assert (sum(each.correct for each in baseline.results), len(baseline.results)) == (12, 24)


@pytest.mark.parametrize("with_counterexample", [False, True])
def test_the_store_answers_the_same_requests_and_the_baseline_pairs(project, with_counterexample):
    shutil.copytree(RELEASED, project.path, dirs_exist_ok=True)
    if not with_counterexample:
        (project.path / "llmmath-counterexamples.jsonl").unlink()
    before = read_run(RELEASED / "run.jsonl")
    result = project.pytester.runpytest_subprocess(
        *(*QUIET, "suite.py", "--model", "simulated", "--llmmath-repeats=2"),
        f"--llmmath-api-base={before.header.settings.endpoints['simulated']}",
        *("--llmmath-dir=store", "--llmmath-cache=only"),
        *("--llmmath-out=again.jsonl",),
    )
    result.assert_outcomes(passed=5)
    again = read_run(project.path / "again.jsonl")
    assert again.end.usage["simulated"].calls == 0
    [only_failure] = compare(load_baseline(RELEASED / "baseline.jsonl"), again).failures
    assert "from the store" in only_failure
    assert [(r.cell, r.problem_id, r.response) for r in again.measured] == [
        (r.cell, r.problem_id, r.response) for r in before.measured
    ]
    searched = len(again.results) - len(again.measured)
    assert (searched < len(before.results) - len(before.measured)) == with_counterexample
