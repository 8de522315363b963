"""Request parameters: dotted names reach into an object, and each sample has its own seed."""

import random

import pytest

from pytest_llmmath import Model, Problem, evaluate
from pytest_llmmath.errors import InputError
from pytest_llmmath.models import gateway
from pytest_llmmath.reports.usage import usage_section
from pytest_llmmath.settings import parse_model
from tests.support.gateway import ask_all, question, spec_for
from tests.support.server import SimulatedModel, prompt_of

PROBLEM = Problem("What is 6 times 7?", 42)
KEY = "hk-0123456789abcdef"
SAMPLES = ["0", "1", "2", "0#1", "0/1", "1/0", "1/1", "0/a"]


@pytest.fixture
def server():
    """A simulated model whose reply is fixed by the prompt and the seed."""

    def reply(body):
        dice = random.Random(f"{prompt_of(body)} {body.get('seed')}")
        return f"Thought {dice.random()}. [FINAL ANSWER] {dice.randint(1, 3)}"

    with SimulatedModel(reply) as server:
        yield server


def sent(tmp_path, server, samples, **params):
    server.requests.clear()
    requests = [question(sample=sample, **params) for sample in samples]
    ask_all(tmp_path, spec_for(server.url), requests, concurrency=1)
    return server.requests


@pytest.mark.parametrize("name", ["seed", "sampling_seed", "random_seed"])
@pytest.mark.parametrize("nested", [False, True])
def test_every_sample_but_the_first_gets_a_seed_of_its_own(tmp_path, server, name, nested):
    def seeds(seed):
        params = {"extra_body": {name: seed}} if nested else {name: seed}
        return [body[name] for body in sent(tmp_path, server, SAMPLES, **params)]

    first = seeds(42)
    assert first[0] == 42
    assert first == seeds(42)
    assert len({*first, *seeds(43)}) == 2 * len(SAMPLES)
    assert all(0 <= seed < 2**31 for seed in first)


def test_the_seeds_are_pinned_since_they_are_in_the_store_s_keys(tmp_path, server):
    bodies = sent(tmp_path, server, ["0/0", "1", "0/1"], seed=42)
    assert [body["seed"] for body in bodies] == [42, 567513023, 993129837]


def test_no_seed_is_made_up(tmp_path, server):
    assert not any("seed" in body for body in sent(tmp_path, server, SAMPLES))
    assert {body["seed"] for body in sent(tmp_path, server, SAMPLES, seed=-1)} == {-1}


@pytest.mark.parametrize("cache", ["reuse", "only"])
def test_replies_with_a_shared_seed_are_still_found_but_never_silently(
    tmp_path, monkeypatch, server, cache
):
    spec, requests = spec_for(server.url), [question(sample=str(n), seed=42) for n in range(4)]
    with monkeypatch.context() as released:
        released.setattr(gateway, "with_own_seed", lambda route, request: request)
        assert len(set(ask_all(tmp_path, spec, requests).texts)) == 1
    old = ask_all(tmp_path, spec, requests, cache=cache)
    assert (old.usage.reused, old.usage.shared_seed, len(server.requests)) == (4, 3, 4)
    assert "the same seed" in " ".join(usage_section({"m": old.usage}).parts[1:])
    paid = ask_all(tmp_path, spec, requests)
    new = ask_all(tmp_path, spec, requests, cache=cache)
    assert len(set(new.texts)) == 4
    assert new.texts == paid.texts
    assert not new.usage.shared_seed


SUITE = """
import pytest
from pytest_llmmath import methods, strategies

@pytest.mark.parametrize("method", [methods.DIRECT, methods.vote(n=3)])
@pytest.mark.llmmath(strategies.arithmetic(), n=3)
def test_sums(score, method):
    assert score.n
"""


@pytest.mark.parametrize("seeded", [False, True])
def test_samples_that_never_differ_get_a_warning(pytester, server, seeded):
    pytester.makepyfile(SUITE)
    options = ["--model", "openai/m", "--llmmath-api-base", server.url, "--llmmath-repeats", "2"]
    run = pytester.runpytest(*options, *["--llmmath-param=seed=42"] * seeded)
    run.assert_outcomes(passed=2)
    said = " ".join(run.stdout.str().split())
    assert ("in 2 cells the repeats all came back identical" in said) != seeded
    assert ("in 1 cell the samples of a vote all came back identical" in said) != seeded


def test_dotted_names_from_every_place_make_one_object(tmp_path):
    with SimulatedModel() as server:
        model = parse_model(f"m api_base={server.url} chat_template_kwargs.enable_thinking=false")
        params = {
            "chat_template_kwargs": {"enable_thinking": True, "style": "brief"},
            "chat_template_kwargs.deep.er": 1,
            "extra_headers.Helicone-Auth": KEY,
        }
        evaluate(PROBLEM, model, params=params, dir=tmp_path, out=tmp_path / "run.jsonl")
    [sent] = server.requests
    assert sent["chat_template_kwargs"] == {
        "enable_thinking": False,
        "style": "brief",
        "deep": {"er": 1},
    }
    assert not any("." in name for name in sent)
    assert not any(KEY.encode() in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())


def test_a_whole_object_replaces_the_one_below_it(tmp_path):
    seen = []
    model = Model("m", function=lambda p: seen.append(p.params) or "42", params={"a": {"b": 1}})
    evaluate(PROBLEM, model, params={"a.c": 2}, dir=tmp_path)
    assert seen == [{"a": {"b": 1}}]


@pytest.mark.parametrize("params", [{"a..b": 1}, {".a": 1}, {"a.": 1}, {"a.b": 1, "a": 2}])
def test_a_name_that_cannot_be_nested_is_refused(params):
    with pytest.raises(InputError, match="the parameter"):
        Model("m", params=params)
