"""Our statistics against scipy's and statsmodels', on fixed data."""

import math
from itertools import product

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_effectsize

from pytest_llmmath.analysis import analyze, pairwise
from pytest_llmmath.stats import contrasts
from pytest_llmmath.stats.trends import slope
from tests.gate.runs import cell

A = [0.31, 0.52, 0.47, 0.9, 0.12, 0.66, 0.58, 0.41, 0.35]
B = [0.71, 0.95, 0.62, 0.88, 0.79, 0.69, 0.74, 0.83, 0.77, 0.91, 0.6, 0.85]


def tagged(outcomes, operation, first):
    return cell(outcomes, first=first, tags={"operation": operation})


def timed(values, first=0, **fields):
    return [cell("1", first=n, seconds=value, **fields)[0] for n, value in enumerate(values, first)]


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_both_t_tests_and_cohens_d(scale):
    groups = [(A, "a", 0), (B, "b", 100)]
    results = [
        result
        for values, name, first in groups
        for result in timed([value * scale for value in values], first, tags={"operation": name})
    ]
    (pair,) = pairwise(results, metric="seconds")
    pooled, welch = (stats.ttest_ind(A, B, equal_var=equal) for equal in (True, False))
    assert pair.pooled == pytest.approx((pooled.statistic, pooled.df, pooled.pvalue))
    assert pair.welch == pytest.approx((welch.statistic, welch.df, welch.pvalue))
    assert pair.p == pytest.approx(max(pooled.pvalue, welch.pvalue))
    assert pair.difference / scale == pytest.approx(np.mean(A) - np.mean(B))
    sd = math.sqrt((8 * np.var(A, ddof=1) + 11 * np.var(B, ddof=1)) / 19)
    assert pair.effect == pytest.approx((np.mean(A) - np.mean(B)) / sd)


@pytest.mark.parametrize(
    "table", [(18, 2, 9, 11), (5, 0, 0, 5), (7, 0, 9, 0), (1, 9, 400, 100), (900, 100, 850, 150)]
)
def test_fishers_exact_test_and_cohens_h(table):
    a, b, c, d = table
    (pair,) = pairwise(tagged("1" * a + "0" * b, "x", 0) + tagged("1" * c + "0" * d, "y", 5000))
    assert (pair.test, pair.p) == (
        "exact",
        pytest.approx(stats.fisher_exact([[a, b], [c, d]]).pvalue),
    )
    assert pair.effect == pytest.approx(proportion_effectsize(a / (a + b), c / (c + d)))


def test_the_exact_test_over_blocks_sums_their_hypergeometric_chances():
    blocks = [([1, 1, 1, 0, 1], [0, 0, 1, 0]), ([1, 1, 0], [0, 0, 0, 1, 0, 0])]
    first, second = stats.hypergeom(9, 5, 5), stats.hypergeom(9, 3, 3)
    chances = np.zeros(9)
    for x, y in product(range(6), range(4)):
        chances[x + y] += first.pmf(x) * second.pmf(y)
    assert contrasts.exact(blocks) == pytest.approx(chances[chances <= chances[6] * 1.000001].sum())


def test_the_pooled_test_over_blocks_is_a_regression_with_a_level_for_each():
    blocks = [(A[:6], B[:3]), (A[6:], B[3:])]
    rows = [
        (value, side == 0, at == 0, at == 1)
        for at, block in enumerate(blocks)
        for side, values in enumerate(block)
        for value in values
    ]
    fit = sm.OLS(np.array(rows)[:, 0], np.array(rows)[:, 1:]).fit()
    found = contrasts.contrast(blocks)
    assert found.mean_a - found.mean_b == pytest.approx(fit.params[0])
    assert found.pooled == pytest.approx((fit.tvalues[0], fit.df_resid, fit.pvalues[0]))


def test_shared_problems_get_mcnemars_test():
    results = cell("1" * 20 + "1" * 11 + "0" * 2 + "0" * 7, "a")
    results += cell("1" * 20 + "0" * 11 + "1" * 2 + "0" * 7, "b")
    (pair,) = pairwise(results, "context")
    assert (pair.test, pair.p) == (
        "paired exact",
        pytest.approx(mcnemar([[20, 11], [2, 7]]).pvalue),
    )
    assert pair.difference == pytest.approx(9 / 40)


def test_shared_problems_get_the_paired_t_test():
    (pair,) = pairwise(timed(A, model="a") + timed(B[:9], model="b"), "model", "seconds")
    assert (pair.test, pair.p) == ("paired t", pytest.approx(stats.ttest_rel(A, B[:9]).pvalue))


def test_holms_correction():
    rights = {"w": 38, "x": 30, "y": 27, "z": 15}
    results = [
        result
        for at, (name, right) in enumerate(rights.items())
        for result in tagged("1" * right + "0" * (40 - right), name, 100 * at)
    ]
    pairs = pairwise(results)
    rejected, adjusted, *_ = multipletests([pair.p for pair in pairs], method="holm")
    assert [pair.p_adjusted for pair in pairs] == pytest.approx(adjusted)
    assert [pair.significant for pair in pairs] == list(rejected)
    assert 0 < sum(rejected) < len(pairs)


def test_the_trend_is_a_regression_on_the_logarithm_of_the_size():
    sizes = [3, 8, 20, 45, 70, 150, 400, 900, 5000, 12, 33, 260]
    results = [
        timed([value], n, tags={"number_size": size})[0]
        for n, (size, value) in enumerate(zip(sizes, B, strict=True))
    ]
    (trend,) = analyze(results, metrics="seconds").trends
    x = np.log10(sizes)
    line = stats.linregress(x, B)
    assert (trend.slope, trend.r) == pytest.approx((line.slope, line.rvalue))
    found = slope([list(zip(x, B, strict=True))])
    assert found.p_classical == pytest.approx(line.pvalue)
    # Wooldridge's robust score test: regress ones on the products of the two residuals.
    products = (x - x.mean()) * (B - np.mean(B))
    score = len(B) - sm.OLS(np.ones(len(B)), products).fit().ssr
    assert found.p_robust == pytest.approx(stats.chi2.sf(score, 1))
    assert trend.p == pytest.approx(max(found.p_classical, found.p_robust))


def test_a_groups_interval_is_the_t_interval():
    (group,) = analyze(timed(A), "model", "seconds").breakdowns[0].groups
    assert group.interval == pytest.approx(tuple(stats.ttest_1samp(A, 0).confidence_interval()))
    assert (group.mean, group.sd) == pytest.approx((np.mean(A), np.std(A)))
