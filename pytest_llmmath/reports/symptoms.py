"""What a run's summary says of replies that are unwell, whatever their answers."""

from collections.abc import Iterator, Sequence

from ..models.params import ended_short
from ..notes import Note, Option
from ..records import Result
from ..replies.symptoms import SYMPTOMS
from ..text import one_line
from .layout import percent

_COMMON = 0.01
_ADVICE = {
    "loop": "A higher token limit will not end them: look at the quantisation and the sampler.",
    "special_tokens": "Check the server's chat template and its stop tokens.",
    "broken_characters": "Check the server's detokenizer.",
    "foreign_script": "",
    "empty": "Check the stop strings and the chat template.",
}


def share(some: Sequence[Result], replies: Sequence[Result]) -> str:
    return f"{len(some):,} of {len(replies):,} replies ({percent(len(some) / len(replies))})"


def symptom_notes(results: Sequence[Result]) -> Iterator[str]:
    """A crash is named even if it is rare, since it is a fault in the user's own code or server."""
    replies = [result for result in results if result.outcome != "error" or result.crash]
    if crashed := [result for result in replies if result.crash]:
        first = one_line(crashed[0].crash, 300)
        yield f"The model crashed on {share(crashed, replies)}, first with: {first}"
    unwell = [result for result in replies if result.symptoms]
    for name, advice in _ADVICE.items():
        some = [result for result in unwell if name in result.symptoms]
        if some and len(some) >= _COMMON * len(replies):
            yield f"{share(some, replies)} {SYMPTOMS[name]}. {advice}".strip()
    if unspoken := [result for result in unwell if "only_reasoning" in result.symptoms]:
        advice = (
            "Servers apply stop strings inside the reasoning too, so take the parameter stop away."
            if all(result.params.get("stop") for result in unspoken)
            else "Check that the server's reasoning parser and chat template suit this model."
        )
        said = f"{SYMPTOMS['only_reasoning']}, which is never graded"
        yield f"{share(unspoken, replies)} {said}. {advice}"


def cut_off_note(replies: Sequence[Result], *, advise: bool) -> Iterator[str]:
    if cut := [result for result in replies if result.cut_off]:
        early = sum(result.outcome == "truncated" for result in cut)
        advice = _limit_advice(cut, len(replies)) if advise else ()
        yield Note(f"Cut off: {share(cut, replies)}, {early:,} before an answer.", *advice)


def _limit_advice(cut: Sequence[Result], replies: int) -> Iterator[str]:
    ending = [result for result in cut if "loop" not in result.symptoms]
    at_limit = [r for r in ending if not ended_short(r.params, r.output_tokens)]
    if len(at_limit) == replies > 1 and 2 * sum(r.predicted is None for r in cut) < replies:
        yield " No reply ended by itself, as when the server ignores end-of-text."
    elif at_limit:
        params = at_limit[0].params
        limit = "max_completion_tokens" if "max_completion_tokens" in params else "max_tokens"
        now = f" (it is {params[limit]})" if limit in params else ""
        yield Note(f" Raise the limit{now} with ", Option("param", {limit: "N"}), ".")
    if early := len(ending) - len(at_limit):
        yield f" {early:,} ended short of the token limit, so raise the server's context size."
