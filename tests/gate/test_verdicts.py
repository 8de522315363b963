"""What the gate decides about accuracy."""

import random

import pytest

from pytest_llmmath.errors import InputError
from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.gate.policy import Policy

from .runs import cell, overall, run


def verdicts(comparison):
    return [judged.verdict for judged in comparison.cells]


def test_each_cell_gets_its_own_verdict_and_counts():
    before = run(cell("1" * 30, "a"), cell("0" * 30, "b"), cell("10" * 15, "c"))
    after = run(cell("0" * 12 + "1" * 18, "a"), cell("1" * 30, "b"), cell("01" + "10" * 14, "c"))
    found = compare(before, after)
    assert verdicts(found) == ["regressed", "improved", "no change detected"]
    assert found.failures == [
        "suites/test_sums.py::test_sums[a] regressed by 40.0 points, from 100.0% to 60.0% "
        "(p = 0.00098)."
    ]
    assert not found.passed
    assert [c.difference[2:] for c in found.cells] == [(30, 12, 0), (30, 0, 30), (30, 1, 1)]
    assert [c.blind_spot is not None for c in found.cells] == [False, False, True]
    assert [(f.before.outcome, f.after.outcome) for f in found.flips] == [("correct", "wrong")] * 12


@pytest.mark.parametrize(("lost", "passed"), [(0, True), (4, True), (5, False)])
def test_a_single_cell_is_tested_once(lost, passed):
    found = compare(run(cell("1" * 20)), run(cell("0" * lost + "1" * (20 - lost))))
    assert found.passed is passed
    assert overall(found).p == pytest.approx(0.5**lost)
    assert len(found.failures) == (not passed)


def test_a_small_drop_everywhere_fails_the_whole_run():
    before = run(*(cell("1" * 40, f"c{k}") for k in range(10)))
    after = run(*(cell("11" * k + "00" + "11" * (19 - k), f"c{k}") for k in range(10)))
    found = compare(before, after)
    assert set(verdicts(found)) == {"no change detected"}
    assert overall(found).verdict == "regressed"
    assert found.failures[0].startswith("whole run regressed by 5.0 points")
    assert len({flip.label for flip in found.flips[:10]}) == 10


def test_the_same_problems_lost_in_every_cell_count_once():
    before = run(*(cell("1" * 40, f"c{k}") for k in range(10)))
    found = compare(before, run(*(cell("00" + "1" * 38, f"c{k}") for k in range(10))))
    assert found.passed
    assert overall(found).difference[2:] == (40, 2, 0)
    assert overall(found).difference.interval.high > 0


@pytest.mark.parametrize("repeats", [(8, 8), (1, 8), (8, 3)])
def test_repeats_of_a_problem_count_once(repeats):
    def runs(lost):
        sides = zip(("1" * 20, "0" * lost + "1" * (20 - lost)), repeats, strict=True)
        return [run(*(cell(side, repeat=k) for k in range(count))) for side, count in sides]

    assert overall(compare(*runs(2))).p == pytest.approx(0.25)
    assert not compare(*runs(8)).passed


def test_unequal_repeats_do_not_make_a_lucky_baseline_look_like_a_drop():
    # A model that is right 9 times in 10 often gets 12 single attempts all right.
    after = run(*(cell(("0" if k == 0 else "1") * 12, repeat=k) for k in range(10)))
    found = compare(run(cell("1" * 12)), after)
    assert found.passed


@pytest.mark.parametrize(("tolerance", "passed"), [(0, False), (0.02, False), (0.1, True)])
def test_only_a_drop_beyond_the_tolerance_fails(tolerance, passed):
    before, after = run(cell("1" * 400)), run(cell("0" * 40 + "1" * 360))
    assert compare(before, after, Policy(tolerance=tolerance)).passed is passed


def test_a_stricter_alpha_needs_more_evidence():
    before, after = run(cell("1" * 20)), run(cell("0" * 7 + "1" * 13))
    assert [compare(before, after, Policy(alpha)).passed for alpha in (0.05, 0.001)] == [
        False,
        True,
    ]


def test_the_order_of_results_changes_no_figure():
    rng = random.Random(0)
    before, after = (
        run(*(cell(rng.choices("01", weights, k=30), n, repeat=k) for n in "ab" for k in range(3)))
        for weights in ([1, 3], [1, 1])
    )
    first = compare(before, after, Policy(tolerance=0.01))
    rng.shuffle(after.results)
    second = compare(before, after, Policy(tolerance=0.01))
    assert first.failures == second.failures != []
    assert [c.p for c in first.cells] == pytest.approx([c.p for c in second.cells])


def test_adaptive_results_stay_out():
    searched = [cell(side * 30, first=5, adaptive=True) for side in "10"]
    found = compare(*(run(cell("1" * 5), extra) for extra in searched))
    assert found.passed
    assert overall(found).difference.n == 5


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        (run(cell("111")), run(cell("11e")), "The run has 1 provider error"),
        (run(cell("111")), run(cell("eee")), "503 overloaded"),
        (run(cell("11e")), run(cell("111")), "The baseline has 1 provider error"),
        (run(cell("111")), run(cell("111"), stopped="budget spent"), "budget spent"),
        (run(cell("111"), stopped="Ctrl-C"), run(cell("111")), "The baseline stopped early"),
        (run(cell("111")), run(), "The run has no scored results"),
        (run(), run(cell("111")), "The baseline has no scored results"),
        (run(cell("111")), run(cell("111", first=3)), "no problems in common"),
        (run(cell("111")), run(cell("111"), seed=1), "Pass --llmmath-seed 0"),
        (run(cell("111", model="a"), cell("111", model="b")), run(cell("111")), "several models"),
    ],
)
def test_the_gate_never_passes_by_default(before, after, cause):
    found = compare(before, after)
    assert not found.passed
    assert cause in " ".join(found.failures)


@pytest.mark.parametrize(("field", "limit"), [("cost", "cost"), ("seconds", "latency")])
@pytest.mark.parametrize(
    ("old", "new", "failure"),
    [
        (1.0, 1.2, None),
        (0.0, 0.0, None),
        (1.0, 1.3, "(+30.0%), beyond the limit of +20.0%"),
        (0.0, 0.1, "beyond"),
        (None, 1.0, "unknown in the baseline"),
        (1.0, None, "unknown in the run"),
        (1.0, float("nan"), "unknown in the run"),
    ],
)
def test_limits_on_cost_and_latency(field, limit, old, new, failure):
    before = run(cell("11", **{field: old}))
    after = run(*(cell("1111", repeat=k, **{field: new}) for k in range(2)))
    found = compare(before, after, Policy(**{f"max_{limit}_rise": 0.2}))
    assert [failure in text for text in found.failures] == ([True] if failure else [])
    assert compare(before, after).passed


@pytest.mark.parametrize(
    "settings",
    [{"alpha": 0}, {"alpha": 5}, {"tolerance": 2}, {"tolerance": -0.1}, {"max_cost_rise": -1}],
)
def test_a_bad_policy_is_refused(settings):
    with pytest.raises(InputError, match="Give a"):
        Policy(**settings)


def test_the_first_flips_are_different_problems_from_different_cells():
    before, after = (run(*(cell(mark * 20, name) for name in "abc")) for mark in "10")
    flips = compare(before, after).flips
    assert [flip.after.context for flip in flips[:4]] == ["a", "b", "c", "a"]
    assert len({flip.after.problem_id for flip in flips[:20]}) == 20
    assert len(flips) == 60


def test_a_partial_run_is_not_judged_as_if_its_length_were_fixed():
    found = compare(run(cell("1" * 50)), run(cell("00000"), stopped="Ctrl-C"))
    assert (found.passed, overall(found).verdict) == (False, "undecided")
