"""Searches that choose their own problems: `falsify`, `frontier`, `metamorphic` and `server`.

The first three draw problems from a `Space`, and ask them through an `Asker`, which keeps the
budget. They know neither pytest nor a provider, and send the same requests for the same seed and
replies, so that stored replies can resume them. Only their defaults stand here, so that a test
loads no search that it does not use.
"""

FALSIFY_BUDGET, FALSIFY_CONFIRM = 200, 10
FRONTIER_BUDGET, FRONTIER_TARGET = 300, 0.8
METAMORPHIC_BUDGET, METAMORPHIC_CONFIRM = 200, 5
SERVER_BUDGET, SERVER_LENGTH = 600, 4096
