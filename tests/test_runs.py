import json
import pickle
import random
import tempfile
import tracemalloc
from dataclasses import fields, replace
from pathlib import Path

import pytest

from pytest_llmmath import LLMMathError, Result, Score
from pytest_llmmath.records import End, spool
from pytest_llmmath.runs import Run, read_run, write_run
from pytest_llmmath.stats.score import clustered

LEAST = {
    "test": "t",
    "model": "m",
    "context": "default",
    "method": "direct",
    "problem_id": "p",
    "question": "Q",
    "answer": "4",
    "response": "4 \u2028\ud800",
    "predicted": "4",
    "outcome": "correct",
}
HEADER = '{"type": "run", "format": 1}\n'


def line(**changes):
    return json.dumps({"type": "result", **LEAST, **changes}) + "\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


def test_a_run_survives_its_file(path):
    results = [Result(**LEAST, span=(0, 1), tags={"steps": 1}, transcript=({"role": "user"},))]
    run = Run({"id": "x"}, results, [{"type": "frontier"}], End(complete=True), str(path))
    write_run(run, path)
    assert read_run(path) == run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_the_least_that_another_program_may_write(path, encoding):
    path.write_text(HEADER + "\n" + line(answer=4, later="ignored"), encoding, newline="\r\n")
    run = read_run(path)
    assert run.results == [Result(**LEAST, unknown_symptoms=("crash",))]
    assert run.complete


def test_symptoms_are_worked_out_for_a_file_that_has_none(path):
    thought = [{"role": "assistant", "content": "", "reasoning": "It is 4."}]
    lines = line(response="4</s>", repeat=[0, 1]), line(response="", transcript=thought)
    path.write_text(HEADER + "".join(lines))
    run = read_run(path)
    symptoms = [result.symptoms for result in run.results]
    assert symptoms == [("special_tokens",), ("special_tokens",), ("only_reasoning",)]
    write_run(run, path)
    assert read_run(path).results == run.results


def test_a_killed_run_opens_as_incomplete(path):
    path.write_text('{"type": "run", "format": 1, "id": "x"}\n' + line() + line()[:40])
    run = read_run(path)
    assert (len(run.results), run.complete) == (1, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (line(), "line 1: a run file starts with"),
        ('{"type": "run", "format": 3}', "needs a newer pytest-llmmath"),
        (HEADER + "<<<<<<< HEAD\n" + line(), "line 2: the line is not valid JSON"),
        (HEADER + line(outcome="fine"), "outcome cannot be 'fine'"),
        (HEADER + line(repeat="1"), "repeat cannot be '1'"),
        (HEADER + '{"type": "result"}', "has no answer, context"),
        (HEADER + line(type="Result "), 'must be written "result"'),
        (HEADER + line(type="reslut"), 'must be written "result"'),
        ('{"type": "run", "format": 1, "seed": []}', r"seed cannot be \[\]"),
        (HEADER + '{"type": "end", "usage": {"m": {"cost": "x"}}}', "cost cannot be 'x'"),
        (HEADER + HEADER, "llmmath merge"),
        (HEADER + "[" * 100_000, "not valid JSON"),
    ],
    ids=range(13),
)
def test_a_damaged_file_is_refused_with_its_line(path, text, message):
    path.write_text(text)
    with pytest.raises(LLMMathError, match=message):
        read_run(path)


def test_repeats_that_agree_do_not_narrow_the_interval():
    def results(repeats):
        for number in range(40):
            outcome = "correct" if number % 2 else "wrong"
            yield from [Result(**LEAST | {"problem_id": str(number), "outcome": outcome})] * repeats

    assert Score(results(5)).interval == pytest.approx(Score(results(1)).interval)
    assert Score(results(1)).interval == pytest.approx((0.3520, 0.6480), abs=1e-4)


def repeated(rights, repeats=10):
    return Score(
        Result(**LEAST | {"problem_id": str(number), "outcome": ("wrong", "correct")[k < right]})
        for number, right in enumerate(rights)
        for k in range(repeats)
    )


def test_one_wrong_repeat_does_not_narrow_the_interval():
    assert repeated([10] * 20).interval == pytest.approx((0.839, 1), abs=1e-3)
    assert repeated([10] * 19 + [9]).interval == pytest.approx((0.842, 1), abs=1e-3)


@pytest.mark.parametrize(("hopeless", "slip"), [(0.03, 0.01), (0.1, 0.05), (0, 0.5), (0.97, 0.3)])
def test_the_interval_covers_the_accuracy_with_repeats(hopeless, slip):
    rng, truth = random.Random(0), (1 - hopeless) * (1 - slip)

    def right():
        return 0 if rng.random() < hopeless else sum(rng.random() > slip for _ in range(10))

    intervals = [clustered([(right(), 10) for _ in range(20)]) for _ in range(1000)]
    assert sum(low <= truth <= high for low, high in intervals) >= 940


def test_a_wild_answer_does_not_overflow_the_spread():
    score = Score([Result(**LEAST, relative_distance=value) for value in (0.0, 1e300, 1e300, 0.0)])
    assert score.spread("relative_distance") == (5e299, 5e299, 4)


def test_the_page_of_formats_names_every_key_of_a_result():
    page = (Path(__file__).parents[1] / "docs/reference/formats.md").read_text("utf-8")
    names = [each.name for each in fields(Result)]
    assert [name for name in names if f"`{name}`" not in page and f" {name}=" not in page] == []


def test_long_replies_are_not_held_in_memory_and_behave_as_text(path, monkeypatch):
    def long(k):
        thought = ({"role": "assistant", "reasoning": f"{k} \ud800é" * 9000},)
        return Result(**LEAST | {"response": f"{k} " * 30_000}, transcript=thought)

    write_run(Run(results=[long(k) for k in range(50)]), path)
    tracemalloc.start()
    results = [replace(each, sure=False) for each in read_run(path).results]
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < path.stat().st_size / 10
    assert [replace(each, sure=True) for each in results] == [long(k) for k in range(50)]
    assert pickle.loads(pickle.dumps(results)) == results
    monkeypatch.setattr(spool.Spooled, "_file", None)
    monkeypatch.setattr(tempfile, "tempdir", str(path / "nowhere"))
    assert long(7).response == "7 " * 30_000
