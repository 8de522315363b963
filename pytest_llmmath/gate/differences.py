"""What differs between a run and its baseline, beside the answers.

`notes_on` gives the sentences that go with every verdict. `in_requests` and `in_replies` give the
clauses of a diagnosis.
"""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean, median, stdev
from typing import Any

from ..records import Result, Row, RunFile, prompt_digest, unseeded
from ..text import counted, listed, one_line
from .pairing import Pair, Pairing
from .policy import Policy

_CHANCE = 0.001
_NOTABLE_RATIO = 1.3
_TOKEN = re.compile(r"\d|[^\W\d]+")
_WINDOW = 48  # about as far back as a repeat penalty looks
_FEWEST_TOKENS, _FEWEST_PAIRS = 12, 4
_OPENING = 200  # characters, which a baseline keeps even of a long reply
_GARBLED = frozenset({"broken_characters", "foreign_script"})

_Both = Sequence[tuple[Result, Result]]


def notes_on(baseline: RunFile, run: RunFile, pairing: Pairing, policy: Policy) -> Iterator[str]:
    yield from _parameters(pairing.pairs)
    yield from _prompts(pairing.pairs)
    yield from _sides(baseline, run, pairing, policy)


def _sides(baseline: RunFile, run: RunFile, pairing: Pairing, policy: Policy) -> Iterator[str]:
    """What was compared with what, where that is not plain. None of it undermines a verdict."""
    pairs = pairing.pairs
    if renamed := [f"{old} -> {new}" for new, old in pairing.models.items() if old != new]:
        yield f"The model changed: {listed(renamed)}."
    cells = ((pair.baseline_row.cell, pair.row.cell) for pair in pairs)
    if moved := [f"{old} -> {new}" for old, new in cells if old != new]:
        yield f"Paired as moved or renamed: {listed(moved, 3)}."
    for part in Row._fields[1:]:
        values = ((p.label, getattr(p.baseline_row, part), getattr(p.row, part)) for p in pairs)
        if changed := [f"{at} ({a or 'none'} -> {b or 'none'})" for at, a, b in values if a != b]:
            yield f"The {part} changed in {listed(changed)}."
    unread = baseline.folder.unread if baseline.folder and not policy.against else ()
    absent = [row.label for row in pairing.only_baseline]
    absent += [f"every cell of {model}" for model in unread]
    if absent:
        yield f"Only in the baseline, so not compared: {listed(absent, 20 if run.complete else 3)}."
    extra = {
        pair.label: pair.stop.unpaired if pair.stop else len(pair.after) - len(pair.problems)
        for pair in pairs
    }
    if beyond := [f"{count:,} in {label}" for label, count in extra.items() if count]:
        yield f"Problems that the baseline lacks were not compared: {listed(beyond, 3)}."
    if run.header.resumes and (reused := sum(result.reused for result in run.results)):
        replies = counted(reused, "reply", "replies")
        yield f"This run went on from {listed(run.header.resumes)}, and has {replies} from there."
    for side, source in (("baseline", baseline), ("run", run)):
        if again := source.header.regraded:
            yield (
                f"The grader has changed since version {again.version}, so the {side} was "
                f"graded again. Outcomes that changed: {again.changed}."
            )


def _cells(affected: Sequence[Pair], pairs: Sequence[Pair]) -> str:
    if len(affected) == len(pairs) > 1:
        return "every cell"
    return listed(pair.label for pair in affected)


def _parameters(pairs: Sequence[Pair]) -> Iterator[str]:
    changes: dict[str, dict[str, Pair]] = {}
    for pair in pairs:
        last = None
        for old, new in pair.firsts:
            if old.params != new.params and (old.params, new.params) != last:
                last = old.params, new.params
                if change := _changed_parameters(*last):
                    changes.setdefault(change, {})[pair.label] = pair
    for change, affected in list(changes.items())[:5]:
        yield f"Parameters changed in {_cells(list(affected.values()), pairs)}: {change}."
    if len(changes) > 5:
        yield f"Parameters changed in {counted(len(changes) - 5, 'more way')}."


def _changed_parameters(old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    def shown(params: Mapping[str, Any], key: str) -> str:
        return json.dumps(params[key], sort_keys=True, default=str) if key in params else "unset"

    return ", ".join(
        f"{key} {one_line(shown(old, key), 40)} -> {one_line(shown(new, key), 40)}"
        for key in sorted({*old, *new})
        if old.get(key) != new.get(key) and shown(old, key) != shown(new, key)
    )


def _prompts(pairs: Sequence[Pair]) -> Iterator[str]:
    changes = [(pair, changed_prompt(pair.firsts)) for pair in pairs]
    if affected := [pair for pair, example in changes if example is not None]:
        example = next((example for _, example in changes if example), "")
        yield f"The prompt changed in {_cells(affected, pairs)}{example}."


def changed_prompt(both: _Both) -> str | None:
    """None if no prompt changed, or else an example where the baseline has kept one in full."""
    changed = [(old, new) for old, new in both if _prompt_changed(old, new)]
    whole = ((old.prompt, new.prompt) for old, new in changed if old.prompt and new.prompt)
    return next((_first_difference(*texts) for texts in whole), "") if changed else None


def _prompt_changed(old: Result, new: Result) -> bool:
    if old.prompt and new.prompt:
        return old.prompt != new.prompt
    digests = prompt_digest(old), prompt_digest(new)
    return None not in digests and digests[0] != digests[1]


def _first_difference(old: str, new: str) -> str:
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    start = max(0, next(differing, min(len(old), len(new))) - 15)
    was, now = (
        "..." * (start > 0) + text[start : start + 60] + "..." * (len(text) > start + 60)
        for text in (old, new)
    )
    return f", as from {was!r} to {now!r}"


def in_requests(pairs: Sequence[Pair]) -> Iterator[str]:
    """What was asked, or how the server took it: the likeliest causes, where there are any."""
    both = [each for pair in pairs for each in pair.firsts]
    differing = ((old, new) for old, new in both if old.params != new.params)
    changes = (_changed_parameters(unseeded(old), unseeded(new)) for old, new in differing)
    if change := next(filter(None, changes), None):
        yield f"the parameters changed ({change})"
    # Another prompt also explains another count of its tokens, and another style of reply.
    if (example := changed_prompt(both)) is not None:
        yield f"the prompt changed{example}"
    elif found := _prompt_tokens(both) or _repeats(both):
        yield found


def in_replies(pairs: Sequence[Pair], symptoms: frozenset[str]) -> Iterator[str]:
    """What else the replies show, beyond the `symptoms` that are known to have risen."""
    both = [each for pair in pairs for each in pair.firsts]
    # It is no news that a reply which never stops is long, or that an empty one is short.
    usual = [(old, new) for old, new in both if symptoms.isdisjoint(new.symptoms)]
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
