"""Methods in which the model uses tools: Python that it writes, or functions that it calls."""

import asyncio
import inspect
import json
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import InputError, check_count
from ..models.chat import Reply
from ..sandbox import Execution, Limits, shared
from .base import Ask, Method, Workplace, answer_in, assistant, spoken, user
from .prompting import BOX

# A fence may follow prose on its line, and the last block of a reply may be left open.
_BLOCK = re.compile(r"(?s)```[ \t]*(?P<tag>[\w+-]*)[ \t]*\r?\n(?P<body>.*?)(?P<end>```|\Z)")
_PYTHON = ("python", "python3", "py", "sympy")
_OUTPUT = ("output", "stdout", "result")
_LOOKS_LIKE_PYTHON = re.compile(r"(?m)^\s*(print\(|import \w|from \w+ import )")
_PROSE = re.compile(r"[^\W\d]{2}(:| [\w$])|\\boxed")
_REPRS = (
    (re.compile(r"np\.(?:float|int)\d+\(([^()]*)\)"), r"\1"),
    (re.compile(r"Fraction\((-?\d+), (\d+)\)"), r"\1/\2"),
    (re.compile(r"Decimal\('([^']*)'\)"), r"\1"),
)

_NO_RESULT = "The work ended before it reached a result."


@dataclass(frozen=True)
class _Written:
    """A reply, split at its last program.

    Attributes:
        text: The reply up to the end of `code`.
        rest: What follows, or nothing if that shows output: a model cannot have run its program,
            so that output is invented, and so is all that rests on it.
    """

    code: str
    text: str
    rest: str


def _written_in(reply: Reply) -> _Written | None:
    """The Python in a reply, or None if it has none that is whole."""
    text = spoken(reply)
    blocks: list[re.Match[str]] = []
    invented = False
    for block in _BLOCK.finditer(text):
        tag = block["tag"].lower()
        if tag in _PYTHON or (not tag and _LOOKS_LIKE_PYTHON.search(block["body"])):
            if block["end"] or not reply.truncated:
                blocks.append(block)
        elif blocks and (tag in _OUTPUT or tag in ("", "text", "plaintext", "console")):
            invented = True
            break
    if not blocks or "<think>" in text:
        return None
    code = "\n".join(textwrap.dedent(block["body"]).rstrip() for block in blocks)
    last = blocks[-1]
    closed = text[: last.end()] + ("" if last["end"] else "\n```")
    return _Written(code, closed, "" if invented else text[last.end() :])


def _check_sandbox(workplace: Workplace) -> None:
    shared(workplace.allow_unsandboxed).check()


@dataclass
class _Notebook:
    """The programs of one line of work. Each sees the names that the earlier ones defined."""

    ask: Ask
    limits: Limits = field(default_factory=Limits)
    results: dict[str, Execution] = field(default_factory=dict)
    _kept: list[str] = field(default_factory=list)

    async def run(self, code: str) -> Execution:
        sandbox = shared(self.ask.workplace.allow_unsandboxed)
        result = await sandbox.run_async(code, earlier=self._kept, limits=self.limits)
        self.results[code] = result
        if not result.stopped:
            self._kept.append(code)
        notes = self.ask.notes
        notes["programs"] = notes.get("programs", 0) + 1
        notes["programs_failed"] = notes.get("programs_failed", 0) + (not result.ok)
        return result

    async def conclude(self, reply: Reply) -> Reply:
        """The answer when no call is left: the last line that the reply's program prints."""
        written = _written_in(reply)
        if written is None:
            return reply
        result = await self.run(written.code)
        # No later call quotes this output, so the transcript would lack it.
        self.ask.notes.setdefault("last_outputs", {})[self.ask.sample] = result.output
        ending = _as_ending(result.output) if result.ok else ""
        if await answer_in(Reply(ending), self.ask) is not None:
            return Reply(f"{written.text}\n{_shown(result)}\n{ending}")
        return await _only_if_marked(replace(reply, text=written.rest.strip()), self.ask)


def _as_ending(output: str) -> str:
    """A program's last line of output, marked as the answer for the grader."""
    line = output.rpartition("\n")[2].strip()
    for pattern, plain in _REPRS:
        line = pattern.sub(plain, line)
    if line in ("", "None", "nan", "[]", "{}"):
        return ""
    return f"[FINAL ANSWER] {line}" if _PROSE.search(line) else rf"\boxed{{{line}}}"


async def _only_if_marked(reply: Reply, ask: Ask) -> Reply:
    """Unfinished work has numbers in it, and the grader must not take one for the answer."""
    if await answer_in(reply, ask, marked=True) is None:
        return replace(reply, text=_NO_RESULT, tool_calls=())
    return reply


def _told(result: Execution) -> str:
    return result.output or "The program printed nothing. Use print() to see a value."


def _shown(result: Execution) -> str:
    return f"```output\n{_told(result)}\n```"


_SCRIPT = (
    "a Python script that uses SymPy to solve the problem exactly, in one ```python block. "
    "The script must print the final answer, and nothing after it."
)
_PARTS = "the problem as a list of short subproblems"
_NEEDS = "the information that each subproblem needs"


async def _dup_code(ask: Ask, prompt: str) -> Reply:
    messages = [user(f"{prompt}\n\nDo not solve this yet. Restate {_PARTS}.")]
    for next_step in (f"Now note {_NEEDS}.", f"Now write {_SCRIPT}"):
        messages += [assistant(spoken(await ask(messages))), user(next_step)]
    return await _Notebook(ask).conclude(await ask(messages))


DUP_CODE = Method("dup-code", _dup_code, most_calls=3, prepare=_check_sandbox)
"""Subproblems, what each needs, then a SymPy script whose output is the answer."""


async def _dup_one_call(ask: Ask, prompt: str) -> Reply:
    steps = f"First restate {_PARTS}. Then note {_NEEDS}. Then write {_SCRIPT}"
    return await _Notebook(ask).conclude(await ask(f"{prompt}\n\n{steps}"))


DUP_ONE_CALL = Method("dup-one-call", _dup_one_call, most_calls=1, prepare=_check_sandbox)
"""The three stages of `DUP_CODE` in one prompt."""

_USE_PYTHON = (
    "Use Python for the calculations; SymPy and NumPy are installed. Write a program in a "
    "```python block, print what you need, and stop there. I will run it and show you the output. "
    f"When you have the result, reply without a program. {BOX}"
)
_GO_ON = f"Write another program if you need one. If not, finish. {BOX}"
_LAST_ROUND = f"No more can be run. Finish with what you have. {BOX}"


def tool_use(rounds: int = 3, *, limits: Limits | None = None, name: str | None = None) -> Method:
    """Run the model's Python and show it the output or the error, up to `rounds` times."""
    check_count("rounds", rounds)

    async def solve(ask: Ask, prompt: str) -> Reply:
        notebook = _Notebook(ask, limits or Limits())
        messages = [user(f"{prompt}\n\n{_USE_PYTHON}")]
        for left in reversed(range(rounds + 1)):
            reply = await ask(messages)
            written = _written_in(reply)
            if written is None:
                return reply
            if written.code in notebook.results:  # perhaps only quoted, ahead of the answer
                ending = replace(reply, text=written.rest)
                if await answer_in(ending, ask, marked=True) is not None:
                    return reply
            if left:
                result = await notebook.run(written.code)
                feedback = f"{_shown(result)}\n{_GO_ON if left > 1 else _LAST_ROUND}"
                messages += [assistant(written.text), user(feedback)]
        return await notebook.conclude(reply)

    name = name or ("tools" if rounds == 3 else f"tools{rounds}")
    return Method(name, solve, rounds + 1, _check_sandbox)


TOOL_USE = tool_use()


_MOST_AT_ONCE = 16

# Each tool's one argument, and what the model is told about it.
_TOOLS = {
    "calculator": ("expression", "Evaluate an expression exactly, such as 3/7 + sqrt(8) * 2^10."),
    "python": (
        "code",
        "Run Python and return what it prints. SymPy and NumPy are installed, "
        "and names last from one call to the next.",
    ),
}


def _schema(name: str, description: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


_SCHEMAS = [
    _schema(
        name,
        description,
        {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]},
    )
    for name, (argument, description) in _TOOLS.items()
]

# SymPy's parser calls eval, so the calculator runs in the sandbox too.
_CALCULATE = """import sympy
value = sympy.sympify({expression!r}, rational=True)
inexact = getattr(value, "is_number", False) and not value.is_Integer
print(f"{{value}} (about {{value.evalf(15)}})" if inexact else value)"""


class _OwnTool:
    """A user's function. Its signature is the tool's schema, and its docstring the description."""

    def __init__(self, function: Callable[..., Any]) -> None:
        from pydantic import PydanticUserError, TypeAdapter

        if not (inspect.isroutine(function) and function.__name__.isidentifier()):
            raise InputError(f"a tool is a named function, not {function!r:.60}.")
        self.name = function.__name__
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(function)  # type: ignore[arg-type]
            parameters = self._adapter.json_schema()
        except PydanticUserError:
            raise InputError(f"the tool {self.name} needs arguments that JSON can give.") from None
        self.schema = _schema(self.name, inspect.getdoc(function) or "", parameters)

    async def __call__(self, arguments: str) -> str:
        try:  # validating a function's arguments also calls it
            output = await asyncio.to_thread(self._adapter.validate_json, arguments or "{}")
            output = await output if inspect.isawaitable(output) else output
        except Exception as error:  # the model's arguments may be at fault, and it can try again
            return f"{type(error).__name__}: {error}"
        return output if isinstance(output, str) else json.dumps(output, default=str)


def agent(
    rounds: int = 5,
    *,
    tools: Sequence[Callable[..., Any]] = (),
    limits: Limits | None = None,
    name: str | None = None,
) -> Method:
    """Answer the model's tool calls, up to `rounds` times. The model must support `tools`.

    Args:
        tools: Your own functions, in place of the calculator and Python. They run unsandboxed.
    """
    check_count("rounds", rounds)
    own = {tool.name: tool for tool in map(_OwnTool, tools)}
    if len(own) < len(tools):
        raise InputError("two tools have the same name. Give each its own.")
    schemas = [tool.schema for tool in own.values()] or _SCHEMAS
    instruction = BOX if own else f"Use the tools for every calculation. {BOX}"

    async def output_of(call: Mapping[str, Any], notebook: _Notebook) -> str:
        function = call.get("function") or {}
        if function.get("name") not in (own or _TOOLS):
            return f"There is no such tool. Use {' or '.join(own or _TOOLS)}."
        if own:
            return await own[function["name"]](function.get("arguments") or "")
        return await _carry_out(function, notebook)

    async def solve(ask: Ask, prompt: str) -> Reply:
        notebook = _Notebook(ask, limits or Limits())
        messages = [user(prompt if own and ask.verbatim else f"{prompt}\n\n{instruction}")]
        for left in reversed(range(rounds + 1)):
            reply = await ask(messages, tools=schemas)
            if not reply.tool_calls:
                return reply
            if not left or reply.truncated:  # cut-off arguments cannot be sent back
                break
            messages.append(assistant(reply))
            for number, call in enumerate(reply.tool_calls):
                allowed = number < _MOST_AT_ONCE
                output = await output_of(call, notebook) if allowed else "Too many calls at once."
                messages.append({"role": "tool", "tool_call_id": call.get("id"), "content": output})
            if left == 1:
                messages.append(user(_LAST_ROUND))
        return await _only_if_marked(reply, ask)

    name = name or ("agent" if rounds == 5 else f"agent{rounds}")
    return Method(name, solve, rounds + 1, None if own else _check_sandbox)


async def _carry_out(function: Mapping[str, Any], notebook: _Notebook) -> str:
    """A built-in tool's output. A malformed call gets a message that helps the model recover."""
    tool = function["name"]
    argument = _TOOLS[tool][0]
    try:
        text = json.loads(function["arguments"])[argument]
    except (ValueError, TypeError, KeyError, RecursionError):
        text = None
    if not isinstance(text, str | int | float):
        return f'The arguments must be JSON of the form {{"{argument}": "..."}}.'
    if tool == "python":
        return _told(await notebook.run(str(text)))
    calculator = _Notebook(notebook.ask, notebook.limits)
    result = await calculator.run(_CALCULATE.format(expression=str(text)))
    lines = _told(result).splitlines()
    return "\n".join(line for line in lines if not line.startswith("Line "))  # ours, not its own


AGENT = agent()
