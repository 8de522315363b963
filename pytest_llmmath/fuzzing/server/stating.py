"""Put evidence into a finding: its sentence, its blame, and the scene that its script plays."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from ...models.protocols import body_fields
from ...models.secrets import redact_values
from ...replies.symptoms import SYMPTOMS
from ...text import counted, one_line
from .findings import EITHER, SERVER, FailedRequest, ServerFault
from .investigating import Confirmed
from .oracle import CRASH, LEAK, SIGNS, WRONG, Observation
from .probing import Prober, RoundOutcome, tally
from .questions import ProbeQuestion
from .repro import holds, is_number
from .rounds import Round, RoundRequest, judged
from .traffic import LENGTHS, Traffic, described, topics

# A script plays until it can expect so many failures, and asks for a third of them.
_EXPECTED = 10
_MOST_PLAYED = 1000
_MOST_WRITTEN = 24


class Statements:
    """`estimate` turns a length of filler into about the prompt's length in tokens."""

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
        (failed, asked), control = tally(found.trials, sign), tally(found.controls, sign)
        is_same_prompt = traffic != traffic.alone()
        statement = f"{SIGNS[sign]} {self.conditions(traffic) or 'in plain requests'}"
        statement += f": {failed} of {asked}"
        if found.controls:
            how = "alone" if is_same_prompt else "asked plainly"
            statement += f", and {control[0]} of {control[1]} {how}"
        length = least.length or least.neighbour_length
        begins = self._tokens(length) if length and found.shrunk else None
        if begins:
            statement += f"; it begins at about {begins:,} tokens"
        excess = failed / asked - control[0] / max(control[1], 1)
        return ServerFault(
            statement=statement,
            blame=_blame(sign, is_same_prompt),
            sign=sign,
            traffic=least,
            example=_example(found.trials, sign),
            failed=failed,
            asked=asked,
            control_failed=control[0],
            control_asked=control[1],
            begins=begins,
            shrunk=found.shrunk,
            scene=self._scene(statement, sign, found.trials, excess, bool(found.controls)),
        )

    def rare(self, sign: str, trials: Sequence[RoundOutcome]) -> ServerFault:
        """A symptom that no traffic brings about at will. `trials` are all that were judged."""
        failing = [each for each in trials if each.failures(sign)]
        failed, asked = tally(trials, sign)
        common = set.intersection(*(topics(each.traffic) for each in failing))
        where = f"each time with {' and '.join(sorted(common))}" if common else "in any traffic"
        statement = f"{SIGNS[sign]}{' now and then' * (failed < asked / 2)}, {where}: "
        statement += f"{failed} of {asked}"
        alike = [each for each in trials if common <= topics(each.traffic)]
        return ServerFault(
            *(statement, _blame(sign, False), sign, Traffic(), _example(failing, sign)),
            *(failed, asked),
            shrunk=False,
            scene=self._scene(statement, sign, failing, failed / tally(alike, sign)[1], False),
        )

    def lasting(
        self, seen: Sequence[Observation], before: Sequence[tuple[Traffic, Round]]
    ) -> ServerFault:
        """A server that has not recovered. `before` are the last rounds, and `seen` show it."""
        failures = [each for each in seen if each.signs & {WRONG, CRASH}]
        sign, sent = CRASH if CRASH in failures[-1].signs else WRONG, self._prober.sent
        what = "the server stops answering" if sign == CRASH else "plain questions turn wrong"
        had = {topic for each, _ in before for topic in topics(each)}
        had |= {name for each, _ in before for name in (each.earlier, each.neighbour_params)}
        statement = f"{what} for good, after {counted(sent, 'request')}"
        statement += f": {len(failures)} of {len(seen)}" * (len(seen) > 1)
        if had := had - {""}:
            statement += f"; the last rounds had {', '.join(sorted(had))}"
        setting = [[self._written(c, judge=False) for c in step] for _, r in before for step in r]
        steps = [*setting, *([self._written(each.call)] for each in seen)]
        scene = {
            **self._scene(statement, sign, [], 1, False),
            "rounds": [{"steps": steps, "control": []}],
            # The cause may be the sheer amount of traffic, so the script can send as much.
            "times": max(3, math.ceil(sent / sum(map(len, setting)))) if setting else 1,
            "threshold": min(len(seen), max(3, math.ceil(len(failures) / 2))),
            "in_one_round": True,
        }
        traffic = before[-1][0] if before else Traffic()
        example = _example([RoundOutcome(traffic, [], failures)], sign)
        counts = len(failures), len(seen)
        return ServerFault(
            statement, SERVER, sign, traffic, example, *counts, shrunk=False, scene=scene
        )

    def _scene(
        self,
        statement: str,
        sign: str,
        trials: Sequence[RoundOutcome],
        excess: float,
        controlled: bool,
    ) -> dict[str, Any]:
        rounds: list[dict[str, Any]] = []
        answers: set[str] = set()
        written = asked = 0

        def known(question: ProbeQuestion) -> bool:
            return sign in SYMPTOMS or self._prober.questions.is_known(question)

        for trial in sorted(trials, key=lambda each: not each.failures(sign)):
            if rounds and (written > _MOST_WRITTEN or not trial.failures(sign)):
                break
            steps = [[self._written(c, judge=known(c.question)) for c in s] for s in trial.steps]
            controls = self._prober.controls(trial.steps, trial.traffic) if controlled else []
            control = [self._written(call) for call in controls if known(call.question)]
            rounds.append({"steps": steps, "control": control})
            written += sum(map(len, steps)) + len(control)
            asked += len(judged(trial.steps))
            answers |= {call.question.problem.answer_text for step in trial.steps for call in step}
        each = max(1, asked / max(len(rounds), 1))
        times = max(3, math.ceil(min(_EXPECTED / excess, _MOST_PLAYED) / each))
        failures = [seen for trial in trials for seen in trial.failures(sign)]
        return {
            "statement": statement,
            # A leak is told from a slip by these, the answers of all its requests.
            "leaked": sorted(filter(is_number, answers)) if sign == LEAK else [],
            "symptom": sign if sign in SYMPTOMS and sign != CRASH else "",
            "only_errors": sign == CRASH,
            # Where a wrong reply also holds the right number, only its last one can tell.
            "at_the_end": any(
                holds(seen.said, seen.call.question.problem.answer_text, at_the_end=False)
                for seen in failures
            ),
            "times": times,
            "threshold": max(2, round(times * each * excess / 3)),
            "rounds": rounds,
        }

    def _written(self, call: RoundRequest, *, judge: bool = True) -> dict[str, Any]:
        params = redact_values(body_fields(self._prober.body(call)))
        answer = call.question.problem.answer_text if call.judged and judge else ""
        marks = {"answer": answer, "hang_up": call.hang_up, "pause": call.pause}
        kept = {name: value for name, value in marks.items() if value}
        return {**kept, "messages": call.messages, "params": params}


def _blame(sign: str, is_same_prompt: bool) -> str:
    # No model knows another request's numbers, or answers with an HTTP error.
    return SERVER if is_same_prompt or sign in (LEAK, CRASH) else EITHER


def _example(trials: Sequence[RoundOutcome], sign: str) -> FailedRequest:
    seen = next(each for trial in trials for each in trial.failures(sign))
    problem = seen.call.question.problem
    return FailedRequest(
        problem.question, problem.answer_text, one_line(seen.said, 300), seen.source
    )
