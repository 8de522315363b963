"""Find the answer that a response commits to, and compare it with the reference.

`verdict` joins the two halves: `extraction` finds the answer without seeing the reference, and
`comparison` decides whether the two are the same. Both read mathematics through `parsing`, and ask
`question` what is wanted. `doubts` says when a verdict is unsure, and `results` grades the records
of a run.
"""

from .comparison import equivalent, same_answer
from .extraction import extract
from .parsing import as_number
from .references import check_reference
from .results import VERSION, Grader, graded
from .verdict import Grade, grade

__all__ = ["VERSION", "Grade", "Grader", "as_number", "check_reference", "equivalent", "extract"]
__all__ += ["grade", "graded", "same_answer"]
