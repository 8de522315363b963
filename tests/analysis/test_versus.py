"""``llmmath analyze`` on models or prompts: which is better, where, and at what cost."""

import csv
import random
from dataclasses import replace

import pytest

from pytest_llmmath.analysis.versus import versus
from pytest_llmmath.cli import main
from tests.gate.runs import cell, run, saved

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture
def shown(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")

    def shown(*runs, options=()):
        files = [saved(each, f"{number}.jsonl") for number, each in enumerate(runs)]
        assert main(["analyze", *files, *options]) == 0
        return capsys.readouterr().out

    return shown


def flat(text):
    return " ".join(text.split())


def by_subject(model, tokens, **subjects):
    return [
        result
        for place, (subject, outcomes) in enumerate(subjects.items())
        for result in cell(
            outcomes, first=100 * place, model=model, tags={"subject": subject}, **tokens
        )
    ]


@pytest.fixture
def duel():
    small, large = {"output_tokens": 100, "cost": 0.001}, {"output_tokens": 300, "cost": 0.004}
    return (
        run(by_subject("small", small, algebra="1" * 10 + "0" * 30, geometry="10" * 20)),
        run(by_subject("large", large, algebra="1" * 40, geometry="01" * 20), id="r2"),
    )


def test_one_screen_says_which_is_better_where_and_at_what_cost(shown, duel):
    text = shown(*duel)
    assert flat(text).startswith("large is better than small: +37.5 points (95% interval +")
    assert "75.0% against 37.5% on 80 problems." in flat(text)
    assert "Where: large is clearly ahead in algebra." in text
    assert "300 tokens a reply against 100 (3.00 times); $4.00 for 1,000 replies" in flat(text)
    rows = {line.split()[0]: line.split() for line in text.splitlines() if line}
    assert rows["algebra"][1:5] + rows["algebra"][-2:] == [
        *("40", "25.0%", "100.0%", "+75.0*", "100", "300")
    ]
    assert rows["geometry"][4] == "+0.0"
    assert len(text.splitlines()) <= 30
    assert "Cohen" not in text
    assert "Cohen" in shown(*duel, options=["-v"])


def test_the_spreadsheet_has_the_comparison(shown, duel):
    records = csv.DictReader(shown(*duel, options=["--format=csv"]).splitlines())
    found = {r["group"]: r["difference"] for r in records if r["table"] == "comparison"}
    assert found == {"": "0.375", "algebra": "0.75", "geometry": "0.0"}


def test_only_the_problems_that_both_answered_are_compared(shown):
    text = flat(shown(run(cell("1" * 20 + "0" * 20, model="a"), cell("1" * 20, model="b"))))
    assert "b and a cannot be told apart: +0.0 points" in text
    assert "100.0% against 100.0% on 20 problems" in text
    assert "Left out 20 problems that not all of them answered." in text


def test_models_with_no_problem_in_common_are_not_compared(shown):
    text = shown(run(cell("1" * 20, model="a"), cell("0" * 20, first=20, model="b")))
    assert "better" not in text
    assert "Accuracy by model" in text


def test_a_setting_that_differs_too_is_named(shown):
    capped = cell("t" * 20, model="b", params={"max_tokens": 8})
    text = shown(run(cell("1" * 20, model="a"), capped))
    assert "They also differ in params" in text
    assert "Replies cut off: 100.0% for b, against 0.0%." in text
    assert "b takes 12 characters a reply against 19" in text


@pytest.mark.parametrize("count", [3, 9])
def test_more_models_and_many_subjects_still_fit_a_screen(shown, count):
    subjects = [{f"s{k}": "1" * at + "0" * (9 - at) for k in range(30)} for at in range(count)]
    results = [by_subject(f"m{at}", {"output_tokens": 9}, **s) for at, s in enumerate(subjects)]
    lines = shown(run(*results)).splitlines()
    assert f"m{count - 1} is better than m0" in " ".join(lines)
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 100


def test_two_prompts_are_paired_in_the_summary_and_in_the_analysis(shown):
    def asked(outcomes, system):
        name = f"t.py::test_it[system_{system.replace(' ', '_')}]"
        return cell(outcomes, name, context="default", axes={"system": system})

    made = run(asked("1" * 20, "Be careful"), asked("0" * 20, "Be hasty"))
    assert "m, system=Be hasty: 0.0% correct" in repr(made)
    assert "-100.0 points against system=Be careful" in flat(repr(made))
    assert "system=Be hasty 20 0.0% [0, 17] -100.0*" in flat(repr(made))
    assert shown(made).startswith("system=Be hasty is worse than system=Be careful: -100.0 points")
    assert "Accuracy is lower where system is Be hasty" in shown(made, options=["--by=system"])


@pytest.mark.parametrize(
    ("fields", "first", "second"),
    [
        ({"params": {"temperature": 1}}, "temperature=default", "temperature=1"),
        ({"grading": {"strict": True}}, "strict=default", "strict=true"),
        ({"prompt": "Be hasty.", "reused": 1}, "prompt=as in 0", "prompt=as in 1"),
        ({}, "run=0", "run=1"),
    ],
)
def test_unlike_runs_of_one_model_are_compared_and_never_pooled(shown, fields, first, second):
    runs = run(cell("1" * 30)), run(cell("1" * 10 + "0" * 20, **fields), id="r2")
    text = flat(shown(*runs))
    assert text.startswith(f"{second} is worse than {first}: -66.7 points")
    assert "33.3% against 100.0% on 30 problems" in text
    assert "The runs of m are not pooled" in text


@pytest.mark.parametrize("by", ["params", "temperature"])
def test_runs_can_be_broken_down_by_what_differs(shown, by):
    runs = run(cell("1" * 30)), run(cell("0" * 30, params={"temperature": 1}), id="r2")
    text = shown(*runs, options=["--by", by])
    assert f"Accuracy is lower where {by} is" in text
    assert "(!)" not in text


def test_repeats_of_one_experiment_are_pooled(shown):
    other = cell("01" * 15, params={"seed": 2}, variant="other", prompt="In other words.")
    text = flat(shown(run(cell("10" * 15, params={"seed": 1})), run(other, id="r2", seed=1)))
    assert text.startswith("60 graded results on 30 problems")


def test_accuracy_by_the_length_of_thinking(shown):
    short, long = cell("1110", output_tokens=100), cell("1000", first=4, output_tokens=900)
    text = flat(shown(run(short, long)))
    assert "up to 128 4 75.0% 37.5% up to 1,024 4 25.0% 50.0%" in text


def test_without_token_counts_the_length_is_in_characters(shown):
    thought = ({"role": "assistant", "content": "1", "reasoning": "x" * 3000},)
    text = flat(shown(run(cell("11"), cell("00", first=2, transcript=thought))))
    assert "characters replies right if cut here" in text
    assert "up to 4,096 2 0.0% 50.0%" in text


def test_equal_models_rarely_get_a_star_among_many_subjects():
    chance = random.Random(0)
    asked = [replace(r, tags={"subject": f"s{k % 8}"}) for k, r in enumerate(cell("1" * 240))]

    def has_star():
        outcomes = ("correct", "wrong")
        both = [replace(r, model=m, outcome=chance.choice(outcomes)) for m in "ab" for r in asked]
        return any(any(part.clear) for part in versus(both).parts)

    assert sum(has_star() for _ in range(40)) <= 4


def test_a_problem_without_a_subject_is_in_no_row_of_subjects(shown):
    def results(model):
        blank = cell("11", first=500, model=model, tags={"subject": None})
        return by_subject(model, {}, algebra="10", geometry="01") + blank

    assert "None" not in shown(run(results("a"), results("b")))


def test_a_prompt_that_ends_in_a_full_stop_gets_no_second_one(shown):
    prompts = [cell("10", axes={"system": text}) for text in ("Be brief.", "Check it.")]
    assert "A is system=Be brief. B is system=Check it.\n" in shown(run(*prompts))
