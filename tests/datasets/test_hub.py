"""The real hub client, against a loopback server that speaks the hub's protocol."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from pytest_llmmath import benchmarks
from pytest_llmmath.datasets import limits, load
from pytest_llmmath.errors import InputError

constants = pytest.importorskip("huggingface_hub.constants")

COMMIT = "c0ffee" * 6 + "0000"
SITE = "https://huggingface.co/datasets"  # only a spelling: requests go to the loopback server
CARD = """---
configs:
- config_name: easy
  default: true
  data_files:
  - {split: test, path: e/part-*}
  - {split: train, path: e/rest.jsonl}
- config_name: hard
  data_files: h.jsonl
---
"""


def rows(*answers, **more):
    return "".join(json.dumps({"question": f"{n}?", "answer": n, **more}) + "\n" for n in answers)


def card(data_files):
    return (
        f"---\nconfigs: {json.dumps([{'config_name': 'default', 'data_files': data_files}])}\n---\n"
    )


LOOSE = {"a.jsonl": rows(1), "b.jsonl": rows(2), "c.jsonl": rows(3)}
REPOSITORIES = {
    "acme/carded": {
        "README.md": CARD,
        "e/part-0.jsonl": rows(1),
        "e/part-1.jsonl": rows(2),
        "e/rest.jsonl": rows(3),
        "h.jsonl": rows(4),
    },
    "acme/folders": {"de/test.jsonl": rows(5), "en/test.jsonl": rows(6), "en/train.jsonl": rows(7)},
    "acme/lone": {"all.jsonl": rows(8, split="dev") + rows(9, split="test")},
    "acme/loose": {"algebra.jsonl": rows(1), "geometry.jsonl": rows(2)},
    "acme/years": {
        "data/aime2024-00000-of-00001.jsonl": rows(24),
        "data/aime2025-00000-of-00001.jsonl": rows(25),
    },
    "acme/mini": {"data/testmini-00000-of-00001.jsonl": rows(1)},
    "acme/deep": {
        "README.md": card("data/**/*.jsonl"),
        "data/1.jsonl": rows(1),
        "data/more/2.jsonl": rows(2),
    },
    "acme/listed": {"README.md": card(["a.jsonl", "./b.jsonl"]), **LOOSE},
    "acme/starred": {
        "README.md": card([{"split": "test", "path": "*/test-*"}]),
        "algebra/test-0.jsonl": rows(1),
        "geometry/test-0.jsonl": rows(2),
    },
    "acme/words": {"eval.jsonl": rows(1), "training.jsonl": rows(2), "dev.jsonl": rows(3)},
    "acme/twice": {"test.jsonl": rows(1), "test.json": rows(1)},
    "acme/escaping": {"README.md": card("../*.jsonl"), "../out.jsonl": rows(1), **LOOSE},
    "ChilleD/SVAMP": {
        "data/train-00000-of-00001.jsonl": rows(*range(700)),
        "data/test-00000-of-00001.jsonl": rows(*range(700, 1000)),
    },
    "openai/gsm8k": {"main/test.jsonl": rows(*range(1319)), "main/train.jsonl": rows(-1, -2)},
    "math-ai/aime25": {"test.jsonl": rows(*range(15))},
    "acme/scripted": {"scripted.py": "raise SystemExit"},
}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = unquote(urlsplit(self.path).path).removeprefix("/api").split("/")[2:]
        name, path = "/".join(parts[:2]), "/".join(parts[4:])
        files = REPOSITORIES.get(name)
        if self.server.down:
            self.reply(400, "down")
        elif files is None:
            self.reply(404, "", "RepoNotFound")
        elif parts[2:] and parts[3] not in ("main", COMMIT):
            self.reply(404, "", "RevisionNotFound")
        elif self.path.startswith("/api/"):
            siblings = [{"rfilename": file, "size": len(text)} for file, text in files.items()]
            self.reply(200, json.dumps({"id": name, "sha": COMMIT, "siblings": siblings}))
        else:
            self.server.fetched.add(path)
            self.reply(200, files[path])

    do_HEAD = do_GET

    def reply(self, status, text, error=""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.send_header("ETag", f'"{hashlib.sha256(text.encode()).hexdigest()}"')
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("X-Error-Code", error)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.down, server.fetched = False, set()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    # The client reads HF_ENDPOINT and the others into these when it is first imported.
    for name, value in {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_ASSETS_CACHE": str(tmp_path / "assets"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("spec", "name", "answers"),
    [
        ("acme/carded", "acme/carded/test", [1, 2]),
        ("hf:acme/carded?split=train", "acme/carded/train", [3]),
        ("hf://datasets/acme/carded?config=hard", "acme/carded/hard/train", [4]),
        ("acme/folders?config=en&revision=main", "acme/folders/en/test", [6]),
        ("acme/lone?split=test", "acme/lone(split=test)", [9]),
        ("hf:acme/loose/geometry.jsonl", "acme/loose/geometry.jsonl", [2]),
        ("hf:acme/loose/*.jsonl", "acme/loose/*.jsonl", [1, 2]),
        ("acme/years?split=aime2025", "acme/years/aime2025", [25]),
        ("acme/mini", "acme/mini/testmini", [1]),
        ("acme/deep", "acme/deep/train", [1, 2]),
        ("acme/listed", "acme/listed/train", [1, 2]),
        ("acme/starred", "acme/starred/test", [1, 2]),
        ("acme/words", "acme/words/test", [1]),
        ("acme/words?split=dev", "acme/words/dev", [3]),
        ("acme/words?split=validation", "acme/words/validation", [3]),
        ("acme/twice", "acme/twice/test", [1]),
        (f"hf://datasets/acme/listed@{COMMIT}/c.jsonl", "acme/listed/c.jsonl", [3]),
        (f"{SITE}/acme/listed/blob/main/c.jsonl", "acme/listed/c.jsonl", [3]),
        (f"{SITE}/acme/listed/resolve/main/c.jsonl?download=true", "acme/listed/c.jsonl", [3]),
        (f"{SITE}/acme/folders/tree/main/en", "acme/folders/en/test", [6]),
        (f"{SITE}/acme/carded/tree/main", "acme/carded/test", [1, 2]),
    ],
)
def test_loading_by_name(spec, name, answers):
    dataset = load(spec)
    assert (dataset.name, [problem.answer for problem in dataset]) == (name, answers)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("acme/absent", "neither a file here nor a data set on the hub"),
        ("acme/folders", "several configs. Give config= one of: de, en"),
        ("acme/carded?split=dev", "no split 'dev'. Give split= one of: test, train"),
        ("acme/carded?revision=v9", "no such revision"),
        ("acme/loose", "Name one, as in hf:acme/loose/algebra.jsonl"),
        ("hf:acme/loose/x.csv", "Its data files: algebra.jsonl, geometry.jsonl"),
        ("acme/years", "several splits. Give split= one of: aime2024, aime2025"),
        ("acme/mini?split=train", "no split 'train'"),
        ("hf://datasets/acme/carded@v9/h.jsonl", "no such revision"),
        ("acme/escaping", "is outside acme/escaping"),
        ("acme/scripted", "scripts are never run"),
    ],
)
def test_refusals(spec, message):
    with pytest.raises(InputError, match=message):
        load(spec)


def test_only_one_split_is_fetched_and_it_then_loads_without_the_hub(hub):
    first = load("acme/carded")
    assert hub.fetched == {"README.md", "e/part-0.jsonl", "e/part-1.jsonl"}
    hub.down = True
    assert load("acme/carded") == first
    with pytest.raises(InputError, match="cannot fetch acme/lone"):
        load("acme/lone")


def test_size_is_checked_before_the_download(hub, monkeypatch):
    monkeypatch.setattr(limits, "BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        load("acme/lone")
    assert not hub.fetched


def test_a_benchmark_is_fetched_whole_and_its_examples_only_when_wanted(hub):
    assert len(benchmarks.load("svamp")) == 1000
    gsm8k = benchmarks.load("gsm8k")
    assert "main/train.jsonl" not in hub.fetched
    assert [problem.answer for problem in gsm8k.training()] == [-1, -2]


def test_a_benchmark_that_the_hub_lacks_or_has_changed_is_refused():
    with pytest.raises(InputError, match=r"AIME 2025 has 30 problems, and hf:.* has 15"):
        benchmarks.load("aime25")
    with pytest.raises(InputError, match=r"aime26: .*'aime26\?source=FILE'"):
        benchmarks.load("aime26")


@pytest.mark.parametrize("name", ["gsm8k?split=train", "mgsm?config=de"])
def test_a_benchmark_never_passes_for_another_part_of_its_repository(name):
    with pytest.raises(InputError, match=rf"as a data set: 'hf:.*\?{name.split('?')[1]}'"):
        benchmarks.load(name)
    assert len(benchmarks.load("svamp?split=test")) == 1000
