"""Write the options, the gallery and the families' stub: ``python docs/generate.py``."""

import inspect
import re
from pathlib import Path

from pytest_llmmath.cli import COMMAND_GROUPS
from pytest_llmmath.engine.config import GROUPS, SETTINGS
from pytest_llmmath.reports.gallery import describe
from pytest_llmmath.strategies import FAMILIES

OPTIONS = """\
# Options and commands

<!-- Written by generate.py. Edit the declarations, not this page. -->

Each setting has four spellings: pytest's `--llmmath-min-accuracy`, the ini key
`llmmath_min_accuracy`, `llmmath run --min-accuracy` and `evaluate(min_accuracy=...)`. A `SHARE` or
a `RATIO` is written `0.2` or `20%`. See also [how they combine](api.md#how-options-combine).
"""

GALLERY = """\
# Families

<!-- Written by generate.py. Edit the families' docstrings, not this page. -->

These are the built-in [families](../how-to/problems.md#choose-a-family), in `strategies`. The knob
in bold sets the difficulty, and its range is what `llm.frontier` searches. `llmmath sample FAMILY`
shows problems, and `llmmath sample --gallery` explains every knob.

| Family | Asks for | Knobs |
|---|---|---|
"""


def options():
    lines = [OPTIONS]
    for group in GROUPS:
        lines += [f"## {group.capitalize()}", "", "| Option | Meaning |", "|---|---|"]
        for setting in SETTINGS.values():
            if setting.group == group:
                usage = f"{setting.flag} {setting.metavar}".strip()
                lines.append(f"| `{usage}` | {setting.help.replace('|', '&#124;')} |")
        lines.append("")
    lines += ["## Commands", "", "| To | Command | Does |", "|---|---|---|"]
    for job, commands in COMMAND_GROUPS.items():
        for place, (name, summary) in enumerate(commands.items()):
            lines.append(f"| {'' if place else job} | `llmmath {name}` | {summary} |")
    return "\n".join([*lines, ""])


def gallery():
    rows = [
        f"| `{name}` | {describe(family).summary} | {', '.join(knobs(family))} |\n"
        for name, family in FAMILIES.items()
    ]
    return GALLERY + "".join(rows)


def knobs(family):
    """Each knob's name, with the range of the difficulty or with the values that it can take."""
    about = describe(family)
    difficulty, levels = about.levels.split(" ", 1)
    for name in inspect.signature(family).parameters:
        values = ", ".join(dict.fromkeys(re.findall("`[^`]+`", about.knobs[name])))
        if name == difficulty:
            yield f"**`{name}`** ({levels})"
        else:
            yield f"`{name}` ({values})" if values else f"`{name}`"


def stub():
    """What a type checker should know of `strategies`, which finds its families as it runs."""
    homes = {name: f"families.{name}" for name in FAMILIES}
    homes |= {"reasoning_gym": "_gym", "lifted": "_variation", "varied": "_variation"}
    imports = sorted(f"from .{home} import {name} as {name}\n" for name, home in homes.items())
    return (
        "# Written by docs/generate.py.\n\nfrom collections.abc import Mapping\n\n"
        "from ..problems.sampling import Family\nfrom . import changes as changes\n"
        f"{''.join(imports)}\nFAMILIES: Mapping[str, Family]\n"
    )


if __name__ == "__main__":
    root = Path(__file__).parents[1]
    for path, write in [
        ("docs/reference/options.md", options),
        ("docs/reference/gallery.md", gallery),
        ("pytest_llmmath/strategies/__init__.pyi", stub),
    ]:
        (root / path).write_text(write(), encoding="utf-8")
