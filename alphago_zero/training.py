"""Optimization on a replay buffer (Silver et al. 2017, Methods: Optimization; Supervised learning)."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import lightning
from torch import Tensor

from alphago_zero.later_methods import list_later_methods
from alphago_zero.network import (
    DualNetwork,
    PolicyHead,
    compute_ownership_loss,
    compute_policy_value_losses,
    create_dense_policy_head,
    create_network,
)
from alphago_zero.planes import GO_PLANES
from alphago_zero.replay_buffer import ReplayBuffer
from alphago_zero.settings import LoopSettings, ZeroSettings
from alphakit.arena.player_directory import PlayerWriter
from alphakit.core.errors import AlphakitError
from alphakit.core.run import RunContext, resolve_run
from alphakit.games.interface import Game
from alphakit.networks.encoding import Encoding
from alphakit.networks.inference import Evaluator
from alphakit.networks.scoring import check_value_std
from alphakit.records.dataset import load_games
from alphakit.records.record import GameColumns
from alphakit.training.callbacks import PeriodicCallback
from alphakit.training.data import create_random_batches
from alphakit.training.module import LossFunction, OptimizerFactory, TrainingModule, create_optimizer
from alphakit.training.trainer import (
    TrainingResult,
    TrainingSession,
    describe_training,
    get_callable_name,
    seed_weights,
)
from alphakit.training.validation import check_games

CURVE_POINTS = 10
ILLEGAL_LOGIT = -1e4  # It is finite in float16, and its probability is 0.


class ZeroVariant(NamedTuple):
    """The parts in which AlphaGo Zero and AlphaZero differ, apart from the values of their settings."""

    player_kind: str
    game_name: str
    settings_class: type[LoopSettings]
    encoding: Encoding
    policy_head: PolicyHead = create_dense_policy_head


ALPHAGO_ZERO = ZeroVariant("alphago_zero", "go", ZeroSettings, GO_PLANES)


def create_module(
    game: Game,
    settings: LoopSettings,
    run: RunContext,
    variant: ZeroVariant,
    loss_function: LossFunction = compute_policy_value_losses,
    optimizer_factory: OptimizerFactory = create_optimizer,
) -> TrainingModule:
    """Return the seeded, untrained module. `settings.value_weight` multiplies the term `value_loss`."""
    if game.name != variant.game_name or not isinstance(settings, variant.settings_class):
        raise AlphakitError(
            f"{variant.player_kind} trains on {variant.game_name} with {variant.settings_class.__name__}, "
            f"not on {game.name} with {type(settings).__name__}"
        )

    predicts_ownership = settings.ownership_weight > 0
    if predicts_ownership and (game.name != "go" or settings.network.factory):
        raise AlphakitError("ownership_weight needs Go and the papers' network, with no network.factory")
    if settings.point_weight and game.name != "shogi":
        raise AlphakitError(f"point_weight is for shogi, not for {game.name}")

    def compute_weighted_losses(outputs: dict[str, Tensor], *targets: Tensor) -> dict[str, Tensor]:
        if settings.network.masks_illegal_moves:
            outputs = outputs | {"logits": outputs["logits"].masked_fill(targets[-1], ILLEGAL_LOGIT)}
        terms = loss_function(outputs, *targets[:3])
        if settings.value_weight != 1:
            if not isinstance(terms, dict) or "value_loss" not in terms:
                raise AlphakitError(
                    "value_weight is not 1, so loss_function must return a term named value_loss"
                )
            terms = terms | {"value_loss": terms["value_loss"] * settings.value_weight}
        if predicts_ownership and isinstance(terms, dict):
            loss = compute_ownership_loss(outputs["ownership"], targets[3])
            terms = terms | {"ownership_loss": loss * settings.ownership_weight}
        return terms

    seed_weights(run)
    network = create_network(
        game,
        variant.encoding,
        settings.network,
        variant.policy_head,
        predicts_ownership=predicts_ownership,
        value_starts_as_sum=settings.training.optimizer == "adamw",
    )
    is_weighted = settings.value_weight != 1 or predicts_ownership or settings.network.masks_illegal_moves
    compute_losses = compute_weighted_losses if is_weighted else loss_function
    return TrainingModule(network, compute_losses, settings.training, optimizer_factory)


def may_skip_parameters(module: TrainingModule, loss_function: LossFunction) -> bool:
    """Return whether the user's network or loss is in use, either of which may leave parameters unused."""
    return type(module.network) is not DualNetwork or loss_function is not compute_policy_value_losses


def create_replay_buffer(game: Game, settings: LoopSettings, encoding: Encoding) -> ReplayBuffer:
    """Return the buffer as it is configured after the last game. `SelfPlay` applies the earlier settings."""
    symmetry_count = len(game.symmetries) if settings.augment else 1
    return ReplayBuffer(
        settings.window_games,
        encoding,
        symmetry_count,
        settings.get_first_one_hot_ply(settings.self_play.games),
        root_value_weight=settings.root_value_weight,
        point_weight=settings.point_weight,
        has_ownership=settings.ownership_weight > 0,
        has_illegal_mask=settings.network.masks_illegal_moves,
    )


def measure_value_std(session: TrainingSession, evaluator: Evaluator) -> float:
    """Return the standard deviation of the value head over positions from the replay buffer."""
    return float(evaluator(session.sample_planes("spread"))["value"].std())


def create_player_callback(
    session: TrainingSession, writer: PlayerWriter, checkpoint_count: int
) -> PeriodicCallback:
    """Return a callback that saves `checkpoint_count` evenly spaced players, the untrained one first."""
    settings = session.module.settings

    def is_due(step: int) -> bool:
        return (
            checkpoint_count > 0
            and step < settings.steps
            and (step == 0 or settings.is_interval_end(step, checkpoint_count))
        )

    return PeriodicCallback(is_due, lambda: writer.save_checkpoint("network", session.export_model()))


def _load_shards(data: str | Path | Sequence[GameColumns], game: Game) -> tuple[list[GameColumns], bool]:
    """Return the games of `data` that have a result, and whether they are an earlier run's self-play."""
    if isinstance(data, str | Path):
        path = Path(data)
        self_play_paths = sorted(path.glob("self_play/*.h5"))
        paths = self_play_paths or [path / "train.h5" if path.is_dir() else path]
        sources = {str(x): load_games(x) for x in paths}
    else:
        self_play_paths, sources = [], {f"data[{index}]": games for index, games in enumerate(data)}
    if not sources:
        raise AlphakitError("data holds no games")
    shards = []
    for source, games in sources.items():
        check_games(games, game, source)
        rows = games.find_rows_with_results()
        shards.append(
            games
            if len(rows) == len(games)
            else GameColumns.from_records(game, [games[x] for x in rows.tolist()])
        )
    return shards, bool(self_play_paths)


def train_on_games(
    game: Game,
    data: str | Path | Sequence[GameColumns],
    settings: LoopSettings,
    run: RunContext | str | Path,
    *,
    loss_function: LossFunction = compute_policy_value_losses,
    optimizer_factory: OptimizerFactory = create_optimizer,
    callbacks: Sequence[lightning.Callback] = (),
    variant: ZeroVariant = ALPHAGO_ZERO,
) -> TrainingResult:
    """Train on recorded games, and save the player: experts' games (Fig. 3), or an earlier run's (Fig. 4).

    Args:
        data: a dataset's file or directory, or loaded games, of which every game with a result is used;
            or the directory of a self-play run, of which the last `settings.window_games` games are used.

    The other arguments are those of `train_by_self_play`.
    """
    run = resolve_run(run)
    module = create_module(game, settings, run, variant, loss_function, optimizer_factory)
    shards, is_self_play = _load_shards(data, game)
    if not is_self_play:
        settings = settings.copy_with_overrides(window_games=sum(map(len, shards)))
    buffer = create_replay_buffer(game, settings, variant.encoding)
    for shard in shards:
        buffer.add_games(shard)
    batches = create_random_batches(buffer, settings.training, run)
    later_methods = list_later_methods(settings, uses_self_play=False)
    session = TrainingSession(module, batches, run, later_methods=later_methods)
    writer = PlayerWriter(run, variant.player_kind, game, settings.search)
    position_counts = [int(shard.position_count) for shard in shards]
    session.fit(
        describe_training(
            game, settings, data=position_counts, loss_function=get_callable_name(loss_function)
        ),
        [
            PeriodicCallback(
                lambda step: settings.training.is_interval_end(step, CURVE_POINTS), session.logger.log_metrics
            ),
            create_player_callback(session, writer, settings.checkpoints),
        ],
        callbacks,
        find_unused_parameters=may_skip_parameters(module, loss_function),
    )
    writer.save_final(network=(model := session.export_model()))
    check_value_std(measure_value_std(session, Evaluator(model)), run)
    return TrainingResult(model, session.get_cost_metrics(model))
