"""Made-up runs, written as one character per problem."""

from pathlib import Path

from pytest_llmmath.gate.recording import record_baseline
from pytest_llmmath.grading import VERSION
from pytest_llmmath.records import End, Result
from pytest_llmmath.runs import Run, write_run

OUTCOMES = {"1": "correct", "0": "wrong", "t": "truncated", "?": "no_answer", "e": "error"}


def cell(outcomes, name="a", first=0, **fields):
    """Results for the problems numbered from `first`, in the test `name`."""
    return [_result(OUTCOMES[c], n, name, fields) for n, c in enumerate(outcomes, first)]


def _result(outcome, number, name, fields):
    predicted = {"correct": str(number + 1000), "wrong": "-1"}.get(outcome)
    question = f"What is {number} + 1000?"
    values = {
        "test": name if "::" in name else f"suites/test_sums.py::test_sums[{name}]",
        "model": "m",
        "family": "sums",
        "context": name,
        "method": "direct",
        "problem_id": f"p{number:04}",
        "question": question,
        "prompt": question,
        "answer": str(number + 1000),
        "response": f"The answer is {predicted}." if predicted else "Let me think",
        "predicted": predicted,
        "outcome": outcome,
        "finish_reason": "length" if outcome == "truncated" else "stop",
        "error": "503 overloaded" if outcome == "error" else "",
    }
    return Result(**values | fields)


def run(*cells, stopped=None, **header):
    return Run(
        {"id": "r1", "seed": 0, "versions": {"grader": VERSION}} | header,
        [result for results in cells for result in results],
        end=End(complete=not stopped, stopped=stopped),
    )


def save_baseline(made, path):
    record_baseline([made], Path(path), whole=True)


def saved(made, path):
    write_run(made, path)
    return str(path)


def overall(comparison):
    """The whole run's verdict; of several models, the one with the strongest sign of a drop."""
    wholes = comparison.wholes or comparison.cells * (len(comparison.cells) == 1)
    return min(wholes, key=lambda whole: (whole.p, whole.difference.value))
