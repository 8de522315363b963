"""What a question gives, and what it asks for."""

import re
from contextlib import suppress
from functools import cached_property
from itertools import takewhile

from .parsing import read
from .parsing.limits import TooLarge
from .parsing.tree import Node
from .patterns import regex, vocabulary

# The question itself stands at the end of a long prompt.
_LONGEST = 4000
NUMBER = regex(r"\d\d*+(?:,\d{3})*(?:\.\d+)?")
_DEGREE = regex(r"(?<=[a-z])\^\{?\d++")
_SENTENCE_END = regex(r"\s(?:(?<=[.?!].)(?<!\b[MD][rs]\..)(?<!\bMrs\..)|(?<=\n))\s*+")
_COMMAND = regex(
    r"(?i)\b(?:find|give|provide|compute|calculate|determine|evaluate|simplify|solve|add"
    r"|multiply|subtract|divide|list|express|write|factor|expand|how|what)\b"
)
_NAME = regex(r"[A-ZÀ-Þ](?<!\w.)[a-zß-ÿ]++\b")
_PERSON = regex(
    r"\b(?:does|did|do|will|would|is|was|has|had|can|should|must) "
    r"(?:M[rs]s?\.? )?([A-ZÀ-Þ][a-zß-ÿ]+)\b(?!,? (?:and|&) |,? [A-Z]|['’]s)"
    r"|(?<!and )\b([A-ZÀ-Þ][a-zß-ÿ]+)"
    r"(?:['’]s (?:age|share|amount|number|money|score|height|weight)| (?:has|had|owns|holds)\b)"
)
_VARIABLE = regex(
    r"(?i:find|for(?: which| what)?|value of|what is|determine|compute) \$?([a-zA-Z])\$?"
    r"\s*(?:[.?:,]|$|if|when|(?=is |does ))"
)
_ANOTHER_VARIABLE = regex(r" ?(and )?\w\b")
_OPENER = regex(r"[Hh]ow\b|[Ww]hat\b")
_TRAILING_CONDITION = regex(r" (?:if|when|after|given) ")
_JOINTLY = regex(r" than |together|combined")
_COUNTED = regex(
    r"\b(?:how many|how much(?= interest| profit| change| tax)|number of"
    r"|in(?! lowest| terms)) (?:(?:more|fewer|less|total|different|distinct"
    r"|positive) )?([a-z]+)(?: ([a-z]+s) (?=d[oi]|are\b))?"
)
# As "largest root" is in "find the largest root of".
_GOAL = regex(
    r"\b(?:what(?: is|'s| was| are| will be)|find(?:,[^,]{1,40},)?(?: all)?|compute|calculate"
    r"|evaluate|determine|how \w+ is) (?:(?:the|its|his|her|their) |(?<=all ))"
    r"((?:[\w'-]++ ){0,3}?[a-z]{3,}+)"
    r"(?=[,.?]| (?:of|that|to|in|for|when|if|with|at|on|from|between|[a-z]\b|\W))"
)
_SYNONYMS = {"how old": "years", "how long": "length", "chance": "probability", " mod": "remainder"}
_NO_CHANGE = regex(r"each (?:own|ha[sv]e?|hold)s? some|as now")
_SEVERAL = regex(
    r"\b(?:(?:find|list|determine|give|enter|name|what are) (?:all|every|both|the (?:two|three))"
    r"|solve\b(?! the following (?:problem|puzzle))|what are"
    r"|which (?:\w+s(?<! has)(?<! was)(?<! is)|of)\b|for what values"
    r"|(?:find|list|give) the (?:\w+ )?(?:roots|solutions|values|zero[e]?s|factors|divisors))"
    r"|\(x, ?y\)"
)
PART_LABEL = regex(r"(?<![\w\\)}])(?:\((?:[a-f1-6]|i{1,3})\)|(?<![^\s])[a-f]\))(?=[ :])")
_ASKS = regex(
    r"(?:and |also,? )?(?:how (?!about)|what (?!if|about)|find |determine |calculate |compute )"
)
_AND_ASKS = regex(r"\b(?:how|what|find)\b.*\band,? (?:how|what|find)\b")
_TWO_THINGS = regex(
    r"\bof each\b|\bon each (?:type|kind)\b|\b(?:is|was|which) each\b|\bboth\b(?! \w+ an? )"
    r"|\bhow old are\b|\btheir (?:\w+ )?ages"
    r"|\b(?:find|what are) (?:the|these|those) (?:two )?"
    r"(?:numbers|integers|ages|dimensions)\W*+$"
    r"|\b(?:m[ai][xn]imum|smallest|largest|least|greatest|length|width)(?: \w+)? and (?:the |its )?"
    r"(?:m[ai][xn]imum|smallest|largest|least|greatest|length|width)"
)
_SEVERAL_THINGS = regex(r"\band\b|\bwhat (?:are|were|would be)\b|\beach\b|\brespective")
_ONE_OF_THEM = regex(
    r"\b(?:total|together|altogether|combined|in all|sum|product|difference|between|average|ratio"
    r"|more|than|probability|ways|such that|common)\b"
)
_ONE_VALUE = regex("how many|sum of|product of")
_EQUATION = regex(
    r"\b(?:equation|line|asymptotes?|plane|axis|directrix|tangent|circle|curve|locus|function)\b"
)
_LETTERS = regex("[a-z]++")
_ASKS_A_STATE = regex(r"\b(?:ha(?:ve|s)|owns?|holds?|how old is|what is)\b")
NOT_NAMES = vocabulary(
    "a an the this that these those there then if in on at to of for from with and but or so as"
    " how what which who when where why is are was were do does did it its he she they we you i"
    " his her their our your each every all both one two three four five together after before"
    " find give provide compute calculate determine solve add multiply let suppose assume write"
    " now today yesterday last next some no not also please everyone imagine using example"
    " explanation question answer problem final total end first second finally"
    " between altogether among later starting given since"
)
_CHANGE_WORDS = vocabulary(
    "then now left after later remain remains remaining end total give gives gave buy buys bought"
    " lose loses lost get gets got sell sells sold spend spends spent eat eats ate finds found"
    " receive receives received each per"
)
_OPERATION_WORDS = vocabulary(
    "what whats s is the result of sum product difference quotient numbers number and add adding"
    " multiply multiplying multiplied subtract subtracting divide dividing divided by from to"
    " with plus minus times x do you get when give provide find compute calculate between how"
    " much together equal equals does please value total work out if increased decreased are"
    " evaluate determine added subtracted"
)
_MATHEMATICS = regex(r"\$([^$]{1,300})\$|\\[(\[](.{1,300}?)\\[)\]]", re.DOTALL)
_NOT_VARIABLES = regex(r"\\(?:text|mathrm|mbox)\s?\{[^{}]*\}|\\[A-Za-z]+|[A-Za-z]{3,}")
_ORDERED = regex(
    r"\b(?:ascending|descending|increasing|decreasing|in that|in this|in the) order\b"
    r"|\b(?:least|smallest|lowest|greatest|largest|highest) to (?:the )?\w+est\b|\bto least\b"
    r"|(?:^|[.:] )(?:sort|arrange|rank|order) |从[小大]到[小大]"
    r"|\b(?:find|give|list|write|what are) the (?:first|next) \w+ terms"
    r"|\b(?:small|larg|great|low|high)est(?: \w+)? first\b|\bmean,? (?:and )?(?:the )?median"
    r"|\bquotient and (?:the )?remainder|\bin order\W*+$"
    # Several things are asked for by name, one after the other.
    r"|respectively\W*+$|\([a1i]\) .*\b(?:find|what|how)\b.*\((?:b|2|ii)\) "
    r"|\b(?:find|determine|compute|what are)(?: the values of)? (?:\$[^$]{1,40}\$|[a-z])"
    r"(?:, ?(?:\$[^$]{1,40}\$|[a-z]))*,? and (?:\$[^$]{1,40}\$|[a-z]) ?[.?]?\s*+$"
)
_NAMED = regex(
    r"(?i:find|compute|calculate|evaluate|simplify|expand|factor|what is|value of):? "
    r"([^$?]{1,100}?)[.?]?(?:$|\s[a-z]{2})"
)
_CALCULATION = regex(
    r"\b(?:simplify|expand|factor(?:i[sz]e)?\b|rationali[sz]e|evaluate|single fraction)"
    r"|\b(?:compute|calculate|what is|value of|find)(?: the (?:sum|product|value))?[:\s]++"
    r"(?:\$++|\\[(\[]|(?=[-(\d]))(?:[^$=a-z]|\\[a-z]++|\b[ix]\b)++(?:\$|$)"
)
_OPTION = regex(
    r"(?:[(（]([A-J])[)）]|(?<![\w(])([A-J])[.):．、])(?=[\s}$\\]|(?<=[)）．、])\S|(?<=\n..))"
)
_SECOND_OPTION = regex("B[)）.:．、]")


class Question:
    """The parts of a question that tell its answer from the other numbers in a response.

    Each is worked out when first needed: a plainly marked answer needs none of them.
    """

    def __init__(self, text: str) -> None:
        self.text = text[-_LONGEST:].strip()
        self._lower = self.text.lower()

    @cached_property
    def _sentence(self) -> str:
        sentences = _SENTENCE_END.split(self.text)[::-1]
        asking = next((sentence for sentence in sentences if sentence.endswith("?")), None)
        return asking or next(filter(_COMMAND.search, sentences), sentences[0])

    @cached_property
    def asking(self) -> str:
        """The sentence that asks, in lower case."""
        return self._sentence.lower()

    @cached_property
    def given(self) -> frozenset[str]:
        """The numbers in the question, without thousands commas, and not the 3 of x^3."""
        return numbers_in(_DEGREE.sub("", self.text) if "^" in self.text else self.text)

    def gives(self, amount: str) -> bool:
        """Whether `amount`, such as "3 liters", is one of its numbers."""
        return re.sub(r",| [a-z]++$", "", amount) in self.given

    @cached_property
    def operands(self) -> frozenset[str]:
        """The numbers of a question that is one bare operation, as in "add 3 and 4"."""
        asking = self.asking.rpartition(": ")[2]
        is_bare = _OPERATION_WORDS.issuperset(_LETTERS.findall(asking))
        return numbers_in(asking) if is_bare and len(NUMBER.findall(asking)) == 2 else frozenset()

    @cached_property
    def subject(self) -> str:
        """The person or the variable that is asked about, if there is one."""
        return "" if self.operands else _subject(self._sentence)

    @cached_property
    def names(self) -> frozenset[str]:
        """Everyone whom the question names."""
        return frozenset(n for n in set(_NAME.findall(self.text)) if n.lower() not in NOT_NAMES)

    @cached_property
    def nouns(self) -> frozenset[str]:
        """What is counted or measured, such as "apple" or "area", in the singular."""
        nouns = {noun for pair in _COUNTED.findall(self.asking) for noun in pair if noun}
        nouns.update(re.findall("[a-z]{3,}", " ".join(_GOAL.findall(self.asking))))
        nouns.update(noun for sign, noun in _SYNONYMS.items() if sign in self.asking)
        return frozenset(map(singular, nouns - NOT_NAMES - {"exact", "number"}))

    @cached_property
    def several(self) -> bool:
        """The answer may be a list, as for "find all roots"."""
        return bool(_SEVERAL.search(self.asking)) and not _ONE_VALUE.search(self.asking)

    @cached_property
    def options(self) -> dict[str, str]:
        """The text of each lettered choice."""
        return _options(self.text)

    @cached_property
    def parts(self) -> int:
        """How many things it plainly asks for, or 0 if that is one."""
        lower = self._lower
        if ")" in lower and not self.options:
            labels = [label.strip("()") for label in PART_LABEL.findall(lower)]
            runs = ("a b c d e f", "1 2 3 4 5 6", "i ii iii")
            is_run = len(labels) > 1 and any(run.startswith(" ".join(labels)) for run in runs)
            if is_run and all(map(_COMMAND.search, PART_LABEL.split(lower)[1:])):
                return len(labels)
        closing = _SENTENCE_END.split(lower[-400:])[::-1]
        asking = len(list(takewhile(_ASKS.match, closing)))
        if asking > 1 and not _ONE_OF_THEM.search(closing[0]):
            return asking
        is_two = _AND_ASKS.search(self.asking) or (self._is_open and _TWO_THINGS.search(self.goal))
        return 2 if is_two else 0

    @cached_property
    def may_have_parts(self) -> bool:
        """A closing sentence with a value in each of its clauses is the answer as a whole."""
        if self.operands or self.options or not self.text:
            return False
        return bool(self.parts or (self._is_open and _SEVERAL_THINGS.search(self.goal)))

    @cached_property
    def goal(self) -> str:
        """The asking sentence, from its question word up to any condition."""
        command = _COMMAND.search(self.asking)
        return _TRAILING_CONDITION.split(self.asking[command.start() if command else 0 :])[0]

    @property
    def _is_open(self) -> bool:
        """Nothing gathers the things that it names into one, as "in total" does."""
        return not _ONE_OF_THEM.search(self.goal)

    @cached_property
    def static(self) -> bool:
        """Nobody's amount changes, so any statement of the subject's amount is the answer."""
        if len(self.subject) < 2 or len(self.names) < 2 or not _ASKS_A_STATE.search(self.asking):
            return False
        story = self.text.rpartition("?")[0] or self.text
        story = story.rpartition(" the following ")[2]  # a worked example may stand before it
        return _CHANGE_WORDS.isdisjoint(_LETTERS.findall(_NO_CHANGE.sub("", story)))

    @property
    def wants_number(self) -> bool:
        return bool(self.operands) or "how m" in self.asking or "the number of" in self.asking

    @property
    def wants_equation(self) -> bool:
        if not self.nouns.isdisjoint(("slop", "point", "valu")):
            return False
        return not self.text or bool(_EQUATION.search(self.asking))

    def mentions(self, pattern: str) -> bool:
        return re.search(pattern, self._lower) is not None

    @cached_property
    def formulas(self) -> list[str]:
        found = (first or second for first, second in _MATHEMATICS.findall(self.text))
        # Between two prices there is prose, not a formula.
        return [formula for formula in found if not re.search(r"^\d.* [a-z]{3,} ", formula)]

    @cached_property
    def expressions(self) -> list[Node]:
        """What it puts forward to be worked on, as "x + y" is in "Find x + y"."""
        trees = []
        for text in (*self.formulas[-8:], *_NAMED.findall(self.text)[-2:]):
            with suppress(TooLarge):
                trees.append(read(text, tight=False).node)
        return trees

    @cached_property
    def is_calculation(self) -> bool:
        """It only asks to work out or rewrite what it gives, so no formula of that will do."""
        is_set = _CALCULATION.search(self.asking) or _CALCULATION.match(self._lower)
        return not self.options and bool(self.operands or is_set)

    @cached_property
    def letters(self) -> frozenset[str]:
        """The letters that it uses as variables."""
        formulas = _NOT_VARIABLES.sub(" ", " ".join(self.formulas))
        named = re.findall(r"in terms of ([A-Za-z])\b(?: and ([A-Za-z])\b)?", self.text)
        return frozenset(re.findall("[A-Za-z]", formulas + "".join(map("".join, named))))

    @property
    def wants_order(self) -> bool:
        return _ORDERED.search(self._lower) is not None


def numbers_in(text: str) -> frozenset[str]:
    return frozenset(" ".join(NUMBER.findall(text)).replace(",", "").split())


def singular(noun: str) -> str:
    """A stem that the singular and the plural share."""
    return noun.removesuffix("s").removesuffix("e")


def _subject(asking: str) -> str:
    # A condition in front, as in "If Bob has 3, how many does Anne have?", names other people.
    clause = _TRAILING_CONDITION.split(_OPENER.split(asking)[-1])[0]
    if not clause.islower() and not _JOINTLY.search(clause):
        for found in _PERSON.finditer(clause):
            if (name := found[1] or found[2]).lower() not in NOT_NAMES:
                return name
    variable = _VARIABLE.search(asking)
    return variable[1] if variable and not _ANOTHER_VARIABLE.match(asking, variable.end()) else ""


def _options(question: str) -> dict[str, str]:
    """The text of each lettered choice, or nothing if there are none."""
    if not _SECOND_OPTION.search(question):
        return {}
    marks: list[re.Match[str]] = []
    longest = marks
    for found in _OPTION.finditer(question):
        letter = found[1] or found[2]
        if letter == "A":
            # A sentence after the options may name one, as in "reply as (A)".
            longest, marks = max(marks, longest, key=len), [found]
        elif marks and ord(letter) == ord("A") + len(marks):
            marks.append(found)
    marks = marks if len(marks) > 1 else longest
    if len(marks) < 2:
        return {}
    ends = [mark.start() for mark in marks[1:]] + [len(question)]
    return {
        mark[1] or mark[2]: _option_text(question[mark.end() : end])
        for mark, end in zip(marks, ends, strict=True)
    }


def _option_text(text: str) -> str:
    text = text.strip().partition("\n")[0]
    return re.sub(r"^[\s\\]{0,3}\}|\\(?:text(?:bf)?|mathrm)\s?\{\s?$", "", text).strip()
