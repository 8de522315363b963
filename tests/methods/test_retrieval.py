"""Retrieval with the real encoder."""

import pytest

from pytest_llmmath import Problem, methods, sample, strategies
from pytest_llmmath.errors import InputError
from pytest_llmmath.methods.examples import Index
from pytest_llmmath.models.embeddings import shared_encoder

from .conftest import Attempt, boxed

pytestmark = pytest.mark.embedded
pytest.importorskip("faiss")

ASKED = "A train travels 120 miles in 3 hours. What is its average speed in miles per hour?"
ITSELF = Problem(ASKED, 40, "LEAK")
NEAR_COPIES = [
    Problem(question, 40, "LEAK")
    for question in [
        ASKED.upper().replace(" ", "  "),
        ASKED.replace("120", "$120$").replace("3", r"\(3\)"),
        f"Here is a warm-up from last year's team round, worth 5 points. {ASKED} Explain.",
        ASKED.replace("travels", "covers"),
        "In 3 hours a train goes 120 miles. Find the train's average speed.",
        ASKED.replace("120", "150"),
    ]
]
CYCLIST = Problem(
    "A cyclist rides 45 km in 5 hours. How fast does she ride?",
    9,
    "Divide distance by time.",
    solutions={"code": "print(45 / 5)"},
)
PRIMES = Problem("How many primes are below 10?", 4, "List them.")


@pytest.fixture
def attempt(tmp_path):
    def run(method):
        workplace = methods.Workplace(tmp_path)
        return Attempt(method, lambda request: boxed(40), ASKED, workplace=workplace)

    return run


def test_copies_are_left_out_and_counted(attempt):
    done = attempt(methods.retrieval([PRIMES, ITSELF, *NEAR_COPIES, CYCLIST]))
    assert "Divide distance by time." in done.last_message()
    assert "LEAK" not in done.last_message()
    assert done.notes == {"left_out": 7, "retrieved": [CYCLIST.id]}


def test_copies_can_be_kept(attempt):
    method = methods.retrieval([PRIMES, ITSELF, CYCLIST], keep_copies=True)
    assert attempt(method).notes == {"left_out": 0, "retrieved": [ITSELF.id]}
    assert method.name == "cot+rag-copies"


def test_more_copies_than_one_search_returns(attempt):
    done = attempt(methods.retrieval([ITSELF] * 260 + [PRIMES]))
    assert done.notes == {"left_out": 260, "retrieved": [PRIMES.id]}


def test_with_nothing_but_copies_the_prompt_has_no_example(attempt):
    assert attempt(methods.retrieval([ITSELF])).last_message().startswith(ASKED)


def test_the_nearest_of_several_stands_last(attempt):
    prompt = attempt(methods.retrieval([CYCLIST, PRIMES], k=5)).last_message()
    assert prompt.index("primes") < prompt.index("cyclist") < prompt.index("train")


def test_examples_can_be_code(attempt):
    prompt = attempt(methods.retrieval([PRIMES, CYCLIST], form="code")).last_message()
    assert "```python\nprint(45 / 5)\n```" in prompt


def test_a_vote_counts_each_copy_once(attempt):
    assert attempt(methods.vote(methods.retrieval([ITSELF, PRIMES]), 3)).notes["left_out"] == 1


def test_a_file_or_a_small_family_can_be_the_source(attempt, tmp_path):
    (tmp_path / "solved.csv").write_text("problem,solution,answer\nWhat is 1+1?,Count on.,2\n")
    assert "Count on." in attempt(methods.retrieval(tmp_path / "solved.csv")).last_message()
    assert attempt(methods.retrieval(strategies.arithmetic(low=1, high=2))).notes["retrieved"]


def test_the_default_source_is_the_tests_own(tmp_path):
    method = methods.retrieval()
    for other in (CYCLIST, PRIMES):
        workplace = methods.Workplace(tmp_path, problems=[ITSELF, other])
        done = Attempt(method, [boxed(40)], ASKED, workplace=workplace)
        assert done.notes == {"left_out": 1, "retrieved": [other.id]}
    with pytest.raises(InputError, match="no problems to search"):
        method.prepare(methods.Workplace(tmp_path))


def test_a_source_without_steps_shows_its_answers(attempt):
    prompt = attempt(methods.retrieval([Problem("What is 2 + 2?", 4)])).last_message()
    assert "What is 2 + 2?\n\nIts answer is 4." in prompt


def test_a_source_without_programs_is_refused_before_any_call(tmp_path):
    with pytest.raises(InputError, match=r"has a program.*form='prose'"):
        methods.retrieval([PRIMES], form="code").prepare(methods.Workplace(tmp_path))


def test_a_large_index_finds_what_the_exact_search_finds(tmp_path, monkeypatch):
    questions = [problem.question for problem in sample(strategies.arithmetic(), 310)]
    exact = Index(questions[10:], shared_encoder(), tmp_path)
    monkeypatch.setattr("pytest_llmmath.methods.examples._LARGE", 1)
    screened = Index(questions[10:], shared_encoder(), tmp_path)
    for question in questions[:20]:
        assert screened.nearest(question, 3) == exact.nearest(question, 3)


def test_the_index_is_reused_until_its_content_or_its_file_changes(tmp_path):
    def index(*questions):
        return Index(questions, shared_encoder(), tmp_path)

    first = index("one", "two")
    written = first.path.stat().st_ino  # a new build replaces the file
    assert index("one", "two").path.stat().st_ino == written
    assert index("one", "2").path != first.path
    saved = first.path.read_bytes()
    for damaged in (b"", saved[:100], saved[:-1] + bytes([saved[-1] ^ 1])):
        first.path.write_bytes(damaged)
        assert index("one", "two").path.read_bytes() == saved
    assert index("one", "two").nearest("two", 1, keep_copies=True) == ([1], 0)
