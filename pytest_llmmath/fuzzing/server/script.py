"""Write findings as a script that needs only the standard library."""

import inspect
import json
import pprint
import re
from collections.abc import Iterator
from typing import Any

from ...replies import reasoning, symptoms
from . import repro
from .findings import ServerFaults


def script(found: ServerFaults, model: str) -> str:
    """Whatever came from a model or a user stands in it only as a literal."""
    scenes = json.loads(json.dumps([fault.scene for fault in found]))
    parts = [inspect.getsource(repro)]
    if needs_rules := any(scene["symptom"] for scene in scenes):
        sources = map(inspect.getsource, (reasoning, symptoms))
        parts += [re.sub(r"(?m)^from \..*\n", "", source) for source in sources]
    filler = found.filler[: max(_ends(scenes), default=0)]
    parts += [
        f"MODEL = {model!r}\nFILLER = {filler!r}\n"
        f"FINDINGS = {pprint.pformat(scenes, width=160, compact=True, sort_dicts=False)}\n",
        'if __name__ == "__main__":\n'
        f"    sys.exit(main(MODEL, FILLER, FINDINGS{', symptoms_of' * needs_rules}))\n",
    ]
    return "\n\n".join(parts)


def _ends(scenes: Any) -> Iterator[int]:
    """Where each slice of the filler ends."""
    for each in (each for scene in scenes for each in scene["rounds"]):
        for call in (call for step in [*each["steps"], each["control"]] for call in step):
            parts = (part for message in call["messages"] for part in message["content"])
            yield from (part[1] for part in parts if isinstance(part, list))
