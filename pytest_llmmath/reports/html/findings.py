"""What the searches and the drift checks found, and the way to find each thing again."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from typing import Any

from markupsafe import Markup

from ...analysis.pooling import Pooled
from ...records import Result, RunFile
from ..formatting import unusual
from ..plots.canvas import Plot
from ..plots.findings import drift_plot, frontier_curves, knob_of, prompts_of
from ..rows import grouped
from ..searches import evidence_for, metamorphic_table, searches_in_vain
from .overview import name_of
from .transcripts import Transcripts
from .typesetting import inert

_ABOUT = ("model", "cell", "context", "method", "family")


@dataclass(frozen=True)
class Finding:
    """A finding's line in a run file, with the results of its search."""

    record: Mapping[str, Any]
    run: RunFile
    results: Sequence[Result]
    transcripts: Transcripts

    @property
    def subject(self) -> str:
        """Who was asked what, and how, leaving out what is usual."""
        return " · ".join(unusual(*map(self.record.get, ("model", "family", "context", "method"))))

    @property
    def evidence(self) -> str:
        return evidence_for(self.record)

    @property
    def test(self) -> str:
        return str(self.record.get("test") or "")

    @property
    def command(self) -> list[str]:
        """Its words, quoted for a shell."""
        words = self.record.get("command")
        words = words if isinstance(words, list) else self._rebuilt_command()
        return [shlex.quote(str(word)) for word in words]

    @property
    def file(self) -> str:
        """Only ``falsify`` has a file of its own."""
        return str(self.record.get("file") or f"the run file, {name_of(self.run)}")

    @property
    def address(self) -> str:
        return self.transcripts.cell_address(self.results, "family")

    @property
    def attempts(self) -> list[Result]:
        """At the counterexample itself."""
        return [r for r in self.results if r.question == self.record.get("question")]

    @property
    def attempts_address(self) -> str:
        names = "model", "test", "family", "context", "method"
        return self.transcripts.address(self.results, *names, q=self.attempts[0].problem_id)

    @property
    def span(self) -> tuple[int, int] | None:
        response = self.record.get("response")
        return next((r.span for r in self.attempts if r.response == response), None)

    def _rebuilt_command(self) -> Iterator[object]:
        """For a run file that records none. The test's id may name a model, so all are given."""
        if not self.test:
            return
        settings = self.run.header.settings
        models, endpoints = settings.models, settings.endpoints
        yield from ("pytest", self.test)
        for model in models or [str(self.record.get("model"))]:
            yield from ("--model", model)
        if len(set(endpoints.values())) == 1:
            yield from ("--llmmath-api-base", next(iter(endpoints.values())))
        if self.run.header.seed:
            yield from ("--llmmath-seed", self.run.header.seed)


class Findings:
    """What the section of that name shows."""

    def __init__(self, pool: Pooled, transcripts: Transcripts) -> None:
        runs = {id(record): run for run in pool.runs for record in run.findings}
        searches = grouped(
            (result for result in pool.results if result.adaptive),
            lambda result: tuple(getattr(result, key) for key in _ABOUT),
        )

        def found(kind: str) -> list[Finding]:
            return [
                Finding(record, runs[id(record)], _asked_for(record, searches), transcripts)
                for record in pool.found(kind)
            ]

        self.counterexamples = found("counterexample")
        self.frontiers = [
            (plot, same)
            for same in grouped(found("frontier"), lambda finding: knob_of(finding.record))
            for plot in frontier_curves([finding.record for finding in same])
        ]
        self.searches, self.metamorphic = found("search"), found("metamorphic")
        self.searches_in_vain = searches_in_vain(pool.found("search"))
        self.metamorphic_table = metamorphic_table(pool.found("metamorphic"))

    def __bool__(self) -> bool:
        return bool(self.counterexamples or self.frontiers or self.searches or self.metamorphic)


def _asked_for(record: Mapping[str, Any], searches: Sequence[Sequence[Result]]) -> list[Result]:
    """The results of the search that made a finding."""
    about = {"cell": record.get("test"), **record}

    def fitting(keys: Sequence[str]) -> list[Result]:
        return [
            result
            for search in searches
            if all(getattr(search[0], key) == about.get(key) for key in keys)
            for result in search
        ]

    return fitting(_ABOUT) or fitting(_ABOUT[:-1])  # a search may name a family by its levels


@dataclass(frozen=True)
class DriftCheck:
    """A drift check's line in a run file, as its section shows it."""

    record: Mapping[str, Any]

    @property
    def passed(self) -> bool:
        return bool(self.record.get("passed"))

    @property
    def plot(self) -> Plot:
        return drift_plot(self.record)

    @property
    def replies(self) -> Iterator[tuple[object, float, Markup, Markup]]:
        """Each prompt with its drift, and both replies marked from where they part."""
        for each in prompts_of(self.record):
            texts = [str(each.get(key, "")) for key in ("expected", "got")]
            shared = sum(takewhile(bool, map(eq, *texts)))
            expected, got = (_marked(text[:shared], text[shared:]) for text in texts)
            yield each.get("prompt"), each["drift"], expected, got


def _marked(same: str, rest: str) -> Markup:
    """Not typeset: the replies stop in mid-formula, and may differ in a single sign."""
    return Markup(inert(same) + (f'<span class="parted">{inert(rest)}</span>' if rest else ""))
