"""Weigh each value in a sentence by the words around it."""

import re
from dataclasses import dataclass
from itertools import islice, pairwise

from ..languages import NOT_WORDS
from ..patterns import regex
from ..question import singular
from . import cues
from .owners import owner
from .page import Page
from .values import Value, has_variable, spelled_values, values_in

# In a sentence of thousands of numbers, only those at its two ends are weighed.
_MOST_VALUES = 200
_REJECTED = -99
_REACH = 150
_VERDICTS = ("correct", "right", "the", "indeed", "valid", "consistent", "needed", "required")
# "Divisible by 9" and "ends in 9" only say something about the result.
_NOT_THE_VALUE = {"is over", "over", "instead of", "out of", "half of", "anything but", "ends in"}
_NOT_THE_VALUE |= {"rule out", "ruled out", "rules out", "multiple of", "divisible by"}
_EARLIER_TRY = regex(r"\bi (?:first|[a-z]+(?:al|ous|ar)ly|almost) (?:got|said|had|wrote)$")
_BOLD = "**", "**$", "__"
_TOKEN = regex(r"[^\W\d_]++|\d++|->|=>|[^\s\"'“”‘’\\]")
_IS_THE_ANSWER = regex(
    r"(?: +[a-z]++)? +(?:(?:is|was|as|would be) (?:the|my|our|your) (?:\w++ )?(?:answer|result)"
    r"|is (?:right|correct|what))"
)
_IS_RULED_OUT = regex(
    r" (?:is (?:extraneous|rejected|discarded|excluded|not (?:valid|allowed|a solution))"
    r"|fails\b|does(?: not|n['’]t) (?:work|satisfy))| \((?:extraneous|rejected)\)"
)
_NEGATED = regex(rf"(?<![a-zа-я])(?:{NOT_WORDS}) ?$")
_IS_LEFT = regex(
    r"(?: +[a-z]++)? +(?:remain(?:s|ed)?\b|(?:are|is|were|was) (?:left|needed|required)"
    r"|in (?:total|all)|altogether)"
)
# "50 hats - 30 hats = 20"
_TERM_OF_A_SUM = regex(r"(?:[ /][a-z]{1,20}+){0,3} [-+–*x×/] ?\$?\d[^=\n,;]{0,80}+=")
_COMPOUND = regex(
    r"[十百千万]|ty-|past |r to |(?:dred|sand),? (?:and )?[a-z]|[^a][ -](?:third|quarter|[a-z]+th)"
)
_BRACKETED_WORKING = regex(r"(?<= )\([^()=]{1,200}+=[^()]{1,200}+\)(?! ?[-+*/×=\d])")
_INFERENCE = regex(r"\b(?:so(?! that)|therefore|thus|hence|implies|means)\b")
_STAGE_DIRECTION = regex(r"\s*+(?:[\w .]{1,30}:)?\s*+\([^()]*+\)\s*+")


@dataclass(slots=True)
class Reading:
    """One value in its surroundings. The highest score in a sentence is what it states.

    Attributes:
        firm: The value is given as a result, and not just mentioned.
        counts: The thing that the question counts follows it, as in "54 rolls".
        holder: The person or variable whose amount it is.
        following: The word or sign after it.
    """

    value: Value
    score: int = _REJECTED
    firm: bool = False
    counts: bool = False
    doubted: bool = False
    holder: str = ""
    following: str = ""

    @property
    def rejected(self) -> bool:
        return self.score == _REJECTED


def readings_in(page: Page, start: int, end: int, announced: bool) -> list[Reading]:
    """Numbers in words are read only where no figure is given as a result."""
    values = values_in(page, start, end)
    # The working in "26 pages (12 + 14 = 26)" only explains the value before it.
    for working in _BRACKETED_WORKING.finditer(page.text, values[0].end, end) if values else ():
        values = [value for value in values if not working.start() <= value.start < working.end()]
    if len(values) > _MOST_VALUES:
        values = values[: _MOST_VALUES // 2] + values[-_MOST_VALUES // 2 :]
    readings = _weigh_all(page, values, start, end, announced)
    if any(reading.firm for reading in readings):
        return readings
    spelled = [
        value
        for value in islice(spelled_values(page, start, end), 20)
        if not any(other.outer[0] <= value.start < other.outer[1] for other in values)
    ]
    if not spelled:
        return readings
    return _weigh_all(page, sorted(values + spelled, key=lambda v: v.start), start, end, announced)


def _weigh_all(
    page: Page, values: list[Value], start: int, end: int, announced: bool
) -> list[Reading]:
    readings: list[Reading] = []
    for value in values:
        previous = readings[-1] if readings else None
        gap = page.lower[previous.value.outer[1] : value.outer[0]] if previous else ""
        # As in "add 3 and 4" or "equations 1 and 2".
        paired = previous and previous.rejected and gap in (" and ", " to ", " or ")
        readings.append(Reading(value) if paired else _weigh(page, value, start, end, announced))
    return readings


def _weigh(page: Page, value: Value, start: int, end: int, announced: bool) -> Reading:
    """Score one value by the tokens `before` and `after` it, in the sentence at `start`."""
    question, (left, right) = page.question, value.outer
    clause = _TOKEN.findall(page.lower, max(start, left - 90), left)
    before = _without_fillers(clause)
    after = [*_TOKEN.findall(page.lower, right, min(end, right + 40))[:4], "", ""]
    opens = not any(map(str.isalnum, before)) or (
        before[-1] == ")" and bool(_STAGE_DIRECTION.fullmatch(page.text, start, left))
    )
    if _is_denied(page, value, before, after) or _is_incidental(page, value, before, after, opens):
        return Reading(value)

    named = _is_chosen(page, after) or bool(_IS_THE_ANSWER.match(page.lower, right, end))
    bold = is_bold(page, value)
    alone = opens and (announced or after[0] in ",!(" or not any(map(str.isalnum, after[1:])))
    firm = value.computed or named or bold or alone or _is_introduced(before)
    is_amount = before[-1:] == ["remainder"] or before[-3::2] in (["a", "of"], ["an", "of"])
    firm = firm or (is_amount and _names_a_noun(page, before[-2:]))  # "an area of 54"
    firm = firm or bool(_IS_LEFT.match(page.lower, right, end))
    counts = _names_a_noun(page, page.lower[value.end : right].split() + after[:2])
    if not _can_be_a_result(page, value, after, firm, counts, announced):
        return Reading(value)

    holder = owner(page, value, start) if question.subject and value.kind != "relation" else ""
    mine = bool(holder) and holder == question.subject
    given = question.gives(page.text[value.start : value.end])
    lead = clause[-5:] if value.computed else _uncounted(clause)
    is_result = (counts or value.computed) and clause[-2:] == ["which", "is"]
    in_brackets = page.text[left] == "(" and value.kind == "number"
    # Only the order of the scores in one sentence matters, and whether the best is below -1.
    score = (
        (6 if question.static or len(holder) == 1 else 1) * mine
        + 7 * named
        + 7 * (clause[-4:-1] in (["making", "a", "total"], ["for", "a", "total"]))
        + 3 * firm
        + 3 * ((firm or not given) and _is_inferred(page, value, start, end))
        + 2 * (before[-2:] in (["it", "is"], ["it", "s"]))
        + 2 * bold
        + 2 * (value.computed and not value.name)
        + 2 * (opens and announced and not (given and after[0].isalpha() and not counts))
        + 2 * counts
        + 2 * (firm and _names_a_noun(page, lead))
        - 4 * (in_brackets or (_is_subordinate(clause) and not is_result))
        - 3 * (bool(holder) and not mine)
        - 2 * given
        - 1 * (not firm and not cues.PREPOSITIONS.isdisjoint(before[-1:]))
        - 1 * (before[-2:] == ["would", "be"] and "would" not in question.asking)
        - 1 * (value.kind in ("relation", "arithmetic"))
    )
    if firm or (counts and not given):
        score = max(score, 0)
    doubted = _is_doubted(before, after)
    return Reading(value, score, firm, counts, doubted, holder, after[0])


def is_bold(page: Page, value: Value) -> bool:
    if page.response.startswith(("\\mathbf", "\\textbf"), value.start):
        return True
    return any(page.response.endswith(_BOLD, 0, at) for at in (value.outer[0], value.start))


def _is_chosen(page: Page, after: list[str]) -> bool:
    """ "9.9 is larger" answers "Which is larger?"."""
    quality = after[1 + (after[1] == "the")] if after[0] == "is" else ""
    return quality.endswith(("er", "est")) and bool(
        re.search(rf"\b(?:which|what)\b.{{0,40}} {quality}\b", page.question.asking)
    )


def _can_be_a_result(
    page: Page, value: Value, after: list[str], firm: bool, counts: bool, announced: bool
) -> bool:
    """Words, unworked sums and lone letters need more evidence than figures do."""
    if value.kind == "words":
        is_compound = _COMPOUND.search(page.lower, value.start, value.end)
        return counts or bool(is_compound) or (firm and _stands_free(page, value, after))
    if value.kind == "arithmetic":
        return announced and firm and "=" not in after
    if value.kind == "expression" and page.question.static:  # "Anne has x + 13" only sets it up
        return not has_variable(page.text[value.start : value.end].partition("≈")[0])
    if value.end - value.start == 1 and page.text[value.start].isascii() and value.kind != "number":
        return firm and not after[0].isalpha()
    return True


def _is_doubted(before: list[str], after: list[str]) -> bool:
    modal = before[-1:] in (["be"], ["have"]) and not cues.MODALS.isdisjoint(before[-3:])
    vague = before[-2:] in (["one", "of"], ["both"]) or not cues.DOUBTS.isdisjoint(before[-3:])
    if before[-4:-3] and before[-4].endswith(("est", "mum", "only")):  # "the least possible value"
        vague = False
    vague = vague and before[-2:] != ["as", "possible"]
    return modal or vague or (after[0] == "?" and after[1] != "!")


def _is_inferred(page: Page, value: Value, start: int, end: int) -> bool:
    """The value stands in the last clause that a word such as "so" opens."""
    at = value.outer[0]
    follows = _INFERENCE.search(page.lower, max(start, at - _REACH), at)
    return bool(follows) and not _INFERENCE.search(page.lower, at, min(end, at + _REACH))


def _without_fillers(clause: list[str]) -> list[str]:
    length = len(clause)
    while length and clause[length - 1] in cues.FILLERS:
        length -= 1
    return clause[:length]


def _names_a_noun(page: Page, tokens: list[str]) -> bool:
    nouns = page.question.nouns
    return bool(nouns) and not nouns.isdisjoint(map(singular, tokens))


def _uncounted(clause: list[str]) -> list[str]:
    """The last few words, without those that belong to an earlier number, as in "8 cuts"."""
    return [word for before, word in pairwise(["", *clause][-6:]) if not before.isdigit()]


def _stands_free(page: Page, value: Value, after: list[str]) -> bool:
    """ "One" and "half" are more often a pronoun or a share of something than a result."""
    if page.lower[value.start : value.end] in ("one", "half", "a half", "a second"):
        return not after[0].isalpha() or value.outer[1] > value.end
    return after[0] not in cues.COUNTED_IN_PASSING


def _is_denied(page: Page, value: Value, before: list[str], after: list[str]) -> bool:
    """A value that is negated, or that is only a bound or a difference."""
    if _IS_RULED_OUT.match(page.lower, value.outer[1]):
        return True
    if _NEGATED.search(page.lower, max(0, value.outer[0] - 8), value.outer[0]):
        return True
    if value.computed:
        return bool(value.name) and not cues.REJECTIONS.isdisjoint(before[-1:])
    asking = page.question.asking
    recent = before[-2:] if before[-1:] in (["be"], ["equal"], ["have"]) else before[-1:]
    if before[-1:] in (["<"], [">"]) and (after[0] in ("<", ">")):
        return False  # between angle brackets or tags
    if not cues.NEGATIONS.isdisjoint(recent) or " ".join(before[-2:]) in _NOT_THE_VALUE:
        return before[-2:] != ["ends", "in"] or not re.search("digit|zero|end|when|long", asking)
    if _EARLIER_TRY.search(" ".join(before[-4:])):
        return True
    if before[-1:] == ["of"] and before[-2:-1] and before[-2].isdigit():
        return True  # "78 of the 90 boxes"
    if before[-2:] in (["at", "least"], ["at", "most"]):
        return not re.search("least|most|est\\b|m[ai][xn]imum|need|must", asking)
    is_compared = after[0] != "is" and not cues.COMPARATIVES.isdisjoint(after[:2])
    if is_compared and ("than" in after or "of" in after):
        return not re.search(r"more|less|fewer|difference|exceed|how m\w+ (?:\w+ )?\w+er\b", asking)
    return False


def _is_incidental(
    page: Page, value: Value, before: list[str], after: list[str], opens: bool
) -> bool:
    """An operand, a label such as "step 2", or an adjective such as "3-digit"."""
    if _TERM_OF_A_SUM.match(page.lower, value.outer[1]):
        return True
    if value.computed:  # "at x = 1" and "put x = 0" are conditions
        equation = page.text[value.outer[0] : value.end].replace("−", "-").lstrip("$\\( ")
        is_condition = before[-1:] in (["at"], ["when"], ["for"]) and equation in page.question.text
        return is_condition or (bool(value.name) and before[-1:] in (["put"], ["try"]))
    last = before[-1] if before else ""
    if (last in cues.OPERATORS and not opens) or last in cues.LABELS:
        return True
    if last == "of" and after[0] in ("is", "equals") and after[1] not in _VERDICTS:
        return True  # "the value of x + y is 7"
    if before[-2:] == ["value", "of"] and after[0] in ("when", "at") and value.kind != "number":
        return True
    if after[0] == "of" and after[1].isdigit() and value.kind == "expression":
        return True  # "75% of 600"
    if after[0] == "or" and after[1] in cues.COMPARATIVES:
        return True
    if before[-2:] == ["equation", "("] or (value.kind == "number" and "=" in after[:2]):
        return True
    if last == "of" and before[-2:-1] in (["sum"], ["product"], ["total"]) and after[0] == "and":
        return after[1].isdigit() or value.kind == "words"
    if after[0] in cues.PARTS_OF_WORKING and after[0] not in page.question.text:
        return True
    if after[0] == "times":
        return after[1].isdigit() or after[1] in ("as", "the", "$") or value.kind == "words"
    if after[0] == "-" and after[1].title() in page.question.names:
        return True
    is_adjective = page.lower.startswith("-", value.outer[1]) and after[1].isalpha()
    return is_adjective or after[0] in cues.INFIX_OPERATORS


def _is_introduced(before: list[str]) -> bool:
    if before[-1:] == ["of"] and before[-4:-2] in (["equals", "a"], ["gives", "a"]):
        return True  # "which equals a tip of $24"
    return bool(before) and (
        before[-1] in cues.INTRODUCERS or tuple(before[-2:]) in cues.INTRODUCING_PAIRS
    )


def _is_subordinate(clause: list[str]) -> bool:
    if clause.count("(") > clause.count(")"):
        return True
    if tuple(clause[-2:]) in cues.INTRODUCING_PAIRS:
        clause = clause[:-1]
    for word, following in zip(reversed(clause), ["", *reversed(clause)], strict=False):
        if word in cues.CLAUSE_BREAKS:
            return word == "," and following == "with"
        if word in cues.SUBORDINATORS:
            return (word, following) != ("which", "equals")
    return False
