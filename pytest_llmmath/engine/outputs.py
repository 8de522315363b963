"""The files that a run leaves."""

import os
import re
import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import InputError, LLMMathError, require
from ..files import check_writable, is_run_file, write_whole
from ..models.secrets import hide_known
from ..notes import Note, Option, front_end_of, spelled
from ..records import End, to_line, write_run
from ..reports.document import Section, spelled_for
from ..reports.render.markdown import append_step_summary, comment
from ..reports.summary import shortfall, summary, verdict
from ..runs import Run
from ..text import for_terminal, one_line
from .config import RunConfig
from .sources import file_of

_NO_VERDICT = "The last run was refused, or ended before its verdict. Its output says why."
_REPLACED = "this is an earlier run, and the one that was to replace it was refused or killed"
_OURS = re.compile(rb"\A#+ llmmath|llmmath report</title>")


def withdraw_verdict(config: RunConfig, reason: str = _NO_VERDICT) -> None:
    """Withdraw the last run's files, which CI would publish or judge as this run's."""
    if config.out and not config.dry_run:
        _withdraw_run(config.out, config.baseline)
    if not config.baseline or config.dry_run:
        return
    from ..reports.comparison import refusal
    from ..reports.html import write_refusal

    reason = hide_known(spelled(reason, front_end_of(config.command)))
    with suppress(LLMMathError):  # the end of the run reports a file that cannot be written
        if config.markdown and _is_ours(config.markdown):
            write_whole(config.markdown, comment(refusal(reason)))
        if config.html and _is_ours(config.html):
            write_refusal(config.html, reason)


def _withdraw_run(path: Path, baseline: Path | None) -> None:
    """Another last line marks it as incomplete, and all of its results stay."""
    is_baseline = baseline and path.resolve().is_relative_to(baseline.resolve())
    if is_baseline or not is_run_file(path):
        return
    line = to_line(End(stopped=_REPLACED).to_record()).encode()
    with suppress(OSError), path.open("r+b") as file:
        file.seek(max(0, path.stat().st_size - len(line)))
        if (last := file.read()) != line and last.endswith(b"\n"):
            file.write(line)


def _is_ours(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(_OURS.search(file.read(2**14)))
    return False


def check_outputs(config: RunConfig) -> None:
    """Refuse, before any call, a file that could not be written at the end."""
    copies = [file for _, file in config.source]
    check_not_overwritten(filter(None, [*config.dataset, *copies, config.shots_from]), config)
    taken = {config.baseline.resolve(): "baseline"} if config.baseline else {}
    for name in ("out", "html", "markdown"):
        path = getattr(config, name)
        if path is None:
            continue
        other = taken.setdefault(path.resolve(), name)
        if other != name:
            raise InputError(
                Option(name), " would overwrite ", Option(other), ". Give another path."
            )
        if name != "out" and is_run_file(path):
            raise InputError(Option(name), " would overwrite a run file. Give another path.")
        check_writable(Option(name), path)
    if config.baseline and config.out and config.baseline.resolve() in config.out.resolve().parents:
        raise InputError(Option("out"), " would put a run among the baselines. Give another path.")
    if config.baseline and config.records_baseline:
        inside = "baseline.jsonl" if config.baseline_is_folder else ""
        check_writable(Option("baseline"), config.baseline / inside)
    if config.html:
        require("report", Option("html"), "matplotlib", "jinja2", "latex2mathml")


def check_not_overwritten(sources: Iterable[str], config: RunConfig) -> None:
    files = {os.path.realpath(file_of(each)) for each in sources}
    for name in ("out", "html", "markdown"):
        path = getattr(config, name)
        if path and os.path.realpath(path) in files:
            raise InputError(
                Option(name), " would overwrite a source of problems. Give another path."
            )


class Outputs:
    """Writes every file that can be written.

    Attributes:
        lines: Where each file is, for the terminal.
        failures: Why the others are missing.
    """

    def __init__(self, run: Run, config: RunConfig, here: Path) -> None:
        self._run, self._config, self._here = run, config, here
        self.lines: list[str] = []
        self.failures: list[str] = []
        self._html = None if config.dry_run else config.html

    def write(self) -> None:
        """All but the report."""
        run, config = self._run, self._config
        if config.dry_run:
            return
        step_file = os.environ.get("GITHUB_STEP_SUMMARY")
        jobs: list[tuple[str, Path | None, Callable[[Path], None]]] = [
            ("run file", Path(run.path) if run.path else None, lambda path: write_run(run, path)),
            ("run file", config.out, lambda path: write_run(run, path)),
            ("summary", config.markdown, lambda path: write_whole(path, self._markdown())),
            ("job summary", Path(step_file) if step_file else None, self._append_to_job),
        ]
        for what, path, write in jobs:
            try:
                if path:
                    write(path)
                    self.lines.append(f"{what}: {self._shown(path)}")
            except LLMMathError as error:
                self.failures.append(str(error))
        if config.baseline and config.records_baseline:
            self._record(config.baseline)

    def _record(self, path: Path) -> None:
        from ..gate.recording import Refused, record_baseline

        if self._run.stopped:  # the summary says why, and what to do
            self.failures.append("The baseline was left as it was, since the run did not finish.")
            return
        config = self._config
        try:
            recorded = record_baseline(
                [self._run],
                path,
                folder=config.baseline_is_folder,
                add=config.baseline_add,
                latency=config.max_latency_rise is not None,
                force=config.baseline_force,
                root=config.root,
            )
        except LLMMathError as error:
            again = ""
            # Otherwise that command would replace the whole file, with its other cells.
            keeps_others = config.baseline_is_folder or config.baseline_add
            if isinstance(error, Refused) and self._run.path and keeps_others:
                out = self._shown(path) + "/" * config.baseline_is_folder
                words = [self._shown(Path(self._run.path)), "-o", out]
                words += ["--add"] * config.baseline_add + ["--force"]
                again = f" Or, without paying again: llmmath baseline {shlex.join(words)}"
            self.failures.append(Note("The baseline was left as it was: ", error, again))
        else:
            self.lines.append(f"baseline: {self._shown(path)}")
            self.lines += [f"  {for_terminal(sentence)}" for sentence in recorded.sentences()]

    def write_report(self) -> tuple[bool, str]:
        """Whether the page, if one is due, was written, and a line that says so.

        It needs by far the most memory, so it comes once everything else has been said and saved.
        """
        path, self._html = self._html, None
        if path is None:
            return True, ""
        try:
            from ..reports.html import write_html

            write_html([self._run], path, self._run.comparison)
        except Exception as error:
            with suppress(OSError):
                path.unlink()  # an earlier run's page would pass for this one's
            cause = one_line(str(error) if isinstance(error, LLMMathError) else repr(error), 300)
            return False, (
                f"The report was not written: {cause}\n"
                "Nothing else is lost, and `llmmath report` makes it from the run file."
            )
        return True, f"report: {self._shown(path)}"

    def _markdown(self) -> str:
        run = self._run
        scores = [Section("Scores", [shortfall(run)]), *summary(run, verbose=True)]
        front_end = front_end_of(run.header.command)
        return comment(spelled_for(front_end, [*verdict(run.comparison), *scores]))

    def _append_to_job(self, path: Path) -> None:
        append_step_summary(self._markdown())

    def _shown(self, path: Path) -> str:
        inside = path.is_relative_to(self._here)
        return for_terminal(os.path.relpath(path, self._here) if inside else str(path))
