"""What a run used in calls, tokens, money and time, and what a dry run would send and use."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ..notes import Note, Option
from ..records import RunFile, Usage
from ..stats.score import known_sum
from ..text import counted
from .document import Document, Section, Table, Verbatim
from .formatting import NONE, count, dollars

_MOST_PROMPTS = 8
_PRICE_HINT = Note(
    "Give an unknown price with ", Option("price", "IN,OUT"), ", in USD per million tokens."
)


def usage_section(usage: Mapping[str, Usage], *, verbose: bool = True) -> Section:
    """With `verbose` a table, and otherwise a line for each model."""
    lines = [] if verbose else [f"{model}: {_spent(used)}" for model, used in usage.items()]
    lines += [Note(model, ": ", note) for model, used in usage.items() for note in _notes(used)]
    if any(used.cost is None and not used.unmetered for used in usage.values()):
        lines.append(_PRICE_HINT)
    return Section(parts=[_table(usage) if verbose else "", *lines])


def _table(usage: Mapping[str, Usage]) -> Table:
    header = ["model", "calls", "reused", "retries", "tokens\nin", "tokens\nout", "cost"]
    rows = [
        [
            model,
            *map(count, (used.calls, used.reused, used.retries)),
            *_tokens(used),
            dollars(used.cost),
            *map(_seconds, (used.latency_median, used.latency_p95)),
        ]
        for model, used in usage.items()
    ]
    return Table([*header, "median\nlatency", "p95\nlatency"], rows)


def _tokens(used: Usage) -> list[str]:
    """Replies that came without counts are missing from the sums, which are then no totals."""
    counts = used.input_tokens, used.output_tokens
    if None in counts or (used.unmetered and not any(counts)):
        return ["unknown"] * 2
    return ["at least " * bool(used.unmetered) + count(each) for each in counts]


def _spent(used: Usage) -> str:
    parts = ["calls unknown" if used.calls is None else counted(used.calls, "call")]
    if used.retries:
        parts.append(counted(used.retries, "retry", "retries"))
    if used.input_tokens or used.output_tokens:
        parts.append("{} tokens in and {} out".format(*_tokens(used)))
    parts.append("cost unknown" if used.cost is None else dollars(used.cost))
    if used.latency_median is not None:
        parts.append(f"median latency {_seconds(used.latency_median)}")
    return ", ".join(parts)


def _notes(used: Usage) -> Iterator[str]:
    def replies(count: int) -> str:
        return counted(count, "reply", "replies")

    if used.reused:
        runs = len(used.reused_runs)
        source = f" from {runs} different runs" if runs > 1 else ""
        oldest = f"; the oldest is from {used.oldest_reused}" if used.oldest_reused else ""
        yield f"{replies(used.reused)} reused{source}{oldest}."
    if used.passed_over:
        yield f"Asked again for {replies(used.passed_over)} from before the run being finished."
    if used.batches:
        yield f"{counted(used.batches, 'batch', 'batches')} submitted."
    if used.picked_up:
        yield f"{counted(used.picked_up, 'request')} picked up from an earlier run's batch."
    if used.shared_seed:
        yield Note(
            f"WARNING: {replies(used.shared_seed)} reused from a release that gave every repeat ",
            "and vote the same seed, so pass@k and votes are too low. Run with ",
            Option("cache", "fresh"),
            " to give each sample its own.",
        )
    if used.narrowed_to:
        yield (
            f"the limit on open files allowed only {used.narrowed_to:,} requests at once. "
            "Raise it with `ulimit -n`."
        )
    if used.unmetered:
        yield f"{replies(used.unmetered)} came without token counts, so the cost is unknown."
    if used.unconfirmed:
        yield f"{counted(used.unconfirmed, 'failed attempt')} may have been billed as well."


def _seconds(value: float | None) -> str:
    return NONE if value is None else f"{value:.2f} s"


def prompts(run: RunFile, *, verbose: bool = False) -> Document:
    """Each first request that follows a card's protocol, or else that of the first cell."""
    distinct: dict[str, Mapping[str, Any]] = {}
    for request in run.found("request"):
        distinct.setdefault(json.dumps([request["messages"], request["params"]]), request)
    shown = list(distinct.values())
    if not verbose:
        shown = [each for each in shown if each["has_protocol"]][:_MOST_PROMPTS] or shown[:1]
    several_models = len({each["model"] for each in run.found("request")}) > 1
    hidden = len(distinct) - len(shown)
    return [
        *(_request(each, several_models) for each in shown),
        Section(parts=[f"Not shown without -v: {counted(hidden, 'more prompt')}."] * bool(hidden)),
    ]


def _request(request: Mapping[str, Any], several_models: bool) -> Section:
    name = request["cell"] + f" for {request['model']}" * several_models
    size = counted(request["problems"], "problem")
    if request["repeats"] > 1:
        size += f", {request['repeats']:,} times each"
    lines = []
    for role, text in request["messages"]:
        lines += [f"{role}:", *(f"| {line}" for line in text.split("\n"))]
    if params := ", ".join(f"{k}={json.dumps(v)}" for k, v in request["params"].items()):
        lines.append(f"parameters: {params}")
    return Section(f"{name}: {size}. The first request:", [Verbatim("\n".join(lines))])


def estimate(
    tallies: Mapping[str, Mapping[str, Any]], most_calls: int | None, open_tests: int
) -> Document:
    """What a dry run counted. `most_calls` is None if a method may make any number of them."""
    rows = [
        [
            model,
            *(count(tally[key]) for key in ("calls", "reused", "input_tokens", "output_tokens")),
            dollars(tally["cost"]),
            dollars(tally["most_cost"]),
        ]
        for model, tally in tallies.items()
    ]
    header = ["model", "calls", "reused", "tokens\nin", "tokens\nout"]
    calls = sum(tally["calls"] for tally in tallies.values())
    stored = sum(tally["reused"] for tally in tallies.values())
    notes = [f"Dry run: nothing was sent. The run would make {counted(calls, 'call')}."]
    if most_calls is None:
        notes.append("A method of your own may make more, depending on the replies.")
    elif most_calls - stored > calls:
        most, cost = most_calls - stored, known_sum(each["cost"] for each in tallies.values())
        price = f", for about {dollars(cost * most / calls)}" if cost else ""
        notes.append(f"Depending on the replies, it may make {most:,}{price}.")
    if open_tests:
        notes.append(f"Not counted: {counted(open_tests, 'test')} with calls to `llm`.")
    if any(tally["cost"] is None for tally in tallies.values()):
        notes.append(_PRICE_HINT)
    bases = [basis(model, tally) for model, tally in tallies.items() if tally["calls"]]
    table = Table([*header, "estimated\ncost", "if every reply\nfills its limit"], rows)
    return [Section(parts=[table]), Section(parts=[Note(" ").join(notes), *bases])]


def basis(model: str, tally: Mapping[str, Any]) -> str:
    """What the length of a model's replies is taken from, since the bill follows it."""
    each = f"{model}: {tally['output_tokens'] // tally['calls']:,} tokens a reply"
    stored = counted(tally["based_on"], "stored reply", "stored replies")
    if tally["guessed"]:
        some = f" for {tally['guessed']:,} of the calls" * (tally["guessed"] < tally["calls"])
        why = "its stored replies had other parameters" if tally["based_on"] else "none is stored"
        return (
            f"{each} is a guess{some}, since {why}. A model that thinks may write over ten times "
            "as many. Run a few problems first, and the estimate uses their replies."
        )
    if tally["cut_off"]:
        return (
            f"{each} or more, from {stored}, of which a lower limit cut off {tally['cut_off']:,}."
        )
    return f"{each}, from {stored}."
