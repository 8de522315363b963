"""Checks of a family's knobs."""

from collections.abc import Collection

from ..errors import KnobError
from ..notes import Option
from ..problems.sampling import Pick


def check_whole(name: str, value: object, low: int, high: int) -> None:
    if type(value) is not int or not low <= value <= high:
        raise KnobError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")


def check_edition(edition: object) -> None:
    if edition == 1:
        raise KnobError(
            "edition=1 is gone, because its answers could be guessed. Leave out `edition`, and "
            "record the baseline again with ",
            Option("baseline_update"),
            ".",
        )
    if type(edition) is not int or edition != 2:
        raise KnobError(f"edition must be 2 or left out, not {edition!r}.")


def check_option(name: str, value: object, options: Collection[str]) -> None:
    if not isinstance(value, str) or value not in options:
        raise KnobError(f"{name} must be one of {', '.join(options)}, not {value!r}.")


def check_range(low: int, high: int, least: int, most: int) -> None:
    check_whole("low", low, least, most)
    check_whole("high", high, least, most)
    if low > high:
        raise KnobError(f"low ({low}) is above high ({high}). Set both, low first.")


def chosen(pick: Pick, name: str, value: str | None, options: Collection[str]) -> str:
    """The option that the knob `name` fixes, or any of them if it is None."""
    if value is None:
        return pick.choice(tuple(options))
    check_option(name, value, options)
    return value
