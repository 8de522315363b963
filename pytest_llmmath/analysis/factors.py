"""What results are grouped by, what must be equal between the groups, and what is measured."""

import difflib
import functools
import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from ..errors import InputError
from ..records import Result

Conditions: TypeAlias = tuple[tuple[str, str], ...]

SIZE_TAGS = frozenset({"number_size", "digits", "length"})
_SIZE_KNOBS = frozenset({"difficulty", "low", "high", "digits", "factor"})
_KNOB = re.compile(r"(\w+)=(.*?)(?=, \w+=|$)")
_MOST_NUMBERS = 10  # a tag with more distinct numbers is cut into quarters
_LARGEST = 1e300  # so that a sum over a run stays finite


def _params(result: Result, under_study: Collection[str] = ()) -> str:
    """Without the sampling seed, which only makes another run of the same experiment."""
    params = {k: value for k, value in result.params.items() if k not in ("seed", *under_study)}
    return json.dumps(params, sort_keys=True, default=str) if params else "default"


FIELDS: Mapping[str, Callable[[Result], str]] = {
    "model": lambda result: result.model,
    "family": lambda result: result.family,
    "context": lambda result: result.context,
    "variant": lambda result: result.variant,
    "method": lambda result: result.method,
    "example": lambda result: "with" if result.example else "without",
    "approach": lambda result: result.example,
    "params": _params,
    "test": lambda result: result.cell,
}


class Level(NamedTuple):
    """A factor's value. Levels sort numbers by size, ahead of text."""

    is_text: bool
    number: float
    name: str


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < _LARGEST


def factors_named(by: str | Sequence[str], results: Sequence[Result]) -> tuple[str, ...]:
    """The factors in ``"operation,steps"``, or an error that lists those which the results have."""
    known = [
        *FIELDS,
        *axes_in(results),
        *dict.fromkeys(tag for result in results for tag in result.tags),
    ]
    if isinstance(by, str):
        by = [by] if by in known else [name.strip() for name in by.split(",")]
    for name in by or [""]:
        if name.removeprefix("tags.") not in known:
            near = difflib.get_close_matches(name, known, n=1)
            advice = f"Did you mean {near[0]}?" if near else f"Choose from: {', '.join(known)}."
            raise InputError(f"these results cannot be grouped by {name!r}. {advice}")
    return tuple(dict.fromkeys(by))


def axes_in(results: Iterable[Result]) -> list[str]:
    """The settings that the results compare, such as ``system``."""
    return list(dict.fromkeys(name for r in results for name in r.axes if name not in FIELDS))


def levels(factor: str, results: Sequence[Result]) -> list[Level | None]:
    """Each result's level, or None where the factor does not apply to it."""
    if field := FIELDS.get(factor):
        return [Level(True, 0, name) if name else None for name in map(field, results)]
    values = [r.axes.get(factor, r.tags.get(factor.removeprefix("tags."))) for r in results]
    numbers = sorted(value for value in values if is_number(value))  # type: ignore[type-var]
    number = _quarters(numbers) if len(set(numbers)) > _MOST_NUMBERS else _number
    return [
        number(value) if is_number(value) else None if value in (None, "") else _text(value)
        for value in values
    ]


def _text(value: object) -> Level:
    return Level(True, 0, str(value))


def _number(value: Any) -> Level:
    return Level(False, value, f"{value:.15g}")


def _quarters(numbers: Sequence[Any]) -> Callable[[Any], Level]:
    tops = sorted({numbers[(len(numbers) * part - 1) // 4] for part in (1, 2, 3, 4)})
    lows = [numbers[0], *(next(x for x in numbers if x > top) for top in tops[:-1])]
    ranges = [
        Level(False, low, f"{low:.8g}" if low == top else f"{low:.8g} to {top:.8g}")
        for low, top in zip(lows, tops, strict=True)
    ]
    return lambda value: ranges[bisect_left(tops, value)]


@functools.lru_cache(maxsize=1024)
def family_parts(label: str) -> tuple[str, Mapping[str, str]]:
    """The name and the knobs in a label such as ``arithmetic(difficulty=hard)``."""
    name, _, knobs = label.partition("(")
    if not label.endswith(")") or not _KNOB.match(knobs):
        return label, {}
    return name, dict(_KNOB.findall(knobs[:-1]))


def by_family(results: Iterable[Result]) -> dict[str, list[Result]]:
    """The results by the name of their family, whatever its knobs."""
    families = defaultdict(list)
    for result in results:
        families[family_parts(result.family)[0]].append(result)
    return dict(sorted(families.items()))


class Held(NamedTuple):
    """The conditions of a result, other than the factors under study.

    Attributes:
        setting: Model, context, method, example, axes and family name. Results that differ in these
            are never compared.
        kind: Knobs, operation and request parameters. These are held equal where the data allow.
    """

    setting: Conditions
    kind: Conditions


def held(result: Result, by: Collection[str]) -> Held:
    name, knobs = family_parts(result.family)
    setting = {key: FIELDS[key](result) for key in ("model", "context", "method", "example")}
    setting |= {"family": name, **result.axes}
    if "variant" in by:  # a pinned variant is a context of its own, such as code_python
        setting["context"] = result.context.removesuffix(f"_{result.variant}")
    # A knob that only spells out a tag, as `kind` does the operation, is no condition of its own.
    spelled = [result.tags.get(tag) for tag in ("operation", *by)]
    kind = {key: value for key, value in knobs.items() if value not in spelled}
    # Elsewhere `steps` counts the lines of the solution, and follows from the other conditions.
    for tag in ("operation", "steps") if name == "word_problems" else ("operation",):
        if (value := result.tags.get(tag)) is not None:
            kind[tag] = str(value)
    free = set(by) | (_SIZE_KNOBS if SIZE_TAGS.intersection(by) else set())
    if "family" in by or "test" in by:
        kind = {}
    if "test" in by:
        free |= setting.keys() - {"model"}
    if "approach" in by:
        free.add("example")
    if "params" in by:
        free |= {k for k, label in result.axes.items() if k in result.params or label == "default"}
    kind["params"] = _params(result, free & result.axes.keys())
    return Held(_without(setting, free), _without(kind, free))


def _without(conditions: Mapping[str, str], free: Collection[str]) -> Conditions:
    return tuple(sorted(item for item in conditions.items() if item[0] not in free))


class Metric(NamedTuple):
    """A field of a result, or the share of results with `outcome`."""

    name: str
    title: str
    higher_is_better: bool = False
    outcome: str = ""

    def of(self, result: Result) -> float | None:
        """None for an error, and for a result without the figure."""
        if result.outcome == "error":
            return None
        if self.outcome:
            return float(result.outcome == self.outcome)
        value = getattr(result, self.name)
        return float(value) if value is not None and abs(value) < _LARGEST else None


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", True, "correct"),
        Metric("no_answer", "share without an answer", outcome="no_answer"),
        Metric("truncated", "share cut off", outcome="truncated"),
        Metric("edit_distance", "edit distance"),
        Metric("relative_edit_distance", "relative edit distance"),
        Metric("relative_distance", "relative distance"),
        Metric("cosine_similarity", "cosine similarity", True),
        Metric("euclidean_distance", "Euclidean distance"),
        Metric("input_tokens", "input length in tokens"),
        Metric("output_tokens", "output length in tokens"),
        Metric("calls", "number of calls"),
        Metric("seconds", "time in seconds"),
        Metric("cost", "cost in USD"),
    )
}


def metric_named(name: str) -> Metric:
    if metric := METRICS.get(name.strip().lower().replace("-", "_")):
        return metric
    raise InputError(f"{name!r} is not a metric. Choose from: {', '.join(METRICS)}.")
