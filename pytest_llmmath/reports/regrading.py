"""How new grades differ from earlier ones. It keeps counts, so any number of responses fits."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..datasets.responses import SavedResponse
from ..records import OUTCOMES, Result
from ..stats.score import Asked, accuracy_of
from ..text import counted, shortened
from .document import Document, Fields, Section, Table, Verbatim
from .formatting import NONE, count, percent


@dataclass
class _Cell:
    """Whether each attempt at each problem was right, before and now."""

    outcomes: Counter[str] = field(default_factory=Counter)
    before: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    now: dict[int, list[bool]] = field(default_factory=lambda: defaultdict(list))

    @property
    def graded(self) -> int:
        return self.outcomes.total() - self.outcomes["error"]

    @property
    def compared(self) -> int:
        return sum(map(len, self.before.values()))


class VerdictChanges:
    def __init__(self, show: int, columns: tuple[str, str] = ("before", "now")) -> None:
        """`show` is the number of changes to list, and `columns` head the two accuracies."""
        self._show, self._columns = show, columns
        self._cells: dict[str, _Cell] = defaultdict(_Cell)
        self._changed: dict[tuple[str, str], int] = Counter()
        self._examples: dict[tuple[str, str], list[tuple[SavedResponse, Result, str]]] = {}
        self._two_valued, self._compared = True, 0

    def add(self, old: SavedResponse, new: Result, file: str = "") -> None:
        cell = self._cells[_name(new)]
        cell.outcomes[new.outcome] += 1
        # Without its question, a response cannot be told to be a repeat of another.
        problem = hash(Asked.of(new)) if new.question else cell.graded
        if new.outcome != "error":
            cell.now[problem].append(new.correct)
        if old.share is not None:
            cell.before[problem].append(old.share)
        if old.earlier is None or old.earlier == "error":
            return
        cell.before[problem].append(old.earlier == "correct")
        self._compared += 1
        self._two_valued &= bool(old.row) and old.earlier in ("correct", "wrong")
        if old.earlier != new.outcome:
            move = old.earlier, new.outcome
            self._changed[move] += 1
            if self._changed[move] <= self._show:
                self._examples.setdefault(move, []).append((old, new, file))

    def document(self) -> Document:
        compared = self._compared
        if not compared:
            return [self._totals(), Section(parts=["There is no earlier verdict to compare with."])]
        # A file that knows only right and wrong means every other outcome by "wrong".
        moves = [move for move in self._changed if "correct" in move or not self._two_valued]
        moves.sort(key=lambda move: ("correct" not in move, -self._changed[move]))
        changed = sum(self._changed[move] for move in moves)
        kinds = Verbatim(
            "\n".join(f"{self._changed[move]:,} {' -> '.join(move)}" for move in moves)
        )
        # Each kind of change gets its turn, and those between right and wrong come first.
        examples = sorted(
            ("correct" not in move, turn, place)
            for place, move in enumerate(moves)
            for turn in range(len(self._examples.get(move, ())))
        )
        more = f"{changed - self._show:,} more; --show {changed} lists all."
        return [
            self._totals(),
            Section(f"Changed: {changed:,} of {counted(compared, 'verdict')}", [kinds]),
            *(self._change(*self._examples[moves[at]][n]) for _, n, at in examples[: self._show]),
            Section(parts=[more] if 0 < self._show < changed else []),
        ]

    def _totals(self) -> Section:
        cells = self._cells
        present = [name for name in OUTCOMES if any(c.outcomes[name] for c in cells.values())]
        rows = [
            [
                name,
                count(cell.graded),
                *(
                    percent(accuracy_of(own.values())) if own else NONE
                    for own in (cell.before, cell.now)
                ),
                *(count(cell.outcomes[outcome]) for outcome in present),
            ]
            for name, cell in cells.items()
        ]
        return Section(parts=[Table(["", "n", *self._columns, *present], rows), *self._gaps()])

    def _gaps(self) -> Iterator[str]:
        for name, cell in self._cells.items():
            if 0 < cell.compared < cell.graded:
                unjudged = counted(cell.graded - cell.compared, "response")
                yield f"{name}: {self._columns[0]!r} leaves out {unjudged} without a verdict."

    def _change(self, old: SavedResponse, new: Result, file: str) -> Section:
        place = f"{file}, {old.place}" if file else old.place
        column = f" ({_name(new)})" if old.row and len(self._cells) > 1 and not file else ""
        earlier = old.result.predicted
        was = f", was {shortened(earlier or 'none', 30)}" if earlier or not old.row else ""
        found = f"{shortened(new.predicted or 'none', 50)} (rule: {new.rule or 'none'}){was}"
        texts = {"question": new.question, "response": new.response, "answer": new.answer}
        pairs = [(k, shortened(text, 85)) for k, text in texts.items() if text or k != "question"]
        title = f"{shortened(place + column)}: {old.earlier} -> {new.outcome}"
        return Section(title, [Fields([*pairs, ("predicted", found)])])


def _name(result: Result) -> str:
    if result.adaptive:
        return "(chosen by searches)" if result.searched else "(asked again by the gate)"
    is_named = result.model in result.test.partition("[")[2]
    return (result.test if is_named else f"{result.test} {result.model}").strip() or "responses"
