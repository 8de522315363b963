"""What a small drift can hide: faults that leave the log probabilities alone, and unsound figures.

A server reports log probabilities before its sampler and its detokenizer have had their turn.
"""

import re
from collections.abc import Iterator

from ..stats.significance import fisher
from ..text import counted
from .divergence import compared
from .reference import ENDING_TOKENS, Reference, Take

_TIE = 0.01  # a server that rounds its figures may break a tie this close either way
_CLEAR_SHORTFALL = 0.25  # in nats over all tokens, which no ties add up to
_CHANCE = 0.001
_END_OF_TEXT = re.compile(r"<\|(im_end|endoftext|eot_id)\|>|</s>|<eos>|<end_of_turn>|<｜end▁of")
_SPECULATION = "as llama.cpp does under speculative decoding. Turn that off for the drift check."


def faults(reference: Reference, new: Take) -> list[str]:
    """How the server behaves otherwise than it did in every recording, in a sentence each."""
    checks = (_never_stops, _other_sampler, _other_lengths, _other_text)
    return [fault for check in checks if (fault := check(reference, new))]


def other_prompts(reference: Reference, new: Take) -> str | None:
    """Some servers leave cached tokens out of their count, so it must have been steady."""
    counts = {known.prompt_tokens for known in reference.recordings}
    if len(counts) > 1 or not all(counts) or new.prompt_tokens in (None, 0, *counts):
        return None
    return (
        f"The prompts took {new.prompt_tokens:,} tokens, and {counts.pop():,} when recorded. The "
        "chat template or the tokenizer has changed, or the server cuts prompts short."
    )


def passed_over(recording: Take) -> tuple[int, int]:
    """How many of the tokens that have a list of alternatives were not the likeliest."""
    listed = [step for step in recording.steps if len(step.top) > 1]
    return sum(step.shortfall > _TIE for step in listed), len(listed)


def _other_sampler(reference: Reference, new: Take) -> str | None:
    now, known = passed_over(new), [passed_over(each) for each in reference.recordings]
    if any(count for count, _ in known):
        # The recorded set-up has a penalty of its own, which may have been changed or lost.
        changed = all(min(fisher(*now, *then), fisher(*then, *now)) < _CHANCE for then in known)
    else:
        changed = sum(step.shortfall for step in new.steps) > _CLEAR_SHORTFALL
    if not changed:
        return None
    return (
        f"At {now[0]:,} of {counted(now[1], 'token')} the server did not write the likeliest one, "
        f"against {known[0][0]:,} when recorded. Its sampler has changed: look for a penalty, a "
        "logit bias, or a temperature that it does not let a request set."
    )


def _never_stops(reference: Reference, new: Take) -> str | None:
    def overruns(recording: Take) -> bool:
        """The end of the text was written, or passed over, and the reply went on."""
        steps = (step for reply in recording.all_replies for step in reply[:-1])
        return any(_is_end(max(step.top, key=step.top.__getitem__)) for step in steps)

    def stops_soon(recording: Take) -> bool:
        soon = bool(recording.stops) and len(recording.ending) <= ENDING_TOKENS // 4
        return soon or _short_replies(reference, recording) > 1

    known = reference.recordings
    if new.stops or _short_replies(reference, new):
        return None
    if all(map(stops_soon, known)) or (overruns(new) and not any(map(overruns, known))):
        return "No reply stops before the token limit any more: the server ignores end-of-text."
    return None


def _is_end(token: str) -> bool:
    return not token or bool(_END_OF_TEXT.match(token))


def _short_replies(reference: Reference, recording: Take) -> int:
    """Well short of the limit, since not every token written is listed."""
    return sum(len(reply) <= 0.75 * reference.params["max_tokens"] for reply in recording.replies)


def _other_lengths(reference: Reference, new: Take) -> str | None:
    known, size = reference.recordings, len(new.replies)
    had_text = [all(each.spelt(at).strip() for each in known) for at in range(size)]
    empty = sum(had and not text for had, text in zip(had_text, new.texts, strict=True))
    if empty > max(each.texts.count("") for each in known):
        return f"Replies that had text when recorded are now empty: {empty:,} of {size:,}."
    now, then = _short_replies(reference, new), [_short_replies(reference, k) for k in known]
    if min(fisher(now, size, max(then), size), fisher(min(then), size, now, size)) < _CHANCE:
        return f"Now {now:,} of {size:,} replies stop early, against {then[0]:,} when recorded."
    return None


def _other_text(reference: Reference, new: Take) -> str | None:
    for at, text in enumerate(new.texts):
        alike = (k for k in reference.recordings if k.texts and k.spelt(at) == new.spelt(at))
        expected = [known.texts[at] for known in alike]
        if text and expected and text not in expected:
            return (
                f"The same tokens now give another text, {text!r:.60} for {expected[0]!r:.60}. "
                "The server's detokenizer or its parser has changed."
            )
    return None


def unusable(recording: Take) -> str | None:
    """Why these log probabilities would match a broken model's, as words that follow a name."""
    steps = recording.steps
    measured = [step for step in steps if step.measured]
    if not steps:
        return "wrote nothing that has log probabilities."
    if all(value == 0 or value < -27 for step in steps for value in step.top.values()):
        return (
            "gives every token a probability of 0 or 1, as a server does that reports them after "
            "sampling. Have it report the model's own."
        )
    if 2 * len(measured) < len(steps):
        return f"gives most tokens no log probability, {_SPECULATION}"
    patterns = {tuple(sorted(step.top.values())) for step in measured}
    if len(measured) > 1 and len(patterns) <= max(1, len(measured) // 20):
        return "gives the same log probabilities at every token. Have it report the model's own."
    return None


def has_alternatives(recording: Take) -> bool:
    return any(len(step.top) > 1 for step in recording.steps)


def doubts(known: Take, new: Take, part: range) -> Iterator[str]:
    """Why a small drift between the two would show nothing."""
    for name, recording in (("the recorded server", known), (new.model, new)):
        if why := unusable(recording):
            yield f"{name} {why}"
    pairs = [pair for at in part for pair in compared(known.replies[at], new.replies[at])]
    if 2 * sum(one.measured and two.measured for one, two in pairs) < len(pairs):
        yield f"most tokens have no log probability on one side, {_SPECULATION}"
    if 10 * len(pairs) < sum(len(known.replies[at]) for at in part):
        yield "the replies part from the recorded ones at once, so too little can be compared."
    same = all(known.spelt(at) == new.spelt(at) for at in part)
    if not (same or (has_alternatives(known) and has_alternatives(new))):
        yield (
            "the replies differ from the recorded ones, and without top_logprobs on both sides "
            "nothing shows whether that is harmless."
        )
