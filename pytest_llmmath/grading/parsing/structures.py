"""Parse a whole answer: lists, labels, relations, sets, matrices and amounts with units."""

import re
from functools import cached_property

from ..patterns import regex
from . import tree
from .expressions import ExpressionParser
from .limits import MAX_HEIGHT, TooLarge, Unreadable
from .numerals import PARTS, SCALES
from .tokens import END, Token
from .tree import Node, number, product, quotient
from .units import CURRENCIES, is_money, read_unit, unit_named

_RELATIONS = ("=", "<", ">", r"\le", r"\ge", r"\ne", r"\approx", r"\in", r"\notin")
_SET_OPERATIONS = {r"\cup": "union", r"\cap": "intersection", r"\setminus": "difference"}
_CLOSERS = {"(": (")", "]"), "[": ("]", ")"), r"\langle": (r"\rangle",)}
_MATRIX = regex(r"\\begin\{([pbB]?matrix|smallmatrix|array|cases|aligned)\}")
_FILLER = regex(
    r"(?i:about|approximately|approx|around|roughly|exactly|only|just|both|either|the|so|thus|"
    r"therefore|hence|all|day|page|row|floor|week|year|age|number|option|case)"
)
_COPULAS = (":", "=", "is", "are", "equals", "was", "be")
NEGATION = regex(
    r"(?i:not?|never|cannot|isn|neither|nor|except|unless|if|maybe|perhaps|possibly|wrong|"
    r"incorrect|false|half|twice|double)"
)
# Words that change what an amount means, so that they cannot be set aside like "apples".
_MEANINGFUL = regex(
    rf"{NEGATION.pattern}|(?i:least|most|plus|minus|negative|factorial|root|power|doubled|tripled|"
    r"halved|repeating|recurring|remainder|permutations?|tens|mil|[a-z]{1,9}illi(?:on|ard)[a-z]{0,3}|"
    rf"(?:{'|'.join(word for word in (*SCALES, *PARTS) if word != 'quarter')})s?)"
)


def parse(tokens: list[Token]) -> Node:
    """The tree of an answer, shallow enough for recursion.

    Raises:
        Unreadable: It is not mathematics that is known here.
        TooLarge: It is nested too deeply.
    """
    try:
        node = _AnswerParser(tokens).answer()
    except RecursionError:
        raise TooLarge("it is nested too deeply") from None
    level = [node]
    for _ in range(MAX_HEIGHT):
        if not (level := [part for parent in level for part in parent.args]):
            return node
    raise TooLarge("it is nested too deeply")


class _AnswerParser(ExpressionParser):
    def answer(self) -> Node:
        node = self._listing()
        if self.peek() is not END:
            raise self.unexpected()
        return node

    def _listing(self) -> Node:
        """Items between commas, "and" and "or"."""
        items, joiner = [self._item()], ""
        while word := self.accept(",", ";", "and", "or"):
            if "or" in (word, self.accept("and", "or") if word in ",;" else ""):
                joiner = "or"
            item = self._item()
            if word == "and" and (whole := _compound(items[-1], item)):
                items[-1] = whole
            else:
                items.append(item)
        return items[0] if len(items) == 1 else Node("list", tuple(items), joiner)

    def _item(self) -> Node:
        label = self._part_number() or self._label()
        while self.peek().kind == "word" and _FILLER.fullmatch(self.peek().text):
            self.take()
        self.accept(r"\approx", "=")
        item = self._relation()
        return Node("label", (item,), label) if label else item

    def _part_number(self) -> str:
        """The (1) in "(1) 5; (2) 7", where each part of a question has its own answer."""
        opener, part, closer, after = (self.peek(ahead) for ahead in range(4))
        if (opener.text, closer.text) != ("(", ")") or not self._has_parts or after is END:
            return ""
        self.position += 3
        return f"part {part.text}"

    @cached_property
    def _has_parts(self) -> bool:
        text = " ".join(token.text for token in self.tokens)
        return re.match(r"\( 1 \) .* [,;] \( 2 \) |\( a \) .* [,;] \( b \) ", text) is not None

    def _label(self) -> str:
        """The words before a value, as in "Paolo: 18" and "the area is 5"."""
        if self.peek().kind != "word" or self.peek().text in CURRENCIES:
            return ""
        words: list[str] = []
        for ahead in range(24):
            text = self.peek(ahead).text
            if text in _COPULAS and words and self.peek(ahead + 1).text not in _COPULAS:
                # In "so x = 5" the name is x. In "area A = 5" either will do.
                after_variable = text == "=" and self.peek(ahead - 1).kind != "word"
                if after_variable and (_FILLER.fullmatch(words[0]) or len(words) > 2):
                    break
                self.position += ahead + 1
                return " ".join(words).lower()
            if text in ("", ",", ";", "and", "or", *_RELATIONS) or NEGATION.fullmatch(text):
                break
            words.append(text)
        return ""

    def _relation(self) -> Node:
        sides, signs = [self._sets()], []
        while sign := self.accept(*_RELATIONS):
            signs.append(sign.lstrip("\\"))
            sides.append(self._sets())
        return Node("relation", tuple(sides), " ".join(signs)) if signs else sides[0]

    def _sets(self) -> Node:
        sets = [self._ratio()]
        if operation := self.accept(*_SET_OPERATIONS):
            sets.append(self._ratio())
            while self.accept(operation):
                sets.append(self._ratio())
            return Node(_SET_OPERATIONS[operation], tuple(sets))
        return sets[0]

    def _ratio(self) -> Node:
        terms = [self._quantity()]
        while self.accept(":"):
            terms.append(self._quantity())
        return terms[0] if len(terms) == 1 else Node("ratio", tuple(terms))

    def _quantity(self) -> Node:
        if self.peek().kind == "based":
            return _based(self.take().text)
        if self.peek(1).kind == "based" and self.accept("-"):
            numeral = _based(self.take().text)
            return numeral._replace(text=f"-{numeral.text}")
        if self.peek().kind == "clock" or self.peek(1).text.lower() in ("am", "pm"):
            return self._clock()
        node = self._amount()
        while node.kind == "quantity" and self.peek().kind == "number":
            if not (whole := _compound(node, self._amount())):
                raise Unreadable("two amounts stand side by side")
            node = whole
        if node.kind == "quantity" and self.peek().text == "(":
            # "2 hours (120 minutes)" gives the answer twice, and both have to be right.
            with self.nested():
                return Node("list", (node, self.enclosed()), "or")
        return node

    def _clock(self) -> Node:
        time = self.take().text
        if not re.fullmatch(r"\d\d?(:\d\d){0,2}", time):
            raise Unreadable(f"{time} is not a time")
        half = self.take().text.lower() if self.peek().text.lower() in ("am", "pm") else ""
        return Node("clock", text=f"{time if ':' in time else time + ':00'} {half}".strip())

    def _amount(self) -> Node:
        minus = self.peek(1).text in CURRENCIES and self.accept("-")
        words = [currency] if (currency := self.accept(*CURRENCIES)) else []
        if currency == "Rs":
            self.accept(".")
        amount = tree.negative(self.sum()) if minus else self.sum()
        if bare := _without_degrees(amount):
            amount, words = bare, ["degree"]
        after = self._unit_words()
        if after and tree.variables(amount) and not read_unit(" ".join(after)):
            raise Unreadable("words follow a variable")
        words = after if currency and after and read_unit(after[0]) else words + after
        return Node("quantity", (amount,), " ".join(words)) if words else amount

    def _unit_words(self) -> list[str]:
        words: list[str] = []
        while True:
            kind, text = self.peek()
            if text == "(" and self.peek(1).kind == "word":
                self.take()
                with self.nested():
                    words += self._unit_words()
                self.expect(")")
            elif kind == "word" and text not in ("and", "or"):
                if _MEANINGFUL.fullmatch(text) or (text, self.peek(1).text) == ("times", "the"):
                    raise self.unexpected()
                words.append(self.take().text)
            elif not words:
                return words
            elif self.accept("^"):
                words.append(f"^{tree.written_decimal(self._exponent())}")
            elif text in ("/", "*", "-", ".", "'") and self.peek(1).kind in ("word", "letter"):
                words += ["/"] if self.take().text == "/" else []
            elif kind == "letter" and (text in "as" or unit_named(text)):
                words.append(self.take().text)
            elif not (self.peek(1) is END and self.accept(".")):
                return words

    def enclosed(self) -> Node:
        text = self.peek().text
        if text in _CLOSERS:
            return self._brackets()
        if self.accept("{"):
            return self._group()
        if self.accept(r"\{"):
            return self._set(r"\}")
        if found := _MATRIX.fullmatch(text):
            return self._matrix(found[1])
        if self.accept(r"\emptyset"):
            return Node("set")
        if self.accept(r"\mathbb{R}"):
            return tree.REALS
        raise self.unexpected()

    def _brackets(self) -> Node:
        opener = self.take().text
        inside = self._listing()
        pair = (opener + self.expect(*_CLOSERS[opener])).replace(r"\langle\rangle", "<>")
        if inside.kind == "list" and all(item.kind == "relation" for item in inside.args):
            return inside
        if inside.kind == "list" and not inside.text:
            return Node("brackets", inside.args, pair)
        if pair not in ("()", "[]"):
            raise Unreadable("its brackets do not match")
        if inside.kind == "number" and self.accept("_"):
            return _based(f"{inside.text}_{self._raw_argument()}")
        return _as_factor(inside)

    def _group(self) -> Node:
        """Bare braces: grouping in LaTeX, and a set in plain text."""
        if self.peek().text == "}" or self._at_set_builder():
            return self._set("}")
        inside = self._listing()
        if self.accept(r"\choose"):
            inside = tree.function("binomial", inside, self.sum())
        elif self.accept(r"\over"):
            inside = quotient(inside, self.sum())
        self.expect("}")
        if inside.kind == "list" and not inside.text:
            return Node("set", inside.args)
        return _as_factor(inside)

    def _at_set_builder(self) -> bool:
        ahead = 3 if self.peek(1).text == r"\in" and self.peek(2).text == r"\mathbb{R}" else 1
        if self.peek().kind != "letter" or self.peek(ahead).text not in ("|", ":"):
            return False
        return any(self.peek(index).text in _RELATIONS for index in range(ahead, ahead + 30))

    def _set(self, closer: str) -> Node:
        if self.accept(closer):
            return Node("set")
        if self._at_set_builder():
            variable = tree.symbol(self.take().text)
            self.position += 3 if self.peek().text == r"\in" else 1
            node = Node("such_that", (variable, self._listing()))
        else:
            inside = self._listing()
            node = Node("set", inside.args if inside.kind == "list" else (inside,))
        self.expect(closer)
        return node

    def _matrix(self, environment: str) -> Node:
        self.take()
        if environment == "array":
            self._raw_argument()
        end = f"\\end{{{environment}}}"
        if environment == "cases" and Token("sign", "&") in self.tokens[self.position :]:
            return self._cases(end)
        rows = []
        while not self.accept(end):
            cells = [self._relation()]
            while self.accept("&"):
                cells.append(self._relation())
            rows.append(Node("brackets", tuple(cells), "[]"))
            self.accept(",")
            if self.peek().text != end:
                self.expect("\\\\", end)
        if rows and all(len(row.args) == 1 and row.args[0].kind == "relation" for row in rows):
            return Node("list", tuple(row.args[0] for row in rows))
        if len({len(row.args) for row in rows}) != 1:
            raise Unreadable("its rows differ in length")
        return Node("matrix", tuple(rows))

    def _cases(self, end: str) -> Node:
        branches = []
        while not self.accept(end):
            value = self.sum()
            self.accept(",")
            self.expect("&")
            self.accept("if", "for", "when")
            branches.append(Node("branch", (value, self._condition())))
            self.accept(",", ";", ".")
            if self.peek().text != end:
                self.expect("\\\\", end)
        return Node("cases", tuple(branches))

    def _condition(self) -> Node:
        if self.accept("otherwise", "else"):
            return tree.OTHERWISE
        ahead = 1 + (self.peek(1).text == "is")
        if self.peek().kind == "letter" and self.peek(ahead).text in ("even", "odd"):
            variable = tree.symbol(self.peek().text)
            self.position += ahead
            return Node("parity", (variable,), self.take().text)
        first = self._relation()
        if joint := self.accept("and", "or"):
            return Node("list", (first, self._relation()), "or" if joint == "or" else "")
        return first


def _as_factor(node: Node) -> Node:
    """A bracketed value, with (30°) as the angle that a function expects."""
    if node.kind == "quantity" and node.text == "degree":
        return Node("degrees", node.args)
    return node


def _without_degrees(node: Node) -> Node | None:
    """The amount in ``-30°`` or ``45/2°``, where the sign belongs to the whole."""
    if node.kind == "degrees":
        return node.args[0]
    if node.kind in ("negative", "signs", "inverse", "product"):
        last = _without_degrees(node.args[-1])
        return last and node._replace(args=(*node.args[:-1], last))
    return None


def _based(text: str) -> Node:
    if prefix := {"0x": 16, "0b": 2, "0o": 8}.get(text[:2].lower() if "_" not in text else ""):
        text = f"{text[2:]}_{prefix}"
    digits, _, base = re.sub(r"[ {}()]", "", text).partition("_")
    return Node(
        "based", (number(base if base.isdigit() else 0),), digits.upper().lstrip("0") or "0"
    )


def _compound(large: Node, small: Node) -> Node | None:
    """``2 hours`` and ``30 minutes`` as one amount, in minutes. Money stays in dollars."""
    if not large.kind == small.kind == "quantity" or large.args[0].kind == "negative":
        return None
    first, second = read_unit(large.text), read_unit(small.text)
    if not first or not second or first.dimension != second.dimension or first.size <= second.size:
        return None
    if is_money(first):
        large, small, first, second = small, large, second, first
    scale = first.size / second.size
    factor = quotient(number(scale.numerator), number(scale.denominator))
    is_written = large.args[0].kind == small.args[0].kind == "number"
    total = Node("sum", (product(large.args[0], factor), small.args[0]), "compound" * is_written)
    return small._replace(args=(total,))
