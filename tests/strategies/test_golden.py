"""A released family never changes: baselines and stored replies are keyed by its text."""

import hashlib
import inspect
import json

import pytest

from pytest_llmmath import sample
from pytest_llmmath.errors import KnobError
from pytest_llmmath.problems.sampling import recipe_of
from pytest_llmmath.strategies import FAMILIES

from .support import across_levels

# Of the questions, answers, solutions and rewordings. To change a family, add one by a new name.
FINGERPRINTS = {
    "arithmetic": "ca4c96f801d8bf2f",
    "linear_systems": "7e5550ef7f51ebc2",
    "word_problems": "0b9e89ad7b6a7247",
    "unanswerable": "f00003487083db88",
    "nested_expressions": "00c093e5934b1f95",
    "fractions": "d31cdbd3f3490ad9",
    "percentages": "356803f845c573b4",
    "stories": "797f2e9109c4757e",
    "polynomial_roots": "fc5d0a7c455c61d1",
    "modular_arithmetic": "67514f8e2986c72c",
    "divisors": "efad4b15e093f8cd",
    "counting": "be5e97b1133e1534",
    "probability": "7654f54f2aed432e",
    "sequences": "8c5a38acb3f2a68b",
    "coordinate_geometry": "9e6fa230c788eb19",
    "plane_geometry": "2581d98da65dea17",
    "derivatives": "29428e2d13a2e575",
    "integrals": "a445bd9207403dbf",
    "determinants": "bfd022c45c2b47e3",
    "contest": "83ef9b6e96c18191",
    "dependency_graphs": "1de1b6ee7531c4c5",
    "chains": "34c64b244b7a94af",
    "necklaces": "dfe0e473c2ab431d",
    "subset_sums": "64ae093a39f3f651",
    "ballots": "ddaa14f4ec39bc1b",
    "recurrences": "8a818cad5344098a",
    "waiting_times": "ca5f6fe6f53d7af2",
    "expectations": "4fef9726abfcde23",
    "invariants": "fca19c6686bcc556",
    "games": "c9b9a54e27d2a17e",
    "lattice_points": "2048dc6f43413057",
    "functional_equations": "7b590732260547a2",
}
# Of each kind at its lowest, a middle and its top level, with the label and the tags.
BY_KIND = {
    "arithmetic": "662873fde80d5050",
    "linear_systems": "b2b68bd1e08f4c33",
    "word_problems": "ff97ca4c979d3f0a",
    "unanswerable": "37b589add63d1b63",
    "nested_expressions": "b891331c8e6d98f4",
    "fractions": "46a3dea16f388786",
    "percentages": "86f3d267c21dbed1",
    "stories": "1a6e92353db09d5d",
    "polynomial_roots": "8e18cbaab8a37155",
    "modular_arithmetic": "e3203dd4c3ff935a",
    "divisors": "a9e9cd0803a9a96c",
    "counting": "7ae166ab984e07e7",
    "probability": "4d537a201122af33",
    "sequences": "577ce860820ded47",
    "coordinate_geometry": "fa95177346b6f7cb",
    "plane_geometry": "a14d920eb1dee654",
    "derivatives": "ffa2244a43afeddc",
    "integrals": "1a2bdfeb82358b29",
    "determinants": "5c2a32c5e9f2840d",
    "contest": "7ff62a8291b0ba79",
    "dependency_graphs": "8c0576a0fbd33068",
    "chains": "fea32aff1b3f1321",
    "necklaces": "90e6086b203b1cff",
    "subset_sums": "731ecb310ddc8cfd",
    "ballots": "c1afde2087e28134",
    "recurrences": "cfc637948ca4c4f7",
    "waiting_times": "83c1d93f930e3c97",
    "expectations": "fd5eb511b3d52291",
    "invariants": "2271bc9f467cc878",
    "games": "702d3ad46613eec5",
    "lattice_points": "ad5a794242b51cdc",
    "functional_equations": "1b6825990d0880f7",
}
# The same with `edition=2` written out, which stays in the label and so in the id of a test.
EDITION_2 = {
    "unanswerable": "6a695f8b436a3604",
    "stories": "f91ce8a663c9619d",
    "polynomial_roots": "096b01d502e42e19",
    "divisors": "bb8594ae4ee6f2ed",
    "counting": "f00b393721913f3c",
    "contest": "28cab197b4df9b7f",
}


def digest(texts):
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]


def by_kind(name, **knobs):
    family, texts = FAMILIES[name], []
    recipe, parameters = recipe_of(family(**knobs)), inspect.signature(family).parameters
    knob = next((knob for knob in ("kind", "operation", "flaw") if knob in parameters), None)
    tag = "flaw" if knob == "flaw" else "operation"
    kinds = sorted({problem.tags[tag] for problem in sample(family(**knobs), 100)})
    for chosen in [{knob: kind} for kind in kinds] if knob else [{}]:
        for seed, place in enumerate((0, len(recipe.levels) // 2, -1), 7):
            try:
                strategy = family(**knobs, **chosen, **{recipe.knob: recipe.levels[place]})
            except KnobError:
                continue
            for p in sample(strategy, 5, seed):
                tags = {tag: value for tag, value in p.tags.items() if tag != "same_numbers"}
                texts.append((recipe_of(strategy).label, p.id, p.solution, p.sentence, tags))
    return digest(texts)


def fingerprint(name):
    problems = [*sample(FAMILIES[name](), 50), *across_levels(name, 100)]
    texts = [(p.question, p.answer_text, p.solution, p.solutions, p.rewordings) for p in problems]
    return digest(texts)


@pytest.mark.parametrize("name", FAMILIES)
def test_the_family_is_unchanged(name):
    assert fingerprint(name) == FINGERPRINTS[name]
    assert by_kind(name) == BY_KIND[name]


@pytest.mark.parametrize("name", EDITION_2)
def test_edition_2_is_unchanged(name):
    assert by_kind(name, edition=2) == EDITION_2[name]
