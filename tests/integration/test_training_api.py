"""Training from Python with a user's loss, optimizer, callbacks and network."""

import csv
import functools
import math

import lightning
import numpy as np
import pytest
import torch
from lightning.pytorch.callbacks import LearningRateMonitor

import alphakit
from alphago_zero.loop import train_by_self_play
from alphago_zero.network import compute_policy_value_losses
from alphago_zero.training import train_on_games
from alphakit.api.presets import get_settings_classes, load_settings
from alphakit.core.errors import AlphakitError
from alphakit.core.run import create_run
from alphakit.games.go.game import Go
from pipelines.presets import NAMES, load_preset

from helpers import play_random_games

GAME = Go(5)


def get_settings(iterations=3, **training):
    return load_settings(
        "agz",
        "smoke",
        search={"simulations": 4},
        self_play={"games": 4 * iterations, "games_per_iteration": 4, "no_pass_before": 10},
        gate={"every": 8, "games": 2, "threshold": 0.0},
        training={"steps": 4 * iterations, "batch_size": 16, "warmup_steps": 6, "drop_at": [0.75]} | training,
    )


def compute_noisy_losses(outputs, *targets):
    """Apply dropout, which uses torch's random generator, and add a penalty term."""
    logits = torch.nn.functional.dropout(outputs["logits"], 0.2)
    return compute_policy_value_losses(outputs | {"logits": logits}, *targets) | {
        "penalty": 1e-3 * logits.square().sum()
    }


class StepRecorder(lightning.Callback):
    """Records each update's step and learning rate, and can stop the run."""

    def __init__(self, stop_at=None):
        self.updates, self._stop_at = [], stop_at

    def on_before_optimizer_step(self, trainer, module, optimizer):
        self.updates.append((trainer.global_step, optimizer.param_groups[0]["lr"]))
        trainer.should_stop = trainer.global_step + 1 == self._stop_at

    def state_dict(self):
        return {"updates": self.updates}

    def load_state_dict(self, state):
        self.updates = state["updates"]


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_a_resumed_run_equals_an_uninterrupted_one(optimizer, tmp_path):
    settings = get_settings(optimizer=optimizer, passes=2, learning_rate=0.003)
    train = functools.partial(train_by_self_play, GAME, settings, loss_function=compute_noisy_losses)
    expected = train(tmp_path / "uninterrupted")
    for stop_at in (3, 8):  # Within an iteration, and just before a gating match and self-play.
        with pytest.raises(AlphakitError, match=f"stopped at step {stop_at} of 12"):
            train(create_run(tmp_path / "resumed", resume=True), callbacks=[StepRecorder(stop_at)])
    for _ in range(2):  # The second call has no steps remaining.
        recorder = StepRecorder()
        actual = train(create_run(tmp_path / "resumed", resume=True), callbacks=[recorder])
        assert (actual.model.weights_hash, actual.metrics) == (expected.model.weights_hash, expected.metrics)
        assert recorder.updates == [
            (step, 0.003 * settings.training.compute_lr_factor(step)) for step in range(12)
        ]
    assert (tmp_path / "resumed/curve.csv").read_text() == (tmp_path / "uninterrupted/curve.csv").read_text()
    with (tmp_path / "uninterrupted/curve.csv").open() as file:
        assert all(float(row["penalty"]) > 0 for row in csv.DictReader(file))
    assert actual.model.card["optimizer"] == optimizer
    player = alphakit.load_player(tmp_path / "uninterrupted")
    assert player.search(player.new_board(), simulations=4).best


def test_only_a_larger_budget_may_change_when_a_run_resumes(tmp_path):
    expected = train_by_self_play(GAME, get_settings(3), tmp_path / "uninterrupted")
    directory = tmp_path / "extended"
    train_by_self_play(GAME, get_settings(2), directory)
    (directory / "notes.txt").write_text("user content")
    with pytest.raises(AlphakitError, match="holds an earlier run"):
        train_by_self_play(GAME, get_settings(3), directory)
    for settings, message in [
        (get_settings(2, momentum=0.5), "different training"),
        (get_settings(2, steps=16), "different steps_per_iteration"),
        (get_settings(1), "has trained for 8 steps"),
    ]:
        with pytest.raises(AlphakitError, match=message):
            train_by_self_play(GAME, settings, create_run(directory, resume=True))
    actual = train_by_self_play(GAME, get_settings(3), create_run(directory, resume=True))
    assert (actual.model.weights_hash, actual.metrics) == (expected.model.weights_hash, expected.metrics)
    assert (directory / "notes.txt").exists()


def test_resuming_in_a_directory_of_unrelated_files_is_rejected(tmp_path):
    (tmp_path / "player.json").write_text("{}")
    with pytest.raises(AlphakitError, match="holds no resumable run"):
        create_run(tmp_path, resume=True)


def test_the_optimizer_setting_and_factory_choose_the_optimizer(tmp_path):
    def create_rmsprop(network, settings):
        return torch.optim.RMSprop(network.parameters(), settings.learning_rate)

    class OptimizerRecorder(LearningRateMonitor):
        def on_train_end(self, trainer, module):
            optimizer_classes.append(type(trainer.optimizers[0]))

    optimizer_classes = []
    settings = get_settings(optimizer="adamw", learning_rate=0.001)
    train = functools.partial(train_on_games, GAME, [play_random_games(5, 60)], settings)
    train(tmp_path / "a", callbacks=[OptimizerRecorder()])
    result = train(tmp_path / "b", optimizer_factory=create_rmsprop, callbacks=[OptimizerRecorder()])
    assert optimizer_classes == [torch.optim.AdamW, torch.optim.RMSprop]
    assert result.model.card["optimizer"] == "create_rmsprop"


class ArrayStateCallback(lightning.Callback):
    def state_dict(self):
        return {"array": np.zeros(1)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss_function": lambda outputs, *_: outputs["value"].sum()}, "dict of scalar tensors"),
        ({"loss_function": lambda outputs, *_: {"loss": outputs["value"]}}, "dict of scalar tensors"),
        ({"callbacks": [ArrayStateCallback()]}, "only tensors and plain values"),
    ],
)
def test_an_invalid_loss_or_callback_raises_one_error(options, message, tmp_path):
    with pytest.raises(AlphakitError, match=message):
        train_on_games(GAME, [play_random_games(5, 60)], get_settings(), tmp_path, **options)


def test_alphazero_settings_are_rejected_by_the_alphago_zero_variant(tmp_path):
    with pytest.raises(AlphakitError, match="not on go with AlphaZeroSettings"):
        train_by_self_play(GAME, load_settings("az@go"), tmp_path)


@pytest.mark.parametrize("preset", [NAMES[0], NAMES[-1]])
def test_load_settings_gives_the_section_of_params_yaml(preset):
    params = load_preset(preset)
    for stage in get_settings_classes():
        assert load_settings(stage, preset) == functools.reduce(getattr, stage.split("@"), params)


class DropoutNetwork(torch.nn.Module):
    """Has dropout, and a layer that the forward pass never uses."""

    def __init__(self, input_shape, action_count, _settings):
        super().__init__()
        self.output = torch.nn.Linear(math.prod(input_shape), action_count + 1)
        self.dropout, self.unused = torch.nn.Dropout(0.3), torch.nn.Linear(1, 1)

    def forward(self, planes):
        outputs = self.output(self.dropout(planes.flatten(1)))
        return outputs[:, 1:], outputs[:, 0].tanh()


def test_a_users_network_with_dropout_resumes_exactly(tmp_path):
    settings = get_settings(2)
    settings = settings.copy_with_overrides(
        network=settings.network.copy_with_overrides(factory=f"{__name__}:DropoutNetwork")
    )
    expected = train_by_self_play(GAME, settings, tmp_path / "uninterrupted")
    with pytest.raises(AlphakitError, match="stopped at step 6"):
        train_by_self_play(GAME, settings, tmp_path / "resumed", callbacks=[StepRecorder(6)])
    actual = train_by_self_play(GAME, settings, create_run(tmp_path / "resumed", resume=True))
    assert (actual.model.weights_hash, actual.metrics) == (expected.model.weights_hash, expected.metrics)
