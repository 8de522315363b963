"""Downloads, through the real client, from a hub on the loopback interface."""

import hashlib
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

SCRIPT = """
import sys
from pytest_llmmath.errors import LLMMathError
from pytest_llmmath.models import hub
from pytest_llmmath.models.hub import model_files
for name in sys.argv[1:]:
    try:
        print(sorted(path.name for path in hub.fetch(name, model_files, print).iterdir()))
    except LLMMathError as error:
        print(type(error).__name__, error)
"""
FILES = "['config.json', 'model.safetensors', 'tokenizer.json', 'tokenizer_config.json']"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        folder = self.server.folder
        if self.path.startswith("/api/models/team/tiny/tree/"):
            listing = [
                {"type": "file", "path": path.name, "size": path.stat().st_size, "oid": "0"}
                for path in folder.iterdir()
            ]
            self.answer(200, json.dumps(listing).encode())
        elif self.path.startswith("/team/tiny/resolve/"):
            self.answer(200, (folder / self.path.rpartition("/")[2]).read_bytes())
        else:
            self.answer(404, b"{}")

    do_HEAD = do_GET

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "1" * 40)
        self.end_headers()
        if self.command == "GET":
            self.wfile.flush()
            time.sleep(0.8 * self.path.endswith("safetensors"))  # long enough to earn a bar
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tiny):
    (tiny / "modeling.py").write_text("")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.paths = tiny, []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def fetch(server, *names, **variables):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
    environment |= {
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "HF_HOME": str(server.folder.parent / "home"),
        **variables,
    }
    command = [sys.executable, "-c", SCRIPT, *names]
    return subprocess.check_output(command, env=environment, text=True).splitlines()


def test_a_download_shows_progress_and_is_never_repeated(server):
    *progress, files, missing = fetch(server, "team/tiny", "team/absent")
    assert files == FILES
    assert any(line.startswith("downloading tiny: 100%") for line in progress)
    assert missing.startswith("InputError team/absent is neither a folder nor a model")
    server.paths.clear()
    assert fetch(server, "team/tiny") == [FILES]
    assert server.paths == []


def test_an_unfinished_download_needs_the_network_and_is_then_completed(server):
    fetch(server, "team/tiny")
    next((server.folder.parent / "home").rglob("model.safetensors")).unlink()
    (offline,) = fetch(server, "team/tiny", HF_HUB_OFFLINE="1")
    assert offline.startswith("RunStopped cannot download team/tiny")
    assert fetch(server, "team/tiny")[-1] == FILES
