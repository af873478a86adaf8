"""Each stage and study rejects artifacts of another board size or komi, with one error."""

import numpy as np
import pytest

from alphago.networks import PolicyNetwork
from alphago.settings import SAMPLING_SETTINGS
from alphago.supervised import encode_moves
from alphakit.arena.player_directory import PlayerWriter
from alphakit.core.errors import AlphakitError
from alphakit.core.run import RunContext
from alphakit.games.settings import GoSettings
from alphakit.networks.export import export_model
from alphakit.records.dataset import save_games
from pipelines.ablation.procedures import run_procedure
from pipelines.config.paths import ARTIFACTS
from pipelines.stages import ag_rl, ag_search, ag_sl, ag_value, ag_value_data, tournament

from helpers import SMOKE, create_run_context, play_random_games


@pytest.fixture
def run(tmp_path, monkeypatch):
    """A run in a workspace whose artifacts are for 5x5."""
    monkeypatch.chdir(tmp_path)
    games = play_random_games(5, 60)
    for stage in ("ingest", "ag_value_data"):
        for split in ("train", "validation", "test"):
            save_games(ARTIFACTS / stage / f"{split}.h5", games.game, list(games))
    planes = encode_moves(games, np.column_stack([np.arange(60), [1] * 60, [0] * 60]))[0]
    writer = PlayerWriter(
        RunContext("ag_sl", 0, ARTIFACTS / "ag_sl", tmp_path), "policy", games.game, SAMPLING_SETTINGS
    )
    writer.save_final(policy=export_model(PolicyNetwork(5, 48, 1, 4), planes, step=0))
    return create_run_context(tmp_path)


@pytest.mark.parametrize(
    ("stage", "source"),
    [
        (ag_sl, "ingest"),
        (ag_rl, "ag_sl"),
        (ag_value_data, "ag_sl"),
        (ag_value, "ag_value_data"),
        (ag_search, "ag_sl"),
    ],
)
def test_a_stage_names_the_input_of_another_size(stage, source, run):
    with pytest.raises(AlphakitError, match=rf"artifacts.{source}\b.*5.*9"):
        stage.main(run, SMOKE.go, getattr(SMOKE, stage.__name__.rpartition(".")[2]))


def test_the_tournament_names_the_player_of_another_size(run):
    with pytest.raises(AlphakitError, match=r"ag_sl was made for go.size 5, but go.size is 9"):
        tournament.main(run, [SMOKE.create_game("go")], SMOKE.tournament)


@pytest.mark.parametrize("stage", ["ag_value", "agz", "az@go"])
@pytest.mark.parametrize(
    ("size", "message"), [(9, "size 5, but go.size is 9"), (5, "komi 7.5, but go.komi is 0.5")]
)
def test_a_study_rejects_games_played_under_other_rules(stage, size, message, run):
    params = SMOKE.model_copy(update={"go": GoSettings(size=size, komi=0.5)})
    settings = {"ag_value": SMOKE.ag_value, "agz": SMOKE.agz, "az@go": SMOKE.az.go}[stage]
    with pytest.raises(AlphakitError, match=message):
        run_procedure(run, params.create_game("go"), stage, settings, ARTIFACTS / "ingest")
