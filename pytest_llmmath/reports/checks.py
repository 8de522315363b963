"""What the two checks of a server found: the drift check and the server fuzzer."""

import shlex
from collections.abc import Mapping
from typing import Any

from ..text import counted, shortened
from .document import Bullets, Fields, Part, Section, Status, Tone, Verbatim

_PROMPTS_SHOWN = 3


def drift_section(finding: Mapping[str, Any]) -> Section:
    """The verdict, and after a failure the prompts that drifted most."""
    passed = finding.get("passed")
    status = Status(
        (str(finding.get("model")), "drift"),
        "PASS" if passed else "FAIL",
        "good" if passed else "bad",
        str(finding.get("statement")),
    )
    prompts = [
        Fields(
            [
                ("prompt", f"({each['drift']:.4f}) {shortened(each['prompt'], 76)}"),
                ("recorded", shortened(each["expected"], 86)),
                ("now", shortened(each["got"], 86)),
            ]
        )
        for each in (() if passed else finding.get("prompts", ())[:_PROMPTS_SHOWN])
    ]
    advice = "" if passed else str(finding.get("advice") or "")
    return Section(parts=[status, *map(str, finding.get("notes", ())), advice, *prompts])


def server_section(finding: Mapping[str, Any]) -> Section:
    """Each fault with an example, and then what was and was not tried."""
    faults = finding.get("faults", ())
    parts: list[Part] = [part for fault in faults for part in _fault(fault)]
    if (tone := server_tone(finding)) == "bad":
        parts += [f"Also, {each}." for each in finding.get("undecided", ())]
    elif tone == "warn":
        parts.append(Status((), "UNDECIDED", tone, str(finding.get("doubt"))))
    else:
        parts.append(Status((), "PASS", tone, f"no {'other ' * bool(faults)}fault was found"))
    if slips := finding.get("slips"):
        parts.append(
            f"{slips:,} of {finding.get('judged')} other answers were wrong, for no reason that "
            "repeats."
        )
    if tried := ", ".join(f"{topic} ({n})" for topic, n in finding.get("tried", {}).items()):
        parts.append(f"Tried, in so many rounds: {tried}.")
    if left := finding.get("not_tried"):
        parts += ["Not tried:", Bullets([f"{what}: {why}" for what, why in left.items()])]
    if file := finding.get("file"):
        parts.append(f"Saved in {file}, which the next run starts from.")
    if script := finding.get("script"):
        parts += ["To see it again:", Verbatim(shlex.join(["python", str(script), "BASE_URL"]))]
    test = str(finding.get("cell") or "").rpartition("::")[2]
    subject = ", ".join(filter(None, [test, str(finding.get("model"))]))
    return Section(f"{subject}: {counted(finding.get('requests', 0), 'request')}", parts)


def server_banner(finding: Mapping[str, Any]) -> Section:
    """The same as a verdict, for the top of the page."""
    section = server_section(finding)
    return Section(f"Server fuzzing of {section.title}", section.parts, server_tone(finding))


def server_tone(finding: Mapping[str, Any]) -> Tone:
    if not all(fault.get("accepted") for fault in finding.get("faults", ())):
        return "bad"
    return "warn" if finding.get("doubt") else "good"


def _fault(fault: Mapping[str, Any]) -> list[Part]:
    statement, example = str(fault.get("statement")), fault.get("example", {})
    if fault.get("accepted"):
        return [Status((), "ACCEPTED", "warn", statement)]
    facts = [
        f"the fault of {fault.get('blame')}",
        "replayed from the saved file" if fault.get("replayed") else "",
        "" if fault.get("shrunk", True) else "less traffic may show it too",
    ]
    pairs = [
        ("question", example.get("question")),
        ("expected", example.get("answer")),
        ("got", example.get("response") or "nothing"),
        ("leaked from", example.get("source")),
    ]
    return [
        Status((), "FAULT", "bad", statement, "; ".join(filter(None, facts))),
        Fields([(label, shortened(str(text), 300)) for label, text in pairs if text]),
    ]
