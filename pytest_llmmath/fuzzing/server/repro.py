"""Shows a fault of an OpenAI-compatible server. Needs only Python's standard library.

    python repro.py http://localhost:8000/v1 [MODEL]

Exits 1 if the fault shows, 0 if it does not, and 2 if it cannot tell. If the server wants a key,
put it in the variable API_KEY. Written by pytest-llmmath; the requests are in FINDINGS, below.
"""

import http.client
import json
import os
import random
import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit

NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?")
WORDS = (
    "apple beach bread brick chair cloud coast dance dream earth field flame fruit glass grape "
    "grass heart honey horse house juice knife lemon light metal money mouse music night ocean "
    "paint paper peace piano plant queen radio river salad sheep shirt smile smoke snake sound "
    "spoon stone storm sugar table tiger toast tower train truck uncle voice watch water whale "
    "wheat wheel world youth"
)


def tag(choose: Callable[[list[str]], str]) -> str:
    """Words for the start of a prompt, so that no cache has seen it."""
    return " ".join(choose(WORDS.split()) for _ in range(5)).capitalize() + "."


def spelled(messages: Any, tags: Callable[[int], str], filler: str) -> list[dict[str, Any]]:
    """A content's parts are text, the number of a tag, or the bounds of a slice of the filler."""

    def text(part: Any) -> str:
        if isinstance(part, str):
            return part
        return tags(part) if isinstance(part, int) else filler[part[0] : part[1]]

    return [{**each, "content": "".join(map(text, each["content"]))} for each in messages]


def is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text))


def numbers(text: str) -> list[Decimal]:
    return [Decimal(each.replace(",", "")) for each in NUMBER.findall(text.replace("\u2212", "-"))]


def answer_in(document: str) -> "str | None":
    """The answer in a tool's arguments or in a reply under the schema."""
    try:
        return str(json.loads(document, parse_float=str, parse_int=str)["answer"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def holds(text: str, answer: str, *, at_the_end: bool) -> bool:
    if not is_number(answer):
        return "".join(answer.split()) in "".join(text.split())
    return numbers(answer)[0] in numbers(text)[-1 if at_the_end else 0 :]


class Server:
    def __init__(self, url: str, model: str, filler: str, symptoms: Callable[..., Any]) -> None:
        self.url, self.model, self.filler, self.symptoms = urlsplit(url), model, filler, symptoms
        self.has_answered = False

    def connect(self) -> http.client.HTTPConnection:
        secure = self.url.scheme == "https"
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        connection = kind(self.url.hostname or "", self.url.port, timeout=600)
        connection.connect()
        return connection

    def play(self, steps: Any, finding: Any) -> list[str]:
        """Send one round, and return a line for each request that shows the fault."""
        tags: dict[int, str] = {}
        failures: list[str] = []
        for step in steps:
            # All are sent before any is read, so that they are in flight together and in order.
            connections = [self.connect() for _ in step]
            for call, connection in zip(step, connections):  # noqa: B905 (for Python 3.9)
                messages = spelled(
                    call["messages"], lambda n: tags.setdefault(n, tag(random.choice)), self.filler
                )
                self.send(connection, {"model": self.model, "messages": messages, **call["params"]})
            with ThreadPoolExecutor(len(step)) as pool:
                failures += pool.map(self.failure, step, connections, [finding] * len(step))
            time.sleep(step[0].get("pause", 0))
        return [each for each in failures if each]

    def send(self, connection: http.client.HTTPConnection, body: Any) -> None:
        headers = {"Content-Type": "application/json"}
        if os.environ.get("API_KEY"):
            headers["Authorization"] = "Bearer " + os.environ["API_KEY"].strip()
        path = self.url.path.rstrip("/") + "/chat/completions" + "?" * bool(self.url.query)
        connection.request("POST", path + self.url.query, json.dumps(body).encode(), headers)

    def failure(self, call: Any, connection: http.client.HTTPConnection, finding: Any) -> str:
        try:
            with connection.getresponse() as response:
                if 300 <= response.status < 500 or response.status == 503:  # refused, or busy
                    raise RuntimeError(f"HTTP {response.status}: {response.read(300)!r}")
                if response.status >= 500:
                    raise ValueError(f"HTTP {response.status}")
                reply = read(response, call)
                self.has_answered = True
        except (OSError, ValueError, LookupError, http.client.HTTPException) as error:
            return f"the request failed: {error!r}"
        finally:
            connection.close()
        if "answer" not in call or finding["only_errors"]:
            return ""
        said = reply["content"]
        if "tools" in call["params"] or "response_format" in call["params"]:
            said = answer_in(reply["arguments" if "tools" in call["params"] else "content"]) or ""
        if finding["symptom"]:
            ending = "tool_calls" if reply["arguments"] else reply["finish_reason"]
            question = json.dumps(call["messages"], ensure_ascii=False)
            shows = finding["symptom"] in self.symptoms(
                reply["content"], question, reasoning=reply["reasoning"], finish_reason=ending
            )
        else:
            shows = not holds(said, call["answer"], at_the_end=finding["at_the_end"])
            if others := [each for each in finding["leaked"] if each != call["answer"]]:
                shows &= any(holds(said, each, at_the_end=False) for each in others)
        got = (reply["arguments"] or reply["content"])[-200:]
        return f"expected {call['answer']!a}, got {got!a}" if shows else ""


def read(response: http.client.HTTPResponse, call: Any) -> dict[str, str]:
    reply = dict.fromkeys(("content", "reasoning", "arguments", "finish_reason"), "")
    lines = (line[5:] for line in response if line.startswith(b"data:") and b"{" in line)
    for event in map(json.loads, lines if call["params"].get("stream") else [response.read()]):
        for choice in event["choices"]:
            piece = choice.get("delta") or choice.get("message") or {}
            reply["content"] += piece.get("content") or ""
            reply["reasoning"] += piece.get("reasoning_content") or piece.get("reasoning") or ""
            for each in (piece.get("tool_calls") or [])[:1]:
                reply["arguments"] += each.get("function", {}).get("arguments") or ""
            reply["finish_reason"] = choice.get("finish_reason") or reply["finish_reason"]
        if call.get("hang_up") and any(reply.values()):
            return reply
    if not reply["finish_reason"] and call["params"].get("stream"):
        raise ValueError("the stream ended without a finish reason")
    return reply


def shows(server: Server, finding: Any) -> bool:
    """Whether the fault shows. It raises an error where it cannot tell."""
    print(ascii(finding["statement"])[1:-1])
    rounds = [finding["rounds"][n % len(finding["rounds"])] for n in range(finding["times"])]
    # The controls go first, since a fault may outlast the traffic that sets it off.
    controls = [call for each in rounds for call in each["control"]]
    alone = [line for call in controls for line in server.play([[call]], finding)]
    if len(alone) > 0.75 * len(controls):
        raise RuntimeError(f"{len(alone)} of {len(controls)} controls failed: {alone[0]}")
    failures: list[str] = []
    for each in rounds:
        try:
            failures += server.play(each["steps"], finding)
        except ConnectionError:
            if not (finding["only_errors"] and server.has_answered):
                raise
            print("  the server has stopped answering")
            return True
        if finding.get("in_one_round"):
            if len(failures) >= finding["threshold"]:
                break
            failures = []
    for line in failures[:3]:
        print(" ", line)
    is_there: bool = len(failures) - len(alone) >= finding["threshold"]
    verdict = "the fault shows" if is_there else "the fault does not show"
    print(f"  {verdict}: {len(failures)} requests failed, and {len(alone)} controls")
    return is_there


def main(model: str, filler: str, findings: Any, symptoms: Any = None) -> int:
    if not (2 <= len(sys.argv) <= 3 and sys.argv[1].startswith(("http://", "https://"))):
        print(__doc__, file=sys.stderr)
        return 2
    server = Server(sys.argv[1], [*sys.argv, model][2], filler, symptoms)
    statuses = []
    for finding in findings:
        try:
            statuses.append(int(shows(server, finding)))
        except Exception as error:  # a traceback would exit 1, as if the fault had shown
            print(f"cannot tell: {error!a}", file=sys.stderr)
            statuses.append(2)
    return 1 if 1 in statuses else max(statuses)
