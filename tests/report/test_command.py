from xml.etree.ElementTree import parse

import pytest

from pytest_llmmath import errors
from pytest_llmmath.cli import main

from ..gate.runs import cell, run, saved


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(run(cell("1" * 20), cell("1" * 20, "b")), "old.jsonl")
    saved(run(cell("0" * 20), id="r2"), "a.jsonl")
    saved(run(cell("1" * 20, "b"), id="r3"), "b.jsonl")


def test_parts_of_a_run_are_judged_together(capsys, tmp_path):
    assert main(["report", "a.jsonl", "b.jsonl", "--baseline", "old.jsonl"]) == 0
    assert capsys.readouterr().out == "Wrote report.html. The gate FAILED.\n"
    assert "whole run regressed by 50.0 points" in (tmp_path / "report.html").read_text("utf-8")
    assert main(["report", "a.jsonl", "--baseline", "old.jsonl", "--tolerance", "0.95"]) == 0
    assert "passed" in capsys.readouterr().out


def test_a_refused_gate_leaves_no_earlier_verdict(tmp_path):
    assert main(["report", "old.jsonl", "--baseline", "old.jsonl"]) == 0
    assert main(["report", "old.jsonl", "--baseline", "<gone>.jsonl"]) == 2
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "REFUSED" in page
    assert "&lt;gone&gt;.jsonl" in page


def test_plots_are_saved_as_svg_and_png_and_the_same_run_gives_the_same_bytes(tmp_path):
    saved(run(cell("10", cost=0.01)), "paid.jsonl")
    for name in "xy":
        assert main(["report", "paid.jsonl", "-o", f"{name}/page.html", "--plots", name]) == 0
    first, second = ({p.name: p.read_bytes() for p in (tmp_path / n).iterdir()} for n in "xy")
    assert first == second
    assert len(first) == 5
    assert first["heat-map-m.png"].startswith(b"\x89PNG")
    assert "50.0% [9, 91]" in "".join(parse("x/heat-map-m.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gone.jsonl", "cannot read gone.jsonl"),
        ("a.jsonl -o a.jsonl", "also an input"),
        ("a.jsonl --baseline old.jsonl -o old.jsonl", "also an input"),
        ("a.jsonl -o b.jsonl", "holds a run"),
        ("a.jsonl --alpha 0.1", "--alpha needs --baseline"),
        ("a.jsonl --plots b.jsonl", "cannot write b.jsonl"),
        ("a.jsonl -o .", "is a folder"),
    ],
)
def test_bad_arguments(arguments, message, capsys):
    assert main(["report", *arguments.split()]) == 2
    assert message in capsys.readouterr().err


def test_a_missing_library_names_the_extra(monkeypatch, capsys):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    assert main(["report", "a.jsonl"]) == 2
    assert "pytest-llmmath[report]" in capsys.readouterr().err
