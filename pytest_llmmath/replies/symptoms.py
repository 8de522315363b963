"""What is wrong with a reply apart from its answer, found by rules.

A broken engine often leaves the answer right, or shows in these ways long before accuracy falls.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from functools import cache

from .reasoning import split_reasoning

SYMPTOMS = {
    "crash": "crash",
    "loop": "loop",
    "special_tokens": "leak special tokens",
    "broken_characters": "hold broken characters (U+FFFD)",
    "foreign_script": "stray into another script than the question's",
    "never_stops": "never stop by themselves",
    "only_reasoning": "hold nothing but reasoning",
    "empty": "are empty",
}
"""Each name, with the words that follow "replies". One that may explain another comes before it."""

_AT_THE_LIMIT = ("length", "repetition")
_CHOSE_TO_STOP = ("stop", "eos", "end_turn", "")

# A loop that has run for a while leaves a tail that compresses far better than prose or algebra.
# The longer tail is for a loop of whole paragraphs.
_MOST_COMPRESSED = {2000: 0.15, 8000: 0.12}
# A shorter loop shows as an exact repetition at the very end, of so many turns and characters.
_LEAST_TURNS = 4
_LEAST_REPEATED = 120

_SPECIAL_TOKEN = re.compile(
    r"<\|(?:\w+_\w+|endoftext|end|start|user|assistant|system|eot|eom|eos|bos|pad|unk|sep)\|>"
    r"|<｜[^｜<>\n]{1,40}｜>|</s>|<(?:eos|bos|pad|unk|mask|unused\d+|extra_id_\d+|0x[0-9A-F]{2})>"
    r"|<s><s>|<(?:start|end)_of_turn>|<\|turn>|<turn\|>|<SPECIAL_\d+>|\[/?INST\]|\[(?:PAD|UNK)\d*\]"
)
# Some models are trained to put these around their answer.
_ANSWER_MARK = re.compile(r"(?i)box|solution|response|answer")
# A detokenizer that was skipped leaves its stand-ins for the space and the line break.
_RAW_SPACES = re.compile(r"[Ġ▁Ċ]\w*[Ġ▁Ċ]\w*[Ġ▁Ċ]")

# The first word of a letter's Unicode name is its script. Mathematics is written in Latin and
# Greek letters whatever the language, so those are foreign to no question.
_SCRIPT = re.compile(
    "ARABIC|ARMENIAN|BENGALI|CYRILLIC|DEVANAGARI|ETHIOPIC|GEORGIAN|GUJARATI|GURMUKHI|HANGUL|HEBREW"
    "|KANNADA|KHMER|LAO|MALAYALAM|MYANMAR|ORIYA|SINHALA|TAMIL|TELUGU|THAI|TIBETAN"
    "|(?P<mixed>CJK|HIRAGANA|KATAKANA)"  # Japanese is written in all three
)
_MATHEMATICAL = "אבШ"  # aleph, beth and Sha


def symptoms_of(
    text: str,
    question: str = "",
    *,
    reasoning: str = "",
    finish_reason: str = "stop",
    crashed: bool = False,
) -> tuple[str, ...]:
    """The names of a reply's symptoms, in the order of `SYMPTOMS`.

    Args:
        question: All that the model was sent. A token or a script that stands there is no symptom.
        reasoning: Thinking that came apart from `text`. Thinking within `text` counts the same.
        finish_reason: ``tool_calls`` for a reply that calls a tool, which needs no text.
    """
    inline, reply = split_reasoning(text)
    reasoning = "\n".join(filter(None, (reasoning, inline)))
    whole = f"{reasoning}\n{reply}"
    silent = not reply.strip() and not crashed
    found = {
        "crash": crashed,
        "loop": _loops(reasoning) or _loops(reply),
        "special_tokens": _leaks(whole, question),
        "broken_characters": "\ufffd" in whole and "\ufffd" not in question,
        "foreign_script": not whole.isascii() and bool(_scripts(whole) - _scripts(question)),
        "never_stops": finish_reason in _AT_THE_LIMIT,
        "only_reasoning": silent and finish_reason in _CHOSE_TO_STOP and bool(reasoning.strip()),
        "empty": silent and finish_reason in _CHOSE_TO_STOP and not reasoning.strip(),
    }
    return tuple(name for name in SYMPTOMS if found[name])


def in_order(*symptoms: Iterable[str]) -> tuple[str, ...]:
    """The symptoms of several replies, each once."""
    found = set().union(*symptoms)
    return tuple(name for name in SYMPTOMS if name in found)


def _loops(text: str) -> bool:
    for size, most in _MOST_COMPRESSED.items():
        packed = text[-size:].encode(errors="replace")
        if len(text) >= size and len(zlib.compress(packed)) < most * len(packed):
            return True
    tail = text[-min(_MOST_COMPRESSED) :]
    if len(tail) < _LEAST_REPEATED:
        return False
    # If the end repeats, its last characters also stand one turn earlier.
    end, earlier = tail[-_LEAST_REPEATED // 2 :], len(tail) - 1
    turn = len(tail) - len(end) - tail.rfind(end, 0, earlier)
    length = max(_LEAST_TURNS * turn, _LEAST_REPEATED)
    return length <= len(tail) and tail[turn - length :] == tail[-length:-turn]


def _leaks(text: str, question: str) -> bool:
    if not text.isascii() and _RAW_SPACES.search(text) and not _RAW_SPACES.search(question):
        return True
    tokens = set(_SPECIAL_TOKEN.findall(text))
    return any(token not in question and not _ANSWER_MARK.search(token) for token in tokens)


def _scripts(text: str) -> set[str]:
    return {_script(letter) for letter in set(text)} - {""}


@cache
def _script(letter: str) -> str:
    found = _SCRIPT.match(unicodedata.name(letter, ""))
    if not (found and letter.isalpha()) or letter in _MATHEMATICAL:
        return ""
    return "CJK" if found["mixed"] else found[0]
