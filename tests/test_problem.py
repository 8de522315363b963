import dataclasses
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy
import pytest

from pytest_llmmath import LLMMathError, Problem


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
