"""Work out from a model's name and the environment where its requests go, and with which key.

Providers, prices and limits come from litellm's bundled lists, read without its slow import.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from ..errors import InputError
from ..notes import Option
from ..text import one_line
from . import secrets
from .model import Model
from .params import flattened

OPENAI_URL = "https://api.openai.com/v1"
_MODELS = "model_prices_and_context_window_backup.json"
_OBJECT = re.compile(r"\s*(?=\{)")
_OPENAI_NAME = re.compile(r"(gpt-|chatgpt-|ft:|o\d)[^/]*")
_GPT = re.compile(r"gpt-(\d)(?:\.(\d+))?(?:-|$)")
_API_PATH = re.compile(r"(/chat/completions|/completions|/responses)?/*$")
_API_OF_MODE = {"completion": "completions", "responses": "responses"}
# litellm's names for servers that people run themselves. `openai` stands for any compatible one.
_ENGINES = (
    *("openai", "openai_like", "custom_openai", "hosted_vllm", "ollama", "ollama_chat"),
    *("lm_studio", "llamafile", "docker_model_runner", "lemonade", "triton", "xinference"),
)
# These prefixes of litellm's also name organisations that publish weights on Hugging Face.
_HUB_ORGANISATIONS = ("tencent", "cerebras", "databricks", "baseten", "nebius", "ovhcloud")
# Where providers sell their models under OpenAI's protocol.
_PROVIDER_HOST = re.compile(
    r"https://(([\w-]+\.)*api[.-][^/]*\.(com|ai|io|xyz|co|cn|net)"
    r"|([\w-]+\.)*(openrouter\.ai|huggingface\.co|(azure|googleapis|aliyuncs)\.com))(/|$)"
)
_VERTEX_VARIABLES = ("VERTEXAI_PROJECT", "VERTEX_PROJECT", "GOOGLE_APPLICATION_CREDENTIALS")


@dataclass(frozen=True)
class Capabilities:
    """What a backend declares of itself.

    Attributes:
        is_remote: It calls a server, and so has an endpoint and an API, and can stream.
        is_free: It calls nothing outside this process, so it opens no connection and has no bill.
        is_user_code: It calls the user's own function. The run's endpoint is not meant for that,
            and only an `identity` tells it from its next version.
        seeds_samples: It mixes a request's sample into the seed by itself.
        fails_together: One crash fails a whole batch, and is no request's own result.
    """

    is_remote: bool = False
    is_free: bool = False
    is_user_code: bool = False
    seeds_samples: bool = False
    fails_together: bool = False

    def stores(self, spec: Model) -> bool:
        """Whether the model's replies go into the reply store."""
        return not self.is_user_code or spec.identity is not None


REMOTE = Capabilities(is_remote=True)


@dataclass(frozen=True, eq=False)
class Route:
    """The way to one model.

    Attributes:
        provider: litellm's name for it; ``openai`` for every OpenAI-compatible server; a
            backend's own word for a model in this process; None where only litellm can tell.
        model: The model's name at that provider.
        api_base: The user's URL, from an option or a variable. It may hold credentials.
        address: The endpoint less what is named as a credential, or empty for the provider's own.
        listed: The model's entry in litellm's list, or empty.
        api: Which of OpenAI's protocols it is asked in, if in any. `api_for` knows the exceptions.
        has_named_api: The user chose `api`, so it is never changed.
    """

    spec: Model = field(repr=False)
    provider: str | None
    model: str
    api_base: str | None = field(default=None, repr=False)
    address: str = ""
    listed: Mapping[str, Any] = field(default_factory=dict, repr=False)
    api: str = "chat"
    has_named_api: bool = False
    can: Capabilities = REMOTE

    @cached_property
    def full_name(self) -> str:
        """The name as litellm spells it, which is also the reply store's."""
        name = f"responses/{self.model}" if self._differs_by("responses") else self.model
        if self._differs_by("completions"):
            return f"text-completion-{self.provider}/{name}"
        return f"{self.provider}/{name}" if self.provider else name

    def _differs_by(self, api: str) -> bool:
        return self.has_named_api and self.api == api

    @cached_property
    def stored_at(self) -> str:
        """What stands for the endpoint in the reply store."""
        return f"identity:{self.spec.identity}" if self.spec.identity else self.address

    @property
    def place(self) -> str:
        """The endpoint, for messages."""
        return secrets.redact(self.address) or self.provider or "its provider"

    @cached_property
    def is_self_hosted(self) -> bool:
        """The user runs the server, so its failures are theirs.

        A model that a provider sells is that provider's, even behind a gateway of the user's.
        """
        is_sold = self.listed.get("output_cost_per_token") or _PROVIDER_HOST.match(self.address)
        is_openai_s = self.provider == "openai" and not self.address
        return self.provider in _ENGINES and not (is_sold or is_openai_s)

    @property
    def key_variable(self) -> str:
        return self.spec.key_env or f"{_variable_prefix(self.provider)}_API_KEY"

    @property
    def key(self) -> str | None:
        return self.spec.getenv(self.key_variable) or None

    @property
    def speaks_openai(self) -> bool:
        """Whether the server takes one of OpenAI's three protocols."""
        return self.provider == "openai" or self.api != "chat"

    @property
    def has_batch_api(self) -> bool:
        return self.speaks_openai or self.provider == "anthropic"

    @property
    def is_stored(self) -> bool:
        return self.can.stores(self.spec)

    @property
    def is_direct(self) -> bool:
        """Whether we word its requests ourselves, without litellm."""
        return self.speaks_openai and not (self.spec.litellm and self.api == "chat")

    @cached_property
    def says_completion_tokens(self) -> bool:
        """OpenAI's reasoning models refuse ``max_tokens`` under that name."""
        return self.speaks_openai and bool(self.listed.get("supports_reasoning"))

    def api_for(self, params: Mapping[str, Any]) -> str:
        """The API for a request. From GPT-5.4 on, chat takes no tools while the model reasons."""
        fields = flattened(params)
        version = fields.get("tools") and self.provider == "openai" and _GPT.match(self.model)
        if not version or self.has_named_api or self.api != "chat":
            return self.api
        number = int(version[1]), int(version[2] or 0)
        usual = self.listed.get("default_reasoning_effort", "none" if number < (5, 6) else "medium")
        reasons = (fields.get("reasoning_effort") or usual) != "none"
        return "responses" if number >= (5, 4) and reasons else "chat"


def resolve(spec: Model) -> Route:
    """The route to a model on a server. It learns the keys on the way."""
    if spec.key_env:
        secrets.remember(spec.getenv(spec.key_env))
    provider, model = _split(spec)
    provider, model, named_api = _api_in_name(provider, model, spec.api)
    if not model.strip():
        raise InputError(f"{spec.model!r} names no model. Use a name such as openai/gpt-5.6.")
    secrets.remember(spec.getenv(f"{_variable_prefix(provider)}_API_KEY"))
    api_base = spec.api_base or _base_from_environment(spec, provider)
    address = _address(spec, api_base) if api_base else ""
    named_api = named_api or (_api_in_url(api_base) if provider == "openai" else None)
    if address == OPENAI_URL:
        api_base, address = None, ""
    listed = list_entry(provider, model)
    if provider != "openai" and named_api not in (None, "chat") and not api_base:
        raise InputError(
            f"api={named_api} is OpenAI's protocol, and {spec.name} has no endpoint that speaks "
            "it. Give one as its api_base, or leave out api."
        )
    listed_api = _API_OF_MODE.get(listed.get("mode", "")) if provider == "openai" else None
    api = named_api or listed_api or "chat"
    return Route(spec, provider, model, api_base, address, listed, api, named_api is not None)


def remember_params(spec: Model, params: Mapping[str, Any]) -> None:
    """Learn the credentials among a model's parameters. Its own names are never taken for one."""
    secrets.remember_params(params, f"{spec.name} {spec.model} {spec.identity or ''}")


def _api_in_name(
    provider: str | None, model: str, api: str | None
) -> tuple[str | None, str, str | None]:
    """Take litellm's spellings of an API out of a name. `api` wins over them."""
    if provider == "text-completion-openai":
        return "openai", model, api or "completions"
    if provider == "openai" and model.startswith("responses/"):
        return provider, model.removeprefix("responses/"), api or "responses"
    return provider, model, api


def _api_in_url(url: str | None) -> str | None:
    path = urlsplit(url or "").path.rstrip("/")
    api = path.removeprefix(without_api_path(path)).lstrip("/")
    return api if api in ("completions", "responses") else None


def _split(spec: Model) -> tuple[str | None, str]:
    """The provider, and the name that the provider knows."""
    prefix, slash, rest = spec.model.partition("/")
    own_server = spec.api_base or _base_from_environment(spec, "openai")
    if slash and prefix in _providers():
        # Engines serve a checkpoint under its name on the hub.
        is_checkpoint = prefix in _HUB_ORGANISATIONS and not list_entry(prefix, rest)
        if not (is_checkpoint and own_server and prefix not in own_server):
            return prefix, rest
    if not slash and (provider := _provider_of(spec.model)):
        # litellm lists Gemini's bare names under Vertex AI, which takes no such key.
        has_key = spec.getenv("GEMINI_API_KEY") or spec.getenv("GOOGLE_API_KEY")
        is_gemini = provider == "vertex_ai" and spec.model.startswith("gemini")
        if is_gemini and has_key and not any(map(spec.getenv, _VERTEX_VARIABLES)):
            provider = "gemini"
        return provider, spec.model
    if own_server or _OPENAI_NAME.fullmatch(spec.model):
        return "openai", spec.model
    return None, spec.model


def _variable_prefix(provider: str | None) -> str:
    return (provider or "provider").upper().replace("-", "_")


def _base_from_environment(spec: Model, provider: str | None) -> str | None:
    # Where both are set, each provider's order is the one that litellm uses.
    endings = ("BASE_URL", "API_BASE") if provider == "openai" else ("API_BASE", "BASE_URL")
    values = (spec.getenv(f"{_variable_prefix(provider)}_{end}") for end in endings)
    return next(filter(None, values), None)


def _address(spec: Model, url: str) -> str:
    """The URL without its credentials and its API's path. The credentials are remembered."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"\s", url):
        raise InputError(
            f"the endpoint {one_line(secrets.redact(url))!r} is not a URL. "
            "Give one such as http://localhost:8000/v1."
        )
    secrets.remember(unquote(parts.password or parts.username or ""))
    fields = dict(parse_qsl(parts.query))
    remember_params(spec, {"extra_query": fields})
    query = urlencode(secrets.without_credentials(fields))
    path = without_api_path(parts.path)
    host = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{host}{path}{'?' if query else ''}{query}"


def without_api_path(path: str) -> str:
    """The path without ``/chat/completions`` or the like, which people also give as endpoint."""
    return _API_PATH.sub("", path, count=1)


def is_loopback(host: str) -> bool:
    """Whether the host is this machine, which is never reached through a proxy."""
    return host in ("localhost", "127.0.0.1", "::1")


def check_key(route: Route, params: Mapping[str, Any]) -> None:
    """Refuse a route whose key is known to be missing or malformed."""
    if key := params.get("api_key") or route.key:
        if not (str(key).isascii() and str(key).isprintable()):
            raise InputError(
                f"the key for {route.spec.name} has a line break or a character that is not "
                f"ASCII. Copy it into {route.key_variable} again."
            )
    elif route.spec.key_env:
        # A key that was pasted in place of its variable's name must not be shown.
        named = re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", route.key_variable)
        raise missing_key(route, route.key_variable if named else "the variable named by key_env")
    elif route.provider == "openai" and not route.api_base:
        raise missing_key(route, route.key_variable)


def missing_key(route: Route, variable: str) -> InputError:
    return InputError(
        f"{route.spec.name} needs an API key. Set {variable} in the environment, or try ",
        Option("model", "local"),
        ", which needs none.",
    )


def check_can_be_probed(route: Route) -> None:
    if not route.is_direct or route.api != "chat":
        raise InputError(
            f"{route.spec.name} is not behind an OpenAI-compatible chat endpoint that is called "
            "directly, and only such a server can be fuzzed. Give the endpoint's URL."
        )


def list_entry(provider: str | None, name: str) -> Mapping[str, Any]:
    """The prices and limits of a provider's model; empty if it is not listed."""
    if name.startswith("ft:"):  # ft:<base model>:<organisation>:<suffix>:<id>
        name = ":".join(name.split(":")[:2])
    if prefixed := _listed(f"{provider}/{name}"):
        return prefixed
    lister = _provider_of(name)
    return _listed(name) if lister and lister.removeprefix("text-completion-") == provider else {}


@cache
def _bundled(name: str) -> str:
    """A JSON file of litellm's. Without it, prices are unknown and nothing else breaks."""
    package = find_spec("litellm")
    if package and package.origin:
        with suppress(OSError):
            return (Path(package.origin).parent / name).read_text(encoding="utf-8")
    return "{}"


@cache
def _providers() -> frozenset[str]:
    """The prefixes by which litellm picks a provider."""
    endpoints = json.loads(_bundled("provider_endpoints_support_backup.json"))
    compatible = json.loads(_bundled("llms/openai_like/providers.json"))
    of_models = re.findall(r'"litellm_provider": *"([^"]+)"', _bundled(_MODELS))
    return frozenset({"openai", *endpoints.get("providers", ()), *compatible, *of_models})


@cache
def _entry(name: str) -> Mapping[str, Any]:
    """Parsed alone, since the list has megabytes and would be the slowest part of a start."""
    text, key = _bundled(_MODELS), json.dumps(name) + ":"
    start = text.find(key)
    if start >= 0 and text.rfind(key) != start:  # only the whole list shows which is the entry
        return dict(json.loads(text).get(name, {}))
    opening = start >= 0 and _OBJECT.match(text, start + len(key))
    entry = json.JSONDecoder().raw_decode(text, opening.end())[0] if opening else {}
    return entry if entry.keys() & {"litellm_provider", "alias_of"} else {}  # or it is a field


def _listed(name: str) -> Mapping[str, Any]:
    entry = _entry(name)
    return _entry(entry["alias_of"]) or entry if "alias_of" in entry else entry


def _provider_of(name: str) -> str | None:
    """The provider of a listed model whose name has no prefix."""
    listed = _listed(name).get("litellm_provider")
    # The list tells some providers' APIs apart, as in `bedrock_converse`.
    return listed and str(listed).removesuffix("_converse").removesuffix("-language-models")
