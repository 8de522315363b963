"""Write the options, the gallery and the families' stub: ``python docs/generate.py``."""

from pathlib import Path

from pytest_llmmath.cli import COMMAND_GROUPS
from pytest_llmmath.engine.config import GROUPS, SETTINGS
from pytest_llmmath.reports.gallery import gallery
from pytest_llmmath.strategies import FAMILIES

HEAD = """\
# Options and commands

<!-- Written by generate.py. Edit the declarations, not this page. -->

Each setting has four spellings: pytest's `--llmmath-min-accuracy`, the ini key
`llmmath_min_accuracy`, `llmmath run --min-accuracy` and `evaluate(min_accuracy=...)`. A `SHARE` or
a `RATIO` is written `0.2` or `20%`. The [reference](api.md) says how they combine.
"""


def page():
    lines = [HEAD]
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
        ("docs/reference/options.md", page),
        ("docs/reference/gallery.md", gallery),
        ("pytest_llmmath/strategies/__init__.pyi", stub),
    ]:
        (root / path).write_text(write(), encoding="utf-8")
