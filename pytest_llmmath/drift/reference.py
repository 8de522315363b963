"""A drift reference: the prompts, and a known-good model's replies and log probabilities."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean
from typing import Any

from ..errors import InputError
from ..files import numbered_lines, write_whole
from ..problems.prompts import filler
from .divergence import Steps, WrittenToken, divergences

FORMAT = 2
ENDING_TOKENS = 400  # room for a reasoning model to think about one word
# The least limits, for a reference that has seen little noise or none. Each lies between the
# harmless and the harmful changes in docs/reference/measurements.md. Rounding adds up with length.
_LEAST_LIMIT, _LEAST_LONG_LIMIT = 0.0035, 0.01
_MARGIN = 2
# Far above every harmless change that was measured. To learn more than this as noise would blind
# the check to five-bit weights and worse.
MOST_NOISE = 0.05


ENDING = "Reply with the single word: hello"
"""Asked beside any reference's prompts, to see a reply end. References keep no copy of it."""

# A new reference asks these and keeps its own copy, so they may change.
# A fault in positions or in the cache shows only where the reply must look a long way back, so
# most prompts ask about something that was said at their start.
PROMPTS = (
    "What is 47 * 83?",
    "Solve 3x + 7 = 5x - 11.",
    "Differentiate x^3 * sin(x).",
    "Is 391 a prime? Give its factors if not.",
    "Take the list 41, 7, 93, 28, 65, 12, 80, 54, 39, 76, 3, 88, 21, 60, 97, 15. "
    "Write it again in reverse order.",
    "Let a = 14, b = 27, c = 5, d = 91, e = 38, f = 62, g = 73, h = 49 and k = 86. "
    "Write a + d + g + b with the numbers in place of the letters, and add them up.",
    "A baker sells 36 rolls on Monday, 52 on Tuesday, 47 on Wednesday, 29 on Thursday and 64 on "
    "Friday. Each roll costs 3 coins, and she pays 85 coins for flour. What is her profit?",
    "Continue each sequence by one term.\n2, 6, 18, 54\n1, 4, 9, 16, 25\n3, 5, 8, 13, 21\n"
    "100, 93, 86, 79\n1, 8, 27, 64",
    "Simplify $\\frac{12x^5y^2}{18x^2y^7} \\cdot \\frac{9y^4}{4x^6} + \\frac{5}{6x^3y} - "
    "\\sqrt{49x^{-6}y^{-2}}$ for positive $x$ and $y$.",
    "Add 48213, 90576, 13842, 67095, 25731 and 81469. Start by writing the sum in one line.",
    "The matrix A has the rows (4, -2, 7), (0, 9, -5) and (8, 3, 1). The matrix B has the rows "
    "(6, 1, 0), (-3, 2, 5) and (7, -4, 9). Give the first row of A + B.",
    "Ines has 17 marbles. Omar has 9 more than Ines. Pia has twice as many as Omar. Quinn has 13 "
    "fewer than Pia. Rosa has a third as many as Quinn. How many have Ines and Rosa together?",
    "x: 1, 2, 3, 4, 5, 6, 7, 8\ny: 11, 19, 31, 47, 67, 91, 119, 151\nWrite these as pairs (x, y).",
    "Solve the system 2x + 5y - z = 18, 7x - 3y + 4z = 9, x + 6y + 8z = 41. "
    "First copy the equations.",
    "An urn holds 7 red, 11 blue, 4 green and 13 white balls. Three are drawn without "
    "replacement. What is the chance that the first is green, the second white and the third red?",
    "Which is the largest of 0.4871, 0.4817, 0.8471, 0.7841, 0.1487, 0.8417, 0.7481 and 0.8147? "
    "Sort them.",
)

# Both fit a context of 8,192 tokens, and the second crosses a sliding window of 4,096.
_LENGTHS = (1300, 5000)
_MARBLES = {"Ines": 237, "Omar": 682, "Pia": 967, "Quinn": 921, "Rosa": 882, "Sven": 164}
_QUESTIONS = (
    "How many marbles do Ines and Omar have together?",
    "List everybody's marbles, starting with the first.",
    "Who has more marbles, Pia or Sven? Give both numbers.",
    "What does the first paragraph say?",
    "How many more marbles has Quinn than Rosa?",
    "Sum up the text.",
)


def long_prompts() -> list[list[str]]:
    """For each of some ever longer texts, the prompts that begin with it.

    Asked in turn, the first finds a cold cache, the next ones a shared prefix, and the last repeats
    the first exactly.
    """
    found = []
    for length in _LENGTHS:
        gap = length // len(_MARBLES)
        text = "\n\n".join(
            f"{name} has {count + length // 1000} marbles. {filler(gap, f'{name} {length}')}"
            for name, count in _MARBLES.items()
        )
        found.append([f"{text}\n\n{question}" for question in (*_QUESTIONS, _QUESTIONS[0])])
    return found


@dataclass(frozen=True)
class Take:
    """One reply to each prompt, from one set-up.

    Attributes:
        params: The model's own request parameters, beyond those of the reference.
        prompt_tokens: Over all prompts, if the server counts them.
        texts: Each reply as its user gets it. Format 1 has none.
        ending, stops: The reply to `ENDING`, and whether it ended by itself. Format 1 has
            neither.
    """

    model: str
    date: str
    params: Mapping[str, Any]
    prompt_tokens: int | None
    replies: Sequence[Steps]
    texts: Sequence[str] = ()
    ending: Steps = ()
    stops: bool | None = None

    @property
    def all_replies(self) -> list[Steps]:
        return [*self.replies, self.ending]

    @property
    def steps(self) -> list[WrittenToken]:
        return [step for reply in self.all_replies for step in reply]

    def spelt(self, at: int) -> str:
        """The tokens of the reply to one prompt, joined."""
        return "".join(step.token for step in self.replies[at])

    def drift_at(self, other: "Take", at: int) -> float:
        return fmean(divergences(self.replies[at], other.replies[at]) or [0.0])

    def distance(self, other: "Take", part: range) -> float:
        """Each prompt weighs the same, since the replies that drift most also part soonest."""
        return fmean(self.drift_at(other, at) for at in part)


@dataclass
class Reference:
    """The prompts, the parameters under which they are asked, and the known-good recordings.

    Attributes:
        long: How many of the prompts, at the end, are the long ones.
    """

    prompts: Sequence[str]
    params: Mapping[str, Any]
    recordings: list[Take] = field(default_factory=list)
    long: int = 0

    @property
    def parts(self) -> list[range]:
        """The short prompts and the long ones, which are judged apart so that neither dilutes."""
        short = len(self.prompts) - self.long
        return [part for part in (range(short), range(short, len(self.prompts))) if part]

    def noise(self, part: range) -> float:
        """The largest drift between two known-good recordings."""
        pairs = combinations(self.recordings, 2)
        return max((one.distance(two, part) for one, two in pairs), default=0.0)

    def limit(self, part: range) -> float:
        """The most drift that passes."""
        return max(_LEAST_LONG_LIMIT if part.start else _LEAST_LIMIT, _MARGIN * self.noise(part))

    def write(self, path: str | os.PathLike[str]) -> None:
        content = {"type": "drift", "format": FORMAT, **vars(self)}
        write_whole(path, json.dumps(content, default=vars, separators=(",", ":")) + "\n")


def read_reference(path: str | os.PathLike[str]) -> Reference:
    advice = "`llmmath drift record -o FILE` writes one"
    if not os.path.exists(path):
        raise InputError(f"there is no drift reference {path}. {advice}, from a known-good model.")
    text = "".join(line for _, line in numbered_lines(path))
    try:
        content = json.loads(text)
        is_ours = content["type"] == "drift"
    except (ValueError, LookupError, TypeError, RecursionError):
        is_ours = False
    if not is_ours:
        raise InputError(f"{path} is not a drift reference, or not a whole one. {advice}.")
    try:
        if content["format"] <= FORMAT:
            return _reference(content)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged. Restore it, or delete it and record again.") from None
    raise InputError(f"{path} needs a newer pytest-llmmath, so upgrade it.")


def _reference(content: Mapping[str, Any]) -> Reference:
    prompts = list(map(str, content["prompts"]))
    reference = Reference(prompts, dict(content["params"]), long=int(content.get("long", 0)))
    if not 0 <= reference.long < len(prompts) or reference.params["max_tokens"] < 1:
        raise ValueError
    for each in content["recordings"]:
        replies = [[_step(*step) for step in reply] for reply in each["replies"]]
        texts = list(map(str, each.get("texts", ())))
        if len(replies) != len(prompts) or not any(replies) or len(texts) not in (0, len(prompts)):
            raise ValueError
        recording = Take(
            str(each["model"]),
            str(each["date"]),
            dict(each["params"]),
            each["prompt_tokens"] and int(each["prompt_tokens"]),
            replies,
            texts,
            [_step(*step) for step in each.get("ending", ())],
            each.get("stops"),
        )
        reference.recordings.append(recording)
    if not reference.recordings:
        raise ValueError
    return reference


def _step(token: str, top: Mapping[str, float]) -> WrittenToken:
    if token not in top or not all(0 < math.exp(min(value, 1)) <= 2 for value in top.values()):
        raise ValueError
    return WrittenToken(token, top)
