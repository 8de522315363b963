"""Find the first quantity to which a reply gives a wrong value.

Only plain statements count, such as ``Ada's pears = 3 × 4 = 12`` and ``Ada has 12 pears``. A
missed mistake costs little, and blaming a line that merely repeats a fact would mislead.
"""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal

from ...text import digits

_LONGEST_CLAUSE = 400
_MARKUP = re.compile(r"\\(?:text\w*|math\w+|boxed)|\\[()\[\],; ]|[*`${}&#]")
_BREAK = re.compile(r"\n|[.,;!?](?:\s|$)|→|⇒|=>|\\\\|\\(?:Rightarrow|implies)")
_OPENING = re.compile(
    r"(?:[-•>\s]|\d+[.)]|(?:step|part) \d+:|(?:so|then|thus|hence|therefore|now|next|first|and"
    r"|finally|since|because|which means|we (?:get|know|have|find)(?: that)?)\b:?)*",
    re.IGNORECASE,
)
_VALUE = r"(?P<value>-?\d{1,3}(?:,\d{3})+|-?\d+(?:\.\d+)?)"
_EQUATION = re.compile(
    rf"(?P<name>[^=:]+?)\s*(?:=|:|\bis\b|\bare\b|\bequals\b)(?:.*=)?\s*{_VALUE}(?: (?P<unit>\D+))?"
)
_POSSESSION = re.compile(
    rf"(?P<name>\w+) (?:has|owns|must have)(?:.*=)? ?{_VALUE} (?P<unit>[a-z ]+)"
)
_FILLER = frozenset(["the", "number", "of", "that", "has", "owns", "s"])


def first_mistake(quantities: Mapping[str, int], reply: str) -> str | None:
    """`quantities` has the right values by name. A value that the reply corrects is not wrong."""
    names = {_key(name): name for name in quantities}
    stated: dict[str, Decimal] = {}
    for name, value in _statements(reply, names):
        stated[name] = value
    for name, value in stated.items():
        if value != quantities[name]:
            right = digits(quantities[name])
            return f"The first wrong quantity is {name}: the reply has {value}, and it is {right}."
    return None


def _key(name: str) -> frozenset[str]:
    """The same for ``Ada's pears`` and ``the number of pears that Ada has``."""
    words = re.findall(r"[^\W_]+|[^\w\s'’()]", re.sub(r"_(?=\d)", "", name.lower()))
    return frozenset(words) - _FILLER


def _statements(reply: str, names: Mapping[frozenset[str], str]) -> Iterator[tuple[str, Decimal]]:
    for clause in _BREAK.split(_MARKUP.sub("", reply)):
        if len(clause) > _LONGEST_CLAUSE:
            continue
        clause = _OPENING.sub("", " ".join(clause.split()), count=1)
        found = _POSSESSION.fullmatch(clause)
        key = _key(f"{found['name']} {found['unit']}") if found else None
        if key not in names:
            found = _EQUATION.fullmatch(clause)
            # "3 more than Bo's" states no value, and "3 pears" does.
            is_value = found and _key(found["unit"] or "") <= _key(found["name"])
            key = _key(found["name"]) if found and is_value else None
        if found and key and key in names:
            yield names[key], Decimal(found["value"].replace(",", ""))
