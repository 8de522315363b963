import asyncio
import itertools
import json
import math
import shlex
from pathlib import Path

import pytest

from pytest_llmmath import LLMMathError, Model, drift
from pytest_llmmath.cli import main
from pytest_llmmath.drift.divergence import divergences, steps_of

from .support.llama import LlamaServer
from .support.logprobs import edited, response, simulated
from .support.project import words
from .support.server import TOO_LONG, UNKNOWN_MODEL, Fault, SimulatedModel, prompt_of

OLD = Path(__file__).parent / "released" / "0.1.0-pooled" / "drift.json"


@pytest.fixture
def server():
    with SimulatedModel(simulated()) as served:
        yield served


@pytest.fixture
def llmmath(in_tmp_path, printed, server):
    def call(line, status=0, reply=None):
        server.reply = reply or server.reply
        server.requests.clear()
        code = main(["drift", *shlex.split(line), "--model", "m", "--api-base", server.url])
        said = printed()
        assert code == status, said
        return said

    return call


def step(**chances):
    top = [{"token": token, "logprob": math.log(chance)} for token, chance in chances.items()]
    return top[0] | {"top_logprobs": top}


def apart(one, two):
    return divergences(steps_of(one), steps_of(two))


def test_the_divergence_is_kl_up_to_the_first_token_that_differs():
    one, two = step(a=0.6, b=0.3), step(b=0.5, a=0.3)
    kl = 0.6 * math.log(0.6 / 0.3) + 0.3 * math.log(0.3 / 0.5) + 0.1 * math.log(0.1 / 0.2)
    assert apart([one, one, one], [one, two, two]) == pytest.approx([0, kl], abs=1e-5)


def test_the_end_of_a_list_adds_no_drift_and_hides_none():
    assert apart([step(a=0.8, b=0.05)], [step(a=0.8, c=0.05)]) == pytest.approx([0], abs=1e-5)
    assert apart([step(a=0.9)], [step(b=0.9)])[0] > 1


def test_a_reply_that_ends_early_has_drifted_but_a_listed_end_has_not():
    sure = step(a=0.99)
    assert apart([sure] * 3, [sure])[-1] > 0.5
    assert apart([sure, step(end=0.99)], [sure]) == [0]


def test_a_harmless_change_passes_and_a_real_one_fails(llmmath, server):
    assert "Recorded m in ref.json" in llmmath("record -o ref.json")
    assert len(server.requests) == 62
    assert "m drift PASS" in llmmath("check ref.json", reply=simulated(0.03, seed=1))
    assert len(server.requests) == 31
    printed = llmmath("check ref.json", 1, simulated(0.3, prompt_tokens=21))
    assert "m drift FAIL" in printed
    assert "above the limit of 0.0035; the harmless noise is 0.0000" in printed
    assert "630 tokens, and 600 when recorded. The chat template" in printed
    llmmath("check ref.json --limit 0.5", 0, simulated(0.3))
    assert [path.name for path in Path().iterdir()] == ["ref.json"]


def test_another_set_up_teaches_the_noise(llmmath):
    llmmath("record -o ref.json")
    llmmath("check ref.json", 1, simulated(0.2, seed=1))
    assert "the limit rose from 0.0035" in llmmath("record -o ref.json", 0, simulated(0.2, seed=2))
    llmmath("check ref.json", 0, simulated(0.2, seed=1))
    llmmath("check ref.json", 1, simulated(0.6, seed=1))


def test_a_server_that_varies_by_itself_shows_its_noise_in_one_recording(llmmath):
    seeds = itertools.count()
    llmmath("record -o ref.json", reply=lambda body: simulated(0.15, next(seeds))(body))
    assert "noise is 0.01" in llmmath("check ref.json")
    printed = llmmath("record -o wild.json", 2, lambda body: simulated(2, next(seeds))(body))
    assert "from itself" in printed


def test_another_model_is_not_taken_for_noise(llmmath):
    llmmath("record -o ref.json")
    before = Path("ref.json").read_bytes()
    assert "--replace" in llmmath("record -o ref.json", 2, simulated(2))
    assert Path("ref.json").read_bytes() == before
    llmmath("record -o ref.json --replace")
    llmmath("check ref.json")
    llmmath("check ref.json", 1, simulated())


@pytest.mark.parametrize(
    "broken",
    [[], [{"token": "!", "logprob": None, "top_logprobs": [{"token": "!", "logprob": None}]}] * 24],
    ids=["silent", "not a number"],
)
def test_a_broken_model_fails(llmmath, broken):
    llmmath("record -o ref.json")
    llmmath("check ref.json", 1, lambda body: response(broken))


@pytest.mark.parametrize(
    "answer",
    [
        "It is 4.",
        {"content": "", "reasoning_content": "Let me see.", "finish_reason": "length"},
        Fault(400, "Unsupported parameter: 'logprobs'", "unsupported_parameter", "logprobs"),
    ],
)
def test_an_endpoint_without_log_probabilities_is_refused_after_one_call(llmmath, server, answer):
    llmmath("record -o ref.json")
    for line in ("record -o new.json", "check ref.json"):
        printed = llmmath(line, 2, lambda body: answer)
        assert "needs log probabilities" in printed
        assert "Remove" not in printed
        assert len(server.requests) == 1
    assert not Path("new.json").exists()


def test_only_a_parameter_of_the_users_own_is_theirs_to_remove(llmmath):
    for name, advice in (("temperature", "needs greedy replies"), ("top_p", "Remove or change")):
        refusal = Fault(400, f"Unsupported parameter: '{name}'", "unsupported_parameter", name)
        printed = llmmath("record -o ref.json --param top_p=1", 2, lambda body, r=refusal: r)
        assert (advice in printed, "Remove" in printed) == (True, name == "top_p")


def test_a_providers_fault_is_no_verdict_and_names_the_commands_own_flags(llmmath):
    llmmath("record -o ref.json")
    printed = llmmath("check ref.json", 2, lambda body: UNKNOWN_MODEL)
    assert "drift FAIL" not in printed
    assert "--llmmath-" not in printed


def test_made_up_log_probabilities_are_no_reference(llmmath):
    assert "0 or 1" in llmmath("record -o ref.json", 2, lambda body: response([step(a=1)] * 5))


def drafted(share):
    """As llama.cpp reports the tokens that speculative decoding drafted."""
    blank = {"logprob": 0.0, "top_logprobs": []}
    return lambda place, entry: entry | blank if place >= 24 * (1 - share) else entry


def without_lists(place, entry):
    return entry | {"top_logprobs": []}


def constant(place, entry):
    top = [each | {"logprob": -1.7} for each in entry["top_logprobs"]]
    return top[0] | {"top_logprobs": top}


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (simulated(penalty=1), "did not write the likeliest one, against 0 when recorded"),
        (simulated(stops=False), "the server ignores end-of-text"),
        (simulated(prompt_tokens=21), "The chat template or the tokenizer has changed"),
        (edited(simulated(), text=lambda text: ""), "are now empty: 30 of 30"),
        (edited(simulated(), text=lambda text: text.replace(" ", "Ġ")), "now give another text"),
        (edited(simulated(), lambda at, entry: at < 9 and entry), "30 of 30 replies stop early"),
    ],
    ids=["penalty", "no end", "template", "empty", "detokenizer", "early end"],
)
def test_a_fault_that_leaves_the_log_probabilities_alone_fails_at_any_limit(llmmath, reply, fault):
    llmmath("record -o ref.json")
    assert fault in llmmath("check ref.json --limit 9", 1, reply)


def test_a_fault_is_not_learnt_as_noise_but_a_recorded_penalty_is_expected(llmmath):
    llmmath("record -o ref.json")
    assert "--replace" in llmmath("record -o ref.json", 2, simulated(penalty=1))
    assert "Checks will expect the same" in llmmath("record -o ref.json --replace")
    llmmath("check ref.json")
    assert "sampler has changed" in llmmath("check ref.json", 1, simulated())


def test_small_steps_cannot_raise_the_limit_without_end(llmmath):
    llmmath("record -o ref.json")
    llmmath("record -o ref.json", 0, simulated(0.3))
    assert "more than noise" in llmmath("record -o ref.json", 2, simulated(0.6))


def test_speculative_decoding_passes_and_hides_no_fault(llmmath):
    llmmath("record -o ref.json")
    assert "speculative" in llmmath("check ref.json", 0, edited(simulated(), drafted(0.4)))
    llmmath("record -o drafted.json")
    llmmath("check drafted.json", 0, simulated())
    llmmath("check ref.json", 1, edited(simulated(0.3), drafted(0.4)))
    llmmath("check ref.json", 1, edited(simulated(2), drafted(1)))
    for line in ("check ref.json", "record -o new.json"):
        assert "Turn that off" in llmmath(line, 2, edited(simulated(), drafted(0.9)))


@pytest.mark.parametrize("lists", [without_lists, constant])
def test_missing_or_constant_lists_are_no_reference_and_an_old_one_passes_no_garbage(
    llmmath, lists
):
    llmmath("record -o ref.json", 2, edited(simulated(), lists))
    old = json.loads(OLD.read_text())
    for reply in old["recordings"][0]["replies"]:
        for token, top in reply:
            kept = dict.fromkeys(top, -1.7) if lists is constant else {token: top[token]}
            top.clear()
            top.update(kept)
    Path("old.json").write_text(json.dumps(old))
    garbage = edited(edited(simulated(), lambda at, entry: entry | {"token": "!"}), lists)
    assert "PASS" not in llmmath("check old.json --limit 9", 2, edited(simulated(3), lists))
    assert "PASS" not in llmmath("check old.json --limit 9", 2, garbage)
    llmmath("check old.json --limit 9", 1, lambda body: response([]))


def test_a_reference_of_the_first_release_checks_and_finds_the_new_faults(llmmath, server):
    Path("old.json").write_bytes(OLD.read_bytes())
    assert "is 0.0000 nats" in llmmath("check old.json")
    assert len(server.requests) == 3
    llmmath("check old.json", 1, simulated(0.3))
    llmmath("check old.json", 1, simulated(penalty=1))

    def writes_on(body):
        end = {"token": "</s>", "logprob": -0.1, "top_logprobs": []}
        reply = edited(simulated(stops=False), lambda at, entry: end if at == 3 else entry)
        return (reply if "hello" in prompt_of(body) else simulated())(body)

    assert "ignores end-of-text" in llmmath("check old.json", 1, writes_on)
    assert "Added m" in llmmath("record -o old.json", 0, simulated(0.05))


def test_long_prompts_are_asked_cold_then_warm_and_judged_apart(llmmath, server):
    def when_warm(body, noise=0.3):
        prompt = prompt_of(body)
        is_warm = any(prompt_of(each)[:3000] == prompt[:3000] for each in server.requests[:-1])
        return simulated(noise * is_warm)(body)

    llmmath("record -o ref.json")
    assert max(len(prompt_of(body).split()) for body in server.requests) > 4096
    llmmath("check ref.json", 0, lambda body: when_warm(body, 0.15))
    assert "on the long prompts, above the limit of 0.0100" in llmmath(
        "check ref.json", 1, when_warm
    )


def test_prompts_beyond_the_context_are_left_out_when_recorded_but_not_when_checked(llmmath):
    def within(words):
        return lambda body: TOO_LONG if len(prompt_of(body).split()) > words else simulated()(body)

    assert "words and more are left out" in llmmath("record -o ref.json", 0, within(2000))
    llmmath("check ref.json")
    assert "maximum context length" in llmmath("check ref.json", 2, within(500))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:500], "not a drift reference"),
        (lambda text: "question,answer\n", "not a drift reference"),
        (lambda text: text.replace('"format":2', '"format":3'), "newer"),
        (lambda text: text.replace('"prompts":[', '"prompts":["One more?",'), "damaged"),
        (lambda text: text.replace('" a":-', '" a":NaN," z":-'), "damaged"),
    ],
)
def test_a_bad_file_is_refused_before_any_call_and_kept(llmmath, server, edit, message):
    llmmath("record -o ref.json")
    text = edit(Path("ref.json").read_text())
    Path("ref.json").write_text(text)
    for line in ("check ref.json", "record -o ref.json", "record -o ref.json --replace"):
        assert message in llmmath(line, 2)
        assert (server.requests, Path("ref.json").read_text()) == ([], text)
    assert "no drift reference" in llmmath("check missing.json", 2)
    assert "cannot write" in llmmath("record -o ref.json/inside.json", 2)
    assert not server.requests


def test_from_python_with_the_models_own_parameters(tmp_path, server):
    own = {"temperature": 0.7, "max_completion_tokens": 9000, "extra_body": {"top_logprobs": 3}}
    model = Model("m", api_base=server.url, params=own | {"seed": 1, "api_key": "k" * 30})
    file = tmp_path / "ref.json"
    drift.record(model, file, prompts=["1 + 1?", "2 + 2?"])
    sent = server.requests[0]
    assert (sent["temperature"], sent["max_tokens"], sent["top_logprobs"]) == (0, 24, 3)
    assert "max_completion_tokens" not in sent
    assert "k" * 30 not in file.read_text()
    file.write_text(json.dumps(json.loads(file.read_text()), indent=2), "utf-16")

    async def in_a_notebook():
        return drift.check("m", file, api_base=server.url)

    found = asyncio.run(in_a_notebook())
    assert (bool(found), found.drift, found.tokens) == (True, 0, 48)
    server.reply = simulated(1)
    assert not drift.check(model, file)
    with pytest.raises(LLMMathError, match="no setting cache"):
        drift.check(model, file, cache="reuse")


IN_A_TEST = """
def test_record(llm):
    llm.record_drift("ref.json")

def test_check(llm):
    assert llm.check_drift("ref.json")
"""


def test_from_a_test_no_stored_reply_stands_in_for_the_server(project, server):
    project.write(IN_A_TEST)
    project.run(server, "--llmmath-cache=reuse").assert_outcomes(passed=2)
    server.reply = simulated(0.5)
    result = project.run(server, "-k", "check", "--llmmath-cache=reuse", "-n", "1")
    result.assert_outcomes(failed=1)
    assert "gpt-4 drift FAIL The drift from ref.json" in words(result)
    (finding,) = project.last_run().found("drift")
    assert (finding["passed"], len(finding["prompts"])) == (False, 30)


@pytest.mark.embedded
def test_on_llama_cpp_four_bit_weights_fail(tmp_path):
    file = tmp_path / "ref.json"
    with LlamaServer() as good:
        drift.record(Model("m", api_base=good.url), file, prompts=["What is 47 * 83?"])
        assert drift.check(Model("m", api_base=good.url), file)
    with LlamaServer(weights="Q4_0") as bad:
        assert drift.check(Model("m", api_base=bad.url), file).drift > 0.02


@pytest.mark.embedded
def test_on_llama_cpp_the_sampler_is_checked_and_speculation_is_harmless(tmp_path):
    def check(*arguments):
        with LlamaServer(*arguments) as server:
            return drift.check(Model("m", api_base=server.url), file)

    file = tmp_path / "ref.json"
    copy = (
        "Repeat this exactly: The 41 red foxes of Omar jumped over 17 lazy dogs and then ran into "
        "the 93 dark woods before the night came on."
    )
    with LlamaServer() as good:
        drift.record(Model("m", api_base=good.url), file, prompts=[copy, "What is 47 * 83?"])
    drafting = check("--spec-type", "ngram-simple")
    assert drafting.passed
    assert "speculative decoding" in drafting.notes[0]
    assert "sampler has changed" in check("--repeat-penalty", "1.5").statement
    assert "ignores end-of-text" in check("--ignore-eos").statement
