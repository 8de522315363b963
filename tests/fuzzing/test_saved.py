import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from pytest_llmmath.errors import InputError
from pytest_llmmath.fuzzing.saved import Saved, SavedFile

ONE = Saved(
    "test_it.py", "products", "default", "direct", "100 × 100?", "10000", choices=(100, 100)
)
HEADER = '{"type": "counterexamples", "format": 1}\n'


@pytest.fixture
def file(tmp_path):
    return SavedFile(tmp_path / "saved.jsonl", Saved)


def add(file, *entries):
    for entry in entries:
        file.add(entry, lock=file.path.with_suffix(".lock"))


def test_the_order_of_finding_and_of_writers_leaves_no_trace(file, tmp_path):
    entries = [replace(ONE, question=f"{n}?") for n in range(12)]
    add(file, *entries, *entries)
    other = SavedFile(tmp_path / "other.jsonl", Saved)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda entry: add(other, entry), reversed(entries)))
    assert other.path.read_bytes() == file.path.read_bytes()
    assert file.read() == sorted(entries)


def test_edits_by_hand_are_read_and_kept(file):
    add(file, ONE)
    line = json.loads(file.path.read_text().splitlines()[1]) | {"answer": 10000, "note": "ours"}
    text = f"{HEADER}\n{json.dumps(line, ensure_ascii=False)}\n{HEADER}"
    file.path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert file.read() == [ONE]
    add(file, replace(ONE, shrunk=False))
    assert '"note": "ours"' in file.path.read_text()
    assert file.read() == [replace(ONE, shrunk=False)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + '{"suite": "te', "line 2: the line is not valid JSON"),
        (HEADER + "<<<<<<< HEAD\n", "line 2: a merge left a conflict marker"),
        (HEADER + "[]", "not a JSON object"),
        (HEADER + '{"suite": "a"}', "its family must be text"),
        (HEADER.replace("1", "2"), "newer pytest-llmmath"),
        ('{"type": "run", "format": 1}', "must start with"),
        (HEADER + "\udcff", "not UTF-8"),
    ],
)
def test_a_damaged_file_is_refused_and_left_alone(file, content, message):
    content = content.encode(errors="surrogateescape")
    file.path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        file.read()
    with pytest.raises(InputError, match=message):
        add(file, ONE)
    assert file.path.read_bytes() == content
