"""The drift check: whether a change that should not alter the model has altered it.

It compares the log probabilities of short greedy replies with those of a known-good set-up.
"""

import os
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from ..engine.config import RunConfig, errors_for, from_keywords
from ..engine.session import Session
from ..errors import InputError
from ..models.model import Model
from ..notes import Option
from . import asking
from .asking import Subject
from .verdict import Drift, ReferenceSummary

__all__ = ["Drift", "ReferenceSummary", "check", "record"]

T = TypeVar("T")
Work: TypeAlias = Callable[[Subject], Coroutine[Any, Any, T]]

_LIMITS = ("concurrency", "timeout", "retries", "budget")
SETTINGS = ("models", "api_base", "api", "param", "litellm", "price", "rpm", "tpm", *_LIMITS)


def record(
    model: str | Model,
    file: str | os.PathLike[str],
    *,
    replace: bool = False,
    prompts: Sequence[str] | None = None,
    **options: Any,
) -> ReferenceSummary:
    """Record a known-good set-up in `file`. Each further recording teaches it the harmless noise.

    Args:
        replace: Start the reference anew, where `file` holds one.
        prompts: For a new reference, in place of the built-in ones.
        **options: ``params``, and the settings of `evaluate` that say how to call the model.
    """
    work = partial(asking.record, file=Path(file), replace=replace, prompts=prompts)
    return _from_python(model, options, work)


def check(
    model: str | Model, file: str | os.PathLike[str], *, limit: float | None = None, **options: Any
) -> Drift:
    """Compare the model with the reference in `file`. A failed check does not raise.

    Args:
        limit: The most drift that passes, in place of the reference's own.
        **options: As for `record`.
    """
    return _from_python(model, options, partial(asking.check, file=Path(file), limit=limit))


def _from_python(model: str | Model, options: dict[str, Any], work: Work[T]) -> T:
    if "params" in options:
        options["param"] = options.pop("params")
    for name in options.keys() - SETTINGS:
        raise InputError(f"the drift check has no setting {name}. It has {', '.join(SETTINGS)}.")
    with errors_for("python"):
        return on_model(from_keywords({"model": model, **options}), work)


def on_model(config: RunConfig, work: Work[T], notify: Callable[[str], None] | None = None) -> T:
    """Do `work` outside any run. Its replies are not stored, so Ctrl-C waits for none."""
    if len(config.named_models) != 1:
        raise InputError(
            "a drift reference is of one model. Give one, with ", Option("model", "NAME"), "."
        )
    model = config.bind(config.named_models[0])
    session = Session(replace(config, cache="off"), notify)
    return session.run(work(Subject(model.name, model.params, partial(session.ask, model))), 0)
