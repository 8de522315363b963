"""What the analysis finds, and what it must not."""

import random
from dataclasses import replace

import pytest

from pytest_llmmath import sample, strategies
from pytest_llmmath.analysis import analyze, pairwise
from pytest_llmmath.analysis.patterns import digit_positions
from pytest_llmmath.errors import InputError
from pytest_llmmath.reports.findings import findings
from tests.gate.runs import cell

from .simulated import answered, study


def test_a_planted_weakness_in_subtraction_is_named():
    (sentence,) = findings(analyze(study(0, n=50, accuracy=0.9, weak={"subtraction": 0.5})))
    assert sentence.startswith(
        "Accuracy is lower where operation is subtraction than where it is addition, division,"
    )


def test_a_weakness_too_slight_for_any_pair_shows_against_the_rest():
    results = [
        result
        for at, name in enumerate("vwxyz")
        for result in cell("1" * 21 + "01"[name != "x"] * 8 + "0", first=at * 50, tags={"k": name})
    ]
    (sentence,) = findings(analyze(results))
    assert sentence.startswith("Accuracy is lower where k is x than for the rest, by 26.7 points")


def test_the_weakness_is_named_among_many_other_families():
    results = study(0, weak={"subtraction": 0.1})
    for at in range(20):
        results += cell("11110", first=5 * at, family=f"f{at}", tags={"operation": f"kind {at}"})
    start = "For word_problems, accuracy is lower where operation is subtraction"
    assert any(text.startswith(start) for text in findings(analyze(results)))


def test_only_the_weak_model_is_named():
    results = study(0, n=30, weak={"subtraction": 0.2}, models=["weak"])
    results += study(1, n=30, models=["sound"])
    about_subtraction = [text for text in findings(analyze(results)) if "subtraction" in text]
    assert [text.partition(",")[0] for text in about_subtraction] == ["For weak"]


@pytest.mark.parametrize(
    "design", [{"n": 15}, {"n": 6, "models": "ab", "contexts": "xy", "repeats": 2}], ids=str
)
def test_nothing_planted_is_rarely_found(design):
    assert sum(bool(findings(analyze(study(seed, **design)))) for seed in range(60)) <= 3


def test_asking_the_same_problems_again_adds_no_evidence():
    once = study(3, weak={"subtraction": 0.6})
    again = [
        replace(result, context=context, model=model, repeat=repeat)
        for result in once
        for context, model, repeat in ["aa0", "ba0", "ab0", "aa1"]
    ]
    assert pairwise(again) == pairwise(once)


def test_a_weak_model_that_got_more_of_one_operation_is_no_weakness_in_it():
    def asked(model, outcomes, operation, first):
        return cell(outcomes, first=first, model=model, tags={"operation": operation})

    results = asked("good", "1111111110" * 20, "x", 0) + asked("good", "1111111110" * 2, "y", 200)
    results += asked("bad", "1100000000" * 2, "x", 300) + asked("bad", "1100000000" * 20, "y", 400)
    (pair,) = pairwise(results)
    assert (pair.difference, pair.p) == pytest.approx((0, 1))


def test_errors_of_the_weak_model_do_not_make_an_operation_look_easy():
    def asked(model, outcomes, operation, first):
        return cell(outcomes, first=first, model=model, tags={"operation": operation})

    results = asked("good", "1" * 30, "x", 0) + asked("good", "1" * 30, "y", 30)
    results += asked("bad", "0" * 30, "x", 0) + asked("bad", "0" + "e" * 29, "y", 30)
    (pair,) = pairwise(results)
    assert (pair.difference, pair.p) == pytest.approx((0, 1))


def test_operations_of_different_families_are_compared_only_on_request():
    results = cell("1" * 30, family="easy", tags={"operation": "x"})
    results += cell("0" * 30, first=50, family="hard", tags={"operation": "y"})
    assert pairwise(results) == []
    (sentence,) = findings(analyze(results))
    assert "family is hard" in sentence
    (sentence,) = findings(analyze(results, "operation"))
    assert sentence.endswith("These groups also differ in family, which may be the cause.")


def test_a_knob_that_sets_the_tag_confounds_nothing():
    results = cell("1" * 9, family="f(op=x)", tags={"operation": "x"})
    results += cell("0" * 9, first=50, family="f(op=y)", tags={"operation": "y"})
    assert [pair.confounded for pair in pairwise(results)] == [()]


def test_a_knob_that_cannot_be_held_equal_is_named():
    results = cell("1" * 30, family="f(difficulty=easy)", tags={"operation": "x"})
    results += cell("0" * 30, first=50, family="f(difficulty=hard)", tags={"operation": "y"})
    (sentence,) = findings(analyze(results, "operation"))
    assert sentence.endswith("These groups also differ in difficulty, which may be the cause.")


def test_unequal_repeats_are_paired_without_assuming_symmetry():
    results = cell("1" * 20, "a") + cell("0" * 20, "b") + cell("01" * 10, "b", repeat=1)
    (pair,) = pairwise(results, "context")
    assert (pair.test, pair.difference, pair.significant) == ("paired bounded", 0.75, True)


def test_errors_and_adaptive_results_stay_out():
    results = cell("1110", "a") + cell("1010", "b")
    others = cell("ee", "a", first=10) + cell("000", "b", repeat=1, adaptive=True)
    assert pairwise(results + others, "context") == pairwise(results, "context")
    assert analyze(results + others).notes == ["Left out 2 provider errors."]
    with pytest.raises(InputError, match="nothing to analyse"):
        analyze(others)


def test_variants_meet_within_their_context_whether_pinned_or_not():
    results = cell("1111", "code_java", variant="java") + cell("0000", "code_c", variant="c")
    results += cell("1010", "restorying", variant="poem") + cell("1111", "default")
    (pair,) = pairwise(results, "variant")
    assert (pair.a, pair.b, pair.difference, pair.test) == ("c", "java", -1, "paired exact")


def test_factors_cross_and_many_numbers_fall_into_quarters():
    crossed, sizes = analyze(study(0), ["operation,steps", "number_size"]).breakdowns
    assert [group.name for group in crossed.groups][:3] == [
        "addition / 1",
        "addition / 2",
        "division / 1",
    ]
    assert len(crossed.pairs) == 9 * 8 // 2
    assert [group.n for group in sizes.groups] == pytest.approx([45] * 4, abs=2)


def test_a_trend_with_number_size_is_found():
    results = [
        answered(problem, problem.answer_text if digits < 4 else "0", family=f"f(digits={digits})")
        for digits in range(1, 7)
        for problem in sample(strategies.arithmetic(digits=digits), 15)
    ]
    assert any(text.startswith("Accuracy on f falls by") for text in findings(analyze(results)))


def test_a_weak_operation_with_large_numbers_is_no_trend():
    (trend,) = analyze(study(0, n=60, accuracy=1, weak={"division": 0.3})).trends
    assert trend.p > 0.05


def wrong_at(position):
    dice = random.Random(0)
    for n in range(40):
        answer = str(dice.randrange(10_000, 90_000))
        said = answer[:position] + str((int(answer[position]) + 1) % 10) + answer[position + 1 :]
        yield cell("0", first=n, answer=answer, predicted=f"{int(said):,}")[0]


@pytest.mark.parametrize("position", range(5))
def test_only_slips_in_the_middle_support_the_papers_guess(position):
    analysis = analyze(wrong_at(position))
    (length,) = analysis.positions[0].lengths
    assert length.wrong == [float(at == position) for at in range(5)]
    assert len(findings(analysis)) == (0 < position < 4)


def test_digits_are_compared_only_where_they_line_up():
    said = ["12945", "1234", "-12345", "12345.5", "many", None]
    results = [cell("0", first=n, answer="12345", predicted=x)[0] for n, x in enumerate(said)]
    found = digit_positions(results + results[:1] * 30)
    assert (found.answers, found.problems, found.misaligned) == (31, 1, 2)
    assert found.p > 0.5
