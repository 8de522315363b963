"""One attempt at one problem: context, method, model, grade, result."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .. import grading
from ..contexts import Turns
from ..errors import ProviderError, ServerCrashed, guarded
from ..methods.base import DIRECT, Ask, Call, Method, assistant
from ..models.chat import Message, Reply, Request
from ..models.embeddings import shared_encoder
from ..models.prices import IN_BATCH
from ..problems import OWN_SCORER, Problem
from ..records import Result
from ..replies.answer_field import arguments_of
from ..replies.symptoms import in_order, symptoms_of
from ..stats.score import known_sum
from .tasks import Setup
from .user_code import ignores_first_argument

Send = Callable[[Request], Awaitable[Reply]]

# Longer responses, and answers that may need SymPy, are graded off the event loop.
_QUICK_TO_GRADE = 4000
# The turns of the event loop between a free connection and the next request on its socket.
_TURNS_TO_SEND = 6


async def attempt(setup: Setup, problem: Problem, repeat: int, send: Send) -> Result:
    """Ask and grade. A provider's failure is an ``error`` result, and `RunStopped` passes on."""
    result, replaced = await _asked(setup, problem, repeat, send)
    if result.outcome == "error":
        return result
    # Replies come in bursts. The requests that take their places go out first, and are answered
    # while these are graded.
    for _ in range(_TURNS_TO_SEND):
        await asyncio.sleep(0)
    plain = type(problem.answer) is int and len(result.response) < _QUICK_TO_GRADE
    if plain and not (setup.grader or problem.scorer or setup.encoder or result.notes or replaced):
        return _scored(setup, problem, result, replaced)
    return await asyncio.to_thread(_scored, setup, problem, result, replaced)


async def ungraded(setup: Setup, problem: Problem, repeat: int, send: Send) -> Result:
    return (await _asked(setup, problem, repeat, send))[0]


async def _asked(
    setup: Setup, problem: Problem, repeat: int, send: Send
) -> tuple[Result, Reply | None]:
    """The result without its verdict, and the first answer if a later turn replaced it."""
    approach, turns = setup.prompt(problem)
    ask = Ask(
        send,
        question=problem.question,
        key=f"{setup.seed}/{problem.id}/{repeat}",
        params=setup.params,
        workplace=setup.workplace,
        sample=str(repeat),
        opening=setup.framing.opening(problem),
        # The request for a marker would spoil a reply that has to be JSON.
        verbatim=setup.framing.verbatim or "field" in setup.grading,
        answer_field=setup.grading.get("field"),
    )
    try:
        (first, reply), failure = await _answers(setup.method, ask, turns), ""
    except ProviderError as error:
        failure = str(error) or "the provider failed"
        crash = failure if isinstance(error, ServerCrashed) else ""
        first = reply = Reply("", "error", crash=crash)
    calls = sorted(ask.calls, key=lambda call: call.branch)
    replies = [call.reply for call in calls]
    crash = next((each.crash for each in [*replies, reply] if each.crash), "")
    batched = any(IN_BATCH.items() <= each.billing.items() for each in replies)
    result = Result(
        test=setup.test,
        cell=setup.cell,
        model=setup.model.name,
        identity=setup.model.identity or "",
        family=setup.family,
        context=setup.context.name,
        variant=setup.context.variant(problem),
        axes=setup.axes,
        show_distances=setup.show_distances,
        example=approach,
        method=setup.method.name,
        repeat=repeat,
        adaptive=setup.adaptive,
        params=setup.recorded_params,
        grading={"grader": OWN_SCORER} if problem.scorer and not setup.grader else setup.grading,
        problem_id=problem.id,
        question=problem.question,
        answer=problem.answer_text,
        tags=problem.tags,
        prompt=_prompt(ask.opening, [call.request for call in calls], turns),
        framing=setup.framing.digest,
        response=_response(reply, ask),
        finish_reason=reply.finish_reason,
        symptoms=in_order(["crash"] * bool(crash), *map(_symptoms, calls)),
        crash=crash,
        fingerprint=next((each.fingerprint for each in replies if each.fingerprint), ""),
        predicted=None,
        outcome="error" if failure else "no_answer",
        error=failure,
        calls=len(calls),
        reused=sum(each.reused for each in replies),
        input_tokens=known_sum(each.input_tokens for each in replies),
        output_tokens=known_sum(each.output_tokens for each in replies),
        cost=known_sum(each.cost for each in replies),
        seconds=None if batched else round(sum(each.seconds for each in replies), 4),
        transcript=_transcript(calls, reply),
        first_answer="kept" if turns.after and first is reply and not failure else "",
        notes=ask.notes,
    )
    return result, None if first is reply else replace(first, text=_response(first, ask))


async def _answers(method: Method, ask: Ask, turns: Turns) -> tuple[Reply, Reply]:
    """The method's answer, and the reply that stands after any later turns."""
    if turns.before or turns.after:
        from ..methods.conversation import converse

        return await converse(method, ask, turns)
    reply = await method(ask, turns.asking)
    return reply, reply


def _response(reply: Reply, ask: Ask) -> str:
    """With its own tool calls, where the answer's field could be read from another reply's."""
    if not ask.answer_field or len(ask.calls) < 2:
        return reply.text
    return "\n".join([*arguments_of(reply.tool_calls), reply.text]).strip()


def never_asks(method: Method) -> bool:
    """Such a method spends by itself, so it must not be run just to see what it would send."""
    has_own_client = method.most_calls == 0 or ignores_first_argument(method.solve)
    return has_own_client or any(map(never_asks, method.parts))


async def foreseen(setup: Setup, problem: Problem, *, with_prompt: bool) -> Result:
    """What is known of a result without a call. The prompt takes the method's first step."""
    earlier = len(setup.prompt(problem)[1].before)
    requests: list[Request] = []

    async def send(request: Request) -> Reply:
        requests.append(request)
        if len(requests) > earlier:
            raise ProviderError("the request was not sent")
        return Reply("")

    is_run = with_prompt and not never_asks(setup.method)
    result = await ungraded(setup if is_run else replace(setup, method=DIRECT), problem, 0, send)
    prompt = ""
    if is_run and len(requests) > earlier:
        prompt = _prompt(setup.framing.opening(problem), requests, setup.prompt(problem)[1])
    # An error's prompt may be incomplete, and so would not be compared with the baseline's.
    return replace(result, method=setup.method.name, prompt=prompt, outcome="no_answer", error="")


def _scored(setup: Setup, problem: Problem, result: Result, replaced: Reply | None) -> Result:
    def grade(result: Result) -> Result:
        if problem.scorer and not setup.grader:
            verdict = guarded(OWN_SCORER, _by_scorer, problem.scorer, result)
            return grading.graded(result, lambda *_: verdict)
        return guarded("the grader", grading.graded, result, setup.grader)

    def is_right(response: str) -> bool:
        return grade(replace(result, response=response, finish_reason="stop")).correct

    result = grade(result)
    changes: dict[str, Any] = {}
    if not result.correct and problem.solution:
        changes["solution"] = problem.solution
    if "drafts" in result.notes:
        notes = dict(result.notes)
        pairs = [(is_right(before), is_right(after)) for before, after in notes.pop("drafts")]
        changes["notes"] = notes | {
            "revisions": len(pairs),
            "repaired": pairs.count((False, True)),
            "broke": pairs.count((True, False)),
        }
    if replaced:
        first = replace(result, response=replaced.text, finish_reason=replaced.finish_reason)
        changes["first_answer"] = "right" if grade(first).correct else "wrong"
    if result.outcome == "wrong" and problem.diagnose:
        mistake = guarded("the problem's diagnose", _first_mistake, problem.diagnose, result)
        if mistake:
            changes["notes"] = {**changes.get("notes", result.notes), "first_mistake": mistake}
    if setup.encoder and result.response.strip():
        reference = problem.sentence or f"The answer is {result.answer}."
        cosine, distance = shared_encoder(setup.encoder).similarity(result.response, reference)
        changes |= {"cosine_similarity": float(cosine), "euclidean_distance": float(distance)}
    return replace(result, **changes) if changes else result


def _by_scorer(scorer: Callable[[str], tuple[bool, str | None]], result: Result) -> "grading.Grade":
    right, answer = scorer(result.response)
    if right:
        return grading.Grade("correct", answer, "scorer")
    if result.cut_off:  # a scorer cannot tell a final answer from the last thing that was said
        return grading.Grade("truncated", None, "scorer")
    return grading.Grade("no_answer" if answer is None else "wrong", answer, "scorer")


def _first_mistake(diagnose: Callable[[str], str | None], result: Result) -> str | None:
    """A reasoning model may state its values only in its reasoning."""
    reasoning = result.transcript[-1].get("reasoning") if result.transcript else None
    return diagnose(f"{reasoning}\n{result.response}" if reasoning else result.response)


def _prompt(framing: Sequence[Message], requests: Sequence[Request], turns: Turns) -> str:
    """With the messages around the question, so that the gate and a merge see when those change."""
    earlier = len(turns.before)
    messages = requests[earlier].messages if len(requests) > earlier else ()
    asked = [each for each in messages[len(framing) :] if each.get("role") == "user"]
    opening = [str(each["content"]) for each in messages[: len(framing)]]
    asking = str(asked[earlier]["content"]) if len(asked) > earlier else turns.asking
    return "\n\n".join([*opening, *turns.before, asking, *turns.after])


def _symptoms(call: Call) -> tuple[str, ...]:
    reply = call.reply
    return symptoms_of(
        reply.text,
        "\n".join(str(message.get("content")) for message in call.request.messages),
        reasoning=reply.reasoning,
        finish_reason="tool_calls"
        if reply.tool_calls and not reply.truncated
        else reply.finish_reason,
        crashed=bool(reply.crash),
    )


def _transcript(calls: Sequence[Call], final: Reply) -> tuple[Mapping[str, Any], ...]:
    """Every message, by call. A call that continues its branch's conversation adds only the new."""
    if len(calls) == 1 and len(calls[0].request.messages) == 1:
        reply = calls[0].reply
        if reply.text == final.text and not (reply.reasoning or reply.tool_calls):
            return ()
    entries = []
    conversations: dict[str, list[Mapping[str, Any]]] = {}
    for number, call in enumerate(calls, 1):
        earlier = conversations.get(call.branch, [])
        messages = conversations[call.branch] = [*call.request.messages, assistant(call.reply)]
        new = messages[len(earlier) :] if messages[: len(earlier)] == earlier else messages
        place = {"call": number, **({"branch": call.branch} if call.branch else {})}
        entries += [{**message, **place} for message in new]
        if call.reply.reasoning:
            entries[-1]["reasoning"] = call.reply.reasoning
    return tuple(entries)
