"""A model card's prompt, repeats and table, through `evaluate`, the command and pytest."""

import inspect
import json
import re
from collections import Counter
from pathlib import Path

import pytest

from pytest_llmmath import Model, benchmarks, contexts, datasets, evaluate, methods, strategies
from pytest_llmmath.cli import main
from pytest_llmmath.errors import InputError
from pytest_llmmath.methods.base import MARKER_INSTRUCTION
from pytest_llmmath.reports.benchmarks import benchmark_rows
from pytest_llmmath.runs import read_run
from pytest_llmmath.strategies.changes import ALL_CHANGES

from .support.project import words
from .support.server import TOO_LONG, SimulatedModel, prompt_of

AIME = "aime24?source=test.jsonl"
FIRST = "What is 0 + 2?"
USUAL = benchmarks.USUAL_TEMPLATE.replace("{question}", FIRST)
LM_EVAL = r"Question: {question}\nAnswer:"


def write(name, numbers):
    rows = ({"question": f"What is {n} + 2?", "answer": f"Add.\n#### {n + 2}"} for n in numbers)
    Path(name).write_text("\n".join(map(json.dumps, rows)))


@pytest.fixture(autouse=True)
def copies(pytester):
    write("test.jsonl", range(30))
    write("train.jsonl", range(50, 55))
    write("other.jsonl", range(100, 130))


def asked_in(body):
    return int(re.findall(r"What is (\d+) \+ 2", json.dumps(body))[-1])


@pytest.fixture
def server():
    with SimulatedModel(lambda body: rf"\boxed{{{asked_in(body) + 2}}}") as server:
        yield server


def run_on(server, problems=AIME, **options):
    return evaluate(problems, "m", api_base=server.url, concurrency=1, progress=False, **options)


def first_turns(server):
    return [(each["role"], each["content"]) for each in server.requests[0]["messages"]]


def test_a_benchmark_has_its_usual_prompt_and_repeats_and_others_do_not(server):
    run = run_on(server, [AIME + "&n=2", "other.jsonl?n=3"])
    assert Counter(result.cell for result in run.results) == {"aime24": 64, "other": 3}
    asked = prompt_of(server.requests[0])
    assert asked == benchmarks.USUAL_TEMPLATE.replace("{question}", run.results[0].question)
    assert prompt_of(server.requests[-1]).endswith(MARKER_INSTRUCTION)
    (record,) = read_run(run.path).found("benchmark")
    assert record["digest"] == benchmarks.load(AIME).digest


def test_shots_are_turns_from_the_training_split(server):
    run = run_on(server, repeats=1, system="Be exact.", template=LM_EVAL, shots=2)
    assert first_turns(server) == [
        ("system", "Be exact."),
        ("user", "Question: What is 50 + 2?\nAnswer:"),
        ("assistant", "Add.\n#### 52"),
        ("user", "Question: What is 51 + 2?\nAnswer:"),
        ("assistant", "Add.\n#### 53"),
        ("user", f"Question: {FIRST}\nAnswer:"),
    ]
    assert run.score.accuracy == 1
    assert run.results[0].prompt == "\n\n".join(text for _, text in first_turns(server))


def test_a_base_model_gets_one_text_and_is_stopped_at_the_next_label():
    with SimulatedModel(lambda body: " \\boxed{2}\nFrage: 1 + 8?\nAntwort: \\boxed{9}") as server:
        template = "Frage: {question}\nAntwort: {solution} Also {answer}."
        run = run_on(server, repeats=1, api="completions", template=template, shots=1)
    example = "Frage: What is 50 + 2?\nAntwort: Add.\n#### 52 Also 52."
    assert server.requests[0]["prompt"] == f"{example}\n\nFrage: {FIRST}\nAntwort:"
    assert run.results[0].correct


@pytest.mark.parametrize(
    ("source", "question", "ending"),
    [(AIME, USUAL, r"$\boxed{52}$."), ("test.jsonl", MARKER_INSTRUCTION, "[FINAL ANSWER] 52")],
)
def test_an_example_ends_as_the_question_asks(server, source, question, ending):
    run_on(server, source, repeats=1, shots=1)
    _, (_, reply), (_, asked) = first_turns(server)
    assert (reply.endswith(ending), asked.endswith(question)) == (True, True)


@pytest.mark.parametrize("source", ["other.jsonl", strategies.arithmetic()], ids=["file", "family"])
def test_without_a_training_split_no_problem_is_its_own_example(source):
    seen = []
    model = Model("f", function=lambda text: seen.append(text.messages) or "1")
    run = evaluate(source, model, shots=3, progress=False)
    assert {len({each["content"] for each in sent[::2]}) for sent in seen} == {4}
    assert ("has no training split" in " ".join(str(run).split())) == (source == "other.jsonl")


def test_the_template_holds_in_a_context_and_the_system_message_in_every_call(server):
    vote = methods.vote(methods.DIRECT, 2, stop_early=False)
    options = {"system": "S", "template": "<{question}>", "context": "({question})", "repeats": 1}
    run_on(server, method=[vote, methods.LEAST_TO_MOST], **options)
    assert first_turns(server) == [("system", "S"), ("user", f"<({FIRST})>")]
    assert len(server.requests) == 120
    for body in server.requests:
        assert [each for each in body["messages"] if each["role"] == "system"] == [
            {"role": "system", "content": "S"}
        ]


def test_another_prompt_never_finds_this_ones_replies(server):
    for system, calls in [("A", 2), ("A", 2), ("B", 4)]:
        run_on(server, n=2, repeats=1, system=system, cache="reuse")
        assert len(server.requests) == calls


def test_the_table_has_every_figure_from_the_same_replies():
    turns = Counter()

    def reply(body):
        n = asked_in(body)
        turns[n] += 1
        # A third are right three times in four, a third once, and a third never.
        return rf"\boxed{{{n + 2 if turns[n] <= (3, 1, 0)[n % 3] else 999}}}"

    with SimulatedModel(reply) as server:
        run = run_on(server, repeats=4, published={"aime24": "35@64"})
    assert len(server.requests) == 120
    row = r"aime24 +30 +4 +33.3% +\[\d+, \d+\] +66.7% +33.3% +1 +35.0% +±\d.\d +cannot tell"
    assert re.search(row, str(run))


@pytest.mark.parametrize(
    ("miss", "cause"),
    [
        ({"content": "So we", "finish_reason": "length"}, "50.0% of replies were cut off"),
        ("I would rather not.", "50.0% of replies have no answer"),
        (r"\boxed{999}", "Likely cause: the prompt"),
    ],
)
def test_a_score_below_the_published_one_gets_its_likely_cause(miss, cause):
    def reply(body):
        return miss if asked_in(body) % 2 else rf"\boxed{{{asked_in(body) + 2}}}"

    with SimulatedModel(reply) as server:
        (row,) = benchmark_rows(run_on(server, repeats=2, published=95))
    assert row.verdict == "lower"
    assert cause in row.notes[0]


def test_the_easy_start_of_an_unfinished_run_is_not_weighed():
    def reply(body):
        return rf"\boxed{{{asked_in(body) + 2}}}" if asked_in(body) < 10 else TOO_LONG

    with SimulatedModel(reply) as server, pytest.warns(UserWarning, match="no reply|incomplete"):
        run = run_on(server, repeats=1, published=30)
    (row,) = benchmark_rows(run)
    assert (row.score.n, row.score.accuracy, row.verdict) == (10, 1, "")
    assert "not weighed" in row.notes[-1]


def test_the_dry_run_says_when_the_usual_repeats_are_wasted(server):
    greedy, sampled = (run_on(server, dry_run=True, params={"temperature": t}) for t in (0, 0.6))
    assert ("asked 32 times" in str(greedy), "asked 32 times" in str(sampled)) == (True, False)


def test_a_score_can_be_loaded_with_its_benchmark_but_repeats_cannot(server):
    run = run_on(server, benchmarks.load("aime24", "test.jsonl", published="99%"), repeats=1)
    assert benchmark_rows(run)[0].published == 0.99
    with pytest.raises(InputError, match="Give it to the mark"):
        benchmarks.load("aime24", "test.jsonl", repeats=64)


def test_the_whole_benchmarks_published_score_is_not_held_against_a_part(server):
    run = run_on(server, [AIME, AIME + "&max_length=14"], repeats=1, published={"aime24": 99})
    rows = [(row.size, row.published) for row in benchmark_rows(run)]
    assert rows == [(30, 0.99), (10, None)]


@pytest.mark.parametrize(
    ("problems", "options", "message"),
    [
        (AIME, {"template": r"Solve. \boxed{}"}, "no place for the question"),
        (AIME, {"shots": 9}, "9 examples were asked for, and there are only 5"),
        (AIME, {"shots_from": "other.jsonl"}, "as in shots=8"),
        (AIME, {"published": "high"}, "not a published score"),
        (AIME, {"published": {"aime42": 50}}, "not a benchmark"),
        (AIME + "&repeats=0", {}, "aime24's repeats"),
        ([AIME, "other.jsonl"], {"published": 50}, "could be the score on aime24 or on other"),
        (["aime24", "aime25"], {"source": "test.jsonl"}, "needs one benchmark"),
        ("other.jsonl", {"source": "test.jsonl"}, "needs one benchmark"),
        ("aime24", {"source": "train.jsonl"}, "has 30 problems"),
        ("aime2", {}, "Did you mean aime2"),
    ],
)
def test_bad_settings_are_refused_before_any_call(server, problems, options, message):
    with pytest.raises(InputError, match=message):
        run_on(server, problems, **options)
    assert not server.requests


def test_the_command_shows_the_exact_prompt_and_then_sends_it(server, capsys):
    Path("aime24").mkdir()  # a folder of that name is no data set
    command = ["run", "aime24", "aime25?repeats=2", "--model=m", f"--api-base={server.url}"]
    command += ["--source=aime24=test.jsonl", "--source=aime25=other.jsonl", "--repeats=1"]
    command += ["--system=Be exact.", "--concurrency=1"]
    assert main([*command, "--dry-run"]) == 0
    shown = capsys.readouterr().out
    assert not server.requests
    assert "would make 90 calls" in shown
    assert main(command) == 0
    assert len(server.requests) == 90
    assert first_turns(server) == [("system", "Be exact."), ("user", USUAL)]
    quoted = "".join(f"  | {line}\n" for line in USUAL.split("\n"))
    assert f"  system:\n  | Be exact.\n  user:\n{quoted}" in shown
    assert re.search(r"aime24 +30 +1 +100.0%.*\naime25 +30 +2 +100.0%", capsys.readouterr().out)


def test_pytest_needs_no_test_file_and_pairs_with_the_command(project, server):
    options = ["--model=m", f"--api-base={server.url}", "--repeats=2", "--out=base.jsonl"]
    assert main(["run", AIME, *options]) == 0
    options = ["--llmmath-benchmark", "aime24", "--llmmath-source", "test.jsonl", "--model", "m"]
    result = project.run(server, *options, "--llmmath-repeats=2", "--llmmath-baseline=base.jsonl")
    assert result.ret == 0
    assert re.search(r"aime24 30 2 100.0%", words(result))
    assert {each.cell for each in project.last_run().results} == {"aime24"}
    assert len(server.requests) == 120


def test_marks_and_options_under_xdist(project, server):
    project.write("""
        @pytest.mark.llmmath(
            benchmark="aime25", source="other.jsonl", n=3, repeats=4,
            published={"aime25": 100},
            system="Mark's.", template="Q: {question}", shots=1, shots_from="train.jsonl",
        )
        def test_card(score):
            assert score.maj_at(4) == score.pass_at(4) == 1

        @pytest.mark.llmmath(datasets=True, n=2, repeats=1)
        def test_named(score):
            assert score.n == 2

        def test_alone(llm):
            from pytest_llmmath import Problem
            assert llm.solve(Problem("What is 5 + 2?", 7)).correct
    """)
    options = f"--llmmath-benchmark={AIME}", "--llmmath-system=Run's."
    result = project.run(server, "-n2", *options)
    result.assert_outcomes(passed=3)
    sent = Counter(
        (body["messages"][0]["content"], len(body["messages"])) for body in server.requests
    )
    assert sent == {("Run's.", 4): 12, ("Run's.", 2): 3}
    assert re.search(r"aime25 3 of 30 4 100.0% .* cannot tell", words(result))


OPTIONS = "\nA. 21\nB. 29\nC. 33"


def test_a_question_is_never_sent_without_its_options():
    Path("choices.csv").write_text(
        "question,A,B,C,answer\nWhich is a prime?,21,29,33,B\nOdd?,2,4,7,C"
    )
    first, second = datasets.load("choices.csv")
    sent = []

    def reply(text):
        sent.append("\n".join(str(each["content"]) for each in text.messages))
        return r"\boxed{B}"

    every = [each for _, each in inspect.getmembers(methods) if isinstance(each, methods.Method)]
    model, options = Model("f", function=reply), {"progress": False, "allow_unsandboxed": True}
    evaluate([first], model, method=every, **options)
    evaluate([first, second], model, context=list(contexts.RED_TEAM), example=True, **options)
    evaluate([first, second], model, template="Q: {question}", shots=1, **options)
    changed = filter(None, (change(first) for change in ALL_CHANGES.values()))
    assert len(sent) > len(every) > 5
    assert all(f"Which is a prime?{OPTIONS}" in text for text in sent)
    assert all(len(re.findall(r"\n[ABC]\. \w", each.question)) == 3 for each in changed)
