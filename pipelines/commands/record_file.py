"""The file that the `--record` option of `play` and `match` names."""

import os
from pathlib import Path

from alphakit.core.errors import AlphakitError
from alphakit.core.files import require_new_path
from alphakit.games.interface import Game
from alphakit.records.formats import FORMATS, detect_game_name, require_writable, save_records
from alphakit.records.record import GameRecord


def validate_record_path(game: Game, path: Path) -> None:
    """Raise AlphakitError if `path` exists, or if records of `game` could not be written to it."""
    require_new_path(path)
    require_writable(game, path)
    if not os.access(path.parent, os.W_OK):
        raise AlphakitError(f"{path.parent} is not writable")


class RecordFile:
    """A new file that is rewritten whenever the game changes, so that no way of exiting loses a move."""

    def __init__(self, game: Game, path: Path) -> None:
        """Raise AlphakitError if `path` is invalid, or lacks the suffix by which readers detect the game."""
        validate_record_path(game, path)
        if detect_game_name(path.name) != game.name:
            raise AlphakitError(f"the name of --record must end in {FORMATS[game.name].suffixes[0]}")
        self.path, self._is_created = path, False

    def save_record(self, game: Game, record: GameRecord) -> None:
        """Write `record`. A record without moves cannot be read back, so it leaves no file."""
        if len(record.moves):
            if not self._is_created:
                require_new_path(self.path)  # Another process may have created it since the game began.
            self._is_created = True
            save_records(self.path, game, [record])
        elif self._is_created:
            self.path.unlink(missing_ok=True)
            self._is_created = False
