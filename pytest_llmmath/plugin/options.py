"""The settings of a run as pytest's options and ini keys."""

import argparse
import glob
import os
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import pytest

from ..engine.config import MODEL, SETTINGS, RunConfig, asking_options
from ..errors import InputError
from ..settings import GIVEN_TWICE, Setting

CONFIG = pytest.StashKey[RunConfig]()
_FLAGS_WITH_VALUES = {setting.flag for setting in SETTINGS.values() if setting.metavar}

# Quoted text is passed over, so that a # inside it starts no comment.
_QUOTED_OR_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|(?:^|\s+)[#;].*""")
# A prompt may hold quotes and # of its own, so it loses them only where it is quoted as a whole.
_QUOTED_TEXT = re.compile(r"""("[^"]*"|'[^']*')(?:\s+[#;].*)?""")


def _group(parser: pytest.Parser, title: str) -> pytest.OptionGroup:
    return parser.getgroup(f"llmmath {title}", f"llmmath: {title}")


def register(parser: pytest.Parser) -> None:
    # Native TOML has typed values, and only pytest 9.2 lets one key take several types.
    scalar: Any = str | int | float | bool if pytest.version_tuple >= (9, 2) else "string"
    for setting in SETTINGS.values():
        key = f"llmmath_{setting.name}"
        _group(parser, setting.group).addoption(setting.flag, dest=key, **setting.argument)
        kind: Any = "linelist" if _has_lines(setting) else scalar
        parser.addini(key, f"as {setting.flag}", type=kind, default=None)


def _has_lines(setting: Setting) -> bool:
    """In an ini file each line is a value of its own, but for a prompt, which may have several."""
    return setting.repeatable and not setting.is_axis


def register_model_flag(parser: pytest.Parser) -> bool:
    """Add ``--model`` as a short form of ``--llmmath-model``, unless it is taken."""
    if _is_known(parser, "--model"):
        return False
    _group(parser, MODEL).addoption(
        "--model", dest="llmmath_model", action="append", metavar="MODEL", help="as --llmmath-model"
    )
    return True


def _is_known(parser: pytest.Parser, name: str) -> bool:
    try:
        _, unknown = parser.parse_known_and_unknown_args([name])
    except (pytest.UsageError, argparse.ArgumentError):  # it is known, and wants a value
        return True
    return name not in unknown


def read(config: pytest.Config, names: Iterable[str] = SETTINGS) -> RunConfig:
    """The command line wins over the ini file."""
    values: dict[str, Any] = {}
    flagged = []
    for name in names:
        setting, given = SETTINGS[name], config.getoption(f"llmmath_{name}")
        from_flag = [] if given is None else setting.read(given, config.invocation_params.dir)
        from_ini = _from_ini(config, setting)
        if from_flag and not setting.repeatable:
            _check_given_once(setting, config.invocation_params.args)
        if from_flag:
            flagged.append(name)
        if name == "param":  # these add up, and a later one wins
            values[name] = from_ini + from_flag
        elif name == "models":  # these add up, and an earlier one wins
            values[name] = from_flag + from_ini
        elif from_flag or from_ini:
            chosen = from_flag or from_ini
            values[name] = chosen if setting.repeatable else chosen[0]
    settings = RunConfig(config.rootpath, _command(config), **values)
    settings.check_needs(flagged)
    return settings


def _check_given_once(setting: Setting, args: Sequence[str]) -> None:
    """The command line may override ``addopts``, but not itself."""
    words = [word for arg in map(str, args) for word in arg.split("=", arg.startswith("--"))]
    values = {value for word, value in pairwise(words) if word == setting.flag}
    if setting.metavar and len(values) > 1:
        raise InputError(f"{setting.flag} {GIVEN_TWICE}")


def _from_ini(config: pytest.Config, setting: Setting) -> list[Any]:
    key = f"llmmath_{setting.name}"
    try:
        given = config.getini(key)
    except TypeError:
        raise InputError(f"{key}: write the value in quotes.") from None
    if given is None:
        return []
    folder = config.inipath.parent if config.inipath else config.invocation_params.dir
    is_ini = config.inipath and config.inipath.suffix != ".toml"
    # A TOML string means what it says, but its lines get comments too, and no model's name has one.
    if (is_ini and setting.metavar != "TEXT") or setting.name == "model":
        lines = given if _has_lines(setting) else str(given).splitlines()
        lines = list(filter(None, (_bare(str(line), folder) for line in lines)))
        given = lines if _has_lines(setting) else "\n".join(lines)
    elif is_ini and (quoted := _QUOTED_TEXT.fullmatch(str(given))):
        given = quoted[1][1:-1]
    if given == "":  # not `not given`: a budget of 0 is a budget
        return []
    values = setting.read(given, folder, key)
    if setting.name == "source":
        return [(owner, _beside(folder, name)) for owner, name in values]
    if setting.name in ("dataset", "shots_from"):
        return [_beside(folder, name) for name in values]
    return values


def _beside(folder: Path, name: str) -> str:
    """A file or a glob in the ini file's folder. Any other name may be one on the hub."""
    found = os.path.exists(folder / name) or glob.glob(name.partition("?")[0], root_dir=folder)
    return str(folder / name) if found else name


def _bare(text: str, folder: Path) -> str:
    """pytest leaves in an ini file's value both its quotes and a comment at the line's end."""
    bare = _QUOTED_OR_COMMENT.sub(lambda found: found[1] or "", text)
    if _QUOTED_OR_COMMENT.fullmatch(bare):
        bare = bare[1:-1]
    return text if bare == text or os.path.exists(folder / text) else bare


def reproducing_options(config: pytest.Config, *, benchmarks: bool = False) -> list[str]:
    """`benchmarks` would add tests, and their cost, to a command that names one test."""
    names = [name for name in SETTINGS if benchmarks or name != "benchmark"]
    return asking_options({n: config.getoption(f"llmmath_{n}") for n in names}, "--llmmath-")


def _command(config: pytest.Config) -> list[str]:
    """It collects the same tests. Other options stay out, since any of them may hold a key."""
    option = config.option
    words = ["pytest", *["--pyargs"] * option.pyargs, *map(str, option.file_or_dir or ())]
    for flag, value in (("-c", option.inifilename), ("--rootdir", option.rootdir)):
        words += [flag, value] if value else []
    return words + reproducing_options(config, benchmarks=True)


_ROOT_FILES = (
    *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
    *("pyproject.toml", "tox.ini", "setup.cfg", "setup.py"),
)


def unambiguous_args(config: pytest.Config) -> list[str] | None:
    """The command line with ``--option=VALUE``, or None if pytest was not misled by it.

    pytest looks for the ini file before it knows any plugin's options, and takes the ``FILE`` of
    ``--llmmath-baseline FILE`` for a test path if it exists. The project's settings, its budget
    among them, its reply store and the names of its cells would then depend on where that lies.
    """
    here = config.invocation_params.dir
    args: list[str] = []
    strays = []
    for arg in map(str, config.invocation_params.args):
        if args and args[-1] in _FLAGS_WITH_VALUES and os.path.exists(here / arg):
            args[-1] += f"={arg}"
            strays.append(arg)
        else:
            args.append(arg)
    paths = [*strays, *(arg.partition("::")[0] for arg in config.option.file_or_dir)]
    return args if strays and not all(_shares_root(here, path) for path in paths) else None


def _shares_root(here: Path, path: str) -> bool:
    """The path is under `here`, and not in a project of its own."""
    place = Path(os.path.abspath(here / path))
    return place.is_relative_to(here) and not any(
        os.path.isfile(folder / name)
        for folder in (place, *place.parents)
        if folder != here and folder.is_relative_to(here)
        for name in _ROOT_FILES
    )
