"""The grader as a reward function, in the signatures of TRL and verl.

A policy learns whatever earns credit, so a reward is stricter than a score: a reply that marks
several answers gets nothing, even if the last of them is right.
"""

import json
import warnings
from collections.abc import Mapping, Sequence, Sized
from typing import Any, Literal, TypeAlias

# verl may load this file by its path, outside the package, where a relative import would fail.
from pytest_llmmath.errors import InputError
from pytest_llmmath.grading import grade
from pytest_llmmath.grading.comparison import OTHER_SHAPE, UNSIMPLIFIED
from pytest_llmmath.grading.doubts import SEVERAL_ANSWERS
from pytest_llmmath.grading.references import reference_answer
from pytest_llmmath.problems import answer_text
from pytest_llmmath.replies.reasoning import thoughts, was_opened_by_prompt

__all__ = ["BadReferenceWarning", "trl", "verl"]

Text: TypeAlias = str | Sequence[Mapping[str, Any]]
"""Plain text, or the messages of a chat."""

# A worked solution comes last, since it may mark no answer.
_COLUMNS = ("answer", "ground_truth", "final_answer", "expected_answer", "reward_model", "solution")
# Under these doubts the credit may come from one value among several, or from the question itself.
_MAY_BE_UNEARNED = (SEVERAL_ANSWERS, OTHER_SHAPE, UNSIMPLIFIED)
_CLOSING_WORDS = 3  # such as a unit and the end of a formula


class BadReferenceWarning(UserWarning):
    """A reference cannot be read, so the completions of its problem go unrewarded."""


def trl(
    completions: Sequence[Text],
    *,
    prompts: Sequence[Text] | None = None,
    column: str | None = None,
    thinking: bool = False,
    strict: bool = False,
    tolerance: float | None = None,
    abs_tolerance: float | None = None,
    bad_reference: Literal["warn", "raise"] = "warn",
    **columns: Any,
) -> list[float | None]:
    """1.0 or 0.0 for each completion: ``GRPOTrainer(..., reward_funcs=rewards.trl)``.

    Set an option with `functools.partial`. `strict` and the tolerances are those of `grade`. TRL
    passes each column of the data set as a keyword too, so a list under an option's name is a
    column, and sets nothing.

    Args:
        column: The data set's column of references. By default it is the first of ``answer``,
            ``ground_truth``, ``final_answer``, ``expected_answer``, ``reward_model`` and
            ``solution`` that is there.
        thinking: The chat template opens the reasoning, so a completion has to close it.
        bad_reference: With ``warn``, its completions get None, which TRL leaves out.
    """
    references = _references(columns, _option(column, None))
    thinking, bad_reference = _option(thinking, False), _option(bad_reference, "warn")
    given = {"strict": strict, "tolerance": tolerance, "abs_tolerance": abs_tolerance}
    options = {name: _option(value, None) for name, value in given.items()}
    # A chat prompt does not show what its template adds, but the other completions do.
    opened = any(was_opened_by_prompt(_last_text(each, "assistant")) for each in completions)
    prompts = [""] * len(completions) if prompts is None else prompts
    is_column = isinstance(references, Sized) and not isinstance(references, str)
    if not is_column or not len(references) == len(prompts) == len(completions):
        raise InputError("rewards.trl needs one prompt and one reference for each completion.")
    rewards: list[float | None] = []
    for prompt, completion, stored in zip(prompts, completions, references, strict=True):
        reference = _reference(stored, bad_reference)
        if reference is None:
            rewards.append(None)
            continue
        is_open = thinking or (isinstance(prompt, str) and _ends_in_reasoning(prompt))
        reply, question = _reply(completion, is_open), _last_text(prompt, "user")
        may_be_open = opened and not _has_reasoning(completion)
        rewards.append(_reward(reply, reference, question, options, may_be_open))
    return rewards


def verl(
    data_source: Any,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    *,
    thinking: bool = False,
    strict: bool = False,
    tolerance: float | None = None,
    abs_tolerance: float | None = None,
    bad_reference: Literal["warn", "raise"] = "warn",
    **_: Any,
) -> float:
    """1.0 or 0.0 for one response, as verl's ``custom_reward_function``.

    The options are those of `trl`, and are set in ``reward_kwargs``. verl cannot leave a response
    out, so a bad reference gives 0.0 to all of its responses, none of which then has an advantage.
    The question is read from ``extra_info["question"]`` or ``extra_info["problem"]``.
    """
    reference = _reference(ground_truth, bad_reference)
    if reference is None:
        return 0.0
    info = extra_info if isinstance(extra_info, Mapping) else {}
    question = _last_text(info.get("question") or info.get("problem") or "", "user")
    options = {"strict": strict, "tolerance": tolerance, "abs_tolerance": abs_tolerance}
    return _reward(_reply(solution_str, thinking), reference, question, options)


def _option(given: Any, default: Any) -> Any:
    return default if isinstance(given, list) else given


def _reward(
    reply: str, reference: str, question: str, options: Mapping[str, Any], may_be_open: bool = False
) -> float:
    verdict = grade(reply, reference, question, **options)
    # One completion's stray tag must not cost the others their reward, so those that end with
    # their answer keep it. Thinking that was cut off goes on after it.
    if may_be_open and verdict.span and len(reply[verdict.span[1] :].split()) > _CLOSING_WORDS:
        return 0.0
    return float(verdict.correct and verdict.doubt not in _MAY_BE_UNEARNED)


def _references(columns: Mapping[str, Any], column: str | None) -> Sequence[Any]:
    for name in [column] if column else _COLUMNS:
        if columns.get(name) is not None:
            found: Sequence[Any] = columns[name]
            return found
    wanted = repr(column) if column else f"of references ({', '.join(_COLUMNS)})"
    raise InputError(
        f"rewards.trl found no column {wanted} among: {', '.join(columns) or 'nothing'}. "
        "Name it with functools.partial(rewards.trl, column=...)."
    )


def _reference(given: Any, bad_reference: str) -> str | None:
    if bad_reference not in ("warn", "raise"):
        raise InputError(f"bad_reference is 'warn' or 'raise', not {bad_reference!r:.40}.")
    try:
        return reference_answer(answer_text(_unpacked(given)))
    except InputError as error:
        if bad_reference == "raise":
            raise
        warnings.warn(f"no reward for one problem: {error}", BadReferenceWarning, stacklevel=3)
        return None


def _unpacked(given: Any) -> Any:
    """The reference in the containers that training sets keep it in."""
    if isinstance(given, Mapping):
        given = given.get("ground_truth", given)
    if isinstance(given, str) and given.startswith('["'):
        try:
            given = json.loads(given)
        except ValueError:
            return given
    if type(given).__name__ == "ndarray":  # a list, once it has been through Parquet
        given = given.tolist()
    if isinstance(given, list) and len(given) != 1:
        raise InputError(
            f"the reference {given!r:.80} is a list, which may mean parts or alternatives. "
            "Give one text, such as '3, 5' for an answer in two parts."
        )
    return given[0] if isinstance(given, list) else given


def _reply(completion: Text, is_open: bool) -> str:
    """The text to grade. There is none while reasoning that the prompt opened is not closed."""
    return _last_text(completion, "assistant") if not is_open or _has_reasoning(completion) else ""


def _has_reasoning(completion: Text) -> bool:
    # TRL may already have moved the reasoning into a field of its own.
    last: Sequence[Mapping[str, Any]] = () if isinstance(completion, str) else completion[-1:]
    is_parted = any(message.get("reasoning_content") or message.get("thinking") for message in last)
    return is_parted or any(thoughts(_last_text(completion, "assistant")))


def _ends_in_reasoning(prompt: str) -> bool:
    """Whether it ends in an opening tag. One in its instructions has words after it."""
    # Reasoning that is still open takes in whatever follows it.
    return any(thought.text.strip() == "…" for thought in thoughts(f"{prompt[-60:]}…"))


def _last_text(messages: Any, role: str) -> str:
    if isinstance(messages, str):
        return messages
    if not _are_mappings(messages):
        raise InputError(f"a reward needs text or a list of chat messages, not {messages!r:.60}.")
    own = [message.get("content") for message in messages if message.get("role", role) == role]
    content = (own[-1] if own else None) or ""
    if isinstance(content, str):
        return content
    if not _are_mappings(content):
        raise InputError(f"a message's content is text or a list of parts, not {content!r:.60}.")
    return "\n".join(part.get("text") or "" for part in content)  # text among images


def _are_mappings(items: Any) -> bool:
    return isinstance(items, Sequence) and all(isinstance(item, Mapping) for item in items)
