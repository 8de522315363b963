"""What is compared with what, and what the notes say about it."""

from dataclasses import replace
from itertools import cycle

import pytest

from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.gate.policy import Policy
from pytest_llmmath.problems import OWN_SCORER

from .runs import cell, overall, run

GOOD, BAD = "1" * 12, "0" * 12


def notes(before, after, **options):
    return "\n".join(compare(before, after, **options).notes)


def test_pairing_ignores_the_models_name():
    found = compare(run(cell(GOOD, model="old")), run(cell(BAD, model="new")))
    assert overall(found).verdict == "regressed"
    assert "The model changed: old -> new." in found.notes


def test_a_single_baseline_model_pairs_with_each_and_a_gain_hides_no_loss():
    before = run(cell(GOOD + BAD))
    found = compare(before, run(cell(GOOD * 2, model="x"), cell(BAD * 2, model="y")))
    assert [(w.label, w.verdict) for w in found.wholes] == [
        ("x: whole run", "improved"),
        ("y: whole run", "regressed"),
    ]
    assert overall(found).model == "y"


@pytest.mark.parametrize("second", ["b", "renamed"])
def test_same_names_pair_and_so_does_one_leftover_on_each_side(second):
    before = run(cell(GOOD, model="a"), cell(BAD, model="b"))
    found = compare(before, run(cell(BAD, model=second), cell(GOOD, model="a")))
    assert [judged.difference.value for judged in found.cells] == [0, 0]


def test_rows_of_one_test_are_judged_apart():
    def rows(coded):
        return run(cell(GOOD, "t.py::t", context="plain"), cell(coded, "t.py::t", context="code"))

    assert [(c.label, c.verdict) for c in compare(rows(GOOD), rows(BAD)).cells] == [
        ("t.py::t (code)", "regressed"),
        ("t.py::t (plain)", "no change detected"),
    ]


def test_another_rootdir_pairs_even_cells_that_are_otherwise_alike():
    def made(folder):
        names = [f"{folder}t.py::t[{k}]" for k in (0, 1)]
        return run(cell(GOOD, names[0], context="c"), cell(BAD, names[1], context="c"))

    found = compare(made("evals/"), made(""))
    assert [judged.difference.value for judged in found.cells] == [0, 0]
    assert "evals/t.py::t[0] -> t.py::t[0]" in found.notes[0]


def test_a_renamed_test_pairs_only_if_that_is_unambiguous():
    before = run(cell(GOOD, "t.py::old", context="c"))
    one, other = (cell(BAD, f"t.py::{name}", context="c") for name in ("new", "newer"))
    assert "Paired as moved or renamed: t.py::old -> t.py::new." in notes(before, run(one))
    assert compare(before, run(one, other)).cells == []


def test_a_new_context_is_not_taken_for_a_removed_one():
    found = compare(run(cell(GOOD, "a"), cell(GOOD, "b")), run(cell(GOOD, "a"), cell(BAD, "c")))
    assert [judged.verdict for judged in found.cells] == ["no change detected"]
    assert "There is no baseline of suites/test_sums.py::test_sums[c]." in found.failures[0]
    assert found.notes == [
        "Only in the baseline, so not compared: suites/test_sums.py::test_sums[b]."
    ]


def test_an_identical_run_needs_no_notes():
    assert notes(run(cell("10t?")), run(cell("10t?"))) == ""


@pytest.mark.parametrize(
    ("changed", "note"),
    [
        (cell("1111", params={"top_p": 0.2}), "test_sums[a]: top_p unset -> 0.2."),
        (cell("1111", prompt="Be brief."), "as from 'What is 0 + 1000?' to 'Be brief.'"),
        (cell("1111", method="vote"), "(direct -> vote)"),
    ],
)
def test_what_else_changed_is_named(changed, note):
    assert note in notes(run(cell("1111"), cell("1", "b")), run(changed, cell("1", "b")))


def test_an_older_graders_verdicts_are_not_taken_for_the_models():
    found = compare(run(cell(BAD, outcome="correct"), versions={"grader": 0}), run(cell(BAD)))
    assert found.passed
    assert "graded again. Outcomes that changed: 12." in found.notes[0]


def test_the_baseline_is_held_to_the_runs_grading_settings():
    strict = run(cell(GOOD, outcome="no_answer", grading={"strict": True}))
    found = compare(run(cell(GOOD)), strict)
    assert (found.is_worse, overall(found).before) == (False, 0)
    assert "graded again" in found.notes[0]
    assert not found.passed  # since any model would
    marked = [replace(r, response=f"[FINAL ANSWER] {r.answer}") for r in cell(GOOD, first=100)]
    now = [replace(r, grading={"strict": True}) for r in marked]
    assert compare(run(cell(GOOD), marked), run(strict.results, now)).passed


def test_a_new_grader_of_the_users_must_be_at_hand():
    before, after = run(cell(GOOD)), run(cell("1" * 6 + "0" * 6, grading={"grader": "harsh"}))
    assert "not at hand" in compare(before, after).failures[0]
    assert compare(before, after).is_worse
    graders = {after.results[0].cell: lambda response, *_: int(response[-5:-1]) < 1006}
    assert compare(before, after, graders=graders).passed


def test_a_users_grader_is_not_held_against_the_verdicts_of_the_problems_own_scorers():
    before = run(cell("10" * 6, grading={"grader": OWN_SCORER}))
    found = compare(before, run(cell("10" * 6, grading={"grader": "lenient"})))
    assert "not at hand" in found.failures[0]
    assert compare(before, before).passed


@pytest.mark.parametrize("damage", [{"problems": 3}, {"available": -1}, {"stride": "2"}])
def test_a_damaged_decision_is_no_pass(damage):
    made = run(cell(GOOD))
    made.findings.append({"type": "decision", **damage})
    assert "run file's decision" in compare(run(cell(GOOD)), made).failures[0]


def test_a_cell_with_worked_examples_is_one_cell_whatever_their_approach():
    def worked(outcomes):
        approaches = cycle(("substitution", "elimination", "guess"))
        return run([replace(result, example=next(approaches)) for result in cell(outcomes)])

    before = "0" * 3 + "1" * 88 + "0" * 9
    found = compare(worked(before), worked("1" * 3 + "0" * 20 + "1" * 68 + "0" * 9))
    assert [(c.before, c.after, c.verdict) for c in found.cells] == [(0.88, 0.71, "regressed")]


def test_an_imported_log_pairs_under_its_own_names():
    theirs = run(cell(GOOD, "gsm8k::", family="gsm8k", context="a"), imported={}, seed=None)
    assert compare(theirs, run(cell(BAD))).cells[0].verdict == "regressed"


def test_against_names_the_baselines_model_for_all():
    before = run(cell(GOOD, model="bf16"), cell(BAD, model="int4"))
    found = compare(before, run(cell(BAD, model="int4")), Policy(against="bf16"))
    assert (found.verdict, found.models) == ("fail", {"int4": "bf16"})
    missing = compare(before, run(cell(BAD)), Policy(against="fp8"))
    assert "no baseline of fp8; it has bf16, int4" in missing.failures[0]
