"""Replies as chat models write them: a result in bold or by name, and then more numbers."""

import re

import pytest

from pytest_llmmath import grade, strategies
from pytest_llmmath.grading import equivalent, extract
from pytest_llmmath.problems.sampling import sample

from .cases import PRODUCT, SHOP, cases

FRIENDS = (
    "Susan, Liam and Fernando each own some blankets. The whole group owns 131 blankets. "
    "For every blanket that Fernando owns, Liam owns 4. Fernando owns 39 fewer blankets than Liam. "
    "What is the number of blankets that Susan owns?"
)
OPEN = FRIENDS + ' If the clues contradict each other or leave it open, reply "NO UNIQUE ANSWER".'
BACKWARDS = (
    "Wanda starts with some kites. She buys 12 more. Then she doubles her kites. "
    "Wanda ends up with 90 kites. How many kites did Wanda have at first?"
)
ANTS = "A colony has 288 ants. It falls by 50%, then rises by 75%. Find its final value."
REMAINDER = "Let N be the sum of floor(sqrt(k)) for k from 1 to 1307. What is N modulo 1000?"
CUBIC = "x^3 + 12x^2 - x - 132"
DERIVATIVE = "Differentiate x^2 e^(3x) with respect to x."


@cases(
    (
        PRODUCT,
        "84",
        "Behold: **84**.\n\n— C. F. Gauss, Göttingen, 1801",
        "Add them: 60 + 24 = **84**.\n\n## Troubleshooting\n- If you got 20, you added instead.",
        "84\n\n(10 × 6 = 60, plus 4 × 6 = 24.)",
        "> **84**",
        "<|begin_of_box|>84<|end_of_box|>",
    ),
    (
        ANTS,
        "252",
        "The final value is **252**.\n\nThe low point was 144.",
        "After the fall: 144\nAfter the rise: 252\n\nOverall change: −12.5%",
    ),
    (
        REMAINDER,
        "882",
        "So N = 30882, and N mod 1000 = 882.",
        "N = 30882, which leaves a remainder of 882.",
        "The remainder is 882 and the quotient is 30.",
    ),
    (
        f"What is the largest root of {CUBIC}?",
        "3",
        "The largest root is 3; the rest are -4 and -11.",
    ),
    (f"Find all roots of {CUBIC}.", "3, -4, -11", "The roots are 3, -4 and -11. Their sum is -12."),
    ("For which k is 7 a root of x + k?", "-7", "So k = -7. With this k, the others are 1 and 2."),
    ("Find the slope of y = 6x^2 at x = 4.", "48", "Therefore y'(4) = 12 * 4 = 48 at x = 4."),
    ("Find the inverse of 5 modulo 6.", "5", "1 ≡ -1 × 5 (mod 6)\nThe inverse is 5."),
    ("For which x is it 30?", "-18", "Put x = 0. Then -4x - 42 = 30. The value of x is -18."),
    ("How many divisors has 49?", "3", "There are 3 divisors, namely 1, 7 and 49."),
    ("Which is larger, 9.11 or 9.9?", "9.9", "9.9 is larger than 9.11."),
    ("Ana ran 5 km and Bo 8 km. Who ran farther?", "Bo", "Ana ran 5 km, so Bo ran farther."),
)
def test_comments_do_not_displace_the_result(question, response, expected):
    assert extract(response, question).text == expected


@cases(
    (
        SHOP,
        "54",
        "There are **84** rolls at first. 84 - 30 = 54.",
        "There are **84** rolls at first. Selling some leaves 54.",
    ),
    (
        "A kite is two triangles of base 3 and height 4. Find its area.",
        "12",
        "The area of one is 6. Doubling gives 12.",
    ),
)
def test_working_that_goes_on_displaces_it(question, response, expected):
    assert extract(response, question).text == expected


@cases(
    (
        FRIENDS,
        "66",
        r"$$\boxed{L = 52,\quad S = 66,\quad F = 13}$$",
        "Thus (L, S, F) = (52, 66, 13).",
        "\\begin{align*}\ns &= 66 \\\\\nl &= 52\n\\end{align*}",
        "Output:\n```\n{'susan': 66, 'liam': 52, 'fernando': 13}\n```",
        "**SUSAN:** Then I own 66!\n\n**LIAM:** And I own 52.",
    ),
    (BACKWARDS, "33", "At first Wanda had 33 kites. Now Wanda has 90."),
)
def test_the_amount_of_the_right_person_at_the_right_time(question, response, expected):
    assert extract(response, question).text == expected


@pytest.mark.parametrize(
    ("response", "answer"),
    [
        ('Susan owns 66 blankets. There is no need to reply "NO UNIQUE ANSWER".', 66),
        ("[FINAL ANSWER] 66\n\n(Had they clashed, I would have said NO UNIQUE ANSWER.)", 66),
        ("❌ **NO UNIQUE ANSWER** — the difference would be both 57 and 39.", "no unique answer"),
        ("Susan could own 5, 6 or 7, so the clues leave it open.", "no unique answer"),
    ],
)
def test_the_offered_way_out_counts_only_if_taken(response, answer):
    assert grade(response, answer, OPEN)


@cases((PRODUCT, None, "I can rule out 84.", "Probably 84, though 86 is just as likely."))
def test_no_commitment(question, response, expected):
    assert extract(response, question).text == expected


@pytest.mark.parametrize(
    ("question", "response", "answer"),
    [
        (DERIVATIVE, "**f′(x) = (3x² + 2x)e³ˣ**", "(3x^2+2x)e^{3x}"),
        (DERIVATIVE, r"\boxed{\frac{d}{dx}[x^2e^{3x}] = (3x^2+2x)e^{3x}}", "(3x^2+2x)e^{3x}"),
        ("Integrate 6e^x over [0, 1].", r"$$\int_0^1 6e^x\,dx = 6(e-1)$$", "6e - 6"),
        ("Solve 2x^2 - 5x + 2 = 0.", "1. x₁ = 1/2\n2. x₂ = 2", "1/2, 2"),
        ("Find the point (x, y) on both lines.", "It prints:\nx = -16.0\ny = 8.0", "(-16, 8)"),
        ("What is 1/7 - 1/8?", "It prints Fraction(1, 56)", "1/56"),
        ("Factor x^2 - 16.", "It factors as (x + 4)(x − 4).", "(x-4)(x+4)"),
    ],
)
def test_notation(question, response, answer):
    assert grade(response, answer, question)


def test_a_box_of_named_values_is_not_its_last_value():
    assert not grade(r"\boxed{\alpha = 3,\ \beta = 5}", 5)


@pytest.mark.parametrize(
    ("predicted", "reference", "question", "expected"),
    [
        (r"17 \pmod{39}", "17", "Find the inverse of 23 modulo 39.", True),
        (r"17 \pmod{20}", "17", "Find the inverse of 23 modulo 39.", False),
        ("2 and 3/4", "2.75", "", True),
        ("2 and 3/4", "3/4, 2", "", True),
        ("2 and 3/4", "2.75", "Find the roots.", False),
        ("6 times the square root of 2", r"6\sqrt{2}", "", True),
        (r"x \mapsto 3x", "f(x) = 3x", "", True),
        (r"n \text{ is even}", r"\text{All even } n", "", True),
        (r"n \text{ is odd}", r"\text{All even } n", "", False),
        (r"\text{All integers } n \geq 3", r"n \geq 3", "Find all integers n.", True),
        (r"\text{All integers } n \geq 3", r"n \geq 3", "Find all real n.", False),
        (r"2^n - 1 \quad (n \ge 1)", "2^n - 1", "", True),
        ("No", "No, it is impossible.", "", True),
        ("Yes", "No, it is impossible.", "", False),
    ],
)
def test_forms_of_an_answer(predicted, reference, question, expected):
    assert equivalent(predicted, reference, question=question) is expected


def test_every_phrasing_of_arithmetic_is_known_as_one_operation():
    for problem in sample(strategies.arithmetic("hard"), 200, seed=1):
        a, b = re.findall(r"\d+", problem.question)
        response = f"With {a} and {b} we get {problem.answer_text}. One part of it is 300."
        assert grade(response, problem.answer, problem.question), problem.question
