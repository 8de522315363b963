"""No text in a pull request's comment is markup, a link or a mention."""

import re
from html import unescape

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.reports.comparison import gate_document
from pytest_llmmath.reports.document import Bullets, Fields, Section, Status, Table, Verbatim
from pytest_llmmath.reports.render.markdown import comment
from pytest_llmmath.reports.summary import summary

from ..gate.runs import cell, run

_PIECES = [
    *("@octocat", "@org/team", "a@b.org", "https://x.test/a_b", "www.x.test", "#12", "GH-7"),
    *("o/r#1", "acbd435", "&#64;a", "[a](b)", "<a href=x>", "</details>", "<!--", "1.", "    "),
    *("`", "```", "|", "\\", " ", "\n", "\n\n", "*", "_", "-", "=", "~~", "x"),
]
_OURS = {"h2", "h3", "p", "ul", "li", "strong", "code", "pre", "details", "summary"}
_OURS |= {"table", "thead", "tbody", "tr", "th", "td"}


def rendered(document):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(comment(document))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(_PIECES), min_size=1, max_size=8).map("".join))
@example("503: ask @octocat at https://x.test, see #12")
def test_every_part_keeps_text_inert(text):
    parts = [text, Bullets([text] * 3, 1), Fields([("got", text)]), Verbatim(text)]
    parts += [
        Table([text, "n"], [[text, "end"]], [text]),
        Status([text], "FAIL", "bad", text, text),
    ]
    html = rendered([Section(f"a{text}", parts), Section(text, parts, folded=True)])
    assert set(re.findall(r"<(\w+)", html)) <= _OURS
    assert html.count("end</td>") == 2
    assert html.count("<details>") == html.count("</details>") == 3
    # GitHub looks for these in all text but that of code.
    outside = re.sub(r"(?s)<code.*?</code>|<[^>]*>", " ", html)
    assert not re.search(r"@\w|://|www\.|#\d|GH-\d|\bacbd435\b", unescape(outside))


@pytest.mark.parametrize("text", ["ask @octocat | `now`", "- 1 * 2_000 <b> & #3", "1. a", "---"])
def test_text_reads_as_it_was_written(text):
    html = rendered([Section("title", [text])]).partition("</h2>")[2]
    assert unescape(re.sub("<[^>]*>", "", html)).strip() == text


def test_a_providers_error_mentions_nobody_and_links_nowhere():
    said = "503: ask @octocat at https://x.test/status, see #12"
    broken = run(cell("1" + "e" * 9, error=said), stopped=said)
    html = rendered([*gate_document(compare(run(cell("1" * 10)), broken)), *summary(broken)])
    assert "<code>@octocat</code>" in html
    assert not re.search(r"@octocat|://|#12", re.sub(r"(?s)<code.*?</code>", "", html))


def test_a_comment_is_never_too_long_to_post():
    sections = [Section(f"cell {k}", ["word " * 300]) for k in range(100)]
    text = comment([Section("Regression gate FAILED."), *sections])
    assert len(text) < 65_536
    assert text.startswith("## llmmath: Regression gate FAILED.")
    assert text.endswith("left out.\n")
