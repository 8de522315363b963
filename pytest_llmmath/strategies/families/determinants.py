"""Determinants of integer matrices."""

from ...problems import Problem
from ...problems.sampling import Pick, family
from . import Draft, Kinds, check_whole, of_kind
from ._notation import linear, operand, signed

Matrix = list[list[int]]
_IMPORT = "from sympy import Matrix"


@family(knob="size", levels=range(2, 9))
def determinants(pick: Pick, size: int = 3, kind: str | None = None) -> Problem:
    """The determinant of a matrix of small integers, given row by row.

    Args:
        size: The number of rows, 2 to 12.
        kind: `matrix`, `product`, `shifted` or `missing entry`; any if unset.
    """
    check_whole("size", size, 2, 12)
    return of_kind(pick, _KINDS, kind, size=size)


def _matrix(pick: Pick, size: int) -> Matrix:
    return [[signed(pick, 9, least=0) for _ in range(size)] for _ in range(size)]


def _condensed(matrix: Matrix) -> tuple[int, list[str]]:
    """The determinant by Bareiss's method, in which every division is exact, and its steps."""
    rows, previous, sign = list(matrix), 1, 1
    steps: list[str] = []
    while len(rows) > 1:
        lead = next((i for i, row in enumerate(rows) if row[0]), None)
        if lead is None:
            return 0, [*steps, "The first column is all zeros, so the determinant is 0."]
        if lead:
            rows[0], rows[lead], sign = rows[lead], rows[0], -sign
            steps.append(f"Swap rows 1 and {lead + 1}, which changes the sign.")
        (pivot, *top), *rest = rows
        rows = [
            [
                (pivot * entry - first * above) // previous
                for entry, above in zip(row, top, strict=True)
            ]
            for first, *row in rest
        ]
        division = f", divided by the last pivot {previous}" if previous != 1 else ""
        result = rows if len(rows) > 1 else rows[0][0]
        steps.append(f"Take each 2 × 2 minor through the top left entry{division}: {result}")
        previous = pivot
    if sign < 0:
        steps.append(f"Restore the sign: {-rows[0][0]}")
    return sign * rows[0][0], steps


def _determinant(setup: str, name: str, answer: int, steps: list[str], code: str) -> Draft:
    return Draft(
        (
            f"Let {setup}, written row by row. What is the determinant of {name}?",
            f"Given {setup}, where each inner list is a row, compute det({name}).",
        ),
        answer,
        steps,
        f"The determinant is {answer}.",
        code,
    )


def _plain(pick: Pick, size: int) -> Draft:
    a = _matrix(pick, size)
    return _determinant(f"A = {a}", "A", *_condensed(a), f"{_IMPORT}\nprint(Matrix({a}).det())")


def _product(pick: Pick, size: int) -> Draft:
    a, b = _matrix(pick, size), _matrix(pick, size)
    (first, first_steps), (second, second_steps) = _condensed(a), _condensed(b)
    steps = [
        "det(AB) = det(A) × det(B). Start with A.",
        *first_steps,
        "Now B.",
        *second_steps,
        f"{first} × {operand(second)} = {first * second}",
    ]
    code = f"{_IMPORT}\nprint((Matrix({a}) * Matrix({b})).det())"
    return _determinant(f"A = {a} and B = {b}", "AB", first * second, steps, code)


def _plus_diagonal(matrix: Matrix, k: int) -> Matrix:
    return [[x + k * (i == j) for j, x in enumerate(row)] for i, row in enumerate(matrix)]


def _shifted(pick: Pick, size: int) -> Draft:
    a, k = _matrix(pick, size), signed(pick, 5)
    name, shifted = linear([(1, "A"), (k, "I")]), _plus_diagonal(a, k)
    answer, steps = _condensed(shifted)
    code = f"{_IMPORT}, eye\nprint((Matrix({a}) + {operand(k)} * eye({size})).det())"
    setup = f"I be the identity matrix and A = {a}"
    draft = _determinant(setup, name, answer, [f"{name} = {shifted}", *steps], code)
    other = f"Given A = {a}, row by row, and the identity matrix I, compute det({name})."
    return draft._replace(phrasings=(draft.phrasings[0], other))


def _missing_entry(pick: Pick, size: int) -> Draft:
    minor = _matrix(pick, size - 1)
    # The entry is determined only if its minor is not singular, and at most `size` shifts are.
    while not _condensed(minor)[0]:
        minor = _plus_diagonal(minor, 1)
    i, j, x = pick.integer(0, size - 1), pick.integer(0, size - 1), signed(pick, 30)
    a = [[*row[:j], signed(pick, 9), *row[j:]] for row in minor]
    a.insert(i, [signed(pick, 9) * (column != j) for column in range(size)])
    (rest, steps), (slope, minor_steps) = _condensed(a), _condensed(minor)
    cofactor = (-1) ** (i + j) * slope
    target = cofactor * x + rest
    cells = [["x" if (r, c) == (i, j) else a[r][c] for c in range(size)] for r in range(size)]
    text = str(cells).replace("'", "")
    return Draft(
        (
            f"Let A = {text}, written row by row. "
            f"For which x does the determinant of A equal {target}?",
            f"Given A = {text}, where each inner list is a row, solve det(A) = {target} for x.",
        ),
        x,
        [
            "The determinant is linear in x. First put x = 0.",
            *steps,
            f"Striking out the row and column of x leaves {minor}.",
            *minor_steps,
            f"So the cofactor of x is {cofactor}, and "
            f"{linear([(cofactor, 'x'), (rest, '')])} = {target}.",
        ],
        f"The value of x is {x}.",
        f'{_IMPORT}, solve, symbols\nx = symbols("x")\n'
        f"print(solve(Matrix({text}).det() - {operand(target)})[0])",
    )


_KINDS: Kinds = {
    "matrix": _plain,
    "product": _product,
    "shifted": _shifted,
    "missing entry": _missing_entry,
}
