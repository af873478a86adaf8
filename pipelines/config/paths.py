"""The paths of the stages' outputs, and functions that load them as inputs of other stages."""

from pathlib import Path

from alphakit.core.errors import AlphakitError
from alphakit.games.interface import Game
from alphakit.records.dataset import load_games
from alphakit.records.record import GameColumns
from alphakit.training.validation import SCORING_RULES, check_games

ARTIFACTS = Path("artifacts")
FIRST_PASS_VALUE = Path("data/first_pass/value.safetensors")
STUDY_FILE = "study.json"
STUDIES = ARTIFACTS / "studies"
"""Holds a copy of each study's file, because DVC cannot make the report depend on a list of stages."""


def get_stage_output(stage: str) -> Path:
    """Return the output directory of a stage that has run."""
    directory = ARTIFACTS / stage.replace("@", "_")
    if not directory.is_dir():
        raise AlphakitError(f"{directory} does not exist; run `dvc repro {stage}` first")
    return directory


def load_expert_games(split: str) -> GameColumns:
    games = load_games(get_stage_output("ingest") / f"{split}.h5")
    if not len(games):
        raise AlphakitError(f"the {split} split is empty; provide more games, or change expert.held_out")
    return games


def load_expert_splits(game: Game) -> tuple[GameColumns, GameColumns, GameColumns]:
    """Return the train, validation and test splits of the expert games, whose board must be `game`'s."""
    train, validation, test = map(load_expert_games, ("train", "validation", "test"))
    check_games(train, game, get_stage_output("ingest"), SCORING_RULES)
    return train, validation, test


def load_value_splits(directory: Path, game: Game) -> tuple[GameColumns, GameColumns]:
    """Return the train and test splits in `directory`, whose rules must be `game`'s."""
    train, test = (load_games(directory / f"{split}.h5") for split in ("train", "test"))
    check_games(train, game, directory)
    return train, test


def find_baseline(baseline: str) -> Path | None:
    """Return the path of the value network that the setting `ag_rl.baseline` requires, if any."""
    if baseline != "value_network":
        return None
    if not FIRST_PASS_VALUE.exists():
        raise AlphakitError(
            f"ag_rl.baseline is value_network, so {FIRST_PASS_VALUE} must be a copy of "
            "artifacts/ag_value/value.safetensors from a first pass on this board"
        )
    return FIRST_PASS_VALUE


def get_tournament_file_name(game: str) -> str:
    """Return the name of the tournament's dataset for a game."""
    return "games.h5" if game == "go" else f"games_{game}.h5"
