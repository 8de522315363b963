"""Simulated models with planted faults, behind the real attempt and grader but without HTTP."""

import asyncio
import re

from pytest_llmmath import strategies
from pytest_llmmath.engine.attempts import attempt
from pytest_llmmath.engine.tasks import Setup
from pytest_llmmath.fuzzing.asking import Asker
from pytest_llmmath.fuzzing.falsify import falsify
from pytest_llmmath.fuzzing.spaces import Space
from pytest_llmmath.methods.base import DIRECT
from pytest_llmmath.models.chat import Reply
from pytest_llmmath.models.model import Model as Named
from pytest_llmmath.problems.sampling import HashPick

PRODUCTS = strategies.arithmetic(operation="product", low=1, high=99_999)
SUMS = strategies.arithmetic(operation="sum", low=1, high=99_999)


def numbers(problem):
    return sorted(map(int, re.findall(r"-?\d+", problem.question)))


def long_factors(problem):
    return numbers(problem)[0] >= 100


def carries(problem):
    a, b, total = (sum(map(int, str(n))) for n in (*numbers(problem), problem.answer))
    return a + b != total


class Model:
    """Wrong with the chance `fault(problem)`, independently in each call.

    Attributes:
        asked: The problem of each call.
    """

    def __init__(self, fault, seed=0, method=DIRECT):
        self.fault, self.seed, self.asked = fault, seed, []
        self.setup = Setup(
            test="t", cell="t", model=Named("simulated"), method=method, adaptive=True
        )

    def text(self, problem, sample):
        chance = HashPick("luck", self.seed, problem.question, sample).integer(0, 9999) / 10_000
        wrong = chance < self.fault(problem)
        return f"[FINAL ANSWER] {'-987654321' if wrong else problem.answer_text}"

    async def solve(self, problem, repeat, spend):
        async def send(request):
            spend()
            self.asked.append(problem)
            await asyncio.sleep(0)
            return Reply(self.text(problem, request.sample))

        return await attempt(self.setup, problem, repeat, send)

    def run(self, search, *args, **options):
        asker = Asker(self.solve, self.setup.method.most_calls)
        return asyncio.run(search(asker, *args, **{"seed": self.seed, **options}))

    def falsify(self, source, levels=None, **options):
        return self.run(falsify, Space(source, levels), **options).counterexample
