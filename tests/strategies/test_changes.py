"""A change rewords a question and never alters its answer."""

import re

import pytest

from pytest_llmmath import Problem, sample
from pytest_llmmath.contexts import CODE
from pytest_llmmath.strategies import FAMILIES, linear_systems, word_problems
from pytest_llmmath.strategies._words import in_words
from pytest_llmmath.strategies.changes import CHANGES

from .support import across_levels

SHOPPING = Problem("Mary has 12 eggs. She gives Tom 5 of them. How many eggs does Mary keep?", 7)
UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
VALUES = {
    **{w: n for n, w in enumerate(f"{UNITS} fifteen sixteen seventeen eighteen nineteen".split())},
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
    "sixty": 60,
    "seventy": 70,
    "eighty": 80,
    "ninety": 90,
}
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
WORD = rf"(?:{'|'.join([*VALUES, *SCALES, 'hundred'])})\b"


def in_digits(text):
    def value(found):
        total = group = 0
        for word in re.split("[ -]", found[0].lower()):
            if word in SCALES:
                total, group = total + group * SCALES[word], 0
            else:
                group = group * 100 if word == "hundred" else group + VALUES[word]
        return str(total + group)

    return re.sub(rf"\b{WORD}(?:[ -]{WORD})*", value, text, flags=re.IGNORECASE)


def changed(kind, question, answer=1):
    problem = CHANGES[kind](Problem(question, answer))
    return problem and problem.question


@pytest.mark.parametrize("name", FAMILIES)
def test_changes_to_a_family_keep_every_fact(name):
    for problem in across_levels(name, 100)[::3]:
        for kind, change in CHANGES.items():
            if (new := change(problem)) is None:
                assert kind in ("names", "order", "words")
                continue
            assert new == change(problem)
            assert new.id != problem.id
            assert (new.answer, new.tags["change"]) == (problem.answer, kind)
            assert new.tags["length"] == len(new.question)
            if kind == "words":
                assert in_digits(new.question) == in_digits(problem.question)
            elif kind == "distractor":
                aside = r"An? (lighthouse|old opera|glacier|famous|airport)[^.]* \d+ [^.]*\. "
                assert re.sub(aside, "", new.question) == problem.question
            elif kind in problem.rewordings:
                assert new.question == problem.rewordings[kind]
            else:
                assert kind == "order"
                asking, facts = new.question.partition(": ")[2].split("? ", 1)
                assert f"{facts} {asking}?" == problem.question


def test_every_change_applies_to_every_puzzle():
    assert all(change(p) for p in sample(linear_systems(), 50) for change in CHANGES.values())


def test_new_names_reach_the_solution_and_the_sentence():
    (problem,) = sample(word_problems(), 1)
    new = CHANGES["names"](problem)
    old_name, new_name = problem.question.split()[0], new.question.split()[0]
    assert new.sentence == problem.sentence.replace(old_name, new_name) != problem.sentence
    assert old_name not in new.solution


def test_the_fallbacks_for_a_users_problem():
    assert {kind: change(SHOPPING).question for kind, change in CHANGES.items()} == {
        "names": "Farah has 12 eggs. She gives Luis 5 of them. How many eggs does Farah keep?",
        "order": "Here is a question about the facts that follow it: "
        "How many eggs does Mary keep? Mary has 12 eggs. She gives Tom 5 of them.",
        "phrasing": "Mary has 12 eggs. She gives Tom 5 of them. "
        "Work this out: how many eggs does Mary keep?",
        "words": "Mary has twelve eggs. She gives Tom five of them. How many eggs does Mary keep?",
        "distractor": "Mary has 12 eggs. She gives Tom 5 of them. "
        "A famous castle in another country has 99 chimneys. How many eggs does Mary keep?",
    }


def test_a_changed_problem_keeps_its_contexts_variant():
    for problem in sample(linear_systems(), 20):
        variants = {CODE.variant(change(problem)) for change in CHANGES.values()}
        assert variants == {CODE.variant(problem)}


def test_a_users_own_rewording_comes_first():
    problem = Problem("What is 2 + 3?", 5, rewordings={"order": "What is 3 + 2?"})
    assert CHANGES["order"](problem).question == "What is 3 + 2?"


@pytest.mark.parametrize(
    ("kind", "question", "answer"),
    [
        ("names", "How many letters are in Alice?", 5),
        ("names", "Alice has 3 and Ben has 4. Who has more?", "Ben"),
        ("names", "What is the 5th of the Lucas numbers?", 11),
        ("names", "Isaac Newton was born in 1643. How old was he in 1700?", 57),
        ("names", "Alice has 2 cats. How many does ALICE have?", 2),
        ("order", "What is 2 + 2?", 4),
        ("order", "Al has 21 figs. He finds 89 more. How many figs does Al have now?", 110),
        ("order", "Al has 21 figs. He eats 9 of them. How many figs does Al have?", 12),
        ("order", "A rope is 4 m long. What is half of it?", 2),
        ("words", "Convert 1011 from base 2 to decimal.", 11),
        ("words", "How many letters are in the word for 12?", 6),
        ("words", "What is the sum of 100 and 5?", 105),
        ("words", "Add 1000, 200.", 1200),
        ("words", "What is 2.5 of 3/4 at 10:30, or 5% of $20?", 1),
        ("words", r"Solve $x \text{ and } 3 y$ or \( a \le 4 , b \) for x = 7.", 1),
        ("words", "A town of 5 million has 1 500 parks and 3 1/2 lakes. How many is that?", 1),
        ("words", "What does `print 3 times` do on bus 007?", 1),
        ("distractor", "How many numbers are in this question: 1, 2?", 2),
        ("phrasing", "How many words are in this sentence?", 7),
    ],
)
def test_an_unsafe_change_is_declined(kind, question, answer):
    assert changed(kind, question, answer) is None


def test_prices_do_not_hide_the_numbers_between_them():
    question = "A pen costs $2 and 3 pads cost $4. 1,250 pens are sold."
    assert changed("words", question) == (
        "A pen costs $2 and three pads cost $4. One thousand two hundred fifty pens are sold."
    )


def test_a_distractor_is_unrelated_and_never_the_answer_or_an_antecedent():
    for answer in range(23, 200):
        question = "A lighthouse has stairs and windows. How many are there in total?"
        aside = changed("distractor", question, answer).removesuffix(question)
        assert not re.search(rf"lighthouse|windows|\b{answer}\b", aside)


def test_numbers_in_words_read_back():
    for number in (*range(1200), 10**6, 100_001, 20_000_019, 10**15 - 1):
        assert in_digits(in_words(number)) == str(number)
