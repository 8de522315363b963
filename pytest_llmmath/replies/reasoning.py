"""Tell a model's reasoning from its reply, in whichever wrapper its chat template uses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# A vendor may put its name in front, as in <seed:think> and <longcat_think>.
_NAME = r"(?:[a-z]{1,12}[:_])?(?:think(?:ing)?|thoughts?|reason(?:ing)?|analysis|scratchpad)"
_CHANNEL = r"(?:<\|end\|>\s?)?(?:<\|start\|>assistant)?<\|channel\|>"
_OPENS = (
    rf"(?i:<\|(?:begin_of_|start_)?{_NAME}(?:_start|_begin)?\|>|<{_NAME} ?>)|◁think▷|\[THINK\]"
    rf"|{_CHANNEL}analysis<\|message\|>|<\|channel>thought\b|<\|inner_prefix\|>"
    r"|<start_working_out>|\[Start thinking\]|<\|im_start\|>think\b"
)
_CLOSES = (
    rf"(?i:<\|(?:end_of_|end_|/){_NAME}\|>|<\|{_NAME}_end\|>|</{_NAME} ?>|\[/{_NAME}\])|◁/think▷"
    rf"|{_CHANNEL}final ?(?:<\|constrain\|>\w+)?<\|message\|>|<channel\|>|<\|inner_suffix\|>"
    r"|\[BEGIN FINAL RESPONSE\]|assistantfinal|<end_working_out>|\[End thinking\]"
    r"|<\|im_start\|>answer\b"
)
# Closing comes first, or the vendor's name would match the "end" of <|END_THINKING|>.
_TAG = re.compile(rf"(?=[<\[◁a])(?:(?P<closes>{_CLOSES})|{_OPENS})")
_MAY_HOLD_A_TAG = ("<", "◁", "THINK]", "think]", "thinking]", "[BEGIN", "assistantfinal")
# A server that drops special tokens leaves the name of gpt-oss's channel glued to its text.
_BARE_CHANNEL = re.compile(
    r"\s*(?:analysis(?=[A-Za-z0-9\\$*]|\s+[A-Z])|(?P<final>final)(?=[A-Z0-9\\$*]))"
)
# Granite's and Ollama's headings are ordinary English, so they count only as a pair that opens
# the text.
_HEADING = re.compile(r"\s*(?:Here(?: is|'s) my thought process:|Thinking\.\.\.\n)")
_REPLY_HEADING = re.compile(r"Here(?: is|'s) my response:|\.\.\.done thinking\.")
_AROUND_REPLY = re.compile(
    r"<\|(?:(?:START|END)_RESPONSE|(?:begin|end)_of_solution|return)\|>|\[END FINAL RESPONSE\]"
)

# Reasoning models address themselves from their first words on, where a reply addresses its reader.
_OPENS_AS_THINKING = re.compile(
    r"\W*+(?:(?:Okay|OK|Ok|Alright|All right|Got it|Right)[,.] (?:so\b|let|I\b|the\b|we\b|first)"
    r"|Hm|Well, |So,? (?:I|we) |Let me (?:think|try|see|figure|work)|Let['’]s (?:see|think)[,.]"
    r"|First, I need to|(?:First, t|T)he (?:user|problem says)|We need to"
    r"|Thinking Process|Here['’]s a thinking process|嗯|好的，我|好，|首先，我|我现在)"
)
_SECOND_THOUGHT = re.compile(
    r"(?:^|[.?!$\]}] |\n)(?:But )?(?:[Ww]ait[,.!:—]|Hmm|[Hh]old on\b|Alternatively, maybe\b"
    r"|[Ll]et me (?:just |quickly )?(?:double[- ]check|re-?check|check|verify|make sure))"
    r"|等等，|不过，?等"
)


class Thought(NamedTuple):
    """One stretch of reasoning: `start` and `end` take in its tags, and `text` does not."""

    start: int
    end: int
    text: str


def split_reasoning(text: str, *, cut_off: bool = False) -> tuple[str, str]:
    """The reasoning and the reply, without their tags. Text with no reasoning is left as it is.

    A closing tag needs no opening one, since many templates put that in the prompt. Reasoning
    that never closes was cut off, and leaves no reply. Under such a template it has no tag at all,
    so a text that is known to be `cut_off` is all reasoning if it reads like that.
    """
    reasoning, reply, done = [], [], 0
    for thought in thoughts(text):
        reasoning.append(thought.text.strip())
        reply.append(text[done : thought.start])
        done = thought.end
    if not reasoning:
        return (text.strip(), "") if cut_off and reads_as_thinking(text) else ("", text)
    reply.append(text[done:])
    parts = (_AROUND_REPLY.sub("", part).strip() for part in reply)
    return "\n\n".join(filter(None, reasoning)), "\n\n".join(filter(None, parts))


def reads_as_thinking(text: str, *, plainly: bool = False) -> bool:
    """Whether `text` has no tag, and yet is a model talking to itself.

    Its opening words or a second thought show that. With `plainly`, it takes both.
    """
    signs = (find(text) for find in (_OPENS_AS_THINKING.match, _SECOND_THOUGHT.search))
    return (all if plainly else any)(signs) and not any(thoughts(text))


def was_opened_by_prompt(text: str) -> bool:
    """Whether `text` closes reasoning that it never opened, which its chat template then did."""
    first = _TAG.search(text)
    return bool(first and first["closes"])


def thoughts(text: str) -> Iterator[Thought]:
    """Where the reasoning stands in `text`, in order."""
    heading = _HEADING.match(text)
    reply = heading and _REPLY_HEADING.search(text)
    if heading and reply:
        yield Thought(0, reply.end(), text[heading.end() : reply.start()])
        return
    start, inside, is_open = 0, 0, False
    channel = _BARE_CHANNEL.match(text)
    if channel and channel["final"]:
        yield Thought(0, channel.end(), "")
        start = inside = channel.end()
    elif channel:
        inside, is_open = channel.end(), True
    if any(sign in text for sign in _MAY_HOLD_A_TAG):
        for tag in _TAG.finditer(text):
            if tag["closes"]:
                yield Thought(start, tag.end(), text[inside : tag.start()])
                start, inside, is_open = tag.end(), tag.end(), False
            elif not is_open:
                start, inside, is_open = tag.start(), tag.end(), True
    if is_open:
        yield Thought(start, len(text), text[inside:])
