"""References: a worked solution may be one, and under every marker each equals only itself."""

import pytest

from measurements.marked_answers import FILES, FRAMES, faults, references
from pytest_llmmath import grade
from pytest_llmmath.errors import InputError
from pytest_llmmath.grading import check_reference
from tests.support.shared import shared_data


@pytest.mark.parametrize(
    "solution",
    [
        "She sells 16 - 7 = <<16-7=9>>9 eggs.\nShe makes 9 * 2 = 18 dollars.\n#### 18",
        r"Twice nine is $2 \cdot 9 = \boxed{18}$, as we wanted.",
        "Nine eggs are sold at 2 dollars each. The answer is 18.",
        "#### 18",
        r"$\boxed{18}$",
        "解：9×2=18，故答案为：18．",
    ],
)
def test_a_solution_that_marks_its_answer_serves_as_the_reference(solution):
    assert grade("[FINAL ANSWER] 18", solution)
    assert not grade("[FINAL ANSWER] 9", solution)


@pytest.mark.parametrize(
    "solution",
    [
        "She sells 9 eggs at 2 dollars, which makes 18.",
        "她每天卖出9个鸡蛋，所以一共赚18元。",
        "She sells 16 - 7 = 9 eggs a day. So she makes 9 * 2 = 18 dollars.",
        "She has nine eggs to sell. Each of them brings 2 dollars. She makes 18 dollars a day.",
    ],
)
def test_a_solution_that_marks_none_is_refused(solution):
    with pytest.raises(InputError, match="worked solution that marks no answer"):
        check_reference(solution)
    with pytest.raises(InputError, match="worked solution"):
        grade("[FINAL ANSWER] 18", solution)


WRITTEN = [
    "2 x^3 - 10x",
    r"y = \frac{1}{2} x + 2",
    r"0.\overline{3}",
    r"2\alpha-\beta=1",
    "x + 2 y = 7",
    "n 2^{n-1}",
    "n! (n-1)!",
    r"3 \sqrt{2} - 1",
    "6 - 5 i",
    "(4,-9)",
    r"(-\infty, 2) \cup (3, \infty)",
    r"\begin{pmatrix} 1 \\ -2 \end{pmatrix}",
    r"1 \pm \sqrt{19}",
    r"\text{Evelyn}",
    "2 a b + 3",
    "1, -2, 5",
    r"864 \mbox{ inches}^2",
    r"a_1 + 2 a_2",
    "2516_8",
    "p - q",
    "a b c",
    "f(x)=x,f(x)=-x",
    r"11,\! 111",
]


@pytest.mark.parametrize("reference", WRITTEN)
def test_written_answers(reference):
    assert faults(reference, "", FRAMES) == []


def test_an_equation_where_the_question_seems_to_ask_for_a_number():
    question = "Write a differential equation for the number of oryx."
    assert faults(r"\frac{d x}{d t}=k x-a", question, FRAMES) == []


@pytest.mark.parametrize("name", FILES)
def test_every_reference_of_a_data_set(name):
    """Each is tried bare after our own marker, and the other frames take turns."""
    found = []
    for turn, pair in enumerate(references(shared_data("datasets", name)).items()):
        found += faults(*pair, [FRAMES[0], FRAMES[turn % len(FRAMES)]])
    assert found == []
