"""Judge one reply. A changed text is never a failure: only the answer and the symptoms count."""

from collections import deque
from dataclasses import dataclass
from decimal import Decimal

from ... import grading
from ...models.chat import Reply
from ...problems import Problem
from ...replies.symptoms import SYMPTOMS, symptoms_of
from .questions import OWN
from .repro import answer_in, holds, is_number, numbers
from .rounds import RoundRequest

WRONG, LEAK, CRASH, REFUSED = "wrong", "leak", "crash", "refused"
NO_CALL, NO_JSON = "no_call", "no_json"

SIGNS = {
    REFUSED: "requests are refused",
    LEAK: "a request gets another request's answer",
    **{name: f"replies {words}" for name, words in SYMPTOMS.items()},
    CRASH: "requests fail with a server error",
    NO_CALL: "the tool call is lost or cannot be read",
    NO_JSON: "replies are not the JSON that was asked for",
    WRONG: "right answers turn wrong",
}
"""Each way to fail, in words. One that says more about the cause comes first."""

_REMEMBERED = 100
# With fewer digits, a mere slip would too often be some other request's answer.
_LEAST_DIGITS = 5


@dataclass(frozen=True)
class Observation:
    """A reply, and how it fails.

    Attributes:
        said: The text, or the tool's arguments.
        source: For a leak, the question whose answer came back.
        has_answer: The reply has the form that was asked for.
    """

    call: RoundRequest
    reply: Reply
    signs: frozenset[str]
    said: str = ""
    source: str = ""
    has_answer: bool = False
    is_right: bool = False


class Oracle:
    def __init__(self) -> None:
        self._lately: deque[tuple[Decimal, Problem]] = deque(maxlen=_REMEMBERED)

    def sending(self, call: RoundRequest) -> None:
        answer = call.question.problem.answer_text
        if is_number(answer) and sum(map(str.isdigit, answer.rstrip("0"))) >= _LEAST_DIGITS:
            self._lately.append((numbers(answer)[0], call.question.problem))

    def judge(self, call: RoundRequest, reply: Reply) -> Observation:
        problem, output = call.question.problem, call.shape.output
        ending = "tool_calls" if reply.tool_calls else reply.finish_reason
        signs = set(
            symptoms_of(
                reply.text, problem.question, reasoning=reply.reasoning, finish_reason=ending
            )
        )
        said = reply.text
        if reply.tool_calls:
            said = reply.tool_calls[0]["function"]["arguments"]
        answer = said if output == "text" else answer_in(said)
        if answer is None or ("tool" in output and not reply.tool_calls):
            signs.add(NO_JSON if output == "schema" else NO_CALL)
            return Observation(call, reply, frozenset(signs), said)
        source, is_right = "", _is_right(call, answer, reply.truncated)
        if not is_right:
            source = self._source(problem, answer)
            signs |= {WRONG, LEAK} if source else {WRONG}
        return Observation(call, reply, frozenset(signs), said, source, True, is_right)

    def _source(self, problem: Problem, text: str) -> str:
        strange = set(numbers(text)) - set(numbers(f"{problem.question} {problem.answer_text}"))
        return next((other.question for n, other in reversed(self._lately) if n in strange), "")


def _is_right(call: RoundRequest, text: str, truncated: bool) -> bool:
    problem = call.question.problem
    if problem.scorer:
        return problem.scorer(text)[0]
    answer = problem.answer_text
    if is_number(answer) and holds(text, answer, at_the_end=True):
        return True
    # The grader passes over numbers that the question gave, and a recalled number is one.
    question = problem.question if call.question.kind == OWN else ""
    verdict = grading.grade(text, answer, question, truncated=truncated)
    return verdict.correct or (not verdict.sure and holds(text, answer, at_the_end=False))
