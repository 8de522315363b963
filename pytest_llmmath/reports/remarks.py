"""Sentences on what bears on a score: unwell replies, a judge, and samples that never vary."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..models.params import ended_short
from ..notes import Note, Option
from ..records import Result
from ..replies.symptoms import SYMPTOMS
from ..stats.score import Score
from ..text import counted, one_line, shortened
from .formatting import percent, unusual
from .rows import grouped

_COMMON = 0.01  # the share of replies from which a symptom is worth a sentence
_ADVICE = {
    "loop": "A higher token limit will not end them: look at the quantisation and the sampler.",
    "special_tokens": "Check the server's chat template and its stop tokens.",
    "broken_characters": "Check the server's detokenizer.",
    "foreign_script": "",
    "empty": "Check the stop strings and the chat template.",
}


def reply_notes(results: Sequence[Result], verdict: str | None = None) -> Iterator[str]:
    """What happened to replies, where it bears on the score."""
    replies = [result for result in results if result.outcome != "error"]
    yield from symptom_notes(results)
    # A failed gate has tested whether the token limit is to blame, and says so if it is.
    yield from _cut_off_note(replies, advise=verdict != "fail")
    if filtered := [result for result in replies if result.filtered]:
        yield f"The provider's content filter ended {_share(filtered, replies)}."
    if flip_rate := Score(replies).flip_rate:
        yield f"In later turns the model gave up {percent(flip_rate)} of its right first answers."
    silent = [
        result
        for result in replies
        if result.outcome == "no_answer"
        and not (result.cut_off or result.filtered or result.response.strip())
    ]
    if calling := [result for result in silent if result.tool_calls]:
        yield (
            f"{_share(calling, replies)} are only tool calls, so they have no answer to grade. Run "
            "the tools in a function that returns the last reply, or give a grader that reads the "
            "calls."
        )


def symptom_notes(results: Sequence[Result]) -> Iterator[str]:
    """A crash is named even if it is rare, since it is a fault in the user's own code or server."""
    replies = [result for result in results if result.outcome != "error" or result.crash]
    if crashed := [result for result in replies if result.crash]:
        first = one_line(crashed[0].crash, 300)
        yield f"The model crashed on {_share(crashed, replies)}, first with: {first}"
    unwell = [result for result in replies if result.symptoms]
    for name, advice in _ADVICE.items():
        some = [result for result in unwell if name in result.symptoms]
        if some and len(some) >= _COMMON * len(replies):
            yield f"{_share(some, replies)} {SYMPTOMS[name]}. {advice}".strip()
    if unspoken := [result for result in unwell if "only_reasoning" in result.symptoms]:
        advice = (
            "Servers apply stop strings inside the reasoning too, so take the parameter stop away."
            if all(result.params.get("stop") for result in unspoken)
            else "Check that the server's reasoning parser and chat template suit this model."
        )
        said = f"{SYMPTOMS['only_reasoning']}, which is never graded"
        yield f"{_share(unspoken, replies)} {said}. {advice}"


def _cut_off_note(replies: Sequence[Result], *, advise: bool) -> Iterator[str]:
    if cut := [result for result in replies if result.cut_off]:
        early = sum(result.outcome == "truncated" for result in cut)
        advice = _limit_advice(cut, len(replies)) if advise else ()
        yield Note(f"Cut off: {_share(cut, replies)}, {early:,} before an answer.", *advice)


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


def _share(some: Sequence[Result], replies: Sequence[Result]) -> str:
    return f"{len(some):,} of {len(replies):,} replies ({percent(len(some) / len(replies))})"


def run_notes(results: Sequence[Result]) -> list[str]:
    """What concerns the run as a whole, and no one model's score."""
    return list(filter(None, [*_identical_samples(results), judge_note(results)]))


def judge_note(results: Sequence[Result]) -> str:
    """What a judge made of the unsure verdicts, if one was asked."""
    asked = [result for result in results if result.judge]
    if not asked:
        return ""
    settled = [result for result in asked if result.judged]
    moves = Counter((r.judge["rules_outcome"] == "correct", r.correct) for r in settled)
    names = shortened(", ".join(sorted({str(r.judge.get("model")) for r in asked})), 100)
    said = [
        f"The judge {names} settled {len(settled):,} of {counted(len(asked), 'unsure verdict')}"
    ]
    if settled:
        said[0] += (
            f": {moves[False, True]:,} became correct, and {moves[True, False]:,} ceased to be"
        )
    for key, what in (("undecided", "It was of no use on"), ("error", "It failed on")):
        if reasons := [str(result.judge[key]) for result in asked if key in result.judge]:
            example = shortened(reasons[0], 300).rstrip(".")
            said.append(f"{what} {len(reasons):,}, where the rules' verdict stands ({example})")
    return ". ".join(said) + "."


def _identical_samples(results: Sequence[Result]) -> Iterator[str]:
    """A warning for cells in which asking again never changed a word."""
    scored = (result for result in results if result.outcome != "error" and not result.adaptive)
    alike: Counter[tuple[str, str]] = Counter()
    for cell in grouped(scored, lambda result: (result.model, result.test)):
        problems = grouped(cell, lambda result: result.problem_id)
        repeats = (_are_alike(own) for own in problems if len(own) > 1)
        votes = (_are_alike_votes(result) for result in cell if "votes" in result.notes)
        alike[cell[0].model, "repeats"] += _always(repeats)
        alike[cell[0].model, "samples of a vote"] += _always(v for v in votes if v is not None)
    for (model, samples), count in (+alike).items():
        yield (
            f"WARNING: {model}: in {counted(count, 'cell')} the {samples} all came back identical, "
            "so they tell no more than one. Set a temperature above 0, and check that the server "
            "neither caches replies nor fixes a seed."
        )


def _always(checks: Iterator[bool]) -> bool:
    """There is a check, and all hold. The first that fails spares the reading of more replies."""
    return next(checks, False) and all(checks)


def _are_alike(attempts: Sequence[Result]) -> bool:
    first = attempts[0].response, attempts[0].transcript
    return all((other.response, other.transcript) == first for other in attempts[1:])


def _are_alike_votes(result: Result) -> bool | None:
    """Whether each sample of a vote wrote the same. None with fewer than two."""
    branches: dict[str, list[object]] = defaultdict(list)
    for message in result.transcript:
        if "branch" in message:
            said = message.get("content"), message.get("reasoning")
            branches[message["branch"].partition("/")[0]].append(said)
    first, *others = [*branches.values()] or [[]]
    return all(other == first for other in others) if others else None


def memorisation_notes(results: Sequence[Result]) -> Iterator[str]:
    if not any("original" in result.tags for result in results):
        return
    from ..stats.paired import gaps  # it imports scipy

    for gap in gaps(results):
        family = gap.family.removesuffix("(originals)")
        subject = ", ".join([gap.model, family, *unusual(gap.context, gap.method)])
        yield f"memorisation gap of {subject}: {gap.sentence}"
