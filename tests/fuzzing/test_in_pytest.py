"""`@given` and the searches inside real pytest runs, against a simulated model over HTTP."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from pytest_llmmath.fuzzing.saved import FILE_NAME, Saved, SavedFile
from pytest_llmmath.plugin.given import EXAMPLES, SHRINKING_CALLS

from ..support.oracle import asked, factors, multiplier
from ..support.project import words
from ..support.server import TOO_LONG, SimulatedModel, prompt_of

SUITES = Path(__file__).parents[2] / "suites"
short_factors = multiplier(lambda a, b: min(a, b) < 100)


def failures(result):
    """The report of each failed test, by name."""
    text = result.stdout.str().partition("= llmmath =")[0]
    parts = re.split(r"(?m)^_{3,} (\S+) _{3,}$", text)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def test_given_needs_no_settings(project, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    project.write("""
        from concurrent.futures import ThreadPoolExecutor
        from hypothesis import given, settings, strategies as st

        @given(products())
        def test_shrinks(llm, problem):
            assert llm.solve(problem, context="shrinks {question}").correct

        @given(products())
        def test_passes(llm, problem):
            assert llm.solve(problem, context="passes {question}").correct

        @settings(max_examples=100)
        @given(products())
        def test_own_settings(llm, problem):
            assert llm.solve(problem, context="own {question}").correct

        @given(st.lists(st.integers(0, 10**30), min_size=8, max_size=8), products())
        def test_varies(llm, padding, problem):
            assert llm.solve(problem, context=f"varies {padding} {{question}}").correct

        @given(products())
        def test_outage(llm, problem):
            try:
                llm.solve(problem, context="outage {question}")
            except Exception:
                assert False

        @given(products())
        def test_misuse(llm, problem):
            llm.solve(problem.question)

        @given(products())
        def test_threads(llm, problem):
            with ThreadPoolExecutor(2) as pool:
                asking = [pool.submit(llm.solve, problem, f"{n} {{question}}") for n in "ab"]
            assert all(each.result().correct for each in asking)

        @pytest.mark.parametrize("prompt", [Problem("What is 1?", 1), 42, [], ["Hello"]])
        def test_not_a_prompt(llm, prompt):
            with pytest.raises(ValueError, match="needs text"):
                llm(prompt)

        @given(st.integers(1, 999))
        def test_raw(llm, a):
            assert llm(f"raw What is {a} times 500?").endswith(str(a * 500))
    """)
    seen = Counter()

    def reply(body):
        prompt = prompt_of(body)
        kind = prompt.split()[0]
        seen[kind] += 1
        if kind == "outage":
            return TOO_LONG
        if kind in ("passes", "own"):
            return {"content": multiplier()(body), "delay": 0.3 * (seen[kind] == 2)}
        if kind == "varies":  # the verdict depends on when a problem is asked
            return multiplier(lambda a, b: seen[kind] < 5 or seen[kind] % 5)(body)
        return f"\x1b[2J\n::error::{short_factors(body)}"

    with SimulatedModel(reply) as server:
        result = project.run(server, "--llmmath-cache=off")
    result.assert_outcomes(passed=6, failed=6)
    reports, output = failures(result), result.stdout.str()
    assert not re.search("Flaky|DeadlineExceeded|HealthCheck|\x1b|(?m:^\\s*::error)", output)
    assert re.search(
        r"question: What is 100 times 100\?\nE\s+expected: 10000\nE\s+got: +10001\n"
        r"E\s+response: \\x1b\[2J ::error::\[FINAL ANSWER\] 10001",
        reports["test_shrinks"],
    )
    assert re.search(r"prompt: +raw What is 100 times 500\?", reports["test_raw"])
    assert "maximum context length" in reports["test_outage"]
    assert reports["test_misuse"].strip().startswith("llm.solve needs a Problem")
    assert (seen["passes"], seen["own"], seen["outage"]) == (EXAMPLES, 100, 1)
    assert seen["varies"] == 5 + SHRINKING_CALLS
    assert set(asked(server).values()) == {1}

    run = project.last_run()
    assert not run.measured
    shrinks, varies, *threads = run.found("counterexample")
    assert (shrinks["question"], shrinks["family"]) == ("What is 100 times 100?", "products")
    assert {each["question"] for each in threads} == {"What is 100 times 100?"}
    assert (shrinks["shrunk"], varies["shrunk"]) == (True, False)
    assert "these are not accuracies" in output
    assert "counterexample: test_shrinks: gpt-4, products" in output.partition("= llmmath =")[2]


def test_models_classes_and_parameters_under_xdist(project):
    project.write("""
        from hypothesis import given

        class TestGiven:
            @given(products())
            def test_method(self, llm, problem):
                assert llm.solve(problem).correct

        @pytest.mark.parametrize("high", [999, 9999])
        @given(problem=products())
        def test_parameters(llm, high, problem):
            assert llm.solve(problem).correct

        @pytest.mark.parametrize("high", [999, 9999, 99_999])
        def test_falsify(llm, high):
            assert llm.falsify(products(high=high), budget=60) is None
    """)

    def reply(body):
        return (short_factors if body["model"] == "gpt-4" else multiplier())(body)

    with SimulatedModel(reply) as server:
        result = project.run(server, "-n2", "--model=gpt-4", "--model=gpt-4o")
    result.assert_outcomes(passed=6, failed=6)
    run = project.last_run()
    found = [(each["model"], each["question"]) for each in run.found("counterexample")]
    assert found == [("gpt-4", "What is 100 times 100?")] * 6
    assert [(each["model"], each["calls"]) for each in run.found("search")] == [("gpt-4o", 30)] * 3
    saved = SavedFile(project.path / FILE_NAME, Saved).read()
    assert [each.family for each in saved] == [f"products(high={n})" for n in (999, 9999, 99999)]


def test_a_search_resumes_then_is_replayed_and_its_file_is_guarded(project):
    project.write("""
        def test_it(llm):
            assert llm.falsify(products()) is None
    """)
    path = project.path / FILE_NAME

    def failing_later(body):
        return TOO_LONG if len(server.requests) == 12 else short_factors(body)

    with SimulatedModel(failing_later) as server:
        stopped = project.run(server)
        assert "the search stopped" in words(stopped)
        assert not path.exists()
        assert not project.last_run().findings

        result = project.run(server, "--llmmath-cache=reuse")
        [found] = project.last_run().found("counterexample")
        assert len(server.requests) == found["calls"] + 1
        assert 'Counterexample("What is 100 times 100?", expected 10000, got 10001' in words(result)
        assert "wrong in 10 of 10" in words(result)

        before, text = len(server.requests), path.read_text()
        assert "replayed from the saved file" in words(project.run(server, "--model=gpt-4o"))
        assert set(map(factors, server.requests[before:])) == {(100, 100)}
        assert path.read_text() == text

        before = len(server.requests)
        path.write_text(text[:-20])
        assert f"{FILE_NAME}, line 2" in words(project.run(server))
        assert (len(server.requests), path.read_text()) == (before, text[:-20])


@pytest.fixture
def suites(project):
    for name in ("harder", "unanswerable", "metamorphic", "frontier", "fuzzing"):
        shutil.copy(SUITES / f"test_{name}.py", project.path)


@pytest.mark.usefixtures("suites")
def test_the_suites_pass_on_a_weak_model_and_the_costly_wait_to_be_chosen(project):
    with SimulatedModel() as server:
        project.run(server, "--llmmath-n=2").assert_outcomes(passed=17, deselected=18)
        result = project.run(server, "--llmmath-n=2", "-m", "llmmath_costly")
    result.assert_outcomes(passed=13, xfailed=5, deselected=17)
    text = words(result)
    assert "gpt-4, context code: multiplies unreliably even at 1 digit" in text
    assert "metamorphic checks:" in text
    assert {each["type"] for each in project.last_run().findings} == {
        "counterexample",
        "frontier",
        "metamorphic",
    }


def test_a_number_of_examples_is_kept_however_it_was_chosen(project):
    project.write("""
        from hypothesis import given, settings
        THOROUGH, seen = settings(max_examples=100), []

        @THOROUGH
        @given(products())
        def test_thorough(llm, problem): seen.append("thorough")

        @settings(deadline=None)
        @given(products())
        def test_plain(llm, problem): seen.append("plain")

        def test_counts(): assert (seen.count("thorough"), seen.count("plain")) == (100, 25)
    """)
    with SimulatedModel() as server:
        project.run(server).assert_outcomes(passed=3)


def test_a_method_that_never_asks_is_held_to_the_budget_and_not_dry_run(project):
    project.write("""
        from pathlib import Path
        from pytest_llmmath import Reply

        async def own_client(ask, prompt):
            with open("calls", "a") as log:
                log.write("x")
            return Reply("0")

        def test_search(llm): llm.falsify(products(), method=own_client, budget=30)

        @pytest.mark.parametrize("method", [own_client])
        @pytest.mark.llmmath(products(), n=100)
        def test_score(score): pass
    """)
    with SimulatedModel() as server:
        result = project.run(server, "--llmmath-dry-run")
        assert "own_client does not call `ask`" in words(result)
        assert not (project.path / "calls").exists()
        project.run(server, "-k", "search").assert_outcomes(passed=1)
    assert 0 < len((project.path / "calls").read_text()) <= 30


def test_a_search_after_an_inner_given_is_not_taken_for_the_one_before(project):
    project.write("""
        from hypothesis import given, settings

        def test_it(llm):
            assert llm.falsify([Problem("What is 2 times 3?", 6)]) is None
            settings(max_examples=1)(given(products())(lambda p: llm.solve(p) and None))()
            assert llm.falsify([Problem("What is 200 times 300?", 60_000)]).answer == "60000"
            with pytest.raises(ValueError, match="has no levels"):
                llm.falsify(products(), levels=5)
    """)
    with SimulatedModel(short_factors) as server:
        project.run(server).assert_outcomes(passed=1)
