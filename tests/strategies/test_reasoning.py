"""Dependency graphs, chains and the competition families."""

import re
from collections import Counter

import pytest
from hypothesis import strategies as st

from measurements.families import worst
from pytest_llmmath import Problem, sample, strategies
from pytest_llmmath.errors import KnobError
from pytest_llmmath.fuzzing.frontier import frontier
from pytest_llmmath.problems.sampling import recipe_of
from pytest_llmmath.strategies import FAMILIES, chains, dependency_graphs
from pytest_llmmath.strategies.families._mistakes import first_mistake

from ..fuzzing.simulated import Model
from .readers import READERS, brute_force, graphs
from .readers.notation import agrees

COMPETITION = [name for name in FAMILIES if hasattr(brute_force, name)]
REASONING = ["dependency_graphs", "chains", *COMPETITION]


@pytest.mark.parametrize("name", COMPETITION)
def test_every_kind_agrees_with_brute_force_at_small_sizes(name):
    checked = Counter()
    for problem in sample(FAMILIES[name](level=1), 300):
        kind = problem.tags["operation"]
        checked[kind] += 0
        if checked[kind] < 8 and (found := getattr(brute_force, name)(problem.question)):
            exact = not isinstance(found, float)
            assert problem.answer == (found if exact else pytest.approx(found)), problem
            checked[kind] += 1
    assert min(checked.values()) >= 4, checked


@pytest.mark.parametrize("name", REASONING)
def test_no_reply_is_worth_guessing_at_the_lowest_level(name):
    (share, *_), _ = worst(FAMILIES[name], 600, levels=slice(1))
    assert share <= 0.1


@pytest.mark.parametrize("name", REASONING)
def test_the_frontier_is_found_and_a_failure_shrinks_to_it(name):
    recipe = recipe_of(FAMILIES[name]())
    tag = recipe.knob
    model = Model(lambda problem: problem.tags[tag] > recipe.levels[2])
    assert model.run(frontier, FAMILIES[name]()).level == recipe.levels[2]
    found = model.falsify(FAMILIES[name](), levels=recipe.levels[:6]).problem
    assert found.tags[tag] == recipe.levels[3]
    assert agrees(READERS[name](found.question), found.answer)
    others = sample(recipe.at_level(recipe.levels[3]).strategy(), 20)
    assert found.tags["number_size"] <= sorted(p.tags["number_size"] for p in others)[10]


@pytest.mark.parametrize("kind", ["forwards", "hidden"])
def test_a_graph_needs_all_its_operations_and_none_of_its_distractors(kind):
    for problem in sample(dependency_graphs(12, kind, distractors=7), 20):
        facts, asked = graphs.equations(problem.question)
        needed = [
            fact
            for fact in facts
            if asked not in graphs.values([other for other in facts if other is not fact])
        ]
        assert len(facts) - len(needed) == 7
        assert sum(fact[2] != 0 for fact in needed) == 12


def test_a_graph_of_two_thousand_operations_keeps_its_numbers_small():
    for problem in sample(dependency_graphs(2000), 2):
        values = graphs.values(graphs.equations(problem.question)[0])
        assert graphs.dependency_graphs(problem.question) == problem.answer
        assert max(values.values()) < 2000


@pytest.mark.parametrize("kind", ["forwards", "hidden"])
def test_the_first_wrong_quantity_is_named(kind):
    for problem in sample(dependency_graphs(6, kind), 30):
        assert problem.diagnose(f"{problem.question}\n{problem.solution}") is None
        lines = problem.solution.splitlines()[:-1]
        spoiled = [*lines[:3], *(f"{line}0" for line in lines[3:])]
        name, value = lines[3].split(" = ")[0], lines[3].split(" = ")[-1]
        assert problem.diagnose("\n".join(spoiled)) == (
            f"The first wrong quantity is {name}: the reply has {value}0, and it is {value}."
        )


@pytest.mark.parametrize(
    ("reply", "blamed"),
    [
        ("Ada has 12 pears. Then Bo has 12 + 3 = 16 golf balls.", "Bo's golf balls"),
        ("1. **Ada's pears:** 3 × 4 = 13", "Ada's pears"),
        (r"\[ \text{Ada’s pears} = 3 \times 4 = \boxed{1,300} \]", "Ada's pears"),
        ("So the number of pears that Ada has is 11 pears.", "Ada's pears"),
        ("- Bo's golf balls = Ada's pears + 3 = 9, so Ada has 6 pears", "Bo's golf balls"),
        ("Ada has 13 pears. Wait, that is off. Ada has 12 pears.", None),
        ("Bo has 3 more golf balls than Ada has pears.", None),
        ("The number of Bo's golf balls is 3 more than the number of Ada's pears.", None),
        ("Ada's pears + Bo's golf balls = 27", None),
        ("Ada's pears = 2x + 4", None),
        ("If Ada has 5 pears, we get a contradiction.", None),
        ("The answer is 99.", None),
    ],
)
def test_only_a_stated_value_is_blamed(reply, blamed):
    found = first_mistake({"Ada's pears": 12, "Bo's golf balls": 15}, reply)
    assert (found and re.search("is (.*?):", found)[1]) == blamed


@pytest.mark.parametrize("name", ["linear_systems", "modular_arithmetic", "fractions", "games"])
def test_any_family_with_whole_answers_chains(name):
    for problem in sample(chains(FAMILIES[name](), depth=4), 10):
        assert graphs.chains(problem.question, READERS[name]) == problem.answer
        assert problem.question.count("[N") == 3


def test_lists_and_other_strategies_chain_to_any_depth():
    squares = [Problem(f"What is {n} squared?", str(n * n)) for n in range(2, 9)]
    unfit = [Problem("What is half of 5?", 2.5), Problem("What is one plus one?", 2)]
    drawn = st.integers(2, 99).map(lambda n: Problem(f"What is {n} squared?", n * n))
    for source in (squares + unfit, drawn, [squares, drawn]):
        (problem,) = sample(chains(source, depth=300), 1)
        squared = graphs.chains(problem.question, lambda text: int(text.split()[2]) ** 2)
        assert problem.answer == squared
    with pytest.raises(KnobError, match="no problems with a whole answer and a numeral"):
        chains(unfit)


def test_a_piece_of_a_number_is_never_replaced():
    question = "On the 3rd at 10:30, 2.5 kg cost $1,200 and x_2 is 7. What is x_2?"
    for problem in sample(chains([Problem(question, 7)], depth=2), 2):
        assert question.replace("7", "[N2]") in problem.question


def test_a_chain_names_its_first_wrong_part():
    (problem,) = sample(chains(depth=3), 1)
    first, second = re.findall(r"(?m)^A\d = (\d+)", problem.solution)[:2]
    assert "is A2:" in problem.diagnose(f"$A_1 = {first}$\n$A_{{2}} = {second}1$\nA3 = 0")
    assert problem.diagnose(problem.solution) is None


def test_twins_of_a_data_set_chain():
    source = [Problem("Al has 37 jars and gets 58. How many?", 95, "<<37+58=95>>")]
    for problem in sample(chains(strategies.varied(source)), 5):
        total = graphs.chains(problem.question, lambda t: sum(map(int, re.findall(r"\d+", t))))
        assert problem.answer == total
