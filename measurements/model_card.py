"""Count the calls of one model card.

    python measurements/model_card.py DATA

DATA holds datasets/gsm8k, aime24, aime25 and math500. The model is a simulated one on loopback.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from importing import LLMMATH, call

from tests.support.server import SimulatedModel

CARD = {
    "aime24": "aime24/test.jsonl",
    "aime25": "aime25/*.jsonl",
    "math500": "math500/test.jsonl",
    "gsm8k": "gsm8k/test.jsonl",
}


def main(data):
    sources = [f"--source={name}={data / files}" for name, files in CARD.items()]
    with tempfile.TemporaryDirectory() as scratch, SimulatedModel() as server:
        model = "--model", "m", "--api-base", server.url
        print(call(Path(scratch), *LLMMATH, "run", *CARD, *sources, *model))
        print(f"The server got {len(server.requests):,} requests.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    main(parser.parse_args().data.absolute() / "datasets")
