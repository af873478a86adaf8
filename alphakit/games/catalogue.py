"""The registry of games. The API, the commands and the pipeline derive their lists of games from `GAMES`.

An entry names its classes as "module:attribute", so listing the games imports neither numba nor pydantic.
docs/adding-a-game.md explains how to add one.
"""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from alphakit.core.errors import AlphakitError

if TYPE_CHECKING:
    from alphakit.core.settings import Settings
    from alphakit.games.interface import Game


@dataclass(frozen=True)
class GameEntry:
    """The declaration of one game.

    Attributes:
        game: The `Game` subclass, or its import path. It is called with the rules as keyword arguments.
        settings: The `Settings` subclass that validates the rules, or its import path.
        default_rules: Values for the fields of `settings` that have no default of their own.
        plane_count: The number of input planes that the game's `write_planes` fills. A game without it has
            no `az@<name>` stage.
        input_scale: The byte that represents 1.0 in those planes.
        policy_head: "convolutional" requires the action index `square * move_plane_count + move_plane`.
        az_overrides: Nested values that replace those of `az.chess` in the game's default `az.<name>` section
            of params.yaml.
        history_shape: The number of positions that the first planes describe, newest first, and the number of
            planes for each. The network then starts by reading only the current position.
    """

    game: str | Callable[..., Game]
    settings: str | type[Settings] = "alphakit.core.settings:Settings"
    default_rules: Mapping[str, Any] = field(default_factory=dict)
    plane_count: int | None = None
    input_scale: int = 1
    policy_head: Literal["dense", "convolutional"] = "dense"
    az_overrides: Mapping[str, Any] = field(default_factory=dict)
    history_shape: tuple[int, int] | None = None

    def load_game_class(self) -> Callable[..., Game]:
        return pkgutil.resolve_name(self.game) if isinstance(self.game, str) else self.game

    def load_settings_class(self) -> type[Settings]:
        return pkgutil.resolve_name(self.settings) if isinstance(self.settings, str) else self.settings

    def get_module_names(self) -> list[str]:
        """Return the modules that define `game` and `settings`, without importing them."""
        return [
            reference.partition(":")[0] if isinstance(reference, str) else reference.__module__
            for reference in (self.game, self.settings)
        ]


GAMES: dict[str, GameEntry | tuple[Callable[..., Game], type[Settings]]] = {
    "go": GameEntry(
        "alphakit.games.go.game:Go",
        "alphakit.games.settings:GoSettings",
        default_rules={"size": 9, "komi": 7.5},
        plane_count=17,
        history_shape=(8, 2),
    ),
    "chess": GameEntry(
        "alphakit.games.chess.game:Chess",
        "alphakit.games.settings:ChessSettings",
        default_rules={"max_moves": 512},
        plane_count=119,
        history_shape=(8, 14),
        input_scale=255,
        policy_head="convolutional",
    ),
    "shogi": GameEntry(
        "alphakit.games.shogi.game:Shogi",
        "alphakit.games.settings:ShogiSettings",
        default_rules={"max_moves": 512, "declaration": True},
        plane_count=362,
        history_shape=(8, 45),
        input_scale=255,
        policy_head="convolutional",
    ),
}
"""The entry of each `Game.name`. A pair is short for `GameEntry(game, settings)`."""


def get_entry(name: Any) -> GameEntry:
    """Return the entry of the game `name`, or raise AlphakitError if there is none."""
    if not isinstance(name, str) or name not in GAMES:
        raise AlphakitError(f"unknown game {name!r}; the games are: {', '.join(GAMES)}")
    entry = GAMES[name]
    return entry if isinstance(entry, GameEntry) else GameEntry(*entry)


def get_trainable_games() -> list[str]:
    """Return the names of the games that declare input planes, and so have an `az@<name>` stage."""
    return [name for name in GAMES if get_entry(name).plane_count]


class EntryLookup[Value](dict[str, Value]):
    """A dictionary by game name that computes a missing value from the game's entry, on each lookup."""

    def __init__(self, compute_value: Callable[[str, GameEntry], Value]) -> None:
        self._compute_value = compute_value

    def __missing__(self, name: str) -> Value:
        return self._compute_value(name, get_entry(name))


def get_default_config(name: str) -> dict[str, Any]:
    """Return the `load_game` configuration of the game `name` with its default rules."""
    return {"name": name, **get_entry(name).default_rules}


def load_game(config: Mapping[str, Any]) -> Game:
    """Return the game whose `Game.get_config` is `config`: its name and its rules."""
    rules = dict(config)
    entry = get_entry(name := rules.pop("name", None))
    return entry.load_game_class()(**dict(entry.load_settings_class().parse(rules, name)))
