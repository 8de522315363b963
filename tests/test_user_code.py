import runpy

import pytest

from pytest_llmmath.engine.user_code import grader_settings, is_library

SOURCE = """
import dataclasses, fractions, functools, re
LIMIT = 5
calls = 0

def helper(text):
    return helper(text[1:]) if text[0] == " " else len(text) < LIMIT

def plain(response, answer, question, slack=1):
    return helper(response) and re.search(f"{answer}", response)

def within(error):
    return lambda response, answer, question: abs(float(response)) < error + calls

class Judge:
    def __call__(self, response, answer, question):
        return response == answer

class Near:
    digits = 3

    def __init__(self, error, calls=0):
        self.error, self.calls, self.twin = error, calls, self

    def __call__(self, response, answer, question):
        self.calls += 1
        return self.twin and self.gap(response, answer) <= self.limit

    @property
    def limit(self):
        return round(self.error, self.digits)

    @staticmethod
    def gap(one, other):
        return abs(float(one) - float(other))

@dataclasses.dataclass(frozen=True)
class Config:
    mode: re.RegexFlag
    words: frozenset

class Nearer(Near):
    def __init__(self, config, api_key=""):
        super().__init__(0.75)
        self.config, self.api_key, self.__seen = config, api_key, 0

    def __call__(self, response, answer, question):
        self.__seen += 1
        return self.api_key and self.scale and super().__call__(response, answer, question)

    @functools.cached_property
    def scale(self):
        return len(self.config.words)

nearer = Nearer(Config(re.ASCII, frozenset({"one"})), "first-key")

@dataclasses.dataclass(frozen=True, slots=True)
class Matching:
    pattern: re.Pattern

    def grade(self, response, answer, question):
        return self.pattern.search(response)

@functools.cache
def cached(response, answer, question):
    return answer in response
"""


def fingerprint(path, source):
    path.write_text(source)
    return grader_settings(runpy.run_path(str(path))["grader"])["grader_code"]


@pytest.mark.parametrize(
    ("grader", "old", "new", "noticed"),
    [
        ("plain", " and ", " or ", True),
        ("plain", "len(text) <", "len(text) <=", True),
        ("plain", "LIMIT = 5", "LIMIT = 6", True),
        ("plain", "slack=1", "slack=2", True),
        ("within(0.1)", "0.1", "0.2", True),
        ("functools.partial(plain, slack=3)", "slack=3", "slack=4", True),
        ("Judge()", "response == answer", "response != answer", True),
        ("Judge().__call__", "response == answer", "response != answer", True),
        ("Near(0.5)", "0.5", "0.25", True),
        ("Near(fractions.Fraction(1, 7))", "1, 7", "1, 8", True),
        ("Near(0.5)", "digits = 3", "digits = 2", True),
        ("Near(0.5)", "- float(other)", "+ float(other)", True),
        ("Near(0.5, calls=4)", "calls=4", "calls=5", False),
        ("Matching(re.compile('a+')).grade", "a+", "b+", True),
        ("nearer", "re.ASCII", "re.DOTALL", True),
        ("nearer", '"one"', '"two"', True),
        ("nearer", "0.75", "0.25", True),
        ("nearer", "first-key", "second-key", False),
        ("nearer", "grader = ", "nearer(1, 1, 1); grader = ", False),
        ("cached", "answer in response", "response in answer", True),
        ("plain", "def helper(text):", "\n\ndef helper( text ):  # a remark", False),
        ("plain", "response == answer", "response != answer", False),
        ("within(0.1)", "calls = 0", "calls = 7", False),
    ],
)
def test_only_an_edit_that_can_change_a_verdict_is_noticed(tmp_path, grader, old, new, noticed):
    source = f"{SOURCE}\ngrader = {grader}"
    assert old in source
    before = fingerprint(tmp_path / "before.py", source)
    assert (before != fingerprint(tmp_path / "after.py", source.replace(old, new))) == noticed


@pytest.mark.parametrize(
    ("folder", "is_installed"),
    [("/base/lib/site-packages", True), ("/usr/lib/python3/dist-packages", True), ("/my", False)],
)
def test_a_library_may_lie_in_an_environment_under_this_one(folder, is_installed):
    function = eval(compile("lambda: None", f"{folder}/plugin.py", "eval"), {})
    assert is_library(function) == is_installed
