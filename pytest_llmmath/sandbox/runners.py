"""The processes that run programs: a fork server in a sandbox, or plain Python on request.

Either runs one program at a time, and its `kill` may be called from another thread.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .execution import SandboxError, Status
from .inside.program import STATUSES, patience

_PACKAGES = ("mpmath", "numpy", "scipy", "sympy")

_INSIDE = Path(__file__).with_name("inside")

# All that a program's process inherits. Threads cannot start in the sandbox.
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONCOERCECLOCALE": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Library:
    """The standard library and `_PACKAGES`, but nothing else that is installed beside them.

    Attributes:
        homes: The folder that holds each package.
        standard: The standard library's folders.
    """

    homes: dict[str, str]
    standard: list[str]

    @property
    def folders(self) -> list[str]:
        return [*self.homes.values(), *self.standard]

    @property
    def packages(self) -> list[str]:
        """Each package's folder, and the one in which its wheel keeps shared libraries."""
        paths = (
            os.path.join(home, name + suffix)
            for name, home in self.homes.items()
            for suffix in ("", ".libs")
        )
        return [path for path in paths if os.path.exists(path)]


@cache
def library() -> Library:
    specs = {name: find_spec(name) for name in _PACKAGES}
    homes = {
        name: str(Path(spec.origin).parents[1])
        for name, spec in specs.items()
        if spec and spec.origin
    }
    base = {"installed_base": sys.base_prefix, "platbase": sys.base_exec_prefix}
    standard = {sysconfig.get_path(name, vars=base) for name in ("stdlib", "platstdlib")}
    return Library(homes, sorted(standard))


def _python_command(script: str, python: str = sys.executable) -> list[str]:
    """Run a script of `inside` without ``site``, so that no ``.pth`` file of the user's runs."""
    return [python, "-S", str(_INSIDE / script)]


def _environment() -> dict[str, str]:
    # Some builds of Python cannot start without these two, which name only folders.
    needed = ("LD_LIBRARY_PATH", "SYSTEMROOT")
    return {**_ENVIRONMENT, **{name: os.environ[name] for name in needed if name in os.environ}}


def _start(command: list[str], folder: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=_environment(),
        cwd=folder,
        start_new_session=True,  # Ctrl-C is for the caller, which then closes the sandbox
    )


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is not None:  # once reaped, its number may be another's
        return
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _reap(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:  # closes the pipes and waits
        _kill(process)


class ForkServer:
    """A fresh Python that has imported SymPy, and forks a confined child for each program."""

    def __init__(self, isolation: str) -> None:
        if sys.platform != "linux":
            raise SandboxError("it needs Linux")
        command = _python_command("server.py") if isolation == "landlock" else _in_bubblewrap()
        try:
            self._process = _start(command, "/")
        except OSError as error:
            raise SandboxError(f"cannot start {command[0]}: {error.strerror}") from None
        found = library()
        setup = {**vars(found), "packages": found.packages, "landlock": isolation == "landlock"}
        try:
            self._exchange(setup)
        except BaseException:
            self.close()
            raise

    def run(self, job: dict[str, Any]) -> tuple[Status, str]:
        answer = self._exchange(job)
        return answer["status"], answer["printed"]

    def _exchange(self, message: dict[str, Any]) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        with suppress(BrokenPipeError):  # its last words say more
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()
        complaint = "its process ended"
        for line in self._process.stdout:
            if line.startswith(b"{") and line.endswith(b"}\n"):
                answer = json.loads(line)
                if "refused" in answer:
                    raise SandboxError(answer["refused"])
                return answer
            complaint = line.decode(errors="replace").strip()[:200]
        raise SandboxError(complaint)

    def kill(self) -> None:
        _kill(self._process)

    def close(self) -> None:
        _reap(self._process)


def _in_bubblewrap() -> list[str]:
    """The server's command in namespaces where only Python and system libraries exist."""
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise SandboxError("bwrap is not installed")
    found, python = library(), os.path.realpath(sys.executable)
    shown = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", python]
    shown += [*map(str, Path(sys.base_prefix, "lib").glob("*.so*")), *found.standard]
    hidden = [str(path) for home in found.standard for path in Path(home).glob("*-packages")]
    command = [bwrap, "--unshare-all", "--cap-drop", "ALL", "--chdir", "/"]
    for path in shown:
        command += ["--ro-bind-try", path, path]
    for path in hidden:
        command += ["--tmpfs", path]
    for path in (*found.packages, str(_INSIDE)):
        command += ["--ro-bind", path, path]
    return [*command, *_python_command("server.py", python)]


class Unsandboxed:
    """A new Python for each program, in a scratch folder. It has limits, but no walls."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, job: dict[str, Any]) -> tuple[Status, str]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            process = self._process = _start(_python_command("program.py"), folder)
            timer = threading.Timer(patience(job), self.kill)
            timer.start()
            try:
                assert process.stdin
                assert process.stdout
                with suppress(BrokenPipeError), process.stdin:
                    process.stdin.write(json.dumps({**job, "homes": library().homes}).encode())
                printed = process.stdout.read(job["most_bytes"] + 1)
                flooded = len(printed) > job["most_bytes"]
                if not flooded and sys.platform == "win32":
                    process.wait()
                late = timer.finished.is_set()
            finally:
                timer.cancel()
                _reap(process)
        status: Any = "output" if flooded else STATUSES.get(process.returncode, "crash")
        return "time" if late else status, printed.decode(errors="replace")

    def kill(self) -> None:
        if self._process:
            _kill(self._process)

    def close(self) -> None:
        """Nothing outlives `run`."""
