"""What goes around a question: a system message, a template, few-shot examples and filler."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from ..errors import InputError
from ..notes import Option
from . import Problem
from .sampling import HashPick

SHOT_STYLES = ("turns", "text")

# How an example's reply ends where the user gave no template: as the question asks that it should.
BOXED_REPLY = "{solution}\nThe final answer is $\\boxed{answer}$."


def _field(names: str) -> str:
    """``{name}``, or ``{{name}}`` as Jinja has it."""
    return rf"(?:\{{\{{ ?(?:{names}) ?\}}\}}|\{{(?:{names})\}})"


# In \text{question} and \boxed{solution} the braces are LaTeX's.
_QUESTION = re.compile(rf"(\\[A-Za-z]{{2,}}\{{[a-z]+\}})|{_field('question|problem')}")
_SOLUTION = re.compile(rf"(?<![A-Za-z]){_field('solution')}")
_ANSWER = re.compile(rf"([A-Za-z]?){_field('answer')}")
_TYPED_BREAK = re.compile(r"\\n(?!(?:e|eq|eg|u|i|ot|otin|abla|ewline|mid|leq?|geq?)(?![A-Za-z]))")


def typed(text: str) -> str:
    r"""Text from a shell or an ini file, where a line break is typed as ``\n``."""
    return text if "\n" in text else _TYPED_BREAK.sub("\n", text)


def parse_template(text: str) -> str:
    text = typed(text)
    asking = _SOLUTION.split(text, maxsplit=1)[0]
    if all(found[1] for found in _QUESTION.finditer(asking)):
        raise InputError(f"{text!r:.60} has no place for the question. Put {{question}} in it.")
    return text


def _gives_away(example: Problem, problem: Problem) -> bool:
    """The problem itself, in its own words, in others, or with other numbers."""
    original = problem.tags.get("original")
    twins = original is not None and original in (example.id, example.tags.get("original"))
    return example.question == problem.question or example.anchor == problem.anchor or twins


@dataclass(frozen=True)
class Framing:
    """What is put around a question.

    Attributes:
        template: From ``{solution}`` on, if it has that, it is the reply in an example.
        pool: Where the examples come from. Each problem gets the first `shots` that differ from it.
        as_text: The examples lead up to the question in one text, and are not turns of a chat.
        verbatim: The template says how to answer, so the default method adds no instruction.
    """

    system: str | None = None
    template: str = "{question}"
    shots: int = 0
    pool: Sequence[Problem] = field(default=(), repr=False)
    as_text: bool = False
    verbatim: bool = False

    def opening(self, problem: Problem) -> list[dict[str, str]]:
        """The messages that go before the question's own."""
        turns = [("system", self.system)] if self.system else []
        for example in () if self.as_text else self.examples(problem):
            turns += [("user", self._asking(example.question)), ("assistant", self._reply(example))]
        return [{"role": role, "content": content} for role, content in turns]

    def message(self, problem: Problem, question: str) -> str:
        """The message that asks `question`, which is the problem's in its context."""
        if self is PLAIN:
            return question
        texts = []
        for example in self.examples(problem) if self.as_text else ():
            asking = self._asking(example.question)
            texts.append(asking + " " * (not asking[-1].isspace()) + self._reply(example))
        return "\n\n".join([*texts, self._asking(question)])

    def examples(self, problem: Problem) -> list[Problem]:
        if not self.shots:
            return []
        # MMLU has a few for each subject, and is run with the problem's own.
        for pool in (self._by_subject.get(problem.tags.get("subject"), ()), self.pool):
            others = (each for each in pool if not _gives_away(each, problem))
            examples = list(islice(others, self.shots))
            if len(examples) == self.shots:
                return examples
        raise InputError(
            f"{self.shots} examples were asked for, and there are only {len(examples)}. Lower ",
            Option("shots"),
            ", or give more with ",
            Option("shots_from", "FILE"),
            ".",
        )

    @cached_property
    def stop(self) -> str | None:
        """The label, such as ``Question:``, with which a base model starts to invent the next."""
        starts = [found.start() for found in _QUESTION.finditer(self.template) if not found[1]]
        head = self.template[: starts[-1]].rstrip()
        label = head.rpartition("\n")[2]
        follows_examples = (self.shots and self.as_text) or head.count(label) > 1
        return f"\n{label}" if follows_examples and re.fullmatch(r"\w+ ?:", label) else None

    @cached_property
    def digest(self) -> str:
        """Without the examples themselves, which vary with the seed and the subject."""
        declared = ascii((self.system, self.template, self.shots, self.as_text))
        return hashlib.sha256(declared.encode()).hexdigest()[:8]

    @cached_property
    def _by_subject(self) -> dict[object, list[Problem]]:
        groups: dict[object, list[Problem]] = {}
        for example in self.pool:
            if "subject" in example.tags:
                groups.setdefault(example.tags["subject"], []).append(example)
        return groups

    def _asking(self, question: str) -> str:
        asking, *reply = _SOLUTION.split(self.template, maxsplit=1)
        asking = asking.rstrip(" ") if reply else asking
        return _QUESTION.sub(lambda found: found[1] or question, asking)

    def _reply(self, example: Problem) -> str:
        def answer(found: re.Match[str]) -> str:
            return f"{found[1]}{{{example.answer_text}}}" if found[1] else example.answer_text

        ending = "".join(_SOLUTION.split(self.template, maxsplit=1)[1:])
        solution = example.solution or ("" if _ANSWER.search(ending) else example.answer_text)
        return (solution + _ANSWER.sub(answer, ending)).strip()


PLAIN = Framing()


# Common tokenizers have one token for each of these words, and none of them is a number.
_SENTENCE = [
    part.split(",")
    for part in (
        "The,A,That,This,Our,My,His,Her",
        "old,shy,tall,calm,kind,wise,young,tired,quiet,busy,sad,bold,proud,warm,slow,brave",
        "cat,dog,fox,cook,boy,girl,king,bird,man,cow,bear,horse,nurse,guest,judge,poet",
        "sat,ran,slept,stood,sang,ate,hid,read,spoke,lay,met us,woke,rode,fell,swam,played",
        "by,near,at,in,past,under,behind,beside",
        "the,a,our,my",
        "lake,barn,hill,gate,mill,road,farm,shop,wall,tree,sea,park,door,camp,well,bay",
        "at dawn,at dusk,all day,at noon,in May,in the rain,in the sun,for a while",
    )
]


def filler(tokens: int, seed: object = 0) -> str:
    """Plain sentences of about `tokens` tokens, with no number in them.

    For one seed, a shorter text is the start of every longer one, but for its last full stop.
    """
    pick = HashPick("filler", seed)
    words: list[str] = []
    while len(words) < tokens:
        words += [*" ".join(map(pick.choice, _SENTENCE)).split(), "."]
    text = " ".join(words[:tokens]).replace(" .", ".")
    return text and f"{text.removesuffix('.')}."
