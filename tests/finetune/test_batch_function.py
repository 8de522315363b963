"""A real transformers model as a batch function."""

import pytest

from pytest_llmmath import Model, Problem, evaluate
from pytest_llmmath.models import hub
from pytest_llmmath.models.hub import model_files
from tests.support.embedded import SMALL
from tests.support.transformers_engine import TransformersEngine


@pytest.mark.embedded
def test_each_prompt_gets_the_reply_that_it_gets_alone_and_none_is_made_twice():
    engine = TransformersEngine(hub.fetch(SMALL, model_files))
    problems = [Problem(f"What is {10**digits} + 3?", 10**digits + 3) for digits in range(4)]
    model = Model("smol", batch_function=engine, params={"max_tokens": 6}, identity="v1")
    together = evaluate(problems, model).score.results
    assert len({result.response for result in together}) > 1
    assert {(result.output_tokens, result.outcome) for result in together} == {(6, "truncated")}
    [alone] = evaluate(problems[0], model, cache="off").score.results
    assert alone.response == next(r.response for r in together if r.question == alone.question)
    evaluate(problems, model, cache="reuse")
    assert engine.sizes == [4, 1]
