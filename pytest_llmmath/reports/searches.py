"""What went wrong with single problems: counterexamples, frontiers and metamorphic checks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from ..records import Result, RunFile
from ..stats.score import wilson
from ..text import counted, shortened
from .document import Bullets, Document, Fields, Section, Table, titled
from .formatting import NONE, as_float, bounds, percent, unusual
from .rows import grouped

Record: TypeAlias = Mapping[str, Any]

_NO_ANSWER = {"truncated": "no answer: the reply was cut off"}
_PAIR_COUNTS = ("right_before", "right_after", "broke", "fixed")
_MISTAKES_SHOWN = 3


def search_sections(run: RunFile) -> Document:
    frontiers = [text for each in run.found("frontier") for text in _frontier(each)]
    return [
        _searched([result for result in run.results if result.searched]),
        titled("frontiers:", frontiers),
        titled("metamorphic checks:", [metamorphic_table(run.found("metamorphic"))]),
        titled("no counterexample:", [searches_in_vain(run.found("search"))]),
        *map(counterexample, run.found("counterexample")),
        *_asked_again(run),
    ]


def counterexample(finding: Record, *, whole: bool = False) -> Section:
    """With `whole`, for the test's own report, only a very long response is cut."""
    get = finding.get
    got = get("predicted") or _NO_ANSWER.get(get("outcome", ""), "no answer")
    pairs = [("question", get("question")), ("expected", get("answer")), ("got", got)]
    if get("change"):
        before = get("original_predicted") or "no answer"
        pairs = [("original", get("original_question")), ("got", before), *pairs]
    if get("first_mistake"):
        pairs.append(("mistake", get("first_mistake")))
    fields = [(name, shortened(str(text or ""), 10_000 if whole else 1000)) for name, text in pairs]
    fields.append(("response", shortened(str(get("response") or ""), 2000 if whole else 300)))
    title = f"counterexample: {shortened(_heading(finding))}"
    return Section(title, [Fields(fields), evidence_for(finding)])


def evidence_for(counterexample: Record) -> str:
    """How often it failed, and how far it was shrunk."""
    get = counterexample.get
    failed = f"under {get('change')} the answer differs" if get("change") else "wrong"
    facts = [
        f"{failed} in {get('wrong', 1)} of {get('asked', 1)}",
        "replayed from the saved file" if get("replayed") else "",
        counted(_count(counterexample, "calls"), "call"),
        "" if get("shrunk", True) else "the calls ran out before it was fully shrunk",
    ]
    return "; ".join(filter(None, facts))


def exchange(prompt: str, response: str) -> Section:
    texts = {"prompt": prompt, "response": response}
    return Section(parts=[Fields([(name, shortened(text, 2000)) for name, text in texts.items()])])


def mistakes(results: Iterable[Result]) -> Section:
    """A few of a cell's wrong answers, for the report of a failed test."""
    missed = [result for result in results if result.outcome not in ("correct", "error")]
    hidden = len(missed) - _MISTAKES_SHOWN
    more = f"... and {hidden:,} more in the run file" if hidden > 0 else ""
    return Section(parts=[*map(described, missed[:_MISTAKES_SHOWN]), more])


def _asked_again(run: RunFile) -> Document:
    """The replies to the one problem that the run was asked to show."""
    problem = run.header.settings.problem
    shown = [result for result in run.results if result.problem_id == problem] if problem else []
    return [
        Section(
            f"{', '.join([result.outcome, *result.symptoms])}:",
            [described(result, 2000), result.crash or result.error],
        )
        for result in shown[:_MISTAKES_SHOWN]
    ]


def described(result: Result, most: int = 400) -> Fields:
    got = result.predicted or _NO_ANSWER.get(result.outcome, "no answer")
    mistake = result.notes.get("first_mistake")
    return Fields(
        [
            ("prompt", shortened(result.prompt or result.question, 1500)),
            ("expected", shortened(result.answer)),
            ("got", shortened(got)),
            ("response", shortened(result.response, most)),
            *([("mistake", shortened(str(mistake)))] if mistake else []),
        ]
    )


def _count(finding: Record, key: str) -> int:
    return int(as_float(finding.get(key)) or 0)


def _test(cell: object) -> str:
    """A test's id without its file."""
    path, bracket, parameters = str(cell).partition("[")
    return path.rpartition("::")[2] + bracket + parameters


def _heading(finding: Record) -> str:
    """The test, the model, and whatever else is not the default."""
    test = _test(finding.get("cell") or finding.get("test", ""))
    details = unusual(*map(finding.get, ("family", "context", "method")))
    new = [each for each in details if each not in test]
    return f"{test}: {', '.join([str(finding.get('model')), *new])}"


def _frontier(finding: Record) -> Iterator[str | Bullets]:
    get = finding.get
    ways = [f"{key} {get(key)}" for key in ("context", "method") if unusual(get(key))]
    points = ", ".join(f"{p['level']}: {p['correct']}/{p['n']}" for p in get("points", ()))
    calls = counted(_count(finding, "calls"), "call")
    yield f"{', '.join([str(get('model')), *ways])}: {get('statement')}"
    yield Bullets([f"{get('family')}, {calls}; right by {get('knob')}: {points}"])


def searches_in_vain(findings: Sequence[Record]) -> Bullets:
    def line(finding: Record) -> str:
        problems, calls = _count(finding, "problems"), _count(finding, "calls")
        text = f"{_heading(finding)}: {counted(problems, 'problem')} in {counted(calls, 'call')}"
        if saved := finding.get("saved"):
            text += f", {saved} of them saved earlier"
        if failed := finding.get("failed"):
            text += f"; {failed} went wrong, but asking again did not confirm it"
        return text

    return Bullets(list(map(line, findings)))


def metamorphic_table(findings: Sequence[Record]) -> Table:
    def row(finding: Record) -> list[str]:
        n, held = _count(finding, "n"), _count(finding, "held")
        is_share = n and 0 <= held <= n
        shares = [percent(held / n), bounds(wilson(held / n, n))] if is_share else [NONE] * 2
        counts = [finding.get(key, NONE) for key in _PAIR_COUNTS]
        return list(map(str, [finding.get("change"), n, *shares, *counts]))

    counts = [key.replace("_", "\n") for key in _PAIR_COUNTS]
    header = ["change", "pairs", "same\nanswer", "95% CI", *counts]
    return Table(header, list(map(row, findings)), list(map(_heading, findings)))


def _searched(results: Sequence[Result]) -> Section:
    groups = grouped(results, lambda r: (r.model, r.cell, r.family, r.context, r.method))
    groups = [each for same in grouped(groups, lambda group: group[0].model) for each in same]
    tests = Counter((same[0].model, same[0].cell) for same in groups)

    def row(same: Sequence[Result]) -> list[str]:
        first = same[0]
        details = unusual(first.family, first.context, first.method)
        counts = (
            len({result.problem_id for result in same}),
            len(same),
            sum(result.correct for result in same),
            sum(result.outcome not in ("correct", "error") for result in same),
            sum(result.calls for result in same),
        )
        words = [_test(first.cell), *(details if tests[first.model, first.cell] > 1 else [])]
        return [" ".join(words), *map(str, counts)]

    header = ["", "problems", "asked", "right", "not\nright", "calls"]
    table = Table(header, list(map(row, groups)), [f"model: {same[0].model}" for same in groups])
    return titled("searches (they choose their problems, so these are not accuracies):", [table])
