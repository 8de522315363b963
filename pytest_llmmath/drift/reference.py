"""The file that holds what a known-good model wrote, with its log probabilities."""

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


@dataclass(frozen=True)
class Take:
    """One reply to each prompt, from one set-up.

    Attributes:
        params: The model's own request parameters, beyond those of the reference.
        prompt_tokens: Over all prompts, if the server counts them.
        texts: Each reply as its user gets it. Format 1 has none.
        ending, stops: The reply to `prompts.ENDING`, and whether it ended by itself. Format 1 has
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
