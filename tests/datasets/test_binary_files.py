"""xlsx and Parquet, written by the real libraries."""

import datetime
import zipfile
from decimal import Decimal

import pytest

from pytest_llmmath.datasets import DataWarning, limits, load
from pytest_llmmath.errors import InputError

openpyxl = pytest.importorskip("openpyxl")
pyarrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

pytestmark = pytest.mark.filterwarnings("error::pytest_llmmath.datasets.DataWarning")

HEADER = ["Question", "Answer"]


def workbook(number_format=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if number_format:
        sheet["B2"].number_format = number_format
    book.save("set.xlsx")
    return "set.xlsx"


def arrow(answers):
    questions = [f"Sum {n}?" for n in range(len(answers))]
    parquet.write_table(pyarrow.table({"question": questions, "answer": answers}), "set.parquet")
    return "set.parquet"


def test_a_float32_inside_a_struct_keeps_its_digits():
    kind = pyarrow.struct({"ground_truth": pyarrow.float32()})
    answers = pyarrow.array([{"ground_truth": 0.1}, None, {"ground_truth": 0.7}], kind)
    table = pyarrow.table({"question": ["A?", "B?", "C?"], "reward_model": answers})
    parquet.write_table(table, "set.parquet")
    with pytest.warns(UserWarning, match="row 2: the answer is empty"):
        assert [problem.answer for problem in load("set.parquet", skip_bad=True)] == [0.1, 0.7]


def test_a_workbook_with_notes_a_title_and_a_margin():
    rows = [
        ["Sums"],
        [],
        [None, *HEADER],
        [None, "One_x000D_\nline?", 2.0],
        [],
        [None, "B?", "025"],
    ]
    problems = load(workbook(Notes=[["Read me"]], Data=rows))
    assert [(p.question, p.answer) for p in problems] == [("One\nline?", 2), ("B?", 25)]


@pytest.mark.parametrize(
    ("value", "number_format", "answer"),
    [
        (0.125, "0.0%", "12.5%"),
        (1 / 3, "# ?/?", "1/3"),
        (1234.5, '#,##0.00 "%"', 1234.5),
        (1234567890123457, None, 1234567890123457),
        (6.022e23, None, "6.022e23"),
        ("123456789012345678901", None, 123456789012345678901),
    ],
)
def test_cell_values(value, number_format, answer):
    assert load(workbook(number_format, Data=[HEADER, ["A?", value]]))[0].answer == answer


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (datetime.date(2024, 1, 2), "a date or a time"),
        (123456789012345678901, "loses the last digits"),
        (1234567890123450, "loses the last digits"),
        ("=1+1", "the answer is empty.*B2 was never calculated"),
        ("#DIV/0!", "a missing value"),
        ("2,5", "a decimal or a list"),
    ],
)
def test_cells_that_a_spreadsheet_has_spoiled(value, message):
    with pytest.raises(InputError, match=f"set.xlsx, row 2: .*{message}"):
        load(workbook(Data=[HEADER, ["A?", value], ["B?", 1]]))


def test_several_sheets():
    path = workbook(Easy=[HEADER, ["A?", 1]], Hard=[HEADER, ["B?", 2]])
    with pytest.raises(InputError, match=r"'Easy', 'Hard'\. Choose one with sheet="):
        load(path)
    assert load(f"{path}?sheet=hard")[0].answer == 2
    with pytest.warns(DataWarning, match="read the sheet 'Easy', and not 'More'"):
        load(workbook(Easy=[HEADER, ["A?", 1]], More=[["B?", 2]]))


@pytest.mark.parametrize(
    ("part", "message"),
    [(" " * 200_000, "once unpacked"), ("<!DOCTYPE x []>", "XML entities")],
    ids=["size", "entities"],
)
def test_a_workbook_that_would_grow_is_refused(monkeypatch, part, message):
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 100_000)
    with zipfile.ZipFile(workbook(Data=[HEADER, ["A?", 1]]), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", part)
    with pytest.raises(InputError, match=message):
        load("set.xlsx")


@pytest.mark.parametrize(("start", "kind"), [(b"PK\x03\x04", "xlsx"), (b"PAR1", "Parquet")])
def test_damaged_files(write, start, kind):
    with pytest.raises(InputError, match=f"is not a readable {kind}"):
        load(write(start + b"cut short"))


@pytest.mark.parametrize(
    ("cells", "kind", "answers"),
    [
        ([0.1, 27.0], pyarrow.float32(), [0.1, 27]),
        ([3.5e-07, 9284017268534.4], pyarrow.float64(), [3.5e-07, 9284017268534.4]),
        ([2**63 - 1], pyarrow.int64(), [2**63 - 1]),
        ([Decimal("2.50")], pyarrow.decimal128(5, 2), [2.5]),
        ([["7"], ["1", "2"]], pyarrow.list_(pyarrow.string()), [7, "1, 2"]),
        ([[0.1], [0.7]], pyarrow.list_(pyarrow.float32()), [0.1, 0.7]),
        ([[0.1], [0.7]], pyarrow.list_(pyarrow.float32(), 1), [0.1, 0.7]),
        ([b"12"], pyarrow.binary(), [12]),
    ],
)
def test_parquet_types(cells, kind, answers):
    assert [problem.answer for problem in load(arrow(pyarrow.array(cells, kind)))] == answers


@pytest.mark.parametrize(
    ("value", "kind", "message"),
    [
        (12345678901234567.0, pyarrow.float64(), "loses the last digits"),
        (123456789.0, pyarrow.float32(), "loses the last digits"),
        (float("nan"), pyarrow.float64(), "the answer is empty"),
    ],
)
def test_parquet_floats_that_hold_no_answer(value, kind, message):
    with pytest.raises(InputError, match=f"row 2: .*{message}"):
        load(arrow(pyarrow.array([1.0, value], kind)))


@pytest.mark.parametrize("cell", ["1" * 1000, ["1" * 1000], {"a": "1" * 1000}], ids=type)
def test_parquet_whose_dictionary_would_grow_is_refused(monkeypatch, cell):
    monkeypatch.setattr(limits, "BYTES", 100_000)
    with pytest.raises(InputError, match="bytes once unpacked"):
        load(arrow([cell] * 500))
