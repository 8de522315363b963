"""The cache modes, resuming, and a store under bad conditions."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from itertools import count

import pytest

from pytest_llmmath.cli import main
from pytest_llmmath.errors import LLMMathError, ProviderError, RunStopped
from pytest_llmmath.models.chat import Request
from pytest_llmmath.models.database import FILE_NAME
from pytest_llmmath.models.gateway import Gateway, GatewaySettings
from pytest_llmmath.models.model import Model
from pytest_llmmath.runs import Run, write_run
from tests.support.gateway import ask_all, ask_one, drive, in_turn, question, questions, spec_for
from tests.support.server import NO_QUOTA, SimulatedModel, prompt_of


@pytest.fixture
def server():
    """A simulated model whose every reply is new."""
    numbers = count()
    with SimulatedModel(lambda body: f"reply {next(numbers)}") as server:
        yield server


@pytest.fixture
def spec(server):
    return spec_for(server.url)


def sql(directory, statement):
    with closing(sqlite3.connect(directory / FILE_NAME, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def rows(directory):
    return sql(directory, "SELECT count(*) FROM replies")[0][0]


def test_fresh_appends_and_reuse_takes_the_newest(tmp_path, server, spec):
    ask_one(tmp_path, spec)
    newest = ask_one(tmp_path, spec)
    session = ask_all(tmp_path, spec, [question(), question("new")], cache="reuse")
    assert session.outcomes[0] == replace(newest, reused=True)
    assert (session.usage.reused, session.usage.calls) == (1, 1)
    assert len(server.requests) == rows(tmp_path) == 3


def test_only_never_calls_and_off_never_writes(tmp_path, server, spec):
    ask_one(tmp_path, spec, cache="off")
    assert "--llmmath-dir" in str(ask_one(tmp_path, spec, cache="only"))
    assert not os.listdir(tmp_path)
    ask_one(tmp_path, spec)
    found, missing = ask_all(tmp_path, spec, [question(), question("new")], cache="only").outcomes
    assert (found.text, type(missing), len(server.requests)) == ("reply 1", ProviderError, 2)


@pytest.mark.parametrize("cache", ["fresh", "reuse", "only", "off"])
def test_stored_follows_the_cache_mode(tmp_path, spec, cache):
    async def scenario(gateway):
        return gateway.stored(spec, question())

    ask_one(tmp_path, spec)
    assert bool(drive(tmp_path, scenario, cache=cache)) == (cache in ("reuse", "only"))


def test_the_key_is_the_whole_request_and_no_credential(tmp_path, monkeypatch, server, spec):
    ask_one(tmp_path, spec, question(top_p=0.2, seed=1))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-another-key")
    same = question(seed=1, top_p=0.2, api_key="sk-a-third-key")
    assert ask_one(tmp_path, replace(spec, name="renamed"), same, cache="only").reused
    others = [
        (spec, question(top_p=0.3, seed=1)),
        (spec, question(top_p=0.2)),
        (spec, replace(same, sample="1")),
        (spec, Request([{"role": "system", "content": "x"}, *same.messages], same.params)),
        (replace(spec, model="gpt-4o"), same),
        (replace(spec, api_base=server.url + "/other"), same),
    ]
    for other, request in others:
        assert isinstance(ask_one(tmp_path, other, request, cache="only"), ProviderError)


def test_identical_requests_replay_as_they_were_answered(tmp_path, spec):
    paid = ask_all(tmp_path, spec, [question()] * 3).texts
    assert len(set(paid)) == 3
    assert ask_all(tmp_path, spec, [question()] * 3, cache="only").texts == paid


@pytest.mark.parametrize("other", ["checkpoint='b'", "", "\x00\ud800"])
def test_a_reply_is_reused_only_in_the_state_in_which_it_was_asked(tmp_path, spec, other):
    a, b = (replace(question(), state=state) for state in ("checkpoint='a'", other))
    first = ask_one(tmp_path, spec, a)
    assert isinstance(ask_one(tmp_path, spec, b, cache="only"), ProviderError)
    second = ask_one(tmp_path, spec, b)
    assert main(["store", "prune", "--superseded", "--dir", str(tmp_path)]) == 0
    assert ask_all(tmp_path, spec, [b, a], cache="only").texts == [second.text, first.text]
    paid = ask_all(tmp_path, spec, [a, b, b, a]).texts
    assert ask_all(tmp_path, spec, [b, b], cache="only").texts == paid[1:3]


def test_a_reply_with_no_recorded_state_matches_any(tmp_path, spec):
    ask_one(tmp_path, spec)
    sql(tmp_path, "UPDATE replies SET request = json_remove(request, '$.state')")
    assert ask_one(tmp_path, spec, replace(question(), state="n=1"), cache="only").reused


def test_any_text_survives_the_store(tmp_path, server, spec):
    server.reply = prompt_of
    text = "π \x00 \ud800 '\"\\ \r\n"
    assert ask_one(tmp_path, spec, question(text)).text == text
    assert ask_one(tmp_path, spec, question(text), cache="only").text == text


def test_resuming_a_fresh_run_does_not_blend_in_older_weights(tmp_path, server, spec):
    server.reply = lambda body: "old"
    ask_all(tmp_path, spec, questions(6))
    server.reply = in_turn("new", "new", NO_QUOTA, "new", NO_QUOTA, "new")
    ask_all(tmp_path, spec, questions(6), concurrency=1)
    replayed = ask_all(tmp_path, spec, questions(6), cache="only")
    assert len(replayed.usage.reused_runs) == 2
    assert ask_all(tmp_path, spec, questions(6), cache="reuse", concurrency=1).stopped
    told = []
    resumed = ask_all(tmp_path, spec, questions(6), cache="reuse", notify=told.append)
    assert resumed.texts == ["new"] * 6
    assert (resumed.usage.reused, resumed.usage.passed_over) == (3, 3)
    assert "finishing the fresh run" in told[0]
    assert not sql(tmp_path, "SELECT * FROM unfinished")


@pytest.mark.parametrize("answers", [[NO_QUOTA], ["other", NO_QUOTA]])
def test_a_stopped_run_that_replaced_nothing_leaves_reuse_alone(tmp_path, server, spec, answers):
    ask_all(tmp_path, spec, questions(3))
    server.reply = in_turn(*answers)
    ask_all(tmp_path, spec, questions(3, seed=1), concurrency=1)
    assert ask_all(tmp_path, spec, questions(3), cache="reuse").usage.reused == 3


CHILD = """
import sys
from pathlib import Path
from tests.support.gateway import *
directory, url, seed = sys.argv[1:]
session = ask_all(Path(directory), spec_for(url), questions(100, seed=int(seed)), concurrency=8)
sys.exit(session.stopped)
"""


def child(pytestconfig, directory, url, seed=0):
    command = [sys.executable, "-c", CHILD, directory, url, str(seed)]
    return subprocess.Popen(command, cwd=pytestconfig.rootpath)


def test_a_kill_repeats_only_the_requests_in_flight(tmp_path, pytestconfig, server, spec):
    server.reply = lambda body: {
        "content": prompt_of(body),
        "delay": 600 * (len(server.requests) > 40),
    }
    with child(pytestconfig, tmp_path, server.url) as process:
        while len(server.requests) < 48 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    server.reply = prompt_of
    session = ask_all(tmp_path, spec, questions(100, seed=0), cache="reuse")
    assert session.texts == [f"question {number}" for number in range(100)]
    assert (session.usage.reused, len(server.requests)) == (40, 108)


def test_several_processes_create_and_fill_one_store(tmp_path, pytestconfig, server):
    processes = [child(pytestconfig, tmp_path, server.url, seed) for seed in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert rows(tmp_path) == 300


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


DAMAGE = {
    "text": (lambda path: path.write_text("not a database\n" * 99), "is damaged"),
    "truncated": (lambda path: os.truncate(path, 9000), "is damaged"),
    "page": (lambda path: overwrite(path, 4096, b"\xff" * 4096), "is damaged"),
    "newer": (lambda path: sql(path.parent, "PRAGMA user_version = 3"), "Upgrade pytest-llmmath"),
    "foreign": (lambda path: sql(path.parent, "PRAGMA application_id = 7"), "another program"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_unusable_store_is_reported_before_any_call_and_left_alone(
    tmp_path, server, spec, capsys, damage
):
    ask_all(tmp_path, spec, questions(30))
    spoil, words = DAMAGE[damage]
    spoil(path := tmp_path / FILE_NAME)
    before = path.read_bytes()
    for cache in ("fresh", "reuse", "only"):
        with pytest.raises(LLMMathError, match=words):
            Gateway(GatewaySettings(tmp_path, cache)).check(spec, {})
        assert words in ask_all(tmp_path, spec, questions(2), cache=cache).stopped
    assert main(["store", "prune", "--all", "--dir", str(tmp_path)]) == 2
    assert words in capsys.readouterr().err
    assert (len(server.requests), path.read_bytes()) == (30, before)


def test_an_altered_reply_is_never_reused(tmp_path, spec):
    ask_one(tmp_path, spec)
    sql(tmp_path, "UPDATE replies SET reply = replace(reply, 'reply 0', 'reply 8')")
    assert "checksum" in str(ask_one(tmp_path, spec, cache="reuse"))


def test_a_full_disk_stops_the_spending_and_still_returns_the_reply(tmp_path, server, spec):
    async def scenario(gateway):
        await gateway.ask(spec, question())
        with gateway._store.database.connection() as database:
            database.execute("PRAGMA max_page_count = 1")  # SQLite's own limit on the file's size
        assert (await gateway.ask(spec, question("long " * 9000))).text == "reply 1"
        with pytest.raises(RunStopped, match="Free some space"):
            await gateway.ask(spec, question("more"))

    drive(tmp_path, scenario)
    assert len(server.requests) == 2
    assert ask_one(tmp_path, spec, cache="only").text == "reply 0"


def test_a_reply_that_did_not_fit_is_stored_at_the_end_if_there_is_room(tmp_path, spec):
    async def scenario(gateway):
        gateway.check(spec, {})
        with gateway._store.database.connection() as database:
            database.execute("PRAGMA max_page_count = 1")
            await gateway.ask(spec, question("long " * 9000))
            assert gateway.stopped
            database.execute("PRAGMA max_page_count = 1000")

    drive(tmp_path, scenario)
    assert ask_one(tmp_path, spec, question("long " * 9000), cache="only").text == "reply 0"


FEW_FILES = """
import asyncio, resource, sys
from pathlib import Path
from tests.support.gateway import *
directory, url, soft, hard, models = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_NOFILE, (int(soft), int(hard)))

async def scenario(gateway):
    for model in range(int(models)):
        spec = spec_for(url, model=f"model{model}")
        await asyncio.gather(*(gateway.ask(spec, request) for request in questions(200)))
    print(gateway.usage()["m"].narrowed_to or "all")

drive(Path(directory), scenario, concurrency=200)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
@pytest.mark.parametrize(("hard", "models"), [(128, 1), (128, 4), (1024, 1)])
def test_a_low_limit_on_open_files_loses_no_reply(tmp_path, pytestconfig, server, hard, models):
    server.delay = 0.02
    command = [sys.executable, "-c", FEW_FILES, tmp_path, server.url, "128", str(hard), str(models)]
    at_once = subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True).strip()
    assert rows(tmp_path) == len(server.requests) == 200 * models
    assert (at_once == "all") == (hard == 1024)


def test_a_folder_that_cannot_be_made_is_reported_before_any_call(tmp_path, server, spec):
    (tmp_path / "file").touch()
    assert "--llmmath-dir" in str(ask_one(tmp_path / "file" / "below", spec))
    assert not server.requests


@pytest.mark.skipif(not hasattr(os, "geteuid") or not os.geteuid(), reason="root writes anywhere")
@pytest.mark.parametrize("locked", [".", FILE_NAME])
def test_a_read_only_store_replays_and_pays_for_nothing(tmp_path, server, spec, locked):
    ask_one(tmp_path, spec)
    (tmp_path / locked).chmod(0o555)
    try:
        assert ask_one(tmp_path, spec, cache="only").reused
        assert "writable" in str(ask_one(tmp_path, spec))
    finally:
        (tmp_path / locked).chmod(0o755)
    assert ask_one(tmp_path, spec).text == "reply 1"


class TestCommand:
    @pytest.fixture
    def store(self, tmp_path, spec, capsys):
        """Runs `llmmath store` on 9 replies: run `two` replaced 2 of run `one`'s 3."""
        ask_all(tmp_path, spec, questions(3), run_id="one")
        ask_all(tmp_path, spec, questions(2), run_id="two")
        other = Model("odd\x1b[2J", "unlisted", spec.api_base)
        ask_all(tmp_path, other, questions(4), run_id="three")
        sql(tmp_path, "UPDATE replies SET stored = stored - 3 * 86400 WHERE run = 'one'")

        def run(*arguments):
            return main(["store", *arguments, "--dir", str(tmp_path)]), capsys.readouterr()

        return run

    def test_show(self, store):
        status, printed = store()
        assert status == 0
        assert all(part in printed.out for part in ("9 replies", "$0.0005", "unknown", r"odd\x1b"))
        listed = json.loads(store("show", "--json", "--model", "openai/gpt-4")[1].out)
        assert [(batch["run"], batch["replies"]) for batch in listed] == [("one", 3), ("two", 2)]

    @pytest.mark.parametrize(
        ("choice", "left"),
        [
            (["--superseded"], 7),
            (["--older-than", "2"], 6),
            (["--model", "m"], 4),
            (["--model", "m", "--run", "three"], 9),
            (["--all"], 0),
            (["--all", "--dry-run"], 9),
        ],
    )
    def test_prune(self, tmp_path, store, choice, left):
        assert store("prune", *choice)[0] == 0
        assert rows(tmp_path) == left

    @pytest.mark.parametrize("choice", [[], ["--older-than", "-1"], ["--older-than", "nan"]])
    def test_prune_deletes_nothing_unasked(self, tmp_path, store, choice):
        assert store("prune", *choice)[0] == 2
        assert rows(tmp_path) == 9

    def test_a_missing_store_is_not_created(self, tmp_path, capsys):
        assert main(["store", "prune", "--all", "--dir", str(tmp_path / "none")]) == 2
        assert "no reply store" in capsys.readouterr().err
        assert not os.listdir(tmp_path)


class TestRunFiles:
    NAMES = tuple(f"2026010{day}-120000-abcd" for day in (1, 2, 3))

    @pytest.fixture
    def runs(self, tmp_path, spec):
        """Runs of 3, 2 and 1 days ago, among files that are the user's own."""
        ask_one(tmp_path, spec)
        folder = tmp_path / "runs"
        for days, name in zip((3, 2, 1, 9), (*self.NAMES, "baseline"), strict=True):
            write_run(Run({"id": name}), folder / f"{name}.jsonl")
            os.utime(folder / f"{name}.jsonl", (time.time() - days * 86400,) * 2)
        (folder / "20250101-120000-abcd.jsonl").write_text("notes")
        return folder

    @pytest.mark.parametrize(
        ("choice", "status", "left"),
        [
            (["--older-than", "1.5"], 0, [2]),
            (["--keep", "2"], 0, [1, 2]),
            (["--keep", "5"], 0, [0, 1, 2]),
            (["--keep", "2", "--older-than", "0"], 0, [1, 2]),
            (["--run", NAMES[1]], 0, [0, 2]),
            (["--all"], 0, []),
            (["--all", "--dry-run"], 0, [0, 1, 2]),
            ([], 2, [0, 1, 2]),
            (["--model", "m"], 2, [0, 1, 2]),
        ],
    )
    def test_prune(self, tmp_path, runs, choice, status, left):
        assert main(["store", "prune", "--runs", *choice, "--dir", str(tmp_path)]) == status
        others = {"baseline", "20250101-120000-abcd"}
        assert {path.stem for path in runs.iterdir()} == others | {self.NAMES[n] for n in left}
        assert rows(tmp_path) == 1

    def test_they_go_only_when_asked_for(self, tmp_path, runs, capsys):
        assert main(["store", "prune", "--all", "--dir", str(tmp_path)]) == 0
        assert "3 run files (0.0 MB). Add --runs to prune them." in capsys.readouterr().out
        assert len(os.listdir(runs)) == 5
