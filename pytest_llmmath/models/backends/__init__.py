"""The ways to reach a model.

Each is a subclass of `Backend` in a module of its own here, with nothing to register. Every run
imports them all, so each leaves the import of its client to `__init__`, off the event loop.
"""

import os
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from ...errors import InputError
from ..chat import Reply, Request
from ..model import VARIABLES, Model
from ..protocols.streams import Stream
from ..routes import REMOTE, Capabilities, Route, remember_params, resolve
from ..secrets import remember_environment


@dataclass(frozen=True)
class BackendOptions:
    """What a run gives to all its backends.

    Attributes:
        timeout: The seconds for which a model may be silent.
        reply_timeout: The seconds that a whole reply may take.
        given_limit: The lower of those two that the user has set. A batch, which may well take
            hours, is held to no other.
        notify: Receives status lines, from any thread.
        arriving: Holds each stream while it is open, for the progress line.
    """

    timeout: float
    reply_timeout: float
    notify: Callable[[str], None]
    given_limit: float | None = None
    arriving: set[Stream] = field(default_factory=set)


class Backend(ABC):
    """One way to reach one model. It makes a single attempt, and is used from one event loop.

    The defaults here are those of a model on a server.

    Attributes:
        can: What it can do, so that no other code needs to know which backend it is.
        capacity: The most requests that it can work on now, or None for any number.
        time_limit: The seconds that one attempt may take, or None for no limit.
    """

    can: ClassVar[Capabilities] = REMOTE
    capacity: int | None = None
    time_limit: float | None = None

    @classmethod
    def serves(cls, spec: Model) -> bool:
        """Whether the model is this backend's. One that no backend claims is on a server."""
        return False

    @classmethod
    def bind(cls, spec: Model, folder: Path) -> Model:
        """The model as a request would reach it now. `folder` is the project's."""
        variables = {
            name: value
            for name, value in os.environ.items()
            if name.endswith(VARIABLES) or name == spec.key_env
        }
        return replace(spec, environment=variables)

    @classmethod
    def route(cls, spec: Model) -> Route:
        return resolve(spec)

    @classmethod  # noqa: B027
    def check(cls, route: Route, params: Mapping[str, Any]) -> None:
        """Refuse a model that cannot be called, as far as that is known without a call."""

    @classmethod
    def batch_size(cls, spec: Model) -> int:
        """How many requests it takes together, or 0 if it shares the run's concurrency."""
        return 0

    @abstractmethod
    def __init__(self, route: Route, options: BackendOptions) -> None: ...

    @abstractmethod
    async def complete(self, request: Request) -> Reply: ...

    async def close(self) -> None:  # noqa: B027
        """Release whatever it holds."""


@cache
def _backends() -> list[type[Backend]]:
    modules = [import_module(f".{each.name}", __name__) for each in pkgutil.iter_modules(__path__)]
    return [
        each
        for module in modules
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Backend)
        if each.__module__ == module.__name__
    ]


def _kind_of(spec: Model) -> type[Backend]:
    """The class whose declarations hold for the model.

    For a server it is `Backend` itself, since only a route tells which client calls it, and a
    model may be too incomplete to have one.

    Of several that claim a model, the first by its module's name has it. So a ``py:`` name with a
    batch size is a batch function, and a function that is named ``local`` is a function.
    """
    return next((backend for backend in _backends() if backend.serves(spec)), Backend)


def backend_of(route: Route) -> type[Backend]:
    """The backend that makes the calls."""
    from .direct import DirectBackend
    from .litellm import LiteLLMBackend

    if (kind := _kind_of(route.spec)) is not Backend:
        return kind
    return DirectBackend if route.is_direct else LiteLLMBackend


def bind_model(spec: Model, folder: Path) -> Model:
    return _kind_of(spec).bind(spec, folder)


def capabilities_of(spec: Model) -> Capabilities:
    return _kind_of(spec).can


def is_stored(spec: Model) -> bool:
    """Whether the model's replies go into the reply store."""
    return capabilities_of(spec).stores(spec)


def batch_size_of(spec: Model) -> int:
    return _kind_of(spec).batch_size(spec)


def route_of(spec: Model) -> Route:
    """Find a model's route, and learn the credentials on it. No client is imported."""
    remember_environment()
    remember_params(spec, spec.params)
    backend = _kind_of(spec)
    if not backend.can.is_remote and spec.api not in (None, "chat"):
        raise InputError(f"{spec.name} runs in this process, so it has no api. Leave that out.")
    return replace(backend.route(spec), can=backend.can)
