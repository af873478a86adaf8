"""Load AlphaGo's stored networks, checking that they fit the game. Nothing here imports torch."""

from pathlib import Path

from alphago.planes import POLICY_PLANES, VALUE_PLANES
from alphakit.arena.player_directory import get_model_path
from alphakit.games.go.game import Go
from alphakit.networks.model import Model
from alphakit.networks.validation import load_checked_model
from alphakit.training.validation import check_rules


def _resolve_model_path(source: str | Path, role: str) -> Path:
    return get_model_path(Path(source), role) if Path(source).is_dir() else Path(source)


def load_policy_model(source: str | Path, game: Go) -> Model:
    """Load a policy network from its file, or from the directory that it was trained into."""
    return load_checked_model(_resolve_model_path(source, "policy"), game, POLICY_PLANES, ["logits"])


def load_value_model(source: str | Path, game: Go) -> Model:
    """Load a value network from its file or directory, and check that it was trained for `game.komi`."""
    path = _resolve_model_path(source, "value")
    model = load_checked_model(path, game, VALUE_PLANES, ["value"])
    stage_settings = (model.card.get("provenance") or {}).get("settings", {})
    komi = model.card.get("komi", stage_settings.get("go.komi", game.komi))
    check_rules(game.get_config() | {"komi": komi}, game, path)
    return model
