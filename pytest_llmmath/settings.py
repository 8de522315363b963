"""What a setting is, how its value is read from text, and how it names a cell as an axis.

`engine.config` declares the settings themselves.
"""

import hashlib
import json
import math
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import InputError
from .models.model import Model
from .models.params import nested
from .models.secrets import redact_values
from .notes import Note, Option
from .problems.prompts import parse_template, typed
from .text import one_line

GIVEN_TWICE = "was given twice, and takes one value. Leave one out."

_NOT_PARAMETERS = {
    "model": Note("use ", Option("model")),
    "messages": "prompts come from the suite",
    "stream": "replies are read whole",
    "n": Note("use ", Option("repeats")),
}

COMPARED = ("system", "template", "shots", "shots_from", "shot_style", "params", "grader")
"""These change how the same problems are asked or graded, so their cells are paired."""

SAMPLING = (
    *("temperature", "top_p", "top_k", "min_p", "max_tokens", "max_completion_tokens"),
    *("presence_penalty", "frequency_penalty", "repetition_penalty", "reasoning_effort"),
)
"""Request parameters that an axis may name by themselves."""

_LONGEST_LABEL = 28


@dataclass(frozen=True)
class Setting:
    """A declaration.

    Attributes:
        metavar: Empty for a switch.
        default: ``()`` makes the setting repeatable.
        needs: Another setting, without which this one would silently do nothing.
    """

    name: str
    group: str
    metavar: str
    text: str
    parse: Callable[[str], Any]
    default: Any
    needs: str | None

    @property
    def flag(self) -> str:
        return f"--llmmath-{self.name.replace('_', '-')}"

    @property
    def repeatable(self) -> bool:
        return bool(self.default == ())

    @property
    def is_axis(self) -> bool:
        """Given several values, it makes a cell of each."""
        return self.repeatable and self.name in COMPARED

    @property
    def help(self) -> str:
        shown = self.default or self.name == "seed"
        return f"{self.text} (default: {self.default})" if shown else self.text

    @property
    def argument(self) -> dict[str, Any]:
        """The keywords of its argparse option, whose value stays text until `read`."""
        if not self.metavar:
            return {"action": "store_const", "const": "true", "help": self.help}
        action = "append" if self.repeatable else "store"
        return {"action": action, "metavar": self.metavar, "help": self.help.replace("%", "%%")}

    def read(self, given: object, folder: Path, where: str | None = None) -> list[Any]:
        """The checked values in what a front end was given: text, or Python's own values."""
        if isinstance(given, Mapping) and self.name == "param":
            return list(given.items())
        if isinstance(given, Mapping) and self.metavar.startswith("[NAME=]"):
            given = [
                f"{name}={each}"
                for name, value in given.items()
                for each in (value if isinstance(value, list | tuple) else [value])
            ]
        several = self.repeatable and isinstance(given, list | tuple)
        try:
            values = [self._value(each) for each in (given if several else [given])]  # type: ignore[attr-defined]
        except InputError as error:
            raise InputError(where or Option(self.name), ": ", error) from None
        return [folder / each.expanduser() if isinstance(each, Path) else each for each in values]

    def _value(self, given: object) -> Any:
        if isinstance(given, Model) and self.name in ("model", "models", "judge"):
            return given
        if self.name == "baseline":
            given = getattr(given, "path", given)  # an earlier `Run` stands for its file
        if self.is_axis and given in (None, "none"):
            return None
        if self.name == "price" and isinstance(given, list | tuple):
            given = ",".join(map(str, given))
        if isinstance(given, Iterable) and not isinstance(given, str):
            wanted = "one value, or a list of them" if self.repeatable else "one value"
            raise InputError(f"it takes {wanted}, not {given!r:.60}.")
        text = str(given)
        if not text.strip():  # as from a CI variable that is not set
            raise InputError("the value is empty. Give one, or leave the option out.")
        return self.parse(text if self.metavar == "TEXT" else text.strip())


def whole_number(least: int | None, most: float = math.inf) -> Callable[[str], int]:
    def parse(text: str) -> int:
        try:
            number = int(text)
        except ValueError:
            number = None
        if number is None or (least is not None and number < least):
            bound = "" if least is None else f" of at least {least}"
            raise InputError(f"{text!r} is not a whole number{bound}.")
        if number > most:
            raise InputError(f"{number:,} is past the limit of {most:,}. Give a smaller number.")
        return number

    return parse


def amount(text: str) -> float:
    """A finite number that is not negative."""
    try:
        number = float(text.removeprefix("$"))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f"{text!r} is not a number of zero or more, such as 2.5.")
    return number


def positive(text: str) -> float:
    if not (number := amount(text)):
        raise InputError("0 is too small. Give a number above zero.")
    return number


def ratio(text: str) -> float:
    """``0.2`` or ``20%``."""
    # 95.7 / 100 is above 957 / 1000, and a score at its very minimum would miss it.
    return float(f"{amount(text[:-1]) / 100:.15g}") if text.endswith("%") else amount(text)


def share(text: str) -> float:
    if (number := ratio(text)) > 1:
        raise InputError(f"{text!r} is not between 0 and 1. Write 90% as 0.9 or as 90%.")
    return number


def rate(text: str) -> float:
    if not 0 < (number := ratio(text)) < 1:
        raise InputError(f"{text!r} is not a rate above 0 and below 1, such as 0.05.")
    return number


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        # Python and TOML write a mode that is simply on or off as a boolean.
        choice = {"true": "on", "false": "off"}.get(text.lower(), text)
        if choice not in choices:
            raise InputError(f"{text!r} is not a choice. Choose from: {', '.join(choices)}.")
        return choice

    return parse


def switch(text: str) -> bool:
    if text.lower() not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise InputError(f"{text!r} is neither true nor false.")
    return text.lower() in ("true", "yes", "on", "1")


def parse_param(text: str) -> tuple[str, Any]:
    """``KEY=VALUE``. The value is JSON where it reads as JSON, and text otherwise."""
    key, equals, raw = (part.strip() for part in text.partition("="))
    if not (key and equals and raw):
        raise InputError(f"{key!r} is not KEY=VALUE, such as top_p=0.2.")
    if key in _NOT_PARAMETERS:
        raise InputError(f"{key} cannot be set as a parameter: ", _NOT_PARAMETERS[key], ".")
    as_json = {"True": "true", "False": "false", "None": "null"}.get(raw, raw)
    try:
        return key, json.loads(f"0{raw}" if raw[0] == "." else as_json, parse_constant=str)
    except ValueError:
        if raw[0] in "[{":
            raise InputError(f"the value of {key} is not valid JSON. Check its quotes.") from None
        return key, raw


def for_benchmark(parse: Callable[[str], str]) -> Callable[[str], tuple[str | None, str]]:
    """``VALUE``, or ``NAME=VALUE`` for one benchmark of several."""

    def parse_pair(text: str) -> tuple[str | None, str]:
        from .benchmarks import named

        found = re.fullmatch(r"([\w -]+?) *= *(.+)", text)
        return (named(found[1]).name, parse(found[2])) if found else (None, parse(text))

    return parse_pair


def parse_published(text: str) -> str:
    from .stats.published import Published

    Published.read(text)
    return text


def parse_price(text: str) -> tuple[float, float]:
    parts = text.split(",")
    if len(parts) != 2:
        raise InputError(f"{text!r} is not IN,OUT in USD per million tokens, such as 2.5,10.")
    return amount(parts[0].strip()), amount(parts[1].strip())


def merged_params(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, and a value of None takes a parameter away."""
    merged: dict[str, Any] = {}
    for layer in layers:
        if layer.keys() & {"max_tokens", "max_completion_tokens"}:  # two names of one limit
            merged.pop("max_tokens", None)
            merged.pop("max_completion_tokens", None)
        merged = nested(merged, layer)
    return {key: value for key, value in merged.items() if value is not None}


_MODEL_SETTINGS: dict[str, Callable[[str], Any]] = {
    "model": str,
    "api_base": str,
    "api": str,
    "identity": str,
    "key_env": str,
    "system": typed,
    "template": parse_template,
    "price": parse_price,
    "litellm": switch,
    "batch_size": whole_number(1),
    "rpm": whole_number(1),
    "tpm": whole_number(1),
}


def parse_model(line: str) -> Model:
    """``NAME model=... api_base=... top_p=0.2``. Other keys are request parameters."""
    try:
        name, *pairs = shlex.split(line)
    except ValueError:
        raise InputError("a line has an unclosed quote, or no model name.") from None
    if "=" in name:
        raise InputError("each line starts with the model's name: NAME KEY=VALUE ...")
    known: dict[str, Any] = {}
    params: dict[str, Any] = {}
    for pair in pairs:
        key, _, value = pair.partition("=")
        if value and key in _MODEL_SETTINGS:
            known[key] = _MODEL_SETTINGS[key](value)
        else:
            params.update([parse_param(pair)])
    return Model(name, params=params, **known)


def labels(axes: Mapping[str, Any]) -> dict[str, str]:
    """For `Result.axes`."""
    return {name: _label(value) for name, value in axes.items() if name in COMPARED + SAMPLING}


def axis_id(name: str, value: Any) -> str:
    """A value's part of a cell's name."""
    return "_".join([name, *re.findall(r"[A-Za-z0-9.]+", _label(value))]).rstrip(".")


def request_params(axes: Mapping[str, Any]) -> dict[str, Any]:
    return {**(axes.get("params") or {}), **{name: axes[name] for name in SAMPLING if name in axes}}


def _label(value: Any) -> str:
    if isinstance(value, Mapping):
        value = ", ".join(f"{key}={item}" for key, item in redact_values(dict(value)).items())
    text = "none" if value in (None, "") else getattr(value, "__name__", str(value))
    short = one_line(text, _LONGEST_LABEL)
    if short == text:
        return text
    # Two prompts often differ in one word of their middle.
    return f"{short} #{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()[:4]}"
