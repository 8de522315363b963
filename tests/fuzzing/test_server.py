"""`llmmath fuzz-server` and `llm.fuzz_server()`, against a simulated engine over HTTP."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pytest_llmmath.cli import main

from ..support.engine import Engine
from ..support.engine_faults import FAULTS
from ..support.project import words

pytestmark = pytest.mark.usefixtures("in_tmp_path")
FILE = Path("llmmath-server-faults.jsonl")
HOSTILE = "'''\"\"\"\n\x1b[2J<script>alert()</script>"


def fuzz(server, *args, calls=120):
    options = ["--model", "m", "--api-base", server.url, "--length", 256, "--calls", calls]
    return main(["fuzz-server", *map(str, [*options, *args])])


def repro(url):
    return subprocess.run([sys.executable, "-I", "-S", "repro.py", url]).returncode


def write_saved(path, **line):
    lines = [{"type": "server faults", "format": 1}, {"model": "m", "sign": "wrong", **line}]
    path.write_text("\n".join(map(json.dumps, lines)), "utf-8")


def garbles_streams(job):
    if job.streamed:
        job.content = HOSTILE


def test_a_fault_is_said_saved_and_written_as_a_script(printed, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-0123456789abcdefghij")
    secret = '--param=extra_headers={"X-Key": "hush-hush-hush"}'
    with Engine(garbles_streams).served() as faulty, Engine().served() as healthy:
        assert fuzz(faulty, "-o", "repro.py", secret) == 1
        assert len(faulty.requests) <= 120
        said = printed()
        assert (repro(faulty.url), repro(healthy.url)) == (1, 0)
    assert "FAULT right answers turn wrong when streamed: 10 of 10, and 0 of 10 alone" in said
    assert "the fault of the server" in said
    assert "\x1b" not in said
    assert not re.search(f"{key}|hush|alert", Path("repro.py").read_text("utf-8"))
    assert json.loads(FILE.read_text("utf-8").splitlines()[1])["traffic"] == {"stream": True}


def test_a_script_finds_a_symptom_and_cannot_tell_where_no_request_works():
    with Engine(FAULTS["exact_repeat_loops"]).served() as faulty:
        assert fuzz(faulty, "-o", "repro.py", calls=160) == 1
        assert repro(faulty.url) == 1
    for status in (401, 500, 503):
        with Engine(lambda job, n=status: setattr(job, "error", (n, "no"))).served() as broken:
            assert repro(broken.url) == 2


def test_a_saved_fault_is_replayed_first(printed):
    def four_turns(job):
        if len(job.body["messages"]) > 8 and job.streamed:
            job.say(job.wrong())

    write_saved(FILE, traffic={"turns": 4, "stream": True})
    with Engine(four_turns).served() as server:
        assert fuzz(server) == 1
    assert "replayed from the saved file" in printed()


def test_only_what_may_be_the_models_own_is_accepted(printed):
    limit = FAULTS["second_turn_is_gibberish"]
    with Engine(limit).served() as server:
        assert [fuzz(server), fuzz(server, "--accept"), fuzz(server)] == [1, 0, 0]
    assert "requests after 1 earlier turn: it is an accepted limit" in printed()
    with Engine(lambda job: (limit(job), garbles_streams(job))).served() as server:
        assert fuzz(server, "--accept") == 1


def test_a_dry_run_sends_nothing_and_a_budget_ends_the_run_without_a_pass(printed):
    with Engine().served() as server:
        assert fuzz(server, "--price", "10,10", "--dry-run") == 0
        assert re.search(r"at most 120 requests.*\$0\.", printed())
        assert not server.requests
        assert fuzz(server, "--price", "10,10", "--budget", "0.03") == 2
        assert 0 < len(server.requests) < 60
    assert "--budget" in printed()


def test_a_reasoning_model_is_asked_as_it_wants():
    def strict(job):
        if "max_tokens" in job.body:
            job.error = 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."
        elif job.body.get("temperature", 1) != 1:
            job.error = 400, "Unsupported value: 'temperature' does not support 0 with this model."

    with Engine(strict).served() as server:
        assert fuzz(server, calls=80) == 0
    assert all("max_completion_tokens" in body for body in server.requests[1:])


def test_the_rate_limit_and_the_concurrency_hold():
    arrivals = []
    with Engine(lambda job: arrivals.append(time.monotonic())).served() as server:
        assert fuzz(server, "--rpm", 1500, "--concurrency", 2, calls=80) == 0
    assert server.peak <= 2
    assert arrivals[-1] - arrivals[0] > (len(arrivals) - 30) / 25


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-o", FILE], "is also an input"),
        (["--file", "faults", "-o", "new/../faults"], "would overwrite the saved faults"),
        (["-o", "damaged/repro.py"], "cannot write a file"),
        (["--model", "other"], "name one model"),
        (["--file", "damaged"], "damaged, line 2: 'turn' is no condition"),
    ],
)
def test_bad_input_is_refused_before_any_request(args, message, printed):
    write_saved(Path("damaged"), traffic={"turn": 1}, accepted=True)
    with Engine().served() as server:
        assert fuzz(server, *args) == 2
    assert message in printed()
    assert not server.requests


def test_the_starter_fails_in_the_terminal_the_run_file_and_the_page(project):
    main(["init", str(project.path), "--starter", "fuzz-server"])
    starter = project.path / "test_fuzz_server.py"
    starter.write_text(starter.read_text("utf-8").replace("= 600", "= 100"), "utf-8")
    with Engine(garbles_streams).served() as server:
        result = project.run(server, "-n1", "--llmmath-html=page.html")
    result.assert_outcomes(failed=1)
    statement = "right answers turn wrong when streamed"
    assert f"FAULT {statement}" in words(result)
    (finding,) = project.last_run().found("server")
    assert (finding["script"], finding["faults"][0]["blame"]) == ("repro.py", "the server")
    page = (project.path / "page.html").read_text("utf-8")
    assert statement in page
    assert "<script>alert" not in page
