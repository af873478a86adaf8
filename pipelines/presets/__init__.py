"""Presets. paper.yaml and studies.yaml are complete; each other file `extends` one and lists overrides."""

import functools
import json
from pathlib import Path
from typing import Any

from alphakit.api.presets import (
    PRESET_DIRECTORY,
    PRESET_NAMES,
    check_preset_name,
    get_added_games,
    read_preset_layers,
)
from alphakit.core.files import write_atomically
from alphakit.core.nested import flatten_values, merge_values, read_yaml
from pipelines.config.params import Params, write_backup
from pipelines.config.params_writer import format_params

NAMES = PRESET_NAMES
SIZE_KEYS_BY_MEASURE = {
    "elo": ("games", "simulations"),
    "time": ("simulations",),
    "prediction": ("positions",),
    "fit": ("positions",),
    "error_by_move": ("positions", "rollouts"),
}
"""The keys of a preset's `every_study` that apply to a study with each measure.

Its `rounds` and `seeds` apply to the studies that already set them.
"""


def _select_sizes(study: dict[str, Any], sizes: dict[str, int]) -> dict[str, int]:
    used_keys = {key for measure in study.get("measures", ["elo"]) for key in SIZE_KEYS_BY_MEASURE[measure]}
    used_keys |= study.keys() & {"rounds", "seeds"}
    return {key: size for key, size in sizes.items() if key in used_keys}


def load_preset(name: str) -> Params:
    check_preset_name(name)
    values: dict[str, Any] = {}
    for layer in read_preset_layers(name):
        layer.pop("not_published", None)
        sizes = layer.pop("every_study", {})
        study_sizes = {key: _select_sizes(study, sizes) for key, study in values.get("ablation", {}).items()}
        values = merge_values(merge_values(values, {"ablation": study_sizes}), layer)
    return Params.parse(values, f"preset {name}")


@functools.cache
def get_published_values() -> dict[str, Any]:
    """Return the `paper` preset by dotted key, without the settings for which the papers give no value."""
    unpublished_parts = read_yaml(PRESET_DIRECTORY / "paper.yaml")["not_published"]
    added_sections = tuple(f"{prefix}{name}." for name in get_added_games() for prefix in ("", "az."))
    return {
        key: value
        for key, value in flatten_values(load_preset("paper").model_dump()).items()
        if not key.startswith(added_sections)
        and not any(f".{part}." in f".{key}." for part in unpublished_parts)
    }


def format_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(format_value, value))}]"
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.3g}"
    return json.dumps(value).strip('"')


@functools.cache
def render_preset(name: str) -> str:
    """Return a complete params.yaml. A comment gives the paper's value of each setting that differs."""
    header = f"`alphakit preset {name}` wrote this file, and you may edit it. See docs/settings.md."
    published = get_published_values()

    def get_note(key: str, value: Any) -> str:
        return "" if published.get(key, value) == value else f" Paper: {format_value(published[key])}"

    return format_params(load_preset(name), header, get_note)


def activate_preset(name: str, path: Path) -> Path | None:
    """Write the preset `name` to `path`. If `path` had been edited, back it up and return the backup."""
    text, backup = render_preset(name), None
    if path.exists():
        content = path.read_bytes()
        named_presets = [other for other in NAMES if f"`alphakit preset {other}`".encode() in content]
        if all(content != render_preset(other).encode() for other in named_presets):
            backup = write_backup(path)
    with write_atomically(path) as temporary:
        temporary.write_bytes(text.encode())
    return backup
