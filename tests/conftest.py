import os
import signal

# pytester unloads what a run in this process imported first, and these cannot be loaded twice.
import aiohttp  # noqa: F401
import numpy.fft  # noqa: F401
import pytest

from .support.project import Project


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and so would the runs that tests interrupt."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _no_real_provider(monkeypatch):
    """A developer's keys and a CI job's summary file must be out of every test's reach."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")) or name == "GITHUB_STEP_SUMMARY":
            monkeypatch.delenv(name)


@pytest.fixture
def project(pytester):
    return Project(pytester)


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def printed(capsys):
    """Gives the output since the last call with single spaces, wherever its lines wrapped."""
    return lambda: " ".join("".join(capsys.readouterr()).split())
