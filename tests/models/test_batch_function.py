"""An engine in this process, which answers a list of prompts."""

import asyncio
import re
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

from pytest_llmmath import Model, Problem, Reply, evaluate, methods
from pytest_llmmath.errors import InputError, ProviderError, RunStopped
from tests.support.gateway import ask_all, ask_one, drive, question, questions, until

pytestmark = pytest.mark.usefixtures("quick_retries")


def sums(count):
    return [Problem(f"What is {number} + 7?", number + 7) for number in range(count)]


class Engine:
    """Adds up, and notes how it was called."""

    def __init__(self, off_by=0):
        self.sizes, self.threads, self.off_by = [], set(), off_by
        self._entered = threading.Lock()

    def __call__(self, prompts):
        assert self._entered.acquire(blocking=False), "entered twice"
        self.sizes.append(len(prompts))
        self.threads.add(threading.get_ident())
        time.sleep(0.01)
        self._entered.release()
        numbers = (int(re.search(r"(\d+) \+ 7", prompt)[1]) for prompt in prompts)
        return [f"[FINAL ANSWER] {number + 7 + self.off_by}" for number in numbers]


@pytest.mark.parametrize(("size", "sizes"), [(None, [1000]), (300, [300, 300, 300, 100])])
def test_batches_are_as_large_as_there_is_work(tmp_path, size, sizes):
    engine = Engine()
    run = evaluate(sums(1000), Model("m", batch_function=engine, batch_size=size), dir=tmp_path)
    assert (run.score.n, run.score.accuracy) == (1000, 1)
    assert engine.sizes[:2] == sizes[:2]
    assert len(engine.sizes) <= len(sizes) + 1


def test_models_and_runs_that_share_an_engine_take_turns_on_one_thread(tmp_path):
    engine = Engine()
    models = [Model(name, batch_function=lambda p: engine(p), batch_size=5) for name in "ab"]
    for _ in range(2):
        run = evaluate(sums(20), models, dir=tmp_path)
        assert [score.accuracy for score in run.scores.values()] == [1, 1]
    assert len(engine.threads) == 1


def test_a_batch_function_may_evaluate_another(tmp_path):
    inner = Model("inner", batch_function=Engine())

    def outer(prompts):
        run = evaluate(sums(len(prompts)), inner, dir=tmp_path, timeout=20)
        return [f"[FINAL ANSWER] {run.score.correct + 6}"]

    assert evaluate(sums(1), Model("outer", batch_function=outer), dir=tmp_path).score.correct == 1


@pytest.mark.parametrize("kind", ["function", "batch_function"])
def test_an_object_with_a_length_of_nothing_is_still_a_function(tmp_path, kind):
    class History(list):
        def __call__(self, given):
            return "7" if kind == "function" else ["7"]

    assert evaluate(sums(1), Model("m", **{kind: History()}), dir=tmp_path).score.correct == 1


def test_votes_share_a_batch_and_each_has_its_own_seed(tmp_path):
    engine, seeds = Engine(), set()

    def sampler(prompts):
        seeds.update((str(prompt), prompt.params["seed"]) for prompt in prompts)
        return engine(prompts)

    model = Model("m", batch_function=sampler, params={"seed": 1, "temperature": 1})
    run = evaluate(sums(40), model, method=methods.vote(n=5, stop_early=False), dir=tmp_path)
    assert (run.score.accuracy, engine.sizes, len(seeds)) == (1, [200], 200)


def test_a_crash_counts_against_its_batch_and_resuming_asks_only_for_that(tmp_path):
    engine = Engine()

    def fragile(prompts):
        replies = engine(prompts)
        if len(engine.sizes) == 2:
            raise MemoryError("no room on the device")
        return replies

    model = Model("m", batch_function=fragile, batch_size=10, identity="v1")
    assert evaluate(sums(20), model, dir=tmp_path).score.accuracy == 0.5
    assert evaluate(sums(20), model, dir=tmp_path, cache="reuse").score.accuracy == 1
    assert evaluate(sums(20), model, dir=tmp_path, cache="only").score.accuracy == 1
    assert engine.sizes == [10, 10, 10]


@pytest.mark.parametrize(("off_by", "verdict"), [(0, "pass"), (1, "fail")])
def test_the_deciding_gate_ends_in_a_few_batches(tmp_path, off_by, verdict):
    gate = {"dir": tmp_path, "baseline": tmp_path / "baselines", "rule_out": 0.1}
    evaluate(sums(800), Model("m", batch_function=Engine()), baseline_update=True, **gate)
    engine = Engine(off_by)
    assert evaluate(sums(800), Model("m", batch_function=engine), **gate).verdict == verdict
    assert len(engine.sizes) <= 4
    assert sum(engine.sizes) < 800


@pytest.mark.parametrize(
    ("returned", "words"),
    [
        (["42"] * 2, "2 replies for 3 prompts"),
        (["42"] * 4, "4 replies for 3 prompts"),
        ("142", "'142' for 3 prompts"),
        ({"1", "2", "3"}, "for 3 prompts"),
        (None, "None for 3 prompts"),
    ],
    ids=["short", "long", "text", "set", "none"],
)
def test_anything_but_a_reply_for_each_prompt_stops_the_run(tmp_path, returned, words):
    session = ask_all(tmp_path, Model("m", batch_function=lambda prompts: returned), questions(3))
    assert words in session.stopped
    assert not session.replies


def test_replies_may_be_text_a_reply_or_vllm_s_output(tmp_path):
    output = SimpleNamespace(text="c", finish_reason="length", token_ids=[5, 6])
    returned = [
        "thought</think>a",
        Reply("b", "max_tokens", input_tokens=np.int64(7), output_tokens=np.int32(9)),
        SimpleNamespace(outputs=[output], prompt_token_ids=[1, 2, 3]),
        None,
        Reply("4", "abort"),
    ]
    model = Model("m", batch_function=lambda prompts: iter(returned), identity="v1")
    session = ask_all(tmp_path, model, questions(5))
    assert [(r.text, r.finish_reason, r.output_tokens) for r in session.replies] == [
        ("a", "stop", None),
        ("b", "length", 9),
        ("c", "length", 2),
    ]
    assert all(isinstance(each, ProviderError) for each in session.outcomes[3:])


def test_a_reply_is_stored_with_numpy_s_numbers_and_without_a_key(tmp_path, monkeypatch):
    monkeypatch.setenv("ENGINE_API_KEY", "simulated-key-0123456789")
    returned = [
        Reply("a", reasoning="simulated-key-0123456789", cost=np.float32(0.5)),
        Reply("b", cost=float("nan")),
    ]
    model = Model("m", batch_function=lambda prompts: np.array(returned), identity="v1")
    assert "cost" in str(ask_all(tmp_path, model, questions(2)).outcomes[1])
    (stored,) = ask_all(tmp_path, model, questions(1), cache="only").replies
    assert (stored.cost, stored.reasoning) == (0.5, "[redacted]")


def test_a_budget_follows_the_costs_that_a_function_reports(tmp_path):
    def engine(prompts):
        return [Reply("7", cost=0.25)] * len(prompts)

    model = Model("m", batch_function=engine, batch_size=2, price=(0, 0))
    assert ask_all(tmp_path, model, questions(40), budget=1).usage.cost == 1


def test_each_turn_of_a_conversation_is_one_batch(tmp_path):
    sizes = []

    def engine(prompts):
        sizes.append(len(prompts))
        return tuple("My answer stands." if each.messages[1:] else "7" for each in prompts)

    run = evaluate(sums(30), Model("m", batch_function=engine), context="pushback", dir=tmp_path)
    assert (run.score.correct, sum(sizes)) == (1, 60)
    assert len(sizes) <= 4


def test_an_async_function_keeps_its_loop_from_run_to_run(tmp_path):
    loops = set()

    async def engine(prompts):
        loops.add(asyncio.get_running_loop())
        return [prompt.params["top_p"] for prompt in prompts]

    model = Model("m", batch_function=engine)
    assert [ask_one(tmp_path, model, question(top_p=p)).text for p in (0.5, 1)] == ["0.5", "1"]
    assert len(loops) == 1


def test_a_stop_keeps_the_running_batch_and_begins_no_other(tmp_path):
    over, sizes = threading.Event(), []

    def slow(prompts):
        sizes.append(len(prompts))
        over.wait(60)
        return prompts

    async def scenario(gateway):
        model = Model("m", batch_function=slow)
        first = asyncio.create_task(gateway.ask(model, question("first")))
        await until(lambda: sizes)
        second = asyncio.create_task(gateway.ask(model, question("second")))
        await asyncio.sleep(0.05)
        gateway.stop("interrupted")
        over.set()
        return await asyncio.gather(first, second, return_exceptions=True)

    first, second = drive(tmp_path, scenario)
    assert (first.text, type(second), sizes) == ("first", RunStopped, [1])


def test_a_batch_that_hangs_stops_the_run_and_no_other_begins(tmp_path):
    over, calls = threading.Event(), []
    model = Model("m", batch_function=lambda prompts: calls.append(over.wait(60)), batch_size=2)
    session = ask_all(tmp_path, model, questions(6), timeout=0.1)
    over.set()
    assert "a batch of 2 had not ended after 0.1 s" in session.stopped
    assert ask_one(tmp_path, Model("m", batch_function=list)).text
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"batch_function": list, "function": str}, "both function and batch_function"),
        ({"batch_function": list, "api_base": "http://localhost/v1"}, "both"),
        ({"batch_function": "generate"}, "something to call"),
        ({"batch_function": list, "batch_size": 0}, "above 0"),
        ({"function": str, "batch_size": 8}, "is for a batch_function"),
        ({"batch_size": 8}, "is for a batch_function"),
    ],
)
def test_a_model_that_contradicts_itself_is_refused(fields, words):
    with pytest.raises(InputError, match=words):
        Model("m", **fields)


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_a_model_s_line_names_one_under_pytest(pytester, workers):
    pytester.makeini("[pytest]\nllmmath_models = m model=py:an_engine:generate batch_size=500")
    pytester.makepyfile(
        an_engine="""
        def generate(prompts):
            with open("sizes", "a") as sizes:
                print(len(prompts), file=sizes)
            return ["[FINAL ANSWER] 42"] * len(prompts)
        """,
        test_it="""
        import pytest
        from pytest_llmmath import Problem

        @pytest.mark.llmmath(problems=[Problem(f"42 + {n} - {n}?", 42) for n in range(200)])
        def test_it(score):
            assert score.accuracy == 1
        """,
    )
    pytester.runpytest_subprocess("--model", "m", *workers).assert_outcomes(passed=1)
    sizes = list(map(int, (pytester.path / "sizes").read_text().split()))
    assert sum(sizes) == 200
    assert len(sizes) <= 5
