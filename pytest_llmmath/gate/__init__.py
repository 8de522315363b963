"""The regression gate: is this run worse than its baseline? See docs/reference/gate-method.md.

During a run, `live.Gate` or `recording.Recording` checks the plan and gives each cell a `Rule`,
which picks its attempts. A run without a baseline loads nothing but `rule`.

Afterwards `comparison.compare` reaches the verdict, from the run file and the baseline alone:

1. `pairing` finds each cell's baseline, and `regrading` holds both to the same grading.
2. `sequential` or `fixed` tests the accuracy, and `health` the symptoms.
3. `grounds` looks for whatever would leave a pass unfounded.
4. `diagnosis` names the cause of a failure, and `differences` what else has changed.
"""
