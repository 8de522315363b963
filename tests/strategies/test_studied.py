"""The families of the studies: sums and products, stories, and puzzles."""

import re
from collections import Counter

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st
from sympy import Matrix, linsolve, symbols

from pytest_llmmath import grade, sample
from pytest_llmmath.errors import InputError, KnobError
from pytest_llmmath.problems import UNANSWERABLE
from pytest_llmmath.strategies import (
    arithmetic,
    linear_systems,
    stories,
    unanswerable,
    word_problems,
)
from pytest_llmmath.strategies._words import MEN, PEOPLE, THINGS, WOMEN, stand_in

from .readers import puzzles
from .readers.algebra import arithmetic as solved
from .readers.notation import function, integers
from .readers.stories import any_story, one_person
from .support import across_levels


def operands(problems):
    return [number for problem in problems for number in integers(problem.question)]


@pytest.mark.parametrize(
    ("knobs", "low", "high"),
    [
        ({}, 1, 100),
        ({"difficulty": "hard"}, 1000, 10000),
        ({"digits": 3}, 100, 999),
        ({"difficulty": "hard", "digits": 2}, 10, 99),
        ({"low": -30, "high": 5}, -30, 5),
    ],
)
def test_operands_fill_their_range_evenly(knobs, low, high):
    problems = sample(arithmetic(**knobs), 600)
    quarters = Counter(4 * (n - low) // (high - low + 1) for n in operands(problems))
    assert sorted(quarters) == [0, 1, 2, 3]
    assert all(240 < count < 360 for count in quarters.values())
    assert all(problem.answer == solved(problem.question) for problem in problems)


@pytest.mark.parametrize("operation", ["sum", "product"])
def test_an_operation_has_ten_phrasings(operation):
    problems = sample(arithmetic(operation=operation), 200)
    assert {problem.tags["operation"] for problem in problems} == {operation}
    assert len({re.sub(r"\d+", "", problem.question) for problem in problems}) == 10


def test_it_shrinks_to_the_smallest_operands():
    smallest = find(
        arithmetic(operation="product", low=1, high=99999),
        lambda problem: min(integers(problem.question)) >= 100,
        settings=settings(derandomize=True, database=None),
    )
    assert (smallest.question, smallest.answer) == ("What is the product of 100 and 100?", 10000)


def test_operands_too_large_for_a_float():
    (problem,) = sample(arithmetic(operation="product", digits=400), 1)
    assert problem.answer == solved(problem.question)
    assert (problem.tags["digits"], problem.tags["number_size"]) == (400, None)


def test_a_tiny_range_runs_out():
    with pytest.raises(InputError, match="only 40 distinct problems"):
        sample(arithmetic(operation="sum", low=1, high=2), 41)


@pytest.mark.parametrize(
    ("knobs", "message"),
    [
        ({"low": 500}, r"low \(500\) is above high \(100\)"),
        ({"digits": 3, "high": 5}, "either digits, or low and high"),
        ({"operation": "quotient"}, "one of sum, product"),
    ],
)
def test_knobs_that_conflict(knobs, message):
    with pytest.raises(KnobError, match=message):
        arithmetic(**knobs)


SIGNS = {"addition": "+", "subtraction": "-", "multiplication": "×", "division": "÷"}


def signs_of(problem):
    return re.findall(r"\d ([-+×÷]) \d", problem.solution)


@pytest.mark.parametrize("steps", [1, 2])
@pytest.mark.parametrize("operation", SIGNS)
def test_the_eight_types(operation, steps):
    problems = sample(word_problems(operation, steps), 100)
    for problem in problems:
        assert (problem.tags["operation"], problem.tags["steps"]) == (operation, steps)
        assert signs_of(problem) == [SIGNS[operation]] * steps
        assert one_person(problem.question) == problem.answer
    assert len({problem.answer for problem in problems}) > 50


def test_mixed_problems_pair_every_two_different_operations():
    pairs = {tuple(signs_of(problem)) for problem in sample(word_problems("mixed"), 200)}
    assert pairs == {(a, b) for a in "+-×÷" for b in "+-×÷" if a != b}
    with pytest.raises(KnobError, match="two operations"):
        word_problems("mixed", 1)


@pytest.mark.parametrize(("high", "factor"), [(2, 2), (2, 1000), (10**9, 2)])
def test_amounts_stay_natural_at_extreme_knobs(high, factor):
    for problem in sample(word_problems("mixed", 8, high, factor), 100):
        assert one_person(problem.question) == problem.answer


def test_plurals_and_pronouns():
    women, singulars = (
        {person.name for person in WOMEN},
        {thing.many: thing.one for thing in THINGS},
    )
    ones = 0
    for problem in sample(word_problems(high=3), 1000):
        many, name = re.search(r"How many (.*) does (\w+)", problem.question).groups()
        pronouns = set(re.findall(r"\b(she|her|he|him|his)\b", problem.question.lower()))
        assert pronouns <= ({"she", "her"} if name in women else {"he", "him", "his"})
        text = f"{problem.question} {problem.sentence}"
        for count, noun in re.findall(rf"(\d+) (?:more |new )?({many}|{singulars[many]})\b", text):
            assert (count == "1") == (noun != many), text
            ones += count == "1"
    assert ones > 100


def test_there_are_hundreds_of_different_names_and_things():
    assert len({person.name for person in PEOPLE}) == len(WOMEN) + len(MEN) > 250
    assert len({thing.one for thing in THINGS}) == len(THINGS) > 200
    assert not [thing for thing in THINGS if re.search(r"([sxz]|[cs]h|[^aeiou]y)s$", thing.many)]


def test_a_stand_in_is_someone_else_with_the_same_pronouns():
    assert len(set(map(stand_in, PEOPLE))) == len(PEOPLE)
    assert all(stand_in(p) != p and stand_in(p).subject == p.subject for p in PEOPLE)


def test_a_story_of_a_thousand_steps():
    for problem in sample(stories(1000), 6):
        assert any_story(problem.question) == problem.answer
    with pytest.raises(KnobError, match="new name"):
        stories(1000, "comparisons")


def test_10000_puzzles_have_the_one_stated_answer_and_right_english():
    for problem in sample(linear_systems(), 10_000, seed=7):
        assert puzzles.solve(problem.question) == ("none", problem.answer), problem
        assert not re.search(r" less |\b0 |\b1 (more |fewer )?\w*[^sui]s\b", problem.question)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(2, 8).flatmap(linear_systems))
def test_puzzles_under_hypothesis_have_the_one_stated_answer(problem):
    assert puzzles.solve(problem.question) == ("none", problem.answer)


def test_the_simplest_puzzle():
    simplest = find(linear_systems(2), bool, settings=settings(derandomize=True, database=None))
    assert simplest.question == (
        "There are two friends: Alice and Ben. Each has some apples. "
        "Alice and Ben together have 2 apples. Alice has exactly as many apples as Ben. "
        "How many apples does Alice have?"
    )


def test_every_kind_of_clue_is_common():
    text = " ".join(problem.question for problem in sample(linear_systems(), 300))
    for clue in (
        r"\. \w+ and \w+ together have \d+ (?!more|fewer)",
        r"Altogether",
        r"has \d+ fewer \w+ than [A-Z]",
        r"has (twice|\d times) as many",
        r"together would have",
        r"the friends would have",
        r"together have \d+ (more|fewer)",
    ):
        assert len(re.findall(clue, text)) > 10, clue


@pytest.mark.parametrize(("low", "high"), [(1, 1), (7, 9), (10**9, 10**12)])
def test_amounts_stay_in_their_range(low, high):
    for problem in sample(linear_systems(4, low, high), 40):
        assert low <= puzzles.answer(problem.question) == problem.answer <= high


def amounts_of(problem):
    rows, _ = puzzles.read(problem.question)
    (solution,) = linsolve(Matrix(rows))
    return dict(zip("abcdefgh", map(int, solution), strict=False))


def holds(left, right, amounts):
    sides = (re.sub(r"(\d)([a-h])", r"\1*\2", side) for side in (left, right))
    difference = function("{} - ({})".format(*sides), ", ".join(amounts))
    return abs(difference(**amounts)) < 1e-9


@pytest.mark.parametrize("approach", ["substitution", "elimination"])
def test_every_equation_of_a_worked_solution_is_true(approach):
    for problem in across_levels("linear_systems", 100):
        solution, amounts = problem.solutions[approach], amounts_of(problem)
        equations = re.findall(r"(?m)\(\d+\),? ([^:=\n]*) = (.*?)\.?$", solution)
        assert len(equations) > len(amounts)
        assert all(holds(left, right, amounts) for left, right in equations), solution
        assert re.fullmatch("[a-h]", equations[-1][0])
        assert int(equations[-1][1]) == problem.answer
        assert grade(solution, problem.answer, problem.question).correct


def test_guesses_fit_the_other_clues_and_close_in_on_the_answer():
    for problem in across_levels("linear_systems", 100):
        solution, (rows, _) = problem.solutions["guess"], puzzles.read(problem.question)
        tested = int(re.search(r"test \((\d)\)", solution)[1]) - 1
        misses = []
        for line in re.findall(r"Try .*", solution):
            values = [int(value) for _, value in sorted(re.findall(r"(\w) = (-?\d+)", line))]
            gaps = [abs(Matrix(row[:-1]).dot(values) - row[-1]) for row in rows]
            misses.append(gaps.pop(tested))
            assert not any(gaps)
            assert line.endswith("as required.") or integers(line)[-1] == misses[-1]
        assert misses[0] > misses[1] > misses[2] == 0
        assert grade(solution, problem.answer, problem.question).correct


def test_sympy_finds_the_stated_flaw():
    problems = across_levels("unanswerable", 600)
    for problem in problems:
        assert puzzles.solve(problem.question)[0] == problem.tags["flaw"]
        assert problem.tags["answerable"] == (problem.answer != UNANSWERABLE)
    flaws = Counter(problem.tags["flaw"] for problem in problems)
    assert 260 < flaws["none"] + flaws["redundant"] < 340
    assert min(flaws.values()) > 70


@pytest.mark.parametrize("unknowns", range(3, 9))
def test_two_sets_of_positive_amounts_fit_an_underdetermined_puzzle(unknowns):
    for problem in sample(unanswerable(unknowns, "underdetermined"), 40):
        rows, asked = puzzles.read(problem.question)
        fits = [integers(line) for line in re.findall("Every clue holds.*", problem.solution)]
        assert fits[0][asked] != fits[1][asked]
        for amounts in fits:
            assert min(amounts) > 0
            assert Matrix(rows) * Matrix([*amounts, -1]) == Matrix([0] * unknowns)


def test_a_contradictory_puzzle_has_no_solution_at_all():
    for problem in sample(unanswerable(flaw="contradictory"), 40):
        assert not linsolve(Matrix(puzzles.read(problem.question)[0]), symbols("a b c"))


def test_flawed_and_solvable_puzzles_look_alike():
    lengths = {}
    for problem in sample(unanswerable(), 600):
        assert problem.question.endswith('leave it open, reply "NO UNIQUE ANSWER".')
        assert len(puzzles.read(problem.question)[0]) == 3
        lengths.setdefault(problem.tags["flaw"], []).append(problem.tags["length"])
    means = [sum(found) / len(found) for found in lengths.values()]
    assert max(means) / min(means) < 1.03
