"""Changes to a question that keep its answer, for metamorphic checks.

Each takes a problem and returns the changed one, or None where it cannot be made safely. A
problem's own `rewordings` come first. The fallbacks for other problems are cautious, because a
change that altered the answer would blame the model for it.
"""

import functools
import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from ..problems import LETTERS, Problem, split_options, with_options
from ..problems.sampling import HashPick
from ._words import CAPITALISED, MEN, NUMBER_WORDS, WOMEN, in_words, renamed

Change: TypeAlias = Callable[[Problem], Problem | None]

# Rewording a question about its own wording, or about how something is spelled, can alter it.
_ABOUT_ITSELF = re.compile(
    r"\b(?:this|the (?:previous|next|first|last)) (?:sentence|question|text|paragraph)\b", re.I
)
_ABOUT_SPELLING = re.compile(
    r"\b(?:letters?|vowels?|consonants?|characters?|alphabet\w*|spel[lt]\w*|anagrams?|words?"
    r"|names?|initials?|palindrom\w+|strings?)\b",
    re.I,
)
_ABOUT_NUMERALS = re.compile(
    r"\b(?:digits?|base|binary|octal|hexadecimal|ternary|numerals?|bits?|codes?)\b", re.I
)
_ABOUT_OPTIONS = re.compile(
    r"\b(?i:options?|choices?) \(?[A-J]\b"
    r"|^(?i:both |only |neither )?\(?[A-J]\)? (?:and|n?or|&) \(?[A-J]\b"
)
_STAYS_LAST = re.compile(
    r"\b(?:none|all|any|neither|both)\b.*\b(?:these|above|them)\b|^none\b", re.I
)
# Isaac Newton, the Lucas numbers and a Julia set are not characters in a story.
_EPONYM = re.compile(
    r"\s+(?:[A-Z][a-z]|(?:numbers?|sequence|series|sets?|primes?|calendar|cycle|polynomials?)\b)"
    r"|['’]s?\s+(?:theorem|lemma|formula|law|rule|horn|triangle|constant|identity|paradox)\b"
)
# Names that are common in other people's problems, besides those of the built-in families.
_OTHER_WOMEN = "Amy Ann Anne Betty Carol Janet Jenny Jessica Jill Kate Lisa Mary Nancy Sally Sarah"
_OTHER_MEN = "Bob Carl Dan Fred Jake Jason Jim Joe John Josh Mike Steve Tim Tom William"
_NAMESAKES = {
    name: [person.name for person in group]
    for group, others in ((WOMEN, _OTHER_WOMEN), (MEN, _OTHER_MEN))
    for name in (*(person.name for person in group), *others.split())
}
_SENTENCE_BREAK = re.compile(r"(?<=[a-z0-9%)]{2}[.?!])(?<!Mrs\.)(?<!Prof\.)\s+(?=[A-Z])")
_QUESTION = re.compile(r"(?:How|What|Which) [^?]*\?")
_PRONOUN = re.compile(r"\b(?:it|its|this|these|those|they|them|their|such|above)\b", re.I)
_SUMS_UP = re.compile(r"\b(?:there|all|total|altogether|result|numbers|sum|average)\b", re.I)
_ABOUT_NOW = re.compile(r"\b(?:now|then|still|currently|present|today|so far|th(?:is|at) point)\b")
_ABOUT_A_STATE = re.compile(r"\b(?:is|are|was|were|ha[sd]|have|owns?|holds?|weighs?|costs?)\b")
_UNFOLDS = re.compile(
    r"\b(?:then|later|next|after\w*|another|more(?! [^.]*than)|g[ia]ve[sn]?|g[eo]ts?|buys?|bought"
    r"|sells?|sold|los[et]s?|f(?:i|ou)nds?|eats?|ate|spen[dt]s?|t(?:ake|ook)s?|puts?|le(?:ave|ft)s?"
    r"|(?:receiv|us|remov|arriv|rais|increas|decreas)e[sd]|(?:add|join|pick|collect)(?:s|ed))\b",
    re.I,
)
_OPENINGS = (
    (r"What is (the [^?]*)\?$", r"Determine \1."),
    (r"What is ([^?]*)\?$", r"Work this out: what is \1?"),
    (r"(?:Find|Calculate|Compute|Evaluate) (.*)", r"Work out \1"),
    (r"(?:Determine|Work out) (the .*)", r"Find \1"),
    (r"How (many|much|long|far|old|fast) (.*)", r"Work this out: how \1 \2"),
)
# No one owns these, so they cannot be taken for part of a story.
_ASIDES = (
    "A lighthouse on a distant coast has {} stairs.",
    "An old opera house abroad has {} windows.",
    "A glacier far to the north is {} metres thick.",
    "A famous castle in another country has {} chimneys.",
    "An airport overseas has {} escalators.",
)


def _change(fallback: Callable[[Problem], str | None]) -> Change:
    """Make a change out of a function that rewords a question, or declines to."""
    kind = fallback.__name__

    @functools.wraps(fallback)
    def change(problem: Problem) -> Problem | None:
        question = problem.rewordings.get(kind)
        if question is None and not _ABOUT_ITSELF.search(problem.question):
            question = fallback(problem)
        if question is None or question == problem.question:
            return None
        tags = {**problem.tags, "change": kind}
        if "length" in tags:
            tags["length"] = len(question)
        changed = replace(
            problem, question=question, tags=tags, rewordings={}, derived_from=problem.anchor
        )
        return _recast(changed, problem.question) if kind == "names" else changed

    return change


def _recast(problem: Problem, original: str) -> Problem:
    """Carry new names over to the solutions and the answer sentence."""
    problem = replace(problem, diagnose=None)  # it knows the old names
    old, new = CAPITALISED.findall(original), CAPITALISED.findall(problem.question)
    if len(old) != len(new):
        return replace(problem, solution=None, solutions={}, sentence=None)
    swaps = dict(zip(old, new, strict=True))
    return replace(
        problem,
        solution=problem.solution and renamed(problem.solution, swaps),
        solutions={name: renamed(text, swaps) for name, text in problem.solutions.items()},
        sentence=problem.sentence and renamed(problem.sentence, swaps),
    )


@_change
def names(problem: Problem) -> str | None:
    """Other first names, with the same pronouns."""
    question = problem.question
    found = [match for match in CAPITALISED.finditer(question) if match[0] in _NAMESAKES]
    cast = list(dict.fromkeys(match[0] for match in found))
    if (
        _ABOUT_SPELLING.search(question)
        or any(_EPONYM.match(question, match.end()) for match in found)
        or any(name.lower() in problem.answer_text.lower() for name in cast)
        # A name that also occurs as "ALICE" or "Alices" would be changed only in part.
        or any(re.search(rf"\b(?:{n.upper()}|{n.lower()}|{n}s)\b", question) for n in cast)
    ):
        return None
    pick, swaps = HashPick(problem.id, "names"), dict[str, str]()
    for name in cast:
        unused = [n for n in _NAMESAKES[name] if n not in question and n not in swaps.values()]
        if not unused:
            return None
        swaps[name] = pick.choice(unused)
    return renamed(question, swaps)


@_change
def order(problem: Problem) -> str | None:
    """The clues in another order.

    The facts of an unknown story may follow each other in time, so there only the closing
    question moves, to the front. It stays if it could then be about the story's start.
    """
    facts, asking = _split(problem.question)
    if not facts or not _QUESTION.fullmatch(asking) or "?" in facts or _PRONOUN.search(asking):
        return None
    if _ABOUT_NOW.search(asking) or (_ABOUT_A_STATE.search(asking) and _UNFOLDS.search(facts)):
        return None
    return f"Here is a question about the facts that follow it: {asking} {facts}"


@_change
def phrasing(problem: Problem) -> str | None:
    """The same question in other words."""
    facts, asking = _split(problem.question)
    for pattern, replacement in _OPENINGS:
        if found := re.fullmatch(pattern, asking):
            return f"{facts} {found.expand(replacement)}".lstrip()
    return None


@_change
def words(problem: Problem) -> str | None:
    """Whole numbers in words, outside formulas."""
    if _ABOUT_SPELLING.search(problem.question) or _ABOUT_NUMERALS.search(problem.question):
        return None
    return _spelled_out(problem.question)


# A numeral of up to 15 digits with only space or a sentence's punctuation around it.
_NUMERAL = re.compile(
    r"(?<!\S)(?:0|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4}|[1-9][0-9]{0,14})(?=[.,;:?]?(?:\s|$))"
)
# Code, LaTeX and anything in brackets. A dollar sign before a price opens nothing.
_FORMULA = re.compile(
    r"```.*?(?:```|$)|`[^`]*`|\$\$.*?\$\$|\$[^\s$](?:[^$]*[^\s$])?\$(?!\d)|\$ [^$]* \$"
    r"|\\begin\{.*\\end\{",
    re.DOTALL,
)
_WORD_BEFORE = re.compile(r"(?:^|[^\W\d_][,;:]?|\S[.?!]|[0-9],)\s*$")
_WORD_AFTER = re.compile(r"[.?;:]|,?\s+[^\W\d_]{2}|\s+(?:a|I)\s|,\s|\s*$")
# "one hundred and five" and "one thousand, two hundred" would each read as one number.
_RUNS_ON = re.compile(r"(?:,|,?\s+and)\s+\d")
_NUMBER_WORD = rf"(?:{'|'.join(NUMBER_WORDS)})"
_NUMBER_WORD_AFTER = re.compile(rf"(?:,|,?\s+and)?\s+{_NUMBER_WORD}", re.IGNORECASE)
_NUMBER_BEFORE = re.compile(rf"(?:\b{_NUMBER_WORD}|00)(?:,|,?\s+and)?\s+$", re.IGNORECASE)


def _spelled_out(text: str) -> str:
    """`text` with the numerals of its prose in words. Those in formulas stay."""
    formulas = _formula_places(text)

    def spelled(found: re.Match[str]) -> str:
        before, end = text[max(0, found.start() - 30) : found.start()], found.end()
        number = int(found[0].replace(",", ""))
        if (
            found.start() in formulas
            or not (_WORD_BEFORE.search(before) and _WORD_AFTER.match(text, end))
            or _NUMBER_BEFORE.search(before)
            or _NUMBER_WORD_AFTER.match(text, end)
            or (number % 100 == 0 and _RUNS_ON.match(text, end))
        ):
            return found[0]
        opens_sentence = before.rstrip()[-1:] in ("", ".", "?", "!")
        return in_words(number).capitalize() if opens_sentence else in_words(number)

    return _NUMERAL.sub(spelled, text)


def _formula_places(text: str) -> set[int]:
    places = {i for found in _FORMULA.finditer(text) for i in range(*found.span())}
    depth = 0
    for place, character in enumerate(text):
        depth = max(0, depth + (character in "([{") - (character in ")]}"))
        if depth:
            places.add(place)
    return places


@_change
def distractor(problem: Problem) -> str | None:
    """An irrelevant sentence with a number in it, just before the question where that is safe."""
    question, pick = problem.question, HashPick(problem.id, "distractor")
    lowered = question.lower()
    unrelated = [
        aside
        for aside in _ASIDES
        if not any(word[:5] in lowered for word in re.findall(r"[a-z]{5,}", aside))
    ]
    if not unrelated:
        return None
    # The number must not be the answer, or a model that merely repeated it would look right.
    numbers = [
        n for n in range(23, 200) if str(n) != problem.answer_text and str(n) not in question
    ]
    aside = pick.choice(unrelated).format(pick.choice(numbers or range(1000, 2000)))
    facts, asking = _split(question)
    points_back = _PRONOUN.search(asking) or _SUMS_UP.search(asking)
    if facts and _QUESTION.fullmatch(asking) and not points_back:
        return f"{facts} {aside} {asking}"
    return f"{aside} {question}"


def options(problem: Problem) -> Problem | None:
    """A multiple-choice question's options in another order, the right one under another letter."""
    question, texts = split_options(problem.question)
    letters = list(LETTERS[: len(texts)])
    if problem.answer_text not in letters or any(map(_ABOUT_OPTIONS.search, [question, *texts])):
        return None
    right = letters.index(problem.answer_text)
    free = [place for place, text in enumerate(texts) if not _STAYS_LAST.search(text)]
    if right not in free or len(free) < 2:
        return None
    ring = HashPick(problem.id, "options").shuffled(free)
    came_from = dict(zip(ring, [*ring[1:], ring[0]], strict=True))  # so that each one moves
    places = [came_from.get(place, place) for place in range(len(texts))]
    return Problem(
        with_options(question, [texts[place] for place in places]),
        letters[places.index(right)],
        tags={**problem.tags, "change": "options"},
        derived_from=problem.anchor,
    )


def _split(question: str) -> tuple[str, str]:
    """The text before the last sentence, and that sentence. A formula is never cut."""
    question = question.strip()
    for found in reversed(list(_SENTENCE_BREAK.finditer(question))):
        facts = question[: found.start()]
        closed = all(facts.count(a) == facts.count(b) for a, b in ("()", "[]", "{}"))
        if closed and facts.count('"') % 2 == 0 and facts.count("`") % 2 == 0:
            return facts, question[found.end() :]
    return "", question


CHANGES: dict[str, Change] = {
    change.__name__: change for change in (names, order, phrasing, words, distractor)
}
ALL_CHANGES: dict[str, Change] = {**CHANGES, "options": options}
"""With the one that changes the answer's letter, and suits only multiple choice."""
