"""``llmmath analyze``: its options, its forms of output, and awkward data."""

import csv
import io
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_llmmath import sample, strategies
from pytest_llmmath.analysis import analyze
from pytest_llmmath.cli import main
from pytest_llmmath.reports import analysis as tables
from pytest_llmmath.reports import paper_tables
from pytest_llmmath.reports.render.html import notebook_html
from pytest_llmmath.reports.render.terminal import terminal
from pytest_llmmath.text import csv_text
from tests.gate.runs import cell, run, saved
from tests.support.server import SimulatedModel, prompt_of

from .simulated import TYPES, study

HOSTILE = [
    "=HYPERLINK(1)",
    "<script>alert(1)</script>",
    "\x1b[2J\x07",
    r"\input{secret} 100% $x_1$ & #",
    "[a](b) | c\n::error::d",
]


@pytest.fixture
def llmmath(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.chdir(tmp_path)

    def analysed(results, *args, status=0):
        assert main(["analyze", saved(run(results), "run.jsonl"), *args]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return analysed


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_shipped_suite_and_the_command_find_a_planted_weakness(project, capsys):
    known = {
        problem.question: problem.answer + (operation == "subtraction" and place % 4 > 0)
        for operation, steps in TYPES
        for family in [strategies.word_problems(operation=operation, steps=steps)]
        for place, problem in enumerate(sample(family, 20))
    }

    def reply(body):
        return f"[FINAL ANSWER] {next(a for q, a in known.items() if q in prompt_of(body))}"

    assert main(["init"]) == 0
    with SimulatedModel(reply) as server:
        done = project.run(server, "suites/test_word_problems.py", "--llmmath-out=words.jsonl")
    done.assert_outcomes(passed=9)
    assert main(["analyze", "words.jsonl"]) == 0
    closing = " ".join(capsys.readouterr().out.partition("\nFindings\n")[2].split())
    assert closing.startswith(
        "- Accuracy is lower where operation is subtraction than where it is addition, division, "
        "mixed or multiplication, by 75.0 points"
    )
    assert closing.count("- ") == 2


def test_the_default_shows_what_the_run_supports_within_100_columns(llmmath):
    results = study(0, n=10, contexts=["default", "code"])
    text = llmmath(results, "-v")
    assert re.findall(r"^Accuracy by (.*)", text, re.M) == [
        "the length of thinking",
        "model",
        "context",
        "operation",
        "steps",
    ]
    assert text.index("Trend against") < text.index("Wrong digits") < text.index("Findings")
    text += llmmath(results, "--by=family", "--by=context,operation", "--metric=edit_distance")
    assert max(map(len, text.splitlines())) <= 100


def test_models_are_apart_unless_pooled_or_compared(llmmath):
    def titles(*args):
        return re.findall(r"^Accuracy by (.*)", llmmath(study(0, 3, models="ab"), *args), re.M)

    assert titles("--by=steps") == ["steps, for a", "steps, for b"]
    assert titles("--by=steps", "--pool-models") == ["steps"]
    assert titles("--by=model,steps") == ["model / steps"]


def test_files_hold_the_same_figures(llmmath, tmp_path):
    results = cell("1" * 9 + "0", "a") + cell("1" + "0" * 9, "b")
    llmmath(results, "--by=context", "-o", "t.csv", "-o", "t.md", "-o", "out/t.tex")
    records = rows((tmp_path / "t.csv").read_text())
    assert [(r["group"], r["mean"]) for r in records[:2]] == [("a", "0.9"), ("b", "0.1")]
    assert float(records[2]["p"]) == pytest.approx(2 / 2**8)
    assert "| a | 10 | 10 | 90.0% |" in (tmp_path / "t.md").read_text()
    assert r"a & 10 & 10 & 90.0\% &" in (tmp_path / "out" / "t.tex").read_text()


def scored(outcomes, context, family="arithmetic(difficulty=hard)", **fields):
    return [
        replace(r, edit_distance=2 * wrong, relative_edit_distance=wrong / 2, relative_distance=0.0)
        for r in cell(outcomes, context, family=family, **fields)
        for wrong in [int(not r.correct)]
    ]


def test_the_papers_first_table(llmmath):
    results = scored("1110", "default") + scored("1100", "code")
    lines = llmmath(results, "--layout=red-teaming", "--format=markdown").splitlines()
    assert lines[2].startswith("| Technique | Difficulty | Red teaming | Edit distance")
    assert lines[4:6] == [
        "| code | hard | yes | 1.000 (1.000) | 25.0 (25.0) | **0.0 (0.0)** | 50.0 |",
        "|  |  | no | **0.500 (0.866)** | **12.5 (21.7)** | **0.0 (0.0)** | **75.0** |",
    ]
    records = rows(llmmath(results, "--layout=red-teaming", "--format=csv"))
    assert [(r["red_teaming"], r["accuracy"]) for r in records] == [("yes", "0.5"), ("no", "0.75")]


def test_the_papers_second_table(llmmath):
    results = scored("1000", "code", "puzzles") + scored("1111", "code", "puzzles", example="guess")
    text = llmmath(results, "--layout=red-teaming", "--format=latex")
    assert r"Technique & Example & (characters) $\downarrow$" in text
    assert r"code & yes & \textbf{0.000 (0.000)}" in text
    assert r" & no & 1.500 (0.866) & 37.5 (21.7) & \textbf{0.0 (0.0)} & 25.0 \\" in text


@pytest.fixture
def hostile():
    return [
        result
        for at, text in enumerate(HOSTILE)
        for result in cell("01"[at % 2] * 15, text, model=HOSTILE[0], tags={text: 1, "k": text})
    ]


@pytest.mark.parametrize("options", [("--by=context",), ("--layout=red-teaming",)])
def test_text_stays_text(llmmath, hostile, options):
    text, markdown, latex, table = (
        llmmath(hostile, *options, f"--format={name}")
        for name in ("text", "markdown", "latex", "csv")
    )
    assert not re.search("[\x1b\x07]", text + markdown + latex + table)
    assert not re.search(r"^\s*::", text, re.M)
    assert "&lt;script&gt;" in markdown
    assert r"\[a\](b) \| c" in markdown
    assert not re.search(r"<script|\\input", markdown.replace("\\\\", "") + latex)
    assert r"\textbackslash{}input\{secret\} 100\% \$x\_1\$ \& \#" in latex
    fields = [field for row in rows(table) for field in row.values()]
    assert "'=HYPERLINK(1)" in fields
    assert not any(field.startswith("=") for field in fields)


def test_text_stays_text_in_a_notebook(hostile):
    page = notebook_html(tables.document(analyze(hostile, "context")))
    assert "&lt;script&gt;" in page
    assert "<script" not in page


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--by=opration"], "Did you mean operation?"),
        (["--by="], "Choose from: model, family"),
        (["--by=variant"], "no result has both variant and a value for accuracy"),
        (["--metric=speed"], "'speed' is not a metric"),
        (["--metric=cosine_similarity"], "Make the run with --similarity"),
        (["--alpha=5"], "alpha must lie between 0 and 1"),
        (["--alpha=0"], "alpha must lie between 0 and 1"),
        (["-o", "table.xlsx"], "End its name in .txt, .csv, .md, .tex"),
        (["-o", "run.jsonl"], "would be lost"),
        (["--layout=red-teaming", "--by=steps"], "Leave out --by"),
    ],
)
def test_bad_input(llmmath, args, message):
    assert message in llmmath(study(0, n=2), *args, status=2)


def test_a_tag_that_names_each_problem_is_refused_or_passed_over(llmmath):
    results = [cell("1", first=n, tags={"id": f"row {n}"})[0] for n in range(200)]
    assert "id makes 200 groups" in llmmath(results, "--by=id", status=2)
    assert "by id" not in llmmath(results)


ODD_VALUES = [None, 0, 0.1, 0.1 + 0.2, 0.3, 1, 1e-320, 1e149, 1e299, float("nan"), float("inf")]
odd_results = st.builds(
    lambda outcome, number, context, **fields: cell(outcome, context, number, **fields)[0],
    st.sampled_from("10t?e"),
    st.integers(0, 5),
    st.sampled_from(["default", "b"]),
    model=st.sampled_from("mn"),
    relative_distance=st.sampled_from(ODD_VALUES),
    tags=st.fixed_dictionaries(
        {
            "operation": st.sampled_from(["x", "y", 2, "2", None, [1]]),
            "number_size": st.sampled_from([*ODD_VALUES, -5, 10**400, "large"]),
        }
    ),
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(odd_results, max_size=25), st.booleans())
def test_degenerate_data_give_no_noise(results, pooled):
    results = [*results, *cell("1", relative_distance=0.0, tags={"operation": "x"})]
    by = ["operation", "context", "model"]
    analysis = analyze(results, by, "accuracy,relative_distance", pool_models=pooled)
    assert all(0 <= test.p <= test.p_adjusted <= 1 for test in analysis.tests)
    text = terminal([*tables.document(analysis), *paper_tables.document(analysis.results)])
    assert not re.search(r"\b(nan|inf)\b", text + csv_text(tables.records(analysis)))
