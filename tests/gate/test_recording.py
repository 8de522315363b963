"""A recording that would ruin a baseline is refused, and before paying where it can be."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_llmmath import Model, evaluate
from pytest_llmmath.analysis.pooling import Pooled
from pytest_llmmath.cli import main
from pytest_llmmath.errors import LLMMathError
from pytest_llmmath.methods import CHAIN_OF_THOUGHT, Method
from pytest_llmmath.models.chat import Reply
from pytest_llmmath.runs import read_run

from .simulated import (
    GATE,
    PROBLEMS,
    UPDATE,
    Simulated,
    record,
)

pytestmark = [
    pytest.mark.usefixtures("in_tmp_path"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]
PLAIN = {"baseline": "b/"}
FILE = "b/m/problems.jsonl"


def accuracy(path=FILE):
    return read_run(path).score.accuracy


def test_an_outlier_is_not_pooled():
    record(Simulated(lambda k, turn: k % 5))
    bad, add = Simulated(lambda k, turn: k % 4 == 0), {**PLAIN, "baseline_add": True}
    with pytest.warns(UserWarning, match="25.0% correct, and they have 80.0%"):
        bad.run(**add)
    assert accuracy() == 0.8
    bad.run(**add, baseline_force=True)
    assert accuracy() == pytest.approx(0.525)


def test_nor_is_a_run_with_a_new_symptom_and_an_update_names_it(capsys):
    def leaky(prompt):
        return f"<|im_start|> [FINAL ANSWER] {int(re.search(r'is (.*?) ', prompt)[1]) + 1000}"

    record(problems=PROBLEMS[:30])
    run = evaluate(PROBLEMS[:30], Model("m", function=leaky), progress=False)
    assert main(["baseline", run.path, "-o", "b/", "--add"]) == 2
    assert main(["baseline", run.path, "-o", "b/"]) == 0
    assert all("now leak special tokens: 30 of 30" in text for text in capsys.readouterr())


def test_a_gate_that_stopped_at_its_verdict_is_no_baseline(capsys):
    record()
    run = Simulated().run(**GATE)
    for words in (["-o", "new/"], ["-o", "b/", "--add"]):
        assert main(["baseline", run.path, *words]) == 2
        assert "stopped at the gate's verdict" in capsys.readouterr().err
    with pytest.raises(LLMMathError, match="only some problems of problems"):
        Simulated().run(baseline=run.path)


def test_a_run_is_not_added_twice(capsys):
    days = (Simulated(lambda k, turn, day=day: k % 9 != day) for day in range(2))
    paths = [model.run(PROBLEMS[:30]).path for model in days]
    statuses = [main(["baseline", path, "--add"]) for path in (paths[0], *paths, *paths)]
    assert statuses == [0, 2, 0, 2, 2]
    assert "would count twice" in capsys.readouterr().err


def test_a_baseline_is_not_pooled_with_a_run_that_it_has(capsys):
    days = (Simulated(lambda k, turn, day=day: k % 9 != day) for day in range(3))
    one, two, new = (model.run(PROBLEMS[:30]).path for model in days)
    assert main(["baseline", one, two, "-o", "both.jsonl"]) == 0
    for files in (["both.jsonl", one], [two, "both.jsonl"], ["both.jsonl"] * 2):
        assert main(["baseline", *files, "-o", "more.jsonl"]) == 2
        assert "would count twice" in capsys.readouterr().err
    assert main(["baseline", "both.jsonl", new, "-o", "more.jsonl"]) == 0
    for files, replies in [(["both.jsonl", one, two], 60), ([two, "more.jsonl", "both.jsonl"], 90)]:
        assert len(Pooled.of(list(map(read_run, files))).measured) == replies
    hotter = Simulated(lambda k, turn: k % 9).run(PROBLEMS[:30], params={"temperature": 1})
    assert len(Pooled.of([read_run("both.jsonl"), hotter]).measured) == 90


def test_a_run_is_not_added_again_together_with_another_cell(capsys):
    model = Simulated(lambda k, turn: (k + turn) % 9)
    jobs = [model.run({name: PROBLEMS[:30]}).path for name in "ab"]
    assert main(["merge", *jobs, "-o", "merged.jsonl"]) == 0
    assert main(["baseline", jobs[0], "-o", "b/"]) == 0
    assert main(["baseline", "merged.jsonl", "-o", "b/", "--add"]) == 2
    assert "would count twice" in capsys.readouterr().err


@pytest.mark.parametrize(("wrong", "status"), [(10, 2), (0, 0)])
def test_a_run_is_not_added_again_after_one_of_its_cells_was_updated(wrong, status):
    cells = {"a": PROBLEMS[:30], "b": PROBLEMS[100:130]}
    first = Simulated(lambda k, turn: k >= wrong and k != 100).run(cells).path
    update = Simulated(lambda k, turn: k != 101).run({"b": cells["b"]}).path
    assert [main(["baseline", path, "-o", "b/"]) for path in (first, update)] == [0, 0]
    assert main(["baseline", first, "-o", "b/", "--add"]) == status


def test_a_model_that_is_left_out_is_not_said_to_have_asked_nothing(capsys):
    models = [Model(name, function=Simulated().answer) for name in "mn"]
    assert main(["baseline", evaluate(PROBLEMS[:5], models).path, "--model", "m"]) == 0
    assert "asked nothing" not in capsys.readouterr().out


def test_a_file_does_not_lose_a_model(capsys):
    paths = [Simulated().run(PROBLEMS[:5], name).path for name in "ab"]
    assert main(["baseline", *paths]) == 0
    assert main(["baseline", paths[0]]) == 2
    assert "(problems of b)" in capsys.readouterr().err


@pytest.mark.parametrize("first", [True, False])
def test_cut_off_replies_are_no_baseline(tmp_path, first):
    def answer(prompt):
        return "1000" if "What is 0 " in prompt else Reply("Let me", finish_reason="length")

    if not first:
        record()
    with pytest.warns(UserWarning, match="299 of 300 replies were cut off"):
        evaluate(PROBLEMS, Model("m", function=answer), progress=False, **UPDATE)
    assert not (tmp_path / FILE).exists() if first else accuracy() == 1


def test_a_cell_shrinks_only_by_force_and_that_is_known_before_paying():
    record()
    model = Simulated()
    with pytest.raises(LLMMathError, match=r"from 300 problems to 5\..*baseline_force"):
        record(model, n=5)
    assert not model.asked
    record(n=5, baseline_force=True)
    assert read_run(FILE).score.n == 5


def test_losing_half_takes_force_but_no_second_payment():
    record()
    with pytest.warns(UserWarning, match="100.0% before, 50.0% now") as warned:
        record(Simulated(lambda k, turn: k % 2))
    assert accuracy() == 1
    command = str(warned[0].message).rpartition("llmmath baseline ")[2]
    assert (main(["baseline", *command.split()]), accuracy()) == (0, 0.5)


def test_an_ordinary_drop_takes_one_flag_and_shows_in_the_output_and_the_diff(capsys):
    record()
    Simulated(lambda k, turn: k % 5).run(out="run.jsonl")
    assert main(["baseline", "run.jsonl", "-o", "b/"]) == 0
    assert "problems of m: 100.0% before, 80.0% now." in capsys.readouterr().out
    with open(FILE) as file:
        assert json.loads(file.readlines()[1])["accuracy"] == "80.0%"


def test_jobs_that_update_one_file_together_lose_nothing():
    names = [f"m{k}" for k in range(6)]
    paths = [Simulated().run(name=name).path for name in names]
    with ThreadPoolExecutor(6) as jobs:
        list(jobs.map(lambda path: main(["baseline", path, "--add", "-o", "all.jsonl"]), paths))
    assert sorted(read_run("all.jsonl").scores) == names


def test_a_changed_prompt_is_found_before_paying_with_any_method():
    def worded(hint):
        async def solve(ask, prompt):
            return await ask(f"{hint} {prompt}")

        return Method("own", solve)

    for first, changed in (
        ({"method": CHAIN_OF_THOUGHT}, {"method": CHAIN_OF_THOUGHT, "system": "Be brief."}),
        ({"method": worded("Think.")}, {"method": worded("Guess.")}),
    ):
        record(problems=PROBLEMS[:5], **first)
        model = Simulated()
        with pytest.raises(LLMMathError, match="in the prompt"):
            model.run(PROBLEMS[:5], **PLAIN, baseline_add=True, **changed)
        assert not model.asked
