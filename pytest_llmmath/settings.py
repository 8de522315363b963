"""Read the values of settings from text. `engine.config` declares the settings themselves."""

import json
import math
import re
import shlex
from collections.abc import Callable, Mapping
from typing import Any

from .errors import InputError
from .models.model import Model
from .models.params import nested
from .notes import Note, Option
from .problems.prompts import parse_template, typed

GIVEN_TWICE = "was given twice, and takes one value. Leave one out."

_NOT_PARAMETERS = {
    "model": Note("use ", Option("model")),
    "messages": "prompts come from the suite",
    "stream": "replies are read whole",
    "n": Note("use ", Option("repeats")),
}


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
    return amount(text[:-1]) / 100 if text.endswith("%") else amount(text)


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
