"""A document as a LaTeX fragment for ``\\input``, which needs no package."""

import re
from collections.abc import Iterable, Iterator

from ...text import one_line
from ..document import Bar, Bullets, Document, Section, Styled, Table, Text

_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # After a row's closing \\, a bracket or a star would be read as its argument.
    **{sign: f"{{{sign}}}" for sign in "[]*`"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "↓": r"$\downarrow$",
    "↑": r"$\uparrow$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
}


def latex(document: Document) -> str:
    """Of sentences, lists and tables, which are all that an analysis has."""
    return "\n\n".join("\n".join(_section(section)) for section in document if section) + "\n"


def _text(text: Text | Bar) -> str:
    if isinstance(text, Styled):
        return rf"\textbf{{{_text(text.text)}}}" if text.bold else _text(text.text)
    plain = "" if isinstance(text, Bar) else one_line(text, 2000)
    return re.sub("-(?=-)", "-{}", plain.translate(str.maketrans(_ESCAPES)))


def _section(section: Section) -> Iterator[str]:
    title = _text(section.title)
    sentences = [_text(part) for part in section.parts if part and isinstance(part, str | Styled)]
    tables = [part for part in section.parts if isinstance(part, Table)]
    for table in tables:
        yield from _table(table, " ".join([f"{title}.", *sentences] if title else sentences))
    if not tables:
        yield from [rf"\noindent\textbf{{{title}}}", *sentences] if title else sentences
    for part in section.parts:
        if part and isinstance(part, Bullets):
            items = (rf"\item {_text(item)}" for item in part.items)
            yield from (r"\begin{itemize}", *items, r"\end{itemize}")


def _table(table: Table, caption: str) -> Iterator[str]:
    def line(cells: Iterable[Text | Bar]) -> str:
        return " & ".join(map(_text, cells)) + r" \\"

    titles = [title.split("\n") for title in table.header]
    depth = max(map(len, titles))
    head = zip(*([*[""] * (depth - len(title)), *title] for title in titles), strict=True)
    columns = "".join("l" if at in table.text_columns else "r" for at in range(len(titles)))
    yield from (r"\begin{table}[htbp]", r"\centering\footnotesize", rf"\caption{{{caption}}}")
    yield from (rf"\begin{{tabular}}{{{columns}}}", r"\hline", *map(line, head), r"\hline")
    for number, row in enumerate(table.rows):
        if heading := table.heading(number):
            yield rf"\multicolumn{{{len(titles)}}}{{l}}{{\textbf{{{_text(heading)}}}}} \\"
        yield line(row)
    yield from (r"\hline", r"\end{tabular}", r"\end{table}")
