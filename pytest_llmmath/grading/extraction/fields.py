"""Answers whose two ends are marked: a box, a JSON field or a tag."""

import re
from dataclasses import replace

from ..parsing import same_value
from ..patterns import regex
from . import cues
from .declining import unanswerable
from .owners import own_share, owner
from .page import Extraction, Page, Span, read_page
from .statements import statement
from .values import EVALUATED, Value, has_variable, read_value, trimmed
from .worded import option_in_words

BOX = regex(r"(?:\\|\x08)(?:boxed|oxed|fbox|framebox)\b\s{0,3}")
_BRACE = regex(r"\\[{}\\]|[{}]")
_BARE = regex(r"[^\s$]++")
_WRAPPER = regex(r"\\(?:text(?:bf|rm|it)?|math(?:bf|rm)|mbox|boldsymbol)\s?\{([^{}]*+)\}")
_PLACEHOLDER = regex(
    r"(?i)[\W_]*+(?:(?:(?:your|the|final|insert|my)[ _]){0,3}(?:answer|result|value|number)"
    r"(?: goes)?(?: here)?[\W_]*+|null|n/a|unknown|(?<=\\)[lc]?dots|phantom\{[^{}]*+\})?"
)
_SENTENCE = regex(
    r"(?<![\\{a-z])[A-Za-z]{2,}+ (?:[a-z]++ ){0,3}(?:is|are|has|have|equals|was) "
    r"|(?<=\d) (?:gives|makes|leaves|equals) "
)
_EITHER = regex(r"(?:either )?(-?[\d.,/]++)\s*+(?:\\text\{\s*+or\s*+\}|or)\s*+(-?[\d.,/]++)")
_BOX_GAP = regex(
    r"(?:[\s$,;&]|\\[()\[\], ]|\\q?quad|\\text\{|\}|\band\b|\bor\b|maybe|perhaps|possibly"
    r"|\b[a-z](?:_\{?\d\}?|\(\w{1,4}\))? ?=)*+"
)
_MAY_BE_WORKED = regex(r"\\(?:text|\\|[RLit]\w+row|impl|iff|there)|[⇒⟹∴]|\.\s|\bso\b")
_STEP = regex(
    r"\\begin\{(\w*+(?<=matrix)|cases)\}.*?\\end\{\1\}"  # their rows are no steps
    r"|(?P<after>\\(?:(?:Long)?[Rr]ightarrow|implies|iff|Leftrightarrow|therefore)\b|[⇒⟹∴]"
    r"|\\\\(?:\[\w++\])?|(?<!\.)(?<!right)\.(?=\s|\\[ q;,])|,? so\b"
    r"|\\text ?\{[^{}]*?\b(?i:with|given|since) ?\}[^,]{1,60}+,"
    r"|\\text ?\{(?: ?[a-z]++){3,}+, ?\}(?=.*=))"
    r"|(?P<words>\\text ?\{(?:[^{}]*?\. |\W*+(?i:so|then|thus|hence|therefore)\b)[^{}]*+\})"
    r"|\\text ?\{[^{}]*+\}",
    re.DOTALL,
)
_ASSIGNMENTS = regex(
    r"\s*+(?:\\begin\{\w++\}(?:\{l\})?)?(?:[\s&]*+\\?[a-zA-Z]++(?:_\S|\(\w\))?[\s&]*+=[^=]+?"
    r"(?:\\\\|$)){2,9}+"
)
_CLOSING = regex(r"[.\s]*+(?:\\\\\s*+)?\\end\{(?:aligned|array|gathered|align\*?)\}\s*+$")
# In "7, attained at x = 2", only the greatest value was asked for.
_EXTREME = r"(?:m(?:in|ax)(?:imum|imal)|est)(?: possible)? value(?!.*\b(?:and|where)\b)"
_WHERE_ATTAINED = regex(
    r"(?:[,(\s]|\\q?quad|\\[ ,;]){0,9}\\text ?\{[ ,(]*+(?:attained|achieved|at|when)\b[^=]*+="
)
_WORKING = 4000  # the characters at the end of a box that are read as working
_HAS_VALUE = regex(r"[\d=]")
_WORDS = regex(r"\\text ?\{[^{}]*?[A-Za-z]{2} [a-z]{2}|^\s*+\\text ?\{[A-Z][a-z]++[: ]")
# A description or a list of amounts is the answer as a whole.
_DESCRIBES = regex(r"(?i)\b(?:all|any|every|such|where|if|when|or|no|yes)\b|\d[^\d,;]*+[,;]\D++\d")
_ONE_COUNT = regex(r"(?!.*\b(?:not|least|most|than)\b)[a-z ,]++(\d++) [a-z .]++")
_ASSIGNED = regex(r"\b([a-zA-Z])\s?=\s?$")

JSON_KEY = regex(r"""[{,\n]\s{0,20}(["']?)(?:final[ _]?)?answer\1\s{0,5}:\s{0,20}""")
_JSON_VALUE = regex(
    r"""(["'])(.{0,20000}?)\1(?=\s{0,20}(?:[,}\n]|$))|(\[[^\[\]]*+\])|((?:[^,}\n]|,\d)++)""",
    re.DOTALL,
)
_JSON_OBJECT = regex(r'\{\s{0,20}"(?:value|result|number)"\s{0,5}:\s{0,20}')
_JSON_ESCAPE = regex(r'\\(?:u([0-9a-fA-F]{4})|([\\"/])|n(?![a-z]))')


def box_content(page: Page, box: re.Match[str], limit: int) -> Span | None:
    """The bounds of what a box holds, or None if it never closes."""
    if not page.text.startswith("{", box.end()):
        bare = _BARE.match(page.text, box.end(), limit)
        return bare.span() if bare and box[0][-1] == " " and not bare[0].isalpha() else None
    depth = 0
    for brace in _BRACE.finditer(page.text, box.end(), limit):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return box.end() + 1, brace.start()
    return None


def boxed_answer(page: Page, boxes: list[re.Match[str]], end: int) -> Extraction | None:
    """The last of `boxes`, together with those that are listed with it."""
    group: list[tuple[int, Extraction]] = []
    gaps, limit = "", end
    for box in reversed(boxes):
        span = box_content(page, box, limit)
        found = span and (_result_of(page, *span) or field_answer(page, *span, "boxed"))
        if not (span and found):
            break
        if group:
            gap = page.lower[span[1] + 1 : limit]
            if not _listed_together(page, gap) or _is_step(page, span, group[0][1]):
                break
            gaps += gap
        elif found.text is None:
            return found
        group.insert(0, (box.start(), found))
        limit = box.start()
    return _joined(page, group, gaps) if group else None


def _is_step(page: Page, span: Span, following: Extraction) -> bool:
    """Whether a box holds words or working, and not an answer like the one that follows it."""
    span = max(span[0], span[1] - _WORKING), span[1]
    content = page.response[slice(*span)]
    is_equation = "=" in content and "=" not in (following.text or "")
    return is_equation or bool(_WORDS.search(content) or _last_step(page, *span))


def _last_step(page: Page, start: int, end: int) -> int:
    """Where the last step of the working in a box begins, or 0 if it holds no working."""
    if _ASSIGNMENTS.fullmatch(page.response, start, end):
        return 0
    places = [
        step.start() if step["words"] else step.end()
        for step in _STEP.finditer(page.response, start, end)
        if step.lastgroup
    ]
    inside = (at for at in reversed(places) if _HAS_VALUE.search(page.response, start, at))
    return next((at for at in inside if _HAS_VALUE.search(page.text, at, end)), 0)


def _result_of(page: Page, start: int, end: int) -> Extraction | None:
    """What the working or the sentence in a box comes to."""
    if not _MAY_BE_WORKED.search(page.response, start := max(start, end - _WORKING), end):
        return None
    where = page.question.mentions(_EXTREME) and _WHERE_ATTAINED.search(page.response, start, end)
    end = where.start() if where and _HAS_VALUE.search(page.text, start, where.start()) else end
    step = _last_step(page, start, end)
    closing = _CLOSING.search(page.response, max(start, end - 40), end)
    start, end = trimmed(page.response, step or start, closing.start() if closing else end)
    text = page.response[start:end]
    if "=" not in text and _WORDS.search(text) and not _DESCRIBES.search(text):
        spoken = _WRAPPER.sub(lambda words: f"{words[1]} ".rjust(len(words[0])), text)
        inner = read_page(re.sub(r"\\?\s+", " ", spoken), page.question)
        stated = statement(inner, 0, len(inner.text))
        count = _ONE_COUNT.fullmatch(inner.lower) if page.question.wants_number else None
        value = stated.text if stated and (stated.firm or stated.counts) else count and count[1]
        if value:
            at = page.response.rfind(value, start, end)
            return Extraction(value, "boxed", (start, end) if at < 0 else (at, at + len(value)))
    result = Extraction(text.replace("&", "").lstrip("= "), "boxed", (start, end))
    return result if step or where else None


def _listed_together(page: Page, gap: str) -> bool:
    if len(gap) > 80 or "equivalently" in gap:
        return False
    if _BOX_GAP.fullmatch(gap):  # boxes on lines of their own are steps, unless a list is wanted
        is_joined = "\n" not in gap or re.search(r"[,;&a-z]", re.sub(r"\\\w*", "", gap))
        return bool(is_joined) or page.question.several
    if cues.ALTERNATIVE.search(gap):
        return True
    if cues.DISOWNING.search(gap) or cues.RECONSIDERING.search(gap):
        return False
    if re.search(r"\.\s|\n\n", gap):
        return page.question.several and bool(re.search(r"second|third|other|also", gap))
    if re.search(r"\bor\b", gap):
        return True
    question = page.question
    if question.several or question.subject:
        return bool(re.search(r"\band\b|,|\n", gap))
    is_beside = re.search(r"\band\b", gap) and not cues.CONCLUSION.search(gap)
    return bool(is_beside) and (question.may_have_parts or not question.text)


def _joined(page: Page, group: list[tuple[int, Extraction]], gaps: str) -> Extraction:
    first, last = group[0][1], group[-1][1]
    texts = list(dict.fromkeys(found.text or "" for _, found in group))
    if len(texts) == 1 or (len(texts) == 2 and same_value(*texts)):
        return last
    span = first.start, last.end
    is_doubted = re.search(r"\b(?:or|maybe|perhaps|possibly|could|might)\b", gaps)
    if is_doubted and not page.question.several:
        return Extraction(None, "hedge", span)
    if subject := page.question.subject:
        owners = [_box_owner(page, start) for start, _ in group]
        if owners.count(subject) == 1:
            return group[owners.index(subject)][1]
        if not page.question.several and not _BOX_GAP.fullmatch(gaps):
            return last
    texts = [found.text or "" for _, found in group]
    names = [_ASSIGNED.search(page.text[max(0, at - 8) : at].rstrip("$")) for at, _ in group]
    if len({name[1] for name in names if name}) == len(group):  # y = \boxed{4}, x = \boxed{3}
        texts = [f"{name[1]} = {text}" for name, text in zip(names, texts, strict=True) if name]
    return Extraction(", ".join(texts), "boxed", span)


def _box_owner(page: Page, start: int) -> str:
    lead = page.text[max(0, start - 60) : start]
    name = _ASSIGNED.search(lead)
    start -= len(lead) - len(lead.rstrip("$\\( "))
    return owner(page, Value(start, start, "number", (start, start), name[1] if name else ""), 0)


def json_answer(page: Page, key: re.Match[str], end: int) -> Extraction | None:
    """The field's value. Models write LaTeX into JSON unescaped, so no JSON parser would do."""
    nested = _JSON_OBJECT.match(page.response, key.end(), end)
    value = _JSON_VALUE.match(page.response, (nested or key).end(), end)
    if not value:
        return None
    span = value.span(value.lastindex or 0)
    content = page.response[slice(*span)]
    if value[3] and '"' in content:
        content = content[1:-1].replace('"', "")
    elif not re.search(r'\\(?!u[0-9a-fA-F]{4}|["/]|n(?![a-z]))', content.replace("\\\\", "")):
        content = _JSON_ESCAPE.sub(lambda e: chr(int(e[1], 16)) if e[1] else e[2] or " ", content)
    inner = read_page(content, page.question)
    boxes = list(BOX.finditer(inner.text))[-8:]
    found = boxed_answer(inner, boxes, len(content)) or field_answer(inner, 0, len(content), "json")
    if found is None:
        return None
    return replace(found, rule="json" if found.text else found.rule, span=span)


def field_answer(page: Page, start: int, end: int, rule: str) -> Extraction | None:
    """What stands between two marks is the answer, unless it is a sentence or a placeholder."""
    start, end = _unwrapped(page.text, start, end)
    content = page.lower[start:end]
    if content.isdigit():
        return Extraction(content, rule, (start, end))
    if _PLACEHOLDER.fullmatch(content) and not re.search(r"[∞∅½⅓⅔¼¾]|\{\s*\\?\}", content):
        return None
    option = option_in_words(page, start, end, rule)
    if option and option.end == end:
        return option
    spoken = _WRAPPER.sub(r"\1", content).replace("\\ ", " ")
    if cues.UNANSWERABLE.search(spoken) or cues.NO_SOLUTION.match(spoken):
        return unanswerable(page, (start, end))
    if cues.REFUSAL.search(spoken):
        return Extraction(None, "refusal", (start, end))
    either = _EITHER.fullmatch(content)
    # With no question to go by, the reference will tell two roots from a hedge.
    wants_one = either and page.question.text and not page.question.several
    if either and wants_one and not same_value(*either.groups()):
        return Extraction(None, "hedge", (start, end))
    if _SENTENCE.search(content, 0, 200) and "\\text" not in content:
        stated = statement(page, start, end, announced=True)
        if stated and (stated.value.kind == "number" or not page.question.several):
            return stated.found(rule)
    if own := own_share(page, start, end):
        return Extraction(page.text[slice(*own)], rule, own)
    is_worked = EVALUATED.match(content) or not has_variable(content)
    if "=" in content and is_worked:
        value = read_value(page, start, end)
        start, end = value.start, value.end
    return Extraction(page.response[start:end], rule, (start, end)) if start < end else None


def _unwrapped(text: str, start: int, end: int) -> Span:
    """The bounds inside delimiters and text commands that enclose the whole."""
    for _ in range(4):
        inner = trimmed(text, start, end)
        if "$" in text[slice(*inner)].replace("\\$", "") or "\\(" in text[slice(*inner)]:
            # Several formulas, as in "$1$ and $2$": their delimiters are in pairs.
            content = text[start:end]
            return end - len(content.lstrip()), start + len(content.rstrip())
        start, end = inner
        wrapper = _WRAPPER.fullmatch(text, start, end)
        if not wrapper:
            break
        start, end = wrapper.span(1)
    return start, end
