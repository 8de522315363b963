"""A problem, a family of one's own, and their samples."""

import dataclasses
import pickle
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy
import pytest
from hypothesis import find, settings
from hypothesis import strategies as st

from pytest_llmmath import LLMMathError, Problem, family, sample
from pytest_llmmath.problems.sampling import label


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (-12, "-12"),
        (27.0, "27"),
        (numpy.float32(0.1), "0.1"),
        (numpy.float64(27), "27"),
        (3.5e-07, "0.00000035"),
        (Fraction(6, 4), "3/2"),
        (Decimal("2.50"), "2.50"),
        ((1, Fraction(1, 2)), "(1, 1/2)"),
        ({2, 1}, r"\{1, 2\}"),
        (r" \sqrt{2} ", r"\sqrt{2}"),
        pytest.param(10**5000, "1" + "0" * 5000, id="huge"),
    ],
)
def test_an_answer_is_stored_as_exact_text(answer, text):
    assert Problem("Q", answer).answer_text == text


@pytest.mark.parametrize("arguments", [("", 1), ("Q", None), ("Q", " "), ("Q", float("nan"))])
def test_a_problem_needs_a_question_and_an_answer(arguments):
    with pytest.raises(LLMMathError):
        Problem(*arguments)


@pytest.mark.parametrize("solution", [5, float("nan"), {"level": 1}])
def test_a_solution_that_a_run_file_could_not_hold_is_refused(solution):
    with pytest.raises(LLMMathError, match="solution must be text"):
        Problem("Q", 1, solution)


def test_the_id_depends_on_question_and_answer_alone():
    problem = Problem("What is 2 + 2?", 4, "2 + 2 = 4", {"steps": 1})
    assert problem.id == Problem("What is 2 + 2?", "4").id == "56bb929bfd4be22f"
    assert problem.id != dataclasses.replace(problem, answer=5).id


def test_a_problem_is_immutable_hashable_and_picklable():
    problem = Problem("Q", 1, tags={"steps": 1})
    with pytest.raises(dataclasses.FrozenInstanceError):
        problem.answer = 2
    with pytest.raises(TypeError):
        problem.tags["steps"] = 2
    assert {problem} == {pickle.loads(pickle.dumps(problem))}


@family
def pairs(pick, high=9999):
    a, b = pick.integer(1, high), pick.integer(1, high)
    return Problem(f"{a} x {b}", a * b, tags={"a": a, "b": b})


@family
def everything(pick):
    return Problem(
        f"{pick.integer(-(10**30), 10**30)} {pick.choice('abc')} {pick.shuffled(range(4))}", 0
    )


def test_the_sample_of_a_seed_never_changes():
    assert [p.question for p in sample(pairs(), 3)] == ["7021 x 8110", "1036 x 5694", "6939 x 5500"]
    assert (
        sample(everything(), 1, seed=7)[0].question
        == "-395193492394999881279935100365 c [2, 0, 3, 1]"
    )


def test_a_sample_is_a_prefix_of_a_larger_one_and_seeds_are_unrelated():
    many = sample(pairs(), 200)
    assert sample(pairs(), 50) == many[:50]
    assert not set(many) & set(sample(pairs(), 200, seed=1))


def test_a_sample_is_uniform():
    tenths = Counter((p.tags["a"] - 1) // 1000 for p in sample(pairs(high=10_000), 5000))
    chi_square = sum((count - 500) ** 2 / 500 for count in tenths.values())
    assert len(tenths) == 10
    assert chi_square < 27.9  # p = 0.001 with nine degrees of freedom


def test_a_small_family_gives_all_that_it_has_and_says_when_that_is_too_few():
    assert len(set(sample(pairs(high=9), 81))) == 81
    with pytest.raises(LLMMathError, match=r"pairs\(high=9\) has only 81 distinct problems"):
        sample(pairs(high=9), 82)


def test_a_family_is_a_strategy_that_shrinks():
    quick = settings(derandomize=True, database=None)
    assert find(pairs(), lambda p: p.tags["a"] >= 100, settings=quick).question == "100 x 1"


@pytest.mark.filterwarnings("error")
def test_a_family_may_reject_a_draw():
    @family
    def even(pick):
        number = pick.integer(0, 99)
        pick.require(number % 2 == 0)
        return Problem(str(number), number)

    assert sorted(p.answer for p in sample(even(), 50)) == list(range(0, 100, 2))
    quick = settings(derandomize=True, database=None)
    assert find(even(), lambda p: p.answer > 10, settings=quick).answer == 12


def test_a_label_is_the_same_in_every_process():
    @family
    def knobbed(pick, words, helper):
        return Problem("One?", 1)

    assert label(knobbed({"b", "c", "a"}, object())) == (
        "knobbed(words={'a', 'b', 'c'}, helper=<object object>)"
    )


def test_any_strategy_or_sequence_can_be_sampled():
    strategy = st.integers(1, 10**6).map(lambda number: Problem(str(number), number))
    problems = sample(strategy, 30)
    assert len(set(problems)) == 30
    assert sample(strategy, 10) == problems[:10]
    assert sample(problems, 5) == sample(problems[::-1], 9)[:5] != sample(problems, 5, seed=1)


def test_many_copies_in_a_list_hide_none_of_its_problems():
    problems = [Problem(f"What is {n}?", n) for n in range(3)]
    assert sample(problems * 1100, 3) == sample(problems, 3)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda pick: pick.integer(5, 1), "low first"),
        (lambda pick: pick.choice([]), "at least one option"),
        (lambda pick: pick.choice({"a", "b"}), "sorted list"),
        (lambda pick: pick.several({"a", "b"}, 1), "sorted list"),
        (lambda pick: pick.several("ab", 3), "cannot take 3 of 2 options"),
        (lambda pick: pick.several("ab", -1), "cannot take -1 of 2 options"),
        (lambda pick: 7, "must return a Problem"),
    ],
)
def test_a_faulty_family_is_named(body, message):
    with pytest.raises(LLMMathError, match=message):
        sample(family(body)(), 1)
