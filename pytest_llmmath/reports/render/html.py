"""A document as HTML, for the page and for a notebook. The classes are those of ``page.css``."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape

from ...notes import FrontEnd, spelled
from ...records import Result
from ...text import shortened, visible
from ..document import (
    Bar,
    Bullets,
    Document,
    Fields,
    Part,
    Section,
    Status,
    Styled,
    Table,
    Text,
    Verbatim,
)

_LONGEST = 10_000
_SIGNS = {"good": "✓", "bad": "✕", "warn": "!"}


def for_html(text: str) -> str:
    return escape(visible(shortened(text, _LONGEST)))


def notebook_html(document: Document) -> str:
    """The outer classes keep MathJax off the dollar signs in the text."""
    style = "<style>.llmmath .name{text-align:left!important}.llmmath .sign{display:none}</style>"
    body = "".join(map(Html().section, document))
    return f'<div class="llmmath tex2jax_ignore mathjax_ignore">{style}{body}</div>'


@dataclass(frozen=True)
class Html:
    """`address` gives the place in the page that shows some replies, if there is one."""

    address: Callable[[Sequence[Result]], str] | None = None
    front_end: FrontEnd = "pytest"

    def section(self, section: Section) -> str:
        if not section:
            return ""
        key = f' id="{escape(section.key)}"' if section.key else ""
        title = for_html(section.title)
        body = "".join(self.part(part, section.title) for part in section.parts)
        if section.tone:
            sign = f'<span class="sign" aria-hidden="true">{_SIGNS[section.tone]}</span>'
            inner = f'{sign}<div><p class="lead">{title}</p>{body}</div>'
            return f'<div{key} class="banner {section.tone}">{inner}</div>'
        if section.folded:
            return f'<details{key} class="part"><summary>{title}</summary>{body}</details>'
        return f'<div{key} class="part">{title and f"<h3>{title}</h3>"}{body}</div>'

    def part(self, part: Part, title: str = "") -> str:
        match part:
            case _ if not part:
                return ""
            case Bullets():
                shown, hidden = part.split()
                more = f"<details><summary>{len(hidden):,} more</summary>{self._list(hidden)}"
                return self._list(shown) + (f"{more}</details>" if hidden else "")
            case Table():
                return "".join(self._table(part, title))
            case Status():
                word = self._text(Styled(part.word, tone=part.tone or "warn"))
                subject, reason = for_html(" · ".join(part.subject)), self._text(part.reason)
                details = f"<small>{self._text(part.details)}</small>"
                return f'<p class="verdict">{word} <b>{subject}</b> {reason} {details}</p>'
            case Fields():
                pairs = (f"<dt>{for_html(a)}</dt><dd>{for_html(b)}</dd>" for a, b in part.pairs)
                return f'<dl class="facts">{"".join(f"<div>{pair}</div>" for pair in pairs)}</dl>'
            case Verbatim():
                copy = '<button type="button" class="copy" hidden>Copy</button>'
                return f'<p class="command"><code>{escape(visible(part.text))}</code>{copy}</p>'
        return f'<p class="statement">{self._text(part)}</p>'

    def _list(self, items: Iterable[Text]) -> str:
        return f'<ul class="notes">{"".join(f"<li>{self._text(i)}</li>" for i in items)}</ul>'

    def _text(self, text: Text | Bar) -> str:
        if isinstance(text, Bar):
            return drawn(text)
        if isinstance(text, str):
            return for_html(spelled(text, self.front_end))
        shown = for_html(text.text)
        if self.address and (text.replies or text.place):
            href = self.address(text.replies) if text.replies else f"#{text.place}"
            shown = f'<a href="{escape(href)}">{shown}</a>'
        if text.tone:
            return f'<span class="pill {text.tone}">{shown}</span>'
        return f"<b>{shown}</b>" if text.bold else shown

    def _table(self, table: Table, title: str) -> Iterator[str]:
        names = [for_html(name) for name in table.header]
        kinds = [' class="name"' if at in table.text_columns else "" for at in range(len(names))]
        yield f'<div class="scroll" tabindex="0" role="group" aria-label="{for_html(title)}">'
        yield '<table class="stacking"><thead><tr>'
        yield from (f'<th scope="col"{a}>{b}</th>' for a, b in zip(kinds, names, strict=True))
        yield "</tr></thead><tbody>"
        for number, (label, *cells) in enumerate(table.rows):
            if heading := for_html(table.heading(number)):
                yield f'<tr><th colspan="{len(names)}" class="name section">{heading}</th></tr>'
            yield f'<tr><th scope="row"{kinds[0]}>{self._text(label)}</th>'
            for kind, name, cell in zip(kinds[1:], names[1:], cells, strict=True):
                # A phone shows each figure after its column's name.
                named = kind or f' data-name="{name}"'
                yield f"<td{named}>{self._text(cell)}</td>"
            yield "</tr>"
        yield "</tbody></table></div>"


def drawn(bar: Bar) -> str:
    def at(value: float) -> str:
        return f"{100 * (value - bar.least) / (bar.most - bar.least):.1f}%"

    zero = f'<line class="zero" x1="{at(0)}" x2="{at(0)}" y1="0" y2="100%"/>' * (bar.least < 0)
    return (
        '<svg class="range" aria-hidden="true" width="100" height="16">'
        f'<line class="track" x1="0" x2="100%" y1="50%" y2="50%"/>{zero}'
        f'<line class="span" x1="{at(bar.low)}" x2="{at(bar.high)}" y1="50%" y2="50%"/>'
        f'<circle cx="{at(bar.value)}" cy="50%" r="3.5"/></svg>'
    )
