"""Convert record files to datasets: parse them in parallel, drop duplicates, and split by game."""

import collections
import contextlib
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from alphakit.core.errors import AlphakitError
from alphakit.core.files import read_json, write_json
from alphakit.core.progress import Progress
from alphakit.core.timer import SaveTimer
from alphakit.games.interface import Game
from alphakit.records.dataset import GamesWriter
from alphakit.records.filters import GameFilter
from alphakit.records.formats import FORMATS, read_records
from alphakit.records.licenses import get_license
from alphakit.records.record import GameRecord
from alphakit.records.sources import Sources
from alphakit.records.transaction import replace_files

SPLITS = ("train", "validation", "test")


class UsableGames:
    """Yields each distinct usable game with its 64-bit hash, and counts the other games by reason."""

    def __init__(
        self,
        sources: Sequence[str],
        game: Game,
        download_directory: Path | None = None,
        game_filter: GameFilter | None = None,
    ) -> None:
        self.sources, self._game = Sources(sources, FORMATS[game.name].suffixes, download_directory), game
        self._game_filter, self.read_count, self.seen_keys = game_filter, 0, set[int]()
        self.skipped: collections.Counter[str] = collections.Counter()
        self.shortened: collections.Counter[str] = collections.Counter()

    def state_dict(self) -> dict[str, Any]:
        return {
            "read": self.read_count,
            "seen": list(self.seen_keys),
            "skipped": self.skipped,
            "shortened": self.shortened,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.read_count, self.seen_keys = state["read"], set(state["seen"])
        self.skipped.update(state["skipped"])
        self.shortened.update(state["shortened"])

    def __iter__(self) -> Iterator[tuple[GameRecord, int]]:
        seen_keys = self.seen_keys
        with Progress("reading games", None, "games") as progress:
            for index, checked in enumerate(
                read_records(self._game, self.sources, self.read_count, self._game_filter), self.read_count
            ):
                self.read_count = index + 1
                progress.advance()
                if checked.record is None:
                    self.skipped[str(checked.problem)] += 1
                    continue
                canonical_key = self._game.compute_canonical_key(checked.record.setup, checked.record.moves)
                key = int.from_bytes(hashlib.blake2b(canonical_key, digest_size=8).digest())
                if key in seen_keys:
                    self.skipped["duplicate"] += 1
                    continue
                seen_keys.add(key)
                self.shortened.update([checked.problem] if checked.problem else [])
                checked.record.index = index
                yield checked.record, key
            # Added last and never saved, since a resumed run lists all sources again.
            self.skipped.update(self.sources.skipped)
            if not seen_keys:
                reasons = ", ".join(f"{reason}: {count}" for reason, count in self.skipped.most_common())
                no_files_message = f"no {FORMATS[self._game.name].title} files found"
                raise AlphakitError(f"no usable {self._game.title} game ({reasons or no_files_message})")


def ingest_games(
    sources: Sequence[str],
    game: Game,
    output_directory: Path,
    held_out: float,
    scratch_directory: Path | None = None,
    *,
    keep: GameFilter | None = None,
    terms: str | None = None,
    **metadata: Any,
) -> dict[str, Any]:
    """Write train.h5, validation.h5 and test.h5, and return the counts of games and positions.

    A game's split depends only on its moves, so adding sources never moves a test game to training.

    Args:
        output_directory: Its existing datasets are replaced atomically.
        held_out: The fraction of the games for validation, and also the fraction for testing.
        scratch_directory: Where progress is saved periodically, and resumed from.
        keep: The filter for Go games.
        terms: The licence of any source that `get_license` does not know.
        metadata: Additional entries for the card of each dataset.
    """
    games = UsableGames(sources, game, scratch_directory, keep)
    timer = SaveTimer()
    state_path = scratch_directory and scratch_directory / "state.json"
    with contextlib.ExitStack() as stack:
        staging_directory = stack.enter_context(
            replace_files(output_directory, [f"{split}.h5" for split in SPLITS])
        )
        writers = {
            split: stack.enter_context(
                GamesWriter(
                    staging_directory / f"{split}.h5",
                    game,
                    scratch_directory and scratch_directory / split,
                    content="expert",
                    split=split,
                )
            )
            for split in SPLITS
        }
        components: list[UsableGames | GamesWriter] = [games, *writers.values()]
        if state_path and state_path.exists():
            for component, state in zip(components, read_json(state_path), strict=True):
                component.load_state_dict(state)
        for record, key in games:
            quantile = key / 2**64
            split = "test" if quantile < held_out else "validation" if quantile >= 1 - held_out else "train"
            writers[split].add_games([record])
            if state_path and timer.is_due():
                write_json(state_path, [component.state_dict() for component in components])
                timer.restart()
        split_sizes = {split: writer.game_count for split, writer in writers.items()}
        source_entries = [
            entry | {"terms": get_license(entry["source"], terms)} for entry in games.sources.checksums
        ]
        for writer in writers.values():
            writer.card |= metadata | {
                "sources": source_entries,
                "splits": split_sizes,
                "held_out": held_out,
                "filter": keep and keep.model_dump(),
            }
    return {
        "games": sum(writer.game_count for writer in writers.values()),
        "positions": sum(writer.position_count for writer in writers.values()),
        "skipped": dict(games.skipped.most_common()),
        "shortened": dict(games.shortened.most_common()),
        "splits": split_sizes,
    }
