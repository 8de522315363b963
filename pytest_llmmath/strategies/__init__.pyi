# Written by docs/generate.py.

from collections.abc import Mapping

from ..problems.sampling import Family
from . import changes as changes
from ._gym import reasoning_gym as reasoning_gym
from ._variation import lifted as lifted
from ._variation import varied as varied
from .families.arithmetic import arithmetic as arithmetic
from .families.ballots import ballots as ballots
from .families.chains import chains as chains
from .families.contest import contest as contest
from .families.coordinate_geometry import coordinate_geometry as coordinate_geometry
from .families.counting import counting as counting
from .families.dependency_graphs import dependency_graphs as dependency_graphs
from .families.derivatives import derivatives as derivatives
from .families.determinants import determinants as determinants
from .families.divisors import divisors as divisors
from .families.expectations import expectations as expectations
from .families.fractions import fractions as fractions
from .families.functional_equations import functional_equations as functional_equations
from .families.games import games as games
from .families.integrals import integrals as integrals
from .families.invariants import invariants as invariants
from .families.lattice_points import lattice_points as lattice_points
from .families.linear_systems import linear_systems as linear_systems
from .families.modular_arithmetic import modular_arithmetic as modular_arithmetic
from .families.necklaces import necklaces as necklaces
from .families.nested_expressions import nested_expressions as nested_expressions
from .families.percentages import percentages as percentages
from .families.plane_geometry import plane_geometry as plane_geometry
from .families.polynomial_roots import polynomial_roots as polynomial_roots
from .families.probability import probability as probability
from .families.recurrences import recurrences as recurrences
from .families.sequences import sequences as sequences
from .families.stories import stories as stories
from .families.subset_sums import subset_sums as subset_sums
from .families.unanswerable import unanswerable as unanswerable
from .families.waiting_times import waiting_times as waiting_times
from .families.word_problems import word_problems as word_problems

FAMILIES: Mapping[str, Family]
