"""The names under which files keep each part of a problem, most telling first."""

from .table import key

QUESTION = (
    "question",
    "problem",
    "question text",
    "problem text",
    "problem statement",
    "sQuestion",
    "input",
    "query",
    "prompt",
    "task",
    "instruction",
    "q",
)
CHAT = ("messages", "conversation", "conversations")  # only where nothing else holds the question
BODY = ("body",)  # SVAMP's story, which starts the question's own paragraph
PASSAGE = ("passage",)
OPTIONS = (
    *("options", "choices", "answer choices", "answer options", "possible answers"),
    *("choices.text", "option", "choice"),
)
ANSWER = (
    "answer number",
    "correct answer",
    "expected answer",
    "reference answer",
    "gold answer",
    "true answer",
    "ground truth",
    "final answer",
    "output answer",
    "answer",
    "answers",
    "short answer",
    "target",
    "gt",
    "gold",
    "reference",
    "expected",
    "lSolutions",
    "reward_model.ground_truth",
    "ideal",
    "gts",
)
# Beside options. Elsewhere "correct" and "label" are verdicts.
CHOSEN = (
    *("correct option", "correct choice", "answer key", "answer letter", "answer index"),
    *("correct", "key", "label"),
)
PERHAPS_ANSWER = ("result", "output", "label")  # only where nothing else holds it
SOLUTION = (
    *("solution", "worked solution", "rationale", "explanation", "reasoning", "gt_cot"),
    "other.solution",
)
CODE = ("output program", "solutions.code", "code", "program")
ID = ("id", "problem id", "question id", "unique id", "idx", "row id", "index")
RESPONSE = (
    "response",
    "responses",
    "model response",
    "model output",
    "model generation",
    "llm response",
    "llm output",
    "model responses",
    "model outputs",
    "completion",
    "generation",
    "generated text",
    "reply",
    "output",
    "model answer",
    "prediction",
)

HEADINGS = frozenset(map(key, QUESTION + BODY + ANSWER + SOLUTION + CODE + ID + RESPONSE))
