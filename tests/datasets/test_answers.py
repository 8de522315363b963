"""The value of an answer cell, and the layouts of well-known data sets."""

import json
import subprocess
import sys
from decimal import Decimal

import pytest

from pytest_llmmath.datasets import DataWarning, load, questions
from pytest_llmmath.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")


def column(cells, delimiter):
    rows = "".join(f'Sum {n}?{delimiter}"{cell}"\n' for n, cell in enumerate(cells))
    return f"question{delimiter}answer\n{rows}"


@pytest.mark.parametrize(
    ("delimiter", "cells", "answers"),
    [
        (",", ["025", "27.0", "+3", "−4", "４２", "$5$", "'6"], [25, 27, 3, -4, 42, 5, 6]),
        (",", ["2,125", "1,234.5", "1 234 567", "1'000"], [2125, 1234.5, 1234567, 1000]),
        (",", ["1.8E+01", "3.5e-07", "4.5e33"], [18, 3.5e-07, "4.5e33"]),
        (",", ["$1,200", "12.5%", "3/4", "TRUE"], ["$1200", "12.5%", "3/4", "true"]),
        (",", ["$3 n$"], ["$3 n$"]),
        (",", ["9" * 5000], [10**5000 - 1]),
        (",", ["0.10000000000000001"], [0.1]),
        (",", ["3.14159265358979323846"], [Decimal("3.14159265358979323846")]),
        (",", ["1,3", "2.5", "(1,2)"], ["1,3", 2.5, "(1,2)"]),
        ("\t", ["18", "2,125"], [18, 2125]),
        ("\t", ["2,5", "2,125"], [2.5, 2.125]),
        (";", ["0,125", "2,125", "1.000", "12,5 %"], [0.125, 2.125, 1000, "12.5 %"]),
        (";", ["2.5", "2,125", "1.125"], [2.5, 2125, 1.125]),
        (";", ["18", "2,125", "5,600"], [18, 2125, 5600]),
        (";", ["18", "2.125", "5.600"], [18, 2125, 5600]),
        (";", ["2,0107E-06"], [2.0107e-06]),
    ],
    ids=lambda value: "x" if isinstance(value, list) else None,
)
def test_values(write, delimiter, cells, answers):
    found = [problem.answer for problem in load(write(column(cells, delimiter)))]
    assert found == answers
    assert list(map(type, found)) == list(map(type, answers))


@pytest.mark.parametrize(
    ("delimiter", "cells", "message"),
    [
        (";", ["18", "2,125"], "a decimal or thousands.*decimal=comma"),
        (";", ["18", "2.125"], "a decimal or thousands"),
        ("\t", ["18", "70.000"], "a decimal or thousands"),
        (";", ["2,125", "5,600"], "a decimal or thousands"),
        (";", ["2.5", "3,5"], "a decimal or a list"),
        (";", ["(1,2)", "1,3"], "a decimal or a list"),
        (",", ["18", "2,5"], "a decimal or a list"),
        (",", ["1", "1.23457E+17"], "cuts a long number short"),
        (";", ["0,5", "9,28402E+12"], "cuts a long number short"),
        (",", ["1", "1.2345678901234568e+16"], "loses the last digits"),
        (",", ["1", "02-Jan"], "a date"),
        (";", ["1", "03. Apr"], "a date"),
        (",", ["1", "1/2/2024"], "a date"),
        (",", ["1", "#NAME?"], "a missing value"),
        (",", ["1", "n/a"], "a missing value"),
        (",", ["1", "(4)"], "accountant's negative"),
    ],
)
def test_doubtful_values_are_refused(write, delimiter, cells, message):
    with pytest.raises(InputError, match=f"set.csv, line 3: .*{message}"):
        load(write(column(cells, delimiter)))


@pytest.mark.parametrize(("decimal", "answer"), [("comma", 2.125), ("point", 2125)])
def test_the_user_settles_the_decimal_mark(write, decimal, answer):
    assert load(write(column(["2,125"], ";")), decimal=decimal)[0].answer == answer


def test_the_solution_settles_a_comma(write):
    path = write("problem;solution;answer\nA?;\\boxed{4.5};4,5\nB?;\\boxed{-2, 1};-2,1\n")
    assert [problem.answer for problem in load(path)] == [4.5, "-2,1"]


def test_json_text_with_a_comma_is_kept_with_a_warning(write):
    with pytest.warns(DataWarning, match="kept as written"):
        assert load(write([{"question": "Roots?", "answer": "1,3"}]))[0].answer == "1,3"


def test_an_unreadable_reference_is_reported_with_its_row(write):
    with pytest.raises(InputError, match=r"set\.csv, line 3: "):
        load(write(column(["1", r"\frac{1}{"], ",")))
    assert load("set.csv?check=false")[1].answer == r"\frac{1}{"


def test_plain_numbers_do_not_import_sympy(write):
    path = write(column(["1", "2.5", "3/4", "1,000", "4.5e33", "12%", "$5"], ","))
    program = f"import sys, pytest_llmmath as m; m.datasets.load({path!r}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert not {b"sympy", b"numpy", b"pyarrow", b"openpyxl"} & set(done.stdout.split())


ASK, STEPS, CODE = "What is 2 * 617?", "Double it: $\\boxed{1234}$.", "print(2 * 617)"
LILA = {"Input": ASK, "Output Program": [CODE], "Output Answer": ["1234"], "split": "dev"}
LAYOUTS = {
    "gsm8k": ({"question": ASK, "answer": "Double.\n#### 1,234"}, "Double.\n#### 1,234", None, {}),
    "svamp": (
        {"Body": "What is", "Question": "2 * 617?", "Answer": 1234.0, "Type": "Product"},
        *(None, None, {"type": "Product"}),
    ),
    "gsm-hard": ({"input": ASK, "code": CODE, "target": 1234.0}, None, CODE, {}),
    "minerva": ({"problem": ASK, "solution": STEPS}, STEPS, None, {}),
    "olympiadbench": (
        {"question": ASK, "solution": [STEPS], "final_answer": ["$1234$"]},
        STEPS,
        None,
        {},
    ),
    "math-qsa": (
        {
            "problem": ASK,
            "level": "Level 1",
            "type": "Algebra",
            "solution": STEPS,
            "answer": "1234",
        },
        *(STEPS, None, {"level": "Level 1", "type": "Algebra"}),
    ),
    "lila": (
        {"Source": "x", "Positive Examples": [{"Input": "?"}], "Instances": [LILA]},
        *(None, CODE, {"split": "dev"}),
    ),
    "lila lines": (LILA, None, CODE, {"split": "dev"}),
    "lila hub": ({"input": ASK, "output_program": CODE, "output_answer": "1234"}, None, CODE, {}),
    "mgsm hub": ({"question": ASK, "answer": None, "answer_number": 1234}, None, None, {}),
    "bare solution": ({"question": ASK, "solution": "1234"}, None, None, {}),
    "numbered": ({"Question": "Q1", "Problem": ASK, "Result": 1234}, None, None, {}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(write, layout):
    record, solution, code, tags = LAYOUTS[layout]
    (problem,) = load(write(json.dumps(record), "set.json"))
    assert (problem.question, problem.answer, problem.solution) == (ASK, 1234, solution)
    assert (problem.solutions.get("code"), problem.tags) == (code, tags)


@pytest.mark.parametrize(
    ("solution", "answer"),
    [
        (r"So $\boxed{\frac{1}{2^{3}}}$.", r"\frac{1}{2^{3}}"),
        (r"So $\boxed{\{1, 2\}}$.", r"\{1, 2\}"),
        (r"So $\boxed 7$.", 7),
        ("#### Working\nIt is \\fbox{8}.", 8),
    ],
)
def test_answers_inside_solutions(write, solution, answer):
    assert load(write([{"problem": ASK, "solution": solution}]))[0].answer == answer


def test_solutions_with_no_box_or_several(write):
    with pytest.raises(InputError, match=r"line 1: the solution has no \\boxed"):
        load(write([{"problem": ASK, "solution": "Double it to get 1234."}]))
    with pytest.warns(DataWarning, match="took the last of several"):
        assert load(write([{"problem": ASK, "solution": r"\boxed{1}, \boxed{2}"}]))[0].answer == 2


def test_several_answers(write):
    rows = [
        {"question": "Roots?", "final_answer": ["100,200"], "is_multiple_answer": True},
        {"question": "More roots?", "final_answer": ["1", 2.0], "is_multiple_answer": True},
    ]
    assert [problem.answer for problem in load(write(rows))] == ["100, 200", "1, 2"]


def test_a_list_that_pandas_saved_in_a_cell(write):
    assert load(write(column([r"['\\frac{1}{2}']"], ",")))[0].answer == r"\frac{1}{2}"


def test_a_file_without_answers_gives_only_questions(write):
    path = write('"id","problem"\n"000123","What is $1-1$?"\n1e5,And 2+2?\n')
    assert questions(path) == [("000123", "What is $1-1$?"), ("1e5", "And 2+2?")]
    with pytest.raises(InputError, match=r"has no answers.*llmmath solve"):
        load(path)


def test_question_ids(write):
    assert questions(write("Nr;Frage\n7;Was?\n") + "?question=Frage&id=Nr") == [("7", "Was?")]
    assert questions(write("problem\nA or B?\n")) == [("1", "A or B?")]
    with pytest.raises(InputError, match="line 3: the id 'a' is empty or taken"):
        questions(write("id,problem\na,What?\na,Why?\n"))


@pytest.mark.parametrize("query", ["n=1", "level=2", "split=test", "max_length=9"])
def test_questions_never_pass_over_a_filter(write, query):
    path = write("problem,level,split\nA or B?,1,train\nC or D?,2,test\n")
    with pytest.raises(InputError, match=f"{query.partition('=')[0]}= does not apply"):
        questions(f"{path}?{query}")
