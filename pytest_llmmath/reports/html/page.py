"""Fill the page's templates, with its plots as inline SVG that follows its theme and font."""

import base64
import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from itertools import count, islice
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, fromstring, tostring

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..._version import __version__
from ...analysis.history import Curve
from ...analysis.pooling import Pooled
from ...analysis.versus import versus
from ...notes import front_end_of, spelled
from ...stats.paired import gaps, unsure
from ...text import counted, visible
from .. import formatting
from ..benchmarks import benchmark_section
from ..comparison import decisions, gate_document
from ..document import Bar, Bullets, Document, Styled
from ..history import falls_table, history_banner
from ..plots.canvas import COLOURS, HIGH, LOW, QUIET, SERIES, Plot, label
from ..plots.findings import evidence_plot
from ..plots.properties import family_plots
from ..plots.scores import against_cost, grids_of, history_plots
from ..remarks import reply_notes, run_notes
from ..render.html import Html, drawn
from ..rows import grouped, is_stopped, rows_of
from ..summary import STOPPED, headlines
from ..table import score_tables
from ..versus import versus_document
from . import overview
from .findings import DriftCheck, Findings
from .transcripts import Move, Transcripts
from .typesetting import Typesetter

if TYPE_CHECKING:
    from ...gate.verdict import Comparison

_MOST_FAMILIES = 4
_MOST_HISTORIES = 4
_MOST_EVIDENCE = 6
_CLASS_OF = {colour.light: place for place, colour in enumerate(COLOURS)}
_FONT_SIZE = re.compile(r"([\d.]+)px")


def render(pool: Pooled, comparison: "Comparison | None", typesetter: Typesetter) -> Iterator[str]:
    """The page, piece by piece."""
    # Without a gate, a page of checkpoints opens on their history.
    ranked = [curve for curve in pool.curves if curve.has_best]
    leading = [] if comparison else list(filter(_leads, ranked))
    transcripts = Transcripts(pool.results, _moves(ranked, comparison))
    style = _palette_css() + _asset("page.css")
    scripts = _asset("theme.js"), "".join(map(_asset, ("search.js", "transcripts.js", "page.js")))
    measured, graded = pool.measured, pool.graded
    families, history = family_plots(graded), history_plots(pool.curves)
    is_mixed = pool.whole.mixes_benchmarks
    gate = _gate(comparison) if comparison else []
    decided = list(decisions(comparison)) if comparison else []
    stopped = pool.whole.stopped_cells
    rows = rows_of(measured, stopped)
    lines, verdict = headlines(measured, rows), comparison.verdict if comparison else None
    remarks = [
        f"{line.name}: " * (len(lines) > 1) + note
        for line in lines
        for note in reply_notes(line.score.results, verdict)
    ]
    rivals = None if leading or stopped else versus(measured, by_benchmark=is_mixed)
    return (
        _environment(Html(transcripts.view_of, front_end_of(pool.whole.header.command)))
        .get_template("page.html")
        .generate(
            pool=pool,
            heading=overview.heading(pool, bool(leading)),
            verdict=overview.verdict(pool, comparison),
            byline=overview.byline(pool, bool(comparison or leading)),
            banners=[
                *(section for section in gate if section.tone),
                *([history_banner(leading)] if leading else []),
                *overview.banners(pool),
            ],
            history_leads=bool(leading),
            falls=falls_table(ranked if ranked[1:] or not leading else []),
            gate=[section for section in gate if section and not section.tone],
            evidence=[evidence_plot(*each) for each in decided[:_MOST_EVIDENCE]],
            is_mixed=is_mixed,
            is_stopped=lambda score: is_stopped(score, stopped),
            versus=versus_document(rivals) if rivals else [],
            notes=Bullets([*pool.notes, *remarks, *run_notes(measured)]),
            headlines=lines,
            grids=[grids_of(own) for own in grouped(measured, lambda result: result.model)],
            score_tables=score_tables(rows, verbose=True),
            family_plots=list(islice(families, _MOST_FAMILIES)),
            more_families=next(families, None) is not None,
            cost_plots=list(against_cost(graded)),
            history_plots=list(islice(history, _MOST_HISTORIES)),
            more_history=next(history, None) is not None,
            benchmarks=benchmark_section(pool.whole),
            gaps=gaps(pool.unbiased),
            drifts=sorted(map(DriftCheck, pool.found("drift")), key=lambda check: check.passed),
            findings=Findings(pool, transcripts),
            transcripts=transcripts,
            typeset=typesetter,
            style=Markup(style),
            scripts=list(map(Markup, scripts)),
            policy=_policy(style, scripts),
        )
    )


def _leads(curve: Curve) -> bool:
    """Two models with numbers in their names are more often rivals than checkpoints."""
    return curve.is_sequence and (curve.is_one_model or len(curve.points) > 2)


def _moves(curves: Sequence[Curve], comparison: "Comparison | None") -> Iterator[Move]:
    if comparison:
        flips = {"newly wrong": comparison.newly_wrong, "newly right": comparison.newly_right}
        for word, own in flips.items():
            yield from (Move("baseline", word, "In the baseline", f.before, f.after) for f in own)
    for fall in filter(None, (curve.fall for curve in curves)):
        yield from (Move("history", "lost", f"At {fall.start.label}", *two) for two in fall.lost)


def _gate(comparison: "Comparison") -> Document:
    """With a link to the newly wrong replies in place of their text, and the cells unfolded."""
    verdict, *rest = gate_document(comparison, flips=0)
    lost = [flip.after for flip in comparison.newly_wrong]
    text = f"Read the {counted(len(lost), 'newly wrong reply', 'newly wrong replies')}"
    link = Styled(text + ", which chance may explain" * comparison.passed + ".", replies=lost)
    return [
        replace(verdict, parts=[*verdict.parts, link] if lost else verdict.parts),
        *(replace(each, folded=False) if each.key == "cells" else each for each in rest),
    ]


def _breakable(name: str) -> Markup:
    """A name such as ``arithmetic(difficulty=easy)``, which may wrap in a narrow column."""
    return Markup("<wbr>").join(re.split(r"(?=\()|(?<=[=_])", visible(name)))


def _heat(accuracy: float) -> str:
    """The classes that colour a cell: its side of 50%, and how far from it."""
    if math.isnan(accuracy):
        return ""
    return f"{'high' if accuracy > 0.5 else 'low'} heat{round(abs(accuracy - 0.5) * 20)}"


def _environment(html: Html) -> Environment:
    def inert(value: object) -> object:
        return value if isinstance(value, Markup) else visible(spelled(value, html.front_end))

    environment = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        finalize=inert,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    serial = count()
    environment.filters |= {
        "percent": formatting.percent,
        "bounds": formatting.bounds,
        "tally": formatting.tally,
        "signed": formatting.signed,
        "span": formatting.span,
        "html": lambda document: Markup("".join(map(html.section, document))),
        "part": lambda *given: Markup(html.part(*given)),
        "counted": counted,
        "figure": "{:,}".format,
        "heat": _heat,
        "breakable": _breakable,
        "svg": lambda plot: _inline_svg(plot, f"plot{next(serial)}"),
    }
    environment.globals |= {
        "overview": overview,
        "outcome_names": overview.OUTCOME_NAMES,
        "bar": lambda *figures: Markup(drawn(Bar(*figures))),
        "unsure": unsure,
        "unusual": formatting.unusual,
        "why_no_accuracy": STOPPED,
        "version": __version__,
    }
    return environment


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _policy(style: str, scripts: Sequence[str]) -> str:
    """Only the page's own style sheet and scripts may run, and nothing may be fetched."""

    def digest(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {digest(style)}; "
        f"script-src {' '.join(map(digest, scripts))}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )


def _palette_css() -> str:
    """The rules that give plots their colours, and those that the rest of the page shares."""
    values = [f"light-dark({colour.light}, {colour.dark})" for colour in COLOURS]
    names = {"low": LOW, "quiet": QUIET, "high": HIGH, "accent": SERIES[0]}
    variables = "".join(f"--{name}:{values[COLOURS.index(c)]};" for name, c in names.items())
    plots = (f".fill{k}{{fill:{v}}}.stroke{k}{{stroke:{v}}}" for k, v in enumerate(values))
    heat = (f".heat{step}{{--heat:{step * 10}%}}" for step in range(11))
    return "".join([f":root{{{variables}}}", *plots, *heat])


def _inline_svg(plot: Plot, prefix: str) -> Markup:
    """`prefix` keeps the ids of the page's plots apart."""
    root = fromstring(plot.image("svg"))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    for element in list(root.iter()):
        element[:] = [child for child in element if child.tag not in ("metadata", "style")]
        _restyle(element)
        _rename(element, prefix)
    title = label(f"{plot.title}: {plot.subject}", 200)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": title}
    return Markup(tostring(root, encoding="unicode"))


def _restyle(element: Element) -> None:
    """Style attributes become classes and plain attributes: the page's policy forbids them."""
    classes = []
    for declaration in element.attrib.pop("style", "").split(";"):
        name, _, value = (part.strip() for part in declaration.partition(":"))
        if name in ("fill", "stroke") and value in _CLASS_OF:
            classes.append(f"{name}{_CLASS_OF[value]}")
        elif name in ("font", "font-size") and (size := _FONT_SIZE.search(value)):
            element.set("font-size", size[1])
        elif name and name != "font-family":
            element.set(name, value)
    if classes:
        element.set("class", " ".join(classes))


def _rename(element: Element, prefix: str) -> None:
    if (name := element.attrib.pop("id", None)) and element.tag != "g":
        element.set("id", prefix + name)
    if target := element.attrib.pop("{http://www.w3.org/1999/xlink}href", None):
        element.set("href", target.replace("#", f"#{prefix}"))
    if clip := element.get("clip-path"):
        element.set("clip-path", clip.replace("#", f"#{prefix}"))
