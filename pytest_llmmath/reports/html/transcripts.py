"""Every result, packed for the page's script, and the addresses of views of them.

The list needs only the index. The transcripts come in chunks, which are written one at a time and
unpacked when they are needed, so that neither side ever holds them all.
"""

import base64
import json
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup

from ...grading import extract
from ...records import OUTCOMES, Result, row_of
from ...replies.reasoning import thoughts
from ...stats.paired import setting_of
from ...text import one_line, visible
from ..formatting import as_float, dollars, short
from ..plots.scores import family_of
from ..rows import rows_of
from .overview import OUTCOME_NAMES, readable
from .typesetting import Span, Typesetter, checked, inert

_CHUNK = 400_000  # characters of text
_LEAST = 2000  # what a short transcript counts as, for its formulas and its facts
_ROLES = {"user": "Prompt", "assistant": "Reply", "system": "System", "tool": "Tool output"}
_FIRST_ANSWERS = {"kept": "kept", "right": "right, but given up", "wrong": "wrong, and given up"}


class Move(NamedTuple):
    """A result that is not what it was, such as one that is ``newly wrong`` by the ``baseline``.

    Attributes:
        facet, word: The filter that finds it, and its value there.
        where: Heads the earlier attempt, as in ``In the baseline``.
    """

    facet: str
    word: str
    where: str
    before: Result
    after: Result


class Transcripts:
    def __init__(self, results: Sequence[Result], moves: Iterable[Move] = ()) -> None:
        self.results = results
        # Not by identity: the gate has copies of its own where it graded again.
        self._moves: dict[Hashable, dict[str, Move]] = {}
        for move in moves:
            self._moves.setdefault(_attempt(move.after), {})[move.facet] = move
        rows = rows_of(result for result in results if not result.adaptive)
        sections = {_attempt(result): row.section for row in rows for result in row.score.results}
        self._facets: dict[str, Callable[[Result], str]] = {
            "outcome": lambda r: OUTCOME_NAMES[r.outcome],
            "baseline": partial(self._word, "baseline"),
            "history": partial(self._word, "history"),
            "model": lambda r: r.model,
            "test": lambda r: sections.get(_attempt(r), r.cell),
            "setting": setting_of,
            "family": family_of,
            "context": lambda r: r.context,
            "method": lambda r: r.method,
            "operation": lambda r: str(r.tags.get("operation", "")),
            "symptoms": lambda r: ", ".join(r.symptoms).replace("_", " "),
            "first answer": lambda r: r.first_answer,
            "finish": lambda r: r.finish_reason,
            "grader": lambda r: "judged" if r.judged else "sure" if r.sure else "unsure",
            "source": _source,
        }
        self._varying = {
            name for name, facet in self._facets.items() if len(set(map(facet, results))) > 1
        }
        self._chunks = list(self._chunked())

    def address(self, results: Sequence[Result], *names: str, **more: str) -> str:
        """The view of `results`, by those of the named facets on which they agree."""
        chosen = {}
        for name in (*names, "source"):
            values = set(map(self._facets[name], results))
            if name in self._varying and len(values) == 1:
                chosen[name] = visible(values.pop())
        query = urlencode(chosen | {name: visible(value) for name, value in more.items()})
        return f"#transcripts?{query}" if query else "#transcripts"

    def cell_address(self, results: Sequence[Result], *names: str) -> str:
        return self.address(results, *names, "model", "test", "setting", "context", "method")

    def view_of(self, results: Sequence[Result]) -> str:
        """The narrowest view that has all of `results`, as far as a document may link to them."""
        return self.cell_address(results, "baseline", "history")

    def index(self) -> Markup:
        homes = {
            place: (number, at)
            for number, chunk in enumerate(self._chunks)
            for at, place in enumerate(chunk)
        }
        rows = [
            {
                "question": one_line(r.question, 200),
                "answer": one_line(r.answer, 32),
                "read": one_line(r.predicted or "", 32),
                "problem": visible(r.problem_id),
                "home": homes[place],
            }
            for place, r in enumerate(self.results)
        ]
        return _packed(
            {
                "outcomes": {OUTCOME_NAMES[outcome]: outcome for outcome in OUTCOMES},
                "facets": {name: self._coded(facet) for name, facet in self._facets.items()},
                "cells": self._coded(lambda r: f"{r.model}: {r.cell}\n{r.test}"),
                "rows": rows,
            }
        )

    def chunks(self, typeset: Typesetter) -> Iterator[Markup]:
        for chunk in self._chunks:
            results = (self.results[place] for place in chunk)
            yield _packed([_transcript(r, self._earlier(r), typeset) for r in results])

    def _word(self, facet: str, result: Result) -> str:
        move = self._moves.get(_attempt(result), {}).get(facet)
        return move.word if move else "other"

    def _earlier(self, result: Result) -> dict[str, Result]:
        return {move.where: move.before for move in self._moves.get(_attempt(result), {}).values()}

    def _coded(self, facet: Callable[[Result], str]) -> dict[str, Any]:
        known: dict[str, int] = {}
        codes = [known.setdefault(facet(result), len(known)) for result in self.results]
        return {"names": list(map(visible, known)), "codes": codes}

    def _chunked(self) -> Iterator[list[int]]:
        """Flips go first and then other misses, in case the budget for typesetting runs out."""

        def urgency(place: int) -> tuple[bool, bool]:
            return _attempt(self.results[place]) not in self._moves, self.results[place].correct

        chunk: list[int] = []
        size = 0
        for place in sorted(range(len(self.results)), key=urgency):
            chunk.append(place)
            size += _length(self.results[place])
            if size >= _CHUNK:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk


def _attempt(r: Result) -> Hashable:
    return r.model, setting_of(r), row_of(r), r.problem_id, r.repeat, r.adaptive


def _source(result: Result) -> str:
    if not result.adaptive:
        return "scored"
    return "chosen by a search" if result.searched else "asked again by the gate"


def _length(result: Result) -> int:
    entries = (entry for entry in result.transcript if isinstance(entry, dict))
    texts = (value for entry in entries for value in entry.values() if isinstance(value, str))
    return max(_LEAST, len(result.prompt) + len(result.response), sum(map(len, texts)))


def _packed(value: object) -> Markup:
    """Gzip in Base64, in which no text can end the element that holds it."""
    data = json.dumps(value, separators=(",", ":")).encode()
    return Markup(base64.b64encode(zlib.compress(data, 4, wbits=31)).decode())


class _Passage(NamedTuple):
    """`kind` is a class of the style sheet. A ``place`` only divides, and ``reasoning`` folds."""

    title: str
    kind: str = ""
    markup: str = ""


def _transcript(
    result: Result, earlier: Mapping[str, Result], typeset: Typesetter
) -> dict[str, Any]:
    """What the page's script shows and searches. `earlier` has attempts to set beside it.

    It is built without a template, which would be slow for many thousands of results.
    """
    skipped = typeset.left_as_source
    turns = list(_turns(result, typeset))
    if result.crash and result.outcome != "error":
        turns.append(_Passage("Crash", "failure", inert(result.crash)))
    if "first_mistake" in result.notes:
        turns.append(
            _Passage("First mistake", "failure", inert(_text(result.notes["first_mistake"])))
        )
    if result.solution:
        turns.append(_Passage("Worked solution", "", typeset.text(result.solution)))
    for where, before in earlier.items():
        turns += _earlier_turns(where, before, result, typeset)
    read = "nothing" if result.predicted is None else typeset.value(result.predicted)
    facts = [("expected", typeset.value(result.answer)), ("read", read), *_facts(result)]
    return {
        "turns": turns,
        "facts": facts,
        "untypeset": typeset.left_as_source > skipped,
    }


def _turns(result: Result, typeset: Typesetter) -> Iterator[_Passage]:
    entries = [entry for entry in result.transcript if isinstance(entry, Mapping)]
    entries = entries or [{"role": "user", "content": result.prompt or result.question}]
    # In a conversation the graded reply may be an earlier one, which the later ones let stand.
    candidates = reversed(entries) if result.first_answer else entries[-1:]
    replies = (entry for entry in candidates if entry.get("role") == "assistant")
    graded = next((each for each in replies if _text(each.get("content")) == result.response), None)
    if not any(result.question in _text(entry.get("content")) for entry in entries):
        yield _Passage("Question", "", typeset.text(result.question))
    places = [_place(entry) for entry in entries]
    has_places = len(set(places)) > 1
    for entry, place, previous in zip(entries, places, ["", *places], strict=False):
        if has_places and place and place != previous:
            yield _Passage(inert(place), "place")
        yield from _message(entry, typeset, result if entry is graded else None)
    if result.outcome == "error":
        yield _Passage("Provider error", "failure", inert(result.error))
    elif graded is None:
        yield from _graded(result.response, result.span, typeset)


def _earlier_turns(
    where: str, before: Result, now: Result, typeset: Typesetter
) -> Iterator[_Passage]:
    yield _Passage(inert(f"{where}: {OUTCOME_NAMES[before.outcome]}"), "place earlier")
    if before.prompt and before.prompt != now.prompt:
        yield _Passage("Its prompt", "before", typeset.text(before.prompt))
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
) -> Iterator[_Passage]:
    role, content = _text(entry.get("role")), _text(entry.get("content"))
    title = _ROLES.get(role) or inert(role)
    if entry.get("reasoning"):
        yield _reasoning(_text(entry["reasoning"]), None, typeset)
    if graded:
        yield from _graded(content, graded.span, typeset)
    elif role == "assistant":
        yield from _reply(content, None, typeset, title)
    elif role == "tool":
        yield _Passage(title, "", f"<code>{inert(content)}</code>")
    elif content:
        yield _Passage(title, "", typeset.text(content))
    calls = entry.get("tool_calls")
    for call in calls if isinstance(calls, list | tuple) else ():
        yield _Passage("Tool call", "reply", f"<code>{inert(_tool_call(call))}</code>")


def _graded(text: str, span: object, typeset: Typesetter) -> Iterator[_Passage]:
    turns = list(_reply(text, span, typeset, "Graded response"))
    yield from turns
    if all(turn.kind == "reasoning" for turn in turns):
        yield _Passage("Graded response", "reply")


def _reply(text: str, span: object, typeset: Typesetter, title: str) -> Iterator[_Passage]:
    """Reasoning that a server left in the text folds too, and keeps its tags."""
    answer, done = checked(span, text), 0

    def part(start: int, end: int) -> tuple[str, Span | None]:
        own = text[start:end].lstrip("\n")
        start = end - len(own)
        return own, answer and (max(answer[0] - start, 0), min(answer[1], end) - start)

    for start, end, _ in [*thoughts(text), (len(text), len(text), "")]:
        if text[done:start].strip():
            yield _Passage(title, "reply", typeset.text(*part(done, start)))
        if start < end:
            yield _reasoning(*part(start, end), typeset)
        done = end


def _reasoning(text: str, span: Span | None, typeset: Typesetter) -> _Passage:
    return _Passage(f"Reasoning, {len(text):,} characters", "reasoning", typeset.text(text, span))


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
        what = "was of no use" if "undecided" in result.judge else "failed"
        why = get("undecided", get("error"))
        return f"{get('model')} {what}, so the rules' verdict stands: {why}"
    outcome, read = str(get("rules_outcome")), get("rules_predicted") or "nothing"
    rules = f"The rules read {read}, and said {outcome.replace('_', ' ')}."
    return f"{get('model')} gave this verdict. {rules}"


def _facts(result: Result) -> Iterator[tuple[str, str]]:
    cost, seconds = as_float(result.cost), as_float(result.seconds)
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
    return ((name, inert(readable(value))) for name, value in facts.items() if value)
