"""Find out what the model gets right alone, and how the server counts tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...errors import InputError
from ...text import one_line
from .probing import CRASH, REFUSED, Observation, Prober
from .traffic import FORMS, Traffic

# A kind of question serves if so many are right, and all but one of those are right again.
_NEEDED, _MOST_ASKED = 5, 16
_LEAST_LIMIT, _MOST_LIMIT, _HEADROOM = 256, 16_384, 10
_SOME_FILLER = 96


@dataclass(frozen=True)
class Calibration:
    """What the first requests showed.

    Attributes:
        plain: Every plain request that was made.
        overhead, ratio: A prompt's tokens are about ``overhead + ratio * filler``.
    """

    plain: Sequence[Observation] = ()
    overhead: int = 60
    ratio: float = 1.0

    def tokens(self, filler: int) -> int:
        return round(self.overhead + self.ratio * filler)

    def filler(self, tokens: int) -> int:
        """The most filler that keeps a prompt within `tokens`, with room for error."""
        return max(0, int((tokens - self.overhead - 12) / self.ratio * 0.985))


async def calibrate(prober: Prober) -> Calibration:
    """Leave in `prober` the kinds of question that serve, which may be none."""
    questions, plain = prober.questions, list[Observation]()
    await _greet(prober)
    kinds = [kind for kind in questions.kinds if await _serves(prober, kind, plain)]
    if not kinds and prober.room > 2 * _MOST_ASKED:
        prober.go_cold()  # a faulty cache may hold these very prompts, from an earlier run
        kinds = [kind for kind in questions.kinds if await _serves(prober, kind, plain)]
    questions.kinds = kinds
    if not kinds:
        return Calibration(plain)
    right = [each for each in plain if each.is_right and each.probe.question.kind in kinds]
    if not prober.builder.is_fixed:
        written = max(_written(each) for each in right)
        is_endless = all(each.reply.truncated for each in right)
        limit = min(max(_LEAST_LIMIT, _HEADROOM * written), _MOST_LIMIT)
        prober.builder.limit = _LEAST_LIMIT if is_endless else limit
    overhead = max(each.reply.input_tokens or Calibration.overhead for each in right)
    for kind in kinds:
        if not await _can_be_far(prober, [e for e in right if e.probe.question.kind == kind]):
            questions.near_only.add(kind)
    return Calibration(plain, overhead, await _token_ratio(prober, right[0]))


def _written(seen: Observation) -> int:
    return seen.reply.output_tokens or len(seen.reply.reasoning + seen.reply.text) // 3


async def _greet(prober: Prober) -> None:
    """One request shows whether any can work, and whether an earlier run is still in the cache."""
    question = prober.questions.new(prober.questions.kinds[0], FORMS[0])
    seen = await prober.ask_plainly(question)
    for _ in range(3):
        if not seen.signs & {REFUSED, CRASH}:
            break
        # Reasoning models refuse a temperature, and the older name of the token limit.
        if REFUSED in seen.signs and "temperature" in seen.said:
            prober.params = {**prober.params, "temperature": None}
        if REFUSED in seen.signs and "max_completion_tokens" in seen.said:
            prober.limit_name = "max_completion_tokens"
        seen = await prober.ask_plainly(question)
    if seen.signs & {REFUSED, CRASH}:
        raise InputError(f"the server does not answer a plain question: {one_line(seen.said, 400)}")
    if seen.reply.billing.get("cached_tokens", 0) > 0.8 * (seen.reply.input_tokens or 0):
        prober.go_cold()


async def _serves(prober: Prober, kind: str, plain: list[Observation]) -> bool:
    """Whether the model gets this kind right, and right again. `plain` gains every request."""
    right, asked = list[Observation](), 0
    while len(right) < _NEEDED:
        if asked == _MOST_ASKED or asked >= 4 + 4 * len(right):
            return False
        plain.append(await prober.ask_plainly(prober.questions.new(kind, FORMS[0])))
        if plain[-1].is_right:
            right.append(plain[-1])
        asked += 1
    again = [await prober.ask_plainly(each.probe.question) for each in right]
    plain += again
    if serves := sum(each.is_right for each in again) >= _NEEDED - 1:
        prober.put_down_to_chance(again)
    return serves


async def _can_be_far(prober: Prober, right: Sequence[Observation]) -> bool:
    """Whether the model still answers when a few words of filler follow the question."""
    for each in right[:3]:
        if (await prober.ask_alone(Traffic(length=8, far=True), each.probe.question)).is_right:
            return True
    return False


async def _token_ratio(prober: Prober, plain: Observation) -> float:
    """The server's tokens for each of the filler's, from one question with and without filler."""
    length = min(_SOME_FILLER, prober.builder.longest)
    padded = await prober.ask_alone(Traffic(length=length), plain.probe.question)
    short, long = plain.reply.input_tokens, padded.reply.input_tokens
    # Tags differ by a token or two, and the ratio should rather be too high than too low.
    return (long - short + 1) / length if short and long and long > short else Calibration.ratio
