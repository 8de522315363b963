"""Problems in a row, each with a number that only the answer before it gives."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeAlias

from hypothesis.errors import UnsatisfiedAssumption
from hypothesis.strategies import SearchStrategy

from ...errors import KnobError
from ...problems import Problem
from ...problems.sampling import HashPick, Pick, Problems, Recipe, draws, label, recipe_of
from . import Draft, check_whole, finished
from ._mistakes import first_mistake
from ._notation import linear, operand
from .stories import short_stories

_LEVELS = (2, 3, 4, 5, 6, 8, 12, 16, 24, 32)
_TRIES = 200
# A whole number from 2 up that is not a piece of a longer number, a name or an ordinal.
_NUMERAL = re.compile(
    r"(?<![\w.])(?<!\d[,:])(?<!_\{)(?<!\{,\})(?<!\d,\\!)(?:[2-9]|[1-9][0-9]{1,99})"
    r"(?![0-9]|[.,:][0-9]|\{,\}|,\\!|st\b|nd\b|rd\b|th\b)"
)
_WHOLE = re.compile(r"-?[0-9]{1,1000}")
_OURS = re.compile(r"\b[AN][0-9]+\b")

_Source: TypeAlias = Callable[[Pick], Problem]


def chains(
    problems: Problems | Sequence[Problems] | None = None, depth: int = 3
) -> SearchStrategy[Problem]:
    """Problems in a row, in which each answer gives a number that the next problem needs.

    Args:
        problems: A family, a data set, or a list of those to mix. Only problems with a whole
            answer and a numeral are used. If unset, stories of three steps.
        depth: The number of problems in a chain, 2 to 1,000.
    """
    check_whole("depth", depth, 2, 1000)
    given = _listed(short_stories() if problems is None else problems)
    sources = list(map(_source, given))

    def chain(pick: Pick, depth: int, problems: str = "") -> Problem:
        check_whole("depth", depth, 2, 1000)
        parts: dict[str, Problem] = {}
        for place in range(depth):
            source = pick.choice(sources)
            # A part comes twice only if its source has too few.
            for part in (source(pick) for _ in range(3)):
                if part.id not in parts:
                    break
            parts[str(place) if part.id in parts else part.id] = part
        return _chained(pick, list(parts.values()))

    names = " + ".join(label(source) or "problems" for source in given)
    knobs = {} if problems is None else {"problems": names}
    return Recipe("chains", chain, {**knobs, "depth": depth}, "depth", _LEVELS).strategy()


def _listed(problems: object) -> list[Problems]:
    for sources in ([problems], problems):
        if isinstance(sources, list | tuple) and sources and all(map(_is_source, sources)):
            return list(sources)
    raise KnobError("problems must be a family, such as stories(), a data set, or a list of those.")


def _is_source(source: object) -> bool:
    if isinstance(source, Sequence):
        return all(isinstance(problem, Problem) for problem in source)
    return isinstance(source, SearchStrategy)


def _links(problem: Problem) -> bool:
    return bool(
        _WHOLE.fullmatch(problem.answer_text)
        and _NUMERAL.search(problem.question)
        and not _OURS.search(problem.question)
        and problem.scorer is None
    )


class _Small(HashPick):
    """Draws each choice from among its three simplest values."""

    def _integer(self, low: int, high: int) -> int:
        simplest = max(low, min(0, high))
        return super()._integer(simplest, min(high, simplest + 2))


def _usable(problems: Iterable[Problem | None]) -> list[Problem]:
    """Those that can be a part, shortest first."""
    return sorted(filter(_links, filter(None, problems)), key=lambda p: (len(p.question), p.id))


def _source(source: Problems) -> _Source:
    recipe = recipe_of(source)
    drawn = draws(source, 0)
    if recipe:
        pool = _usable(_small(recipe)) or _first_usable(drawn)
    else:
        pool = _usable(islice(drawn, _TRIES) if isinstance(source, SearchStrategy) else drawn)
    if not pool:
        raise KnobError(
            f"{label(source) or 'this source'} has no problems with a whole answer and a numeral "
            "in the question, so they cannot be chained. Give other problems."
        )

    def of_family(pick: Pick) -> Problem:
        assert recipe is not None
        problem = recipe.build(pick)
        if _links(problem):
            return problem
        # A family's simplest problem often has only ones. Drawing on would give a search that
        # problem for ever, so the simplest seed stands for a small one that can be a part.
        seed = pick.integer(0, 2**32)
        others = _first_usable(draws(source, seed)) if seed else []
        return (others or pool)[0]

    return of_family if recipe else lambda pick: pick.choice(pool)


def _small(recipe: Recipe) -> Iterator[Problem]:
    for index in range(20):
        with suppress(UnsatisfiedAssumption):
            yield recipe.build(_Small(index))


def _first_usable(drawn: Iterable[Problem | None]) -> list[Problem]:
    return list(islice(filter(_links, filter(None, islice(drawn, _TRIES))), 1))


def _chained(pick: Pick, parts: list[Problem]) -> Problem:
    answers = [int(part.answer_text) for part in parts]
    texts, steps = [], []
    for place, (part, answer) in enumerate(zip(parts, answers, strict=True), 1):
        text = part.question
        if place > 1:
            numeral = pick.choice(list(_NUMERAL.finditer(text)))
            offset = int(numeral[0]) - answers[place - 2]
            rule = f"N{place} = {linear([(1, f'A{place - 1}'), (offset, '')])}"
            text = f"Let {rule}. {text[: numeral.start()]}[N{place}]{text[numeral.end() :]}"
            steps.append(f"{rule} = {numeral[0]}")
        texts.append(f"Part {place}. {text}")
        # A data set's own closing line would be taken for the end of the whole solution.
        worked = re.sub(r"(?m)^####.*|<<[^<>\n]*>>", "", part.solution or "")
        steps += [*worked.strip().splitlines(), f"A{place} = {answer}"]
    # A part may hold a number that it does not need. Asking for the sum makes every part count.
    last, body, total = len(parts), "\n\n".join(texts), sum(answers)
    draft = Draft(
        (
            "Solve these parts in order, and call their answers A1, A2 and so on. In each part "
            f"after the first, a name in square brackets stands for a number.\n\n{body}\n\n"
            f"What is the sum of all {last} answers?",
            "The answers to the parts below are called A1, A2 and so on. Where a name stands in "
            f"square brackets, put its value.\n\n{body}\n\nAdd up all {last} answers.",
        ),
        total,
        [*steps, f"{' + '.join(map(operand, answers))} = {total}"],
        f"The sum of the answers is {total}.",
        _program(parts),
    )
    values = {f"A{place}": answer for place, answer in enumerate(answers, 1)}
    problem = finished(pick, draft, "chain", depth=last)
    return replace(problem, diagnose=partial(first_mistake, values))


def _program(parts: list[Problem]) -> str:
    """The parts' programs as one, or nothing unless each ends by printing its answer."""
    lines = ["answers = []"]
    for part in parts:
        *body, last = part.solutions.get("code", "").split("\n")
        if not last.startswith("print(") or re.search(r"\b(print|answers)\b", "".join(body)):
            return ""
        lines += [*body, last.replace("print", "answers.append", 1)]
    return "\n".join([*lines, "print(sum(answers))"])
