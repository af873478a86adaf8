"""Settings of the self-play loop. The paper's values are in pipelines/presets/paper.yaml."""

import math
import re
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from alphakit.core.arrays import Array
from alphakit.core.settings import Count, CountOrZero, NonNegative, Positive, Settings, UnitInterval
from alphakit.training.settings import BatchTrainingSettings

MAX_DEFAULT_PARALLEL_GAMES = 8192


class NetworkSettings(Settings):
    blocks: CountOrZero
    """This many residual blocks follow the first convolution."""
    filters: Count
    """Each convolution of the tower has this many filters."""
    hidden: Count
    """The value head's fully connected layer has this many units."""
    residual: bool = True
    """If false, each block is one convolution with no skip connection (conv in Figure 4)."""
    dual: bool = True
    """If false, each head has a separate tower (sep in Figure 4)."""
    factory: str | None = None
    """This package.module:function builds a custom network; null builds the paper's."""
    policy_head: Literal["paper", "convolutional", "destination"] = "paper"
    """Two heads are from later work: convolutional for Go, and destination for chess and shogi."""
    planes: Count | None = None
    """The network reads only this many leading input planes; null reads all of them, as in the papers."""

    @property
    def masks_illegal_moves(self) -> bool:
        """Whether the policy loss leaves out illegal moves, which can share their logits with legal ones."""
        return self.policy_head == "destination"

    @field_validator("factory")
    @classmethod
    def _validate_factory(cls, factory: str | None) -> str | None:
        if factory is not None and not re.fullmatch(r"\w+(\.\w+)*:\w+", factory):
            raise ValueError(
                f"{factory!r} should be package.module:function, such as my_network:create_network"
            )
        return factory


class SearchSettings(Settings):
    """These settings configure the search, except for its exploration term."""

    simulations: Count
    """Each move runs this many new simulations."""
    first_play: Literal["loss", "zero", "parent"]
    """This sets Q of an unvisited edge. The parent option is not from the papers."""
    first_play_reduction: NonNegative
    """With parent, Q is reduced by this times the square root of the visited moves' total prior."""
    virtual_loss: CountOrZero
    """A pending simulation adds this many losses to each edge of its path."""
    leaf_batch: Annotated[int, Field(ge=1, le=1024)]
    """One search evaluates this many leaves in a batch."""
    reuse_tree: bool
    """If true, the next search reuses the subtree of the move played."""
    symmetries: bool
    """If true, each leaf is evaluated under a random rotation or reflection."""
    resign_below: Annotated[float, Field(ge=-1, le=0)]
    """The trained player resigns below this value; -1 disables resignation."""
    ucb1_cp: NonNegative = 0.0
    """If positive, selection uses UCB1 with this constant and no priors, as in UCT."""
    algorithm: Literal["puct", "gumbel"] = "puct"
    """Self-play uses this at the root. Gumbel search is from later work, and replaces the Dirichlet noise."""
    gumbel_moves: Annotated[int, Field(ge=2)] = 16
    """Gumbel search considers at most this many moves at the root."""
    gumbel_scale: Positive = 0.1
    """This is c_scale, the weight of Q beside the logits in Gumbel search."""
    proofs: bool = False
    """If true, the search proves wins and losses, and never misses a win in one. This is from later work."""
    leaf_proofs: bool = False
    """With proofs, the search also finds each win in one at its leaves. Self-play ignores this."""

    def compute_exploration(self, child_visits: Array) -> Array:
        """Return U(s, a) (1 + N(s, a)) / P(s, a) for each sum of N(s, b), with values in [-1, 1]."""
        raise NotImplementedError


class PuctSettings(SearchSettings):
    c_puct: Positive
    """This is the exploration constant, for values in [-1, 1]."""

    def compute_exploration(self, child_visits: Array) -> Array:
        """Return c_puct sqrt(sum of N) (Silver et al. 2017, Methods: Select). A sum of 0 counts as 1."""
        return self.c_puct * np.sqrt(np.maximum(child_visits, 1))


class ResignationSettings(Settings):
    enabled: bool
    """If true, self-play games are resigned at a calibrated threshold."""
    played_out: Annotated[float, Field(gt=0, le=1)]
    """This fraction of games is played without resignation to calibrate the threshold."""
    false_positives: UnitInterval
    """The threshold keeps the fraction of wrong resignations below this value."""
    min_games: Count
    """Resignation starts after this many calibration games, and uses the latest 4 times as many."""


class SelfPlaySettings(Settings):
    games: Count
    """The whole run plays this many games."""
    games_per_iteration: Count
    """This many games finish between two periods of training."""
    parallel_games: Count | None = None
    """This many games run at once, over all devices; null uses games_per_iteration, up to 8192."""
    uniform_games: CountOrZero
    """Iterations that start within this many games use uniform priors and values, not a network."""
    noise_alpha: Positive
    """This is the concentration of the Dirichlet noise at the root."""
    noise_weight: UnitInterval
    """The noise has this weight in the root's priors (epsilon)."""
    sampled_moves: CountOrZero
    """This many opening moves are sampled by visit count; later moves are the most visited."""
    no_pass_before: CountOrZero
    """Passing is forbidden before this move. This rule is not from the papers."""
    fast_fraction: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """This fraction of moves has a fast search and is not trained on. This is from later work."""
    fast_simulations: Count = 8
    """A fast search runs this many simulations, with no Dirichlet noise."""
    resignation: ResignationSettings

    @property
    def slot_count(self) -> int:
        return self.parallel_games or min(self.games_per_iteration, MAX_DEFAULT_PARALLEL_GAMES)

    @property
    def iterations(self) -> int:
        return math.ceil(self.games / self.games_per_iteration)


class GateSettings(Settings):
    enabled: bool
    """If true, a network generates self-play games only after it beats the best network."""
    every: Count
    """A gating match is played at this interval, in training steps."""
    games: Count
    """Each gating match has this many games."""
    threshold: UnitInterval
    """The new network must score more than this fraction to become the best network."""


class LoopSettings(Settings):
    network: NetworkSettings
    search: SearchSettings
    self_play: SelfPlaySettings
    gate: GateSettings
    window_games: Count
    """Batches are sampled from this many of the most recent games."""
    window_fraction: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The window holds at most this fraction of the games so far. Values below 1 are not from the papers."""
    augment: bool
    """If true, each training position is rotated or reflected at random."""
    policy_target: Literal["visits", "temperature"]
    """With visits, the target is N / sum of N; with temperature, it is one-hot after sampled_moves."""
    temperature_games: CountOrZero = 0
    """Until more than this many games have been played, policy_target is treated as temperature."""
    value_weight: NonNegative = 1.0
    """The value loss (z - v)^2 is multiplied by this weight."""
    root_value_weight: UnitInterval = 0.0
    """The value target mixes the search's value into z with this weight. This is from later work."""
    point_weight: UnitInterval = 0.0
    """In shogi, the value target mixes in the lead in points with this weight. This is from later work."""
    ownership_weight: NonNegative = 0.0
    """In Go, a loss on the final owner of each point has this weight. This is from later work."""
    checkpoints: CountOrZero
    """This many intermediate players are saved, starting with the untrained network."""
    training: BatchTrainingSettings

    def compute_window_games(self, game_count: int) -> int:
        """Return the window's size after `game_count` games. A fraction never cuts the latest iteration."""
        fractional_size = max(round(self.window_fraction * game_count), self.self_play.games_per_iteration)
        return min(self.window_games, fractional_size)

    def get_first_one_hot_ply(self, game_count: int) -> int | None:
        """Return the ply from which policy targets are one-hot after `game_count` games, or None."""
        is_one_hot = self.policy_target == "temperature" or game_count <= self.temperature_games
        return self.self_play.sampled_moves if is_one_hot else None

    @model_validator(mode="after")
    def _validate_step_count(self) -> Self:
        if self.training.steps < self.self_play.iterations:
            raise ValueError(
                f"training.steps must be at least the {self.self_play.iterations} self-play iterations"
            )
        return self


class ZeroSettings(LoopSettings):
    """AlphaGo Zero learns Go from self-play alone."""

    search: PuctSettings
