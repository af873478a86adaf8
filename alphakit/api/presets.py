"""Read the presets, for the pipeline and for training from Python. This module does not import torch."""

import functools
from typing import Any

from alphago.settings import ReinforceSettings, SupervisedSettings, ValueSettings
from alphago_zero.settings import ZeroSettings
from alphakit.core.errors import AlphakitError
from alphakit.core.nested import merge_values, read_yaml
from alphakit.core.resources import CODE
from alphakit.core.settings import Settings
from alphakit.games.catalogue import get_entry, get_trainable_games
from alphazero.settings import AlphaZeroSettings

PRESET_NAMES = ("smoke", "quick", "laptop", "modern", "gpu", "go19", "paper")
PRESET_DIRECTORY = CODE / "pipelines" / "presets"
PAPER_GAMES = ("go", "chess", "shogi")
"""The games of the papers. Every preset and every params.yaml has complete sections for them."""
TEMPLATE_GAME = "chess"
"""The game whose `az` and `tournament` sections are the defaults of the other games."""


def get_settings_classes() -> dict[str, type[Settings]]:
    """Return the settings class of each stage that trains a network, by stage name."""
    return {
        "ag_sl": SupervisedSettings,
        "ag_rl": ReinforceSettings,
        "ag_value": ValueSettings,
        "agz": ZeroSettings,
        **{f"az@{name}": AlphaZeroSettings for name in get_trainable_games()},
    }


def get_added_games() -> list[str]:
    """Return the names of the games that have an `az@<name>` stage and are not in `PAPER_GAMES`."""
    return [name for name in get_trainable_games() if name not in PAPER_GAMES]


def add_game_defaults(values: dict[str, Any]) -> dict[str, Any]:
    """Complete `<name>`, `az.<name>` and `tournament.<name>` for each added game in unvalidated `values`."""
    for name in get_added_games():
        entry = get_entry(name)
        defaults: dict[str, Any] = {name: dict(entry.default_rules)}
        for key, overrides in (("az", entry.az_overrides), ("tournament", {})):
            section = values.get(key)
            if isinstance(section, dict) and isinstance(template := section.get(TEMPLATE_GAME), dict):
                defaults[key] = {name: merge_values(template, overrides)}
        values = merge_values(defaults, values)
    return values


def check_preset_name(name: str) -> None:
    if name not in PRESET_NAMES:
        raise AlphakitError(f"unknown preset {name!r}; the preset must be one of {', '.join(PRESET_NAMES)}")


def read_preset_layers(name: str) -> list[dict[str, Any]]:
    """Return the contents of the preset's file and of the files that it `extends`, the base file first."""
    values = read_yaml(PRESET_DIRECTORY / f"{name}.yaml")
    return [*(read_preset_layers(values.pop("extends")) if "extends" in values else ()), values]


def load_settings(stage: str, preset: str = "quick", **overrides: Any) -> Any:
    """Return a training stage's settings in a preset, such as `load_settings("agz", network={"blocks": 4})`.

    Args:
        stage: ag_sl, ag_rl, ag_value, agz, or az@ followed by the name of a game, such as az@chess.
        overrides: Keys of the stage's section of params.yaml. A dictionary replaces only the keys in it.
    """
    if stage not in (settings_classes := get_settings_classes()):
        raise AlphakitError(f"stage must be one of {', '.join(settings_classes)}, not {stage!r}")
    check_preset_name(preset)
    values = add_game_defaults(functools.reduce(merge_values, read_preset_layers(preset)))
    for key in stage.split("@"):
        values = values[key]
    return settings_classes[stage].parse(merge_values(values, overrides), f"{stage} settings")
