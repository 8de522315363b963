"""Text from a model or a user stays text, and odd values in a run file break nothing."""

import csv
import math
from dataclasses import fields, replace
from xml.etree.ElementTree import parse

import pytest
from markdown_it import MarkdownIt

from pytest_llmmath.analysis.pooling import Pooled
from pytest_llmmath.cli import main
from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.records import End, Result, Usage, to_line
from pytest_llmmath.reports.html import write_html
from pytest_llmmath.reports.plots import save_plots
from pytest_llmmath.runs import Run

from ..gate.runs import cell, run
from ..support.browser import PROGRAMS, matches, opened, search
from ..support.oracle import multiplier
from ..support.server import SimulatedModel
from .simulated import findings

MARKUP = "\"'></script></title></svg><img class=hostile src=x onerror=alert(1)><script>f()</script>"
HOSTILE = f"$\\nope{{$<b>\x1b[2J\ud800\x00\uffff\u202e{{{{7*7}}}}{MARKUP}<!--"


def hostile_run(outcomes):
    texts = {f.name: HOSTILE for f in fields(Result) if f.type is str} | {"solution": HOSTILE}
    mappings = {name: {HOSTILE: HOSTILE} for name in ("params", "notes")}
    turn = dict.fromkeys(("role", "content", "reasoning", "branch"), HOSTILE)
    shared = texts | mappings | {"transcript": (turn | {"tool_calls": [HOSTILE]}, {"call": 2})}
    results = [
        replace(
            result,
            **shared | {"problem_id": f"{HOSTILE}{k}"},
            predicted=HOSTILE,
            span=(3, 40),
            cost=0.01,
            tags={"operation": f"{k % 2}{HOSTILE}", "steps": HOSTILE},
        )
        for k, result in enumerate(cell(outcomes))
    ]
    found = [
        {
            key: HOSTILE if isinstance(value, str) and key != "type" else value
            for key, value in items
        }
        for items in (finding.items() for finding in findings("m"))
    ]
    found[-1]["prompts"] = [
        {"drift": 1, "prompt": HOSTILE, "expected": HOSTILE, "got": HOSTILE * 2}
    ]
    header = dict.fromkeys(("id", "started", "commit"), HOSTILE)
    end = End(complete=True, usage={HOSTILE: Usage()})
    return Run(
        header | {"settings": {"params": {HOSTILE: [HOSTILE]}}}, results, found, end, HOSTILE
    )


@pytest.mark.parametrize("engine", PROGRAMS)
def test_every_field_stays_text_in_the_page(report):
    bad = hostile_run("0" * 20 + "e")
    page = report(bad, comparison=compare(hostile_run("1" * 21), bad))
    assert search(page, "onerror=alert(1)") == 21
    response = opened(page).locator(".turn", has_text="Graded response").locator(".text")
    assert response.text_content() == HOSTILE.replace("\x1b", r"\x1b").replace(
        "\ud800\x00\uffff\u202e", "\\ud800\\x00\uffff\\u202e"
    )
    assert MARKUP in page.title()
    for part in ("h1", "#verdict", "#cautions", ".heat", "#counterexamples", ".drifted", "#runs"):
        assert "onerror=alert(1)" in page.locator(part).first.text_content()
    assert page.locator("figure").count() == 5
    assert page.locator("img, .hostile").count() == 0
    assert page.locator("script:not([type])").count() == 2  # the page's own
    page.click(".heat a")
    assert matches(page) == 21


def test_labels_stay_text_in_saved_plots(tmp_path):
    written = save_plots(Pooled.of([hostile_run("0101")]), tmp_path)
    roots = [parse(path).getroot() for path in tmp_path.glob("*.svg")]
    assert len(roots) == written == 6
    for root in roots:
        assert "$\\nope{$<b>" in "".join(root.itertext())
        assert not [each for each in root.iter() if each.tag.endswith(("}script", "}img", "}b"))]


@pytest.mark.parametrize("odd", [None, "x", [[]], {"a": {}}, -1, math.nan, 10**400], ids=type)
def test_odd_values_break_nothing(odd, tmp_path):
    numbers = ("cost", "seconds", "input_tokens", "relative_distance", "euclidean_distance")
    measures = dict.fromkeys(numbers, odd) if isinstance(odd, int | float) else {}
    tags = dict.fromkeys(("operation", "steps", "number_size"), odd)
    turns = (odd, dict.fromkeys(("role", "content", "tool_calls", "call"), odd))
    made = run(cell("10000000", tags=tags, span=(odd, odd), transcript=turns, **measures))
    made.results += cell("0", first=9, tags={"operation": "sum"})
    if isinstance(odd, int | float):  # reading the file refuses any other type
        made.end.seconds, made.end.usage = odd, {"m": Usage(cost=odd)}
    made.findings = [{"type": each["type"]} for each in findings("m")]
    made.findings += [dict.fromkeys(each, odd) | {"type": each["type"]} for each in findings("m")]
    write_html([made], tmp_path / "page.html")
    assert "11.1%" in (tmp_path / "page.html").read_text("utf-8")


def test_a_hostile_reply_stays_text_in_every_output_of_a_run(project, visit):
    reply = f"=cmd|'/c calc'!A1 \x1b]0;title\x07\x1b[2J {MARKUP} [link](x) [FINAL ANSWER] -1"
    project.write(
        """
        @pytest.mark.llmmath(products(), n=12)
        def test_it(score):
            assert score.n == 12
        """
    )
    with SimulatedModel(multiplier()) as server:
        project.run(server, "--llmmath-out=old.jsonl")
    outputs = "--llmmath-out=new.jsonl", "--llmmath-html=page.html", "--llmmath-markdown=gate.md"
    with SimulatedModel(lambda body: reply) as server:
        terminal = project.run(server, "--llmmath-baseline=old.jsonl", *outputs).stdout.str()
    assert r"\x1b]0;title" in terminal
    assert "\x1b" not in terminal

    markdown = (project.path / "gate.md").read_text("utf-8")
    assert "<img" in markdown
    assert "<img" not in MarkdownIt().render(markdown)
    assert "\x1b" not in markdown

    rows = [{"response": r.response, "answer": r.answer} for r in project.last_run().results]
    (project.path / "replies.jsonl").write_text("".join(map(to_line, rows)))
    assert main(["regrade", "replies.jsonl", "-o", "replies.csv"]) == 0
    with open(project.path / "replies.csv", encoding="utf-8-sig", newline="") as file:
        assert {row["response"][:6] for row in csv.DictReader(file)} == {"'=cmd|"}

    page = visit(project.path / "page.html")
    assert "FAILED" in page.inner_text("#verdict")
    assert MARKUP in opened(page).inner_text()
    assert page.locator("img").count() == 0
