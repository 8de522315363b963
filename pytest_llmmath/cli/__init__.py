"""The ``llmmath`` command: everything that needs no pytest.

Each command is the module of its name, with ``add_arguments(parser)`` and ``run(args) -> int``.
Only the chosen one is imported.
"""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from .._version import __version__
from ..errors import InputError, LLMMathError
from ..notes import spelled
from ..settings import GIVEN_TWICE
from ..text import for_terminal

COMMAND_GROUPS = {
    "measure": {
        "init": "write the ready-made suites, or one starter, into a project",
        "run": "score a model on benchmarks, families or files, without pytest",
        "benchmarks": "list the named benchmarks",
        "sample": "show or export problems, without a model",
        "solve": "answer a competition file within a time limit",
    },
    "gate": {
        "baseline": "turn a run file into a baseline that is fit to commit",
        "compare": "gate one run file against another",
        "drift": "check by log probabilities that a change left the model as it was",
        "fuzz-server": "find the traffic under which a server's right answers turn wrong",
        "history": "show scores over checkpoints or commits, and where they changed",
    },
    "read results": {
        "report": "write run files as one HTML page",
        "analyze": "break results down by tag, context, variant or model",
        "import": "turn the log of another harness into a run file",
        "regrade": "grade a run file, or any file of responses, again",
        "merge": "join the run files of separate jobs",
        "store": "show or prune the reply store",
    },
    "train": {
        "export": "write training data",
        "finetune": "train a LoRA on exported data",
    },
}
COMMANDS = {name: text for group in COMMAND_GROUPS.values() for name, text in group.items()}


class _StoreOnce(argparse.Action):
    """argparse would keep the last of an option's values, and drop the others in silence."""

    def __call__(self, parser: object, namespace: Any, values: object, flag: object = None) -> None:
        if vars(self).setdefault("first", values) != values:
            raise InputError(f"{flag} {GIVEN_TWICE}")
        setattr(namespace, self.dest, values)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for name in (None, "store"):
            self.register("action", name, _StoreOnce)

    def error(self, message: str) -> NoReturn:
        """One line, like every other refusal, where argparse would print the whole usage."""
        advice = "" if message.endswith(".") else f". See {self.prog} --help."
        raise InputError(message.removeprefix("argument ") + advice)


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 on success, 1 for a failed check, and 2 for bad input."""
    arguments = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    chosen = arguments[0] if arguments[0] in COMMANDS else None
    program = f"llmmath {chosen}" if chosen else "llmmath"

    def say(message: object, *_: object, **__: object) -> None:
        print(f"{program}: {for_terminal(spelled(message, 'command'))}", file=sys.stderr)

    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    try:
        args, unknown = _parser(chosen).parse_known_args(arguments)
        if unknown:
            raise InputError(f"unrecognized arguments: {' '.join(unknown)}. See {program} --help.")
        args.arguments = arguments
        with warnings.catch_warnings():
            warnings.showwarning = say
            return int(args.run_command(args))
    except LLMMathError as error:
        say(error)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `llmmath sample | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    listing = [
        "\n".join([f"to {job}:", *(f"  {name:13}{text}" for name, text in group.items())])
        for job, group in COMMAND_GROUPS.items()
    ]
    parser = _Parser(
        prog="llmmath",
        usage="llmmath COMMAND [--help] ...",
        description="\n\n".join(listing),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(
        prog="llmmath", dest="command", metavar="COMMAND", required=True, help=argparse.SUPPRESS
    )
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, description=summary)
        if name == chosen:
            module = import_module(f".{name.replace('-', '_')}", __name__)
            module.add_arguments(command)
            command.set_defaults(run_command=module.run)
    return parser
