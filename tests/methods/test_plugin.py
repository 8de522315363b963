"""Methods through the plugin, against a simulated model behind real HTTP."""

import json
import re
from pathlib import Path

import pytest

from pytest_llmmath.runs import read_run
from tests.support.server import SimulatedModel, prompt_of

from .conftest import boxed, program, tool_call

SUITE = Path(__file__).parents[2] / "suites" / "test_methods.py"

TEMPLATE = """
import pytest
from pytest_llmmath import Problem, methods

@pytest.mark.parametrize("method", [{methods}])
@pytest.mark.llmmath([Problem(f"What is {{a}} times 7?", a * 7) for a in range(11, 11 + {n})])
def test_it(score, method):
    assert score.n == {n}
"""


def factor(body):
    return int(re.findall(r"What is (\d+) times 7", body["messages"][0]["content"])[-1])


def competent(body):
    """Uses tools where they are offered, and then repeats what they said."""
    last = body["messages"][-1]
    if last["role"] == "tool":
        return boxed(last["content"])
    if "tools" in body:
        arguments = json.dumps({"expression": f"{factor(body)} * 7"})
        return {"content": None, "tool_calls": [tool_call("calculator", arguments)]}
    if "```python block" in last["content"]:
        return program(f"print({factor(body)} * 7, end='')") + "\n```output\n1\n```"
    if last["content"].startswith("```output"):
        return boxed(last["content"].split()[1])
    return boxed(factor(body) * 7)


@pytest.fixture
def run(project):
    def run(model, *options, methods=None, n=2):
        if methods:
            project.pytester.makepyfile(test_it=TEMPLATE.format(methods=methods, n=n))
        return project.run(model, "--llmmath-out", "run.jsonl", *options)

    return run


def results():
    return read_run("run.jsonl").results


@pytest.mark.embedded
@pytest.mark.usefixtures("_sandbox")
def test_the_suite_runs_every_method_and_resumes_without_a_call(run, pytester):
    pytest.importorskip("faiss")
    pytester.makepyfile(test_methods=SUITE.read_text())
    pytester.makefile(".csv", mine="problem,answer\nWhat is 11 times 7?,77\nWhat is 12 times 7?,84")
    options = ["--llmmath-dataset", "mine.csv", "--llmmath-costly"]
    with SimulatedModel(competent) as model:
        run(model, *options).assert_outcomes(passed=15)
        first, paid = results(), len(model.requests)
        run(model, *options, "--llmmath-cache", "reuse").assert_outcomes(passed=15)
    assert len(model.requests) == paid == sum(result.calls for result in first)
    assert {result.outcome for result in first} == {"correct"}
    assert [r.transcript for r in results()] == [r.transcript for r in first]
    assert {key for body in model.requests for key in body} == {
        "model",
        "messages",
        "temperature",
        "tools",
    }
    by_method = {result.method: result for result in first}
    assert by_method["cot+rag"].notes["left_out"] >= 1
    assert by_method["cot+vote17"].calls == 9
    roles = [message["role"] for message in by_method["agent"].transcript]
    assert roles == ["user", "assistant", "tool", "assistant"]


@pytest.mark.parametrize(
    ("options", "selected"),
    [
        ([], 0),
        (["test_methods.py"], 13),
        (["test_methods.py", "--llmmath-costly"], 15),
        (["-k", "voting"], 2),
        (["-k", "final"], 1),
    ],
)
def test_costly_methods_run_only_when_selected(pytester, options, selected):
    pytester.makepyfile(test_methods=SUITE.read_text())
    recorded = pytester.inline_run("--collect-only", "--model", "openai/simulated", *options)
    assert len(recorded.getcall("pytest_collection_finish").session.items) == selected


def test_17_samples_are_17_requests_with_17_stored_replies(run):
    with SimulatedModel(lambda body: boxed(len(model.requests))) as model:
        run(model, methods="methods.vote(n=17)", n=1).assert_outcomes(passed=1)
        (first,) = results()
        run(model, "--llmmath-cache", "only").assert_outcomes(passed=1)
    assert len(model.requests) == first.calls == len(first.notes["votes"]) == 17
    assert not any("n" in body for body in model.requests)
    assert results()[0].transcript == first.transcript


def test_repairs_and_breaks_are_counted(run):
    def reply(body):
        reviewing = "Check your solution" in prompt_of(body)
        right = factor(body) in ((11, 12, 14) if reviewing else (13, 14))
        return boxed(factor(body) * 7 if right else 1)

    with SimulatedModel(reply) as model:
        outcome = run(model, methods="methods.reflect()", n=5)
    totals = [sum(r.notes[key] for r in results()) for key in ("revisions", "repaired", "broke")]
    assert totals == [5, 2, 1]
    outcome.stdout.re_match_lines([r".*repaired.*"])


def test_the_dry_run_counts_every_call_and_makes_none(run):
    with SimulatedModel(competent) as model:
        outcome = run(model, "--llmmath-dry-run", methods="methods.vote(methods.DUP, 17)")
    assert model.requests == []
    outcome.stdout.re_match_lines([r".*\b102\b.*"])


def test_a_vote_stopped_by_the_budget_resumes_and_pays_for_nothing_twice(run):
    money = ["--llmmath-price", "1000,1000", "--llmmath-param", "max_tokens=10"]
    with SimulatedModel(competent) as model:
        stopped = run(model, *money, "--llmmath-budget", "0.3", methods="methods.vote()")
        assert stopped.ret != 0
        assert 0 < len(model.requests) < 18
        run(model, *money, "--llmmath-cache", "reuse").assert_outcomes(passed=1)
    assert len(model.requests) == 18


def test_the_gate_catches_a_method_that_got_worse(run):
    with SimulatedModel(competent) as model:
        run(model, methods="methods.reflect()", n=20)
        Path("run.jsonl").rename("baseline.jsonl")
        assert run(model, "--llmmath-baseline", "baseline.jsonl").ret == 0
        model.reply = lambda body: boxed(1) if len(body["messages"]) > 1 else competent(body)
        assert run(model, "--llmmath-baseline", "baseline.jsonl").ret == 1


def test_without_a_sandbox_the_run_stops_before_any_call(run, pytester):
    pytester.makeconftest(
        """
        from pytest_llmmath import sandbox

        def unavailable(isolation):
            raise sandbox.SandboxError("it needs Linux")

        sandbox.ForkServer = unavailable
        """
    )
    with SimulatedModel(competent) as model:
        refused = run(model, methods="methods.DIRECT, methods.reflect(methods.DUP_CODE)", n=1)
        assert refused.ret != 0
        assert "--llmmath-allow-unsandboxed" in refused.stdout.str() + refused.stderr.str()
        assert model.requests == []
        run(model, "--llmmath-allow-unsandboxed").assert_outcomes(passed=2)
    assert all(result.correct for result in results())
