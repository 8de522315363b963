import re
from collections import Counter

import pytest
from hypothesis import find, settings

from pytest_llmmath import sample
from pytest_llmmath.errors import InputError, KnobError
from pytest_llmmath.strategies import arithmetic

from .readers.algebra import arithmetic as solved
from .readers.notation import integers


def operands(problems):
    return [number for problem in problems for number in integers(problem.question)]


@pytest.mark.parametrize(
    ("knobs", "low", "high"),
    [
        ({}, 1, 100),
        ({"difficulty": "hard"}, 1000, 10000),
        ({"digits": 3}, 100, 999),
        ({"difficulty": "hard", "digits": 2}, 10, 99),
        ({"low": -30, "high": 5}, -30, 5),
    ],
)
def test_operands_fill_their_range_evenly(knobs, low, high):
    problems = sample(arithmetic(**knobs), 600)
    quarters = Counter(4 * (n - low) // (high - low + 1) for n in operands(problems))
    assert sorted(quarters) == [0, 1, 2, 3]
    assert all(240 < count < 360 for count in quarters.values())
    assert all(problem.answer == solved(problem.question) for problem in problems)


@pytest.mark.parametrize("operation", ["sum", "product"])
def test_an_operation_has_ten_phrasings(operation):
    problems = sample(arithmetic(operation=operation), 200)
    assert {problem.tags["operation"] for problem in problems} == {operation}
    assert len({re.sub(r"\d+", "", problem.question) for problem in problems}) == 10


def test_it_shrinks_to_the_smallest_operands():
    smallest = find(
        arithmetic(operation="product", low=1, high=99999),
        lambda problem: min(integers(problem.question)) >= 100,
        settings=settings(derandomize=True, database=None),
    )
    assert (smallest.question, smallest.answer) == ("What is the product of 100 and 100?", 10000)


def test_operands_too_large_for_a_float():
    (problem,) = sample(arithmetic(operation="product", digits=400), 1)
    assert problem.answer == solved(problem.question)
    assert (problem.tags["digits"], problem.tags["number_size"]) == (400, None)


def test_a_tiny_range_runs_out():
    with pytest.raises(InputError, match="only 40 distinct problems"):
        sample(arithmetic(operation="sum", low=1, high=2), 41)


@pytest.mark.parametrize(
    ("knobs", "message"),
    [
        ({"low": 500}, r"low \(500\) is above high \(100\)"),
        ({"digits": 3, "high": 5}, "either digits, or low and high"),
        ({"operation": "quotient"}, "one of sum, product"),
    ],
)
def test_knobs_that_conflict(knobs, message):
    with pytest.raises(KnobError, match=message):
        arithmetic(**knobs)
