"""A whole run, for either front end: read the saved file, search, save, and write the script."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

from ...errors import InputError
from ...files import write_whole
from ...models.backends import route_of
from ...models.chat import Reply, Request
from ...models.model import Model
from ...models.routes import check_can_be_probed
from .findings import ServerFault, ServerFaults
from .probing import Ask
from .saved import FaultFile
from .script import script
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
    """Each fault is saved in `file` as soon as it is confirmed, so that Ctrl-C loses none."""
    route = route_of(model)
    check_can_be_probed(route)
    if plan.accept and not file:
        raise InputError("accepted limits need a file to be kept in. Leave out file=None.")
    saved = FaultFile(file, model.name, lock) if file else None
    sent = count(1)

    def keep(fault: ServerFault) -> None:
        notify(f"found: {fault.statement}")
        if saved:
            saved.add(fault)

    def counting(request: Request) -> Awaitable[Reply]:
        if (number := next(sent)) % _NOTICE_EVERY == 0:
            notify(f"{number:,} of at most {plan.budget:,} requests")
        return ask(request)

    found = await fuzz(counting, replace(plan, saved=saved.read() if saved else ()), keep)
    if file and (found or found.accepted):
        found = replace(found, file=os.path.relpath(file))
    if out and found:
        write_whole(out, script(found, route.model))
        found = replace(found, script=os.path.relpath(out))
    return found
