# Written by docs/generate.py.

from ..problems.sampling import Family
from . import changes as changes
from .arithmetic import arithmetic as arithmetic
from .ballots import ballots as ballots
from .chains import chains as chains
from .contest import contest as contest
from .coordinate_geometry import coordinate_geometry as coordinate_geometry
from .counting import counting as counting
from .dependency_graphs import dependency_graphs as dependency_graphs
from .derivatives import derivatives as derivatives
from .determinants import determinants as determinants
from .divisors import divisors as divisors
from .expectations import expectations as expectations
from .fractions import fractions as fractions
from .functional_equations import functional_equations as functional_equations
from .games import games as games
from .gym import reasoning_gym as reasoning_gym
from .integrals import integrals as integrals
from .invariants import invariants as invariants
from .lattice_points import lattice_points as lattice_points
from .linear_systems import linear_systems as linear_systems
from .modular_arithmetic import modular_arithmetic as modular_arithmetic
from .necklaces import necklaces as necklaces
from .nested_expressions import nested_expressions as nested_expressions
from .percentages import percentages as percentages
from .plane_geometry import plane_geometry as plane_geometry
from .polynomial_roots import polynomial_roots as polynomial_roots
from .probability import probability as probability
from .recurrences import recurrences as recurrences
from .sequences import sequences as sequences
from .stories import stories as stories
from .subset_sums import subset_sums as subset_sums
from .unanswerable import unanswerable as unanswerable
from .varied import lifted as lifted
from .varied import varied as varied
from .waiting_times import waiting_times as waiting_times
from .word_problems import word_problems as word_problems

FAMILIES: dict[str, Family]
