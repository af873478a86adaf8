"""The `inspect` command, which describes players, datasets, models and game records."""

import itertools
from pathlib import Path
from typing import Any

from alphakit.arena.player_directory import read_player_card
from alphakit.core.errors import AlphakitError
from alphakit.games.catalogue import get_default_config, load_game
from alphakit.networks.model import load_weights
from alphakit.records.dataset import read_card
from alphakit.records.formats import FORMATS, describe_games, detect_game_name
from alphakit.records.sources import Sources


def _read_model_card(path: Path) -> dict[str, Any]:
    return {key: value for key, value in load_weights(path)[1].items() if key != "layers"}


def _describe_records(source: str) -> list[dict[str, Any]]:
    """Return the header, legal move count and error, if any, of each game in `source`."""
    files = Sources([source], [suffix for formats in FORMATS.values() for suffix in formats.suffixes])
    games = []
    for name, group in itertools.groupby(files, lambda file: detect_game_name(file[0]) or "go"):
        for checked, header in describe_games(load_game(get_default_config(name)), group):
            games.append(header | {"moves": checked.usable_moves, "problem": checked.problem})
    if not games:
        raise AlphakitError(f"{source} holds no game records, datasets or player")
    return games


def inspect_source(source: str) -> Any:
    """Return the metadata of a player, dataset or model, or a description of each game record."""
    path = Path(source)
    if (path / "player.json").exists():
        return read_player_card(path) | {
            file.stem: _read_model_card(file) for file in sorted(path.glob("*.safetensors"))
        }
    if datasets := sorted(path.glob("*.h5")):
        return {file.stem: read_card(file) for file in datasets}
    if path.suffix == ".h5":
        return read_card(path)
    if path.suffix == ".safetensors":
        return _read_model_card(path)
    return _describe_records(source)
