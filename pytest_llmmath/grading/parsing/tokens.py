"""Split normalized text into tokens, and tell words from products of variables."""

import re
from typing import NamedTuple

from ..patterns import regex
from .limits import MAX_TOKENS, TooLarge
from .normalize import GREEK
from .numerals import SCALE_LETTERS, SCALES
from .units import unit_named


class Token(NamedTuple):
    kind: str
    """``number``, ``based``, ``clock``, ``letter``, ``word``, ``sign`` or ``end``."""
    text: str


END = Token("end", "")

_TRIGONOMETRY = ["sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh"]
INVERSES = {f"\\{name}": f"\\arc{name}" for name in _TRIGONOMETRY}
_OTHERS = "ln log lg exp abs floor ceil min max gcd lcm factorial binomial cbrt Re Im"
FUNCTIONS = {*INVERSES, *INVERSES.values(), *(f"\\{name}" for name in _OTHERS.split())}
_BARE_COMMANDS = (
    {name[1:]: name for name in FUNCTIONS}
    | {name: f"\\{name}" for name in (*GREEK.values(), "sqrt", "frac", "infty", "mod")}
    | {f"a{name}": f"\\arc{name}" for name in ("sin", "cos", "tan")}
    | dict.fromkeys(("inf", "oo", "infinity", "Infinity"), r"\infty")
    | {"Pi": r"\pi", "Abs": r"\abs", "ceiling": r"\ceil", "comb": r"\binomial"}
)
_UNIT_SIGNS = {"%": "percent", "‰": "permille", "¢": "cent", "€": "EUR", "£": "GBP", "¥": "JPY"}
_UNIT_SIGNS |= {"₹": "INR", "$": "USD", r"\$": "USD", r"\land": "and", r"\lor": "or"}
_SHORT_WORDS = regex(r"(?i:or|is|of|to|no|if|on|in|it|so|up)")
_SHORT_IN_PROSE = regex(
    r"(?<![^ ])(?:(?:[aA]n?|at|as|by|be|he|we) (?=[a-z]{3})|[A-Z]-(?=[a-z]{5}))"
    r"(?!and|for|where|sin|cos|tan|log|exp|sqrt|[abcxyz]{3})|[A-Z][a-z]:"
)

_TOKEN = regex(
    r"""
      (?P<space>\ +)
    | (?P<text>\\text\ *\{)
    | (?P<based>
          (?:\d[0-9A-Fa-f]{0,200}+(?:\.\d{1,50})?|[A-F][0-9A-F]{1,200}+(?=_\{?16))
          \ ?_\ ?(?:\{\ ?\d\d?\ ?\}|\d\d?+|\(\d\d?\))
        | 0[xX][0-9A-Fa-f]++ | 0b[01]++ | 0o[0-7]++
      )
    | (?P<clock>(?:[01]?\d|2[0-4]):[0-5]\d(?::[0-5]\d)?(?![\d:]|\.\d))
    | (?P<number>(?:\d++(?:\.(?!\.)\d*+)?|\.\d++)(?:[eE][+-]?\d{1,9}(?![\d^]))?)
    | (?P<letters>[A-Za-z]++(?![^\W\d_]))
    | (?P<word>[百千万亿](?![米克])|兆(?![瓦字赫帕位比焦欧伏])|(?:[^\W\d_]|[\u0900-\u0e7f])++)
    | (?P<sign>\\(?:begin|end|mathbb)\ *\{[A-Za-z*]{1,20}\}|\\[A-Za-z]+|\\.|\.\.\.|.)
    """,
    re.VERBOSE | re.DOTALL,
)
_DIGIT_RUN = regex(r"\d++(?:[,.]\d++|[ ']\d{3}(?![\d/]))*+")
_GROUPED = regex(
    r"[1-9]\d{0,2}(?:(?:,\d{3})++|(?:[ ']\d{3})++)(?:\.\d++(?: \d{3})*+)?"
    r"|[1-9]\d?(?:,\d\d(?=,))++,\d{3}"
    r"|\d++\.\d{3}(?: \d{3})++"
)
_EUROPEAN = regex(r"[1-9]\d{0,2}(?:(?:\.\d{3})++,\d\d?|(?:\.\d{3}){2,})")
_AFTER_UNIT = regex(
    r" ?(?:\^ ?\{? ?-?\d ?\}?)?(?: ?/ ?[A-Za-z]{1,7}(?:\^\{?\d\}?)?)?"
    r" ?(?:$|[,;)]|[a-z]{2}|\d+ ?[a-z])"
)
_GREEK_UNITS = {
    r"\Omega": regex(r"(?=[ }]*+$)"),
    r"\mu": regex(r" *+(?:m|\\text ?\{ ?m ?\})(?=[ }]*+$)"),
}
_STARTS_AMOUNT = {",", ";", "=", ":", r"\approx", "and", "or", "is"}


def tokenize(text: str, letters: frozenset[str] = frozenset(), tight: bool = True) -> list[Token]:
    """The tokens of `text`.

    Args:
        letters: Letters known to be variables, which are therefore never units.
        tight: Whether the m of ``6m`` may be a unit, as that of ``6 m`` may.
    """
    return _Lexer(text, letters, tight).run()


class _Lexer:
    def __init__(self, text: str, letters: frozenset[str], tight: bool) -> None:
        self.text, self.letters, self.tight = text, letters, tight
        self.tokens: list[Token] = []
        self.position = 0
        self.braces: list[bool] = []
        """For each open brace, whether it is that of a ``\\text``."""
        self.brackets = 0
        self.digits_end = 0
        self.only_amount = True
        """Whether no variable or sum has come since the start of this value."""

    def run(self) -> list[Token]:
        while found := _TOKEN.match(self.text, self.position):
            self.position = found.end()
            if found.lastgroup == "text":
                self.braces.append(True)
            elif found.lastgroup == "number":
                self._add("number", self._number(found))
            elif found.lastgroup == "letters":
                self._letters(found)
            elif found.lastgroup == "sign":
                self._sign(found[0].replace(" ", ""))
            elif found.lastgroup != "space":
                self._add(str(found.lastgroup), found[0])
        if True in self.braces:
            self._add("sign", "{")
        return self.tokens

    def _add(self, kind: str, text: str) -> None:
        if len(self.tokens) >= MAX_TOKENS:
            raise TooLarge(f"it has more than {MAX_TOKENS:,} symbols")
        if text in _STARTS_AMOUNT:
            self.only_amount = True
        elif kind == "letter" or (text in ("+", "-") and self._after_amount()):
            self.only_amount = False
        self.tokens.append(Token(kind, text))

    def _after_amount(self) -> bool:
        last = self.tokens[-1] if self.tokens else END
        return last.kind == "number" or last.text in ("}", ")", r"\pi", "°")

    def _number(self, found: re.Match[str]) -> str:
        """The number here, with its groups of thousands if that is what its commas are."""
        run = found.start() >= self.digits_end and _DIGIT_RUN.match(self.text, found.start())
        if not run or run.end() <= found.end():
            return found[0].rstrip(".")
        self.digits_end = run.end()
        # In brackets, (3,331) is a pair. No item of a pair starts with a zero.
        in_pair = self.brackets > 0 and "," in run[0] and ",0" not in run[0]
        if _GROUPED.fullmatch(run[0]) and not in_pair:
            self.position = run.end()
            return re.sub("[, ']", "", run[0])
        if _EUROPEAN.fullmatch(run[0]) and not self.brackets:
            self.position = run.end()
            return run[0].replace(".", "").replace(",", ".")
        return found[0]

    def _sign(self, sign: str) -> None:
        if sign == "{":
            self.braces.append(False)
        elif sign == "}" and self.braces and self.braces.pop():
            return
        elif sign in ("(", "[", r"\{", r"\langle"):
            self.brackets += 1
        elif sign in (")", "]", r"\}", r"\rangle"):
            self.brackets -= 1
        if self.tight and (found := self._greek_unit(sign)):
            self.position = found.end()
            self._add("word", "ohm" if sign == r"\Omega" else "um")
        elif sign in _UNIT_SIGNS:
            self._add("word", _UNIT_SIGNS[sign])
        else:
            self._add("sign", sign)

    def _greek_unit(self, sign: str) -> re.Match[str] | None:
        if sign not in _GREEK_UNITS or sign in self.letters or not self._after_amount():
            return None
        return _GREEK_UNITS[sign].match(self.text, self.position) if self.only_amount else None

    def _letters(self, found: re.Match[str]) -> None:
        run = found[0]
        if self._is_abbreviated_scale(found):
            self._add("word", SCALE_LETTERS[run.lower()])
        elif self._is_unit(found):
            self._add("word", run)
        elif run in _BARE_COMMANDS:
            self._add("sign", _BARE_COMMANDS[run])
        elif self._is_word(run):
            self._add("word", run)
        else:
            for piece in re.findall("sqrt|sin|cos|tan|log|ln|pi|.", run):
                self._add(*(("sign", f"\\{piece}") if piece[1:] else ("letter", piece)))

    def _is_abbreviated_scale(self, found: re.Match[str]) -> bool:
        """Whether this is the M of an answer such as ``1.2M``."""
        is_free = self.tight and found[0] in ("k", "M", "B") and found[0] not in self.letters
        return is_free and len(self.tokens) == 1 and self.text == self.tokens[0].text + found[0]

    def _is_unit(self, found: re.Match[str]) -> bool:
        run = found[0]
        if not self.tokens or (unit_named(run) is None and run not in ("am", "pm", "AM", "PM")):
            return False
        last = self.tokens[-1]
        if last.text in ("/", "*") and len(self.tokens) > 1:
            last = self.tokens[-2]
        if last.kind == "clock" or last.text == "°" or (last.kind == "word" and self._in_unit()):
            return True
        if True in self.braces:
            return self._after_amount() and not self.text.startswith("(", self.position)
        spaced = self.text[found.start() - 1] == " "
        return (
            self._after_amount()
            and self.only_amount
            and not self.letters.issuperset(run)
            and (len(run) > 1 or spaced or (self.tight and run in "mgshL"))
            and _AFTER_UNIT.match(self.text, self.position) is not None
        )

    def _in_unit(self) -> bool:
        """Whether the last word is a unit that can go on, as in "km/h"."""
        word = self.tokens[-1 if self.tokens[-1].kind == "word" else -2].text
        return unit_named(word) is not None or word in ("per", "square", "sq", "cubic")

    def _is_word(self, run: str) -> bool:
        if _SHORT_IN_PROSE.match(self.text, self.position - len(run)):
            return True
        if len(run) == 1:
            return False
        if True in self.braces or run in SCALES or run in ("Rs", "USD", "EUR", "sq"):
            return True
        if len(run) == 2:
            last = self.tokens[-1] if self.tokens else END
            if last.kind == "word" and last.text not in _STARTS_AMOUNT and run.islower():
                return True
            glued = self.text[max(self.position - 3, 0)] in "0123456789{^("
            return not glued and _SHORT_WORDS.fullmatch(run) is not None
        if run.isupper():
            return len(run) > 4 or run in ("YES", "ODD", "EVEN", "TRUE", "NONE", "DNE", "AND")
        if re.search("sqrt|^[a-z]?(?:sin|cos|ln|log)[xyz]$|^pi[rnk]$", run):
            return False
        spelled = run[1:].islower() and re.search("[aeiouAEIOU]", run) is not None
        before = self.text[: self.position - len(run)][-1:]
        in_formula = (len(run) < 4 and self.braces) or (len(run) < 5 and before.isdigit())
        return spelled and not in_formula and not re.fullmatch("[abcd]+|[abcxyz]+", run)
