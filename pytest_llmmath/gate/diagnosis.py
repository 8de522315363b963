"""The cause of a failed gate, in a sentence or two, and a command that shows it again.

Whatever is named has passed a test, since a cause that chance explains sends a team the wrong way.
"""

import math
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from statistics import fmean, median

from ..models.params import ended_short, token_limit
from ..records import Header, Result
from ..replies.symptoms import SYMPTOMS
from ..stats.significance import fisher
from ..text import one_line
from .differences import in_replies, in_requests
from .health import (
    Before,
    Seen,
    Tally,
    Traits,
    before_of,
    comparable,
    has_risen,
    replies_now,
    rise_in,
    unknown_in,
)
from .locating import Place, locate
from .pairing import Attempts, Pair
from .verdict import Diagnosis

_CHANCE = 0.01
_MOST_OF_THE_DROP = 0.6
_NEARLY_ALL = 0.9
_NUMBER = re.compile(r"-?\d{1,60}(\.\d{1,60})?")
_WRONG = "wrong"


@dataclass(frozen=True)
class _Manner:
    """What the worse replies have in common.

    Attributes:
        words: A clause, or nothing where they are ordinary wrong answers.
        shows: Whether a reply is of this kind.
        symptoms: Those that have become commoner.
    """

    words: str = ""
    shows: Callable[[Result], bool] = lambda result: True
    symptoms: Traits = frozenset()

    def harm(self, result: Result) -> int:
        """One point for a wrong answer, and one for having any of the `symptoms`."""
        return (not result.correct) + (not self.symptoms.isdisjoint(result.symptoms))

    def is_fine(self, result: Result) -> bool:
        return not self.harm(result)


def diagnose(failed: Sequence[Pair], pairs: Sequence[Pair], header: Header) -> Diagnosis:
    """`pairs` are all of one model's, and `failed` those of them that the failure is about."""
    asked = list(in_requests(failed))
    manner = _by_symptoms(failed, is_explained=bool(asked)) or _by_answers(failed) or _Manner()
    place = locate("the fault" if manner.symptoms else "the drop", pairs, failed, manner.is_fine)
    if place is None:
        place = Place("" if manner.words else "too few problems were lost to tell where they lie")
    seen = list(in_replies(failed, manner.symptoms))
    # The first sentence has the most telling findings, and the second whatever is left.
    if place.problems:
        first, second = [*asked[:1], manner.words, place.words], [*asked[1:], *seen]
    elif manner.words:
        first, second = [*asked[:1], manner.words], [place.words, *asked[1:], *seen]
    else:
        first, second = [*asked[:1], *seen[:1], place.words], [*asked[1:], *seen[1:]]
    cause = f"{_sentence(first)} {_sentence(second)}".strip()
    # In a model that varies, a loss outside the place where they gather is likely to be chance.
    varies = any(0 < old < 1 or new > old for pair in failed for old, new in pair.shares.values())
    example = _smallest(failed, manner, place.problems if varies else frozenset())
    command = _command(header, example) if example else ""
    return Diagnosis(
        failed[0].model, cause or "Too few replies changed to tell why.", example, command
    )


def _sentence(clauses: Sequence[str]) -> str:
    text = "; ".join(filter(None, clauses))
    return text and f"{text[0].upper()}{text[1:]}."


def _smallest(failed: Sequence[Pair], manner: _Manner, gathered: frozenset[str]) -> Result | None:
    """Of the replies that show the cause, on a problem that was surest to go well before."""

    def rank(found: tuple[Result, float]) -> tuple[object, ...]:
        reply, harm_before = found
        off_topic = not manner.shows(reply), bool(gathered) and reply.problem_id not in gathered
        size = len(reply.question), len(reply.answer)
        return *off_topic, harm_before, reply.correct, *size, reply.question

    worse = []
    for pair in failed:
        for problem, attempts in _replies_of(pair).items():
            before = fmean(map(manner.harm, pair.before[problem]))
            worse += [(reply, before) for reply in attempts if manner.harm(reply) > before]
    return min(worse, key=rank)[0] if worse else None


def _command(header: Header, example: Result) -> str:
    problem = f"{example.problem_id}@{example.test}"
    match header.command:
        case ["pytest", *_]:
            return shlex.join([*header.command, "--llmmath-problem", problem])
        case ["llmmath", *_]:
            return shlex.join([*header.command, "--problem", problem])
        case ["evaluate", *_]:
            return f"evaluate(..., problem={problem!r})"
    return ""


def _replies_of(pair: Pair) -> Attempts:
    """At the shared problems. A request on which the server kept crashing counts as a reply."""
    return {
        problem: [result for result in own if result.outcome != "error" or result.crash]
        for problem, own in pair.asked.items()
        if problem in pair.before
    }


def _tally(
    pairs: Sequence[Pair],
    before: Callable[[Sequence[Result]], Before],
    now: Callable[[Pair], Callable[[Result], Traits]],
) -> Tally:
    replies, whole = [], list[Before]()
    for pair in pairs:
        known, traits = {problem: before(own) for problem, own in pair.before.items()}, now(pair)
        replies += [Seen(traits(r), known[p]) for p, own in _replies_of(pair).items() for r in own]
        whole += known.values()
    return Tally(replies, whole=whole)


def _by_symptoms(pairs: Sequence[Pair], is_explained: bool) -> _Manner | None:
    """`is_explained` if the requests have changed, so that no other cause need be guessed."""

    def traits_in(pair: Pair) -> Callable[[Result], Traits]:
        unknown = unknown_in(pair.before)
        return lambda result: comparable(result, unknown)

    tally = _tally(pairs, before_of, traits_in)
    if not has_risen(tally, _CHANCE):
        return None
    rise = rise_in(tally)
    names = frozenset(rise.symptoms)
    replies = [reply for pair in pairs for own in _replies_of(pair).values() for reply in own]
    affected = [reply for reply in replies if not names.isdisjoint(reply.symptoms)]
    words = dict(SYMPTOMS)
    at_limit = [reply for reply in affected if "never_stops" in reply.symptoms]
    if at_limit and (cut := _cut_off(at_limit, pairs)):
        words["never_stops"] = cut
    said = " or ".join(words[name] for name in rise.symptoms)
    said = replies_now(said, rise.count, rise.of, rise.before)
    # A model that is made to go on may well fall into a loop, but only after its answer.
    stuck = sum("loop" in reply.symptoms and reply.predicted is None for reply in at_limit)
    is_forced = len(at_limit) >= _NEARLY_ALL * rise.of and 2 * stuck < len(at_limit)
    if crash := next((reply.crash for reply in affected if reply.crash), ""):
        said += f" ({one_line(crash, 160)})"
    elif is_forced and not (cut or is_explained):
        said += ", as when the server ignores end-of-text"
    return _Manner(said, lambda result: not names.isdisjoint(result.symptoms), names)


def _cut_off(at_limit: Sequence[Result], pairs: Sequence[Pair]) -> str | None:
    """The words for replies that would have stopped, had they been given as much room as before."""
    old, new = pairs[0].firsts[0]
    limit, length = token_limit(new.params), median(r.output_tokens or 0 for r in at_limit)
    if limit and limit < (token_limit(old.params) or math.inf):
        return "are cut off by the lower token limit"
    written = [r.output_tokens for pair in pairs for r in pair.results[0] if r.output_tokens]
    is_short = written and 0 < length <= median(written)
    if ended_short(new.params, length) or (is_short and not limit):
        asked = f", short of the {limit:,} asked for" if limit else ""
        return (
            f"are cut off at about {length:,.0f} tokens{asked}, "
            "as by a smaller context or the server's own limit"
        )
    return None


def _by_answers(pairs: Sequence[Pair]) -> _Manner | None:
    """A kind of wrong reply that accounts for most of the drop, and more than it used to."""
    kinds = dict(_kinds(pairs))

    def traits(result: Result) -> Traits:
        if result.correct:
            return frozenset()
        return frozenset([_WRONG, *(words for words, fits in kinds.items() if fits(result))])

    def before(attempts: Sequence[Result]) -> Before:
        return Before(list(map(traits, attempts)), len(attempts))

    tally = _tally(pairs, before, lambda pair: traits)
    size, wrong = len(tally.replies), frozenset([_WRONG])

    def had(names: Traits) -> float:
        return sum(reply.before.share(names) for reply in tally.replies)

    drop = tally.having(wrong) - had(wrong)
    for words, fits in kinds.items():
        names = frozenset([words])
        count, then = tally.having(names), had(names)
        if drop <= 0 or count - then < _MOST_OF_THE_DROP * drop or tally.p(names) > _CHANCE:
            continue
        # If the model's mistakes were always of this kind, more of them say nothing new.
        mistakes = (count, tally.having(wrong), round(then), round(had(wrong)))
        if not then or fisher(*mistakes) <= _CHANCE:
            return _Manner(replies_now(words, count, size, tally.before(names)), fits)
    return None


def _kinds(pairs: Sequence[Pair]) -> Iterator[tuple[str, Callable[[Result], bool]]]:
    """The words for each kind of wrong reply, and its test. The more telling come first."""
    replies = [result for pair in pairs for result in pair.results[1]]
    yield "are stopped by the provider's filter", lambda r: r.filtered
    yield "are broken off by the server", lambda r: r.cut_off and "never_stops" not in r.symptoms

    def said(result: Result) -> str:
        return result.predicted or result.response.strip()

    # Among a few choices, wrong answers agree by chance.
    answers = Counter(text for text, _ in {(said(r), r.answer) for r in replies if not r.correct})
    for text, references in answers.most_common(1):
        if text and references >= 5:
            yield f"say {one_line(text, 60)!r} whatever is asked", lambda r: said(r) == text  # noqa: B023
    yield "end without an answer that can be read", lambda r: r.outcome == "no_answer"
    # Short answers would match another problem's by chance.
    others = {own[0].answer for p in pairs for own in p.before.values() if len(own[0].answer) > 2}
    crowded = Counter(map(len, others))
    others = {answer for answer in others if 10 * crowded[len(answer)] < 10 ** len(answer)}
    yield "give another problem's answer", lambda r: r.predicted in others
    for words, slip in _SLIPS.items():
        yield words, _numerically(slip)


def _numerically(slip: Callable[[Decimal, Decimal], bool]) -> Callable[[Result], bool]:
    def fits(result: Result) -> bool:
        texts = result.predicted or "", result.answer
        return all(map(_NUMBER.fullmatch, texts)) and slip(*map(Decimal, texts))

    return fits


def _lacks_digits(given: Decimal, right: Decimal) -> bool:
    digits = iter(str(right))
    return len(str(given)) < len(str(right)) and all(digit in digits for digit in str(given))


_SLIPS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "have the wrong sign": lambda given, right: given == -right,
    "lose digits of the right answer": _lacks_digits,
    "are off by a power of ten": lambda given, right: (
        given.normalize().as_tuple()[:2] == right.normalize().as_tuple()[:2]
    ),
}
