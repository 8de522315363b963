"""Compare a run with its baseline."""

import hashlib
import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from ..errors import InputError
from ..grading import Grader
from ..grading.results import with_current_grader
from ..notes import Note, Option, front_end_of
from ..records import Header, Minimum, Result, RunFile
from ..records.codec import from_json
from ..stats.score import Score, missed_minimum
from ..text import counted, p_value, points
from . import fixed, sequential
from .baseline import check_seed, load_baseline
from .diagnosis import diagnose
from .differences import notes_on
from .grounds import NOTHING_SHARED, faults, gaps, staleness
from .health import Rise, Watch, rises
from .pairing import Pair, figures, of_each_model, owners, pair_up
from .policy import EARLY_SHARE, Alpha, Policy
from .regrading import graded_alike
from .verdict import Comparison, Diagnosis, Flip, Judged


def compare(
    baseline: RunFile,
    run: RunFile,
    policy: Policy | None = None,
    graders: Mapping[str, Grader] | None = None,
) -> Comparison:
    """Judge `run`. Whatever prevents a sound verdict is a failure, not an exception.

    `graders` gives the user's own grader by cell, to grade the baseline's responses with.
    Without a `policy`, it is the one that the run file records, or else the default.
    """
    policy = policy or Policy.recorded(run.header)
    asked = {result.test for result in run.measured}
    tests = [test for test in run.header.selected if test.is_scored or test.test in asked]
    targets = list(dict.fromkeys(map(policy.target, tests))) or [policy.target(None)]
    policy.check(targets)
    comparison = Comparison(policy, baseline.path, policy.total_alpha(targets), targets)
    if not baseline.folder:  # each of its files was checked as it was read
        comparison.obstacles += [f"The baseline {fault}." for fault in faults(baseline)]
    comparison.obstacles += [f"The run {fault}." for fault in faults(run)]
    if stale := staleness(run):
        comparison.obstacles.append(Note("The run ", stale, "."))
    try:
        _fill(comparison, baseline, run, graders or {})
    except InputError as error:
        comparison.obstacles.append(_sentence(Note(error)))
    comparison.failures[:0] = comparison.obstacles
    return comparison


def compare_with(path: str | os.PathLike[str], run: RunFile, policy: Policy) -> Comparison:
    """Judge `run` against a baseline file or folder. Raises `InputError` if that is unsound."""
    models = {policy.against} if policy.against else {result.model for result in run.results}
    is_merged = run.end and run.end.jobs and not policy.against  # a whole model's job may be lost
    return compare(load_baseline(path, None if is_merged else models), run, policy)


def order_for(header: Header, baseline: Iterable[Result]) -> str:
    """The name of a run's order. Its cells share one, so that they too can be compared.

    Each commit and each new baseline gives another, so that no problem is left out for good.
    """
    rights = sorted(Counter(result.problem_id for result in baseline if result.correct).items())
    salt = json.dumps([header.seed, header.commit, rights])
    return header.order or hashlib.sha256(salt.encode()).hexdigest()[:12]


def _fill(
    comparison: Comparison, baseline: RunFile, run: RunFile, graders: Mapping[str, Grader]
) -> None:
    check_seed(baseline, run.header.seed)
    if baseline.header.grader != run.header.grader:
        baseline, run = with_current_grader(baseline), with_current_grader(run)
    if comparison.policy.overall and run.found("decision"):
        raise InputError(
            "each of the run's cells stopped at its own verdict, so their mean cannot be "
            "judged. Run it again with ",
            Option("overall"),
            ".",
        )
    pairing = pair_up(baseline, run, comparison.policy)
    comparison.left_out, comparison.models = len(pairing.only_baseline), pairing.models
    pairs = [graded_alike(pair, run.header, graders, comparison) for pair in pairing.pairs]
    watches = _judge_accuracy(pairs, run, order_for(run.header, baseline.results), comparison)
    unwell = _judge_health(watches, comparison)
    for model in pairing.models:
        own = [pair for pair in pairs if pair.model == model]
        _check_model(own, f"{model}: " * (len(pairing.models) > 1), run, comparison)
    _check_minimums(run, comparison)
    _explain(pairs, unwell, run.header, comparison)
    for gap in gaps(baseline, run, pairing):
        comparison.obstacles.append(gap.text)
        comparison.unpassed_tests += gap.tests
    comparison.notes += notes_on(baseline, run, pairing, comparison.policy)
    comparison.notes = list(dict.fromkeys(comparison.notes))


def _judge_accuracy(
    pairs: Sequence[Pair], run: RunFile, order: str, comparison: Comparison
) -> dict[str, Watch]:
    """Give each pair the test that fits how it was asked. Returns the watch on its symptoms."""
    policy = comparison.policy
    # In a run that was cut short, only what a rule has counted is a fair sample.
    counting = order if run.complete else None
    judged: dict[str, Judged] = {}
    watches: dict[str, Watch] = {}
    of_fixed_size, for_fixed_size = [], 0.0
    for pair, alpha in zip(pairs, _alphas(pairs, run.header, comparison), strict=True):
        label = pair.label
        if pair.stop:
            judged[label], watches[label] = sequential.retraced(pair, pair.stop, alpha, policy.beta)
            continue
        watches[label] = Watch(pair.before, alpha.health, pair.target.tolerance)
        if counting:
            watches[label].add_all(pair.asked, order)
        if policy.overall:
            judged[label] = Judged(label, pair.model, *figures([pair]), 1, "part of the mean")
        elif pair.target.rule_out:
            judged[label] = sequential.in_one_round(
                label, [pair], counting, alpha.accuracy, policy.beta
            )
        else:
            of_fixed_size.append(pair)
            for_fixed_size += alpha.accuracy * (1 - EARLY_SHARE)
    cells, comparison.wholes = fixed.judge(of_fixed_size, for_fixed_size, run.complete)
    judged |= {cell.label: cell for cell in cells}
    comparison.cells = [judged[pair.label] for pair in pairs]
    if policy.overall:
        for_means = Alpha.of(comparison.alpha).accuracy
        comparison.wholes = _means(pairs, counting, for_means, policy.beta)
    return watches


def _alphas(pairs: Sequence[Pair], header: Header, comparison: Comparison) -> Iterator[Alpha]:
    """Each pair's share of the chance of a false alarm.

    The run shared it among all that it selected, also those that it never got to. It could not
    know how many rows a test would make through `llm.solve`, so those divide their test's share.
    """
    rows = Counter((pair.model, pair.row.cell) for pair in pairs if not pair.stop)
    planned = (pair.stop.verdicts for pair in pairs if pair.stop)
    shares = max([len(pairs) - rows.total() + len(rows), *planned])
    total = Alpha.of(comparison.alpha)
    is_as_merged = comparison.policy.alpha == header.gate.get("alpha")
    for pair in pairs:
        if not pair.stop:
            yield total.among(shares * rows[pair.model, pair.row.cell])
        elif pair.stop.alpha and is_as_merged:
            # The cell stopped with just enough evidence for its own job's alpha.
            yield Alpha.of(pair.stop.alpha).among(max(1, pair.stop.verdicts))
        else:
            yield total.among(shares)


def _judge_health(watches: Mapping[str, Watch], comparison: Comparison) -> set[str]:
    """Fail each cell in which a symptom has risen.

    Returns the models in which one has risen over all cells together, but in none alone.
    """
    cells, unwell = {cell.label: cell for cell in comparison.cells}, set()
    for model in comparison.models:
        own = {label: watches[label] for label, cell in cells.items() if cell.model == model}
        for label, rise in rises(own).items():
            comparison.is_worse = True
            if label:
                cells[label] = _sick(cells[label], rise)
            else:
                unwell.add(model)
            if not (label and cells[label].decision):  # whose own line says it
                subject = label or f"Over all cells{f' of {model}' * (len(comparison.models) > 1)}"
                comparison.obstacles.append(f"{subject}: {rise.sentence}.")
    comparison.cells = list(cells.values())
    return unwell


def _means(pairs: Sequence[Pair], order: str | None, alpha: float, beta: float) -> list[Judged]:
    models, wholes = of_each_model(pairs), []
    for model, own in models.items():
        label = f"{model}: " * (len(models) > 1) + f"the mean of {counted(len(own), 'cell')}"
        wholes.append(sequential.in_one_round(label, own, order, alpha / len(models), beta))
    return wholes


def _sick(judged: Judged, rise: Rise) -> Judged:
    decision = judged.decision and replace(
        judged.decision, verdict="fail", reason=rise.sentence, advice=""
    )
    return replace(judged, verdict="regressed", blind_spot=None, decision=decision, rise=rise)


def _sentence(text: str, prefix: str = "") -> str:
    """With a capital at its start, unless a `prefix` or the name of a file or a cell is first."""
    first, *rest = Note(text).parts
    if isinstance(first, str) and not prefix and re.match(r"(the|an?|no|this) ", first):
        first = first[:1].upper() + first[1:]
    return Note(prefix, first, *rest)


def _check_model(pairs: Sequence[Pair], prefix: str, run: RunFile, comparison: Comparison) -> None:
    """Hold one model's pairs to the limits on cost and latency."""
    if not pairs:
        if not faults(run):
            comparison.obstacles.append(_sentence(NOTHING_SHARED, prefix))
        return
    for limit in comparison.policy.limits():
        before, after = ([own for pair in pairs for own in pair.attempts[side]] for side in (0, 1))
        held, text = limit.judge(before, after)
        comparison.is_worse |= not held
        (comparison.notes if held else comparison.obstacles).append(_sentence(text, prefix))


def _check_minimums(run: RunFile, comparison: Comparison) -> None:
    """The score is taken anew, since the run may have been merged or graded again."""
    lines = (from_json(Minimum, line, "the run file's minimum") for line in run.found("minimum"))
    for held in dict.fromkeys(lines):
        own = [r for r in run.measured if (r.test, r.model) == (held.test, held.model)]
        if missed := missed_minimum(Score(own), held.accuracy):
            prefix = f"{held.model}: " * (len(comparison.models) > 1)
            comparison.is_worse = True
            comparison.obstacles.append(Note(f"{prefix}{own[0].cell}: ", missed))
            comparison.unpassed_tests.append(held.test)


def _explain(
    pairs: Sequence[Pair], unwell: set[str], header: Header, comparison: Comparison
) -> None:
    """Put each verdict that is no pass into words, and find the cause and the problems behind."""
    cells = sorted(zip(comparison.cells, pairs, strict=True), key=lambda c: c[0].difference.value)
    sizes = Counter(pair.model for pair in pairs)
    means = [mean for mean in comparison.wholes if mean.verdict == "regressed"]
    regressed = [cell for cell, _ in cells if cell.verdict == "regressed"]
    said = [mean for mean in means if sizes[mean.model] > 1 or mean.decision]
    said += [cell for cell in regressed if cell.decision or not cell.rise]
    comparison.failures += map(_regression, said)
    for row in comparison.cells + comparison.wholes:
        comparison.is_worse |= row.verdict == "regressed"
        if row.decision and row.verdict == "undecided":
            reason = f"{row.label} is undecided: {row.decision.reason}. "
            comparison.failures.append(Note(reason, row.decision.advice))
    flips = {pair.label: list(_flips(pair)) for _, pair in cells}
    behind = []
    for model in dict.fromkeys([*(row.model for row in regressed + means), *sorted(unwell)]):
        own = [(cell, pair) for cell, pair in cells if cell.model == model]
        every = [pair for _, pair in own]
        failed = [pair for cell, pair in own if cell.verdict == "regressed"] or every
        comparison.diagnoses.append(diagnose(failed, every, header))
        behind += [flips[pair.label] for pair in failed]
    comparison.flips = _with_examples_first(_in_turn(behind), comparison.diagnoses)
    comparison.newly_wrong = _in_turn(list(flips.values()))
    comparison.newly_right = [flip for pair in pairs for flip in _flips(pair, now_right=True)]
    if thin := [
        pair.test for cell, pair in cells if cell.decision and cell.decision.needs_recording
    ]:
        comparison.remedy = _recording_command(header, comparison.baseline, comparison.policy, thin)
    unpassed = ("regressed", "undecided")
    comparison.unpassed_tests += [pair.test for cell, pair in cells if cell.verdict in unpassed]


def _with_examples_first(flips: Sequence[Flip], diagnoses: Sequence[Diagnosis]) -> list[Flip]:
    examples = [each.example for each in diagnoses if each.example and not each.example.correct]
    places = {(example.test, example.problem_id): example for example in examples}
    first, rest = [], []
    for flip in flips:
        if example := places.pop((flip.after.test, flip.after.problem_id), None):
            first.append(flip._replace(after=example))
        else:
            rest.append(flip)
    return first + rest


def _in_turn(lists: Sequence[Sequence[Flip]]) -> list[Flip]:
    """Cells often share their problems, so each problem comes once before any comes again."""
    seen: set[str] = set()
    again: list[Flip] = []

    def unseen(flips: Sequence[Flip]) -> Iterator[Flip]:
        for flip in flips:
            if flip.after.problem_id in seen:
                again.append(flip)
            else:
                seen.add(flip.after.problem_id)
                yield flip

    first = [flip for turn in zip_longest(*map(unseen, lists)) for flip in turn if flip]
    return first + again


def _flips(pair: Pair, now_right: bool = False) -> Iterator[Flip]:
    for problem, (before, after) in pair.shares.items():
        if after > before if now_right else after < before:
            yield Flip(
                pair.label,
                next(result for result in pair.before[problem] if result.correct != now_right),
                next(result for result in pair.after[problem] if result.correct == now_right),
            )


def _regression(judged: Judged) -> str:
    if judged.decision:
        least = -judged.difference.interval.high
        size = f" It is down by at least {points(least)} from {judged.before:.1%}."
        return f"{judged.label}: {judged.decision.reason}.{size * (least > 0)}"
    return (
        f"{judged.label} regressed by {points(-judged.difference.value)}, "
        f"from {judged.before:.1%} to {judged.after:.1%} ({p_value(judged.p)})."
    )


def _recording_command(header: Header, path: str, policy: Policy, tests: Collection[str]) -> str:
    """What records the baseline of a run's `tests` anew, for the drop that they were held to."""
    drops = {"rule_out": policy.rule_out, "tolerance": policy.tolerance}
    options = [Option(name, f"{100 * drop:g}%") for name, drop in drops.items() if drop]
    place = path.removeprefix(os.getcwd() + os.sep)
    words = list(header.command)
    if policy.against or words[:1] not in (["pytest"], ["llmmath"]):
        return Note(" ").join(map(Note, [Option("baseline_update"), *options]))
    # pytest cannot select the cells that a test gives `evaluate`, but only the test.
    hosts = {each.test for each in header.selected if not each.is_scored}
    tests = [min(owners(test) & hosts, key=len, default=test) for test in tests]
    names = sorted({test.partition("::")[2].partition("::")[0] for test in tests})
    if words[0] == "pytest" and all(re.fullmatch(r"[\w.\[\]-]+", name) for name in names):
        words += ["-k", " or ".join(names)]
    options[:0] = [Option("baseline", shlex.quote(place)), Option("baseline_update")]
    front_end = front_end_of(words)
    return " ".join([shlex.join(words), *(option.spelled(front_end) for option in options)])
