"""The gate's findings: its verdict, the cells that matter, and the newly wrong problems."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from statistics import fmean

from ..gate.verdict import Comparison, Decision, Flip, Judged
from ..notes import Note, Option
from ..records import Result
from ..stats.noise import POWER
from ..text import counted, listed, points, round_points, shortened
from .document import (
    Bar,
    Bullets,
    Document,
    Fields,
    Part,
    Section,
    Status,
    Styled,
    Table,
    Tone,
    Verbatim,
    titled,
)
from .formatting import percent, signed, span
from .render.terminal import terminal
from .searches import described

_SCREEN_ROWS, _SCREEN_SENTENCES = 6, 3
_URGENCY = ("regressed", "undecided", "improved", "ruled out")
_TONES: dict[str, Tone] = {
    **dict.fromkeys(("pass", "ruled out", "improved"), "good"),
    **dict.fromkeys(("fail", "regressed"), "bad"),
    "undecided": "warn",
}
_TEST_FILE = re.compile(r"[^\s:]{1,300}\.py::")
_LEGEND = "Changes are in points. An interval stands alone; verdicts allow for the number of rows."


def gate_document(comparison: Comparison, flips: int | None = None) -> Document:
    """The verdict comes first. What is not folded fits on one screen."""
    brief = _brief_labels(comparison)
    shown, rest = _rows_that_matter(comparison)
    decided = [row for row in shown if row.decision]
    of_one_kind = len(decided) == len(shown) or comparison.policy.overall
    reasons = comparison.obstacles if decided and of_one_kind else comparison.failures
    # The reasons about whole runs come first, and must not push the worst cells off the screen.
    general = len(comparison.obstacles) + sum(w.verdict == "regressed" for w in comparison.wholes)
    most = max(_SCREEN_SENTENCES, min(general + 2, _SCREEN_ROWS))
    verdict: list[Part] = [
        *(Styled(cause, bold=True) for cause in _causes(comparison)),
        f"{_caveat(comparison)} {_settings(comparison)}".strip(),
        Bullets([Note(reason).map(brief) for reason in reasons], most),
        *_statuses(decided, brief),
        *_remedy(comparison),
    ]
    tabled = [] if decided and of_one_kind else [row for row in shown if not row.decision]
    folded = shown + rest if decided else rest
    return [
        Section(_headline(comparison), verdict, _TONES[comparison.verdict], key="verdict"),
        Section(parts=[_table(comparison, tabled, brief)] if tabled else []),
        Section(
            "Every cell" if decided else _tally(rest),
            [_table(comparison, folded, brief), _LEGEND],
            folded=True,
            hint=f"{_tally(rest)} -v shows them." if rest else "",
            key="cells" if decided else "",
        )
        if folded
        else Section(),
        _blind_spots(shown + rest, brief),
        titled("Notes", [Bullets(comparison.notes, _SCREEN_SENTENCES)]),
        *_flips(comparison.flips, flips, brief),
        *_asking_again(comparison),
    ]


def failure_message(comparison: Comparison) -> str:
    """For CI's view of the tests, which shows a gate that failed without the summary."""
    flips = [
        Section(f"newly wrong in {flip.label}:", [described(flip.after)])
        for flip in comparison.flips[:2]
    ]
    details = terminal([Section(parts=_remedy(comparison)), *flips, *_asking_again(comparison)])
    return "\n".join([*comparison.failures, *_causes(comparison), "", details]).strip()


def decisions(comparison: Comparison) -> Iterator[tuple[Decision, str, str]]:
    """The sequential tests that saw a problem, worst first, each with its verdict and its label."""
    brief = _brief_labels(comparison)
    for row in chain(*_rows_that_matter(comparison)):
        if row.decision and row.decision.used:
            yield row.decision, _verdict_word(row), brief(row.label)


def refusal(reason: str) -> Document:
    """What takes the place of an earlier verdict, when the gate could not be run at all."""
    return [Section("Regression gate REFUSED.", [reason], "bad")]


def _causes(comparison: Comparison) -> list[str]:
    named = len(comparison.models) > 1
    return [f"{each.model}: " * named + each.cause for each in comparison.diagnoses]


def _remedy(comparison: Comparison) -> list[Part]:
    if not comparison.remedy:
        return []
    start = "Record it again on the version that you trust"
    if isinstance(comparison.remedy, Note):
        return [Note(start, ", with ", comparison.remedy, ".")]
    return [Note(start, ". ", Option("dry_run"), " shows the cost:"), Verbatim(comparison.remedy)]


def _asking_again(comparison: Comparison) -> Document:
    """The command for the clearest failure, with its problem unless the first flip is that."""
    first = next(iter(comparison.diagnoses), None)
    if not (first and first.example and first.command):
        return []
    texts = {"question": first.example.question, "now": first.example.response}
    fields = Fields([(name, shortened(text, 150)) for name, text in texts.items()])
    if comparison.flips and comparison.flips[0].after is first.example:
        return [Section(parts=["Ask this problem, the smallest, again:", Verbatim(first.command)])]
    title = "The smallest problem that shows it"
    return [Section(title, [fields, "Ask it again:", Verbatim(first.command)])]


def _brief_labels(comparison: Comparison) -> Callable[[str], str]:
    """Takes the tests' files out of a label, unless it takes them to tell the cells apart."""
    labels = {cell.label for cell in comparison.cells}
    are_idle = len({_TEST_FILE.sub("", label) for label in labels}) == len(labels)
    return lambda label: _TEST_FILE.sub("", label) if are_idle else label


def _verdict_word(row: Judged) -> str:
    return row.decision.verdict.upper() if row.decision else row.verdict


def _headline(comparison: Comparison) -> str:
    if comparison.verdict != "pass":
        return f"Regression gate {'FAILED' if comparison.verdict == 'fail' else 'UNDECIDED'}."
    compared = len(comparison.cells)
    if comparison.left_out:
        total = compared + comparison.left_out
        return f"Regression gate passed on only {compared:,} of the baseline's {total:,} cells."
    return f"Regression gate passed on {counted(compared, 'cell')}."


def _caveat(comparison: Comparison) -> str:
    """How many cells failed. A pass on few problems must not read as if it said more."""
    cells = comparison.cells
    if len(cells) > 1 and (worse := sum(cell.verdict == "regressed" for cell in cells)):
        return f"{worse:,} of {len(cells):,} cells got worse."
    unseen = [whole.blind_spot.unseen for whole in comparison.wholes if whole.blind_spot]
    if not (comparison.passed and unseen):
        return ""
    if max(unseen) >= 1:
        return "With so few problems, any drop could have gone unseen."
    return f"An overall drop of {points(max(unseen))} could have gone unseen."


def _settings(comparison: Comparison) -> str:
    policy = comparison.policy
    drops = sorted({target.rule_out for target in comparison.targets if target.rule_out})
    tolerances = sorted({target.tolerance for target in comparison.targets})
    parts = [f"alpha {comparison.alpha:g}"]
    if drops:
        parts += [f"beta {policy.beta:g}", f"to rule out {' or '.join(map(round_points, drops))}"]
    if not drops or any(tolerances):
        parts.append(f"tolerance {' or '.join(map(round_points, tolerances))}")
    path = comparison.baseline.removeprefix(os.getcwd() + os.sep)
    others = [old for new, old in comparison.models.items() if old != new]
    source = f"Baseline {path}{f' of {listed(others)}' if others else ''}"
    return ", ".join([source, *parts]) + "." if path else ", ".join(parts).capitalize() + "."


def _rows_that_matter(comparison: Comparison) -> tuple[list[Judged], list[Judged]]:
    """Whole runs and a few cells, worst first, and then the other cells."""

    def urgency(row: Judged) -> tuple[float, ...]:
        rank = _URGENCY.index(row.verdict) if row.verdict in _URGENCY else len(_URGENCY)
        return rank, row.difference.value

    cells = sorted(comparison.cells, key=urgency)
    sizes = Counter(cell.model for cell in cells)
    wholes = [whole for whole in comparison.wholes if whole.decision or sizes[whole.model] > 1]
    if len(cells) + len(wholes) <= _SCREEN_ROWS:
        return wholes + cells, []
    urgent = sum(cell.verdict in _URGENCY for cell in cells)
    if not urgent and not comparison.passed:  # only their sum is clear: show where it comes from
        urgent = min(3, sum(cell.difference.value < 0 for cell in cells))
    count = min(urgent, max(1, _SCREEN_ROWS - len(wholes))) if wholes else _SCREEN_ROWS
    return wholes + cells[:count], cells[count:]


def _tally(rows: Sequence[Judged]) -> str:
    words = Counter(map(_verdict_word, rows))
    counts = ", ".join(f"{n:,} {word}" if len(words) > 1 else word for word, n in words.items())
    return f"{counted(len(rows), 'other cell')}: {counts}."


def _statuses(rows: Sequence[Judged], brief: Callable[[str], str]) -> Iterator[Status]:
    advised = False
    for row in rows:
        assert row.decision
        low, high = map(signed, row.difference.interval)
        now = "" if row.stopped else f", {percent(row.after)} now"
        details = (
            f"{percent(row.before)} before{now}; the change is between {low} and {high} points."
        )
        if row.decision.advice and not advised:  # it is much the same for each
            details, advised = Note(details, " ", row.decision.advice), True
        subject = row.model, brief(row.label.removeprefix(f"{row.model}: "))
        tone = _TONES[row.decision.verdict]
        yield Status(subject, _verdict_word(row), tone, row.decision.reason, details)


def _table(comparison: Comparison, rows: Sequence[Judged], brief: Callable[[str], str]) -> Table:
    every = comparison.cells + comparison.wholes
    reach = max([0.05, *(abs(end) for row in every for end in row.difference.interval)])

    def linked(count: int, row: Judged, flips: Sequence[Flip]) -> Styled:
        is_whole = any(row is whole for whole in comparison.wholes)
        own = (
            f for f in flips if (f.after.model == row.model if is_whole else f.label == row.label)
        )
        return Styled(f"{count:,}", replies=[flip.after for flip in own])

    def cells(row: Judged) -> list[str | Styled | Bar]:
        change = row.difference
        return [
            brief(row.label),
            f"{change.n:,}",
            percent(row.before),
            "" if row.stopped else percent(row.after),
            "" if row.stopped else signed(change.value),
            span(change.interval),
            Bar(
                fmean(change.interval) if row.stopped else change.value,
                *change.interval,
                -reach,
                reach,
            ),
            linked(change.newly_wrong, row, comparison.newly_wrong),
            linked(change.newly_right, row, comparison.newly_right),
            Styled(_verdict_word(row), tone=_TONES.get(row.verdict, "")),
        ]

    # A sequential test's bounds are at its own error rates.
    interval = "interval" if any(row.decision for row in rows) else "95% interval"
    header = ["cell", "n", "before", "after", "change", interval, ""]
    header += ["newly\nwrong", "newly\nright", "verdict"]
    return Table(header, list(map(cells, rows)), text_columns=(0, 9)).without_blanks("")


def _blind_spots(rows: Sequence[Judged], brief: Callable[[str], str]) -> Section:
    cells = [
        (
            brief(row.label),
            "any drop" if spot.unseen >= 1 else points(spot.unseen),
            points(spot.smaller),
            f"{spot.n:,}",
        )
        for row in rows
        if (spot := row.blind_spot)
    ]
    table = Table(("cell", "could have gone unseen", "a smaller drop", "n to see it"), cells)
    legend = f"A larger drop than the first is caught at least {POWER:.0%} of the time."
    return titled("What could have gone unseen", [table, legend] if cells else [], folded=True)


def _flips(flips: Sequence[Flip], count: int | None, brief: Callable[[str], str]) -> Document:
    """`count` of them, or else one and a few more that are folded."""
    shown, more = (flips[:1], flips[1:5]) if count is None else (flips[:count], [])
    return [
        titled(
            f"Newly wrong ({len(shown):,} of {len(flips):,})",
            [_flip(flip, brief, 150) for flip in shown],
        ),
        titled(
            f"Newly wrong ({len(more):,} more)",
            [_flip(flip, brief, 500) for flip in more],
            folded=True,
        ),
    ]


def _flip(flip: Flip, brief: Callable[[str], str], limit: int) -> Fields:
    def reply(result: Result) -> str:
        read = f", read {shortened(result.predicted, 40)}" if result.predicted else ""
        return f"({result.outcome}{read}) {shortened(result.response, limit)}"

    return Fields(
        [
            ("cell", shortened(brief(flip.label))),
            ("question", shortened(flip.after.question, limit)),
            ("answer", shortened(flip.after.answer, limit)),
            ("before", reply(flip.before)),
            ("now", reply(flip.after)),
        ]
    )
