"""The page of a full run, in a real browser."""

import pytest

from pytest_llmmath.gate.comparison import compare
from pytest_llmmath.reports.html import write_html
from pytest_llmmath.stats.score import Score

from ..support.browser import matches, opened, search, settled
from .simulated import findings, simulated_run


@pytest.fixture(scope="module")
def run():
    run = simulated_run({"strong": 0.95, "weak": 0.5}, n=60, seed=1)
    run.findings = findings("strong")
    return run


@pytest.fixture(scope="module")
def full(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "full.html"
    write_html([run], path, compare(simulated_run({"strong": 0.95, "weak": 0.95}, n=60), run))
    return path


def chosen(run, **fields):
    return [r for r in run.results if all(getattr(r, k) == v for k, v in fields.items())]


def test_the_verdict_and_the_scores_are_on_the_first_screen(visit, full, run):
    page = visit(full, viewport={"width": 1280, "height": 720})
    assert "Regression gate FAILED" in page.inner_text("#verdict")
    assert "weak: whole run regressed" in page.inner_text("#verdict")
    scores = [f"{Score(chosen(run, model=m)).accuracy:.1%}" for m in ("strong", "weak")]
    assert page.locator(".accuracy strong").all_inner_texts() == scores
    assert page.locator(".accuracy").last.bounding_box()["y"] < 720  # below three banners
    assert page.locator("h2").all_inner_texts() == [
        *("Comparison", "Scores", "Baseline", "Drift", "Figures", "Findings", "Transcripts", "Run")
    ]


def test_a_cell_of_the_heat_map_leads_to_its_transcripts(visit, full, run):
    page = visit(full)
    score = Score(chosen(run, model="weak", context="restate", family="arithmetic"))
    cell = page.locator(".heat").last.locator("tr", has_text="restate").locator("a").last
    assert cell.inner_text().startswith(f"{score.accuracy:.1%} [{int(100 * score.interval.low)}, ")
    cell.click()
    assert matches(page) == 60
    places = page.locator("#rows .where").all_inner_texts()
    assert all(place.endswith("weak · test_arithmetic: arithmetic · restate") for place in places)
    page.select_option("[name=outcome]", label="not correct")
    assert matches(page) == score.wrong
    page.click("#clear")
    assert matches(page) == len(run.results)


def test_search_takes_words_and_phrases_in_any_case(visit, full, run):
    page = visit(full)
    shown = [f"{result.question} {result.tags}" for result in run.results]
    assert search(page, "PRODUCT") == sum("product" in text for text in shown) > 0
    assert page.evaluate("CSS.highlights.get('found').size") > 0
    assert search(page, "of half") == len(run.results)
    assert search(page, '"of half"') == 0
    assert page.inner_text("#position") == "Nothing matches."
    assert search(page, "\\boxed{") == len(run.results)
    assert search(page, ".*") == 0


def test_figures_and_findings(visit, full):
    page = visit(full)
    names = [
        svg.get_attribute("aria-label")
        for svg in page.locator(":is(#figures, #findings) figure > svg").all()
    ]
    assert names[:6] == [
        "Results by operation: word_problems",
        "Pairwise tests: word_problems, strong",
        "Pairwise tests: word_problems, weak",
        "Error rate against number size: word_problems",
        "Size of the error against number size: word_problems",
        "Accuracy against cost: by model and method",
    ]
    assert names[-1] == "Frontier: arithmetic, by digits"
    text = " ".join(page.inner_text("#findings").split())
    assert "What is 13 times 17? expected 221 got 211 wrong in 5 of 5" in text
    assert "strong, arithmetic: 190 problems in 200 calls; 2 went wrong" in text
    assert "multiplies reliably up to 4 digits" in text
    assert "names 40 75.0% [59, 86] 36 28" in text
    ids = page.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
    assert len(ids) == len(set(ids))


def test_by_keyboard_alone(visit, full, run):
    page = visit(full)
    keys = page.keyboard

    def tab_to(selector):
        for _ in range(60):
            keys.press("Tab")
            if page.locator(f"{selector}:focus").count():
                outline = page.evaluate("getComputedStyle(document.activeElement).outlineStyle")
                assert outline == "solid"
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to("#theme")
    keys.press("Space")
    assert page.get_attribute("html", "data-theme") == "dark"
    tab_to(".heat a")
    keys.press("Enter")
    assert matches(page) == 60
    tab_to("#clear")
    keys.press("Enter")
    keys.press("/")
    keys.type("half")
    assert matches(page) == len(run.results)
    tab_to("#next")
    keys.press("Enter")
    settled(page)
    keys.press("Enter")  # the focus has moved to the new page's first row
    settled(page)
    assert run.results[20].question in page.inner_text("#rows > :first-child .turns")


_CONTRASTS = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const pixel = (colour) => {
    pen.clearRect(0, 0, 1, 1);
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    return [...pen.getImageData(0, 0, 1, 1).data];
  };
  const linear = (v) => ((v /= 255) <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (element) => {
    const colour = pixel(getComputedStyle(element).backgroundColor);
    return colour[3] ? colour : behind(element.parentElement);
  };
  const hasText = (e) => [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
  return [...document.body.querySelectorAll("*")]
    .filter((element) => hasText(element) && element.checkVisibility())
    .map((element) => {
      const style = getComputedStyle(element);
      const ink = light(pixel(element instanceof SVGElement ? style.fill : style.color));
      const ratio = ink / light(behind(element));
      return [Math.max(ratio, 1 / ratio), ratio > 1, element.textContent];
    });
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_contrast_in_both_themes_plots_included(visit, full, scheme):
    page = visit(full, color_scheme=scheme)
    opened(page)
    texts = page.evaluate(_CONTRASTS)
    assert [text for text in texts if text[0] < 4.5] == []
    assert {light for _, light, text in texts if text == "not correct"} == {scheme == "dark"}
    page.click("#theme")
    assert page.evaluate("getComputedStyle(document.body).colorScheme") != scheme


def test_nothing_overflows_a_phone(visit, full):
    page = visit(full, viewport={"width": 360, "height": 740})
    opened(page)
    page.eval_on_selector_all("details:not(.row)", "all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_without_javascript_only_the_transcripts_are_missing(visit, full):
    page = visit(full, java_script_enabled=False)
    assert page.locator(".heat").first.is_visible()
    assert page.locator(":is(#figures, #findings) figure > svg").first.is_visible()
    assert not page.locator("#browser").is_visible()


def test_the_policy_stops_markup_that_slipped_through(visit, full):
    page = visit(full)
    violated = page.evaluate(
        """() => new Promise((resolve) => {
          document.addEventListener("securitypolicyviolation", (e) => resolve(e.violatedDirective));
          document.body.insertAdjacentHTML("beforeend", "<b id=b onclick='window.ran = 1'></b>");
          document.getElementById("b").click();
        })"""
    )
    assert violated == "script-src-attr"
    assert page.evaluate("window.ran") is None
    page.faults.clear()
