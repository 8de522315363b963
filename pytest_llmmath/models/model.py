"""A model, as a user describes it."""

import os
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from ..errors import InputError
from .params import nested

APIS = ("chat", "completions", "responses")
CACHE_MODES = ("fresh", "reuse", "only", "off")
FUNCTION_PREFIX = "py:"
STREAM_MODES = ("auto", "on", "off")
# How the names end of the variables that choose an endpoint, a key or an account.
VARIABLES = (
    *("_API_KEY", "_API_BASE", "_BASE_URL", "_AUTH_TOKEN"),
    *("_ORG_ID", "_PROJECT_ID", "_PROJECT", "_APPLICATION_CREDENTIALS"),
)


@dataclass(frozen=True)
class Model:
    """Where a model is and how to call it.

    Attributes:
        name: What tables, run files and baselines call it.
        model: The litellm name, the name that your server knows, ``local``,
            ``local/<hub id or folder>`` or ``py:package.module:function``. The default is `name`.
        api_base: The endpoint, such as ``http://localhost:8000/v1``.
        key_env: The environment variable that holds the key, if not the provider's usual one.
        params: Request parameters, such as ``{"temperature": 0}``.
        price: USD per million input tokens and per million output tokens.
        litellm: Go through litellm, even to an OpenAI-compatible endpoint.
        rpm, tpm: The most requests and tokens per minute.
        api: ``chat``, ``completions`` or ``responses``. The default is what the model needs.
        function: Answers in place of a server, sync or async. It gets the last user message as
            a `str` that also has ``.messages`` and ``.params``, and returns text or a `Reply`.
        batch_function: The same for an engine in this process. It gets a list of such prompts and
            returns a list. Calls come one at a time, always from the same thread.
        batch_size: The most prompts in one such list; by default 1,024. With it, a ``py:`` name
            stands for a batch function.
        identity: Names the weights, or the version of the function. It takes the endpoint's place
            in the reply store, so a server on a new port keeps its replies. A function's replies
            are stored only if it has one.
        system, template: This model's own system message and template, in place of the run's.
        environment: The endpoint and key variables as they stood when a test first asked, since a
            fixture may set others for the next test. None reads the process's own.
    """

    name: str
    model: str = ""
    api_base: str | None = field(default=None, repr=False)  # like `params`, it may hold a key
    key_env: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict, hash=False, repr=False)
    price: tuple[float, float] | None = None
    litellm: bool = False
    rpm: int | None = None
    tpm: int | None = None
    _: KW_ONLY
    api: str | None = None
    function: Callable[..., Any] | None = field(default=None, hash=False, repr=False)
    batch_function: Callable[..., Any] | None = field(default=None, hash=False, repr=False)
    batch_size: int | None = None
    identity: str | None = None
    system: str | None = None
    template: str | None = None
    environment: Mapping[str, str] | None = field(default=None, hash=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError("the model's name is empty. Give one, such as gpt-5.6 or local.")
        tidy = {
            "model": self.model or self.name,
            "api_base": None if self.api_base is None else str(self.api_base),
            "identity": None if self.identity is None else str(self.identity),
            "params": nested(self.params)
            if isinstance(self.params, Mapping)
            else self.params or {},
            "price": tuple(self.price) if isinstance(self.price, list) else self.price,
        }
        for name, value in tidy.items():
            object.__setattr__(self, name, value)
        if fault := self._fault():
            raise InputError(f"the model {self.name}: {fault}")

    def _fault(self) -> str | None:
        if not isinstance(self.model, str):
            return "`model` is a name. Give a function as function=."
        if self.api not in (None, *APIS):
            return f"{self.api!r} is not an API. Choose from: {', '.join(APIS)}."
        if not (isinstance(self.system, str | None) and isinstance(self.template, str | None)):
            return "its system and template are one text each. Give another Model the other text."
        if not isinstance(self.params, Mapping):
            return "its params must be a dict, such as {'top_p': 0.2}."
        if self.price is not None and not (
            isinstance(self.price, tuple)
            and len(self.price) == 2
            and all(isinstance(rate, int | float) for rate in self.price)
        ):
            return "its price must be (IN, OUT) in USD per million tokens, such as (2.5, 10)."
        for name, limit in (("rpm", self.rpm), ("tpm", self.tpm)):
            if limit is not None and not (isinstance(limit, int | float) and limit > 0):
                return f"its {name} must be above 0, not {limit!r:.40}."
        # An unset variable gives an empty text, and the provider's own endpoint would then answer.
        if "" in (self.api_base, self.identity):
            return "its api_base or identity is empty. Give one, or leave it out."
        return self._fault_in_function()

    def _fault_in_function(self) -> str | None:
        ways = ("function", "batch_function", "api_base")
        given = [name for name in ways if getattr(self, name) is not None]
        if len(given) > 1:
            return f"it has both {given[0]} and {given[1]}. Give only the one that answers."
        for name in set(given) - {"api_base"}:
            if not callable(function := getattr(self, name)):
                return f"its {name} cannot be {function!r:.40}. Give something to call."
        if self.batch_size is None:
            return None
        if type(self.batch_size) is not int or self.batch_size < 1:
            return f"its batch_size must be a whole number above 0, not {self.batch_size!r:.40}."
        if given != ["batch_function"] and (given or not self.model.startswith(FUNCTION_PREFIX)):
            return "batch_size is for a batch_function. Other models follow the run's concurrency."
        return None

    def getenv(self, name: str) -> str:
        variables = os.environ if self.environment is None else self.environment
        return variables.get(name, "").strip()
