"""Regression of the value network on outcomes (Silver et al. 2016, Methods: Value network: regression)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lightning
import numpy as np
from torch import Tensor
from torch.nn import functional

from alphago.networks import ValueNetwork
from alphago.planes import VALUE_PLANES
from alphago.settings import ValueSettings
from alphago.value_examples import (
    count_positions,
    sample_example_plies,
    sample_positions,
    select_training_rows,
)
from alphakit.arena.player_directory import get_model_path
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.core.run import RunContext, resolve_run
from alphakit.core.seeds import create_rng
from alphakit.games.go.game import Go
from alphakit.networks.inference import Evaluator
from alphakit.networks.model import Model
from alphakit.networks.scoring import Scorer, check_value_std
from alphakit.records.record import GameColumns
from alphakit.records.replay import build_positions
from alphakit.training.callbacks import PeriodicCallback
from alphakit.training.data import create_random_batches
from alphakit.training.module import OptimizerFactory, TrainingModule, create_optimizer
from alphakit.training.trainer import TrainingResult, TrainingSession, describe_training, seed_weights
from alphakit.training.validation import check_games

CURVE_POINTS = 10
MAX_SCORED_POSITIONS = 5000


def score_value(model: Model, games: GameColumns, rows: Array | None = None) -> dict[str, Any]:
    """Return the value error of `model` on one position from each of the first `rows`, by default of all."""
    rows = (np.arange(len(games)) if rows is None else rows)[:MAX_SCORED_POSITIONS]
    scorer = Scorer(Evaluator(model, "float32"), VALUE_PLANES)
    return scorer(games, rows, sample_example_plies(games, rows, create_rng("scoring")))


class OutcomeExamples:
    """Positions with their outcomes z, under random symmetries, as rows of (game, ply, symmetry)."""

    def __init__(self, games: GameColumns, settings: ValueSettings) -> None:
        self._games, self._whole_games = games, settings.whole_games
        self.rows = select_training_rows(games, settings)

    def sample_examples(self, rng: np.random.Generator, count: int) -> Array:
        positions = sample_positions(self._games, self.rows, rng, count, whole_games=self._whole_games)
        return np.column_stack([*positions, rng.integers(8, size=count)])

    def encode(self, examples: Array) -> tuple[Array, ...]:
        rows, plies, symmetries = examples.T
        planes = VALUE_PLANES(self._games.game, build_positions(self._games, rows, plies), symmetries)
        return planes, self._games.get_outcomes(rows, plies)


def compute_value_losses(outputs: dict[str, Tensor], outcomes: Tensor) -> dict[str, Tensor]:
    """Return (z - v)^2 / 2, summed over the batch. Its gradient is the paper's update."""
    return {"value_loss": functional.mse_loss(outputs["value"][:, 0], outcomes, reduction="sum") / 2}


def train_value_network(
    game: Go,
    train: GameColumns,
    test: GameColumns,
    settings: ValueSettings,
    run: RunContext | str | Path,
    *,
    initial_policy: Model | None = None,
    optimizer_factory: OptimizerFactory = create_optimizer,
    callbacks: Sequence[lightning.Callback] = (),
) -> TrainingResult:
    """Train v_theta on the outcomes of `train`, score it on `test`, and save it as value.safetensors.

    The tower starts from the weights of `initial_policy`, if it is given. The other arguments are those
    of `train_supervised_policy`.
    """
    run, training = resolve_run(run), settings.training
    for split, games in (("train", train), ("test", test)):
        check_games(games, game, f"the {split} split")
        if np.isnan(games.columns["result"]).all():
            raise AlphakitError(f"no game of the {split} split has a result")
    seed_weights(run)
    network = ValueNetwork(game.size, settings.layers, settings.filters, settings.hidden)
    inputs: dict[str, Any] = {"data": int(train.position_count)}
    if initial_policy:
        settings.check_policy_filters(initial_policy.card["architecture"].get("filters"))
        network.load_policy_tower(initial_policy)
        inputs["initial_policy"] = initial_policy.weights_hash
    module = TrainingModule(network, compute_value_losses, training, optimizer_factory)
    examples = OutcomeExamples(train, settings)
    session = TrainingSession(module, create_random_batches(examples, training, run), run)

    def log_test_error() -> None:
        session.logger.log_metrics(held_out_mse=score_value(session.export_model(), test)["value_mse"])

    session.fit(
        describe_training(game, settings, **inputs),
        [PeriodicCallback(lambda step: training.is_interval_end(step, CURVE_POINTS), log_test_error)],
        callbacks,
    )
    model = session.export_model()
    model.card["komi"] = game.komi
    scores = score_value(model, test) | {"train_mse": score_value(model, train, examples.rows)["value_mse"]}
    check_value_std(scores["value_spread"], run)
    run.distributed.call_and_broadcast(lambda: model.save(get_model_path(run.output_directory, "value")))
    position_count = count_positions(train, examples.rows, settings).sum()
    samples_per_position = session.logger.example_count / int(position_count)
    return TrainingResult(
        model, scores | session.get_cost_metrics(model) | {"samples_per_position": samples_per_position}
    )
