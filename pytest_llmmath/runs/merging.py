"""Join the run files of separate jobs into one run."""

import hashlib
import json
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple

from ..errors import InputError
from ..gate.policy import Policy, Target
from ..grading.results import under_one_grader
from ..notes import Option
from ..records import (
    INTERRUPTED,
    End,
    Header,
    Result,
    RunFile,
    Selected,
    Share,
    Usage,
    common_seed,
    first_unlike,
    other_names,
    problems_of,
    require_one_identity,
    row_of,
)
from ..stats.score import known_sum
from ..text import counted, listed

_SUMMED = (*Usage.ALWAYS, "unmetered", "unconfirmed", "passed_over", "shared_seed")
# What a finding is about. A second finding about the same thing would count twice in a report.
_SUBJECT = (
    *("type", "test", "cell", "model", "context", "method", "family"),
    *("knob", "change", "question"),
)


class Merged(NamedTuple):
    run: RunFile
    notes: list[str]


def merge(runs: Sequence[RunFile]) -> Merged:
    """One run with each attempt once, and notes on whatever was not plain concatenation."""
    common_seed(runs)
    require_one_identity(runs)
    runs, notes = under_one_grader(runs)
    results = _results(runs, notes)
    if len(commits := {str(run.header.commit) for run in runs if run.header.commit}) > 1:
        names = listed(sorted(commits))
        notes.append(f"The runs come from different commits, and so cannot pass a gate: {names}.")
    if unfinished := [run.path for run in runs if not run.complete]:
        notes.append(
            f"The merged run is incomplete and fails the gate, because of {listed(unfinished)}. "
            "Finish that job, and merge its new file in place of the old one."
        )
    jobs = {name: job for run in runs for name, job in _jobs(run).items()}
    merged = RunFile(
        _header(runs, jobs, results), results, _findings(runs), _end(runs, jobs, results)
    )
    return Merged(merged, notes)


def _keyed(run: RunFile) -> Iterator[tuple[Hashable, Result]]:
    # A test may solve one problem several times, so a run can hold the same key more than once.
    seen: Counter[Hashable] = Counter()
    for result in run.results:
        key = result.model, row_of(result), result.problem_id, result.repeat, result.adaptive
        seen[key] += 1
        yield (key, seen[key]), result


def _results(runs: Sequence[RunFile], notes: list[str]) -> list[Result]:
    """The first of each attempt, whatever its grade, unless it is an error and a later is not."""
    kept: dict[Hashable, Result] = {}
    repeated = disagreed = mended = 0
    for run in runs:
        earlier, own = problems_of(kept.values()), problems_of(run.results)
        for was, now in other_names(earlier, own, Path()).items():
            raise InputError(
                f"{run.path} has {now[1]}, which an earlier file calls {was[1]}. Run every job "
                "with the same --rootdir, and merge their files in that folder."
            )
        if unlike := first_unlike(kept.values(), run.results):
            other, what = unlike
            raise InputError(
                f"{run.path} and an earlier file both have {other.cell} for {other.model}, but "
                f"differ in its {what}. Merge parts of one run; `llmmath compare` is for two runs."
            )
        for key, result in _keyed(run):
            if (first := kept.setdefault(key, result)) is result:
                continue
            if first.outcome == "error" and result.outcome != "error":
                kept[key] = result
                mended += 1
            elif run.verdict == "fail" and _is_another_reply(result, first):
                raise InputError(
                    f"{run.path} failed its gate, and an earlier file would take the place of its "
                    f"results of {result.cell} for {result.model}. Give each job's model its own "
                    "name, or merge only one of the two."
                )
            else:
                repeated += 1
                disagreed += result.outcome not in (first.outcome, "error")
    if repeated:
        notes.append(
            f"Left out {counted(repeated, 'result')} that an earlier file already has"
            + (f"; {disagreed:,} had another outcome." if disagreed else ".")
        )
    if mended:
        notes.append(f"Replaced {counted(mended, 'provider error')} with a later file's result.")
    return list(kept.values())


def _is_another_reply(result: Result, first: Result) -> bool:
    is_copy = replace(result, reused=first.reused) == first
    return not (is_copy or result.searched or result.outcome == "error")


def _findings(runs: Sequence[RunFile]) -> list[dict[str, Any]]:
    kept: dict[tuple[str, int], dict[str, Any]] = {}
    for run in runs:
        seen: Counter[str] = Counter()
        for finding in run.findings:
            subject = json.dumps([finding.get(key) for key in _SUBJECT])
            seen[subject] += 1
            held_to = {"alpha": _alpha(run.header)} if finding["type"] == "decision" else {}
            kept.setdefault((subject, seen[subject]), held_to | finding)
    return list(kept.values())


def _alpha(header: Header) -> float:
    """The chance of a false alarm that a job was held to."""
    policy = Policy.recorded(header)
    return policy.total_alpha({policy.target(test) for test in header.selected})


def _gate(runs: Sequence[RunFile]) -> tuple[dict[str, Any], list[Selected]]:
    """The merged run's policy and tests, under which it does not pass what a job failed."""
    gated = [run for run in runs if run.header.gate]
    policies = [Policy.recorded(run.header) for run in gated]
    gate = {k: v for run in gated[::-1] for k, v in run.header.gate.items() if v is not None}
    if against := gate.get("against"):
        _check_against(gated, against)
    if len({policy.overall for policy in policies}) > 1:  # neither is the stricter
        raise InputError(
            "only some of the jobs ran with ", Option("overall"), ". Give it to all or to none."
        )
    for name in gate.keys() & {"beta", "max_cost_rise", "max_latency_rise"}:
        gate[name] = min({getattr(policy, name) for policy in policies} - {None})
    # A cell that stopped at its verdict has spent its job's alpha, so theirs add up.
    if spent := {run.header.id: _alpha(run.header) for run in runs if run.found("decision")}:
        gate["alpha"] = min(0.5, round(sum(spent.values()), 12))
    elif "alpha" in gate:
        gate["alpha"] = max(_alpha(run.header) for run in gated)
    if any(run.measured and not run.header.selected for run in gated):
        # Release 0.1.0 listed no tests that could keep their own drop, so the strictest holds.
        drops = [policy.rule_out for policy in policies if policy.rule_out]
        gate["rule_out"] = min(drops, default=None)
        gate["tolerance"] = min(policy.tolerance or 0.0 for policy in policies)
        return gate, list(dict.fromkeys(test for run in runs for test in run.header.selected))
    # A drop on which the jobs differ goes into each job's own tests, as if their marks had set it.
    differing = [name for name in Target._fields if len({getattr(p, name) for p in policies}) > 1]
    tests = []
    for header in (run.header for run in runs):
        own = {name: header.gate[name] for name in differing if header.gate.get(name) is not None}
        tests += [replace(test, **own) for test in header.selected]
    return {k: v for k, v in gate.items() if k not in differing}, list(dict.fromkeys(tests))


def _check_against(gated: Sequence[RunFile], against: str) -> None:
    """A run is compared with one model's baseline, or else each of its models with its own."""
    for run in gated:
        if {run.header.gate.get("against") or r.model for r in run.measured} - {against}:
            raise InputError(
                f"one job was compared with the baseline of {against}, and {run.path} was not. "
                "Merge only jobs with the same ",
                Option("against"),
                ".",
            )


def _jobs(run: RunFile) -> dict[str, Share]:
    end = run.end or End()
    own = Share(commit=run.header.commit, seconds=end.seconds, usage=end.usage)
    return end.jobs or {run.header.id or run.path: own}


def _agreed(values: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The keys on which all that have them agree, also within settings that go by model."""
    agreed = {}
    for key in dict.fromkeys(key for mapping in values for key in mapping):
        given = [mapping[key] for mapping in values if key in mapping]
        if all(isinstance(value, dict) for value in given):
            agreed[key] = _agreed(given)
        elif all(value == given[0] for value in given):
            agreed[key] = given[0]
    return agreed


def _header(runs: Sequence[RunFile], jobs: Mapping[str, Share], results: list[Result]) -> Header:
    headers = [run.header for run in runs]
    agreed = Header.from_record(_agreed([header.to_record() for header in headers]))
    models = list(dict.fromkeys(result.model for result in results))
    logs = [header.imported for header in headers if header.imported is not None]
    gate, selected = _gate(runs)
    return Header(
        id="merged-" + hashlib.sha256(json.dumps(sorted(jobs)).encode()).hexdigest()[:12],
        started=min((header.started for header in headers if header.started), default=None),
        seed=agreed.seed,
        settings=replace(agreed.settings, models=models),
        versions=agreed.versions,
        commit=agreed.commit,
        # Where the jobs' commands differ, the user has to fill in that of the failed one.
        command=agreed.command or next(([h.command[0], "..."] for h in headers if h.command), []),
        gate=gate,
        selected=selected,
        resumes=sorted({name for header in headers for name in header.resumes}),
        imported=[log for each in logs for log in each] if logs else None,
    )


def _end(runs: Sequence[RunFile], jobs: Mapping[str, Share], results: list[Result]) -> End:
    reasons = [f"{run.path}: {run.stopped or INTERRUPTED}" for run in runs if not run.complete]
    usages = [job.usage for job in jobs.values()]
    models = dict.fromkeys(model for usage in usages for model in usage)
    return End(
        complete=not reasons,
        stopped="; ".join(reasons) or None,
        seconds=sum(job.seconds or 0 for job in jobs.values()),
        usage={
            model: _usage([usage[model] for usage in usages if model in usage], model, results)
            for model in models
        },
        jobs=dict(jobs),
    )


def _usage(parts: Sequence[Usage], model: str, results: list[Result]) -> Usage:
    """What the jobs spent, which includes any calls that two of them both made."""
    if len(parts) == 1:
        return parts[0]
    sums: dict[str, Any] = {
        name: known_sum([getattr(part, name) for part in parts]) for name in _SUMMED
    }
    # Percentiles do not add up, so they come from the results again.
    times = [r.seconds / r.calls for r in results if r.model == model and r.seconds and r.calls]
    return Usage(
        **sums,
        latency_median=median(times) if times else None,
        latency_p95=quantiles(times, n=20, method="inclusive")[-1]
        if times[1:]
        else max(times, default=None),
        oldest_reused=min(filter(None, (part.oldest_reused for part in parts)), default=None),
        reused_runs=sorted({run_id for part in parts for run_id in part.reused_runs}),
    )
