import csv
import random
from pathlib import Path

import numpy as np
import pytest

from pytest_llmmath.analysis.history import history
from pytest_llmmath.cli import main
from pytest_llmmath.reports.history import history_document, statements
from pytest_llmmath.reports.render.terminal import terminal
from pytest_llmmath.stats.trends import find_changes

from ..gate.runs import cell, run, saved

GOOD, BAD = "1" * 80 + "0" * 20, "1" * 55 + "0" * 45


def named(path, *cells, **header):
    made = run(*cells, **{"id": f"id of {path}"} | header)
    made.path = path
    return made


def labels(runs, **options):
    (curve,) = history(runs, **options).curves
    return [point.label for point in curve.points]


@pytest.mark.parametrize(
    "names",
    [
        ["step100", "step200", "step1000"],
        ["base", "step500", "step1k", "step1.5k", "final"],
        ["v1.9", "v1.10", "v2.0"],
        ["epoch0.25", "epoch0.5", "epoch1"],
        ["2026-01-09", "2026-01-10", "2026-02-01"],
    ],
)
@pytest.mark.parametrize("place", ["file", "folder", "model", "one run"])
def test_checkpoints_come_in_natural_order(names, place):
    mixed = sorted(names, key=lambda name: random.Random(name).random())
    runs = {
        "file": [named(f"out/{name}.jsonl", cell(GOOD)) for name in mixed],
        "folder": [named(f"out/{name}/run.jsonl", cell(GOOD)) for name in mixed],
        "model": [named(f"{k}.jsonl", cell(GOOD, model=name)) for k, name in enumerate(mixed)],
        "one run": [named("all.jsonl", *(cell(GOOD, model=name) for name in mixed))],
    }
    assert labels(runs[place]) == names


def test_commits_come_in_the_order_of_their_runs():
    commits = ["f00d123", "9abc456", "1dea789"]
    runs = [
        named(f"{commit}.jsonl", cell(GOOD), started=f"2026-01-0{day}T00:00:00+00:00")
        for day, commit in enumerate(commits, 1)
    ]
    assert labels(runs[::-1]) == commits
    assert labels(runs[::-1], order="given") == commits[::-1]
    for number, (each, commit) in enumerate(zip(runs, commits, strict=True)):
        each.header.id, each.header.commit = f"20260101-{number}", commit + "0" * 33
        each.path = f"runs/{each.header.id}.jsonl"
    assert labels(runs[::-1]) == commits


def test_runs_from_two_time_zones_come_in_the_order_of_their_starts():
    starts = {"east": "2026-01-31T12:00:00+09:00", "west": "2026-01-31T08:00:00+00:00"}
    runs = [named(name, cell(GOOD), started=start) for name, start in starts.items()]
    assert labels(runs[::-1]) == ["east", "west"]


def test_rivals_and_cells_get_a_curve_each():
    runs = [
        named(
            f"{k}.jsonl",
            *(cell(GOOD, name, model="bf16") for name in "ab"),
            cell(BAD if k > 1 else GOOD, "a", model="int4"),
        )
        for k in range(4)
    ]
    found = {c.label.partition("[")[2]: [x.at for x in c.changes] for c in history(runs).curves}
    assert found == {"a], bf16": [], "a], int4": [2], "b]": []}


def test_a_cell_keeps_its_curve_when_its_prompt_or_its_folder_changes():
    runs = [
        named("1.jsonl", cell(GOOD, "suites/t.py::t")),
        named("2.jsonl", cell(BAD, "t.py::t", context="terse", params={"top_p": 0.5})),
    ]
    found = history(runs)
    assert statements(found.curves[0])[0].startswith("First changed at 2: fell 25.0 points")
    assert found.notes == ["The request parameters differ between runs in t.py::t."]


def test_a_reworded_prompt_is_noted():
    runs = [named(f"{k}.jsonl", cell(GOOD, "t.py::t", prompt=text)) for k, text in enumerate("AAB")]
    assert history(runs[:2]).notes == []
    assert history(runs).notes == ["The prompt differs between runs in t.py::t."]


def test_a_change_of_grader_is_not_a_change_of_the_model():
    misgraded = cell(GOOD, outcome="wrong")
    runs = [named("1.jsonl", misgraded, versions={"grader": 0}), named("2.jsonl", cell(GOOD))]
    found = history(runs)
    assert [point.score.accuracy for point in found.curves[0].points] == [0.8, 0.8]
    assert "different graders" in found.notes[0]


def test_a_run_that_stopped_among_the_easy_problems_is_no_rise():
    runs = [named("1.jsonl", cell(BAD)), named("2.jsonl", cell(BAD[:50]), stopped="budget")]
    found = history(runs)
    assert found.curves[0].changes == []
    assert found.notes[0] == "Stopped before the end: 2.jsonl."


def test_runs_with_other_problems_are_compared_unpaired():
    runs = [named("1.jsonl", cell(GOOD)), named("2.jsonl", cell(BAD, first=100))]
    assert "from 80.0% to 55.0% on other problems" in statements(history(runs).curves[0])[0]


def simulated(rng, chances, repeats):
    return [
        dict(enumerate(rng.binomial(tries, chance) / tries))
        for chance, tries in zip(chances, repeats, strict=True)
    ]


def test_the_twins_of_one_problem_are_one_observation():
    def changes(**fields):
        steps = [cell("1" * 80) + cell(twins * 20, first=80, **fields) for twins in "10"]
        (curve,) = history([named(f"step{k}", step) for k, step in enumerate(steps)]).curves
        return len(curve.changes)

    assert (changes(), changes(tags={"original": "one"})) == (1, 0)


def test_false_alarms_stay_within_alpha_with_unequal_repeats():
    rng = np.random.default_rng(0)
    chances = [rng.beta(0.5, 0.2, 150)] * 10
    alarms = sum(
        bool(find_changes(simulated(rng, chances, [1, 4] * 5), alpha=0.2)) for _ in range(150)
    )
    assert alarms <= 30


def test_a_step_too_small_for_one_run_shows_in_several():
    rng = np.random.default_rng(1)
    chances = [np.full(400, 0.5)] * 8 + [np.full(400, 0.44)] * 8
    firsts = [find_changes(simulated(rng, chances, [1] * 16), 0.05)[:1] for _ in range(20)]
    found = [first[0] for first in firsts if first]
    assert len(found) >= 16
    assert sum(change.clear_by > change.at for change in found) >= 10
    assert sum(abs(change.at - 8) <= 1 for change in found) > len(found) / 2


@pytest.fixture
def llmmath(in_tmp_path, printed):
    for step, outcomes in {100: GOOD, 200: GOOD, 1000: BAD, 2000: BAD, 10000: GOOD}.items():
        saved(run(cell(outcomes), id=str(step)), f"runs/step{step}.jsonl")

    def call(line, status=0):
        assert main(["history", *line.split()]) == status
        return printed()

    return call


def test_the_command_prints_plots_and_writes_the_curve(llmmath):
    printed = llmmath("runs --plot curve.svg -o curve.csv")
    assert "step1000 100 55.0% [45, 65] -25.0" in printed
    assert "First changed at step1000: fell 25.0 points, from 80.0% to 55.0%" in printed
    assert "Changed again at step10000: rose 25.0 points" in printed
    assert "step10000" in Path("curve.svg").read_text()
    rows = list(csv.DictReader(Path("curve.csv").read_text().splitlines()))
    assert [row["run"] for row in rows if row["change"]] == ["step1000", "step10000"]


def test_the_command_names_the_best_checkpoint_and_the_fall(llmmath):
    printed = llmmath("runs")
    assert (
        "The best is step100, at 80.0%, though not clearly ahead of step200, step10000" in printed
    )
    assert "25.0 points, from 80.0% at step200 to 55.0% at step1000: 25 problems lost" in printed


def test_a_fall_within_the_noise_is_called_so_and_a_stopped_run_is_never_the_best():
    steps = [cell(GOOD, model="s1"), cell(GOOD[1:] + "0", model="s2"), cell("1" * 9, model="s3")]
    runs = [named("a", steps[0]), named("b", steps[1]), named("c", steps[2], stopped="budget")]
    said = terminal(history_document(history(runs)), 200)
    assert "The best is s1," in said
    assert "1 problem lost and 0 gained, which chance may explain." in said


def test_one_miss_in_thousands_is_no_perfect_score():
    steps = cell("1" * 2999 + "0", model="s1"), cell("1" * 2900 + "0" * 100, model="s2")
    said = terminal(history_document(history([run(*steps)])), 200)
    assert "The best is s1, at 99.9%" in said
    assert "100.0%" not in said


def test_a_copy_of_a_run_counts_once(llmmath):
    Path("runs/copy.jsonl").write_bytes(Path("runs/step100.jsonl").read_bytes())
    printed = llmmath("runs/step100.jsonl runs/step200.jsonl runs/copy.jsonl")
    assert "No clear change in 2 runs. Left out runs/copy.jsonl" in printed


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("runs --plot curve.gif", ".png or .svg"),
        ("runs -k nothing", "a cell with 'nothing'"),
        ("runs --alpha 0.9", "alpha cannot be 0.9"),
        ("runs --order time", "does not say when it started"),
        ("runs -o runs/step100.jsonl", "also an input"),
        ("missing.jsonl", "cannot read missing.jsonl"),
    ],
)
def test_bad_input(llmmath, line, message):
    assert message in llmmath(line, status=2)
