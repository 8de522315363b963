"""Each log in tests/data/logs has responses to 7, 12 and 19: right, right and wrong."""

import gzip
import json
import shutil
import tracemalloc
from pathlib import Path

import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from pytest_llmmath import Problem, datasets
from pytest_llmmath.cli import main
from pytest_llmmath.datasets import json_files
from pytest_llmmath.datasets.logs.streaming import Records
from pytest_llmmath.runs import read_run

from ..gate.runs import cell, run, saved

LOGS = Path(__file__).parents[1] / "data" / "logs"
DATE = "2026-01-31T09-30-00.123456"
FIRST = Problem("Mia has 3 red pens and 4 blue pens. How many pens has she?", 7)


@pytest.fixture
def llmmath(in_tmp_path, printed):
    def call(*arguments, status=0):
        code = main(list(map(str, arguments)))
        said = printed()
        assert code == status, said
        return said

    return call


def test_two_columns_of_one_table_are_two_runs(llmmath):
    rows = [f"What is {k} + 0?,{k},{k},{k + k % 2}\n" for k in range(40)]
    Path("t.csv").write_text("question,answer,old,new\n" + "".join(rows))
    for name in ("old", "new"):
        llmmath("import", "t.csv", "--response", name, "-o", f"{name}.jsonl")
    assert "-50.0 points" in llmmath("analyze", "old.jsonl", "new.jsonl")


def imported():
    return read_run("imported.jsonl").results


def lines_of(name):
    return [json.loads(line) for line in (LOGS / name).read_text().splitlines()]


def save(path, content):
    """A list as JSON Lines, and an object as JSON."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    records = content if isinstance(content, list) else [content]
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize(
    ("name", "has_verdicts"),
    [
        ("lm_eval_samples.jsonl", True),
        ("inspect_log.json", True),
        ("inspect_log.eval", True),
        ("lighteval_details.parquet", True),
        ("verl_dump.jsonl", True),
        ("opencompass_predictions.json", False),
    ],
)
def test_each_harness_is_read_without_options(llmmath, name, has_verdicts):
    change = "Changed: 1 of 3 verdicts 1 wrong -> correct"
    for command in ("import", "regrade"):
        assert (change in llmmath(command, LOGS / name)) == has_verdicts
    results = imported()
    assert [(r.answer, r.correct) for r in results] == [("7", True), ("12", True), ("19", False)]
    assert results[0].problem_id == FIRST.id
    theirs = ["correct", "wrong", "wrong"] if has_verdicts else [None] * 3
    assert [result.notes.get("harness_outcome") for result in results] == theirs


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("evalchemy_math500", "MATH500 demo/tiny 3 33.3% 66.7%"),
        ("evalscope_new", "gsm8k_main tiny 3 33.3% 66.7%"),
        ("evalscope_0x", "gsm8k_main tiny 3 33.3% 66.7%"),
        ("nemo_gym_rollouts.jsonl", "imported tiny 3 33.3% 66.7%"),
        ("lm_eval_results_with_samples.json", "sums demo/tiny 3 33.3% 66.7%"),
        ("lighteval_pass_at_1", "sums demo/tiny 6 66.7% 83.3%"),
        ("omni_math_generations.jsonl", "omni_math_generations 3 - 66.7%"),
        ("src_oc_parts", "sums tiny 3 33.3% 66.7%"),
        ("src_oc_zero", "sums tiny 3 - 66.7%"),
        ("src_verl_format", "step10 3 33.3% 66.7%"),
    ],
)
def test_a_layout_gives_its_model_its_task_and_both_scores(llmmath, name, row):
    assert row in llmmath("import", LOGS / name)
    assert imported()[0].problem_id == Problem("What is 3 + 4?", 7).id
    second = "0" if name == "src_oc_zero" else "12"
    assert list(dict.fromkeys(result.answer for result in imported())) == ["7", second, "19"]


def test_evalscope_once_kept_the_conversation_as_markdown(llmmath):
    records = lines_of("evalscope_new/reviews/tiny/gsm8k_main.jsonl")
    for record in records:
        asked = record.pop("messages")[0]["content"]
        record["input"] = f"**System**: \nBe brief.\n\n**User**: \n{asked}"
    assert "Changed: 1 of 3" in llmmath("import", save("log.jsonl", records))
    assert imported()[0].question == "What is 3 + 4?"
    assert imported()[0].prompt == "Be brief.\n\nWhat is 3 + 4?"


def test_evalchemys_tasks_are_kept_apart(llmmath):
    asked = {"question": "1 + 1?", "expected_answer": "2", "model_outputs": ["2", "3", "2", "2"]}
    tasks = {
        "LiveCodeBench": {"examples": [{"prompt": "Sort a list.", "model_outputs": ["sorted"]}]},
        "AIME24": {"examples": [asked], "accuracy_avg": 0.5},
    }
    printed = llmmath("import", save("all.json", {"results": tasks, "model_name": "m"}))
    assert "AIME24 m 4 50.0% 75.0%" in printed
    assert "left out LiveCodeBench" in printed


def test_each_task_of_one_lm_eval_file_has_its_own_verdict(llmmath):
    log = json.loads((LOGS / "lm_eval_results_with_samples.json").read_text())
    sums = log["samples"]["sums"]
    log["samples"] = {
        "mmlu": [sums[0] | {"resps": [[[-1.5, False]], [[-0.5, True]]]}],
        "sums": sums,
        "again": [each | {"metrics": ["math_verify"], "math_verify": 1} for each in sums],
    }
    printed = llmmath("import", save("logs/all.json", log).partition("/")[0])
    assert "sums demo/tiny 3 33.3% 66.7%" in printed
    assert "again demo/tiny 3 100.0% 66.7%" in printed
    assert "left out mmlu" in printed


def test_a_nemo_gym_rollout_that_was_cut_off_while_thinking(llmmath):
    record = lines_of("nemo_gym_rollouts.jsonl")[0]
    thinking = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "It is 7."}]}
    ending = {"incomplete_details": {"reason": "max_output_tokens"}, "output": [thinking]}
    llmmath("import", save("log.jsonl", [record | {"response": ending}]))
    assert [result.outcome for result in imported()] == ["truncated"]


def test_opencompass_gets_no_verdict_or_reference_that_is_not_its_own(llmmath):
    shutil.copytree(LOGS / "src_oc_parts", "run")
    [second] = Path("run").rglob("sums_1.json")
    moved = second.rename(second.with_stem("sums_2"))
    llmmath("import", "run")
    assert [r.notes.get("harness_outcome") for r in imported()] == ["correct", "wrong", None]
    moved.write_text(moved.read_text().replace('"gold"', '"other"'))
    assert "the answer is empty" in llmmath("import", "run", status=2)


def test_a_row_may_have_a_key_that_holds_records_elsewhere(llmmath):
    rows = [row | {"samples": [{"a": 1}], "details": {}} for row in lines_of("verl_dump.jsonl")]
    assert "Changed: 1 of 3" in llmmath("import", save("log.jsonl", rows))


def test_the_other_commands_take_an_import(llmmath):
    llmmath("import", LOGS / "verl_generation.parquet", "-o", "a.jsonl")
    results = read_run("a.jsonl").results
    assert [result.repeat for result in results] == [0, 1] * 3
    assert sum(result.correct for result in results) == 5
    llmmath("import", LOGS / "inspect_log.eval", "-o", "b.jsonl", "--task", "math_dapo")
    llmmath("compare", "a.jsonl", "b.jsonl")
    assert "No clear change in 2 runs" in llmmath("history", "a.jsonl", "b.jsonl")
    for command in ("analyze", "report", "baseline", "regrade"):
        llmmath(command, "b.jsonl")


@pytest.mark.parametrize("name", ["inspect_log.eval", "inspect_log.json", "verl_dump.jsonl", ""])
def test_a_log_given_for_a_run_is_pointed_to_the_import(llmmath, name):
    assert "`llmmath import`" in llmmath("history", LOGS / name, status=2)


def test_the_prompt_is_kept_with_its_system_message_and_examples(llmmath):
    roles = {"system": "Be brief.", "user": "1 + 1?", "assistant": "2"}
    turns = [{"role": role, "content": text} for role, text in [*roles.items(), ("user", "3 + 4?")]]
    line = lines_of("lm_eval_samples.jsonl")[0]
    line["arguments"]["gen_args_0"]["arg_0"] = [json.dumps(turns)]
    llmmath("import", save("log.jsonl", line))
    assert imported()[0].prompt == "Be brief.\n\n1 + 1?\n\n2\n\n3 + 4?"


def test_lm_eval_names_come_from_its_folder(llmmath):
    records = lines_of("lm_eval_samples.jsonl")
    records[4]["exact_match"] = 1.0
    save(f"out/org__m/samples_gsm8k_cot_{DATE}.jsonl", records)
    save(f"out/org__m/results_{DATE}.json", {"results": {"gsm8k": {}}, "model_name": "org/m-7b"})
    likelihoods = records[0] | {"resps": [[["-1.5", "False"]], [["-0.5", "True"]]]}
    save(f"out/org__m/samples_mmlu_{DATE}.jsonl", [likelihoods])
    printed = llmmath("import", "out")
    assert "strict-match 33.3%; exact_match,flexible-extract 66.7%" in printed
    assert "it holds log likelihoods" in printed
    assert {(result.model, result.test) for result in imported()} == {("org/m-7b", "gsm8k_cot")}
    assert "Changed: 0 of 3" in llmmath("import", "out", "--label", "flexible-extract")
    assert "It has: exact_match,strict-match" in llmmath("import", "out", "--label", "x", status=2)
    assert "not its totals" in llmmath("import", f"out/org__m/results_{DATE}.json", status=2)


def test_one_score_for_several_samples_is_no_verdict_on_any(llmmath):
    record = lines_of("lm_eval_samples.jsonl")[0] | {"resps": [["#### 7", "#### 8", "#### 7"]]}
    assert "no earlier verdict" in llmmath("import", save("log.jsonl", [record]))
    assert [result.correct for result in imported()] == [True, False, True]


def test_inspect_errors_limits_options_and_an_interrupted_run(llmmath):
    log = json.loads((LOGS / "inspect_log.json").read_text())
    failed, cut_off, choice = log["samples"]
    failed |= {"error": {"message": "503"}, "scores": None, "output": {}}
    thinking = {"content": [{"type": "reasoning", "reasoning": "It is 12."}]}
    cut_off["output"] = {"choices": [{"message": thinking, "stop_reason": "max_tokens"}]}
    choice |= {"choices": ["20", "19"], "target": "B", "attachments": {"f": "ANSWER: B"}}
    choice["output"]["completion"] = "attachment://f"
    log |= {"status": "cancelled", "results": {"scores": [float("nan")]}}
    assert "its status is 'cancelled'" in llmmath("import", save("log.json", log))
    assert [result.outcome for result in imported()] == ["error", "truncated", "correct"]
    assert imported()[2].question.endswith("she?\nA) 20\nB) 19")
    assert not read_run("imported.jsonl").complete


def test_lightevals_older_columns_hold_text(llmmath):
    row = {
        "example": "What is half of 1?",
        "full_prompt": "<user>What is half of 1?",
        "predictions": str([["So $\\boxed{0.5}$."]]),
        "gold": str(["It is $\\boxed{\\frac{1}{2}}$."]),
        "metrics": str({"extractive_match": 1.0}),
    }
    path = Path(f"details/org/m/{DATE}/details_custom|math_500|0_{DATE}.parquet")
    path.parent.mkdir(parents=True)
    parquet.write_table(pyarrow.Table.from_pylist([row]), path)
    assert "math_500 org/m 1 100.0% 100.0%" in llmmath("import", "details")


def test_opencompass_verdicts_come_from_its_results(llmmath):
    records = list(json.loads((LOGS / "opencompass_predictions.json").read_text()).values())
    save("run/predictions/m/gsm8k.json", dict(enumerate(records * 2)))
    verdicts = [[True, True], [False, True], [False, False]]
    save("run/results/m/gsm8k.json", {"details": [{"correct": each} for each in verdicts]})
    printed = llmmath("import", "run")
    assert "Changed: 1 of 6 verdicts 1 wrong -> correct record 1:" in printed
    detail = {"prompt": "1 + 1?", "origin_prediction": "2", "references": "2", "correct": False}
    alone = save("alone.json", {"accuracy": 0, "details": {"type": "GEN", "0": detail}})
    assert "Changed: 1 of 1" in llmmath("import", alone)


def test_nemo_skills_seeds_are_repeats(llmmath):
    row = {"problem": "1 + 1?", "expected_answer": 2, "level": 3, "num_generated_tokens": 9}
    replies = [
        {"generation": "2", "symbolic_correct": False, "judgement": "Same.\nJudgement: Yes"},
        {"generation": "So", "symbolic_correct": False, "finish_reason": "length"},
    ]
    for seed, reply in enumerate(replies):
        save(f"m/eval-results/aime24/output-rs{seed}.jsonl", [row | reply])
    assert "aime24 m 2 50.0% 50.0%" in llmmath("import", "m")
    seen = [(r.repeat, r.outcome, r.tags, r.output_tokens) for r in imported()]
    assert seen == [(0, "correct", {"level": 3}, 9), (1, "truncated", {"level": 3}, 9)]


def test_verl_steps_make_a_history(llmmath):
    for step in (5, 20, 100):
        asked = "system\n\nBe careful.user\n\nWhat is {} + 0?assistant\n\n"
        rows = [
            {"input": asked.format(k), "output": f"#### {k if step > 20 else -1}", "gts": k}
            | {"score": 0.1, "step": step}
            for k in range(30)
        ]
        save(f"dump/{step}.jsonl", rows)
    assert "step100 30 0.0% 100.0%" in llmmath("import", "dump")
    assert imported()[1].question == "What is 1 + 0?"
    assert "First changed at step100" in llmmath("history", "imported.jsonl")


@pytest.mark.parametrize("indent", [None, 1])
def test_a_log_in_a_markdown_fence_is_still_a_log(llmmath, indent):
    row = {"input": "user\nWhat is 1 + 0?assistant\n", "output": "#### 1", "gts": 1, "step": 5}
    Path("pasted.txt").write_text(f"```jsonl\n{json.dumps(row, indent=indent)}\n```\n")
    assert "Read 1 log of verl" in llmmath("import", "pasted.txt")
    assert [(r.model, r.question) for r in imported()] == [("step5", "What is 1 + 0?")]


def test_logs_that_name_no_model_are_kept_apart(llmmath):
    for folder in "ab":
        Path(folder).mkdir()
        shutil.copy(LOGS / "lm_eval_samples.jsonl", folder)
    llmmath("import", "a", "b", "a/lm_eval_samples.jsonl")
    assert len({result.model for result in imported()}) == 2
    assert [result.repeat for result in imported()] == [0] * 6


def test_a_table_is_imported_too(llmmath):
    Path("mine.csv").write_text("question,response,answer,model\n1 + 1?,It is 2.,2,m\n")
    llmmath("import", "mine.csv")
    assert [(result.model, result.correct) for result in imported()] == [("m", True)]


@pytest.mark.parametrize("encode", [gzip.compress, lambda data: data.decode().encode("utf-16")])
def test_a_log_as_it_was_packed_or_redirected(llmmath, encode):
    Path("log").write_bytes(encode((LOGS / "inspect_log.json").read_bytes()))
    assert "Changed: 1 of 3" in llmmath("import", "log")


def test_an_inspect_log_with_its_keys_in_another_order(llmmath):
    log = json.loads((LOGS / "inspect_log.json").read_text())
    assert "Changed: 1 of 3" in llmmath("import", save("log.json", dict(reversed(log.items()))))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gts": None}, "log.jsonl, line 2: the answer is empty"),
        ({"gts": ["12", "13"]}, "line 2: it accepts several answers (12 or 13)"),
        ({"output": {"text": "12"}}, "line 2: the response {'text': '12'} is not text"),
        ({"input": " "}, "line 2: the question is empty"),
    ],
)
def test_a_broken_record_stops_it_unless_it_is_skipped(llmmath, change, message):
    records = lines_of("verl_dump.jsonl")
    records[1] |= change
    assert message in llmmath("import", save("log.jsonl", records), status=2)
    assert not Path("imported.jsonl").exists()
    assert "left out 1 broken row" in llmmath("import", "log.jsonl", "--skip-bad")
    assert len(imported()) == 2


@pytest.mark.parametrize(
    "change", [{"eval": None}, {"samples": [{"input": "1?", "target": "1", "metadata": "x"}]}]
)
def test_a_log_of_another_shape_is_refused(llmmath, change):
    log = json.loads((LOGS / "inspect_log.json").read_text()) | change
    assert "is not as inspect writes one" in llmmath("import", save("log.json", log), status=2)


@pytest.mark.parametrize("name", ["inspect_log.json", "inspect_log.eval", "verl_dump.jsonl"])
def test_a_log_that_is_cut_short_is_refused(llmmath, name):
    Path(name).write_bytes((LOGS / name).read_bytes()[:-40])
    assert "again" in llmmath("import", name, status=2)


def test_only_an_earlier_import_is_written_over(llmmath):
    log = shutil.copy(LOGS / "verl_dump.jsonl", "10.jsonl")
    other = shutil.copy(log, "20.jsonl")
    for _ in range(2):
        llmmath("import", log)
    paid = saved(run(cell("1")), "paid.jsonl")
    for out in (paid, other):
        assert "would be lost" in llmmath("import", log, "-o", out, status=2)
    assert "is a run file already" in llmmath("import", paid, status=2)


def test_memory_does_not_grow_with_the_responses(llmmath, monkeypatch):
    monkeypatch.setattr(json_files, "_BLOCK", 2**14)
    record = {"origin_prompt": "1 + 1?", "prediction": "Hm. " * 5000 + "\\boxed{2}", "gold": 2}
    llmmath("import", save("warm.json", {0: record}))
    save("log.json", dict.fromkeys(range(300), record))
    tracemalloc.start()
    try:
        llmmath("import", "log.json")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < Path("log.json").stat().st_size / 2


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from([0.5, -1234.25]) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab\n"), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.dictionaries(st.text("ab"), VALUES)), st.integers(1, 40), st.booleans())
def test_records_are_the_same_wherever_a_block_ends(tmp_path_factory, records, block, as_lines):
    path = tmp_path_factory.getbasetemp() / "blocks.json"
    path.write_text("\n".join(map(json.dumps, records)) if as_lines else json.dumps(records))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_files, "_BLOCK", block)
        found = [(place, record) for _, place, record in Records(str(path), [()])]
    noun = "line" if as_lines else "record"
    assert found == [(f"{noun} {number}", each) for number, each in enumerate(records, 1)]


def test_a_row_with_a_passage_is_the_problem_that_we_would_ask(llmmath):
    row = {"passage": "Mia has 3 red pens and 4 blue pens.", "question": "How many?", "answer": "7"}
    log = save("samples.jsonl", [lines_of("lm_eval_samples.jsonl")[0] | {"doc": row}])
    llmmath("import", log)
    [ours], [theirs] = datasets.load(save("rows.jsonl", [row])), imported()
    assert theirs.question == "Mia has 3 red pens and 4 blue pens.\n\nHow many?"
    assert theirs.problem_id == ours.id
