"""The form, the parts or the choice that a question asks for, each beside a near miss."""

from pytest_llmmath import grade

from .cases import table


def boxed(*answers):
    return [rf"\boxed{{{answer}}}" for answer in answers]


@table(
    ("Give it in lowest terms.", "2/3", boxed(r"\frac{2}{3}", "4/6 = 2/3"), boxed(r"\frac{4}{6}")),
    ("What is the ratio, in simplest form?", "2:3", boxed("2:3"), boxed("4:6", "10:15")),
    ("What is the chance?", "2/3", boxed("4/6"), []),
    ("Simplify $\\sqrt{32}$.", r"4\sqrt{2}", boxed("4√2"), boxed(r"2\sqrt{8}")),
    ("Rationalize the denominator.", r"\frac{\sqrt{2}}{2}", boxed("√2/2"), boxed("1/√2")),
    (
        "Factor completely: $2x^3 - 8x$",
        "2x(x-2)(x+2)",
        boxed("2x(x+2)(x-2)"),
        boxed("2x(x^2-4)", "-8x + 2x^3"),
    ),
    ("Expand the square of x + 3.", "x^2+6x+9", boxed("9+6x+x^2"), boxed("(x+3)^2", "x(x+6)+9")),
    ("Find the prime factorization of 72.", r"2^3 \cdot 3^2", boxed("2*2*2*3*3"), boxed("8*9")),
    ("Write 7/2 as a mixed number.", r"3\frac{1}{2}", boxed("3 1/2"), boxed("7/2", "3.5")),
    ("Write 3/8 as a decimal.", "0.375", boxed(".375"), boxed(r"\frac{3}{8}")),
    ("Write 0.375 as a fraction.", "3/8", boxed(r"\frac{3}{8}"), boxed("0.375")),
    ("Write 4500 in scientific notation.", r"4.5 \times 10^3", boxed("4.5e3"), boxed("4500")),
    ("Express 0.25 as a percent.", r"25\%", boxed("25", r"25\%"), boxed("0.25", "1/4")),
    ("Express 8 as a power of 2.", "2^3", boxed("2^{3}"), boxed("8")),
    ("Reduce 6/8.", "3/4", boxed("0.75"), boxed("6/8")),
    ("Simplify.", "x+1", boxed("1+x"), boxed(r"\frac{(x-1)(x+1)}{x-1}")),
    ("Give it in slope-intercept form.", "y=2x+1", boxed("y=1+2x", "2x+1"), boxed("2x-y=-1")),
    ("Write it in vertex form.", "(x+1)^2+2", boxed("2+(x+1)^2"), boxed("x^2+2x+3")),
    (r"Compute $\binom{10}{3}$.", "120", boxed("120"), boxed(r"\binom{10}{3}")),
    (r"What is $\sin 30^\circ$?", "1/2", boxed("0.5"), boxed(r"\sin 30^\circ")),
    ("Sort the numbers 3, 1, 2.", "1, 2, 3", boxed("1,2,3", "1 < 2 < 3"), boxed("3,1,2")),
    ("Give the roots, smallest first.", "1, 2", boxed("1, 2"), boxed("2, 1")),
    ("", "-5, 3", boxed(r"3 \text{ or } -5"), []),
    ("", "3", [], boxed(r"3 \text{ or } -5")),
    ("Find the value of 2x-1 at 4.", "7", ["The value of $2x-1$ when $x=4$ is $7$."], []),
    ("Give the first three terms.", "2, 4, 3", boxed("2,4,3"), boxed("2,3,4")),
    ("The first two terms add to 5. Find all values of d.", "2, 4", boxed("4, 2"), []),
    ("Find the quotient and the remainder.", "3, 2", boxed("3, 2"), boxed("2, 3")),
    ("Integrate 2x.", "x^2 + C", boxed("x^2 + C_1", r"x^2 + \text{constant}"), boxed("x^2 + Cx")),
    ("", "n 2^{n-1}", ["So the sum is n 2^{n-1}."], ["So the sum is 2^{n-1}."]),
    ("Half of 1? Express your answer as a common fraction.", "1/2", boxed("0.5"), []),
    ("Find an antiderivative of 2x.", "x^2", boxed("x^2 + C", "x^2 + 7"), boxed("2x^2", "7")),
    (r"Find $\int 2x\,dx$.", "x^2", boxed("x^2 + C", "F(x) = x^2 + C"), boxed("x^3 + C")),
    (r"Find $\int_0^x 2t\,dt$.", "x^2", [], boxed("x^2 + C", "x^2 + 1")),
    ("Find the antiderivative F of 2x with F(0) = 1.", "x^2 + 1", [], boxed("x^2 + C", "x^2")),
    ("", "n 2^{n-1}", boxed(r"n \cdot 2^{n-1}", "2^{n-1}n", r"n\,2^{n-1}"), boxed("n 2^n")),
    ("", "x^2 3^x", boxed("3^x x^2"), []),
    ("", r"x \ge -2", boxed(r"-x \le 2"), boxed(r"-x \ge 2")),
    ("Reflect (4, 9) in the x-axis.", "(4, -9)", boxed("(4,-9)"), boxed("(4, 9)")),
    ("What is the negative of 3 + 4i?", "-3-4i", boxed("-3 - 4i"), []),
    ("Write 12 as a sum of the numbers 5 and 7.", "5 + 7", boxed("5 + 7"), []),
)  # fmt: skip
def test_forms(question, reference, response, expected):
    assert grade(response, reference, question).correct == expected


GARDEN = "A garden is 4 m by 9 m. (a) Find its perimeter. (b) Find its area."
AGES = "Rui and Eva are 45 together, and Eva is twice as old as Rui. How old is each?"


@table(
    (
        GARDEN,
        "26, 36",
        [
            "[FINAL ANSWER] (a) 26 m (b) 36 m^2",
            "[FINAL ANSWER]\n(a) 26\n(b) 36",
            "[FINAL ANSWER] a) 26; b) 36",
            "[FINAL ANSWER] (b) 36 and (a) 26",
            "[FINAL ANSWER]\n- Perimeter: 26 m\n- Area: 36 square meters",
            "[FINAL ANSWER] Perimeter = 26, area = 36",
            "[FINAL ANSWER] 26, 36",
            "[FINAL ANSWER] 26 and 36",
            "(a) 2(4 + 9) = 26.\nAnswer: 26\n\n(b) 4 * 9 = 36.\nAnswer: 36",
            "(a) The perimeter is $\\boxed{26}$.\n\n(b) Multiply. The area is $\\boxed{36}$.",
            "(a) \\boxed{25}. Wait, it is \\boxed{26}.\n(b) \\boxed{36}",
            "(a) \\boxed{26}\n(b) \\boxed{35}. Oops, it is \\boxed{36}.",
            "So the perimeter is 26 m and the area is 36 square meters.",
            "<answer>(a) 26 (b) 36</answer>",
            r"\boxed{(a)\ 26 \quad (b)\ 36}",
        ],
        [
            "[FINAL ANSWER] (a) 36 (b) 26",
            "(a) \\boxed{36}\n(b) \\boxed{26}",
            "(a) \\boxed{27}\n(b) \\boxed{36}",
            r"\boxed{36}",
            r"\boxed{26} or \boxed{36}",
        ],
    ),
    ("A square has side 4. (a) Find its perimeter. (b) Find its area.", "16, 16",
     ["(a) \\boxed{16}\n(b) \\boxed{16}"], []),
    (
        AGES,
        "15, 30",
        [
            "So Eva is 30 and Rui is 15.",
            "Rui is 15. Eva is 30.",
            "- Rui: 15\n- Eva: 30",
            "So Eva is currently 30 years old and Rui is currently 15 years old.",
            "So Rui is 15 years old. Doubling that, 2 * 15 = 30.\nTherefore Eva is 30 years old.",
            r"Rui is \boxed{15} and Eva is \boxed{30}.",
            "[FINAL ANSWER] Rui is 15, Eva is 30.",
            "**Answer:** Rui: 15, Eva: 30",
        ],
        ["So Eva is 30.", "So Eva is 30 and Rui is 16.", "So Rui is 15 or 30."],
    ),
    (
        "Find the least and the greatest value of f.",
        "-1, 8",
        ["The least is $\\boxed{-1}$.\n\nThe greatest is $\\boxed{8}$."],
        [r"The greatest is \boxed{8}."],
    ),
    ("Find $f(1)$, $f(2)$ and $f(3)$.", "5, 2, 7", [r"\boxed{5, 2, 7}"], [r"\boxed{2, 5, 7}"]),
    (
        "Solve x + y = 7, y - x = 1.",
        "x=3, y=4",
        [r"y = \boxed{4}, x = \boxed{3}", r"\boxed{\begin{aligned} y&=4 \\ x&=3 \end{aligned}}"],
        [r"y = \boxed{3}, x = \boxed{4}"],
    ),
    (
        "Two numbers add to 9 and differ by 5. Find the larger.",
        "2, 7",
        ["2x = 14\nx = 7\ny = 9 - 7 = 2\nSo the larger is 7."],
        ["2x = 14\nx = 7\nSo the larger is 7.", "x = 7\ny = 2\nSo the larger is 8."],
    ),
    ("Find all roots.", "2, 6", [r"\boxed{6, 2}"], ["So x = 2 fails. Therefore the root is 6."]),
    (
        "Five friends share 40 sweets and 10 cakes. How many sweets does each get?",
        "8",
        ["So there are 40 sweets. Therefore each gets 8 sweets.", r"\boxed{40}/5 = \boxed{8}"],
        [],
    ),
    (
        "A rectangle has length 8 and perimeter 26. Find its area.",
        "40",
        [r"The width is \boxed{5} and the area is \boxed{40}."],
        [],
    ),
)  # fmt: skip
def test_parts(question, reference, response, expected):
    assert grade(response, reference, question).correct == expected


PENS = (
    "How many cents do 6 pens cost at 7 cents?\n(A) 13\n(B) 42\n(C) 36\n(D) 48\n(E) None of these"
)
TEN = "Which is 9?\n" + "\n".join(f"{letter}. {n}" for n, letter in enumerate("ABCDEFGHIJ", 1))


@table(
    (
        PENS,
        "B",
        [
            "The answer is (B). Six pens cost 42 cents, and no, 48 is not right.",
            "6 * 7 = 42, so the correct option is B.",
            "6 * 7 = 42, which matches option (B).",
            "Option A adds. Option C squares. So I choose B.",
            "**B) 42**",
            "[FINAL ANSWER] 42",
            "[FINAL ANSWER] Option B",
            r"\boxed{\text{(B) } 42}",
            "The answer is D. Wait, 6 * 7 = 42, so I pick B.",
            "Die richtige Antwort ist B.",
            "La bonne réponse est (B).",
            "La opción correcta es la B.",
            "Правильный вариант — B.",
            "正确答案为B",
            "6×7=42，故选：B",
            "答案：（B）",
            "正解はBです。",
            "คำตอบคือ B",
            "Jibu ni B.",
            "A resposta correta é a alternativa B.",
            "Ответ: Б",
            "Cevap: B",
            "Not A, not C. It's B.",
            "Answer: [B]",
            "Answer: Clearly B[EOS]",
            "La réponse est la B.",
            "故选：$B$．",
            "B) 42\n\nExplanation: there are 6 pens.",
            r"We use \boxed{C = n E}. So the answer is B.",
            "The answer is 42 (B).",
            "The answer is the second option.",
            "সঠিক উত্তর হল B।",
            "సమాధానం B",
        ],
        [
            "The answer is B or D.",
            "The answer is B. Or maybe D.",
            "Answer: A, B, C, D",
            "The answer is B. That is wrong.",
            "The answer is B. Wait, I pick D.",
            "6 * 7 = 42, so I choose D.",
            "6×7=42，故选D。",
            "It is not option B.",
            "It can't be B.",
            "A) 13\nB) 42\nC) 36",
            "We can rule out B.",
            "Es ist nicht B.",
            "Answer: None of these",
        ],
    ),
    (
        PENS,
        "E",
        [r"\boxed{\text{None of these}}", "The answer is none of the above.", "None of these"],
        ["Answer: None of these but 42"],
    ),
    (
        "Which are even?\nA. 2\nB. 3\nC. 4\nD. 6",
        "ACD",
        ["故选：ACD", "答案是A、C、D。", "[FINAL ANSWER] A C D", "Answer: (A)(C)(D)"],
        ["答案是A、C。", "Answer: ABCD"],
    ),
    ("Find angle B.\n(A) 30\n(B) 40", "B", [], ["I would need a picture of angle B."]),
    (TEN, "I", ["Answer: I", "The answer is (I).", "[FINAL ANSWER] 9"], ["Answer: I think J."]),
    (
        "x + y = 9. What is x?\nA) 3\nB) 4\nC) Cannot be determined",
        "C",
        ["x cannot be determined.", r"\boxed{\text{Cannot be determined}}"],
        ["Answer: 3"],
    ),
    ("Is 91 prime?\n(A) Yes\n(B) No", "B", ["No, it is 7 * 13.", "Answer: No"], ["Answer: Yes"]),
)
def test_choices(question, reference, response, expected):
    assert grade(response, reference, question).correct == expected
