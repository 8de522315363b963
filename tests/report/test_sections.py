"""The parts of the page that appear only with data of their own kind."""

import re
from dataclasses import replace

import pytest

from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.gate.policy import Policy

from ..gate.runs import cell, run
from ..support.browser import matches, opened, search
from .simulated import findings


def test_unsure_verdicts_give_the_range_of_the_score(report):
    judge = {"model": "j", "outcome": "correct", "predicted": "1009", "rules_outcome": "no_answer"}
    results = cell("111100") + cell("100", first=6, sure=False) + cell("1", first=9, judge=judge)
    page = report(run(results))
    assert page.inner_text(".unsure") == (
        "3 unsure verdicts: the accuracy could be from 50.0% to 80.0%."
    )
    page.click(".unsure a")
    assert matches(page) == 3
    page.click(".judged a")
    assert matches(page) == 1
    said = "j gave this verdict. The rules read nothing, and said no answer."
    assert said in opened(page).inner_text()


def test_a_judge_that_was_of_no_use_is_quoted(report):
    judge = {"model": "j", "undecided": "it named no verdict"}
    said = opened(report(run(cell("0", sure=False, judge=judge)))).inner_text()
    assert "j was of no use, so the rules' verdict stands: it named no verdict" in said


def test_a_servers_fault_is_the_pages_verdict(report):
    made = run()
    fault = {"statement": "it mixes up requests", "blame": "the server"}
    made.findings = [{"type": "server", "model": "m", "requests": 9, "faults": [fault]}]
    page = report(made)
    assert page.title().startswith("Server fault: m ")
    assert "it mixes up requests" in page.inner_text(".banner.bad")
    assert "no verdict" not in page.inner_text(".byline")


def test_the_memorisation_gap(report):
    originals = cell("1" * 40, "t.py::test_published", context="default")
    twins = cell("10" * 20, "t.py::test_twins", 100, context="default", family="varied")
    twins = [replace(r, tags={"original": f"p{k:04}"}) for k, r in enumerate(twins)]
    said = report(run(originals, twins)).inner_text("#memorisation")
    assert "100.0% on 40 originals and 50.0% on their twins: a gap of +50.0 points" in said


STEPS = {"step1000": "1" * 10 + "0" * 30, "step100": "1" * 36 + "0" * 4, "step200": "1" * 40}


@pytest.mark.parametrize("named", ["models", "files"])
def test_a_history_opens_on_its_best_checkpoint_and_its_fall(report, named):
    runs = [run(*(cell(outcomes, model=step) for step, outcomes in STEPS.items()))]
    if named == "files":
        runs = [
            replace(run(cell(each), id=f"of {step}"), path=step) for step, each in STEPS.items()
        ]
    page = report(*runs)
    assert page.inner_text("#best .lead") == (
        "The best is step200. The score fell 75.0 points by step1000."
    )
    assert page.locator("h2").first.inner_text() == "History"
    assert page.locator(".accuracy strong").all_inner_texts() == ["90.0%", "100.0%", "25.0%"]
    page.get_by_text("Read the 30 lost problems").click()
    assert matches(page) == 30
    assert opened(page).locator(".place").text_content() == "At step200: correct"


def test_of_several_cells_the_one_that_fell_most_is_first(report):
    steady = [cell("10" * 20, "steady", model=step) for step in STEPS]
    page = report(run(*steady, *(cell(each, "falling", model=s) for s, each in STEPS.items())))
    assert "The score fell in 1." in page.inner_text("#best .lead")
    assert page.locator("#best tbody tr").first.inner_text().split() == [
        *("test_sums.py::test_sums[falling]", "step200,", "100.0%"),
        *("step200", "to", "step1000", "-75.0", "30"),
    ]
    page.click("#best a")
    assert matches(page) == 30


def test_rival_models_are_compared_and_have_no_best_checkpoint(report):
    page = report(run(cell("1" * 30, model="big")), run(cell("0" * 30, model="small"), id="r2"))
    assert "small is worse than big" in page.inner_text("#comparison")
    assert page.locator("#best").count() == 0


def test_counterexamples_come_before_a_good_score(report):
    made = run(cell("1" * 29 + "0"))
    made.findings = [findings("m")[0], findings("other")[0]]
    page = report(made)
    assert page.title().startswith("Counterexample: ")
    assert "What is 13 times 17? Expected 221, but m gave 211." in page.inner_text("#found.bad")
    assert (
        page.locator("#found").bounding_box()["y"] < page.locator(".accuracy").bounding_box()["y"]
    )


def test_a_benchmark_beside_its_published_score(report):
    made = run(cell("1" * 10 + "t" * 20), cell("11", "b"))
    about = {"test": made.results[0].test, "model": "m"}
    made.findings = [
        {"type": "benchmark", "name": "aime24", "size": 30, "published": "79.8"} | about
    ]
    page = report(made)
    cells = page.locator("#benchmarks tbody :is(th, td)").all_inner_texts()
    assert [cells[k] for k in (0, 1, 3, -3, -1)] == ["aime24", "30", "33.3%", "79.8%", "lower"]
    assert "66.7% of replies were cut off" in page.inner_text("#benchmarks")
    page.click("#benchmarks a")
    assert matches(page) == 30


@pytest.mark.parametrize(
    ("outcomes", "title", "word", "reason"),
    [
        ("1" * 200, "Passed", "PASS", "a drop of 10 points is ruled out"),
        ("110" * 66, "Failed", "FAIL", "100.0% before, 66.7% now"),
        ("1" * 9 + "0", "Undecided", "UNDECIDED", "neither shown nor ruled out"),
    ],
    ids=["pass", "fail", "undecided"],
)
def test_the_three_verdicts_with_their_evidence(report, outcomes, title, word, reason):
    new = run(cell(outcomes))
    comparison = compare(run(cell("1" * 200)), new, Policy(rule_out=0.1))
    page = report(new, comparison=comparison)
    assert page.title().startswith(f"{title}: ")
    assert reason in page.inner_text("#verdict")
    assert page.inner_text(".verdicts .pill") == word
    assert page.get_attribute("#evidence svg", "aria-label").startswith(f"{word}: test_sums[a]")
    used, *evidence = page.locator("#evidence tbody tr").last.locator("> *").all_text_contents()
    assert int(used) == comparison.cells[0].decision.used
    assert [float(side) >= 1 for side in evidence] == [word == "PASS", word == "FAIL"]


def test_the_first_screen_gives_the_cause_the_count_and_the_worst_cell(report):
    # The largest drop is in the smallest cell, so it is not the surest.
    sizes = {"a": (200, 60), "b": (200, 70), "c": (200, 80), "d": (200, 50), "worst": (20, 18)}
    old = run(*(cell("1" * n, name) for name, (n, _) in sizes.items()), cell("0" * 9, "up"))
    worse = (cell("t" * lost + "1" * (n - lost), name) for name, (n, lost) in sizes.items())
    new = run(*worse, cell("1" * 9, "up"))
    comparison = compare(old, new)
    page = report(new, comparison=comparison)
    verdict = page.inner_text("#verdict")
    assert page.locator("#verdict .statement").first.inner_text() == comparison.diagnoses[0].cause
    assert "5 of 6 cells got worse." in verdict
    assert re.findall(r"test_sums\[(\w+)\] regressed", verdict)[:2] == ["worst", "c"]
    page.select_option("[name=baseline]", label="newly right")
    assert matches(page) == 9
    assert opened(page).locator(".place").text_content() == "In the baseline: wrong"


def test_a_drift_check_needs_no_results(report):
    made = run()
    made.findings = [findings("m")[-1] | {"advice": "Run the gate."}]
    page = report(made)
    assert page.title().startswith("Drifted: m ")
    assert page.inner_text("#drift-verdict .lead") == "Drift check FAILED."
    assert page.inner_text("#drift-verdict .statement") == "Run the gate."
    assert "The template changed." in page.inner_text("#drift")
    assert page.locator("#drift .parted").all_inner_texts() == ["2.", "8."]
    dots = page.locator("#drift use").all()[-3:]  # the others are ticks
    noise, drift, prompt = (dot.bounding_box()["x"] for dot in dots)
    limit = page.locator("#drift [stroke-dasharray]").bounding_box()["x"]
    assert noise < limit < drift < prompt


def test_a_drift_check_that_passed_hides_no_other(report):
    made = run(cell("1"))
    failed = findings("bad")[-1]
    made.findings = [failed | {"model": "good", "passed": True, "drift": 0, "noise": 0}]
    assert "Drift check passed." in report(made).inner_text("#drift-verdict")
    made.findings.append(failed)
    page = report(made)
    assert page.locator("#drift-verdict.bad li").inner_text().startswith("bad: ")
    assert page.locator("#drift figure .aside").all_inner_texts() == ["bad", "good"]


def test_the_first_mistake_is_shown_and_found(report):
    said = "The first wrong quantity is the owls."
    made = run(cell("0", notes={"first_mistake": said}), cell("0", "b"))
    made.findings = [findings("m")[0] | {"first_mistake": said}]
    page = report(made)
    assert said in page.inner_text(".counterexample")
    assert search(page, "owls") == 1
    assert opened(page).locator(".failure .text").inner_text() == said
