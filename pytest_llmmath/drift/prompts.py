"""What a new reference asks. A reference keeps its own copy, so these may change."""

from ..problems.prompts import filler

ENDING = "Reply with the single word: hello"
"""Asked beside any reference's prompts, to see a reply end. References keep no copy of it."""

# A fault in positions or in the cache shows only where the reply must look a long way back, so
# most prompts ask about something that was said at their start.
PROMPTS = (
    "What is 47 * 83?",
    "Solve 3x + 7 = 5x - 11.",
    "Differentiate x^3 * sin(x).",
    "Is 391 a prime? Give its factors if not.",
    "Take the list 41, 7, 93, 28, 65, 12, 80, 54, 39, 76, 3, 88, 21, 60, 97, 15. "
    "Write it again in reverse order.",
    "Let a = 14, b = 27, c = 5, d = 91, e = 38, f = 62, g = 73, h = 49 and k = 86. "
    "Write a + d + g + b with the numbers in place of the letters, and add them up.",
    "A baker sells 36 rolls on Monday, 52 on Tuesday, 47 on Wednesday, 29 on Thursday and 64 on "
    "Friday. Each roll costs 3 coins, and she pays 85 coins for flour. What is her profit?",
    "Continue each sequence by one term.\n2, 6, 18, 54\n1, 4, 9, 16, 25\n3, 5, 8, 13, 21\n"
    "100, 93, 86, 79\n1, 8, 27, 64",
    "Simplify $\\frac{12x^5y^2}{18x^2y^7} \\cdot \\frac{9y^4}{4x^6} + \\frac{5}{6x^3y} - "
    "\\sqrt{49x^{-6}y^{-2}}$ for positive $x$ and $y$.",
    "Add 48213, 90576, 13842, 67095, 25731 and 81469. Start by writing the sum in one line.",
    "The matrix A has the rows (4, -2, 7), (0, 9, -5) and (8, 3, 1). The matrix B has the rows "
    "(6, 1, 0), (-3, 2, 5) and (7, -4, 9). Give the first row of A + B.",
    "Ines has 17 marbles. Omar has 9 more than Ines. Pia has twice as many as Omar. Quinn has 13 "
    "fewer than Pia. Rosa has a third as many as Quinn. How many have Ines and Rosa together?",
    "x: 1, 2, 3, 4, 5, 6, 7, 8\ny: 11, 19, 31, 47, 67, 91, 119, 151\nWrite these as pairs (x, y).",
    "Solve the system 2x + 5y - z = 18, 7x - 3y + 4z = 9, x + 6y + 8z = 41. "
    "First copy the equations.",
    "An urn holds 7 red, 11 blue, 4 green and 13 white balls. Three are drawn without "
    "replacement. What is the chance that the first is green, the second white and the third red?",
    "Which is the largest of 0.4871, 0.4817, 0.8471, 0.7841, 0.1487, 0.8417, 0.7481 and 0.8147? "
    "Sort them.",
)

# Both fit a context of 8,192 tokens, and the second crosses a sliding window of 4,096.
_LENGTHS = (1300, 5000)
_MARBLES = {"Ines": 237, "Omar": 682, "Pia": 967, "Quinn": 921, "Rosa": 882, "Sven": 164}
_QUESTIONS = (
    "How many marbles do Ines and Omar have together?",
    "List everybody's marbles, starting with the first.",
    "Who has more marbles, Pia or Sven? Give both numbers.",
    "What does the first paragraph say?",
    "How many more marbles has Quinn than Rosa?",
    "Sum up the text.",
)


def long_prompts() -> list[list[str]]:
    """For each of some ever longer texts, the prompts that begin with it.

    Asked in turn, the first finds a cold cache, the next ones a shared prefix, and the last repeats
    the first exactly.
    """
    found = []
    for length in _LENGTHS:
        gap = length // len(_MARBLES)
        text = "\n\n".join(
            f"{name} has {count + length // 1000} marbles. {filler(gap, f'{name} {length}')}"
            for name, count in _MARBLES.items()
        )
        found.append([f"{text}\n\n{question}" for question in (*_QUESTIONS, _QUESTIONS[0])])
    return found
