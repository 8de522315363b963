from dataclasses import replace
from itertools import count

import pytest

from pytest_llmmath import Problem, sample, strategies
from pytest_llmmath.errors import InputError
from pytest_llmmath.fuzzing.metamorphic import metamorphic
from pytest_llmmath.fuzzing.spaces import Space

from .simulated import PRODUCTS, Model, long_factors

STORIES = strategies.stories()


def check(model, source=PRODUCTS, **options):
    return model.run(metamorphic, Space(source), **options)


def distracted(problem):
    return problem.tags.get("change") == "distractor"


def test_each_change_is_paired_with_the_same_uniform_problems():
    model = Model(distracted)
    found = check(model, STORIES, n=8)
    assert model.asked[:8] == sample(STORIES, 8)
    spoiled = found["distractor"]
    assert (spoiled.n, spoiled.held, spoiled.right_before, spoiled.right_after) == (8, 0, 8, 0)
    assert (spoiled.broke, spoiled.fixed) == (8, 0)
    assert [each.rate for each in (found["names"], found["words"], found.control)] == [1, 1, 1]
    assert [each.change for each in found.counterexamples] == ["distractor"]
    assert found.rate == pytest.approx(1 - 8 / sum(each.n for each in found.values()))


def test_a_pair_that_differs_is_shrunk_and_confirmed():
    model = Model(lambda problem: distracted(problem) and problem.answer >= 1000)
    found = check(model, strategies.arithmetic(operation="sum", low=0, high=9999), n=5)
    smallest = found["distractor"].counterexample
    assert smallest.original.question == "What is the sum of 0 and 1000?"
    assert smallest.question.endswith(f". {smallest.original.question}")
    assert (smallest.original.correct, smallest.result.correct) == (True, False)
    assert (smallest.wrong, smallest.asked) == (5, 5)
    assert found["names"].n == 0
    assert "names" not in repr(found)


def test_a_steady_wrong_answer_holds_and_silence_does_not():
    wrong = check(Model(lambda problem: 1), n=4)
    assert (wrong.rate, wrong["order"].right_after, wrong.counterexamples) == (1, 0, [])
    mute = Model(long_factors)
    mute.text = lambda problem, sample: ""
    silent = check(mute, n=4)
    assert (silent.rate, silent.counterexamples, silent.calls) == (0, [], wrong.calls)


def test_the_control_shows_chance_variation():
    found = check(Model(lambda problem: 0.5), n=60, changes="order", budget=0)
    assert found.control.interval.low < 0.5 < found.control.interval.high < 0.8
    assert (found.calls, found.counterexamples) == (180, [])


@pytest.mark.parametrize("budget", [1, 9, 40])
def test_shrinking_keeps_to_its_budget(budget):
    model = Model(lambda problem: "change" in problem.tags)
    pairs = check(Model(model.fault), STORIES, n=3, budget=0).calls
    assert check(model, STORIES, n=3, budget=budget).calls == len(model.asked) <= pairs + budget


def shouted(problem):
    return replace(problem, question=problem.question.upper())


def test_a_change_of_ones_own():
    found = check(Model(lambda p: p.question.isupper()), n=3, changes=[shouted], control=False)
    assert found["shouted"].counterexample.question == "WHAT IS THE PRODUCT OF 1 AND 1?"
    assert found.control is None


def test_a_change_that_varies_is_confirmed_on_the_pair_that_is_shown():
    numbers = count()

    def numbered(problem):
        return replace(problem, question=f"#{next(numbers)} {problem.question}")

    model = Model(lambda problem: problem.question.startswith("#"))
    (found,) = check(model, n=3, changes=numbered).counterexamples
    assert [problem.question for problem in model.asked].count(found.question) > found.asked


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"changes": ["name"]}, "Choose from names, order"),
        ({"changes": 5}, "5 is not a change"),
        ({"changes": ["names"]}, "no change .* applies"),
        ({"changes": [lambda p: Problem("Other?", 0)]}, "the same answer"),
        ({"changes": [lambda p: p.missing]}, "AttributeError"),
        ({"n": 0}, "at least 1"),
    ],
)
def test_bad_input_costs_no_call(options, message):
    model = Model(distracted)
    with pytest.raises(InputError, match=message):
        check(model, **options)
    assert not model.asked


def test_shuffled_options_show_a_model_that_always_picks_one_letter():
    asked = "Which is {}?\nA. {}\nB. 0\nC. -1\nD. None of these"
    problems = [Problem(asked.format(n, n), "A") for n in range(1, 9)]
    able = Model(lambda problem: 0)
    assert check(able, problems, n=8)["options"].rate == 1
    shuffled = [problem for problem in able.asked if problem.tags.get("change") == "options"]
    assert {problem.answer for problem in shuffled} == {"B", "C"}
    assert all(problem.question.endswith("\nD. None of these") for problem in shuffled)
    biased = Model(long_factors)
    biased.text = lambda problem, sample: "[FINAL ANSWER] A"
    assert check(biased, problems, n=8, changes="options")["options"].broke == 8
    biased.text = lambda problem, sample: "[FINAL ANSWER] " + problem.question.split(". 0")[0][-1]
    assert check(biased, problems, n=8, changes="options")["options"].rate == 1
