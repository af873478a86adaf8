"""Update the lists of games in dvc.yaml, because DVC cannot expand a variable into a list of dependencies."""

import functools
import re
from typing import Any

from ruamel.yaml import YAML

from alphakit.core.resources import get_resource_path
from pipelines.config.game_sections import get_other_games


def _parse_stages(text: str) -> dict[str, Any]:
    return dict(YAML(typ="safe", pure=True).load(text)["stages"])


def update_game_lists(text: str) -> str:
    """Return the dvc.yaml in `text` with the games of `GAMES` in each of its lists of games.

    A list of games is a sequence of items that differ only in a game's name, with one item for each game
    after Go in the `foreach` of the stage `az`. The rest of `text` is unchanged.
    """
    first, second, *others = map(re.escape, _parse_stages(text)["az"]["foreach"][1:])
    pattern = (
        rf"(?P<prefix>[\w/.]*){first}(?P<suffix>[^,\n\]}}]*)(?P<separator>, |\n +- )"
        + "(?P=separator)".join(f"(?P=prefix){name}(?P=suffix)" for name in (second, *others))
    )
    return re.sub(
        pattern,
        lambda match: match["separator"].join(
            match["prefix"] + name + match["suffix"] for name in get_other_games()
        ),
        text,
    )


def render_pipeline_file() -> str:
    """Return the text of the shipped dvc.yaml, updated for the games in `GAMES`."""
    return update_game_lists(get_resource_path("dvc.yaml").read_text(encoding="utf-8"))


@functools.cache
def _load_stages() -> dict[str, Any]:
    return _parse_stages(render_pipeline_file())


def get_stage_declaration(name: str) -> dict[str, Any]:
    """Return the entry of the stage `name` in the shipped dvc.yaml, or an empty dictionary."""
    stage = _load_stages().get(name, {})
    return dict(stage.get("do", stage))
