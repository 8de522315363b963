"""A minimum accuracy beside the gate."""

from pathlib import Path

import pytest

from pytest_llmmath.cli import main
from pytest_llmmath.settings import ratio

from .simulated import GATE, PROBLEMS, Simulated, in_pytest, record, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.mark.parametrize("known", [300, 200])
def test_a_minimum_is_held_against_every_problem_and_not_those_before_the_verdict(known):
    def right(k, turn):
        return k % 4

    record(Simulated(right), PROBLEMS[:known], repeats=2)
    assert Simulated(right).run(**GATE).score.n < 100
    model = Simulated(right)
    run = model.run(**GATE, min_accuracy=0.75, out="run.jsonl")
    assert (run.verdict, run.score.n, run.score.correct) == ("pass", 300, 225)
    assert model.asked.total() == 300
    assert not run.stopped_cells
    assert main(["compare", "b", "run.jsonl"]) == 0
    forecast = model.run(**GATE, min_accuracy=0.75, dry_run=True)
    assert forecast.end.dry_run["tallies"]["m"]["calls"] == 300
    assert any("asks every problem" in note for note in forecast.end.notes)
    with pytest.warns(UserWarning, match=r"accuracy 75\.0% is below"):
        missed = Simulated(right).run(**GATE, min_accuracy=0.76, out="run.jsonl", markdown="g.md")
    assert missed.verdict == "fail"
    assert "accuracy 75.0% is below" in Path("g.md").read_text()
    assert main(["compare", "b", "run.jsonl"]) == 1


def test_a_score_at_its_very_minimum_is_not_below_it():
    assert all(ratio(f"{k / 10}%") == k / 1000 for k in range(1001))
    run = Simulated(lambda k, turn: turn < 7).run(PROBLEMS[:3], repeats=10)
    assert run.score.accuracy == 0.7


def test_under_pytest_a_minimum_is_held_against_every_problem():
    write("""
        PROBLEMS = [Problem(f"What is {k} + 0?", k) for k in range(1, 201)]

        @pytest.fixture
        def llmmath_model():
            def answer(prompt):
                k = int(re.search(r"What is (\\d+)", prompt)[1])
                return f"[FINAL ANSWER] {k if k % 4 else 0}"
            return Model("m", function=answer)

        @pytest.mark.llmmath(PROBLEMS, rule_out=0.1)
        def test_sums(score): ...
    """)
    assert in_pytest("--llmmath-baseline=b/", "--llmmath-baseline-update")[0] == 0
    status, said = in_pytest("--llmmath-baseline=b/", "--llmmath-min-accuracy=76%")
    assert status == 1
    assert "accuracy 75.0% is below --llmmath-min-accuracy 76.0%" in said
    assert "on these 200 problems" in said
    assert in_pytest("--llmmath-baseline=b/", "--llmmath-min-accuracy=75%")[0] == 0
    test = Path("test_it.py")
    text, options = test.read_text(), ["--llmmath-min-accuracy=76%", "--llmmath-out=run.jsonl"]
    for is_excused in (True, False):
        mark = f"@pytest.mark.xfail({is_excused}, reason='weak')"
        test.write_text(text.replace("def test_", f"{mark}\ndef test_"))
        assert in_pytest("--llmmath-baseline=b/", *options)[0] == (not is_excused)
        assert main(["compare", "b", "run.jsonl"]) == (not is_excused)


@pytest.mark.parametrize(("mark", "status"), [("", 1), ("@unittest.expectedFailure", 0)])
def test_a_minimum_that_evaluate_misses_in_a_test_fails_the_gate(mark, status):
    write(f"""
        import unittest
        from pytest_llmmath import evaluate

        class TestIt(unittest.TestCase):
            {mark}
            def test_sums(self):
                problems = [Problem(f"What is {{k}} + 0?", k) for k in range(2)]
                evaluate(problems, Model("m", function=lambda prompt: "1"), min_accuracy=0.9)
    """)
    in_pytest("--llmmath-baseline=b/", "--llmmath-baseline-update")
    assert in_pytest("--llmmath-baseline=b/", "--llmmath-out=run.jsonl")[0] == status
    assert main(["compare", "b", "run.jsonl"]) == status
