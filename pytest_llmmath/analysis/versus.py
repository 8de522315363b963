"""Which of some models or prompts is better, where, and at what length of thinking."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..records import Result
from ..stats.paired import Difference, by_rival, change_in, common_ground, setting_of
from ..stats.score import Asked, Score, accuracy_of
from ..stats.significance import holm
from .factors import FIELDS, family_parts, levels

# What data sets call a problem's subject, and last what generated problems have in its place.
_SUBJECT_TAGS = ("subject", "topic", "category", "subfield", "domain", "type", "operation")
_MOST_SUBJECTS = 40
_MOST_BANDS = 5
_SETTINGS = ("context", "method", "example", "params")


@dataclass(frozen=True)
class Matchup:
    """Every rival's score on the same problems, and its difference from the first rival's.

    Attributes:
        factor: What the problems have in common, such as ``subject``. Empty for all of them.
        clear: For each change, whether it is beyond chance, given how many are shown with it.
    """

    factor: str
    name: str
    scores: Sequence[Score]
    changes: Sequence[Difference]
    clear: Sequence[bool] = ()


@dataclass(frozen=True)
class Versus:
    """Rivals on the problems that all of them answered.

    Attributes:
        wholes: All the problems together, or each benchmark on its own.
        parts: The problems by subject, and by whatever else varies among them.
        left_out: How many problems some of the rivals did not answer.
        also_differ: The settings in which rival models differ too.
    """

    names: Sequence[str]
    wholes: Sequence[Matchup]
    parts: Sequence[Matchup]
    left_out: int
    also_differ: Sequence[str]


def versus(
    results: Sequence[Result], alpha: float = 0.05, *, by_benchmark: bool = False
) -> Versus | None:
    """None unless the results hold rivals with a problem in common. The first is the reference."""
    rivals = _rivals([result for result in results if result.outcome != "error"])
    sides = [Score(own) for own in rivals.values()]
    if len(sides) < 2:
        return None
    free, shared = common_ground(sides)
    if not shared:
        return None
    kept = [[r for r in side.results if Asked.of(r).without(free) in shared] for side in sides]

    def matchups(factor: str, name_of: Callable[[Result], str]) -> Iterator[Matchup]:
        # Only the first rival's results name the groups: an imported log may have no tags.
        names = {Asked.of(result).without(free): name_of(result) for result in kept[0]}
        groups: dict[str, list[list[Result]]] = defaultdict(lambda: [[] for _ in kept])
        for side, own in enumerate(kept):
            for result in own:
                groups[names[Asked.of(result).without(free)]][side].append(result)
        for name, group in sorted(groups.items()):
            scores = list(map(Score, group))
            found = (change_in(scores[0], other, free) for other in scores[1:])
            yield Matchup(factor, name, scores, [each.change for each in found if each])

    wholes = list(matchups("", (lambda r: r.family) if by_benchmark else (lambda r: "")))
    parts = [
        matchup
        for factor, name_of in _ways_to_divide(kept[0], by_benchmark)
        for matchup in matchups(factor, name_of)
        if matchup.name
    ]

    def differ(setting: str) -> bool:
        return len({frozenset(map(FIELDS[setting], own)) for own in kept}) > 1

    are_models = len({own[0].model for own in kept}) == len(kept)
    problems = {asked.problem_id for side in sides for asked in side.attempts}
    return Versus(
        list(rivals),
        _corrected(wholes, alpha),
        _corrected(parts, alpha),
        len(problems - {asked.problem_id for asked in shared}),
        [name for name in _SETTINGS if are_models and differ(name)],
    )


def _rivals(results: Sequence[Result]) -> dict[str, list[Result]]:
    """Models and prompts are rivals. So are two contexts or methods, but more are a study."""
    rivals = by_rival(results)
    if len({result.model for result in results}) > 1:
        return rivals
    if len(rivals) > 1:
        return {setting_of(own[0]): own for own in rivals.values()}
    factors = [name for name in _SETTINGS if len(set(map(FIELDS[name], results))) > 1]
    groups = defaultdict(list)
    for result in results:
        groups[", ".join(f"{name}={FIELDS[name](result)}" for name in factors)].append(result)
    return groups if len(groups) == 2 else rivals


def _ways_to_divide(
    results: Sequence[Result], by_benchmark: bool
) -> Iterator[tuple[str, Callable[[Result], str]]]:
    families: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        families[result.family].append(result)
    tags = {family: _subject_tag(own) for family, own in families.items()}
    are_kin = len({family_parts(family)[0] for family in families}) == 1

    def subject(result: Result) -> str:
        value = result.tags.get(tags[result.family])
        own = "" if value is None else str(value)
        if by_benchmark and not own:
            return ""  # the benchmark has its line among the wholes
        is_enough = own and are_kin
        return own if is_enough else ": ".join(filter(None, [result.family, own]))

    by_level = dict(zip(map(id, results), levels("level", results), strict=True))

    def level(result: Result) -> str:
        found = by_level[id(result)]
        return found.name if found else ""

    ways = {"subject": subject, "level": level, **{n: FIELDS[n] for n in ("context", "method")}}
    for factor, name_of in ways.items():
        if len(set(map(name_of, results)) - {""}) > 1:
            yield factor, name_of


def _subject_tag(results: Sequence[Result]) -> str:
    for tag in _SUBJECT_TAGS:
        if 1 < len({result.tags.get(tag) for result in results} - {None}) <= _MOST_SUBJECTS:
            return tag
    return ""


def _corrected(matchups: Sequence[Matchup], alpha: float) -> list[Matchup]:
    """Among twenty subjects one would stand out by chance alone."""
    adjusted = iter(holm([change.p for each in matchups for change in each.changes]))
    return [
        replace(each, clear=[next(adjusted) < alpha for _ in each.changes]) for each in matchups
    ]


class Band(NamedTuple):
    """The replies that are longer than the band before allows, up to `limit`. One score a side.

    Attributes:
        capped: The score of all replies, had each that is longer than `limit` been cut off there.
    """

    limit: int
    scores: Sequence[Score]
    capped: Sequence[float]


class Lengths(NamedTuple):
    unit: str
    bands: Sequence[Band]


def by_length(sides: Sequence[Score]) -> Lengths | None:
    """Bands whose limits double. None if all replies are of much the same length."""
    replies = [[r for r in side.results if r.outcome != "error"] for side in sides]
    in_tokens = all(result.output_tokens for own in replies for result in own)
    measured = [
        [(result.output_tokens or 0 if in_tokens else characters(result), result) for result in own]
        for own in replies
    ]
    doublings = sorted({max(length - 1, 0).bit_length() for own in measured for length, _ in own})
    step = -(-len(doublings) // _MOST_BANDS) or 1
    limits = [2**doubling for doubling in doublings[::-step][::-1]]
    if len(limits) < 2:
        return None
    bands = [
        Band(
            limit,
            [Score([r for length, r in own if least < length <= limit]) for own in measured],
            [_capped(own, limit) for own in measured],
        )
        for least, limit in zip([-1, *limits], limits, strict=False)
    ]
    return Lengths("tokens" if in_tokens else "characters", bands)


def characters(result: Result) -> int:
    """The length of a reply and its reasoning, for where a provider counts no tokens."""
    return result.length + sum(len(m.get("reasoning") or "") for m in result.transcript)


def _capped(measured: Sequence[tuple[int, Result]], limit: int) -> float:
    attempts = defaultdict(list)
    for length, result in measured:
        attempts[Asked.of(result)].append(result.correct and length <= limit)
    return accuracy_of(attempts.values())
