"""What must hold of every built-in family."""

import contextlib
import inspect
import io
import re
import runpy
import subprocess
import sys
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis.errors import UnsatisfiedAssumption

from pytest_llmmath import grade, sample, strategies
from pytest_llmmath.errors import KnobError
from pytest_llmmath.problems.sampling import Pick, recipe_of
from pytest_llmmath.reports.gallery import describe
from pytest_llmmath.strategies import FAMILIES

from .readers import READERS, brute_force
from .readers.notation import agrees
from .support import across_levels, at_levels

SLOW_TO_CHECK = ["dependency_graphs", "chains", *vars(brute_force)]
every_family = pytest.mark.parametrize("name", FAMILIES)


class Extreme(Pick):
    """Always the first choice, or always the last."""

    def __init__(self, end):
        self.end = end

    def _integer(self, low, high):
        return self.end(low, high)


def assert_solved_by_reader(name, problem):
    assert agrees(READERS[name](problem.question), problem.answer), problem


@every_family
def test_problems_pass_the_independent_check_and_their_solutions_the_grader(name):
    for problem in across_levels.__wrapped__(name, 300 if name in SLOW_TO_CHECK else 2000):
        assert_solved_by_reader(name, problem)
        assert grade(problem.solution, problem.answer, problem.question).correct, problem.solution


@every_family
def test_the_independent_check_notices_another_problems_answer(name):
    problems = across_levels(name, 100)
    mistaken = [
        agrees(READERS[name](problem.question), other.answer)
        for problem, other in pairwise(problems)
        if problem.answer != other.answer and isinstance(other.answer, int | Fraction)
    ]
    assert mistaken
    assert not any(mistaken)


@every_family
def test_rewordings_keep_the_answer(name):
    for problem in across_levels(name, 100):
        assert "phrasing" in problem.rewordings
        for question in problem.rewordings.values():
            assert agrees(READERS[name](question), problem.answer), question


@every_family
def test_the_sentence_and_the_program_give_the_answer(name):
    by_kind = {}
    for problem in across_levels(name, 100):
        assert grade(problem.sentence, problem.answer, problem.question).correct, problem.sentence
        if problem.tags.get("answerable", True):
            by_kind.setdefault(problem.tags["operation"], []).append(problem)
    for problem in (problem for problems in by_kind.values() for problem in problems[:4]):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(problem.solutions["code"], {})
        reply = f"The answer is {printed.getvalue()}"
        assert grade(reply, problem.answer, problem.question).correct, (problem, reply)


@every_family
def test_it_is_right_under_hypothesis(name):
    @settings(
        max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
    )
    @given(FAMILIES[name]())
    def check(problem):
        assert_solved_by_reader(name, problem)

    check()


@every_family
@pytest.mark.parametrize("end", [min, max])
def test_the_most_extreme_picks_make_valid_problems(name, end):
    recipe = recipe_of(FAMILIES[name]())
    knobs = [{}]
    if "kind" in inspect.signature(FAMILIES[name]).parameters:
        knobs = [{"kind": kind} for kind in {p.tags["operation"] for p in across_levels(name, 100)}]
    for chosen in knobs:
        for level in (recipe.levels[0], recipe.levels[-1]):
            leveled = recipe_of(FAMILIES[name](**chosen)).at_level(level)
            with contextlib.suppress(UnsatisfiedAssumption):  # its answer could be guessed
                assert_solved_by_reader(name, leveled.build(Extreme(end)))


@every_family
def test_the_lowest_level_has_hundreds_of_problems(name):
    assert len(sample(at_levels(name)[0], 300)) == 300


@every_family
def test_the_text_is_clean_and_tagged(name):
    for problem in across_levels(name, 100):
        assert not re.search(
            r"  |\+ -|- -|\b1[a-z]\b|\b0 (more|fewer)|\b[12] times as|[{}]", problem.question
        )
        assert problem.question[0].isupper()
        assert problem.tags["length"] == len(problem.question)
        assert problem.tags["steps"] >= 1
        assert problem.tags["number_size"] >= 0


@every_family
@pytest.mark.parametrize("bad", ["seven", -(10**1000), 2.0, True, [3]], ids=type)
def test_every_knob_refuses_a_bad_value_by_name(name, bad):
    for knob in inspect.signature(FAMILIES[name]).parameters:
        with pytest.raises(KnobError, match=knob):
            FAMILIES[name](**{knob: bad})


@every_family
def test_every_knob_and_kind_is_documented(name):
    knobs = describe(FAMILIES[name]).knobs
    assert list(knobs) == list(inspect.signature(FAMILIES[name]).parameters)
    if "kind" in knobs:
        kinds = {problem.tags["operation"] for problem in across_levels(name, 100)}
        assert set(re.findall("`(.*?)`", knobs["kind"])) == kinds


def test_every_family_is_found_and_type_checkers_know_it():
    assert set(FAMILIES) == set(READERS)
    assert all(getattr(strategies, name) is family for name, family in FAMILIES.items())
    generate = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "generate.py"))
    stub = Path(strategies.__file__).with_suffix(".pyi").read_text()
    assert stub == generate["stub"](), "python docs/generate.py"


def test_making_problems_imports_nothing_heavy():
    program = (
        "import sys\nfrom pytest_llmmath import sample, strategies\n"
        "assert 'games' in strategies.FAMILIES and 'hypothesis' not in sys.modules\n"
        "sample(strategies.arithmetic(), 1)\n"
        "assert not [name for name in sys.modules if name.endswith(('.games', '.changes'))]\n"
        "for family in strategies.FAMILIES.values(): sample(family(), 50)\n"
        "print({'sympy', 'numpy', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


_TWO_THREADS = """
import sys, threading, time
from concurrent.futures import ThreadPoolExecutor
from pytest_llmmath import strategies

began = threading.Event()

def pause(event, arguments):
    if event == "exec" and arguments[0].co_filename.endswith("hypothesis/__init__.py"):
        began.set()
        time.sleep(0.3)

sys.addaudithook(pause)
with ThreadPoolExecutor() as pool:
    first = pool.submit(lambda: strategies.arithmetic())
    began.wait(5)
    strategies.chains
    first.result()
"""


def test_two_threads_can_be_the_first_to_use_a_family():
    subprocess.run([sys.executable, "-c", _TWO_THREADS], check=True, timeout=60)
