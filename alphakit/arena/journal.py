"""A journal of games on disk, so that a restarted stage does not play them again.

Each game is keyed by a hash of its seed and its players. Ranks also exchange their games through the journal.
"""

import dataclasses
import threading
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path

from alphakit.arena.game_runner import GameSnapshot, GameSpec
from alphakit.core.seeds import derive_seed
from alphakit.core.timer import SaveTimer
from alphakit.games.interface import Game
from alphakit.records.dataset import load_games, read_card, save_games

JOURNAL_DIRECTORY = "journal"
UNFINISHED_PREFIX = "unfinished"


def compute_game_keys(specs: Sequence[GameSpec]) -> list[int]:
    """Return the journal key of each spec: a hash of its seed, player names and network weights."""
    player_descriptions = {
        players: str(
            [(player.name, [network.model.weights_hash for network in player.networks]) for player in players]
        )
        for players in {spec.players for spec in specs}
    }
    return [derive_seed(spec.seed, player_descriptions[spec.players]) for spec in specs]


class Journal:
    """Reads and writes the journal entries for one list of specs. `add_games` is thread-safe."""

    def __init__(self, scratch_directory: Path, game: Game, specs: Sequence[GameSpec], rank: int) -> None:
        self._directory, self._game, self._rank = scratch_directory / JOURNAL_DIRECTORY, game, rank
        self._keys = dict(zip((spec.index for spec in specs), compute_game_keys(specs), strict=True))
        self._lock, self._timer = threading.Lock(), SaveTimer()
        self.unsaved: list[GameSnapshot] = []

    def _write_snapshots(self, name: str, snapshots: Sequence[GameSnapshot]) -> None:
        entries = [
            (self._keys[snapshot.record.index], snapshot.flops, snapshot.rng_state) for snapshot in snapshots
        ]
        records = [snapshot.record for snapshot in snapshots]
        save_games(self._directory / f"{name}.h5", self._game, records, notes=entries, rank=self._rank)

    def add_games(self, finished: Iterable[GameSnapshot]) -> None:
        with self._lock:
            self.unsaved += finished
            if self._timer.is_due():
                self.flush_games()

    def flush_games(self) -> None:
        if self.unsaved:
            self._write_snapshots(uuid.uuid4().hex, self.unsaved)
        self.unsaved = []
        self._timer.restart()

    def save_unfinished(self, snapshots: Sequence[GameSnapshot]) -> None:
        """Replace the calling thread's previous snapshots of unfinished games."""
        self._write_snapshots(f"{UNFINISHED_PREFIX}-{self._rank}-{threading.get_native_id()}", snapshots)

    def read_games(self) -> dict[int, tuple[GameSnapshot, int]]:
        """Return the most advanced saved snapshot of each game and the rank that played it, by game index."""
        indices = {key: index for index, key in self._keys.items()}
        snapshots_by_index: dict[int, tuple[GameSnapshot, int]] = {}
        for path in self._directory.glob("[!.]*.h5"):
            metadata = read_card(path)
            rows = [
                (row, indices[entry[0]], entry)
                for row, entry in enumerate(metadata["notes"])
                if entry[0] in indices
            ]
            if not rows:
                continue
            games = load_games(path)
            for row, index, (_, flops, rng_state) in rows:
                snapshot = GameSnapshot(dataclasses.replace(games[row], index=index), flops, rng_state)
                if (
                    index not in snapshots_by_index
                    or snapshot.progress_key > snapshots_by_index[index][0].progress_key
                ):
                    snapshots_by_index[index] = snapshot, metadata["rank"]
        return snapshots_by_index
