"""Data sets on the Hugging Face hub.

Which files make a split is decided by the `datasets` library. Its rules read only names, so they
run on a folder of empty files. They then work offline, and before anything large is downloaded.
"""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, unquote

from ..errors import InputError, LLMMathError, require
from ..files import write_whole
from ..text import one_line
from . import limits
from .formats import SUFFIXES, DataFiles

_PREFIX = re.compile(r"hf:(//)?(datasets/)?|https://(huggingface\.co|hf\.co)/datasets/")
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_REVISION = r"refs/convert/\w+|refs/pr/\d+|[^/]+"
_ADDRESS = re.compile(
    rf"(?P<repository>[^/@]*/?[^/@]*)(@(?P<at>{_REVISION}))?"
    rf"(/(blob|resolve|raw|tree)/(?P<under>{_REVISION}))?(/(?P<path>.*))?",
    re.DOTALL,
)
_NOT_DATA = ("dataset_info", "dataset_dict", "state.json", "config.json", "metadata.json")

_Splits = dict[str, list[str]]


def hub_name(text: str) -> str | None:
    """``owner/name``, and perhaps a file in it, if `text` means the hub rather than the disk."""
    if prefix := _PREFIX.match(text):
        return text[prefix.end() :].strip("/")
    path = Path(text)
    if _REPOSITORY.fullmatch(text) and not _is_data(text) and not path.parent.exists():
        return None if re.search(r"\.[A-Za-z]{2,5}$", text) else text
    return None


def download(name: str, config: str | None, split: str | None, revision: str | None) -> DataFiles:
    """Fetch one split, or the files that `name` goes on to name, into the hub's own cache."""
    require("data", "loading a data set from the hub", "huggingface_hub", "datasets")
    from huggingface_hub import hf_hub_download, metadata_load

    address = _ADDRESS.fullmatch(name)
    if address is None:
        raise InputError(f"{name!r} is not an address on the hub. Write hf:OWNER/NAME.")
    repository, path = address["repository"], unquote(address["path"] or "")
    stated = unquote(address["at"] or address["under"] or "")
    if revision and stated and revision != stated:
        raise InputError(f"{name} names the revision {stated}. Leave out revision=.")

    def fetch(file: str) -> Path:
        return Path(hf_hub_download(repository, file, repo_type="dataset", revision=commit))

    with _explained(repository), tempfile.TemporaryDirectory() as scratch:
        commit, sizes = _listing(repository, revision or stated or None)
        tree = _Tree.of(repository, sizes, Path(scratch).resolve())
        if path and not tree.has_folder(path):
            label, chosen, by_column = f"{repository}/{path}", tree.named(path), True
        else:
            has_card = "README.md" in sizes and not path
            card = (metadata_load(fetch("README.md")) if has_card else None) or {}
            config, splits, declared = tree.config(card.get("configs") or [], config or path)
            # A lone file may still have a split column.
            by_column = list(splits) == ["train"] and split not in (None, "train")
            split, chosen = _split(repository, splits, None if by_column else split)
            if not declared:
                _check_parts(repository, chosen)
            parts = [repository, *[config] * (config not in ("default", "main"))]
            label = "/".join(parts if by_column else [*parts, split])
        limits.check(label, sum(sizes[file] for file in chosen), limits.BYTES, "bytes")
        return DataFiles(label, {f"{repository}/{file}": fetch(file) for file in chosen}, by_column)


@dataclass(frozen=True)
class _Tree:
    """A repository's data files, and the folder that has an empty copy of each."""

    repository: str
    files: list[str]
    root: Path

    @classmethod
    def of(cls, repository: str, listed: Mapping[str, int], root: Path) -> "_Tree":
        # The names come from a server, so none may lead out of the folder.
        files = [f for f in listed if _is_data(f) and (root / f).resolve().is_relative_to(root)]
        if not files:
            raise InputError(
                f"{repository} has no CSV, JSON, Parquet or xlsx file, and loading scripts are "
                "never run. Try revision=refs/convert/parquet, the hub's own conversion."
            )
        for file in files:
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            (root / file).touch()
        return cls(repository, files, root)

    def has_folder(self, path: str) -> bool:
        return any(file.startswith(f"{path}/") for file in self.files)

    def named(self, path: str) -> list[str]:
        found = [path] if path in self.files else self.matching([path], "")
        if not found:
            files = one_line(", ".join(self.files), 300)
            raise InputError(f"{self.repository} has no file {path!r}. Its data files: {files}.")
        return found

    def matching(self, patterns: Sequence[str], folder: str) -> list[str]:
        from datasets.data_files import resolve_pattern

        found: dict[str, str] = {}
        for pattern in patterns:
            relative = PurePosixPath(folder, pattern)
            # A card is anyone's text, and the library would follow a URL or a path in it.
            if relative.is_absolute() or ".." in relative.parts or ":" in str(relative):
                raise InputError(
                    f"{pattern!r:.80} is outside {self.repository}. Name a file in it."
                )
            with suppress(FileNotFoundError):
                for match in resolve_pattern(str(relative), str(self.root)):
                    file = Path(match).relative_to(self.root).as_posix()
                    # Some repositories keep the same rows in two formats.
                    found.setdefault(file.removesuffix(".gz").rpartition(".")[0], file)
        return list(found.values())

    def config(self, configs: Sequence[Mapping[str, Any]], given: str) -> tuple[str, _Splits, bool]:
        """A configuration's name, its splits, and whether the card states their files."""
        from datasets.data_files import get_data_patterns, sanitize_patterns

        by_name = {str(config.get("config_name", "default")): config for config in configs}
        if not by_name and self.has_folder(given):
            by_name = {given: {"data_dir": given}}
        by_name = by_name or {
            name: {"data_dir": folder} for name, folder in self._folders().items()
        }
        usual = [name for name, config in by_name.items() if config.get("default")]
        wanted = usual[0] if usual and given == "default" else given
        name = _one_of(
            self.repository, "config", list(by_name), wanted, [*usual, "default", "main"]
        )
        folder, stated = by_name[name].get("data_dir") or "", by_name[name].get("data_files")
        if folder and not self.has_folder(str(PurePosixPath(folder))):
            raise InputError(f"{self.repository} has no data in {folder!r:.80}. Name a file.")
        patterns = sanitize_patterns(stated or get_data_patterns(str(self.root / folder)))
        splits = {str(split): self.matching(each, folder) for split, each in patterns.items()}
        return name if given or name not in usual else "default", splits, bool(stated)

    def _folders(self) -> dict[str, str]:
        """With no card, folders such as de/ and en/ are kept apart, which the library joins."""
        from datasets.data_files import SPLIT_KEYWORDS

        split_words = {word for words in SPLIT_KEYWORDS.values() for word in words}
        folders: dict[str, str] = {}
        for file in self.files:
            parts = list(takewhile(lambda part: part not in split_words, file.split("/")[:-1]))
            name = "/".join(part for part in parts if part != "data")
            folders[name or "default"] = "/".join(parts) if name else ""
        return folders


def _split(repository: str, splits: _Splits, given: str | None) -> tuple[str, list[str]]:
    """A split's name and its files."""
    from datasets.data_files import SPLIT_KEYWORDS

    for usual, words in SPLIT_KEYWORDS.items():
        # The library calls dev.jsonl the validation split, and its own name will do too.
        if given and given in words and given not in splits:
            own = [file for file in splits.get(str(usual), []) if re.search(rf"\b{given}", file)]
            splits = {**splits, given: own} if own else splits
    name = _one_of(repository, "split", list(splits), given, ["test"])
    if not splits[name]:
        raise InputError(f"{repository} has no CSV, JSON, Parquet or xlsx file for {name}.")
    return name, splits[name]


def _check_parts(repository: str, files: Sequence[str]) -> None:
    """The library would join any files that it finds. Only numbered parts belong together."""
    if len({re.sub(r"\d+|-[0-9a-f]{8,}", "", file) for file in files}) > 1:
        raise InputError(
            f"{repository} has several data files that are not parts of one: "
            f"{one_line(', '.join(files), 300)}. Name one, as in hf:{repository}/{files[0]}, "
            "or several with a *."
        )


def _one_of(
    repository: str, kind: str, present: Sequence[str], given: str | None, usual: Sequence[str]
) -> str:
    """The split or config that was given, or else a usual one, or else the only one."""
    only = present if len(present) == 1 else []
    for name in [given] if given else [*usual, *only]:
        if name in present:
            return name
    fault = f"has no {kind} {given!r}" if given else f"has several {kind}s"
    raise InputError(
        f"{repository} {fault}. Give {kind}= one of: {one_line(', '.join(present), 300)}."
    )


@contextmanager
def _explained(repository: str) -> Iterator[None]:
    """Turn the errors of the hub's client into messages."""
    from huggingface_hub import errors

    try:
        yield
    except LLMMathError:
        raise
    except errors.GatedRepoError:
        raise InputError(
            f"{repository} is gated. Accept its terms on the hub, and set HF_TOKEN."
        ) from None
    except errors.RevisionNotFoundError:
        raise InputError(f"{repository} has no such revision. Check revision=.") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise InputError(
            f"{repository} is neither a file here nor a data set on the hub. "
            "Check the name; a private data set needs HF_TOKEN."
        ) from None
    except Exception as error:  # the client lets its HTTP library's errors through
        raise InputError(
            f"cannot fetch {repository} from the hub ({one_line(str(error), 150)}). "
            "Check the name and the connection, or give a file."
        ) from None


def _listing(repository: str, revision: str | None) -> tuple[str, dict[str, int]]:
    """The commit and the sizes of its files; as last seen, if the hub is out of reach."""
    from huggingface_hub import HfApi, constants, errors

    folder = Path(constants.HF_ASSETS_CACHE, "pytest-llmmath")
    saved = folder / f"{quote(f'{repository}@{revision or 0}', safe='')}.json"
    try:
        info = HfApi().dataset_info(repository, revision=revision, files_metadata=True, timeout=30)
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
        raise
    except Exception:
        if not saved.exists():
            raise
        commit, sizes = json.loads(saved.read_bytes())
        return commit, sizes
    listing = str(info.sha), {file.rfilename: file.size or 0 for file in info.siblings or ()}
    write_whole(saved, json.dumps(listing))
    return listing


def _is_data(path: str) -> bool:
    name = PurePosixPath(path).name.lower()
    return name.removesuffix(".gz").endswith(SUFFIXES) and not name.startswith(_NOT_DATA)
