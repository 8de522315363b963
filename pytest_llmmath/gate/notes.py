"""What a reader should know beside the verdicts: whatever else differs between the two runs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..records import Result, Row, RunFile, prompt_digest
from ..text import counted, listed, one_line
from .grounds import whole
from .pairing import Pair, Pairing
from .policy import Policy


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
    if absent := [row.label for row in pairing.only_baseline] + [
        f"every cell of {m}" for m in unread
    ]:
        yield f"Only in the baseline, so not compared: {listed(absent, 20 if run.complete else 3)}."
    extra = {
        pair.label: whole(pair.stop, "unpaired")
        if pair.stop
        else len(pair.after) - len(pair.problems)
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
                if change := changed_parameters(*last):
                    changes.setdefault(change, {})[pair.label] = pair
    for change, affected in list(changes.items())[:5]:
        yield f"Parameters changed in {_cells(list(affected.values()), pairs)}: {change}."
    if len(changes) > 5:
        yield f"Parameters changed in {counted(len(changes) - 5, 'more way')}."


def changed_parameters(old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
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


def changed_prompt(both: Sequence[tuple[Result, Result]]) -> str | None:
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
