import json
import math

import pytest
from hypothesis import strategies as st

from pytest_llmmath import Problem, family, methods, strategies
from pytest_llmmath.errors import InputError
from pytest_llmmath.fuzzing.frontier import frontier

from .simulated import PRODUCTS, Model, numbers

BY_DIGITS = strategies.arithmetic(operation="product")


def digits(problem):
    return len(str(numbers(problem)[0]))


@pytest.mark.parametrize("limit", range(1, 20))
def test_a_sharp_limit_is_found_exactly(limit):
    model = Model(lambda problem: digits(problem) > limit)
    found = model.run(frontier, BY_DIGITS)
    assert found.level == limit
    assert found.calls == len(model.asked) == sum(point.n for point in found.points) <= 25
    assert found.reaches(limit)
    assert not found.reaches(limit + 1)


def test_a_gradual_limit_is_within_one_level_and_its_interval():
    def fault(problem):  # right 88% of the time at 6 digits, and 73% at 7
        return 1 / (1 + math.exp(8 - digits(problem)))

    found = [Model(fault, seed).run(frontier, BY_DIGITS) for seed in range(20)]
    assert sum(abs(each.level - 6) <= 1 for each in found) >= 19
    assert sum(each.low <= 6 <= each.high for each in found) >= 18
    assert Model(fault).run(frontier, BY_DIGITS, target=0.15).level in (8, 9, 10)


@pytest.mark.parametrize(
    ("source", "fault", "start"),
    [
        (BY_DIGITS, lambda p: digits(p) > 6, "multiplies reliably up to 6 digits (target 80%; 95%"),
        (BY_DIGITS, lambda p: 1, "multiplies unreliably even at 1 digit, the easiest level"),
        (BY_DIGITS, lambda p: 0.5, "multiplies unreliably even at 1 digit, the easiest level"),
        (
            BY_DIGITS,
            lambda p: 0,
            "multiplies reliably up to 20 digits, the hardest level: no limit",
        ),
        (
            strategies.linear_systems(),
            lambda p: p.tags["unknowns"] >= 4,
            "solves linear_systems reliably up to 3 unknowns",
        ),
        (strategies.counting(), lambda p: 0, "solves counting reliably up to level 12"),
    ],
)
def test_the_statement(source, fault, start):
    found = Model(fault).run(frontier, source)
    assert found.statement.startswith(start)
    assert found.settled
    assert json.loads(json.dumps(found.finding()))["points"][0].keys() == {"level", "n", "correct"}


def test_the_ends_are_tried_before_they_are_claimed():
    never, always = (Model(lambda p, n=n: n).run(frontier, BY_DIGITS) for n in (0, 1))
    assert (never.level, never.beyond, never.points[-1].level) == (20, True, 20)
    assert never.points[-1].correct >= 5
    assert (always.level, always.high, always.points[0].level) == (None, None, 1)
    assert not always.reaches(1)


def test_a_short_budget_gives_a_wide_interval_and_says_so():
    model = Model(lambda problem: digits(problem) > 6, method=methods.DUP)
    found = model.run(frontier, BY_DIGITS, budget=8)
    assert len(model.asked) <= 8
    assert not found.settled
    assert (found.low or 0) < 6 < found.high
    assert found.statement.startswith("perhaps")
    assert "the budget ran out" in found.statement


@pytest.mark.parametrize(("levels", "level"), [(range(5, 501, 5), 40), ([3], 3), ([50], None)])
@pytest.mark.parametrize("target", [0.05, 0.9])
def test_own_levels_and_targets(levels, level, target):
    model = Model(lambda problem: digits(problem) > 42)
    found = model.run(frontier, BY_DIGITS, levels=levels, target=target)
    assert (found.low or 0) <= (level or 0) <= (found.high or 0) <= (level or 0) + 10


@family(knob="hints", levels=[8, 6, 4, 2, 0])
def hinted(pick, hints=0):
    return Problem(f"With {hints} hints, what is {(n := pick.integer(100, 999))}?", n)


def test_a_knob_whose_lower_values_are_harder():
    found = Model(lambda problem: numbers(problem)[0] < 4).run(frontier, hinted())
    assert [found.reaches(hints) for hints in (8, 4, 2)] == [True, True, False]


def test_levels_that_the_other_knobs_rule_out_are_skipped():
    found = Model(lambda problem: 1).run(frontier, strategies.word_problems("mixed"))
    assert "even at 2 steps" in found.statement


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (PRODUCTS, {}, "cannot take digits=1: digits sets the range"),
        (st.just(Problem("What is 1?", 1)), {}, "has no levels"),
        (strategies.arithmetic, {}, "Call it"),
        (BY_DIGITS, {"target": 90}, "such as 0.8"),
        (BY_DIGITS, {"levels": 5}, "such as range"),
        (BY_DIGITS, {"levels": range(1, 10**9)}, "at most 100 levels"),
        (BY_DIGITS, {"levels": 5, "by_length": True}, "such as range"),
        (BY_DIGITS, {"budget": 0}, "at least 1"),
    ],
)
def test_bad_input_costs_no_call(source, options, message):
    model = Model(lambda problem: 0)
    with pytest.raises(InputError, match=message):
        model.run(frontier, source, **options)
    assert not model.asked
