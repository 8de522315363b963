"""The deciding gate: its error rates, its rule, and its verdicts on stored runs."""

import random
from dataclasses import replace

import pytest

from pytest_llmmath.cli import main
from pytest_llmmath.errors import InputError
from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.gate.policy import Alpha, Policy, Target
from pytest_llmmath.gate.rule import CellPlan
from pytest_llmmath.gate.sequential import SequentialRule
from pytest_llmmath.records import Selected
from pytest_llmmath.stats.betting import RuleOut, Terms
from pytest_llmmath.stats.noise import wobble

from .runs import cell, overall, run, saved

TEN = Policy(rule_out=0.1, alpha=0.05)
TERMS = Terms(drop=0.1, tolerance=0, alpha=0.05, beta=0.1, noise=0.05)


def chances(changes, terms=TERMS, steps=12):
    """The exact chance of each answer within `steps` problems, over every sequence of changes."""
    found = {"pass": 0.0, "fail": 0.0, "undecided": 0.0}

    def follow(path, chance):
        test = RuleOut(terms)
        for change in path:
            test.add(change)
        if test.answer != "undecided" or len(path) == steps:
            found[test.answer] += chance
            return
        for change, share in changes.items():
            follow([*path, change], chance * share)

    follow([], 1.0)
    return found


@pytest.mark.parametrize("drop", [0.3, 0.4])
def test_neither_error_exceeds_its_bound_by_enumeration(drop):
    terms = TERMS._replace(drop=drop, alpha=0.2, beta=0.2)
    for worse in ({-1: drop, 0: 1 - drop}, {-1: (1 + drop) / 2, 1: (1 - drop) / 2}):
        assert 0.05 < chances(worse, terms)["pass"] <= 0.2
    for as_good in ({-1: 0.5, 1: 0.5}, {-0.25: 0.8, 1: 0.2}):
        assert 0 < chances(as_good, terms)["fail"] <= 0.2


def sample(before, right, order="", arrival=list.pop, repeats=1, ahead=1):
    """The rule's finding and all that it asked. `right` gives None for a provider's error."""
    plan = CellPlan(
        Selected(test="t", cell="t"),
        {problem: problem for problem in before},
        repeats,
        in_flight=ahead,
    )
    rule = SequentialRule(plan, before, Target(0.1), Alpha.of(0.05), 0.1, order=order)
    asked, flying = [], []
    while not rule.exhausted:
        for problem, repeat in iter(rule.next, None):
            asked.append((problem, repeat))
            reply = REPLIES[right(problem, repeat)]
            flying.append(replace(reply, problem_id=problem, repeat=repeat))
        rule.add(arrival(flying))
    return rule.finding(), asked


REPLIES = dict(zip((True, False, None), cell("10e"), strict=True))


def records(n=300, unstable=0):
    return {str(k): [REPLIES[True], REPLIES[k >= unstable]] for k in range(n)}


def test_a_drop_at_the_end_of_the_data_seldom_passes():
    before = records(100)
    ends = [sample(before, lambda p, _: int(p) < 90, order=str(k))[0] for k in range(200)]
    assert sum(end["verdict"] == "pass" for end in ends) <= 26


def test_replies_count_in_the_same_order_whichever_arrive_first():
    def right_first(flying):
        return flying.pop(max(range(len(flying)), key=lambda at: flying[at].correct))

    def right(problem, repeat):
        return int(problem) % 3 > 0

    in_order, _ = sample(records(), right)
    hasty, asked = sample(records(), right, arrival=right_first, ahead=100)
    assert hasty["problems"][: len(in_order["problems"])] == in_order["problems"]
    assert hasty["verdict"] == in_order["verdict"] == "fail"
    assert len(asked) <= len(in_order["problems"]) + 200


def test_only_unstable_problems_are_asked_twice_and_are_no_likelier_to_be_reached():
    firsts, before = [], records(100, unstable=20)
    for order in map(str, range(100)):
        _, asked = sample(before, lambda *_: True, order=order)
        assert {p for p, repeat in asked if repeat} == {p for p, _ in asked if int(p) < 20}
        firsts += [int(p) < 20 for p, repeat in asked[:10] if not repeat]
    assert sum(firsts) / len(firsts) == pytest.approx(0.2, abs=0.04)


def test_each_problem_that_is_begun_gets_the_tests_repeats():
    _, asked = sample(records(), lambda *_: True, repeats=3, ahead=7)
    assert len(asked) == 3 * len({problem for problem, _ in asked}) < 150


@pytest.mark.parametrize("was_right", [False, True])
def test_errors_settle_nothing(was_right):
    ending, _ = sample({str(k): [REPLIES[was_right]] for k in range(99)}, lambda *_: None)
    assert ending["verdict"] != "fail"
    assert ending["verdict"] == "undecided" or not was_right


@pytest.mark.parametrize(
    ("after", "verdict", "said"),
    [
        ("1" * 100, "pass", "PASS a drop of 10 points is ruled out, on these 100 problems"),
        ("01" * 50, "fail", "FAIL worse than the baseline"),
        ("1" * 99 + "e", "undecided", "1 provider error"),
    ],
)
def test_the_command_exits_0_only_on_a_pass(tmp_path, capsys, after, verdict, said):
    paths = saved(run(cell("1" * 100)), tmp_path / "a"), saved(run(cell(after)), tmp_path / "b")
    assert compare(run(cell("1" * 100)), run(cell(after)), TEN).verdict == verdict
    assert main(["compare", *paths, "--rule-out", "10%"]) == (verdict != "pass")
    assert said in " ".join(capsys.readouterr().out.split())


def test_a_whole_run_that_is_plainly_worse_never_passes_on_a_lucky_start():
    before, after = run(cell("1" * 300)), cell("1" * 264 + "0" * 36)
    verdicts = {compare(before, run(after, commit=str(k)), TEN).verdict for k in range(40)}
    assert verdicts == {"fail"}


def test_the_evidence_ends_at_the_bar():
    decision = compare(run(cell("1" * 500)), run(cell("10" * 250)), TEN).cells[0].decision
    assert decision.evidence[0] == (0, 0, 0)
    assert len(decision.evidence) <= 100
    assert decision.evidence[-1].worse > 1 > max(point.ruled_out for point in decision.evidence)


def test_cells_share_alpha():
    def verdict(others):
        rest = [cell("1" * 30, f"c{k}") for k in range(others)]
        return compare(run(cell("1" * 9), *rest), run(cell("0" * 9), *rest), TEN).verdict

    assert (verdict(0), verdict(50)) == ("fail", "undecided")


def test_a_tolerated_drop_does_not_fail():
    before, after = run(cell("1" * 600)), run(cell("0" * 30 + "1" * 570))
    assert compare(before, after, TEN).verdict == "fail"
    assert compare(before, after, replace(TEN, tolerance=0.06)).verdict == "pass"


@pytest.mark.parametrize(("last", "verdict"), [(1, "pass"), (5, "fail")])
def test_small_cells_can_have_one_verdict_on_their_mean(last, verdict):
    def suite(broken):
        return run(*(cell("10"[k >= broken] * 10, f"c{k:02}", 10 * k) for k in range(20)))

    before, after = suite(20), suite(21 - last)
    assert compare(before, after, TEN).verdict != "pass"
    found = compare(before, after, replace(TEN, overall=True))
    assert (found.verdict, overall(found).label) == (verdict, "the mean of 20 cells")


def test_a_problem_counts_once_in_the_mean_however_many_cells_ask_it():
    def suite(outcomes):
        return run(*(cell(outcomes, f"c{k}") for k in range(20)))

    overall = replace(TEN, overall=True)
    # One unlucky problem is no regression, and ten unchanged ones rule nothing out.
    assert compare(suite("1" * 10), suite("1" * 9 + "0"), overall).verdict == "undecided"
    assert compare(suite("1" * 10), suite("1" * 10), overall).verdict == "undecided"
    assert compare(suite("1" * 40), suite("1" * 40), overall).verdict == "pass"


def test_the_mean_weighs_a_problem_by_its_cells():
    def suite(shared, own):
        return run(*(cell(shared, f"c{k}") for k in range(4)), cell(own, "own", 1000))

    # Down by 40 points in four cells and up by 40 in the fifth, which has as many problems.
    before, after = suite("11111" * 30, "00111" * 30), suite("00111" * 30, "11111" * 30)
    assert compare(before, after, replace(TEN, overall=True)).verdict == "fail"
    assert compare(after, before, replace(TEN, overall=True)).verdict == "pass"


def test_a_cell_without_a_baseline_keeps_the_run_from_passing():
    found = compare(run(cell("1" * 50)), run(cell("1" * 50), cell("1" * 50, "new")), TEN)
    assert found.verdict == "undecided"
    assert "no baseline of suites/test_sums.py::test_sums[new]" in found.failures[0]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rule_out": 3}, "3% or 0.03"),
        ({"rule_out": 0}, "cannot be 0"),
        ({"rule_out": 0.02, "tolerance": 0.02}, "larger than"),
        ({"rule_out": 0.02, "beta": 0.9}, "beta cannot be"),
        ({"beta": 0.05}, "needs --llmmath-rule-out"),
        ({"overall": True}, "needs --llmmath-rule-out"),
    ],
)
def test_senseless_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        compare(run(cell("1")), run(cell("1")), Policy(**settings))


@pytest.mark.parametrize("shift", [0, 0.05])
def test_wobble_is_the_variance_between_runs_beyond_that_of_replies(shift):
    rng = random.Random(0)

    def estimate():
        days = [0.5 + rng.gauss(0, shift) for _ in range(8)]
        return wobble([[rng.random() < day for day in days] for _ in range(400)])

    mean = sum(estimate() for _ in range(100)) / 100
    assert mean == pytest.approx(shift**2 * 9 / 8, abs=4e-4)


@pytest.mark.parametrize("policy", [Policy(), TEN])
def test_a_day_as_bad_as_the_baselines_own_is_no_regression(policy):
    def day(wrong, **fields):
        return cell("0" * wrong + "1" * (600 - wrong), **fields)

    days = list(enumerate([0, 20, 40, 60]))
    as_runs = run(*(day(wrong, run=k, repeat=k) for k, wrong in days))
    as_repeats = run(*(day(wrong, repeat=k) for k, wrong in days))
    assert compare(as_repeats, run(day(60)), policy).verdict == "fail"
    assert compare(as_runs, run(day(60)), policy).verdict != "fail"
    assert compare(as_runs, run(day(200)), policy).verdict == "fail"
