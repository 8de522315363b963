"""Decide which of the baseline's results each of a run's results is compared with."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple, TypeAlias, TypeVar

from ..errors import InputError
from ..notes import Note, Option
from ..records import Folder, Result, Row, RunFile, Selected, row_of, without_folder
from ..records.codec import from_json
from ..stats.paired import Paired, paired
from ..text import listed
from .policy import Policy, Target

Attempts: TypeAlias = dict[str, list[Result]]
"""The attempts at each problem, by problem id."""

T = TypeVar("T", bound=Hashable)


def by_model(results: Iterable[Result]) -> dict[str, dict[Row, Attempts]]:
    """Sort out the results that can count, which is all that no search chose."""
    groups: dict[tuple[str, ...], Attempts] = defaultdict(dict)
    counting = [result for result in results if not result.searched]
    for key, stretch in groupby(counting, lambda result: (result.model, *row_of(result))):
        attempts = groups[key]
        for result in stretch:
            attempts.setdefault(result.problem_id, []).append(result)
    models: dict[str, dict[Row, Attempts]] = {}
    for (model, *row), attempts in sorted(groups.items()):
        for own in attempts.values():
            own.sort(key=lambda result: result.repeat)
        models.setdefault(model, {})[Row(*row)] = attempts
    return models


def pair_models(
    baseline: RunFile, after: Collection[str], against: str | None = None, by_name: bool = False
) -> dict[str, str]:
    """The baseline's model for each of the run's.

    A folder pairs `by_name` only. So must models that become known one at a time, where the only
    one so far need not be the only one. A model that has no baseline is left out.
    """
    before = sorted({result.model for result in baseline.measured})
    if against or by_name or baseline.folder:
        return {name: against or name for name in after if (against or name) in before}
    if len(before) == 1:
        return dict.fromkeys(after, next(iter(before)))
    pairs = {name: name for name in after if name in before}
    new = [name for name in dict.fromkeys(after) if name not in pairs]
    old = [name for name in before if name not in pairs]
    if len(new) == len(old) == 1:
        pairs[new[0]] = old[0]
    elif new and old:
        raise InputError(
            f"the baseline has several models ({listed(before)}), and it is not clear which "
            f"to compare with {listed(new)}. Name one with ",
            Option("against", "MODEL"),
            ".",
        )
    return pairs


def unknown_models(baseline: RunFile, names: Iterable[str], against: str | None) -> InputError:
    before = sorted({result.model for result in baseline.measured})
    known = listed([*before, *(baseline.folder or Folder()).models]) or "no model"
    fix = Note("Check ", Option("against"), ".")
    if not against:
        own = Note("Record its own with ", Option("baseline_update"))
        fix = Note(own, ", or compare it with another model's: ", Option("against", "MODEL"))
    missing = listed([against] if against else names)
    where = baseline.path or "the baseline"
    return InputError(f"{where} has no baseline of {missing}; it has {known}. ", fix)


def owners(name: str) -> set[str]:
    """A cell or a test, and all that it is part of: a test, a class, a file."""
    return {name, *(name[: cut.start()] for cut in re.finditer(r"::|\[", name))}


def _match(
    before: Mapping[T, Collection[str]],
    after: Mapping[T, Collection[str]],
    likenesses: Iterable[Callable[[T], Hashable]],
) -> dict[T, T]:
    """Map keys of `after` to keys of `before`, trying each likeness on what is still unmatched.

    Two keys match if they are alike, share a problem, and neither has another such partner.
    """
    matched: dict[T, T] = {}
    for likeness in likenesses:
        taken = set(matched.values())
        alike = defaultdict(list)
        for old in before:
            if old not in taken:
                alike[likeness(old)].append(old)
        links = [
            (new, old)
            for new in after
            if new not in matched
            for old in alike[likeness(new)]
            if any(problem in before[old] for problem in after[new])
        ]
        news, olds = Counter(new for new, _ in links), Counter(old for _, old in links)
        matched.update((new, old) for new, old in links if news[new] == olds[old] == 1)
    return matched


_ROW_LIKENESSES: tuple[Callable[[Row], Hashable], ...] = (
    lambda row: row,
    lambda row: row.cell,
    lambda row: (without_folder(row.cell), row.setup),
    lambda row: without_folder(row.cell),
)


def match_rows(
    before: Mapping[Row, Collection[str]],
    after: Mapping[Row, Collection[str]],
    *,
    renamed: bool,
    imported: bool,
) -> dict[Row, Row]:
    """The baseline's row for each of the run's that has one.

    Only with all of the run's rows can a `renamed` test be told from a new one.
    """
    likenesses = list(_ROW_LIKENESSES)
    if renamed:
        likenesses.append(lambda row: row.setup)
    if imported:  # another harness has its own names for both
        likenesses.append(lambda row: row._replace(cell="", family=""))
    return _match(before, after, likenesses)


def namesake(rows: Mapping[Row, Attempts], cell: str, problems: Collection[str]) -> Attempts | None:
    """The baseline of a test that has yet to run, by its name alone.

    Of a test's several rows, it is the one that shares most `problems`.
    """

    def shared(attempts: Attempts) -> int:
        return len(attempts.keys() & problems)

    same = [own for row, own in rows.items() if row.cell == cell]
    name = without_folder(cell)
    moved = (own for row, own in rows.items() if without_folder(row.cell) == name)
    return max(
        same or (own for own in moved if shared(own) or not problems), key=shared, default=None
    )


def share_right(attempts: list[Result]) -> float:
    return sum(attempt.correct for attempt in attempts) / len(attempts)


@dataclass(frozen=True)
class Stop:
    """What the run file says of a cell that a `SequentialRule` asked, in a ``decision`` line.

    Attributes:
        problems: The ids in the order in which they counted, once for each round.
        available, unpaired: How many of the cell's problems its baseline had, and lacked.
        stride: Each round's repeats start at a multiple of this. Release 0.1.0 had no rounds.
        largest: The size of the largest cluster of problems.
        verdicts: Among how many the run shared its alpha.
        alpha: That of the cell's own job, in a merged run.
    """

    problems: list[str] = field(default_factory=list)
    available: int = 0
    unpaired: int = 0
    stride: int | None = None
    largest: int = 0
    verdicts: int = 0
    alpha: float | None = None

    def __post_init__(self) -> None:
        if min(self.available, self.unpaired) < 0 or not 0 < (self.alpha or 0.5) < 1:
            raise InputError("the run file's decision is damaged. Restore it.")


@dataclass
class Pair:
    """One row of one model, and its counterpart in the baseline.

    Attributes:
        asked: All the run's attempts, errors included.
        selected: What the run file says of the test, unless another program wrote it.
        stop: Set if a rule ended the cell at its verdict.
        judge: The model whose verdicts count where the rules are unsure.
    """

    label: str
    model: str
    row: Row
    baseline_row: Row
    before: Attempts
    asked: Attempts
    target: Target = field(default_factory=Target)
    selected: Selected | None = None
    stop: Stop | None = None
    judge: str | None = None

    @cached_property
    def after(self) -> Attempts:
        """Without the provider's errors."""
        kept = {p: [r for r in own if r.outcome != "error"] for p, own in self.asked.items()}
        return {problem: own for problem, own in kept.items() if own}

    @property
    def test(self) -> str:
        return first_of(self.asked).test

    @cached_property
    def clusters(self) -> dict[str, str]:
        return {problem: own[0].cluster for problem, own in self.asked.items()}

    @cached_property
    def problems(self) -> list[str]:
        """The ids of the shared problems, in the run's order."""
        return [problem for problem in self.after if problem in self.before]

    @cached_property
    def attempts(self) -> tuple[list[list[Result]], list[list[Result]]]:
        """The attempts at each shared problem, before and after."""
        return [self.before[p] for p in self.problems], [self.after[p] for p in self.problems]

    @cached_property
    def firsts(self) -> list[tuple[Result, Result]]:
        """Each shared problem's first attempt before and after, to compare their settings."""
        return [(old[0], new[0]) for old, new in zip(*self.attempts, strict=True)]

    @cached_property
    def shares(self) -> dict[str, tuple[float, float]]:
        """Each shared problem's share of right attempts, before and after."""
        before, after = (map(share_right, side) for side in self.attempts)
        return dict(zip(self.problems, zip(before, after, strict=True), strict=True))

    @cached_property
    def repeats(self) -> set[tuple[int, int]]:
        """The numbers of attempts at a problem that occur, before and after."""
        return set(zip(*(map(len, side) for side in self.attempts), strict=True))

    @cached_property
    def results(self) -> tuple[list[Result], list[Result]]:
        """All attempts at the shared problems, before and after."""
        before, after = self.attempts
        return list(chain.from_iterable(before)), list(chain.from_iterable(after))


def first_of(attempts: Attempts) -> Result:
    return next(iter(attempts.values()))[0]


def of_each_model(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    models = defaultdict(list)
    for pair in pairs:
        models[pair.model].append(pair)
    return dict(models)


def figures(pairs: Sequence[Pair]) -> Paired:
    """The accuracy before and after on the shared problems, and its change."""
    shares = ((problem, *both) for pair in pairs for problem, both in pair.shares.items())
    found = paired(shares, (result for pair in pairs for both in pair.firsts for result in both))
    assert found, "rows are paired only if they share a problem"
    return found


class Unpaired(NamedTuple):
    """A row that only one side has. It goes by the run's name for its model, if there is one."""

    label: str
    model: str
    cell: str
    test: str = ""


@dataclass
class Pairing:
    """The pairs, with the baseline's model for each of the run's."""

    models: dict[str, str] = field(default_factory=dict)
    pairs: list[Pair] = field(default_factory=list)
    only_baseline: list[Unpaired] = field(default_factory=list)
    only_run: list[Unpaired] = field(default_factory=list)


def pair_up(baseline: RunFile, run: RunFile, policy: Policy) -> Pairing:
    """Pair the rows of two runs. Raises `InputError` if their models are ambiguous."""
    before = by_model(result for result in baseline.results if result.outcome != "error")
    after = by_model(run.results)
    if not after or not (before or baseline.folder):
        return Pairing()
    pairing = Pairing(pair_models(baseline, after, policy.against))
    if not pairing.models:
        raise unknown_models(baseline, after, policy.against)
    imported = baseline.header.imported is not None or run.header.imported is not None
    # Where merged jobs overlap, the first one's results were kept.
    tests = {(each.test, each.model): each for each in reversed(run.header.selected)}
    stops = {}
    for line in run.found("decision"):
        place = tuple(str(line.get(name)) for name in ("model", *Row._fields))
        stops[place] = from_json(Stop, line, "the run file's decision")
    for model, rows in after.items():
        old_rows = before[pairing.models[model]] if model in pairing.models else {}
        prefix = f"{model}: " if len(after) > 1 else ""
        selected = {row: tests.get((first_of(own).test, model)) for row, own in rows.items()}
        targets = {row: policy.target(test) for row, test in selected.items()}
        renamed = not any(target.rule_out for target in targets.values())
        matched = match_rows(old_rows, rows, renamed=renamed, imported=imported)
        for row, label in _labels(rows, prefix).items():
            if old := matched.get(row):
                known = targets[row], selected[row], stops.get((model, *row))
                pairing.pairs.append(Pair(label, model, row, old, old_rows[old], rows[row], *known))
            else:
                pairing.only_run.append(Unpaired(label, model, row.cell, first_of(rows[row]).test))
        pairing.only_baseline += _unpaired(old_rows, model, prefix, set(matched.values()))
    for model in [] if policy.against else before:
        if model not in pairing.models.values():
            pairing.only_baseline += _unpaired(before[model], model, f"{model}: ")
    # A row in which nothing that is shared got a reply has only its errors to show.
    pairing.pairs = [pair for pair in pairing.pairs if pair.problems]
    return pairing


def _unpaired(
    rows: Iterable[Row], model: str, prefix: str, taken: Collection[Row] = ()
) -> list[Unpaired]:
    labels = _labels(rows, prefix)
    return [Unpaired(label, model, row.cell) for row, label in labels.items() if row not in taken]


def _labels(rows: Iterable[Row], prefix: str) -> dict[Row, str]:
    """A row goes by its test's id, and by whatever tells it from the test's other rows."""
    by_cell = defaultdict(list)
    for row in rows:
        by_cell[row.cell].append(row)
    labels = {}
    for siblings in by_cell.values():
        varying = [len(set(values)) > 1 for values in zip(*siblings, strict=True)]
        for row in siblings:
            detail = ", ".join(v for v, varies in zip(row, varying, strict=True) if varies and v)
            labels[row] = prefix + (f"{row.cell} ({detail})" if detail else row.cell)
    return labels
