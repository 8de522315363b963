"""Results of a simulated model whose chance of a right answer is known."""

import functools
import random

from pytest_llmmath import sample, strategies
from pytest_llmmath.problems.sampling import label
from pytest_llmmath.records import Result

OPERATIONS = ("addition", "subtraction", "multiplication", "division")
TYPES = (*((operation, steps) for operation in OPERATIONS for steps in (1, 2)), ("mixed", 2))


@functools.cache
def word_problems(n):
    """The problems of the word-problem suite, each with its family's label."""
    families = [strategies.word_problems(operation=name, steps=steps) for name, steps in TYPES]
    return [(label(family), problem) for family in families for problem in sample(family, n)]


def study(seed, n=20, accuracy=0.8, weak=None, models=("m",), contexts=("default",), repeats=1):
    """Right with the chance `accuracy`, or `weak[operation]`.

    Nine attempts in ten share their problem's luck, which is what misleads a test that counts
    attempts.
    """
    dice, results = random.Random(seed), []
    for family, problem in word_problems(n):
        luck, chance = dice.random(), (weak or {}).get(problem.tags["operation"], accuracy)
        for model in models:
            for context in contexts:
                for repeat in range(repeats):
                    right = (luck if dice.random() < 0.9 else dice.random()) < chance
                    predicted = problem.answer_text if right else slip(problem.answer_text, dice)
                    place = {"model": model, "context": context, "repeat": repeat}
                    results.append(answered(problem, predicted, family=family, **place))
    return results


def slip(answer, dice):
    """The answer with one digit changed, at any position alike."""
    at = dice.randrange(len(answer))
    digit = dice.choice([d for d in "123456789" if d != answer[at]])
    return answer[:at] + digit + answer[at + 1 :]


def answered(problem, predicted, **fields):
    right = predicted == problem.answer_text
    values = {
        "test": f"test_it[{fields.get('family', '')}-{fields.get('context', '')}]",
        "model": "m",
        "context": "default",
        "method": "direct",
        "problem_id": problem.id,
        "question": problem.question,
        "answer": problem.answer_text,
        "tags": problem.tags,
        "response": f"The answer is {predicted}.",
        "predicted": predicted,
        "outcome": "correct" if right else "wrong",
        "edit_distance": int(not right),
    }
    return Result(**values | fields)
