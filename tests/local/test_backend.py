import asyncio
import subprocess
import sys

import numpy as np
import pytest

from pytest_llmmath.errors import InputError, ProviderError, RunStopped
from pytest_llmmath.models.local import read_params
from pytest_llmmath.models.local.decoder import load_decoder
from pytest_llmmath.models.local.generation import choose_token
from tests.support.embedded import backend_for, check, replies, request, spec_of, tiny_model


def texts(source, *requests):
    return [reply.text for reply in replies(source, *requests)]


def test_more_requests_than_rows_each_get_the_reply_that_they_get_alone(tiny):
    # The last ones outgrow the cache while others are in it.
    asked = [request("ab " * size**2, max_tokens=3 + size * 7 % 20) for size in range(1, 23)]

    async def one_by_one():
        backend = backend_for(tiny)
        alone = [(await backend.complete(one)).text for one in asked]
        await backend.close()
        return alone

    assert texts(tiny, *asked) == asyncio.run(one_by_one())


def test_logits_do_not_depend_on_the_other_rows(tiny):
    alone, crowded = (load_decoder(tiny, print) for _ in range(2))
    prompt = list(range(2, 250)) * 2
    crowded.add([5] * 700, 800)
    crowded.add([6], 10)
    assert np.array_equal(alone.add(prompt, 600), crowded.add(prompt, 600))
    assert np.array_equal(alone.step([9])[0], crowded.step([7, 8, 9])[2])
    crowded.drop(0)
    crowded.add([3] * 1500, 2000)
    assert np.array_equal(alone.step([4])[0], crowded.step([4, 2, 2])[0])


def test_sampling_is_seeded_by_the_request(tiny):
    def drawn(sample="0", **params):
        return request("hi", sample, max_tokens=20, **params)

    asked = [drawn(top_p=0.9), drawn("1", top_p=0.9), drawn(top_p=0.9, seed=1), drawn()]
    first = texts(tiny, *asked)
    assert len(set(first)) == 4
    assert texts(tiny, *reversed(asked)) == first[::-1]
    greedy = [drawn("1"), drawn(seed=5), drawn(temperature=0, top_p=0.5), drawn(top_k=1)]
    assert texts(tiny, *greedy, drawn(top_p=0), drawn(temperature=1e-300)) == [first[3]] * 6


@pytest.mark.parametrize(
    ("params", "shares"),
    [
        ({"temperature": 1}, [0.1, 0.5, 0.15, 0.25]),
        ({"temperature": 0.5}, np.array([0.01, 0.25, 0.0225, 0.0625]) / 0.345),
        ({"top_p": 0.7}, [0, 2 / 3, 0, 1 / 3]),
        ({"top_p": 0.2}, [0, 1, 0, 0]),
        ({"top_k": 3}, [0, 5 / 9, 1.5 / 9, 2.5 / 9]),
    ],
)
def test_tokens_are_drawn_in_proportion(params, shares):
    logits = np.log([0.1, 0.5, 0.15, 0.25], dtype=np.float32)
    drawn = [choose_token(logits, read_params(params), at / 500) for at in range(500)]
    assert np.bincount(drawn, minlength=4) / 500 == pytest.approx(shares, abs=0.005)


@pytest.mark.parametrize(
    "params",
    [
        {"frequency_penalty": 1},
        {"n": 2},
        {"max_tokens": 0},
        {"max_completion_tokens": "many"},
        {"temperature": -1},
        {"temperature": float("nan")},
        {"top_p": 1.5},
        {"top_k": True},
        {"stop": ["", "x"]},
        {"tools": ["calculator"]},
        {"tool_choice": "required"},
    ],
)
def test_a_parameter_that_cannot_be_honoured_is_refused(tiny, params):
    with pytest.raises(InputError, match=f"parameter {next(iter(params))}"):
        check(spec_of(tiny), params)


def test_a_bad_request_fails_alone(tmp_path):
    folder = tiny_model(tmp_path / "short", max_position_embeddings=64)
    picture = [{"role": "user", "content": [{"type": "image_url", "image_url": "x"}]}]
    long, empty, image, unknown, odd, fills = replies(
        folder,
        request("x" * 100),
        request([]),
        request(picture),
        request("x", logprobs=True),
        request("\ud800\0", max_completion_tokens=2),
        request("x"),
    )
    assert [type(error) for error in (long, empty, image)] == [ProviderError] * 3
    assert "the model holds 64" in str(long)
    assert isinstance(unknown, InputError)
    assert odd.output_tokens == 2
    assert (fills.finish_reason, fills.input_tokens + fills.output_tokens) == ("length", 64)


def test_cancelling_and_closing_leave_nobody_waiting(tiny):
    async def scenario():
        backend = backend_for(tiny)

        def start():
            return asyncio.create_task(backend.complete(request("a", max_tokens=2000)))

        cancelled = [start() for _ in range(20)]
        await asyncio.sleep(0)
        for task in cancelled:
            task.cancel()
        assert (await backend.complete(request("b", max_tokens=2))).output_tokens == 2
        unfinished = [start() for _ in range(40)]
        await asyncio.sleep(0)
        await backend.close()
        assert isinstance(
            (await asyncio.gather(*unfinished, return_exceptions=True))[-1], RunStopped
        )
        with pytest.raises(RunStopped, match="closed"):
            await start()

    asyncio.run(scenario())


def test_python_exits_cleanly_in_the_middle_of_a_reply(tiny):
    script = f"""
from tests.support.embedded import *
async def main():
    backend = backend_for({str(tiny)!r})
    slow = [asyncio.create_task(backend.complete(request("a", max_tokens=2000))) for _ in "abc"]
    await backend.complete(request("a", max_tokens=1))
asyncio.run(main())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
