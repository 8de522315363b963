"""`llmmath sample`, and the sources that it shares with other commands."""

import csv
import json
from pathlib import Path

import pytest

from pytest_llmmath import Problem, datasets, sample, strategies
from pytest_llmmath.cli import main
from pytest_llmmath.reports.problem_files import write_problems

OWN_FAMILIES = """
from pytest_llmmath import Problem, family

@family
def doubles(pick, high=9):
    n = pick.integer(high, high + 5)
    return Problem(f"What is twice {n}?", 2 * n)

@family
def broken(pick):
    return 1 / 0

FIXED = [Problem("What is 1 + 1?", 2)]
"""


@pytest.fixture
def llmmath(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # so that sys.path is restored afterwards
    Path("mine.py").write_text(OWN_FAMILIES)
    Path("set.csv").write_text(
        "question,answer,level\n" + "".join(f"What is {n} + 1?,{n + 1},{n % 2}\n" for n in range(8))
    )

    def run(*arguments, status=0):
        assert main(["sample", *arguments]) == status
        return capsys.readouterr()

    return run


def questions(output):
    return [json.loads(line)["question"] for line in output.out.splitlines()]


def test_it_lists_the_families_and_their_knobs(llmmath):
    lines = llmmath().out.splitlines()
    assert set(strategies.FAMILIES) <= {line.split(" ")[0] for line in lines}
    assert "knobs: difficulty, operation, low, high, digits" in map(str.strip, lines)
    assert max(map(len, lines)) <= 100


def test_it_shows_five_problems(llmmath):
    problems = sample(strategies.arithmetic(), 5)
    expected = [f"{i}. {p.question}\n   Answer: {p.answer}\n" for i, p in enumerate(problems, 1)]
    assert llmmath("arithmetic").out == "\n".join(expected)


def test_it_shows_solutions_and_tags(llmmath):
    (problem,) = sample(strategies.linear_systems(), 1)
    shown = llmmath("linear_systems", "-n", "1", "--solutions").out
    assert all(line in shown for line in problem.solution.splitlines())
    assert "unknowns=3" in shown


@pytest.mark.parametrize(
    "source",
    [
        ["arithmetic:operation=sum,low=-5"],
        ["arithmetic", "--knob", "operation=sum", "--knob", "low = -5"],
        ["arithmetic:operation=product,low=-5", "--knob", "operation=sum"],
    ],
)
def test_it_gives_the_problems_that_a_test_would_score(llmmath, source):
    expected = sample(strategies.arithmetic(operation="sum", low=-5), 7, seed=3)
    output = llmmath(*source, "-n", "7", "--seed", "3", "--format", "jsonl")
    assert questions(output) == [problem.question for problem in expected]


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
@pytest.mark.parametrize("name", strategies.FAMILIES)
def test_an_exported_family_loads_as_the_same_problems(llmmath, name, suffix):
    assert "Wrote 30 problems" in llmmath(name, "-n", "30", "-o", f"out.{suffix}").err
    expected = sample(strategies.FAMILIES[name](), 30)
    for loaded, problem in zip(datasets.load(f"out.{suffix}"), expected, strict=True):
        assert (loaded.question, loaded.answer_text) == (problem.question, problem.answer_text)
        assert loaded.solution == problem.solution
        assert loaded.solutions.get("code") == problem.solutions.get("code")
        assert problem.tags.items() <= loaded.tags.items()


def test_formulas_stay_text_in_a_spreadsheet_and_load_back(tmp_path):
    problem = Problem('=HYPERLINK("x") × 2?', "-4/3", tags={"@note": "+cmd", "answer": "kept"})
    write_problems(tmp_path / "out.csv", [problem])
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["id", "question", "answer", "'@note", "tags.answer"],
            [problem.id, f"'{problem.question}", "'-4/3", "'+cmd", "kept"],
        ]
    assert datasets.load(tmp_path / "out.csv")[0].id == problem.id


def test_terminal_escapes_in_a_file_stay_text(llmmath):
    Path("odd.jsonl").write_text(json.dumps({"question": "What is \x1b[2J 1 + 1?", "answer": 2}))
    assert "What is \\x1b[2J 1 + 1?" in llmmath("odd.jsonl").out


def test_a_data_set_is_previewed_filtered_and_exported_whole(llmmath):
    assert "the first 5 of 8" in llmmath("set.csv").err
    assert len(questions(llmmath("set.csv", "--format", "jsonl"))) == 8
    odd = questions(llmmath("set.csv", "--knob", "level=1", "--format", "jsonl"))
    assert odd == [f"What is {n} + 1?" for n in (1, 3, 5, 7)]


def test_a_users_own_family_or_list(llmmath):
    output = llmmath("mine.py::doubles", "--knob", "high=50", "-n", "6", "--format", "jsonl")
    assert sorted(questions(output)) == [f"What is twice {n}?" for n in range(50, 56)]
    assert llmmath("mine.py::FIXED").out == "1. What is 1 + 1?\n   Answer: 2\n"


def test_a_change_is_applied_where_it_can_be(llmmath):
    output = llmmath("arithmetic", "-n", "40", "--change", "words", "--format", "jsonl")
    assert f"Left out {40 - len(questions(output))} problems" in output.err
    assert "Work out the product of the numbers fifty-nine and eighty-two." in questions(output)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("arithmetics", "Did you mean arithmetic?"),
        ("zebra", "`llmmath sample` lists the families"),
        ("missing.csv", "missing.csv"),
        ("arithmetic --knob digits", "KEY=VALUE"),
        ("arithmetic --knob size=3", "Its knobs: difficulty,"),
        ("arithmetic --knob digits=2.5", "digits must be a whole number"),
        ("arithmetic -n 0", "-n: '0' is not a whole number"),
        ("arithmetic -o out.xlsx", "End its name in .csv or .jsonl"),
        ("arithmetic -o set.csv/out.csv", "cannot write"),
        ("arithmetic --change names", "applies to none"),
        ("arithmetic --gallery", "Leave out the source"),
        ("-o out.csv", "name a family or a file"),
        ("set.csv -o ./set.csv", "also an input"),
        ("set.csv -n 9", "only 8 distinct problems"),
        ("mine.py", "mine.py::NAME"),
        ("mine.py::other", "defines no other"),
        ("mine.py::broken", "raised ZeroDivisionError (division by zero) at mine.py:11"),
        ("mine.py::FIXED --knob high=2", "has no knobs"),
        ("yours.py::doubles", "there is no file yours.py"),
    ],
)
def test_bad_input_gets_one_line(llmmath, arguments, message):
    output = llmmath(*arguments.split(), status=2)
    assert message in output.err
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert not list(Path().glob("out.*"))


def test_the_gallery_explains_every_family(llmmath):
    page = llmmath("--gallery").out
    assert [name for name in strategies.FAMILIES if f"\n## {name}\n" not in page] == []
    assert "- `unknowns=3`: The number of people" in page
