"""Parse arithmetic and algebra, in LaTeX or plain text, by recursive descent."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from . import tree
from .limits import MAX_DEPTH, TooLarge, Unreadable
from .normalize import GREEK
from .numerals import SCALES
from .tokens import END, FUNCTIONS, INVERSES, Token
from .tree import Node, function, negative, number, product, quotient, symbol
from .units import POWER_WORDS

_NAMES = {f"\\{name}" for name in (*GREEK.values(), "hbar", "ell", "mho", "aleph", "partial")}
_ACCENTS = {r"\vec", r"\hat", r"\dot", r"\ddot", r"\tilde", r"\overline", r"\mathcal"}
_CONSTANTS = {r"\pi": tree.PI, "e": tree.E, "i": tree.IMAGINARY, r"\infty": tree.INFINITY}
_FENCES = {"|": ("|", "abs"), r"\lfloor": (r"\rfloor", "floor"), r"\lceil": (r"\rceil", "ceil")}
_STARTS_FACTOR = {"(", "[", "{", r"\frac", r"\sqrt", r"\binom", r"\sum", r"\prod", r"\angle"}
_STARTS_FACTOR |= {*_NAMES, *_ACCENTS, *_CONSTANTS, *_FENCES, *FUNCTIONS}


class ExpressionParser:
    """A cursor over tokens. A subclass says what may stand in brackets."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = list(tokens)
        self.position = 0
        self._depth = 0
        self._open_bars = 0

    def peek(self, ahead: int = 0) -> Token:
        index = self.position + ahead
        return self.tokens[index] if index < len(self.tokens) else END

    def take(self) -> Token:
        token = self.peek()
        self.position += 1
        return token

    def accept(self, *texts: str) -> str:
        return self.take().text if self.peek().text in texts else ""

    def expect(self, *texts: str) -> str:
        if not (text := self.accept(*texts)):
            raise Unreadable(f"{texts[0]} is missing")
        return text

    def unexpected(self) -> Unreadable:
        token = self.peek()
        return Unreadable("it ends too soon" if token is END else f"{token.text} is unexpected")

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise TooLarge(f"it is nested more than {MAX_DEPTH} deep")
        yield
        self._depth -= 1

    def enclosed(self) -> Node:
        """Brackets, a set or a matrix, with what is in it."""
        raise NotImplementedError

    def sum(self) -> Node:
        terms = [self._signed(self.accept("+", "-", r"\pm", r"\mp"))]
        while sign := self.accept("+", "-", r"\pm", r"\mp"):
            terms.append(self._signed(sign))
        return terms[0] if len(terms) == 1 else Node("sum", tuple(terms))

    def _signed(self, sign: str) -> Node:
        term = self._term()
        if sign in (r"\pm", r"\mp"):
            return Node("signs", (term,), sign[1:])
        return negative(term) if sign == "-" else term

    def _term(self) -> Node:
        factors = [self._factor()]
        while True:
            if self.accept("*"):
                factors.append(self._factor())
            elif self.accept("/"):
                factors.append(Node("inverse", (self._factor(),)))
            elif self.peek().text in SCALES:
                factors = [_scaled(factors, SCALES[self.take().text])]
            elif self._starts_factor():
                factors.append(self._power())
            else:
                return _scientific(factors)

    def _starts_factor(self) -> bool:
        token, before = self.peek(), self.tokens[self.position - 1]
        if token.kind == "number":
            # "3 4" and "x2" are not products, but "(x+1)2" and "n 2^n" are.
            if before.kind == "sign":
                return before.text in (")", "}", "!", r"\pi") or before.text in _NAMES
            follows_power = self.position > 1 and self.tokens[self.position - 2].text in "^_"
            return self.peek(1).text == "^" and (before.kind == "letter" or follows_power)
        if token.text == "|":
            return not self._open_bars and Token("sign", "|") in self.tokens[self.position + 1 :]
        if token.text == "(" and self.peek(1).kind == "word":
            return False
        if token.kind == "sign":
            return token.text in _STARTS_FACTOR or (
                token.text.endswith("matrix}") and "begin" in token.text
            )
        return token.kind == "letter"

    def _factor(self) -> Node:
        return negative(self._power()) if self.accept("-") else self._power()

    def _power(self) -> Node:
        with self.nested():
            node = self._primary()
            for _ in range(3):
                if self.accept("^"):
                    node = Node("power", (node, self._exponent()))
                elif self.accept("!"):
                    node = function("double factorial" if self.accept("!") else "factorial", node)
                elif self.accept("°"):
                    node = Node("degrees", (node,))
                elif word := self.accept(*POWER_WORDS):
                    node = Node("power", (node, number(POWER_WORDS[word])))
            return node

    def _exponent(self) -> Node:
        with self.nested():
            sign = self.accept("-", "+")
            node = self._atom()
            if self.accept("^"):
                node = Node("power", (node, self._exponent()))
            return negative(node) if sign == "-" else node

    def _atom(self) -> Node:
        """What a power or a root applies to: no mixed number and no call."""
        if self.peek().kind == "number":
            return number(self.take().text)
        if self.peek().kind == "letter" and self.peek(1).text != "_":
            letter = self.take().text
            return _CONSTANTS.get(letter, symbol(letter))
        with self.nested():
            return self._primary()

    def _argument(self) -> Node:
        """An argument of a command. Without braces it is one character, as in ``\\frac12``."""
        kind, text = self.peek()
        if kind == "number" and len(text) > 1 and text[:2].isdigit():
            self.tokens[self.position] = Token(kind, text[1:])
            return number(text[0])
        return self._atom()

    def _primary(self) -> Node:
        kind, text = self.peek()
        if kind == "number":
            return self._number()
        if kind == "letter" or text in _NAMES or text in _ACCENTS or text == r"\angle":
            return self._variable()
        if text in FUNCTIONS:
            return self._function()
        if text in _FENCES:
            return self._fenced()
        if self.accept(r"\infty"):
            return tree.INFINITY
        if self.accept(r"\frac"):
            return _fraction(self._argument(), self._argument())
        if self.accept(r"\binom"):
            return function("binomial", self._argument(), self._argument())
        if self.accept(r"\sqrt"):
            return self._root()
        if text in (r"\sum", r"\prod"):
            return self._series()
        return self.enclosed()

    def _number(self) -> Node:
        digits = self.take().text
        ahead = [self.peek(index).text for index in range(8)]
        if repeating := self._repeating(digits, ahead):
            return repeating
        found = re.match(
            r"(?:\\frac (?:\{ (\d{1,9}) \}|(\d)) ?(?:\{ (\d{1,9}) \}|(\d)(?= ))"
            r"|(\d{1,9}) / (\d{1,9})(?= ))(?! \^)",
            " ".join(ahead),
        )
        if found and digits.isdigit():
            top, bottom = filter(None, found.groups())
            if int(top) < int(bottom):
                self.position += len(found[0].split())
                return Node("sum", (number(digits), quotient(number(top), number(bottom))), "mixed")
        return number(digits)

    def _repeating(self, digits: str, ahead: list[str]) -> Node | None:
        """``0.1\\overline{6}``, ``0.\\dot{3}`` or ``0.1666...`` as a fraction."""
        whole, _, fixed = digits.partition(".")
        if len(digits) > 200 or "e" in digits.lower():
            return None
        if found := re.match(
            r"\\(?:overline|dot) (?:\{ (\d{1,200}) \}|(\d))(?= )", " ".join(ahead)
        ):
            self.position += len(found[0].split())
            period = found[1] or found[2]
        elif fixed and self.accept("..."):
            if not (found := re.search(r"(\d)\1\1$|(\d\d+?)\2$", fixed)):
                return None
            period = found[1] or found[2]
        else:
            return None
        top = int(whole + fixed + period) - int(whole + fixed or "0")
        return quotient(number(top), number("9" * len(period) + "0" * len(fixed)))

    def _variable(self) -> Node:
        name = self.take().text
        if name in _ACCENTS:
            name += self._raw_argument()
        elif name == r"\angle":
            while self.peek().kind == "letter":
                name += self.take().text
        if self.accept("_"):
            name += "_" + self._raw_argument()
        while self.accept("'"):
            name += "'"
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        # n(n+1) is a product. Only f, or one plain argument as in u(t), makes a call.
        simple = self.peek(1).kind in ("letter", "number") or self.peek(1).text in _NAMES
        if self.peek().text == "(" and (name == "f" or (simple and self.peek(2).text in "),")):
            arguments = self._arguments()
            if name == "C" and len(arguments) == 2:
                return function("binomial", *arguments)
            return Node("call", arguments, name)
        return symbol(name)

    def _raw_argument(self) -> str:
        """The text of a subscript or of what an accent covers."""
        if not self.accept("{"):
            if self.peek() is END:
                raise self.unexpected()
            return self.take().text
        start, depth = self.position, 1
        while depth:
            if self.peek() is END:
                raise Unreadable("} is missing")
            depth += {"{": 1, "}": -1}.get(self.take().text, 0)
        return "".join(token.text for token in self.tokens[start : self.position - 1])

    def _arguments(self) -> tuple[Node, ...]:
        inside = self.enclosed()
        return inside.args if inside.kind in ("brackets", "set") else (inside,)

    def _function(self) -> Node:
        name = self.take().text
        base = self._argument() if name == r"\log" and self.accept("_") else tree.LOG_BASE
        exponent = self._exponent() if self.accept("^") else None
        if exponent == negative(number(1)) and name in INVERSES:
            name, exponent = INVERSES[name], None
        if self.peek().text in ("(", "{", "[", r"\{"):
            arguments = self._arguments()
        else:
            factors = [self._factor()]
            while self._starts_factor() and self.peek().text not in {*FUNCTIONS, "("}:
                factors.append(self._power())
            arguments = (product(*factors),)
        if name == r"\log" and len(arguments) == 1:
            arguments = (*arguments, base)
        is_power = name == r"\exp" and len(arguments) == 1
        node = Node("power", (tree.E, *arguments)) if is_power else function(name[1:], *arguments)
        return Node("power", (node, exponent)) if exponent else node

    def _fenced(self) -> Node:
        closer, name = _FENCES[self.take().text]
        self._open_bars += closer == "|"
        inside = self.sum()
        self._open_bars -= closer == "|"
        self.expect(closer)
        return function(name, inside)

    def _root(self) -> Node:
        degree = number(2)
        if self.accept("["):
            degree = self.sum()
            self.expect("]")
        return Node("power", (self._atom(), Node("inverse", (degree,))))

    def _series(self) -> Node:
        name = self.take().text[1:]
        self.expect("_")
        self.expect("{")
        letter = self.take().text
        self.expect("=")
        first = self.sum()
        self.expect("}")
        self.expect("^")
        last = self._atom()
        index = symbol(f"index {letter}")
        term = tree.replace(self._term(), {_CONSTANTS.get(letter, symbol(letter)): index})
        return Node("series", (index, first, last, term), name)


def _fraction(top: Node, bottom: Node) -> Node:
    """A quotient, unless it is a derivative, whose two d's must not cancel."""
    names = [[part.text for part in tree.walk(side) if not part.args] for side in (top, bottom)]
    both_products = top.kind == bottom.kind == "product"
    if both_products and all(side[0] in ("d", r"\partial") for side in names if side):
        return symbol("/".join("".join(side) for side in names))
    return quotient(top, bottom)


def _scaled(factors: list[Node], scale: int) -> Node:
    """``4.5 million`` as one amount."""
    if len(factors) > MAX_DEPTH or tree.size(*factors) > MAX_DEPTH:
        raise Unreadable("a scale such as million follows a long expression")
    return Node("product", (*factors, number(scale)), "scaled")


def _scientific(factors: list[Node]) -> Node:
    """The product, with ``3.2 * 10^6`` as one number so that its digits can be counted."""
    if len(factors) == 2 and factors[0].kind == "number" and factors[1].kind == "power":
        base, exponent = factors[1].args
        power = str(tree.written_decimal(exponent))
        if base == number(10) and re.fullmatch(r"-?\d{1,4}", power):
            sign, digits, shift = Decimal(factors[0].text).as_tuple()
            return number(str(Decimal((sign, digits, int(shift) + int(power)))))
    return product(*factors)
