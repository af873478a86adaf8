"""Parse the player specifications of the command line.

A specification is one of: a directory or the name of a bundled player, with optional `,key=value` overrides
of its settings; `random`; `uct:N` or `uct:N:CP`; `alphabeta:DEPTH`; `gtp:COMMAND`; or `uci:COMMAND` or
`usi:COMMAND`, with optional `,option=value` settings.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from alphakit.api.player_loader import TrainedPlayer
from alphakit.arena.player import Player
from alphakit.core.errors import AlphakitError
from alphakit.core.resources import get_resource_path
from alphakit.games.catalogue import get_default_config, load_game
from alphakit.games.go.game import Go
from alphakit.games.interface import Game
from alphakit.networks.inference import Precision, validate_precision
from alphakit.protocols.gtp_player import GtpPlayer
from alphakit.protocols.uci_player import UciPlayer
from alphakit.search.alpha_beta import MAX_DEPTH, AlphaBetaPlayer
from alphakit.search.baselines import DEFAULT_CP, RandomPlayer, UctPlayer

PROTOCOL_GAMES = {"gtp:": "go", "uci:": "chess", "usi:": "shogi"}
UNTRAINED_SPECS = ("random", "uct:N", "alphabeta:DEPTH", *(f"{prefix}COMMAND" for prefix in PROTOCOL_GAMES))
RULE_LABELS = {"name": "game", "size": "board size"}


def _parse_value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _split_settings(name: str) -> tuple[str, dict[str, str]]:
    base_name, *assignments = re.split(r",\s*(?=\w[\w ]*=)", name)
    return base_name, {
        key.strip(): text.strip()
        for key, _, text in (assignment.partition("=") for assignment in assignments)
    }


def is_external_engine(name: str) -> bool:
    return name.startswith(tuple(PROTOCOL_GAMES))


def is_untrained(name: str) -> bool:
    return name == "random" or name.startswith(("uct:", "alphabeta:")) or is_external_engine(name)


def resolve_trained_player(name: str) -> TrainedPlayer | None:
    """Return the trained player for `name`, or None if it names a baseline or an external engine."""
    if is_untrained(name):
        return None
    base_name, override_texts = (name, {}) if Path(name).is_dir() else _split_settings(name)
    bundled_directory = get_resource_path("data") / "players"
    directory = Path(base_name) if Path(base_name).is_dir() else bundled_directory / base_name
    if not directory.is_dir():
        known_names = ", ".join(
            [*(path.name for path in sorted(bundled_directory.glob("*/"))), *UNTRAINED_SPECS]
        )
        raise AlphakitError(f"{base_name!r} is neither a player's directory nor one of: {known_names}")
    trained = TrainedPlayer(directory)
    if (precision := override_texts.pop("precision", None)) is not None:
        validate_precision(precision)
    trained.precision = cast(Precision | None, precision)
    overrides = {key: _parse_value(text) for key, text in override_texts.items()}
    trained.settings = trained.settings.parse(trained.settings.model_dump() | overrides, "settings")
    trained.fixed_keys = frozenset(overrides)
    return trained


def resolve_common_game(
    names: Sequence[str], trained: Sequence[TrainedPlayer | None], **requested_rules: Any
) -> Game:
    """Return the game that all players support. A requested `name`, `size` or `komi` must match it."""
    configs = [player.game.get_config() for player in trained if player]
    configs += [{"name": PROTOCOL_GAMES[name[:4]]} for name in names if is_external_engine(name)]
    common_config: dict[str, Any] = {}
    for config in (*configs, {key: value for key, value in requested_rules.items() if value is not None}):
        for key, value in config.items():
            if common_config.setdefault(key, value) != value:
                label = RULE_LABELS.get(key, key)
                raise AlphakitError(
                    f"a player knows one {label} only, but this mixes {common_config[key]} and {value}"
                )
    name = common_config.get("name", Go.name)
    if name != Go.name and common_config.keys() & {"size", "komi"}:
        raise AlphakitError(f"--size and --komi are for Go, not {name}")
    return load_game(get_default_config(name) | common_config)


def create_untrained_player(name: str, game: Game) -> Player:
    if name == "random":
        return RandomPlayer(game)
    if name.startswith("gtp:"):
        assert isinstance(game, Go)
        return GtpPlayer(name.removeprefix("gtp:"), game)
    if is_external_engine(name):
        return UciPlayer(name, game, *_split_settings(name[4:]))
    if name.startswith("alphabeta:"):
        if not (match := re.fullmatch(r"alphabeta:([1-9][0-9]?)", name)) or int(match[1]) > MAX_DEPTH:
            raise AlphakitError(f"{name!r} should be alphabeta:DEPTH, with a depth from 1 to {MAX_DEPTH}")
        return AlphaBetaPlayer(game, int(match[1]))
    if not (match := re.fullmatch(r"uct:([1-9][0-9]{0,8})(?::([0-9]*\.?[0-9]+))?", name)):
        raise AlphakitError(f"{name!r} should be uct:SIMULATIONS or uct:SIMULATIONS:CP, such as uct:1000")
    return UctPlayer(game, int(match[1]), float(match[2]) if match[2] else DEFAULT_CP)


def create_arena_player(
    name: str, trained: TrainedPlayer | None, game: Game, precision: Precision, **overrides: Any
) -> Player:
    return trained.load(precision, **overrides) if trained else create_untrained_player(name, game)
