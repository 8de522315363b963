"""A model card's protocol for one cell: its benchmark, prompt, repeats and published score.

Each setting comes from the first of these that has it: an axis of the test, the model, the text
after a benchmark's name, the run's options, the test's mark, and what is usual for the benchmark.
A cell's `mark` has its axes' values by their names, under the key ``axes``.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeGuard

from ..errors import InputError
from ..methods.base import DIRECT, MARKER_INSTRUCTION, Method
from ..models.backends import route_of
from ..models.model import Model
from ..notes import Note, Option
from ..problems import Problem
from ..problems.prompts import BOXED_REPLY, PLAIN, Framing
from ..problems.sampling import Problems, at_most, is_strategy, label
from ..text import counted
from .config import SETTINGS, RunConfig
from .sources import benchmark, check_copies

if TYPE_CHECKING:
    from ..benchmarks import BenchmarkSet

_RECORDED = ("size", "skipped", "digest", "source")
_BASE_MODEL_TEMPLATE = f"Question: {{question}}\nAnswer: {BOXED_REPLY}"
_MARKER_TEMPLATE = f"{{question}}\n\n{MARKER_INSTRUCTION}{{solution}}\n[FINAL ANSWER] {{answer}}"


def is_base_model(model: Model) -> bool:
    """It continues a text, and knows no turns."""
    with suppress(InputError):  # the engine reports a model that has no route
        return route_of(model).api == "completions"
    return False


def _is_benchmark(source: object) -> TypeGuard["BenchmarkSet"]:
    # Not isinstance: a run on a family should not wait for the loaders' import.
    return hasattr(source, "benchmark")


def _only(name: str, values: Sequence[Any]) -> Any:
    if len(set(values)) > 1:
        raise InputError(f"this takes one {name}, and several were given. Parametrize by {name}.")
    return next(iter(values), None)


class Protocols:
    """Works out each cell's protocol, and loads what several cells share only once."""

    def __init__(self, config: RunConfig, note: Callable[[str], None]) -> None:
        self._config, self._note = config, note
        self._loaded: dict[str, Problems] = {}
        self._marked: set[str] = set()
        # By the source's identity, and holding on to it.
        self._pools: dict[object, tuple[object, Sequence[Problem]]] = {}
        self._published_for: str | None = None

    def problems(self, given: Any, mark: Mapping[str, Any]) -> Any:
        """A test's problems, which its mark may give as the name of a benchmark."""
        if given is not None and mark.get("benchmark") is not None:
            raise InputError("the test has both problems and benchmark=. Leave one out.")
        name = mark.get("benchmark") if given is None else given
        if not isinstance(name, str) and mark.get("benchmark") is None:
            if mark.get("source") is not None and not mark.get("datasets"):
                raise InputError("the mark's source is a benchmark's copy. Add benchmark=NAME.")
            return given
        check_copies([str(name), *self._marked, *self._config.benchmark], self._config.source)
        self._marked.add(str(name))
        key = repr((name, mark.get("source")))
        if key not in self._loaded:
            self._loaded[key] = benchmark(str(name), self._config.source, mark.get("source"))
        return self._loaded[key]

    def repeats(self, source: Problems, mark: Mapping[str, Any], params: Mapping[str, Any]) -> int:
        given = self.setting("repeats", source, mark)
        if given or not _is_benchmark(source):
            return int(given or 1)
        usual = source.benchmark.repeats
        if usual > 1 and params.get("temperature") == 0:
            self._note(
                Note(
                    f"{source.name} is asked {usual} times, which at temperature 0 tells little "
                    "more than once. To save calls, give ",
                    Option("repeats", 1),
                    ".",
                )
            )
        return usual

    def prompt(
        self, source: Problems | None, mark: Mapping[str, Any], method: Method, model: Model
    ) -> Framing:
        system, template, shots, file, style = (
            self.setting(name, source, mark, model)
            for name in ("system", "template", "shots", "shots_from", "shot_style")
        )
        if file and shots is None:
            raise InputError(
                Option("shots_from"), " needs their number, as in ", Option("shots", 8), "."
            )
        as_text = bool(shots) and (style == "text" if style else is_base_model(model))
        # Any other method says in its own words how to answer.
        if not template and method is DIRECT:
            if as_text:
                template = _BASE_MODEL_TEMPLATE
            elif _is_benchmark(source):
                template = source.benchmark.template + BOXED_REPLY
            elif shots:
                template = _MARKER_TEMPLATE
        if not (system or template or shots):
            return PLAIN
        return Framing(
            system,
            template or "{question}" + BOXED_REPLY,
            shots or 0,
            self._pool(source, file, shots) if shots else (),
            as_text,
            verbatim=bool(template),
        )

    def record(
        self, source: Problems, mark: Mapping[str, Any], planned: int
    ) -> dict[str, Any] | None:
        """What the run file says of a cell that goes into the benchmark table."""
        published = self._published(source, mark)
        if not (published or _is_benchmark(source)):
            return None
        record: dict[str, Any] = {"name": label(source), "planned": planned, "published": published}
        if _is_benchmark(source):
            record |= {name: getattr(source, name) for name in _RECORDED}
        elif isinstance(source, Sequence):
            record["size"] = len({problem.id for problem in source})
        for name in ("system", "template", "shots"):
            record[name] = self.setting(name, source, mark)
        return record

    def setting(
        self,
        name: str,
        source: Problems | None,
        mark: Mapping[str, Any],
        model: Model | None = None,
    ) -> Any:
        marked = self._read(name, mark, "the mark")  # checked even where it loses
        of_model = self._read(name, {name: getattr(model, name, None)}, "the model")
        if name in mark.get("axes", ()):
            if model and of_model:
                raise InputError(
                    f"{model.name} has a {name} of its own, and the test compares several. "
                    "Leave one out."
                )
            return _only(name, self._read(name, mark["axes"], "the axis"))
        own = self._read(name, source.protocol, source.name) if _is_benchmark(source) else []
        given = getattr(self._config, name)
        of_run = given if SETTINGS[name].repeatable else [] if given is None else [given]
        return _only(name, of_model or own or of_run or marked)

    def _read(self, name: str, given: Mapping[str, Any], owner: str) -> list[Any]:
        if given.get(name) is None:
            return []
        return SETTINGS[name].read(given[name], self._config.root, f"{owner}'s {name}")

    def _published(self, source: Problems, mark: Mapping[str, Any]) -> str | None:
        """Each layer has its scores by the benchmark's name, or by None for any."""
        given, marked = (
            dict(self._config.published),
            dict(self._read("published", mark, "the mark")),
        )
        whole = ""
        if _is_benchmark(source):
            for _, score in self._read("published", source.protocol, source.name):
                return str(score)
            whole = "" if source.filtered else source.benchmark.name
        if whole in given or None not in given:
            return given.get(whole) or marked.get(whole) or marked.get(None)
        name = label(source) or "a list of problems"
        if self._published_for not in (None, name):
            raise InputError(
                Option("published", given[None]),
                f" could be the score on {self._published_for} or on {name}. Name the benchmark, "
                "as in ",
                Option("published", {"aime24": 79.8}),
                ".",
            )
        self._published_for = name
        return given[None]

    def _pool(self, source: Problems | None, file: str | None, shots: int) -> Sequence[Problem]:
        training = getattr(source, "training", None)
        key = file or (id(source), shots if is_strategy(source) else 0)
        if key not in self._pools:
            if file:
                from ..datasets import load

                pool: Sequence[Problem] = load(file, check=False)
            elif training:
                pool = training()
            else:
                pool = self._own_problems(source, shots)
            self._pools[key] = source, pool
        return self._pools[key][1]

    def _own_problems(self, source: Problems | None, shots: int) -> Sequence[Problem]:
        if is_strategy(source):
            # With some to spare, for a problem that is itself among them.
            return at_most(source, 2 * shots + 2, self._config.seed + 1)
        if source is None:
            return ()
        self._note(
            Note(
                f"{label(source) or 'A list of problems'} has no training split, so each problem "
                f"got {counted(shots, 'other')} as examples. ",
                Option("shots_from", "FILE"),
                " gives your own.",
            )
        )
        distinct = {problem.id: problem for problem in source}.values()
        return sorted(distinct, key=lambda problem: not problem.solution)
