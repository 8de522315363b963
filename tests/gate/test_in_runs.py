"""The deciding gate and its baselines in whole runs, through `evaluate` and ``llmmath run``."""

import random
import re
from pathlib import Path

import pytest

from pytest_llmmath import Model, Reply, evaluate, strategies
from pytest_llmmath.cli import main
from pytest_llmmath.errors import InputError, LLMMathError, ProviderError
from pytest_llmmath.gate.baseline import load_baseline
from pytest_llmmath.methods import CHAIN_OF_THOUGHT
from pytest_llmmath.runs import read_run

from ..support.judge import misread, simulated_judge
from ..support.server import SimulatedModel
from .simulated import GATE, PROBLEMS, Simulated, down, in_pytest, record, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")
EARLY = {"baseline": "b/", "stop_early": True}


@pytest.mark.parametrize(("right", "verdict"), [(True, "pass"), (False, "fail")])
def test_a_settled_run_is_finished_and_gets_the_same_verdict_offline(capsys, right, verdict):
    assert record().verdict is None
    model = Simulated(lambda k, turn: right)
    run = model.run(**GATE, out="run.jsonl")
    decision = run.comparison.cells[0].decision
    assert (run.verdict, run.complete) == (verdict, True)
    assert decision.used == model.asked.total() == run.score.n < 40
    assert main(["compare", "b", "run.jsonl"]) == (verdict != "pass")
    assert f"after {decision.used} of 300 problems" in capsys.readouterr().out


def test_a_test_that_also_solves_a_problem_itself_passes_its_own_baseline():
    write("""
        @pytest.fixture
        def llmmath_model():
            return Model("m", function=lambda prompt: "1")

        @pytest.mark.llmmath([Problem("What is 1 + 0?", 1)])
        def test_sums(score, llm):
            if not os.path.exists("lazy"):
                llm.solve(Problem("What is 0 + 1?", 1))
    """)
    assert in_pytest("--llmmath-baseline=b/", "--llmmath-baseline-update")[0] == 0
    assert in_pytest("--llmmath-baseline=b/")[0] == 0
    Path("lazy").touch()
    status, said = in_pytest("--llmmath-baseline=b/")
    assert status == 1
    assert "lacks 1 of its baseline's 2 problems" in said


def test_a_cell_that_was_only_asked_ahead_is_known_to_be_partial():
    cells = {"a": PROBLEMS[:150], "b": PROBLEMS[150:]}
    record(problems=cells, repeats=2)

    def answer(prompt):
        k = int(re.search(r"What is (\d+)", prompt)[1])
        return Reply(f"[FINAL ANSWER] {k + 1000}", input_tokens=0, output_tokens=10)

    model = Model("m", function=answer, price=(0, 1000), params={"max_tokens": 10})
    with pytest.warns(UserWarning, match="budget"):
        run = evaluate(cells, model, **GATE, budget=0.255, concurrency=16, progress=False)
    assert run.stopped_cells == {("m", "a"), ("m", "b")}
    assert all("of 150 problems" in cell.decision.reason for cell in run.comparison.cells)


def test_second_attempts_are_in_no_accuracy_and_are_no_search():
    record(Simulated(lambda k, turn: k % 4 or turn), repeats=2)
    model = Simulated(lambda k, turn: k % 4 or turn)
    run = model.run(**GATE)
    assert {k for k, times in model.asked.items() if times == 2} <= set(range(0, 300, 4))
    assert len(run.results) == model.asked.total() > len(model.asked) == run.score.n
    assert run.score.correct == sum(k % 4 > 0 for k in model.asked)
    assert run.verdict == "pass"
    assert "searches" not in repr(run)


def test_the_next_commit_asks_other_problems(monkeypatch):
    record()
    first, second = Simulated(), Simulated()
    first.run(**GATE)
    monkeypatch.setattr("pytest_llmmath.engine.run_log._commit", lambda project: "another")
    second.run(**GATE)
    assert len(second.asked.keys() & first.asked.keys()) < 15


def test_runs_pool_and_only_the_model_that_ran_is_updated(tmp_path):
    record(name="other")
    other = (tmp_path / "b/other/problems.jsonl").read_bytes()
    rng = random.Random(0)
    for _ in range(3):  # the gate's own settings may stay, as in an ini file
        Simulated(lambda k, turn: rng.random() < 0.9).run(**GATE, baseline_add=True)
    assert len(load_baseline("b", ["m"]).results) == 900
    record()
    assert len(load_baseline("b", ["m"]).results) == 300
    assert (tmp_path / "b/other/problems.jsonl").read_bytes() == other
    said = repr(Simulated().run(**GATE))
    assert "passed on 1 cell" in said
    assert "not compared: every cell of other" in said
    assert Simulated().run(name="new", against="other", **GATE).verdict == "pass"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"system": "Be brief."}, "prompt"),
        ({"params": {"top_p": 0.5}}, "parameters"),
        ({"strict": True}, "grading"),
    ],
)
def test_a_run_that_is_no_repeat_is_refused_before_its_first_call(tmp_path, change, cause):
    record(problems=PROBLEMS[:5])
    before = (tmp_path / "b/m/problems.jsonl").read_bytes()
    model = Simulated()
    with pytest.raises(LLMMathError, match=f"in the {cause} of problems"):
        model.run(PROBLEMS[:5], baseline="b/", baseline_add=True, **change)
    assert not model.asked
    assert (tmp_path / "b/m/problems.jsonl").read_bytes() == before


@pytest.mark.parametrize("same", [{"system": "Be brief."}, {"method": CHAIN_OF_THOUGHT}])
def test_the_check_of_a_repeat_costs_no_call(same):
    record(problems=PROBLEMS[:5], **same)
    model = Simulated()
    model.run(PROBLEMS[:5], baseline="b/", baseline_add=True, **same)
    assert (model.asked.total(), len(load_baseline("b").results)) == (5, 10)


def test_a_run_with_errors_leaves_the_baseline_alone(tmp_path):
    record(problems=PROBLEMS[:5])
    before = (tmp_path / "b/m/problems.jsonl").read_bytes()
    with pytest.warns(UserWarning, match="got no reply|cannot be a baseline") as said:
        record(down(4), PROBLEMS[:5])
    assert any("cannot be a baseline" in str(each.message) for each in said)
    assert (tmp_path / "b/m/problems.jsonl").read_bytes() == before


def test_stop_early_ends_the_run_at_the_first_cell_that_fails():
    cells = {"first": PROBLEMS[:150], "second": PROBLEMS[150:]}
    record(problems=cells)
    model = Simulated(lambda k, turn: k >= 150)
    assert model.run(cells, **GATE, stop_early=True, ahead="off").verdict == "fail"
    assert max(model.asked) < 150


def test_a_collapse_ends_the_run_and_its_file_says_so():
    cells = {name: PROBLEMS[at : at + 100] for name, at in (("a", 0), ("b", 100), ("c", 200))}
    record(problems=cells)
    model = Simulated(lambda k, turn: k < 100)
    stopped = model.run(cells, **EARLY, ahead="off", out="run.jsonl")
    assert (stopped.verdict, stopped.stopped) == ("fail", "a regression is certain in b")
    assert 100 < model.asked.total() < 125
    assert stopped.comparison.cells[1].verdict == "regressed"
    assert main(["compare", "b/", "run.jsonl"]) == 1


def test_a_drop_within_the_tolerance_does_not_stop():
    record()
    for tolerance, verdict in ((0.25, "pass"), (0.05, "fail")):
        gated = Simulated(lambda k, turn: k % 4).run(**EARLY, tolerance=tolerance)
        assert (gated.verdict, gated.score.n == 300) == (verdict, verdict == "pass")


def test_cells_that_share_problems_ask_the_same_ones_first():
    contexts = {"context": ["default", "code"], "ahead": "off"}
    record(Simulated(lambda k, turn: k % 7 or turn), **contexts)
    run = Simulated().run(**GATE, **contexts)
    asked = [{r.problem_id for r in run.measured if r.context == c} for c in contexts["context"]]
    assert min(asked, key=len) <= max(asked, key=len)
    assert all(0 < len(each) < 50 for each in asked)


def test_problems_that_the_baseline_lacks_are_not_asked_and_that_is_said():
    record(problems=PROBLEMS[:100])
    model = Simulated()
    run = model.run(**GATE)
    assert max(model.asked) < 100
    assert "were not compared: 200 in problems" in " ".join(repr(run).split())


def test_a_cell_with_worked_examples_and_repeats_gets_one_verdict():
    def run(**options):
        model = Model("m", function=lambda prompt: "[FINAL ANSWER] 0")
        return evaluate(puzzles, model, n=60, example=True, repeats=2, **options)

    puzzles = strategies.linear_systems()
    run(baseline="b/", baseline_update=True)
    gated = run(**GATE, concurrency=2)
    assert len({result.example for result in gated.results}) > 1
    assert [cell.verdict for cell in gated.comparison.cells] == ["ruled out"]
    assert gated.score.n == 2 * len(gated.score.by_problem) < 120


def test_a_run_that_its_budget_stopped_is_undecided_and_can_be_finished():
    def run(**options):
        model = Model("gpt-4", api_base=server.url, price=(1000, 1000), params={"max_tokens": 10})
        return evaluate(products, model, n=60, concurrency=1, **options)

    products = strategies.arithmetic()
    with SimulatedModel() as server:
        run(baseline="b/", baseline_update=True, cache="off")
        with pytest.warns(UserWarning, match="incomplete"):
            stopped = run(**GATE, budget=0.4)
        finished = run(**GATE, cache="reuse")
    assert (stopped.verdict, finished.verdict) == ("undecided", "pass")
    assert 0 < stopped.score.n < finished.score.n == len(server.requests) - 60


def test_a_run_that_goes_on_from_a_verdict_does_not_take_the_baselines_own_replies():
    record()
    worse = Simulated(lambda k, turn: k % 10)
    assert worse.run(baseline="b/", rule_out="60%").verdict == "pass"
    assert worse.run(baseline="b/", rule_out="3%", cache="reuse").verdict == "fail"


def test_an_earlier_run_can_be_the_baseline():
    assert Simulated().run(baseline=Simulated().run(), rule_out=0.1).verdict == "pass"


def test_the_mean_of_small_cells_is_judged_on_all_their_problems():
    cells = {str(k): PROBLEMS[10 * k : 10 * k + 10] for k in range(6)}
    record(problems=cells)
    run = Simulated().run(cells, **GATE, overall=True)
    assert (run.verdict, run.score.n) == ("pass", 60)


def test_the_mean_of_too_few_problems_is_refused():
    contexts = {"problems": PROBLEMS[:10], "context": ["default", "code"]}
    record(**contexts)
    with pytest.raises(LLMMathError, match="the mean of 2 cells has 10 independent problems"):
        Simulated().run(**contexts, **GATE, overall=True)


def test_problems_are_too_few_exactly_when_an_identical_run_could_not_pass():
    record(problems=PROBLEMS[:25])
    with pytest.raises(LLMMathError, match=r"That takes 26\..*rule out 11% or more"):
        Simulated().run(PROBLEMS[:25], **GATE)
    assert Simulated().run(PROBLEMS[:25], **GATE | {"rule_out": "11%"}).verdict == "pass"
    record(problems=PROBLEMS[:26])
    assert Simulated().run(PROBLEMS[:26], **GATE).verdict == "pass"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rule_out": "0.5%"}, "too few ever to rule out"),
        ({"rule_out": 3}, "3% or 0.03"),
        ({"rule_out": "three"}, "three"),
        ({"name": "new"}, "no baseline of new"),
        ({"baseline": "missing/"}, "does not exist"),
        ({"seed": 1}, "seed"),
        ({"seed": 1, "baseline_add": True}, "different seeds"),
        ({"baseline_add": True, "baseline_update": True}, "not both"),
        ({"overall": True, "stop_early": True}, "needs every cell"),
        ({"name": "new", "against": "gone"}, "no baseline of gone"),
        ({"max_cost_rise": 0.1}, "unknown in the baseline"),
        ({"out": "b/run.jsonl"}, "among the baselines"),
    ],
)
def test_a_refusal_costs_no_call_and_leaves_no_earlier_pass(tmp_path, options, cause):
    record()
    Simulated().run(**GATE, markdown="gate.md")
    assert "gate passed" in (tmp_path / "gate.md").read_text()
    model = Simulated()
    with pytest.raises(LLMMathError, match=cause):
        model.run(**GATE | options, markdown="gate.md")
    assert not model.asked
    assert "REFUSED" in (tmp_path / "gate.md").read_text()


def test_a_refusal_replaces_the_page_and_nothing_that_is_not_ours(tmp_path):
    pytest.importorskip("matplotlib")
    record()
    Simulated().run(**GATE, html="page.html")
    (tmp_path / "notes.md").write_text("# Mine")
    with pytest.raises(InputError):
        Simulated().run(baseline="gone.jsonl", html="page.html", markdown="notes.md")
    assert "REFUSED" in (tmp_path / "page.html").read_text()
    assert "gone.jsonl does not exist" in (tmp_path / "page.html").read_text()
    assert (tmp_path / "notes.md").read_text() == "# Mine"


def test_the_command_records_and_then_exits_0_only_on_a_pass(tmp_path, monkeypatch, capsys):
    (tmp_path / "gated_app.py").write_text(
        "import os, re\n"
        "def answer(prompt):\n"
        "    k = int(re.search(r'What is (\\d+)', prompt)[1])\n"
        "    return str(k + 1000 * (k % 5 != int(os.environ['SLIP'])))\n"
    )
    lines = (f'{{"question": "{p.question}", "answer": {p.answer}}}\n' for p in PROBLEMS[:60])
    (tmp_path / "sums.jsonl").write_text("".join(lines))

    def command(slip, *args):
        monkeypatch.setenv("SLIP", slip)
        status = main(["run", "sums.jsonl", "--model=py:gated_app:answer", "--baseline=b", *args])
        return status, capsys.readouterr().out

    status, out = command("0", "--baseline-update")
    assert status == 0
    assert "60 results in 1 cell from py:gated_app:answer, 80.0% correct" in out
    status, out = command("0", "--rule-out=10%", "--out=run.jsonl")
    assert (status, read_run("run.jsonl").verdict) == (0, "pass")
    status, out = command("1", "--rule-out=10%")
    assert (status, "UNDECIDED" in out) == (1, True)


def judged_run(slip=None, judge=simulated_judge, **options):
    """Every other reply is one that only the judge reads, and is off by `slip`."""

    def answer(prompt):
        k = int(re.search(r"What is (\d+)", prompt)[1])
        return f"[FINAL ANSWER] {k + 1000}" if k % 2 or slip is None else misread(k + 1000 + slip)

    asked = judge and Model("j", function=lambda prompt: judge({"messages": prompt.messages}))
    model = Model("m", function=answer)
    return evaluate(PROBLEMS[:60], model, judge=asked, progress=False, cache="off", **options)


@pytest.mark.parametrize("overall", [False, True])
@pytest.mark.parametrize(
    ("before", "now", "verdict"), [(0, 7, "fail"), (None, 0, "pass"), (0, 0, "pass")]
)
def test_a_judge_that_saw_the_baseline_counts_in_the_verdict(overall, before, now, verdict):
    judged_run(before, baseline="b/", baseline_update=True)
    assert judged_run(now, **GATE, overall=overall, out="run.jsonl").verdict == verdict
    assert main(["compare", "b", "run.jsonl"]) == (verdict != "pass")


def test_a_judge_that_did_not_see_the_baseline_counts_on_neither_side():
    judged_run(0, judge=None, baseline="b/", baseline_update=True)
    comparison = judged_run(0, **GATE).comparison
    assert (comparison.cells[0].difference.value, comparison.verdict) == (0, "pass")
    assert "not the judge's" in comparison.notes[0]


def test_a_judge_that_fails_leaves_the_verdict_open():
    def down(body):
        raise ProviderError("down")

    judged_run(0, baseline="b/", baseline_update=True)
    assert judged_run(0, judge=down, **GATE).verdict == "undecided"
