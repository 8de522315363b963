"""The examples in the docs run as written, page by page, against a simulated model."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_llmmath.cli import main

from .support.logprobs import simulated
from .support.server import SimulatedModel, prompt_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# ([\w./-]+\.\w+)\n")


def calculator(body):
    """Right about the sum or product of two numbers, and about little else."""
    if body.get("logprobs"):
        return simulated()(body)
    prompt = prompt_of(body)
    a, b = map(int, ["0", "0", *re.findall(r"\d+", prompt)][-2:])
    is_product = re.search(r"(?i)product|times|multipl|[×*]", prompt)
    return f"[FINAL ANSWER] {a * b if is_product else a + b}"


def commands(page, folder):
    """Write the page's files as they come, and yield its commands and one for each other script."""
    blocks = BLOCK.findall(page.read_text("utf-8"))
    shell = "".join(text for language, _, text in blocks if language == "sh")
    for number, (language, title, text) in enumerate(blocks):
        named = FILE_NAME.match(text)
        name = title or (named and named[1]) or (language == "python" and f"example_{number}.py")
        if name:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        if language == "python" and name not in shell:
            yield f"pytest {name} --model gpt-5.6" if "def test_" in text else f"python {name}"
        elif language == "sh":
            if page.name == "README.md":  # whose jobs take the embedded model minutes
                text = text.replace("--model local", "--model gpt-5.6")
            yield from filter(str.strip, text.replace("\\\n", " ").splitlines())


RUNNABLE = [page for page in PAGES if re.search(r"```(python|sh)\b", page.read_text("utf-8"))]


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    main(["init", str(tmp_path / "suites")])
    with SimulatedModel(calculator) as server:
        environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "OPENAI_BASE_URL": server.url,
        }
        for command in commands(page, tmp_path):
            done = subprocess.run(
                command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}{done.stderr[-3000:]}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    for target, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)$", path.read_text("utf-8"))
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


@pytest.mark.parametrize("name", ["options", "gallery"])
def test_a_generated_page_is_current(name):
    generated = runpy.run_path(str(ROOT / "docs" / "generate.py"))[name]()
    page = ROOT / "docs" / "reference" / f"{name}.md"
    assert page.read_text("utf-8") == generated, "python docs/generate.py"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_that_a_page_names_exist(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    paths = re.findall(r"(?:[a-z_]+/)+\w+\.py\b|\btests/[\w/]+", prose)
    modules = re.findall(r"\b(?:measurements|tests)(?:\.(?!md)\w+)+", prose)
    paths += [f"{module.replace('.', '/')}.py" for module in modules]
    homes = ROOT, ROOT / "pytest_llmmath"
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == []


def test_the_pages_that_the_source_names_exist():
    source = "".join(file.read_text("utf-8") for file in (ROOT / "pytest_llmmath").rglob("*.py"))
    named = set(re.findall(r"\bdocs/[\w/-]+\.md", source))
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []
