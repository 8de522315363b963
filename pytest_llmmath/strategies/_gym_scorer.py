"""Read a reply's answer, and have a reasoning-gym data set score it.

Some of those scorers hand the answer to ``eval`` or to SymPy's parser, so they run in the sandbox.
"""

import inspect
import pickle
import re
import sys
from dataclasses import dataclass
from functools import cache
from typing import Any

from .. import grading
from ..errors import InputError
from ..replies.reasoning import split_reasoning
from ..sandbox import Limits, SandboxError, shared

_EVALUATES = re.compile(r"\b(?:eval|exec|parse_expr|sympify)\(")
_TAGGED = re.compile(r"(?is).*<answer>(.*?)</answer>")
_MARKED = re.compile(r"(?is).*\[FINAL ANSWER\](?:\*\*)?:?(?:\*\*(?=\s))?(.*)")
_FENCED = re.compile(r"(?s)```(?:\w*\n)?(.*)```")
_LONGEST = 100_000
_SHARED = re.compile(
    r"zss\b|six$|reasoning_gym\.(?:coaching|composite|data|dataset|factory|utils|version_manager)\b"
)
# The sandbox reads no installed package, so the few modules that a scorer needs travel as text.
# Their parents, and YAML, which only loads configuration files, are left empty.
_PROGRAM = """
import importlib.util, pickle, sys
class Sent:
    def find_spec(self, name, path, target=None):
        if name in sources or name == "yaml" or any(s.startswith(name + ".") for s in sources):
            is_package = any(s.startswith(name + ".") for s in sources)
            return importlib.util.spec_from_loader(name, self, is_package=is_package)
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        exec(sources.get(module.__name__, ""), vars(module))
sys.meta_path.insert(0, Sent())
dataset, entry = pickle.loads(pickled)
try:
    score = dataset.score_answer(answer, entry)
except Exception:
    score = 0
print("\\nscore", float(score))
"""


@dataclass(frozen=True)
class Scorer:
    """A `Problem.scorer` for one entry of a data set. `literal` also asks for its reference."""

    dataset: Any
    entry: dict[str, Any]
    literal: bool = False

    def __call__(self, reply: str) -> tuple[bool, str | None]:
        answers = _readings(split_reasoning(reply)[1].strip(), self.entry["question"])
        for answer in answers:
            if self.literal and answer.lower() != str(self.entry["answer"]).strip().lower():
                continue
            # Less than full marks is a training signal, such as credit for a substring.
            if (self._score(answer) or 0) >= 1:
                return True, answer
        return False, answers[0] if answers else None

    def accepts_nonsense(self) -> bool:
        """Raises if the scorer cannot run here."""
        score = self._score("zxqj")
        if score is None:
            raise InputError(
                f"the scorer of {type(self.dataset).__name__} evaluates a model's text, and does "
                "not run in the sandbox. Choose another data set."
            )
        return score >= 1

    def _score(self, answer: str) -> float | None:
        """None if the sandbox had to stop the scorer."""
        sources = _sources(self.dataset.__class__)
        if not sources:
            try:
                return float(self.dataset.score_answer(answer, self.entry))
            except Exception:  # many of them fail on an answer of the wrong form
                return 0.0
        try:
            shared(False).check()
        except SandboxError as error:
            raise SandboxError(
                "this data set's scorer evaluates a model's text, and no sandbox works here. "
                "Use Linux 5.13 or later with Landlock, or install bubblewrap."
            ) from error
        given = sources, pickle.dumps((self.dataset, self.entry)), answer
        program = f"sources, pickled, answer = {given!a}\n{_PROGRAM}"
        run = shared(False).run(program, limits=Limits(seconds=20))
        printed = re.search(r"\nscore (\S+)\Z", run.output) if run.ok else None
        return float(printed[1]) if printed else None


def _readings(reply: str, question: str) -> list[str]:
    """The reply's one answer, as it is written and without its decoration."""
    marked = _TAGGED.match(reply) or _MARKED.match(reply)
    written = marked[1].strip() if marked else reply
    fenced = _FENCED.fullmatch(written)
    texts = [fenced[1].strip()] if fenced else [written, written.strip("*`$. ")]
    # The grader reads numbers and formulas out of prose. It knows no grids or moves.
    read = grading.extract(reply, question).text or ""
    texts.insert(len(texts) if marked else 0, read)
    return [text for text in dict.fromkeys(texts) if 0 < len(text) <= _LONGEST]


@cache
def _sources(kind: Any) -> dict[str, str]:
    """The modules that a scorer needs in the sandbox. Empty if it evaluates nothing."""
    scoring = kind.score_answer.__module__
    if not _EVALUATES.search(inspect.getsource(sys.modules[scoring])):
        return {}
    names = {kind.__module__, scoring, *filter(_SHARED.match, list(sys.modules))}
    return {name: inspect.getsource(sys.modules[name]) for name in sorted(names)}
