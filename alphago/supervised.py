"""Supervised learning of the policy network (Silver et al. 2016, Methods: Policy network: classification)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lightning
import numpy as np
from torch import Tensor
from torch.nn import functional

from alphago.networks import PolicyNetwork
from alphago.planes import POLICY_PLANES
from alphago.settings import SAMPLING_SETTINGS, SupervisedSettings
from alphakit.arena.player_directory import PlayerWriter
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.core.run import RunContext, resolve_run
from alphakit.games.go.game import Go
from alphakit.networks.inference import Evaluator
from alphakit.networks.model import Model
from alphakit.networks.scoring import Scorer, select_non_pass_positions
from alphakit.records.record import GameColumns
from alphakit.records.replay import build_positions
from alphakit.training.callbacks import PeriodicCallback
from alphakit.training.data import create_random_batches
from alphakit.training.module import OptimizerFactory, TrainingModule, create_optimizer
from alphakit.training.trainer import TrainingResult, TrainingSession, describe_training, seed_weights
from alphakit.training.validation import SCORING_RULES, check_games

CURVE_POINTS = 10
CURVE_POSITIONS = 3000
TEST_POSITIONS = 50_000


def score_policy(model: Model, games: GameColumns, max_positions: int) -> dict[str, Any]:
    """Return the move accuracy of `model` on up to `max_positions` positions of `games`."""
    return Scorer(Evaluator(model, "float32"), POLICY_PLANES)(
        games, *select_non_pass_positions(games, max_positions)
    )


def encode_moves(games: GameColumns, examples: Array) -> tuple[Array, Array]:
    """Return the planes and the move for rows of (game, ply, symmetry)."""
    rows, plies, symmetries = examples.T
    planes = POLICY_PLANES(games.game, build_positions(games, rows, plies), symmetries)
    return planes, games.game.symmetries[symmetries, games.get_moves(rows, plies)].astype(np.int64)


class ExpertMoves:
    """Expert moves in all 8 symmetries, as rows of (game, ply, symmetry). Passes are excluded."""

    def __init__(self, games: GameColumns, pass_action: int) -> None:
        self._games, self._pass_action = games, pass_action

    def sample_examples(self, rng: np.random.Generator, count: int) -> Array:
        moves, positions = self._games.columns["moves"], np.zeros(0, np.int64)
        while len(positions) < count:
            candidates = rng.integers(len(moves), size=count - len(positions))
            positions = np.append(positions, candidates[moves[candidates] != self._pass_action])
        return np.column_stack([*self._games.locate_positions(positions), rng.integers(8, size=count)])

    def encode(self, examples: Array) -> tuple[Array, ...]:
        return encode_moves(self._games, examples)


def compute_policy_losses(outputs: dict[str, Tensor], moves: Tensor) -> dict[str, Tensor]:
    """Return -log p_sigma(a | s), summed over the batch (Silver et al. 2016, eq. 1)."""
    return {"policy_loss": functional.cross_entropy(outputs["logits"], moves, reduction="sum")}


def create_policy_callback(
    session: TrainingSession, writer: PlayerWriter, checkpoint_count: int
) -> PeriodicCallback:
    """Return a callback that saves `checkpoint_count` players at evenly spaced steps."""
    settings = session.module.settings
    return PeriodicCallback(
        lambda step: step < settings.steps and settings.is_interval_end(step, checkpoint_count + 1),
        lambda: writer.save_checkpoint("policy", session.export_model()),
    )


def train_supervised_policy(
    game: Go,
    train: GameColumns,
    validation: GameColumns,
    test: GameColumns,
    settings: SupervisedSettings,
    run: RunContext | str | Path,
    *,
    optimizer_factory: OptimizerFactory = create_optimizer,
    callbacks: Sequence[lightning.Callback] = (),
) -> TrainingResult:
    """Train p_sigma on expert moves, and save it as a player.

    Args:
        validation: the games that are scored for curve.csv.
        test: the games that are scored for the returned metrics.
        run: a new output directory, or the result of `create_run` to set the seed or to resume.
        optimizer_factory: maps the network and `settings.training` to a torch optimizer.
        callbacks: Lightning callbacks.
    """
    run, training = resolve_run(run), settings.training
    for split, games in (("train", train), ("validation", validation), ("test", test)):
        check_games(games, game, f"the {split} split", SCORING_RULES)
        if games.columns["moves"].min() == game.pass_action:
            raise AlphakitError(f"the {split} split holds only passes")
    seed_weights(run)
    network = PolicyNetwork(game.size, settings.planes, settings.layers, settings.filters)
    module = TrainingModule(network, compute_policy_losses, training, optimizer_factory)
    batches = create_random_batches(ExpertMoves(train, game.pass_action), training, run)
    session, writer = (
        TrainingSession(module, batches, run),
        PlayerWriter(run, "policy", game, SAMPLING_SETTINGS),
    )

    def log_validation() -> None:
        scores = score_policy(session.export_model(), validation, CURVE_POSITIONS)
        session.logger.log_metrics(validation_accuracy=scores["accuracy"])

    session.fit(
        describe_training(game, settings, data=int(train.position_count)),
        [
            PeriodicCallback(lambda step: training.is_interval_end(step, CURVE_POINTS), log_validation),
            create_policy_callback(session, writer, settings.checkpoints),
        ],
        callbacks,
    )
    writer.save_final(policy=(model := session.export_model()))
    scores = run.distributed.call_and_broadcast(lambda: score_policy(model, test, TEST_POSITIONS))
    return TrainingResult(model, scores | session.get_cost_metrics(model))
