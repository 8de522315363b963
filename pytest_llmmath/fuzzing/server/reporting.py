"""Report a failure: its sentence, whom it blames, and the script that shows it again."""

import inspect
import json
import math
import pprint
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...models.protocols import body_fields
from ...models.secrets import redact_values
from ...replies import reasoning, symptoms
from ...replies.symptoms import SYMPTOMS
from ...text import counted, one_line
from . import repro
from .findings import EITHER, SERVER, FailedRequest, ServerFault, ServerFaults
from .investigating import Confirmed
from .probing import (
    CRASH,
    LEAK,
    SIGNS,
    WRONG,
    Observation,
    Prober,
    RoundOutcome,
    failures,
    observed,
    tally,
)
from .prompts import Probe, Round, judged
from .questions import ProbeQuestion
from .repro import holds, is_number
from .traffic import LENGTHS, Traffic, described, topics

# A script plays until it can expect so many failures, and asks for a third of them.
_EXPECTED = 10
_MOST_PLAYED = 1000
_MOST_WRITTEN = 24


class FaultReporter:
    """Makes a `ServerFault` of each kind of evidence.

    `estimate` turns a length of filler into about the prompt's length in tokens.
    """

    def __init__(self, prober: Prober, estimate: Callable[[int], int]) -> None:
        self._prober, self._estimate = prober, estimate

    def _tokens(self, filler: int) -> int:
        """The server's own count, unless that is of a prompt which it has cut short."""
        estimate, count = self._estimate(filler), self._prober.counted.get(filler, 0)
        return count if count > 0.9 * estimate else estimate

    def conditions(self, traffic: Traffic) -> str:
        return described(traffic, {name: self._tokens(getattr(traffic, name)) for name in LENGTHS})

    def confirmed(self, found: Confirmed) -> ServerFault:
        traffic, sign, least = found.trials[0].traffic, found.sign, found.least
        seen = observed(found.trials)
        failed, asked = tally(seen, sign)
        control_failed, control_asked = tally(found.controls, sign)
        is_same_prompt = traffic != traffic.alone()
        statement = f"{SIGNS[sign]} {self.conditions(traffic) or 'in plain requests'}"
        statement += f": {failed} of {asked}"
        if found.controls:
            how = "alone" if is_same_prompt else "asked plainly"
            statement += f", and {control_failed} of {control_asked} {how}"
        length = least.length or least.neighbour_length
        begins = self._tokens(length) if length and found.shrunk else None
        if begins:
            statement += f"; it begins at about {begins:,} tokens"
        excess = failed / asked - control_failed / max(control_asked, 1)
        return ServerFault(
            statement=statement,
            blame=_blame(sign, is_same_prompt),
            sign=sign,
            traffic=least,
            example=_example(seen, sign),
            failed=failed,
            asked=asked,
            control_failed=control_failed,
            control_asked=control_asked,
            begins=begins,
            shrunk=found.shrunk,
            reproduction=self._reproduction(
                statement, sign, found.trials, excess, bool(control_asked)
            ),
        )

    def rare(self, sign: str, trials: Sequence[RoundOutcome]) -> ServerFault:
        """A symptom that no traffic brings about at will. `trials` are all that were judged."""
        failing = [each for each in trials if each.shows(sign)]
        failed, asked = tally(observed(trials), sign)
        common = set.intersection(*(topics(each.traffic) for each in failing))
        where = f"each time with {' and '.join(sorted(common))}" if common else "in any traffic"
        statement = f"{SIGNS[sign]}{' now and then' * (failed < asked / 2)}, {where}: "
        statement += f"{failed} of {asked}"
        alike = observed(each for each in trials if common <= topics(each.traffic))
        return ServerFault(
            *(statement, _blame(sign, False), sign, Traffic(), _example(observed(failing), sign)),
            *(failed, asked),
            shrunk=False,
            reproduction=self._reproduction(statement, sign, failing, failed / len(alike)),
        )

    def lasting(
        self, seen: Sequence[Observation], before: Sequence[tuple[Traffic, Round]]
    ) -> ServerFault:
        """A server that has not recovered. `before` are the last rounds, and `seen` show it."""
        failed = [each for each in seen if each.signs & {WRONG, CRASH}]
        sign, sent = CRASH if CRASH in failed[-1].signs else WRONG, self._prober.sent
        what = "the server stops answering" if sign == CRASH else "plain questions turn wrong"
        had = {topic for each, _ in before for topic in topics(each)}
        had |= {name for each, _ in before for name in (each.earlier, each.neighbour_params)}
        statement = f"{what} for good, after {counted(sent, 'request')}"
        statement += f": {len(failed)} of {len(seen)}" * (len(seen) > 1)
        if had := had - {""}:
            statement += f"; the last rounds had {', '.join(sorted(had))}"
        setting = [[self._written(c, judge=False) for c in step] for _, r in before for step in r]
        steps = [*setting, *([self._written(each.probe)] for each in seen)]
        reproduction = {
            **self._reproduction(statement, sign, [], 1),
            "rounds": [{"steps": steps, "control": []}],
            # The cause may be the sheer amount of traffic, so the script can send as much.
            "times": max(3, math.ceil(sent / sum(map(len, setting)))) if setting else 1,
            "threshold": min(len(seen), max(3, math.ceil(len(failed) / 2))),
            "in_one_round": True,
        }
        traffic = before[-1][0] if before else Traffic()
        example = _example(seen, sign)
        counts = len(failed), len(seen)
        return ServerFault(
            statement,
            SERVER,
            sign,
            traffic,
            example,
            *counts,
            shrunk=False,
            reproduction=reproduction,
        )

    def _reproduction(
        self,
        statement: str,
        sign: str,
        trials: Sequence[RoundOutcome],
        excess: float,
        controlled: bool = False,
    ) -> dict[str, Any]:
        """What `repro.shows` needs. `excess` is the share of requests that the fault spoils."""
        rounds: list[dict[str, Any]] = []
        answers: set[str] = set()
        written = asked = 0

        def known(question: ProbeQuestion) -> bool:
            return sign in SYMPTOMS or self._prober.questions.is_known(question)

        for trial in sorted(trials, key=lambda each: not each.shows(sign)):
            if rounds and (written > _MOST_WRITTEN or not trial.shows(sign)):
                break
            steps = [[self._written(c, judge=known(c.question)) for c in s] for s in trial.steps]
            controls = self._prober.controls(trial.steps, trial.traffic) if controlled else []
            control = [self._written(probe) for probe in controls if known(probe.question)]
            rounds.append({"steps": steps, "control": control})
            written += sum(map(len, steps)) + len(control)
            asked += len(judged(trial.steps))
            answers |= {
                probe.question.problem.answer_text for step in trial.steps for probe in step
            }
        each = max(1, asked / max(len(rounds), 1))
        times = max(3, math.ceil(min(_EXPECTED / excess, _MOST_PLAYED) / each))
        return {
            "statement": statement,
            # A leak is told from a slip by these, the answers of all its requests.
            "leaked": sorted(filter(is_number, answers)) if sign == LEAK else [],
            "symptom": sign if sign in SYMPTOMS and sign != CRASH else "",
            "only_errors": sign == CRASH,
            # Where a wrong reply also holds the right number, only its last one can tell.
            "at_the_end": any(
                holds(seen.said, seen.probe.question.problem.answer_text, at_the_end=False)
                for seen in failures(observed(trials), sign)
            ),
            "times": times,
            "threshold": max(2, round(times * each * excess / 3)),
            "rounds": rounds,
        }

    def _written(self, probe: Probe, *, judge: bool = True) -> dict[str, Any]:
        """A request as the script holds it. One without an answer is sent, and not judged."""
        params = redact_values(body_fields(self._prober.body(probe)))
        answer = probe.question.problem.answer_text if probe.judged and judge else ""
        marks = {"answer": answer, "hang_up": probe.hang_up, "pause": probe.pause}
        kept = {name: value for name, value in marks.items() if value}
        return {**kept, "messages": probe.messages, "params": params}


def _blame(sign: str, is_same_prompt: bool) -> str:
    # No model knows another request's numbers, or answers with an HTTP error.
    return SERVER if is_same_prompt or sign in (LEAK, CRASH) else EITHER


def _example(observations: Sequence[Observation], sign: str) -> FailedRequest:
    seen = failures(observations, sign)[0]
    problem = seen.probe.question.problem
    return FailedRequest(
        problem.question, problem.answer_text, one_line(seen.said, 300), seen.source
    )


def script(found: ServerFaults, model: str) -> str:
    """`repro.py` with the faults filled in, and the rules for symptoms if it needs them.

    Whatever came from a model or a user stands in it only as a literal.
    """
    reproductions = json.loads(json.dumps([fault.reproduction for fault in found]))
    parts = [inspect.getsource(repro)]
    if needs_rules := any(reproduction["symptom"] for reproduction in reproductions):
        sources = map(inspect.getsource, (reasoning, symptoms))
        parts += [re.sub(r"(?m)^from \..*\n", "", source) for source in sources]
    filler = found.filler[: max(_ends(reproductions), default=0)]
    parts += [
        f"MODEL = {model!r}\nFILLER = {filler!r}\n"
        f"FINDINGS = {pprint.pformat(reproductions, width=160, compact=True, sort_dicts=False)}\n",
        'if __name__ == "__main__":\n'
        f"    sys.exit(main(MODEL, FILLER, FINDINGS{', symptoms_of' * needs_rules}))\n",
    ]
    return "\n\n".join(parts)


def _ends(reproductions: Any) -> Iterator[int]:
    """Where each slice of the filler ends."""
    for each in (each for reproduction in reproductions for each in reproduction["rounds"]):
        for call in (call for step in [*each["steps"], each["control"]] for call in step):
            parts = (part for message in call["messages"] for part in message["content"])
            yield from (part[1] for part in parts if isinstance(part, list))
