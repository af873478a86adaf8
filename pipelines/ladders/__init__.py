"""The ladders of frozen opponents, against which short training runs are rated."""

import json
from pathlib import Path

LADDER_KOMI = {
    (game := json.loads(path.read_bytes())["game"])["size"]: game["komi"]
    for path in sorted(Path(__file__).parent.glob("*/ladder.json"))
}
"""The komi of each board size that has a ladder."""
