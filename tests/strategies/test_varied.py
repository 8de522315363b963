import random
import re
from fractions import Fraction

import pytest

from pytest_llmmath import Problem, Result, datasets, grade, sample, strategies
from pytest_llmmath.errors import InputError, KnobError
from pytest_llmmath.fuzzing.frontier import frontier
from pytest_llmmath.problems.sampling import HashPick
from pytest_llmmath.stats.paired import gaps

from ..fuzzing.simulated import Model
from ..support.shared import shared_data

CRATES = Problem(
    "A van holds 14 crates of 36 pears. 27 pears are bruised. How many are sound?",
    477,
    "It holds <<14*36=504>>504 pears.\nSo 504 - 27 = <<504-27=477>>477 are sound.\n#### 477",
)
SHARES = Problem(
    "Ida shares 96 beads equally among 8 friends. How many does each get?",
    12,
    solutions={"equation": "( 96.0 / 8.0 )"},
)


def numbers(problem):
    return [
        Fraction(n.replace(",", "")) for n in re.findall(r"\d[\d,]*\.?\d+|\d", problem.question)
    ]


def twins_of(problem, n=40):
    found = strategies.lifted([problem])
    return [found.twins(seed)[0] for seed in range(n)]


def refusal(problem):
    return strategies.lifted([SHARES, problem]).refused.get(problem.id)


def test_a_twin_has_other_numbers_of_the_same_size_and_their_answer():
    twins = sample(strategies.varied([CRATES]), 200)
    for twin in twins:
        crates, pears, bruised = numbers(twin)
        assert twin.answer == crates * pears - bruised != CRATES.answer
        assert 10 <= crates < bruised < pears < 100
        assert twin.tags == {"original": CRATES.id, "steps": 2}
        assert re.sub(r"\d+", "", twin.question) == re.sub(r"\d+", "", CRATES.question)
        assert grade(twin.solution, twin.answer).correct
    assert all(len({numbers(twin)[place] for twin in twins}) > 5 for place in range(3))


def test_whole_things_stay_whole():
    assert all(numbers(twin)[0] == twin.answer * numbers(twin)[1] for twin in twins_of(SHARES))
    assert all(type(twin.answer) is int for twin in twins_of(SHARES))


def test_a_part_stays_below_a_whole_that_the_calculation_does_not_use():
    problem = Problem(
        "Of 30 pupils, 14 walk and 12 cycle. How many walk or cycle?",
        26,
        solutions={"equation": "x = 14 + 12"},
    )
    assert all(numbers(twin)[0] == 30 > twin.answer for twin in twins_of(problem))


def test_an_ordinal_does_not_make_a_whole_a_fraction():
    problem = Problem("Of 500 third-graders, 440 passed. How many failed?", 60, "<<500-440=60>>")
    assert all(numbers(twin)[0] - numbers(twin)[1] == twin.answer > 0 for twin in twins_of(problem))
    question = "440 of 500 third-graders passed, and 37 others. How many passed?"
    problem = Problem(question, 477, "<<440+37=477>>")
    assert all(numbers(twin)[0] < twin.answer < 500 for twin in twins_of(problem))


def test_a_total_that_the_story_states_stays_true():
    problem = Problem(
        "A club of 13 has 5 girls and 8 boys. Each girl has 23 cards. How many have the girls?",
        115,
        "<<5*23=115>>",
    )
    assert {tuple(numbers(twin)[:3]) for twin in twins_of(problem)} == {(13, 5, 8)}


@pytest.mark.parametrize(
    ("question", "solution", "answer", "kept"),
    [
        ("Al reads 7 pages a day for 13 weeks. How many?", "<<7*7*13=637>>", 637, "7 pages"),
        ("Bo has 2 bags of 17 nuts, Cy twice that. Cy's nuts?", "<<2*17*2=68>>", 68, "2 bags"),
        ("Di pays 20% of $45. How much?", "<<45*.2=9>>", 9, "20%"),
        ("Ed's 3 marks are 61, 72 and 77. Their mean?", "<<(61+72+77)/3=70>>", 70, "3 marks"),
        ("Fay has six $20 bills. How much?", "<<6*20=120>>", 120, "$20 bills"),
        ("At 4:30 Gus has 4 bags of 13 eggs. How many?", "<<4*13=52>>", 52, "4:30 Gus has 4"),
    ],
)
def test_a_number_in_two_roles_never_changes(question, solution, answer, kept):
    assert all(kept in twin.question for twin in twins_of(Problem(question, answer, solution)))


def test_a_step_with_no_note_is_followed():
    problem = Problem(
        "Jo has 23 red and 41 blue tiles, and buys 17. How many has she?",
        81,
        "She had 23 tiles + 41 tiles = 64 tiles. Now 64 + 17 = <<64+17=81>>81.",
    )
    assert all(twin.answer == sum(numbers(twin)) for twin in twins_of(problem))


def test_words_prices_and_articles_keep_their_form():
    problem = Problem(
        "Six ropes cost $2.40 each. Kay also buys a 7-foot pole. What do the ropes cost, per foot?",
        Fraction(72, 35),
        solutions={"equation": "6 * 2.4 / 7"},
    )
    texts = [twin.question for twin in twins_of(problem, 100)]
    pattern = r"[A-Z][a-z]+ ropes cost \$\d\.\d0 each\. Kay also buys (an 8|a [^8])-foot .*"
    assert all(re.fullmatch(pattern, text) for text in texts)
    assert any("an 8-foot" in text for text in texts)
    assert any(not text.startswith("Six") for text in texts)


def test_a_week_keeps_its_seven_days():
    problem = Problem("Lu runs 11 km on 6 days a week. How far a week?", 66, "<<11*6=66>>")
    assert {numbers(twin)[1] for twin in twins_of(problem)} == {4, 5, 6}


@pytest.mark.parametrize(
    ("solution", "answer", "reason"),
    [
        (None, 63, "no calculation"),
        ("She has 9 in all. <<9*7=63>>", 63, "does not state"),
        ("<<4+5=9>> so 63", 63, "does not end in the answer"),
        ("Let x be the count. <<4+5=9>>", 9, "algebra"),
        ("<<4/7=0.57>>", 0.57, "round"),
        ("<<4+5=9>>", "nine or so", "not a number"),
        ("<<9**9**9=1>>", 1, "round"),
    ],
)
def test_a_refusal_has_its_reason(solution, answer, reason):
    assert reason in refusal(Problem("Mo has 4 and 5 bags of 7 figs. How many?", answer, solution))


def test_the_refused_are_counted_in_a_warning():
    bare = [Problem(f"What is {n} squared?", n * n) for n in (3, 4)]
    with pytest.warns(UserWarning, match="in 1 of 3 problems. Left out: 2 that come with no calc"):
        strategies.varied([*bare, SHARES])
    with pytest.raises(InputError, match=r"0 of 2 problems.*Give problems with a calculation"):
        strategies.varied(bare)
    with pytest.raises(InputError, match="already vary"):
        strategies.varied(strategies.arithmetic())
    with pytest.raises(KnobError, match="steps must be one of 1, 2"):
        strategies.varied([CRATES, SHARES], steps=5)


def with_program(code, answer=46):
    question = "A ride costs $14, or $11 a head for groups over 9. What do 5 pay, less $24 off?"
    return Problem(question, answer, solutions={"code": code})


def test_a_program_is_followed_through_its_branches():
    code = "def solution():\n    n = 5\n    return n * (11 if n > 9 else 14) - 24"
    for twin in twins_of(with_program(code)):
        price, _, limit, people, off = numbers(twin)
        assert people <= limit
        assert twin.answer == price * people - off


def test_a_loops_length_stays():
    code = "total = 0\nfor _ in range(5):\n    total += 14\nprint(f'{total - 24:.2f}')"
    for twin in twins_of(with_program(code)):
        assert twin.answer == numbers(twin)[0] * 5 - numbers(twin)[4]
        assert numbers(twin)[3] == 5


def test_a_program_runs_only_in_the_sandbox(tmp_path):
    code = f"open({str(tmp_path / 'left')!r}, 'w')\nprint(5 * 14 - 24)"
    assert "program that fails" in refusal(with_program(code))
    assert not list(tmp_path.iterdir())


def test_a_failure_shrinks_to_the_smallest_numbers():
    source = strategies.varied([CRATES, SHARES])
    assert numbers(Model(lambda p: "van" in p.question).falsify(source).problem) == [2, 4, 3]
    found = Model(lambda p: "van" in p.question and numbers(p)[1] >= 20).falsify(source)
    assert numbers(found.problem) == [2, 20, 3]


def test_the_frontier_is_in_steps():
    model = Model(lambda problem: "van" in problem.question)
    assert model.run(frontier, strategies.varied([CRATES, SHARES])).level == 1


def test_the_order_of_the_file_does_not_matter():
    first, second = (strategies.varied(each) for each in ([CRATES, SHARES], [SHARES, CRATES]))
    assert sample(first, 20) == sample(second, 20)


@pytest.fixture(scope="module")
def published():
    problems = [
        Problem(f"Shop {name} has 37 jars and gets 58. How many?", 95, "<<37+58=95>>")
        for name in (a + b for a in "ABCDEFGHIJKLMNO" for b in "abcdefghijklmnopqrst")
    ]
    found = strategies.lifted(problems)
    asked = [*sample(found.originals, 200, 5), *sample(found.twins(), 200, 5)]
    return [
        (
            HashPick("story", problem.anchor).integer(30, 100) / 100,
            result(problem, "wrong"),
            result(problem, "correct"),
        )
        for problem in asked
    ]


def result(problem, outcome):
    return Result(
        **dict.fromkeys(("test", "model", "context", "method", "response"), "simulated"),
        problem_id=problem.id,
        question=problem.question,
        answer=problem.answer_text,
        predicted=None,
        outcome=outcome,
        tags=problem.tags,
    )


def simulated_run(published, seed, memorised):
    """Each story has a difficulty of its own. A memorised problem is always right."""
    luck = random.Random(seed)
    for skill, wrong, right in published:
        known = "original" not in right.tags and luck.random() < memorised
        yield right if known or luck.random() < skill else wrong


def test_a_model_that_memorised_shows_its_gap(published):
    found = [gaps(simulated_run(published, seed, memorised=0.7))[0] for seed in range(20)]
    assert all(gap.shown and gap.n == 200 for gap in found)
    assert sum(gap.value for gap in found) / 20 == pytest.approx(0.7 * 0.35, abs=0.03)
    gap = found[0]
    assert gap.value == pytest.approx(gap.originals - gap.twins)
    assert "does better with the published numbers" in gap.sentence


def test_a_model_that_did_not_shows_none(published):
    found = [gaps(simulated_run(published, seed, memorised=0))[0] for seed in range(1000)]
    assert sum(gap.shown for gap in found) <= 50


@pytest.mark.parametrize(("file", "least"), [("gsm8k/test.jsonl", 750), ("svamp/SVAMP.json", 900)])
def test_most_of_a_public_data_set_is_lifted(file, least):
    found = strategies.lifted(datasets.load(shared_data("datasets", file)))
    assert len(found.originals) >= least
    for original, twin in zip(found.originals, found.twins(), strict=True):
        assert twin.answer_text != original.answer_text
        assert (twin.answer > 0) == (original.answer > 0)
