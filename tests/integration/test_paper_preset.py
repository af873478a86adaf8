"""The `paper` preset against the published hyperparameters."""

import lightning
import numpy as np
import pytest
import torch

from alphago.supervised import train_supervised_policy
from alphago.value import train_value_network
from alphago_zero.training import train_on_games
from alphakit.core.nested import flatten_values
from alphakit.games.go.game import Go
from alphakit.records.record import GameColumns, GameRecord
from pipelines.presets import load_preset

from helpers import create_run_context, override_training, play_random_games

PAPER, GAME = load_preset("paper"), Go(19)
TOWER = {"blocks": 19, "filters": 256, "hidden": 256}
NOISE = {"noise_alpha": 0.03, "noise_weight": 0.25, "sampled_moves": 30, "no_pass_before": 0}
PLAIN_SGD = {"learning_rate": 0.003, "momentum": 0, "warmup_steps": 0, "weight_decay": 0}
PUBLISHED = {
    "go": {"size": 19, "komi": 7.5},
    "ag_rollout": {"positions": 8_000_000, "square_patterns": 69_338, "diamond_patterns": 32_207},
    "ag_sl": {"layers": 12, "filters": 192, "planes": 48},
    "ag_sl.training": {"steps": 340_000_000, "batch_size": 16, **PLAIN_SGD},
    "ag_rl": {"games_per_step": 128, "pool_every": 500, "baseline": "zero", "training.steps": 10_000},
    "ag_value_data": {"games": 30_000_000, "last_random_move": 450},
    "ag_value": {"layers": 12, "filters": 192, "hidden": 256},
    "ag_value.training": {"steps": 50_000_000, "batch_size": 32, **PLAIN_SGD},
    "ag_search.search": {
        "prior_temperature": 0.67,
        "mixing": 0.5,
        "virtual_loss": 3,
        "expansion_threshold": 40,
        "c_puct": 5,
        "resign_below": -0.8,
        "priors": "network",
    },
    "agz": {"network": TOWER, "window_games": 500_000, "augment": True},
    "agz.search": {"simulations": 1600, "leaf_batch": 8, "reuse_tree": True, "symmetries": True},
    "agz.self_play": {"games": 4_900_000, "games_per_iteration": 25_000, **NOISE},
    "agz.self_play.resignation": {"enabled": True, "played_out": 0.1, "false_positives": 0.05},
    "agz.gate": {"enabled": True, "every": 1000, "games": 400, "threshold": 0.55},
    "agz.training": {"steps": 700_000, "batch_size": 2048, "momentum": 0.9, "weight_decay": 2e-4},
    "az.go": {"network": TOWER, "window_games": 1_000_000, "augment": False, "gate.enabled": False},
    "az.go.search": {
        "simulations": 800,
        "c_init": 1.25,
        "c_base": 19_652,
        "first_play": "loss",
        "symmetries": False,
        "reuse_tree": False,
        "resign_below": -0.9,
    },
    "az.go.self_play": {"games": 140_000_000, "resignation.enabled": False, **NOISE},
    "az.go.training": {"steps": 700_000, "batch_size": 4096, "momentum": 0.9, "weight_decay": 1e-4},
}
for name, games, alpha in (("chess", 44_000_000, 0.3), ("shogi", 24_000_000, 0.15)):
    PUBLISHED |= {
        key.replace("go", name): values for key, values in PUBLISHED.items() if key.startswith("az.go")
    }
    PUBLISHED[f"az.{name}.self_play"] = PUBLISHED["az.go.self_play"] | {"games": games, "noise_alpha": alpha}
    PUBLISHED[name] = {"max_moves": 512}


def test_the_preset_holds_the_published_values():
    values, published = flatten_values(PAPER.model_dump()), flatten_values(PUBLISHED)
    assert {key: values[key] for key in published} == published


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        (PAPER.ag_sl.training, {80_000_000 * halvings: 0.003 / 2**halvings for halvings in range(5)}),
        (PAPER.agz.training, {0: 1e-2, 400_000: 1e-3, 600_000: 1e-4}),
        (PAPER.az.go.training, {0: 0.02, 300_000: 0.002, 500_000: 0.0002}),
        *(
            (settings.training, {0: 0.2, 100_000: 0.02, 300_000: 2e-3, 500_000: 2e-4})
            for settings in (PAPER.az.chess, PAPER.az.shogi)
        ),
    ],
)
def test_the_learning_rates_decay_at_the_published_steps(schedule, rates):
    starts = list(rates)
    for start, end in zip(starts, [*starts[1:], schedule.steps], strict=True):
        for step in (start, end - 1):
            assert schedule.learning_rate * schedule.compute_lr_factor(step) == pytest.approx(rates[start])


def train_policy(games, run, **options):
    settings = override_training(PAPER.ag_sl, steps=1, batch_size=4)
    return train_supervised_policy(GAME, games, games, games, settings, run, **options)


def train_value(games, run, **options):
    settings = override_training(PAPER.ag_value, steps=2, batch_size=4)  # The first does not reach the tower.
    return train_value_network(GAME, games, games, settings, run, **options)


def train_zero(games, run, **options):
    """One self-play game at this size takes hours on a CPU, so this trains on recorded games."""
    settings = PAPER.agz.copy_with_overrides(
        self_play=PAPER.agz.self_play.copy_with_overrides(games=1), checkpoints=0
    )
    settings = override_training(settings, steps=1, batch_size=4, passes=1, warmup_steps=1)
    return train_on_games(GAME, [games], settings, run, **options)


class UpdateRecorder(lightning.Callback):
    def on_train_start(self, trainer, module):
        self.initial_parameters = [parameter.detach().clone() for parameter in module.parameters()]

    def on_train_end(self, trainer, module):
        self.is_updated = [
            not torch.equal(*pair) for pair in zip(self.initial_parameters, module.parameters(), strict=True)
        ]


@pytest.mark.parametrize(
    ("train", "parameter_count"),
    [(train_policy, 3_882_793), (train_value, 3_980_162), (train_zero, 22_827_877)],
)
def test_the_published_networks_take_a_training_step(train, parameter_count, tmp_path, monkeypatch):
    monkeypatch.setattr("alphakit.training.trainer.CALIBRATION_POSITIONS", 4)
    moves, ones = play_random_games(19, 1)[0].moves[:8], np.ones(8)
    record = GameRecord(
        moves, result=1, example_ply=5, visit_widths=ones, visit_actions=moves, visit_counts=ones
    )
    run, recorder = create_run_context(tmp_path), UpdateRecorder()
    run.collapses = []  # After one step on one position, a value head can be constant.
    result = train(GameColumns.from_records(GAME, [record]), run, callbacks=[recorder])
    assert result.metrics["parameters"] == parameter_count
    assert all(recorder.is_updated)
