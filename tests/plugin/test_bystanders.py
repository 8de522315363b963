"""An installed plugin costs nothing, and changes nothing, until it is used."""

import pytest

from ..support.project import words
from ..support.server import SimulatedModel

OWN_MODEL = """
def pytest_addoption(parser):
    parser.addoption("--model", default="resnet")
"""


def test_an_unrelated_run_imports_nothing_heavy_and_prints_nothing(pytester):
    pytester.makepyfile("""
        import sys, pytest

        @pytest.fixture
        def score():
            return 3

        @pytest.fixture
        def llm():
            return "mine"

        def test_it(score, llm):
            assert (score, llm) == (3, "mine")
            heavy = {"litellm", "openai", "sympy", "numpy", "scipy", "aiohttp", "tabulate"}
            assert not heavy & sys.modules.keys()
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1)
    assert "= llmmath" not in result.stdout.str()
    assert not (pytester.path / ".llmmath").exists()


@pytest.mark.parametrize(("args", "value"), [((), "resnet"), (("--model", "vgg"), "vgg")])
def test_a_project_may_define_its_own_model_option(pytester, args, value):
    pytester.makeconftest(OWN_MODEL + "\npytest_plugins = ['pytest_llmmath.plugin']")
    pytester.makepyfile(f"def test_it(request): assert request.config.option.model == {value!r}")
    result = pytester.runpytest_subprocess(*args)
    result.assert_outcomes(passed=1)
    assert ("use --llmmath-model" in words(result)) == bool(args)


def test_a_conftest_that_is_found_late_may_define_it_too(pytester):
    pytester.makepyfile(**{"a/b/conftest": OWN_MODEL, "a/b/test_it": "def test_it(): pass"})
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_the_long_option_works_where_the_short_one_is_taken(project):
    project.pytester.makeconftest(OWN_MODEL)
    project.write("def test_it(llm): assert llm.model == 'gpt-4' and llm('Hello')")
    with SimulatedModel() as server:
        result = project.run(server, "--model", "vgg", "--llmmath-model", "gpt-4")
    result.assert_outcomes(passed=1)


def test_without_a_model_tests_are_skipped_with_the_reason(project):
    project.write("""
        @pytest.mark.llmmath(products())
        def test_score(score): pass
        def test_llm(llm): pass
        @pytest.mark.llmmath(products())
        def test_forgot(): pass
    """)
    result = project.pytester.runpytest_subprocess("-rs", "--strict-markers")
    result.assert_outcomes(skipped=2, passed=1, warnings=1)
    assert "test_forgot measures nothing" in words(result)
    assert "pass --model NAME" in words(result)


def test_pytest_rewrites_only_the_entry_point(pytester):
    pytester.makepyfile("""
        import sys

        def test_it():
            ours = {name: m for name, m in sys.modules.items() if name.startswith("pytest_llmmath")}
            rewritten = [name for name in ours if "@pytest_ar" in vars(ours[name])]
            assert len(rewritten) <= 4 < len(ours), rewritten
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
