"""Integer expressions of any depth."""

from typing import NamedTuple

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import Draft, check_edition, check_whole, chosen, finished, unguessable
from ._notation import linear, operand, signed

# The first operator of a kind other than plain arithmetic is always at the top.
_OPERATORS = {
    "arithmetic": ("+", "-", "×", "÷"),
    "functions": ("gap", "+", "-", "×", "max", "min"),
    "new operator": ("#", "+", "-", "#"),
}
_PRECEDENCE = {"+": 1, "-": 1, "×": 2, "÷": 2, "#": 0}
_ATOM = 3


class _Subexpression(NamedTuple):
    value: int
    text: str
    code: str
    precedence: int = _ATOM


@family(knob="steps", levels=range(2, 31))
def nested_expressions(
    pick: Pick, steps: int = 5, kind: str | None = None, high: int = 20, edition: int = 2
) -> Problem:
    """The value of an expression with brackets. Every division in it comes out even.

    Args:
        steps: The number of operators, up to 100. There are never fewer than two.
        kind: `arithmetic`, `functions` (max, min, abs) or `new operator`; any if unset.
        high: The largest number in the expression.
        edition: Always 2. The first edition could be guessed.
    """
    check_edition(edition)
    check_whole("steps", steps, 1, 100)
    check_whole("high", high, 2, 10**9)
    steps = max(steps, 2)  # one operator has too few values
    kind = chosen(pick, "kind", kind, _OPERATORS)
    builder = _Builder(pick, _OPERATORS[kind], high)
    root = builder.tree(steps, None if kind == "arithmetic" else _OPERATORS[kind][0])
    rule = definition = ""
    if kind == "new operator":
        terms = list(zip(builder.weights, "ab", strict=True))
        rule = f"For all integers a and b, let a # b = {linear(terms)}. "
        definition = f"def op(a, b):\n    return {linear(terms, '*')}\n"
    draft = Draft(
        (f"{rule}Evaluate {root.text}.", f"{rule}What is the value of {root.text}?"),
        root.value,
        builder.steps,
        f"The value is {root.value}.",
        f"{definition}print({root.code})",
    )
    return unguessable(pick, finished(pick, draft, kind))


class _Builder:
    def __init__(self, pick: Pick, operators: tuple[str, ...], high: int) -> None:
        self.pick, self.operators, self.high = pick, operators, high
        self.weights = (pick.integer(2, 4), signed(pick, 3)) if "#" in operators else (0, 0)
        self.steps: list[str] = []

    def tree(self, size: int, operator: str | None = None) -> _Subexpression:
        """An expression with `size` operators."""
        if size == 0:
            return _leaf(self.pick.integer(1, self.high))
        operator = operator or self.pick.choice(self.operators)
        right_size = 0 if operator == "÷" else self.pick.integer(0, size - 1)
        left = self.tree(size - 1 - right_size)
        if operator == "÷":
            divisors = [d for d in range(2, min(self.high, 100) + 1) if left.value % d == 0]
            if divisors:
                return self._joined(left, "÷", _leaf(self.pick.choice(divisors)))
            operator = "-"
        right = self.tree(right_size)
        # A zero would wipe out whatever it is multiplied by, and that work would not count.
        if left.value == right.value and operator == "-":
            operator = "+"
        return self._joined(left, operator, right)

    def _joined(self, left: _Subexpression, operator: str, right: _Subexpression) -> _Subexpression:
        a, b = left.value, right.value
        if operator in ("max", "min"):
            value = max(a, b) if operator == "max" else min(a, b)
            self.steps.append(f"{operator}({a}, {b}) = {value}")
            text, code = f"({left.text}, {right.text})", f"({left.code}, {right.code})"
            return _Subexpression(value, operator + text, operator + code)
        if operator == "gap":
            text, code = _infix(left, "-", right)
            self.steps.append(f"abs({a} - {operand(b)}) = {abs(a - b)}")
            return _Subexpression(abs(a - b), f"abs({text})", f"abs({code})")
        if operator == "÷":
            value = a // b
        else:
            p, q = self.weights
            value = {"+": a + b, "-": a - b, "×": a * b, "#": p * a + q * b}[operator]
        self.steps.append(f"{operand(a)} {operator} {operand(b)} = {value}")
        return _Subexpression(value, *_infix(left, operator, right), _PRECEDENCE[operator])


def _leaf(value: int) -> _Subexpression:
    return _Subexpression(value, str(value), str(value))


def _infix(left: _Subexpression, operator: str, right: _Subexpression) -> tuple[str, str]:
    """Text and Python, with only the brackets that the order of operations needs."""
    if operator == "#":  # it has no agreed precedence, so all that it touches is bracketed
        text = f"{_within(left, _ATOM).text} # {_within(right, _ATOM).text}"
        return text, f"op({left.code}, {right.code})"
    left, right = _within(left, _PRECEDENCE[operator]), _within(right, _PRECEDENCE[operator] + 1)
    python = {"×": "*", "÷": "//"}.get(operator, operator)
    return f"{left.text} {operator} {right.text}", f"{left.code} {python} {right.code}"


def _within(node: _Subexpression, precedence: int) -> _Subexpression:
    if node.precedence >= precedence:
        return node
    return _Subexpression(node.value, f"({node.text})", f"({node.code})")
