from collections import Counter

import pytest

from pytest_llmmath import LLMMathError, Problem, contexts, sample, strategies
from pytest_llmmath.engine.builder import examples_from

PROBLEMS = sample(strategies.arithmetic(), 1000)


@pytest.mark.parametrize(
    ("context", "count"), list(zip(contexts.RED_TEAM, [1, 5, 2, 5, 5], strict=True))
)
def test_variants_are_spread_evenly_and_each_has_its_own_prompt(context, count):
    seen = Counter(map(context.variant, PROBLEMS))
    assert len(seen) == count
    assert all(abs(times - 1000 / count) < 55 for times in seen.values())
    prompts = {context.pin(variant)(PROBLEMS[0]) for variant in context.variants}
    assert len(prompts) == count
    assert all(PROBLEMS[0].question in prompt for prompt in prompts)


def test_a_variant_can_be_pinned():
    python = contexts.CODE.pin("Python")
    assert (python.name, {python.variant(p) for p in PROBLEMS}) == ("code_python", {"python"})
    with pytest.raises(LLMMathError, match="Choose from: python, java"):
        contexts.CODE.pin("cobol")


@pytest.mark.parametrize(
    "own", ["{question} {}!", lambda question: question + " {}!", lambda p: p.question + " {}!"]
)
def test_a_context_of_ones_own(own):
    assert contexts.as_context(own)(Problem(r"\frac{1}{2}?", 1)) == r"\frac{1}{2}? {}!"


@pytest.mark.parametrize("frames", [{}, [], "No place for it.", {"a": "{question}", "b": ""}])
def test_a_context_that_cannot_ask_is_refused(frames):
    with pytest.raises(LLMMathError, match="context"):
        contexts.Context("mine", frames)


def test_an_example_is_another_problem_worked_in_one_of_three_ways():
    family, approaches = strategies.linear_systems(), set()
    example_for = examples_from(family, seed=0)
    for problem in sample(family, 30):
        example = example_for(problem)
        approach, text = contexts.EXAMPLE.worked(example, problem)
        approaches.add(approach)
        assert example == example_for(problem)
        assert example.answer != problem.answer
        assert example.question in text
        assert example.solutions[approach] in text
    assert approaches == {"substitution", "elimination", "guess"}


def test_a_list_gives_examples_from_itself():
    first, second = Problem("One?", 1), Problem("Two?", 2)
    assert examples_from([first, second], seed=0)(first) == second
    with pytest.raises(LLMMathError, match="second, different problem"):
        examples_from([first], seed=0)(first)
