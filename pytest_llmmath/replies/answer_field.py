"""Read one field of a reply that is JSON, as an application's often is."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .reasoning import split_reasoning

# Numbers stay as they were written, since a float would lose digits and trailing zeros.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_OPENING = re.compile(r"""\{\s*(?:["']|//|\w+\s*:)|\[\s*\{""")
# A value that never closes is taken to end where a line begins with the next, or with a fence.
_PARTS = re.compile(r'"(?:\\.|[^"\\\n])*"|(?P<opens>[{\[])|(?P<closes>[}\]])|(?P<next>\n(?=[{`]))')
# Models put LaTeX into JSON without doubling its backslashes, where \frac would be a form feed.
_ESCAPE = re.compile(r'(\\(?:["\\/]|u[0-9a-fA-F]{4}|[bfnrt](?![a-z])))|\\')
_MISSING = object()


def marked_field(response: str, name: str, tool_calls: Sequence[Mapping[str, Any]] = ()) -> str:
    """A reply that has only the field's value, marked as its answer. It is empty if there is none.

    The last JSON value that has the field counts, in the text or else in a tool call's arguments.
    Dots in `name` reach into objects and lists, as in ``totals.0.amount``.
    """
    texts = [*arguments_of(tool_calls), split_reasoning(response)[1]]
    values = [value for text in texts for value in _values(text, name) if value is not _MISSING]
    text = _written(values[-1]) if values else ""
    return f"[FINAL ANSWER] {text}\n" if text else ""


def arguments_of(tool_calls: Sequence[Mapping[str, Any]]) -> list[str]:
    given = ((call.get("function") or {}).get("arguments") for call in tool_calls)
    return [each if isinstance(each, str) else json.dumps(each, default=str) for each in given]


def _values(text: str, name: str) -> Iterator[Any]:
    """The field in each JSON value of a text. It is None where a broken one tried to give it."""
    text = _ESCAPE.sub(lambda found: found[1] or r"\\", text)
    position = 0
    while opening := _OPENING.search(text, position):
        try:
            document, position = _DECODER.raw_decode(text, opening.start())
        except (json.JSONDecodeError, RecursionError):
            # All of it is passed over, since an object inside may have a field of the same name.
            position = _end_of_broken(text, opening.start())
            if name.rpartition(".")[2] in text[opening.start() : position]:
                yield None
        else:
            yield _at(document, name)


def _end_of_broken(text: str, start: int) -> int:
    depth = 0
    for part in _PARTS.finditer(text, start):
        depth += bool(part["opens"]) - bool(part["closes"])
        if not depth or part["next"]:
            return part.end()
    return len(text)


def _at(value: Any, path: str) -> Any:
    if isinstance(value, dict) and path in value:
        return value[path]
    step, _, rest = path.partition(".")
    if isinstance(value, list):
        value = {str(index): item for index, item in enumerate(value)}
    if not isinstance(value, dict) or step not in value:
        return _MISSING
    return _at(value[step], rest) if rest else value[step]


def _written(value: Any) -> str:
    if isinstance(value, list):
        parts = [f"({_written(v)})" if isinstance(v, list) else _written(v) for v in value]
        return ", ".join(parts) if all(parts) else ""
    if isinstance(value, bool):
        return str(value).lower()
    return " ".join(value.split()) if isinstance(value, str) else ""
