"""The regular expressions and word lists that the rules are written in."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        # Python comes here only once for each method, since it is then an attribute of this object.
        method = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, method)
        return method


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, but the pattern is compiled when it is first used.

    The grader has hundreds of patterns. Compiling them all takes a tenth of a second, and a
    plainly marked answer needs only a few.
    """
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))


def last_match(pattern: re.Pattern[str], text: str, start: int, end: int) -> re.Match[str] | None:
    matches = list(pattern.finditer(text, start, end))
    return matches[-1] if matches else None


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())
