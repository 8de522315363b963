"""LaTeX to MathML. A model wrote the LaTeX, so the converter's output is untrusted too.

The converter drops what it does not understand, and browsers draw only MathML Core. So commands,
elements and attributes all pass allow-lists, and for anything else the page shows the source.
"""

import re
import unicodedata
from collections import Counter
from functools import cache
from html import escape, unescape
from itertools import accumulate, pairwise
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol

from ...text import visible

LONGEST = 2000  # characters; it also keeps the search for a formula's end from scanning far


# Besides these, any command that stands for one character is allowed.
_COMMANDS = re.compile(
    r"""[cdt]?frac | [dt]?binom | over | choose | sqrt | boxed | fbox | b?cancel | not
    | left | middle | right | [bB]igg?[lmr]? | begin | end | substack | (no)?limits
    | (wide)?(hat|tilde) | bar | vec | d?dot | (over|under)(line|brace|set) | stackrel
    | over(left|right|leftright)arrow | x(left|right)arrow
    | text(bf|it|rm|normal)? | mbox | math(bb|bf|cal|frak|it|op|rm|scr) | bold(symbol)? | bm | rm
    | bf | (text)?color | (display|text)style | q?quad | operatorname | [bp]?mod
    | (arc)?(sin|cos|tan) | sinh | cosh | tanh | coth? | sec | csc | exp | log | lg | ln
    | lim(inf|sup)? | max | min | sup | inf | det | dim | ker | deg | gcd | Pr""",
    re.VERBOSE,
)
# An array with rules is left out, since MathML Core cannot draw them.
_ENVIRONMENT = re.compile(r"\\begin\{(?:(?:align\*|cases|[pbBvV]?matrix)\}|array\}\{[lcr ]+\})")
_MISREAD = re.compile(
    r"""[\^_]\s*(?:\d\.?\d | [-+(]\s*\w) | \\sqrt\s*(?:\d\.?\d | \()  # TeX takes one character
    | \\(?:text[a-z]*|[mf]box)\s*\{[^}]*\{  # the converter ends a text at its first brace
    | &\#""",
    re.VERBOSE,
)
_REWRITES = [
    (re.compile(r"\\\\\[-?[\d.]+ ?[a-z]{2}\]"), r"\\\\ "),
    (re.compile(r"\\hspace\{[^}]*\}"), r"\\ "),
    (re.compile(r"(?<!\\)%"), r"\\%"),  # in a reply it is a percentage, and never a comment
    (re.compile(r"(?<=\d)(?:,|\{,\})(?=\d{3}(?!\d))(?![^{}]*[a-z] ?[^{}]*\})"), r"\\text{,}"),
    (re.compile(r"\\(begin|end)\{(?:aligned|align|split)\}"), r"\\\1{align*}"),
    (re.compile(r"\\(?:begin|end)\{equation\*?\}"), ""),
    (re.compile(r"\\not\s*="), r"\\neq "),
    (re.compile(r"(\\math(?:bb|cal|frak|scr)) +(\w)"), r"\1{\2}"),
]
_UNSHOWN = re.compile(
    r"\\begin\{array\}\{[^}]*\}|\\(?:begin|end|(?:text)?color)\{[^}]*\}|\\[a-zA-Z]+|\\."
)
_SIGNS = re.compile(r"[0-9A-Za-z+=<>!/()-]")

_ELEMENTS = frozenset(
    "math mrow mi mn mo mtext mspace mfrac msqrt mroot mstyle mpadded menclose "  # noqa: SIM905
    "msub msup msubsup munder mover munderover mtable mtr mtd".split()
)
_OPERANDS = {
    **dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2),
    **dict.fromkeys(("msubsup", "munderover"), 3),
}
_FLAG = re.compile("true|false")
_ATTRIBUTES = {
    **dict.fromkeys(("accent", "displaystyle", "fence", "movablelimits", "stretchy"), _FLAG),
    **dict.fromkeys(("minsize", "maxsize", "width"), re.compile(r"[0-2](\.\d{1,4})?em")),
    "columnalign": re.compile("left|center|right"),
    "form": re.compile("prefix|infix|postfix"),
    "linethickness": re.compile("0"),
    "mathvariant": re.compile("normal|italic|bold|bold-italic"),
    "notation": re.compile("box|updiagonalstrike|downdiagonalstrike"),
    "class": re.compile("answer"),
}
# The formula would say something else without these. Others set only a colour or a space.
_MEANINGFUL = frozenset(["mathvariant", "notation", "linebreak", "linethickness"])
# Without a font for mathematics a browser does not stretch this bar, so the style sheet draws it.
_BAR = "&#x02015;"
_BARS = {"mover": "top", "munder": "bottom"}
_LONE_SLASH = "\u29f8"  # what \not becomes before a sign that has no negated form
_ENTITY = re.compile(r"&#x([0-9A-Fa-f]{1,5});")
_ESCAPED = re.compile(r"\\([$%&#_ ])")
_DEEPEST = 50
_TAG = re.compile("<[^>]*>")


class _Unfaithful(Exception):
    """The MathML would not say what the LaTeX says."""


def mathml(latex: str, block: bool = False, answer: tuple[int, int] | None = None) -> str | None:
    """Safe markup, or None. With `answer`, that part of `latex` gets the class ``answer``."""
    if len(latex) > LONGEST or not _is_supported(source := _rewritten(latex)):
        return None
    plain = _converted(source, block)
    if plain is None or not _shows_all(source, plain):
        return None
    if answer is None:
        return plain
    start, end = answer
    classed = rf"{latex[:start]}\class{{answer}}{{{latex[start:end]}}}{latex[end:]}"
    marked = _converted(_rewritten(classed), block)
    if marked and 'class="answer"' in marked and _TAG.sub("", marked) == _TAG.sub("", plain):
        return marked
    return plain.replace("<math", '<math class="answer"', 1)


def _rewritten(latex: str) -> str:
    for pattern, replacement in _REWRITES:
        latex = pattern.sub(replacement, latex)
    return latex


def _is_supported(latex: str) -> bool:
    braces = re.findall("[{}]", re.sub(r"\\.", "", latex))
    depths = list(accumulate((1 if brace == "{" else -1 for brace in braces), initial=0))
    return (
        depths[-1] == min(depths) == 0
        and max(depths) <= _DEEPEST
        and all(_is_known(name) for name in re.findall(r"\\([a-zA-Z]+)|\\.", latex) if name)
        and latex.count(r"\begin") == len(_ENVIRONMENT.findall(latex))
        and not _MISREAD.search(latex)
    )


@cache
def _is_known(command: str) -> bool:
    if _COMMANDS.fullmatch(command):
        return True
    code = convert_symbol(f"\\{command}")
    return code is not None and not unicodedata.category(chr(int(code, 16))).startswith("M")


def _shows_all(latex: str, markup: str) -> bool:
    """Whether every digit, letter and sign is there, and no digit was added."""
    text = unescape(_TAG.sub("", markup))
    shown = Counter(_SIGNS.findall(unicodedata.normalize("NFKC", text).replace("−", "-")))
    written = Counter(_SIGNS.findall(_UNSHOWN.sub(" ", latex)))
    same_digits = all(text.count(digit) == written[digit] for digit in "0123456789")
    return bool(text) and same_digits and written <= shown


def _converted(latex: str, block: bool) -> str | None:
    try:
        inner = "".join(
            map(_markup, convert_to_element(latex, display="block" if block else "inline"))
        )
    except Exception:  # on bad input the converter raises anything, StopIteration included
        return None
    return f'<math display="block">{inner}</math>' if block else f"<math>{inner}</math>"


def _markup(element: Element) -> str:
    tag = element.tag
    text = _ENTITY.sub(lambda found: chr(int(found[1], 16)), element.text or "")
    if tag not in _ELEMENTS or len(element) != _OPERANDS.get(tag, len(element)):
        raise _Unfaithful
    if text == _LONE_SLASH or (len(text) > 1 and "\\" in _ESCAPED.sub("", text)):
        raise _Unfaithful
    if tag not in _OPERANDS and any(a.tag == b.tag == "mn" for a, b in pairwise(element)):
        raise _Unfaithful  # "1 1/2" would read as 11/2
    if tag in _BARS and element[1].text == _BAR:
        return f'<mrow notation="{_BARS[tag]}">{_markup(element[0])}</mrow>'
    attributes = _attributes(element)
    if tag == "mi" and len(text) > 1 and text.isalpha():
        attributes += ' class="name"'  # sin, log: browsers put no space after them
    if text and not text.isalnum():
        text = escape(visible(_ESCAPED.sub(r"\1", text)), quote=False)
    inner = text + "".join(map(_markup, element))
    if tag == "mrow" and len(element) == 1 and not attributes:
        return inner
    tag = "mrow" if tag == "menclose" else tag  # not in MathML Core: the style sheet draws it
    return f"<{tag}{attributes}>{inner}</{tag}>"


def _attributes(element: Element) -> str:
    kept = ""
    for name, value in element.attrib.items():
        if name in _ATTRIBUTES and _ATTRIBUTES[name].fullmatch(value):
            kept += f' {name}="{value}"'
        elif name in _MEANINGFUL:
            raise _Unfaithful
    return kept
