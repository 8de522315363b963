"""What a reader does with the page, in Chromium and in Firefox."""

import random
import shlex
import tracemalloc
from dataclasses import replace

import pytest

from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.reports.html import write_html

from ..gate.runs import cell, run
from ..support.browser import PROGRAMS, matches, opened, search, settled
from .simulated import findings

both = pytest.mark.parametrize("engine", PROGRAMS)
PHONE = {"width": 320, "height": 640}


def in_view(page, locator):
    """Whether a reader sees it: on the screen, under no bar and not scrolled out of its box."""
    return locator.evaluate(
        """(element) => {
          const { x, y, width, height } = element.getBoundingClientRect();
          return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )


@both
def test_the_change_between_models_is_the_gap_between_their_accuracies(report):
    def asked(model, often, once):
        contexts = [r for c in "abcde" for r in cell(often, c, model=model)]
        return contexts + cell(once, "other.py::test_once", 50, model=model, context="a")

    weak = asked("weak", "1" * 35 + "0" * 15, "1" * 68 + "0" * 32)
    page = report(run(weak, asked("strong", "1" * 38 + "0" * 12, "1" * 87 + "0" * 13)))
    assert page.locator(".accuracy strong").all_inner_texts() == ["69.4%", "79.1%"]
    assert page.locator(".change").last.inner_text().startswith("+9.7 points against weak")


@both
def test_every_view_has_an_address(report):
    def view():
        settled(page)
        rows = page.locator("#rows > [open]:has(.turns) .question").all_inner_texts()
        controls = page.input_value("[name=outcome]"), page.input_value("[name=q]")
        return *controls, matches(page), page.inner_text("#position"), rows

    page = report(run(cell("10" * 50), cell("0" * 10, "b & c=d")))
    views = [view()]
    for act in (
        lambda: page.select_option("[name=outcome]", label="wrong"),
        lambda: page.locator("[name=q]").press_sequentially("sums[a]"),
        lambda: page.click("#next"),
        lambda: opened(page, 17),
    ):
        act()
        views.append(view())
    assert views[-1] == ("wrong", "sums[a]", 50, "Page 2 of 3", ["What is 75 + 1000?"])
    assert (
        page.evaluate("location.hash") == "#transcripts?outcome=wrong&q=sums%5Ba%5D&page=2&open=75"
    )

    page.reload()
    assert view() == views[-1]
    page.wait_for_selector("#rows > [open] > summary:focus")
    assert in_view(page, page.locator("#rows > [open] .question"))
    for earlier in reversed(views[:-1]):
        page.evaluate("new Promise((done) => { onpopstate = () => done(); history.back() })")
        assert view() == earlier

    page.locator(".heat a").last.click()
    assert matches(page) == 10
    page.click("nav >> text=Scores")
    page.click("text=Every test")
    page.wait_for_selector("nav [href*=unfold]")
    page.reload()
    assert matches(page) == 10
    assert page.locator(".cells").is_visible()


@both
def test_an_address_may_name_a_row_alone_or_what_is_not_there(report):
    page = report(run(cell("10" * 50)), address="#transcripts?open=45")
    assert page.inner_text("#rows > [open] .question") == "What is 45 + 1000?"
    page.evaluate("location.hash = 'transcripts?model=gone&page=99&open=x&constructor=1'")
    page.wait_for_selector("text=Nothing matches.")


@both
def test_a_finding_can_be_reproduced(report):
    test = "suites/test_a.py::test_it[a b]"
    about = {"context": "default", "family": "arithmetic", "adaptive": True}
    made = run(
        cell("000", test, question="What is 13 times 17?", problem_id="0123456789abcdef", **about),
        cell("1111", test, **about),
        cell("11", "suites/test_a.py::test_other", **about),
        seed=7,
    )
    made.path = "runs/monday.jsonl"
    found, frontier = (finding | {"test": test} for finding in findings("m")[:2])
    command = ["pytest", test, "--model", "m", "--llmmath-param", "temperature=0"]
    made.findings = [found | {"command": command, "file": "saved.jsonl"}, frontier]
    page = report(made)

    card = page.locator(".counterexample")
    shown_test, _, file, _ = card.locator(".again dd").all_inner_texts()
    assert (shown_test, file) == (test, "saved.jsonl")
    card.locator(".copy").click()
    assert shlex.split(page.evaluate("getSelection().toString()")) == command
    card.get_by_text("3 attempts at this problem").click()
    assert matches(page) == 3

    curve = page.locator("#frontiers .again")
    assert curve.locator("code").inner_text() == f"pytest '{test}' --model m --llmmath-seed 7"
    assert "monday.jsonl" in curve.inner_text()
    curve.locator("a").click()
    assert matches(page) == 7


@both
def test_each_parameter_of_a_test_has_its_own_score_and_filter(report):
    scores = {"0.0": 21, "0.7": 21, "2.0": 1}
    cells = [
        cell("1" * right + "0" * (25 - right), f"t.py::test_heat[{heat}]", context="default")
        for heat, right in scores.items()
    ]
    page = report(run(*cells))
    assert page.locator(".heat b").all_inner_texts() == ["84.0%", "84.0%", "4.0%"]
    assert page.locator(".heat thead th").last.inner_text() == "test_heat[2.0]: sums"
    page.locator(".heat a").last.click()
    assert matches(page) == 25
    assert page.input_value("[name=test]") == "test_heat[2.0]: sums"
    page.select_option("[name=outcome]", label="correct")
    assert matches(page) == 1


def with_reasoning(result, reasoning):
    prompt = {"role": "user", "content": f"Be careful. {result.question}"}
    reply = {"role": "assistant", "content": result.response, "reasoning": reasoning}
    return replace(result, transcript=(prompt, reply))


@both
def test_flips_are_a_filter_on_the_transcripts_and_add_nothing_to_the_page(report):
    long = "Then $x + 1$ follows. " * 100
    old = run(cell("1" * 260 + "0" * 5), cell("11", "b"))
    wrong = [with_reasoning(r, f"{long}sum{k}") for k, r in enumerate(cell("0" * 265))]
    new = run(wrong, cell("10", "b"))
    page = report(new, comparison=compare(old, new))
    assert page.locator("*").count() < 1000
    page.get_by_text("Read the 261 newly wrong replies").click()
    assert matches(page) == 261
    assert search(page, "sum259") == 1
    row = opened(page)
    assert row.locator(".place, .turn > :first-child").all_text_contents() == [
        *("Prompt", "Reasoning, 2,206 characters", "Graded response"),
        *("In the baseline: correct", "Its response"),
    ]
    assert "Be careful." in row.inner_text()
    assert row.locator(".before mark").inner_text() == "1259"
    page.locator(".verdicts tr", has_text="[b]").locator("a").click()
    assert matches(page) == 1


@both
def test_long_replies_stay_out_of_the_page_until_they_are_opened(report):
    long = "Then $x + 1$ follows.\n\n" * 4000
    made = run([replace(r, response=f"{long}sum{k}") for k, r in enumerate(cell("0" * 12))])
    made.findings = [findings("m")[0] | {"response": long}]
    page = report(made)
    assert page.locator("script[type]").count() > 3  # the index, and several pieces
    assert page.locator("*").count() < 500
    assert search(page, "sum11") == 1
    assert opened(page).locator(".reply .text").text_content().endswith("sum11")


def test_the_page_is_written_in_pieces(tmp_path):
    noise = random.Random(0).randbytes(100_000).hex()  # compresses to half at best
    made = run([replace(r, response=f"{k}{noise}") for k, r in enumerate(cell("0" * 100))])
    write_html([run(cell("0"))], tmp_path / "page.html")  # for the imports
    tracemalloc.start()
    try:
        write_html([made], tmp_path / "page.html")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (tmp_path / "page.html").stat().st_size / 3


@both
def test_a_long_reply_folds_its_reasoning_and_leads_to_the_answer_and_to_a_match(report):
    lines = "One more line of working.\n" * 600
    text = lines.join(["<think>", "a walrus\n", "</think>", "$\\pi + walrus$\n", "1000.\n", ""])
    start = text.index("1000")
    page = report(run(cell("1", response=text, span=(start, start + 4))))
    row = opened(page)
    assert not row.locator(".reasoning .text").is_visible()
    assert row.bounding_box()["height"] < 2 * 450
    row.get_by_text("Go to the answer").click()
    assert in_view(page, row.locator("mark"))

    assert search(page, "walrus") == 1
    row = opened(page)
    assert row.locator("output").inner_text() == "match 1 of 2"
    row.get_by_text("Next match").click()
    assert in_view(page, row.locator(".formula.current"))
    row.get_by_text("Next match").click()
    seen = page.evaluate(
        """() => {
          const [match] = CSS.highlights.get("current");
          const { x, y, height } = match.getBoundingClientRect();
          return [`${match}`, !!document.elementFromPoint(x, y + height / 2).closest(".reasoning")];
        }"""
    )
    assert seen == ["walrus", True]


@both
def test_mathematics_is_typeset_faithfully_or_not_at_all(report):
    as_source = [r"$$x = 21 \tag{1}$$", r"$\begin{array}{r} 12 \\ \hline 34 \end{array}$"]
    typeset = r"$a \not= b$ and $0.\overline{142857}$"
    row = opened(report(run(cell("0", response=" ".join([*as_source, typeset])))))
    assert row.locator(".reply .text").inner_text().startswith(" ".join(as_source))
    assert row.locator("math").all_text_contents() == ["a≠b", "0.142857"]
    bar, digits = row.locator("[notation=top]"), row.locator("[notation=top] mn")
    assert bar.evaluate("(bar) => getComputedStyle(bar).borderTopStyle") == "solid"
    assert bar.bounding_box()["width"] >= digits.bounding_box()["width"]


@both
def test_search_finds_what_a_reader_means(report):
    page = report(
        run(
            cell("0", problem_id="ab837cd012345678", response="It isn’t 18370 or 1,234."),
            cell("0", first=1, response="Take 837 “away” now: 5 − 2 < $x$ & y."),
            cell("00", "suites/test_b.py::test_harder[step837]", 2),
            cell("t", first=4, response=r"So $\frac{13}{71} \times \pi \le \sqrt{83}$ holds"),
            cell("0", first=5, predicted="4321", tags={"subject": "topology"}, sure=False),
        )
    )
    found = {
        "837": 1,
        "ab837cd012345678": 1,
        "“take 837”": 1,
        "“837 take”": 0,
        "“away”": 1,
        "isn't": 1,
        "1234": 1,
        '"5 - 2 < $x$ & y"': 1,
        "test_harder[step837]": 2,
        "m: suites/test_sums.py::test_sums[a]": 4,
        "graded": 0,
        '"so 13/71 × π ≤ √83 holds"': 1,
        "1371": 0,
        '"cut off"': 1,
        "4321 topology unsure": 1,
    }
    assert {query: search(page, query) for query in found} == found


@both
def test_on_a_phone_every_section_is_in_reach_and_the_theme_is_kept(report):
    made = run(cell("1100", cost=0.01), cell("1000", "b", cost=0.01))
    made.findings = findings("m")[:1]
    page = report(made, comparison=compare(made, made), viewport=PHONE)
    links = page.locator(".bar nav a").all()
    assert len(links) == 7
    assert all(in_view(page, link) for link in links)
    links[5].click()
    page.wait_for_selector("#transcripts-title:focus")
    assert in_view(page, page.locator("#transcripts-title"))
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    page.locator(".heat a").first.click()
    settled(page)
    assert in_view(page, page.locator("#rows .question").first)

    page.click("#theme")
    chosen = page.get_attribute("html", "data-theme")
    page.reload()
    assert page.evaluate("getComputedStyle(document.body).colorScheme") == chosen
