"""One result as the turns of a transcript. A template would be slow for many thousands of them."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...grading import extract
from ...records import Result
from ...replies.reasoning import thoughts
from ..layout import dollars
from ..plots.canvas import number, short
from .overview import OUTCOME_NAMES, spelled
from .typesetting import Span, Typesetter, checked, inert

_ROLES = {"user": "Prompt", "assistant": "Reply", "system": "System", "tool": "Tool output"}
_FIRST_ANSWERS = {"kept": "kept", "right": "right, but given up", "wrong": "wrong, and given up"}


class Passage(NamedTuple):
    """`kind` is a class of the style sheet. A ``place`` only divides, and ``reasoning`` folds."""

    title: str
    kind: str = ""
    markup: str = ""


def transcript(
    result: Result, earlier: Mapping[str, Result], typeset: Typesetter
) -> dict[str, Any]:
    """What the page's script shows and searches. `earlier` has attempts to set beside it."""
    skipped = typeset.left_as_source
    turns = list(_turns(result, typeset))
    if result.crash and result.outcome != "error":
        turns.append(Passage("Crash", "failure", inert(result.crash)))
    if "first_mistake" in result.notes:
        turns.append(
            Passage("First mistake", "failure", inert(_text(result.notes["first_mistake"])))
        )
    if result.solution:
        turns.append(Passage("Worked solution", "", typeset.text(result.solution)))
    for where, before in earlier.items():
        turns += _earlier_turns(where, before, result, typeset)
    read = "nothing" if result.predicted is None else typeset.value(result.predicted)
    facts = [("expected", typeset.value(result.answer)), ("read", read), *_facts(result)]
    return {
        "turns": turns,
        "facts": facts,
        "untypeset": typeset.left_as_source > skipped,
    }


def _turns(result: Result, typeset: Typesetter) -> Iterator[Passage]:
    entries = [entry for entry in result.transcript if isinstance(entry, Mapping)]
    entries = entries or [{"role": "user", "content": result.prompt or result.question}]
    # In a conversation the graded reply may be an earlier one, which the later ones let stand.
    candidates = reversed(entries) if result.first_answer else entries[-1:]
    replies = (entry for entry in candidates if entry.get("role") == "assistant")
    graded = next((each for each in replies if _text(each.get("content")) == result.response), None)
    if not any(result.question in _text(entry.get("content")) for entry in entries):
        yield Passage("Question", "", typeset.text(result.question))
    places = [_place(entry) for entry in entries]
    has_places = len(set(places)) > 1
    for entry, place, previous in zip(entries, places, ["", *places], strict=False):
        if has_places and place and place != previous:
            yield Passage(inert(place), "place")
        yield from _message(entry, typeset, result if entry is graded else None)
    if result.outcome == "error":
        yield Passage("Provider error", "failure", inert(result.error))
    elif graded is None:
        yield from _graded(result.response, result.span, typeset)


def _earlier_turns(
    where: str, before: Result, now: Result, typeset: Typesetter
) -> Iterator[Passage]:
    yield Passage(inert(f"{where}: {OUTCOME_NAMES[before.outcome]}"), "place earlier")
    if before.prompt and before.prompt != now.prompt:
        yield Passage("Its prompt", "before", typeset.text(before.prompt))
    for entry in before.transcript:
        if isinstance(entry, Mapping) and entry.get("reasoning"):
            turn = _reasoning(_text(entry["reasoning"]), None, typeset)
            yield turn._replace(kind="reasoning before")
    # A baseline keeps the answer, but not its place.
    found = None if before.span else extract(before.response, before.question)
    span = found.span if found and found.text == before.predicted else before.span
    for turn in _reply(before.response, span, typeset, "Its response"):
        yield turn._replace(kind=f"{turn.kind} before")


def _message(
    entry: Mapping[str, Any], typeset: Typesetter, graded: Result | None
) -> Iterator[Passage]:
    role, content = _text(entry.get("role")), _text(entry.get("content"))
    title = _ROLES.get(role) or inert(role)
    if entry.get("reasoning"):
        yield _reasoning(_text(entry["reasoning"]), None, typeset)
    if graded:
        yield from _graded(content, graded.span, typeset)
    elif role == "assistant":
        yield from _reply(content, None, typeset, title)
    elif role == "tool":
        yield Passage(title, "", f"<code>{inert(content)}</code>")
    elif content:
        yield Passage(title, "", typeset.text(content))
    calls = entry.get("tool_calls")
    for call in calls if isinstance(calls, list | tuple) else ():
        yield Passage("Tool call", "reply", f"<code>{inert(_tool_call(call))}</code>")


def _graded(text: str, span: object, typeset: Typesetter) -> Iterator[Passage]:
    turns = list(_reply(text, span, typeset, "Graded response"))
    yield from turns
    if all(turn.kind == "reasoning" for turn in turns):
        yield Passage("Graded response", "reply")


def _reply(text: str, span: object, typeset: Typesetter, title: str) -> Iterator[Passage]:
    """Reasoning that a server left in the text folds too, and keeps its tags."""
    answer, done = checked(span, text), 0

    def part(start: int, end: int) -> tuple[str, Span | None]:
        own = text[start:end].lstrip("\n")
        start = end - len(own)
        return own, answer and (max(answer[0] - start, 0), min(answer[1], end) - start)

    for start, end, _ in [*thoughts(text), (len(text), len(text), "")]:
        if text[done:start].strip():
            yield Passage(title, "reply", typeset.text(*part(done, start)))
        if start < end:
            yield _reasoning(*part(start, end), typeset)
        done = end


def _reasoning(text: str, span: Span | None, typeset: Typesetter) -> Passage:
    return Passage(f"Reasoning, {len(text):,} characters", "reasoning", typeset.text(text, span))


def _place(entry: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {entry[key]}" for key in ("call", "branch") if key in entry)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, default=str, ensure_ascii=False)


def _tool_call(call: Any) -> str:
    """The tool's name, then its arguments, so that a program shows with its line breaks."""
    try:
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        named = json.loads(arguments) if isinstance(arguments, str) else arguments
        return "\n".join(f"{name}, {key}:\n{_text(value)}" for key, value in named.items()) or name
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return _text(call)


def _judgement(result: Result) -> str:
    get = result.judge.get
    if not result.judged:
        return f"{get('model')} failed, so the rules' verdict stands: {get('error')}"
    outcome, read = str(get("rules_outcome")), get("rules_predicted") or "nothing"
    rules = f"The rules read {read}, and said {outcome.replace('_', ' ')}."
    return f"{get('model')} gave this verdict. {rules}"


def _facts(result: Result) -> Iterator[tuple[str, str]]:
    cost, seconds = number(result.cost), number(result.seconds)
    tokens = result.input_tokens, result.output_tokens
    notes = {name: note for name, note in result.notes.items() if name != "first_mistake"}
    facts = {
        "grader": not result.sure and "unsure of this verdict",
        "judge": result.judge and _judgement(result),
        "first answer": _FIRST_ANSWERS.get(result.first_answer),
        "symptoms": ", ".join(result.symptoms).replace("_", " "),
        "rule": result.rule,
        "finish": result.finish_reason != "stop" and result.finish_reason,
        "test": result.test,
        "problem": result.problem_id,
        "setting": result.axes,
        "variant": result.variant,
        "example": result.example,
        "repeat": result.repeat,
        "tags": result.tags,
        "parameters": result.params,
        "notes": notes,
        "calls": f"{result.calls} ({result.reused} reused)" if result.reused else result.calls,
        "tokens": None not in tokens and "{} in, {} out".format(*tokens),
        "cost": cost and dollars(cost),
        "time": seconds and f"{short(seconds)} s",
    }
    return ((name, inert(spelled(value))) for name, value in facts.items() if value)
