"""A pass rests on every selected cell, on the baseline's problems, and on today's replies."""

import re
import shutil
from contextlib import suppress

import pytest

from pytest_llmmath import Model, Problem, evaluate
from pytest_llmmath.cli import main
from pytest_llmmath.errors import LLMMathError
from pytest_llmmath.models.chat import Reply
from pytest_llmmath.runs import read_run

from .simulated import (
    GATE,
    PROBLEMS,
    UPDATE,
    Simulated,
    broken,
    down,
    in_pytest,
    record,
    said,
    write,
)

pytestmark = [
    pytest.mark.usefixtures("in_tmp_path"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]
PLAIN = {"baseline": "b/"}
BOTH = pytest.mark.parametrize("gate", [GATE, PLAIN], ids=["ruling out", "plain"])
BASELINE = "--llmmath-baseline=b/"
FILE = "b/m/problems.jsonl"
REWORDED = [Problem(f"{p.question} Be exact.", p.answer) for p in PROBLEMS[105:]]


def accuracy(path=FILE):
    return read_run(path).score.accuracy


class TestStaleReplies:
    @BOTH
    @pytest.mark.parametrize("before", ["nothing", "a pass", "an outage", "a new commit"])
    def test_reuse_does_not_hide_a_broken_model(self, gate, before, monkeypatch):
        record()
        if before == "a pass":
            assert Simulated().run(**gate).verdict == "pass"
        elif before == "an outage":
            with suppress(LLMMathError):
                down().run(**gate)
        elif before == "a new commit":
            down(20).run(**gate)
            monkeypatch.setattr("pytest_llmmath.engine.run_log._commit", lambda project: "new")
        run = broken().run(**gate, cache="reuse")
        assert (run.verdict, run.score.accuracy) == ("fail", 0)

    @BOTH
    def test_a_resumed_gate_takes_its_own_replies_whatever_ran_in_between(self, gate):
        record()
        unfinished = down(10).run(**gate)
        broken().run()
        model = Simulated()
        run = model.run(**gate, cache="reuse")
        assert run.verdict == "pass"
        assert model.asked.total() == run.score.n - 10
        assert f"went on from {unfinished.header.id}, and has 10 replies" in said(run)
        assert main(["compare", "b/", run.path]) == 0
        assert broken().run(**gate, cache="reuse").score.accuracy == 0

    def test_a_later_verdict_ends_an_unfinished_gate(self):
        record()
        down(20).run(**GATE)
        assert broken().run(**GATE).verdict == "fail"
        assert broken().run(**GATE, cache="reuse").score.accuracy == 0

    def test_an_update_records_the_model_as_it_is(self):
        record()
        record(Simulated(lambda k, turn: k % 4), cache="reuse")
        assert accuracy() == 0.75

    def test_an_interrupted_recording_is_resumed(self):
        record(down(100))
        model = Simulated()
        record(model, cache="reuse")
        assert (model.asked.total(), accuracy()) == (200, 1)

    @pytest.mark.parametrize("options", [GATE, UPDATE])
    def test_a_replay_gives_neither_a_verdict_nor_a_baseline(self, options):
        record()
        with pytest.raises(LLMMathError, match="llmmath compare"):
            broken().run(**options, cache="only")

    def test_nor_do_stored_replies_by_way_of_a_run_file(self, capsys):
        record()
        run = broken().run(cache="reuse", out="run.jsonl")
        assert "(300 stored replies reused, up to 1 minute old)" in said(run).split("CI")[1][:200]
        assert main(["compare", "b/", "run.jsonl"]) == 1
        assert main(["baseline", "run.jsonl", "-o", "other/"]) == 2
        printed = capsys.readouterr()
        assert "300 replies from the store" in printed.out
        assert "300 replies from the store" in printed.err

    def test_a_job_that_was_resumed_can_be_compared(self):
        record()
        down(100).run()
        Simulated().run(cache="reuse", out="run.jsonl")
        assert main(["compare", "b/", "run.jsonl"]) == 0

    def test_a_stopped_gates_replies_are_not_mixed_with_older_ones(self):
        record()
        asked = broken().run(**GATE).score.n
        model = broken()
        assert model.run(cache="reuse").score.accuracy == 0
        assert model.asked.total() == 300 - asked


SUITE = """
SUMS = [Problem(f"What is {k} + 1000?", k + 1000) for k in range(40)]

XFAIL = pytest.mark.xfail(os.environ.get("HOW") == "xfail", reason="known")

@pytest.fixture(params=["bf16", pytest.param("int4", marks=XFAIL)])
def llmmath_model(request):
    how = os.environ.get("HOW") if request.param == "int4" else None
    if how == "skip":
        pytest.skip("the engine did not start")
    if how == "xfail":
        raise RuntimeError("the engine did not start")

    def answer(prompt):
        k = int(re.search(r"What is (\\d+)", prompt)[1])
        return f"[FINAL ANSWER] {k + 1000 * (how != 'worse' or k % 3 < 2)}"

    return Model(request.param, function=answer)

@pytest.mark.llmmath(SUMS)
def test_sums(score):
    pass

@pytest.mark.skipif("'OFF' in os.environ", reason="declared")
def test_loop(llm):
    for problem in SUMS:
        if not llm.solve(problem).correct:
            break
"""


class TestCellsThatNeverRan:
    @pytest.fixture
    def recorded(self):
        write(SUITE)
        assert in_pytest(BASELINE, "--llmmath-baseline-update")[0] == 0

    @pytest.mark.parametrize("how", ["skip", "xfail"])
    @pytest.mark.parametrize("options", [(), ("--llmmath-rule-out=10%",), ("-k", "loop")])
    def test_an_engine_that_did_not_start_is_not_green(self, recorded, monkeypatch, how, options):
        monkeypatch.setenv("HOW", how)
        status, printed = in_pytest(BASELINE, "--llmmath-out=run.jsonl", *options)
        assert status == 1
        assert "[int4] was selected, but asked nothing" in printed
        assert main(["compare", "b/", "run.jsonl"]) == 1

    def test_deselecting_and_declared_skips_stay_fine(self, recorded, monkeypatch):
        assert in_pytest(BASELINE, "-k", "bf16")[0] == 0
        monkeypatch.setenv("OFF", "1")
        assert in_pytest(BASELINE)[0] == 0

    def test_a_file_that_skips_itself_is_not_green(self, recorded):
        write(SUITE, "test_other")
        assert in_pytest(BASELINE, "--llmmath-baseline-update", "test_other.py")[0] == 0
        write("pytest.importorskip('the_engine')", "test_other")
        status, printed = in_pytest(BASELINE)
        assert (status, "test_other.py was selected, but asked nothing" in printed) == (1, True)
        assert in_pytest(BASELINE, "test_it.py")[0] == 0
        skipping = "pytest.importorskip('the_engine')\n@pytest.mark.gpu\ndef test_sums(): pass"
        write(skipping, "test_other")
        for option in ("-m=not slow", "-k=sums", "-k=not loop"):
            assert "test_other.py was selected" in in_pytest(BASELINE, option)[1]
        for option in ("-m=not gpu", "-k=loop", "-k=not other", "--deselect=test_other.py"):
            assert in_pytest(BASELINE, option)[0] == 0

    def test_a_lost_job_is_missed(self, recorded, monkeypatch, capsys):
        monkeypatch.setenv("OFF", "1")
        for name in ("bf16", "int4"):
            in_pytest("-k", name, f"--llmmath-out={name}.jsonl")
        assert main(["merge", "bf16.jsonl", "int4.jsonl", "-o", "both.jsonl"]) == 0
        assert main(["compare", "b/", "both.jsonl"]) == 0
        assert main(["merge", "bf16.jsonl", "-o", "one.jsonl"]) == 0
        capsys.readouterr()
        assert main(["compare", "b/", "one.jsonl"]) == 1
        assert re.search("No job has .*int4: test_sums", " ".join(capsys.readouterr().out.split()))

    def test_a_merge_excuses_a_declared_skip_of_a_test_that_calls_evaluate(self, monkeypatch):
        write("""
            import unittest
            from pytest_llmmath import evaluate

            class TestIt(unittest.TestCase):
                def test_on(self):
                    evaluate([Problem("1 + 1?", 2)], Model("m", function=lambda prompt: "2"))

                @unittest.skipIf("OFF" in os.environ, "declared")
                def test_off(self):
                    self.test_on()
        """)
        in_pytest(BASELINE, "--llmmath-baseline-update")
        monkeypatch.setenv("OFF", "1")
        for selected, status in (("test_on or test_off", 0), ("test_on", 1)):
            assert in_pytest(BASELINE, "--llmmath-out=job.jsonl", "-k", selected)[0] == 0
            main(["merge", "job.jsonl"])
            assert main(["compare", "b/", "merged.jsonl"]) == status

    def test_a_loop_that_stops_at_its_first_mistake_does_not_pass(self, recorded, monkeypatch):
        monkeypatch.setenv("HOW", "worse")
        status, printed = in_pytest(BASELINE, "-k", "loop")
        assert (status, "lacks 37 of its baseline's 40 problems" in printed) == (1, True)

    def test_a_new_test_with_a_model_of_its_own_stops_no_other(self, recorded):
        write(SUITE.replace('"bf16", ', "").replace("int4", "fp8"), "test_a_new_one")
        status, printed = in_pytest(BASELINE, "--llmmath-rule-out=10%", "-k", "sums")
        assert (status, printed.count("test_sums PASS")) == (1, 2)
        assert "There is no baseline of fp8: test_a_new_one.py::test_sums" in printed

    @BOTH
    def test_a_cell_without_a_baseline_is_not_green_and_leaves_the_others_their_verdicts(
        self, gate
    ):
        cells = {"kept": PROBLEMS[:50], "deleted": PROBLEMS[50:100]}
        record(problems=cells)
        shutil.move("b/m/deleted.jsonl", "elsewhere")
        run = Simulated().run(cells, **gate)
        assert (run.verdict != "pass", run.complete) == (True, True)
        [kept] = run.comparison.cells
        assert kept.verdict in ("ruled out", "no change detected")
        assert "There is no baseline of deleted" in said(run)


class TestBiasedSubsets:
    @BOTH
    @pytest.mark.parametrize("others", [REWORDED, []], ids=["reworded", "deleted"])
    @pytest.mark.parametrize("n", [None, 50])
    def test_the_easy_problems_alone_are_refused_before_any_call(self, gate, others, n):
        record()
        model = Simulated(lambda k, turn: k < 105)
        with pytest.raises(LLMMathError, match="of its baseline's 300 problems"):
            model.run(PROBLEMS[:105] + others, **gate, n=n)
        assert not model.asked
        model.run(PROBLEMS[:105] + others, n=n, out="run.jsonl")
        assert main(["compare", "b/", "run.jsonl"]) == 1

    @BOTH
    def test_a_blind_sample_and_more_problems_are_fine(self, gate):
        record(n=200)
        for n in (100, 300):
            assert Simulated().run(**gate, n=n, out="run.jsonl").verdict == "pass"
            assert main(["compare", "b/", "run.jsonl"]) == 0

    def twins(self, originals):
        tagged = ((p, {"original": str(k % originals)}) for k, p in enumerate(PROBLEMS))
        return [Problem(p.question, p.answer, tags=tags) for p, tags in tagged]

    def test_twins_of_few_originals_rule_nothing_out(self):
        record(problems=self.twins(10))
        with pytest.raises(LLMMathError, match="10 independent problems"):
            Simulated().run(self.twins(10), **GATE)
        Simulated().run(self.twins(10), out="run.jsonl")
        assert main(["compare", "b/", "run.jsonl", "--rule-out=10%"]) == 1

    def test_twins_are_one_draw(self):
        record(problems=self.twins(60))
        run = Simulated().run(self.twins(60), **GATE, concurrency=1)
        assert run.verdict == "pass"
        assert len({result.cluster for result in run.results}) >= 26
        assert Simulated(lambda k, turn: k % 60 > 2).run(self.twins(60), **PLAIN).verdict == "pass"


class TestCompare:
    def test_it_fails_what_the_run_failed_on_cost(self):
        def run(tokens, **options):
            def answer(prompt):
                return Reply("[FINAL ANSWER] 1000", input_tokens=1, output_tokens=tokens)

            model = Model("m", function=answer, price=(1, 1))
            return evaluate(PROBLEMS[:5], model, progress=False, baseline="b/", **options)

        run(10, baseline_update=True)
        assert run(99, max_cost_rise="20%", out="run.jsonl").verdict == "fail"
        assert main(["compare", "b/", "run.jsonl"]) == 1

    @pytest.mark.parametrize("wrong", [{**GATE, "seed": 1}, {**GATE, "beta": "x"}, {"n": "x"}])
    def test_a_refused_run_leaves_no_file_that_passes(self, wrong):
        record()
        results = Simulated().run(**GATE, out="run.jsonl").results
        with pytest.raises(LLMMathError):
            Simulated().run(**wrong, out="run.jsonl")
        assert main(["compare", "b/", "run.jsonl"]) == 1
        assert len(read_run("run.jsonl").results) == len(results)

    def test_one_problem_that_was_asked_again_is_no_sample(self):
        record()
        run = Simulated().run(problem=f"{PROBLEMS[0].id}@{read_run(FILE).results[0].test}")
        assert (run.score.n, main(["compare", "b/", run.path])) == (1, 1)


@BOTH
def test_a_grader_that_accepts_nothing_passes_no_model(gate):
    record(problems=PROBLEMS[:40])
    run = broken().run(PROBLEMS[:40], **gate, grader=lambda *_: False)
    assert (run.verdict != "pass", "accepts only 0 replies" in said(run)) == (True, True)


def test_a_grading_that_suits_only_the_new_prompt_does_not_lower_the_bar():
    record(problems=PROBLEMS[:30])
    run = broken().run(PROBLEMS[:30], **PLAIN, answer_field="answer")
    assert (run.verdict, "replies to another prompt" in said(run)) == ("fail", True)
