"""Which value a sentence states, among the operands, labels and givens that it also holds."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from ..languages import OR_WORDS, is_foreign
from ..parsing import as_number, is_readable, same_value
from ..patterns import regex
from ..question import NUMBER, numbers_in, singular
from . import cues
from .owners import own_share, respective
from .page import Extraction, Page
from .readings import Reading, readings_in
from .values import FUNCTION, SHORT_WORD, Value, read_value, trimmed

# A value that is merely mentioned scores 0, and a given that is merely mentioned -2.
_LEAST_SCORE = -1
_WHOLE_RESULT = regex(r"(?:final|overall) (?:result|sum|product|total)\D{0,30}$")
_COLUMN = regex(r"\b(?:place|digit|column)s? (?:of|in)|\(from ")
_RANGE = regex(r"(\d{1,9})[-–](\d{1,9})")
_AND = regex(r"\s*+(?:[,;&]|[,;]?\s*+and)\s*+")
_NEW_ITEM = regex(r" *+\n[\s*•-]*+")
_OR = regex(
    rf"(?: [a-z]++)?[\s,(]*+(?:or|and/or|{OR_WORDS}|(?=maybe|perhaps|possibly))"
    r"(?:[\s,]*+(?:maybe|perhaps|possibly|so|else|even|it|is|['’]s|could|might|may|be|also)\b)*+\s*+"
)
_SPACED_SIGN = regex(r"^([-−]) ?[$€£]?(?=\d)")
_LONGEST = 2000
_NOTATION = regex(
    r"\\(?:text\w*|math\w+|mbox|operatorname|begin|end) ?\{(?:[^{}]|\{[^{}]*+\})*+\}|\\[a-zA-Z]++"
    rf"|[_^]\{{[^{{}}]*+\}}|\b{FUNCTION}"
)
# Three letters side by side may still be a product, as xyz and ABC are.
_WORD = regex(
    rf"(?<![a-zA-Z\d])(?:{SHORT_WORD}|(?![abcxyz]++\b)[A-Za-z](?=[a-z]*?[aeiou])[a-z]{{2}})"
    r"|[^\x00-\u036f\u0370-\u03ff\u2000-\u2bff]"
)
_MATHEMATICAL = regex(r"[\d\\^+=*/(]|\w ?- ?\w|^[a-z](?: [a-z])++$|^i$")
_CLAUSE = regex(r"\. +\S|[✓✔—]")
# The working or a gloss, as in "84 (7 × 12)" and "0.25 (1/4)"
_GLOSSED = regex(r"[^()]{1,60} \((?:[^a-zA-Z()]|\\times|\\cdot|\\approx| x )++\)")
# In "f(x) = ax, where a is a positive integer", the condition is part of the answer.
_NARROWING = regex(r"(?:\$|\\\))?,? where .{0,80}\b(?:positive|negative|non-?zero|odd|even)\b")
_LIST = regex(r"-?[\d./]++(?:, -?[\d./]++)++")
_EXCLAIMED = regex(r"[-$\d,.]++!++\W*+")
_COUNTING = regex(r"[\dn]!|factorial|ways|arrange|permut|orderings")


@dataclass(slots=True)
class Statement:
    """What one sentence says. The text of a hedge is None.

    Attributes:
        firm: The value is given as a result, and not just mentioned.
        counts: The thing that the question counts follows the value.
        focused: The sentence names what was asked for: the person, or both operands.
        elsewhere: The value is another person's or another variable's.
        is_given: The value is one of the question's.
    """

    text: str | None
    start: int
    end: int
    value: Value
    firm: bool = False
    counts: bool = False
    focused: bool = False
    elsewhere: bool = False
    is_given: bool = False

    def found(self, rule: str) -> Extraction:
        return Extraction(self.text, rule if self.text else "hedge", (self.start, self.end))


def statement(page: Page, start: int, end: int, *, announced: bool = False) -> Statement | None:
    """Read one sentence. `announced` says that a marker stands right before it."""
    key = start, end, announced
    if key not in page.statements:
        page.statements[key] = _read(page, *key)
    stated: Statement | None = page.statements[key]
    return stated


def _read(page: Page, start: int, end: int, announced: bool) -> Statement | None:
    readings = readings_in(page, start, end, announced)
    if not readings:
        return None
    index = max((reading.score, at) for at, reading in enumerate(readings))[1]
    best = readings[index]
    if best.score < _LEAST_SCORE:
        return None
    if best.value.kind == "relation" and (own := own_share(page, *best.value.outer)):
        share = Value(*own, "number", own)
        return Statement(text_of(page, share), *own, share, firm=True, focused=True)
    group, joint = _group_around(page, readings, index)
    values = [reading.value for reading in group]
    bounds = values[0].outer[0], values[-1].outer[1]
    if joint == "or" and (value := _restated(page, values)):
        return _single(page, best, value, start)
    if joint == "and" and (value := respective(page, values, start)):
        return Statement(text_of(page, value), value.start, value.end, value, True, focused=True)
    if joint == "and" and best.holder and best.holder == page.question.subject:
        joint = "" if len({reading.holder for reading in group}) > 1 else joint
    if joint == "and" and page.question.wants_number and not group[0].counts:
        # "There are 3 primes, namely 2, 3 and 5."
        count = next((r for r in readings[:index] if r.counts and r.firm and r not in group), None)
        if count:
            return _single(page, count, count.value, start)
    if _is_hedge(page, group, joint):
        return Statement(None, *bounds, best.value, best.firm)
    if joint:
        return Statement(listed(page, values), *bounds, values[-1], True)
    value = best.value
    for figures in (reading.value for reading in readings[index + 1 : index + 2]):
        is_gloss = value.kind == "words" and page.text[value.outer[1] : figures.start] == " ("
        value = figures if is_gloss else value  # as in "twelve (12)"
    return _single(page, best, value, start)


def _is_hedge(page: Page, group: list[Reading], joint: str) -> bool:
    question = page.question
    if joint == "to" or (group[0].doubted and not (joint and question.several)):
        return True
    if not joint:
        ends = _RANGE.fullmatch(page.text, group[0].value.start, group[0].value.end)
        return bool(ends) and not group[0].value.computed
    if joint == "and":
        return question.wants_number and not question.several
    solutions = all(reading.value.name or reading.value.kind == "relation" for reading in group)
    # Whether a question in another language wants several is left to the reference.
    return not (question.several or solutions or is_foreign(question.text))


def _single(page: Page, reading: Reading, value: Value, start: int) -> Statement:
    mine = bool(reading.holder) and reading.holder == page.question.subject
    restates = reading.firm and _follows_operands(page, value, start)
    return Statement(
        text_of(page, value),
        value.start,
        value.end,
        value,
        firm=reading.firm,
        counts=reading.counts,
        focused=mine or restates,
        elsewhere=bool(reading.holder) and not mine,
        is_given=page.question.gives(page.text[value.start : value.end]),
    )


def _follows_operands(page: Page, value: Value, start: int) -> bool:
    """Whether the question's operation leads up to the value, and not just one column of it."""
    operands = page.question.operands
    if not operands:
        return False
    lead = page.lower[max(start, value.start - 200) : value.start]
    if _WHOLE_RESULT.search(lead):
        return True
    formula = page.lower[value.outer[0] : value.start]
    if numbers_in(formula):
        return numbers_in(formula) == operands
    return numbers_in(" ".join(NUMBER.findall(lead)[-2:])) == operands and not _COLUMN.search(lead)


def text_of(page: Page, value: Value) -> str:
    text = page.text[value.start : value.end]
    if text.isdigit():
        return text
    if odds := re.fullmatch(r"(\d++) in (\d++)", text):
        return f"{odds[1]}/{odds[2]}"
    if text.endswith(" below zero"):
        return "-" + text.removesuffix(" below zero")
    if text.count("$") % 2:
        text = text.replace("\\$", "").replace("$", "")
    text = _SPACED_SIGN.sub(r"\1", text.replace("\\)", "").replace("\\(", ""))
    return re.sub("  +", " ", text)


def _group_around(page: Page, readings: list[Reading], index: int) -> tuple[list[Reading], str]:
    """The readings that are listed with one of them, and their joint: and, or, to, or none."""
    joints = [_joint(page, left, right) for left, right in pairwise(readings)]
    first = last = index
    while first and joints[first - 1]:
        first -= 1
    while last < len(joints) and joints[last]:
        last += 1
    joint = next((word for word in ("to", "or", "and") if word in joints[first:last]), "")
    is_listed = readings[first].firm or readings[first].doubted or page.question.several
    if joint == "and" and not is_listed:
        return [readings[index]], ""  # "After selling 30, 54 remain."
    return readings[first : last + 1], joint


def _joint(page: Page, left: Reading, right: Reading) -> str:
    if left.rejected or right.rejected:
        return ""
    gap = page.lower[left.value.outer[1] : right.value.outer[0]]
    if _OR.fullmatch(gap):
        return "or"
    if gap == " " and left.value.kind == right.value.kind == "number":  # "61 62 63"
        return "or" if page.text[right.value.outer[0]].isdigit() else ""
    if gap in (" to ", " – "):
        return "and" if "ratio" in page.question.asking else "to"
    if not (_AND.fullmatch(gap) or (left.value.name and _NEW_ITEM.fullmatch(gap))):
        return ""
    if left.value.computed or right.value.computed:
        more_roots = page.question.several and not right.value.computed
        return "and" if left.value.name and (right.value.name or more_roots) else ""
    return "" if right.following in cues.VERBS else "and"


def _restated(page: Page, values: list[Value]) -> Value | None:
    """The value, if "or" only gives it in another form, as in "1/4, or 0.25"."""
    if len(values) != 2 or any(value.kind == "relation" for value in values):
        return None
    units = [singular(page.lower[v.start : v.outer[1]].partition(" ")[2]) for v in values]
    if all(map(str.isalpha, units)) and units[0] != units[1] and values[0].kind != "words":
        return values[units[1] in page.question.nouns]
    texts = [text_of(page, value) for value in values]
    if same_value(*texts):
        return values[0]
    for exact, rounded in ((0, 1), (1, 0)):
        if values[exact].kind == "expression" and _rounds_to(texts[exact], texts[rounded]):
            return values[exact]
    return None


def _rounds_to(exact: str, rounded: str) -> bool:
    places = len(rounded.partition(".")[2].rstrip("%."))
    if not places or "." in exact:
        return False
    a, b = as_number(exact), as_number(rounded)
    return a is None or b is None or abs(a - b) * 10**places < 1


def listed(page: Page, values: list[Value]) -> str:
    """The values as one answer. They keep their variables if those differ."""
    if page.lower[values[0].outer[1] : values[1].outer[0]] == " to ":
        return ":".join(text_of(page, value) for value in values)
    if any(value.kind == "relation" for value in values):
        return page.text[values[0].start : values[-1].end]
    named = len({value.name[:1] for value in values}) > 1
    return ", ".join(
        f"{value.name} = {text_of(page, value)}"
        if named and value.computed
        else text_of(page, value)
        for value in values
    )


def whole_formula(page: Page, start: int, end: int, stated: Statement | None) -> Statement | None:
    """All of the text as one value, where `stated`, read as prose, has only a piece of it."""
    first, last = trimmed(page.text, start, end)
    if stated and stated.value.kind == "relation" and _NARROWING.match(page.lower, stated.end, end):
        return replace(stated, text=page.text[start:end].strip(" .\n"), end=last)
    if stated and not stated.text and _LIST.fullmatch(page.text, first, last):
        stated = None  # a list is the answer as it stands, as it would be in a box
    bounds = (stated.start, stated.end, *stated.value.outer) if stated else ()
    if bounds and min(bounds) <= first and max(bounds) >= last:
        return None
    text = page.text[first:last]
    if stated and text.strip("\"'“”<>") == stated.text:
        return None
    if _EXCLAIMED.fullmatch(page.text, start, end) and not _COUNTING.search(page.question.text):
        return None
    if not 0 < len(text) < _LONGEST or _CLAUSE.search(text) or _GLOSSED.fullmatch(text):
        return None
    if _WORD.search(_NOTATION.sub(" ", text)) or not _MATHEMATICAL.search(text):
        return None
    if not is_readable(page.text[start:end]):
        return None
    if stated and stated.focused and "," in text:  # one of several variables is asked for
        return None
    if "$" in text.replace("\\$", "") or "\\(" in text:  # several formulas, each with its own pair
        value = read_value(page, start, start + 1)
        return Statement(page.text[start:end].strip(" .\n"), start, last, value, firm=True)
    value = read_value(page, first, last)
    if value.start >= value.end:  # an equation with no right side
        return None
    return Statement(text_of(page, value), value.start, value.end, value, firm=True)
