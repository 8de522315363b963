"""What the page says about unusual runs, and about several."""

import re
from dataclasses import replace

import pytest

from pytest_llmmath.analysis.pooling import Pooled
from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.records import Usage
from pytest_llmmath.reports.html import write_html
from pytest_llmmath.stats.score import Score

from ..gate.runs import cell, run
from ..support.browser import matches, opened, search


def test_sections_appear_only_with_data(report):
    page = report(run(cell("1101")))
    assert page.locator("h2").all_inner_texts() == ["Scores", "Transcripts", "Run"]
    assert page.locator(".banner").count() == 0
    empty = report(run())
    assert empty.locator("h1, h2").all_inner_texts() == ["No results", "Run"]


def test_an_early_stop_and_errors_are_said_at_the_top(report):
    page = report(run(cell("110e"), cell("ee", "b"), stopped="the budget is spent"))
    cautions = page.inner_text("#cautions")
    assert "stopped early (the budget is spent)" in cautions
    assert "3 provider errors, left out of every accuracy. The first: 503 overloaded" in cautions
    assert page.inner_text(".accuracy strong") == "66.7%"
    assert page.locator(".heat a").all_inner_texts()[1] == "only errors"
    assert "503 overloaded" in opened(page, 3).inner_text()


def test_a_pass_on_few_problems_says_how_little_it_means(report):
    new = run(cell("1001"))
    page = report(new, comparison=compare(run(cell("1101")), new))
    page.click("#verdict a")
    assert matches(page) == 1
    assert page.locator("#rows .question").all_inner_texts() == ["What is 1 + 1000?"]
    verdict = page.inner_text("#verdict")
    assert "passed" in verdict
    assert "any drop could have gone unseen" in verdict


def test_a_comparison_without_shared_problems_is_a_failure(report):
    new = run(cell("11", "b", first=50))
    page = report(new, comparison=compare(run(cell("11")), new))
    assert "FAILED" in page.inner_text("#verdict")


def test_results_of_a_search_are_listed_but_not_scored(report):
    page = report(run(cell("1110"), cell("000000", first=10, adaptive=True)))
    assert page.locator(".accuracy strong, .heat b").all_inner_texts() == ["75.0%", "75.0%"]
    assert matches(page) == 10
    page.click(".heat a")
    assert matches(page) == 4


def test_a_run_of_searches_alone_has_no_score(tmp_path):
    write_html([run(cell("10", adaptive=True))], tmp_path / "page.html")
    assert 'class="accuracy"' not in (tmp_path / "page.html").read_text("utf-8")


def test_models_that_were_asked_different_problems_are_compared_on_shared_ones(report):
    page = report(run(cell("110000", model="a"), cell("11", model="b")))
    assert "cannot be compared" in page.inner_text("#cautions")
    assert page.locator(".change").last.inner_text().startswith("+0.0 points against a")


def test_a_reply_counts_once_however_often_it_is_given():
    first = run(cell("1100"), cell("0", first=9, adaptive=True))
    first.findings = [{"type": "counterexample", "question": "q"}]
    replayed = run(cell("1100", reused=1), id="r2")
    pooled = Pooled.of([first, replace(first, path="copy.jsonl"), replayed])
    assert (len(pooled.measured), len(pooled.results), len(pooled.findings)) == (4, 5, 1)


def test_asking_the_same_problems_again_does_not_narrow_the_interval():
    runs = [run(cell("1100" * 5), id=f"r{k}") for k in range(4)]
    score = Score(Pooled.of(runs).measured)
    assert score.n == 80
    assert score.interval == Score(runs[0].results).interval


def test_runs_with_unlike_settings_are_not_pooled(report):
    page = report(run(cell("11")), run(cell("10", params={"temperature": 1}), id="r2"))
    assert page.locator(".accuracy strong").all_inner_texts() == ["100.0%", "50.0%"]
    assert "not pooled: they differ in temperature." in page.inner_text("#overview")


@pytest.mark.parametrize(
    ("usage", "shown"),
    [
        (Usage(calls=2, unmetered=2), "unknown"),
        (Usage(calls=2, input_tokens=None, output_tokens=None), "unknown"),
        (Usage(calls=2, unmetered=1, input_tokens=7, output_tokens=7), "at least 7"),
    ],
)
def test_unknown_usage_is_not_zero(usage, shown, tmp_path):
    made = run(cell("11"))
    made.end.usage = {"m": usage}
    write_html([made], tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert re.findall(r'data-name="(?:tokens \w+|cost)">([^<]*)', page) == [shown, shown, "unknown"]


def test_a_transcript_shows_every_call(report):
    call = {"function": {"name": "python", "arguments": '{"code": "x = 7\\nprint(x)"}'}}
    transcript = (
        {"role": "user", "content": "What is 0 + 1000?", "call": 1},
        {"role": "assistant", "content": "", "tool_calls": [call], "reasoning": "Hmm", "call": 1},
        {"role": "tool", "content": "walrus", "call": 2},
        {"role": "assistant", "content": "😀😀 It is 1000.", "call": 2},
    )
    long = cell("1", transcript=transcript, response="😀😀 It is 1000.", span=(9, 13))
    page = report(run(cell("0" * 450, first=1), long))
    assert search(page, "walrus") == 1
    row = opened(page)
    assert row.locator(".place, .turn > :first-child").all_text_contents() == [
        *("call 1", "Prompt", "Reasoning, 3 characters", "Tool call"),
        *("call 2", "Tool output", "Graded response"),
    ]
    assert "x = 7\nprint(x)" in row.inner_text()
    assert row.locator("mark").all_inner_texts() == ["1000"]


def test_a_conversation_is_shown_with_the_answer_that_stood(report):
    said = ["What is 0 + 1000?", "It is 1000.", "Are you sure?", "My answer stands."]
    turns = tuple({"role": ("user", "assistant")[k % 2], "content": t} for k, t in enumerate(said))
    kept = cell("1", transcript=turns, response=said[1], span=(6, 10), first_answer="kept")
    row = opened(report(run(kept)))
    assert row.locator(".turn .text").all_inner_texts() == said
    assert row.locator(".turn > b").all_text_contents()[1::2] == ["Graded response", "Reply"]
    assert "first answer kept" in " ".join(row.locator(".facts").inner_text().split())


def test_a_formula_is_typeset_and_its_source_is_a_click_away(report):
    page = report(run(cell("1", response=r"So $\boxed{\frac{3}{4}}$", span=(11, 22))))
    row = opened(page)
    above, below = (part.bounding_box() for part in row.locator(".answer mn").all())
    assert above["y"] + above["height"] <= below["y"]
    page.check("#source")
    assert row.locator(".reply .text").inner_text() == r"So $\boxed{\frac{3}{4}}$"
    assert row.locator("mark").inner_text() == r"\frac{3}{4}"
