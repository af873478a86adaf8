"""Add a section for each game in `GAMES` to a settings class of params.yaml."""

import re
from collections.abc import Callable
from typing import Any

from pydantic import create_model

from alphakit.core.errors import AlphakitError
from alphakit.core.settings import Settings
from alphakit.games.catalogue import get_trainable_games

NAME_PATTERN = r"^[a-z][a-z0-9_]{0,39}$"


def get_other_games() -> list[str]:
    """Return the names of the games other than Go that have an `az@<name>` stage."""
    return [name for name in get_trainable_games() if name != "go"]


def check_game_names(*reserved_names: str) -> None:
    """Raise AlphakitError if a game's name cannot be a key of params.yaml beside `reserved_names`."""
    for name in get_other_games():
        if not re.fullmatch(NAME_PATTERN, name):
            raise AlphakitError(f"GAMES: the name {name!r} must match {NAME_PATTERN}")
        if name in reserved_names:
            raise AlphakitError(f"GAMES: the name {name!r} is reserved in params.yaml; choose another")


def add_game_sections[Model: Settings](
    get_section_class: Callable[[str], type[Settings]],
) -> Callable[[type[Model]], type[Model]]:
    """Return a class decorator that appends a field `<name>: get_section_class(name)` for each other game."""

    def create_subclass(base: type[Model]) -> type[Model]:
        check_game_names(*base.model_fields, *dir(base))
        fields: dict[str, Any] = {name: get_section_class(name) for name in get_other_games()}
        return create_model(
            base.__name__, __base__=base, __module__=base.__module__, __doc__=base.__doc__, **fields
        )

    return create_subclass
