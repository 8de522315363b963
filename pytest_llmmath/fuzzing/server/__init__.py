"""The server fuzzer: find the traffic under which right answers turn wrong, and shrink it.

`traffic` says what can be sent, `questions` what is asked, and `prompts` words both as requests.
`probing` sends those and judges the replies. After `calibrating`, `search` looks for a failure,
`investigating` shrinks and confirms it, and `reporting` makes one of the `findings` of it.
"""

import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

from ...errors import InputError
from ...files import check_writable, write_whole
from ...models.backends import route_of
from ...models.chat import Reply, Request
from ...models.model import Model
from ...models.routes import check_can_be_probed
from ..saved import SavedFile
from .findings import SavedFault, ServerFault, ServerFaults
from .probing import Ask
from .reporting import script
from .search import Plan, fuzz

_NOTICE_EVERY = 100


async def fuzz_server(
    ask: Ask,
    model: Model,
    plan: Plan,
    *,
    file: Path | None,
    out: Path | None,
    lock: Path,
    notify: Callable[[str], None] = lambda line: None,
) -> ServerFaults:
    """A whole run, for either front end: read `file`, search, and write the script to `out`.

    Each fault is saved as soon as it is confirmed, so that Ctrl-C loses none. Processes that save
    at once take turns through `lock`.
    """
    route = route_of(model)
    check_can_be_probed(route)
    if plan.accept and not file:
        raise InputError("accepted limits need a file to be kept in. Leave out file=None.")
    if out:
        check_writable("the script", out)
        if file and out.resolve() == file.resolve():
            raise InputError("the script would overwrite the saved faults. Give another path.")
    saved = [e for e in SavedFile(file, SavedFault).read() if e.model == model.name] if file else []
    sent = count(1)

    def keep(fault: ServerFault) -> None:
        notify(f"found: {fault.statement}")
        if file:
            new = SavedFault(model.name, fault.sign, fault.traffic, fault.accepted, fault.statement)
            SavedFile(file, SavedFault).add(new, lock, instead_of=replace(new, accepted=False))

    def counting(request: Request) -> Awaitable[Reply]:
        if (number := next(sent)) % _NOTICE_EVERY == 0:
            notify(f"{number:,} of at most {plan.budget:,} requests")
        return ask(request)

    found = await fuzz(counting, replace(plan, saved=saved), keep)
    if file and (found or found.accepted):
        found = replace(found, file=os.path.relpath(file))
    if out and found:
        write_whole(out, script(found, route.model))
        found = replace(found, script=os.path.relpath(out))
    return found
