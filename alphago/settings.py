"""Settings of AlphaGo's stages. The paper's values are in pipelines/presets/paper.yaml."""

from typing import Annotated, Literal

from pydantic import Field

from alphakit.core.errors import AlphakitError
from alphakit.core.settings import Count, CountOrZero, NonNegative, Positive, Settings, UnitInterval
from alphakit.training.settings import BatchTrainingSettings, TrainingSettings

PatternCount = Annotated[int, Field(ge=1, le=80_000)]


class PatternSettings(Settings):
    """The rollout policy and the tree policy are linear softmax models over patterns."""

    positions: Count
    """Training uses this many expert positions, with repeats if there are fewer."""
    learning_rate: Positive
    """The SGD step size per position starts here and falls linearly to zero."""
    square_patterns: PatternCount
    """At most this many 3x3 patterns are kept."""
    diamond_patterns: PatternCount
    """At most this many 12-point patterns are kept for responses, and as many for the tree policy."""
    min_count: Count
    """A pattern is kept only if experts played it at least this many times."""


class TowerSettings(Settings):
    layers: Count
    """The network has this many convolutions with ReLU: one 5x5, then 3x3."""
    filters: Count
    """Each convolution has this many filters."""


class SupervisedSettings(TowerSettings):
    """The SL policy network is trained by supervised learning on expert moves."""

    planes: Annotated[int, Field(ge=1, le=48)]
    """The network reads this many of the 48 input planes."""
    checkpoints: CountOrZero
    """This many intermediate players are saved for the tournament."""
    training: BatchTrainingSettings


class RawPolicySettings(Settings):
    """These settings control how a policy network plays without search."""

    temperature: NonNegative
    """1 samples from the network's distribution, and 0 plays its most probable move."""
    symmetries: Annotated[int, Field(ge=1, le=8)]
    """The policy is averaged over this many rotations and reflections."""


SAMPLING_SETTINGS = RawPolicySettings(temperature=1.0, symmetries=1)


class ReinforceSettings(Settings):
    """The RL policy network is trained by policy gradients in self-play."""

    baseline: Literal["zero", "value_network"]
    """A value_network baseline makes this the second pass (see data/first_pass/README.md)."""
    games_per_step: Count
    """Each update uses this many games (n in the paper)."""
    pool_every: Count
    """The network is added to the pool of opponents at this interval, in steps."""
    checkpoints: CountOrZero
    """This many intermediate players are saved for the tournament."""
    test_games: Count
    """The final network plays this many games against the SL policy."""
    training: TrainingSettings


class ValueDataSettings(Settings):
    """Each of these games provides one training position for the value network."""

    games: Annotated[int, Field(ge=20)]
    """This many games are played, and one in 20 is held out for testing."""
    last_random_move: Count
    """The number U of the random move is sampled uniformly from 1 to this value."""


class ValueSettings(TowerSettings):
    """The value network is trained to predict the outcomes of games."""

    hidden: Count
    """The fully connected layer has this many units."""
    starts_from_policy: bool = False
    """If true, the stage starts from the SL policy's tower, which must have as many filters."""
    positions: Count | None = None
    """Training uses only this many distinct positions; null uses every game."""
    whole_games: bool = False
    """If true, every position of a game is used, not one. The paper found that this overfits."""
    training: BatchTrainingSettings

    def check_policy_filters(self, filter_count: int | None) -> None:
        """Raise unless the tower can start from that of a policy with `filter_count` filters."""
        if filter_count != self.filters:
            raise AlphakitError(
                f"ag_value.starts_from_policy needs equal filters, but the SL policy has {filter_count} "
                f"and ag_value.filters is {self.filters}"
            )


class ApvSettings(Settings):
    """These settings configure the asynchronous policy and value tree search (APV-MCTS)."""

    simulations: CountOrZero
    """Each move runs this many new simulations; 0 plays the move with the highest prior."""
    priors: Literal["network", "tree_policy"]
    """With network, p_sigma replaces the priors from p_tau; with tree_policy, they stay."""
    mixing: UnitInterval
    """This is lambda: 0 uses only the value network, and 1 uses only rollouts."""
    c_puct: Positive
    """This is the exploration constant of the selection rule."""
    prior_temperature: Positive
    """The policy network's logits are divided by this temperature (beta)."""
    virtual_loss: CountOrZero
    """A running simulation adds this many losses to each edge of its path (n_vl)."""
    expansion_threshold: CountOrZero
    """An edge is expanded once it has more visits than this (n_thr)."""
    leaf_batch: Annotated[int, Field(ge=1, le=64)]
    """One search runs this many simulations concurrently."""
    reply_probability: UnitInterval
    """A rollout plays a cached reply with this probability."""
    resign_below: Annotated[float, Field(ge=-1, le=0)]
    """The player resigns if every move's Q is below this; -1 disables resignation."""


class AssemblySettings(Settings):
    """The complete AlphaGo player combines the trained networks with the search."""

    search: ApvSettings
    test_games: Count
    """The player is tested in this many games against its raw policy network."""
