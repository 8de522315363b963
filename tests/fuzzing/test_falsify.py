from contextlib import suppress
from dataclasses import replace
from statistics import median

import pytest
from hypothesis import strategies as st

from pytest_llmmath import Problem, family, methods, sample, strategies
from pytest_llmmath.errors import InputError, ProviderError
from pytest_llmmath.fuzzing.falsify import falsify, to_save
from pytest_llmmath.fuzzing.saved import Saved
from pytest_llmmath.fuzzing.spaces import Space
from pytest_llmmath.methods.base import Method

from .simulated import PRODUCTS, SUMS, Model, carries, long_factors, numbers


def test_it_reaches_the_least_product_in_few_calls():
    models = [Model(long_factors, seed) for seed in range(20)]
    found = [model.falsify(PRODUCTS) for model in models]
    assert {each.question for each in found} == {"What is the product of 100 and 100?"}
    assert {(each.wrong, each.asked, each.shrunk) for each in found} == {(10, 10, True)}
    assert [each.calls for each in found] == [len(model.asked) for model in models]
    assert median(each.calls for each in found) <= 40


def test_a_fault_that_is_sometimes_escaped_is_still_shrunk_and_confirmed():
    found = [Model(lambda p: 0.7 * long_factors(p), seed).falsify(PRODUCTS) for seed in range(20)]
    assert sum(all(100 <= n <= 999 for n in numbers(each.problem)) for each in found) >= 19
    assert all(each.asked == 10 and each.wrong >= 3 and not each.result.correct for each in found)
    # The reply that singled a problem out does not count, so the rate is not inflated.
    assert 0.6 < sum(each.wrong for each in found) / 200 < 0.8


def test_slips_that_do_not_repeat_are_counted_and_not_reported():
    done = [Model(lambda p: 0.03, seed).run(falsify, Space(PRODUCTS)) for seed in range(5)]
    assert [each.counterexample for each in done] == [None] * 5
    assert sum(each.failed for each in done) > 5


@pytest.mark.parametrize(
    ("source", "fault", "least"),
    [
        (SUMS, carries, [1, 9]),
        (PRODUCTS, lambda p: numbers(p)[1] >= 347, [1, 347]),
        (PRODUCTS, lambda p: p.answer % 7 == 0, [1, 7]),
        (PRODUCTS, lambda p: "7" in p.question, [1, 7]),
        (PRODUCTS, lambda p: numbers(p)[0] == numbers(p)[1] > 20, [21, 21]),
        (
            strategies.arithmetic(operation="sum", low=-999, high=999),
            lambda p: p.answer < -9,
            [-10, 0],
        ),
    ],
    ids=["carry", "threshold", "multiple", "digit", "equal", "negative"],
)
def test_other_faults_shrink_to_their_least_case(source, fault, least):
    found = [Model(fault, seed).falsify(source) for seed in range(3)]
    assert [numbers(each.problem) for each in found] == [least] * 3


def test_the_level_shrinks_too():
    model = Model(lambda problem: problem.tags["unknowns"] >= 4)
    by_levels = model.falsify(strategies.linear_systems(), levels=range(2, 9))
    by_strategy = model.falsify(st.integers(2, 8).flatmap(strategies.linear_systems))
    assert by_levels.question == by_strategy.question
    assert (by_levels.problem.tags["unknowns"], by_levels.answer) == (4, "1")


@family
def long_sums(pick):
    terms = [pick.integer(1, 999) for _ in range(pick.integer(1, 8))]
    return Problem(f"Add {terms}", sum(terms))


@family
def unequal(pick):
    a = b = pick.integer(1, 99)
    while a == b:
        b = pick.integer(1, 99)
    return Problem(f"Add {[a, b]}", a + b)


def adding(terms):
    return Problem(f"Add {list(terms)}", round(sum(terms)))


@pytest.mark.parametrize(
    ("source", "question"),
    [
        (long_sums(), "Add [51]"),
        (unequal(), "Add [1, 51]"),
        (st.lists(st.integers(), min_size=1).map(adding), "Add [51]"),
        (st.tuples(st.integers(0, 999).filter(lambda n: n % 2 == 0)).map(adding), "Add [52]"),
        (st.tuples(st.floats(0, 1e6)).map(adding), "Add [51.0]"),
        (st.text("07", min_size=1).map(lambda text: adding([int(text)])), "Add [70]"),
        (st.just(adding([60])), "Add [60]"),
        ([adding([n]) for n in range(300, 0, -1)], "Add [51]"),
    ],
    ids=["count", "redrawing", "lists", "filter", "floats", "text", "just", "list"],
)
def test_any_source_of_problems_shrinks(source, question):
    assert Model(lambda problem: numbers(problem)[-1] > 50).falsify(source).question == question


# The very simplest draw of these has an answer that could be guessed, so it is no problem.
SIMPLEST = {
    "contest": "Let N be the sum of all positive integers up to and including 1350 that are "
    "divisible by 5 or by 2, but not by 3. Find the remainder when N is divided by 1000.",
    "derivatives": "Let f(x) = (x^3 + 1)e^(x). What is f'(x)?",
    "modular_arithmetic": "What is the smallest positive integer x such that 3x ≡ 1 (mod 10)?",
    "polynomial_roots": "Find all roots of x^3 - 2x^2 - x + 2.",
}


@pytest.mark.parametrize("name", strategies.FAMILIES)
def test_every_family_shrinks(name):
    source = strategies.FAMILIES[name]()
    found = Model(lambda problem: 1).falsify(source, confirm=1)
    assert found.question == (SIMPLEST.get(name) or Space(source).replay([]).problem.question)


async def rambling(ask, prompt):
    for _ in range(len(prompt) % 5):
        try:
            await ask("Think.")
        except Exception:
            continue
    return await ask(prompt)


@pytest.mark.parametrize("method", [methods.DIRECT, methods.DUP, Method("rambling", rambling)])
@pytest.mark.parametrize("budget", [7, 20, 45])
def test_the_budget_is_hard(method, budget):
    for fault in (long_factors, lambda problem: 0.5, lambda problem: 0):
        model = Model(fault, method=method)
        with suppress(InputError):  # the first attempts of `rambling` may not fit
            assert model.run(falsify, Space(PRODUCTS), budget=budget).calls == len(model.asked)
        assert 0 < len(model.asked) <= budget


@pytest.mark.parametrize("budget", [5, 25])
def test_a_search_that_finished_no_attempts_is_no_pass(budget):
    async def ten_calls(ask, prompt):
        return [await ask(prompt) for _ in range(10)][-1]

    with pytest.raises(InputError, match="Raise the budget"):
        Model(lambda problem: 1, method=Method("ten", ten_calls)).falsify(PRODUCTS, budget=budget)


def test_a_small_budget_still_reports_what_it_saw():
    found = Model(long_factors).falsify(PRODUCTS, budget=12)
    assert long_factors(found.problem)
    assert (found.wrong, found.asked, found.shrunk) == (4, 4, False)


def test_a_seed_fixes_the_requests():
    models = [Model(lambda p: 0.7 * long_factors(p), seed) for seed in (1, 1, 2)]
    for model in models:
        model.falsify(PRODUCTS)
    assert models[0].asked == models[1].asked != models[2].asked


def test_a_provider_error_is_no_counterexample():
    def outage(problem):
        if long_factors(problem):
            raise ProviderError("overloaded")
        return 0

    with pytest.raises(ProviderError, match=r"overloaded\n.*--llmmath-cache reuse"):
        Model(outage).falsify(PRODUCTS)


def saved(found, **changes):
    return replace(to_save(("", "", "", ""), found), **changes)


def test_saved_counterexamples_come_first():
    earlier = saved(Model(long_factors).falsify(PRODUCTS))
    found = Model(long_factors, seed=1).falsify(PRODUCTS, saved=[earlier])
    assert (found.question, found.replayed, found.calls) == (earlier.question, True, 11)

    better = Model(lambda problem: numbers(problem)[0] >= 1000)
    found = better.falsify(PRODUCTS, saved=[earlier])
    assert better.asked[0].question == earlier.question
    assert (numbers(found.problem), found.replayed) == ([1000, 1000], False)


def test_an_unfinished_counterexample_is_shrunk_further():
    earlier = saved(Model(long_factors).falsify(PRODUCTS, budget=12))
    assert numbers(Model(long_factors).falsify(PRODUCTS, saved=[earlier]).problem) == [100, 100]


def test_a_saved_answer_gives_way_to_the_familys_own():
    stale = saved(Model(long_factors).falsify(PRODUCTS), answer="1")
    assert Model(long_factors).falsify(PRODUCTS, saved=[stale]).answer == "10000"


def test_a_search_that_fills_its_file_still_searches():
    many = [Saved("", "", "", "", p.question, p.answer_text) for p in sample(SUMS, 150)]
    model = Model(lambda problem: "product" in problem.question and long_factors(problem))
    assert numbers(model.falsify(PRODUCTS, saved=many).problem) == [100, 100]


def test_the_repr_is_one_inert_line():
    found = Model(lambda problem: 1).falsify([Problem("Add\n1 \x1b[2J and 1", 2)])
    assert repr(found) == (
        r'Counterexample("Add 1 \x1b[2J and 1", expected 2, got -987654321, wrong in 10 of 10)'
    )


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (strategies.arithmetic, {}, "Call it"),
        (st.integers(), {}, "list of Problems"),
        (st.integers().filter(lambda n: False).map(adding), {}, "rejects every problem"),
        (st.integers().map(lambda n: n / 0), {}, "ZeroDivisionError"),
        ([], {}, "no problems"),
        (PRODUCTS, {"budget": 1}, "at least 2"),
        (PRODUCTS, {"budget": 2.5}, "whole number"),
        (PRODUCTS, {"confirm": 0}, "whole number"),
        (PRODUCTS, {"levels": range(1, 4)}, "cannot take digits=1"),
        (long_sums(), {"levels": [1]}, "has no levels"),
    ],
)
def test_bad_input_costs_no_call(source, options, message):
    model = Model(long_factors)
    with pytest.raises(InputError, match=message):
        model.falsify(source, **options)
    assert not model.asked
