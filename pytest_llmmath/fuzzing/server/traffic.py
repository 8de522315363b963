"""The conditions under which a question can be asked, and how they are drawn and described.

A *round* asks one question under some `Traffic`, with all the requests that those conditions need.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import count, product
from typing import Any

from ...problems.sampling import HashPick, Pick
from ...text import counted
from ..shrinking import Choice, Drawn

FORMS = ("plain", "zeros inside", "negative", "decimal", "whole decimal")
"""The forms of an answer. Parsers stumble on all but the first: 500306, -17, 108.2 and 140.0."""

OUTPUTS = ("text", "tool", "forced tool", "schema")

PARAMETERS: Mapping[str, Mapping[str, Any]] = {
    "penalties": {"frequency_penalty": 2, "presence_penalty": 2},
    # In most vocabularies, the lowest ids are punctuation marks, digits or bytes.
    "a logit bias": {"logit_bias": {"30": 100}},
    "a high temperature": {"temperature": 2, "top_p": 1, "seed": 7},
    "stop strings": {"stop": ["1", "2", "3", "4"]},
    "a limit of one token": {"max_tokens": 1},
    "a repetition penalty": {"repetition_penalty": 2, "repeat_penalty": 2},
    "log probabilities": {"logprobs": True, "top_logprobs": 2},
    "a JSON format": {"response_format": {"type": "json_object"}},
}
"""What another request may carry, and must keep to itself."""

LENGTHS = ("length", "shared", "neighbour_length")
# Each length is 3% above the last, which is how closely the start of a fault is found.
_STEP = 2 ** (1 / 24)
_SHORTEST = 8


@dataclass(frozen=True)
class Traffic:
    """One question and the requests around it. The defaults ask it plainly, alone and cold.

    Lengths count tokens of filler. The shrinker drops the later fields first, so the ones that
    cost requests come last.

    Attributes:
        kind: The kind of question, or "" for the first that the model can answer.
        far: What the answer depends on stands before the filler, and not after it.
        turns: The exchanges before the one that asks.
        called: One of those was a tool call, with empty content and an id from elsewhere.
        words: The reply is to have so many words before the answer.
        sampled: The reply is drawn by the sampler, from the likeliest token alone.
        shared: So much of the filler was the start of an earlier request, and of neighbours.
        repeats: The very same request was sent so often before.
        resumed: The conversation was sent before, up to its last exchange.
        between: So many unrelated requests come after those, and may evict them from a cache.
        earlier: The `PARAMETERS` of a request just before.
        cancelled: A stream of "another" prompt or of "the same" is cancelled just before.
        at_once: The server gets no moment to notice that.
        neighbour_length: The length of the longest neighbours. Others have parts of it.
        neighbour_params: The `PARAMETERS` of every other neighbour.
        first: The question is sent before its neighbours, and not after them.
    """

    kind: str = ""
    form: str = FORMS[0]
    output: str = OUTPUTS[0]
    length: int = 0
    far: bool = False
    turns: int = 0
    called: bool = False
    words: int = 0
    stream: bool = False
    sampled: bool = False
    shared: int = 0
    repeats: int = 0
    resumed: bool = False
    between: int = 0
    earlier: str = ""
    cancelled: str = ""
    at_once: bool = False
    neighbours: int = 0
    neighbour_length: int = 0
    neighbour_params: str = ""
    first: bool = False

    def conditions(self) -> dict[str, Any]:
        """The fields that are not at their defaults."""
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in values if value != each.default}

    def alone(self) -> "Traffic":
        """The same prompt, asked whole, alone and cold."""
        return Traffic(**{name: getattr(self, name) for name in _OF_THE_PROMPT})

    def plain(self) -> "Traffic":
        """The same question, with nothing around it in its prompt either."""
        return Traffic(self.kind, self.form)

    @property
    def requests(self) -> int:
        """How many requests one round of it sends."""
        singles = sum(map(bool, (self.shared, self.resumed, self.earlier, self.cancelled)))
        return 1 + singles + self.repeats + self.between + self.neighbours

    def exercises(self) -> set[str]:
        """The parts of an engine that it sets to work, beyond those that its prompt alone does."""
        parts = {
            "cache": self.shared or self.repeats or self.resumed or self.cancelled == "the same",
            "batching": self.neighbours,
            "sampler": self.sampled or self.earlier or self.neighbour_params,
            "cancelling": self.cancelled,
            "streaming": self.stream,
        }
        return {name for name, is_used in parts.items() if is_used}

    def includes(self, other: "Traffic", margin: float, *, exactly: bool = False) -> bool:
        """Whether this has every condition of `other`, with at least `margin` of its lengths.

        A forced tool is also a tool, unless they must match `exactly`.
        """
        longest = max(self.length, self.neighbours and self.shared + self.neighbour_length)
        for name, least in other.conditions().items():
            value = longest if name == "length" else getattr(self, name)
            if isinstance(least, str):
                if value not in (least, not exactly and f"forced {least}"):
                    return False
            elif value < least * (margin if name in LENGTHS else 1):
                return False
        return True


_OF_THE_PROMPT = ("kind", "form", "output", "length", "far", "turns", "called", "words")

TOPICS = {
    "shared": "a shared prefix",
    "repeats": "exact repeats",
    "neighbours": "neighbours in flight",
    "length": "long prompts",
    "words": "long replies",
    "cancelled": "a cancelled stream",
    "earlier": "an earlier request's parameters",
    "sampled": "sampling",
    "turns": "several turns",
    "stream": "streaming",
    "tool": "tool calls",
    "schema": "a JSON schema",
    "form": "awkward numbers",
}
"""What a run reports as tried or not, by the field that sets it or by the output."""


def topics(traffic: Traffic) -> set[str]:
    names = {*traffic.conditions(), traffic.output.removeprefix("forced ")}
    return {TOPICS[name] for name in names & TOPICS.keys()}


def described(traffic: Traffic, tokens: Mapping[str, int]) -> str:
    """The conditions in words. `tokens` has the `LENGTHS` as the server counts them."""
    t, about = traffic, {name: f"about {value:,} tokens" for name, value in tokens.items()}
    numbers = {
        "zeros inside": "has zeros inside",
        "negative": "is negative",
        "decimal": "is a decimal",
        "whole decimal": "is a whole number written as a decimal",
    }
    outputs = {
        "tool": "as a tool's argument",
        "forced tool": "as a forced tool's argument",
        "schema": "under a JSON schema",
    }
    neighbours = [
        f"with {counted(t.neighbours, 'neighbour')} in flight",
        t.neighbour_length and f"of up to {about['neighbour_length']}",
        t.neighbour_params and f"with {t.neighbour_params}",
        t.first and "sent after it",
    ]
    parts = [
        t.kind and f"in questions of {t.kind}",
        t.form in numbers and f"when the answer {numbers[t.form]}",
        outputs.get(t.output),
        t.stream and "when streamed",
        t.sampled and "when sampled",
        t.length > t.shared and f"in a prompt of {about['length']}",
        t.far and "when the answer depends on the prompt's start",
        t.turns and f"after {counted(t.turns, 'earlier turn')}",
        t.called and "with a tool call in the history",
        t.words and f"after {t.words} words of reply",
        t.shared and f"when it shares a prefix of {about['shared']} with an earlier request",
        t.repeats and f"when the same request was sent {('once', 'twice')[t.repeats > 1]} before",
        t.resumed and "when the turn before was sent too",
        t.between and f"with {counted(t.between, 'other request')} in between",
        t.earlier and f"after a request with {t.earlier}",
        t.cancelled and f"{'right ' * t.at_once}after a cancelled stream of {t.cancelled} prompt",
        t.neighbours and " ".join(each for each in neighbours if each),
    ]
    return ", ".join(each for each in parts if each)


@dataclass(frozen=True)
class TrafficCase(Drawn):
    """Traffic as the shrinker sees it: each field's place among its options."""

    traffic: Traffic
    choices: Sequence[Choice]

    @property
    def id(self) -> Traffic:
        return self.traffic


class TrafficSpace:
    """All traffic that a run can send.

    Args:
        kinds: The kinds of question that the model can answer.
        longest: The most filler in a prompt.
        concurrency: The most requests in flight.
        most_words: The longest reply that may be asked for.
    """

    def __init__(
        self, kinds: Sequence[str], longest: int, concurrency: int, most_words: float
    ) -> None:
        self.longest = longest
        rungs = (round(_SHORTEST * _STEP**n) for n in range(20 * 24))
        lengths = sorted({0, longest, *(rung for rung in rungs if rung < longest)})
        crowds = {min(size, concurrency) - 1 for size in (1, 2, 3, 4, 5, 6, 8, 9, 12, 16)}
        self._options: dict[str, Sequence[Any]] = {
            **{each.name: (False, True) for each in fields(Traffic)},
            **dict.fromkeys(LENGTHS, lengths),
            **dict.fromkeys(("earlier", "neighbour_params"), ("", *PARAMETERS)),
            "kind": ("", *kinds[1:]),
            "form": FORMS,
            "output": OUTPUTS,
            "turns": (0, 1, 2, 4, 8),
            "words": [words for words in (0, 200, 800) if words <= most_words],
            "repeats": (0, 1, 2),
            "between": (0, 1, 4),
            "cancelled": ("", "another", "the same"),
            "neighbours": sorted({*crowds, min(concurrency, 64) - 1}),
        }
        self._recalling = {"" if kind == kinds[0] else kind for kind in kinds if kind == "recall"}

    def case(self, traffic: Traffic) -> TrafficCase:
        """The nearest traffic that can be sent."""
        places = []
        for name, options in self._options.items():
            value = getattr(traffic, name)
            if isinstance(value, str):
                places.append(options.index(value) if value in options else 0)
            else:
                places.append(min(sum(option < value for option in options), len(options) - 1))
        return self.replay(places)

    def replay(self, places: Sequence[int]) -> TrafficCase:
        options = self._options
        values = {name: options[name][place] for name, place in zip(options, places, strict=True)}
        traffic = self._consistent(Traffic(**values))
        choices = [
            Choice(each.index(getattr(traffic, name)), 0, len(each) - 1)
            for name, each in options.items()
        ]
        return TrafficCase(traffic, choices)

    def _consistent(self, t: Traffic) -> Traffic:
        """Without the conditions that would change nothing, so that each traffic has one name."""
        shared = min(t.shared, t.length)
        # A fact can be given in an earlier turn, but a question that stands there was asked there.
        can_be_far = t.kind in self._recalling if t.turns else t.length > 0
        resumed = t.resumed and t.turns > 0
        return replace(
            t,
            far=t.far and can_be_far,
            called=t.called and t.turns > 0 and "tool" in t.output,
            shared=shared,
            resumed=resumed,
            between=t.between if shared or t.repeats or resumed else 0,
            at_once=t.at_once and bool(t.cancelled),
            neighbour_length=t.neighbour_length if t.neighbours else 0,
            neighbour_params=t.neighbour_params if t.neighbours else "",
            first=t.first and t.neighbours > 0,
        )

    def drawn(self, seed: int) -> Iterator[Traffic]:
        """Each condition alone, and then known troubles in turn with traffic drawn by chance."""
        pick = HashPick(seed, "traffic")
        planned = pick.shuffled(self._known_troubles())
        for traffic in self._singles():
            yield self.case(traffic).traffic
        for index in count():
            if planned:
                yield self.case(planned.pop()).traffic
            if not planned or index % 2:
                # Dense traffic is dear to shrink, so it waits until the simpler has been sent.
                drawn = self._draw(HashPick(seed, "traffic", index), 2 if planned else 3)
                yield self.case(drawn).traffic

    def _singles(self) -> list[Traffic]:
        top, some = self.longest, min(self.longest, 300)
        return [
            Traffic(stream=True),
            *(Traffic(output=output) for output in reversed(OUTPUTS[1:])),
            Traffic(length=top, far=True),
            Traffic(turns=2),
            Traffic(sampled=True),
            Traffic(words=200),
            Traffic(form=FORMS[1]),
            Traffic(repeats=1),
            Traffic(length=some, shared=some),
            Traffic(cancelled="another"),
            Traffic(earlier="penalties"),
            Traffic(neighbours=1, neighbour_length=some),
        ]

    def _known_troubles(self) -> list[Traffic]:
        """Combinations that have broken engines, and that chance would seldom draw."""
        top, last_kind = self.longest, self._options["kind"][-1]
        storm = Traffic(length=top, shared=top, neighbours=64, neighbour_length=top)
        return [
            *(Traffic("", *pair, stream=True) for pair in product(FORMS[1:], OUTPUTS)),
            *(Traffic(form=form, output="tool") for form in FORMS[1:]),
            *(Traffic(earlier=name, length=64, shared=64) for name in PARAMETERS),
            *(Traffic(neighbours=1, neighbour_params=name) for name in PARAMETERS),
            Traffic(neighbours=1, neighbour_params="penalties", first=True),
            Traffic(length=top, neighbours=2),
            Traffic(neighbours=3, neighbour_length=top, first=True),
            Traffic(neighbours=64, output="tool"),
            Traffic(output="tool", turns=2, called=True),
            Traffic(last_kind, length=top, far=True, turns=8, resumed=True, between=4),
            Traffic(length=top, shared=top, far=True),
            Traffic(length=top, repeats=2),
            Traffic(length=top // 2, cancelled="the same"),
            Traffic(words=800, stream=True),
            replace(storm, cancelled="another", sampled=True),
            replace(storm, cancelled="another", neighbours=2, stream=True),
        ]

    def _draw(self, pick: Pick, most_boost: int) -> Traffic:
        boost = pick.integer(1, most_boost)
        chosen = {
            name: pick.choice(options[1:])
            for name, options in self._options.items()
            if len(options) > 1 and pick.integer(0, 99) < _PERCENT.get(name, 50 / boost) * boost
        }
        # Of two draws the longer, since most faults of length begin late; the smaller crowd,
        # since each neighbour is a request.
        if "length" in chosen:
            chosen["length"] = max(chosen["length"], pick.choice(self._options["length"]))
        if "neighbours" in chosen:
            crowd = pick.choice(self._options["neighbours"][1:])
            chosen["neighbours"] = min(chosen["neighbours"], crowd)
        return Traffic(**chosen)


# How often a condition is drawn. A draw may double or treble these. The others have even odds.
_PERCENT = {
    **dict.fromkeys(("repeats", "earlier", "sampled", "between"), 12),
    **dict.fromkeys(("turns", "cancelled"), 18),
    **dict.fromkeys(("output", "neighbours", "neighbour_params"), 28),
    **dict.fromkeys(("length", "shared"), 45),
    "words": 6,
}
