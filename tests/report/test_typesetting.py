import re
from html import unescape
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_llmmath.reports.html.mathml import mathml
from pytest_llmmath.reports.html.typesetting import Typesetter, pieces


def formulas(text):
    return [text[slice(*piece.inner)] for piece in pieces(text) if piece.kind != "code"]


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 and $10.",
        "$5 + $10 = $15",
        "$5*3=$15, or $5-$6",
        "So $50/2=$<<50/2=25>>25",
        "She pays 5$, then 6$.",
        "From $ 5 to $ 6",
        "$5/hour or US$ 40",
        "A $20 bill and 3$",
        "**$18** and **$**",
        "$5.\nThen x$",
        r"\$5 and \$x\$",
        "Run `echo $a$b` or\n```\nprint('$x$')\n```",
        "```\nnever closed $x$",
        r"\( never closed",
    ],
)
def test_not_mathematics(text):
    assert formulas(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Let $x$ be $5$.", ["x", "5"]),
        ("It costs $5, so $2x + 1$ is odd", ["2x + 1"]),
        ("With $ x = 3 $ and $ABC$ and $2ab + cd$", [" x = 3 ", "ABC", "2ab + cd"]),
        (r"$\triangle ABC $ and $x = $ the side", [r"\triangle ABC ", "x = "]),
        ("$(0, 1)$, $-3$ and $5!$", ["(0, 1)", "-3", "5!"]),
        (r"$\$5 \text{ for each}$", [r"\$5 \text{ for each}"]),
        (r"$90^\circ$, $x^*$ and $5,$", [r"90^\circ", "x^*", "5,"]),
        ("$$a\n+ b$$ \\[c \\\\[2pt] d\\] \\(e\\)", ["a\n+ b", "c \\\\[2pt] d", "e"]),
        (r"So \boxed{\frac{1}{2}}.", [r"\boxed{\frac{1}{2}}"]),
        (r"\begin{align*}a&=b\end{align*}", [r"\begin{align*}a&=b\end{align*}"]),
    ],
)
def test_mathematics(text, expected):
    assert formulas(text) == expected


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"50% \times 8", "50%×8"),
        (r"1,000 + 2{,}500", "1,000+2,500"),
        (r"\text{1,000 pens}", "1,000\xa0pens"),
        (r"\text{<b>\$3}", "<b>$3"),
        (r"\begin{aligned}a&=1\\[2pt]b&=2\end{aligned}", "a=1b=2"),
        (r"\left\{ x \right.", "{x"),
        (r"a \not= b \not\in \mathbb Z", "a≠b∉ℤ"),
        (r"\begin{cases}a\\[0,1]\end{cases}", "{a[0,1]"),
        (r"\textcolor{white}{7}", "7"),
    ],
)
def test_a_formula_loses_nothing(latex, shown):
    markup = mathml(latex)
    assert "".join(fromstring(markup).itertext()) == shown
    assert "color" not in markup


@pytest.mark.parametrize(
    "latex",
    [
        r"\def\a{\a\a}\a",
        r"\newcommand{\a}{\a\a}\a",
        r"\href{javascript:alert(1)}{x}",
        r"\class{answer}{5}",
        r"1\phantom{2}",
        r"\unknown{3}",
        r"x = 21 \tag{1}",
        r"41 \not< 36",
        r"\begin{array}{r} 12 \\ \hline 34 \end{array}",
        r"\begin{array}{cc|c} 1 & 2 & 3 \end{array}",
        r"\begin{gather} a \end{gather}",
        r"\xcancel{5}",
        r"\mathbb{AB}",
        r"\text{a {b} c}",
        r"a = 1 \\ +2",
        "1 1/2",
        "10^10",
        "2^(n+1)",
        "x^-1",
        r"\sqrt23",
        r"\frac{1}",
        r"\left( x",
        "x^",
        "{" * 900 + "x" + "}" * 900,
        "1+" * 2000,
    ],
    ids=lambda latex: latex[:20],
)
def test_what_cannot_be_typeset_faithfully_stays_source(latex):
    assert unescape(str(Typesetter().text(f"\\({latex}\\)"))) == f"\\({latex}\\)"


@pytest.mark.parametrize(
    ("text", "answer", "marked"),
    [
        (r"$x = \boxed{42}$", "42", "42"),
        (r"$x = \text{42 pens}$", "42", "x=42\xa0pens"),
        (r"So $\frac{1}{2}$.", r"$\frac{1}{2}$", "12"),
        ("😀 $7$ and 42", "42", "42"),
    ],
)
def test_the_answer_is_marked_as_narrowly_as_the_formula_allows(text, answer, marked):
    start = text.index(answer)
    root = fromstring(f"<p>{Typesetter().text(text, (start, start + len(answer)))}</p>")
    (found,) = root.findall(".//*[@class='answer']") + root.findall("mark")
    assert "".join(found.itertext()) == marked


def test_beyond_the_budget_formulas_stay_source_and_are_counted():
    typesetter = Typesetter(budget=3)
    assert typesetter.text("$x+1$ $x+1$ $x+2$").count("<math") == 2
    assert typesetter.left_as_source == 1


def test_beyond_their_own_budget_long_texts_are_typeset_only_at_the_end():
    text = "$y$ and so on. " * 1000 + "\n\nSo $x = 7$."
    typesetter = Typesetter(long_budget=len(text))
    assert [typesetter.text(text).count("<math") for _ in range(2)] == [1001, 1]
    assert typesetter.left_as_source == 1


_BITS = r"""$ $$ \( \) \[ \] { } ^ _ & \\ ` 1 23 x < > " ' <script> &lt; &#x3c; \text{ \frac \sqrt[
\boxed{ \left( \right) \color{" \hspace{ \begin{matrix} \end{matrix} \operatorname{a} \verb|"""
_TEXTS = st.lists(st.sampled_from([*_BITS.split(), " ", "\n"]), max_size=14).map("".join)


@settings(derandomize=True, max_examples=250, deadline=None, database=None)
@given(_TEXTS, st.sampled_from(["{}", "${}$", r"\[{}\]"]), st.integers(-1, 30), st.integers(0, 30))
def test_any_text_gives_harmless_markup_that_keeps_the_source(inner, wrapping, start, end):
    text = wrapping.format(inner)
    markup = Typesetter().text(text, (start, end))
    for element in fromstring(f"<p>{markup}</p>").iter():
        assert re.fullmatch(r"p|span|code|m[a-z]+", element.tag)
        assert not {"href", "style", "src", "id"} & element.attrib.keys()
    assert unescape(re.sub(r"(?s)<math.*?</math>|<[^>]*>", "", markup)) == text
