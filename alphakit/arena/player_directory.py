"""The stored form of a trained player: a directory with player.json and its model files."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from alphakit.core.errors import AlphakitError
from alphakit.core.files import create_format_header, read_json, validate_format_header, write_json
from alphakit.core.run import RunContext
from alphakit.core.settings import Settings
from alphakit.games.interface import Game
from alphakit.networks.model import Model

FORMAT, VERSION = "alphakit player", 1


class Saveable(Protocol):
    def save(self, path: Path) -> None: ...


def get_model_path(directory: Path, role: str) -> Path:
    return directory / f"{role}.safetensors"


def read_player_card(directory: Path) -> dict[str, Any]:
    """Return the validated content of the player.json in `directory`."""
    path = directory / "player.json"
    if not path.is_file():
        raise AlphakitError(f"{directory} is not a player: it has no player.json")
    card = read_json(path)
    validate_format_header(card, FORMAT, VERSION, path)
    if missing_keys := {"kind", "game", "settings"} - card.keys():
        raise AlphakitError(f"{path} lacks {', '.join(sorted(missing_keys))}")
    return dict(card)


def list_checkpoints(directory: Path) -> list[Path]:
    """Return the directories of a player's checkpoints, oldest first."""
    return sorted(
        directory.glob("checkpoints/*_step*/"), key=lambda path: int(path.name.rpartition("step")[2])
    )


def create_player_card(kind: str, game: Game, settings: Settings) -> dict[str, Any]:
    """Return the content of player.json for a player of this `kind`."""
    return create_format_header(FORMAT, VERSION) | {
        "kind": kind,
        "game": game.get_config(),
        "settings": settings.model_dump(),
    }


def _write_player(directory: Path, card: dict[str, Any], models: Mapping[str, Saveable]) -> None:
    for role, model in models.items():
        model.save(get_model_path(directory, role))
    write_json(directory / "player.json", card)


def save_new_player(directory: Path, card: dict[str, Any], models: Mapping[str, Saveable]) -> None:
    """Write a player into a new or empty `directory`, which stays empty if the models cannot be written."""
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise AlphakitError(f"{directory} already exists and is not an empty directory")
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory) as staging_directory:
        _write_player(Path(staging_directory), card, models)
        for name in [*(get_model_path(directory, role).name for role in models), "player.json"]:
            Path(staging_directory, name).rename(directory / name)


class PlayerWriter:
    """Saves the final player of a stage and its checkpoints. Only rank 0 writes."""

    def __init__(self, run: RunContext, kind: str, game: Game, settings: Settings, **card: Any) -> None:
        self._run = run
        self._card = create_player_card(kind, game, settings) | card

    def _write_on_rank_zero(self, directory: Path, models: Mapping[str, Saveable]) -> None:
        if self._run.distributed.is_global_zero:
            _write_player(
                directory, self._card | {"stage": self._run.name, "cost": self._run.get_cost()}, models
            )

    def save_final(self, **models: Saveable) -> None:
        self._write_on_rank_zero(self._run.output_directory, models)

    def save_checkpoint(self, role: str, model: Model) -> None:
        self._write_on_rank_zero(
            self._run.output_directory / "checkpoints" / f"{self._run.name}_step{model.card['step']}",
            {role: model},
        )
