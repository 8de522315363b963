"""Choose other numbers for a template, and write the problem that they make."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from ...problems import Problem, answer_text
from ...problems.sampling import Pick
from .calculations import Number, Refusal, plain
from .templates import Template

_MOST_TRIES = 150  # on each side of a number that was drawn and does not fit the story
_LEAST = 2  # a 1 would need the singular
_SPELLINGS = {"*": "×", "/": "÷", "**": "^", "%": "mod"}


class _Range(NamedTuple):
    """The numbers of one's own size: as long, about as round, and from 60% to 160% of it.

    All but `unit` count in units of its last decimal place.
    """

    unit: Number
    step: int
    low: int
    high: int

    def around(self, target: int) -> Iterator[Number]:
        """The numbers to try, the nearest to `target` first."""
        low, step = self.low, self.step
        if target < low:  # only shrinking goes there
            low, step = _LEAST, min(step, 10 ** max(0, len(str(target)) - 2))
        target -= target % step
        for distance in range(0, _MOST_TRIES * step, step):
            for count in dict.fromkeys((target + distance, target - distance)):
                number = plain(count * self.unit)
                # "1.0 hours" is no twin of "1.5 hours".
                if low <= count <= self.high and type(number) is type(self.unit):
                    yield number
            if target - distance < low and target + distance > self.high:
                return


def _range(value: Number, places: int) -> _Range:
    unit = 1 if isinstance(value, int) else Fraction(1, 10**places)
    count = int(Fraction(value) / unit)
    numeral = str(count)
    step = 10 ** (len(numeral) - len(numeral.rstrip("0")))
    if count > 5 * step and count // step % 5 == 0:
        step *= 5
    elif step > 1 and count < 5 * step:
        step //= 2  # or 10 and 100 would have no neighbours
    shortest = 10 ** (len(numeral) - 1)
    low = max(_LEAST, shortest, min(count - 2 * step, -(-count * 3 // 5 // step) * step))
    high = min(10 * shortest - 1, max(count + 2 * step, count * 8 // 5))
    return _Range(unit, step, low, high - high % step)


class Twins:
    """The problems that a template makes. Each is valid, and has another answer than the original.

    Numbers move one at a time, each as near to what was drawn for it as the story allows, so no
    draw is discarded, and the smallest draws give the smallest numbers.
    """

    def __init__(self, template: Template) -> None:
        self.template = template
        self._start = [template.original[place] for place in template.variables]
        self._ranges = [
            _range(value, min(len(m.text.partition(".")[2]) for m in template.mentions_of(value)))
            for value in self._start
        ]
        self._ascending = sorted(range(len(self._start)), key=self._start.__getitem__)
        fallback = self._with_another_answer(self._start, [each.low for each in self._ranges])
        if fallback is None:
            raise Refusal("have no number that can change safely")
        self._fallback = fallback

    def draw(self, pick: Pick) -> Problem:
        targets = [
            pick.shrinkable(_LEAST, each.low, each.high + each.step - 1) for each in self._ranges
        ]
        numbers = self._start
        # Numbers keep their order, so large ones must rise first, and small ones fall first.
        for place in (*reversed(self._ascending), *self._ascending):
            numbers = next(self._moves(numbers, place, targets[place]), numbers)
        if not self._differs(numbers):
            numbers = self._with_another_answer(numbers, targets) or self._fallback
        return self._problem(numbers)

    def _moves(self, numbers: list[Number], place: int, target: int) -> Iterator[list[Number]]:
        for number in self._ranges[place].around(target):
            moved = [*numbers[:place], number, *numbers[place + 1 :]]
            if number == numbers[place] or self.template.values(moved):
                yield moved

    def _differs(self, numbers: list[Number]) -> bool:
        values, place = self.template.values(numbers), self.template.answer
        return values is not None and values[place] != self.template.original[place]

    def _with_another_answer(
        self, numbers: list[Number], targets: list[int]
    ) -> list[Number] | None:
        for place in reversed(self._ascending):
            for moved in self._moves(numbers, place, targets[place]):
                if self._differs(moved):
                    return moved
        return None

    def _problem(self, numbers: list[Number]) -> Problem:
        template, original = self.template, self.template.problem
        values = template.values(numbers)
        assert values is not None
        answer = _as_written(values[template.answer])
        sentence = f"The answer is {answer_text(answer)}."
        # The source's own id and answer columns describe the original alone.
        tags = {name: value for name, value in original.tags.items() if name not in ("id", "idx")}
        tags.update(original=original.id, steps=len(template.steps))
        return Problem(
            template.question(values),
            answer,
            "\n".join([*self._worked(values), sentence]),
            tags,
            sentence=sentence,
            derived_from=original.anchor,
        )

    def _worked(self, values: Sequence[Number]) -> Iterator[str]:
        for place, sign, left, right, _ in self.template.steps:
            a, b, result = (_shown(values[each]) for each in (left, right, place))
            if sign == "//":
                yield f"{a} ÷ {b}, rounded down, is {result}"
            else:
                yield f"{a} {_SPELLINGS.get(sign, sign)} {b} = {result}"


def _as_written(number: Number) -> Number | Decimal:
    if isinstance(number, int) or 10**8 % number.denominator:
        return number
    return Decimal(f"{int(number * 10**8)}e-8").normalize()


def _shown(number: Number) -> str:
    text = answer_text(_as_written(number))
    return f"({text})" if number < 0 or "/" in text else text
