"""What the gate prints, and the command that compares two files."""

import re

import pytest
from markdown_it import MarkdownIt

from pytest_llmmath.cli import main
from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.gate.policy import Policy

from ..support.shown import gate_comment, gate_lines
from .runs import cell, run, saved

HOSTILE = "\x1b[2J </details><img src=x> | [a](http://b) ``` \n::error::x ##[error]" * 9


def test_the_terminal_shows_the_verdict_and_then_figures_blind_spots_and_flips():
    before = run(cell("1" * 40, "a"), cell("10" * 20, "b"))
    found = compare(before, run(cell("0t" * 20, "a"), cell("10" * 20, "b")))
    lines = gate_lines(found, verbose=True)
    text = re.sub(" +", " ", "\n".join(lines))
    assert "[a] 40 100.0% 0.0% -100.0 -100.0 to -86.0 40 0 regressed" in text
    assert "[b] 40 50.0% 50.0% +0.0 -6.6 to +6.6 0 0 no change detected" in text
    assert re.search(r"\[b\] 2\d\.\d points 1\d\.\d points 8\d\n", text)
    assert "Newly wrong (1 of 40)" in text
    assert "before: (correct, read 1000) The answer is 1000.\n now: (wrong, read -1)" in text
    assert lines[0] == "Regression gate FAILED."


@pytest.mark.parametrize("policy", [Policy(), Policy(rule_out=0.2)])
@pytest.mark.parametrize("broken", [0, 1, 40])
def test_the_verdict_fits_on_one_screen_however_many_cells(policy, broken):
    before = run(*(cell("1" * 40, f"c{k}") for k in range(60)))
    after = (cell("1t"[k >= 60 - broken] * 40, f"c{k}", params={"k": k}) for k in range(60))
    found = compare(before, run(*after), policy)
    lines = gate_lines(found)
    assert len(lines) <= 36
    assert "other cells" in "\n".join(lines)
    assert broken != 1 or any("[c59]" in line for line in lines[:9])
    assert all(f"[c{k}]" in "".join(gate_lines(found, verbose=True)) for k in range(60))


def test_a_pass_on_part_of_the_baseline_says_so_in_its_headline():
    found = compare(run(*(cell("11", f"c{k}") for k in range(20))), run(cell("11", "c3")))
    said = "Regression gate passed on only 1 of the baseline's 20 cells."
    assert gate_lines(found)[0].startswith(said)
    assert gate_comment(found).startswith(f"## llmmath: {said}")


@pytest.mark.parametrize(("typo", "options"), [("x", []), ("", ["--alpha", "x"])])
def test_a_refused_comparison_leaves_no_earlier_pass(tmp_path, typo, options):
    good, out = saved(run(cell("11")), tmp_path / "a"), tmp_path / "gate.md"
    assert main(["compare", good, good, "--markdown", str(out)]) == 0
    assert main(["compare", good + typo, good, "--markdown", str(out), *options]) == 2
    assert "REFUSED" in out.read_text()
    assert "passed" not in out.read_text()


def test_a_pass_on_too_few_problems_says_how_little_it_means():
    found = compare(run(cell("111")), run(cell("000")))
    assert "any drop could have gone unseen." in " ".join(gate_lines(found)[:2])
    assert "any drop could have gone unseen." in gate_comment(found).split("|")[0]


@pytest.fixture
def hostile():
    fields = {"response": HOSTILE, "question": HOSTILE, "predicted": HOSTILE}
    before = run(cell("1" * 12, HOSTILE, **fields), cell("1" * 12, "long" * 40))
    after = cell("0" * 12, HOSTILE, model=HOSTILE, params={HOSTILE: 1}, prompt=HOSTILE, **fields)
    return compare(before, run(after, cell("1" * 12, "long" * 40, model=HOSTILE)))


@pytest.mark.parametrize("width", [100, 120])
def test_model_text_cannot_drive_a_terminal_or_overflow_it(hostile, width):
    lines = gate_lines(hostile, width)
    assert max(map(len, lines)) <= width
    assert not [line for line in lines if re.search(r"[\x1b\n]|^\s*::|##\[", line)]


def test_model_text_adds_no_markup(hostile):
    html = MarkdownIt("commonmark").enable("table").render(gate_comment(hostile))
    assert not {"img", "a"} & set(re.findall(r"<(\w+)", html))
    assert html.count("<details>") == html.count("</details>") == 2
    assert html.count("<strong>regressed</strong></td>") == 2
    assert html.count("<pre>") > 0


def test_a_huge_comparison_fits_in_a_pull_request_comment():
    before = run(*(cell("1" * 20, f"c{k}") for k in range(400)))
    after = run(*(cell("01"[k < 399] * 20, f"c{k}", response="word " * 999) for k in range(400)))
    text = gate_comment(compare(before, after))
    assert len(text) < 65_536
    assert r"[c399\] | 20 | 100.0% | 0.0%" in text


@pytest.mark.parametrize(
    ("outcomes", "options", "status", "said"),
    [
        ("1" * 20, [], 0, "passed on 1 cell"),
        ("0" * 8 + "1" * 12, [], 1, "FAILED"),
        ("0" * 8 + "1" * 12, ["--tolerance", "0.4"], 0, "tolerance 40 points"),
        ("1" * 20, ["--max-cost-rise", "0.1"], 1, "unknown in the baseline"),
    ],
)
def test_the_command(tmp_path, monkeypatch, capsys, outcomes, options, status, said):
    summary, out = tmp_path / "summary", tmp_path / "gate.md"
    summary.write_text("An earlier step\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    paths = saved(run(cell("1" * 20)), tmp_path / "a"), saved(run(cell(outcomes)), tmp_path / "b")
    assert main(["compare", *paths, "--markdown", str(out), *options]) == status
    assert said in " ".join(capsys.readouterr().out.split())
    assert said in out.read_text()
    assert summary.read_text() == "An earlier step\n\n" + out.read_text()


@pytest.mark.parametrize("arguments", [["nothing", "a"], ["a", "a", "--markdown", "a"]])
def test_bad_input_exits_2(tmp_path, monkeypatch, capsys, arguments):
    monkeypatch.chdir(tmp_path)
    saved(run(cell("1")), "a")
    assert main(["compare", *arguments]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
