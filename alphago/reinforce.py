"""Policy-gradient learning (Silver et al. 2016, Methods: Policy network: reinforcement learning)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from alphago.models import load_policy_model, load_value_model
from alphago.networks import PolicyNetwork
from alphago.planes import SENSIBLE, VALUE_PLANES
from alphago.raw_policy import RawPolicyPlayer
from alphago.settings import SAMPLING_SETTINGS, ReinforceSettings
from alphago.supervised import create_policy_callback, encode_moves
from alphakit.arena.distributed import play_games_distributed
from alphakit.arena.match import create_match_specs, get_results_for_a, play_evaluation_match
from alphakit.arena.player_directory import PlayerWriter
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.core.run import RunContext, resolve_run
from alphakit.core.seeds import create_rng, derive_seed
from alphakit.games.go.game import Go
from alphakit.networks.export import load_model_weights
from alphakit.networks.inference import Evaluator
from alphakit.networks.model import Model
from alphakit.records.record import GameColumns
from alphakit.records.replay import build_positions
from alphakit.training.callbacks import PeriodicCallback, StepCallback
from alphakit.training.data import BatchSource
from alphakit.training.module import OptimizerFactory, TrainingModule, create_optimizer
from alphakit.training.trainer import TrainingResult, TrainingSession, describe_training

CURVE_POINTS = 20


def compute_policy_gradient_losses(
    outputs: dict[str, Tensor], sensible_mask: Tensor, moves: Tensor, advantages: Tensor
) -> dict[str, Tensor]:
    """Return minus the sum of log p_rho(a_t | s_t) (z_t - b(s_t)), with p_rho over the sensible moves."""
    logits = outputs["logits"].masked_fill(~sensible_mask, -1e9)
    return {"policy_gradient": (functional.cross_entropy(logits, moves, reduction="none") * advantages).sum()}


def find_learner_moves(games: GameColumns, pass_action: int) -> Array:
    """Return rows of (game, ply, symmetry 0) for the non-pass moves of player `a` of a match."""
    rows, plies = games.locate_positions(np.flatnonzero(games.columns["moves"] != pass_action))
    is_learner = plies % 2 == games.columns["index"][rows] % 2
    return np.column_stack([rows, plies, np.zeros_like(rows)])[is_learner]


class LearnerMoves:
    """The learner's moves in the latest step's `games`. `baseline` computes b(s), or is None for 0."""

    def __init__(self, game: Go, baseline: Evaluator | None) -> None:
        self._game, self._baseline = game, baseline
        self.games = GameColumns.from_records(game, [])

    def select_examples(self, _step: int) -> tuple[Array, int]:
        """Return every move, and the number of games: the loss is a sum over moves and a mean over games."""
        return find_learner_moves(self.games, self._game.pass_action), len(self.games)

    def sample_examples(self, rng: np.random.Generator, count: int) -> Array:
        return rng.choice(find_learner_moves(self.games, self._game.pass_action), count)

    def encode(self, examples: Array) -> tuple[Array, ...]:
        rows, plies, symmetries = examples.T
        planes, moves = encode_moves(self.games, examples)
        advantages = self.games.get_outcomes(rows, plies)
        if self._baseline and len(examples):
            positions = build_positions(self.games, rows, plies)
            advantages -= self._baseline(VALUE_PLANES(self._game, positions, symmetries))["value"][:, 0]
        return planes, planes[..., SENSIBLE].reshape(len(planes), self._game.area) > 0, moves, advantages


class OpponentPool(StepCallback):
    """The pool of opponents: the SL policy, and a snapshot of the network every `pool_every` steps."""

    def __init__(self, supervised: Model, pool_every: int, session: TrainingSession) -> None:
        self._supervised, self._pool_every, self._session = supervised, pool_every, session

    def _get_path(self, index: int) -> Path:
        return self._session.run.scratch_directory / "pool" / f"{index}.safetensors"

    def sample_opponent(self, step: int, seed: int) -> Model:
        index = int(create_rng(seed, "opponent").integers(step // self._pool_every + 1))
        return Model.load(self._get_path(index)) if index else self._supervised

    def on_step_boundary(self, step: int) -> None:
        if step > 0 and step % self._pool_every == 0:
            model = self._session.export_model()
            self._session.run.distributed.call_and_broadcast(
                lambda: model.save(self._get_path(step // self._pool_every))
            )


class PoolGames(StepCallback):
    """Before each step, plays n games of the current policy against one opponent from the pool."""

    def __init__(
        self,
        game: Go,
        settings: ReinforceSettings,
        session: TrainingSession,
        pool: OpponentPool,
        moves: LearnerMoves,
    ) -> None:
        self._game, self._settings, self._session = game, settings, session
        self._pool, self._moves = pool, moves
        self._results: list[float] = []

    def log_score(self) -> None:
        """Add a row to curve.csv, with the score against the pool since the previous row."""
        self._session.logger.log_metrics(score_against_pool=float(np.mean(self._results) + 1) / 2)
        self._results = []

    def on_step_boundary(self, step: int) -> None:
        if step == self._settings.training.steps:
            return
        run, game_count = self._session.run, self._settings.games_per_step
        seed = derive_seed(run.seed, run.name, step)
        learner, opponent = (
            RawPolicyPlayer(model.weights_hash, self._game, Evaluator(model))
            for model in (self._session.export_model(), self._pool.sample_opponent(step, seed))
        )
        indices = range(step * game_count, (step + 1) * game_count)
        records = play_games_distributed(
            run, self._game, create_match_specs(learner, opponent, indices, seed)
        )
        self._moves.games = GameColumns.from_records(self._game, records)
        self._results += get_results_for_a(records).tolist()

    def state_dict(self) -> dict[str, Any]:
        """Return the results and the last step's games, on which the next export calibrates."""
        columns = self._moves.games.columns
        games = {name: torch.from_numpy(column) for name, column in columns.items() if name != "players"}
        return {"results": self._results, "games": games}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._results = state["results"]
        self._moves.games = GameColumns(
            self._game, {name: column.numpy() for name, column in state["games"].items()}
        )


def train_reinforce_policy(
    game: Go,
    supervised_path: str | Path,
    settings: ReinforceSettings,
    run: RunContext | str | Path,
    *,
    baseline: str | Path | None = None,
    optimizer_factory: OptimizerFactory = create_optimizer,
    callbacks: Sequence[lightning.Callback] = (),
) -> TrainingResult:
    """Train p_rho by REINFORCE, save it as a player, and play it against p_sigma.

    Args:
        supervised_path: the file or directory of p_sigma, which gives the initial weights.
        baseline: the file or directory of a value network, if `settings.baseline` is value_network.

    The other arguments are those of `train_supervised_policy`.
    """
    run, training = resolve_run(run), settings.training
    if (baseline is not None) != (settings.baseline == "value_network"):
        raise AlphakitError("pass a baseline model if, and only if, settings.baseline is value_network")
    supervised = load_policy_model(supervised_path, game)
    value_model = None if baseline is None else load_value_model(baseline, game)
    architecture = {
        name: value for name, value in supervised.card["architecture"].items() if name != "network"
    }
    network = PolicyNetwork(**architecture)
    load_model_weights(supervised, network)
    module = TrainingModule(network, compute_policy_gradient_losses, training, optimizer_factory)
    moves = LearnerMoves(game, Evaluator(value_model) if value_model else None)
    batches = BatchSource(
        moves, moves.select_examples, training, run, plays_after=lambda _: True, pads_rows=True
    )
    session = TrainingSession(module, batches, run, supervised)
    pool = OpponentPool(supervised, settings.pool_every, session)
    pool_games = PoolGames(game, settings, session, pool, moves)
    writer = PlayerWriter(run, "policy", game, SAMPLING_SETTINGS)
    session.fit(
        describe_training(
            game,
            settings,
            models=[source_model.weights_hash for source_model in (supervised, value_model) if source_model],
        ),
        [
            pool,
            PeriodicCallback(lambda step: training.is_interval_end(step, CURVE_POINTS), pool_games.log_score),
            create_policy_callback(session, writer, settings.checkpoints),
            pool_games,  # Last, since its games belong to the next step.
        ],
        callbacks,
    )
    writer.save_final(policy=(model := session.export_model()))
    metrics = session.get_cost_metrics(model)
    players = (
        RawPolicyPlayer("ag_rl", game, Evaluator(model)),
        RawPolicyPlayer("ag_sl", game, Evaluator(supervised)),
    )
    return TrainingResult(
        model, metrics | {"against_ag_sl": play_evaluation_match(run, *players, settings.test_games)}
    )
