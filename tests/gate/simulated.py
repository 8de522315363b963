"""A simulated model that adds, for whole runs through `evaluate`."""

import asyncio
import io
import re
import sys
import textwrap
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest

from pytest_llmmath import Model, Problem, evaluate

from ..support.project import QUIET

PROBLEMS = [Problem(f"What is {k} + 1000?", k + 1000) for k in range(300)]
GATE = {"baseline": "b/", "rule_out": "10%"}
UPDATE = {"baseline": "b/", "baseline_update": True}


class Simulated:
    """Is right where `right(number, times asked before)` says so, and notes what it is asked."""

    def __init__(self, right=lambda k, turn: True, delay=lambda right: 0):
        self.right, self.delay, self.asked = right, delay, Counter()

    async def answer(self, prompt):
        k = int(re.search(r"What is (\d+)", prompt)[1])
        self.asked[k] += 1
        right = bool(self.right(k, self.asked[k] - 1))
        await asyncio.sleep(self.delay(right))
        return f"[FINAL ANSWER] {k + 1000 * right}"

    def run(self, problems=PROBLEMS, name="m", version="v1", **options):
        model = Model(name, function=self.answer, identity=version)
        defaults = {"concurrency": 2, "retries": 0, "progress": False}
        return evaluate(problems, model, **defaults | options)


def broken():
    return Simulated(lambda k, turn: False)


def down(replies=0):
    """It is right until it has given that many `replies`, and then cannot be reached."""

    def right(k, turn):
        if model.asked.total() > replies:
            raise ConnectionError("the server is down")
        return True

    model = Simulated(right)
    return model


def record(model=None, problems=PROBLEMS, **options):
    return (model or Simulated()).run(problems, **UPDATE, **options)


def write(tests, name="test_it"):
    start = "import os, re, pytest\nfrom pytest_llmmath import Model, Problem\n"
    Path(f"{name}.py").write_text(start + textwrap.dedent(tests))


def in_pytest(*args):
    """The exit status and the words of a run in this process, which is several times as quick.

    pytester would unload what the run imports, and parts of scipy cannot be loaded twice.
    """
    # A file that is written twice within a second would be taken for its cached bytecode.
    with redirect_stdout(io.StringIO()) as out, patch.object(sys, "dont_write_bytecode", True):
        status = pytest.main([*QUIET, "--import-mode=importlib", "--capture=sys", *args])
    for file in Path().glob("test_*.py"):
        sys.modules.pop(file.stem, None)
    return status, " ".join(out.getvalue().split())


def said(run):
    return " ".join(repr(run).split())
