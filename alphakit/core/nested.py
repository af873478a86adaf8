"""Read, merge and flatten settings that are stored as nested dictionaries."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from alphakit.core.errors import AlphakitError


def read_yaml(path: Path) -> Any:
    """Read `path` as YAML 1.2, as DVC does."""
    try:
        return YAML(typ="safe", pure=True).load(path.read_bytes())
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        location = f", line {mark.line + 1}" if mark else ""
        raise AlphakitError(f"{path}{location}: {problem or str(error).splitlines()[0]}") from None


def merge_values(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return `base` with `overrides` applied. Nested dictionaries are merged recursively."""
    merged = dict(base)
    for key, value in overrides.items():
        is_nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge_values(base[key], value) if is_nested else value
    return merged


def flatten_values(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return the leaves of `values` by dotted key, with `prefix` before each key."""
    leaves: dict[str, Any] = {}
    for key, value in values.items():
        leaves |= (
            flatten_values(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
        )
    return leaves
