"""Every setting of a run, declared once.

pytest's option and ini key, the keyword of `evaluate`, the flag of ``llmmath run`` and the
reference page all come from these declarations.
"""

import difflib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import MOST_RESULTS, InputError, LLMMathError
from ..models.model import APIS, CACHE_MODES, STREAM_MODES, Model
from ..models.params import nested
from ..models.secrets import hide_known, redact
from ..notes import FrontEnd, Option, spelled
from ..problems.prompts import SHOT_STYLES, parse_template, typed
from ..settings import (
    Setting,
    amount,
    for_benchmark,
    one_of,
    parse_model,
    parse_param,
    parse_price,
    parse_published,
    positive,
    rate,
    ratio,
    share,
    switch,
    whole_number,
)

MODEL, PROBLEMS, SPENDING = "the model", "the problems", "spending"
GRADING, GATE, OUTPUT = "grading", "the gate", "output"
CARD = "a model card"
GROUPS = (MODEL, PROBLEMS, CARD, SPENDING, GRADING, GATE, OUTPUT)

MARK_KEYWORDS = (
    *("problems", "n", "repeats", "params", "grader", "datasets", "ahead", "benchmark", "source"),
    *("answer_field", "show_distances", "rule_out", "tolerance"),
    *("system", "template", "shots", "shots_from", "shot_style", "published"),
)


# Enough to find the last verdict's files, even if another setting is wrong.
VERDICT_SETTINGS = ("problem", "baseline", "out", "html", "markdown", "dry_run")


def _setting(
    group: str,
    metavar: str,
    text: str,
    parse: Callable[[str], Any] = str,
    default: Any = None,
    needs: str | None = None,
) -> Any:
    return field(default=default, metadata={"is": (group, metavar, text, parse, default, needs)})


def _switch(group: str, text: str, needs: str | None = None) -> Any:
    return _setting(group, "", text, switch, False, needs)


def _model_line(line: str) -> Model:
    model = parse_model(line)
    # The request has a seed of its own. Any other of our names would be sent, and ignored.
    if misplaced := [name for name in model.params if name in SETTINGS and name != "seed"]:
        raise InputError(
            f"{misplaced[0]} is no setting of one model. Give it as ", Option(misplaced[0]), "."
        )
    return model


def _problem(text: str) -> tuple[str, str]:
    problem, _, test = text.partition("@")
    if not (problem and test):
        raise InputError("give a result's problem_id and test as ID@TEST, as a failed gate does.")
    return problem, test


_COUNT, _SIZE = whole_number(1), whole_number(1, MOST_RESULTS)


# fmt: off
@dataclass(frozen=True, repr=False)  # a parameter or a URL may hold a key
class RunConfig:
    """The settings, and two facts that the front end adds.

    Attributes:
        root: The project's folder, which holds ``.llmmath``.
        command: Enough of the command line to ask one of the run's problems again.
    """

    root: Path
    command: Sequence[str] = ()

    model: Sequence[str | Model] = _setting(
        MODEL, "MODEL", "a litellm name, local, or py:module:function; repeat to compare", str, ())
    models: Sequence[Model] = _setting(
        MODEL, "'NAME KEY=VALUE ...'", "one model's own settings and parameters", _model_line, ())
    api_base: str | None = _setting(MODEL, "URL", "the endpoint")
    api: str | None = _setting(
        MODEL, "API", "chat, completions (for a base model) or responses", one_of(*APIS))
    identity: str | None = _setting(
        MODEL, "NAME", "the weights' or function's version, under which replies are stored")
    param: Sequence[tuple[str, Any]] = _setting(
        MODEL, "KEY=VALUE", "a request parameter, such as top_p=0.2; repeatable", parse_param, ())
    stream: str = _setting(
        MODEL, "MODE", "stream replies: auto (where it helps), on or off", one_of(*STREAM_MODES),
        "auto")
    litellm: bool = _switch(MODEL, "go through litellm, even to an OpenAI-compatible endpoint")

    n: int | None = _setting(PROBLEMS, "N", "problems per cell, in place of the mark's n", _SIZE)
    seed: int = _setting(PROBLEMS, "S", "which problems", whole_number(None), 0)
    repeats: int | None = _setting(
        PROBLEMS, "K", "attempts at each problem, in place of the mark's repeats", _SIZE)
    dataset: Sequence[str] = _setting(
        PROBLEMS, "FILE", "problems for the data-set suites: a file or a hub name; repeatable",
        str, ())
    problem: tuple[str, str] | None = _setting(
        PROBLEMS, "ID@TEST", "only ask this problem again and show the reply, with no gate",
        _problem)
    costly: bool = _switch(PROBLEMS, "also run the tests marked llmmath_costly")
    allow_unsandboxed: bool = _switch(PROBLEMS, "run model-written code where there is no sandbox")

    benchmark: Sequence[str] = _setting(
        CARD, "NAME", "run this benchmark, such as gsm8k; repeatable", str, ())
    source: Sequence[tuple[str | None, str]] = _setting(
        CARD, "[NAME=]FILE", "a benchmark's copy on disk: a file or a glob; repeatable",
        for_benchmark(str), ())
    system: Sequence[str | None] = _setting(
        CARD, "TEXT", "a system message, or none; repeat to compare", typed, ())
    template: Sequence[str | None] = _setting(
        CARD, "TEXT", "the user's message, with {question} in it; repeat to compare",
        parse_template, ())
    shots: Sequence[int | None] = _setting(
        CARD, "K", "examples from the training split, ahead of the question; repeat to compare",
        whole_number(0), ())
    shots_from: str | None = _setting(CARD, "FILE", "take the examples from this data set")
    shot_style: str | None = _setting(
        CARD, "STYLE", "turns of a chat, or one text (the default for a base model)",
        one_of(*SHOT_STYLES))
    published: Sequence[tuple[str | None, str]] = _setting(
        CARD, "[NAME=]SCORE", "the card's score, as 79.8 or, for avg@64, 79.8@64; repeatable",
        for_benchmark(parse_published), ())

    dry_run: bool = _switch(SPENDING, "count the calls and estimate their cost, without calling")
    budget: float | None = _setting(SPENDING, "USD", "most that the whole run may cost", amount)
    batch: bool = _switch(SPENDING, "use OpenAI's or Anthropic's batch API: half price, in a day")
    price: tuple[float, float] | None = _setting(
        SPENDING, "IN,OUT", "USD per million tokens", parse_price)
    cache: str = _setting(
        SPENDING, "MODE", "fresh, reuse (resumes a run), only or off", one_of(*CACHE_MODES),
        "fresh")
    dir: Path | None = _setting(
        SPENDING, "DIR", "the reply store and past runs (default: .llmmath)", Path)
    concurrency: int = _setting(SPENDING, "N", "most requests in flight, in all", _COUNT, 16)
    ahead: str = _setting(
        SPENDING, "MODE", "ask for the coming tests too: auto (where it is safe), on or off",
        one_of("auto", "on", "off"), "auto")
    rpm: int | None = _setting(SPENDING, "N", "most requests a minute, per model", _COUNT)
    tpm: int | None = _setting(SPENDING, "N", "most tokens a minute, per model", _COUNT)
    timeout: float | None = _setting(
        SPENDING, "SECONDS", "longest that a model may be silent (default: 600)", positive)
    reply_timeout: float | None = _setting(
        SPENDING, "SECONDS", "longest that one reply may take (default: 24 times that)", positive)
    retries: int | None = _setting(SPENDING, "N", "most retries of one request", whole_number(0))

    strict: bool = _switch(GRADING, "accept only an answer that follows the requested marker")
    answer_tolerance: float | None = _setting(
        GRADING, "RATIO", "relative error that is still right", ratio)
    answer_abs_tolerance: float | None = _setting(
        GRADING, "AMOUNT", "absolute error that is still right, such as 0.01 for money", amount)
    answer_field: str | None = _setting(
        GRADING, "NAME", "grade only this field of a JSON reply; dots reach into it")
    judge: str | Model | None = _setting(GRADING, "MODEL", "a model that settles unsure verdicts")
    similarity: bool = _switch(GRADING, "also measure cosine similarity and Euclidean distance")
    encoder: str | None = _setting(GRADING, "NAME", "the encoder for those: a hub id or a folder")

    min_accuracy: float = _setting(
        GATE, "SHARE", "fail a cell that scores below this; a gate then asks it in full", share, 0.0
    )
    baseline: Path | None = _setting(
        GATE, "PATH", "gate against this folder of baselines, or this earlier run file", Path)
    baseline_update: bool = _switch(
        GATE, "do not gate, but record the baseline of the cells that run", "baseline")
    baseline_add: bool = _switch(
        GATE, "do not gate, but pool this run with the baseline", "baseline")
    baseline_force: bool = _switch(
        GATE, "record a baseline that would otherwise be refused", "baseline")
    rule_out: float | None = _setting(
        GATE, "DROP", "the drop, such as 3%, that a pass must rule out, in place of the mark's",
        ratio, needs="baseline")
    beta: float = _setting(GATE, "RATE", "how often such a drop may pass", rate, 0.1, "baseline")
    overall: bool = _switch(GATE, "one verdict on the mean of each model's cells", "baseline")
    against: str | None = _setting(
        GATE, "MODEL", "compare every model with the baseline of this one", needs="baseline")
    alpha: float | None = _setting(
        GATE, "RATE", "its false-alarm rate (default: 0.01 with a drop to rule out, or 0.05)",
        rate)
    tolerance: float | None = _setting(
        GATE, "SHARE", "the drop in accuracy that the gate accepts, in place of the mark's", share,
        needs="baseline")
    max_cost_rise: float | None = _setting(
        GATE, "RATIO", "the rise in cost that it accepts", ratio, needs="baseline")
    max_latency_rise: float | None = _setting(
        GATE, "RATIO", "the rise in latency that it accepts", ratio, needs="baseline")
    stop_early: bool = _switch(GATE, "stop as soon as a regression is certain", "baseline")

    out: Path | None = _setting(OUTPUT, "FILE", "also write the run file here", Path)
    html: Path | None = _setting(OUTPUT, "FILE", "write the report here", Path)
    markdown: Path | None = _setting(
        OUTPUT, "FILE", "write a summary for a pull request here", Path)
    # fmt: on

    def __post_init__(self) -> None:
        if self.problem:
            # An ini file or a script still gives the gate's settings. One problem must neither be
            # judged by them, nor replace the failed run's files, nor come from the store.
            idle = {n: each.default for n, each in SETTINGS.items() if each.group in (GATE, OUTPUT)}
            for name, value in (idle | {"cache": "off", "batch": False}).items():
                object.__setattr__(self, name, value)

    @property
    def directory(self) -> Path:
        return self.dir or self.root / ".llmmath"

    @property
    def records_baseline(self) -> bool:
        return bool(self.baseline) and (self.baseline_update or self.baseline_add)

    @property
    def is_gated(self) -> bool:
        return bool(self.baseline) and not self.records_baseline

    @property
    def baseline_is_folder(self) -> bool:
        path = self.baseline or Path()
        return path.is_dir() if path.exists() else path.suffix not in (".jsonl", ".json")

    @cached_property
    def named_models(self) -> list[Model]:
        models: dict[str, Model] = {}
        for model in map(self.complete, self.model):
            if models.setdefault(model.name, model) != model:
                raise InputError(f"two models are named {model.name}. Give each its own name.")
        return list(models.values())

    def complete(self, model: str | Model) -> Model:
        """The model, with the run's settings wherever it has none of its own."""
        from ..models.backends import capabilities_of

        if isinstance(model, str):
            model = next((each for each in self.models if each.name == model), Model(model))
        if not isinstance(model, Model):
            hint = " Write Model(NAME, function=...)." if callable(model) else ""
            raise InputError(f"a model is a name or a Model, not {type(model).__name__}.{hint}")
        shared = ["price", "rpm", "tpm", "identity"]
        if not capabilities_of(model).is_user_code:
            shared += ["api_base", "api", "litellm"]
        unset = {name: getattr(self, name) for name in shared if not getattr(model, name)}
        return replace(model, params=nested(dict(self.param), model.params), **unset)

    def bind(self, model: str | Model) -> Model:
        """The model that a request sent now would reach, whatever the environment says later."""
        from ..models.backends import bind_model

        model = self.complete(model)
        return bind_model(model, self.root)

    def is_identified(self, model: Model) -> bool:
        """It has an identity of its own. The run's may stand for several models."""
        return model.identity not in (None, self.identity)

    def check_needs(self, given: Sequence[str]) -> None:
        """Refuse one of the `given` settings that would do nothing."""
        for setting in map(SETTINGS.__getitem__, given):
            if setting.needs and not (getattr(self, setting.needs) or self.problem):
                needed = SETTINGS[setting.needs]
                fix = Option(needed.name, needed.metavar or None)
                raise InputError(Option(setting.name), f" sets {setting.group}. Add ", fix, ".")

    def check_gate(self) -> None:
        """Refuse the settings of a run with a baseline that contradict each other."""
        update, add = Option("baseline_update"), Option("baseline_add")
        if self.cache == "only":
            raise InputError(
                *(Option("cache", "only"), " asks nothing, and a verdict or a baseline must be of"),
                " the model as it is now. To judge a finished run again: llmmath compare",
            )
        if self.baseline_update and self.baseline_add:
            raise InputError("give ", update, " or ", add, ", not both.")
        if self.baseline_force and self.is_gated:
            raise InputError(Option("baseline_force"), " needs ", update, " or ", add, ".")
        if self.is_gated and self.overall and self.stop_early:
            said = " needs every cell for its mean. Leave out "
            raise InputError(Option("overall"), said, Option("stop_early"), ".")
        if self.batch and self.max_latency_rise is not None:
            limit = "a batch has no latency to hold to ", Option("max_latency_rise")
            raise InputError(*limit, ". Leave out ", Option("batch"), ".")


SETTINGS = {
    each.name: Setting(each.name, *each.metadata["is"])
    for each in fields(RunConfig)
    if each.metadata
}


@contextmanager
def errors_for(front_end: FrontEnd) -> Iterator[None]:
    """Errors leave with their settings as this front end spells them, and with keys hidden."""
    try:
        yield
    except LLMMathError as error:
        kind, message = type(error), hide_known(spelled(error, front_end))
        raise kind.__new__(kind, message) from None  # a subclass's constructor may take more


def asking_options(given: Mapping[str, Any], prefix: str) -> list[str]:
    """Of a command line's settings, as text, those that decide what is asked and of which model."""
    words = []
    for name, values in given.items():
        setting, spelled = SETTINGS[name], prefix + name.replace("_", "-")
        if values and setting.group in (MODEL, PROBLEMS, CARD, GRADING) and name != "published":
            for value in values if setting.repeatable else [values]:
                words += [spelled, redact(value)] if setting.metavar else [spelled]
    return words


def read_keywords(given: Mapping[str, object]) -> dict[str, Any]:
    """The checked values of `evaluate`'s keywords or a command's flags, less those left at None."""
    values: dict[str, Any] = {}
    for name, value in given.items():
        if name not in SETTINGS:
            near = difflib.get_close_matches(name, SETTINGS, n=1)
            advice = f"Did you mean {near[0]}?" if near else "The reference lists them."
            raise InputError(f"there is no setting {name}. {advice}")
        if value is not None:
            read = SETTINGS[name].read(value, Path.cwd())
            values[name] = read if SETTINGS[name].repeatable else read[0]
    return values


def from_keywords(given: Mapping[str, object]) -> RunConfig:
    values = read_keywords(given)
    config = RunConfig(Path.cwd(), **values)
    config.check_needs([name for name in values if values[name] != SETTINGS[name].default])
    return config
