"""Self-play, optimization and evaluation (Silver et al. 2017, Fig. 1 and Methods), in alternation.

In each iteration the selected network plays until that iteration's games have finished, and then the
optimizer takes that iteration's steps. The games in progress continue with the next selected network.
With the gate, the selected network is the best so far. Without it, as in AlphaZero, it is the latest.
"""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import lightning
import numpy as np

from alphago_zero.gating import Gate, is_gating_step
from alphago_zero.later_methods import list_later_methods
from alphago_zero.network import compute_policy_value_losses
from alphago_zero.player import SearchPartsFactory
from alphago_zero.puct import create_search_parts
from alphago_zero.resignation import ResignationCalibrator
from alphago_zero.self_play import SelfPlay
from alphago_zero.settings import LoopSettings
from alphago_zero.training import (
    ALPHAGO_ZERO,
    ZeroVariant,
    create_module,
    create_player_callback,
    create_replay_buffer,
    may_skip_parameters,
    measure_value_std,
)
from alphakit.arena.game_runner import GameSpec, play_games
from alphakit.arena.player_directory import PlayerWriter
from alphakit.core.files import write_csv
from alphakit.core.progress import Progress
from alphakit.core.run import RunContext, resolve_run
from alphakit.core.seeds import create_rng
from alphakit.games.interface import Game
from alphakit.networks.blocks import Network
from alphakit.networks.encoding import Encoding
from alphakit.networks.export import CALIBRATION_POSITIONS, export_model
from alphakit.networks.model import Model
from alphakit.networks.scoring import check_value_std
from alphakit.records.record import GameColumns
from alphakit.records.replay import build_positions
from alphakit.search.baselines import RandomPlayer
from alphakit.training.callbacks import PeriodicCallback
from alphakit.training.data import create_random_batches
from alphakit.training.module import LossFunction, OptimizerFactory, create_optimizer
from alphakit.training.trainer import TrainingResult, TrainingSession, describe_training, get_callable_name

CALIBRATION_GAMES = 16


def export_untrained_model(game: Game, network: Network, encoding: Encoding, **card: Any) -> Model:
    """Export a network that has played no games, calibrating on positions from random games."""
    players = (RandomPlayer(game),)
    specs = [GameSpec(index, index, players) for index in range(CALIBRATION_GAMES)]
    games = GameColumns.from_records(game, play_games(game, specs))
    positions = build_positions(
        games,
        *games.locate_positions(create_rng().integers(games.position_count, size=CALIBRATION_POSITIONS)),
    )
    return export_model(network, encoding(game, positions, np.zeros(len(positions), int)), step=0, **card)


def _describe_iterations(settings: LoopSettings) -> str:
    """Return what a resumed run must preserve: the steps per iteration, and any partial last iteration."""
    self_play = settings.self_play
    last_partial_iteration = self_play.games % self_play.games_per_iteration and self_play.iterations
    return f"{Fraction(settings.training.steps, self_play.iterations)} {last_partial_iteration}"


def train_by_self_play(
    game: Game,
    settings: LoopSettings,
    run: RunContext | str | Path,
    *,
    loss_function: LossFunction = compute_policy_value_losses,
    optimizer_factory: OptimizerFactory = create_optimizer,
    search_parts_factory: SearchPartsFactory = create_search_parts,
    callbacks: Sequence[lightning.Callback] = (),
    variant: ZeroVariant = ALPHAGO_ZERO,
) -> TrainingResult:
    """Train a network from random weights, and save the player, its games and curve.csv.

    Args:
        run: a new output directory, or the result of `create_run` to set the seed or to resume.
        loss_function: has the signature of `compute_policy_value_losses`. Each term becomes a column
            of curve.csv.
        optimizer_factory: maps the network and `settings.training` to a torch optimizer.
        search_parts_factory: builds the selection rules and the policy target of self-play and the gate.
        callbacks: Lightning callbacks. Their `state_dict` is saved with each checkpoint.
        variant: the input planes and policy head; `alphazero.training` passes AlphaZero's.
    """
    run, training = resolve_run(run), settings.training
    module = create_module(game, settings, run, variant, loss_function, optimizer_factory)

    def is_iteration_end(step: int) -> bool:
        return training.is_interval_end(step, settings.self_play.iterations)

    buffer = create_replay_buffer(game, settings, variant.encoding)
    batches = create_random_batches(
        buffer,
        training,
        run,
        plays_after=lambda step: is_iteration_end(step) or is_gating_step(settings, step),
    )
    untrained_model = run.distributed.call_and_broadcast(
        lambda: export_untrained_model(
            game, module.network, variant.encoding, stage=run.name, provenance=run.provenance
        )
    )
    progress = Progress(run.name, settings.self_play.games, "games")
    session = TrainingSession(module, batches, run, untrained_model, progress, list_later_methods(settings))
    resignation = ResignationCalibrator(settings.self_play.resignation)
    gate = Gate(game, settings, session, resignation, search_parts_factory)
    self_play = SelfPlay(game, settings, run, gate, resignation, buffer, progress)
    writer = PlayerWriter(run, variant.player_kind, game, settings.search)

    def log_iteration() -> None:
        value_std = measure_value_std(session, gate.export_evaluator())
        session.logger.log_metrics(**self_play.iteration_metrics, value_spread=value_std)
        if session.logger.step > max(2 * training.warmup_steps, training.steps // 4):
            check_value_std(value_std, run)

    session.fit(
        describe_training(
            game,
            settings,
            loss_function=get_callable_name(loss_function),
            search_parts_factory=get_callable_name(search_parts_factory),
            steps_per_iteration=_describe_iterations(settings),
        ),
        [
            gate,
            PeriodicCallback(is_iteration_end, log_iteration),
            create_player_callback(session, writer, settings.checkpoints),
            self_play,  # Last, since its games belong to the next iteration.
        ],
        callbacks,
        find_unused_parameters=may_skip_parameters(module, loss_function),
    )
    writer.save_final(network=(model := gate.selected.model))
    if gate.results and run.distributed.is_global_zero:
        write_csv(run.output_directory / "gate.csv", gate.results)
    self_play.collapse_detector.check_at_end()
    check_value_std(value_std := measure_value_std(session, gate.selected), run)
    metrics = {
        "self_play_games": settings.self_play.games,
        "samples_per_position": session.logger.example_count / self_play.position_count,
        "promotions": gate.promotion_count,
        "challenges": len(gate.results),
        "final_network": "best" if gate.promotion_count else "latest",
        "step": model.card["step"],
        "value_spread": value_std,
    }
    return TrainingResult(model, session.get_cost_metrics(model) | self_play.iteration_metrics | metrics)
