"""A model's files in Hugging Face's layout: which are needed, and where to get them."""

import io
import json
import os
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TypeAlias

from ..errors import InputError, RunStopped
from ..text import one_line

Notify: TypeAlias = Callable[[str], None]
Choose: TypeAlias = Callable[[Collection[str]], list[str]]
"""Picks the files to fetch from those that a model has. Raises `Lacks` if they will not do."""

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_NEEDED = ("config.json", "tokenizer.json", "tokenizer_config.json")
_OPTIONAL = ("generation_config.json", "special_tokens_map.json", "chat_template.jinja")
_WEIGHTS = "model.safetensors"

TRAINING_RECORD = "training/settings.json"
"""Marks a folder that fine-tuning writes to."""


class Lacks(Exception):
    """A file that is needed is not there."""

    def __init__(self, what: str, fix: str = "Name a model or a folder that has it.") -> None:
        super().__init__(f"has no {what}. {fix}")


def cache_directory() -> Path:
    """Where files derived from models are kept, for all projects. It is safe to delete."""
    if chosen := os.environ.get("LLMMATH_MODEL_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pytest-llmmath")


def find(name: str, choose: Choose) -> Path | None:
    """The folder of the model `name` if it is on this machine. Uses no network."""
    folder = Path(os.path.expanduser(name))
    if name and os.path.isdir(folder):
        try:
            choose(_listing(folder))
        except Lacks as missing:
            raise InputError(f"the folder {name} {missing}") from None
        return folder.resolve()
    if not _HUB_ID.fullmatch(name):
        raise InputError(
            f"{name!r} is neither a folder nor a Hugging Face id of the form owner/name. "
            f"Check the spelling; a relative path starts from {Path.cwd()}."
        )
    return _cached(name, choose)


def fetch(name: str, choose: Choose, notify: Notify | None = None) -> Path:
    """The folder of the model `name`, downloaded if need be.

    A cached model is never updated, so it loads offline and its scores stay comparable.
    Progress goes to `notify`, or else to standard error.
    """
    return find(name, choose) or _download(name, choose, notify)


def read_json(path: Path) -> dict[str, Any]:
    """One of a model's settings files, or an empty mapping if the model has none."""
    try:
        settings = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise damaged(path, error) from None
    if not isinstance(settings, dict):
        raise damaged(path, "it is not a JSON object")
    return settings


def damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"cannot read {path}: {one_line(str(cause)).rstrip('.')}. "
        "Restore the file, or delete it if it was downloaded."
    )


def _listing(folder: Path) -> set[str]:
    paths = [*folder.glob("*"), *folder.glob("*/*")]
    return {path.relative_to(folder).as_posix() for path in paths if path.is_file()}


def _cached(name: str, choose: Choose) -> Path | None:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        config = try_to_load_from_cache(name, "config.json")
        if not isinstance(config, str):
            return None
        choose(_listing(Path(config).parent))
    except (Lacks, HFValidationError):
        return None
    return Path(config).parent


def _download(name: str, choose: Choose, notify: Notify | None) -> Path:
    from huggingface_hub import hf_hub_download, list_repo_files

    try:
        # In order, with a needed file last, so that a broken download never looks complete.
        for file in choose(list_repo_files(name)):
            path = hf_hub_download(name, file, tqdm_class=_progress_bar(name, notify))
    except Lacks as missing:
        raise InputError(f"{name} on Hugging Face {missing}") from None
    except Exception as error:  # each version of the client has its own transport's errors
        raise _explain(name, error) from None
    return Path(path).parents[file.count("/")]


def _explain(name: str, error: Exception) -> InputError | RunStopped:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404) or type(error).__name__ == "HFValidationError":
        return InputError(
            f"{name} is neither a folder nor a model that you can read on Hugging Face. "
            "Check the spelling; a private or gated model needs HF_TOKEN."
        )
    return RunStopped(
        f"cannot download {name}: {one_line(str(error), 160).rstrip('.')}. Check the network, "
        "HF_HUB_OFFLINE and the free disk space, or name a folder that holds the model."
    )


def _progress_bar(name: str, notify: Notify | None) -> Any:
    from tqdm import tqdm

    class Lines(io.StringIO):
        def write(self, text: str) -> int:
            if notify and text.strip():
                notify(text.strip())
            return len(text)

    class DownloadBar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            # The delay spares the small files a bar each.
            options.update(desc=f"downloading {name.partition('/')[2]}", delay=0.2, leave=False)
            if notify:
                options.update(file=Lines(), disable=False, ncols=79, ascii=" #", position=0)
            super().__init__(*args, **options)

    return DownloadBar


def model_files(names: Collection[str]) -> list[str]:
    """The files to load, weights last. Pickled weights and code are never among them."""
    if "adapter_config.json" in names and "config.json" not in names:
        raise Lacks("model, only a LoRA adapter", "Merge the adapter into its base model.")
    if TRAINING_RECORD in names and "config.json" not in names:
        raise Lacks("model yet", "Run the same llmmath finetune command again to finish it.")
    for name in _NEEDED:
        if name not in names:
            raise Lacks(name)
    return [*_NEEDED, *(name for name in _OPTIONAL if name in names), *weight_files(names)]


def weight_files(names: Collection[str], whole: str = _WEIGHTS) -> list[str]:
    """The file `whole`, or else its index and all its shards."""
    if whole in names:
        return [whole]
    stem, _, suffix = whole.partition(".")
    pattern = re.compile(rf"{stem}-\d+-of-(\d+)\.{suffix}")
    shards = [found for name in sorted(names) if (found := pattern.fullmatch(name))]
    if not shards:
        raise Lacks(whole)
    index = f"{whole}.index.json"
    if index not in names or any(int(shard[1]) != len(shards) for shard in shards):
        raise Lacks("complete set of weight shards with their index")
    return [index, *(shard[0] for shard in shards)]


def weight_paths(folder: Path) -> list[Path]:
    names = weight_files([path.name for path in folder.iterdir()])
    return [folder / name for name in names if name.endswith(".safetensors")]
