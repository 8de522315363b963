"""A baseline's part in a run: refuse a plan that cannot work, and give each cell its rule."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..grading import Grader
from ..records import Header, Result, Row, RunFile, Selected, row_of, without_folder
from ..text import counted
from .baseline import check_seed, load_baseline, seems_to_have
from .comparison import compare, order_for
from .grounds import NOTHING_SHARED, is_sample, no_baseline, other_problems
from .pairing import (
    Attempts,
    by_model,
    match_rows,
    namesake,
    owners,
    pair_models,
    unknown_models,
)
from .policy import Alpha, Policy
from .regrading import NOT_AT_HAND, against_judge, by_rules_alone, regraded
from .rule import CellPlan, Forecast, Rule
from .sequential import SequentialRule
from .sizing import TrackRecord, check_enough, for_rounds, terms_for
from .verdict import Comparison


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
        self._pairs: dict[str, str] = {}  # the baseline's model for each of the run's
        header.gate = asdict(policy)

    def begin(self, plan: Sequence[CellPlan], others: Sequence[Selected]) -> list[Selected]:
        """Raise `InputError` for whatever is already known to keep the gate from passing.

        The `others` are selected tests without a plan, which may still call `evaluate`. Returns
        those of them that have cells in the baseline.
        """
        policy, tests = self._policy, [each.selected for each in plan]
        # A model has no name yet if a fixture is to make it.
        models = list(dict.fromkeys(test.model for test in tests))
        names, is_late = list(filter(None, models)), "" in models
        self._load(names, is_late, others)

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
        self._pair([*names, policy.against] if policy.against else names)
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
            cell,
            before,
            target,
            self._alpha,
            policy.beta,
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
        records = list(map(TrackRecord.of, before.values()))
        terms = terms_for(records, target, self._alpha.accuracy, self._policy.beta)
        problems = len(before.keys() & cell.clusters.keys())
        return SequentialRule.forecast(records, terms, problems, cell)

    def judge(self, run: RunFile, graders: Mapping[str, Grader]) -> Comparison:
        return compare(self._baseline, run, self._policy, graders)

    def _load(self, names: Sequence[str], is_late: bool, others: Sequence[Selected]) -> None:
        """Of a folder, only the files of these models are read, unless more may turn up."""
        if self._path.is_dir():
            is_open = is_late or seems_to_have(self._path, (each.cell for each in others))
            against = self._policy.against
            wanted = [against] if against else None if is_open else names
            self._baseline = load_baseline(self._path, wanted)
        check_seed(self._baseline, self._header.seed)
        self._header.order = order_for(self._header, self._baseline.results)
        self._rows = by_model(self._baseline.results)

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
            records = [TrackRecord.of(each) for _, own in paired for each in own.values()]
            terms = terms_for(records, targets[0], self._alpha.accuracy, self._policy.beta)
            check_enough(f"the mean of {counted(len(cells), 'cell')}", len(clusters), terms)
        return None

    def _check_cell(self, cell: CellPlan, rows: Mapping[Row, Attempts]) -> None:
        """A new test has nothing to check. It is asked in full, and does not stop the others."""
        test, before = cell.selected, _baseline_of(cell, rows)
        if before is None:
            return
        shared = [problem for problem in before if problem in (cell.clusters or before)]
        sizes = len(shared), len(cell.clusters) or len(shared)
        fault = other_problems(test.cell, before, *sizes, is_sample(test, len(before)))
        if fault and not cell.is_open:  # which may yet ask the others through `llm`
            raise InputError(fault)
        for limit in self._policy.limits():
            if unknown := limit.unknown("baseline", (r for p in shared for r in before[p])):
                raise InputError(unknown)
        target = self._policy.target(test)
        if target.rule_out and not self._policy.overall:
            records = list(map(TrackRecord.of, before.values()))
            terms = terms_for(records, target, self._alpha.accuracy, self._policy.beta)
            if for_rounds(terms, records, len(shared)):  # which then make up for any shift
                terms = terms._replace(shift=0.0)
            clusters = {cell.clusters.get(p) or before[p][0].cluster for p in shared}
            check_enough(test.cell, len(clusters), terms, several=self._verdicts > 1)


def _baseline_of(cell: CellPlan, rows: Mapping[Row, Attempts]) -> Attempts | None:
    return namesake(rows, cell.selected.cell, cell.clusters)
