"""A player that samples from a policy network without search. It passes only if no move is sensible."""

import math

import numpy as np

from alphago.planes import POLICY_PLANES, SENSIBLE, write_planes
from alphago.settings import SAMPLING_SETTINGS, RawPolicySettings
from alphakit.arena.player import BatchAgent, GameBatch, Player, PolicyOutput
from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.core.errors import AlphakitError
from alphakit.core.intrinsics import allocate_stack_array
from alphakit.core.random import sample_weighted_index
from alphakit.games.go.game import Go
from alphakit.games.interface import MAX_LEGAL_ACTIONS, NO_ACTION
from alphakit.networks.ensemble import evaluate_ensemble
from alphakit.networks.inference import Evaluator
from alphakit.networks.inference_batch import InferenceBatch, create_function_batch

MIN_TEMPERATURE = 1e-30  # Below this, sampling equals argmax and 1 / temperature can overflow.


@kernel
def _write_inputs(
    positions: Array,
    slots: Array,
    mapping: Array,
    planes: Array,
    action_indices: Array,
    slot_flops: Array,
    flops: int,
) -> None:
    """Write the planes and the sensible moves of `positions[slots[i]]` to row i of an `InferenceBatch`.

    `flops`, the cost of evaluating that row, is added to `slot_flops[slots[i]]`.
    """
    board_size = planes.shape[1]
    for index, slot in enumerate(slots):
        write_planes(positions[slot], mapping, planes[index])
        slot_flops[slot] += flops
        action_count = 0
        for row in range(board_size):
            for column in range(board_size):
                if planes[index, row, column, SENSIBLE]:
                    action_indices[index, action_count] = row * board_size + column
                    action_count += 1
        action_indices[index, action_count] = NO_ACTION


@kernel
def _sample_actions(
    legal_logits: Array,
    action_indices: Array,
    temperature: float,
    pass_action: int,
    rngs: Array,
    slots: Array,
    actions: Array,
) -> None:
    """Sample `actions[i]` from softmax(logits / temperature). A row without actions gives the pass action."""
    weights = allocate_stack_array(np.float32, MAX_LEGAL_ACTIONS)
    for index, slot in enumerate(slots):
        logits, action_count, max_logit = legal_logits[index], 0, -math.inf
        while action_indices[index, action_count] != NO_ACTION:
            if logits[action_count] > max_logit:
                max_logit = logits[action_count]
            action_count += 1
        for offset in range(action_count):
            if temperature > MIN_TEMPERATURE:
                weights[offset] = math.exp((logits[offset] - max_logit) / temperature)
            else:
                weights[offset] = logits[offset] == max_logit
        sampled_offset = sample_weighted_index(rngs[slot], weights[:action_count])
        actions[index] = pass_action if sampled_offset < 0 else action_indices[index, sampled_offset]


class RawPolicyPlayer(Player):
    game: Go
    is_inference_bound = True

    def __init__(
        self, name: str, game: Go, policy: Evaluator, settings: RawPolicySettings = SAMPLING_SETTINGS
    ) -> None:
        super().__init__(name, game)
        self.networks, self.policy, self.settings = [policy], policy, settings

    def create_batch(self, batch_size: int) -> InferenceBatch:
        """Return buffers whose logits are those of the explicit symmetry ensemble."""
        if self.settings.symmetries == 1:
            return self.policy.create_batch(batch_size, self.game.area)
        symmetries = self.game.symmetries[: self.settings.symmetries]
        return create_function_batch(
            lambda planes, _: evaluate_ensemble(self.policy, planes, symmetries),
            POLICY_PLANES.allocate_planes(self.game, 0).shape[1:],
            batch_size,
            self.game.area,
        )

    def create_agent(self, games: GameBatch) -> BatchAgent:
        return _RawPolicyAgent(self, games)


class _RawPolicyAgent(BatchAgent):
    def __init__(self, player: RawPolicyPlayer, games: GameBatch) -> None:
        super().__init__(games)
        self._batch = player.create_batch(len(games))
        expected_shape = POLICY_PLANES.allocate_planes(player.game, 0).shape[1:]
        if (shape := self._batch.planes.shape[1:]) != expected_shape:  # The kernels do not check bounds.
            raise AlphakitError(f"the policy network takes planes of shape {shape}, not {expected_shape}")
        self._identity = player.game.symmetries[0, : player.game.area].copy()
        self._pass_action = player.game.pass_action
        self._flops = player.settings.symmetries * player.policy.flops
        self._temperature = float(player.settings.temperature)

    def select_actions(self, slots: Array) -> PolicyOutput:
        games, batch = self.game_batch, self._batch
        _write_inputs(
            games.positions,
            slots,
            self._identity,
            batch.planes,
            batch.action_indices,
            games.flops,
            self._flops,
        )
        batch.evaluate(len(slots))
        actions = np.empty(len(slots), np.int64)
        _sample_actions(
            batch.legal_logits,
            batch.action_indices,
            self._temperature,
            self._pass_action,
            games.rngs,
            slots,
            actions,
        )
        return PolicyOutput(actions, np.zeros(len(slots)))
