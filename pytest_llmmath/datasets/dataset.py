"""A named sequence of problems, and the tags by which it is filtered."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from decimal import Decimal
from typing import Any, Self, overload

from ..errors import InputError
from ..problems import Problem, Tag
from ..problems.sampling import sample
from ..text import one_line
from .table import as_list


class Dataset(Sequence[Problem]):
    """Problems in the order of their file, duplicates included.

    Attributes:
        name: What tables call it. Filters show in it, so that two subsets are two rows.
        training: Loads the same data set's training split, if it is known to have one.
        skipped: How many broken rows ``skip_bad`` left out.
    """

    def __init__(self, problems: Iterable[Problem], name: str = "") -> None:
        self._problems = list(problems)
        self.name = name
        self.training: Callable[[], Dataset] | None = None
        self.skipped = 0

    def _with(self, problems: Iterable[Problem], name: str) -> Self:
        part = copy(self)
        part._problems, part.name = list(problems), name
        return part

    def __len__(self) -> int:
        return len(self._problems)

    def __iter__(self) -> Iterator[Problem]:
        return iter(self._problems)

    @overload
    def __getitem__(self, index: int) -> Problem: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Problem | Self:
        if isinstance(index, slice):
            return self._with(self._problems[index], self.name)
        return self._problems[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dataset | list | tuple) and self._problems == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self._problems))

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r} of {len(self):,} problems>"

    def sample(self, n: int, seed: int = 0) -> Self:
        """`n` distinct problems, the same ones that a test with this `n` and seed gets."""
        return self._with(sample(self, n, seed), self.name)

    def filter(
        self,
        where: Callable[[Problem], object] | None = None,
        *,
        tags: Mapping[str, Any] | None = None,
        min_length: int | None = None,
        max_length: int | None = None,
        integer: bool = False,
    ) -> Self:
        """The problems that meet every condition. It is an error if none does.

        Args:
            tags: For each tag, a value or a collection of values. Case is ignored.
            min_length, max_length: Bounds on the question's characters, both included.
            integer: Keep only problems whose answer is a whole number.
        """
        tests: dict[str, Callable[[Problem], object]] = {}
        for name, wanted in (tags or {}).items():
            values = list(wanted) if isinstance(wanted, list | tuple | set | range) else [wanted]
            label = "|".join(sorted(map(str, values)))
            tests[f"{name}={label}"] = self._tag_test(name, values)
        if min_length is not None:
            tests[f"min_length={min_length}"] = lambda p: len(p.question) >= min_length
        if max_length is not None:
            tests[f"max_length={max_length}"] = lambda p: len(p.question) <= max_length
        if integer:
            tests["integer"] = lambda p: p.answer_text.removeprefix("-").isdecimal()
        if where is not None:
            tests[getattr(where, "__name__", "where").strip("<>")] = where
        if not tests:
            return self
        kept = [problem for problem in self if all(test(problem) for test in tests.values())]
        if not kept:
            raise InputError(
                f"no problem of {self.name} has {', '.join(tests)}. Loosen the filter."
            )
        return self._with(kept, f"{self.name}({', '.join(tests)})")

    def _tag_test(self, given: str, values: Iterable[Any]) -> Callable[[Problem], bool]:
        known = dict.fromkeys(name for problem in self for name in problem.tags)
        name = given if given in known else tag_name(given)
        if name not in known:
            raise InputError(
                f"{self.name} has no tag {given!r}. Its tags: {', '.join(known) or 'none'}."
            )
        present = {_folded(problem.tags[name]) for problem in self if name in problem.tags}
        wanted = set(map(_folded, values))
        if not wanted & present:
            raise InputError(
                f"no problem of {self.name} has {name}={'|'.join(sorted(wanted))}. "
                f"Its values: {one_line(', '.join(sorted(present)), 300)}."
            )
        return lambda problem: name in problem.tags and _folded(problem.tags[name]) in wanted


def _folded(value: Any) -> str:
    return str(tag_value(value)).casefold()


def tag_name(column: str) -> str:
    """``Answer Type`` becomes answer_type."""
    name = re.sub(r"^(tags?|meta|metadata)\.", "", column.strip().casefold())
    return re.sub(r"\W+", "_", name).strip("_")


def tag_value(cell: Any) -> Tag:
    """A cell as a tag, typed alike whether its file had types or only text."""
    if cell is None or isinstance(cell, int):
        return cell
    items = as_list(cell)
    if len(items) != 1 or not isinstance(items[0], str | int | float | Decimal):
        return None
    return _typed(str(items[0]).strip())


@functools.lru_cache(maxsize=4096)  # most tags have few values
def _typed(text: str) -> Tag:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    # Ids such as 007 and 1e5 stay text, unlike a spreadsheet's 1E+05.
    if not re.fullmatch(r"-?(0|(?!0)\d{1,18})(\.\d{1,20})?(E[-+]\d\d)?", text):
        return text
    number = Decimal(text)
    return int(number) if number == int(number) else float(number)
