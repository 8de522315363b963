"""A document as lines of text, which cannot drive a terminal or a CI runner."""

from collections.abc import Collection, Iterator, Sequence
from itertools import starmap
from unicodedata import east_asian_width

from ...text import for_terminal, one_line, shortened, wrapped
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

_LONGEST = 10_000  # characters of a paragraph
_BAR = 25  # columns of a drawn interval
_LEAST_LABEL = 16  # columns that each piece of a split table keeps for its labels


def terminal(document: Document, width: int = 100, *, verbose: bool = False) -> str:
    """With `verbose`, also what is folded. It ends without a newline."""
    lines: list[str] = []
    for section in filter(None, document):
        if section.folded and not verbose:
            lines += _paragraph(section.hint, width)
        else:
            lines += [""] * bool(lines) + list(_section(section, width, verbose))
    return "\n".join(lines)


def _section(section: Section, width: int, verbose: bool) -> Iterator[str]:
    yield from _paragraph(section.title, width)
    heads = [_head(part) for part in section.parts if isinstance(part, Status)]
    sizes = [max(map(len, column)) for column in zip(*heads, strict=False)]
    previous: Part | None = None
    for part in filter(None, section.parts):
        if type(part) is type(previous) and isinstance(part, Table | Fields):
            yield ""
        yield from _part(previous := part, width, verbose, sizes, "  " * bool(section.title))


def _part(
    part: Part, width: int, verbose: bool, sizes: Sequence[int], indent: str
) -> Iterator[str]:
    match part:
        case Bullets():
            shown, hidden = (part.items, ()) if verbose else part.split()
            for item in [*shown, *([f"And {len(hidden):,} more, with -v."] if hidden else [])]:
                yield from _paragraph(item, width, "  - ", "    ")
        case Table():
            for number, table in enumerate(_fitted(part, width)):
                yield from ([""] * bool(number) + list(_table(table, width)))
        case Status():
            yield from _status(part, width, sizes)
        case Fields():
            size = max(8, *(len(label) for label, _ in part.pairs)) + 2 + len(indent)
            for label, text in part.pairs:
                start = for_terminal(f"{indent}{label}:".ljust(size))
                yield from _paragraph(text.strip() or "-", width, start, " " * size)
        case Verbatim():
            yield from (for_terminal(" " * part.indent + line) for line in part.text.split("\n"))
        case _:
            yield from _paragraph(part, width)


def _paragraph(text: Text, width: int, first: str = "", later: str = "") -> list[str]:
    plain = text.text if isinstance(text, Styled) else text
    return wrapped(shortened(plain, _LONGEST), width, first, later)


def _head(status: Status) -> list[str]:
    return [one_line(text, 60) for text in (*status.subject, status.word)]


def _status(status: Status, width: int, sizes: Sequence[int]) -> Iterator[str]:
    start = "".join(text.ljust(size + 2) for text, size in zip(_head(status), sizes, strict=False))
    if len(start) + 20 < width:
        yield from _paragraph(status.reason, width, start, "    ") or [start.rstrip()]
    else:
        yield from _paragraph(start, width)
        yield from _paragraph(status.reason, width, "    ", "    ")
    yield from _paragraph(status.details, width, "    ", "    ")


def _fitted(table: Table, width: int) -> Iterator[Table]:
    """A table that is too wide loses its drawings, and is then split between its columns."""

    def sizes() -> list[int]:
        rows = [[_cell(cell, 60) for cell in row] for row in table.rows]
        titles = [max(title.split("\n"), key=len)[:60] for title in table.header]
        return [max(map(len, column)) + 2 for column in zip(titles, *rows, strict=True)]

    if sum(sizes()) - 2 > width:
        table = table.without_bars()
    labels, *figures = sizes()
    room = width + 2 - min(labels, _LEAST_LABEL)
    columns, used = [0], 0
    for at, size in enumerate(figures, 1):
        if used and used + size > room:
            yield table.only(columns)
            columns, used = [0], 0
        columns.append(at)
        used += size
    yield table.only(columns)


def _table(table: Table, width: int) -> Iterator[str]:
    """A label that leaves the figures no room gets a line: cut, it might read as another's."""
    titles = [[one_line(part, 60) for part in title.split("\n")] for title in table.header]
    depth = max(map(len, titles))
    head = [[[*[""] * (depth - len(title)), *title][k] for title in titles] for k in range(depth)]
    labels = [_cell(row[0], width) for row in table.rows]
    figures = [[_cell(cell, 60) for cell in row[1:]] for row in table.rows]

    def aligned(room: int) -> list[str]:
        rows = [[a if len(a) <= room else "", *b] for a, b in zip(labels, figures, strict=True)]
        return _aligned(head + rows, table.text_columns)

    room = max(map(len, labels))
    lines = aligned(room)
    if (excess := max(map(len, lines)) - width) > 0:
        room -= excess
        lines = aligned(room)
    yield from (*lines[:depth], "-" * max(map(len, lines)))
    for number, (label, line) in enumerate(zip(labels, lines[depth:], strict=True)):
        yield from _paragraph(table.heading(number), width)
        yield from [label, line] if len(label) > room else [line]


def _aligned(rows: Sequence[Sequence[str]], left: Collection[int]) -> list[str]:
    sizes = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(at: int, cell: str) -> str:
        gap = " " * (sizes[at] - _width(cell))
        return cell + gap if at in left else gap + cell

    return ["  ".join(starmap(padded, enumerate(row))).rstrip() for row in rows]


def _width(text: str) -> int:
    """A Chinese character takes two columns of a terminal."""
    return len(text) + sum(east_asian_width(sign) in ("W", "F") for sign in text)


def _cell(cell: Text | Bar, limit: int) -> str:
    """Safe text, in which the spaces that line figures up survive."""
    if isinstance(cell, Bar):
        return _bar(cell)
    text = cell.text if isinstance(cell, Styled) else cell
    safe = for_terminal(text)
    return safe if safe.isprintable() and len(safe) <= limit else one_line(text, limit)


def _bar(bar: Bar) -> str:
    left, centre, right = (
        round((value - bar.least) / (bar.most - bar.least) * (_BAR - 1))
        for value in (bar.low, bar.value, bar.high)
    )
    drawn = f"{' ' * left}{'-' * (centre - left)}o{'-' * (right - centre)}"
    return f"|{drawn.ljust(_BAR)}|"
