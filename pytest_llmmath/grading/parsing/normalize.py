"""Bring Unicode, Markdown and the many spellings of LaTeX to one spelling."""

import re
import unicodedata
from collections.abc import Callable

from ..languages import AND_WORDS, OR_WORDS, with_ascii_digits, with_english_numbers
from ..patterns import regex
from .numerals import SCALE_LETTERS, with_digits
from .units import unit_named

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
GREEK = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK_NAMES.split(), strict=True))

# Pairs of a sign and what it is written as here.
_SIGNS = r"""
− -  – -  — -  ‐ -  ‑ -  ‒ -  × *  · *  ⋅ *  ∙ *  ∗ *  ÷ /  ⁄ /  ∕ /  ∶ :  ′ '  ’ '  、 ,  。 .
± \pm  ∓ \mp  ≤ \le  ⩽ \le  ≦ \le  ≥ \ge  ⩾ \ge  ≧ \ge  ≠ \ne  ≈ \approx  ≃ \approx  ≡ \equiv
√ \sqrt  ∛ \sqrt[3]  ∜ \sqrt[4]  ∞ \infty  ∈ \in  ∉ \notin  ∪ \cup  ∩ \cap  ∖ \setminus
∅ \emptyset  ⌊ \lfloor  ⌋ \rfloor  ⌈ \lceil  ⌉ \rceil  ⟨ \langle  ⟩ \rangle  ∣ |  ∠ \angle
△ \triangle  ∀ \forall  ∃ \exists  → \to  ⇒ \implies  ⊥ \perp  ∥ \parallel  ∑ \sum  ∫ \int
∂ \partial  ℝ \mathbb{R}  ℤ \mathbb{Z}  ℕ \mathbb{N}  ℚ \mathbb{Q}  ℂ \mathbb{C}  º °  ˚ °  ∘ \circ
⊂ \subset  ⊆ \subseteq  ∧ \land  ∨ \lor  ¬ \neg  ℏ \hbar  ⋯ ...  或 \lor  和 \land
"""
_TRANSLATION = {
    ord(sign): f"{spelling} " if spelling[-1].isalpha() else spelling
    for sign, spelling in re.findall(r"(\S) (\S+)", _SIGNS)
} | dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\xad“”"), "")
_GREEK = {ord(letter): f"\\{name} " for letter, name in GREEK.items()}

# Each group is a spelling, and then the commands that are written so here.
_COMMANDS = r"""
\frac dfrac tfrac cfrac nicefrac sfrac; \binom dbinom tbinom; * times cdot ast cdotp; / div; < lt
\text textbf textit textrm textsf texttt textnormal textup mbox hbox mathrm emph operatorname; > gt
| vert lvert rvert mid; : colon; ' prime; [ lbrack; ] rbrack; \{ lbrace; \} rbrace; \ne neq
° degree textdegree; € euro texteuro; £ pounds textsterling; \$ textdollar; ... dots ldots cdots
\le leq leqslant leqq; \ge geq geqslant geqq; \approx simeq approxeq doteq; \emptyset varnothing
\setminus backslash smallsetminus; \cup bigcup sqcup; \phi varphi; \epsilon varepsilon; \mod bmod
\theta vartheta; \to rightarrow longrightarrow; \implies Rightarrow Longrightarrow; \overline bar
\vec overrightarrow; \land wedge; \lor vee
"""
_STYLES = (
    "quad qquad displaystyle textstyle scriptstyle limits thinspace enspace space rm bf it boxed "
    "fbox mathbf boldsymbol bm mathit mathsf mathtt underline large Large small"
)
_SIZES = "left right big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr middle"
_GROUPS = [group.split() for group in re.split("[;\n]", _COMMANDS.strip())]
_SYNONYMS = {name: spelling for spelling, *names in _GROUPS for name in names}
_SYNONYMS |= dict.fromkeys(_STYLES.split(), " ") | dict.fromkeys(_SIZES.split(), "")

# In a JSON or Python string, the \f of \frac and the \t of \text become control characters,
# which are lost altogether at the start of an answer that has been stripped.
_EATEN = regex(
    r"\f(?=rac)|\t(?=ext|imes|heta|frac|an\b)|\x08(?=oxed|egin|inom|eta)|\r(?=ight|floor|ceil)"
)
_ESCAPES = {"\f": r"\f", "\t": r"\t", "\x08": r"\b", "\r": r"\r"}
_SUPERSCRIPT = regex("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿˣ]+")
_SUBSCRIPT = regex("[₀-₉ₙ]+")
_VULGAR = regex("[¼-¾⅐-⅞]|[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,4}[⁄/][₀-₉]{1,4}")
_COMMAND = regex(r"\\(?:(?:left|right)\.|([A-Za-z]+)|(.)|$)")
_SPACING = dict.fromkeys(",;:> ", " ") | dict.fromkeys("!()[]", "") | {"%": "%"}
_MARKUP = regex(r"(\*\*|__|[*`\"'])(.+)\1")


def normalize(text: str) -> str:
    """`text` on one line, without what changes only its looks."""
    text = _EATEN.sub(lambda found: _ESCAPES[found[0]], text)
    text = re.sub(r"^(?=rac\{)", r"\\f", re.sub(r"^(?=ext\{)", r"\\t", text))
    if not text.isascii():
        text = _from_unicode(text)
    text = _trim(" ".join(text.split()))
    if "\\" in text:
        if "\\begin" not in text or "\\\\begin" in text:
            text = re.sub(r"\\\\(?=[A-Za-z]{2}|[\\{}()%$])(\\\\)?", _undouble, text)
        text = _COMMAND.sub(_respell, text.replace(",\\! ", ",").replace(",\\!", ","))
    text = with_english_numbers(_trim(" ".join(_without_delimiters(text).split())))
    text = with_digits(" ".join(text.split()))
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text.strip()


def without_text_commands(text: str) -> str:
    """Normalized `text` with the words of each ``\\text{...}`` in the place of the command."""
    return " ".join(re.sub(r"\\text ?\{([^{}]*)\}", r" \1 ", text).split())


def _from_unicode(text: str) -> str:
    # NFKC alone would turn 10² into 102 and 7½ into 71/2.
    text = _VULGAR.sub(lambda found: r"\frac{" + _plain(found).replace("/", "}{") + "}", text)
    text = re.sub("(?<=[①-⑳])(?=[①-⑳])", ", ", text)
    text = _SUPERSCRIPT.sub(lambda found: f"^{{{_plain(found)}}}", text)
    text = _SUBSCRIPT.sub(lambda found: f"_{{{_plain(found)}}}", text)
    text = unicodedata.normalize("NFKC", text.translate(_TRANSLATION))
    return with_ascii_digits(text).translate(_TRANSLATION).translate(_GREEK)


def _plain(found: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", found[0]).translate(_TRANSLATION)


def _undouble(found: re.Match[str]) -> str:
    """Undo the doubling of backslashes in an answer that was cut out of JSON."""
    return found[0][: len(found[0]) // 2]


def _respell(found: re.Match[str]) -> str:
    if found[1]:
        return _SYNONYMS.get(found[1], found[0]) + " "
    return _SPACING.get(found[2], found[0]) if found[2] else ""


def _trim(text: str) -> str:
    """Drop closing punctuation, and quotes or emphasis around the whole."""
    for _ in range(3):
        if not text.endswith(("\\,", "\\;")):
            text = text.rstrip(",; ")
        if not text.endswith(("..", "\\right.")):
            text = text.removesuffix(".").rstrip()
        found = _MARKUP.fullmatch(text)
        if not found or found[1] in found[2]:
            break
        text = found[2].strip()
    return text


def _without_delimiters(text: str) -> str:
    """Drop the dollar signs that open and close mathematics, and keep one that is money."""
    if "$" not in text or (text.count("$") == 1 and re.search(r"\$ ?-?[\d.]|\d ?\$", text)):
        return text
    return re.sub(r"(?<!\\)\$", " ", text)


def _counting_sign(found: re.Match[str]) -> str:
    """C_n^k and A_n^k, the combinations and arrangements of many textbooks."""
    name, n, k = (part.strip("{}") for part in found.groups())
    if n != "n" and not (n.isdigit() and k.isdigit() and int(k) <= int(n)):
        return found[0]
    return rf"\binom{{{n}}}{{{k}}}" if name == "C" else rf"\frac{{{n}!}}{{({n}-{k})!}}"


def _overlined(found: re.Match[str]) -> str:
    period = found[2][::2]
    return rf"{found[1]}\overline{{{period}}}"


def _spoken_time(found: re.Match[str]) -> str:
    minutes, hour = 30 if found[1] == "half" else 15, int(found[3])
    if found[2] == "past":
        return f"{hour}:{minutes}"
    return found[0] if hour == 12 and found[4] else f"{hour - 1 or 12}:{60 - minutes}"


def _bracketed_unit(found: re.Match[str]) -> str:
    """The "(cm)" of "36 (cm)", which would otherwise be a product of two variables."""
    is_unit = unit_named(found[2]) and (len(found[2]) > 1 or found[2] in "mgLsh")
    return rf" \text{{{found[1]}}}" if is_unit else found[0]


def _scale_in_words(found: re.Match[str]) -> str:
    return f"{found[1]} {SCALE_LETTERS[found[3][0].lower()]}"


def _parts(found: re.Match[str]) -> str:
    return re.sub(r"(?<![,;]) (?:and )?(?=\([b-f]\) )", ", ", found[0])


def _rows(found: re.Match[str]) -> str:
    return re.sub(r"[ ,;]*\\\\", ", ", found[0])


_REWRITES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    # Typesetting
    (r"<sup>([^<]{1,80})</sup>", r"^{\1}"),
    (r"<sub>([^<]{1,80})</sub>", r"_{\1}"),
    (r"(?<![^ ])\*\*([^* ][^*]{0,80})\*\*(?![\w(])", r"\1"),
    (r"\\(?:hspace|phantom|color|textcolor|tag) ?\{[^{}]{0,30}\}|~", " "),
    (r"\\bbox ?(?:\[[^][]{0,40}\])?", " "),
    # Row spacing, the & that aligns equations, and a full stop inside a closing bracket.
    (r"(?<=\\\\)\[\d\.?\d? ?(?:pt|mm|em|ex)\]|&(?= ?=)|(?<!\.)\.(?= ?[\])])", ""),
    (r"\^ ?(?:\{ ?(?:\\circ|°) ?\}|\\circ|°)|(?<=\d) ?\\circ(?! ?[\w(])", "°"),
    (r"\^ ?\{ ?('+) ?\}|\^(')", r"\1\2"),
    (r"\{ ?\}(?=°)|\\text ?\{ ?\}", " "),
    (r"\\text ?\{ ?([ei]) ?\}", r" \1"),
    (r"(?<=\d)\\text ?\{,\}(?=\d{3})", ","),
    # {,} is a decimal comma unless three digits follow.
    (r"(?<=\d)\{,\}(?=\d{1,2}(?![\d{]))", "."),
    (r"\{,\} ?", ","),
    # What programs print
    (r"\b(?:np|numpy|math|sympy|sp)\.(?=[a-zA-Z])", ""),
    (r"^(?:Matrix|array)\((.*)\)$", r"\1"),
    (r"\b(?:Rational|Fraction)\((-?\d+), ?(\d+)\)", r"(\1/\2)"),
    (r"^Eq\(([^,]+),(.*)\)$", r"\1=\2"),
    (r"\{([a-z]: [^{}<>=\\]+)\}", lambda found: found[1].replace(":", "=")),
    (r"\blog(2|10)(?=\()", r"log_{\1}"),
    (r"(?<=\d)_(?=\d{3}(?!\d))", ","),
    (r"\*\*", "^"),
    (r"==", "="),
    # Notation
    # One equation to a line, as an aligned environment leaves them.
    (r"^(?!.*\\begin)[^=]{1,20}=[^=]{1,80}(?:\\\\[^=]{1,20}=[^=]{1,80})++$", _rows),
    (r"^\(a\) .*", _parts),
    (r"^([a-z]) ?(?:\\mapsto|↦) ", r"f(\1) = "),
    (r"^([fg](?:\([a-z]\))?) ?\\equiv(?!.*mod)", r"\1 ="),
    (
        r"\\\{ ?\\begin ?\{array\} ?\{[lcr ]{1,5}\}((?:(?!\\begin|\\end).)*+)"
        r"\\end ?\{array\}(?! ?\\\})",
        r"\\begin{cases}\1\\end{cases}",
    ),
    (r"(?:\\|\b)(arc)?tg\b", r"\1tan"),
    (r"(?:\\|\b)ctg\b", "cot"),
    (r"^([fgh])\^(?:\{ ?-1 ?\}|-1) ?(?=\([a-z]\) ?=)", r"\1_{inverse}"),
    (r"(?:\{\})?[_^]\{?(\d{1,4})\}? ?C_\{?(\d{1,4})\}?(?![\^\d])", r"\\binom{\1}{\2}"),
    (r"(?<=\d\.)(\d{0,50})\((\d{1,50})\)$", r"\1\\overline{\2}"),
    (r"(?<=\d\.)(\d{0,50}?)((?:\d\u0305){1,50})$", _overlined),
    (r"(?<=\d\.)(\d) (?:repeating|recurring)$", r"\\overline{\1}"),
    (r"<=", r"\\le "),
    (r">=", r"\\ge "),
    (r"(?<= )!=|\\not ?=", r"\\ne "),
    (r"\+/-", r"\\pm "),
    (r"(?<=[\])}]) ?[Uu] ?(?=[\[(][^()]{1,60},|\\\{)", r"\\cup "),
    (r"(?<=\b[a-z] )in (?=[\[(])", r"\\in "),
    (r"(?<=\d) x (?=\d)|(?<=\d) ?[xX] ?(?=10\^)", "*"),
    (r"\b([CA])_(\{\w{1,3}\}|\w)\^(\{\w{1,3}\}|\w)", _counting_sign),
    # The French open interval, the name of a point, and min and max as labels.
    (r"^\]([^][]+)\[$", r"(\1)"),
    (r"^(?![CP])[A-Z] ?(?=\([^()]{1,60},[^()]{1,60}\)$)", ""),
    (r"\\?\b(m(?:in|ax))(?= ?[=:])|(?<=\\text \{)(m(?:in|ax))(?=\} ?[=:])", r"\1\2imum"),
    (r"^([\dA-F]+) ?(?:\\text ?\{ ?)?\(?(?:in )?base[ -](\d\d?)\)? ?\}?$", r"\1_\2"),
    (r"(?<=[\dA-F])_\{ ?(?:\\text ?\{ ?(\d\d?) ?\}|\( ?(\d\d?) ?\)) ?\}", r"_\1\2"),
    # Words
    (rf"\\text ?\{{ ?(?:{OR_WORDS}) ?\}}|(?<=\d) (?:{OR_WORDS}) (?=[-\w])", " or "),
    (rf"\\text ?\{{ ?(?:{AND_WORDS}|y) ?\}}(?= ?[-\w])|(?<=\d) (?:{AND_WORDS}) (?=[-\w])", " and "),
    (r"\+ ?(?:\\text ?\{ ?(?:a )?const(?:ant|\.)? ?\}|const(?:ant)?)$", "+ C"),
    (r"(?:(?<=1)st|(?<=2)nd|(?<=3)rd|(?<=\d)th)(?![^ ,])", ""),
    (r"(?<=\d)\^ ?(?:\{th\}|\\text ?\{ ?(?:st|nd|rd|th)\}|\{\\text ?\{ ?(?:st|nd|rd|th)\}\})", ""),
    (r"(?:\\text ?\{ ?)?\((?:(?:double|triple|repeated) root|multiplicity \d)\)(?: ?\})?", ""),
    (r"(?<=[ {])OR(?=[ }])", "or"),
    (r"^([^()]++)(?<= )\((?:or ([^()]++)|([\d.]++ ?%))\)$", r"\1or \2\3"),
    (r"(?i)^(?:a total of|in total,?) ", ""),
    (r"(?i)\b(?:the )?square root of\b", r"\\sqrt "),
    (r"(?i)\b(?:the )?cube root of\b", r"\\sqrt[3] "),
    (r"(?i)\bplus or minus\b", r"\\pm "),
    (r"(?i)\b(?:negative|minus) (?=[\d\\]|inf)", "-"),
    (r"(?<=\d) (?:out of|over|divided by) (?=\d)", "/"),
    (r"(?<=\d) times (?=\d|\\sqrt)", "*"),
    (r"(?<=\d) root (?=\d)", r"\\sqrt "),
    (r"(?<=\d) plus (?=\d)", "+"),
    (r"^(\d+) to (\d+)$", r"\1 : \2"),
    (r"^(\d+) ?(?:R ?|r |,? ?(?:with (?:a )?)?remainder (?:of )?)(\d+)$", r"\1 remainder \2"),
    # Units and times of day
    (r"(?<=\d) [(\[](([A-Za-z]{1,3})(?:\^\{?[23]\}?|/[a-z]{1,3})?)[)\]]$", _bracketed_unit),
    (r"(?i)\b([ap])\. ?m\b\.?", r"\1m"),
    (r"^(half|quarter|1/4) (past|to) (1[0-2]|[1-9])(?=( ?[ap]m)?$)", _spoken_time),
    (r"(?i)^(\d\d?) o'clock", r"\1:00"),
    (r"(?i)^(?:12(?::00)? )?noon$", "12:00 pm"),
    (r"(?i)^(?:12(?::00)? )?midnight$", "12:00 am"),
    (r"^(\d{1,3}) ?° ?(\d\d?) ?'(?: ?(\d\d?) ?(?:''|\"))?$", r"(\1 + \2/60 + 0\3/3600)°"),
    (r"(?<=\d) ?(?:''|\^ ?\{ ?' ?' ?\})$", " arcsec"),
    (
        r"(?<=[\d ])(?:\\text ?\{ ?)?(?:\\AA|Å|\\mathring ?\{A\}) ?(?:(?<=\\AA )\}|(?<=Å)\})?$",
        " angstrom",
    ),
    (r"\b(sq|cu)\.", r"\1"),
    (r'(?<=\d)"$', " inches"),
    (r"(?i)\bper cent\b", "percent"),
    (r"([$€£][\d.,]{1,9}) ?(\\text ?\{ ?)?(?i:(k|m|bn?))\b(?(2) ?\})", _scale_in_words),
    (r"\bUS(?=\\?\$)", ""),
]
_RULES = [(regex(pattern), replacement) for pattern, replacement in _REWRITES]
