from dataclasses import replace

from pytest_llmmath.reports.plots.findings import frontier_curves
from pytest_llmmath.reports.plots.properties import family_plots
from pytest_llmmath.reports.plots.scores import against_cost, grids_of

from ..gate.runs import cell
from .simulated import findings, simulated_run


def titled(title, results):
    ((_, plots),) = family_plots(results)
    return next(plot for plot in plots if plot.title == title)


def drawn(plot):
    from matplotlib.figure import Figure

    plot.draw(axes := Figure().add_subplot())
    return axes


def test_a_planted_weakness_shows_by_operation_and_in_the_tests():
    results = [r for r in simulated_run({"m": 0.95}, n=120).results if r.family == "word_problems"]
    axes = drawn(titled("Results by operation", results))
    shares, places = axes.containers[0].lines[0].get_data()
    names = [axes.get_yticklabels()[round(at)].get_text() for at in places]
    worst = [name for _, name in sorted(zip(shares, names, strict=True))[:2]]
    assert sorted(worst) == ["subtraction, 1 step", "subtraction, 2 steps"]
    tests = titled("Pairwise tests", results)
    significant = [row[0] for row in tests.numbers.rows if row[-1].endswith("*")]
    assert len(significant) == 4
    assert all(pair.endswith("− subtraction") for pair in significant)


def test_error_rate_by_size():
    results = [replace(r, tags={"number_size": 10}) for r in cell("1110")]
    results += [replace(r, tags={"number_size": 1000}) for r in cell("100?", first=4)]
    axes = drawn(titled("Error rate against number size", results))
    assert axes.containers[0].lines[0].get_xydata().tolist() == [[10, 0.25], [1000, 0.75]]
    assert axes.get_xscale() == "log"


def test_cost_is_compared_on_shared_problems_and_an_unknown_one_is_not_zero():
    results = cell("110000", model="a", cost=0.002) + cell("10", model="b", cost=0.0005)
    (plot,) = against_cost(results + cell("11", model="c"))
    assert [row[:4] for row in plot.numbers.rows] == [
        ("a", "$2", "2", "100.0%"),
        ("b", "$0.5", "2", "50.0%"),
    ]
    assert "Not known for c" in plot.caption
    assert not list(against_cost(cell("11")))


def test_settings_that_are_compared_get_a_cost_each():
    results = cell("10", axes={"system": "brief"}, cost=0.001)
    results += cell("11", axes={"system": "long"}, cost=0.003)
    (plot,) = against_cost(results)
    assert [row[:4] for row in plot.numbers.rows] == [
        ("m, system=brief", "$1", "2", "50.0%"),
        ("m, system=long", "$3", "2", "100.0%"),
    ]


def test_a_frontier_has_its_points_in_order():
    (plot,) = frontier_curves(findings("m")[1:2])
    points = drawn(plot).containers[0].lines[0].get_xydata().tolist()
    assert (points[0], points[2], points[-1]) == ([1, 1], [4, 0.85], [7, 0.1])


def test_families_asked_in_other_ways_get_their_own_map():
    results = [r for c in ("default", "code") for f in "xy" for r in cell("1", c, family=f)]
    results += cell("0", "default", family="z", method="vote")
    assert [(grid.rows, grid.columns) for grid in grids_of(results)] == [
        (["default", "code"], ["x", "y"]),
        (["vote"], ["z"]),
    ]
