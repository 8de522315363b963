"""Which is better, where, and at what cost: models or prompts side by side, on one screen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from string import ascii_uppercase
from typing import Any

from ..analysis.versus import Lengths, Matchup, Versus, by_length, characters
from ..stats.score import Score, per_reply
from ..text import counted, listed, shortened
from .document import Bullets, Document, Section, Styled, Table, Text
from .formatting import NONE, count, dollars, percent, signed, span, tokens

_SCREEN_ROWS = 14
_SCREEN_RIVALS = 4
_LEGEND = "Differences are paired, in points. * is beyond chance, allowing for the number of rows."


def versus_document(found: Versus, notes: Sequence[str] = ()) -> Document:
    letters = [_letter(place) for place in range(len(found.names))]
    many = len(letters) > _SCREEN_RIVALS
    shown = _rows_that_matter(found.parts)
    hidden = len(found.parts) - len(shown)
    key = [
        f"{letter} is {name.removesuffix('.')}."
        for letter, name in zip(letters, found.names, strict=True)
    ]
    return [
        Section(parts=[*_verdicts(found), Bullets([*_notes(found), *notes])]),
        _ranking(found, letters) if many else Section(),
        Section(
            "By subject" * many,
            [" ".join(key * (not many)), _table(found.wholes, shown, letters), _LEGEND],
            folded=many,
        ),
        Section(
            "Every row",
            [_table([], found.parts, letters)],
            folded=True,
            hint=f"-v shows {counted(hidden, 'row')} with smaller differences." * (not many),
        )
        if hidden
        else Section(),
        *length_sections({whole.name: whole.scores for whole in found.wholes}, letters, many),
    ]


def _letter(place: int) -> str:
    return ascii_uppercase[place % 26] + str(place // 26 or "")


def _joined(found: Versus, rival: int) -> Score:
    return Score([result for whole in found.wholes for result in whole.scores[rival].results])


def _name(found: Versus, rival: int) -> str:
    return shortened(found.names[rival], 60)


def _in_focus(found: Versus) -> Sequence[int]:
    """The rivals that get sentences: all but the first, or of many only the best."""
    others = range(1, len(found.names))
    if len(found.names) <= _SCREEN_RIVALS:
        return others
    return [max(others, key=lambda rival: sum(w.changes[rival - 1].value for w in found.wholes))]


def _verdicts(found: Versus) -> Iterator[Text]:
    for whole in found.wholes:
        for rival in _in_focus(found):
            change = whole.changes[rival - 1]
            own, first = _name(found, rival), _name(found, 0)
            if whole.clear[rival - 1]:
                said = f"{own} is {'better' if change.value > 0 else 'worse'} than {first}"
            else:
                said = f"{own} and {first} cannot be told apart"
            yield Styled(
                f"{f'On {whole.name}, ' if whole.name else ''}{said}: {signed(change.value)} "
                f"points (95% interval {span(change.interval)}), "
                f"{percent(whole.scores[rival].accuracy)} against "
                f"{percent(whole.scores[0].accuracy)} on {counted(change.n, 'problem')}.",
                bold=True,
            )


def _notes(found: Versus) -> Iterator[str]:
    for rival in _in_focus(found):
        name = _name(found, rival)
        clear = [part for part in found.parts if part.clear[rival - 1]]
        clear.sort(key=lambda part: -abs(part.changes[rival - 1].value))
        sides = {
            word: [_row_name(p) for p in clear if sign * p.changes[rival - 1].value > 0]
            for word, sign in (("ahead", 1), ("behind", -1))
        }
        own, first = _joined(found, rival), _joined(found, 0)
        if clear:
            places = (f"{word} in {listed(names, 4)}" for word, names in sides.items() if names)
            yield f"Where: {name} is clearly {', and '.join(places)}."
        yield f"Cost: {name} takes {'; '.join(_costs(own, first))}."
        rates = {
            "Replies cut off": (own.cut_off_rate, first.cut_off_rate),
            "Right first answers given up": (own.flip_rate, first.flip_rate),
        }
        for what, (one, other) in rates.items():
            if one or other:
                yield f"{what}: {percent(one)} for {name}, against {percent(other)}."
    if found.also_differ:
        yield f"They also differ in {listed(found.also_differ)}, which may be the cause."
    if found.left_out:
        yield f"Left out {counted(found.left_out, 'problem')} that not all of them answered."


def _row_name(part: Matchup) -> str:
    is_plain = part.factor == "subject" or part.factor in part.name.lower()
    return part.name if is_plain else f"{part.factor} {part.name}"


def _costs(own: Score, first: Score) -> Iterator[str]:
    def both(field: str) -> tuple[float, float] | None:
        one, other = (per_reply(score.results, field) for score in (own, first))
        return None if one is None or other is None or not (one or other) else (one, other)

    unit, lengths = "tokens", both("output_tokens")
    if lengths is None:
        unit = "characters"
        lengths = fmean(map(characters, own.results)), fmean(map(characters, first.results))
    ratio = f" ({lengths[0] / lengths[1]:.2f} times)" if lengths[1] else ""
    yield f"{count(lengths[0])} {unit} a reply against {count(lengths[1])}{ratio}"
    if pair := both("cost"):
        yield "{} for 1,000 replies against {}".format(*(dollars(1000 * each) for each in pair))
    if (pair := both("seconds")) and max(pair) >= 0.1:
        yield " against ".join(f"{each:,.{1 if min(pair) >= 0.1 else 2}f} s" for each in pair)


def _rows_that_matter(parts: Sequence[Matchup]) -> list[Matchup]:
    """In their own order: those with a clear difference, and then subjects before the rest."""

    def interest(at: int) -> tuple[bool, bool, float]:
        part = parts[at]
        return not any(part.clear), part.factor != "subject", min(c.p for c in part.changes)

    return [parts[at] for at in sorted(sorted(range(len(parts)), key=interest)[:_SCREEN_ROWS])]


def _changes(matchup: Matchup) -> list[Text]:
    return [
        Styled(signed(change.value) + "*" * clear, bold=clear)
        for change, clear in zip(matchup.changes, matchup.clear, strict=True)
    ]


def _table(wholes: Sequence[Matchup], parts: Sequence[Matchup], letters: Sequence[str]) -> Table:
    is_duel = len(letters) == 2
    rows = [
        [
            _row_name(each) if each.factor else each.name or "all",
            count(each.changes[0].n),
            *(percent(score.accuracy) for score in each.scores),
            *_changes(each),
            *[span(each.changes[0].interval)] * is_duel,
            *(tokens(score.results) for score in each.scores),
        ]
        for each in [*wholes, *parts]
    ]
    header = ["", "problems", *letters, *(f"{letter} - A" for letter in letters[1:])]
    header += ["95% interval"] * is_duel + [f"tokens\n{letter}" for letter in letters]
    return Table(header, rows).without_blanks(NONE)


def _ranking(found: Versus, letters: Sequence[str]) -> Section:
    rows, groups = [], []
    for whole in found.wholes:
        changes: list[Text] = [NONE, *_changes(whole)]
        for at in sorted(range(len(letters)), key=lambda at: -whole.scores[at].accuracy):
            score = whole.scores[at]
            interval = span(whole.changes[at - 1].interval) if at else NONE
            name = f"{letters[at]}: {found.names[at]}"
            rows.append(
                [name, percent(score.accuracy), changes[at], interval, tokens(score.results)]
            )
            groups.append(whole.name)
    table = Table(["", "accuracy", "against A", "95% interval", "tokens"], rows, groups)
    return Section(parts=[table.without_blanks(NONE)])


def length_sections(
    benchmarks: Mapping[str, Sequence[Score]], names: Sequence[str], folded: bool = False
) -> list[Section]:
    """One for each benchmark's scores, which `names` head. Several would overfill the screen."""
    sections = [
        _length_section(lengths, names, benchmark)
        for benchmark, sides in benchmarks.items()
        if (lengths := by_length(sides))
    ]
    if sections and (folded or len(sections) > 1):
        sections = [replace(section, folded=True) for section in sections]
        sections[0] = replace(sections[0], hint="-v shows the accuracy by the length of thinking.")
    return sections


def _length_section(lengths: Lengths, names: Sequence[str], benchmark: str) -> Section:
    rows = [
        [
            f"up to {band.limit:,}",
            *(cell for score in band.scores for cell in (count(score.n), percent(score.accuracy))),
            *map(percent, band.capped),
        ]
        for band in lengths.bands
    ]
    header = [f"{title}\n{name}".strip() for name in names for title in ("replies", "right")]
    header += [f"if cut here\n{name}".strip() for name in names]
    note = (
        "Harder problems take longer. If cut here: the accuracy over all problems, with each "
        "longer reply counted as wrong."
    )
    table = Table([lengths.unit, *header], rows)
    title = "Accuracy by the length of thinking" + f", on {benchmark}" * bool(benchmark)
    return Section(title, [table, note])


def versus_records(found: Versus) -> Iterator[dict[str, Any]]:
    """Every figure of the comparison, unrounded. `b` is the reference."""
    for each in [*found.wholes, *found.parts]:
        for rival, change in enumerate(each.changes, 1):
            own, first = each.scores[rival], each.scores[0]
            yield {
                "table": "comparison",
                "metric": "accuracy",
                "by": each.factor,
                "group": each.name,
                "problems": change.n,
                "a": found.names[rival],
                "b": found.names[0],
                "mean_a": own.accuracy,
                "mean_b": first.accuracy,
                "difference": change.value,
                "low": change.interval.low,
                "high": change.interval.high,
                "significant": each.clear[rival - 1],
                "tokens_a": per_reply(own.results, "output_tokens"),
                "tokens_b": per_reply(first.results, "output_tokens"),
            }
