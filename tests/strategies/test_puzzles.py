"""linear_systems and unanswerable, with their equations read back from the English."""

import re
from collections import Counter

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st
from sympy import Matrix, linsolve, symbols

from pytest_llmmath import grade, sample
from pytest_llmmath.problems import UNANSWERABLE
from pytest_llmmath.strategies import linear_systems, unanswerable

from .readers import puzzles
from .readers.notation import function, integers
from .support import across_levels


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
