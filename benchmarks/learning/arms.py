"""The arms of a tuning experiment, as written in a YAML file."""

import functools
import re
from pathlib import Path
from typing import Any, Literal

from alphago_zero.settings import LoopSettings
from alphakit.api.presets import load_settings
from alphakit.core.errors import AlphakitError
from alphakit.core.nested import flatten_values, merge_values, read_yaml
from alphakit.core.settings import Count, Settings
from pipelines.ladders.ladder import Ladder


class Arm(Settings):
    preset: str
    stage: Literal["agz", "az.go"]
    size: Count
    """The board size, which selects the ladder and its komi."""
    overrides: dict[str, Any]
    """Values by dotted key, relative to the stage's section of params.yaml."""

    def load_settings(self, extra_overrides: dict[str, Any] | None = None) -> LoopSettings:
        values: dict[str, Any] = {}
        for key, value in (self.overrides | (extra_overrides or {})).items():
            nested_value = functools.reduce(
                lambda inner, name: {name: inner}, reversed(key.split(".")), value
            )
            values = merge_values(values, nested_value)
        return load_settings(self.stage.replace(".", "@"), self.preset, **values)


def load_arms(path: Path, names: list[str]) -> dict[str, Arm]:
    """Return the validated arms of `path` that have these `names`, or all arms if `names` is empty."""
    entries = read_yaml(path)
    if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        raise AlphakitError(f"{path} should map the name of each arm to its `key: value` lines")
    arms = {}
    for name in names or entries:
        if name not in entries:
            raise AlphakitError(f"{path} has no arm {name!r}; its arms are {', '.join(map(str, entries))}")
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w.+-]*", name):
            raise AlphakitError(f"{path}: the name {name!r} should be text that is valid as a directory name")
        overrides, source = flatten_values(entries[name]), f"{path}, arm {name}"
        fields = {key: overrides.pop(key) for key in ("preset", "stage", "size") if key in overrides}
        arms[name] = arm = Arm.parse(fields | {"overrides": overrides}, source)
        try:
            arm.load_settings()
            Ladder(arm.size)
        except AlphakitError as error:
            raise AlphakitError(f"{source}: {error}") from None
    return arms
