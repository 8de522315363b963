"""Every way of starting pytest, and the ini file as people write it."""

import pytest

from pytest_llmmath.plugin.options import CONFIG

from ..support.project import words
from ..support.server import SimulatedModel


@pytest.mark.parametrize(
    "args",
    [
        "--help",
        "-h --llmmath-baseline test_it.py",
        "--version --version",
        "--markers",
        "--fixtures",
        "--fixtures-per-test",
        "--collect-only",
        "--cache-show",
        "--setup-plan",
        "--setup-only",
    ],
)
def test_a_start_that_runs_no_test_calls_no_model(project, args):
    project.write("@pytest.mark.llmmath(products())\ndef test_it(score, llm): pass")
    with SimulatedModel() as server:
        project.pytester.makeini(f"[pytest]\nllmmath_model = m\nllmmath_api_base = {server.url}")
        result = project.pytester.runpytest_subprocess(*args.split())
    assert (result.ret, server.requests) == (0, [])
    assert not (project.path / ".llmmath").exists()
    if args == "--help":
        assert "llmmath: the gate: " in words(result)


def test_a_comment_in_the_ini_file_is_no_part_of_a_value(project):
    project.write("def test_it(llm): assert llm.model == 'base' and llm('Hello')")
    with SimulatedModel() as server:
        project.pytester.makeini(f"""
            [pytest]
            llmmath_model = base  # checked
            llmmath_models =
                base model=llama api_base={server.url} stop="a #b"  ; the old one
            llmmath_param = top_p=0.5 # as on the card
            llmmath_budget = 5\t# dollars
            llmmath_price = 1,2
        """)
        project.pytester.runpytest_subprocess().assert_outcomes(passed=1)
    sent = server.requests[0]
    assert (sent["model"], sent["stop"], sent["top_p"]) == ("llama", "a #b", 0.5)


def test_the_garbage_collector_is_left_alone(project):
    project.write("import gc\ndef test_it(llm): assert llm('Hello') and not gc.get_freeze_count()")
    with SimulatedModel() as server:
        project.run(server).assert_outcomes(passed=1)


def test_a_data_set_is_scored_without_importing_what_only_a_search_needs(pytester):
    script = pytester.makepyfile("""
        import sys
        from pytest_llmmath import Model, Problem, datasets, evaluate
        print(evaluate([Problem("1 + 1?", 2)], Model("m", function=lambda prompt: "2")))
        assert not {"hypothesis", "pytest_llmmath.fuzzing", "scipy", "litellm"} & set(sys.modules)
    """)
    assert pytester.runpython(script).ret == 0


@pytest.mark.parametrize(
    "value", ["# the models\n  base", "; one\n  # or\n  base ; two", '"base"', "'base'  # it's new"]
)
def test_neither_a_comment_nor_a_quote_names_a_model(project, value):
    project.write("def test_it(llm): assert llm.model == 'base'")
    ini = f"[pytest]\nllmmath_model = {value}\nllmmath_api_base = # none\nllmmath_n = # few\n  3\n"
    (project.path / "pytest.ini").write_text(ini)
    project.pytester.runpytest_subprocess().assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("value", "sent"),
    [
        ('"Be brief"', "Be brief"),
        ("'Be # brief'  # short", "Be # brief"),
        ('"Yes" or "No" # only', '"Yes" or "No" # only'),
    ],
)
def test_a_prompt_loses_only_the_quotes_around_all_of_it(pytester, value, sent):
    pytester.makeini(f"[pytest]\nllmmath_system = {value}")
    assert pytester.parseconfigure().stash[CONFIG].system == [sent]


def test_a_comment_in_a_toml_string_names_no_model(project):
    project.write("def test_it(llm): assert llm.model == 'base'")
    toml = "[tool.pytest.ini_options]\nllmmath_model = '''\n  base  # checked\n  # old\n'''\n"
    (project.path / "pyproject.toml").write_text(toml)
    project.pytester.runpytest_subprocess().assert_outcomes(passed=1)


@pytest.mark.parametrize("own_model", [False, True])
def test_hypothesis_settings_made_in_a_conftest_buy_no_hundred_examples(project, own_model):
    project.pytester.makeconftest(f"""
        import pytest
        from hypothesis import settings

        PATIENT = settings(deadline=None)
        settings.register_profile("mine", print_blob=True)
        settings.load_profile("mine")
        if {own_model}:
            @pytest.fixture
            def llmmath_model(): return "m"
    """)
    project.write("""
        from conftest import PATIENT
        from hypothesis import given, settings
        seen = []

        @given(products())
        def test_profile(llm, problem): seen.append(1)

        @PATIENT
        @given(products())
        def test_shared(llm, problem): seen.append(2)

        @settings(max_examples=100)
        @given(products())
        def test_chosen(llm, problem): seen.append(3)

        def test_counts(): assert list(map(seen.count, (1, 2, 3))) == [25, 25, 100]
    """)
    args = () if own_model else ("--model", "m")
    project.pytester.runpytest_subprocess(*args).assert_outcomes(passed=4)


def test_pytest_does_not_parse_hypothesis_and_the_engine_again(project):
    project.write("""
        import sys
        from importlib.machinery import SourceFileLoader

        def test_it():
            for name in ("hypothesis.core", "pytest_llmmath.engine.session"):
                assert type(sys.modules[name].__loader__) is SourceFileLoader
            assert not any("llmmath" in finder.__module__ for finder in sys.meta_path)
    """)
    with SimulatedModel() as server:
        project.run(server).assert_outcomes(passed=1)
