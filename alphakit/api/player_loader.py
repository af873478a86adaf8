"""Load a player directory. This module does not import torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alphago.patterns.policies import PatternPolicies
from alphago.player import AlphaGoPlayer
from alphago.raw_policy import RawPolicyPlayer
from alphago.settings import ApvSettings, RawPolicySettings
from alphago_zero.player import ZeroPlayer
from alphago_zero.settings import PuctSettings, SearchSettings
from alphakit.api.encodings import get_encoding
from alphakit.api.leaf_encoding import LeafEncodingPlayer
from alphakit.arena.player import Player
from alphakit.arena.player_directory import get_model_path, read_player_card
from alphakit.core.errors import AlphakitError
from alphakit.core.settings import Settings
from alphakit.games.catalogue import load_game
from alphakit.games.go.game import Go
from alphakit.games.interface import Game
from alphakit.networks.encoding import Encoding
from alphakit.networks.inference import Evaluator, Precision
from alphakit.networks.model import Model
from alphakit.networks.validation import load_checked_model
from alphazero.settings import GrowingPuctSettings

KINDS: dict[str, tuple[type[Settings], dict[str, str]]] = {
    "policy": (RawPolicySettings, {"policy": "alphago"}),
    "alphago": (ApvSettings, {"policy": "alphago", "value": "alphago_value"}),
    "alphago_zero": (PuctSettings, {"network": "alphago_zero"}),
    "alphazero": (GrowingPuctSettings, {"network": "alphazero"}),
}
"""For each kind of player, its settings class, and the name of the input planes for each network's role."""
OUTPUTS_BY_ROLE = {"policy": ("logits",), "value": ("value",), "network": ("logits", "value")}


@dataclass(frozen=True)
class PlayerComponents:
    """The loaded components of a player, without its settings. The mappings are keyed by role."""

    name: str
    game: Game
    encodings: Mapping[str, Encoding]
    evaluators: Mapping[str, Evaluator]
    patterns: PatternPolicies | None = None

    def assemble_player(self, settings: Settings) -> Player:
        name, game, evaluators = self.name, self.game, self.evaluators
        if isinstance(settings, SearchSettings):
            if (encoding := self.encodings["network"]) != get_encoding(game, "alphazero"):
                return LeafEncodingPlayer(name, game, evaluators["network"], settings, encoding)
            return ZeroPlayer(name, game, evaluators["network"], settings)
        assert isinstance(game, Go)
        if isinstance(settings, RawPolicySettings):
            return RawPolicyPlayer(name, game, evaluators["policy"], settings)
        assert isinstance(settings, ApvSettings) and self.patterns
        tables = self.patterns.create_tables()
        return AlphaGoPlayer(name, game, tables, evaluators["policy"], evaluators["value"], settings)


class TrainedPlayer:
    """A player directory whose player.json has been read. The models are read by `load`."""

    def __init__(self, directory: Path) -> None:
        card = read_player_card(directory)
        if card["kind"] not in KINDS:
            raise AlphakitError(f"{directory} holds an unknown kind of player, {card['kind']!r}")
        settings_class, planes_by_role = KINDS[card["kind"]]
        if "network" in planes_by_role and "planes" in card:
            planes_by_role = {"network": card["planes"]}
        self.directory, self.game = directory, load_game(card["game"])
        try:
            self.encodings = {
                role: get_encoding(self.game, planes) for role, planes in planes_by_role.items()
            }
        except AlphakitError as error:
            raise AlphakitError(
                f"{directory}: a player of kind {card['kind']} cannot play {self.game.name}: {error}"
            ) from None
        self.settings = settings_class.parse(card["settings"], directory / "player.json")
        self.fixed_keys: frozenset[str] = frozenset()
        """The settings that `load` does not change."""
        self.precision: Precision | None = None
        """If set, it overrides the `precision` argument of the methods."""
        self.paths = {role: get_model_path(directory, role) for role in planes_by_role}
        """The file that each network is read from."""

    def select_checkpoint(self, checkpoint: Path) -> None:
        """Read the networks from the directory `checkpoint`, and keep the settings."""
        self.directory = checkpoint
        self.paths = {role: get_model_path(checkpoint, role) for role in self.paths}

    def load_model(self, role: str) -> Model:
        path, outputs = self.paths[role], OUTPUTS_BY_ROLE[role]
        model = load_checked_model(path, self.game, self.encodings[role], outputs)
        if "value" in outputs and isinstance(self.game, Go):
            komi = (model.card.get("provenance") or {}).get("settings", {}).get("go.komi", self.game.komi)
            if komi != self.game.komi:
                raise AlphakitError(f"{path} was trained for komi {komi:g}, not {self.game.komi:g}")
        return model

    def create_evaluator(self, role: str, precision: Precision) -> Evaluator:
        return Evaluator(self.load_model(role), self.precision or precision)

    def load_components(self, precision: Precision) -> PlayerComponents:
        evaluators = {role: self.create_evaluator(role, precision) for role in self.encodings}
        has_patterns = isinstance(self.settings, ApvSettings)
        patterns = PatternPolicies.load(get_model_path(self.directory, "patterns")) if has_patterns else None
        return PlayerComponents(
            self.directory.resolve().name, self.game, self.encodings, evaluators, patterns
        )

    def load(self, precision: Precision = "fast", **overrides: Any) -> Player:
        """Return the player, named after its directory. It ignores `overrides` for settings that it lacks."""
        overridable_keys = dict(self.settings).keys() - self.fixed_keys
        settings = self.settings.copy_with_overrides(
            **{key: value for key, value in overrides.items() if key in overridable_keys}
        )
        return self.load_components(precision).assemble_player(settings)
