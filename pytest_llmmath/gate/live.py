"""A baseline's part in a run: refuse a plan that cannot work, and give each cell its rule."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..grading import Grader
from ..notes import Note, Option
from ..records import Header, Result, Row, RunFile, Selected, common_seed, row_of
from ..stats.betting import Terms, fewest_to_pass
from ..text import counted, round_points
from .baseline import check_seed, load_baseline, seems_to_have
from .comparison import compare, order_for
from .grounds import NOTHING_SHARED, is_sample, no_baseline, other_problems
from .limits import limits
from .pairing import (
    Attempts,
    by_model,
    match_rows,
    namesake,
    owners,
    pair_models,
    unknown_models,
    without_folder,
)
from .policy import Alpha, Policy, Target
from .pooled import pooled
from .recording import Cells, by_cell, check_same_problems, check_size, stored_files
from .regrading import NOT_AT_HAND, against_judge, by_rules_alone, regraded
from .rule import CellPlan, Rule
from .sequential import SequentialRule, for_rounds, terms_for
from .sizing import MOST_VARIANCE, Record, SizingRule, attempts_needed, first_stage
from .verdict import Comparison

_USUAL_VARIANCE = 0.065  # of a reply at a temperature of 0.7 or 1, in real models on MATH-500


class Forecast(NamedTuple):
    """How many attempts a cell's rule is likely to take, and may take, with a word on why."""

    likely: int
    most: int
    why: str


class Gate:
    """Holds the baseline of a run that is gated. `begin` comes first."""

    def __init__(
        self, path: Path, policy: Policy, header: Header, *, stop_early: bool = False
    ) -> None:
        """Adds to the run's `header` what `llmmath compare` needs to reach the same verdict."""
        self._path, self._policy, self._header = path, policy, header
        self._stop_early = stop_early
        # Which of a folder's files matter is known only from the plan.
        self._baseline = load_baseline(path, models=())
        self._pairs: dict[str, str] = {}
        header.gate = asdict(policy)

    def begin(self, plan: Sequence[CellPlan], others: Sequence[Selected]) -> list[Selected]:
        """Raise `InputError` for whatever is already known to keep the gate from passing.

        Returns those of the `others`, which have no plan, that have cells in the baseline.
        """
        policy, tests = self._policy, [each.selected for each in plan]
        names = list(dict.fromkeys(test.model for test in tests if test.model))
        is_late = not all(test.model for test in tests)
        if self._path.is_dir():
            is_open = is_late or seems_to_have(self._path, (each.cell for each in others))
            wanted = [policy.against] if policy.against else None if is_open else names
            self._baseline = load_baseline(self._path, wanted)
        check_seed(self._baseline, self._header.seed)
        self._header.order = order_for(self._header, self._baseline.results)
        self._rows = by_model(self._baseline.results)
        cells = (without_folder(row.cell) for rows in self._rows.values() for row in rows)
        owned = Counter(name for cell in cells for name in owners(cell))
        others = [each for each in others if owned[without_folder(each.cell)]]
        # A test that also calls `llm` may have rows beside that of its score.
        self._verdicts = sum(1 + (each.is_open and each.selected.is_scored) for each in plan)
        self._verdicts += sum(owned[without_folder(each.cell)] for each in others)
        self._targets = {policy.target(test) for test in tests}
        if not others:
            policy.check(self._targets)
        # Where a fixture makes the models one by one, no leftover can be told from a newcomer.
        several = len(self._rows) > 1 or len({test.cell for test in tests}) < len(tests)
        self._by_name = (is_late or bool(others)) and several
        self._pair([*names, *filter(None, [policy.against])])
        models = list(dict.fromkeys(test.model for test in tests))
        hopeless = [
            self._check_model([each for each in plan if each.selected.model == name])
            for name in models
        ]
        if hopeless and all(hopeless) and not others:
            raise InputError(f"{models[0]}: " * (len(names) > 1), hopeless[0])
        return others

    def admit(self, cell: CellPlan) -> None:
        """The same for a test whose model or problems have only now become known."""
        name = cell.selected.model
        self._targets.add(self._policy.target(cell.selected))
        # A new test may bring its own model, and must not stop the others.
        is_known = any(_baseline_of(cell, rows) for rows in self._rows.values())
        self._pair([name], required=is_known)
        self._check_cell(cell, self._rows_of(name))

    @property
    def _alpha(self) -> Alpha:
        return Alpha.of(self._policy.total_alpha(self._targets)).among(max(1, self._verdicts))

    def _pair(self, names: Sequence[str], *, required: bool = True) -> None:
        against, new = self._policy.against, [name for name in names if name not in self._pairs]
        self._pairs |= pair_models(self._baseline, new, against, self._by_name)
        if required and (missing := [name for name in new if name not in self._pairs]):
            raise unknown_models(self._baseline, missing, against)

    def _rows_of(self, model: str) -> Mapping[Row, Attempts]:
        return self._rows[self._pairs[model]] if model in self._pairs else {}

    def _check_model(self, cells: Sequence[CellPlan]) -> str | None:
        """Raise what is wrong with one of a model's cells. Returns why none can get a verdict."""
        # A model that a fixture has yet to make may turn out to be any of the baseline's.
        model = self._policy.against or cells[0].selected.model
        candidates = [self._rows_of(model)] if model else list(self._rows.values())
        for cell in cells:
            having = [rows for rows in candidates if _baseline_of(cell, rows)]
            refusals = []
            for rows in having:
                try:
                    self._check_cell(cell, rows)
                except InputError as error:
                    refusals.append(error)
            if having and len(refusals) == len(having):
                raise refusals[0]
        known = {problem for rows in candidates for own in rows.values() for problem in own}
        if all(cell.clusters and known.isdisjoint(cell.clusters) for cell in cells):
            return NOTHING_SHARED
        paired = [(c, own) for c in cells for rows in candidates if (own := _baseline_of(c, rows))]
        targets = [self._policy.target(cell.selected) for cell in cells]
        # An imported run's cells have other names, and pair by their context and method.
        is_imported = self._baseline.header.imported is not None
        if not (paired or is_imported) and all(target.rule_out for target in targets):
            return no_baseline([cell.selected.cell for cell in cells])
        if self._policy.overall and paired and all(cell.clusters for cell in cells):
            clusters = {c.clusters[p] for c, own in paired for p in own.keys() & c.clusters.keys()}
            records = [Record.of(each) for _, own in paired for each in own.values()]
            terms = terms_for(records, targets[0], self._alpha.accuracy, self._policy.beta)
            _check_enough(f"the mean of {counted(len(cells), 'cell')}", len(clusters), terms)
        return None

    def _check_cell(self, cell: CellPlan, rows: Mapping[Row, Attempts]) -> None:
        """A new test has nothing to check. It is asked in full, and does not stop the others."""
        test, before = cell.selected, _baseline_of(cell, rows)
        if before is None:
            return
        shared = [problem for problem in before if problem in (cell.clusters or before)]
        sizes = len(shared), len(cell.clusters) or len(shared)
        if fault := other_problems(test.cell, before, *sizes, is_sample(test, len(before))):
            raise InputError(fault)
        for limit in limits(self._policy):
            if unknown := limit.unknown("baseline", (r for p in shared for r in before[p])):
                raise InputError(unknown)
        target = self._policy.target(test)
        if target.rule_out and not self._policy.overall:
            records = list(map(Record.of, before.values()))
            terms = terms_for(records, target, self._alpha.accuracy, self._policy.beta)
            if for_rounds(terms, records, len(shared)):  # which then make up for any shift
                terms = terms._replace(shift=0.0)
            clusters = {cell.clusters.get(p) or before[p][0].cluster for p in shared}
            _check_enough(test.cell, len(clusters), terms, several=self._verdicts > 1)

    def rule(
        self, cell: CellPlan, foreseen: Result, grading: Mapping[str, Any], grader: Grader | None
    ) -> Rule:
        """For an admitted cell, of whose results all but the reply can be `foreseen`."""
        policy, row, model = self._policy, row_of(foreseen), foreseen.model
        target, rows = policy.target(cell.selected), self._rows_of(model)
        imported = self._baseline.header.imported is not None
        old = match_rows(rows, {row: cell.clusters}, renamed=False, imported=imported).get(row)
        if old is None or policy.overall or not (target.rule_out or self._stop_early):
            return Rule(cell.clusters, cell.repeats)
        judge, stored = self._header.settings.judge, rows[old]
        if against_judge(judge, stored, grading):
            judge, stored = None, by_rules_alone(stored)
        if (before := regraded(stored, grading, grader)) is None:
            raise InputError(f"the baseline of {row.cell} {NOT_AT_HAND}.")
        subject = {"test": foreseen.test, "model": model, **row._asdict()}
        return SequentialRule(
            *(cell, before, target, self._alpha, policy.beta),
            order=self._header.order or "",
            judge=judge,
            subject=subject | {"verdicts": self._verdicts},
        )

    def forecast(self, cell: CellPlan) -> Forecast | None:
        """None where the cell asks just its own attempts."""
        target = self._policy.target(cell.selected)
        before = _baseline_of(cell, self._rows_of(cell.selected.model))
        if not (before and target.rule_out) or self._policy.overall:
            return None
        records = list(map(Record.of, before.values()))
        terms = terms_for(records, target, self._alpha.accuracy, self._policy.beta)
        problems = len(before.keys() & cell.clusters.keys())
        rounds = for_rounds(terms, records, problems)
        each = sum(record.to_ask(cell.repeats) for record in records) / len(records)
        likely, most = (rounds or terms).expected_draws()
        if not rounds:
            likely, most = min(likely, problems), problems
        why = (
            "With a drop to rule out, a cell stops at its verdict. The table is for an unchanged "
            "model. A drop of half that size takes longest, and only a budget caps it."
        )
        return Forecast(round(likely * each), round(most * each), why)

    def judge(self, run: RunFile, graders: Mapping[str, Grader]) -> Comparison:
        return compare(self._baseline, run, self._policy, graders)


class Recording:
    """Stands where a `Gate` would, in a run that is to update the baseline or `add` to it."""

    def __init__(
        self, path: Path, policy: Policy, header: Header, *, folder: bool, add: bool, force: bool
    ) -> None:
        self._path, self._policy, self._header = path, policy, header
        self._folder, self._add, self._force = folder, add, force
        self._stored: Cells = {}

    def begin(self, plan: Sequence[CellPlan], others: Sequence[Selected]) -> list[Selected]:
        """Raise what recording the run would, as far as that is known before it is paid for."""
        models = {each.selected.model for each in plan}
        # A fixture's models are not yet known, and may be any of those that are there.
        parts = stored_files(self._path, self._folder, None if "" in models else models).values()
        common_seed([*parts, RunFile(self._header)])
        self._stored = by_cell(result for part in parts for result in part.results)
        self._policy.check([self._policy.target(each.selected) for each in plan])
        for cell in plan:
            self.admit(cell)
        return []

    def admit(self, cell: CellPlan) -> None:
        test = cell.selected
        if not cell.clusters:
            return
        old = [] if cell.is_open else self._stored.get((test.model, test.cell), [])
        if self._add:
            check_same_problems((test.model, test.cell), old, set(cell.clusters))
        elif not self._force:
            check_size((test.model, test.cell), old, len(cell.clusters))
        if target := self._sized_for(cell):
            terms = terms_for([Record(1, 1)], target, 0.01, self._policy.beta)
            _check_enough(test.cell, len(set(cell.clusters.values())), terms)

    def _sized_for(self, cell: CellPlan) -> Target | None:
        target = self._policy.target(cell.selected)
        return target if target.rule_out and not (self._add or self._policy.overall) else None

    def _gap(self, cell: CellPlan) -> float | None:
        target = self._sized_for(cell)
        return target and (target.rule_out or 0.0) - target.tolerance

    def rule(
        self, cell: CellPlan, foreseen: Result, grading: Mapping[str, Any], grader: Grader | None
    ) -> Rule:
        if self._add:
            pooled(self._stored.get((foreseen.model, foreseen.cell), []), [foreseen], "this run")
        if gap := self._gap(cell):
            rule = SizingRule(list(cell.clusters), cell.repeats, gap)
            rule.expected = attempts_needed(_USUAL_VARIANCE, len(cell.clusters), gap)
            return rule
        return Rule(cell.clusters, cell.repeats)

    def forecast(self, cell: CellPlan) -> Forecast | None:
        if not (gap := self._gap(cell)):
            return None
        n = len(cell.clusters)
        likely, most = (
            max(first_stage(n, cell.repeats), attempts_needed(variance, n, gap))
            for variance in (_USUAL_VARIANCE, MOST_VARIANCE)
        )
        why = (
            "Recording asks until the baseline can decide its drop. The table is for a model that "
            "varies as sampled ones usually do. One that never varies is asked about twice."
        )
        return Forecast(likely, round(1.05 * most), why)

    def judge(self, run: RunFile, graders: Mapping[str, Grader]) -> None:
        """A run that records gets no verdict."""


def _baseline_of(cell: CellPlan, rows: Mapping[Row, Attempts]) -> Attempts | None:
    return namesake(rows, cell.selected.cell, cell.clusters)


def _check_enough(name: str, problems: int, terms: Terms, *, several: bool = False) -> None:
    """Refuse where not even replies like the baseline's own could rule the drop out in one round.

    More rounds would settle it for these few problems, but that would say little of any others.
    """
    terms = terms._replace(noise=0.0)
    fewest = fewest_to_pass(terms)
    if fewest and fewest <= problems:
        return
    drop = f"a drop of {round_points(terms.drop)}"
    if not fewest or terms.shift > (terms.drop / 3) ** 2:
        raise InputError(
            f"the baseline's own runs differ by {round_points(terms.shift**0.5, 1)} in {name}, "
            f"too much to rule out {drop} on {counted(problems, 'problem')}. "
            "Pool runs of one unchanged model, or rule out a larger drop."
        )
    sizes = (terms._replace(drop=k / 100) for k in range(int(100 * terms.drop) + 1, 100))
    least = next((each.drop for each in sizes if fewest_to_pass(each, problems)), None)
    ways = [
        Note("Use more problems with ", Option("n"), ", in the baseline too"),
        *([f"rule out {100 * least:.0f}% or more"] if least else []),
        *([Note("judge the mean of all cells with ", Option("overall"))] if several else []),
    ]
    raise InputError(
        f"{name} has {counted(problems, 'independent problem')} to compare, too few ever to "
        f"rule out {drop}. That takes {fewest:,}. ",
        Note(", or ").join(ways),
        ".",
    )
