"""A response made ready for reading: what cannot hold its answer is blanked out.

Blanking keeps every other character in its place, so a span in the page is one in the response.
The rest is read sentence by sentence, from the end.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from ...replies.reasoning import thoughts
from ..languages import with_ascii_digits
from ..patterns import regex
from ..question import Question
from . import cues

_LOOKALIKES = str.maketrans("＋＝－‐‑‒﹣％．\u00a0\u2009\u202f", "+=-----%.   ")
_WIDE_COMMA = regex(r"(?<=\d)，(?=\d{3}(?![\d.+*/=×÷ -]))")
_TYPESET_LABEL = regex(r"\\text(?:bf)?\{((?:Final )?[Aa]nswer[: ]{0,2})\}")
_END_OF_PROOF = regex(r"\.? ?(?:(?:\\q?quad ?)?\\(?:blacksquare|qed)|\\q?quad ?\\square)\b")
_SIGN_BEFORE_BOLD = regex(r"[-−]\*\*(?=\d)")
_CALCULATOR = regex(r"<<[^<>\n]{1,200}>>")
_STRUCK_OUT = regex(r"~~[^~\n]{1,200}+~~|\\cancel\{[^{}]{1,200}+\}")
_EMPHASIS = regex(
    # Two stars are a power in 2**3, x**2, pi**2 and 2 ** 3.
    r"\*(?!(?:(?<=[\d)]\*)|(?<=[^a-zA-Z][a-zA-Z]\*)|(?<=^[a-z]\*)|(?<=\bpi\*))\*-?[\w(])"
    r"(?<! \*(?=\* ))\*\*?|`+|~~~|__+|</?(?:b|i|p|em|strong|u)>"
    # The special tokens that a server may leave in a reply.
    r"|<[|｜][\w▁]{2,30}[|｜]>|<(?:end_of_turn|eos|pad|/s|turn\||seed:eos)>"
    r"|\[(?:END FINAL RESPONSE|EOS|/INST|\|endofturn\|)\]"
)
_ITALICS = regex(r"([*_])(?<![\w*)}].)(?=\S)([^*_\n]{1,80}+)(?<=\S)\1(?![\w({])")
_DISPLAY = regex(
    r"\\\[(?:[^\\]|\\[^\[\]])*+\\\]|\$\$[^$]{1,2000}+\$\$"
    r"|\\begin\{(?:[^\\]|\\(?!begin|end))*+\\end"
)
_ALIGNED = regex(
    r"(?:(?:\\\[|\$\$) {0,9})?\\begin\{(?:align|aligned|equation|gather)\*?\}"
    r"((?:[^\\]|\\(?!begin|end))*+)\\end\{\w++\*?\}(?: {0,9}(?:\\\]|\$\$))?"
)
_QUOTE_MARK = regex(r"(?m)^>(?= )")
_LIST_NUMBER = regex(r"\n[ \t]{0,8}\d{1,2}[.)](?= +\S)")
_FENCE = regex(r"(?:```|~~~)([\w+#-]*+)[^\n`~]{0,80}+\n((?:[^`~]|`(?!``)|~(?!~~))*+)")
_LANGUAGE = regex(
    r"py|python3?|c|cpp|c\+\+|c#|csharp|java|js|javascript|ts|typescript|rust|go|ruby|r|julia"
    r"|matlab|php|swift|kotlin|scala|haskell|perl|lua|sql|asy"
)
_CALLS = ["print(", "printf(", "println", "console.log", "cout <<", "cout<<", "echo "]
_CALLS += ["\ndef ", "\nimport "]
_STATEMENT = regex(r"[=;(#]|//")
_BLOCK = regex(r"==|\breturn \w|\b(?:if|for|while) [^\n]{1,80}[:{]\n[ \t]")
_INLINE = regex(r"`[^`\n(]{0,40}+\([^`\n]{0,200}+`")
_LINE = regex(
    r"(?m)^[ \t]{0,40}+(?:(?:def|import|from \w++ import|return|let|const|var|int|elif|assert|fn)\b"
    r"|(?:if|for|while|else)\b(?=[^\n]*[:{]$)|#(?!###)|//|>>>|[a-z_]\w*+ [-+*]?= "
    r"|[\w.:]{0,20}?(?:print|console\.log|cout))[^\n]*+"
)
_DRAWING = regex(r"\[asy\](?:[^\[]|\[(?!/?asy))*+\[/asy\]")
_PROMPT = regex(r"(?m)^(?:>>>|\.\.\.)[^\n]*+")
_SHOWN_OUTPUT = regex(
    r"(?i)(?:\)[; ]{1,4}(?:#|//) (?=-?[\d.]++$|-?[\d.]++\n)"
    r"|(?:#|//)[ \t]{0,4}(?=(?:outputs?|prints?|results?|returns)\b:? {0,4}[\d\"\[-]|output:|=> "
    r"|\[final answer\]|(?:the )?(?:final )?answer(?::| is)))([^\n]*+)"
)
# An answer does not stand further from the end than this many sentences.
_MOST_SENTENCES = 400
_REACH = 200
_END = regex(
    r"[\n。！？।.!?](?:(?<=[\n。！？।])|(?<!\bapprox\.)(?<!\b[ei]\.[ge]\.)(?<!\b[MD][rs]\.)(?<!\bsq\.)(?<!\\!)"
    r"(?<!\bMrs\.)[\"”')\]]{0,2}(?=\s|$)(?! [=/*×])(?!(?<=\d!) (?:times|multiplied|divided))"
    r"(?!(?<=\d!),)(?!(?:(?<=[\d)]!)|(?<=\b[a-z]!)) (?:[-+] |\\[a-z]|\([a-z\d][ +-]|[a-z\d]!))"
    r"|(?<=\.)(?:\$\$?(?!\d)|\\\])|(?<=\d\.)(?=[A-Z][a-z]))"
)

Span: TypeAlias = tuple[int, int]


@dataclass(slots=True)
class Page:
    """A response, ready to be read.

    Attributes:
        text: The response with thoughts, programs, echoes and markup blanked out.
        lower: `text` in lower case.
        has_code: A program was blanked out.
        statements: The sentences that have been read so far, since several rules ask for them.
    """

    response: str
    text: str
    lower: str
    question: Question
    has_code: bool = False
    statements: dict[tuple[int, int, bool], Any] = field(default_factory=dict)

    def opens_formula(self, at: int) -> bool:
        """Whether a dollar sign stands there that opens a formula, and is no money."""
        is_bare = self.text.startswith("$", at) and not self.text.endswith("\\", 0, at)
        return is_bare and bool(re.match(r"[^$\n]*+\$(?!\d)", self.text[at + 1 : at + 80]))


@dataclass(slots=True, unsafe_hash=True)
class Extraction:
    """The answer that a response commits to.

    Attributes:
        text: The answer, or None if there is none.
        rule: The rule that found it, or the reason why there is none.
        span: Where the answer stands in the response, as the bounds of a slice. Without an
            answer, the words that gave the reason, if any did.
    """

    text: str | None
    rule: str
    span: Span | None = None

    @property
    def end(self) -> int:
        return self.span[1] if self.span else 0

    @property
    def start(self) -> int:
        return self.span[0] if self.span else 0


class Step(NamedTuple):
    """A rule that had a say, and what stood as the answer after it."""

    rule: str
    found: Extraction


def read_page(response: str, question: Question, *, comments: bool = False) -> Page:
    """With `comments`, a program keeps those of its comments that show what it prints."""
    text = _blanked(response, [(thought.start, thought.end) for thought in thoughts(response)])
    if len(question.text) > 12:
        text = text.replace(question.text, _blank(question.text))
    prose = _without_programs(text, comments)
    text, has_code = _without_layout(_without_markup(prose)), prose != text
    return Page(response, text, lowered(text), question, has_code)


def lowered(text: str) -> str:
    """Lower case of the same length. "İ" is the one capital that would become two characters."""
    return text.replace("İ", "I").lower()


def _blank(text: str) -> str:
    """Spaces of the same length. A line break at the front keeps the two sides apart."""
    return "\n".ljust(len(text)) if text else ""


def _blanked(text: str, spans: Iterable[Span]) -> str:
    parts: list[str] = []
    done = 0
    for start, end in spans:
        parts += text[done:start], _blank(text[start:end])
        done = end
    return "".join(parts) + text[done:]


def _spaces(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _without_markup(text: str) -> str:
    if not text.isascii():
        text = _WIDE_COMMA.sub(",", with_ascii_digits(text.translate(_LOOKALIKES)))
    if "_of_box|>" in text:  # GLM's tokens
        text = text.replace("<|begin_of_box|>", "\\boxed{".rjust(16))
        text = text.replace("<|end_of_box|>", "}".ljust(14))
    if "\\text" in text:
        text = _TYPESET_LABEL.sub(lambda label: label[1].rjust(len(label[0]) - 1) + " ", text)
    if "square" in text or "\\qed" in text:
        text = _END_OF_PROOF.sub(_spaces, text)
    if "<<" in text:
        # "$<<9*2=18>>18" must not leave a lone "$", which would open mathematics.
        text = _CALCULATOR.sub(_spaces, text.replace("$<<", " <<"))
    if "~~" in text or "\\cancel" in text:
        text = _STRUCK_OUT.sub(_spaces, text)
    if any(map(text.__contains__, ("*", "`", "_", "<", "~~~", "[E", "[/", "[|"))):
        text = _SIGN_BEFORE_BOLD.sub("**-", text)
        text = _ITALICS.sub(r" \2 ", _EMPHASIS.sub(_spaces, text))
    return text


def _without_layout(text: str) -> str:
    """Put each displayed formula on one line, and drop the marks of quotations and lists."""
    if "\\" in text or "$$" in text:
        text = _DISPLAY.sub(lambda display: display[0].replace("\n", " "), text)
        if "\\begin" in text:
            text = _ALIGNED.sub(_as_rows, text)
    if "> " in text:
        text = _QUOTE_MARK.sub(" ", text)
    if "\n" not in text:
        return text
    listed, count = _LIST_NUMBER.subn(lambda number: _blank(number[0]), "\n" + text)
    return listed[1:] if count > 1 else text


def _as_rows(aligned: re.Match[str]) -> str:
    rows = aligned[1].replace("\\\\", "\n ").replace("&=", "= ").replace("&", " ")
    return (" " * (aligned.start(1) - aligned.start()) + rows).ljust(len(aligned[0]))


def _without_programs(text: str, comments: bool) -> str:
    if "[asy]" in text:
        text = _DRAWING.sub(lambda drawing: _blank(drawing[0]), text)
    if "```" in text or "~~~" in text:
        return _without_fenced(text, comments)
    if not _calls(text):
        return text
    text = _INLINE.sub(_spaces, text)
    return _LINE.sub(lambda line: _blank_program(line[0], comments), text)


def _without_fenced(text: str, comments: bool) -> str:
    parts: list[str] = []
    done = 0
    while fence := _FENCE.search(text, done):
        content = fence[2]
        if content.startswith(">>>"):
            content = _PROMPT.sub(lambda line: _blank(line[0]), content)
        elif _is_program(fence[1].lower(), content):
            content = _blank_program(content, comments)
        opener = text[fence.start() : fence.start(2)]
        parts += text[done : fence.start()], opener if content == fence[2] else _blank(opener)
        done = fence.end() + 3
        parts += content, text[fence.end() : done]
    return "".join(parts) + text[done:]


def _calls(text: str) -> bool:
    return text.startswith(("def ", "import ")) or any(map(text.__contains__, _CALLS))


def _is_program(language: str, content: str) -> bool:
    """A fence with a language's name on it may still hold only what the program printed."""
    if _LANGUAGE.fullmatch(language):
        is_output = content.lstrip().lower().startswith(("[final", "\\boxed"))
        return not is_output and bool(_STATEMENT.search(content))
    return language != "json" and (
        _calls(content) or (not language and bool(_BLOCK.search(content)))
    )


def _blank_program(program: str, comments: bool) -> str:
    shown = _SHOWN_OUTPUT.finditer(program) if comments else ()
    edges = [0, *(edge for comment in shown for edge in comment.span(1)), len(program)]
    return _blanked(program, zip(edges[::2], edges[1::2], strict=True))


def sentences_backwards(page: Page, start: int, end: int) -> Iterator[Span]:
    text, left_to_give = page.text, _MOST_SENTENCES
    for begins in reversed([start, *map(re.Match.end, _END.finditer(text, start, end))]):
        if text[begins:end].strip():
            yield begins, end
            left_to_give -= 1
            if not left_to_give:
                return
        end = begins


def sentence_end(page: Page, at: int, limit: int) -> int:
    boundary = _END.search(page.text, at, limit)
    return boundary.end() if boundary else limit


def sentence_start(page: Page, at: int) -> int:
    """Where the sentence around `at` begins, or a place within reach if it is very long."""
    earliest = max(0, at - _REACH)
    return max((found.end() for found in _END.finditer(page.text, earliest, at)), default=earliest)


def is_aside(page: Page, start: int, end: int, at: int) -> bool:
    """Whether the value at `at` stands in a question, a remark or a supposition."""
    sentence = page.lower[max(start, at - _REACH) : min(end, at + _REACH)].strip()
    if sentence.rstrip('"”').endswith("?") and not sentence.endswith("right?"):
        return True
    lead = page.lower[max(start, at - _REACH) : at]
    if cues.REMARK.match(sentence) or cues.ASIDE.search(sentence):
        return True
    has_rival = start or "if you mean " in page.lower[end : end + _REACH]
    if sentence.startswith("if you mean ") and has_rival:
        return True  # one reading of the question among others
    if page.question.operands and sentence.startswith(("similarly", "likewise")):
        return True
    clause = lead.rpartition(" but ")[2]
    if cues.REFUSAL.search(clause) or cues.DISBELIEF.search(clause):
        return True
    return "would" not in page.question.asking and cues.is_hypothetical(sentence)
