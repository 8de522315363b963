"""The report: one HTML file that needs no network. docs/how-to/results.md describes it."""

import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...errors import InputError, require
from ...files import write_whole
from ...records import RunFile
from ..render.html import Html

if TYPE_CHECKING:
    from ...gate.verdict import Comparison


def write_html(
    runs: Sequence[RunFile],
    path: str | os.PathLike[str],
    comparison: "Comparison | None" = None,
    *,
    typeset_all: bool = False,
) -> None:
    """Write the pooled `runs` as a page. `typeset_all` lifts the limit on typeset formulas."""
    require("report", "the HTML report", "matplotlib", "jinja2", "latex2mathml")
    if not runs:
        raise InputError("a report needs at least one run.")
    from ...analysis.pooling import Pooled
    from .page import render
    from .typesetting import Typesetter

    typesetter = Typesetter(math.inf, math.inf) if typeset_all else Typesetter()
    write_whole(path, render(Pooled.of(runs).in_checkpoint_order(), comparison, typesetter))


def write_refusal(path: str | os.PathLike[str], reason: str) -> None:
    """Take the place of an earlier report, whose verdict CI would otherwise publish again."""
    from ..comparison import refusal

    write_whole(
        path,
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="color-scheme" content="light dark">\n<title>Refused · llmmath report</title>\n'
        f"{Html().section(*refusal(reason))}\n",
    )
