"""What a problem brings to a run: its first mistake, its scorer, and its twin."""

import json
import re
from pathlib import Path

import pytest

from pytest_llmmath import Model, Problem, evaluate, sample, strategies
from pytest_llmmath.cli import main
from pytest_llmmath.engine.sources import resolve
from pytest_llmmath.reports.render.terminal import terminal
from pytest_llmmath.reports.searches import mistakes
from pytest_llmmath.runs import read_run

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def model(function):
    """`function` gets the question, without the method's instruction."""
    return Model("simulated", function=lambda prompt: function(prompt.rpartition("\n\n")[0]))


def test_a_wrong_replys_result_names_its_first_wrong_quantity():
    family = strategies.dependency_graphs(6, "forwards")
    problems = {problem.question: problem for problem in sample(family, 4)}

    def slips_at_the_third_step(prompt):
        lines = problems[prompt].solution.splitlines()[:-1]
        return "\n".join([*lines[:2], *(f"{line}0" for line in lines[2:]), "[FINAL ANSWER] -1"])

    run = evaluate(family, model(slips_at_the_third_step), n=4, out="run.jsonl")
    for result in read_run("run.jsonl").results:
        name = problems[result.question].solution.splitlines()[2].split(" = ")[0]
        assert result.notes["first_mistake"].startswith(f"The first wrong quantity is {name}:")
    assert "mistake:  The first wrong quantity is" in terminal([mistakes(run.results)])
    for reply in (lambda prompt: problems[prompt].solution, lambda prompt: "It is -1."):
        assert not any(result.notes for result in evaluate(family, model(reply), n=4).results)


def any_even_number(reply):
    found = re.fullmatch(r"\d+", reply)
    return bool(found) and int(reply) % 2 == 0, found and reply


EVEN = [
    Problem(f"Name an even number, try {n}.", r"\frac{ is no reference", scorer=any_even_number)
    for n in range(30)
]


@pytest.mark.parametrize(
    ("reply", "outcome"), [("4", "correct"), ("5", "wrong"), ("?", "no_answer")]
)
def test_a_problems_own_scorer_gives_the_outcome(reply, outcome):
    run = evaluate(EVEN, model(lambda prompt: reply), n=2, strict=True)
    assert [result.outcome for result in run.results] == [outcome] * 2


def test_the_gate_and_regrade_keep_a_scorers_verdicts(capsys):
    evaluate(EVEN, model(lambda prompt: "4"), out="old.jsonl")
    assert evaluate(EVEN, model(lambda prompt: "6"), baseline="old.jsonl").verdict == "pass"
    assert evaluate(EVEN, model(lambda prompt: "7"), baseline="old.jsonl").verdict == "fail"
    assert main(["regrade", "old.jsonl", "--out", "new.jsonl"]) == 0
    assert "30 results that the problem's scorer gave" in capsys.readouterr().out
    assert all(result.correct for result in read_run("new.jsonl").results)


def test_a_reasoning_gym_data_set_is_scored_by_its_own_scorer():
    pytest.importorskip("reasoning_gym", reason="it needs the extra [gym]")
    family = resolve("gym:countdown,max_numbers=4")
    answers = {problem.question.strip(): problem.answer for problem in sample(family, 2)}
    bracketed = model(lambda prompt: f"<answer>({answers[prompt.strip()]})</answer>")
    assert evaluate(family, bracketed, n=2).score.accuracy == 1
    # Our own grader would accept the target's bare value, as equal to the reference.
    bare = model(lambda prompt: f"<answer>{eval(answers[prompt.strip()]):.0f}</answer>")
    assert evaluate(family, bare, n=2).score.wrong == 2


def shop(name):
    solution = "<<37+58=95>>95\n#### 95"
    return {"question": f"Shop {name} has 37 jars and gets 58. How many?", "answer": solution}


@pytest.fixture
def shops(tmp_path):
    rows = [shop(a + b) for a in "ABCDE" for b in "abcdef"]
    rows.append({"question": "What is the least prime?", "answer": "It is 2.\n#### 2"})
    path = tmp_path / "shops.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def calculator(prompt):
    return f"[FINAL ANSWER] {sum(map(int, re.findall('[0-9]+', prompt)))}"


def test_the_shipped_suite_prints_the_memorisation_gap(pytester, shops):
    suite = Path(__file__).parents[2] / "suites" / "test_memorisation.py"
    pytester.makepyfile(test_memorisation=suite.read_text("utf-8"))
    pytester.makefile(".csv", bare="question,answer\nWhat is 1 + 1?,2")
    pytester.makepyfile(simulated="def memoriser(prompt): return '[FINAL ANSWER] 95'")
    done = pytester.runpytest_subprocess(
        "test_memorisation.py",
        "--model=py:simulated:memoriser",
        f"--llmmath-dataset={shops}",
        "--llmmath-dataset=bare.csv",
        "--llmmath-n=20",
    )
    done.assert_outcomes(passed=2)
    said = " ".join(done.stdout.str().split())
    assert "100.0% on 20 originals and 0.0% on their twins: a gap of +100.0 points" in said
    assert "can be changed in 30 of 31 problems. Left out: 1 that come with no calculation" in said
    assert "No memorisation gap can be measured. bare:" in said


def test_the_command_measures_the_gap(shops, capsys):
    sources = f"originals:{shops}", f"twins:{shops}"
    assert main(["run", *sources, "--model", f"py:{__name__}:calculator"]) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert "100.0% on 30 originals and 100.0% on their twins" in said
    assert "No gap is shown." in said


def test_other_sources_have_names_too(shops, capsys):
    with pytest.warns(UserWarning, match="30 of 31"):
        assert len(sample(resolve(f"varied:{shops}"), 100)) == 100
    assert "stones" in sample(resolve("chains:problems=games,depth=2"), 1)[0].question
    assert main(["sample", f"twins:{shops}", "--out", str(shops)]) == 2
    assert len(shops.read_text().splitlines()) == 31
