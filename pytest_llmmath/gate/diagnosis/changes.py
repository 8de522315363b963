"""What differs from the baseline beside the answers. Each finding is a clause."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import starmap
from statistics import fmean, median, stdev

from ...records import Result
from ...text import counted, listed, one_line
from ..notes import changed_parameters, changed_prompt
from ..pairing import Pair
from .how import Manner

_CHANCE = 0.001
_NOTABLE_RATIO = 1.3
_TOKEN = re.compile(r"\d|[^\W\d]+")
_WINDOW = 48  # about as far back as a repeat penalty looks
_FEWEST_TOKENS, _FEWEST_PAIRS = 12, 4
_OPENING = 200  # characters, which a baseline keeps even of a long reply
_GARBLED = frozenset({"broken_characters", "foreign_script"})

_Both = Sequence[tuple[Result, Result]]


def in_requests(pairs: Sequence[Pair]) -> Iterator[str]:
    """What was asked, or how the server took it: the likeliest causes, where there are any."""
    both = [each for pair in pairs for each in pair.firsts]
    differing = (sides for sides in both if sides[0].params != sides[1].params)
    unseeded = ([{**side.params, "seed": 0} for side in sides] for sides in differing)
    # Another seed is just another run.
    if change := next(filter(None, starmap(changed_parameters, unseeded)), None):
        yield f"the parameters changed ({change})"
    # Another prompt also explains another count of its tokens, and another style of reply.
    if (example := changed_prompt(both)) is not None:
        yield f"the prompt changed{example}"
    elif found := _prompt_tokens(both) or _repeats(both):
        yield found


def in_replies(pairs: Sequence[Pair], manner: Manner) -> Iterator[str]:
    both = [each for pair in pairs for each in pair.firsts]
    # It is no news that a reply which never stops is long, or that an empty one is short.
    usual = [(old, new) for old, new in both if manner.symptoms.isdisjoint(new.symptoms)]
    yield from filter(None, [_length(usual), _fingerprint(pairs)])
    old, new = both[0]
    if old.model != new.model:
        yield f"the baseline is of another model, {one_line(old.model, 80)}"


def _prompt_tokens(both: _Both) -> str | None:
    """Later calls quote earlier replies, so only a lone call has a count that should not move."""
    changes = [
        new.input_tokens - old.input_tokens
        for old, new in both
        if old.input_tokens and new.input_tokens and old.calls == new.calls == 1
    ]
    more, fewer = sum(each > 0 for each in changes), sum(each < 0 for each in changes)
    if max(more, fewer) < max(2, 0.9 * len(changes)):
        return None
    size = counted(round(abs(median(changes))), "token")
    return (
        f"the same prompts now take {size} {'more' if more > fewer else 'fewer'}, "
        "as with another chat template or tokenizer"
    )


def _moved(changes: Sequence[float]) -> bool:
    """Whether their mean is further from zero than chance allows, by Student's test."""
    from scipy.special import stdtr

    if len(changes) < _FEWEST_PAIRS:
        return False
    error = stdev(changes) / math.sqrt(len(changes)) + 1e-9
    return bool(2 * stdtr(len(changes) - 1, -abs(fmean(changes)) / error) <= _CHANCE)


def _repeats(both: _Both) -> str | None:
    """Working a problem means writing its words and digits again, which a penalty forbids."""
    shares = []
    # A text that comes for any question, such as a refusal, repeats nothing of it either.
    for old, new in {new.response[:_OPENING]: (old, new) for old, new in both}.values():
        texts = [_TOKEN.findall(result.response[:_OPENING]) for result in (old, new)]
        is_garbled = not _GARBLED.isdisjoint(new.symptoms)
        if (length := min(map(len, texts))) >= _FEWEST_TOKENS and not is_garbled:
            asked = _TOKEN.findall(new.question[-400:])
            shares.append([_repeated(asked, text[:length]) for text in texts])
    if not _moved([now - was for was, now in shares]):
        return None
    was, now = (fmean(side) for side in zip(*shares, strict=True))
    if now > 0.6 * was:
        return None
    return (
        f"replies avoid repeating words and digits ({now:.0%} are repeats, against {was:.0%}), "
        "as under a repeat penalty"
    )


def _repeated(asked: Sequence[str], reply: Sequence[str]) -> float:
    tokens = [*asked, *reply]
    places = range(len(asked), len(tokens))
    return fmean(tokens[at] in tokens[max(0, at - _WINDOW) : at] for at in places)


def _length(both: _Both) -> str | None:
    sizes: dict[str, Callable[[Result], int | None]] = {
        "tokens": lambda result: result.output_tokens,
        "characters": lambda result: result.length,
    }
    for unit, size in sizes.items():
        lengths = [(size(old) or 0, size(new) or 0) for old, new in both]
        if lengths and all(map(all, lengths)):
            was, now = (median(side) for side in zip(*lengths, strict=True))
            is_notable = max(was, now) >= _NOTABLE_RATIO * min(was, now)
            if is_notable and _moved([math.log(new / old) for old, new in lengths]):
                way = "longer" if now > was else "shorter"
                return f"replies are {way}, at a median of {now:,.0f} {unit} against {was:,.0f}"
            break
    return None


def _fingerprint(pairs: Sequence[Pair]) -> str | None:
    """A hosted model has several at a time, so a change is news only if none is left."""
    old = {r.fingerprint for pair in pairs for own in pair.before.values() for r in own} - {""}
    new = {r.fingerprint for pair in pairs for r in pair.results[1]} - {""}
    if not (old and new and old.isdisjoint(new)):
        return None
    was, now = (listed(sorted(side), 2) for side in (old, new))
    return f"the server's fingerprint changed from {was} to {now}"
