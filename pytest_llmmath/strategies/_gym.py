"""The data sets of reasoning-gym as families, each judged by its own scorer.

Some of those scorers hand the answer to ``eval`` or to SymPy's parser, so they run in the sandbox.
"""

import difflib
import inspect
import io
import pickle
import re
import sys
import warnings
from contextlib import redirect_stdout
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

from hypothesis.strategies import SearchStrategy

from .. import grading
from ..errors import InputError, KnobError, guarded, require
from ..problems import Problem
from ..problems.sampling import HashPick, Pick, Recipe
from ..replies.reasoning import split_reasoning
from ..sandbox import Limits, SandboxError, shared

_NO_REFERENCE = "any answer that the scorer accepts"

# Far from the small seeds that training runs use, and within the 32 bits that NumPy takes.
_SEEDS = 2**31, 2**32 - 1


def reasoning_gym(name: str, level: int | None = None, **settings: Any) -> SearchStrategy[Problem]:
    """A data set of reasoning-gym. A reply is right if that set's scorer gives it full marks.

    Args:
        name: The data set, such as ``countdown``.
        level: A level of its curriculum, from 0. If unset, the data set's defaults hold.
        settings: Its own settings, such as ``min_numbers=4``. They override the level's.
    """
    require("gym", "strategies.reasoning_gym", "reasoning_gym")
    from reasoning_gym import factory

    known = sorted(set(factory.DATASETS) - {"composite"})  # a mixture has no scorer of its own
    if name not in known:
        near = difflib.get_close_matches(str(name), known, n=1)
        advice = f"Did you mean {near[0]}?" if near else f"Choose from: {', '.join(known)}."
        raise KnobError(f"{name!r} is not one of reasoning-gym's data sets. {advice}")
    own = [each.name for each in fields(factory.DATASETS[name][1])]
    own = [each for each in own if each not in ("seed", "size")]
    if unknown := sorted(set(settings) - set(own)):
        raise KnobError(
            f"{name} has no setting {unknown[0]}. The run sets the seed and the size, and these "
            f"are yours: {', '.join(own) or 'none'}."
        )
    curriculum = []
    if factory.has_curriculum(name):
        curriculum = guarded(name, _levels, factory.create_curriculum(name))

    literal = False

    def problem(pick: Pick, level: int | None = None, **given: Any) -> Problem:
        if level is not None and (type(level) is not int or not 0 <= level < len(curriculum)):
            allowed = f"from 0 to {len(curriculum) - 1}" if curriculum else "unset"
            raise KnobError(f"level must be {allowed} for {name}, not {level!r}.")
        chosen = {**({} if level is None else curriculum[level]), **given}
        try:
            dataset = factory.create_dataset(name, **chosen, seed=pick.integer(*_SEEDS), size=1)
        except (AssertionError, TypeError, ValueError) as error:
            raise KnobError(f"{name} refuses these settings: {error}") from None
        with redirect_stdout(io.StringIO()):  # some print their progress
            entry = dataset[0]
        return Problem(
            entry["question"],
            str(entry["answer"]).strip() if entry["answer"] not in (None, "") else _NO_REFERENCE,
            tags={"operation": name, **({} if level is None else {"level": level})},
            scorer=_Scorer(dataset, entry, literal),
        )

    knobs = settings if level is None else {"level": level, **settings}
    knob = "level" if curriculum else None
    recipe = Recipe(f"gym_{name}", problem, knobs, knob, range(len(curriculum)))
    # Bad settings, and a scorer that cannot run here, are refused before any call is paid for.
    first = guarded(recipe.label, recipe.build, HashPick())
    assert isinstance(first.scorer, _Scorer)
    literal = first.scorer.accepts_nonsense()
    if literal:
        warnings.warn(
            f"the scorer of {name} gives full marks to nonsense, so an answer must also be the "
            "reference, letter for letter apart from case.",
            stacklevel=2,
        )
    return recipe.strategy()


def _levels(curriculum: Any) -> list[dict[str, Any]]:
    """The settings of each level, with every range narrowed to that level's end of it."""
    from reasoning_gym.coaching.base_curriculum import (
        DefaultCurriculumContext,
        RangeAttributeMode,
    )

    context, levels = DefaultCurriculumContext(mode=RangeAttributeMode.UPPER_BOUND), []
    for level in range(max(len(each.levels) for each in curriculum.attributes.values())):
        curriculum.set_global_level(level)
        config = curriculum.generate_configuration(context=context)
        names = {each.name for each in fields(config)} - {"seed", "size"}
        levels.append({name: getattr(config, name) for name in names})
    return levels


_EVALUATES = re.compile(r"\b(?:eval|exec|parse_expr|sympify)\(")
# The content has no further opening tag, or a reply that loops on one would be slow to read.
_TAGGED = re.compile(r"(?is).*<answer>((?:(?!<answer>).)*?)</answer>")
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
class _Scorer:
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
