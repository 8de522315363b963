"""`evaluate`, `aevaluate` and ``llmmath run``."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from fractions import Fraction
from itertools import count

import nbclient
import nbformat
import pytest

from pytest_llmmath import LLMMathError, Model, Problem, aevaluate, contexts, evaluate, strategies
from pytest_llmmath.cli import main
from pytest_llmmath.gate.rule import Rule
from pytest_llmmath.runs import read_run

from ..support.oracle import multiplier
from ..support.server import Fault, SimulatedModel

PROBLEMS = [Problem(f"What is {a} times 7?", a * 7) for a in range(1, 41)]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{problem.question},{problem.answer}\n" for problem in PROBLEMS)
    (tmp_path / "sevens.csv").write_text(f"question,answer\n{rows}")


def product(prompt):
    a, b = re.findall(r"(\d+) times (\d+)", prompt)[-1]
    return f"[FINAL ANSWER] {int(a) * int(b)}"


RIGHT, WRONG = Model("app", function=product), Model("app", function=lambda prompt: "It is 0.")


def test_a_run_has_its_score_its_file_and_its_table():
    run = evaluate(
        PROBLEMS, RIGHT, n=10, repeats=2, context=["default", contexts.CODE], out="r.jsonl"
    )
    assert (run.score.n, run.score.accuracy, run.verdict, run.complete) == (40, 1, None, True)
    assert {result.cell for result in run.results} == {"problems", "problems[code]"}
    assert read_run("r.jsonl").results == run.results
    assert "100.0%" in str(run)
    assert "100.0%" in run._repr_html_()


def test_the_score_of_a_run_is_the_one_that_it_prints_whatever_the_repeats():
    run = evaluate(PROBLEMS, RIGHT, n=10, repeats=4)
    run.results += evaluate("sevens.csv", WRONG, n=10).results
    assert "app: 50.0% correct" in str(run)
    assert (run.score.correct, run.score.n) == (40, 50)
    assert run.score.accuracy == run.scores["app"].accuracy == 0.5
    low, high = run.score.interval
    assert low + high == pytest.approx(1)


def test_several_sources_and_models():
    sources = ["arithmetic", strategies.arithmetic(difficulty="hard"), "sevens.csv"]
    run = evaluate(sources, [WRONG, Model("one", function=lambda prompt: "1")], n=3)
    assert {name: score.n for name, score in run.scores.items()} == {"app": 9, "one": 9}
    assert len({result.cell for result in run.results}) == 3
    with pytest.raises(LLMMathError, match=r"several models \(app, one\)"):
        _ = run.score


def test_a_failed_gate_is_a_verdict_and_no_exception():
    evaluate(PROBLEMS, RIGHT, out="baseline.jsonl")
    assert evaluate(PROBLEMS, RIGHT, baseline="baseline.jsonl").verdict == "pass"
    run = evaluate(PROBLEMS, WRONG, baseline="baseline.jsonl")
    assert run.verdict == read_run(run.path).verdict == "fail"
    assert "FAILED" in str(run)


def test_a_run_stops_at_its_budget_and_resumes():
    def reply(body):
        return {"content": multiplier()(body), "usage": (10, 10)}

    with SimulatedModel(reply) as server:
        model = Model("m", api_base=server.url, price=(0, 1000), params={"max_tokens": 10})
        with pytest.warns(UserWarning, match='of 40 answers.*cache="reuse"'):
            first = evaluate(PROBLEMS, model, budget=0.15)
        assert not first.complete
        assert 0 < len(server.requests) <= 15
        second = evaluate(PROBLEMS, model, cache="reuse")
    assert (second.score.correct, len(server.requests)) == (40, 40)


@pytest.mark.parametrize(("identity", "calls"), [("v1", 5), (None, 10)])
def test_only_a_function_with_an_identity_is_stored(identity, calls):
    asked = []
    model = Model("app", function=lambda prompt: asked.append(prompt) or "1", identity=identity)
    evaluate(PROBLEMS, model, n=5, dry_run=True)
    for _ in range(2):
        evaluate(PROBLEMS, model, n=5, cache="reuse")
    assert len(asked) == calls


def test_a_sync_function_is_called_concurrently_and_its_lost_connection_is_an_error():
    together = threading.Barrier(20, timeout=60)

    def answer(prompt):
        together.wait()
        if "is 3 times" in prompt:
            raise ConnectionError("no tool for that")
        return product(prompt)

    with pytest.warns(UserWarning, match="1 of 20 problems got no reply.*no tool for that"):
        run = evaluate(PROBLEMS[:20], Model("app", function=answer), concurrency=20, retries=0)
    assert (run.score.correct, run.score.wrong, run.score.error) == (19, 0, 1)


def test_both_work_inside_a_running_loop():
    async def test():
        loop, loops = asyncio.get_running_loop(), set()

        async def answer(prompt):
            loops.add(asyncio.get_running_loop())
            return product(prompt)

        model = Model("app", function=answer)
        runs = await asyncio.gather(*(aevaluate(PROBLEMS, model, n=n) for n in (3, 4)))
        assert loops == {loop}
        return [*runs, evaluate(PROBLEMS, model, n=5)]

    assert [run.score.correct for run in asyncio.run(test())] == [3, 4, 5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repeat": 2}, "no setting repeat. Did you mean repeats?"),
        ({"n": 0}, "^n: '0' is not a whole number"),
        ({"tolerance": 0.1}, "^tolerance sets the gate. Add baseline="),
        ({"model": product}, r"Write Model\(NAME, function=...\)"),
        ({"model": None}, "Add model=NAME"),
        ({"problems": []}, "no problems"),
        ({"method": "best"}, "'best' is not a method"),
    ],
)
def test_a_mistake_is_named_in_pythons_own_spelling(options, message):
    with pytest.raises(LLMMathError, match=message):
        evaluate(**{"problems": PROBLEMS, "model": RIGHT, **options})


@pytest.mark.parametrize("size", [{"n": 10**9}, {"n": 10**6, "repeats": 2}, {"repeats": 10**6}])
def test_a_cell_past_the_limit_is_refused_before_it_is_sampled(size):
    with pytest.raises(LLMMathError, match="1,000,000"):
        evaluate(strategies.arithmetic(), Model("m", function=str), **size)


def test_only_our_own_advice_is_spelled_for_the_front_end(capsys):
    said = "Start vllm with --model x --llmmath-n 2"
    with SimulatedModel(lambda body: Fault(404, said, "model_not_found")) as server:
        with pytest.raises(LLMMathError, match=f"{said}.*Check the name after model,"):
            evaluate(PROBLEMS, Model("m", api_base=server.url))
        assert main(["run", "sevens.csv", "--model", "m", "--api-base", server.url]) == 1
    assert re.search(f"{said}.*Check the name after --model,", capsys.readouterr().err)


def test_a_runs_files_name_settings_as_its_front_end_does(tmp_path, printed):
    def written(*names):
        return "".join((tmp_path / name).read_text() for name in names)

    evaluate("sevens.csv", RIGHT, out="base.jsonl")
    given = {"baseline": "base.jsonl", "rule_out": 0.2, "budget": 0.002, "price": "1,100"}
    given |= {"concurrency": 1, "out": "run.jsonl", "markdown": "run.md", "html": "run.html"}
    with SimulatedModel(multiplier()) as server:
        given |= {"model": RIGHT.name, "api_base": server.url}
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
        assert main(["run", "sevens.csv", *flags, "--param", "max_tokens=10"]) == 1
        said = printed() + written("run.jsonl", "run.md", "run.html")
        assert "Raise --budget" in said
        assert "--llmmath-" not in said
        with pytest.warns(UserWarning, match="Raise budget"):
            run = evaluate("sevens.csv", **given, params={"max_tokens": 10})
        assert "--llmmath-" not in repr(run) + written("run.jsonl", "run.md", "run.html")
        assert main(["run", "sevens.csv", *flags, "--seed", "4"]) == 2
        assert written("run.md", "run.html").count("Pass --seed 0") == 2


def test_a_command_advises_only_options_that_it_takes(printed):
    evaluate("sevens.csv", RIGHT, out="all.jsonl")
    evaluate("sevens.csv", RIGHT, out="few.jsonl", n=5)
    assert main(["baseline", "all.jsonl", "-o", "b/"]) == 0
    assert main(["baseline", "few.jsonl", "-o", "b/"]) == 2
    advised = re.search(r"add (--[\w-]+)", printed())[1]
    assert main(["baseline", "few.jsonl", "-o", "b/", advised]) == 0
    main(["compare", "all.jsonl", "few.jsonl", "--against", "other"])
    assert "- all.jsonl has no baseline of other" in printed()


def test_a_grader_with_other_arguments_is_not_blamed_on_our_file():
    with pytest.raises(LLMMathError, match=r"3 were given\)\. Fix it"):
        evaluate(PROBLEMS, RIGHT, grader=lambda problem: True)


def test_a_report_that_fails_costs_nothing_else(monkeypatch, tmp_path):
    def exhausted(*args):
        raise MemoryError

    monkeypatch.setattr("pytest_llmmath.reports.html.write_html", exhausted)
    (tmp_path / "report.html").write_text("Passed")
    with pytest.warns(UserWarning, match="The report was not written: MemoryError"):
        run = evaluate(PROBLEMS, RIGHT, html="report.html", out="run.jsonl")
    assert read_run("run.jsonl").score.n == run.score.n == 40
    assert not (tmp_path / "report.html").exists()


def test_a_notebook_shows_the_progress_and_the_table():
    cells = [
        "from pytest_llmmath import *\nmodel = Model('app', function=lambda prompt: '<b>')",
        "evaluate(strategies.arithmetic(), model, n=6)",
        "(await aevaluate(strategies.arithmetic(), model, n=4, progress=False)).score.n",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.execute(notebook, timeout=120)
    *progress, table = notebook.cells[1].outputs
    assert "#] 6 of 6 answers" in "".join(output.text for output in progress)
    assert "accuracy" in table.data["text/html"]
    assert [output.data["text/plain"] for output in notebook.cells[2].outputs] == ["4"]


def test_the_command_scores_and_gates(capsys):
    def run(is_right, *args):
        with SimulatedModel(multiplier(is_right)) as server:
            return main(["run", "sevens.csv", "--model", "m", "--api-base", server.url, *args])

    assert run(lambda a, b: a > 10, "-o", "baseline.jsonl", "--context", "code") == 0
    assert "75.0%" in capsys.readouterr().out
    assert run(lambda a, b: a > 30, "--baseline", "baseline.jsonl", "--context", "code") == 1
    assert "FAILED" in capsys.readouterr().out
    assert run(lambda a, b: False, "--min-accuracy", "50%") == 1
    assert run(lambda a, b: True, "--tolerance", "1%") == 2
    assert "--tolerance sets the gate. Add --baseline" in capsys.readouterr().err


@pytest.mark.parametrize("front_end", ["pytest", "command"])
@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_loses_no_reply_in_flight(tmp_path, front_end, number):
    (tmp_path / "test_it.py").write_text(
        "import pytest\nfrom pytest_llmmath import datasets\n"
        "@pytest.mark.llmmath(datasets.load('sevens.csv'))\ndef test_it(score): pass"
    )
    signalled = threading.Event()

    async def reply(body):
        while not signalled.is_set():
            await asyncio.sleep(0.01)
        return multiplier()(body)

    with SimulatedModel(reply) as server:
        program = ["pytest"] if front_end == "pytest" else ["pytest_llmmath", "run", "sevens.csv"]
        command = [sys.executable, "-m", *program, "--model", "gpt-4"]
        with subprocess.Popen(
            command,
            env=os.environ | {"OPENAI_BASE_URL": server.url},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # as nohup would not
        ) as process:
            while server.in_flight < 16 and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(number)
            next(line for line in process.stdout if "storing the replies in flight" in line)
            signalled.set()
            said = " ".join(process.stdout.read().split())
    assert f"{len(server.requests)} of 40 answers" in said
    (path,) = (tmp_path / ".llmmath" / "runs").iterdir()
    assert read_run(path).score.correct == len(server.requests) >= 16


@pytest.mark.parametrize("identity", [None, "for the whole run"])
def test_checkpoints_served_in_turn_under_one_name_keep_their_own_replies(identity):
    problems = [Problem("What is 2 times 3?", 6)]
    with SimulatedModel() as server:
        for name, right in [("step-1", 1), ("step-2", 0), ("step-1", 1)]:
            server.reply = multiplier(lambda a, b, right=right: right)
            model = Model(name, model="served", api_base=server.url)
            run = evaluate(problems, model, cache="reuse", identity=identity)
            assert run.score.accuracy == right
    assert len(server.requests) == 2


@pytest.mark.parametrize("given", [{"problems": "sevens.csv"}, {"dataset": "sevens.csv"}])
@pytest.mark.parametrize("output", ["out", "markdown"])
def test_no_output_overwrites_the_problems(given, output):
    with pytest.raises(LLMMathError, match=f"{output} would overwrite a source"):
        evaluate(model=Model("app", function=str), **given, **{output: "sevens.csv"})


@pytest.mark.parametrize("source", ["~/sevens.csv", "twins:sevens.csv"])
def test_no_output_overwrites_problems_that_are_named_another_way(tmp_path, monkeypatch, source):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(LLMMathError, match="out would overwrite a source"):
        evaluate(source, RIGHT, out="sevens.csv")


def test_problems_may_be_filtered_lazily_for_several_models():
    models = [Model(name, function=lambda prompt: "7") for name in "ab"]
    run = evaluate((problem for problem in PROBLEMS if problem.answer < 20), models)
    assert [(score.correct, score.n) for score in run.scores.values()] == [(1, 2), (1, 2)]


@pytest.mark.parametrize("identity", [None, "v1"])
def test_resuming_is_offered_only_where_replies_are_stored(identity):
    with pytest.warns(UserWarning, match="got no reply") as warned:
        evaluate(PROBLEMS[:2], Model("app", function=lambda prompt: None, identity=identity))
    assert ("reuse" in str(warned[0].message)) == bool(identity)


def test_the_headline_says_when_a_difference_rests_on_fewer_problems():
    whole = Model("whole", function=lambda prompt: "7")
    patchy = Model("patchy", function=lambda prompt: "7" if " 1 " in prompt else None)
    with pytest.warns(UserWarning, match="got no reply"):
        shown = " ".join(str(evaluate(PROBLEMS[:2], [whole, patchy])).split())
    assert "+0.0 points against whole on the 1 problem that both answered" in shown


def test_a_method_may_note_what_json_has_no_key_for():
    async def counting(ask, prompt):
        ask.notes["votes"] = Counter([Fraction(1, 2)])
        return await ask(prompt)

    model = Model("m", function=lambda prompt: "7")
    evaluate(PROBLEMS[:1], model, method=counting, out="run.jsonl", progress=False)
    assert read_run("run.jsonl").results[0].notes == {"votes": {"1/2": 1}}


@pytest.mark.parametrize("step", ["next", "add"])
def test_a_fault_in_a_rule_neither_hangs_nor_shortens_the_score(monkeypatch, step):
    sound, steps = getattr(Rule, step), count()

    def faulty(*args):
        return sound(*args) if next(steps) != 10 else 1 / 0

    monkeypatch.setattr(Rule, step, faulty)
    with pytest.raises(ZeroDivisionError):
        evaluate(PROBLEMS, Model("m", function=lambda prompt: "7"), concurrency=1, progress=False)
