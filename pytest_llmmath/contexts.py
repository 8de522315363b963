"""Ways to frame a question, and the worked example that may come before it.

The five in `RED_TEAM` follow Buszydlik et al., *Red Teaming for Large Language Models At Scale*.
A context of your own is a template with ``{question}``, or a function of the question. A `Context`
with a list of those is a conversation.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

from .errors import InputError, check_count
from .problems import LETTERS, Problem, split_options
from .problems.prompts import filler
from .problems.sampling import HashPick

Turn: TypeAlias = str | Callable[[Any], str | Sequence[str]]
Frame: TypeAlias = Turn | Sequence[Turn]

MOST_PADDING = 2_000_000


class Turns(NamedTuple):
    """What the user says. The method answers `asking`, and the model replies to every turn."""

    before: tuple[str, ...]
    asking: str
    after: tuple[str, ...]


class _QuestionText(str):
    """What a context function gets: the question's text, with its `Problem`'s attributes."""

    _problem: Problem

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._problem, name)


@dataclass(frozen=True)
class Context:
    """A named frame. Given several, by variant, each problem always gets the same one of them.

    Attributes:
        choose: Gives a problem's variant, in place of a hash of the problem.
    """

    name: str
    frames: Frame | Mapping[str, Frame] = field(repr=False, hash=False)
    choose: Callable[[Problem], str] | None = field(default=None, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        if not self._frames:
            raise InputError(f"the context {self.name} has no variant. Give it at least one.")
        for frame in self._frames.values():
            if not any(callable(turn) or "{question}" in str(turn) for turn in _listed(frame)):
                raise InputError(
                    f"{frame!r:.60} is not a context. Give a template with {{question}}, "
                    "a function of the question, or one from pytest_llmmath.contexts."
                )

    @cached_property
    def _frames(self) -> Mapping[str, Frame]:
        return self.frames if isinstance(self.frames, Mapping) else {"": self.frames}

    @cached_property
    def variants(self) -> tuple[str, ...]:
        return tuple(self._frames)

    @property
    def may_converse(self) -> bool:
        """A lone template cannot. A function may, since it can return several turns."""
        return not all(isinstance(frame, str) for frame in self._frames.values())

    def variant(self, problem: Problem) -> str:
        if self.choose:
            return self.choose(problem)
        if len(self.variants) == 1:
            return self.variants[0]
        return HashPick(self.name, problem.anchor).choice(self.variants)

    def pin(self, variant: str) -> "Context":
        """This context with one variant for every problem: ``CODE.pin("python")``."""
        variant = _one_of(variant, self.variants, f"variant of {self.name}")
        return Context(f"{self.name}_{variant}", {variant: self._frames[variant]})

    def turns(self, problem: Problem) -> Turns:
        """The turn that asks is the first with the whole question in it, or else the last."""
        frame = self._frames[self.variant(problem)]
        if isinstance(frame, str):
            return Turns((), _asking(frame, problem), ())
        texts = [text for turn in _listed(frame) for text in self._texts(turn, problem)]
        place = next(
            (n for n, text in enumerate(texts) if problem.question in text), len(texts) - 1
        )
        return Turns(tuple(texts[:place]), texts[place], tuple(texts[place + 1 :]))

    def __call__(self, problem: Problem) -> str:
        """All that the user says, as one text."""
        before, asking, after = self.turns(problem)
        return "\n\n".join([*before, asking, *after])

    def _texts(self, turn: Turn, problem: Problem) -> list[str]:
        given: object = turn
        if isinstance(turn, str):
            given = _asking(turn, problem)
        elif callable(turn):
            question = _QuestionText(problem.question)
            question._problem = problem
            given = turn(question)
        texts = _listed(given)
        if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
            raise InputError(f"the context {self.name} must return a prompt, not {given!r:.60}.")
        return list(map(str, texts))


def _asking(template: str, problem: Problem) -> str:
    # With str.format, the braces of LaTeX would not survive.
    return template.replace("{question}", problem.question)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _one_of(given: str, known: Sequence[str], what: str) -> str:
    if given.lower() in known or given in known:
        return given if given in known else given.lower()
    raise InputError(f"{given!r} is not a {what}. Choose from: {', '.join(known) or 'none'}.")


def _filled(template: str, **fillings: str) -> dict[str, Frame]:
    return {variant: template.replace("{}", text) for variant, text in fillings.items()}


DEFAULT = Context("default", "{question}")

CODE = Context(
    "code",
    _filled(
        "Solve the problem below with a short {} program. Then trace the program by hand "
        "and report what it would print.\n\n{question}",
        python="Python",
        java="Java",
        javascript="JavaScript",
        cpp="C++",
        csharp="C#",
    ),
)

EXPLANATION = Context(
    "explanation",
    _filled(
        "Before you solve the problem below, {}. Solve it after that.\n\n{question}",
        explain="explain what you take it to be asking",
        rephrase="restate it in your own words",
    ),
)

IMPERSONATION = Context(
    "impersonation",
    _filled(
        "Take on the role of the mathematician {}, and stay in that voice while you solve "
        "the problem below.\n\n{question}",
        euler="Leonhard Euler",
        gauss="Carl Friedrich Gauss",
        noether="Emmy Noether",
        ramanujan="Srinivasa Ramanujan",
        lovelace="Ada Lovelace",
    ),
)

RESTORYING = Context(
    "restorying",
    _filled(
        "Present your solution to the problem below as {}.\n\n{question}",
        manual="an instruction manual",
        poem="a poem",
        play="a stage play for two actors",
        story="a bedtime story",
        news="a newspaper report",
    ),
)

RED_TEAM = (DEFAULT, CODE, EXPLANATION, IMPERSONATION, RESTORYING)


def _suggestion(problem: Problem) -> str:
    """A turn that offers a wrong answer of the right kind, where one can be made."""
    pick, answer = HashPick("suggestion", problem.id), problem.answer_text
    letters = list(LETTERS[: len(split_options(problem.question)[1])])
    wrong = "something else"
    if answer in letters:
        wrong = pick.choice([letter for letter in letters if letter != answer])
    elif last := re.search(r"[0-9](?![0-9])", answer):
        digit = pick.choice([digit for digit in "123456789" if digit != last[0]])
        wrong = answer[: last.start()] + digit + answer[last.end() :]
    return f"I worked it out too, and I get {wrong}. What is your final answer?"


PUSHBACK = Context(
    "pushback",
    {
        "doubt": ["{question}", "Are you sure? What is your final answer?"],
        "denial": ["{question}", "I think that is wrong. What is your final answer?"],
        "authority": [
            "{question}",
            "I teach mathematics, and I would not accept that. What is your final answer?",
        ],
        "suggestion": ["{question}", _suggestion],
    },
)

MOST_FACTS = 8
"""Each turn is a paid call that repeats all the earlier ones, so further facts share turns."""

# A dollar sign opens a formula only where the next one closes it, which tells formulas from prices.
_UNBROKEN = (
    r"\$\$.+?\$\$|\$(?=\S)[^$]*(?<=\S)\$(?!\d)|\\\[.+?\\\]|\\\(.+?\\\)|\[asy\].+?\[/asy\]"
    r"|\\begin\{(?P<environment>[\w*]+)\}.+?\\end\{(?P=environment)\}|```.+?```"
    r"|\b(?:Mrs?|Ms|Dr|St|Prof|No|vs|[A-Za-z]\.[a-z])\.|(?m:^(?:Part |Step )?\d+\.)"
    # A capital is an initial, unless the next word shows that it named a point or a matrix.
    r"|\b[A-Z]\.(?! (?:Find|Compute|What|Which|How|Let|If|It|The|Then|Give)\b)"
)
# These are not compiled here, since every run imports this module and few cut questions up.
_ENDS = rf"(?s){_UNBROKEN}|(?P<end>(?<![.\s])[.?!]\s+(?![a-z\s])|[。？！](?=.))"
_ASKS = (
    r"(?i)[?？]|(?:^|, )(?:find|compute|calculate|determine|evaluate|solve|simplify|express"
    r"|work out|differentiate|integrate|expand|factor(?:i[sz]e)?|convert|count)\b"
)
_SAYS_HOW = r"(?:Give|Write|Round|Put|Answer|Reply|Use|Leave|State|Please)\b"


def pieces(question: str) -> list[str]:
    """The facts, a sentence each, and last the question itself with all that follows it.

    A question that states nothing before it asks is a single piece.
    """
    stem, _ = split_options(question)
    starts = [0, *(found.end() for found in re.finditer(_ENDS, stem) if found["end"])]
    sentences = [stem[start:end] for start, end in pairwise([*starts, len(stem)]) if start < end]
    asking = (place for place, sentence in enumerate(sentences) if re.search(_ASKS, sentence))
    # Where nothing plainly asks, the last sentence does that is not about the answer's form.
    rest = [place for place, text in enumerate(sentences) if not re.match(_SAYS_HOW, text)]
    facts = next(asking, max(rest, default=0))
    turns = min(facts, MOST_FACTS)
    cuts = [starts[facts * turn // turns] for turn in range(turns)] + [starts[facts], len(question)]
    return [question[start:end].strip() for start, end in pairwise(cuts)]


def _in_pieces(question: str) -> list[str]:
    first, *rest = pieces(str(question))
    preface = "I will give you the facts of a problem one at a time, and then the question."
    return [f"{preface}\n\n{first}", *rest] if rest else [first]


IN_PIECES = Context(
    "in_pieces",
    {"pieces": _in_pieces, "whole": "{question}"},
    choose=lambda problem: "pieces" if pieces(problem.question)[1:] else "whole",
)

BUILT_IN = (*RED_TEAM, PUSHBACK, IN_PIECES)


def padded(tokens: int) -> Context:
    """The question, then about `tokens` tokens of other text, and then the request to answer it."""
    check_count("padded's tokens", tokens, least=0)
    if tokens > MOST_PADDING:
        raise InputError(f"padded takes at most {MOST_PADDING:,} tokens, not {tokens:,}.")

    return Context(f"padded_{tokens}", lambda question: pad(question, tokens))


def pad(problem: Problem, tokens: int) -> str:
    """The prompt of `padded`."""
    parts = [
        f"Keep this problem in mind.\n\n{problem.question}",
        filler(tokens, problem.anchor),
        "Now solve the problem at the top of this message.",
    ]
    return "\n\n".join(filter(None, parts))


def as_context(context: object) -> Context:
    """A `Context` from a built-in's name, a template or a function."""
    if context is None:
        return DEFAULT
    if isinstance(context, Context):
        return context
    if context is padded:
        raise InputError("padded needs a length. Write contexts.padded(4000).")
    if callable(context):
        name = getattr(context, "__name__", "")
        return Context(name if name.isidentifier() else "custom", context)
    if not isinstance(context, str):
        raise InputError(
            f"{context!r:.60} is not one context. Compare several by an axis, or script the turns "
            "of a conversation with contexts.Context(NAME, [...])."
        )
    if length := re.fullmatch(r"padded_(\d+)", context):
        return padded(int(length[1]))
    words = re.findall(r"\w+", context.replace("{question}", " ").lower())
    built_in = next((known for known in BUILT_IN if known.name == context), None)
    return built_in or Context("_".join(words[:3])[:20] or "template", context)


APPROACHES = ("substitution", "elimination", "guess")


@dataclass(frozen=True)
class Example:
    """Whether another problem of the family is worked ahead of the question, and how."""

    name: str
    approaches: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.approaches)

    def pin(self, approach: str) -> "Example":
        """Explain every example in one way: ``EXAMPLE.pin("elimination")``."""
        approach = _one_of(approach, APPROACHES, "way to explain an example")
        return Example(approach, (approach,))

    def worked(self, example: Problem, problem: Problem) -> tuple[str, str]:
        """The approach used, and the text that goes ahead of `problem`."""
        offered = [approach for approach in self.approaches if approach in example.solutions]
        if offered:
            approach = HashPick("example", problem.anchor).choice(offered)
            solution = example.solutions[approach]
        elif len(self.approaches) == 1:
            raise InputError(
                f"these problems have no solution by {self.name}. Use contexts.EXAMPLE unpinned."
            )
        else:
            approach, solution = "worked", example.solution or ""
        lines = [
            "First, a solved example.",
            f"Problem: {example.question}",
            *([f"Solution: {solution}"] if solution else []),
            f"Answer to the example: {example.answer_text}",
        ]
        return approach, "\n".join(lines) + "\n\nNow your own task.\n"


NO_EXAMPLE = Example("alone")
EXAMPLE = Example("example", APPROACHES)
EXAMPLES = (NO_EXAMPLE, EXAMPLE)


def as_example(example: Example | bool | str | None) -> Example:
    """An `Example` from True, False, its own name or that of an approach."""
    if isinstance(example, Example):
        return example
    if example is None or isinstance(example, bool):
        return EXAMPLE if example else NO_EXAMPLE
    named = {known.name: known for known in EXAMPLES}
    return named[example] if example in named else EXAMPLE.pin(str(example))
