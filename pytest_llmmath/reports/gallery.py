"""The built-in families, described from their own docstrings and samples."""

import inspect
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..problems.sampling import Family, recipe_of, sample
from ..strategies import FAMILIES
from .render.markdown import for_markdown

_KNOB = re.compile(r"^    (\w+): (.*(?:\n {8}.*)*)", re.MULTILINE)


class Description(NamedTuple):
    """What a family makes, the range of its difficulty knob, and what each knob means."""

    summary: str
    levels: str
    knobs: dict[str, str]


def describe(family: Family) -> Description:
    text, recipe = inspect.getdoc(family) or "", recipe_of(family())
    assert recipe is not None
    return Description(
        text.partition("\n")[0],
        f"{recipe.knob} {recipe.levels[0]} to {recipe.levels[-1]}",
        {name: " ".join(meaning.split()) for name, meaning in _KNOB.findall(text)},
    )


def gallery() -> str:
    """Every family with its knobs and one problem, as Markdown."""
    lines = [
        "# Gallery",
        "",
        "Every built-in family, with its knobs and one short problem. `llmmath sample FAMILY`",
        "shows more, and `--solutions` adds worked solutions.",
    ]
    for name, family in FAMILIES.items():
        lines += ["", f"## {name}", "", *_section(family)]
    return "\n".join(lines) + "\n"


def _section(family: Family) -> Iterator[str]:
    about, recipe = describe(family), recipe_of(family())
    assert recipe is not None
    yield from (f"{about.summary} Frontier: {about.levels}.", "")
    for name, parameter in inspect.signature(family).parameters.items():
        default = "" if parameter.default is None else f"={parameter.default}"
        yield f"- `{name}{default}`: {about.knobs[name]}"
    easy = sample(recipe.at_level(recipe.levels[1]).strategy(), 3)
    problem = min(easy, key=lambda problem: len(problem.question))
    yield from ("", f"> {for_markdown(problem.question)} (`{problem.answer_text}`)")
