"""The benchmarks that model cards report: where each is, how it is run, and how it is loaded."""

import difflib
import glob
import hashlib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from . import datasets
from .datasets import AS_EXAMPLES, Dataset, Location, split_options
from .datasets.table import key
from .errors import InputError

_PROTOCOL = ("repeats", "system", "template", "shots", "shots_from", "shot_style", "published")
_FILTERS = ("min_length", "max_length", "integer")
_TRAIN = re.compile(r"(?<![a-z])train(?![a-z])")
_LABEL = re.compile(r"[^\d:：]{1,40}[:：]")

USUAL_TEMPLATE = (
    "{question}\n\nWork through this one step at a time. Put the final answer in \\boxed{}."
)
_LETTER = (
    "{question}\n\nWork through this one step at a time. "
    "Put the letter of the right option in \\boxed{}."
)


@dataclass(frozen=True)
class Benchmark:
    """Where a benchmark is, and how it is usually run.

    Attributes:
        hub: Its parts on the Hugging Face hub, as `datasets.load` names them.
        size: Its rows. `other_size` is that of another edition in wide use.
        repeats: The attempts per problem that model cards usually average.
        train: Where its few-shot examples come from.
        ragged: Some of its answers are empty or prose, and those rows are left out.
    """

    name: str
    title: str
    hub: tuple[str, ...]
    size: int
    licence: str
    citation: str
    repeats: int = 1
    template: str = USUAL_TEMPLATE
    train: tuple[str, ...] = ()
    other_size: int | None = None
    ragged: bool = False

    @property
    def repository(self) -> str:
        return "/".join(re.split("[:/?]", self.hub[0])[1:3])


def _on_hub(repository: str, split: str, *configs: str) -> tuple[str, ...]:
    address = f"hf:{repository}?split={split}"
    return tuple(f"{address}&config={config}" for config in configs) or (address,)


def _aime(year: int, repository: str, split: str) -> Benchmark:
    hub, citation = _on_hub(repository, split), f"MAA, AIME I and II, {year}"
    return Benchmark(f"aime{year % 100}", f"AIME {year}", hub, 30, _CONTEST, citation, repeats=32)


def _hmmt(name: str, title: str, repository: str, size: int) -> Benchmark:
    hub, citation = _on_hub(repository, "train"), "Balunović et al. 2025, arXiv:2505.23281"
    return Benchmark(name, f"HMMT {title}", hub, size, "CC BY-NC-SA 4.0", citation, repeats=32)


def _mgsm(name: str, title: str, *languages: str) -> Benchmark:
    return Benchmark(
        name,
        title,
        _on_hub("juletxara/mgsm", "test", *languages),
        250 * len(languages),
        "CC BY-SA 4.0",
        "Shi et al. 2022, arXiv:2210.03057",
        train=_on_hub("juletxara/mgsm", "train", *languages) if len(languages) == 1 else (),
    )


_CONTEST = "the MAA's copyright"
_GSM8K_TRAIN = _on_hub("openai/gsm8k", "train", "main")
_MATH_TRAIN = _on_hub("DigitalLearningGmbH/MATH-lighteval", "train", "default")
_LANGUAGES = ("bn", "de", "en", "es", "fr", "ja", "ru", "sw", "te", "th", "zh")
_MMLU = (
    *("abstract_algebra", "college_mathematics", "elementary_mathematics"),
    *("high_school_mathematics", "high_school_statistics"),
)

_ALL = (
    Benchmark(
        "gsm8k",
        "GSM8K",
        _on_hub("openai/gsm8k", "test", "main"),
        1319,
        "MIT",
        "Cobbe et al. 2021, arXiv:2110.14168",
        train=_GSM8K_TRAIN,
    ),
    Benchmark(
        "gsm8k-platinum",
        "GSM8K-Platinum",
        _on_hub("madrylab/gsm8k-platinum", "test", "main"),
        1209,
        "MIT; corrections CC BY-SA 4.0",
        "Vendrow et al. 2025, arXiv:2502.03461",
        train=_GSM8K_TRAIN,
    ),
    Benchmark(
        "gsm-hard",
        "GSM-Hard",
        ("hf:reasoning-machines/gsm-hard/gsmhardv2.jsonl",),
        1319,
        "Apache-2.0",
        "Gao et al. 2022, arXiv:2211.10435",
        train=_GSM8K_TRAIN,
    ),
    Benchmark(
        "svamp",
        "SVAMP",
        # This copy divides the benchmark's problems into two splits of its own.
        _on_hub("ChilleD/SVAMP", "train") + _on_hub("ChilleD/SVAMP", "test"),
        1000,
        "MIT",
        "Patel et al. 2021, arXiv:2103.07191",
    ),
    Benchmark(
        "math500",
        "MATH-500",
        _on_hub("HuggingFaceH4/MATH-500", "test"),
        500,
        "MIT",
        "Lightman et al. 2023, arXiv:2305.20050",
        train=_MATH_TRAIN,
    ),
    Benchmark(
        "math",
        "MATH",
        _on_hub("DigitalLearningGmbH/MATH-lighteval", "test", "default"),
        5000,
        "MIT",
        "Hendrycks et al. 2021, arXiv:2103.03874",
        train=_MATH_TRAIN,
        ragged=True,
    ),
    _aime(2024, "HuggingFaceH4/aime_2024", "train"),
    _aime(2025, "math-ai/aime25", "test"),
    _aime(2026, "math-ai/aime26", "test"),
    Benchmark(
        "amc23",
        "AMC 2023",
        _on_hub("math-ai/amc23", "test"),
        40,
        _CONTEST,
        "MAA, AMC 12A and 12B, 2023",
        repeats=32,
    ),
    _hmmt("hmmt25", "February 2025", "MathArena/hmmt_feb_2025", 30),
    _hmmt("hmmt-nov25", "November 2025", "MathArena/hmmt_nov_2025", 30),
    _hmmt("hmmt26", "February 2026", "MathArena/hmmt_feb_2026", 33),
    Benchmark(
        "minerva",
        "Minerva Math",
        _on_hub("math-ai/minervamath", "test"),
        272,
        "not confirmed",
        "Lewkowycz et al. 2022, arXiv:2206.14858",
    ),
    Benchmark(
        "olympiadbench",
        "OlympiadBench",
        _on_hub("math-ai/olympiadbench", "test"),
        674,
        "not confirmed",
        "He et al. 2024, arXiv:2402.14008",
        other_size=675,  # in Qwen2.5-Math's repository
    ),
    Benchmark(
        "omni-math",
        "Omni-MATH",
        _on_hub("KbsdJames/Omni-MATH", "test"),
        4428,
        "Apache-2.0",
        "Gao et al. 2024, arXiv:2410.07985",
        ragged=True,
    ),
    Benchmark(
        "aqua",
        "AQuA",
        _on_hub("deepmind/aqua_rat", "test", "raw"),
        254,
        "Apache-2.0",
        "Ling et al. 2017, arXiv:1705.04146",
        template=_LETTER,
        train=_on_hub("deepmind/aqua_rat", "train", "raw"),
    ),
    Benchmark(
        "sat",
        "SAT Math",
        _on_hub("mcaleste/sat_multiple_choice_math_may_23", "train"),
        32,
        "not confirmed",
        "Azerbayev et al. 2023, arXiv:2310.10631",
        template=_LETTER,
    ),
    Benchmark(
        "mmlu-math",
        "MMLU, mathematics",
        _on_hub("cais/mmlu", "test", *_MMLU),
        1064,
        "MIT",
        "Hendrycks et al. 2020, arXiv:2009.03300",
        template=_LETTER,
        train=tuple(f"{part}&answer_is=index0" for part in _on_hub("cais/mmlu", "dev", *_MMLU)),
    ),
    _mgsm("mgsm", "MGSM", *_LANGUAGES),
    *(_mgsm(f"mgsm-{code}", f"MGSM, {code}", code) for code in _LANGUAGES),
)

BENCHMARKS: Mapping[str, Benchmark] = {benchmark.name: benchmark for benchmark in _ALL}

_SPELLINGS = {
    key(spelling): benchmark for benchmark in _ALL for spelling in (benchmark.name, benchmark.title)
} | {"hmmt": BENCHMARKS["hmmt25"], "aquarat": BENCHMARKS["aqua"]}


class BenchmarkSet(Dataset):
    """A benchmark's problems. A test of them takes its usual prompt and repeats.

    Attributes:
        source: Where they were read.
        digest: Of all its problems, in any order. Equal digests mean the same benchmark.
        size: How many distinct problems it has, or a filter left. A sample stands for them all.
        filtered: It is a part, such as one level, to which the whole's score does not apply.
        protocol: The settings that followed its name, for this benchmark alone.
    """

    def __init__(
        self, benchmark: Benchmark, whole: Dataset, source: str, protocol: Mapping[str, Any]
    ) -> None:
        super().__init__(whole, benchmark.name)
        self.benchmark, self.source, self.protocol = benchmark, source, protocol
        ids = sorted({problem.id for problem in whole})
        self.digest = hashlib.sha256(" ".join(ids).encode()).hexdigest()[:16]
        self.size, self.skipped, self.filtered = len(ids), whole.skipped, False
        training = whole.training
        if benchmark.train and not training:
            training = partial(_from_hub, benchmark, benchmark.train, **AS_EXAMPLES)
        self.training = partial(_examples, training) if training else None

    def filter(self, *args: Any, **kwargs: Any) -> Self:
        part = super().filter(*args, **kwargs)
        if len(part) < len(self):
            part.size, part.filtered = len({problem.id for problem in part}), True
        return part


def find(name: str) -> Benchmark | None:
    """The benchmark that ``aime24``, ``AIME 2024`` or ``aime24?repeats=8`` names."""
    bare = name.partition("?")[0]
    return _SPELLINGS.get(key(bare)) if re.fullmatch(r"[\w ,-]+", bare) else None


def named(name: str) -> Benchmark:
    benchmark = find(name) if isinstance(name, str) else None
    if benchmark is None:
        near = difflib.get_close_matches(str(name).partition("?")[0].lower(), BENCHMARKS, n=1)
        advice = f"Did you mean {near[0]}? " if near else ""
        raise InputError(
            f"{name!r:.60} is not a benchmark. {advice}`llmmath benchmarks` lists them."
        )
    return benchmark


def load(
    name: str, source: Location | Sequence[Location] | None = None, **options: Any
) -> BenchmarkSet:
    """A benchmark's problems, from the Hugging Face hub or from a copy of your own.

    Every argument can also follow the name, as in ``"aime25?source=aime25/*.jsonl&repeats=8"``.
    So can a test's ``repeats``, ``system``, ``template`` and few-shot settings, which then win
    over the run's own.

    Args:
        source: A file, a list of files or a glob. It must have the benchmark's number of rows,
            apart from files named ``train``, which give the examples.
        options: Those of `datasets.load`, and ``published``, the score to compare with.
    """
    benchmark = named(name)
    # Given here they would win over the command line, where --llmmath-repeats 1 is meant to save.
    for setting in (options.keys() - {"published"}) & set(_PROTOCOL):
        raise InputError(f"{setting} belongs to a test. Give it to the mark, or to evaluate.")
    # After the name, every key that is no option of `datasets.load` comes back as a tag.
    inline = split_options(name)[1]
    tags = {**inline.pop("tags", {}), **(options.pop("tags", None) or {})}
    source = tags.pop("source", None) or source
    written = [each for each in tags if each.replace("-", "_") in _PROTOCOL]
    protocol = {each.replace("-", "_"): tags.pop(each)[-1] for each in written}
    if "published" in options:
        protocol["published"] = options.pop("published")
    options = {"skip_bad": benchmark.ragged} | inline | options
    # The count is checked on the whole, so whatever leaves problems out comes after it.
    filters = {each: options.pop(each) for each in _FILTERS if each in options}
    n, seed, label = options.pop("n", None), options.pop("seed", 0), options.pop("name", None)
    if source:
        paths: list[Any] = list(source) if isinstance(source, list | tuple) else [source]
        paths, train = _without_training(paths)
        where = ", ".join(map(str, paths))
        whole = datasets.load(paths[0] if len(paths) == 1 else paths, **options)
        if train:
            as_examples = {**options, **AS_EXAMPLES, "split": None}
            whole.training = partial(datasets.load, train, **as_examples)
    else:
        _check_part(benchmark, options)
        where = ", ".join(benchmark.hub)
        whole = _from_hub(benchmark, benchmark.hub, **options)
    _check_count(benchmark, whole, where)
    loaded = BenchmarkSet(benchmark, whole, where, protocol).filter(tags=tags, **filters)
    loaded.name = label or loaded.name
    return loaded if n is None else loaded.sample(n, seed)


def _without_training(paths: list[Any]) -> tuple[list[Any], list[str]]:
    """The files of the test split, and of the training split if the copy has both."""
    files = [
        file
        for path in map(str, paths)
        for file in ([] if os.path.exists(path) else sorted(glob.glob(path, recursive=True)))
        or [path]
        if not os.path.isdir(file)
    ]
    # A folder that holds both splits has the word in every path.
    times = {file: len(_TRAIN.findall(file)) for file in files}
    least = min(times.values(), default=0)
    train = [file for file in files if times[file] > least]
    return ([file for file in files if times[file] == least], train) if train else (paths, [])


def _check_part(benchmark: Benchmark, options: Mapping[str, Any]) -> None:
    """A benchmark's address wins over options, so ``gsm8k?split=train`` would be the test split."""
    for option in ("split", "config"):
        stated = {split_options(address)[1].get(option) for address in benchmark.hub} - {None}
        # Every benchmark is a test set, whatever its repository calls the split.
        if options.get(option) not in (None, "", "test") and stated - {options[option]}:
            raise InputError(
                f"{benchmark.name} is not {option}={options[option]} of {benchmark.repository}. "
                f"Load that as a data set: 'hf:{benchmark.repository}?{option}={options[option]}'."
            )


def _from_hub(benchmark: Benchmark, addresses: Sequence[str], **options: Any) -> Dataset:
    try:
        parts = [datasets.load(address, **options) for address in addresses]
    except InputError as error:
        # After the name, a setting is written alike for `load`, a mark and a command line.
        setting = "source" if addresses == benchmark.hub else "shots_from"
        fix = f"To use a copy, write '{benchmark.name}?{setting}=FILE'."
        raise InputError(f"{benchmark.name}: {error} {fix}") from None
    whole = Dataset((problem for part in parts for problem in part), benchmark.name)
    whole.skipped = sum(part.skipped for part in parts)
    return whole


def _examples(load: Callable[[], Dataset]) -> Dataset:
    """The training split without labels such as MGSM's "Frage:", which its test split lacks."""
    examples = load()
    questions = _unlabelled([example.question for example in examples])
    solutions = _unlabelled([example.solution or "" for example in examples])
    bare = (
        replace(example, question=question, solution=solution or None)
        for example, question, solution in zip(examples, questions, solutions, strict=True)
    )
    return Dataset(bare, examples.name)


def _unlabelled(texts: list[str]) -> list[str]:
    label = _LABEL.match(texts[0])
    if label and len(texts) > 1 and all(text.startswith(label[0]) for text in texts):
        return [text[label.end() :].lstrip() for text in texts]
    return texts


def _check_count(benchmark: Benchmark, whole: Dataset, where: str) -> None:
    rows, distinct = len(whole) + whole.skipped, len({problem.id for problem in whole})
    # Several benchmarks repeat a few of their problems, but not as a file given twice does.
    if rows in (benchmark.size, benchmark.other_size) and distinct > 0.9 * len(whole):
        return
    has = f"{rows:,}" if distinct == len(whole) else f"{rows:,} ({distinct:,} distinct)"
    language = " For one language, name it, as in mgsm-de." * (benchmark.name == "mgsm")
    raise InputError(
        f"{benchmark.title} has {benchmark.size:,} problems, and {where:.200} has {has}. Give all "
        f"of its files and no others, or load this as a data set of your own.{language}"
    )
