"""The errors that a user sees as one short message, without a traceback."""

import os
import traceback
from collections.abc import Callable
from importlib.util import find_spec
from typing import TypeVar

from .notes import Note, Option

T = TypeVar("T")

# Far above real use. A slip of the finger past them would fill the memory before the first call.
MOST_RESULTS = 1_000_000
MOST_SAMPLES = 10_000


class LLMMathError(Exception):
    """Something that the user can fix. The message names the cause and the fix.

    The message is given in parts, as for a `Note`: text, `Option`s, and other notes or errors.

    Attributes:
        rejection: The cause alone, if it is that the model does not take a request's parameter.
    """

    rejection = ""

    def __init__(self, *parts: object, rejection: str = "") -> None:
        super().__init__(Note(*parts))
        self.rejection = rejection


class InputError(LLMMathError, ValueError):
    """A bad option, argument or file."""


class KnobError(InputError):
    """A family was given settings for which it has no problems."""


class MissingExtra(LLMMathError, ImportError):
    """An optional dependency is not installed."""


class ProviderError(LLMMathError):
    """One request failed, retries included. Its problem gets the outcome ``error``."""


class GaveUp(ProviderError):
    """The retries ran out, though a later run might get the reply."""


class ServerCrashed(GaveUp):
    """The user's own server answered a request with a 500, and no retry brought a reply."""


class RunStopped(LLMMathError):
    """No further request may be sent, as after a refused key or a spent budget."""


class OutOfCalls(Exception):
    """A search's budget does not cover the next call. The search catches it, not the user."""


def check_count(name: str, value: object, least: int = 1, most: int = MOST_RESULTS) -> None:
    if type(value) is not int or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r:.40}.")
    if value > most:
        raise InputError(f"{name} can be at most {most:,}. Give a smaller number.")


def require(extra: str, feature: str | Option, *modules: str) -> None:
    """Raise `MissingExtra`, with the install command, unless all `modules` are installed."""
    missing = [name for name in modules if find_spec(name) is None]
    if missing:
        raise MissingExtra(
            feature,
            f" needs {', '.join(missing)}. "
            f"Install the extra: pip install 'pytest-llmmath[{extra}]'",
        )


def guarded(name: str, function: Callable[..., T], *args: object) -> T:
    """Call a user's function, and turn its crash into one short message."""
    try:
        return function(*args)
    except LLMMathError:
        raise
    except Exception as error:
        raise InputError(f"{name} {described(error)}. Fix it there.") from error


def described(error: BaseException) -> str:
    """``raised ZeroDivisionError (division by zero) at suite.py:12``, for a user's own code."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    # A call with the wrong arguments fails in our own frame, which the user cannot fix.
    is_ours = frame.filename.startswith(os.path.dirname(__file__) + os.sep)
    place = "" if is_ours else f" at {os.path.basename(frame.filename)}:{frame.lineno}"
    return f"raised {type(error).__name__} ({error}){place}"
