"""CSV, TSV and JSON as people save them, and as they break them."""

import csv
import gzip
import io
import json
import warnings

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pytest_llmmath.datasets import DataWarning, limits, load
from pytest_llmmath.errors import InputError
from pytest_llmmath.text import for_spreadsheet

pytestmark = pytest.mark.filterwarnings("error")

PAIRS = [
    ("Zoë has 3 €, and finds 4 more; how many?", 7),
    ('Halve the "odd" 5.\nWhat is left?', 2.5),
    ("What is 1 - 1235.5?", -1234.5),
]
RECORDS = [{"question": question, "answer": answer} for question, answer in PAIRS]


def table(header=("question", "answer"), rows=PAIRS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return text.getvalue()


def pairs(path, **options):
    return [(problem.question, problem.answer) for problem in load(path, **options)]


CLEAN = table()
GERMAN = list(zip((question for question, _ in PAIRS), ["7", "2,5", "-1.234,5"], strict=True))
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a bom": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "decomposed accents": CLEAN.replace("ë", "e\u0308"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "tabs": table(delimiter="\t"),
    "pipes": table(delimiter="|"),
    "semicolons": table(delimiter=";"),
    "decimal commas": table(rows=GERMAN, delimiter=";"),
    "decimal commas and tabs": table(rows=GERMAN, delimiter="\t"),
    "declared delimiter": "sep=;\n" + table(delimiter=";"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "aligned": CLEAN.replace('?",', '?"  , '),
    "other case": table([" QUESTION ", "Final Answer:"]),
    "blank rows": "\n,\n" + CLEAN.replace(",7\n", ",7\n\n , \n") + ",\n\n",
    "title": "Questions, answers and more\nExported,2024-05-01\n\n" + CLEAN,
    "title with semicolons": "Sums, part 1;\n" + table(delimiter=";"),
    "spare columns": table(["", "question", "answer", ""], [("", *pair, "") for pair in PAIRS]),
    "index": table(["", "question", "answer"], [(n, *pair) for n, pair in enumerate(PAIRS)]),
    "joined files": table(rows=PAIRS[:1]) + "\ufeff" + table(rows=PAIRS[1:]),
    "no header": table(PAIRS[0], PAIRS[1:]),
    "no header, answer first": table(PAIRS[0][::-1], [pair[::-1] for pair in PAIRS[1:]]),
    "code block": f"```csv\n{CLEAN}```\n",
    "json": json.dumps(RECORDS, indent=2),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)).encode("utf-16"),
    "indented json lines": "".join(json.dumps(record, indent=1) for record in RECORDS),
    "wrapped": json.dumps({"version": 1, "data": RECORDS}),
    "by id": json.dumps(dict(zip("abc", RECORDS, strict=True))),
    "by column": json.dumps({name: [row[name] for row in RECORDS] for name in RECORDS[0]}),
    "pandas split": json.dumps({"columns": ["question", "answer"], "data": PAIRS}),
    "lists": json.dumps([["question", "answer"], *PAIRS]),
    "key case varies": json.dumps([{"Question": PAIRS[0][0], "ANSWER": "7"}, *RECORDS[1:]]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_form_gives_the_same_problems(write, form):
    assert pairs(write(SAVED[form], "set.txt")) == PAIRS


@pytest.mark.parametrize("end", ["\r\n", "\r", "\r\r\n"])
def test_a_line_end_inside_a_question_is_one_line_end(write, end):
    rows = [("Tom has 2.\nHow many has he?\n\nCount.", 2)]
    assert pairs(write(table(rows=rows).replace("\n", end).encode(), "set.csv")) == rows


START = "question,answer\nWhat is 1+1?,2\n"
LINE = '{"question": "What is 1+1?", "answer": 2}\n'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (START + "What is 1,000+1?,1001\n", "line 3: the row has 3 cells"),
        (START + "Half of 5?,2,5\n", "line 3: the row has 3 cells"),
        ("question,answer,note\nA+A?,2,\nB+B?,4,x\nIs 1,000?,5,\n", "line 4: the row has 4"),
        (START + '"What is 2+2?,4\nAnd 3+3?,6\n', "line 3: a cell opens with a double quote"),
        (START + '"What is 2+2?,4\n"And 3+3?",6\n', "line 3: a cell opens with a double quote"),
        (START + "What is 2+2?\n", "line 3: the answer is empty"),
        (START + ",4\n", "line 3: the question is empty"),
        ("What is 2+2?,4\n" + START, "line 1: .* stands above the header"),
        ("What is 2+2?\nAnd 3+3?\t6\nAnd 4+4?\t8\n", "line 1: .* has too few cells"),
        ("question,answer,Answer\nWhat is 1+1?,2,3\n", "line 2: two columns are called"),
        ("Frage,Antwort\nWas ist 1+1?,2\n", "Its columns: Frage, Antwort. Name the columns"),
        ("question,answer\n,1\n,2\n", "the column 'question' is empty"),
        ("question,answer\n", "has no rows"),
        ("", "has no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xd8", "line 1: this is not UTF-8 text"),
        ((START + "2 × 3?,6\n").encode() + b"2 \xd7 4?,8\n", "line 4: this is not UTF-8 text"),
        (START + "\0\0 2+2,4\n", "line 3: a NUL"),
        (START + "And 12+13?,2\0\0\0", "line 3: a NUL"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old .xls workbook"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (gzip.compress(START.encode(), mtime=0)[:-9], "damaged gzip"),
        (LINE + LINE[:25] + "\n" + LINE, "line 2: this is not valid JSON"),
        (LINE + '{"question": "\\sqrt 4", "answer": 2}', "line 2: .*each backslash as two"),
        (LINE + '{"question": "Half?", "answer": "\\frac12"}', "line 2: .*lost a backslash"),
        (LINE + '{"question": "A", "answer": 1, "answer": 2}', "line 2: the key 'answer' comes"),
        (LINE + '{"question": "Half?", "answer": NaN}', "line 2: the answer is empty"),
        (LINE + '{"question": "Half?", "answer": Infinity}', "line 2: .*not a finite number"),
        (LINE + '{"question": "Half?", "answer": [[1], [2]]}', "line 2: .*is nested"),
        (LINE + '{"question": 5, "answer": 5}', "line 2: the question must be text"),
        (LINE + "17\n", "line 2: 17 is not a JSON object"),
        (f'[{LINE}, {{"answer": 1}}]', "record 2: the question is empty"),
        (f'{{"easy": [{LINE}], "hard": [{LINE}]}}', "several lists of records"),
        ('{"question": ["A?", "B?"], "answer": [1]}', "columns differ in length"),
        ('{"a":' * 60 + "1" + "}" * 60, "limit of 50 levels"),
        pytest.param("[" * 200_000, "limit of 50 levels", id="very deep"),
        pytest.param(START + "x," * 1001, "limit of 1,000 columns", id="wide"),
        (LINE + '{"question": "Big?", "answer": 1e999999999}', "more than 10,000 digits"),
        (START + "Big?,1e-99999999999999999999\n", "more than 10,000 digits"),
    ],
)
def test_a_broken_file_is_refused_with_its_place_and_cause(write, content, message):
    with pytest.raises(InputError, match=rf"^set\.txt.*{message}"):
        load(write(content, "set.txt"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (START + "Total,2\n", "line 3: left out a row of totals"),
        ("question,answer,level\nWhat is 1+1?,2\nAnd 2+2?,4,1\nAnd 3+3?,6,1\n", "line 2: took"),
        ("Sums\nWhat is 1+1?\t2\nAnd 2+2?\t4\n", "line 1: took 'Sums' for a title"),
        ('{"question": "Is \\frac12 + \\frac32 two?", "answer": 2}', "a lost backslash"),
    ],
)
def test_what_is_passed_over_gets_a_warning(write, content, message):
    with pytest.warns(DataWarning, match=message):
        assert load(write(content))[0].answer == 2


def test_skip_bad_names_the_rows_that_it_leaves_out(write):
    path = write(START + "And 2+2?,\nAnd 3+3?,6\n")
    with pytest.warns(DataWarning, match=r"left out 1 broken row:\nset.csv, line 3"):
        assert [problem.answer for problem in load(path, skip_bad=True)] == [2, 6]


@pytest.mark.parametrize(
    "broken",
    [
        'p-2,"What is 2 + 2?\n,"$4$",Algebra\n',
        'p-2,"What is 2 + 2?,4,Algebra\n',
        'p-2,"Take 1, 2, 3.\nAdd them,\nall.,6,Algebra\n',
        "p-2,What is 1,000 + 1?,1001,Algebra\n",
    ],
)
@pytest.mark.parametrize("quote", ['"', ""])
def test_skip_bad_leaves_out_only_the_row_that_cannot_be_split(write, broken, quote):
    rows = [f"p-{n},{quote}What is {n} + 0?{quote},{n},Algebra\n" for n in (1, 3, 4)]
    path = write("".join(["ID,Problem,Answer,Category\n", rows[0], broken, *rows[1:]]))
    with pytest.raises(InputError, match=r"line 3: .*give skip_bad=true"):
        load(path)
    with pytest.warns(DataWarning, match=r"left out 1 broken row:\nset.csv, line 3"):
        loaded = load(path, skip_bad=True)
    assert ([problem.answer for problem in loaded], loaded.skipped) == ([1, 3, 4], 1)


def test_tsv_that_never_quotes_keeps_its_quotes(write):
    rows = [('"Add 1 and 2," she said.', 3), ('"Twice 6 inches?', 12), ('Half of 8"', 4)]
    assert pairs(write("".join(f"{q}\t{a}\n" for q, a in rows), "set.tsv")) == rows


@pytest.mark.parametrize(
    ("question", "encoding"),
    [
        ("What is ½×¼÷¾ of x³y?", "cp1252"),
        ("What is 8 ÷ 2?", "mac_roman"),
        ("Ile wynosi połowa z 8?", "cp1250"),
        ("Сколько будет 2+2?", "cp1251"),
        ("Πόσο κάνει 2+2;", "cp1253"),
        ("二加二等于几？", "gb18030"),
        ("りんごが4個あります。全部でいくつですか？", "cp932"),
    ],
)
def test_an_encoding_that_is_not_unicode_is_never_guessed(write, question, encoding):
    path = write(f"question,answer\n{question},4\n".encode(encoding))
    with pytest.raises(InputError, match=r"line 2: this is not UTF-8 .* name its encoding"):
        load(path)
    assert pairs(path, encoding=encoding) == [(question, 4)]


def test_formula_guards_are_undone(write):
    row = ("-3 + x = 0. Find -x/2.", r"-\frac{3}{2}")
    path = write(table(rows=[list(map(for_spreadsheet, row)), ("Agent?", '="007"')]))
    assert pairs(path) == [row, ("Agent?", 7)]


@pytest.mark.parametrize(
    ("limit", "content", "unit"),
    [
        ("BYTES", START * 99, "bytes"),
        ("BYTES", gzip.compress(START.encode() * 99, mtime=0), "bytes once unpacked"),
        ("ROWS", START * 300, "rows"),
        ("ROWS", CLEAN * 300, "rows"),
        ("ROWS", LINE * 501, "rows"),
        ("CELLS", json.dumps([0] * 600), "cells"),
    ],
    ids=range(6),
)
def test_size_limits(write, monkeypatch, limit, content, unit):
    monkeypatch.setattr(limits, limit, 500)
    with pytest.raises(InputError, match=f"over the limit of 500 {unit}\\."):
        load(write(content))


def test_missing_files_and_folders(write, tmp_path):
    with pytest.raises(InputError, match=r"cannot read nowhere/set\.csv"):
        load("nowhere/set.csv")
    write(START)
    with pytest.raises(InputError, match=r"is a folder. Name a file, such as .*set\.csv"):
        load(tmp_path)


SEEDED = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
QUESTIONS = st.text('ab 1,;|\t"\n\\é', max_size=12).map(lambda text: f"Find {text}?")


@SEEDED
@given(st.lists(st.tuples(QUESTIONS, st.integers()), min_size=1), st.sampled_from(",;\t"))
def test_any_table_that_csv_writes_is_read_back(write, rows, delimiter):
    assert pairs(write(table(rows=rows, delimiter=delimiter))) == rows


@SEEDED
@given(st.sampled_from(list(SAVED.values())), st.data())
def test_a_damaged_file_never_ends_in_a_traceback(write, content, data):
    content = content.encode() if isinstance(content, str) else content
    cut = data.draw(st.integers(0, len(content)))
    damaged = content[:cut] + data.draw(st.binary(max_size=2)) + content[cut + 3 :]
    try:
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            outcome = load(write(damaged)).name
    except InputError as error:
        outcome = str(error)
    assert outcome.startswith("set")
