"""Which runs may be added to a baseline as repeats of it."""

from pathlib import Path

import pytest

from pytest_llmmath.cli import main
from pytest_llmmath.errors import LLMMathError
from pytest_llmmath.gate.baseline import load_baseline

from .simulated import PROBLEMS, Simulated, in_pytest, record, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def test_a_parameter_with_numbers_as_keys_does_not_differ_from_itself():
    options = {"baseline": "b/", "params": {"logit_bias": {9707: -100, 50256: -100}}}
    for _ in range(2):
        Simulated().run(PROBLEMS[:20], baseline_add=True, **options)
    comparison = Simulated().run(PROBLEMS[:20], **options).comparison
    assert comparison.passed
    assert not any("logit_bias" in note for note in comparison.notes)


def test_from_another_rootdir_an_unlike_run_is_refused_before_it_is_paid_for():
    Path("tests").mkdir()
    test = """
        def answer(prompt):
            open("asked", "w").close()
            return "[FINAL ANSWER] 1"

        @pytest.fixture
        def llmmath_model():
            return Model("m", function=answer)

        @pytest.mark.llmmath([Problem("What is 1 + 0?", 1)])
        def test_sums(score): ...
    """
    write(test, "tests/test_inner")
    add = "tests", "--llmmath-baseline=b/", "--llmmath-baseline-add"
    assert in_pytest(*add, "--rootdir=.")[0] == 0
    Path("asked").unlink()
    _, said = in_pytest(*add, "--rootdir=tests", "--llmmath-system=Be brief")
    assert "differs from the runs before it in the prompt" in said
    assert not Path("asked").exists()
    assert "pooled from 2 runs" in in_pytest(*add, "--rootdir=tests")[1]


def test_another_version_is_not_added_to_a_baseline_but_may_replace_it():
    record()
    model = Simulated()
    with pytest.raises(LLMMathError, match=r"in the identity \(v2, after v1\) of"):
        model.run(baseline="b/", baseline_add=True, version="v2")
    assert not model.asked
    model.run(version="v2", out="v2.jsonl")
    assert main(["baseline", "v2.jsonl", "--add", "--force", "-o", "b/"]) == 2
    model.run({"other": PROBLEMS}, baseline="b/", baseline_add=True, version="v2")
    record(version="v2")
    model.run(baseline="b/", baseline_add=True, version="v2")
    assert len(load_baseline("b").results) == 900


@pytest.mark.parametrize("versions", [["v1", None], [None, "v1"]])
def test_a_run_without_an_identity_does_not_erase_the_baselines(versions):
    for version in versions:
        Simulated().run(PROBLEMS[:20], baseline="b/", baseline_add=True, version=version)
    with pytest.raises(LLMMathError, match="v2, after v1"):
        Simulated().run(PROBLEMS[:20], baseline="b/", baseline_add=True, version="v2")


def test_each_cell_of_one_file_keeps_its_identity():
    def ask(name, version, **options):
        Simulated().run({name: PROBLEMS[:20]}, baseline="b.jsonl", version=version, **options)

    for name, version in [("a", "a1"), ("b", "b1"), ("b", "b2")]:
        ask(name, version, baseline_update=True)
    ask("a", "a1", baseline_add=True)
    ask("b", "b2", baseline_add=True)
    for version in ("a1", "b1"):
        with pytest.raises(LLMMathError, match=f"{version}, after b2"):
            ask("b", version, baseline_add=True)
