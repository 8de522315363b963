"""The data sets of reasoning-gym, with the real package."""

import pytest

from pytest_llmmath import sample, strategies
from pytest_llmmath.errors import KnobError
from pytest_llmmath.problems.sampling import label, recipe_of

pytest.importorskip("reasoning_gym", reason="it needs the extra [gym]")


def first(name, **settings):
    return sample(strategies.reasoning_gym(name, **settings), 1)[0]


def test_a_sample_is_seeded_and_takes_the_data_sets_settings():
    family = strategies.reasoning_gym("gcd", min_numbers=3, max_numbers=3)
    assert label(family) == "gym_gcd(min_numbers=3, max_numbers=3)"
    assert sample(family, 5) == sample(family, 9)[:5] != sample(family, 5, seed=1)
    assert all(
        len(problem.scorer.entry["metadata"]["numbers"]) == 3 for problem in sample(family, 5)
    )


def test_its_curriculum_gives_the_levels():
    recipe = recipe_of(strategies.reasoning_gym("chain_sum"))
    easy, hard = (sample(recipe.at_level(n).strategy(), 5) for n in (0, recipe.levels[-1]))
    assert max(len(p.question) for p in easy) < min(len(p.question) for p in hard)


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ("So <answer>@</answer>", True),
        ("<answer>0</answer>, or rather <answer>\n```\n@\n```\n</answer>", True),
        ("<answer>0<answer>@</answer><answer>", True),
        ("[FINAL ANSWER] @", True),
        ("**[FINAL ANSWER]** @ legs.", True),
        ("[FINAL ANSWER] @ or 3", False),
        ("[FINAL ANSWER] -@", False),
        (r"It is \boxed{@}.", True),
        ("@", True),
        ("<answer>@0</answer>", False),
        ("<answer>@ or 3</answer>", False),
        ("<think><answer>@</answer></think>I give up.", False),
        ("", False),
    ],
)
def test_only_full_marks_for_the_last_answer_count(reply, right):
    problem = first("leg_counting")
    assert problem.scorer(reply.replace("@", problem.answer))[0] is right


def test_a_grid_after_the_marker_is_read_whole():
    problem = first("mini_sudoku")
    for grid in (problem.answer, f"```\n{problem.answer}\n```"):
        assert problem.scorer(f"[FINAL ANSWER]\n{grid}") == (True, problem.answer)


def test_an_answer_other_than_the_reference_can_be_right():
    problem = first("countdown")
    assert problem.scorer(f"<answer>({problem.answer})</answer>") == (True, f"({problem.answer})")
    assert problem.scorer("<answer>1 + 1</answer>") == (False, "1 + 1")


def test_a_data_set_may_have_no_reference():
    problem = first("graph_color")
    colours = problem.scorer.entry["metadata"]["possible_answer"]
    written = ", ".join(f'"{vertex}": {colour}' for vertex, colour in colours.items())
    assert problem.scorer(f"<answer>{{{written}}}</answer>")[0]
    assert not problem.scorer(f"<answer>{problem.answer}</answer>")[0]


@pytest.mark.parametrize("name", ["countdown", "spiral_matrix", "simple_integration", "n_queens"])
def test_a_scorer_that_evaluates_the_reply_does_so_in_the_sandbox(name, tmp_path):
    problem, mark = first(name), tmp_path / "mark"
    assert not problem.scorer(f"<answer>open({str(mark)!r}, 'w')</answer>")[0]
    assert not mark.exists()
    assert problem.scorer(f"<answer>{problem.answer}</answer>")[0]


def test_a_scorer_that_accepts_anything_is_held_to_the_reference():
    with pytest.warns(UserWarning, match="full marks to nonsense"):
        problem = first("game_of_life_halting")
    verdicts = {text: problem.scorer(f"<answer>{text}</answer>")[0] for text in ("True", "False")}
    assert verdicts == {text: text == problem.answer for text in verdicts}


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("countdwn", {}, "Did you mean countdown"),
        ("composite", {}, "is not one of"),
        ("gcd", {"seed": 1}, "The run sets the seed"),
        ("gcd", {"min_numbers": 0}, "gcd refuses these settings"),
        ("gcd", {"level": 99}, "level must be from 0 to"),
        ("gsm_symbolic", {"level": 1}, "level must be unset"),
    ],
)
def test_bad_settings_are_refused_at_once(name, settings, message):
    with pytest.raises(KnobError, match=message):
        strategies.reasoning_gym(name, **settings)
