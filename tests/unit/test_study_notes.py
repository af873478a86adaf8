"""What a study's section says about its trials, and the check of the games that it measures on."""

from types import SimpleNamespace

import numpy as np
import pytest

from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go
from alphakit.records.record import GameColumns, GameRecord
from alphakit.search.baselines import RandomPlayer
from pipelines.ablation.predictions import measure_error_by_move
from pipelines.ablation.trials import Trial, _list_later_methods
from pipelines.estimation.study_result import StudyResult
from pipelines.report.claims.conditions import describe_conditions
from pipelines.report.claims.guide import StudySection

from helpers import ROOT

FACTORY_CARD = {"provenance": {"settings": {"agz.network.factory": "my_network:build"}}}


@pytest.mark.parametrize(
    ("card", "has_graph", "expected"),
    [
        ({}, False, []),
        ({"optimizer": "sgd", "provenance": {"settings": {"agz.network.factory": None}}}, False, []),
        ({"optimizer": "adamw"}, False, ["the AdamW optimizer"]),
        (FACTORY_CARD, False, ["a user-defined network"]),
        ({}, True, ["a user-defined network"]),
    ],
)
def test_later_methods_include_adamw_and_user_defined_networks(card, has_graph, expected):
    player = SimpleNamespace(game=Go(5), settings=None)
    assert _list_later_methods(player, [SimpleNamespace(card=card, has_graph=has_graph)]) == expected


def test_only_trials_whose_gate_promoted_no_network_are_listed():
    study = StudyResult.load(ROOT / "tests/format_1/gate_and_symmetries.json")
    assert "promoted" not in describe_conditions(study, StudySection())
    study.arms["neither"][0] |= {"challenges": 0, "promotions": 0}
    study.arms["gate"][0] |= {"challenges": 5, "promotions": 2}
    study.arms["gate"][1] |= {"challenges": 5, "promotions": 0}
    assert 'promoted no network in seed 2 of "gate", so' in describe_conditions(study, StudySection())


def test_rollout_errors_reject_expert_games_of_another_board_size():
    games = GameColumns.from_records(Go(9), [GameRecord(np.arange(3), result=1.0)])
    with pytest.raises(AlphakitError, match=r"the expert games .* go.size 9, but go.size is 5"):
        measure_error_by_move(Trial("a", 0, Go(5), RandomPlayer(Go(5))), games, 200, 2, 0)
