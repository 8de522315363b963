"""`evaluate` inside a test joins pytest's run, and the same test runs under unittest."""

import subprocess
import sys
from pathlib import Path

import pytest

from pytest_llmmath.runs import read_run

from ..gate.simulated import in_pytest, write
from ..support.project import QUIET

pytestmark = pytest.mark.usefixtures("in_tmp_path")

RECORD = ("--llmmath-baseline=b/", "--llmmath-baseline-update")
GATE = RECORD[:1]

ENGINE = """
    import unittest
    from pytest_llmmath import aevaluate, evaluate

    SUMS = [Problem(f"What is {k} + 1000?", k + 1000) for k in range(120)]

    def served(name):
        def answer(prompt):
            with open("calls", "a") as calls:
                calls.write(".")
            if os.environ.get("DOWN") == name:
                raise ConnectionError("the server is down")
            k = int(re.search(r"\\d+", prompt)[0])
            return f"[FINAL ANSWER] {k + 1000 * (os.environ.get('BROKEN') != name or k % 2)}"
        return Model("simulated", function=answer)

    class Served(unittest.TestCase):
        def check(self, name, **options):
            if os.environ.get("ABSENT") == name:
                self.skipTest("the engine did not start")
            run = evaluate({"sums": SUMS}, served(name), **options)
            self.assertGreater(run.score.accuracy, 0.05)
            return run
"""
TWO = f"""{ENGINE}
    class TestEngine(Served):
        def test_bf16(self):
            self.check("bf16", rule_out=0.1, concurrency=4)

        @unittest.skipIf("NO_GPU" in os.environ, "no GPU")
        def test_int4(self):
            self.check("int4", rule_out=0.1, context=["default", "code"])
"""


def calls():
    count = len(Path("calls").read_text()) if Path("calls").exists() else 0
    Path("calls").unlink(missing_ok=True)
    return count


def one(body):
    write(
        f"{ENGINE}\n    class TestEngine(Served):\n        def test_it(self):\n            {body}"
    )


def python(*args):
    done = subprocess.run([sys.executable, "-m", *args], capture_output=True, text=True)
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def test_a_unittest_is_recorded_and_gated(monkeypatch):
    write(TWO)
    assert in_pytest(*RECORD)[0] == 0
    calls()
    status, said = in_pytest(*GATE)
    assert (status, said.count("PASS")) == (0, 3), said
    assert "evaluate's concurrency= gave way" in said
    assert calls() < 3 * 120

    monkeypatch.setenv("BROKEN", "int4")
    status, said = in_pytest(*GATE)
    assert (status, said.count(" FAIL "), said.count("PASS")) == (1, 2, 1), said
    assert "1 failed, 2 passed" in said
    assert in_pytest(*GATE, "-k", "bf16")[0] == 0

    monkeypatch.setenv("BROKEN", "bf16")
    status, said = in_pytest(*GATE, "--llmmath-stop-early")
    assert (status, "a regression is certain" in said, " PASS " in said) == (1, True, False), said


def test_only_a_declared_skip_lets_the_gate_pass(monkeypatch):
    write(TWO)
    in_pytest(*RECORD)
    monkeypatch.setenv("ABSENT", "int4")
    status, said = in_pytest(*GATE)
    assert (status, "test_int4 was selected, but asked nothing" in said) == (1, True), said
    assert in_pytest(*GATE, "-k", "int4")[0] == 1
    monkeypatch.setenv("NO_GPU", "1")
    assert in_pytest(*GATE)[0] == 0


def test_the_same_file_runs_under_unittest_and_on_workers(monkeypatch):
    write(TWO)
    status, said = python("unittest", "test_it")
    assert (status, "Ran 2 tests" in said, calls()) == (0, True, 360), said
    pytest_ = "pytest", "-p", "no:anyio", "-n2"
    assert python(*pytest_, *RECORD)[0] == 0
    monkeypatch.setenv("BROKEN", "int4")
    status, said = python(*pytest_, *GATE)
    assert (status, said.count(" FAIL "), said.count("PASS")) == (1, 2, 1), said
    said = python(*pytest_[:-1], "--lf", "--collect-only")[1]
    assert ("test_int4" in said, "test_bf16" in said) == (True, False), said


def test_without_options_a_unittest_gets_the_summary_and_a_plain_test_its_own_run():
    write(f"""{ENGINE}
    class TestEngine(Served):
        def test_joins(self):
            self.assertEqual(self.check("a", n=5).score.n, 5)

        def test_wants_its_own_file(self):
            self.assertTrue(self.check("a", n=6, out="own.jsonl").path)

    def test_plain():
        assert evaluate(SUMS, served("a"), n=7).path
    """)
    status, said = in_pytest()
    assert (status, "from 5 replies" in said, calls()) == (0, True, 18), said
    assert read_run("own.jsonl").score.n == 6


def test_options_win_and_repeated_calls_stay_apart():
    write(f"""{ENGINE}
    def test_plain():
        import asyncio
        first = evaluate({{"sums": SUMS}}, served("a"), n=50)
        again = asyncio.run(aevaluate({{"sums": SUMS}}, served("a"), n=50))
        assert first.score.n == again.score.n == 3
    """)
    status, said = in_pytest("--llmmath-n=3", "--llmmath-out=run.jsonl")
    assert (status, calls()) == (0, 6), said
    cells = {result.cell.partition("::")[2] for result in read_run("run.jsonl").results}
    assert cells == {"test_plain[sums]", "test_plain[sums_2]"}


def test_a_dry_run_asks_nothing():
    one("self.check('a')")
    status, said = in_pytest("--llmmath-dry-run")
    assert (status, "120 calls" in said, "1 skipped" in said, calls()) == (0, True, True, 0), said
    assert "Not counted: a test's further calls of evaluate" in said


@pytest.mark.parametrize(
    ("keyword", "option"),
    [
        ("out='own.jsonl'", "--llmmath-dry-run"),
        ("budget=1", "--llmmath-budget=2"),
        ("cache='only'", RECORD[0]),
    ],
)
def test_a_call_cannot_escape_the_run(keyword, option):
    one(f"self.check('a', {keyword})")
    status, said = in_pytest(option, *RECORD[1:] * (option in RECORD))
    assert (status, "would escape" in said, calls()) == (1, True, 0), said


@pytest.mark.parametrize(
    "call",
    [
        "RUN = evaluate(SUMS, served('a'))",
        """def test_forked():
        import multiprocessing
        fork = multiprocessing.get_context("fork")
        child = fork.Process(target=evaluate, args=(SUMS, served("a")))
        child.start()
        child.join()
        assert not child.exitcode""",
    ],
)
def test_a_call_that_cannot_join_is_not_paid_for_in_a_dry_run(call):
    write(f"{ENGINE}\n    {call}")
    status, said = in_pytest("--llmmath-dry-run")
    assert (bool(status), calls()) == (True, 0), said


def test_errors_fail_the_test_shortly(monkeypatch):
    one("self.check('a', n=2)")
    monkeypatch.setenv("DOWN", "a")
    status, said = in_pytest("--llmmath-retries=0")
    assert (status, "2 of 2 problems got no reply" in said) == (1, True), said
    assert "evaluating.py" not in said


def test_a_rerun_gets_the_same_score():
    one("self.assertLess(self.check('a', n=4).score.accuracy, 1)")
    _, said = python("pytest", *QUIET[:4], "--reruns=2", "--llmmath-out=run.jsonl")
    assert ("2 rerun" in said, calls(), read_run("run.jsonl").score.n) == (True, 4, 4), said


def test_a_rerun_mends_each_cell_from_its_own_results():
    write(f"""{ENGINE}
    TRIES = []

    @pytest.fixture
    def llmmath_model():
        return served("a")

    @pytest.mark.llmmath(SUMS[:3])
    def test_both(score):
        TRIES.append(score.results)
        evaluate({{"others": SUMS[50:53]}}, served("a"))
        assert TRIES[1:] == TRIES[:1]
    """)
    status, said = in_pytest("--reruns=1", "--llmmath-out=run.jsonl")
    assert (status, "1 rerun" in said, calls()) == (0, True, 6), said


def test_a_rerun_with_other_problems_gets_their_results():
    write(f"""{ENGINE}
    TRIES = []

    def test_plain():
        TRIES.append(SUMS[len(TRIES)])
        (result,) = evaluate({{"one": TRIES[-1:]}}, served("a")).results
        assert result.question == SUMS[1].question
    """)
    status, said = in_pytest("--reruns=1", "--llmmath-out=run.jsonl")
    assert status == 0, said


def test_a_score_and_a_call_may_be_awaited_together():
    write(f"""{ENGINE}
    @pytest.fixture
    def llmmath_model():
        return served("a")

    @pytest.mark.llmmath(SUMS[:60])
    def test_both(score):
        import asyncio

        async def both():
            return await asyncio.gather(score, aevaluate(SUMS[60:], served("a")))

        assert asyncio.run(both())[1].score.n == score.n == 60
    """)
    status, said = in_pytest("--llmmath-concurrency=2")
    assert (status, calls()) == (0, 120), said


def test_an_awaited_model_runs_on_the_tests_loop_even_if_it_has_a_length_of_nothing():
    write(f"""{ENGINE}
    import asyncio

    class Loops(list):
        async def __call__(self, prompt):
            self.append(asyncio.get_running_loop())
            return "1000"

    def test_plain():
        async def ask(loops):
            await aevaluate(SUMS[:1], Model("m", function=loops))
            assert loops == [asyncio.get_running_loop()]

        asyncio.run(ask(Loops()))
    """)
    status, said = in_pytest("--llmmath-out=run.jsonl")
    assert status == 0, said
