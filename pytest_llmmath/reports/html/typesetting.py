"""Turn a model's text into inert markup, with formulas typeset and the answer highlighted."""

import re
from collections.abc import Iterator
from html import escape
from typing import Literal, NamedTuple

from markupsafe import Markup

from ...text import visible
from .mathml import LONGEST, mathml

BUDGET = 1_500_000
"""The characters of distinct LaTeX that a page typesets, which bounds the time to write it."""
LONG_BUDGET = 2_000_000
"""The characters of long texts that a page typesets whole. Of the rest it typesets the end."""

_LONG = 10_000  # characters, beyond which a text is long
_END = 1000  # characters at its end, where the answer is

Span = tuple[int, int]
_BARE_LATEX = re.compile(r"\\[a-zA-Z]|\^")


_BRACED = r"[^{}]{0,200}+"
for _ in range(4):
    _BRACED = rf"(?:[^{{}}]{{1,200}}+|\{{{_BRACED}\}}){{0,30}}+"
_CANDIDATE = re.compile(
    rf"""
      (?P<code>```(?:[^`]++|`(?!``))*+(?:```|\Z) | `[^`\n]{{1,200}}`)
    | \\[$\\]
    | \$\$(?P<dollars>(?:[^$\\]|\\.){{1,{LONGEST}}}+)\$\$
    | \\\[(?P<brackets>(?:[^\\]|\\[^\[\]]){{1,{LONGEST}}}+)\\\]
    | \\\((?P<parentheses>(?:[^\\]|\\[^()]){{1,{LONGEST}}}+)\\\)
    | (?P<environment>\\begin\{{(?P<name>align\*?|aligned|equation\*?|cases|[pbv]?matrix)\}}
        (?:(?!\\begin\{{(?P=name)\}}).){{1,{LONGEST}}}?\\end\{{(?P=name)\}})
    | (?P<bare>\\(?:boxed|sqrt)\{{{_BRACED}\}} | \\[dt]?frac\{{{_BRACED}\}}\{{{_BRACED}\}})
    | \$(?P<dollar>(?:[^$\\\n]|\\[^\n]){{1,{LONGEST}}}+)\$(?!\d)
    """,
    re.VERBOSE | re.DOTALL,
)
_BLOCKS = ("dollars", "brackets", "environment")
_LATEX = re.compile(r"\\(?:text|mathrm|operatorname|begin|end)[a-z]*\s*\{[^{}]*\}|\\[a-zA-Z]+")
_LEADS_TO_A_PRICE = re.compile(r"(?<![\^_])[-+*/(~]$|^[\d.][^\\]*=$")
_SURELY_LATEX = re.compile(r"\\[a-zA-Z]|[a-zA-Z] ?=")
_WORD = re.compile(r"(?<![\w^{])(?!(?:sin|cos|tan|log|ln|exp|mod|gcd|lcm|d[a-z])\b)[A-Za-z]{2,}\b")
_SMALL_WORDS = frozenset(["a", "an", "and", "at", "by", "for", "in", "is", "of", "or", "per", "to"])


class Piece(NamedTuple):
    """A stretch of the text, and the part of it within the delimiters."""

    kind: Literal["code", "inline", "block"]
    start: int
    end: int
    inner: tuple[int, int]


def pieces(text: str, position: int = 0) -> Iterator[Piece]:
    """The formulas and the code in a text. Dollar amounts are not mathematics."""
    while found := _CANDIDATE.search(text, position):
        position, group = found.end(), found.lastgroup
        if group == "dollar" and not _is_mathematics(found[group]):
            position = found.start() + 1  # its closing dollar may open a real formula
        elif group == "code":
            yield Piece("code", *found.span(), found.span())
        elif group:
            yield Piece("block" if group in _BLOCKS else "inline", *found.span(), found.span(group))


def _is_mathematics(between: str) -> bool:
    """Whether two single dollar signs enclose a formula, and not the text between two prices."""
    core, lopsided = between.strip(), between[0].isspace() != between[-1].isspace()
    if not core or (lopsided and not _SURELY_LATEX.match(core)):
        return False
    if core[0] in ",;:)/" or _LEADS_TO_A_PRICE.search(core) or "**" in core:
        return False
    if "\\" in core:
        return True
    words = _WORD.findall(_LATEX.sub(" ", core))
    prose = any(word in _SMALL_WORDS or (len(word) > 3 and word[1:].islower()) for word in words)
    return not (prose and " " in core)


class Typesetter:
    """Serves one page: it converts each distinct formula once, until the budget is spent."""

    def __init__(self, budget: float = BUDGET, long_budget: float = LONG_BUDGET) -> None:
        self.left_as_source = 0
        self._budget, self._long_budget = budget, long_budget
        self._known: dict[tuple[str, bool, Span | None], str | None] = {}

    def text(self, text: str, span: object = None) -> Markup:
        """`span` is where the extracted answer stands, in code points."""
        answer, parts, position = checked(span, text), [], 0
        for piece in pieces(text, self._start(text)):
            if piece.kind == "block" and text.startswith("\n", piece.end):
                piece = piece._replace(end=piece.end + 1)  # a block ends its line by itself
            parts += [_plain(text, position, piece.start, answer), self._piece(text, piece, answer)]
            position = piece.end
        return Markup("".join([*parts, _plain(text, position, len(text), answer)]))

    def value(self, text: str) -> Markup:
        """An answer, which is often LaTeX without delimiters."""
        if _BARE_LATEX.search(text) and not re.search(r"(?<!\\)\$|\\[(\[]", text):
            return Markup(self._piece(text, Piece("inline", 0, len(text), (0, len(text))), None))
        return self.text(text)

    def _start(self, text: str) -> int:
        """Where typesetting starts. No formula holds an empty line, so one is a safe place."""
        if len(text) <= _LONG:
            return 0
        if len(text) <= self._long_budget:
            self._long_budget -= len(text)
            return 0
        self.left_as_source += 1
        start = text.find("\n\n", len(text) - _END)
        return len(text) if start < 0 or text.count("```", start) % 2 else start

    def _piece(self, text: str, piece: Piece, answer: Span | None) -> str:
        source = _plain(text, piece.start, piece.end, answer)
        if piece.kind == "code":
            return f"<code>{source}</code>"
        start, end = piece.inner
        inside = _overlap(answer, start, end)
        within = inside and (inside[0] - start, inside[1] - start)
        if typeset := self._formula(text[start:end], piece.kind == "block", within):
            return f'<span class="formula {piece.kind}">{typeset}<code>{source}</code></span>'
        return source

    def _formula(self, latex: str, block: bool, answer: Span | None) -> str | None:
        key = latex, block, answer
        if key not in self._known:
            if self._budget < len(latex):
                self.left_as_source += 1
                return None
            self._budget -= len(latex)
            self._known[key] = mathml(latex, block, answer)
        return self._known[key]


def checked(span: object, text: str) -> Span | None:
    """The span that a run file gives, if it lies within the text."""
    match span:
        case (int(start), int(end)) if 0 <= start < end <= len(text):
            return start, end
    return None


def _overlap(span: Span | None, start: int, end: int) -> Span | None:
    if span is None or span[1] <= start or span[0] >= end or start == end:
        return None
    return max(span[0], start), min(span[1], end)


def _plain(text: str, start: int, end: int, answer: Span | None) -> str:
    if not (marked := _overlap(answer, start, end)):
        return inert(text[start:end])
    before, found, after = text[start : marked[0]], text[slice(*marked)], text[marked[1] : end]
    return f"{inert(before)}<mark>{inert(found)}</mark>{inert(after)}"


def inert(text: str) -> str:
    return escape(visible(text), quote=False)
