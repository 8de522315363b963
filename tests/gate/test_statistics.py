"""The gate's statistics, against other libraries and against brute force."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest, multinomial

from pytest_llmmath import Score
from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.stats.contrasts import bounded_mean, sign_flip
from pytest_llmmath.stats.noise import blind_spot
from pytest_llmmath.stats.paired import difference, overall_change, summarise
from pytest_llmmath.stats.significance import holm

from .runs import cell, overall, run

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def tables(n, wrong, right):
    """Every likely count of newly wrong and newly right problems, with its chance."""
    counts = np.array([(b, c, n - b - c) for b in range(n + 1) for c in range(n + 1 - b)])
    chances = multinomial.pmf(counts, n, [wrong, right, 1 - wrong - right])
    for (b, c, same), chance in zip(counts.tolist(), chances, strict=True):
        if chance > 1e-7:
            yield [-1] * b + [1] * c + [0] * same, chance


@pytest.mark.parametrize(("wrong", "right"), [(1, 0), (5, 0), (12, 3), (40, 8), (2100, 1900)])
def test_both_tests_are_mcnemars_on_single_attempts(wrong, right):
    changes = [-1] * wrong + [1] * right + [0] * 50
    expected = binomtest(right, wrong + right, alternative="less").pvalue
    assert sign_flip(changes) == pytest.approx(expected, rel=1e-9)
    assert bounded_mean(changes, 1) == pytest.approx(expected, rel=1e-5)


@seeded
@given(st.lists(st.integers(-20, 20), max_size=9))
def test_sign_flip_equals_trying_every_sign(changes):
    sums = [sum(signed) for signed in product(*((c, -c) for c in changes))]
    expected = sum(total <= sum(changes) for total in sums) / len(sums)
    assert sign_flip(changes) == pytest.approx(expected)


def test_sign_flip_on_many_problems_nears_the_normal_curve():
    changes = [-1] * 10_200 + [1] * 9_800 + [-3] * 5_100 + [3] * 4_900
    z = (sum(changes) + 1) / math.sqrt(sum(c * c for c in changes))
    assert sign_flip(changes) == pytest.approx(math.erfc(-z / math.sqrt(2)) / 2, rel=0.01)


def race(rises, falls):
    """The chance that one chain of exponential waits outlasts another, step by step."""
    wins = [0.0] * len(falls) + [1.0]
    for rise in rises:
        for index in reversed(range(len(falls))):
            fall = falls[index]
            wins[index] = (fall * wins[index] + rise * wins[index + 1]) / (rise + fall)
    return wins[0]


@seeded
@given(
    st.dictionaries(st.integers(-6, 6), st.integers(1, 25), min_size=1, max_size=4),
    st.integers(0, 300),
    st.sampled_from([0, 0.001, 0.02, 0.3]),
)
def test_bounded_mean_equals_an_exact_recurrence(sixths, unchanged, tolerance):
    values = [k / 6 + tolerance for k in [*Counter(sixths).elements(), *[0] * unchanged]]
    rises, falls = [v for v in values if v > 0], [-v for v in values if v < 0]
    expected = race([*rises, 1 + tolerance], falls) if math.fsum(values) < 0 else 1
    assert bounded_mean(values, 1 + tolerance) == pytest.approx(expected, rel=1e-3, abs=1e-29)


@pytest.mark.parametrize(("tolerance", "right"), [(0.05, 0), (0.05, 0.05), (0.2, 0.02), (0.1, 0.2)])
def test_a_drop_equal_to_the_tolerance_raises_few_alarms(tolerance, right):
    alarms = sum(
        chance
        for changes, chance in tables(40, right + tolerance, right)
        if bounded_mean([c + tolerance for c in changes], 1 + tolerance) <= 0.05
    )
    assert 0 < alarms <= 0.05


def test_holm_matches_statsmodels():
    multitest = pytest.importorskip("statsmodels.stats.multitest")
    p_values = [0.04, 0.001, 1, 0.012, 0.011, 0.3, 0, 0.012]
    assert holm(p_values) == pytest.approx(multitest.multipletests(p_values, method="holm")[1])


def test_holm_shares_alpha_by_weight():
    assert holm([0.03, 0.02, 0.5], [6, 1, 1]) == pytest.approx([0.04, 0.04, 0.5])
    assert holm([]) == []


@pytest.mark.parametrize(("n", "flips"), [(60, 0), (200, 0.05)])
def test_the_blind_spot_is_where_power_reaches_80_percent(n, flips):
    def power(problems, drop):
        rng = np.random.default_rng(0)
        counts = rng.multinomial(problems, [flips + drop, flips, 1 - 2 * flips - drop], 1500)
        return np.mean([sign_flip([-1] * b + [1] * c) <= 0.002 for b, c, _ in counts])

    spot = blind_spot(n, 2 * flips, level=0.002)
    assert 0.78 <= power(n, spot.unseen) <= 0.95
    assert 0.78 <= power(spot.n, spot.smaller) <= 0.95


@pytest.mark.parametrize(("n", "wrong", "right"), [(5, 0.3, 0.1), (20, 0.1, 0), (50, 0.15, 0.05)])
def test_the_interval_covers_the_true_change(n, wrong, right):
    intervals = ((summarise(changes).interval, p) for changes, p in tables(n, wrong, right))
    assert sum(p for (low, high), p in intervals if low <= right - wrong <= high) >= 0.94


def test_no_flips_do_not_mean_certainty():
    assert summarise([0] * 200).interval == pytest.approx((-0.0137, 0.0137), abs=1e-4)
    assert summarise([0]).interval.high > 0.9


def test_difference_pairs_by_problem_skips_errors_and_averages_repeats():
    before = cell("1101e") + cell("1001", repeat=1)
    found = difference(Score(before), Score(reversed(cell("001e11"))))
    assert (found.n, found.newly_wrong, found.newly_right) == (3, 2, 1)
    assert found.value == pytest.approx((-1 - 0.5 + 1) / 3)
    assert difference(Score(cell("11")), Score(cell("11", first=2))) is None


@pytest.mark.parametrize("repeats", [1, 4])
def test_a_change_is_the_difference_of_the_accuracies_beside_it(repeats):
    def results(small, large):
        contexts = [result for name in "abcde" for result in cell(small, name)]
        return contexts + cell(large, "f", first=50) * repeats

    before = results("1" * 36 + "0" * 14, "1" * 63 + "0" * 37)
    after = results("1" * 38 + "0" * 12, "1" * 87 + "0" * 13)
    accuracies = [Score(side).accuracy for side in (before, after)]
    assert accuracies == pytest.approx([243 / 350, 277 / 350])
    page, gate = (
        overall_change(Score(before), Score(after)),
        overall(compare(run(before), run(after))),
    )
    assert page == (gate.before, gate.after, gate.difference)
    assert (page.before, page.after, page.change.value) == pytest.approx((*accuracies, 34 / 350))


def test_twins_stay_one_cluster_when_repeats_are_uneven():
    twins = [
        result
        for k in range(10)
        for result in cell(str(k % 2) * 20, first=20 * k, tags={"original": f"o{k}"})
    ]
    assert Score(twins).interval == pytest.approx((0.237, 0.763), abs=0.001)
    assert Score([*twins, twins[0]]).interval == pytest.approx(Score(twins).interval)


@pytest.mark.parametrize("tag", ["original", "same_numbers"])
def test_twins_that_change_together_give_the_interval_of_their_originals(tag):
    def twins(outcomes):
        return [
            result
            for k, outcome in enumerate(outcomes)
            for result in cell(outcome * 20, first=20 * k, tags={tag: f"o{k}"})
        ]

    old, new = "1111111100", "0001111110"
    originals = difference(Score(cell(old)), Score(cell(new)))
    untagged = cell("".join(outcome * 20 for outcome in old))  # as in a baseline
    for before in (twins(old), untagged):
        for found in (
            difference(Score(before), Score(twins(new))),
            overall_change(Score(before), Score(twins(new))).change,
            overall(compare(run(before), run(twins(new)))).difference,
        ):
            assert (found.n, found.newly_wrong, found.newly_right) == (200, 60, 20)
            assert found.value == pytest.approx(-0.2)
            assert found.interval == pytest.approx(originals.interval)
