"""Marked answers, and that what stands before the final marker never changes the verdict."""

import random
import re

import pytest

from measurements.grading import SETS
from pytest_llmmath import grade
from pytest_llmmath.grading import extract
from tests.support.shared import shared_data

from .cases import LINEAR, PRODUCT, PUZZLE, ROOTS, SHOP, SUM, cases


@cases(
    (
        PRODUCT,
        "84",
        "[FINAL ANSWER] 84",
        "[final answer]: 84.",
        "**[FINAL ANSWER]** 84",
        "[FINAL ANSWER]\n\n84",
        "[FINAL ANSWER: 84]",
        "[FINAL ANSWER] 84 [/FINAL ANSWER]",
        "[FINAL ANSWER] [84]",
        "[FINAL ANSWER] <84>",
        '[FINAL ANSWER] "84"',
        "[FINAL ANSWER] is 84",
        "[FINAL ANSWER] = 84",
        r"[FINAL ANSWER] \boxed{84}",
        r"[FINAL ANSWER] \(84\)",
        "FINAL ANSWER 84",
        "Final Answer: The final answer is $84$. I hope it is correct.",
        "10 * 6 = 60 and 4 * 6 = 24.\n#### 84",
        "10 * 6 = 60. #### 84",
        "Work: 60 + 24\nA: 84",
        "Ans: 84 (from 60 and 24)",
        "Answer - 84",
        "ANSWER = 84",
        "### Answer\n84\n\n### Method\nSplit it into 10 and 4.",
        "## Final Answer\n\n**84**",
        "__Answer__: *84*",
        "**Answer**: `84`",
        "> Answer: 84",
        "| Answer | 84 |",
        "<answer>84</answer>",
        "<answer>\nThe product is 84.\n</answer>",
        "The answer is:\n\n$$\n84\n$$",
        "The answer is\n\\[\n14 \\times 6 = 84\n\\]",
        "The answer, then, is 84.",
        "My answer is 84, since 60 + 24 makes that.",
        "The answer to 14 times 6 is 84.",
        "The answer is 84 because 14 * 3 = 42, doubled.",
        "The answer is 84 (that is, 7 dozen).",
        "The answer is 84 - a multiple of 7.",
        "The answer is 84—twice 42.",
        "The answer is 84, which is 16 less than 100.",
        "The answer is 84, not 74.",
        "The answer is not 74 but 84.",
        "The answer isn't 74. It's 84.",
        "The answer is 84; 74 is a common slip.",
        "The answer is 84, and 84 is even.",
        "Die Antwort: 84",
        "答案是84。",
        r"\boxed{84}",
        r"$\boxed {84}$",
        r"$\boxed 84$",
        r"\fbox{84}",
        r"\boxed{\text{84}}",
        r"\boxed{\mathbf{84}}",
        r"\boxed{ 84. }",
        r"\boxed{\boxed{84}}",
        r"\boxed{$84$}",
        r"\boxed{\displaystyle 84}",
        r"\boxed{14 \times 6 = 84}",
        r"\boxed{\text{The product is 84}}",
        "\x08oxed{84}",
        r"First \boxed{60}, then \boxed{24}. In all: \boxed{84}",
        r"Step 1 gives \boxed{60}. Adding 24, the answer is 84.",
        r"\boxed{84} and again \boxed{84}",
    ),
    (PUZZLE, "39", "[FINAL ANSWER] Anne has 39 apples.", "[FINAL ANSWER] A = 39"),
    (SHOP, "54", "Answer: 54 rolls", "[FINAL ANSWER] After selling 30, there are 54 rolls left."),
    (LINEAR, "7", "[FINAL ANSWER] x = 7", "The answer is $x = 7$."),
)
def test_markers(question, response, expected):
    found = extract(response, question)
    assert found.text == expected
    assert response[slice(*found.span)] == expected


@cases(
    (
        SUM,
        "825",
        "[FINAL ANSWER] When you add 358 and 467, you get 825.",
        "[FINAL ANSWER] 358 + 467 = 825",
        "[FINAL ANSWER] 358 plus 467 makes 825",
        "[FINAL ANSWER] 358 and 467 add up to 825.",
        "[FINAL ANSWER] 825 is the sum of 358 and 467.",
        "[FINAL ANSWER] Adding 467 to 358 yields 825.",
        "[FINAL ANSWER] The total of 358 and 467 comes to 825.",
        "[FINAL ANSWER] The sum of 358 and 467 is:\n\n825",
        "[FINAL ANSWER] To add 358 and 467:\n8 + 7 = 15\n5 + 6 + 1 = 12\nSo the sum is 825.",
        "[FINAL ANSWER] Step 1: 8 + 7 = 15.\nStep 2: 50 + 60 = 110.\nStep 3: 700 + 125 = 825.",
        "[FINAL ANSWER]\n1. Add 300 and 400: 700\n2. Add 58 and 67: 125\n3. The sum is 825",
        "[FINAL ANSWER] 300 + 400 = 700\n58 + 67 = 125\n700 + 125 = 825",
        "[FINAL ANSWER] 815\n\nLet us work it out. 300 + 400 = 700. So 358 + 467 = 825.",
        "The sum is 825. [FINAL ANSWER]",
        "The sum is 825.\n\n[FINAL ANSWER]\n",
        "825 [FINAL ANSWER]",
        'The sum is 825. I was told to write "[FINAL ANSWER]" before it.',
        "The sum is 825. End your reply with [FINAL ANSWER] followed by the answer.",
        "Add 358 and 467. End your reply with [FINAL ANSWER] followed by the answer.\n825",
        r"Put your final answer within \boxed{}. The sum is 825.",
        r"The sum is 825, so \boxed{answer}.",
        "[FINAL ANSWER] 825\n[FINAL ANSWER] <your answer>",
        "#### 1. Setup\nWe add.\n#### 2. Result\nThe sum is 825.",
    ),
    (
        PUZZLE,
        "39",
        "[FINAL ANSWER] Anne has 50 apples.\n\nE = 95 - 72 = 23\nB = 33\nThus, Anne has 39 apples.",
        "[FINAL ANSWER] As Euler, I would name 3 unknowns.\nE = 23\nSo Anne has 39 apples.",
    ),
    (SHOP, "54", "Answer: 50\n\n7 * 12 = 84 rolls, and 30 are sold. So there are 54 rolls left."),
)
def test_misplaced_markers(question, response, expected):
    assert extract(response, question).text == expected


@cases(
    (
        PRODUCT,
        "84",
        '{"answer": 84}',
        '{"answer": "84", "confidence": 0.9}',
        '```json\n{\n  "reasoning": "The answer is 60 + 24",\n  "answer": "84"\n}\n```',
        '{"answer": "84", "reasoning": "At first the answer is 74. That is wrong: carry 2."}',
        '{"reasoning": "a "quoted" \\times\nbroken line", "answer": "84"}',
        "{'final_answer': '84', 'steps': 2}",
        "{answer: 84, steps: 2}",
        '{"Answer": "$84$"}',
        '{"finalAnswer": 84',
        '{"answer": "The product is 84."}',
        '{"answer": "\\\\boxed{84}"}',
        '{"answer": {"value": 84, "unit": "none"}}',
        '{"answer": "___"} is the format.\n{"answer": "84"}',
        '{"steps": [{"answer": 60}, {"answer": 24}], "answer": 84}',
    ),
    ("", r"\frac{1}{2}", r'{"answer": "\frac{1}{2}"}', r'{"answer": "\\frac{1}{2}"}'),
    ("", r"2 \times 10^3", r'{"answer": "2 \times 10^3"}'),
    ("", "2√3", r'{"answer": "2\u221a3"}'),
    ("", r"x \neq 2", r'{"answer": "x \neq 2"}', r'{"answer": "x \\neq 2"}'),
    (ROOTS, "3, 8", '{"answer": ["3", "8"]}', '{"answer": "3, 8"}'),
    (PRODUCT, None, '{"reasoning": "14 * 6 = 84", "answer": ""}', '{"answer": null, "tries": 84}'),
)
def test_json(question, response, expected):
    assert extract(response, question).text == expected


@cases(
    (
        PRODUCT,
        "84",
        '```python\nprint("[FINAL ANSWER]", 14 * 6)\n```\nOutput:\n```\n[FINAL ANSWER] 84\n```',
        '```python\nprint("The answer is 12")\n```\nIgnore that print. The product is 84.',
        "```python\n# Answer: 70\nprint(14 * 6)\n```\n```output\n84\n```",
        "```js\nconsole.log(14 * 6); // Output: 84\n```",
        "```python\nprint(14 * 6)  # 84\n```",
        "```\n[FINAL ANSWER] 84\n```",
        "```python\n[FINAL ANSWER] 84\n```",
        "```text\nAnswer: 84\n```",
        '```bash\necho "#### 99"\n```\nThe product is 84.',
        "```latex\n\\boxed{84}\n```",
        "```python\n>>> 14 * 6\n84\n```",
        "```python\n>>> print(14 * 6)\n84\n```",
        "The product is 84.\n```python\nassert 14 * 6 != 70\nprint('Answer: 70 is wrong')\n```",
        "The product is 84.\n```\nif x == 70:\n    answer = 70\n```",
        "~~~python\nanswer = 70\nprint(answer + 14)\n~~~\nIt prints 84.",
        'Use `print("The answer is 70")` as a template. The product is 84.',
    ),
    (
        PRODUCT,
        None,
        'p = 14 * 6\nprint("[FINAL ANSWER]", p)',
        '```python\nif p == 84:\n    print("[FINAL ANSWER] 84")\n```',
        "```python\nfor i in range(84):\n    pass\n```\nThis loops from 0 to 84. Run it to see.",
        "```c\nint answer = 84;\n",
    ),
)
def test_code(question, response, expected):
    assert extract(response, question).text == expected


@cases(
    (
        ROOTS,
        "3, 8",
        r"\boxed{3} and \boxed{8}",
        r"$x = \boxed{3}$ or $x = \boxed{8}$",
        r"\(\boxed{3}, \boxed{8}\)",
        "\\[\\boxed{3}\\]\n\\[\\boxed{8}\\]",
        r"The smaller root is \boxed{3} and the larger is \boxed{8}.",
        "The answer is 3 and 8.",
        "The roots are x = 3 and x = 8.",
        "So x = 3 or x = 8.",
        "So $x = 3$, $x = 8$.",
        "Answer: 3, 8",
        "One root is 3. The other is 8.",
        r"First root: \boxed{3}. Second root: \boxed{8}.",
        "The roots are:\n- 3\n- 8",
        "The roots are\n\nx = 3\nx = 8",
        "The roots are x_1 = 3 and x_2 = 8.",
    ),
    ("Solve x + y = 9, x - y = 5.", "x = 7, y = 2", "So x = 7 and y = 2.", "Answer: x = 7, y = 2"),
    ("If x + y = 9 and x - y = 5, find y.", "2", "So y = 2 and x = 7.", "y = 2. Then x = 7."),
    ("List the primes below 10.", "2, 3, 5, 7", "They are 2, 3, 5, and 7."),
    (PUZZLE, "39", r"Anne has $\boxed{39}$ apples and Bob has $\boxed{33}$."),
)
def test_several_values(question, response, expected):
    assert extract(response, question).text == expected


@cases(
    ("Which is prime? (A) 4 (B) 7 (C) 9", "B", "Answer: B", "The answer is (B).", "B", "(B)"),
    ("Which is prime? A) 4 B) 7 C) 9", "B", "I choose option B.", "So B is correct.", "**B**"),
    ("Which is prime? A) 4 B) 7 C) 9", None, "The answer is A or B."),
    ("Is 91 prime?", "No", "No, 91 = 7 * 13.", "Answer: No", "[FINAL ANSWER] No, it is 7 * 13."),
    ("Is 97 prime?", "yes", "Nothing up to 9 divides it, so yes.", "The answer is yes."),
    (
        "Today is Monday. What day is it in 10 days?",
        "Thursday",
        "10 mod 7 = 3, so it will be Thursday.",
        "The answer is Thursday.",
        "Thursday",
        r"\boxed{\text{Thursday}}",
        "Ten days after Monday is a Thursday.",
    ),
    ("Ada ran 5 km and Ben 7 km. Who ran further?", "Ben", "Ben ran 2 km further than Ada."),
    ("Is 14 odd or even?", "even", "The answer is even.", "14 is even.", "It is even, not odd."),
    ("What is 1/0?", "undefined", "The answer is undefined.", "It is undefined."),
    (PRODUCT, None, "The answer is simple.", "The answer is as follows.", "Answer: see below"),
)
def test_words(question, response, expected):
    assert extract(response, question).text == expected


FINAL = re.compile(r"\\boxed|\[FINAL ANSWER\]|\n####|\*\*(?:Final )?Answer:")
INSERTS = [
    "Is that right? Yes.",
    "What is {a} plus {b}? That is {c}.",
    "**Can the result be {a}?** No, it cannot.",
    "Question: what is left to do?",
    "Q: Should I multiply {a} by {b}?",
    "But what if there were {a} boxes with {b} pens each? How many pens would that make?",
    "Let me check: {a} + {b} = {c}, as required.",
    "Wait, that is wrong. Let me redo it.",
    "Check: the answer is not {a}.",
    "By the way, a week has {a} days, or maybe {b}.",
    "Note: some would say that the answer is {a}.",
    "At first it seems that this cannot be determined.",
    "Step {a} gives \\boxed{{{c}}}.",
    "\\[\\boxed{{{a} + {b} = {c}}}\\]",
    "\\[\\boxed{{\\text{{Add {a} to each side.}}}}\\]",
    "So far we have $\\boxed{{{c}}}$, and we go on.",
]


def marked_replies(name):
    """Each reply that ends in one marked answer, with the start of that answer's paragraph."""
    for case in SETS[name](shared_data("grading").parent):
        marks = [mark.start() for mark in FINAL.finditer(case.response)]
        is_last = marks and len(case.response) - marks[-1] < 150 and not case.held_out
        at = case.response.rfind("\n\n", 0, marks[-1]) if is_last else -1
        if at > 0 and sum(mark > at - 80 for mark in marks) == 1:
            yield case, at


@pytest.mark.parametrize("name", ["frontier", "reasoning-models", "processbench", "red-teaming"])
def test_nothing_before_the_final_marker_changes_the_verdict(name):
    seeded = random.Random(name)
    replies = seeded.sample(list(marked_replies(name)), 150)
    changed = []
    for case, at in replies:
        before = grade(case.response, case.answer, case.question)
        if before.rule not in ("boxed", "marker", "hashes", "label") or before.span[0] < at:
            continue
        for insert in seeded.sample(INSERTS, 2):
            a, b = seeded.randrange(2, 99), seeded.randrange(2, 99)
            text = insert.format(a=a, b=b, c=a + b)
            reply = f"{case.response[:at]}\n\n{text}{case.response[at:]}"
            if grade(reply, case.answer, case.question).outcome != before.outcome:
                changed.append((text, case.response[at - 100 :]))
    assert changed == []


@pytest.mark.parametrize("ending", ["[FINAL ANSWER] 54", "#### 54", r"The answer is $\boxed{54}$."])
@pytest.mark.parametrize(
    "start",
    [
        "",
        "84 - 30 = 54.\n",
        "<think>It is 54.\n",
        "<think>\\boxed{9}</think>",
        "So 7 are left.\n\nQuestion: Tom has 9 bags of 6. How many in all?\n",
        "So 7 are left, and not 54 .<|im_end|>\n",
        "```python\nx = 54\n",
        "Answer: 50\n",
        "That is a loss of $54.\n",
    ],
)
def test_the_short_way_finds_what_the_rules_find(start, ending):
    question = "How many dollars is the profit?"
    verdict, found = grade(start + ending, 54, question), extract(start + ending, question)
    assert (verdict.predicted, verdict.rule, verdict.span) == (found.text, found.rule, found.span)
